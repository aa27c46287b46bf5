/* Runs a command, and turns its error into a message and an exit status. */
#include "cli/cli.h"

#include <errno.h>

typedef struct {
    const px_command *command;
    char **words;
    px_command_line line;
    px_error error;
} invocation;

static bool carry_out(void *context) {
    invocation *call = context;
    px_command_line *line = &call->line;
    if (!px_parse_command_line(call->command, call->words, line, &call->error))
        return false;
    if (!line->wants_help)
        return call->command->run(line, &call->error);

    if (line->job)
        px_describe_program(line->job);
    else
        px_print_help(line->synopsis, call->command);
    return true;
}

int px_invoke(const px_synopsis *synopsis, const px_command *command, char **words,
              bool wants_help) {
    size_t count = 0;
    while (words[count])
        count++;
    px_guard_files((px_words){.items = (const char **)words, .count = count});

    invocation call = {command, words, {synopsis, .wants_help = wants_help}};
    bool ok = px_arena_run(&call.line.arena, carry_out, &call, &call.error);

    px_progress_hide();
    px_discard_outputs();
    px_job_free(call.line.job);
    px_job_free(call.line.reference);
    PX_EACH(image, call.line.images)
        px_image_free(*image);
    px_arena_free(&call.line.arena);
    return px_exit_status(ok, &call.error);
}

int px_exit_status(bool has_succeeded, px_error *error) {
    if (has_succeeded && (fflush(stdout) != 0 || ferror(stdout)))
        has_succeeded = px_fail(error, "cannot write to standard output: %s", strerror(errno));
    if (has_succeeded)
        return PX_EXIT_DONE;

    fprintf(stderr, "%s%s\n", error->located ? "" : "pixmesh: ", error->text);
    return error->kind == PX_ERROR_USAGE ? PX_EXIT_BAD_USAGE : PX_EXIT_BAD_INPUT;
}
