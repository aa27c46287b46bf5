/* Each frame holds only the pixels that differ from the one before, with a palette of its own.
 * Palettes come from median cut, with no dithering, so that flat colours and text stay clean. */
#include "io/codecs/film.h"

#include <gif_lib.h>
#include <stdlib.h>

enum { PALETTE_SIZE = 256, UNCHANGED = PALETTE_SIZE - 1, ALL_COLOURS = 1 << 24, PRIMARIES = 3 };

struct px_film {
    GifFileType *gif;
    px_size size;
    uint32_t *shown;   /* what the frames so far add up to */
    GifPixelType *row; /* of indices */

    /* Of the frame in hand: its distinct colours, and for each of all colours a number. That is
     * first how many pixels have it, and then its index in the palette. */
    PX_VECTOR(uint32_t) colours;
    uint32_t *by_colour;
};

/* Choosing a palette */

/* Colours that will share an entry of the palette. */
typedef struct {
    uint32_t *colours;
    size_t count;
    double mean[PRIMARIES];
    int widest;    /* the primary along which they lie farthest from the mean, */
    double spread; /* and the pixels' squared distances along it */
} box;

static int primary_of(uint32_t rgb, int primary) {
    return (int)(rgb >> (16 - 8 * primary) & UINT8_MAX);
}

static box box_around(const px_film *film, uint32_t *colours, size_t count) {
    box b = {colours, count};
    for (int primary = 0; primary < PRIMARIES; primary++) {
        double pixels = 0;
        double sum = 0;
        double squares = 0;
        for (size_t i = 0; i < count; i++) {
            double weight = film->by_colour[colours[i]];
            double value = primary_of(colours[i], primary);
            pixels += weight;
            sum += weight * value;
            squares += weight * value * value;
        }

        b.mean[primary] = sum / pixels;
        double spread = squares - sum * b.mean[primary];
        if (spread > b.spread) {
            b.widest = primary;
            b.spread = spread;
        }
    }
    return b;
}

/* Leaves the lower half in `whole`, and returns the upper. */
static box split(const px_film *film, box *whole) {
    uint32_t *colours = whole->colours;
    size_t lower = 0;
    for (size_t i = 0; i < whole->count; i++) {
        uint32_t colour = colours[i];
        if (primary_of(colour, whole->widest) < whole->mean[whole->widest]) {
            colours[i] = colours[lower];
            colours[lower++] = colour;
        }
    }

    box upper = box_around(film, colours + lower, whole->count - lower);
    *whole = box_around(film, colours, lower);
    return upper;
}

static void choose_palette(px_film *film, GifColorType palette[PALETTE_SIZE]) {
    if (film->colours.count == 0)
        return;

    box boxes[UNCHANGED] = {box_around(film, film->colours.items, film->colours.count)};
    uint32_t count = 1;
    while (count < PX_COUNT(boxes)) {
        box *worst = boxes;
        for (box *b = boxes; b < boxes + count; b++)
            if (b->spread > worst->spread)
                worst = b;
        if (worst->spread == 0)
            break;
        boxes[count++] = split(film, worst);
    }

    for (uint32_t index = 0; index < count; index++) {
        const box *b = &boxes[index];
        palette[index] =
            (GifColorType){(GifByteType)(b->mean[0] + 0.5), (GifByteType)(b->mean[1] + 0.5),
                           (GifByteType)(b->mean[2] + 0.5)};
        for (size_t i = 0; i < b->count; i++)
            film->by_colour[b->colours[i]] = index;
    }
}

/* Writing */

static int put_bytes(GifFileType *gif, const GifByteType *from, int count) {
    fwrite(from, 1, (size_t)count, gif->UserData);
    return count; /* whoever closes the stream reports its errors */
}

