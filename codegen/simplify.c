/* Local clean-up of the builder's code: common subexpressions, loops' invariants, needless copies
 * and detours.
 *
 * Most virtual registers are written just once. Such a register names one value wherever it is
 * read, so two instructions with the same opcode and such sources make the same value. */
#include "codegen/passes.h"
#include "isa/liveness.h"

#include <stdlib.h>

typedef struct {
    int writes, reads;
    px_operand replacement; /* an earlier register with the same value, if there is one */
} register_facts;

/* By register id, for the caller to free. NULL if memory ran out. */
static register_facts *survey(const px_program *program) {
    register_facts *facts = calloc(px_register_total(program) + 1, sizeof *facts);
    for (size_t index = 0; facts && index < program->code.count; index++) {
        const px_instruction *instruction = &program->code.items[index];
        for (int i = 0; i < instruction->result_count; i++)
            facts[px_register_id(program, instruction->results[i])].writes++;
        px_operand uses[PX_MOST_USES];
        for (int i = px_uses(instruction, uses); i-- > 0;)
            if (uses[i].kind == PX_REGISTER)
                facts[px_register_id(program, uses[i])].reads++;
    }

    /* The frame before has written each state, and the next will read it. */
    for (size_t i = 0; facts && i < program->states.count; i++) {
        px_operand state = program->states.items[i].operand;
        if (state.kind == PX_REGISTER) {
            facts[px_register_id(program, state)].writes++;
            facts[px_register_id(program, state)].reads++;
        }
    }
    return facts;
}

static bool never_changes(const px_program *program, const register_facts *facts,
                          px_operand operand) {
    return operand.kind != PX_REGISTER || facts[px_register_id(program, operand)].writes == 1;
}

/* Whether the instruction has no effect but its one result, and would give the same again. */
static bool is_expression(const px_program *program, const register_facts *facts,
                          const px_instruction *instruction) {
    px_form form = px_operation_of(instruction)->form;
    bool reads_input =
        form == PX_FORM_IN && program->arrays.items[instruction->target].role == PX_ROLE_INPUT;
    if (form != PX_FORM_COMPUTE && form != PX_FORM_SHIFT && form != PX_FORM_REDUCE && !reads_input)
        return false;
    if (instruction->guard.kind != PX_ABSENT || instruction->result_count != 1)
        return false;

    for (int i = 0; i < instruction->source_count; i++)
        if (!never_changes(program, facts, instruction->sources[i]))
            return false;
    return never_changes(program, facts, instruction->detail) &&
           never_changes(program, facts, instruction->results[0]);
}

static bool is_plain_copy(const px_instruction *instruction) {
    return px_is_copy(instruction) && instruction->sources[0].kind == PX_REGISTER &&
           instruction->sources[0].file == instruction->results[0].file;
}

static bool same_expression(const px_instruction *a, const px_instruction *b) {
    for (int i = 0; i < a->source_count; i++)
        if (!px_same_operand(a->sources[i], b->sources[i]))
            return false;

    /* A probe is free, so timed code must never borrow its work. */
    return a->opcode == b->opcode && a->source_count == b->source_count && a->probe == b->probe &&
           a->direction == b->direction && a->edge == b->edge && a->target == b->target &&
           px_same_operand(a->detail, b->detail) && a->results[0].file == b->results[0].file;
}

static size_t hash_expression(const px_instruction *instruction) {
    uint64_t hash = instruction->opcode * 8U + instruction->direction;
    for (int i = 0; i < instruction->source_count; i++)
        hash = (hash ^ instruction->sources[i].bits) * UINT64_C(0x9E3779B97F4A7C15);
    return (size_t)(hash ^ hash >> 32);
}

static void replace(const px_program *program, const register_facts *facts, px_operand *operand) {
    if (operand->kind != PX_REGISTER)
        return;
    px_operand replacement = facts[px_register_id(program, *operand)].replacement;
    if (replacement.kind != PX_ABSENT)
        *operand = replacement;
}

