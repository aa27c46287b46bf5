/* Finds where each read's element lies, as seen from the PE that reads it (pivots.h). For a part
 * that writes a[i][j] in step k:
 *
 *     the read     along x        along y        so it comes
 *     a[i][j]      level          level          from the PE itself
 *     a[i][k]      at the pivot   level          along the rows
 *     a[k][j]      level          at the pivot   along the columns
 *     a[k][k]      at the pivot   at the pivot   from one PE
 *     a[j][k]      at the pivot   across         along the rows, and then from the diagonal
 *
 * An array lies on the grid if all its reads are like these, and each write is its PE's own. */
#include "translator/plan/pivots.h"

enum { PLACE = 1 }; /* where x and y start among the dimensions of an event */

/* From events to the places of the elements that the access touches then. */
static isl_map *sources_of(const px_pivots *p, const px_part *part, const px_access *access) {
    isl_map *sources = isl_map_apply_range(isl_map_reverse(px_events_of(part)),
                                           px_places_of(p, access, access->scope));
    return isl_map_intersect_params(sources, isl_set_copy(p->analysis->context));
}

/* Whether some reader's place along one axis lies before the element's along another; or after. */
static bool has_reader(const px_pivots *p, isl_map *sources, int own, int axis, bool after) {
    isl_map *such = (after ? isl_map_order_gt : isl_map_order_lt)(isl_map_copy(sources), isl_dim_in,
                                                                  PLACE + own, isl_dim_out, axis);
    return !px_is_never(p->analysis, isl_map_wrap(such));
}

/* The element's place along the axis, if the step alone decides it. Otherwise NULL. */
static const px_expr *pivot_along(const px_pivots *p, isl_map *sources, int axis) {
    isl_map *by_step = isl_map_project_out(isl_map_copy(sources), isl_dim_in, PLACE, 2);
    by_step = isl_map_project_out(by_step, isl_dim_out, (unsigned)(1 - axis), 1);
    if (isl_map_is_single_valued(by_step) != isl_bool_true) {
        isl_map_free(by_step);
        return NULL;
    }

    isl_set *places = px_at_event(p, isl_set_flatten(isl_map_wrap(by_step)), 1);
    return px_narrowed(p, px_value_expr(p->analysis, isl_set_dim_max(places, 0)));
}

static bool is_level(const px_delivery *delivery, int axis) {
    return !delivery->along[axis].has_readers[0] && !delivery->along[axis].has_readers[1];
}

static bool find_bearings(const px_pivots *p, isl_map *sources, px_delivery *delivery) {
    for (int axis = 0; axis < 2; axis++)
        for (int after = 0; after < 2; after++)
            delivery->along[axis].has_readers[after] = has_reader(p, sources, axis, axis, after);
    if (is_level(delivery, PX_AXIS_X) && is_level(delivery, PX_AXIS_Y))
        return true;

    for (int axis = 0; axis < 2; axis++)
        delivery->along[axis].pivot = pivot_along(p, sources, axis);

    for (int axis = 0; axis < 2; axis++) {
        int other = 1 - axis;
        if (delivery->along[axis].pivot)
            delivery->along[axis].bearing = PX_AT_PIVOT;
        else if (!is_level(delivery, axis))
            delivery->along[axis].bearing = PX_ACROSS;

        if (delivery->along[axis].bearing == PX_ACROSS &&
            (!delivery->along[other].pivot || has_reader(p, sources, other, axis, false) ||
             has_reader(p, sources, other, axis, true)))
            return false;
    }
    return true;
}

/* Adds the deliveries of the array's reads. What comes from other PEs is fetched before the part
 * starts, so it must not follow a write of the part's. */
static bool deliver_array(px_pivots *p, const px_object *array, bool *travels) {
    PX_EACH(part, p->parts) {
        bool is_written = false;
        PX_EACH(each, part->accesses) {
            const px_access *access = *each;
            if (access->element->object != array)
                continue;

            px_delivery delivery = {access};
            isl_map *sources = sources_of(p, part, access);
            bool has_bearings = sources && find_bearings(p, sources, &delivery);
            isl_map_free(sources);

            bool is_own = is_level(&delivery, PX_AXIS_X) && is_level(&delivery, PX_AXIS_Y);
            is_written |= access->writes;
            if (!has_bearings || (is_written && !is_own))
                return false;
            *travels |= !is_own;
            PX_ADD(p->ir->arena, p->deliveries, delivery);
        }
    }
    return true;
}

bool px_find_deliveries(px_pivots *p) {
    bool has_pivot = false;
    PX_EACH(layout, p->layouts) {
        bool is_written = px_used(p->analysis->usage, layout->array, PX_WRITTEN);
        bool suits_grid = layout->rank == p->rank || layout->counters[0];
        bool travels = false;
        size_t deliveries = p->deliveries.count;
        layout->is_on_grid = suits_grid && deliver_array(p, layout->array, &travels);
        if (!layout->is_on_grid)
            p->deliveries.count = deliveries;

        /* Only a vector beside a matrix may be written in array memory. */
        if (is_written && suits_grid && !layout->is_on_grid)
            return false;
        has_pivot |= is_written && travels;
    }

    /* The program can watch only what it holds. */
    PX_EACH(part, p->parts)
        PX_EACH(access, part->accesses)
            if (part->feeding && (*access)->writes &&
                !px_layout_of(p, (*access)->element->object)->is_on_grid)
                return false;
    return has_pivot;
}
