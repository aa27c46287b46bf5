/* A loop of C, as the translator holds it: a tree of statements over expressions with no side
 * effects. Every conversion is explicit, helpers are inlined, and pointers are gone: memory is an
 * array and a flat index. With `unsigned char *p = row + x`, the statement `*p++ += 1` is in effect
 *
 *     row[p] = (unsigned char)((int)row[p] + 1);
 *     p = p + 1L;
 *
 * Expressions never change once they are made, so trees share them freely. Everything lives in the
 * IR's arena. verify.c has the rules that a tree must keep. */
#ifndef PX_TRANSLATOR_IR_IR_H
#define PX_TRANSLATOR_IR_IR_H

#include "base/geometry.h"
#include "base/quote.h"
#include "isa/operation.h"

enum {
    PX_DEEPEST_NEST = 12,     /* loops within loops */
    PX_LARGEST_NEST = 100000, /* operations, with helpers inlined */
    PX_LONGEST_TABLE = 1024,  /* constants that are kept in each PE */
    PX_MOST_SLAB_DEPTH = 3,   /* dimensions whose lengths an array remembers */
    PX_MOST_PITCHES = 2,      /* levels of pointers in a table of rows */
};

typedef struct px_expr px_expr;

/* A scalar variable, or an array. */
typedef struct px_object {
    size_t number;
    const char *name;     /* of an outer object, the C that denotes it where the loop stands */
    const char *spelling; /* that C, if it is too ugly for messages and `name` is a short form */
    const char *stand_in; /* if a target sets this, it is printed in the name's place */

    /* An array's type is that of its smallest member. Its indices count such members: its units. */
    bool is_array;
    px_type type;
    int64_t length;        /* in units, where the declaration tells; else 0 */
    const uint64_t *table; /* the units' bits, if they are known and never change */

    bool is_outer;         /* declared outside the loop */
    bool is_live;          /* outer, and may be read after the loop */
    bool is_global;        /* so a helper may name it too */
    bool is_watched;       /* an array that is read only so that the host checks it for overlap */
    bool is_sealed;        /* outer, but no pointer can reach it */
    bool is_adopted;       /* the index of a pointer that is declared outside, and set within */
    bool is_counter;       /* of some loop; straightening sets this */
    bool has_no_address;   /* a `register` variable, or a value that the host works out */
    bool is_pointer;       /* this scalar stands for one: it holds the index that is pointed at */
    const char *guard;     /* C that must be true before `name` is evaluated; may be NULL */
    int64_t element_units; /* of an array: the units in the struct that is its element, or 1 */
    const px_expr *extent; /* in units, of a function's own array whose length is not constant */

    /* The units in one of its rows, in one of its planes, and so on; 0 where that is not constant.
     */
    int64_t slab_units[PX_MOST_SLAB_DEPTH];

    /* Of a table of rows, such as `float **a`. The IR sees the rows as if they had been packed into
     * one block, so a[y][x] is a[ROWS(y, pitch) + x]. Each pitch is a variable that the host sets,
     * and the first is that of the first subscript. */
    int pitch_count;
    const px_expr *pitches[PX_MOST_PITCHES];

    /* Of one channel of an array in the mesh's array memory: */
    const struct px_object *whole;
    int channel;
    bool is_tally; /* many PEs add to it at once */

    /* Of the mesh target's own objects, which PEs with no work of their own must keep up too: */
    bool serves_neighbours; /* a variable, even where the PE has left the loop that sets it */
    bool holds_layers;      /* an array with an element for each layer of a plane */
} px_object;

