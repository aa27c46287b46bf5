/* From closed expressions to isl's functions and sets.
 *
 * An integer becomes an isl_pw_aff: a function of a scope's trips that is affine in each of some
 * pieces. So the clamp `x > 0 ? x - 1 : 0` is { [x] -> x - 1 : x > 0; [x] -> 0 : x <= 0 }. A
 * condition becomes the sets of trips in which it may be true and may be false. An invariant that
 * cannot be looked into, such as n or w * h, becomes a parameter.
 *
 * isl passes NULL through every operation, so one part that is not affine makes the whole NULL. */
#include "translator/analysis/analysis.h"

#include <isl/id.h>
#include <isl/local_space.h>
#include <isl/val.h>

/* Limits that keep isl quick. An atom of fewer nodes than SMALLEST_CACHED is cheap to redo. */
enum { MOST_PIECES = 16, LARGEST_MODULUS = 1 << 16, WRAPS_FOLLOWED = 3, SMALLEST_CACHED = 4 };

static isl_set *everywhere(const px_scope *scope) {
    return isl_set_universe(isl_set_get_space(scope->domain));
}

static isl_val *integer(const px_scope *scope, int64_t value) {
    return isl_val_int_from_si(scope->analysis->isl, value);
}

/* A constant function. Takes the value. */
static isl_pw_aff *number(const px_scope *scope, isl_val *value) {
    return isl_pw_aff_val_on_domain(everywhere(scope), value);
}

/* How many values the type has. */
static isl_val *modulus_of(const px_scope *scope, px_type type) {
    return isl_val_2exp(integer(scope, 8 * (int64_t)px_types[type].size));
}

static isl_val *least_of(const px_scope *scope, px_type type) {
    return px_is_unsigned(type) ? integer(scope, 0)
                                : isl_val_neg(isl_val_div_ui(modulus_of(scope, type), 2));
}

/* One more than the type's greatest value. */
static isl_val *end_of(const px_scope *scope, px_type type) {
    return isl_val_add(least_of(scope, type), modulus_of(scope, type));
}

/* The trips in which the value is beyond the type. 64-bit sizes are taken not to overflow, though
 * they may go below zero. Takes the value. */
static isl_set *outside(const px_scope *scope, isl_pw_aff *value, px_type type) {
    isl_set *trips =
        isl_pw_aff_lt_set(isl_pw_aff_copy(value), number(scope, least_of(scope, type)));
    isl_set *above = isl_pw_aff_ge_set(value, number(scope, end_of(scope, type)));
    if (px_is_wide(type)) {
        isl_set_free(above);
        above = isl_set_empty(isl_set_get_space(scope->domain));
    }
    return isl_set_intersect(isl_set_union(trips, above), isl_set_copy(scope->domain));
}

/* An invariant, as a number that isl knows nothing of but its type's range. */
static isl_pw_aff *parameter(const px_scope *scope, const px_expr *e) {
    px_analysis *a = scope->analysis;
    size_t at = 0;
    while (at < a->parameters.count && !px_same_expr(a->parameters.items[at], e))
        at++;
    bool is_new = at == a->parameters.count;
    if (is_new)
        PX_ADD(a->ir->arena, a->parameters, e);

    /* isl tells ids apart by their pointers, so equal expressions must share the first one's. */
    isl_id *id = isl_id_alloc(a->isl, "p", (void *)a->parameters.items[at]);
    isl_pw_aff *value = isl_pw_aff_param_on_domain_id(everywhere(scope), id);
    if (!is_new)
        return value;

    /* The host works out sizes in signed longs, so an unsigned long is assumed to fit in one. */
    isl_val *end = end_of(scope, e->type == PX_TYPE_U64 ? PX_TYPE_I64 : e->type);
    isl_set *range = isl_set_intersect(
        isl_pw_aff_ge_set(isl_pw_aff_copy(value), number(scope, least_of(scope, e->type))),
        isl_pw_aff_lt_set(isl_pw_aff_copy(value), number(scope, end)));
    a->context = isl_set_intersect(a->context, isl_set_params(range));
    if (e->type == PX_TYPE_U64)
        PX_ADD(a->ir->arena, a->assumptions,
               px_size_arithmetic(a->ir, PX_C_GE, e, px_long(a->ir, 0)));
    return value;
}

