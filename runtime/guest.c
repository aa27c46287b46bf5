#include "runtime/guest.h"

#include <omp.h>
#include <pthread.h>

px_host_state px_set_host_aside(void) {
    px_host_state host = {.c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0)};
    host.locale = uselocale(host.c_locale);

    fegetenv(&host.floating_point);
    fesetenv(FE_DFL_ENV);
    return host;
}

void px_restore_host(const px_host_state *host) {
    fesetenv(&host->floating_point);

    uselocale(host->locale);
    if (host->c_locale)
        freelocale(host->c_locale);
}

/* A forked child has none of OpenMP's idle threads, but libgomp would wait for them. So the thread
 * that forks ends its own first, and both processes start new ones when they need them. */
static void end_idle_threads(void) {
    omp_pause_resource_all(omp_pause_soft);
}

static void add_fork_handler(void) {
    pthread_atfork(end_idle_threads, NULL, NULL);
}

void px_prepare_for_forks(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, add_fork_handler);
}
