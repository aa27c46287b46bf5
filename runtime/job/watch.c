/* The host's say in whether a run goes on. The work asks at every step, but the host's function may
 * be slow, as a script's is, so the question is passed on only now and then. */
#include "runtime/job/job.h"

#include <time.h>

static const double SECONDS_BETWEEN_QUESTIONS = 0.05;

/* A tenth of the cost of the precise clock. */
static double rough_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static bool ask_now_and_then(void *context) {
    px_host_watch *host = context;
    if (host->has_said_stop || rough_time() < host->next_question)
        return host->has_said_stop;

    host->has_said_stop = host->interrupt.says_stop(host->interrupt.context);
    host->next_question = rough_time() + SECONDS_BETWEEN_QUESTIONS;
    return host->has_said_stop;
}

void px_job_watch(px_job *job, bool (*says_stop)(void *context), void *context) {
    job->host.interrupt = (px_interrupt){says_stop, context};
    job->run.video.is_open = false;
}

void px_begin_watch(px_job *job) {
    job->host.has_said_stop = false;
    job->host.next_question = rough_time() + SECONDS_BETWEEN_QUESTIONS;
}

px_interrupt px_interrupt_of(px_job *job) {
    return job->host.interrupt.says_stop ? (px_interrupt){ask_now_and_then, &job->host}
                                         : (px_interrupt){0};
}
