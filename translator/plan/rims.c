/* A time loop's arrays stay on the mesh only if all its nests share one grid. So a loop along an
 * edge of that grid becomes a nest of one row or one column, and a point source one of both:
 *
 *     for (x = 0; x < w; x++)                 for (Y = 9; Y <= 9; Y++)
 *         a[9 * w + x] = b[8 * w + x];            for (x = 0; x < w; x++)
 *                                                     a[9 * w + x + (Y - 9) * w] =
 *                                                         b[8 * w + x + (Y - 9) * w];
 *
 * What is added to each index is 0, so the nest does the same whatever row is chosen. The other
 * nests show which row, and which strides, will put each element in the PE that holds it.
 *
 * In the same way two loops over a face of a volume get a third, of one trip, and a flat loop
 * over the whole grid is cut into rows. */
#include "translator/plan/costs.h"

enum { X, Y, Z, AXES }; /* Z is that of a volume's layers */

/* An access is to origin + strides[X] * x + strides[Y] * y + strides[Z] * z. */
typedef struct {
    px_polynomial origin, strides[AXES];
} layout;

typedef struct {
    px_ir *ir;
    const px_banding *others;
    bool is_face;
    const px_expr *places[AXES]; /* on the grid; NULL along an axis that a loop follows */
    px_object *counters[AXES];   /* of the new loops, which stay at those places */
} rim;

static layout layout_in(px_ir *ir, const px_band *band, const px_access *access) {
    layout l = {px_coefficient(ir, access->polynomial, NULL)};
    l.strides[X] = px_coefficient(ir, access->polynomial, px_get(ir, band->loops[1]->object));
    l.strides[Y] = px_coefficient(ir, access->polynomial, px_get(ir, band->loops[0]->object));
    for (const px_scope *scope = access->scope; scope->depth > 2; scope = scope->parent)
        if (scope->depth == 3 && scope->loop && scope->counts)
            l.strides[Z] = px_coefficient(ir, access->polynomial, px_get(ir, scope->loop->object));
    return l;
}

/* How the other nests write the array, or failing that, read it. */
static bool find_layout(const rim *r, const px_object *array, layout *found) {
    bool is_found = false;
    PX_EACH(band, r->others->bands) {
        PX_EACH(access, (*band)->analysis->accesses) {
            if ((*band)->levels != 2 || access->element->object != array || !access->is_affine)
                continue;

            layout l = layout_in(r->ir, *band, access);
            if (!l.strides[X].count || !l.strides[Y].count || (r->is_face && !l.strides[Z].count))
                continue;
            *found = l;
            is_found = true;
            if (access->writes)
                return true;
        }
    }
    return is_found;
}

/* Takes the whole strides out of the gap, and gives how many there were. */
static const px_expr *strides_in(px_ir *ir, px_polynomial *gap, px_polynomial stride) {
    int64_t number, length;
    if (!px_is_number(*gap, &number) || !px_is_number(stride, &length))
        return px_polynomial_expr(ir, px_divide_out(ir, gap, stride));

    *gap = px_add_multiple(ir, *gap, -(number / length), stride);
    return px_long(ir, number / length);
}

static const px_access *first_write(const px_analysis *a) {
    PX_EACH(access, a->accesses)
        if (access->writes)
            return access;
    return NULL;
}

/* Finds where on the grid the loop's first write lies. */
static bool find_places(rim *r, const px_analysis *a, bool is_point) {
    px_ir *ir = r->ir;
    const px_access *write = first_write(a);
    layout l;
    if (!write || !write->is_affine || !find_layout(r, write->element->object, &l))
        return false;

    px_polynomial stride = px_coefficient(ir, write->polynomial, px_get(ir, a->loop->object));
    px_polynomial gap =
        px_add_multiple(ir, px_coefficient(ir, write->polynomial, NULL), -1, l.origin);
    bool is_row = !is_point && px_same_polynomial(stride, l.strides[X]);
    bool is_column = !is_point && !is_row && px_same_polynomial(stride, l.strides[Y]);
    if (is_point || is_row)
        r->places[Y] = strides_in(ir, &gap, l.strides[Y]);
    if (is_point || is_column)
        r->places[X] = strides_in(ir, &gap, l.strides[X]);
    return (is_point || is_row || is_column) && !gap.count;
}

