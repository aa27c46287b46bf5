/* What the scene says, apart from how that is drawn. The page shows the same words as HTML. */
#include "viewer/draw/scene.h"

#include <inttypes.h>

const char *px_scene_title(const px_scene *s) {
    return s->lesson ? s->lesson->title : s->player.session->replay.program->name;
}

px_string px_scene_subtitle(const px_scene *s) {
    const px_replay *r = &s->player.session->replay;
    const px_run *run = &r->job->run;
    px_string channel = {""};
    px_string tile = {""};
    int passes = px_pass_count(run->program, run->stores);
    if (passes > 1)
        channel =
            px_string_of(", channel %d of %d", px_simulator_channel(r->simulator) + 1, passes);
    if (px_tile_now(r))
        tile = px_string_of(", tile %" PRIu64, px_tile_now(r));
    return px_string_of("%d\u00d7%d mesh%.30s%.30s", run->mesh.width, run->mesh.height,
                        channel.text, tile.text);
}

/* A register that travels for many turns of a loop is shown by its packets alone, over the pixels
 * that have come to rest. In fast play the picture would flicker if it followed a loop's moves. */
px_layer px_shown_layer(const px_scene *s) {
    const px_player *p = &s->player;
    if (s->layer.kind != PX_LAYER_PICTURE)
        return s->layer;

    const px_lesson_stop *stop = s->lesson ? px_current_stop(s->lesson, p->session) : NULL;
    if (stop && stop->layer.kind != PX_LAYER_PICTURE)
        return stop->layer;

    const px_effect *flight = &p->flight;
    bool is_moving = flight->instruction && flight->step == px_now(&p->session->replay)->steps;
    bool is_register = flight->operand.kind == PX_REGISTER && px_varies(flight->operand);
    bool would_flicker = px_is_playing_fast(p) && px_contents_now(p->session)->is_in_loop;
    if (is_moving && is_register && !flight->is_stream && !would_flicker)
        return (px_layer){PX_LAYER_PICTURE, flight->operand};
    return s->layer;
}

px_operand px_shown_register(const px_scene *s) {
    px_layer layer = px_locate_layer(s->player.session, px_shown_layer(s));
    if (layer.kind == PX_LAYER_PICTURE && !layer.operand.kind)
        return px_contents_now(s->player.session)->picture;
    return layer.operand;
}

/* Until the `in` is next, which pixel a PE will get is known only if each gets its own. */
const px_instruction *px_awaited_input(const px_scene *s) {
    const px_session *session = s->player.session;
    const px_program *program = session->replay.program;
    if (!s->input || px_shown_layer(s).kind != PX_LAYER_PICTURE || px_shown_register(s).kind)
        return NULL;

    size_t input = px_first_input(program);
    const px_instruction *next = px_upcoming(&session->replay);
    PX_EACH(in, program->code) {
        if (in->probe || px_operation_of(in)->form != PX_FORM_IN || in->target != input)
            continue;
        return next && (next == in || (next < in && !in->source_count)) ? in : NULL;
    }
    return NULL;
}

bool px_packets_show_values(const px_scene *s) {
    const px_effect *flight = &s->player.flight;
    bool shows_picture = px_shown_layer(s).kind == PX_LAYER_PICTURE;
    return px_same_operand(px_shown_register(s), flight->operand) ||
           (shows_picture && flight->is_stream);
}

px_string px_name_shown_layer(const px_scene *s) {
    px_layer layer = px_shown_layer(s);
    if (layer.kind == PX_LAYER_ACTIVITY)
        return (px_string){"Instructions run by each PE"};
    if (layer.kind == PX_LAYER_TRAFFIC)
        return (px_string){"Packets sent by each PE"};

    px_operand shown = px_shown_register(s);
    if (layer.kind == PX_LAYER_PICTURE && shown.kind == PX_ABSENT)
        return px_string_of(px_awaited_input(s) ? "Input, to come" : "No pixels yet");
    if (layer.kind == PX_LAYER_VARIABLE && !px_varies(shown))
        return px_string_of("No PE holds %s now", layer.variable);

    px_string name = layer.kind == PX_LAYER_PICTURE ? px_name_register(s->player.session, shown)
                                                    : px_name_layer(s->player.session, layer);
    return px_string_of("PEs show %.63s%s", name.text,
                        layer.kind == PX_LAYER_BUFFER ? " buffer" : "");
}

px_string px_name_packets(const px_scene *s) {
    const px_effect *flight = &s->player.flight;
    if (!flight->instruction)
        return (px_string){"packet"};

    px_string name = {"packets"};
    if (flight->operand.kind == PX_REGISTER)
        name = px_name_register(s->player.session, flight->operand);
    return px_string_of("%.40s going %s", name.text,
                        px_compass_names[flight->instruction->direction]);
}

px_string px_name_end_of_ramp(double value) {
    return px_string_of(fabs(value) < 1e6 && value == rint(value) ? "%.0f" : "%.3g", value);
}

size_t px_list_keys(const px_scene *s, px_legend_key keys[PX_MOST_KEYS]) {
    size_t count = 0;
    if (s->marks & PX_MARK_PACKET)
        keys[count++] =
            (px_legend_key){PX_ORANGE, px_name_packets(s), s->player.flight.instruction};
    if (s->marks & PX_MARK_BUFFER)
        keys[count++] = (px_legend_key){PX_ORANGE, {"in a buffer"}};
    if (s->marks & PX_MARK_OVERWRITTEN)
        keys[count++] = (px_legend_key){PX_FLASH, {"overwritten"}};
    if (s->marks & PX_MARK_WAITING)
        keys[count++] = (px_legend_key){px_mix(0, 0x808080, 0.6), {"faint: yet to leave"}};
    if (s->marks & PX_MARK_IDLE)
        keys[count++] = (px_legend_key){px_mix(0x808080, PX_IDLE, 0.35), {"idle PE"}};
    if (s->trail.stops.count)
        keys[count++] = (px_legend_key){PX_GREEN, {"followed pixel"}};
    return count;
}

px_point px_scene_sample(const px_scene *s) {
    const px_session *session = s->player.session;
    if (s->has_selection)
        return s->selected;

    /* The middle of what is in sight, unless the lesson has a better one and that is in sight. */
    px_point wanted = {(int)s->centre[0], (int)s->centre[1]};
    if (s->lesson && s->lesson->sample.x >= 0 && s->zoom <= 1)
        wanted = s->lesson->sample;
    return px_sample_pe(session, wanted);
}

px_passage px_scene_caption(const px_scene *s) {
    return s->lesson ? px_lesson_caption(s->lesson, s->player.session) : (px_passage){""};
}

px_passage px_scene_narration(const px_scene *s) {
    const px_session *session = s->player.session;
    const px_instruction *next = px_upcoming(&session->replay);
    px_passage text = {""};
    if (next && px_is_playing_fast(&s->player)) {
        px_say(&text, "Playing%s%s", next->region ? ": " : "", next->region ? next->region : "");
        return text;
    }

    text = px_narrate(session, px_scene_sample(s));
    px_passage comment = px_comment_now(session);
    if (*comment.text)
        px_say(&text, " \u201c%s\u201d", comment.text);
    return text;
}

px_passage px_scene_story(const px_scene *s) {
    px_passage story = {""};
    if (s->trail.stops.count)
        px_say(&story, "%s.", px_describe_trail(&s->trail).text);
    if (s->victim.stops.count)
        px_say(&story, " It overwrites pixel (%d, %d).", s->victim.pixel.x, s->victim.pixel.y);
    return story;
}
