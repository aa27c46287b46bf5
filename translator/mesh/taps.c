/* Chooses a stage's planes, and finds the accesses that they can serve.
 *
 *     out[y * w + x] = in[y * w + x - 1] + in[(y + 1) * w + x] + in[x * w + y] + in[order[x]];
 *
 * Each index is first taken apart as origin + strides[0] * x + strides[1] * y:
 *
 *     access                 origin   strides
 *     in[y * w + x - 1]        -1      1, w      a plane of origin 0; the tap is 1 PE to the left
 *     in[(y + 1) * w + x]       w      1, w      the same plane; the tap is 1 PE down
 *     in[x * w + y]             0      w, 1      other strides, so a plane of its own
 *     in[order[x]]             not strided       no tap; it is left to memory.c
 *
 * A strided access can always have a plane to itself, but each plane costs a transfer from the
 * host. So accesses whose origins are a few strides apart share one, by neighbour shifts.
 *
 * An array that is written needs more care, since its planes and array memory do not see each
 * other's writes. If one of its accesses cannot safely be served, none is. */
#include "translator/mesh/stage.h"

#include <stdlib.h>

/* An access, taken apart. */
typedef struct {
    const px_band *band;
    const px_access *access;
    bool is_strided; /* or else nothing below means anything */
    px_polynomial origin, strides[2];
    /* Along most axes the origin can be traded for a tap's distance. Along a fixed one it cannot,
     * and the tap lies exactly `by` away: in[max(x - 1, 0)] is no fixed offset from in[x]. */
    bool is_fixed[2];
    int by[2];
    px_depth depth;
} pattern;

typedef PX_VECTOR(pattern) patterns;

/* How a band lies on the grid */

/* Whether it is a constant from 0 to `most`. */
static bool is_up_to(const px_expr *e, int64_t most) {
    int64_t value;
    return px_is_integer_constant(e, &value) && value >= 0 && value <= most;
}

/* An image's width or height, which is a constant. */
static int64_t length_of(const px_stage *stage, int axis) {
    return (int64_t)stage->sides[axis].count->bits;
}

static bool lies_within(px_ir *ir, const px_stmt *loop, int64_t length) {
    const px_expr *end = px_size_arithmetic(ir, PX_C_ADD, loop->value, px_trips(ir, loop));
    return loop->step == 1 && is_up_to(loop->value, length) && is_up_to(end, length);
}

px_fit px_fit_of(const px_stage *stage, const px_band *band) {
    if (stage->kind == PX_STAGE_TRIANGLE)
        return PX_STRIP_MINED; /* and one round is enough */
    if (stage->kind != PX_STAGE_IMAGE)
        return PX_ALIGNED; /* the grid was made to fit its bands */

    int64_t width = length_of(stage, PX_AXIS_X);
    int64_t height = length_of(stage, PX_AXIS_Y);
    if (band->levels == 1)
        return lies_within(stage->ir, band->loops[0], width * height) ? PX_FLAT : PX_STRIP_MINED;
    if (!lies_within(stage->ir, band->loops[0], height))
        return PX_STRIP_MINED;
    return lies_within(stage->ir, band->loops[1], width) ? PX_ALIGNED : PX_STRIP_MINED;
}

/* Taking an access apart */

static bool is_invariant(const px_stage *stage, px_polynomial p) {
    return px_is_invariant(stage->nest->usage, px_polynomial_expr(stage->ir, p));
}

/* The index's moving atoms (polynomial.h) change from iteration to iteration, as y and
 * max(x - 1, 0) do. Each must follow one counter, and its coefficient is that axis's stride. */
static bool find_strides(px_stage *stage, pattern *p, px_fit fit) {
    const px_expr *atoms[2] = {0};
    PX_EACH(term, p->access->polynomial) {
        const px_expr *atom = term->moving;
        if (!atom || px_inner_loop_of(p->band, p->access, atom) ||
            (atoms[0] && px_same_expr(atoms[0], atom)) ||
            (atoms[1] && px_same_expr(atoms[1], atom)))
            continue;

        px_offset_rule rule = {PX_AXIS_X};
        if (fit == PX_FLAT && atom->object != p->band->loops[0]->object)
            return false;
        if (fit != PX_FLAT && !px_follows_rule(stage, p->band, p->access->scope, atom, &rule))
            return false;
        if (atoms[rule.axis])
            return false; /* two different atoms follow one counter */

        atoms[rule.axis] = atom;
        p->strides[rule.axis] = px_coefficient(stage->ir, p->access->polynomial, atom);
        p->is_fixed[rule.axis] = rule.edge != PX_EDGE_CONSTANT;
        if (p->is_fixed[rule.axis])
            p->by[rule.axis] = rule.by;
        else
            p->origin = px_add_multiple(stage->ir, p->origin, rule.by, p->strides[rule.axis]);
    }
    return true;
}

