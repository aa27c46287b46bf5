/* Planes that slide. In stereo matching, a long filter or a search for motion,
 *
 *     for (d = 0; d < 32; d++)
 *         ... right[y][x - d] ...
 *
 * a PE wants in each trip what its neighbour had in the one before. So the plane is loaded once,
 * and then moves a hop in each trip. Only the PEs at the edge, which have no such neighbour, go on
 * loading:
 *
 *     plane = right[y][x + 1];
 *     for (d = 0; d < 32; d++) {
 *         plane = the left neighbour's;   if (column == 0) plane = right[y][x - d];
 *         ... plane ...
 *     }
 *
 * So however far it slides, a tile needs no wider halo than the taps around the plane do. */
#include "translator/mesh/spmd.h"

const px_expr *px_index_in_plane(const px_spmd *s, const px_grid_plane *plane) {
    px_ir *ir = s->ir;
    const px_expr *index =
        px_polynomial_expr(ir, px_add_multiple(ir, plane->origin, 1, plane->depth.terms));
    for (int axis = 0; axis < s->band->levels; axis++) {
        const px_expr *counter = px_get(ir, px_loop_along(s->band, axis)->object);
        const px_expr *stride = px_polynomial_expr(ir, plane->strides[axis]);
        index = px_long_add(ir, index, px_long_mul(ir, stride, counter));
    }
    return index;
}

/* The PEs that have no neighbour so far away. */
static const px_expr *is_at_edge(const px_spmd *s, px_hop slide) {
    px_axis axis = slide.by[PX_AXIS_X] ? PX_AXIS_X : PX_AXIS_Y;
    const px_expr *neighbour =
        px_in_ints(s->ir, PX_C_ADD, s->stage->coordinates[axis], px_int(s->ir, slide.by[axis]));
    return px_falsity(s->ir, px_is_below(s->ir, neighbour, s->stage->frame[axis]));
}

static void slide(px_spmd *s, const px_tap *tap, px_loop_parts *parts) {
    px_ir *ir = s->ir;
    const px_grid_plane *plane = tap->plane;
    const px_stmt *loop = tap->loop->loop;
    plane->entry->serves_neighbours = true;

    /* It starts a trip early, so that the first trip is like the others. */
    px_polynomial trip = px_add_multiple(ir, (px_polynomial){0}, loop->step, plane->depth.stride);
    const px_expr *first =
        px_substitute(ir, px_index_in_plane(s, plane), loop->object, tap->loop->first);
    const px_expr *early = px_long_sub(ir, first, px_polynomial_expr(ir, trip));
    px_inlet inlet = px_open_inlet(s, &parts->before, tap->element, early, plane->entry);

    const px_expr *everywhere = px_in_ints(ir, PX_C_GE, s->stage->coordinates[0], px_int(ir, 0));
    px_place_inlet(s, &parts->before, &inlet, everywhere);
    px_add_inflow(s, &parts->before, &inlet);
    px_place_inlet(s, &parts->before, &inlet, is_at_edge(s, plane->depth.slide));

    const px_expr *arriving = px_neighbour(ir, px_get(ir, plane->entry), plane->depth.slide);
    px_band_assign(s, &parts->top, plane->entry, arriving);
    px_advance_inlet(s, &parts->top, &inlet, px_polynomial_expr(ir, trip));
    px_add_inflow(s, &parts->top, &inlet);
}

void px_slide_planes(px_spmd *s, const px_scope *loop, px_loop_parts *parts) {
    PX_EACH(plane, s->stage->planes) {
        const px_tap *first = NULL;
        PX_EACH(tap, s->stage->taps)
            if (!first && tap->plane == *plane && tap->loop == loop)
                first = tap;

        if (first && (*plane)->depth.motion == PX_SLIDING)
            slide(s, first, parts);
    }
}
