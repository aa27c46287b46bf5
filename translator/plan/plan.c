/* The search for bands. It prefers two levels to one, and the loops as written to any reshaping.
 *
 *     for (y) for (x) b[y][x] = a[y][x];               one band of y and x
 *     for (i) { b[i] = a[i]; c[i] = b[i - 1]; }        distributed: a band for each statement
 *     for (k) for (j) sum[j] += a[k][j];               interchanged: a band of j, with k inside it
 *
 * Each candidate is built and analysed afresh, and the first that is parallel is taken. */
#include "translator/plan/carried.h"
#include "translator/plan/costs.h"

/* A loop this short, such as one over channels, is better run within each iteration. */
enum { LONGEST_SHORT_LOOP = 4, MOST_BANDS = 64 };

px_analysis *px_study_loop(px_search *s, px_stmt *loop) {
    /* PX_ADD makes room first, so no analysis is lost if memory runs out. */
    PX_ADD(s->ir->arena, s->analyses, px_analyse(s->ir, s->source, loop, s->is_coarse));
    return s->analyses.items[s->analyses.count - 1];
}

void px_search_end(px_search *s) {
    PX_EACH(a, s->analyses)
        px_analysis_end(*a);
    s->analyses.count = 0;
}

bool px_is_needed(const px_search *s, const px_object *variable) {
    return px_is_read_later(s->after, variable);
}

/* An order for a stack's loops. The first `levels` make the band, and the others run within it. */
typedef struct {
    int levels;
    int order[PX_DEEPEST_STACK];
} choice;

static const choice OUTER = {.levels = 1, .order = {0}};
static const choice SECOND = {.levels = 1, .order = {1, 0}};
static const choice OUTER_TWO = {.levels = 2, .order = {0, 1}};
static const choice INNER_TWO = {.levels = 2, .order = {1, 2, 0}};
static const choice OUTER_AND_THIRD = {.levels = 2, .order = {0, 2, 1}};

static bool is_counter_of(const px_stack *stack, const px_object *variable) {
    for (int level = 0; level < stack->depth; level++)
        if (stack->counters[level] == variable)
            return true;
    return false;
}

/* Interchange reorders the trips, so nothing may pass between them or depend on which is last. */
static bool survives_interchange(const px_stack *stack, const px_findings *f) {
    PX_EACH(scalar, f->scalars) {
        bool keeps_last = !scalar->is_reduction && scalar->is_needed;
        if (scalar->keeps_order || (keeps_last && !is_counter_of(stack, scalar->variable)))
            return false;
    }
    return !f->arrays_depend && !f->selections.count;
}

/* The innermost body now sets the user's counters. If one is read later, that body must run. */
static void assume_trips(px_search *s, const px_stack *stack, px_exprs *assumptions) {
    bool any_is_needed = false;
    for (int level = 0; level < stack->depth; level++)
        any_is_needed |= px_is_needed(s, stack->counters[level]);

    for (int level = 0; any_is_needed && level < stack->depth; level++)
        px_add_unique(s->ir, assumptions, px_has_trips(s->ir, &stack->headers[level]));
}

static bool is_interchange(choice c) {
    return c.order[c.levels - 1] != c.levels - 1;
}

/* How a band is examined again, if the usual way was in vain. */
typedef struct {
    bool keeps_windows; /* as loops, since isl gave up on their many accesses */
    bool wants_slabs;
} second_try;

static px_band *examined_band(px_search *s, const px_stack *stack, choice c, second_try how) {
    px_ir *ir = s->ir;

    /* Build the nest in that order. */
    px_stmt *outer = px_unstack(ir, stack, c.order);
    px_stmt *inner = c.levels == 1 ? outer : outer->body.items[0];
    px_remark why = {0};
    if (s->model && c.levels == 2)
        why = px_keep_products_rolled(s, outer);
    if (!how.keeps_windows)
        inner->body = px_unroll(ir, inner->body, px_is_window_loop);
    bool has_clause = s->site && s->site->reduction_variables.count;
    px_selections selections = px_find_selections(ir, &inner->body, s->has_threads && !has_clause);

    /* Examine it. The clause `independent` speaks only of the loop that it stands above. */
    px_band *band = PX_NEW(ir->arena, px_band, 1);
    *band = (px_band){c.levels, {outer, inner}, px_study_loop(s, outer), .choice = why};
    int independent_levels = s->site && s->site->independent && !is_interchange(c) ? 1 : 0;
    band->analysis->wants_slabs = how.wants_slabs;
    band->findings = px_examine(band->analysis, (px_question){c.levels, independent_levels, s->site,
                                                              selections, s->takes_scatters});
    PX_EACH(scalar, band->findings.scalars)
        scalar->is_needed = px_is_needed(s, scalar->variable);
    return band;
}