static pattern pattern_of(px_stage *stage, const px_band *band, const px_access *access) {
    px_ir *ir = stage->ir;
    px_fit fit = px_fit_of(stage, band);
    pattern p = {band, access, .origin = px_coefficient(ir, access->polynomial, NULL)};
    if (!access->is_affine || fit == PX_STRIP_MINED || !find_strides(stage, &p, fit))
        return p;

    /* In a flat loop a[i + 1] is in no neighbour of the PE that ends a row, so nothing shifts. */
    if (fit == PX_FLAT) {
        p.strides[1] = px_add_multiple(ir, (px_polynomial){0}, length_of(stage, 0), p.strides[0]);
        p.is_fixed[0] = p.is_fixed[1] = true;
    }
    p.is_fixed[1] |= stage->levels == 1;

    /* A plane is laid out once, before the stage runs. */
    bool follows_all_counters = p.strides[0].count && (stage->levels == 1 || p.strides[1].count);
    p.is_strided = follows_all_counters && is_invariant(stage, p.origin) &&
                   is_invariant(stage, p.strides[0]) && is_invariant(stage, p.strides[1]);

    p.depth = px_depth_of(stage, band, access, p.strides);
    bool is_under_rule = p.is_fixed[0] || (p.is_fixed[1] && stage->levels == 2);
    if (p.depth.motion == PX_IRREGULAR || (p.depth.motion == PX_SLIDING && is_under_rule))
        p.is_strided = false;
    return p;
}

/* Serving one access */

/* Notes whether the tap may leave the grid, and returns false if it may not do so. There is no
 * margin to read where the links follow an edge rule, or where the mesh ends with the image. */
static bool check_overhang(const px_stage *stage, const pattern *p, px_tap *tap) {
    for (int axis = 0; axis < 2; axis++) {
        if (p->is_fixed[axis] ||
            px_stays_on_grid(stage, p->band, p->access->scope, axis, tap->by[axis]))
            continue;
        if (stage->sides[axis].edge != PX_EDGE_CONSTANT || stage->kind == PX_STAGE_IMAGE)
            return false;
        tap->overhangs[axis] = true;
    }
    return true;
}

static int distance_of(const px_tap *tap) {
    return abs(tap->by[0]) + abs(tap->by[1]);
}

static bool is_steady(const px_stage *stage, const px_grid_plane *plane) {
    return plane->depth.motion == PX_STILL &&
           !px_used(stage->nest->usage, plane->array, PX_WRITTEN);
}

/* Replaces `best` if that layer of the plane can serve the access from nearer by. */
static void try_layer(const px_stage *stage, const pattern *p, px_grid_plane *plane, int layer,
                      px_tap *best) {
    px_ir *ir = stage->ir;

    /* The gap between the origins must be dy rows and dx columns. Try each dy, and solve for dx. */
    px_polynomial gap = px_add_multiple(ir, p->origin, -1, plane->origin);
    gap = px_add_multiple(ir, gap, -layer, p->depth.stride);
    int farthest =
        stage->has_long_taps && is_steady(stage, plane) ? PX_FARTHEST_LONG_TAP : PX_FARTHEST_TAP;
    int most_dx = p->is_fixed[0] ? 0 : farthest;
    int most_dy = p->is_fixed[1] ? 0 : farthest;
    for (int dy = -most_dy; dy <= most_dy; dy++) {
        px_polynomial rest = px_add_multiple(ir, gap, -dy * stage->sides[1].step, p->strides[1]);
        int64_t across;
        if (!px_is_multiple(ir, rest, p->strides[0], &across) || across % stage->sides[0].step)
            continue;

        int64_t dx = across / stage->sides[0].step;
        if (llabs(dx) > most_dx)
            continue;

        px_tap tap = {p->access->element, plane, .by = {p->by[0] + (int)dx, p->by[1] + dy},
                      .loop = p->depth.loop, .layer = layer};
        bool is_nearer = !best->plane || distance_of(&tap) < distance_of(best);
        if (is_nearer && check_overhang(stage, p, &tap))
            *best = tap;
    }
}

static bool lies_alike(const pattern *p, const px_grid_plane *plane) {
    const px_expr *element = p->access->element;
    return plane->array == element->object && plane->type == element->type &&
           px_same_polynomial(plane->strides[0], p->strides[0]) &&
           px_same_polynomial(plane->strides[1], p->strides[1]) &&
           px_moves_alike(&plane->depth, &p->depth);
}

