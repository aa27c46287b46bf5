#include "viewer/debugger/variables.h"

#include "base/arena.h"

static bool is_named(const char *name, const char *variable) {
    return name && strcmp(name, variable) == 0;
}

static bool sets(const px_instruction *in, const char *variable) {
    return is_named(in->names.first, variable) || is_named(in->names.second, variable);
}

/* A guarded instruction only changes the variable that is there, unless it names another. */
static bool replaces(const px_instruction *in, px_operand operand) {
    for (int i = 0; i < in->result_count; i++)
        if (px_same_operand(in->results[i], operand))
            return (in->names.first && i == 0) || !px_varies(in->guard);
    return false;
}

/* The instruction whose names the register has, or NULL. */
static const px_instruction *last_writer(const px_program *program, size_t before,
                                         px_operand operand) {
    for (size_t i = before; i-- > 0;) {
        const px_instruction *in = &program->code.items[i];
        if (replaces(in, operand))
            return px_same_operand(in->results[0], operand) ? in : NULL;
    }
    return NULL;
}

px_operand px_register_of(const px_program *program, size_t before, const char *variable) {
    for (size_t i = before; i-- > 0;) {
        const px_instruction *in = &program->code.items[i];
        if (sets(in, variable))
            return last_writer(program, before, in->results[0]) == in ? in->results[0]
                                                                      : (px_operand){0};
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
        variable = code[i].names.first;
    }
    return NULL;
}

const char *px_variable_in(const px_program *program, size_t before, px_operand operand) {
    const char *variable = passed_round(program, before, operand);
    if (variable)
        return variable;

    const px_instruction *in = last_writer(program, before, operand);
    if (!in)
        return NULL;

    const char *names[] = {in->names.first, in->names.second, NULL};
    for (const char **name = names; *name; name++)
        if (px_same_operand(px_register_of(program, before, *name), operand))
            return *name;
    return NULL;
}

/* One that is first a scalar and then differs from PE to PE counts as the PEs'. */
px_operand px_first_register_of(const px_program *program, const char *variable,
                                px_suggestion *suggestion) {
    px_operand found = {0};
    PX_EACH(in, program->code) {
        if (sets(in, variable) && (!found.kind || (!px_varies(found) && px_varies(in->results[0]))))
            found = in->results[0];

        const char *names[] = {in->names.first, in->names.second, NULL};
        for (const char **name = names; *name && !found.kind; name++)
            px_suggest(suggestion, *name);
    }
    return found;
}

static void offer(px_variable_list *list, const char *name, px_operand operand) {
    for (size_t i = 0; name && i < list->count; i++)
        if (strcmp(list->names[i], name) == 0)
            return;
    if (name && px_varies(operand) && list->count < PX_MOST_OFFERED_VARIABLES) {
        list->names[list->count] = name;
        list->registers[list->count++] = operand;
    }
}

px_variable_list px_list_variables(const px_program *program) {
    px_variable_list list = {0};
    PX_EACH(in, program->code) {
        offer(&list, in->names.first, in->results[0]);
        offer(&list, in->names.second, in->results[0]);
    }
    return list;
}
