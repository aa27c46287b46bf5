/* What each register holds at each point of a program. Registers have no types, so this is worked
 * out from the instructions that write them. It decides only how values are shown. */
#ifndef PX_VIEWER_DEBUGGER_CONTENTS_H
#define PX_VIEWER_DEBUGGER_CONTENTS_H

#include "isa/program.h"

/* What is known of a register: any of these together. */
enum {
    PX_IS_SET = 1,
    PX_IS_REAL = 2,
    PX_IS_PIXEL = 4,       /* or is made from pixels */
    PX_IS_SHIFTED_UP = 8,  /* shifted up, as if to make room for another */
    PX_IS_PACKED = 16,     /* several pixels side by side */
    PX_IS_RECEIVED = 32,   /* out of a buffer, so it may be the only copy */
    PX_IS_DIFFERENCE = 64, /* of pixels, or is made from such alone; so it has no fixed white */
};

/* Before an instruction. Each uint8_t holds the flags above; the scalars have a bit apiece. */
typedef struct {
    uint8_t words[PX_MOST_REGISTERS], wides[PX_MOST_REGISTERS];
    uint8_t packets[PX_MOST_PACKET_WORDS], memory;
    uint64_t real_scalars[PX_MOST_SCALARS / 64], narrow_scalars[PX_MOST_SCALARS / 64];
    px_operand picture; /* the register that best shows the frame; absent if none does yet */
    px_operand
        waiting; /* one with pixels that are yet to be sent off, and are not in the picture */
    bool is_in_loop;
} px_contents_at;

/* One for each instruction, and one for the end. The caller frees them. NULL if memory ran out. */
px_contents_at *px_infer_contents(const px_program *program);
/* Its flags; 0 for anything but a register. */
unsigned px_contents_of(const px_contents_at *c, px_operand operand);
/* The type in which to show a value that has those flags. */
px_type px_type_for(unsigned flags, bool is_wide);
px_type px_type_held(const px_contents_at *c, px_operand operand);

#endif
