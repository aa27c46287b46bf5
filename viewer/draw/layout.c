/* Where each part of the scene goes:
 *
 *     title, mesh and cycle; caption
 *     pictures  |  mesh    |  listing or graph
 *     counters  |  legend  |  inspector or node
 *     timeline
 *     buttons
 */
#include "isa/properties.h"
#include "viewer/draw/scene.h"

#include <inttypes.h>

enum { DESIGN_WIDTH = 1280, DESIGN_HEIGHT = 720, GAP = 14, ERROR_FILL = 0xFFF4EC };

void px_add_hotspot(px_scene *s, px_box box, px_action action) {
    if (s->hotspot_count < PX_MOST_HOTSPOTS)
        s->hotspots[s->hotspot_count++] = (px_hotspot){box, action};
}

const char *px_scene_title(const px_scene *s) {
    return s->lesson ? s->lesson->title : s->player.session->replay.program->name;
}

static const char *describe(const px_scene *s, const px_instruction *in) {
    if (px_is_playing_fast(&s->player))
        return "playing";
    return in->note ? in->note : px_operation_of(in)->summary;
}

static void draw_caption(const px_scene *s, px_canvas *canvas, px_box box) {
    const px_session *session = s->player.session;
    const px_instruction *next = px_upcoming(&session->replay);
    px_passage caption = s->lesson ? px_lesson_caption(s->lesson, session) : (px_passage){""};
    const px_row *source = next ? px_source_row(&session->listing, next) : NULL;

    px_style style = {18, PX_INK};
    if (*caption.text)
        px_write_in(canvas, box, style, "%s", caption.text);
    else if (!next)
        px_write_in(canvas, box, style, "The program has ended.");
    else if (source)
        px_write_in(canvas, box, (px_style){17, PX_INK, PX_MONO}, "%d: %s", source->line,
                    source->text);
    else
        px_write_in(canvas, box, style, "%s%s%s", next->region ? next->region : "",
                    next->region ? ": " : "", describe(s, next));
}

static void draw_header(const px_scene *s, px_canvas *canvas, px_box box) {
    const px_replay *r = &s->player.session->replay;
    const px_run *run = &r->job->run;

    px_box line = px_cut_top(&box, 34);
    px_style style = {18, PX_INK, PX_BOLD, 1};
    double width = px_write_in(canvas, line, style, "Cycle %s of %s", PX_GROUPED(px_now(r)->total),
                               PX_GROUPED(r->total.total));
    px_cut_right(&line, width + GAP);

    width = px_write_in(canvas, line, (px_style){20, PX_INK, PX_BOLD}, "%s", px_scene_title(s));
    px_cut_left(&line, width + GAP);

    px_string channel = {""};
    px_string tile = {""};
    int passes = px_pass_count(run->program, run->stores);
    if (passes > 1)
        channel =
            px_string_of(", channel %d of %d", px_simulator_channel(r->simulator) + 1, passes);
    if (px_tile_now(r))
        tile = px_string_of(", tile %" PRIu64, px_tile_now(r));
    px_write_in(canvas, line, (px_style){15, PX_FAINT_INK}, "%d\u00d7%d mesh%s%s", run->mesh.width,
                run->mesh.height, channel.text, tile.text);

    draw_caption(s, canvas, box);
}

static void draw_error(px_canvas *canvas, px_box box, const char *title, const char *text) {
    px_box card = px_inset(px_cut_bottom(&box, 170), 8);
    px_fill_box(canvas, card, ERROR_FILL);
    px_frame_box(canvas, card, PX_VERMILION, 3);
    card = px_heading(canvas, px_inset(card, 10), title);
    px_write_wrapped(canvas, card, (px_style){13, PX_INK, PX_MONO}, text);
}

static void draw_session(px_scene *s, px_canvas *canvas, px_box rest) {
    const px_replay *r = &s->player.session->replay;
    draw_header(s, canvas, px_cut_top(&rest, 64));
    px_cut_top(&rest, 6);
    if (!s->is_export)
        px_draw_buttons(s, canvas, px_cut_bottom(&rest, 40));
    px_draw_timeline(s, canvas, px_cut_bottom(&rest, 46));
    px_cut_bottom(&rest, 6);

    px_box left = px_cut_left(&rest, 176);
    px_box right = px_cut_right(&rest, 350);
    px_cut_left(&rest, GAP);
    px_cut_right(&rest, GAP);
    px_draw_counters(s, canvas, px_cut_bottom(&left, 208));
    px_draw_pictures(s, canvas, left);

    if (s->chosen_node)
        px_draw_node(s, canvas, px_cut_bottom(&right, 130));
    else if (s->has_selection || !s->is_export)
        px_draw_inspector(s, canvas, px_cut_bottom(&right, s->has_selection ? 216 : 48));
    if (s->shows_graph)
        px_draw_graph(s, canvas, right);
    else
        px_draw_listing(s, canvas, right);

    px_box link = {right.x + right.width - 160, right.y, 160, 22};
    if (!s->is_export) {
        px_write_in(canvas, link, (px_style){14, PX_BLUE, PX_SANS, 1}, "Show the %s",
                    s->shows_graph ? "program" : "graph");
        px_add_hotspot(s, link, (px_action){PX_ACT_GRAPH});
    }

    /* The legend comes second, since it shows the colours that drawing the mesh has chosen. */
    px_box legend = px_cut_bottom(&rest, 46);
    px_draw_mesh(s, canvas, rest);
    px_draw_legend(s, canvas, legend);

    if (s->open_error.kind)
        draw_error(canvas, rest, "The edited file has an error, so the last good version is shown.",
                   s->open_error.text);
    else if (r->fault.kind && px_is_at_end(r))
        draw_error(canvas, rest, "The run stops here.", r->fault.text);
}

void px_draw_scene(px_scene *s, px_canvas *canvas, px_size pixels) {
    s->scale = fmin((double)pixels.width / DESIGN_WIDTH, (double)pixels.height / DESIGN_HEIGHT);
    s->hotspot_count = 0;

    px_box whole = {0, 0, pixels.width / s->scale, pixels.height / s->scale};
    px_canvas_save(canvas);
    px_canvas_scale(canvas, s->scale);
    px_fill_box(canvas, whole, PX_WHITE);
    if (s->player.session)
        draw_session(s, canvas, (px_box){GAP, 6, whole.width - 2 * GAP, whole.height - 14});
    px_draw_overlay(s, canvas, whole);
    px_canvas_restore(canvas);
}
