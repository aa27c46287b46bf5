/* A loop over a row for each operation, made from its meaning in isa/operations.def and left to the
 * C compiler to vectorise. The build compiles this file once for each vector level, and defines
 * PX_LANES as the name of the table that each copy provides. */
#include "simulator/fast/lanes.h"

#include "isa/meaning.h"

#define SIMD _Pragma("omp simd")
#define UNROLL _Pragma("GCC unroll 4")
#define ADVANCE(pointer, bytes) ((pointer) = (const void *)((const char *)(pointer) + (bytes)))
/* A source that the operation does not have is not read. */
#define LANE(pointer, type) (PX_TYPE_##type == PX_TYPE_NONE ? 0 : (pointer)[lane])

#define ROW_FUNCTION(name, Result, A, B, C, expression)                                            \
    static void name(const px_rows *rows, size_t chunks) {                                         \
        px_lane_##Result *result = rows->result;                                                   \
        const px_lane_##A *a = rows->sources[0];                                                   \
        const px_lane_##B *b = rows->sources[1];                                                   \
        const px_lane_##C *c = rows->sources[2];                                                   \
        size_t a_stride = rows->strides[0];                                                        \
        size_t b_stride = rows->strides[1];                                                        \
        size_t c_stride = rows->strides[2];                                                        \
        UNROLL for (; chunks > 0; chunks--, result += PX_CHUNK) {                                  \
            SIMD                                                                                   \
            for (int lane = 0; lane < PX_CHUNK; lane++)                                            \
                result[lane] = (expression);                                                       \
            ADVANCE(a, a_stride);                                                                  \
            ADVANCE(b, b_stride);                                                                  \
            ADVANCE(c, c_stride);                                                                  \
        }                                                                                          \
    }

