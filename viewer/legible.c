#include "viewer/legible.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

px_string px_string_of(const char *format, ...) {
    px_string label;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(label.text, sizeof label.text, format, arguments);
    va_end(arguments);
    return label;
}

void px_say(px_passage *passage, const char *format, ...) {
    size_t used = strlen(passage->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(passage->text + used, sizeof passage->text - used, format, arguments);
    va_end(arguments);
}

px_passage px_tidy(const char *text) {
    px_passage tidy = {""};
    while (*text) {
        size_t blanks = px_blank_length(text);
        bool is_between_words = *tidy.text && text[blanks] && !px_blank_length(text + blanks);
        if (!blanks || is_between_words)
            px_say(&tidy, "%c", blanks ? ' ' : *text);
        text += PX_MAX(blanks, 1);
    }
    return tidy;
}

/* The length of the UTF-8 character that `text` starts with; 0 if it starts with none. */
static size_t decode(const char *text, uint32_t *code) {
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    *code = bytes[0];
    if (*code < 0x80)
        return 1;

    size_t length = 0;
    while (bytes[0] & 0x80 >> length)
        length++;
    if (length < 2 || length > 4)
        return 0;

    *code &= 0x7FU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3F);
    }
    bool is_surrogate = *code >= 0xD800 && *code <= 0xDFFF;
    return *code >= least[length] && *code <= 0x10FFFF && !is_surrogate ? length : 0;
}

static bool is_drawable(uint32_t code) {
    bool is_control = code < ' ' || (code >= 0x7F && code <= 0x9F);
    bool is_noncharacter = (code >= 0xFDD0 && code <= 0xFDEF) || (code & 0xFFFE) == 0xFFFE;
    return !is_control && !is_noncharacter;
}

void px_make_legible(char *text) {
    char *end = text;
    while (*text) {
        uint32_t code;
        size_t length = decode(text, &code);
        if (length > 0 && is_drawable(code)) {
            memmove(end, text, length);
            end += length;
        } else {
            *end++ = code == '\t' && length == 1 ? ' ' : '?';
        }
        text += PX_MAX(length, 1);
    }
    *end = '\0';
}

px_passage px_legible_copy(const char *text) {
    px_passage copy;
    snprintf(copy.text, sizeof copy.text, "%s", text);
    px_make_legible(copy.text);
    return copy;
}
