/* The steps before a run, each of which needs the one before it: the options and the machine, the
 * program for that machine, its arrays (placement.c), and how their frame goes on the mesh. */
#include "isa/assembly.h"
#include "runtime/job/job.h"
#include "runtime/machine_file.h"

#include <stdlib.h>

static px_array_set scratch_arrays(const px_program *program) {
    px_array_set scratch = 0;
    for (size_t i = 0; i < program->arrays.count; i++)
        if (program->arrays.items[i].role == PX_ROLE_SCRATCH)
            scratch |= UINT64_C(1) << i;
    return scratch;
}

static bool read_options(px_job *job, px_error *error) {
    px_run *run = &job->run;
    px_settings settings = px_job_settings(job);
    for (int i = 0; i < PX_OPTION_COUNT; i++)
        if (!px_parse_argument(&px_job_options[i],
                               px_setting_text(settings, px_job_options[i].name), &run->options[i],
                               error))
            return false;

    if (!px_machine_load(run->options[PX_OPTION_MACHINE].text, &run->machine, error))
        return false;
    for (const px_setting *s = settings.items; s && s < settings.items + settings.count; s++)
        if (s->text && px_same_name(s->name, px_job_options[PX_OPTION_MACHINE_SET].name) &&
            !px_machine_override(&run->machine, s->text, error))
            return false;
    return true;
}

/* A program may be made for its first input's size, so a setting that names that is read early. */
static bool read_named_input(px_job *job, px_error *error) {
    size_t first = px_first_input(job->outline);
    if (first == job->outline->arrays.count)
        return true;

    const char *path =
        px_setting_text(px_job_settings(job), job->outline->arrays.items[first].name);
    if (!path)
        return true;

    px_run *run = &job->run;
    run->named_input = px_fetch_input(job, path, &run->named_file, error);
    return run->named_input != NULL;
}

static const px_store *first_input(const px_job *job) {
    if (job->run.named_input)
        return &job->run.named_input->store;
    return job->inputs.count ? &job->inputs.items[0]->store : NULL;
}

static px_program *make_program(const px_job *job, px_settings settings, const px_machine *machine,
                                px_text *file_notes, px_error *error) {
    const px_division *division = &job->run.division;
    px_array_set wanted = job->run.wanted;
    const px_store *input = first_input(job);
    if (job->compiler) {
        px_compile_request request = {job->outline->source.name, settings, wanted, machine};
        request.input = input;
        request.file_notes = file_notes;
        request.is_divided = division->is_divided;
        request.text = job->pipeline_text;
        request.held_images = &job->held_images;
        return job->compiler(&request, error);
    }

    if (job->kernel) {
        px_mesh_model model = px_model_of(machine);
        px_kernel_request request = {settings, wanted, &model, division->is_divided};
        request.blocks = px_area(division->blocks.patch) ? &division->blocks : NULL;
        request.input = input;
        request.notes = file_notes;
        return px_kernel_program(job->kernel, &request, error);
    }

    px_program *program = px_assemble((px_source){job->assembly.path, job->assembly.bytes},
                                      job->assembly.length, settings, error);
    if (!program || px_drop_unwanted_outputs(program, wanted | scratch_arrays(program)))
        return program;
    px_program_free(program);
    px_raise(error, PX_ERROR_INPUT, "out of memory");
    return NULL;
}

px_program *px_job_remake_program(const px_job *job, px_settings settings,
                                  const px_machine *machine, px_error *error) {
    return make_program(job, settings, machine, NULL, error);
}

bool px_job_build(px_job *job, px_array_set wanted, px_error *error) {
    px_run *run = &job->run;
    px_run_clear(run);
    if (!read_options(job, error) || !read_named_input(job, error))
        return false;

    run->division.is_divided = job->kernel && !first_input(job) && px_area(px_given_mesh(run)) > 0;
    run->wanted = wanted;
    run->program = make_program(job, px_job_settings(job), &run->machine, &job->file_notes, error);
    return run->program != NULL;
}

/* The notes that the last program did not have are added to the job's. */
static bool remake_program(px_job *job, px_error *error) {
    px_text notes = {0};
    px_program *program = make_program(job, px_job_settings(job), &job->run.machine, &notes, error);

    char *rest = notes.characters.items;
    for (const char *note; (note = strsep(&rest, "\n"));) {
        const char *known = job->file_notes.characters.items;
        if (*note && !(known && strstr(known, note)))
            px_text_add(&job->file_notes, "%s\n", note);
    }
    free(notes.characters.items);
    return program && px_replace_program(job, program, error);
}

/* Makes the program again, if its maker would do otherwise for a frame larger than the mesh. */
static bool tell_maker_of_division(px_job *job, px_layout_request *request, px_error *error) {
    px_run *run = &job->run;
    bool has_compiled_warp = job->compiler && run->program->reads_anywhere;
    if (!(run->program->own_tiling || has_compiled_warp) || !px_exceeds_mesh(request))
        return true;

    run->division.is_divided = true;
    if (request->wants_blocks && job->kernel)
        run->division.blocks = px_own_blocks(request);
    if (!remake_program(job, error))
        return false;

    px_program *divided = run->program;
    request->program = divided;
    if (px_area(divided->frame_size) == 0)
        return true;

    /* The new program suits inputs of these sizes only, and its listing must say so. */
    request->own_blocks = &run->division.blocks;
    for (size_t i = 0; i < divided->arrays.count; i++)
        if (px_is_supplied(&divided->arrays.items[i]))
            divided->arrays.items[i].size = run->stores[i].size;
    return true;
}

static bool lay_out(px_job *job, px_error *error) {
    px_run *run = &job->run;
    px_layout_request request = {
        run->program,
        run->stores,
        &run->machine,
        run->frame,
        px_given_mesh(run),
        .wants_blocks = run->options[PX_OPTION_LAYOUT].integer == PX_LAYOUT_BLOCK};

    px_layout layout;
    if (!tell_maker_of_division(job, &request, error) ||
        !px_choose_layout(&request, &layout, error))
        return false;

    /* Blocks make no use of diagonal links, so a program that counted on them is planned again. */
    if (layout.folded && run->machine.diagonals) {
        px_program_free(layout.folded);
        run->machine.diagonals = false;
        return remake_program(job, error) && lay_out(job, error);
    }

    run->mesh = layout.mesh;
    run->frame = layout.frame;
    run->is_divided = layout.is_divided;
    run->patch = layout.patch;
    snprintf(run->note, sizeof run->note, "%s", layout.note);
    if (layout.folded) {
        run->unfolded = run->program;
        run->program = layout.folded;
    }
    return true;
}

bool px_job_prepare(px_job *job, px_array_set wanted, px_error *error) {
    px_run *run = &job->run;
    if (!px_job_build(job, wanted, error) || !px_place_arrays(job, error))
        return false;

    /* The stream machine has no mesh, so there is nothing to divide. */
    run->mesh = run->frame;
    if (run->machine.stream.interval)
        return !px_surveys_of(run->program) ||
               px_fail(error, "%s cannot stream, because it routes pixels over a mesh by a plan",
                       run->program->name);
    return lay_out(job, error) && px_make_plans(job, error) && px_fit_to_wires(run, error);
}

char *px_print_own_program(const px_run *run) {
    if (run->unfolded)
        return px_print_program(run->unfolded);
    if (run->unwired)
        return px_print_program(run->unwired);
    return run->video.own_listing ? strdup(run->video.own_listing) : px_print_program(run->program);
}
