/* Recovers an array's dimensions from its flat indices, which is known as delinearisation.
 *
 *     a[y*w + x] = a[y*w - w + x + 1];     is     a[y][x] = a[y - 1][x + 1];
 *
 * 1. Whatever multiplies a counter and holds a size is a stride: here w.
 * 2. Each index is divided by the strides, the longest first. The quotient, y - 1, is a subscript,
 *    and the rest, x + 1, goes on to the next stride. The last rest is the last subscript.
 * 3. Two accesses then meet only if every subscript does, provided that the rests below each stride
 *    span less than the stride: x + 1 must not run into the next row. That becomes an assumption.
 *
 * If the accesses fall into slabs (slabs.c), the slab's number is one more subscript. Step 3 is
 * then taken within each slab, and the slabs are assumed to lie apart.
 *
 * A size is a factor that the loop does not change (polynomial.h). Any choice of strides is safe,
 * since a bad one only makes that assumption fail. If it seems sure to fail, as above when x runs
 * from 0 to w - 1, the attempt is dropped, and each access is taken to touch any element. */
#include "translator/analysis/analysis.h"

/* A span over HOPELESS_RATIO times its stride, by px_at_sample_size, is taken never to fit. */
enum { MOST_STRIDES = 5, MOST_SLABS = 8, HOPELESS_RATIO = 100 };

typedef struct {
    px_analysis *a;
    PX_VECTOR(px_access *) accesses;  /* the affine ones */
    px_quantity *rests;               /* of each: what the strides so far do not account for */
    PX_VECTOR(px_polynomial) strides; /* the longest first */
    size_t slabs;
    int row_levels; /* of a table of rows. Their subscripts are known, so only the last is flat */
} recovery;

/* Step 1: the strides */

static px_polynomial scaled(px_ir *ir, int64_t times, px_polynomial p) {
    return px_add_multiple(ir, (px_polynomial){0}, times, p);
}

/* Multiples of one stride, such as 3w and -6w, share the greatest that divides them all. */
static void note_stride(recovery *r, px_polynomial step) {
    px_ir *ir = r->a->ir;

    /* Take -6w apart as 6 times the unit w, whose leading term is positive. */
    int64_t content = 0;
    PX_EACH(term, step)
        content = px_common_divisor(content, term->factor);
    int64_t sign = 0;
    PX_EACH(term, step) {
        term->factor /= content;
        if (term->degree == px_degree(step))
            sign = term->factor > 0 ? 1 : -1;
    }
    px_polynomial unit = scaled(ir, sign, step);

    PX_EACH(known, r->strides) {
        int64_t times;
        if (px_is_multiple(ir, *known, unit, &times)) {
            *known = scaled(ir, px_common_divisor(times, content), unit);
            return;
        }
    }

    /* It is new. One with more sizes is taken to be longer, so w*h goes before w. */
    PX_ADD(ir->arena, r->strides, unit);
    size_t at = r->strides.count - 1;
    for (; at > 0 && px_degree(r->strides.items[at - 1]) < px_degree(unit); at--)
        r->strides.items[at] = r->strides.items[at - 1];
    r->strides.items[at] = scaled(ir, content, unit);
}

/* In a[i*w + i] the step is w + 1. That is a row and a column, and no stride of its own. */
static bool is_diagonal(const recovery *r, px_polynomial step) {
    size_t terms = step.count;
    PX_EACH(stride, r->strides)
        if (stride->count == 1)
            px_divide_out(r->a->ir, &step, *stride);

    int64_t number;
    return terms > 1 && px_is_number(step, &number);
}

/* Notes either the strides like w, or those like w + 2. */
static void note_strides(recovery *r, bool of_one_term) {
    for (size_t i = 0; i < r->accesses.count; i++) {
        px_polynomial p = r->rests[i].polynomial;
        PX_EACH(term, p) {
            px_polynomial step = px_coefficient(r->a->ir, p, term->moving);
            bool is_stride = term->moving && term->degree > 0;
            if (is_stride && (step.count == 1) == of_one_term && !is_diagonal(r, step))
                note_stride(r, step);
        }
    }
}

/* Step 2: the subscripts */

