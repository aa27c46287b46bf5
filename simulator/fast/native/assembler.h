/* Builds one loop over a row. The caller gives its body as *steps*: vector instructions in a
 * straight line, on as many *values* as it likes, each written once. px_end_host_loop then gives
 * the values registers, and has the encoder turn the steps into bytes. "Host" is the real
 * processor, not the simulated one.
 *
 * Each turn of the loop does one vector's worth of lanes, so smaller lanes mean fewer turns. */
#ifndef PX_SIMULATOR_FAST_NATIVE_ASSEMBLER_H
#define PX_SIMULATOR_FAST_NATIVE_ASSEMBLER_H

#include "simulator/fast/plan/plan.h"

enum {
    PX_MOST_HOST_STEPS = 32 * PX_LARGEST_BATCH,
    PX_MOST_HOST_CONSTANTS = 6 * PX_LARGEST_BATCH,
    PX_MOST_HOST_REGISTERS = 32,
};

/* A loop gets its addresses from a table of pointers, its *slots*. */
enum { PX_SLOT_SCRATCH, PX_FIRST_ROW_SLOT };

/* An instruction. The low byte tells the assembler what it needs to know, and the fifth is an
 * immediate operand. The three between them are the encoder's own. Zero is no instruction. */
typedef uint64_t px_encoding;

enum {
    PX_HOST_MAKES_MASK = 1 << 0,     /* in a mask register */
    PX_HOST_UPDATES = 1 << 1,        /* the result takes the register of `left` */
    PX_HOST_COMMUTES = 1 << 2,       /* `left` and `right` may change places */
    PX_HOST_TAKES_MEMORY = 1 << 3,   /* `right` may be a vector in memory, */
    PX_HOST_TAKES_CONSTANT = 1 << 4, /* or a constant there */
    PX_HOST_TAKES_ADDRESS = 1 << 5,  /* `right` is always a place in memory */
    PX_HOST_HAS_NO_RESULT = 1 << 6,
    PX_HOST_STORES = PX_HOST_TAKES_ADDRESS | PX_HOST_HAS_NO_RESULT, /* `left` to that place */
};

#define PX_HOST_IMMEDIATE(value) ((px_encoding)(value) << 32)

/* slots[slot] + lane * scale + offset, where `lane` is the first lane of the current turn. */
typedef struct {
    int slot, scale;
    ptrdiff_t offset;
} px_host_address;

/* A vector or a mask. Zero is no value. */
typedef int px_host_value;

typedef struct {
    px_encoding encoding;
    px_host_value result, left, right, mask;
    struct {
        int result, left, right, mask;
    } next_use; /* the step after this one that reads each of those */
} px_host_step;

/* Where a value is now: in a register, in memory, or both. */
typedef struct {
    bool is_mask, is_in_memory;
    bool is_constant; /* so it lies among the code, at the address's offset */
    px_host_address address;
    int host_register; /* counting from 1; 0 if it has none */
    int next_use;      /* the step that reads it next */
} px_host_place;

typedef struct px_encoder px_encoder; /* encoder.h */

typedef struct {
    const px_encoder *encoder;
    PX_VECTOR(uint8_t) bytes; /* of all the loops, each after its constants */
    bool failed;
    px_plan *plan; /* whose scratch memory takes the spills */
    int spill_count;
    size_t spills[2 * PX_MOST_HOST_STEPS];

    /* The loop in hand */
    int lane_bytes; /* 1, 2 or 4. A value of 8 bytes takes two vectors of a loop of 4 */
    int step_count, value_count, resident_count, constant_count;
    px_host_value residents[PX_MOST_HOST_REGISTERS];
    struct {
        uint64_t pattern;
        px_host_value value;
    } constants[PX_MOST_HOST_CONSTANTS];
    px_host_step steps[PX_MOST_HOST_STEPS];
    px_host_place values[2 * PX_MOST_HOST_STEPS];
} px_assembler;

void px_begin_host_loop(px_assembler *a, int lane_bytes);
/* A vector with the low bits of `bits` in each lane of that type. */
px_host_value px_host_constant(px_assembler *a, px_type type, uint64_t bits);
px_host_value px_host_memory(px_assembler *a, px_host_address address, bool is_mask);
/* A vector in memory that has a register to itself while the loop runs, for steps to update again
 * and again. 0 if no register is left for that. */
px_host_value px_host_resident(px_assembler *a, px_host_address address);
/* Adds a step, and returns its result. An instruction with one source has no `left`. */
px_host_value px_host_apply(px_assembler *a, px_encoding encoding, px_host_value left,
                            px_host_value right, px_host_value mask);
/* Allocates registers, adds the loop to the bytes, and gives the offset of its entry. */
size_t px_end_host_loop(px_assembler *a, int slot_count);

/* Adds up to eight bytes to the code, the lowest first. */
static inline void px_add_code(px_assembler *a, uint64_t bytes, int count) {
    size_t wanted = a->bytes.count + sizeof bytes;
    if (wanted > a->bytes.capacity && !PX_RESERVE(a->bytes, wanted)) {
        a->failed = true;
        return;
    }
    memcpy(a->bytes.items + a->bytes.count, &bytes, sizeof bytes);
    a->bytes.count += (size_t)count;
}

#endif
