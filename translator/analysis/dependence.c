/* Whether a loop's iterations depend on one another through one array.
 *
 * An iteration is one trip of the loops in question (the outermost one or two), with all the inner
 * loops that it runs. Two iterations that touch the same element, one of them to write it, have a
 * dependence. Which comes first decides the verdict:
 *
 *     flow: write, then read      a[i] = a[i - 1] + 1;           serial
 *     anti: read, then write      a[i] = a[i + 1] + 1;           parallel, if it reads a copy
 *     output: write, then write   t[0] = a[i]; b[i] = t[0] * 2;  parallel, if each has its own t
 *
 * In the last, t[0] is read after earlier iterations wrote it, yet nothing flows: the iteration's
 * own write always comes between. So only the reads that are *exposed*, by the lack of such a
 * write, can depend on another iteration.
 *
 * The work is done on isl's maps, which are sets of pairs. For a[i - 1] in a loop from 1 to n:
 *
 *     footprint   { [i] -> [i - 1] : 1 <= i < n }   from iterations to the elements they touch
 *     conflicts   { [i] -> [i + 1] }                from one that writes a[i] to one that reads it
 *
 * There is a dependence unless the conflicts whose first iteration is the earlier are empty. An
 * access that is not affine, such as a[b[i]], has every element in its footprint. */
#include "translator/analysis/findings.h"

#include <isl/ilp.h>
#include <isl/val.h>
#include <stdlib.h>

typedef struct {
    px_analysis *a;
    px_object *array;
    int levels;         /* the loops in question */
    int trusted_levels; /* how many of those, from the outside, the user calls independent */
    PX_VECTOR(px_access *) writes, reads;
    isl_map *written; /* the footprint of all the writes together */
} array_study;

/* Maps */

/* Takes the map. */
static bool is_empty(const array_study *s, isl_map *map) {
    return px_is_never(s->a, isl_map_wrap(map));
}

/* Forgets the inner loops: { [i, k] -> [k] } becomes { [i] -> [any k] }. Takes the map. */
static isl_map *by_iteration(isl_map *trips, int levels) {
    int inner = isl_map_dim(trips, isl_dim_in) - levels;
    return trips ? isl_map_project_out(trips, isl_dim_in, (unsigned)levels, (unsigned)inner) : NULL;
}

static isl_map *footprint(const px_access *access, int levels) {
    return by_iteration(isl_map_copy(access->subscripts), levels);
}

/* From the trips of `first` to the trips of `second` that touch the same element. Takes both. */
static isl_map *conflicts(isl_map *first, isl_map *second) {
    return isl_map_apply_range(first, isl_map_reverse(second));
}

/* The pairs that lie in the same trip of the outermost `levels` loops. Takes the map. */
static isl_map *in_same_trip(isl_map *pairs, int levels) {
    for (int i = 0; i < levels; i++)
        pairs = isl_map_equate(pairs, isl_dim_in, i, isl_dim_out, i);
    return pairs;
}

/* The pairs that one of the loops from..to-1 carries: their first lies in an earlier trip of that
 * loop, and in the same trip of every loop around it. Takes the map. */
static isl_map *carried_by(isl_map *pairs, int from, int to) {
    isl_map *result = isl_map_empty(isl_map_get_space(pairs));
    for (int i = from; i < to; i++) {
        isl_map *same_outside = in_same_trip(isl_map_copy(pairs), i);
        result =
            isl_map_union(result, isl_map_order_lt(same_outside, isl_dim_in, i, isl_dim_out, i));
    }
    isl_map_free(pairs);
    return result;
}

/* The pairs in which an iteration of one footprint conflicts with a later one of the other. */
static isl_map *dependences(const array_study *s, isl_map *earlier, isl_map *later) {
    isl_map *pairs = conflicts(isl_map_copy(earlier), isl_map_copy(later));
    return carried_by(pairs, s->trusted_levels, s->levels);
}

/* Within one iteration */

