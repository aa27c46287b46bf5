/* What keys, buttons and the mouse do to a scene. */
#include "viewer/draw/scene.h"

enum { LARGEST_CELL = 260, PAN_STEP = 80, ROWS_TO_A_NOTCH = 3 };
static const double KEY_ZOOM = 1.6, WHEEL_ZOOM = 1.25;

/* The centre stays on the mesh; and in its middle, if all of it fits. */
void px_drag_mesh(px_scene *s, double dx, double dy) {
    double cell = px_camera_of(s).cell;
    px_size pes = px_pes_of(s->player.session);
    s->centre[0] =
        s->zoom > 1 ? px_confine(s->centre[0] - dx / cell, 0, pes.width) : pes.width / 2.0;
    s->centre[1] =
        s->zoom > 1 ? px_confine(s->centre[1] - dy / cell, 0, pes.height) : pes.height / 2.0;
}

/* What is under the point stays there. */
static void zoom_about(px_scene *s, double factor, double x, double y) {
    px_camera before = px_camera_of(s);
    factor = px_confine(factor, 1 / s->zoom, LARGEST_CELL / before.cell);
    s->zoom = fmax(s->zoom * factor, 1);

    px_camera after = px_camera_of(s);
    px_drag_mesh(s, x - after.left - (x - before.left) * factor,
                 y - after.top - (y - before.top) * factor);
}

void px_centre_on_selection(px_scene *s) {
    s->centre[0] = s->selected.x + 0.5;
    s->centre[1] = s->selected.y + 0.5;
}

/* A factor of 0 is raised to whatever fits the mesh. */
static void zoom(px_scene *s, int way) {
    if (s->has_selection && way > 0)
        px_centre_on_selection(s);
    zoom_about(s, way ? pow(KEY_ZOOM, way) : 0, s->mesh_box.x + s->mesh_box.width / 2,
               s->mesh_box.y + s->mesh_box.height / 2);
}

static void choose_layer(px_scene *s, int number, bool is_relative) {
    px_layer layers[PX_MOST_LAYERS];
    int count = (int)px_list_layers(s->player.session, layers);
    for (int i = 0; is_relative && i < count; i++)
        if (layers[i].kind == s->layer.kind && layers[i].side == s->layer.side &&
            px_same_operand(layers[i].operand, s->layer.operand) &&
            strcmp(layers[i].variable, s->layer.variable) == 0)
            number += i;
    s->layer = layers[(number + count) % PX_MAX(count, 1)];
}

static void toggle_breakpoint(px_scene *s, int line) {
    px_listing *listing = &s->player.session->listing;
    const px_instruction *next = px_upcoming(&s->player.session->replay);
    if (line == 0 && next)
        line = px_row_of(listing, next)->line;
    px_set_breakpoint(listing, line, !px_has_breakpoint(listing, line));
}

static void play_or_pause(px_player *p) {
    bool was_playing = p->is_playing;
    if (!was_playing && px_is_at_end(&p->session->replay))
        px_player_go(p, 0);
    px_player_pause(p);
    p->is_playing = !was_playing;
}

static void dismiss(px_scene *s) {
    s->has_selection = false;
    s->chosen_node = 0;
    px_scene_stop_following(s);
}

static uint64_t step_by_idea(const px_scene *s, px_action action) {
    const px_session *session = s->player.session;
    int way = action.argument < 0 ? -1 : 1;
    if (action.kind == PX_ACT_NEXT_STOP && s->lesson && s->lesson->stops.count)
        return px_step_of_stop(s->lesson, session, way);
    if (action.kind == PX_ACT_NEXT_LINE)
        return px_step_of_idea(session, PX_IDEA_LINE, way);
    if (action.kind == PX_ACT_NEXT_TURN)
        return px_step_of_idea(session, PX_IDEA_TURN, way);
    return px_step_of_idea(session, PX_IDEA_REGION, way);
}

