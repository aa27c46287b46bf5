/* What there is to choose from: lessons, kernels, machines, and a program's parameters. */
#include "isa/assembly.h"
#include "viewer/web/module/module.h"

static void put_parameter(const px_parameter *parameter) {
    px_open_object(NULL);
    px_put_string("name", parameter->name);
    px_put_string("summary", parameter->summary);
    px_put_string("placeholder", parameter->placeholder);
    px_put_string("fallback", parameter->fallback);
    px_put_flag("isFlag", parameter->kind == PX_PARAMETER_FLAG);
    if (parameter->kind == PX_PARAMETER_CHOICE)
        px_put_names("choices", parameter->choices);
    px_close();
}

static void put_entry(const char *key, const char *name, const char *summary) {
    px_open_object(NULL);
    px_put_string(key, name);
    px_put_string("summary", summary);
    px_close();
}

static void put_lessons(void) {
    px_open_list("lessons");
    for (int i = 0; i < PX_LESSON_COUNT; i++) {
        px_error error;
        px_lesson *lesson = px_built_in_lesson(i, &error);
        put_entry("title", lesson ? lesson->title : error.text, lesson ? lesson->summary : "");
        px_lesson_free(lesson);
    }
    px_close();
}

/* The others are about the host, and never change a run. */
static void put_options(void) {
    static const int offered[] = {PX_OPTION_MACHINE, PX_OPTION_MACHINE_SET, PX_OPTION_MESH,
                                  PX_OPTION_LAYOUT, PX_OPTION_MAX_CYCLES};
    px_open_list("options");
    for (size_t i = 0; i < PX_COUNT(offered); i++)
        put_parameter(&px_job_options[offered[i]]);
    px_close();
}

static void put_instructions(void) {
    px_open_list("instructions");
    for (px_opcode opcode = 0; opcode < PX_OP_COUNT; opcode++) {
        if (opcode == PX_OP_LABEL)
            continue;
        px_text text = {0};
        px_print_syntax(&text, opcode);
        char *syntax = px_text_finish(&text);
        put_entry("syntax", syntax, px_operations[opcode].summary);
        free(syntax);
    }
    px_close();
}

PX_EXPORT(catalogue) void px_page_catalogue(void) {
    put_lessons();
    put_options();
    put_instructions();
    px_put_names("pictures", px_picture_names);

    px_open_list("kernels");
    for (const px_kernel *const *kernel = px_catalogue; *kernel; kernel++)
        put_entry("name", (*kernel)->name, (*kernel)->summary);
    px_close();

    /* The stream machine has no PEs to show. */
    px_open_list("machines");
    for (const px_machine *const *machine = px_presets; *machine; machine++)
        if (!(*machine)->stream.interval)
            put_entry("name", (*machine)->name, (*machine)->summary);
    px_close();

    px_open_list("speeds");
    for (int i = 0; i < PX_SPEED_COUNT; i++)
        px_put_number(NULL, px_speeds[i]);
    px_close();
}

void px_put_outline(const px_job *job) {
    px_open_object("outline");
    px_open_list("parameters");
    for (const px_parameter *parameter = job->parameters; parameter && parameter->name; parameter++)
        put_parameter(parameter);
    px_close();

    px_open_list("inputs");
    PX_EACH(array, job->outline->arrays)
        if (px_is_supplied(array) && !array->path)
            px_put_string(NULL, array->name);
    px_close();

    px_open_list("outputs");
    PX_EACH(array, job->outline->arrays)
        if (px_is_output(array))
            px_put_string(NULL, array->name);
    px_close();
    px_close();
}

PX_EXPORT(outline) void px_page_outline(const char *program) {
    px_error error;
    px_job *job = px_job_open(program, &error);
    if (job)
        px_put_outline(job);
    else
        px_put_error(&error);
    px_job_free(job);
}
