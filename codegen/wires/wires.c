/* Copies the program an instruction at a time, rewriting those that need it. What is added works in
 * fresh virtual registers, which are then fitted in beside the program's own. */
#include "codegen/wires/rewirer.h"
#include "isa/verify.h"

#include <stdlib.h>

bool px_lacks_links(const px_program *program, const px_wiring *wiring) {
    for (size_t i = 0; i < program->code.count; i++)
        if (px_lacks_link(wiring, &program->code.items[i]))
            return true;
    return false;
}

static void split_diagonal(px_rewirer *w, const px_instruction *diagonal) {
    px_legs legs = px_legs_of(diagonal->direction);
    bool is_guarded = px_varies(diagonal->guard);
    px_instruction first = *diagonal;
    first.guard = px_everywhere();
    first.guard_negated = false;
    px_instruction second = is_guarded ? *diagonal : first;
    first.direction = legs.ways[PX_AXIS_X];
    first.note = NULL;
    first.names = (px_source_names){0};
    second.direction = legs.ways[PX_AXIS_Y];

    /* The packet rests in its results on the way, unless some PEs must keep what those hold. */
    for (int i = 0; i < first.result_count; i++) {
        if (is_guarded)
            first.results[i] = px_fresh(&w->b, first.results[i].file);
        second.sources[i] = first.results[i];
    }
    px_append_shift(w, &first);
    px_append_shift(w, &second);
}

static void rewire_instruction(px_rewirer *w, size_t index) {
    const px_instruction *in = &w->original->code.items[index];
    bool may_be_skipped = in->guard.kind != PX_ABSENT && !px_varies(in->guard);
    px_label after = {0};
    if (may_be_skipped) {
        after = px_new_label(&w->b, "skipped");
        px_append(&w->b, (px_instruction){PX_OP_JUMP, in->guard, !in->guard_negated,
                                          .target = after.number});
    }

    if (px_is_diagonal(in->direction)) {
        split_diagonal(w, in);
    } else if (px_operation_of(in)->form == PX_FORM_SHIFT) {
        px_check_soft_buffer(w, index);
        px_rewire_shift(w, index);
    } else {
        px_rewire_buffer_use(w, index);
    }

    if (may_be_skipped)
        px_place(&w->b, after);
}

/* Spills lie beyond the program's own memory, so an address that strays there must still fault. */
static px_operand confined_address(px_rewirer *w, const px_instruction *access) {
    int words = px_is_wide(px_operation_of(access)->type) ? 2 : 1;
    int limit = PX_MAX(w->original->memory_words - words + 1, 0);
    px_operand address = access->sources[0];
    return px_select(&w->b, px_within(&w->b, address, px_i32(limit)), address, px_i32(-1));
}

static void rewire_code(px_rewirer *w, bool may_spill) {
    const px_code *code = &w->original->code;
    for (size_t i = 0; i < code->count && !w->b.failed; i++) {
        px_instruction in = code->items[i];
        px_region(&w->b, in.region);
        if (in.opcode == PX_OP_LABEL)
            px_fill_rings_of_loop(w, i);
        w->b.position = in.position;
        w->b.probing = in.probe;

        if (may_spill && px_operation_of(&in)->unit == PX_UNIT_LOCAL)
            in.sources[0] = confined_address(w, &in);
        if (px_lacks_link(w->wiring, &in) || px_uses_soft_buffer(w, &in))
            rewire_instruction(w, i);
        else
            px_append(&w->b, in);
    }
}

/* Everything keeps its number, by which the copied instructions name it. */
static bool copy_declarations(px_program *copy, const px_program *original) {
    px_program own = *copy;
    *copy = *original;
    copy->code = own.code;
    copy->arrays = own.arrays;
    copy->labels = own.labels;
    copy->facts = own.facts;
    copy->aliases = own.aliases;
    copy->states = own.states;
    copy->stages = own.stages;
    copy->parameters = own.parameters;
    copy->strings = own.strings;

    bool ok = true;
    for (size_t i = 0; ok && i < original->arrays.count; i++)
        ok = PX_PUSH(copy->arrays, original->arrays.items[i]);
    for (size_t i = 0; ok && i < original->labels.count; i++)
        ok = PX_PUSH(copy->labels, original->labels.items[i]);
    for (size_t i = 0; ok && i < original->facts.count; i++)
        ok = PX_PUSH(copy->facts, original->facts.items[i]);
    for (size_t i = 0; ok && i < original->aliases.count; i++)
        ok = PX_PUSH(copy->aliases, original->aliases.items[i]);
    for (size_t i = 0; ok && i < original->states.count; i++)
        ok = PX_PUSH(copy->states, original->states.items[i]);
    for (size_t i = 0; ok && i < original->stages.count; i++)
        ok = PX_PUSH(copy->stages, original->stages.items[i]);
    for (size_t i = 0; ok && i < original->parameters.count; i++)
        ok = px_program_add_parameter(copy, original->parameters.items[i]);
    return ok;
}

/* Its registers are still virtual. */
static px_program *rewired(const px_program *program, const px_wiring *wiring, bool may_spill,
                           px_error *error) {
    px_rewirer w = {.original = program, .wiring = wiring};
    if (!px_builder_start(&w.b, program->name, error))
        return NULL;

    w.notes = calloc(program->code.count + 1, sizeof *w.notes);
    if (w.notes && copy_declarations(w.b.program, program)) {
        px_plan_buffers(&w);
        rewire_code(&w, may_spill);
    } else {
        px_refuse(&w.b, PX_ERROR_INPUT, "out of memory");
    }
    free(w.notes);

    if (!w.b.failed)
        return w.b.program;
    px_program_free(w.b.program);
    return NULL;
}

px_program *px_rewire(const px_program *program, const px_wiring *wiring, px_error *error) {
    px_compilation c = {rewired(program, wiring, false, error), PX_EVERY_ARRAY, wiring->registers,
                        error};
    bool fits = false;
    bool ok = c.program && px_allocate_added_registers(&c, program->registers, &fits);

    /* Failing that, all registers are dealt out afresh, and the file's names for them are lost. */
    if (ok && !fits) {
        px_program_free(c.program);
        c.program = rewired(program, wiring, true, error);
        ok = c.program && px_allocate_registers(&c);
        if (ok)
            c.program->aliases.count = 0;
    }

    if (!ok) {
        px_program_free(c.program);
        return NULL;
    }
    PX_ASSERT_SOUND(c.program, PX_PHYSICAL_REGISTERS);
    return c.program;
}
