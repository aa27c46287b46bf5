/* Wrapping without a link. A shift east moves the row one place, and then the first PE needs the
 * last one's value, which has to come all the way back. That *journey* takes length - 1 moves.
 *
 * A window shifts one stream several times, and one journey serves them all. The values that reach
 * the first PE last are stacked up in a second register, the *tail*. The row and its tail then turn
 * as a ring, for two moves a shift:
 *
 *     row     a b c d e      e a b c d      d e a b c
 *     tail    e d c . .      d c . . e      c . . e d
 *
 * The code reads the frame's length as an operand, so it suits any frame. */
#include "codegen/stencil.h"
#include "codegen/wires/rewirer.h"

enum { UNROLLED_HOPS = 8 }; /* in each turn of a journey's loop, which takes a cycle itself */

static px_register_file file_of(const px_instruction *shift) {
    return px_file_for(px_operation_of(shift)->type);
}

static px_packet copy_of(px_builder *b, const px_instruction *shift, const px_operand *words) {
    px_packet copy = {shift->source_count, .bits = shift->detail};
    for (int i = 0; i < copy.count; i++)
        copy.words[i] = px_variable(b, file_of(shift), words[i]);
    return copy;
}

/* The PE at which a shift in this direction enters the frame takes `words` instead. */
static void take_at_entry(px_builder *b, px_packet packet, px_direction way,
                          const px_operand *words) {
    px_axis axis = px_axis_of(way);
    px_operand is_inside = px_step(way) > 0 ? px_coordinate(axis) : px_is_not_last(b, axis);
    for (int i = 0; i < packet.count; i++) {
        px_operand word = packet.words[i];
        px_append(b, (px_instruction){word.file == PX_WIDE ? PX_OP_SELECT_I64 : PX_OP_SELECT,
                                      .result_count = 1, .results = {word}, .source_count = 3,
                                      .sources = {is_inside, word, words[i]}});
    }
}

static void travel(px_builder *b, px_packet packet, px_direction way, px_operand hops) {
    px_operand turns = px_shr(b, hops, px_i32(__builtin_ctz(UNROLLED_HOPS)));
    px_loop loop = px_loop_begin(b, "wrap", px_i32(0), turns);
    for (int i = 0; i < UNROLLED_HOPS; i++)
        px_advance(b, packet, way, PX_EDGE_CONSTANT);
    px_loop_end(b, loop);

    loop = px_loop_begin(b, "wrap_rest", px_i32(0), px_and(b, hops, px_i32(UNROLLED_HOPS - 1)));
    px_advance(b, packet, way, PX_EDGE_CONSTANT);
    px_loop_end(b, loop);
}

/* Makes the journey for `shifts` shifts in a row, and returns their tail. */
static px_packet fill_tail(px_builder *b, const px_instruction *shift, int shifts) {
    px_direction way = shift->direction;
    px_operand length = px_frame_length(px_axis_of(way));
    px_operand depth = shifts == 1 ? px_i32(1) : px_min(b, length, px_i32(shifts));
    px_packet returning = copy_of(b, shift, shift->sources);
    travel(b, returning, px_opposite(way), px_sub(b, length, depth));
    if (shifts == 1)
        return returning;

    px_packet tail = copy_of(b, shift, returning.words);
    px_loop stacking = px_loop_begin(b, "wrap_tail", px_i32(1), depth);
    px_advance(b, returning, px_opposite(way), PX_EDGE_CONSTANT);
    px_advance(b, tail, way, PX_EDGE_CONSTANT);
    take_at_entry(b, tail, way, returning.words);
    px_loop_end(b, stacking);
    return tail;
}

void px_deliver(px_builder *b, const px_instruction *in, const px_operand *values) {
    px_operand guard = px_varies(in->guard) ? in->guard : px_everywhere();
    if (px_varies(guard) && in->result_count > 1)
        guard = px_variable(b, PX_WORD, guard); /* it may be one of the results */

    for (int i = 0; i < in->result_count; i++) {
        px_operand result = in->results[i];
        px_append(b, (px_instruction){result.file == PX_WIDE ? PX_OP_MOV_I64 : PX_OP_MOV, guard,
                                      px_varies(guard) && in->guard_negated, .result_count = 1,
                                      .results = {result}, .source_count = 1,
                                      .sources = {values[i]}, .note = in->note});
    }
}

