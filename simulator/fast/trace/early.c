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

static px_type words_of(const px_node *node) {
    return node->wide ? PX_TYPE_I64 : PX_TYPE_I32;
}

static px_type smallest_type(const px_node *node) {
    for (px_type type = PX_TYPE_U8; !node->wide && type <= PX_TYPE_I16; type++)
        if (node->bounds.least >= px_types[type].least && node->bounds.most <= px_types[type].most)
            return type;
    return words_of(node);
}

static int bytes_of(px_type type) {
    return (int)px_types[type].size;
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
    run->stored_as[view.node] = words_of(&trace->nodes[view.node]);
}

void px_want_all(const px_trace *trace, const px_home_needs *needs, px_early_run *run) {
    for (int i = 0; i < trace->met_count; i++) {
        int number = trace->views[trace->met[i]].node;
        const px_node *node = &trace->nodes[number];
        if (needs->is_wanted[i] && node->source_count > 0 && !run->stored_as[number])
            run->stored_as[number] = smallest_type(node);
    }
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
    return (divides ? SLOW : 1) * (node->wide ? 2 : 1);
}

/* Marks the sources of each marked node in turn, but not of those in `ends`, which may be NULL. */
static void mark_sources(const px_trace *trace, bool *marks, const bool *ends) {
    for (int i = trace->count; i-- > 0;) {
        const px_node *node = &trace->nodes[i];
        for (int s = 0; marks[i] && !(ends && ends[i]) && s < node->source_count; s++)
            marks[node->sources[s].node] = true;
    }
}

/* Marks the values of some homes, and what they are made of. */
static void mark_homes(const px_trace *trace, const bool *homes, const bool *ends, bool *marks) {
    for (int i = 0; i < trace->met_count; i++)
        marks[trace->views[trace->met[i]].node] |= homes[i];
    mark_sources(trace, marks, ends);
}

/* A node is dear if its work, given those that are stored before it, outweighs storing it. A source
 * that is shared counts twice. */
static void store_dear_nodes(const px_trace *trace, const px_home_needs *needs, px_early_run *run) {
    bool is_needed[PX_TRACE_CAPACITY] = {false};
    mark_homes(trace, needs->is_wanted, run->is_computed, is_needed);

    int work[PX_TRACE_CAPACITY];
    for (int i = 0; i < trace->count; i++) {
        const px_node *node = &trace->nodes[i];
        work[i] = work_of(node);
        for (int s = 0; s < node->source_count; s++)
            work[i] = PX_MIN(work[i] + work[node->sources[s].node], INT16_MAX);

        px_type type = smallest_type(node);
        bool is_dear = work[i] >= PX_WORK_TO_STORE_A_BYTE * bytes_of(type);
        if (run->is_computed[i] && is_needed[i] && is_dear && !run->stored_as[i])
            run->stored_as[i] = type;
        if (run->stored_as[i])
            work[i] = 0;
    }
}

/* Of a node that reads a plane: as such, or as an array. */
static int bytes_held_by(const px_trace *trace, const px_node *node) {
    if (node->kind == PX_NODE_PLANE)
        return bytes_of(words_of(node));
    bool reads_plane = node->store && node->store == &trace->plane_shapes[node->store->type];
    return reads_plane ? bytes_of(node->store->type) : 0;
}

/* Many LOADs may read one plane. */
static bool shares_plane(const px_trace *trace, const bool *is_read, int number) {
    for (int i = 0; trace->nodes[number].kind == PX_NODE_LOAD && i < number; i++)
        if (is_read[i] && trace->nodes[i].data == trace->nodes[number].data)
            return true;
    return false;
}

static void count_costs(const px_trace *trace, const px_home_needs *needs, px_early_run *run) {
    bool is_stored[PX_TRACE_CAPACITY] = {false};
    bool is_needed[PX_TRACE_CAPACITY] = {false};
    for (int i = 0; i < trace->count; i++)
        is_stored[i] = run->stored_as[i] != PX_TYPE_NONE;
    mark_homes(trace, needs->is_wanted, is_stored, is_needed);

    for (int i = 0; i < trace->count; i++) {
        const px_node *node = &trace->nodes[i];
        if (is_stored[i]) {
            run->stored_nodes++;
            run->held_bytes += bytes_of(run->stored_as[i]);
        } else if (is_needed[i]) {
            run->waiting_nodes += node->source_count > 0;
            run->held_bytes += shares_plane(trace, is_needed, i) ? 0 : bytes_held_by(trace, node);
            run->repeated_work += run->is_computed[i] && node->source_count ? work_of(node) : 0;
        }
    }
}

void px_plan_early_run(const px_trace *trace, const px_home_needs *needs, px_early_run *run) {
    for (int i = 0; i < trace->count; i++)
        run->is_computed[i] = px_is_sink(&trace->nodes[i]) || run->stored_as[i];
    mark_sources(trace, run->is_computed, NULL);

    store_dear_nodes(trace, needs, run);
    count_costs(trace, needs, run);
}

static bool becomes_plane(const px_node *node, px_type type) {
    return type == words_of(node) && can_become_plane(node);
}

static px_node array_access(const px_trace *trace, px_node_kind kind, px_type type, void *plane) {
    return (px_node){kind, .data = plane, .store = &trace->plane_shapes[type], .step = {1, 1}};
}

void px_trace_add_store(px_trace *trace, int node, px_type type, void *plane) {
    px_node sink = {PX_NODE_KEEP, .data = plane};
    if (!becomes_plane(&trace->nodes[node], type))
        sink = array_access(trace, PX_NODE_OUTPUT, type, plane);
    px_trace_sink(trace, sink, (px_view){node});
}

void px_trace_use_store(px_trace *trace, int node, px_type type, void *plane) {
    px_node *old = &trace->nodes[node];
    px_node stored = {PX_NODE_PLANE, .data = plane};
    if (!becomes_plane(old, type))
        stored = array_access(trace, PX_NODE_INPUT, type, plane);

    stored.wide = old->wide;
    stored.bounds = old->bounds;
    memcpy(stored.margins, old->margins, sizeof stored.margins);
    *old = stored;
}

void px_trace_drop_sinks(px_trace *trace) {
    trace->tally_count = 0;
    for (px_node *node = trace->nodes; node < trace->nodes + trace->count; node++) {
        node->counter = 0;
        if (px_is_sink(node))
            *node = (px_node){.kind = PX_NODE_GONE};
    }
}

void px_trace_compact(px_trace *trace, const bool *is_live) {
    bool is_needed[PX_TRACE_CAPACITY];
    for (int i = 0; i < trace->count; i++)
        is_needed[i] = px_is_sink(&trace->nodes[i]);
    mark_homes(trace, is_live, NULL, is_needed);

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
    px_trace_measure_depths(trace);
}
