/* Decides when values are shifted. A neighbour's value is not fetched when the code names it, since
 * it is often cheaper to do the work in the neighbour, and fetch the result:
 *
 *     max(a[y - 1][x - 1], a[y + 1][x - 1]) + max(a[y - 1][x + 1], a[y + 1][x + 1])
 *
 * Both operands of the first max lie one column to the left. So the PE takes the max of its own
 * upper and lower neighbours, and notes that the result is wanted from the left. The second max is
 * then the same instruction, which the builder keeps only once. px_lazy holds such a note.
 *
 * Weighted sums of integer taps are put off altogether, and planned as one stencil. */
#include "codegen/linear.h"
#include "translator/mesh/lower.h"

#include <stdlib.h>

/* A shorter sum has too little to share for the planner to gain anything. */
enum { FEWEST_PLANNED_TAPS = 4 };

/* Shifts */

/* The source, shifted so far to both sides. Each distance is reached from the one before, so taps
 * share their moves. */
static px_flanks flanks_at(px_lowering *l, px_operand source, px_axis axis, px_edge edge,
                           int distance) {
    if (distance == 0)
        return px_centre(source);

    PX_EACH(known, l->shifted)
        if (px_same_operand(known->source, source) && known->axis == axis && known->edge == edge &&
            known->flanks.distance == distance)
            return known->flanks;

    px_flanks flanks = px_widen(l->b, flanks_at(l, source, axis, edge, distance - 1), axis, edge);
    PX_ADD(l->ir->arena, l->shifted, (px_shifted){source, axis, edge, flanks});
    return flanks;
}

/* Shifts a value that has no taps, until all that is left of its hop is `rest`. */
static px_operand brought_to(px_lowering *l, px_lazy value, const int rest[2]) {
    px_operand operand = value.operand.kind == PX_ABSENT ? px_i32(0) : value.operand;
    px_position position = l->b->position;
    if (value.position.line)
        l->b->position = value.position;

    for (px_axis axis = PX_AXIS_X; axis <= PX_AXIS_Y && px_varies(operand); axis++) {
        int by = value.hop.by[axis] - rest[axis];
        px_flanks flanks = flanks_at(l, operand, axis, value.hop.edge[axis], abs(by));
        operand = by < 0 ? flanks.before : flanks.after;
    }

    l->b->position = position;
    if (!rest[PX_AXIS_X] && !rest[PX_AXIS_Y])
        px_note_holder(l, operand, value.variable);
    return operand;
}

/* Sums of taps */

/* Whether the instruction moves along an axis whose subscripts really wrap. */
static bool must_wrap(const px_instruction *instruction, const px_edge edges[2]) {
    for (px_axis axis = PX_AXIS_X; axis <= PX_AXIS_Y; axis++)
        if (edges[axis] == PX_EDGE_WRAP && px_moves_along(instruction->direction, axis))
            return true;
    return false;
}

/* A move belongs to the first tap that lies on the side that it fetches from. */
static void attribute_move(px_instruction *in, px_lazy sum) {
    px_axis axis = px_axis_of(in->direction);
    int side = in->direction == px_forward(axis) ? -1 : 1;
    const px_weighted_tap *first = NULL;
    PX_EACH(tap, sum.taps)
        if (tap->by[axis] * side > 0 && (!first || tap->position.line < first->position.line))
            first = tap;
    if (first)
        in->position = first->position;
}

/* Leaves the sum to the planner (codegen/linear.h), as a matrix of weights. */
static px_operand planned_sum(px_lowering *l, px_lazy sum) {
    px_matrix matrix = {{1, 1}};
    PX_EACH(tap, sum.taps)
        for (int axis = 0; axis < 2; axis++)
            matrix.size[axis] = PX_MAX(matrix.size[axis], 2 * abs(tap->by[axis]) + 1);
    PX_EACH(tap, sum.taps)
        matrix.at[matrix.size[1] / 2 + tap->by[1]][matrix.size[0] / 2 + tap->by[0]] = tap->weight;

    /* The planner takes one edge rule. Any will do along an axis that has none, since no value that
     * matters then crosses the edge. Wrapping leaves the planner the most freedom. */
    px_edge rule = PX_MAX(sum.hop.edge[0], sum.hop.edge[1]);
    px_planner planner = {l->b, l->stage->nest->model, rule ? rule : PX_EDGE_WRAP, PX_TYPE_I32,
                          .ignores_border = !rule};
    const char *region = l->b->region;
    size_t mark = px_mark(l->b);
    px_operand result = px_correlate(&planner, sum.operand, &matrix);

    /* Its code belongs to the loop's region, and should not wrap if that was only a pretence. */
    px_region(l->b, region);
    for (px_code *code = &l->b->program->code; mark < code->count; mark++) {
        px_instruction *instruction = &code->items[mark];
        instruction->region = region;
        if (px_operation_of(instruction)->form == PX_FORM_SHIFT &&
            !px_is_diagonal(instruction->direction))
            attribute_move(instruction, sum);
        if (instruction->edge == PX_EDGE_WRAP && !must_wrap(instruction, sum.hop.edge))
            instruction->edge = PX_EDGE_CONSTANT;
    }
    return result;
}

