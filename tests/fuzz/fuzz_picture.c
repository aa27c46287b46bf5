#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    exercise_format("fuzz.npy", data, size); /* the contents choose the reader */
    return 0;
}
