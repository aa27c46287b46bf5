/* The mesh, with the trail and the minimap over it. From afar it is a bitmap with a pixel for each
 * PE; close_up.c takes over when the PEs are large enough to be drawn one by one. */
#include "io/image.h"
#include "viewer/draw/scene.h"

enum { MINIMAP_SIDE = 110, MOST_RANGE_SAMPLES = 256, LARGEST_FITTED_CELL = 200 };

px_camera px_camera_of(const px_scene *s) {
    px_size pes = px_pes_of(s->player.session);
    px_box box = s->mesh_box;
    double fit = fmin((box.width - 8) / (pes.width + 0.5), (box.height - 8) / (pes.height + 0.5));
    double cell = s->zoom * fmin(fit, LARGEST_FITTED_CELL);
    px_camera c = {cell, box.x + box.width / 2 - s->centre[0] * cell,
                   box.y + box.height / 2 - s->centre[1] * cell};

    /* A PE just out of sight may still send a packet into it. */
    c.first = (px_point){(int)fmax(0, (box.x - c.left) / cell - 1),
                         (int)fmax(0, (box.y - c.top) / cell - 1)};
    c.end = (px_point){(int)fmin(pes.width, (box.x + box.width - c.left) / cell + 2),
                       (int)fmin(pes.height, (box.y + box.height - c.top) / cell + 2)};
    return c;
}

/* Values that could be pixels are shown against their type's white, so that the picture does not
 * flicker as its brightest value changes. A mask, of zeros and ones, would then be all black. */
static void choose_ramp(px_ramp *ramp, const px_scene *s, bool is_pixel, double least,
                        double most) {
    const px_type_info *sample = &px_types[s->player.session->job->run.stores[0].type];
    if (is_pixel && (most > 1 || most == least) && sample->size < 4)
        most = fmax(most, sample->most);
    px_make_ramp(ramp, least, most, px_is_heat_map(px_shown_layer(s)));
}

static const px_store *input_store(const px_colouring *c) {
    return &c->scene->player.session->job->run.stores[c->input->target];
}

/* The range comes from a sample of the PEs, and leaves out infinities. */
static void measure_values(px_scene *s, const px_colouring *c) {
    double least = 0;
    double most = 0;
    int steps[2] = {c->pes.width / (MOST_RANGE_SAMPLES + 1) + 1,
                    c->pes.height / (MOST_RANGE_SAMPLES + 1) + 1};

    for (int y = 0; y < c->pes.height; y += steps[1]) {
        for (int x = 0; x < c->pes.width; x += steps[0]) {
            double value = px_is_present(&c->values, x, y) ? px_value_at(&c->values, x, y) : 0;
            least = value < least && value > -1e300 ? value : least;
            most = value > most && value < 1e300 ? value : most;
        }
    }

    if (c->input && px_types[input_store(c)->type].size >= 4) {
        px_range range = px_range_of(&(px_image){*input_store(c)});
        least = fmin(range.least, 0);
        most = range.most;
    }

    bool is_empty = !c->values.plane && !px_is_heat_map(px_shown_layer(s));
    choose_ramp(&s->ramp, s, c->values.is_pixel || is_empty, least, most);
}

/* Packets that have landed are shown only if they will go on, or if moves follow one another too
 * fast to be seen singly. A move that faults sends none. */
static bool shows_flight(const px_player *p) {
    const px_replay *r = &p->session->replay;
    bool is_upcoming = p->flight.step == px_now(r)->steps;
    return p->flight.instruction && !px_is_at_end(r) &&
           (is_upcoming || p->flight.is_stream || px_is_playing_fast(p));
}

static void start_colouring(px_scene *s, px_colouring *c) {
    const px_player *p = &s->player;
    px_layer layer = px_shown_layer(s);
    *c = (px_colouring){s, px_read_layer(p->session, layer), .pes = px_pes_of(p->session)};
    c->input = px_awaited_input(s);
    measure_values(s, c);
    if (px_is_heat_map(layer))
        return;

    const px_instruction *next = px_upcoming(&p->session->replay);
    c->dims_idle = next && px_varies(next->guard) && !px_is_playing_fast(p);
    if (c->dims_idle) {
        c->guard = px_read_register(p->session, next->guard);
        c->guard.mask = UINT64_MAX;
        c->is_guard_negated = next->guard_negated;
    }
    if (p->overwriting.instruction && p->overwriting.count)
        c->overwriting = &p->overwriting;
    if (layer.kind == PX_LAYER_PICTURE && p->has_waiting) {
        c->waiting = px_read_register(p->session, px_contents_now(p->session)->waiting);
        c->departure = p->departure.instruction ? &p->departure : NULL;
    }
    if (!shows_flight(p))
        return;

    c->flight = &p->flight;
    c->progress = px_flight_progress(p);
    c->shows_packet_values = px_packets_show_values(s);
    choose_ramp(&c->flight_ramp, s, p->flight.is_pixel, p->flight.least, p->flight.most);
}

