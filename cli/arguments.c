/* The words after a command's name. Which options exist depends on the program, so PROGRAM is
 * opened as soon as it is met, and options that came before it wait until then. */
#include "cli/cli.h"
#include "study/trial.h"

typedef struct {
    char name[64];
    const char *value; /* NULL for a flag, or if it is in the next word */
} option;

/* Takes --name, --name=value, and the same with one dash. A short option, which is -o or one whose
 * name is a single letter, has its value straight after it, as in -Idir. */
static option split_option(const px_command *command, const char *word) {
    const char *attached = word[2] ? word + 2 : NULL;
    option letter = {{word[1]}, attached};
    if (px_find_parameter(command->options, letter.name))
        return letter;
    if (word[1] == 'o')
        return (option){"output", attached};

    word += word[1] == '-' ? 2 : 1;
    size_t length = strcspn(word, "=");
    option result = {.value = word[length] ? word + length + 1 : NULL};
    snprintf(result.name, sizeof result.name, "%.*s", (int)length, word);
    return result;
}

static bool is_flag(const px_command *command, const px_job *job, const char *name) {
    const px_parameter *parameter = px_find_parameter(command->options, name);
    if (!parameter && job)
        parameter = px_job_parameter(job, name);
    return parameter && parameter->kind == PX_PARAMETER_FLAG;
}

static bool reject_unknown(const px_command *command, const px_command_line *line, const char *name,
                           px_error *error) {
    const px_job *job = line->job;
    px_suggestion suggestion = {.typed = name};
    for (const px_parameter *own = command->options; own && own->name; own++)
        px_suggest(&suggestion, own->name);
    if (job)
        px_job_suggest(job, &suggestion);
    if (line->reference)
        px_job_suggest(line->reference, &suggestion);

    if (job && !suggestion.hint[0])
        return px_misuse(
            error, "`%s %s` has no option --%s; see `pixmesh %s --help` and `pixmesh list %s`",
            line->synopsis->name, job->outline->name, name, line->synopsis->name,
            job->outline->source.name);
    if (!suggestion.hint[0] && px_find_parameter(command->options, "lesson"))
        return px_misuse(error,
                         "unknown option --%s; it may need a program, or a `set:` line in a "
                         "lesson's file",
                         name);
    return px_misuse(error, "unknown option --%s%s", name, suggestion.hint);
}

static bool takes_option(const px_job *job, const char *name) {
    return job && (px_job_parameter(job, name) || px_find_array(job->outline, name) >= 0);
}

static bool apply_option(const px_command *command, px_command_line *line, option given,
                         px_error *error) {
    const px_parameter *own = px_find_parameter(command->options, given.name);
    bool for_job = takes_option(line->job, given.name);
    /* A limit on cycles is a test for the program that is being marked. */
    bool for_reference = takes_option(line->reference, given.name) &&
                         !px_same_name(given.name, px_job_options[PX_OPTION_MAX_CYCLES].name);
    if (!own && !for_job && !for_reference)
        return reject_unknown(command, line, given.name, error);
    if (!given.value)
        return px_misuse(error, "--%s needs a value", given.name);
    if (!own)
        return (!for_job || px_job_set(line->job, given.name, given.value, error)) &&
               (!for_reference || px_job_set(line->reference, given.name, given.value, error));

    PX_ADD(&line->arena, line->values[own - command->options], given.value);
    return px_parse_argument(own, given.value, &(px_argument){0}, error);
}

/* A word that is no option: the PROGRAM if one is still awaited, and otherwise an input. */
static bool take_word(const px_command *command, px_command_line *line, const char *word,
                      px_error *error) {
    bool is_its_own =
        command->reads_c_itself && (line->inputs.count || px_same_name(px_extension(word), "c"));
    if (!line->job && !command->takes_no_program && !is_its_own) {
        bool is_lesson = px_same_name(px_extension(word), "lesson");
        if (is_lesson && px_find_parameter(command->options, "lesson"))
            return apply_option(command, line, (option){"lesson", word}, error);

        line->program = word;
        line->job = command->open ? command->open(line, word, error) : px_open_program(word, error);
        return line->job != NULL;
    }

    if (!command->takes_inputs)
        return px_misuse(error, "unexpected '%s'; usage: pixmesh %s", word, line->synopsis->usage);
    PX_ADD(&line->arena, line->inputs, word);
    return true;
}

