/* A loop along one edge of a time loop's grid may read the opposite edge:
 *
 *     for (y = 0; y < h; y++)
 *         u[y][0] = u[y][w - 2];
 *
 * A plane of its own for that read would hold elements that the first holds too, and go stale. So
 * a copy of the plane is shifted all the way, before the band's body. Such a tap is far. */
#include "translator/mesh/spmd.h"

static bool makes_one_trip(const px_stmt *loop) {
    return loop->comparison == PX_C_LE && px_same_expr(loop->value, loop->limit);
}

void px_try_far_tap(px_stage *stage, const px_band *band, px_grid_plane *plane, px_polynomial gap,
                    px_tap *tap) {
    px_ir *ir = stage->ir;
    if (stage->kind != PX_STAGE_RESIDENT || stage->nest->followers.count || band->carry ||
        !plane->is_written || plane->depth.motion != PX_STILL)
        return;

    for (int axis = band->levels - 1; axis >= 0; axis--) {
        px_polynomial rest = gap;
        px_polynomial places = px_divide_out(ir, &rest, plane->strides[axis]);
        if (rest.count || !makes_one_trip(px_loop_along(band, axis)))
            continue;

        /* The last column also lies just before the first of the next row, as if in the margin. */
        int64_t number;
        bool is_same = px_is_number(places, &number) && number == tap->by[axis];
        if (tap->plane && (is_same || !tap->overhangs[axis]))
            continue;

        *tap = (px_tap){tap->element, plane,
                        .variable = px_new_variable(ir, plane->array->name, plane->type),
                        .far = {px_polynomial_expr(ir, places), (px_axis)axis}};
        return;
    }
}

static void assume_on_grid(px_spmd *s, const px_tap *tap) {
    px_ir *ir = s->ir;
    const px_side *side = &s->stage->sides[tap->far.axis];
    const px_expr *own = px_loop_along(s->band, (int)tap->far.axis)->value;
    const px_expr *place = px_long_sub(ir, px_long_add(ir, own, tap->far.distance), side->first);

    px_exprs *assumptions = &s->stage->nest->assumptions;
    px_add_unique(ir, assumptions, px_size_arithmetic(ir, PX_C_GE, place, px_long(ir, 0)));
    px_add_unique(ir, assumptions, px_size_arithmetic(ir, PX_C_LT, place, side->count));
}

void px_bring_across(px_spmd *s, px_body *to) {
    px_ir *ir = s->ir;
    PX_EACH(tap, s->stage->taps) {
        if (tap->band != s->band || !tap->far.distance)
            continue;
        assume_on_grid(s, tap);
        px_band_assign(s, to, tap->variable, px_get(ir, tap->plane->entry));

        /* Only the running program may know which way it lies. */
        for (int way = -1; way <= 1; way += 2) {
            px_body hop = {0};
            px_band_assign(s, &hop, tap->variable,
                           px_next_door(ir, tap->variable, tap->far.axis, way));
            const px_expr *count = px_long_mul(ir, tap->far.distance, px_long(ir, way));
            px_add_exact_hops(ir, to, px_low_word(ir, count), hop);
        }
    }
}
