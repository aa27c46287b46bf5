/* TIFF and BigTIFF, through libtiff. Samples are read as they are stored, in any type and layout,
 * and then turned into grey or RGB as the photometric interpretation asks. */
#include "base/module.h"
#include "io/codecs/tiff_memory.h"
#include "io/formats/frames.h"

#include <stdlib.h>

/* Reading */

typedef struct {
    TIFF *tiff;
    px_tiff_memory file;
    px_reading *reading;
    uint32_t width, height;
    uint16_t bands, bits, sample_format, photometric;
} page;

static bool report(page *p) {
    return px_damaged(p->reading, *p->file.failure ? p->file.failure : "it cannot be decoded");
}

static bool refuse(const page *p, const char *what) {
    return px_fail(p->reading->error, "%s holds %s; save it as a grey or RGB TIFF, or as .npy",
                   p->reading->file->path, what);
}

static uint16_t short_tag(const page *p, ttag_t tag) {
    uint16_t value = 0;
    TIFFGetFieldDefaulted(p->tiff, tag, &value);
    return value;
}

static uint32_t long_tag(const page *p, ttag_t tag) {
    uint32_t value = 0;
    TIFFGetFieldDefaulted(p->tiff, tag, &value);
    return value;
}

static bool is_half_float(const page *p) {
    return p->sample_format == SAMPLEFORMAT_IEEEFP && p->bits == 16;
}

/* The narrowest that holds the samples, or PX_TYPE_NONE. */
static px_type type_of(const page *p) {
    static const char kinds[] = {[SAMPLEFORMAT_UINT] = 'u',
                                 [SAMPLEFORMAT_INT] = 'i',
                                 [SAMPLEFORMAT_IEEEFP] = 'f',
                                 [SAMPLEFORMAT_VOID] = 'u'};
    if (p->sample_format >= sizeof kinds)
        return PX_TYPE_NONE;
    if (is_half_float(p))
        return PX_TYPE_F32;

    char kind = kinds[p->sample_format];
    if (kind == 'u' && p->bits < 16)
        return p->bits <= 8 ? PX_TYPE_U8 : PX_TYPE_U16;
    return px_type_of_kind(kind, p->bits);
}

/* A block is what the library decodes at once: a tile, or else one row. */
typedef struct {
    size_t width, height, row_bytes;
    int planes, bands; /* how many blocks make up a pixel, and the bands in each */
    char *stored;      /* the block as the file has it */
    void *samples;     /* one row of it, in the image's type */
} block;

static void store_block(const page *p, const block *b, size_t x, size_t y, int plane) {
    px_image *image = p->reading->image;
    bool is_packed = p->bits != 8 * px_types[image->store.type].size;
    px_pixel_run run = {x, y, PX_MIN(b->width, p->width - x), plane, b->bands};
    size_t count = run.length * (size_t)b->bands;

    for (; run.y < PX_MIN(y + b->height, p->height); run.y++) {
        const char *row = b->stored + (run.y - y) * b->row_bytes;
        if (is_half_float(p))
            px_widen_halves(row, count, b->samples);
        else if (is_packed)
            px_unpack_samples(row, p->bits, count, b->samples);
        px_store_pixels(image, run, is_packed ? b->samples : row);
    }
}

static bool read_plane(page *p, const block *b, uint16_t plane) {
    for (uint32_t y = 0; y < p->height; y += (uint32_t)b->height) {
        for (uint32_t x = 0; x < p->width; x += (uint32_t)b->width) {
            tmsize_t outcome = TIFFIsTiled(p->tiff)
                                   ? TIFFReadTile(p->tiff, b->stored, x, y, 0, plane)
                                   : TIFFReadScanline(p->tiff, b->stored, y, plane);
            if (outcome < 0)
                return report(p);
            store_block(p, b, x, y, plane);
        }
    }
    return true;
}

