/* Reading a lesson. After its version, the file is a list of *entries*:
 *
 *     exercise: How many moves does it take        a key, and its value
 *         on a larger mesh?                        lines that are indented further: its block
 *         answer: moves                            another entry, since that is a key
 *
 * Each key is a row of the table at the end. Measures and answers stay text here, since their
 * names mean something only once the program has run. */
#include "io/formats/table.h"
#include "isa/assembly.h"
#include "viewer/debugger/lessons.h"

#include <ctype.h>
#include <stdlib.h>

enum { LONGEST_KEY = 16, TAB_WIDTH = 4, LONGEST_VALUE = 1000 };

/* The part of the file that an entry stands in. A `stop` or an `exercise` begins a new one. */
enum { IN_HEAD = 1, IN_STOP = 2, IN_EXERCISE = 4, ANYWHERE = 7 };

typedef struct {
    const char *text;     /* without the blanks around it */
    px_position position; /* of that text */
    int indent;
} line;

typedef struct {
    px_lesson *lesson;
    px_arena *arena;
    px_source given;
    px_error *error;

    PX_VECTOR(line) lines;
    unsigned part;
    uint32_t seen; /* the keys that this part has had */

    /* The entry in hand. */
    const char *key;
    px_lesson_text value;
    const line *block, *block_end;
} parser;

#define refuse(p, position, ...)                                                                   \
    (px_raise((p)->error, PX_ERROR_INPUT, __VA_ARGS__),                                            \
     px_blame_lesson((p)->lesson, position, (p)->error), false)

static const char *after_blanks(const char *text) {
    while (px_blank_length(text))
        text += px_blank_length(text);
    return text;
}

static const char *trimmed(const parser *p, const char *text, size_t length) {
    size_t kept = 0;
    for (size_t at = 0; at < length;) {
        size_t blanks = px_blank_length(text + at);
        at += PX_MAX(blanks, 1);
        kept = blanks ? kept : at;
    }
    return px_sprint(p->arena, "%.*s", (int)kept, text);
}

/* What follows the first `skipped` bytes of a phrase. */
static px_lesson_text rest_of(px_lesson_text phrase, size_t skipped) {
    const char *rest = after_blanks(phrase.text + skipped);
    phrase.position.column += (int)(rest - phrase.text);
    return (px_lesson_text){phrase.position, rest};
}

/* Takes it off the phrase. An equals sign after it goes too. */
static const char *take_word(const parser *p, px_lesson_text *phrase) {
    size_t length = 0;
    while (phrase->text[length] && phrase->text[length] != '=' &&
           !px_blank_length(phrase->text + length))
        length++;

    const char *word = trimmed(p, phrase->text, length);
    *phrase = rest_of(*phrase, length);
    if (*phrase->text == '=')
        *phrase = rest_of(*phrase, 1);
    return word;
}

static bool is_utf8(const parser *p, const char *text) {
    char *legible = memcpy(PX_NEW(p->arena, char, strlen(text) + 1), text, strlen(text));
    px_make_legible(legible);
    for (size_t i = 0; text[i]; i++)
        if (legible[i] != text[i] && text[i] != '\t')
            return false;
    return true;
}

/* A line ends with LF, CR or both. Comments become empty lines. */
static bool split_lines(parser *p, const char *text) {
    for (int number = 1; *text; number++) {
        const char *end = text + strcspn(text, "\r\n");
        const char *start = after_blanks(text);
        line next = {*start == '#' ? "" : trimmed(p, start, (size_t)(end - start)),
                     {number, (int)(start - text) + 1}};
        for (; text < start; text++)
            next.indent += *text == '\t' ? TAB_WIDTH : 1;
        if (!is_utf8(p, next.text))
            return refuse(p, next.position, "this line is not plain text; save the file as UTF-8");

        PX_ADD(p->arena, p->lines, next);
        text = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : strnlen(end, 1));
    }
    return true;
}

static bool has_block(const parser *p) {
    return p->block < p->block_end;
}

