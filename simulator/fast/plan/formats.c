/* Decides how large each value's lanes are: in the loop that computes it, and in its rows.
 *
 * The array's words have 32 bits, but most values in image processing need 8 or 16, and a vector
 * holds four or two times as many of those. Interval arithmetic tells which values fit:
 *
 *     a = in image              0 to 255       u8
 *     b = a + (a rise -1)       0 to 510       u16
 *     c = b - (b along 1)    -510 to 510       i16
 *     d = c * c           -260100 to 260100    i32
 *
 * A node may use a *small* type that holds its result and all of its sources, since nothing can
 * wrap there. Planes and the interpreter's rows always have whole words.
 */
#include "simulator/fast/plan/plan.h"

enum { WORD_BYTES = 4 };

/* Whether the node means the same in any type of integer that can hold its values. */
static bool can_be_small(const px_plan *plan, const px_node *node) {
    if (node->kind != PX_NODE_COMPUTE)
        return !node->wide;

    const px_operation *operation = &px_operations[node->opcode];
    for (int s = 0; s < node->source_count; s++) {
        bool keeps_value = operation->sources[s] == PX_TYPE_U32 &&
                           plan->formats[node->sources[s].node].bounds.least >= 0;
        if (operation->sources[s] != PX_TYPE_I32 && !keeps_value)
            return false;
    }
    return operation->type == PX_TYPE_I32 || operation->type == PX_TYPE_U32;
}

static px_type smallest_lanes(const px_trace *trace, const px_compile_target *target,
                              const px_plan *plan, int number) {
    const px_node *node = &trace->nodes[number];
    if (!can_be_small(plan, node))
        return PX_TYPE_I32;

    /* An early run may know that an array's elements are smaller than their type. */
    px_bounds all = plan->formats[number].bounds;
    if (node->kind == PX_NODE_INPUT)
        all = px_bounds_of_type(node->store->type);
    for (int s = 0; s < node->source_count; s++)
        all = px_either_range(all, px_trace_bounds(trace, node->sources[s]));

    for (px_type type = PX_TYPE_U8; type <= PX_TYPE_I16; type++) {
        bool fits = all.least >= px_types[type].least && all.most <= px_types[type].most;
        if (fits && target->can_compile(target, trace, node, type))
            return type;
    }
    return PX_TYPE_I32;
}

/* A loop can read and write elements that are smaller than its lanes, but none that are larger. */
static int least_loop_bytes(const px_plan *plan, const px_node *node, const px_format *format) {
    size_t bytes = PX_MAX(px_types[format->lanes].size, px_types[format->row].size);
    for (int s = 0; s < node->source_count; s++)
        bytes = PX_MAX(bytes, px_types[plan->formats[node->sources[s].node].row].size);
    return (int)PX_MIN(bytes, WORD_BYTES);
}

static px_type words_of(const px_node *node) {
    return node->wide ? PX_TYPE_I64 : PX_TYPE_I32;
}

/* Marks the nodes to compile with lanes of I32, and gives a type to the rows that have no choice.
 */
static void find_fixed_rows(const px_trace *trace, const px_compile_target *target, px_plan *plan) {
    for (int i = 0; i < trace->count; i++) {
        const px_node *node = &trace->nodes[i];
        px_format *format = &plan->formats[i];
        *format = (px_format){.loop_bytes = WORD_BYTES};
        if (target && px_does_work(node) && target->can_compile(target, trace, node, PX_TYPE_I32))
            format->lanes = PX_TYPE_I32;

        if (format->lanes && node->kind == PX_NODE_OUTPUT)
            format->row = node->store->type;
        else if (format->lanes ? node->kind == PX_NODE_KEEP : node->kind != PX_NODE_CONSTANT)
            format->row = words_of(node);

        for (int s = 0; !format->lanes && s < node->source_count; s++) {
            const px_node *source = &trace->nodes[node->sources[s].node];
            if (source->kind != PX_NODE_CONSTANT)
                plan->formats[node->sources[s].node].row = words_of(source);
        }
    }
}

/* An array has all its rows already. So if no reader needs margins or whole words, there is no need
 * to copy it into a ring: it serves as a plane. */
static void read_in_place(px_node *node, px_format *format) {
    if (node->kind != PX_NODE_INPUT || !format->lanes || format->row || px_has_margins(node))
        return;
    node->kind = PX_NODE_PLANE;
    *format = (px_format){format->bounds, .row = node->store->type};
}

void px_choose_lanes(px_trace *trace, const px_compile_target *target, px_plan *plan) {
    find_fixed_rows(trace, target, plan);

    for (int i = 0; target && i < trace->count; i++) {
        px_node *node = &trace->nodes[i];
        px_format *format = &plan->formats[i];
        if (node->kind == PX_NODE_GONE)
            continue;

        format->bounds = node->bounds;
        read_in_place(node, format);
        if (format->lanes) {
            format->lanes = smallest_lanes(trace, target, plan, i);
            format->loop_bytes = least_loop_bytes(plan, node, format);
        }
    }
}

/* A row is as small as the smallest loop that makes or reads it. A flag's can hold masks instead,
 * if all those loops are alike and none reads it from the side. */
void px_choose_rows(const px_trace *trace, px_plan *plan) {
    int row_bytes[PX_TRACE_CAPACITY];
    for (int i = 0; i < trace->count; i++) {
        const px_node *node = &trace->nodes[i];
        px_format *format = &plan->formats[i];
        row_bytes[i] = format->loop_bytes;
        format->holds_masks = !format->row && px_makes_rows(node) && px_is_flag(node, format);

        for (int s = 0; s < node->source_count; s++) {
            px_view view = node->sources[s];
            px_format *source = &plan->formats[view.node];
            row_bytes[view.node] = PX_MIN(row_bytes[view.node], format->loop_bytes);
            source->holds_masks &= source->loop_bytes == format->loop_bytes && !view.along;
        }
    }

    for (int i = 0; i < trace->count; i++) {
        const px_node *node = &trace->nodes[i];
        px_format *format = &plan->formats[i];
        if (format->row)
            continue;
        if (node->wide || !px_makes_rows(node))
            format->row = words_of(node);
        else
            format->row = px_integer_type((size_t)row_bytes[i], format->bounds.least < 0);
    }
}
