/* pixmesh debug: feeds the lines of standard input, typed or from a script, to the console. */
#include "cli/inspect.h"

#include <unistd.h>

static const px_parameter options[] = {PX_CHOICE_OF_SUBJECT, {0}};

/* A script goes on after a bad line, and fails at its end. */
static bool run_commands(px_console *console, px_error *error) {
    bool is_typed = isatty(STDIN_FILENO);
    px_console_where(console);
    if (is_typed)
        printf("Type help for the commands.\n");

    size_t failures = 0;
    for (size_t number = 1; !console->has_quit; number++) {
        fputs(is_typed ? "(pixmesh) " : "", stdout);
        fflush(stdout);

        char line[PX_LONGEST_COMMAND + 1];
        bool is_whole;
        if (!px_read_typed_line(line, &is_whole))
            break;
        if (!is_whole)
            px_raise(error, PX_ERROR_INPUT, "a command is plain text of at most %d bytes",
                     PX_LONGEST_COMMAND);
        else if (px_console_do(console, line, error))
            continue;

        failures++;
        if (!is_typed)
            fprintf(stderr, "<stdin>:%zu: ", number);
        fprintf(stderr, "%s\n", error->text);
    }
    if (is_typed)
        return true;

    const px_replay *r = &console->session->replay;
    if (r->fault.kind && px_is_at_end(r)) {
        *error = r->fault;
        return false;
    }
    return failures == 0 || px_fail(error, "%zu of the commands failed", failures);
}

static bool debug(px_command_line *line, px_error *error) {
    px_subject subject;
    if (!px_read_subject(line, options, &subject, error))
        return false;
    px_session *session = px_session_open(&subject, error);
    px_progress_hide();
    if (!session)
        return false;

    px_print_job_notes(session->job, PX_FOR_RESULTS);
    px_print_placement(session->job);

    px_seek_step(&session->replay, 0);
    bool ok = run_commands(&(px_console){session, stdout}, error);
    px_session_free(session);
    return ok;
}

const px_command px_command_debug = {
    "  pixmesh debug examples/blur.pxs photo.png --fit 8\n"
    "  printf 'step 2\\nprint r1 0 0 4 4\\n' | pixmesh debug sobel photo.png\n",
    options,
    .needs_program = true,
    .takes_inputs = true,
    .simulates = true,
    .open = px_open_for_inspection,
    .run = debug,
};
