/* pixmesh show: a program as assembly. With an input it is the program for that very frame, so it
 * is in tiles or folded if the mesh is small. */
#include "cli/cli.h"
#include "isa/assembly.h"

enum { OUTPUT, ONLY };

static const px_parameter options[] = {
    [OUTPUT] = {"output", PX_PARAMETER_TEXT, "FILE", .summary = "write to a file"},
    [ONLY] = {"only", PX_PARAMETER_TEXT, "NAME",
              .summary = "leave out the other outputs; may be repeated"},
    {0},
};

static bool show(px_command_line *line, px_error *error) {
    px_job *job = line->job;
    const char *path = px_option(line, OUTPUT);
    FILE *stream = px_begin_output(path ? path : "-", error);
    if (!px_want_outputs(job, line->values[ONLY], error))
        return false;
    const char *layout = px_setting_text(px_job_settings(job), "layout");
    if (layout && px_same_name(layout, "block") && line->inputs.count == 0)
        return px_misuse(error,
                         "a folded program depends on the frame's size, so give an input too");
    if (!stream || !px_read_inputs(line, error))
        return false;

    px_array_set wanted = job->wanted ? job->wanted : PX_EVERY_ARRAY;
    if (line->inputs.count == 0 &&
        !(px_job_build(job, wanted, error) && px_fit_to_wires(&job->run, error)))
        return false;
    if (line->inputs.count > 0 && !px_job_prepare(job, wanted, error))
        return false;

    px_progress_hide();
    px_print_job_notes(job, PX_FOR_PROGRAM);
    return px_put_text(px_print_program(job->run.program), stream, error) &&
           px_publish_outputs(error);
}

const px_command px_command_show = {
    "  pixmesh show sobel\n"
    "  pixmesh show warp --rotate 35 -o turn.pxs\n",
    options,
    .needs_program = true,
    .takes_inputs = true,
    .run = show,
};
