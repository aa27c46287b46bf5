/* Running a lesson. Each stop is the first moment of its kind after the stop before it, so a region
 * that the program comes back to can have a caption for each visit. */
#include "viewer/debugger/lessons.h"

#include "runtime/machine_file.h"
#include "viewer/debugger/measure.h"

px_lesson *px_built_in_lesson(int number, px_error *error) {
    px_source file = px_lesson_files[number];
    return px_parse_lesson(file, strlen(file.text), error);
}

bool px_blame_lesson(const px_lesson *lesson, px_position position, px_error *error) {
    if (error->kind == PX_ERROR_USAGE) /* it is the file that is wrong, and not the command */
        error->kind = PX_ERROR_INPUT;
    if (!error->located)
        px_locate(error, lesson->source, position);
    return false;
}

px_subject px_subject_of(const px_setup *setup, const px_lesson_sources *sources,
                         px_image *const *picture) {
    return (px_subject){
        .open = sources->open ? sources->open : px_job_open,
        .program = setup->program.text,
        .assembly = setup->assembly,
        .settings = {setup->settings.items, setup->settings.count},
        .inputs = picture,
        .input_count = 1,
        .output = setup->output.text,
    };
}

/* A job takes a machine's name on trust, until it runs. */
static bool is_refused(px_job *job, px_setting setting) {
    px_error ignored;
    px_machine machine;
    if (px_same_name(setting.name, "machine"))
        return !px_machine_load(setting.text, &machine, &ignored);
    return !px_job_set(job, setting.name, setting.text, &ignored);
}

/* The line that kept a session from opening: the first setting that is refused, or else the
 * output's, or else the program's. */
static px_position find_culprit(const px_setup *setup, const px_subject *subject) {
    px_error ignored;
    px_job *job = px_open_job_of(subject, &ignored);
    px_position culprit = setup->program.position;
    if (job && subject->output && px_job_find_output(job, subject->output, &ignored) < 0)
        culprit = setup->output.position;

    for (size_t i = setup->settings.count; job && i-- > 0;)
        if (is_refused(job, setup->settings.items[i]))
            culprit = setup->setting_positions.items[i];
    px_job_free(job);
    return culprit;
}

static void drop_picture(px_image **picture) {
    px_free_image(*picture);
    *picture = NULL;
}

px_session *px_open_setup(const px_lesson *lesson, const px_setup *setup,
                          const px_lesson_sources *sources, px_image **picture, px_error *error) {
    *picture = px_picture_for(setup, sources, error);
    if (!*picture) {
        px_blame_lesson(lesson, setup->picture.position, error);
        return NULL;
    }

    px_subject subject = px_subject_of(setup, sources, picture);
    px_session *session = px_session_open(&subject, error);
    if (!session) {
        px_blame_lesson(lesson, find_culprit(setup, &subject), error);
        drop_picture(picture);
    }
    return session;
}

static bool is_in_region(const px_instruction *in, const char *region) {
    return in && in->region && px_same_name(in->region, region);
}

/* `moves` counts those up to this step, and its own. */
static bool is_moment(const px_session *s, px_moment moment, uint64_t step, uint64_t moves) {
    const px_instruction *in = px_instruction_at(&s->replay, step);
    const px_instruction *previous = step ? px_instruction_at(&s->replay, step - 1) : NULL;
    switch (moment.kind) {
    case PX_AT_REGION:
        return is_in_region(in, moment.region) && !is_in_region(previous, moment.region);
    case PX_AFTER_REGION:
        return is_in_region(previous, moment.region) && !is_in_region(in, moment.region);
    case PX_AT_LINE:
        return in && (uint64_t)px_row_of(&s->listing, in)->line == moment.number;
    case PX_AT_MOVE:
        return px_is_move(in) && moves == moment.number;
    case PX_AT_CYCLE:
        return step == moment.number;
    case PX_AT_START:
        return step == 0;
    default:
        return step == s->replay.total.steps;
    }
}

static void explain_absence(const px_session *s, px_moment moment, uint64_t earliest,
                            px_error *error) {
    px_suggestion suggestion = {.typed = moment.region};
    bool is_known = !moment.region;
    PX_EACH(in, s->replay.program->code) {
        is_known = is_known || is_in_region(in, moment.region);
        if (moment.region && in->region)
            px_suggest(&suggestion, in->region);
    }

    if (is_known)
        px_raise(error, PX_ERROR_INPUT, "the run does not come to this%s",
                 earliest ? " after the stop before it" : "");
    else
        px_raise(error, PX_ERROR_INPUT, "the program has no region '%s'%s", moment.region,
                 suggestion.hint);
}

