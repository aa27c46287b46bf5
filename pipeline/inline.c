/* Copies an assembled program into the pipeline's, so that it serves as a kernel.
 *
 *     in   r0, image          mov  v7, v3      ; the argument is in the PEs already
 *     add  r0, r0, 1    =>    add  v7, v7, 1
 *     out  result, r0         mov  v8, v7      ; and the result stays there
 *
 * Each of its registers becomes a variable, which starts as zero. An array that it uses in any
 * other way than this, as by `load`, does lie in array memory. */
#include "pipeline/compiler.h"

/* What one of the program's arrays has become. */
typedef struct {
    px_type type;     /* none for pixels */
    bool is_stored;   /* in array memory, as `number`; or else it is `value` */
    bool is_original; /* an input of the pipeline, with all its channels */
    size_t number;
    px_operand value;
} plane;

typedef struct {
    px_pipe_compiler *c;
    px_builder *b;
    const px_program *program;
    plane planes[PX_MOST_ARRAYS];
    px_operand registers[PX_FILE_COUNT][PX_MOST_SCALARS];
    size_t first_label;
    px_label end;
    px_operand channel; /* what the program gets when it computes with `channel` */
    bool is_grey;
} inliner;

static bool is_own_channel(const px_array *array, px_operand channel) {
    return array->channels == 1 || px_same_operand(channel, px_pipe_channel(false));
}

static bool names_array(const px_instruction *in, size_t array) {
    return px_has_field(in, 'm') && in->target == array;
}

/* Whether a register can stand for the array. */
static bool stays_in_pes(const px_program *program, size_t number) {
    const px_array *array = &program->arrays.items[number];
    PX_EACH(in, program->code) {
        px_form form = px_operation_of(in)->form;
        bool is_plain =
            (form == PX_FORM_IN && in->source_count == 0 && array->role == PX_ROLE_INPUT) ||
            (form == PX_FORM_OUT && in->source_count == 1);
        if (names_array(in, number) && !(is_plain && is_own_channel(array, in->detail)))
            return false;
    }
    return array->role != PX_ROLE_SCRATCH;
}

static bool reads_other_channels(const px_program *program, size_t number) {
    PX_EACH(in, program->code)
        if (names_array(in, number) && !is_own_channel(&program->arrays.items[number], in->detail))
            return true;
    return false;
}

/* Why a pipeline cannot hold that output, or NULL. */
static const char *flaw_in(const px_array *output) {
    if (output->role == PX_ROLE_LIST)
        return "is a list, which only the program itself can write";
    if (output->size.width || output->size.height)
        return "has a size of its own, but all images in a pipeline have one size";
    if (output->channels != PX_CHANNELS_FOLLOW && output->channels != 1)
        return "has channels of its own, but a pipeline makes one channel at a time";
    return NULL;
}

/* Why the program cannot be a kernel here, or NULL. */
static const char *obstacle_in(const px_pipe_compiler *c, const px_program *program) {
    if (program->frame_shape != PX_FRAME_FIT || program->frame_size.width || program->tiles_itself)
        return "it sets its own frame, and a pipeline's steps share one";
    if (px_surveys_of(program))
        return "it has a plan";
    if (program->states.count && c->loops)
        return "it has state, so it cannot be called within 'until'";
    PX_EACH(state, program->states)
        if (state->operand.kind != PX_REGISTER)
            return "it keeps state in PE memory, which a pipeline's steps share";

    bool has_output = false;
    PX_EACH(array, program->arrays)
        has_output |= px_is_output(array);
    return has_output ? NULL : "it has no output";
}

/* As `out` would leave it in an array of that type. */
static px_operand saturated(px_builder *b, px_operand value, px_type type) {
    if (type && px_types[type].size >= 4)
        return value;
    px_operand least = px_i32(type ? (int32_t)px_types[type].least : 0);
    px_operand most = type ? px_i32((int32_t)px_types[type].most) : px_pipe_maximum();
    return px_min(b, px_max(b, value, least), most);
}

static px_operand as_element(px_pipe_compiler *c, px_pipe_value v, px_type type) {
    if (!type)
        return px_as_pixels(c, v);
    if (type == PX_TYPE_F64)
        return px_unary(&c->b, v.is_real ? PX_OP_F64_FROM_F32 : PX_OP_F64_FROM_I32,
                        px_as_numbers(c, v));

    px_operand value = px_in_pes(c, type == PX_TYPE_F32 ? px_as_real(c, v) : px_as_integer(c, v));
    return px_is_wide(type) ? px_unary(&c->b, PX_OP_I64_FROM_I32, value)
                            : saturated(&c->b, value, type);
}

