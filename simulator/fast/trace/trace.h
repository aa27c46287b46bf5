/* A trace is the array's recorded work: a graph in which each *node* stands for one value in every
 * PE, and comes after its sources. A register only names a node, so writing it destroys nothing.
 *
 * A source is a *view*: a node, seen from some rows or columns away. This program gives this trace:
 *
 *     a = in image          0  INPUT
 *     b = shift a east         (no node: b is node 0, along -1)
 *     c = a + b             1  COMPUTE add, of node 0 and node 0 along -1
 *     d = shift c south        (no node: d is node 1, rise -1)
 *     e = c + d             2  COMPUTE add, of node 1 and node 1 rise -1
 *     out result e          3  OUTPUT of node 2
 *
 * A *lane* is one PE's value in a row: 32 bits if it is *narrow*, and 64 if it is *wide*.
 */
#ifndef PX_SIMULATOR_FAST_TRACE_TRACE_H
#define PX_SIMULATOR_FAST_TRACE_TRACE_H

#include "isa/ranges.h"
#include "simulator/fast/trace/fused.h"
#include "simulator/state.h"

enum {
    PX_TRACE_CAPACITY = 1536, /* in nodes */
    PX_MOST_ROW_SOURCES = 4,  /* of one node */
    /* Each north or south shift of a computed value deepens the rings and the overlap of bands. */
    PX_DEEPEST_TRACE = 12,
    PX_WIDEST_MARGIN = 512, /* in lanes */
    PX_NO_NODE = -1,
};

/* Row y of a view is row y + rise of its node, and lane x is lane x + along. Data that travels east
 * is read from the west, so a shift east or south subtracts one. */
typedef struct {
    int node;
    int rise;
    px_edge edge; /* the rule for rows beyond the frame; the node's margins hold that for columns */
    int along;
} px_view;

static inline bool px_is_shifted(px_view view) {
    return view.rise != 0 || view.along != 0;
}

static inline bool px_same_view(px_view a, px_view b) {
    return a.node == b.node && a.rise == b.rise && a.along == b.along &&
           (a.rise == 0 || a.edge == b.edge);
}

/* A row's *margins* are spare lanes at its west end and its east end, in that order. They are
 * filled by an edge rule, so that a view with `along` is just a pointer that starts a little off.
 * Under the mirror rule, the row `a b c` with a west margin of 1 is stored as `b|a b c`. */
typedef struct {
    int lanes;
    px_edge edge;
} px_margins[2];

typedef enum {
    /* These need no work. */
    PX_NODE_GONE,  /* unread, or fused into its only reader */
    PX_NODE_PLANE, /* what a home held before the trace began */
    PX_NODE_CONSTANT,
    /* These make a row. */
    PX_NODE_COMPUTE,
    PX_NODE_PICK,  /* a comparison, its count and a select, fused */
    PX_NODE_SLIDE, /* an east or west shift, where the frame's edge is in the middle of a row */
    PX_NODE_COORDINATE,
    PX_NODE_INPUT,
    PX_NODE_LOAD,
    /* These are *sinks*, the trace's results. They take each row of their one source. */
    PX_NODE_KEEP, /* into a new plane */
    PX_NODE_OUTPUT,
    PX_NODE_COUNT, /* of the lanes that are not zero */
    PX_NODE_CHECK, /* a fault at the first lane that is not zero */
    PX_NODE_FOLD,  /* a reduction */
} px_node_kind;

/* A CHECK's value: this, or the number of the faulting PE << 32 | the value that it had. */
#define PX_NO_FAULT UINT64_MAX

typedef struct {
    px_node_kind kind;
    bool wide;
    int source_count;
    px_view sources[PX_MOST_ROW_SOURCES];

    px_opcode opcode;       /* COMPUTE and FOLD */
    px_direction direction; /* SLIDE, and the axis of COORDINATE */
    px_edge edge;           /* SLIDE */
    void *data;             /* the plane, or the array's channel */
    const px_store *store;  /* INPUT, LOAD and OUTPUT */
    px_pe corner, step;
    /* KEEP: the home that it fills. CHECK and COUNT: the index of the instruction that it was made
     * for. PICK: the COUNT node that it replaced, whose value it adds to. PLANE: its home. */
    size_t subject;
    bool is_one_tally; /* COUNT: no other instruction shares it */
    uint64_t cycle;    /* CHECK */
    uint64_t value;    /* of a CONSTANT; what COUNT, CHECK and FOLD have found */

    px_bounds bounds; /* px_trace_add finds them, but for a PLANE or a LOAD */
    int depth[2];     /* by axis, the longest chain of shifts that this is computed through */
    int counter;      /* the COUNT node that counts this one, or 0 */
    int copy;         /* PLANE: a node that copies it into rows with margins, or 0 */
    px_margins margins;

    /* The schedule, which plan/schedule.c explains and fills in. */
    int lead;   /* while the sweep is at row y, this node makes row y + lead, */
    int oldest; /* and keeps its rows back to y + oldest */
    int first;  /* for a band that starts at row y, its first row is y + first */
    int readers;
    bool shifted;          /* some reader's view of it is */
    px_pair pair;          /* COMPUTE: it does its source's operation too */
    int batch, last_batch; /* the one that makes it, and the last that reads it */
    size_t offset;         /* in a worker's scratch memory */
} px_node;

