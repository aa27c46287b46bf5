/* A wavefront in SPMD form (plan/wavefront.c). Each PE waits for its beat, and by then its
 * neighbours hold what the serial loop would have read there:
 *
 *     for (beat = the least turn; beat <= the greatest; beat++) {
 *         if (turn == beat)
 *             a_updated = neighbour(a_entry, -1, 0) + neighbour(a_entry, 0, -1);
 *         a_entry = a_updated;
 *     }
 *
 * Where an iteration reads no later iteration's element, nobody need wait. Every PE
 * works at every beat, and its result is right from its own turn on.
 *
 * If a time loop holds nothing else, a PE starts on the next sweep as soon as its neighbours have
 * ended this one. Its turn then comes round every few beats. */
#include "translator/mesh/links.h"
#include "translator/mesh/spmd.h"

#include <stdlib.h>

enum { MOST_SWEEPS = 1 << 20 }; /* so that the beats fit an int */

static bool is_later(const px_tap *tap) {
    return tap->by[PX_AXIS_Y] > 0 || (tap->by[PX_AXIS_Y] == 0 && tap->by[PX_AXIS_X] > 0);
}

/* Whether an access leaves no trace if it is made too soon, and is still right if made too late. */
static bool can_be_repeated(const px_spmd *s, const px_access *access) {
    PX_EACH(carried, s->carried)
        if (carried->element == access->element)
            return true;

    PX_EACH(tap, s->stage->taps) {
        if (tap->element != access->element)
            continue;
        bool is_own = !tap->by[PX_AXIS_X] && !tap->by[PX_AXIS_Y];
        if (!px_is_written_by(s->band, tap->plane) || access->writes)
            return true;
        return is_own ? access->sees_own : !is_later(tap);
    }
    return false;
}

static bool needs_no_turns(const px_spmd *s) {
    PX_EACH(access, s->band->analysis->accesses)
        if (!can_be_repeated(s, access))
            return false;
    return !s->sweeps && !px_leaves_variables(s->band) &&
           !px_has_loop(px_loop_along(s->band, PX_AXIS_X)->body);
}

/* Of a plane that the work sets afresh, only the border around the tile is ever read. So the PEs
 * there load their elements, and the rest is not brought in. */
static void load_border(px_spmd *s, const px_tap *tap, px_body work, px_body *to) {
    const px_grid_plane *plane = tap->plane;
    if (s->stage->kind != PX_STAGE_TILED || !px_counts_in_margins(s->band) ||
        !px_surely_assigns(work, plane->updated) || px_exposed_read(work, plane->updated))
        return;

    px_inlet inlet = px_open_inlet(s, to, tap->element, px_index_in_plane(s, plane), plane->entry);
    px_place_inlet(s, to, &inlet, px_falsity(s->ir, s->active));
    px_add_inflow(s, to, &inlet);
}

static void load_borders(px_spmd *s, px_body work, px_body *to) {
    PX_EACH(plane, s->stage->planes) {
        const px_tap *outward = NULL;
        PX_EACH(tap, s->stage->taps)
            if (tap->plane == *plane && (tap->by[PX_AXIS_X] || tap->by[PX_AXIS_Y]))
                outward = tap;
        if (outward && px_is_written_by(s->band, *plane))
            load_border(s, outward, work, to);
    }
}

/* One beat, for the PEs that pass the test. Where all work at every beat, each starts again from
 * the element that it had at first. */
