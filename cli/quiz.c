/* A lesson's exercises in the terminal: asked and marked, or solved for the teacher. */
#include "cli/inspect.h"
#include "viewer/debugger/exercise.h"

#include <unistd.h>

static void print_question(const px_lesson *lesson, size_t number) {
    const px_exercise *exercise = &lesson->exercises.items[number];
    printf("\n%zu. %s\n", number + 1, exercise->question.text);
    for (size_t i = 0; i < exercise->choices.count; i++)
        printf("   %zu) %s\n", i + 1, exercise->choices.items[i].text.text);
}

bool px_print_solutions(const px_lesson *lesson, const px_lesson_sources *sources,
                        px_error *error) {
    printf("%s\n", lesson->title);
    for (size_t i = 0; i < lesson->exercises.count; i++) {
        px_passage solution;
        if (!px_solve_exercise(lesson, i, sources, &solution, error))
            return false;
        print_question(lesson, i);
        printf("   %s\n", solution.text);
    }
    return true;
}

/* At a keyboard the student tries until the answer is right or empty. A file has one line for each
 * exercise. */
static bool ask(const px_lesson *lesson, size_t number, const px_lesson_sources *sources,
                px_feedback *verdict, px_error *error) {
    bool is_typed = isatty(STDIN_FILENO);
    print_question(lesson, number);
    do {
        if (is_typed)
            printf("   Type %s, or nothing to pass: ",
                   px_describe_answer(&lesson->exercises.items[number]));
        fflush(stdout);

        char line[PX_LONGEST_COMMAND + 1];
        bool is_whole;
        px_read_typed_line(line, &is_whole);
        px_passage answer = px_tidy(line + px_byte_order_mark(line));
        if (!*answer.text) {
            printf("   Passed over.\n");
            return true;
        }

        if (!px_mark_answer(lesson, number, sources, (px_answer){answer.text}, verdict, error))
            return false;
        printf("   %s\n", px_legible_copy(verdict->reply.text).text);
    } while (is_typed && !verdict->is_right);
    return true;
}

bool px_give_quiz(const px_lesson *lesson, const px_lesson_sources *sources, px_error *error) {
    size_t count = lesson->exercises.count;
    if (count == 0)
        return px_fail(error, "%s has no exercises", lesson->source.name);

    size_t right = 0;
    printf("%s\n", lesson->title);
    for (size_t i = 0; i < count; i++) {
        px_feedback verdict = {0};
        if (!ask(lesson, i, sources, &verdict, error))
            return false;
        right += verdict.is_right;
    }

    printf("\n%zu of %zu right.\n", right, count);
    fflush(stdout);
    return right == count || px_fail(error, "not every answer was right");
}
