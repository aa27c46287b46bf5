/* Makes instructions update a register in place, which spares the copies and the selects of code
 * that was written with a new register for every value:
 *
 *     t = shift v, east
 *     u = select c, t, v        =>        (c) v = shift v, east
 *     ...                                 ...
 *     v = u
 *
 * It works backwards, so that the name of the last register spreads to those that lead up to it. */
#include "codegen/passes.h"
#include "isa/liveness.h"

#include <stdlib.h>

enum { LONGEST_LIFE = 256 }; /* in instructions; this keeps the pass linear */

/* From a register's first mention to its last. */
typedef struct {
    size_t first, last;
    bool is_known;
    bool is_local; /* it begins with a plain write, and no label or jump comes before it ends */
} life;

typedef struct {
    px_program *program;
    px_instruction *code;
    life *lives; /* by register id */
    bool *is_dropped;
} updater;

static life *life_of(const updater *u, px_operand reg) {
    return &u->lives[px_register_id(u->program, reg)];
}

static void note_mention(const updater *u, px_operand reg, size_t at, size_t block, bool is_write) {
    if (reg.kind != PX_REGISTER)
        return;

    life *own = life_of(u, reg);
    if (!own->is_known)
        *own = (life){at, .is_known = true, .is_local = is_write};
    own->last = at;
    own->is_local &= own->first >= block && at - own->first <= LONGEST_LIFE;
}

static void measure_lives(const updater *u) {
    size_t block = 0;
    for (size_t at = 0; at < u->program->code.count; at++) {
        const px_instruction *in = &u->code[at];
        px_operand uses[PX_MOST_USES];
        for (int i = px_uses(in, uses); i-- > 0;)
            note_mention(u, uses[i], at, block, false);
        for (int i = 0; i < in->result_count; i++)
            note_mention(u, in->results[i], at, block, in->result_count == 1);

        if (in->opcode == PX_OP_LABEL || px_is_branch(in))
            block = at + 1;
    }
}

/* These two look at the instructions after `from`, and before `to`. */

static bool is_written_between(const updater *u, px_operand reg, size_t from, size_t to) {
    for (size_t at = from + 1; at < to; at++)
        if (!u->is_dropped[at] && px_writes_operand(&u->code[at], reg))
            return true;
    return false;
}

static bool is_mentioned_between(const updater *u, px_operand reg, size_t from, size_t to) {
    for (size_t at = from + 1; at < to; at++)
        if (!u->is_dropped[at] && px_reads_operand(&u->code[at], reg))
            return true;
    return is_written_between(u, reg, from, to);
}

static bool is_local(const updater *u, px_operand operand, px_register_file file) {
    return operand.kind == PX_REGISTER && operand.file == file && life_of(u, operand)->is_local;
}

static void rename_operand(px_operand *operand, px_operand from, px_operand to) {
    if (px_same_operand(*operand, from))
        *operand = to;
}

/* Gives a local register the name of the one that takes its value at `at`, unless that is in use.
 */
static bool merge(const updater *u, px_operand from, px_operand into, size_t at) {
    if (!is_local(u, from, into.file))
        return false;
    life own = *life_of(u, from);
    if (is_mentioned_between(u, into, own.first, at) || is_written_between(u, into, at, own.last) ||
        is_written_between(u, from, at, own.last + 1))
        return false;

    for (px_instruction *in = &u->code[own.first]; in <= &u->code[own.last]; in++) {
        for (int i = 0; i < in->result_count; i++)
            rename_operand(&in->results[i], from, into);
        for (int i = 0; i < in->source_count; i++)
            rename_operand(&in->sources[i], from, into);
        rename_operand(&in->guard, from, into);
        rename_operand(&in->detail, from, into);
    }

    life *joint = life_of(u, into);
    joint->first = PX_MIN(joint->first, own.first);
    joint->last = PX_MAX(joint->last, own.last);
    joint->is_local &= joint->last - joint->first <= LONGEST_LIFE;
    return true;
}

/* Whether the one instruction that makes a select's arm could run in the select's place. */
static bool can_sink(const updater *u, px_operand arm, size_t at) {
    if (!is_local(u, arm, u->code[at].results[0].file))
        return false;
    const life *own = life_of(u, arm);
    const px_instruction *maker = &u->code[own->first];
    px_form form = px_operation_of(maker)->form;
    if (own->last != at || is_mentioned_between(u, arm, own->first, at) ||
        (form != PX_FORM_COMPUTE && form != PX_FORM_SHIFT) || maker->probe != u->code[at].probe)
        return false;

    px_operand uses[PX_MOST_USES];
    for (int i = px_uses(maker, uses); i-- > 0;)
        if (is_written_between(u, uses[i], own->first, at))
            return false;
    return true;
}

/* Guards what makes one arm of a select, if the other arm can be the result's old value. */
static bool guard_arm(const updater *u, size_t at, int arm) {
    const px_instruction select = u->code[at];
    px_operand result = select.results[0];
    px_operand test = select.sources[0];
    px_operand made = select.sources[arm];
    px_operand kept = select.sources[3 - arm];
    bool is_plain = test.kind == PX_REGISTER && test.file == PX_WORD && result.file != PX_SCALAR &&
                    !px_same_operand(test, result) && !px_same_operand(test, made) &&
                    !px_same_operand(test, kept) && !px_same_operand(made, kept);
    if (!is_plain || !can_sink(u, made, at))
        return false;

    /* The maker moves down, so the result must keep what it reads until then. */
    size_t from = life_of(u, made)->first;
    bool ends_here = is_local(u, kept, result.file) && life_of(u, kept)->last == at;
    bool can_merge = ends_here && !px_reads_operand(&u->code[from], result);
    if (!px_same_operand(kept, result) && !(can_merge && merge(u, kept, result, at)))
        return false;

    px_instruction *guarded = &u->code[at];
    *guarded = u->code[from];
    guarded->results[0] = result;
    guarded->guard = test;
    guarded->guard_negated = arm == 2;
    u->is_dropped[from] = true;

    px_operand uses[PX_MOST_USES];
    for (int i = px_uses(guarded, uses); i-- > 0;)
        if (uses[i].kind == PX_REGISTER)
            life_of(u, uses[i])->last = PX_MAX(life_of(u, uses[i])->last, at);
    return true;
}

static void update_in_place(const updater *u, size_t at) {
    const px_instruction *in = &u->code[at];
    if (u->is_dropped[at] || in->guard.kind != PX_ABSENT)
        return;

    if (px_is_copy(in))
        u->is_dropped[at] = px_same_operand(in->sources[0], in->results[0]) ||
                            merge(u, in->sources[0], in->results[0], at);
    else if ((in->opcode == PX_OP_SELECT || in->opcode == PX_OP_SELECT_I64) && !guard_arm(u, at, 1))
        guard_arm(u, at, 2);
}

bool px_update_in_place(const px_compilation *c) {
    if (!c->updates_in_place)
        return true;

    px_code *code = &c->program->code;
    updater u = {c->program, code->items, calloc(px_register_total(c->program) + 1, sizeof(life)),
                 calloc(code->count + 1, sizeof(bool))};
    bool ready = u.lives && u.is_dropped;
    if (ready) {
        measure_lives(&u);
        for (size_t at = code->count; at-- > 0;)
            update_in_place(&u, at);

        size_t kept = 0;
        for (size_t at = 0; at < code->count; at++)
            if (!u.is_dropped[at])
                code->items[kept++] = code->items[at];
        code->count = kept;
    }

    free(u.lives);
    free(u.is_dropped);
    return ready || px_out_of_memory(c->error);
}