static double sample(px_ir *ir, const px_expr *invariant) {
    const px_expr *value = px_at_sample_size(ir, invariant);
    return px_number(value->type, value->bits);
}

/* y*w + w - 1 - x divides into [y + 1][-1 - x], but the lone w belongs to the column:
 * [y][w - 1 - x]. A rest that is always negative gives this away, and borrows one stride back. */
static bool should_borrow(px_analysis *a, const px_quantity *rest, px_polynomial stride) {
    px_extents extents = px_extents_of(a, rest, 1);
    return extents.count == 1 && sample(a->ir, extents.items[0].most) < 0 &&
           sample(a->ir, px_polynomial_expr(a->ir, stride)) > 0;
}

/* Constants have been folded, so a[2][x - 1] with rows of 48 is 95 + x. This takes the 2 out of the
 * rest, and leaves x - 1. With nothing beside it, as in a[1][47], the 95 is a row and a column. */
static int64_t take_constant_rows(px_ir *ir, px_polynomial *rest, px_polynomial stride) {
    int64_t length, number = 0;
    if (!px_is_integer_constant(px_polynomial_expr(ir, stride), &length) || length <= 0)
        return 0;
    PX_EACH(term, *rest)
        if (!term->moving && !term->degree)
            number = term->factor;

    int64_t slack = rest->count > 1 || number < 0 ? length / 8 : 0;
    int64_t rows = (number + (number < 0 ? -slack : slack)) / length;
    *rest = px_add_multiple(ir, *rest, -rows * length, px_monomial(ir, (px_term){.factor = 1}));
    return rows;
}

/* Returns the quotient by the stride, and leaves the remainder in `rest`. */
static px_polynomial take_subscript(px_analysis *a, px_quantity *rest, px_polynomial stride) {
    px_ir *ir = a->ir;

    /* The terms that do not move: of y*w - w + x + 1, -w gives -1 and leaves 1. */
    px_polynomial left = px_coefficient(ir, rest->polynomial, NULL);
    px_polynomial subscript = px_divide_out(ir, &left, stride);
    bool has_offset = subscript.count > 0;

    /* Each counter that steps by a whole number of strides: y*w gives y, and x is left. */
    PX_EACH(term, rest->polynomial) {
        if (!term->moving)
            continue;
        left = px_add_multiple(ir, left, 1, px_monomial(ir, *term));

        /* y*w + 2*y is two terms but one step, w + 2, which must be taken only once. */
        bool is_done = px_coefficient(ir, subscript, term->moving).count > 0;
        px_polynomial step = px_coefficient(ir, rest->polynomial, term->moving);
        px_polynomial moving = px_monomial(ir, (px_term){.factor = 1, .moving = term->moving});
        px_polynomial taken;
        int64_t times;
        if (!is_done && px_is_number(px_divide_out(ir, &step, stride), &times) &&
            px_multiply(ir, stride, moving, &taken)) {
            subscript = px_add_multiple(ir, subscript, times, moving);
            left = px_add_multiple(ir, left, -times, taken);
        }
    }

    px_polynomial one = px_monomial(ir, (px_term){.factor = 1});
    int64_t rows = take_constant_rows(ir, &left, stride);
    subscript = px_add_multiple(ir, subscript, rows, one);
    rest->polynomial = left;
    if ((!has_offset && !rows) || !should_borrow(a, rest, stride))
        return subscript;

    rest->polynomial = px_add_multiple(ir, left, 1, stride);
    return px_add_multiple(ir, subscript, -1, one);
}

static void add_dimension(px_access *access, px_polynomial subscript) {
    isl_map *dimension = isl_map_from_pw_aff(px_affine_polynomial(access->scope, subscript));
    access->subscripts = isl_map_flat_range_product(access->subscripts, dimension);
}

/* Step 3: the assumptions */

/* Whether `e` has every variable that `of` has. */
static bool has_all_variables(const px_expr *e, const px_expr *of) {
    for (int i = 0; i < of->count; i++)
        if (!has_all_variables(e, of->operands[i]))
            return false;
    return of->op != PX_C_VARIABLE || px_mentions(e, of->object);
}

