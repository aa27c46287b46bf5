/* The card on which the window asks a lesson's exercises. It keeps what was typed while it is
 * closed, so that a student can look at the mesh and come back. */
#include "viewer/draw/scene.h"

static const px_exercise *exercise_of(const px_scene *s) {
    return &s->lesson->exercises.items[s->quiz.number];
}

bool px_has_exercises(const px_scene *s) {
    return s->lesson && s->lesson->exercises.count;
}

void px_type_answer(px_scene *s, const char *text) {
    char *typed = s->quiz.typed;
    size_t length = strlen(typed);
    if (text && length + strlen(text) < sizeof s->quiz.typed)
        memcpy(typed + length, text, strlen(text) + 1);
    if (text || !length)
        return;

    while (length > 1 && (typed[length - 1] & 0xC0) == 0x80) /* the whole of a character goes */
        length--;
    typed[length - 1] = '\0';
}

static void blame_the_lesson(px_quiz *quiz, const px_error *error) {
    quiz->feedback = (px_feedback){0};
    px_say(&quiz->feedback.reply, "This exercise has a mistake: %s", error->text);
}

static void mark(px_scene *s, int choice) {
    px_quiz *quiz = &s->quiz;
    px_error error;
    if (choice > 0)
        snprintf(quiz->typed, sizeof quiz->typed, "%d", choice);
    if (!*quiz->typed)
        return;

    if (!px_mark_answer(s->lesson, quiz->number, &s->sources, (px_answer){quiz->typed},
                        &quiz->feedback, &error))
        blame_the_lesson(quiz, &error);
    quiz->is_solved[quiz->number] |= quiz->feedback.is_right;
}

void px_act_on_quiz(px_scene *s, px_action action) {
    px_quiz *quiz = &s->quiz;
    px_error error;
    if (!px_has_exercises(s))
        return;

    s->overlay = PX_OVERLAY_QUIZ;
    if (action.kind == PX_ACT_MARK) {
        mark(s, action.argument);
    } else if (action.kind == PX_ACT_SOLVE) {
        quiz->feedback = (px_feedback){0};
        if (!px_solve_exercise(s->lesson, quiz->number, &s->sources, &quiz->feedback.reply, &error))
            blame_the_lesson(quiz, &error);
    } else if (action.argument) {
        int count = (int)s->lesson->exercises.count;
        quiz->number = (size_t)(((int)quiz->number + action.argument % count + count) % count);
        quiz->typed[0] = '\0';
        quiz->feedback = (px_feedback){0};
    }
}

static void draw_choices(px_scene *s, px_canvas *canvas, px_box box) {
    const px_exercise *exercise = exercise_of(s);
    for (int i = 0; i < (int)exercise->choices.count; i++) {
        px_passage label = {""};
        px_say(&label, "%d. %s", i + 1, exercise->choices.items[i].text.text);
        px_draw_button(s, canvas, px_cut_top(&box, 30), label.text, (px_action){PX_ACT_MARK, i + 1},
                       strtol(s->quiz.typed, NULL, 10) == i + 1);
        px_cut_top(&box, 4);
    }
}

static void draw_field(px_scene *s, px_canvas *canvas, px_box line) {
    px_draw_button(s, canvas, px_cut_right(&line, 150), "Check (Enter)", (px_action){PX_ACT_MARK},
                   true);
    px_cut_right(&line, 10);
    px_round_box(canvas, line, PX_WHITE, PX_BLUE);

    line = px_inset(line, 8);
    px_cut_left(&line, px_write_in(canvas, line, (px_style){18, PX_INK}, "%s", s->quiz.typed) + 1);
    px_fill_box(canvas, px_cut_left(&line, 2), PX_INK);
    if (!*s->quiz.typed)
        px_write_in(canvas, line, (px_style){17, PX_FAINT_INK}, " Type %s",
                    px_describe_answer(exercise_of(s)));
}

static void draw_foot(px_scene *s, px_canvas *canvas, px_box line) {
    px_draw_button(s, canvas, px_cut_left(&line, 170), "Show the answer", (px_action){PX_ACT_SOLVE},
                   false);
    px_draw_button(s, canvas, px_cut_right(&line, 120), "Close (Esc)", (px_action){PX_ACT_DISMISS},
                   false);
    if (s->lesson->exercises.count == 1)
        return;

    px_cut_right(&line, 20);
    px_draw_button(s, canvas, px_cut_right(&line, 120), "Next (Tab)",
                   (px_action){PX_ACT_EXERCISE, 1}, false);
    px_cut_right(&line, 6);
    px_draw_button(s, canvas, px_cut_right(&line, 120), "Previous",
                   (px_action){PX_ACT_EXERCISE, -1}, false);
}

void px_draw_quiz(px_scene *s, px_canvas *canvas, px_box whole) {
    const px_quiz *quiz = &s->quiz;
    const px_exercise *exercise = exercise_of(s);
    int answer_height = PX_MAX((int)exercise->choices.count * 34, 40);
    px_string title =
        px_string_of("Exercise %zu of %zu%s", quiz->number + 1, s->lesson->exercises.count,
                     quiz->is_solved[quiz->number] ? ", solved" : "");

    px_box card = px_open_card(s, canvas, whole, (px_size){900, 390 + answer_height}, title.text);
    px_add_hotspot(s, px_inset(card, -28), (px_action){PX_ACT_NOTHING});
    draw_foot(s, canvas, px_cut_bottom(&card, 34));
    px_write_fitted(canvas, px_cut_top(&card, 110), (px_style){19, PX_INK},
                    exercise->question.text);

    if (exercise->choices.count)
        draw_choices(s, canvas, px_cut_top(&card, answer_height));
    else
        draw_field(s, canvas, px_cut_top(&card, answer_height));

    px_cut_top(&card, 14);
    uint32_t ink = quiz->feedback.is_right ? PX_DARK_GREEN : PX_INK;
    px_write_fitted(canvas, card, (px_style){18, ink}, quiz->feedback.reply.text);
}
