/* Holds the fast engine to the reference, on programs that a test has put together. */
#ifndef PX_TESTS_SUPPORT_AGREEMENT_H
#define PX_TESTS_SUPPORT_AGREEMENT_H

#include "tests/support/support.h"

#define ANY_OF(...)                                                                                \
    ((const char *const[]){                                                                        \
        __VA_ARGS__})[random_between(0, (int)PX_COUNT(((const char *const[]){__VA_ARGS__})) - 1)]

static inline bool one_in(int chances) {
    return random_between(1, chances) == 1;
}

/* Runs both engines to the step `pause` and then to the end, and compares them at each. */
px_fast_effort compare_engines(const char *text, px_size frame, px_simulator_options options,
                               uint64_t pause);
/* The same, with a small frame, options and a pause that are all random. */
px_fast_effort compare_engines_somehow(const char *text);

#endif
