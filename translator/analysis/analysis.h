/* What a loop reads and writes, and whether its iterations depend on one another. Take
 *
 *     for (y = 1; y < h; y++)
 *         for (x = 0; x < w; x++) { row = y * w; a[row + x] = a[row - w + x] + 1; }
 *
 * 1. survey.c lists the accesses, each with its *scope*: the set of trips that make it. It puts
 *    each index in *closed* form, y * w - w + x, where variables have given way to their values.
 *    A closed expression holds only counters, invariants such as w, and the variable `unknown`.
 * 2. expand.c multiplies the index out into a polynomial.
 * 3. subscripts.c finds the array's dimensions in the polynomials: a[y][x] and a[y - 1][x].
 * 4. affine.c hands those subscripts to isl, the integer set library. It takes only what is
 *    *affine*, a sum of constant multiples of counters and invariants (its *parameters*).
 * 5. dependence.c asks isl whether two iterations meet in an element. scalars.c does as much for
 *    variables, and findings.c joins their answers in a verdict: the loop over y is serial.
 *
 * Every answer errs on the safe side. Some hold only under *assumptions* about the loop's sizes,
 * such as that a row is no longer than its stride; the analysis collects these, to be checked when
 * the program runs. Nothing here knows of the mesh.
 *
 * A *trip* is one run of a loop's body. In a nest it is named by all the counters, as in [y, x].
 *
 * As in isl, a function that "takes" one of isl's objects frees it, and the caller owns a result.
 */
#ifndef PX_TRANSLATOR_ANALYSIS_ANALYSIS_H
#define PX_TRANSLATOR_ANALYSIS_ANALYSIS_H

#include "translator/analysis/polynomial.h"
#include "translator/ir/source.h"

#include <isl/aff.h>
#include <isl/map.h>
#include <isl/set.h>

typedef struct px_analysis px_analysis;
typedef PX_VECTOR(const px_expr *) px_exprs;

/* A loop's body, or an arm of a condition. */
typedef struct px_scope {
    px_analysis *analysis;
    const struct px_scope *parent;
    const px_stmt *loop;          /* NULL for an arm */
    const px_expr *first, *limit; /* of a counted loop, closed */
    int depth;                    /* the loops around it, and itself if it is one */

    /* Every trip that may get here, such as { [y, x] : 1 <= y < h and 0 <= x < w }. A counter that
     * runs down is negated, so a later trip is always a greater one. */
    isl_set *domain;
    bool is_uncertain; /* some of those trips may not get here: the data decide, or a `break` */
    bool is_cacheable; /* it lasts as long as the analysis, and its domain is final */
    bool counts;       /* it is a loop whose counter is the domain's last dimension */
} px_scope;

/* A scope encloses itself. */
static inline bool px_encloses(const px_scope *outer, const px_scope *inner) {
    while (inner && inner != outer)
        inner = inner->parent;
    return inner != NULL;
}

/* One read or write of an array in the text. */
typedef struct {
    const px_expr *element;
    const px_stmt *statement;
    const px_scope *scope;
    bool writes;
    size_t part;              /* which statement of the outermost loop's body it lies in */
    const px_expr *index;     /* closed */
    px_polynomial polynomial; /* of that index */
    const px_expr *by_level[PX_MOST_PITCHES + 1]; /* its subscripts, in a table of rows */
    /* In each dimension; if not, it is taken to touch any element. px_recover_subscripts clears
     * this if it cannot find the array's dimensions. */
    bool is_affine;
    size_t slab;         /* which part of its array it touches (slabs.c) */
    isl_map *subscripts; /* from trips to elements, once px_recover_subscripts has run */

    /* px_examine finds these, for a read of an array that is written. */
    bool sees_own;   /* it may get what its own iteration wrote */
    bool is_shared;  /* another iteration may write there */
    bool is_exposed; /* it may get what was there before its iteration, or is_shared is false */
} px_access;

/* What px_affine made of an atom (polynomial.h). It is kept because an unrolled window asks for
 * each clamped row and column many times over. */
typedef struct {
    const px_scope *scope;
    const px_expr *atom;
    isl_pw_aff *value;
} px_known_atom;

struct px_analysis {
    px_ir *ir;
    px_source source;
    isl_ctx *isl;
    px_stmt *loop;
    bool is_coarse; /* it follows no condition or choice, so isl's work stays small */
    px_usage usage;
    px_object *unknown;                  /* stands for every value that the survey cannot follow */
    PX_VECTOR(px_scope *) scopes;        /* the first is outside the loop */
    PX_VECTOR(px_access) accesses;       /* in the order in which a trip makes them */
    px_exprs parameters;                 /* the invariants that isl has been given */
    px_exprs assumptions;                /* each may rely on those before it */
    isl_set *context;                    /* what they and the types say of the parameters */
    PX_VECTOR(struct px_known_fit) fits; /* a cache for px_fits */
    PX_VECTOR(px_known_atom) atoms;      /* and one for px_affine */
    bool has_failed;                     /* an answer of isl's was missing, or too large */

