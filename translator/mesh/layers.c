/* Planes in layers. A grid of three dimensions has two on the mesh, and a loop for the third:
 *
 *     for (z = 1; z < n; z++)            below = a[0];
 *         b[z][y][x] =                   for (z = 1; z < n; z++) {
 *             a[z - 1][y][x] +               above = below, below = a[z];
 *             a[z][y][x + 1];                b[z] = above + neighbour(below, 1, 0);
 *                                        }
 *
 * On the right, `a` and `b` are arrays of layers. Each layer that a trip uses is in a variable,
 * which taps read as they would any plane's. One that the next trip wants is not fetched again.
 *
 * The layers lie in PE memory if they are used again and fit there. They then enter before the
 * stage's first statement, and leave after its last. Otherwise each passes through the port when
 * its trip comes. */
#include "translator/mesh/spmd.h"

#include <stdlib.h>

/* Room is kept for so many layers, if only the running program can tell how many there are. */
enum { USUAL_LAYERS = 256 };

static const px_expr *layer_in(px_ir *ir, px_object *layers, const px_expr *number) {
    return px_element(ir, layers, layers->type, number, (px_position){0});
}

static void add_write(px_ir *ir, px_body *to, const px_expr *target, const px_expr *value) {
    px_add_stmt(ir, to, (px_stmt){PX_DO_ASSIGN, .target = target, .value = value});
}

/* Where the layers lie */

/* The least and the greatest layer that any of the plane's taps may use. */
static void measure(const px_stage *stage, px_grid_plane *plane) {
    px_ir *ir = stage->ir;
    const px_expr *least = NULL;
    const px_expr *most = NULL;
    PX_EACH(tap, stage->taps) {
        if (tap->plane != plane)
            continue;

        px_stmt header = px_closed_header(tap->loop);
        const px_expr *trips =
            px_size_arithmetic(ir, PX_C_MAX, px_trips(ir, &header), px_long(ir, 1));
        const px_expr *span = px_long_sub(ir, trips, px_long(ir, 1));
        const px_expr *low = header.step < 0 ? px_long_sub(ir, header.value, span) : header.value;
        const px_expr *high = header.step < 0 ? header.value : px_long_add(ir, header.value, span);
        const px_expr *layer = px_long(ir, tap->layer);
        least = px_extreme_size(ir, PX_C_MIN, least, px_long_add(ir, low, layer));
        most = px_extreme_size(ir, PX_C_MAX, most, px_long_add(ir, high, layer));
    }

    plane->layers.first = least;
    plane->layers.count = px_long_add(ir, px_long_sub(ir, most, least), px_long(ir, 1));
}

/* How many layers the array's shape has room for; 0 if it does not tell. */
static int64_t likely_layers(const px_grid_plane *plane) {
    int64_t count;
    int64_t stride;
    if (px_is_integer_constant(plane->layers.count, &count))
        return count;
    if (!px_is_number(plane->depth.stride, &stride))
        return 0;

    int64_t span = plane->array->length;
    for (int axis = 0; axis < 2; axis++) {
        int64_t other;
        if (px_is_number(plane->strides[axis], &other) && llabs(other) > llabs(stride))
            span = span ? PX_MIN(span, llabs(other)) : llabs(other);
    }
    return span ? span / llabs(stride) + INT64_C(2) * PX_FARTHEST_LAYER : 0;
}

/* Whether the stage goes over the layers more than once. */
static bool is_used_again(const px_stage *stage, const px_grid_plane *plane) {
    const px_scope *loop = NULL;
    PX_EACH(tap, stage->taps) {
        if (tap->plane != plane)
            continue;
        if ((loop && loop != tap->loop) || tap->loop->depth > stage->levels + 1)
            return true;
        loop = tap->loop;
    }
    return stage->kind == PX_STAGE_RESIDENT;
}

/* Takes PE memory for the layers, if no more than `share` words will do. */
static void keep_in_pes(px_stage *stage, px_grid_plane *plane, int64_t share) {
    px_ir *ir = stage->ir;
    int64_t words = px_is_wide(plane->type) ? 2 : 1;
    int64_t room = likely_layers(plane);

    /* A time loop may well try: if the layers do not fit, its nests still run one by one. */
    if (!room && stage->kind == PX_STAGE_RESIDENT)
        room = PX_MIN(USUAL_LAYERS, share / words);
    if (!room || room * words > share)
        return;

    px_add_unique(ir, &stage->nest->assumptions,
                  px_size_arithmetic(ir, PX_C_LE, plane->layers.count, px_long(ir, room)));
    plane->layers.home = px_new_object(ir, *plane->layers.port);
    PX_ADD(ir->arena, stage->privates,
           (px_private){.object = plane->layers.home, .address = stage->local_words});
    stage->local_words += room * words;
}

