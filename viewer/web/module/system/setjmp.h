/* WebAssembly cannot jump out of a function. The one jump that the page's code makes is for an
 * arena that has run out of memory. That throws, and the page then starts a new module. */
#ifndef PX_VIEWER_WEB_MODULE_SYSTEM_SETJMP_H
#define PX_VIEWER_WEB_MODULE_SYSTEM_SETJMP_H

#include "viewer/web/module/boundary.h"

typedef int jmp_buf[1];

static inline int setjmp(jmp_buf place) {
    (void)place;
    return 0;
}

PX_IMPORT(outOfMemory) _Noreturn void longjmp(jmp_buf place, int value);

#endif
