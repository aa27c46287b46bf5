#include "simulator/fast/bind.h"

#include <limits.h>

static int round_up(int lanes, int turn) {
    return (lanes + turn - 1) / turn * turn;
}

/* Cursors */

/* For an array that a compiled loop uses, whose elements all exist and lie side by side. */
static px_row_cursor cursor_in_array(const px_strip *s, const px_node *node) {
    size_t bytes = px_types[node->store->type].size;
    size_t pitch = (size_t)node->store->size.width * bytes;
    int x = s->x->origin + s->start + node->corner.x;
    int y = s->y->origin + node->corner.y;
    return (px_row_cursor){.base = (char *)node->data + (size_t)y * pitch + (size_t)x * bytes,
                           .pitch = pitch};
}

/* Only the last rows of an array have less than a turn's worth of elements after them. */
static void guard_array_end(const px_strip *s, const px_row_slot *slot, int turn,
                            px_row_cursor *c) {
    const px_node *node = &s->trace->nodes[slot->view.node];
    size_t bytes = px_types[slot->type].size;
    size_t left = px_area(node->store->size) * bytes - (size_t)(c->base - (char *)node->data);
    size_t read = (size_t)round_up(s->width, turn) * bytes;

    c->first_copied = left < read ? 0 : (int)((left - read) / c->pitch) + 1;
    c->copied_bytes = (size_t)s->width * bytes;
    c->spare = s->scratch + slot->spare;
}

static px_row_cursor cursor_for(const px_strip *s, px_view view) {
    const px_node *node = &s->trace->nodes[view.node];
    px_type type = s->plan->formats[view.node].row;
    size_t bytes = px_types[type].size;

    /* No view of a plane has `along`: trace.c shifts a copy, which has margins. */
    if (node->kind == PX_NODE_PLANE || node->kind == PX_NODE_KEEP)
        return (px_row_cursor){.base = (char *)node->data + (size_t)s->start * bytes,
                               .pitch = s->trace->planes->stride * bytes};

    int ring = node->lead - node->oldest + 1;
    return (px_row_cursor){.base = s->scratch + node->offset + view.along * (ptrdiff_t)bytes,
                           .pitch = ring > 1 ? px_row_pitch(s->plan, type) : 0,
                           .ring = ring};
}

/* Has `*pointer` follow the view's rows. One that never moves is set here, once and for all. */
static void follow(px_stage_set *set, px_row_cursor c, px_view view, void **pointer) {
    c.pointer = pointer;
    c.ring_end = c.base + (size_t)c.ring * c.pitch;
    c.rise = view.rise;
    c.edge = view.edge;
    if (!c.spare)
        c.first_copied = INT_MAX / 2;

    *pointer = c.base;
    if (c.pitch || c.rise)
        set->cursors[set->cursor_count++] = c;
}

static void follow_view(const px_strip *s, px_stage_set *set, px_view view, void **pointer) {
    follow(set, cursor_for(s, view), view, pointer);
}

static void bind_margins(const px_strip *s, px_stage_set *set, int number, void **row) {
    const px_node *node = &s->trace->nodes[number];
    for (int side = 0; side < 2; side++) {
        if (!node->margins[side].lanes)
            continue;

        px_row_margin m = {row, .end = side ? s->width - 1 : 0, .outwards = side ? 1 : -1};
        m.lane_bytes = (int)px_types[s->plan->formats[number].row].size;
        m.lanes = node->margins[side].lanes;
        m.edge = node->margins[side].edge;
        m.first_source = px_lane_beside(s, s->start + m.end, m.outwards, m.edge);
        set->margins[set->margin_count++] = m;
    }
}

/* Interpreted nodes */

