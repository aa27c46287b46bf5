#include "viewer/draw/paint.h"

#include "viewer/legible.h"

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

/* How much of the first `length` bytes fits if they are broken at a space. All, if nothing does. */
static size_t fitting_length(px_canvas *canvas, px_style style, const char *text, size_t length,
                             double width) {
    char line[LONGEST_LINE];
    for (size_t shorter = PX_MIN(length, sizeof line - 1); shorter > 0; shorter--) {
        if (shorter < length && text[shorter] != ' ')
            continue;
        snprintf(line, sizeof line, "%.*s", (int)shorter, text);
        if (px_text_width(canvas, style, line) <= width)
            return shorter;
    }
    return length;
}

void px_write_wrapped(px_canvas *canvas, px_box box, px_style style, const char *text) {
    double leading = style.size * 1.35;
    while (*text && box.height >= leading - 1) {
        /* The last line that there is room for is not broken, so it ends in an ellipsis. */
        size_t length = strcspn(text, "\n");
        if (box.height >= 2 * leading - 1)
            length = fitting_length(canvas, style, text, length, box.width);

        px_write_in(canvas, px_cut_top(&box, leading), style, "%.*s", (int)length, text);
        text += text[length] ? length + 1 : length;
    }
}
