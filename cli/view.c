/* pixmesh view: opens a scene as the options say, and shows it in a window or writes it to a file.
 */
#include "cli/inspect.h"
#include "cli/video.h"
#include "viewer/web/contents.h"
#include "viewer/window/window.h"

enum {
    EXPORT = PX_INSPECTION_OPTIONS,
    AT,
    FRAMES,
    PACE,
    WINDOW,
    PANEL,
    SHOW,
    FOLLOW,
    OVERWRITER,
    ZOOM,
    LESSON,
    PICTURE,
    QUIZ,
    ANSWERS,
    VIDEO
};
enum { LEAST_SIDE = 180, LONGEST_SIDE = 8192, MOST_FILM_PIXELS = 1 << 28 };

static const px_parameter options[] = {
    PX_CHOICE_OF_SUBJECT,
    [EXPORT] =
        {"export", PX_PARAMETER_TEXT, "FILE",
         .summary =
             "open no window, but draw a .png, .svg or .pdf, film a .gif, or write an .html page"},
    [AT] = {"at", PX_PARAMETER_INTEGER, "CYCLE",
            .summary = "the moment to show; an export's is the end if absent", .most = 1e18},
    [FRAMES] = {"frames", PX_PARAMETER_TEXT, "N|A:B",
                .summary = "the most that a .gif has, or 80; or a part of the sequence"},
    [PACE] = {"pace", PX_PARAMETER_REAL, "X", "1", "a .gif plays so many times as fast",
              .least = 0.05, .most = 5},
    [WINDOW] = {"window", PX_PARAMETER_SIZE, "WxH",
                .summary =
                    "in pixels; 1280x720 if absent, 960x540 for a .gif, or what suits the --panel"},
    [PANEL] = {"panel", PX_PARAMETER_CHOICE, "NAME", "all",
               "show that part alone; a figure is the mesh with its caption and legend",
               .choices = px_panel_names},
    [SHOW] = {"show", PX_PARAMETER_TEXT, "WHAT", "picture",
              "or a register, a buffer such as west, activity or traffic"},
    [FOLLOW] = {"follow", PX_PARAMETER_REALS, "X,Y", .summary = "draw the path of that pixel",
                .count = 2},
    [OVERWRITER] = {"overwriter", PX_PARAMETER_FLAG,
                    .summary = "if that pixel is lost, show the one that overwrote it, and when"},
    [ZOOM] = {"zoom", PX_PARAMETER_REAL, "Z", "1",
              "enlarge the mesh, about that pixel or the middle", .least = 1, .most = 1e6},
    [LESSON] = {"lesson", PX_PARAMETER_TEXT, "N|FILE",
                .summary = "open a built-in lesson or your own, and not a program"},
    [PICTURE] = {"picture", PX_PARAMETER_TEXT, "FILE",
                 .summary = "give the lessons a picture of your own"},
    [QUIZ] = {"quiz", PX_PARAMETER_FLAG,
              .summary = "open no window, but ask the lesson's exercises here, and mark them"},
    [ANSWERS] = {"answers", PX_PARAMETER_FLAG,
                 .summary = "open no window, but check the lesson and print its answers"},
    [VIDEO] = {"video", PX_PARAMETER_FLAG,
               .summary = "each INPUT is a sequence: run it, and show its last frame"},
    {0},
};

static bool exports_film(const px_command_line *line) {
    const char *path = px_option(line, EXPORT);
    return path && px_is_film_path(path);
}

static bool exports_page(const px_command_line *line) {
    const char *path = px_option(line, EXPORT);
    return path && px_is_page_path(path);
}

/* --frames has two meanings, which a colon tells apart, and may be given once for each. */
static const char *frames_option(const px_command_line *line, bool is_range) {
    const char *last = NULL;
    PX_EACH(value, line->values[FRAMES])
        if ((strchr(*value, ':') != NULL) == is_range)
            last = *value;
    return last;
}

static bool read_film_options(const px_command_line *line, px_film_options *film, px_error *error) {
    static const px_parameter length = {"frames", PX_PARAMETER_INTEGER, "N",
                                        "80",     .least = 2,           .most = 2000};
    px_argument argument = {0};
    bool ok = px_parse_argument(&length, frames_option(line, false), &argument, error);
    *film = (px_film_options){argument.integer, px_option_value(line, options, PACE).real};
    return ok;
}

