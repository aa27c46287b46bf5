/* The canvas, drawn by Cairo. No other file knows that library. */
#include "io/file.h"
#include "viewer/draw/render.h"
#include "viewer/legible.h"

#include <cairo-pdf.h>
#include <cairo-svg.h>
#include <cairo.h>

struct px_canvas {
    cairo_t *cairo;
};

void px_canvas_save(px_canvas *canvas) {
    cairo_save(canvas->cairo);
}

void px_canvas_restore(px_canvas *canvas) {
    cairo_restore(canvas->cairo);
}

void px_canvas_translate(px_canvas *canvas, double x, double y) {
    cairo_translate(canvas->cairo, x, y);
}

void px_canvas_scale(px_canvas *canvas, double factor) {
    cairo_scale(canvas->cairo, factor, factor);
}

void px_canvas_rotate(px_canvas *canvas, double radians) {
    cairo_rotate(canvas->cairo, radians);
}

/* Edges that lie on whole pixels are sharp, and far quicker to draw. */
static void use_box_sharply(cairo_t *cairo, px_box box, void (*use)(cairo_t *)) {
    cairo_new_path(cairo);
    cairo_rectangle(cairo, box.x, box.y, box.width, box.height);
    cairo_set_antialias(cairo, CAIRO_ANTIALIAS_NONE);
    use(cairo);
    cairo_set_antialias(cairo, CAIRO_ANTIALIAS_DEFAULT);
}

void px_canvas_clip(px_canvas *canvas, px_box box) {
    use_box_sharply(canvas->cairo, box, cairo_clip);
}

void px_begin_path(px_canvas *canvas) {
    cairo_new_path(canvas->cairo);
}

void px_move_to(px_canvas *canvas, double x, double y) {
    cairo_move_to(canvas->cairo, x, y);
}

void px_line_to(px_canvas *canvas, double x, double y) {
    cairo_line_to(canvas->cairo, x, y);
}

void px_curve_to(px_canvas *canvas, const double points[6]) {
    cairo_curve_to(canvas->cairo, points[0], points[1], points[2], points[3], points[4], points[5]);
}

void px_arc(px_canvas *canvas, double x, double y, double radius, double from, double to) {
    cairo_arc(canvas->cairo, x, y, radius, from, to);
}

void px_close_path(px_canvas *canvas) {
    cairo_close_path(canvas->cairo);
}

static void set_colour(cairo_t *cairo, uint32_t rgb, double opacity) {
    cairo_set_source_rgba(cairo, (rgb >> 16) / 255.0, (rgb >> 8 & 255) / 255.0, (rgb & 255) / 255.0,
                          opacity);
}

void px_fill_path(px_canvas *canvas, uint32_t rgb) {
    set_colour(canvas->cairo, rgb, 1);
    cairo_fill_preserve(canvas->cairo);
}

void px_stroke_path(px_canvas *canvas, px_pen pen) {
    static const double dashes[] = {5, 4};
    cairo_t *cairo = canvas->cairo;
    set_colour(cairo, pen.rgb, 1);
    cairo_set_line_width(cairo, pen.width);
    cairo_set_line_cap(cairo, pen.is_round ? CAIRO_LINE_CAP_ROUND : CAIRO_LINE_CAP_BUTT);
    cairo_set_dash(cairo, dashes, pen.is_dashed ? (int)PX_COUNT(dashes) : 0, 0);
    cairo_stroke_preserve(cairo);
}

void px_veil_box(px_canvas *canvas, px_box box, uint32_t rgb, double opacity) {
    set_colour(canvas->cairo, rgb, opacity);
    use_box_sharply(canvas->cairo, box, cairo_fill);
}

/* Whatever shows an SVG or a PDF may smooth a picture as it enlarges it. So for those, each pixel
 * is repeated until that can no longer be seen. */
static int repeats_for(cairo_t *cairo, px_size size, px_box box) {
    enum { PIXELS_TO_A_POINT = 4, LONGEST_SIDE = 2048 };
    if (cairo_surface_get_type(cairo_get_target(cairo)) == CAIRO_SURFACE_TYPE_IMAGE)
        return 1;

    double wanted = PIXELS_TO_A_POINT * box.width / size.width;
    int most = LONGEST_SIDE / PX_MAX(size.width, size.height);
    return (int)px_confine(ceil(wanted), 1, most);
}

/* Cairo gets a copy, since an SVG or a PDF keeps its pictures until the file is written. */
static cairo_surface_t *copy_of(const px_bitmap *bitmap, px_size size) {
    cairo_surface_t *copy = cairo_image_surface_create(CAIRO_FORMAT_RGB24, size.width, size.height);
    uint32_t *to = (uint32_t *)cairo_image_surface_get_data(copy);
    int repeats = size.width / bitmap->size.width;
    for (int y = 0; to && y < size.height; y++) {
        const uint32_t *row = bitmap->pixels + (size_t)(y / repeats) * (size_t)bitmap->size.width;
        for (int x = 0; x < bitmap->size.width; x++)
            for (int i = 0; i < repeats; i++)
                *to++ = row[x];
    }
    cairo_surface_mark_dirty(copy);
    return copy;
}