    /* Bold slabs, and any under constant bounds, where isl is exact, are used only if asked for.
     */
    bool wants_slabs, has_ignored_slabs;
};

/* survey.c */

/* The loop must be straightened. */
px_analysis *px_analyse(px_ir *ir, px_source source, px_stmt *loop, bool is_coarse);
/* Releases isl's objects. */
void px_analysis_end(px_analysis *a);
/* Whether isl failed, or used up its allowance of work. If so, then no answer so far can be
 * trusted. */
bool px_gave_up(const px_analysis *a);
const px_scope *px_scope_of(const px_analysis *a, const px_stmt *loop);

/* Whether it is 1, 3 or 7. */
static inline bool px_is_low_mask(const px_expr *e, int64_t *mask) {
    return px_is_integer_constant(e, mask) && (*mask == 1 || *mask == 3 || *mask == 7);
}

/* expand.c */

/* With `keeps_lengths`, a constant that looks like a row's length, as 640 does in y * 640 + x, is
 * treated as a size like w. */
px_polynomial px_expand(const px_scope *scope, const px_expr *closed, bool keeps_lengths);
/* The same, but only equal modulo the range of the expression's type. */
px_polynomial px_expand_wrapping(const px_scope *scope, const px_expr *closed);

/* affine.c. Each gives NULL for what is not affine. */

isl_pw_aff *px_affine(const px_scope *scope, const px_expr *closed);
isl_pw_aff *px_affine_polynomial(const px_scope *scope, px_polynomial p);
/* Whether the value can be taken to lie within the type's range; this may add an assumption. */
bool px_fits(const px_scope *scope, px_polynomial p, px_type type);
/* The trips in which the value lies outside that range. */
isl_set *px_beyond_type(const px_scope *scope, const px_expr *closed, px_type type);

/* The trips in which a condition may be true, and may be false. */
typedef struct {
    isl_set *yes, *no;
} px_branches;

px_branches px_branches_of(const px_scope *scope, const px_expr *closed);

/* assume.c */

/* Adds it to the list, unless it is there already. */
void px_add_unique(px_ir *ir, px_exprs *to, const px_expr *e);
void px_add_exprs(px_ir *ir, px_exprs *to, px_exprs more);

void px_assume(px_analysis *a, const px_expr *invariant);
/* Assumes that there is no such trip, and returns whether it could. Unless `insists`, it does so
 * only if there is none at ordinary sizes, with every parameter from 64 to 4096. Takes the set. */
bool px_rule_out(px_analysis *a, isl_set *trips, bool insists);
/* Whether the set is empty under the assumptions so far. False if isl gave up. Takes the set. */
bool px_is_never(const px_analysis *a, isl_set *trips);
/* What all the pieces of the context have in common. Each piece would multiply the work of finding
 * a bound. */
isl_set *px_plain_context(const px_analysis *a);

/* from_isl.c */

/* These take their arguments, which depend on parameters alone. */
const px_expr *px_condition_expr(px_analysis *a, isl_set *set);
const px_expr *px_value_expr(px_analysis *a, isl_pw_aff *value);

/* extent.c */

/* A value in each trip of a scope. */
typedef struct {
    const px_scope *scope;
    px_polynomial polynomial;
} px_quantity;

/* Invariant bounds, both included, which mean something only if `when` is true: if there are trips.
 */
typedef struct {
    const px_expr *when, *least, *most;
} px_extent;

typedef PX_VECTOR(px_extent) px_extents;

/* Whether px_extents_of can bound it: y * w + x can, and what holds `unknown` cannot. */
bool px_has_extent(const px_scope *scope, px_polynomial p);
/* Ranges that together hold every value taken. Each polynomial must have an extent. */
px_extents px_extents_of(px_analysis *a, const px_quantity *quantities, size_t count);

/* rows.c: sets `by_level`, and restates `index` by it. False unless each subscript has an extent.
 */
bool px_split_row_index(px_access *access);

/* slabs.c: sets `slab` in some affine accesses to one array, and returns how many there are.
 * A bold guess finds more, which are less sure to lie apart. */
size_t px_find_slabs(px_analysis *a, px_access *const *accesses, size_t count, bool is_bold);

/* subscripts.c: sets `subscripts` in each access to the array. */
void px_recover_subscripts(px_analysis *a, const px_object *array);

#endif
