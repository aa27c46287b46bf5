/* A sweep's table as its user may have left it: with lines and columns added, rows moved, shards
 * joined, or all of it saved again by a spreadsheet. This tells the sweep's cells from the rest. */
#ifndef PX_STUDY_SHEET_H
#define PX_STUDY_SHEET_H

#include "study/table.h"

typedef struct {
    char *text; /* as the file has it, without its ending */
    int number;
    bool is_unfinished; /* it has no ending, so a crash may have cut it short */

    char *row;      /* the sweep's cells, as it would write them; NULL for a line of the user's */
    bool has_notes; /* the row has other cells too */
} px_sheet_line;

typedef struct {
    char *heading;       /* as the sweep would write it */
    char *least_heading; /* the same without further columns, which every version has written */
    char *heading_text;  /* as the file has it; NULL if the file has none */
    /* For each of the file's columns, which of the sweep's it is; -1 for one of the user's. */
    PX_VECTOR(int) columns;

    PX_VECTOR(px_sheet_line) lines; /* without headings and blank lines */
    size_t title_count;             /* of the first lines, which stand above the heading */
} px_sheet;

/* Start with the two headings, which is an empty sheet. Reading has two steps, between which the
 * lines' texts can be given the heading's columns. A missing or empty file has no lines. */
bool px_sheet_load(px_sheet *sheet, const char *path, px_error *error);
bool px_sheet_sort_out(px_sheet *sheet, const char *path, px_error *error);
/* Prints a row, or the heading, in the sheet's columns, with the user's cells from `old_text`. That
 * may be NULL. */
void px_sheet_print(const px_sheet *sheet, const char *row, const char *old_text, FILE *stream);
/* Leaves it empty, with its two headings. */
void px_sheet_clear(px_sheet *sheet);

/* The number of cells, without the empty ones that a spreadsheet pads a line with. */
size_t px_count_cells(const char *text);
/* Whether the line names all the `wanted` columns, in order. If `columns` is not NULL, it gets for
 * each cell which of those it is, or -1. */
bool px_match_heading(const char *wanted, const char *text, int *columns);

/* Always false. */
bool px_refuse_table(const char *path, const char *what_it_has, px_error *error);

#endif
