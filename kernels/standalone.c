/* Wraps a kernel in the instructions that bring a frame in and take the results out:
 *
 *     in r0, image            ; or three channels, mixed to grey
 *     ...                     ; the kernel
 *     out result, r1          ; for each output that is wanted
 *
 * A kernel that makes its own tiles gets two loops around all that, over the tiles of its output.
 * The loops are in the program because only the controller learns the sizes. The layout chooses a
 * frame that fits the mesh, and each tile is one such frame. */
#include "kernels/catalogue.h"
#include "kernels/tiles.h"

enum { IMAGE }; /* its array number */

static px_operand of_image(px_property property) {
    return px_property_of(IMAGE, property);
}

static px_operand read_channel(px_builder *b, px_operand channel) {
    return px_in(b, (px_patch){IMAGE, channel}, PX_WORD);
}

/* The context is the part of the image to read. */
static px_operand from_input(px_builder *b, const void *context, int channel) {
    px_patch part = *(const px_patch *)context;
    part.channel = px_i32(channel);
    return px_in(b, part, PX_WORD);
}

px_operand px_make_grey(px_builder *b, px_channel_maker *make, const void *context,
                        px_operand rgb[3]) {
    enum { WEIGHT_BITS = 15 };
    static const int weights[] = {9798, 19235, 3735}; /* 0.299, 0.587 and 0.114, in fixed point */

    /* The picture may turn out to be grey already, and then its first channel serves for all. */
    rgb[0] = make(b, context, 0);
    rgb[1] = px_variable(b, PX_WORD, rgb[0]);
    rgb[2] = px_variable(b, PX_WORD, rgb[0]);
    px_operand grey = px_variable(b, PX_WORD, rgb[0]);

    px_label done = px_if(b, px_gt(b, of_image(PX_PROPERTY_CHANNELS), px_i32(2)));
    px_operand sum = px_i32(1 << (WEIGHT_BITS - 1)); /* a half, to round to nearest */
    for (int channel = 0; channel < 3; channel++) {
        if (channel > 0)
            px_assign(b, rgb[channel], make(b, context, channel));
        sum = px_add(b, px_mul(b, rgb[channel], px_i32(weights[channel])), sum);
    }
    px_assign(b, grey,
              px_note(b, px_shr(b, sum, px_i32(WEIGHT_BITS)), "grey, from red, green and blue"));
    px_place(b, done);
    return grey;
}

px_picture px_visited_grey(const px_call *call, const px_visit *visit) {
    px_picture part = call->input;
    part.home = px_visited(visit, IMAGE);
    px_region(call->b, "input");
    part.value = px_make_grey(call->b, from_input, &part.home, part.rgb);
    return part;
}

/* The input, in colour, with opaque red where `marks` is set. */
static void write_marked(px_builder *b, size_t output, const px_operand rgb[3], px_operand marks) {
    px_operand full = of_image(PX_PROPERTY_MAXIMUM);
    for (int channel = 0; channel < 3; channel++)
        px_out(b, (px_patch){output, px_i32(channel)},
               px_select(b, marks, channel == 0 ? full : px_i32(0), rgb[channel]));

    /* The alpha channel, if there is one, is the last of the input's. */
    px_label done = px_if(b, px_eq(b, px_property_of(output, PX_PROPERTY_CHANNELS), px_i32(4)));
    px_operand alpha = read_channel(b, px_sub(b, of_image(PX_PROPERTY_CHANNELS), px_i32(1)));
    px_out(b, (px_patch){output, px_i32(3)}, px_select(b, marks, full, alpha));
    px_place(b, done);
}

static void write_rows(px_builder *b, size_t list, int columns, const px_result *result) {
    px_instruction emit = {PX_OP_EMIT, .guard = result->value, .source_count = columns,
                           .target = list};
    memcpy(emit.sources, result->row, sizeof emit.sources);
    px_append(b, emit);
}

