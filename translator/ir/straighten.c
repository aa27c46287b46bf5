/* PEs cannot jump, so `break`, `continue` and `return` become conditions.
 *
 * The front end has made each of them a LEAVE of some BLOCK. Where one arm of an `if` always
 * leaves, what follows moves into the other arm:
 *
 *     if (a) continue;                    if (a) {} else { f(); }
 *     f();
 *
 * Elsewhere the variable `leaving` holds the label of the block that is being left, plus one, and
 * what follows runs only if it is 0. A loop that may be left takes that variable as its `stop`.
 *
 *     if (a) { if (b) continue; g(); }    leaving = 0;
 *     f();                                if (a) { if (b) leaving = 1; else g(); }
 *                                         if (leaving == 0) f();
 *                                         leaving = 0;
 *
 * Throughout, `ends` lists the blocks that end where the statements in hand do. Leaving one of
 * those takes no code at all. */
#include "translator/ir/ir.h"

typedef struct {
    px_ir *ir;
    px_object *leaving;
    bool *is_flagged; /* by label: whether `leaving` was needed for it */
} straightener;

static bool always_leaves(px_body body) {
    PX_EACH(each, body) {
        const px_stmt *s = *each;
        if (s->kind == PX_DO_LEAVE ||
            (s->kind == PX_DO_IF && always_leaves(s->body) && always_leaves(s->otherwise)))
            return true;
    }
    return false;
}

/* if (leaving == number) then */
static px_stmt if_leaving(const straightener *st, size_t number, px_body then,
                          px_position position) {
    const px_expr *test = px_apply(st->ir, PX_C_EQ, px_name(st->ir, st->leaving, position),
                                   px_int(st->ir, (int64_t)number));
    return (px_stmt){PX_DO_IF, position, .value = test, .body = then};
}

static void set_leaving(const straightener *st, px_body *to, size_t number, px_position position) {
    px_add_assignment(st->ir, to, st->leaving, px_long(st->ir, (int64_t)number), position);
}

static const px_stmt *lone_assignment(px_body body) {
    const px_stmt *s = body.count == 1 ? body.items[0] : NULL;
    return s && s->kind == PX_DO_ASSIGN ? s : NULL;
}

/* An `if` that only chooses one variable's value becomes an assignment of a `?:`, in which a
 * minimum or a maximum can be recognised: `if (x > most) most = x`. */
static void add_if(px_ir *ir, px_body *to, px_stmt s) {
    const px_stmt *yes = lone_assignment(s.body);
    const px_stmt *no = lone_assignment(s.otherwise);
    const px_expr *other = NULL; /* the variable's value if the test fails */
    if (yes && yes->target->op == PX_C_VARIABLE) {
        bool compares_it =
            px_is_comparison(s.value->op) && px_mentions(s.value, yes->target->object);
        if (no && px_same_expr(yes->target, no->target))
            other = no->value;
        else if (!s.otherwise.count && compares_it)
            other = yes->target;
    }

    if (other) {
        px_add_assignment(ir, to, yes->target->object,
                          px_select_expr(ir, s.value, yes->value, other), yes->position);
        if (s.position.line < yes->position.line)
            to->items[to->count - 1]->position = s.position; /* where its test is */
    } else if (s.body.count || s.otherwise.count) {
        px_add_stmt(ir, to, s);
    }
}

static px_body straighten(straightener *st, px_body from, const px_labels *ends);

static px_body joined(px_ir *ir, px_body first, px_body second) {
    px_body both = {0};
    px_extend(ir, &both, first);
    px_extend(ir, &both, second);
    return both;
}

static void add_block(straightener *st, px_body *to, px_stmt *s, const px_labels *ends) {
    px_body body = straighten(st, s->body, &(px_labels){s->label, ends});
    if (!st->is_flagged[s->label]) {
        px_extend(st->ir, to, body);
        return;
    }

    px_body reset = {0};
    set_leaving(st, &reset, 0, s->position);
    set_leaving(st, to, 0, s->position);
    px_extend(st->ir, to, body);

    /* A jump to this block has now arrived, but one to a block further out must go on. */
    if (px_find_escape(px_alone(st->ir, s)))
        add_if(st->ir, to, if_leaving(st, s->label + 1, reset, s->position));
    else
        px_extend(st->ir, to, reset);
}

static void add_one(straightener *st, px_body *to, px_stmt s, const px_labels *ends) {
    if (s.kind == PX_DO_BLOCK) {
        add_block(st, to, &s, ends);
    } else if (s.kind == PX_DO_IF) {
        s.body = straighten(st, s.body, ends);
        s.otherwise = straighten(st, s.otherwise, ends);
        add_if(st->ir, to, s);
    } else if (s.kind != PX_DO_LEAVE) {
        /* A loop, or a statement with no body. Another trip may follow, so no block ends here. */
        if (s.kind == PX_DO_FOR)
            s.object->is_counter = true;
        s.stop = px_find_escape(s.body) ? px_get(st->ir, st->leaving) : NULL;
        s.body = straighten(st, s.body, NULL);
        px_add_stmt(st->ir, to, s);
    } else if (!px_is_among(ends, s.label)) {
        st->is_flagged[s.label] = true;
        set_leaving(st, to, s.label + 1, s.position);
    }
}

static px_body straighten(straightener *st, px_body from, const px_labels *ends) {
    px_body to = {0};
    for (size_t i = 0; i < from.count; i++) {
        px_stmt s = *from.items[i];
        px_body rest = px_rest_after(from, i);

        /* The rest is dead after a LEAVE, and moves into an `if` that has an arm that leaves. */
        bool is_last = true;
        if (s.kind == PX_DO_IF && always_leaves(s.body))
            s.otherwise = joined(st->ir, s.otherwise, rest);
        else if (s.kind == PX_DO_IF && always_leaves(s.otherwise))
            s.body = joined(st->ir, s.body, rest);
        else
            is_last = s.kind == PX_DO_LEAVE || !rest.count;

        add_one(st, &to, s, is_last ? ends : NULL);
        if (is_last)
            break;

        /* After a statement that only may leave, the rest has to ask whether it did. */
        if (px_find_escape((px_body){from.items + i, 1})) {
            add_if(st->ir, &to, if_leaving(st, 0, straighten(st, rest, ends), s.position));
            break;
        }
    }
    return to;
}

px_body px_straighten(px_ir *ir, px_body body) {
    straightener st = {ir, .leaving = px_new_variable(ir, "leaving", PX_TYPE_I32),
                       .is_flagged = PX_NEW(ir->arena, bool, ir->labels)};

    px_verified(ir, body, PX_WITH_JUMPS); /* as the front end converted it */
    return px_verified(ir, straighten(&st, body, NULL), PX_STRAIGHTENED);
}
