/* The report of one run: the totals that every report has, and what only a job can add to them. */
#include "rtl/area.h"
#include "runtime/guest.h"
#include "runtime/job/job.h"

#include <math.h>
#include <stdlib.h>

#define RESAMPLE "resample"
#define RESULTS "results"

static void add_costs(json_t *report, const px_run *run, int frames) {
    double seconds = json_real_value(json_object_get(report, "simulated_seconds"));
    const px_program *program = run->program;
    json_object_set_new(report, "frames_per_second",
                        seconds > 0 ? json_real(PX_MAX(frames, 1) / seconds) : json_null());
    json_object_update_new(json_object_get(report, "pe"),
                           json_pack("{s:i, s:i, s:i}", "registers",
                                     (int)program->registers[PX_WORD], "wide_registers",
                                     (int)program->registers[PX_WIDE], "memory_words",
                                     program->memory_words));
}

static void add_area(json_t *report, const px_run *run) {
    double area = px_area_mm2(&run->machine, run->mesh);
    const json_t *rate = json_object_get(report, "frames_per_second");

    json_object_set_new(report, "area_mm2", json_real(area));
    json_object_set_new(report, "frames_per_second_per_mm2",
                        json_is_real(rate) ? json_real(json_real_value(rate) / area) : json_null());
}

static void add_video(json_t *report, const px_sequence *video) {
    int later = video->frames - 1;
    json_t *mean = later ? json_real((double)video->later_cycles / later) : json_null();
    json_object_set_new(report, "video",
                        json_pack("{s:i, s:o}", "frames", video->frames, "cycles_per_frame", mean));
}

static void add_layout(json_t *report, const px_run *run, const px_tiling *tiling,
                       uint64_t earlier_tiles) {
    if (px_area(run->patch) > 0)
        json_object_set_new(report, "patch", px_json_size(run->patch));
    if (tiling->tiles == 0)
        return;

    json_t *halo = json_object();
    for (px_direction side = 0; side < PX_DIRECTION_COUNT; side++)
        json_object_set_new(halo, px_direction_names[side], json_integer(tiling->reach.hops[side]));
    json_object_set_new(report, "tiling",
                        json_pack("{s:o, s:i, s:o}", "tiles",
                                  px_json_count(earlier_tiles + tiling->tiles), "phases",
                                  tiling->phases, "halo", halo));
}

static json_t *fact_value(const px_fact *fact, px_reported reported) {
    if (fact->text)
        return px_json_text(fact->text);

    double number = px_number(reported.type, reported.bits);
    if (!reported.type || !isfinite(number))
        return json_null();
    return px_types[reported.type].is_real ? json_real(number) : json_integer((json_int_t)number);
}

static bool is_in_group(const char *key, const char *group) {
    return strncmp(key, group, strlen(group)) == 0 && key[strlen(group)] == '.';
}

bool px_is_fact_key(const char *key) {
    return is_in_group(key, RESAMPLE) || is_in_group(key, RESULTS);
}

/* Facts are what the program reports of itself. Those whose keys begin with "resample." have a
 * group of their own in the schema, and all others go in "results". */
static void add_facts(json_t *report, const px_run *run) {
    for (size_t i = 0; i < run->program->facts.count; i++) {
        const px_fact *fact = &run->program->facts.items[i];
        bool resamples = is_in_group(fact->key, RESAMPLE);
        const char *group = resamples ? RESAMPLE : RESULTS;

        if (!json_object_get(report, group))
            json_object_set_new(report, group, json_object());
        json_object_set_new(json_object_get(report, group),
                            fact->key + (resamples ? strlen(RESAMPLE ".") : 0),
                            fact_value(fact, px_simulator_facts(run->simulator)[i]));
    }
}

static void add_stream(json_t *report, const px_run *run) {
    const px_stream_outcome *s = &run->streamed;
    uint64_t buffer_bits = s->resources.line_buffer_bits + s->resources.window_bits;
    json_t *stream = json_pack("{s:i, s:i}", "interval", run->machine.stream.interval, "depth",
                               run->machine.stream.depth);
    json_object_set_new(stream, "fill", px_json_count(s->fill));
    json_object_set_new(stream, "latency", px_json_count(s->latency));
    json_object_set_new(stream, "buffer_bits", px_json_count(buffer_bits));
    json_object_set_new(stream, "line_buffer_bits", px_json_count(s->resources.line_buffer_bits));
    json_object_set_new(stream, "window_bits", px_json_count(s->resources.window_bits));
    json_object_set_new(stream, "multipliers", px_json_count(s->resources.multipliers));
    json_object_set_new(stream, "operators", px_json_count(s->resources.operators));
    json_object_set_new(report, "stream", stream);
}

static json_t *begin_report(const px_run *run, const px_totals *totals, int frames) {
    json_t *report = px_new_report(run->program->name, &run->machine);
    json_object_set_new(report, "frame", px_json_size(run->frame));
    px_report_totals(report, totals, &run->machine);
    add_costs(report, run, frames);
    return report;
}

json_t *px_sample_report(void) {
    px_program program = {.name = ""};
    px_run run = {
        .machine = px_default_machine, .program = &program, .mesh = {1, 1}, .patch = {1, 1}};

    json_t *report = begin_report(&run, &(px_totals){0}, 0);
    add_video(report, &run.video);
    add_area(report, &run);
    add_layout(report, &run, &(px_tiling){.tiles = 1}, 0);
    add_stream(report, &run);
    return report;
}

px_totals px_totals_of(const px_run *run) {
    px_totals totals = {.seconds = run->seconds};
    if (run->simulator)
        px_add_to_totals(&totals, run->simulator, run->mesh);
    else
        totals.counters = (px_counters){.total = run->streamed.cycles,
                                        .cycles = {[PX_CAUSE_TRANSFER] = run->streamed.filling,
                                                   [PX_CAUSE_COMPUTE] = run->streamed.working,
                                                   [PX_CAUSE_CONTROL] = run->streamed.draining},
                                        .port_bits = run->streamed.port_bits};
    return totals;
}

/* `video` is the part of a sequence that the totals cover: all zeros for one picture. */
static json_t *new_report(const px_run *run, const px_totals *totals, const px_sequence *video) {
    json_t *report = begin_report(run, totals, video->frames);
    if (video->frames > 0)
        add_video(report, video);
    if (run->simulator) {
        add_area(report, run);
        add_layout(report, run, px_simulator_tiling(run->simulator), video->earlier_tiles);
        add_facts(report, run);
    } else {
        /* The stream machine has no PEs, and no model of energy. */
        json_object_del(report, "energy_joules");
        json_object_del(report, "pe");
        add_stream(report, run);
    }
    return report;
}

bool px_make_report(px_run *run, px_error *error) {
    px_totals totals = px_totals_of(run);
    run->report = new_report(run, &totals, &run->video);
    run->report_text = px_finish_report(run->report, &totals);
    return run->report_text || px_out_of_memory(error);
}

const char *px_job_frame_report(px_job *job) {
    PX_AS_GUEST;
    px_run *run = &job->run;
    if (!run->video.is_open)
        return NULL;

    px_totals totals = px_totals_of(run);
    px_subtract_totals(&totals, &run->video.earlier);
    json_t *report = new_report(run, &totals, &(px_sequence){0});

    free(run->video.frame_report);
    run->video.frame_report = px_finish_report(report, &totals);
    json_decref(report);
    return run->video.frame_report;
}
