/* Making a canvas, with Cairo: for an SVG, PNG or PDF file or for a bitmap, with no display needed.
 * The web page has none of this, since the browser makes its canvases. */
#ifndef PX_VIEWER_DRAW_RENDER_H
#define PX_VIEWER_DRAW_RENDER_H

#include "base/error.h"
#include "viewer/draw/canvas.h"

#include <stdio.h>

typedef enum { PX_CANVAS_SVG, PX_CANVAS_PNG, PX_CANVAS_PDF } px_canvas_format;

bool px_canvas_format_for(const char *path, px_canvas_format *format, px_error *error);

typedef void px_drawing(px_canvas *canvas, const void *subject);

/* On white. `size` is in points; a PNG has `density` pixels for each. */
bool px_render(px_canvas_format format, px_size size, int density, px_drawing *draw,
               const void *subject, FILE *stream, px_error *error);
/* Over what the bitmap holds. The top byte of each pixel may then be anything. */
bool px_render_on(px_bitmap *bitmap, px_drawing *draw, const void *subject, px_error *error);

#endif
