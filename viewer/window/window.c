/* Turns SDL's events into the scene's actions, and copies Cairo's drawing of it to the screen. The
 * scene is drawn again only when something has changed, so a paused window takes no time. */
#include "viewer/window/window.h"

#include <SDL.h>
#include <inttypes.h>
#include <sys/stat.h>

enum { FRAME_MS = 16, IDLE_MS = 200, DRAG_THRESHOLD = 4, LEAST_WIDTH = 640, LEAST_HEIGHT = 360 };

typedef struct {
    px_scene *scene;
    SDL_Window *window;
    SDL_Renderer *renderer;
    SDL_Texture *texture;
    px_bitmap *bitmap;
    px_size pixels;
    px_hotspot pressed; /* where the button went down, while it is held */
    double travel;      /* of the pointer since then */
    struct stat source; /* the program's file, as it was last seen */
    bool is_shifted;    /* when the last key went down */
    bool is_stale, is_done;
} viewer;

/* Without a display SDL falls back on drivers that show nothing. */
bool px_find_display(px_error *error) {
    static const char *const blind[] = {"offscreen", "dummy", "evdev", NULL};
    SDL_SetHint(SDL_HINT_NO_SIGNAL_HANDLERS, "1");
    SDL_SetHint(SDL_HINT_VIDEO_ALLOW_SCREENSAVER, "1");

    bool is_named =
        SDL_getenv("DISPLAY") || SDL_getenv("WAYLAND_DISPLAY") || SDL_getenv("SDL_VIDEODRIVER");
    if (is_named && SDL_Init(SDL_INIT_VIDEO) == 0 &&
        px_find_name(blind, SDL_GetCurrentVideoDriver()) < 0)
        return true;

    SDL_Quit();
    return px_fail(error, "there is no display to open a window on; add --export FILE.png (or "
                          ".svg, .pdf, .gif) to draw into a file, or use `pixmesh debug`");
}

static px_action action_for_key(SDL_Keysym key) {
    static const struct {
        SDL_Keycode key;
        px_action plain, shifted;
    } keys[] = {
        {SDLK_SPACE, {PX_ACT_PLAY}},
        {SDLK_RIGHT, {PX_ACT_STEP}, {PX_ACT_PAN, PX_EAST}},
        {SDLK_LEFT, {PX_ACT_BACK}, {PX_ACT_PAN, PX_WEST}},
        {SDLK_UP, {PX_ACT_SPEED, 1}, {PX_ACT_PAN, PX_NORTH}},
        {SDLK_DOWN, {PX_ACT_SPEED, -1}, {PX_ACT_PAN, PX_SOUTH}},
        {SDLK_PAGEDOWN, {PX_ACT_STEP}}, /* what a presenter's clicker sends */
        {SDLK_PAGEUP, {PX_ACT_BACK}},
        {SDLK_HOME, {PX_ACT_RESTART}},
        {SDLK_END, {PX_ACT_END}},
        {SDLK_TAB, {PX_ACT_NEXT_LAYER, 1}, {PX_ACT_NEXT_LAYER, -1}},
        {SDLK_F1, {PX_ACT_OVERLAY, PX_OVERLAY_HELP}},
        {SDLK_ESCAPE, {PX_ACT_DISMISS}},
    };

    for (size_t i = 0; i < PX_COUNT(keys); i++)
        if (keys[i].key == key.sym)
            return key.mod & KMOD_SHIFT && keys[i].shifted.kind ? keys[i].shifted : keys[i].plain;
    return (px_action){0};
}

