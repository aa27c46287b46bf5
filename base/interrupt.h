/* Lets the caller of long work break it off. The work asks often, so the answer must be cheap. */
#ifndef PX_BASE_INTERRUPT_H
#define PX_BASE_INTERRUPT_H

#include "base/error.h"

/* All zeros never stops anything. */
typedef struct {
    bool (*says_stop)(void *context); /* once it has, it goes on saying so */
    void *context;
} px_interrupt;

static inline bool px_may_go_on(px_interrupt interrupt, px_error *error) {
    bool stops = interrupt.says_stop && interrupt.says_stop(interrupt.context);
    return !stops || px_fail(error, "the run was interrupted");
}

#endif
