#include "io/codecs/gif_record.h"

#include "io/codecs/film.h"

#include <math.h>
#include <stdlib.h>

enum { SHORTEST_DELAY = 2 }; /* in hundredths of a second; browsers slow down anything shorter */

static bool pack_colours(const px_image *frame, uint32_t *pixels, px_error *error) {
    px_raster raster;
    if (!px_raster_open(&raster, frame, 3, false, error))
        return false;

    for (int y = 0; y < raster.size.height; y++) {
        const uint8_t *rgb = px_raster_row(&raster, y);
        for (int x = 0; x < raster.size.width; x++, rgb += 3)
            *pixels++ = (uint32_t)(rgb[0] << 16 | rgb[1] << 8 | rgb[2]);
    }
    free(raster.row);
    return true;
}

static bool add(px_recording *r, const px_image *frame) {
    if (!r->own)
        r->own = px_film_start(frame->store.size, r->stream, r->error);
    if (!r->own)
        return false;

    /* Delays are whole hundredths, so each makes up for the rounding of those before it. */
    double delay = round(100 * (r->frames + 1.0) / r->rate) - round(100.0 * r->frames / r->rate);
    int hundredths = (int)fmin(fmax(delay, SHORTEST_DELAY), UINT16_MAX);

    uint32_t *pixels = px_allocate(px_area(frame->store.size), sizeof *pixels, r->error);
    bool ok = pixels && pack_colours(frame, pixels, r->error) &&
              px_film_add(r->own, pixels, hundredths, r->error);
    free(pixels);
    return ok;
}

static void release(px_recording *r) {
    px_film_finish(r->own);
}

const px_frame_writer px_gif_recorder = {add, NULL, release};
