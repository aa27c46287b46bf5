/* Lowering: from a stage's body, in SPMD form, to instructions.
 *
 * A value is uniform if it is the same in every PE, and otherwise it varies. Uniform values stay in
 * the controller's scalar registers. The PEs cannot branch, so a condition that varies is
 * if-converted (lower.c), and a loop runs until the last PE has left it (control.c).
 *
 * The body is walked once, in order, and `values` says what each variable holds so far. So an
 * assignment emits no copy. Instructions are emitted freely, since the builder removes those that
 * turn out to be repeated or unused. Only shifts are put off (values.c). */
#ifndef PX_TRANSLATOR_MESH_LOWER_H
#define PX_TRANSLATOR_MESH_LOWER_H

#include "codegen/stencil.h"
#include "translator/mesh/stage.h"

typedef struct {
    int by[2];
    int32_t weight;
    px_position position;      /* where it is first named */
    const px_object *variable; /* that holds it alone; may be NULL */
} px_weighted_tap;

/* A value whose shifts have not been emitted yet. It has one of two forms:
 *
 *     with no taps    `operand`, as the PE that is `hop` away has it
 *     with taps       bias + the sum of weight * (`operand` in the PE that is `by` away);
 *                     the hop is then 0, and only its edge rules count */
typedef struct {
    px_operand operand; /* absent for a variable that has no value yet */
    px_hop hop;
    PX_VECTOR(px_weighted_tap) taps;
    uint32_t bias;

    /* For the instructions that are put off: */
    px_position position;
    const px_object *variable; /* that it was assigned to; may be NULL */
} px_lazy;

/* What a register holds. */
typedef struct {
    const px_object *first;  /* the variable that it was first given to; may be NULL */
    const px_object *second; /* a plane if that is none, or the other way round; may be NULL */
    size_t writes;
} px_holder;

/* Which PEs are running the code that is being lowered. Both are absent if all are. */
typedef struct {
    px_operand where; /* nonzero in those PEs */
    px_operand any;   /* a scalar, nonzero if there are any; absent if there are sure to be */
} px_predicate;

/* An operand that has been shifted to both sides already. */
typedef struct {
    px_operand source;
    px_axis axis;
    px_edge edge;
    px_flanks flanks;
} px_shifted;

/* What attempts at lowering a loop or a branch have shown not to be uniform. */
typedef struct {
    const px_stmt *statement;
    bool *varies;  /* by object: a variable that it assigns */
    bool diverges; /* the PEs leave the loop after different numbers of trips */
} px_divergence;

/* Where an array lies. */
typedef struct {
    bool is_port;
    size_t at; /* its number among the program's arrays; or else its address in PE memory */
} px_array_home;

typedef struct {
    px_stage *stage;
    px_ir *ir;
    px_builder *b;
    size_t object_count;
    px_array_home *homes; /* by object */
    px_lazy *values;      /* by object */
    px_predicate predicate;
    PX_VECTOR(px_shifted) shifted;
    PX_VECTOR(px_divergence *) divergences;
    PX_VECTOR(px_lazy *) spare_tables; /* that px_save_values may use again */

    px_position statement;                       /* of the one in hand */
    PX_VECTOR(px_holder) holders[PX_FILE_COUNT]; /* by register */
} px_lowering;

/* values.c */

/* An operand in this PE. */
static inline px_lazy px_here(px_operand operand) {
    return (px_lazy){.operand = operand};
}

/* Emits the shifts and sums that were put off, and gives the value in this PE. */
px_operand px_force(px_lowering *l, px_lazy value);
/* One instruction, on up to three sources. */
px_lazy px_lazy_apply(px_lowering *l, px_opcode opcode, int count, const px_lazy *sources);
/* If one of the two has no value, the other will do. */
px_lazy px_lazy_select(px_lowering *l, px_type type, px_lazy test, px_lazy yes, px_lazy no);
px_lazy px_lazy_neighbour(px_lowering *l, px_lazy value, px_type type, px_hop hop);

/* arithmetic.c: one of C's operators, on operands of that type. A unary one ignores `b`. */
px_lazy px_lower_operator(px_lowering *l, px_operator op, px_type type, px_lazy a, px_lazy b);

/* lower.c */

px_lazy px_lower_expr(px_lowering *l, const px_expr *e);
/* The same, forced. */
px_operand px_lower_operand(px_lowering *l, const px_expr *e);
void px_lower_body(px_lowering *l, px_body body);
/* The operand for a channel of one of the program's arrays. If the program runs once for each of
 * the image's channels, that is the current one. */
px_operand px_channel_in(const px_lowering *l, size_t array, int channel);
/* A copy of `values`. Add it to `spare_tables` when it is done with. */
px_lazy *px_save_values(px_lowering *l);

/* origins.c */

/* Where the expression's own operation is, in a statement that may take several lines. */
px_position px_position_within(const px_lowering *l, const px_expr *e);
/* The register holds that variable, which may be NULL; unless it is known to hold another. */
void px_note_holder(px_lowering *l, px_operand operand, const px_object *variable);
/* The same for a value, whose register may not have been made yet. */
px_lazy px_named(px_lowering *l, px_lazy value, const px_object *variable);
/* Gives those names to the instructions. */
void px_write_names(const px_lowering *l);
/* Wherever the instructions start on another line of C, a note in the listing quotes that line. */
void px_quote_lines(px_program *program, px_source source, px_arena *arena);

/* control.c: a loop, or a condition that the controller branches on. */
void px_lower_control(px_lowering *l, const px_stmt *s);

#endif
