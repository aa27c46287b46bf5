/* A flush stores every live value in a plane. An *early run* computes only the sinks and what is
 * wanted now, and lets the rest of the trace go on waiting. Of the values that it makes on the way
 * and that are needed again, it stores those that are dear, and leaves the cheap ones to be
 * computed afresh.
 *
 * A stored value belongs to no home, so its lanes can be as small as its bounds allow. Its node
 * becomes a PLANE if they are words, and otherwise an INPUT. */
#ifndef PX_SIMULATOR_FAST_TRACE_EARLY_H
#define PX_SIMULATOR_FAST_TRACE_EARLY_H

#include "simulator/fast/trace/trace.h"

/* Work is in simple operations on each PE. This includes loading the byte again. */
enum { PX_WORK_TO_STORE_A_BYTE = 8 };

typedef struct {
    px_type stored_as[PX_TRACE_CAPACITY]; /* by node; NONE if it is not stored */
    bool is_computed[PX_TRACE_CAPACITY];

    int stored_nodes;
    int waiting_nodes; /* that are left to do work */
    int held_bytes;    /* for each PE, in all the planes that the trace needs afterwards */
    int repeated_work; /* that a later sweep will do again */
} px_early_run;

/* These say something of each home that the trace has met, in that order. */
typedef struct {
    bool is_live[PX_TRACE_CAPACITY];
    bool is_wanted[PX_TRACE_CAPACITY]; /* it is live, and its value is likely to be computed */
} px_home_needs;

/* Whether the home has no plane of its value yet, as opposed to a PLANE node or none at all. */
bool px_trace_lacks_plane(const px_trace *trace, px_home home);
/* The plane of one that does not lack it. NULL stands for zeros. */
const void *px_trace_plane_of(const px_trace *trace, px_home home);
/* Has the run store the value of a home that lacks a plane, in words. It may add a node. */
void px_want_plane(px_trace *trace, px_home home, px_early_run *run);
/* Has it store the values of all the homes that are wanted. */
void px_want_all(const px_trace *trace, const px_home_needs *needs, px_early_run *run);
void px_plan_early_run(const px_trace *trace, const px_home_needs *needs, px_early_run *run);

/* Adds the sink that fills a stored node's plane. */
void px_trace_add_store(px_trace *trace, int node, px_type type, void *plane);
/* After the sweep, makes the node read it. */
void px_trace_use_store(px_trace *trace, int node, px_type type, void *plane);
void px_trace_drop_sinks(px_trace *trace);
/* Drops the nodes that no live home and no sink needs, and renumbers the others. */
void px_trace_compact(px_trace *trace, const bool *is_live);

#endif
