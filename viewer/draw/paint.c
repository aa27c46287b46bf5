#include "viewer/draw/paint.h"

#include "viewer/debugger/place.h"
#include "viewer/legible.h"

#include <ctype.h>
#include <stdio.h>

const uint32_t px_cause_colours[PX_CAUSE_COUNT] = {PX_BLUE, PX_ORANGE, PX_PURPLE, 0xAAB2BC,
                                                   PX_GREEN};

void px_fill_box(px_canvas *canvas, px_box box, uint32_t rgb) {
    px_veil_box(canvas, box, rgb, 1);
}

void px_frame_box(px_canvas *canvas, px_box box, uint32_t rgb, double thickness) {
    /* The cuts may be made in any order: the four strips always cover the whole edge. */
    px_box sides[] = {px_cut_top(&box, thickness), px_cut_bottom(&box, thickness),
                      px_cut_left(&box, thickness), px_cut_right(&box, thickness)};
    for (size_t i = 0; i < PX_COUNT(sides); i++)
        px_fill_box(canvas, sides[i], rgb);
}

void px_round_box(px_canvas *canvas, px_box box, uint32_t fill, uint32_t edge) {
    const double radius = 5;
    px_box centres = px_inset(box, radius);

    /* Four quarter circles, clockwise from the south-east. Straight lines join them. */
    px_begin_path(canvas);
    for (int corner = 0; corner < 4; corner++)
        px_arc(canvas, centres.x + (corner == 0 || corner == 3 ? centres.width : 0),
               centres.y + (corner < 2 ? centres.height : 0), radius, corner * M_PI / 2,
               (corner + 1) * M_PI / 2);
    px_close_path(canvas);

    px_fill_path(canvas, fill);
    px_stroke_path(canvas, (px_pen){edge, 1});
}

void px_paint_arrow(px_canvas *canvas, px_box box, px_direction way, double shaft, uint32_t rgb) {
    enum { EDGE = 0x5C3A00 };
    const double corners[][2] = {
        {-0.5, -0.5}, {shaft - 0.5, -0.5}, {0.5, 0}, {shaft - 0.5, 0.5}, {-0.5, 0.5}};
    px_point step = px_moved((px_point){0, 0}, way, 1);
    double cosine = step.x / hypot(step.x, step.y);
    double sine = step.y / hypot(step.x, step.y);

    px_begin_path(canvas);
    for (size_t i = 0; i < PX_COUNT(corners); i++) {
        double along = corners[i][0] * box.width;
        double across = corners[i][1] * box.height;
        (i ? px_line_to : px_move_to)(canvas,
                                      box.x + box.width / 2 + along * cosine - across * sine,
                                      box.y + box.height / 2 + along * sine + across * cosine);
    }
    px_close_path(canvas);
    px_fill_path(canvas, rgb);
    px_stroke_path(canvas, (px_pen){EDGE, box.width < 12 ? 0.6 : 1});
}

void px_enter_box(px_canvas *canvas, px_box box) {
    px_canvas_save(canvas);
    px_canvas_clip(canvas, box);
}

enum { LONGEST_LINE = 400 };

double px_write_in(px_canvas *canvas, px_box box, px_style style, const char *format, ...) {
    static const char ellipsis[] = "\u2026";
    char text[LONGEST_LINE + sizeof ellipsis];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, LONGEST_LINE, format, arguments);
    va_end(arguments);
    px_make_legible(text);

    /* While it is too wide, cut it in proportion to the excess, and at the start of a character. */
    double width = px_text_width(canvas, style, text);
    for (size_t length = strlen(text); length && width > box.width;) {
        length = PX_MIN(length - 1, (size_t)((double)length * fmax(box.width, 0) / width));
        while (length && (text[length] & 0xC0) == 0x80)
            length--;
        memcpy(text + length, ellipsis, sizeof ellipsis);
        width = length ? px_text_width(canvas, style, text) : 0;
    }

    if (width > 0)
        px_draw_text(canvas, style, text, box.x + style.anchor * box.width, box.y + box.height / 2);
    return width;
}

px_box px_heading(px_canvas *canvas, px_box box, const char *text) {
    px_write_in(canvas, px_cut_top(&box, 22), (px_style){14, PX_INK, PX_BOLD}, "%.199s", text);
    return box;
}

static const double LEADING = 1.35; /* from line to line, as a share of the letters' size */

static bool fits(px_canvas *canvas, px_style style, const char *text, size_t length, double width) {
    char line[LONGEST_LINE];
    snprintf(line, sizeof line, "%.*s", (int)length, text);
    return length < sizeof line && px_text_width(canvas, style, line) <= width;
}

/* As in (3, 4), which is better kept on one line. */
static bool parts_a_pair(const char *text, size_t space) {
    return space >= 2 && text[space - 1] == ',' && isdigit((unsigned char)text[space - 2]) &&
           isdigit((unsigned char)text[space + 1]);
}

/* The bytes of the text's first line: whole words, or else as much of one as fits. Widths grow with
 * the length, so it is found by halving. */
static size_t line_length(px_canvas *canvas, px_style style, const char *text, double width) {
    size_t all = strcspn(text, "\n");
    if (fits(canvas, style, text, all, width))
        return all;

    size_t length = 1;
    for (size_t too_long = PX_MIN(all, LONGEST_LINE); too_long - length > 1 && too_long > 1;) {
        size_t middle = (length + too_long) / 2;
        size_t whole = middle;
        while ((text[whole] & 0xC0) == 0x80)
            whole++;
        if (fits(canvas, style, text, whole, width))
            length = middle;
        else
            too_long = middle;
    }
    while ((text[length] & 0xC0) == 0x80)
        length++;

    for (size_t space = length; space > 0; space--)
        if (text[space] == ' ' && !parts_a_pair(text, space))
            return PX_MIN(space, all);
    return PX_MIN(length, all);
}

static const char *after_line(const char *text, size_t length) {
    return text + length + (text[length] == ' ' || text[length] == '\n');
}

void px_write_wrapped(px_canvas *canvas, px_box box, px_style style, const char *text) {
    double leading = style.size * LEADING;
    while (*text && box.height >= leading - 1) {
        /* The last line that there is room for is not broken, so it ends in an ellipsis. */
        size_t length = strcspn(text, "\n");
        if (box.height >= 2 * leading - 1)
            length = line_length(canvas, style, text, box.width);

        px_write_in(canvas, px_cut_top(&box, leading), style, "%.*s", (int)length, text);
        text = after_line(text, length);
    }
}

double px_wrapped_height(px_canvas *canvas, double width, px_style style, const char *text) {
    int lines = 0;
    for (; *text; lines++)
        text = after_line(text, line_length(canvas, style, text, width));
    return lines * style.size * LEADING;
}

void px_write_fitted(px_canvas *canvas, px_box box, px_style style, const char *text) {
    enum { SMALLEST = 10 };
    while (style.size > SMALLEST &&
           px_wrapped_height(canvas, box.width, style, text) > box.height + 1)
        style.size--;
    px_write_wrapped(canvas, box, style, text);
}
