#include "study/trial.h"

#include "base/arena.h"
#include "simulator/keys.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>

static px_image *draw_card(px_size size, int channels, px_error *error) {
    px_image *grey = px_test_card(size, error);
    if (!grey || channels == 1)
        return grey;

    px_image *card = px_image_create(PX_U8, size.width, size.height, channels, error);
    for (int channel = 0; card && channel < channels; channel++)
        memcpy(px_image_samples(card, channel), px_image_samples(grey, 0), px_area(size));
    px_image_free(grey);
    return card;
}

px_image *px_test_card(px_size size, px_error *error) {
    return px_image_test_card(size.width, size.height, error);
}

bool px_is_jobs_own(const px_job *job, const char *name) {
    return px_job_parameter(job, name) || px_find_array(job->outline, name) >= 0;
}

bool px_trial_applies(const px_job *job, const char *name) {
    px_error ignored;
    return px_is_jobs_own(job, name) || px_find_machine_key(name, &ignored);
}

static bool apply_setting(px_job *job, px_setting setting, px_error *error) {
    if (!px_trial_applies(job, setting.name))
        return true;
    if (px_is_jobs_own(job, setting.name))
        return px_job_set(job, setting.name, setting.text, error);

    char assignment[256];
    snprintf(assignment, sizeof assignment, "%s=%s", setting.name, setting.text);
    return px_job_set(job, "machine-set", assignment, error);
}

px_job *px_trial_job(const px_laboratory *lab, const px_trial *trial, px_error *error) {
    px_job *job = lab->open(trial->program, error);
    bool ok = job != NULL;
    for (size_t i = 0; ok && i < trial->common.count; i++)
        ok = apply_setting(job, trial->common.items[i], error);
    for (size_t i = 0; ok && i < PX_MOST_TRIAL_SETTINGS && trial->own[i].name; i++)
        ok = apply_setting(job, trial->own[i], error);

    if (ok)
        return job;
    px_job_free(job);
    return NULL;
}

static bool carry_out(px_job *job, px_feed *feed, bool only_prepares, px_error *error) {
    bool has_ended;
    if (feed->job && only_prepares)
        return (feed->given > 0 || px_feed_next(feed, &has_ended, error)) &&
               px_job_ready_frame(job, error);
    if (feed->job)
        return px_feed_play(feed, NULL, NULL, error);
    if (only_prepares)
        return px_job_prepare(job, px_job_wanted(job), error);
    return px_job_run(job, error);
}

const char *px_trial_input(const px_trial *trial, const px_job *job) {
    for (size_t i = 0; i < PX_MOST_TRIAL_SETTINGS && trial->own[i].name; i++)
        if (px_same_name(trial->own[i].name, "input") && !px_is_jobs_own(job, "input"))
            return trial->own[i].text;
    return NULL;
}

px_footage px_trial_footage(const px_laboratory *lab, const px_trial *trial, const px_job *job,
                            const char *clips[PX_MOST_ARRAYS]) {
    px_footage footage = *lab->footage;
    clips[0] = px_trial_input(trial, job);
    if (!clips[0] || footage.count > PX_MOST_ARRAYS)
        return footage;

    for (size_t i = 1; i < footage.count; i++)
        clips[i] = footage.paths[i];
    footage.paths = clips;
    footage.count = PX_MAX(footage.count, 1);
    return footage;
}

static bool awaits_input(const px_job *job) {
    PX_EACH(array, job->outline->arrays)
        if (px_is_supplied(array) && !array->path &&
            !px_setting_text(px_job_settings(job), array->name))
            return true;
    return false;
}

/* `own` gets the input, if it is read or generated for this trial. It must outlive the job. */
static bool add_input(const px_laboratory *lab, px_job *job, const px_trial *trial, px_image **own,
                      px_error *error) {
    if (!awaits_input(job))
        return true;

    const char *path = px_trial_input(trial, job);
    if (!path && lab->input)
        return px_job_add_input(job, lab->input, error);

    if (path)
        *own = px_image_read(path, error);
    else
        *own = draw_card(trial->frame, PX_MAX(trial->channels, 1), error);
    return *own && px_job_add_input(job, *own, error);
}

static bool add_footage(const px_laboratory *lab, px_job *job, const px_trial *trial,
                        const char *clips[PX_MOST_ARRAYS], px_feed *feed, px_error *error) {
    px_footage footage = px_trial_footage(lab, trial, job, clips);
    return px_feed_open(feed, &footage, job, error);
}

static void run_trial(const px_laboratory *lab, px_trial *trial) {
    px_error error;
    px_image *own_input = NULL;
    const char *clips[PX_MOST_ARRAYS];
    px_feed feed = {0};
    px_job *job = px_trial_job(lab, trial, &error);
    bool is_described =
        job &&
        (lab->footage ? add_footage(lab, job, trial, clips, &feed, &error)
                      : add_input(lab, job, trial, &own_input, &error)) &&
        px_job_set(job, "threads", "1", &error); /* other trials have the other cores */

    bool ok = is_described && carry_out(job, &feed, trial->only_prepares, &error);
    if (ok)
        trial->report = json_incref(job->run.report);
    else
        trial->failure = strdup(error.message);

    if (lab->inspect) {
        /* A run that fails clears its job. */
        bool is_prepared = ok || (is_described && carry_out(job, &feed, true, &error));
        lab->inspect(lab->inspector, trial, is_prepared ? job : NULL);
    }
    px_job_free(job);
    px_feed_close(&feed);
    px_image_free(own_input);
}

void px_run_trials(const px_laboratory *lab, px_trial *trials, size_t count) {
    _Atomic bool stopped = false;
#pragma omp parallel for schedule(dynamic)                                                         \
    num_threads(lab->workers ? lab->workers : omp_get_max_threads())
    for (size_t i = 0; i < count; i++) {
        if (stopped)
            continue;
        run_trial(lab, &trials[i]);

#pragma omp critical(px_trial_finished)
        {
            if (lab->on_finish && !lab->on_finish(lab->context, &trials[i]))
                stopped = true;
            ++*lab->finished;
        }
    }
}

void px_trial_clear(px_trial *trial) {
    json_decref(trial->report);
    free(trial->failure);
    trial->report = NULL;
    trial->failure = NULL;
}

const char *px_trial_failure(const px_trial *trial) {
    if (trial->report)
        return "";
    return trial->failure ? trial->failure : "out of memory";
}

double px_trial_number(const px_trial *trial, const char *key) {
    const json_t *value = px_report_value(trial->report, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}