static void write_planes(const px_call *call, size_t number, const px_result *result) {
    int channels = call->b->program->arrays.items[number].channels;
    px_patch to = {
        number, call->input.home.channel, {call->tile[PX_AXIS_X], call->tile[PX_AXIS_Y]}};

    if (result->is_tally) {
        px_scatter(call->b, PX_OP_ACCUMULATE, to, result->value, px_i32(1), px_everywhere());
    } else if (channels == PX_CHANNELS_FOLLOW) {
        px_out(call->b, to, result->value);
    } else {
        for (int channel = 0; channel < channels; channel++) {
            to.channel = px_i32(channel);
            px_out(call->b, to, channels == 1 ? result->value : result->row[channel]);
        }
    }
}

void px_write_result(const px_call *call, size_t array, const px_result *result,
                     const px_operand rgb[3]) {
    const px_array *output = &call->b->program->arrays.items[array];
    if (output->role == PX_ROLE_LIST)
        write_rows(call->b, array, output->column_count, result);
    else if (output->channels == PX_CHANNELS_COLOUR)
        write_marked(call->b, array, rgb, result->value);
    else
        write_planes(call, array, result);
}

static bool visits_tiles(const px_kernel *kernel, const px_call *call) {
    return kernel->visit_tiles && call->b->program->tiles_itself;
}

static void apply_and_write(const px_kernel *kernel, px_call *call) {
    px_builder *b = call->b;
    if (visits_tiles(kernel, call))
        kernel->visit_tiles(call);
    else
        kernel->apply(call);

    px_region(b, "output");
    for (size_t i = 0; !b->failed && kernel->outputs[i].name; i++) {
        const px_result *result = &call->results[i];
        px_array *output = &b->program->arrays.items[PX_FIRST_OUTPUT + i];

        /* What the declaration left open, the kernel has now decided. */
        output->type = result->type ? result->type : output->type;
        if (!result->like_input) {
            output->size = output->size.width ? output->size : call->output_size;
            output->model = call->output_model;
        }

        if (!px_wants(call, i) || result->value.kind == PX_ABSENT)
            continue;
        px_name_value(b, result->value, result->is_tally ? "bin" : output->name);
        b->probing = result->is_probe;
        px_write_result(call, PX_FIRST_OUTPUT + i, result, call->input.rgb);
        b->probing = false;
    }

    if (call->blocks && !b->failed)
        px_cells_end(b, &call->cells);
}

static void emit_channel(const px_kernel *kernel, px_call *call, px_operand channel,
                         px_operand channels_before) {
    px_builder *b = call->b;
    bool grey = kernel->intake == PX_TAKES_GREY;
    call->input = (px_picture){.size = {of_image(PX_PROPERTY_WIDTH), of_image(PX_PROPERTY_HEIGHT)},
                               .depth = of_image(PX_PROPERTY_DEPTH),
                               .maximum = of_image(PX_PROPERTY_MAXIMUM),
                               .home = {IMAGE, grey ? px_i32(0) : channel},
                               .channels_before = channels_before};

    px_region(b, "input");

    /* Samples of 64 bits need wide registers, so they get a copy of the kernel to themselves. */
    if (kernel->intake == PX_TAKES_ANYTHING) {
        px_label narrow = px_if(b, px_eq(b, call->input.depth, px_i32(64)));
        call->input.value = px_in(b, call->input.home, PX_WIDE);
        apply_and_write(kernel, call);
        px_append(b, (px_instruction){.opcode = PX_OP_HALT});
        px_region(b, "input");
        px_place(b, narrow);
    }

    px_picture *input = &call->input;
    if (!visits_tiles(kernel, call))
        input->value = grey ? px_make_grey(b, from_input, &input->home, input->rgb)
                            : px_in(b, input->home, PX_WORD);
    px_name_value(b, input->value, "pixel");
    apply_and_write(kernel, call);
}

/* A pass starts with empty registers, and would have to load a plan again. So the first pass of a
 * kernel with a plan takes every channel, and the others end at once. */
static void emit_tile(const px_kernel *kernel, px_call *call) {
    px_builder *b = call->b;
    px_operand pass = px_property_of(0, PX_PROPERTY_CHANNEL);
    if (!kernel->needs_plan || !kernel->needs_plan(call)) {
        emit_channel(kernel, call, pass, px_i32(0));
        return;
    }

    px_region(b, "channels");
    px_label is_first = px_if(b, pass);
    px_append(b, (px_instruction){.opcode = PX_OP_HALT, .note = "the first pass does them all"});
    px_place(b, is_first);

    px_loop channels = px_loop_begin(b, "channel", px_i32(0), of_image(PX_PROPERTY_CHANNELS));
    emit_channel(kernel, call, channels.counter, channels.counter);
    px_region(b, "channels");
    px_loop_end(b, channels);
}

