/* The functions of the C library that a loop may call: most of <math.h>, abs, memset, memcpy and
 * memmove. A whole function may also call malloc, calloc and free. Each may be spelt with
 * __builtin_. */
#include "translator/clang/convert/convert.h"

#include <math.h>

#define BUILT_IN "__builtin_"

typedef enum {
    EXACT,   /* every libm gives the same answer */
    INEXACT, /* gcc gives a better one than libm, when it knows the arguments */
    TO_LONG, /* exact, and then converted */
} math_kind;

typedef struct {
    const char *name;
    px_opcode for_float, for_double;
    math_kind kind;
} math_function;

#define MATH(name, id, kind)                                                                       \
    { name, PX_OP_##id##_F32, PX_OP_##id##_F64, kind }

/* clang-format off */
static const math_function math_functions[] = {
    MATH("fabs", ABS, EXACT),       MATH("sqrt", SQRT, EXACT),     MATH("fmin", MIN, EXACT),
    MATH("fmax", MAX, EXACT),       MATH("floor", FLOOR, EXACT),   MATH("ceil", CEIL, EXACT),
    MATH("trunc", TRUNC, EXACT),    MATH("rint", RINT, EXACT),     MATH("nearbyint", RINT, EXACT),
    MATH("round", ROUND, EXACT),    MATH("fmod", FMOD, EXACT),     MATH("copysign", COPYSIGN, EXACT),
    MATH("lrint", RINT, TO_LONG),   MATH("llrint", RINT, TO_LONG), MATH("lround", ROUND, TO_LONG),
    MATH("llround", ROUND, TO_LONG),
    MATH("sin", SIN, INEXACT),      MATH("cos", COS, INEXACT),     MATH("tan", TAN, INEXACT),
    MATH("asin", ASIN, INEXACT),    MATH("acos", ACOS, INEXACT),   MATH("atan", ATAN, INEXACT),
    MATH("sinh", SINH, INEXACT),    MATH("cosh", COSH, INEXACT),   MATH("tanh", TANH, INEXACT),
    MATH("exp", EXP, INEXACT),      MATH("exp2", EXP2, INEXACT),   MATH("expm1", EXPM1, INEXACT),
    MATH("log", LOG, INEXACT),      MATH("log2", LOG2, INEXACT),   MATH("log10", LOG10, INEXACT),
    MATH("log1p", LOG1P, INEXACT),  MATH("cbrt", CBRT, INEXACT),   MATH("erf", ERF, INEXACT),
    MATH("pow", POW, INEXACT),      MATH("hypot", HYPOT, INEXACT), MATH("atan2", ATAN2, INEXACT),
};
/* clang-format on */

static bool is(const char *name, const char *other) {
    return strcmp(name, other) == 0;
}

/* Whether it is that name, or that name with an `f` for float. */
static bool is_either_precision(const char *name, const char *base) {
    size_t length = strlen(base);
    return px_has_prefix(name, base) && (!name[length] || is(name + length, "f"));
}

/* gcc folds `sin(1.0)` itself, and may round it otherwise than libm. To get the same bits, the call
 * becomes an outer variable whose name is its own text, for the host's compiler to fold. */
static const px_expr *left_to_host(px_converter *c, const px_expr *call) {
    const char *text = px_expr_text(c->ir, call);
    PX_EACH(object, c->ir->objects)
        if ((*object)->is_outer && is((*object)->name, text))
            return px_name(c->ir, *object, c->position);

    px_object value = {.name = text, .type = call->type, .is_outer = true, .has_no_address = true};
    return px_name(c->ir, px_new_object(c->ir, value), c->position);
}

/* Whether gcc can fold it: it is made of constants, and of calls that were left to the host. */
static bool is_known(const px_expr *e) {
    if (e->op == PX_C_VARIABLE || e->op == PX_C_ELEMENT)
        return e->object->is_outer && px_has_prefix(e->object->name, BUILT_IN);
    for (int i = 0; i < e->count; i++)
        if (!is_known(e->operands[i]))
            return false;
    return true;
}

static const px_expr *call_math(px_converter *c, const px_ast *call, const math_function *function,
                                bool is_single) {
    px_opcode opcode = is_single ? function->for_float : function->for_double;
    px_type type = is_single ? PX_TYPE_F32 : PX_TYPE_F64;
    bool takes_two = px_operations[opcode].sources[1] != PX_TYPE_NONE;
    const px_c_result *arguments = px_arguments_of(c, call, takes_two ? "nn" : "n");
    if (call->type->number != (function->kind == TO_LONG ? PX_TYPE_I64 : type))
        px_decline(c, call, "it calls %s without the declaration in <math.h>", function->name);

    const px_expr *a = px_convert(c->ir, type, arguments[0].value);
    const px_expr *b = takes_two ? px_convert(c->ir, type, arguments[1].value) : NULL;
    if (function->for_float == PX_OP_ABS_F32)
        return px_apply(c->ir, PX_C_ABS, a, NULL);
    if (function->kind != INEXACT && a->op == PX_C_CONSTANT && (!b || b->op == PX_C_CONSTANT))
        return px_bits(c->ir, type, px_evaluate(opcode, a->bits, b ? b->bits : 0, 0));

    const px_expr *value = px_math(c->ir, opcode, a, b);
    if (c->site && function->kind == INEXACT && value->op == PX_C_CALL && is_known(value))
        return left_to_host(c, value);
    return value;
}

static const px_expr *real(px_converter *c, px_type type, double value) {
    return px_convert(c->ir, type, px_bits(c->ir, PX_TYPE_F64, px_f64_bits(value)));
}

/* What <math.h>'s macros for classifying a number come to; NULL for any other name. */
static const px_expr *classify(px_converter *c, const px_ast *call, const char *name) {
    if (!is(name, "isnan") && !is(name, "isfinite") && !is(name, "isinf_sign"))
        return NULL;

    px_ir *ir = c->ir;
    const px_expr *x = px_arguments_of(c, call, "n")->value;
    x = px_is_real(x->type) ? x : px_convert(ir, PX_TYPE_F64, x);
    const px_expr *infinity = real(c, x->type, INFINITY);

    if (is(name, "isnan"))
        return px_apply(ir, PX_C_NE, x, x);
    if (is(name, "isfinite"))
        return px_apply(ir, PX_C_LT, px_apply(ir, PX_C_ABS, x, NULL), infinity);
    return px_apply(ir, PX_C_SUB, px_apply(ir, PX_C_EQ, x, infinity),
                    px_apply(ir, PX_C_EQ, x, real(c, x->type, -INFINITY)));
}

/* NULL if the name is none that it knows. */
static const px_expr *call_number(px_converter *c, const px_ast *call, const char *name,
                                  bool is_built_in) {
    for (size_t i = 0; i < PX_COUNT(math_functions); i++)
        if (is_either_precision(name, math_functions[i].name))
            return call_math(c, call, &math_functions[i], !is(name, math_functions[i].name));
    if (is(name, "abs") || is(name, "labs") || is(name, "llabs")) {
        px_type type = is(name, "abs") ? PX_TYPE_I32 : PX_TYPE_I64;
        const px_expr *x = px_arguments_of(c, call, "n")->value;
        return px_apply(c->ir, PX_C_ABS, px_convert(c->ir, type, x), NULL);
    }

    /* The rest are what macros such as INFINITY and isnan expand to. */
    if (!is_built_in)
        return NULL;
    if (is_either_precision(name, "inf") || is_either_precision(name, "huge_val"))
        return real(c, call->type->number, INFINITY);
    if (is_either_precision(name, "nan"))
        return real(c, call->type->number, NAN);
    if (is(name, "expect"))
        return px_arguments_of(c, call, "nn")[0].value;
    return classify(c, call, name);
}

/* Memory */

/* The quotient as a long, if the value is plainly a multiple: `n * sizeof(float)` by 4 is n. Else
 * NULL. It does not look into unsigned ints, whose products may wrap. */
static const px_expr *divided(px_converter *c, const px_expr *value, int64_t divisor) {
    px_ir *ir = c->ir;
    int64_t constant;
    if (px_is_integer_constant(value, &constant))
        return constant >= 0 && constant % divisor == 0 ? px_long(ir, constant / divisor) : NULL;

    if (value->op == PX_C_CONVERT && px_is_wide(value->type) &&
        !px_is_real(value->operands[0]->type) && value->operands[0]->type != PX_TYPE_U32)
        return divided(c, value->operands[0], divisor);

    /* Either factor of a product may be the multiple. */
    for (int i = 0; value->op == PX_C_MUL && value->type != PX_TYPE_U32 && i < 2; i++) {
        const px_expr *factors[2] = {0};
        factors[i] = divided(c, value->operands[i], divisor);
        if (factors[i])
            factors[1 - i] = divided(c, value->operands[1 - i], 1);
        if (factors[0] && factors[1])
            return px_apply(ir, PX_C_MUL, factors[0], factors[1]);
    }
    return divisor == 1 ? px_convert(ir, PX_TYPE_I64, value) : NULL;
}

static const px_expr *count_in(px_converter *c, const px_expr *bytes, const px_ctype *element) {
    const px_expr *count = element->size ? divided(c, bytes, element->size) : NULL;
    if (!count)
        px_decline(c, NULL, "it gives a size that is not plainly a whole number of elements");
    return count;
}

static px_place innermost_element(px_converter *c, px_place place) {
    while (place.type->kind == PX_ARRAY)
        place = px_first_element(c, place);
    return place;
}

static bool has_padding(const px_ctype *type) {
    type = px_innermost(type);
    int64_t filled = 0;
    for (size_t i = 0; i < type->members.count; i++)
        if (!has_padding(type->members.items[i].type))
            filled += type->members.items[i].type->size;
    return type->kind == PX_STRUCT && filled != type->size;
}

/* False if the name is none that it knows. */
static bool call_memory(px_converter *c, const px_ast *call, const char *name,
                        px_c_result *result) {
    if (is(name, "free") && !c->site) {
        px_arguments_of(c, call, "p");
        return true;
    }

    if (call->type->kind != PX_POINTER ||
        !(is(name, "memset") || is(name, "memcpy") || is(name, "memmove")))
        return false;
    const px_c_result *arguments = px_arguments_of(c, call, is(name, "memset") ? "pnn" : "ppn");

    /* Only members are written, and the host could tell that the padding was not. */
    px_place to = innermost_element(c, arguments[0].place);
    bool is_outer = to.cell ? to.cell->is_outer : !to.array || to.array->is_outer || to.options;
    if (is_outer && has_padding(to.type))
        px_decline(c, call, "it calls %s on a struct with padding", name);

    /* Between two arrays it is a memcpy, since they are checked not to overlap. */
    px_place from = arguments[1].place;
    if (is(name, "memmove") && (!to.array || to.array == from.array || to.options || from.options))
        px_decline(c, call, "it calls memmove within one array; write that as a loop");

    const px_expr *count = count_in(c, arguments[2].value, to.type);
    if (is(name, "memset"))
        px_fill(c, to, px_convert(c->ir, PX_TYPE_I32, arguments[1].value), count);
    else
        px_copy(c, to, innermost_element(c, from), count);
    *result = arguments[0];
    return true;
}

bool px_call_library(px_converter *c, const px_ast *call, const char *name, px_c_result *result) {
    bool is_built_in = px_has_prefix(name, BUILT_IN);
    if (is_built_in)
        name += strlen(BUILT_IN);

    if (call->type->kind != PX_NUMBER)
        return call_memory(c, call, name, result);
    result->value = call_number(c, call, name, is_built_in);
    return result->value;
}

/* The name of the pointer that is given the memory, if there plainly is one. */
static const char *owner_of(const px_ast *call) {
    const px_ast *user = call->parent;
    while (user->kind == PX_CAST)
        user = user->parent;
    const px_c_symbol *owner = user->symbol ? user->symbol : px_child(user, 0)->symbol;
    return owner ? owner->name : "allocated";
}

bool px_allocation(px_converter *c, const px_ast *node, const px_ctype *element, px_place *first) {
    if (c->site || node->kind != CXCursor_CallExpr || !element->number)
        return false;
    const px_c_symbol *function = px_without_casts(px_child(node, 0))->symbol;
    const char *name = function && !function->definition ? function->name : "";
    bool is_zeroed = is(name, "calloc");
    if (!is_zeroed && !is(name, "malloc"))
        return false;
    if (c->loops)
        px_decline(c, node, "it allocates memory within a loop");

    const px_c_result *arguments = px_arguments_of(c, node, is_zeroed ? "nn" : "n");
    const px_expr *bytes = arguments[0].value;
    if (is_zeroed)
        bytes = px_arithmetic(c, PX_C_MUL, bytes, arguments[1].value);

    /* The array is flat, and only the pointer to it may have rows. */
    const px_ctype *item = px_innermost(element);
    const px_expr *count = count_in(c, bytes, item);
    const px_cell *cell =
        px_local_array(c, owner_of(node), item, px_units(c, item, item->number, count));
    *first = (px_place){item, .array = cell->object, .index = px_long(c->ir, 0)};
    if (is_zeroed)
        px_fill(c, *first, px_int(c->ir, 0), count);
    first->type = px_with_lengths(c, element);
    return true;
}
