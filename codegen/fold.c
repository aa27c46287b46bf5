/* The block layout: each PE holds a rectangular *patch* of the frame's pixels, and the program is
 * rewritten to go over them. Each register becomes an array in PE memory, with an element for each
 * pixel of the patch.
 *
 *     add r1, r0, 5           for each element e of the patch:
 *     mul r1, r1, r1              t = r0[e] + 5;  r1[e] = t * t
 *     shift r2, r1, east      for each row of the patch:
 *                                 send its last element east, and slide the others along
 *
 * So a run of *pointwise* instructions, which stay within a pixel, becomes one loop, with its inner
 * values in registers. Of a shift, only the end of each line crosses a link. */
#include "codegen/builder.h"
#include "isa/liveness.h"

#include <math.h>
#include <stdlib.h>

/* Registers beyond the real ones hold a packet between its shift and its move into place. */
enum { SLOTS = PX_MOST_REGISTERS + PX_MOST_PACKET_WORDS };

typedef struct {
    px_builder b;
    const px_program *original;
    int frame[2], patch[2], pes[2]; /* by axis */
    bool can_wrap[2];               /* by axis, in one move */
    int words_per_pixel;
    int slots[2][SLOTS]; /* by file and register: its place among those words, plus 1; or 0 */
    px_operand scalars[PX_MOST_SCALARS];
    px_operand corner[2]; /* the coordinates of the PE's first pixel */
} folder;

/* The body of a loop over the patch, which visits one pixel. */
typedef struct {
    px_loop loops[2];
    px_operand element;
    px_operand values[2][SLOTS]; /* of the registers that it has met */
    px_register_set written;
} visit;

/* A register gets its memory when it is first met, so one that stays within a loop takes none. */
static px_operand address_of(folder *f, px_operand reg, px_operand element) {
    int words = reg.file == PX_WIDE ? 2 : 1;
    int *slot = &f->slots[reg.file][reg.number];
    if (!*slot) {
        *slot = f->words_per_pixel + 1;
        f->words_per_pixel += words;
    }

    int64_t base = (int64_t)(*slot - 1) * f->patch[PX_AXIS_X] * f->patch[PX_AXIS_Y];
    return px_add(&f->b, px_mul(&f->b, element, px_i32(words)), px_constant((uint32_t)base));
}

static px_operand read_element(folder *f, px_operand reg, px_operand element) {
    return px_read(&f->b, reg.file, address_of(f, reg, element));
}

/* What one of the original's operands stands for at the visited pixel. */
static px_operand translate(folder *f, visit *v, px_operand operand) {
    if (operand.kind == PX_COORDINATE)
        return px_add(&f->b, f->corner[operand.axis], v->loops[operand.axis].counter);
    if (operand.kind == PX_PROPERTY && operand.property == PX_PROPERTY_FRAME_WIDTH)
        return px_i32(f->frame[PX_AXIS_X]);
    if (operand.kind == PX_PROPERTY && operand.property == PX_PROPERTY_FRAME_HEIGHT)
        return px_i32(f->frame[PX_AXIS_Y]);
    if (operand.kind != PX_REGISTER)
        return operand;
    if (operand.file == PX_SCALAR)
        return f->scalars[operand.number];

    px_operand *value = &v->values[operand.file][operand.number];
    if (value->kind == PX_ABSENT)
        *value = read_element(f, operand, v->element);
    return *value;
}

static px_instruction with_new_operands(folder *f, visit *v, const px_instruction *original) {
    px_instruction copy = *original;
    for (int i = 0; i < copy.source_count; i++)
        copy.sources[i] = translate(f, v, copy.sources[i]);
    copy.guard = translate(f, v, copy.guard);
    copy.detail = translate(f, v, copy.detail);
    if (copy.result_count > 0 && copy.results[0].file == PX_SCALAR)
        copy.results[0] = f->scalars[copy.results[0].number];
    return copy;
}

static void begin_visit(folder *f, visit *v) {
    px_builder *b = &f->b;
    *v = (visit){0};
    v->loops[PX_AXIS_Y] = px_loop_begin(b, "patch_row", px_i32(0), px_i32(f->patch[PX_AXIS_Y]));
    px_operand row = px_mul(b, v->loops[PX_AXIS_Y].counter, px_i32(f->patch[PX_AXIS_X]));
    v->loops[PX_AXIS_X] = px_loop_begin(b, "patch_column", px_i32(0), px_i32(f->patch[PX_AXIS_X]));
    v->element = px_add(b, row, v->loops[PX_AXIS_X].counter);
}

