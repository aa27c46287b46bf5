/* `run --against`: marks a program by comparing its main output with a *reference*, which is
 * another program's main output on the same inputs, or a file. */
#ifndef PX_CLI_AGAINST_H
#define PX_CLI_AGAINST_H

#include "cli/video.h"

typedef struct {
    const char *name; /* of the reference; NULL if there is none, and then nothing here acts */
    px_job *job;      /* NULL for a file */
    px_image *file;   /* its picture, or the latest of its frames */
    px_feed feed;     /* with --video, of the job; or else: */
    px_clip *clip;

    int frames;                   /* compared so far; 0 without --video */
    bool is_list;                 /* so rows are counted, and not pixels */
    uint64_t compared, differing; /* pixels */
    json_t *first;                /* the place of the first that differs */
    char difference[512];         /* that one in words, or how the shapes differ; else empty */
    bool differs_in_shape;
    bool is_stretched; /* the output does not fit a picture file such as the reference */
} px_comparison;

/* Once the inputs have been read: gets the reference, and compares the finished job with it. */
bool px_prepare_marking(px_comparison *m, const px_command_line *line, px_error *error);
void px_mark_picture(px_comparison *m, const px_job *job);

/* The same for a sequence, frame by frame. */
bool px_prepare_marking_of_clip(px_comparison *m, const px_footage *footage, px_error *error);
bool px_mark_frame(px_comparison *m, const px_job *job, px_error *error);
bool px_end_marking_of_clip(px_comparison *m, px_error *error);

/* Adds "against" to the job's report. */
bool px_report_marking(const px_comparison *m, px_job *job, px_error *error);
/* Prints both cycle counts, if there is a stream. Fails if the results differ. */
bool px_give_mark(const px_comparison *m, const px_job *job, FILE *stream, px_error *error);
void px_marking_free(px_comparison *m);

#endif
