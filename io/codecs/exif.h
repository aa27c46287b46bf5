/* A camera stores its pixels as the sensor lay, and says in EXIF which way was up. */
#ifndef PX_IO_CODECS_EXIF_H
#define PX_IO_CODECS_EXIF_H

#include "io/formats/codec.h"

/* Takes the orientation from EXIF data, with or without the "Exif" that JPEG puts before it. */
void px_read_exif(px_reading *reading, const uint8_t *data, size_t length);

#endif