static px_body beat_of(px_spmd *s, px_stmt work, px_body *before) {
    px_ir *ir = s->ir;
    px_body beat = {0};
    PX_EACH(relay, s->band->carry->relays)
        px_band_assign(s, &beat, relay->incoming, px_next_door(ir, relay->variable, PX_AXIS_X, -1));
    PX_EACH(plane, s->stage->planes) {
        if (!px_is_written_by(s->band, *plane))
            continue;
        px_object *start = (*plane)->entry;
        if (work.entry == PX_ENTRY_BAND) {
            /* What it holds meanwhile does not matter, so a plane may need no bringing in. */
            const px_expr *old = px_get(ir, start);
            start = px_add_variable(ir, before, start->name, old);
            px_band_assign(s, before, (*plane)->entry,
                           px_select_expr(ir, work.value, px_bits(ir, old->type, 0), old));
        }
        px_band_assign(s, &beat, (*plane)->updated, px_get(ir, start));
    }

    px_add_stmt(ir, &beat, work);

    /* PX_ENTRY_BAND leaves nonsense in the other PEs. */
    const px_expr *commits = work.entry == PX_ENTRY_BAND ? work.value : px_int(ir, 1);
    PX_EACH(plane, s->stage->planes)
        if (px_is_written_by(s->band, *plane))
            px_band_assign(s, &beat, (*plane)->entry,
                           px_select_expr(ir, commits, px_get(ir, (*plane)->updated),
                                          px_get(ir, (*plane)->entry)));
    return beat;
}

px_band *px_find_sweeps(px_stage *stage, const px_stmt *loop, const px_expr **sweeps) {
    px_ir *ir = stage->ir;
    if (stage->kind != PX_STAGE_RESIDENT || loop->kind != PX_DO_FOR || loop->stop)
        return NULL;

    px_band *band = NULL;
    PX_EACH(s, loop->body) {
        if ((*s)->kind == PX_DO_DECLARE)
            continue;
        if (band || !px_is_wavefront((*s)->band))
            return NULL;
        band = (*s)->band;
    }
    if (!band || px_leaves_variables(band) ||
        px_used(band->analysis->usage, loop->object, PX_READ | PX_WRITTEN))
        return NULL;

    /* The count is right only for a counter that neither wraps nor passes its limit by. */
    bool is_plain = loop->object->type == loop->limit->type &&
                    px_types[loop->object->type].size >= 4 && loop->comparison != PX_C_NE &&
                    !px_recedes(loop) && llabs(loop->step) == 1;
    const px_expr *trips = px_size_arithmetic(ir, PX_C_MAX, px_trips(ir, loop), px_long(ir, 0));
    if (!is_plain || !px_is_invariant(stage->nest->usage, trips))
        return NULL;

    px_add_unique(ir, &stage->nest->assumptions,
                  px_size_arithmetic(ir, PX_C_LE, trips, px_long(ir, MOST_SWEEPS)));
    *sweeps = px_convert(ir, PX_TYPE_I32, trips);
    return band;
}

/* The beats from one sweep to the next: more than lie between a PE and any whose element it reads.
 */
static int period_of(const px_spmd *s) {
    const int *skew = s->band->carry->skew;
    int period = 1;
    PX_EACH(tap, s->stage->taps) {
        int lag = skew[PX_AXIS_X] * tap->by[PX_AXIS_X] + skew[PX_AXIS_Y] * tap->by[PX_AXIS_Y];
        if (tap->plane->is_written)
            period = PX_MAX(period, abs(lag) + 1);
    }
    return period;
}

/* Makes the work move its PE's turn on to the next sweep. Gives how many beats all the sweeps take.
 */
static const px_expr *repeat_turns(px_spmd *s, px_stmt *work, px_object *turn, const px_expr *beats,
                                   px_body *to) {
    px_ir *ir = s->ir;
    int period = period_of(s);
    const px_expr *later_sweeps = px_in_ints(ir, PX_C_SUB, s->sweeps, px_int(ir, 1));
    const px_expr *wait = px_in_ints(ir, PX_C_MUL, later_sweeps, px_int(ir, period));
    px_object *last =
        px_add_variable(ir, to, "last_turn", px_in_ints(ir, PX_C_ADD, px_get(ir, turn), wait));
    const px_expr *next = px_in_ints(ir, PX_C_ADD, px_get(ir, turn), px_int(ir, period));
    px_band_assign(s, &work->body, turn, px_in_ints(ir, PX_C_MIN, next, px_get(ir, last)));

    const char *text =
        px_sprint(ir->arena, "its sweeps overlap, each %d beats behind the one before", period);
    PX_ADD(ir->arena, s->stage->nest->routes, (px_remark){work->position, text});
    return px_select_expr(ir, s->sweeps, px_in_ints(ir, PX_C_ADD, beats, wait), px_int(ir, 0));
}

