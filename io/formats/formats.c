/* Which reader a file's contents call for, and which writer a file's name does. */
#include "io/formats/frames.h"
#include "io/module.h"

#include <stdlib.h>

const px_codec *px_load_codec(const char *name, px_error *error) {
    char purpose[64];
    snprintf(purpose, sizeof purpose, "use %s files", name);
    return px_load_module(name, purpose, error);
}

/* Reading */

static bool is_named_as_table(const px_contents *file) {
    static const char *const extensions[] = {"csv", "tsv", "txt", NULL};
    return px_find_name(extensions, px_extension(file->path)) >= 0 && !px_is_npy(file);
}

/* As from a pipe, whose name says nothing. */
static bool is_unnamed_text(const px_contents *file) {
    return !*px_extension(file->path) && !memchr(file->bytes, '\0', file->length);
}

/* A table's name comes before any signature, since its heading may start with "BM" or "P1". */
static const struct reader {
    const char *format;
    px_recogniser *recognise;
    px_reader *read; /* or else: */
    const char *codec;
} readers[] = {
    {"table", is_named_as_table, px_read_csv}, {".npy", px_is_npy, px_read_npy},
    {".npz", px_is_npz, .codec = "npz"},       {"PNG", px_is_png, .codec = "png"},
    {"JPEG", px_is_jpeg, .codec = "jpeg"},     {"TIFF", px_is_tiff, .codec = "tiff"},
    {"BMP", px_is_bmp, px_read_bmp},           {"GIF", px_is_gif, .codec = "gif"},
    {"WebP", px_is_webp, .codec = "webp"},     {"Netpbm", px_is_netpbm, px_read_netpbm},
    {"table", is_unnamed_text, px_read_csv},
};

bool px_begin_image(px_reading *reading, px_type type, uint64_t width, uint64_t height,
                    int channels) {
    if (!px_check_size(reading->file->path, width, height, reading->error))
        return false;

    px_size size = {(int)width, (int)height};
    reading->image = px_image_allocate(type, size, channels, reading->error);
    return reading->image != NULL;
}

bool px_damaged(px_reading *reading, const char *cause) {
    return px_fail(reading->error, "%s is a truncated or damaged %s file: %s", reading->file->path,
                   reading->format, cause);
}

size_t px_cursor_read(px_cursor *cursor, void *to, size_t count) {
    if (cursor->position >= cursor->file->length)
        return 0;

    count = PX_MIN(count, cursor->file->length - cursor->position);
    memcpy(to, cursor->file->bytes + cursor->position, count);
    cursor->position += count;
    return count;
}

const char *px_image_format_of(const px_contents *file) {
    for (size_t i = 0; i < PX_COUNT(readers); i++)
        if (readers[i].recognise(file))
            return readers[i].format;
    return NULL;
}

static bool read_with(const struct reader *reader, px_reading *reading) {
    reading->format = reader->format;
    if (reader->read)
        return reader->read(reading);

    const px_codec *codec = px_load_codec(reader->codec, reading->error);
    return codec && codec->read(reading);
}

static bool read_contents(px_reading *reading) {
    for (size_t i = 0; i < PX_COUNT(readers); i++)
        if (readers[i].recognise(reading->file))
            return read_with(&readers[i], reading);
    return px_fail(reading->error,
                   "%s is not a PNG, JPEG, TIFF, BMP, GIF, WebP, Netpbm, .npy, .npz or .csv file; "
                   "a video file needs --video",
                   reading->file->path);
}

static px_image *finish_reading(px_reading *reading, bool was_read) {
    if (!was_read || !px_turn_upright(reading)) {
        px_free_image(reading->image);
        return NULL;
    }
    reading->image->note = reading->note;
    return reading->image;
}

px_image *px_decode_image(const px_contents *file, px_error *error) {
    px_reading reading = {.file = file, .error = error};
    return finish_reading(&reading, read_contents(&reading));
}

void px_add_file_note(px_text *notes, const char *path, const char *note) {
    px_text text = {0};
    px_text_add(&text, "%s: %s\n", path, note);
    char *line = px_text_finish(&text);

    const char *earlier = notes->characters.items;
    if (line && !(earlier && strstr(earlier, line)))
        px_text_add(notes, "%s", line);
    free(line);
}

