/* Lowers C's operators to as few cycles as may be.
 *
 * Linear work on one plane's taps emits nothing: a[x - 1] + 2 * a[x] + a[x + 1] + 2 only becomes
 * the weights 1, 2, 1 and the bias 2, for values.c to plan as a whole. Otherwise, multiplying or
 * dividing by a power of two becomes something cheaper. */
#include "translator/mesh/lower.h"

#include <math.h>
#include <stdlib.h>

enum {
    HEAVIEST_WEIGHT = 1 << 16,
    SAFE_EXPONENT = 100, /* a power of two within this has a normal reciprocal, even as a float */
};

static bool is_constant(px_lazy value) {
    return value.operand.kind == PX_CONSTANT;
}

/* Sums of taps */

static bool is_same_plane(px_lazy a, px_lazy b) {
    return a.taps.count && b.taps.count && px_same_operand(a.operand, b.operand) &&
           memcmp(&a.hop, &b.hop, sizeof a.hop) == 0;
}

/* Adds a multiple of a sum of taps, or of a constant. False if a weight would grow too large. */
static bool gather(px_lowering *l, px_lazy *sum, int32_t times, px_lazy more) {
    sum->bias += (uint32_t)times * (is_constant(more) ? (uint32_t)more.operand.bits : more.bias);

    PX_EACH(tap, more.taps) {
        size_t at = 0;
        while (at < sum->taps.count && memcmp(sum->taps.items[at].by, tap->by, sizeof tap->by) != 0)
            at++;
        bool is_whole_value = more.taps.count == 1 && tap->weight == 1 && more.bias == 0;
        const px_object *variable = is_whole_value && more.variable ? more.variable : tap->variable;
        if (at == sum->taps.count)
            PX_ADD(l->ir->arena, sum->taps,
                   (px_weighted_tap){{tap->by[0], tap->by[1]}, 0, tap->position, variable});

        int64_t weight = sum->taps.items[at].weight + (int64_t)times * tap->weight;
        if (llabs(weight) > HEAVIEST_WEIGHT)
            return false;
        sum->taps.items[at].weight = (int32_t)weight;
        if (weight == 0)
            sum->taps.items[at] = sum->taps.items[--sum->taps.count];
    }
    return true;
}

/* False if the result is no sum of one plane's taps and a constant. */
static bool as_sum_of_taps(px_lowering *l, px_operator op, px_lazy a, px_lazy b, px_lazy *sum) {
    px_lazy taps = a.taps.count ? a : b;
    px_lazy other = a.taps.count ? b : a;
    *sum = (px_lazy){taps.operand, taps.hop, .position = l->b->position};
    if (!taps.taps.count)
        return false;

    if ((op == PX_C_ADD || op == PX_C_SUB) && (is_constant(other) || is_same_plane(a, b)))
        return gather(l, sum, 1, a) && gather(l, sum, op == PX_C_ADD ? 1 : -1, b);
    if (op == PX_C_MUL && is_constant(other))
        return gather(l, sum, (int32_t)other.operand.bits, taps);
    if (op == PX_C_SHL && is_constant(b) && b.operand.bits < 31)
        return gather(l, sum, 1 << b.operand.bits, a);
    return op == PX_C_NEGATE && gather(l, sum, -1, a);
}

/* Strength reduction */

/* The operator's own instruction. */
static px_lazy plainly(px_lowering *l, px_operator op, px_type type, px_lazy a, px_lazy b) {
    bool swap;
    px_opcode opcode = px_opcode_of(op, type, &swap);
    int count = op >= PX_C_ADD ? 2 : 1; /* the unary operators come first */
    return px_lazy_apply(l, opcode, count, (px_lazy[]){swap ? b : a, swap ? a : b});
}

static px_lazy with_bits(px_lowering *l, px_operator op, px_type type, px_lazy a, uint64_t bits) {
    return plainly(l, op, type, a, px_here(px_constant(bits)));
}

/* For the divisor 8, a + (a < 0 ? 7 : 0). C rounds towards zero, but shifts and masks round down.
 */
static px_lazy towards_zero(px_lowering *l, px_type type, px_lazy dividend, uint64_t divisor) {
    px_lazy sign = with_bits(l, PX_C_SHR, type, dividend, 8 * px_types[type].size - 1);
    return plainly(l, PX_C_ADD, type, dividend, with_bits(l, PX_C_AND, type, sign, divisor - 1));
}

static px_lazy signed_quotient(px_lowering *l, px_type type, px_lazy a, uint64_t divisor) {
    px_lazy raised = towards_zero(l, type, px_here(px_force(l, a)), divisor);
    return with_bits(l, PX_C_SHR, type, raised, (uint64_t)__builtin_ctzll(divisor));
}

