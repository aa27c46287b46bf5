/* Reading and writing places: numbers, pointers, and whole runs of anything.
 *
 * A pointer's cell remembers the array that it points into, and a variable holds the index. A copy
 * or a fill is taken apart into assignments of numbers, with a loop if it is long. */
#include "translator/clang/convert/convert.h"

enum { LONGEST_UNROLLED_RUN = 32 };

static const px_expr *element_at(px_converter *c, px_place place, const void *context) {
    (void)context;
    return px_element(c->ir, place.array, place.type->number, place.index, c->position);
}

const px_expr *px_load_number(px_converter *c, px_place place) {
    px_check_type(c, NULL, place.type);
    if (place.type->kind != PX_NUMBER)
        px_decline(c, NULL, "it uses %s as a number", place.type->spelling);

    if (!place.cell)
        return px_by_option(c, px_indexed(c, place), element_at, NULL);
    place.cell->is_touched = true;
    return place.cell->value ? place.cell->value : px_name(c->ir, place.cell->object, c->position);
}

/* An `if` for each option from that one on. */
static void store_in_options(px_converter *c, px_place place, size_t first, const px_expr *value) {
    px_body arms[2] = {0};
    px_body *outer = px_redirect(c, &arms[0]);
    px_store_number(c, px_option_of(place, first), value);
    px_redirect(c, &arms[1]);
    if (first + 1 < px_option_count(place))
        store_in_options(c, place, first + 1, value);
    px_redirect(c, outer);
    px_emit_if(c, px_is_option(c, place, first), arms[0], arms[1]);
}

void px_store_number(px_converter *c, px_place place, const px_expr *value) {
    if (place.options) {
        store_in_options(c, place, 0, value);
        return;
    }

    bool is_table = !place.cell && place.array && place.array->table;
    if (is_table || (place.cell && place.cell->value))
        px_decline(c, NULL, "it writes to a constant");

    const px_expr *target = px_load_number(c, place);
    px_emit(c, (px_stmt){PX_DO_ASSIGN, .target = target, .value = value});
}

static px_cell *pointer_cell(px_converter *c, px_place pointer) {
    if (!pointer.cell && c->site)
        px_learn(c, PX_HOLDS_POINTERS, px_indexed(c, pointer).array->name);
    if (!pointer.cell)
        px_decline(c, NULL, PX_VARYING_LOOKUP);
    pointer.cell->is_touched = true;
    return pointer.cell;
}

px_place px_load_pointer(px_converter *c, px_place pointer) {
    /* A row is where its pointer is, among the packed rows. */
    if (!pointer.cell && pointer.levels) {
        pointer.type = pointer.type->element;
        pointer.levels--;
        return pointer;
    }

    px_cell *cell = pointer_cell(c, pointer);
    cell->is_read = true;
    if (!cell->target.type)
        px_decline(c, NULL, "it may use the pointer '%s' before setting it", cell->name);
    return cell->target;
}

void px_store_pointer(px_converter *c, px_place pointer, px_place target) {
    if (!pointer.cell)
        px_decline(c, NULL, "it stores a pointer in an array");
    px_cell *cell = pointer_cell(c, pointer);
    c->stores_pointers = true;
    if (cell->is_outer && c->follows_swaps) {
        px_swap_pointer(c, cell, target);
        return;
    }
    if (cell->is_outer && c->site && !cell->has_no_address && target.array &&
        target.array == cell->target.array)
        px_learn(c, PX_WALKS, cell->name);
    if (cell->is_outer)
        px_decline(c, NULL,
                   "it sets the pointer '%s', which other code can reach; use a local copy",
                   cell->name);

    /* A pointer to rows steps by the lengths in its own declaration. If those cannot be told and it
     * only ever has this one target, the target's will do. */
    const px_ctype *declared = cell->type->element;
    if (declared->kind == PX_ARRAY && (px_has_lengths(c, declared) || !cell->is_set_once))
        target.type = declared;

    /* A pointer that always points to one known place needs no variable. */
    bool is_fixed = !target.options && (!target.index || target.index->op == PX_C_CONSTANT);
    if (cell->is_set_once && is_fixed) {
        cell->target = target;
        return;
    }

    target = px_indexed(c, target);
    if (cell->target.type && !px_same_layout(cell->target.type, target.type))
        px_decline(c, NULL, "the pointer '%s' may point to either of two types", cell->name);

    if (!cell->object)
        cell->object = px_pointer_variable(c, cell->name);
    px_emit_assignment(c, cell->object, target.index);
    target = px_record_choice(c, cell, target);
    target.index = px_name(c->ir, cell->object, c->position);
    cell->target = target;
}

/* Runs of places */

/* What to put in each place: a copy of `from`, or else `byte` in every byte. */
typedef struct {
    px_place from;
    const px_expr *byte;
} contents;

static void put_run(px_converter *c, px_place to, contents what, const px_expr *count);

