/* The heart of the route's planner: a middle column for each quad that an output pixel wants. */
#ifndef PX_KERNELS_WARP_ROUTE_COLUMNS_H
#define PX_KERNELS_WARP_ROUTE_COLUMNS_H

#include "base/interrupt.h"
#include "kernels/warp/route_plan.h"

/* An output pixel and its quad. Along an axis, the quad's second half lies just after its first,
 * unless the quad is on a seam; then `far` differs from `near`. */
typedef struct {
    int32_t output[2], near[2], far[2];
    uint8_t shares[2];
    bool is_served;
} px_want;

/* One round, for one tile. */
typedef struct {
    px_size size;
    bool is_ring[2];
    px_route_channels channels;
    px_want *wants;
    size_t want_count;

    /* The tile's corner in the round's first channel of the plan, whose elements start as zeros. */
    int32_t *plan;
    px_size plan_size;
    px_interrupt interrupt;
} px_round;

/* Serves as many of the wants as there is room for, and at least one. */
bool px_plan_round(const px_round *round, px_error *error);

#endif
