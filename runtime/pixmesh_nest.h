/* What the C from `pixmesh translate` calls. Programs have no need to call these by hand.
 *
 * A nest is opened, described and run. If px_nest_run gives 0 it has changed nothing, and the
 * original loop runs instead. The library never keeps a pointer past that call. Any number of
 * threads may run nests at once.
 *
 * This header comes before all of the user's own, so it includes none, and is C of any age.
 */
#ifndef PIXMESH_NEST_H
#define PIXMESH_NEST_H

#ifndef PX_API
#define PX_API __attribute__((visibility("default")))
#endif

typedef struct px_nest px_nest;

enum {
    PX_NEST_RESIDENT = 1,  /* a nest whose one stage must fit the mesh whole */
    PX_NEST_WRITTEN = 2,   /* a variable or an array */
    PX_NEST_OPEN = 4,      /* an array whose subscripts the data decide */
    PX_NEST_LINEAR = 8,    /* a stage of one loop, which may be folded into rows */
    PX_NEST_IN_ORDER = 16, /* a stage whose tiles must follow one another as its iterations do */
    PX_NEST_ALARM = 32 /* a variable that is set if the program is to end, as by a failed assert */
};

/* A nest that another follows, for the same loop. If it cannot run, the report does not say so. */
enum { PX_NEST_FIRST_CHOICE = 4096 };

/* More flags, for a stage whose iterations wait for one another. */
enum {
    PX_NEST_SCAN = 256,        /* a stage whose values cross the mesh, which is best square */
    PX_NEST_WAVEFRONT = 512,   /* a stage whose tiles read what earlier ones wrote */
    PX_NEST_WHOLE_ROWS = 1024, /* a stage whose rows may not be cut */
    PX_NEST_FIXED_ROWS = 2048, /* a stage of one loop, whose rows must be the same on every mesh */
    PX_NEST_WHOLE_GRID = 8192  /* a stage that is not worth running in tiles */
};

enum {
    PX_NEST_WINDOW, /* the array itself */
    PX_NEST_COPY,   /* of it, as it was before the stage */
    PX_NEST_STAMPS, /* an int for each of its elements, which starts as 0 */
    PX_NEST_SLOTS   /* `length` elements for each PE, or as many as the array has */
};

/* Reads the environment, and arranges for the report when the program ends. */
PX_API void px_nest_start(void);

/* NULL if memory ran out; the other functions accept that. */
PX_API px_nest *px_nest_open(int version, const char *file, int line, int flags);
/* Returns `holds`. If it is 0, the host will run the loop. */
PX_API int px_nest_assume(px_nest *nest, int holds, const char *text);
#define PX_NEST_ASSUME(nest, condition) px_nest_assume(nest, !!(condition), #condition)

/* Variables take the mailbox's words in this order. `type` is as in assembly. */
PX_API void px_nest_variable(px_nest *nest, const char *name, const void *address, const char *type,
                             int flags);
/* Subscripts count in `unit` bytes. `length` is 0 if no declaration gives it. */
PX_API void px_nest_array(px_nest *nest, const char *name, const void *base, int unit, long length,
                          int flags);
/* Subscripts that the nest may use, of the latest array. Both ends are included. */
PX_API void px_nest_touch(px_nest *nest, long least, long most);

/* An array that is a table of rows, with `levels` levels of pointers. It counts as a call of
 * px_nest_array. The programs see it packed into one block. */
PX_API void px_nest_rows(px_nest *nest, const char *name, const void *table, int levels, int unit,
                         int flags);
/* What the nest may use as the subscript of one level, from 0, of the latest table. */
PX_API void px_nest_touch_rows(px_nest *nest, int level, long least, long most);
/* After those calls: how many units of the block one step of that subscript is. */
PX_API long px_nest_pitch(px_nest *nest, int level);

/* A program, and its grid of iterations. `assembly` must last as long as the process. */
PX_API void px_nest_stage(px_nest *nest, long columns, long rows, int flags, const char *assembly);
/* How far its shifts go along 'x' or 'y', how far past each end of the grid, and by what rule. */
PX_API void px_nest_reach(px_nest *nest, int axis, int hops, int before, int after,
                          const char *edge);
/* These two give the program's arrays in order. `array` counts the calls of px_nest_array. */
PX_API void px_nest_plane(px_nest *nest, int array, long origin, long across, long down);
PX_API void px_nest_port(px_nest *nest, int kind, int array, int size, long length);
/* The latest plane is the first of so many, which the program sees one below another. */
PX_API void px_nest_layers(px_nest *nest, long count, long stride);
/* The program leaves the latest plane alone, but for these places along 'x' or 'y'. */
PX_API void px_nest_confine(px_nest *nest, int axis, long least, long most);

/* The nest also runs the loop at that line, which the report then gives no cycles of its own. */
PX_API void px_nest_follower(px_nest *nest, int line);

/* Frees the nest. */
PX_API int px_nest_run(px_nest *nest);

#ifndef PX_NEST_WITHIN_LIBRARY
/* So that there is a report even if no nest is reached. */
__attribute__((constructor)) static void px_nest_at_start(void) {
    px_nest_start();
}
#endif

#endif