static unsigned marks_of(const px_colouring *c) {
    return (c->flight ? PX_MARK_PACKET : 0U) | (c->overwriting ? PX_MARK_OVERWRITTEN : 0U) |
           (c->waiting.plane ? PX_MARK_WAITING : 0U) | (c->dims_idle ? PX_MARK_IDLE : 0U);
}

bool px_is_waiting(const px_colouring *c, int x, int y) {
    bool has_left = c->departure && !isnan(px_effect_at(c, c->departure, x, y));
    return c->waiting.plane && !has_left && px_bits_at(&c->values, x, y) == 0;
}

/* The pixel that the PE is to get, under a veil. */
static uint32_t awaited_colour(const px_colouring *c, px_point pe) {
    const px_replay *r = &c->scene->player.session->replay;
    const px_bitmap *small = c->scene->input;
    px_size frame = input_store(c)->size;
    px_point at = px_pixel_read_by(r, c->input, pe);
    if (!px_lies_within(at, frame))
        return PX_RULE;

    size_t x = (size_t)at.x * (size_t)small->size.width / (size_t)frame.width;
    size_t y = (size_t)at.y * (size_t)small->size.height / (size_t)frame.height;
    return px_mix(small->pixels[y * (size_t)small->size.width + x], PX_WHITE, 0.35);
}

uint32_t px_resting_colour(const px_colouring *c, int x, int y) {
    if (c->input)
        return awaited_colour(c, (px_point){x, y});
    if (c->overwriting && !isnan(px_effect_at(c, c->overwriting, x, y)))
        return PX_FLASH;

    uint32_t colour = PX_RULE;
    if (px_is_present(&c->values, x, y))
        colour = px_ramp_colour(&c->scene->ramp, px_value_at(&c->values, x, y));
    if (px_is_waiting(c, x, y))
        colour = px_mix(0, px_ramp_colour(&c->scene->ramp, px_value_at(&c->waiting, x, y)), 0.6);

    bool is_idle = c->dims_idle && (px_bits_at(&c->guard, x, y) != 0) == c->is_guard_negated;
    return is_idle ? px_mix(colour, PX_IDLE, 0.35) : colour;
}

uint32_t px_packet_colour(const px_colouring *c, double value) {
    if (!c->shows_packet_values)
        return PX_ORANGE;
    return px_flying_colour(px_ramp_colour(&c->flight_ramp, value));
}

/* A packet is drawn over the PE that it is nearer to. If every PE has one, they are see-through. */
static uint32_t distant_colour(const px_colouring *c, int x, int y) {
    uint32_t resting = px_resting_colour(c, x, y);
    if (!c->flight || resting == PX_FLASH)
        return resting;

    px_point from =
        px_moved((px_point){x, y}, c->flight->instruction->direction, c->progress >= 0.5 ? -1 : 0);
    if (!px_lies_within(from, c->pes))
        return resting;
    float value = px_effect_at(c, c->flight, from.x, from.y);
    if (isnan(value))
        return resting;

    uint32_t flying = px_packet_colour(c, value);
    return c->flight->count < px_area(c->pes) ? flying : px_mix(resting, flying, 0.35);
}

/* With a pixel for each PE, or for every few if they are smaller than the screen's. */
static void paint_from_afar(const px_colouring *c, px_canvas *canvas, px_camera camera) {
    int stride = (int)fmax(1, floor(1 / (camera.cell * c->scene->scale)));
    px_size size = {(camera.end.x - camera.first.x + stride - 1) / stride,
                    (camera.end.y - camera.first.y + stride - 1) / stride};
    if (size.width <= 0 || size.height <= 0)
        return;

    px_bitmap *bitmap = px_new_bitmap(size);
    if (!bitmap)
        return;

    uint32_t *pixel = bitmap->pixels;
    for (int y = camera.first.y; y < camera.end.y; y += stride)
        for (int x = camera.first.x; x < camera.end.x; x += stride)
            *pixel++ = distant_colour(c, x, y);

    px_paint_bitmap(canvas, bitmap,
                    (px_box){camera.left + camera.first.x * camera.cell,
                             camera.top + camera.first.y * camera.cell,
                             fmax((camera.end.x - camera.first.x) * camera.cell, 2),
                             fmax((camera.end.y - camera.first.y) * camera.cell, 2)});
    free(bitmap);
}

