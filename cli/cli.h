/* What the commands share. */
#ifndef PX_CLI_CLI_H
#define PX_CLI_CLI_H

#include "base/arena.h"
#include "io/clips/numbered.h"
#include "runtime/job/effects.h"

enum { PX_MOST_COMMAND_OPTIONS = 32 };
enum { PX_EXIT_DONE, PX_EXIT_BAD_INPUT, PX_EXIT_BAD_USAGE };

typedef struct px_synopsis px_synopsis;

/* The words that follow a command's name, once they are parsed. */
typedef struct {
    const px_synopsis *synopsis;
    px_arena arena; /* the whole command runs within it */
    px_job *job;    /* PROGRAM, with its settings; NULL if none was given */
    const char *program;
    px_job *reference; /* the program that --against names, which shares those settings */
    px_words inputs;   /* the words after PROGRAM that are not options */
    px_words values[PX_MOST_COMMAND_OPTIONS]; /* all that was given for each of the command's own */
    PX_VECTOR(px_image *) images;             /* the inputs, once read */
    bool wants_help;
    bool has_main; /* PROGRAM is a whole C program, and the inputs are its arguments */
} px_command_line;

typedef struct {
    const char *examples;
    const px_parameter *options; /* "output" is also -o, and "against" may name a reference */
    bool takes_no_program;       /* so its first word is not opened as a PROGRAM */
    bool needs_program, takes_inputs, simulates;
    bool reads_c_itself;    /* so a .c file is an input, and no PROGRAM */
    bool passes_options_on; /* so those that it does not know are inputs too */
    bool (*run)(px_command_line *line, px_error *error);
    /* Optional, in the place of px_open_program. */
    px_job *(*open)(px_command_line *line, const char *program, px_error *error);
} px_command;

extern const px_command px_command_run, px_command_list, px_command_show, px_command_sweep,
    px_command_claims, px_command_check, px_command_translate, px_command_cc, px_command_debug,
    px_command_view, px_command_graph, px_command_web;

/* What is known of a command before it is loaded. */
struct px_synopsis {
    const char *name, *usage, *summary;
    const px_command *command; /* NULL if it is in a module */
};

/* commands.c. The last has no name. */
extern const px_synopsis px_commands[];

/* invoke.c: parses the words after the command's name, carries it out, and gives an exit status. */
int px_invoke(const px_synopsis *synopsis, const px_command *command, char **words,
              bool wants_help);
/* Prints the error, unless the program has succeeded and all its output has been written. */
int px_exit_status(bool has_succeeded, px_error *error);

/* The table of a command's module. */
typedef struct {
    int (*invoke)(const px_synopsis *synopsis, char **words, bool wants_help);
} px_command_module;

bool px_parse_command_line(const px_command *command, char **words, px_command_line *line,
                           px_error *error);
/* Reads the inputs, and adds them to the job. */
bool px_read_inputs(px_command_line *line, px_error *error);
/* The same; but with none, each input is a test card. */
bool px_read_or_make_inputs(px_command_line *line, px_size frame, px_error *error);
bool px_want_outputs(px_job *job, px_words names, px_error *error);

/* The last value given for one of the command's options, or NULL. */
static inline const char *px_option(const px_command_line *line, int option) {
    const px_words *values = &line->values[option];
    return values->count ? values->items[values->count - 1] : NULL;
}

/* The same, parsed, or its default. */
px_argument px_option_value(const px_command_line *line, const px_parameter *options, int number);

/* translation.c: px_job_open, for C as well. */
px_job *px_open_program(const char *program, px_error *error);

/* help.c */
void px_print_help(const px_synopsis *synopsis, const px_command *command);
void px_describe_program(const px_job *job);

/* summary.c */
/* Writes the text and frees it. NULL means that memory ran out. */
bool px_put_text(char *text, FILE *stream, px_error *error);
void px_print_summary(const px_job *job);
/* Takes the value over. `stream` may be NULL. */
void px_print_json(json_t *value, FILE *stream);
/* A note, if the frame lies on the mesh otherwise than the user may expect. */
void px_print_placement(const px_job *job);
void px_print_warnings(const px_job *job);

/* notes.c: an option that has no effect gets a note, and the command goes on. */
/* `value` may be NULL. No reason, no note. */
void px_note_no_effect(const char *name, const char *value, const char *reason);
void px_note_idle_setting(px_setting setting, const char *reason);
/* For one of the command's own options, if it was given. */
void px_note_idle_option(const px_command_line *line, const px_parameter *options, int number,
                         const char *reason);
void px_print_file_notes(const px_text *notes);
/* px_image_read, and then its note on standard error. */
px_image *px_read_input(const char *path, px_error *error);
/* On the files that a built job has read, and on all its settings. */
void px_print_job_notes(const px_job *job, px_purpose purpose);

/* progress.c: a line on the terminal, once work has lasted a second. `count` may be NULL. */
void px_progress_show(const char *activity, const _Atomic uint64_t *count, const char *unit);
void px_progress_count(const char *activity, const _Atomic uint64_t *runs_done, size_t total);
void px_progress_hide(void);

/* drafts.c: output files that appear together or not at all, even if the user interrupts. */
void px_guard_files(px_words command_words);
/* Fails if more than `allowed` of the words name the output's file. */
bool px_spares_inputs(const char *output, px_words words, size_t allowed, px_error *error);
/* "-" is standard output. Refuses to replace a file that another of the command's words names,
 * unless that word is among the `replaceable`. */
FILE *px_begin_output(const char *path, px_error *error);
FILE *px_begin_output_over(const char *path, px_words replaceable, px_error *error);
px_numbered_drafts *px_begin_numbered_output(const px_pattern *pattern, px_error *error);
bool px_publish_outputs(px_error *error);
void px_discard_outputs(void);
/* For a file that is published on its own. An interruption removes this draft too. */
px_draft *px_spare_draft(void);

#endif