/* Its parameters become options too. Anything that is no program is left for a file. */
static bool open_reference(px_command_line *line, const char *name, px_error *error) {
    static const char *const languages[] = {"pxs", "pipe", "c", NULL};
    px_job_free(line->reference);
    line->reference = NULL;

    bool is_kernel = !strpbrk(name, "./") && strcmp(name, "-") != 0;
    if (!is_kernel && px_find_name(languages, px_extension(name)) < 0)
        return true;
    line->reference = px_open_program(name, error);
    return line->reference != NULL;
}

static bool is_help(const char *word) {
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static bool is_option(const px_command *command, const char *word) {
    if (word[0] != '-' || !word[1]) /* a dash alone is standard input */
        return false;
    if (!command->passes_options_on || is_help(word))
        return true;
    return word[1] == '-' && px_find_parameter(command->options, split_option(command, word).name);
}

bool px_parse_command_line(const px_command *command, char **words, px_command_line *line,
                           px_error *error) {
    PX_VECTOR(option) options = {0};
    for (bool only_files = false; *words; words++) {
        if (only_files || !is_option(command, *words)) {
            if (!take_word(command, line, *words, error))
                return false;
        } else if (strcmp(*words, "--") == 0) {
            only_files = true;
        } else if (is_help(*words)) {
            line->wants_help = true;
        } else {
            /* The next word is the value even if it starts with one dash, as in --rotate -30. */
            option given = split_option(command, *words);
            bool is_bare = is_flag(command, line->job, given.name) ||
                           is_flag(command, line->reference, given.name);
            if (!given.value && is_bare)
                given.value = "yes";
            else if (!given.value && words[1] && strncmp(words[1], "--", 2) != 0)
                given.value = *++words;
            PX_ADD(&line->arena, options, given);

            bool names_reference = px_same_name(given.name, "against") &&
                                   px_find_parameter(command->options, given.name);
            if (names_reference && given.value && !open_reference(line, given.value, error))
                return false;
        }
    }
    if (line->wants_help)
        return true;

    if (!line->job && command->needs_program)
        return px_misuse(error, "which program? Usage: pixmesh %s", line->synopsis->usage);
    PX_EACH(given, options)
        if (!apply_option(command, line, *given, error))
            return false;
    return true;
}

/* The text was checked when it was given. */
px_argument px_option_value(const px_command_line *line, const px_parameter *options, int number) {
    px_argument argument;
    px_parse_argument(&options[number], px_option(line, number), &argument, &(px_error){0});
    return argument;
}

/* Takes the image over. NULL stands for one that could not be had, whose error is already set. */
static bool add_input(px_command_line *line, px_image *image, px_error *error) {
    PX_ADD(&line->arena, line->images, image);
    return image && px_job_add_input(line->job, image, error);
}

bool px_read_inputs(px_command_line *line, px_error *error) {
    px_progress_show("reading", NULL, NULL);
    PX_EACH(path, line->inputs)
        if (!add_input(line, px_read_input(*path, error), error))
            return false;
    return true;
}

bool px_read_or_make_inputs(px_command_line *line, px_size frame, px_error *error) {
    PX_EACH(array, line->job->outline->arrays) {
        bool has_file = array->path || px_setting_text(px_job_settings(line->job), array->name);
        bool needs_card = line->inputs.count == 0 && px_is_supplied(array) && !has_file;
        if (needs_card && !add_input(line, px_test_card(frame, error), error))
            return false;
    }
    return px_read_inputs(line, error);
}

bool px_want_outputs(px_job *job, px_words names, px_error *error) {
    PX_EACH(name, names)
        if (!px_job_want(job, *name, error))
            return false;
    return true;
}
