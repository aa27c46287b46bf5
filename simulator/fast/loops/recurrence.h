/* A loop's turn as a *recurrence*: for each home that it uses, a *term* that gives the home's value
 * after the turn, from the values before it and from the turn's number t.
 *
 *     shift r1 r1 east         r1' = r1, one hop east                a stream
 *     eq r3 r2 s0              r3' = (r2 == t + 1)                   a temporary
 *     (r3) mov r4 r1           r4' = select(r2 == t + 1, r1', r4)    changes once, in turn r2 - 1
 *
 * If every home has one of the *roles* below, any number of turns has a closed form: here r4 is r1
 * from r2 columns to the west. lift.c makes the terms, roles.c finds the roles, and solve.c puts
 * the closed form into the trace. None of them knows what the loop is for. */
#ifndef PX_SIMULATOR_FAST_LOOPS_RECURRENCE_H
#define PX_SIMULATOR_FAST_LOOPS_RECURRENCE_H

#include "simulator/fast/loops/queue.h"
#include "simulator/fast/trace/trace.h"

enum {
    PX_MOST_TERMS = 256,
    PX_MOST_VARIABLES = 64, /* so that a set of them fits a word, */
    PX_MOST_TESTS = 64,     /* and so does a set of these */
    PX_NO_TERM = -1,
};

/* Shifts that all go the same way along each axis, and have the same edge rule. As in a view, the
 * hops are counted from the reader to what it reads. */
typedef struct {
    int hops[2];
    px_edge edges[2];
} px_motion;

static inline bool px_moves(px_motion motion) {
    return motion.hops[PX_AXIS_X] != 0 || motion.hops[PX_AXIS_Y] != 0;
}

/* Adds one motion to another. False if the sum is not a motion. */
bool px_add_motion(px_motion *sum, px_motion more);

typedef enum {
    PX_TERM_CONSTANT,
    PX_TERM_COORDINATE,
    PX_TERM_TURN,
    PX_TERM_VARIABLE, /* as the turn found it, after a motion */
    PX_TERM_COMPUTE,
} px_term_kind;

/* How a term's value in one PE goes from turn to turn. */
typedef enum {
    PX_COURSE_FIXED,
    PX_COURSE_STEPWISE, /* it changes only when a test does */
    PX_COURSE_LINEAR,   /* by its slope, in 32 bits that wrap */
    PX_COURSE_OTHER,
} px_course;

/* It comes after its sources, and no two are alike. */
typedef struct {
    px_term_kind kind;
    bool wide;
    px_opcode opcode;
    int source_count, sources[3];
    uint64_t value; /* a constant's bits, a coordinate's axis, or a variable's number */
    px_motion motion;
    uint64_t variables; /* that it reads, at first hand or not */

    /* roles.c fills in the rest. A *test* is a comparison of linear terms. */
    px_course course;
    int32_t slope;  /* of a linear term; of a test, that of its first source less its second's */
    bool may_stop;  /* it follows a counter that stops */
    uint64_t tests; /* of a stepwise term */

    /* A test may instead be whether something fixed equals a *position*, which gains or loses 1 in
     * each turn until it meets an edge. That is a linear term's remainder, or a stream of the PEs'
     * coordinates. */
    int position; /* that term, or the stream; PX_NO_TERM for any other test */
    int32_t length;
    px_edge edge;
} px_loop_term;

typedef enum {
    PX_VARIABLE_UNSOLVED,
    /* These have a formula for any turn, so other variables may read them. */
    PX_VARIABLE_FIXED,
    PX_VARIABLE_STREAM,  /* v' = v moved, and perhaps masked */
    PX_VARIABLE_COUNTER, /* v' = v + step, perhaps only until its test changes */
    PX_VARIABLE_ONCE,    /* v' = v, but for the one turn in which its test finds equality */
    PX_VARIABLE_DELAYED, /* v' does not depend on v, but the next turn reads it */
    /* These have one only for the end. */
    PX_VARIABLE_LATCH,     /* v' = v or something new, as stepwise terms choose */
    PX_VARIABLE_SUM,       /* v' = v + terms that each have a total */
    PX_VARIABLE_TEMPORARY, /* each turn writes it before reading it */
} px_variable_role;

typedef struct {
    px_home home;
    int before, after; /* terms; the first is PX_NO_TERM if nothing reads it */
    bool is_moved;     /* some term reads it from another PE */
    int lengths[2];    /* by axis: the frame's, if it starts as that coordinate; and otherwise 0 */

    px_variable_role role;
    px_motion motion; /* STREAM, in one turn, */
    uint64_t mask;    /* and the bits that are left after that */
    int32_t step;     /* COUNTER */
    int test;         /* COUNTER and ONCE: a term, or PX_NO_TERM */
    bool runs_while;  /* COUNTER: what its test is until it stops */
} px_loop_variable;

/* A guarded instruction's active PEs must be counted in every turn. */
typedef struct {
    size_t instruction;
    int activity; /* a term that is 1 or 0 */
} px_loop_guard;

typedef struct {
    int term_count, variable_count, guard_count, test_count;
    px_loop_term terms[PX_MOST_TERMS];
    px_loop_variable variables[PX_MOST_VARIABLES];
    px_loop_guard guards[PX_LONGEST_TURN];
    int tests[PX_MOST_TESTS];
    int most_turns; /* with more, a linear term might come round to the same value again */
} px_recurrence;

/* lift.c */
bool px_can_lift(const px_simulator *s, const px_trace *trace, const px_issue *issue);
/* Records the queue's turn in `scratch`, a symbolic trace, and makes terms of it.
 * `trace` has the state before the loop. False if the turn might fault, or cannot be so written. */
bool px_lift_turn(const px_simulator *s, const px_turn_queue *queue, const px_trace *trace,
                  px_trace *scratch, px_recurrence *loop);

/* roles.c. False unless every variable has a role, and every guard a total. */
bool px_find_roles(px_recurrence *loop);
/* Whether it does nothing but move planes, in ways that the views of a trace can follow. */
bool px_only_moves(const px_recurrence *loop);
/* The test for equality without which the term is 0; or PX_NO_TERM. */
int px_only_test_of(const px_recurrence *loop, int term);

static inline bool px_term_reads(const px_loop_term *term, int variable) {
    return term->variables >> variable & 1;
}

/* solve.c. Adds the effect of so many turns to the trace, on all but the temporaries. Each variable
 * that is moved must be a plane there, or zero. False, and nothing has changed, if there is no
 * room, or if a remainder's dividend might overflow. */
bool px_solve(const px_recurrence *loop, int turns, px_trace *trace);

#endif
