/* Shorthands for the passes that write IR of their own: statements, and arithmetic on sizes. */
#include "translator/ir/ir.h"

#include <inttypes.h>

px_body px_alone(px_ir *ir, px_stmt *s) {
    px_body body = {0};
    PX_ADD(ir->arena, body, s);
    return body;
}

void px_extend(px_ir *ir, px_body *body, px_body more) {
    PX_EACH(s, more)
        PX_ADD(ir->arena, *body, *s);
}

void px_add_stmt(px_ir *ir, px_body *body, px_stmt s) {
    PX_ADD(ir->arena, *body, px_new_stmt(ir, s));
}

void px_add_assignment(px_ir *ir, px_body *body, px_object *variable, const px_expr *value,
                       px_position position) {
    px_stmt s = {PX_DO_ASSIGN, position, .target = px_name(ir, variable, position),
                 .value = px_convert(ir, variable->type, value)};
    px_add_stmt(ir, body, s);
}

void px_add_if(px_ir *ir, px_body *body, const px_expr *condition, px_body then,
               px_position position) {
    if (condition->op != PX_C_CONSTANT)
        px_add_stmt(ir, body, (px_stmt){PX_DO_IF, position, .value = condition, .body = then});
    else if (condition->bits)
        px_extend(ir, body, then);
}

px_object *px_new_variable(px_ir *ir, const char *name, px_type type) {
    return px_new_object(ir, (px_object){.name = name, .type = type});
}

const px_expr *px_in_ints(px_ir *ir, px_operator op, const px_expr *a, const px_expr *b) {
    return px_apply(ir, op, px_convert(ir, PX_TYPE_I32, a), px_convert(ir, PX_TYPE_I32, b));
}

/* As an unsigned number, a negative index is above every count. */
const px_expr *px_is_below(px_ir *ir, const px_expr *index, const px_expr *count) {
    return px_apply(ir, PX_C_LT, px_convert(ir, PX_TYPE_U32, index),
                    px_convert(ir, PX_TYPE_U32, count));
}

const px_expr *px_counter_after(px_ir *ir, const px_stmt *loop, const px_expr *trips) {
    const px_expr *distance = px_long_mul(ir, trips, px_long(ir, loop->step));
    return px_convert(ir, loop->object->type, px_long_add(ir, distance, loop->value));
}

const px_expr *px_long(px_ir *ir, int64_t value) {
    return px_integer(ir, PX_TYPE_I64, value);
}

/* Whether `op` adds or subtracts a small constant. If so, gives what it adds. */
static bool adds_constant(px_operator op, const px_expr *operand, int64_t *added) {
    if ((op != PX_C_ADD && op != PX_C_SUB) || !px_is_integer_constant(operand, added) ||
        *added != (int32_t)*added)
        return false;
    *added = op == PX_C_ADD ? *added : -*added;
    return true;
}

const px_expr *px_size_arithmetic(px_ir *ir, px_operator op, const px_expr *a, const px_expr *b) {
    /* Join constants, so that generated code says n - 2, and not n - 1 - 1 or n + -2. */
    int64_t total, earlier;
    if (adds_constant(op, b, &total)) {
        const px_expr *sum = px_unwidened(a);
        if (!px_is_unsigned(sum->type) && adds_constant(sum->op, sum->operands[1], &earlier)) {
            a = sum->operands[0];
            total += earlier;
        }
        op = total < 0 ? PX_C_SUB : PX_C_ADD;
        b = px_long(ir, imaxabs(total));
    }

    return px_apply(ir, op, px_convert(ir, PX_TYPE_I64, a), px_convert(ir, PX_TYPE_I64, b));
}

/* Of n + 3 this gives n, and 3 as the offset. Of a constant it gives 0. */
static const px_expr *without_offset(px_ir *ir, const px_expr *size, int64_t *offset) {
    size = px_unwidened(size);
    if (px_is_integer_constant(size, offset))
        return px_long(ir, 0);
    if (!px_is_unsigned(size->type) && adds_constant(size->op, size->operands[1], offset))
        return px_unwidened(size->operands[0]);
    *offset = 0;
    return size;
}

/* The extreme of the two, if `b` is a constant away from one of the terms of `a`. Otherwise NULL.
 */
static const px_expr *absorbed(px_ir *ir, px_operator op, const px_expr *a, const px_expr *b) {
    int64_t of_a, of_b;
    if (px_same_expr(without_offset(ir, a, &of_a), without_offset(ir, b, &of_b)))
        return (of_b < of_a) == (op == PX_C_MIN) ? b : a;

    for (int i = 0; a->op == op && i < 2; i++) {
        const px_expr *term = absorbed(ir, op, a->operands[i], b);
        if (term)
            return px_size_arithmetic(ir, op, i ? a->operands[0] : term, i ? term : a->operands[1]);
    }
    return NULL;
}

/* In C each operand is written twice, so every term that is saved halves the text. */
const px_expr *px_extreme_size(px_ir *ir, px_operator op, const px_expr *a, const px_expr *b) {
    const px_expr *fewer = a ? absorbed(ir, op, a, b) : b;
    return fewer ? px_convert(ir, PX_TYPE_I64, fewer) : px_size_arithmetic(ir, op, a, b);
}

const px_expr *px_both(px_ir *ir, const px_expr *a, const px_expr *b) {
    if (b->op == PX_C_CONSTANT)
        return b->bits ? a : b;
    return px_select_expr(ir, a, b, px_int(ir, 0));
}

const px_expr *px_trips(px_ir *ir, const px_stmt *loop) {
    const px_expr *low = loop->step > 0 ? loop->value : loop->limit;
    const px_expr *high = loop->step > 0 ? loop->limit : loop->value;

    /* Divide the distance by the stride, rounding up. A limit that is included adds one to it. */
    int64_t stride = imaxabs(loop->step);
    const px_expr *slack = px_long(ir, px_includes_limit(loop) ? stride : stride - 1);
    const px_expr *span = px_long_add(ir, px_long_sub(ir, high, low), slack);
    return px_size_arithmetic(ir, PX_C_DIV, span, px_long(ir, stride));
}
