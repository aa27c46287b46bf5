/* Opening a program or a lesson. The page first builds up a *request*, with a call for each setting
 * and each input. If opening fails, the scene keeps the run that it had. */
#include "io/formats/formats.h"
#include "viewer/web/module/module.h"
#include "viewer/web/page.h"

px_scene px_page_scene;

typedef struct {
    px_arena arena;
    PX_VECTOR(px_setting) settings;
    px_words paths; /* of the inputs */
    PX_VECTOR(px_image *) inputs;
} request;

/* The scene's session uses the inputs of the request that opened it. */
static request next, in_use;

static const char *keep(const char *text) {
    return text ? px_sprint(&next.arena, "%s", text) : NULL;
}

/* Running out of memory ends the module, so an arena needs nowhere to escape to. */
PX_EXPORT(beginRequest) void px_page_begin_request(void) {
    static jmp_buf nowhere;
    PX_EACH(input, next.inputs)
        px_free_image(*input);
    px_arena_free(&next.arena);
    next = (request){.arena.escape = &nowhere};
}

static void put_request_in_use(void) {
    request old = in_use;
    in_use = next;
    next = old;
    px_page_begin_request();
}

PX_EXPORT(addSetting) void px_page_add_setting(const char *name, const char *value) {
    PX_ADD(&next.arena, next.settings, (px_setting){keep(name), keep(value)});
}

px_settings px_requested_settings(void) {
    return (px_settings){next.settings.items, next.settings.count};
}

static void add_input(px_image *input, const px_error *error) {
    if (input)
        PX_ADD(&next.arena, next.inputs, input);
    else
        px_put_error(error);
}

/* A `side` of 0 leaves it as it is. */
PX_EXPORT(addInput) void px_page_add_input(const char *path, int side) {
    px_error error;
    px_image *image = px_read_image(path, NULL, &error);
    if (image && side) {
        px_image *whole = image;
        image = px_image_shrink(whole, side, &error);
        px_free_image(whole);
    }
    PX_ADD(&next.arena, next.paths, keep(path));
    add_input(image, &error);
}

/* One of px_picture_names. */
PX_EXPORT(addSample) void px_page_add_sample(const char *name, int side) {
    px_error error;
    px_setup setup = {.picture.text = name, .side = side};
    add_input(px_picture_for(&setup, &(px_lesson_sources){0}, &error), &error);
}

/* With a number of `frames`, the inputs are sequences, and the last frame is shown. */
PX_EXPORT(openProgram)
void px_page_open_program(const char *program, const char *output, int frames) {
    px_subject subject = {px_job_open, keep(program), .settings = px_requested_settings(),
                          .output = keep(output)};
    px_footage footage = {next.paths.items, next.paths.count, .range = {0, frames}};
    if (frames) {
        subject.footage = &footage;
    } else {
        subject.inputs = next.inputs.items;
        subject.input_count = next.inputs.count;
    }

    px_error error;
    if (!px_scene_open(&px_page_scene, &subject, &error)) {
        px_put_error(&error);
        return;
    }
    put_request_in_use();
    px_put_run(&px_page_scene);
}

static px_image *read_picture(const char *path, px_error *error) {
    return px_read_image(path, NULL, error);
}

/* The page may hold the very picture that a setup had when the page was made. Unless the user's
 * photograph is to replace it, the setup then takes that one. Gives it, or NULL. */
static const px_image *use_held_picture(const px_lesson *lesson, px_setup *setup, size_t number,
                                        bool has_photo) {
    if (has_photo && !setup->insists_on_picture)
        return NULL;
    const char *path = keep(px_held_path(lesson->source.name, "picture", number).text);
    px_image *held = read_picture(path, &(px_error){0});
    if (!held)
        return NULL;

    PX_ADD(&next.arena, next.inputs, held);
    setup->picture.text = path;
    setup->grid.count = 0;
    setup->side = PX_MAX(held->store.size.width, held->store.size.height);
    setup->insists_on_picture = true;
    return held;
}

/* It may also hold the assembly that a setup's C became, which has its parameters and the
 * picture's size built in. */
static void use_held_program(const px_lesson *lesson, px_setup *setup, size_t number) {
    px_passage path = px_held_path(lesson->source.name, "program", number);
    px_contents file;
    if (!px_read_file(path.text, SIZE_MAX, &file, &(px_error){0}))
        return;
    setup->program.text = px_sprint(&next.arena, "%s.pxs", setup->program.text);
    setup->assembly = keep(file.bytes);
    setup->insists_on_picture = true;
    free(file.bytes);

    /* Other setups may share the old list. */
    px_settings given = {setup->settings.items, setup->settings.count};
    memset(&setup->settings, 0, sizeof setup->settings);
    PX_EACH(setting, given)
        if (px_find_parameter(px_job_options, setting->name))
            PX_ADD(&next.arena, setup->settings, *setting);
}

static px_lesson_sources use_held_files(px_lesson *lesson) {
    const px_image *photo = next.inputs.count ? next.inputs.items[0] : NULL;
    use_held_program(lesson, &lesson->setup, 0);
    const px_image *held = use_held_picture(lesson, &lesson->setup, 0, photo != NULL);
    for (size_t i = 0; i < lesson->exercises.count; i++) {
        use_held_program(lesson, &lesson->exercises.items[i].setup, i + 1);
        use_held_picture(lesson, &lesson->exercises.items[i].setup, i + 1, photo != NULL);
    }
    return (px_lesson_sources){px_job_open, read_picture, photo ? photo : held};
}

/* Assembly that stands in the lesson itself is named after that. */
static const char *path_of_program(const px_lesson *lesson) {
    const px_setup *setup = &lesson->setup;
    if (!setup->assembly || px_same_name(px_extension(setup->program.text), "pxs"))
        return setup->program.text;

    const char *name = lesson->source.name;
    const char *dot = strrchr(name, '.');
    int length = (int)(dot ? (size_t)(dot - name) : strlen(name));
    return px_sprint(&next.arena, "%.*s.pxs", length, name);
}

/* So that the page can make it a program of the user's own. */
static void put_setup(const px_scene *s) {
    const px_setup *setup = &s->lesson->setup;
    px_open_object("setup");
    px_put_string("program", path_of_program(s->lesson));
    px_put_string("assembly", setup->assembly);
    px_put_string("output", setup->output.text);
    px_put_picture("picture", &s->lesson_picture->store);

    px_open_list("settings");
    PX_EACH(setting, setup->settings)
        px_put_names(NULL, (const char *[]){setting->name, setting->text, NULL});
    px_close();
    px_close();
}

/* From a file; or without one, the built-in one of that number, from 1. An input is the user's own
 * picture. */
PX_EXPORT(openLesson) void px_page_open_lesson(int number, const char *path) {
    px_error error;
    px_lesson *lesson = NULL;
    if (path)
        lesson = px_read_lesson(path, &error);
    else if (number >= 1 && number <= PX_LESSON_COUNT)
        lesson = px_built_in_lesson(number - 1, &error);
    else
        px_raise(&error, PX_ERROR_USAGE, "the lessons run from 1 to %d", PX_LESSON_COUNT);

    px_scene *s = &px_page_scene;
    px_lesson_sources before = s->sources;
    if (lesson)
        s->sources = use_held_files(lesson);
    if (!px_scene_take_lesson(s, lesson, &error)) {
        s->sources = before;
        px_put_error(&error);
        return;
    }

    put_request_in_use();
    px_put_run(s);
    px_put_outline(s->player.session->job);
    put_setup(s);
}
