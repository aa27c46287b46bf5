/* Streams: every value travels the length of its row or column, one hop a step, so nothing ever
 * waits or collides. A PE knows at which step the value it wants goes by. */
#include "kernels/warp/stream.h"

static px_operand greatest(px_builder *b, const px_operand *values, int count) {
    px_operand local = values[0];
    for (int i = 1; i < count; i++)
        local = px_max(b, local, values[i]);
    return px_reduce(b, PX_OP_REDUCE_MAX, local, px_everywhere());
}

static px_loop begin_steps(px_builder *b, const char *stem, px_operand last) {
    return px_loop_begin(b, stem, px_i32(1), px_add(b, last, px_i32(1)));
}

static px_operand variable_like(px_builder *b, px_operand value) {
    bool is_wide = value.kind == PX_REGISTER && value.file == PX_WIDE;
    return px_variable(b, is_wide ? PX_WIDE : PX_WORD, value);
}

px_packet px_packet_variables(px_builder *b, px_packet initial) {
    for (int i = 0; i < initial.count; i++)
        initial.words[i] = variable_like(b, initial.words[i]);
    return initial;
}

static px_packet new_stream(px_builder *b, const px_fetch *fetch, int words) {
    return px_packet_variables(b, (px_packet){words, {fetch->value, fetch->value}, fetch->bits});
}

px_operand px_is_ring(px_builder *b, const px_mesh_model *model, px_axis axis) {
    if (model->torus != PX_TORUS_MESH)
        return px_i32(model->torus == PX_TORUS_FRAME);
    px_property side = axis == PX_AXIS_X ? PX_PROPERTY_MESH_WIDTH : PX_PROPERTY_MESH_HEIGHT;
    return px_eq(b, px_frame_length(axis), px_property_of(0, side));
}

/* Emits code for the one edge rule that applies, or for both if only the controller can tell. */
typedef void edge_user(px_builder *b, const void *context, px_edge edge);

static void with_edge(px_builder *b, px_operand is_ring, edge_user *emit, const void *context) {
    if (is_ring.kind != PX_REGISTER) {
        emit(b, context, is_ring.bits ? PX_EDGE_WRAP : PX_EDGE_CONSTANT);
        return;
    }

    px_label flat = px_if(b, is_ring);
    emit(b, context, PX_EDGE_WRAP);
    px_label done = px_else(b, flat);
    emit(b, context, PX_EDGE_CONSTANT);
    px_place(b, done);
}

typedef struct {
    px_packet packet;
    px_direction way;

    /* The step in which each wanted value passes, and where it is kept. */
    int count;
    px_operand arrivals[PX_MOST_PICKS];
    const px_operand *kept;
    px_operand last_step;
} stream;

static void emit_hop(px_builder *b, const void *context, px_edge edge) {
    const stream *s = context;
    px_advance(b, s->packet, s->way, edge);
}

px_packet px_hop(px_builder *b, px_packet packet, px_direction way, px_operand is_ring) {
    stream s = {px_packet_variables(b, packet), way};
    with_edge(b, is_ring, emit_hop, &s);
    return s.packet;
}

static void emit_steps(px_builder *b, const void *context, px_edge edge) {
    const stream *s = context;
    px_loop steps = begin_steps(b, px_direction_names[s->way], s->last_step);
    px_advance(b, s->packet, s->way, edge);
    for (int i = 0; i < s->count; i++) {
        px_operand is_due = px_name_value(b, px_eq(b, s->arrivals[i], steps.counter), "is_due");
        px_assign_where(b, is_due, s->kept[i], s->packet.words[0]);
        px_note(b, s->kept[i], "keep the one that this PE needs");
    }
    px_loop_end(b, steps);

    px_name_value(b, s->packet.words[0], "stream");
    px_name_value(b, s->kept[0], "kept");
    px_name_value(b, s->arrivals[0], "due");
    px_name_value(b, steps.counter, "step");
}

static void negate_all(px_builder *b, const px_operand *values, int count, px_operand *negated) {
    for (int i = 0; i < count; i++)
        negated[i] = px_unary(b, PX_OP_NEG, values[i]);
}

void px_fetch_along(px_builder *b, px_axis axis, const px_fetch *fetch, px_operand *fetched) {
    stream s = {.count = fetch->count, .kept = fetched};
    for (int i = 0; i < fetch->count; i++) {
        fetched[i] = variable_like(b, fetch->value);
        s.arrivals[i] = fetch->from[i];
    }

    /* An arrival is negative for a value that comes the other way. The stream that must negate
     * them goes second, when the offered value no longer takes storage. */
    for (int side = 1; side >= 0; side--) {
        s.way = side == 0 ? px_forward(axis) : px_opposite(px_forward(axis));
        px_region(b, px_keep(b, "stream %s", px_direction_names[s.way]));
        if (side == 0)
            negate_all(b, fetch->from, s.count, s.arrivals);
        s.last_step = fetch->steps[side];
        if (s.last_step.kind == PX_ABSENT)
            s.last_step = px_note(b, greatest(b, s.arrivals, s.count), "the stream's last step");

        s.packet = new_stream(b, fetch, 1);
        with_edge(b, fetch->is_ring, emit_steps, &s);
    }
}

static void count_steps(px_builder *b, const px_operand *from, int count, px_operand steps[2]) {
    px_operand negated[PX_MOST_PICKS] = {0};
    negate_all(b, from, count, negated);
    steps[0] = px_max(b, greatest(b, negated, count), px_i32(0));
    steps[1] = px_max(b, greatest(b, from, count), px_i32(0));
}

