/* Register allocation by linear scan.
 *
 * Each virtual register has a lifetime: one span of the code, from its first use to its last. The
 * scan takes these in order of their starts, and gives each the lowest physical register that is
 * free. If there is none, some register is spilled: it moves to PE memory, with a `read` into a
 * short-lived temporary before each use and a `write` after each definition. Then the scan starts
 * again, until nothing more spills. A state's lifetime is the whole program. */
#include "codegen/passes.h"
#include "isa/liveness.h"

#include <stdlib.h>

/* Time 2i is when instruction i reads, and 2i + 1 is when it writes. */
typedef struct {
    px_operand virtual;
    size_t start, end; /* start > end if it is never used */
    bool spilled;
    bool only_probes; /* no timed instruction touches it */
    int place;        /* the physical register, or the address in memory */
} lifetime;

typedef struct {
    px_program *program;
    const int *available;
    size_t first_temporary[PX_FILE_COUNT]; /* those that spilling made cannot spill themselves */
    size_t kept[PX_FILE_COUNT];            /* so many are physical already */
    size_t count;
    lifetime *lifetimes; /* by register id */
    lifetime **by_start;
    uint64_t *live_later; /* what is live at the label or jump that the backward walk last passed */
    size_t later;         /* the time of that label or jump */
} allocation;

static void cover(lifetime *life, size_t time) {
    life->start = PX_MIN(life->start, time);
    life->end = PX_MAX(life->end, time);
}

static lifetime *lifetime_of(const allocation *a, px_operand operand) {
    return operand.kind == PX_REGISTER ? &a->lifetimes[px_register_id(a->program, operand)] : NULL;
}

static void cover_operand(allocation *a, px_operand operand, size_t time, bool probe) {
    lifetime *life = lifetime_of(a, operand);
    if (!life)
        return;
    cover(life, time);
    life->only_probes &= probe;
}

/* Stretches lifetimes over a label or jump at which they are live, as a value must last to the end
 * of a loop that reads it. A lifetime is one span, so of several such places in a row the first and
 * the last are enough: those at which its bit changes. */
static void cover_live(allocation *a, const px_live_set *live, size_t time) {
    for (size_t word = 0; word < live->lasting_words; word++) {
        uint64_t now = live->bits[word];
        uint64_t ends = time == 0 ? now | a->live_later[word] : now ^ a->live_later[word];
        for (; ends; ends &= ends - 1) {
            size_t bit = 64 * word + (size_t)__builtin_ctzll(ends);
            cover(&a->lifetimes[live->id_of[bit]], px_is_live(live->bits, bit) ? time : a->later);
        }
        a->live_later[word] = now;
    }
    a->later = time;
}

static void measure(void *context, size_t index, bool counted, const px_live_set *live_before) {
    (void)counted;
    allocation *a = context;
    const px_instruction *instruction = &a->program->code.items[index];
    for (int i = 0; i < instruction->result_count; i++)
        cover_operand(a, instruction->results[i], 2 * index + 1, instruction->probe);
    px_operand uses[PX_MOST_USES];
    for (int i = px_uses(instruction, uses); i-- > 0;)
        cover_operand(a, uses[i], 2 * index, instruction->probe);

    if (index == 0 || px_operation_of(instruction)->unit == PX_UNIT_CONTROL)
        cover_live(a, live_before, 2 * index);
}

static int compare_starts(const void *left, const void *right) {
    const lifetime *a = *(lifetime *const *)left;
    const lifetime *b = *(lifetime *const *)right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a > b) - (a < b); /* qsort is not stable, and the listing must not depend on it */
}

static void forget_lifetimes(allocation *a) {
    free(a->lifetimes);
    free(a->by_start);
    free(a->live_later);
}