/* The dimension of the loop that counts with the variable; NULL if no loop around the scope does.
 */
static isl_pw_aff *counter(const px_scope *scope, const px_object *variable) {
    const px_scope *home = scope;
    while (home && !(home->counts && home->loop->object == variable))
        home = home->parent;
    if (!home)
        return NULL;

    isl_local_space *space = isl_local_space_from_space(isl_set_get_space(scope->domain));
    isl_pw_aff *value = isl_pw_aff_var_on_domain(space, isl_dim_set, (unsigned)home->depth - 1);
    return home->loop->step < 0 ? isl_pw_aff_neg(value) : value;
}

/* The value in just those trips. Takes the set. */
static isl_pw_aff *affine_within(const px_scope *scope, isl_set *domain, const px_expr *e) {
    px_scope arm = {scope->analysis, scope, .depth = scope->depth, .domain = domain};
    return isl_pw_aff_intersect_domain(px_affine(&arm, e), domain);
}

/* condition ? yes : no, provided that each trip is known to take one arm or the other. */
static isl_pw_aff *choice(const px_scope *scope, const px_expr *condition, const px_expr *yes,
                          const px_expr *no) {
    px_branches b = px_branches_of(scope, condition);
    if (isl_set_is_disjoint(b.yes, b.no) == isl_bool_true)
        return isl_pw_aff_union_add(affine_within(scope, b.yes, yes),
                                    affine_within(scope, b.no, no));

    isl_set_free(b.yes);
    isl_set_free(b.no);
    return NULL;
}

/* value >= end ? value - period : value. Takes all three. */
static isl_pw_aff *wrap_once(isl_pw_aff *value, isl_pw_aff *end, isl_pw_aff *period) {
    isl_set *reached = isl_pw_aff_ge_set(isl_pw_aff_copy(value), end);
    isl_pw_aff *lowered = isl_pw_aff_sub(isl_pw_aff_copy(value), period);
    return isl_pw_aff_cond(isl_set_indicator_function(reached), lowered, value);
}

/* (x + 1) % w. isl cannot divide by a parameter, but while the dividend lies between -w and a few
 * times w, subtracting w a few times does the same. */
static isl_pw_aff *remainder_by_size(const px_scope *scope, const px_expr *e) {
    isl_pw_aff *value = px_affine(scope, e->operands[0]);
    isl_pw_aff *period = px_affine(scope, e->operands[1]);

    isl_pw_aff *end = isl_pw_aff_scale_val(isl_pw_aff_copy(period), integer(scope, WRAPS_FOLLOWED));
    isl_set *above = isl_pw_aff_ge_set(isl_pw_aff_copy(value), end);
    isl_set *below =
        isl_pw_aff_le_set(isl_pw_aff_copy(value), isl_pw_aff_neg(isl_pw_aff_copy(period)));
    isl_set *strays = isl_set_intersect(isl_set_union(below, above), isl_set_copy(scope->domain));
    if (!px_rule_out(scope->analysis, strays, false))
        value = isl_pw_aff_free(value);

    for (int i = 1; i < WRAPS_FOLLOWED; i++)
        value = wrap_once(value, isl_pw_aff_copy(period), isl_pw_aff_copy(period));
    isl_pw_aff_free(period);
    return value;
}