static void try_plane(const px_stage *stage, const pattern *p, px_grid_plane *plane, px_tap *best) {
    if (!lies_alike(p, plane))
        return;

    try_layer(stage, p, plane, 0, best);
    for (int far = 1; p->depth.motion == PX_LAYERED && far <= PX_FARTHEST_LAYER; far++) {
        try_layer(stage, p, plane, -far, best);
        try_layer(stage, p, plane, far, best);
    }
}

static px_grid_plane *add_plane(px_stage *stage, const pattern *p, px_polynomial origin) {
    px_ir *ir = stage->ir;
    px_object *array = p->access->element->object;
    px_type type = p->access->element->type;
    px_grid_plane *plane = PX_NEW(ir->arena, px_grid_plane, 1);
    *plane =
        (px_grid_plane){array, type, origin, {p->strides[0], p->strides[1]}, .depth = p->depth};
    plane->entry = px_new_variable(ir, array->name, type);
    plane->updated = px_new_variable(ir, array->name, type);
    PX_ADD(ir->arena, stage->planes, plane);
    return plane;
}

/* Unless the access is served already, adds a plane of that origin, and keeps it if it serves. */
static void try_new_plane(px_stage *stage, const pattern *p, px_polynomial origin, px_tap *best) {
    if (best->plane || stage->planes.count == PX_MOST_PLANES)
        return;

    try_plane(stage, p, add_plane(stage, p, origin), best);
    if (!best->plane)
        stage->planes.count--;
}

/* The access's origin, less all its whole rows and columns: -w - 1 becomes 0. A stencil's first tap
 * is usually a corner, and this puts the plane in its centre, where all the taps are near. */
static px_polynomial centre_of(const px_stage *stage, const pattern *p) {
    px_ir *ir = stage->ir;
    px_polynomial origin = p->origin;
    for (int axis = PX_AXIS_Y; axis >= PX_AXIS_X; axis--) {
        if (p->is_fixed[axis])
            continue;

        px_polynomial hop =
            px_add_multiple(ir, (px_polynomial){0}, stage->sides[axis].step, p->strides[axis]);
        int64_t stride;
        int64_t rest;
        if (!px_is_number(hop, &stride) || !px_is_number(origin, &rest)) {
            px_divide_out(ir, &origin, hop);
            continue;
        }

        /* To the nearest row. In rows of 64, -65 is 1 up and 1 left, not 2 up and 63 right. */
        stride = llabs(stride);
        int64_t slack = axis == PX_AXIS_Y ? stride / 2 : 0;
        rest = ((rest + slack) % stride + stride) % stride - slack;
        origin = px_monomial(ir, (px_term){.factor = rest});
    }
    return origin;
}

/* An image function has no host to lay out planes. Its only ones are its arrays' channels, and they
 * serve the accesses that step from pixel to pixel, such as in[3 * (y * w + x) + 2]. */
static void add_channels(px_stage *stage, const pattern *p) {
    px_object *array = p->access->element->object;
    int64_t channels = px_host_array_of(stage->nest, array)->channels;
    int64_t across;
    int64_t down;
    if (!px_is_number(p->strides[0], &across) || !px_is_number(p->strides[1], &down))
        return;

    bool steps_by_pixels = across == channels && down == channels * length_of(stage, PX_AXIS_X);
    if (steps_by_pixels && p->access->element->type == array->type)
        for (int64_t channel = 0; channel < channels; channel++)
            add_plane(stage, p, px_monomial(stage->ir, (px_term){.factor = channel}));
}

/* Whether a wavefront reads an array that it writes, but a part that it leaves alone, as a sweep
 * over one layer of a volume does the next. */
static bool reads_elsewhere(const pattern *p) {
    const px_expr *element = p->access->element;
    if (!px_is_wavefront(p->band) || p->access->writes || !px_finding_of(p->band, element->object))
        return false;
    PX_EACH(unsteady, p->band->carry->unsteady)
        if (*unsteady == element)
            return false;
    return true;
}

/* The nearest tap for an access, on the planes from `first_plane` on or else on a new one. Its
 * plane is NULL if there is none. */
