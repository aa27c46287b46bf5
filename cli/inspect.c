#include "cli/inspect.h"

bool px_read_subject(px_command_line *line, const px_parameter *options, px_subject *subject,
                     px_error *error) {
    if (line->has_main) {
        px_note_idle_option(line, options, PX_FIT,
                            "a loop has the program's own data; --mesh shows a part of it");
        return px_capture_loop(line, options, subject, error);
    }
    for (int option = PX_LOOP; option <= PX_CC; option++)
        px_note_idle_option(line, options, option, "it is for a C program with a main");

    px_argument fit = px_option_value(line, options, PX_FIT);
    if (!px_read_inputs(line, error))
        return false;
    if (line->images.count == 0)
        px_note_idle_option(line, options, PX_FIT, "there is no INPUT to shrink");

    for (size_t i = 0; fit.given && i < line->images.count; i++) {
        px_image *small = px_image_shrink(line->images.items[i], fit.integer, error);
        if (!small)
            return false;
        px_image_free(line->images.items[i]);
        line->job->inputs.items[i] = line->images.items[i] = small;
    }

    *subject = (px_subject){px_open_program, line->program, .settings = px_job_settings(line->job)};
    subject->inputs = line->images.items;
    subject->input_count = line->images.count;
    subject->output = px_option(line, PX_ONLY);
    px_progress_show("simulating", NULL, NULL);
    return true;
}

bool px_read_typed_line(char line[PX_LONGEST_COMMAND + 1], bool *is_whole) {
    static bool follows_return; /* remembered, since looking ahead for the LF of CRLF could block */
    size_t length = 0;
    int c = getchar();
    if (follows_return && c == '\n')
        c = getchar();

    for (*is_whole = true; c != EOF && c != '\n' && c != '\r'; c = getchar()) {
        *is_whole &= length < PX_LONGEST_COMMAND && c != '\0';
        if (*is_whole)
            line[length++] = (char)c;
    }

    line[length] = '\0';
    follows_return = c == '\r';
    return c != EOF || length || !*is_whole;
}
