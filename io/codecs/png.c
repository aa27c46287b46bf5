/* PNG, through libpng. It reports an error by a long jump, so whatever must then be freed is
 * owned by the caller of the function that sets the jump. */
#include "base/module.h"
#include "io/codecs/exif.h"
#include "io/formats/frames.h"

#include <png.h>
#include <stdlib.h>

typedef struct {
    png_structp png;
    png_infop info;
    char failure[128];
} session;

static void stop(png_structp png, const char *message) {
    session *s = png_get_error_ptr(png);
    snprintf(s->failure, sizeof s->failure, "%s", message);
    png_longjmp(png, 1);
}

/* Its warnings concern metadata, such as colour profiles. */
static void ignore(png_structp png, const char *message) {
    (void)png;
    (void)message;
}

/* Reading */

static void take_bytes(png_structp png, png_bytep to, size_t count) {
    px_cursor *cursor = png_get_io_ptr(png);
    if (px_cursor_read(cursor, to, count) < count)
        png_error(png, "it ends too soon");
}

/* An interlaced file visits each row in several passes, each of which adds some of its pixels. */
static void read_rows(png_structp png, int passes, px_image *image, void *row) {
    for (int pass = 0; pass < passes; pass++) {
        for (size_t y = 0; y < (size_t)image->store.size.height; y++) {
            if (pass > 0)
                px_fetch_pixels(image, px_whole_row(image, y), row);
            png_read_row(png, row, NULL);
            px_store_pixels(image, px_whole_row(image, y), row);
        }
    }
}

static void read_metadata(session *s, px_reading *reading) {
    png_bytep exif;
    png_uint_32 length;
    if (png_get_eXIf_1(s->png, s->info, &length, &exif))
        px_read_exif(reading, exif, length);

    png_unknown_chunkp animation;
    if (png_get_unknown_chunks(s->png, s->info, &animation))
        reading->note = PX_MORE_PICTURES;
}

static bool decode(session *s, px_reading *reading, void **row) {
    if (setjmp(png_jmpbuf(s->png)))
        return px_damaged(reading, s->failure);

    px_cursor cursor = {reading->file};
    png_set_read_fn(s->png, &cursor, take_bytes);
    png_set_user_limits(s->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX); /* ours have a better message */
    png_set_keep_unknown_chunks(s->png, PNG_HANDLE_CHUNK_ALWAYS, (png_const_bytep) "acTL", 1);
    png_read_info(s->png, s->info);
    uint32_t width = png_get_image_width(s->png, s->info);
    uint32_t height = png_get_image_height(s->png, s->info);
    if (!px_check_size(reading->file->path, width, height, reading->error))
        return false;

    png_set_expand(s->png); /* palettes, low depths and a transparent colour */
    png_set_swap(s->png);
    int passes = png_set_interlace_handling(s->png);
    png_read_update_info(s->png, s->info);
    px_type type = png_get_bit_depth(s->png, s->info) == 16 ? PX_TYPE_U16 : PX_TYPE_U8;
    if (!px_begin_image(reading, type, width, height, png_get_channels(s->png, s->info)))
        return false;

    *row = px_allocate(px_row_bytes(reading->image), 1, reading->error);
    if (!*row)
        return false;
    read_rows(s->png, passes, reading->image, *row);

    png_read_end(s->png, s->info); /* EXIF may come after the pixels */
    read_metadata(s, reading);
    return true;
}

static bool read_png(px_reading *reading) {
    session s = {0};
    s.png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &s, stop, ignore);
    s.info = png_create_info_struct(s.png);

    void *row = NULL;
    bool ok = s.info ? decode(&s, reading, &row) : px_out_of_memory(reading->error);
    free(row);
    png_destroy_read_struct(&s.png, &s.info, NULL);
    return ok;
}

/* Writing */

static void put_bytes(png_structp png, png_bytep from, size_t count) {
    fwrite(from, 1, count, png_get_io_ptr(png));
}

static bool encode(session *s, px_raster *raster, FILE *stream, px_error *error) {
    static const int colour_types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                       PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
    if (setjmp(png_jmpbuf(s->png)))
        return px_fail(error, "cannot make a PNG file: %s", s->failure);

    png_set_write_fn(s->png, stream, put_bytes, NULL);
    png_set_IHDR(s->png, s->info, (uint32_t)raster->size.width, (uint32_t)raster->size.height,
                 raster->bits, colour_types[raster->channels - 1], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(s->png, s->info);

    png_set_swap(s->png);
    for (int y = 0; y < raster->size.height; y++)
        png_write_row(s->png, px_raster_row(raster, y));
    png_write_end(s->png, NULL);
    return true;
}

static bool write_png(px_raster *raster, FILE *stream, px_error *error) {
    session s = {0};
    s.png = png_create_write_struct(PNG_LIBPNG_VER_STRING, &s, stop, ignore);
    s.info = png_create_info_struct(s.png);

    bool ok = s.info ? encode(&s, raster, stream, error) : px_out_of_memory(error);
    png_destroy_write_struct(&s.png, &s.info);
    return ok;
}

PX_MODULE(px_codec) = {read_png, write_png};
