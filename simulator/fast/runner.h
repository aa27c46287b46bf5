/* Takes a trace through its last stages: has it scheduled and compiled, and then swept by threads.
 *
 * A loop gives the same trace again and again, but for the planes that it uses. Such a trace gets
 * the plan and the machine code of the one before. */
#ifndef PX_SIMULATOR_FAST_RUNNER_H
#define PX_SIMULATOR_FAST_RUNNER_H

#include "simulator/fast/sweep.h"

typedef struct {
    const px_lanes *lanes;
    int threads;
    px_worker *workers;
    px_host_compiler *compiler; /* NULL if this host or this mesh is not for it */
    px_plan plan;

    /* The last trace that was compiled. `loops` is NULL if it cannot serve again. */
    const px_host_loop *loops;
    int count;
    bool wraps_rows;
    px_node recorded[PX_TRACE_CAPACITY], scheduled[PX_TRACE_CAPACITY];

    bool has_repeated; /* in the last sweep */
    uint64_t sweeps, plans;
    uint64_t work; /* of all the sweeps, in lanes */
} px_runner;

/* False for want of memory. The runner must be all zeros. */
bool px_runner_start(px_runner *r, const px_simulator_options *options, px_size size);
void px_runner_free(px_runner *r);
/* For when the spans or the arrays may have changed. */
void px_runner_forget(px_runner *r);

/* Leaves the nodes scheduled, and what the sinks found in their values. */
bool px_run_trace(px_runner *r, px_trace *trace, const px_simulator_options *options,
                  px_error *error);
/* The earliest CHECK that has found one, or NULL. */
const px_node *px_first_fault(const px_trace *trace);

#endif