/* Joins the block to `start`, as one paragraph. */
static bool read_passage(const parser *p, px_lesson_text start, size_t longest,
                         px_lesson_text *passage) {
    *passage = start;
    for (const line *l = p->block; l < p->block_end && strlen(passage->text) <= longest; l++) {
        if (!*passage->text)
            *passage = (px_lesson_text){l->position, l->text};
        else if (*l->text)
            passage->text = px_sprint(p->arena, "%s %s", passage->text, l->text);
    }

    if (!*passage->text)
        return refuse(p, p->value.position, "this %s has no text", p->key);
    if (strlen(passage->text) > longest)
        return refuse(p, passage->position, "this is too long: the limit is %zu bytes", longest);
    return true;
}

static bool read_number(const parser *p, px_lesson_text phrase, px_parameter_kind kind,
                        double least, double most, double *number) {
    px_parameter wanted = {"", kind, .least = least, .most = most};
    px_argument argument;
    if (!px_parse_argument(&wanted, phrase.text, &argument, p->error) || argument.real > most)
        return refuse(p, phrase.position, "expected a %snumber from %.0f to %.0f, not '%s'",
                      kind == PX_PARAMETER_INTEGER ? "whole " : "", least, most, phrase.text);
    *number = argument.real;
    return true;
}

/* A file is looked for beside the lesson. Any other value stays as it is. */
static px_lesson_text resolved(const parser *p, px_lesson_text value) {
    const char *name = p->lesson->source.name;
    const char *slash = strrchr(name, '/');
    if (slash && *value.text != '/' && px_names_table_file(value.text))
        value.text = px_sprint(p->arena, "%.*s/%s", (int)(slash - name), name, value.text);
    return value;
}

static px_lesson_stop *last_stop(const parser *p) {
    return &p->lesson->stops.items[p->lesson->stops.count - 1];
}

static px_exercise *last_exercise(const parser *p) {
    return &p->lesson->exercises.items[p->lesson->exercises.count - 1];
}

static px_setup *setup_of(const parser *p) {
    return p->part == IN_EXERCISE ? &last_exercise(p)->setup : &p->lesson->setup;
}

/* The head */

static bool read_heading(const parser *p, const char **heading) {
    px_lesson_text phrase;
    bool ok = read_passage(p, p->value, PX_LONGEST_TITLE, &phrase);
    *heading = phrase.text;
    return ok;
}

static bool read_title(parser *p) {
    return read_heading(p, &p->lesson->title);
}

static bool read_summary(parser *p) {
    return read_heading(p, &p->lesson->summary);
}

static bool read_speed(parser *p) {
    double *speed = p->part == IN_STOP ? &last_stop(p)->speed : &p->lesson->speed;
    return read_number(p, p->value, PX_PARAMETER_REAL, 1, 1e6, speed);
}

static bool read_sample(parser *p) {
    if (!px_parse_point(p->value.text, &p->lesson->sample))
        return refuse(p, p->value.position, "expected a PE as X,Y, not '%s'", p->value.text);
    return true;
}

/* What to run */

/* Gives the block as a program's text: moved up to line 1 and left to the margin, or else with
 * every line where it stands in the lesson. */
static const char *assembly_of(const parser *p, bool keeps_places) {
    int margin = p->block->indent;
    for (const line *l = p->block; l < p->block_end; l++)
        margin = *l->text ? PX_MIN(margin, l->indent) : margin;

    px_text text = {0};
    for (int i = 1; keeps_places && i < p->block->position.line; i++)
        px_text_add(&text, "\n");
    for (const line *l = p->block; l < p->block_end; l++) {
        int indent = keeps_places ? l->position.column - 1 : l->indent - margin;
        px_text_add(&text, "%*s%s\n", *l->text ? indent : 0, "", l->text);
    }
    return px_adopt(p->arena, &text);
}

static bool read_program(parser *p) {
    px_setup *setup = setup_of(p);
    if (has_block(p) == (*p->value.text != '\0'))
        return refuse(p, p->value.position,
                      "give a kernel or a file on this line, or else assembly indented under it");
    if (!has_block(p)) {
        setup->program = resolved(p, p->value);
        return true;
    }

    px_source source = {p->lesson->source.name, assembly_of(p, true)};
    px_program *program = px_assemble(source, strlen(source.text), (px_settings){0}, p->error);
    bool ok = program != NULL;
    px_program_free(program);
    setup->program = (px_lesson_text){p->value.position, "program"};
    setup->assembly = assembly_of(p, false);
    return ok;
}

