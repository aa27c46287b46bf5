/* Lvalues and pointers, as places. An array of any shape is flat, and is indexed in units of its
 * smallest member:
 *
 *     struct { short x; int y; } p[h][w];     p[i][j].y    ->    p[ROWS(i, w) * 4 + j * 4 + 2]
 *
 * ROWS is a product that the analysis can tell from the program's own arithmetic. The first half of
 * the file makes places from places, and the second half makes them from syntax. */
#include "translator/clang/convert/convert.h"

/* An array has no object if it holds no numbers: its elements are foreign, or are pointers. */
static _Noreturn void refuse_elements(px_converter *c, const px_ctype *type) {
    px_check_type(c, NULL, px_innermost(type));
    px_decline(c, NULL,
               "it takes a pointer from memory that is no table of rows, such as `float **` or "
               "`float *[]`");
}

px_place px_place_in(px_converter *c, px_cell *cell) {
    if (cell->type->kind != PX_ARRAY)
        return (px_place){cell->type, cell};
    if (!cell->object)
        refuse_elements(c, cell->type);
    return (px_place){cell->type, .array = cell->object, .index = px_long(c->ir, 0),
                      .levels = cell->object->pitch_count};
}

const px_expr *px_length_of(px_converter *c, const px_ctype *type) {
    return type->length ? px_long(c->ir, type->length) : type->bound_value;
}

bool px_has_lengths(px_converter *c, const px_ctype *type) {
    while (px_length_of(c, type))
        type = type->element;
    return type->kind != PX_ARRAY;
}

const px_expr *px_units(px_converter *c, const px_ctype *type, px_type unit, const px_expr *count) {
    for (; type->kind == PX_ARRAY; type = type->element) {
        const px_expr *length = px_length_of(c, type);
        if (!length)
            px_decline(c, NULL, "it needs the length of %s, which cannot be told", type->spelling);
        count = px_apply(c->ir, PX_C_ROWS, count, length);
    }

    int64_t size = (int64_t)px_types[unit].size;
    if (type->size % size)
        px_decline(c, NULL, "it uses a packed struct");
    return px_apply(c->ir, PX_C_MUL, count, px_long(c->ir, type->size / size));
}

px_place px_indexed(px_converter *c, px_place place) {
    if (place.is_null)
        px_decline(c, NULL, "it uses a null pointer as more than an argument to be tested");
    if (!place.array && place.cell && !place.cell->pointer)
        px_decline(c, NULL, "it treats '%s' as part of an array", place.cell->name);
    if (!place.array && place.type->kind == PX_VOID)
        px_decline(c, NULL, "it reaches memory through a pointer to void");
    if (!place.array)
        refuse_elements(c, place.type);

    if (place.cell)
        place.cell->is_indexed = true;
    place.cell = NULL;
    return place;
}

/* So many rows of a table, in its units. */
static const px_expr *rows_of(px_converter *c, px_place place, const void *count) {
    const px_object *table = place.array;
    return px_apply(c->ir, PX_C_ROWS, count, table->pitches[table->pitch_count - place.levels]);
}

px_place px_offset(px_converter *c, px_place place, const px_expr *count) {
    /* `p[0]` is only `*p`, which a lone variable allows. */
    if (place.cell && !place.array && count->op == PX_C_CONSTANT && count->bits == 0)
        return place;

    place = px_indexed(c, place);
    const px_expr *units = px_convert(c->ir, PX_TYPE_I64, count);
    if (place.levels && place.type->kind != PX_POINTER)
        refuse_elements(c, place.type);
    if (place.levels)
        units = px_by_option(c, place, rows_of, units);
    else
        units = px_units(c, place.type, place.array->type, units);
    place.index = px_apply(c->ir, PX_C_ADD, place.index, units);
    return place;
}

px_place px_first_element(px_converter *c, px_place array) {
    array = px_indexed(c, array);
    array.type = array.type->element;
    return array;
}

px_place px_member_place(px_converter *c, px_place whole, size_t index) {
    if (whole.cell) {
        whole.cell->is_touched = true;
        return px_place_in(c, px_member_cell(c, whole.cell, index));
    }

    whole = px_indexed(c, whole);
    const px_member *member = &whole.type->members.items[index];
    px_check_type(c, NULL, px_innermost(member->type));

    int64_t unit = (int64_t)px_types[whole.array->type].size;
    int64_t alignment = member->type->kind == PX_NUMBER ? member->type->size : unit;
    if (member->offset % alignment || whole.type->size % alignment)
        px_decline(c, NULL, "it uses a packed struct");

    whole.type = member->type;
    whole.index = px_apply(c->ir, PX_C_ADD, whole.index, px_long(c->ir, member->offset / unit));
    return whole;
}

