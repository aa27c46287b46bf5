/* The interpreter's loops over one row. A *lane* is one PE's value, of 32 bits (narrow) or 64
 * (wide), and a *chunk* is PX_CHUNK lanes. lanes.c is compiled once for each vector level. */
#ifndef PX_SIMULATOR_FAST_LANES_H
#define PX_SIMULATOR_FAST_LANES_H

#include "simulator/fast/trace/trace.h"

/* A source advances by its stride, in bytes, after each chunk of lanes. A constant is a single
 * chunk with stride 0. The result may be one of the sources, but may not otherwise overlap one. */
typedef struct {
    void *result;
    void *sources[PX_MOST_ROW_SOURCES];
    uint32_t strides[PX_MOST_ROW_SOURCES];
} px_rows;

typedef void px_row_function(const px_rows *rows, size_t chunks);

/* A comparison and the move that it guards: compare(a, b) ? c : d. The first `count` lanes are
 * written, and those where it holds are counted as count_nonzero does. */
typedef void px_pick_function(const px_rows *rows, size_t count, uint32_t *restrict sums);

typedef struct {
    px_row_function *compute[PX_OP_COUNT];
    px_row_function *pairs[PX_PAIR_COUNT];
    px_pick_function *picks[PX_OP_COUNT]; /* by comparison */
    /* Between an array's elements and lanes, as px_element_read and px_element_write. */
    void (*widen)(px_type type, void *lanes, const void *elements, size_t count);
    void (*narrow)(px_type type, void *elements, const void *lanes, size_t count);
    /* Each lane gets the element that its source names. An index out of range is a fault that a
     * CHECK reports; here it only does no harm. */
    void (*gather)(const px_rows *rows, const px_store *array, const void *elements, size_t count);
    /* Lane i gets first + i if it `rises`, and otherwise `first`. */
    void (*ramp)(int32_t *lanes, int32_t first, bool rises, int count);
    /* Spreads the count over a chunk of sums, to be added up after many rows. */
    void (*count_nonzero)(uint32_t *restrict sums, const uint32_t *lanes, size_t count);
} px_lanes;

extern const px_lanes px_lanes_baseline, px_lanes_avx2, px_lanes_avx512;

#endif