/* Guesses whether span < stride would always fail, by trying one size for every variable. */
static bool is_hopeless(px_ir *ir, const px_expr *when, const px_expr *span,
                        const px_expr *stride) {
    const px_expr *fits = px_size_arithmetic(ir, PX_C_LT, span, stride);
    if (fits->op == PX_C_CONSTANT)
        return !fits->bits;

    /* A sample says nothing of a stride like `pitch`, which the span w - 1 does not mention. */
    if (stride->op == PX_C_CONSTANT || !has_all_variables(span, stride) || sample(ir, when) == 0)
        return false;
    if (has_all_variables(stride, span)) /* 2w against w */
        return sample(ir, fits) == 0;
    return sample(ir, span) > HOPELESS_RATIO * sample(ir, stride); /* w*h against w */
}

/* Whether `fits` fails at every size that makes `when` true. */
static bool excludes(px_analysis *a, const px_expr *when, const px_expr *fits) {
    px_branches both = px_branches_of(a->scopes.items[0], px_both(a->ir, when, fits));
    isl_set_free(both.no);
    return px_is_never(a, both.yes);
}

static px_extents extents_in_slab(recovery *r, size_t slab) {
    PX_VECTOR(px_quantity) own = {0};
    for (size_t i = 0; i < r->accesses.count; i++)
        if (r->accesses.items[i]->slab == slab)
            PX_ADD(r->a->ir->arena, own, r->rests[i]);
    return px_extents_of(r->a, own.items, own.count);
}

static bool writes_slab(const recovery *r, size_t slab) {
    PX_EACH(access, r->accesses)
        if ((*access)->slab == slab && (*access)->writes)
            return true;
    return false;
}

static void require_apart(px_ir *ir, px_extents first, px_extents second, px_exprs *conditions) {
    PX_EACH(a, first) {
        PX_EACH(b, second) {
            const px_expr *below = px_size_arithmetic(ir, PX_C_LT, a->most, b->least);
            const px_expr *above = px_size_arithmetic(ir, PX_C_GT, a->least, b->most);
            const px_expr *apart = px_select_expr(ir, below, px_int(ir, 1), above);
            PX_ADD(ir->arena, *conditions,
                   px_select_expr(ir, px_both(ir, a->when, b->when), apart, px_int(ir, 1)));
        }
    }
}

/* Adds the conditions under which no slab that is written meets another. False if one plainly does.
 * The rests must still be the whole indices, or a table's first subscripts. */
static bool require_slabs_apart(recovery *r, px_exprs *conditions) {
    px_extents extents[MOST_SLABS];
    for (size_t i = 0; r->slabs > 1 && i < r->slabs; i++) {
        extents[i] = extents_in_slab(r, i);
        for (size_t j = 0; j < i; j++)
            if (writes_slab(r, i) || writes_slab(r, j))
                require_apart(r->a->ir, extents[i], extents[j], conditions);
    }

    PX_EACH(condition, *conditions)
        if ((*condition)->op == PX_C_CONSTANT && !(*condition)->bits)
            return false;
    return true;
}

/* Adds the conditions under which no two rests in the slab are a stride apart. False if they
 * plainly are. */
static bool require_span(recovery *r, size_t slab, const px_expr *stride, px_exprs *conditions) {
    px_ir *ir = r->a->ir;
    px_extents extents = extents_in_slab(r, slab);
    PX_EACH(high, extents) {
        PX_EACH(low, extents) {
            const px_expr *span = px_long_sub(ir, high->most, low->least);
            const px_expr *when = high == low ? high->when : px_both(ir, high->when, low->when);
            if (is_hopeless(ir, when, span, stride))
                return false;

            const px_expr *fits = px_size_arithmetic(ir, PX_C_LT, span, stride);
            if (high == low && stride->op == PX_C_CONSTANT && excludes(r->a, when, fits))
                return false;
            PX_ADD(ir->arena, *conditions, px_select_expr(ir, when, fits, px_int(ir, 1)));
        }
    }
    return true;
}

/* Starts the access again with a map from its trips to no dimensions. */
static void clear_subscripts(px_access *access) {
    isl_map_free(access->subscripts);
    access->subscripts = isl_map_from_domain(isl_set_copy(access->scope->domain));
}

static px_polynomial subscript_at(const px_access *access, int level) {
    return px_expand(access->scope, access->by_level[level], false);
}

