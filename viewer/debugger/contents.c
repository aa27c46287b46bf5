/* Flags flow from each instruction's sources to its results, starting from the first input, whose
 * values are pixels. The *picture* is the latest register to have been given pixels.
 *
 * In a loop the picture would then flick between a register at rest and its copies in flight, so a
 * second pass gives each innermost loop one picture throughout. */
#include "viewer/debugger/contents.h"

#include "isa/liveness.h"

#include <stdlib.h>

unsigned px_contents_of(const px_contents_at *c, px_operand operand) {
    if (operand.kind != PX_REGISTER)
        return 0;
    if (operand.file == PX_SCALAR)
        return px_is_live(c->real_scalars, operand.number) ? PX_IS_REAL : 0;
    return operand.file == PX_WIDE ? c->wides[operand.number] : c->words[operand.number];
}

px_type px_type_for(unsigned flags, bool is_wide) {
    if (flags & PX_IS_REAL)
        return is_wide ? PX_TYPE_F64 : PX_TYPE_F32;
    return is_wide ? PX_TYPE_I64 : PX_TYPE_I32;
}

px_type px_type_held(const px_contents_at *c, px_operand operand) {
    bool is_register = operand.kind == PX_REGISTER;
    bool is_wide = is_register && operand.file == PX_WIDE;
    if (is_register && operand.file == PX_SCALAR)
        is_wide = !px_is_live(c->narrow_scalars, operand.number);
    return px_type_for(px_contents_of(c, operand), is_wide);
}

static bool holds_pixels(const px_contents_at *c, px_operand operand) {
    return px_contents_of(c, operand) & PX_IS_PIXEL;
}

static unsigned flags_of_type(px_type type) {
    return px_is_real(type) ? PX_IS_REAL : 0;
}

static void set_bit(uint64_t *bits, uint64_t number, bool value) {
    uint64_t bit = UINT64_C(1) << number % 64;
    bits[number / 64] = value ? bits[number / 64] | bit : bits[number / 64] & ~bit;
}

/* `a` and `b` are the flags of its sources. */
static bool makes_difference(const px_instruction *in, unsigned a, unsigned b) {
    bool subtracts = in->opcode == PX_OP_SUB || in->opcode == PX_OP_SUB_F32;
    if (subtracts && a & b & PX_IS_PIXEL)
        return true;

    const unsigned both = PX_IS_PIXEL | PX_IS_DIFFERENCE;
    bool has_brightness = (a & both) == PX_IS_PIXEL || (b & both) == PX_IS_PIXEL;
    return (a | b) & PX_IS_DIFFERENCE && !has_brightness;
}

static unsigned computed(const px_contents_at *c, const px_instruction *in) {
    px_opcode op = in->opcode;
    unsigned a = px_contents_of(c, in->sources[0]);
    unsigned b = px_contents_of(c, in->sources[1]);
    if (px_is_copy(in))
        return a;

    /* A choice between two constants is a mask, and shows the picture if its condition does. */
    if (op == PX_OP_SELECT || op == PX_OP_SELECT_I64) {
        bool is_mask = !px_varies(in->sources[1]) && !px_varies(in->sources[2]);
        return is_mask ? a & PX_IS_PIXEL : b | px_contents_of(c, in->sources[2]);
    }

    unsigned held = ((a | b) & PX_IS_PIXEL) | flags_of_type(px_operation_of(in)->type);
    if (makes_difference(in, a, b))
        held |= PX_IS_DIFFERENCE;

    /* Kernels pack pixels with `shl` and `or`, and unpack them with `shr`. */
    if (op == PX_OP_SHL)
        return held | PX_IS_SHIFTED_UP;
    if (op == PX_OP_OR && (a | b) & (PX_IS_SHIFTED_UP | PX_IS_PACKED))
        return held | PX_IS_PACKED;
    return op == PX_OP_SHR || op == PX_OP_SHR_U32 ? held | (a & PX_IS_PACKED) : held;
}

static unsigned result_of(const px_program *program, const px_contents_at *c,
                          const unsigned *arrays, const px_instruction *in, int word) {
    switch (px_operation_of(in)->form) {
    case PX_FORM_COMPUTE:
        return computed(c, in);
    case PX_FORM_SHIFT:
        return px_contents_of(c, in->sources[word]);
    case PX_FORM_RECV:
        return c->packets[word] | PX_IS_RECEIVED;
    case PX_FORM_READ:
        return c->memory;
    case PX_FORM_IN:
    case PX_FORM_LOAD:
        return arrays[in->target] | flags_of_type(program->arrays.items[in->target].type);
    default:
        return flags_of_type(px_operation_of(in)->type);
    }
}

