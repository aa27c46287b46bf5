/* Adding nodes to a trace, and turning shifts into views. Where one view cannot express a shift,
 * the value is first copied to a new node, whose views start afresh. */
#include "simulator/fast/trace/trace.h"

#include <assert.h>
#include <stdlib.h>

enum { MOST_NODES_PER_INSTRUCTION = 16 * PX_MOST_PACKET_WORDS };

/* A buffer's words outlast its packet, which a `recv` of more words than were sent would show. */
static bool keeps_words(const px_simulator *s, px_direction side) {
    int fewest_sent = PX_MOST_PACKET_WORDS;
    int most_received = 0;
    for (size_t i = 0; i < s->program->code.count; i++) {
        const px_instruction *in = &s->program->code.items[i];
        if (in->opcode == PX_OP_SEND && in->direction == px_opposite(side))
            fewest_sent = PX_MIN(fewest_sent, in->source_count);
        if (in->opcode == PX_OP_RECV && in->direction == side)
            most_received = PX_MAX(most_received, in->result_count);
    }
    return most_received > fewest_sent || s->options.inspectable || s->is_tiled;
}

bool px_trace_start(px_trace *trace, const px_simulator *s) {
    trace->planes = &s->planes;
    trace->spans = s->controller.spans;
    for (px_direction side = 0; side < PX_DIRECTION_COUNT; side++)
        trace->keeps_words[side] = keeps_words(s, side);

    px_size lanes = {(int)s->planes.stride, s->planes.size.height};
    for (px_type type = 0; type < PX_TYPE_COUNT; type++)
        trace->plane_shapes[type] = (px_store){type, lanes, .channels = 1};
    px_trace_forget_bounds(trace, 0, PX_HOME_TRAFFIC);

    trace->views = malloc(s->planes.home_count * sizeof *trace->views);
    for (px_home home = 0; trace->views && home < s->planes.home_count; home++)
        trace->views[home] = (px_view){.node = PX_NO_NODE};
    return trace->views != NULL;
}

void px_trace_free(px_trace *trace) {
    free(trace->views);
}

void px_trace_clear(px_trace *trace) {
    for (int i = 0; i < trace->met_count; i++)
        trace->views[trace->met[i]].node = PX_NO_NODE;

    trace->count = trace->met_count = trace->tally_count = trace->deepest = 0;
    trace->coordinates[PX_AXIS_X] = trace->coordinates[PX_AXIS_Y] = PX_NO_NODE;
    trace->deepest_before_turn = 0;
    trace->wraps_rows = false;
}

void px_trace_forget_bounds(px_trace *trace, px_home first, px_home end) {
    for (px_home home = first; home < end; home++)
        trace->plane_bounds[home] =
            px_home_is_flag(home) ? (px_bounds){0, 1} : px_any_value(px_home_is_wide(home));
}

static bool is_whole(const px_span *span) {
    return span->origin == 0 && span->first == 0 && span->end == span->frame &&
           span->length == span->frame;
}

bool px_trace_covers_frame(const px_trace *trace) {
    return is_whole(&trace->spans[PX_AXIS_X]) && is_whole(&trace->spans[PX_AXIS_Y]);
}

bool px_trace_has_room(const px_trace *trace) {
    /* Keeping a home takes at most two nodes. */
    int committed = trace->count + 2 * trace->met_count + MOST_NODES_PER_INSTRUCTION;
    return committed <= PX_TRACE_CAPACITY && trace->tally_count < PX_TRACE_CAPACITY;
}

/* A plane has all its rows already, so a view of one may rise as far as it likes. */
static int vertical_depth(const px_trace *trace, px_view view) {
    const px_node *node = &trace->nodes[view.node];
    return px_makes_rows(node) ? node->depth[PX_AXIS_Y] + abs(view.rise) : 0;
}

static void measure_depth(const px_trace *trace, px_node *node) {
    node->depth[PX_AXIS_X] = node->depth[PX_AXIS_Y] = 0;
    for (int i = 0; i < node->source_count; i++) {
        px_view source = node->sources[i];
        int across = trace->nodes[source.node].depth[PX_AXIS_X] + abs(source.along);
        node->depth[PX_AXIS_X] = PX_MAX(node->depth[PX_AXIS_X], across);
        node->depth[PX_AXIS_Y] = PX_MAX(node->depth[PX_AXIS_Y], vertical_depth(trace, source));
    }
    node->depth[PX_AXIS_X] += node->kind == PX_NODE_SLIDE; /* its own hop */
}

