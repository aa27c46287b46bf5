/* Emits statements into the present body. */
#include "translator/clang/convert/convert.h"

px_stmt *px_emit(px_converter *c, px_stmt statement) {
    if (!statement.position.line)
        statement.position = c->position;
    px_charge(c, 1);

    px_stmt *made = px_new_stmt(c->ir, statement);
    PX_ADD(c->arena, *c->body, made);
    return made;
}

void px_emit_all(px_converter *c, px_body body) {
    px_extend(c->ir, c->body, body);
}

void px_emit_assignment(px_converter *c, px_object *variable, const px_expr *value) {
    px_emit(c, (px_stmt){PX_DO_ASSIGN, .target = px_name(c->ir, variable, c->position),
                         .value = value});
}

void px_emit_if(px_converter *c, const px_expr *condition, px_body yes, px_body no) {
    if (condition->op == PX_C_CONSTANT)
        px_emit_all(c, condition->bits ? yes : no);
    else if (yes.count || no.count)
        px_emit(c, (px_stmt){PX_DO_IF, .value = condition, .body = yes, .otherwise = no});
}

px_body *px_redirect(px_converter *c, px_body *body) {
    px_body *before = c->body;
    c->body = body;
    return before;
}

px_exit px_new_exit(px_converter *c) {
    return (px_exit){.label = c->ir->labels++};
}

void px_emit_leave(px_converter *c, px_exit *exit) {
    exit->is_used = true;
    px_emit(c, (px_stmt){PX_DO_LEAVE, .label = exit->label});
}

/* A LEAVE that comes last in its block, or last in an arm of an IF that does, has no effect. */
static void drop_last_leaves(px_body *body, size_t label) {
    if (!body->count)
        return;

    px_stmt *last = body->items[body->count - 1];
    if (last->kind == PX_DO_LEAVE && last->label == label) {
        body->count--;
    } else if (last->kind == PX_DO_IF || last->kind == PX_DO_BLOCK) {
        drop_last_leaves(&last->body, label);
        drop_last_leaves(&last->otherwise, label);
    }
}

void px_emit_block(px_converter *c, px_exit exit, px_body body) {
    if (exit.is_used)
        drop_last_leaves(&body, exit.label);
    if (exit.is_used && px_leaves_to(body, exit.label))
        px_emit(c, (px_stmt){PX_DO_BLOCK, .body = body, .label = exit.label});
    else
        px_emit_all(c, body);
}

void px_assume_throughout(px_converter *c, const px_expr *invariant, px_body *body) {
    px_body *outer = px_redirect(c, body);
    px_save(c, "watch", invariant);
    px_redirect(c, outer);
    PX_ADD(c->arena, c->ir->assumptions, invariant);
}

px_object *px_temporary(px_converter *c, const char *name, px_type type) {
    px_object *variable = px_new_variable(c->ir, name, type);
    px_emit(c, (px_stmt){PX_DO_DECLARE, .object = variable});
    return variable;
}

px_object *px_pointer_variable(px_converter *c, const char *name) {
    px_object *variable = px_temporary(c, name, PX_TYPE_I64);
    variable->is_pointer = true;
    return variable;
}

const px_expr *px_save(px_converter *c, const char *name, const px_expr *value) {
    if (value->op == PX_C_CONSTANT)
        return value;

    px_object *variable = px_temporary(c, name, value->type);
    px_emit_assignment(c, variable, value);
    return px_name(c->ir, variable, c->position);
}

const px_expr *px_replace(px_converter *c, const px_expr *e, const px_object *variable,
                          const px_expr *value) {
    if (e->op == PX_C_VARIABLE)
        return e->object == variable ? value : e;

    const px_expr *operands[3] = {0};
    bool is_changed = false;
    for (int i = 0; i < e->count; i++) {
        operands[i] = px_replace(c, e->operands[i], variable, value);
        is_changed |= operands[i] != e->operands[i];
    }
    if (!is_changed)
        return e;

    c->total_size++;
    return px_rebuild(c->ir, e, operands);
}