/* A px_rewriter. */
static const px_expr *with_new_counters(void *context, const px_expr *e) {
    const rim *r = context;
    px_ir *ir = r->ir;
    layout l;
    if (e->op != PX_C_ELEMENT || !find_layout(r, e->object, &l))
        return NULL;

    const px_expr *index = px_rewrite(ir, e->operands[0], with_new_counters, context);
    for (int axis = X; axis < AXES; axis++) {
        if (!r->places[axis])
            continue;
        const px_expr *zero = px_long_sub(ir, px_get(ir, r->counters[axis]), r->places[axis]);
        const px_expr *stride = px_polynomial_expr(ir, l.strides[axis]);
        index = px_long_add(ir, index, px_long_mul(ir, zero, stride));
    }
    return px_element(ir, e->object, e->type, index, e->position);
}

static px_stmt single_trip(px_ir *ir, const px_expr *place, px_position position) {
    px_object counter = {.name = "place", .type = PX_TYPE_I64, .is_counter = true};
    return (px_stmt){PX_DO_FOR,      position,          px_new_object(ir, counter),
                     .value = place, .limit = place,    .comparison = PX_C_LE,
                     .step = 1,      .offset = SIZE_MAX};
}

static px_banding lay_piece(px_search *s, rim r, px_usage usage, px_stmt *loop, bool is_point) {
    px_ir *ir = s->ir;
    if (!find_places(&r, px_study_loop(s, loop), is_point))
        return (px_banding){0};

    px_stack stack = px_stack_of(s, loop);
    stack.headers[1] = stack.headers[0];
    stack.counters[1] = stack.counters[0];
    stack.depth = 2;
    for (int axis = X; axis <= Y; axis++) {
        if (!r.places[axis])
            continue;
        if (!px_is_invariant(usage, r.places[axis]))
            return (px_banding){0};

        px_stmt *header = &stack.headers[axis == X ? 1 : 0];
        *header = single_trip(ir, r.places[axis], loop->position);
        r.counters[axis] = header->object;
    }

    stack.body = px_rewrite_body(ir, stack.body, with_new_counters, &r);
    return px_band_of_two(s, &stack);
}

/* A loop over the whole grid, such as `for (i = 0; i < w * h; i++)` or a memcpy, is cut into rows
 */

static bool has_product(const px_expr *e) {
    for (int i = 0; i < e->count; i++)
        if (has_product(e->operands[i]))
            return true;
    return e->op == PX_C_MUL;
}

/* A guess at whether so many elements make several whole rows. */
static bool seems_whole_rows(px_ir *ir, const px_expr *count, const px_expr *width) {
    int64_t all, row;
    return (count->op == PX_C_CONSTANT || has_product(count)) &&
           px_is_integer_constant(px_at_sample_size(ir, count), &all) &&
           px_is_integer_constant(px_at_sample_size(ir, width), &row) && row > 1 && all > row &&
           all % row == 0;
}

/* The length of the other nests' rows, in an array that the loop writes as they do; or NULL. */
static const px_expr *width_for(const rim *r, const px_analysis *a) {
    px_ir *ir = r->ir;
    PX_EACH(access, a->accesses) {
        layout l;
        int64_t own, theirs;
        if (access->writes && access->is_affine && find_layout(r, access->element->object, &l) &&
            px_is_number(px_coefficient(ir, access->polynomial, px_get(ir, a->loop->object)),
                         &own) &&
            px_is_number(l.strides[X], &theirs) && own == 1 && theirs == 1)
            return px_polynomial_expr(ir, l.strides[Y]);
    }
    return NULL;
}

typedef struct {
    px_ir *ir;
    const px_object *counter;
    const px_expr *place; /* y * w + x */
} cutting;