/* Only the registers that are `live` after the loop go back to memory. */
static void end_visit(folder *f, const visit *v, px_register_set live) {
    for (px_register_file file = PX_WORD; file <= PX_WIDE; file++)
        for (size_t number = 0; number < PX_MOST_REGISTERS; number++)
            if ((v->written.files[file] & live.files[file]) >> number & 1)
                px_write(&f->b, px_everywhere(),
                         address_of(f, px_register(file, number), v->element),
                         v->values[file][number]);

    px_loop_end(&f->b, v->loops[PX_AXIS_X]);
    px_loop_end(&f->b, v->loops[PX_AXIS_Y]);
}

/* Whether the pixel takes part in a write or a reduction. It must pass the guard, and lie in the
 * frame, which the last patches may overhang. */
static px_operand counts_here(folder *f, visit *v, const px_instruction *copy) {
    px_builder *b = &f->b;
    px_operand counts = px_variable(b, PX_WORD, px_i32(1));
    px_opcode test = copy->guard_negated ? PX_OP_EQ : PX_OP_NE;
    if (copy->guard.kind != PX_ABSENT)
        counts = px_and(b, counts, px_binary(b, test, copy->guard, px_i32(0)));

    for (px_axis axis = PX_AXIS_X; axis <= PX_AXIS_Y; axis++)
        if (f->frame[axis] % f->patch[axis] != 0)
            counts = px_and(b, counts,
                            px_lt(b, translate(f, v, px_coordinate(axis)), px_i32(f->frame[axis])));
    return counts;
}

/* A stretch of the original's PE memory: one state, or all that lies between two. */
typedef struct {
    int first, end;
} stretch;

static stretch stretch_around(const px_program *program, int address) {
    stretch gap = {0, program->memory_words};
    for (size_t i = 0; i < program->states.count; i++) {
        const px_state_variable *state = &program->states.items[i];
        stretch own = {state->first_word, state->first_word + state->word_count};
        if (own.end <= address)
            gap.first = PX_MAX(gap.first, own.end);
        else if (own.first > address)
            gap.end = PX_MIN(gap.end, own.first);
        else
            return own;
    }
    return gap;
}

static int patch_area(const folder *f) {
    return f->patch[PX_AXIS_X] * f->patch[PX_AXIS_Y];
}

/* The original's PE memory comes first. Each stretch is repeated for each pixel, so that a state
 * stays in one piece. */
static px_operand address_of_word(folder *f, int address, px_operand element) {
    stretch s = stretch_around(f->original, address);
    int64_t base = (int64_t)s.first * patch_area(f) + address - s.first;
    px_operand own_words = px_mul(&f->b, element, px_i32(s.end - s.first));
    return px_add(&f->b, own_words, px_constant((uint32_t)base));
}

static void fold_pointwise(folder *f, visit *v, const px_instruction *original) {
    px_instruction copy = with_new_operands(f, v, original);

    if (px_operation_of(&copy)->unit == PX_UNIT_LOCAL) {
        copy.sources[0] = address_of_word(f, (int)copy.sources[0].bits, v->element);
    } else if (px_has_field(&copy, 'o')) {
        /* An `in` or an `out` gets a corner and a step, to move this pixel of every patch. */
        for (px_axis axis = PX_AXIS_X; axis <= PX_AXIS_Y; axis++)
            copy.sources[copy.source_count++] = v->loops[axis].counter;
        for (px_axis axis = PX_AXIS_X; axis <= PX_AXIS_Y; axis++)
            copy.sources[copy.source_count++] = px_i32(f->patch[axis]);
    } else if (px_writes_array(&copy)) {
        copy.guard = counts_here(f, v, &copy);
        copy.guard_negated = false;
    }

    if (copy.result_count > 0) {
        px_operand reg = original->results[0];
        if (copy.guard.kind == PX_ABSENT)
            copy.results[0] = px_fresh(&f->b, reg.file);
        else /* some pixels will keep their old value */
            copy.results[0] = px_variable(&f->b, reg.file, translate(f, v, reg));
        v->values[reg.file][reg.number] = copy.results[0];
        v->written.files[reg.file] |= UINT64_C(1) << reg.number;
    }
    px_append(&f->b, copy);
}

