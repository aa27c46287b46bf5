/* Loops that carry a dependence, and that a mesh can run all the same. They are the search's last
 * resort, and only a target whose iterations keep in step may ask for them.
 *
 *     sink.c         moves what surrounds an inner loop into it, so that the nest is perfect
 *     recurrence.c   makes a variable of an array whose elements each follow from the one before
 *     scan.c         finds the variables whose running values a scan can supply
 *     packing.c      takes the arrays that such a loop writes at subscripts from a scan
 *     wavefront.c    finds a skew under which the iterations of each diagonal can run at once
 *     fences.c       confines a read whose column the data decide to the rows above
 *
 * A scan or a wavefront is a band. In its body, a variable that passes from iteration to iteration
 * is first assigned from one that is only declared, and the target gives that one its value:
 *
 *     total += a[i];                   share = 0 + a[i];
 *     b[i] = total;            ->      int incoming; total = incoming;
 *                                      total += a[i]; b[i] = total;
 *
 * So the analysis sees a private variable, of whose value it knows nothing. pivots.h has the third
 * kind of loop, whose band has no levels. */
#ifndef PX_TRANSLATOR_PLAN_CARRIED_H
#define PX_TRANSLATOR_PLAN_CARRIED_H

#include "translator/plan/plan.h"

/* A variable that each iteration takes over from the one before. */
typedef struct {
    px_object *variable;
    px_object *incoming; /* what it holds as the iteration starts */

    /* In a scan, an iteration leaves `restarts ? share : incoming OP share`. */
    px_operator op;
    const px_expr *share, *restarts;
    const px_expr *identity; /* the share that changes nothing */
} px_relay;

/* Whether a scan's result depends on how its shares are grouped. */
static inline bool px_rounds(const px_relay *relay) {
    return px_is_real(relay->variable->type) && (relay->op == PX_C_ADD || relay->op == PX_C_MUL);
}

/* An index that a read must stay below. */
typedef struct {
    const px_expr *element, *limit;
} px_fence;

typedef struct px_carry {
    PX_VECTOR(px_relay) relays;
    bool is_wavefront; /* otherwise the relays are scans, */
    bool is_chain;     /* or else each `share` is the variable's next value (chains.c) */
    px_object
        *overtakes; /* set by an iteration that packs an array beyond its reads; may be NULL */

    /* Of a wavefront. The iteration at trips x and y runs at beat skew[0] * x + skew[1] * y. */
    int skew[2];
    bool leans_back; /* an iteration may depend on one in an earlier row and a later column */
    bool rewrites;   /* several iterations may write one element */
    PX_VECTOR(px_fence) fences;
    px_exprs unsteady;        /* the reads of an element that some iteration may write */
    px_selections selections; /* such as the place of an alignment's best score */

    const struct px_pivots *pivots; /* if this is set, nothing above counts */
} px_carry;

static inline bool px_is_wavefront(const px_band *band) {
    return band && band->carry && band->carry->is_wavefront;
}

/* carried.c */

/* A band for a serial loop; or none. */
px_banding px_find_carrying_band(px_search *s, px_stmt *loop);
/* The same, but only of two levels. */
px_banding px_carry_over_two_loops(px_search *s, px_stmt *loop, bool may_scan);
/* How such bands run, in words; NULL if there are none. */
const char *px_describe_carrying(px_ir *ir, const px_banding *banding);
/* The variables whose running values are used, so that they are neither private nor reductions. */
void px_find_relays(px_search *s, px_analysis *a, px_body body, px_carry *carry);
/* Adds `T incoming; variable = incoming;`. */
void px_add_handover(px_ir *ir, px_body *to, const px_relay *relay);
/* The stack's loops around a body, analysed. Of the findings, only the scalars' are there. */
px_band *px_new_carrying_band(px_search *s, const px_stack *stack, px_body body, px_carry *carry);

/* sink.c: a loop that does the same, or NULL if there is nothing that could or need be moved. */
px_stmt *px_sink_surroundings(px_search *s, const px_stmt *loop, px_exprs *assumptions);

/* recurrence.c: rewrites a stack of one loop, with a variable for each such array. */
void px_recurrences_as_variables(px_search *s, px_stack *stack);

/* packing.c: if the array is packed, adds its finding and returns true. */
bool px_examine_packing(px_band *band, px_carry *carry, px_object *array);

/* fences.c: for a read that is not affine. NULL if it can have no fence. */
const px_expr *px_fence_for(const px_band *band, const px_access *read);

/* scan.c and wavefront.c: NULL if the loops are not of that kind. */
px_band *px_find_scans(px_search *s, const px_stack *stack);
px_band *px_find_wavefront(px_search *s, const px_stack *stack, const px_stmt *original);

#endif
