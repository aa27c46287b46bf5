/* The C library's own, and the one function of glibc's that it lacks. */
#ifndef PX_VIEWER_WEB_MODULE_SYSTEM_STDLIB_H
#define PX_VIEWER_WEB_MODULE_SYSTEM_STDLIB_H

#include_next <stdlib.h>

void qsort_r(void *items, size_t count, size_t size,
             int (*compare)(const void *, const void *, void *), void *context);

#endif
