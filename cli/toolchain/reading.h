/* Reading a C file as the user's compiler would, for the commands and for an image function. */
#ifndef PX_CLI_TOOLCHAIN_READING_H
#define PX_CLI_TOOLCHAIN_READING_H

#include "cli/toolchain/dialect.h"
#include "runtime/job/job.h"
#include "translator/module.h"

const px_translator *px_load_translator(px_error *error);

typedef struct {
    px_toolchain tools;
    px_dialect dialect;
    px_c_request request; /* lasts as long as the tools' arena */
} px_c_reading;

/* Has the file read as `pixmesh cc` would read it with the dialect's flags. Where there is no
 * compiler, or it fails, libclang takes those flags and reads the file alone. So this fails only
 * if memory runs out. */
bool px_make_reading(px_c_reading *r, const char *path, px_error *error);

/* Gives a request that lasts until the program has been made. */
typedef bool px_request_maker(const px_compile_request *job, px_c_request *request,
                              px_error *error);

px_program *px_compile_image_function(const px_compile_request *job, px_request_maker *make_request,
                                      px_error *error);

#endif
