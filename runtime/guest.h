/* The library runs in other people's programs, whose locale may write 1,5 and whose floating point
 * may round upwards or flush to zero. Each public function that reads, writes or computes numbers
 * starts with PX_AS_GUEST. Until it returns, its thread has C's defaults; then the host's are back.
 */
#ifndef PX_RUNTIME_GUEST_H
#define PX_RUNTIME_GUEST_H

#include <fenv.h>
#include <locale.h>

typedef struct {
    locale_t locale, c_locale;
    fenv_t floating_point;
} px_host_state;

px_host_state px_set_host_aside(void);
void px_restore_host(const px_host_state *host);

/* From now on, a child that the host forks can run jobs too. */
void px_prepare_for_forks(void);

#define PX_AS_GUEST                                                                                \
    __attribute__((cleanup(px_restore_host), unused)) px_host_state host_state = px_set_host_aside()

#endif
