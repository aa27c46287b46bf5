/* Describing a job: its program, settings, inputs and wanted outputs. */
#include "runtime/job/job.h"

#include "io/formats/formats.h"
#include "io/formats/table.h"
#include "io/module.h"
#include "isa/assembly.h"
#include "pipeline/pipe.h"
#include "runtime/guest.h"
#include "runtime/machine_file.h"

#include <stdlib.h>

static const char *const layouts[] = {"tile", "block", NULL};
static const char *const engines[] = {"fast", "reference", "rtl", NULL};

const px_parameter px_job_options[] = {
    [PX_OPTION_MESH] = {"mesh", PX_PARAMETER_SIZE, "WxH", NULL,
                        "columns by rows; the smallest that holds the frame if absent"},
    [PX_OPTION_LAYOUT] =
        {"layout", PX_PARAMETER_CHOICE, "KIND", "tile",
         "for a frame larger than the mesh: a part at a time, or a patch in each PE",
         .choices = layouts},
    [PX_OPTION_MACHINE] = {"machine", PX_PARAMETER_TEXT, "NAME|FILE", "default",
                           "a preset, or a JSON description"},
    [PX_OPTION_MACHINE_SET] = {"machine-set", PX_PARAMETER_TEXT, "KEY=VALUE", NULL,
                               "change one figure of the machine; may be repeated"},
    [PX_OPTION_ENGINE] = {"engine", PX_PARAMETER_CHOICE, "NAME", "fast",
                          "how the host simulates; never changes a result", .choices = engines},
    [PX_OPTION_THREADS] = {"threads", PX_PARAMETER_INTEGER, "N", NULL,
                           "host threads; one for each core if absent", .least = 1, .most = 1024},
    [PX_OPTION_REPEAT] = {"repeat", PX_PARAMETER_INTEGER, "N", "1",
                          "simulate N times, and report the best host time", .least = 1,
                          .most = 1e6},
    [PX_OPTION_MAX_CYCLES] =
        {"max-cycles", PX_PARAMETER_INTEGER, "N", NULL,
         "stop a longer run; a .pxs file otherwise gets 10 million instructions", .least = 1,
         .most = 1e19},
    {0},
};

/* The last step of opening a program from its source. `outline` is NULL if that has an error. */
static bool take_outline(px_job *job, px_program *outline, px_error *error) {
    static const char *const commands_own[] = {"help", "output", "json", NULL};
    if (!outline)
        return false;
    job->outline = outline;
    job->parameters = outline->parameters.items;

    for (const px_parameter *p = job->parameters; p && p->name; p++)
        if (px_find_parameter(px_job_options, p->name) || px_find_name(commands_own, p->name) >= 0)
            return px_fail(
                error, "%s: --%s is an option of pixmesh itself; give that parameter another name",
                outline->source.name, p->name);
    return true;
}

/* Such a program runs, but its user should not wonder why the picture is black. */
static void note_unwritten_outputs(px_job *job, const px_program *program) {
    px_array_set written = px_arrays_used(program, px_writes_array);
    for (size_t i = 0; i < program->arrays.count; i++) {
        if (!px_is_output(&program->arrays.items[i]) || written >> i & 1)
            continue;
        char note[128];
        snprintf(note, sizeof note, "the output '%s' is never written",
                 program->arrays.items[i].name);
        px_add_file_note(&job->file_notes, program->source.name, note);
    }
}

static bool open_assembly(px_job *job, const char *name, px_error *error) {
    if (!job->assembly.bytes)
        return px_out_of_memory(error);
    px_source source = {name, job->assembly.bytes};
    px_program *outline = px_assemble(source, job->assembly.length, (px_settings){0}, error);
    job->assembly.path = outline ? outline->source.name : NULL; /* a copy that lasts */
    if (outline)
        note_unwritten_outputs(job, outline);
    return take_outline(job, outline, error);
}

static bool open_source(px_job *job, const char *path, px_compiler *compiler, px_error *error) {
    px_compile_request request = {path, .wanted = PX_EVERY_ARRAY, .machine = &px_default_machine,
                                  .is_outline = true, .text = job->pipeline_text};
    job->compiler = compiler;
    return take_outline(job, compiler(&request, error), error);
}

