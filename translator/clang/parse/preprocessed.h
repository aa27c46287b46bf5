/* What the user's compiler prints for `-E -dD`, and how that leads back to the user's file.
 *
 * That text is called the output here. It has every header pasted in and every macro expanded, but
 * keeps the #defines and pragmas, and has line markers that say which file and line comes next. */
#ifndef PX_TRANSLATOR_CLANG_PARSE_PREPROCESSED_H
#define PX_TRANSLATOR_CLANG_PARSE_PREPROCESSED_H

#include "translator/clang/parse/lexer.h"

typedef PX_VECTOR(px_c_token) px_c_tokens;

/* preprocessed.c */

/* One file's share of the output. */
typedef struct {
    px_c_tokens tokens; /* its code and pragmas, with the lines that they have in the file */
    PX_VECTOR(uint64_t) macros; /* the hashes of all names that are ever defined, sorted */
} px_excerpt;

size_t px_start_of_main_file(const char *output);
/* Where the innermost file that holds this offset starts in the output. The main file's is 0. */
size_t px_inclusion_at(px_arena *arena, const char *output, size_t offset);
/* `written` are the tokens of the file's own text. */
px_excerpt px_excerpt_of(px_arena *arena, const char *output, size_t inclusion, const char *text,
                         px_c_tokens written);
bool px_may_be_macro(const px_excerpt *excerpt, const char *text, px_c_token token);

/* switches.c */

px_switches px_find_switches(px_arena *arena, const char *output, const char *text);

/* respell.c */

/* Flags that define gcc's words: in any text, and in a respelt one. Each ends with NULL. */
extern const char *const px_gcc_words[], *const px_respelt_words[];

/* The output as libclang can read it, with everything at the same offset. Sets an obstacle if the
 * program means something that libclang would silently pass over. */
const char *px_respell(px_arena *arena, px_compiler_view *compiler);

/* origins.c */

/* Where a token of the output came from. */
typedef struct {
    px_byte_range parsed; /* in the output */
    /* In the file: the token itself, or the whole use of the macros that made it. The end is
     * SIZE_MAX if it cannot be told. */
    px_byte_range written;
    px_position position; /* within a macro's arguments, if it seems to be from there */
    bool is_from_macro;
    bool is_alone; /* nothing else came from there */
    bool is_first; /* of the tokens that those macros made */
} px_origin;

typedef PX_VECTOR(px_origin) px_origins;

/* `text` is that of the file that starts at `inclusion` in the output. */
px_origins px_trace_origins(px_arena *arena, const char *output, size_t inclusion,
                            const char *text);
/* No position, if that offset in the output is another file's. */
px_position px_original_position(px_origins origins, size_t offset);
/* Moves the spans of statements and pragmas from the output to the file, and drops the loops and
 * pragmas of other files. */
void px_move_to_origins(px_syntax *syntax, px_origins origins);

#endif
