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

/* Whether it is what an outer pointer points to, and is a struct with pointers of its own. */
static bool is_header(const px_cell *cell) {
    for (size_t i = 0; cell && cell->pointer && i < cell->type->members.count; i++)
        if (cell->type->members.items[i].type->kind == PX_POINTER)
            return true;
    return false;
}

/* Such a struct stays a cell, since its pointers could not be taken from an array. */
static px_place as_swapped(px_converter *c, px_place place) {
    return is_header(place.cell) && place.array ? place : px_indexed(c, place);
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
        pointer->first_array = pointer->target.array ? as_swapped(c, pointer->target).array : NULL;
        pointer->first_struct = is_header(pointer->target.cell) ? pointer->target.cell : NULL;
        PX_ADD(c->arena, c->swapped, pointer);
    }

    pointer->target = as_swapped(c, target);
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

static _Noreturn void refuse_swaps(px_converter *c) {
    px_decline(c, c->site, "its pointers do not simply change places");
}

/* Structs that change places, as with `struct image *cur, *next` */

static bool is_source(const px_converter *c, const px_cell *pointer) {
    PX_EACH(other, c->swapped)
        if (source_of(c, *other) == pointer)
            return true;
    return false;
}

/* Their arrays change places too. Their numbers, such as sizes, are assumed to be the same. */
static void swap_member(px_converter *c, px_site *site, px_usage usage, const px_cell *before,
                        const px_cell *after) {
    px_ir *ir = c->ir;
    if (before->type->kind == PX_POINTER && before->target.array && !before->is_swapped &&
        !before->walks && !(before->target.cell && before->target.cell->is_touched)) {
        PX_ADD(c->arena, site->swaps, (px_swap){before->target.array, after->target.array});
        return;
    }
    if (before->type->kind != PX_NUMBER || px_is_real(before->type->number) ||
        px_used(usage, before->object, PX_WRITTEN))
        refuse_swaps(c);

    const px_expr *are_equal =
        px_size_arithmetic(ir, PX_C_EQ, px_get(ir, before->object), px_get(ir, after->object));
    px_assume_throughout(c, are_equal, &c->trip_start);
}

/* One struct to speak for all that the pointer comes to, so that their arrays have one stride. */
static px_cell *model_for(const px_converter *c, const px_cell *pointer) {
    PX_EACH(candidate, c->swapped) {
        const px_cell *later = pointer;
        for (size_t i = 0; i < c->swapped.count; i++) {
            later = source_of(c, later);
            if (later == *candidate && later->first_struct)
                return later->first_struct;
        }
    }
    return pointer->first_struct;
}

static void swap_members(px_converter *c, px_site *site, const px_cell *pointer, px_body *whole) {
    px_usage usage = px_usage_of(c->ir, *whole);
    px_cell *before = pointer->first_struct;
    px_cell *after = source_of(c, pointer)->first_struct;
    if (!before || !after || !px_same_layout(before->type, after->type))
        refuse_swaps(c);

    /* A spare pointer may start anywhere, unless the first trip follows it. */
    if (!before->is_touched && !is_source(c, pointer))
        return;
    for (size_t i = 0; i < before->type->members.count; i++) {
        bool is_used = false;
        PX_EACH(other, c->swapped) {
            const px_cell *header = (*other)->first_struct;
            is_used |= header && px_same_layout(header->type, before->type) && header->members[i];
        }
        if (!is_used)
            continue;

        const px_cell *member = px_member_cell(c, before, i);
        swap_member(c, site, usage, member, px_member_cell(c, after, i));
        px_cell *model = model_for(c, pointer);
        if (member->type->kind == PX_NUMBER && px_same_layout(model->type, before->type))
            *whole = px_rename(c->ir, *whole, member->object, px_member_cell(c, model, i)->object);
    }
}

px_body px_hand_back_swaps(px_converter *c, px_site *site, px_body whole) {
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
        refuse_swaps(c);

    PX_EACH(pointer, c->swapped)
        if ((*pointer)->first_struct || (*pointer)->target.cell)
            swap_members(c, site, *pointer, &whole);

    PX_EACH(each, c->swapped) {
        const px_cell *pointer = *each;
        const char *source = source_of(c, pointer)->name;
        size_t number = (size_t)(each - c->swapped.items);
        PX_ADD(c->arena, site->swaps, (px_swap){pointer->first_array, pointer->target.array});
        px_text_add(&reads, " __typeof__(%s + 0) px_was_%zu = %s;", source, number, source);
        px_text_add(&writes, " %s = (__typeof__(%s + 0))px_was_%zu;", pointer->name, pointer->name,
                    number);
    }

    /* The mesh leaves the number of trips by which the host's pointers lag. */
    const char *turn = c->turn->name;
    site->turn = c->turn;
    px_append_c(c, &site->declarations, "long %s = 0; ", turn);
    site->epilogue = px_sprint(c->arena, " for (; %s > 0; %s--) {%s%s }", turn, turn,
                               px_adopt(c->arena, &reads), px_adopt(c->arena, &writes));
    return whole;
}