static px_row_task *bind_task(const px_strip *s, px_stage_set *set, int number) {
    px_row_task *task = &set->tasks[set->task_count++];
    *task = (px_row_task){&s->trace->nodes[number]};

    for (int i = 0; i < task->node->source_count; i++)
        follow_view(s, set, task->node->sources[i], &task->rows.sources[i]);
    follow_view(s, set, (px_view){number}, &task->rows.result);

    bind_margins(s, set, number, &task->rows.result);
    px_begin_task(s, task);
    return task;
}

/* Compiled loops */

static void bind_outlet(const px_strip *s, px_stage_set *set, const px_row_slot *slot,
                        void **pointer) {
    const px_node *node = &s->trace->nodes[slot->view.node];
    px_outlet outlet = {pointer, s->scratch + slot->spare, px_types[slot->type].size};
    outlet.skips_halo = node->kind == PX_NODE_OUTPUT;

    if (outlet.skips_halo) {
        outlet.lanes = (px_lane_range){s->owned_left - s->start, s->owned_right - s->start};
        follow(set, cursor_in_array(s, node), slot->view, pointer);
    } else { /* a plane's rows are padded, and it does no harm to write there */
        outlet.lanes = (px_lane_range){s->left - s->start, round_up(s->right, PX_CHUNK) - s->start};
        follow_view(s, set, slot->view, pointer);
    }
    set->outlets[set->outlet_count++] = outlet;
}

static void bind_slot(const px_strip *s, px_stage_set *set, const px_host_loop *loop, int number,
                      px_bound_loop *bound) {
    const px_row_slot *slot = &loop->rows[number];
    void **pointer = &bound->slots[PX_FIRST_ROW_SLOT + number];
    switch (slot->kind) {
    case PX_SLOT_ROW:
        follow_view(s, set, slot->view, pointer);
        break;
    case PX_SLOT_SOURCE: {
        px_row_cursor c = cursor_in_array(s, &s->trace->nodes[slot->view.node]);
        guard_array_end(s, slot, loop->turn, &c);
        follow(set, c, slot->view, pointer);
        break;
    }
    case PX_SLOT_SINK:
        bind_outlet(s, set, slot, pointer);
        break;
    case PX_SLOT_DELIVERED:
        bound->delivered = pointer;
        break;
    case PX_SLOT_OWNED:
        bound->owned = pointer;
        break;
    }
}

/* A loop that serves only its sinks can leave out the overlap. */
static void choose_lanes(const px_strip *s, int turn, bool makes_rows, px_bound_loop *bound) {
    px_lane_range all = {0, round_up(s->width, turn)};
    if (!makes_rows)
        all = (px_lane_range){(s->left - s->start) / turn * turn,
                              round_up(s->right - s->start, turn)};

    px_lane_range direct = all;
    for (const px_outlet *outlet = bound->outlets; outlet < bound->outlets_end; outlet++) {
        direct.first = PX_MAX(direct.first, round_up(outlet->lanes.first, turn));
        direct.end = PX_MIN(direct.end, outlet->lanes.end / turn * turn);
    }

    bound->lanes = all;
    bound->direct = direct.first < direct.end ? direct : (px_lane_range){all.first, all.first};
    bound->is_all_direct = direct.first == all.first && direct.end == all.end;
}

static px_bound_loop bind_loop(const px_strip *s, px_stage_set *set, const px_batch *batch,
                               const px_host_loop *loop, bool makes_rows) {
    px_bound_loop bound = {loop->function, set->slots + set->slot_count};
    set->slot_count += (size_t)(PX_FIRST_ROW_SLOT + loop->row_count);
    bound.slots[PX_SLOT_SCRATCH] = s->scratch;

    bound.outlets = set->outlets + set->outlet_count;
    for (int i = 0; i < loop->row_count; i++)
        bind_slot(s, set, loop, i, &bound);
    bound.outlets_end = set->outlets + set->outlet_count;
    choose_lanes(s, loop->turn, makes_rows, &bound);

    for (int at = batch->first; at < batch->end; at++) {
        int number = s->plan->order[at];
        const px_node *node = &s->trace->nodes[number];
        if (px_has_compiled_sums(node))
            px_fill_lanes(s->scratch + node->offset, false, PX_CHUNK, 0);

        /* The loop does not fill margins, so the sweep needs a pointer of its own to the row. */
        if (px_has_margins(node)) {
            void **row = &set->slots[set->slot_count++];
            follow_view(s, set, (px_view){number}, row);
            bind_margins(s, set, number, row);
        }
    }
    return bound;
}

