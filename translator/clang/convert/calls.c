/* Inlining. A call first becomes statements. If they only compute a number, they are then collapsed
 * into one expression, so that the analysis sees through a clamped subscript as it would through a
 * macro:
 *
 *     int low(int v) { if (v < 0) return 0; return v; }
 *
 *     low(i - 1)    ->    v = i - 1;                             ->    i - 1 < 0 ? 0 : i - 1
 *                         { if (v < 0) { low = 0; leave; }
 *                           low = v; }
 *
 * Collapsing works backwards, as one finds a weakest precondition. It starts with the result's
 * variable, and keeps the result as an expression in the values that the variables have at each
 * point. Each before_ function takes that expression for the point after some code, and gives it
 * for the point before; or NULL, if the code does more than compute. */
#include "translator/clang/convert/convert.h"

enum {
    LARGEST_COLLAPSED_BODY = 2000, /* operations */
    ALLOWED_GROWTH = 300,          /* from repeating a variable's value wherever it is used */
};

/* A BLOCK around the present statement, and the result at its end, which is where a LEAVE goes. */
typedef struct open_block {
    size_t label;
    const px_expr *after;
    const struct open_block *outer;
} open_block;

typedef struct {
    px_converter *converter;
    px_usage usage; /* of all the statements */
    size_t largest; /* size that the expression may reach */
} collapser;

static const px_expr *before_body(const collapser *k, px_body body, const px_expr *after,
                                  const open_block *open);

static const px_expr *before_if(const collapser *k, const px_stmt *s, const px_expr *after,
                                const open_block *open) {
    const px_expr *yes = before_body(k, s->body, after, open);
    if (!yes)
        return NULL;
    const px_expr *no = before_body(k, s->otherwise, after, open);
    if (!no)
        return NULL;
    return yes == no ? yes : px_select_expr(k->converter->ir, s->value, yes, no);
}

static const px_expr *before(const collapser *k, const px_stmt *s, const px_expr *after,
                             const open_block *open) {
    switch (s->kind) {
    case PX_DO_DECLARE: /* if the result still needs the variable, some path leaves it unset */
        return px_mentions(after, s->object) ? NULL : after;
    case PX_DO_ASSIGN: /* to anything but a variable declared here, it is a side effect */
        if (s->target->op != PX_C_VARIABLE || !px_used(k->usage, s->target->object, PX_DECLARED))
            return NULL;
        return px_replace(k->converter, after, s->target->object, s->value);
    case PX_DO_IF:
        return before_if(k, s, after, open);
    case PX_DO_BLOCK:
        return before_body(k, s->body, after, &(open_block){s->label, after, open});
    case PX_DO_LEAVE:
        while (open && open->label != s->label)
            open = open->outer;
        return open ? open->after : NULL;
    default:
        return NULL;
    }
}

static const px_expr *before_body(const collapser *k, px_body body, const px_expr *after,
                                  const open_block *open) {
    for (size_t i = body.count; after && i-- > 0;) {
        after = before(k, body.items[i], after, open);
        if (after && after->size > k->largest)
            return NULL;
    }
    return after;
}

/* The value after the statements, which are emitted unless they can be collapsed into it. */
static const px_expr *collapse(px_converter *c, px_body body, const px_expr *value) {
    size_t size = px_body_size(body) + value->size;
    if (size <= LARGEST_COLLAPSED_BODY) {
        collapser k = {c, px_uses_in(c, body, NULL), .largest = size + ALLOWED_GROWTH};
        const px_expr *whole = before_body(&k, body, value, NULL);
        if (whole)
            return whole;
    }

    px_emit_all(c, body);
    return value;
}

/* What the statements leave in the cell, which is NULL for a void function. */
static px_c_result result_in(px_converter *c, px_cell *cell, px_body body) {
    if (cell && cell->type->kind == PX_NUMBER)
        return (px_c_result){.value = collapse(c, body, px_load_number(c, px_place_in(c, cell)))};

    px_place place = {0};
    if (cell && cell->type->kind == PX_POINTER) {
        place = px_load_pointer(c, px_place_in(c, cell));
        if (place.options)
            px_emit_all(c, body);
        else
            place.index = collapse(c, body, place.index);
    } else {
        px_emit_all(c, body);
        if (cell)
            place = px_place_in(c, cell);
    }
    return (px_c_result){.place = place};
}

