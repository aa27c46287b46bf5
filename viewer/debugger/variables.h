/* The variables of compiled code. A variable has no one register: it is in whichever was last given
 * its value, until that is used for something else. A register's lifetime is one stretch of the
 * code, so reading backwards from a point tells what it holds there. */
#ifndef PX_VIEWER_DEBUGGER_VARIABLES_H
#define PX_VIEWER_DEBUGGER_VARIABLES_H

#include "isa/program.h"

/* `before` is an instruction's number, or their count for the program's end. */

/* NULL if the register holds no variable, or only an earlier value of one. */
const char *px_variable_in(const px_program *program, size_t before, px_operand operand);
/* Absent if the variable has not been set, or its register has been used again. */
px_operand px_register_of(const px_program *program, size_t before, const char *variable);

/* The first instruction that sets it, or NULL. Each name of the program is offered as a suggestion.
 */
const px_instruction *px_first_assignment(const px_program *program, const char *name,
                                          px_suggestion *suggestion);
/* For each that the PEs hold, the first instruction that sets it. Gives how many, up to `most`. */
size_t px_list_variables(const px_program *program, const px_instruction **firsts, size_t most);

#endif
