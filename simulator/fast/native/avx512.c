/* The encoder for AVX-512 (F, BW and DQ): thirty-two vectors of 512 bits, and seven masks. */
#include "simulator/fast/native/x86.h"

enum {
    ON_MASKS = 1 << PX_X86_OWN_BIT, /* so it has a VEX prefix */
    ZEROES = 2 << PX_X86_OWN_BIT,   /* the lanes that its mask leaves out */
};

/* clang-format off */
#define SMALL PX_X86_SMALL
#define WORD PX_X86_WORD
#define LONG PX_X86_LONG
#define W1 PX_X86_W1
#define MASKS(opcode) (PX_X86(0, 0F, opcode) | W1 | ON_MASKS | PX_HOST_MAKES_MASK)
#define MOVE(prefix) (PX_X86(prefix, 0F, 0x6F) | PX_HOST_TAKES_MEMORY)
#define TEST(relation) (PX_HOST_MAKES_MASK | PX_X86_BYTE(relation))
#define RELATION(whole, real) { \
    [PX_TYPE_U8] = SMALL(0F3A, 0x3E) | TEST(whole),       [PX_TYPE_I8] = SMALL(0F3A, 0x3F) | TEST(whole), \
    [PX_TYPE_U16] = SMALL(0F3A, 0x3E) | W1 | TEST(whole), [PX_TYPE_I16] = SMALL(0F3A, 0x3F) | W1 | TEST(whole), \
    [PX_TYPE_U32] = WORD(0F3A, 0x1E) | TEST(whole),       [PX_TYPE_I32] = WORD(0F3A, 0x1F) | TEST(whole), \
    [PX_TYPE_U64] = LONG(0F3A, 0x1E) | TEST(whole),       [PX_TYPE_I64] = LONG(0F3A, 0x1F) | TEST(whole), \
    PX_X86_REALS(TEST(real), PX_X86_COMPARE)}

static const px_x86_table own = {
    [PX_SIMD_MUL] = {[PX_TYPE_I64] = LONG(0F38, 0x40) | PX_HOST_COMMUTES},
    [PX_SIMD_MIN] = {[PX_TYPE_I64] = LONG(0F38, 0x39) | PX_HOST_COMMUTES},
    [PX_SIMD_MAX] = {[PX_TYPE_I64] = LONG(0F38, 0x3D) | PX_HOST_COMMUTES},
    [PX_SIMD_ABS] = {[PX_TYPE_I64] = LONG(0F38, 0x1F)},
    [PX_SIMD_SHR] = {[PX_TYPE_I64] = LONG(0F38, 0x46)},
    [PX_SIMD_SHR_BY] = {[PX_TYPE_I64] = PX_X86_SHIFT(0x72, 4) | W1},
    [PX_SIMD_EQ] = RELATION(0, PX_X86_EQ),
    [PX_SIMD_NE] = RELATION(4, PX_X86_NE),
    [PX_SIMD_GT] = RELATION(6, PX_X86_GT),
    [PX_SIMD_GE] = RELATION(5, PX_X86_GE),
    [PX_SIMD_BOTH] = {MASKS(0x41)},
    [PX_SIMD_EITHER] = {MASKS(0x45)},
    [PX_SIMD_DIFFERENT] = {MASKS(0x47)},
    [PX_SIMD_ONLY_RIGHT] = {MASKS(0x42)},
    [PX_SIMD_SELECT] = {PX_X86_ALL_TYPES(0, SMALL(0F38, 0x66), SMALL(0F38, 0x66) | W1, WORD(0F38, 0x64), LONG(0F38, 0x64))},
    [PX_SIMD_WHERE] = {PX_X86_ALL_TYPES(ZEROES, MOVE(PX_X86_F2), MOVE(PX_X86_F2) | W1, MOVE(PX_X86_F3), MOVE(PX_X86_F3) | W1)},
    [PX_SIMD_ADD_WHERE] = {[PX_TYPE_I32] = WORD(0F, 0xFE)},
    [PX_SIMD_HIGH_HALF] = {SMALL(0F3A, 0x43) | W1 | PX_X86_BYTE(0xEE)}, /* vshufi64x2 */
    [PX_SIMD_JOIN] = {SMALL(0F3A, 0x3A) | W1 | PX_X86_BYTE(1)},         /* vinserti64x4 */
};
/* clang-format on */

