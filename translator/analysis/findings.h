/* Whether the outermost loops of an analysis can run their iterations at once, and how. */
#ifndef PX_TRANSLATOR_ANALYSIS_FINDINGS_H
#define PX_TRANSLATOR_ANALYSIS_FINDINGS_H

#include "translator/analysis/analysis.h"

/* From best to worst. */
typedef enum {
    PX_PARALLEL,   /* as it stands */
    PX_PRIVATIZED, /* once something is copied, or each iteration has its own */
    PX_REDUCTION,  /* once a sum or the like is gathered from the iterations */
    PX_SERIAL,     /* an iteration needs what an earlier one made */
    PX_UNSUPPORTED /* the translator cannot tell, or cannot do it */
} px_verdict_kind;

typedef struct {
    px_verdict_kind kind;
    px_remark reason;
    px_remark other_end;  /* of a dependence */
    bool is_accumulation; /* the dependence returns to the same elements, as sum[j] += x does */
    bool is_scatter;      /* it may be only that two iterations write one element */
} px_verdict;

/* A variable from outside the loops that they write. */
typedef struct {
    px_object *variable;
    bool is_reduction; /* otherwise each iteration has its own, and the last to write one wins */
    px_operator op;    /* of a reduction */
    bool keeps_order;  /* a floating sum or product, with at most one term from each iteration */
    bool is_needed;    /* afterwards; the search for bands sets this */
} px_scalar_finding;

/* Variables that remember the best candidate so far (selections.c). */
typedef struct {
    px_position position;
    px_operator op;    /* which key is the best: PX_C_MIN or PX_C_MAX */
    bool prefers_last; /* of equals */
    PX_VECTOR(px_object *) variables;
    /* Each iteration leaves these two: its candidate's key, and whether it has one. */
    px_object *key, *is_made;
} px_selection;

typedef PX_VECTOR(px_selection) px_selections;

/* An array from outside the loops that they write. */
typedef struct {
    px_object *array;
    bool is_rewritten;    /* several iterations may write one element */
    bool last_writes_all; /* but the last iteration is sure to write every such element */
    bool is_tally;        /* it is only ever added to */
    bool is_scattered;    /* it is only written, anywhere; the stores must keep their order */
    bool is_vouched;      /* the user says that its iterations never meet */
    bool has_aliases;     /* in one iteration, two subscripts that differ may be the same element */
} px_array_finding;

/* Which loops px_examine is asked about. */
typedef struct {
    int levels;             /* a perfect nest of this many loops */
    int independent_levels; /* the outermost ones that are declared independent */
    const px_site *site;    /* for its `reduction` clauses; may be NULL */
    px_selections selections;
    bool takes_scatters; /* since the target can keep stores in the iterations' order */
} px_question;

typedef struct {
    px_verdict verdict;
    PX_VECTOR(px_scalar_finding) scalars;
    px_selections selections; /* whose variables are not among those */
    PX_VECTOR(px_array_finding) arrays;
    bool arrays_depend; /* some array has a dependence between iterations, of whatever kind */
} px_findings;

/* findings.c */

px_findings px_examine(px_analysis *a, px_question question);
/* Makes the verdict at least as bad as `kind`. The reasons of a parallel loop are joined. The first
 * reason against it replaces them, and is final. */
PX_PRINTF(5, 6)
void px_add_verdict(px_ir *ir, px_verdict *verdict, px_verdict_kind kind, px_position position,
                    const char *format, ...);
/* The access as the user wrote it. */
const char *px_quote(const px_analysis *a, const px_expr *element);

/* scalars.c */

void px_examine_scalars(px_analysis *a, px_body body, const px_site *site, px_findings *findings);
/* What would let its terms be reordered, in words. A clause can name only a plain variable. */
const char *px_clause_for(px_ir *ir, const char *op, const px_object *variable);
/* For a[i] += e or a[i] -= e in integers of 32 or 64 bits: what is added. Otherwise NULL. */
const px_expr *px_increment_of(px_ir *ir, const px_stmt *assignment);

/* selections.c */

/* Gives the body a copy that sets each selection's `key` and `is_made`. */
px_selections px_find_selections(px_ir *ir, px_body *body, bool takes_real_extremes);
bool px_is_selected(px_selections selections, const px_object *variable);

/* dependence.c */

void px_examine_array(px_analysis *a, px_object *array, px_question question,
                      px_findings *findings);
/* Whether each is made at most once in an iteration, and no two of them can meet in an element. */
bool px_are_lone_stores(px_access *const *stores, size_t count, int levels);
/* Whether `from` may touch an element before `to` does: in an earlier trip of the outermost loop,
 * or in the same one and an earlier part of it. */
bool px_may_precede(px_analysis *a, const px_access *from, const px_access *to);

#endif