static bool put_header(px_film *film) {
    static const char LOOPING[] = "NETSCAPE2.0";
    static const GifByteType FOREVER[] = {1, 0, 0};
    GifFileType *gif = film->gif;

    EGifSetGifVersion(gif, true);
    return EGifPutScreenDesc(gif, film->size.width, film->size.height, 8, 0, NULL) &&
           EGifPutExtensionLeader(gif, APPLICATION_EXT_FUNC_CODE) &&
           EGifPutExtensionBlock(gif, sizeof LOOPING - 1, LOOPING) &&
           EGifPutExtensionBlock(gif, sizeof FOREVER, FOREVER) && EGifPutExtensionTrailer(gif);
}

px_film *px_film_start(px_size size, FILE *stream, px_error *error) {
    px_film *film = px_allocate(1, sizeof *film, error);
    if (!film)
        return NULL;

    film->gif = EGifOpen(stream, put_bytes, NULL);
    film->size = size;
    film->shown = malloc(px_area(size) * sizeof *film->shown);
    film->row = malloc((size_t)size.width);
    film->by_colour = calloc(ALL_COLOURS, sizeof *film->by_colour);
    if (!film->gif || !film->shown || !film->row || !film->by_colour || !put_header(film)) {
        px_raise(error, PX_ERROR_INPUT, "out of memory");
        px_film_finish(film);
        return NULL;
    }

    for (size_t i = 0; i < px_area(size); i++)
        film->shown[i] = ALL_COLOURS; /* which no pixel equals */
    return film;
}

static bool count_new_colours(px_film *film, const uint32_t *pixels) {
    while (film->colours.count > 0)
        film->by_colour[film->colours.items[--film->colours.count]] = 0;

    for (size_t i = 0; i < px_area(film->size); i++) {
        uint32_t rgb = pixels[i] % ALL_COLOURS;
        bool is_new = rgb != film->shown[i] && film->by_colour[rgb]++ == 0;
        if (is_new && !PX_PUSH(film->colours, rgb))
            return false;
    }
    return true;
}

static bool put_frame_header(px_film *film, GifColorType *palette, int hundredths) {
    GraphicsControlBlock control = {
        .DisposalMode = DISPOSE_DO_NOT, .DelayTime = hundredths, .TransparentColor = UNCHANGED};
    GifByteType extension[4];
    int length = (int)EGifGCBToExtension(&control, extension);

    ColorMapObject map = {.ColorCount = PALETTE_SIZE, .BitsPerPixel = 8, .Colors = palette};
    return EGifPutExtension(film->gif, GRAPHICS_EXT_FUNC_CODE, length, extension) &&
           EGifPutImageDesc(film->gif, 0, 0, film->size.width, film->size.height, false, &map);
}

static bool put_rows(px_film *film, const uint32_t *pixels) {
    uint32_t *shown = film->shown;
    for (int y = 0; y < film->size.height; y++) {
        for (int x = 0; x < film->size.width; x++, pixels++, shown++) {
            uint32_t rgb = *pixels % ALL_COLOURS;
            film->row[x] = (GifPixelType)(rgb == *shown ? UNCHANGED : film->by_colour[rgb]);
            *shown = rgb;
        }
        if (!EGifPutLine(film->gif, film->row, film->size.width))
            return false;
    }
    return true;
}

bool px_film_add(px_film *film, const uint32_t *pixels, int hundredths, px_error *error) {
    if (!count_new_colours(film, pixels))
        return px_out_of_memory(error);

    GifColorType palette[PALETTE_SIZE] = {0};
    choose_palette(film, palette);

    if (!put_frame_header(film, palette, hundredths) || !put_rows(film, pixels))
        return px_fail(error, "cannot make the GIF: %s", GifErrorString(film->gif->Error));
    return true;
}

void px_film_finish(px_film *film) {
    if (!film)
        return;
    if (film->gif)
        EGifCloseFile(film->gif, NULL);
    free(film->shown);
    free(film->row);
    free(film->colours.items);
    free(film->by_colour);
    free(film);
}
