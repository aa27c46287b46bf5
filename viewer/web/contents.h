/* A scene as a web page. The page gets no results: it gets the program, the settings and every file
 * that they read, and runs them again. */
#ifndef PX_VIEWER_WEB_CONTENTS_H
#define PX_VIEWER_WEB_CONTENTS_H

#include "viewer/draw/scene.h"
#include "viewer/web/page.h"

enum { PX_MOST_PAGE_SAMPLE_BYTES = 64 << 20 };

/* It opens at the scene's moment, with its zoom and its pixel. `layer` is as --show gives it. */
bool px_export_page(const px_scene *s, const char *layer, FILE *stream, px_error *error);

#endif
