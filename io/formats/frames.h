/* What the formats that hold many frames share. io/clips/ chooses among them. */
#ifndef PX_IO_FORMATS_FRAMES_H
#define PX_IO_FORMATS_FRAMES_H

#include "io/formats/codec.h"

/* A file on its way to becoming frames. Whoever starts a reader calls `stop`, even if it fails. */
typedef struct {
    px_reading reading; /* of the frame in hand */
    void *own;          /* the reader's */
    double rate;        /* frames a second; 0 if the file does not say */
    bool is_skipping;   /* so the reader need not make this frame's image */
    bool has_ended;
} px_playback;

typedef struct {
    bool (*start)(px_playback *playback);
    /* Makes a new image in `reading`, or sets `has_ended`. */
    bool (*next)(px_playback *playback);
    void (*stop)(px_playback *playback);
} px_frame_reader;

extern const px_frame_reader px_npy_frames;

/* Frames on their way into a file. They all have one size, unless they are lists. */
typedef struct {
    const char *path;
    FILE *stream;
    double rate;
    int frames; /* that have been added */
    void *own;  /* the writer's */
    px_error *error;
} px_recording;

typedef struct {
    bool (*add)(px_recording *recording, const px_image *frame);
    bool (*finish)(px_recording *recording);  /* may be NULL; there has been a frame */
    void (*release)(px_recording *recording); /* may be NULL; always the last call */
} px_frame_writer;

extern const px_frame_writer px_npy_recorder, px_csv_recorder;

/* The table of a module of io/codecs/ or io/ffmpeg/. What its format does not do is NULL. */
typedef struct {
    px_reader *read;
    px_picture_writer *write;
    const px_frame_reader *frames;
    const px_frame_writer *recorder;
} px_codec;

const px_codec *px_load_codec(const char *name, px_error *error);

#endif
