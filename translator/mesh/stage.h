/* The mesh target. A nest is all that takes the place of one of the user's loops. It runs as a
 * series of stages, and each stage is one program for the mesh.
 *
 * The planner has found bands: nests of one or two loops whose iterations can all run at once. A
 * stage lays a band's iterations out in a grid, one for each PE, with the inner loop along x:
 *
 *     for (y = 1; y < h; y++)
 *         for (x = 0; x < w; x++)
 *             out[y][x] = gamma[in[y][x]] - in[y - 1][x];
 *
 * Three passes make a program of that.
 *
 * 1. taps.c chooses planes. A plane is an array laid over the grid, an element in each PE; here
 *    `in` and `out` each get one. An access that a plane serves is a tap: in[y][x] is the PE's own
 *    element, and in[y - 1][x] its neighbour's. gamma[...] is no tap, so it stays in array memory.
 *
 * 2. spmd.c takes the loops away. What is left is ordinary IR, which every PE runs once:
 *
 *        x = column + ..., y = row + ..., active = whether this PE has an iteration;
 *        if (active)
 *            out = gamma[in] - neighbour(in, 0, -1);
 *
 *    `translate --ir` shows the loops as they are before this pass.
 *
 * 3. program.c brings the planes and variables in, lowers that body to instructions (lower.h), and
 *    sends the results out.
 *
 * A program reaches its host in two ways. Its arrays are called ports, and its scalars pass through
 * the numbered words of a mailbox (isa/mailbox.h). A port here is thus not the machine's port to
 * array memory. Whatever comes in pairs below is by axis, x and then y, except a side's margin. */
#ifndef PX_TRANSLATOR_MESH_STAGE_H
#define PX_TRANSLATOR_MESH_STAGE_H

#include "codegen/builder.h"
#include "isa/mailbox.h"
#include "translator/plan/band.h"
#include "translator/plan/carried.h"
#include "translator/target.h"

enum {
    PX_FARTHEST_TAP = 15,
    PX_FARTHEST_LONG_TAP = 128,
    PX_FARTHEST_LAYER = 4,
    PX_MOST_PLANES = 40,
    PX_MOST_LOCAL_WORDS = 2048
};

typedef struct {
    px_ir *ir;
    const px_mesh_model *model;
    px_source source;
    px_position position;
    px_usage usage; /* of the whole loop */
    PX_VECTOR(struct px_stage *) stages;

    /* What the host hands over. The library knows each by its place in these lists. */
    PX_VECTOR(px_host_array) arrays;
    PX_VECTOR(px_object *) variables;

    bool keeps_source;    /* in its assembly, for the viewer */
    bool is_first_choice; /* another nest for the same loop follows, in case this one cannot run */
    px_sites followers;   /* the later loops of a series, which it runs too */
    double traffic;       /* as in px_replacement */
    size_t shifts;        /* among its programs' instructions */
    px_exprs assumptions; /* the host tests these, and runs the original loop if one fails */
    px_remarks routes;    /* how each access travels, for `pixmesh check` */
    px_remark refusal;    /* why the mesh cannot run it; if there is one, nothing else counts */
} px_mesh_nest;

/* The grid along one axis. At its i-th PE the loop's counter is first + i * step. */
typedef struct {
    const px_expr *first, *count; /* both of 64 bits */
    int64_t step;
    /* What a shift brings in at the ends: the rule by which the user's subscripts clamp, mirror or
     * wrap. PX_EDGE_CONSTANT, which is 0, stands for no rule. */
    px_edge edge;
    int reach; /* the distance of the farthest tap, and so the halo that a tile needs */
    /* PEs before the grid and after it, which have no iteration but hold elements that taps read.
     * Above, row 0 of `in` makes a margin of {1, 0} along y. */
    int margin[2];
} px_side;

/* How an access or a plane follows the loops within the band. depth.c explains. */
typedef struct {
    enum { PX_STILL, PX_SLIDING, PX_LAYERED, PX_IRREGULAR } motion;
    px_polynomial terms;  /* of the index, that hold those loops' counters */
    const px_scope *loop; /* the innermost of them, */
    px_polynomial stride; /* and its counter's coefficient */
    px_hop slide;         /* to the PE that has now what this one wants in the next trip */
} px_depth;

