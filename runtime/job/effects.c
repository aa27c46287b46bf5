/* A parameter is judged by experiment: the program is made again without it, and with other values
 * for it. If it always comes out the same, the parameter changes nothing. That serves kernels,
 * assembly, pipelines and C alike, and none of them has to say what it ignores. The few options
 * that every job takes act outside the program, and each has its rule here. */
#include "runtime/job/effects.h"

#include "base/arena.h"
#include "isa/assembly.h"
#include "rtl/area.h"
#include "simulator/keys.h"

#include <math.h>
#include <stdlib.h>

static const char on_stream[] = "the stream machine has no mesh";
static const char not_simulated[] = "nothing is simulated";

/* Programs are compared by their listings, before the layout or the wires rewrite them. */
static bool gives_same_program(const px_job *job, px_settings settings, const px_machine *machine) {
    const px_program *own = job->run.unwired ? job->run.unwired : job->run.program;
    if (job->run.unfolded)
        own = job->run.unfolded;
    px_program *other = px_job_remake_program(job, settings, machine, &(px_error){0});

    const char *earlier = own == job->run.program ? job->run.video.own_listing : NULL;
    bool may_match = other && (earlier || other->code.count == own->code.count);
    char *own_text = NULL;
    if (may_match)
        own_text = earlier ? strdup(earlier) : px_print_program(own);
    char *other_text = may_match ? px_print_program(other) : NULL;
    bool same = own_text && other_text && strcmp(own_text, other_text) == 0;

    free(own_text);
    free(other_text);
    px_program_free(other);
    return same;
}

/* With another text for the setting of that number. NULL leaves the setting out. */
static bool same_with_value(const px_job *job, size_t number, const char *text) {
    px_setting *items = calloc(job->settings.count, sizeof *items);
    if (!items)
        return false;

    size_t count = 0;
    for (size_t i = 0; i < job->settings.count; i++) {
        if (i != number)
            items[count++] = job->settings.items[i];
        else if (text)
            items[count++] = (px_setting){job->settings.items[i].name, text};
    }

    bool same = gives_same_program(job, (px_settings){items, count}, &job->run.machine);
    free(items);
    return same;
}

static bool same_with_each(const px_job *job, size_t number, const char *const *texts) {
    while (*texts && same_with_value(job, number, *texts))
        texts++;
    return !*texts;
}

/* With each number in the argument moved by `step`, within the parameter's limits. */
static bool same_one_step_away(const px_job *job, size_t number, const px_parameter *parameter,
                               const px_argument *given, int step) {
    px_text text = {0};
    if (parameter->kind == PX_PARAMETER_SIZE) {
        px_text_add(&text, "%dx%d", given->size.width + step, given->size.height + step);
    } else if (parameter->kind == PX_PARAMETER_REALS) {
        for (int i = 0; i < parameter->count; i++)
            px_text_add(&text, "%s%.17g", i ? "," : "", given->reals[i] + step);
    } else {
        double value = given->real + step;
        if (parameter->least != parameter->most)
            value = fmin(fmax(value, parameter->least), parameter->most);
        px_text_add(&text, "%.17g", value);
    }

    char *value = px_text_finish(&text);
    bool same = value && same_with_value(job, number, value);
    free(value);
    return same;
}

static bool is_ignored(const px_job *job, size_t number, const px_parameter *parameter) {
    static const char *const flags[] = {"no", "yes", NULL};
    const char *text = job->settings.items[number].text;
    px_argument given;
    if (!px_parse_argument(parameter, text, &given, &(px_error){0}) ||
        !same_with_value(job, number, NULL))
        return false;

    /* The value may simply be the default, so others are tried too. */
    if (parameter->choices)
        return same_with_each(job, number, parameter->choices);
    if (parameter->kind == PX_PARAMETER_FLAG)
        return same_with_each(job, number, flags);
    if (parameter->kind == PX_PARAMETER_TEXT || parameter->kind == PX_PARAMETER_TABLE)
        return same_with_value(job, number, "");
    return same_one_step_away(job, number, parameter, &given, 1) &&
           same_one_step_away(job, number, parameter, &given, -1);
}

static bool is_option(px_setting setting, int option) {
    return px_same_name(setting.name, px_job_options[option].name);
}

/* The key that a --machine-set changes; NULL for any other setting. */
static const px_machine_key *key_of(px_setting setting) {
    if (!setting.text || !is_option(setting, PX_OPTION_MACHINE_SET))
        return NULL;
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(setting.text, "="), setting.text);
    return px_find_machine_key(name, &(px_error){0});
}

static bool is_replaced(const px_job *job, size_t number) {
    const px_setting *settings = job->settings.items;
    for (size_t later = number + 1; later < job->settings.count; later++)
        if (px_same_name(settings[later].name, settings[number].name) &&
            key_of(settings[later]) == key_of(settings[number]))
            return true;
    return false;
}

static bool mesh_shapes_program(const px_job *job) {
    bool may_fold = job->run.options[PX_OPTION_LAYOUT].integer == PX_LAYOUT_BLOCK;
    return may_fold || job->run.unwired || (job->kernel && job->kernel->can_tile);
}

