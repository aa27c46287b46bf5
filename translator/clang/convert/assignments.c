/* C's binary operators, and the expressions that assign.
 *
 *     y = a[i]++    ->    old = a[i]; a[i] = old + 1; y = old;
 */
#include "translator/clang/convert/convert.h"

px_operator px_operator_of(const px_ast *node) {
    static const px_operator operators[CXBinaryOperator_Comma + 1] = {
#define BOTH(name, op) [CXBinaryOperator_##name] = (op), [CXBinaryOperator_##name##Assign] = (op)
        BOTH(Mul, PX_C_MUL),
        BOTH(Div, PX_C_DIV),
        BOTH(Rem, PX_C_REM),
        BOTH(Add, PX_C_ADD),
        BOTH(Sub, PX_C_SUB),
        BOTH(Shl, PX_C_SHL),
        BOTH(Shr, PX_C_SHR),
        BOTH(And, PX_C_AND),
        BOTH(Xor, PX_C_XOR),
        BOTH(Or, PX_C_OR),
#undef BOTH
        [CXBinaryOperator_LT] = PX_C_LT,
        [CXBinaryOperator_GT] = PX_C_GT,
        [CXBinaryOperator_LE] = PX_C_LE,
        [CXBinaryOperator_GE] = PX_C_GE,
        [CXBinaryOperator_EQ] = PX_C_EQ,
        [CXBinaryOperator_NE] = PX_C_NE,
    };
    if (!px_is_step(node))
        return operators[node->op];

    bool is_increment = node->op == CXUnaryOperator_PostInc || node->op == CXUnaryOperator_PreInc;
    return is_increment ? PX_C_ADD : PX_C_SUB;
}

/* In C's usual arithmetic conversions, the type that comes later here wins. */
static int rank(px_type type) {
    static const int ranks[] = {[PX_TYPE_I32] = 1, [PX_TYPE_U32] = 2, [PX_TYPE_I64] = 3,
                                [PX_TYPE_U64] = 4, [PX_TYPE_F32] = 5, [PX_TYPE_F64] = 6};
    return ranks[type];
}

static px_type promoted(px_type type) {
    return px_types[type].size < 4 ? PX_TYPE_I32 : type;
}

const px_expr *px_arithmetic(px_converter *c, px_operator op, const px_expr *a, const px_expr *b) {
    /* A shift has the type of its left side alone. */
    px_type type = promoted(a->type);
    if (op != PX_C_SHL && op != PX_C_SHR && rank(promoted(b->type)) > rank(type))
        type = promoted(b->type);

    /* The analysis takes signed arithmetic never to overflow, and knows that unsigned wraps. So
     * under -fwrapv, where signed wraps too, the work is done in unsigned. */
    bool may_overflow = !px_is_real(type) && (op == PX_C_ADD || op == PX_C_SUB || op == PX_C_MUL);
    px_type working = type;
    if (c->compiler.wraps && may_overflow)
        working = px_is_wide(type) ? PX_TYPE_U64 : PX_TYPE_U32;

    const px_expr *result =
        px_apply(c->ir, op, px_convert(c->ir, working, a), px_convert(c->ir, working, b));
    return working == type ? result : px_convert(c->ir, type, result);
}

static bool yields_old_value(const px_ast *node) {
    return px_is_unary(node, CXUnaryOperator_PostInc) || px_is_unary(node, CXUnaryOperator_PostDec);
}

static const px_expr *right_side(px_converter *c, const px_ast *node) {
    if (px_is_step(node))
        return px_int(c->ir, 1);
    return px_value_of(c, px_child(node, 1));
}

/* `old op= term`, in the type. A _Bool's & or | needs no test afterwards, which would hide that it
 * is a reduction. */
static const px_expr *updated(px_converter *c, const px_ctype *type, px_operator op,
                              const px_expr *old, const px_expr *term) {
    if (!type->is_bool || (op != PX_C_AND && op != PX_C_OR))
        return px_cast(c, type, px_arithmetic(c, op, old, term));

    const px_expr *bit = op == PX_C_OR ? px_truth(c->ir, term) : term;
    return px_convert(c->ir, type->number, px_arithmetic(c, op, old, bit));
}

const px_expr *px_assign_number(px_converter *c, const px_ast *node, bool is_wanted) {
    size_t first = c->body->count;
    px_place place = px_place_of(c, px_child(node, 0));
    size_t middle = c->body->count;
    const px_expr *value = right_side(c, node);
    c->position = px_where(c, node);

    const px_expr *old = NULL;
    if (px_is_binary(node, CXBinaryOperator_Assign)) {
        px_check_pair(c, node, first, middle, place.index, value);
        value = px_cast(c, place.type, value);
    } else {
        old = px_load_number(c, place);
        px_check_pair(c, node, first, middle, old, value);
        if (is_wanted && yields_old_value(node))
            old = px_save(c, "old", old);
        value = updated(c, place.type, px_operator_of(node), old, value);
    }

    /* The store may change what `value` reads. A variable can be read back afterwards, but an
     * element cannot, since its index may have changed too, as in `a[a[0]] = 1`. */
    if (is_wanted && !yields_old_value(node) && !place.cell)
        value = px_save(c, "new", value);
    px_store_number(c, place, value);

    if (yields_old_value(node))
        return old;
    if (place.cell && value->op != PX_C_CONSTANT)
        return px_load_number(c, place);
    return value;
}

px_place px_assign_pointer(px_converter *c, const px_ast *node, bool is_wanted) {
    px_place pointer = px_place_of(c, px_child(node, 0));
    if (px_is_binary(node, CXBinaryOperator_Assign)) {
        px_place target = px_target_of(c, px_child(node, 1));
        const px_c_symbol *symbol = px_child(node, 0)->symbol;
        if (symbol && pointer.cell && !px_may_be_carried(node, c->site, symbol))
            pointer.cell->is_read = false;
        px_store_pointer(c, pointer, target);
        return is_wanted ? px_load_pointer(c, pointer) : target;
    }

    /* The others move it by a count. */
    if (node->type->element->kind == PX_VOID)
        px_decline(c, node, "it does arithmetic on %s", node->type->spelling);
    size_t first = c->body->count;
    const px_expr *count = px_convert(c->ir, PX_TYPE_I64, right_side(c, node));
    if (px_operator_of(node) == PX_C_SUB)
        count = px_apply(c->ir, PX_C_NEGATE, count, NULL);
    px_place old = px_indexed(c, px_load_pointer(c, pointer));
    px_check_pair(c, node, first, first, old.index, count);

    c->position = px_where(c, node);
    if (is_wanted && yields_old_value(node))
        old.index = px_save(c, "old", old.index);
    px_store_pointer(c, pointer, px_offset(c, old, count));
    return yields_old_value(node) ? old : px_load_pointer(c, pointer);
}

px_place px_assign_struct(px_converter *c, const px_ast *node) {
    size_t first = c->body->count;
    px_place to = px_place_of(c, px_child(node, 0));
    size_t middle = c->body->count;
    px_place from = px_place_of(c, px_child(node, 1));
    px_check_pair(c, node, first, middle, to.index, from.index);

    c->position = px_where(c, node);
    px_copy(c, to, from, px_long(c->ir, 1));
    return to;
}
