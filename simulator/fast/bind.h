/* A strip's rows are short and many, so whatever can be is worked out once, before the first. Each
 * batch is *bound* to the strip, which makes it a px_sweep_stage: the steps in which it runs, a
 * cursor for each row that it reads or writes, and the margins that it must fill. */
#ifndef PX_SIMULATOR_FAST_BIND_H
#define PX_SIMULATOR_FAST_BIND_H

#include "simulator/fast/interpret.h"
#include "simulator/fast/native/native.h"

/* Keeps a pointer, which a loop reads, at the current row of a view. */
typedef struct {
    void **pointer;
    char *base;   /* row 0, at the strip's first column */
    size_t pitch; /* bytes from one row to the next; 0 if there is only one */
    char *ring_end;
    int ring; /* rows before they repeat; 0 for a plane or an array */
    int rise; /* the view's */
    px_edge edge;
    /* From this row on, a loop's last turn would go beyond the array. It gets a copy instead. */
    int first_copied;
    size_t copied_bytes;
    char *spare;
} px_row_cursor;

/* One end of a row, to be filled once the row is made. */
typedef struct {
    void *const *row;
    int lane_bytes;
    int end, outwards; /* the row's last lane on that side, and -1 or 1 */
    int lanes;
    px_edge edge;
    int first_source; /* the lane that the margin's first one copies, or -1 */
} px_row_margin;

/* Lanes of a strip's row. It leaves out its end. */
typedef struct {
    int first, end;
} px_lane_range;

/* A KEEP or an OUTPUT in a compiled loop. native.h says what its spare row is for. */
typedef struct {
    void **slot;
    void *spare;
    size_t lane_bytes;
    px_lane_range lanes; /* that it takes */
    bool skips_halo;
} px_outlet;

/* A compiled loop, bound to a strip. */
typedef struct {
    px_host_function *function;
    void **slots;
    void **delivered, **owned; /* those two slots; NULL if it has none */
    px_lane_range lanes;       /* that it must make */
    /* The whole turns in which every outlet takes every lane. The rest go to their spare rows. */
    px_lane_range direct;
    bool is_all_direct;
    px_outlet *outlets, *outlets_end;
} px_bound_loop;

typedef struct {
    int from, to; /* the steps in which it runs */
    /* The *plain* steps, in which each cursor just moves on by a row and nothing else changes: not
     * the first, and none in which a view looks over an edge or a sink passes over its row. */
    int plain_from, plain_to;
    int lead;
    const px_row_cursor *cursors, *cursors_end;
    const px_row_margin *margins, *margins_end;
    px_row_task *task;  /* if it is interpreted, */
    px_bound_loop loop; /* and if it is not */
} px_sweep_stage;

enum { PX_MOST_CURSORS = (PX_MOST_ROW_SOURCES + 1) * PX_TRACE_CAPACITY };

/* A strip's stages, and the pools that their parts are taken from. */
typedef struct {
    size_t task_count, cursor_count, margin_count, outlet_count, slot_count;
    px_sweep_stage stages[PX_TRACE_CAPACITY];
    px_row_task tasks[PX_TRACE_CAPACITY];
    px_row_cursor cursors[PX_MOST_CURSORS];
    px_row_margin margins[2 * PX_TRACE_CAPACITY];
    px_outlet outlets[PX_TRACE_CAPACITY];
    void *slots[PX_MOST_CURSORS + (PX_FIRST_ROW_SLOT + 1) * PX_TRACE_CAPACITY];
} px_stage_set;

/* Makes a stage of each batch. `loops` is NULL if none is compiled. */
void px_bind_strip(const px_strip *s, px_stage_set *set, const px_host_loop *loops);

/* Whether a compiled loop counts for this node, into a chunk of sums at its offset. */
static inline bool px_has_compiled_sums(const px_node *node) {
    return (node->kind == PX_NODE_COUNT || node->kind == PX_NODE_CHECK) && node->offset;
}

static inline char *px_row_of_zeros(const px_strip *s) {
    return s->scratch + s->plan->margin_bytes;
}

/* One of the plan's two rows of `columns`. */
static inline char *px_row_of_columns(const px_strip *s, bool owned) {
    return s->scratch + s->plan->columns + (owned ? px_row_pitch(s->plan, PX_TYPE_U8) : 0);
}

#endif
