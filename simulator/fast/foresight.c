/* Walks ahead of the controller, with a copy of its scalars. Arithmetic on what is known is
 * recorded in the trace, and afterwards the registers get their old views back. Anything else only
 * makes its results unknown. The walk never goes backwards, so it meets each instruction once. */
#include "simulator/fast/foresight.h"

enum { FARTHEST = 512 }; /* in instructions */

typedef struct {
    const px_simulator *s;
    px_trace *trace;
    px_foresight *foresight;

    uint64_t scalars[PX_MOST_SCALARS];
    bool is_unknown_scalar[PX_MOST_SCALARS];
    bool is_unknown_home[PX_HOME_BUFFERS];
    bool are_buffers_unknown;

    bool is_replaced[PX_HOME_BUFFERS]; /* by home, */
    px_view old_views[PX_HOME_BUFFERS];

    int length;
    struct {
        size_t index;
        bool is_certain; /* to be executed */
    } path[FARTHEST];
} walk;

px_foreseen *px_find_foreseen(px_foresight *foresight, size_t index) {
    for (int i = 0; i < foresight->count; i++)
        if (foresight->reductions[i].index == index)
            return &foresight->reductions[i];
    return NULL;
}

/* What is known */

static bool *unknown_mark(walk *w, px_operand reg) {
    return reg.file == PX_SCALAR ? &w->is_unknown_scalar[reg.number]
                                 : &w->is_unknown_home[px_register_home(reg)];
}

static bool is_known(walk *w, px_operand operand) {
    return operand.kind != PX_REGISTER || !*unknown_mark(w, operand);
}

/* What a guard leaves alone counts as used. */
static bool knows_operands(walk *w, const px_instruction *instruction) {
    px_operand uses[PX_MOST_USES];
    bool is_all_known = true;
    for (int i = px_uses(instruction, uses); i-- > 0;)
        is_all_known &= is_known(w, uses[i]);
    return is_all_known;
}

static void lose_results(walk *w, const px_instruction *instruction) {
    for (int i = 0; i < instruction->result_count; i++)
        *unknown_mark(w, instruction->results[i]) = true;

    px_form form = px_operation_of(instruction)->form;
    w->are_buffers_unknown |= form == PX_FORM_SEND || form == PX_FORM_RECV;
}

static uint64_t bits_of(const walk *w, px_operand operand, px_type type) {
    uint64_t bits = operand.kind == PX_REGISTER ? w->scalars[operand.number]
                                                : px_simulator_peek(w->s, operand, 0, 0);
    return px_is_wide(type) ? bits : (uint32_t)bits;
}

/* One instruction */

static void record_ahead(walk *w, px_issue issue) {
    px_instruction uncounted = *issue.instruction;
    uncounted.probe = true;
    issue.instruction = &uncounted;

    px_operand result = uncounted.results[0];
    if (result.file != PX_SCALAR) {
        px_home home = px_register_home(result);
        if (!w->is_replaced[home])
            w->old_views[home] = px_trace_read(w->trace, home);
        w->is_replaced[home] = true;
        w->is_unknown_home[home] = false;
    }

    size_t next_index = w->trace->next_index; /* or the real one would seem to have jumped back */
    px_record(w->s, w->trace, &issue, NULL);
    w->trace->next_index = next_index;
}

static void foresee_reduction(walk *w, const px_issue *issue) {
    px_foresight *foresight = w->foresight;
    bool has_room = foresight->count < PX_MOST_FORESEEN - 1; /* and one that nobody foresaw */
    if (!has_room || !px_can_record(w->s, issue) || px_find_foreseen(foresight, issue->index))
        return;

    record_ahead(w, *issue);
    foresight->reductions[foresight->count++] = (px_foreseen){issue->index, w->trace->count - 1};
}

