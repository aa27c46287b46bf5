/* Trials as rows of CSV. A row is always one line. */
#ifndef PX_STUDY_TABLE_H
#define PX_STUDY_TABLE_H

#include "io/csv.h"
#include "study/trial.h"

/* The report's keys that become columns, ending with NULL. An "error" column follows them. */
typedef const char *const *px_table_columns;

/* Each of these ends what it adds with a comma. */
void px_table_headings(px_table_columns keys, px_text *row);
void px_table_results(px_table_columns keys, px_text *row, const px_trial *trial);

/* Whether these cells are what px_table_results writes for a run that succeeded, */
bool px_table_holds_results(px_table_columns keys, const char *cells);
/* or for one that failed. After a spreadsheet has reformatted the numbers, they are neither. */
bool px_table_holds_failure(const char *cells);
/* Whether both hold results, and the same numbers. Either may leave a further column empty, as
 * the rows of an earlier pixmesh do. */
bool px_table_same_results(px_table_columns keys, const char *cells, const char *others);

/* The columns of one table: the leading ones, and then the *further* ones that any of its reports
 * has, in the order of their names. So the order of the runs does not matter. */
typedef struct {
    PX_VECTOR(char *) keys; /* NULL follows the last */
    json_t *usual;          /* px_usual_columns */
} px_column_set;

bool px_columns_begin(px_column_set *set);
void px_columns_free(px_column_set *set);
size_t px_leading_column_count(void);
/* Whether a report can have a number of that name. */
bool px_is_reported(const px_column_set *set, const char *name);
/* -1 if the set lacks it. */
int px_columns_find(const px_column_set *set, const char *name);
/* The name must be new. Returns its position, or -1 if memory ran out. */
int px_columns_add(px_column_set *set, const char *name);

#endif
