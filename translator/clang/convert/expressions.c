/* Expressions whose values are numbers, and expressions whose values are not wanted.
 *
 * ?:, && and || become a SELECT where they can, which the analysis understands best. If an arm has
 * side effects, they become an IF and a temporary:
 *
 *     a && b++    ->    if (a) { old = b; b = b + 1; chosen = old != 0; } else chosen = 0;
 */
#include "translator/clang/convert/convert.h"

const px_expr *px_cast(px_converter *c, const px_ctype *type, const px_expr *value) {
    if (!type->is_bool)
        return px_convert(c->ir, type->number, value);

    /* A _Bool is a byte that holds 0 or 1. One that has just been made needs no second test. */
    bool is_bool_already = value->op == PX_C_CONVERT && value->type == type->number &&
                           px_truth(c->ir, value->operands[0]) == value->operands[0];
    return is_bool_already ? value : px_convert(c->ir, type->number, px_truth(c->ir, value));
}

bool px_is_null(const px_ast *node) {
    node = px_without_casts(node);
    return node->kind == PX_LITERAL && node->bits == 0;
}

/* A pointer to something local is never null, and a whole function is given all its arrays. A
 * pointer into a site's outer array is null only if that array's own pointer is. */
static const px_expr *is_not_null(px_converter *c, const px_ast *pointer) {
    if (px_points_to_function(pointer->type) && px_function_named(c, pointer) &&
        px_function_named(c, pointer)->definition)
        return px_int(c->ir, 1);

    if (px_without_casts(pointer)->kind == CXCursor_StringLiteral) /* assert(n && "why") */
        return px_int(c->ir, 1);

    px_place target = px_target_of(c, pointer);
    if (target.is_null)
        return px_int(c->ir, 0);
    if (c->site)
        px_check_one_array(c, target, "tests");

    const px_object *array = target.array;
    bool is_lone_variable = target.cell && !target.cell->pointer;
    if (!c->site || (array ? !array->is_outer || array->length : is_lone_variable))
        return px_int(c->ir, 1);
    if (!array && !target.cell)
        px_decline(c, pointer,
                   "it tests whether a pointer to something other than numbers is null");

    const char *name = array ? array->name : target.cell->pointer->name;
    px_object test = {.name = px_sprint(c->arena, "%s != NULL", name),
                      .spelling = px_sprint(c->arena, "((unsigned long)(%s) != 0)", name),
                      .type = PX_TYPE_I32,
                      .guard = array ? array->guard : target.cell->pointer->guard};
    return px_truth(c->ir, px_from_host(c, test));
}

const px_expr *px_condition_of(px_converter *c, const px_ast *node) {
    if (node->type->kind == PX_POINTER)
        return is_not_null(c, node);
    return px_truth(c->ir, px_value_of(c, node));
}

bool px_may_be(const px_expr *condition, bool outcome) {
    return condition->op != PX_C_CONSTANT || (condition->bits != 0) == outcome;
}

/* How many units one outer array lies beyond another, as in `p < end`. The host works that out. */
static const px_expr *distance(px_converter *c, const px_ast *node, const px_object *from,
                               const px_object *to) {
    if (!c->site || !from->is_outer || !to->is_outer || from->type != to->type)
        px_decline(c, node, "it compares pointers into '%s' and '%s'", from->name, to->name);

    size_t unit = px_types[from->type].size;
    const char *bytes = px_sprint(c->arena, "(long)((unsigned long)(%s) - (unsigned long)(%s))",
                                  to->name, from->name);
    px_object value = {.name = px_sprint(c->arena, "%s - %s", to->name, from->name),
                       .spelling = px_sprint(c->arena, "(%s / %zu)", bytes, unit),
                       .type = PX_TYPE_I64};
    value.guard = px_sprint(c->arena, "%s && %s && %s %% %zu == 0", from->guard ? from->guard : "1",
                            to->guard ? to->guard : "1", bytes, unit);
    return px_from_host(c, value);
}

