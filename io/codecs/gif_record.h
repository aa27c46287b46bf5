/* A sequence of images as an animated GIF. */
#ifndef PX_IO_CODECS_GIF_RECORD_H
#define PX_IO_CODECS_GIF_RECORD_H

#include "io/formats/frames.h"

extern const px_frame_writer px_gif_recorder;

#endif
