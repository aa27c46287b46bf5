/* What the fast engine has for each vector level, so that one binary runs on any processor. */
#ifndef PX_SIMULATOR_FAST_CPU_H
#define PX_SIMULATOR_FAST_CPU_H

#include "simulator/fast/lanes.h"
#include "simulator/fast/native/encoder.h"

/* These are for a particular level, not PX_VECTOR_BEST. */
const px_lanes *px_lanes_for(px_vector_level level);
const px_encoder *px_encoder_for(px_vector_level level); /* NULL if it only interprets */

#endif