/* Each PE reduces its own patch, and then the mesh reduces those totals. */
static void fold_reduction(folder *f, const px_instruction *original) {
    px_builder *b = &f->b;
    const px_operation *operation = px_operation_of(original);
    px_operand total =
        px_variable(b, px_file_for(operation->type), px_constant(operation->identity));

    visit v;
    begin_visit(f, &v);
    px_instruction copy = with_new_operands(f, &v, original);
    px_operand counts = counts_here(f, &v, &copy);
    px_assign_where(b, counts, total, px_binary(b, operation->combine, total, copy.sources[0]));
    end_visit(f, &v, (px_register_set){0});

    /* A guard in the PEs has been applied already, but a scalar one may still skip it all. */
    copy.sources[0] = total;
    copy.guard = px_varies(copy.guard) ? px_everywhere() : copy.guard;
    px_append(b, copy);
}

/* One line of a patch, along which a register is being shifted. */
typedef struct {
    px_direction way;
    px_edge edge;
    px_operand from, to, bits;
    px_axis axis;
    px_operand first; /* element */
    int stride;       /* in elements */
} line;

static px_operand element_at(folder *f, const line *l, px_operand position) {
    return px_add(&f->b, l->first, px_mul(&f->b, position, px_i32(l->stride)));
}

static px_operand read_at(folder *f, const line *l, int position) {
    return read_element(f, l->from, element_at(f, l, px_i32(position)));
}

static px_operand hop(folder *f, const line *l, px_operand value, px_direction way, px_edge edge) {
    return px_shift_packet(&f->b, (px_packet){1, {value}, l->bits}, way, edge).words[0];
}

/* What the edge rule gives to the frame's first pixel in the shift's direction, which lies at
 * position `entry` of its line. */
static px_operand edge_value(folder *f, const line *l, int entry, px_operand arriving) {
    px_direction way = l->way;
    if (l->edge == PX_EDGE_WRAP)
        return arriving;
    if (l->edge == PX_EDGE_CONSTANT)
        return px_variable(&f->b, l->from.file, px_i32(0));
    if (l->edge == PX_EDGE_REPLICATE || f->frame[l->axis] == 1)
        return read_at(f, l, entry);

    /* A mirror gives the next pixel inwards, which may lie in the next PE. */
    int inward = entry + px_step(way);
    if (inward >= 0 && inward < f->patch[l->axis])
        return read_at(f, l, inward);
    return hop(f, l, read_at(f, l, inward < 0 ? f->patch[l->axis] - 1 : 0), px_opposite(way),
               PX_EDGE_CONSTANT);
}

static void shift_line(folder *f, const line *l) {
    px_builder *b = &f->b;
    px_direction way = l->way;
    bool forward = px_step(way) > 0;
    int length = f->patch[l->axis];
    int frame_end = (f->frame[l->axis] - 1) % length; /* the last pixel's place in the last PE */
    px_operand is_last = px_eq(b, px_coordinate(l->axis), px_i32(f->pes[l->axis] - 1));
    bool wraps = l->edge == PX_EDGE_WRAP;

    /* One pixel of the line crosses the link. A wrap takes the frame's last, not the patch's. */
    px_operand leaving = read_at(f, l, forward ? length - 1 : 0);
    if (forward && wraps)
        leaving = px_choose(b, is_last, read_at(f, l, frame_end), leaving);
    px_operand arriving = hop(f, l, leaving, way, wraps ? PX_EDGE_WRAP : PX_EDGE_CONSTANT);
    int entry = forward ? 0 : frame_end;
    px_operand supplied = edge_value(f, l, entry, arriving);

    /* The others slide along in memory, each taking the place of the next. */
    px_operand carried = px_variable(b, l->from.file, arriving);
    px_loop walk = px_loop_begin(b, "slide", px_i32(0), px_i32(length));
    px_operand position = walk.counter;
    if (!forward)
        position = px_sub(b, px_i32(length - 1), position);
    px_operand element = element_at(f, l, position);
    px_operand displaced = read_element(f, l->from, element);
    px_write(b, px_everywhere(), address_of(f, l->to, element), carried);
    px_assign(b, carried, displaced);
    px_loop_end(b, walk);

    /* In the PEs at the frame's edge, the rule overrides what slid in. */
    px_operand at_edge = is_last;
    if (forward)
        at_edge = px_eq(b, px_coordinate(l->axis), px_i32(0));
    px_write(b, at_edge, address_of(f, l->to, element_at(f, l, px_i32(entry))), supplied);
}

