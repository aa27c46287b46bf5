/* The buttons, and the cards that open over the scene. */
#include "viewer/draw/scene.h"

void px_draw_button(px_scene *s, px_canvas *canvas, px_box box, const char *label, px_action action,
                    bool is_lit) {
    px_round_box(canvas, box, is_lit ? PX_BLUE : PX_PANEL, is_lit ? PX_BLUE : PX_RULE);
    px_write_in(canvas, px_inset(box, 3), (px_style){15, is_lit ? PX_WHITE : PX_INK, PX_SANS, 0.5},
                "%s", label);
    px_add_hotspot(s, box, action);
}

void px_draw_buttons(px_scene *s, px_canvas *canvas, px_box box) {
    int speed = s->player.speed;
    px_string pace = {"flat out"};
    if (speed != PX_TOP_SPEED)
        pace =
            px_string_of("%s cycle%s/s", PX_GROUPED((uint64_t)px_speeds[speed]), speed ? "s" : "");
    px_string layer =
        px_string_of("Show: %.63s \u25be", px_name_layer(s->player.session, s->layer).text);

    const struct {
        const char *label;
        double width, gap;
        px_action action;
    } buttons[] = {
        {"Restart", 68, 5, {PX_ACT_RESTART}},
        {"Back", 52, 5, {PX_ACT_BACK}},
        {s->player.is_playing ? "Pause" : "Play", 62, 5, {PX_ACT_PLAY}},
        {"Step", 52, 5, {PX_ACT_STEP}},
        {"Next move", 94, 5, {PX_ACT_NEXT_MOVE}},
        {s->lesson ? "Next stop" : "Next region", 100, 14, {PX_ACT_NEXT_STOP}},
        {"Slower", 62, 0, {PX_ACT_SPEED, -1}},
        {pace.text, 126, 0, {PX_ACT_NOTHING}},
        {"Faster", 60, 14, {PX_ACT_SPEED, 1}},
        {layer.text, 150, 14, {PX_ACT_OVERLAY, PX_OVERLAY_LAYERS}},
        {"\u2212", 30, 5, {PX_ACT_ZOOM, -1}},
        {"Fit", 36, 5, {PX_ACT_ZOOM, 0}},
        {"+", 30, 0, {PX_ACT_ZOOM, 1}},
    };

    px_cut_top(&box, 6);
    px_draw_button(s, canvas, px_cut_right(&box, 62), "Help ?",
                   (px_action){PX_ACT_OVERLAY, PX_OVERLAY_HELP}, false);
    px_cut_right(&box, 5);
    px_draw_button(s, canvas, px_cut_right(&box, 74), "Lessons",
                   (px_action){PX_ACT_OVERLAY, PX_OVERLAY_LESSONS}, false);
    px_cut_right(&box, 5);
    if (px_has_exercises(s))
        px_draw_button(s, canvas, px_cut_right(&box, 86), "Exercises", (px_action){PX_ACT_EXERCISE},
                       false);

    for (size_t i = 0; i < PX_COUNT(buttons); i++) {
        px_box place = px_cut_left(&box, buttons[i].width);
        if (buttons[i].action.kind)
            px_draw_button(s, canvas, place, buttons[i].label, buttons[i].action,
                           buttons[i].action.kind == PX_ACT_PLAY);
        else
            px_write_in(canvas, place, (px_style){15, PX_INK, PX_SANS, 0.5}, "%s",
                        buttons[i].label);
        px_cut_left(&box, buttons[i].gap);
    }
}

/* A click on the scene closes it. With no session, there is nothing behind it to dim. */
px_box px_open_card(px_scene *s, px_canvas *canvas, px_box whole, px_size size, const char *title) {
    px_box card = {(whole.width - size.width) / 2, (whole.height - size.height) / 2, size.width,
                   size.height};
    px_veil_box(canvas, whole, s->player.session ? PX_INK : PX_PANEL, s->player.session ? 0.55 : 1);
    px_add_hotspot(s, whole, (px_action){PX_ACT_DISMISS});

    px_round_box(canvas, card, PX_WHITE, PX_RULE);
    card = px_inset(card, 28);
    px_write_in(canvas, px_cut_top(&card, 34), (px_style){26, PX_INK, PX_BOLD}, "%s", title);
    px_cut_top(&card, 14);
    return card;
}