px_image *px_read_image(const char *path, px_text *notes, px_error *error) {
    px_contents file;
    if (!px_read_file(path, PX_LARGEST_IMAGE_FILE, &file, error))
        return NULL;

    px_reading reading = {.file = &file, .error = error};
    bool was_read = read_contents(&reading);
    free(file.bytes); /* before turning makes a second image */

    px_image *image = finish_reading(&reading, was_read);
    if (image && image->note && notes)
        px_add_file_note(notes, path, image->note);
    return image;
}

/* Writing */

struct px_format {
    const char *extension;
    px_array_writer *write_array;     /* which keeps every value; or else: */
    px_picture_writer *write_picture; /* which keeps what follows */
    bool keeps_16_bits;
    int channels[PX_MOST_CHANNELS]; /* that it writes for an image of 1, 2, 3 and 4 */
    const char *codec;              /* whose writer is meant, if there is neither */
};

static const px_format formats[] = {
    {"npy", px_write_npy},
    {"csv", px_write_csv},
    {"png", NULL, NULL, true, {1, 2, 3, 4}, "png"},
    {"jpg", NULL, NULL, false, {1, 1, 3, 3}, "jpeg"},
    {"jpeg", NULL, NULL, false, {1, 1, 3, 3}, "jpeg"},
    {"bmp", NULL, px_write_bmp, false, {1, 4, 3, 4}},
    {"tif", NULL, NULL, true, {1, 2, 3, 4}, "tiff"},
    {"tiff", NULL, NULL, true, {1, 2, 3, 4}, "tiff"},
    {"pgm", NULL, px_write_pnm, true, {1, 1, 1, 1}},
    {"ppm", NULL, px_write_pnm, true, {3, 3, 3, 3}},
    {"pnm", NULL, px_write_pnm, true, {1, 1, 3, 3}},
    {"pam", NULL, px_write_pam, true, {1, 2, 3, 4}},
};

const px_format *px_format_for(const char *path, bool is_list, px_error *error) {
    for (const px_format *format = formats; format < formats + PX_COUNT(formats); format++) {
        bool can_hold_it = !is_list || format->write_array;
        if (can_hold_it && px_same_name(format->extension, px_extension(path)))
            return format;
    }

    px_raise(error, PX_ERROR_USAGE, "cannot tell how to write %s: end its name in %s", path,
             is_list ? ".csv or .npy, since it is a list"
                     : ".png, .jpg, .bmp, .tif, .pgm, .ppm, .pnm, .pam, .npy or .csv");
    return NULL;
}

static bool is_invisible(const px_image *image) {
    size_t end = px_sample_count(image);
    size_t alpha = end - px_area(image->store.size);
    while (alpha < end && px_sample(image, alpha) == 0)
        alpha++;
    return alpha == end;
}

const char *px_format_loss(const px_format *format, const px_image *image) {
    if (format->write_array)
        return NULL;

    px_type type = px_picture_type(image);
    if (!type)
        return "its values are stretched from black to white; .npy and .csv keep them exact";
    if (type == PX_TYPE_U16 && !format->keeps_16_bits)
        return "this format keeps 8 of the 16 bits; .png keeps them all";

    int given = image->store.channels;
    int written = format->channels[given - 1];
    if (px_has_colour(given) && !px_has_colour(written))
        return "this format has no colour; .png and .ppm have";
    if (px_has_alpha(given) && !px_has_alpha(written))
        return "this format has no alpha channel; .png has";
    if (px_has_alpha(given) && is_invisible(image))
        return "every pixel is transparent, since alpha is filtered like the other channels; "
               ".ppm and .jpg leave it out";
    return NULL;
}

bool px_encode_image(const px_format *format, const px_image *image, FILE *stream,
                     px_error *error) {
    if (format->write_array)
        return format->write_array(image, stream, error);

    px_picture_writer *write = format->write_picture;
    if (!write) {
        const px_codec *codec = px_load_codec(format->codec, error);
        if (!codec)
            return false;
        write = codec->write;
    }

    px_raster raster;
    int channels = format->channels[image->store.channels - 1];
    if (!px_raster_open(&raster, image, channels, format->keeps_16_bits, error))
        return false;

    bool ok = write(&raster, stream, error);
    free(raster.row);
    return ok;
}

bool px_write_image(const px_image *image, const char *path, px_error *error) {
    const px_format *format = px_format_for(path, image->columns != NULL, error);
    px_draft draft = {0};
    bool ok = format && px_draft_open(&draft, path, error) &&
              px_encode_image(format, image, draft.stream, error) &&
              px_draft_close(&draft, error) && px_draft_publish(&draft, error);
    px_draft_release(&draft);
    return ok;
}
