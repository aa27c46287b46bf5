/* The fast engine. It does not execute instructions as they come, but records them as a graph of
 * values, the *trace*. When something needs the results, the trace is *flushed*: it is swept down
 * the frame a row at a time, so that its values pass through the cache, and only those that the
 * program still needs become planes.
 *
 * Read the parts in this order. Each uses only those above it.
 *
 *     trace/    records instructions as nodes, and shifts as views of them
 *     loops/    finds closed forms for loops that stream, and adds those to the trace instead
 *     plan/     decides when each node makes its rows, and where it keeps them
 *     native/   compiles runs of nodes to loops of machine code
 *     bind.c    works out the addresses for one strip of the frame
 *     sweep.c   runs the plan, by those loops or by interpret.c and lanes.c
 *     runner.c  takes a trace through plan/, native/ and the sweep
 *     stash.c   holds the values that are stored without a flush
 *     foresight.c  looks ahead for reductions that can share a sweep
 *     flush.c   has the trace swept, all of it or a part, and takes the results
 *     fast.c    is the engine: it decides when to record and when to flush
 */
#ifndef PX_SIMULATOR_FAST_FAST_H
#define PX_SIMULATOR_FAST_FAST_H

#include "simulator/simulator.h"

extern const px_engine px_fast_engine;

/* What a simulator's fast engine has done so far. */
typedef struct {
    uint64_t solved_turns; /* of loops, which it did not run one by one */
    uint64_t sweeps, plans;
    size_t plane_bytes; /* the most that it has held */
} px_fast_effort;

px_fast_effort px_effort_of(const px_simulator *s);

#endif
