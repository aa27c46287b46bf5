#include "kernels/warp/request.h"

#include "kernels/warp/methods.h"

enum { NEAREST, BILINEAR, BICUBIC };

static const char *const interpolations[] = {"nearest", "bilinear", "bicubic", NULL};
static const char *const maps[] = {
    "lens", "perspective", "swirl", "random", "all-to-one", [PX_MAP_AFFINE] = "transpose", NULL};

const px_parameter px_warp_parameters[] = {
    [ROTATE] = {"rotate", PX_PARAMETER_REAL, "DEG", "0", "turn anticlockwise"},
    [SCALE] = {"scale", PX_PARAMETER_REAL, "S", "1", "enlarge"},
    [CENTER] = {"center", PX_PARAMETER_REALS, "X,Y", NULL,
                "the point to turn and scale about; the middle if absent", .count = 2},
    [TRANSLATE] = {"translate", PX_PARAMETER_REALS, "DX,DY", "0,0", "then move", .count = 2},
    [MATRIX] = {"matrix", PX_PARAMETER_REALS, "A,B,C,D,E,F", NULL,
                "send (x, y) to (Ax + By + C, Dx + Ey + F)", .count = 6},
    [HOMOGRAPHY] = {"homography", PX_PARAMETER_REALS, "A,B,C,D,E,F,G,H,I", NULL,
                    "the same, with both divided by Gx + Hy + I", .count = 9},
    [MAP] = {"map", PX_PARAMETER_TEXT, "FILE|NAME", NULL,
             "a .npy of HxWx2 source positions, or a built-in map", .choices = maps},
    [MAP_X] = {"map-x", PX_PARAMETER_TEXT, "FILE", NULL, "an HxW array of each pixel's source x"},
    [MAP_Y] = {"map-y", PX_PARAMETER_TEXT, "FILE", NULL, "and one of its source y"},
    [STRENGTH] = {"strength", PX_PARAMETER_REAL, "S", "1", "of a lens, perspective or swirl",
                  .least = -100, .most = 100},
    [SEED] = {"seed", PX_PARAMETER_INTEGER, "N", "1", "of the random permutation"},
    [SIZE] = {"size", PX_PARAMETER_SIZE, "WxH", NULL, "of the output; the input's if absent"},
    [EXPAND] = {"expand", PX_PARAMETER_FLAG, NULL, "no",
                "size the output to hold the whole picture"},
    [INTERP] = {"interp", PX_PARAMETER_CHOICE, "KIND", "bilinear",
                "how to sample; paper and queued take only nearest", .choices = interpolations},
    [PREMULTIPLY] = {"premultiply", PX_PARAMETER_FLAG, NULL, "no",
                     "weight colour by alpha, so that transparent pixels leave no fringe"},
    [METHOD] = PX_METHOD_PARAMETER,
    [BORDER] = PX_BORDER_PARAMETER("constant"),
    [NO_EVIDENCE] = {"no-evidence", PX_PARAMETER_FLAG, NULL, "no",
                     "report no losses or errors, which spares the host time"},
    {0},
};

px_map_kind px_kind_of_map(const px_argument *arguments) {
    if (arguments[MAP_X].given || arguments[MAP_Y].given)
        return PX_MAP_FILE;
    if (arguments[HOMOGRAPHY].given)
        return PX_MAP_HOMOGRAPHY;

    int built_in = arguments[MAP].given ? px_find_name(maps, arguments[MAP].text) : PX_MAP_AFFINE;
    return built_in < 0 ? PX_MAP_FILE : (px_map_kind)built_in;
}

bool px_interpolates(const px_argument *arguments) {
    return arguments[INTERP].integer != NEAREST;
}

bool px_weighs_after_pulling(const px_argument *arguments) {
    int interpolation = arguments[INTERP].integer;
    return interpolation == BICUBIC ||
           (interpolation == BILINEAR && arguments[PREMULTIPLY].integer);
}

