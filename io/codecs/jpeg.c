/* JPEG, through libjpeg. Its error handler must not return, so it makes a long jump. */
#include "base/module.h"
#include "io/codecs/exif.h"
#include "io/formats/frames.h"

#include <jpeglib.h>

#include <jerror.h>
#include <setjmp.h>
#include <stdlib.h>

enum { QUALITY = 95 };

typedef struct {
    struct jpeg_error_mgr manager; /* first, so that the library's pointer to it finds the rest */
    jmp_buf jump;
    char text[JMSG_LENGTH_MAX];
} failure;

static void stop(j_common_ptr codec) {
    failure *f = (failure *)codec->err;
    f->manager.format_message(codec, f->text);
    longjmp(f->jump, 1);
}

/* To the library, lost data is only a warning: it makes up the pixels. */
static void stop_if_data_is_lost(j_common_ptr codec, int level) {
    (void)level;
    int code = codec->err->msg_code;
    if (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE ||
        code == JWRN_MUST_RESYNC)
        stop(codec);
}

static struct jpeg_error_mgr *catch_failure(failure *f) {
    jpeg_std_error(&f->manager);
    f->manager.error_exit = stop;
    f->manager.emit_message = stop_if_data_is_lost;
    return &f->manager;
}

/* Reading */

/* Each scan of a progressive file costs a pass over the picture. Encoders write about ten. */
static void limit_scans(j_common_ptr codec) {
    enum { MOST_SCANS = 100 };
    if (((j_decompress_ptr)codec)->input_scan_number > MOST_SCANS)
        ERREXIT1(codec, JERR_BAD_SCAN_SCRIPT, MOST_SCANS);
}

static bool decode(j_decompress_ptr codec, failure *f, px_reading *reading) {
    enum { EXIF_MARKER = JPEG_APP0 + 1 };
    const px_contents *file = reading->file;
    if (setjmp(f->jump)) {
        bool lacks_memory = f->manager.msg_code == JERR_OUT_OF_MEMORY;
        return lacks_memory ? px_out_of_memory(reading->error) : px_damaged(reading, f->text);
    }

    jpeg_create_decompress(codec);
    codec->progress = &(struct jpeg_progress_mgr){.progress_monitor = limit_scans};
    jpeg_mem_src(codec, (const unsigned char *)file->bytes, file->length);
    jpeg_save_markers(codec, EXIF_MARKER, UINT16_MAX);
    jpeg_read_header(codec, TRUE);
    for (jpeg_saved_marker_ptr m = codec->marker_list; m && !reading->orientation; m = m->next)
        px_read_exif(reading, m->data, m->data_length);

    if (codec->out_color_space == JCS_UNKNOWN)
        return px_fail(reading->error, "%s is not a grey, RGB or CMYK picture", file->path);
    if (!px_begin_image(reading, PX_TYPE_U8, codec->image_width, codec->image_height,
                        codec->num_components))
        return false;

    px_image *image = reading->image;
    jpeg_start_decompress(codec);
    JSAMPROW row = codec->mem->alloc_large((j_common_ptr)codec, JPOOL_IMAGE, px_row_bytes(image));
    for (size_t y = 0; y < codec->output_height; y++) {
        jpeg_read_scanlines(codec, &row, 1);
        px_store_pixels(image, px_whole_row(image, y), row);
    }

    /* Inks are stored inverted, as Photoshop does it. */
    if (codec->out_color_space == JCS_CMYK) {
        px_invert_channels(image, image->store.channels);
        px_cmyk_to_rgb(image);
    }
    return true;
}

static bool read_jpeg(px_reading *reading) {
    failure f;
    struct jpeg_decompress_struct codec = {.err = catch_failure(&f)};
    bool ok = decode(&codec, &f, reading);
    jpeg_destroy_decompress(&codec);
    return ok;
}

/* Writing */

static bool encode(j_compress_ptr codec, failure *f, px_raster *raster, FILE *stream,
                   px_error *error) {
    if (setjmp(f->jump))
        return ferror(stream) || px_fail(error, "cannot make a JPEG file: %s", f->text);

    jpeg_create_compress(codec);
    jpeg_stdio_dest(codec, stream);
    codec->image_width = (JDIMENSION)raster->size.width;
    codec->image_height = (JDIMENSION)raster->size.height;
    codec->input_components = raster->channels;
    codec->in_color_space = px_has_colour(raster->channels) ? JCS_RGB : JCS_GRAYSCALE;
    jpeg_set_defaults(codec);
    jpeg_set_quality(codec, QUALITY, TRUE);

    /* Colour keeps its full resolution, since a result's marks may be one pixel wide. */
    codec->comp_info[0].h_samp_factor = 1;
    codec->comp_info[0].v_samp_factor = 1;

    jpeg_start_compress(codec, TRUE);
    for (int y = 0; y < raster->size.height; y++) {
        JSAMPROW row = px_raster_row(raster, y);
        jpeg_write_scanlines(codec, &row, 1);
    }
    jpeg_finish_compress(codec);
    return true;
}

static bool write_jpeg(px_raster *raster, FILE *stream, px_error *error) {
    failure f;
    struct jpeg_compress_struct codec = {.err = catch_failure(&f)};
    bool ok = encode(&codec, &f, raster, stream, error);
    jpeg_destroy_compress(&codec);
    return ok;
}

PX_MODULE(px_codec) = {read_jpeg, write_jpeg};
