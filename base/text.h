/* Writing text of any length, and helpers for reading it. */
#ifndef PX_BASE_TEXT_H
#define PX_BASE_TEXT_H

#include "base/memory.h"

#include <stdint.h>

#define PX_PRINTF(pattern, first) __attribute__((format(printf, pattern, first)))

typedef PX_VECTOR(const char *) px_words;

/* Growing text. Running out of memory is remembered, so callers check once, at the end. */
typedef struct {
    PX_VECTOR(char) characters;
    bool failed;
} px_text;

PX_PRINTF(2, 3) void px_text_add(px_text *text, const char *format, ...);
/* The shortest digits that read back as the same float (`single`) or double. */
void px_text_add_real(px_text *text, double value, bool single);
/* Hands over the string, for the caller to free. NULL if memory ran out. */
char *px_text_finish(px_text *text);

/* With commas. The text lasts as long as the block around the call. */
const char *px_grouped(uint64_t number, char buffer[32]);
#define PX_GROUPED(number) px_grouped(number, (char[32]){0})

/* The length of the UTF-8 byte order mark that `text` starts with: 3 or 0. */
size_t px_byte_order_mark(const char *text);
/* The length of some of the blanks that `text` starts with; 0 only if it starts with none. */
size_t px_blank_length(const char *text);
/* Whether it stands there alone, and not only as a part of a longer name. */
bool px_has_word(const char *text, const char *word);

#endif
