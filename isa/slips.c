/* The code is walked forwards, from its start and then from each label that control reaches,
 * carrying the registers that may have been written. A label whose set grows is walked again. */
#include "isa/slips.h"

typedef struct {
    uint64_t bits[PX_FILE_COUNT][PX_MOST_SCALARS / 64];
} register_set;

typedef struct {
    size_t index; /* in the code */
    register_set written;
    bool is_reached, is_waiting;
} label;

typedef struct {
    px_arena *arena;
    const px_program *program;
    px_slip_observer *observe;
    void *context;
    label *labels;
    PX_VECTOR(label *) waiting;
    bool *is_reached; /* by instruction */
} analysis;

static void add_register(register_set *set, px_operand operand) {
    if (operand.kind == PX_REGISTER)
        set->bits[operand.file][operand.number / 64] |= UINT64_C(1) << operand.number % 64;
}

static bool has_register(const register_set *set, px_operand operand) {
    return set->bits[operand.file][operand.number / 64] >> operand.number % 64 & 1;
}

static void add_results(register_set *set, const px_instruction *in) {
    for (int i = 0; i < in->result_count; i++)
        add_register(set, in->results[i]);
}

/* State comes from the frame before. */
static register_set written_at_start(const px_program *program) {
    register_set written = {0};
    PX_EACH(state, program->states)
        add_register(&written, state->operand);
    return written;
}

static void arrive(analysis *a, label *at, const register_set *written) {
    bool is_news = !at->is_reached;
    for (px_register_file file = 0; file < PX_FILE_COUNT; file++) {
        for (size_t i = 0; i < PX_COUNT(written->bits[file]); i++) {
            is_news |= (written->bits[file][i] & ~at->written.bits[file][i]) != 0;
            at->written.bits[file][i] |= written->bits[file][i];
        }
    }

    at->is_reached = true;
    if (is_news && !at->is_waiting)
        PX_ADD(a->arena, a->waiting, at);
    at->is_waiting |= is_news;
}

/* As far as the next label. */
static void walk(analysis *a, size_t index, register_set written) {
    for (; index < a->program->code.count; index++) {
        const px_instruction *in = &a->program->code.items[index];
        a->is_reached[index] = true;
        add_results(&written, in);
        if (in->opcode == PX_OP_LABEL || px_has_field(in, 'l'))
            arrive(a, &a->labels[in->target], &written);

        bool leaves = in->opcode == PX_OP_JUMP || in->opcode == PX_OP_HALT;
        if (in->opcode == PX_OP_LABEL || (leaves && in->guard.kind == PX_ABSENT))
            return;
    }
}

static void follow_control(analysis *a) {
    const px_code *code = &a->program->code;
    for (size_t i = 0; i < code->count; i++)
        if (code->items[i].opcode == PX_OP_LABEL)
            a->labels[code->items[i].target].index = i;

    walk(a, 0, written_at_start(a->program));
    while (a->waiting.count > 0) {
        label *next = a->waiting.items[--a->waiting.count];
        next->is_waiting = false;
        walk(a, next->index + 1, next->written);
    }
}

/* A result that a guard leaves as it was, or a loop's counter, may well start from zero. */
static void check_reads(const analysis *a, const px_instruction *in, const register_set *written,
                        register_set *reported) {
    px_operand reads[PX_MOST_USES] = {in->guard, in->detail};
    memcpy(reads + 2, in->sources, (size_t)in->source_count * sizeof *reads);

    for (const px_operand *read = reads; read < reads + 2 + in->source_count; read++) {
        if (read->kind != PX_REGISTER || has_register(written, *read) ||
            has_register(reported, *read))
            continue;
        add_register(reported, *read);
        a->observe(a->context, (px_slip){PX_SLIP_UNWRITTEN_REGISTER, in, *read});
    }
}

static void check_registers(const analysis *a) {
    register_set written = written_at_start(a->program);
    register_set reported = {0};
    for (size_t i = 0; i < a->program->code.count; i++) {
        const px_instruction *in = &a->program->code.items[i];
        if (in->opcode == PX_OP_LABEL)
            written = a->labels[in->target].written;
        if (a->is_reached[i])
            check_reads(a, in, &written, &reported);
        add_results(&written, in);
    }
}

static void check_outputs(const analysis *a) {
    const px_program *program = a->program;
    px_array_set written = 0;
    for (size_t i = 0; i < program->code.count; i++)
        if (a->is_reached[i] && px_writes_array(&program->code.items[i]))
            written |= UINT64_C(1) << program->code.items[i].target;

    for (size_t i = 0; i < program->arrays.count; i++)
        if (px_is_output(&program->arrays.items[i]) && !(written >> i & 1))
            a->observe(a->context, (px_slip){PX_SLIP_UNWRITTEN_OUTPUT, .array = i});
}

/* From here on, control can never get back to a `recv` from that side. */
static size_t past_last_receipt(const analysis *a, px_direction side) {
    size_t past = 0;
    for (size_t i = 0; i < a->program->code.count; i++) {
        const px_instruction *in = &a->program->code.items[i];
        bool receives = in->opcode == PX_OP_RECV && in->direction == side;
        bool jumps_back = px_has_field(in, 'l') && a->labels[in->target].index < past;
        if (a->is_reached[i] && (receives || jumps_back))
            past = i + 1;
    }
    return past;
}

static void check_packets(const analysis *a) {
    const px_code *code = &a->program->code;
    size_t too_late[PX_DIRECTION_COUNT];
    for (px_direction side = 0; side < PX_DIRECTION_COUNT; side++)
        too_late[side] = past_last_receipt(a, side);

    bool is_filled[PX_DIRECTION_COUNT] = {0};
    bool has_unreceived = false;
    for (size_t i = 0; i < code->count; i++) {
        if (code->items[i].opcode != PX_OP_SEND || !a->is_reached[i])
            continue;
        px_direction side = px_opposite(code->items[i].direction);
        is_filled[side] = true;
        if (i >= too_late[side]) {
            a->observe(a->context, (px_slip){PX_SLIP_UNRECEIVED_PACKET, &code->items[i]});
            has_unreceived = true;
        }
    }

    for (size_t i = 0; i < code->count && !has_unreceived; i++) {
        const px_instruction *in = &code->items[i];
        if (in->opcode == PX_OP_RECV && a->is_reached[i] && !is_filled[in->direction])
            a->observe(a->context, (px_slip){PX_SLIP_UNSENT_PACKET, in});
    }
}

void px_find_slips(px_arena *arena, const px_program *program, px_slip_observer *observe,
                   void *context) {
    analysis a = {arena, program, observe, context};
    a.labels = PX_NEW(arena, label, program->labels.count + 1);
    a.is_reached = PX_NEW(arena, bool, program->code.count + 1);

    follow_control(&a);
    check_registers(&a);
    check_outputs(&a);
    check_packets(&a);
}