static bool read_grid_row(const parser *p, const line *l, px_setup *setup) {
    int width = 0;
    for (px_lesson_text rest = {l->position, l->text}; *rest.text; width++) {
        size_t length = strcspn(rest.text, " \t,");
        px_lesson_text word = {rest.position, trimmed(p, rest.text, length)};
        double value;
        if (!read_number(p, word, PX_PARAMETER_INTEGER, 0, UINT8_MAX, &value))
            return false;
        PX_ADD(p->arena, setup->grid, (uint8_t)value);
        rest = rest_of(rest, length + strspn(rest.text + length, " \t,"));
    }

    if (!setup->grid_width)
        setup->grid_width = width;
    if (width != setup->grid_width)
        return refuse(p, l->position, "the first row has %d numbers, but this one has %d",
                      setup->grid_width, width);
    if (width > PX_LONGEST_LESSON_SIDE ||
        setup->grid.count > (size_t)width * PX_LONGEST_LESSON_SIDE)
        return refuse(p, l->position, "no side of a picture is longer than %d",
                      PX_LONGEST_LESSON_SIDE);
    return true;
}

static bool read_picture(parser *p) {
    px_setup *setup = setup_of(p);
    setup->insists_on_picture = p->part == IN_EXERCISE;
    if (has_block(p) == (*p->value.text != '\0'))
        return refuse(p, p->value.position,
                      "give a name or a file on this line, or else numbers indented under it");
    for (const line *l = p->block; l < p->block_end; l++)
        if (*l->text && !read_grid_row(p, l, setup))
            return false;
    if (has_block(p))
        return true;

    setup->picture = resolved(p, p->value);
    if (px_names_table_file(p->value.text) || px_find_name(px_picture_names, p->value.text) >= 0)
        return true;
    return refuse(p, p->value.position,
                  "there is no picture '%s'; give a file, or house, dusk, square, dot or noise",
                  p->value.text);
}

static bool read_size(parser *p) {
    double side;
    if (!read_number(p, p->value, PX_PARAMETER_INTEGER, 1, PX_LONGEST_LESSON_SIDE, &side))
        return false;
    setup_of(p)->side = (int)side;
    return true;
}

static bool read_output(parser *p) {
    setup_of(p)->output = p->value;
    return true;
}

static void push_setting(const parser *p, px_setup *setup, px_setting setting, px_position at) {
    PX_ADD(p->arena, setup->settings, setting);
    PX_ADD(p->arena, setup->setting_positions, at);
}

static bool add_setting(const parser *p, const char *name, px_lesson_text value) {
    px_setup *setup = setup_of(p);
    if (setup->settings.count == PX_MOST_LESSON_SETTINGS)
        return refuse(p, p->value.position, "there can be at most %d settings",
                      PX_MOST_LESSON_SETTINGS);
    push_setting(p, setup, (px_setting){name, resolved(p, value).text}, p->value.position);
    return true;
}

static bool read_machine(parser *p) {
    return add_setting(p, "machine", p->value);
}

/* rotate 35, rotate = 35 or --rotate 35. A flag needs no value. */
static bool read_set(parser *p) {
    px_lesson_text value = rest_of(p->value, strspn(p->value.text, "-"));
    const char *name = take_word(p, &value);
    if (!*value.text)
        value.text = "true";
    return add_setting(p, name, value);
}

/* Stops */

static bool read_moment(const parser *p, px_moment *moment) {
    static const char *const kinds[] = {"start", "region", "after", "line",
                                        "move",  "cycle",  "end",   NULL};
    px_lesson_text rest = p->value;
    int kind = px_find_name(kinds, take_word(p, &rest));
    bool stands_alone = kind == PX_AT_START || kind == PX_AT_END;
    if (kind < 0 || stands_alone != (*rest.text == '\0'))
        return refuse(p, p->value.position,
                      "expected start, region NAME, after NAME, line N, move N, cycle N or end");

    *moment = (px_moment){(px_moment_kind)kind, .position = p->value.position};
    if (kind == PX_AT_REGION || kind == PX_AFTER_REGION) {
        const char *name = rest.text + (*rest.text == '"'); /* as assembly writes it */
        moment->region = trimmed(p, name, strcspn(name, "\""));
    } else if (!stands_alone) {
        double number;
        if (!read_number(p, rest, PX_PARAMETER_INTEGER, kind == PX_AT_CYCLE ? 0 : 1, 1e15, &number))
            return false;
        moment->number = (uint64_t)number;
    }
    return true;
}

