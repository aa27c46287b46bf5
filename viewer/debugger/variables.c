#include "viewer/debugger/variables.h"

#include "base/arena.h"

static bool sets(const px_instruction *in, const char *variable) {
    return in->variable && strcmp(in->variable, variable) == 0;
}

/* A guarded instruction only changes the variable that is there, unless it names another. */
static bool replaces(const px_instruction *in, px_operand operand) {
    for (int i = 0; i < in->result_count; i++)
        if (px_same_operand(in->results[i], operand))
            return (in->variable && i == 0) || !px_varies(in->guard);
    return false;
}

static const char *last_given(const px_program *program, size_t before, px_operand operand) {
    for (size_t i = before; i-- > 0;) {
        const px_instruction *in = &program->code.items[i];
        if (replaces(in, operand))
            return px_same_operand(in->results[0], operand) ? in->variable : NULL;
    }
    return NULL;
}

px_operand px_register_of(const px_program *program, size_t before, const char *variable) {
    for (size_t i = before; i-- > 0;) {
        const px_instruction *in = &program->code.items[i];
        if (!sets(in, variable))
            continue;
        const char *held = last_given(program, before, in->results[0]);
        return held && strcmp(held, variable) == 0 ? in->results[0] : (px_operand){0};
    }
    return (px_operand){0};
}

static bool moves_on(const px_instruction *in, px_operand operand) {
    if (px_operation_of(in)->form == PX_FORM_SHIFT)
        return px_same_operand(in->sources[0], operand);
    return in->opcode == PX_OP_RECV && px_varies(in->guard);
}

/* A register that a plain loop does nothing to but move on holds one variable throughout the loop,
 * even if the copy that began it was dropped. */
static const char *passed_round(const px_program *program, size_t before, px_operand operand) {
    const px_instruction *code = program->code.items;
    for (; before > 0 && code[before - 1].opcode != PX_OP_LABEL; before--)
        if (code[before - 1].opcode == PX_OP_LOOP)
            return NULL;

    const char *variable = NULL;
    for (size_t i = before; before > 0 && i < program->code.count; i++) {
        if (code[i].opcode == PX_OP_LOOP || code[i].opcode == PX_OP_LABEL)
            return code[i].target == code[before - 1].target ? variable : NULL;
        if (!px_same_operand(code[i].results[0], operand))
            continue;
        if (!moves_on(&code[i], operand))
            break;
        variable = code[i].variable;
    }
    return NULL;
}

const char *px_variable_in(const px_program *program, size_t before, px_operand operand) {
    const char *variable = passed_round(program, before, operand);
    if (variable)
        return variable;

    variable = last_given(program, before, operand);
    if (variable && px_same_operand(px_register_of(program, before, variable), operand))
        return variable;
    return NULL;
}

/* One that is first a scalar and then differs from PE to PE counts as the PEs'. */
const px_instruction *px_first_assignment(const px_program *program, const char *name,
                                          px_suggestion *suggestion) {
    const px_instruction *found = NULL;
    PX_EACH(in, program->code) {
        if (sets(in, name) &&
            (!found || (!px_varies(found->results[0]) && px_varies(in->results[0]))))
            found = in;
        if (in->variable && !found)
            px_suggest(suggestion, in->variable);
    }
    return found;
}

size_t px_list_variables(const px_program *program, const px_instruction **firsts, size_t most) {
    size_t count = 0;
    PX_EACH(in, program->code) {
        bool is_new = in->variable && px_varies(in->results[0]) && count < most;
        for (size_t i = 0; is_new && i < count; i++)
            is_new = !sets(firsts[i], in->variable);
        if (is_new)
            firsts[count++] = in;
    }
    return count;
}
