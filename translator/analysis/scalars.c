/* The variables that a loop writes. Each is one of three kinds:
 *
 *     t = a[i]; b[i] = t * t;      private: every iteration sets it before it reads it
 *     s = s + a[i];                a reduction: it is read only to combine a term with it
 *     s = s + a[i]; b[i] = s;      anything else, which keeps the loop serial
 *
 * A read is *exposed* if it may come before the iteration's first assignment, and so may get what
 * an earlier iteration left. */
#include "translator/analysis/findings.h"

/* Reductions
 *
 * In s = (s + a[i]) - b[i], the path from the root down to s passes only one associative operation,
 * and s is nowhere else. Each step of that path combines one term with s. The functions below
 * follow the path, and return the number of terms, or NO_MATCH. */

typedef struct {
    const px_object *variable;
    px_operator op;        /* PX_C_CONSTANT until one is met */
    bool changes_type;     /* to one that lacks some of its values, or rounds differently */
    const px_stmt *writer; /* the first */
    const px_expr *misuse; /* a read that is on no such path */
    bool is_truncated;     /* an integer that is worked out in floating point */
} reduction;

enum { NO_MATCH = -1, MANY_TERMS = 2 };

static bool is_extreme(px_operator op) {
    return op == PX_C_MIN || op == PX_C_MAX;
}

static int follow(reduction *r, const px_expr *e);

static int follow_operands(reduction *r, px_operator op, const px_expr *a, const px_expr *b) {
    /* s - x adds a term, but x - s and s + s do not. */
    bool is_first = px_mentions(a, r->variable) > 0;
    const px_expr *term = is_first ? b : a;
    if (px_mentions(term, r->variable) || (op == PX_C_SUB && !is_first))
        return NO_MATCH;
    op = op == PX_C_SUB ? PX_C_ADD : op;

    /* A sum may be cut down to the variable's type at each step. A maximum may only be rounded. */
    px_type own = r->variable->type;
    bool is_cut =
        is_extreme(op) && !px_is_real(own) && !px_type_includes(own, px_unwidened(term)->type);
    if (is_cut || (r->op != PX_C_CONSTANT && r->op != op))
        return NO_MATCH;
    r->op = op;

    int terms = follow(r, is_first ? a : b);
    return terms == NO_MATCH ? NO_MATCH : terms + 1;
}

static bool same_value(const px_expr *a, const px_expr *b) {
    return px_same_expr(px_unwidened(a), px_unwidened(b));
}

/* Rounding keeps the order, so a float may take a double that it was compared with. */
static bool takes(const reduction *r, const px_expr *arm, const px_expr *compared) {
    bool is_rounded = arm->op == PX_C_CONVERT && px_is_real(arm->type) &&
                      px_is_real(compared->type) && !px_mentions(arm, r->variable);
    return same_value(arm, compared) || (is_rounded && same_value(arm->operands[0], compared));
}

static int follow_choice(reduction *r, const px_expr *e) {
    /* b[i] ? s + 1 : s */
    if (!px_mentions(e->operands[0], r->variable)) {
        int yes = follow(r, e->operands[1]);
        int no = follow(r, e->operands[2]);
        return yes == NO_MATCH || no == NO_MATCH ? NO_MATCH : PX_MAX(yes, no);
    }

    /* x < s ? x : s */
    const px_expr *low, *high;
    if (!px_is_ordering(e->operands[0], &low, &high))
        return NO_MATCH;
    if (takes(r, e->operands[1], low) && takes(r, e->operands[2], high))
        return follow_operands(r, PX_C_MIN, low, high);
    if (takes(r, e->operands[1], high) && takes(r, e->operands[2], low))
        return follow_operands(r, PX_C_MAX, low, high);
    return NO_MATCH;
}

/* A short is summed as (short)((int)s + x), and a float may be summed in doubles. */
static int follow_conversion(reduction *r, const px_expr *e) {
    px_type own = r->variable->type;
    r->is_truncated |= px_is_real(e->type) && !px_is_real(own);
    if (px_is_real(e->type) != px_is_real(own) || px_types[e->type].size < px_types[own].size)
        return NO_MATCH;

    r->changes_type |= px_is_real(own) ? e->type != own : !px_type_includes(e->type, own);
    return follow(r, e->operands[0]);
}