static bool read_stop(parser *p) {
    if (p->lesson->stops.count == PX_MOST_LESSON_STOPS)
        return refuse(p, p->value.position, "a lesson has at most %d stops", PX_MOST_LESSON_STOPS);
    PX_ADD(p->arena, p->lesson->stops, (px_lesson_stop){0});
    p->part = IN_STOP;
    p->seen = 0;

    px_lesson_stop *stop = last_stop(p);
    return read_moment(p, &stop->moment) &&
           read_passage(p, (px_lesson_text){.text = ""}, PX_LONGEST_PASSAGE, &stop->caption);
}

static bool read_show(parser *p) {
    last_stop(p)->show = p->value;
    return true;
}

/* Exercises */

static bool read_exercise(parser *p) {
    if (p->lesson->exercises.count == PX_MOST_EXERCISES)
        return refuse(p, p->value.position, "a lesson has at most %d exercises", PX_MOST_EXERCISES);
    PX_ADD(p->arena, p->lesson->exercises, (px_exercise){.moment = {PX_AT_END}});
    p->part = IN_EXERCISE;
    p->seen = 0;
    return read_passage(p, p->value, PX_LONGEST_PASSAGE, &last_exercise(p)->question);
}

static bool read_answer(parser *p) {
    last_exercise(p)->answer = p->value;
    return true;
}

static bool read_at(parser *p) {
    return read_moment(p, &last_exercise(p)->moment);
}

static bool read_within(parser *p) {
    return read_number(p, p->value, PX_PARAMETER_REAL, 0, 1e15, &last_exercise(p)->tolerance);
}

static bool read_explanation(parser *p) {
    return read_passage(p, p->value, PX_LONGEST_PASSAGE, &last_exercise(p)->explanation);
}

/* Loading the plan {cycles in load the plan} */
static bool read_choice(parser *p) {
    px_exercise *exercise = last_exercise(p);
    if (exercise->choices.count == PX_MOST_CHOICES)
        return refuse(p, p->value.position, "an exercise has at most %d choices", PX_MOST_CHOICES);

    px_choice choice = {p->value};
    const char *text = p->value.text;
    const char *brace = strrchr(text, '{');
    if (brace && text[strlen(text) - 1] == '}') {
        choice.text.text = trimmed(p, text, (size_t)(brace - text));
        choice.measure = rest_of(p->value, (size_t)(brace - text) + 1);
        choice.measure.text = trimmed(p, choice.measure.text, strlen(choice.measure.text) - 1);
    }
    PX_ADD(p->arena, exercise->choices, choice);
    return read_passage(p, choice.text, PX_LONGEST_TITLE, &choice.text);
}

/* An exercise that runs a program of its own keeps the lesson's machine, but not its parameters. */
static void inherit(const parser *p, px_setup *setup) {
    const px_setup *base = &p->lesson->setup;
    const px_setup own = *setup;
    if (!own.program.text) {
        setup->program = base->program;
        setup->assembly = base->assembly;
        setup->output = own.output.text ? own.output : base->output;
    }
    if (!own.insists_on_picture) {
        setup->picture = base->picture;
        setup->grid = base->grid;
        setup->grid_width = base->grid_width;
    }
    setup->side = own.side ? own.side : base->side;

    memset(&setup->settings, 0, sizeof setup->settings);
    memset(&setup->setting_positions, 0, sizeof setup->setting_positions);
    for (size_t i = 0; i < base->settings.count; i++)
        if (!own.program.text || px_find_parameter(px_job_options, base->settings.items[i].name))
            push_setting(p, setup, base->settings.items[i], base->setting_positions.items[i]);
    for (size_t i = 0; i < own.settings.count; i++)
        push_setting(p, setup, own.settings.items[i], own.setting_positions.items[i]);
}

