/* A file of C as the translator sees it: its loops, each converted on its own. A loop within
 * another is thus held twice: in its own site's IR, and as a statement in the outer site's.
 * translator/clang/ makes this, and nothing else knows of libclang. */
#ifndef PX_TRANSLATOR_IR_SOURCE_H
#define PX_TRANSLATOR_IR_SOURCE_H

#include "translator/ir/ir.h"

enum { PX_LARGEST_SOURCE = 16 << 20 }; /* bytes */

/* The pragma above a loop. */
typedef enum { PX_UNMARKED, PX_MARKED_OPENMP, PX_MARKED_MESH } px_marking;

/* A pointer that starts a trip at the head of one array, and ends it at the head of another. */
typedef struct {
    px_object *before, *after; /* the first is NULL for a pointer to void */
} px_swap;

typedef struct px_site px_site;

/* One loop of the file itself. */
struct px_site {
    px_position position;
    size_t start, end; /* in bytes, from its keyword to just past the last `;` or `}` */
    int numbered_line; /* its __LINE__, which a #line may have changed */
    bool may_count;  /* with __COUNTER__, so a second copy of its text would mean something else */
    px_site *parent; /* the nearest loop around it, or NULL */
    const px_site *previous; /* the loop that is the statement before it in a block, or NULL */

    px_marking marking;
    /* Of its mark, or else of an `omp simd`: from `#` or `_Pragma` to before the line's end. */
    size_t pragma_start, pragma_end;
    bool independent;             /* the user says that its iterations never meet in an array */
    px_words reduction_variables; /* of its `reduction` clauses, whose terms may be reordered */

    /* C for the host, each of which may be NULL. The first two precede a translation of the loop,
     * and the last follows it. All of them run even if the original loop does. */
    const char *declarations, *prologue, *epilogue;

    PX_VECTOR(px_swap) swaps; /* if it has any, `loop` is only its first trip's (plan/phases.c) */
    px_object *turn;

    /* Its trips cannot be counted, as in a time loop that runs until it converges. `loop` then has
     * one trip, which holds the user's loop, and `refusal` says why that cannot be parallel. */
    bool is_open_ended;

    /* If `loop` sets variables in its trips that the user's sets even with none: that it has one.
     */
    const px_expr *has_trip;

    /* Words to follow its verdict, if `loop` does without some arms (convert/detours.c). `refusal`
     * then says why it cannot be had whole. */
    const char *caveat;

    px_ir ir;
    px_stmt *loop;           /* a PX_DO_FOR; or NULL, and then: */
    px_remark refusal;       /* what in it lies outside the subset, */
    bool flags_are_to_blame; /* or which of the compiler's flags it cannot be exact under */
};

/* join.c */

/* Whether it needs nothing of the host between itself and a loop before or after it. */
bool px_can_be_joined(const px_site *site);
/* Of objects in two sites that follow one another. */
bool px_is_same_outer(const px_object *a, const px_object *b);
/* Adds the site's loop, straightened, and its assumptions. */
void px_join_site(px_ir *ir, px_body *to, px_site *site);

/* A whole function, for running on an image. All its objects but the parameters are its own. */
typedef struct {
    const char *name;
    px_position position;
    px_ir ir;
    PX_VECTOR(px_object *) parameters;
    px_body body;
} px_function;

/* A macro that flags could set, and so make another program of the file. */
typedef struct {
    const char *name;
    const char *definition; /* all that follows the name in its #define; NULL if it has none */
} px_switch;

typedef PX_VECTOR(px_switch) px_switches;

typedef struct {
    px_arena *arena;
    px_source source; /* the path as given, and the bytes */
    size_t length;
    PX_VECTOR(px_site *) sites; /* in the order of their starts */
    px_function *function;      /* if it was asked for */
    px_words parameters;        /* of that function, if the file has one and no `main` */
    px_switches switches;       /* if they were asked for, and a compiler was there to ask */
} px_c_file;

/* What the user's compiler makes of a file. All zeros if there is no compiler to ask. */
typedef struct {
    const char *preprocessed; /* its output for -E -dD, which is then the text that is parsed */
    bool is_clang;
    const char *obstacle;      /* why no loop can be translated exactly; or NULL */
    const char *real_obstacle; /* the same, for the loops that use floating point */
    bool wraps;                /* signed overflow is defined */
} px_compiler_view;

typedef struct px_c_request px_c_request;

/* Fails on invalid C, on a malformed or misplaced `#pragma mesh`, and past a limit of size. Call it
 * within px_arena_run. */
typedef bool px_c_reader(const px_c_request *request, px_arena *arena, px_c_file *file,
                         px_error *error);

struct px_c_request {
    const char *path;
    const char *const *flags; /* libclang's: -I, -D, -U, -std= and the like. Ends with NULL */
    bool wants_function;      /* the one that no other calls, and that is not `main` */
    px_compiler_view compiler;
    bool wants_switches;
    _Atomic bool *has_parsed; /* for a caller that asks again; may be NULL. The reader sets it */
    px_c_reader *read;        /* the module sets it, so that tests can do without libclang */
};

#endif
