/* The first frame of a GIF, or all of them, through giflib. film.c writes them. */
#include "base/module.h"
#include "io/codecs/gif_record.h"
#include "io/formats/frames.h"

#include <gif_lib.h>
#include <stdlib.h>

static int take_bytes(GifFileType *gif, GifByteType *to, int count) {
    return (int)px_cursor_read(gif->UserData, to, (size_t)count);
}

static bool report(px_reading *reading, int code) {
    const char *cause = GifErrorString(code);
    return px_damaged(reading, cause ? cause : "it holds no picture");
}

/* Passes over the extensions before a frame. One of them may name its transparent index. */
static bool find_frame(GifFileType *gif, GraphicsControlBlock *control) {
    GifRecordType record = UNDEFINED_RECORD_TYPE;
    gif->Error = D_GIF_SUCCEEDED; /* which it still is if the file ends properly */
    while (DGifGetRecordType(gif, &record) && record == EXTENSION_RECORD_TYPE) {
        int code;
        GifByteType *block; /* its length, and then its bytes */
        if (!DGifGetExtension(gif, &code, &block))
            return false;
        if (block && code == GRAPHICS_EXT_FUNC_CODE)
            DGifExtensionToGCB(block[0], block + 1, control);

        while (block)
            if (!DGifGetExtensionNext(gif, &block))
                return false;
    }
    return record == IMAGE_DESC_RECORD_TYPE && DGifGetImageHeader(gif);
}

static bool read_indices(GifFileType *gif, px_image *image) {
    typedef struct {
        int first, step;
    } pass;
    static const pass in_order[] = {{0, 1}, {0}};
    static const pass interlaced[] = {{0, 8}, {4, 8}, {2, 4}, {1, 2}, {0}};

    const GifImageDesc *frame = &gif->Image;
    size_t width = (size_t)image->store.size.width;
    GifPixelType *corner = image->store.elements;
    corner += (size_t)frame->Top * width + (size_t)frame->Left;

    for (const pass *p = frame->Interlace ? interlaced : in_order; p->step; p++)
        for (int y = p->first; y < frame->Height; y += p->step)
            if (!DGifGetLine(gif, corner + (size_t)y * width, frame->Width))
                return false;
    return true;
}

static px_palette palette_of(const ColorMapObject *map, int transparent) {
    px_palette palette = {.channels = transparent == NO_TRANSPARENT_COLOR ? 3 : 4};
    for (int i = 0; i < map->ColorCount; i++) {
        GifColorType colour = map->Colors[i];
        uint8_t rgba[] = {colour.Red, colour.Green, colour.Blue, i == transparent ? 0 : UINT8_MAX};
        memcpy(palette.colours[i], rgba, sizeof rgba);
    }
    return palette;
}

static bool decode(GifFileType *gif, px_reading *reading) {
    GraphicsControlBlock control = {.TransparentColor = NO_TRANSPARENT_COLOR};
    if (!find_frame(gif, &control))
        return report(reading, gif->Error);

    const GifImageDesc *frame = &gif->Image;
    const ColorMapObject *map = frame->ColorMap ? frame->ColorMap : gif->SColorMap;
    if (!map)
        return report(reading, D_GIF_ERR_NO_COLOR_MAP);
    px_palette palette = palette_of(map, control.TransparentColor);

    /* A frame may cover only part of the screen. */
    int width = PX_MAX(gif->SWidth, frame->Left + frame->Width);
    int height = PX_MAX(gif->SHeight, frame->Top + frame->Height);
    if (!px_begin_image(reading, PX_TYPE_U8, (uint64_t)width, (uint64_t)height, 1))
        return false;
    px_store *indices = &reading->image->store;
    int background = palette.channels == 4 ? control.TransparentColor : gif->SBackGroundColor;
    memset(indices->elements, background, px_store_bytes(indices));

    if (!read_indices(gif, reading->image))
        return report(reading, gif->Error);
    if (find_frame(gif, &control))
        reading->note = PX_MORE_PICTURES "; --video reads them all";
    return px_apply_palette(reading, &palette);
}

static bool read_gif(px_reading *reading) {
    px_cursor cursor = {reading->file};
    int code = 0;
    GifFileType *gif = DGifOpen(&cursor, take_bytes, &code);
    if (!gif)
        return report(reading, code);

    bool ok = decode(gif, reading);
    DGifCloseFile(gif, &code);
    return ok;
}

/* Each frame of an animation is painted over what those before it left on the screen. */
typedef struct {
    GifFileType *gif;
    px_cursor cursor;
    px_image *screen; /* RGB */
    px_image *indices;
} animation;