void px_add_wavefront(px_spmd *s, px_stmt work, px_body *to) {
    px_ir *ir = s->ir;
    px_stage *stage = s->stage;
    const px_carry *carry = s->band->carry;
    stage->has_wavefront = true;
    stage->keeps_order |= carry->leans_back;
    stage->needs_whole_rows |= carry->relays.count > 0;

    bool takes_turns = !needs_no_turns(s);
    if (!takes_turns)
        load_borders(s, work.body, to);
    if (!takes_turns && !carry->relays.count && px_add_integrals(s, work.body, to))
        return;

    const px_expr *delay = px_int(ir, 0);
    for (px_axis axis = PX_AXIS_X; axis <= PX_AXIS_Y; axis++) {
        const px_expr *skew = px_int(ir, carry->skew[axis]);
        delay = px_in_ints(ir, PX_C_ADD, delay,
                           px_in_ints(ir, PX_C_MUL, stage->coordinates[axis], skew));
    }
    const px_expr *first = px_math(ir, PX_OP_REDUCE_MIN, delay, s->active);
    delay = px_get(ir, px_add_variable(ir, to, "delay", px_in_ints(ir, PX_C_SUB, delay, first)));
    const px_expr *last = px_math(ir, PX_OP_REDUCE_MAX, delay, s->active);
    const px_expr *count = px_in_ints(ir, PX_C_ADD, last, px_int(ir, 1));

    if (!takes_turns) {
        px_add_hops(ir, to, count, beat_of(s, work, to));
        return;
    }

    px_object *turn =
        px_add_variable(ir, to, "turn", px_select_expr(ir, s->active, delay, px_int(ir, -1)));
    if (s->sweeps)
        count = repeat_turns(s, &work, turn, count, to);
    count = px_get(ir, px_add_variable(ir, to, "beats", count));
    px_stmt *beats = px_counted_loop(ir, work.position, "beat", 0, count);
    work.value = px_in_ints(ir, PX_C_EQ, px_get(ir, turn), px_get(ir, beats->object));
    work.entry = PX_ENTRY_NESTED;
    beats->body = beat_of(s, work, to);
    PX_ADD(ir->arena, *to, beats);
}

bool px_add_incoming(px_spmd *s, const px_stmt *stmt, px_body *to) {
    if (stmt->kind != PX_DO_DECLARE || !s->band || !s->band->carry)
        return false;

    PX_EACH(relay, s->band->carry->relays) {
        if (relay->incoming != stmt->object)
            continue;
        if (s->band->carry->is_chain)
            px_add_chain(s, relay, to);
        else if (!px_is_wavefront(s->band)) /* whose beats each begin by setting it */
            px_add_scan(s, relay, to);
        return true;
    }
    return false;
}

const px_expr *px_fenced_index(const px_spmd *s, const px_expr *element, const px_expr *index) {
    if (!px_is_wavefront(s->band))
        return index;

    px_ir *ir = s->ir;
    PX_EACH(fence, s->band->carry->fences) {
        if (fence->element != element)
            continue;
        px_port *window = px_port_for(
            s->stage, (px_port){PX_PORT_WINDOW, element->object, .type = element->type});
        const px_expr *outside =
            px_long_mul(ir, px_long_sub(ir, window->first, px_long(ir, 1)),
                        px_long(ir, px_units_in(element->object, element->type)));
        return px_select_expr(ir, px_size_arithmetic(ir, PX_C_LT, index, fence->limit), index,
                              outside);
    }
    return index;
}
