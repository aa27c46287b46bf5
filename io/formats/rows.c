/* Between a file's interleaved samples and an image's planes. */
#include "io/formats/codec.h"

px_pixel_run px_whole_row(const px_image *image, size_t y) {
    return (px_pixel_run){
        .y = y, .length = (size_t)image->store.size.width, .channels = image->store.channels};
}

size_t px_row_bytes(const px_image *image) {
    const px_store *store = &image->store;
    return (size_t)store->size.width * (size_t)store->channels * px_types[store->type].size;
}

/* Shuffling channels is most of a video's work outside its codec. The loops vectorise, given an
 * instruction that shuffles bytes, once the size of a sample and the channels are constants. */
#if defined(__x86_64__) && defined(__GLIBC__)
#define SHUFFLES_BYTES __attribute__((target_clones("avx2", "default")))
#else
#define SHUFFLES_BYTES
#endif
#define SPECIALISED static inline __attribute__((always_inline))

SPECIALISED void move_sample(char *sample, char *in_plane, size_t size, bool stores) {
    memcpy(stores ? in_plane : sample, stores ? sample : in_plane, size);
}

SPECIALISED void move_pixels(px_shuffle s, size_t size, size_t channels, bool stores) {
    for (size_t i = 0; i < s.length; i++)
        for (size_t channel = 0; channel < channels; channel++)
            move_sample(s.pixels + (i * channels + channel) * size,
                        s.samples + channel * s.plane_bytes + i * size, size, stores);
}

SPECIALISED void fix_direction(px_shuffle s, size_t size, size_t channels) {
    if (s.stores)
        move_pixels(s, size, channels, true);
    else
        move_pixels(s, size, channels, false);
}

SPECIALISED void fix_channels(px_shuffle s, size_t size, int channels) {
    if (channels == 2)
        fix_direction(s, size, 2);
    else if (channels == 3)
        fix_direction(s, size, 3);
    else if (channels == 4)
        fix_direction(s, size, 4);
    else /* CMYK and alpha */
        fix_direction(s, size, (size_t)channels);
}

SHUFFLES_BYTES static void shuffle_channels(px_shuffle s, size_t size, int channels) {
    if (size == 1)
        fix_channels(s, 1, channels);
    else if (size == 2)
        fix_channels(s, 2, channels);
    else if (size == 4)
        fix_channels(s, 4, channels);
    else
        fix_channels(s, 8, channels);
}

static void move_run(const px_store *store, px_pixel_run run, char *pixels, bool stores) {
    size_t size = px_types[store->type].size;
    size_t start = (run.y * (size_t)store->size.width + run.x) * size;
    char *samples = (char *)px_store_channel(store, run.first_channel) + start;
    px_shuffle s = {pixels, samples, px_area(store->size) * size, run.length, stores};

    if (run.channels == 1) {
        move_sample(pixels, samples, run.length * size, stores);
        return;
    }

    size_t done = run.channels == 3 ? px_shuffle_triples(s, size) : 0;
    s.pixels += 3 * done * size;
    s.samples += done * size;
    s.length -= done;
    shuffle_channels(s, size, run.channels);
}

void px_store_pixels(px_image *image, px_pixel_run run, const void *pixels) {
    move_run(&image->store, run, (char *)pixels, true);
}

void px_fetch_pixels(const px_image *image, px_pixel_run run, void *pixels) {
    move_run(&image->store, run, pixels, false);
}
