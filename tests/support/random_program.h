#ifndef PX_TESTS_RANDOM_PROGRAM_H
#define PX_TESTS_RANDOM_PROGRAM_H

#include <stdbool.h>

/* Assembly that uses every kind of instruction and always ends, now and then in a fault.
 * The caller frees it. */
char *random_program(void);
/* The same, with only what can run in tiles, or also in blocks. */
char *random_stencil(bool foldable);
/* One whose values mostly fit in 8 or 16 bits. */
char *random_small_stencil(void);

#endif