static void refuse_conflicts(const px_call *call, px_map_kind kind) {
    px_builder *b = call->b;
    const px_argument *arguments = call->arguments;

    /* A parameter that gives the whole map excludes all those before it. */
    for (int whole = MATRIX; whole <= MAP_X; whole++)
        for (int other = ROTATE; arguments[whole].given && other < whole; other++)
            if (arguments[other].given)
                px_refuse(b, PX_ERROR_USAGE, "--%s is the whole map, so it cannot go with --%s",
                          px_warp_parameters[whole].name, px_warp_parameters[other].name);
    if (arguments[MAP_X].given != arguments[MAP_Y].given)
        px_refuse(b, PX_ERROR_USAGE, "--map-x and --map-y go together, and one is missing");

    bool expands = arguments[EXPAND].integer;
    if (expands && arguments[SIZE].given)
        px_refuse(b, PX_ERROR_USAGE, "--expand chooses the size, so it cannot go with --size");
    if (expands && kind != PX_MAP_AFFINE && kind != PX_MAP_HOMOGRAPHY)
        px_refuse(b, PX_ERROR_USAGE,
                  "--expand takes only a turn, a scale, a matrix or a homography");
}

static px_affine requested_affine(const px_call *call) {
    static const double transposition[] = {0, 1, 0, 1, 0, 0};
    px_builder *b = call->b;
    const px_argument *arguments = call->arguments;
    if (arguments[MATRIX].given || arguments[MAP].given) {
        const double *entries = arguments[MAP].given ? transposition : arguments[MATRIX].reals;
        px_affine map;
        for (int i = 0; i < 6; i++)
            map.m[i / 3][i % 3] = px_f64(entries[i]);
        return map;
    }

    /* A plain translation has no centre, so one that is given must not even change the cycles. */
    bool only_moves = arguments[ROTATE].real == 0 && arguments[SCALE].real == 1;
    bool has_centre = arguments[CENTER].given && !only_moves;
    px_operand centre[2];
    for (px_axis axis = PX_AXIS_X; axis <= PX_AXIS_Y; axis++) {
        px_operand last = px_sub(b, call->input.size[axis], px_i32(1));
        /* OpenCV holds the centre in single precision. */
        centre[axis] = has_centre ? px_f64((float)arguments[CENTER].reals[axis])
                                  : px_mul_f64(b, px_real(b, last), px_f64(0.5));
    }
    return px_rotation(b, arguments[ROTATE].real, arguments[SCALE].real, centre,
                       arguments[TRANSLATE].reals);
}

static void refuse_misspelt_map(const px_call *call) {
    const char *name = call->arguments[MAP].text;
    px_suggestion suggestion = {.typed = name};
    px_suggest_among(&suggestion, maps);
    if (!strpbrk(name, "./")) /* more likely a misspelt name than a file */
        px_refuse(call->b, PX_ERROR_USAGE,
                  "--map takes a .npy file, or lens, perspective, swirl, "
                  "transpose, random or all-to-one, not '%s'%s",
                  name, suggestion.hint);
}

/* Each array is named after the parameter that gives its file. */
static void use_map_files(px_call *call, px_warp *warp) {
    px_builder *b = call->b;
    size_t across;
    if (call->arguments[MAP].given) {
        refuse_misspelt_map(call);
        across = px_declare(b, (px_array){"map", "each output pixel's source x and y",
                                          .type = PX_TYPE_F64, .channels = 2});
        warp->map_planes[PX_AXIS_Y] = (px_patch){across, px_i32(1)};
    } else {
        across = px_declare(b, (px_array){"map_x", "each output pixel's source x",
                                          .type = PX_TYPE_F64, .channels = 1});
        size_t down = px_declare(b, (px_array){"map_y", "and its source y", .type = PX_TYPE_F64,
                                               .channels = 1, .model = across});
        warp->map_planes[PX_AXIS_Y] = (px_patch){down, px_i32(0)};
    }
    warp->map_planes[PX_AXIS_X] = (px_patch){across, px_i32(0)};

    if (call->arguments[SIZE].given)
        px_refuse(b, PX_ERROR_USAGE,
                  "the output takes the map's size, so --size cannot go with a map file");
    call->output_model = across;
}

