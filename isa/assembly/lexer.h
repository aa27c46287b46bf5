/* Splits assembly text into tokens. */
#ifndef PX_ISA_ASSEMBLY_LEXER_H
#define PX_ISA_ASSEMBLY_LEXER_H

#include "base/error.h"

enum { PX_LONGEST_TOKEN = 63, PX_MOST_TOKENS_IN_LINE = 1000 };

typedef enum {
    PX_TOKEN_NAME,   /* may hold dots: add.f32, image.width, .input */
    PX_TOKEN_NUMBER, /* without its sign */
    PX_TOKEN_STRING, /* without its quotes; or all that follows a | on its line */
    PX_TOKEN_MARK,   /* one of , : = ( ) { } ! - + */
    PX_TOKEN_LINE_END,
} px_token_kind;

typedef struct {
    px_token_kind kind;
    int length;
    const char *start;
    px_position position;
} px_token;

/* Start with the whole text as `rest`. */
typedef struct {
    const char *rest;
    int line;
    PX_VECTOR(px_token) tokens; /* of the last line read, with a line end as the last */
} px_lexer;

/* A line at a time, since a whole file's tokens could take 24 times its size. After an error, which
 * is not located, the tokens are those before it, and the line's end is at its place. There
 * are none if memory ran out. */
bool px_tokenize_line(px_lexer *lexer, px_error *error);

#endif