/* These come as text, so that they work on any keyboard. */
static px_action action_for_character(const viewer *v, int character) {
    static const px_action actions[128] = {
        ['m'] = {PX_ACT_NEXT_MOVE},   ['n'] = {PX_ACT_NEXT_STOP},
        [']'] = {PX_ACT_NEXT_REGION}, ['['] = {PX_ACT_NEXT_REGION, -1},
        ['s'] = {PX_ACT_NEXT_LINE},   ['u'] = {PX_ACT_NEXT_TURN},
        ['o'] = {PX_ACT_OVERWRITER},  ['e'] = {PX_ACT_EXERCISE},
        ['r'] = {PX_ACT_RESTART},     ['b'] = {PX_ACT_BREAKPOINT},
        ['p'] = {PX_ACT_LAYER, 0},    ['a'] = {PX_ACT_LAYER, -2},
        ['t'] = {PX_ACT_LAYER, -1},   ['+'] = {PX_ACT_ZOOM, 1},
        ['='] = {PX_ACT_ZOOM, 1},     ['-'] = {PX_ACT_ZOOM, -1},
        ['0'] = {PX_ACT_ZOOM, 0},     ['?'] = {PX_ACT_OVERLAY, PX_OVERLAY_HELP},
        ['g'] = {PX_ACT_GRAPH},       ['l'] = {PX_ACT_OVERLAY, PX_OVERLAY_LESSONS}};

    if (character >= '1' && character < '1' + PX_LESSON_COUNT)
        return (px_action){PX_ACT_LESSON, character - '1'};
    if (character <= 0 || character >= 128)
        return (px_action){0};

    px_action action = actions[character];
    bool is_by_idea = action.kind >= PX_ACT_NEXT_LINE && action.kind <= PX_ACT_NEXT_STOP;
    if (is_by_idea && v->is_shifted)
        action.argument = -1;
    return action;
}

/* While an exercise is open, the keyboard writes its answer. */
static void type_answer(px_scene *s, const SDL_Event *e) {
    SDL_Keysym key = e->key.keysym;
    if (e->type == SDL_TEXTINPUT)
        px_type_answer(s, e->text.text);
    else if (key.sym == SDLK_BACKSPACE)
        px_type_answer(s, NULL);
    else if (key.sym == SDLK_RETURN || key.sym == SDLK_KP_ENTER)
        px_act(s, (px_action){PX_ACT_MARK});
    else if (key.sym == SDLK_TAB)
        px_act(s, (px_action){PX_ACT_EXERCISE, key.mod & KMOD_SHIFT ? -1 : 1});
    else if (key.sym == SDLK_ESCAPE)
        px_act(s, (px_action){PX_ACT_DISMISS});
}

/* On a dense screen a point of the window is several pixels. */
static double units_to_a_point(const viewer *v) {
    int width;
    SDL_GetWindowSize(v->window, &width, NULL);
    return v->pixels.width / (v->scene->scale * PX_MAX(width, 1));
}

static bool follows_pointer(px_hotspot spot) {
    return spot.action.kind == PX_ACT_SCRUB || spot.action.kind == PX_ACT_ON_MINIMAP;
}

/* A press on the mesh may begin a drag, so it is a click only if the button comes up close by. */
static void handle_mouse(viewer *v, const SDL_Event *e) {
    px_scene *s = v->scene;
    double k = units_to_a_point(v);
    bool is_on_mesh = v->pressed.action.kind == PX_ACT_ON_MESH;

    if (e->type == SDL_MOUSEWHEEL) {
        SDL_Point at;
        SDL_GetMouseState(&at.x, &at.y);
        px_turn_wheel(s, e->wheel.y, at.x * k, at.y * k);
    } else if (e->type == SDL_MOUSEMOTION) {
        /* Seeking is slow, so of several motions that are waiting only the last is followed. */
        v->travel += abs(e->motion.xrel) + abs(e->motion.yrel);
        if (follows_pointer(v->pressed) && !SDL_HasEvent(SDL_MOUSEMOTION))
            px_click(s, v->pressed, e->motion.x * k, e->motion.y * k);
        else if (is_on_mesh && s->player.session)
            px_drag_mesh(s, e->motion.xrel * k, e->motion.yrel * k);
    } else if (e->button.button == SDL_BUTTON_LEFT && e->type == SDL_MOUSEBUTTONDOWN) {
        v->pressed = px_hotspot_at(s, e->button.x * k, e->button.y * k);
        v->travel = 0;
        if (v->pressed.action.kind != PX_ACT_ON_MESH)
            px_click(s, v->pressed, e->button.x * k, e->button.y * k);
    } else if (e->button.button == SDL_BUTTON_LEFT) {
        if (follows_pointer(v->pressed) || (is_on_mesh && v->travel < DRAG_THRESHOLD))
            px_click(s, v->pressed, e->button.x * k, e->button.y * k);
        v->pressed = (px_hotspot){0};
    }
}