/* The distance to the same PE of a ring, but of that sign. */
static px_operand with_sign(px_builder *b, px_axis axis, px_operand from, int sign) {
    px_operand opposes = px_binary(b, sign > 0 ? PX_OP_LT : PX_OP_GT, from, px_i32(0));
    px_operand round = px_binary(b, sign > 0 ? PX_OP_ADD : PX_OP_SUB, from, px_frame_length(axis));
    return px_select(b, opposes, round, from);
}

void px_aim_streams(px_builder *b, const px_mesh_model *model, px_axis axis, px_fetch *fetch,
                    const px_operand *needed, int count) {
    count_steps(b, needed, count, fetch->steps);
    if (model->torus == PX_TORUS_NONE)
        return;

    /* `needed` may be the fetch's own distances, which are about to become variables. */
    px_operand wanted[PX_MOST_PICKS];
    memcpy(wanted, needed, (size_t)count * sizeof *needed);
    px_fetch direct = *fetch;
    fetch->is_ring = px_is_ring(b, model, axis);
    for (int i = 0; i < fetch->count; i++)
        fetch->from[i] = px_variable(b, PX_WORD, direct.from[i]);
    for (int side = 0; side < 2; side++)
        fetch->steps[side] = px_variable(b, PX_SCALAR, direct.steps[side]);

    /* Going round cannot help distances that span half the ring or less. */
    px_operand moves = px_add(b, direct.steps[0], direct.steps[1]);
    px_operand may_help = px_gt(b, px_add(b, moves, moves), px_frame_length(axis));
    px_label chosen = px_if(b, px_and(b, fetch->is_ring, may_help));
    for (int sign = -1; sign <= 1; sign += 2) {
        px_operand one_way[PX_MOST_PICKS] = {0};
        px_operand steps[2];
        for (int i = 0; i < count; i++)
            one_way[i] = with_sign(b, axis, wanted[i], sign);
        count_steps(b, one_way, count, steps);

        px_operand fewest = px_add(b, fetch->steps[0], fetch->steps[1]);
        px_label no_better = px_if(b, px_lt(b, px_add(b, steps[0], steps[1]), fewest));
        for (int side = 0; side < 2; side++)
            px_assign(b, fetch->steps[side], steps[side]);
        for (int i = 0; i < fetch->count; i++)
            px_assign(b, fetch->from[i], with_sign(b, axis, direct.from[i], sign));
        px_place(b, no_better);
    }
    px_place(b, chosen);
}

/* Each row streams in to the diagonal from both sides, and what arrives turns to stream up and
 * down the column. So two values turn at each step, and they travel on in one packet. */
void px_fetch_round_diagonal(px_builder *b, const px_fetch *fetch, px_operand fetched[2]) {
    px_region(b, "turn at the diagonal");
    px_operand drop = px_sub(b, px_coordinate(PX_AXIS_Y), px_coordinate(PX_AXIS_X));
    px_operand below = px_gt(b, drop, px_i32(0));

    px_operand turns[2] = {0};
    px_operand arrivals[2] = {0};
    px_operand lies_east[2];
    for (int i = 0; i < fetch->count; i++) {
        fetched[i] = variable_like(b, fetch->value);
        lies_east[i] = px_gt(b, fetch->from[i], px_i32(0));
        turns[i] = px_note(b, px_unary(b, PX_OP_ABS, fetch->from[i]), "when it turns");
        arrivals[i] = px_add(b, turns[i], px_unary(b, PX_OP_ABS, drop));
    }
    px_operand last_turn = greatest(b, turns, fetch->count);
    px_packet westward = new_stream(b, fetch, 1);
    px_packet eastward = new_stream(b, fetch, 1);
    px_packet column = new_stream(b, fetch, 2);

    px_loop steps = begin_steps(b, "turn", greatest(b, arrivals, fetch->count));
    px_label rows_done = px_if(b, px_binary(b, PX_OP_LE, steps.counter, last_turn));
    px_advance(b, westward, PX_WEST, PX_EDGE_CONSTANT);
    px_advance(b, eastward, PX_EAST, PX_EDGE_CONSTANT);
    px_place(b, rows_done);

    /* A PE off the diagonal takes what comes away from it. One on it takes what the row brings. */
    px_packet down = px_shift_packet(b, column, PX_SOUTH, PX_EDGE_CONSTANT);
    px_packet up = px_shift_packet(b, column, PX_NORTH, PX_EDGE_CONSTANT);
    px_operand turning[2] = {westward.words[0], eastward.words[0]};
    for (int word = 0; word < 2; word++) {
        px_operand passing = px_select(b, below, down.words[word], up.words[word]);
        px_assign(b, column.words[word], px_select(b, drop, passing, turning[word]));
    }

    for (int i = 0; i < fetch->count; i++) {
        px_operand now = px_eq(b, arrivals[i], steps.counter);
        px_assign_where(b, now, fetched[i],
                        px_select(b, lies_east[i], column.words[0], column.words[1]));
    }
    px_loop_end(b, steps);
}

/* From the exponent of the number as a double, since the controller cannot count leading zeros. */
px_operand px_bit_length(px_builder *b, px_operand scalar) {
    px_operand exponent = px_binary(b, PX_OP_SHR_U64, px_real(b, scalar), px_i32(52));
    return px_sub(b, px_unary(b, PX_OP_I32_FROM_I64, exponent), px_i32(1022));
}