static line line_at(folder *f, line l, px_operand number) {
    int stride_across = l.axis == PX_AXIS_X ? f->patch[PX_AXIS_X] : 1;
    l.first = px_mul(&f->b, number, px_i32(stride_across));
    return l;
}

/* A wrap without a link. The pixels that leave the frame travel back across it one behind another,
 * a hop for each line that is shifted, so all the lines share one journey. */
static void wrap_lines_without_link(folder *f, line l) {
    px_builder *b = &f->b;
    bool forward = px_step(l.way) > 0;
    int lines = f->patch[px_other_axis(l.axis)];
    int frame_end = (f->frame[l.axis] - 1) % f->patch[l.axis];
    int delay = f->pes[l.axis] - 2; /* in turns of the loop, from leaving to arriving */
    px_operand is_first = px_eq(b, px_coordinate(l.axis), px_i32(0));
    px_operand is_last = px_eq(b, px_coordinate(l.axis), px_i32(f->pes[l.axis] - 1));
    px_operand returning = px_variable(b, l.from.file, px_i32(0));
    l.edge = PX_EDGE_CONSTANT;

    px_loop turns = px_loop_begin(b, "patch_line", px_i32(0), px_i32(lines + delay));
    px_label shifted = px_if(b, px_lt(b, turns.counter, px_i32(lines)));
    line left = line_at(f, l, turns.counter);
    px_assign_where(b, forward ? is_last : is_first, returning,
                    read_at(f, &left, forward ? frame_end : 0));
    shift_line(f, &left);
    px_place(b, shifted);

    px_advance(b, (px_packet){1, {returning}, l.bits}, px_opposite(l.way), PX_EDGE_CONSTANT);

    px_label stored = px_if(b, px_gt(b, turns.counter, px_i32(delay - 1)));
    line reached = line_at(f, l, px_sub(b, turns.counter, px_i32(delay)));
    px_operand entry = element_at(f, &reached, px_i32(forward ? 0 : frame_end));
    px_write(b, forward ? is_first : is_last, address_of(f, l.to, entry), returning);
    px_place(b, stored);
    px_loop_end(b, turns);
}

static void shift_straight(folder *f, const px_instruction *shift, px_direction way,
                           px_operand from, px_operand to) {
    px_axis axis = px_axis_of(way);
    line l = {way, shift->edge, from, to, .axis = axis};
    l.stride = axis == PX_AXIS_X ? 1 : f->patch[PX_AXIS_X];
    l.bits = translate(f, &(visit){0}, shift->detail); /* a scalar, so it needs no pixel */
    if (l.edge == PX_EDGE_WRAP && !f->can_wrap[axis]) {
        wrap_lines_without_link(f, l);
        return;
    }

    px_loop lines =
        px_loop_begin(&f->b, "patch_line", px_i32(0), px_i32(f->patch[px_other_axis(axis)]));
    l = line_at(f, l, lines.counter);
    shift_line(f, &l);
    px_loop_end(&f->b, lines);
}

/* Of a diagonal shift, all but one pixel of a patch stay in the PE or cross a straight link. So it
 * is made as its two legs, on any machine. */
static void shift_register(folder *f, const px_instruction *shift, px_operand from, px_operand to) {
    px_legs legs = px_legs_of(shift->direction);
    for (int leg = 0; leg < legs.count; leg++)
        shift_straight(f, shift, legs.ways[leg], leg == 0 ? from : to, to);
}

/* A link would keep only these low bits, and a pixel that stays in its PE must fare the same. */
static px_operand cut_to_width(px_builder *b, px_operand value, px_operand bits) {
    px_operand spare = px_unary(b, PX_OP_U64_FROM_U32, px_sub(b, px_i32(64), bits));
    px_operand mask = px_binary(b, PX_OP_SHR_U64, px_constant(UINT64_MAX), spare);
    if (value.file == PX_WIDE)
        return px_binary(b, PX_OP_AND_I64, value, mask);
    return px_and(b, value, px_unary(b, PX_OP_I32_FROM_I64, mask));
}

/* Copies each of `from` to the same of `to`: cut to the shift's width before the shift, and under
 * its guard after it. */