static px_banding try_band(px_search *s, const px_stack *stack, choice c) {
    px_ir *ir = s->ir;
    bool interchanges = is_interchange(c);
    px_band *band = examined_band(s, stack, c, (second_try){0});
    second_try how = {px_gave_up(band->analysis), band->analysis->has_ignored_slabs};
    if (band->findings.verdict.kind >= PX_SERIAL && (how.keeps_windows || how.wants_slabs))
        band = examined_band(s, stack, c, how);

    px_banding result = {.verdict = band->findings.verdict, .is_interchanged = interchanges};
    if (result.verdict.kind >= PX_SERIAL ||
        (interchanges && !survives_interchange(stack, &band->findings)))
        return result;

    band->loops[0]->band = band;
    PX_ADD(ir->arena, result.bands, band);
    px_add_exprs(ir, &result.assumptions, stack->assumptions);
    if (interchanges)
        assume_trips(s, stack, &result.assumptions);
    return result;
}

px_banding px_band_of_two(px_search *s, const px_stack *stack) {
    return try_band(s, stack, OUTER_TWO);
}

static bool is_short(const px_stmt *header) {
    int64_t trips = px_trip_count(header);
    return trips >= 0 && trips <= LONGEST_SHORT_LOOP;
}

/* The same loop, with one, two and three levels taken into the stack. Each is made when it is first
 * wanted, since it costs an analysis. */
typedef struct {
    px_stack stacks[PX_DEEPEST_STACK];
    int depth; /* how many there are so far */
    bool is_deepest;
} nest;

static bool reaches(px_search *s, nest *n, int deepest) {
    while (n->depth <= deepest && !n->is_deepest) {
        n->stacks[n->depth] = n->stacks[n->depth - 1];
        n->is_deepest = !px_deepen(s, &n->stacks[n->depth]);
        if (!n->is_deepest)
            n->depth++;
    }
    return n->depth > deepest;
}

static px_banding try_choice(px_search *s, nest *n, choice c) {
    int deepest = c.order[c.levels - 1];
    const px_stack *stack = &n->stacks[deepest];
    if (!reaches(s, n, deepest) || (c.levels == 2 && is_short(&stack->headers[deepest])))
        return (px_banding){0};
    return try_band(s, stack, c);
}

static size_t rewritten_arrays(const px_banding *b) {
    size_t count = 0;
    PX_EACH(array, b->bands.items[0]->findings.arrays)
        count += array->is_rewritten;
    return count;
}

/* Where the outer two loops are parallel, a mesh may yet do better with the inner two. */
static px_banding better_than_outer_two(px_search *s, nest *n, px_banding two) {
    if (!px_has_loop(two.bands.items[0]->loops[1]->body) || !reaches(s, n, 2) ||
        !px_is_better_within(&n->stacks[2].headers[0], &n->stacks[2].headers[2]))
        return two;

    px_banding inner = try_choice(s, n, INNER_TWO);
    if (!inner.bands.count)
        return two;

    const px_stmt *headers = n->stacks[2].headers;
    inner.verdict = two.verdict;
    inner.bands.items[0]->choice = (px_remark){
        headers[0].position,
        px_sprint(
            s->ir->arena,
            "each PE runs the loop over '%s', since that over '%s' is not known to be shorter",
            headers[0].object->name, headers[2].object->name)};
    return inner;
}

/* The outer loop as a band, or better, two loops of the nest. */
static px_banding without_distribution(px_search *s, nest *n) {
    px_banding outer = try_choice(s, n, OUTER);
    bool is_parallel = outer.bands.count > 0;
    if (outer.verdict.kind == PX_UNSUPPORTED)
        return outer;

    px_banding two = {0};
    if (is_parallel && is_short(&n->stacks[0].headers[0])) /* for (channel) for (y) for (x) */
        two = try_choice(s, n, INNER_TWO);
    if (!two.bands.count) {
        two = try_choice(s, n, OUTER_TWO);
        if (two.bands.count && s->model)
            two = better_than_outer_two(s, n, two);
    }
    if (!two.bands.count && is_parallel && !s->keeps_shape) /* for (i) for (k) for (j) c[i][j] += */
        two = try_choice(s, n, OUTER_AND_THIRD);

    /* A second level is not worth giving each iteration its own copy of another array. */
    if (!two.bands.count || (is_parallel && rewritten_arrays(&two) > rewritten_arrays(&outer)))
        return outer;
    if (is_parallel)
        two.verdict = outer.verdict;
    return two;
}

/* The bands of all the loops, or none if one of them has none. */
static px_banding of_pieces(px_search *s, px_body pieces, px_exprs assumptions) {
    px_banding all = {.assumptions = assumptions, .is_distributed = true};
    PX_EACH(piece, pieces) {
        px_banding one = px_find_bands(s, *piece);
        if (!one.bands.count || all.bands.count + one.bands.count > MOST_BANDS)
            return (px_banding){0};

        PX_EACH(band, one.bands)
            PX_ADD(s->ir->arena, all.bands, *band);
        px_add_exprs(s->ir, &all.assumptions, one.assumptions);
        all.is_interchanged |= one.is_interchanged;
    }
    return all;
}

