/* Folds constants and applies a few identities, while recording. The aim is that the checks and
 * selects of a buffer that is plainly empty or full add no nodes, nor a limit that cannot bite. */
#include "simulator/fast/trace/trace.h"

static const px_view UNKNOWN = {.node = PX_NO_NODE};

static px_view known_choice(const px_trace *trace, px_view guard, px_view set, px_view clear) {
    const px_node *node = &trace->nodes[guard.node];
    if (node->kind == PX_NODE_CONSTANT)
        return node->value ? set : clear;

    /* `g ? 0 : g` is 0: a `recv` guarded by the buffer's own flag leaves it empty everywhere. */
    bool empties_itself = px_same_view(guard, clear) && px_trace_is_zero(trace, set);
    return empties_itself || px_same_view(set, clear) ? set : UNKNOWN;
}

/* Whether a is nowhere more than b. */
static bool is_at_most(const px_trace *trace, px_view a, px_view b) {
    if (px_same_view(a, b) || px_trace_bounds(trace, a).most <= px_trace_bounds(trace, b).least)
        return true;

    /* A flag that is "b, and something else", as the guard of a `recv` must be. */
    const px_node *node = &trace->nodes[a.node];
    if (node->kind != PX_NODE_COMPUTE || px_is_shifted(a) || !px_trace_is_flag(trace, b))
        return false;
    if (node->opcode == PX_OP_GT)
        return px_same_view(node->sources[0], b) && px_trace_is_flag(trace, node->sources[1]);
    return node->opcode == PX_OP_AND &&
           (px_same_view(node->sources[0], b) || px_same_view(node->sources[1], b));
}

static px_view known_extreme(const px_trace *trace, bool is_least, px_view a, px_view b) {
    if (is_at_most(trace, a, b))
        return is_least ? a : b;
    if (is_at_most(trace, b, a))
        return is_least ? b : a;
    return UNKNOWN;
}

static px_view known_result(px_trace *trace, px_opcode opcode, px_view a, px_view b, px_view c) {
    bool a_is_zero = px_trace_is_zero(trace, a);
    bool b_is_zero = px_trace_is_zero(trace, b);

    switch (opcode) {
    case PX_OP_SELECT:
    case PX_OP_SELECT_I64:
        return known_choice(trace, a, b, c);
    case PX_OP_AND:
        if (a_is_zero)
            return a;
        return b_is_zero ? b : UNKNOWN;
    case PX_OP_ADD:
    case PX_OP_OR:
    case PX_OP_XOR:
        if (a_is_zero)
            return b;
        return b_is_zero ? a : UNKNOWN;
    case PX_OP_SUB:
    case PX_OP_SHL:
    case PX_OP_SHR:
        return b_is_zero ? a : UNKNOWN;
    case PX_OP_MIN:
    case PX_OP_MAX:
        return known_extreme(trace, opcode == PX_OP_MIN, a, b);
    case PX_OP_GT:
        if (is_at_most(trace, a, b))
            return px_trace_constant(trace, false, 0);
        return b_is_zero && px_trace_is_flag(trace, a) ? a : UNKNOWN;
    default:
        return UNKNOWN;
    }
}

static px_view with_word(px_trace *trace, px_opcode opcode, px_view a, int64_t word) {
    px_view b = px_trace_constant(trace, false, (uint64_t)word);
    return px_trace_compute(trace, opcode, a, b, b);
}

/* No host divides whole vectors of integers. But for a small enough dividend, a multiplication by
 * 2^k / d, rounded up, and then a shift by k are exact. */
static px_view divide_by_constant(px_trace *trace, bool is_remainder, px_view a, px_view b) {
    px_bounds dividend = px_trace_bounds(trace, a);
    int64_t divisor = (int32_t)trace->nodes[b.node].value;
    if (trace->nodes[b.node].kind != PX_NODE_CONSTANT || divisor <= 0 || dividend.least < 0)
        return UNKNOWN;

    int64_t most = (int64_t)dividend.most;
    for (int k = 0; k < 31; k++) {
        int64_t power = INT64_C(1) << k;
        int64_t factor = (power + divisor - 1) / divisor;
        if (most * factor > INT32_MAX || most * (factor * divisor - power) >= power)
            continue;

        px_view quotient = with_word(trace, PX_OP_SHR, with_word(trace, PX_OP_MUL, a, factor), k);
        if (!is_remainder)
            return quotient;
        px_view whole = px_trace_compute(trace, PX_OP_MUL, quotient, b, b);
        px_view remainder = px_trace_compute(trace, PX_OP_SUB, a, whole, whole);

        /* These change nothing but its bounds. */
        return with_word(trace, PX_OP_MIN, with_word(trace, PX_OP_MAX, remainder, 0), divisor - 1);
    }
    return UNKNOWN;
}

px_view px_trace_compute(px_trace *trace, px_opcode opcode, px_view a, px_view b, px_view c) {
    const px_operation *operation = &px_operations[opcode];
    const px_node *of[] = {&trace->nodes[a.node], &trace->nodes[b.node], &trace->nodes[c.node]};
    px_node node = {PX_NODE_COMPUTE, .opcode = opcode, .sources = {a, b, c}};
    node.wide = px_is_wide(operation->type);

    bool is_constant = true;
    for (; node.source_count < 3 && operation->sources[node.source_count]; node.source_count++)
        is_constant &= of[node.source_count]->kind == PX_NODE_CONSTANT;
    if (is_constant)
        return px_trace_constant(trace, node.wide,
                                 px_evaluate(opcode, of[0]->value, of[1]->value, of[2]->value));

    px_view known = known_result(trace, opcode, a, b, c);
    if (opcode == PX_OP_DIV || opcode == PX_OP_REM)
        known = divide_by_constant(trace, opcode == PX_OP_REM, a, b);
    return known.node >= 0 ? known : px_trace_add(trace, node);
}