/* Where the counters are x and y, the PE holds array[origin + strides[0] * x + strides[1] * y]. */
typedef struct {
    px_object *array;
    px_type type;
    px_polynomial origin, strides[2];
    bool is_written;
    /* Two variables stand for that element, since all iterations run at once and must not see one
     * another's writes. `updated` is copied to `entry` when a band ends. */
    px_object *entry;   /* as it was when the band began; the neighbours read this one */
    px_object *updated; /* as this PE's iteration has left it so far */
    px_object *index;   /* of that element; NULL until the controller asks (probes.c) */
    px_position first_read, last_write; /* which its `in` and its `out` are shown under */

    /* If nothing reads what it held at first (cover.c): the band that sets it, and the PEs that do.
     */
    struct {
        const px_band *band;
        px_object *is_within;
    } cover;

    /* The places that its taps reach, counted from the grid's first; NULL for all (grid.c). */
    px_extent in_use[2];

    px_depth depth;
    struct {
        const px_expr *first, *count;
        px_object *base;        /* a variable that holds `first` */
        px_object *port, *home; /* arrays of them: one and the same, unless they are in PE memory */
    } layers;
} px_grid_plane;

static inline bool px_keeps_layers(const px_grid_plane *plane) {
    return plane->layers.home != plane->layers.port;
}

/* An access that a plane serves. */
typedef struct {
    const px_expr *element; /* the access's node in the IR */
    px_grid_plane *plane;
    int by[2];         /* how many PEs away the element lies */
    bool overhangs[2]; /* it may lie in the margin */
    const px_band *band;

    const px_scope *loop; /* that its plane moves with; NULL if that is still */
    int layer;            /* how far its layer is from that loop's counter, */
    px_object *variable;  /* and what holds that layer, or a far element */

    /* If the element lies across the grid (across.c): by how many PEs. */
    struct {
        const px_expr *distance;
        px_axis axis;
    } far;
} px_tap;

/* memory.c says when an array needs each of the last four. */
typedef enum {
    PX_PORT_PLANE,  /* enters and leaves the mesh whole, an element for each PE */
    PX_PORT_WINDOW, /* the part of the user's array that the nest may touch, in array memory */
    PX_PORT_COPY,   /* of that window, as it was before the stage */
    PX_PORT_STAMPS, /* for each of its elements, the latest iteration to have written there */
    PX_PORT_SLOTS,  /* a private array for each PE, where the PE's own memory is too small */
} px_port_kind;

/* One of the program's arrays, which the host provides. */
typedef struct {
    px_port_kind kind;
    px_object *array;           /* the user's */
    px_object *object;          /* what stands for the port in the stage's body */
    px_type type;               /* of the user's elements; an array of structs may have several */
    const px_grid_plane *plane; /* of a PX_PORT_PLANE */
    /* The element of the user's array at which it starts, in 64 bits; and how many it has. */
    const px_expr *first, *count;
    const px_expr *length; /* of one PE's slots; NULL for as many as the window has */
} px_port;

/* An array of which each PE has its own. */
typedef struct {
    const px_object *array; /* the user's */
    px_type type;
    bool holds_marks;     /* rather than values: 1 for each element that the PE has written */
    px_object *object;    /* what stands for it in the stage's body */
    const px_port *slots; /* NULL if it is in PE memory, */
    int64_t address;      /* where it starts at this word */
} px_private;

/* A variable that has a value when the program starts. */
typedef struct {
    px_object *variable;
    px_operand operand; /* such as the PE's column; if this is absent, */
    size_t word;        /* the value comes from this word of the mailbox, */
    bool is_live_out;   /* and may go back there at the end */
} px_live_in;