/* The end of the run; but the last tile may not be the one that holds the followed pixel. */
static uint64_t last_step_to_show(const px_trail *trail) {
    for (size_t i = 0; i < trail->stops.count; i++)
        if (trail->stops.items[i].is_end && trail->stops.items[i].tile)
            return trail->stops.items[i].end_step;
    return PX_FOREVER;
}

static bool follow_pixel(px_scene *scene, const double *at, bool wants_overwriter,
                         px_error *error) {
    px_size size = scene->player.session->job->run.stores[0].size;
    if (!px_box_holds((px_box){0, 0, size.width, size.height}, at[0], at[1]))
        return px_misuse(error, "--follow needs a pixel of the %dx%d input", size.width,
                         size.height);

    px_scene_follow(scene, (px_point){(int)at[0], (int)at[1]});
    if (wants_overwriter && !scene->trail.is_lost)
        return px_fail(error, "there is no overwriter to show: %s",
                       px_describe_trail(&scene->trail).text);
    if (wants_overwriter)
        px_scene_follow_overwriter(scene);
    if (scene->zoom > 1)
        px_centre_on_selection(scene);
    return true;
}

/* Chooses the layer, the zoom, the pixel and the moment. */
static bool set_view(px_scene *scene, const px_command_line *line, px_error *error) {
    px_session *session = scene->player.session;
    if (!px_parse_pe_layer(session, px_option_value(line, options, SHOW).text, &scene->layer,
                           error))
        return false;

    px_size pes = px_pes_of(session);
    px_argument follow = px_option_value(line, options, FOLLOW);
    scene->zoom = fmin(px_option_value(line, options, ZOOM).real, PX_MAX(pes.width, pes.height));
    bool wants_overwriter = px_option_value(line, options, OVERWRITER).integer;
    if (!follow.given && (wants_overwriter || (scene->panel == PX_PANEL_INSPECTOR)))
        return px_misuse(error, "%s needs a pixel: add --follow X,Y",
                         wants_overwriter ? "--overwriter" : "--panel inspector");
    if (follow.given && !follow_pixel(scene, follow.reals, wants_overwriter, error))
        return false;

    px_argument at = px_option_value(line, options, AT);
    if (at.given && at.real > (double)session->replay.total.total)
        fprintf(stderr, "pixmesh: note: the run ends at cycle %s, so that is shown\n",
                PX_GROUPED(session->replay.total.total));
    if (at.given)
        px_seek_cycle(&session->replay, (uint64_t)at.real);
    bool shows_end =
        px_option(line, EXPORT) && !exports_page(line) && !at.given && !wants_overwriter;
    uint64_t now = px_now(&session->replay)->steps;
    px_player_go(&scene->player, shows_end ? last_step_to_show(&scene->trail) : now);
    return true;
}

static bool open_sequence(px_scene *scene, px_command_line *line, px_footage *footage,
                          px_error *error) {
    footage->longest_side = px_option_value(line, options, PX_FIT).integer;
    px_subject subject = {px_open_program, line->program, .settings = px_job_settings(line->job),
                          .output = px_option(line, PX_ONLY), .footage = footage};
    px_progress_show("simulating", NULL, NULL);
    if (!px_scene_open(scene, &subject, error))
        return false;

    px_progress_hide();
    int count = scene->player.session->feed.given;
    if (count > 1)
        fprintf(stderr, "pixmesh: note: the last of %d frames is shown; --frames :N ends sooner\n",
                count);
    return true;
}

/* Digits alone are the number of a built-in lesson. */
static px_lesson *read_lesson(const char *name, px_error *error) {
    static const px_parameter numbered = {"lesson", PX_PARAMETER_INTEGER, "N", .least = 1,
                                          .most = PX_LESSON_COUNT};
    px_argument number;
    if (name[strspn(name, "+-0123456789")] || strcmp(name, "-") == 0)
        return px_read_lesson(name, error);
    if (!px_parse_argument(&numbered, name, &number, error))
        return NULL;
    return px_built_in_lesson(number.integer - 1, error);
}

