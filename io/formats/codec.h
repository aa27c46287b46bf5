/* What the readers and writers of the formats share. Each format has a file of its own. */
#ifndef PX_IO_FORMATS_CODEC_H
#define PX_IO_FORMATS_CODEC_H

#include "io/formats/formats.h"

/* Reading */

/* A file on its way to becoming an image. Whoever starts a reader frees `image` if it fails. */
typedef struct {
    const px_contents *file;
    const char *format; /* its name, for messages */
    px_image *image;
    int orientation;  /* as EXIF numbers them; 0 if the file gives none */
    const char *note; /* on something that the user may not expect */
    px_error *error;
} px_reading;

#define PX_LARGEST_IMAGE_FILE ((size_t)4 << 30)
#define PX_MORE_PICTURES "it holds several pictures, and only the first is read"

/* Allocates the image, or refuses a size past the limits. */
bool px_begin_image(px_reading *reading, px_type type, uint64_t width, uint64_t height,
                    int channels);
/* Always false. */
bool px_damaged(px_reading *reading, const char *cause);

/* For a library that asks for a file's bytes a few at a time. */
typedef struct {
    const px_contents *file;
    size_t position;
} px_cursor;

/* Returns how many there were. */
size_t px_cursor_read(px_cursor *cursor, void *to, size_t count);

typedef bool px_recogniser(const px_contents *file);
typedef bool px_reader(px_reading *reading);

px_recogniser px_is_png, px_is_jpeg, px_is_tiff, px_is_bmp, px_is_netpbm, px_is_gif, px_is_webp,
    px_is_npy, px_is_npz;
px_reader px_read_bmp, px_read_netpbm, px_read_npy, px_read_csv;

/* orientation.c */

/* Replaces the image by one that is turned and mirrored as its orientation asks. */
bool px_turn_upright(px_reading *reading);

/* colour.c: from what a file stores to plain grey or RGB. All take unsigned 8 or 16 bits. */

typedef struct {
    uint8_t colours[256][4]; /* RGBA */
    int channels;            /* 1 takes only red, and 3 leaves out alpha */
} px_palette;

/* 1 if all its colours are grey, and otherwise 3. */
int px_palette_channels(const px_palette *palette);
/* Replaces an image of 8-bit indices by their colours. */
bool px_apply_palette(px_reading *reading, const px_palette *palette);
/* Stretches samples in which `white` is the largest over their type's whole range. */
void px_stretch_samples(px_image *image, unsigned white);
void px_invert_channels(px_image *image, int count);
/* The first four channels become three. */
void px_cmyk_to_rgb(px_image *image);
void px_unpremultiply(px_image *image);

/* rows.c: a file keeps a pixel's samples together, and an image keeps each channel apart. */

/* `length` pixels from (x, y) eastwards, and `channels` of their channels. */
typedef struct {
    size_t x, y, length;
    int first_channel, channels;
} px_pixel_run;

px_pixel_run px_whole_row(const px_image *image, size_t y);
size_t px_row_bytes(const px_image *image);
void px_store_pixels(px_image *image, px_pixel_run run, const void *pixels);
void px_fetch_pixels(const px_image *image, px_pixel_run run, void *pixels);

/* triples.c */

typedef struct {
    char *pixels;
    char *samples; /* in the first plane */
    size_t plane_bytes, length;
    bool stores; /* into the planes */
} px_shuffle;

/* Moves the first of the three-channel pixels, whose samples have `size` bytes. Gives how many,
 * which may be none. */
size_t px_shuffle_triples(px_shuffle s, size_t size);

/* samples.c */

/* Samples of up to 16 bits, packed from the high bit down, each into one byte or else two. */
void px_unpack_samples(const void *packed, int bits, size_t count, void *samples);
void px_widen_halves(const void *halves, size_t count, float *floats);
/* `kind` is 'u', 'i' or 'f'. PX_TYPE_NONE if there is no such type. */
px_type px_type_of_kind(char kind, size_t bits);

/* Writing */

/* An image as a picture format takes it: rows of 8-bit or 16-bit levels, from black to white. */
typedef struct {
    const px_image *image;
    px_size size;
    int channels, bits;
    double black, gain; /* a sample's level is (sample - black) * gain */
    void *row;
    size_t row_bytes;
} px_raster;

/* raster.c. Free `row` when done. */
bool px_raster_open(px_raster *raster, const px_image *image, int channels, bool may_be_deep,
                    px_error *error);
/* In the host's byte order. It lasts until the next call, and the caller may change it. */
void *px_raster_row(px_raster *raster, int y);

typedef bool px_picture_writer(px_raster *raster, FILE *stream, px_error *error);
typedef bool px_array_writer(const px_image *image, FILE *stream, px_error *error);

px_picture_writer px_write_bmp, px_write_pnm, px_write_pam;
px_array_writer px_write_npy, px_write_csv;

#endif