/* gcc's `({ int t = a; t * t; })`, which is like a call with no parameters. */
px_c_result px_statement_expression(px_converter *c, const px_ast *node) {
    const px_ast *block = px_child(node, 0);
    px_body body = {0};
    px_body *outer = px_redirect(c, &body);
    px_cell *result = px_local_cell(c, "result", node->type);
    for (size_t i = 0; i + 1 < block->children.count; i++)
        px_statement(c, px_child(block, i));
    if (!block->children.count || !clang_isExpression(px_last_child(block)->kind))
        px_decline_construct(c, node);
    px_set(c, px_place_in(c, result), px_last_child(block));
    px_redirect(c, outer);

    /* For a pointer, the caller wants the place that holds it, and will load it from there. */
    if (node->type->kind != PX_POINTER)
        return result_in(c, result, body);
    px_emit_all(c, body);
    return (px_c_result){.place = px_place_in(c, result)};
}

const px_c_symbol *px_function_named(const px_converter *c, const px_ast *node) {
    enum { LONGEST_CHAIN = 16 };
    for (int i = 0; node && i < LONGEST_CHAIN; i++) {
        node = px_without_casts(node);
        if (px_is_unary(node, CXUnaryOperator_AddrOf) || px_is_unary(node, CXUnaryOperator_Deref)) {
            node = px_child(node, 0);
            continue;
        }

        const px_c_symbol *symbol = node->kind == CXCursor_DeclRefExpr ? node->symbol : NULL;
        if (!symbol || symbol->type->is_function)
            return symbol;
        if (!px_points_to_function(symbol->type) || !px_never_changes(symbol))
            return NULL;
        if (symbol->conversion == c->conversion)
            return symbol->cell->function;
        node = symbol->initialiser;
    }
    return NULL;
}

/* A struct is copied into its parameter at once, since no one expression could hold it. */
static px_c_result argument_for(px_converter *c, const px_c_symbol *parameter, const px_ast *node) {
    px_check_type(c, node, parameter->type);
    if (parameter->type->kind == PX_NUMBER)
        return (px_c_result){.value = px_cast(c, parameter->type, px_value_of(c, node))};
    if (px_points_to_function(parameter->type)) {
        px_c_result known = {.function = px_function_named(c, node)};
        if (!known.function)
            px_decline(c, node, "it passes on a pointer to a function; name the function instead");
        return known;
    }
    if (parameter->type->kind == PX_POINTER)
        return (px_c_result){.place = px_target_of(c, node)};

    px_place copy = px_place_in(c, px_local_variable(c, parameter));
    px_set(c, copy, node);
    return (px_c_result){.place = copy};
}

/* All are converted before any parameter is bound, since in `f(1, f(2, 3))` both calls bind the
 * same symbols. */
px_c_result *px_arguments_of(px_converter *c, const px_ast *call, const char *kinds) {
    const px_ast *definition = px_function_named(c, px_child(call, 0))->definition;
    size_t count = call->children.count - 1;
    if (kinds && count != strlen(kinds))
        px_decline(c, call, "it calls a library function with the wrong number of arguments");

    px_c_result *arguments = PX_NEW(c->arena, px_c_result, count);
    px_unsequenced *operands = PX_NEW(c->arena, px_unsequenced, count);
    for (size_t i = 0; i < count; i++) {
        const px_ast *node = px_child(call, i + 1);
        size_t first = c->body->count;
        if (!kinds)
            arguments[i] = argument_for(c, px_child(definition, i)->symbol, node);
        else if (kinds[i] == 'n')
            arguments[i].value = px_value_of(c, node);
        else
            arguments[i].place = px_target_of(c, node);
        const px_expr *used = arguments[i].value ? arguments[i].value : arguments[i].place.index;
        operands[i] = (px_unsequenced){first, c->body->count, used};
    }

    px_check_order(c, call, operands, count);
    c->position = px_where(c, call);
    return arguments;
}

