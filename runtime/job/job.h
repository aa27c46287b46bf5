/* A job from the inside, for the runtime and for the front ends built with it.
 *
 * A job is a description: a program, its settings, its inputs and the outputs that are wanted.
 * Opening it makes an outline, which is the program with only its declarations in force. Each run
 * then builds the real program for the settings, and keeps all that it makes in a px_run. */
#ifndef PX_RUNTIME_JOB_JOB_H
#define PX_RUNTIME_JOB_JOB_H

#include "codegen/passes.h"
#include "io/file.h"
#include "io/image.h"
#include "kernels/catalogue.h"
#include "rtl/twin.h"
#include "runtime/layout/layout.h"
#include "runtime/pixmesh.h"
#include "runtime/report/report.h"
#include "runtime/report/timeline.h"
#include "stream/stream.h"

enum {
    PX_OPTION_MESH,
    PX_OPTION_LAYOUT,
    PX_OPTION_MACHINE,
    PX_OPTION_MACHINE_SET,
    PX_OPTION_ENGINE,
    PX_OPTION_THREADS,
    PX_OPTION_REPEAT,
    PX_OPTION_MAX_CYCLES,
    PX_OPTION_COUNT
};

enum { PX_LAYOUT_TILE, PX_LAYOUT_BLOCK };
enum { PX_ENGINE_FAST, PX_ENGINE_REFERENCE, PX_ENGINE_RTL };

/* The settings that every job takes, beside its program's parameters. */
extern const px_parameter px_job_options[];

/* For a program that divides its own frame. */
typedef struct {
    bool is_divided;
    px_blocks blocks; /* all zeros unless they are wanted */
} px_division;

/* How far a sequence of frames has come. All zeros for a run on one picture. */
typedef struct {
    bool is_open;          /* so the next frame continues it */
    bool plans_each_frame; /* since they depend on the frames */
    char *own_listing; /* if the program has gained code for its state or plans: as it was before */
    int frames;
    uint64_t first_cycles, later_cycles; /* of the first frame, and of all the others */
    uint64_t earlier_tiles;              /* before the latest frame */
    px_totals earlier;                   /* and the totals then */
    char *frame_report;                  /* of that frame, if it has been asked for */
    px_simulator *before; /* of the frames so far, if the next is to be run apart; else NULL */
} px_sequence;

/* All that one run makes. */
typedef struct {
    px_argument options[PX_OPTION_COUNT];
    px_machine machine;
    px_program *program;
    px_image
        *images[PX_MOST_ARRAYS]; /* by array: results, and inputs that were read or converted */
    const px_image *named_input; /* the first input, if a setting gives it */
    px_image *named_file;        /* the same, if it had to be read */
    px_store stores[PX_MOST_ARRAYS];
    px_array_set wanted; /* when it began */
    px_size mesh, frame;
    bool is_divided;         /* the mesh does not hold the whole frame at once */
    px_division division;    /* what the program's maker was told of that */
    px_program *unfolded;    /* in the block layout: the program before it was folded, */
    px_size patch;           /* and the pixels that each PE holds */
    px_program *unwired;     /* if the machine lacks a link: the program before that was mended */
    char note[160];          /* on a choice that the user may not expect */
    px_simulator *simulator; /* or, on the stream machine: */
    px_stream_outcome streamed;
    px_sequence video;
    double seconds;
    json_t *report;
    char *report_text;
    char *row_text; /* once px_job_row has been called */
} px_run;

/* Images that were given in the place of files. Each has a made-up path, which its setting holds.
 */
typedef struct {
    const char *path;
    const px_image *image;
} px_held_image;

typedef PX_VECTOR(px_held_image) px_held_images;

/* NULL if the path is a real one. */
const px_image *px_find_held_image(const px_held_images *held, const char *path);

/* What a compiler makes a program for. */
typedef struct {
    const char *path;
    px_settings settings;
    px_array_set wanted;
    const px_machine *machine;
    const px_store *input;             /* the first; may be NULL */
    px_text *file_notes;               /* on the files that it reads; may be NULL */
    bool is_outline;                   /* so only the declarations matter */
    bool is_divided;                   /* the mesh is known not to hold the frame */
    const char *text;                  /* a pipeline's, if it is not to be read from `path` */
    const px_held_images *held_images; /* may be NULL */
} px_compile_request;

/* The library compiles pipelines itself. For C it loads a module, or a front end hands it one. */
typedef px_program *px_compiler(const px_compile_request *request, px_error *error);

typedef struct {
    px_compiler *compile;
} px_compiler_module;

px_compiler px_compile_pipeline;
px_job *px_job_open_source(const char *path, px_compiler *compiler, px_error *error);

