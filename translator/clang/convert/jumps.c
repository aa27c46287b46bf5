/* `goto`, and code that ends the program.
 *
 * A jump forwards, to a label of a block that is still open, leaves all that precedes the label:
 *
 *     if (a) goto done; f(); done: g();    ->    BLOCK { if (a) LEAVE; f(); } g();
 *
 * A failed `assert` only raises the IR's alarm, and ends its trip. The target then discards what it
 * has done, and the original loop runs, to fail in its own words and at its own iteration. */
#include "translator/clang/convert/convert.h"
#include "translator/ir/normalise.h"

struct px_label {
    const char *name;
    px_exit exit;
    bool is_passed;
    px_label *next;
};

/* Labels */

static px_label *find_label(const px_converter *c, const char *name) {
    px_label *label = c->frame->labels;
    while (label && strcmp(label->name, name) != 0)
        label = label->next;
    return label;
}

/* The first node of that kind, and with that label's name unless it is NULL, outside `skipped`. */
static const px_ast *find_named(const px_ast *node, enum CXCursorKind kind, const char *name,
                                const px_ast *skipped) {
    if (node->kind == kind && (!name || strcmp(node->label, name) == 0))
        return node;

    const px_ast *found = NULL;
    for (size_t i = 0; node != skipped && !found && i < node->children.count; i++)
        found = find_named(px_child(node, i), kind, name, skipped);
    return found;
}

bool px_holds_label(const px_ast *node, const char *name) {
    return find_named(node, CXCursor_LabelStmt, name, NULL);
}

void px_goto(px_converter *c, const px_ast *node) {
    px_label *label = find_label(c, node->label);
    if (!label)
        px_decline(c, node, "its 'goto' enters a block; move the label '%s' out of that block",
                   node->label);
    if (label->is_passed)
        px_decline(c, node, "its 'goto' jumps backwards; write that as a loop");
    px_emit_leave(c, &label->exit);
}

static void open_labels(px_converter *c, const px_ast *block) {
    PX_EACH(child, block->children) {
        for (const px_ast *s = *child; s->kind == CXCursor_LabelStmt; s = px_last_child(s)) {
            px_label *label = PX_NEW(c->arena, px_label, 1);
            *label = (px_label){s->label, px_new_exit(c), .next = c->frame->labels};
            c->frame->labels = label;
            px_descend(c, s); /* each will nest what precedes it */
        }
    }
}

/* Makes a BLOCK of the present body. */
static void pass_label(px_converter *c, const px_ast *node) {
    px_label *label = find_label(c, node->label);
    px_body so_far = *c->body;
    *c->body = (px_body){0};
    px_emit_block(c, label->exit, so_far);
    label->is_passed = true;

    /* A second copy of the loop's text would define the label again. */
    c->ir->is_respelled |= !c->frame->caller;
}

void px_compound(px_converter *c, const px_ast *block) {
    px_label *outer_labels = c->frame->labels;
    int depth = c->depth;
    open_labels(c, block);
    bool has_labels = c->frame->labels != outer_labels;

    px_body own = {0};
    px_body *outer = px_redirect(c, has_labels ? &own : c->body);
    PX_EACH(child, block->children) {
        const px_ast *s = *child;
        for (; s->kind == CXCursor_LabelStmt; s = px_last_child(s))
            pass_label(c, s);

        /* A variable may be declared in dead code, and used after a label. */
        if (!px_has_left(*c->body) || (has_labels && s->kind == CXCursor_DeclStmt))
            px_statement(c, s);
    }
    px_redirect(c, outer);
    px_emit_all(c, own);

    c->frame->labels = outer_labels;
    c->depth = depth;
}

static void check_jumps(px_converter *c, const px_ast *node, bool is_in_switch) {
    const px_ast *function = px_function_around(c->site);
    if (node->kind == CXCursor_GotoStmt && !c->takes_detours &&
        !px_holds_label(c->site, node->label))
        px_decline(c, node, "it may end early, by this 'goto'; " PX_INSTEAD_OF_ENDING);
    if (node->kind == CXCursor_LabelStmt &&
        (find_named(function, CXCursor_GotoStmt, node->label, c->site) ||
         find_named(function, CXCursor_AddrLabelExpr, NULL, NULL)))
        px_decline(c, node, "it may be entered from outside, at the label '%s'", node->label);
    if (px_is_case(node) && !is_in_switch)
        px_decline_construct(c, node);

    for (size_t i = 0; i < node->children.count; i++)
        check_jumps(c, px_child(node, i), is_in_switch || node->kind == CXCursor_SwitchStmt);
}

