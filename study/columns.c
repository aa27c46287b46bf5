/* A table gains a column whenever a run reports a number that none before it had. The rows in
 * memory are widened at once, and the file's lines as they are next read. Those of an earlier
 * pixmesh, or of joined shards, may each have other columns than the table needs now. */
#include "study/journal.h"

#include "base/arena.h"

#include <ctype.h>
#include <stdlib.h>

enum { NO_SOURCE = -1 };

/* Takes over the text, and frees what it replaces. */
static bool replace(char **string, px_text *text) {
    char *finished = px_text_finish(text);
    if (finished) {
        free(*string);
        *string = finished;
    }
    return finished != NULL;
}

static bool insert_empty_cell(char **row, size_t column) {
    if (!*row)
        return true;
    const char *rest = px_csv_find_field(*row, column);
    px_text text = {0};
    px_text_add(&text, "%.*s,%s", (int)(rest - *row), *row, rest);
    return replace(row, &text);
}

char *px_make_heading(const px_sweep *sweep, px_table_columns keys) {
    px_text heading = {0};
    for (size_t i = 0; i < sweep->factor_count; i++)
        px_csv_add_field(&heading, sweep->factors[i].name, ',');
    px_table_headings(keys, &heading);
    px_text_add(&heading, "setup");
    return px_text_finish(&heading);
}

static bool need_column(px_journal *j, const char *name) {
    px_sweep *sweep = j->sweep;
    if (px_columns_find(&sweep->columns, name) >= 0)
        return true;
    int position = px_columns_add(&sweep->columns, name);
    if (position < 0)
        return false;

    j->has_new_columns = true;
    free(j->sheet.heading);
    j->sheet.heading = px_make_heading(sweep, px_keys(j));

    bool ok = j->sheet.heading != NULL;
    size_t column = sweep->factor_count + (size_t)position;
    PX_EACH(entry, j->entries)
        ok = ok && insert_empty_cell(&entry->row, column);
    PX_EACH(line, j->sheet.lines)
        ok = ok && insert_empty_cell(&line->row, column);
    return ok;
}

bool px_fill_entry(px_journal *j, px_journal_entry *entry, const px_trial *trial) {
    json_t *numbers = px_report_columns(trial->report);
    bool ok = numbers != NULL;
    const char *name;
    json_t *number;
    json_object_foreach(numbers, name, number) {
        ok = ok && need_column(j, name);
    }
    json_decref(numbers);

    px_text row = {0};
    px_text_add(&row, "%s", entry->values);
    px_table_results(px_keys(j), &row, trial);
    px_text_add(&row, "%s", trial->fingerprint.text);
    return replace(&entry->row, &row) && ok;
}

/* What one heading of the file says of the lines below it. */
typedef struct {
    PX_VECTOR(int) roles; /* for each of its cells, as px_match_heading gives them */
    size_t after_leading; /* the first cell that could be a further column */
    size_t error_column;
    /* For each column of the widened line, which of the old it is. Empty if nothing moves. */
    PX_VECTOR(int) sources;
    size_t first_further; /* among those */
} old_heading;

static bool read_heading(const px_journal *j, const char *text, old_heading *old) {
    old->roles.count = px_count_cells(text);
    if (!PX_RESERVE(old->roles, old->roles.count))
        return false;
    px_match_heading(j->sheet.least_heading, text, old->roles.items);

    int error_role = (int)(j->sweep->factor_count + px_leading_column_count());
    for (size_t i = 0; i < old->roles.count; i++) {
        if (old->roles.items[i] == error_role - 1)
            old->after_leading = i + 1;
        if (old->roles.items[i] == error_role)
            old->error_column = i;
    }
    return true;
}

/* The key that a heading's cell would stand for, even if it was saved in capitals. */
static char *key_of(const px_journal *j, const char *cell) {
    char *name = px_csv_value(cell);
    if (name && !px_is_reported(&j->sweep->columns, name))
        for (char *letter = name; *letter; letter++)
            *letter = (char)tolower((unsigned char)*letter);
    return name;
}

