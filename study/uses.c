/* Which settings have no effect on a sweep: those that have none on any of its runs. */
#include "runtime/job/effects.h"
#include "study/sweep.h"

static void note_use(px_setting_use *use, const char *why_not) {
    if (why_not)
        use->why_not = why_not;
    else
        use->has_effect = true;
}

/* `number` counts the job's settings, which are the trial's in the same order. */
static void note_setting(const px_sweep *sweep, const px_job *job, const char *name, size_t *number,
                         px_setting_use *use) {
    if (!px_trial_applies(job, name)) {
        note_use(use, "no program in the sweep has it");
        return;
    }

    size_t own_number = (*number)++;
    if (use->has_effect) /* already known, and finding out takes time */
        return;

    /* Whatever it does to the job, the mesh that counts also gives a generated image its size. */
    const char *text = job->settings.items[own_number].text;
    bool is_last_mesh =
        px_same_name(name, "mesh") && px_setting_text(px_job_settings(job), name) == text;
    bool varies_input = px_sweep_factor(sweep, "input") && !px_job_parameter(job, "input");
    bool has_input = sweep->lab.input || sweep->lab.footage || varies_input;
    if (is_last_mesh && !has_input && !sweep->frame.width && !px_sweep_factor(sweep, "frame"))
        note_use(use, NULL);
    else
        note_use(use, px_why_no_effect(job, own_number, PX_FOR_RESULTS));
}

void px_sweep_note_uses(const px_sweep *sweep, const px_trial *trial, const px_job *job) {
    px_setting_use *factor_uses = sweep->uses + sweep->common.count;
    px_setting_use *frame_use = factor_uses + sweep->factor_count;
    if (!job) { /* any of them may be what stopped it */
        for (px_setting_use *use = sweep->uses; use <= frame_use; use++)
            note_use(use, NULL);
        return;
    }

    size_t number = 0;
    for (size_t i = 0; i < trial->common.count; i++)
        note_setting(sweep, job, trial->common.items[i].name, &number, &sweep->uses[i]);

    const char *why_no_image = job->inputs.count ? NULL : "the program takes no image";
    for (size_t i = 0; i < sweep->factor_count; i++) {
        const char *name = sweep->factors[i].name;
        if (px_same_name(name, "frame"))
            note_use(&factor_uses[i], why_no_image);
        else if (px_same_name(name, "input") && px_trial_input(trial, job))
            note_use(&factor_uses[i], why_no_image);
        else if (!px_same_name(name, "program"))
            note_setting(sweep, job, name, &number, &factor_uses[i]);
    }
    if (px_trial_input(trial, job))
        why_no_image = "the input has its own size";
    note_use(frame_use,
             px_sweep_factor(sweep, "frame") ? "another value replaces it" : why_no_image);
}

const char *px_sweep_why_no_effect(const px_sweep *sweep, size_t number) {
    const px_setting_use *use = &sweep->uses[number];
    return use->has_effect ? NULL : use->why_not;
}
