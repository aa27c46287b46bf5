/* Makes the plans that a program declares (kernels/plan.h), once its frame and mesh are known.
 * They are inputs like any other from then on, so every pass and every repeat shares them. */
#include "base/arena.h"
#include "kernels/plan.h"
#include "runtime/job/job.h"

#include <stdlib.h>

/* The last instruction that may bear on a survey: the last write to one, or the end of a loop
 * around that. */
static size_t end_of_surveys(const px_program *program, px_array_set surveys) {
    const px_instruction *code = program->code.items;
    size_t end = 0;
    for (size_t i = 0; i < program->code.count; i++) {
        bool matters = px_writes_array(&code[i]) && surveys >> code[i].target & 1;
        for (size_t label = 0; !matters && px_has_field(&code[i], 'l') && label <= end; label++)
            matters = code[label].opcode == PX_OP_LABEL && code[label].target == code[i].target;
        end = matters ? i : end;
    }
    return end;
}

/* A copy of the program that keeps only what leads to the surveys. The caller frees its code. */
static bool cut_out_surveys(const px_program *program, px_program *surveyor, px_error *error) {
    px_array_set surveys = px_surveys_of(program);
    size_t end = end_of_surveys(program, surveys);
    *surveyor = *program;
    surveyor->code = (px_code){0};
    surveyor->states.count = 0;

    PX_EACH(in, program->code) {
        bool is_late = (size_t)(in - program->code.items) > end && in->opcode != PX_OP_LABEL;
        bool writes_other = px_writes_array(in) && !(surveys >> in->target & 1);
        if (is_late || writes_other || px_operation_of(in)->form == PX_FORM_REPORT)
            continue;
        if (!PX_PUSH(surveyor->code, *in))
            return px_out_of_memory(error);
    }
    return px_remove_dead_code(&(px_compilation){surveyor, surveys, NULL, error});
}

/* A mesh that holds the frame, but has the frame's own length only where the run's mesh has. */
static px_size mesh_around(px_size frame, px_size mesh) {
    return (px_size){mesh.width < frame.width ? frame.width + 1 : mesh.width,
                     mesh.height < frame.height ? frame.height + 1 : mesh.height};
}

/* A plan is for pixels, even if the layout has folded the program into blocks. */
static const px_program *planned_program(const px_run *run) {
    return run->unfolded ? run->unfolded : run->program;
}

/* This is the host's work, so no limit of the simulated machine applies. */
static bool run_surveys(px_job *job, const px_store *stores, px_error *error) {
    px_machine roomy = px_default_machine;
    roomy.registers[PX_WORD] = roomy.registers[PX_WIDE] = PX_MOST_REGISTERS;
    roomy.memory_words = PX_MOST_MEMORY_WORDS;
    roomy.packet_words = PX_MOST_PACKET_WORDS;

    px_simulator_options options = px_job_simulation(job);
    options.machine = &roomy;
    options.frame = job->run.frame;
    options.mesh = mesh_around(options.frame, options.mesh);
    options.stores = stores;
    options.keeps_stores = true;
    options.max_cycles = job->assembly.bytes && !options.max_cycles ? 0 : PX_FOREVER;
    options.progress = NULL;
    options.timeline = NULL;

    px_program surveyor;
    bool ok = cut_out_surveys(planned_program(&job->run), &surveyor, error);
    px_simulator *simulator = ok ? px_simulator_create(&surveyor, &options, error) : NULL;
    ok = simulator && px_simulator_run(simulator, PX_FOREVER, error);
    px_simulator_free(simulator);
    free(surveyor.code.items);
    return ok;
}

/* A survey that has no size of its own covers the frame, or all of a program's own tiles. */
static px_size survey_size(const px_run *run, const px_array *survey) {
    if (px_area(survey->size) > 0)
        return survey->size;

    px_size whole = px_frame_for(planned_program(run), run->stores, px_given_mesh(run));
    px_size tile = run->program->tiles_itself ? run->frame : whole;
    return (px_size){(whole.width + tile.width - 1) / tile.width * tile.width,
                     (whole.height + tile.height - 1) / tile.height * tile.height};
}

