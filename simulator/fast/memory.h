/* Accesses to memory that the trace cannot hold: those with a guard, or with an address for each
 * PE. They run at once, straight over the planes. */
#ifndef PX_SIMULATOR_FAST_MEMORY_H
#define PX_SIMULATOR_FAST_MEMORY_H

#include "simulator/fast/trace/trace.h"

/* Whether px_access_memory can do it. Faults are left to the reference engine. The trace must be
 * empty, unless the instruction writes an array and none of its operands lacks a plane. */
bool px_is_plain_access(const px_simulator *s, const px_trace *trace, const px_issue *issue);
bool px_access_memory(px_simulator *s, const px_trace *trace, const px_issue *issue,
                      px_outcome *outcome);

#endif