static void copy_packet(folder *f, const px_instruction *shift, const px_operand *from,
                        const px_operand *to, bool is_after) {
    px_builder *b = &f->b;
    visit v;
    begin_visit(f, &v);

    px_instruction write = {to[0].file == PX_WIDE ? PX_OP_WRITE_64 : PX_OP_WRITE,
                            .source_count = 2};
    if (is_after) {
        write.guard = translate(f, &v, shift->guard);
        write.guard_negated = shift->guard_negated;
    }

    for (int i = 0; i < shift->source_count; i++) {
        px_operand value = px_variable(b, to[i].file, translate(f, &v, from[i]));
        if (!is_after && shift->detail.kind != PX_ABSENT)
            value = cut_to_width(b, value, translate(f, &v, shift->detail));
        write.sources[0] = address_of(f, to[i], v.element);
        write.sources[1] = value;
        px_append(b, write);
    }
    end_visit(f, &v, (px_register_set){0});
}

static void fold_shift(folder *f, const px_instruction *shift) {
    bool is_one_register = shift->source_count == 1 && shift->sources[0].kind == PX_REGISTER &&
                           px_varies(shift->sources[0]);
    if (is_one_register && shift->guard.kind == PX_ABSENT && shift->detail.kind == PX_ABSENT) {
        shift_register(f, shift, shift->sources[0], shift->results[0]);
        return;
    }

    /* Any other packet is copied aside and shifted there, since its results may be its sources. */
    px_operand packet[PX_MOST_PACKET_WORDS];
    for (size_t i = 0; i < PX_MOST_PACKET_WORDS; i++)
        packet[i] = px_register(shift->results[0].file, PX_MOST_REGISTERS + i);

    copy_packet(f, shift, shift->sources, packet, false);
    for (int i = 0; i < shift->source_count; i++)
        shift_register(f, shift, packet[i], packet[i]);
    copy_packet(f, shift, packet, shift->results, true);
}

static bool is_pointwise(const px_instruction *instruction) {
    const px_operation *operation = px_operation_of(instruction);
    return !px_on_controller(instruction) &&
           (operation->form == PX_FORM_COMPUTE || operation->unit == PX_UNIT_LOCAL ||
            px_has_field(instruction, 'm'));
}

static const char *obstacle_in(const px_program *program, const px_instruction *instruction) {
    const px_operation *operation = px_operation_of(instruction);
    if (operation->form == PX_FORM_SEND || operation->unit == PX_UNIT_BUFFER)
        return "it uses the buffers other than to shift";

    px_operand address = instruction->sources[0];
    uint64_t last_word = address.bits + (px_is_wide(operation->type) ? 1 : 0);
    bool is_fixed = address.kind == PX_CONSTANT && last_word < (uint64_t)program->memory_words;
    if (operation->unit == PX_UNIT_LOCAL && !is_fixed)
        return "it uses PE memory other than at fixed addresses within .memory";
    if (operation->unit == PX_UNIT_LOCAL &&
        (int)last_word >= stretch_around(program, (int)address.bits).end)
        return "a 64-bit value in its PE memory is only half within a state";

    bool has_corner = px_has_field(instruction, 'o') && instruction->source_count > 1;
    if (!px_on_controller(instruction) && (operation->form == PX_FORM_LOAD || has_corner))
        return "it reads other pixels through array memory";
    return NULL;
}

/* `live` has the registers that are live before each instruction, and at the end. */
static void fold_code(folder *f, const px_register_set *live) {
    const px_code *code = &f->original->code;
    visit v = {0};
    for (size_t i = 0; i < code->count && !f->b.failed; i++) {
        const px_instruction *instruction = &code->items[i];
        px_form form = px_operation_of(instruction)->form;
        f->b.position = instruction->position;
        f->b.probing = instruction->probe;
        px_region(&f->b, instruction->region);

        const char *obstacle = obstacle_in(f->original, instruction);
        if (obstacle) {
            px_refuse(&f->b, PX_ERROR_INPUT,
                      "--layout block is for stencils, and %s is not one: %s", f->original->name,
                      obstacle);
            px_locate(f->b.error, f->original->source, instruction->position);
        } else if (is_pointwise(instruction)) {
            if (i == 0 || !is_pointwise(instruction - 1))
                begin_visit(f, &v);
            fold_pointwise(f, &v, instruction);
            if (i + 1 == code->count || !is_pointwise(instruction + 1))
                end_visit(f, &v, live[i + 1]);
        } else if (form == PX_FORM_SHIFT) {
            fold_shift(f, instruction);
        } else if (form == PX_FORM_REDUCE) {
            fold_reduction(f, instruction);
        } else {
            px_append(&f->b, with_new_operands(f, &v, instruction));
        }
    }
}