static void foresee_instruction(walk *w, size_t index) {
    const px_program *program = w->s->program;
    const px_instruction *instruction = &program->code.items[index];
    px_form form = px_operation_of(instruction)->form;
    bool is_pure = form == PX_FORM_COMPUTE || form == PX_FORM_REDUCE ||
                   (form == PX_FORM_FULL && !w->are_buffers_unknown);
    if (!is_pure || !knows_operands(w, instruction)) {
        lose_results(w, instruction);
        return;
    }

    px_issue issue = {instruction, index};
    if (px_varies(instruction->guard))
        issue.guard = instruction->guard;
    for (int i = 0; i < instruction->source_count; i++) {
        px_operand source = instruction->sources[i];
        px_type type = px_operand_type(program, instruction, i);
        issue.sources[i] = px_varies(source) ? source : px_constant(bits_of(w, source, type));
    }

    if (form == PX_FORM_REDUCE) {
        foresee_reduction(w, &issue);
        lose_results(w, instruction);
    } else if (px_on_controller(instruction)) {
        const px_operand *of = issue.sources;
        w->scalars[instruction->results[0].number] =
            px_evaluate(instruction->opcode, of[0].bits, of[1].bits, of[2].bits);
        *unknown_mark(w, instruction->results[0]) = false;
    } else {
        record_ahead(w, issue);
    }
}

/* The path. Each of these returns the instruction to go on from, or STOP. */

static const size_t STOP = SIZE_MAX;

static void visit(walk *w, size_t index, bool is_certain) {
    w->path[w->length].index = index;
    w->path[w->length++].is_certain = is_certain;
}

/* From an instruction that may or may not be executed, to where all the ways on from it meet. */
static size_t pass_over_choice(walk *w, size_t first) {
    const px_instruction *code = w->s->program->code.items;
    size_t end = first + 1;
    for (size_t i = first; i < end; i++) {
        size_t target = px_is_branch(&code[i]) ? w->s->label_positions[code[i].target] : end;
        end = PX_MAX(end, target);
        bool is_too_far = end - first > (size_t)(FARTHEST - w->length);
        if (target <= first || code[i].opcode == PX_OP_HALT || is_too_far)
            return STOP;
    }

    for (size_t i = first; i < end; i++) {
        lose_results(w, &code[i]);
        visit(w, i, false);
    }
    return end;
}

static size_t step(walk *w, size_t index) {
    const px_instruction *instruction = &w->s->program->code.items[index];
    px_operand guard = instruction->guard;
    if (guard.kind != PX_ABSENT && !px_varies(guard)) {
        if (!is_known(w, guard))
            return pass_over_choice(w, index);
        if ((bits_of(w, guard, PX_TYPE_I32) != 0) == instruction->guard_negated)
            return index + 1;
    }

    if (instruction->opcode == PX_OP_JUMP) {
        size_t target = w->s->label_positions[instruction->target];
        return target > index ? target : STOP;
    }
    if (instruction->opcode == PX_OP_LOOP || instruction->opcode == PX_OP_HALT)
        return STOP;

    foresee_instruction(w, index);
    visit(w, index, true);
    return index + 1;
}

/* Liveness */

static uint64_t *set_for(px_register_set *set, px_operand operand) {
    return operand.kind == PX_REGISTER && px_varies(operand) ? &set->files[operand.file] : NULL;
}

/* Goes back along the path, as if the foreseen reductions and whatever only feeds them were gone.
 */
static px_register_set find_needed(const walk *w, px_register_set needed) {
    for (int i = w->length; i-- > 0;) {
        const px_instruction *instruction = &w->s->program->code.items[w->path[i].index];
        if (px_find_foreseen(w->foresight, w->path[i].index))
            continue;

        px_operand result = instruction->results[0];
        uint64_t *set = instruction->result_count == 1 ? set_for(&needed, result) : NULL;
        if (set && !(*set >> result.number & 1) && instruction->guard.kind == PX_ABSENT)
            continue;
        if (set && w->path[i].is_certain)
            *set &= ~(UINT64_C(1) << result.number);

        px_operand uses[PX_MOST_USES];
        for (int u = px_uses(instruction, uses); u-- > 0;)
            if (set_for(&needed, uses[u]))
                *set_for(&needed, uses[u]) |= UINT64_C(1) << uses[u].number;
    }
    return needed;
}

px_register_set px_foresee(const px_simulator *s, size_t index, const px_register_set *live,
                           px_trace *trace, px_foresight *foresight) {
    walk w = {s, trace, foresight};
    memcpy(w.scalars, s->controller.scalars, sizeof w.scalars);
    lose_results(&w, &s->program->code.items[index]);

    index++;
    while (index < s->program->code.count && w.length < FARTHEST && px_trace_has_room(trace)) {
        size_t next = step(&w, index);
        if (next == STOP)
            break;
        index = next;
    }

    for (px_home home = 0; home < PX_HOME_BUFFERS; home++)
        if (w.is_replaced[home])
            px_trace_write(trace, home, w.old_views[home]);
    return find_needed(&w, live[index]);
}
