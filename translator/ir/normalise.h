/* One spelling for loops that C can spell in many ways. In the normal form a loop is a FOR, and
 * whatever moves in step with its counter is worked out from the counter:
 *
 *     while (n--)                  first = n;
 *         out[k++] = 0;      ->    for (count = first; count != 0; count--)
 *                                      out[k + (first - count)] = 0;
 *                                  k = k + first, n = -1;
 *
 *     normalise.c    the walk, from the innermost loops outwards
 *     symbolic.c     what a trip leaves in each variable, in terms of what it found there
 *     counting.c     finds how many trips a REPEAT makes
 *     sliding.c      makes a loop rectangular if its bounds move together
 *     induction.c    takes out the variables that pass from trip to trip in a known way
 *     cycles.c       finds those of them that go round a cycle
 *     copies.c       puts invariants in the place of the variables that hold them
 *     extremes.c     parts a minimum from a maximum
 *
 * Some of this is right only if nothing wraps, or if a step is positive. Where the host can test
 * that before the code runs it becomes an assumption, and elsewhere the loop is left alone. */
#ifndef PX_TRANSLATOR_IR_NORMALISE_H
#define PX_TRANSLATOR_IR_NORMALISE_H

#include "translator/ir/symbolic.h"

/* In operations. Following values takes time that grows as the square of a body's size. */
enum { PX_LARGEST_NORMALISED = 10000 };

/* Where a statement stands. */
typedef struct {
    px_ir *ir;
    px_values values;             /* in terms of those with which the whole body began */
    px_values in_trip;            /* in terms of those with which the present trip began */
    const px_continuation *after; /* the statement */
    int depth;                    /* the loops around it */
    bool has_host;                /* to test assumptions */
} px_surroundings;

/* normalise.c */

/* The body may have jumps. With `has_host`, this may add to the IR's assumptions. */
px_body px_normalise(px_ir *ir, px_body body, bool has_host);
/* Whether its value at the statement follows from the outer variables' values on entry. */
bool px_is_known_on_entry(const px_surroundings *at, const px_expr *e);
/* Whether the condition is sure to hold at the statement, if need be by a new assumption. */
bool px_take_for_granted(const px_surroundings *at, const px_expr *condition);

/* symbolic.c */

/* The statements that assign it or count with it. */
size_t px_count_writes(px_body body, const px_object *variable);

/* One trip of a loop. */
typedef struct {
    px_usage usage;   /* of the loop */
    px_values values; /* at the trip's end, in terms of those at its start */
} px_trip;

px_trip px_trip_of(const px_surroundings *at, px_stmt *loop);
/* Whether it is the same in every trip. It may read arrays that the loop does not write. */
bool px_is_steady(const px_trip *trip, const px_expr *e);
/* Whether working it out cannot fail: it reads no array, and divides only by constants. */
bool px_is_harmless(const px_expr *e);

/* How much an integer grows in each trip. */
typedef struct {
    const px_expr *amount; /* of 64 bits, and invariant; NULL if there is no such amount */
    bool is_exact;         /* otherwise the integer may wrap */
} px_growth;

px_growth px_growth_of(const px_trip *trip, px_object *variable);
/* Whether a long is a value of the type. One of 64 unsigned bits must also be a long. */
const px_expr *px_lies_within(px_ir *ir, const px_expr *value, px_type type);

/* counting.c */

typedef struct {
    px_stmt *loop; /* a FOR, or NULL */
    px_body following;
    const px_expr *proviso; /* if there is one, the two do as the original only where it holds */
} px_counted;

/* For a BLOCK that is just a REPEAT. If its trips cannot be counted, the REPEAT is told why. */
px_counted px_count_loop(const px_surroundings *at, const px_stmt *block);
/* Whether a counter that moves so comes to fail the comparison, without passing its limit unseen.
 */
bool px_steps_towards(px_operator comparison, int64_t step);
/* Whether its test is `i != SIZE_MAX`, or the like for an unsigned int. */
bool px_ends_by_wrapping(px_ir *ir, const px_stmt *loop);

/* sliding.c */

/* How far the FOR's limit lies beyond its first value, if the two move together; else NULL. */
const px_expr *px_sliding_span(const px_surroundings *at, const px_stmt *loop);
/* Adds the FOR as one that counts from zero. False, having added nothing, if it is no such loop. */
bool px_add_unsigned_slide(const px_surroundings *at, const px_stmt *loop, px_body *to);

/* copies.c */

px_body px_propagate_copies(px_ir *ir, px_body body);

/* cycles.c */

typedef struct {
    px_object *variable;
    const px_expr *next;    /* its value after one trip */
    const px_expr *modulus; /* NULL if it alternates between two values */
} px_cycle;

bool px_find_cycle(const px_surroundings *at, const px_trip *trip, px_object *variable,
                   px_cycle *cycle);
/* The variable after so many trips, in terms of what it held before them. */
const px_expr *px_cycle_after(px_ir *ir, const px_cycle *cycle, const px_expr *trips);

/* extremes.c */

px_body px_part_extremes(px_ir *ir, px_body body);

/* induction.c */

/* So that it cannot wrap. */
bool px_has_signed_counter(const px_stmt *loop);
/* Adds statements that do what the FOR does. Returns whether they differ from it. */
bool px_add_without_inductions(const px_surroundings *at, px_stmt *given, px_body *to);

#endif
