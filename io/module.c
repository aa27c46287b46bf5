#define _GNU_SOURCE /* for dladdr1 and dlinfo */ /* NOLINT(bugprone-reserved-identifier) */
#include "io/module.h"

#include <dlfcn.h>
#include <libgen.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { LONGEST_PATH = PATH_MAX + NAME_MAX };

/* The folder of the library that holds this code; or else that of the program, which has no name
 * in the linker's list. */
static const char *find_home(char path[PATH_MAX]) {
    struct link_map *self;
    dladdr1((void *)find_home, &(Dl_info){0}, (void **)&self, RTLD_DL_LINKMAP);
    if (self->l_name[0])
        return dlinfo(self, RTLD_DI_ORIGIN, path) == 0 ? path : ".";
    return realpath("/proc/self/exe", path) ? dirname(path) : ".";
}

bool px_find_library_folder(const char *file, char folder[PATH_MAX]) {
    /* From the installed program, from one in the build tree, from libpixmesh and from a module. */
    static const char *const ways[] = {PX_BIN_TO_LIBRARIES, "../lib", ".", ".."};
    char own_path[PATH_MAX];
    const char *home = find_home(own_path);

    for (size_t i = 0; i < PX_COUNT(ways); i++) {
        char path[LONGEST_PATH];
        bool fits = snprintf(folder, PATH_MAX, "%s/%s", home, ways[i]) < PATH_MAX;
        snprintf(path, sizeof path, "%s/%s", folder, file);
        if (fits && access(path, R_OK) == 0)
            return true;
    }
    return false;
}

const void *px_load_module(const char *name, const char *purpose, px_error *error) {
    char file[NAME_MAX], folder[PATH_MAX];
    snprintf(file, sizeof file, "pixmesh/lib%s.so.0", name);
    if (!px_find_library_folder(file, folder)) {
        px_raise(error, PX_ERROR_INPUT,
                 "this pixmesh cannot %s: it was built or installed without the file %s", purpose,
                 file);
        return NULL;
    }

    char path[LONGEST_PATH];
    snprintf(path, sizeof path, "%s/%s", folder, file);
    void *library = dlopen(path, RTLD_LAZY);
    const void *table = library ? dlsym(library, "px_module") : NULL;
    if (!table)
        px_raise(error, PX_ERROR_INPUT, "this pixmesh cannot %s: %s", purpose, dlerror());
    return table;
}