/* One attempt at all three steps. The spans are assumed only if it succeeds. */
static bool recover(recovery *r, bool keeps_lengths) {
    for (size_t i = 0; i < r->accesses.count; i++) {
        px_access *access = r->accesses.items[i];
        const px_expr *first = r->row_levels ? access->by_level[0] : access->index;
        r->rests[i] = (px_quantity){access->scope, px_expand(access->scope, first, keeps_lengths)};
        clear_subscripts(access);
        if (r->slabs > 1)
            add_dimension(access,
                          px_monomial(r->a->ir, (px_term){.factor = (int64_t)access->slab}));
    }

    px_exprs conditions = {0};
    if (!require_slabs_apart(r, &conditions))
        return false;

    for (size_t i = 0; r->row_levels && i < r->accesses.count; i++) {
        px_access *access = r->accesses.items[i];
        for (int level = 0; level < r->row_levels; level++)
            add_dimension(access, subscript_at(access, level));
        r->rests[i].polynomial =
            px_expand(access->scope, access->by_level[r->row_levels], keeps_lengths);
    }

    /* The simple strides go first, since they tell which of the others are diagonals. */
    r->strides.count = 0;
    note_strides(r, true);
    note_strides(r, false);
    if (r->strides.count > MOST_STRIDES)
        return false;

    PX_EACH(stride, r->strides) {
        for (size_t i = 0; i < r->accesses.count; i++)
            add_dimension(r->accesses.items[i], take_subscript(r->a, &r->rests[i], *stride));
        for (size_t slab = 0; slab < r->slabs; slab++)
            if (!require_span(r, slab, px_polynomial_expr(r->a->ir, *stride), &conditions))
                return false;
    }
    for (size_t i = 0; i < r->accesses.count; i++) {
        add_dimension(r->accesses.items[i], r->rests[i].polynomial);
        if (!r->accesses.items[i]->subscripts) /* some subscript was not affine */
            return false;
    }

    PX_EACH(condition, conditions)
        px_assume(r->a, *condition);
    return true;
}

/* y*640 + x is affine as it stands. But if x < n, isl has to allow that rows overlap, so first try
 * 640 as a stride. Under constant bounds isl needs no such help. */
static bool recover_somehow(recovery *r, bool has_parameters) {
    return (has_parameters && recover(r, true)) || recover(r, false);
}

static bool recover_in_slabs(recovery *r, bool has_parameters) {
    px_analysis *a = r->a;
    size_t count = r->accesses.count;
    size_t most = count ? px_find_slabs(a, r->accesses.items, count, true) : 1;
    r->slabs = most;
    if (most > 1 && !a->wants_slabs)
        r->slabs = has_parameters ? px_find_slabs(a, r->accesses.items, count, false) : 1;
    a->has_ignored_slabs |= r->slabs < most;
    if (r->slabs > 1 && r->slabs <= MOST_SLABS && recover_somehow(r, has_parameters))
        return true;

    r->slabs = 1;
    PX_EACH(access, r->accesses)
        (*access)->slab = 0;
    return false;
}

void px_recover_subscripts(px_analysis *a, const px_object *array) {
    recovery r = {a, .rests = PX_NEW(a->ir->arena, px_quantity, a->accesses.count)};
    r.row_levels = array->pitch_count;
    bool has_parameters = false;
    PX_EACH(access, a->accesses) {
        if (access->element->object != array || !access->is_affine)
            continue;
        if (access->subscripts) /* done before */
            return;
        PX_ADD(a->ir->arena, r.accesses, access);
        has_parameters |= isl_set_dim(access->scope->domain, isl_dim_param) > 0;
    }

    bool recovered = recover_in_slabs(&r, has_parameters) || recover_somehow(&r, has_parameters);

    /* Every other access may touch any element: its subscripts are left unconstrained. */
    unsigned dimensions = recovered ? (unsigned)r.strides.count + 1 + (r.slabs > 1) : 1;
    dimensions += (unsigned)r.row_levels;
    PX_EACH(access, a->accesses) {
        if (access->element->object != array || (access->is_affine && recovered))
            continue;
        access->is_affine = false;
        clear_subscripts(access);
        access->subscripts = isl_map_add_dims(access->subscripts, isl_dim_out, dimensions);
    }
}
