/* Every call comes down to px_append. The arithmetic ones first fold constants and drop identities
 * such as x + 0; all other clean-up waits for the passes of px_builder_finish. */
#include "codegen/builder.h"

#include "isa/verify.h"

#include <stdio.h>
#include <stdlib.h>

void px_refuse(px_builder *b, px_error_kind kind, const char *format, ...) {
    if (b->failed)
        return;
    b->failed = true;
    va_list arguments;
    va_start(arguments, format);
    px_error_set(b->error, kind, format, arguments);
    va_end(arguments);
}

static void require_memory(px_builder *b, bool obtained) {
    if (!obtained)
        px_refuse(b, PX_ERROR_INPUT, "out of memory");
}

bool px_builder_start(px_builder *b, const char *name, px_error *error) {
    *b = (px_builder){.program = px_program_create(), .error = error};
    if (!b->program)
        return px_out_of_memory(error);
    b->program->name = b->program->source.name = px_keep(b, "%s", name);
    return true;
}

static bool run_passes(const px_compilation *c) {
    static bool (*const passes[])(const px_compilation *) = {
        px_share_subexpressions, px_remove_dead_code, px_hoist_invariants,  px_join_shifts,
        px_update_in_place,      px_fold_copies,      px_allocate_registers};

    for (size_t i = 0; i < PX_COUNT(passes); i++) {
        PX_ASSERT_SOUND(c->program, PX_VIRTUAL_REGISTERS);
        if (!passes[i](c))
            return false;
    }
    PX_ASSERT_SOUND(c->program, PX_PHYSICAL_REGISTERS);
    return true;
}

px_program *px_builder_finish(px_builder *b, px_array_set wanted,
                              const int registers[PX_FILE_COUNT]) {
    px_compilation c = {b->program, wanted, registers, b->error, b->model, b->updates_in_place};
    if (!b->failed && run_passes(&c))
        return b->program;
    px_program_free(b->program);
    return NULL;
}

const char *px_keep(px_builder *b, const char *format, ...) {
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    const char *kept = px_program_keep(b->program, text, strlen(text));
    require_memory(b, kept);
    return kept ? kept : "";
}

size_t px_declare(px_builder *b, px_array array) {
    size_t number = b->program->arrays.count;
    if (number == PX_MOST_ARRAYS)
        px_refuse(b, PX_ERROR_INPUT, "a program has at most %d arrays", PX_MOST_ARRAYS);
    require_memory(b, PX_PUSH(b->program->arrays, array));
    return number;
}

void px_add_parameter(px_builder *b, px_parameter parameter) {
    require_memory(b, px_program_add_parameter(b->program, parameter));
}

void px_fact_text(px_builder *b, const char *key, const char *text) {
    require_memory(b, PX_PUSH(b->program->facts, ((px_fact){key, text})));
}

void px_region(px_builder *b, const char *name) {
    b->region = name;
}

px_operand px_note(px_builder *b, px_operand value, const char *note) {
    px_code *code = &b->program->code;
    if (code->count > 0 && px_same_operand(code->items[code->count - 1].results[0], value))
        code->items[code->count - 1].note = note;
    return value;
}

px_operand px_name_value(px_builder *b, px_operand value, const char *name) {
    enum { RECENT = 256 }; /* instructions; so that naming every value takes linear time */
    px_code *code = &b->program->code;
    for (size_t i = PX_MAX(code->count, RECENT) - RECENT; i < code->count; i++) {
        px_instruction *in = &code->items[i];
        if (in->result_count && !in->names.first && px_same_operand(in->results[0], value))
            in->names.first = name;
    }
    return value;
}

px_operand px_fresh(px_builder *b, px_register_file file) {
    return px_register(file, b->program->registers[file]++);
}

