/* Loops. Each is converted in parts, and the parts then tell whether it is a counted loop: one that
 * adds a constant to a variable until that reaches a limit which does not change.
 *
 *     for (i = 0; i < n; i += 2) body    ->    FOR i from 0, < n, step 2: body
 *     while (*p) body                    ->    BLOCK { REPEAT { if (!*p) LEAVE; body } }
 *
 * Judging the IR rather than the syntax means that `p++`, `i = i + 1` and a step within a macro
 * need no cases of their own. Only the plainest `for` is counted here; ir/counting.c finds the rest
 * among the REPEATs. */
#include "translator/clang/convert/convert.h"
#include "translator/ir/normalise.h"

typedef struct {
    const px_ast *node;
    px_body start, body, step;
    px_body before_test; /* the test's side effects */
    const px_expr *test;
    px_exit end;     /* for `break` */
    px_stmt counted; /* the PX_DO_FOR that it becomes, if it is a counted loop */
} loop_parts;

static void convert_test(px_converter *c, loop_parts *loop, const px_ast *test) {
    px_body *outer = px_redirect(c, &loop->before_test);
    loop->test = test->kind == CXCursor_NullStmt ? px_int(c->ir, 1) : px_condition_of(c, test);
    px_redirect(c, outer);
}

/* Whether it is a sum of integers that only the loop's step can change. Notes whether it does. */
static bool is_steady_sum(const px_ast *node, const px_ast *loop, bool *moves) {
    if (node->kind == CXCursor_DeclRefExpr) {
        *moves |= px_assigns_to(px_child(loop, PX_FOR_STEP), node->symbol);
        return !node->symbol->escapes && !node->symbol->is_global &&
               !px_assigns_to(px_child(loop, PX_FOR_BODY), node->symbol);
    }

    PX_EACH(child, node->children)
        if (!is_steady_sum(*child, loop, moves))
            return false;
    bool adds =
        px_is_binary(node, CXBinaryOperator_Add) || px_is_binary(node, CXBinaryOperator_Sub);
    return node->type->kind == PX_NUMBER && !px_is_real(node->type->number) &&
           (adds || node->kind == PX_LITERAL || node->kind == PX_CAST);
}

/* An `if (y + j >= h) break;` that opens the body of a `for` is one more limit. NULL if none does.
 */
static const px_ast *further_limit(const px_ast *loop) {
    const px_ast *body = px_child(loop, PX_FOR_BODY);
    const px_ast *first =
        body->kind == CXCursor_CompoundStmt && body->children.count ? px_child(body, 0) : body;
    if (first->kind != CXCursor_IfStmt || first->children.count != 2)
        return NULL;

    const px_ast *arm = px_child(first, 1);
    if (arm->kind == CXCursor_CompoundStmt && arm->children.count == 1)
        arm = px_child(arm, 0);
    const px_ast *test = px_child(first, 0);
    bool moves = false;
    bool is_limit = arm->kind == CXCursor_BreakStmt && test->kind == CXCursor_BinaryOperator &&
                    test->op >= CXBinaryOperator_LT && test->op <= CXBinaryOperator_GE &&
                    is_steady_sum(px_child(test, 0), loop, &moves) &&
                    is_steady_sum(px_child(test, 1), loop, &moves);
    return is_limit && moves ? first : NULL;
}

static void fold_further_limit(px_converter *c, loop_parts *loop) {
    const px_ast *limit = further_limit(loop->node);
    c->folded = NULL;
    if (!limit || loop->before_test.count || !px_is_comparison(loop->test->op))
        return;

    const px_expr *goes_on = px_falsity(c->ir, px_condition_of(c, px_child(limit, 0)));
    loop->test = px_both(c->ir, loop->test, goes_on);
    c->folded = limit;
    c->ir->is_respelled |= loop->node == c->site;
}

static void convert_body(px_converter *c, loop_parts *loop, const px_ast *body) {
    /* A site's trips run all at once, so none may end it early. But in a `while (1)`, a `break`
     * may be the test. */
    bool may_break = loop->node != c->site || c->is_open_ended ||
                     (loop->test && loop->test->op == PX_C_CONSTANT);
    px_exit next = px_new_exit(c);
    c->frame->on_break = may_break ? &loop->end : NULL;
    c->frame->on_continue = &next;
    px_body statements = px_body_of(c, body);
    c->frame->on_break = c->frame->on_continue = NULL;

    px_body *outer = px_redirect(c, &loop->body);
    px_emit_block(c, next, statements);
    px_redirect(c, outer);
}

