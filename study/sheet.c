/* Reading takes three steps: split the file into lines, find the heading that says where the
 * sweep's columns are, and then tell the sweep's rows from the user's own lines. */
#include "study/sheet.h"

#include "study/fingerprint.h"

#include <stdlib.h>
#include <sys/stat.h>

enum { LONGEST_TABLE = 1 << 30, USERS_COLUMN = -1 };

bool px_refuse_table(const char *path, const char *what_it_has, px_error *error) {
    return px_fail(error,
                   "%s is not this sweep's table: it has %s. Choose another file, or give "
                   "--restart to replace it",
                   path, what_it_has);
}

size_t px_count_cells(const char *text) {
    size_t count = 0;
    for (size_t column = 1; text; column++, text = px_csv_next_field(text))
        if (!px_csv_is_blank(text))
            count = column;
    return count;
}

/* A blank line is left out. False if memory ran out. */
static bool add_line(px_sheet *sheet, const char *text, size_t length, px_sheet_line line) {
    line.text = strndup(text, length);
    if (!line.text)
        return false;

    bool is_blank = px_count_cells(line.text) == 0;
    if (!is_blank && PX_PUSH(sheet->lines, line))
        return true;
    free(line.text);
    return is_blank;
}

/* By all that comes before the further columns. NULL if the line holds none. */
static const char *find_heading(const px_sheet *sheet, const char *text, const char *end) {
    size_t length = strlen(sheet->least_heading) - strlen("error,setup");
    for (; (size_t)(end - text) >= length; text++)
        if (memcmp(text, sheet->least_heading, length) == 0)
            return text;
    return NULL;
}

/* A crash can leave zeros after a row, and `cat` can put a heading right after one. */
static bool split_lines(px_sheet *sheet, const px_contents *file) {
    bool has_plain_heading = false; /* without one, what precedes a heading is the user's columns */
    const char *text = file->bytes;
    for (int number = 1; text < file->bytes + file->length;) {
        text += px_byte_order_mark(text);
        size_t length = px_csv_line_length(text, PX_STANDARD_CSV);
        const char *end = text + length;

        const char *heading = find_heading(sheet, text, end);
        has_plain_heading |= heading == text;
        if (heading && heading > text && has_plain_heading) {
            px_sheet_line remnant = {.number = number, .is_unfinished = true};
            if (!add_line(sheet, text, (size_t)(heading - text), remnant))
                return false;
            text = heading;
        }

        px_sheet_line line = {.number = number, .is_unfinished = !*end};
        if (end > text && !add_line(sheet, text, (size_t)(end - text), line))
            return false;

        /* A quoted cell may have run over several lines. */
        for (; text <= end; text++)
            if (*text == '\n' || (*text == '\r' && text[1] != '\n'))
                number++;
    }
    return true;
}

static bool has_name(const char *cell, const char *name_cell) {
    char *given = px_csv_value(cell);
    char *name = px_csv_value(name_cell);
    bool same = given && name && px_same_name(given, name);
    free(given);
    free(name);
    return same;
}

bool px_match_heading(const char *wanted, const char *text, int *columns) {
    int found = 0;
    for (size_t i = 0, count = px_count_cells(text); i < count;
         i++, text = px_csv_next_field(text)) {
        int column = USERS_COLUMN;
        if (wanted && has_name(text, wanted)) {
            column = found++;
            wanted = px_csv_next_field(wanted);
        }
        if (columns)
            columns[i] = column;
    }
    return !wanted;
}

static bool take_heading(px_sheet *sheet, const char *path, px_error *error) {
    const px_sheet_line *lines = sheet->lines.items;
    size_t at = 0;
    while (at < sheet->lines.count && !px_match_heading(sheet->heading, lines[at].text, NULL))
        at++;
    if (at == sheet->lines.count) {
        if (strpbrk(lines[0].text, ";\t"))
            return px_refuse_table(path, "semicolons or tabs where it needs commas", error);
        return px_refuse_table(path, "other columns", error);
    }

    size_t count = px_count_cells(lines[at].text);
    sheet->heading_text = strdup(lines[at].text);
    if (!sheet->heading_text || !PX_RESERVE(sheet->columns, count))
        return px_out_of_memory(error);
    sheet->columns.count = count;
    sheet->title_count = at;
    return px_match_heading(sheet->heading, sheet->heading_text, sheet->columns.items);
}