static void paint_background(animation *a, const GifImageDesc *area) {
    const ColorMapObject *map = a->gif->SColorMap;
    GifColorType colour = {0};
    if (map && a->gif->SBackGroundColor < map->ColorCount)
        colour = map->Colors[a->gif->SBackGroundColor];

    const uint8_t rgb[] = {colour.Red, colour.Green, colour.Blue};
    for (int channel = 0; channel < 3; channel++) {
        uint8_t *plane = px_store_channel(&a->screen->store, channel);
        for (int y = area->Top; y < area->Top + area->Height; y++)
            memset(plane + (ptrdiff_t)y * a->gif->SWidth + area->Left, rgb[channel],
                   (size_t)area->Width);
    }
}

static bool start_animation(px_playback *p) {
    px_reading *reading = &p->reading;
    animation *a = p->own = px_allocate(1, sizeof *a, reading->error);
    if (!a)
        return false;

    int code = 0;
    a->cursor.file = reading->file;
    a->gif = DGifOpen(&a->cursor, take_bytes, &code);
    if (!a->gif)
        return report(reading, code);

    px_size size = {a->gif->SWidth, a->gif->SHeight};
    if (!px_check_size(reading->file->path, (uint64_t)size.width, (uint64_t)size.height,
                       reading->error))
        return false;
    a->screen = px_image_allocate(PX_TYPE_U8, size, 3, reading->error);
    a->indices = px_image_allocate(PX_TYPE_U8, size, 1, reading->error);
    if (!a->screen || !a->indices)
        return false;
    paint_background(a, &(GifImageDesc){.Width = size.width, .Height = size.height});
    return true;
}

static void paint_frame(const animation *a, const px_palette *palette, px_image *onto) {
    const GifImageDesc *area = &a->gif->Image;
    const uint8_t *indices = a->indices->store.elements;
    for (int channel = 0; channel < 3; channel++) {
        uint8_t *plane = px_store_channel(&onto->store, channel);
        for (int y = area->Top; y < area->Top + area->Height; y++) {
            ptrdiff_t first = (ptrdiff_t)y * a->gif->SWidth + area->Left;
            for (ptrdiff_t at = first; at < first + area->Width; at++)
                if (palette->colours[indices[at]][3])
                    plane[at] = palette->colours[indices[at]][channel];
        }
    }
}

static bool next_of_animation(px_playback *p) {
    px_reading *reading = &p->reading;
    animation *a = p->own;
    GifFileType *gif = a->gif;
    GraphicsControlBlock control = {.TransparentColor = NO_TRANSPARENT_COLOR};
    p->has_ended = !find_frame(gif, &control);
    if (p->has_ended)
        return gif->Error == D_GIF_SUCCEEDED || report(reading, gif->Error);
    if (p->rate == 0 && control.DelayTime > 0)
        p->rate = 100.0 / control.DelayTime;

    const GifImageDesc *area = &gif->Image;
    const ColorMapObject *map = area->ColorMap ? area->ColorMap : gif->SColorMap;
    if (!map)
        return report(reading, D_GIF_ERR_NO_COLOR_MAP);
    if (area->Left + area->Width > gif->SWidth || area->Top + area->Height > gif->SHeight)
        return px_damaged(reading, "the frame reaches beyond the screen");
    if (!read_indices(gif, a->indices))
        return report(reading, gif->Error);

    if (!px_begin_image(reading, PX_TYPE_U8, (uint64_t)gif->SWidth, (uint64_t)gif->SHeight, 3))
        return false;
    px_store *screen = &a->screen->store;
    px_palette palette = palette_of(map, control.TransparentColor);
    memcpy(reading->image->store.elements, screen->elements, px_store_bytes(screen));
    paint_frame(a, &palette, reading->image);

    if (control.DisposalMode == DISPOSE_BACKGROUND)
        paint_background(a, area);
    else if (control.DisposalMode != DISPOSE_PREVIOUS)
        memcpy(screen->elements, reading->image->store.elements, px_store_bytes(screen));
    return true;
}

static void stop_animation(px_playback *p) {
    animation *a = p->own;
    if (!a)
        return;
    if (a->gif)
        DGifCloseFile(a->gif, NULL);
    px_free_image(a->screen);
    px_free_image(a->indices);
    free(a);
}

static const px_frame_reader frames = {start_animation, next_of_animation, stop_animation};

PX_MODULE(px_codec) = {read_gif, .frames = &frames, .recorder = &px_gif_recorder};