/* Carries the flags over one instruction. `arrays` has those of each array. */
static void apply(const px_program *program, px_contents_at *c, unsigned *arrays,
                  const px_instruction *in) {
    const px_contents_at before = *c;
    px_form form = px_operation_of(in)->form;

    /* What leaves the registers. The value to be written comes after its address, if it has one. */
    int written = form == PX_FORM_OUT ? 0 : 1;
    for (int i = 0; i < in->source_count; i++) {
        unsigned held = px_contents_of(c, in->sources[i]);
        if (form == PX_FORM_SEND)
            c->packets[i] = (uint8_t)held;
        else if (form == PX_FORM_WRITE && i == written)
            c->memory |= (uint8_t)(held & (PX_IS_PIXEL | PX_IS_PACKED));
        else if (px_writes_array(in) && i == written)
            arrays[in->target] |= held & PX_IS_PIXEL;
    }

    for (int i = 0; i < in->result_count; i++) {
        px_operand result = in->results[i];
        unsigned held = result_of(program, &before, arrays, in, i) | PX_IS_SET;
        if (result.file == PX_SCALAR) {
            set_bit(c->real_scalars, result.number, held & PX_IS_REAL);
            set_bit(c->narrow_scalars, result.number, !px_is_wide(px_operation_of(in)->type));
            continue;
        }

        /* A guarded copy leaves the old value in some PEs. */
        if (in->guard.kind && px_is_copy(in))
            held |= px_contents_of(c, result) & (PX_IS_PIXEL | PX_IS_PACKED);
        uint8_t *file = result.file == PX_WIDE ? c->wides : c->words;
        file[result.number] = (uint8_t)held;

        if (held & PX_IS_PIXEL && !in->probe && (i == 0 || !c->picture.kind))
            c->picture = result;
        else if (!(held & PX_IS_PIXEL) && px_same_operand(c->picture, result))
            c->picture = (px_operand){0};
    }

    bool is_result = form == PX_FORM_OUT && !in->probe;
    if (is_result && px_varies(in->sources[0]) && in->sources[0].kind == PX_REGISTER)
        c->picture = in->sources[0];
}

/* Whether the two keep the same passing value, each at its own moment. */
static bool are_twin_picks(const px_instruction *a, const px_instruction *b) {
    return px_is_copy(a) && px_is_copy(b) && px_varies(a->guard) && px_varies(b->guard) &&
           px_same_operand(a->sources[0], b->sources[0]);
}

/* What a loop leaves behind is the picture at rest; what it only passes on is in flight. Of several
 * picks from one stream the first is shown, since few PEs may need the others. */
static px_operand picture_in_loop(const px_program *program, const px_contents_at *all,
                                  px_register_set after, size_t first, size_t last) {
    const px_instruction *keeper = NULL;
    for (size_t i = first; i < last; i++) {
        const px_instruction *in = &program->code.items[i];
        px_operand result = in->results[0];
        if (!in->result_count || in->probe || !holds_pixels(&all[i + 1], result))
            continue;
        if (px_is_live(&after.files[result.file], result.number) &&
            !(keeper && are_twin_picks(keeper, in)))
            keeper = in;
    }
    return keeper ? keeper->results[0] : all[last].picture;
}

/* The first register of plain pixels that is needed after the loop, and that it leaves alone. */
static px_operand waiting_in_loop(const px_program *program, const px_contents_at *at_end,
                                  px_register_set after, size_t first, size_t last) {
    for (size_t i = first; i < last; i++)
        for (int word = 0; word < program->code.items[i].result_count; word++)
            if (program->code.items[i].results[word].file == PX_WORD)
                set_bit(&after.files[PX_WORD], program->code.items[i].results[word].number, false);

    for (uint64_t number = 0; number < PX_MOST_REGISTERS; number++)
        if (px_is_live(&after.files[PX_WORD], number) &&
            (at_end->words[number] & (PX_IS_PIXEL | PX_IS_PACKED)) == PX_IS_PIXEL)
            return px_register(PX_WORD, number);
    return (px_operand){0};
}

