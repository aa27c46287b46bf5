/* The `warp` kernel: hands the request to a method that can do it. */
#include "kernels/numbers.h"
#include "kernels/warp/methods.h"
#include "kernels/warp/request.h"
#include "kernels/warp/route.h"

enum { RESULT, LOST, HOLES, TRAFFIC, POSITIONS };

const char *const px_warp_methods[] = {"gather", "route", "sort",   "memory",
                                       "shear",  "paper", "queued", NULL};

static const px_array outputs[] = {
    [RESULT] = {"result", "the warped frame", .role = PX_ROLE_OUTPUT},
    [LOST] = {"lost", "white where a source pixel was overwritten on its way",
              .role = PX_ROLE_OUTPUT, .type = PX_TYPE_U8, .channels = 1},
    [HOLES] = {"holes", "white where an output pixel received nothing", .role = PX_ROLE_OUTPUT,
               .type = PX_TYPE_U8, .channels = 1},
    [TRAFFIC] = {"traffic", "the packets that each PE sent, for one channel",
                 .role = PX_ROLE_OUTPUT, .type = PX_TYPE_I32, .channels = 1},
    [POSITIONS] = {"positions", "each output pixel's source x and y, as --map takes them",
                   .role = PX_ROLE_OUTPUT, .type = PX_TYPE_F64, .channels = 2},
    {0},
};

static int method_of(const px_argument *arguments) {
    if (arguments[METHOD].given)
        return arguments[METHOD].integer;
    bool is_affine = px_kind_of_map(arguments) == PX_MAP_AFFINE;
    return is_affine && arguments[BORDER].integer == PX_EDGE_CONSTANT ? GATHER : ROUTE;
}

/* Whichever way they are asked to travel between neighbours, blocks take the route. */
static bool can_use_blocks(const px_argument *arguments) {
    return method_of(arguments) < MEMORY;
}

static int method_for(const px_call *call) {
    if (px_has_computed_map(call) && !call->arguments[METHOD].given)
        return SORT;
    return call->blocks ? ROUTE : method_of(call->arguments);
}

static bool needs_plan(const px_call *call) {
    return method_for(call) == ROUTE;
}

static bool can_tile(const px_argument *arguments) {
    return method_of(arguments) <= MEMORY;
}

/* What the method cannot do of this request; NULL if it can do it all. */
static const char *shortcoming(const px_warp *warp, int method) {
    if (method == ROUTE && warp->map_values[PX_AXIS_X].kind != PX_ABSENT)
        return "is planned before the run, so it takes no computed map";
    if (method == ROUTE || method == SORT || method == MEMORY)
        return NULL;
    if (warp->border != PX_EDGE_CONSTANT)
        return "takes only the constant border";
    if (method != GATHER && warp->source.type != PX_TYPE_NONE)
        return "takes only pixels";

    bool is_affine = warp->kind == PX_MAP_AFFINE;
    if (method == GATHER)
        return is_affine ? NULL : "takes only affine maps";
    if (method == SHEAR && (warp->bicubic || warp->premultiply))
        return "takes neither --interp bicubic nor --premultiply";
    bool is_rotation = is_affine && px_is_rotation(&warp->inverse);
    if (method == SHEAR)
        return is_rotation ? NULL : "takes only rotations and translations";

    if (warp->kind == PX_MAP_FILE || warp->kind == PX_MAP_LENS)
        return "must know where each pixel goes, and this map says only where each comes from";
    return warp->bilinear ? "takes only --interp nearest" : NULL;
}

static int able_method(const px_warp *warp) {
    if (!shortcoming(warp, GATHER))
        return GATHER;
    return shortcoming(warp, ROUTE) ? SORT : ROUTE;
}

static px_warped push(const px_call *call, const px_warp *warp, int method) {
    px_builder *b = warp->b;
    px_pe_point destination = px_destination_of(warp);
    px_operand exists = px_inside(b, px_here(), warp->source.size);
    px_departure departure = {px_and(b, exists, px_inside(b, destination, warp->output_size))};
    for (px_axis axis = PX_AXIS_X; axis <= PX_AXIS_Y; axis++)
        departure.offset[axis] =
            px_note(b, px_sub(b, destination.at[axis], px_coordinate(axis)), "the offset");
    if (call->wanted >> LOST & 1)
        departure.survivors = px_scratch(warp, "survivors", PX_TYPE_U8, (px_size){0});

    px_warped outcome = method == PAPER ? px_paper(warp, &departure) : px_queued(warp, &departure);
    b->probing = true;
    outcome.covered = px_gt(b, outcome.arrivals, px_i32(0));
    return outcome;
}

