#include "isa/assembly/parser.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

void px_parser_raise(px_parser *p, const px_token *at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    px_error_set(p->error, PX_ERROR_INPUT, format, arguments);
    va_end(arguments);
    p->culprit = *at;
    if (!p->recover)
        px_locate(p->error, p->program->source, at->position);
}

px_word px_spelling(const px_token *token) {
    px_word word = {{0}};
    memcpy(word.text, token->start, (size_t)PX_MIN(token->length, PX_LONGEST_TOKEN));
    return word;
}

bool px_at_line_end(const px_parser *p) {
    return p->token->kind == PX_TOKEN_LINE_END;
}

bool px_is_mark(const px_token *token, char mark) {
    return token->kind == PX_TOKEN_MARK && *token->start == mark;
}

bool px_accept(px_parser *p, char mark) {
    bool found = px_is_mark(p->token, mark);
    if (found)
        p->token++;
    return found;
}

bool px_accept_word(px_parser *p, const char *word) {
    bool found = p->token->kind == PX_TOKEN_NAME && px_same_name(px_spelling(p->token).text, word);
    if (found)
        p->token++;
    return found;
}

bool px_expected(px_parser *p, const char *what) {
    if (px_at_line_end(p))
        return px_reject(p, p->token, "expected %s before the end of the line", what);
    return px_reject(p, p->token, "expected %s, not '%s'", what, px_spelling(p->token).text);
}

bool px_take_name(px_parser *p, const char *what) {
    if (p->token->kind != PX_TOKEN_NAME)
        return px_expected(p, what);
    p->token++;
    return true;
}

bool px_take_choice(px_parser *p, const char *what, const char *const *choices, int *choice) {
    px_word name = px_spelling(p->token);
    if (!px_take_name(p, what))
        return false;
    *choice = px_find_name(choices, name.text);
    if (*choice >= 0)
        return true;

    px_suggestion suggestion = {.typed = name.text};
    px_suggest_among(&suggestion, choices);
    return px_reject(p, p->token - 1, "expected %s, not '%s'%s", what, name.text, suggestion.hint);
}

const char *px_keep_token(px_parser *p, const px_token *token) {
    const char *kept = px_program_keep(p->program, token->start, (size_t)token->length);
    if (!kept)
        px_raise(p->error, PX_ERROR_INPUT, "out of memory");
    return kept;
}

/* r3, d0 or s12, however large the number. */
bool px_is_register_name(const char *name, px_operand *operand) {
    static const char letters[] = "rds"; /* by file */
    const char *letter = strchr(letters, tolower((unsigned char)name[0]));
    if (!letter || !name[0] || !name[1] || name[1 + strspn(name + 1, "0123456789")])
        return false;
    *operand = px_register((px_register_file)(letter - letters), strtoull(name + 1, NULL, 10));
    return true;
}

static const px_symbol *find_symbol(const px_parser *p, const char *name) {
    size_t number = px_index_find(&p->symbol_numbers, name);
    return number < p->symbols.count ? &p->symbols.items[number] : NULL;
}

bool px_find_register(const px_parser *p, const char *name, px_operand *operand) {
    const px_symbol *symbol = find_symbol(p, name);
    if (!symbol)
        return px_is_register_name(name, operand);
    *operand = symbol->operand;
    return operand->kind == PX_REGISTER;
}

/* Looks for `name` among x, y, width, image.depth and the like, offering each as a suggestion. */
static bool find_built_in(const px_parser *p, const char *name, px_operand *operand,
                          px_suggestion *suggestion) {
    if (px_same_name(name, "x") || px_same_name(name, "y")) {
        *operand = px_coordinate(px_same_name(name, "x") ? PX_AXIS_X : PX_AXIS_Y);
        return true;
    }

    for (px_property property = 0; property < PX_PROPERTY_COUNT; property++) {
        bool of_array = property >= PX_PROPERTY_WIDTH;
        for (size_t array = 0; array < (of_array ? p->program->arrays.count : 1); array++) {
            char candidate[2 * PX_LONGEST_TOKEN];
            snprintf(candidate, sizeof candidate, "%s%s%s",
                     of_array ? p->program->arrays.items[array].name : "", of_array ? "." : "",
                     px_property_names[property]);
            if (px_same_name(name, candidate)) {
                *operand = px_property_of(array, property);
                return true;
            }
            if (suggestion)
                px_suggest(suggestion, candidate);
        }
    }
    return false;
}

