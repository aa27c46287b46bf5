/* Finding the files that were built or installed with this program or library. */
#ifndef PX_IO_MODULE_H
#define PX_IO_MODULE_H

#include "base/error.h"
#include "base/module.h"

#include <limits.h>

/* Gives a module's table. The error says that this pixmesh cannot `purpose`. */
const void *px_load_module(const char *name, const char *purpose, px_error *error);

/* Finds the folder of pixmesh's libraries, if it holds `file`. The search starts from the file that
 * this code is in, because an installation may have been moved. */
bool px_find_library_folder(const char *file, char folder[PATH_MAX]);

#endif