void px_append(px_builder *b, px_instruction instruction) {
    instruction.position = b->position;
    instruction.region = b->region;
    instruction.probe = b->probing && instruction.opcode != PX_OP_LABEL;

    if (b->program->code.count == PX_MOST_INSTRUCTIONS)
        px_refuse(b, PX_ERROR_INPUT, "%s would need more than %d instructions", b->program->name,
                  PX_MOST_INSTRUCTIONS);
    if (!b->failed)
        require_memory(b, PX_PUSH(b->program->code, instruction));
}

size_t px_mark(const px_builder *b) {
    return b->program->code.count;
}

/* A flag for each register that a stretch of code may write. The planner costs many short stretches
 * of a long program, so the flags begin at the lowest such register of each file. */
typedef struct {
    size_t lowest[PX_FILE_COUNT];
    bool *flags[PX_FILE_COUNT];
} register_flags;

static void start_flags(px_builder *b, size_t mark, register_flags *f) {
    const px_program *program = b->program;
    memcpy(f->lowest, program->registers, sizeof f->lowest);
    for (size_t i = mark; i < program->code.count; i++) {
        px_operand result = program->code.items[i].results[0];
        if (result.kind == PX_REGISTER)
            f->lowest[result.file] = PX_MIN(f->lowest[result.file], result.number);
    }

    for (px_register_file file = 0; file < PX_FILE_COUNT; file++) {
        f->flags[file] = calloc(program->registers[file] - f->lowest[file] + 1, sizeof(bool));
        require_memory(b, f->flags[file]);
    }
}

/* NULL if the operand has none. */
static bool *flag_of(const register_flags *f, px_operand o) {
    bool has_flag = o.kind == PX_REGISTER && o.number >= f->lowest[o.file] && f->flags[o.file];
    return has_flag ? &f->flags[o.file][o.number - f->lowest[o.file]] : NULL;
}

static void raise_flag(const register_flags *f, px_operand o) {
    bool *flag = flag_of(f, o);
    if (flag)
        *flag = true;
}

uint64_t px_cost_of(px_builder *b, size_t mark, px_operand result,
                    const uint64_t costs[PX_OP_COUNT]) {
    register_flags needed;
    start_flags(b, mark, &needed);
    raise_flag(&needed, result);

    uint64_t cost = 0;
    /* Backwards, so that an instruction is known to be needed before its sources are reached. */
    for (size_t i = b->program->code.count; i-- > mark;) {
        const px_instruction *instruction = &b->program->code.items[i];
        const bool *is_needed = flag_of(&needed, instruction->results[0]);
        if (!is_needed || !*is_needed)
            continue;

        if (!px_on_controller(instruction) && !px_is_copy(instruction))
            cost += costs[instruction->opcode];
        px_operand uses[PX_MOST_USES];
        for (int use = px_uses(instruction, uses); use-- > 0;)
            raise_flag(&needed, uses[use]);
    }

    for (px_register_file file = 0; file < PX_FILE_COUNT; file++)
        free(needed.flags[file]);
    return cost;
}

void px_take_back(px_builder *b, size_t mark) {
    b->program->code.count = mark;
}

/* Appends an instruction that has one result, in a fresh register. */
static px_operand produce(px_builder *b, px_register_file file, px_instruction instruction) {
    instruction.result_count = 1;
    instruction.results[0] = px_fresh(b, file);
    px_append(b, instruction);
    return instruction.results[0];
}

static bool is_constant(px_operand operand, uint64_t bits) {
    return operand.kind == PX_CONSTANT && operand.bits == bits;
}

/* The source that the result is bound to equal, as x is in x + 0. NULL if there is none. */
static const px_operand *unchanged_source(px_opcode opcode, const px_operand *sources) {
    switch (opcode) {
    case PX_OP_ADD:
    case PX_OP_OR:
    case PX_OP_XOR:
        if (is_constant(sources[0], 0))
            return &sources[1];
        return is_constant(sources[1], 0) ? &sources[0] : NULL;
    case PX_OP_SUB:
    case PX_OP_SHL:
    case PX_OP_SHR:
    case PX_OP_SHR_U32:
        return is_constant(sources[1], 0) ? &sources[0] : NULL;
    case PX_OP_MUL:
        return is_constant(sources[1], 1) ? &sources[0] : NULL;
    case PX_OP_SELECT:
        if (sources[0].kind != PX_CONSTANT)
            return NULL;
        return sources[0].bits ? &sources[1] : &sources[2];
    default:
        return NULL;
    }
}

