/* The `resize` kernel: scales the rows and then the columns, by neighbour moves alone.
 *
 * In tiles, an output tile may need more of the source than the mesh holds. Then the source is
 * brought in a part at a time, and each PE collects its footprint over all the parts. */
#include "kernels/resize/resize.h"

#include <math.h>

enum { SIZE, SCALE, INTERP };

/* Between the two passes, a sample keeps this many bits of fraction. */
enum { FRACTION_BITS = 4 };

static const char *const filters[] = {"area", "bilinear", "bicubic", "nearest", NULL};

static const px_parameter parameters[] = {
    [SIZE] = {"size", PX_PARAMETER_SIZE, "WxH", NULL, "of the output"},
    [SCALE] = {"scale", PX_PARAMETER_REAL, "S", "1", "or else, what to multiply both sides by"},
    [INTERP] = {"interp", PX_PARAMETER_CHOICE, "KIND", NULL,
                "how to sample; if absent, area unless a side grows, and then bilinear",
                .choices = filters},
    {0},
};

static const px_array outputs[] = {{"result", "the resized frame", .role = PX_ROLE_OUTPUT}, {0}};

typedef struct {
    const px_call *call;
    px_builder *b;
    px_resize_filter filter;
    px_footprint footprints[2]; /* by axis */
    px_operand in_output[2];
    /* A cubic dips below zero, but packets carry no sign. So it travels raised by this. */
    px_operand bias;
} resizer;

static void choose_sizes(px_call *call, px_scaling scalings[2]) {
    const px_argument *arguments = call->arguments;
    double scale = arguments[SCALE].real;
    if (arguments[SIZE].given && arguments[SCALE].given)
        px_refuse(call->b, PX_ERROR_USAGE, "give --size or --scale, not both");
    if (!(scale > 0))
        px_refuse(call->b, PX_ERROR_USAGE, "--scale must be above 0, not %g", scale);

    px_size from = px_commit_to_size(call);
    if (arguments[SIZE].given)
        call->output_size = arguments[SIZE].size;
    else
        px_set_output_size(call, rint(from.width * scale), rint(from.height * scale));
    px_size to = call->output_size;

    /* As in OpenCV, a scale is kept though the sides are rounded, unless they stay the same. */
    bool keeps_scale =
        arguments[SCALE].given && (to.width != from.width || to.height != from.height);
    scalings[PX_AXIS_X] = (px_scaling){.from = from.width, .to = to.width};
    scalings[PX_AXIS_Y] = (px_scaling){.from = from.height, .to = to.height};
    for (px_scaling *s = scalings; s < scalings + 2; s++)
        s->factor = keeps_scale ? scale : (double)s->to / s->from;
}

static px_resize_filter choose_filter(const px_call *call, const px_scaling scalings[2]) {
    bool grows = fmax(scalings[PX_AXIS_X].factor, scalings[PX_AXIS_Y].factor) > 1;
    double least = fmin(scalings[PX_AXIS_X].factor, scalings[PX_AXIS_Y].factor);
    px_resize_filter filter = grows ? PX_RESIZE_BILINEAR : PX_RESIZE_AREA;
    if (call->arguments[INTERP].given)
        filter = (px_resize_filter)call->arguments[INTERP].integer;
    if (filter == PX_RESIZE_AREA && grows)
        filter = PX_RESIZE_STEPS;

    const char *remedy = "--interp area averages them";
    if (grows)
        remedy = "shrink one side with --interp area, and enlarge the other in a second run";
    if (filter != PX_RESIZE_AREA && least < PX_ALIASING_SCALE)
        px_advise(call, px_keep(call->b,
                                "shrinking to %.3g skips pixels, so fine detail will "
                                "alias; %s",
                                least, remedy));
    return filter;
}

/* A loop over the parts of the source that a tile needs, along one axis. */
typedef struct {
    px_operand corner;
    px_loop loop;
} parts;

static bool is_in_tiles(const resizer *r) {
    return r->call->tile[PX_AXIS_X].kind != PX_ABSENT;
}

static parts begin_parts(const resizer *r, px_axis axis) {
    px_builder *b = r->b;
    if (!is_in_tiles(r))
        return (parts){px_i32(0)};

    px_region(b, "place the source");
    const px_footprint *f = &r->footprints[axis];
    px_operand first = px_reduce(b, PX_OP_REDUCE_MIN, f->first, r->in_output[axis]);
    px_operand last = px_reduce(b, PX_OP_REDUCE_MAX, f->last, r->in_output[axis]);
    px_operand more = px_binary(b, PX_OP_DIV, px_sub(b, last, first), px_frame_length(axis));

    parts p = {.loop = px_loop_begin(b, "part", px_i32(0), px_add(b, more, px_i32(1)))};
    p.corner = px_add(b, first, px_mul(b, p.loop.counter, px_frame_length(axis)));
    p.corner =
        px_min(b, px_max(b, p.corner, px_i32(0)), r->call->input.size[axis]); /* fewer bits */
    return p;
}

