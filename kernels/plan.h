/* A plan is an input that the host works out before the run, from the program's own survey:
 *
 *     .array taps type=u32 channels=4
 *     .input plan type=any planner=route from=taps
 *
 * While its plan has no channels, a program writes what the planner must know to the survey array.
 * The runtime runs just that part, untimed, and hands the array to the planner. So a map's formula
 * is written once, as instructions, and a listing is still the whole program. */
#ifndef PX_KERNELS_PLAN_H
#define PX_KERNELS_PLAN_H

#include "base/interrupt.h"
#include "base/store.h"

/* The survey is a whole number of tiles, and each is planned for on its own. The plan has the
 * survey's size and i32 elements, which the caller frees. */
typedef bool px_plan_maker(const px_store *survey, px_size tile, px_interrupt interrupt,
                           px_store *plan, px_error *error);

px_plan_maker *px_find_plan_maker(const char *name, px_error *error);

#endif
