/* A matrix times a vector. Only the outer loop is parallel, so its band uses one axis of the mesh.
 * But the terms do not wait for one another, and each can have a PE:
 *
 *     for (i) {                          for (i) for (j) {
 *         sum = 0;                           sum = 0;
 *         for (j)                            term = a[i][j] * x[j];
 *             sum += a[i][j] * x[j];         int chained; sum = chained;
 *         y[i] = sum;                        if (j is the last) y[i] = sum;
 *     }                                  }
 *
 * The mesh supplies `chained` by passing the sum along the row (mesh/chain.c). The terms join it in
 * their own order, so any operation will do, floating or not. */
#include "translator/plan/carried.h"
#include "translator/plan/costs.h"

/* The body of the outer loop. */
typedef struct {
    px_ir *ir;
    px_body before, after;
    px_stmt *loop;
} row;

static bool split(row *r, px_body body) {
    PX_EACH(s, body) {
        bool holds_loop = px_has_loop(px_alone(r->ir, *s));
        if (holds_loop && (r->loop || (*s)->kind != PX_DO_FOR || px_has_loop((*s)->body)))
            return false;
        if (holds_loop)
            r->loop = *s;
        else
            px_extend(r->ir, r->loop ? &r->after : &r->before, px_alone(r->ir, *s));
    }
    return r->loop != NULL;
}

static bool writes_array(px_ir *ir, px_body body) {
    px_usage usage = px_usage_of(ir, body);
    PX_EACH(object, ir->objects)
        if ((*object)->is_array && px_used(usage, *object, PX_WRITTEN | PX_DECLARED))
            return true;
    return false;
}

/* Sums that are kept in an array, as in y[i] += ... */

typedef struct {
    const px_expr *element, *variable;
    bool has_others; /* the array has other elements in use */
} promotion;

static const px_expr *promoted(void *context, const px_expr *e) {
    promotion *p = context;
    if (e->op != PX_C_ELEMENT || e->object != p->element->object)
        return NULL;
    p->has_others |= !px_same_expr(e, p->element);
    return p->variable;
}

/* The body, with a variable for the element. Its first statement sets the user's counter. */
static px_body with_variable_for(px_ir *ir, px_body body, const px_expr *element,
                                 const px_expr *is_first) {
    px_body rest = px_rest_after(body, 0);
    px_object *variable = px_new_variable(ir, element->object->name, element->type);
    promotion p = {element, px_get(ir, variable)};
    rest = px_rewrite_body(ir, rest, promoted, &p);
    row r = {ir};
    if (p.has_others || !px_is_invariant(px_usage_of(ir, rest), element->operands[0]) ||
        !split(&r, rest))
        return body;

    /* Only the first PE of a row needs the old value, unless the statements before the loop do. */
    px_body changed = px_alone(ir, body.items[0]);
    px_body load = {0};
    px_add_stmt(ir, &changed, (px_stmt){PX_DO_DECLARE, .object = variable});
    px_add_assignment(ir, &changed, variable, px_bits(ir, variable->type, 0), element->position);
    if (px_exposed_read(rest, variable))
        px_add_assignment(ir, &load, variable, element, element->position);
    bool all_need_it = px_used(px_usage_of(ir, r.before), variable, PX_READ);
    px_add_if(ir, &changed, all_need_it ? px_int(ir, 1) : is_first, load, element->position);

    px_extend(ir, &changed, rest);
    px_add_stmt(ir, &changed,
                (px_stmt){PX_DO_ASSIGN, element->position, .target = element, .value = p.variable});
    return px_copy_body(ir, changed);
}

/* Links */

typedef struct {
    px_ir *ir;
    const px_object *total;
    px_body *to;
    bool is_unsafe;
} link_maker;

/* A px_rewriter. What does not need the total is worked out beforehand, by all the PEs at once. */
static const px_expr *as_term(void *context, const px_expr *e) {
    link_maker *m = context;
    if (px_mentions(e, m->total)) {
        bool may_skip_read = e->op == PX_C_SELECT && !px_is_invariant((px_usage){0}, e);
        m->is_unsafe |= e->op == PX_C_ELEMENT || may_skip_read;
        return NULL;
    }
    if (e->op == PX_C_CONSTANT)
        return e;

    px_object *term = px_new_variable(m->ir, "term", e->type);
    px_add_assignment(m->ir, m->to, term, e, e->position);
    return px_get(m->ir, term);
}

/* Whether no other statement of the loop uses the variable that this one assigns. */
static bool is_total(const row *r, const px_stmt *s) {
    if (!s->target || !px_exposed_read(r->loop->body, s->target->object))
        return false;
    PX_EACH(other, r->loop->body)
        if (*other != s && px_used(px_usage_of(r->ir, px_alone(r->ir, *other)), s->target->object,
                                   PX_READ | PX_WRITTEN | PX_DECLARED))
            return false;
    return true;
}