/* The order matters: code compares operators to tell the groups apart. */
typedef enum {
    PX_C_CONSTANT,
    PX_C_VARIABLE,
    PX_C_ELEMENT,
    PX_C_CONVERT,
    PX_C_SELECT,    /* only the chosen arm is evaluated */
    PX_C_CALL,      /* to the function of <math.h> that `function` stands for */
    PX_C_NEIGHBOUR, /* the operand in another PE; only the mesh target makes these */

    /* One operand */
    PX_C_NEGATE,
    PX_C_COMPLEMENT,
    PX_C_ABS,

    /* Two operands */
    PX_C_ADD,
    PX_C_SUB,
    PX_C_MUL,
    PX_C_DIV,
    PX_C_REM,
    PX_C_SHL,
    PX_C_SHR,
    PX_C_AND,
    PX_C_OR,
    PX_C_XOR,
    PX_C_MIN,
    PX_C_MAX,  /* of signed integers */
    PX_C_ROWS, /* a product: a subscript, and the declared length of the next dimension */

    /* Comparisons, which give an int */
    PX_C_EQ,
    PX_C_NE,
    PX_C_LT,
    PX_C_LE,
    PX_C_GT,
    PX_C_GE,
} px_operator;

/* Where another PE lies. Along an axis with the constant edge, what is beyond it is never used. */
typedef struct {
    int by[2]; /* both by axis */
    px_edge edge[2];
} px_hop;

struct px_expr {
    px_operator op;
    px_type type;
    int count;                  /* of operands */
    const px_expr *operands[3]; /* an element's is its index, of 64 bits */
    uint64_t bits;              /* of a constant, as a register would hold them */
    px_object *object;          /* of an element or a variable */
    px_opcode function;         /* of a call */
    px_hop hop;                 /* of a neighbour */
    px_position position;       /* of an element, a variable or a neighbour */
    size_t size;                /* nodes, counting a shared one each time */
};

typedef enum {
    PX_DO_DECLARE, /* the object has no value from here */
    PX_DO_ASSIGN,
    PX_DO_IF,
    PX_DO_FOR,    /* for (object = value; object COMPARISON limit; object += step) body */
    PX_DO_REPEAT, /* until a LEAVE */
    PX_DO_BLOCK,
    PX_DO_LEAVE, /* goes to the end of the enclosing block with its label */
} px_stmt_kind;

/* Which PEs enter an `if`, once a loop's iterations have been spread over them. */
typedef enum {
    PX_ENTRY_NESTED, /* those that reach it and pass its test */
    PX_ENTRY_BAND,   /* the same; some PE is sure to, and the others' variables do not matter */
    PX_ENTRY_AFRESH, /* all that pass its test, whether they reach it or not */
} px_entry;

typedef struct px_stmt px_stmt;
typedef PX_VECTOR(px_stmt *) px_body;

struct px_stmt {
    px_stmt_kind kind;
    px_position position;
    px_object *object;     /* what is declared, or a FOR's counter */
    const px_expr *target; /* of an ASSIGN: a variable or an element */
    const px_expr *value;  /* what is assigned, an IF's condition, or a FOR's first value */
    px_body body, otherwise;
    size_t label;   /* of a BLOCK or a LEAVE */
    px_entry entry; /* of an IF */

    /* Of a loop. A trip is one run of its body. */
    const px_expr *limit; /* of the type in which it is compared */
    px_operator comparison;
    int64_t step;
    size_t offset;             /* of its keyword in the file; SIZE_MAX if it comes from another */
    const char *why_uncounted; /* of a REPEAT */
    bool stays_rolled;         /* px_unroll is to leave it a loop */
    const px_expr *stop;  /* once straightened: a variable, which ends the loop if a trip sets it */
    struct px_band *band; /* once planned: the PEs run this loop's iterations at once */
};

typedef struct {
    px_arena *arena;
    PX_VECTOR(px_object *) objects;
    size_t labels;           /* how many have been given out */
    bool uses_thread_locals; /* among its outer objects */

    /* Of a site: */
    PX_VECTOR(const px_expr *) assumptions; /* without which it is not the user's loop */
    px_object *alarm;  /* if a trip sets this, the original loop must run instead; may be NULL */
    bool runs_ahead;   /* of a trip that may end a valid program's loop, so later ones may fault */
    bool is_respelled; /* so what holds of its trips may not hold of those in the text */
} px_ir;

