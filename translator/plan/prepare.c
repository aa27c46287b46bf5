/* The passes that run once on a site's loop, before the search. The chief of them is scalar
 * promotion: in
 *
 *     for (i = 0; i < n; i++) total[k] += a[i];
 *
 * every trip uses the same element of `total`. As a variable, it can be seen to be a reduction. */
#include "translator/plan/plan.h"

enum { MOST_PROMOTED = 9 }; /* elements of one array, as the sums of three channels are */

typedef struct {
    const px_expr *element;
    px_object *variable; /* NULL until it is wanted */
} stand_in;

/* What the loop uses of one array. */
typedef struct {
    PX_VECTOR(stand_in) elements;
    bool varies; /* it may use others, or two of those may be the same */
} array_use;

typedef struct {
    px_ir *ir;
    px_usage usage;
    array_use *arrays; /* by object */
} preparation;

/* Only sums and products of variables, so that working out the address can do no harm. */
static bool is_plain(const px_expr *e) {
    for (int i = 0; i < e->count; i++)
        if (!is_plain(e->operands[i]))
            return false;
    return e->op != PX_C_DIV && e->op != PX_C_REM && !(e->object && e->object->guard);
}

static stand_in *find_element(const array_use *use, const px_expr *e) {
    PX_EACH(known, use->elements)
        if (px_same_expr(known->element, e))
            return known;
    return NULL;
}

static bool are_distinct(const px_expr *a, const px_expr *b) {
    return a->operands[0]->op == PX_C_CONSTANT && b->operands[0]->op == PX_C_CONSTANT &&
           a->type == b->type;
}

static const px_expr *note_element(void *context, const px_expr *e) {
    preparation *p = context;
    array_use *use = e->op == PX_C_ELEMENT ? &p->arrays[e->object->number] : NULL;
    if (!use || use->varies || find_element(use, e))
        return NULL;

    bool is_fixed = is_plain(e->operands[0]) && px_is_invariant(p->usage, e->operands[0]);
    bool is_apart = !use->elements.count || are_distinct(use->elements.items[0].element, e);
    use->varies = !is_fixed || !is_apart || use->elements.count == MOST_PROMOTED;
    PX_ADD(p->ir->arena, use->elements, (stand_in){e});
    return NULL;
}

static const px_expr *promoted(void *context, const px_expr *e) {
    preparation *p = context;
    const px_object *array = e->object;
    if (e->op != PX_C_ELEMENT || !array->is_outer || array->pitch_count ||
        p->arrays[array->number].varies || !px_used(p->usage, array, PX_WRITTEN))
        return NULL;

    const array_use *use = &p->arrays[array->number];
    stand_in *own = find_element(use, e);
    if (!own->variable) {
        px_object variable = {
            .type = e->type, .is_outer = true, .is_live = true, .guard = array->guard};
        variable.name = px_sprint(p->ir->arena, "%s[...]", array->name);
        if (use->elements.count > 1 && array->element_units == 1)
            variable.name =
                px_sprint(p->ir->arena, "%s[%d]", array->name, (int)e->operands[0]->bits);
        variable.spelling = px_element_text(p->ir, e);
        own->variable = px_new_object(p->ir, variable);
    }
    return px_name(p->ir, own->variable, e->position);
}

px_stmt *px_prepare_loop(px_ir *ir, px_stmt *loop) {
    px_body whole = px_straighten(ir, px_alone(ir, loop));

    preparation p = {ir, px_usage_of(ir, whole), PX_NEW(ir->arena, array_use, ir->objects.count)};
    px_rewrite_body(ir, whole, note_element, &p); /* only to look */

    whole = px_rewrite_body(ir, whole, promoted, &p);
    return px_verified(ir, whole, PX_STRAIGHTENED).items[0];
}
