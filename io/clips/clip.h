/* Reading a sequence of frames, one at a time. docs/video.md lists the forms that it may take. */
#ifndef PX_IO_CLIPS_CLIP_H
#define PX_IO_CLIPS_CLIP_H

#include "io/formats/frames.h"

/* Frames first..end-1, as in a Python slice: a negative number counts from the end. */
typedef struct {
    int first, end;
} px_frame_range;

#define PX_ALL_FRAMES ((px_frame_range){0, INT32_MAX})

/* A:B, where either may be left out. */
bool px_parse_frame_range(const char *text, px_frame_range *range, px_error *error);

typedef struct px_clip px_clip;

px_clip *px_clip_open(const char *path, px_frame_range range, px_error *error);
void px_clip_close(px_clip *clip);

/* Gives an image for the caller to free, or NULL at the end. All have one size, type and number of
 * channels. */
bool px_clip_next(px_clip *clip, px_image **frame, px_error *error);
/* Passes over the frames that are left. */
bool px_clip_count(px_clip *clip, int *count, px_error *error);

/* The number in the file of the frame that was last given. */
int px_clip_position(const px_clip *clip);
/* Frames a second; 0 if the file does not say. */
double px_clip_rate(const px_clip *clip);
/* Whether the file is of a kind that holds only one picture. The range does not apply to that. */
bool px_clip_is_still(const px_clip *clip);

#endif