static void draw_help(px_scene *s, px_canvas *canvas, px_box whole) {
    static const char *const lines[][2] = {
        {"Space", "play or pause"},
        {"\u2192 and \u2190", "step, and step back"},
        {"M", "go to the next move"},
        {"N", "to the lesson's next stop; with Shift, back"},
        {"], S, U", "by a region, a source line, a loop's turn"},
        {"[, Shift+S, Shift+U", "back by the same"},
        {"Home or R, End", "restart; go to the end"},
        {"\u2191 and \u2193", "faster, slower"},
        {"Tab, Shift+Tab", "show another register or buffer"},
        {"P, A, T", "show the picture, activity, traffic"},
        {"+ and \u2212, wheel", "zoom; 0 fits the whole mesh"},
        {"Drag, Shift+arrows", "pan; or click in the minimap"},
        {"Click a PE or the input", "look inside it, and follow its pixel"},
        {"O", "follow the pixel that overwrote it"},
        {"Click a line, B", "set or clear a breakpoint"},
        {"Drag the timeline", "go to any moment"},
        {"L, 1 to 7; E", "the lessons; this one's exercises"},
        {"G, F11", "the program's graph; full screen"},
        {"Esc, Q", "close this or the selection; quit"},
    };

    px_box card = px_open_card(s, canvas, whole, (px_size){720, 680}, "Keys and mouse");
    for (size_t i = 0; i < PX_COUNT(lines); i++) {
        px_box line = px_cut_top(&card, 30);
        px_box keys = px_cut_left(&line, 260);
        px_write_in(canvas, keys, (px_style){17, PX_INK, PX_BOLD}, "%s", lines[i][0]);
        px_write_in(canvas, line, (px_style){17, PX_INK}, "%s", lines[i][1]);
    }
}

static void draw_lessons(px_scene *s, px_canvas *canvas, px_box whole) {
    px_box card = px_open_card(s, canvas, whole, (px_size){1000, 560},
                               "How data moves on a mesh of processors");
    px_write_in(canvas, px_cut_bottom(&card, 24), (px_style){17, PX_FAINT_INK},
                "Click a lesson, or press its number. Then N goes from stop to stop, Space plays, "
                "and \u2192 takes one step.");

    int rows = (PX_LESSON_COUNT + 1) / 2; /* of two */
    for (int i = 0; i < PX_LESSON_COUNT; i++) {
        int row = i / 2;
        px_box box = {card.x + i % 2 * (card.width + 16) / 2, card.y + row * card.height / rows,
                      (card.width - 16) / 2, card.height / rows - 16};
        px_lesson *lesson = px_built_in_lesson(i, &(px_error){0});
        if (!lesson)
            continue;
        bool is_open = s->lesson && strcmp(s->lesson->title, lesson->title) == 0;
        px_round_box(canvas, box, PX_PANEL, is_open ? PX_BLUE : PX_RULE);
        px_add_hotspot(s, box, (px_action){PX_ACT_LESSON, i});

        px_write_in(canvas, px_cut_left(&box, 84), (px_style){48, PX_BLUE, PX_BOLD, 0.5}, "%d",
                    i + 1);
        px_cut_top(&box, box.height / 2 - 34);
        px_write_in(canvas, px_cut_top(&box, 38), (px_style){23, PX_INK, PX_BOLD}, "%s",
                    lesson->title);
        px_write_in(canvas, px_cut_top(&box, 28), (px_style){17, PX_FAINT_INK}, "%s",
                    lesson->summary);
        px_lesson_free(lesson);
    }
}

static void draw_layers(px_scene *s, px_canvas *canvas, px_box whole) {
    px_layer layers[PX_MOST_LAYERS];
    int count = (int)px_list_layers(s->player.session, layers);
    int columns = count > 48 ? 10 : 6;
    px_size size = {columns * 116 + 50, (count + columns - 1) / columns * 40 + 100};
    px_box card = px_open_card(s, canvas, whole, size, "What each PE shows");

    px_string current = px_name_layer(s->player.session, s->layer);
    for (int i = 0; i < count; i++) {
        px_string name = px_name_layer(s->player.session, layers[i]);
        int row = i / columns;
        px_draw_button(s, canvas, (px_box){card.x + i % columns * 116, card.y + row * 40, 110, 34},
                       name.text, (px_action){PX_ACT_LAYER, i},
                       strcmp(name.text, current.text) == 0);
    }
}

void px_draw_overlay(px_scene *s, px_canvas *canvas, px_box whole) {
    if (s->overlay == PX_OVERLAY_HELP)
        draw_help(s, canvas, whole);
    else if (s->overlay == PX_OVERLAY_LESSONS || !s->player.session)
        draw_lessons(s, canvas, whole);
    else if (s->overlay == PX_OVERLAY_LAYERS)
        draw_layers(s, canvas, whole);
    else if (s->overlay == PX_OVERLAY_QUIZ)
        px_draw_quiz(s, canvas, whole);
}
