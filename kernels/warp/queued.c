/* The published route, X then Y, but a packet waits until the way is free.
 *
 * A PE has a seat for one packet in each direction of travel, fed by the buffer behind it. This
 * cannot deadlock: a destination always takes its packet, so the columns always drain; and a row
 * waits only for the row ahead of it, or for a column.
 */
#include "kernels/warp/warp.h"

enum { PIXEL, ORIGIN, HOPS_LEFT, SECOND_OFFSET, ROW_WORDS, COLUMN_WORDS = SECOND_OFFSET };
enum { STEPS_BETWEEN_POLLS = 4 }; /* asking whether any packet is left takes a reduction */

typedef struct {
    px_operand taken;
    px_packet packet;
} seat;

typedef struct {
    px_builder *b;
    const px_departure *departure;
    px_operand bias; /* links carry words without a sign, so this is added to the second offset */
    seat seats[PX_DIRECTION_COUNT];
    px_operand pixel, origin, arrivals; /* of what has come here to stay */
} router;

static void leave(px_builder *b, const seat *s, px_operand leaving) {
    px_assign(b, s->taken, px_xor(b, s->taken, leaving));
}

/* A free seat takes the packet in the buffer behind it. */
static void admit(px_builder *b, const seat *s, px_direction way) {
    px_operand enters = px_gt(b, px_query(b, PX_OP_FULL, px_opposite(way)), s->taken);
    px_receive(b, enters, s->packet, px_opposite(way));
    px_assign(b, s->taken, px_or(b, s->taken, enters));
}

/* `home` is 1 where the seat's packet has reached its destination. */
static void deliver(const router *r, const seat *s, px_operand home) {
    px_builder *b = r->b;
    const px_operand *words = s->packet.words;
    px_operand earlier = px_and(b, home, px_lt(b, words[ORIGIN], r->origin));
    px_note(b, earlier, "the first in raster order stays");
    px_assign_where(b, earlier, r->pixel, words[PIXEL]);
    px_assign_where(b, earlier, r->origin, words[ORIGIN]);
    leave(b, s, home);

    b->probing = true;
    px_assign(b, r->arrivals, px_add(b, r->arrivals, home));
    if (r->departure->survivors.channel.kind != PX_ABSENT)
        px_scatter(b, PX_OP_STORE, r->departure->survivors, words[ORIGIN], px_i32(1), home);
    b->probing = false;
}

static px_operand has_stopped(px_builder *b, const seat *s) {
    return px_and(b, s->taken, px_eq(b, s->packet.words[HOPS_LEFT], px_i32(0)));
}

/* A packet that has come to its column is either home, or moves to a seat for the column. */
static void turn(const router *r, const seat *from) {
    px_builder *b = r->b;
    px_operand stopped = has_stopped(b, from);
    px_operand offset = px_sub(b, from->packet.words[SECOND_OFFSET], r->bias);
    px_operand hops = px_unary(b, PX_OP_ABS, offset);
    deliver(r, from, px_and(b, stopped, px_eq(b, offset, px_i32(0))));

    for (px_direction way = PX_SOUTH; way <= PX_NORTH; way++) {
        const seat *to = &r->seats[way];
        px_operand heads = px_binary(b, way == PX_SOUTH ? PX_OP_GT : PX_OP_LT, offset, px_i32(0));
        px_operand turns = px_gt(b, px_and(b, stopped, heads), to->taken);
        px_note(b, turns, "turn, if that seat is free");
        for (int word = 0; word < COLUMN_WORDS; word++)
            px_assign_where(b, turns, to->packet.words[word],
                            word == HOPS_LEFT ? hops : from->packet.words[word]);
        px_assign(b, to->taken, px_or(b, to->taken, turns));
        leave(b, from, turns);
    }
}

static void forward(px_builder *b, const seat *s, px_direction way) {
    px_packet packet = s->packet;
    px_operand has_hops = px_gt(b, packet.words[HOPS_LEFT], px_i32(0));
    px_operand ready = px_and(b, s->taken, has_hops);
    px_operand goes = px_gt(b, ready, px_query(b, PX_OP_BLOCKED, way));
    packet.words[HOPS_LEFT] = px_sub(b, packet.words[HOPS_LEFT], has_hops);
    px_send(b, goes, packet, way);
    leave(b, s, goes);
}

