/* Runs a circuit beat by beat. At each beat every wire makes its value for one pixel, from values
 * that its sources still hold. A buffer keeps only the bits that the report counts, so a range that
 * is too narrow shows as a wrong picture. */
#include "stream/stream.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    int x, y;
} point;

/* A ring of a wire's past values, indexed by the number of the pixel that each belongs to. */
typedef struct {
    uint64_t *values;
    uint64_t mask;             /* the ring's length, which is a power of two, less one */
    uint64_t width_mask, sign; /* the bits that it keeps, and the sign bit among them, if any */
    point next;                /* the pixel that it makes next */
    int tap;                   /* of a shift: the one that served the last pixel */
} line;

typedef struct {
    const char *name;
    const px_stream_request *request;
    px_circuit circuit;
    line *lines;
    px_stream_outcome *outcome;
} stream;

static uint64_t held(const stream *s, size_t wire, int64_t pixel) {
    return s->lines[wire].values[(uint64_t)pixel & s->lines[wire].mask];
}

/* Cuts the value down to the buffer's width, and extends its sign again. */
static void hold(line *own, const px_wire *w, int64_t pixel, uint64_t value) {
    uint64_t extended = ((value & own->width_mask) ^ own->sign) - own->sign;
    own->values[(uint64_t)pixel & own->mask] = w->is_wide ? value : (uint32_t)extended;
}

static int place_along(point pixel, px_axis axis) {
    return axis == PX_AXIS_X ? pixel.x : pixel.y;
}

/* Pixels come in order, so the tap that serves one is the last pixel's, or the next, or the first.
 */
static uint64_t shifted(const stream *s, const px_wire *w, line *own, int64_t pixel) {
    const px_wire_tap *taps = px_tap_of(&s->circuit, w, 0);
    int place = place_along(own->next, w->axis);
    if (place == 0)
        own->tap = 0;
    else if (own->tap + 1 < w->tap_count && place == taps[own->tap + 1].from)
        own->tap++;

    const px_wire_tap *tap = &taps[own->tap];
    return held(s, tap->source, pixel + px_tap_offset(&s->circuit, w, tap));
}

static uint64_t operand(const stream *s, const px_wire *w, int number, int64_t pixel) {
    return number < w->tap_count ? held(s, px_tap_of(&s->circuit, w, number)->source, pixel) : 0;
}

static uint64_t through_port(stream *s, const px_wire *w, int64_t pixel) {
    const px_store *store = &s->request->pass.stores[w->array];
    void *elements = px_store_channel(store, (int)w->bits);
    s->outcome->port_bits += 8 * px_types[store->type].size;

    if (w->kind == PX_WIRE_INPUT)
        return px_element_read(store->type, elements, (size_t)pixel);
    px_element_write(store->type, elements, (size_t)pixel, operand(s, w, 0, pixel));
    return 0;
}

static uint64_t value_of(stream *s, const px_wire *w, line *own, int64_t pixel) {
    switch (w->kind) {
    case PX_WIRE_COMPUTE:
        return px_evaluate(w->opcode, operand(s, w, 0, pixel), operand(s, w, 1, pixel),
                           operand(s, w, 2, pixel));
    case PX_WIRE_SHIFT:
        return shifted(s, w, own, pixel);
    case PX_WIRE_COORDINATE:
        return (uint64_t)place_along(own->next, w->axis);
    default:
        return through_port(s, w, pixel);
    }
}

static void beat(stream *s, int64_t number) {
    for (size_t i = 0; i < s->circuit.wires.count; i++) {
        const px_wire *w = &s->circuit.wires.items[i];
        line *own = &s->lines[i];
        int64_t pixel = number - w->lag;
        if (w->kind == PX_WIRE_CONSTANT || pixel < 0 || own->next.y == s->circuit.frame.height)
            continue;

        hold(own, w, pixel, value_of(s, w, own, pixel));
        if (++own->next.x == s->circuit.frame.width)
            own->next = (point){0, own->next.y + 1};
    }
}

/* Counts cycles in the total and in one of its parts. Fails once they pass the limit. */
static bool spend(stream *s, uint64_t *part, int cycles, px_error *error) {
    *part += (uint64_t)cycles;
    s->outcome->cycles += (uint64_t)cycles;

    uint64_t limit = s->request->max_cycles;
    if (!limit || s->outcome->cycles <= limit)
        return true;
    px_raise(error, PX_ERROR_FAULT,
             "%s: cycle %" PRIu64 ": the program has not ended within --max-cycles %" PRIu64,
             s->name, s->outcome->cycles, limit);
    return false;
}

/* A beat starts every `interval` cycles, and its results leave `depth` cycles after it. */
static bool run_clock(stream *s, px_error *error) {
    px_stream_outcome *outcome = s->outcome;
    int interval = s->request->interval;
    int depth = s->request->depth;
    int64_t fill = s->circuit.lag;
    outcome->fill = (uint64_t)fill;
    outcome->latency = (uint64_t)(fill * interval + depth);
    outcome->resources = px_resources_of(&s->circuit);

    int64_t pixels = (int64_t)px_area(s->circuit.frame);
    for (int64_t number = 0; number < pixels + fill; number++) {
        if (number % s->circuit.frame.width == 0 && !px_may_go_on(s->request->interrupt, error))
            return false;
        beat(s, number);
        if (!spend(s, number < fill ? &outcome->filling : &outcome->working, interval, error))
            return false;
    }
    return spend(s, &outcome->draining, PX_MAX(depth + 1 - interval, 0), error);
}

static line line_for(const px_wire *w) {
    int bits = px_wire_bits(w);
    line own = {.width_mask = UINT64_MAX >> (64 - bits),
                .sign = w->range.least < 0 ? UINT64_C(1) << (bits - 1) : 0};
    while (own.mask < (uint64_t)w->depth)
        own.mask = 2 * own.mask + 1;
    return own;
}

static bool make_lines(stream *s, px_error *error) {
    size_t bytes = 0;
    for (size_t i = 0; i < s->circuit.wires.count; i++) {
        const px_wire *w = &s->circuit.wires.items[i];
        line *own = &s->lines[i];
        *own = line_for(w);

        bytes += (own->mask + 1) * sizeof(uint64_t);
        if (s->request->memory_limit && bytes > s->request->memory_limit)
            return px_out_of_memory(error);

        own->values = px_allocate(own->mask + 1, sizeof(uint64_t), error);
        if (!own->values)
            return false;
        own->values[0] = w->bits; /* a constant's value, which no beat overwrites */
    }
    return true;
}

static bool run_pass(stream *s, px_error *error) {
    s->lines = px_allocate(s->circuit.wires.count, sizeof *s->lines, error);
    if (!s->lines)
        return false;

    bool ok = make_lines(s, error) && run_clock(s, error);
    for (size_t i = 0; i < s->circuit.wires.count; i++)
        free(s->lines[i].values);
    free(s->lines);
    return ok;
}

bool px_stream(const px_program *program, const px_stream_request *request,
               px_stream_outcome *outcome, px_error *error) {
    *outcome = (px_stream_outcome){0};
    px_pass_context pass = request->pass;
    int passes = px_pass_count(program, pass.stores);

    bool ok = true;
    for (pass.channel = 0; ok && pass.channel < passes; pass.channel++) {
        stream s = {program->name, request, .outcome = outcome};
        ok = px_derive_circuit(program, &pass, &s.circuit, error) && run_pass(&s, error);
        px_circuit_clear(&s.circuit);
    }
    return ok;
}
