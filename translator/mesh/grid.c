/* The grid that a stage's bands share. Their bounds may change as the serial loop around them runs:
 *
 *     for (t = 0; t < steps; t++)
 *         for (x = t; x < n - t; x++) ...          the grid is that of the first trip
 *
 * Each band then leaves idle the PEs that lie outside its bounds of the moment (spmd.c). */
#include "translator/mesh/stage.h"

bool px_has_fixed_bounds(const px_mesh_nest *nest, const px_stmt *loop) {
    return px_is_invariant(nest->usage, loop->value) && px_is_invariant(nest->usage, loop->limit);
}

static const px_expr *last_of(px_ir *ir, const px_stmt *loop) {
    return px_long_sub(ir, loop->limit, px_long(ir, !px_includes_limit(loop)));
}

/* The values that the loop's counter takes in all the serial loop's trips. */
static bool find_span(const px_analysis *whole, const px_stmt *loop, px_extent *span) {
    const px_scope *scope = px_scope_of(whole, loop);
    return scope && scope->counts && px_hull_of(scope, span);
}

/* A short loop that wanders over a long grid would leave nearly all the PEs idle in every trip. */
static bool assume_dense(px_analysis *whole, const px_stmt *loop, px_extent span) {
    px_ir *ir = whole->ir;
    const px_scope *scope = px_scope_of(whole, loop);
    px_quantity length = {scope,
                          px_expand(scope, px_long_sub(ir, scope->limit, scope->first), false)};
    if (!px_has_extent(scope, length.polynomial))
        return false;
    px_extents lengths = px_extents_of(whole, &length, 1);
    if (lengths.count != 1)
        return false;

    const px_expr *room =
        px_long_mul(ir, px_long_add(ir, lengths.items[0].most, px_long(ir, 1)), px_long(ir, 2));
    px_assume(whole, span.when);
    px_assume(whole, px_size_arithmetic(ir, PX_C_LE, px_long_sub(ir, span.most, span.least), room));
    return true;
}

/* If there are several bands, they step by 1. */
static px_side side_along(const px_stage *stage, px_analysis *whole, int axis) {
    px_ir *ir = stage->ir;
    const px_stmt *loop = px_loop_along(stage->bands.items[0], axis);
    px_side side = {px_convert(ir, PX_TYPE_I64, loop->value), px_trips(ir, loop), loop->step};

    bool are_alike = true;
    const px_expr *least = NULL;
    const px_expr *most = NULL;
    PX_EACH(band, stage->bands) {
        loop = px_loop_along(*band, axis);
        are_alike &= px_same_expr(side.first, px_convert(ir, PX_TYPE_I64, loop->value)) &&
                     px_same_expr(side.count, px_trips(ir, loop));

        px_extent span = {.least = loop->value, .most = last_of(ir, loop)};
        if (whole && !px_has_fixed_bounds(stage->nest, loop)) {
            are_alike = false;
            if (!find_span(whole, loop, &span) || !assume_dense(whole, loop, span))
                px_refuse_at(stage->nest, loop->position,
                             "the loops within it do not share one grid");
        }
        least = px_extreme_size(ir, PX_C_MIN, least, span.least);
        most = px_extreme_size(ir, PX_C_MAX, most, span.most);
    }

    const px_expr *end = px_long_add(ir, most, px_long(ir, 1));
    return are_alike ? side : (px_side){least, px_long_sub(ir, end, least), .step = 1};
}

/* In a triangle every band starts at the first PE. */
static const px_expr *longest_band(const px_stage *stage, const px_analysis *whole) {
    px_ir *ir = stage->ir;
    const px_expr *one = px_long(ir, 1);
    const px_expr *longest = one;
    PX_EACH(band, stage->bands) {
        px_extent span;
        if (!find_span(whole, (*band)->loops[0], &span)) {
            px_refuse_nest(stage->nest, "the lengths of its loops have no known bound");
            return one;
        }
        const px_expr *length = px_long_add(ir, px_long_sub(ir, span.most, span.least), one);
        longest =
            px_extreme_size(ir, PX_C_MAX, longest, px_select_expr(ir, span.when, length, one));
    }
    return longest;
}

px_stage *px_stage_for(px_mesh_nest *nest, px_stage_kind kind, px_band *const *bands, size_t count,
                       px_analysis *whole) {
    px_stage *stage = px_new_stage(nest, kind, bands[0]->levels);
    for (size_t i = 0; i < count; i++)
        PX_ADD(nest->ir->arena, stage->bands, bands[i]);

    if (kind == PX_STAGE_TRIANGLE)
        stage->sides[PX_AXIS_X].count = longest_band(stage, whole);
    else
        for (int axis = 0; axis < stage->levels; axis++)
            stage->sides[axis] = side_along(stage, whole, axis);
    return stage;
}

/* The arrays of a staggered grid differ in size. Where the grid is wider than one of them, its
 * plane runs on into the next row, and holds those elements a second time. That does no harm if no
 * tap reaches them there. */

static px_extent places_in_use(const px_stage *stage, const px_grid_plane *plane, int axis) {
    px_ir *ir = stage->ir;
    const px_side *side = &stage->sides[axis];
    px_extent used = {0};
    PX_EACH(tap, stage->taps) {
        const px_stmt *loop = px_loop_along(tap->band, axis);
        if (tap->plane != plane)
            continue;
        if (side->edge != PX_EDGE_CONSTANT || !px_has_fixed_bounds(stage->nest, loop))
            return (px_extent){0};

        /* A band that has the stage to itself may step in any way. */
        const px_expr *first = loop->value;
        const px_expr *last = last_of(ir, loop);
        if (side->step != 1)
            last = px_long_add(ir, first, px_long_sub(ir, side->count, px_long(ir, 1)));

        bool is_far = tap->far.distance && (int)tap->far.axis == axis;
        const px_expr *by = is_far ? tap->far.distance : px_long(ir, tap->by[axis]);
        used.least = px_extreme_size(ir, PX_C_MIN, used.least, px_long_add(ir, first, by));
        used.most = px_extreme_size(ir, PX_C_MAX, used.most, px_long_add(ir, last, by));
    }
    if (!used.least)
        return used;
    return (px_extent){.least = px_long_sub(ir, used.least, side->first),
                       .most = px_long_sub(ir, used.most, side->first)};
}

void px_confine_planes(px_stage *stage) {
    if (stage->kind == PX_STAGE_IMAGE || stage->planes.count < 2)
        return;

    bool all_stay = stage->kind == PX_STAGE_RESIDENT || px_is_wavefront(stage->bands.items[0]);
    PX_EACH(plane, stage->planes)
        all_stay |= (*plane)->is_written && (*plane)->depth.motion == PX_LAYERED;
    if (!all_stay)
        return;

    PX_EACH(plane, stage->planes)
        for (int axis = 0; axis < stage->levels; axis++)
            if (px_used(stage->nest->usage, (*plane)->array, PX_WRITTEN))
                (*plane)->in_use[axis] = places_in_use(stage, *plane, axis);
}