bool px_same_layout(const px_ctype *a, const px_ctype *b) {
    if (a->kind != b->kind || a->kind == PX_FOREIGN)
        return false;
    if (a->kind == PX_POINTER || a->kind == PX_ARRAY)
        return a->length == b->length && px_same_layout(a->element, b->element);
    return a->number == b->number && a->is_bool == b->is_bool && a->identity == b->identity;
}

size_t px_find_member(px_converter *c, const px_ctype *whole, const px_ast *node) {
    for (size_t i = 0; i < whole->members.count; i++)
        if (strcmp(whole->members.items[i].name, node->member) == 0)
            return i;
    px_decline(c, node, "it uses a member of an anonymous union");
}

/* From syntax */

/* `a.b` or `a->b` */
static px_place member_of(px_converter *c, const px_ast *node) {
    if (!node->children.count)
        px_decline_construct(c, node);

    const px_ast *base = px_child(node, 0);
    px_place whole;
    if (base->type->kind == PX_POINTER)
        whole = px_target_of(c, base);
    else
        whole = px_place_of(c, base);
    px_check_type(c, node, whole.type);

    /* The members of a union have a cell each, so only what sets them all keeps them alike. */
    size_t index = px_find_member(c, whole.type, node);
    if (whole.type->members.items[index].is_shared && node->parent->kind != PX_CAST)
        px_decline(c, node, "it may change '%s', which is in a union", node->member);
    return px_member_place(c, whole, index);
}

/* `p + i`, `i + p`, `p - i`, `p[i]` or `i[p]` */
static px_place displaced(px_converter *c, const px_ast *node) {
    size_t side = px_child(node, 1)->type->kind == PX_POINTER ? 1 : 0;
    const px_ast *pointer = px_child(node, side);
    if (pointer->type->kind != PX_POINTER || pointer->type->element->kind == PX_VOID)
        px_decline(c, node, "it does arithmetic on %s", pointer->type->spelling);

    size_t first = c->body->count;
    px_place base = px_target_of(c, pointer);
    size_t middle = c->body->count;
    const px_expr *count = px_convert(c->ir, PX_TYPE_I64, px_value_of(c, px_child(node, 1 - side)));
    px_check_pair(c, node, first, middle, base.index, count);

    if (px_is_binary(node, CXBinaryOperator_Sub))
        count = px_apply(c->ir, PX_C_NEGATE, count, NULL);
    c->position = px_where(c, node);
    px_cell *looked_up = px_look_up_element(c, base, count);
    return looked_up ? px_place_in(c, looked_up) : px_offset(c, base, count);
}

/* A ?: whose arms are structs or pointers. */
static px_place chosen(px_converter *c, const px_ast *node) {
    const px_expr *condition = px_condition_of(c, px_child(node, 0));
    px_place result = px_place_in(c, px_local_cell(c, "chosen", node->type));

    px_body arms[2] = {0};
    for (size_t i = 0; i < 2; i++) {
        px_body *outer = px_redirect(c, &arms[i]);
        if (px_may_be(condition, i == 0))
            px_set(c, result, px_child(node, i + 1));
        px_redirect(c, outer);
    }

    px_emit_if(c, condition, arms[0], arms[1]);
    return result;
}

static px_place compound_literal(px_converter *c, const px_ast *node) {
    px_place place = px_place_in(c, px_local_cell(c, "literal", node->type));
    px_initialise(c, place, px_last_child(node));
    return place;
}

static px_place find_place(px_converter *c, const px_ast *node) {
    switch (node->kind) {
    case CXCursor_DeclRefExpr:
        return px_place_in(c, px_cell_of(c, node));
    case CXCursor_MemberRefExpr:
        return member_of(c, node);
    case CXCursor_ArraySubscriptExpr:
        return displaced(c, node);
    case CXCursor_CompoundLiteralExpr:
        return compound_literal(c, node);
    case CXCursor_ConditionalOperator:
        return chosen(c, node);
    case CXCursor_CallExpr:
        return px_call(c, node).place;
    case CXCursor_StmtExpr:
        return px_statement_expression(c, node).place;
    case PX_CAST:
        return px_place_of(c, px_last_child(node));
    default:
        break;
    }

    if (px_is_unary(node, CXUnaryOperator_Deref))
        return px_target_of(c, px_child(node, 0));
    if (px_is_binary(node, CXBinaryOperator_Assign))
        return px_assign_struct(c, node);
    if (!px_is_binary(node, CXBinaryOperator_Comma))
        px_decline_construct(c, node);

    px_discard(c, px_child(node, 0));
    return px_place_of(c, px_child(node, 1));
}

px_place px_place_of(px_converter *c, const px_ast *node) {
    px_descend(c, node);
    px_place place = find_place(c, node);
    px_ascend(c);
    return place;
}

/* A cast of a pointer may change the shape of an array. To change what its bytes mean, it needs a
 * view. A pointer to void keeps the type that it had. */
