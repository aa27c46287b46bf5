/* Makes one IR of several sites that follow one another. Nothing stands between them, so a name
 * means the same in all, and the outer objects that have one name become one object. */
#include "translator/ir/source.h"

typedef struct {
    px_ir *ir;
    px_object **twins; /* by the site's own objects */
} joiner;

/* Whether the host can find it before the earlier loops have run, as well as after. */
static bool is_known_early(const px_object *object) {
    return !object->extent && !(object->is_outer && object->has_no_address) &&
           !(object->is_outer && strchr(px_spelling_of(object), '['));
}

bool px_can_be_joined(const px_site *site) {
    bool needs_host = site->declarations || site->prologue || site->epilogue || site->swaps.count;
    PX_EACH(object, site->ir.objects)
        if (!is_known_early(*object))
            return false;
    return site->loop && !needs_host;
}

bool px_is_same_outer(const px_object *a, const px_object *b) {
    return a->is_outer && b->is_outer && a->is_array == b->is_array && a->type == b->type &&
           !a->table == !b->table && strcmp(px_spelling_of(a), px_spelling_of(b)) == 0;
}

static px_object *twin_of(px_ir *ir, const px_object *object) {
    PX_EACH(known, ir->objects) {
        if (px_is_same_outer(*known, object)) {
            (*known)->is_live |= object->is_live;
            (*known)->is_counter |= object->is_counter;
            return *known;
        }
    }
    return px_new_object(ir, *object);
}

/* A px_rewriter. */
static const px_expr *with_twins(void *context, const px_expr *e) {
    const joiner *j = context;
    if (e->op == PX_C_VARIABLE)
        return px_name(j->ir, j->twins[e->object->number], e->position);
    if (e->op != PX_C_ELEMENT)
        return NULL;

    const px_expr *index = px_rewrite(j->ir, e->operands[0], with_twins, context);
    return px_element(j->ir, j->twins[e->object->number], e->type, index, e->position);
}

/* Sees to what px_rewrite_body leaves as it was. */
static void set_twins(joiner *j, px_body body) {
    PX_EACH(s, body) {
        if ((*s)->object)
            (*s)->object = j->twins[(*s)->object->number];
        (*s)->stop = px_rewrite(j->ir, (*s)->stop, with_twins, j);
        set_twins(j, (*s)->body);
        set_twins(j, (*s)->otherwise);
    }
}

void px_join_site(px_ir *ir, px_body *to, px_site *site) {
    px_body own = px_straighten(&site->ir, px_alone(&site->ir, site->loop));
    px_usage usage = px_usage_of(&site->ir, own);
    PX_EACH(assumption, site->ir.assumptions)
        px_note_reads(usage, *assumption);

    joiner j = {ir, PX_NEW(ir->arena, px_object *, usage.count)};
    for (size_t i = 0; i < usage.count; i++)
        if (usage.of[i])
            j.twins[i] = twin_of(ir, site->ir.objects.items[i]);

    own = px_rewrite_body(ir, own, with_twins, &j);
    set_twins(&j, own);
    px_extend(ir, to, px_verified(ir, own, PX_STRAIGHTENED));
    PX_EACH(assumption, site->ir.assumptions)
        PX_ADD(ir->arena, ir->assumptions, px_rewrite(ir, *assumption, with_twins, &j));
}
