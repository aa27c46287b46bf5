/* The parts of the scene that are pictures, each on a canvas of its own. */
#include "viewer/web/module/module.h"

static px_box input_box; /* where the input was last drawn */

static px_box draw_picture(const px_bitmap *picture, px_box box) {
    if (!picture)
        return (px_box){0};
    px_box place = px_fit_box(px_inset(box, 1), picture->size);
    px_frame_box(NULL, px_inset(place, -1), PX_RULE, 1);
    px_paint_bitmap(NULL, picture, place);
    return place;
}

/* `density` is the canvas's pixels to a unit. */
PX_EXPORT(draw) void px_page_draw(const char *panel, double width, double height, double density) {
    px_scene *s = &px_page_scene;
    px_box box = {0, 0, width, height};
    s->scale = density;
    s->hotspot_count = 0;

    if (strcmp(panel, "mesh") == 0) {
        px_draw_mesh(s, NULL, box);
    } else if (strcmp(panel, "timeline") == 0) {
        px_draw_timeline(s, NULL, box);
    } else if (strcmp(panel, "input") == 0) {
        input_box = draw_picture(s->input, box);
    } else {
        px_shown_output output = px_output_so_far(s);
        px_box place = draw_picture(output.picture, box);
        if (output.is_to_come)
            px_veil_box(NULL, place, PX_WHITE, 0.6);
    }
}

PX_EXPORT(clickInput) void px_page_click_input(double x, double y) {
    if (px_box_holds(input_box, x, y))
        px_click(&px_page_scene, (px_hotspot){input_box, {PX_ACT_ON_INPUT}}, x, y);
}