static bool is_users_own(const px_scene *s) {
    return s->lesson ? s->lesson->is_from_file : s->player.session != NULL;
}

static void handle(viewer *v, const SDL_Event *e) {
    int character = e->type == SDL_TEXTINPUT ? SDL_tolower(e->text.text[0]) : 0;
    v->is_stale |= e->type != SDL_MOUSEMOTION || v->pressed.action.kind;
    if (e->type == SDL_KEYDOWN)
        v->is_shifted = e->key.keysym.mod & KMOD_SHIFT;
    if (v->scene->overlay == PX_OVERLAY_QUIZ &&
        (e->type == SDL_KEYDOWN || e->type == SDL_TEXTINPUT)) {
        type_answer(v->scene, e);
        return;
    }
    v->is_done |= e->type == SDL_QUIT || character == 'q';

    px_action action = {0};
    bool is_full_screen = SDL_GetWindowFlags(v->window) & SDL_WINDOW_FULLSCREEN;
    if (e->type == SDL_KEYDOWN && e->key.keysym.sym == SDLK_F11)
        SDL_SetWindowFullscreen(v->window, is_full_screen ? 0 : SDL_WINDOW_FULLSCREEN_DESKTOP);
    else if (e->type == SDL_KEYDOWN)
        action = action_for_key(e->key.keysym);
    else if (e->type == SDL_TEXTINPUT)
        action = action_for_character(v, character);
    else if (e->type >= SDL_MOUSEMOTION && e->type <= SDL_MOUSEWHEEL)
        handle_mouse(v, e);

    /* A stray digit must not put a lesson in the place of the user's own program or lesson. */
    bool is_stray = action.kind == PX_ACT_LESSON && is_users_own(v->scene) &&
                    v->scene->overlay != PX_OVERLAY_LESSONS;
    if (action.kind && !is_stray)
        px_act(v->scene, action);
}

/* NULL if what is shown is built in. */
static const char *watched_file(const px_scene *s) {
    if (s->lesson)
        return s->lesson->is_from_file ? s->lesson->source.name : NULL;
    return s->player.session && !s->player.session->job->kernel ? s->subject.program : NULL;
}

/* Editors often replace a file, and for a moment there is none. */
static bool source_has_changed(viewer *v) {
    const char *path = watched_file(v->scene);
    struct stat now;
    if (!path || stat(path, &now) != 0)
        return false;

    bool has_changed = now.st_ino != v->source.st_ino || now.st_size != v->source.st_size ||
                       now.st_mtim.tv_sec != v->source.st_mtim.tv_sec ||
                       now.st_mtim.tv_nsec != v->source.st_mtim.tv_nsec;
    v->source = now;
    return has_changed;
}

/* Keeps the bitmap and the texture at the window's size. */
static bool fit_bitmap(viewer *v) {
    px_size now;
    if (SDL_GetRendererOutputSize(v->renderer, &now.width, &now.height) != 0)
        return false;
    if (v->texture && now.width == v->pixels.width && now.height == v->pixels.height)
        return true;

    if (v->texture)
        SDL_DestroyTexture(v->texture);
    free(v->bitmap);
    v->pixels = now;
    v->bitmap = px_new_bitmap(now);
    v->texture = SDL_CreateTexture(v->renderer, SDL_PIXELFORMAT_XRGB8888,
                                   SDL_TEXTUREACCESS_STREAMING, now.width, now.height);
    return v->texture && v->bitmap;
}

