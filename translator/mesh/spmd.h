/* What the parts of the conversion to SPMD form share. spmd.c explains it, and calls the others.
 *
 * A parameter called `to` is the body to which a function adds its statements. One called `element`
 * is an access as the analysis saw it, by which its findings can be looked up. */
#ifndef PX_TRANSLATOR_MESH_SPMD_H
#define PX_TRANSLATOR_MESH_SPMD_H

#include "translator/mesh/links.h"

/* An access for which a variable stands (systolic.c, hoist.c). */
typedef struct {
    const px_expr *element;
    px_object *carrier;
} px_carried_access;

/* A variable from outside the band that it writes (results.c). */
typedef struct {
    const px_scalar_finding *finding;
    px_object *entry; /* its value before the band */
    /* Each of these is a variable in every PE, or NULL if there is no need of it. */
    px_object *is_assigned; /* if its last value is wanted: whether this iteration has set it */
    px_object *specials;    /* of a floating minimum or maximum: whether it has been NaN or -0 */
} px_scalar_result;

/* A band, while its statements are being converted. */
typedef struct {
    px_stage *stage;
    px_ir *ir;
    px_band *band; /* NULL for the serial code between bands, which uses only `ahead` */
    px_fit fit;
    px_body *ahead; /* in serial code: what runs just before the statement in hand; or NULL */

    const px_expr *active;     /* whether the PE has an iteration */
    const px_expr *iteration;  /* its number in the original loops' order, from 1 */
    const px_expr *iterations; /* how many the band has, and so the last one's number */

    const px_expr *sweeps;       /* of a wavefront: how often it runs, if they overlap; or NULL */
    const px_expr *is_misjudged; /* after the body: whether a scan has been wrong; or NULL */

    PX_VECTOR(px_carried_access) carried;
    PX_VECTOR(px_scalar_result) results;
    PX_VECTOR(px_object *)
    unselected; /* each selection's variables, as they were before the band */
} px_spmd;

/* Adds `variable = value`, at the band's position in the file. */
static inline void px_band_assign(px_spmd *s, px_body *to, px_object *variable,
                                  const px_expr *value) {
    px_add_assignment(s->ir, to, variable, value, s->band->loops[0]->position);
}

/* NULL unless a variable stands for the access. */
static inline px_object *px_carrier_of(const px_spmd *s, const px_expr *element) {
    PX_EACH(carried, s->carried)
        if (carried->element == element)
            return carried->carrier;
    return NULL;
}

/* A counted loop, with its bounds in closed form. */
static inline px_stmt px_closed_header(const px_scope *loop) {
    px_stmt header = *loop->loop;
    header.value = loop->first;
    header.limit = loop->limit;
    return header;
}

/* What is to be put around a loop within the band, and around each of its trips. */
typedef struct {
    px_body before, top, bottom, after;
} px_loop_parts;

/* hoist.c, slides.c and layers.c each add their parts. */
void px_hoist_elements(px_spmd *s, const px_scope *loop, px_loop_parts *parts);
void px_slide_planes(px_spmd *s, const px_scope *loop, px_loop_parts *parts);
void px_step_through_layers(px_spmd *s, const px_scope *loop, px_loop_parts *parts);
/* slides.c: the element of the plane that a PE should hold, as an index. */
const px_expr *px_index_in_plane(const px_spmd *s, const px_grid_plane *plane);
/* The PEs of the margins can tell that too, if the band's counters are too wide to wrap there. */
static inline bool px_counts_in_margins(const px_band *band) {
    for (int level = 0; level < band->levels; level++)
        if (px_types[band->loops[level]->object->type].size < 4)
            return false;
    return true;
}

/* layers.c: what comes before all of a stage's statements, and after them. */
void px_open_layers(px_stage *stage, px_body *to);
void px_close_layers(px_stage *stage, px_body *to);

/* inlets.c */

typedef struct {
    const px_expr *element;
    px_object *variable;      /* that is fed */
    px_object *place, *count; /* in the window, in the array's units */
} px_inlet;

