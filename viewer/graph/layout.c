/* Graphviz places the nodes and routes the arrows. The positions are copied back into the graph,
 * for Cairo to paint. Graphviz's y grows upwards, and ours downwards. */
#include "viewer/graph/graph.h"

#include <gvc.h>
#include <stdlib.h>

enum { MARGIN = 10, POINTS_TO_AN_INCH = 72 };
/* A node's size is estimated, in points, so that it does not depend on the fonts at hand. */
enum { TITLE_LETTER = 10, LETTER = 8, LINE = 17 };

static void set(void *object, const char *name, const char *value) {
    agsafeset(object, (char *)name, (char *)value, "");
}

/* Graphviz reads meaning into backslashes and ampersands. */
static void add_escaped_line(px_text *label, const char *line) {
    px_text_add(label, "%s", label->characters.count ? "\\n" : "");
    for (const char *c = line; *c; c++) {
        if (*c == '&')
            px_text_add(label, "&amp;");
        else if (*c == '\\')
            px_text_add(label, "\\\\");
        else
            px_text_add(label, "%c", *c);
    }
}

static void set_inches(Agnode_t *node, const char *name, size_t points) {
    set(node, name, px_string_of("%.2f", (double)points / POINTS_TO_AN_INCH).text);
}

static Agnode_t *add_node(Agraph_t *g, const px_graph_node *node, size_t number) {
    px_string lines[PX_MOST_LABEL_LINES];
    size_t count = px_node_label(node, lines);
    px_text label = {0};
    size_t width = 0;
    for (size_t i = 0; i < count; i++) {
        px_make_legible(lines[i].text);
        add_escaped_line(&label, lines[i].text);
        width = PX_MAX(width, strlen(lines[i].text) * (i ? LETTER : TITLE_LETTER));
    }
    char *text = px_text_finish(&label);

    px_string name = px_string_of("n%zu", number);
    Agnode_t *made = agnode(g, name.text, 1);
    set(made, "label", text ? text : "");
    set(made, "fillcolor", px_string_of("#%06X", px_node_fills[node->role]).text);
    set_inches(made, "width", width + 14);
    set_inches(made, "height", count * LINE + 10);
    free(text);
    return made;
}

/* A state runs against the flow. So it is laid out the other way, with its head at its start. */
static Agedge_t *add_edge(Agraph_t *g, const px_graph_plane *plane, Agnode_t **nodes) {
    Agnode_t *from = nodes[plane->from];
    Agnode_t *to = nodes[plane->to];
    Agedge_t *edge = plane->is_state ? agedge(g, to, from, NULL, 1) : agedge(g, from, to, NULL, 1);
    set(edge, "label", px_string_of("  %s", px_plane_label(plane).text).text);
    if (plane->is_state) {
        set(edge, "style", "dashed");
        set(edge, "dir", "back");
    }
    return edge;
}

static bool add_point(px_graph *graph, pointf p, double top) {
    return PX_PUSH(graph->points, p.x + MARGIN) && PX_PUSH(graph->points, top - p.y);
}

static bool read_positions(px_graph *graph, Agraph_t *g, Agnode_t **nodes, Agedge_t **edges) {
    double top = GD_bb(g).UR.y + MARGIN;
    bool ok = true;
    graph->extent = (px_size){(int)GD_bb(g).UR.x + 2 * MARGIN + 20, (int)top + MARGIN};

    for (size_t i = 0; i < graph->nodes.count; i++) {
        double width = ND_width(nodes[i]) * POINTS_TO_AN_INCH;
        double height = ND_height(nodes[i]) * POINTS_TO_AN_INCH;
        graph->nodes.items[i].box =
            (px_box){ND_coord(nodes[i]).x + MARGIN - width / 2,
                     top - ND_coord(nodes[i]).y - height / 2, width, height};
    }

    for (size_t i = 0; i < graph->planes.count; i++) {
        px_graph_plane *plane = &graph->planes.items[i];
        if (!edges[i] || !ED_spl(edges[i]) || !ED_label(edges[i]))
            continue;

        const bezier *curve = ED_spl(edges[i])->list;
        int last = (int)curve->size - 1;
        plane->first_point = graph->points.count / 2;
        for (int k = 0; k <= last; k++)
            ok = ok && add_point(graph, curve->list[plane->is_state ? last - k : k], top);
        ok = ok && add_point(graph, plane->is_state ? curve->sp : curve->ep, top);
        plane->point_count = ok ? (size_t)curve->size + 1 : 0;
        plane->label[0] = ED_label(edges[i])->pos.x + MARGIN;
        plane->label[1] = top - ED_label(edges[i])->pos.y;
    }
    return ok;
}

static Agraph_t *new_graph(void) {
    Agraph_t *g = agopen("pixmesh", Agdirected, NULL);
    set(g, "ranksep", "0.25");
    agattr(g, AGNODE, "shape", "box");
    agattr(g, AGNODE, "style", "rounded,filled");
    for (int kind = AGNODE; kind <= AGEDGE; kind++) {
        agattr(g, kind, "fontname", "DejaVu Sans");
        agattr(g, kind, "fontsize", kind == AGNODE ? "13" : "12");
    }
    return g;
}

bool px_lay_out_graph(px_graph *graph, const char *format, FILE *stream, px_error *error) {
    static GVC_t *context; /* its plug-ins do not survive being loaded twice */
    if (!context)
        context = gvContext();

    Agraph_t *g = new_graph();
    Agnode_t *nodes[PX_MOST_GRAPH_NODES] = {0};
    Agedge_t *edges[PX_MOST_GRAPH_PLANES] = {0};
    for (size_t i = 0; i < graph->nodes.count; i++)
        nodes[i] = add_node(g, &graph->nodes.items[i], i);
    for (size_t i = 0; i < graph->planes.count; i++)
        edges[i] = add_edge(g, &graph->planes.items[i], nodes);

    bool ok = gvLayout(context, g, "dot") == 0;
    if (ok) {
        ok = read_positions(graph, g, nodes, edges);
        if (ok && format)
            ok = gvRender(context, g, format, stream) == 0;
        gvFreeLayout(context, g);
    }
    agclose(g);
    return ok || px_fail(error, "Graphviz could not lay the graph out");
}
