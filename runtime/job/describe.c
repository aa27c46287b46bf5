/* What a front end in another language must know to offer the catalogue and a program, as JSON. */
#include "base/arena.h"
#include "runtime/guest.h"
#include "runtime/job/effects.h"
#include "simulator/keys.h"

#include <pthread.h>
#include <stdlib.h>

static const char *const kind_names[] = {
    [PX_PARAMETER_INTEGER] = "integer", [PX_PARAMETER_REAL] = "real",
    [PX_PARAMETER_REALS] = "reals",     [PX_PARAMETER_SIZE] = "size",
    [PX_PARAMETER_CHOICE] = "choice",   [PX_PARAMETER_FLAG] = "flag",
    [PX_PARAMETER_TEXT] = "text",       [PX_PARAMETER_TABLE] = "table"};

static json_t *entry(const char *name, const char *summary) {
    return json_pack("{s:o, s:o}", "name", px_json_text(name), "summary",
                     px_json_text(summary ? summary : ""));
}

static json_t *parameter_entry(const px_parameter *p) {
    json_t *choices = json_array();
    for (const char *const *choice = p->choices; choice && *choice; choice++)
        json_array_append_new(choices, px_json_text(*choice));

    json_t *object = entry(p->name, p->summary);
    json_object_update_new(object,
                           json_pack("{s:s, s:o, s:o}", "kind", kind_names[p->kind], "default",
                                     p->fallback ? px_json_text(p->fallback) : json_null(),
                                     "choices", choices));
    return object;
}

static json_t *parameter_entries(const px_parameter *table) {
    json_t *list = json_array();
    for (; table && table->name; table++)
        json_array_append_new(list, parameter_entry(table));
    return list;
}

/* Takes the value over. */
static char *as_text(json_t *value) {
    char *text = json_dumps(value, JSON_COMPACT);
    json_decref(value);
    return text;
}

static char *catalogue_text;

static void describe_catalogue(void) {
    json_t *kernels = json_array();
    for (const px_kernel *const *kernel = px_catalogue; *kernel; kernel++)
        json_array_append_new(kernels, entry((*kernel)->name, (*kernel)->summary));

    json_t *machines = json_array();
    for (const px_machine *const *machine = px_presets; *machine; machine++)
        json_array_append_new(machines, entry((*machine)->name, (*machine)->summary));

    json_t *keys = json_array();
    for (const px_machine_key *key = px_machine_keys; key->parameter.name; key++)
        json_array_append_new(keys, parameter_entry(&key->parameter));

    catalogue_text =
        as_text(json_pack("{s:o, s:o, s:o, s:o}", "kernels", kernels, "machines", machines,
                          "machine_keys", keys, "options", parameter_entries(px_job_options)));
}

const char *px_describe_catalogue(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, describe_catalogue);
    return catalogue_text;
}

const char *px_job_describe(px_job *job) {
    if (job->description)
        return job->description;

    const px_program *outline = job->outline;
    json_t *inputs = json_array();
    json_t *outputs = json_array();
    PX_EACH(array, outline->arrays) {
        if (px_is_output(array))
            json_array_append_new(outputs, entry(array->name, array->summary));
        else if (px_is_supplied(array))
            json_array_append_new(inputs, entry(array->name, array->summary));
    }

    json_t *root = entry(outline->name, outline->summary);
    json_object_update_new(root, json_pack("{s:o, s:o, s:o}", "inputs", inputs, "parameters",
                                           parameter_entries(job->parameters), "outputs", outputs));
    job->description = as_text(root);
    return job->description;
}

const char *px_job_notes(px_job *job) {
    PX_AS_GUEST;
    const px_run *run = &job->run;
    const char *on_files = job->file_notes.characters.items;
    px_text notes = {0};
    px_text_add(&notes, "%s", on_files ? on_files : "");

    for (size_t i = 0; run->program && i < job->settings.count; i++) {
        px_setting setting = job->settings.items[i];
        const char *reason = setting.text ? px_why_no_effect(job, i, PX_FOR_HOST_TIME) : NULL;
        if (reason)
            px_text_add(&notes, "--%s has no effect here: %s\n", setting.name, reason);
    }
    if (run->note[0])
        px_text_add(&notes, "%s\n", run->note);

    free(job->notes);
    job->notes = px_text_finish(&notes);
    return job->notes ? job->notes : "";
}
