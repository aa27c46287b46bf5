/* What view and debug share. */
#ifndef PX_CLI_INSPECT_H
#define PX_CLI_INSPECT_H

#include "cli/cli.h"
#include "viewer/debugger/console.h"
#include "viewer/debugger/lessons.h"

enum { PX_FIT, PX_ONLY, PX_LOOP, PX_PASS, PX_CC, PX_INSPECTION_OPTIONS };

/* The first rows of both commands' tables of options. */
#define PX_CHOICE_OF_SUBJECT                                                                       \
    [PX_FIT] = {"fit",      PX_PARAMETER_INTEGER,                                                  \
                "N",        .summary = "shrink the input until no side is longer than N",          \
                .least = 1, .most = PX_LONGEST_SIDE},                                              \
    [PX_ONLY] = {"only", PX_PARAMETER_TEXT, "NAME",                                                \
                 .summary = "work out that output, and not the main one"},                         \
    [PX_LOOP] = {"loop",     PX_PARAMETER_INTEGER,                                                 \
                 "LINE",     .summary = "of a C program with a main; the first to run if absent",  \
                 .least = 1, .most = 1e9},                                                         \
    [PX_PASS] = {"pass",                                                                           \
                 PX_PARAMETER_INTEGER,                                                             \
                 "N",                                                                              \
                 "1",                                                                              \
                 "of that loop, counting each of its runs, stages and tiles",                      \
                 .least = 1,                                                                       \
                 .most = 1e9},                                                                     \
    [PX_CC] = {"cc", PX_PARAMETER_TEXT, "WORD",                                                    \
               .summary = "a flag or another file to build that program with; may be repeated"}

/* Reads the inputs. The subject lasts as long as the command line. */
bool px_read_subject(px_command_line *line, const px_parameter *options, px_subject *subject,
                     px_error *error);
/* From standard input. Gives false at its end. A line that is too long is cut, and flagged. */
bool px_read_typed_line(char line[PX_LONGEST_COMMAND + 1], bool *is_whole);

/* loops.c */
/* px_open_program; but it also takes a C program with a main, and then sets `has_main`. */
px_job *px_open_for_inspection(px_command_line *line, const char *program, px_error *error);
/* Builds and runs such a program. The subject is one pass of one of its loops. */
bool px_capture_loop(px_command_line *line, const px_parameter *options, px_subject *subject,
                     px_error *error);

/* quiz.c */
/* Fails unless every answer is right. */
bool px_give_quiz(const px_lesson *lesson, const px_lesson_sources *sources, px_error *error);
bool px_print_solutions(const px_lesson *lesson, const px_lesson_sources *sources, px_error *error);

#endif
