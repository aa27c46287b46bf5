/* The picture that a lesson runs on: one that is drawn here, its own numbers, or a file. None of
 * those drawn here has a black pixel, so that a hole in a result stands out. */
#include "viewer/debugger/lessons.h"

#include <math.h>

enum { HOUSE, DUSK, SQUARE, DOT, NOISE };
enum { USUAL_DRAWN_SIDE = 8, USUAL_PHOTO_SIDE = 32 };
enum { SKY = 70, GRASS = 110, ROOF = 150, WALL = 220, DOOR = 40, SUN = 250 };
enum { GROUND = 60, FIGURE = 160 };

const char *const px_picture_names[] = {"house", "dusk", "square", "dot", "noise", NULL};

/* Both run from 0 to 1. */
static double house_at(double x, double y) {
    if (hypot(x - 0.81, y - 0.19) < 0.11)
        return SUN;
    if (x > 0.375 && x < 0.5 && y > 0.625 && y < 0.875)
        return DOOR;
    if (x > 0.25 && x < 0.75 && y > 0.5 && y < 0.875)
        return WALL;
    if (y <= 0.5 && fabs(x - 0.5) < (y - 0.17) * 1.1)
        return ROOF;
    return y > 0.875 ? GRASS : SKY;
}

static double noise_at(px_point pixel) {
    uint32_t hash = (uint32_t)(pixel.y * PX_LONGEST_LESSON_SIDE + pixel.x + 1) * 0x9E3779B1U;
    hash = (hash ^ hash >> 15) * 0x85EBCA77U;
    return 1 + (hash >> 16) % UINT8_MAX;
}

static double brightness_at(int picture, px_point pixel, int side) {
    double x = (pixel.x + 0.5) / side;
    double y = (pixel.y + 0.5) / side;
    switch (picture) {
    case DUSK: /* so faint that its gradients do not saturate */
        return round(SKY + 0.3 * (house_at(x, y) - SKY));
    case SQUARE:
        return fmax(fabs(x - 0.5), fabs(y - 0.5)) < 0.3 ? FIGURE : GROUND;
    case DOT:
        return pixel.x == side / 2 && pixel.y == side / 2 ? FIGURE + GROUND : GROUND;
    case NOISE:
        return noise_at(pixel);
    default:
        return house_at(x, y);
    }
}

static px_image *draw(int picture, int side, px_error *error) {
    px_image *image = px_image_allocate(PX_TYPE_U8, (px_size){side, side}, 1, error);
    for (int at = 0; image && at < side * side; at++)
        px_set_sample(image, (size_t)at,
                      brightness_at(picture, (px_point){at % side, at / side}, side));
    return image;
}

static px_size grid_size(const px_setup *setup) {
    return (px_size){setup->grid_width, (int)setup->grid.count / setup->grid_width};
}

static px_image *copy_grid(const px_setup *setup, px_error *error) {
    px_image *image = px_image_allocate(PX_TYPE_U8, grid_size(setup), 1, error);
    if (image)
        memcpy(image->store.elements, setup->grid.items, setup->grid.count);
    return image;
}

/* Captions count moves and cycles for one pass, so a grey picture's stand-in is grey too. */
static px_image *shrink_to_grey(const px_image *photo, int side, px_error *error) {
    px_image *small = px_image_shrink(photo, side, error);
    if (!small || small->store.channels == 1)
        return small;

    px_image *grey = px_image_allocate(small->store.type, small->store.size, 1, error);
    size_t area = px_area(small->store.size);
    size_t plane = px_has_colour(small->store.channels) ? area : 0;
    for (size_t at = 0; grey && at < area; at++) {
        double luma = 0.299 * px_sample(small, at) + 0.587 * px_sample(small, plane + at) +
                      0.114 * px_sample(small, 2 * plane + at);
        px_set_sample(grey, at, luma);
    }
    px_free_image(small);
    return grey;
}

static px_image *read_photo(const char *path, int side, const px_lesson_sources *sources,
                            px_error *error) {
    if (!sources->read_picture) {
        px_raise(error, PX_ERROR_INPUT, "%s cannot be read here; write the picture as numbers",
                 path);
        return NULL;
    }

    px_image *photo = sources->read_picture(path, error);
    px_image *small = photo ? px_image_shrink(photo, side, error) : NULL;
    px_free_image(photo);
    return small;
}

px_image *px_picture_for(const px_setup *setup, const px_lesson_sources *sources, px_error *error) {
    int drawn = setup->picture.text ? px_find_name(px_picture_names, setup->picture.text) : HOUSE;
    bool is_file = drawn < 0;
    int side = is_file ? USUAL_PHOTO_SIDE : USUAL_DRAWN_SIDE;
    if (setup->grid.count)
        side = PX_MAX(grid_size(setup).width, grid_size(setup).height);
    if (setup->side)
        side = setup->side;

    const px_image *own = setup->insists_on_picture ? NULL : sources->own_picture;
    if (own)
        return is_file ? px_image_shrink(own, side, error) : shrink_to_grey(own, side, error);
    if (setup->grid.count)
        return copy_grid(setup, error);
    if (is_file)
        return read_photo(setup->picture.text, side, sources, error);
    return draw(drawn, side, error);
}