static px_tap tap_for(px_stage *stage, const pattern *p, size_t first_plane) {
    /* A sliding plane is loaded by the program, so it needs no host. */
    bool is_image = stage->kind == PX_STAGE_IMAGE && p->depth.motion == PX_STILL;
    bool has_channels = false;
    for (size_t i = first_plane; i < stage->planes.count; i++)
        has_channels |= stage->planes.items[i]->depth.motion == PX_STILL;
    if (is_image && !has_channels)
        add_channels(stage, p);

    px_tap best = {p->access->element};
    for (size_t i = first_plane; i < stage->planes.count; i++)
        try_plane(stage, p, stage->planes.items[i], &best);

    /* A PE writes only the element that it holds, so only there can it read its own write. */
    bool must_be_own = p->access->writes || p->access->sees_own;
    if (must_be_own && distance_of(&best) > 0)
        best.plane = NULL;

    bool may_be_far = !must_be_own && !p->is_fixed[0] && !p->is_fixed[1];
    for (size_t i = first_plane; may_be_far && !best.far.distance && i < stage->planes.count; i++) {
        px_grid_plane *plane = stage->planes.items[i];
        if (lies_alike(p, plane))
            px_try_far_tap(stage, p->band, plane,
                           px_add_multiple(stage->ir, p->origin, -1, plane->origin), &best);
    }

    if (reads_elsewhere(p))
        return best; /* array memory is better than a plane that might overlap the written one */
    if (!is_image && !must_be_own)
        try_new_plane(stage, p, centre_of(stage, p), &best);
    if (!is_image)
        try_new_plane(stage, p, p->origin, &best);
    return must_be_own && distance_of(&best) > 0 ? (px_tap){0} : best;
}

/* Serving all the accesses to one array */

/* Whether the band only sets a layer's elements from others of that layer, which it leaves alone,
 * as a[z][y][0] = a[z][y][1] does. */
static bool copies_within_layer(const px_stage *stage, const pattern *p, const px_tap *read) {
    PX_EACH(access, p->band->analysis->accesses)
        if (access->element->object == read->plane->array &&
            (access->statement != p->access->statement || access->scope != read->loop))
            return false;
    PX_EACH(tap, stage->taps)
        if (tap->band == p->band && tap->plane == read->plane && tap->layer != read->layer)
            return false;
    return !p->band->findings.arrays_depend;
}

/* `written_planes` counts those of the tap's array. */
static bool is_tap_safe(const px_stage *stage, const pattern *p, const px_tap *tap,
                        size_t written_planes) {
    const px_array_finding *finding = px_finding_of(p->band, tap->element->object);
    if (!finding)
        return true; /* this band only reads the array */
    if (p->depth.motion == PX_LAYERED && tap->plane->is_written && distance_of(tap) > 0 &&
        !copies_within_layer(stage, p, tap))
        return false; /* the neighbour may have changed that layer already */
    if (finding->is_rewritten || finding->is_tally)
        return false; /* several PEs would hold one element, each with a value of its own */
    if (finding->has_aliases && written_planes != 1)
        return false; /* a[i][j] and a[j][i] would each hold the diagonal, in a plane of its own */

    /* A wavefront reads what has just been written. Only that plane has it, and no halo does. */
    bool is_current = tap->plane->is_written && written_planes == 1;
    if (px_is_wavefront(p->band) && (!is_current || p->is_fixed[0] || p->is_fixed[1]))
        return false;

    /* The iteration's own write can be read back only from the plane that took it. */
    return !p->access->sees_own || tap->plane->is_written;
}

/* Whether an access can go through array memory while the array's others use planes. A tiled
 * stage's planes reach the host only when it ends, so until then memory holds the old values. */
static bool can_use_memory(const px_stage *stage, const pattern *p, const px_host_array *host) {
    bool wants_old_value = !p->access->writes && !p->access->sees_own &&
                           (!px_is_wavefront(p->band) || reads_elsewhere(p));
    return !host->is_written || (stage->kind == PX_STAGE_TILED && wants_old_value);
}

/* A tap belongs to a node of the IR, and one node may make several accesses, as a loop's limit
 * does. All of them, this one included, must be strided and alike. */
static bool can_be_a_tap(patterns all, const pattern *p) {
    PX_EACH(other, all) {
        if (other->access->element != p->access->element)
            continue;
        if (!other->is_strided || other->depth.loop != p->depth.loop ||
            memcmp(other->by, p->by, sizeof p->by) != 0 ||
            !px_same_polynomial(other->access->polynomial, p->access->polynomial) ||
            !px_same_polynomial(other->origin, p->origin))
            return false;
    }
    return true;
}

/* Layers that are written must be the array's only plane. And a loop holds them in variables, so no
 * loop within it may use them too. */
