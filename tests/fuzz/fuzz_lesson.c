/* A lesson's file. One that is read is opened, its stops are told, and its exercises are solved. */
#include "tests/fuzz/fuzz.h"
#include "viewer/debugger/exercise.h"
#include "viewer/debugger/narration.h"

enum { LONGEST_SIDE = 6 };

/* Keeps the run short, and away from files and settings, which other targets cover. */
static bool tame(px_setup *setup) {
    static px_setting limit = {"max-cycles", "2000"};
    static px_position nowhere;
    bool is_small =
        !setup->assembly || (!strchr(setup->assembly, '=') && !strstr(setup->assembly, "mem"));
    setup->side = PX_MIN(setup->side ? setup->side : LONGEST_SIDE, LONGEST_SIDE);
    setup->settings.items = &limit;
    setup->setting_positions.items = &nowhere;
    setup->settings.count = 1;
    return is_small && (setup->assembly || !strpbrk(setup->program.text, "./"));
}

static void try_out(px_lesson *lesson) {
    const px_lesson_sources sources = {0};
    px_error error = {0};
    px_image *picture = NULL;
    px_session *session =
        tame(&lesson->setup) ? px_open_lesson(lesson, &sources, &picture, &error) : NULL;
    for (uint64_t step = 0; session && step <= PX_MIN(session->replay.total.steps, 100); step++) {
        px_seek_step(&session->replay, step);
        px_lesson_caption(lesson, session);
        REQUIRE(*px_narrate(session, px_sample_pe(session, lesson->sample)).text,
                "nothing is told");
        px_comment_now(session);
    }
    px_session_free(session);
    px_image_free(picture);

    for (size_t i = 0; i < lesson->exercises.count; i++) {
        px_passage solution;
        px_feedback feedback;
        px_exercise *exercise = &lesson->exercises.items[i];
        if (!tame(&exercise->setup) || !px_solve_exercise(lesson, i, &sources, &solution, &error))
            continue;

        px_answer answer = {exercise->question.text, "halt"};
        REQUIRE(px_mark_answer(lesson, i, &sources, answer, &feedback, &error), "%s", error.text);
        REQUIRE(*feedback.reply.text, "no reply");
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    px_error error = {0};
    px_contents file = contents_of("fuzz.lesson", data, size);
    px_lesson *lesson = px_parse_lesson((px_source){file.path, file.bytes}, size, &error);
    free(file.bytes);

    REQUIRE(lesson || error.text[0], "no reason");
    if (lesson)
        try_out(lesson);
    px_lesson_free(lesson);
    return 0;
}