static const px_expr *repeated_byte(px_converter *c, px_type type, const px_expr *byte) {
    size_t size = px_types[type].size;
    if (size == 1)
        return byte;
    if (byte->op != PX_C_CONSTANT)
        px_decline(c, NULL, "it fills wide elements with a byte that is not constant");

    /* The second factor is 0x0101...01. */
    uint64_t bits = (byte->bits & 0xFF) * (UINT64_MAX / 0xFF);
    return px_is_real(type) ? px_bits(c->ir, type, bits) : px_integer(c->ir, type, (int64_t)bits);
}

static void put(px_converter *c, px_place to, contents what) {
    px_charge(c, 1);
    contents part = what;
    if (to.type->kind == PX_ARRAY) {
        if (!what.byte)
            part.from = px_first_element(c, what.from);
        const px_expr *length = px_length_of(c, to.type);
        if (!length && to.type->is_variable)
            px_decline(c, NULL, "it needs the length of %s, which cannot be told",
                       to.type->spelling);
        /* A flexible member has no length, and is not copied. */
        put_run(c, px_first_element(c, to), part, length ? length : px_long(c->ir, 0));
    } else if (to.type->kind == PX_STRUCT) {
        for (size_t i = 0; i < to.type->members.count; i++) {
            if (!what.byte)
                part.from = px_member_place(c, what.from, i);
            put(c, px_member_place(c, to, i), part);
        }
    } else if (to.type->kind == PX_POINTER && !what.byte) {
        px_store_pointer(c, to, px_load_pointer(c, what.from));
    } else if (to.type->kind == PX_NUMBER && !what.byte) {
        px_store_number(c, to, px_load_number(c, what.from));
    } else if (to.type->kind == PX_NUMBER) {
        px_store_number(c, to, px_cast(c, to.type, repeated_byte(c, to.type->number, what.byte)));
    } else {
        px_decline(c, NULL, "it fills or copies %s", to.type->spelling);
    }
}

static void put_at(px_converter *c, px_place to, contents what, const px_expr *offset) {
    if (!what.byte)
        what.from = px_offset(c, what.from, offset);
    put(c, px_offset(c, to, offset), what);
}

static void put_by_loop(px_converter *c, px_place to, contents what, const px_expr *count) {
    px_enter_loop(c, NULL);
    px_object *counter = px_temporary(c, "item", PX_TYPE_I64);
    px_stmt *loop =
        px_emit(c, (px_stmt){PX_DO_FOR, .object = counter, .value = px_long(c->ir, 0),
                             .limit = count, .comparison = PX_C_LT, .step = 1, .offset = SIZE_MAX});

    px_body *outer = px_redirect(c, &loop->body);
    put_at(c, to, what, px_name(c->ir, counter, c->position));
    px_redirect(c, outer);
    c->loops--;
}

/* One place takes no offset, so it may be a lone variable. Of an array of arrays, only the
 * innermost level is unrolled. */
static void put_run(px_converter *c, px_place to, contents what, const px_expr *count) {
    int64_t length;
    bool is_short = px_is_integer_constant(count, &length) && length <= LONGEST_UNROLLED_RUN;
    if (!is_short || (length > 1 && to.type->kind == PX_ARRAY))
        put_by_loop(c, to, what, count);
    else if (length == 1)
        put(c, to, what);
    else
        for (int64_t i = 0; i < length; i++)
            put_at(c, to, what, px_long(c->ir, i));
}

static void put_all(px_converter *c, px_place to, contents what, const px_expr *count) {
    px_body body = {0};
    px_body *outer = px_redirect(c, &body);
    put_run(c, to, what, count);
    px_redirect(c, outer);

    /* C works out the addresses once, but these statements work them out each time. */
    if (px_changes(c, body, to.index) || px_changes(c, body, what.from.index) ||
        px_changes(c, body, what.byte) || px_changes(c, body, count))
        px_decline(c, NULL, "it copies over something that says where or how much to copy");
    px_emit_all(c, body);
}

void px_copy(px_converter *c, px_place to, px_place from, const px_expr *count) {
    if (!px_same_layout(to.type, from.type))
        px_decline(c, NULL, "it copies memory of %s to %s", from.type->spelling, to.type->spelling);
    put_all(c, to, (contents){.from = from}, count);
}

void px_fill(px_converter *c, px_place to, const px_expr *byte, const px_expr *count) {
    put_all(c, to, (contents){.byte = byte}, count);
}

void px_set(px_converter *c, px_place place, const px_ast *expression) {
    if (place.type->kind == PX_POINTER)
        px_store_pointer(c, place, px_target_of(c, expression));
    else if (place.type->kind == PX_NUMBER)
        px_store_number(c, place, px_cast(c, place.type, px_value_of(c, expression)));
    else
        px_copy(c, place, px_place_of(c, expression), px_long(c->ir, 1));
}
