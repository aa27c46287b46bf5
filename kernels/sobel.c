/* Edge strength, as the sum of the two Sobel gradients' magnitudes. */
#include "codegen/stencil.h"
#include "kernels/numbers.h"

enum { THRESHOLD, BORDER };
enum { EDGES, GX, GY };
enum { GAIN = 8 }; /* the sum of the magnitudes of a gradient's weights */

static const px_parameter parameters[] = {
    [THRESHOLD] = {"threshold", PX_PARAMETER_REAL, "T", NULL,
                   "give white above this strength, and black elsewhere", .least = 0,
                   .most = 65535},
    [BORDER] = PX_BORDER_PARAMETER("mirror"),
    {0},
};

static const px_array outputs[] = {
    [EDGES] = {"edges", "|gx| + |gy|, saturated", .role = PX_ROLE_OUTPUT},
    [GX] = {"gx", "the gradient eastwards", .role = PX_ROLE_OUTPUT, .type = PX_TYPE_I32},
    [GY] = {"gy", "the gradient southwards", .role = PX_ROLE_OUTPUT, .type = PX_TYPE_I32},
    {0},
};

static void apply(px_call *call) {
    px_builder *b = call->b;
    px_edge border = (px_edge)call->arguments[BORDER].integer;
    bool is_real = px_has_reals(call);
    px_gradient gradient =
        is_real ? px_real_gradient(call, border) : px_sobel_gradient(b, call->input.value, border);

    px_name_value(b, gradient.x, "gx");
    px_name_value(b, gradient.y, "gy");

    px_region(b, "magnitude");
    px_operand across = px_unary(b, is_real ? PX_OP_ABS_F32 : PX_OP_ABS, gradient.x);
    px_operand down = px_unary(b, is_real ? PX_OP_ABS_F32 : PX_OP_ABS, gradient.y);
    px_operand edges = px_binary(b, is_real ? PX_OP_ADD_F32 : PX_OP_ADD, across, down);
    if (px_has_pixels(call))
        edges = px_min(b, edges, call->input.maximum);

    const px_argument *threshold = &call->arguments[THRESHOLD];
    if (threshold->present)
        call->results[EDGES].value = px_white_above(call, edges, threshold->real, false);
    else
        call->results[EDGES] = px_like_input(call, edges, 2 * GAIN);
    call->results[GX] = px_like_input(call, gradient.x, GAIN);
    call->results[GY] = px_like_input(call, gradient.y, GAIN);
}

static const char summary[] = "edge strength from the 3x3 Sobel gradient";

const px_kernel px_kernel_sobel = {"sobel", summary, PX_TAKES_EACH_CHANNEL, parameters,
                                   outputs, apply,   .takes_numbers = true};