void px_trace_measure_depths(px_trace *trace) {
    trace->deepest = 0;
    for (px_node *node = trace->nodes; node < trace->nodes + trace->count; node++) {
        measure_depth(trace, node);
        trace->deepest = PX_MAX(trace->deepest, node->depth[PX_AXIS_Y]);
    }
    for (int i = 0; i < trace->met_count; i++)
        trace->deepest = PX_MAX(trace->deepest, vertical_depth(trace, trace->views[trace->met[i]]));
    trace->deepest_before_turn = trace->deepest;
}

/* A shift may bring zeros in from beyond an edge. */
px_bounds px_trace_bounds(const px_trace *trace, px_view view) {
    px_bounds bounds = trace->nodes[view.node].bounds;
    return px_is_shifted(view) ? px_either_range(bounds, (px_bounds){0, 0}) : bounds;
}

px_bounds px_round_bounds(px_bounds bounds) {
    int bits = px_range_bits(bounds);
    if (bits == 64)
        return bounds;
    double count = (double)(UINT64_C(1) << bits);
    return bounds.least < 0 ? (px_bounds){-count / 2, count / 2 - 1} : (px_bounds){0, count - 1};
}

bool px_trace_fits_mask(const px_trace *trace, px_view view, uint64_t mask) {
    const px_node *node = &trace->nodes[view.node];
    if (mask == (node->wide ? UINT64_MAX : UINT32_MAX))
        return true;
    return node->bounds.least >= 0 && node->bounds.most <= (double)mask;
}

/* a - (a > 0), which its sources' bounds alone would allow to be negative. */
static bool counts_down_to_zero(const px_trace *trace, const px_node *node) {
    if (node->opcode != PX_OP_SUB || px_is_shifted(node->sources[1]))
        return false;
    const px_node *test = &trace->nodes[node->sources[1].node];
    return test->opcode == PX_OP_GT && px_same_view(test->sources[0], node->sources[0]) &&
           px_trace_is_zero(trace, test->sources[1]);
}

static px_bounds find_bounds(const px_trace *trace, const px_node *node) {
    px_bounds sources[3] = {{0}};
    for (int i = 0; i < node->source_count; i++)
        sources[i] = px_trace_bounds(trace, node->sources[i]);

    switch (node->kind) {
    case PX_NODE_PLANE:
    case PX_NODE_LOAD:
        return node->bounds;
    case PX_NODE_CONSTANT:
        return px_bounds_of_constant(node->value, node->wide);
    case PX_NODE_COMPUTE:
        if (counts_down_to_zero(trace, node) && sources[0].least >= 0)
            return (px_bounds){0, sources[0].most};
        return px_bound_result(node->opcode, sources);
    case PX_NODE_SLIDE:
        return px_either_range(sources[0], (px_bounds){0, 0});
    case PX_NODE_COORDINATE:
        return (px_bounds){0, trace->spans[px_axis_of(node->direction)].frame - 1};
    case PX_NODE_INPUT:
        return px_bounds_of_type(node->store->type);
    default:
        return sources[0];
    }
}

px_view px_trace_add(px_trace *trace, px_node node) {
    assert(trace->count < PX_TRACE_CAPACITY);
    measure_depth(trace, &node);
    node.bounds = find_bounds(trace, &node);

    trace->nodes[trace->count] = node;
    return (px_view){.node = trace->count++};
}

px_view px_trace_constant(px_trace *trace, bool wide, uint64_t bits) {
    return px_trace_add(trace, (px_node){PX_NODE_CONSTANT, .wide = wide, .value = bits});
}

bool px_trace_is_zero(const px_trace *trace, px_view view) {
    const px_node *node = &trace->nodes[view.node];
    return node->kind == PX_NODE_CONSTANT && node->value == 0;
}

px_view px_trace_copy(px_trace *trace, px_view view) {
    const px_node *source = &trace->nodes[view.node];
    px_node copy = {PX_NODE_COMPUTE, .wide = source->wide, .source_count = 1, .sources = {view}};
    copy.opcode = source->wide ? PX_OP_MOV_I64 : PX_OP_MOV;
    return px_trace_add(trace, copy);
}

/* Two hops the same way are one longer view, except that a mirror turns back on the second. */
static bool extends(int offset, px_edge its_edge, int hop, px_edge edge) {
    return offset == 0 || (its_edge == edge && edge != PX_EDGE_MIRROR && (offset > 0) == (hop > 0));
}