static bool find_lifetimes(allocation *a) {
    forget_lifetimes(a);
    a->count = px_register_total(a->program);
    a->lifetimes = calloc(a->count + 1, sizeof(lifetime));
    a->by_start = calloc(a->count + 1, sizeof(lifetime *));
    a->live_later = calloc(a->count / 64 + 1, sizeof(uint64_t));
    if (!a->lifetimes || !a->by_start || !a->live_later)
        return false;

    size_t id = 0;
    for (px_register_file file = 0; file < PX_FILE_COUNT; file++) {
        for (size_t number = 0; number < a->program->registers[file]; number++, id++) {
            a->lifetimes[id] = (lifetime){px_register(file, number), SIZE_MAX, .only_probes = true};
            a->by_start[id] = &a->lifetimes[id];
        }
    }

    if (!px_walk_liveness(a->program, &(px_liveness_walk){.visit = measure, .context = a}))
        return false;
    for (size_t i = 0; i < a->program->states.count; i++) {
        px_operand state = a->program->states.items[i].operand;
        cover_operand(a, state, 0, false);
        cover_operand(a, state, 2 * a->program->code.count, false);
    }

    qsort(a->by_start, a->count, sizeof(lifetime *), compare_starts);
    return true;
}

/* Which of the two to spill; `best` may be NULL. Scalars and temporaries cannot spill. Registers of
 * probes go first, since their spills take no time; then whichever is needed longest. */
static lifetime *better_victim(const allocation *a, lifetime *best, lifetime *candidate) {
    px_operand virtual = candidate->virtual;
    if (virtual.file == PX_SCALAR || virtual.number >= a->first_temporary[virtual.file])
        return best;
    if (!best || best->only_probes != candidate->only_probes)
        return best && best->only_probes ? best : candidate;
    return candidate->end > best->end ? candidate : best;
}

/* Returns how many registers it spilled, or -1 if even spilling cannot help. */
static int scan(allocation *a, px_register_file file) {
    lifetime *holders[PX_MOST_SCALARS] = {0};
    int available = a->available[file];
    int spills = 0;
    for (size_t i = 0; i < a->count; i++) {
        lifetime *life = a->by_start[i];
        if (life->virtual.file != file || life->start > life->end)
            continue;

        if (life->virtual.number < a->kept[file]) {
            life->place = (int)life->virtual.number;
            continue;
        }

        int place = (int)a->kept[file];
        while (place < available && holders[place] && holders[place]->end >= life->start)
            place++;
        if (place >= available) {
            lifetime *victim = better_victim(a, NULL, life);
            for (int held = (int)a->kept[file]; held < available; held++)
                victim = better_victim(a, victim, holders[held]);
            if (!victim)
                return -1;
            victim->spilled = true;
            spills++;
            if (victim == life)
                continue;
            place = victim->place;
        }

        life->place = place;
        holders[place] = life;
    }
    return spills;
}

/* Takes the lowest slot of memory that is free for a lifetime. `free_from` is a binary tree in an
 * array, with its root at 1. A leaf holds the time from which its slot is free, and any other node
 * the earliest such time below it. */
static size_t take_slot(size_t *free_from, size_t leaves, const lifetime *life) {
    size_t leaf = 1;
    while (leaf < leaves)
        leaf = free_from[2 * leaf] <= life->start ? 2 * leaf : 2 * leaf + 1;

    free_from[leaf] = life->end + 1;
    for (size_t node = leaf / 2; node > 0; node /= 2)
        free_from[node] = PX_MIN(free_from[2 * node], free_from[2 * node + 1]);
    return leaf - leaves;
}

/* Spilled registers whose lifetimes do not meet share an address. */
static bool assign_addresses(allocation *a, px_register_file file) {
    size_t leaves = 1;
    while (leaves < a->program->registers[file])
        leaves *= 2;
    size_t *free_from = calloc(2 * leaves, sizeof *free_from);
    if (!free_from)
        return false;

    int words = file == PX_WIDE ? 2 : 1;
    int first = a->program->memory_words;
    for (size_t i = 0; i < a->count; i++) {
        lifetime *life = a->by_start[i];
        if (!life->spilled || life->virtual.file != file)
            continue;
        life->place = first + (int)take_slot(free_from, leaves, life) * words;
        a->program->memory_words = PX_MAX(a->program->memory_words, life->place + words);
    }
    free(free_from);
    return true;
}

