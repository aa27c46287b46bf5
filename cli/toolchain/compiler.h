/* The C compiler that `pixmesh cc` drives, and the files that it needs. All of this folder, but for
 * px_toolchain_clear, is called within px_arena_run on the toolchain's arena. */
#ifndef PX_CLI_TOOLCHAIN_COMPILER_H
#define PX_CLI_TOOLCHAIN_COMPILER_H

#include "base/arena.h"

typedef struct {
    px_arena arena;
    const char *headers, *libraries; /* libpixmesh's folders */
    px_words folders;                /* temporary ones */
} px_toolchain;

bool px_toolchain_open(px_toolchain *tools, px_error *error);
/* A new temporary path that ends as `like` does, since a compiler names its output after that. */
const char *px_temporary_path(px_toolchain *tools, const char *like, px_error *error);
const char *px_write_temporary(px_toolchain *tools, const char *like, const char *text,
                               px_error *error);
/* Removes the temporary files, and then yields to any Ctrl-C that was put off. Keeps the arena. */
void px_toolchain_clear(px_toolchain *tools);

/* Up to the first NULL. */
void px_add_words(px_toolchain *tools, px_words *words, ...);
void px_add_all(px_toolchain *tools, px_words *words, px_words more);

/* PIXMESH_CC, or else cc. All that it prints goes to the file `log`, unless that is NULL. */
bool px_run_compiler(px_words arguments, const char *log, px_error *error);
/* All that it prints goes to standard error. A negative status is a signal. */
bool px_run_users_program(const char *path, px_words arguments, bool has_input, int *status,
                          px_error *error);
/* Gives new words, in which each @FILE is replaced by those in the file. */
bool px_expand_response_files(px_toolchain *tools, px_words *words, px_error *error);

/* PIXMESH_NVCC, or else nvcc. */
bool px_run_nvcc(px_words arguments, const char *log, px_error *error);
/* Adds the linker's flags for CUDA's runtime library. */
bool px_add_cuda_runtime(px_toolchain *tools, px_words *words, px_error *error);

#endif
