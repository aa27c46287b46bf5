/* Files that a pipeline names. Whoever asked for the compilation reads them. */
#include "pipeline/compiler.h"

#include <math.h>
#include <stdlib.h>

const char *px_pipe_path(px_pipe_compiler *c, px_pipe_value name) {
    const char *pipeline = c->scope.file->source.name;
    const char *slash = strrchr(pipeline, '/');
    if (name.is_setting || name.text[0] == '/' || !slash)
        return name.text;
    return px_sprint(c->r.arena, "%.*s/%s", (int)(slash - pipeline), pipeline, name.text);
}

/* Once, however many steps name it. */
static px_pipe_table read_table(px_pipe_compiler *c, const char *path) {
    PX_EACH_MATCH(number, c->tables_by_path, px_hash_name(path))
        if (strcmp(c->tables.items[number - 1].path, path) == 0)
            return c->tables.items[number - 1];

    px_error error;
    px_pipe_table table = {path};
    const px_pipe_files *files = &c->request->files;
    char *numbers = files->read_table(
        files->context, path, c->inference->attempts == 1 ? c->request->notes : NULL, &error);
    if (numbers)
        table.numbers = px_sprint(c->r.arena, "%s", numbers);
    else
        table.failure = px_sprint(c->r.arena, "%s", error.message);
    free(numbers);

    PX_ADD(c->r.arena, c->tables, table);
    px_lookup_add(c->r.arena, &c->tables_by_path, px_hash_name(path));
    return table;
}

const char *px_pipe_numbers(px_pipe_compiler *c, px_pipe_value text, px_lexeme at) {
    const px_pipe_files *files = &c->request->files;
    if (!files->names_table || !files->names_table(text.text))
        return text.text;

    px_pipe_table table = read_table(c, px_pipe_path(c, text));
    if (table.failure && c->request->is_outline)
        return "1";
    if (table.failure && !c->is_dead) /* a condition may be there to guard it */
        px_pipe_error(c, at, "%s", table.failure);
    return table.numbers;
}

/* Passes over so many of a table's rows, or of a row's entries. NULL if it has no more after them.
 */
static const char *skip(const char *text, double count, char separator) {
    for (int i = 0; i < count; i++) {
        text += strcspn(text, (char[]){separator, ';', '\0'});
        if (*text != separator || !text[1])
            return NULL;
        text++;
    }
    return text;
}

/* The arguments of rows() or entry(): a table, and two whole numbers. NULL after an error. */
static const char *read_selection(px_pipe_compiler *c, const px_phrase *e, double numbers[2]) {
    px_pipe_value table = px_evaluate_phrase(c, e->parts.items[0]);
    bool ok = table.kind == PX_TEXT;
    if (!ok && table.kind != PX_UNKNOWN)
        px_pipe_error(c, e->parts.items[0]->word, "%s needs a table, or its file's name, first",
                      e->word.text);

    for (int i = 0; i < 2; i++) {
        const px_phrase *part = e->parts.items[1 + i];
        px_pipe_value v = px_evaluate_phrase(c, part);
        if (!px_is_constant(c, v, part->word, "a place in a table"))
            return NULL;

        numbers[i] = px_constant_of(v);
        ok &= numbers[i] >= 0 && numbers[i] == floor(numbers[i]);
        if (table.kind == PX_TEXT && !ok && !c->is_dead)
            px_pipe_error(c, part->word, "a place in a table is a whole number from 0, not %g",
                          numbers[i]);
    }
    return ok ? px_pipe_numbers(c, table, e->parts.items[0]->word) : NULL;
}

px_pipe_value px_pipe_rows(px_pipe_compiler *c, const px_phrase *e) {
    enum { FIRST, COUNT };
    double numbers[2];
    const char *table = read_selection(c, e, numbers);
    if (!table)
        return PX_NO_VALUE;

    const char *first = numbers[COUNT] > 0 ? skip(table, numbers[FIRST], ';') : NULL;
    const char *last = first ? skip(first, numbers[COUNT] - 1, ';') : NULL;
    if (!last && (c->is_dead || c->request->is_outline))
        return (px_pipe_value){PX_TEXT, .text = "1"};
    if (!last)
        return px_pipe_fail(c, e->word, "the table has no %g rows from row %g on, counting from 0",
                            numbers[COUNT], numbers[FIRST]);

    int length = (int)(last + strcspn(last, ";") - first);
    return (px_pipe_value){PX_TEXT, .text = px_sprint(c->r.arena, "%.*s", length, first)};
}

px_pipe_value px_pipe_entry(px_pipe_compiler *c, const px_phrase *e) {
    enum { ROW, COLUMN };
    double numbers[2];
    const char *table = read_selection(c, e, numbers);
    if (!table)
        return PX_NO_VALUE;

    const char *row = skip(table, numbers[ROW], ';');
    const char *entry = row ? skip(row, numbers[COLUMN], ',') : NULL;
    char *end = NULL;
    double value = entry ? strtod(entry, &end) : 0;
    if (entry && end != entry && isfinite(value))
        return px_pipe_number(c, value, value != floor(value) || fabs(value) > INT32_MAX);
    if (c->is_dead || c->request->is_outline)
        return px_pipe_number(c, 1, false);
    return px_pipe_fail(c, e->word,
                        "the table has no number in row %g and column %g, counting from 0",
                        numbers[ROW], numbers[COLUMN]);
}
