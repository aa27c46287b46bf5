#include "base/text.h"

#include <ctype.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void px_text_add(px_text *text, const char *format, ...) {
    va_list arguments;

    /* The first formatting only measures. */
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    if (length < 0 || !PX_RESERVE(text->characters, text->characters.count + (size_t)length + 1)) {
        text->failed = true;
        return;
    }

    va_start(arguments, format);
    vsnprintf(text->characters.items + text->characters.count, (size_t)length + 1, format,
              arguments);
    va_end(arguments);
    text->characters.count += (size_t)length;
}

void px_text_add_real(px_text *text, double value, bool single) {
    char digits[40];
    for (int precision = single ? FLT_DIG : DBL_DIG; precision <= DBL_DECIMAL_DIG; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, value);
        double read_back = strtod(digits, NULL);
        bool is_exact = single ? (float)read_back == (float)value : read_back == value;
        if (is_exact || !isfinite(value))
            break;
    }
    px_text_add(text, "%s", digits);
}

char *px_text_finish(px_text *text) {
    px_text_add(text, "%s", ""); /* so that even an empty text has a string */
    char *result = text->characters.items;
    if (text->failed) {
        free(result);
        result = NULL;
    }

    *text = (px_text){0};
    return result;
}

size_t px_byte_order_mark(const char *text) {
    return strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}

/* Text pasted from slides brings no-break spaces with it. */
size_t px_blank_length(const char *text) {
    return strncmp(text, "\xC2\xA0", 2) == 0 ? 2 : strspn(text, " \t\f\v");
}

const char *px_grouped(uint64_t number, char buffer[32]) {
    char digits[24];
    int count = snprintf(digits, sizeof digits, "%" PRIu64, number);

    char *to = buffer;
    for (int i = 0; i < count; i++) {
        if (i && (count - i) % 3 == 0)
            *to++ = ',';
        *to++ = digits[i];
    }
    *to = '\0';
    return buffer;
}

static bool is_in_name(char c) {
    return isalnum((unsigned char)c) || c == '_';
}

bool px_has_word(const char *text, const char *word) {
    size_t length = strlen(word);
    for (const char *at = strstr(text, word); length && at; at = strstr(at + 1, word))
        if ((at == text || !is_in_name(at[-1])) && !is_in_name(at[length]))
            return true;
    return false;
}
