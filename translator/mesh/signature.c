/* Turns an image function's parameters into a program's options and arrays:
 *
 *     void threshold(const uint8_t *in, uint8_t *out, int w, int h, int level)
 *
 * An array that is only read is an input, and one that is written is an output. `w` and `h` are
 * known by their names, and take the image's size. Any other number is an option, here --level. */
#include "translator/mesh/signature.h"

typedef enum { WIDTH, HEIGHT, CHANNELS, STRIDE, OPTION } meaning;

static meaning meaning_of_name(const char *name) {
    static const char *const names[OPTION][10] = {
        [WIDTH] = {"width", "w", "cols", "columns", "ncols", "nx", "xsize"},
        [HEIGHT] = {"height", "h", "rows", "nrows", "ny", "ysize"},
        [CHANNELS] = {"channels", "nchannels", "num_channels", "nc", "ch"},
        [STRIDE] = {"stride", "pitch", "in_stride", "out_stride", "src_stride", "dst_stride"}};
    meaning m = WIDTH;
    while (m < OPTION && px_find_name(names[m], name) < 0)
        m++;
    return m;
}

static meaning meaning_of(const px_object *parameter) {
    bool is_integer = !parameter->is_array && !px_is_real(parameter->type);
    return is_integer ? meaning_of_name(parameter->name) : OPTION;
}

bool px_takes_image_size(px_words parameters) {
    bool is_given[OPTION + 1] = {0};
    PX_EACH(name, parameters)
        is_given[meaning_of_name(*name)] = true;
    return is_given[WIDTH] && is_given[HEIGHT];
}

static bool has(const px_signature *s, meaning m) {
    PX_EACH(parameter, s->function->parameters)
        if (meaning_of(*parameter) == m)
            return true;
    return false;
}

/* Parameters that are numbers */

static const px_expr *option_value(const px_signature *s, const px_object *parameter) {
    if (s->request->trial)
        return px_int(&s->function->ir, PX_TRIAL_OPTION);

    px_builder *b = s->b;
    const px_parameter *option = px_find_parameter(b->program->parameters.items, parameter->name);
    px_argument argument = {0};
    px_error error;
    if (option && !px_parse_argument(option, px_setting_text(s->request->settings, option->name),
                                     &argument, &error))
        px_refuse(b, error.kind, "%s", error.message);

    if (!argument.present && px_used(s->usage, parameter, PX_READ))
        px_refuse(b, PX_ERROR_USAGE, "%s needs a value for its parameter: give --%s",
                  s->function->name, parameter->name);
    return px_bits(&s->function->ir, PX_TYPE_F64, px_f64_bits(argument.real));
}

/* A px_unrolling_rule that only drops dead loops. The unroller is wanted for its constants. */
static bool never_runs(px_ir *ir, const px_stmt *loop, int64_t trips) {
    (void)ir;
    (void)loop;
    return trips == 0;
}

/* One that takes the loops over a table such as {-w, -1, 1, w}, whose elements then become
 * constants too. */
static bool reads_offsets(px_ir *ir, const px_stmt *loop, int64_t trips) {
    px_usage usage = px_usage_of(ir, loop->body);
    PX_EACH(each, ir->objects) {
        const px_object *table = *each;
        if (table->is_array && !table->is_outer && !table->table && !px_is_real(table->type) &&
            table->length == trips && px_used(usage, table, PX_READ) &&
            !px_used(usage, table, PX_WRITTEN) && !px_has_loop(loop->body))
            return px_is_window_loop(ir, loop, trips);
    }
    return false;
}

px_body px_specialise(const px_signature *s, px_size size) {
    px_ir *ir = &s->function->ir;
    int channels = has(s, CHANNELS) ? s->request->channels : 1;
    const int values[OPTION] = {size.width, size.height, channels, size.width * channels};

    px_body body = {0};
    PX_EACH(each, s->function->parameters) {
        if ((*each)->is_array)
            continue;
        meaning m = meaning_of(*each);
        const px_expr *value = m == OPTION ? option_value(s, *each) : px_int(ir, values[m]);
        px_add_assignment(ir, &body, *each, value, s->function->position);
    }

    px_extend(ir, &body, s->body);
    return px_unroll(ir, px_unroll(ir, body, reads_offsets), never_runs);
}

