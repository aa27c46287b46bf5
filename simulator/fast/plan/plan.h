/* How a trace will be swept over the frame. Each thread takes a *band* of rows, and cuts it into
 * *strips* of columns that fit the first-level cache:
 *
 *                 strip 0   strip 1
 *               +---------+---------+
 *     thread 0  |    |    |    |    |  band 0
 *               |    v    |    v    |
 *               +---------+---------+
 *     thread 1  |    |    |    |    |  band 1
 *               |    v    |    v    |
 *               +---------+---------+
 *
 * Where a shift looks beyond a band or a strip, the values that it needs are computed again there,
 * so threads never wait for each other. A strip therefore *computes* more lanes than it *delivers*
 * to the sinks. Of those, it *owns* the ones that are not in the halo of a tile (simulator/span.h).
 *
 * The rows in flight lie in each thread's *scratch* memory, at offsets that the plan gives.
 * The interpreter goes along a row by *chunks* of PX_CHUNK lanes, and a compiled loop by vectors.
 */
#ifndef PX_SIMULATOR_FAST_PLAN_PLAN_H
#define PX_SIMULATOR_FAST_PLAN_PLAN_H

#include "isa/ranges.h"
#include "simulator/fast/trace/trace.h"

enum { PX_LARGEST_BATCH = 160 };

/* A *batch* is the nodes that make their rows together: one that is interpreted, or several in one
 * compiled loop. Within such a loop, a value stays in the host's registers. */
typedef struct {
    int first, end; /* in the plan's order */
    bool is_compiled;
    int lane_bytes; /* of a compiled loop: 1, 2, or 4 for values of 32 and 64 bits */
} px_batch;

/* How a node's value is held. formats.c explains. */
typedef struct {
    px_bounds bounds;
    px_type lanes;    /* the smallest that it can be computed in; NONE unless it is compiled */
    int loop_bytes;   /* the size of the lanes that it is computed in, which may be larger */
    px_type row;      /* of a lane in its ring or plane, or of an element in its array */
    bool holds_masks; /* its rows have the host's masks, and not lanes of 0 or 1 */
} px_format;

typedef struct {
    int strip_width; /* columns whose results a strip delivers */
    int overlap;     /* columns computed on each side of those */
    int bands;
    size_t row_lanes;     /* in a row of scratch memory, with its margins */
    size_t margin_bytes;  /* before a node's first row, for its west margin */
    size_t scratch_bytes; /* the memory begins with a wide row of zeros, for the constant edge */
    size_t columns; /* the offset of two rows of bytes: 1 where the strip delivers, and owns */
    px_format formats[PX_TRACE_CAPACITY]; /* by node */
    int order[PX_TRACE_CAPACITY];         /* the numbers of the nodes that do work, as they run */
    int batch_count;
    px_batch batches[PX_TRACE_CAPACITY];
} px_plan;

/* What the plan needs to know of the compiler. */
typedef struct px_compile_target {
    int vector_bytes;
    /* `lanes` is I32, or a smaller type that can hold the node's values. If one of 8 bits will do,
     * so will I16. */
    bool (*can_compile)(const struct px_compile_target *target, const px_trace *trace,
                        const px_node *node, px_type lanes);
} px_compile_target;

static inline px_type px_integer_type(size_t bytes, bool is_signed) {
    return (px_type)(PX_TYPE_U8 + 2 * __builtin_ctzll(bytes) + is_signed);
}

static inline bool px_does_work(const px_node *node) {
    return px_makes_rows(node) || px_is_sink(node);
}

static inline bool px_has_margins(const px_node *node) {
    return node->margins[0].lanes || node->margins[1].lanes;
}

static inline bool px_is_flag(const px_node *node, const px_format *format) {
    return !node->wide && format->bounds.least >= 0 && format->bounds.most <= 1;
}

/* The bytes from one row of scratch memory to the next, if their lanes have that type. */
static inline size_t px_row_pitch(const px_plan *plan, px_type type) {
    return px_divide_up(plan->row_lanes * px_types[type].size, PX_MARGIN_BYTES) * PX_MARGIN_BYTES;
}

/* Returns the offset, which is aligned for vectors. */
static inline size_t px_reserve_scratch(px_plan *plan, size_t bytes) {
    size_t offset = plan->scratch_bytes;
    plan->scratch_bytes += px_divide_up(bytes, PX_MARGIN_BYTES) * PX_MARGIN_BYTES;
    return offset;
}

/* Whether the node needs scratch memory. One that only its own compiled loop reads needs none. */
static inline bool px_has_rows(const px_plan *plan, const px_node *node) {
    return px_makes_rows(node) &&
           (!plan->batches[node->batch].is_compiled || node->last_batch > node->batch);
}

/* schedule.c: decides all of the above, and fills in each node's schedule. Without a target, all
 * the nodes are interpreted. */
void px_schedule(px_trace *trace, const px_simulator_options *options, int threads,
                 const px_compile_target *target, px_plan *plan);
/* share.c: has nodes read the first of several that have the same value. */
void px_share_values(px_trace *trace);
/* fuse.c: joins nodes that the interpreter has one loop for. */
void px_fuse(px_trace *trace, const px_plan *plan);
/* formats.c. Before there are batches, the least that each node needs; and after, its rows. An
 * INPUT may become a PLANE that has a `store`. */
void px_choose_lanes(px_trace *trace, const px_compile_target *target, px_plan *plan);
void px_choose_rows(const px_trace *trace, px_plan *plan);
/* batches.c: gives the plan its order and its batches, and settles each node's loop_bytes. With
 * `finely`, small lanes get a loop of their own even if it does not pay. */
void px_form_batches(px_trace *trace, bool compiles, bool finely, px_plan *plan);

#endif