static inline bool px_makes_rows(const px_node *node) {
    return node->kind >= PX_NODE_COMPUTE && node->kind < PX_NODE_KEEP;
}

static inline bool px_is_sink(const px_node *node) {
    return node->kind >= PX_NODE_KEEP;
}

/* The activity of a guarded instruction, known once its COUNT or FOLD node has run. */
typedef struct {
    size_t instruction;
    int counter;
    bool is_negated; /* so the active PEs are those that it did not count */
} px_tally;

typedef struct {
    const px_planes *planes;
    const px_span *spans; /* by axis */
    int count;
    px_node nodes[PX_TRACE_CAPACITY];
    /* A *home* is a register, or any other place in a PE. The trace has *met* those that it has
     * read or written. */
    px_view *views; /* what each home holds now; PX_NO_NODE if it has not been met */
    int met_count;
    px_home met[PX_TRACE_CAPACITY];
    int tally_count;
    px_tally tallies[PX_TRACE_CAPACITY];
    int coordinates[2];                   /* their nodes, or PX_NO_NODE */
    int deepest;                          /* the longest chain of north and south shifts */
    size_t next_index;                    /* one beyond the last instruction's */
    int deepest_before_turn;              /* when the program last jumped back */
    bool wraps_rows;                      /* so a row cannot be cut into strips */
    bool keeps_words[PX_DIRECTION_COUNT]; /* somebody may see the words left in an empty buffer */
    px_bounds plane_bounds[PX_HOME_TRAFFIC]; /* of the planes of registers and buffers */
    px_store plane_shapes[PX_TYPE_COUNT];    /* a plane as an array, by the type of its lanes */
    /* It is never run, but stands for any state in which the buffers are empty. */
    bool is_symbolic;
} px_trace;

/* False for want of memory. The trace must be all zeros. */
bool px_trace_start(px_trace *trace, const px_simulator *s);
void px_trace_free(px_trace *trace);

void px_trace_clear(px_trace *trace);
/* For when something other than a flush changes the planes of the homes from `first` to end - 1. */
void px_trace_forget_bounds(px_trace *trace, px_home first, px_home end);
/* A tile with a halo has edges of its own, which are not the frame's. */
bool px_trace_covers_frame(const px_trace *trace);
/* Whether one more instruction, and then the flush, are sure to fit. */
bool px_trace_has_room(const px_trace *trace);

px_view px_trace_add(px_trace *trace, px_node node);
px_view px_trace_constant(px_trace *trace, bool wide, uint64_t bits);
bool px_trace_is_zero(const px_trace *trace, px_view view);
px_bounds px_trace_bounds(const px_trace *trace, px_view view);
static inline bool px_same_bounds(px_bounds a, px_bounds b) {
    return a.least == b.least && a.most == b.most;
}
/* Outwards, to powers of two. Those of a value that goes round a loop then soon stop changing. */
px_bounds px_round_bounds(px_bounds bounds);
/* Whether it has no bits beyond the mask, which is a power of two less one. */
bool px_trace_fits_mask(const px_trace *trace, px_view view, uint64_t mask);
/* A *flag* is 0 or 1. */
static inline bool px_trace_is_flag(const px_trace *trace, px_view view) {
    return px_trace_fits_mask(trace, view, 1);
}
/* Finds the depths again, after nodes have been replaced. */
void px_trace_measure_depths(px_trace *trace);
/* A new node with the view's value, and so an unshifted view that has rows of its own. */
px_view px_trace_copy(px_trace *trace, px_view view);
px_view px_trace_shift(px_trace *trace, px_view view, px_direction direction, px_edge edge);
px_view px_trace_coordinate(px_trace *trace, px_axis axis);
px_view px_trace_load(px_trace *trace, px_node load, px_view index);
/* Each PE gets the lane of a PLANE that its index names: y * stride + x. */
px_view px_trace_lanes_at(px_trace *trace, px_view plane, px_view index);
/* Adds a sink that takes the rows of `source`, and returns its number. */
int px_trace_sink(px_trace *trace, px_node sink, px_view source);

px_view px_trace_read(px_trace *trace, px_home home);
void px_trace_write(px_trace *trace, px_home home, px_view view);

/* algebra.c. Where the result is known already, it adds no work. */
px_view px_trace_compute(px_trace *trace, px_opcode opcode, px_view a, px_view b, px_view c);

/* record.c */
bool px_can_record(const px_simulator *s, const px_issue *issue);
/* Whether the trace writes the instruction's array, or reads one that the instruction writes. */
bool px_conflicts_in_memory(const px_trace *trace, const px_issue *issue);
/* Whether it takes the last rows of its sources first, so that they must be planes. */
bool px_lacks_planes_to_wrap(const px_trace *trace, const px_issue *issue);
/* Whether an instruction that can be recorded needs an empty trace. */
bool px_must_flush_before(px_trace *trace, const px_issue *issue);
/* Whether the active PEs are counted by a tally. Otherwise they are all, or do not count. */
static inline bool px_needs_tally(const px_issue *issue) {
    return issue->guard.kind != PX_ABSENT && !issue->instruction->probe;
}
/* `replaced` may be NULL. Any view in it stands for that source of the instruction. */
void px_record(const px_simulator *s, px_trace *trace, const px_issue *issue,
               const px_view *replaced);

#endif
