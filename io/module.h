/* Finding the files that were built or installed with this program or library. */
#ifndef PX_IO_MODULE_H
#define PX_IO_MODULE_H

#include "base/error.h"
#include "base/module.h"

#include <limits.h>

/* Gives a module's table. The error says that this pixmesh cannot `purpose`. */
const void *px_load_module(const char *name, const char *purpose, px_error *error);

/* Finds the folder that holds `file`: that of this program or library, or one of two paths from
 * it. They are relative because an installation may have been moved. */
bool px_find_own_folder(const char *installed, const char *built, const char *file,
                        char folder[PATH_MAX]);

#endif
