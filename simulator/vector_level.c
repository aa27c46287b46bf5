/* Which of the host's vector instructions a simulator may use. */
#include "simulator/engine.h"

#include <stdlib.h>

const char *const px_vector_level_names[] = {[PX_VECTOR_BASELINE] = "baseline",
                                             [PX_VECTOR_AVX2] = "avx2",
                                             [PX_VECTOR_AVX512] = "avx512",
                                             NULL};

px_vector_level px_best_vector_level(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        return PX_VECTOR_AVX512;
    if (__builtin_cpu_supports("avx2"))
        return PX_VECTOR_AVX2;
#endif
    return PX_VECTOR_BASELINE;
}

bool px_allowed_vector_level(px_vector_level *level, px_error *error) {
    *level = px_best_vector_level();
    const char *name = getenv("PIXMESH_CPU");
    if (!name || !*name)
        return true;

    int found = px_find_name(px_vector_level_names + PX_VECTOR_BASELINE, name);
    if (found < 0)
        return px_misuse(error, "'%s' is not avx512, avx2 or baseline", name);
    *level = PX_MIN(*level, (px_vector_level)(PX_VECTOR_BASELINE + found));
    return true;
}

bool px_choose_vector_level(px_simulator_options *options, px_error *error) {
    px_vector_level level;
    px_error why = {0};
    if (!px_allowed_vector_level(&level, &why))
        return px_misuse(error, "PIXMESH_CPU: %s", why.message);

    if (!options->engine->uses_vectors)
        options->vector_level = PX_VECTOR_BASELINE;
    else if (options->vector_level == PX_VECTOR_BEST)
        options->vector_level = level;
    return true;
}
