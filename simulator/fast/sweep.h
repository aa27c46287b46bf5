/* Running a plan over one thread's band of the frame. */
#ifndef PX_SIMULATOR_FAST_SWEEP_H
#define PX_SIMULATOR_FAST_SWEEP_H

#include "simulator/fast/bind.h"

/* What one thread keeps from sweep to sweep. */
typedef struct {
    char *scratch;
    size_t scratch_bytes;
    px_stage_set *stages;
} px_worker;

bool px_worker_prepare(px_worker *worker, const px_plan *plan);
void px_worker_free(px_worker *worker);

/* `loops` is NULL unless the plan has compiled batches. A CHECK in one of those tells only whether
 * there is a fault, not where. The sinks' findings are added to their nodes in the trace. */
void px_sweep_band(px_worker *worker, px_trace *trace, const px_plan *plan, const px_lanes *lanes,
                   const px_host_loop *loops, int band);

#endif
