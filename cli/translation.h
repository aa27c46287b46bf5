/* What check, translate and cc share. */
#ifndef PX_CLI_TRANSLATION_H
#define PX_CLI_TRANSLATION_H

#include "cli/cli.h"
#include "translator/translate.h"

/* The options that all three have come first in each one's table. */
enum { PX_TARGET, PX_AUTO, PX_MACHINE, PX_INCLUDE, PX_DEFINE, PX_STANDARD, PX_TRANSLATION_OPTIONS };

extern const char *const px_target_names[];

#define PX_CHOICE_OF_TRANSLATION                                                                   \
    [PX_TARGET] = {"target", PX_PARAMETER_CHOICE,          "NAME",                                 \
                   "mesh",   "what the loops will run on", .choices = px_target_names},            \
    [PX_AUTO] = {"auto", PX_PARAMETER_FLAG,                                                        \
                 .summary = "take every loop that is parallel, marked or not"},                    \
    [PX_MACHINE] = {"machine", PX_PARAMETER_TEXT, "NAME|FILE", "default",                          \
                    "whose costs and registers the code is planned for"}

#define PX_CHOICE_OF_DIALECT                                                                       \
    [PX_INCLUDE] = {"I", PX_PARAMETER_TEXT, "DIR", .summary = "look for headers there too"},       \
    [PX_DEFINE] = {"D", PX_PARAMETER_TEXT, "NAME[=VALUE]", .summary = "define a macro"},           \
    [PX_STANDARD] = {"std", PX_PARAMETER_TEXT, "NAME", .summary = "the version of C, such as c99"}

enum { PX_CHECK_SCHEMA = 1 };

/* designs.c */
bool px_write_host_program(px_command_line *line, FILE *stream, px_error *error);
/* For high-level synthesis. It overwrites the inputs, of which it needs only the shapes. */
bool px_write_design(px_command_line *line, FILE *stream, px_error *error);
/* The twin's Verilog, with a test bench that runs the program on the inputs. */
bool px_write_verilog(px_command_line *line, const char *folder, px_error *error);

/* diagnostics.c. Both print every error and warning. `json` may be NULL. */
bool px_check_assembly_file(px_command_line *line, FILE *json, px_error *error);
bool px_check_pipeline(px_arena *arena, const char *path, bool fixes, FILE *json, px_error *error);

/* px_translate and px_translated_text, by way of the translator's module. */
bool px_translate_file(const px_translation_request *request, px_translation *t, px_error *error);
const char *px_write_translation(px_translation *t, px_error *error);

/* Fills in all of the request but its file and flags. */
bool px_choose_translation(const px_command_line *line, const px_parameter *options,
                           px_translation_request *request, px_error *error);
/* Translates the command's one input, with its -I, -D and --std. Free the arena either way. */
bool px_translate_input(px_command_line *line, const px_parameter *options, bool judges_all,
                        px_translation *t, px_error *error);

/* cc.c: builds a program for the mesh, whose loops carry their source. `machine` may be NULL.
 * `loops` gets, in the arena, the line of each in the first source that will run there. */
typedef PX_VECTOR(int) px_lines;
bool px_build_for_viewing(px_words arguments, const char *machine, px_arena *arena, px_lines *loops,
                          px_error *error);

/* With the line and a caret. */
void px_print_remark(FILE *stream, px_source source, const char *label, px_remark remark);
/* Tells of the loops that were wanted and stay as they are. Fails if any is marked `mesh`. */
bool px_report_refusals(const px_translation *t, bool with_notes, px_error *error);

#endif