static bool is_special_number(const char *name) {
    return px_same_name(name, "inf") || px_same_name(name, "nan");
}

bool px_define(px_parser *p, const px_token *name, px_symbol symbol) {
    px_word word = px_spelling(name);
    px_operand unused;
    /* Files in format 1 were free to use the name `frame`, so a definition hides that property. */
    bool is_reserved =
        find_built_in(p, word.text, &unused, NULL) && !px_same_name(word.text, "frame");
    if (is_reserved || px_is_register_name(word.text, &unused) || is_special_number(word.text) ||
        px_find_name(px_edge_names, word.text) >= 0)
        return px_reject(p, name, "'%s' is built in; choose another name", word.text);
    if (find_symbol(p, word.text))
        return px_reject(p, name, "'%s' is already defined", word.text);
    if (p->symbols.count == PX_MOST_NAMES)
        return px_reject(p, name, "a program has at most %d names", PX_MOST_NAMES);

    symbol.name = px_keep_token(p, name);
    bool ok =
        symbol.name && PX_PUSH(p->symbols, symbol) && px_index_add(&p->symbol_numbers, symbol.name);
    if (ok && symbol.operand.kind == PX_REGISTER)
        ok = PX_PUSH(p->program->aliases, ((px_alias){symbol.name, symbol.operand}));
    return ok || px_out_of_memory(p->error);
}

bool px_take_array(px_parser *p, size_t *array) {
    px_word name = px_spelling(p->token);
    if (!px_take_name(p, "the name of an input, output or array"))
        return false;
    int found = px_find_array(p->program, name.text);
    *array = (size_t)found;
    if (found >= 0)
        return true;

    px_suggestion suggestion = {.typed = name.text};
    for (size_t i = 0; i < p->program->arrays.count; i++)
        px_suggest(&suggestion, p->program->arrays.items[i].name);
    return px_reject_name(p, p->token - 1, "no input, output or array named '%s' is declared%s",
                          name.text, suggestion.hint);
}

static bool reject_unknown_name(px_parser *p, const char *name) {
    if (px_find_array(p->program, name) >= 0)
        return px_reject(p, p->token, "'%s' is in array memory; a register or a number goes here",
                         name);

    px_suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < p->symbols.count; i++)
        px_suggest(&suggestion, p->symbols.items[i].name);
    find_built_in(p, name, &(px_operand){0}, &suggestion);
    return px_reject_name(p, p->token, "unknown name '%s'%s", name,
                          suggestion.hint[0] ? suggestion.hint
                                             : "; declare it with .reg or .const");
}

/* Whatever does not read as a 64-bit integer counts as real. */
static bool read_number(px_parser *p, const char *text, px_literal *literal) {
    bool hexadecimal = tolower((unsigned char)text[1]) == 'x';
    char *end;
    errno = 0;
    *literal = (px_literal){.magnitude = strtoull(text, &end, hexadecimal ? 16 : 10)};
    literal->is_real = *end != '\0' || errno == ERANGE;
    literal->real = strtod(text, &end);
    return !*end || px_reject(p, p->token, "'%s' is not a number", text);
}

