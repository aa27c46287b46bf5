/* A beginner's slips: code that assembles, but is hardly what was meant. Each is reported only if
 * it holds on every path through the program, so that a warning is never a guess. */
#ifndef PX_ISA_SLIPS_H
#define PX_ISA_SLIPS_H

#include "base/arena.h"
#include "isa/program.h"

typedef enum {
    PX_SLIP_UNWRITTEN_REGISTER, /* is read where nothing can have written it; once for each */
    PX_SLIP_UNWRITTEN_OUTPUT,
    PX_SLIP_UNRECEIVED_PACKET,
    PX_SLIP_UNSENT_PACKET, /* only if there is no unreceived one, which would be the same slip */
} px_slip_kind;

typedef struct {
    px_slip_kind kind;
    const px_instruction *instruction; /* NULL for an output */
    px_operand operand;                /* the register */
    size_t array;                      /* the output */
} px_slip;

typedef void px_slip_observer(void *context, px_slip slip);

/* Each label must have its place. Call it within px_arena_run. */
void px_find_slips(px_arena *arena, const px_program *program, px_slip_observer *observe,
                   void *context);

#endif
