/* Puts invariants in the place of variables that only hold them, as a helper's parameters do:
 *
 *     width = image->w;                     width = image->w;
 *     for (x = 0; x < width; x++)    ->     for (x = 0; x < image->w; x++)
 *
 * A loop around these can then see that the bound is the same in all its trips. */
#include "translator/ir/normalise.h"

enum { LARGEST_COPY = 7 }; /* nodes */

typedef struct {
    px_body whole;
    px_ir *ir;
    px_usage usage;
    const px_expr **values; /* by object */
} copier;

static const px_expr *value_of(void *context, const px_expr *e) {
    const copier *c = context;
    return e->op == PX_C_VARIABLE ? c->values[e->object->number] : NULL;
}

static void find_copies(copier *c, px_body body) {
    PX_EACH(each, body) {
        const px_stmt *s = *each;
        find_copies(c, s->body);
        find_copies(c, s->otherwise);

        const px_object *variable = s->target ? s->target->object : NULL;
        if (!variable || variable->is_array || variable->is_outer || px_is_real(variable->type))
            continue;
        const px_expr *value = px_rewrite(c->ir, s->value, value_of, c);
        if (value->size <= LARGEST_COPY && value->op != PX_C_CONSTANT && px_is_harmless(value) &&
            px_is_invariant(c->usage, value) && px_count_writes(c->whole, variable) == 1 &&
            !px_exposed_read(c->whole, variable))
            c->values[variable->number] = value;
    }
}

/* The assignments stay, for an array's length may still name their variables. */
static void restore_targets(px_body copy, px_body original) {
    for (size_t i = 0; i < copy.count; i++) {
        const px_stmt *s = original.items[i];
        if (s->target && s->target->op == PX_C_VARIABLE)
            copy.items[i]->target = s->target;
        restore_targets(copy.items[i]->body, s->body);
        restore_targets(copy.items[i]->otherwise, s->otherwise);
    }
}

px_body px_propagate_copies(px_ir *ir, px_body body) {
    copier c = {body, ir, px_usage_of(ir, body),
                PX_NEW(ir->arena, const px_expr *, ir->objects.count)};
    find_copies(&c, body);

    px_body copy = px_rewrite_body(ir, body, value_of, &c);
    restore_targets(copy, body);
    return px_verified(ir, copy, PX_WITH_JUMPS);
}