static px_encoding instruction(px_simd_operation operation, px_type type) {
    return px_x86_instruction(own, operation, type);
}

static void store_smaller(px_assembler *a, px_type element, px_host_value lanes,
                          px_host_value place) {
    enum { VPMOVWB = 0x30, VPMOVDB = 0x31, VPMOVDW = 0x33 };
    int opcode = px_types[element].size == 1 ? VPMOVDB : VPMOVDW;
    if (a->lane_bytes == 2)
        opcode = VPMOVWB;
    px_host_apply(a, PX_X86(PX_X86_F3, 0F38, opcode) | PX_HOST_STORES, lanes, place, 0);
}

/* A mask has a bit for each lane, and an instruction ignores those that it has no lanes for. */
static px_host_value split_mask(px_assembler *a, px_host_value mask, int half) {
    px_encoding kshiftrw = PX_X86(PX_X86_66, 0F3A, 0x30) | W1 | PX_X86_SHORT | ON_MASKS;
    return half ? px_host_apply(a, kshiftrw | PX_HOST_MAKES_MASK | PX_X86_BYTE(8), 0, mask, 0)
                : mask;
}

static px_host_value join_masks(px_assembler *a, px_host_value low, px_host_value high) {
    px_encoding kunpckbw = PX_X86(PX_X86_66, 0F, 0x4B) | ON_MASKS;
    return px_host_apply(a, kunpckbw | PX_HOST_MAKES_MASK, high, low, 0);
}

/* The prefix holds `vvvv`, and the high bits of the other two registers, all inverted. The letters
 * are the fields' names in Intel's manual. */
static void evex(px_assembler *a, const px_host_instruction *step, px_x86_fields fields) {
    px_encoding encoding = step->encoding;
    bool broadcasts = step->place && step->place->is_constant && encoding & PX_HOST_TAKES_CONSTANT;
    int options = (encoding & ZEROES ? 0x80 : 0) | (broadcasts ? 0x10 : 0);
    int high_bits = (~fields.reg & 8) << 4 | (~fields.rm & 24) << 2 | (~fields.reg & 16);

    px_x86_byte(a, 0x62);
    px_x86_byte(a, high_bits | px_x86_map(encoding));                       /* R X B R' mm */
    px_x86_byte(a, px_x86_second_source(encoding, fields.vvvv) | 4);        /* W vvvv 1 pp */
    px_x86_byte(a, options | 0x40 | (~fields.vvvv & 16) >> 1 | step->mask); /* z L'L b V' aaa */
}

static void encode(px_assembler *a, const px_host_instruction *step) {
    px_x86_encode(a, step, step->encoding & ON_MASKS ? px_x86_vex : evex);
}

const px_encoder px_encoder_avx512 = {
    .vector_bytes = 64,
    .vector_registers = 32,
    .mask_registers = 7,
    .instruction = instruction,
    .load = PX_X86_LOAD,
    .store = PX_X86_STORE,
    .load_mask = MASKS(0x90) | PX_X86_SHORT, /* kmovq */
    .store_mask = MASKS(0x91) | PX_X86_SHORT | PX_HOST_STORES,
    .load_constant = PX_X86(PX_X86_66, 0F38, 0x59) | W1, /* vpbroadcastq */
    .prefetch = PX_X86_PREFETCH,
    .store_smaller = store_smaller,
    .split_mask = split_mask,
    .join_masks = join_masks,
    .encode = encode,
    .encode_entry = px_x86_entry,
    .encode_padding = px_x86_padding,
    .encode_repeat = px_x86_repeat,
    .encode_exit = px_x86_exit,
};
