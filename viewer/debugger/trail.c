/* Taint tracking. The run is replayed from its start, and a *mark* lies on whatever bits of a
 * register, buffer or word of memory have come from the pixel. Before each step, the marks on its
 * sources make new marks on its results, and the marks that it overwrites are dropped. Each time
 * that a mark crosses a link, the trail gains a stop. */
#include "viewer/debugger/trail.h"

#include <stdlib.h>

enum { MOST_MARKS = 1024, MOST_STOPS = 1 << 20 };

/* Some bits of one home that come from the pixel. */
typedef struct {
    px_home home;
    px_point pe;
    uint64_t bits;
    int stop;
} mark;

typedef struct {
    mark items[MOST_MARKS];
    size_t count;
} marks;

typedef struct {
    px_replay *r;
    px_trail *trail;
    const px_instruction *in;
    marks now, made; /* before the instruction in hand, and by it */
    bool has_packets;
    int last_stop; /* of the latest mark that a packet overwrote */
    uint64_t last_step;
} follower;

static uint64_t peek(const follower *f, px_operand operand, px_point pe) {
    return px_simulator_peek(f->r->simulator, operand, pe.x, pe.y);
}

static bool is_active(const follower *f, px_point pe) {
    return px_is_active(f->r, f->in, pe);
}

static bool is_in(const mark *m, px_operand operand) {
    return operand.kind == PX_REGISTER && operand.file != PX_SCALAR &&
           m->home == px_register_home(operand);
}

static int add_stop(follower *f, px_point pe, int from) {
    px_trail *t = f->trail;
    px_trail_stop stop = {pe, px_now(f->r)->steps, from, px_tile_now(f->r)};
    t->is_cut_short |= t->stops.count == MOST_STOPS || !PX_PUSH(t->stops, stop);
    return (int)t->stops.count - 1;
}

static void add_mark(follower *f, marks *to, mark m) {
    for (mark *known = to->items; known < to->items + to->count; known++) {
        if (known->home == m.home && px_same_point(known->pe, m.pe)) {
            known->bits |= m.bits;
            return;
        }
    }
    f->trail->is_cut_short |= to->count == MOST_MARKS;
    if (m.bits && m.stop >= 0 && to->count < MOST_MARKS)
        to->items[to->count++] = m;
}

/* The bits of the result that come from the pixel, which is in that source. */
static uint64_t bits_through(const follower *f, const mark *m, int source) {
    const px_instruction *in = f->in;
    uint64_t other = peek(f, in->sources[source == 0 ? 1 : 0], m->pe);
    int chosen = (uint32_t)other ? 1 : 2; /* by a select, whose first source is its condition */
    switch (in->opcode) {
    case PX_OP_MOV:
    case PX_OP_MOV_I64:
    case PX_OP_OR:
    case PX_OP_OR_I64:
        return m->bits;
    case PX_OP_U64_FROM_U32:
    case PX_OP_I32_FROM_I64:
        return (uint32_t)m->bits;
    case PX_OP_SELECT:
    case PX_OP_SELECT_I64:
        return source == chosen ? m->bits : 0;
    case PX_OP_AND:
        return m->bits & other;
    case PX_OP_SHL:
    case PX_OP_SHR:
    case PX_OP_SHR_U32:
        return source ? UINT64_MAX : px_evaluate(in->opcode, (uint32_t)m->bits, other, 0);
    case PX_OP_SHL_I64:
    case PX_OP_SHR_U64:
        return source ? UINT64_MAX : px_evaluate(in->opcode, m->bits, other, 0);
    case PX_OP_MUL:
        return (uint32_t)other ? UINT64_MAX : 0;
    default:
        return UINT64_MAX;
    }
}

