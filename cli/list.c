/* pixmesh list: the catalogue, one program's parameters, a machine, or the instruction set. */
#include "cli/cli.h"
#include "isa/assembly.h"
#include "runtime/machine_file.h"

enum { INSTRUCTIONS };

static const px_parameter options[] = {
    [INSTRUCTIONS] = {"instructions", PX_PARAMETER_FLAG,
                      .summary = "the instruction reference, in Markdown"},
    {0},
};

static void list_catalogue(void) {
    printf("Kernels:\n");
    for (const px_kernel *const *kernel = px_catalogue; *kernel; kernel++)
        printf("  %-12s%s\n", (*kernel)->name, (*kernel)->summary);

    printf("\nMachines:\n");
    for (const px_machine *const *machine = px_presets; *machine; machine++)
        printf("  %-12s%s\n", (*machine)->name, (*machine)->summary);
    printf(
        "\n`pixmesh list NAME` gives a kernel's parameters and outputs, or a machine as JSON.\n");
}

static bool describe_machine(const char *name, px_error *error) {
    px_machine machine;
    if (!px_machine_load(name, &machine, error))
        return false;

    json_t *description = px_machine_to_json(&machine);
    char *text = json_dumps(description, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    json_decref(description);
    if (!px_put_text(text, stdout, error))
        return false;
    putchar('\n');
    return true;
}

static bool list(px_command_line *line, px_error *error) {
    if (px_option_value(line, options, INSTRUCTIONS).integer)
        return px_put_text(px_print_reference(), stdout, error);
    if (line->inputs.count == 0) {
        list_catalogue();
        return true;
    }

    const char *name = line->inputs.items[0];
    if (line->inputs.count > 1)
        return px_misuse(error, "list describes one thing at a time");
    if (px_find_preset(name) || px_same_name(px_extension(name), "json"))
        return describe_machine(name, error);

    line->job = px_open_program(name, error);
    if (line->job)
        px_describe_program(line->job);
    return line->job != NULL;
}

const px_command px_command_list = {
    "  pixmesh list\n"
    "  pixmesh list warp\n"
    "  pixmesh list bit-serial > mine.json\n",
    options,
    .takes_no_program = true,
    .takes_inputs = true,
    .run = list,
};
