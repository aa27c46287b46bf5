/* An engine does the array's work. The controller knows it only by this table, and whoever creates
 * a simulator chooses which. Every engine gives the same bits and the same faults. */
#ifndef PX_SIMULATOR_ENGINE_H
#define PX_SIMULATOR_ENGINE_H

#include "simulator/state.h"

struct px_engine {
    /* Makes `s->engine_state`, if it needs any. False for want of memory. */
    bool (*start)(px_simulator *s);
    /* Frees that, even after a start that failed or never came. */
    void (*stop)(px_simulator *s);

    /* Takes one instruction. It may put off the work, but not the outcome. False on a fault. */
    bool (*execute)(px_simulator *s, const px_issue *issue, px_outcome *outcome);
    /* Brings the planes up to date, as far as the program from instruction `index` on can tell. */
    bool (*flush)(px_simulator *s, size_t index);
    /* Drops any work that it put off and all that it knows of the planes, which are replaced. */
    void (*forget)(px_simulator *s);

    bool uses_vectors; /* so it heeds the options' vector_level */
};

/* vector_level.c: settles the level that the options' engine will use. False if PIXMESH_CPU names
 * none. */
bool px_choose_vector_level(px_simulator_options *options, px_error *error);

#endif
