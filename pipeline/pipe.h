/* The .pipe language, which docs/pipelines.md describes:
 *
 *     input photo
 *     param sigma = 1.5
 *     output edges = sobel(gaussian(photo, sigma: sigma)) > 40
 *
 * parse.c makes a tree of it, and compile.c makes a program of the tree. */
#ifndef PX_PIPELINE_PIPE_H
#define PX_PIPELINE_PIPE_H

#include "base/store.h"
#include "codegen/model.h"
#include "isa/diagnostic.h"

enum {
    PX_PIPE_VERSION = 2, /* the newest that can be read */
    PX_LONGEST_PIPE = 1 << 20,
    PX_DEEPEST_PIPE = 64,
    PX_DEEPEST_USE = 16,
    PX_MOST_PIPE_STEPS = 10000
};

/* The compiler opens no files, so it reads them through these. If they are NULL, a pipeline must
 * spell out the numbers of its tables, and can use no other program. The compiler frees the text.
 */
typedef struct {
    bool (*names_table)(const char *text);
    /* As "1,2;3,4". */
    char *(*read_table)(const void *context, const char *path, px_text *notes, px_error *error);
    char *(*read_program)(const char *path, size_t *length, px_error *error);
    bool (*is_same_file)(const char *path, const char *other);
    const void *context;
} px_pipe_files;

typedef struct {
    px_source source;
    size_t length;
    px_mesh_model model;
    px_settings settings;
    px_array_set wanted;
    px_pipe_files files;
    px_text *notes;        /* for the user, a line each; may be NULL */
    const px_store *input; /* the first, for its shape alone; may be NULL */
    bool is_divided;       /* the mesh is known not to hold the frame */
    bool is_outline;       /* a setting may yet name another table, so none need be there */
} px_pipe_request;

/* Adds every error and warning, in the file's order. NULL if there is an error; `error` then has
 * the first. Running out of memory sets `error` too, but adds no diagnostic. */
px_program *px_compile_pipe(const px_pipe_request *request, px_arena *arena,
                            px_diagnostics *diagnostics, px_error *error);

/* Call these two within px_arena_run. */

const char *px_apply_fixes(px_arena *arena, px_source source, px_diagnostics diagnostics);
/* host.c: a C program that runs this one through pixmesh.h. */
const char *px_host_program(px_arena *arena, const px_program *program);

#endif