static int follow(reduction *r, const px_expr *e) {
    switch (e->op) {
    case PX_C_VARIABLE:
        return e->object == r->variable ? 0 : NO_MATCH;
    case PX_C_CONVERT:
        return follow_conversion(r, e);
    case PX_C_SELECT:
        return follow_choice(r, e);
    case PX_C_CALL:
        if (e->function == PX_OP_MIN_F32 || e->function == PX_OP_MIN_F64)
            return follow_operands(r, PX_C_MIN, e->operands[0], e->operands[1]);
        if (e->function == PX_OP_MAX_F32 || e->function == PX_OP_MAX_F64)
            return follow_operands(r, PX_C_MAX, e->operands[0], e->operands[1]);
        return NO_MATCH;
    case PX_C_ADD:
    case PX_C_SUB:
    case PX_C_MUL:
    case PX_C_AND:
    case PX_C_OR:
    case PX_C_XOR:
    case PX_C_MIN:
    case PX_C_MAX:
        return follow_operands(r, e->op, e->operands[0], e->operands[1]);
    default:
        return NO_MATCH;
    }
}

/* The most terms that one run of the body may add, counting no higher than MANY_TERMS. It goes on
 * after a mismatch, to find the writer and the misuse for the message. */
static int follow_body(reduction *r, px_body body) {
    int total = 0;
    PX_EACH(each, body) {
        px_stmt others = **each; /* the statement, without what is part of the reduction */
        others.stop = NULL;
        int terms = 0;
        if (px_object_set_by(*each) == r->variable) {
            r->writer = r->writer ? r->writer : *each;
            terms = others.target ? follow(r, others.value) : NO_MATCH;
            others.value = terms == NO_MATCH ? others.value : NULL;
        }
        px_note_read(&others, r->variable, &r->misuse);

        int inner = follow_body(r, others.body);
        int otherwise = follow_body(r, others.otherwise);
        int runs = others.kind == PX_DO_IF ? 1 : MANY_TERMS;
        if (r->misuse || total == NO_MATCH || terms == NO_MATCH || inner == NO_MATCH ||
            otherwise == NO_MATCH)
            total = NO_MATCH;
        else
            total = PX_MIN(total + terms + runs * PX_MAX(inner, otherwise), MANY_TERMS);
    }
    return total;
}

/* Verdicts */

static bool has_reduction_clause(const px_site *site, const px_object *variable) {
    for (size_t i = 0; site && i < site->reduction_variables.count; i++)
        if (strcmp(site->reduction_variables.items[i], variable->name) == 0)
            return true;
    return false;
}

static const char *reduction_name(px_operator op) {
    static const char *const names[] = {[PX_C_ADD] = "a sum",
                                        [PX_C_MUL] = "a product",
                                        [PX_C_AND] = "a bitwise and",
                                        [PX_C_OR] = "a bitwise or",
                                        [PX_C_XOR] = "a bitwise exclusive or",
                                        [PX_C_MIN] = "a minimum",
                                        [PX_C_MAX] = "a maximum"};
    return names[op];
}

static void report_flow(px_ir *ir, px_verdict *verdict, const reduction *r, px_body body,
                        bool may_reorder) {
    const char *name = r->variable->name;
    bool is_watched = r->misuse && r->op != PX_C_CONSTANT; /* a reduction, but for that read */
    const px_expr *read = is_watched ? r->misuse : px_exposed_read(body, r->variable);

    const char *why = is_watched ? "; it is no reduction, because its running value is used" : "";
    if (r->is_truncated && is_watched)
        why = "; it is no reduction, because it is an integer that is cut down after each floating "
              "term; cast the term, or make it a double";
    if (is_watched && px_is_real(r->variable->type) && !is_extreme(r->op) && !may_reorder)
        why = px_sprint(ir->arena, "%s; a scan on the mesh would round otherwise, which %s allows",
                        why, px_clause_for(ir, px_operator_symbol(r->op), r->variable));

    px_add_verdict(
        ir, verdict, PX_SERIAL, read->position,
        "flow dependence on '%s', distance 1: an iteration may read what an earlier one wrote%s",
        name, why);
    if (r->writer)
        verdict->other_end =
            (px_remark){r->writer->position, px_sprint(ir->arena, "'%s' is written here", name)};
}