/* The repeats are left in place with no readers, for the removal of dead code to sweep up. */
bool px_share_subexpressions(const px_compilation *c) {
    px_program *program = c->program;
    size_t slot_count = 2 * program->code.count + 1;
    register_facts *facts = survey(program);
    px_instruction **slots = calloc(slot_count, sizeof(px_instruction *));
    bool ready = facts && slots;

    const px_instruction *last_label = program->code.items;
    for (size_t index = 0; ready && index < program->code.count; index++) {
        px_instruction *instruction = &program->code.items[index];
        for (int i = 0; i < instruction->source_count; i++)
            replace(program, facts, &instruction->sources[i]);
        replace(program, facts, &instruction->guard);
        replace(program, facts, &instruction->detail);

        if (instruction->opcode == PX_OP_LABEL)
            last_label = instruction;
        if (!is_expression(program, facts, instruction))
            continue;

        register_facts *result = &facts[px_register_id(program, instruction->results[0])];
        if (is_plain_copy(instruction)) {
            result->replacement = instruction->sources[0];
            continue;
        }

        /* Look the expression up in the hash table. An earlier one will not do if it lies above a
         * label, since it may have been jumped over. */
        size_t slot = hash_expression(instruction) % slot_count;
        while (slots[slot] && !same_expression(slots[slot], instruction))
            slot = (slot + 1) % slot_count;
        if (slots[slot] && slots[slot] >= last_label) {
            result->replacement = slots[slot]->results[0];
            if (!slots[slot]->names.first)
                slots[slot]->names = instruction->names;
        } else {
            slots[slot] = instruction;
        }
    }

    free(slots);
    free(facts);
    return ready || px_out_of_memory(c->error);
}

/* Hoisting. What every trip of a short loop works out alike is worked out once, before it. */

enum {
    LONGEST_HOISTED_LOOP = 128, /* instructions; a longer one has no registers to spare */
    SHARE_FOR_HOISTING = 4,     /* of each file, one register in so many */
};

static bool branches_to(const px_instruction *in, const px_instruction *label) {
    return px_is_branch(in) && in->target == label->target;
}

static bool is_made_in(const px_instruction *from, const px_instruction *to, px_operand value) {
    for (; from < to; from++)
        if (px_writes_operand(from, value))
            return true;
    return false;
}

/* The loop runs from `label` to `end`, has no other label, and is entered only from above. */
static void hoist_from(const px_compilation *c, const register_facts *facts, px_instruction *label,
                       const px_instruction *end) {
    int hoisted[PX_FILE_COUNT] = {0};
    for (px_instruction *in = label + 1; in < end; in++) {
        bool is_fixed =
            px_operation_of(in)->form == PX_FORM_COMPUTE && is_expression(c->program, facts, in);
        for (int i = 0; is_fixed && i < in->source_count; i++)
            is_fixed = !is_made_in(label, end, in->sources[i]);

        px_register_file file = in->results[0].file;
        if (!is_fixed || hoisted[file] >= c->registers[file] / SHARE_FOR_HOISTING)
            continue;

        px_instruction moved = *in;
        memmove(label + 1, label, (size_t)(in - label) * sizeof *label);
        *label++ = moved;
        hoisted[file]++;
    }
}

bool px_hoist_invariants(const px_compilation *c) {
    if (!c->updates_in_place)
        return true;
    register_facts *facts = survey(c->program);
    if (!facts)
        return px_out_of_memory(c->error);

    /* The translator's loops are structured, so only a loop's own end jumps to its head. */
    px_instruction *label = NULL;
    for (size_t at = 0; at < c->program->code.count; at++) {
        px_instruction *in = &c->program->code.items[at];
        if (in->opcode == PX_OP_LABEL) {
            label = in;
        } else if (label && branches_to(in, label)) {
            if (in - label <= LONGEST_HOISTED_LOOP)
                hoist_from(c, facts, label, in);
            label = NULL;
        }
    }
    free(facts);
    return true;
}

/* Joining shifts. A straight shift can go if the shifts after it take its hop along with theirs:
 *
 *     a = shift v, east           a = v
 *     b = shift a, north     =>   b = shift a, northeast
 *     c = shift a, south          c = shift a, southeast
 *
 * A diagonal shift that has the same hop already can pass it on to its own readers. */

enum { FARTHEST_READER = 512 }; /* in instructions; this keeps the pass linear */

typedef struct {
    const px_program *program;
    const register_facts *facts;
    const px_instruction *dropped;
    bool is_trial;
} joining;

static bool is_plain_shift(const joining *j, const px_instruction *in) {
    return px_operation_of(in)->form == PX_FORM_SHIFT && is_expression(j->program, j->facts, in);
}

bool px_reads_operand(const px_instruction *in, px_operand value) {
    px_operand uses[PX_MOST_USES];
    for (int i = px_uses(in, uses); i-- > 0;)
        if (px_same_operand(uses[i], value))
            return true;
    return false;
}

static bool hand_to_readers(const joining *j, px_instruction *maker);

