/* Where each part of the scene goes:
 *
 *     title, mesh and cycle; caption
 *     pictures  |  mesh    |  listing or graph
 *     counters  |  legend  |  narration; inspector or node
 *     timeline
 *     buttons
 */
#include "isa/properties.h"
#include "viewer/draw/scene.h"

enum {
    GAP = 14,
    LEGEND_HEIGHT = 46,
    FIGURE_WIDTH = 620,
    FIGURE_CAPTION_HEIGHT = 76,
    ERROR_FILL = 0xFFF4EC
};

const char *const px_panel_names[] = {"all",     "mesh",  "figure",    "pictures", "counters",
                                      "program", "graph", "inspector", "timeline", NULL};

void px_add_hotspot(px_scene *s, px_box box, px_action action) {
    if (s->hotspot_count < PX_MOST_HOTSPOTS)
        s->hotspots[s->hotspot_count++] = (px_hotspot){box, action};
}

/* Without a lesson's caption, the narration takes its place. */
static void draw_caption(const px_scene *s, px_canvas *canvas, px_box box) {
    const px_session *session = s->player.session;
    const px_instruction *next = px_upcoming(&session->replay);
    const px_row *source = next ? px_source_row(&session->listing, next) : NULL;
    px_passage caption = px_scene_caption(s);
    if (!*caption.text && source)
        px_write_in(canvas, px_cut_top(&box, 22), (px_style){16, PX_INK, PX_MONO}, "%d: %s",
                    source->line, source->text);
    if (!*caption.text)
        caption = px_scene_narration(s);
    px_write_fitted(canvas, box, (px_style){17, PX_INK}, caption.text);
}

static void draw_header(const px_scene *s, px_canvas *canvas, px_box box) {
    const px_replay *r = &s->player.session->replay;

    px_box line = px_cut_top(&box, 32);
    px_style style = {18, PX_INK, PX_BOLD, 1};
    double width = px_write_in(canvas, line, style, "Cycle %s of %s", PX_GROUPED(px_now(r)->total),
                               PX_GROUPED(r->total.total));
    px_cut_right(&line, width + GAP);

    width = px_write_in(canvas, line, (px_style){20, PX_INK, PX_BOLD}, "%s", px_scene_title(s));
    px_cut_left(&line, width + GAP);
    px_write_in(canvas, line, (px_style){15, PX_FAINT_INK}, "%s", px_scene_subtitle(s).text);

    draw_caption(s, canvas, box);
}

/* It takes its room from the box, so it hides nothing. */
static void draw_error(px_canvas *canvas, px_box *box, const char *title, const char *text) {
    enum { MARGIN = 10, HEADING = 22, TALLEST_TEXT = 150 };
    px_style style = {13, PX_INK, PX_MONO};
    double height = px_wrapped_height(canvas, box->width - 2 * MARGIN, style, text);
    px_box card = px_cut_bottom(box, fmin(height, TALLEST_TEXT) + HEADING + 2 * MARGIN);
    px_fill_box(canvas, card, ERROR_FILL);
    px_frame_box(canvas, card, PX_VERMILION, 3);
    px_write_fitted(canvas, px_heading(canvas, px_inset(card, MARGIN), title), style, text);
}

/* The legend comes second, since it shows the colours that drawing the mesh has chosen. */
static void draw_middle(px_scene *s, px_canvas *canvas, px_box box) {
    const px_replay *r = &s->player.session->replay;
    if (s->open_error.kind)
        draw_error(canvas, &box, "The edited file has an error, so the last good version is shown.",
                   s->open_error.text);
    else if (r->fault.kind && px_is_at_end(r))
        draw_error(canvas, &box, "The run stops here.", r->fault.text);

    px_box legend = px_cut_bottom(&box, LEGEND_HEIGHT);
    px_draw_mesh(s, canvas, box);
    px_draw_legend(s, canvas, legend);
}

static void draw_narration(const px_scene *s, px_canvas *canvas, px_box box) {
    px_cut_top(&box, 6);
    px_fill_box(canvas, px_cut_left(&box, 4), PX_SKY);
    px_cut_left(&box, 8);
    px_write_fitted(canvas, box, (px_style){15, PX_INK}, px_scene_narration(s).text);
}

static void draw_right(px_scene *s, px_canvas *canvas, px_box box) {
    if (s->chosen_node)
        px_draw_node(s, canvas, px_cut_bottom(&box, 130));
    else if (s->has_selection || !s->is_export)
        px_draw_inspector(s, canvas, px_cut_bottom(&box, s->has_selection ? 196 : 48));
    if (*px_scene_caption(s).text)
        draw_narration(s, canvas, px_cut_bottom(&box, 90));

    if (s->shows_graph)
        px_draw_graph(s, canvas, box);
    else
        px_draw_listing(s, canvas, box);

    px_box link = {box.x + box.width - 160, box.y, 160, 22};
    if (!s->is_export) {
        px_write_in(canvas, link, (px_style){14, PX_BLUE, PX_SANS, 1}, "Show the %s",
                    s->shows_graph ? "program" : "graph");
        px_add_hotspot(s, link, (px_action){PX_ACT_GRAPH});
    }
}