static void set_title(const viewer *v) {
    const px_scene *s = v->scene;
    const px_session *session = s->player.session;
    char title[200] = "pixmesh: lessons";
    if (session)
        snprintf(title, sizeof title, "pixmesh: %.80s, cycle %" PRIu64 " of %" PRIu64 "%s",
                 px_scene_title(s), px_now(&session->replay)->total, session->replay.total.total,
                 s->open_error.kind ? ", error" : "");

    /* In play it would change with every frame. */
    if (!s->player.is_playing && strcmp(title, SDL_GetWindowTitle(v->window)) != 0)
        SDL_SetWindowTitle(v->window, title);
}

static bool present(viewer *v) {
    if (!fit_bitmap(v))
        return false;

    px_error ignored; /* a frame that is drawn in part is better than none */
    px_draw_scene_on(v->scene, v->bitmap, &ignored);

    int pitch = v->pixels.width * (int)sizeof *v->bitmap->pixels;
    if (SDL_UpdateTexture(v->texture, NULL, v->bitmap->pixels, pitch) != 0 ||
        SDL_RenderCopy(v->renderer, v->texture, NULL, NULL) != 0)
        return false;
    SDL_RenderPresent(v->renderer);
    set_title(v);
    return true;
}

/* SDL_WaitEventTimeout wakes itself through a second connection to the X server. A wake-up that
 * arrives after the window has closed is an error, on which Xlib ends the program. */
static int wait_for_event(SDL_Event *event, int milliseconds) {
    enum { NAP_MS = 4 };
    uint64_t deadline = SDL_GetTicks64() + (uint64_t)milliseconds;

    while (!SDL_PollEvent(event)) {
        uint64_t now = SDL_GetTicks64();
        if (now >= deadline)
            return 0;
        SDL_Delay((uint32_t)PX_MIN(deadline - now, NAP_MS));
    }
    return 1;
}

static bool run(viewer *v) {
    px_player *player = &v->scene->player;
    source_has_changed(v); /* only to note how the file is now */
    for (uint64_t then = SDL_GetTicks64(); !v->is_done;) {
        if (v->is_stale && !present(v))
            return false;
        v->is_stale = false;

        /* Wait for an event until the next frame is due, and then take all that have come. */
        bool was_moving = player->is_playing || player->is_finishing_step;
        int spent = (int)(SDL_GetTicks64() - then);
        int patience = was_moving ? PX_MAX(FRAME_MS - spent, 0) : IDLE_MS;
        SDL_Event event;
        for (int got = wait_for_event(&event, patience); got; got = SDL_PollEvent(&event))
            handle(v, &event);

        if (source_has_changed(v)) {
            px_scene_reload(v->scene);
            v->is_stale = true;
        }

        /* Time spent paused, or in one long stall, is not played. */
        uint64_t now = SDL_GetTicks64();
        double seconds = was_moving ? (double)PX_MIN(now - then, IDLE_MS) / 1000 : 0;
        v->is_stale |= px_player_tick(player, seconds);
        then = now;
    }
    return true;
}

bool px_show_window(px_scene *scene, px_size size, px_error *error) {
    viewer v = {scene, .is_stale = true};
    v.window =
        SDL_CreateWindow("pixmesh", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, size.width,
                         size.height, SDL_WINDOW_RESIZABLE | SDL_WINDOW_ALLOW_HIGHDPI);
    if (v.window)
        v.renderer = SDL_CreateRenderer(v.window, -1, 0);
    if (v.renderer)
        SDL_SetWindowMinimumSize(v.window, PX_MIN(size.width, LEAST_WIDTH),
                                 PX_MIN(size.height, LEAST_HEIGHT));

    bool ok =
        (v.renderer && run(&v)) || px_fail(error, "cannot show the window: %s", SDL_GetError());

    free(v.bitmap);
    if (v.renderer)
        SDL_DestroyRenderer(v.renderer);
    if (v.window)
        SDL_DestroyWindow(v.window);
    SDL_Quit();
    return ok;
}