static bool read_samples(page *p) {
    bool is_planar = short_tag(p, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    block b = {.width = p->width,
               .height = 1,
               .row_bytes = TIFFScanlineSize64(p->tiff),
               .planes = is_planar ? p->bands : 1,
               .bands = is_planar ? 1 : p->bands};
    if (TIFFIsTiled(p->tiff)) {
        b.width = long_tag(p, TIFFTAG_TILEWIDTH);
        b.height = long_tag(p, TIFFTAG_TILELENGTH);
        b.row_bytes = TIFFTileRowSize64(p->tiff);
    }

    px_error *error = p->reading->error;
    if (!px_check_size("a tile of the TIFF file", b.width, b.height, error))
        return false;
    b.stored = px_allocate(b.height * long_tag(p, TIFFTAG_TILEDEPTH), b.row_bytes, error);
    b.samples = px_allocate(px_row_bytes(p->reading->image), 1, error);

    bool ok = b.stored && b.samples;
    for (int plane = 0; ok && plane < b.planes; plane++)
        ok = read_plane(p, &b, (uint16_t)plane);
    free(b.stored);
    free(b.samples);
    return ok;
}

/* Subsampled luma and chroma, which the library converts itself, a strip or row of tiles at once.
 */
static bool read_ycbcr(page *p) {
    TIFFRGBAImage converter;
    char cause[1024] = "";
    if (!px_begin_image(p->reading, PX_TYPE_U8, p->width, p->height, 3))
        return false;
    if (!TIFFRGBAImageBegin(&converter, p->tiff, true, cause))
        return px_damaged(p->reading, cause);
    converter.req_orientation = converter.orientation; /* turning comes later */

    uint32_t rows = long_tag(p, TIFFIsTiled(p->tiff) ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP);
    rows = PX_MIN(rows, p->height);
    uint32_t *rgba = px_allocate((size_t)rows * p->width, sizeof *rgba, p->reading->error);
    uint8_t *planes = p->reading->image->store.elements;
    size_t area = (size_t)p->width * p->height;

    bool ok = rgba != NULL;
    for (uint32_t y = 0; ok && y < p->height; y += rows) {
        rows = PX_MIN(rows, p->height - y);
        converter.row_offset = (int)y;
        ok = TIFFRGBAImageGet(&converter, rgba, p->width, rows) || report(p);
        for (size_t i = 0, at = (size_t)y * p->width; i < (size_t)rows * p->width; i++, at++) {
            planes[at] = (uint8_t)TIFFGetR(rgba[i]);
            planes[area + at] = (uint8_t)TIFFGetG(rgba[i]);
            planes[2 * area + at] = (uint8_t)TIFFGetB(rgba[i]);
        }
    }
    free(rgba);
    TIFFRGBAImageEnd(&converter);
    return ok;
}

/* A map has 16 bits a primary. Most writers stretch 8 over them, but Pillow puts its 8 in the high
 * byte, and old writers in the low one. `used` has the bits that occur anywhere in the map. */
static uint8_t narrow_primary(unsigned level, unsigned used) {
    if (used <= UINT8_MAX)
        return (uint8_t)level;
    if ((used & UINT8_MAX) == 0)
        return (uint8_t)(level >> 8);
    return (uint8_t)((level + 128) / 257);
}

static bool look_up_colours(page *p) {
    uint16_t *map[3];
    if (!TIFFGetField(p->tiff, TIFFTAG_COLORMAP, &map[0], &map[1], &map[2]))
        return px_damaged(p->reading, "its palette is missing");

    size_t count = (size_t)1 << p->bits;
    unsigned used = 0;
    bool is_grey = true;
    for (size_t i = 0; i < count; i++) {
        used |= (unsigned)(map[0][i] | map[1][i] | map[2][i]);
        is_grey &= map[0][i] == map[1][i] && map[0][i] == map[2][i];
    }

    /* Any band after the indices is alpha. */
    px_image *indexed = p->reading->image;
    int primaries = is_grey ? 1 : 3;
    int channels = primaries + (p->bands > 1);
    px_image *image =
        px_image_allocate(PX_TYPE_U8, indexed->store.size, channels, p->reading->error);
    if (!image)
        return false;

    size_t area = px_area(image->store.size);
    for (int channel = 0; channel < channels; channel++) {
        uint8_t *plane = px_store_channel(&image->store, channel);
        for (size_t i = 0; i < area; i++) {
            if (channel == primaries) {
                plane[i] =
                    (uint8_t)((size_t)px_sample(indexed, area + i) * UINT8_MAX / (count - 1));
            } else {
                unsigned level = map[channel][(size_t)px_sample(indexed, i)];
                plane[i] = narrow_primary(level, used);
            }
        }
    }
    px_free_image(indexed);
    p->reading->image = image;
    return true;
}

static bool is_premultiplied(const page *p) {
    uint16_t count = 0;
    uint16_t *meanings = NULL;
    TIFFGetField(p->tiff, TIFFTAG_EXTRASAMPLES, &count, &meanings);
    return count == 1 && meanings[0] == EXTRASAMPLE_ASSOCALPHA;
}

static void interpret_levels(const page *p, px_image *image) {
    /* A camera's 10, 12 or 14 bits move to the top of the 16, and so keep their ratios. */
    if (p->bits > 8 && p->bits < 16) {
        uint16_t *samples = image->store.elements;
        for (size_t i = 0; i < px_sample_count(image); i++)
            samples[i] = (uint16_t)(samples[i] << (16 - p->bits));
    } else {
        px_stretch_samples(image, (1U << p->bits) - 1);
    }

    if (p->photometric == PHOTOMETRIC_MINISWHITE)
        px_invert_channels(image, 1);
    if (p->photometric == PHOTOMETRIC_SEPARATED)
        px_cmyk_to_rgb(image);
    if (is_premultiplied(p))
        px_unpremultiply(image);
}

/* Why the samples cannot be read as grey or colour, or NULL if they can. */
static const char *obstacle(const page *p, bool are_levels) {
    switch (p->photometric) {
    case PHOTOMETRIC_MINISBLACK:
    case PHOTOMETRIC_MINISWHITE:
    case PHOTOMETRIC_MASK:
    case PHOTOMETRIC_RGB:
    case PHOTOMETRIC_CFA:
        return NULL;
    case PHOTOMETRIC_PALETTE:
        return are_levels ? NULL : "a palette whose indices are signed or wide";
    case PHOTOMETRIC_SEPARATED: {
        bool is_cmyk = p->bands >= 4 && short_tag(p, TIFFTAG_INKSET) == INKSET_CMYK;
        return is_cmyk && are_levels ? NULL : "inks other than CMYK of up to 16 bits";
    }
    case PHOTOMETRIC_CIELAB:
    case PHOTOMETRIC_ICCLAB:
    case PHOTOMETRIC_ITULAB:
        return "Lab colours";
    default:
        return "colours that are not grey, RGB, CMYK or YCbCr";
    }
}

static bool read_page(page *p) {
    p->width = long_tag(p, TIFFTAG_IMAGEWIDTH);
    p->height = long_tag(p, TIFFTAG_IMAGELENGTH);
    p->bands = short_tag(p, TIFFTAG_SAMPLESPERPIXEL);
    p->bits = short_tag(p, TIFFTAG_BITSPERSAMPLE);
    p->sample_format = short_tag(p, TIFFTAG_SAMPLEFORMAT);
    if (!TIFFGetField(p->tiff, TIFFTAG_PHOTOMETRIC, &p->photometric))
        p->photometric = PHOTOMETRIC_MINISBLACK;

    px_reading *reading = p->reading;
    reading->orientation = short_tag(p, TIFFTAG_ORIENTATION);
    if (p->photometric == PHOTOMETRIC_YCBCR)
        return read_ycbcr(p);

    px_type type = type_of(p);
    bool are_levels = type == PX_TYPE_U8 || type == PX_TYPE_U16; /* from black to white */
    if (!type)
        return refuse(p, "complex samples, or ones of an unusual width");
    if (obstacle(p, are_levels))
        return refuse(p, obstacle(p, are_levels));
    if (p->bands - (p->photometric == PHOTOMETRIC_SEPARATED) > PX_MOST_CHANNELS)
        return px_fail(reading->error, "%s has %d bands, but an image has at most %d channels",
                       reading->file->path, p->bands, PX_MOST_CHANNELS);

    if (!px_begin_image(reading, type, p->width, p->height, p->bands) || !read_samples(p))
        return false;
    if (p->photometric == PHOTOMETRIC_PALETTE)
        return look_up_colours(p);
    if (are_levels)
        interpret_levels(p, reading->image);
    return true;
}

static bool read_tiff(px_reading *reading) {
    page p = {.file.contents = *reading->file, .reading = reading};
    p.tiff = px_open_tiff(&p.file, "r");
    if (!p.tiff)
        return report(&p);

    *p.file.failure = '\0'; /* the library got over whatever it met in the tags */
    if (!TIFFLastDirectory(p.tiff) || long_tag(&p, TIFFTAG_IMAGEDEPTH) > 1)
        reading->note = "it has several pages, and only the first is read; --video reads them all";
    bool ok = read_page(&p);
    TIFFClose(p.tiff);
    return ok;
}

typedef struct {
    page page;
    bool has_begun;
} page_cursor;

static bool start_pages(px_playback *playback) {
    page_cursor *c = playback->own = px_allocate(1, sizeof *c, playback->reading.error);
    if (!c)
        return false;
    c->page = (page){.file.contents = *playback->reading.file, .reading = &playback->reading};
    c->page.tiff = px_open_tiff(&c->page.file, "r");
    return c->page.tiff || report(&c->page);
}

static bool next_page(px_playback *playback) {
    page_cursor *c = playback->own;
    page *p = &c->page;
    for (bool is_frame = !c->has_begun; !is_frame;) {
        playback->has_ended = TIFFLastDirectory(p->tiff);
        if (playback->has_ended)
            return true;
        if (!TIFFReadDirectory(p->tiff))
            return report(p);
        is_frame = !(long_tag(p, TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE); /* a thumbnail */
    }

    c->has_begun = true;
    *p->file.failure = '\0';
    return playback->is_skipping || read_page(p);
}

static void stop_pages(px_playback *playback) {
    page_cursor *c = playback->own;
    if (c && c->page.tiff)
        TIFFClose(c->page.tiff);
    free(c);
}

static const px_frame_reader frames = {start_pages, next_page, stop_pages};

/* Writing */

static bool write_page(TIFF *tiff, px_raster *raster) {
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, raster->size.width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, raster->size.height);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, raster->bits);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, raster->channels);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, TIFFDefaultStripSize(tiff, 0));
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
                 px_has_colour(raster->channels) ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);

    /* If told that it is alpha, OpenCV would multiply the colours by it. */
    if (px_has_alpha(raster->channels))
        TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &(uint16_t){EXTRASAMPLE_UNSPECIFIED});

    for (int y = 0; y < raster->size.height; y++)
        if (TIFFWriteScanline(tiff, px_raster_row(raster, y), (uint32_t)y, 0) < 0)
            return false;
    return TIFFWriteDirectory(tiff);
}

