/* A lesson: a program and a picture to run it on, stops with captions, and exercises. It is a small
 * text file, which docs/lessons.md describes. The built-in ones are those in examples/lessons/.
 *
 *     px_lesson *lesson = px_parse_lesson(source, length, &error);
 *     px_session *session = px_open_lesson(lesson, &sources, &picture, &error);
 *     show(px_lesson_caption(lesson, session).text);
 *
 * Only px_read_lesson reads a file itself. For the others, px_lesson_sources says how. */
#ifndef PX_VIEWER_DEBUGGER_LESSONS_H
#define PX_VIEWER_DEBUGGER_LESSONS_H

#include "base/arena.h"
#include "viewer/debugger/session.h"

enum {
    PX_LESSON_COUNT = 7, /* that are built in */
    PX_LESSON_VERSION = 1,
    PX_LONGEST_LESSON = 256 << 10, /* in bytes, as are the next two */
    PX_LONGEST_TITLE = 80,
    PX_LONGEST_PASSAGE = 400, /* a caption, a question or an explanation */
    PX_LONGEST_LESSON_SIDE = 256,
    PX_MOST_LESSON_STOPS = 64,
    PX_MOST_EXERCISES = 16,
    PX_MOST_CHOICES = 6,
    PX_MOST_LESSON_SETTINGS = 32,
};

/* Some words of the file, and where they stand. `text` is NULL if the file leaves them out. */
typedef px_remark px_lesson_text;

/* What to run. An exercise's has the lesson's in whatever it does not say itself. */
typedef struct {
    px_lesson_text program; /* a kernel or a path; or a name for the assembly */
    const char *assembly;   /* may be NULL */
    px_lesson_text output;
    PX_VECTOR(px_setting) settings;
    PX_VECTOR(px_position) setting_positions;

    px_lesson_text picture;  /* one of px_picture_names, or a path; absent for `grid` */
    PX_VECTOR(uint8_t) grid; /* a picture that is written out as numbers */
    int grid_width;
    bool insists_on_picture; /* so the user's own does not replace it */
    int side;                /* 0 for the usual */
} px_setup;

typedef enum {
    PX_AT_START,
    PX_AT_REGION,
    PX_AFTER_REGION,
    PX_AT_LINE,
    PX_AT_MOVE,
    PX_AT_CYCLE,
    PX_AT_END
} px_moment_kind;

/* A point in a run, as a lesson names it. */
typedef struct {
    px_moment_kind kind;
    const char *region;
    uint64_t number;
    px_position position;
} px_moment;

typedef struct {
    px_moment moment;
    px_lesson_text caption;
    px_lesson_text show; /* a layer, to stand for `picture` until the next stop */
    double speed;        /* until then too; 0 for the lesson's */

    /* px_open_lesson sets these. */
    uint64_t step; /* PX_FOREVER if the run never comes to it */
    px_layer layer;
} px_lesson_stop;

typedef struct {
    px_lesson_text text, measure;
} px_choice;

typedef struct {
    px_lesson_text question, answer, explanation;
    px_setup setup;
    px_moment moment; /* at which the answer is measured */
    double tolerance;
    PX_VECTOR(px_choice) choices;
} px_exercise;

typedef struct {
    px_arena arena; /* holds all the rest */
    px_source source;
    bool is_from_file; /* which `source` names */
    const char *title, *summary;
    px_setup setup;
    double speed;    /* in cycles a second; 0 if it is left to the viewer */
    px_point sample; /* the PE whose values are told; (-1, -1) likewise */
    PX_VECTOR(px_lesson_stop) stops;
    PX_VECTOR(px_exercise) exercises;
} px_lesson;

/* lesson_file.c. `source.text` has `length` bytes and a terminator, and need not last. The paths in
 * it are taken to start from the folder of `source.name`. */
px_lesson *px_parse_lesson(px_source source, size_t length, px_error *error);
/* The same, from a file. */
px_lesson *px_read_lesson(const char *path, px_error *error);
void px_lesson_free(px_lesson *lesson);

/* lessons.c */

/* The build makes this from examples/lessons/. */
extern const px_source px_lesson_files[PX_LESSON_COUNT];

/* Counting from 0. */
px_lesson *px_built_in_lesson(int number, px_error *error);

/* Where a lesson's files come from. With all zeros it can have no picture file, and no C. */
typedef struct {
    px_opener *open;
    px_image *(*read_picture)(const char *path, px_error *error);
    const px_image *own_picture; /* takes the place of the lesson's; may be NULL */
} px_lesson_sources;

/* The subject points into the setup, and at `picture`. */
px_subject px_subject_of(const px_setup *setup, const px_lesson_sources *sources,
                         px_image *const *picture);
/* Makes the picture and runs the program. The caller frees the session, and then the picture, which
 * is NULL after a failure. */
px_session *px_open_setup(const px_lesson *lesson, const px_setup *setup,
                          const px_lesson_sources *sources, px_image **picture, px_error *error);
/* The same for the lesson's own setup. It also finds the step of each stop. */
px_session *px_open_lesson(px_lesson *lesson, const px_lesson_sources *sources, px_image **picture,
                           px_error *error);

/* The first such step that is not before `earliest`. PX_FOREVER, and an error, if there is none. */
uint64_t px_find_moment(px_session *s, px_moment moment, uint64_t earliest, px_error *error);
/* The one whose caption holds at present, or NULL. */
const px_lesson_stop *px_current_stop(const px_lesson *lesson, const px_session *s);
/* The step of the next stop, or for a negative `way` of the one before; else the run's end or
 * start.
 */
uint64_t px_step_of_stop(const px_lesson *lesson, const px_session *s, int way);
/* With its measures filled in. Empty if there is none at present. */
px_passage px_lesson_caption(const px_lesson *lesson, const px_session *s);

/* Puts an error that has just been raised at a place in the lesson's file. Gives false. */
bool px_blame_lesson(const px_lesson *lesson, px_position position, px_error *error);

/* lesson_pictures.c */

/* Ends with NULL. */
extern const char *const px_picture_names[];

px_image *px_picture_for(const px_setup *setup, const px_lesson_sources *sources, px_error *error);

#endif