static bool adopt_columns(px_journal *j, const char *text, old_heading *old) {
    bool ok = read_heading(j, text, old);
    const char *cell = ok ? px_csv_find_field(text, old->after_leading) : NULL;
    for (; ok && cell; cell = px_csv_next_field(cell)) {
        char *name = key_of(j, cell);
        ok = name && (!px_is_reported(&j->sweep->columns, name) || need_column(j, name));
        free(name);
    }
    return ok;
}

/* The first of the heading's cells that could be that further column. */
static int find_further(const px_journal *j, const char *text, const old_heading *old,
                        const char *key) {
    const char *cell = px_csv_find_field(text, old->after_leading);
    for (int column = (int)old->after_leading; cell; column++, cell = px_csv_next_field(cell)) {
        char *name = key_of(j, cell);
        bool is_it = name && strcmp(name, key) == 0;
        free(name);
        if (is_it)
            return column;
    }
    return NO_SOURCE;
}

/* The further columns come together just before `error`. The others stay in their order. */
static bool plan_widening(const px_journal *j, const char *text, old_heading *old) {
    old->sources.count = 0;
    if (px_match_heading(j->sheet.heading, text, NULL))
        return true;

    px_table_columns further = px_keys(j) + px_leading_column_count();
    bool *is_further = read_heading(j, text, old) ? calloc(old->roles.count, sizeof(bool)) : NULL;
    bool ok = is_further != NULL;
    for (px_table_columns key = further; ok && *key; key++) {
        int source = find_further(j, text, old, *key);
        if (source != NO_SOURCE)
            is_further[source] = true;
    }

    for (size_t column = 0; ok && column < old->roles.count; column++) {
        if (column == old->error_column)
            old->first_further = old->sources.count;
        for (px_table_columns key = further; column == old->error_column && *key; key++)
            ok &= PX_PUSH(old->sources, find_further(j, text, old, *key));
        if (!is_further[column])
            ok &= PX_PUSH(old->sources, (int)column);
    }
    free(is_further);
    return ok;
}

/* A short line, such as a comment, gains no commas at its end. */
static bool widen(const px_journal *j, const old_heading *old, bool is_heading, char **line) {
    if (old->sources.count == 0)
        return true;

    px_table_columns further = px_keys(j) + px_leading_column_count();
    px_text text = {0};
    size_t commas = 0;
    for (size_t column = 0; column < old->sources.count; column++) {
        int source = old->sources.items[column];
        const char *cell =
            is_heading && source == NO_SOURCE ? further[column - old->first_further] : NULL;
        if (source != NO_SOURCE)
            cell = px_csv_find_field(*line, (size_t)source);
        if (!cell)
            continue;

        for (; commas < column; commas++)
            px_text_add(&text, ",");
        px_text_add(&text, "%.*s", (int)px_csv_field_length(cell, PX_STANDARD_CSV), cell);
    }

    const char *beyond_heading = px_csv_find_field(*line, old->roles.count);
    if (beyond_heading)
        px_text_add(&text, ",%s", beyond_heading);
    return replace(line, &text);
}

static bool is_heading(const px_journal *j, const px_sheet_line *line) {
    return px_match_heading(j->sheet.least_heading, line->text, NULL);
}

static bool widen_sheet(px_journal *j) {
    old_heading old = {0};
    const char *first_heading = NULL;
    bool ok = true;
    PX_EACH(line, j->sheet.lines) {
        if (!is_heading(j, line))
            continue;
        ok = ok && adopt_columns(j, line->text, &old);
        first_heading = first_heading ? first_heading : line->text;
    }

    /* Sorting in a spreadsheet can leave rows above the first heading. */
    ok = ok && (!first_heading || plan_widening(j, first_heading, &old));
    PX_EACH(line, j->sheet.lines) {
        bool begins_part = is_heading(j, line);
        ok = ok && (!begins_part || plan_widening(j, line->text, &old)) &&
             widen(j, &old, begins_part, &line->text);
    }

    free(old.roles.items);
    free(old.sources.items);
    return ok || px_out_of_memory(j->error);
}

bool px_read_table(px_journal *j) {
    return px_sheet_load(&j->sheet, j->path, j->error) && widen_sheet(j) &&
           px_sheet_sort_out(&j->sheet, j->path, j->error);
}
