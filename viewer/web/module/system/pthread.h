/* The page has one thread. */
#ifndef PX_VIEWER_WEB_MODULE_SYSTEM_PTHREAD_H
#define PX_VIEWER_WEB_MODULE_SYSTEM_PTHREAD_H

#include <stdbool.h>

#define PTHREAD_ONCE_INIT false
#define pthread_once_t bool

static inline int pthread_once(bool *is_done, void (*function)(void)) {
    if (!*is_done)
        function();
    *is_done = true;
    return 0;
}

#endif
