/* The ways in which a value crosses the mesh, as statements in SPMD form. Scans, wavefronts and
 * pivots are all made of these. */
#ifndef PX_TRANSLATOR_MESH_LINKS_H
#define PX_TRANSLATOR_MESH_LINKS_H

#include "translator/mesh/stage.h"

/* A new variable, set to the value. */
px_object *px_add_variable(px_ir *ir, px_body *to, const char *name, const px_expr *value);
/* The variable in the PE before this one (-1) or after it (1). At the edge it is the PE's own. */
const px_expr *px_next_door(px_ir *ir, px_object *variable, px_axis axis, int side);
/* The value in the one PE where `is_source` holds, by way of the reduction network. Of several PEs
 * it is the bitwise or. */
const px_expr *px_fetch(px_ir *ir, const px_expr *value, const px_expr *is_source);
/* Whether the condition holds in any PE. */
const px_expr *px_is_anywhere(px_ir *ir, const px_expr *condition);
/* Adds a loop that runs `hop` at least `count` times. It makes several hops in each trip, to spare
 * the controller, so a few more than were asked for must do no harm. `hop` holds no loop. */
void px_add_hops(px_ir *ir, px_body *to, const px_expr *count, px_body hop);
/* The same, but exactly `count` times, or not at all if that is negative. */
void px_add_exact_hops(px_ir *ir, px_body *to, const px_expr *count, px_body hop);

#endif
