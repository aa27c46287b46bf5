/* All that the scene and the charts draw with. There are two back ends, and a program is linked
 * with one of them: cairo.c for files and the window, and viewer/web/ for a browser's canvas.
 * A canvas remembers only its transform, its clip and its path. Colours are 0xRRGGBB. */
#ifndef PX_VIEWER_DRAW_CANVAS_H
#define PX_VIEWER_DRAW_CANVAS_H

#include "viewer/box.h"

#include <stdint.h>
#include <stdlib.h>

typedef struct px_canvas px_canvas;

/* A change of the transform or the clip lasts until the restore that matches the latest save. */
void px_canvas_save(px_canvas *canvas);
void px_canvas_restore(px_canvas *canvas);
void px_canvas_translate(px_canvas *canvas, double x, double y);
void px_canvas_scale(px_canvas *canvas, double factor);
void px_canvas_rotate(px_canvas *canvas, double radians);
void px_canvas_clip(px_canvas *canvas, px_box box);

typedef struct {
    uint32_t rgb;
    double width;
    bool is_round; /* at its ends */
    bool is_dashed;
} px_pen;

/* A path can be filled and stroked several times, until anything else is drawn or clipped. */
void px_begin_path(px_canvas *canvas);
void px_move_to(px_canvas *canvas, double x, double y);
void px_line_to(px_canvas *canvas, double x, double y);
/* A cubic Bezier curve: x and y of its two control points, and then of its end. */
void px_curve_to(px_canvas *canvas, const double points[6]);
/* Clockwise about a centre, in radians from the east. A line joins it to the path so far. */
void px_arc(px_canvas *canvas, double x, double y, double radius, double from, double to);
void px_close_path(px_canvas *canvas);
void px_fill_path(px_canvas *canvas, uint32_t rgb);
void px_stroke_path(px_canvas *canvas, px_pen pen);

/* Fills a box, with sharp edges. Below an opacity of 1, what is under it shows through. */
void px_veil_box(px_canvas *canvas, px_box box, uint32_t rgb, double opacity);

typedef struct {
    px_size size;
    uint32_t pixels[]; /* row by row */
} px_bitmap;

/* It is black, or NULL if memory has run out. Give it to free. */
static inline px_bitmap *px_new_bitmap(px_size size) {
    px_bitmap *bitmap = calloc(1, sizeof *bitmap + px_area(size) * sizeof *bitmap->pixels);
    if (bitmap)
        bitmap->size = size;
    return bitmap;
}

/* Stretches it over the box. Enlarged pixels stay square, so that each can be told from the next.
 */
void px_paint_bitmap(px_canvas *canvas, const px_bitmap *bitmap, px_box box);

typedef enum { PX_SANS, PX_BOLD, PX_MONO } px_face;

typedef struct {
    double size;
    uint32_t rgb;
    px_face face;
    double anchor; /* 0 for text that starts at its place, 0.5 to centre it, 1 to end there */
} px_style;

/* These two take any bytes, and show a legible copy of them. `y` is the middle of the letters. */
double px_text_width(px_canvas *canvas, px_style style, const char *text);
void px_draw_text(px_canvas *canvas, px_style style, const char *text, double x, double y);

#endif