static void stroke_with_halo(px_canvas *canvas, uint32_t rgb, double width) {
    px_stroke_path(canvas, (px_pen){PX_WHITE, width + 2.5, .is_round = true});
    px_stroke_path(canvas, (px_pen){rgb, width, .is_round = true});
}

/* The hops that have been made, in bold; or else those still to come. */
static void draw_hops(const px_trail *t, px_canvas *canvas, px_camera camera, const px_replay *r,
                      bool in_the_past, uint32_t rgb) {
    uint64_t now = px_now(r)->steps;
    double gap = camera.cell >= PX_VALUE_CELL ? 0.33 : 0; /* keeps clear of the values */

    px_begin_path(canvas);
    for (size_t i = 0; i < t->stops.count; i++) {
        const px_trail_stop *stop = &t->stops.items[i];
        if (!stop->is_on_route || stop->from < 0 || stop->tile != px_tile_now(r) ||
            (stop->step < now) != in_the_past)
            continue;

        px_point from = t->stops.items[stop->from].pe;
        double dx = stop->pe.x - from.x;
        double dy = stop->pe.y - from.y;
        if (fmax(fabs(dx), fabs(dy)) > 1) /* round the back, by a wrapping link */
            continue;

        px_box start = px_square_at(camera, from.x, from.y, 0);
        double near = gap * camera.cell;
        double far = camera.cell - near;
        px_move_to(canvas, start.x + dx * near, start.y + dy * near);
        px_line_to(canvas, start.x + dx * far, start.y + dy * far);
    }

    stroke_with_halo(canvas, in_the_past ? rgb : px_mix(rgb, PX_WHITE, 0.55),
                     in_the_past ? 4 : 1.5);
}

static void draw_ring(px_canvas *canvas, px_camera camera, px_point pe, uint32_t rgb) {
    px_box at = px_square_at(camera, pe.x, pe.y, 0);
    px_begin_path(canvas);
    px_arc(canvas, at.x, at.y, fmax(camera.cell * 0.42, 6), 0, 2 * M_PI);
    stroke_with_halo(canvas, rgb, 3);
}

/* If the PE shows a value, the cross stands on its corner. */
static void draw_cross(px_canvas *canvas, px_camera camera, px_point pe) {
    px_box box = px_square_at(camera, pe.x, pe.y, fmax(camera.cell * 0.84, 12));
    if (camera.cell >= PX_VALUE_CELL)
        box = px_square_at(camera, pe.x - 0.38, pe.y + 0.38, camera.cell * 0.26);

    px_begin_path(canvas);
    px_move_to(canvas, box.x, box.y);
    px_line_to(canvas, box.x + box.width, box.y + box.height);
    px_move_to(canvas, box.x + box.width, box.y);
    px_line_to(canvas, box.x, box.y + box.height);
    stroke_with_halo(canvas, PX_FLASH, 3);
}

/* A ring is wherever the pixel has got to, and a cross is where it was lost. */
static void draw_trail(const px_replay *r, const px_trail *t, px_canvas *canvas, px_camera camera,
                       uint32_t rgb) {
    enum { MOST_RINGS = 64 };
    uint64_t now = px_now(r)->steps;
    draw_hops(t, canvas, camera, r, false, rgb);
    draw_hops(t, canvas, camera, r, true, rgb);

    for (size_t i = 0, rings = 0; i < t->stops.count && rings < MOST_RINGS; i++) {
        const px_trail_stop *stop = &t->stops.items[i];
        if (!stop->is_end || stop->tile != px_tile_now(r))
            continue;

        /* Walk back from this end of the route to the last stop that has been reached. */
        bool is_lost = t->is_lost && stop->end_step < now;
        while (stop->from >= 0 && stop->step >= now)
            stop = &t->stops.items[stop->from];

        if (is_lost)
            draw_cross(canvas, camera, stop->pe);
        else
            draw_ring(canvas, camera, stop->pe, rgb);
        rings++;
    }
}