static px_operand pull(const px_call *call, const px_warp *warp, int method, px_operand *loaded) {
    static px_pull *const pulls[] = {
        [GATHER] = px_gather, [ROUTE] = px_route, [SORT] = px_sort, [MEMORY] = px_load_taps};
    bool in_tiles = call->tile[PX_AXIS_X].kind != PX_ABSENT && method != MEMORY;
    return px_resample(warp, pulls[method], in_tiles ? loaded : NULL);
}

static void give_results(px_call *call, const px_warp *warp, px_warped *outcome,
                         px_operand traffic_before) {
    px_builder *b = call->b;
    px_result *results = call->results;
    px_region(b, "evidence");
    b->probing = true;
    px_measure_warp(warp, outcome, !call->arguments[NO_EVIDENCE].integer);
    results[RESULT] = px_like_input(call, outcome->value, warp->bicubic ? 2 : 1);
    results[LOST].value = px_mul(b, outcome->lost, px_i32(255));
    results[LOST].like_input = outcome->departure.sent.kind != PX_ABSENT;
    results[HOLES].value = px_mul(b, outcome->holes, px_i32(255));
    results[TRAFFIC].value = px_sub(b, px_query(b, PX_OP_TRAFFIC, 0), traffic_before);

    int bits = warp->bilinear ? PX_FRACTION_BITS : 0;
    px_pe_point source = px_source_of(warp, bits);
    for (px_axis axis = PX_AXIS_X; axis <= PX_AXIS_Y; axis++)
        results[POSITIONS].row[axis] =
            px_mul_f64(b, px_real(b, source.at[axis]), px_f64(1.0 / (1 << bits)));
    results[POSITIONS].value = results[POSITIONS].row[PX_AXIS_X];

    for (int output = LOST; output <= POSITIONS; output++)
        results[output].is_probe = true;
    b->probing = false;
}

static void apply(px_call *call) {
    px_builder *b = call->b;
    int method = method_for(call);
    b->program->reads_anywhere = true;
    px_region(b, "map");

    /* Only the planner needs the map, unless some pixels are to be loaded from memory, or
     * the PEs work out weights that the plan does not hold. */
    bool blends_numbers = !px_has_pixels(call) && px_interpolates(call->arguments);
    b->probing = method == ROUTE && call->tile[PX_AXIS_X].kind == PX_ABSENT &&
                 !px_weighs_after_pulling(call->arguments) && !blends_numbers;
    px_warp warp = px_read_warp(call, method < PAPER);
    warp.model = call->model;
    const char *lacks = b->failed ? NULL : shortcoming(&warp, method);
    if (lacks)
        px_refuse(b, PX_ERROR_USAGE, "--method %s %s; --method %s can do this",
                  px_warp_methods[method], lacks, px_warp_methods[able_method(&warp)]);
    if (b->failed)
        return;

    if (call->arguments[METHOD].given && method != call->arguments[METHOD].integer)
        px_advise(call,
                  "in blocks, pixels travel by --method route; --layout tile takes the others");
    px_fact_text(b, "resample.method", px_warp_methods[method]);
    bool is_map_free = b->probing;
    b->probing = true;
    px_operand traffic_before = px_query(b, PX_OP_TRAFFIC, 0);
    b->probing = is_map_free;

    px_warped outcome = {0};
    if (method >= PAPER)
        outcome = push(call, &warp, method);
    else if (method == SHEAR)
        outcome.value = px_shear(&warp, &outcome.covered);
    else if (call->blocks)
        outcome.value = px_route_in_blocks(call, &warp);
    else
        outcome.value = pull(call, &warp, method, &outcome.loaded);
    give_results(call, &warp, &outcome, traffic_before);
}

/* The host needs tens of bytes for each PE, so the default mesh stops growing early. */
static const px_own_tiling own_tiling = {UINT64_C(2048) * 2048,
                                         "--method gather, route, sort and memory take any mesh"};

static const char summary[] = "rotate, scale, move or resample a frame";

const px_kernel px_kernel_warp = {"warp",
                                  summary,
                                  PX_TAKES_EACH_CHANNEL,
                                  px_warp_parameters,
                                  outputs,
                                  apply,
                                  can_tile,
                                  can_use_blocks,
                                  .in_any_frame = {"method", "memory"},
                                  .own_tiling = &own_tiling,
                                  .needs_plan = needs_plan,
                                  .takes_numbers = true,
                                  .image_parameters = 1U << MAP_X | 1U << MAP_Y};
