/* Painting a graph that has been laid out. */
#include "viewer/draw/scene.h"

static void paint_plane(const px_graph *graph, const px_graph_plane *plane, px_canvas *canvas) {
    const double *p = graph->points.items + 2 * plane->first_point;
    const double *tip = p + 2 * (plane->point_count - 1);
    px_begin_path(canvas);
    px_move_to(canvas, p[0], p[1]);
    for (p += 2; p + 6 <= tip; p += 6)
        px_curve_to(canvas, p);
    px_stroke_path(canvas, (px_pen){PX_FAINT_INK, 1.3, .is_dashed = plane->is_state});

    /* The arrow's head, from the curve's end to the tip. */
    double dx = (tip[0] - tip[-2]) * 0.4;
    double dy = (tip[1] - tip[-1]) * 0.4;
    px_begin_path(canvas);
    px_move_to(canvas, tip[0], tip[1]);
    px_line_to(canvas, tip[-2] + dy, tip[-1] - dx);
    px_line_to(canvas, tip[-2] - dy, tip[-1] + dx);
    px_fill_path(canvas, PX_FAINT_INK);

    px_write_in(canvas, (px_box){plane->label[0] - 97, plane->label[1] - 8, 200, 16},
                (px_style){12, PX_FAINT_INK, PX_SANS, 0.5}, "%s", px_plane_label(plane).text);
}

void px_paint_graph(const px_graph *graph, px_canvas *canvas, size_t running, size_t chosen) {
    enum { RUNNING_FILL = 0xFFD37A };
    for (size_t i = 0; i < graph->planes.count; i++)
        if (graph->planes.items[i].point_count > 1)
            paint_plane(graph, &graph->planes.items[i], canvas);

    for (size_t i = 0; i < graph->nodes.count; i++) {
        const px_graph_node *node = &graph->nodes.items[i];
        uint32_t fill = i == running ? RUNNING_FILL : px_node_fills[node->role];
        if (i == chosen)
            px_round_box(canvas, px_inset(node->box, -3), PX_SKY, PX_SKY);
        px_round_box(canvas, node->box, fill, PX_FAINT_INK);

        px_string lines[PX_MOST_LABEL_LINES];
        size_t count = px_node_label(node, lines);
        px_box rest = px_inset(node->box, 5);
        for (size_t line = 0; line < count; line++)
            px_write_in(canvas, px_cut_top(&rest, 17),
                        (px_style){13, PX_INK, line ? PX_SANS : PX_BOLD, 0.5}, "%s",
                        lines[line].text);
    }
}