static bool machine_shapes_program(const px_job *job) {
    if (mesh_shapes_program(job))
        return true;
    if (job->assembly.bytes)
        return false;

    size_t machine_settings = 0;
    PX_EACH(s, job->settings)
        if (is_option(*s, PX_OPTION_MACHINE) || is_option(*s, PX_OPTION_MACHINE_SET))
            machine_settings++;
    if (machine_settings > 1) /* one of them may undo another */
        return true;

    const px_machine *const *preset = px_presets;
    while (*preset && gives_same_program(job, px_job_settings(job), *preset))
        preset++;
    return *preset != NULL;
}

static px_machine machine_with(const px_machine *own, const px_machine_key *key, double value) {
    px_machine machine = *own;
    char text[32];
    snprintf(text, sizeof text, "%.17g", value);
    px_machine_set(&machine, key->parameter.name, text, &(px_error){0});
    return machine;
}

/* Tries both ends of the key's range, on each instruction and on the choice of instructions. */
static bool times_nothing(const px_job *job, const px_machine_key *key) {
    enum { SOME_BITS = 1024 }; /* for those that move data through the port */
    const px_run *run = &job->run;
    px_machine low = machine_with(&run->machine, key, key->parameter.least);
    px_machine high = machine_with(&run->machine, key, key->parameter.most);
    if (low.latency[PX_UNIT_CONTROL] != high.latency[PX_UNIT_CONTROL])
        return false; /* any instruction takes that long when it is skipped */
    if (px_area_mm2(&low, run->mesh) != px_area_mm2(&high, run->mesh))
        return false;
    if (low.address_bits != high.address_bits && px_arrays_used(run->program, px_sends_addresses))
        return false;

    PX_EACH(in, run->program->code) {
        px_demand demand = px_whole_words(in->opcode);
        demand.bits = SOME_BITS;
        if (px_cycles(&low, run->mesh, in, &demand) != px_cycles(&high, run->mesh, in, &demand))
            return false;
    }
    return gives_same_program(job, px_job_settings(job), &low) &&
           gives_same_program(job, px_job_settings(job), &high);
}

static const char *judge_machine_key(const px_job *job, const px_machine_key *key) {
    bool is_side = key->offset == offsetof(px_machine, mesh.width) ||
                   key->offset == offsetof(px_machine, mesh.height);
    /* px_machine keeps the keys that decide cycles together. */
    bool is_timing = key->offset >= offsetof(px_machine, alu_bits) &&
                     key->offset < offsetof(px_machine, clock_ns);

    if (is_side && job->run.options[PX_OPTION_MESH].given)
        return "--mesh replaces it";
    if (is_timing && times_nothing(job, key))
        return "the program has no instruction that it applies to";
    return NULL;
}

/* Each of these three gives the reason why an option has no effect, or NULL. */

static const char *judge_for_program(const px_job *job, int option) {
    switch (option) {
    case PX_OPTION_MESH:
        return mesh_shapes_program(job) ? NULL : "the program is the same on every mesh";
    case PX_OPTION_MACHINE:
    case PX_OPTION_MACHINE_SET:
        return machine_shapes_program(job) ? NULL : "the program is the same without it";
    case PX_OPTION_LAYOUT:
        return job->run.is_divided ? NULL : "there is no frame that is larger than the mesh";
    default:
        return not_simulated;
    }
}

static const char *judge_for_stream(const px_job *job, int option) {
    const px_program *program = job->run.program;
    bool takes_size_from_input = px_first_input(program) < program->arrays.count;

    switch (option) {
    case PX_OPTION_MESH:
        return takes_size_from_input ? on_stream : NULL;
    case PX_OPTION_LAYOUT:
        return on_stream;
    case PX_OPTION_ENGINE:
    case PX_OPTION_THREADS:
    case PX_OPTION_REPEAT:
        return "the stream machine is simulated once, in its own way, by one thread";
    default:
        return NULL;
    }
}

static const char *judge_for_mesh(const px_job *job, px_setting setting, int option) {
    const px_run *run = &job->run;
    bool is_reference = run->options[PX_OPTION_ENGINE].integer == PX_ENGINE_REFERENCE;

    switch (option) {
    case PX_OPTION_LAYOUT:
        return run->is_divided ? NULL : "the frame fits the mesh";
    case PX_OPTION_THREADS:
        return is_reference ? "the reference engine uses one thread" : NULL;
    case PX_OPTION_MACHINE_SET:
        return key_of(setting) ? judge_machine_key(job, key_of(setting)) : NULL;
    default:
        return NULL;
    }
}

const char *px_why_no_effect(const px_job *job, size_t number, px_purpose purpose) {
    px_setting setting = job->settings.items[number];
    if (is_replaced(job, number))
        return "another value replaces it";

    const px_parameter *option = px_find_parameter(px_job_options, setting.name);
    if (!option) {
        const px_parameter *parameter = px_find_parameter(job->parameters, setting.name);
        bool ignored = parameter && is_ignored(job, number, parameter);
        return ignored ? "the program is the same without it" : NULL;
    }

    int which = (int)(option - px_job_options);
    if (purpose == PX_FOR_PROGRAM)
        return judge_for_program(job, which);
    if (purpose == PX_FOR_RESULTS && which == PX_OPTION_REPEAT)
        return "only `run` reports the host's time";
    if (job->run.machine.stream.interval)
        return judge_for_stream(job, which);
    return judge_for_mesh(job, setting, which);
}
