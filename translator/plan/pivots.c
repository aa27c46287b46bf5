/* Runs the passes of pivots.h, and then turns isl's sets into the expressions that the target
 * needs. An *event* is a step and a place, [step, x, y], and has at most one trip of each part. */
#include "translator/plan/pivots.h"

#include "translator/plan/carried.h"

#include <isl/id.h>

enum { LARGEST_SUBSCRIPT = 1 << 24 };

px_array_layout *px_layout_of(const px_pivots *p, const px_object *array) {
    PX_EACH(layout, p->layouts)
        if (layout->array == array)
            return layout;
    return NULL;
}

/* Events */

isl_map *px_events_of(const px_part *part) {
    isl_map *events = isl_map_insert_dims(isl_map_copy(part->place), isl_dim_out, 0, 1);
    if (part->phase == PX_IN_STEPS)
        return isl_map_equate(events, isl_dim_in, part->step_level, isl_dim_out, 0);
    return isl_map_fix_si(events, isl_dim_out, 0, 0);
}

isl_set *px_at_event(const px_pivots *p, isl_set *set, int dimensions) {
    px_object *const variables[] = {p->step, p->place[PX_AXIS_X], p->place[PX_AXIS_Y]};
    for (int i = 0; i < dimensions; i++) {
        unsigned last = (unsigned)PX_MAX(isl_set_dim(set, isl_dim_param), 0);
        isl_id *id = isl_id_alloc(p->analysis->isl, "event", (void *)px_get(p->ir, variables[i]));
        set = isl_set_move_dims(set, isl_dim_param, last, isl_dim_set, 0, 1);
        set = isl_set_set_dim_id(set, isl_dim_param, last, id);
    }
    return set;
}

/* A px_rewriter. What the host knows beforehand is assumed to be small, so that nothing wraps. */
static const px_expr *in_ints(void *context, const px_expr *e) {
    const px_pivots *p = context;
    px_ir *ir = p->ir;
    if (px_mentions(e, p->step) || px_mentions(e, p->place[0]) || px_mentions(e, p->place[1]))
        return e->op == PX_C_CONVERT ? px_rewrite(ir, e->operands[0], in_ints, context) : NULL;
    if (e->type == PX_TYPE_I32)
        return e;

    px_assume(p->analysis, px_size_arithmetic(ir, PX_C_LE, e, px_long(ir, LARGEST_SUBSCRIPT)));
    px_assume(p->analysis, px_size_arithmetic(ir, PX_C_GE, e, px_long(ir, -LARGEST_SUBSCRIPT)));
    return px_convert(ir, PX_TYPE_I32, e);
}

const px_expr *px_narrowed(const px_pivots *p, const px_expr *e) {
    return px_rewrite(p->ir, e, in_ints, (void *)p);
}

/* The grid and the steps */

static void add_set(isl_set **to, isl_set *more) {
    *to = *to ? isl_set_coalesce(isl_set_union(*to, more)) : more;
}

/* Of one dimension of a set, which is assumed not to be empty. */
static px_extent extent_of(const px_pivots *p, isl_set *set, int dimension) {
    px_analysis *a = p->analysis;
    px_extent extent = {px_condition_expr(a, isl_set_params(isl_set_copy(set)))};
    px_assume(a, extent.when);

    set = isl_set_intersect_params(isl_set_copy(set), isl_set_copy(a->context));
    extent.least = px_narrowed(p, px_value_expr(a, isl_set_dim_min(isl_set_copy(set), dimension)));
    extent.most = px_narrowed(p, px_value_expr(a, isl_set_dim_max(set, dimension)));
    return extent;
}

/* From the least value of one dimension to the greatest, or a little more. */
static isl_set *span_of(isl_set *set, int dimension) {
    unsigned later = (unsigned)PX_MAX(isl_set_dim(set, isl_dim_set) - dimension - 1, 0);
    set = isl_set_project_out(isl_set_copy(set), isl_dim_set, (unsigned)dimension + 1, later);
    set = isl_set_project_out(set, isl_dim_set, 0, (unsigned)dimension);
    return isl_set_from_basic_set(isl_set_simple_hull(isl_set_remove_divs(set)));
}

/* The grid may be wider than an array's rows. */
static void measure_layout(const px_pivots *p, px_array_layout *layout) {
    isl_set *places = NULL;
    PX_EACH(delivery, p->deliveries) {
        const px_access *access = delivery->access;
        if (access->element->object == layout->array)
            add_set(&places, isl_map_range(px_places_of(p, access, access->scope)));
    }
    if (places && !px_is_never(p->analysis, isl_set_copy(places)))
        layout->columns = extent_of(p, places, PX_AXIS_X);
    isl_set_free(places);
}

/* Gives a set that holds every event of the steps; or NULL if there are none. */
static isl_set *measure(px_pivots *p) {
    isl_set *steps = NULL, *places = NULL;
    PX_EACH(part, p->parts) {
        add_set(&places, isl_map_range(isl_map_copy(part->place)));
        if (part->phase == PX_IN_STEPS)
            add_set(&steps,
                    isl_set_project_out(isl_map_range(px_events_of(part)), isl_dim_set, 1, 2));
    }
    PX_EACH(delivery, p->deliveries)
        add_set(&places, isl_map_range(px_places_of(p, delivery->access, delivery->access->scope)));

    isl_set *box = NULL;
    if (steps && !px_is_never(p->analysis, isl_set_copy(steps))) {
        p->steps = extent_of(p, steps, 0);
        box = span_of(steps, 0);
        for (int axis = 0; axis < 2; axis++) {
            p->grid[axis] = extent_of(p, places, axis);
            box = isl_set_flat_product(box, span_of(places, axis));
        }
        PX_EACH(layout, p->layouts)
            if (p->rank == 2 && p->layouts.count > 1 && layout->array->is_outer &&
                px_used(p->analysis->usage, layout->array, PX_WRITTEN))
                measure_layout(p, layout);
    }
    isl_set_free(steps);
    isl_set_free(places);
    return box;
}

