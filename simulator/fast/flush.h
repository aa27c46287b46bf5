/* The fast engine's state, and the ways in which its trace is run. */
#ifndef PX_SIMULATOR_FAST_FLUSH_H
#define PX_SIMULATOR_FAST_FLUSH_H

#include "simulator/fast/foresight.h"
#include "simulator/fast/loops/recurrence.h"
#include "simulator/fast/runner.h"
#include "simulator/fast/stash.h"

typedef struct {
    px_register_set *live; /* before each instruction, and at the end */
    px_trace trace;
    px_runner runner;

    px_node postponed[PX_TRACE_CAPACITY]; /* the trace's nodes, during an early run */
    size_t last_early_run;                /* the instruction that it came before */
    px_stash stash;
    px_foresight foresight;

    px_turn_queue queue;
    px_trace turn; /* started when first needed */
    bool knows_recurrence;
    px_recurrence recurrence; /* of the turns in the queue */

    uint64_t solved_turns;
} px_fast_state;

static inline px_fast_state *px_fast_state_of(const px_simulator *s) {
    return s->engine_state;
}

/* Whether anybody can see the home's value from instruction `index` on. */
bool px_is_home_live(const px_simulator *s, px_home home, size_t index);

/* Runs the whole trace, and leaves it empty. */
bool px_flush_trace(px_simulator *s, size_t index);

/* These flush the trace too, unless an early run (trace/early.h) is cheaper. */

/* Gives the result of the trace's last node, the FOLD of instruction `index`. */
bool px_finish_reduction(px_simulator *s, size_t index, uint64_t *result);
/* Sees that none of the homes lacks a plane. */
bool px_provide_planes(px_simulator *s, size_t index, const px_home *homes, int count);

#endif