/* x / 3 and x % 3, and also x >> 2 and x & 3, which divide by 4. */
static isl_pw_aff *division(const px_scope *scope, const px_expr *e) {
    int64_t k;
    if (!px_is_integer_constant(e->operands[1], &k))
        return e->op == PX_C_REM ? remainder_by_size(scope, e) : NULL;

    /* Make k the divisor, or 0 if there is none. A mask must be one less than a power of two. */
    if (e->op == PX_C_SHR)
        k = k >= 0 && k < 32 ? INT64_C(1) << k : 0;
    if (e->op == PX_C_AND)
        k = k >= 0 && k < LARGEST_MODULUS && (k & (k + 1)) == 0 ? k + 1 : 0;
    isl_pw_aff *value = k > 0 && k <= LARGEST_MODULUS ? px_affine(scope, e->operands[0]) : NULL;
    if (!value)
        return NULL;

    /* The bitwise forms round down, and C's division rounds towards zero. */
    if (e->op == PX_C_SHR)
        return isl_pw_aff_floor(isl_pw_aff_scale_down_val(value, integer(scope, k)));
    if (e->op == PX_C_AND)
        return isl_pw_aff_mod_val(value, integer(scope, k));
    if (e->op == PX_C_DIV)
        return isl_pw_aff_tdiv_q(value, number(scope, integer(scope, k)));
    return isl_pw_aff_tdiv_r(value, number(scope, integer(scope, k)));
}

/* x ^ 3 is x + 3 - 2 * (x & 3). */
static isl_pw_aff *low_bits_flipped(const px_scope *scope, const px_expr *e) {
    int64_t mask;
    if (!px_is_low_mask(e->operands[1], &mask))
        return NULL;

    isl_pw_aff *value = px_affine(scope, e->operands[0]);
    isl_pw_aff *low = isl_pw_aff_mod_val(isl_pw_aff_copy(value), integer(scope, mask + 1));
    value = isl_pw_aff_add(value, number(scope, integer(scope, mask)));
    return isl_pw_aff_sub(value, isl_pw_aff_scale_val(low, integer(scope, 2)));
}

/* Arithmetic that may leave its type's range, and so was left as an atom: `(unsigned)(x - 1)`. */
static isl_pw_aff *wrapping_arithmetic(const px_scope *scope, const px_expr *e) {
    px_analysis *a = scope->analysis;
    if (e->op == PX_C_CONVERT && px_is_real(e->operands[0]->type))
        return NULL;

    /* Find the value as if nothing wrapped. If that only gives the same atom back, there is no
     * more to learn. */
    bool narrows = e->op == PX_C_CONVERT && px_types[e->type].size < 4;
    px_polynomial p =
        narrows ? px_expand(scope, e->operands[0], false) : px_expand_wrapping(scope, e);
    PX_EACH(term, p)
        if (term->moving == e || (term->degree && term->sizes[0] == e))
            return NULL;
    isl_pw_aff *value = px_affine_polynomial(scope, p);
    if (!value || px_is_never(a, outside(scope, isl_pw_aff_copy(value), e->type)))
        return value;
    if (narrows)
        return isl_pw_aff_free(value);

    /* Follow one wrap from below the range to its top, since `(unsigned)(x - 1) < w` is a common
     * test of both bounds. Any other wrap has to be ruled out. */
    isl_pw_aff *period = number(scope, modulus_of(scope, e->type));
    value = isl_pw_aff_add(value, isl_pw_aff_copy(period));
    value = wrap_once(value, number(scope, end_of(scope, e->type)), period);
    bool fits = px_rule_out(a, outside(scope, isl_pw_aff_copy(value), e->type), false);
    return fits ? value : isl_pw_aff_free(value);
}

/* What px_expand could not multiply out, isl may still be able to follow. */
static isl_pw_aff *decomposed(const px_scope *scope, const px_expr *e) {
    px_ir *ir = scope->analysis->ir;
    const px_expr *const *operands = e->operands;
    int64_t value;
    switch (e->op) {
    case PX_C_CONSTANT:
        px_is_integer_constant(e, &value);
        if (px_is_unsigned(e->type))
            return number(scope, isl_val_int_from_ui(scope->analysis->isl, e->bits));
        return number(scope, integer(scope, value));
    case PX_C_VARIABLE:
        return counter(scope, e->object);
    case PX_C_SELECT:
        return choice(scope, operands[0], operands[1], operands[2]);
    case PX_C_MIN:
        return isl_pw_aff_min(px_affine(scope, operands[0]), px_affine(scope, operands[1]));
    case PX_C_MAX:
        return isl_pw_aff_max(px_affine(scope, operands[0]), px_affine(scope, operands[1]));
    case PX_C_ABS: {
        isl_pw_aff *inner = px_affine(scope, operands[0]);
        isl_pw_aff *negated = isl_pw_aff_neg(isl_pw_aff_copy(inner));
        return isl_pw_aff_max(inner, negated);
    }
    case PX_C_DIV:
    case PX_C_REM:
    case PX_C_SHR:
    case PX_C_AND:
        return division(scope, e);
    case PX_C_XOR:
        return low_bits_flipped(scope, e);
    default:
        if (px_is_comparison(e->op))
            return choice(scope, e, px_long(ir, 1), px_long(ir, 0));
        return wrapping_arithmetic(scope, e);
    }
}

