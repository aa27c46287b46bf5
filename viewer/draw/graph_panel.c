/* The program's graph, in the listing's place. */
#include "viewer/draw/scene.h"

static size_t node_at(const px_scene *s, const px_instruction *in) {
    return in ? s->graph.node_of[in - s->graph.program->code.items] : PX_NO_NODE;
}

/* The graph is never shrunk past reading. If it does not fit, it slides to keep the chosen node in
 * the middle, or else the running one, as far as its edges allow. Gives its corner. */
static px_box place_graph(px_scene *s, px_box box, double scale, size_t running) {
    enum { SCROLL_STEP = 20 };
    px_size extent = s->graph.extent;
    size_t focus = s->chosen_node ? s->chosen_node - 1 : running;
    px_box aim = {extent.width / 2.0, extent.height};
    if (focus != PX_NO_NODE)
        aim = s->graph.nodes.items[focus].box;

    double spare_x = box.width - extent.width * scale;
    double centred_x = box.width / 2 - (aim.x + aim.width / 2) * scale;
    double left = spare_x >= 0 ? spare_x / 2 : px_confine(centred_x, spare_x, 0);

    double highest = fmin(box.height - extent.height * scale, 0);
    double usual = px_confine(box.height / 2 - (aim.y + aim.height / 2) * scale, highest, 0);
    double top = px_confine(usual - SCROLL_STEP * s->scroll, highest, 0);
    s->scroll = (int)lround((usual - top) / SCROLL_STEP);
    return (px_box){box.x + left, box.y + top};
}

/* Graphviz is slow, so it is not called until the graph is first shown. */
bool px_graph_is_ready(px_scene *s) {
    px_error ignored;
    px_graph *graph = &s->graph;
    return graph->program && (graph->extent.width || px_lay_out_graph(graph, NULL, NULL, &ignored));
}

void px_draw_graph(px_scene *s, px_canvas *canvas, px_box box) {
    px_graph *graph = &s->graph;
    box = s->listing_box = px_heading(canvas, box, "Graph");

    if (!px_graph_is_ready(s)) {
        px_write_wrapped(canvas, box, (px_style){14, PX_FAINT_INK},
                         "This program's graph is too large to show.");
        return;
    }

    size_t running = node_at(s, px_upcoming(&s->player.session->replay));
    double fit = fmin(box.width / graph->extent.width, box.height / graph->extent.height);
    double scale = px_confine(fit, 0.8, 1.1);
    px_box corner = place_graph(s, box, scale, running);

    px_frame_box(canvas, box, PX_RULE, 1);
    px_enter_box(canvas, box);
    px_canvas_translate(canvas, corner.x, corner.y);
    px_canvas_scale(canvas, scale);
    px_paint_graph(graph, canvas, running, s->chosen_node ? s->chosen_node - 1 : PX_NO_NODE);
    px_canvas_restore(canvas);

    for (size_t i = 0; i < graph->nodes.count; i++) {
        px_box own = graph->nodes.items[i].box;
        px_box place = {corner.x + own.x * scale, corner.y + own.y * scale, own.width * scale,
                        own.height * scale};
        if (px_box_holds(box, place.x + place.width / 2, place.y + place.height / 2))
            px_add_hotspot(s, place, (px_action){PX_ACT_NODE, (int)i});
    }
}

void px_draw_node(const px_scene *s, px_canvas *canvas, px_box box) {
    const px_graph_node *node = &s->graph.nodes.items[s->chosen_node - 1];
    px_cut_top(&box, 6);
    box = px_heading(canvas, box, node->name);

    char text[400];
    snprintf(text, sizeof text, "%s cycles, %s moves, %s instructions\n%s",
             PX_GROUPED(node->cycles), PX_GROUPED(node->moves), PX_GROUPED(node->instructions),
             node->details);
    px_write_wrapped(canvas, box, (px_style){14, PX_INK}, text);
}

/* The mesh then shows what the node has made, in the first pass. */
void px_choose_node(px_scene *s, size_t node) {
    const px_replay *r = &s->player.session->replay;
    uint64_t after = 0;
    for (uint64_t step = 0; px_instruction_at(r, step); step++) {
        const px_instruction *in = px_instruction_at(r, step);
        if (after && in == px_instruction_at(r, 0)) /* the next pass begins */
            break;
        if (node_at(s, in) == node)
            after = step + 1;
    }

    px_player_go(&s->player, after);
    s->player.flight.instruction = NULL; /* the next node's move would tint it */
    s->layer = (px_layer){PX_LAYER_PICTURE};
    s->chosen_node = node + 1;
    s->has_selection = false;
    s->scroll = 0;
}
