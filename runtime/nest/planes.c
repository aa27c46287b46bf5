/* Planes: an element of one of the user's arrays for each PE. They are gathered for each tile, and
 * the results may be held back until the last tile has read what it needs. */
#include "runtime/nest/nest.h"

#include <stdlib.h>

/* Elements of one row of the grid, which lie evenly spaced in the user's memory. */
typedef struct {
    uintptr_t origin; /* of place 0 */
    int64_t stride;
    px_bytes hull;
    size_t size;
} line;

/* The sums are unsigned, since a margin's may overflow and are then simply outside the hull. */
static line line_of(const px_nest *nest, const px_binding *plane, int64_t row) {
    const px_datum *array = &nest->arrays.items[plane->array];
    uintptr_t units = (uintptr_t)plane->origin + (uintptr_t)plane->strides[1] * (uintptr_t)row;
    return (line){(uintptr_t)array->base + units * (uintptr_t)array->unit,
                  (int64_t)((uint64_t)plane->strides[0] * (uint64_t)array->unit), array->hull,
                  px_types[plane->store.type].size};
}

/* NULL where the loop is sure not to touch. */
static char *element_at(const line *l, int64_t place) {
    uintptr_t at = l->origin + (uintptr_t)l->stride * (uintptr_t)place;
    bool is_in_hull = at >= l->hull.start && at < l->hull.end && l->hull.end - at >= l->size;
    return is_in_hull ? px_address(at) : NULL;
}

static bool is_contiguous(const line *l, int64_t place, int64_t count) {
    return l->stride == (int64_t)l->size && element_at(l, place) &&
           element_at(l, place + count - 1);
}

/* The place whose element stands in for one beyond the grid, if the loop has an edge rule. */
static int64_t under_rule(const px_grid_side *side, int64_t place) {
    if (side->edge == PX_EDGE_CONSTANT)
        return place;
    return px_edge_position(side->edge, (int)place, (int)side->count);
}

typedef struct {
    int64_t column, row;
} grid_place;

/* The place that the first PE of a row stands for. In a single loop, each row of PEs goes on where
 * the one above it stopped. */
static grid_place start_of_row(const px_nest_step *step, const px_tile *tile, int y) {
    int64_t column = px_tile_origin(tile, PX_AXIS_X);
    if (step->flags & PX_NEST_LINEAR)
        return (grid_place){column + (int64_t)y * tile->sides[PX_AXIS_X].owned, 0};
    return (grid_place){column, px_tile_origin(tile, PX_AXIS_Y) + y};
}

void px_gather_plane(const px_nest *nest, const px_nest_step *step, const px_tile *tile,
                     px_binding *plane) {
    const px_grid_side *columns = &step->sides[PX_AXIS_X];
    px_size pes = px_tile_size(tile);
    char *to = plane->store.elements;

    for (int y = 0; y < pes.height; y++) {
        grid_place first = start_of_row(step, tile, y);
        line l = line_of(nest, plane, under_rule(&step->sides[PX_AXIS_Y], first.row));
        bool overhangs = first.column < 0 || first.column + pes.width > columns->count;
        bool needs_rule = overhangs && columns->edge != PX_EDGE_CONSTANT;

        if (!needs_rule && is_contiguous(&l, first.column, pes.width)) {
            px_copy_unwatched(to, element_at(&l, first.column), (size_t)pes.width * l.size);
            to += (size_t)pes.width * l.size;
            continue;
        }
        for (int x = 0; x < pes.width; x++, to += l.size) {
            const char *from = element_at(&l, under_rule(columns, first.column + x));
            px_copy_unwatched(to, from ? from : (const char[8]){0}, l.size);
        }
    }
}

static inline void compare_elements(bool *differ, const char *a, const char *b, size_t count,
                                    size_t size) {
    for (size_t x = 0; x < count; x++)
        differ[x] = memcmp(a + x * size, b + x * size, size) != 0;
}

/* Where a PE wrote nothing, it gives back what it was given. That must not be stored: another
 * thread may have changed the element since, or another place may stand for it too. */
static void mark_changes(const px_binding *plane, size_t pe, size_t count, bool *changed) {
    size_t size = px_types[plane->store.type].size;
    const char *before = plane->given + pe * size;
    const char *after = (char *)plane->store.elements + pe * size;

    /* With a constant size, each memcmp is one instruction. */
    if (size == 8)
        compare_elements(changed, before, after, count, 8);
    else if (size == 4)
        compare_elements(changed, before, after, count, 4);
    else if (size == 2)
        compare_elements(changed, before, after, count, 2);
    else
        compare_elements(changed, before, after, count, 1);
}

/* Stores results from a place on. With `changed`, only those that it marks. */
static void scatter(const px_nest *nest, const px_binding *plane, grid_place first, size_t count,
                    const char *results, const bool *changed) {
    line l = line_of(nest, plane, first.row);
    bool is_all = !changed || !memchr(changed, false, count);
    if (is_all && is_contiguous(&l, first.column, (int64_t)count)) {
        memcpy(element_at(&l, first.column), results, count * l.size);
        return;
    }

    for (size_t x = 0; x < count; x++) {
        char *element = element_at(&l, first.column + (int64_t)x);
        if (element && (is_all || changed[x]))
            memcpy(element, results + x * l.size, l.size);
    }
}

