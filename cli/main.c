/* Finds the command that the first word names, and loads it if it is a module. */
#include "cli/cli.h"
#include "io/module.h"

#include <signal.h>

static void print_overview(FILE *stream) {
    fprintf(stream, "pixmesh: a cycle-level simulator for a SIMD mesh of processing elements\n\n"
                    "Usage:\n");
    for (const px_synopsis *command = px_commands; command->name; command++)
        fprintf(stream, "  pixmesh %s\n      %s\n", command->usage, command->summary);
    fprintf(stream,
            "\nPROGRAM is a kernel's name, a .pxs assembly file, a .pipe pipeline, or a .c image "
            "function.\n"
            "\nExamples:\n%s"
            "\n`pixmesh COMMAND --help` gives a command's options, and `pixmesh --version` the "
            "version.\nExit status: 0 done, 1 bad input or a fault, 2 bad usage.\n",
            px_command_run.examples);
}

static const px_synopsis *find_command(const char *name, px_error *error) {
    px_suggestion suggestion = {.typed = name};
    for (const px_synopsis *command = px_commands; command->name; command++) {
        if (px_same_name(command->name, name))
            return command;
        px_suggest(&suggestion, command->name);
    }

    if (px_find_kernel(name, error))
        px_raise(error, PX_ERROR_USAGE, "'%s' is a kernel; try `pixmesh run %s`", name, name);
    else
        px_raise(error, PX_ERROR_USAGE, "unknown command '%s'%s", name,
                 suggestion.hint[0] ? suggestion.hint : "; see `pixmesh --help`");
    return NULL;
}

static int dispatch(char **words, bool wants_help) {
    px_error error = {0};
    const px_synopsis *found = find_command(words[0], &error);
    if (!found)
        return px_exit_status(false, &error);
    if (found->command)
        return px_invoke(found, found->command, words + 1, wants_help);

    const px_command_module *module = px_load_module(found->name, "run that command", &error);
    return module ? module->invoke(found, words + 1, wants_help) : px_exit_status(false, &error);
}

int main(int count, char **words) {
    static const char *const help_words[] = {"--help", "-h", "help", NULL};
    if (count < 2) {
        print_overview(stderr);
        return PX_EXIT_BAD_USAGE;
    }
    signal(SIGXFSZ, SIG_IGN); /* so that a file-size limit is an error like a full disk */

    /* `pixmesh help run` is `pixmesh run --help`. */
    bool wants_help = px_find_name(help_words, words[1]) >= 0;
    if (px_same_name(words[1], "--version"))
        printf("pixmesh %s\n", px_version());
    else if (wants_help && count == 2)
        print_overview(stdout);
    else
        return dispatch(wants_help ? words + 2 : words + 1, wants_help);
    return px_exit_status(true, &(px_error){0});
}