/* How many loops are around both. */
static int common_depth(const px_access *write, const px_access *read) {
    const px_scope *common = write->scope;
    while (!px_encloses(common, read->scope))
        common = common->parent;
    return common->depth;
}

/* From trips of the write to later trips of the read that touch the same element, within one trip
 * of the outermost `levels` loops. */
static isl_map *local_flow(const px_access *write, const px_access *read, int levels) {
    int depth = common_depth(write, read);
    isl_map *pairs = conflicts(isl_map_copy(write->subscripts), isl_map_copy(read->subscripts));

    /* The write is in an earlier trip of an inner loop: for (k...) t[k] = t[k - 1]; */
    isl_map *result = carried_by(isl_map_copy(pairs), levels, depth);

    /* Or it is in the same trip, and comes first in the text, which is the order of the list that
     * both point into: t[k] = 0; x = t[k]; */
    if (write < read)
        return isl_map_union(result, in_same_trip(pairs, depth));
    isl_map_free(pairs);
    return result;
}

static bool may_see_own_write(const array_study *s, const px_access *read) {
    PX_EACH(write, s->writes)
        if (!is_empty(s, local_flow(*write, read, s->levels)))
            return true;
    return false;
}

/* The innermost scope around the access whose trips isl cannot tell exactly, such as the arm of
 * `if (b[i] > 0)`. NULL if there is none, so that the access surely happens in all its trips. */
static const px_scope *uncertain_scope(const px_access *access) {
    const px_scope *scope = access->scope;
    while (scope && !scope->is_uncertain)
        scope = scope->parent;
    return scope;
}

static bool is_certain(const px_access *write) {
    return write->is_affine && !uncertain_scope(write);
}

/* The read's footprint, without the trips that surely get what their own iteration wrote. A write
 * that may be skipped covers only the reads that would be skipped with it:
 *
 *     if (b[i]) { t[0] = 1; x = t[0]; }    covered
 *     if (b[i]) t[0] = 1; x = t[0];        exposed */
static isl_map *exposed_footprint(const array_study *s, const px_access *read) {
    isl_map *exposed = isl_map_copy(read->subscripts);
    PX_EACH(write, s->writes) {
        const px_scope *uncertain = uncertain_scope(*write);
        bool happens_if_read = !uncertain || px_encloses(uncertain, read->scope);
        if (!(*write)->is_affine || !read->is_affine || !happens_if_read)
            continue;

        /* They must be in the same run of that scope, too: another run may have been skipped. */
        int levels = uncertain ? PX_MAX(s->levels, uncertain->depth) : s->levels;
        exposed = isl_map_subtract_domain(exposed, isl_map_range(local_flow(*write, read, levels)));
        if (isl_map_is_empty(exposed) != isl_bool_false)
            break;
    }
    return by_iteration(exposed, s->levels);
}

/* Even a read that could be anywhere is covered once all of an array of known length is written:
 *
 *     for (k = 0; k < 8; k++) t[k] = 0;
 *     x = t[b[i]]; */
static bool follows_whole_array(const array_study *s, const px_access *read) {
    if (read->is_affine || !s->array->length || isl_map_dim(read->subscripts, isl_dim_out) != 1)
        return false;

    int last = (int)PX_MIN(s->array->length - 1, INT32_MAX);
    isl_map *whole = isl_map_lower_bound_si(isl_map_copy(read->subscripts), isl_dim_out, 0, 0);
    isl_map *missing = by_iteration(isl_map_upper_bound_si(whole, isl_dim_out, 0, last), s->levels);

    /* A write is over before the read starts if it comes first, and they share no inner loop. */
    PX_EACH(write, s->writes)
        if (*write < read && is_certain(*write) && common_depth(*write, read) == s->levels)
            missing = isl_map_subtract(missing, footprint(*write, s->levels));
    return is_empty(s, missing);
}

/* Between iterations */

/* How far apart the pairs are, in trips of the outermost loop: "distance 2". Takes the pairs.
 * isl's distances are in values of the counter, hence the division by the step. */
