/* A trial is one run of a study. Many are run at once, one to a core. */
#ifndef PX_STUDY_TRIAL_H
#define PX_STUDY_TRIAL_H

#include "runtime/job/feed.h"
#include "runtime/job/row.h"

enum { PX_MOST_TRIAL_SETTINGS = 8 };

typedef struct {
    const char *program;
    px_settings common; /* then its own, which may also be machine keys */
    px_setting own[PX_MOST_TRIAL_SETTINGS];
    px_size frame;      /* of the generated image, if the study has no input */
    int channels;       /* of that image; 0 for grey */
    bool only_prepares; /* so it gets no report */

    json_t *report; /* or else: */
    char *failure;
    px_fingerprint fingerprint, fingerprint_v2; /* for the laboratory's `inspect` to set */
} px_trial;

/* What the trials of one study share: how to open a program, the input, and whom to tell. */
typedef struct {
    px_opener *open;
    const px_image *input; /* may be NULL */
    int workers;           /* 0 for one to each core */
    _Atomic uint64_t *finished;
    /* Optional. Called for one trial at a time; returning false skips those not yet begun. */
    bool (*on_finish)(void *context, px_trial *trial);
    void *context;
    /* Optional. Called before that, for many trials at once, with the job as it was prepared; or
     * with NULL if it could not be. */
    void (*inspect)(void *inspector, px_trial *trial, const px_job *job);
    void *inspector;
    /* Optional, in place of the input. Each trial reads it for itself. */
    const px_footage *footage;
    uint64_t footage_digest;
} px_laboratory;

/* A job with all the trial's settings, except parameters that its program does not have. */
px_job *px_trial_job(const px_laboratory *lab, const px_trial *trial, px_error *error);
/* Whether that names a parameter, an option or an array of the job. */
bool px_is_jobs_own(const px_job *job, const char *name);
/* Whether a trial's setting of that name becomes one of the job's: its own, or a machine key. */
bool px_trial_applies(const px_job *job, const char *name);
/* The file that the trial's setting `input` names, which replaces the laboratory's first input.
 * NULL if it has none, or the job has something of that name itself. */
const char *px_trial_input(const px_trial *trial, const px_job *job);
/* The laboratory's, with that file. Its list of paths may be kept in `clips`. */
px_footage px_trial_footage(const px_laboratory *lab, const px_trial *trial, const px_job *job,
                            const char *clips[PX_MOST_ARRAYS]);
void px_run_trials(const px_laboratory *lab, px_trial *trials, size_t count);
void px_trial_clear(px_trial *trial);
/* The cause; empty if the trial has a report. */
const char *px_trial_failure(const px_trial *trial);
/* NaN if the trial failed, or its report lacks the key. */
double px_trial_number(const px_trial *trial, const char *key);

/* A grey test card with edges, corners and gradients, and no black, so that holes show. */
px_image *px_test_card(px_size size, px_error *error);

#endif
