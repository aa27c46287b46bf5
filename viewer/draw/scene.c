/* Opening a scene, and opening it again. */
#include "viewer/draw/scene.h"

#include <stdlib.h>

enum { LONGEST_PLAY_SECONDS = 20 };

static void drop_session(px_scene *s) {
    free(s->input);
    free(s->output);
    free(s->final_output);
    px_scene_stop_following(s);
    px_lesson_free(s->lesson);
    px_graph_free(&s->graph);
    px_player_close(&s->player);
}

static int slowest_speed_from(double cycles_a_second) {
    int speed = 0;
    while (speed + 1 < PX_TOP_SPEED && px_speeds[speed] < cycles_a_second)
        speed++;
    return speed;
}

/* The slowest that plays the whole run in good time. The port's cycles are cut short anyway. */
static int speed_for(const px_session *session) {
    const px_counters *total = &session->replay.total;
    double cycles = (double)(total->total - total->cycles[PX_CAUSE_IO]);
    return slowest_speed_from(cycles / LONGEST_PLAY_SECONDS);
}

/* Even if it fails. */
static bool take_session(px_scene *s, const px_subject *subject, px_session *session,
                         px_error *error) {
    /* The final output and the graph's costs must be taken now, before the player rewinds. */
    const px_store *stores = session->job->run.stores;
    px_scene next = {*subject, .player.speed = speed_for(session), .zoom = 1};
    px_error too_large;
    if (session->output >= 0)
        next.final_output = px_thumbnail(&stores[session->output]);
    if (!px_build_graph(&next.graph, session->job, session->contents, &too_large))
        px_graph_free(&next.graph);
    if (!px_player_open(&next.player, session, error)) {
        drop_session(&next);
        return false;
    }

    const px_program *program = session->replay.program;
    if (px_first_input(program) < program->arrays.count)
        next.input = px_thumbnail(&stores[px_first_input(program)]);
    next.shows_graph = program->stages.count > 0;
    next.centre[0] = px_pes_of(session).width / 2.0;
    next.centre[1] = px_pes_of(session).height / 2.0;

    /* Only these outlast a session. */
    next.sources = s->sources;
    next.lesson_picture = s->lesson_picture;
    next.is_export = s->is_export;
    next.panel = s->panel;
    next.scale = s->scale;
    drop_session(s);
    *s = next;
    return true;
}

bool px_scene_open(px_scene *s, const px_subject *subject, px_error *error) {
    px_session *session = px_session_open(subject, error);
    return session && take_session(s, subject, session, error);
}

/* Play waits at each stop for about as long as its caption takes to read. */
static void hold_at_stops(px_player *p, const px_lesson *lesson) {
    enum { LETTERS_A_SECOND = 25, LONGEST_SECONDS = 8 };
    p->fastest_held_speed = p->speed;
    PX_EACH(stop, lesson->stops) {
        double seconds = 1 + (double)strlen(stop->caption.text) / LETTERS_A_SECOND;
        double haste = stop->speed > 0 ? stop->speed / px_speeds[p->speed] : 1;
        (void)PX_PUSH(p->holds, ((px_hold){stop->step, fmin(seconds, LONGEST_SECONDS), haste}));
    }
}

bool px_scene_take_lesson(px_scene *s, px_lesson *lesson, px_error *error) {
    if (!lesson)
        return false;

    px_image *picture;
    px_subject subject = px_subject_of(&lesson->setup, &s->sources, &s->lesson_picture);
    px_session *session = px_open_lesson(lesson, &s->sources, &picture, error);
    if (!session || !take_session(s, &subject, session, error)) {
        px_image_free(picture);
        px_lesson_free(lesson);
        return false;
    }

    px_image_free(s->lesson_picture);
    s->lesson_picture = picture;
    s->lesson = lesson;
    if (lesson->speed > 0)
        s->player.speed = slowest_speed_from(lesson->speed);
    hold_at_stops(&s->player, lesson);
    return true;
}

bool px_scene_open_lesson(px_scene *s, int number, px_error *error) {
    return px_scene_take_lesson(s, px_built_in_lesson(number, error), error);
}

static void restore_view(px_scene *s, const px_scene *old, px_size old_pes) {
    s->player.speed = old->player.speed;
    s->shows_graph = old->shows_graph;
    if (old->layer.kind != PX_LAYER_MEMORY) /* the new program may not have that word */
        s->layer = old->layer;

    px_size pes = px_pes_of(s->player.session);
    if (pes.width != old_pes.width || pes.height != old_pes.height)
        return;
    s->zoom = old->zoom;
    memcpy(s->centre, old->centre, sizeof s->centre);
    s->has_selection = old->has_selection;
    s->selected = old->selected;
}

static bool open_again(px_scene *s, const px_subject *subject) {
    px_error *error = &s->open_error;
    if (s->lesson)
        return px_scene_take_lesson(s, px_read_lesson(s->lesson->source.name, error), error);
    return px_scene_open(s, subject, error);
}

void px_scene_reload(px_scene *s) {
    /* Opening frees the old session, so all that is wanted from it is copied first. */
    const px_session *before = s->player.session;
    uint64_t step = px_now(&before->replay)->steps;
    px_size pes = px_pes_of(before);
    PX_VECTOR(int) lines = {0};
    for (size_t i = 0; i < before->replay.program->code.count; i++)
        if (before->listing.stops[i])
            (void)PX_PUSH(lines, before->listing.rows.items[before->listing.row_of[i]].line);

    px_scene old = *s;
    if (open_again(s, &old.subject)) {
        for (size_t i = 0; i < lines.count; i++)
            px_set_breakpoint(&s->player.session->listing, lines.items[i], true);
        px_player_go(&s->player, step);
        restore_view(s, &old, pes);
    }
    free(lines.items);
}

void px_scene_close(px_scene *s) {
    drop_session(s);
    px_image_free(s->lesson_picture);
}

void px_scene_stop_following(px_scene *s) {
    free(s->trail.stops.items);
    free(s->victim.stops.items);
    s->trail = s->victim = (px_trail){0};
}

void px_scene_follow(px_scene *s, px_point pixel) {
    px_session *session = s->player.session;
    px_scene_stop_following(s);
    s->trail = px_follow(&session->replay, pixel);

    px_size pes = px_pes_of(session);
    s->selected = (px_point){PX_MIN(pixel.x, pes.width - 1), PX_MIN(pixel.y, pes.height - 1)};
    if (s->trail.stops.count)
        s->selected = s->trail.stops.items[0].pe;
    s->has_selection = true;
    s->chosen_node = 0;
}

void px_scene_follow_overwriter(px_scene *s) {
    px_loss loss;
    px_replay *r = &s->player.session->replay;
    if (!s->trail.is_lost || !px_find_loss(r, s->trail.pixel, &loss, &(px_error){0}))
        return;

    px_trail victim = s->trail;
    s->trail = (px_trail){0};
    px_scene_follow(s, loss.overwriter);
    s->victim = victim;
    s->selected = loss.pe;
    px_player_go(&s->player, loss.step + 1);
}