const char *px_clause_for(px_ir *ir, const char *op, const px_object *variable) {
    if (strpbrk(variable->name, "*.-["))
        return "a local variable in its place, with a 'reduction' clause,";
    return px_sprint(ir->arena, "the clause reduction(%s: %s)", op, variable->name);
}

/* For a variable with an exposed read. */
static void examine_carried(px_ir *ir, px_body body, px_object *variable, const px_site *site,
                            px_findings *findings) {
    reduction r = {variable, .op = PX_C_CONSTANT};
    int terms = follow_body(&r, body);
    bool is_real = px_is_real(variable->type);
    bool compares_wrongly = is_extreme(r.op) && r.changes_type && !is_real; /* an int as unsigned */
    if (terms == NO_MATCH || r.op == PX_C_CONSTANT || compares_wrongly) {
        report_flow(ir, &findings->verdict, &r, body, has_reduction_clause(site, variable));
        return;
    }

    /* Floats round, so their sum depends on the order. With one term from each iteration, the terms
     * can be made at once and still be added in order. Otherwise the user has to allow another. */
    bool order_matters = is_real && !is_extreme(r.op);
    bool keeps_order = order_matters && terms <= 1 && !r.changes_type;
    if (order_matters && !keeps_order && !has_reduction_clause(site, variable)) {
        px_add_verdict(ir, &findings->verdict, PX_SERIAL, r.writer->position,
                       "flow dependence on '%s', distance 1: it is %s of floats that %s, so its "
                       "order cannot be kept; %s allows another",
                       variable->name, reduction_name(r.op),
                       terms > 1 ? "takes several terms in one iteration" : "mixes precisions",
                       px_clause_for(ir, px_operator_symbol(r.op), variable));
        return;
    }

    px_add_verdict(ir, &findings->verdict, PX_REDUCTION, r.writer->position, "'%s' is %s%s",
                   variable->name, reduction_name(r.op), keeps_order ? ", kept in order" : "");
    px_scalar_finding finding = {variable, .is_reduction = true, r.op, keeps_order};
    PX_ADD(ir->arena, findings->scalars, finding);
}

void px_examine_scalars(px_analysis *a, px_body body, const px_site *site, px_findings *findings) {
    px_ir *ir = a->ir;
    px_usage usage = px_usage_of(ir, body);
    for (size_t i = 0; i < usage.count && findings->verdict.kind < PX_SERIAL; i++) {
        px_object *variable = ir->objects.items[i];
        bool is_new_each_time = px_used(usage, variable, PX_DECLARED);
        if (variable->is_array || !px_used(usage, variable, PX_WRITTEN) || is_new_each_time ||
            px_is_selected(findings->selections, variable))
            continue;
        if (px_exposed_read(body, variable)) {
            examine_carried(ir, body, variable, site, findings);
            continue;
        }

        /* It is private. That is worth telling only of the user's own variables, counters aside. */
        PX_ADD(ir->arena, findings->scalars, (px_scalar_finding){variable});
        if (variable->is_outer && !variable->is_counter)
            px_add_verdict(ir, &findings->verdict, PX_PRIVATIZED, a->loop->position,
                           "each iteration has its own '%s'%s", variable->name,
                           variable->is_live ? ", and the last value is kept" : "");
    }
}

static const px_expr *unconverted(const px_expr *e) {
    return e->op == PX_C_CONVERT ? e->operands[0] : e;
}

const px_expr *px_increment_of(px_ir *ir, const px_stmt *assignment) {
    const px_expr *target = assignment->target;
    if (!target || target->op != PX_C_ELEMENT || px_is_real(target->type) ||
        px_types[target->type].size < 4)
        return NULL;

    const px_expr *sum = unconverted(assignment->value);
    bool adds = sum->op == PX_C_ADD;
    if ((!adds && sum->op != PX_C_SUB) || px_is_real(sum->type) ||
        px_mentions(sum, target->object) != 1)
        return NULL;

    const px_expr *left = sum->operands[0];
    const px_expr *right = sum->operands[1];
    if (px_same_expr(unconverted(left), target))
        return px_convert(ir, target->type, adds ? right : px_apply(ir, PX_C_NEGATE, right, NULL));
    return adds && px_same_expr(unconverted(right), target) ? px_convert(ir, target->type, left)
                                                            : NULL;
}