static isl_pw_aff *affine_atom(const px_scope *scope, const px_expr *e) {
    px_analysis *a = scope->analysis;
    if (px_mentions(e, a->unknown))
        return NULL;
    PX_EACH(known, a->atoms)
        if (known->scope == scope && px_same_expr(known->atom, e))
            return isl_pw_aff_copy(known->value);

    /* Drop the pieces that no trip reaches, and join the rest where that is possible. */
    isl_pw_aff *value = decomposed(scope, e);
    value = isl_pw_aff_coalesce(isl_pw_aff_gist(value, isl_set_copy(scope->domain)));
    if (!value || isl_pw_aff_n_piece(value) > (a->is_coarse ? 1 : MOST_PIECES)) {
        isl_pw_aff_free(value);
        return px_is_invariant(a->usage, e) ? parameter(scope, e) : NULL;
    }

    if (scope->is_cacheable && e->size >= SMALLEST_CACHED)
        PX_ADD(a->ir->arena, a->atoms, (px_known_atom){scope, e, isl_pw_aff_copy(value)});
    return value;
}

/* 3 * x and 2 * w are affine, and so is w * h as a parameter of its own. But w * y is not. */
static isl_pw_aff *affine_term(const px_scope *scope, const px_term *term) {
    const px_expr *sizes = px_unwidened(px_sizes_expr(scope->analysis->ir, term));
    if (term->moving && sizes->op != PX_C_CONSTANT)
        return NULL;

    isl_pw_aff *value;
    if (term->degree > 1 && sizes->op != PX_C_CONSTANT)
        value = parameter(scope, sizes);
    else
        value = affine_atom(scope, term->degree == 1 ? term->sizes[0] : sizes);

    if (term->moving)
        value = isl_pw_aff_mul(value, affine_atom(scope, term->moving));
    return isl_pw_aff_scale_val(value, integer(scope, term->factor));
}

isl_pw_aff *px_affine_polynomial(const px_scope *scope, px_polynomial p) {
    isl_pw_aff *sum = number(scope, integer(scope, 0));
    for (size_t i = 0; sum && i < p.count; i++) {
        sum = isl_pw_aff_add(sum, affine_term(scope, &p.items[i]));
        if (sum && isl_pw_aff_n_piece(sum) > MOST_PIECES * MOST_PIECES)
            sum = isl_pw_aff_free(sum);
    }
    return sum;
}

isl_pw_aff *px_affine(const px_scope *scope, const px_expr *closed) {
    if (px_is_real(closed->type) || px_mentions(closed, scope->analysis->unknown))
        return NULL;
    return px_affine_polynomial(scope, px_expand(scope, closed, false));
}

/* y*w + x in unsigned ints is not affine, so isl cannot say where it wraps. Instead its least and
 * greatest values are worked out when the program runs, and assumed to fit. */
static bool assume_extent_fits(const px_scope *scope, px_polynomial p, px_type type) {
    px_ir *ir = scope->analysis->ir;
    PX_EACH(term, p)
        if (term->factor > LARGEST_MODULUS || term->factor < -LARGEST_MODULUS)
            return false; /* a hash, which is meant to wrap */
    if (!px_has_extent(scope, p))
        return false;

    const px_expr *least = px_long(ir, px_is_unsigned(type) ? 0 : INT32_MIN);
    const px_expr *most = px_long(ir, INT32_MAX);
    px_extents extents = px_extents_of(scope->analysis, &(px_quantity){scope, p}, 1);
    PX_EACH(extent, extents) {
        const px_expr *fits = px_both(ir, px_size_arithmetic(ir, PX_C_GE, extent->least, least),
                                      px_size_arithmetic(ir, PX_C_LE, extent->most, most));
        px_assume(scope->analysis, px_select_expr(ir, extent->when, fits, px_int(ir, 1)));
    }
    return true;
}

