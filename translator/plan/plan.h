/* From a loop to bands: nests of one or two loops whose iterations can all run at once.
 *
 * A loop may need reshaping first. It is then replaced by several bands, to be run in turn. Nothing
 * here knows what will run them. The passes, in their order:
 *
 *     prepare.c      straightens the loop, and makes variables of the elements that all trips share
 *     distribute.c   parts the body's statements among several loops, if need be
 *     stack.c        makes a nest perfect, so that its loops can be interchanged
 *     ir/unroll.c    unrolls the window loops that are left in the body
 *     analysis/      says whether the result is parallel
 *
 * The first runs once. plan.c runs the others for each shape that it tries, and each hands its
 * result to the verifier. */
#ifndef PX_TRANSLATOR_PLAN_PLAN_H
#define PX_TRANSLATOR_PLAN_PLAN_H

#include "translator/analysis/findings.h"

enum { PX_MOST_LEVELS = 2, PX_DEEPEST_STACK = 3 };

/* A perfect nest, which has nothing between its loops. Its bounds are invariant, and nothing else
 * uses its counters. */
typedef struct px_band {
    int levels;
    px_stmt *loops[PX_MOST_LEVELS]; /* from the outermost */
    px_analysis *analysis;
    px_findings findings;
    const struct px_carry *carry; /* NULL, unless its iterations wait for one another (carried.h) */
    px_remark choice;             /* why a mesh's costs favour it over another plan, if they do */
} px_band;

/* Whether code after the band may read a variable that its iterations set. */
static inline bool px_leaves_variables(const px_band *band) {
    PX_EACH(scalar, band->findings.scalars)
        if (scalar->is_reduction || scalar->is_needed)
            return true;
    return band->findings.selections.count > 0;
}

typedef struct {
    PX_VECTOR(px_band *) bands; /* none if the loop cannot run in parallel */
    px_exprs assumptions;       /* which reshaping relied on; the bands' analyses have more */
    px_verdict verdict;         /* on the loop as it is written */
    bool is_distributed, is_interchanged;
    bool is_better_within; /* it has no bands only because those of the loops within cost less */
} px_banding;

/* A search for bands. */
typedef struct {
    px_ir *ir;
    px_source source;
    const px_site *site;          /* of the loop in hand, for its clauses; may be NULL */
    const px_continuation *after; /* that loop; may be NULL */
    bool keeps_shape; /* of a loop that is parallel as it stands, even if another has more levels */
    bool takes_dependences;            /* so scans and wavefronts are bands too */
    bool has_threads;                  /* which keep a floating extreme exact only as a selection */
    const struct px_mesh_model *model; /* NULL unless the bands are for a mesh with a host */
    bool takes_scatters;               /* as px_question does */
    bool is_coarse;                    /* as its analyses are then */
    PX_VECTOR(px_analysis *) analyses;
    bool keeps_source; /* in the programs that are made of the bands */
} px_search;

/* plan.c */

/* The loop must be straightened. */
px_banding px_find_bands(px_search *s, px_stmt *loop);
/* Ends the analyses, which the bands need until then. */
void px_search_end(px_search *s);
/* px_analyse, for an analysis that ends with the search. */
px_analysis *px_study_loop(px_search *s, px_stmt *loop);
/* Whether the value that the loop leaves in a variable may be read. */
bool px_is_needed(const px_search *s, const px_object *variable);

/* stack.c: nested loops as headers that can be put in any order, around one body. */

typedef struct {
    int depth;
    px_stmt headers[PX_DEEPEST_STACK];
    const px_object *counters[PX_DEEPEST_STACK]; /* the user's, which the body sets */
    px_body body;
    px_exprs assumptions; /* under which the headers cover every trip */
} px_stack;

/* A stack of just that loop. */
px_stack px_stack_of(px_search *s, const px_stmt *loop);
/* Takes in the body's loop. False unless there is just one, and nothing around it is in the way. */
bool px_deepen(px_search *s, px_stack *stack);
/* The values that a counted loop's counter takes in any trip of the loops around it. */
bool px_hull_of(const px_scope *loop, px_extent *hull);
/* The outermost loop, with the headers in the given order. */
px_stmt *px_unstack(px_ir *ir, const px_stack *stack, const int *order);

