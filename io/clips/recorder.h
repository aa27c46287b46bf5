/* Writing a sequence of frames, one at a time, in the form that the path asks for. */
#ifndef PX_IO_CLIPS_RECORDER_H
#define PX_IO_CLIPS_RECORDER_H

#include "io/clips/clip.h"
#include "io/clips/numbered.h"

typedef struct {
    const px_frame_writer *writer; /* or else, for numbered files: */
    const px_format *format;
    px_pattern pattern;

    /* Once the form is chosen, the caller gives it these, or else `recording.stream`. */
    px_numbered_drafts *files;
    px_recording recording;
    const char *loss; /* what the form cannot keep of the first frame, in words; may be NULL */
} px_recorder;

bool px_recorder_choose(px_recorder *recorder, const char *path, bool is_list, px_error *error);
/* A list gains a first column, `frame`. The rate is in frames a second, or 0 if it is unknown. */
bool px_recorder_add(px_recorder *recorder, const px_image *frame, double rate, px_error *error);
bool px_recorder_finish(px_recorder *recorder, px_error *error);
/* Always the last call, and before the stream is closed. */
void px_recorder_release(px_recorder *recorder);

#endif
