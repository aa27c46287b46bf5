/* A *detour* is an arm of an `if` that the site does without, since it leaves the loop or lies
 * outside the subset. It is converted to a mere mark, which is then settled in one of three ways:
 *
 *     if (verbose) printf(...);       The host checks beforehand that it is never taken.
 *     if (a[i] == key) return i;      In a loop that only reads, it ends a search (search.c).
 *     if (!d[i]) return -1;           Elsewhere it raises the alarm, as a failed `assert` does.
 *
 * The last is for arms that look like the handling of an error, since it wastes the whole run. */
#include "translator/clang/convert/convert.h"
#include "translator/ir/normalise.h"

enum { MOST_FOREIGN_ARMS = 16 }; /* each costs one more conversion */

/* Finding them */

static bool may_stay(const px_ast *node) {
    PX_EACH(child, node->children)
        if (may_stay(*child))
            return true;
    return node->kind == CXCursor_LabelStmt ||
           (node->kind >= CXCursor_GotoStmt && node->kind <= CXCursor_BreakStmt);
}

/* The jump by which the arm is sure to leave the site; or NULL. */
static const px_ast *exit_of(const px_converter *c, const px_ast *arm) {
    if (arm->kind == CXCursor_CompoundStmt && arm->children.count) {
        for (size_t i = 0; i + 1 < arm->children.count; i++)
            if (may_stay(px_child(arm, i)))
                return NULL;
        return exit_of(c, px_last_child(arm));
    }

    bool leaves = arm->kind == CXCursor_ReturnStmt ||
                  (arm->kind == CXCursor_BreakStmt && !c->frame->on_break) ||
                  (arm->kind == CXCursor_GotoStmt && !px_holds_label(c->site, arm->label));
    return leaves && !c->frame->caller ? arm : NULL;
}

static bool complains(const px_ast *node) {
    PX_EACH(child, node->children)
        if (complains(*child))
            return true;
    const char *name = node->kind == CXCursor_DeclRefExpr ? node->symbol->name : "";
    return strcmp(name, "stderr") == 0 || strcmp(name, "perror") == 0;
}

static const char *name_of(px_converter *c, const px_ast *arm) {
    return px_sprint(c->arena, "%zu", arm->order);
}

void px_avoid_arm(px_converter *c) {
    if (c->takes_detours && c->arm && c->lessons.count < MOST_FOREIGN_ARMS)
        px_learn(c, PX_IS_FOREIGN_ARM, name_of(c, c->arm));
}

px_body px_arm_of(px_converter *c, const px_ast *arm) {
    const px_ast *exit = c->takes_detours ? exit_of(c, arm) : NULL;
    if (!exit && !(c->takes_detours && px_has_learned(c, PX_IS_FOREIGN_ARM, name_of(c, arm)))) {
        const px_ast *outer = c->arm;
        c->arm = arm;
        px_body body = px_body_of(c, arm);
        c->arm = outer;
        return body;
    }

    bool is_error = complains(arm) || (exit && exit->kind != CXCursor_BreakStmt);
    if (!c->detour_mark)
        c->detour_mark = px_new_variable(c->ir, "detour", PX_TYPE_I32);
    px_body body = {0};
    px_add_assignment(c->ir, &body, c->detour_mark, px_int(c->ir, (int64_t)c->detours.count),
                      px_where(c, arm));
    PX_ADD(c->arena, c->detours, (px_detour){exit != NULL, is_error});
    return body;
}

static const px_detour *detour_at(const px_converter *c, const px_stmt *s) {
    return s->target && s->target->object == c->detour_mark ? &c->detours.items[s->value->bits]
                                                            : NULL;
}

/* Those that the host rules out */

typedef struct {
    px_converter *c;
    px_site *site;
    px_usage usage;
} pruner;

/* Whether the arm has a detour that nothing but the host could settle, or is nothing but one. */
static bool is_unwanted(const px_converter *c, px_body arm, bool is_whole) {
    PX_EACH(s, arm) {
        const px_detour *detour = detour_at(c, *s);
        if (detour && ((is_whole && arm.count == 1) || (!detour->leaves && !detour->is_error)))
            return true;
        if (is_unwanted(c, (*s)->body, false) || is_unwanted(c, (*s)->otherwise, false))
            return true;
    }
    return false;
}

/* An invariant under which the condition is sure to come out that way; or NULL. */
static const px_expr *forcing(const pruner *p, const px_expr *condition, bool outcome) {
    px_ir *ir = p->c->ir;
    if (px_is_invariant(p->usage, condition) && px_is_harmless(condition))
        return outcome ? px_truth(ir, condition) : px_falsity(ir, condition);
    if (condition->op != PX_C_SELECT)
        return NULL;

    /* Either side of an && can make it false, and either side of an || true. */
    const px_expr *cut_short = condition->operands[outcome ? 1 : 2];
    if (cut_short->op != PX_C_CONSTANT || (cut_short->bits != 0) != outcome)
        return NULL;
    const px_expr *first = forcing(p, condition->operands[0], outcome);
    return first ? first : forcing(p, condition->operands[outcome ? 2 : 1], outcome);
}