/* The statements of an inner loop may be what ties the outer one together. */
static px_stmt *with_inner_loops_distributed(px_search *s, px_stmt *loop, px_exprs *assumptions) {
    px_usage usage = px_usage_of(s->ir, px_alone(s->ir, loop));
    px_stmt *copy = px_new_stmt(s->ir, *loop);
    copy->body = (px_body){0};

    const px_continuation *outside = s->after;
    px_continuation next_trip = {loop->body, outside};
    for (size_t i = 0; i < loop->body.count; i++) {
        px_stmt *inner = loop->body.items[i];
        px_continuation rest = {px_rest_after(loop->body, i), &next_trip};
        px_exprs own = {0};
        s->after = &rest;
        px_body pieces = px_distribute(s, inner, &own);
        s->after = outside;

        /* Assumptions are checked before the outer loop, so they may not depend on its trips. */
        bool can_check = true;
        PX_EACH(assumption, own)
            can_check &= px_is_invariant(usage, *assumption);
        px_extend(s->ir, &copy->body, can_check ? pieces : px_alone(s->ir, inner));
        if (can_check)
            px_add_exprs(s->ir, assumptions, own);
    }
    return copy;
}

static px_banding by_distribution(px_search *s, px_stmt *loop, bool goes_deeper) {
    px_exprs assumptions = {0};
    px_body pieces = px_distribute(s, loop, &assumptions);
    if (pieces.count == 1 && goes_deeper) {
        px_stmt *parted = with_inner_loops_distributed(s, loop, &assumptions);
        if (parted->body.count > loop->body.count)
            pieces = px_distribute(s, parted, &assumptions);
    }
    return pieces.count > 1 ? of_pieces(s, pieces, assumptions) : (px_banding){0};
}

static bool has_two_levels(px_banding b) {
    PX_EACH(band, b.bands)
        if ((*band)->levels == 2)
            return true;
    return false;
}

static bool holds_grid(px_search *s, const px_stmt *loop) {
    PX_EACH(inner, loop->body)
        if ((*inner)->kind == PX_DO_FOR && !(*inner)->stop &&
            has_two_levels(px_find_bands(s, *inner)))
            return true;
    return false;
}

static bool holds_plain_wavefront(px_search *s, const px_stmt *loop) {
    PX_EACH(inner, loop->body) {
        if ((*inner)->kind != PX_DO_FOR || (*inner)->stop)
            continue;
        px_banding found = px_carry_over_two_loops(s, *inner, false);
        const px_band *band = found.bands.count ? found.bands.items[0] : NULL;
        return band && !band->carry->rewrites && !px_has_loop(band->loops[1]->body);
    }
    return false;
}

/* A wavefront whose rows run in turn, and that has a third loop within it, uses one line of PEs at
 * a time. The inner two loops use a whole grid: within them as one band, or else trip by trip. */
static px_banding better_than_rows(px_search *s, nest *n, px_stmt *loop, px_banding carried) {
    const px_band *band = carried.bands.count ? carried.bands.items[0] : NULL;
    if (!px_is_wavefront(band) || !reaches(s, n, 2))
        return carried;

    /* A sweep through a volume would be in array memory. Each of its layers can be in the PEs. */
    if (band->carry->skew[PX_AXIS_X])
        return px_has_loop(band->loops[1]->body) && holds_plain_wavefront(s, loop)
                   ? (px_banding){.is_better_within = true}
                   : carried;

    px_banding inner = try_choice(s, n, INNER_TWO);
    bool is_marked = s->site && s->site->marking != PX_UNMARKED;
    return inner.bands.count || (!is_marked && holds_grid(s, loop)) ? inner : carried;
}

px_banding px_find_bands(px_search *s, px_stmt *loop) {
    nest n = {.stacks = {px_stack_of(s, loop)}, .depth = 1};
    px_banding plain = without_distribution(s, &n);
    if (plain.verdict.kind == PX_UNSUPPORTED || has_two_levels(plain))
        return plain;

    /* A loop that is parallel already is distributed only if that gains a second level. */
    bool is_parallel = plain.bands.count > 0;
    if (is_parallel && (s->keeps_shape || !px_has_loop(plain.bands.items[0]->loops[0]->body)))
        return plain;
    px_banding reshaped = by_distribution(s, loop, !is_parallel);
    if (is_parallel && !has_two_levels(reshaped))
        return plain;

    /* An inner loop may be moved outwards. But whoever marks a loop that carries a true recurrence
     * wants that one run as a scan or a wavefront, or else should be told. */
    bool is_marked = s->site && s->site->marking != PX_UNMARKED;
    bool may_interchange = !is_marked || plain.verdict.is_accumulation;
    if (!reshaped.bands.count && may_interchange)
        reshaped = try_choice(s, &n, INNER_TWO);
    if (!reshaped.bands.count && may_interchange)
        reshaped = try_choice(s, &n, SECOND);
    if (!reshaped.bands.count && s->takes_dependences)
        reshaped = better_than_rows(s, &n, loop, px_find_carrying_band(s, loop));

    reshaped.verdict = plain.verdict;
    return reshaped;
}
