/* The module through which the library runs an image function in C. It is no part of the command.
 *
 * The front end forks a trial parse, which could inherit a lock from another thread's parse, and
 * the toolchain borrows SIGINT. So the host's threads take turns. */
#include "base/module.h"
#include "cli/toolchain/reading.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct {
    px_c_reading reading;
    _Atomic bool has_parsed;
} kept_reading;

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static kept_reading *latest;

/* A thread that had the turn is gone in the child, and may have left its reading half made. */
static void start_afresh(void) {
    pthread_mutex_init(&turn, NULL);
    latest = NULL;
}

__attribute__((constructor)) static void prepare_for_forks(void) {
    pthread_atfork(NULL, NULL, start_afresh);
}

static void forget_reading(void) {
    if (latest)
        px_arena_free(&latest->reading.tools.arena);
    free(latest);
    latest = NULL;
}

/* A job compiles its file several times, so the compiler's answers are kept. But a host may outlast
 * edits to the file or its headers, so each new job asks again. */
static bool read_or_recall(const px_compile_request *job, px_c_request *request, px_error *error) {
    if (job->is_outline || !latest || strcmp(latest->reading.request.path, job->path) != 0) {
        forget_reading();
        latest = px_allocate(1, sizeof *latest, error);
        if (!latest || !px_make_reading(&latest->reading, job->path, error)) {
            forget_reading();
            return false;
        }
        latest->reading.request.has_parsed = &latest->has_parsed;
    }

    *request = latest->reading.request;
    return true;
}

static px_program *compile(const px_compile_request *job, px_error *error) {
    pthread_mutex_lock(&turn);
    px_program *program = px_compile_image_function(job, read_or_recall, error);
    pthread_mutex_unlock(&turn);
    return program;
}

PX_MODULE(px_compiler_module) = {compile};