static px_operand compute(px_builder *b, px_instruction instruction) {
    const px_operand *sources = instruction.sources;
    bool varies = false;
    bool constant = true;
    for (int i = 0; i < instruction.source_count; i++) {
        varies |= px_varies(sources[i]);
        constant &= sources[i].kind == PX_CONSTANT;
    }
    if (constant)
        return px_constant(
            px_evaluate(instruction.opcode, sources[0].bits, sources[1].bits, sources[2].bits));

    /* Work that is the same for every PE goes to the controller. */
    px_register_file file = varies ? px_file_for(px_operation_of(&instruction)->type) : PX_SCALAR;
    const px_operand *unchanged = unchanged_source(instruction.opcode, sources);
    if (!unchanged)
        return produce(b, file, instruction);
    if (unchanged->kind != PX_REGISTER)
        return *unchanged;

    /* The source may be a variable that changes later, so only the clean-up may drop this copy. */
    return px_variable(b, unchanged->file, *unchanged);
}

px_operand px_unary(px_builder *b, px_opcode opcode, px_operand x) {
    return compute(b, (px_instruction){opcode, .source_count = 1, .sources = {x}});
}

px_operand px_binary(px_builder *b, px_opcode opcode, px_operand x, px_operand y) {
    return compute(b, (px_instruction){opcode, .source_count = 2, .sources = {x, y}});
}

px_operand px_ternary(px_builder *b, px_opcode opcode, px_operand x, px_operand y, px_operand z) {
    return compute(b, (px_instruction){opcode, .source_count = 3, .sources = {x, y, z}});
}

/* A guard on the array has to be a word register. */
static px_operand as_predicate(px_builder *b, px_operand predicate) {
    bool ready =
        predicate.kind == PX_ABSENT || (predicate.kind == PX_REGISTER && predicate.file == PX_WORD);
    return ready ? predicate : px_variable(b, PX_WORD, predicate);
}

px_operand px_reduce(px_builder *b, px_opcode opcode, px_operand value, px_operand predicate) {
    return produce(b, PX_SCALAR,
                   (px_instruction){opcode, .guard = as_predicate(b, predicate), .source_count = 1,
                                    .sources = {value}});
}

px_operand px_variable(px_builder *b, px_register_file file, px_operand initial) {
    px_operand variable = px_fresh(b, file);
    px_assign(b, variable, initial);
    return variable;
}

px_operand px_state(px_builder *b, px_register_file file, const char *name) {
    px_state_variable state = {name, px_fresh(b, file)};
    if (b->program->states.count == PX_MOST_STATES)
        px_refuse(b, PX_ERROR_INPUT, "a program has at most %d states", PX_MOST_STATES);
    require_memory(b, PX_PUSH(b->program->states, state));
    return state.operand;
}

void px_assign(px_builder *b, px_operand variable, px_operand value) {
    px_assign_where(b, px_everywhere(), variable, value);
}

void px_assign_where(px_builder *b, px_operand predicate, px_operand variable, px_operand value) {
    px_append(b, (px_instruction){variable.file == PX_WIDE ? PX_OP_MOV_I64 : PX_OP_MOV,
                                  .guard = as_predicate(b, predicate), .result_count = 1,
                                  .results = {variable}, .source_count = 1, .sources = {value}});
}

static bool is_wide(px_operand operand) {
    return operand.kind == PX_REGISTER && operand.file == PX_WIDE;
}

