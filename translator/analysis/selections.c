/* Finds the *selections* in a band's body: variables that remember the best candidate so far.
 *
 *     if (a[i] > best) best = a[i], where = i;          the key is best
 *     if (fabs(a[i]) >= fabs(peak)) peak = a[i];        the key is fabs(peak)
 *     if (a[i] < a[least]) least = i;                   the key is a[least]
 *
 * Such an *update* compares a term with a key, and sets the variables so that the key becomes that
 * term. If nothing else uses them, every iteration can start from the values that they had before
 * the loop. The result is then that of the iteration with the best key: the earliest of equals, or
 * under >= the latest. That is exact for floats too, since a NaN never wins a comparison. */
#include "translator/analysis/findings.h"

typedef struct {
    px_stmt *original;
    px_stmt choice; /* the same, as an `if` with assignments in it */
    px_usage usage; /* of those assignments */
    const px_expr *term, *key;
    px_operator comparison; /* term > key, or the like */
} update;

typedef PX_VECTOR(update) updates;

static bool reads_written(px_usage usage, const px_expr *e) {
    for (int i = 0; i < e->count; i++)
        if (reads_written(usage, e->operands[i]))
            return true;
    return e->object && px_used(usage, e->object, PX_WRITTEN | PX_DECLARED);
}

/* More iterations make the update than did in the serial loop, so it must be unable to trap. */
static bool may_trap(const px_expr *e) {
    for (int i = 0; i < e->count; i++)
        if (may_trap(e->operands[i]))
            return true;

    bool divides = (e->op == PX_C_DIV || e->op == PX_C_REM) && !px_is_real(e->type);
    bool is_indirect = e->op == PX_C_ELEMENT && !px_is_invariant((px_usage){0}, e->operands[0]);
    return is_indirect || (divides && e->operands[1]->op != PX_C_CONSTANT);
}

/* One update */

/* Straightening has turned an `if` with one assignment into m = x > m ? x : m. */
static bool read_choice(px_ir *ir, px_stmt *s, px_stmt *choice) {
    *choice = *s;
    if (s->kind == PX_DO_ASSIGN && s->value->op == PX_C_SELECT && s->target->op == PX_C_VARIABLE &&
        px_same_expr(s->value->operands[2], s->target)) {
        *choice = (px_stmt){PX_DO_IF, s->position, .value = s->value->operands[0]};
        px_add_assignment(ir, &choice->body, s->target->object, s->value->operands[1], s->position);
    }

    if (s->kind == PX_DO_IF && !s->body.count) /* if (a[i] <= best) continue; */
        *choice = (px_stmt){PX_DO_IF, s->position, .value = px_falsity(ir, s->value),
                            .body = s->otherwise};

    PX_EACH(each, choice->body)
        if ((*each)->kind != PX_DO_ASSIGN || (*each)->target->op != PX_C_VARIABLE)
            return false;
    return choice->kind == PX_DO_IF && !choice->otherwise.count;
}

/* The one part of `a && b && c` that reads the variables; or NULL. */
static const px_expr *comparison_in(px_usage set, const px_expr *test) {
    bool is_and = test->op == PX_C_SELECT && test->operands[2]->op == PX_C_CONSTANT &&
                  !test->operands[2]->bits;
    if (!is_and)
        return reads_written(set, test) ? test : NULL;

    if (!reads_written(set, test->operands[0]))
        return comparison_in(set, test->operands[1]);
    if (reads_written(set, test->operands[1]) || may_trap(test->operands[1]))
        return NULL;
    return comparison_in(set, test->operands[0]);
}

static bool read_update(px_ir *ir, px_stmt *s, update *u) {
    *u = (update){s};
    if (!read_choice(ir, s, &u->choice))
        return false;
    u->usage = px_usage_of(ir, u->choice.body);
    const px_expr *test = comparison_in(u->usage, u->choice.value);
    if (!test || test->op < PX_C_LT)
        return false;

    int side = reads_written(u->usage, test->operands[1]) ? 1 : 0;
    u->key = test->operands[side];
    u->term = test->operands[1 - side];
    u->comparison = side ? test->op : px_mirrored(test->op);

    /* The last assignment to a variable is the one that counts. */
    const px_expr *new_key = u->key;
    for (size_t i = u->choice.body.count; i-- > 0;) {
        const px_stmt *step = u->choice.body.items[i];
        bool is_term = px_same_expr(px_unwidened(step->value), px_unwidened(u->term));
        if (reads_written(u->usage, step->value) || (!is_term && may_trap(step->value)))
            return false;
        new_key = px_substitute(ir, new_key, step->target->object, step->value);
    }
    return !reads_written(u->usage, u->term) &&
           px_same_expr(px_unwidened(new_key), px_unwidened(u->term));
}

