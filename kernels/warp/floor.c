/* A move takes packets one hop in one direction. So along an axis, no method can take fewer moves
 * than the farthest trip one way plus the farthest the other way. On a ring a trip may go either
 * way round, so the moves need only cover an arc: all but the widest gap between the trips.
 *
 * The axes add up, unless a diagonal move can serve both at once. In a frame larger than the mesh,
 * trips are counted between the PEs that would hold the pixels in blocks. */
#include "kernels/warp/floor.h"

/* A ring's trips are marked in 8,192 buckets. Up to that length, each has one to itself. */
enum {
    BUCKET_COUNT_BITS = 13,
    FARTHEST_FORWARD = 1 << BUCKET_COUNT_BITS,
    FARTHEST_BACK,
    ROW_LENGTH
};

typedef struct {
    px_builder *b;
    px_patch marks;         /* a row for each axis, which outlasts a tile */
    px_operand row;         /* this axis's first element */
    px_operand ring;        /* its length in PEs */
    px_operand bucket_bits; /* each bucket has 2 to that power of trips */
} axis_floor;

static px_operand divide(px_builder *b, px_operand x, px_operand y) {
    return px_binary(b, PX_OP_DIV, x, y);
}

static px_operand divide_up(px_builder *b, px_operand x, px_operand y) {
    return divide(b, px_add(b, x, px_sub(b, y, px_i32(1))), y);
}

static px_operand load_mark(const axis_floor *f, px_operand index) {
    px_operand mark =
        px_load(f->b, f->marks, PX_SCALAR, px_add(f->b, f->row, index), px_everywhere());
    return px_unary(f->b, PX_OP_I32_FROM_I64, mark);
}

static void store_mark(const axis_floor *f, px_operand index, px_operand value) {
    px_scatter(f->b, PX_OP_STORE_64, f->marks, px_add(f->b, f->row, index),
               px_unary(f->b, PX_OP_U64_FROM_U32, value), px_everywhere());
}

/* The greatest of the distances, and of those in the parts before. */
static px_operand farthest(const axis_floor *f, int which, px_operand distances) {
    px_operand here = px_reduce(f->b, PX_OP_REDUCE_MAX, distances, px_everywhere());
    px_operand so_far = px_max(f->b, here, load_mark(f, px_i32(which)));
    store_mark(f, px_i32(which), so_far);
    return so_far;
}

static px_operand shortest_arc(const axis_floor *f) {
    px_builder *b = f->b;
    px_operand run = px_variable(b, PX_SCALAR, px_i32(0)); /* of empty buckets */
    px_operand longest = px_variable(b, PX_SCALAR, px_i32(0));
    px_operand last = px_shr(b, px_sub(b, f->ring, px_i32(1)), f->bucket_bits);
    px_loop buckets = px_loop_begin(b, "gap", px_i32(1), px_add(b, last, px_i32(1)));
    px_operand is_marked = load_mark(f, buckets.counter);
    px_assign(b, run, px_select(b, is_marked, px_i32(0), px_add(b, run, px_i32(1))));
    px_assign(b, longest, px_max(b, longest, run));
    px_loop_end(b, buckets);

    /* The gap may reach into the buckets at both its ends. */
    px_operand gap = px_shl(b, px_add(b, longest, px_i32(2)), f->bucket_bits);
    return px_max(b, px_sub(b, f->ring, px_sub(b, gap, px_i32(1))), px_i32(0));
}

/* In PEs, from the output pixel to the tap; 0 if the tap does not count. */
static px_operand trip_of(const px_warp *warp, const px_taps *taps, px_axis axis, int tap,
                          px_operand patch) {
    px_builder *b = warp->b;
    px_operand to = px_output_pixel(warp).at[axis];
    px_operand trip = px_variable(b, PX_WORD, px_sub(b, taps->positions[axis][tap], to));

    px_label whole = px_if(b, px_gt(b, patch, px_i32(1)));
    px_assign(b, trip,
              px_sub(b, divide(b, taps->positions[axis][tap], patch), divide(b, to, patch)));
    px_place(b, whole);

    trip = px_select(b, px_any_weight(b, taps, px_other_axis(axis)), trip, px_i32(0));
    return px_select(b, taps->weights[axis][tap], trip, px_i32(0));
}

