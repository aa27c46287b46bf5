/* pixmesh: run a program on a simulated SIMD mesh, and learn what it cost.
 *
 *     px_error *error = px_error_create();
 *     px_image *photo = px_image_read("photo.png", error);
 *     px_job *job = px_job_open("warp", error);
 *     px_job_set(job, "rotate", "35", error);
 *     px_job_add_input(job, photo, error);
 *     px_job_run(job, error);
 *     px_image_write(px_job_output(job, NULL), "turned.png", error);
 *     printf("%.0f moves\n", px_job_number(job, "moves"));
 *
 * A function that takes a px_error returns false or NULL on failure, and leaves the reason there.
 * Every px_*_free accepts NULL. Threads may call the library at once, each with its own job and
 * error. Results do not depend on the caller's locale or rounding mode, and both are left as they
 * were: a number in text always has a decimal point.
 */
#ifndef PIXMESH_H
#define PIXMESH_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifndef PX_API
#define PX_API __attribute__((visibility("default")))
#endif

PX_API const char *px_version(void);
/* JSON, with the lists "kernels", "machines", "machine_keys" and "options". Each entry has a "name"
 * and a "summary". */
PX_API const char *px_describe_catalogue(void);

/* Errors */

typedef struct px_error px_error;

PX_API px_error *px_error_create(void);
PX_API void px_error_free(px_error *error);
/* As the command line would print it, with file, line and column where there are any. */
PX_API const char *px_error_text(const px_error *error);

/* Images */

typedef struct px_image px_image;

typedef enum {
    PX_U8 = 1,
    PX_I8,
    PX_U16,
    PX_I16,
    PX_U32,
    PX_I32,
    PX_U64,
    PX_I64,
    PX_F32,
    PX_F64
} px_sample_type;

/* Filled with zeros. Channels are grey, grey and alpha, RGB, or RGB and alpha. */
PX_API px_image *px_image_create(px_sample_type type, int width, int height, int channels,
                                 px_error *error);
/* The grey picture that a sweep uses when it is given none. */
PX_API px_image *px_image_test_card(int width, int height, px_error *error);
/* PNG, JPEG, TIFF, BMP, GIF, WebP, Netpbm, .npy, .npz or .csv. "-" is standard input. */
PX_API px_image *px_image_read(const char *path, px_error *error);
/* What a user should know of how the file was read, such as pages left out. NULL if nothing. */
PX_API const char *px_image_note(const px_image *image);
/* In the format that the extension names. The file is written whole or not at all. */
PX_API bool px_image_write(const px_image *image, const char *path, px_error *error);
PX_API void px_image_free(px_image *image);

PX_API px_sample_type px_image_type(const px_image *image);
PX_API int px_image_width(const px_image *image);
PX_API int px_image_height(const px_image *image);
PX_API int px_image_channels(const px_image *image);
/* One channel's samples, row after row with no padding. */
PX_API void *px_image_samples(const px_image *image, int channel);
/* These copy all the samples from or to rows of pixels, whose channels lie side by side. */
PX_API void px_image_set_pixels(px_image *image, const void *pixels);
PX_API void px_image_get_pixels(const px_image *image, void *pixels);
/* The name of a list's column, and the type that its values fit. NULL if the image is no list. */
PX_API const char *px_image_column(const px_image *image, int column, px_sample_type *type);

/* Jobs */

typedef struct px_job px_job;

/* `program` is a kernel's name, or the path of a .pxs or .pipe file, or of an image function in a
 * .c file if the C front end is installed. The last two are compiled for the settings of each run,
 * so the file must stay as it is while the job is in use. */
PX_API px_job *px_job_open(const char *program, px_error *error);
/* The same for text in memory. `name` is for messages. The text is a pipeline if that ends in
 * .pipe, and otherwise assembly. */
PX_API px_job *px_job_open_text(const char *name, const char *text, px_error *error);
PX_API void px_job_free(px_job *job);
/* JSON, with the program's "name" and "summary", and its "inputs", "parameters" and "outputs". */
PX_API const char *px_job_describe(px_job *job);

/* Any of the program's parameters, or an option of `pixmesh run` that concerns the simulation,
 * such as "mesh" or "threads". Names and values are the command line's, without the dashes. */
PX_API bool px_job_set(px_job *job, const char *name, const char *value, px_error *error);
/* Gives an image where px_job_set would name its file: for weights, a map, or an input by its name.
 * The image must outlive the job. */
PX_API bool px_job_set_image(px_job *job, const char *name, const px_image *image, px_error *error);
/* Supplies the program's next input. The image must outlive the job; its samples may change
 * between runs. */
PX_API bool px_job_add_input(px_job *job, const px_image *image, px_error *error);
/* Asks for an output by name, or for the main one by NULL. With no request, the main output is
 * computed. */
PX_API bool px_job_want(px_job *job, const char *output, px_error *error);

/* Has the thread that runs the job call `says_stop` about 20 times a second. If it returns true,
 * the run fails. NULL ends the watch. */
PX_API void px_job_watch(px_job *job, bool (*says_stop)(void *context), void *context);

PX_API bool px_job_run(px_job *job, px_error *error);

/* Runs the next frame of a sequence, on the samples that the inputs hold now. Only the first frame
 * compiles and plans, and the program's state passes from each frame to the next. A failure, a
 * px_job_run, or any change to the job's settings, inputs or outputs abandons the sequence. */
PX_API bool px_job_run_frame(px_job *job, px_error *error);
/* The report of the latest frame alone, which lasts until the next call. NULL outside a sequence.
 */
PX_API const char *px_job_frame_report(px_job *job);
/* Ends the sequence, and makes the report of all its frames. Another frame would begin a new one.
 */
PX_API bool px_job_end_frames(px_job *job, px_error *error);

/* These belong to the job, and last until it runs again. A list is an image of doubles, with a
 * row for each entry. NULL for an output that was not computed. */
PX_API const px_image *px_job_output(const px_job *job, const char *output);
/* The JSON report. NULL until a run or a sequence has ended. */
PX_API const char *px_job_report(const px_job *job);
/* A number from the report, such as "cycles.total". NaN if there is none. */
PX_API double px_job_number(const px_job *job, const char *key);
/* What the command would note after that run or frame, a line each, such as a setting that had no
 * effect. It compiles the program again to find out. The text lasts until the next call. */
PX_API const char *px_job_notes(px_job *job);
/* The run as a row of `pixmesh sweep`, without the varied settings: a flat JSON object, such as
 * {"mesh.width": 64, ..., "error": "", "setup": "v4-3fa94c07e1b8"}. An empty cell is null. Without
 * a report, it has only the columns that every table has. It lasts until this is called again. */
PX_API const char *px_job_row(px_job *job, px_error *error);

#ifdef __cplusplus
}
#endif

#endif
