/* The mesh from near by: separate PEs, then their values, then their buffers and links.
 *
 * A packet is an arrow. Where PEs show their values, it slides out from under its sender and in
 * under its receiver, so it never hides a digit. */
#include "base/arena.h"
#include "viewer/draw/scene.h"

/* How large a PE's cell must be to show its other registers. */
enum { DETAIL_CELL = 130 };
enum { SMALLEST_TEXT = 8, SMALLEST_PACKET_TEXT = 7, LARGEST_TEXT = 26 };
enum { PACKET_EDGE = 0x5C3A00, BUFFER_EDGE = 0x9AA3AE };

/* A full buffer covers this share of the gap between two PEs. */
static const double BUFFER_DEPTH = 0.8;

typedef struct {
    const px_colouring *c;
    px_canvas *canvas;
    px_camera camera;
    double body, gap; /* a PE's side, and the rest of its cell's */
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

/* `smallest` is the size of letters below which digits are dropped, or else the whole number. */
static void write_number(px_canvas *canvas, px_box box, double value, uint32_t ground,
                         double smallest) {
    const double digit_width = 0.64; /* as a share of the font's size */
    size_t room = (size_t)(box.width / (smallest * digit_width));
    px_string number = abbreviate(value, room);
    size_t length = strlen(number.text);
    if (length > room)
        return;

    double widest = box.width / ((double)PX_MAX(length, 3) * digit_width + 0.35);
    double size = floor(fmin(fmin(widest, box.height * 0.8), LARGEST_TEXT) + 0.5);
    px_draw_text(canvas, (px_style){size, px_ink_on(ground), PX_SANS, 0.5}, number.text,
                 box.x + box.width / 2, box.y + box.height / 2);
}

/* A box of those sides, about a position among the PEs. */
static px_box box_at(const close_up *v, double x, double y, double width, double height) {
    px_box middle = px_square_at(v->camera, x, y, 0);
    return (px_box){middle.x - width / 2, middle.y - height / 2, width, height};
}

/* One line along each row and each column, which the PEs then cover. */
static void draw_links(const close_up *v) {
    px_camera c = v->camera;
    px_box first = px_square_at(c, c.first.x, c.first.y, 2);
    double width = (c.end.x - c.first.x - 1) * c.cell;
    double height = (c.end.y - c.first.y - 1) * c.cell;

    for (int y = 0; y < c.end.y - c.first.y; y++)
        px_fill_box(v->canvas, (px_box){first.x, first.y + y * c.cell, width, 2}, BUFFER_EDGE);
    for (int x = 0; x < c.end.x - c.first.x; x++)
        px_fill_box(v->canvas, (px_box){first.x + x * c.cell, first.y, 2, height}, BUFFER_EDGE);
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

    px_stroke_path(v->canvas, (px_pen){BUFFER_EDGE, 1.5});
}

/* It lies against that side of the PE. */
static px_box buffer_box(const close_up *v, int x, int y, px_direction side, double depth,
                         double breadth) {
    px_point way = px_moved((px_point){0, 0}, side, 1);
    double offset = (v->body + depth) / 2 / v->camera.cell;
    return box_at(v, x + way.x * offset, y + way.y * offset, way.x ? depth : breadth,
                  way.x ? breadth : depth);
}

static void draw_empty_buffer(const close_up *v, int x, int y, px_direction side) {
    px_box slot = buffer_box(v, x, y, side, v->gap * 0.25, v->body * 0.5);
    px_fill_box(v->canvas, slot, BUFFER_EDGE);
    px_fill_box(v->canvas, px_inset(slot, 1), PX_WHITE);
}

static void draw_full_buffer(const close_up *v, int x, int y, px_direction side) {
    double breadth = v->body * (px_axis_of(side) == PX_AXIS_X ? 0.7 : 0.9);
    px_box box = buffer_box(v, x, y, side, v->gap * BUFFER_DEPTH, breadth);
    px_fill_box(v->canvas, box, PACKET_EDGE);
    px_fill_box(v->canvas, px_inset(box, 1), PX_ORANGE);
    if (v->camera.cell >= PX_LINK_CELL)
        write_number(v->canvas, px_inset(box, 1), px_value_at(&v->buffers[side], x, y), PX_ORANGE,
                     SMALLEST_PACKET_TEXT);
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
                    px_name_register(s, layers[i].operand).text, value.text);
    }
}