void px_act(px_scene *s, px_action action) {
    /* Any action closes the overlay that is open. */
    px_overlay was_open = s->overlay;
    s->overlay = PX_NO_OVERLAY;
    if (action.kind == PX_ACT_OVERLAY && was_open != (px_overlay)action.argument)
        s->overlay = (px_overlay)action.argument;
    if (action.kind == PX_ACT_LESSON)
        px_scene_open_lesson(s, action.argument, &s->open_error);
    if (!s->player.session)
        return;

    /* Moving in time brings the listing and the graph back to the current instruction. */
    px_player *p = &s->player;
    if (action.kind >= PX_ACT_PLAY && action.kind <= PX_ACT_END) {
        s->scroll = 0;
        s->chosen_node = 0;
    }

    switch (action.kind) {
    case PX_ACT_PLAY:
        play_or_pause(p);
        break;
    case PX_ACT_STEP:
        px_player_step(p);
        break;
    case PX_ACT_BACK:
        px_player_go(p, px_steps_ago(&p->session->replay, 1));
        break;
    case PX_ACT_NEXT_MOVE:
        px_run_to_move(p->session);
        px_player_pause(p);
        break;
    case PX_ACT_NEXT_REGION:
    case PX_ACT_NEXT_LINE:
    case PX_ACT_NEXT_TURN:
    case PX_ACT_NEXT_STOP:
        px_player_go(p, step_by_idea(s, action));
        break;
    case PX_ACT_OVERWRITER:
        px_scene_follow_overwriter(s);
        break;
    case PX_ACT_RESTART:
    case PX_ACT_END:
        px_player_go(p, action.kind == PX_ACT_END ? PX_FOREVER : 0);
        break;
    case PX_ACT_SPEED:
        p->speed = px_clamp(p->speed + action.argument, 0, PX_TOP_SPEED);
        break;
    case PX_ACT_ZOOM:
        zoom(s, action.argument);
        break;
    case PX_ACT_PAN: {
        px_point by = px_moved((px_point){0, 0}, (px_direction)action.argument, -PAN_STEP);
        px_drag_mesh(s, by.x, by.y);
        break;
    }
    case PX_ACT_NEXT_LAYER:
    case PX_ACT_LAYER:
        choose_layer(s, action.argument, action.kind == PX_ACT_NEXT_LAYER);
        break;
    case PX_ACT_GRAPH:
        s->shows_graph = !s->shows_graph;
        s->scroll = 0;
        break;
    case PX_ACT_NODE:
        px_choose_node(s, (size_t)action.argument);
        break;
    case PX_ACT_BREAKPOINT:
        toggle_breakpoint(s, action.argument);
        break;
    case PX_ACT_EXERCISE:
    case PX_ACT_MARK:
    case PX_ACT_SOLVE:
        px_act_on_quiz(s, action);
        break;
    case PX_ACT_DISMISS:
        if (!was_open)
            dismiss(s);
        break;
    default:
        break;
    }
}

px_hotspot px_hotspot_at(const px_scene *s, double x, double y) {
    for (size_t i = s->hotspot_count; i-- > 0;)
        if (px_box_holds(s->hotspots[i].box, x, y))
            return s->hotspots[i];
    return (px_hotspot){0};
}

static void click_mesh(px_scene *s, double x, double y) {
    const px_session *session = s->player.session;
    px_camera camera = px_camera_of(s);
    px_size pes = px_pes_of(session);
    px_point pe = {(int)floor((x - camera.left) / camera.cell),
                   (int)floor((y - camera.top) / camera.cell)};
    if (pe.x < 0 || pe.y < 0 || pe.x >= pes.width || pe.y >= pes.height) {
        dismiss(s);
        return;
    }

    px_scene_follow(s, px_frame_position(&session->replay, pe));
    s->selected = pe;
}

void px_click(px_scene *s, px_hotspot spot, double x, double y) {
    const px_session *session = s->player.session;
    double across = px_confine((x - spot.box.x) / spot.box.width, 0, 1);
    double down = px_confine((y - spot.box.y) / spot.box.height, 0, 1);

    if (spot.action.kind == PX_ACT_SCRUB) {
        /* The last pixel or two count as the end, which would otherwise be hard to hit. */
        uint64_t step = (uint64_t)(across * (double)session->replay.total.steps);
        s->scroll = 0;
        px_player_go(&s->player, across > 0.998 ? PX_FOREVER : step);
    } else if (spot.action.kind == PX_ACT_ON_MINIMAP) {
        s->centre[0] = across * px_pes_of(session).width;
        s->centre[1] = down * px_pes_of(session).height;
    } else if (spot.action.kind == PX_ACT_ON_INPUT) {
        px_size input = session->job->run.stores[0].size;
        px_scene_follow(s, (px_point){PX_MIN((int)(across * input.width), input.width - 1),
                                      PX_MIN((int)(down * input.height), input.height - 1)});
    } else if (spot.action.kind == PX_ACT_ON_MESH) {
        click_mesh(s, x, y);
    } else if (spot.action.kind != PX_ACT_NOTHING) {
        px_act(s, spot.action);
    }
}

void px_turn_wheel(px_scene *s, double notches, double x, double y) {
    if (!s->player.session || s->overlay)
        return;
    if (px_box_holds(s->listing_box, x, y))
        s->scroll -= (int)lround(ROWS_TO_A_NOTCH * notches);
    else if (px_box_holds(s->mesh_box, x, y))
        zoom_about(s, pow(WHEEL_ZOOM, notches), x, y);
}