/* a % 8 is a - a / 8 * 8. */
static px_lazy signed_remainder(px_lowering *l, px_type type, px_lazy a, uint64_t divisor) {
    px_lazy dividend = px_here(px_force(l, a));
    uint64_t high_bits = px_is_wide(type) ? -divisor : (uint32_t)-divisor;
    px_lazy raised = towards_zero(l, type, dividend, divisor);
    return plainly(l, PX_C_SUB, type, dividend, with_bits(l, PX_C_AND, type, raised, high_bits));
}

static px_lazy by_integer(px_lowering *l, px_operator op, px_type type, px_lazy a, uint64_t bits) {
    if ((bits == 0 && (op == PX_C_ADD || op == PX_C_SUB)) ||
        (bits == 1 && (op == PX_C_MUL || op == PX_C_DIV)))
        return a;

    /* This saves the PEs' cycles, so uniform values are left alone. The top bit may be a sign. */
    bool is_power = __builtin_popcountll(bits) == 1 && !(bits >> (8 * px_types[type].size - 1));
    if (!is_power || !px_varies(a.operand))
        return with_bits(l, op, type, a, bits);

    uint64_t shift = (uint64_t)__builtin_ctzll(bits);
    if (op == PX_C_MUL)
        return with_bits(l, PX_C_SHL, type, a, shift);
    if (op == PX_C_DIV && px_is_unsigned(type))
        return with_bits(l, PX_C_SHR, type, a, shift);
    if (op == PX_C_DIV)
        return signed_quotient(l, type, a, bits);
    if (op == PX_C_REM && px_is_unsigned(type))
        return with_bits(l, PX_C_AND, type, a, bits - 1);
    if (op == PX_C_REM)
        return signed_remainder(l, type, a, bits);
    return with_bits(l, op, type, a, bits);
}

/* x / 4.0 is x * 0.25. Only a power of two has an exact reciprocal. */
static px_lazy by_real(px_lowering *l, px_operator op, px_type type, px_lazy a, uint64_t bits) {
    int exponent;
    double value = px_number(type, bits);
    bool is_power = fabs(frexp(value, &exponent)) == 0.5 && abs(exponent) <= SAFE_EXPONENT;
    if (op != PX_C_DIV || !is_power)
        return with_bits(l, op, type, a, bits);

    uint64_t inverse = px_is_wide(type) ? px_f64_bits(1 / value) : px_f32_bits((float)(1 / value));
    return with_bits(l, PX_C_MUL, type, a, inverse);
}

px_lazy px_lower_operator(px_lowering *l, px_operator op, px_type type, px_lazy a, px_lazy b) {
    if (op == PX_C_ROWS)
        op = PX_C_MUL;

    px_lazy sum;
    if (as_sum_of_taps(l, op, a, b, &sum))
        return sum.taps.count ? sum : px_here(px_constant(sum.bias)); /* the taps may cancel */

    if (!px_is_real(type) && is_constant(a) && (op == PX_C_ADD || op == PX_C_MUL))
        return by_integer(l, op, type, b, a.operand.bits);
    if (!is_constant(b))
        return plainly(l, op, type, a, b);
    if (px_is_real(type))
        return by_real(l, op, type, a, b.operand.bits);
    return by_integer(l, op, type, a, b.operand.bits);
}

const px_expr *px_low_word(px_ir *ir, const px_expr *e) {
    if (px_is_wide(e->type) && e->op == PX_C_CONVERT && !px_is_real(e->operands[0]->type))
        return px_low_word(ir, e->operands[0]);

    /* The low word of these depends only on their operands' low words. */
    bool is_modular = e->op == PX_C_ADD || e->op == PX_C_SUB || e->op == PX_C_MUL ||
                      e->op == PX_C_ROWS || e->op == PX_C_NEGATE;
    if (!px_is_wide(e->type) || !is_modular)
        return px_convert(ir, PX_TYPE_I32, e);
    return px_apply(ir, e->op, px_low_word(ir, e->operands[0]),
                    e->count == 2 ? px_low_word(ir, e->operands[1]) : NULL);
}

const px_expr *px_differs(px_ir *ir, const px_expr *a, const px_expr *b) {
    if (px_types[a->type].size < 4)
        return px_in_ints(ir, PX_C_NE, a, b);
    if (!px_is_real(a->type))
        return px_apply(ir, PX_C_NE, a, b);

    px_opcode copysign = px_is_wide(a->type) ? PX_OP_COPYSIGN_F64 : PX_OP_COPYSIGN_F32;
    const px_expr *one = px_integer(ir, a->type, 1);
    const px_expr *signs_differ =
        px_apply(ir, PX_C_NE, px_math(ir, copysign, one, a), px_math(ir, copysign, one, b));
    return px_in_ints(ir, PX_C_OR, px_apply(ir, PX_C_NE, a, b), signs_differ);
}