static void add_copy(px_ir *ir, px_body *to, const px_grid_plane *plane, px_object *from,
                     px_object *into) {
    const px_expr *count = px_convert(ir, PX_TYPE_I32, plane->layers.count);
    px_stmt *loop = px_counted_loop(ir, (px_position){0}, "layer", 0,
                                    px_get(ir, px_add_variable(ir, to, "layers", count)));
    const px_expr *number = px_get(ir, loop->object);
    add_write(ir, &loop->body, layer_in(ir, into, number), layer_in(ir, from, number));
    PX_ADD(ir->arena, *to, loop);
}

void px_open_layers(px_stage *stage, px_body *to) {
    px_ir *ir = stage->ir;
    int64_t sharers = 0;
    PX_EACH(plane, stage->planes)
        sharers += (*plane)->depth.motion == PX_LAYERED && is_used_again(stage, *plane);

    /* Half of the PE's memory is left for private arrays and spills. */
    int64_t words = PX_MIN(PX_MOST_LOCAL_WORDS, stage->nest->model->memory_words / 2);
    PX_EACH(each, stage->planes) {
        px_grid_plane *plane = *each;
        if (plane->depth.motion != PX_LAYERED)
            continue;

        measure(stage, plane);
        px_port wanted = {PX_PORT_PLANE, plane->array, .type = plane->type, .plane = plane};
        plane->layers.home = plane->layers.port = px_port_for(stage, wanted)->object;
        plane->layers.port->holds_layers = true;
        plane->layers.base =
            px_add_variable(ir, to, "first_layer", px_low_word(ir, plane->layers.first));

        if (is_used_again(stage, plane))
            keep_in_pes(stage, plane, words / PX_MAX(sharers, 1));
        if (px_keeps_layers(plane))
            add_copy(ir, to, plane, plane->layers.port, plane->layers.home);
        else if (stage->kind == PX_STAGE_RESIDENT && plane->is_written)
            px_refuse_nest(stage->nest, "the layers of '%s' do not fit in a PE",
                           plane->array->name);
    }
}

void px_close_layers(px_stage *stage, px_body *to) {
    PX_EACH(plane, stage->planes)
        if ((*plane)->is_written && px_keeps_layers(*plane))
            add_copy(stage->ir, to, *plane, (*plane)->layers.home, (*plane)->layers.port);
}

/* A loop over them */

/* The layers of one plane that a trip uses, by their distance from the counter's. */
typedef struct {
    px_object *variables[2 * PX_FARTHEST_LAYER + 1];
    bool is_written[2 * PX_FARTHEST_LAYER + 1];
} layer_set;

/* Gives each tap its variable. */
static layer_set layers_used(px_spmd *s, const px_grid_plane *plane, const px_scope *loop) {
    layer_set used = {0};
    PX_EACH(tap, s->stage->taps) {
        if (tap->plane != plane || tap->loop != loop)
            continue;

        int at = tap->layer + PX_FARTHEST_LAYER;
        if (!used.variables[at])
            used.variables[at] = px_new_variable(s->ir, plane->array->name, plane->type);
        used.is_written[at] |= px_accesses_at(s->band, tap->element).writes;
        tap->variable = used.variables[at];
    }
    return used;
}

static const px_expr *layer_at(px_ir *ir, const px_grid_plane *plane, const px_expr *counter,
                               int at) {
    const px_expr *offset = px_in_ints(ir, PX_C_SUB, px_int(ir, at - PX_FARTHEST_LAYER),
                                       px_get(ir, plane->layers.base));
    return layer_in(ir, plane->layers.home, px_in_ints(ir, PX_C_ADD, counter, offset));
}

static void step_through(px_spmd *s, const px_grid_plane *plane, const px_scope *loop,
                         px_loop_parts *parts) {
    px_ir *ir = s->ir;
    layer_set used = layers_used(s, plane, loop);
    const px_expr *counter = px_get(ir, loop->loop->object);
    int step = (int)loop->loop->step;
    int last = 2 * PX_FARTHEST_LAYER;

    /* From the trailing layer to the leading one, so that each is handed on before it changes. */
    for (int at = step > 0 ? 0 : last; at >= 0 && at <= last; at += step) {
        px_object *variable = used.variables[at];
        if (!variable)
            continue;

        int next = at + step;
        px_object *ahead = next >= 0 && next <= last ? used.variables[next] : NULL;
        if (ahead)
            px_band_assign(s, &parts->before, ahead, layer_at(ir, plane, loop->first, at));
        px_band_assign(s, &parts->top, variable,
                       ahead ? px_get(ir, ahead) : layer_at(ir, plane, counter, at));
        if (used.is_written[at])
            add_write(ir, &parts->bottom, layer_at(ir, plane, counter, at), px_get(ir, variable));
    }
}

void px_step_through_layers(px_spmd *s, const px_scope *loop, px_loop_parts *parts) {
    PX_EACH(plane, s->stage->planes)
        if ((*plane)->depth.motion == PX_LAYERED)
            step_through(s, *plane, loop, parts);
}
