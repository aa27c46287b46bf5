/* A scene as a file: one moment of it, or a film of the whole run. */
#include "io/codecs/film.h"
#include "viewer/draw/render.h"
#include "viewer/draw/scene.h"

static const double FRAME_SECONDS = 0.1, SILENT_STOP_SECONDS = 0.8, LAST_FRAME_SECONDS = 2.5;

bool px_is_film_path(const char *path) {
    return px_same_name(px_extension(path), "gif");
}

bool px_check_export_path(const char *path, px_error *error) {
    px_canvas_format format;
    return px_is_film_path(path) || px_canvas_format_for(path, &format, error) ||
           px_misuse(error,
                     "cannot tell how to draw %s: end its name in .png, .svg, .pdf, .gif or .html",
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
static double usual_weight(const px_instruction *in) {
    if (px_is_move(in))
        return 8;
    if (in && px_on_controller(in))
        return 0.1;
    return in && px_operation_of(in)->unit == PX_UNIT_FRAME ? 4 : 1;
}

static double weight_of(const px_player *p, uint64_t step) {
    return usual_weight(px_instruction_at(&p->session->replay, step)) / px_haste_at(p, step);
}

typedef struct {
    px_scene *scene;
    px_film *film;
    px_bitmap *bitmap;
    px_film_options options;
    px_error *error;
} shoot;

static bool add_frame(const shoot *k, double seconds) {
    enum { FEWEST_HUNDREDTHS = 2 }; /* browsers slow a shorter frame down */
    int hundredths = (int)fmax(round(100 * seconds / k->options.pace), FEWEST_HUNDREDTHS);
    return px_draw_scene_on(k->scene, k->bitmap, k->error) &&
           px_film_add(k->film, k->bitmap->pixels, hundredths, k->error);
}

/* A stop is drawn paused, and held for as long as its caption needs, if that is in the picture. */
static bool add_stop(const shoot *k, px_hold hold) {
    bool has_caption = k->scene->panel == PX_PANEL_ALL || k->scene->panel == PX_PANEL_FIGURE;
    px_player_go(&k->scene->player, hold.step);
    return add_frame(k, has_caption ? hold.seconds : SILENT_STOP_SECONDS);
}

static bool add_moment(const shoot *k, uint64_t step, double phase) {
    px_player *p = &k->scene->player;
    bool is_past = step < px_now(&p->session->replay)->steps ||
                   (step == px_now(&p->session->replay)->steps && phase <= p->phase);
    if (is_past) /* a stop has been drawn further on */
        return true;

    px_player_go(p, step);
    p->is_playing = true;
    p->phase = phase;
    return add_frame(k, FRAME_SECONDS);
}

static bool film_run(const shoot *k) {
    px_player *p = &k->scene->player;
    const px_replay *r = &p->session->replay;
    double total = 0;
    for (uint64_t step = 0; step < r->total.steps; step++)
        total += weight_of(p, step);

    size_t stops = 0; /* before the end, which has a frame of its own */
    while (stops < p->holds.count && p->holds.items[stops].step < r->total.steps)
        stops++;
    int frames = (int)fmin(k->options.most_frames - 1, fmax(total, (double)stops));

    /* If the frames skip steps, the scene is drawn as in fast play, where less flickers. */
    p->speed = total > 2 * frames ? PX_TOP_SPEED : 0;
    px_player_go(p, 0);
    p->phase = -1;

    /* The frames lie evenly along the sum of the weights. The first after a stop is given to it. */
    bool ok = true;
    uint64_t step = 0;
    size_t hold = 0;
    double passed = 0;
    for (int frame = 0; ok && frame < frames; frame++) {
        double wanted = total * frame / frames;
        while (step + 1 < r->total.steps && passed + weight_of(p, step) <= wanted)
            passed += weight_of(p, step++);

        bool needs_every_frame = stops - hold >= (size_t)(frames - frame);
        if (hold < stops && (p->holds.items[hold].step <= step || needs_every_frame))
            ok = add_stop(k, p->holds.items[hold++]);
        else
            ok = add_moment(k, step, fmin((wanted - passed) / weight_of(p, step), 1));
    }

    px_player_go(p, PX_FOREVER);
    return ok && add_frame(k, fmax(px_seconds_held_at(p, r->total.steps), LAST_FRAME_SECONDS));
}

bool px_export_scene(px_scene *s, const char *path, px_size pixels, px_film_options film,
                     FILE *stream, px_error *error) {
    px_canvas_format format;
    s->is_export = true;
    if (!px_is_film_path(path) || !s->player.session)
        return px_canvas_format_for(path, &format, error) &&
               px_render(format, pixels, 1, draw_still, &(still){s, pixels}, stream, error);

    shoot k = {s, px_film_start(pixels, stream, error), px_new_bitmap(pixels), film, error};
    bool ok = k.film && (k.bitmap || px_out_of_memory(error)) && film_run(&k);
    px_film_finish(k.film);
    free(k.bitmap);
    return ok;
}
