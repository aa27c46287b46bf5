/* The accesses that the controller makes between bands, such as a source, a boundary value or a
 * probe:
 *
 *     u[ys][xs] += pulse[t];
 *     for (y) for (x) ... u[y][x] ...;
 *     trace[t] = u[yr][xr];
 *
 * Each PE knows the index of the element that it holds of a plane. So the controller names an
 * index, and the PE that has it answers through the reduction network, or takes the new value. An
 * element that no PE will send out at the end is in array memory. */
#include "translator/mesh/spmd.h"

/* False for a plane of another array. */
static bool may_hold(px_spmd *s, const px_grid_plane *plane, const px_expr *element) {
    if (plane->array != element->object ||
        !px_used(s->stage->nest->usage, plane->array, PX_WRITTEN))
        return false;
    if (plane->depth.motion != PX_STILL)
        px_refuse_at(s->stage->nest, element->position, "it uses '%s' outside its parallel loops",
                     plane->array->name);
    return plane->type == element->type;
}

/* How far the PE lies from the start of the grid. */
static const px_expr *place_along(const px_stage *stage, int axis) {
    const px_expr *margin = px_int(stage->ir, stage->sides[axis].margin[0]);
    return px_in_ints(stage->ir, PX_C_SUB, stage->coordinates[axis], margin);
}

static const px_expr *is_in_use(const px_stage *stage, const px_grid_plane *plane) {
    px_ir *ir = stage->ir;
    const px_expr *is_within = px_int(ir, 1);
    for (int axis = 0; axis < stage->levels; axis++) {
        px_extent used = plane->in_use[axis];
        const px_expr *place = place_along(stage, axis);
        if (!used.least)
            continue;
        is_within = px_both(ir, px_size_arithmetic(ir, PX_C_GE, place, used.least), is_within);
        is_within = px_both(ir, px_size_arithmetic(ir, PX_C_LE, place, used.most), is_within);
    }
    return is_within;
}

static const px_expr *holds(px_stage *stage, px_grid_plane *plane, const px_expr *index) {
    px_ir *ir = stage->ir;
    if (!plane->index) {
        const px_expr *own = px_polynomial_expr(ir, plane->origin);
        for (int axis = 0; axis < stage->levels; axis++) {
            const px_expr *counter =
                px_long_add(ir, stage->sides[axis].first, place_along(stage, axis));
            const px_expr *stride = px_polynomial_expr(ir, plane->strides[axis]);
            own = px_long_add(ir, own, px_long_mul(ir, stride, counter));
        }
        own = px_select_expr(ir, is_in_use(stage, plane), px_low_word(ir, own),
                             px_int(ir, INT32_MIN));
        plane->index = px_add_variable(ir, &stage->prologue, "index", own);
    }
    return px_in_ints(ir, PX_C_EQ, px_get(ir, plane->index), px_low_word(ir, index));
}

static const px_expr *is_on_grid(const px_stage *stage) {
    px_ir *ir = stage->ir;
    const px_expr *is_on = px_int(ir, 1);
    for (int axis = 0; axis < stage->levels; axis++) {
        const px_side *side = &stage->sides[axis];
        if (side->margin[0] || side->margin[1])
            is_on = px_both(
                ir, px_is_below(ir, place_along(stage, axis), px_low_word(ir, side->count)), is_on);
    }
    return is_on;
}

const px_expr *px_read_by_controller(px_spmd *s, const px_expr *element, const px_expr *index) {
    px_ir *ir = s->ir;
    if (s->ahead && px_is_invariant((px_usage){0}, index)) /* it reads no array, so cannot fault */
        index = px_get(ir, px_add_variable(ir, s->ahead, "index", px_unwidened(index)));
    const px_expr *value = px_read_memory(s, element, px_convert(ir, PX_TYPE_I64, index));
    PX_EACH(plane, s->stage->planes) {
        if (!may_hold(s, *plane, element) || !(*plane)->is_written)
            continue;
        const px_expr *is_holder = holds(s->stage, *plane, index);
        value = px_select_expr(ir, px_is_anywhere(ir, is_holder),
                               px_fetch(ir, px_get(ir, (*plane)->entry), is_holder), value);
    }
    return value;
}

void px_write_by_controller(px_spmd *s, px_body *to, const px_expr *element, const px_expr *index,
                            const px_expr *value) {
    px_ir *ir = s->ir;
    index = px_get(ir, px_add_variable(ir, to, "index", index));
    value = px_get(ir, px_add_variable(ir, to, "value", value));

    const px_expr *is_kept = px_int(ir, 0);
    PX_EACH(each, s->stage->planes) {
        px_grid_plane *plane = *each;
        if (!may_hold(s, plane, element))
            continue;

        const px_expr *is_holder = holds(s->stage, plane, index);
        px_add_assignment(ir, to, plane->entry,
                          px_select_expr(ir, is_holder, value, px_get(ir, plane->entry)),
                          element->position);
        if (plane->is_written)
            is_kept = px_in_ints(ir, PX_C_OR, is_kept,
                                 px_is_anywhere(ir, px_both(ir, is_holder, is_on_grid(s->stage))));
    }

    px_body store = {0};
    px_write_memory(s, &store, element, index, value);
    px_add_if(ir, to, px_falsity(ir, is_kept), store, element->position);
}
