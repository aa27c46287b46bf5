/* The words that a translated loop exchanges with its host, by `get` and `put`. Translated C holds
 * these numbers, so they never change within a version. */
#ifndef PX_ISA_MAILBOX_H
#define PX_ISA_MAILBOX_H

#include "isa/program.h"

enum { PX_MAILBOX_VERSION = 1 };

enum {
    PX_WORD_BASE = 0,            /* by axis: the place of PE (0, 0) among the iterations */
    PX_WORD_HALO = 2,            /* by axis: the PEs that come before the first with an iteration */
    PX_WORD_OWNED = 4,           /* by axis: the PEs that have one */
    PX_WORD_ORDER_DEPENDENT = 6, /* set by the program if its result may depend on the order */
    PX_WORD_CONTINUES = 7,       /* whether the tile goes on with a row that another began */
    PX_WORD_PORTS = 8, /* for each array: the number of its first element, and the count */
    PX_WORD_VARIABLES = PX_WORD_PORTS + 2 * PX_MOST_ARRAYS, /* each: its value, and who set it */
};

/* Why the result may depend on the order. The lowest two bits are for a minimum or a maximum. */
enum { PX_EXTREME_IS_UNSURE = 1, PX_PIVOT_HAS_CHANGED = 4, PX_PACKING_OVERTAKES = 8 };

#endif
