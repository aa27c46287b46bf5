/* The part of file.h that needs no files, and so is in the web page too. */
#include "io/file.h"

#include <string.h>

const char *px_extension(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? dot + 1 : "";
}
