/* The method as published: Wang Guang, "Data Parallel Implementation of Resampling in Geometric
 * Operation", 2010.
 *
 * Each pixel travels with its offsets, which count down: east or west until the first is 0, then
 * north or south. A PE has one register for a pixel that has stopped, so when several of a row stop
 * at the same PE, the later overwrites the earlier. The paper does not mention this.
 */
#include "kernels/warp/warp.h"

enum { PIXEL, HOPS_LEFT, SECOND_OFFSET };

/* The pixels that are at rest. */
typedef struct {
    px_operand present;
    px_operand pixel, second_offset;
    px_operand hops_taken, arrivals; /* known to probes only */
} resting;

static resting at_rest(px_builder *b, px_operand present, const px_packet *start) {
    resting rest = {.present = px_variable(b, PX_WORD, present)};
    rest.pixel = px_variable(b, PX_WORD, px_select(b, present, start->words[PIXEL], px_i32(0)));
    if (start->count > SECOND_OFFSET)
        rest.second_offset = px_variable(b, PX_WORD, start->words[SECOND_OFFSET]);

    b->probing = true;
    rest.hops_taken = px_variable(b, PX_WORD, px_i32(0));
    rest.arrivals = px_variable(b, PX_WORD, present);
    b->probing = false;
    return rest;
}

/* Moves the pixels whose offset points this way, until all have stopped. */
static void travel(px_builder *b, px_direction way, px_operand offset, px_packet packet,
                   const resting *rest) {
    px_region(b, px_keep(b, "travel %s", px_direction_names[way]));
    packet.words[HOPS_LEFT] = px_step(way) > 0 ? offset : px_unary(b, PX_OP_NEG, offset);
    packet = px_packet_variables(b, packet);
    px_operand hops_left = packet.words[HOPS_LEFT];
    px_operand moving = px_variable(b, PX_WORD, px_gt(b, hops_left, px_i32(0)));

    px_loop steps = px_loop_begin(b, px_direction_names[way], px_i32(0),
                                  px_reduce(b, PX_OP_REDUCE_MAX, hops_left, px_everywhere()));
    px_assign_where(b, moving, hops_left,
                    px_note(b, px_sub(b, hops_left, px_i32(1)), "the offset counts down"));
    px_send(b, moving, packet, way);
    px_operand arrived = px_query(b, PX_OP_FULL, px_opposite(way));
    px_receive(b, arrived, packet, px_opposite(way));

    px_assign(b, moving, px_and(b, arrived, px_gt(b, hops_left, px_i32(0))));
    px_operand stops = px_xor(b, arrived, moving);
    px_assign_where(b, stops, rest->pixel, packet.words[PIXEL]);
    px_note(b, rest->pixel, "overwrites any pixel that stopped here before");
    if (packet.count > SECOND_OFFSET)
        px_assign_where(b, stops, rest->second_offset, packet.words[SECOND_OFFSET]);
    px_assign(b, rest->present, px_or(b, rest->present, stops));

    b->probing = true;
    px_assign_where(b, stops, rest->hops_taken,
                    px_mul(b, px_add(b, steps.counter, px_i32(1)), px_i32(px_step(way))));
    px_assign(b, rest->arrivals, px_add(b, rest->arrivals, stops));
    b->probing = false;
    px_loop_end(b, steps);

    px_name_value(b, packet.words[PIXEL], "traveller");
    px_name_value(b, rest->pixel, "resting");
    px_name_value(b, hops_left, "hops_left");
    px_name_value(b, moving, "moving");
    px_name_value(b, arrived, "arrived");
    px_name_value(b, stops, "stopping");
    px_name_value(b, rest->present, "occupied");
    px_name_value(b, steps.counter, "step");
}

static resting travel_along(px_builder *b, px_axis axis, px_operand present, px_operand offset,
                            px_packet packet) {
    offset = px_select(b, present, offset, px_i32(0));
    resting rest = at_rest(b, px_and(b, present, px_eq(b, offset, px_i32(0))), &packet);
    travel(b, px_forward(axis), offset, packet, &rest);
    travel(b, px_opposite(px_forward(axis)), offset, packet, &rest);
    return rest;
}

px_warped px_paper(const px_warp *warp, const px_departure *departure) {
    px_builder *b = warp->b;

    /* Links carry words without a sign, so the second offset travels with the height added. */
    px_operand bias = px_frame_length(PX_AXIS_Y);
    px_operand largest = px_max(b, px_frame_length(PX_AXIS_X), px_add(b, bias, bias));
    px_packet packet = {
        3, {warp->source.value}, px_max(b, px_bit_length(b, largest), warp->source.depth)};
    packet.words[SECOND_OFFSET] = px_add(b, departure->offset[PX_AXIS_Y], bias);
    resting turn =
        travel_along(b, PX_AXIS_X, departure->sent, departure->offset[PX_AXIS_X], packet);

    /* Mark the origin of each pixel that was not overwritten before its turn. */
    if (departure->survivors.channel.kind != PX_ABSENT) {
        b->probing = true;
        px_operand origin =
            px_sub(b, px_index_of(b, px_here(), warp->source.size[PX_AXIS_X]), turn.hops_taken);
        px_scatter(b, PX_OP_STORE, departure->survivors, origin, px_i32(1), turn.present);
        b->probing = false;
    }

    px_region(b, "turn");
    packet.count = 2;
    packet.words[PIXEL] = turn.pixel;
    resting end =
        travel_along(b, PX_AXIS_Y, turn.present, px_sub(b, turn.second_offset, bias), packet);
    return (px_warped){end.pixel, .departure = *departure, .arrivals = end.arrivals};
}
