/* An *encoder* is all that the compiler knows of one kind of processor: which instruction does each
 * operation on vectors, and the bytes of those instructions. To add one, fill in a px_encoder and
 * name it in cpu.c.
 *
 * A *mask* says which lanes a comparison holds in. If the processor has no registers for masks, it
 * is a vector whose lanes are all ones or all zeros. */
#ifndef PX_SIMULATOR_FAST_NATIVE_ENCODER_H
#define PX_SIMULATOR_FAST_NATIVE_ENCODER_H

#include "simulator/fast/native/assembler.h"

/* Each is for lanes of some type, and has the sources `left` and `right`, or `right` alone. An
 * encoder may lack those marked +, which simd.c then makes of others. */
typedef enum {
    PX_SIMD_ADD,
    PX_SIMD_SUB,
    PX_SIMD_MUL,        /* + for I64. Without it for bytes, they get larger lanes */
    PX_SIMD_MUL_HALVES, /* U64: of each lane's low 32 bits. Only if there is no MUL for I64 */
    PX_SIMD_DIV,        /* of reals, as are the next five */
    PX_SIMD_SQRT,
    PX_SIMD_RINT,
    PX_SIMD_FLOOR,
    PX_SIMD_CEIL,
    PX_SIMD_TRUNC,
    /* + for integers. Of 0 and -0 they give the proper one or `right`, and for a NaN anything. */
    PX_SIMD_MIN,
    PX_SIMD_MAX,
    PX_SIMD_ABS, /* + of signed integers */
    PX_SIMD_AND,
    PX_SIMD_OR,
    PX_SIMD_XOR,
    /* By less than the lane's bits. SHR copies the sign of a signed type; + for I64. */
    PX_SIMD_SHL, /* of 32 or 64 bits, each lane by its own count */
    PX_SIMD_SHR,
    PX_SIMD_SHL_BY, /* `right`, by the immediate. Without them for bytes, those get larger lanes */
    PX_SIMD_SHR_BY,

    /* These make masks. Only NE holds for a NaN. */
    PX_SIMD_EQ,
    PX_SIMD_NE, /* + for integers */
    PX_SIMD_GT, /* + for unsigned integers */
    PX_SIMD_GE, /* + for integers */
    /* These take and make masks, and have the type NONE. */
    PX_SIMD_BOTH,
    PX_SIMD_EITHER,
    PX_SIMD_DIFFERENT,
    PX_SIMD_ONLY_RIGHT,
    /* These take a mask too. */
    PX_SIMD_SELECT,    /* `right` where it is set, and `left` elsewhere */
    PX_SIMD_WHERE,     /* + `right` where it is set, and zero elsewhere */
    PX_SIMD_ADD_WHERE, /* + I32: `left`, plus `right` where it is set */
    PX_SIMD_SUM_BYTES, /* U8, with `left` zero: 32-bit lanes that have the same total as `right` */

    /* From the type. Going to or from 64 bits, the smaller lanes fill the low half of a vector. */
    PX_SIMD_TO_F32,
    PX_SIMD_TO_F64,
    PX_SIMD_TO_I32,    /* towards zero, or INT32_MIN if too small. Anything if too large, or NaN */
    PX_SIMD_TO_I64,    /* from I32 or U32 */
    PX_SIMD_HIGH_HALF, /* NONE: of `left`, which is `right` too, as the low half */
    PX_SIMD_JOIN,      /* NONE: the low half of `left`, and then that of `right` */

    /* From smaller elements of the type, at the address `right`. */
    PX_SIMD_LOAD_AS_16,
    PX_SIMD_LOAD_AS_32,
    PX_SIMD_COUNT
} px_simd_operation;

/* A step, once it has registers. They count from 0, but mask registers from 1. `right` is in memory
 * if `place` is set. */
typedef struct {
    px_encoding encoding;
    int result, left, right, mask;
    const px_host_place *place;
} px_host_instruction;

struct px_encoder {
    int vector_bytes, vector_registers;
    int mask_registers; /* may be 0 */

    /* Choosing instructions */
    px_encoding (*instruction)(px_simd_operation operation, px_type type); /* 0 if it has none */
    px_encoding load, store, load_mask, store_mask;
    px_encoding load_constant; /* from 8 bytes, again and again */
    px_encoding prefetch;
    /* Stores the loop's lanes as smaller elements, which can hold their values. */
    void (*store_smaller)(px_assembler *a, px_type element, px_host_value lanes,
                          px_host_value place);
    /* Between a mask for 32-bit lanes, and those for the two halves of a value with 64. */
    px_host_value (*split_mask)(px_assembler *a, px_host_value mask, int half);
    px_host_value (*join_masks)(px_assembler *a, px_host_value low, px_host_value high);

    /* Writing bytes. A loop is a px_host_function: its entry, its steps, a repeat and its exit. */
    void (*encode)(px_assembler *a, const px_host_instruction *instruction);
    void (*encode_entry)(px_assembler *a, int slot_count);
    void (*encode_padding)(px_assembler *a, size_t bytes); /* that do nothing */
    void (*encode_repeat)(px_assembler *a, size_t top, int lanes);
    void (*encode_exit)(px_assembler *a, int slot_count);
};

extern const px_encoder px_encoder_avx2, px_encoder_avx512;

#endif
