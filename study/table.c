#include "study/table.h"

#include "base/arena.h"

#include <math.h>
#include <stdlib.h>

void px_table_headings(px_table_columns keys, px_text *row) {
    for (const char *const *key = keys; *key; key++)
        px_csv_add_field(row, *key, ',');
    px_csv_add_field(row, "error", ',');
}

void px_table_results(px_table_columns keys, px_text *row, const px_trial *trial) {
    for (const char *const *key = keys; *key; key++) {
        double value = px_trial_number(trial, *key);
        if (!isnan(value))
            px_text_add(row, value == floor(value) ? "%.0f" : "%.6g", value);
        px_text_add(row, ",");
    }
    px_csv_add_field(row, px_trial_failure(trial), ',');
}

bool px_table_holds_results(px_table_columns keys, const char *cells) {
    char *end = NULL;
    for (const char *const *key = keys; *key; key++, cells = end + 1) {
        strtod(cells, &end);
        /* Most keys may be absent from a report, but never the first. */
        if (*end != ',' || (key == keys && end == cells))
            return false;
    }
    return true;
}

bool px_table_holds_failure(const char *cells) {
    return px_csv_is_blank(cells);
}

bool px_table_same_results(px_table_columns keys, const char *cells, const char *others) {
    if (!px_table_holds_results(keys, cells) || !px_table_holds_results(keys, others))
        return false;

    size_t leading = px_leading_column_count();
    for (size_t i = 0; keys[i]; i++) {
        bool is_empty = *cells == ',';
        bool other_is_empty = *others == ',';
        bool may_differ = i >= leading && (is_empty || other_is_empty);
        bool is_same = is_empty == other_is_empty && strtod(cells, NULL) == strtod(others, NULL);
        if (!is_same && !may_differ)
            return false;

        cells = px_csv_next_field(cells);
        others = px_csv_next_field(others);
    }
    return true;
}

size_t px_leading_column_count(void) {
    size_t count = 0;
    while (px_leading_columns[count])
        count++;
    return count;
}

/* It keeps a copy of the name. */
static bool insert_key(px_column_set *set, size_t at, const char *name) {
    char *copy = strdup(name);
    if (!copy || !PX_RESERVE(set->keys, set->keys.count + 2)) {
        free(copy);
        return false;
    }

    char **keys = set->keys.items;
    memmove(keys + at + 1, keys + at, (set->keys.count - at) * sizeof *keys);
    keys[at] = copy;
    keys[++set->keys.count] = NULL;
    return true;
}

bool px_columns_begin(px_column_set *set) {
    set->usual = px_usual_columns();
    bool ok = set->usual != NULL;
    for (size_t i = 0; ok && px_leading_columns[i]; i++)
        ok = insert_key(set, i, px_leading_columns[i]);
    return ok;
}

void px_columns_free(px_column_set *set) {
    PX_EACH(key, set->keys)
        free(*key);
    free(set->keys.items);
    json_decref(set->usual);
}

bool px_is_reported(const px_column_set *set, const char *name) {
    return json_object_get(set->usual, name) || px_is_fact_key(name);
}

int px_columns_find(const px_column_set *set, const char *name) {
    for (size_t i = 0; i < set->keys.count; i++)
        if (strcmp(set->keys.items[i], name) == 0)
            return (int)i;
    return -1;
}

int px_columns_add(px_column_set *set, const char *name) {
    size_t at = px_leading_column_count();
    while (at < set->keys.count && strcmp(set->keys.items[at], name) < 0)
        at++;
    return insert_key(set, at, name) ? (int)at : -1;
}
