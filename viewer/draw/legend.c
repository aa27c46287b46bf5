/* Under the mesh: what its layer is, the scale of its colours, and a key to the rest. */
#include "viewer/draw/scene.h"

static const px_style PLAIN = {14, PX_INK};

static void draw_ramp(const px_ramp *ramp, px_canvas *canvas, px_box line) {
    enum { SHADES = 32, SHADE_WIDTH = 6, WIDTH = SHADES * SHADE_WIDTH };
    px_style to_the_right = {14, PX_INK, .anchor = 1};
    px_write_in(canvas, px_cut_left(&line, 100), to_the_right, "%s ",
                px_name_end_of_ramp(ramp->least).text);

    for (int i = 0; i < SHADES; i++)
        px_fill_box(canvas, (px_box){line.x + i * SHADE_WIDTH, line.y + 4, SHADE_WIDTH, 14},
                    ramp->colours[i * 255 / (SHADES - 1)]);
    px_frame_box(canvas, (px_box){line.x - 1, line.y + 3, WIDTH + 2, 16}, PX_RULE, 1);

    px_cut_left(&line, WIDTH + 6);
    px_write_in(canvas, line, PLAIN, "%s", px_name_end_of_ramp(ramp->most).text);
}

static void draw_key(px_canvas *canvas, px_box *line, const px_legend_key *key) {
    px_box room = px_cut_left(line, 20);
    px_box swatch = {room.x, room.y + 4, 14, 14};
    if (key->move)
        px_paint_arrow(canvas, swatch, key->move->direction, 0.4, key->rgb);
    else
        px_fill_box(canvas, swatch, key->rgb);
    px_cut_left(line, px_write_in(canvas, *line, PLAIN, "%s", key->meaning.text) + 18);
}

void px_draw_legend(const px_scene *s, px_canvas *canvas, px_box box) {
    px_cut_top(&box, 2);
    px_box line = px_cut_top(&box, 22);
    px_write_in(canvas, px_cut_left(&line, 240), (px_style){14, PX_INK, PX_BOLD}, "%s",
                px_name_shown_layer(s).text);
    draw_ramp(&s->ramp, canvas, line);

    px_legend_key keys[PX_MOST_KEYS];
    size_t count = px_list_keys(s, keys);
    for (size_t i = 0; i < count; i++)
        draw_key(canvas, &box, &keys[i]);
}