static px_lazy tap_by_tap(px_lowering *l, px_lazy sum) {
    px_lazy total = px_here(px_i32(0));
    PX_EACH(tap, sum.taps) {
        bool is_first = tap == sum.taps.items;
        bool subtracts = tap->weight < 0 && !is_first;
        px_lazy term = {sum.operand, sum.hop, .position = tap->position, .variable = tap->variable};
        memcpy(term.hop.by, tap->by, sizeof tap->by);
        px_lazy weight = px_here(px_i32(subtracts ? -tap->weight : tap->weight));
        term = px_lower_operator(l, PX_C_MUL, PX_TYPE_I32, term, weight);

        px_operator op = subtracts ? PX_C_SUB : PX_C_ADD;
        total = is_first ? term : px_lower_operator(l, op, PX_TYPE_I32, total, term);
    }
    return total;
}

static px_lazy without_taps(px_lowering *l, px_lazy value) {
    if (!value.taps.count)
        return value;

    px_position position = l->b->position;
    l->b->position = value.position;

    const px_edge *edges = value.hop.edge;
    bool has_one_rule = !edges[0] || !edges[1] || edges[0] == edges[1];
    px_lazy sum;
    if (value.taps.count >= FEWEST_PLANNED_TAPS && has_one_rule)
        sum = px_here(planned_sum(l, value));
    else
        sum = tap_by_tap(l, value);
    sum = px_lower_operator(l, PX_C_ADD, PX_TYPE_I32, sum, px_here(px_constant(value.bias)));

    l->b->position = position;
    return px_named(l, sum, value.variable);
}

px_operand px_force(px_lowering *l, px_lazy value) {
    return brought_to(l, without_taps(l, value), (int[2]){0});
}

/* Operations */

/* How much of two hops along one axis can wait until after the operation: of 1 and 3, 1; of -1 and
 * 2, nothing. An edge rule applies once, to a whole hop, so under one they must be equal. */
static int shared_part(px_hop first, px_hop second, int axis) {
    int a = first.by[axis];
    int b = second.by[axis];
    if (first.edge[axis] != second.edge[axis])
        return 0;
    if (first.edge[axis] != PX_EDGE_CONSTANT)
        return a == b ? a : 0;
    return px_clamp(0, PX_MIN(a, b), PX_MAX(a, b));
}

/* A uniform source has no hop, so the others are shifted all the way before the operation. That is
 * as it should be: weights differ from tap to tap, and their products could share no moves. */
px_lazy px_lazy_apply(px_lowering *l, px_opcode opcode, int count, const px_lazy *sources) {
    px_lazy plain[3] = {0};
    for (int i = 0; i < count; i++)
        plain[i] = without_taps(l, sources[i]);

    /* The result keeps the hop that all the sources share. They make the rest of theirs now. */
    px_hop hop = plain[0].hop;
    for (int i = 1; i < count; i++)
        for (int axis = 0; axis < 2; axis++)
            hop.by[axis] = shared_part(hop, plain[i].hop, axis);

    px_operand at[3] = {0};
    for (int i = 0; i < count; i++)
        at[i] = brought_to(l, plain[i], hop.by);

    px_lazy result = {.hop = hop, .position = l->b->position};
    if (count == 1)
        result.operand = px_unary(l->b, opcode, at[0]);
    else if (count == 2)
        result.operand = px_binary(l->b, opcode, at[0], at[1]);
    else
        result.operand = px_ternary(l->b, opcode, at[0], at[1], at[2]);
    return result;
}

static bool same_lazy(px_lazy a, px_lazy b) {
    return px_same_operand(a.operand, b.operand) && memcmp(&a.hop, &b.hop, sizeof a.hop) == 0 &&
           a.taps.items == b.taps.items && a.bias == b.bias;
}

px_lazy px_lazy_select(px_lowering *l, px_type type, px_lazy test, px_lazy yes, px_lazy no) {
    if (yes.operand.kind == PX_ABSENT)
        return no;
    if (no.operand.kind == PX_ABSENT || same_lazy(yes, no))
        return yes;
    if (test.operand.kind == PX_CONSTANT)
        return test.operand.bits ? yes : no;

    px_opcode opcode = px_is_wide(type) ? PX_OP_SELECT_I64 : PX_OP_SELECT;
    return px_lazy_apply(l, opcode, 3, (px_lazy[]){test, yes, no});
}

px_lazy px_lazy_neighbour(px_lowering *l, px_lazy value, px_type type, px_hop hop) {
    px_lazy result = px_here(px_force(l, value));
    if (!px_varies(result.operand))
        return result;

    /* An int starts as a sum of one tap. Reals do not, since they may not be added in another
     * order; nor does a long tap, for which the planner's matrix has no room. */
    result.hop = hop;
    result.position = l->b->position;
    bool is_near = abs(hop.by[0]) <= PX_FARTHEST_TAP && abs(hop.by[1]) <= PX_FARTHEST_TAP;
    if (!px_is_real(type) && !px_is_wide(type) && is_near) {
        PX_ADD(l->ir->arena, result.taps,
               (px_weighted_tap){{hop.by[0], hop.by[1]}, 1, result.position});
        result.hop.by[0] = result.hop.by[1] = 0;
    }
    return result;
}
