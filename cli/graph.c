/* pixmesh graph: runs a program to learn its costs, and writes it as a graph. */
#include "cli/cli.h"
#include "viewer/draw/render.h"
#include "viewer/draw/scene.h"

#include <stdlib.h>

enum { OUTPUT, ONLY, FRAME };

enum { DOT, SVG, JSON, PNG, PDF };
static const char *const formats[] = {"dot", "svg", "json", "png", "pdf", NULL};

static const px_parameter options[] = {
    [OUTPUT] = {"output", PX_PARAMETER_TEXT, "FILE",
                .summary = "a .svg, .png, .pdf, .dot or .json; DOT on standard output if absent"},
    [ONLY] = {"only", PX_PARAMETER_TEXT, "NAME",
              .summary = "that output, and not the main one; may be repeated"},
    [FRAME] = {"frame", PX_PARAMETER_SIZE, "WxH", "512x512",
               "of the generated input, if none is given"},
    {0},
};

static void draw(px_canvas *canvas, const void *graph) {
    px_paint_graph(graph, canvas, PX_NO_NODE, PX_NO_NODE);
}

/* Graphviz writes DOT and SVG itself. For PNG and PDF it only lays out, and Cairo paints. */
static bool write_graph(px_graph *graph, int format, FILE *stream, px_error *error) {
    if (format == JSON) {
        px_print_json(px_graph_to_json(graph), stream);
        return true;
    }
    if (format == DOT || format == SVG)
        return px_lay_out_graph(graph, formats[format], stream, error);
    if (!px_lay_out_graph(graph, NULL, NULL, error))
        return false;

    px_canvas_format canvas = format == PNG ? PX_CANVAS_PNG : PX_CANVAS_PDF;
    int density = graph->extent.height < 8000 ? 2 : 1; /* Cairo's bitmaps have a limited size */
    return px_render(canvas, graph->extent, density, draw, graph, stream, error);
}

static bool graph(px_command_line *line, px_error *error) {
    const char *path = px_option(line, OUTPUT) ? px_option(line, OUTPUT) : "-";
    int format = strcmp(path, "-") == 0 ? DOT : px_find_name(formats, px_extension(path));
    if (format < 0)
        return px_misuse(
            error, "cannot tell how to write %s: end its name in .svg, .png, .pdf, .dot or .json",
            path);
    FILE *stream = px_begin_output(path, error);

    /* Unless outputs are named, a pipeline is drawn with all of its own. */
    px_job *job = line->job;
    bool wants_all = job->outline->stages.count > 0 && line->values[ONLY].count == 0;
    job->wanted = wants_all ? px_arrays_used(job->outline, px_writes_array) : 0;
    if (!stream || !px_want_outputs(job, line->values[ONLY], error) ||
        !px_read_or_make_inputs(line, px_option_value(line, options, FRAME).size, error))
        return false;

    px_progress_show("simulating", &job->progress, "cycles");
    if (!px_job_run(job, error))
        return false;
    px_progress_hide();
    if (!job->run.simulator)
        return px_misuse(error, "a graph shows the costs on a mesh, so it takes no stream machine");

    px_print_job_notes(job, PX_FOR_RESULTS);
    if (line->inputs.count > 0 || line->images.count == 0)
        px_note_idle_option(line, options, FRAME, "no input is generated");

    px_contents_at *contents = px_infer_contents(job->run.program);
    if (!contents)
        return px_out_of_memory(error);
    px_graph model;
    bool ok =
        px_build_graph(&model, job, contents, error) && write_graph(&model, format, stream, error);
    px_graph_free(&model);
    free(contents);
    return ok && px_publish_outputs(error);
}

const px_command px_command_graph = {
    "  pixmesh graph examples/edges.pipe -o edges.svg\n"
    "  pixmesh graph harris photo.png -o harris.png\n",
    options,
    .needs_program = true,
    .takes_inputs = true,
    .simulates = true,
    .run = graph,
};
