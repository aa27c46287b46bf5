/* The parameters of `warp`, and the resampling that they ask for. */
#ifndef PX_KERNELS_WARP_REQUEST_H
#define PX_KERNELS_WARP_REQUEST_H

#include "kernels/warp/warp.h"

/* The parameters that describe the map, and then the others. */
enum { ROTATE, SCALE, CENTER, TRANSLATE, MATRIX, HOMOGRAPHY, MAP, MAP_X, MAP_Y };
enum { STRENGTH = MAP_Y + 1, SEED, SIZE, EXPAND, INTERP, PREMULTIPLY, METHOD, BORDER, NO_EVIDENCE };

extern const px_parameter px_warp_parameters[];

px_map_kind px_kind_of_map(const px_argument *arguments);
bool px_interpolates(const px_argument *arguments);
/* A map that a pipeline makes as it runs. */
bool px_has_computed_map(const px_call *call);
/* Whether the PEs weigh the taps themselves, after pulling them (blend.c). */
bool px_weighs_after_pulling(const px_argument *arguments);
/* A method that cannot blend takes the nearest pixel, unless the user asks otherwise. */
px_warp px_read_warp(px_call *call, bool can_blend);

/* outline.c. Sizes the output to hold the whole picture, and moves the forward map to suit. */
void px_expand_output(px_call *call, px_warp *warp);
void px_advise_on_warp(const px_call *call, const px_warp *warp);

#endif