/* A subscript as a counter and an offset: max(x - 1, 0) is {PX_AXIS_X, -1, PX_EDGE_REPLICATE}. */
typedef struct {
    px_axis axis;
    int by;
    px_edge edge; /* PX_EDGE_CONSTANT if it is simply the counter plus `by` */
} px_offset_rule;

/* Proofs are slow, and an unrolled window asks for the same one many times. */
typedef struct {
    const px_scope *scope;
    const px_expr *subscript;
    px_offset_rule rule;
} px_proved_rule;

/* An array that an image function is given. */
typedef struct {
    const px_object *array;
    size_t number;     /* among the program's arrays */
    bool has_contents; /* when the function starts; otherwise it is all zeros */
} px_image_parameter;

typedef enum {
    PX_STAGE_TILED,    /* one band; the host cuts its grid into tiles that fit the mesh */
    PX_STAGE_RESIDENT, /* a serial loop around bands, whose planes stay on the mesh throughout */
    PX_STAGE_TRIANGLE, /* a serial loop around bands in one row of PEs, with no planes */
    PX_STAGE_IMAGE,    /* a whole function, with the image as its grid and no host (filter.c) */
} px_stage_kind;

typedef struct px_stage {
    px_mesh_nest *nest;
    px_ir *ir;
    px_stage_kind kind;
    int levels; /* of the grid: 1 or 2 */
    px_side sides[2];
    PX_VECTOR(px_band *) bands;
    bool has_long_taps; /* on the arrays that it only reads; tiles would be mostly halo */
    const px_expr *coordinates[2], *frame[2]; /* a PE's column and row, and how many there are */

    /* taps.c fills these in, */
    PX_VECTOR(px_grid_plane *) planes;
    PX_VECTOR(px_tap) taps;
    PX_VECTOR(px_proved_rule) rules;

    /* and spmd.c these. */
    px_body prologue; /* fills each PE's constant tables, and the planes' indices */
    px_body body;
    PX_VECTOR(px_port *) ports;
    PX_VECTOR(px_private) privates;
    int64_t local_words; /* of each PE's memory, that the privates take */
    PX_VECTOR(px_live_in) live_ins;
    bool keeps_order; /* its tiles must run in the iterations' order, as for a floating sum */
    /* pixmesh_nest.h says what each of these asks for. */
    bool has_scan, has_wavefront, has_fixed_rows, needs_whole_rows, needs_whole_grid;
    /* Set by the program if a floating minimum or maximum turns out to depend on the order. The
     * host then runs the loop itself. NULL if there is no such reduction. */
    px_object *order_dependent;

    PX_VECTOR(px_image_parameter) parameters; /* of a PX_STAGE_IMAGE */
    px_builder builder; /* whoever starts it frees its `program`, finished or not */
    const char *assembly;
} px_stage;

/* The inner loop runs along x, and the outer along y. A band's only loop is both. */
static inline px_stmt *px_loop_along(const px_band *band, int axis) {
    return band->loops[axis == PX_AXIS_X];
}

/* stage.c */

px_stage *px_new_stage(px_mesh_nest *nest, px_stage_kind kind, int levels);
/* The variable that holds a word of the mailbox. The first call for a word makes it. */
px_object *px_mailbox_word(px_stage *stage, const char *name, px_type type, size_t word,
                           bool is_live_out);
/* The first of a user's variable's two words in the mailbox: its value, and then who set it. */
size_t px_word_of(const px_mesh_nest *nest, const px_object *variable);
/* These two add what they do not find. */
px_port *px_port_for(px_stage *stage, px_port wanted);
px_host_array *px_host_array_of(px_mesh_nest *nest, px_object *array);
/* NULL for an array that the loop declares for itself. */
px_host_array *px_find_host_array(const px_mesh_nest *nest, const px_object *array);
/* Says why the mesh cannot run the nest. Work may go on, since only the first reason is kept. */
PX_PRINTF(3, 4)
void px_refuse_at(px_mesh_nest *nest, px_position position, const char *format, ...);
#define px_refuse_nest(nest, ...) px_refuse_at(nest, (nest)->position, __VA_ARGS__)
/* In raster order, from 0. */
const px_expr *px_pe_number(const px_stage *stage);
/* for (int name = first; name < limit; name++), with no body yet. */
px_stmt *px_counted_loop(px_ir *ir, px_position position, const char *name, int first,
                         const px_expr *limit);

