/* Assumptions about a loop's sizes, which the host checks just before the loop runs.
 *
 * `for (unsigned char i = 0; i < n; i++)` makes n trips only if n <= 255. isl gives the set of
 * trips in which i would wrap; what remains of n without them is recorded as an assumption. It also
 * narrows the analysis's context, so that later questions may rely on it. */
#include "translator/analysis/analysis.h"

enum { LEAST_ORDINARY_SIZE = 64, MOST_ORDINARY_SIZE = 4096 };

void px_add_unique(px_ir *ir, px_exprs *to, const px_expr *e) {
    PX_EACH(known, *to)
        if (px_same_expr(*known, e))
            return;
    PX_ADD(ir->arena, *to, px_verified_expr(ir, e));
}

void px_add_exprs(px_ir *ir, px_exprs *to, px_exprs more) {
    PX_EACH(e, more)
        px_add_unique(ir, to, *e);
}

static void record(px_analysis *a, const px_expr *invariant) {
    if (invariant->op != PX_C_CONSTANT || !invariant->bits)
        px_add_unique(a->ir, &a->assumptions, invariant);
}

void px_assume(px_analysis *a, const px_expr *invariant) {
    px_branches branches = px_branches_of(a->scopes.items[0], invariant);
    if (!px_is_never(a, branches.no))
        record(a, invariant);

    /* A context in several pieces would slow every later question, and an empty one would make
     * every answer "never". */
    if (isl_set_n_basic_set(branches.yes) == 1 && !px_is_never(a, isl_set_copy(branches.yes)))
        a->context = isl_set_intersect(a->context, isl_set_params(isl_set_copy(branches.yes)));
    isl_set_free(branches.yes);
}

/* Takes the set. */
static bool is_empty(isl_set *set) {
    bool empty = isl_set_is_empty(set) == isl_bool_true;
    isl_set_free(set);
    return empty;
}

bool px_is_never(const px_analysis *a, isl_set *trips) {
    return is_empty(isl_set_intersect_params(trips, isl_set_copy(a->context)));
}

isl_set *px_plain_context(const px_analysis *a) {
    isl_set *context = isl_set_remove_divs(isl_set_copy(a->context));
    return isl_set_from_basic_set(isl_set_plain_unshifted_simple_hull(context));
}

/* Takes the set. */
static isl_set *at_ordinary_sizes(isl_set *trips) {
    for (int i = 0; i < isl_set_dim(trips, isl_dim_param); i++) {
        trips = isl_set_lower_bound_si(trips, isl_dim_param, (unsigned)i, LEAST_ORDINARY_SIZE);
        trips = isl_set_upper_bound_si(trips, isl_dim_param, (unsigned)i, MOST_ORDINARY_SIZE);
    }
    return trips;
}

bool px_rule_out(px_analysis *a, isl_set *trips, bool insists) {
    if (!trips)
        return false;
    if (px_is_never(a, isl_set_copy(trips))) {
        isl_set_free(trips);
        return true;
    }

    /* An assumption is of no use if ordinary programs break it, or if no sizes can meet it. */
    bool is_likely = insists || is_empty(at_ordinary_sizes(isl_set_copy(trips)));
    isl_set *safe = isl_set_complement(isl_set_params(trips));
    bool is_useful = !px_is_never(a, isl_set_copy(safe)) && is_likely;
    if (is_useful) {
        record(a, px_condition_expr(a, isl_set_copy(safe)));
        a->context = isl_set_coalesce(isl_set_intersect(a->context, isl_set_copy(safe)));
    }
    isl_set_free(safe);
    return is_useful;
}
