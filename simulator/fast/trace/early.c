/* One sink may run *early*, while the rest of the trace goes on waiting. So a reduction, or a value
 * that is wanted as a plane, need not force every other value into a plane too. */
#include "simulator/fast/trace/trace.h"

enum { SLOW_WORK = 16 };

static int work_of(const px_node *node) {
    if (node->kind == PX_NODE_LOAD)
        return SLOW_WORK;
    if (node->kind != PX_NODE_COMPUTE)
        return px_makes_rows(node);

    px_unit unit = px_operations[node->opcode].unit;
    if (unit == PX_UNIT_MATH)
        return SLOW_WORK * SLOW_WORK;
    bool divides = unit == PX_UNIT_DIVIDE || unit == PX_UNIT_FLOAT_DIVIDE;
    return (divides ? SLOW_WORK : 1) * (node->wide ? 2 : 1);
}

int px_trace_work(const px_trace *trace, px_view view) {
    bool is_needed[PX_TRACE_CAPACITY] = {0};
    is_needed[view.node] = true;

    int work = 0;
    for (int i = view.node; i >= 0; i--) {
        const px_node *node = &trace->nodes[i];
        if (!is_needed[i])
            continue;
        work += work_of(node);
        for (int s = 0; s < node->source_count; s++)
            is_needed[node->sources[s].node] = true;
    }
    return work;
}

/* The schedule drops whatever only the other sinks read. */
int px_trace_isolate(px_trace *trace, px_node sink, px_view source) {
    for (px_node *node = trace->nodes; node < trace->nodes + trace->count; node++) {
        node->counter = 0;
        if (px_is_sink(node))
            *node = (px_node){.kind = PX_NODE_GONE};
    }
    return px_trace_sink(trace, sink, source);
}

void px_trace_substitute(px_trace *trace, px_view view, void *plane) {
    px_node *node = &trace->nodes[view.node];
    px_node stored = {PX_NODE_PLANE, .wide = node->wide, .data = plane};
    stored.known_bits = node->known_bits;

    /* In the node's own place it serves the readers so far too. But a plane has no margins. */
    bool has_margins = node->margins[0].lanes || node->margins[1].lanes;
    if (px_makes_rows(node) && !px_is_shifted(view) && !has_margins) {
        *node = stored;
        return;
    }

    px_view replacement = px_trace_add(trace, stored);
    for (int i = 0; i < trace->met_count; i++)
        if (px_same_view(trace->views[trace->met[i]], view))
            trace->views[trace->met[i]] = replacement;
}
