/* Finds wavefronts. In
 *
 *     for (y) for (x) a[y][x] = a[y - 1][x] + a[y][x - 1];
 *
 * an iteration needs only those to its left and above it, so all with the same x + y can run at
 * once. In general iteration (x, y) runs at beat skew[0] * x + skew[1] * y. A skew will do if of
 * any two iterations that meet in an element, and of which one writes it, the earlier has the
 * earlier beat. The arrays can then be read and written in place. */
#include "translator/plan/carried.h"

#include <isl/space.h>

enum { STEEPEST_SKEW = 16 };

/* isl's dimensions, which are in the loops' order. */
enum { ROW, COLUMN };

/* The distances between iterations that depend on one another, as sets of [rows, columns]. */
typedef struct {
    px_band *band;
    px_carry *carry;
    isl_set *all, *flows;
} distances;

/* From the iterations that make the access to the elements that they touch. */
static isl_map *footprint(const px_access *access) {
    unsigned inner = (unsigned)(access->scope->depth - 2);
    return isl_map_project_out(isl_map_copy(access->subscripts), isl_dim_in, 2, inner);
}

/* Of the iterations that meet there, from the one that makes `first` to a later one. */
static isl_set *forward_gaps(const px_access *first, const px_access *second) {
    isl_map *pairs = isl_map_apply_range(footprint(first), isl_map_reverse(footprint(second)));
    isl_map *earlier = isl_map_lex_lt(isl_space_domain(isl_map_get_space(pairs)));
    return isl_map_deltas(isl_map_intersect(pairs, earlier));
}

static void add_gaps(isl_set **to, isl_set *gaps) {
    *to = isl_set_coalesce(isl_set_union(*to, gaps));
}

/* Behind a fence, a read may depend on any iteration of an earlier row, and on no other. */
static bool try_fence(distances *d, const px_access *read) {
    const px_expr *limit = read->is_affine || read->writes ? NULL : px_fence_for(d->band, read);
    if (!limit)
        return false;

    PX_ADD(d->band->analysis->ir->arena, d->carry->fences, (px_fence){read->element, limit});
    isl_set *any = isl_set_universe(isl_set_get_space(d->all));
    add_gaps(&d->all, isl_set_lower_bound_si(any, isl_dim_set, ROW, 1));
    return true;
}

static bool may_meet(const px_analysis *a, const px_access *first, const px_access *second) {
    isl_set *both = isl_set_intersect(isl_map_range(isl_map_copy(first->subscripts)),
                                      isl_map_range(isl_map_copy(second->subscripts)));
    return !px_is_never(a, both);
}

static void measure_array(distances *d, px_object *array) {
    px_analysis *a = d->band->analysis;
    px_recover_subscripts(a, array);
    PX_ADD(a->ir->arena, d->band->findings.arrays, (px_array_finding){array});

    PX_EACH(write, a->accesses) {
        if (!write->writes || write->element->object != array)
            continue;
        PX_EACH(other, a->accesses) {
            if (other->element->object != array)
                continue;
            if (!other->writes && may_meet(a, write, other))
                PX_ADD(a->ir->arena, d->carry->unsteady, other->element);
            if (try_fence(d, other))
                continue;

            isl_set *after_write = forward_gaps(write, other);
            if (other->writes) {
                d->carry->rewrites |= !px_is_never(a, isl_set_copy(after_write));
            } else {
                isl_map *both = isl_map_intersect(footprint(write), footprint(other));
                other->sees_own |= !px_is_never(a, isl_map_wrap(both));
                add_gaps(&d->flows, isl_set_copy(after_write));
                add_gaps(&d->all, forward_gaps(other, write));
            }
            add_gaps(&d->all, after_write);
        }
    }
}

/* Whether some distance makes the sum of rows * y + columns * x no more than `most`. */
static bool has_gap(const distances *d, isl_set *gaps, int rows, int columns, int most) {
    isl_aff *sum = isl_aff_zero_on_domain_space(isl_set_get_space(gaps));
    sum = isl_aff_set_coefficient_si(sum, isl_dim_in, ROW, rows);
    sum = isl_aff_set_coefficient_si(sum, isl_dim_in, COLUMN, columns);
    sum = isl_aff_set_constant_si(sum, -most - 1);
    isl_set *within = isl_set_from_basic_set(isl_aff_neg_basic_set(sum));
    return !px_is_never(d->band->analysis, isl_set_intersect(within, isl_set_copy(gaps)));
}

/* isl's distances are in values of the counters, so each is weighed by the other loop's step. */
static bool try_skew(const distances *d, px_carry *carry, int along_x, int along_y) {
    int x_step = (int)imaxabs(d->band->loops[1]->step);
    int y_step = (int)imaxabs(d->band->loops[0]->step);
    carry->skew[PX_AXIS_X] = along_x;
    carry->skew[PX_AXIS_Y] = along_y;
    return !has_gap(d, d->all, along_y * x_step, along_x * y_step, 0);
}

/* The one with the fewest beats. A relay passes along the row, so it needs a skew along that. */
static bool find_skew(const distances *d, px_carry *carry) {
    /* A time loop returns to its elements. It is better enclosed, unless it holds one serial loop.
     */
    bool is_row_serial = carry->relays.count || has_gap(d, d->flows, 1, 0, 0);
    if (carry->rewrites && (!is_row_serial || px_has_loop(d->band->loops[1]->body)))
        return false;

    carry->leans_back = has_gap(d, d->all, 0, 1, -1);
    if (!carry->relays.count && try_skew(d, carry, 0, 1))
        return true;
    for (int along_y = 0; along_y <= STEEPEST_SKEW; along_y++)
        if (try_skew(d, carry, 1, along_y))
            return true;
    return false;
}

px_band *px_find_wavefront(px_search *s, const px_stack *stack, const px_stmt *original) {
    px_ir *ir = s->ir;
    if (imaxabs(stack->headers[0].step) > INT16_MAX || imaxabs(stack->headers[1].step) > INT16_MAX)
        return NULL;

    /* A variable may pass along a row, but not from the end of one to the start of the next. */
    px_carry *carry = PX_NEW(ir->arena, px_carry, 1);
    carry->is_wavefront = true;
    px_body work = stack->body;
    carry->selections = px_find_selections(ir, &work, false);
    px_find_relays(s, px_study_loop(s, px_unstack(ir, stack, (int[]){0, 1})), work, carry);
    px_body body = {0};
    PX_EACH(relay, carry->relays) {
        if (px_exposed_read(original->body, relay->variable))
            return NULL;
        px_add_handover(ir, &body, relay);
    }
    px_extend(ir, &body, work);

    px_band *band = px_new_carrying_band(s, stack, px_copy_body(ir, body), carry);
    if (!band)
        return NULL;

    px_analysis *a = band->analysis;
    isl_set *none = isl_set_empty(isl_space_set_alloc(a->isl, 0, 2));
    distances d = {band, carry, none, isl_set_copy(none)};
    for (size_t i = 0; i < a->usage.count; i++) {
        px_object *object = ir->objects.items[i];
        if (object->is_array && px_used(a->usage, object, PX_WRITTEN) &&
            !px_used(a->usage, object, PX_DECLARED))
            measure_array(&d, object);
    }

    bool has_skew = find_skew(&d, carry);
    isl_set_free(d.all);
    isl_set_free(d.flows);
    return has_skew ? band : NULL;
}