/* In the narrowest type that holds it, since it must cross the port and lie in the PEs. */
static px_image *narrowed(const px_store *plan, px_error *error) {
    const int32_t *values = plan->elements;
    size_t count = px_area(plan->size) * (size_t)plan->channels;
    int32_t widest = 0;
    for (size_t i = 0; i < count; i++)
        widest |= values[i] < 0 ? ~values[i] : values[i];

    px_type type = widest <= INT16_MAX ? PX_TYPE_I16 : PX_TYPE_I32;
    if (widest <= INT8_MAX)
        type = PX_TYPE_I8;
    px_image *image = px_image_allocate(type, plan->size, plan->channels, error);
    for (size_t i = 0; image && i < count; i++)
        px_element_write(type, image->store.elements, i, (uint32_t)values[i]);
    return image;
}

static bool make_plan(px_job *job, size_t number, const px_store *stores, px_error *error) {
    px_run *run = &job->run;
    const px_array *array = &run->program->arrays.items[number];
    const px_store *survey = &stores[array->survey];
    bool is_in_tiles =
        run->program->tiles_itself && px_area(run->program->arrays.items[array->survey].size) == 0;
    px_plan_maker *make = px_find_plan_maker(array->planner, error);

    px_image_free(run->images[number]); /* the last frame's */
    run->images[number] = NULL;

    px_store plan = {0};
    if (make &&
        make(survey, is_in_tiles ? run->frame : survey->size, px_interrupt_of(job), &plan, error))
        run->images[number] = narrowed(&plan, error);
    free(plan.elements);
    if (run->images[number])
        run->stores[number] = run->images[number]->store;
    return run->images[number] != NULL;
}

bool px_make_plans(px_job *job, px_error *error) {
    px_run *run = &job->run;
    const px_program *program = run->program;
    px_array_set surveys = px_surveys_of(program);
    if (!surveys)
        return true;

    /* With one plan, every channel takes the same route, so one channel is enough. */
    px_store stores[PX_MOST_ARRAYS];
    memcpy(stores, run->stores, sizeof stores);
    if (__builtin_popcountll(surveys) == 1)
        stores[px_first_input(program)].channels = 1;

    px_image *images[PX_MOST_ARRAYS] = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < program->arrays.count; i++) {
        if (!(surveys >> i & 1))
            continue;
        images[i] = px_image_allocate(stores[i].type, survey_size(run, &program->arrays.items[i]),
                                      stores[i].channels, error);
        ok = images[i] != NULL;
        if (ok)
            stores[i] = images[i]->store;
    }

    ok = ok && run_surveys(job, stores, error);
    for (size_t i = 0; ok && i < program->arrays.count; i++)
        if (program->arrays.items[i].planner)
            ok = make_plan(job, i, stores, error);

    for (size_t i = 0; i < program->arrays.count; i++)
        px_image_free(images[i]);
    return ok;
}

static bool reads_state(const px_program *program, const px_instruction *in) {
    px_operand uses[PX_MOST_USES];
    int use_count = px_uses(in, uses);
    PX_EACH(state, program->states) {
        uint64_t word = in->sources[0].bits - (uint64_t)state->first_word;
        bool may_be_its_word =
            in->sources[0].kind != PX_CONSTANT || word < (uint64_t)state->word_count;
        if (px_operation_of(in)->form == PX_FORM_READ && state->word_count && may_be_its_word)
            return true;
        for (int i = 0; i < use_count; i++)
            if (px_same_operand(uses[i], state->operand))
                return true;
    }
    return false;
}

bool px_check_plans_for_frames(const px_job *job, bool *change, px_error *error) {
    const px_program *program = planned_program(&job->run);
    *change = false;
    if (!px_surveys_of(program))
        return true;

    px_program surveyor;
    bool ok = cut_out_surveys(program, &surveyor, error);
    *change = px_reads_property(&surveyor, PX_PROPERTY_FRAME_NUMBER);
    PX_EACH(in, surveyor.code) {
        *change |= px_reads_array(in) && px_is_added_input(job, in->target);
        if (ok && reads_state(program, in))
            ok = px_fail(error,
                         "%s plans a route from its state, which the planner cannot see; "
                         "choose a method that needs no plan, such as sort",
                         program->name);
    }
    free(surveyor.code.items);
    return ok;
}
