/* A sweep: a trial for every combination of some settings, and a table of them.
 *
 *     --vary mesh=16,32 --vary method=gather,sort,memory
 *
 * has two *factors*, with two and three *levels*, and so six runs. */
#ifndef PX_STUDY_SWEEP_H
#define PX_STUDY_SWEEP_H

#include "study/table.h"
#include "viewer/draw/chart.h"

enum { PX_MOST_SWEEP_RUNS = 100000 };

typedef struct {
    char *name; /* owns the text of the values too */
    PX_VECTOR(const char *) values;
} px_factor;

/* What an axis of a chart shows: one or the other, or neither until it is chosen. */
typedef struct {
    const px_factor *factor;
    const char *column;
} px_plotted;

/* What the runs so far have made of one setting. */
typedef struct {
    _Atomic bool has_effect;
    const char *_Atomic why_not;
} px_setting_use;

typedef struct {
    px_laboratory lab;
    const char *program;
    px_settings common;
    px_size frame; /* of the generated image; 0x0 to follow the mesh */
    px_factor factors[PX_MOST_TRIAL_SETTINGS];
    size_t factor_count;
    size_t shard, shard_count; /* this process does the runs whose number leaves this remainder */
    px_draft *draft;       /* of the table; the caller's, so that a signal handler can find it */
    px_plotted charted[2]; /* by axis */

    px_column_set columns;
    size_t run_count;
    char **rows;          /* for each run, its line of the table, or NULL */
    px_setting_use *uses; /* for each common setting, then each factor, and last the frame */
} px_sweep;

/* NAME=A,B,C. If there is a semicolon, that separates the values instead. */
bool px_sweep_vary(px_sweep *sweep, const char *text, px_error *error);
/* Checks every name and value, before any time is spent. */
bool px_sweep_plan(px_sweep *sweep, px_error *error);
void px_sweep_free(px_sweep *sweep);

/* NULL if that does not vary. */
const px_factor *px_sweep_factor(const px_sweep *sweep, const char *name);
/* The first factor changes slowest. */
const char *px_sweep_value(const px_sweep *sweep, size_t run, size_t factor);
/* How many runs in a row share one level of the factor. */
size_t px_sweep_stride(const px_sweep *sweep, size_t factor);
px_trial px_sweep_trial(const px_sweep *sweep, size_t run);
/* With a value for each factor. */
px_trial px_sweep_trial_with(const px_sweep *sweep, const char *const *values);
/* From a row that has results, or NULL. NaN if there is no such number. */
double px_sweep_number(const px_sweep *sweep, const char *row, const char *column);

/* uses.c. Notes which settings took effect in one trial, and may be called from many threads.
 * `job` is NULL if it could not be prepared. */
void px_sweep_note_uses(const px_sweep *sweep, const px_trial *trial, const px_job *job);
/* Why a setting had no effect on any run; NULL if it had. It is numbered as in `uses`. */
const char *px_sweep_why_no_effect(const px_sweep *sweep, size_t number);

/* journal.c */
typedef struct {
    size_t resumed, pending, failed;
    size_t revised;    /* rows of an earlier pixmesh, which came out differently when run again */
    size_t incomplete; /* rows of an earlier pixmesh, which still lack the newer columns */
    char first_failure[1024];
} px_sweep_tally;

/* Does the runs that the table lacks, adding each row as it finishes, and then puts the rows in
 * order. `on_start` is called once the tally knows how many there are. */
bool px_sweep_run(px_sweep *sweep, const char *table, bool restart, px_sweep_tally *tally,
                  void (*on_start)(const px_sweep *, const px_sweep_tally *), px_error *error);

/* curves.c. A factor, or a number that a report can have. `option` is for messages. */
bool px_find_plotted(const px_sweep *sweep, const char *option, const char *name,
                     px_plotted *quantity, px_error *error);
/* Fails if no run has the quantity, which is known only once they are done. */
bool px_check_plotted(const px_sweep *sweep, const char *option, px_plotted quantity,
                      px_error *error);
/* A series follows one factor, and there is one for each setting of the others. That factor is x,
 * if x is one. Otherwise it is the mesh if that varies, or else the first whose values are numbers,
 * and it stands in for an x that is not chosen. */
bool px_sweep_chart(const px_sweep *sweep, px_plotted x, px_plotted y, px_chart *chart,
                    px_error *error);

/* front.c. Marks the chart's points that no other beats on one axis without losing on the other. */
bool px_mark_front(px_chart *chart, px_error *error);

#endif