static bool write_tiff(px_raster *raster, FILE *stream, px_error *error) {
    px_tiff_memory file = {0};
    TIFF *tiff = px_open_tiff(&file, "w");
    bool ok = tiff && write_page(tiff, raster);
    if (tiff)
        TIFFClose(tiff);

    if (ok)
        fwrite(file.contents.bytes, 1, file.contents.length, stream);
    free(file.contents.bytes);
    return ok || px_fail(error, "cannot make a TIFF file: %s", file.failure);
}

static bool add_page(px_recording *r, const px_image *frame) {
    if (!r->own)
        r->own = px_allocate(1, sizeof(page), r->error);
    page *p = r->own;
    px_raster raster;
    if (!p || !px_raster_open(&raster, frame, frame->store.channels,
                              frame->store.type == PX_TYPE_U16, r->error))
        return false;

    if (!p->tiff)
        p->tiff = px_open_tiff_stream(&p->file, r->stream);
    bool ok = p->tiff && write_page(p->tiff, &raster);
    free(raster.row);
    return ok || px_fail(r->error, "cannot write %s: %s", r->path, p->file.failure);
}

static void release_pages(px_recording *r) {
    page *p = r->own;
    if (p && p->tiff)
        TIFFClose(p->tiff);
    free(p);
}

static const px_frame_writer recorder = {add_page, NULL, release_pages};

PX_MODULE(px_codec) = {read_tiff, write_tiff, &frames, &recorder};
