/* The page's simulator. The module has one scene, and each of its exports opens that, acts on it,
 * draws a part of it or describes it. An export that fails answers with an `error`.
 *
 *     catalogue.c   what there is to choose from
 *     opening.c     a program or a lesson is opened
 *     run.c         what holds for the whole run
 *     moment.c      what holds now
 *     commands.c    what the user does
 *     panels.c      the canvases
 *     check.c       the errors of a text
 *
 * canvas.c, files.c, host.c and the headers in system/ stand for what a browser lacks. */
#ifndef PX_VIEWER_WEB_MODULE_MODULE_H
#define PX_VIEWER_WEB_MODULE_MODULE_H

#include "viewer/draw/scene.h"
#include "viewer/web/module/boundary.h"

/* The page calls on the scene only while it has a session. */
extern px_scene px_page_scene;

/* opening.c: those that have been given for the next program to open or check. */
px_settings px_requested_settings(void);

/* catalogue.c */
void px_put_outline(const px_job *job);

/* run.c */
void px_put_run(const px_scene *s);
void px_put_picture(const char *key, const px_store *store);

static inline void px_put_error(const px_error *error) {
    px_put_string("error", error->text);
}

static inline void px_put_count(const char *key, uint64_t count) {
    px_put_number(key, (double)count);
}

static inline void px_put_names(const char *key, const char *const *names) {
    px_open_list(key);
    for (; *names; names++)
        px_put_string(NULL, *names);
    px_close();
}

#endif
