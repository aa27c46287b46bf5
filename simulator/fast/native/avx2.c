/* The encoder for AVX2: sixteen vectors of 256 bits, which hold the masks too. Most instructions
 * that rearrange lanes keep to each 128-bit half, so a vpermq follows them. */
#include "simulator/fast/native/x86.h"

enum { NAMES_MASK = 1 << PX_X86_OWN_BIT }; /* in the top of the immediate byte */

/* clang-format off */
#define SMALL PX_X86_SMALL
#define BLEND (SMALL(0F3A, 0x4C) | PX_X86_HAS_BYTE | NAMES_MASK) /* vpblendvb */
#define GATHER_QUARTERS(order) (SMALL(0F3A, 0x00) | PX_X86_W1 | PX_X86_BYTE(order)) /* vpermq */
#define HIGH_HALF (SMALL(0F3A, 0x46) | PX_X86_BYTE(0x11)) /* vperm2i128 */
#define REAL_TEST(relation) PX_X86_REALS(PX_X86_BYTE(relation), PX_X86_COMPARE)

static const px_x86_table own = {
    [PX_SIMD_MUL_HALVES] = {[PX_TYPE_U64] = SMALL(0F, 0xF4)},
    [PX_SIMD_EQ] = {PX_X86_INTEGERS(PX_HOST_COMMUTES, SMALL(0F, 0x74), SMALL(0F, 0x75), SMALL(0F, 0x76), SMALL(0F38, 0x29)),
                    REAL_TEST(PX_X86_EQ)},
    [PX_SIMD_NE] = {REAL_TEST(PX_X86_NE)},
    [PX_SIMD_GT] = {[PX_TYPE_I8] = SMALL(0F, 0x64), [PX_TYPE_I16] = SMALL(0F, 0x65), [PX_TYPE_I32] = SMALL(0F, 0x66),
                    [PX_TYPE_I64] = SMALL(0F38, 0x37), REAL_TEST(PX_X86_GT)},
    [PX_SIMD_GE] = {REAL_TEST(PX_X86_GE)},
    [PX_SIMD_BOTH] = {SMALL(0F, 0xDB) | PX_HOST_COMMUTES},
    [PX_SIMD_EITHER] = {SMALL(0F, 0xEB) | PX_HOST_COMMUTES},
    [PX_SIMD_DIFFERENT] = {SMALL(0F, 0xEF) | PX_HOST_COMMUTES},
    [PX_SIMD_ONLY_RIGHT] = {SMALL(0F, 0xDF)},
    [PX_SIMD_SELECT] = {PX_X86_ALL_TYPES(0, BLEND, BLEND, BLEND, BLEND)},
    [PX_SIMD_HIGH_HALF] = {HIGH_HALF},
    [PX_SIMD_JOIN] = {SMALL(0F3A, 0x38) | PX_X86_BYTE(1)}, /* vinserti128 */
};

/* Each halves the size of the lanes, to this type. */
static const px_encoding packs[PX_TYPE_COUNT] = {
    [PX_TYPE_U8] = SMALL(0F, 0x67),    [PX_TYPE_I8] = SMALL(0F, 0x63),
    [PX_TYPE_U16] = SMALL(0F38, 0x2B), [PX_TYPE_I16] = SMALL(0F, 0x6B),
};
/* clang-format on */

/* No instruction can spread a constant over its lanes, but the one that loads it. And only the
 * shifts tell their size by W. Processors ignore it in the others, but Valgrind does not. */
static px_encoding instruction(px_simd_operation operation, px_type type) {
    px_encoding unwanted = PX_HOST_TAKES_CONSTANT;
    if (operation != PX_SIMD_SHL && operation != PX_SIMD_SHR)
        unwanted |= PX_X86_W1;
    return px_x86_instruction(own, operation, type) & ~unwanted;
}

static void store_smaller(px_assembler *a, px_type element, px_host_value lanes,
                          px_host_value place) {
    bool is_quarter = a->lane_bytes == 4 && px_types[element].size == 1;
    lanes = px_host_apply(a, packs[is_quarter ? PX_TYPE_I16 : element], lanes, lanes, 0);
    lanes = px_host_apply(a, GATHER_QUARTERS(0x08), 0, lanes, 0);

    px_encoding store = PX_X86_STORE;
    if (is_quarter) {
        lanes = px_host_apply(a, packs[element] | PX_X86_SHORT, lanes, lanes, 0);
        store = PX_X86(PX_X86_66, 0F, 0xD6) | PX_HOST_STORES; /* vmovq */
    }
    px_host_apply(a, store | PX_X86_SHORT, lanes, place, 0);
}

static px_host_value split_mask(px_assembler *a, px_host_value mask, int half) {
    if (half)
        mask = px_host_apply(a, HIGH_HALF, mask, mask, 0);
    return px_host_apply(a, instruction(PX_SIMD_TO_I64, PX_TYPE_I32), 0, mask, 0);
}

static px_host_value join_masks(px_assembler *a, px_host_value low, px_host_value high) {
    px_encoding even_words = PX_X86(0, 0F, 0xC6) | PX_X86_BYTE(0x88); /* vshufps */
    px_host_value mixed = px_host_apply(a, even_words, low, high, 0);
    return px_host_apply(a, GATHER_QUARTERS(0xD8), 0, mixed, 0);
}

static void encode(px_assembler *a, const px_host_instruction *step) {
    px_host_instruction whole = *step;
    if (step->encoding & NAMES_MASK)
        whole.encoding |= PX_HOST_IMMEDIATE(step->mask << 4);
    px_x86_encode(a, &whole, px_x86_vex);
}

const px_encoder px_encoder_avx2 = {
    .vector_bytes = 32,
    .vector_registers = 16,
    .instruction = instruction,
    .load = PX_X86_LOAD,
    .store = PX_X86_STORE,
    .load_mask = PX_X86_LOAD,
    .store_mask = PX_X86_STORE,
    .load_constant = PX_X86(PX_X86_66, 0F38, 0x59), /* vpbroadcastq */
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
