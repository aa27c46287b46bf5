/* The page has one thread, and the browser's clock. */
#ifndef PX_VIEWER_WEB_MODULE_SYSTEM_OMP_H
#define PX_VIEWER_WEB_MODULE_SYSTEM_OMP_H

#include "viewer/web/module/boundary.h"

PX_IMPORT(seconds) double omp_get_wtime(void);

static inline int omp_get_max_threads(void) {
    return 1;
}

#endif