void px_paint_bitmap(px_canvas *canvas, const px_bitmap *bitmap, px_box box) {
    cairo_t *cairo = canvas->cairo;
    int repeats = repeats_for(cairo, bitmap->size, box);
    px_size size = {bitmap->size.width * repeats, bitmap->size.height * repeats};
    cairo_surface_t *copy = copy_of(bitmap, size);

    cairo_save(cairo);
    px_canvas_clip(canvas, box);
    cairo_translate(cairo, box.x, box.y);
    cairo_scale(cairo, box.width / size.width, box.height / size.height);

    bool is_enlarged = box.width >= bitmap->size.width;
    cairo_set_source_surface(cairo, copy, 0, 0);
    cairo_pattern_set_filter(cairo_get_source(cairo),
                             is_enlarged ? CAIRO_FILTER_NEAREST : CAIRO_FILTER_BILINEAR);
    cairo_pattern_set_extend(cairo_get_source(cairo), CAIRO_EXTEND_PAD);
    cairo_paint(cairo);
    cairo_restore(cairo);
    cairo_surface_destroy(copy);
}

static void set_font(cairo_t *cairo, px_style style) {
    const char *family = style.face == PX_MONO ? "DejaVu Sans Mono" : "DejaVu Sans";
    bool is_bold = style.face == PX_BOLD;
    cairo_select_font_face(cairo, family, CAIRO_FONT_SLANT_NORMAL,
                           is_bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(cairo, style.size);
}

double px_text_width(px_canvas *canvas, px_style style, const char *text) {
    cairo_text_extents_t extents;
    set_font(canvas->cairo, style);
    cairo_text_extents(canvas->cairo, px_legible_copy(text).text, &extents);
    return extents.x_advance;
}

void px_draw_text(px_canvas *canvas, px_style style, const char *text, double x, double y) {
    cairo_t *cairo = canvas->cairo;
    double width = px_text_width(canvas, style, text); /* which sets the font too */
    cairo_font_extents_t font;
    cairo_font_extents(cairo, &font);

    set_colour(cairo, style.rgb, 1);
    cairo_new_path(cairo);
    cairo_move_to(cairo, x - style.anchor * width, y + (font.ascent - font.descent) / 2);
    cairo_show_text(cairo, px_legible_copy(text).text);
}

bool px_canvas_format_for(const char *path, px_canvas_format *format, px_error *error) {
    static const char *const extensions[] = {"svg", "png", "pdf", NULL};
    int found = px_find_name(extensions, px_extension(path));
    *format = (px_canvas_format)PX_MAX(found, 0);
    return found >= 0 ||
           px_misuse(error, "cannot tell how to draw %s: end its name in .svg, .png or .pdf", path);
}

/* Whoever closes the stream reports a failure, and can name the file and the cause. */
static cairo_status_t write_bytes(void *stream, const unsigned char *bytes, unsigned length) {
    fwrite(bytes, 1, length, stream);
    return CAIRO_STATUS_SUCCESS;
}

static cairo_surface_t *create_surface(px_canvas_format format, px_size size, int density,
                                       FILE *stream) {
    if (format == PX_CANVAS_SVG)
        return cairo_svg_surface_create_for_stream(write_bytes, stream, size.width, size.height);
    if (format == PX_CANVAS_PDF)
        return cairo_pdf_surface_create_for_stream(write_bytes, stream, size.width, size.height);

    cairo_surface_t *pixels =
        cairo_image_surface_create(CAIRO_FORMAT_RGB24, size.width * density, size.height * density);
    cairo_surface_set_device_scale(pixels, density, density);
    return pixels;
}

/* Text is not hinted, so that there is one layout at every scale. */
static px_canvas open_canvas(cairo_surface_t *surface) {
    px_canvas canvas = {cairo_create(surface)};
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    cairo_set_font_options(canvas.cairo, options);
    cairo_font_options_destroy(options);
    return canvas;
}

static cairo_status_t close_canvas(px_canvas canvas) {
    cairo_status_t status = cairo_status(canvas.cairo);
    cairo_destroy(canvas.cairo);
    return status;
}

/* SVG and PDF are written as the surface is finished, which can fail too. */
static bool finish_surface(cairo_surface_t *surface, cairo_status_t status, px_error *error) {
    cairo_surface_finish(surface);
    if (!status)
        status = cairo_surface_status(surface);
    cairo_surface_destroy(surface);
    return !status || px_fail(error, "cannot draw the picture: %s", cairo_status_to_string(status));
}

bool px_render(px_canvas_format format, px_size size, int density, px_drawing *draw,
               const void *subject, FILE *stream, px_error *error) {
    cairo_surface_t *surface = create_surface(format, size, density, stream);
    px_canvas canvas = open_canvas(surface);
    set_colour(canvas.cairo, 0xFFFFFF, 1);
    cairo_paint(canvas.cairo);
    draw(&canvas, subject);

    cairo_status_t status = close_canvas(canvas);
    if (!status && format == PX_CANVAS_PNG)
        status = cairo_surface_write_to_png_stream(surface, write_bytes, stream);
    return finish_surface(surface, status, error);
}

bool px_render_on(px_bitmap *bitmap, px_drawing *draw, const void *subject, px_error *error) {
    px_size size = bitmap->size;
    cairo_surface_t *surface = cairo_image_surface_create_for_data(
        (unsigned char *)bitmap->pixels, CAIRO_FORMAT_RGB24, size.width, size.height,
        size.width * (int)sizeof *bitmap->pixels);
    px_canvas canvas = open_canvas(surface);
    draw(&canvas, subject);
    return finish_surface(surface, close_canvas(canvas), error);
}
