/* Writing a table whole. The rows come in the order of the runs, each with the cells that the user
 * gave it; a line of the user's stays above the row that it stood above. */
#include "study/journal.h"

#include <stdlib.h>

#define AT_THE_END SIZE_MAX

/* A line to print. Lines are sorted by place, and then by order. */
typedef struct {
    size_t place;     /* the entry that it is, or stands above */
    size_t order;     /* within that place */
    const char *row;  /* NULL to print the text as it is */
    const char *text; /* may be NULL for a row */
    bool becomes_comment;
} item;

typedef struct {
    const px_journal *journal;
    item *items;
    size_t count;
    size_t placed;   /* the items before this one have their places */
    bool *is_listed; /* by entry */
} plan;

static void add_item(plan *p, size_t place, const char *row, const char *text) {
    p->items[p->count] = (item){place, p->count, row, text};
    p->count++;
}

/* The user's lines that have been read since the last row go above this one. */
static void place_users_lines(plan *p, size_t place) {
    for (; p->placed < p->count; p->placed++)
        if (!p->items[p->placed].row)
            p->items[p->placed].place = place;
}

/* An old fingerprint, or a part of one, may follow the cells. */
static bool is_start_of(const char *text, const char *row) {
    size_t length = strlen(text);
    size_t before_setup = (size_t)(px_setup_in(row) - 1 - row);
    return length < strlen(row) && strncmp(text, row, PX_MIN(length, before_setup)) == 0;
}

/* Whether a crash left this of a row that has now been made again. */
static bool is_remnant(const px_journal *j, const char *text) {
    bool was_unfinished = false;
    for (size_t i = 0; i < j->unfinished.count; i++)
        was_unfinished |= strcmp(j->unfinished.items[i], text) == 0;

    for (size_t i = 0; was_unfinished && i < j->entries.count; i++)
        if (j->entries.items[i].row && is_start_of(text, j->entries.items[i].row))
            return true;
    return false;
}

/* Numbers that differ from the entry's were put there by the user, and must stay. */
static bool gives_way(const px_journal *j, const px_sheet_line *line,
                      const px_journal_entry *entry) {
    const char *results = px_results_in(j, line->row);
    if (!entry->row)
        return px_table_holds_failure(results) && !line->has_notes;
    return !px_table_holds_results(px_keys(j), results) ||
           px_table_same_results(px_keys(j), results, px_results_in(j, entry->row));
}

/* Whether the line has an earlier pixmesh's numbers, which the entry's replace. */
static bool is_superseded(const px_sheet_line *line, const px_journal_entry *entry) {
    return entry->is_revised && px_is_of_earlier_version(line->row);
}

static void add_line(plan *p, const px_sheet_line *line) {
    const px_journal *j = p->journal;
    const px_journal_entry *entry = line->row ? px_find_entry(j, line->row) : NULL;
    if (entry && is_superseded(line, entry)) {
        add_item(p, AT_THE_END, NULL, line->text);
        p->items[p->count - 1].becomes_comment = true;
    } else if (!entry || !gives_way(j, line, entry)) {
        if (!is_remnant(j, line->text))
            add_item(p, AT_THE_END, NULL, line->text);
        return;
    }

    size_t place = (size_t)(entry - j->entries.items);
    if (entry->was_in_table)
        place_users_lines(p, place);
    /* A row without notes needs nothing from the file, and is listed later with the new rows. */
    if (line->has_notes) {
        add_item(p, place, entry->row, line->text);
        p->is_listed[place] = true;
    }
}

static int compare_items(const void *first, const void *second) {
    const item *a = first;
    const item *b = second;
    if (a->place != b->place)
        return a->place < b->place ? -1 : 1;
    return a->order < b->order ? -1 : 1; /* no two have the same */
}

static void arrange(plan *p) {
    const px_journal *j = p->journal;
    for (size_t i = j->sheet.title_count; i < j->sheet.lines.count; i++)
        add_line(p, &j->sheet.lines.items[i]);
    for (size_t i = 0; i < j->entries.count; i++)
        if (j->entries.items[i].row && !p->is_listed[i])
            add_item(p, i, j->entries.items[i].row, NULL);

    qsort(p->items, p->count, sizeof *p->items, compare_items);
}

static void print(const plan *p, FILE *stream) {
    const px_sheet *sheet = &p->journal->sheet;
    for (size_t i = 0; i < sheet->title_count; i++)
        fprintf(stream, "%s\n", sheet->lines.items[i].text);
    px_sheet_print(sheet, sheet->heading, sheet->heading_text, stream);

    for (const item *each = p->items; each < p->items + p->count; each++) {
        if (each->row)
            px_sheet_print(sheet, each->row, each->text, stream);
        else
            fprintf(stream, "%s%s\n", each->becomes_comment ? "# " : "", each->text);
    }
}

static bool publish(px_journal *j, const plan *p) {
    px_draft *draft = j->sweep->draft;
    bool ok = px_draft_open(draft, j->path, j->error);
    if (ok) {
        px_lock_draft(&j->lock, draft);
        print(p, draft->stream);
        ok = px_draft_close(draft, j->error) && px_draft_publish(draft, j->error);
    }
    px_draft_release(draft);
    return ok;
}

bool px_rewrite_table(px_journal *j) {
    /* The user may have edited the file while the sweep ran. */
    px_sheet_clear(&j->sheet);
    if (!j->replaces_table && !px_read_table(j))
        return false;
    j->replaces_table = false;
    j->has_new_columns = false;

    plan p = {j};
    p.items = calloc(2 * j->sheet.lines.count + j->entries.count, sizeof *p.items);
    p.is_listed = calloc(j->entries.count, sizeof *p.is_listed);
    bool ok = (p.items && p.is_listed) || px_out_of_memory(j->error);
    if (ok)
        arrange(&p);
    ok = ok && publish(j, &p);

    free(p.items);
    free(p.is_listed);
    return ok;
}