static px_place recast(px_converter *c, const px_ast *node, px_place place) {
    const px_ctype *wanted = node->type->element;
    if (place.is_null)
        return (px_place){wanted, .is_null = true};
    if (wanted->kind == PX_VOID || (!wanted->is_variable && px_same_layout(wanted, place.type)))
        return place;

    /* Regrouping is, say, from a struct of three bytes to bytes. */
    const px_ctype *from = px_innermost(place.type);
    const px_ctype *to = px_innermost(wanted);
    px_check_type(c, node, to);
    if (!place.untyped)
        place = px_indexed(c, place);
    bool is_regrouped = !place.levels && from->is_uniform && to->is_uniform &&
                        from->number == to->number && from->is_bool == to->is_bool;
    bool is_same_memory = is_regrouped || px_same_layout(from, to);
    if (!is_same_memory && !px_view_as(c, &place, to))
        px_decline(c, node, "it reads memory of %s as %s", from->spelling, to->spelling);

    /* An implicit cast that changes nothing must not lose the lengths that the place has. */
    if (!node->is_implicit || !is_same_memory || !px_same_layout(wanted, place.type))
        place.type = px_with_lengths(c, wanted);
    return place;
}

/* `(uintptr_t)p ^ 3` is how bytes are taken from a word in the other order. In an array that starts
 * at a word, it does as much to the index. */
static px_place with_bits_flipped(px_converter *c, const px_ast *number) {
    enum { WORD = 8 };
    const px_ast *address = px_is_binary(number, CXBinaryOperator_Xor) ? px_child(number, 0) : NULL;
    const px_ast *mask = address ? px_without_casts(px_child(number, 1)) : NULL;
    if (!address || !c->site || c->follows_swaps || address->kind != PX_CAST ||
        address->type->size != WORD || px_last_child(address)->type->kind != PX_POINTER ||
        mask->kind != PX_LITERAL || mask->bits >= WORD)
        px_decline(c, number, "it makes a pointer from a number");

    px_place place = px_indexed(c, px_target_of(c, px_last_child(address)));
    const px_object *array = place.array;
    uint64_t unit = px_types[array->type].size;
    if (!array->is_outer || array->pitch_count || place.options || mask->bits % unit ||
        place.type->kind != PX_NUMBER || place.type->number != array->type ||
        array->element_units != 1)
        px_decline(c, number, "it makes a pointer from a number");

    px_object test = {.name = px_sprint(c->arena, "%s is aligned", array->name),
                      .type = PX_TYPE_I32};
    test.spelling =
        px_sprint(c->arena, "(%s && (unsigned long)(%s) %% %d == 0)",
                  array->guard ? array->guard : "1", array->name, mask->bits < 4 ? 4 : WORD);
    PX_ADD(c->arena, c->ir->assumptions, px_from_host(c, test));
    place.index =
        px_apply(c->ir, PX_C_XOR, place.index, px_long(c->ir, (int64_t)(mask->bits / unit)));
    return place;
}

/* clang has a cast for each of: an array that decays, a pointer that is read, and a true cast. */
static px_place cast_target(px_converter *c, const px_ast *node) {
    const px_ast *operand = px_last_child(node);
    if (operand->type->kind == PX_ARRAY)
        return px_first_element(c, px_place_of(c, operand));
    if (px_is_null(operand))
        return (px_place){node->type->element, .is_null = true};
    if (operand->type->kind == PX_NUMBER)
        return recast(c, node, with_bits_flipped(c, operand));
    if (px_is_lvalue(operand))
        return px_load_pointer(c, px_place_of(c, operand));

    /* Only the cast tells what malloc's memory is to hold. */
    px_place first;
    if (px_allocation(c, operand, node->type->element, &first))
        return first;
    return recast(c, node, px_target_of(c, operand));
}

static px_place find_target(px_converter *c, const px_ast *node) {
    if (node->kind == PX_CAST)
        return cast_target(c, node);
    if (px_is_unary(node, CXUnaryOperator_AddrOf))
        return px_place_of(c, px_child(node, 0));
    if (px_is_binary(node, CXBinaryOperator_Add) || px_is_binary(node, CXBinaryOperator_Sub))
        return displaced(c, node);
    if (px_is_assignment(node))
        return px_assign_pointer(c, node, true);
    if (node->kind == CXCursor_CallExpr)
        return px_call(c, node).place;
    if (!px_is_binary(node, CXBinaryOperator_Comma))
        return px_load_pointer(c, px_place_of(c, node));

    px_discard(c, px_child(node, 0));
    return px_target_of(c, px_child(node, 1));
}

px_place px_target_of(px_converter *c, const px_ast *node) {
    px_descend(c, node);
    if (node->type->kind != PX_POINTER)
        px_decline(c, node, "it uses %s as a pointer", node->type->spelling);

    px_place target = find_target(c, node);
    px_ascend(c);
    return target;
}
