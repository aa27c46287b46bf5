/* Compiles a plan's batches to loops of machine code. It knows the common operations, and leaves
 * the others to the interpreter. Only the last three files know any processor.
 *
 *     compile.c      a batch's nodes, and where their values come from and go to
 *     operations.c   each of the array's operations, as operations on vectors
 *     simd.c         those, as whatever instructions the encoder has
 *     assembler.c    register allocation
 *     pages.c        executable memory
 *     encoder.h      what an encoder provides
 *     avx512.c, avx2.c and x86.c
 */
#ifndef PX_SIMULATOR_FAST_NATIVE_NATIVE_H
#define PX_SIMULATOR_FAST_NATIVE_NATIVE_H

#include "simulator/fast/native/assembler.h"

typedef enum {
    PX_SLOT_ROW,       /* in a ring or a plane */
    PX_SLOT_SOURCE,    /* in an array that is read */
    PX_SLOT_SINK,      /* in the plane of a KEEP or the array of an OUTPUT */
    PX_SLOT_DELIVERED, /* the plan's `columns`, or zeros in a row that the strip does not deliver */
    PX_SLOT_OWNED,     /* the same, for what it owns */
} px_slot_kind;

/* The row that the sweep must keep one of a loop's slots pointing at.
 *
 * A loop reads and writes whole vectors, since few processors can leave lanes out. Where that would
 * go beyond a SOURCE, or write what is not a SINK's to write, the sweep points the slot at a
 * *spare* row instead, and copies the lanes that count. */
typedef struct {
    px_slot_kind kind;
    px_view view;
    px_type type; /* of the row's elements */
    size_t spare; /* its offset in scratch memory */
} px_row_slot;

/* Makes lanes of one row of each node in a batch: from `first`, in whole turns, to `end` or beyond.
 * There must be some. */
typedef void px_host_function(void *const *slots, size_t first, size_t end);

typedef struct {
    px_host_function *function;
    int turn;                /* in lanes */
    const px_row_slot *rows; /* for the slots from PX_FIRST_ROW_SLOT on */
    int row_count;
} px_host_loop;

typedef struct px_host_compiler px_host_compiler;

px_host_compiler *px_host_compiler_create(const px_encoder *encoder);
void px_host_compiler_free(px_host_compiler *compiler);

const px_compile_target *px_host_target(const px_host_compiler *compiler);

/* A loop for each batch, good until the next call. NULL if the system refuses the memory.
 *
 * This adds to the plan's scratch memory, and gives some COUNT and CHECK nodes an offset in it.
 * There the loop adds up a chunk of sums, which the sweep must zero first and total afterwards. */
const px_host_loop *px_compile_plan(px_host_compiler *compiler, px_trace *trace, px_plan *plan);

#endif