static bool open_c(px_job *job, const char *path, px_error *error) {
    const px_compiler_module *module = px_load_module("image-function", "read C", error);
    return module && open_source(job, path, module->compile, error);
}

static bool open_text(px_job *job, const char *name, const char *text, px_error *error) {
    if (!px_same_name(px_extension(name), "pipe")) {
        job->assembly = (px_contents){name, strdup(text), strlen(text)};
        return open_assembly(job, name, error);
    }

    if (strlen(text) > PX_LONGEST_PIPE)
        return px_fail(error, "%s is longer than %d bytes", name, PX_LONGEST_PIPE);
    job->pipeline_text = strdup(text);
    return job->pipeline_text ? open_source(job, name, px_compile_pipeline, error)
                              : px_out_of_memory(error);
}

static bool open_program(px_job *job, const char *program, px_error *error) {
    if (px_same_name(px_extension(program), "pipe"))
        return open_source(job, program, px_compile_pipeline, error);
    if (px_same_name(px_extension(program), "c"))
        return open_c(job, program, error);
    if (px_same_name(px_extension(program), "pxs"))
        return px_read_file(program, PX_LONGEST_ASSEMBLY, &job->assembly, error) &&
               open_assembly(job, program, error);
    if (px_same_name(px_extension(program), "lesson"))
        return px_misuse(error,
                         "%s is a lesson: `pixmesh view` opens it, and checks it with --answers",
                         program);
    if (strpbrk(program, "./"))
        return px_misuse(error,
                         "'%s' is not a program: give a kernel's name or a program's file first",
                         program);

    job->kernel = px_find_kernel(program, error);
    if (!job->kernel)
        return false;
    job->parameters = job->kernel->parameters;
    job->outline = px_kernel_outline(job->kernel, error);
    return job->outline != NULL;
}

static px_job *create_job(px_error *error) {
    px_prepare_for_forks();
    return px_allocate(1, sizeof(px_job), error);
}

static px_job *keep_if(bool is_open, px_job *job) {
    if (is_open)
        return job;
    px_job_free(job);
    return NULL;
}

px_job *px_job_open(const char *program, px_error *error) {
    PX_AS_GUEST;
    px_job *job = create_job(error);
    return keep_if(job && open_program(job, program, error), job);
}

px_job *px_job_open_text(const char *name, const char *text, px_error *error) {
    PX_AS_GUEST;
    px_job *job = create_job(error);
    return keep_if(job && open_text(job, name, text, error), job);
}

px_job *px_job_open_source(const char *path, px_compiler *compiler, px_error *error) {
    px_job *job = create_job(error);
    return keep_if(job && open_source(job, path, compiler, error), job);
}

void px_job_free(px_job *job) {
    if (!job)
        return;
    px_run_clear(&job->run);
    px_program_free(job->outline);
    free(job->assembly.bytes);
    free(job->pipeline_text);
    free(job->description);
    free(job->notes);
    free(job->settings.items);
    free(job->held_images.items);
    free(job->inputs.items);
    free(job->file_notes.characters.items);
    free(job);
}

const px_parameter *px_job_parameter(const px_job *job, const char *name) {
    const px_parameter *option = px_find_parameter(px_job_options, name);
    return option ? option : px_find_parameter(job->parameters, name);
}

void px_job_suggest(const px_job *job, px_suggestion *suggestion) {
    for (const px_parameter *parameter = job->parameters; parameter && parameter->name; parameter++)
        px_suggest(suggestion, parameter->name);
    for (const px_parameter *option = px_job_options; option->name; option++)
        px_suggest(suggestion, option->name);
}

static bool names_input(const px_job *job, const char *name) {
    int array = px_find_array(job->outline, name);
    return array >= 0 && px_is_supplied(&job->outline->arrays.items[array]);
}

/* The caller's strings need not last, so the outline keeps copies. */
static bool keep_setting(px_job *job, const char *name, const char *value, px_error *error) {
    job->run.video.is_open = false;
    px_setting setting = {px_program_keep(job->outline, name, strlen(name)),
                          value ? px_program_keep(job->outline, value, strlen(value)) : NULL};
    if (!setting.name || (value && !setting.text) || !PX_PUSH(job->settings, setting))
        return px_out_of_memory(error);
    return true;
}

