/* The canvas, drawn by the browser: viewer/web/page/worker/canvas.js has a method for each import.
 * There is only one, and structures cannot cross to JavaScript, so they are taken apart here. */
#include "viewer/draw/canvas.h"

#include "viewer/legible.h"
#include "viewer/web/module/boundary.h"

PX_IMPORT(save) void js_save(px_canvas *canvas);
PX_IMPORT(restore) void js_restore(px_canvas *canvas);
PX_IMPORT(translate) void js_translate(px_canvas *canvas, double x, double y);
PX_IMPORT(scale) void js_scale(px_canvas *canvas, double factor);
PX_IMPORT(rotate) void js_rotate(px_canvas *canvas, double radians);
PX_IMPORT(clip) void js_clip(px_canvas *canvas, double x, double y, double width, double height);
PX_IMPORT(beginPath) void js_begin_path(px_canvas *canvas);
PX_IMPORT(moveTo) void js_move_to(px_canvas *canvas, double x, double y);
PX_IMPORT(lineTo) void js_line_to(px_canvas *canvas, double x, double y);
PX_IMPORT(curveTo)
void js_curve_to(px_canvas *canvas, double x1, double y1, double x2, double y2, double x, double y);
PX_IMPORT(arc)
void js_arc(px_canvas *canvas, double x, double y, double radius, double from, double to);
PX_IMPORT(closePath) void js_close_path(px_canvas *canvas);
PX_IMPORT(fillPath) void js_fill_path(px_canvas *canvas, uint32_t rgb);
PX_IMPORT(strokePath)
void js_stroke_path(px_canvas *canvas, uint32_t rgb, double width, bool is_round, bool is_dashed);
PX_IMPORT(veilBox)
void js_veil_box(px_canvas *canvas, uint32_t rgb, double opacity, double x, double y, double width,
                 double height);
PX_IMPORT(paintBitmap)
void js_paint_bitmap(px_canvas *canvas, const uint32_t *pixels, int columns, int rows, double x,
                     double y, double width, double height);
PX_IMPORT(textWidth)
double js_text_width(px_canvas *canvas, const char *text, double size, px_face face);
PX_IMPORT(drawText)
void js_draw_text(px_canvas *canvas, const char *text, double size, px_face face, uint32_t rgb,
                  double anchor, double x, double y);

void px_canvas_save(px_canvas *canvas) {
    js_save(canvas);
}

void px_canvas_restore(px_canvas *canvas) {
    js_restore(canvas);
}

void px_canvas_translate(px_canvas *canvas, double x, double y) {
    js_translate(canvas, x, y);
}

void px_canvas_scale(px_canvas *canvas, double factor) {
    js_scale(canvas, factor);
}

void px_canvas_rotate(px_canvas *canvas, double radians) {
    js_rotate(canvas, radians);
}

void px_canvas_clip(px_canvas *canvas, px_box box) {
    js_clip(canvas, box.x, box.y, box.width, box.height);
}

void px_begin_path(px_canvas *canvas) {
    js_begin_path(canvas);
}

void px_move_to(px_canvas *canvas, double x, double y) {
    js_move_to(canvas, x, y);
}

void px_line_to(px_canvas *canvas, double x, double y) {
    js_line_to(canvas, x, y);
}

void px_curve_to(px_canvas *canvas, const double points[6]) {
    js_curve_to(canvas, points[0], points[1], points[2], points[3], points[4], points[5]);
}

void px_arc(px_canvas *canvas, double x, double y, double radius, double from, double to) {
    js_arc(canvas, x, y, radius, from, to);
}

void px_close_path(px_canvas *canvas) {
    js_close_path(canvas);
}

void px_fill_path(px_canvas *canvas, uint32_t rgb) {
    js_fill_path(canvas, rgb);
}

void px_stroke_path(px_canvas *canvas, px_pen pen) {
    js_stroke_path(canvas, pen.rgb, pen.width, pen.is_round, pen.is_dashed);
}

void px_veil_box(px_canvas *canvas, px_box box, uint32_t rgb, double opacity) {
    js_veil_box(canvas, rgb, opacity, box.x, box.y, box.width, box.height);
}

void px_paint_bitmap(px_canvas *canvas, const px_bitmap *bitmap, px_box box) {
    js_paint_bitmap(canvas, bitmap->pixels, bitmap->size.width, bitmap->size.height, box.x, box.y,
                    box.width, box.height);
}

double px_text_width(px_canvas *canvas, px_style style, const char *text) {
    return js_text_width(canvas, px_legible_copy(text).text, style.size, style.face);
}

void px_draw_text(px_canvas *canvas, px_style style, const char *text, double x, double y) {
    js_draw_text(canvas, px_legible_copy(text).text, style.size, style.face, style.rgb,
                 style.anchor, x, y);
}
