/* A browser maps no memory and takes no advice. The fast engine expects that a system may refuse it
 * executable memory, and then interprets. */
#ifndef PX_VIEWER_WEB_MODULE_SYSTEM_SYS_MMAN_H
#define PX_VIEWER_WEB_MODULE_SYSTEM_SYS_MMAN_H

#define MAP_FAILED ((void *)-1)

#define mmap(address, ...) ((void)(address), MAP_FAILED)
#define munmap(address, ...) ((void)(address))
#define madvise(address, ...) ((void)(address))
#define mprotect(address, ...) ((void)(address), -1)

#endif
