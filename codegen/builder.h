/* Writes a program from C.
 *
 *     size_t image = px_declare(b, (px_array){"image", .role = PX_ROLE_INPUT});
 *     size_t slope = px_declare(b, (px_array){"slope", .role = PX_ROLE_OUTPUT});
 *     px_operand pixel = px_in(b, (px_patch){image, .channel = px_i32(0)}, PX_WORD);
 *     px_operand left = px_shift(b, pixel, PX_EAST, PX_EDGE_MIRROR);
 *     px_out(b, (px_patch){slope, .channel = px_i32(0)}, px_sub(b, pixel, left));
 *
 * Each call returns a value: a fresh virtual register that is written once. Work on constants is
 * folded, and work on scalars alone goes to the controller. For something that changes, make a
 * variable and assign to it. A value made inside a branch or a loop must not be used outside it.
 *
 * The first failure is remembered and px_builder_finish reports it, so calls need no checks.
 */
#ifndef PX_CODEGEN_BUILDER_H
#define PX_CODEGEN_BUILDER_H

#include "codegen/passes.h"

typedef struct {
    px_program *program;
    px_error *error;
    const px_mesh_model *model; /* if it is set, shifts may be joined into diagonal ones */
    bool updates_in_place;      /* for a maker that never does so itself, as the translator */
    bool failed;
    /* Every new instruction takes these. */
    px_position position;
    const char *region;
    bool probing;
} px_builder;

bool px_builder_start(px_builder *b, const char *name, px_error *error);
/* Cleans up, allocates registers and hands over the program. NULL if anything failed. */
px_program *px_builder_finish(px_builder *b, px_array_set wanted,
                              const int registers[PX_FILE_COUNT]);
PX_PRINTF(3, 4) void px_refuse(px_builder *b, px_error_kind kind, const char *format, ...);

/* Declarations and remarks. Their text must outlive the program; px_keep makes text that does. */
PX_PRINTF(2, 3) const char *px_keep(px_builder *b, const char *format, ...);
size_t px_declare(px_builder *b, px_array array);
void px_add_parameter(px_builder *b, px_parameter parameter);
void px_fact_text(px_builder *b, const char *key, const char *text);
void px_region(px_builder *b, const char *name);
/* Comments on the instruction that made `value`, and returns the value. */
px_operand px_note(px_builder *b, px_operand value, const char *note);
/* Gives the viewer a name for a recent value, or for a variable that has had its last assignment.
 * One that has a name keeps it. Returns the value. */
px_operand px_name_value(px_builder *b, px_operand value, const char *name);

/* Any instruction at all, for what has no shorthand below. */
px_operand px_fresh(px_builder *b, px_register_file file);
void px_append(px_builder *b, px_instruction instruction);

/* Trying something out: mark, emit, look at the cost, and perhaps take it back. */
size_t px_mark(const px_builder *b);
/* Of the instructions since the mark that `result` depends on. They must not branch. */
uint64_t px_cost_of(px_builder *b, size_t mark, px_operand result,
                    const uint64_t costs[PX_OP_COUNT]);
void px_take_back(px_builder *b, size_t mark);

/* Arithmetic */
px_operand px_unary(px_builder *b, px_opcode opcode, px_operand x);
px_operand px_binary(px_builder *b, px_opcode opcode, px_operand x, px_operand y);
px_operand px_ternary(px_builder *b, px_opcode opcode, px_operand x, px_operand y, px_operand z);
/* `predicate` chooses the PEs that take part; px_everywhere() takes all. */
px_operand px_reduce(px_builder *b, px_opcode opcode, px_operand value, px_operand predicate);

static inline px_operand px_everywhere(void) {
    return (px_operand){.kind = PX_ABSENT};
}

#define PX_SHORTHAND(name, opcode)                                                                 \
    static inline px_operand px_##name(px_builder *b, px_operand x, px_operand y) {                \
        return px_binary(b, PX_OP_##opcode, x, y);                                                 \
    }
