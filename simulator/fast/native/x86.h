/* What the encoders for AVX2 and AVX-512 share: most instructions, and all but their prefixes. */
#ifndef PX_SIMULATOR_FAST_NATIVE_X86_H
#define PX_SIMULATOR_FAST_NATIVE_X86_H

#include "simulator/fast/native/encoder.h"

/* An instruction's fields, as Intel's manual lists them. The opcode is in bits 8 to 15. */
enum {
    PX_X86_0F = 1 << 16, /* the opcode's map */
    PX_X86_0F38 = 2 << 16,
    PX_X86_0F3A = 3 << 16,
    PX_X86_66 = 1 << 18, /* its prefix */
    PX_X86_F3 = 2 << 18,
    PX_X86_F2 = 3 << 18,
    PX_X86_W1 = 1 << 20,
    PX_X86_HAS_BYTE = 1 << 21, /* an immediate one */
    PX_X86_EXTENSION_BIT = 22, /* three more bits of the opcode, where the manual says "/2" */
    PX_X86_SHORT = 1 << 25,    /* VEX.L is 0, as for 128 bits */
    PX_X86_PREFETCHES = 1 << 26,
    PX_X86_OWN_BIT = 27, /* from here on, each encoder has its own */
};

/* clang-format off */
#define PX_X86(prefix, map, opcode) ((px_encoding)((prefix) | PX_X86_##map | (opcode) << 8))
#define PX_X86_BYTE(value) (PX_X86_HAS_BYTE | PX_HOST_IMMEDIATE(value))
#define PX_X86_SHIFT(opcode, extension) \
    (PX_X86(PX_X86_66, 0F, opcode) | PX_X86_HAS_BYTE | (extension) << PX_X86_EXTENSION_BIT)
#define PX_X86_LOAD (PX_X86(PX_X86_F3, 0F, 0x6F) | PX_HOST_TAKES_MEMORY) /* vmovdqu */
#define PX_X86_STORE (PX_X86(PX_X86_F3, 0F, 0x7F) | PX_HOST_STORES)
#define PX_X86_PREFETCH (PX_X86_PREFETCHES | PX_HOST_STORES)

/* By the size of a lane. AVX-512 can spread a constant over lanes of 32 or 64 bits. */
#define PX_X86_SMALL(map, opcode) (PX_X86(PX_X86_66, map, opcode) | PX_HOST_TAKES_MEMORY)
#define PX_X86_WORD(map, opcode) (PX_X86_SMALL(map, opcode) | PX_HOST_TAKES_CONSTANT)
#define PX_X86_LONG(map, opcode) (PX_X86_WORD(map, opcode) | PX_X86_W1)
#define PX_X86_SINGLE(opcode) (PX_X86(0, 0F, opcode) | PX_HOST_TAKES_MEMORY | PX_HOST_TAKES_CONSTANT)
#define PX_X86_DOUBLE(opcode) PX_X86_LONG(0F, opcode)

/* Parts of a row of a px_x86_table. */
#define PX_X86_BOTH_SIGNS(bits, encoding) [PX_TYPE_I##bits] = (encoding), [PX_TYPE_U##bits] = (encoding)
#define PX_X86_INTEGERS(traits, of_8, of_16, of_32, of_64) \
    PX_X86_BOTH_SIGNS(8, (of_8) | (traits)), PX_X86_BOTH_SIGNS(16, (of_16) | (traits)), \
    PX_X86_BOTH_SIGNS(32, (of_32) | (traits)), PX_X86_BOTH_SIGNS(64, (of_64) | (traits))
#define PX_X86_REALS(traits, opcode) \
    [PX_TYPE_F32] = PX_X86_SINGLE(opcode) | (traits), [PX_TYPE_F64] = PX_X86_DOUBLE(opcode) | (traits)
#define PX_X86_ALL_TYPES(traits, of_8, of_16, of_32, of_64) \
    PX_X86_INTEGERS(traits, of_8, of_16, of_32, of_64), \
    [PX_TYPE_F32] = (of_32) | (traits), [PX_TYPE_F64] = (of_64) | (traits)
/* clang-format on */

/* The opcode of vcmpps and vcmppd, and the relations that they can test. */
enum { PX_X86_COMPARE = 0xC2, PX_X86_EQ = 0, PX_X86_NE = 4, PX_X86_GE = 0x1D, PX_X86_GT = 0x1E };

typedef px_encoding px_x86_table[PX_SIMD_COUNT][PX_TYPE_COUNT];

/* From the encoder's own table, or else from that of the instructions that both have. */
px_encoding px_x86_instruction(const px_x86_table own, px_simd_operation operation, px_type type);

/* The registers that an instruction's bytes name, by the manual's names for those fields. For an
 * operand in memory, `rm` is the register that its address is based on. */
typedef struct {
    int reg, vvvv, rm;
} px_x86_fields;

typedef void px_x86_prefix_function(px_assembler *a, const px_host_instruction *instruction,
                                    px_x86_fields fields);

px_x86_prefix_function px_x86_vex;
void px_x86_encode(px_assembler *a, const px_host_instruction *instruction,
                   px_x86_prefix_function *add_prefix);

void px_x86_entry(px_assembler *a, int slot_count);
void px_x86_padding(px_assembler *a, size_t bytes);
void px_x86_repeat(px_assembler *a, size_t top, int lanes);
void px_x86_exit(px_assembler *a, int slot_count);

static inline int px_x86_map(px_encoding encoding) {
    return (int)(encoding / PX_X86_0F & 3);
}

/* The prefix's byte that has W, vvvv and pp, where VEX and EVEX agree. */
static inline int px_x86_second_source(px_encoding encoding, int vvvv) {
    return (encoding & PX_X86_W1 ? 0x80 : 0) | (~vvvv & 15) << 3 | (int)(encoding / PX_X86_66 & 3);
}

static inline void px_x86_byte(px_assembler *a, int value) {
    px_add_code(a, (uint8_t)value, 1);
}

#endif
