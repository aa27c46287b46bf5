/* Marking a student's answer. Each exercise runs its own program on its own picture, and the answer
 * is held against that run. */
#ifndef PX_VIEWER_DEBUGGER_EXERCISE_H
#define PX_VIEWER_DEBUGGER_EXERCISE_H

#include "viewer/debugger/lessons.h"

/* What the student has to give. */
typedef enum {
    PX_ANSWER_NUMBER,
    PX_ANSWER_PLACE,  /* a PE or a pixel, as X,Y */
    PX_ANSWER_CHOICE, /* its number, from 1, or its text */
    PX_ANSWER_PROGRAM
} px_answer_kind;

typedef struct {
    const char *text;     /* as it was typed; for a program, its file or a name for it */
    const char *assembly; /* the program's text, if it has no file; may be NULL */
} px_answer;

typedef struct {
    bool is_right;
    px_passage reply; /* to the student; a right answer gets the explanation too */
} px_feedback;

px_answer_kind px_kind_of_answer(const px_exercise *exercise);
/* What to type, such as "a number". */
const char *px_describe_answer(const px_exercise *exercise);

/* Both fail only if the exercise itself is at fault. An answer that makes no sense is just wrong.
 */
bool px_mark_answer(const px_lesson *lesson, size_t exercise, const px_lesson_sources *sources,
                    px_answer answer, px_feedback *verdict, px_error *error);
/* A right answer, and then the explanation. */
bool px_solve_exercise(const px_lesson *lesson, size_t exercise, const px_lesson_sources *sources,
                       px_passage *solution, px_error *error);

#endif