static const char *distance_text(const array_study *s, isl_map *pairs) {
    isl_set *gaps = isl_map_deltas(isl_map_intersect_params(pairs, isl_set_copy(s->a->context)));
    unsigned parameters = (unsigned)PX_MAX(isl_set_dim(gaps, isl_dim_param), 0);
    gaps = isl_set_project_out(gaps, isl_dim_param, 0, parameters);

    isl_val *least = isl_set_dim_min_val(isl_set_copy(gaps), 0);
    isl_val *most = isl_set_dim_max_val(gaps, 0);
    bool is_known = isl_val_is_int(least) == isl_bool_true;
    long trips = is_known ? isl_val_get_num_si(least) / labs(s->a->loop->step) : 1;
    bool is_fixed = isl_val_eq(least, most) == isl_bool_true;
    isl_val_free(least);
    isl_val_free(most);

    return px_sprint(s->a->ir->arena, "distance %ld%s", trips, is_fixed ? "" : " or more");
}

typedef enum { EARLIER, LATER } direction;

/* The first write that hits the footprint `touched` from an earlier iteration, or from a later one;
 * NULL if none does. */
static const px_access *find_write(const array_study *s, isl_map *touched, direction when,
                                   const char **distance) {
    PX_EACH(write, s->writes) {
        isl_map *written = footprint(*write, s->levels);
        isl_map *pairs =
            when == EARLIER ? dependences(s, written, touched) : dependences(s, touched, written);
        isl_map_free(written);

        if (!is_empty(s, isl_map_copy(pairs))) {
            *distance = distance_text(s, pairs);
            return *write;
        }
        isl_map_free(pairs);
    }
    return NULL;
}

static bool follows_counter(const px_access *access, const px_stmt *loop) {
    return px_mentions(access->index, loop->object) > 0;
}

static void report_flow(const array_study *s, const px_access *read, const px_access *write,
                        const char *distance, px_verdict *verdict) {
    const px_analysis *a = s->a;
    const char *reading = px_quote(a, read->element);
    const char *writing = px_quote(a, write->element);

    /* h[b[i]] += x may be meant as a histogram, which only some types can be. */
    const char *advice = "if it never does, say so with the clause 'independent'";
    if (px_mentions(read->index, a->unknown) && px_same_expr(read->element, write->element))
        advice = "a histogram needs integer bins of 32 or 64 bits, and any other loop the clause "
                 "'independent'";

    if (read->is_affine && write->is_affine)
        px_add_verdict(
            a->ir, verdict, PX_SERIAL, read->element->position,
            "flow dependence on '%s', %s: %s reads what %s wrote in an earlier iteration",
            s->array->name, distance, reading, writing);
    else
        px_add_verdict(a->ir, verdict, PX_SERIAL, read->element->position,
                       "possible flow dependence on '%s', distance unknown: %s may read what %s "
                       "wrote in an earlier iteration; %s",
                       s->array->name, reading, writing, advice);

    verdict->other_end = (px_remark){write->element->position,
                                     px_sprint(a->ir->arena, "%s is written here", writing)};
    verdict->is_accumulation = write->is_affine && !follows_counter(write, a->loop);
}

static bool is_in_bounds(const px_scope *loop, px_polynomial p) {
    PX_EACH(term, p)
        for (int i = 0; i < term->degree; i++) {
            const px_object *size = term->sizes[i]->object;
            if (!size || px_mentions(loop->limit, size) || px_mentions(loop->first, size))
                return true;
        }
    return false;
}

/* Whether the write is to another part of the array, by the look of it: a[i + k] = a[i] in a single
 * loop whose bounds do not mention k. But a[i] = a[i - k] is more likely a recurrence. */
static bool seems_far_ahead(const array_study *s, const px_access *read, const px_access *write,
                            px_polynomial gap) {
    PX_EACH(term, read->polynomial)
        if (term->factor < 0 || (term->moving && term->degree))
            return false;
    if (read->scope->depth > 1 || write->scope->depth > 1)
        return false;

    int64_t units;
    if (px_is_number(gap, &units))
        return s->array->length && 2 * units >= s->array->length;
    return !is_in_bounds(px_scope_of(s->a, s->a->loop), gap);
}