/* Entries */

typedef enum { ONE_LINE, PROSE, VERBATIM } block_kind;

typedef struct {
    const char *name;
    bool (*read)(parser *p);
    unsigned parts;
    block_kind block;
    bool may_repeat;
} key;

static const key keys[] = {
    {"title", read_title, IN_HEAD, PROSE},
    {"summary", read_summary, IN_HEAD, PROSE},
    {"speed", read_speed, IN_HEAD | IN_STOP},
    {"sample", read_sample, IN_HEAD},
    {"program", read_program, IN_HEAD | IN_EXERCISE, VERBATIM},
    {"picture", read_picture, IN_HEAD | IN_EXERCISE, VERBATIM},
    {"size", read_size, IN_HEAD | IN_EXERCISE},
    {"machine", read_machine, IN_HEAD | IN_EXERCISE},
    {"set", read_set, IN_HEAD | IN_EXERCISE, .may_repeat = true},
    {"output", read_output, IN_HEAD | IN_EXERCISE},
    {"stop", read_stop, ANYWHERE, PROSE, .may_repeat = true},
    {"show", read_show, IN_STOP},
    {"exercise", read_exercise, ANYWHERE, PROSE, .may_repeat = true},
    {"answer", read_answer, IN_EXERCISE},
    {"at", read_at, IN_EXERCISE},
    {"within", read_within, IN_EXERCISE},
    {"choice", read_choice, IN_EXERCISE, .may_repeat = true},
    {"explanation", read_explanation, IN_EXERCISE, PROSE},
};

/* The word before a colon at the line's start; empty if there is none. */
static px_string label_of(const line *l) {
    int length = 0;
    while (length < LONGEST_KEY && isalpha((unsigned char)l->text[length]))
        length++;
    return px_string_of("%.*s", *after_blanks(l->text + length) == ':' ? length : 0, l->text);
}

static const key *find_key(const char *name, px_suggestion *suggestion) {
    *suggestion = (px_suggestion){.typed = name};
    for (const key *k = keys; *name && k < keys + PX_COUNT(keys); k++) {
        if (px_same_name(k->name, name))
            return k;
        px_suggest(suggestion, k->name);
    }
    return NULL;
}

/* A misspelt key counts too, or it would pass for a part of the text above it. */
static bool begins_entry(const line *l) {
    px_string label = label_of(l);
    px_suggestion suggestion;
    return find_key(label.text, &suggestion) ||
           (*suggestion.hint && islower((unsigned char)*label.text));
}

static void find_block(parser *p, const line *head, const key *k) {
    const line *end = p->lines.items + p->lines.count;
    bool is_verbatim = k->block == VERBATIM && !*p->value.text;
    p->block = head + 1;
    while (p->block < end && !*p->block->text)
        p->block++;

    p->block_end = p->block;
    for (const line *l = p->block; l < end; l++) {
        if (!*l->text)
            continue;
        if (l->indent <= head->indent || (!is_verbatim && begins_entry(l)))
            break;
        p->block_end = l + 1;
    }
}

static const char *home_of(const key *k) {
    if (k->parts == IN_STOP)
        return "under a stop";
    if (k->parts == (IN_HEAD | IN_STOP))
        return "above the exercises, or under a stop";
    if (k->parts == IN_EXERCISE)
        return "under an exercise";
    return k->parts == IN_HEAD ? "above the stops and the exercises"
                               : "above the stops, or under an exercise";
}

static bool read_entry(parser *p, const line *head) {
    px_string label = label_of(head);
    px_suggestion suggestion;
    const key *k = find_key(label.text, &suggestion);
    if (!*label.text)
        return refuse(p, head->position,
                      "expected KEY: VALUE; a line that goes on from the one above is indented");
    if (!k && !*suggestion.hint && has_block(p) && strcmp(p->key, "program") == 0)
        return refuse(p, head->position, "unknown key '%s'; if it is a label, indent it too",
                      label.text);
    if (!k)
        return refuse(p, head->position, "unknown key '%s'%s", label.text, suggestion.hint);
    if (!(k->parts & p->part))
        return refuse(p, head->position, "'%s' belongs %s", k->name, home_of(k));

    uint32_t bit = UINT32_C(1) << (k - keys);
    if (p->seen & bit && !k->may_repeat)
        return refuse(p, head->position, "'%s' is given twice", k->name);
    p->seen |= bit;

    p->key = k->name;
    p->value = rest_of((px_lesson_text){head->position, head->text}, strcspn(head->text, ":") + 1);
    find_block(p, head, k);
    if (strlen(p->value.text) > LONGEST_VALUE)
        return refuse(p, p->value.position, "a value has at most %d bytes", LONGEST_VALUE);
    if (k->block == ONE_LINE && (has_block(p) || !*p->value.text))
        return refuse(p, has_block(p) ? p->block->position : p->value.position,
                      "'%s' takes a value on its own line, and no more", k->name);
    return k->read(p);
}