/* A comparison or a difference of two pointers, which is that of their indices. */
static const px_expr *between_pointers(px_converter *c, const px_ast *node) {
    px_operator op = px_operator_of(node);
    for (size_t i = 0; i < 2 && (op == PX_C_EQ || op == PX_C_NE); i++)
        if (px_is_null(px_child(node, i)))
            return px_apply(c->ir, op, is_not_null(c, px_child(node, 1 - i)), px_int(c->ir, 0));

    size_t first = c->body->count;
    px_place left = px_indexed(c, px_target_of(c, px_child(node, 0)));
    size_t middle = c->body->count;
    px_place right = px_indexed(c, px_target_of(c, px_child(node, 1)));
    px_check_pair(c, node, first, middle, left.index, right.index);
    px_check_one_array(c, left, "compares");
    px_check_one_array(c, right, "compares");
    if (left.array != right.array)
        right.index = px_long_add(c->ir, right.index, distance(c, node, left.array, right.array));

    if (left.array->pitch_count) /* only the host knows where the rows lie */
        px_decline(c, node, "it compares pointers into the rows of '%s'; count with a subscript",
                   left.array->name);

    const px_expr *result = px_apply(c->ir, op, left.index, right.index);
    if (op != PX_C_SUB)
        return result;

    /* Indices count the array's units, and a difference counts what the pointers point to. */
    if (px_child(node, 0)->type->element->kind == PX_VOID)
        px_decline(c, node, "it subtracts pointers to void");
    const px_expr *stride = px_units(c, left.type, left.array->type, px_long(c->ir, 1));
    return px_apply(c->ir, PX_C_DIV, result, stride);
}

/* One side of a choice: what it does, and what it then comes to. */
typedef struct {
    px_body effects;
    const px_expr *value;
} arm;

typedef const px_expr *converter(px_converter *c, const px_ast *node);

static arm arm_of(px_converter *c, converter *convert, const px_ast *node) {
    arm made = {0};
    px_body *outer = px_redirect(c, &made.effects);
    made.value = convert(c, node);
    px_redirect(c, outer);
    return made;
}

static const px_expr *choose(px_converter *c, const px_expr *condition, arm yes, arm no) {
    if (!yes.effects.count && !no.effects.count)
        return px_select_expr(c->ir, condition, yes.value, no.value);

    px_object *result = px_temporary(c, "chosen", yes.value->type);
    px_body *outer = px_redirect(c, &yes.effects);
    px_emit_assignment(c, result, yes.value);
    px_redirect(c, &no.effects);
    px_emit_assignment(c, result, no.value);
    px_redirect(c, outer);

    px_emit_if(c, condition, yes.effects, no.effects);
    return px_name(c->ir, result, c->position);
}

static const px_expr *conditional(px_converter *c, const px_ast *node) {
    const px_expr *condition = px_condition_of(c, px_child(node, 0));
    if (condition->op == PX_C_CONSTANT)
        return px_value_of(c, px_child(node, condition->bits ? 1 : 2));

    arm yes = arm_of(c, px_value_of, px_child(node, 1));
    arm no = arm_of(c, px_value_of, px_child(node, 2));
    return choose(c, condition, yes, no);
}

/* `a || b` is `a ? 1 : b`, and `a && b` is `a ? b : 0`. */
static const px_expr *logical(px_converter *c, const px_ast *node) {
    bool is_or = node->op == CXBinaryOperator_LOr;
    const px_expr *first = px_condition_of(c, px_child(node, 0));
    if (!px_may_be(first, !is_or))
        return first;
    if (first->op == PX_C_CONSTANT)
        return px_condition_of(c, px_child(node, 1));

    arm second = arm_of(c, px_condition_of, px_child(node, 1));
    if (is_or)
        return choose(c, first, (arm){.value = px_int(c->ir, 1)}, second);
    return choose(c, first, second, (arm){.value = px_int(c->ir, 0)});
}

static const px_expr *binary(px_converter *c, const px_ast *node) {
    if (node->op == CXBinaryOperator_LAnd || node->op == CXBinaryOperator_LOr)
        return logical(c, node);
    if (node->op == CXBinaryOperator_Comma) {
        px_discard(c, px_child(node, 0));
        return px_value_of(c, px_child(node, 1));
    }
    if (px_child(node, 0)->type->kind == PX_POINTER)
        return between_pointers(c, node);

    size_t first = c->body->count;
    const px_expr *left = px_value_of(c, px_child(node, 0));
    size_t middle = c->body->count;
    const px_expr *right = px_value_of(c, px_child(node, 1));
    px_check_pair(c, node, first, middle, left, right);
    return px_arithmetic(c, px_operator_of(node), left, right);
}

static const px_expr *load(px_converter *c, const px_ast *node) {
    px_place place = px_place_of(c, node);
    c->position = px_where(c, node);
    return px_load_number(c, place);
}

