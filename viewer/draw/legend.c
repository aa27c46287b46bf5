/* Under the mesh: what its layer is, the scale of its colours, and a key to the rest. */
#include "viewer/draw/scene.h"

static const px_style PLAIN = {14, PX_INK};

static px_string format_limit(double value) {
    return px_string_of(fabs(value) < 1e6 && value == rint(value) ? "%.0f" : "%.3g", value);
}

static void draw_ramp(const px_ramp *ramp, px_canvas *canvas, px_box line) {
    enum { SHADES = 32, SHADE_WIDTH = 6, WIDTH = SHADES * SHADE_WIDTH };
    px_style to_the_right = {14, PX_INK, .anchor = 1};
    px_write_in(canvas, px_cut_left(&line, 100), to_the_right, "%s ",
                format_limit(ramp->least).text);

    for (int i = 0; i < SHADES; i++)
        px_fill_box(canvas, (px_box){line.x + i * SHADE_WIDTH, line.y + 4, SHADE_WIDTH, 14},
                    ramp->colours[i * 255 / (SHADES - 1)]);
    px_frame_box(canvas, (px_box){line.x - 1, line.y + 3, WIDTH + 2, 16}, PX_RULE, 1);

    px_cut_left(&line, WIDTH + 6);
    px_write_in(canvas, line, PLAIN, "%s", format_limit(ramp->most).text);
}

static void draw_key(px_canvas *canvas, px_box *line, uint32_t rgb, const char *meaning) {
    px_box swatch = px_cut_left(line, 20);
    px_fill_box(canvas, (px_box){swatch.x, swatch.y + 4, 14, 14}, rgb);
    px_cut_left(line, px_write_in(canvas, *line, PLAIN, "%s", meaning) + 18);
}

static void draw_packet_key(const px_scene *s, px_canvas *canvas, px_box *line) {
    const px_instruction *move = s->player.flight.instruction;
    px_box swatch = px_cut_left(line, 20);
    px_paint_arrow(canvas, (px_box){swatch.x, swatch.y + 4, 14, 14}, move->direction, 0.4,
                   PX_ORANGE);
    px_cut_left(line, px_write_in(canvas, *line, PLAIN, "%s", px_name_packets(s).text) + 18);
}

/* The key has only what is to be seen at the moment. */
void px_draw_legend(const px_scene *s, px_canvas *canvas, px_box box) {
    px_cut_top(&box, 2);
    px_box line = px_cut_top(&box, 22);
    px_write_in(canvas, px_cut_left(&line, 240), (px_style){14, PX_INK, PX_BOLD}, "%s",
                px_name_shown_layer(s).text);
    draw_ramp(&s->ramp, canvas, line);

    if (s->marks & PX_MARK_PACKET)
        draw_packet_key(s, canvas, &box);
    if (s->marks & PX_MARK_BUFFER)
        draw_key(canvas, &box, PX_ORANGE, "in a buffer");
    if (s->marks & PX_MARK_OVERWRITTEN)
        draw_key(canvas, &box, PX_FLASH, "overwritten");
    if (s->marks & PX_MARK_WAITING)
        draw_key(canvas, &box, px_mix(0, 0x808080, 0.6), "faint: yet to leave");
    if (s->marks & PX_MARK_IDLE)
        draw_key(canvas, &box, px_mix(0x808080, PX_IDLE, 0.35), "idle PE");
    if (s->trail.stops.count)
        draw_key(canvas, &box, PX_GREEN, "followed pixel");
}