static px_operand pixels_along(const px_warp *warp, px_axis axis) {
    return px_max(warp->b, warp->source.size[axis], warp->output_size[axis]);
}

static px_operand patch_along(const px_warp *warp, px_axis axis) {
    return divide_up(warp->b, pixels_along(warp, axis), px_frame_length(axis));
}

/* A tap that does not count marks the first bucket, which is never looked at. */
static void mark_trips(const axis_floor *f, const px_operand *trips, int count) {
    px_builder *b = f->b;
    for (int i = 0; i < count; i++) {
        px_operand is_back = px_lt(b, trips[i], px_i32(0));
        px_operand forward = px_select(b, is_back, px_add(b, trips[i], f->ring), trips[i]);
        store_mark(f, px_shr(b, forward, f->bucket_bits), px_i32(1));
    }
}

static px_operand floor_along(const px_warp *warp, px_patch marks, px_axis axis,
                              const px_taps *taps, int sets_of_taps) {
    px_builder *b = warp->b;
    px_operand patch = patch_along(warp, axis);
    axis_floor f = {b, marks, px_i32((int)axis * ROW_LENGTH),
                    divide_up(b, pixels_along(warp, axis), patch)};
    px_operand ring_bits = px_bit_length(b, px_max(b, px_sub(b, f.ring, px_i32(1)), px_i32(1)));
    f.bucket_bits = px_max(b, px_sub(b, ring_bits, px_i32(BUCKET_COUNT_BITS)), px_i32(0));

    int count = sets_of_taps * taps->count;
    px_operand trips[2 * PX_MOST_QUADS];
    px_operand forward = px_i32(0);
    px_operand back = px_i32(0);
    for (int i = 0; i < count; i++) {
        trips[i] = trip_of(warp, &taps[i / taps->count], axis, i % taps->count, patch);
        forward = px_max(b, forward, trips[i]);
        back = px_min(b, back, trips[i]);
    }
    forward = farthest(&f, FARTHEST_FORWARD, forward);
    back = farthest(&f, FARTHEST_BACK, px_unary(b, PX_OP_NEG, back));
    px_operand least = px_variable(b, PX_SCALAR, px_add(b, forward, back));

    /* Going round cannot help trips that span half the ring or less. But in a divided frame they
     * must be marked all the same, since a later part may have longer ones. */
    px_operand may_help = px_gt(b, px_add(b, least, least), f.ring);
    px_operand is_divided =
        px_gt(b, px_max(b, patch, patch_along(warp, px_other_axis(axis))), px_i32(1));
    px_label settled =
        px_if(b, px_and(b, px_is_ring(b, warp->model, axis), px_or(b, may_help, is_divided)));
    mark_trips(&f, trips, count);
    px_jump_unless(b, may_help, settled);
    px_assign(b, least, shortest_arc(&f));
    px_place(b, settled);
    return least;
}

void px_report_floor(const px_warp *warp, const px_taps *taps, int sets_of_taps) {
    px_builder *b = warp->b;
    px_patch marks = px_scratch(warp, "trips", PX_TYPE_U64, (px_size){ROW_LENGTH, 2});
    px_operand across = floor_along(warp, marks, PX_AXIS_X, taps, sets_of_taps);
    px_operand down = floor_along(warp, marks, PX_AXIS_Y, taps, sets_of_taps);
    px_report(b, PX_OP_REPORT, "resample.least_moves",
              warp->model->diagonals ? px_max(b, across, down) : px_add(b, across, down));
}
