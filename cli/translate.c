/* pixmesh translate: a C file with its loops replaced for a target; or any other program as C or
 * as Verilog. */
#include "cli/translation.h"

enum { OUTPUT = PX_TRANSLATION_OPTIONS, IR, ASSEMBLY, ONLY, FRAME };

static const px_parameter options[] = {
    PX_CHOICE_OF_TRANSLATION,
    PX_CHOICE_OF_DIALECT,
    [OUTPUT] = {"output", PX_PARAMETER_TEXT, "FILE",
                .summary = "write to a file; for verilog, a folder"},
    [IR] = {"ir", PX_PARAMETER_FLAG,
            .summary = "give only the loops, as the translator holds them"},
    [ASSEMBLY] = {"assembly", PX_PARAMETER_FLAG, .summary = "give only the mesh's programs"},
    [ONLY] = {"only", PX_PARAMETER_TEXT, "NAME",
              .summary = "of a program: just that output; may be repeated"},
    [FRAME] = {"frame", PX_PARAMETER_SIZE, "WxH", "512x512",
               "for hls and verilog: the size of an 8-bit grey frame, if no input shows it"},
    {0},
};

static void print_parts(const px_translation *t, bool as_ir, FILE *stream) {
    PX_EACH(d, t->loops) {
        const char *text = as_ir ? d->replacement.ir : d->replacement.assembly;
        if (text && (d->fate == PX_REPLACED || d->fate == PX_ENCLOSES))
            fprintf(stream, "%s The loop at line %d\n%s\n", as_ir ? "//" : ";",
                    d->site->position.line, text);
    }
}

static bool open_program(px_command_line *line, const char *machine, px_error *error) {
    if (!line->job) { /* the first input is a C file with an image function */
        line->job = px_open_program(line->inputs.items[0], error);
        line->inputs.items++;
        line->inputs.count--;
    }
    return line->job && px_want_outputs(line->job, line->values[ONLY], error) &&
           px_job_set(line->job, "machine", machine, error);
}

static bool translate_to_verilog(px_command_line *line, const char *folder, px_error *error) {
    if (!folder || !*folder || strcmp(folder, "-") == 0)
        return px_misuse(error, "the target verilog writes a folder; name it with -o DIR");

    const char *machine = px_option(line, PX_MACHINE);
    return open_program(line, machine ? machine : "twin", error) &&
           px_read_or_make_inputs(line, px_option_value(line, options, FRAME).size, error) &&
           px_write_verilog(line, folder, error);
}

static bool translate_program(px_command_line *line, const char *target, FILE *stream,
                              px_error *error) {
    if (!open_program(line, px_option_value(line, options, PX_MACHINE).text, error))
        return false;

    if (px_same_name(target, "hls"))
        return px_read_or_make_inputs(line, px_option_value(line, options, FRAME).size, error) &&
               px_write_design(line, stream, error);

    if (!px_same_name(target, "mesh") || px_option(line, IR) || px_option(line, ASSEMBLY) ||
        line->inputs.count)
        return px_misuse(
            error,
            "%s is no C file, so it translates for the targets mesh, hls and verilog; `pixmesh "
            "show` gives its assembly",
            line->program);
    return px_write_host_program(line, stream, error);
}

static bool translate(px_command_line *line, px_error *error) {
    const char *path = px_option(line, OUTPUT);
    bool as_ir = px_option_value(line, options, IR).integer;
    bool as_assembly = px_option_value(line, options, ASSEMBLY).integer;
    if (as_ir && as_assembly)
        return px_misuse(error, "give --ir or --assembly, not both");
    if (!line->job && line->inputs.count == 0)
        return px_misuse(error, "which file? Usage: pixmesh %s", line->synopsis->usage);

    const char *target = px_option_value(line, options, PX_TARGET).text;
    if (px_same_name(target, "verilog"))
        return translate_to_verilog(line, path, error);

    FILE *stream = px_begin_output(path ? path : "-", error);
    if (!stream)
        return false;
    if (line->job || px_same_name(target, "hls"))
        return translate_program(line, target, stream, error) && px_publish_outputs(error);

    px_translation t;
    bool ok =
        px_translate_input(line, options, false, &t, error) && px_report_refusals(&t, true, error);
    if (ok && (as_ir || as_assembly)) {
        print_parts(&t, as_ir, stream);
    } else if (ok) {
        const char *text = px_write_translation(&t, error);
        ok = text != NULL;
        fputs(ok ? text : "", stream);
    }
    px_arena_free(&t.arena);
    return ok && px_publish_outputs(error);
}

const px_command px_command_translate = {
    "  pixmesh translate examples/loops/heat.c -o heat_on_mesh.c\n"
    "  pixmesh translate mine.c --auto --assembly\n"
    "  pixmesh translate examples/edges.pipe --target hls --frame 640x480 -o edges.c\n"
    "  pixmesh translate sobel photo.png --mesh 4x4 --target verilog -o sobel_array\n",
    options,
    .reads_c_itself = true,
    .takes_inputs = true,
    .run = translate,
};
