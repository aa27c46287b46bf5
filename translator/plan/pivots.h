/* Nests that work from a pivot: LU, Cholesky, triangular solves, shortest paths. Each element has a
 * PE, which does all the work on it, and the nest runs in *steps*, one for each pivot:
 *
 *     for (i) for (j < i) {                    for (each step k) {
 *         for (k < j)                              a[i][k] /= a[k][k]             in all i > k
 *             a[i][j] -= a[i][k] * a[k][j];        a[i][j] -= a[i][k] * a[k][j]   in all i > j > k
 *         a[i][j] /= a[j][j];                  }
 *     }
 *
 * So the order of the loops in the text does not matter. Each element still sees its operations in
 * that order, and so rounds as it would.
 *
 *     parts.c       cuts the nest into parts, and makes arrays of the variables that join them
 *     places.c      gives each element and each run of a part its PE
 *     timetable.c   gives each run its step, and orders the parts within a step
 *     sources.c     finds where each read comes from: the PE itself, a row, a column or one PE
 *
 * pivots.c runs them, and mesh/pivots.c writes the program. Pairs are by axis, x and then y. */
#ifndef PX_TRANSLATOR_PLAN_PIVOTS_H
#define PX_TRANSLATOR_PLAN_PIVOTS_H

#include "translator/plan/plan.h"

enum { PX_MOST_PARTS = 16, PX_DEEPEST_PART = 3 };

/* A part runs before the steps, in them, or after them. */
typedef enum { PX_BEFORE_STEPS, PX_IN_STEPS, PX_AFTER_STEPS } px_phase;

/* Statements without a loop, which one PE runs at one time. */
typedef struct {
    px_stmt *statement;    /* an `if` around them */
    const px_scope *scope; /* of the loop that they lie in */
    PX_VECTOR(px_access *) accesses;

    isl_map *place; /* from its trips to [x, y] */
    px_phase phase;
    int step_level;   /* in the steps: the loop whose counter is its step */
    isl_set *feeding; /* the trips that must change nothing, since others of their step read it */

    /* In terms of the step and the PE's place: */
    const px_expr *runs, *is_feeding;
    const px_expr *counters[PX_DEEPEST_PART];
} px_part;

/* How an array lies on the grid. */
typedef struct {
    px_object *array;
    int rank;               /* 1 or 2 */
    px_polynomial row;      /* the length of one, if the rank is 2 */
    px_object *counters[2]; /* if it stands for a variable: its subscripts, the outer first */
    bool is_on_grid;        /* otherwise it stays in array memory */
    px_extent columns;      /* that are in use, if it is written there; or NULL for all */
} px_array_layout;

/* Where a read's element lies along one axis. */
typedef enum {
    PX_LEVEL,    /* with the reader */
    PX_AT_PIVOT, /* at the same place for all the readers of a step */
    PX_ACROSS,   /* at the reader's place along the other axis, as in a[j][k] for a[i][j] */
} px_bearing;

typedef struct {
    const px_access *access;
    struct {
        px_bearing bearing;
        const px_expr *pivot;
        bool has_readers[2]; /* before the element, and after it */
    } along[2];
} px_delivery;

typedef struct px_pivots {
    px_ir *ir;
    px_analysis *analysis;
    PX_VECTOR(px_part) parts; /* in the text's order, and in the end in a step's */
    PX_VECTOR(px_array_layout) layouts;
    PX_VECTOR(px_delivery) deliveries; /* for each read of an array on the grid */
    int rank;                          /* of the grid */
    bool splits_parts;                 /* at a test of the counters (parts.c) */
    bool could_split;

    /* Ints, for the target to set: the step, and the PE's place. */
    px_object *step, *place[2];
    px_extent steps, grid[2];
} px_pivots;

/* pivots.c */

/* A banding whose one band has only an analysis and the plan; or none. */
px_banding px_find_pivots(px_search *s, px_stmt *loop);
px_array_layout *px_layout_of(const px_pivots *p, const px_object *array);
/* From the part's trips to [step, x, y]. */
isl_map *px_events_of(const px_part *part);
/* Makes parameters of a set's first dimensions, which must be the step, x and y, or just the step.
 * Takes the set. */
isl_set *px_at_event(const px_pivots *p, isl_set *set, int dimensions);
/* What isl has written in longs, in ints. */
const px_expr *px_narrowed(const px_pivots *p, const px_expr *e);

/* These give NULL or false if the nest is not of the kind. */

/* parts.c: the nest, in which each loop holds only loops and parts. */
px_stmt *px_cut_into_parts(px_search *s, px_pivots *p, px_stmt *loop);

/* places.c */
bool px_place_parts(px_pivots *p);
/* From a scope's trips to the place of the access's element. NULL if that is not affine. */
isl_map *px_places_of(const px_pivots *p, const px_access *access, const px_scope *scope);

/* timetable.c */
bool px_make_timetable(px_pivots *p);

/* sources.c */
bool px_find_deliveries(px_pivots *p);

#endif
