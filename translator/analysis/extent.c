/* The least and the greatest value of a polynomial over a loop's trips.
 *
 * isl cannot take y*w + w + x - 1 as a whole. But sorted by its sizes it is w*(y + 1) + 1*(x - 1),
 * and isl can bound each bracket. The sizes are assumed not to be negative, so the least of the
 * sum is w * least(y + 1) + least(x - 1), and likewise the greatest. */
#include "translator/analysis/analysis.h"

/* sizes * multiplier, such as w * (y + 1). */
typedef struct {
    px_term sizes; /* only its `sizes` and `degree` count */
    px_polynomial multiplier;
    int trend;       /* the sign of what moves in the multiplier, or 0 */
    isl_set *values; /* that the multiplier takes */
} part;

/* A polynomial as a sum of parts. The first is always the one with no sizes. */
typedef PX_VECTOR(part) shape;

static part *find_part(shape s, const px_term *sizes) {
    PX_EACH(p, s)
        if (px_same_sizes(&p->sizes, sizes))
            return p;
    return NULL;
}

static shape shape_of(px_ir *ir, px_polynomial polynomial) {
    shape s = {0};
    PX_ADD(ir->arena, s, (part){0});
    PX_EACH(term, polynomial) {
        /* Sizes that are constants just go into the multiplier. */
        px_term bare = {term->factor, .moving = term->moving};
        const px_term *sizes = term;
        int64_t literal;
        if (px_is_integer_constant(px_sizes_expr(ir, term), &literal)) {
            bare.factor *= literal;
            sizes = &bare;
        }

        if (!find_part(s, sizes))
            PX_ADD(ir->arena, s, (part){*sizes});
        part *p = find_part(s, sizes);
        p->multiplier = px_add_multiple(ir, p->multiplier, 1, px_monomial(ir, bare));
        if (term->moving)
            p->trend = term->factor > 0 ? 1 : -1;
    }
    return s;
}

/* Polynomials of one shape, such as a stencil's taps, can share bounds with little slack. */
static bool is_alike(shape a, shape b) {
    PX_EACH(p, a) {
        const part *other = find_part(b, &p->sizes);
        if (!other || other->trend != p->trend)
            return false;
    }
    return a.count == b.count;
}

bool px_has_extent(const px_scope *scope, px_polynomial p) {
    shape s = shape_of(scope->analysis->ir, p);
    PX_EACH(each, s) {
        isl_pw_aff *value = px_affine_polynomial(scope, each->multiplier);
        if (!value)
            return false;
        isl_pw_aff_free(value);
    }
    return true;
}

/* The values that an affine polynomial takes in the scope, and perhaps some between them. Exact
 * bounds under several remainders can take isl minutes, so those constraints (its "divs") are
 * dropped. */
static isl_set *values_of(const px_scope *scope, px_polynomial p) {
    isl_map *map = isl_map_from_pw_aff(px_affine_polynomial(scope, p));
    isl_set *trips = isl_set_copy(scope->domain);
    if (isl_set_n_basic_set(trips) > 1)
        trips = isl_set_coalesce(isl_set_remove_divs(trips));

    isl_set *graph = isl_map_wrap(isl_map_copy(map));
    bool is_simple =
        isl_set_n_basic_set(graph) == 1 && isl_set_involves_locals(graph) == isl_bool_false;
    isl_set_free(graph);

    /* x ^ 3 stays within its word, which only exact bounds show. */
    bool flips_bits = false;
    PX_EACH(term, p)
        flips_bits |= term->moving && term->moving->op == PX_C_XOR;

    isl_set *values = isl_set_apply(trips, map);
    if (flips_bits)
        return isl_set_coalesce(values);
    values = is_simple ? isl_set_remove_unknown_divs(values) : isl_set_remove_divs(values);
    return isl_set_coalesce(values);
}

/* Takes the parts' values. */
static px_extent extent_of(px_analysis *a, shape s) {
    px_ir *ir = a->ir;
    isl_set *reached = isl_set_params(isl_set_copy(s.items[0].values));
    px_extent extent = {px_condition_expr(a, reached), px_long(ir, 0), px_long(ir, 0)};

    for (size_t i = s.count; i-- > 0;) {
        part *p = &s.items[i];
        if (px_is_never(a, isl_set_copy(p->values))) {
            extent.when = px_int(ir, 0);
            isl_set_free(p->values);
            continue;
        }

        p->values = isl_set_intersect_params(p->values, px_plain_context(a));
        const px_expr *least = px_value_expr(a, isl_set_dim_min(isl_set_copy(p->values), 0));
        const px_expr *most = px_value_expr(a, isl_set_dim_max(p->values, 0));

        /* A negative size would exchange the two. */
        const px_expr *sizes = px_sizes_expr(ir, &p->sizes);
        if (!px_same_expr(least, most))
            px_assume(a, px_size_arithmetic(ir, PX_C_GE, sizes, px_long(ir, 0)));
        extent.least = px_long_add(ir, extent.least, px_long_mul(ir, least, sizes));
        extent.most = px_long_add(ir, extent.most, px_long_mul(ir, most, sizes));
    }
    return extent;
}

/* A multiplier whose values a part has already. The nine taps of a window have only six. */
typedef struct {
    const px_scope *scope;
    const part *part;
    px_polynomial multiplier;
} contribution;

typedef PX_VECTOR(contribution) contributions;

static void add_values(contributions *made, part *to, const px_scope *scope,
                       px_polynomial multiplier) {
    PX_EACH(c, *made)
        if (c->scope == scope && c->part == to && px_same_polynomial(c->multiplier, multiplier))
            return;
    PX_ADD(scope->analysis->ir->arena, *made, (contribution){scope, to, multiplier});

    isl_set *values = values_of(scope, multiplier);
    scope->analysis->has_failed |= !values;
    to->values = to->values ? isl_set_coalesce(isl_set_union(to->values, values)) : values;
}

px_extents px_extents_of(px_analysis *a, const px_quantity *quantities, size_t count) {
    /* The first quantity of each shape collects the values of all that are like it. */
    PX_VECTOR(shape) shapes = {0};
    contributions made = {0};
    for (const px_quantity *q = quantities; q < quantities + count; q++) {
        shape own = shape_of(a->ir, q->polynomial);
        size_t at = 0;
        while (at < shapes.count && !is_alike(own, shapes.items[at]))
            at++;
        if (at == shapes.count)
            PX_ADD(a->ir->arena, shapes, own);

        PX_EACH(p, own)
            add_values(&made, find_part(shapes.items[at], &p->sizes), q->scope, p->multiplier);
    }

    /* Each shape gives one extent, unless no trip ever reaches it. */
    px_extents extents = {0};
    PX_EACH(s, shapes) {
        px_extent extent = extent_of(a, *s);
        if (extent.when->op != PX_C_CONSTANT || extent.when->bits)
            PX_ADD(a->ir->arena, extents, extent);
    }
    return extents;
}
