/* What the page's controls do to the scene. Points are in the units of their own canvas. */
#include "viewer/web/module/module.h"

static const struct {
    const char *name;
    px_action_kind kind;
} actions[] = {
    {"play", PX_ACT_PLAY},
    {"step", PX_ACT_STEP},
    {"back", PX_ACT_BACK},
    {"move", PX_ACT_NEXT_MOVE},
    {"region", PX_ACT_NEXT_REGION},
    {"line", PX_ACT_NEXT_LINE},
    {"turn", PX_ACT_NEXT_TURN},
    {"stop", PX_ACT_NEXT_STOP},
    {"overwriter", PX_ACT_OVERWRITER},
    {"restart", PX_ACT_RESTART},
    {"end", PX_ACT_END},
    {"speed", PX_ACT_SPEED},
    {"zoom", PX_ACT_ZOOM},
    {"layer", PX_ACT_LAYER},
    {"breakpoint", PX_ACT_BREAKPOINT},
    {"node", PX_ACT_NODE},
    {"dismiss", PX_ACT_DISMISS},
};

PX_EXPORT(act) void px_page_act(const char *name, int argument) {
    for (size_t i = 0; i < PX_COUNT(actions); i++)
        if (strcmp(actions[i].name, name) == 0)
            px_act(&px_page_scene, (px_action){actions[i].kind, argument});
}

PX_EXPORT(tick) void px_page_tick(double seconds) {
    px_player_tick(&px_page_scene.player, seconds);
}

PX_EXPORT(goToStep) void px_page_go_to_step(double step) {
    px_page_scene.chosen_node = 0;
    px_player_go(&px_page_scene.player, (uint64_t)step);
}

PX_EXPORT(setSpeed) void px_page_set_speed(int speed) {
    px_page_scene.player.speed = px_clamp(speed, 0, PX_TOP_SPEED);
}

PX_EXPORT(follow) void px_page_follow(int x, int y) {
    px_scene *s = &px_page_scene;
    px_scene_follow(s, (px_point){x, y});
    if (s->zoom > 1)
        px_centre_on_selection(s);
}

/* As --show and --zoom do. */
PX_EXPORT(setView) void px_page_set_view(const char *layer, double zoom) {
    px_scene *s = &px_page_scene;
    px_error error;
    s->zoom = zoom;
    if (!px_parse_pe_layer(s->player.session, layer, &s->layer, &error))
        px_put_error(&error);
}

/* The mesh is drawn last, so the hotspots are its own. */
PX_EXPORT(clickMesh) void px_page_click_mesh(double x, double y) {
    px_click(&px_page_scene, px_hotspot_at(&px_page_scene, x, y), x, y);
}

PX_EXPORT(dragMesh) void px_page_drag_mesh(double dx, double dy) {
    px_drag_mesh(&px_page_scene, dx, dy);
}

PX_EXPORT(turnWheel) void px_page_turn_wheel(double notches, double x, double y) {
    px_turn_wheel(&px_page_scene, notches, x, y);
}
