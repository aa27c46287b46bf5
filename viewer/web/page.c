#include "viewer/web/page.h"

#include "io/file.h"
#include "io/module.h"

#include <stdlib.h>
#include <string.h>

#define PAGE_FILE "pixmesh/page.html"

enum { LONGEST_PAGE = 16 << 20 };
static const char PLACE_OF_CONTENTS[] = "\n@contents\n";

bool px_is_page_path(const char *path) {
    return px_same_name(px_extension(path), "html") || px_same_name(px_extension(path), "htm");
}

static bool find_folder(char folder[PATH_MAX], px_error *error) {
    return px_find_library_folder(PAGE_FILE, folder) ||
           px_fail(error,
                   "this pixmesh cannot write a web page: it was built or installed without "
                   "the file " PAGE_FILE ". Install the WebAssembly tools (clang, lld, "
                   "wasi-libc and libclang-rt-14-dev-wasm32), and build with -DPIXMESH_WEB=ON");
}

bool px_check_for_page(px_error *error) {
    char folder[PATH_MAX];
    return find_folder(folder, error);
}

/* In JSON a < can only be within a string, where it has another spelling. So no text of the user's
 * can end the script element that holds it, or open a comment there. */
static void write_without_markup(const char *json, FILE *stream) {
    while (*json) {
        json += fwrite(json, 1, strcspn(json, "<"), stream);
        if (ferror(stream))
            return;
        for (; *json == '<'; json++)
            fputs("\\u003c", stream);
    }
}

bool px_write_page(const char *contents, FILE *stream, px_error *error) {
    char folder[PATH_MAX];
    char path[PATH_MAX + sizeof PAGE_FILE];
    px_contents page;
    if (!find_folder(folder, error))
        return false;
    snprintf(path, sizeof path, "%s/" PAGE_FILE, folder);
    if (!px_read_file(path, LONGEST_PAGE, &page, error))
        return false;

    const char *place = strstr(page.bytes, PLACE_OF_CONTENTS);
    if (place) {
        fwrite(page.bytes, 1, (size_t)(place - page.bytes), stream);
        write_without_markup(contents ? contents : "{}", stream);
        fputs(place + strlen(PLACE_OF_CONTENTS), stream);
    }
    free(page.bytes);
    return place || px_fail(error, "%s is damaged", path);
}
