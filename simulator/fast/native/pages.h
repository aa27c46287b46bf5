/* Memory for machine code. It is never writable and executable at once. */
#ifndef PX_SIMULATOR_FAST_NATIVE_PAGES_H
#define PX_SIMULATOR_FAST_NATIVE_PAGES_H

#include "base/support.h"

/* All zeros is empty. */
typedef struct {
    uint8_t *code;
    size_t capacity;
} px_code_pages;

/* Replaces the code. False if the system refuses. */
bool px_install_code(px_code_pages *pages, const uint8_t *bytes, size_t count);
void px_free_code(px_code_pages *pages);

#endif
