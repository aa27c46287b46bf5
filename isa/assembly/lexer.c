#include "isa/assembly/lexer.h"

#include <ctype.h>
#include <string.h>

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

static bool is_name_character(char character) {
    return isascii(character) && (isalnum(character) || character == '_' || character == '.');
}

/* Of the line end, or the file's end, that the text starts with. */
static size_t line_end_length(const char *text) {
    return starts_with(text, "\r\n") ? 2 : *text != '\0';
}

/* A comment counts as blank. */
static size_t blank_length(const char *text) {
    if (*text == ';' || *text == '#' || starts_with(text, "//"))
        return strcspn(text, "\r\n");
    return px_blank_length(text);
}

/* The sign in 1e-3 is part of the number, but not that in 0x1e-3. */
static size_t word_length(const char *text, bool is_number) {
    bool is_decimal = is_number && tolower((unsigned char)text[1]) != 'x';
    for (size_t length = 1;; length++) {
        bool follows_e = is_decimal && tolower((unsigned char)text[length - 1]) == 'e';
        bool is_sign = text[length] == '-' || text[length] == '+';
        if (!is_name_character(text[length]) && !(follows_e && is_sign))
            return length;
    }
}

/* Fills in the token that starts at *rest, and moves *rest past it. */
static bool scan(px_token *token, const char **rest, px_error *error) {
    const char *text = *rest;
    size_t length = 1;
    if (*text == '\r' || *text == '\n') {
        token->kind = PX_TOKEN_LINE_END;
        length = line_end_length(text);
    } else if (*text == '"') {
        length = strcspn(text + 1, "\"\r\n");
        if (text[length + 1] != '"')
            return px_fail(error, "this string has no closing quote");
        token->kind = PX_TOKEN_STRING;
        token->start++;
        *rest += 2; /* the quotes */
    } else if (*text == '|') {
        length = strcspn(text + 1, "\r\n");
        token->kind = PX_TOKEN_STRING;
        token->start++;
        *rest += 1;
    } else if (is_name_character(*text)) {
        bool is_number = is_digit(*text) || (*text == '.' && is_digit(text[1]));
        token->kind = is_number ? PX_TOKEN_NUMBER : PX_TOKEN_NAME;
        length = word_length(text, is_number);
        if (length > PX_LONGEST_TOKEN)
            return px_fail(error, "a name or number has at most %d characters", PX_LONGEST_TOKEN);
    } else if (strchr(",:=(){}!-+", *text)) {
        token->kind = PX_TOKEN_MARK;
    } else if (isascii(*text) && isprint(*text)) {
        return px_fail(error, "unexpected '%c'", *text);
    } else {
        return px_fail(error,
                       "only comments and strings may hold characters other than plain ASCII");
    }

    token->length = (int)length;
    *rest += length;
    return true;
}

bool px_tokenize_line(px_lexer *lexer, px_error *error) {
    const char *text = lexer->rest;
    lexer->line++;
    lexer->tokens.count = 0;

    bool ok = true;
    for (px_token token = {0}; token.kind != PX_TOKEN_LINE_END;) {
        while (blank_length(text) > 0)
            text += blank_length(text);

        /* The end of the file ends its last line. */
        px_position position = {lexer->line, (int)(text - lexer->rest) + 1};
        token = (px_token){PX_TOKEN_LINE_END, .start = text, .position = position};
        if (lexer->tokens.count > PX_MOST_TOKENS_IN_LINE)
            ok = px_fail(error, "a line has at most %d names, numbers and marks",
                         PX_MOST_TOKENS_IN_LINE);
        ok = ok && (!*text || scan(&token, &text, error));
        if (!ok) {
            token.kind = PX_TOKEN_LINE_END;
            text += strcspn(text, "\r\n");
            text += line_end_length(text);
        }

        if (!PX_PUSH(lexer->tokens, token)) {
            lexer->tokens.count = 0;
            return px_out_of_memory(error);
        }
    }
    lexer->rest = text;
    return ok;
}