static void declare_option(px_builder *b, const px_object *parameter) {
    const char *name = px_keep(b, "%s", parameter->name);
    const char *summary = px_keep(b, "the function's %s", px_c_type(parameter->type));
    const px_type_info *type = &px_types[parameter->type];
    if (type->is_real)
        px_add_parameter(b, (px_parameter){name, PX_PARAMETER_REAL, "X", .summary = summary});
    else
        px_add_parameter(b, (px_parameter){name, PX_PARAMETER_INTEGER, "N", .summary = summary,
                                           .least = type->least, .most = type->most});
}

/* Parameters that are arrays */

/* A function of one channel runs once for each of the image's. */
static bool runs_per_channel(const px_signature *s) {
    for (size_t i = 0; i < s->function->parameters.count; i++)
        if (s->shapes[i].channels > 1)
            return false;
    return !has(s, CHANNELS);
}

static size_t declare_array(const px_signature *s, size_t i, px_role role) {
    const px_object *array = s->function->parameters.items[i];
    px_array_shape shape = s->shapes[i];
    bool is_input = role == PX_ROLE_INPUT;
    const char *suffix = is_input && array == s->in_place ? "_before" : "";
    px_array declared = {px_keep(s->b, "%s%s", array->name, suffix), .role = role,
                         .type = array->type, .channels = shape.channels, .size = shape.size};

    /* A table that the user supplies may have any size, and is the same for every channel. */
    if (is_input && shape.is_table)
        declared.size = (px_size){0};
    else if (runs_per_channel(s))
        declared.channels = PX_CHANNELS_FOLLOW;
    return px_declare(s->b, declared);
}

static void copy_input(px_builder *b, size_t from, size_t to) {
    const px_array *input = &b->program->arrays.items[from];
    px_register_file file = px_file_for(input->type);
    bool follows = input->channels == PX_CHANNELS_FOLLOW;
    px_region(b, "in");
    for (int c = 0; c < PX_MAX(input->channels, 1); c++) {
        px_operand channel = follows ? px_property_of(0, PX_PROPERTY_CHANNEL) : px_i32(c);
        px_out(b, (px_patch){to, channel}, px_in(b, (px_patch){from, channel}, file));
    }
}

/* The order in which arrays are declared, whatever the parameters' own. */
typedef enum { IMAGES, TABLES, OUTPUTS } group;

static group group_of(const px_signature *s, size_t i) {
    if (px_used(s->usage, s->function->parameters.items[i], PX_WRITTEN))
        return OUTPUTS;
    return s->shapes[i].is_table ? TABLES : IMAGES;
}

/* An array that is changed in place is declared twice: as the first input, and as an output that
 * starts as a copy of that. */
static void declare_group(px_signature *s, px_stage *stage, group g) {
    for (size_t i = 0; i < s->function->parameters.count; i++) {
        px_object *array = s->function->parameters.items[i];
        bool is_in_place = array == s->in_place;
        if (g == IMAGES && is_in_place)
            declare_array(s, i, PX_ROLE_INPUT);
        if (!array->is_array || group_of(s, i) != g)
            continue;

        size_t number = declare_array(s, i, g == OUTPUTS ? PX_ROLE_OUTPUT : PX_ROLE_INPUT);
        PX_ADD(stage->ir->arena, stage->parameters,
               (px_image_parameter){array, number, .has_contents = g != OUTPUTS || is_in_place});
        if (is_in_place && !s->b->failed)
            copy_input(s->b, 0, number);
    }
}

void px_declare_signature(px_signature *s, px_stage *stage) {
    px_builder *b = s->b;
    px_object *written = NULL;
    bool has_input = false;
    PX_EACH(each, s->function->parameters) {
        if (!(*each)->is_array && meaning_of(*each) == OPTION)
            declare_option(b, *each);
        else if ((*each)->is_array && !px_used(s->usage, *each, PX_WRITTEN))
            has_input = true;
        else if ((*each)->is_array && !written)
            written = *each;
    }

    if (!has(s, WIDTH) || !has(s, HEIGHT))
        px_refuse(b, PX_ERROR_INPUT,
                  "it needs two integer parameters named width and height, or w and h");
    if (!written)
        px_refuse(b, PX_ERROR_INPUT, "it writes to none of its parameters, so it has no output");

    s->in_place = has_input ? NULL : written;
    s->shapes = PX_NEW(stage->ir->arena, px_array_shape, s->function->parameters.count);
    if (px_area(s->request->size) && !b->failed)
        px_find_shapes(s, has(s, CHANNELS) ? s->request->channels : 1);

    for (group g = IMAGES; g <= OUTPUTS; g++)
        declare_group(s, stage, g);
}