/* A scalar stays as it is, and any other state becomes an array in PE memory. */
static void fold_state(folder *f, px_state_variable state) {
    px_operand reg = state.operand;
    if (reg.kind == PX_REGISTER && reg.file == PX_SCALAR) {
        f->scalars[reg.number] = px_state(&f->b, PX_SCALAR, state.name);
        return;
    }

    if (reg.kind == PX_REGISTER) {
        state = (px_state_variable){state.name, .first_word = f->words_per_pixel,
                                    .word_count = reg.file == PX_WIDE ? 2 : 1};
        address_of(f, reg, px_i32(0)); /* which gives it those words */
    }
    if ((int64_t)f->words_per_pixel * patch_area(f) > PX_MOST_MEMORY_WORDS)
        return; /* claim_memory will refuse it */

    state.first_word *= patch_area(f);
    state.word_count *= patch_area(f);
    if (!PX_PUSH(f->b.program->states, state))
        px_refuse(&f->b, PX_ERROR_INPUT, "out of memory");
}

static void copy_declarations(folder *f) {
    px_builder *b = &f->b;
    const px_program *original = f->original;
    b->program->summary = original->summary;
    b->program->source = original->source;
    b->program->is_from_c = original->is_from_c;
    b->program->frame_size = (px_size){f->pes[PX_AXIS_X], f->pes[PX_AXIS_Y]};

    /* These keep their numbers, by which the copied instructions name them. */
    for (size_t i = 0; i < original->arrays.count; i++)
        px_declare(b, original->arrays.items[i]);
    for (size_t i = 0; i < original->facts.count; i++)
        px_fact_text(b, original->facts.items[i].key, original->facts.items[i].text);
    for (size_t i = 0; i < original->labels.count; i++)
        px_new_label(b, original->labels.items[i]);

    for (size_t i = 0; i < original->states.count; i++)
        fold_state(f, original->states.items[i]);
    for (size_t i = 0; i < original->registers[PX_SCALAR]; i++)
        if (f->scalars[i].kind == PX_ABSENT)
            f->scalars[i] = px_variable(b, PX_SCALAR, px_i32(0));
    for (px_axis axis = PX_AXIS_X; axis <= PX_AXIS_Y; axis++)
        f->corner[axis] = px_mul(b, px_coordinate(axis), px_i32(f->patch[axis]));
}

static void claim_memory(folder *f, int memory_words) {
    int64_t needed = (int64_t)f->words_per_pixel * f->patch[PX_AXIS_X] * f->patch[PX_AXIS_Y];
    if (needed <= memory_words) {
        f->b.program->memory_words = (int)needed;
        return;
    }

    int side = PX_MAX((int)sqrt((double)memory_words / f->words_per_pixel), 1);
    px_refuse(&f->b, PX_ERROR_INPUT,
              "a %dx%d patch of %s needs %lld words of memory in each PE, but the machine has %d; "
              "with square patches it needs at least --mesh %dx%d",
              f->patch[PX_AXIS_X], f->patch[PX_AXIS_Y], f->original->name, (long long)needed,
              memory_words, (f->frame[PX_AXIS_X] + side - 1) / side,
              (f->frame[PX_AXIS_Y] + side - 1) / side);
}

px_program *px_fold(const px_program *program, px_size frame, px_size patch,
                    const px_block_mesh *mesh, px_error *error) {
    folder f = {.original = program,
                .words_per_pixel = program->memory_words,
                .frame = {frame.width, frame.height},
                .patch = {patch.width, patch.height}};
    for (px_axis axis = PX_AXIS_X; axis <= PX_AXIS_Y; axis++) {
        int side = axis == PX_AXIS_X ? mesh->size.width : mesh->size.height;
        f.pes[axis] = (f.frame[axis] + f.patch[axis] - 1) / f.patch[axis];
        f.can_wrap[axis] = f.pes[axis] == 1 || px_has_wrap_link(mesh->torus, f.pes[axis], side);
    }

    if (!px_builder_start(&f.b, program->name, error))
        return NULL;
    copy_declarations(&f);

    px_register_set *live = px_live_registers(program, PX_WITH_PROBES);
    if (live)
        fold_code(&f, live);
    else
        px_refuse(&f.b, PX_ERROR_INPUT, "out of memory");
    free(live);

    claim_memory(&f, mesh->memory_words);
    return px_builder_finish(&f.b, PX_EVERY_ARRAY, mesh->registers);
}
