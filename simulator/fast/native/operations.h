/* The array's operations, made of those on vectors. tests/simulator/test_native.c holds each to
 * its meaning. */
#ifndef PX_SIMULATOR_FAST_NATIVE_OPERATIONS_H
#define PX_SIMULATOR_FAST_NATIVE_OPERATIONS_H

#include "simulator/fast/native/simd.h"

/* One value's lanes in a turn of the loop, in whichever forms have been needed so far. px_as_vector
 * and px_as_mask make the other form when it is first asked for. */
typedef struct {
    px_host_value vectors[2]; /* a wide value has two *halves* */
    px_host_value mask;       /* the lanes that are not zero */
    bool is_flag;             /* each lane is 0 or 1, so the mask says it all */
    const px_node *constant;  /* or NULL */
} px_chunk;

/* `lanes` is I32 for the operation as it is. A smaller type stands in for its I32 or U32, and must
 * be able to hold the sources and the result. */
bool px_has_host_code(const px_encoder *encoder, const px_trace *trace, const px_node *node,
                      px_type lanes);
px_chunk px_host_operate(px_assembler *a, px_opcode opcode, px_type lanes,
                         px_chunk *const *sources);
/* A real result's NaNs are the host's, until this makes them the array's one. */
void px_unify_nans(px_assembler *a, px_chunk *chunk, px_type type);

px_host_value px_as_vector(px_assembler *a, px_chunk *chunk, int half);
px_host_value px_as_mask(px_assembler *a, px_chunk *chunk);

/* Brings a value within these bounds into the range of an array's element. */
px_chunk px_saturate(px_assembler *a, px_type lanes, px_chunk *chunk, px_bounds bounds,
                     px_type element);

#endif