static void end_parts(const resizer *r, parts p) {
    if (is_in_tiles(r))
        px_loop_end(r->b, p.loop);
    px_region(r->b, "blend");
}

static px_operand rounded(px_builder *b, px_operand sum, float scale) {
    px_operand whole = px_unary(b, PX_OP_RINT_F32, px_mul_f32(b, sum, px_f32(scale)));
    return px_unary(b, PX_OP_I32_FROM_F32, whole);
}

/* The rows of the source from `top` on, at the output's width. */
static px_packet scale_rows(const resizer *r, px_operand top) {
    px_builder *b = r->b;
    const px_picture *source = &r->call->input;
    px_collector rows =
        px_new_collector(b, PX_AXIS_X, &r->footprints[PX_AXIS_X], r->in_output[PX_AXIS_X]);

    parts across = begin_parts(r, PX_AXIS_X);
    px_patch part = {source->home.array, source->home.channel, {across.corner, top}};
    px_operand pixels = is_in_tiles(r) ? px_in(b, part, PX_WORD) : source->value;
    px_collect(b, &rows, (px_packet){1, {pixels}, source->depth}, across.corner);
    end_parts(r, across);

    if (r->filter == PX_RESIZE_NEAREST)
        return (px_packet){1, {rows.taps[0]}, source->depth};
    px_operand fine = rounded(b, px_weigh_collected(b, &rows), 1 << FRACTION_BITS);
    int more_bits = FRACTION_BITS + (r->filter == PX_RESIZE_BICUBIC);
    fine = px_add(b, fine, px_shl(b, r->bias, px_i32(FRACTION_BITS)));
    px_operand bits = px_add(b, source->depth, px_i32(more_bits));
    fine = px_and(b, fine, px_sub(b, px_shl(b, px_i32(1), bits), px_i32(1))); /* for a narrow PE */
    return (px_packet){1, {fine}, bits};
}

static px_operand scale_both_ways(const resizer *r) {
    px_builder *b = r->b;
    px_collector columns =
        px_new_collector(b, PX_AXIS_Y, &r->footprints[PX_AXIS_Y], r->in_output[PX_AXIS_Y]);

    parts down = begin_parts(r, PX_AXIS_Y);
    px_collect(b, &columns, scale_rows(r, down.corner), down.corner);
    end_parts(r, down);

    if (r->filter == PX_RESIZE_NEAREST)
        return columns.taps[0];
    px_operand value = rounded(b, px_weigh_collected(b, &columns), 1.0F / (1 << FRACTION_BITS));
    value = px_sub(b, value, r->bias);
    return px_min(b, px_max(b, value, px_i32(0)), r->call->input.maximum);
}

static void apply(px_call *call) {
    px_builder *b = call->b;
    px_scaling scalings[2];
    choose_sizes(call, scalings);
    if (b->failed)
        return;

    resizer r = {call, b, choose_filter(call, scalings), .bias = px_i32(0)};
    b->program->reads_anywhere = true;
    px_region(b, "footprints");
    if (r.filter == PX_RESIZE_BICUBIC)
        r.bias = px_shr(b, call->input.maximum, px_i32(2));
    for (px_axis axis = PX_AXIS_X; axis <= PX_AXIS_Y; axis++) {
        px_operand pixel = px_coordinate(axis);
        if (is_in_tiles(&r))
            pixel = px_add(b, pixel, call->tile[axis]);
        r.in_output[axis] = px_lt(b, pixel, px_i32(scalings[axis].to));

        scalings[axis].filter = r.filter;
        pixel = px_min(b, px_max(b, pixel, px_i32(0)), px_i32(scalings[axis].to - 1));
        r.footprints[axis] = px_find_footprint(b, &scalings[axis], pixel);
    }
    call->results[0].value = scale_both_ways(&r);
}

static bool can_tile(const px_argument *arguments) {
    (void)arguments;
    return true;
}

/* The host needs tens of bytes for each PE, so the default mesh stops growing early. */
static const px_own_tiling own_tiling = {UINT64_C(2048) * 2048};

const px_kernel px_kernel_resize = {
    "resize", "shrink or enlarge a frame", PX_TAKES_EACH_CHANNEL, parameters, outputs, apply,
    can_tile, .own_tiling = &own_tiling};