/* plan.c: the band of a stack of two loops, as they stand; or none. */
px_banding px_band_of_two(px_search *s, const px_stack *stack);

/* distribute.c */

/* Loops that together do the same, each with as few of the statements as possible. There is just
 * one if they cannot be parted, or if it is no FOR. */
px_body px_distribute(px_search *s, px_stmt *loop, px_exprs *assumptions);

/* footprint.c */

/* An array of the host's, and the elements of it that the nest may touch. */
typedef struct {
    px_object *array;
    px_extents extents;
    px_extents by_level[PX_MOST_PITCHES + 1]; /* of each subscript, in a table of rows */
    bool is_written;
    int channels; /* of an image function's array: the elements for each pixel */
    bool is_open; /* it may touch others too, as the data decide */
    bool drifts;  /* and even those that follow the counters may lie outside the extents */
} px_host_array;

/* Adds what the analysed loop may touch of the array, or may write. `whole` is the usage of the
 * code throughout which the bounds must hold. */
void px_measure_array(px_usage whole, px_analysis *a, px_host_array *host, bool writes_only);
/* Why no target can take the array; or NULL. */
const char *px_obstacle_in(px_ir *ir, const px_host_array *host);
/* The host works out `e` before the loop, though the loop itself might never reach a division in
 * it. This adds the conditions that no divisor is zero. */
void px_note_divisors(px_ir *ir, px_exprs *conditions, const px_expr *e);

/* addresses.c */

/* A loop that reads the tables of rows itself, where the bands' subscripts have no known bounds.
 * NULL if there is no such table. */
px_stmt *px_follow_row_pointers(px_ir *ir, px_stmt *loop, const px_banding *banding);

/* phases.c: time loops. */

/* Whether the loop writes arrays, and the loops within it do so at subscripts that do not depend on
 * its counter. */
bool px_is_time_loop(px_search *s, px_stmt *loop);
/* A loop that does the same with a copy of its body for each phase, if that makes it a time loop.
 * Otherwise the loop itself. This adds to the IR's assumptions. */
px_stmt *px_split_phases(px_search *s, px_stmt *loop);
/* For a site with swaps: its straightened loop, in phases. NULL unless every trip makes them. */
px_stmt *px_unswap_pointers(px_ir *ir, const px_site *site, const px_stmt *loop);

/* within.c */

typedef PX_VECTOR(const px_site *) px_sites;

/* A search through a body: what to look for, and then what was found. */
typedef struct {
    px_search *search;
    const px_c_file *file;
    bool wants_all;             /* and not only the loops that are marked */
    bool tests_in_place;        /* so each loop's assumptions become an `if` around its bands */
    const px_stmt *serial_loop; /* a loop that is known to be serial; may be NULL */
    const px_banding *grid;     /* bands on whose grid lesser loops are to be laid; may be NULL */

    px_banding found; /* its verdict is on the first `mesh` loop that has no bands */
    px_sites sites;   /* of the loops that have bands; NULL for one in another file */
} px_inner_search;

/* A copy in which the outermost loops that can run in parallel have given way to their bands. */
px_body px_bands_within(px_inner_search *w, px_body body);

/* The same for the serial loop itself. For a mesh, loops along the edges of the others' grid are
 * laid on that. */
px_stmt *px_bands_in_serial_loop(px_inner_search *w, px_stmt *loop);

/* An array that some loop of many trips uses, though that neither is a band nor holds one; or NULL.
 * A controller would go through its elements one by one. */
const px_object *px_array_of_lone_loop(px_ir *ir, px_body body);

/* prepare.c */

/* A site's loop, straightened, with variables standing for elements that every trip shares. */
px_stmt *px_prepare_loop(px_ir *ir, px_stmt *loop);

#endif