px_operand px_choose(px_builder *b, px_operand test, px_operand yes, px_operand no) {
    px_opcode opcode = is_wide(yes) || is_wide(no) ? PX_OP_SELECT_I64 : PX_OP_SELECT;
    return px_ternary(b, opcode, test, yes, no);
}

static void shift_into(px_builder *b, const px_packet *to, const px_packet *from,
                       px_direction direction, px_edge edge) {
    px_instruction shift = {is_wide(to->words[0]) ? PX_OP_SHIFT_64 : PX_OP_SHIFT,
                            .result_count = to->count,
                            .source_count = to->count,
                            .detail = from->bits,
                            .direction = direction,
                            .edge = edge};
    memcpy(shift.results, to->words, (size_t)to->count * sizeof *to->words);
    memcpy(shift.sources, from->words, (size_t)to->count * sizeof *from->words);
    px_append(b, shift);
}

px_packet px_shift_packet(px_builder *b, px_packet packet, px_direction direction, px_edge edge) {
    px_packet arrived = packet;
    for (int i = 0; i < packet.count; i++)
        arrived.words[i] = px_fresh(b, is_wide(packet.words[0]) ? PX_WIDE : PX_WORD);
    shift_into(b, &arrived, &packet, direction, edge);
    return arrived;
}

px_operand px_shift(px_builder *b, px_operand value, px_direction direction, px_edge edge) {
    return px_shift_packet(b, (px_packet){.count = 1, .words = {value}}, direction, edge).words[0];
}

void px_advance(px_builder *b, px_packet variables, px_direction direction, px_edge edge) {
    shift_into(b, &variables, &variables, direction, edge);
}

void px_send(px_builder *b, px_operand predicate, px_packet packet, px_direction direction) {
    px_instruction send = {PX_OP_SEND, .guard = as_predicate(b, predicate),
                           .source_count = packet.count, .detail = packet.bits,
                           .direction = direction};
    memcpy(send.sources, packet.words, (size_t)packet.count * sizeof *packet.words);
    px_append(b, send);
}

void px_receive(px_builder *b, px_operand predicate, px_packet variables, px_direction side) {
    px_instruction recv = {PX_OP_RECV, .guard = as_predicate(b, predicate),
                           .result_count = variables.count, .direction = side};
    memcpy(recv.results, variables.words, (size_t)variables.count * sizeof *variables.words);
    px_append(b, recv);
}

px_operand px_query(px_builder *b, px_opcode opcode, px_direction direction) {
    return produce(b, PX_WORD, (px_instruction){opcode, .direction = direction});
}

px_operand px_read(px_builder *b, px_register_file file, px_operand address) {
    return produce(b, file,
                   (px_instruction){file == PX_WIDE ? PX_OP_READ_64 : PX_OP_READ, .source_count = 1,
                                    .sources = {address}});
}

void px_write(px_builder *b, px_operand predicate, px_operand address, px_operand value) {
    px_append(b, (px_instruction){is_wide(value) ? PX_OP_WRITE_64 : PX_OP_WRITE,
                                  .guard = as_predicate(b, predicate), .source_count = 2,
                                  .sources = {address, value}});
}

static px_instruction on_patch(px_instruction instruction, px_patch patch) {
    instruction.target = patch.array;
    instruction.detail = patch.channel;

    bool takes_corner = px_has_field(&instruction, 'o');
    for (int axis = 0; takes_corner && axis < 2 && patch.corner[axis].kind != PX_ABSENT; axis++)
        instruction.sources[instruction.source_count++] = patch.corner[axis];
    return instruction;
}

px_operand px_in(px_builder *b, px_patch from, px_register_file file) {
    px_instruction in = {.opcode = file == PX_WIDE ? PX_OP_IN_64 : PX_OP_IN};
    return produce(b, file, on_patch(in, from));
}

void px_out(px_builder *b, px_patch to, px_operand value) {
    px_out_where(b, px_everywhere(), to, value);
}