struct px_known_fit {
    const px_scope *scope;
    px_polynomial polynomial;
    px_type type;
};

bool px_fits(const px_scope *scope, px_polynomial p, px_type type) {
    if (type == PX_TYPE_I64)
        return true;

    /* What fits in a scope fits in those within it. */
    px_analysis *a = scope->analysis;
    PX_EACH(known, a->fits)
        if (known->type == type && px_same_polynomial(known->polynomial, p) &&
            px_encloses(known->scope, scope))
            return true;

    isl_pw_aff *value = px_affine_polynomial(scope, p);
    bool fits;
    if (value)
        fits = px_rule_out(a, outside(scope, value, type), false);
    else
        fits = assume_extent_fits(scope, p, type);

    if (fits && scope->is_cacheable)
        PX_ADD(a->ir->arena, a->fits, (struct px_known_fit){scope, p, type});
    return fits;
}

isl_set *px_beyond_type(const px_scope *scope, const px_expr *closed, px_type type) {
    return outside(scope, px_affine(scope, closed), type);
}

/* The branches among just those trips. Takes the set. */
static px_branches branches_within(const px_scope *scope, isl_set *domain, const px_expr *e) {
    px_scope arm = {scope->analysis, scope, .depth = scope->depth, .domain = domain};
    px_branches branches = px_branches_of(&arm, e);
    isl_set_free(domain);
    return branches;
}

/* Exactly the trips in which the condition is true; NULL if they cannot be told. */
static isl_set *where_true(const px_scope *scope, const px_expr *e) {
    static isl_set *(*const sets[])(isl_pw_aff *, isl_pw_aff *) = {
        isl_pw_aff_eq_set, isl_pw_aff_ne_set, isl_pw_aff_lt_set,
        isl_pw_aff_le_set, isl_pw_aff_gt_set, isl_pw_aff_ge_set};
    if (!px_is_comparison(e->op))
        return isl_pw_aff_non_zero_set(px_affine(scope, e));

    isl_pw_aff *left = px_affine(scope, e->operands[0]);
    isl_set *holds = left ? sets[e->op - PX_C_EQ](left, px_affine(scope, e->operands[1])) : NULL;

    /* `gain > 0.5` is not affine, but it is the same in every trip. */
    if (!holds && px_is_invariant(scope->analysis->usage, e))
        return isl_pw_aff_non_zero_set(parameter(scope, e));
    return holds;
}

px_branches px_branches_of(const px_scope *scope, const px_expr *closed) {
    /* This is also how && and || come. Taking them apart keeps what is known of `x > 0 && b[x]`. */
    if (closed->op == PX_C_SELECT) {
        px_branches test = px_branches_of(scope, closed->operands[0]);
        px_branches first = branches_within(scope, test.yes, closed->operands[1]);
        px_branches second = branches_within(scope, test.no, closed->operands[2]);
        return (px_branches){isl_set_coalesce(isl_set_union(first.yes, second.yes)),
                             isl_set_coalesce(isl_set_union(first.no, second.no))};
    }

    /* Where nothing is known, every trip may go either way. */
    px_branches branches = {isl_set_copy(scope->domain), isl_set_copy(scope->domain)};
    bool is_simple = isl_set_n_basic_set(scope->domain) <= MOST_PIECES;
    isl_set *holds = is_simple ? where_true(scope, closed) : NULL;
    if (holds) {
        branches.yes = isl_set_coalesce(isl_set_intersect(branches.yes, isl_set_copy(holds)));
        branches.no = isl_set_coalesce(isl_set_subtract(branches.no, holds));
    }
    return branches;
}
