/* Running statements on expressions in the place of numbers (symbolic.c). */
#ifndef PX_TRANSLATOR_IR_SYMBOLIC_H
#define PX_TRANSLATOR_IR_SYMBOLIC_H

#include "translator/ir/ir.h"

/* What each variable holds now, in terms of what the variables held at some earlier point. */
typedef struct {
    px_ir *ir;
    px_object *unknown; /* stands for any value that cannot be told */
    size_t count;       /* the objects that there were at that point */
    const px_expr **of; /* by object; NULL if it has not changed */
    bool has_left;      /* by a LEAVE, so that no path gets here */
} px_values;

px_values px_unchanged_values(px_ir *ir, px_object *unknown);
px_values px_copy_values(px_values values);
const px_expr *px_value_now(const px_values *values, const px_expr *e);
void px_forget_values(px_values *values, px_body written_by);
void px_run_symbolically(px_values *values, px_body body);
/* Quicker, for one statement. Only an assignment is followed, which is enough for loops' bounds. */
void px_pass_statement(px_values *values, px_body statement);
/* What is equal to it now, with like terms cancelled: after `end = p + w`, end - p is w.
 * NULL if that would need values that are gone. */
const px_expr *px_simplified(const px_values *values, const px_expr *e);

#endif