static inline const char *px_spelling_of(const px_object *outer) {
    return outer->spelling ? outer->spelling : outer->name;
}

px_object *px_new_object(px_ir *ir, px_object object);
px_stmt *px_new_stmt(px_ir *ir, px_stmt stmt);

/* Types */

static inline bool px_is_unsigned(px_type type) {
    return px_types[type].least == 0;
}

/* How many of its array's units an element of that type takes. */
static inline int64_t px_units_in(const px_object *array, px_type type) {
    return (int64_t)(px_types[type].size / px_types[array->type].size);
}

/* Whether every value of `narrow` is a value of `wide`. */
bool px_type_includes(px_type wide, px_type narrow);

/* ir.c: expressions. These fold constants, so a node may not be of the kind that was asked for. */

const px_expr *px_bits(px_ir *ir, px_type type, uint64_t bits);
const px_expr *px_integer(px_ir *ir, px_type type, int64_t value);
const px_expr *px_name(px_ir *ir, px_object *variable, px_position position);
const px_expr *px_element(px_ir *ir, px_object *array, px_type type, const px_expr *index,
                          px_position position);
const px_expr *px_convert(px_ir *ir, px_type type, const px_expr *value);
/* Both operands have one type, of at least 32 bits. The second may be NULL. */
const px_expr *px_apply(px_ir *ir, px_operator op, const px_expr *a, const px_expr *b);
const px_expr *px_math(px_ir *ir, px_opcode function, const px_expr *a, const px_expr *b);
const px_expr *px_neighbour(px_ir *ir, const px_expr *value, px_hop hop);
/* condition ? yes : no. The condition is an int. */
const px_expr *px_select_expr(px_ir *ir, const px_expr *condition, const px_expr *yes,
                              const px_expr *no);
/* !!value and !value. */
const px_expr *px_truth(px_ir *ir, const px_expr *value);
const px_expr *px_falsity(px_ir *ir, const px_expr *value);
/* The same node over other operands. */
const px_expr *px_rebuild(px_ir *ir, const px_expr *e, const px_expr *const operands[3]);
/* Whether a FOR makes another trip. */
const px_expr *px_loop_test(px_ir *ir, const px_stmt *loop);

bool px_is_integer_constant(const px_expr *e, int64_t *value);
bool px_same_expr(const px_expr *a, const px_expr *b);
/* Without the outer conversions that keep every value. */
const px_expr *px_unwidened(const px_expr *e);

static inline bool px_is_comparison(px_operator op) {
    return op >= PX_C_EQ;
}

/* Whether it is a && b, which is held as a ? b : 0. */
static inline bool px_is_conjunction(const px_expr *e) {
    return e->op == PX_C_SELECT && e->operands[2]->op == PX_C_CONSTANT && !e->operands[2]->bits;
}

/* The comparison that means the same with its operands exchanged. */
px_operator px_mirrored(px_operator comparison);
/* Whether it is <, <=, > or >=. If so, it is true only when `low` is not above `high`. */
bool px_is_ordering(const px_expr *e, const px_expr **low, const px_expr **high);

/* instructions.c: what the mesh does for an operator. */

const char *px_operator_symbol(px_operator op);
/* Sets `swap` if the instruction takes the operands the other way round. */
px_opcode px_opcode_of(px_operator op, px_type operands, bool *swap);

/* The instructions that convert a value, each working on the result of the one before. */
typedef struct {
    int count;
    struct {
        px_opcode opcode;
        uint32_t second; /* source, if it has one */
    } steps[4];
} px_conversion;

px_conversion px_conversion_of(px_type to, px_type from);

/* query.c */

typedef enum { PX_READ = 1, PX_WRITTEN = 2, PX_DECLARED = 4 } px_use;

/* A set of px_use bits for each object that existed when it was made. */
typedef struct {
    size_t count;
    uint8_t *of;
} px_usage;

