/* What the parts of the assembler share: the cursor, the names in scope, and operands.
 *
 * A function named `accept` moves past something if it is there, and tells whether it was. One
 * named `take` or `parse` insists, and returns false with the error set. Commas are optional
 * everywhere, so the grammar in the comments mostly leaves them out. */
#ifndef PX_ISA_ASSEMBLY_PARSER_H
#define PX_ISA_ASSEMBLY_PARSER_H

#include "isa/assembly/lexer.h"
#include "isa/program.h"

enum { PX_MOST_NAMES = 10000 };
#define PX_NO_MODEL SIZE_MAX /* of an array without `like=`, until the end of the file */

typedef struct {
    char text[PX_LONGEST_TOKEN + 1];
} px_word;

/* A number before an instruction gives it a type. */
typedef struct {
    bool is_real, negative;
    uint64_t magnitude; /* integers only */
    double real;
} px_literal;

typedef struct {
    const char *name;
    px_operand operand; /* a register; absent for a constant */
    px_literal literal;
} px_symbol;

typedef struct {
    px_token first_use;
    int line_defined; /* 0 until it is */
} px_label_site;

/* What origin.c's directives have said so far. */
typedef struct {
    const char *file; /* NULL if the assembly is its own source */
    px_text text;
    px_position position;
    px_source_names names;
} px_quoted_source;

typedef struct {
    px_program *program;
    px_settings settings;
    px_error *error;
    px_lexer lexer;
    const px_token *token; /* the next one */
    PX_VECTOR(px_symbol) symbols;
    PX_VECTOR(px_label_site) label_sites; /* in step with the program's labels */
    px_name_index symbol_numbers, label_numbers, fact_numbers;
    px_token array_sites[PX_MOST_ARRAYS];
    bool taken[PX_FILE_COUNT]
              [PX_MOST_SCALARS]; /* registers that have a name, or are used by number */
    const char *region;
    px_quoted_source origin;
    px_edge border;    /* what `.border` says */
    bool border_fixed; /* an instruction has used it */

    /* Optional. Is told of each error, with its line if that is left out, and says whether to go
     * on. */
    bool (*recover)(void *context, const char *line);
    void *context;
    px_token culprit; /* of the latest error */
    bool lacks_name;  /* that error is that the culprit was never declared */
    bool is_too_new;  /* the file is in a later format */
} px_parser;

PX_PRINTF(3, 4) void px_parser_raise(px_parser *p, const px_token *at, const char *format, ...);
#define px_reject(p, at, ...) (px_parser_raise(p, at, __VA_ARGS__), false)
#define px_reject_name(p, at, ...) ((p)->lacks_name = true, px_reject(p, at, __VA_ARGS__))

/* The cursor */
px_word px_spelling(const px_token *token);
bool px_at_line_end(const px_parser *p);
bool px_is_mark(const px_token *token, char mark);
bool px_accept(px_parser *p, char mark);
bool px_accept_word(px_parser *p, const char *word);
/* Always false. Here and below, `what` completes the message "expected ...". */
bool px_expected(px_parser *p, const char *what);
bool px_take_name(px_parser *p, const char *what);
bool px_take_choice(px_parser *p, const char *what, const char *const *choices, int *choice);
/* A copy of the token's text that the program owns. NULL, with the error set, on failure. */
const char *px_keep_token(px_parser *p, const px_token *token);

/* Names */
bool px_is_register_name(const char *name, px_operand *operand);
/* By its number or its name. */
bool px_find_register(const px_parser *p, const char *name, px_operand *operand);
bool px_define(px_parser *p, const px_token *name, px_symbol symbol);
bool px_take_array(px_parser *p, size_t *array);

/* Values */
bool px_take_literal(px_parser *p, px_literal *literal);
bool px_take_integer(px_parser *p, int least, int most, int *value);
bool px_take_operand(px_parser *p, px_type type, px_operand *operand);

/* The whole file. With `recover`, errors make it fail only if that says so. */
bool px_parse_file(px_parser *p, px_source source, size_t length);
/* All but the program. */
void px_parser_free(px_parser *p);

/* Lines */
/* For `reg`, ".reg". NULL if there is no such directive. */
const char *px_directive_without_dot(const char *word);
bool px_parse_directive(px_parser *p);
bool px_parse_instruction(px_parser *p);
bool px_parse_label(px_parser *p);
/* The edge rule of an instruction that names none. */
bool px_default_edge(px_parser *p, px_edge *edge);
/* Without text it is a key for `report`, which several instructions may share. */
bool px_add_fact(px_parser *p, const px_token *key, const char *text, size_t *number);

/* origin.c */
bool px_parse_source(px_parser *p);
bool px_parse_quote(px_parser *p);
bool px_parse_origin_line(px_parser *p);
bool px_parse_name(px_parser *p);
void px_give_origin(px_parser *p, px_instruction *instruction);
/* At the end of the file: the program's source becomes the one that was quoted, if any was. */
bool px_adopt_origin(px_parser *p);

#endif