bool px_job_set(px_job *job, const char *name, const char *value, px_error *error) {
    PX_AS_GUEST;
    const px_parameter *parameter = px_job_parameter(job, name);
    if (!parameter && !names_input(job, name)) {
        px_suggestion suggestion = {.typed = name};
        px_job_suggest(job, &suggestion);
        return px_misuse(error, "%s has no option '%s'%s", job->outline->name, name,
                         suggestion.hint);
    }
    if (!parameter || !value) /* an input's file, or a return to the default */
        return keep_setting(job, name, value, error);

    /* The value is only checked here. A run reads it again, together with all the others. */
    if (!px_parse_argument(parameter, value, &(px_argument){0}, error))
        return false;
    bool sets_key = parameter == &px_job_options[PX_OPTION_MACHINE_SET];
    if (sets_key && !px_machine_override(&(px_machine){0}, value, error))
        return false;
    if (parameter->kind != PX_PARAMETER_TABLE || !px_names_table_file(value))
        return keep_setting(job, name, value, error);

    /* A kernel opens no files, so a table's file becomes its numbers now. */
    char *text = px_table_as_text(value, &job->file_notes, error);
    bool ok = text && keep_setting(job, name, text, error);
    free(text);
    return ok;
}

const px_image *px_find_held_image(const px_held_images *held, const char *path) {
    for (size_t i = held ? held->count : 0; i-- > 0;)
        if (px_same_name(held->items[i].path, path))
            return held->items[i].image;
    return NULL;
}

static bool set_table(px_job *job, const char *name, const px_image *table, px_error *error) {
    char *text = px_table_image_as_text(table, name, error);
    bool ok = text && keep_setting(job, name, text, error);
    free(text);
    return ok;
}

bool px_job_set_image(px_job *job, const char *name, const px_image *image, px_error *error) {
    PX_AS_GUEST;
    const px_parameter *own = px_find_parameter(job->parameters, name);
    if (!image)
        return px_misuse(error, "there is no image to give for %s", name);
    if (own && own->kind == PX_PARAMETER_TABLE)
        return set_table(job, name, image, error);
    if (px_job_parameter(job, name) && !(own && own->kind == PX_PARAMETER_TEXT))
        return px_misuse(error, "--%s takes no array", name);

    /* It looks like a file's name, so a program takes it for one. */
    char path[256];
    snprintf(path, sizeof path, "%.200s.array", name);
    if (!px_job_set(job, name, path, error))
        return false;
    px_held_image held = {job->settings.items[job->settings.count - 1].text, image};
    return PX_PUSH(job->held_images, held) || px_out_of_memory(error);
}

bool px_job_add_input(px_job *job, const px_image *image, px_error *error) {
    if (!image)
        return px_misuse(error, "there is no image to add");
    job->run.video.is_open = false;
    return PX_PUSH(job->inputs, image) || px_out_of_memory(error);
}

int px_job_find_output(const px_job *job, const char *name, px_error *error) {
    const px_program *outline = job->outline;
    char names[sizeof error->message] = "";
    px_suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < outline->arrays.count; i++) {
        const px_array *array = &outline->arrays.items[i];
        if (!px_is_output(array))
            continue;
        if (!name || px_same_name(array->name, name))
            return (int)i;

        size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s%s", used ? ", " : "", array->name);
        px_suggest(&suggestion, array->name);
    }

    if (*names)
        px_raise(error, PX_ERROR_USAGE, "%s has no output '%s', only %s%s", outline->name, name,
                 names, suggestion.hint);
    else
        px_raise(error, PX_ERROR_USAGE, "%s declares no output", outline->name);
    return -1;
}

bool px_job_want(px_job *job, const char *output, px_error *error) {
    job->run.video.is_open = false;
    int array = px_job_find_output(job, output, error);
    if (array >= 0)
        job->wanted |= UINT64_C(1) << array;
    return array >= 0;
}

px_array_set px_job_wanted(const px_job *job) {
    int main_output = px_job_find_output(job, NULL, &(px_error){0});
    return job->wanted || main_output < 0 ? job->wanted : UINT64_C(1) << main_output;
}