bool px_has_computed_map(const px_call *call) {
    return call->images[MAP_X].kind != PX_ABSENT || call->images[MAP_Y].kind != PX_ABSENT;
}

static void use_computed_map(const px_call *call, px_warp *warp) {
    warp->map_values[PX_AXIS_X] = call->images[MAP_X];
    warp->map_values[PX_AXIS_Y] = call->images[MAP_Y];
    if (call->images[MAP_X].kind == PX_ABSENT || call->images[MAP_Y].kind == PX_ABSENT)
        px_refuse(call->b, PX_ERROR_USAGE, "--map-x and --map-y are both images, or both files");
}

static void invert(px_warp *warp) {
    if (warp->kind == PX_MAP_AFFINE)
        warp->inverse = px_invert(warp->b, &warp->forward);
    else
        warp->inverse_homography = px_invert_homography(warp->b, &warp->homography);
}

static void use_matrix(px_call *call, px_warp *warp) {
    if (warp->kind == PX_MAP_AFFINE)
        warp->forward = requested_affine(call);
    else
        warp->homography = px_homography_from(call->arguments[HOMOGRAPHY].reals);
    invert(warp);

    /* A singular map has been refused by now. */
    if (call->arguments[EXPAND].integer && !call->b->failed) {
        px_expand_output(call, warp);
        invert(warp);
    }
}

static px_operand output_length(const px_call *call, const px_warp *warp, px_axis axis) {
    bool is_width = axis == PX_AXIS_X;
    if (warp->kind == PX_MAP_FILE)
        return px_property_of(call->output_model,
                              is_width ? PX_PROPERTY_WIDTH : PX_PROPERTY_HEIGHT);
    int length = is_width ? call->output_size.width : call->output_size.height;
    return length ? px_i32(length) : call->input.size[axis];
}

/* A pipeline makes its channels in turn, so a step's alpha does not exist until its colours do. */
static void require_stored_alpha(const px_call *call) {
    const px_array *home = &call->b->program->arrays.items[call->input.home.array];
    if (home->role != PX_ROLE_INPUT)
        px_refuse(call->b, PX_ERROR_USAGE,
                  "--premultiply needs every channel at once, so it takes only an input as it was "
                  "read; make this warp the first step");
}

px_warp px_read_warp(px_call *call, bool can_blend) {
    const px_argument *arguments = call->arguments;
    int interpolation = can_blend || arguments[INTERP].given ? arguments[INTERP].integer : NEAREST;
    px_warp warp = {.b = call->b,
                    .source = call->input,
                    .bilinear = interpolation != NEAREST,
                    .bicubic = interpolation == BICUBIC,
                    .premultiply = interpolation != NEAREST && arguments[PREMULTIPLY].integer,
                    .border = (px_edge)arguments[BORDER].integer,
                    .kind = px_kind_of_map(arguments),
                    .strength = arguments[STRENGTH].real,
                    .seed = arguments[SEED].integer};

    refuse_conflicts(call, warp.kind);
    if (warp.premultiply)
        require_stored_alpha(call);
    if (arguments[SIZE].given)
        call->output_size = arguments[SIZE].size;
    if (px_has_computed_map(call))
        use_computed_map(call, &warp);
    else if (warp.kind == PX_MAP_FILE)
        use_map_files(call, &warp);
    if (warp.kind == PX_MAP_AFFINE || warp.kind == PX_MAP_HOMOGRAPHY)
        use_matrix(call, &warp);

    for (px_axis axis = PX_AXIS_X; axis <= PX_AXIS_Y; axis++) {
        warp.output_size[axis] = output_length(call, &warp, axis);
        warp.tile[axis] = call->tile[axis].kind ? call->tile[axis] : px_i32(0);
        warp.resident[axis] = px_i32(0);
    }
    px_advise_on_warp(call, &warp);
    return warp;
}
