/* Lets the caller of long work break it off. The work asks often, so the answer must be cheap. */
#ifndef PX_BASE_WATCH_H
#define PX_BASE_WATCH_H

#include "base/error.h"

/* All zeros never stops anything. */
typedef struct {
    bool (*says_stop)(void *context); /* once it has, it goes on saying so */
    void *context;
} px_watch;

static inline bool px_may_go_on(px_watch watch, px_error *error) {
    bool stops = watch.says_stop && watch.says_stop(watch.context);
    return !stops || px_fail(error, "the run was interrupted");
}

#endif