/* px_job_open, or a front end's wider version of it. */
typedef px_job *px_opener(const char *program, px_error *error);

typedef struct {
    px_interrupt interrupt;
    double next_question; /* a time */
    bool has_said_stop;
} px_host_watch;

struct px_job {
    const px_kernel *kernel; /* or else: */
    px_compiler *compiler;   /* or else: */
    px_contents assembly;
    char *pipeline_text; /* for the compiler, if there is no file */
    px_program *outline; /* has the declarations, which no setting changes */
    const px_parameter *parameters;

    PX_VECTOR(px_setting) settings;
    PX_VECTOR(const px_image *) inputs;
    px_held_images held_images;
    px_array_set wanted;
    px_text file_notes;        /* a line for each note on a file that it read, or from a kernel */
    _Atomic uint64_t progress; /* cycles simulated so far */
    px_timeline *timeline;     /* to record the run in; may be NULL */
    px_twin_observer twin_observer;
    px_host_watch host;
    char *description, *notes; /* as they were last handed out */
    px_run run;
};

/* The parameter or option of that name. NULL if there is none, or if it names an input. */
const px_parameter *px_job_parameter(const px_job *job, const char *name);
/* Offers every name that px_job_set would take. */
void px_job_suggest(const px_job *job, px_suggestion *suggestion);
/* The output's array number, or -1. NULL names the main one. */
int px_job_find_output(const px_job *job, const char *name, px_error *error);
px_array_set px_job_wanted(const px_job *job);

static inline px_settings px_job_settings(const px_job *job) {
    return (px_settings){job->settings.items, job->settings.count};
}

/* The first steps of a run: they leave the options, the machine and the program in job->run.
 * Without inputs there is no frame to measure, so a given mesh is taken to need tiles. */
bool px_job_build(px_job *job, px_array_set wanted, px_error *error);
/* The same, and then every array has its host memory, and the frame and the mesh are chosen. */
bool px_job_prepare(px_job *job, px_array_set wanted, px_error *error);
/* The program that a built job would have with other parameters, or on another machine. */
px_program *px_job_remake_program(const px_job *job, px_settings settings,
                                  const px_machine *machine, px_error *error);
/* Its program as assembly, before the layout, the wires or a sequence rewrote it. The caller frees
 * it. */
char *px_print_own_program(const px_run *run);
/* For simulating what px_job_prepare has made. */
px_simulator_options px_job_simulation(px_job *job);
void px_run_clear(px_run *run);
/* The steps of a prepared run: on the stream machine, and after the simulator has finished. */
bool px_job_stream(px_job *job, px_error *error);
bool px_collect_lists(px_run *run, px_error *error);

/* frames.c. The first step of px_job_run_frame: all but the simulation. */
bool px_job_ready_frame(px_job *job, px_error *error);

/* watch.c. Each run or frame begins it anew. */
void px_begin_watch(px_job *job);
px_interrupt px_interrupt_of(px_job *job);

/* wires.c. The last step of preparing, once the frame and the mesh are known. A run that was only
 * built is taken to fill its mesh. */
bool px_fit_to_wires(px_run *run, px_error *error);

/* plans.c */
bool px_make_plans(px_job *job, px_error *error);
/* Finds whether the plans depend on the frames. Fails if they depend on state. */
bool px_check_plans_for_frames(const px_job *job, bool *change, px_error *error);

/* placement.c */
/* The image that is held under that path, or else the file's. `read` gets that one, to be freed. */
const px_image *px_fetch_input(px_job *job, const char *path, px_image **read, px_error *error);
bool px_place_arrays(px_job *job, px_error *error);
/* Takes the added inputs' samples again, in the types that they were first given. */
bool px_renew_inputs(px_job *job, px_error *error);
/* Whether that array is one of the added inputs, and not from a file that the job reads. */
bool px_is_added_input(const px_job *job, size_t array);
/* Swaps in, and takes over, a program with the same supplied inputs. Its other arrays may differ.
 */
bool px_replace_program(px_job *job, px_program *program, px_error *error);
/* The mesh that the user or the machine names; a side that neither does is 0. */
px_size px_given_mesh(const px_run *run);

/* A list's rows as an image, in the declared order. */
px_image *px_collect_list(const px_array *list, const px_cells *cells, px_error *error);

/* Of all that the run has done so far. */
px_totals px_totals_of(const px_run *run);
/* Leaves the report of a finished run in it, as JSON and as text. */
bool px_make_report(px_run *run, px_error *error);
/* A report with every part that a job's can have, but no facts. Its values mean nothing. */
json_t *px_sample_report(void);
/* Whether a dotted key lies in a part of the report that the program itself fills. */
bool px_is_fact_key(const char *key);

#endif
