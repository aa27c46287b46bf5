/* Viewing a marked loop of a C program that has a `main`. The program is built as `pixmesh cc`
 * would build it, and run until that loop has run. The library then leaves the loop as assembly
 * with its real data (runtime/nest/capture.h), which opens like any other program. */
#include "cli/inspect.h"
#include "cli/toolchain/compiler.h"
#include "cli/translation.h"
#include "isa/assembly.h"
#include "runtime/nest/capture.h"

#include <ctype.h>
#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

static bool has_main(const char *path) {
    px_contents file;
    if (!px_read_file(path, PX_LONGEST_ASSEMBLY, &file, &(px_error){0}))
        return false;

    bool found = false;
    for (const char *at = strstr(file.bytes, "main"); at && !found; at = strstr(at + 1, "main")) {
        const char *after = at + strlen("main");
        found = at > file.bytes && isspace((unsigned char)at[-1]) &&
                after[strspn(after, " \t\r\n")] == '(';
    }
    free(file.bytes);
    return found;
}

px_job *px_open_for_inspection(px_command_line *line, const char *program, px_error *error) {
    px_job *job = px_open_program(program, error);
    line->has_main = !job && px_same_name(px_extension(program), "c") && has_main(program);

    /* Until there is a loop, the least of programs takes the options of a simulation. */
    return line->has_main ? px_job_open_text(program, "halt", error) : job;
}

typedef struct {
    px_command_line *line;
    const px_parameter *options;
    px_error *error;
    px_toolchain tools;
    px_lines marked; /* the lines of the loops that are translated */
    int wanted;      /* one of those, or 0 for the first to run */
} viewing;

static const char *list_loops(viewing *v) {
    px_text text = {0};
    PX_EACH(number, v->marked)
        px_text_add(&text, "%s%d", number > v->marked.items ? ", " : "", *number);
    return px_adopt(&v->tools.arena, &text);
}

/* The line of the loop's pragma will do too. */
static bool choose_loop(viewing *v) {
    const char *path = v->line->program;
    if (v->marked.count == 0)
        return px_fail(v->error,
                       "%s has no loop that runs on the mesh; mark one with #pragma mesh parallel, "
                       "and see `pixmesh check %s`",
                       path, path);

    px_argument given = px_option_value(v->line, v->options, PX_LOOP);
    PX_EACH(number, v->marked)
        if (given.given &&
            (*number == given.integer || (!v->wanted && *number - 1 == given.integer)))
            v->wanted = *number;
    return v->wanted || !given.given ||
           px_misuse(v->error, "%s has no marked loop at line %d; --loop takes one of %s", path,
                     given.integer, list_loops(v));
}

/* NULL takes the variable away, so that the options alone decide. */
static bool set_variable(const char *name, const char *value) {
    return (value ? setenv(name, value, 1) : unsetenv(name)) == 0;
}

static bool run_program(viewing *v, const char *executable, const char *folder) {
    px_settings settings = px_job_settings(v->line->job);
    int pass = px_option_value(v->line, v->options, PX_PASS).integer;
    const char *request = px_sprint(&v->tools.arena, "%d:%d:%s", v->wanted, pass, folder);
    if (!set_variable(PX_CAPTURE_VARIABLE, request) || !set_variable("PIXMESH_REPORT", NULL) ||
        !set_variable("PIXMESH_MESH", px_setting_text(settings, "mesh")) ||
        !set_variable("PIXMESH_MACHINE", px_setting_text(settings, "machine")))
        return px_out_of_memory(v->error);

    /* The debugger's commands come from standard input. */
    int status;
    if (!px_run_users_program(executable, v->line->inputs,
                              strcmp(v->line->synopsis->name, "debug") != 0, &status, v->error))
        return false;
    if (access(px_sprint(&v->tools.arena, "%s/" PX_CAPTURED_PROGRAM, folder), F_OK) == 0)
        return true;

    const char *loop =
        v->wanted ? px_sprint(&v->tools.arena, "the loop at line %d", v->wanted) : "any loop";
    const char *ending = status < 0 ? px_sprint(&v->tools.arena, "on signal %d", -status)
                                    : px_sprint(&v->tools.arena, "with status %d", status);
    return px_fail(v->error, "%s ended %s, and left no pass %d of %s to show", v->line->program,
                   ending, pass, loop);
}

/* The job becomes the captured program, with the mesh that it ran on. */
static bool open_capture(viewing *v, const char *folder) {
    px_command_line *line = v->line;
    px_contents file;
    if (!px_read_file(px_sprint(&v->tools.arena, "%s/" PX_CAPTURED_PROGRAM, folder),
                      PX_LONGEST_ASSEMBLY, &file, v->error))
        return false;
    px_job *job = px_job_open_text(line->program, file.bytes, v->error);
    free(file.bytes);

    bool ok = job != NULL;
    PX_EACH(setting, line->job->settings)
        ok = ok && (px_same_name(setting->name, "mesh") ||
                    px_job_set(job, setting->name, setting->text, v->error));
    px_job_free(line->job);
    line->job = job;
    if (!ok || !px_job_set(job, "mesh", job->outline->facts.items[0].text, v->error))
        return false;

    PX_EACH(array, job->outline->arrays) {
        if (!px_is_supplied(array))
            continue;
        const char *path =
            px_sprint(&v->tools.arena, PX_CAPTURED_INPUT, folder, line->images.count + 1);
        px_image *input = px_image_read(path, v->error);
        if (!input)
            return false;
        PX_ADD(&line->arena, line->images, input);
    }
    return true;
}

static bool capture_loop(void *context) {
    viewing *v = context;
    px_command_line *line = v->line;
    const char *executable = px_temporary_path(&v->tools, "program", v->error);
    if (!executable)
        return false;
    const char *folder = dirname((char *)px_sprint(&v->tools.arena, "%s", executable));

    px_words words = {0};
    px_add_words(&v->tools, &words, "-O2", line->program, "-o", executable, NULL);
    px_add_all(&v->tools, &words, line->values[PX_CC]);
    const char *machine = px_setting_text(px_job_settings(line->job), "machine");
    if (!px_build_for_viewing(words, machine, &v->tools.arena, &v->marked, v->error) ||
        !choose_loop(v) || !run_program(v, executable, folder) || !open_capture(v, folder))
        return false;

    if (v->marked.count > 1 && !v->wanted)
        fprintf(stderr,
                "pixmesh: note: this is the %s, which runs first; --loop LINE takes one of %s\n",
                line->job->outline->name, list_loops(v));
    return true;
}

bool px_capture_loop(px_command_line *line, const px_parameter *options, px_subject *subject,
                     px_error *error) {
    viewing v = {line, options, error};
    bool ok = px_arena_run(&v.tools.arena, capture_loop, &v, error);
    px_toolchain_clear(&v.tools);
    px_arena_free(&v.tools.arena);
    if (!ok)
        return false;

    /* The name is no file's, since the loop cannot be opened again when its file changes. */
    const char *name = px_sprint(&line->arena, "%s, %s", line->program, line->job->outline->name);
    *subject = (px_subject){px_open_program,           name,
                            line->job->assembly.bytes, px_job_settings(line->job),
                            line->images.items,        line->images.count,
                            px_option(line, PX_ONLY)};
    return true;
}
