/* Any program as a graph: nodes that do work, joined by the planes that pass between them.
 * A node is an array, or one of the program's regions; a pipeline has a region for each operator.
 */
#ifndef PX_VIEWER_GRAPH_GRAPH_H
#define PX_VIEWER_GRAPH_GRAPH_H

#include "runtime/job/job.h"
#include "viewer/box.h"
#include "viewer/debugger/contents.h"
#include "viewer/legible.h"

enum { PX_MOST_GRAPH_NODES = 300, PX_MOST_GRAPH_PLANES = 1000, PX_MOST_LABEL_LINES = 8 };

#define PX_NO_NODE SIZE_MAX

typedef enum { PX_GRAPH_INPUT, PX_GRAPH_WORK, PX_GRAPH_OUTPUT, PX_GRAPH_STATE } px_graph_role;

typedef struct {
    px_graph_role role;
    const char *name, *kind;
    const char *details; /* lines of KEY: VALUE */
    const char *result;  /* may be NULL */
    uint64_t cycles, moves, instructions;
    px_box box;
} px_graph_node;

typedef struct {
    size_t from, to;
    px_type type;
    int channels, count; /* the second is how many such planes go that way */
    px_size size;
    bool is_state; /* it goes to the next frame */
    size_t first_point,
        point_count; /* a start, three for each Bezier segment, and the arrow's tip */
    double label[2];
} px_graph_plane;

typedef struct {
    const px_program *program;
    PX_VECTOR(px_graph_node) nodes;
    PX_VECTOR(px_graph_plane) planes;
    size_t *node_of;          /* by instruction; PX_NO_NODE for one that belongs to none */
    char *settings;           /* that the user gave, which the first input shows */
    PX_VECTOR(double) points; /* x, y, x, y... */
    px_size extent;           /* 0x0 until it is laid out */
} px_graph;

/* model.c. The job must have run to its end, and must outlive the graph. Free it either way. */
bool px_build_graph(px_graph *graph, const px_job *job, const px_contents_at *contents,
                    px_error *error);
void px_graph_free(px_graph *graph);

/* describe.c */
extern const uint32_t px_node_fills[]; /* by role */
/* Its title, its parameters and its costs. Gives how many lines there are. */
size_t px_node_label(const px_graph_node *node, px_string lines[PX_MOST_LABEL_LINES]);
px_string px_plane_label(const px_graph_plane *plane);
json_t *px_graph_to_json(const px_graph *graph);

/* layout.c, by Graphviz. With a `format`, such as "svg" or "dot", it also writes that. */
bool px_lay_out_graph(px_graph *graph, const char *format, FILE *stream, px_error *error);

#endif