static void send_on(follower *f, const mark *m, int word) {
    const px_instruction *in = f->in;
    px_size size = px_simulator_planes(f->r->simulator)->size;
    px_edge edge = in->edge == PX_EDGE_WRAP ? PX_EDGE_WRAP : PX_EDGE_CONSTANT;
    px_point to = px_point_by_edge_rule(edge, px_moved(m->pe, in->direction, 1), size);
    if (!px_lies_within(to, size))
        return;

    /* A packet may be narrower than a register. */
    uint64_t width = in->detail.kind ? peek(f, in->detail, to) & 127 : 64;
    uint64_t bits = width < 64 ? m->bits & ((UINT64_C(1) << width) - 1) : m->bits;

    /* A send's guard is the sender's, and a shift's is the receiver's. */
    bool is_send = in->opcode == PX_OP_SEND;
    px_home home = is_send ? px_word_home(px_opposite(in->direction), word)
                           : px_register_home(in->results[word]);
    if (bits && is_active(f, is_send ? m->pe : to))
        add_mark(f, &f->made, (mark){home, to, bits, add_stop(f, to, m->stop)});
}

static void arrive(follower *f, const mark *m) {
    px_trail_stop *stop = &f->trail->stops.items[m->stop];
    if (!stop->is_end)
        f->trail->arrivals++;
    stop->is_end = true;
    stop->end_step = px_now(f->r)->steps;
}

static void copy_mark(follower *f, const mark *m, px_home home, uint64_t bits) {
    add_mark(f, &f->made, (mark){home, m->pe, bits, m->stop});
}

/* The word of PE memory that a read or a write is for. */
static px_home addressed(const follower *f, px_point pe) {
    return PX_HOME_MEMORY + (uint32_t)peek(f, f->in->sources[0], pe);
}

/* Makes the marks that the instruction derives from this one. */
static void carry(follower *f, const mark *m) {
    const px_instruction *in = f->in;
    px_form form = px_operation_of(in)->form;
    for (int i = 0; (form == PX_FORM_SHIFT || form == PX_FORM_SEND) && i < in->source_count; i++)
        if (is_in(m, in->sources[i]))
            send_on(f, m, i);
    if (!is_active(f, m->pe))
        return;

    for (int i = 0; form == PX_FORM_RECV && i < in->result_count; i++)
        if (m->home == px_word_home(in->direction, i))
            copy_mark(f, m, px_register_home(in->results[i]), m->bits);
    if (form == PX_FORM_READ && m->home == addressed(f, m->pe))
        copy_mark(f, m, px_register_home(in->results[0]), m->bits);

    for (int i = 0; i < in->source_count; i++) {
        if (!is_in(m, in->sources[i]))
            continue;
        if (form == PX_FORM_COMPUTE)
            copy_mark(f, m, px_register_home(in->results[0]), bits_through(f, m, i));
        else if (form == PX_FORM_WRITE && i == 1)
            copy_mark(f, m, addressed(f, m->pe), m->bits);
        else if (px_writes_array(in) && px_is_output(&f->r->program->arrays.items[in->target]))
            arrive(f, m);
    }
}

static bool is_destroyed(const follower *f, const mark *m) {
    const px_instruction *in = f->in;
    px_form form = px_operation_of(in)->form;
    bool is_written = form == PX_FORM_WRITE && m->home == addressed(f, m->pe);
    for (int i = 0; i < in->result_count; i++)
        is_written |= is_in(m, in->results[i]) ||
                      (form == PX_FORM_RECV && m->home == px_word_home(in->direction, i));
    return is_written && is_active(f, m->pe);
}

/* Marks the pixel in every PE that the instruction brings it to from the input. */
static void enter(follower *f) {
    px_size size = px_simulator_planes(f->r->simulator)->size;
    size_t bytes = px_types[f->r->job->run.stores[f->in->target].type].size;
    uint64_t bits = UINT64_MAX >> (64 - 8 * bytes);
    px_home home = px_register_home(f->in->results[0]);

    for (px_point pe = {0, 0}; pe.y < size.height; pe.y++)
        for (pe.x = 0; pe.x < size.width; pe.x++)
            if (px_same_point(px_pixel_read_by(f->r, f->in, pe), f->trail->pixel) &&
                is_active(f, pe))
                add_mark(f, &f->made, (mark){home, pe, bits, add_stop(f, pe, -1)});
}