/* Opens the loop over the tiles along an axis, and tells the kernel where each one starts. */
static px_loop begin_tiles(px_call *call, px_axis axis) {
    px_builder *b = call->b;
    px_operand length =
        px_property_of(PX_FIRST_OUTPUT, axis == PX_AXIS_X ? PX_PROPERTY_WIDTH : PX_PROPERTY_HEIGHT);
    px_operand last = px_binary(b, PX_OP_DIV, px_sub(b, length, px_i32(1)), px_frame_length(axis));

    px_loop loop = px_loop_begin(b, "tile", px_i32(0), px_add(b, last, px_i32(1)));
    call->tile[axis] = px_mul(b, loop.counter, px_frame_length(axis));
    return loop;
}

static void emit_tiles(const px_kernel *kernel, px_call *call) {
    call->b->program->tiles_itself = true;
    px_region(call->b, "tiles");
    px_loop rows = begin_tiles(call, PX_AXIS_Y);
    px_loop columns = begin_tiles(call, PX_AXIS_X);

    emit_tile(kernel, call);

    px_region(call->b, "tiles");
    px_loop_end(call->b, columns);
    px_loop_end(call->b, rows);
}

/* The frame is then the PEs, and leaves the layout nothing to divide. */
static void emit_blocks(const px_kernel *kernel, px_call *call, const px_blocks *blocks) {
    call->blocks = blocks;
    call->b->program->frame_size = blocks->pes;
    call->b->program->own_tiling = NULL;
    emit_tile(kernel, call);
}

/* A kernel that visits its own tiles is folded into blocks as any stencil is. */
static void emit_visits(const px_kernel *kernel, px_call *call, bool wants_blocks) {
    if (wants_blocks)
        call->b->program->own_tiling = NULL;
    else
        call->b->program->tiles_itself = true;
    emit_tile(kernel, call);
}

static bool declare(px_builder *b, const px_kernel *kernel, px_error *error) {
    if (!px_builder_start(b, kernel->name, error))
        return false;

    b->program->summary = kernel->summary;
    px_declare(b, (px_array){"image", .any_type = kernel->intake == PX_TAKES_ANYTHING});
    for (const px_array *output = kernel->outputs; output->name; output++)
        px_declare(b, *output);
    return true;
}

px_program *px_kernel_outline(const px_kernel *kernel, px_error *error) {
    static const int no_registers[PX_FILE_COUNT] = {0};
    px_builder b;
    return declare(&b, kernel, error) ? px_builder_finish(&b, PX_EVERY_ARRAY, no_registers) : NULL;
}

px_program *px_kernel_program(const px_kernel *kernel, const px_kernel_request *request,
                              px_error *error) {
    px_builder b;
    px_call call = {.b = &b, .model = request->model, .wanted = request->wanted >> PX_FIRST_OUTPUT};
    call.notes = request->notes;
    call.is_whole_program = true;
    if (request->input) {
        call.input_size = request->input->size;
        call.input_channels = request->input->channels;
        call.input_type = request->input->type;
    }

    for (size_t i = 0; kernel->parameters[i].name; i++) {
        const char *text = px_setting_text(request->settings, kernel->parameters[i].name);
        if (!px_parse_argument(&kernel->parameters[i], text, &call.arguments[i], error))
            return NULL;
    }

    if (!declare(&b, kernel, error))
        return NULL;
    b.program->own_tiling = kernel->own_tiling;
    if (request->blocks && kernel->can_use_blocks && kernel->can_use_blocks(call.arguments))
        emit_blocks(kernel, &call, request->blocks);
    else if (request->in_tiles && kernel->visit_tiles)
        emit_visits(kernel, &call, request->blocks);
    else if (request->in_tiles && kernel->can_tile && kernel->can_tile(call.arguments))
        emit_tiles(kernel, &call);
    else
        emit_tile(kernel, &call);
    b.model = request->model;
    return px_builder_finish(&b, PX_EVERY_ARRAY, request->model->registers);
}
