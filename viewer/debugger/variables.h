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

/* Absent if there is no such variable. The program's names are then offered as suggestions. */
px_operand px_first_register_of(const px_program *program, const char *variable,
                                px_suggestion *suggestion);

enum { PX_MOST_OFFERED_VARIABLES = 24 };

/* The first of those that the PEs hold, each with its first register. */
typedef struct {
    const char *names[PX_MOST_OFFERED_VARIABLES];
    px_operand registers[PX_MOST_OFFERED_VARIABLES];
    size_t count;
} px_variable_list;

px_variable_list px_list_variables(const px_program *program);

#endif