/* Takes the set. */
static bool needs_negative_size(const array_study *s, isl_set *trips) {
    for (int i = 0; i < isl_set_dim(trips, isl_dim_param); i++)
        trips = isl_set_lower_bound_si(trips, isl_dim_param, (unsigned)i, 0);
    return px_is_never(s->a, trips);
}

/* Whether a[i] = a[i + k] has a flow dependence turns on k. Where it is likely not to, that is
 * assumed. */
static void assume_no_flow(const array_study *s, const px_access *read, px_verdict *verdict) {
    px_analysis *a = s->a;
    PX_EACH(each, s->writes) {
        const px_access *write = *each;
        px_polynomial gap = px_add_multiple(a->ir, write->polynomial, -1, read->polynomial);
        bool is_shift = read->is_affine && write->is_affine && follows_counter(write, a->loop) &&
                        gap.count && px_coefficient(a->ir, gap, NULL).count == gap.count;
        if (!is_shift)
            continue;

        isl_set *flows = isl_map_wrap(
            carried_by(conflicts(footprint(write, 1), footprint(read, 1)), s->trusted_levels, 1));
        bool is_unlikely = !px_is_never(a, isl_set_copy(flows)) &&
                           ((px_degree(gap) && needs_negative_size(s, isl_set_copy(flows))) ||
                            seems_far_ahead(s, read, write, gap));
        if (is_unlikely && px_rule_out(a, isl_set_copy(flows), true))
            px_add_verdict(a->ir, verdict, PX_PARALLEL, read->element->position,
                           "the program checks that %s never reads what %s wrote earlier",
                           px_quote(a, read->element), px_quote(a, write->element));
        isl_set_free(flows);
    }
}

/* Looks for flow and anti dependences, and leaves its answers in the access for the targets. */
static void examine_read(const array_study *s, px_access *read, px_verdict *verdict) {
    /* Mostly no other iteration writes where this one reads, as in a[i] = a[i] + 1. */
    isl_map *touched = footprint(read, s->levels);
    bool is_written_earlier = !is_empty(s, dependences(s, s->written, touched));
    if (is_written_earlier) {
        assume_no_flow(s, read, verdict);
        is_written_earlier = !is_empty(s, dependences(s, s->written, touched));
    }
    bool is_written_later = !is_empty(s, dependences(s, touched, s->written));
    isl_map_free(touched);
    read->is_shared = is_written_earlier || is_written_later;
    read->sees_own = may_see_own_write(s, read);
    read->is_exposed = true; /* the safe answer, until it matters */
    if (!read->is_shared)
        return;

    isl_map *exposed = exposed_footprint(s, read);
    read->is_exposed = !is_empty(s, isl_map_copy(exposed)) && !follows_whole_array(s, read);

    const char *distance;
    const px_access *write = read->is_exposed ? find_write(s, exposed, EARLIER, &distance) : NULL;
    if (write)
        report_flow(s, read, write, distance, verdict);

    /* One copy serves all the reads, so only the first anti dependence is reported. */
    bool is_first = verdict->kind == PX_PARALLEL;
    write = read->is_exposed && is_first ? find_write(s, exposed, LATER, &distance) : NULL;
    if (write)
        px_add_verdict(
            s->a->ir, verdict, PX_PRIVATIZED, read->element->position,
            "anti dependence on '%s', %s: %s reads what %s overwrites later, so it reads a copy",
            s->array->name, distance, px_quote(s->a, read->element),
            px_quote(s->a, write->element));
    isl_map_free(exposed);
}

static const px_stmt *innermost_loop(const array_study *s) {
    return s->levels == 1 ? s->a->loop : s->a->loop->body.items[0];
}

/* Whether the last iteration surely writes all that any of them writes. Its copy of the array is
 * then the only one that need be kept. */
