/* All of a file's errors and slips at once. A line that fails is left out, and parsing goes on with
 * the next. One mistake should make one message, so what that line might have done is remembered:
 *
 *     .rge  left, right       the error
 *     add   r0, left, 1       none, though `left` is unknown
 */
#include "isa/assembly.h"
#include "isa/assembly/parser.h"
#include "isa/slips.h"

#include <stdlib.h>

enum { MOST_FAILED_LINES = 10 * PX_MOST_DIAGNOSTICS, MOST_NAMES_LEFT_OUT = 500 };

typedef struct {
    px_parser parser;
    px_source source;
    size_t length;
    px_arena *arena;
    px_diagnostics found;

    size_t failed_lines;
    px_words left_out;     /* the names on those lines */
    px_name_index excused; /* names whose lack is explained by an error already given */
} checker;

PX_PRINTF(4, 5)
static void say(checker *c, bool is_error, px_position position, const char *format, ...) {
    if (c->found.count == PX_MOST_DIAGNOSTICS)
        return;

    va_list arguments;
    va_start(arguments, format);
    px_remark remark = {position, px_sprint_list(c->arena, format, arguments)};
    va_end(arguments);

    /* One step of an insertion sort. */
    PX_ADD(c->arena, c->found, (px_diagnostic){0});
    px_diagnostic *place = &c->found.items[c->found.count - 1];
    for (; place > c->found.items && place[-1].remark.position.line > position.line; place--)
        place[0] = place[-1];
    *place = (px_diagnostic){is_error, remark};
}

/* Errors */

/* `image.width` is excused if `image` is. */
static bool is_excused(const checker *c, px_word name) {
    if (px_index_find(&c->excused, name.text) < c->excused.count)
        return true;
    char *dot = strrchr(name.text, '.');
    if (dot)
        *dot = '\0';
    return dot && is_excused(c, name);
}

static void excuse(checker *c, const char *name) {
    bool is_new = px_index_find(&c->excused, name) == c->excused.count;
    if (is_new && !px_index_add(&c->excused, px_sprint(c->arena, "%s", name)))
        px_arena_give_up(c->arena);
}

/* The lexer may have given up on the line, so this reads its text. A directive excuses all the
 * names that it might have declared, and any line its first word, which might be a label. */
static void leave_out(checker *c, const char *line) {
    static const char letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.";
    const char *end = line + strcspn(line, ";#\r\n");
    bool is_first = true;
    bool declares = false;

    for (int count = 0; line < end && count < PX_MOST_TOKENS_IN_LINE; line++) {
        size_t length = strspn(line, letters);
        if (length == 0 && strncmp(line, "//", 2) == 0)
            break;
        if (length == 0)
            continue;

        const char *name = px_sprint(c->arena, "%.*s", (int)PX_MIN(length, PX_LONGEST_TOKEN), line);
        PX_ADD(c->arena, c->left_out, name);
        if (declares || is_first)
            excuse(c, name);
        declares |= is_first && (*name == '.' || px_directive_without_dot(name));
        is_first &= line[length] == ':';
        line += length - 1;
        count++;
    }
}

static bool recover(void *context, const char *line) {
    checker *c = context;
    px_parser *p = &c->parser;
    if (p->culprit.position.line == 0) /* so memory ran out */
        px_arena_give_up(c->arena);

    px_word name = px_spelling(&p->culprit);
    if (!p->lacks_name || !is_excused(c, name))
        say(c, true, p->culprit.position, "%s", p->error->message);
    if (p->lacks_name)
        excuse(c, name.text);
    if (line)
        leave_out(c, line);

    p->culprit = (px_token){0};
    p->lacks_name = false;
    c->failed_lines++;
    return c->found.count < PX_MOST_DIAGNOSTICS && c->failed_lines < MOST_FAILED_LINES &&
           !p->is_too_new;
}

/* Warnings */

/* Whether a line that was left out has this name, or a misspelling of it. */
static bool was_left_out(const checker *c, const char *name) {
    PX_EACH(other, c->left_out) {
        px_suggestion suggestion = {.typed = *other};
        px_suggest(&suggestion, name);
        if (suggestion.hint[0] || px_same_name(*other, name))
            return true;
    }
    return false;
}

/* Not if it is unknown where control goes, or too much of the file is missing. */
static bool can_find_slips(const checker *c) {
    if (c->left_out.count > MOST_NAMES_LEFT_OUT)
        return false;

    bool knows_jumps = !was_left_out(c, "jump") && !was_left_out(c, "loop");
    PX_EACH(site, c->parser.label_sites)
        knows_jumps &= site->line_defined != 0;
    return knows_jumps;
}

static const char *register_name(checker *c, px_operand operand) {
    PX_EACH(alias, c->parser.program->aliases)
        if (px_same_operand(alias->operand, operand))
            return alias->name;
    return px_sprint(c->arena, "%c%d", "rds"[operand.file], (int)operand.number);
}

static void warn_of_packet(checker *c, px_slip slip) {
    const px_instruction *in = slip.instruction;
    const char *way = px_direction_names[in->direction];
    const char *opposite = px_direction_names[px_opposite(in->direction)];
    if (was_left_out(c, "recv") || was_left_out(c, "send") || was_left_out(c, opposite))
        return;

    if (slip.kind == PX_SLIP_UNRECEIVED_PACKET)
        say(c, false, in->position,
            "this packet is never received: it goes %s, so it needs a later 'recv ..., %s'", way,
            opposite);
    else
        say(c, false, in->position,
            "no packet ever arrives from the %s: that needs a 'send ..., %s'", way, opposite);
}

static void warn(void *context, px_slip slip) {
    checker *c = context;
    if (slip.kind == PX_SLIP_UNWRITTEN_REGISTER) {
        const char *name = register_name(c, slip.operand);
        if (!was_left_out(c, name))
            say(c, false, slip.instruction->position,
                "'%s' is read before it is written, so it is always 0 here", name);
    } else if (slip.kind == PX_SLIP_UNWRITTEN_OUTPUT) {
        const char *name = c->parser.program->arrays.items[slip.array].name;
        if (!was_left_out(c, name) && !was_left_out(c, "out"))
            say(c, false, c->parser.array_sites[slip.array].position,
                "the output '%s' is never written", name);
    } else if (c->found.count < PX_MOST_DIAGNOSTICS) {
        warn_of_packet(c, slip);
    }
}

static bool check(void *context) {
    checker *c = context;
    px_parser *p = &c->parser;
    if (!p->program)
        px_arena_give_up(c->arena);

    /* What is wrong with the file as a whole is put at its start. */
    bool is_parsed = px_parse_file(p, c->source, c->length);
    if (!is_parsed && c->failed_lines == 0)
        say(c, true, (px_position){1, 1}, "%s", p->error->message);
    if (is_parsed && can_find_slips(c))
        px_find_slips(c->arena, p->program, warn, c);
    return true;
}

bool px_check_assembly(px_source source, size_t length, px_arena *arena,
                       px_diagnostics *diagnostics, px_error *error) {
    px_error latest;
    checker c = {{px_program_create(), .error = &latest, .recover = recover, .context = &c},
                 source,
                 length,
                 arena};
    bool ok = px_arena_run(arena, check, &c, error);
    *diagnostics = c.found;

    px_parser_free(&c.parser);
    px_program_free(c.parser.program);
    free(c.excused.slots);
    return ok;
}
