/* Turns a picture upright, as its EXIF orientation asks. */
#include "io/formats/codec.h"

/* The stored picture is first mirrored, and then transposed. */
typedef struct {
    bool mirrors_x, mirrors_y, transposes;
} turn;

static const turn turns[] = {
    [2] = {true, false, false}, [3] = {true, true, false}, [4] = {false, true, false},
    [5] = {false, false, true}, [6] = {false, true, true}, [7] = {true, true, true},
    [8] = {true, false, true},
};

static void turn_plane(turn how, px_size stored, const char *from, char *to, size_t sample_size) {
    size_t width = (size_t)stored.width;
    size_t height = (size_t)stored.height;
    for (size_t y = 0; y < height; y++) {
        for (size_t x = 0; x < width; x++, from += sample_size) {
            size_t column = how.mirrors_x ? width - 1 - x : x;
            size_t row = how.mirrors_y ? height - 1 - y : y;
            size_t index = how.transposes ? column * height + row : row * width + column;
            memcpy(to + index * sample_size, from, sample_size);
        }
    }
}

bool px_turn_upright(px_reading *reading) {
    enum { UPRIGHT = 1 };
    if (reading->orientation <= UPRIGHT || reading->orientation >= (int)PX_COUNT(turns))
        return true;

    turn how = turns[reading->orientation];
    const px_store *stored = &reading->image->store;
    px_size size = stored->size;
    if (how.transposes)
        size = (px_size){size.height, size.width};
    px_image *upright = px_image_allocate(stored->type, size, stored->channels, reading->error);
    if (!upright)
        return false;

    for (int channel = 0; channel < stored->channels; channel++)
        turn_plane(how, stored->size, px_store_channel(stored, channel),
                   px_store_channel(&upright->store, channel), px_types[stored->type].size);
    px_free_image(reading->image);
    reading->image = upright;
    return true;
}
