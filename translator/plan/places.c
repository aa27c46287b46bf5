/* Lays arrays and parts on the grid (pivots.h). The element a[i][j] lies at x = j and y = i, and a
 * part runs where the element lies that it writes first. A vector lies along x; or, in a grid that
 * has two axes, along the diagonal. */
#include "translator/plan/pivots.h"

static px_polynomial with_rows(const px_access *access) {
    return px_expand(access->scope, access->index, true);
}

/* Whatever multiplies a counter and holds a size is the length of a row, as in subscripts.c. Any
 * guess is safe, since the library checks that no element would lie in two PEs. */
static void guess_rows(px_ir *ir, px_array_layout *layout, const px_access *access) {
    px_polynomial index = with_rows(access);
    PX_EACH(term, index) {
        px_polynomial step = px_coefficient(ir, index, term->moving);
        bool is_shorter = layout->rank == 1 || step.count < layout->row.count;
        if (!term->moving || term->degree == 0 || !is_shorter)
            continue;
        layout->rank = 2;
        layout->row = px_add_multiple(ir, (px_polynomial){0}, term->factor > 0 ? 1 : -1, step);
    }
}

/* By axis. */
static void find_subscripts(const px_pivots *p, const px_access *access, px_polynomial at[2]) {
    px_ir *ir = p->ir;
    const px_array_layout *layout = px_layout_of(p, access->element->object);
    if (layout->counters[0]) {
        at[PX_AXIS_Y] = px_expand(access->scope, px_get(ir, layout->counters[0]), false);
        at[PX_AXIS_X] = px_expand(access->scope, px_get(ir, layout->counters[1]), false);
    } else {
        at[PX_AXIS_Y] = at[PX_AXIS_X] = with_rows(access);
    }

    if (layout->rank == 2 && !layout->counters[0])
        at[PX_AXIS_Y] = px_divide_out(ir, &at[PX_AXIS_X], layout->row);
    if (p->rank == 1)
        at[PX_AXIS_Y] = (px_polynomial){0};
}

isl_map *px_places_of(const px_pivots *p, const px_access *access, const px_scope *scope) {
    if (!access->is_affine)
        return NULL;

    px_polynomial at[2];
    find_subscripts(p, access, at);
    isl_pw_aff *x = px_affine_polynomial(scope, at[PX_AXIS_X]);
    isl_pw_aff *y = px_affine_polynomial(scope, at[PX_AXIS_Y]);
    isl_map *place = isl_map_flat_range_product(isl_map_from_pw_aff(x), isl_map_from_pw_aff(y));
    return isl_map_intersect_domain(place, isl_set_copy(scope->domain));
}

static bool is_within(const px_scope *scope, const px_object *counter) {
    while (scope && !(scope->loop && scope->loop->object == counter))
        scope = scope->parent;
    return scope != NULL;
}

/* A variable's counters follow the axes that they have in the matrix that its loop writes. */
static void orient(const px_pivots *p, px_array_layout *layout) {
    px_object *outer = layout->counters[0];
    px_object *inner = layout->counters[1];
    PX_EACH(access, p->analysis->accesses) {
        const px_array_layout *written = px_layout_of(p, access->element->object);
        if (!access->writes || written->counters[0] || written->rank != 2 ||
            !is_within(access->scope, inner))
            continue;

        px_polynomial at[2];
        find_subscripts(p, access, at);
        if (px_mentions(px_polynomial_expr(p->ir, at[PX_AXIS_Y]), inner)) {
            layout->counters[0] = inner;
            layout->counters[1] = outer;
            return;
        }
        if (px_mentions(px_polynomial_expr(p->ir, at[PX_AXIS_X]), inner))
            return;
    }
}

static bool lay_out_arrays(px_pivots *p) {
    px_analysis *a = p->analysis;
    PX_EACH(access, a->accesses) {
        px_object *array = access->element->object;
        if (!px_layout_of(p, array))
            PX_ADD(p->ir->arena, p->layouts, (px_array_layout){array, 1});

        px_array_layout *layout = px_layout_of(p, array);
        bool is_written = px_used(a->usage, array, PX_WRITTEN);
        if (is_written)
            px_recover_subscripts(a, array);
        if ((!array->is_outer && !layout->counters[0]) || access->element->type != array->type ||
            (is_written && !access->is_affine))
            return false;

        if (access->is_affine && !layout->counters[0])
            guess_rows(p->ir, layout, access);
        if (is_written)
            p->rank = PX_MAX(p->rank, layout->rank);
    }

    PX_EACH(layout, p->layouts)
        if (layout->counters[0])
            orient(p, layout);
    return true;
}

bool px_place_parts(px_pivots *p) {
    if (!lay_out_arrays(p))
        return false;

    PX_EACH(part, p->parts) {
        px_access **first = part->accesses.items;
        while (!(*first)->writes)
            first++;
        part->place = px_places_of(p, *first, part->scope);
        if (!part->place)
            return false;
    }
    return true;
}