#define COMPUTE(id, name, unit, Result, A, B, C, meaning, summary)                                 \
    ROW_FUNCTION(row_##id, Result, A, B, C, px_meaning_##id(a[lane], LANE(b, B), LANE(c, C)))
#include "isa/operations.def"

#define X(first, second)                                                                           \
    ROW_FUNCTION(row_##first##_then_##second, I32, I32, I32, I32,                                  \
                 px_meaning_##second(px_meaning_##first(a[lane], b[lane], 0), c[lane], 0))
PX_FUSED_PAIRS(X)
#undef X

/* A pick counts its lanes, so unlike the loops above it must stop exactly at the row's end. */
#define PICK_LANE(compare)                                                                         \
    {                                                                                              \
        uint32_t holds = px_meaning_##compare(a[lane], b[lane], 0);                                \
        result[lane] = px_meaning_SELECT(holds, c[lane], d[lane]);                                 \
        sums[lane] += holds;                                                                       \
    }
#define X(compare)                                                                                 \
    static void pick_##compare(const px_rows *rows, size_t count, uint32_t *restrict sums) {       \
        px_rows at = *rows;                                                                        \
        uint32_t *result = at.result;                                                              \
        const uint32_t *a = at.sources[0];                                                         \
        const uint32_t *b = at.sources[1];                                                         \
        const uint32_t *c = at.sources[2];                                                         \
        const uint32_t *d = at.sources[3];                                                         \
        UNROLL for (; count >= PX_CHUNK; count -= PX_CHUNK, result += PX_CHUNK) {                  \
            SIMD                                                                                   \
            for (size_t lane = 0; lane < PX_CHUNK; lane++)                                         \
                PICK_LANE(compare);                                                                \
            ADVANCE(a, at.strides[0]);                                                             \
            ADVANCE(b, at.strides[1]);                                                             \
            ADVANCE(c, at.strides[2]);                                                             \
            ADVANCE(d, at.strides[3]);                                                             \
        }                                                                                          \
        SIMD                                                                                       \
        for (size_t lane = 0; lane < count; lane++)                                                \
            PICK_LANE(compare);                                                                    \
    }
PX_PICKS(X)
#undef X

/* The types that are smaller than a lane. The others are copied as they are. */
#define NARROW_TYPES(X)                                                                            \
    X(U8, uint8_t, 0, UINT8_MAX)                                                                   \
    X(I8, int8_t, INT8_MIN, INT8_MAX)                                                              \
    X(U16, uint16_t, 0, UINT16_MAX)                                                                \
    X(I16, int16_t, INT16_MIN, INT16_MAX)

static void widen(px_type type, void *lanes, const void *elements, size_t count) {
    switch (type) {
#define X(TYPE, Element, least, most)                                                              \
    case PX_TYPE_##TYPE:                                                                           \
        SIMD                                                                                       \
        for (size_t i = 0; i < count; i++) {                                                       \
            ((int32_t *)lanes)[i] = (int32_t)((const Element *)elements)[i];                       \
        }                                                                                          \
        break;
        NARROW_TYPES(X)
#undef X
    default:
        memcpy(lanes, elements, count * px_types[type].size);
    }
}

static void narrow(px_type type, void *elements, const void *lanes, size_t count) {
    switch (type) {
#define X(TYPE, Element, least, most)                                                              \
    case PX_TYPE_##TYPE:                                                                           \
        SIMD                                                                                       \
        for (size_t i = 0; i < count; i++) {                                                       \
            ((Element *)elements)[i] =                                                             \
                (Element)px_clamp(((const int32_t *)lanes)[i], least, most);                       \
        }                                                                                          \
        break;
        NARROW_TYPES(X)
#undef X
    default:
        memcpy(elements, lanes, count * px_types[type].size);
    }
}

static bool are_consecutive(const uint32_t *indices) {
    uint32_t strays = 0;
    _Pragma("omp simd reduction(|: strays)") for (uint32_t i = 0; i < PX_CHUNK; i++) strays |=
        (indices[i] - i) ^ indices[0];
    return strays == 0;
}

/* A plane that has been moved as a whole is read in order, which is several times as quick. The
 * elements may be a C program's, and need not be aligned. */
#define GATHER(name, Element, Lane)                                                                \
    static px_lane_##Lane name##_one(const char *elements, size_t index) {                         \
        Element element;                                                                           \
        memcpy(&element, elements + index * sizeof element, sizeof element);                       \
        return (px_lane_##Lane)element;                                                            \
    }                                                                                              \
    static void name(const px_rows *rows, const char *elements, uint32_t last, size_t count) {     \
        const uint32_t *indices = rows->sources[0];                                                \
        px_lane_##Lane *lanes = rows->result;                                                      \
        for (; count >= PX_CHUNK; count -= PX_CHUNK, lanes += PX_CHUNK, indices += PX_CHUNK) {     \
            size_t first = indices[0];                                                             \
            if (are_consecutive(indices) && first + PX_CHUNK - 1 <= last) {                        \
                SIMD                                                                               \
                for (size_t i = 0; i < PX_CHUNK; i++)                                              \
                    lanes[i] = name##_one(elements, first + i);                                    \
            } else {                                                                               \
                for (size_t i = 0; i < PX_CHUNK; i++)                                              \
                    lanes[i] = name##_one(elements, PX_MIN(indices[i], last));                     \
            }                                                                                      \
        }                                                                                          \
        for (size_t i = 0; i < count; i++)                                                         \
            lanes[i] = name##_one(elements, PX_MIN(indices[i], last));                             \
    }
#define X(TYPE, Element, least, most) GATHER(gather_##TYPE, Element, I32)
NARROW_TYPES(X)
#undef X
GATHER(gather_words, uint32_t, U32)
GATHER(gather_wide_words, uint64_t, U64)

static void gather(const px_rows *rows, const px_store *array, const void *elements, size_t count) {
    uint32_t last = (uint32_t)px_area(array->size) - 1;
    switch (array->type) {
#define X(TYPE, Element, least, most)                                                              \
    case PX_TYPE_##TYPE:                                                                           \
        gather_##TYPE(rows, elements, last, count);                                                \
        break;
        NARROW_TYPES(X)
#undef X
    default:
        if (px_is_wide(array->type))
            gather_wide_words(rows, elements, last, count);
        else
            gather_words(rows, elements, last, count);
    }
}

static void ramp(int32_t *lanes, int32_t first, bool rises, int count) {
    int32_t mask = rises ? -1 : 0;
    SIMD
    for (int i = 0; i < count; i++)
        lanes[i] = first + (i & mask);
}

static void count_nonzero(uint32_t *restrict sums, const uint32_t *lanes, size_t count) {
    /* Four lanes for each addition to a sum, since each of those waits for the one before. */
    enum { BLOCK = 4 * PX_CHUNK };
    for (; count >= BLOCK; count -= BLOCK, lanes += BLOCK)
        SIMD
    for (size_t i = 0; i < PX_CHUNK; i++)
        sums[i] += (PX_MIN(lanes[i], 1) + PX_MIN(lanes[i + PX_CHUNK], 1)) +
                   (PX_MIN(lanes[i + BLOCK / 2], 1) + PX_MIN(lanes[i + BLOCK - PX_CHUNK], 1));

    for (; count >= PX_CHUNK; count -= PX_CHUNK, lanes += PX_CHUNK)
        SIMD
    for (size_t i = 0; i < PX_CHUNK; i++)
        sums[i] += lanes[i] != 0;

    for (size_t i = 0; i < count; i++)
        sums[i] += lanes[i] != 0;
}

const px_lanes PX_LANES = {
    .compute =
        {
#define COMPUTE(id, ...) [PX_OP_##id] = row_##id,
#include "isa/operations.def"
        },
#define X(first, second) row_##first##_then_##second,
    .pairs = {NULL, PX_FUSED_PAIRS(X)},
#undef X
#define X(compare) [PX_OP_##compare] = pick_##compare,
    .picks = {PX_PICKS(X)},
#undef X
    .widen = widen,
    .narrow = narrow,
    .gather = gather,
    .ramp = ramp,
    .count_nonzero = count_nonzero,
};
