/* What the simulator asks of the computer that it runs on, and the page's use of its memory. */
#include "io/file.h"
#include "runtime/guest.h"
#include "viewer/web/module/boundary.h"

#include <assert.h>
#include <jansson.h>
#include <stdlib.h>

/* Half of the module's limit, which leaves room for the snapshots and for the run before. */
size_t px_usable_memory(void) {
    return (size_t)1 << 30;
}

/* No other program shares the module, so there is no locale or rounding to set aside, and no fork.
 */
px_host_state px_set_host_aside(void) {
    return (px_host_state){0};
}

void px_restore_host(const px_host_state *host) {
    (void)host;
}

void px_prepare_for_forks(void) {
}

/* A job frees its report, but the page never has one made. */
void json_delete(json_t *json) {
    assert(!json);
}

static struct {
    int (*compare)(const void *, const void *, void *);
    void *context;
} sorting;

static int compare_in_context(const void *left, const void *right) {
    return sorting.compare(left, right, sorting.context);
}

void qsort_r(void *items, size_t count, size_t size,
             int (*compare)(const void *, const void *, void *), void *context) {
    sorting.compare = compare;
    sorting.context = context;
    qsort(items, count, size, compare_in_context);
}

PX_EXPORT(allocate) void *px_page_allocate(size_t bytes) {
    return malloc(bytes);
}

PX_EXPORT(release) void px_page_release(void *memory) {
    free(memory);
}
