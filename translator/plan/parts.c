/* Cuts a nest into parts (pivots.h), which share nothing but arrays:
 *
 *     for (k) for (i) {                        for (k) for (i) {
 *         f = a[i][k] / a[k][k];                   { f[k][i] = a[i][k] / a[k][k]; }
 *         if (f != 0)                              { test[k][i] = f[k][i] != 0; }
 *             for (j) a[i][j] -= f * a[k][j];      for (j) if (test[k][i]) a[i][j] -= ...;
 *     }                                        }
 *
 * A variable that joins parts gets an element for each trip of the innermost loop that owns it. One
 * that only follows the counters, as a pointer to a row does, gives way to its value. */
#include "translator/ir/symbolic.h"
#include "translator/plan/pivots.h"

enum { EXPANDED_ROW = 1 << 16 };

/* Where the walk is. */
typedef struct {
    px_pivots *p;
    px_ir *ir;
    px_usage moving; /* what the nest writes, but for the counters of the loops around */
    px_values values;
    const px_continuation *after;
    const px_expr *guard;
    int depth;
    px_object *counters[PX_DEEPEST_PART];
} cutter;

/* Variables */

static bool is_static(const cutter *c, const px_expr *e) {
    return px_is_invariant(c->moving, e);
}

/* A px_rewriter, which puts in the values that only follow the counters. */
static const px_expr *static_value(void *context, const px_expr *e) {
    const cutter *c = context;
    if (e->op != PX_C_VARIABLE)
        return NULL;
    const px_expr *value = px_value_now(&c->values, e);
    return is_static(c, value) ? value : e;
}

/* This trip's element of a new array. NULL if it lies too deep to have a PE of its own. */
static const px_expr *expanded(const cutter *c, const char *name, px_type type) {
    px_ir *ir = c->ir;
    if (c->depth > 2)
        return NULL;

    px_object *array = px_new_object(ir, (px_object){.name = name, .is_array = true, .type = type});
    px_array_layout layout = {array, c->depth,
                              .counters = {c->counters[0], c->counters[c->depth - 1]}};
    PX_ADD(ir->arena, c->p->layouts, layout);

    const px_expr *index = px_convert(ir, PX_TYPE_I64, px_get(ir, layout.counters[1]));
    if (c->depth == 2) {
        const px_expr *row = px_size_arithmetic(ir, PX_C_ROWS, px_get(ir, layout.counters[0]),
                                                px_long(ir, EXPANDED_ROW));
        index = px_long_add(ir, row, index);
    }
    return px_element(ir, array, type, index, (px_position){0});
}

static bool joins_parts(px_body body, const px_object *variable) {
    PX_EACH(s, body)
        if ((*s)->kind == PX_DO_FOR ? joins_parts((*s)->body, variable)
                                    : px_exposed_read((px_body){s, 1}, variable) != NULL)
            return true;
    return false;
}

typedef struct {
    const px_expr *old, *instead;
} renaming;

static const px_expr *renamed(void *context, const px_expr *e) {
    const renaming *r = context;
    return px_same_expr(e, r->old) ? r->instead : NULL;
}

/* Settles the variables whose values stay within a trip of the loop. Each becomes an array, or else
 * a new variable, which the loops around then leave alone. */
static bool settle_variables(const cutter *c, const px_stmt *original, px_body *body) {
    px_usage usage = px_usage_of(c->ir, *body);
    for (size_t i = 0; i < c->values.count; i++) {
        px_object *variable = c->ir->objects.items[i];
        bool is_set = px_used(c->moving, variable, PX_WRITTEN);
        if (variable->is_array || !usage.of[i] || !is_set)
            continue;
        if (px_exposed_read(original->body, variable) || px_is_read_later(c->after, variable)) {
            if (c->depth == 1)
                return false;
            continue;
        }

        renaming r = {px_get(c->ir, variable)};
        if (joins_parts(*body, variable))
            r.instead = expanded(c, variable->name, variable->type);
        else
            r.instead = px_get(c->ir, px_new_variable(c->ir, variable->name, variable->type));
        if (!r.instead)
            return false;
        *body = px_rewrite_body(c->ir, *body, renamed, &r);
    }
    return true;
}

/* The walk */

static bool cut_body(const cutter *start, px_body body, px_body *to);

/* The first comparison that only follows the counters; or NULL. */
static const px_expr *static_test_in(const cutter *c, const px_expr *e) {
    if (e && px_is_comparison(e->op) && is_static(c, e))
        return e;

    const px_expr *found = NULL;
    for (int i = 0; e && !found && i < e->count; i++)
        found = static_test_in(c, e->operands[i]);
    return found;
}

static void add_part(const cutter *c, const px_expr *guard, px_body run, px_body *to) {
    px_add_stmt(c->ir, to,
                (px_stmt){PX_DO_IF, run.items[0]->position, .value = guard, .body = run});
}

/* In `l[i][j] = i == j ? sqrt(s) : s / l[j][j]` the diagonal must go first. So each outcome of such
 * a test may need a part of its own. */