void px_out_where(px_builder *b, px_operand predicate, px_patch to, px_operand value) {
    px_instruction out = {is_wide(value) ? PX_OP_OUT_64 : PX_OP_OUT,
                          .guard = as_predicate(b, predicate), .source_count = 1,
                          .sources = {value}};
    px_append(b, on_patch(out, to));
}

px_operand px_load(px_builder *b, px_patch from, px_register_file file, px_operand index,
                   px_operand predicate) {
    px_instruction load = {file == PX_WORD ? PX_OP_LOAD : PX_OP_LOAD_64,
                           .guard = as_predicate(b, predicate), .result_count = 1,
                           .source_count = 1, .sources = {index}};
    load.results[0] = px_fresh(b, file);
    if (predicate.kind != PX_ABSENT)
        px_assign(b, load.results[0], px_i32(0)); /* for the PEs that sit the load out */

    px_append(b, on_patch(load, from));
    return load.results[0];
}

void px_scatter(px_builder *b, px_opcode opcode, px_patch to, px_operand index, px_operand value,
                px_operand predicate) {
    px_instruction store = {opcode, .guard = as_predicate(b, predicate), .source_count = 2,
                            .sources = {index, value}};
    px_append(b, on_patch(store, to));
}

void px_report(px_builder *b, px_opcode opcode, const char *key, px_operand scalar) {
    size_t number = 0;
    while (number < b->program->facts.count &&
           strcmp(b->program->facts.items[number].key, key) != 0)
        number++;
    if (number == b->program->facts.count)
        px_fact_text(b, key, NULL);
    px_append(b,
              (px_instruction){opcode, .source_count = 1, .sources = {scalar}, .target = number});
}

px_label px_new_label(px_builder *b, const char *stem) {
    size_t number = b->program->labels.count;
    const char *name = px_keep(b, "%s_%zu", stem, number + 1);
    require_memory(b, PX_PUSH(b->program->labels, name));
    return (px_label){number};
}

void px_place(px_builder *b, px_label label) {
    px_append(b, (px_instruction){PX_OP_LABEL, .target = label.number});
}

void px_jump(px_builder *b, px_label label) {
    px_append(b, (px_instruction){PX_OP_JUMP, .target = label.number});
}

void px_jump_unless(px_builder *b, px_operand condition, px_label label) {
    if (condition.kind == PX_CONSTANT) {
        if (condition.bits == 0)
            px_jump(b, label);
        return;
    }

    if (condition.kind != PX_REGISTER)
        condition = px_variable(b, PX_SCALAR, condition);
    px_append(b, (px_instruction){PX_OP_JUMP, .guard = condition, .guard_negated = true,
                                  .target = label.number});
}

px_label px_if(px_builder *b, px_operand condition) {
    px_label after_then = px_new_label(b, "otherwise");
    px_jump_unless(b, condition, after_then);
    return after_then;
}

px_label px_else(px_builder *b, px_label after_then) {
    px_label after_else = px_new_label(b, "rejoin");
    px_jump(b, after_else);
    px_place(b, after_then);
    return after_else;
}

/* `loop` tests at the bottom, so a test at the top skips a loop that has no turns. */
px_loop px_loop_begin(px_builder *b, const char *stem, px_operand first, px_operand limit) {
    px_loop loop = {.counter = px_variable(b, PX_SCALAR, first), .limit = limit};
    loop.body = px_new_label(b, stem);
    loop.done = px_new_label(b, "done");
    px_jump_unless(b, px_lt(b, first, limit), loop.done);
    px_place(b, loop.body);
    return loop;
}

void px_loop_end(px_builder *b, px_loop loop) {
    px_append(b, (px_instruction){PX_OP_LOOP, .result_count = 1, .results = {loop.counter},
                                  .source_count = 1, .sources = {loop.limit},
                                  .target = loop.body.number});
    px_place(b, loop.done);
}