static bool are_layers_safe(const px_stage *stage, size_t first_plane) {
    bool is_written = false;
    bool is_layered = false;
    for (size_t i = first_plane; i < stage->planes.count; i++) {
        is_written |= stage->planes.items[i]->is_written;
        is_layered |= stage->planes.items[i]->depth.motion == PX_LAYERED;
    }
    if (!is_written || !is_layered)
        return true;

    const px_grid_plane *plane = stage->planes.items[first_plane];
    PX_EACH(outer, stage->taps)
        PX_EACH(inner, stage->taps)
            if (outer->plane == plane && inner->plane == plane && outer->loop != inner->loop &&
                px_encloses(outer->loop, inner->loop))
                return false;
    return stage->planes.count == first_plane + 1;
}

/* Adds the planes and taps of one array. False if it must stay in array memory altogether. */
static bool place_array(px_stage *stage, patterns all, const px_host_array *host) {
    size_t first_plane = stage->planes.count;
    size_t written_planes = 0;

    /* The writes go first. They fix where their planes lie, and the reads can then share those. */
    for (int writes = 1; writes >= 0; writes--) {
        PX_EACH(p, all) {
            if (p->access->writes != writes)
                continue;

            px_tap tap = {0};
            if (can_be_a_tap(all, p))
                tap = tap_for(stage, p, first_plane);
            if (!tap.plane && can_use_memory(stage, p, host))
                continue;
            if (!tap.plane)
                return false;

            if (writes && !tap.plane->is_written) {
                tap.plane->is_written = true;
                written_planes++;
            }
            if (!is_tap_safe(stage, p, &tap, written_planes))
                return false;
            tap.band = p->band;
            PX_ADD(stage->ir->arena, stage->taps, tap);
        }
    }
    return are_layers_safe(stage, first_plane);
}

static bool try_array(px_stage *stage, patterns all, const px_host_array *host) {
    size_t planes = stage->planes.count;
    size_t taps = stage->taps.count;
    if (place_array(stage, all, host))
        return true;

    stage->planes.count = planes;
    stage->taps.count = taps;
    return false;
}

static void measure_sides(px_stage *stage) {
    PX_EACH(tap, stage->taps) {
        for (int axis = 0; axis < 2; axis++) {
            px_side *side = &stage->sides[axis];
            int end = tap->by[axis] > 0 ? 1 : 0;
            side->reach = PX_MAX(side->reach, abs(tap->by[axis]));
            if (tap->overhangs[axis])
                side->margin[end] = PX_MAX(side->margin[end], abs(tap->by[axis]));
        }
    }
}

void px_choose_planes(px_stage *stage) {
    px_mesh_nest *nest = stage->nest;

    /* Every access is taken apart before any is served, since any of them may give a side its edge
     * rule. An array has no planes unless the host can tell which of its elements to lay out;
     * plan.h explains `drifts` and `is_open`. */
    patterns *by_array = PX_NEW(stage->ir->arena, patterns, nest->arrays.count);
    for (size_t i = 0; i < nest->arrays.count; i++) {
        const px_host_array *host = &nest->arrays.items[i];
        if (host->drifts || (host->is_open && host->is_written))
            continue;
        PX_EACH(band, stage->bands) {
            PX_EACH(access, (*band)->analysis->accesses)
                if (access->element->object == host->array)
                    PX_ADD(stage->ir->arena, by_array[i], pattern_of(stage, *band, access));
        }
    }

    /* If an array cannot have planes that move, it may yet have those that do not. */
    for (size_t i = 0; i < nest->arrays.count; i++) {
        if (try_array(stage, by_array[i], &nest->arrays.items[i]))
            continue;
        PX_EACH(p, by_array[i])
            p->is_strided &= p->depth.motion == PX_STILL;
        try_array(stage, by_array[i], &nest->arrays.items[i]);
    }

    measure_sides(stage);
    px_confine_planes(stage);
}

static bool are_twins(const px_stage *stage, const px_grid_plane *a, const px_grid_plane *b) {
    if (a->array != b->array || !is_steady(stage, a) || !is_steady(stage, b))
        return false;

    px_polynomial gap = px_add_multiple(stage->ir, a->origin, -1, b->origin);
    for (int axis = 0; axis < stage->levels; axis++) {
        int64_t places;
        if (px_is_multiple(stage->ir, gap, a->strides[axis], &places) &&
            llabs(places) > PX_FARTHEST_TAP && llabs(places) <= PX_FARTHEST_LONG_TAP)
            return true;
    }
    return false;
}

bool px_has_twin_planes(const px_stage *stage) {
    for (size_t i = 0; i < stage->planes.count; i++)
        for (size_t j = 0; j < i; j++)
            if (are_twins(stage, stage->planes.items[i], stage->planes.items[j]))
                return true;
    return false;
}
