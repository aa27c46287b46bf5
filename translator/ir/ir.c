/* Makes objects, statements and expressions.
 *
 * The constructors simplify as they go: 2 + 3 is 5, x * 1 is x, and a < b ? a : b is a minimum.
 * Constants are folded by the mesh's own instructions, so they come out as they would at run time.
 */
#include "translator/ir/ir.h"

px_object *px_new_object(px_ir *ir, px_object object) {
    px_object *made = PX_NEW(ir->arena, px_object, 1);
    *made = object;
    made->number = ir->objects.count;
    PX_ADD(ir->arena, ir->objects, made);
    return made;
}

px_stmt *px_new_stmt(px_ir *ir, px_stmt stmt) {
    px_stmt *made = PX_NEW(ir->arena, px_stmt, 1);
    *made = stmt;
    return made;
}

bool px_type_includes(px_type wide, px_type narrow) {
    const px_type_info *w = &px_types[wide];
    const px_type_info *n = &px_types[narrow];

    /* A float holds every short exactly, and a double every int. */
    if (w->is_real)
        return n->is_real ? w->size >= n->size : w->size > n->size;
    return !n->is_real && w->least <= n->least && w->most >= n->most;
}

/* Fills in the count of operands and the size. Sharing lets a size double with each level, so it is
 * capped where a sum of three cannot overflow. */
static const px_expr *make(px_ir *ir, px_expr e) {
    for (e.size = 1; e.count < 3 && e.operands[e.count]; e.count++)
        e.size = PX_MIN(e.size + e.operands[e.count]->size, SIZE_MAX / 4);

    return memcpy(PX_NEW(ir->arena, px_expr, 1), &e, sizeof e);
}

const px_expr *px_bits(px_ir *ir, px_type type, uint64_t bits) {
    uint64_t kept = px_is_wide(type) ? bits : (uint32_t)bits;
    return make(ir, (px_expr){PX_C_CONSTANT, type, .bits = kept});
}

const px_expr *px_integer(px_ir *ir, px_type type, int64_t value) {
    return px_convert(ir, type, px_bits(ir, PX_TYPE_I64, (uint64_t)value));
}

bool px_is_integer_constant(const px_expr *e, int64_t *value) {
    *value = px_is_wide(e->type) || px_is_unsigned(e->type) ? (int64_t)e->bits : (int32_t)e->bits;
    return e->op == PX_C_CONSTANT && !px_is_real(e->type);
}

static bool equals(const px_expr *e, int64_t wanted) {
    int64_t value;
    return px_is_integer_constant(e, &value) && value == wanted;
}

const px_expr *px_name(px_ir *ir, px_object *variable, px_position position) {
    px_expr e = {PX_C_VARIABLE, variable->type, .object = variable, .position = position};
    return make(ir, e);
}

const px_expr *px_element(px_ir *ir, px_object *array, px_type type, const px_expr *index,
                          px_position position) {
    int64_t at;
    if (array->table && px_is_integer_constant(index, &at) && at >= 0 && at < array->length)
        return px_bits(ir, type, array->table[at]);

    return make(ir, (px_expr){PX_C_ELEMENT, type, .operands = {index}, .object = array,
                              .position = position});
}

const px_expr *px_unwidened(const px_expr *e) {
    while (e->op == PX_C_CONVERT && px_type_includes(e->type, e->operands[0]->type))
        e = e->operands[0];
    return e;
}

/* A double that is sure to be some float's value, as that float; else NULL. */
static const px_expr *as_float(px_ir *ir, const px_expr *e) {
    if (px_unwidened(e)->type == PX_TYPE_F32)
        return px_unwidened(e);
    const px_expr *inner = e->op == PX_C_ABS ? as_float(ir, e->operands[0]) : NULL;
    return inner ? px_apply(ir, PX_C_ABS, inner, NULL) : NULL;
}

/* `sum += fabs(x)` is worked out in doubles. But they are over twice as precise as floats, so the
 * second rounding of a sum of two floats gives what one would have. NULL for any other double. */
static const px_expr *as_sum_of_floats(px_ir *ir, const px_expr *e) {
    if (e->type != PX_TYPE_F64 || (e->op != PX_C_ADD && e->op != PX_C_SUB))
        return NULL;
    const px_expr *a = as_float(ir, e->operands[0]);
    const px_expr *b = as_float(ir, e->operands[1]);
    return a && b ? px_apply(ir, e->op, a, b) : NULL;
}

