#include "simulator/fast/cpu.h"

static const struct {
    const px_lanes *lanes;
    const px_encoder *encoder;
} levels[] = {
    [PX_VECTOR_BASELINE] = {&px_lanes_baseline},
#ifdef __x86_64__
    [PX_VECTOR_AVX2] = {&px_lanes_avx2, &px_encoder_avx2},
    [PX_VECTOR_AVX512] = {&px_lanes_avx512, &px_encoder_avx512},
#endif
};

const px_lanes *px_lanes_for(px_vector_level level) {
    return levels[level].lanes;
}

const px_encoder *px_encoder_for(px_vector_level level) {
    return levels[level].encoder;
}
