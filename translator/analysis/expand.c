/* From C's integer arithmetic to polynomials: (y + 1) * w + x becomes y*w + w + x.
 *
 * Signed arithmetic never overflows in a valid program, so it is exact. Unsigned arithmetic and
 * narrowing wrap, but that shows only where the value is widened or looked at. There it must be
 * known to fit; otherwise it stays an atom. */
#include "translator/analysis/analysis.h"

enum { SHORTEST_LITERAL_ROW = 16, LONGEST_SHIFT = 30 };

typedef struct {
    px_polynomial polynomial;
    bool is_exact; /* otherwise it equals the value only modulo the range of its type */
} expansion;

typedef struct {
    const px_scope *scope;
    px_ir *ir;
    bool keeps_lengths;
} expander;

/* The expression as a single term. i and (long)i must come out as the same one. */
static expansion atom(const expander *x, const px_expr *e) {
    e = px_verified_expr(x->ir, px_is_real(px_unwidened(e)->type) ? e : px_unwidened(e));

    px_term term = {.factor = 1, .moving = e};
    if (px_is_invariant(x->scope->analysis->usage, e))
        term = (px_term){.factor = 1, .degree = 1, .sizes = {e}};
    return (expansion){px_monomial(x->ir, term), true};
}

static expansion expand(const expander *x, const px_expr *e);

/* An expansion that may wrap is exact after all if its value fits the type. */
static expansion exactly(const expander *x, const px_expr *e) {
    expansion result = expand(x, e);
    if (!result.is_exact && !px_fits(x->scope, result.polynomial, e->type))
        return atom(x, e);
    return (expansion){result.polynomial, true};
}

static expansion constant(const expander *x, const px_expr *e) {
    int64_t value;
    px_is_integer_constant(e, &value);
    int64_t nearest = e->type == PX_TYPE_U32 ? (int32_t)value : value; /* x + -1U is x - 1 */
    if (nearest != (int32_t)nearest)
        return atom(x, e);

    bool is_exact = nearest >= 0 || !px_is_unsigned(e->type);
    return (expansion){px_monomial(x->ir, (px_term){.factor = nearest}), is_exact};
}

static expansion conversion(const expander *x, const px_expr *e) {
    const px_expr *from = e->operands[0];
    if (px_is_real(from->type) || px_types[e->type].size < 4)
        return atom(x, e);

    /* Widening keeps the wrapped value, so from here on a wrap would show. */
    bool widens = px_types[e->type].size > px_types[from->type].size;
    expansion result = widens ? exactly(x, from) : expand(x, from);
    result.is_exact &= px_type_includes(e->type, from->type);
    return result;
}

/* One operand of a product. The length of a row is the second operand of a ROWS, or by a guess any
 * constant that is large enough. */
static expansion factor(const expander *x, const px_expr *e, int which) {
    int64_t value;
    const px_expr *operand = e->operands[which];
    if (!x->keeps_lengths || !px_is_integer_constant(operand, &value))
        return expand(x, operand);

    bool is_length = e->op == PX_C_ROWS ? which == 1 : value >= SHORTEST_LITERAL_ROW;
    return is_length ? atom(x, px_long(x->ir, value)) : expand(x, operand);
}

/* a * b, or a << 3 as a * 8. */
static expansion product(const expander *x, const px_expr *e) {
    int64_t bits = 0;
    bool shifts = e->op == PX_C_SHL;
    if (shifts &&
        (!px_is_integer_constant(e->operands[1], &bits) || bits < 0 || bits > LONGEST_SHIFT))
        return atom(x, e);

    expansion a = factor(x, e, 0);
    expansion b = shifts ? constant(x, px_long(x->ir, INT64_C(1) << bits)) : factor(x, e, 1);

    /* gcc lets a shift into the sign wrap. */
    expansion result = {.is_exact =
                            a.is_exact && b.is_exact && !px_is_unsigned(e->type) && !shifts};
    return px_multiply(x->ir, a.polynomial, b.polynomial, &result.polynomial) ? result : atom(x, e);
}

/* x << level, as x times a size. */
static expansion shifted_by_size(const expander *x, const px_expr *e) {
    px_usage usage = x->scope->analysis->usage;
    if (px_is_invariant(usage, e->operands[0]) || !px_is_invariant(usage, e->operands[1]))
        return atom(x, e);

    const px_expr *size = px_apply(x->ir, PX_C_SHL, px_integer(x->ir, e->type, 1), e->operands[1]);
    expansion result = {0};
    bool is_product = px_multiply(x->ir, expand(x, e->operands[0]).polynomial,
                                  atom(x, size).polynomial, &result.polynomial);
    return is_product ? result : atom(x, e);
}