/* A px_rewriter. A subscript takes the place as it is, so that no narrowing hides its rows. */
static const px_expr *with_place(void *context, const px_expr *e) {
    const cutting *c = context;
    const px_expr *bare = e->op == PX_C_CONVERT && e->type == PX_TYPE_I64 ? e->operands[0] : e;
    return bare->object == c->counter ? px_convert(c->ir, e->type, c->place) : NULL;
}

static px_stmt trips_below(px_ir *ir, const px_expr *count, px_position position) {
    px_stmt header = single_trip(ir, px_long(ir, 0), position);
    header.limit = count;
    header.comparison = PX_C_LT;
    return header;
}

static px_banding cut_into_rows(px_search *s, const rim *r, px_usage usage, px_stmt *loop) {
    px_ir *ir = s->ir;
    int64_t first;
    if (!px_is_integer_constant(loop->value, &first) || first || loop->step != 1 ||
        loop->comparison != PX_C_LT || px_types[loop->object->type].size < 4 ||
        !px_is_invariant(usage, loop->limit))
        return (px_banding){0};

    const px_expr *count = px_convert(ir, PX_TYPE_I64, loop->limit);
    const px_expr *width = width_for(r, px_study_loop(s, loop));
    if (!width || !px_is_invariant(usage, width) || !seems_whole_rows(ir, count, width))
        return (px_banding){0};

    const px_expr *divisor = px_size_arithmetic(ir, PX_C_MAX, width, px_long(ir, 1));
    const px_expr *rest = px_size_arithmetic(ir, PX_C_REM, count, divisor);
    px_stack stack = {
        2,
        {trips_below(ir, px_size_arithmetic(ir, PX_C_DIV, count, divisor), loop->position),
         trips_below(ir, width, loop->position)}};
    px_add_unique(ir, &stack.assumptions, px_size_arithmetic(ir, PX_C_EQ, rest, px_long(ir, 0)));

    for (int level = 0; level < 2; level++)
        stack.counters[level] = stack.headers[level].object;
    const px_expr *row = px_long_mul(ir, px_get(ir, stack.headers[0].object), width);
    cutting c = {ir, loop->object, px_long_add(ir, row, px_get(ir, stack.headers[1].object))};
    stack.body = px_rewrite_body(ir, loop->body, with_place, &c);
    if (px_is_needed(s, loop->object))
        px_add_assignment(ir, &stack.body, loop->object, count, loop->position);
    return px_band_of_two(s, &stack);
}

px_banding px_lay_on_grid(px_search *s, const px_banding *others, px_usage usage, px_stmt *stmt) {
    px_ir *ir = s->ir;
    rim r = {ir, others};
    if (stmt->kind == PX_DO_ASSIGN) {
        px_stmt *once = px_new_stmt(ir, single_trip(ir, px_long(ir, 0), stmt->position));
        once->body = px_alone(ir, stmt);
        return lay_piece(s, r, usage, once, true);
    }

    px_banding whole = cut_into_rows(s, &r, usage, stmt);
    if (whole.bands.count)
        return whole;

    /* One loop often sees to several edges, and each needs a nest of its own. */
    px_banding all = {0};
    px_body pieces = px_distribute(s, stmt, &all.assumptions);
    PX_EACH(piece, pieces) {
        px_banding one = lay_piece(s, r, usage, *piece, false);
        if (!one.bands.count)
            return one;
        PX_ADD(ir->arena, all.bands, one.bands.items[0]);
        px_add_exprs(ir, &all.assumptions, one.assumptions);
    }
    return all;
}

/* Faces */