/* Packets already in a column go before those that would join it. */
static void step(const router *r, const px_operand busy[PX_DIRECTION_COUNT]) {
    px_builder *b = r->b;
    px_region(b, "arrive");
    for (px_direction way = PX_SOUTH; way <= PX_NORTH; way++) {
        admit(b, &r->seats[way], way);
        deliver(r, &r->seats[way], has_stopped(b, &r->seats[way]));
    }

    for (px_direction way = 0; way < PX_DIRECTION_COUNT; way++) {
        px_region(b, px_keep(b, "travel %s", px_direction_names[way]));
        px_label idle = px_if(b, busy[way]);
        if (px_axis_of(way) == PX_AXIS_X) {
            admit(b, &r->seats[way], way);
            turn(r, &r->seats[way]);
        }
        forward(b, &r->seats[way], way);
        px_place(b, idle);
    }
}

/* Seats each pixel to go east or west. One that is in its column already counts as going east. */
static void board(const px_warp *warp, router *r) {
    px_builder *b = r->b;
    const px_departure *departure = r->departure;
    px_operand width = warp->source.size[PX_AXIS_X];

    /* A word must hold an origin, a biased offset or a pixel. */
    px_operand largest = px_mul(b, px_frame_length(PX_AXIS_X), r->bias);
    px_operand bits = px_max(b, px_bit_length(b, px_max(b, largest, px_add(b, r->bias, r->bias))),
                             warp->source.depth);
    px_packet packet = {.words = {warp->source.value, px_index_of(b, px_here(), width)},
                        .bits = bits};
    packet.words[HOPS_LEFT] = px_unary(b, PX_OP_ABS, departure->offset[PX_AXIS_X]);
    packet.words[SECOND_OFFSET] = px_add(b, departure->offset[PX_AXIS_Y], r->bias);

    px_operand westward =
        px_and(b, departure->sent, px_lt(b, departure->offset[PX_AXIS_X], px_i32(0)));
    px_operand taken[] = {px_xor(b, departure->sent, westward), westward, px_i32(0), px_i32(0)};
    for (px_direction way = 0; way < PX_DIRECTION_COUNT; way++) {
        packet.count = px_axis_of(way) == PX_AXIS_X ? ROW_WORDS : COLUMN_WORDS;
        r->seats[way].taken = px_variable(b, PX_WORD, taken[way]);
        r->seats[way].packet = px_packet_variables(b, packet);
    }

    r->pixel = px_variable(b, PX_WORD, px_i32(0));
    r->origin = px_variable(b, PX_WORD, px_i32(INT32_MAX));
    b->probing = true;
    r->arrivals = px_variable(b, PX_WORD, px_i32(0));
    b->probing = false;
}

/* Which directions have packets, or may get some from the rows. Returns whether any has. */
static px_operand poll(const router *r, px_operand busy[PX_DIRECTION_COUNT]) {
    px_builder *b = r->b;
    for (px_direction way = 0; way < PX_DIRECTION_COUNT; way++) {
        px_operand waiting =
            px_or(b, r->seats[way].taken, px_query(b, PX_OP_FULL, px_opposite(way)));
        busy[way] = px_reduce(b, PX_OP_ANY, waiting, px_everywhere());
    }

    px_operand in_rows = px_or(b, busy[PX_EAST], busy[PX_WEST]);
    busy[PX_SOUTH] = px_or(b, busy[PX_SOUTH], in_rows);
    busy[PX_NORTH] = px_or(b, busy[PX_NORTH], in_rows);
    return px_or(b, busy[PX_SOUTH], busy[PX_NORTH]);
}

px_warped px_queued(const px_warp *warp, const px_departure *departure) {
    px_builder *b = warp->b;
    router r = {b, departure, .bias = px_frame_length(PX_AXIS_Y)};
    board(warp, &r);

    px_label again = px_new_label(b, "poll");
    px_label done = px_new_label(b, "delivered");
    px_region(b, "poll");
    px_place(b, again);
    px_operand busy[PX_DIRECTION_COUNT];
    px_jump_unless(b, poll(&r, busy), done);

    px_loop steps = px_loop_begin(b, "step", px_i32(0), px_i32(STEPS_BETWEEN_POLLS));
    step(&r, busy);
    px_region(b, "poll");
    px_loop_end(b, steps);
    px_jump(b, again);
    px_place(b, done);
    return (px_warped){r.pixel, .departure = *departure, .arrivals = r.arrivals};
}
