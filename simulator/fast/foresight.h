/* The controller waits for each reduction, so each would need a sweep of its own. But the next few
 * often depend on nothing that it has still to decide:
 *
 *     reduce.min s0, r0
 *     sub r1, r0, s1           s1 is known already
 *     reduce.max s2, r1        so this is *foreseen*, and shares the first one's sweep
 *     sub r2, r0, s0
 *     reduce.max s3, r2        but this is not
 *
 * Only the results are kept. The instructions are still issued, recorded and counted in their turn.
 */
#ifndef PX_SIMULATOR_FAST_FORESIGHT_H
#define PX_SIMULATOR_FAST_FORESIGHT_H

#include "isa/liveness.h"
#include "simulator/fast/trace/trace.h"

enum { PX_MOST_FORESEEN = 32 };

typedef struct {
    size_t index; /* of the instruction, whose next execution this is */
    int fold;     /* its node, until that has run; and then PX_NO_NODE */
    uint64_t value;
} px_foreseen;

typedef struct {
    int count;
    px_foreseen reductions[PX_MOST_FORESEEN];
} px_foresight;

/* Returns NULL unless the instruction's result is expected. */
px_foreseen *px_find_foreseen(px_foresight *foresight, size_t index);

/* Adds a FOLD to the trace for each reduction that can be foreseen after the one at `index`.
 * Returns those registers of `live[index + 1]` that something other than these needs. */
px_register_set px_foresee(const px_simulator *s, size_t index, const px_register_set *live,
                           px_trace *trace, px_foresight *foresight);

#endif
