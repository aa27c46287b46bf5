/* Accesses that follow a loop within the band, as well as the band's own counters:
 *
 *     for (d = 0; d < 32; d++)  ... right[y][x - d] ...      slides: each trip wants what the
 *                                                            neighbour had in the trip before
 *     for (z = 0; z < n; z++)   ... volume[z][y][x] ...      is layered: each trip wants a plane
 *                                                            of its own
 *
 * This file tells which an access is, if either. taps.c then gives it a plane of that kind, and
 * slides.c or layers.c keeps the plane up with the loop. */
#include "translator/mesh/spmd.h"

#include <stdlib.h>

/* In PEs for each trip. A longer slide would have much of the mesh loading at its edge. */
enum { LONGEST_SLIDE = 4 };

const px_scope *px_inner_loop_of(const px_band *band, const px_access *access,
                                 const px_expr *atom) {
    for (const px_scope *scope = access->scope; scope->depth > band->levels; scope = scope->parent)
        if (scope->loop && scope->counts && atom->op == PX_C_VARIABLE &&
            scope->loop->object == atom->object)
            return scope;
    return NULL;
}

/* The band has counters of its own, of which the nest may know nothing. */
static bool is_fixed(const px_stage *stage, const px_band *band, const px_expr *e) {
    return px_is_invariant(stage->nest->usage, e) && px_is_invariant(band->analysis->usage, e);
}

/* Whether what the PE wants next is what a near neighbour has now. If so, gives that neighbour. */
static bool find_slide(const px_stage *stage, const px_band *band, const px_polynomial strides[2],
                       px_depth *depth) {
    px_ir *ir = stage->ir;
    px_polynomial trip =
        px_add_multiple(ir, (px_polynomial){0}, depth->loop->loop->step, depth->stride);

    for (int axis = 0; axis < band->levels; axis++) {
        int64_t places;
        int64_t step = stage->sides[axis].step;
        if (px_is_multiple(ir, trip, strides[axis], &places) && places % step == 0 &&
            llabs(places / step) <= LONGEST_SLIDE) {
            depth->slide.by[axis] = (int)(places / step);
            return true;
        }
    }
    return false;
}

/* The PEs of the margins load too, so their counters may not wrap, nor the array change. */
static bool may_slide(const px_stage *stage, const px_band *band, const px_host_array *host) {
    px_usage usage = stage->kind == PX_STAGE_TILED ? band->analysis->usage : stage->nest->usage;
    return px_counts_in_margins(band) && !px_used(usage, host->array, PX_WRITTEN);
}

/* A layer moves whole, so every PE must get to the loop, and make the same trips. */
static bool may_be_layered(const px_stage *stage, const px_band *band, const px_depth *depth) {
    if (stage->kind == PX_STAGE_IMAGE || band->levels != 2 || llabs(depth->loop->loop->step) != 1)
        return false;

    PX_EACH(term, depth->terms)
        if (term->moving->object != depth->loop->loop->object)
            return false;
    for (const px_scope *scope = depth->loop; scope->depth > band->levels || !scope->loop;
         scope = scope->parent)
        if (!scope->loop || scope->is_uncertain || !is_fixed(stage, band, scope->first) ||
            !is_fixed(stage, band, scope->limit))
            return false;
    return true;
}

px_depth px_depth_of(const px_stage *stage, const px_band *band, const px_access *access,
                     const px_polynomial strides[2]) {
    px_ir *ir = stage->ir;
    px_depth depth = {PX_STILL};
    bool is_regular = !band->carry && px_fit_of(stage, band) == PX_ALIGNED;
    PX_EACH(term, access->polynomial) {
        const px_scope *loop = term->moving ? px_inner_loop_of(band, access, term->moving) : NULL;
        if (!loop)
            continue;

        PX_ADD(ir->arena, depth.terms, *term);
        is_regular &=
            is_fixed(stage, band, loop->first) && is_fixed(stage, band, px_sizes_expr(ir, term));
        if (!depth.loop || loop->depth > depth.loop->depth) {
            depth.loop = loop;
            depth.stride = px_coefficient(ir, access->polynomial, term->moving);
        }
    }
    if (!depth.loop)
        return depth;

    const px_host_array *host = px_find_host_array(stage->nest, access->element->object);
    depth.motion = PX_IRREGULAR;
    if (!is_regular || host->is_open)
        return depth;

    if (may_slide(stage, band, host) && find_slide(stage, band, strides, &depth))
        depth.motion = PX_SLIDING;
    else if (may_be_layered(stage, band, &depth))
        depth.motion = PX_LAYERED;
    return depth;
}

bool px_moves_alike(const px_depth *a, const px_depth *b) {
    if (a->motion != b->motion)
        return false;
    if (a->motion == PX_SLIDING)
        return a->loop == b->loop && px_same_polynomial(a->terms, b->terms);
    return px_same_polynomial(a->stride, b->stride);
}

bool px_moves_planes(const px_stage *stage, const px_scope *loop) {
    PX_EACH(tap, stage->taps)
        if (loop && tap->loop && px_encloses(loop, tap->loop))
            return true;
    return false;
}
