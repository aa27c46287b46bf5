/* The mesh from near by: separate PEs, then their values, then their buffers and links. */
#include "viewer/draw/scene.h"

/* How large a PE's cell must be to show its value, its buffers, and its other registers. */
enum { VALUE_CELL = 28, BUFFER_CELL = 46, DETAIL_CELL = 130 };
enum { SMALLEST_TEXT = 10, LARGEST_TEXT = 26, PACKET_EDGE = 0x5C3A00, BUFFER_EDGE = 0x9AA3AE };

typedef struct {
    const px_colouring *c;
    px_canvas *canvas;
    px_camera camera;
    double body; /* a PE's side */
    px_layer_values buffers[PX_DIRECTION_COUNT];
} close_up;

/* In as many digits as fit in `room` characters: 41250 may become 41k. It may still be too long. */
static px_string abbreviate(double value, size_t room) {
    bool is_whole = value == rint(value) && fabs(value) < 1e9;
    px_string number = px_string_of(is_whole ? "%.0f" : "%.5g", value);
    if (strlen(number.text) <= room)
        return number;

    static const char *const prefixes[] = {"", "k", "M", "G", "T", ""};
    int thousands = fabs(value) >= 1000 && fabs(value) < 1e15 ? (int)(log10(fabs(value)) / 3) : 0;
    double scaled = value / pow(1000, thousands);

    /* With fewer digits than stand before its point, %g would turn to an exponent. */
    int fewest = fabs(scaled) >= 9.5 ? 2 : 1;
    if (fabs(scaled) >= 99.5)
        fewest = 3;
    for (int digits = 4; digits >= fewest && strlen(number.text) > room; digits--)
        number = px_string_of("%.*g%s", digits, scaled, prefixes[thousands]);
    return number;
}

static void write_number(px_canvas *canvas, px_box box, double value, uint32_t ground) {
    const double digit_width = 0.64; /* as a share of the font's size */
    size_t room = (size_t)(box.width / (SMALLEST_TEXT * digit_width));
    px_string number = abbreviate(value, room);
    size_t length = strlen(number.text);
    if (length > room)
        return;

    double widest = box.width / ((double)PX_MAX(length, 3) * digit_width + 0.45);
    double size = floor(fmin(fmin(widest, box.height * 0.8), LARGEST_TEXT) + 0.5);
    px_draw_text(canvas, (px_style){size, px_ink_on(ground), PX_SANS, 0.5}, number.text,
                 box.x + box.width / 2, box.y + box.height / 2);
}

static void draw_packet(const close_up *v, px_box box, double value, uint32_t colour) {
    if (v->camera.cell >= VALUE_CELL)
        px_fill_box(v->canvas, px_inset(box, -1), PACKET_EDGE);
    px_fill_box(v->canvas, box, colour);
    if (v->camera.cell >= BUFFER_CELL)
        write_number(v->canvas, box, value, colour);
}

/* One line along each row and each column, which the PEs then cover. */
static void draw_links(const close_up *v) {
    px_camera c = v->camera;
    px_box first = px_square_at(c, c.first.x, c.first.y, 2);
    double width = (c.end.x - c.first.x - 1) * c.cell;
    double height = (c.end.y - c.first.y - 1) * c.cell;

    for (int y = 0; y < c.end.y - c.first.y; y++)
        px_fill_box(v->canvas, (px_box){first.x, first.y + y * c.cell, width, 2}, PX_FAINT_INK);
    for (int x = 0; x < c.end.x - c.first.x; x++)
        px_fill_box(v->canvas, (px_box){first.x + x * c.cell, first.y, 2, height}, PX_FAINT_INK);
}

/* A cross between each four PEs. */
static void draw_diagonal_links(const close_up *v) {
    px_camera c = v->camera;
    px_begin_path(v->canvas);
    for (int y = c.first.y; y + 1 < c.end.y; y++) {
        for (int x = c.first.x; x + 1 < c.end.x; x++) {
            px_box gap = px_square_at(c, x + 0.5, y + 0.5, c.cell);
            px_move_to(v->canvas, gap.x, gap.y);
            px_line_to(v->canvas, gap.x + gap.width, gap.y + gap.height);
            px_move_to(v->canvas, gap.x + gap.width, gap.y);
            px_line_to(v->canvas, gap.x, gap.y + gap.height);
        }
    }

    px_stroke_path(v->canvas, (px_pen){PX_FAINT_INK, 1.5});
}

static void draw_buffer(const close_up *v, int x, int y, px_direction side) {
    double cell = v->camera.cell;
    px_point way = px_moved((px_point){0, 0}, side, 1);

    /* A packet is drawn larger than its buffer, so that it can be read. */
    if (px_is_present(&v->buffers[side], x, y)) {
        px_box box = px_square_at(v->camera, x + way.x * 0.46, y + way.y * 0.46, cell * 0.36);
        draw_packet(v, box, px_value_at(&v->buffers[side], x, y), PX_ORANGE);
        return;
    }

    /* An empty one is a slot against that side of the PE. */
    double depth = (cell - v->body) * 0.4;
    double offset = (v->body + depth) / 2;
    px_box box = px_square_at(v->camera, x, y, 0);
    box.width = way.x ? depth : cell * 0.26;
    box.height = way.x ? cell * 0.26 : depth;
    box.x = box.x + way.x * offset - box.width / 2;
    box.y = box.y + way.y * offset - box.height / 2;
    px_fill_box(v->canvas, box, BUFFER_EDGE);
    px_fill_box(v->canvas, px_inset(box, 1), PX_WHITE);
}