static void rename_register(px_instruction *instruction, px_operand from, px_operand to) {
    for (int i = 0; i < PX_MOST_PACKET_WORDS; i++) {
        if (px_same_operand(instruction->results[i], from))
            instruction->results[i] = to;
        if (px_same_operand(instruction->sources[i], from))
            instruction->sources[i] = to;
    }
    if (px_same_operand(instruction->guard, from))
        instruction->guard = to;
}

/* The `read` or `write` that moves a spilled register between its address and a temporary. */
static px_instruction spill_access(const px_instruction *beside, const lifetime *life,
                                   px_operand temporary, bool writing) {
    bool wide = temporary.file == PX_WIDE;
    px_operand address = px_i32(life->place);
    px_instruction access = {wide ? PX_OP_READ_64 : PX_OP_READ,
                             .result_count = 1,
                             .results = {temporary},
                             .source_count = 1,
                             .sources = {address},
                             .note = "reload"};
    if (writing)
        access = (px_instruction){wide ? PX_OP_WRITE_64 : PX_OP_WRITE, .source_count = 2,
                                  .sources = {address, temporary}, .note = "spill"};

    access.probe = beside->probe;
    access.position = beside->position;
    access.region = beside->region;
    return access;
}

static bool mentions(const px_operand *operands, int count, px_operand wanted) {
    while (count-- > 0)
        if (px_same_operand(operands[count], wanted))
            return true;
    return false;
}

/* Appends the instruction to `code`, with a temporary for each spilled register that it names, the
 * reloads before it and the spills after it. */
static bool rewrite_instruction(const allocation *a, const px_instruction *original,
                                size_t registers[PX_FILE_COUNT], px_code *code) {
    px_operand operands[PX_MOST_USES + PX_MOST_PACKET_WORDS];
    int use_count = px_uses(original, operands);
    memcpy(operands + use_count, original->results, sizeof original->results);

    px_instruction rewritten = *original;
    px_instruction writes[PX_MOST_PACKET_WORDS];
    int write_count = 0;
    bool ok = true;
    for (int i = 0; i < use_count + original->result_count; i++) {
        const lifetime *life = lifetime_of(a, operands[i]);
        if (!life || !life->spilled || mentions(operands, i, operands[i]))
            continue;

        px_operand temporary = px_register(operands[i].file, registers[operands[i].file]++);
        rename_register(&rewritten, operands[i], temporary);
        if (i < use_count)
            ok = ok && PX_PUSH(*code, spill_access(original, life, temporary, false));
        if (mentions(original->results, original->result_count, operands[i]))
            writes[write_count++] = spill_access(original, life, temporary, true);
    }

    ok = ok && PX_PUSH(*code, rewritten);
    for (int i = 0; i < write_count; i++)
        ok = ok && PX_PUSH(*code, writes[i]);
    return ok;
}

static void move_spilled_states(const allocation *a) {
    for (size_t i = 0; i < a->program->states.count; i++) {
        px_state_variable *state = &a->program->states.items[i];
        const lifetime *life = lifetime_of(a, state->operand);
        if (life && life->spilled)
            *state = (px_state_variable){state->name, .first_word = life->place,
                                         .word_count = life->virtual.file == PX_WIDE ? 2 : 1};
    }
}

static bool rewrite_spills(allocation *a) {
    px_program *program = a->program;
    /* Register ids depend on the program's counts, so temporaries are counted apart until the end.
     */
    size_t registers[PX_FILE_COUNT];
    memcpy(registers, program->registers, sizeof registers);

    px_code code = {0};
    bool ok = assign_addresses(a, PX_WORD) && assign_addresses(a, PX_WIDE);
    for (size_t i = 0; ok && i < program->code.count; i++)
        ok = rewrite_instruction(a, &program->code.items[i], registers, &code);
    move_spilled_states(a);

    free(program->code.items);
    program->code = code;
    memcpy(program->registers, registers, sizeof registers);
    return ok;
}