px_usage px_usage_of(px_ir *ir, px_body body);
/* Leaves out the loops that are bands. */
px_usage px_usage_between_bands(px_ir *ir, px_body body);
void px_note_reads(px_usage usage, const px_expr *e);
/* Leaves out the statements nested in it. */
void px_note_own_uses(px_usage usage, const px_stmt *s);

static inline bool px_used(px_usage usage, const px_object *object, unsigned how) {
    return object->number < usage.count && (usage.of[object->number] & how);
}

/* The object that a statement declares, assigns or counts with; or NULL. */
static inline px_object *px_object_set_by(const px_stmt *s) {
    return s->target ? s->target->object : s->object;
}

static inline bool px_includes_limit(const px_stmt *loop) {
    return loop->comparison == PX_C_LE || loop->comparison == PX_C_GE;
}

/* Whether the counter moves away from the limit, as in `for (i = 9; i < n; i--)`. */
bool px_recedes(const px_stmt *loop);
/* Of a FOR with constant bounds, whose counter does not wrap. Otherwise -1. */
int64_t px_trip_count(const px_stmt *loop);

/* How many times the expression, which may be NULL, names the object. */
size_t px_mentions(const px_expr *e, const px_object *object);
size_t px_body_size(px_body body);
bool px_has_loop(px_body body);
bool px_leaves_to(px_body body, size_t label);
/* Whether it reads no array, and no variable that is written or declared. */
bool px_is_invariant(px_usage usage, const px_expr *e);

/* Sets `found`, unless it is set already, to a read of the variable in the statement itself. */
void px_note_read(const px_stmt *s, const px_object *variable, const px_expr **found);
/* A read that may come before the body's first assignment of the variable; or NULL. */
const px_expr *px_exposed_read(px_body body, const px_object *variable);
bool px_surely_assigns(px_body body, const px_object *variable);

/* The statements that may run after a loop, within the code that is being translated: the rest of
 * its own body, then the rest of the one around that, and so on. */
typedef struct px_continuation {
    px_body body;
    const struct px_continuation *next;
} px_continuation;

/* Whether the value that the variable has may be read, there or beyond. `after` may be NULL. */
bool px_is_read_later(const px_continuation *after, const px_object *variable);

/* The labels of some blocks, from the innermost outwards. NULL is the empty list. */
typedef struct px_labels {
    size_t label;
    const struct px_labels *outer;
} px_labels;

bool px_is_among(const px_labels *labels, size_t label);
/* The first LEAVE whose block is not within the body, or NULL. */
const px_stmt *px_find_escape(px_body body);

/* print.c: C that means the same. Objects that are not outer have their numbers in their names. */

void px_print_object(px_text *text, const px_object *object);
void px_print_expr(px_text *text, const px_expr *e);
const char *px_expr_text(px_ir *ir, const px_expr *e);
/* An element of an outer array, as the host would name it. */
const char *px_element_text(px_ir *ir, const px_expr *element);
void px_print_body(px_text *text, px_body body, int indent);

/* rewrite.c */

/* Gives what to put in a node's place, or NULL to look at its operands instead. */
typedef const px_expr *px_rewriter(void *context, const px_expr *e);

const px_expr *px_rewrite(px_ir *ir, const px_expr *e, px_rewriter *rewriter, void *context);
px_body px_rewrite_body(px_ir *ir, px_body body, px_rewriter *rewriter, void *context);
/* With nodes of its own, since the analysis tells accesses apart by their addresses. */
px_body px_copy_body(px_ir *ir, px_body body);
const px_expr *px_substitute(px_ir *ir, const px_expr *e, const px_object *variable,
                             const px_expr *value);
/* A copy with another variable, of the same type, in the place of one. */
px_body px_rename(px_ir *ir, px_body body, const px_object *from, px_object *to);
/* With an ordinary size in the place of each variable, for making guesses. */
const px_expr *px_at_sample_size(px_ir *ir, const px_expr *e);

/* build.c */

