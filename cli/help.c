/* Help, written from the tables of commands, parameters and outputs. */
#include "cli/cli.h"

enum { SUMMARY_COLUMN = 26 };

static void pad_to_summary(int used) {
    printf("%*s", PX_MAX(SUMMARY_COLUMN - used, 2), "");
}

static void print_parameter(const px_parameter *p) {
    const char *name = px_same_name(p->name, "output") ? "o" : p->name;
    const char *placeholder = p->placeholder ? p->placeholder : "";
    pad_to_summary(printf("  %s%s %s", name[1] ? "--" : "-", name, placeholder));
    printf("%s", p->summary);
    if (p->fallback)
        printf("%s(default %s)", *p->summary ? " " : "", p->fallback);

    if (p->choices)
        printf("\n%*s%s", SUMMARY_COLUMN + 2, "", p->choices[0]);
    for (size_t i = 1; p->choices && p->choices[i]; i++)
        printf(" | %s", p->choices[i]);
    printf("\n");
}

void px_print_help(const px_synopsis *synopsis, const px_command *command) {
    printf("Usage: pixmesh %s\n  %s\n\nOptions:\n", synopsis->usage, synopsis->summary);
    for (const px_parameter *p = command->options; p && p->name; p++)
        print_parameter(p);
    for (const px_parameter *p = px_job_options; command->simulates && p->name; p++)
        if (!px_find_parameter(command->options, p->name))
            print_parameter(p);

    if (command->needs_program)
        printf(
            "\nA program's own parameters are options too; `pixmesh list PROGRAM` shows them.\n");
    printf("\nExamples:\n%s", command->examples);
}

static void print_arrays(const px_program *program, const char *heading, bool outputs) {
    PX_EACH(array, program->arrays) {
        if (array->role == PX_ROLE_SCRATCH || array->planner || px_is_output(array) != outputs)
            continue;
        printf("%s", heading);
        heading = ""; /* it stands before the first one only */

        int used = printf("  %s", array->name);
        if (array->summary) {
            pad_to_summary(used);
            printf("%s", array->summary);
        }
        printf("\n");
    }
}

void px_describe_program(const px_job *job) {
    const px_program *program = job->outline;
    printf("%s%s%s\n", program->name, program->summary ? ": " : "",
           program->summary ? program->summary : "");
    print_arrays(program, "\nInputs:\n", false);

    if (job->parameters && job->parameters->name)
        printf("\nParameters:\n");
    for (const px_parameter *p = job->parameters; p && p->name; p++)
        print_parameter(p);

    print_arrays(program, "\nOutputs (-o FILE takes the first, -o NAME=FILE any):\n", true);
}
