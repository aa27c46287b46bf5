/* Opening a session builds its program, and runs it once to the end. */
#include "viewer/debugger/session.h"

#include <stdlib.h>

bool px_describe_job(px_job *job, const px_subject *subject, px_error *error) {
    const px_setting *settings = subject->settings.items;
    for (size_t i = 0; i < subject->settings.count; i++)
        if (!px_job_set(job, settings[i].name, settings[i].text, error))
            return false;
    for (size_t i = 0; i < subject->input_count; i++)
        if (!px_job_add_input(job, subject->inputs[i], error))
            return false;
    /* A loop is shown whole, since its program would have worked out all its results. */
    if (job->assembly.bytes && job->outline->is_from_c)
        job->wanted = px_arrays_used(job->outline, px_writes_array);
    return !subject->output || px_job_want(job, subject->output, error);
}

static bool prepare_job(px_session *s, const px_footage *footage, px_error *error) {
    if (!footage)
        return px_job_prepare(s->job, px_job_wanted(s->job), error);
    return px_feed_open(&s->feed, footage, s->job, error) && px_feed_wind_to_last(&s->feed, error);
}

px_job *px_open_job_of(const px_subject *subject, px_error *error) {
    if (subject->assembly)
        return px_job_open_text(subject->program, subject->assembly, error);
    return subject->open(subject->program, error);
}

static bool prepare(px_session *s, const px_subject *subject, px_error *error) {
    px_job *job = s->job = px_open_job_of(subject, error);
    if (!job || !px_describe_job(job, subject, error) || !prepare_job(s, subject->footage, error))
        return false;
    if (job->run.machine.stream.interval)
        return px_misuse(error, "the stream machine has no PEs to show; choose a mesh");

    px_error ignored;
    s->output = px_job_find_output(job, subject->output, &ignored);
    s->contents = px_infer_contents(job->run.program);
    if (!s->contents)
        return px_out_of_memory(error);

    /* A program that has been rewritten no longer matches its file line for line. */
    bool is_assembly = job->assembly.bytes && !job->outline->is_from_c && !job->run.unfolded &&
                       !job->run.unwired && !job->run.video.own_listing;
    return px_listing_open(&s->listing, job->run.program, is_assembly, error) &&
           px_replay_open(&s->replay, job, PX_SNAPSHOT_BUDGET, error);
}

px_session *px_session_open(const px_subject *subject, px_error *error) {
    px_session *s = px_allocate(1, sizeof *s, error);
    if (s && prepare(s, subject, error))
        return s;
    px_session_free(s);
    return NULL;
}

void px_session_free(px_session *s) {
    if (!s)
        return;
    px_replay_close(&s->replay);
    px_listing_close(&s->listing);
    free(s->contents);
    px_job_free(s->job);
    px_feed_close(&s->feed);
    free(s);
}

size_t px_place_now(const px_session *s) {
    const px_code *code = &s->replay.program->code;
    const px_instruction *next = px_upcoming(&s->replay);
    return next ? (size_t)(next - code->items) : code->count;
}

const px_contents_at *px_contents_now(const px_session *s) {
    return &s->contents[px_place_now(s)];
}

px_size px_pes_of(const px_session *s) {
    return px_simulator_planes(s->replay.simulator)->size;
}

bool px_is_move(const px_instruction *instruction) {
    return instruction && px_operation_of(instruction)->unit == PX_UNIT_LINK;
}

void px_run_to_move(px_session *s) {
    const px_code *code = &s->replay.program->code;
    bool *stops = malloc(code->count + 1);
    for (size_t i = 0; stops && i < code->count; i++)
        stops[i] = s->listing.stops[i] || px_is_move(&code->items[i]);
    if (stops)
        px_run_on(&s->replay, (px_stop){PX_FOREVER, PX_FOREVER, stops});
    free(stops);
}