/* Adds one trip of the loop. False if anything but the totals passes from trip to trip. */
static bool add_trip(const row *r, const px_expr *is_first, px_carry *carry, px_body *to) {
    px_ir *ir = r->ir;
    px_body others = {0};
    PX_EACH(each, r->loop->body) {
        px_stmt *s = *each;
        if (!is_total(r, s)) {
            PX_ADD(ir->arena, others, s);
            PX_ADD(ir->arena, *to, s);
            continue;
        }

        px_object *total = s->target->object;
        link_maker m = {ir, total, to};
        px_relay relay = {total, px_new_variable(ir, "chained", total->type),
                          .share = px_rewrite(ir, s->value, as_term, &m), .restarts = is_first};
        PX_ADD(ir->arena, carry->relays, relay);
        px_add_handover(ir, to, &relay);
        if (m.is_unsafe)
            return false;
    }

    px_usage usage = px_usage_of(ir, others);
    PX_EACH(object, ir->objects)
        if (px_used(usage, *object, PX_WRITTEN) &&
            (px_exposed_read(r->loop->body, *object) || px_exposed_read(r->after, *object)))
            return false;
    return carry->relays.count && !px_exposed_read(r->after, r->loop->object);
}

/* The band */

/* Whether it is worth a second level, and leaves nothing behind but elements of arrays. */
static bool is_candidate(const px_band *band, const px_scope *loop) {
    const px_analysis *a = band->analysis;
    PX_EACH(scalar, band->findings.scalars)
        if (scalar->is_reduction || scalar->is_needed)
            return false;
    PX_EACH(array, band->findings.arrays)
        if (array->is_rewritten || array->is_tally || array->is_vouched)
            return false;
    if (loop->is_uncertain || !px_is_invariant(a->usage, loop->first) ||
        !px_is_invariant(a->usage, loop->limit))
        return false;

    /* A matrix has a row's length in its index. A filter's a[i + j] does better to slide. */
    PX_EACH(access, a->accesses) {
        int64_t down, across;
        px_polynomial i = px_coefficient(a->ir, access->polynomial, px_get(a->ir, a->loop->object));
        px_polynomial j =
            px_coefficient(a->ir, access->polynomial, px_get(a->ir, loop->loop->object));
        bool slides =
            px_is_number(i, &down) && px_is_number(j, &across) && imaxabs(down) == imaxabs(across);
        if (access->is_affine && i.count && j.count && !slides)
            return true;
    }
    return false;
}

static const px_expr *is_trip(px_ir *ir, const px_stmt *header, const px_expr *trip) {
    return px_size_arithmetic(ir, PX_C_EQ, px_get(ir, header->object),
                              px_counter_after(ir, header, trip));
}

/* Interchange leaves the assignment of the outer loop's counter within the inner loop. This is the
 * body with that put first, where it is in a band that has not been interchanged. */
static px_body with_counter_first(px_ir *ir, const px_stmt *outer) {
    if (outer->body.count != 1 || outer->body.items[0]->kind != PX_DO_FOR)
        return outer->body;

    px_body body = {0};
    px_stmt inner = *outer->body.items[0];
    inner.body = (px_body){0};
    PX_EACH(s, outer->body.items[0]->body) {
        bool sets_counter = !body.count && (*s)->target && (*s)->target->object->is_counter &&
                            (*s)->value->object == outer->object;
        px_extend(ir, sets_counter ? &body : &inner.body, px_alone(ir, *s));
    }

    px_usage usage = px_usage_of(ir, inner.body);
    if (!body.count || px_used(usage, body.items[0]->target->object, PX_WRITTEN))
        return outer->body;
    px_add_stmt(ir, &body, inner);
    return body;
}

px_banding px_chain_rows(px_search *s, const px_band *band) {
    px_ir *ir = s->ir;
    px_body body = band->loops[0]->body;
    row r = {ir};
    if (band->levels != 1 || band->carry || !split(&r, body))
        return (px_banding){0};
    const px_scope *scope = px_scope_of(band->analysis, r.loop);
    body = with_counter_first(ir, band->loops[0]);
    r = (row){ir};
    if (!scope || !is_candidate(band, scope) || !split(&r, body) || !r.before.count)
        return (px_banding){0};

    px_stack stack = {2, {*band->loops[0], *r.loop}};
    px_stmt *header = &stack.headers[1];
    stack.headers[0].band = NULL;
    header->object = px_new_object(ir, (px_object){.name = r.loop->object->name,
                                                   .type = r.loop->object->type,
                                                   .is_counter = true});
    header->value = scope->first;
    header->limit = scope->limit;
    const px_expr *columns = px_trips(ir, header);
    const px_expr *is_first = is_trip(ir, header, px_long(ir, 0));
    const px_expr *is_last = is_trip(ir, header, px_long_sub(ir, columns, px_long(ir, 1)));

    PX_EACH(each, r.loop->body)
        if ((*each)->target && (*each)->target->op == PX_C_ELEMENT)
            body = with_variable_for(ir, body, (*each)->target, is_first);
    r = (row){ir};
    if (!split(&r, px_copy_body(ir, body)) || writes_array(ir, r.before) ||
        writes_array(ir, r.loop->body))
        return (px_banding){0};

    px_carry *carry = PX_NEW(ir->arena, px_carry, 1);
    carry->is_chain = true;
    stack.body = r.before;
    px_add_assignment(ir, &stack.body, r.loop->object, px_get(ir, header->object),
                      header->position);
    if (!add_trip(&r, is_first, carry, &stack.body))
        return (px_banding){0};
    px_add_if(ir, &stack.body, is_last, r.after, header->position);

    px_add_exprs(ir, &stack.assumptions, band->analysis->assumptions);
    px_add_unique(ir, &stack.assumptions, px_has_trips(ir, header));
    px_add_unique(ir, &stack.assumptions,
                  px_is_cheaper_chained(s, px_trips(ir, band->loops[0]), columns));

    px_banding chained = px_band_of_two(s, &stack);
    if (chained.bands.count)
        chained.bands.items[0]->carry = carry;
    return chained;
}