px_inlet px_open_inlet(px_spmd *s, px_body *to, const px_expr *element, const px_expr *index,
                       px_object *variable);
/* Chooses the PEs that load from here on. It must be called before any do. */
void px_place_inlet(px_spmd *s, px_body *to, px_inlet *inlet, const px_expr *where);
void px_advance_inlet(px_spmd *s, px_body *to, const px_inlet *inlet, const px_expr *stride);
void px_add_inflow(px_spmd *s, px_body *to, const px_inlet *inlet);

/* stage.c: tells the user which way an access goes. */
void px_note_route(px_spmd *s, const px_expr *element, const char *way);

/* memory.c: accesses that are no taps. The index and the value have been converted already. */

const px_expr *px_read_memory(px_spmd *s, const px_expr *element, const px_expr *index);
void px_write_memory(px_spmd *s, px_body *to, const px_expr *element, const px_expr *index,
                     const px_expr *value);
/* These count an array's units from the start of its window. They are for a read that must get
 * the value from before the band. */
const px_expr *px_place_in_window(px_spmd *s, const px_expr *element, const px_expr *index);
const px_expr *px_window_length(px_spmd *s, const px_expr *element);
const px_expr *px_read_place(px_spmd *s, const px_expr *element, const px_expr *place);

/* probes.c: the same two, for the code between a resident stage's bands. */

const px_expr *px_read_by_controller(px_spmd *s, const px_expr *element, const px_expr *index);
void px_write_by_controller(px_spmd *s, px_body *to, const px_expr *element, const px_expr *index,
                            const px_expr *value);

/* across.c: adds what brings the elements of the band's far taps. */
void px_bring_across(px_spmd *s, px_body *to);

/* systolic.c: operands that travel along the rows or the columns. */

void px_broadcast_operands(px_spmd *s, px_body *to);
/* Adds a systolic version of an inner loop, and gives the body in which the caller is to put the
 * original's statements. Gives NULL, and adds nothing, if no operand would travel. */
px_body *px_skew_loop(px_spmd *s, const px_scope *scope, px_body *to);

/* results.c: reductions, and the last values of private variables. These add what comes before the
 * band's body, after each assignment to a variable in it, and after it. */

void px_open_results(px_spmd *s, px_body *to);
void px_watch_result(px_spmd *s, px_body *to, px_object *variable);
void px_close_results(px_spmd *s, px_body *to);

static inline bool px_is_written_by(const px_band *band, const px_grid_plane *plane) {
    return plane->is_written && px_finding_of(band, plane->array);
}

/* scan.c */

/* Adds what gives the relay its incoming value. */
void px_add_scan(px_spmd *s, const px_relay *relay, px_body *to);
/* After the body: tells the host if a floating extreme has depended on the order, or an array that
 * is packed in place was overtaken. */
void px_check_scans(px_spmd *s, px_body *to);

/* integral.c: if all that a wavefront's work writes are integral images, adds them and says so. */
bool px_add_integrals(px_spmd *s, px_body work, px_body *to);

/* chain.c: the same. */
void px_add_chain(px_spmd *s, const px_relay *relay, px_body *to);

/* wavefront.c */

/* Adds the beats, and commits the planes. `work` is the `if (active)` around the band's body. */
void px_add_wavefront(px_spmd *s, px_stmt work, px_body *to);
/* If a time loop holds only a wavefront, whose sweeps can follow close behind one another, gives
 * its band and how many sweeps there are. Otherwise NULL. */
px_band *px_find_sweeps(px_stage *stage, const px_stmt *loop, const px_expr **sweeps);
/* The index of a read; or, if that lies beyond the read's fence, one that is sure to fault. */
const px_expr *px_fenced_index(const px_spmd *s, const px_expr *element, const px_expr *index);
/* Whether the statement declares a relay's incoming value. If so, it has been seen to. */
bool px_add_incoming(px_spmd *s, const px_stmt *stmt, px_body *to);

#endif
