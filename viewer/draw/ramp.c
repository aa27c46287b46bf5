/* Colouring numbers, for the mesh and for the thumbnails of arrays. */
#include "io/image.h"
#include "viewer/draw/paint.h"

enum { THUMBNAIL_SIDE = 256, MOST_NEGATIVE_COLOUR = 0x2F9BFF };

/* Heat follows viridis, whose lightness rises steadily. Its last stop is doubled, so that the
 * hottest shade too has one after it to mix with. */
void px_make_ramp(px_ramp *ramp, double least, double most, bool is_heat) {
    static const uint32_t viridis[] = {0x440154, 0x3B528B, 0x21918C, 0x5EC962, 0xFDE725, 0xFDE725};
    *ramp = (px_ramp){least, most > least ? most : least + 1};
    ramp->gain = 255 / (ramp->most - least);

    for (int i = 0; i < 256; i++) {
        double value = least + (ramp->most - least) * i / 255;
        double stop = i / 255.0 * 4;
        if (is_heat)
            ramp->colours[i] =
                px_mix(viridis[(int)stop], viridis[(int)stop + 1], stop - floor(stop));
        else if (value < 0)
            ramp->colours[i] = px_mix(0, MOST_NEGATIVE_COLOUR, value / least);
        else if (value > 0)
            ramp->colours[i] = 0x010101 * (uint32_t)lround(255 * value / ramp->most);
    }
}

uint32_t px_ink_on(uint32_t rgb) {
    uint32_t tenfold_luma = 3 * (rgb >> 16) + 6 * (rgb >> 8 & 255) + (rgb & 255);
    return tenfold_luma > 1250 ? 0 : PX_WHITE;
}

px_bitmap *px_thumbnail(const px_store *store) {
    px_error ignored;
    px_image *small =
        store->elements ? px_image_shrink(&(px_image){*store}, THUMBNAIL_SIDE, &ignored) : NULL;
    if (!small)
        return NULL;

    /* Narrow unsigned samples are pixels, with their type's own white. Others are stretched. */
    const px_type_info *type = &px_types[store->type];
    bool are_pixels = type->size < 4 && type->least == 0;
    px_range range = are_pixels ? (px_range){0, type->most} : px_range_of(small);
    px_ramp ramp;
    px_make_ramp(&ramp, fmin(range.least, 0), range.most, false);

    /* Red, green and blue each come from a channel of their own, or else all from the first. */
    px_size size = small->store.size;
    size_t plane = store->channels >= 3 ? px_area(size) : 0;
    px_bitmap *bitmap = px_new_bitmap(size);
    uint32_t *pixels = bitmap ? bitmap->pixels : NULL;
    for (size_t at = 0; pixels && at < px_area(size); at++) {
        pixels[at] = px_ramp_colour(&ramp, px_sample(small, at));
        if (plane)
            pixels[at] = (pixels[at] & 0xFF0000) |
                         (px_ramp_colour(&ramp, px_sample(small, plane + at)) & 0xFF00) |
                         (px_ramp_colour(&ramp, px_sample(small, 2 * plane + at)) & 0xFF);
    }
    px_free_image(small);
    return bitmap;
}