static void follow_step(follower *f) {
    const px_instruction *in = f->in = px_upcoming(f->r);
    if (px_on_controller(in))
        return;

    f->made.count = 0;
    f->has_packets |= in->opcode == PX_OP_SEND;
    if (px_reads_array(in) && in->target == px_first_input(f->r->program))
        enter(f);

    size_t kept = 0;
    for (const mark *m = f->now.items; m < f->now.items + f->now.count; m++) {
        carry(f, m);
        if (!is_destroyed(f, m)) {
            f->now.items[kept++] = *m;
        } else if (f->has_packets && px_is_copy(in) && px_varies(in->guard)) {
            f->last_stop = m->stop;
            f->last_step = px_now(f->r)->steps;
        }
    }

    f->now.count = kept;
    for (size_t i = 0; i < f->made.count; i++)
        add_mark(f, &f->now, f->made.items[i]);
}

/* A pixel that reaches no output ends at its last stop. From each end, the route is traced back. */
static void mark_routes(const follower *f) {
    px_trail *t = f->trail;
    if (!t->arrivals && t->stops.count) {
        px_trail_stop *last = &t->stops.items[t->stops.count - 1];
        last->is_end = true;
        last->end_step = f->last_step;
        t->is_lost = f->last_stop == (int)t->stops.count - 1;
    }

    for (size_t i = t->stops.count; i-- > 0;) {
        px_trail_stop *stop = &t->stops.items[i];
        stop->is_on_route |= stop->is_end;
        if (stop->is_on_route && stop->from >= 0)
            t->stops.items[stop->from].is_on_route = true;
    }
}

/* Only the channel in hand is followed, since the others take the same way. */
px_trail px_follow(px_replay *r, px_point pixel) {
    px_trail trail = {pixel};
    follower *f = calloc(1, sizeof *f);
    if (!f)
        return (px_trail){pixel, .is_cut_short = true};
    f->r = r;
    f->trail = &trail;
    f->last_stop = -1;

    uint64_t resume = px_now(r)->steps;
    uint64_t tile = 0;
    px_seek_step(r, 0);
    while (!px_is_at_end(r) && !trail.is_cut_short && px_simulator_channel(r->simulator) == 0) {
        if (tile != px_tile_now(r)) /* each starts with empty PEs */
            f->now.count = 0;
        tile = px_tile_now(r);
        follow_step(f);
        px_seek_step(r, px_now(r)->steps + 1);
        trail.is_cut_short |= px_now(r)->steps > px_most_steps_to_follow(r);
    }

    mark_routes(f);
    free(f);
    px_seek_step(r, resume);
    return trail;
}

px_string px_describe_trail(const px_trail *t) {
    const px_trail_stop *stops = t->stops.items;
    const px_trail_stop *end = NULL;
    for (size_t i = 0; i < t->stops.count; i++)
        end = stops[i].is_end ? &stops[i] : end;
    int hops = 0;
    for (const px_trail_stop *stop = end; stop && stop->from >= 0; stop = &stops[stop->from])
        hops++;

    px_string pixel = px_string_of("Pixel (%d, %d)", t->pixel.x, t->pixel.y);
    if (t->is_cut_short)
        return px_string_of("%s goes too far to be followed to the end", pixel.text);
    if (!end)
        return px_string_of("%s never enters a PE", pixel.text);
    if (!t->arrivals && !t->is_lost)
        return px_string_of("%s is not needed for the output", pixel.text);
    if (t->arrivals > 1)
        return px_string_of("%s reaches the output in %zu PEs", pixel.text, t->arrivals);
    return px_string_of("%s %s PE (%d, %d) after %d hop%s", pixel.text,
                        t->arrivals ? "reaches the output in" : "is lost in", end->pe.x, end->pe.y,
                        hops, hops == 1 ? "" : "s");
}