/* grid.c */

/* Whether they are the same throughout the nest. */
bool px_has_fixed_bounds(const px_mesh_nest *nest, const px_stmt *loop);
/* A stage for the bands, whose grid holds them all. `whole` is an analysis of the serial loop
 * around them, and may be NULL if their bounds do not change while the stage runs. */
px_stage *px_stage_for(px_mesh_nest *nest, px_stage_kind kind, px_band *const *bands, size_t count,
                       px_analysis *whole);
/* Once the taps are known, sets `in_use` in the planes that must have no element twice. */
void px_confine_planes(px_stage *stage);

/* taps.c */

/* How a band's iterations lie on the grid. Only in an image function or a triangle can they fail to
 * align. */
typedef enum {
    PX_ALIGNED,     /* its counters are the grid's */
    PX_FLAT,        /* its one counter runs over the image's pixels, row after row */
    PX_STRIP_MINED, /* its iterations are dealt out to the PEs, in as many rounds as it takes */
} px_fit;

px_fit px_fit_of(const px_stage *stage, const px_band *band);
/* Fills in the planes and the taps, and each side's edge, reach and margin. */
void px_choose_planes(px_stage *stage);
/* After that: whether long taps might spare it a plane. */
bool px_has_twin_planes(const px_stage *stage);

/* across.c: makes it a far tap on the plane, if that suits an access whose origin is so much beyond
 * the plane's. The tap has no plane if no near one was found. */
void px_try_far_tap(px_stage *stage, const px_band *band, px_grid_plane *plane, px_polynomial gap,
                    px_tap *tap);

/* cover.c: for a stage whose bands each run once, in turn. Fills in each plane's cover. */
void px_find_covers(px_stage *stage);

/* depth.c */

/* The loop within the band, around the access, that the atom is the counter of; or NULL. */
const px_scope *px_inner_loop_of(const px_band *band, const px_access *access, const px_expr *atom);
/* For an access that has these strides along the grid. */
px_depth px_depth_of(const px_stage *stage, const px_band *band, const px_access *access,
                     const px_polynomial strides[2]);
/* Whether one plane could move as both do. */
bool px_moves_alike(const px_depth *a, const px_depth *b);
/* Whether a plane moves with the loop, which may be NULL, or with one within it. */
bool px_moves_planes(const px_stage *stage, const px_scope *loop);

/* edges.c */

/* Whether a closed subscript (analysis.h) is a counter and an offset, plainly or under the side's
 * edge rule. A side that has no rule yet takes the subscript's. */
bool px_follows_rule(px_stage *stage, const px_band *band, const px_scope *scope,
                     const px_expr *subscript, px_offset_rule *rule);
/* Whether the PE that lies so far from each of the scope's iterations is still within the grid. */
bool px_stays_on_grid(const px_stage *stage, const px_band *band, const px_scope *scope, int axis,
                      int by);

/* spmd.c: sets the stage's body to what every PE does for these statements. */
void px_convert_to_spmd(px_stage *stage, px_body body);

/* pivots.c: lays out the grid and the planes of such a nest, and sets the stage's body. */
void px_convert_pivots(px_stage *stage, px_band *band);

/* arithmetic.c */

/* An integer's low 32 bits, with as little wide arithmetic as may be. */
const px_expr *px_low_word(px_ir *ir, const px_expr *e);
/* Two zeros of different signs differ too, and a NaN differs from itself. */
const px_expr *px_differs(px_ir *ir, const px_expr *a, const px_expr *b);

/* program.c: finishes the program in the stage's builder. If it cannot, the nest has a refusal. */
bool px_finish_stage(px_stage *stage, px_array_set wanted);

/* call.c: C that runs the nest, and leads up to the loop that runs instead if it cannot. */
const char *px_print_call(const px_mesh_nest *nest, int indent);

#endif