static px_cell *parameter_cell(px_converter *c, const px_c_symbol *symbol, px_c_result argument) {
    if (symbol->type->kind == PX_STRUCT)
        return argument.place.cell;
    if (argument.function)
        return px_new_cell(c, (px_cell){symbol->type, symbol->name, .function = argument.function});

    /* A constant stays one, so that it can size an array or rule out an arm of an `if`. */
    if (argument.value && argument.value->op == PX_C_CONSTANT && px_is_set_once(symbol))
        return px_new_cell(c, (px_cell){symbol->type, symbol->name, .value = argument.value});

    px_cell *cell = px_local_variable(c, symbol);
    if (argument.value)
        px_store_number(c, px_place_in(c, cell), argument.value);
    else
        px_store_pointer(c, px_place_in(c, cell), argument.place);
    return cell;
}

static void check_call(px_converter *c, const px_ast *call, const px_c_symbol *function) {
    for (const px_frame *frame = c->frame; frame; frame = frame->caller)
        if (frame->function == function)
            px_decline(c, call, "it calls %s, which is recursive", function->name);
    if (function->header_error)
        px_decline(c, call, "it calls %s, which libclang cannot read: %s", function->name,
                   function->header_error);
    if (function->is_variadic)
        px_decline(c, call, "it calls %s, which takes any number of arguments", function->name);

    /* A call through an old-style or an implicit declaration need not match. */
    const px_ast *definition = function->definition;
    bool matches = definition->children.count == call->children.count &&
                   (call->type->kind == PX_VOID || px_same_layout(definition->type, call->type));
    for (size_t i = 1; matches && i < call->children.count; i++) {
        const px_ctype *given = px_child(call, i)->type;
        const px_ctype *wanted = px_child(definition, i - 1)->type;
        if (px_points_to_function(given) && px_points_to_function(wanted))
            continue;
        px_check_type(c, px_child(call, i), given);
        if (given->kind == PX_POINTER)
            px_check_type(c, px_child(call, i), px_innermost(given->element));
        matches = given->kind == wanted->kind &&
                  (given->kind != PX_POINTER ||
                   px_same_layout(px_innermost(given->element), px_innermost(wanted->element)));
    }
    if (!matches)
        px_decline(c, call, "its call to %s does not match the definition", function->name);
}

static px_c_result inline_call(px_converter *c, const px_ast *call, const px_c_symbol *function) {
    const px_ast *definition = function->definition;
    check_call(c, call, function);
    px_c_result *arguments = px_arguments_of(c, call, NULL);

    px_body body = {0};
    px_body *outer = px_redirect(c, &body);
    px_exit end = px_new_exit(c);
    px_frame frame = {function, c->frame, .on_return = &end};
    if (call->type->kind != PX_VOID)
        frame.result = px_local_cell(c, function->name, definition->type);
    for (size_t i = 0; i + 1 < definition->children.count; i++) {
        px_c_symbol *parameter = px_child(definition, i)->symbol;
        px_bind(c, parameter, parameter_cell(c, parameter, arguments[i]));
    }

    px_frame *caller = c->frame;
    c->frame = &frame;
    px_body statements = px_body_of(c, px_last_child(definition));
    c->frame = caller;

    c->position = px_where(c, call);
    px_emit_block(c, end, statements);
    px_redirect(c, outer);
    return result_in(c, frame.result, body);
}

px_c_result px_call(px_converter *c, const px_ast *call) {
    const px_c_symbol *function = px_function_named(c, px_child(call, 0));
    if (!function)
        px_decline(c, call,
                   "it calls a function through a pointer that may change; name the function, or "
                   "set the pointer only where it is declared");

    /* The user's own `abs` is a helper like any other. A system header's is the library's. */
    px_c_result result = {0};
    bool is_users = function->definition && !function->is_from_system;
    if (!is_users && px_call_library(c, call, function->name, &result))
        return result;

    if (!function->definition) {
        bool is_library = function->is_from_system || px_has_prefix(function->name, "__builtin_");
        px_decline(c, call, "it calls %s, whose body is not in this file; %s", function->name,
                   is_library ? "give that call a loop of its own, or make it before this one"
                              : "define it here, or in a header as 'static inline'");
    }
    return inline_call(c, call, function);
}
