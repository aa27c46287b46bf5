/* Capturing one *pass* of a translated loop, for the viewer. A pass is one stage on one tile, in
 * one run of the loop. It is written to a folder as an ordinary program with its inputs, and the
 * process then ends:
 *
 *     PIXMESH_CAPTURE=15:2:/tmp/folder       the second pass of the loop at line 15; 0 is any line
 *
 * The folder gets 1.npy, 2.npy and so on, and last of all PX_CAPTURED_PROGRAM. */
#ifndef PX_RUNTIME_NEST_CAPTURE_H
#define PX_RUNTIME_NEST_CAPTURE_H

#include "io/image.h"
#include "runtime/nest/nest.h"

#define PX_CAPTURE_VARIABLE "PIXMESH_CAPTURE"
#define PX_CAPTURED_PROGRAM "loop.pxs"
#define PX_CAPTURED_INPUT "%s/%zu.npy"
/* A fact in that program: the mesh that it ran on, as WxH. */
#define PX_CAPTURED_MESH "mesh"

/* capture.c. These two bracket the run of every nest. The second may end the process. */
void px_begin_capture(void);
void px_end_capture(bool has_run);
/* If so, simulators must be inspectable. */
bool px_is_capturing(void);

typedef struct {
    px_nest *nest;
    const px_nest_step *step;
    const px_program *program; /* the step's, as it was folded or rewired */
    px_simulator *simulator;   /* at its start */
    px_size mesh;
} px_nest_pass;

/* Simulates the pass to its end, and captures it if it is the one that is wanted. */
bool px_simulate_pass(const px_nest_pass *pass);

/* standalone.c: the pass as a program that needs no host, in assembly. NULL on failure. */

typedef struct {
    px_size frame;
    const uint64_t *mailbox;          /* as it was at the start */
    px_image *arrays[PX_MOST_ARRAYS]; /* likewise */
} px_pass_data;

/* `inputs` gets those of the data's arrays that the program takes, in its order, and then NULL. */
char *px_print_standalone(const px_nest_pass *pass, const px_pass_data *data,
                          const px_image *inputs[PX_MOST_ARRAYS + 1], px_error *error);

#endif
