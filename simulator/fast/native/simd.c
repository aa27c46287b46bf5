#include "simulator/fast/native/simd.h"

#include <assert.h>

static px_host_value complement(px_assembler *a, px_host_value lanes) {
    return px_simd(a, PX_SIMD_XOR, PX_TYPE_I32, lanes,
                   px_host_constant(a, PX_TYPE_I32, UINT64_MAX));
}

/* Flipping the top bits puts unsigned values into the order of signed ones. */
static px_host_value is_above(px_assembler *a, px_type type, px_host_value left,
                              px_host_value right) {
    px_type with_sign = px_integer_type(px_types[type].size, true);
    px_host_value top = px_host_constant(a, type, UINT64_C(1) << (8 * px_types[type].size - 1));
    left = px_simd(a, PX_SIMD_XOR, type, left, top);
    right = px_simd(a, PX_SIMD_XOR, type, right, top);
    return px_simd(a, PX_SIMD_GT, with_sign, left, right);
}

/* All ones in the lanes that are negative. */
static px_host_value signs_of(px_assembler *a, px_type type, px_host_value lanes) {
    px_host_value is_negative = px_simd(a, PX_SIMD_GT, type, px_host_constant(a, type, 0), lanes);
    return px_simd_where(a, type, is_negative, px_host_constant(a, type, UINT64_MAX));
}

/* A negative lane is flipped before and after, so that the zeros that come in turn to ones. */
static px_host_value shift_with_sign(px_assembler *a, px_encoding unsigned_shift,
                                     px_host_value lanes, px_host_value counts) {
    px_host_value signs = signs_of(a, PX_TYPE_I64, lanes);
    px_host_value flipped = px_simd(a, PX_SIMD_XOR, PX_TYPE_I64, lanes, signs);
    px_host_value shifted = counts ? px_host_apply(a, unsigned_shift, flipped, counts, 0)
                                   : px_host_apply(a, unsigned_shift, 0, flipped, 0);
    return px_simd(a, PX_SIMD_XOR, PX_TYPE_I64, shifted, signs);
}

/* Long multiplication, with digits of 32 bits. The product of the high ones is out of range. */
static px_host_value long_product(px_assembler *a, px_host_value left, px_host_value right) {
    const px_type type = PX_TYPE_U64;
    px_host_value left_high = px_simd_shift(a, PX_SIMD_SHR_BY, type, left, 32);
    px_host_value one = px_simd(a, PX_SIMD_MUL_HALVES, type, left_high, right);
    px_host_value right_high = px_simd_shift(a, PX_SIMD_SHR_BY, type, right, 32);
    px_host_value other = px_simd(a, PX_SIMD_MUL_HALVES, type, left, right_high);

    px_host_value middle = px_simd(a, PX_SIMD_ADD, type, one, other);
    px_host_value high = px_simd_shift(a, PX_SIMD_SHL_BY, type, middle, 32);
    return px_simd(a, PX_SIMD_ADD, type, high, px_simd(a, PX_SIMD_MUL_HALVES, type, left, right));
}

px_host_value px_simd(px_assembler *a, px_simd_operation operation, px_type type,
                      px_host_value left, px_host_value right) {
    px_encoding encoding = a->encoder->instruction(operation, type);
    if (encoding)
        return px_host_apply(a, encoding, left, right, 0);

    /* An encoder that lacks a comparison has vectors for masks, so `complement` suits them. */
    switch (operation) {
    case PX_SIMD_NE:
        return complement(a, px_simd(a, PX_SIMD_EQ, type, left, right));
    case PX_SIMD_GE:
        return complement(a, px_simd(a, PX_SIMD_GT, type, right, left));
    case PX_SIMD_GT:
        return is_above(a, type, left, right);
    case PX_SIMD_MIN:
        return px_simd_select(a, type, px_simd(a, PX_SIMD_GT, type, left, right), right, left);
    case PX_SIMD_MAX:
        return px_simd_select(a, type, px_simd(a, PX_SIMD_GT, type, left, right), left, right);
    case PX_SIMD_ABS: {
        px_host_value signs = signs_of(a, type, right);
        return px_simd(a, PX_SIMD_SUB, type, px_simd(a, PX_SIMD_XOR, type, right, signs), signs);
    }
    case PX_SIMD_SHR:
        return shift_with_sign(a, a->encoder->instruction(operation, PX_TYPE_U64), left, right);
    default:
        assert(operation == PX_SIMD_MUL && px_is_wide(type));
        return long_product(a, left, right);
    }
}

px_host_value px_simd_shift(px_assembler *a, px_simd_operation operation, px_type type,
                            px_host_value lanes, int count) {
    px_encoding encoding = a->encoder->instruction(operation, type);
    if (encoding)
        return px_host_apply(a, encoding | PX_HOST_IMMEDIATE(count), 0, lanes, 0);

    assert(operation == PX_SIMD_SHR_BY && type == PX_TYPE_I64);
    encoding = a->encoder->instruction(operation, PX_TYPE_U64);
    return shift_with_sign(a, encoding | PX_HOST_IMMEDIATE(count), lanes, 0);
}

px_host_value px_simd_select(px_assembler *a, px_type type, px_host_value mask, px_host_value set,
                             px_host_value clear) {
    return px_host_apply(a, a->encoder->instruction(PX_SIMD_SELECT, type), clear, set, mask);
}

px_host_value px_simd_where(px_assembler *a, px_type type, px_host_value mask,
                            px_host_value lanes) {
    px_encoding encoding = a->encoder->instruction(PX_SIMD_WHERE, type);
    if (encoding)
        return px_host_apply(a, encoding, 0, lanes, mask);
    return px_simd(a, PX_SIMD_AND, type, mask, lanes);
}

px_host_value px_simd_count(px_assembler *a, px_host_value sums, px_host_value mask,
                            px_host_value flags) {
    px_type type = px_integer_type((size_t)a->lane_bytes, true);
    px_encoding add_where = a->encoder->instruction(PX_SIMD_ADD_WHERE, type);
    if (add_where)
        return px_host_apply(a, add_where | PX_HOST_UPDATES, sums, flags, mask);

    px_host_value counted = px_simd_where(a, type, mask, flags);
    if (type != PX_TYPE_I32)
        counted = px_simd(a, PX_SIMD_SUM_BYTES, PX_TYPE_U8, px_host_constant(a, type, 0), counted);
    px_encoding add = a->encoder->instruction(PX_SIMD_ADD, PX_TYPE_I32);
    return px_host_apply(a, add | PX_HOST_UPDATES, sums, counted, 0);
}

px_host_value px_simd_load(px_assembler *a, px_type element, px_host_address address) {
    px_host_value place = px_host_memory(a, address, false);
    if ((int)px_types[element].size >= a->lane_bytes)
        return place;
    return px_simd(a, a->lane_bytes == 2 ? PX_SIMD_LOAD_AS_16 : PX_SIMD_LOAD_AS_32, element, 0,
                   place);
}

void px_simd_store(px_assembler *a, px_type element, px_host_address address, px_host_value lanes) {
    px_host_value place = px_host_memory(a, address, false);
    if ((int)px_types[element].size >= a->lane_bytes)
        px_host_apply(a, a->encoder->store, lanes, place, 0);
    else
        a->encoder->store_smaller(a, element, lanes, place);
}
