/* The part of machine_file.h that needs no JSON, and so is in the web page too. */
#include "runtime/machine_file.h"

const px_machine *px_find_preset(const char *name) {
    const px_machine *const *preset = px_presets;
    while (*preset && !px_same_name((*preset)->name, name))
        preset++;
    return *preset;
}

bool px_machine_override(px_machine *machine, const char *assignment, px_error *error) {
    const char *equals = strchr(assignment, '=');
    if (!equals)
        return px_misuse(error, "--machine-set takes KEY=VALUE, not '%s'", assignment);

    char name[PX_LONGEST_MACHINE_KEY];
    snprintf(name, sizeof name, "%.*s", (int)(equals - assignment), assignment);
    return px_machine_set(machine, name, equals + 1, error);
}

px_mesh_model px_model_of(const px_machine *machine) {
    px_mesh_model model = {.memory_words = machine->memory_words,
                           .port_bits = machine->port_bits,
                           .narrow = machine->narrow,
                           .diagonals = machine->diagonals,
                           .torus = machine->torus,
                           .absent = machine->absent};
    px_opcode_costs(machine, model.costs);
    memcpy(model.registers, machine->registers, sizeof model.registers);
    return model;
}