/* Gives each of the stack's two loops its axis, and the axis that is left a loop of one trip. */
static bool orient_face(px_search *s, rim *r, const px_stack *stack, px_stmt headers[AXES]) {
    px_ir *ir = s->ir;
    const px_access *write = first_write(px_study_loop(s, px_unstack(ir, stack, (int[]){0, 1})));
    layout l;
    if (!write || !write->is_affine || !find_layout(r, write->element->object, &l))
        return false;

    int followed = 0;
    px_polynomial gap =
        px_add_multiple(ir, px_coefficient(ir, write->polynomial, NULL), -1, l.origin);
    for (int axis = X; axis < AXES; axis++) {
        const px_stmt *header = NULL;
        for (int level = 0; level < 2; level++) {
            const px_expr *counter = px_get(ir, stack->headers[level].object);
            if (px_same_polynomial(px_coefficient(ir, write->polynomial, counter), l.strides[axis]))
                header = &stack->headers[level];
        }

        if (header) {
            headers[axis] = *header;
            followed |= 1 << (header - stack->headers);
        } else {
            r->places[axis] = strides_in(ir, &gap, l.strides[axis]);
            headers[axis] = single_trip(ir, r->places[axis], stack->headers[0].position);
            r->counters[axis] = headers[axis].object;
        }
    }
    return followed == 3 && !gap.count && (r->places[X] || r->places[Y] || r->places[Z]);
}

static px_banding lay_face(px_search *s, rim r, px_usage usage, const px_band *face, px_body body) {
    px_ir *ir = s->ir;
    px_stack plain = {2, {*face->loops[0], *face->loops[1]}, .body = body};
    plain.headers[0].band = NULL;
    px_stack stack = px_stack_of(s, px_unstack(ir, &plain, (int[]){0, 1}));
    px_stmt headers[AXES];
    if (!px_deepen(s, &stack) || !orient_face(s, &r, &stack, headers))
        return (px_banding){0};
    for (int axis = X; axis < AXES; axis++)
        if (r.places[axis] && !px_is_invariant(usage, r.places[axis]))
            return (px_banding){0};

    headers[Z].body = px_rewrite_body(ir, stack.body, with_new_counters, &r);
    headers[Z].stays_rolled = true;
    stack.headers[0] = headers[Y];
    stack.headers[1] = headers[X];
    stack.body = px_alone(ir, px_new_stmt(ir, headers[Z]));
    return px_band_of_two(s, &stack);
}

/* Whether its iterations may run in any order, and leave no variable behind. */
static bool is_plain_nest(const px_band *band) {
    return band->levels == 2 && !band->carry && !band->findings.arrays_depend &&
           !px_leaves_variables(band) && !px_has_loop(band->loops[1]->body);
}

px_banding px_lay_on_volume(px_search *s, const px_banding *others, px_usage usage,
                            const px_banding *plain) {
    px_ir *ir = s->ir;
    const px_band *face = plain->bands.count == 1 ? plain->bands.items[0] : NULL;
    if (!face || !is_plain_nest(face))
        return (px_banding){0};

    /* One nest often sets two faces. Each write gets a nest, with the variables that precede it. */
    px_banding all = {0};
    px_add_exprs(ir, &all.assumptions, plain->assumptions);
    px_add_exprs(ir, &all.assumptions, face->analysis->assumptions);
    px_body lead = {0};
    PX_EACH(each, face->loops[1]->body) {
        const px_stmt *stmt = *each;
        bool sets_variable = stmt->kind == PX_DO_ASSIGN && stmt->target->op == PX_C_VARIABLE &&
                             px_is_invariant((px_usage){0}, stmt->value);
        if (sets_variable || stmt->kind == PX_DO_DECLARE) {
            PX_ADD(ir->arena, lead, *each);
            continue;
        }

        px_body body = {0};
        px_extend(ir, &body, lead);
        PX_ADD(ir->arena, body, *each);
        px_banding one = {0};
        if (stmt->kind == PX_DO_ASSIGN)
            one = lay_face(s, (rim){ir, others, .is_face = true}, usage, face,
                           px_copy_body(ir, body));
        if (!one.bands.count)
            return one;
        PX_ADD(ir->arena, all.bands, one.bands.items[0]);
        px_add_exprs(ir, &all.assumptions, one.assumptions);
    }
    return all;
}