static bool is_users_column(const px_sheet *sheet, size_t column) {
    return column >= sheet->columns.count || sheet->columns.items[column] == USERS_COLUMN;
}

/* Sets the line's `row` and `has_notes`, as if it were a row of the sweep's. */
static bool pick_own_cells(const px_sheet *sheet, px_sheet_line *line) {
    px_text row = {0};
    const char *cell = line->text;
    for (size_t column = 0; cell; column++, cell = px_csv_next_field(cell)) {
        if (is_users_column(sheet, column)) {
            line->has_notes |= !px_csv_is_blank(cell);
            continue;
        }
        char *value = px_csv_value(cell);
        row.failed |= !value;
        px_csv_add_field(&row, value ? value : "", ',');
        free(value);
    }

    line->row = px_text_finish(&row);
    if (line->row && *line->row)
        line->row[strlen(line->row) - 1] = '\0'; /* the last comma */
    return line->row != NULL;
}

/* A row ends in a whole fingerprint, and has not been commented out. */
static bool is_row(const px_sheet *sheet, const px_sheet_line *line) {
    const char *setup = px_csv_find_field(line->row, px_count_cells(sheet->heading) - 1);
    return setup && px_fingerprint_version(setup) > 0 && *line->text != '#';
}

/* Shards' tables may simply have been joined, so the heading can come many times. */
static bool sort_out_lines(px_sheet *sheet, const char *path, px_error *error) {
    size_t kept = 0;
    bool ok = true;
    for (size_t i = 0; i < sheet->lines.count; i++) {
        px_sheet_line line = sheet->lines.items[i];
        ok = ok && (pick_own_cells(sheet, &line) || px_out_of_memory(error));
        if (ok && is_row(sheet, &line)) {
            sheet->title_count = PX_MIN(sheet->title_count, kept);
            sheet->lines.items[kept++] = line;
            continue;
        }

        bool is_heading = ok && px_same_name(line.row, sheet->heading);
        if (ok && !is_heading && px_match_heading(sheet->heading, line.text, NULL))
            ok = px_refuse_table(path, "headings that put the columns in different places", error);
        free(line.row);
        line.row = NULL;

        if (is_heading && (!line.has_notes || strcmp(line.text, sheet->heading_text) == 0))
            free(line.text);
        else
            sheet->lines.items[kept++] = line;
    }
    sheet->lines.count = kept;
    return ok;
}

bool px_sheet_load(px_sheet *sheet, const char *path, px_error *error) {
    struct stat status;
    px_contents file;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        return true;
    if (!px_read_file(path, LONGEST_TABLE, &file, error))
        return false;

    /* UTF-16 has a zero within its first two characters. Later zeros may come from a crash. */
    bool ok = true;
    if (memchr(file.bytes, '\0', PX_MIN(file.length, 4)))
        ok = px_fail(error, "%s " PX_NOT_TEXT, path);
    else if (!split_lines(sheet, &file))
        ok = px_out_of_memory(error);
    free(file.bytes);
    return ok;
}

bool px_sheet_sort_out(px_sheet *sheet, const char *path, px_error *error) {
    if (sheet->lines.count == 0)
        return true;
    return take_heading(sheet, path, error) && sort_out_lines(sheet, path, error);
}

void px_sheet_print(const px_sheet *sheet, const char *row, const char *old_text, FILE *stream) {
    if (!sheet->heading_text) {
        fprintf(stream, "%s\n", row);
        return;
    }

    size_t count = PX_MAX(sheet->columns.count, px_count_cells(old_text));
    for (size_t column = 0; column < count; column++) {
        bool is_users = is_users_column(sheet, column);
        const char *cell = is_users ? old_text : row;
        if (cell)
            fwrite(cell, 1, px_csv_field_length(cell, PX_STANDARD_CSV), stream);
        fputc(column + 1 < count ? ',' : '\n', stream);

        if (old_text)
            old_text = px_csv_next_field(old_text);
        if (row && !is_users)
            row = px_csv_next_field(row);
    }
}

void px_sheet_clear(px_sheet *sheet) {
    for (size_t i = 0; i < sheet->lines.count; i++) {
        free(sheet->lines.items[i].text);
        free(sheet->lines.items[i].row);
    }
    free(sheet->lines.items);
    free(sheet->columns.items);
    free(sheet->heading_text);
    *sheet = (px_sheet){sheet->heading, sheet->least_heading};
}
