/* Assembles a whole file: its lines in turn, then the checks that need all of them.
 *
 *     .input image
 *     .output slope
 *     .reg pixel, left
 *         in      pixel, image
 *         shift   left, pixel, east
 *         sub     pixel, pixel, left
 *         out     slope, pixel
 */
#include "isa/assembly.h"
#include "isa/assembly/parser.h"
#include "isa/verify.h"

#include <stdlib.h>

/* Named registers must not land on one that the file uses by number, however far down. */
static bool reserve_numbered_registers(px_parser *p) {
    px_lexer *lexer = &p->lexer;
    for (lexer->rest = p->program->source.text; *lexer->rest;) {
        if (!px_tokenize_line(lexer, p->error) && lexer->tokens.count == 0)
            return false;

        PX_EACH(token, lexer->tokens) {
            px_operand operand;
            if (token->kind == PX_TOKEN_NAME &&
                px_is_register_name(px_spelling(token).text, &operand) &&
                operand.number < PX_MOST_SCALARS)
                p->taken[operand.file][operand.number] = true;
        }
    }
    return true;
}

static bool is_at_label(const px_parser *p) {
    return p->token->kind == PX_TOKEN_NAME && px_is_mark(p->token + 1, ':');
}

/* line = {label} [directive | instruction] */
static bool parse_line(px_parser *p) {
    while (is_at_label(p))
        if (!px_parse_label(p))
            return false;
    if (px_at_line_end(p))
        return true;

    bool is_directive = p->token->kind == PX_TOKEN_NAME && *p->token->start == '.';
    bool ok = is_directive ? px_parse_directive(p) : px_parse_instruction(p);
    return ok && (px_at_line_end(p) || px_expected(p, "the end of the line"));
}

static bool recovers(const px_parser *p, const char *line) {
    return p->recover && p->recover(p->context, line);
}

/* The labels before a bad character still count. */
static bool reject_characters(px_parser *p, const px_lexer *lexer) {
    px_error cause = *p->error;
    while (is_at_label(p) && px_parse_label(p)) {
    }
    return px_reject(p, &lexer->tokens.items[lexer->tokens.count - 1], "%s", cause.message);
}

static bool parse_lines(px_parser *p) {
    px_lexer *lexer = &p->lexer;
    lexer->rest = p->program->source.text;
    lexer->line = 0;
    while (*lexer->rest) {
        const char *line = lexer->rest;
        bool is_legible = px_tokenize_line(lexer, p->error);
        if (lexer->tokens.count == 0)
            return false;

        p->token = lexer->tokens.items;
        bool ok = is_legible ? parse_line(p) : reject_characters(p, lexer);
        if (!ok && !recovers(p, line))
            return false;
    }
    return true;
}

static bool check_labels(px_parser *p) {
    const char **names = p->program->labels.items;
    for (size_t i = 0; i < p->label_sites.count; i++) {
        if (p->label_sites.items[i].line_defined)
            continue;

        px_suggestion suggestion = {.typed = names[i]};
        for (size_t other = 0; other < p->label_sites.count; other++)
            if (p->label_sites.items[other].line_defined)
                px_suggest(&suggestion, names[other]);
        if (!px_reject_name(p, &p->label_sites.items[i].first_use, "unknown label '%s'%s", names[i],
                            suggestion.hint) &&
            !recovers(p, NULL))
            return false;
    }
    return true;
}

/* An array without `like=` follows the first input, which may be declared after it. */
static void finish_arrays(px_program *program) {
    PX_EACH(array, program->arrays)
        if (array->model == PX_NO_MODEL)
            array->model = px_first_input(program);
}

/* The program keeps its own copy of the text, for faults and listings to quote. */
static bool adopt_source(px_program *program, px_source source) {
    const char *slash = strrchr(source.name, '/');
    const char *stem = slash ? slash + 1 : source.name;
    const char *dot = strrchr(stem, '.');
    program->name = px_program_keep(program, stem, dot ? (size_t)(dot - stem) : strlen(stem));

    program->source.name = px_program_keep(program, source.name, strlen(source.name));
    program->source.text = px_program_keep(program, source.text, strlen(source.text));
    return program->name && program->source.name && program->source.text;
}

bool px_parse_file(px_parser *p, px_source source, size_t length) {
    size_t mark = px_byte_order_mark(source.text);
    source.text += mark;
    if (!p->program || !adopt_source(p->program, source))
        return px_out_of_memory(p->error);
    if (strlen(source.text) != length - mark)
        return px_fail(p->error, "%s " PX_NOT_TEXT, source.name);

    p->border = PX_EDGE_MIRROR;
    if (!reserve_numbered_registers(p) || !parse_lines(p) || !check_labels(p))
        return false;
    finish_arrays(p->program);
    if (p->program->code.count == 0)
        return px_fail(p->error, "%s holds no instructions", source.name);
    return px_adopt_origin(p);
}

void px_parser_free(px_parser *p) {
    free(p->lexer.tokens.items);
    free(p->origin.text.characters.items);
    free(p->symbol_numbers.slots);
    free(p->label_numbers.slots);
    free(p->fact_numbers.slots);
    free(p->symbols.items);
    free(p->label_sites.items);
}

px_program *px_assemble(px_source source, size_t length, px_settings settings, px_error *error) {
    px_parser p = {px_program_create(), settings, error};
    bool ok = px_parse_file(&p, source, length);
    px_parser_free(&p);
    if (!ok) {
        px_program_free(p.program);
        return NULL;
    }

    PX_ASSERT_SOUND(p.program, PX_PHYSICAL_REGISTERS);
    return p.program;
}
