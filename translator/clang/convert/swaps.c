/* Outer pointers that a time loop exchanges: `old = cur; cur = next; next = old;`.
 *
 * A site is converted this way only once the usual way has failed. Such a pointer is followed as
 * the statements are converted, so the IR names each array as the trip found it. The site is left a
 * list of where each pointer ends the trip, from which plan/phases.c makes the other trips. That
 * holds only if every trip makes every swap, so each leaves a statement for phases.c to look for.
 */
#include "translator/clang/convert/convert.h"

static bool is_set_in_loop(const px_ast *node, const px_c_symbol *symbol) {
    PX_EACH(each, node->children) {
        const px_ast *child = *each;
        bool is_loop = child->kind == CXCursor_ForStmt || child->kind == CXCursor_WhileStmt;
        if (is_loop ? px_assigns_to(child, symbol) : is_set_in_loop(child, symbol))
            return true;
    }
    return false;
}

bool px_may_be_swapped(const px_converter *c, const px_c_symbol *pointer) {
    return c->follows_swaps && !is_set_in_loop(c->site, pointer);
}

void px_swap_pointer(px_converter *c, px_cell *pointer, px_place target) {
    px_check_one_array(c, target, "swaps");
    if (target.array == pointer->target.array)
        px_decline(c, NULL, "it moves the pointer '%s' within one array", pointer->name);

    if (!c->turn) {
        px_object turn = {
            .type = PX_TYPE_I64, .is_outer = true, .is_live = true, .is_sealed = true};
        turn.name = px_host_name(c, "turn");
        c->turn = px_new_object(c->ir, turn);
    }

    if (!pointer->is_swapped) {
        pointer->is_swapped = true;
        pointer->first_array = pointer->target.array ? px_indexed(c, pointer->target).array : NULL;
        PX_ADD(c->arena, c->swapped, pointer);
    }

    pointer->target = px_indexed(c, target);
    px_emit_assignment(c, c->turn, target.index);
    pointer->target.index = px_long(c->ir, 0);
    if (pointer->type->element->kind == PX_ARRAY)
        pointer->target.type = pointer->type->element;
}

/* The swapped pointer that began the trip where this one ends it; or NULL. */
static const px_cell *source_of(const px_converter *c, const px_cell *pointer) {
    const px_object *own = pointer->first_array;
    const px_object *array = pointer->target.array;
    if (own && (own->type != array->type || own->pitch_count != array->pitch_count))
        return NULL;

    PX_EACH(other, c->swapped)
        if ((*other)->first_array == array)
            return *other;
    return NULL;
}

void px_hand_back_swaps(px_converter *c, px_site *site, px_body whole) {
    px_text reads = {0};
    px_text writes = {0};
    bool is_cycle = true;
    PX_EACH(s, whole) /* those before the loop */
        is_cycle &= px_object_set_by(*s) != c->turn;
    PX_EACH(pointer, c->adopted) /* the host would not know which array it is in */
        is_cycle &= !(*pointer)->object->is_live;
    PX_EACH(pointer, c->swapped)
        is_cycle &= source_of(c, *pointer) != NULL;
    if (!is_cycle)
        px_decline(c, c->site, "its pointers do not simply change places");

    PX_EACH(each, c->swapped) {
        const px_cell *pointer = *each;
        const char *source = source_of(c, pointer)->name;
        size_t number = site->swaps.count;
        PX_ADD(c->arena, site->swaps, (px_swap){pointer->first_array, pointer->target.array});
        px_text_add(&reads, " __typeof__(%s + 0) px_was_%zu = %s;", source, number, source);
        px_text_add(&writes, " %s = (__typeof__(%s + 0))px_was_%zu;", pointer->name, pointer->name,
                    number);
    }

    /* The mesh leaves the number of trips by which the host's pointers lag. */
    const char *turn = c->turn->name;
    site->turn = c->turn;
    site->declarations = px_sprint(c->arena, "long %s = 0; ", turn);
    site->epilogue = px_sprint(c->arena, " for (; %s > 0; %s--) {%s%s }", turn, turn,
                               px_adopt(c->arena, &reads), px_adopt(c->arena, &writes));
}