/* The other registers, as many as fit under the one that is shown. */
static void draw_details(const close_up *v, px_box box, int x, int y, uint32_t ground) {
    const px_session *s = v->c->scene->player.session;
    px_layer layers[PX_MOST_LAYERS];
    size_t count = px_list_layers(s, layers);
    px_style style = {12, px_ink_on(ground), PX_SANS, 0.5};
    for (size_t i = 0; i < count && box.height >= 14; i++) {
        if (layers[i].kind != PX_LAYER_REGISTER ||
            !px_contents_of(px_contents_now(s), layers[i].operand))
            continue;
        px_layer_values values = px_read_layer(s, layers[i]);
        px_string value = px_format_value(values.type, px_bits_at(&values, x, y), 3);
        px_write_in(v->canvas, px_cut_top(&box, 14), style, "%.31s %s",
                    px_name_layer(s, layers[i]).text, value.text);
    }
}

static void draw_pe(const close_up *v, int x, int y) {
    double cell = v->camera.cell;
    uint32_t colour = px_resting_colour(v->c, x, y);
    px_box box = px_square_at(v->camera, x, y, v->body);
    if (cell >= BUFFER_CELL)
        px_fill_box(v->canvas, px_inset(box, -1), PX_FAINT_INK);
    px_fill_box(v->canvas, box, colour);

    px_box value = box;
    if (cell >= DETAIL_CELL)
        value = px_cut_top(&box, 32);
    if (cell >= VALUE_CELL && px_is_present(&v->c->values, x, y))
        write_number(v->canvas, value, px_value_at(&v->c->values, x, y), colour);
    if (cell >= DETAIL_CELL)
        draw_details(v, box, x, y, colour);
}

static void draw_flying_packet(const close_up *v, int x, int y, double value) {
    const px_colouring *c = v->c;
    double cell = v->camera.cell;
    px_direction direction = c->flight->instruction->direction;
    px_point way = px_moved((px_point){0, 0}, direction, 1);
    double at[2] = {x + way.x * c->progress, y + way.y * c->progress};

    /* One that has landed may have left the mesh, or have been drawn already, in its buffer. */
    bool has_landed = c->progress >= 1;
    bool is_inside = at[0] > -1 && at[1] > -1 && at[0] < c->pes.width && at[1] < c->pes.height;
    if (has_landed && !is_inside)
        return;
    if (has_landed && cell >= BUFFER_CELL && !px_is_diagonal(direction) &&
        px_is_present(&v->buffers[px_opposite(direction)], (int)at[0], (int)at[1]))
        return;

    /* It is small if there is something to see under it. */
    bool all_pes_send = c->flight->count == px_area(c->pes);
    double share = all_pes_send || cell >= VALUE_CELL ? 0.42 : 0.8;
    double side = cell * (cell >= BUFFER_CELL ? 0.38 : share);

    /* To keep clear of the values, it flies beside their line, and lands in a PE's corner. */
    double aside = cell >= VALUE_CELL && (has_landed || cell < BUFFER_CELL) ? 0.3 : 0;
    at[0] += way.y || has_landed ? aside : 0;
    at[1] -= !way.y || has_landed ? aside : 0;
    uint32_t colour = px_flying_colour(px_ramp_colour(&c->flight_ramp, value));
    draw_packet(v, px_square_at(v->camera, at[0], at[1], side), value, colour);
}

#define FOR_EACH_PE(camera, x, y)                                                                  \
    for (int(y) = (camera).first.y; (y) < (camera).end.y; (y)++)                                   \
        for (int(x) = (camera).first.x; (x) < (camera).end.x; (x)++)

static void draw_buffers(const close_up *v, bool are_full) {
    FOR_EACH_PE(v->camera, x, y)
        for (px_direction side = 0; side < PX_DIRECTION_COUNT; side++)
            if (px_is_present(&v->buffers[side], x, y) == are_full)
                draw_buffer(v, x, y, side);
}

/* Each kind of thing is drawn for all the PEs in sight, before the next kind goes on top. */
void px_draw_close_up(const px_colouring *c, px_canvas *canvas, px_camera camera) {
    const px_session *session = c->scene->player.session;
    bool shows_buffers = camera.cell >= BUFFER_CELL;
    double gap = camera.cell >= VALUE_CELL ? 2 : 1;
    close_up v = {c, canvas, camera, .body = shows_buffers ? camera.cell * 0.6 : camera.cell - gap};
    for (px_direction side = 0; side < PX_DIRECTION_COUNT; side++)
        v.buffers[side] = px_read_layer(session, (px_layer){PX_LAYER_BUFFER, .side = side});

    if (shows_buffers)
        draw_links(&v);
    if (shows_buffers && session->job->run.machine.diagonals)
        draw_diagonal_links(&v);
    FOR_EACH_PE(camera, x, y)
        draw_pe(&v, x, y);
    if (shows_buffers) {
        draw_buffers(&v, false);
        draw_buffers(&v, true);
    }

    FOR_EACH_PE(camera, x, y)
        if (c->flight && !isnan(px_effect_at(c, c->flight, x, y)))
            draw_flying_packet(&v, x, y, px_effect_at(c, c->flight, x, y));
    FOR_EACH_PE(camera, x, y)
        if (c->overwriting && px_resting_colour(c, x, y) == PX_FLASH)
            px_frame_box(canvas, px_inset(px_square_at(camera, x, y, v.body), -2), PX_FLASH, 4);
}