static px_view shift_along(px_trace *trace, px_view view, px_direction direction, px_edge edge) {
    px_node *source = &trace->nodes[view.node];
    trace->wraps_rows |= edge == PX_EDGE_WRAP;

    /* Margins cannot supply an edge that lies within the row. */
    if (px_span_is_broken(&trace->spans[PX_AXIS_X])) {
        px_node slide = {PX_NODE_SLIDE, .wide = source->wide, .source_count = 1, .sources = {view}};
        slide.direction = direction;
        slide.edge = edge;
        return px_trace_add(trace, slide);
    }

    /* A plane has no margins, so all shifts of it share one copy that has. */
    if (source->kind == PX_NODE_PLANE && view.rise == 0) {
        if (!source->copy)
            source->copy = px_trace_copy(trace, view).node;
        view = (px_view){source->copy};
        source = &trace->nodes[view.node];
    }

    /* A margin holds the values of one edge rule only. */
    int hop = -px_step(direction);
    int side = hop > 0;
    bool suits_margin = !source->margins[side].lanes || source->margins[side].edge == edge;
    bool fits = extends(view.along, edge, hop, edge) && abs(view.along) != PX_WIDEST_MARGIN;
    if (!px_makes_rows(source) || !suits_margin || !fits)
        view = px_trace_copy(trace, view);

    view.along += hop;
    trace->nodes[view.node].margins[side].lanes = 1; /* until the schedule measures it */
    trace->nodes[view.node].margins[side].edge = edge;
    return view;
}

px_view px_trace_shift(px_trace *trace, px_view view, px_direction direction, px_edge edge) {
    /* Zero is zero under every edge rule. Any other constant may get zeros at the edge. */
    if (px_trace_is_zero(trace, view))
        return view;
    if (trace->nodes[view.node].kind == PX_NODE_CONSTANT)
        view = px_trace_copy(trace, view);

    if (px_axis_of(direction) == PX_AXIS_X)
        return shift_along(trace, view, direction, edge);

    int hop = -px_step(direction);
    if (!extends(view.rise, view.edge, hop, edge))
        view = px_trace_copy(trace, view);
    view.rise += hop;
    view.edge = edge;

    trace->deepest = PX_MAX(trace->deepest, vertical_depth(trace, view));
    if (abs(view.rise) > PX_LONGEST_SIDE)
        trace->deepest = PX_DEEPEST_TRACE; /* adds no nodes, so nothing else would end the trace */
    return view;
}

px_view px_trace_coordinate(px_trace *trace, px_axis axis) {
    px_node coordinate = {.kind = PX_NODE_COORDINATE, .direction = px_forward(axis)};
    if (trace->coordinates[axis] < 0)
        trace->coordinates[axis] = px_trace_add(trace, coordinate).node;
    return (px_view){.node = trace->coordinates[axis]};
}

px_view px_trace_load(px_trace *trace, px_node load, px_view index) {
    if (trace->nodes[index.node].kind == PX_NODE_CONSTANT)
        index = px_trace_copy(trace, index); /* it needs a whole row of indices */

    load.source_count = 1;
    load.sources[0] = index;
    return px_trace_add(trace, load);
}

px_view px_trace_lanes_at(px_trace *trace, px_view plane, px_view index) {
    const px_node *source = &trace->nodes[plane.node];
    assert(source->kind == PX_NODE_PLANE && !px_is_shifted(plane));

    px_node load = {PX_NODE_LOAD, .wide = source->wide, .data = source->data};
    load.store = &trace->plane_shapes[source->wide ? PX_TYPE_I64 : PX_TYPE_I32];
    load.bounds = source->bounds;
    return px_trace_load(trace, load, index);
}

int px_trace_sink(px_trace *trace, px_node sink, px_view source) {
    /* A sink takes whole rows, each in the step that makes it. */
    if (source.rise != 0 || trace->nodes[source.node].kind == PX_NODE_CONSTANT)
        source = px_trace_copy(trace, source);

    sink.wide = trace->nodes[source.node].wide;
    sink.source_count = 1;
    sink.sources[0] = source;
    return px_trace_add(trace, sink).node;
}

void px_trace_write(px_trace *trace, px_home home, px_view view) {
    if (trace->views[home].node < 0)
        trace->met[trace->met_count++] = home;
    trace->views[home] = view;
}

px_view px_trace_read(px_trace *trace, px_home home) {
    if (trace->views[home].node >= 0)
        return trace->views[home];

    px_node plane = {PX_NODE_PLANE, .wide = px_home_is_wide(home), .subject = home};
    plane.bounds = home < PX_HOME_TRAFFIC ? trace->plane_bounds[home] : px_any_value(false);
    plane.data = trace->planes->homes[home]; /* NULL stands for zeros */

    bool is_zero = trace->is_symbolic ? px_home_is_flag(home) : !plane.data;
    px_view view = is_zero ? px_trace_constant(trace, plane.wide, 0) : px_trace_add(trace, plane);
    px_trace_write(trace, home, view);
    return view;
}
