/* Planes that need no bringing in. In a series of nests,
 *
 *     for (y = 0; y < h; y++)     for (x = 1; x < w; x++)    t[y][x] = a[y][x] + a[y][x - 1];
 *     for (y = 1; y < h; y++)     for (x = 1; x < w; x++)    b[y][x] = t[y][x] + t[y - 1][x];
 *
 * the first nest to touch `t` sets a rectangle of it, and the later ones stay within that. So
 * nothing reads what `t` held before, and only that rectangle goes out. */
#include "translator/mesh/stage.h"

/* The tap's access, if it lies in the band; or NULL. */
static const px_access *access_of(const px_band *band, const px_tap *tap) {
    PX_EACH(access, band->analysis->accesses)
        if (access->element == tap->element)
            return access;
    return NULL;
}

static bool touches(const px_stage *stage, const px_band *band, const px_grid_plane *plane) {
    PX_EACH(tap, stage->taps)
        if (tap->plane == plane && access_of(band, tap))
            return true;
    return false;
}

/* Whether every iteration writes its element, and none reads the plane before it has. */
static bool sets_whole(const px_stage *stage, const px_band *band, const px_grid_plane *plane) {
    const px_scope *body = px_scope_of(band->analysis, px_loop_along(band, PX_AXIS_X));
    bool is_set = false;
    PX_EACH(access, band->analysis->accesses) {
        PX_EACH(tap, stage->taps) {
            if (tap->plane != plane || tap->element != access->element)
                continue;
            if (!access->writes && !(is_set && access->sees_own))
                return false;
            is_set |= access->writes && access->scope == body && !body->is_uncertain;
        }
    }
    return is_set && !px_is_wavefront(band);
}

static const px_expr *end_of(px_ir *ir, const px_stmt *loop) {
    return px_long_add(ir, loop->value, px_trips(ir, loop));
}

/* Adds the conditions under which a tap of the reader's stays within the writer's rectangle. */
static void add_bounds(const px_stage *stage, const px_band *writer, const px_band *reader,
                       const px_tap *tap, px_exprs *conditions) {
    px_ir *ir = stage->ir;
    for (int axis = 0; axis < stage->levels; axis++) {
        const px_stmt *set = px_loop_along(writer, axis);
        const px_stmt *read = px_loop_along(reader, axis);
        const px_expr *first = px_long_add(ir, read->value, px_long(ir, tap->by[axis]));
        const px_expr *end = px_long_add(ir, end_of(ir, read), px_long(ir, tap->by[axis]));

        /* A tap that never leaves the grid is safe if the rectangle reaches the grid's ends. */
        const px_side *side = &stage->sides[axis];
        if (!tap->overhangs[axis] && tap->by[axis]) {
            const px_expr *last = px_long_add(ir, side->first, side->count);
            bool follows_rule = side->edge != PX_EDGE_CONSTANT;
            first =
                follows_rule ? side->first : px_size_arithmetic(ir, PX_C_MAX, first, side->first);
            end = follows_rule ? last : px_size_arithmetic(ir, PX_C_MIN, end, last);
        }
        px_add_unique(ir, conditions, px_size_arithmetic(ir, PX_C_LE, set->value, first));
        px_add_unique(ir, conditions, px_size_arithmetic(ir, PX_C_LE, end, end_of(ir, set)));
    }
}

static void find_cover(px_stage *stage, px_grid_plane *plane) {
    px_ir *ir = stage->ir;
    const px_band *writer = NULL;
    px_exprs conditions = {0};
    PX_EACH(band, stage->bands) {
        if (writer) {
            PX_EACH(tap, stage->taps)
                if (tap->plane == plane && access_of(*band, tap))
                    add_bounds(stage, writer, *band, tap, &conditions);
        } else if (touches(stage, *band, plane)) {
            if (!sets_whole(stage, *band, plane))
                return;
            writer = *band;
        }
    }

    /* The host tests them. They must be likely to hold, or the nests would never run together. */
    PX_EACH(condition, conditions) {
        int64_t holds;
        if (!px_is_integer_constant(px_at_sample_size(ir, *condition), &holds) || !holds)
            return;
    }
    px_add_exprs(ir, &stage->nest->assumptions, conditions);
    plane->cover.band = writer;
    plane->cover.is_within = px_new_variable(ir, "is_set", PX_TYPE_I32);
}

void px_find_covers(px_stage *stage) {
    PX_EACH(plane, stage->planes)
        if ((*plane)->is_written && (*plane)->depth.motion == PX_STILL)
            find_cover(stage, *plane);
}
