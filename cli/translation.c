/* C on the command line: reading a file as the user's compiler would, and telling of the loops that
 * cannot be translated. An image function in C is also a PROGRAM, beside those that the library
 * opens. */
#include "cli/translation.h"

#include "cli/toolchain/reading.h"
#include "runtime/machine_file.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>

const char *const px_target_names[] = {"mesh", "openmp", "cuda", "hybrid", "hls", "verilog", NULL};

bool px_translate_file(const px_translation_request *request, px_translation *t, px_error *error) {
    *t = (px_translation){0};
    const px_translator *translator = px_load_translator(error);
    return translator && translator->translate(*request, t, error);
}

const char *px_write_translation(px_translation *t, px_error *error) {
    const px_translator *translator = px_load_translator(error);
    return translator ? translator->translated_text(t, error) : NULL;
}

/* The reading of a file as it was at one time. */
typedef struct kept_reading {
    px_c_reading reading;
    struct timespec changed;
    _Atomic bool has_parsed;
    struct kept_reading *earlier;
} kept_reading;

static bool is_current(const kept_reading *kept, const char *path, struct timespec changed) {
    return strcmp(kept->reading.request.path, path) == 0 &&
           memcmp(&kept->changed, &changed, sizeof changed) == 0;
}

static kept_reading *read_and_keep(const char *path, struct timespec changed, px_error *error) {
    kept_reading *kept = px_allocate(1, sizeof *kept, error);
    if (!kept)
        return NULL;
    if (!px_make_reading(&kept->reading, path, error)) {
        px_arena_free(&kept->reading.tools.arena);
        free(kept);
        return NULL;
    }

    kept->changed = changed;
    kept->reading.request.has_parsed = &kept->has_parsed;
    return kept;
}

/* A sweep compiles its files many times and on many threads, so the compiler's answers are kept. A
 * file that changes, as it may while the viewer watches it, is read again. */
static bool request_for_filter(const px_compile_request *job, px_c_request *request,
                               px_error *error) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static kept_reading *latest;

    const char *path = job->path;
    struct stat file = {0};
    stat(path, &file);
    pthread_mutex_lock(&lock);
    kept_reading *kept = latest;
    while (kept && !is_current(kept, path, file.st_ctim))
        kept = kept->earlier;
    if (!kept && (kept = read_and_keep(path, file.st_ctim, error))) {
        kept->earlier = latest;
        latest = kept;
    }
    pthread_mutex_unlock(&lock);

    if (kept)
        *request = kept->reading.request;
    return kept != NULL;
}

static px_program *compile_filter(const px_compile_request *job, px_error *error) {
    return px_compile_image_function(job, request_for_filter, error);
}

px_job *px_open_program(const char *program, px_error *error) {
    if (px_same_name(px_extension(program), "c"))
        return px_job_open_source(program, compile_filter, error);
    return px_job_open(program, error);
}

bool px_choose_translation(const px_command_line *line, const px_parameter *options,
                           px_translation_request *request, px_error *error) {
    size_t target = (size_t)px_option_value(line, options, PX_TARGET).integer;
    if (target >= PX_C_TARGETS)
        return px_misuse(error, "the target %s is for `pixmesh translate` alone",
                         px_target_names[target]);
    px_machine machine;
    if (!px_machine_load(px_option_value(line, options, PX_MACHINE).text, &machine, error))
        return false;

    const px_translator *translator = px_load_translator(error);
    if (!translator)
        return false;

    *request =
        (px_translation_request){.target = translator->targets[target],
                                 .model = px_model_of(&machine),
                                 .is_automatic = px_option_value(line, options, PX_AUTO).integer};
    return true;
}

bool px_translate_input(px_command_line *line, const px_parameter *options, bool judges_all,
                        px_translation *t, px_error *error) {
    static const char *const prefixes[] = {
        [PX_INCLUDE] = "-I", [PX_DEFINE] = "-D", [PX_STANDARD] = "-std="};
    px_translation_request request;
    *t = (px_translation){0};
    if (line->inputs.count != 1)
        return px_misuse(error, "give one file");
    if (!px_choose_translation(line, options, &request, error))
        return false;

    px_c_reading r = {0};
    if (request.target->needs_openmp)
        PX_ADD(&line->arena, r.dialect.flags, "-fopenmp");
    for (int option = PX_INCLUDE; option <= PX_STANDARD; option++)
        PX_EACH(value, line->values[option])
            PX_ADD(&line->arena, r.dialect.flags,
                   px_sprint(&line->arena, "%s%s", prefixes[option], *value));

    const char *path = line->inputs.items[0];
    bool ok = px_make_reading(&r, path, error);
    request.c = r.request;
    request.c.path = path; /* the translation outlasts the tools */
    request.c.wants_switches = !judges_all;
    request.judges_all = judges_all;
    ok = ok && px_translate_file(&request, t, error);
    px_arena_free(&r.tools.arena);

    if (r.dialect.is_known)
        t->guard = px_dialect_guard(&line->arena, &r.dialect);
    return ok;
}

void px_print_remark(FILE *stream, px_source source, const char *label, px_remark remark) {
    px_error shown;
    px_raise(&shown, PX_ERROR_INPUT, "%s", remark.text);
    px_locate_as(&shown, label, source, remark.position);
    fprintf(stream, "%s\n", shown.text);
}

static void print_error(px_source source, const px_decision *d) {
    const px_verdict *v = &d->verdict;
    char text[sizeof(px_error){0}.message];
    snprintf(text, sizeof text, "this loop %s: %s",
             v->kind == PX_SERIAL ? "is not parallel" : "cannot be translated", v->reason.text);
    px_print_remark(stderr, source, "error", (px_remark){d->site->position, text});

    if (memcmp(&v->reason.position, &d->site->position, sizeof(px_position)) != 0)
        px_print_remark(stderr, source, "note", (px_remark){v->reason.position, "here"});
    if (v->other_end.text)
        px_print_remark(stderr, source, "note", v->other_end);
}

bool px_report_refusals(const px_translation *t, bool with_notes, px_error *error) {
    const char *name = t->file.source.name;
    size_t errors = 0;
    PX_EACH(d, t->loops) {
        px_position at = d->site->position;
        if (px_is_an_error(d)) {
            print_error(t->file.source, d);
            errors++;
        } else if (with_notes && d->fate == PX_REPLACED && d->replacement.leaves_loop_alone) {
            fprintf(stderr, "%s:%d:%d: note: %s\n", name, at.line, at.column,
                    d->replacement.routes.items[0].text);
        } else if (with_notes && px_is_turned_down(d) && d->fate == PX_STAYS) {
            fprintf(stderr, "%s:%d:%d: note: this loop stays on the host: %s\n", name, at.line,
                    at.column, d->verdict.reason.text);
        }
    }
    return errors == 0 || px_fail(error, "%zu marked loop%s in %s cannot run in parallel", errors,
                                  errors == 1 ? "" : "s", name);
}