/* Each pass has a channel of its own in the new array. */
static void store_plane(inliner *n, const px_array *array, plane *p) {
    px_array scratch = {px_keep(n->b, "%s_%zu", array->name, n->b->program->arrays.count),
                        .role = PX_ROLE_SCRATCH, .type = p->type, .size = array->size};
    if (array->role != PX_ROLE_INPUT && array->channels != 1)
        scratch.channels = array->channels;
    p->is_stored = true;
    p->number = px_declare(n->b, scratch);
}

/* Returns what is wrong, or NULL. */
static const char *place_input(inliner *n, size_t number, px_pipe_value v) {
    const px_array *array = &n->program->arrays.items[number];
    plane *p = &n->planes[number];
    if (array->any_type && !v.is_pixels)
        p->type = v.is_real ? PX_TYPE_F32 : PX_TYPE_I32;
    p->value = as_element(n->c, v, p->type);
    n->is_grey &= v.is_grey;
    if (stays_in_pes(n->program, number))
        return NULL;

    if (!reads_other_channels(n->program, number) && (!v.text || p->type || array->channels == 1)) {
        store_plane(n, array, p);
        px_out(n->b, (px_patch){p->number, px_pipe_channel(false)}, p->value);
        return NULL;
    }
    if (!v.text || p->type)
        return "it chooses its channels, so it takes only an input as it was read";
    p->is_stored = p->is_original = true;
    p->number = (size_t)px_find_array(n->b->program, v.text);
    return NULL;
}

static const char *place_array(inliner *n, size_t number, const px_pipe_scope *call) {
    const px_array *array = &n->program->arrays.items[number];
    plane *p = &n->planes[number];
    p->type = array->type;
    if (array->role == PX_ROLE_INPUT)
        return place_input(n, number, px_find_argument(call, array->name)->value);
    if (array->role == PX_ROLE_LIST)
        return NULL;

    if (stays_in_pes(n->program, number) && !flaw_in(array)) {
        p->value = px_variable(n->b, px_file_for(p->type), px_constant(0));
        return NULL;
    }
    store_plane(n, array, p);
    return n->c->loops ? "its arrays would not be zero again on the next trip of 'until'" : NULL;
}

/* PE memory is shared with the other steps, so it must be cleared too. */
static void start_as_zero(inliner *n) {
    px_builder *b = n->b;
    const px_program *program = n->program;
    PX_EACH(state, program->states) {
        px_operand own = state->operand;
        n->registers[own.file][own.number] =
            px_state(b, own.file, state->name ? px_keep(b, "%s", state->name) : NULL);
    }
    for (px_register_file file = 0; file < PX_FILE_COUNT; file++)
        for (size_t i = 0; i < program->registers[file]; i++)
            if (n->registers[file][i].kind == PX_ABSENT)
                n->registers[file][i] = px_variable(b, file, px_constant(0));

    if (program->memory_words == 0)
        return;
    b->program->memory_words = PX_MAX(b->program->memory_words, program->memory_words);
    px_loop words = px_loop_begin(b, "clear", px_i32(0), px_i32(program->memory_words));
    px_write(b, px_everywhere(), words.counter, px_i32(0));
    px_loop_end(b, words);
}

static px_operand translate_property(const inliner *n, px_operand o) {
    const plane *p = &n->planes[o.number];
    if (o.property < PX_PROPERTY_WIDTH)
        return o;
    if (p->is_stored)
        return px_property_of(p->number, o.property);

    if (p->type && o.property == PX_PROPERTY_DEPTH)
        return px_i32(8 * (int)px_types[p->type].size);
    if (p->type && o.property == PX_PROPERTY_MAXIMUM)
        return px_i32((int32_t)PX_MIN(px_types[p->type].most, INT32_MAX));
    return px_property_of(0, o.property);
}

static px_operand translate(const inliner *n, px_operand o) {
    if (o.kind == PX_REGISTER)
        return n->registers[o.file][o.number];
    return o.kind == PX_PROPERTY ? translate_property(n, o) : o;
}