/* The pixels that the loop sends from some PEs only. Absent if it is not such a loop. */
static px_operand travellers_in_loop(const px_program *program, const px_contents_at *all,
                                     size_t first, size_t last) {
    for (size_t i = first; i < last; i++) {
        const px_instruction *in = &program->code.items[i];
        for (int word = 0; in->opcode == PX_OP_SEND && word < in->source_count; word++)
            if (px_varies(in->guard) && holds_pixels(&all[i], in->sources[word]))
                return in->sources[word];
    }
    return (px_operand){0};
}

/* The picture of such a loop has only the pixels that are at rest. So from where that register is
 * prepared, the others are shown as waiting, or they would vanish until they set off. */
static void lead_into_loop(const px_program *program, px_contents_at *all, size_t first) {
    px_operand picture = all[first].picture;
    px_operand waiting = all[first].waiting;
    for (size_t i = first; i-- > 0 && !all[i].is_in_loop;) {
        const px_instruction *in = &program->code.items[i];
        if (!in->probe && px_same_operand(in->results[0], waiting))
            waiting = px_is_copy(in) ? in->sources[0] : (px_operand){0};
        if (!holds_pixels(&all[i], waiting) || !holds_pixels(&all[i], picture) ||
            (!in->probe && px_same_operand(in->results[0], picture)))
            return;
        all[i].picture = picture;
        all[i].waiting = waiting;
    }
}

/* Where the loop that ends at `last` begins. `last` itself if that ends no loop, or one that begins
 * before `earliest`. */
static size_t start_of_loop(const px_instruction *code, size_t last, size_t earliest) {
    bool jumps = px_is_branch(&code[last]);
    for (size_t i = last; jumps && i-- > earliest;)
        if (code[i].opcode == PX_OP_LABEL && code[i].target == code[last].target)
            return i;
    return last;
}

static void steady_loops(const px_program *program, px_contents_at *all,
                         const px_register_set *live) {
    const px_instruction *code = program->code.items;
    size_t count = program->code.count;
    size_t inner_end = 0; /* of the latest loop; any loop around that one is passed over */
    for (size_t last = 0; last < count; last++) {
        size_t first = start_of_loop(code, last, inner_end);
        if (first == last)
            continue;
        inner_end = last;

        px_operand picture = picture_in_loop(program, all, live[last + 1], first, last);
        px_operand travellers = travellers_in_loop(program, all, first, last);
        px_operand waiting = waiting_in_loop(program, &all[last], live[last + 1], first, last);
        if (!travellers.kind || !waiting.kind)
            waiting = travellers;
        for (size_t i = first; i <= last; i++) {
            all[i].picture = picture;
            all[i].waiting = waiting;
            all[i].is_in_loop = true;
        }
        lead_into_loop(program, all, first);

        /* The picture stays until new pixels are computed. Otherwise the instructions that prepare
         * the next loop would flash their own copies, and the halves of what they pack. */
        for (size_t i = last + 1; i <= count && holds_pixels(&all[i], picture); i++) {
            all[i].picture = picture;
            bool computes = i < count && code[i].result_count && !px_is_copy(&code[i]) &&
                            code[i].opcode != PX_OP_SHL;
            if (computes && holds_pixels(&all[i + 1], code[i].results[0]))
                break;
        }
    }
}

/* The code is read straight through, as if no jump were taken. */
px_contents_at *px_infer_contents(const px_program *program) {
    px_contents_at *all = calloc(program->code.count + 1, sizeof *all);
    unsigned arrays[PX_MOST_ARRAYS] = {0};
    size_t input = px_first_input(program);
    bool has_input = input < program->arrays.count;
    if (has_input)
        arrays[input] = PX_IS_PIXEL;

    for (size_t i = 0; all && i < program->code.count; i++) {
        all[i + 1] = all[i];
        apply(program, &all[i + 1], arrays, &program->code.items[i]);

        /* With no pixels to follow, the latest result is the best that there is to show. */
        px_operand result = program->code.items[i].results[0];
        if (!has_input && px_varies(result))
            all[i + 1].picture = result;
    }

    px_register_set *live = px_live_registers(program, PX_WITH_PROBES);
    if (all && live)
        steady_loops(program, all, live);
    free(live);
    return all;
}