PX_SHORTHAND(add, ADD)
PX_SHORTHAND(sub, SUB)
PX_SHORTHAND(mul, MUL)
PX_SHORTHAND(min, MIN)
PX_SHORTHAND(max, MAX)
PX_SHORTHAND(and, AND)
PX_SHORTHAND(or, OR)
PX_SHORTHAND(xor, XOR)
PX_SHORTHAND(shl, SHL)
PX_SHORTHAND(shr, SHR)
PX_SHORTHAND(eq, EQ)
PX_SHORTHAND(ne, NE)
PX_SHORTHAND(lt, LT)
PX_SHORTHAND(gt, GT)
PX_SHORTHAND(within, LT_U32) /* 0 <= x < y */
PX_SHORTHAND(add_f32, ADD_F32)
PX_SHORTHAND(sub_f32, SUB_F32)
PX_SHORTHAND(mul_f32, MUL_F32)
PX_SHORTHAND(max_f32, MAX_F32)
PX_SHORTHAND(add_f64, ADD_F64)
PX_SHORTHAND(sub_f64, SUB_F64)
PX_SHORTHAND(mul_f64, MUL_F64)
PX_SHORTHAND(div_f64, DIV_F64)
#undef PX_SHORTHAND

static inline px_operand px_select(px_builder *b, px_operand test, px_operand yes, px_operand no) {
    return px_ternary(b, PX_OP_SELECT, test, yes, no);
}

/* For values of either width. */
px_operand px_choose(px_builder *b, px_operand test, px_operand yes, px_operand no);

/* A 32-bit integer as a double. */
static inline px_operand px_real(px_builder *b, px_operand integer) {
    return px_unary(b, PX_OP_F64_FROM_I32, integer);
}

/* Variables. A scalar one holds 32 bits. */
px_operand px_variable(px_builder *b, px_register_file file, px_operand initial);
/* One that begins each frame as the frame before left it, and the first, where px_frame_number() is
 * 0, as zero. Each channel's pass has its own. The name must outlive the program. */
px_operand px_state(px_builder *b, px_register_file file, const char *name);
void px_assign(px_builder *b, px_operand variable, px_operand value);
void px_assign_where(px_builder *b, px_operand predicate, px_operand variable, px_operand value);

/* Neighbours. `direction` is the way that the data travels. */
px_operand px_shift(px_builder *b, px_operand value, px_direction direction, px_edge edge);

/* Words that travel together, in one move. */
typedef struct {
    int count;
    px_operand words[PX_MOST_PACKET_WORDS];
    px_operand bits; /* carried of each word; all if absent */
} px_packet;

px_packet px_shift_packet(px_builder *b, px_packet packet, px_direction direction, px_edge edge);
/* Shifts variables in place. */
void px_advance(px_builder *b, px_packet variables, px_direction direction, px_edge edge);

/* Through the buffers, for the PEs that the predicate chooses. Nothing enters at the edge. */
void px_send(px_builder *b, px_operand predicate, px_packet packet, px_direction direction);
void px_receive(px_builder *b, px_operand predicate, px_packet variables, px_direction side);
/* PX_OP_FULL, PX_OP_BLOCKED or PX_OP_TRAFFIC */
px_operand px_query(px_builder *b, px_opcode opcode, px_direction direction);

/* PE memory */
px_operand px_read(px_builder *b, px_register_file file, px_operand address);
void px_write(px_builder *b, px_operand predicate, px_operand address, px_operand value);

/* Array memory */

/* One channel of an array, and which of its elements lies under PE (0, 0). */
typedef struct {
    size_t array;
    px_operand channel;
    px_operand corner[2]; /* absent for element (0, 0) */
} px_patch;

px_operand px_in(px_builder *b, px_patch from, px_register_file file);
void px_out(px_builder *b, px_patch to, px_operand value);
void px_out_where(px_builder *b, px_operand predicate, px_patch to, px_operand value);
/* These ignore the corner. A load into PX_SCALAR is the controller's, and takes 64 bits. */
px_operand px_load(px_builder *b, px_patch from, px_register_file file, px_operand index,
                   px_operand predicate);
void px_scatter(px_builder *b, px_opcode opcode, px_patch to, px_operand index, px_operand value,
                px_operand predicate);
void px_report(px_builder *b, px_opcode opcode, const char *key, px_operand scalar);

/* Control. Conditions and limits are scalars. */
typedef struct {
    size_t number;
} px_label;

px_label px_new_label(px_builder *b, const char *stem);
void px_place(px_builder *b, px_label label);
void px_jump(px_builder *b, px_label label);
void px_jump_unless(px_builder *b, px_operand condition, px_label label);

/* if (condition) { ... } else { ... }: end with px_place on the last label returned. */
px_label px_if(px_builder *b, px_operand condition);
px_label px_else(px_builder *b, px_label after_then);

/* for (counter = first; counter < limit; counter++) */
typedef struct {
    px_operand counter, limit;
    px_label body, done;
} px_loop;

px_loop px_loop_begin(px_builder *b, const char *stem, px_operand first, px_operand limit);
void px_loop_end(px_builder *b, px_loop loop);

#endif