/* The parts */

/* Whether the PE has one of these trips in the step, given that its event is among `known`. Takes
 * both sets. */
static const px_expr *has_trip(const px_pivots *p, const px_part *part, isl_set *trips,
                               isl_set *known) {
    isl_set *events = isl_set_gist(isl_set_apply(trips, px_events_of(part)), known);
    return px_narrowed(p,
                       px_condition_expr(p->analysis, isl_set_params(px_at_event(p, events, 3))));
}

static void describe_part(const px_pivots *p, px_part *part, isl_set *box) {
    px_analysis *a = p->analysis;
    isl_set *known = isl_set_copy(box);
    if (part->phase != PX_IN_STEPS)
        known = isl_set_fix_si(isl_set_eliminate(known, isl_dim_set, 0, 1), isl_dim_set, 0, 0);
    part->runs = has_trip(p, part, isl_set_copy(part->scope->domain), known);
    if (part->feeding)
        part->is_feeding =
            has_trip(p, part, isl_set_copy(part->feeding), isl_map_range(px_events_of(part)));

    /* A counter that runs down is negated in isl's sets. */
    isl_set *trips = isl_set_flatten(isl_map_wrap(isl_map_reverse(px_events_of(part))));
    trips = px_at_event(p, isl_set_intersect_params(trips, isl_set_copy(a->context)), 3);
    for (const px_scope *scope = part->scope; scope->loop; scope = scope->parent) {
        isl_pw_aff *value = isl_set_dim_max(isl_set_copy(trips), scope->depth - 1);
        value = scope->loop->step < 0 ? isl_pw_aff_neg(value) : value;
        part->counters[scope->depth - 1] = px_narrowed(p, px_value_expr(a, value));
    }
    isl_set_free(trips);
}

static bool contains(px_body body, const px_stmt *wanted) {
    PX_EACH(s, body)
        if (*s == wanted || contains((*s)->body, wanted) || contains((*s)->otherwise, wanted))
            return true;
    return false;
}

/* Leaves out those that write no array, and so do nothing. False if a loop cannot be counted. */
static bool list_parts(px_pivots *p, const px_stmt *loop) {
    const px_scope *scope = px_scope_of(p->analysis, loop);
    if (scope->is_uncertain)
        return false;

    PX_EACH(s, loop->body) {
        if ((*s)->kind == PX_DO_FOR) {
            if (!list_parts(p, *s))
                return false;
            continue;
        }

        px_part part = {*s, scope};
        bool writes = false;
        PX_EACH(access, p->analysis->accesses) {
            if (contains((px_body){s, 1}, access->statement)) {
                PX_ADD(p->ir->arena, part.accesses, access);
                writes |= access->writes;
            }
        }
        if (writes)
            PX_ADD(p->ir->arena, p->parts, part);
    }
    return p->parts.count <= PX_MOST_PARTS;
}

static px_banding plan(px_search *s, px_pivots *p, px_stmt *loop) {
    px_ir *ir = s->ir;
    px_stmt *cut = px_has_loop(loop->body) ? px_cut_into_parts(s, p, loop) : NULL;
    if (!cut)
        return (px_banding){0};

    p->analysis = px_study_loop(s, cut);
    p->step = px_new_variable(ir, "step", PX_TYPE_I32);
    p->place[PX_AXIS_X] = px_new_variable(ir, "x", PX_TYPE_I32);
    p->place[PX_AXIS_Y] = px_new_variable(ir, "y", PX_TYPE_I32);
    bool is_planned =
        list_parts(p, cut) && px_place_parts(p) && px_make_timetable(p) && px_find_deliveries(p);
    isl_set *box = is_planned ? measure(p) : NULL;
    PX_EACH(part, p->parts) {
        if (box)
            describe_part(p, part, box);
        part->place = isl_map_free(part->place);
        part->feeding = isl_set_free(part->feeding);
    }
    is_planned = box != NULL;
    isl_set_free(box);

    px_banding banding = {0};
    if (!is_planned || px_gave_up(p->analysis))
        return banding;

    px_carry *carry = PX_NEW(ir->arena, px_carry, 1);
    px_band *band = PX_NEW(ir->arena, px_band, 1);
    carry->pivots = p;
    *band = (px_band){.loops = {cut, cut}, p->analysis, .carry = carry};
    PX_ADD(ir->arena, banding.bands, band);
    return banding;
}

static bool needs_watching(const px_pivots *p) {
    PX_EACH(part, p->parts)
        if (part->is_feeding)
            return true;
    return false;
}

/* More parts take more broadcasts, so they are split only where that helps. */
px_banding px_find_pivots(px_search *s, px_stmt *loop) {
    px_pivots *plans = PX_NEW(s->ir->arena, px_pivots, 2);
    plans[0] = (px_pivots){s->ir};
    px_banding whole = plan(s, &plans[0], loop);
    if (!plans[0].could_split || (whole.bands.count && !needs_watching(&plans[0])))
        return whole;

    plans[1] = (px_pivots){s->ir, .splits_parts = true};
    px_banding split = plan(s, &plans[1], loop);
    bool is_better = split.bands.count && (!whole.bands.count || !needs_watching(&plans[1]));
    return is_better ? split : whole;
}