const px_expr *px_convert(px_ir *ir, px_type type, const px_expr *value) {
    if (value->type == type)
        return value;
    if (px_unwidened(value)->type == type) /* (int)(long)i */
        return px_unwidened(value);

    const px_expr *narrow = type == PX_TYPE_F32 ? as_sum_of_floats(ir, value) : NULL;
    if (narrow)
        return narrow;
    if (value->op != PX_C_CONSTANT)
        return make(ir, (px_expr){PX_C_CONVERT, type, .operands = {value}});

    px_conversion conversion = px_conversion_of(type, value->type);
    uint64_t bits = value->bits;
    for (int i = 0; i < conversion.count; i++)
        bits = px_evaluate(conversion.steps[i].opcode, bits, conversion.steps[i].second, 0);
    return px_bits(ir, type, bits);
}

/* The operand that an integer operation is bound to equal, as in x + 0 or 0 * x; or NULL. A ROWS
 * with the subscript 1 is kept, since it tells the analysis the length of a row. */
static const px_expr *trivial_result(px_operator op, const px_expr *a, const px_expr *b) {
    if ((op == PX_C_ADD && equals(a, 0)) || (op == PX_C_MUL && (equals(a, 1) || equals(b, 0))))
        return b;

    bool adds_zero = (op == PX_C_ADD || op == PX_C_SUB) && equals(b, 0);
    bool multiplies = op == PX_C_MUL || op == PX_C_ROWS;
    bool scales_by_one = (multiplies || op == PX_C_DIV) && equals(b, 1);
    return adds_zero || scales_by_one || (multiplies && equals(a, 0)) ? a : NULL;
}

const px_expr *px_apply(px_ir *ir, px_operator op, const px_expr *a, const px_expr *b) {
    px_type type = px_is_comparison(op) ? PX_TYPE_I32 : a->type;
    const px_expr *last = b ? b : a;
    if (a->op == PX_C_CONSTANT && last->op == PX_C_CONSTANT) {
        bool swap;
        px_opcode opcode = px_opcode_of(op, a->type, &swap);
        if (swap)
            return px_bits(ir, type, px_evaluate(opcode, last->bits, a->bits, 0));
        return px_bits(ir, type, px_evaluate(opcode, a->bits, last->bits, 0));
    }

    const px_expr *trivial = b ? trivial_result(op, a, b) : NULL;
    return trivial ? trivial : make(ir, (px_expr){op, type, .operands = {a, b}});
}

const px_expr *px_math(px_ir *ir, px_opcode function, const px_expr *a, const px_expr *b) {
    /* fabs of a float is that float's own magnitude, though C works it out in doubles. */
    if (function == PX_OP_ABS_F64 && a->op == PX_C_CONVERT && a->operands[0]->type == PX_TYPE_F32)
        return px_convert(ir, a->type, px_math(ir, PX_OP_ABS_F32, a->operands[0], NULL));

    bool rounds = function == PX_OP_FLOOR_F64 || function == PX_OP_CEIL_F64;
    if (rounds && a->op == PX_C_CONSTANT)
        return px_bits(ir, a->type, px_evaluate(function, a->bits, 0, 0));

    /* gcc makes these substitutions, and libm's pow may round the other way. */
    if ((function == PX_OP_POW_F32 || function == PX_OP_POW_F64) && b->op == PX_C_CONSTANT) {
        if (px_number(b->type, b->bits) == 2)
            return px_apply(ir, PX_C_MUL, a, a);
        if (px_number(b->type, b->bits) == -1)
            return px_apply(ir, PX_C_DIV, px_integer(ir, a->type, 1), a);
    }

    return make(ir, (px_expr){PX_C_CALL, a->type, .operands = {a, b}, .function = function});
}

const px_expr *px_neighbour(px_ir *ir, const px_expr *value, px_hop hop) {
    return make(ir, (px_expr){PX_C_NEIGHBOUR, value->type, .operands = {value}, .hop = hop,
                              .position = value->position});
}

px_operator px_mirrored(px_operator comparison) {
    static const px_operator mirrors[] = {PX_C_EQ, PX_C_NE, PX_C_GT, PX_C_GE, PX_C_LT, PX_C_LE};
    return mirrors[comparison - PX_C_EQ];
}

bool px_is_ordering(const px_expr *e, const px_expr **low, const px_expr **high) {
    bool is_less = e->op == PX_C_LT || e->op == PX_C_LE;
    *low = e->operands[is_less ? 0 : 1];
    *high = e->operands[is_less ? 1 : 0];
    return e->op >= PX_C_LT;
}

static bool negates(const px_expr *e, const px_expr *value) {
    return e->op == PX_C_NEGATE && px_same_expr(e->operands[0], value);
}

