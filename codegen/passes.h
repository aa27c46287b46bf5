/* Transformations of a whole program. */
#ifndef PX_CODEGEN_PASSES_H
#define PX_CODEGEN_PASSES_H

#include "codegen/model.h"

/* A program that the builder has written, on its way through px_builder_finish. Its registers are
 * virtual until the last pass. */
typedef struct {
    px_program *program;
    px_array_set wanted;  /* of its outputs */
    const int *registers; /* how many the machine has, by file */
    px_error *error;
    const px_mesh_model *model; /* NULL if only the registers are known */
    bool updates_in_place;      /* as in px_builder */
} px_compilation;

/* Whether the instruction reads the register, as a source, a guard or a result that it may keep. */
bool px_reads_operand(const px_instruction *in, px_operand value);

/* Computes a repeated expression once. */
bool px_share_subexpressions(const px_compilation *c);

/* Removes whatever has no effect on the wanted outputs or the report. */
bool px_remove_dead_code(const px_compilation *c);

/* Moves what a short loop's trips all work out alike to before it; only with `updates_in_place`. */
bool px_hoist_invariants(const px_compilation *c);

/* Joins straight shifts into diagonal ones, wherever that saves a move on the model. */
bool px_join_shifts(const px_compilation *c);

/* Spares copies and selects, by writing a register where it stands and under a guard. */
bool px_update_in_place(const px_compilation *c);

/* Turns `t = op ...; v = t` into `v = op ...`. */
bool px_fold_copies(const px_compilation *c);

/* Maps the virtual registers onto the machine's, spilling to PE memory. */
bool px_allocate_registers(const px_compilation *c);

/* The same for registers that were added to a finished program. The first `kept` of each file keep
 * their numbers, and nothing is spilled. If that leaves too few, *fits is false and the program is
 * unchanged. */
bool px_allocate_added_registers(const px_compilation *c, const size_t kept[PX_FILE_COUNT],
                                 bool *fits);

/* The rest work on finished programs. */

/* Removes only what served the other outputs. Code that never served any is left as written. False
 * if memory ran out. */
bool px_drop_unwanted_outputs(px_program *program, px_array_set wanted);

/* The mesh that a program is folded for. */
typedef struct {
    px_size size;
    px_torus torus;
    const int *registers; /* by file */
    int memory_words;
} px_block_mesh;

/* A stencil program for a frame larger than the mesh, rewritten so that each PE holds a `patch`
 * of the frame in its memory. The result refers to the original's text, so the original must
 * outlive it. */
px_program *px_fold(const px_program *program, px_size frame, px_size patch,
                    const px_block_mesh *mesh, px_error *error);

#endif