static void take_row(const px_nest *nest, const px_nest_step *step, const px_binding *plane,
                     size_t pe, grid_place first, size_t count) {
    size_t size = px_types[plane->store.type].size;
    const char *results = (char *)plane->store.elements + pe * size;
    if (step->holds_results_back) {
        size_t at = (size_t)(first.row * step->sides[PX_AXIS_X].count + first.column);
        memcpy(plane->results + at * size, results, count * size);
        if (plane->given)
            mark_changes(plane, pe, count, plane->changed + at);
        return;
    }

    enum { PIECE = 1024 };
    bool changed[PIECE];
    for (size_t done = 0; done < count; done += PIECE, first.column += PIECE) {
        size_t length = PX_MIN(count - done, PIECE);
        if (plane->given)
            mark_changes(plane, pe + done, length, changed);
        scatter(nest, plane, first, length, results + done * size, plane->given ? changed : NULL);
    }
}

static void take_layer(const px_nest *nest, const px_nest_step *step, const px_tile *tile,
                       const px_binding *plane) {
    const px_tile_side *across = &tile->sides[PX_AXIS_X];
    const px_tile_side *down = &tile->sides[PX_AXIS_Y];
    for (int y = down->halo.before; y < down->halo.before + down->owned; y++) {
        grid_place first = start_of_row(step, tile, y);
        first.column += across->halo.before;

        /* A single loop may end within its last row. */
        size_t count = (size_t)PX_MIN(across->owned, step->sides[PX_AXIS_X].count - first.column);
        size_t pe = (size_t)y * (size_t)plane->store.size.width + (size_t)across->halo.before;
        take_row(nest, step, plane, pe, first, count);
    }
}

void px_collect_tile(const px_nest *nest, const px_nest_step *step, const px_tile *tile) {
    PX_EACH(b, step->bindings) {
        bool has_results = b->kind == PX_NEST_PLANE && b->is_written;
        for (int64_t layer = 0; has_results && layer < px_layers_of(b); layer++) {
            px_binding one = px_layer_of(step, b, layer);
            take_layer(nest, step, tile, &one);
        }
    }
}

static void deliver_layer(const px_nest *nest, const px_nest_step *step, const px_binding *plane) {
    size_t columns = (size_t)step->sides[PX_AXIS_X].count;
    size_t size = px_types[plane->store.type].size;
    for (int64_t y = 0; y < step->sides[PX_AXIS_Y].count; y++) {
        size_t at = (size_t)y * columns;
        scatter(nest, plane, (grid_place){0, y}, columns, plane->results + at * size,
                plane->changed ? plane->changed + at : NULL);
    }
}

void px_deliver_held_results(const px_nest *nest, const px_nest_step *step) {
    PX_EACH(b, step->bindings) {
        for (int64_t layer = 0; b->results && layer < px_layers_of(b); layer++) {
            px_binding one = px_layer_of(step, b, layer);
            deliver_layer(nest, step, &one);
        }
    }
}

/* Returns whether all were new. */
static bool claim_all(uint8_t *claimed, size_t count) {
    bool are_new = !memchr(claimed, 1, count);
    memset(claimed, 1, count);
    return are_new;
}

/* Marks the elements that a plane has in use, margins included, and returns whether all were new.
 */
static bool claim(const px_nest *nest, const px_nest_step *step, const px_binding *plane,
                  uint8_t *claimed) {
    size_t unit = (size_t)nest->arrays.items[plane->array].unit;
    int64_t least[2], most[2];
    for (px_axis axis = PX_AXIS_X; axis <= PX_AXIS_Y; axis++) {
        const px_grid_side *side = &step->sides[axis];
        least[axis] = PX_MAX(plane->least[axis], -side->margin.before);
        most[axis] = PX_MIN(plane->most[axis], side->count + side->margin.after - 1);
    }

    int64_t first = least[PX_AXIS_X];
    int64_t count = most[PX_AXIS_X] + 1 - first;
    for (int64_t y = least[PX_AXIS_Y]; y <= most[PX_AXIS_Y]; y++) {
        line l = line_of(nest, plane, y);
        int64_t run = l.size == unit && is_contiguous(&l, first, count) ? count : 1;

        for (int64_t x = first; x < first + count; x += run) {
            const char *element = element_at(&l, x);
            if (element &&
                !claim_all(claimed + ((uintptr_t)element - l.hull.start) / unit, (size_t)run))
                return false;
        }
    }
    return true;
}

bool px_check_planes_apart(px_nest *nest, const px_nest_step *step) {
    bool all_stay = nest->flags & PX_NEST_RESIDENT || step->flags & PX_NEST_WAVEFRONT;
    bool ok = true;
    for (size_t i = 0; ok && i < nest->arrays.count; i++) {
        const px_datum *array = &nest->arrays.items[i];
        if (!(array->flags & PX_NEST_WRITTEN) || !(all_stay || px_writes_layers(step, (int)i)))
            continue;

        uint8_t *claimed = px_allocate(px_hull_bytes(array) / (size_t)array->unit, 1, &nest->why);
        ok = claimed != NULL;
        for (size_t j = 0; ok && j < step->bindings.count; j++) {
            const px_binding *b = &step->bindings.items[j];
            bool is_its_plane = b->kind == PX_NEST_PLANE && b->array == (int)i;
            for (int64_t layer = 0; ok && is_its_plane && layer < px_layers_of(b); layer++) {
                px_binding one = px_layer_of(step, b, layer);
                if (!claim(nest, step, &one, claimed))
                    ok = px_fail(&nest->why, "an element of '%s' would be in two PEs", array->name);
            }
        }
        free(claimed);
    }
    return ok;
}
