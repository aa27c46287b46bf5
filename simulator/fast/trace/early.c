#include "simulator/fast/trace/early.h"

bool px_trace_lacks_plane(const px_trace *trace, px_home home) {
    px_view view = trace->views[home];
    if (view.node == PX_NO_NODE || px_trace_is_zero(trace, view))
        return false;
    return trace->nodes[view.node].kind != PX_NODE_PLANE || px_is_shifted(view);
}

const void *px_trace_plane_of(const px_trace *trace, px_home home) {
    int node = trace->views[home].node;
    return node == PX_NO_NODE ? trace->planes->homes[home] : trace->nodes[node].data;
}

/* A plane has no margins. */
static bool can_become_plane(const px_node *node) {
    return px_makes_rows(node) && !node->margins[0].lanes && !node->margins[1].lanes;
}

void px_want_plane(px_trace *trace, px_home home, px_early_run *run) {
    px_view view = trace->views[home];
    if (px_is_shifted(view) || !can_become_plane(&trace->nodes[view.node])) {
        px_view copy = px_trace_copy(trace, view);
        for (int i = 0; i < trace->met_count; i++)
            if (px_same_view(trace->views[trace->met[i]], view))
                trace->views[trace->met[i]] = copy;
        view = copy;
    }
    run->is_computed[view.node] = run->is_stored[view.node] = true;
}

static int words_of(const px_node *node) {
    return node->wide ? 2 : 1;
}

static int work_of(const px_node *node) {
    enum { SLOW = 16 };
    if (node->kind == PX_NODE_LOAD)
        return SLOW;
    if (node->kind != PX_NODE_COMPUTE)
        return px_makes_rows(node);

    px_unit unit = px_operations[node->opcode].unit;
    if (unit == PX_UNIT_MATH)
        return SLOW * SLOW;
    bool divides = unit == PX_UNIT_DIVIDE || unit == PX_UNIT_FLOAT_DIVIDE;
    return (divides ? SLOW : 1) * words_of(node);
}

/* Marks the sources of each marked node in turn, but not of those in `ends`, which may be NULL. */
static void mark_sources(const px_trace *trace, bool *marks, const bool *ends) {
    for (int i = trace->count; i-- > 0;) {
        const px_node *node = &trace->nodes[i];
        for (int s = 0; marks[i] && !(ends && ends[i]) && s < node->source_count; s++)
            marks[node->sources[s].node] = true;
    }
}

static void mark_needed(const px_trace *trace, const bool *is_live, const bool *ends,
                        bool is_needed[PX_TRACE_CAPACITY]) {
    for (int i = 0; i < trace->count; i++)
        is_needed[i] = px_is_sink(&trace->nodes[i]);
    for (int i = 0; i < trace->met_count; i++)
        is_needed[trace->views[trace->met[i]].node] |= is_live[i];
    mark_sources(trace, is_needed, ends);
}

void px_plan_early_run(const px_trace *trace, const bool *is_live, px_early_run *run) {
    bool is_needed[PX_TRACE_CAPACITY];
    mark_sources(trace, run->is_computed, NULL);
    mark_needed(trace, is_live, run->is_computed, is_needed);

    /* What a node costs, given those stored before it. A source that is shared counts twice. */
    int work[PX_TRACE_CAPACITY];
    for (int i = 0; i < trace->count; i++) {
        const px_node *node = &trace->nodes[i];
        work[i] = work_of(node);
        for (int s = 0; s < node->source_count; s++)
            work[i] = PX_MIN(work[i] + work[node->sources[s].node], INT16_MAX);

        bool is_dear = work[i] >= PX_WORK_TO_STORE_A_WORD * words_of(node);
        run->is_stored[i] |=
            run->is_computed[i] && is_needed[i] && is_dear && can_become_plane(node);
        if (run->is_stored[i]) {
            run->stored_nodes++;
            run->stored_words += words_of(node);
            work[i] = 0;
        }
    }

    mark_needed(trace, is_live, run->is_stored, is_needed);
    for (int i = 0; i < trace->count; i++)
        if (is_needed[i] && run->is_computed[i] && !run->is_stored[i])
            run->repeated_work += work_of(&trace->nodes[i]);
}

/* The schedule then drops whatever only they read. */
void px_trace_drop_sinks(px_trace *trace) {
    for (px_node *node = trace->nodes; node < trace->nodes + trace->count; node++) {
        node->counter = 0;
        if (px_is_sink(node))
            *node = (px_node){.kind = PX_NODE_GONE};
    }
}

void px_trace_store(px_trace *trace, int node, void *plane) {
    const px_node *old = &trace->nodes[node];
    trace->nodes[node] =
        (px_node){PX_NODE_PLANE, .wide = old->wide, .data = plane, .known_bits = old->known_bits};
}

void px_trace_compact(px_trace *trace, const bool *is_live) {
    bool is_needed[PX_TRACE_CAPACITY];
    mark_needed(trace, is_live, NULL, is_needed);

    int numbers[PX_TRACE_CAPACITY];
    int count = 0;
    for (int i = 0; i < trace->count; i++)
        numbers[i] = is_needed[i] ? count++ : PX_NO_NODE;

    for (int i = 0; i < trace->count; i++) {
        if (!is_needed[i])
            continue;
        px_node *node = &trace->nodes[numbers[i]];
        *node = trace->nodes[i];
        for (int s = 0; s < node->source_count; s++)
            node->sources[s].node = numbers[node->sources[s].node];
        node->counter = node->counter ? numbers[node->counter] : 0;
        node->copy = node->copy && is_needed[node->copy] ? numbers[node->copy] : 0;
    }
    trace->count = count;

    for (int i = 0; i < trace->tally_count; i++)
        trace->tallies[i].counter = numbers[trace->tallies[i].counter];
    for (px_axis axis = PX_AXIS_X; axis <= PX_AXIS_Y; axis++) {
        int old = trace->coordinates[axis];
        trace->coordinates[axis] = old == PX_NO_NODE ? old : numbers[old];
    }

    /* Nobody will read a dead home, but it must hold something. */
    px_view zeros[2] = {px_trace_constant(trace, false, 0), px_trace_constant(trace, true, 0)};
    for (int i = 0; i < trace->met_count; i++) {
        px_view *view = &trace->views[trace->met[i]];
        if (is_live[i])
            view->node = numbers[view->node];
        else
            *view = zeros[px_home_is_wide(trace->met[i])];
    }
}
