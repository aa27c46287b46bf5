/* Programs as .pxs text, both ways. docs/assembly.md describes the language. */
#ifndef PX_ISA_ASSEMBLY_H
#define PX_ISA_ASSEMBLY_H

#include "isa/diagnostic.h"
#include "isa/program.h"

enum { PX_LONGEST_ASSEMBLY = 32 << 20 };

/* `source.text` has `length` bytes and a terminator. Settings give the declared parameters their
 * values; those that name no parameter are the caller's to judge. */
px_program *px_assemble(px_source source, size_t length, px_settings settings, px_error *error);
/* Gives every error, and warnings of a beginner's slips, in the file's order and in the arena. Each
 * has a line and a column. Fails only if memory runs out. */
bool px_check_assembly(px_source source, size_t length, px_arena *arena,
                       px_diagnostics *diagnostics, px_error *error);

/* Text that assembles to the same program. The caller frees it; NULL if memory ran out. */
char *px_print_program(const px_program *program);
/* The same, with the lines of C that the program came from, and its variables' names. */
char *px_print_with_source(const px_program *program);
/* One instruction, without indentation, comment or line end. */
void px_print_instruction(px_text *text, const px_program *program,
                          const px_instruction *instruction);

/* How an operation is written, such as: load d, ARRAY, a [, CHANNEL] */
void px_print_syntax(px_text *text, px_opcode opcode);
/* The instruction reference, in Markdown. */
char *px_print_reference(void);

#endif