/* literal = ["-" | "+"] (number | constant's name | "inf" | "nan") */
bool px_take_literal(px_parser *p, px_literal *literal) {
    *literal = (px_literal){0};
    bool negated = px_accept(p, '-');
    if (!negated)
        px_accept(p, '+');

    px_word word = px_spelling(p->token);
    bool is_name = p->token->kind == PX_TOKEN_NAME;
    if (p->token->kind == PX_TOKEN_NUMBER || (is_name && is_special_number(word.text))) {
        if (!read_number(p, word.text, literal))
            return false;
    } else {
        const px_symbol *symbol = is_name ? find_symbol(p, word.text) : NULL;
        if (is_name && !symbol)
            return reject_unknown_name(p, word.text);
        if (!symbol || symbol->operand.kind != PX_ABSENT)
            return px_expected(p, "a number");
        *literal = symbol->literal;
    }

    p->token++;
    literal->negative ^= negated;
    literal->real = negated ? -literal->real : literal->real;
    return true;
}

bool px_take_integer(px_parser *p, int least, int most, int *value) {
    const px_token *start = p->token;
    px_literal literal;
    if (!px_take_literal(p, &literal))
        return false;
    if (literal.is_real || literal.real < least || literal.real > most)
        return px_reject(p, start, "expected a whole number from %d to %d", least, most);
    *value = (int)literal.real;
    return true;
}

static bool take_constant(px_parser *p, px_type type, px_operand *operand) {
    const px_token *start = p->token;
    px_literal literal;
    if (!px_take_literal(p, &literal))
        return false;

    if (px_types[type].is_real) {
        *operand = type == PX_TYPE_F32 ? px_f32((float)literal.real) : px_f64(literal.real);
        return true;
    }

    /* An integer may be written with a sign or without: -1 and 4294967295 are the same word. */
    uint64_t all_ones = px_is_wide(type) ? UINT64_MAX : UINT32_MAX;
    bool too_large = literal.magnitude > (literal.negative ? all_ones / 2 + 1 : all_ones);
    if (literal.is_real ? fabs(literal.real) >= 0x1p64 : too_large)
        return px_reject(p, start, "this number does not fit in %zu bits", 8 * px_types[type].size);
    if (literal.is_real)
        return px_reject(p, start,
                         "this instruction takes integers; those for real numbers end "
                         "in .f32 or .f64");

    uint64_t bits = literal.negative ? 0 - literal.magnitude : literal.magnitude;
    *operand = px_constant(bits & all_ones);
    return true;
}

/* Checks that a register, coordinate or property suits the type, and counts a register as used. */
static bool check_operand(px_parser *p, const char *name, px_type type, px_operand operand) {
    if (operand.kind != PX_REGISTER)
        return type == PX_TYPE_I32 || type == PX_TYPE_U32 ||
               px_reject(p, p->token, "'%s' is a 32-bit integer; convert it first, with cvt.%s.i32",
                         name, px_types[type == PX_TYPE_U64 ? PX_TYPE_I64 : type].name);

    size_t limit = px_register_limit(operand.file);
    if (operand.number >= limit)
        return px_reject(p, p->token,
                         "there is no register %s; on the largest machine the last is %c%d", name,
                         name[0], (int)limit - 1);
    if (operand.file != PX_SCALAR && operand.file != px_file_for(type))
        return px_reject(p, p->token, "'%s' holds %s", name,
                         operand.file == PX_WORD
                             ? "32 bits, but 64 go here: use d0, d1, ... or a name from .wide"
                             : "64 bits, but 32 go here: use r0, r1, ... or a name from .reg");

    size_t *used = &p->program->registers[operand.file];
    *used = PX_MAX(*used, operand.number + 1);
    return true;
}

/* operand = register | "x" | "y" | property | literal */
bool px_take_operand(px_parser *p, px_type type, px_operand *operand) {
    *operand = (px_operand){0};
    if (px_at_line_end(p))
        return px_expected(p, "an operand");

    px_word word = px_spelling(p->token);
    if (p->token->kind == PX_TOKEN_NAME && !px_is_register_name(word.text, operand)) {
        const px_symbol *symbol = find_symbol(p, word.text);
        if (symbol)
            *operand = symbol->operand;
        else
            find_built_in(p, word.text, operand, NULL);
    }

    if (operand->kind == PX_ABSENT)
        return take_constant(p, type, operand);
    if (!check_operand(p, word.text, type, *operand))
        return false;
    p->token++;
    return true;
}
