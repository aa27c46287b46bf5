/* Operations on vectors, in terms that suit any processor. Each adds steps to the loop in hand:
 * the encoder's instruction if it has one, and otherwise a few others that do the same. */
#ifndef PX_SIMULATOR_FAST_NATIVE_SIMD_H
#define PX_SIMULATOR_FAST_NATIVE_SIMD_H

#include "simulator/fast/native/encoder.h"

/* An operation with one source has 0 for `left`. */
px_host_value px_simd(px_assembler *a, px_simd_operation operation, px_type type,
                      px_host_value left, px_host_value right);
/* For SHL_BY and SHR_BY. */
px_host_value px_simd_shift(px_assembler *a, px_simd_operation operation, px_type type,
                            px_host_value lanes, int count);

px_host_value px_simd_select(px_assembler *a, px_type type, px_host_value mask, px_host_value set,
                             px_host_value clear);
/* Zero outside the mask. */
px_host_value px_simd_where(px_assembler *a, px_type type, px_host_value mask, px_host_value lanes);
/* Raises the total of the 32-bit `sums` by the `flags` that are within the mask. */
px_host_value px_simd_count(px_assembler *a, px_host_value sums, px_host_value mask,
                            px_host_value flags);

/* Between the loop's lanes and elements in memory, which may be smaller. A stored value must be one
 * that the element can hold. */
px_host_value px_simd_load(px_assembler *a, px_type element, px_host_address address);
void px_simd_store(px_assembler *a, px_type element, px_host_address address, px_host_value lanes);

#endif