/* All the updates of some variables */

static void find_updates(px_ir *ir, px_body body, updates *found) {
    PX_EACH(s, body) {
        update u;
        if (read_update(ir, *s, &u))
            PX_ADD(ir->arena, *found, u);
        find_updates(ir, (*s)->body, found);
        find_updates(ir, (*s)->otherwise, found);
    }
}

static bool are_alike(const update *a, const update *b) {
    for (size_t i = 0; i < a->usage.count; i++)
        if ((a->usage.of[i] ^ b->usage.of[i]) & PX_WRITTEN)
            return false;
    return a->comparison == b->comparison && px_same_expr(a->key, b->key);
}

/* The statement as an update like the model, or NULL. */
static const update *update_at(updates all, const update *model, const px_stmt *s) {
    PX_EACH(u, all)
        if (u->original == s && are_alike(u, model))
            return u;
    return NULL;
}

static void note_other_uses(px_usage usage, px_body body, updates all, const update *model) {
    PX_EACH(s, body) {
        if (update_at(all, model, *s))
            continue;
        px_note_own_uses(usage, *s);
        note_other_uses(usage, (*s)->body, all, model);
        note_other_uses(usage, (*s)->otherwise, all, model);
    }
}

/* Only updates may use the variables, and nothing else may change the key. */
static bool stands_alone(px_ir *ir, px_body body, updates all, const update *model) {
    px_usage others = px_usage_of(ir, (px_body){0});
    note_other_uses(others, body, all, model);
    for (size_t i = 0; i < model->usage.count; i++)
        if (model->usage.of[i] & PX_WRITTEN && others.of[i])
            return false;
    return !reads_written(others, model->key);
}

/* A copy in which each update also records its term, and that it was made. */
static px_body recording(px_ir *ir, px_body body, updates all, const update *model,
                         const px_selection *selection) {
    px_body copy = {0};
    PX_EACH(each, body) {
        const update *u = update_at(all, model, *each);
        px_stmt s = u ? u->choice : **each;
        s.body = recording(ir, s.body, all, model, selection);
        s.otherwise = recording(ir, s.otherwise, all, model, selection);
        if (u) {
            px_add_assignment(ir, &s.body, selection->key, u->term, s.position);
            px_add_assignment(ir, &s.body, selection->is_made, px_int(ir, 1), s.position);
        }
        px_add_stmt(ir, &copy, s);
    }
    return copy;
}

static px_selection selection_for(px_ir *ir, const update *u) {
    px_selection selection = {u->choice.position, u->comparison >= PX_C_GT ? PX_C_MAX : PX_C_MIN};
    selection.prefers_last = u->comparison == PX_C_LE || u->comparison == PX_C_GE;
    for (size_t i = 0; i < u->usage.count; i++)
        if (u->usage.of[i] & PX_WRITTEN)
            PX_ADD(ir->arena, selection.variables, ir->objects.items[i]);

    selection.key = px_new_variable(ir, "key", u->term->type);
    selection.is_made = px_new_variable(ir, "is_made", PX_TYPE_I32);
    return selection;
}

/* A bare minimum or maximum is cheaper as an ordinary reduction (scalars.c). */
static bool is_bare(const update *u, bool takes_real_extremes) {
    const px_expr *key = px_unwidened(u->key);
    return u->choice.body.count == 1 && key->op == PX_C_VARIABLE &&
           !(takes_real_extremes && px_is_real(key->type));
}

px_selections px_find_selections(px_ir *ir, px_body *body, bool takes_real_extremes) {
    px_selections found = {0};
    updates all = {0};
    find_updates(ir, *body, &all);

    for (size_t i = 0; i < all.count; i++) {
        const update *u = &all.items[i];
        if (px_is_selected(found, u->choice.body.items[0]->target->object) ||
            is_bare(u, takes_real_extremes) || !stands_alone(ir, *body, all, u))
            continue;

        px_selection selection = selection_for(ir, u);
        px_body recorded = {0};
        px_add_assignment(ir, &recorded, selection.key, px_int(ir, 0), selection.position);
        px_add_assignment(ir, &recorded, selection.is_made, px_int(ir, 0), selection.position);
        px_extend(ir, &recorded, recording(ir, *body, all, u, &selection));
        *body = px_verified(ir, recorded, PX_STRAIGHTENED);
        PX_ADD(ir->arena, found, selection);

        /* The copy has the same updates in the same order, but they are other statements. */
        all = (updates){0};
        find_updates(ir, *body, &all);
    }
    return found;
}

bool px_is_selected(px_selections selections, const px_object *variable) {
    PX_EACH(selection, selections) {
        if (variable == selection->key || variable == selection->is_made)
            return true;
        PX_EACH(own, selection->variables)
            if (*own == variable)
                return true;
    }
    return false;
}
