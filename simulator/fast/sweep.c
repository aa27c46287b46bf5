/* Runs a plan over one band, strip by strip.
 *
 * Once the batches are bound to a strip as stages (bind.h), the sweep goes down it. In step y, each
 * stage in turn moves its cursors on, makes row y + lead, and fills that row's margins. The first
 * steps lie above the band, to fill the rings.
 * For the example in plan/schedule.c, and a band that starts at row 100:
 *
 *     step     98   99   100   101
 *     in       99  100   101   102
 *     sum       -    -   100   101
 */
#include "simulator/fast/sweep.h"

#include <stddef.h>
#include <stdlib.h>

bool px_worker_prepare(px_worker *worker, const px_plan *plan) {
    if (!worker->stages)
        worker->stages = malloc(sizeof *worker->stages);

    if (worker->scratch_bytes < plan->scratch_bytes) {
        free(worker->scratch);
        worker->scratch = aligned_alloc(PX_MARGIN_BYTES, plan->scratch_bytes);
        worker->scratch_bytes = worker->scratch ? plan->scratch_bytes : 0;
        if (worker->scratch)
            memset(worker->scratch, 0, worker->scratch_bytes);
    }
    return worker->stages && worker->scratch;
}

void px_worker_free(px_worker *worker) {
    free(worker->scratch);
    free(worker->stages);
}

/* Cursors */

static char *row_address(const px_strip *s, const px_row_cursor *c, int row) {
    row = c->rise ? px_span_neighbour(s->y, row, c->rise, c->edge) : row;
    if (row < 0)
        return px_row_of_zeros(s);

    char *address = c->base + (size_t)(c->ring ? row % c->ring : row) * c->pitch;
    return row < c->first_copied ? address : memcpy(c->spare, address, c->copied_bytes);
}

static inline void advance_cursors(const px_sweep_stage *st) {
    for (const px_row_cursor *c = st->cursors; c < st->cursors_end; c++) {
        char *next = (char *)*c->pointer + c->pitch;
        *c->pointer = next == c->ring_end ? c->base : next;
    }
}

/* Margins */

/* Each size has its own copy, since a call to memcpy would take longer than many a row. */
static inline void copy_lane(char *row, int to, int from, int bytes) {
    static const char zero[8];
    char *target = row + (ptrdiff_t)to * bytes;
    const char *source = from < 0 ? zero : row + (ptrdiff_t)from * bytes;
    if (bytes == 4)
        memcpy(target, source, 4);
    else if (bytes == 2)
        memcpy(target, source, 2);
    else if (bytes == 8)
        memcpy(target, source, 8);
    else
        *target = *source;
}

static void fill_long_margin(const px_strip *s, const px_row_margin *m) {
    char *row = *m->row;
    if (m->edge == PX_EDGE_CONSTANT) {
        ptrdiff_t first = m->outwards > 0 ? m->end + 1 : m->end - m->lanes;
        memset(row + first * m->lane_bytes, 0, (size_t)m->lanes * (size_t)m->lane_bytes);
        return;
    }

    for (int i = 1; i <= m->lanes; i++) {
        int from = px_lane_beside(s, s->start + m->end, i * m->outwards, m->edge);
        copy_lane(row, m->end + i * m->outwards, from, m->lane_bytes);
    }
}

/* Where a strip ends within the frame, its margin gets zeros. They are wrong, but they spoil only
 * the columns of the overlap, which the strip does not deliver. */
static inline void fill_margins(const px_strip *s, const px_sweep_stage *st) {
    for (const px_row_margin *m = st->margins; m < st->margins_end; m++) {
        if (m->lanes == 1) /* as nearly all are */
            copy_lane(*m->row, m->end + m->outwards, m->first_source, m->lane_bytes);
        else
            fill_long_margin(s, m);
    }
}

/* Compiled loops */

static inline void run_lanes(const px_bound_loop *loop, int first, int end) {
    if (first < end)
        loop->function(loop->slots, (size_t)first, (size_t)end);
}

static void swap_with_spares(const px_bound_loop *loop) {
    for (px_outlet *outlet = loop->outlets; outlet < loop->outlets_end; outlet++) {
        void *row = *outlet->slot;
        *outlet->slot = outlet->spare;
        outlet->spare = row;
    }
}

static inline void copy_from_spare(const px_outlet *outlet, int first, int end) {
    size_t offset = (size_t)first * outlet->lane_bytes;
    if (first < end)
        memcpy((char *)*outlet->slot + offset, (char *)outlet->spare + offset,
               (size_t)(end - first) * outlet->lane_bytes);
}

/* Makes the `direct` lanes in place, and those on each side of them in the outlets' spare rows. A
 * KEEP takes its lanes from there if the band delivers the row, and an OUTPUT if it owns it too. */
static void run_in_parts(const px_bound_loop *loop, px_lane_range direct, bool delivers,
                         bool owns) {
    run_lanes(loop, direct.first, direct.end);

    swap_with_spares(loop);
    run_lanes(loop, loop->lanes.first, direct.first);
    run_lanes(loop, direct.end, loop->lanes.end);
    swap_with_spares(loop);

    for (const px_outlet *outlet = loop->outlets; outlet < loop->outlets_end; outlet++) {
        if (outlet->skips_halo ? !owns : !delivers)
            continue;
        copy_from_spare(outlet, outlet->lanes.first, PX_MIN(outlet->lanes.end, direct.first));
        copy_from_spare(outlet, PX_MAX(outlet->lanes.first, direct.end), outlet->lanes.end);
    }
}

