/* A scene as a file: one moment of it, or a film of the whole run. */
#include "io/codecs/film.h"
#include "viewer/draw/render.h"
#include "viewer/draw/scene.h"

enum { FRAME_HUNDREDTHS = 10, LAST_FRAME_HUNDREDTHS = 250 };

bool px_is_film_path(const char *path) {
    return px_same_name(px_extension(path), "gif");
}

bool px_check_export_path(const char *path, px_error *error) {
    px_canvas_format format;
    return px_is_film_path(path) || px_canvas_format_for(path, &format, error) ||
           px_misuse(error, "cannot tell how to draw %s: end its name in .png, .svg, .pdf or .gif",
                     path);
}

typedef struct {
    px_scene *scene;
    px_size pixels;
} still;

static void draw_still(px_canvas *canvas, const void *subject) {
    const still *s = subject;
    px_draw_scene(s->scene, canvas, s->pixels);
}

bool px_draw_scene_on(px_scene *s, px_bitmap *bitmap, px_error *error) {
    return px_render_on(bitmap, draw_still, &(still){s, bitmap->size}, error);
}

/* A film spends its frames on the moves. A step's weight is the most frames that it can get. */
static double weight_of(const px_replay *r, uint64_t step) {
    const px_instruction *in = px_instruction_at(r, step);
    if (px_is_move(in))
        return 8;
    if (in && px_on_controller(in))
        return 0.1;
    return in && px_operation_of(in)->unit == PX_UNIT_FRAME ? 4 : 1;
}

static bool add_frame(px_scene *s, px_film *film, px_bitmap *bitmap, int hundredths,
                      px_error *error) {
    return px_draw_scene_on(s, bitmap, error) &&
           px_film_add(film, bitmap->pixels, hundredths, error);
}

static bool film_run(px_scene *s, px_film *film, px_size pixels, int most_frames, px_error *error) {
    px_player *p = &s->player;
    const px_replay *r = &p->session->replay;
    double total = 0;
    for (uint64_t step = 0; step < r->total.steps; step++)
        total += weight_of(r, step);
    int frames = (int)fmin(most_frames - 1, total);

    /* If the frames skip steps, the scene is drawn as in fast play, where less flickers. */
    p->speed = total > 2 * frames ? PX_TOP_SPEED : 0;

    px_bitmap *bitmap = px_new_bitmap(pixels);
    if (!bitmap)
        return px_out_of_memory(error);

    /* The frames lie evenly along the sum of the weights. */
    bool ok = true;
    uint64_t step = 0;
    double passed = 0;
    for (int frame = 0; ok && frame < frames; frame++) {
        double wanted = total * frame / frames;
        while (step + 1 < r->total.steps && passed + weight_of(r, step) <= wanted)
            passed += weight_of(r, step++);
        px_player_go(p, step);
        p->is_playing = true;
        p->phase = fmin((wanted - passed) / weight_of(r, step), 1);
        ok = add_frame(s, film, bitmap, FRAME_HUNDREDTHS, error);
    }

    px_player_go(p, PX_FOREVER);
    ok = ok && add_frame(s, film, bitmap, LAST_FRAME_HUNDREDTHS, error);
    free(bitmap);
    return ok;
}

bool px_export_scene(px_scene *s, const char *path, px_size pixels, int most_frames, FILE *stream,
                     px_error *error) {
    px_canvas_format format;
    s->is_export = true;
    if (!px_is_film_path(path) || !s->player.session)
        return px_canvas_format_for(path, &format, error) &&
               px_render(format, pixels, 1, draw_still, &(still){s, pixels}, stream, error);

    px_film *film = px_film_start(pixels, stream, error);
    bool ok = film && film_run(s, film, pixels, most_frames, error);
    px_film_finish(film);
    return ok;
}
