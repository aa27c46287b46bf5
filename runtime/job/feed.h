/* Feeding a job from clips: each frame, the next picture of each becomes one of its inputs. */
#ifndef PX_RUNTIME_JOB_FEED_H
#define PX_RUNTIME_JOB_FEED_H

#include "io/clips/clip.h"
#include "runtime/job/job.h"

typedef struct {
    const char *const *paths; /* a clip for each input; a still picture lasts as long as the rest */
    size_t count;
    px_frame_range range;
    int longest_side; /* to which the frames are shrunk; 0 leaves them as they are */
} px_footage;

/* All zeros is a feed that was never opened. */
typedef struct {
    px_footage footage;
    px_job *job;
    px_clip *clips[PX_MOST_ARRAYS];
    px_image *frames[PX_MOST_ARRAYS]; /* that the job has now */
    int given;                        /* how many frames it has had */
} px_feed;

/* The job has no inputs yet, and must not run once the feed is closed. */
bool px_feed_open(px_feed *feed, const px_footage *footage, px_job *job, px_error *error);
void px_feed_close(px_feed *feed);

/* At the end, the job keeps the last frame. Fails if there is not even one. */
bool px_feed_next(px_feed *feed, bool *has_ended, px_error *error);
/* px_job_run_frame, with the frame's number in any message. */
bool px_feed_run(px_feed *feed, px_error *error);
/* Frames a second; 0 if no clip says. */
double px_feed_rate(const px_feed *feed);

/* Is told of each frame that has been run. */
typedef bool px_frame_observer(void *context, const px_feed *feed, px_error *error);

/* Runs every frame, and ends the sequence. The observer may be NULL. */
bool px_feed_play(px_feed *feed, px_frame_observer *observe, void *context, px_error *error);
/* Runs every frame but the last, which is left prepared for a simulator of the caller's. */
bool px_feed_wind_to_last(px_feed *feed, px_error *error);

#endif