static bool open_scene(px_scene *scene, px_command_line *line, px_error *error) {
    px_argument lesson = px_option_value(line, options, LESSON);
    px_subject subject;
    if (line->job && lesson.given)
        return px_misuse(error, "give a program or --lesson, not both");

    px_footage footage;
    bool is_video = px_option_value(line, options, VIDEO).integer;
    if (!px_footage_of(line, is_video, frames_option(line, true), &footage, error))
        return false;

    if (line->has_main && is_video)
        return px_misuse(error,
                         "a C program with a main reads its own input, so it takes no --video");
    if (line->job && is_video)
        return open_sequence(scene, line, &footage, error) && set_view(scene, line, error);
    if (line->job)
        return px_read_subject(line, options, &subject, error) &&
               px_scene_open(scene, &subject, error) && set_view(scene, line, error);
    if (lesson.given)
        return px_scene_take_lesson(scene, read_lesson(lesson.text, error), error) &&
               set_view(scene, line, error);
    return true; /* an empty scene offers the lessons */
}

static void note_idle_options(const px_scene *scene, const px_command_line *line) {
    static const int of_a_program[] = {PX_FIT, PX_ONLY, PX_LOOP, PX_PASS, PX_CC, VIDEO};
    static const int of_a_run[] = {AT, SHOW, FOLLOW, OVERWRITER, ZOOM};
    bool has_lesson = px_option(line, LESSON) != NULL;

    if (line->job)
        px_print_job_notes(scene->player.session->job, PX_FOR_RESULTS);
    for (size_t i = 0; !line->job && i < PX_COUNT(of_a_program); i++)
        px_note_idle_option(line, options, of_a_program[i], "no program is given");
    for (size_t i = 0; !line->job && !has_lesson && i < PX_COUNT(of_a_run); i++)
        px_note_idle_option(line, options, of_a_run[i], "no program or --lesson is given");

    if (!exports_film(line) && frames_option(line, false))
        px_note_no_effect("frames", NULL, "only an --export to a .gif has frames");
    if (exports_page(line))
        px_note_idle_option(line, options, WINDOW, "a page fits the browser's window");
    if (!exports_film(line))
        px_note_idle_option(line, options, PACE, "only an --export to a .gif has a pace");
    if (px_option(line, EXPORT) && !has_lesson) /* in a window, one can still be opened */
        px_note_idle_option(line, options, PICTURE, "no --lesson is drawn");
    if (px_option(line, EXPORT) && !scene->player.session)
        px_note_idle_option(line, options, PANEL, "no program or --lesson is given");
}

static bool check_window_and_film(const px_command_line *line, px_error *error) {
    px_argument window = px_option_value(line, options, WINDOW);
    px_size size = window.size;
    if (window.given && (PX_MIN(size.width, size.height) < LEAST_SIDE ||
                         PX_MAX(size.width, size.height) > LONGEST_SIDE))
        return px_misuse(error, "each side of --window runs from %d to %d", LEAST_SIDE,
                         LONGEST_SIDE);
    if (exports_film(line) && !line->job && !px_option(line, LESSON))
        return px_misuse(error, "a .gif needs a program or --lesson");
    if (exports_film(line) && px_option(line, AT))
        return px_misuse(error, "a .gif shows the whole run, so it takes no --at");
    return true;
}

/* A panel alone is likely to be enlarged on a slide, so a still of it gets twice the pixels. */
static px_size usual_size(px_scene *scene, const px_command_line *line) {
    double scale = 1;
    if (scene->panel == PX_PANEL_ALL && exports_film(line))
        scale = 0.75;
    else if (scene->panel != PX_PANEL_ALL && px_option(line, EXPORT) && !exports_film(line))
        scale = 2;

    px_size design = px_design_size(scene);
    scale = fmin(scale, (double)LONGEST_SIDE / PX_MAX(design.width, design.height));
    return (px_size){(int)ceil(design.width * scale), (int)ceil(design.height * scale)};
}