static bool last_writes_all(const array_study *s) {
    isl_set *last = isl_set_lexmax(isl_set_copy(px_scope_of(s->a, innermost_loop(s))->domain));
    isl_set *missed = isl_map_range(isl_map_copy(s->written));
    PX_EACH(write, s->writes)
        if (is_certain(*write))
            missed = isl_set_subtract(
                missed, isl_set_apply(isl_set_copy(last), footprint(*write, s->levels)));

    isl_set_free(last);
    return px_is_never(s->a, missed);
}

/* Looks for output dependences. */
static void examine_writes(const array_study *s, px_array_finding *finding, px_verdict *verdict) {
    const px_analysis *a = s->a;
    const char *distance;
    const px_access *write = find_write(s, s->written, EARLIER, &distance);
    finding->is_rewritten = write != NULL;
    if (!write)
        return;

    /* A scatter, a[b[i]] = x, can have copies only if it is clear what to keep of them: the last
     * iteration's, or nothing since the array is the translated code's own. */
    const px_access *scatter = NULL;
    PX_EACH(each, s->writes)
        if (!(*each)->is_affine)
            scatter = *each;
    finding->last_writes_all = last_writes_all(s);
    bool is_scratch = s->array->length && !s->array->is_outer;

    if (scatter && !finding->last_writes_all && !is_scratch)
        px_add_verdict(a->ir, verdict, PX_SERIAL, scatter->element->position,
                       "possible output dependence on '%s', distance unknown: %s may be the same "
                       "element in two iterations; if it never is, say so with the clause "
                       "'independent'",
                       s->array->name, px_quote(a, scatter->element));
    else
        px_add_verdict(a->ir, verdict, PX_PRIVATIZED, write->element->position,
                       "output dependence on '%s', %s: %s is written again, so each iteration has "
                       "its own and the last is kept",
                       s->array->name, distance, px_quote(a, write->element));
}

/* Whether one iteration may reach an element by two subscripts that do not just differ by a
 * constant: a[i][j] and a[j][i] are the same on the diagonal. */
static bool has_aliases(const array_study *s) {
    PX_EACH(write, s->writes) {
        PX_EACH(other, s->a->accesses) {
            int64_t gap;
            if (other->element->object != s->array ||
                px_is_number(px_add_multiple(s->a->ir, other->polynomial, -1, (*write)->polynomial),
                             &gap))
                continue;

            isl_map *written = footprint(*write, s->levels);
            if (!is_empty(s, isl_map_intersect(written, footprint(other, s->levels))))
                return true;
        }
    }
    return false;
}

/* Whether they are different members of a struct, or the like: out[2 * n] and out[2 * n + 1]. */
static bool never_meet(const px_access *first, const px_access *second) {
    int64_t period = 0, gap = 0;
    for (int which = 0; which < 2; which++) {
        PX_EACH(term, (which ? second : first)->polynomial) {
            if (term->moving || term->degree)
                period = px_common_divisor(period, term->factor);
            else
                gap += which ? term->factor : -term->factor;
        }
    }
    if (!period)
        return false;

    const px_object *array = first->element->object;
    gap = (gap % period + period) % period;
    return gap >= px_units_in(array, first->element->type) &&
           period - gap >= px_units_in(array, second->element->type);
}

bool px_are_lone_stores(px_access *const *stores, size_t count, int levels) {
    for (size_t i = 0; i < count; i++) {
        if (stores[i]->scope->depth > levels)
            return false;
        for (size_t j = 0; j < i; j++)
            if (!never_meet(stores[j], stores[i]))
                return false;
    }
    return true;
}

/* A *tally* is an array that is only added to, as in h[b[i]] += 1, so that the order does not
 * matter. But sum[j] += x in a loop over i is not counted as one. Left serial, it lets the planner
 * move the loop over j outwards, so that each sum stays within one PE. */
static bool is_tally(const array_study *s) {
    PX_EACH(write, s->writes) {
        bool spreads =
            follows_counter(*write, s->a->loop) && follows_counter(*write, innermost_loop(s));
        if ((*write)->element->type != s->writes.items[0]->element->type) /* bins are all alike */
            return false;
        if (!px_increment_of(s->a->ir, (*write)->statement) || ((*write)->is_affine && !spreads))
            return false;
    }

    /* Each increment reads the array once. Any further read would see a running total. */
    return s->reads.count == s->writes.count;
}

