/* What the search for bands does only for a mesh, where it has a model of the machine. */
#ifndef PX_TRANSLATOR_PLAN_COSTS_H
#define PX_TRANSLATOR_PLAN_COSTS_H

#include "translator/plan/plan.h"

/* costs.c */

/* Of three parallel loops, one must run within each PE. Whether that had better be the outer. */
bool px_is_better_within(const px_stmt *outer, const px_stmt *inner);
/* Marks the short loops within a nest of two that are not worth unrolling, as a matrix product's.
 * Gives the estimates for the last that has operands to pass on, if any has. */
px_remark px_keep_products_rolled(const px_search *s, px_stmt *outer);
/* Whether a chain (chains.c) beats a PE for each row, on a matrix of that size. */
const px_expr *px_is_cheaper_chained(const px_search *s, const px_expr *rows,
                                     const px_expr *columns);

/* chains.c */

/* A band of two levels that does what this one does with a loop within it; or none. */
px_banding px_chain_rows(px_search *s, const px_band *band);

/* columns.c */

/* Wavefronts that do what the loop's plain band does with a recurrence within it; or none. */
px_banding px_run_by_columns(px_search *s, px_stmt *loop, const px_banding *plain);

/* triangles.c */

/* A copy of a serial loop, with bands of one level for all the loops within it; or NULL. */
px_stmt *px_bands_in_triangle(px_inner_search *w, px_stmt *loop);

/* rims.c */

/* A single loop, or one assignment, as bands of two levels that lie on the grid of `others`. None
 * if it cannot be. `usage` is that of the serial loop around them all. */
px_banding px_lay_on_grid(px_search *s, const px_banding *others, px_usage usage, px_stmt *stmt);
/* The same for a nest of two loops over a face of their volume, given the bands that it has. */
px_banding px_lay_on_volume(px_search *s, const px_banding *others, px_usage usage,
                            const px_banding *plain);

#endif