static const px_expr *unary(px_converter *c, const px_ast *node) {
    const px_ast *operand = px_child(node, 0);
    switch (node->op) {
    case CXUnaryOperator_Deref:
        return load(c, node);
    case CXUnaryOperator_Plus:
        return px_value_of(c, operand);
    case CXUnaryOperator_Minus:
        /* Under -fwrapv this may wrap, and px_arithmetic knows how to say so. */
        if (c->compiler.wraps && !px_is_real(node->type->number))
            return px_arithmetic(c, PX_C_SUB, px_int(c->ir, 0), px_value_of(c, operand));
        return px_apply(c->ir, PX_C_NEGATE, px_value_of(c, operand), NULL);
    case CXUnaryOperator_Not:
        return px_apply(c->ir, PX_C_COMPLEMENT, px_value_of(c, operand), NULL);
    case CXUnaryOperator_LNot:
        return px_falsity(c->ir, px_condition_of(c, operand));
    default:
        px_decline_construct(c, node);
    }
}

static const px_expr *cast(px_converter *c, const px_ast *node) {
    const px_ast *operand = px_last_child(node);
    if (node->type->is_bool && operand->type->kind == PX_POINTER)
        return px_cast(c, node->type, is_not_null(c, operand));
    return px_cast(c, node->type, px_value_of(c, operand));
}

/* sizeof, of an array whose length is not constant. Any other has become a literal. */
static const px_expr *size_of(px_converter *c, const px_ast *node) {
    if (node->children.count != 1 || px_child(node, 0)->type->kind != PX_ARRAY)
        px_decline_construct(c, node);

    const px_ctype *type = px_place_of(c, px_child(node, 0)).type;
    const px_expr *count = px_long(c->ir, 1);
    for (; px_length_of(c, type); type = type->element)
        count = px_apply(c->ir, PX_C_MUL, count, px_length_of(c, type));
    return px_units(c, type, PX_TYPE_U8, count);
}

static const px_expr *find_value(px_converter *c, const px_ast *node) {
    if (px_is_assignment(node))
        return px_assign_number(c, node, true);

    switch (node->kind) {
    case PX_LITERAL:
        return px_bits(c->ir, node->type->number, node->bits);
    case PX_CAST:
        return cast(c, node);
    case CXCursor_UnaryOperator:
        return unary(c, node);
    case CXCursor_BinaryOperator:
        return binary(c, node);
    case CXCursor_ConditionalOperator:
        return conditional(c, node);
    case CXCursor_UnaryExpr:
        return size_of(c, node);
    case CXCursor_CallExpr:
        return px_call(c, node).value;
    case CXCursor_StmtExpr:
        return px_statement_expression(c, node).value;
    default:
        return load(c, node);
    }
}

const px_expr *px_value_of(px_converter *c, const px_ast *node) {
    px_descend(c, node);
    if (node->type->kind != PX_NUMBER)
        px_decline(c, node, "it uses %s as a number", node->type->spelling);
    if (px_is_real(node->type->number) && c->compiler.real_obstacle)
        px_decline_for_flags(
            c, node,
            px_sprint(c->arena, "it uses floating point, and %s", c->compiler.real_obstacle));

    /* Trees share nodes, so one can be far larger than the work that went into it. */
    const px_expr *value = px_convert(c->ir, node->type->number, find_value(c, node));
    if (value->size > PX_LARGEST_NEST)
        px_charge(c, value->size);
    px_ascend(c);
    return value;
}

static void discard_value(px_converter *c, const px_ast *node) {
    if (node->kind == CXCursor_CallExpr)
        px_call(c, node);
    else if (node->kind == CXCursor_StmtExpr)
        px_statement(c, px_child(node, 0));
    else if (node->type->kind == PX_NUMBER && px_is_assignment(node))
        px_assign_number(c, node, false);
    else if (node->type->kind == PX_POINTER && px_is_assignment(node))
        px_assign_pointer(c, node, false);
    else if (node->type->kind == PX_NUMBER)
        px_value_of(c, node);
    else if (node->type->kind == PX_POINTER)
        px_target_of(c, node);
    else
        px_place_of(c, node);
}

void px_discard(px_converter *c, const px_ast *node) {
    px_descend(c, node);
    if (node->kind == PX_CAST && !node->type->is_variable) {
        px_discard(c, px_last_child(node));
    } else if (px_is_binary(node, CXBinaryOperator_Comma)) {
        px_discard(c, px_child(node, 0));
        px_discard(c, px_child(node, 1));
    } else if (node->kind == CXCursor_ConditionalOperator) {
        px_branch(c, node, px_child(node, 1), px_child(node, 2));
    } else if (px_is_binary(node, CXBinaryOperator_LAnd)) {
        px_branch(c, node, px_child(node, 1), NULL);
    } else if (px_is_binary(node, CXBinaryOperator_LOr)) {
        px_branch(c, node, NULL, px_child(node, 1));
    } else {
        discard_value(c, node);
    }
    px_ascend(c);
}