/* One shift of the row. The tail follows only if another shift will need it. */
static void turn_ring(px_builder *b, const px_instruction *shift, px_packet tail, bool has_next) {
    px_packet arrived = {shift->source_count};
    px_instruction inner = *shift;
    inner.guard = px_everywhere();
    inner.guard_negated = false;
    inner.edge = PX_EDGE_CONSTANT;
    inner.note = "all but the PE at the edge";
    for (int i = 0; i < arrived.count; i++)
        inner.results[i] = arrived.words[i] = px_fresh(b, file_of(shift));
    px_append(b, inner);
    take_at_entry(b, arrived, shift->direction, tail.words);

    if (has_next) {
        px_direction back = px_opposite(shift->direction);
        px_advance(b, tail, back, PX_EDGE_CONSTANT);
        take_at_entry(b, tail, back, shift->sources);
    }
    px_deliver(b, shift, arrived.words);
}

void px_append_shift(px_rewirer *w, const px_instruction *shift) {
    if (px_lacks_link(w->wiring, shift))
        turn_ring(&w->b, shift, fill_tail(&w->b, shift, 1), false);
    else
        px_append(&w->b, *shift);
}

/* Finding the shifts that share a ring */

static bool can_share_ring(const px_rewirer *w, const px_instruction *in) {
    return px_operation_of(in)->form == PX_FORM_SHIFT && !px_is_diagonal(in->direction) &&
           px_lacks_link(w->wiring, in) && in->guard.kind == PX_ABSENT &&
           in->detail.kind != PX_REGISTER;
}

/* Whether `next` takes what `shift` gave one hop farther. */
static bool continues(const px_rewirer *w, const px_instruction *shift,
                      const px_instruction *next) {
    if (!can_share_ring(w, next) || next->direction != shift->direction ||
        next->probe != shift->probe || next->source_count != shift->source_count ||
        !px_same_operand(next->detail, shift->detail))
        return false;

    for (int i = 0; i < shift->result_count; i++)
        if (!px_same_operand(next->sources[i], shift->results[i]))
            return false;
    return true;
}

static bool overwrites(const px_instruction *in, const px_instruction *shift) {
    for (int word = 0; word < shift->result_count; word++)
        if (px_writes_operand(in, shift->results[word]))
            return true;
    return false;
}

static bool ends_block(const px_instruction *in) {
    return in->opcode == PX_OP_LABEL || px_has_field(in, 'l');
}

/* The next shift of the same stream, within the block. 0 if there is none. */
static size_t next_in_stream(const px_rewirer *w, size_t index) {
    const px_code *code = &w->original->code;
    const px_instruction *shift = &code->items[index];
    if (!can_share_ring(w, shift))
        return 0;

    for (size_t i = index + 1; i < code->count && !ends_block(&code->items[i]); i++) {
        if (continues(w, shift, &code->items[i]))
            return i;
        if (overwrites(&code->items[i], shift))
            break;
    }
    return 0;
}

void px_rewire_shift(px_rewirer *w, size_t index) {
    px_instruction shift = w->original->code.items[index];
    px_rewiring_note *note = &w->notes[index];
    size_t next = note->repeats ? 0 : next_in_stream(w, index);
    if (!px_varies(shift.guard)) {
        shift.guard = px_everywhere();
        shift.guard_negated = false;
    }
    if (!next && note->tail.count == 0) {
        px_append_shift(w, &shift);
        return;
    }

    if (note->tail.count == 0) {
        int shifts = 1;
        for (size_t later = next; later; later = next_in_stream(w, later))
            shifts++;
        note->tail = fill_tail(&w->b, &shift, shifts);
    }
    if (next)
        w->notes[next].tail = note->tail;
    turn_ring(&w->b, &shift, note->tail, next || note->repeats);
}

/* The jump that closes a loop of one block, which nothing else jumps into. 0 if there is none. */
static size_t end_of_loop(const px_code *code, size_t label) {
    size_t end = label + 1;
    while (end < code->count && !ends_block(&code->items[end]))
        end++;

    size_t target = code->items[label].target;
    if (end == code->count || code->items[end].target != target)
        return 0;
    for (size_t i = 0; i < code->count; i++)
        if (i != end && px_has_field(&code->items[i], 'l') && code->items[i].target == target)
            return 0;
    return end;
}

void px_fill_rings_of_loop(px_rewirer *w, size_t index) {
    const px_code *code = &w->original->code;
    size_t end = end_of_loop(code, index);
    for (size_t i = index + 1; i < end; i++) {
        const px_instruction *shift = &code->items[i];
        bool only_turns = continues(w, shift, shift);
        for (size_t other = index + 1; only_turns && other < end; other++)
            only_turns = other == i || !overwrites(&code->items[other], shift);

        /* The journey would not find its way clear of a packet that waits before the loop. */
        bool is_clear = !w->notes[index].may_be_full || px_uses_soft_buffer(w, shift);
        if (!only_turns || !is_clear)
            continue;

        w->b.position = shift->position;
        w->b.probing = shift->probe;
        w->notes[i].tail = fill_tail(&w->b, shift, PX_LONGEST_SIDE);
        w->notes[i].repeats = true;
    }
}
