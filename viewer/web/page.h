/* The web page. The build makes it, with the simulator inside, as lib/pixmesh/page.html. Writing
 * one only fills in its *contents*: JSON, which viewer/web/page/work.js describes. */
#ifndef PX_VIEWER_WEB_PAGE_H
#define PX_VIEWER_WEB_PAGE_H

#include "base/error.h"
#include "viewer/debugger/lessons.h"

#include <stdio.h>

/* Where a page holds a lesson's "picture" or compiled "program". `number` is the exercise's, or 0.
 */
static inline px_passage px_held_path(const char *lesson, const char *what, size_t number) {
    px_passage path = {""};
    px_say(&path, "%s %zu of %s", what, number, lesson);
    return path;
}

bool px_is_page_path(const char *path);
/* Fails, and says what is missing, if this pixmesh has no page. */
bool px_check_for_page(px_error *error);
/* With NULL for the contents, it opens on the lessons. */
bool px_write_page(const char *contents, FILE *stream, px_error *error);

#endif
