/* Running a job on a sequence of frames. The first frame prepares it; the others only hand the same
 * simulator new inputs, so its counters come to cover them all. */
#include "base/arena.h"
#include "isa/assembly.h"
#include "runtime/guest.h"
#include "runtime/job/job.h"
#include "runtime/layout/residence.h"

#include <omp.h>
#include <stdlib.h>

static bool allocate_state_arrays(px_run *run, int channels, px_error *error) {
    PX_EACH(array, run->program->arrays) {
        size_t number = (size_t)(array - run->program->arrays.items);
        if (!array->holds_state)
            continue;
        run->images[number] = px_image_allocate(array->type, array->size, channels, error);
        if (!run->images[number])
            return false;
        run->stores[number] = run->images[number]->store;
    }
    return true;
}

static bool place_state(px_job *job, px_error *error) {
    px_run *run = &job->run;
    px_program *program = run->program;
    px_size pes = px_job_simulation(job).frame;
    bool is_in_tiles = pes.width > run->mesh.width || pes.height > run->mesh.height;
    int channels = px_pass_count(program, run->stores);

    /* With one channel, whatever does not fit is the program itself, which the machine will say. */
    bool stays = !is_in_tiles && (channels == 1 || px_state_fits(program, &run->machine, channels));
    bool has_fixed_plans = !is_in_tiles && !run->video.plans_each_frame;
    if (stays || program->states.count == 0)
        return !has_fixed_plans ||
               px_keep_plans_in_pes(program, run->stores, &run->machine, channels, error);

    if (run->unfolded)
        return px_fail(error,
                       "in blocks, the PEs have no room for the state of %d channels of %s; give a "
                       "larger mesh, or --layout tile",
                       channels, program->name);
    if (!is_in_tiles)
        snprintf(
            run->note, sizeof run->note,
            "the PEs have no room for the state of %d channels, so it is saved through the port",
            channels);
    return px_keep_state_in_arrays(program, run->frame, error) &&
           allocate_state_arrays(run, channels, error);
}

static bool begin_sequence(px_job *job, px_error *error) {
    px_run *run = &job->run;
    if (!px_job_prepare(job, px_job_wanted(job), error))
        return false;
    run->video.is_open = true;
    if (job->timeline)
        px_timeline_start(job->timeline, run->program);
    if (run->machine.stream.interval)
        return run->program->states.count == 0 ||
               px_fail(error, "%s has state, and the stream machine has no PEs to keep it in",
                       run->program->name);

    if (run->program->states.count == 0 && !px_surveys_of(run->program))
        return true;

    size_t length = run->program->code.count;
    run->video.own_listing = px_print_program(run->program);
    if (!run->video.own_listing)
        return px_out_of_memory(error);
    if (!px_check_plans_for_frames(job, &run->video.plans_each_frame, error) ||
        !place_state(job, error))
        return false;

    if (run->program->code.count == length) {
        free(run->video.own_listing);
        run->video.own_listing = NULL;
    }
    return true;
}

static void swap_state_arrays(px_run *run) {
    for (size_t i = 0; i < run->program->arrays.count; i++) {
        if (!px_loads_state(&run->program->arrays.items[i]))
            continue;
        px_store old = run->stores[i];
        run->stores[i] = run->stores[i + 1];
        run->stores[i + 1] = old;
    }
}

bool px_job_ready_frame(px_job *job, px_error *error) {
    px_run *run = &job->run;
    if (!run->video.is_open)
        return begin_sequence(job, error);
    if (run->video.frames == INT32_MAX)
        return px_fail(error, "a sequence has at most %d frames", INT32_MAX);

    swap_state_arrays(run);
    return px_renew_inputs(job, error) &&
           (!run->video.plans_each_frame || px_make_plans(job, error));
}

static bool simulate_frame(px_job *job, px_error *error) {
    px_run *run = &job->run;
    if (run->options[PX_OPTION_ENGINE].integer == PX_ENGINE_RTL)
        return px_misuse(error, "--engine rtl runs one frame, and not --video");

    if (run->simulator) {
        run->video.earlier_tiles += px_simulator_tiling(run->simulator)->tiles;
        px_simulator_continue(run->simulator);
    } else {
        px_simulator_options options = px_job_simulation(job);
        options.has_many_frames = true;
        run->simulator = px_simulator_create(run->program, &options, error);
    }
    return run->simulator && px_simulator_run(run->simulator, PX_FOREVER, error) &&
           px_collect_lists(run, error);
}

/* The stream machine drains after each frame, so their costs simply add up. */
static bool stream_frame(px_job *job, px_error *error) {
    px_stream_outcome *sum = &job->run.streamed;
    px_stream_outcome earlier = *sum;
    for (size_t i = 0; i < job->run.program->arrays.count; i++)
        if (job->run.program->arrays.items[i].role == PX_ROLE_OUTPUT && job->run.images[i])
            memset(job->run.stores[i].elements, 0, px_store_bytes(&job->run.stores[i]));
    if (!px_job_stream(job, error))
        return false;

    sum->cycles += earlier.cycles;
    sum->filling += earlier.filling;
    sum->working += earlier.working;
    sum->draining += earlier.draining;
    sum->port_bits += earlier.port_bits;
    return true;
}

bool px_job_run_frame(px_job *job, px_error *error) {
    PX_AS_GUEST;
    px_run *run = &job->run;
    px_begin_watch(job);
    if (run->video.is_open)
        run->video.earlier = px_totals_of(run);

    double start = omp_get_wtime();
    bool ok =
        px_job_ready_frame(job, error) &&
        (run->machine.stream.interval ? stream_frame(job, error) : simulate_frame(job, error));
    if (!ok) {
        px_run_clear(run);
        return false;
    }

    uint64_t cycles =
        run->simulator ? px_simulator_counters(run->simulator)->total : run->streamed.cycles;
    if (run->video.frames++ == 0)
        run->video.first_cycles = cycles;
    run->video.later_cycles = cycles - run->video.first_cycles;
    run->seconds += omp_get_wtime() - start;
    return true;
}

bool px_job_end_frames(px_job *job, px_error *error) {
    PX_AS_GUEST;
    px_run *run = &job->run;
    if (!run->video.is_open)
        return px_misuse(error, "the job has no sequence of frames to end");

    run->video.is_open = false;
    if (run->simulator)
        px_simulator_drain(run->simulator);
    return px_make_report(run, error);
}
