#include "io/formats/table.h"

#include "io/formats/formats.h"

#include <ctype.h>

bool px_names_table_file(const char *text) {
    if (text[0] == '/' || strcmp(text, "-") == 0) /* such as a pipe, which has no extension */
        return true;

    const char *extension = px_extension(text);
    return isalpha((unsigned char)*extension) && !strpbrk(extension, "+-,;0123456789");
}

char *px_table_image_as_text(const px_image *table, const char *what, px_error *error) {
    enum { LARGEST_SIDE = 1000 };
    size_t width = (size_t)table->store.size.width;
    bool fits =
        table->store.channels == 1 && px_sample_count(table) <= (size_t)LARGEST_SIDE * LARGEST_SIDE;
    px_text text = {.failed = !fits};
    for (size_t i = 0; fits && i < px_sample_count(table); i++)
        px_text_add(&text, "%.17g%c", px_sample(table, i), (i + 1) % width ? ',' : ';');

    char *result = px_text_finish(&text);
    if (!result)
        px_raise(error, PX_ERROR_INPUT,
                 "%s is too large for a table of numbers, or has several channels", what);
    return result;
}

char *px_table_as_text(const char *path, px_text *notes, px_error *error) {
    px_image *table = px_read_image(path, notes, error);
    char *text = table ? px_table_image_as_text(table, path, error) : NULL;
    px_free_image(table);
    return text;
}
