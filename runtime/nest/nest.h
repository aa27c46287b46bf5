/* A translated loop at run time. The host checks it, moves its data and keeps count; it works out
 * none of its results.
 *
 * A *nest* is one or more stages, here called steps. Each is a program and a *grid* of iterations,
 * with a PE for each *place* of the grid. Each array of that program is *bound* to the user's data:
 * as a *plane*, which has one element for each place, or as a *port*, which the PEs subscript. */
#ifndef PX_RUNTIME_NEST_NEST_H
#define PX_RUNTIME_NEST_NEST_H

#define PX_NEST_WITHIN_LIBRARY
#include "base/arena.h"
#include "io/file.h"
#include "isa/mailbox.h"
#include "runtime/layout/tile.h"
#include "runtime/pixmesh_nest.h"
#include "runtime/report/report.h"

/* An array's *hull* runs from the first byte that the loop may touch to the last. It may hold bytes
 * that the loop never touches, and that a sanitizer would defend. */
#define PX_UNWATCHED __attribute__((no_sanitize("address")))

/* From `start` up to, but not including, `end`. */
typedef struct {
    uintptr_t start, end;
} px_bytes;

/* Hulls are worked out as numbers, since a pointer may not even point outside its array. */
static inline char *px_address(uintptr_t number) {
    return (char *)number; /* NOLINT(performance-no-int-to-ptr) */
}

static inline bool px_meet(px_bytes a, px_bytes b) {
    return PX_MAX(a.start, b.start) < PX_MIN(a.end, b.end);
}

enum { PX_MOST_ROW_LEVELS = 2 };

/* An array whose rows are reached through pointers (rows.c). */
typedef struct {
    int levels; /* of pointers; 0 for an ordinary array */
    uintptr_t pointers;
    int64_t least[PX_MOST_ROW_LEVELS + 1], most[PX_MOST_ROW_LEVELS + 1]; /* of each subscript */
    char *block; /* the packed rows; if they are written, then the same again, as they were */
    size_t bytes;
} px_row_table;

/* A variable or an array of the user's. */
typedef struct {
    const char *name;
    char *base;
    int flags;
    px_type type;         /* of a variable */
    int64_t unit, length; /* of an array: the bytes that a subscript counts; 0 if not declared */
    px_bytes hull;        /* holds all that the loop is known to touch */
    px_bytes window;      /* is all that the mesh may touch */

    /* If the base, the hull and the window have moved to a working copy: */
    char *home;     /* where the hull starts in the user's memory */
    char *original; /* the hull as it was, in one allocation with the copy */

    px_row_table table; /* if it is one, its base and its hull are the block's, once that is made */
} px_datum;

static inline size_t px_hull_bytes(const px_datum *datum) {
    return datum->hull.end - datum->hull.start;
}

/* The part of a table's row that the loop may touch, or of a list of its pointers. */
typedef struct {
    px_bytes bytes;
    const px_datum *array;
    int64_t index; /* of its start among the packed rows, in units */
    bool has_elements;
} px_packed_row;

static inline bool px_is_written_row(const px_packed_row *row) {
    return row->has_elements && row->array->flags & PX_NEST_WRITTEN;
}

enum { PX_NEST_PLANE = -1 }; /* a kind of binding, beside the ports of pixmesh_nest.h */

/* What lies behind one of a program's arrays. */
typedef struct {
    int kind, array;
    int64_t size, length;       /* of a port */
    int64_t origin, strides[2]; /* of a plane */
    int64_t layers, depth;      /* how many it has, and their stride; 0 if it is not layered */
    int64_t least[2], most[2];  /* the places beyond which it is left alone */

    px_cells journal; /* of an open window: what its stores replaced */
    px_store store;
    bool is_read, is_written; /* by the program */
    char *results;            /* that are held back, for the whole grid; */
    bool *changed;            /* and which of them differ from what came in, */
    char *given;              /* which is kept here for the tile in hand */
} px_binding;

/* One axis of a grid. */
typedef struct {
    int64_t count;
    int reach;      /* of the shifts, either way */
    px_halo margin; /* the places beyond the ends that are read */
    px_edge edge;
} px_grid_side;

typedef struct {
    const char *assembly;
    const px_program *program;
    int flags;
    px_grid_side sides[2];
    PX_VECTOR(px_binding) bindings;
    bool holds_results_back; /* since later tiles must read the arrays as they were */
} px_nest_step;

/* The simulating thread counts the cycles, and the user's draws them. */
typedef struct {
    _Atomic uint64_t of_ended_tiles, of_this_tile;
    uint64_t since; /* by px_nest_clock */
    bool is_drawn;
} px_nest_progress;