uint64_t px_find_moment(px_session *s, px_moment moment, uint64_t earliest, px_error *error) {
    px_replay *r = &s->replay;
    if (moment.kind == PX_AT_CYCLE) { /* from here on, its number is that of a step */
        px_seek_cycle(r, moment.number);
        moment.number = moment.number > r->total.total ? PX_FOREVER : px_now(r)->steps;
    }

    uint64_t moves = 0;
    for (uint64_t step = 0; step <= r->total.steps; step++) {
        moves += px_is_move(px_instruction_at(r, step));
        if (step >= earliest && is_moment(s, moment, step, moves))
            return step;
    }
    explain_absence(s, moment, earliest, error);
    return PX_FOREVER;
}

/* Tries out what the stop shows and says, at its own moment. */
static bool check_stop(const px_lesson *lesson, px_lesson_stop *stop, px_session *s,
                       px_error *error) {
    px_seek_step(&s->replay, stop->step);
    px_layer layer = {PX_LAYER_PICTURE};
    if (stop->show.text && !px_parse_pe_layer(s, stop->show.text, &layer, error))
        return px_blame_lesson(lesson, stop->show.position, error);
    stop->layer = layer;

    px_passage caption;
    return px_fill_in(s, stop->caption.text, &caption, error) ||
           px_blame_lesson(lesson, stop->caption.position, error);
}

/* With the user's own picture the run may be another, so a stop that no longer fits is let pass. */
static bool place_stops(px_lesson *lesson, px_session *s, bool is_strict, px_error *error) {
    uint64_t earliest = 0;
    PX_EACH(stop, lesson->stops) {
        px_error problem;
        stop->step = px_find_moment(s, stop->moment, earliest, &problem);
        bool is_found = stop->step != PX_FOREVER;
        bool ok = is_found ? check_stop(lesson, stop, s, &problem)
                           : px_blame_lesson(lesson, stop->moment.position, &problem);
        if (!ok && is_strict) {
            *error = problem;
            return false;
        }
        earliest = is_found ? stop->step + 1 : earliest;
    }

    px_seek_step(&s->replay, PX_FOREVER);
    return true;
}

px_session *px_open_lesson(px_lesson *lesson, const px_lesson_sources *sources, px_image **picture,
                           px_error *error) {
    px_session *session = px_open_setup(lesson, &lesson->setup, sources, picture, error);
    if (!session || place_stops(lesson, session, !sources->own_picture, error))
        return session;
    px_session_free(session);
    drop_picture(picture);
    return NULL;
}

/* Another channel or tile goes through the regions again, and then their captions come back. */
const px_lesson_stop *px_current_stop(const px_lesson *lesson, const px_session *s) {
    const px_instruction *next = px_upcoming(&s->replay);
    const px_lesson_stop *latest = NULL;
    const px_lesson_stop *of_region = NULL;
    PX_EACH(stop, lesson->stops) {
        if (stop->step > px_now(&s->replay)->steps)
            continue;
        latest = stop;
        if (stop->moment.kind == PX_AT_REGION && is_in_region(next, stop->moment.region))
            of_region = stop;
    }

    bool is_repeating =
        px_simulator_channel(s->replay.simulator) > 0 || px_tile_now(&s->replay) > 1;
    bool has_left = latest && latest->moment.kind == PX_AT_REGION;
    return is_repeating && has_left && of_region ? of_region : latest;
}

uint64_t px_step_of_stop(const px_lesson *lesson, const px_session *s, int way) {
    uint64_t now = px_now(&s->replay)->steps;
    uint64_t before = 0;
    PX_EACH(stop, lesson->stops) {
        if (stop->step < now)
            before = stop->step;
        else if (way > 0 && stop->step > now && stop->step != PX_FOREVER)
            return stop->step;
    }
    return way > 0 ? s->replay.total.steps : before;
}

px_passage px_lesson_caption(const px_lesson *lesson, const px_session *s) {
    const px_lesson_stop *stop = px_current_stop(lesson, s);
    px_passage caption = {""};
    if (stop)
        px_fill_in(s, stop->caption.text, &caption, &(px_error){0});
    return caption;
}
