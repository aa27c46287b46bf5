/* Makes a program that needs no host from a pass of a translated loop. It takes the same steps and
 * the same cycles, but:
 *
 *   - the mailbox's words become constants, so `get` and `put` become copies on the controller;
 *   - an array that is only read becomes an input, and one that is only written an output;
 *   - one that is both becomes an input and an output. A single plane comes from the first and goes
 *     to the second. For any other, probes copy the input to the output before the program begins.
 */
#include "isa/assembly.h"
#include "runtime/nest/capture.h"

enum { NONE = -1 };

typedef struct {
    const px_nest_pass *pass;
    const px_pass_data *data;
    px_arena arena;
    px_program made; /* it borrows the original's text, and its own lists are in the arena */
    int input_of[PX_MOST_ARRAYS], output_of[PX_MOST_ARRAYS]; /* by the original's arrays */
    const px_image **inputs;
    px_error *error;
    char *text;
} converter;

static bool is_single_plane(const px_binding *b) {
    return b->kind == PX_NEST_PLANE && b->layers == 0;
}

static bool is_flat(const px_image *image) {
    px_range range = px_range_of(image);
    return range.least >= range.most;
}

/* The viewer shows and follows the first input, so it should be a plane with something in it. */
static int rank_as_picture(const converter *c, size_t array) {
    const px_binding *b = &c->pass->step->bindings.items[array];
    return (is_flat(c->data->arrays[array]) ? 0 : 2) + (b->kind == PX_NEST_PLANE);
}

static int declare(converter *c, size_t array, px_role role, const char *suffix) {
    const px_array *original = &c->pass->program->arrays.items[array];
    const px_store *store = &c->data->arrays[array]->store;
    const char *name = px_sprint(&c->arena, "%s%s", original->name, suffix);
    PX_ADD(&c->arena, c->made.arrays,
           (px_array){name, .role = role, .type = store->type, .channels = 1, .size = store->size});
    return (int)c->made.arrays.count - 1;
}

static void declare_arrays(converter *c) {
    enum { BEST_RANK = 3 };
    const px_binding *bindings = c->pass->step->bindings.items;
    size_t count = c->pass->step->bindings.count;
    for (size_t i = 0; i < count; i++)
        c->input_of[i] = c->output_of[i] = NONE;

    for (int rank = BEST_RANK; rank >= 0; rank--) {
        for (size_t i = 0; i < count; i++) {
            bool has_contents = bindings[i].is_read ||
                                (bindings[i].is_written && bindings[i].kind != PX_NEST_PLANE);
            if (!has_contents || rank_as_picture(c, i) != rank)
                continue;
            *c->inputs++ = c->data->arrays[i];
            c->input_of[i] = declare(c, i, PX_ROLE_INPUT, bindings[i].is_written ? "_before" : "");
        }
    }
    *c->inputs = NULL;

    /* The first input's own result is the main output, if it has one. */
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < count; i++) {
            bool is_users = bindings[i].kind == PX_NEST_PLANE || bindings[i].kind == PX_NEST_WINDOW;
            if (bindings[i].is_written && (c->input_of[i] == 0) == (round == 0))
                c->output_of[i] = declare(c, i, is_users ? PX_ROLE_OUTPUT : PX_ROLE_SCRATCH, "");
        }
    }
}

static void add_probe(converter *c, px_instruction in) {
    in.probe = in.opcode != PX_OP_LABEL;
    PX_ADD(&c->arena, c->made.code, in);
}

static void compute(converter *c, px_opcode opcode, px_operand result, px_operand a, px_operand b) {
    add_probe(c, (px_instruction){opcode, .result_count = 1, .results = {result},
                                  .source_count = b.kind == PX_ABSENT ? 1 : 2, .sources = {a, b}});
}

/* Each PE takes an element, until all are done. The program sets each register before it reads it.
 */