static bool take_hop(const joining *j, px_instruction *reader) {
    const px_instruction *dropped = j->dropped;
    if (!is_plain_shift(j, reader) || reader->edge != dropped->edge ||
        reader->probe != dropped->probe || !px_same_operand(reader->detail, dropped->detail))
        return false;

    px_direction hop = dropped->direction;
    if (px_is_diagonal(reader->direction))
        return px_legs_of(reader->direction).ways[px_axis_of(hop)] == hop &&
               hand_to_readers(j, reader);
    if (px_axis_of(reader->direction) == px_axis_of(hop))
        return false;

    if (!j->is_trial)
        reader->direction = px_diagonal_of(reader->direction, hop);
    return true;
}

static bool hand_to_readers(const joining *j, px_instruction *maker) {
    const px_code *code = &j->program->code;
    px_operand value = maker->results[0];
    int unmet = j->facts[px_register_id(j->program, value)].reads;

    size_t first = (size_t)(maker - code->items) + 1;
    for (size_t i = first; unmet > 0 && i < PX_MIN(code->count, first + FARTHEST_READER); i++) {
        px_instruction *reader = &code->items[i];
        if (!px_reads_operand(reader, value))
            continue;

        /* A reader that is being dropped is now only a copy. */
        bool is_dropped =
            is_plain_shift(j, reader) &&
            j->facts[px_register_id(j->program, reader->results[0])].replacement.kind != PX_ABSENT;
        if (is_dropped ? !hand_to_readers(j, reader) : !take_hop(j, reader))
            return false;
        unmet--;
    }
    return unmet == 0;
}

bool px_join_shifts(const px_compilation *c) {
    if (!c->model || !c->model->diagonals)
        return true;
    register_facts *facts = survey(c->program);
    if (!facts)
        return px_out_of_memory(c->error);

    for (size_t index = c->program->code.count; index-- > 0;) {
        px_instruction *shift = &c->program->code.items[index];
        joining j = {c->program, facts, shift, .is_trial = true};
        if (!is_plain_shift(&j, shift) || px_is_diagonal(shift->direction) ||
            px_may_lack_link(c->model, shift->edge) || !hand_to_readers(&j, shift))
            continue;

        j.is_trial = false;
        hand_to_readers(&j, shift);
        facts[px_register_id(c->program, shift->results[0])].replacement = shift->sources[0];
    }

    /* Only shifts read the dropped ones, and a dropped one's source may have been dropped too. */
    for (size_t index = 0; index < c->program->code.count; index++) {
        px_instruction *in = &c->program->code.items[index];
        if (px_operation_of(in)->form != PX_FORM_SHIFT)
            continue;
        replace(c->program, facts, &in->sources[0]);
        px_operand *replacement = &facts[px_register_id(c->program, in->results[0])].replacement;
        if (replacement->kind != PX_ABSENT)
            *replacement = in->sources[0];
    }

    free(facts);
    return px_remove_dead_code(c);
}

/* Whether the copy is the only reader of what the producer makes, and the producer can do its job.
 */
static bool copies_result(const px_program *program, const register_facts *facts,
                          const px_instruction *producer, const px_instruction *copy) {
    if (!is_plain_copy(copy) || producer->result_count != 1 || producer->guard.kind != PX_ABSENT ||
        producer->probe != copy->probe || !px_same_operand(producer->results[0], copy->sources[0]))
        return false;

    px_form form = px_operation_of(producer)->form;
    if (copy->guard.kind != PX_ABSENT && form != PX_FORM_COMPUTE && form != PX_FORM_SHIFT)
        return false; /* for the others, a guard changes more than who keeps the result */

    const register_facts *temporary = &facts[px_register_id(program, producer->results[0])];
    return temporary->writes == 1 && temporary->reads == 1;
}

bool px_fold_copies(const px_compilation *c) {
    px_program *program = c->program;
    register_facts *facts = survey(program);
    if (!facts)
        return px_out_of_memory(c->error);

    size_t kept = 0;
    for (size_t index = 0; index < program->code.count; index++) {
        const px_instruction *copy = &program->code.items[index];
        px_instruction *producer = kept ? &program->code.items[kept - 1] : NULL;
        if (producer && copies_result(program, facts, producer, copy)) {
            producer->results[0] = copy->results[0];
            producer->guard = copy->guard;
            producer->guard_negated = copy->guard_negated;
            producer->note = copy->note ? copy->note : producer->note;
            producer->names = copy->names.first ? copy->names : producer->names;
        } else {
            program->code.items[kept++] = *copy;
        }
    }

    program->code.count = kept;
    free(facts);
    return true;
}