/* The two may have come the same way, so the victim's trail runs a little lower. */
static void draw_trails(const px_scene *s, px_canvas *canvas, px_camera camera) {
    const px_replay *r = &s->player.session->replay;
    draw_trail(r, &s->trail, canvas, camera, PX_GREEN);
    camera.top += fmin(camera.cell * 0.2, 7);
    draw_trail(r, &s->victim, canvas, camera, PX_FLASH);
}

static void draw_minimap(px_scene *s, const px_colouring *c, px_canvas *canvas, px_camera camera) {
    px_box view = s->mesh_box;
    px_box map = px_fit_box((px_box){0, 0, MINIMAP_SIDE, MINIMAP_SIDE}, c->pes);
    map.x = view.x + view.width - map.width - 10;
    map.y = view.y + 10;
    double cell = map.width / c->pes.width;
    px_camera whole = {cell, map.x, map.y, .end = {c->pes.width, c->pes.height}};
    px_fill_box(canvas, px_inset(map, -4), PX_WHITE);
    paint_from_afar(c, canvas, whole);

    /* A frame shows which part is in sight. */
    double ratio = cell / camera.cell;
    px_box seen = {map.x + (view.x - camera.left) * ratio, map.y + (view.y - camera.top) * ratio,
                   view.width * ratio, view.height * ratio};
    px_enter_box(canvas, px_inset(map, -3));
    px_frame_box(canvas, px_inset(seen, -2), PX_SKY, 2);
    px_canvas_restore(canvas);
    px_add_hotspot(s, map, (px_action){PX_ACT_ON_MINIMAP});
}

static void frame_pe(px_canvas *canvas, px_camera camera, px_point pe, uint32_t rgb,
                     double thickness) {
    double side = camera.cell < PX_CLOSE_CELL ? camera.cell + 2 : px_body_side(camera.cell);
    px_frame_box(canvas, px_square_at(camera, pe.x, pe.y, side + 2 * thickness), rgb, thickness);
}

/* The PE that the words beside the mesh speak of. */
static void mark_subject(const px_scene *s, px_canvas *canvas, px_camera camera) {
    const px_replay *r = &s->player.session->replay;
    const px_instruction *next = px_upcoming(r);
    bool is_narrated = s->panel != PX_PANEL_MESH && !(s->panel == PX_PANEL_FIGURE && s->lesson);
    bool has_sample =
        next && !px_is_at_end(r) && !px_on_controller(next) && !px_is_playing_fast(&s->player);
    if (s->has_selection || (is_narrated && has_sample))
        frame_pe(canvas, camera, px_scene_sample(s), PX_SKY, s->has_selection ? 4 : 2.5);

    /* A fault names a place in the frame, of which the mesh may hold only a tile. */
    px_point fault;
    px_point corner = px_frame_position(r, (px_point){0, 0});
    if (px_is_at_end(r) && px_find_faulting_pe(r, &fault))
        frame_pe(canvas, camera, (px_point){fault.x - corner.x, fault.y - corner.y}, PX_VERMILION,
                 5);
}

void px_draw_mesh(px_scene *s, px_canvas *canvas, px_box box) {
    px_colouring colouring;
    s->mesh_box = box;
    px_camera camera = px_camera_of(s);
    start_colouring(s, &colouring);
    px_add_hotspot(s, box, (px_action){PX_ACT_ON_MESH});

    px_enter_box(canvas, box);
    px_fill_box(canvas, box, s->panel == PX_PANEL_ALL ? PX_PANEL : PX_WHITE);
    s->marks = marks_of(&colouring);
    bool is_close = camera.cell >= PX_CLOSE_CELL;
    if (is_close)
        px_draw_wiring(&colouring, canvas, camera);
    else
        paint_from_afar(&colouring, canvas, camera);

    /* Trails pass under packets that show their values, and otherwise over everything. */
    if (camera.cell >= PX_LINK_CELL)
        draw_trails(s, canvas, camera);
    if (is_close && px_draw_close_up(&colouring, canvas, camera))
        s->marks |= PX_MARK_BUFFER;
    mark_subject(s, canvas, camera);
    if (camera.cell < PX_LINK_CELL)
        draw_trails(s, canvas, camera);

    if (s->zoom > 1.01 && !(s->is_export && s->panel != PX_PANEL_ALL))
        draw_minimap(s, &colouring, canvas, camera);
    px_canvas_restore(canvas);
}