/* Stages */

/* Leaves plain only the steps whose row, and that of the step before, is in first..end-1. */
static void limit_plain_rows(px_sweep_stage *st, int first, int end) {
    st->plain_from = PX_MAX(st->plain_from, first + 1 - st->lead);
    st->plain_to = PX_MIN(st->plain_to, end - st->lead);
}

static void find_plain_steps(const px_strip *s, px_sweep_stage *st) {
    st->plain_from = st->from + 1;
    st->plain_to = st->to;

    /* If the frame's edge lies within the tile, any row may be next to it. */
    int inside = px_span_is_broken(s->y) ? 0 : s->y->length;
    for (const px_row_cursor *c = st->cursors; c < st->cursors_end; c++) {
        if (c->rise != 0)
            limit_plain_rows(st, -c->rise, inside - c->rise);
        if (c->spare)
            limit_plain_rows(st, 0, c->first_copied - c->rise);
    }

    const px_bound_loop *loop = &st->loop;
    if (loop->delivered || loop->owned || loop->outlets != loop->outlets_end)
        limit_plain_rows(st, PX_MAX(s->top, s->y->first), PX_MIN(s->bottom, s->y->end));
}

/* `loop` is NULL for an interpreted batch. All nodes of a batch have the same lead. */
static px_sweep_stage bind(const px_strip *s, px_stage_set *set, const px_batch *batch,
                           const px_host_loop *loop) {
    int lead = s->trace->nodes[s->plan->order[batch->first]].lead;

    /* The rows to make: from the first that any of the nodes needs, to as far below the band as the
     * lead goes. A batch that serves only its sinks keeps to the band. */
    int top = s->top;
    bool makes_rows = false;
    for (int at = batch->first; at < batch->end; at++) {
        const px_node *node = &s->trace->nodes[s->plan->order[at]];
        top = PX_MIN(top, s->top + node->first);
        makes_rows |= px_has_rows(s->plan, node);
    }
    int bottom = makes_rows ? PX_MIN(s->bottom + lead, s->y->length) : s->bottom;
    px_sweep_stage made = {.from = PX_MAX(top, 0) - lead, .to = bottom - lead, .lead = lead};

    made.cursors = set->cursors + set->cursor_count;
    made.margins = set->margins + set->margin_count;
    if (loop)
        made.loop = bind_loop(s, set, batch, loop, makes_rows);
    else
        made.task = bind_task(s, set, s->plan->order[batch->first]);
    made.cursors_end = set->cursors + set->cursor_count;
    made.margins_end = set->margins + set->margin_count;

    find_plain_steps(s, &made);
    return made;
}

static void mark_columns(const px_strip *s, char *row, int left, int right) {
    memset(row, 0, s->plan->row_lanes);
    if (left < right)
        memset(row + left - s->start, 1, (size_t)(right - left));
}

void px_bind_strip(const px_strip *s, px_stage_set *set, const px_host_loop *loops) {
    set->task_count = set->cursor_count = set->margin_count = 0;
    set->outlet_count = set->slot_count = 0;
    for (int b = 0; b < s->plan->batch_count; b++) {
        const px_batch *batch = &s->plan->batches[b];
        set->stages[b] = bind(s, set, batch, batch->is_compiled ? &loops[b] : NULL);
    }

    mark_columns(s, px_row_of_columns(s, false), s->left, s->right);
    mark_columns(s, px_row_of_columns(s, true), s->owned_left, s->owned_right);
}