/* A body of that one statement. */
px_body px_alone(px_ir *ir, px_stmt *s);
/* What follows the statement with that index. It shares the body's list, so do not add to it. */
#define px_rest_after(body, index) ((px_body){(body).items + (index) + 1, (body).count - (index)-1})
void px_extend(px_ir *ir, px_body *body, px_body more);
void px_add_stmt(px_ir *ir, px_body *body, px_stmt s);
/* Converts the value to the variable's type. */
void px_add_assignment(px_ir *ir, px_body *body, px_object *variable, const px_expr *value,
                       px_position position);
/* A constant condition gives the bare statements, or nothing. */
void px_add_if(px_ir *ir, px_body *body, const px_expr *condition, px_body then,
               px_position position);
/* A variable of the translator's own. */
px_object *px_new_variable(px_ir *ir, const char *name, px_type type);

static inline const px_expr *px_get(px_ir *ir, px_object *variable) {
    return px_name(ir, variable, (px_position){0});
}

static inline const px_expr *px_int(px_ir *ir, int64_t value) {
    return px_integer(ir, PX_TYPE_I32, value);
}

/* Arithmetic in ints, whatever the operands' types. */
const px_expr *px_in_ints(px_ir *ir, px_operator op, const px_expr *a, const px_expr *b);
/* Whether 0 <= index < count, for ints. */
const px_expr *px_is_below(px_ir *ir, const px_expr *index, const px_expr *count);
/* The counter of a loop that has made so many trips. */
const px_expr *px_counter_after(px_ir *ir, const px_stmt *loop, const px_expr *trips);

/* Arithmetic on sizes, in 64 bits whatever the operands' types. */
const px_expr *px_long(px_ir *ir, int64_t value);
const px_expr *px_size_arithmetic(px_ir *ir, px_operator op, const px_expr *a, const px_expr *b);
#define px_long_add(ir, a, b) px_size_arithmetic(ir, PX_C_ADD, a, b)
#define px_long_sub(ir, a, b) px_size_arithmetic(ir, PX_C_SUB, a, b)
#define px_long_mul(ir, a, b) px_size_arithmetic(ir, PX_C_MUL, a, b)

/* PX_C_MIN or PX_C_MAX of sizes. The first may be NULL. */
const px_expr *px_extreme_size(px_ir *ir, px_operator op, const px_expr *a, const px_expr *b);

/* a && b, where each is 1 or 0. */
const px_expr *px_both(px_ir *ir, const px_expr *a, const px_expr *b);
/* Of a counted loop whose counter does not wrap. May be negative if there are none. */
const px_expr *px_trips(px_ir *ir, const px_stmt *loop);
#define px_has_trips(ir, loop) px_size_arithmetic(ir, PX_C_GT, px_trips(ir, loop), px_long(ir, 0))

/* verify.c */

typedef enum { PX_WITH_JUMPS, PX_STRAIGHTENED } px_ir_form;

/* The first rule of the IR that the body breaks, in words; NULL if it keeps them all. */
const char *px_ir_flaw(const px_ir *ir, px_body body, px_ir_form form);
/* These return their argument. In a build with PX_VERIFIES they assert that it has no flaw. */
px_body px_verified(const px_ir *ir, px_body body, px_ir_form form);
const px_expr *px_verified_expr(const px_ir *ir, const px_expr *e);

/* straighten.c: a body that does the same without BLOCK and LEAVE. It is then "straightened". */
px_body px_straighten(px_ir *ir, px_body body);

/* unroll.c, for a straightened body. */

/* Whether to unroll a loop that makes so many trips. */
typedef bool px_unrolling_rule(px_ir *ir, const px_stmt *loop, int64_t trips);

/* Takes the loops over a window or over channels, and no others. */
px_unrolling_rule px_is_window_loop;
/* A copy in which constants are propagated, the chosen loops are unrolled, and small arrays that
 * are only used at constant indices have become variables. */
px_body px_unroll(px_ir *ir, px_body body, px_unrolling_rule *rule);

#endif
