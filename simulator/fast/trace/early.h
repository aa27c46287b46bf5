/* A flush stores every live value in a plane. An *early run* computes only what is wanted now, such
 * as a reduction, and lets the rest of the trace go on waiting. Of the values that it makes on the
 * way and that are needed again, it stores those that are dear, and leaves the cheap ones to be
 * computed afresh. A stored node becomes a PLANE. */
#ifndef PX_SIMULATOR_FAST_TRACE_EARLY_H
#define PX_SIMULATOR_FAST_TRACE_EARLY_H

#include "simulator/fast/trace/trace.h"

/* Work is in simple operations on each PE. This includes loading the word again. */
enum { PX_WORK_TO_STORE_A_WORD = 16 };

typedef struct {
    /* By node. The caller marks what it wants and what must be stored, and the rest is added. */
    bool is_computed[PX_TRACE_CAPACITY];
    bool is_stored[PX_TRACE_CAPACITY];
    int stored_nodes, stored_words;
    int repeated_work; /* that a later sweep will do again */
} px_early_run;

/* Whether the home has no plane of its value yet, as opposed to a PLANE node or none at all. */
bool px_trace_lacks_plane(const px_trace *trace, px_home home);
/* The plane of one that does not lack it. NULL stands for zeros. */
const void *px_trace_plane_of(const px_trace *trace, px_home home);
/* Marks the value of a home that lacks a plane as one to store. It may add a node. */
void px_want_plane(px_trace *trace, px_home home, px_early_run *run);

/* `is_live` says of each home that the trace has met, in that order, whether it is needed later. */
void px_plan_early_run(const px_trace *trace, const bool *is_live, px_early_run *run);
void px_trace_drop_sinks(px_trace *trace);
void px_trace_store(px_trace *trace, int node, void *plane);
/* Drops the nodes that no live home and no sink needs, and renumbers the others. */
void px_trace_compact(px_trace *trace, const bool *is_live);

#endif
