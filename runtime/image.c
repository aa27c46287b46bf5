/* The public header's images. */
#include "io/formats/codec.h"
#include "io/formats/formats.h"
#include "runtime/guest.h"
#include "runtime/pixmesh.h"

#include <assert.h>
#include <math.h>

static_assert((int)PX_U8 == (int)PX_TYPE_U8 && (int)PX_I32 == (int)PX_TYPE_I32 &&
                  (int)PX_F64 == (int)PX_TYPE_F64,
              "the public types are numbered as the instruction set's");

px_image *px_image_create(px_sample_type type, int width, int height, int channels,
                          px_error *error) {
    if (type < PX_U8 || type > PX_F64 || channels < 1 || channels > PX_MOST_CHANNELS) {
        px_raise(error, PX_ERROR_USAGE, "an image has a px_sample_type and 1 to %d channels",
                 PX_MOST_CHANNELS);
        return NULL;
    }

    if (!px_check_size("the image", (uint64_t)PX_MAX(width, 0), (uint64_t)PX_MAX(height, 0), error))
        return NULL;
    return px_image_allocate((px_type)type, (px_size){width, height}, channels, error);
}

px_image *px_image_test_card(int width, int height, px_error *error) {
    PX_AS_GUEST;
    px_image *card = px_image_create(PX_U8, width, height, 1, error);
    uint8_t *pixel = card ? card->store.elements : NULL;
    double side = PX_MAX(width, height);

    /* A chessboard that brightens towards the south-east, with a white ring on it. */
    for (int y = 0; card && y < height; y++) {
        for (int x = 0; x < width; x++) {
            double u = (x + 0.5) / side;
            double v = (y + 0.5) / side;
            int square = ((int)(u * 8) + (int)(v * 8)) % 2 ? 130 : 70;
            bool on_ring = fabs(hypot(u - 0.4, v - 0.4) - 0.25) < 0.04;
            *pixel++ = (uint8_t)(on_ring ? 255 : square + 60 * u + 40 * v);
        }
    }
    return card;
}

px_image *px_image_read(const char *path, px_error *error) {
    PX_AS_GUEST;
    return px_read_image(path, NULL, error);
}

bool px_image_write(const px_image *image, const char *path, px_error *error) {
    PX_AS_GUEST;
    if (!image)
        return px_misuse(error, "there is no image to write to %s", path);
    return px_write_image(image, path, error);
}

void px_image_free(px_image *image) {
    px_free_image(image);
}

px_sample_type px_image_type(const px_image *image) {
    return (px_sample_type)image->store.type;
}

int px_image_width(const px_image *image) {
    return image->store.size.width;
}

int px_image_height(const px_image *image) {
    return image->store.size.height;
}

int px_image_channels(const px_image *image) {
    return image->store.channels;
}

const char *px_image_note(const px_image *image) {
    return image->note;
}

void *px_image_samples(const px_image *image, int channel) {
    bool exists = channel >= 0 && channel < image->store.channels;
    return exists ? px_store_channel(&image->store, channel) : NULL;
}

/* A plane has no gaps between its rows, so one run takes them all. */
static px_pixel_run all_pixels(const px_image *image) {
    return (px_pixel_run){.length = px_area(image->store.size), .channels = image->store.channels};
}

void px_image_set_pixels(px_image *image, const void *pixels) {
    px_store_pixels(image, all_pixels(image), pixels);
}

void px_image_get_pixels(const px_image *image, void *pixels) {
    px_fetch_pixels(image, all_pixels(image), pixels);
}

const char *px_image_column(const px_image *image, int column, px_sample_type *type) {
    if (!image->columns || column < 0 || column >= image->store.size.width)
        return NULL;
    *type = (px_sample_type)image->columns[column].type;
    return image->columns[column].name;
}
