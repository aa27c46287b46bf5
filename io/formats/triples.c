/* Parting and joining three channels with AVX2, as fast as memory can be copied. The compiler's own
 * shuffles take half as long again.
 *
 * Three vectors of 16 bytes hold a whole number of pixels. Since 3 does not divide 16, no two
 * samples of a channel have the same place in their vectors. So two blends collect a channel, and
 * one shuffle puts it in order. Each half of an AVX2 register does that for 48 bytes of its own. */
#include "io/formats/codec.h"

#ifdef __x86_64__
#include <immintrin.h>

#define WITH_AVX2 __attribute__((target("avx2")))

enum { HALF = 16, WHOLE = 32 };

/* For byte i of a vector, with samples of s bytes. Does it belong to channel c, in vector v? Where
 * in its vector is byte i of that channel's plane? The last undoes that: 11 is 1/3, modulo 16. */
#define BELONGS(i, s, c, v) (((v)*HALF + (i)) / (s) % 3 == (c) ? 0xFF : 0)
#define PLACE(i, s, c, v) ((((i) / (s)*3 + (c)) * (s) + (i) % (s)) % HALF)
#define SOURCE(i, s, c, v) ((((i) / (s) + HALF - (c)) * 11 * (s) + (i) % (s)) % HALF)

#define FOUR(f, i, s, c, v)                                                                        \
    f(i, s, c, v), f((i) + 1, s, c, v), f((i) + 2, s, c, v), f((i) + 3, s, c, v)
#define VECTOR(f, s, c, v)                                                                         \
    { FOUR(f, 0, s, c, v), FOUR(f, 4, s, c, v), FOUR(f, 8, s, c, v), FOUR(f, 12, s, c, v) }
#define BY_CHANNEL(f, s, v)                                                                        \
    { VECTOR(f, s, 0, v), VECTOR(f, s, 1, v), VECTOR(f, s, 2, v) }
#define PATTERNS(s)                                                                                \
    {                                                                                              \
        {BY_CHANNEL(BELONGS, s, 0), BY_CHANNEL(BELONGS, s, 1), BY_CHANNEL(BELONGS, s, 2)},         \
            BY_CHANNEL(PLACE, s, 0), BY_CHANNEL(SOURCE, s, 0)                                      \
    }

typedef struct {
    uint8_t belongs[3][3][HALF]; /* by vector and channel */
    uint8_t place[3][HALF], source[3][HALF];
} patterns;

static const patterns patterns_by_size[] = {[1] = PATTERNS(1), [2] = PATTERNS(2)};

WITH_AVX2 static inline __m256i in_both_halves(const uint8_t *bytes) {
    return _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)bytes));
}

WITH_AVX2 static inline __m256i blend(const __m256i *three, const uint8_t *from_second,
                                      const uint8_t *from_third) {
    __m256i two = _mm256_blendv_epi8(three[0], three[1], in_both_halves(from_second));
    return _mm256_blendv_epi8(two, three[2], in_both_halves(from_third));
}

/* These two take the first `end` bytes of each plane. */

WITH_AVX2 static void part(px_shuffle s, const patterns *p, size_t end) {
    for (size_t at = 0; at < end; at += WHOLE) {
        const __m128i *pixels = (const __m128i *)(s.pixels + 3 * at);
        __m256i vectors[3];
        for (size_t i = 0; i < 3; i++)
            vectors[i] = _mm256_loadu2_m128i(pixels + 3 + i, pixels + i);

        for (size_t channel = 0; channel < 3; channel++) {
            __m256i samples = blend(vectors, p->belongs[1][channel], p->belongs[2][channel]);
            _mm256_storeu_si256((__m256i *)(s.samples + channel * s.plane_bytes + at),
                                _mm256_shuffle_epi8(samples, in_both_halves(p->place[channel])));
        }
    }
}

WITH_AVX2 static void join(px_shuffle s, const patterns *p, size_t end) {
    for (size_t at = 0; at < end; at += WHOLE) {
        __m256i channels[3];
        for (size_t channel = 0; channel < 3; channel++) {
            const __m256i *samples = (const __m256i *)(s.samples + channel * s.plane_bytes + at);
            channels[channel] = _mm256_shuffle_epi8(_mm256_loadu_si256(samples),
                                                    in_both_halves(p->source[channel]));
        }

        __m128i *pixels = (__m128i *)(s.pixels + 3 * at);
        for (size_t i = 0; i < 3; i++)
            _mm256_storeu2_m128i(pixels + 3 + i, pixels + i,
                                 blend(channels, p->belongs[i][1], p->belongs[i][2]));
    }
}

size_t px_shuffle_triples(px_shuffle s, size_t size) {
    if (size >= PX_COUNT(patterns_by_size) || !__builtin_cpu_supports("avx2"))
        return 0;

    size_t end = s.length * size / WHOLE * WHOLE;
    (s.stores ? part : join)(s, &patterns_by_size[size], end);
    return end / size;
}
#else
size_t px_shuffle_triples(px_shuffle s, size_t size) {
    (void)s;
    (void)size;
    return 0;
}
#endif
