#include "runtime/job/feed.h"

bool px_feed_open(px_feed *feed, const px_footage *footage, px_job *job, px_error *error) {
    *feed = (px_feed){.job = job};
    if (footage->count > PX_MOST_ARRAYS)
        return px_misuse(error, "a program has at most %d inputs", PX_MOST_ARRAYS);

    bool is_endless = footage->count == 0 && footage->range.end == PX_ALL_FRAMES.end;
    if (is_endless || (footage->count == 0 && PX_MIN(footage->range.first, footage->range.end) < 0))
        return px_misuse(error, "--video needs a clip; or, for a program without an input, "
                                "--frames 0:N to say how many frames to run");

    feed->footage = *footage;
    for (size_t i = 0; i < footage->count; i++) {
        feed->clips[i] = px_clip_open(footage->paths[i], footage->range, error);
        if (!feed->clips[i])
            return false;
    }
    return true;
}

void px_feed_close(px_feed *feed) {
    for (size_t i = 0; i < feed->footage.count; i++) {
        px_clip_close(feed->clips[i]);
        px_image_free(feed->frames[i]);
    }
    *feed = (px_feed){0};
}

/* The input that sets the length: the first that is no still picture, if there is one. */
static size_t leader_of(const px_feed *feed) {
    for (size_t i = 0; i < feed->footage.count; i++)
        if (!px_clip_is_still(feed->clips[i]))
            return i;
    return 0;
}

/* Takes the frame over. */
static bool give_frame(px_feed *feed, size_t input, px_image *frame, px_error *error) {
    if (frame->note)
        px_add_file_note(&feed->job->file_notes, feed->footage.paths[input], frame->note);
    if (feed->footage.longest_side) {
        px_image *whole = frame;
        frame = px_image_shrink(whole, feed->footage.longest_side, error);
        px_image_free(whole);
        if (!frame)
            return false;
    }

    px_image_free(feed->frames[input]);
    feed->frames[input] = frame;
    if (feed->given == 0)
        return px_job_add_input(feed->job, frame, error);
    feed->job->inputs.items[input] = frame;
    return true;
}

static bool next_of_each(px_feed *feed, bool *has_ended, px_error *error) {
    const char *const *paths = feed->footage.paths;
    size_t leader = leader_of(feed);
    for (size_t i = 0; i < feed->footage.count; i++) {
        px_image *frame;
        if (!px_clip_next(feed->clips[i], &frame, error))
            return false;
        bool is_over = !frame;
        if (frame && !give_frame(feed, i, frame, error))
            return false;

        if (i == leader)
            *has_ended = is_over;
        else if (!px_clip_is_still(feed->clips[i]) && is_over != *has_ended)
            return px_fail(error,
                           "frame %d is in %s, but not in %s; --frames can take a part of both",
                           px_clip_position(feed->clips[is_over ? leader : i]),
                           paths[is_over ? leader : i], paths[is_over ? i : leader]);
    }
    return true;
}

bool px_feed_next(px_feed *feed, bool *has_ended, px_error *error) {
    const px_footage *footage = &feed->footage;
    *has_ended = footage->count == 0 && feed->given >= footage->range.end - footage->range.first;
    if (!next_of_each(feed, has_ended, error))
        return false;

    feed->given += !*has_ended;
    bool is_part = footage->range.first != 0 || footage->range.end != PX_ALL_FRAMES.end;
    return feed->given > 0 ||
           px_fail(error, "%s has no frames%s",
                   footage->count ? footage->paths[leader_of(feed)] : "the sequence",
                   is_part ? " within --frames" : "");
}

bool px_feed_run(px_feed *feed, px_error *error) {
    if (px_job_run_frame(feed->job, error))
        return true;

    /* In the first frame, anything but a fault is a matter of the program or the options. */
    if (feed->given == 1 && error->kind != PX_ERROR_FAULT)
        return false;
    int number =
        feed->footage.count ? px_clip_position(feed->clips[leader_of(feed)]) : feed->given - 1;

    px_error cause = *error;
    if (!cause.located)
        px_raise(error, cause.kind, "frame %d: %s", number, cause.message);
    else
        snprintf(error->text, sizeof error->text, "%.2500s\nin frame %d", cause.text, number);
    return false;
}

double px_feed_rate(const px_feed *feed) {
    return feed->footage.count ? px_clip_rate(feed->clips[leader_of(feed)]) : 0;
}

bool px_feed_play(px_feed *feed, px_frame_observer *observe, void *context, px_error *error) {
    for (bool has_ended; px_feed_next(feed, &has_ended, error);) {
        if (has_ended)
            return px_job_end_frames(feed->job, error);
        if (!px_feed_run(feed, error) || (observe && !observe(context, feed, error)))
            return false;
    }
    return false;
}

static bool count_frames(const px_feed *feed, int *count, px_error *error) {
    const px_footage *footage = &feed->footage;
    if (footage->count == 0) {
        *count = footage->range.end - footage->range.first;
        return true;
    }

    px_clip *clip = px_clip_open(footage->paths[leader_of(feed)], footage->range, error);
    bool ok = clip && px_clip_count(clip, count, error);
    px_clip_close(clip);
    return ok;
}

bool px_feed_wind_to_last(px_feed *feed, px_error *error) {
    int count;
    bool has_ended;
    if (!count_frames(feed, &count, error) || !px_feed_next(feed, &has_ended, error))
        return false;
    while (feed->given < count && !has_ended)
        if (!px_feed_run(feed, error) || !px_feed_next(feed, &has_ended, error))
            return false;

    px_run *run = &feed->job->run;
    if (!px_job_ready_frame(feed->job, error))
        return false;
    run->video.before = run->simulator;
    run->video.is_open = false;
    run->simulator = NULL;
    return true;
}