/* Conversion would miss a jump in code that seems never to run, but another jump may be the very
 * way to reach that code. */
void px_check_jumps(px_converter *c) {
    check_jumps(c, c->site, false);
}

/* Failures */

static bool may_jump(const px_ast *node) {
    PX_EACH(child, node->children)
        if (may_jump(*child))
            return true;
    return node->kind == CXCursor_LabelStmt ||
           (node->kind >= CXCursor_GotoStmt && node->kind <= CXCursor_ReturnStmt);
}

/* `calls` is how many of the user's own functions, such as a die(), may still be looked into. */
static bool ends_program(const px_ast *node, int calls) {
    static const char *const endings[] = {
        "__assert_fail", "abort", "exit", "_Exit", "_exit", "__builtin_abort", "__builtin_trap"};
    node = px_without_casts(node);
    if (node->kind == CXCursor_CompoundStmt)
        return node->children.count && ends_program(px_last_child(node), calls) && !may_jump(node);
    if (px_is_binary(node, CXBinaryOperator_Comma)) /* as in `ok || (abort(), 0)` */
        return ends_program(px_child(node, 0), calls);
    if (node->kind != CXCursor_CallExpr || may_jump(node))
        return false;

    const px_ast *callee = px_without_casts(px_child(node, 0));
    if (callee->kind != CXCursor_DeclRefExpr || callee->type->kind == PX_POINTER)
        return false;
    if (callee->symbol->definition)
        return calls && ends_program(px_last_child(callee->symbol->definition), calls - 1);
    for (size_t i = 0; i < PX_COUNT(endings); i++)
        if (strcmp(callee->symbol->name, endings[i]) == 0)
            return true;
    return false;
}

px_object *px_alarm_of(px_converter *c) {
    if (!c->ir->alarm)
        c->ir->alarm =
            px_new_object(c->ir, (px_object){.name = "assertion_failed",
                                             .type = PX_TYPE_I32,
                                             .spelling = c->site ? px_host_name(c, "failed") : NULL,
                                             .is_outer = c->site != NULL,
                                             .is_live = true});
    return c->ir->alarm;
}

bool px_convert_failure(px_converter *c, const px_ast *node) {
    enum { DEEPEST_CALL = 3 };
    if (!ends_program(node, DEEPEST_CALL))
        return false;

    px_ir *ir = c->ir;
    px_object *alarm = px_alarm_of(c);
    c->position = px_where(c, node);
    px_emit_assignment(c, alarm, px_in_ints(ir, PX_C_OR, px_get(ir, alarm), px_int(ir, 1)));
    return true;
}

static px_body with_leaves(px_ir *ir, px_body body, size_t label) {
    px_body result = {0};
    PX_EACH(each, body) {
        px_stmt s = **each;
        s.body = with_leaves(ir, s.body, label);
        s.otherwise = with_leaves(ir, s.otherwise, label);
        px_add_stmt(ir, &result, s);
        if (px_object_set_by(&s) == ir->alarm)
            px_add_stmt(ir, &result, (px_stmt){PX_DO_LEAVE, s.position, .label = label});
    }
    return result;
}

static bool only_computes(const px_stmt *s) {
    return s->kind == PX_DO_DECLARE ||
           (s->kind == PX_DO_ASSIGN && s->target->op == PX_C_VARIABLE && px_is_harmless(s->value));
}

/* Leaving an inner loop would make that serial. So if it holds all the alarms, and only harmless
 * assignments of variables follow it, a failure ends just one of its trips. */
void px_leave_after_alarms(px_converter *c, px_stmt *loop) {
    px_body body = loop->body;
    while (body.count && only_computes(body.items[body.count - 1]))
        body.count--;

    if (body.count && body.items[body.count - 1]->kind == PX_DO_FOR) {
        px_body earlier = {body.items, body.count - 1};
        if (!px_used(px_uses_in(c, earlier, NULL), c->ir->alarm, PX_WRITTEN)) {
            px_leave_after_alarms(c, body.items[body.count - 1]);
            return;
        }
    }

    px_stmt trip = {PX_DO_BLOCK, loop->position, .label = px_new_exit(c).label};
    trip.body = with_leaves(c->ir, loop->body, trip.label);
    loop->body = px_alone(c->ir, px_new_stmt(c->ir, trip));
}
