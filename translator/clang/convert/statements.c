/* Statements other than loops. The IR has no `switch`, so each group of cases becomes an IF:
 *
 *     switch (k) {                 choice = k;
 *     case 1: a();                 if (choice == 1) a();
 *     case 2: b(); break;    ->    if (choice == 1 || choice == 2) b();
 *     default: c(); }              if (!(choice == 1 || choice == 2)) c();
 */
#include "translator/clang/convert/convert.h"

enum { LONGEST_CHAIN = 16 };

px_body px_body_of(px_converter *c, const px_ast *node) {
    px_body body = {0};
    px_body *outer = px_redirect(c, &body);
    px_statement(c, node);
    px_redirect(c, outer);
    return body;
}

bool px_has_left(px_body body) {
    return body.count && body.items[body.count - 1]->kind == PX_DO_LEAVE;
}

void px_branch(px_converter *c, const px_ast *node, const px_ast *yes, const px_ast *no) {
    const px_expr *condition = px_condition_of(c, px_child(node, 0));
    px_body then = {0};
    px_body otherwise = {0};
    if (yes && px_may_be(condition, true))
        then = px_arm_of(c, yes);
    if (no && px_may_be(condition, false))
        otherwise = px_arm_of(c, no);

    if (node->kind == CXCursor_IfStmt)
        c->position = px_where(c, node);
    px_emit_if(c, condition, then, otherwise);
}

static void convert_jump(px_converter *c, const px_ast *node, px_exit *exit, const char *word) {
    if (!exit) {
        c->is_uncounted |= node->kind == CXCursor_BreakStmt;
        px_decline(c, node, "it may end early, by this '%s'; " PX_INSTEAD_OF_ENDING, word);
    }

    /* Only a `return` has a child. */
    if (node->children.count && c->frame->result)
        px_set(c, px_place_in(c, c->frame->result), px_child(node, 0));
    else if (node->children.count)
        px_discard(c, px_child(node, 0));
    px_emit_leave(c, exit);
}

/* Switches */

/* a || b */
static const px_expr *any_of(px_converter *c, const px_expr *a, const px_expr *b) {
    const px_expr *either = px_select_expr(c->ir, a, px_int(c->ir, 1), b);
    if (either->size > PX_LARGEST_NEST)
        px_charge(c, either->size);
    return b->op == PX_C_CONSTANT && !b->bits ? a : either;
}

/* `case 1:`, or gcc's `case 1 ... 9:` */
static const px_expr *is_in_case(px_converter *c, const px_ast *node, const px_expr *value) {
    px_ir *ir = c->ir;
    const px_expr *first = px_convert(ir, value->type, px_value_of(c, px_child(node, 0)));
    if (node->children.count == 2)
        return px_apply(ir, PX_C_EQ, value, first);

    const px_expr *last = px_convert(ir, value->type, px_value_of(c, px_child(node, 1)));
    return px_both(ir, px_apply(ir, PX_C_GE, value, first), px_apply(ir, PX_C_LE, value, last));
}

/* Whether the value is one of those that the statement is labelled with. `unmatched` is the
 * condition for `default`. */
static const px_expr *matches(px_converter *c, const px_ast *node, const px_expr *value,
                              const px_expr *unmatched) {
    const px_expr *found = px_int(c->ir, 0);
    for (; px_is_case(node); node = px_last_child(node)) {
        bool is_default = node->kind == CXCursor_DefaultStmt;
        found = any_of(c, found, is_default ? unmatched : is_in_case(c, node, value));
    }
    return found;
}

/* Cases that lie within other statements would be missed. */
static void check_cases(px_converter *c, const px_ast *node) {
    if (px_is_case(node))
        px_decline_construct(c, node);
    for (size_t i = 0; node->kind != CXCursor_SwitchStmt && i < node->children.count; i++)
        check_cases(c, px_child(node, i));
}

/* Converts the statements from one case up to the next, and returns where that is. */
static size_t convert_case(px_converter *c, const px_ast *block, size_t at, px_body *body) {
    px_body *outer = px_redirect(c, body);
    do {
        const px_ast *node = px_child(block, at++);
        while (px_is_case(node))
            node = px_last_child(node);

        check_cases(c, node);
        if (node->kind == CXCursor_DeclStmt)
            px_decline(c, node, "it declares a variable among the cases of a 'switch'");
        if (!px_has_left(*body))
            px_statement(c, node);
    } while (at < block->children.count && !px_is_case(px_child(block, at)));
    px_redirect(c, outer);
    return at;
}