static bool choose_size(px_scene *scene, const px_command_line *line, int frames, px_size *size,
                        px_error *error) {
    px_argument window = px_option_value(line, options, WINDOW);
    *size = window.given ? window.size : usual_size(scene, line);
    if (exports_film(line) && px_area(*size) * (uint64_t)frames > MOST_FILM_PIXELS)
        return px_misuse(
            error, "a .gif has at most %d pixels in all its frames; lower --frames or --window",
            MOST_FILM_PIXELS);
    return true;
}

static bool show(px_scene *scene, px_command_line *line, px_error *error) {
    px_size size;
    px_film_options film;
    if (!read_film_options(line, &film, error) || !check_window_and_film(line, error))
        return false;

    /* Whether there is anywhere to draw is found out before the run, which may be long. */
    const char *path = px_option(line, EXPORT);
    FILE *stream = NULL;
    if (!path && !px_find_display(error))
        return false;
    if (path && (exports_page(line) ? px_check_for_page(error) : px_check_export_path(path, error)))
        stream = px_begin_output(path, error);
    if ((path && !stream) || !open_scene(scene, line, error) ||
        !choose_size(scene, line, film.most_frames, &size, error))
        return false;

    const px_session *session = scene->player.session;
    px_progress_hide();
    note_idle_options(scene, line);
    if (session)
        px_print_placement(session->job);
    if (!path)
        return px_show_window(scene, size, error);

    if (session && session->replay.fault.kind)
        fprintf(stderr, "pixmesh: note: the run is drawn as far as this fault:\n%s\n",
                session->replay.fault.text);
    if (exports_page(line))
        return px_export_page(scene, px_option_value(line, options, SHOW).text, stream, error) &&
               px_publish_outputs(error);

    px_progress_show("drawing", NULL, NULL);
    return px_export_scene(scene, path, size, film, stream, error) && px_publish_outputs(error);
}

static bool wants_exercises(const px_command_line *line) {
    return px_option_value(line, options, QUIZ).integer ||
           px_option_value(line, options, ANSWERS).integer;
}

/* The lesson is opened first, so that a mistake anywhere in it is found. */
static bool do_exercises(px_scene *scene, px_command_line *line, px_error *error) {
    static const int of_a_picture[] = {AT, FRAMES, PACE, WINDOW, PANEL, SHOW, FOLLOW, ZOOM};
    bool is_quiz = px_option_value(line, options, QUIZ).integer;
    if (!px_option(line, LESSON))
        return px_misuse(error, "--quiz and --answers need a --lesson");
    if (px_option(line, EXPORT) || (is_quiz && px_option_value(line, options, ANSWERS).integer))
        return px_misuse(error, "give only one of --quiz, --answers and --export");
    if (!open_scene(scene, line, error))
        return false;

    for (size_t i = 0; i < PX_COUNT(of_a_picture); i++)
        px_note_idle_option(line, options, of_a_picture[i], "nothing is drawn");
    return is_quiz ? px_give_quiz(scene->lesson, &scene->sources, error)
                   : px_print_solutions(scene->lesson, &scene->sources, error);
}

static bool view(px_command_line *line, px_error *error) {
    px_image *picture = NULL;
    if (px_option(line, PICTURE))
        picture = px_read_input(px_option(line, PICTURE), error);
    if (px_option(line, PICTURE) && !picture)
        return false;

    px_scene scene = {.sources = {px_open_program, px_read_input, picture},
                      .panel = (px_panel)px_option_value(line, options, PANEL).integer};
    bool ok = wants_exercises(line) ? do_exercises(&scene, line, error) : show(&scene, line, error);
    px_scene_close(&scene);
    px_image_free(picture);
    return ok;
}

const px_command px_command_view = {
    "  pixmesh view\n"
    "  pixmesh view warp photo.png --fit 48 --rotate 35 --method paper --interp nearest\n"
    "  pixmesh view sobel photo.png --fit 8 --at 5 --export figure.pdf\n"
    "  pixmesh view --lesson 5 --export lesson.gif\n"
    "  pixmesh view sobel photo.png --fit 32 --export run.html\n"
    "  pixmesh view --lesson 1 --at 3 --panel mesh --export slide.svg\n"
    "  pixmesh view --lesson mine.lesson --quiz\n",
    options,
    .takes_inputs = true,
    .simulates = true,
    .open = px_open_for_inspection,
    .run = view,
};