static void make_physical(const allocation *a, px_operand *operand, size_t used[PX_FILE_COUNT]) {
    const lifetime *life = lifetime_of(a, *operand);
    if (!life)
        return;
    operand->number = (uint64_t)life->place;
    used[operand->file] = PX_MAX(used[operand->file], operand->number + 1);
}

/* Where a copy is dropped, the register's last writer takes the name of the copy's variable. One in
 * a loop or a branch that has ended keeps its own, which holds in there. */
static void hand_on_name(px_instruction *code, size_t count, const px_instruction *copy) {
    bool is_straight = true;
    while (copy->names.first && count-- > 0) {
        is_straight &= code[count].opcode != PX_OP_LABEL && code[count].opcode != PX_OP_LOOP;
        if (px_same_operand(code[count].results[0], copy->results[0])) {
            if (is_straight || !code[count].names.first)
                code[count].names = copy->names;
            return;
        }
    }
}

static void apply_places(const allocation *a) {
    px_code *code = &a->program->code;
    size_t used[PX_FILE_COUNT] = {0};
    size_t kept = 0;
    for (size_t index = 0; index < code->count; index++) {
        px_instruction *instruction = &code->items[index];
        for (int i = 0; i < instruction->result_count; i++)
            make_physical(a, &instruction->results[i], used);
        for (int i = 0; i < instruction->source_count; i++)
            make_physical(a, &instruction->sources[i], used);
        make_physical(a, &instruction->guard, used);
        make_physical(a, &instruction->detail, used);

        /* A register that is now copied to itself needs no copy. A scalar does: `mov` cuts it to 32
         * bits. */
        bool does_nothing = px_is_copy(instruction) && instruction->results[0].file != PX_SCALAR &&
                            px_same_operand(instruction->results[0], instruction->sources[0]);
        if (does_nothing)
            hand_on_name(code->items, kept, instruction);
        else
            code->items[kept++] = *instruction;
    }

    code->count = kept;

    for (size_t i = 0; i < a->program->states.count; i++)
        make_physical(a, &a->program->states.items[i].operand, used);
    memcpy(a->program->registers, used, sizeof used);
}

static bool allocate(allocation *a, px_error *error) {
    static const char *const file_names[] = {"registers", "wide registers", "scalar registers"};
    for (;;) {
        if (!find_lifetimes(a))
            return px_out_of_memory(error);

        int total = 0;
        for (px_register_file file = 0; file < PX_FILE_COUNT; file++) {
            int spills = scan(a, file);
            if (spills < 0)
                return px_fail(error, "%s needs more than the machine's %d %s", a->program->name,
                               a->available[file], file_names[file]);
            total += spills;
        }

        if (total == 0)
            break;
        if (!rewrite_spills(a))
            return px_out_of_memory(error);
    }
    apply_places(a);
    return true;
}

bool px_allocate_registers(const px_compilation *c) {
    allocation a = {.program = c->program, .available = c->registers};
    memcpy(a.first_temporary, c->program->registers, sizeof a.first_temporary);
    bool ok = allocate(&a, c->error);
    forget_lifetimes(&a);
    return ok;
}

bool px_allocate_added_registers(const px_compilation *c, const size_t kept[PX_FILE_COUNT],
                                 bool *fits) {
    allocation a = {.program = c->program, .available = c->registers};
    memcpy(a.kept, kept, sizeof a.kept);
    bool ok = find_lifetimes(&a) || px_out_of_memory(c->error);

    *fits = ok;
    for (px_register_file file = 0; *fits && file < PX_FILE_COUNT; file++)
        *fits = scan(&a, file) == 0;
    if (*fits)
        apply_places(&a);

    forget_lifetimes(&a);
    return ok;
}
