#include "io/image.h"

/* A few bytes can announce a picture that takes seconds to fill, so the linker puts this in the
 * place of px_check_size. */
bool allow_only_small_pictures(const char *what, uint64_t width, uint64_t height, px_error *error) {
    enum { LONGEST_SIDE = 300 };
    return (PX_MIN(width, height) > 0 && PX_MAX(width, height) <= LONGEST_SIDE) ||
           px_fail(error, "%s is empty, or too large to fuzz", what);
}