static bool has_default(const px_ast *node) {
    while (node->kind == CXCursor_CaseStmt)
        node = px_last_child(node);
    return node->kind == CXCursor_DefaultStmt;
}

/* As one `if ... else if ... else`, the groups show that just one of them runs. */
static px_body chained(px_converter *c, px_body groups, size_t last_resort) {
    px_body chain = groups.items[last_resort]->body;
    for (size_t i = groups.count; i-- > 0;) {
        if (i == last_resort)
            continue;
        groups.items[i]->otherwise = chain;
        chain = px_alone(c->ir, groups.items[i]);
    }
    return chain;
}

static void convert_cases(px_converter *c, const px_ast *block, const px_expr *value) {
    if (block->children.count > PX_DEEPEST_SYNTAX)
        px_decline(c, block, "it has a 'switch' of more than %d statements", PX_DEEPEST_SYNTAX);

    /* `default` needs to know of every case, and it may come before some. */
    const px_expr *never = px_int(c->ir, 0);
    const px_expr *matched = never;
    for (size_t i = 0; i < block->children.count; i++)
        matched = any_of(c, matched, matches(c, px_child(block, i), value, never));

    px_body groups = {0};
    px_body *outer = px_redirect(c, &groups);
    size_t last_resort = SIZE_MAX; /* which group has the `default` */
    bool is_plain = true;          /* each group is one IF, and none falls into the next */

    const px_expr *falls = never; /* when control falls through from the case before */
    for (size_t at = 0; at < block->children.count;) {
        const px_expr *entered =
            any_of(c, falls, matches(c, px_child(block, at), value, px_falsity(c->ir, matched)));
        bool is_default = has_default(px_child(block, at));
        px_body body = {0};
        at = convert_case(c, block, at, &body);
        falls = px_has_left(body) ? never : entered;
        is_plain &= falls == never || at == block->children.count;

        /* A last `break` is not needed, since no later condition will hold. */
        if (px_has_left(body) && body.items[body.count - 1]->label == c->frame->on_break->label)
            body.count--;
        if (is_default)
            last_resort = groups.count;
        is_plain &= body.count && entered->op != PX_C_CONSTANT;
        px_emit_if(c, entered, body, (px_body){0});
    }

    px_redirect(c, outer);
    bool can_chain = is_plain && last_resort != SIZE_MAX && groups.count <= LONGEST_CHAIN;
    px_emit_all(c, can_chain ? chained(c, groups, last_resort) : groups);
}

static void convert_switch(px_converter *c, const px_ast *node) {
    const px_ast *block = px_child(node, 1);
    if (block->kind != CXCursor_CompoundStmt)
        px_decline(c, node, "it has a 'switch' without braces");
    const px_expr *value = px_save(c, "choice", px_value_of(c, px_child(node, 0)));

    px_exit end = px_new_exit(c);
    px_exit *outer_break = c->frame->on_break;
    px_body body = {0};
    px_body *outer = px_redirect(c, &body);
    c->frame->on_break = &end;
    convert_cases(c, block, value);
    c->frame->on_break = outer_break;
    px_redirect(c, outer);

    px_emit_block(c, end, body);
}

void px_statement(px_converter *c, const px_ast *node) {
    if (node == c->folded || px_convert_failure(c, node))
        return;
    if (clang_isExpression(node->kind)) {
        px_discard(c, node);
        return;
    }

    px_descend(c, node);
    switch (node->kind) {
    case CXCursor_NullStmt:
    case CXCursor_CompoundStmt:
        px_compound(c, node);
        break;
    case CXCursor_GotoStmt:
        px_goto(c, node);
        break;
    case CXCursor_DeclStmt:
        for (size_t i = 0; i < node->children.count; i++)
            px_declare_variable(c, px_child(node, i));
        break;
    case CXCursor_IfStmt:
        px_branch(c, node, px_child(node, 1), node->children.count > 2 ? px_child(node, 2) : NULL);
        break;
    case CXCursor_SwitchStmt:
        convert_switch(c, node);
        break;
    case CXCursor_ForStmt:
    case CXCursor_WhileStmt:
    case CXCursor_DoStmt:
        px_loop(c, node);
        break;
    case CXCursor_BreakStmt:
        convert_jump(c, node, c->frame->on_break, "break");
        break;
    case CXCursor_ContinueStmt:
        convert_jump(c, node, c->frame->on_continue, "continue");
        break;
    case CXCursor_ReturnStmt:
        convert_jump(c, node, c->frame->on_return, "return");
        break;
    default:
        px_decline_construct(c, node);
    }
    px_ascend(c);
}
