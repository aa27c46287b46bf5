/* What a target does: it says what C to put around a loop. The loop itself stays in the file. */
#ifndef PX_TRANSLATOR_TARGET_H
#define PX_TRANSLATOR_TARGET_H

#include "codegen/model.h"
#include "translator/plan/plan.h"

typedef PX_VECTOR(px_remark) px_remarks;

/* A site's loop, and the bands that were found for it. */
typedef struct {
    px_search *search;
    const px_mesh_model *model;
    px_stmt *loop;
    px_banding banding;
    const px_site *site;
    int indent;         /* of its `for` */
    px_sites followers; /* of a series (series.c): its loops after the first */
} px_task;

typedef struct {
    px_remark refusal;          /* if there is one, nothing else here counts */
    const char *before, *after; /* the loop */
    const char *declarations;   /* for the top of the file; may be NULL */
    bool leaves_loop_alone;     /* it is parallel, but this target has no use for that */
    double traffic; /* a guess at the bytes that cross the port; 0 if it is best left on its own */

    /* To show the user: */
    const char *ir, *assembly;
    px_remarks routes; /* which way each access goes */
} px_replacement;

typedef struct {
    const char *name;
    const char *preamble;          /* for the top of the file */
    const char *opening, *closing; /* around the user's part of it */

    /* For bands that run one after another, and together are the whole loop. */
    px_replacement (*replace)(const px_task *task);
    /* For a serial loop, some of whose statements are bands. May be NULL. */
    px_replacement (*enclose)(const px_task *task);
    /* For a nest that works from a pivot (plan/pivots.h). May be NULL. */
    px_replacement (*run_pivots)(const px_task *task);
    /* For a serial loop around bands whose lengths change (plan/triangles.c). May be NULL. */
    px_replacement (*run_triangle)(const px_task *task);
    /* For the bands of several loops that follow one another. May be NULL. */
    px_replacement (*join)(const px_task *task);

    bool relies_on_inner_loops; /* what `enclose` gives is safe only if those are all replaced */
    bool keeps_shape;       /* few threads gain nothing from a second level, and lose the cache */
    bool takes_dependences; /* its iterations keep in step, as plan/carried.h needs */
    bool undoes_faults;     /* so it can run iterations that the original loop might not reach */
    bool needs_library, needs_openmp, needs_cuda;
} px_target;

extern const px_target px_target_mesh, px_target_openmp, px_target_cuda, px_target_hybrid;

#endif
