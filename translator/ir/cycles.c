/* Variables that go round a cycle, so that each trip can work out where it is:
 *
 *     sign = -sign;                    trips % 2 ? -sign : sign
 *     k = (k + 1) % m;                 (k + trips) % m
 *     if (++k == m) k = 0;             the same */
#include "translator/ir/normalise.h"

static bool is_number(const px_expr *e, int64_t wanted) {
    int64_t value;
    return px_is_integer_constant(e, &value) && value == wanted;
}

static bool is_successor(const px_expr *e, const px_object *variable) {
    return e->op == PX_C_ADD && e->operands[0]->object == variable && is_number(e->operands[1], 1);
}

/* The m at which the next value goes back to 0; or NULL. */
static const px_expr *modulus_in(const px_expr *next, const px_object *variable) {
    const px_expr *const *operands = next->operands;
    if (next->op == PX_C_REM && is_successor(operands[0], variable))
        return operands[1];
    if (next->op != PX_C_SELECT || !is_number(operands[1], 0) ||
        !is_successor(operands[2], variable))
        return NULL;

    const px_expr *test = operands[0];
    bool tests_end = test->op == PX_C_EQ || test->op == PX_C_GE;
    return tests_end && is_successor(test->operands[0], variable) ? test->operands[1] : NULL;
}

static const px_expr *twice(px_ir *ir, const px_expr *next, const px_object *variable,
                            const px_expr *start) {
    return px_substitute(ir, next, variable, px_substitute(ir, next, variable, start));
}

static const px_expr *are_equal(px_ir *ir, const px_expr *a, const px_expr *b) {
    if (px_is_real(a->type)) /* the two zeros are equal, but not the same */
        return px_both(ir, px_apply(ir, PX_C_EQ, a, b), px_truth(ir, a));
    return px_size_arithmetic(ir, PX_C_EQ, a, b);
}

static bool reads_only(const px_expr *e, const px_object *variable) {
    for (int i = 0; i < e->count; i++)
        if (!reads_only(e->operands[i], variable))
            return false;
    return !e->object || e->object == variable;
}

/* Whether it takes 1 to something else and back, which is a guess at what it will do. */
static bool seems_to_alternate(px_ir *ir, const px_expr *next, const px_object *variable) {
    enum { LARGEST_STEP = 16 };
    if (next->size > LARGEST_STEP || !px_is_harmless(next) || !reads_only(next, variable))
        return false;

    const px_expr *one = px_integer(ir, variable->type, 1);
    const px_expr *other = px_substitute(ir, next, variable, one);
    return !px_same_expr(other, one) && px_same_expr(twice(ir, next, variable, one), one);
}

bool px_find_cycle(const px_surroundings *at, const px_trip *trip, px_object *variable,
                   px_cycle *cycle) {
    px_ir *ir = at->ir;
    const px_expr *start = px_get(ir, variable);
    const px_expr *next = trip->values.of[variable->number];
    if (!next || px_used(trip->usage, variable, PX_DECLARED))
        return false;

    *cycle = (px_cycle){variable, next, modulus_in(next, variable)};
    if (cycle->modulus && px_is_invariant(trip->usage, cycle->modulus) &&
        px_is_harmless(cycle->modulus)) {
        const px_expr *modulus = px_convert(ir, PX_TYPE_I64, cycle->modulus);
        const px_expr *is_within =
            px_both(ir, px_size_arithmetic(ir, PX_C_GE, start, px_long(ir, 0)),
                    px_size_arithmetic(ir, PX_C_LT, start, modulus));
        return px_take_for_granted(at, is_within);
    }

    cycle->modulus = NULL;
    return seems_to_alternate(ir, next, variable) &&
           px_take_for_granted(at, are_equal(ir, twice(ir, next, variable, start), start));
}

const px_expr *px_cycle_after(px_ir *ir, const px_cycle *cycle, const px_expr *trips) {
    const px_expr *start = px_get(ir, cycle->variable);
    if (cycle->modulus)
        return px_size_arithmetic(ir, PX_C_REM, px_long_add(ir, start, trips), cycle->modulus);

    const px_expr *is_odd = px_truth(ir, px_size_arithmetic(ir, PX_C_AND, trips, px_long(ir, 1)));
    return px_select_expr(ir, is_odd, cycle->next, start);
}