static loop_parts parts_of(px_converter *c, const px_ast *node) {
    /* A statement expression could put a jump in a clause. With no exits there, it is refused. */
    px_frame outer = *c->frame;
    int depth = c->loops;
    loop_parts loop = {node, .end = px_new_exit(c)};
    c->frame->on_break = c->frame->on_continue = NULL;
    if (!px_runs_once(node))
        px_enter_loop(c, node);

    if (node->kind == CXCursor_ForStmt) {
        loop.start = px_body_of(c, px_child(node, PX_FOR_START));
        convert_test(c, &loop, px_child(node, PX_FOR_TEST));
        fold_further_limit(c, &loop);
        convert_body(c, &loop, px_child(node, PX_FOR_BODY));
        loop.step = px_body_of(c, px_child(node, PX_FOR_STEP));
    } else if (node->kind == CXCursor_WhileStmt) {
        convert_test(c, &loop, px_child(node, 0));
        convert_body(c, &loop, px_child(node, 1));
    } else {
        convert_body(c, &loop, px_child(node, 0));
        convert_test(c, &loop, px_child(node, 1));
    }

    *c->frame = outer;
    c->loops = depth;
    c->position = px_where(c, node);
    loop.counted =
        (px_stmt){PX_DO_FOR, c->position, .offset = node->is_implicit ? SIZE_MAX : node->start};
    return loop;
}

/* Recognising a counted loop */

static size_t width_of(const px_expr *e) {
    return px_types[e->type].size;
}

/* The integer variable that this is, after any promotion; or NULL. */
static px_object *variable_in(const px_expr *e) {
    if (e->op == PX_C_CONVERT && width_of(e) >= width_of(e->operands[0]))
        e = px_unwidened(e->operands[0]);
    return e->op == PX_C_VARIABLE && !px_is_real(e->type) ? e->object : NULL;
}

/* For a short or a char, `i++` is `i = (short)(i + 1)`. This takes off the cast. */
static const px_expr *unnarrowed(const px_expr *e) {
    return e->op == PX_C_CONVERT && width_of(e) <= width_of(e->operands[0]) ? e->operands[0] : e;
}

/* The constant in `variable + constant`, `constant + variable` or `variable - constant`; else 0. */
static int64_t displacement(const px_expr *e, const px_object *variable) {
    if ((e->op != PX_C_ADD && e->op != PX_C_SUB) || px_is_real(e->type))
        return 0;
    int side = e->op == PX_C_ADD && e->operands[0]->op == PX_C_CONSTANT ? 0 : 1;
    const px_expr *constant = e->operands[side];
    if (constant->op != PX_C_CONSTANT || variable_in(e->operands[1 - side]) != variable)
        return 0;

    /* It is read as signed, since adding UINT_MAX steps down by one. */
    int64_t amount = px_is_wide(e->type) ? (int64_t)constant->bits : (int32_t)constant->bits;
    if (amount <= INT32_MIN || amount > INT32_MAX)
        return 0;
    return e->op == PX_C_ADD ? amount : -amount;
}

static bool assigns_variable(const px_stmt *s, const px_object *variable) {
    return s->kind == PX_DO_ASSIGN && s->target->op == PX_C_VARIABLE &&
           s->target->object == variable;
}

/* The last assignment to the counter, if it can be moved to the end of the body; else NULL. */
static const px_stmt *last_assignment(px_converter *c, px_body body, const px_object *counter) {
    size_t after = body.count;
    while (after && !assigns_variable(body.items[after - 1], counter))
        after--;
    if (!after)
        return NULL;

    const px_stmt *assignment = body.items[after - 1];
    px_body rest = {body.items + after, body.count - after};
    bool uses_counter = px_used(px_uses_in(c, rest, NULL), counter, PX_READ | PX_WRITTEN);
    return uses_counter || px_changes(c, rest, assignment->value) ? NULL : assignment;
}

static px_body without(px_converter *c, px_body body, const px_stmt *left_out) {
    px_body rest = {0};
    PX_EACH(s, body)
        if (*s != left_out)
            PX_ADD(c->arena, rest, *s);
    return rest;
}

/* Fills in the counter, the comparison and the limit, taking that side to be the counter's. */
static bool read_test(px_converter *c, const px_expr *test, int side, px_stmt *counted) {
    const px_expr *own = test->operands[side];
    counted->comparison = side ? px_mirrored(test->op) : test->op;
    counted->limit = test->operands[1 - side];
    counted->object = variable_in(own);
    if (counted->object || own->type != PX_TYPE_I32 || own->count != 2)
        return counted->object;

    /* `i + 3 < n` is `i < n - 3`, since ints do not wrap. A long holds the new limit. */
    counted->object = variable_in(own->operands[own->operands[0]->op == PX_C_CONSTANT ? 1 : 0]);
    int64_t lead = counted->object ? displacement(own, counted->object) : 0;
    counted->limit = px_apply(c->ir, PX_C_SUB, px_convert(c->ir, PX_TYPE_I64, counted->limit),
                              px_long(c->ir, lead));
    return lead && px_type_includes(PX_TYPE_I32, counted->object->type);
}