static void draw_pe(const close_up *v, int x, int y) {
    double cell = v->camera.cell;
    uint32_t colour = px_resting_colour(v->c, x, y);
    px_box box = px_square_at(v->camera, x, y, v->body);
    if (cell >= PX_VALUE_CELL)
        px_fill_box(v->canvas, px_inset(box, -1), PX_FAINT_INK);
    px_fill_box(v->canvas, box, colour);

    const px_layer_values *shown = px_is_waiting(v->c, x, y) ? &v->c->waiting : &v->c->values;
    px_box value = box;
    if (cell >= DETAIL_CELL)
        value = px_cut_top(&box, 32);
    if (cell >= PX_VALUE_CELL && !v->c->input && px_is_present(shown, x, y))
        write_number(v->canvas, value, px_value_at(shown, x, y), colour, SMALLEST_TEXT);
    if (cell >= DETAIL_CELL)
        draw_details(v, box, x, y, colour);
}

/* `length` and `breadth` are along its way and across it. */
static void draw_packet(const close_up *v, double x, double y, double length, double breadth,
                        double value) {
    const px_colouring *c = v->c;
    px_direction direction = c->flight->instruction->direction;
    bool has_digits = v->camera.cell >= PX_LINK_CELL && c->shows_packet_values;
    double shaft = has_digits ? 0.66 : 0.2;
    uint32_t colour = px_packet_colour(c, value);
    px_paint_arrow(v->canvas, box_at(v, x, y, length, breadth), direction, shaft, colour);
    if (!has_digits)
        return;

    /* The number sits on the shaft, and reaches a little into the head. */
    px_point way = px_moved((px_point){0, 0}, direction, 1);
    double room = length * 0.84;
    double back = (length - room) / 2 / v->camera.cell;
    px_box box = box_at(v, x - way.x * back, y - way.y * back * 1.6, way.x ? room : breadth - 2,
                        way.x ? breadth : length * shaft);
    write_number(v->canvas, box, value, colour, SMALLEST_PACKET_TEXT);
}

/* `progress` is how far it has come from that place, which may lie just off the mesh. */
static void draw_on_link(const close_up *v, px_point from, double progress, double value) {
    px_direction direction = v->c->flight->instruction->direction;
    px_point way = px_moved((px_point){0, 0}, direction, 1);
    double cell = v->camera.cell;
    double length = v->gap - 2;
    double breadth = v->body * (way.x || cell < PX_LINK_CELL ? 0.66 : 0.95);

    /* Without values to keep clear of, it is as large as leaves something to see under it. */
    if (cell < PX_VALUE_CELL)
        length = breadth = cell * (v->c->flight->count == px_area(v->c->pes) ? 0.5 : 0.9);
    draw_packet(v, from.x + way.x * progress, from.y + way.y * progress, length, breadth, value);
}

/* How far a packet that is bound for that place has come. One that leaves the mesh stops at its
 * edge, and a send stops in the buffer, short of the PE. */
static double progress_towards(const close_up *v, px_point to) {
    double cell = v->camera.cell;
    double furthest = px_lies_within(to, v->c->pes) ? 1 : 0.5;
    if (cell < PX_VALUE_CELL)
        return fmin(v->c->progress, furthest);

    if (v->c->flight->instruction->opcode == PX_OP_SEND)
        furthest = fmin(furthest, 1 - (v->body + v->gap * BUFFER_DEPTH) / 2 / cell);

    /* It starts and ends only just under the PEs, so that it is in sight for all of the move. */
    return fmin(0.5 + (2 * v->c->progress - 1) * v->gap / cell, furthest);
}

/* The edge rule may bring this PE a packet from beyond the mesh. */
static void draw_entering_packet(const close_up *v, px_point pe) {
    const px_colouring *c = v->c;
    const px_instruction *move = c->flight->instruction;
    px_point from = px_moved(pe, move->direction, -1);
    if (px_lies_within(from, c->pes) || !px_has_edge_rule(move))
        return;

    px_point sender = px_point_by_edge_rule(move->edge, from, c->pes);
    double value =
        px_lies_within(sender, c->pes) ? px_effect_at(c, c->flight, sender.x, sender.y) : 0;
    if (!isnan(value))
        draw_on_link(v, from, fmax(progress_towards(v, pe), 0.5), value);
}

/* A packet that will go on waits at a corner of its PE, unless it is still in the buffer. */
static void draw_landed_packet(const close_up *v, px_point pe, double value) {
    px_direction direction = v->c->flight->instruction->direction;
    bool is_in_buffer = !px_is_diagonal(direction) &&
                        px_is_present(&v->buffers[px_opposite(direction)], pe.x, pe.y);
    if (v->camera.cell < PX_VALUE_CELL)
        draw_on_link(v, pe, 0, value);
    else if (!is_in_buffer)
        draw_packet(v, pe.x + 0.42, pe.y - 0.42, v->gap - 2, v->gap * 0.8, value);
}