/* False, having added nothing, unless the host can see to it that the `if` takes that arm. */
static bool add_only_arm(pruner *p, const px_values *values, const px_stmt *s, bool outcome,
                         px_body *to) {
    px_ir *ir = p->c->ir;
    if (!is_unwanted(p->c, outcome ? s->otherwise : s->body, true))
        return false;
    const px_expr *assumption = forcing(p, px_value_now(values, s->value), outcome);
    if (!assumption || assumption->op == PX_C_CONSTANT)
        return false;

    px_assume_throughout(p->c, assumption, to);
    px_extend(ir, to, outcome ? s->body : s->otherwise);
    px_append_c(p->c, &p->site->caveat, "; the program checks that the %s at line %d is not taken",
                outcome ? "second arm" : "branch", s->position.line);
    return true;
}

static px_body pruned(pruner *p, px_values values, px_body body) {
    px_body result = {0};
    values = px_copy_values(values);
    for (size_t i = 0; i < body.count; i++) {
        px_body own = {body.items + i, 1};
        px_stmt s = *body.items[i];
        if (s.kind == PX_DO_FOR || s.kind == PX_DO_REPEAT)
            px_forget_values(&values, own);
        s.body = pruned(p, values, s.body);
        s.otherwise = pruned(p, values, s.otherwise);

        if (s.kind != PX_DO_IF || (!add_only_arm(p, &values, &s, false, &result) &&
                                   !add_only_arm(p, &values, &s, true, &result)))
            px_add_stmt(p->c->ir, &result, s);
        px_pass_statement(&values, own);
    }
    return result;
}

static px_body without_idle_detours(px_converter *c, px_site *site, px_body whole) {
    px_ir *ir = c->ir;
    px_object *unknown = px_new_variable(ir, "unknown", PX_TYPE_F64);
    pruner p = {c, site, px_usage_of(ir, whole)};
    p.usage.of[unknown->number] = PX_WRITTEN;
    return pruned(&p, px_unchanged_values(ir, unknown), whole);
}

/* The rest */

/* Clears what is not true of every detour in the body. */
static void find_common(const px_converter *c, px_body body, px_detour *common) {
    PX_EACH(s, body) {
        const px_detour *detour = detour_at(c, *s);
        common->leaves &= !detour || detour->leaves;
        common->is_error &= !detour || detour->is_error;
        find_common(c, (*s)->body, common);
        find_common(c, (*s)->otherwise, common);
    }
}

void px_replace_detours(px_converter *c, px_body body, px_object *variable, const px_expr *value) {
    PX_EACH(s, body) {
        if (detour_at(c, *s)) {
            (*s)->target = px_name(c->ir, variable, (*s)->position);
            (*s)->value = value;
        }
        px_replace_detours(c, (*s)->body, variable, value);
        px_replace_detours(c, (*s)->otherwise, variable, value);
    }
}

/* A loop that is nothing without its detours has nothing to gain. */
static bool has_work(const px_converter *c, px_body body) {
    PX_EACH(s, body) {
        const px_object *set = (*s)->target ? (*s)->target->object : NULL;
        if ((set && set->is_live && set != c->ir->alarm) || has_work(c, (*s)->body) ||
            has_work(c, (*s)->otherwise))
            return true;
    }
    return false;
}

px_body px_settle_detours(px_converter *c, px_site *site, px_body whole) {
    px_ir *ir = c->ir;
    if (!c->detour_mark)
        return whole;
    if (px_body_size(whole) > PX_LARGEST_NORMALISED)
        px_decline(c, c->site, "it is too large to do without one of its arms");

    ir->is_respelled = true;
    whole = without_idle_detours(c, site, whole);
    px_usage usage = px_usage_of(ir, whole);
    px_detour common = {true, true};
    find_common(c, whole, &common);

    ir->runs_ahead = px_used(usage, c->detour_mark, PX_WRITTEN);
    if (ir->runs_ahead && common.leaves && px_make_search(c, site, whole))
        return whole;
    c->is_uncounted |= common.leaves && !common.is_error;
    if (!common.is_error || !has_work(c, whole))
        px_decline(c, c->site, "it is not a counted loop: it may end early");

    if (ir->runs_ahead) {
        px_object *alarm = px_alarm_of(c);
        px_replace_detours(c, whole, alarm,
                           px_in_ints(ir, PX_C_OR, px_get(ir, alarm), px_int(ir, 1)));
        px_append_c(c, &site->caveat,
                    "; if an iteration leaves it or reports an error, the host runs it instead");
    }
    return whole;
}