static bool read_version(const parser *p, const line *first) {
    px_lesson_text rest = {first->position, first->text};
    const char *word = take_word(p, &rest);
    double version;
    if (!px_same_name(word, "lesson") && !px_same_name(word, "lesson:"))
        return refuse(p, first->position, "a lesson begins with the line 'lesson %d'",
                      PX_LESSON_VERSION);
    if (!read_number(p, rest, PX_PARAMETER_INTEGER, 1, 1e9, &version))
        return false;
    if (version > PX_LESSON_VERSION)
        return refuse(p, rest.position,
                      "this is the format's version, and this pixmesh reads only up to %d",
                      PX_LESSON_VERSION);
    return true;
}

static bool finish(const parser *p, px_position start) {
    px_lesson *lesson = p->lesson;
    if (!lesson->title)
        return refuse(p, start, "this lesson has no title");
    if (!lesson->setup.program.text)
        return refuse(p, start, "this lesson has no program");

    PX_EACH(exercise, lesson->exercises) {
        if (!exercise->answer.text)
            return refuse(p, exercise->question.position, "this exercise has no answer");
        inherit(p, &exercise->setup);
    }
    return true;
}

static bool parse(void *context) {
    parser *p = context;
    const char *text = p->given.text + px_byte_order_mark(p->given.text);
    p->lesson->source =
        (px_source){px_sprint(p->arena, "%s", p->given.name), px_sprint(p->arena, "%s", text)};
    if (!split_lines(p, p->lesson->source.text))
        return false;

    const line *version = NULL;
    for (size_t i = 0; i < p->lines.count; i++) {
        const line *l = &p->lines.items[i];
        bool is_in_block = p->block_end && l < p->block_end;
        if (!*l->text || is_in_block)
            continue;
        if (!(version ? read_entry(p, l) : read_version(p, l)))
            return false;
        version = version ? version : l;
    }

    if (!version)
        return px_fail(p->error, "%s is empty", p->given.name);
    return finish(p, version->position);
}

px_lesson *px_parse_lesson(px_source source, size_t length, px_error *error) {
    if (length > PX_LONGEST_LESSON) {
        px_raise(error, PX_ERROR_INPUT, "%s is too long: a lesson has at most %d bytes",
                 source.name, PX_LONGEST_LESSON);
        return NULL;
    }
    if (strlen(source.text) != length) {
        px_raise(error, PX_ERROR_INPUT, "%s " PX_NOT_TEXT, source.name);
        return NULL;
    }

    px_lesson *lesson = px_allocate(1, sizeof *lesson, error);
    if (!lesson)
        return NULL;
    *lesson = (px_lesson){.summary = "", .sample = {-1, -1}};

    parser p = {lesson, &lesson->arena, source, error, .part = IN_HEAD};
    if (px_arena_run(&lesson->arena, parse, &p, error))
        return lesson;
    px_lesson_free(lesson);
    return NULL;
}

px_lesson *px_read_lesson(const char *path, px_error *error) {
    px_contents file;
    if (!px_read_file(path, PX_LONGEST_LESSON, &file, error))
        return NULL;
    px_lesson *lesson = px_parse_lesson((px_source){path, file.bytes}, file.length, error);
    if (lesson)
        lesson->is_from_file = true;
    free(file.bytes);
    return lesson;
}

void px_lesson_free(px_lesson *lesson) {
    if (lesson)
        px_arena_free(&lesson->arena);
    free(lesson);
}