/* A tile's `i < start + 8 && i < n` is one comparison, with the nearer limit. Any other test is
 * returned as it is. */
static const px_expr *as_one_comparison(px_ir *ir, const px_expr *test) {
    if (!px_is_conjunction(test))
        return test;

    const px_expr *a = as_one_comparison(ir, test->operands[0]);
    const px_expr *b = test->operands[1];
    bool is_same_inequality = a->op == b->op && a->op >= PX_C_LT;
    if (!is_same_inequality || !px_same_expr(a->operands[0], b->operands[0]))
        return test;

    /* The second limit must read no array, since the first test will no longer guard it. */
    if (px_is_real(a->operands[0]->type) || !px_is_invariant((px_usage){0}, b->operands[1]))
        return test;
    const px_expr *is_nearer = px_apply(ir, a->op, a->operands[1], b->operands[1]);
    return px_apply(ir, a->op, a->operands[0],
                    px_select_expr(ir, is_nearer, a->operands[1], b->operands[1]));
}

/* Fills in `counted`, but for its first value. Returns why it is not a counted loop, or NULL. */
static const char *read_counting(px_converter *c, loop_parts *loop) {
    px_stmt *counted = &loop->counted;
    const px_expr *test = as_one_comparison(c->ir, loop->test);
    if (loop->before_test.count)
        return "its test has side effects, or calls a helper that is not a plain expression";
    if (!px_is_comparison(test->op) || px_is_real(test->operands[0]->type))
        return "its test is not one comparison of integers";

    /* The counter is whichever side of the test the step assigns to. */
    const px_stmt *step = NULL;
    for (int side = 0; side < 2 && !step; side++)
        if (read_test(c, test, side, counted))
            step = last_assignment(c, loop->step, counted->object);
    counted->step = step ? displacement(unnarrowed(step->value), counted->object) : 0;
    if (!counted->step)
        return "it does not compare a variable itself with a limit, and add a constant to it";
    if (!px_steps_towards(counted->comparison, counted->step))
        return "its step does not plainly lead to its limit";
    if (counted->step < 0 && px_ends_by_wrapping(c->ir, counted))
        return "its counter wraps";

    /* The rest of the step, such as the `p++` in `i++, p++`, joins the body. */
    px_extend(c->ir, &counted->body, loop->body);
    px_extend(c->ir, &counted->body, without(c, loop->step, step));
    if (px_used(px_uses_in(c, counted->body, NULL), counted->object, PX_WRITTEN))
        return px_sprint(c->arena, "its body changes the counter '%s'", counted->object->name);
    if (px_mentions(counted->limit, counted->object) ||
        px_changes(c, counted->body, counted->limit))
        return "its limit may change while it runs";
    return NULL;
}

/* Moves the counter's first value from `start` to `counted`. With none, it goes on from its own. */
static void take_first_value(px_converter *c, loop_parts *loop) {
    px_object *counter = loop->counted.object;
    const px_stmt *first = last_assignment(c, loop->start, counter);
    loop->counted.value = first ? first->value : px_name(c->ir, counter, loop->counted.position);
    loop->start = without(c, loop->start, first);
}

/* if (!test) break; */
static void emit_test(px_converter *c, loop_parts *loop) {
    px_emit_all(c, loop->before_test);

    px_body leave = {0};
    px_body *outer = px_redirect(c, &leave);
    px_emit_leave(c, &loop->end);
    px_redirect(c, outer);
    px_emit_if(c, px_falsity(c->ir, loop->test), leave, (px_body){0});
}

static void emit_general(px_converter *c, loop_parts *loop, const char *why) {
    bool tests_last = loop->node->kind == CXCursor_DoStmt;
    px_stmt *repeat =
        px_emit(c, (px_stmt){PX_DO_REPEAT, .offset = loop->counted.offset, .why_uncounted = why});

    px_body *outer = px_redirect(c, &repeat->body);
    if (!tests_last)
        emit_test(c, loop);
    px_emit_all(c, loop->body);
    px_emit_all(c, loop->step);
    if (tests_last)
        emit_test(c, loop);
    px_redirect(c, outer);
}

void px_loop(px_converter *c, const px_ast *node) {
    loop_parts loop = parts_of(c, node);
    const char *fault =
        node->kind == CXCursor_ForStmt ? read_counting(c, &loop) : "it is not a plain 'for'";
    bool is_counted = !fault;
    if (is_counted)
        take_first_value(c, &loop);
    px_emit_all(c, loop.start);

    px_body whole = {0};
    px_body *outer = px_redirect(c, &whole);
    if (is_counted)
        px_emit(c, loop.counted);
    else if (px_runs_once(node))
        px_emit_all(c, loop.body);
    else
        emit_general(c, &loop, fault);
    px_redirect(c, outer);
    px_emit_block(c, loop.end, whole);
}