/* The sinks pass over another band's row. In a tile's halo only OUTPUT and CHECK do, since those
 * PEs still keep their registers and count as active. */
static void run_any_row(const px_strip *s, const px_bound_loop *loop, int row) {
    bool delivers = row >= s->top && row < s->bottom;
    bool owns = delivers && px_span_owns(s->y, row);
    if (loop->delivered)
        *loop->delivered = delivers ? px_row_of_columns(s, false) : px_row_of_zeros(s);
    if (loop->owned)
        *loop->owned = owns ? px_row_of_columns(s, true) : px_row_of_zeros(s);

    px_lane_range none = {loop->lanes.first, loop->lanes.first};
    run_in_parts(loop, owns ? loop->direct : none, delivers, owns);
}

/* One step */

static inline void run_task(const px_strip *s, px_row_task *task, int row) {
    if (task->node->kind == PX_NODE_COMPUTE)
        task->function(&task->rows, s->chunks);
    else
        px_interpret_row(s, task, row);
}

static inline void run_plain_step(const px_strip *s, const px_sweep_stage *st, int y) {
    const px_bound_loop *loop = &st->loop;
    advance_cursors(st);
    if (loop->is_all_direct)
        loop->function(loop->slots, (size_t)loop->lanes.first, (size_t)loop->lanes.end);
    else if (st->task)
        run_task(s, st->task, y + st->lead);
    else
        run_in_parts(loop, loop->direct, true, true);
    fill_margins(s, st);
}

static void run_any_step(const px_strip *s, const px_sweep_stage *st, int y) {
    int row = y + st->lead;
    for (const px_row_cursor *c = st->cursors; c < st->cursors_end; c++)
        *c->pointer = row_address(s, c, row);

    if (st->task)
        run_task(s, st->task, row);
    else
        run_any_row(s, &st->loop, row);
    fill_margins(s, st);
}

static void run_stages(const px_strip *s, const px_sweep_stage *stages, int y) {
    for (const px_sweep_stage *st = stages, *end = st + s->plan->batch_count; st < end; st++) {
        if (y >= st->plain_from && y < st->plain_to)
            run_plain_step(s, st, y);
        else if (y >= st->from && y < st->to)
            run_any_step(s, st, y);
    }
}

/* The strip */

/* Adds this strip's counts, faults and reductions to the trace's nodes, which all threads share. */
static void pool_findings(const px_strip *s, const px_stage_set *set) {
    for (size_t i = 0; i < set->task_count; i++)
        px_end_task(s, &set->tasks[i]);

    for (px_node *node = s->trace->nodes; node < s->trace->nodes + s->trace->count; node++) {
        if (!px_has_compiled_sums(node))
            continue;
        uint64_t lanes = px_total_count((const uint32_t *)(s->scratch + node->offset));
        if (node->kind == PX_NODE_COUNT)
            node->value += lanes;
        else if (lanes > 0)
            node->value = 0; /* anything but PX_NO_FAULT: the interpreter will find where */
    }
}

static void sweep_strip(const px_strip *s, px_stage_set *set, const px_host_loop *loops) {
    px_bind_strip(s, set, loops);

    int first_step = s->top;
    for (int b = 0; b < s->plan->batch_count; b++)
        first_step = PX_MIN(first_step, set->stages[b].from);
    for (int y = first_step; y < s->bottom; y++)
        run_stages(s, set->stages, y);

#pragma omp critical(px_findings)
    pool_findings(s, set);
}

void px_sweep_band(px_worker *worker, px_trace *trace, const px_plan *plan, const px_lanes *lanes,
                   const px_host_loop *loops, int band) {
    px_strip s = {.trace = trace, .plan = plan, .lanes = lanes, .scratch = worker->scratch};
    s.x = &trace->spans[PX_AXIS_X];
    s.y = &trace->spans[PX_AXIS_Y];
    s.top = (int)((int64_t)s.y->length * band / plan->bands);
    s.bottom = (int)((int64_t)s.y->length * (band + 1) / plan->bands);

    /* What all the strips share: the row of zeros, and a chunk of each constant. */
    memset(s.scratch, 0, plan->margin_bytes + px_row_pitch(plan, PX_TYPE_I64));
    for (const px_node *node = trace->nodes; node < trace->nodes + trace->count; node++)
        if (node->kind == PX_NODE_CONSTANT && node->readers > 0)
            px_fill_lanes(s.scratch + node->offset, node->wide, PX_CHUNK, node->value);

    for (s.left = 0; s.left < s.x->length; s.left += plan->strip_width) {
        s.right = PX_MIN(s.left + plan->strip_width, s.x->length);
        s.owned_left = PX_MAX(s.left, s.x->first);
        s.owned_right = PX_MIN(s.right, s.x->end);
        s.start = PX_MAX(s.left - plan->overlap, 0);
        s.width = PX_MIN(s.right + plan->overlap, s.x->length) - s.start;
        s.chunks = px_divide_up((size_t)s.width, PX_CHUNK);
        sweep_strip(&s, worker->stages, loops);
    }
}
