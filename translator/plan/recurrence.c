/* Makes a variable of an array in which each trip writes one element, and reads no other than that
 * and the one that the trip before wrote:
 *
 *     for (i = 1; i < n; i++)            previous = latest;
 *         a[i] = a[i] + a[i - 1];        latest = a[i];
 *                                        latest = latest + (i == 1 ? a[0] : previous);
 *                                        a[i] = latest;
 *
 * Its dependence is then one that scan.c can see. */
#include "translator/plan/carried.h"

typedef struct {
    px_ir *ir;
    px_analysis *a;
    const px_access *write;
    px_object *previous, *latest;
} recurrence;

/* How many trips before this one wrote the element: 0 or 1. Otherwise -1. */
static int lag_of(const recurrence *r, const px_access *access) {
    px_ir *ir = r->ir;
    const px_stmt *loop = r->a->loop;
    px_polynomial written = r->write->polynomial;
    int64_t stride, gap;
    if (!access->is_affine || access->element->type != r->write->element->type ||
        !px_is_number(px_coefficient(ir, written, px_get(ir, loop->object)), &stride) || !stride ||
        !px_is_number(px_add_multiple(ir, written, -1, access->polynomial), &gap))
        return -1;

    PX_EACH(term, written)
        if (term->moving && term->moving->object != loop->object)
            return -1;
    if (gap == 0)
        return 0;
    return gap == stride * loop->step && !access->writes ? 1 : -1;
}

static bool is_recurrence(const recurrence *r) {
    bool looks_back = false;
    PX_EACH(access, r->a->accesses) {
        if (access->element->object != r->write->element->object)
            continue;
        int lag = lag_of(r, access);
        if (lag < 0)
            return false;
        looks_back |= lag == 1;
    }
    return looks_back;
}

/* A px_rewriter. */
static const px_expr *as_variable(void *context, const px_expr *e) {
    const recurrence *r = context;
    px_ir *ir = r->ir;
    if (e->object != r->write->element->object)
        return NULL;

    const px_access *access = r->a->accesses.items;
    while (access->element != e)
        access++;
    if (lag_of(r, access) == 0)
        return px_name(ir, r->latest, e->position);

    /* The first trip reads an element that the loop never writes. */
    const px_stmt *loop = r->a->loop;
    const px_expr *is_first =
        px_size_arithmetic(ir, PX_C_EQ, px_get(ir, loop->object), loop->value);
    const px_expr *index = px_substitute(ir, access->index, loop->object, loop->value);
    return px_select_expr(ir, is_first, px_element(ir, e->object, e->type, index, e->position),
                          px_get(ir, r->previous));
}

/* A trip that would not write its element stores what that held. */
static px_body with_variables(recurrence *r, px_body body) {
    px_ir *ir = r->ir;
    const px_expr *e = r->write->element;
    r->previous = px_new_variable(ir, "previous", e->type);
    r->latest = px_new_variable(ir, e->object->name, e->type);
    px_body rewritten = px_rewrite_body(ir, body, as_variable, r);

    px_body result = {0};
    const px_expr *own = px_element(ir, e->object, e->type, r->write->index, e->position);
    px_add_assignment(ir, &result, r->previous, px_get(ir, r->latest), e->position);
    if (px_exposed_read(rewritten, r->latest) || !px_surely_assigns(rewritten, r->latest))
        px_add_assignment(ir, &result, r->latest, own, e->position);
    px_extend(ir, &result, rewritten);
    px_add_stmt(
        ir, &result,
        (px_stmt){PX_DO_ASSIGN, e->position, .target = own, .value = px_get(ir, r->latest)});
    return result;
}

void px_recurrences_as_variables(px_search *s, px_stack *stack) {
    px_ir *ir = s->ir;
    px_usage usage = px_usage_of(ir, stack->body);
    for (size_t i = 0; i < usage.count; i++) {
        const px_object *array = ir->objects.items[i];
        if (!array->is_array || !array->is_outer || !px_used(usage, array, PX_WRITTEN) ||
            !px_used(usage, array, PX_READ))
            continue;

        /* In a copy, each access has a node of its own. */
        stack->body = px_copy_body(ir, stack->body);
        recurrence r = {ir, px_study_loop(s, px_unstack(ir, stack, (int[]){0}))};
        PX_EACH(access, r.a->accesses)
            if (access->writes && access->element->object == array)
                r.write = access;
        if (r.write && is_recurrence(&r) && !px_gave_up(r.a)) {
            stack->body = with_variables(&r, stack->body);
            px_add_exprs(ir, &stack->assumptions, r.a->assumptions);
        }
    }
    px_verified(ir, stack->body, PX_STRAIGHTENED);
}