static px_verdict examine(const array_study *s, px_array_finding *finding) {
    px_verdict verdict = {0};
    for (size_t i = 0; i < s->reads.count && verdict.kind < PX_SERIAL; i++)
        examine_read(s, s->reads.items[i], &verdict);
    if (verdict.kind < PX_SERIAL)
        examine_writes(s, finding, &verdict);
    return verdict;
}

/* A loop that seems serial still runs in parallel if the array is a tally, if the user vouches for
 * every loop that carries a dependence, or if it only writes and the target keeps that in order. */
static void excuse(array_study *s, px_question question, px_array_finding *finding,
                   px_verdict *verdict) {
    px_arena *arena = s->a->ir->arena;
    if (is_tally(s)) {
        finding->is_tally = true;
        const char *why =
            px_sprint(arena, "'%s' is only added to, as a histogram is", s->array->name);
        *verdict = (px_verdict){PX_REDUCTION, {s->writes.items[0]->element->position, why}};
        return;
    }

    s->trusted_levels = question.independent_levels;
    if (s->trusted_levels && examine(s, finding).kind == PX_PARALLEL) {
        finding->is_vouched = true;
        const char *why =
            px_sprint(arena, "the clause 'independent' vouches for '%s'", s->array->name);
        *verdict = (px_verdict){PX_PARALLEL, {s->a->loop->position, why}};
        return;
    }

    /* Lone stores are in order if the iterations are. Others need a stamp for each element. */
    bool needs_stamps = !px_are_lone_stores(s->writes.items, s->writes.count, s->levels);
    verdict->is_scatter = !s->reads.count;
    if (verdict->is_scatter && question.takes_scatters && (!needs_stamps || s->array->length)) {
        finding->is_scattered = true;
        finding->is_rewritten = needs_stamps;
        verdict->kind = PX_PRIVATIZED;
    }
}

void px_examine_array(px_analysis *a, px_object *array, px_question question,
                      px_findings *findings) {
    px_recover_subscripts(a, array);
    array_study s = {a, array, question.levels};
    PX_EACH(access, a->accesses) {
        if (access->element->object == array && access->writes) {
            isl_map *own = footprint(access, s.levels);
            s.written = s.writes.count ? isl_map_coalesce(isl_map_union(s.written, own)) : own;
            PX_ADD(a->ir->arena, s.writes, access);
        } else if (access->element->object == array) {
            PX_ADD(a->ir->arena, s.reads, access);
        }
    }

    px_array_finding finding = {array};
    px_verdict verdict = examine(&s, &finding);
    if (verdict.kind != PX_PARALLEL)
        findings->arrays_depend = true;
    if (verdict.kind == PX_SERIAL)
        excuse(&s, question, &finding, &verdict);
    finding.has_aliases = verdict.kind < PX_SERIAL && !finding.is_rewritten && has_aliases(&s);
    isl_map_free(s.written);

    PX_ADD(a->ir->arena, findings->arrays, finding);
    if (verdict.kind == PX_SERIAL)
        findings->verdict = verdict;
    else if (verdict.reason.text)
        px_add_verdict(a->ir, &findings->verdict, verdict.kind, verdict.reason.position, "%s",
                       verdict.reason.text);
}

bool px_may_precede(px_analysis *a, const px_access *from, const px_access *to) {
    px_recover_subscripts(a, from->element->object);
    isl_map *pairs = conflicts(footprint(from, 1), footprint(to, 1));
    if (from->part < to->part) /* so the same trip counts too */
        pairs = isl_map_order_le(pairs, isl_dim_in, 0, isl_dim_out, 0);
    else
        pairs = isl_map_order_lt(pairs, isl_dim_in, 0, isl_dim_out, 0);
    return !px_is_never(a, isl_map_wrap(pairs));
}
