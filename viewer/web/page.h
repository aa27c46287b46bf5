/* The web page. The build makes it, with the simulator inside, as lib/pixmesh/page.html. Writing
 * one only fills in its *contents*: JSON, which viewer/web/page/work.js describes. */
#ifndef PX_VIEWER_WEB_PAGE_H
#define PX_VIEWER_WEB_PAGE_H

#include "base/error.h"

#include <stdio.h>

/* The path under which a page holds a lesson's picture, from the lesson's path and the number of
 * the exercise, or 0. */
#define PX_HELD_PICTURE "%s picture %zu"

bool px_is_page_path(const char *path);
/* Fails, and says what is missing, if this pixmesh has no page. */
bool px_check_for_page(px_error *error);
/* With NULL for the contents, it opens on the lessons. */
bool px_write_page(const char *contents, FILE *stream, px_error *error);

#endif
