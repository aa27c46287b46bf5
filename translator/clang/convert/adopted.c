/* Pointers that are declared outside the site, and that it sets. Each is treated as a local one.
 *
 *     while (n--) *s->next++ = 0;    ->    at = 0; while (n--) s->next[at++] = 0;
 *
 * One that *walks* may be read before it is set, so it starts at the head of an array that has its
 * name. If it may be used afterwards, its index is the host's, which makes a pointer of it again.
 */
#include "translator/clang/convert/convert.h"

px_cell *px_adopt_pointer(px_converter *c, const px_cell *outer, bool walks) {
    c->stores_pointers = true;
    if (walks && !outer->target.array)
        px_decline(c, NULL, "it moves '%s', which has %s", outer->name, outer->type->spelling);

    /* Its name may be any C, such as s->next, and an index needs a plain one. */
    bool is_plain = !strpbrk(outer->name, "*.-[");
    const char *name = is_plain ? outer->name : px_sprint(c->arena, "walk_%zu", c->adopted.count);
    px_object *index = px_new_variable(c->ir, name, PX_TYPE_I64);
    index->is_pointer = index->is_adopted = true;
    index->is_outer = index->is_live = outer->is_live;
    if (index->is_outer)
        index->spelling = px_host_name(c, px_sprint(c->arena, "at_%s", name));

    px_cell *cell = px_new_cell(c, (px_cell){outer->type, outer->name, outer->guard});
    cell->object = index;
    cell->walks = walks;
    if (walks) {
        cell->target = outer->target;
        cell->target.cell = NULL;
        cell->target.index = px_get(c->ir, index);
    } else if (px_has_learned(c, PX_CHOOSES, cell->name)) {
        cell->choice = px_new_variable(c->ir, "choice", PX_TYPE_I32);
    }
    PX_ADD(c->arena, c->adopted, cell);
    return cell;
}

void px_start_adopted(px_converter *c) {
    PX_EACH(pointer, c->adopted) {
        px_object *index = (*pointer)->object;
        if (!index->is_outer)
            px_emit(c, (px_stmt){PX_DO_DECLARE, .object = index});
        if ((*pointer)->choice)
            px_emit(c, (px_stmt){PX_DO_DECLARE, .object = (*pointer)->choice});
        if ((*pointer)->walks)
            px_emit_assignment(c, index, px_long(c->ir, 0));
    }
}

/* With s->next walking, t->next would be stale if it were the same pointer. */
static void assume_apart(px_converter *c, const px_cell *walker, const px_cell *other) {
    const px_object *array = other->type->kind == PX_ARRAY ? other->object : other->target.array;
    if (array && array->pitch_count && other->type->element->kind == PX_POINTER)
        px_decline(c, c->site, "it moves '%s', which may be in the table '%s'; use a local copy",
                   walker->name, other->name);
    if (other->type->kind != PX_POINTER || other->has_no_address)
        return;

    px_object test = {.name = px_sprint(c->arena, "&%s != &%s", walker->name, other->name),
                      .type = PX_TYPE_I32};
    test.spelling = px_sprint(c->arena, "(!(%s && %s) || (const void *)&%s != (const void *)&%s)",
                              walker->guard ? walker->guard : "1",
                              other->guard ? other->guard : "1", walker->name, other->name);
    PX_ADD(c->arena, c->ir->assumptions, px_from_host(c, test));
}

void px_guard_walkers(px_converter *c) {
    PX_EACH(walker, c->adopted) {
        if (!px_has_learned(c, PX_WALKS, (*walker)->name))
            continue;
        PX_EACH(other, c->outer_arrays)
            if (strcmp((*other)->name, (*walker)->name) != 0)
                assume_apart(c, *walker, *other);
    }
}

/* The loop leaves the index in a variable, which keeps its first value if the original loop runs,
 * or if no trip sets the pointer. */
static void hand_back(px_converter *c, px_site *site, const px_cell *pointer) {
    static const char unset[] = "(-__LONG_MAX__ - 1)";
    const px_object *array = pointer->target.array;
    const char *index = pointer->object->spelling;
    if (!array || !array->is_outer || array->pitch_count || pointer->target.options)
        px_decline(c, c->site, "it sets the pointer '%s', which may be used after it",
                   pointer->name);

    px_append_c(c, &site->declarations, "__attribute__((unused)) long %s = %s; ", index, unset);
    px_append_c(c, &site->epilogue,
                " if (%s != %s) %s = (__typeof__(%s + 0))((unsigned long)(%s) + "
                "(unsigned long)%s * %zu);",
                index, unset, pointer->name, pointer->name, array->name, index,
                px_types[array->type].size);
}

/* A pointer that walks is also its array's name, so those that do not are handed back first. */
void px_hand_back_pointers(px_converter *c, px_site *site) {
    for (int walks = 0; walks < 2; walks++)
        PX_EACH(pointer, c->adopted)
            if ((*pointer)->object->is_live && (*pointer)->walks == walks)
                hand_back(c, site, *pointer);
}