/* (4 * y * n + x) ^ 3 is 4 * y * n + (x ^ 3). */
static expansion with_low_bits_flipped(const expander *x, const px_expr *e) {
    int64_t mask;
    if (!px_is_low_mask(e->operands[1], &mask) || e->type != PX_TYPE_I64)
        return atom(x, e);

    px_polynomial high = {0}, low = {0};
    px_polynomial whole = exactly(&(expander){x->scope, x->ir}, e->operands[0]).polynomial;
    PX_EACH(term, whole) {
        px_polynomial *part = term->factor % (mask + 1) ? &low : &high;
        PX_ADD(x->ir->arena, *part, *term);
    }
    if (!high.count)
        return atom(x, e);

    const px_expr *rest = px_apply(x->ir, PX_C_XOR, px_polynomial_expr(x->ir, low), e->operands[1]);
    expansion flipped = rest->op == PX_C_CONSTANT ? constant(x, rest) : atom(x, rest);
    return (expansion){px_add_multiple(x->ir, high, 1, flipped.polynomial), true};
}

/* (4 * y * n + 8) / 4 is y * n + 2. Any division that may leave a remainder is an atom. */
static expansion exact_quotient(const expander *x, const px_expr *e) {
    int64_t divisor;
    if (!px_is_integer_constant(e->operands[1], &divisor) || divisor <= 0)
        return atom(x, e);

    expansion whole = expand(&(expander){x->scope, x->ir}, e->operands[0]);
    px_polynomial result = {0};
    PX_EACH(term, whole.polynomial) {
        if (term->factor % divisor)
            return atom(x, e);
        PX_ADD(x->ir->arena, result, *term);
        result.items[result.count - 1].factor /= divisor;
    }

    bool is_exact = whole.is_exact || px_fits(x->scope, whole.polynomial, e->type);
    return is_exact ? (expansion){result, true} : atom(x, e);
}

/* A loop over a whole image may take its counter apart and put it together again:
 * (i / w) * w + i % w is just i. For each remainder, this adds the multiple of
 * i - (i / w) * w - i % w, which is zero, that cancels it. It keeps the result if the quotient has
 * cancelled too. */
static px_polynomial rejoined(const expander *x, px_polynomial p) {
    px_ir *ir = x->ir;
    PX_EACH(term, p) {
        const px_expr *rest = term->moving;
        if (!rest || rest->op != PX_C_REM || px_is_unsigned(rest->type))
            continue;

        expansion quotient = atom(x, px_apply(ir, PX_C_DIV, rest->operands[0], rest->operands[1]));
        expansion dividend = expand(x, rest->operands[0]);
        expansion divisor = expand(x, rest->operands[1]);
        px_polynomial rows;
        if (!dividend.is_exact || !divisor.is_exact ||
            !px_multiply(ir, quotient.polynomial, divisor.polynomial, &rows))
            continue;

        px_polynomial zero = px_add_multiple(ir, dividend.polynomial, -1, rows);
        zero = px_add_multiple(ir, zero, -1, atom(x, rest).polynomial);
        if (!px_multiply(ir, zero, px_coefficient(ir, p, rest), &zero))
            continue;

        px_polynomial shorter = px_add_multiple(ir, p, 1, zero);
        const px_expr *row = quotient.polynomial.items[0].moving;
        if (row && px_coefficient(ir, shorter, row).count == 0)
            return shorter;
    }
    return p;
}

/* a + b, a - b, or -b as 0 - b. */
static expansion sum(const expander *x, const px_expr *e) {
    expansion a = e->count == 2 ? expand(x, e->operands[0]) : (expansion){.is_exact = true};
    expansion b = expand(x, e->operands[e->count - 1]);

    px_polynomial p =
        px_add_multiple(x->ir, a.polynomial, e->op == PX_C_ADD ? 1 : -1, b.polynomial);
    return (expansion){rejoined(x, p), a.is_exact && b.is_exact && !px_is_unsigned(e->type)};
}

static expansion expand(const expander *x, const px_expr *e) {
    switch (e->op) {
    case PX_C_CONSTANT:
        return constant(x, e);
    case PX_C_CONVERT:
        return conversion(x, e);
    case PX_C_NEGATE:
    case PX_C_ADD:
    case PX_C_SUB:
        return sum(x, e);
    case PX_C_MUL:
    case PX_C_ROWS:
        return product(x, e);
    case PX_C_SHL:
        return e->operands[1]->op == PX_C_CONSTANT ? product(x, e) : shifted_by_size(x, e);
    case PX_C_XOR:
        return with_low_bits_flipped(x, e);
    case PX_C_DIV:
        return exact_quotient(x, e);
    default:
        return atom(x, e);
    }
}

px_polynomial px_expand(const px_scope *scope, const px_expr *closed, bool keeps_lengths) {
    return exactly(&(expander){scope, scope->analysis->ir, keeps_lengths}, closed).polynomial;
}

px_polynomial px_expand_wrapping(const px_scope *scope, const px_expr *closed) {
    return expand(&(expander){scope, scope->analysis->ir}, closed).polynomial;
}
