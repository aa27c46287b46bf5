/* The memory of the values that early runs store. Their lanes have 1, 2, 4 or 8 bytes, and the mix
 * keeps changing. So all are cut from wide planes, in eighths, and what one size frees can serve
 * any other. */
#ifndef PX_SIMULATOR_FAST_STASH_H
#define PX_SIMULATOR_FAST_STASH_H

#include "simulator/fast/lanes.h"
#include "simulator/fast/trace/trace.h"

enum { PX_MOST_STASH_PLANES = 96 };

typedef struct {
    int count;
    struct {
        char *plane;
        unsigned used; /* a bit for each eighth */
    } planes[PX_MOST_STASH_PLANES];
} px_stash;

static inline bool px_stash_has_room(const px_stash *stash, int values) {
    return stash->count + values <= PX_MOST_STASH_PLANES;
}

/* Room for a value in every PE. NULL for want of memory. */
void *px_stash_take(px_stash *stash, px_planes *planes, px_type type, px_error *error);
/* Frees whatever no node of the trace reads. */
void px_stash_collect(px_stash *stash, px_planes *planes, const px_trace *trace);

/* The bounds of a stored value of at most 32 bits, by looking at it. Where it needs more than 16,
 * they may be any. */
px_bounds px_measure_stored(const px_planes *planes, const px_lanes *lanes, px_type type,
                            const void *stored);

#endif
