/* A program as lines to read, and to set breakpoints on. */
#ifndef PX_VIEWER_DEBUGGER_LISTING_H
#define PX_VIEWER_DEBUGGER_LISTING_H

#include "isa/program.h"

typedef enum { PX_ROW_CODE, PX_ROW_REMARK, PX_ROW_SOURCE } px_row_kind;

typedef struct {
    px_row_kind kind;
    int line; /* the file's; or, for a kernel, the listing's own */
    char text[320];
    bool is_numbered; /* so its line is shown beside it */
    int indent;       /* in columns; only `c_source` keeps the file's own */
} px_row;

typedef PX_VECTOR(px_row) px_row_list;

typedef struct {
    const px_program *program;
    px_row_list rows;
    px_row_list
        c_source;   /* the whole file, if the program is from C; a line without code is a remark */
    size_t *row_of; /* by instruction */
    bool *stops;    /* by instruction: a breakpoint is there */
    bool is_compiled;
} px_listing;

/* Assembly is shown as it was written, and compiled code under its lines of source. */
bool px_listing_open(px_listing *l, const px_program *program, bool is_assembly, px_error *error);
void px_listing_close(px_listing *l);

/* For NULL, which stands for the program's end, it is the number of rows. */
size_t px_row_number(const px_listing *l, const px_instruction *instruction);
const px_row *px_row_of(const px_listing *l, const px_instruction *instruction);
/* Whether there is a breakpoint on the instruction, which may be NULL. */
bool px_stops_at(const px_listing *l, const px_instruction *instruction);
/* The source that an instruction was compiled from, or NULL. */
const px_row *px_source_row(const px_listing *l, const px_instruction *instruction);
/* Its row of `c_source`; or their number, if it has none or is NULL. */
size_t px_c_row_number(const px_listing *l, const px_instruction *instruction);
bool px_has_breakpoint(const px_listing *l, int line);
/* Gives the line that it went on: the first with code, from there on. 0 if there is none. */
int px_set_breakpoint(px_listing *l, int line, bool is_set);

#endif