static void end_part(const cutter *c, px_body *run, px_body *to) {
    px_ir *ir = c->ir;
    const px_expr *test = NULL;
    PX_EACH(s, *run)
        test = test ? test : static_test_in(c, (*s)->value);
    c->p->could_split |= test != NULL;

    if (test && c->p->splits_parts) {
        for (int outcome = 1; outcome >= 0; outcome--)
            add_part(c, px_both(ir, c->guard, outcome ? test : px_falsity(ir, test)),
                     px_rewrite_body(ir, *run, renamed, &(renaming){test, px_int(ir, outcome)}),
                     to);
    } else if (run->count) {
        add_part(c, c->guard, *run, to);
    }
    *run = (px_body){0};
}

static bool cut_loop(cutter c, px_stmt *loop, px_body *to) {
    px_ir *ir = c.ir;
    if (loop->kind != PX_DO_FOR || loop->stop || c.depth == PX_DEEPEST_PART ||
        px_is_read_later(c.after, loop->object))
        return false;

    /* Its counter is its own, though the user's may serve several loops. */
    px_stmt copy = *loop;
    copy.object = px_new_variable(ir, loop->object->name, loop->object->type);
    copy.value = px_rewrite(ir, loop->value, static_value, &c);
    c.values = px_copy_values(c.values);
    px_forget_values(&c.values, px_alone(ir, loop));
    copy.limit = px_rewrite(ir, loop->limit, static_value, &c);
    c.values.of[loop->object->number] = px_get(ir, copy.object);
    c.counters[c.depth++] = copy.object;

    cutter within = c;
    px_continuation next_trip = {loop->body, c.after};
    within.after = &next_trip;
    copy.body = (px_body){0};
    if (!cut_body(&within, loop->body, &copy.body) || !settle_variables(&c, loop, &copy.body))
        return false;
    px_add_stmt(ir, to, copy);
    return true;
}

/* The condition goes down to each part in the arms. */
static bool cut_if(cutter c, const px_stmt *s, const px_expr *test, px_body *to) {
    px_ir *ir = c.ir;
    if (!is_static(&c, test)) {
        const px_expr *kept = expanded(&c, "test", PX_TYPE_I32);
        if (!kept)
            return false;
        px_body keep = {0};
        px_add_stmt(ir, &keep, (px_stmt){PX_DO_ASSIGN, s->position, .target = kept, .value = test});
        end_part(&c, &keep, to);
        test = kept;
    }

    cutter yes = c, no = c;
    yes.values = px_copy_values(c.values);
    no.values = px_copy_values(c.values);
    yes.guard = px_both(ir, c.guard, px_truth(ir, test));
    no.guard = px_both(ir, c.guard, px_falsity(ir, test));
    return cut_body(&yes, s->body, to) && cut_body(&no, s->otherwise, to);
}

static bool writes_array(px_body body) {
    PX_EACH(s, body)
        if (((*s)->target && (*s)->target->op == PX_C_ELEMENT) || writes_array((*s)->body) ||
            writes_array((*s)->otherwise))
            return true;
    return false;
}

/* Without its declarations, which would outlast the renaming of their variables. */
static px_body undeclared(px_ir *ir, px_body body) {
    px_body copy = {0};
    PX_EACH(each, body) {
        px_stmt s = **each;
        s.body = undeclared(ir, s.body);
        s.otherwise = undeclared(ir, s.otherwise);
        if (s.kind != PX_DO_DECLARE)
            px_add_stmt(ir, &copy, s);
    }
    return copy;
}

/* A part ends with a write, unless it lies so deep that its variables could not be arrays. The
 * table of values is the caller's, and follows the statements. */
static bool cut_body(const cutter *start, px_body body, px_body *to) {
    px_ir *ir = start->ir;
    px_body run = {0};
    for (size_t i = 0; i < body.count; i++) {
        px_stmt *s = body.items[i];
        px_body own = {body.items + i, 1};
        px_continuation rest = {px_rest_after(body, i), start->after};
        cutter c = *start;
        c.after = &rest;

        const px_expr *test =
            s->kind == PX_DO_IF ? px_rewrite(ir, s->value, static_value, &c) : NULL;
        bool may_end = c.depth < PX_DEEPEST_PART && writes_array(own);
        if (px_has_loop(own) || (test && may_end && is_static(&c, test))) {
            end_part(&c, &run, to);
            if (!(test ? cut_if(c, s, test, to) : cut_loop(c, s, to)))
                return false;
            px_forget_values(&c.values, own);
            continue;
        }

        cutter at = c;
        at.values = px_copy_values(c.values);
        px_forget_values(&at.values, own);
        px_extend(ir, &run, px_rewrite_body(ir, undeclared(ir, own), static_value, &at));
        px_run_symbolically(&c.values, own);
        if (may_end)
            end_part(&c, &run, to);
    }

    end_part(start, &run, to);
    return true;
}

px_stmt *px_cut_into_parts(px_search *s, px_pivots *p, px_stmt *loop) {
    px_ir *ir = s->ir;
    px_object *unknown = px_new_variable(ir, "unknown", PX_TYPE_F64);
    cutter c = {p,
                ir,
                px_usage_of(ir, px_alone(ir, loop)),
                px_unchanged_values(ir, unknown),
                s->after,
                .guard = px_int(ir, 1)};
    c.moving.of[unknown->number] = PX_WRITTEN;

    px_body whole = {0};
    if (!cut_loop(c, loop, &whole))
        return NULL;
    return px_verified(ir, px_copy_body(ir, whole), PX_STRAIGHTENED).items[0];
}
