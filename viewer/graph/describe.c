/* A graph in words: the labels that Graphviz and Cairo both draw, and JSON. */
#include "viewer/graph/graph.h"

enum { LONGEST_DETAIL = 40 };

const uint32_t px_node_fills[] = {[PX_GRAPH_INPUT] = 0xCDEEE4,
                                  [PX_GRAPH_WORK] = 0xF1F3F6,
                                  [PX_GRAPH_OUTPUT] = 0xD6EBF8,
                                  [PX_GRAPH_STATE] = 0xF3DDEA};

static const char *next_line(const char *line) {
    line += strcspn(line, "\n");
    return *line ? line + 1 : line;
}

size_t px_node_label(const px_graph_node *node, px_string lines[PX_MOST_LABEL_LINES]) {
    bool is_array = node->role == PX_GRAPH_INPUT || node->role == PX_GRAPH_OUTPUT;
    const char *title = is_array ? node->name : node->kind;
    size_t count = 0;
    lines[count++] = px_string_of("%.24s%s%.30s", node->result ? node->result : "",
                                  node->result ? " = " : "", title);

    /* The last line is kept for the costs. */
    const char *line = node->details;
    for (; *line && count + 1 < PX_MOST_LABEL_LINES; line = next_line(line))
        lines[count++] =
            px_string_of("%.*s", (int)PX_MIN(strcspn(line, "\n"), LONGEST_DETAIL), line);

    lines[count++] = px_string_of("%s cycle%s, %s move%s", PX_GROUPED(node->cycles),
                                  node->cycles == 1 ? "" : "s", PX_GROUPED(node->moves),
                                  node->moves == 1 ? "" : "s");
    return count;
}

/* Such as "2 of u8 640x480x3". */
px_string px_plane_label(const px_graph_plane *plane) {
    px_string label =
        px_string_of(plane->size.width ? "%s %d\u00d7%d" : "%s scalar", px_types[plane->type].name,
                     plane->size.width, plane->size.height);
    if (plane->count > 1)
        label = px_string_of("%d of %s", plane->count, label.text);
    if (plane->channels > 1)
        label = px_string_of("%s\u00d7%d", label.text, plane->channels);
    return plane->is_state ? px_string_of("%s, next frame", label.text) : label;
}

static json_t *attributes_of(const px_graph_node *node) {
    json_t *all = json_object();
    for (const char *line = node->details; *line; line = next_line(line)) {
        size_t key = strcspn(line, ":\n");
        size_t end = strcspn(line, "\n");
        if (key + 2 <= end)
            json_object_setn_new(all, line, key, json_stringn(line + key + 2, end - key - 2));
    }
    return all;
}

json_t *px_graph_to_json(const px_graph *graph) {
    json_t *nodes = json_array();
    json_t *planes = json_array();

    for (size_t i = 0; i < graph->nodes.count; i++) {
        const px_graph_node *n = &graph->nodes.items[i];
        json_array_append_new(nodes, json_pack("{s:i, s:o, s:o, s:s*, s:o, s:I, s:I, s:I}", "id",
                                               (int)i, "name", px_json_text(n->name), "kind",
                                               px_json_text(n->kind), "result", n->result,
                                               "attributes", attributes_of(n), "cycles",
                                               (json_int_t)n->cycles, "moves", (json_int_t)n->moves,
                                               "instructions", (json_int_t)n->instructions));
    }

    for (size_t i = 0; i < graph->planes.count; i++) {
        const px_graph_plane *p = &graph->planes.items[i];
        json_array_append_new(planes, json_pack("{s:i, s:i, s:s, s:i, s:i, s:i, s:i, s:b}", "from",
                                                (int)p->from, "to", (int)p->to, "type",
                                                px_types[p->type].name, "width", p->size.width,
                                                "height", p->size.height, "channels", p->channels,
                                                "count", p->count, "state", p->is_state));
    }

    return json_pack("{s:i, s:o, s:o, s:o}", "schema", 1, "name",
                     px_json_text(graph->program->name), "nodes", nodes, "planes", planes);
}
