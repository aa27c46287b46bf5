/* pixmesh check, for assembly or a pipeline: all its errors and warnings, and with --fix the
 * mending of a pipeline's. */
#include "cli/translation.h"
#include "isa/assembly.h"
#include "runtime/job/pipeline.h"
#include "runtime/machine_file.h"

#include <stdlib.h>

static px_diagnostics diagnose(px_arena *arena, px_source source, size_t length) {
    px_pipe_request request = {source, length, px_model_of(&px_default_machine),
                               .wanted = PX_EVERY_ARRAY, .files = px_pipeline_files};
    px_diagnostics found = {0};
    px_program *program = px_compile_pipe(&request, arena, &found, &(px_error){0});

    /* A failure that no error explains means that memory ran out. */
    bool is_explained = program != NULL;
    PX_EACH(d, found)
        is_explained |= d->is_error;
    px_program_free(program);
    if (!is_explained)
        px_arena_give_up(arena);
    return found;
}

/* Says which fixes are about to be made. False if there are none. */
static bool announce_fixes(px_source source, px_diagnostics found) {
    bool has_fix = false;
    PX_EACH(d, found) {
        if (d->fix)
            fprintf(stderr, "%s:%d:%d: fixed: '%.*s' is now '%s'\n", source.name,
                    d->remark.position.line, d->remark.position.column, (int)(d->end - d->start),
                    source.text + d->start, d->fix);
        has_fix |= d->fix != NULL;
    }
    return has_fix;
}

static bool report(px_source source, px_diagnostics found, FILE *json, px_error *error) {
    json_t *list = json_array();
    size_t errors = 0;
    const char *hint = "";
    PX_EACH(d, found) {
        const char *severity = d->is_error ? "error" : "warning";
        px_print_remark(stderr, source, severity, d->remark);
        json_array_append_new(
            list, json_pack("{s:i, s:i, s:s, s:o, s:s*}", "line", d->remark.position.line, "column",
                            d->remark.position.column, "severity", severity, "message",
                            px_json_text(d->remark.text), "fix", d->fix));
        if (d->is_error)
            errors++;
        if (d->fix)
            hint = "; `check --fix` mends those with one likely cause";
    }

    px_print_json(
        json_pack("{s:i, s:[], s:o}", "schema", PX_CHECK_SCHEMA, "loops", "diagnostics", list),
        json);
    if (!errors && json != stdout)
        printf("%s: no errors\n", source.name);
    if (!px_publish_outputs(error))
        return false;
    return !errors || px_fail(error, "%s has %zu error%s%s", source.name, errors,
                              errors == 1 ? "" : "s", hint);
}

static bool read_source(px_arena *arena, size_t limit, px_source *source, size_t *length,
                        px_error *error) {
    px_contents file;
    if (!px_read_file(source->name, limit, &file, error))
        return false;
    source->text = memcpy(PX_NEW(arena, char, file.length + 1), file.bytes, file.length);
    *length = file.length;
    free(file.bytes);
    return true;
}

bool px_check_assembly_file(px_command_line *line, FILE *json, px_error *error) {
    px_source source = {line->inputs.items[0]};
    size_t length;
    px_diagnostics found;
    if (!read_source(&line->arena, PX_LONGEST_ASSEMBLY, &source, &length, error) ||
        !px_check_assembly(source, length, &line->arena, &found, error))
        return false;

    /* Only a job can tell whether a parameter has the name of an option. */
    bool has_error = false;
    PX_EACH(d, found)
        has_error |= d->is_error;
    line->job = has_error ? NULL : px_job_open_text(source.name, source.text, error);

    source.text += px_byte_order_mark(source.text); /* which the columns do not count */
    return (has_error || line->job) && report(source, found, json, error);
}

bool px_check_pipeline(px_arena *arena, const char *path, bool fixes, FILE *json, px_error *error) {
    px_source source = {path};
    size_t length;
    if (!read_source(arena, PX_LONGEST_PIPE, &source, &length, error))
        return false;
    px_diagnostics found = diagnose(arena, source, length);

    /* One fix may uncover the next. */
    enum { MOST_ROUNDS = 8 };
    int rounds = 0;
    for (; fixes && rounds < MOST_ROUNDS && announce_fixes(source, found); rounds++) {
        source.text = px_apply_fixes(arena, source, found);
        found = diagnose(arena, source, strlen(source.text));
    }

    if (rounds > 0) {
        FILE *stream = px_begin_output(path, error);
        if (!stream)
            return false;
        fputs(source.text, stream);
    }
    return report(source, found, json, error);
}