static void draw_everything(px_scene *s, px_canvas *canvas, px_box whole) {
    px_box rest = {GAP, 4, whole.width - 2 * GAP, whole.height - 12};
    draw_header(s, canvas, px_cut_top(&rest, 78));
    px_cut_top(&rest, 2);
    if (!s->is_export)
        px_draw_buttons(s, canvas, px_cut_bottom(&rest, 40));
    px_draw_timeline(s, canvas, px_cut_bottom(&rest, 42));
    px_cut_bottom(&rest, 2);

    px_box left = px_cut_left(&rest, 176);
    px_box right = px_cut_right(&rest, 400);
    px_cut_left(&rest, GAP);
    px_cut_right(&rest, GAP);
    px_draw_counters(s, canvas, px_cut_bottom(&left, 208));
    px_draw_pictures(s, canvas, left);
    draw_right(s, canvas, right);
    draw_middle(s, canvas, rest);
}

static void draw_panel(px_scene *s, px_canvas *canvas, px_box whole) {
    px_box box = px_inset(whole, GAP);
    switch (s->panel) {
    case PX_PANEL_MESH:
        px_draw_mesh(s, canvas, whole);
        break;
    case PX_PANEL_FIGURE:
        draw_caption(s, canvas, px_cut_top(&box, FIGURE_CAPTION_HEIGHT));
        draw_middle(s, canvas, box);
        break;
    case PX_PANEL_PICTURES:
        px_draw_pictures(s, canvas, box);
        break;
    case PX_PANEL_COUNTERS:
        px_draw_counters(s, canvas, box);
        break;
    case PX_PANEL_PROGRAM:
        px_draw_listing(s, canvas, box);
        break;
    case PX_PANEL_GRAPH:
        px_draw_graph(s, canvas, box);
        break;
    case PX_PANEL_INSPECTOR:
        px_draw_inspector(s, canvas, box);
        break;
    default:
        px_draw_timeline(s, canvas, box);
    }
}

/* A card or an error needs the room and the setting of the whole scene. */
static bool shows_everything(const px_scene *s) {
    return s->panel == PX_PANEL_ALL || !s->player.session || s->overlay || s->open_error.kind;
}

/* The mesh has its own shape, within reason. */
static px_size mesh_size(px_size pes) {
    enum { LONGER = 540, LEAST_SHORTER = 120 };
    double cell = LONGER / (PX_MAX(pes.width, pes.height) + 0.5);
    return (px_size){(int)fmax(round(cell * (pes.width + 0.5)), LEAST_SHORTER),
                     (int)fmax(round(cell * (pes.height + 0.5)), LEAST_SHORTER)};
}

px_size px_design_size(px_scene *s) {
    static const px_size sizes[] = {
        [PX_PANEL_ALL] = {1280, 720},     [PX_PANEL_PICTURES] = {640, 350},
        [PX_PANEL_COUNTERS] = {240, 230}, [PX_PANEL_PROGRAM] = {560, 640},
        [PX_PANEL_GRAPH] = {560, 640},    [PX_PANEL_INSPECTOR] = {440, 240},
        [PX_PANEL_TIMELINE] = {1280, 70}};
    if (shows_everything(s))
        return sizes[PX_PANEL_ALL];

    px_size mesh = mesh_size(px_pes_of(s->player.session));
    if (s->panel == PX_PANEL_MESH)
        return mesh;
    if (s->panel == PX_PANEL_FIGURE)
        return (px_size){FIGURE_WIDTH,
                         mesh.height + FIGURE_CAPTION_HEIGHT + LEGEND_HEIGHT + 2 * GAP};
    if (s->panel == PX_PANEL_GRAPH && px_graph_is_ready(s))
        return (px_size){s->graph.extent.width + 2 * GAP, s->graph.extent.height + 2 * GAP + 22};
    return sizes[s->panel];
}

void px_draw_scene(px_scene *s, px_canvas *canvas, px_size pixels) {
    px_size design = px_design_size(s);
    s->scale = fmin((double)pixels.width / design.width, (double)pixels.height / design.height);
    s->hotspot_count = 0;

    px_box whole = {0, 0, pixels.width / s->scale, pixels.height / s->scale};
    px_canvas_save(canvas);
    px_canvas_scale(canvas, s->scale);
    px_fill_box(canvas, whole, PX_WHITE);
    if (!shows_everything(s))
        draw_panel(s, canvas, whole);
    else if (s->player.session)
        draw_everything(s, canvas, whole);
    px_draw_overlay(s, canvas, whole);
    px_canvas_restore(canvas);
}