/* The usual spellings of min, max and abs, as the one instruction that each takes; or NULL. */
static const px_expr *as_extreme(px_ir *ir, const px_expr *condition, const px_expr *yes,
                                 const px_expr *no) {
    const px_expr *low, *high;
    bool is_signed = yes->type == PX_TYPE_I32 || yes->type == PX_TYPE_I64;
    if (!is_signed || !px_is_ordering(condition, &low, &high))
        return NULL;

    if (px_same_expr(yes, low) && px_same_expr(no, high)) /* a < b ? a : b */
        return px_apply(ir, PX_C_MIN, yes, no);
    if (px_same_expr(yes, high) && px_same_expr(no, low)) /* a < b ? b : a */
        return px_apply(ir, PX_C_MAX, yes, no);
    if (equals(high, 0) && px_same_expr(no, low) && negates(yes, no)) /* a < 0 ? -a : a */
        return px_apply(ir, PX_C_ABS, no, NULL);
    if (equals(low, 0) && px_same_expr(yes, high) && negates(no, yes)) /* a > 0 ? a : -a */
        return px_apply(ir, PX_C_ABS, yes, NULL);
    return NULL;
}

const px_expr *px_select_expr(px_ir *ir, const px_expr *condition, const px_expr *yes,
                              const px_expr *no) {
    if (condition->op == PX_C_CONSTANT)
        return condition->bits ? yes : no;

    bool gives_one_or_zero = yes->type == PX_TYPE_I32 && equals(yes, 1) && equals(no, 0);
    if (gives_one_or_zero && px_is_comparison(condition->op))
        return condition;

    const px_expr *extreme = as_extreme(ir, condition, yes, no);
    if (extreme)
        return extreme;
    return make(ir, (px_expr){PX_C_SELECT, yes->type, .operands = {condition, yes, no}});
}

/* Whether it can only be 1 or 0. */
static bool is_truth(const px_expr *e) {
    if (e->op == PX_C_SELECT)
        return is_truth(e->operands[1]) && is_truth(e->operands[2]);
    return px_is_comparison(e->op) || (e->type == PX_TYPE_I32 && (equals(e, 0) || equals(e, 1)));
}

static const px_expr *against_zero(px_ir *ir, px_operator op, const px_expr *value) {
    if (px_types[value->type].size < 4)
        value = px_convert(ir, PX_TYPE_I32, value);
    return px_apply(ir, op, value, px_bits(ir, value->type, 0));
}

const px_expr *px_truth(px_ir *ir, const px_expr *value) {
    return is_truth(value) ? value : against_zero(ir, PX_C_NE, value);
}

const px_expr *px_falsity(px_ir *ir, const px_expr *value) {
    static const px_operator opposites[] = {PX_C_NE, PX_C_EQ, PX_C_GE, PX_C_GT, PX_C_LE, PX_C_LT};

    /* !(a < b) is a >= b, unless one of them may be a NaN. */
    if (px_is_comparison(value->op) && !px_is_real(value->operands[0]->type))
        return px_apply(ir, opposites[value->op - PX_C_EQ], value->operands[0], value->operands[1]);
    return against_zero(ir, PX_C_EQ, value);
}

const px_expr *px_rebuild(px_ir *ir, const px_expr *e, const px_expr *const operands[3]) {
    switch (e->op) {
    case PX_C_CONSTANT:
    case PX_C_VARIABLE:
        return e;
    case PX_C_ELEMENT:
        return px_element(ir, e->object, e->type, operands[0], e->position);
    case PX_C_CONVERT:
        return px_convert(ir, e->type, operands[0]);
    case PX_C_SELECT:
        return px_select_expr(ir, operands[0], operands[1], operands[2]);
    case PX_C_CALL:
        return px_math(ir, e->function, operands[0], operands[1]);
    case PX_C_NEIGHBOUR:
        return px_neighbour(ir, operands[0], e->hop);
    default:
        return px_apply(ir, e->op, operands[0], operands[1]);
    }
}

const px_expr *px_loop_test(px_ir *ir, const px_stmt *loop) {
    const px_expr *counter = px_name(ir, loop->object, loop->position);
    return px_apply(ir, loop->comparison, px_convert(ir, loop->limit->type, counter), loop->limit);
}

bool px_same_expr(const px_expr *a, const px_expr *b) {
    if (a == b)
        return true;
    if (a->op != b->op || a->type != b->type || a->size != b->size || a->bits != b->bits ||
        a->object != b->object || a->function != b->function ||
        memcmp(&a->hop, &b->hop, sizeof a->hop) != 0)
        return false;

    for (int i = 0; i < a->count; i++)
        if (!px_same_expr(a->operands[i], b->operands[i]))
            return false;
    return true;
}