static void copy_input(converter *c, size_t array) {
    const px_store *store = &c->data->arrays[array]->store;
    bool is_wide = px_is_wide(store->type);
    px_operand round = px_register(PX_SCALAR, 0);
    px_operand element = px_register(PX_WORD, 0);
    px_operand exists = px_register(PX_WORD, 1);
    px_operand value = is_wide ? px_register(PX_WIDE, 0) : px_register(PX_WORD, 2);
    size_t pes = px_area(c->data->frame);

    size_t label = c->made.labels.count;
    const char *name = px_sprint(&c->arena, "copy_array_%zu", array);
    PX_ADD(&c->arena, c->made.labels, name);
    compute(c, PX_OP_MOV, round, px_i32(0), (px_operand){0});
    compute(c, PX_OP_MUL, element, px_coordinate(PX_AXIS_Y), px_i32(c->data->frame.width));
    compute(c, PX_OP_ADD, element, element, px_coordinate(PX_AXIS_X));

    add_probe(c, (px_instruction){PX_OP_LABEL, .target = label});
    compute(c, PX_OP_LT, exists, element, px_constant(px_area(store->size)));
    add_probe(c, (px_instruction){is_wide ? PX_OP_LOAD_64 : PX_OP_LOAD, exists, .result_count = 1,
                                  .results = {value}, .source_count = 1, .sources = {element},
                                  .detail = px_i32(0), .target = (size_t)c->input_of[array]});
    add_probe(c, (px_instruction){is_wide ? PX_OP_STORE_64 : PX_OP_STORE, exists, .source_count = 2,
                                  .sources = {element, value}, .detail = px_i32(0),
                                  .target = (size_t)c->output_of[array]});
    compute(c, PX_OP_ADD, element, element, px_constant(pes));
    add_probe(c,
              (px_instruction){PX_OP_LOOP, .result_count = 1, .results = {round}, .source_count = 1,
                               .sources = {px_constant(px_divide_up(px_area(store->size), pes))},
                               .target = label});
}

static px_instruction without_host(const converter *c, px_instruction in) {
    if (in.opcode == PX_OP_GET) {
        in.opcode = PX_OP_MOV_I64;
        in.sources[0] = px_constant(c->data->mailbox[in.sources[0].bits]);
    } else if (in.opcode == PX_OP_PUT) {
        in.opcode = PX_OP_MOV_I64;
        in.result_count = in.source_count = 1;
        in.sources[0] = in.sources[1];
        in.results[0] =
            px_register(PX_SCALAR, PX_MIN(c->made.registers[PX_SCALAR], PX_MOST_SCALARS - 1));
    } else if (px_has_field(&in, 'm')) {
        bool is_plane = is_single_plane(&c->pass->step->bindings.items[in.target]);
        bool takes_input = c->output_of[in.target] == NONE || (is_plane && px_reads_array(&in));
        in.target = (size_t)(takes_input ? c->input_of[in.target] : c->output_of[in.target]);
    }
    return in;
}

static bool convert(void *context) {
    converter *c = context;
    const px_program *original = c->pass->program;
    c->made =
        (px_program){original->name, .source = original->source, .is_from_c = original->is_from_c,
                     .frame_size = c->data->frame, .memory_words = original->memory_words};
    memcpy(c->made.registers, original->registers, sizeof c->made.registers);
    PX_EACH(label, original->labels)
        PX_ADD(&c->arena, c->made.labels, *label);

    const char *mesh = px_sprint(&c->arena, "%dx%d", c->pass->mesh.width, c->pass->mesh.height);
    PX_ADD(&c->arena, c->made.facts, (px_fact){PX_CAPTURED_MESH, mesh});

    declare_arrays(c);
    if (c->made.arrays.count > PX_MOST_ARRAYS)
        return px_fail(c->error, "this loop has too many arrays to view");

    for (size_t i = 0; i < original->arrays.count; i++)
        if (c->input_of[i] != NONE && c->output_of[i] != NONE &&
            !is_single_plane(&c->pass->step->bindings.items[i]))
            copy_input(c, i);
    PX_EACH(in, original->code)
        PX_ADD(&c->arena, c->made.code, without_host(c, *in));

    c->text = px_print_with_source(&c->made);
    return c->text || px_out_of_memory(c->error);
}

char *px_print_standalone(const px_nest_pass *pass, const px_pass_data *data,
                          const px_image *inputs[PX_MOST_ARRAYS + 1], px_error *error) {
    converter c = {pass, data, .inputs = inputs, .error = error};
    px_arena_run(&c.arena, convert, &c, error);
    px_arena_free(&c.arena);
    return c.text;
}