struct px_nest {
    const char *file;
    int line, flags;
    PX_VECTOR(px_datum) variables, arrays;
    PX_VECTOR(px_packed_row) rows;
    PX_VECTOR(px_nest_step) steps;
    PX_VECTOR(int) followers;    /* the lines of the other loops that it runs */
    px_error why;                /* the host must run the loop; PX_ERROR_NONE until then */
    bool is_empty;               /* so it does not count as a run */
    bool has_default_arithmetic; /* on the user's thread */
    uint64_t *mailbox;
    size_t mailbox_words;
    px_totals totals;
    px_nest_progress progress;
};

/* ledger.c: the process's machine, its programs and its report. Any thread may call these. */

/* Comes before the others, and opens the ledger. In a forked child there will be no report, and a
 * thread that is gone may hold the ledger's lock. */
bool px_is_forked_child(void);
/* Its mesh is 0x0 unless the user has chosen one. */
const px_machine *px_nest_machine(void);
const px_program *px_nest_program(const char *assembly, px_error *error);
void px_nest_record(const px_nest *nest);

/* footprint.c */

/* Asks the system whether memory exists. */
typedef struct {
    int pipe[2];
    px_bytes known; /* pages that do */
} px_prober;

bool px_is_readable(px_prober *prober, px_bytes bytes);
/* Checks that the data exist and do not overlap, and sets each array's window. */
bool px_check_footprint(px_nest *nest);

/* rows.c, in the order of their use */

int64_t px_pitch_of(const px_row_table *table, int level);
bool px_find_rows(px_nest *nest, px_prober *prober);
bool px_check_rows_apart(px_nest *nest);
bool px_pack_rows(px_nest *nest);
void px_unpack_rows(const px_nest *nest);

/* undo.c */

bool px_make_working_copies(px_nest *nest);
/* Gives the user's arrays what has changed in their copies. */
void px_commit(const px_nest *nest);
/* Undoes every write to the arrays that have no copy. */
void px_roll_back(const px_nest *nest);
void px_copy_unwatched(char *to, const char *from, size_t length);
/* Copies the bytes in which `now` differs from `before`. */
void px_copy_changes(char *to, const char *now, const char *before, size_t length);

/* thread.c: waits for `run`, and returns what it does. */
bool px_run_on_own_thread(px_nest *nest, bool (*run)(px_nest *));

/* progress.c: a line on standard error, if that is a terminal and the run has grown long. */

/* In whole microseconds, since the user's thread must raise no floating flag. */
uint64_t px_nest_clock(void);
void px_draw_nest_progress(px_nest *nest);
void px_end_nest_progress(px_nest *nest);

/* bindings.c */

/* Of PE memory and of slots. */
size_t px_bytes_for_each_pe(const px_nest *nest, const px_nest_step *step);
/* `pes` is the most that a tile will use. Close them afterwards, even if this fails. */
bool px_open_bindings(px_nest *nest, px_nest_step *step, size_t pes);
void px_fill_tile(const px_nest *nest, px_nest_step *step, const px_tile *tile);
void px_close_bindings(px_nest_step *step);

/* planes.c */

void px_gather_plane(const px_nest *nest, const px_nest_step *step, const px_tile *tile,
                     px_binding *plane);
/* Gives a tile's results to the user's arrays, unless the step holds them back. */
void px_collect_tile(const px_nest *nest, const px_nest_step *step, const px_tile *tile);
void px_deliver_held_results(const px_nest *nest, const px_nest_step *step);
/* What stays on the mesh and changes there must have one home, or the others would go stale. */
bool px_check_planes_apart(px_nest *nest, const px_nest_step *step);

/* layers.c */

static inline int64_t px_layers_of(const px_binding *plane) {
    return PX_MAX(plane->layers, 1);
}

/* One layer of an open plane, as if it were a plane of its own. It shares the whole one's memory.
 */
px_binding px_layer_of(const px_nest_step *step, const px_binding *plane, int64_t layer);
bool px_writes_layers(const px_nest_step *step, int array);

/* patches.c */

/* The program for a resident grid that exceeds the mesh, with a patch of it in each PE; the caller
 * frees it. NULL if that cannot be done, or would cost more than tiles. */
px_program *px_fold_step(const px_nest_step *step, px_size grid);

/* wires.c */

/* Leaves *rewired NULL if the machine has every link that the step's program needs. Otherwise it is
 * the program to run instead, for the caller to free. */
bool px_fit_step_to_wires(px_nest *nest, const px_nest_step *step, const px_cut cuts[2],
                          px_size mesh, px_program **rewired);

/* tiles.c */
bool px_run_step(px_nest *nest, px_nest_step *step);

#endif
