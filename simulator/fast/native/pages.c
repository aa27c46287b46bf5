#include "simulator/fast/native/pages.h"

#include <string.h>
#include <sys/mman.h>

enum { MAPPING_BYTES = 1 << 16 }; /* the memory grows by this much */

void px_free_code(px_code_pages *pages) {
    if (pages->code)
        munmap(pages->code, pages->capacity);
    *pages = (px_code_pages){0};
}

bool px_install_code(px_code_pages *pages, const uint8_t *bytes, size_t count) {
    /* A loop of the program, or each of its tiles, gives the same code again and again. */
    if (count <= pages->capacity && memcmp(pages->code, bytes, count) == 0)
        return true;

    size_t needed = px_divide_up(count, MAPPING_BYTES) * MAPPING_BYTES;
    if (needed > pages->capacity) {
        px_free_code(pages);
        void *code = mmap(NULL, needed, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (code == MAP_FAILED)
            return false;
        *pages = (px_code_pages){code, needed};
    }

    if (mprotect(pages->code, pages->capacity, PROT_READ | PROT_WRITE) != 0)
        return false;
    memcpy(pages->code, bytes, count);
    return mprotect(pages->code, pages->capacity, PROT_READ | PROT_EXEC) == 0;
}