static void draw_packets_of(const close_up *v, px_point pe) {
    const px_colouring *c = v->c;
    px_point to = px_moved(pe, c->flight->instruction->direction, 1);
    double value = px_effect_at(c, c->flight, pe.x, pe.y);
    if (c->progress < 1) {
        draw_entering_packet(v, pe);
        if (!isnan(value))
            draw_on_link(v, pe, progress_towards(v, to), value);
        return;
    }

    if (c->flight->instruction->edge == PX_EDGE_WRAP)
        to = px_point_by_edge_rule(PX_EDGE_WRAP, to, c->pes);
    if (!isnan(value) && px_lies_within(to, c->pes))
        draw_landed_packet(v, to, value);
}

#define FOR_EACH_PE(camera, x, y)                                                                  \
    for (int(y) = (camera).first.y; (y) < (camera).end.y; (y)++)                                   \
        for (int(x) = (camera).first.x; (x) < (camera).end.x; (x)++)

static void draw_packets(const close_up *v) {
    FOR_EACH_PE(v->camera, x, y)
        draw_packets_of(v, (px_point){x, y});
}

/* The full ones, or else the empty ones. Gives whether there were any. */
static bool draw_buffers(const close_up *v, bool are_full) {
    bool has_drawn = false;
    FOR_EACH_PE(v->camera, x, y) {
        for (px_direction side = 0; side < PX_DIRECTION_COUNT; side++) {
            if (px_is_present(&v->buffers[side], x, y) != are_full)
                continue;
            (are_full ? draw_full_buffer : draw_empty_buffer)(v, x, y, side);
            has_drawn = true;
        }
    }
    return has_drawn;
}

/* A program that only shifts never leaves anything in a buffer. */
static bool uses_buffers(const px_program *program) {
    PX_EACH(in, program->code)
        if (in->opcode == PX_OP_SEND || in->opcode == PX_OP_RECV)
            return true;
    return false;
}

double px_body_side(double cell) {
    if (cell >= DETAIL_CELL)
        return cell * 0.62;
    if (cell >= PX_LINK_CELL)
        return cell * 0.52;
    return cell >= PX_VALUE_CELL ? cell * 0.72 : cell - 1;
}

static close_up begin_close_up(const px_colouring *c, px_canvas *canvas, px_camera camera) {
    const px_session *session = c->scene->player.session;
    double body = px_body_side(camera.cell);
    if (camera.cell <
        PX_VALUE_CELL) /* a gap of whole pixels, or some lines of the grid would be lost */
        body =
            camera.cell - fmin(fmax(1, floor(c->scene->scale)) / c->scene->scale, camera.cell / 4);

    close_up v = {c, canvas, camera, body, camera.cell - body};
    for (px_direction side = 0; side < PX_DIRECTION_COUNT; side++)
        v.buffers[side] = px_read_layer(session, (px_layer){PX_LAYER_BUFFER, .side = side});
    return v;
}

void px_draw_wiring(const px_colouring *c, px_canvas *canvas, px_camera camera) {
    const px_session *session = c->scene->player.session;
    close_up v = begin_close_up(c, canvas, camera);
    if (camera.cell <
        PX_VALUE_CELL) /* it shows between the PEs, and sets white ones off from the page */
        px_fill_box(canvas,
                    px_inset((px_box){camera.left, camera.top, c->pes.width * camera.cell,
                                      c->pes.height * camera.cell},
                             -0.5),
                    BUFFER_EDGE);
    if (camera.cell < PX_LINK_CELL)
        return;

    draw_links(&v);
    if (session->job->run.machine.diagonals)
        draw_diagonal_links(&v);
    if (uses_buffers(session->replay.program))
        draw_buffers(&v, false);
}

/* Each kind of thing is drawn for all the PEs in sight, before the next kind goes on top. */
bool px_draw_close_up(const px_colouring *c, px_canvas *canvas, px_camera camera) {
    close_up v = begin_close_up(c, canvas, camera);
    bool shows_values = camera.cell >= PX_VALUE_CELL;
    bool packets_go_under = shows_values && c->progress < 1;
    bool shows_full_buffer = shows_values && draw_buffers(&v, true);

    if (c->flight && packets_go_under)
        draw_packets(&v);
    FOR_EACH_PE(camera, x, y)
        draw_pe(&v, x, y);
    if (c->flight && !packets_go_under)
        draw_packets(&v);

    FOR_EACH_PE(camera, x, y)
        if (c->overwriting && px_resting_colour(c, x, y) == PX_FLASH)
            px_frame_box(canvas, px_inset(px_square_at(camera, x, y, v.body), -2), PX_FLASH, 4);
    return shows_full_buffer;
}
