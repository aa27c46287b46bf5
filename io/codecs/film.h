/* An animated GIF, written frame by frame. */
#ifndef PX_IO_CODECS_FILM_H
#define PX_IO_CODECS_FILM_H

#include "base/error.h"
#include "base/geometry.h"

#include <stdio.h>

typedef struct px_film px_film;

px_film *px_film_start(px_size size, FILE *stream, px_error *error);
/* Each pixel is 0xRRGGBB. The frame is shown for that many hundredths of a second. */
bool px_film_add(px_film *film, const uint32_t *pixels, int hundredths, px_error *error);
/* Ends the file, and frees the film. Accepts NULL. */
void px_film_finish(px_film *film);

#endif