/* `in` has the new operands already, and the old array. */
static px_instruction translate_access(const inliner *n, px_instruction in) {
    const px_array *array = &n->program->arrays.items[in.target];
    const plane *p = &n->planes[in.target];
    if (p->is_stored) {
        if (array->channels == 1 && !p->is_original)
            in.detail = px_pipe_channel(false);
        in.target = p->number;
        return in;
    }

    bool reads = px_reads_array(&in);
    return (px_instruction){p->value.file == PX_WIDE ? PX_OP_MOV_I64 : PX_OP_MOV,
                            in.guard,
                            in.guard_negated,
                            .result_count = 1,
                            .source_count = 1,
                            .results = {reads ? in.results[0] : p->value},
                            .sources = {reads ? p->value : in.sources[0]}};
}

static void copy_instruction(const inliner *n, px_instruction in) {
    px_form form = px_operation_of(&in)->form;
    if (form == PX_FORM_REPORT || form == PX_FORM_EMIT)
        return;

    n->b->probing = in.probe;
    in.note = NULL;
    in.names = (px_source_names){0};
    in.guard = translate(n, in.guard);
    in.detail = translate(n, in.detail);
    for (int i = 0; i < in.source_count; i++) {
        bool is_channel = px_same_operand(in.sources[i], px_pipe_channel(false));
        in.sources[i] = is_channel ? n->channel : translate(n, in.sources[i]);
    }
    for (int i = 0; i < in.result_count; i++)
        in.results[i] = translate(n, in.results[i]);

    if (px_has_field(&in, 'm')) {
        in = translate_access(n, in);
    } else if (in.opcode == PX_OP_HALT) {
        in.opcode = PX_OP_JUMP;
        in.target = n->end.number;
    } else if (px_has_field(&in, 'l') || in.opcode == PX_OP_LABEL) {
        in.target += n->first_label;
    }
    px_append(n->b, in);
    n->b->probing = false;
}

static px_pipe_value result_of(const inliner *n, size_t number, size_t stage) {
    const plane *p = &n->planes[number];
    const char *flaw = flaw_in(&n->program->arrays.items[number]);
    if (flaw)
        return (px_pipe_value){PX_UNKNOWN, .text = flaw};

    px_pipe_value v = {PX_NUMERIC, .is_pixels = !p->type, .is_grey = n->is_grey, .is_image = true,
                       .stage = stage};
    v.is_real = v.is_score = px_is_real(p->type);
    if (p->is_stored)
        v.operand =
            px_in(n->b, (px_patch){p->number, px_pipe_channel(false)}, px_file_for(p->type));
    else
        v.operand = saturated(n->b, p->value, p->type);

    if (px_is_wide(p->type))
        v.operand = px_unary(n->b, v.is_real ? PX_OP_F32_FROM_F64 : PX_OP_I32_FROM_I64, v.operand);
    return v;
}

bool px_inline_program(px_pipe_compiler *c, const px_program *program, const px_pipe_scope *call,
                       px_lexeme at, px_pipe_results *results) {
    inliner n = {c, &c->b, program, .is_grey = true};
    size_t stage = px_begin_stage(c, at, call->file->name, "");
    const char *obstacle = obstacle_in(c, program);
    for (size_t i = 0; !obstacle && i < program->arrays.count; i++)
        obstacle = place_array(&n, i, call);
    if (obstacle) {
        px_pipe_error(c, at, "%s cannot be a kernel here: %s", call->file->name, obstacle);
        return false;
    }

    /* The remainder is what grey.c knows as a choice of channel, and changes in its copies. */
    n.channel = px_binary(n.b, PX_OP_REM, px_pipe_channel(n.is_grey),
                          px_property_of(0, PX_PROPERTY_CHANNELS));
    start_as_zero(&n);
    n.first_label = c->b.program->labels.count;
    PX_EACH(label, program->labels)
        px_new_label(&c->b, "step");
    n.end = px_new_label(&c->b, "end");
    PX_EACH(in, program->code)
        copy_instruction(&n, *in);
    px_place(&c->b, n.end);

    for (size_t i = 0; i < program->arrays.count; i++) {
        if (!px_is_output(&program->arrays.items[i]))
            continue;
        px_pipe_value v = result_of(&n, i, stage);
        PX_ADD(c->r.arena, results->values, v);
        PX_ADD(c->r.arena, results->names,
               px_sprint(c->r.arena, "%s", program->arrays.items[i].name));
    }
    return true;
}
