/* Running a job, on the mesh or on the stream machine, and reading its results. */
#include "runtime/guest.h"
#include "runtime/job/job.h"
#include "simulator/fast/fast.h"
#include "simulator/reference/reference.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>

/* The twin has a controller of its own. It needs an engine only to rehearse with. */
static const px_engine *const engines[] = {[PX_ENGINE_FAST] = &px_fast_engine,
                                           [PX_ENGINE_REFERENCE] = &px_reference_engine,
                                           [PX_ENGINE_RTL] = &px_fast_engine};

void px_run_clear(px_run *run) {
    px_simulator_free(run->simulator);
    px_simulator_free(run->video.before);
    for (size_t i = 0; i < PX_MOST_ARRAYS; i++)
        px_image_free(run->images[i]);
    px_image_free(run->named_file);
    px_program_free(run->program);
    px_program_free(run->unwired);
    px_program_free(run->unfolded);
    json_decref(run->report);
    free(run->report_text);
    free(run->row_text);
    free(run->video.own_listing);
    free(run->video.frame_report);
    *run = (px_run){0};
}

px_simulator_options px_job_simulation(px_job *job) {
    px_run *run = &job->run;
    px_simulator_options options = {.machine = &run->machine,
                                    .mesh = run->mesh,
                                    .frame = run->unfolded ? run->program->frame_size : run->frame,
                                    .stores = run->stores,
                                    .max_cycles = (uint64_t)run->options[PX_OPTION_MAX_CYCLES].real,
                                    .frame_number = run->video.frames,
                                    .before = run->video.before,
                                    .engine = engines[run->options[PX_OPTION_ENGINE].integer],
                                    .tiler = &px_halo_tiler,
                                    .threads = run->options[PX_OPTION_THREADS].integer,
                                    .memory_limit = px_usable_memory(),
                                    .progress = &job->progress,
                                    .interrupt = px_interrupt_of(job),
                                    .timeline = job->timeline ? px_timeline_add : NULL,
                                    .observer_context = job->timeline};
    if (job->kernel && !options.max_cycles)
        options.max_cycles = PX_FOREVER; /* kernels always end */
    return options;
}

bool px_collect_lists(px_run *run, px_error *error) {
    for (size_t i = 0; i < run->program->arrays.count; i++) {
        const px_array *array = &run->program->arrays.items[i];
        if (array->role != PX_ROLE_LIST)
            continue;

        px_image_free(run->images[i]);
        run->images[i] = px_collect_list(array, px_simulator_list(run->simulator, i), error);
        if (!run->images[i])
            return false;
    }
    return true;
}

static bool run_to_end(px_job *job, px_error *error) {
    if (job->run.options[PX_OPTION_ENGINE].integer == PX_ENGINE_RTL)
        return px_twin_run(job->run.simulator, job->twin_observer, error);
    return px_simulator_run(job->run.simulator, PX_FOREVER, error);
}

/* Keeps the best time of the repeats. The first also pays for all that was done since `start`. */
static bool simulate(px_job *job, double start, px_error *error) {
    px_run *run = &job->run;
    px_simulator_options options = px_job_simulation(job);
    run->simulator = px_simulator_create(run->program, &options, error);
    if (!run->simulator)
        return false;

    run->seconds = INFINITY;
    for (int i = 0; i < run->options[PX_OPTION_REPEAT].integer; i++) {
        if (i > 0) {
            start = omp_get_wtime();
            px_simulator_reset(run->simulator);
        }
        if (job->timeline)
            px_timeline_start(job->timeline, run->program);
        if (!run_to_end(job, error) || !px_collect_lists(run, error))
            return false;
        run->seconds = fmin(run->seconds, omp_get_wtime() - start);
    }
    return true;
}

bool px_job_stream(px_job *job, px_error *error) {
    px_simulator_options options = px_job_simulation(job);
    px_stream_request request = {
        .pass = {options.frame, options.mesh, options.stores, .frame_number = options.frame_number},
        .interval = options.machine->stream.interval,
        .depth = options.machine->stream.depth,
        .max_cycles = options.max_cycles,
        .memory_limit = options.memory_limit,
        .interrupt = options.interrupt};
    return px_stream(job->run.program, &request, &job->run.streamed, error);
}

static bool prepare_and_run(px_job *job, px_error *error) {
    double start = omp_get_wtime();
    if (!px_job_prepare(job, px_job_wanted(job), error))
        return false;
    if (!job->run.machine.stream.interval)
        return simulate(job, start, error);

    bool ok = px_job_stream(job, error);
    job->run.seconds = omp_get_wtime() - start;
    return ok;
}

bool px_job_run(px_job *job, px_error *error) {
    PX_AS_GUEST;
    px_begin_watch(job);
    bool ok = prepare_and_run(job, error) && px_make_report(&job->run, error);
    if (!ok)
        px_run_clear(&job->run);
    return ok;
}

const px_image *px_job_output(const px_job *job, const char *output) {
    px_error ignored;
    int array = px_job_find_output(job, output, &ignored);
    return array >= 0 && job->run.wanted >> array & 1 ? job->run.images[array] : NULL;
}

const char *px_job_report(const px_job *job) {
    return job->run.report_text;
}

double px_job_number(const px_job *job, const char *key) {
    const json_t *value = px_report_value(job->run.report, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}
