/* The state of a sweep while it works on its table. A row of the table has three parts:
 *
 *     64,sort,     64,64,2816,...,,     v4-3fa94c07e1b8
 *     values       results, and error   fingerprint
 */
#ifndef PX_STUDY_JOURNAL_H
#define PX_STUDY_JOURNAL_H

#include "study/lock.h"
#include "study/sheet.h"
#include "study/sweep.h"

#include <sys/stat.h>

/* One combination of values. */
typedef struct {
    char *values; /* the cells that its row begins with */
    char *row;    /* NULL if there is none that is up to date */
    bool was_in_table;
    bool is_revised; /* an earlier pixmesh wrote other numbers for it */
} px_journal_entry;

typedef struct {
    px_sweep *sweep;
    const char *path;
    px_error *error;

    /* One for each run, and then those in the table that are not asked for this time. */
    PX_VECTOR(px_journal_entry) entries;
    json_t *entry_numbers; /* by the cells that a row begins with */

    px_sheet sheet;               /* as it was last read */
    PX_VECTOR(char *) unfinished; /* its lines without an ending, when it was first read */
    px_table_lock lock;
    bool replaces_table; /* until it is first written */
    bool has_written;
    bool has_new_columns; /* which the file lacks */
    struct stat written;  /* the file as it was left then */
} px_journal;

static inline px_table_columns px_keys(const px_journal *j) {
    return (px_table_columns)j->sweep->columns.keys.items;
}

/* NULL if the row is for no combination that is known. */
px_journal_entry *px_find_entry(const px_journal *j, const char *row);
bool px_add_entry(px_journal *j, const char *row);
/* The cells after a row's varied values. */
const char *px_results_in(const px_journal *j, const char *row);
/* Its last cell. */
const char *px_setup_in(const char *row);
/* Whether the row is in an earlier format, and so may lack some of its run's numbers. */
bool px_is_of_earlier_version(const char *row);
/* Whether the row is of a run that succeeded. It may be NULL. */
bool px_has_results(const px_journal *j, const char *row);
/* Runs trials in the sweep's laboratory, and fingerprints each. */
void px_journal_trials(const px_journal *j, px_trial *trials, size_t count,
                       bool (*on_finish)(void *context, px_trial *trial), void *context);

/* columns.c. NULL if memory ran out. */
char *px_make_heading(const px_sweep *sweep, px_table_columns keys);
/* Reads the table into the sheet, which must be empty. Each gains the columns of the other. */
bool px_read_table(px_journal *j);
/* Makes the entry's row, and any columns that it needs. False if memory ran out. */
bool px_fill_entry(px_journal *j, px_journal_entry *entry, const px_trial *trial);

/* resume.c: takes over the table's rows. Fails if any result is out of date, except that those
 * of an earlier pixmesh are revised. */
bool px_resume(px_journal *j);

/* rewrite.c: reads the table again, and writes it with the entries' rows, in order. */
bool px_rewrite_table(px_journal *j);

#endif
