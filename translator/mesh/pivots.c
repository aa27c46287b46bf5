/* A nest that works from a pivot, in SPMD form (plan/pivots.h). The controller counts the steps:
 *
 *     for (step = first; step <= last; step++) {
 *         column = a;   and then, for each hop east:    column = x > step ? the left one's : column
 *         row = a;      and then, for each hop south:   row = y > step ? the upper one's : row
 *         if (x > step && y > step)
 *             a = a - column * row;
 *     }
 *
 * A value goes only the ways in which it has readers, and only as far as the mesh's edge. */
#include "translator/plan/pivots.h"

#include "translator/mesh/links.h"
#include "translator/mesh/spmd.h"

/* A copy of a variable, in which each row or each column takes the value that one of its PEs has.
 */
typedef struct {
    const px_object *source;
    px_axis axis;
    const px_expr *from; /* that PE's place along the axis */
    px_object *carrier;
    bool has_gone[2]; /* backwards, and forwards */
} spread;

/* One part, while it is being converted. */
typedef struct {
    px_spmd *s;
    px_ir *ir;
    const px_pivots *p;
    px_body *to;
    PX_VECTOR(spread) spreads;
} converter;

static px_grid_plane *plane_of(const px_stage *stage, const px_object *array) {
    PX_EACH(plane, stage->planes)
        if ((*plane)->array == array)
            return *plane;
    return NULL;
}

/* Reads */

static void add_sweep(const converter *c, const spread *flow, bool forwards, bool is_uniform) {
    px_ir *ir = c->ir;
    const px_extent *side = &c->p->grid[flow->axis];
    const px_expr *is_beyond = px_in_ints(ir, forwards ? PX_C_GT : PX_C_LT,
                                          px_get(ir, c->p->place[flow->axis]), flow->from);
    is_beyond = px_get(ir, px_add_variable(ir, c->to, "is_beyond", is_beyond));

    px_body hop = {0};
    const px_expr *arriving = px_next_door(ir, flow->carrier, flow->axis, forwards ? -1 : 1);
    px_add_assignment(ir, &hop, flow->carrier,
                      px_select_expr(ir, is_beyond, arriving, px_get(ir, flow->carrier)),
                      (px_position){0});

    const px_expr *low = forwards && is_uniform ? flow->from : side->least;
    const px_expr *high = !forwards && is_uniform ? flow->from : side->most;
    px_add_hops(ir, c->to, px_in_ints(ir, PX_C_SUB, high, low), hop);
}

static px_object *spread_along(converter *c, px_object *source, const px_delivery *delivery,
                               px_axis axis) {
    px_ir *ir = c->ir;
    const px_expr *pivot = delivery->along[axis].pivot;
    const px_expr *from = pivot ? pivot : px_get(ir, c->p->place[px_other_axis(axis)]);

    spread *flow = NULL;
    PX_EACH(known, c->spreads)
        if (known->source == source && known->axis == axis && px_same_expr(known->from, from))
            flow = known;
    if (!flow) {
        px_object *carrier = px_add_variable(ir, c->to, source->name, px_get(ir, source));
        PX_ADD(ir->arena, c->spreads, (spread){source, axis, from, carrier});
        flow = &c->spreads.items[c->spreads.count - 1];
    }

    for (int forwards = 0; forwards < 2; forwards++) {
        if (delivery->along[axis].has_readers[forwards] && !flow->has_gone[forwards]) {
            add_sweep(c, flow, forwards, pivot != NULL);
            flow->has_gone[forwards] = true;
        }
    }
    return flow->carrier;
}

static px_object *from_one_pe(const converter *c, px_object *source, const px_delivery *delivery) {
    px_ir *ir = c->ir;
    const px_expr *is_source = px_int(ir, 1);
    for (int axis = 0; axis < c->p->rank; axis++)
        is_source = px_both(
            ir, is_source,
            px_in_ints(ir, PX_C_EQ, px_get(ir, c->p->place[axis]), delivery->along[axis].pivot));
    return px_add_variable(ir, c->to, source->name, px_fetch(ir, px_get(ir, source), is_source));
}

/* The variable in which the reader finds the element, after what this adds before the part. */
static px_object *fed(converter *c, const px_delivery *delivery, const char **way) {
    px_object *source = plane_of(c->s->stage, delivery->access->element->object)->entry;
    px_axis first = delivery->along[PX_AXIS_X].bearing == PX_AT_PIVOT ? PX_AXIS_X : PX_AXIS_Y;
    px_axis second = px_other_axis(first);
    if (delivery->along[first].bearing == PX_LEVEL) {
        *way = "is in its own PE";
        return source;
    }
    if (delivery->along[second].bearing == PX_AT_PIVOT) {
        *way = "comes from one PE, through the controller";
        return from_one_pe(c, source, delivery);
    }

    *way = first == PX_AXIS_X ? "travels along the rows" : "travels along the columns";
    px_object *carrier = spread_along(c, source, delivery, first);
    if (delivery->along[second].bearing == PX_LEVEL)
        return carrier;
    *way = px_sprint(c->ir->arena, "%s, and turns at the diagonal", *way);
    return spread_along(c, carrier, delivery, second);
}

/* A px_rewriter, for reads and writes alike. */
static const px_expr *convert_access(void *context, const px_expr *e) {
    converter *c = context;
    px_ir *ir = c->ir;
    if (e->op != PX_C_ELEMENT)
        return NULL;

    PX_EACH(delivery, c->p->deliveries) {
        if (delivery->access->element != e)
            continue;
        const char *way;
        px_object *variable = fed(c, delivery, &way);
        if (e->object->is_outer)
            px_note_route(c->s, e, way);
        return px_name(ir, variable, e->position);
    }

    /* The timetable keeps every dependence, so array memory can be used in place. */
    px_note_route(c->s, e, "goes through array memory");
    px_port *port = px_port_for(c->s->stage, (px_port){PX_PORT_WINDOW, e->object, .type = e->type});
    if (px_host_array_of(c->s->stage->nest, e->object)->is_open)
        px_refuse_at(c->s->stage->nest, e->position, "'%s' has no known size", e->object->name);

    const px_expr *index = px_low_word(ir, px_rewrite(ir, e->operands[0], convert_access, c));
    index = px_in_ints(ir, PX_C_SUB, index, px_low_word(ir, port->first));
    return px_element(ir, port->object, e->type, index, e->position);
}

/* Parts */

/* Makes the part set `spoilt` in a PE that changes an element which others read in this step. */
static void watch_feeding(const converter *c, const px_part *part, px_stmt *work,
                          px_object *spoilt) {
    px_ir *ir = c->ir;
    px_usage usage = px_usage_of(ir, work->body);
    PX_EACH(plane, c->s->stage->planes) {
        const px_expr *now = px_get(ir, (*plane)->entry);
        if (!px_used(usage, (*plane)->entry, PX_WRITTEN))
            continue;
        const px_expr *before = px_get(ir, px_add_variable(ir, c->to, "before", now));
        const px_expr *spoils = px_both(ir, part->is_feeding, px_differs(ir, before, now));
        px_add_assignment(ir, &work->body, spoilt,
                          px_in_ints(ir, PX_C_OR, px_get(ir, spoilt), spoils), work->position);
    }
}

static void add_phase(px_spmd *s, px_phase phase, px_object *spoilt, px_body *to) {
    px_ir *ir = s->ir;
    const px_pivots *p = s->band->carry->pivots;
    PX_EACH(part, p->parts) {
        if (part->phase != phase)
            continue;

        converter c = {s, ir, p, to};
        px_stmt work = {PX_DO_IF, part->statement->position, .value = part->runs};
        for (const px_scope *scope = part->scope; scope->loop; scope = scope->parent)
            px_add_assignment(ir, to, scope->loop->object, part->counters[scope->depth - 1],
                              work.position);
        work.body = px_rewrite_body(ir, px_alone(ir, part->statement), convert_access, &c);
        if (part->is_feeding)
            watch_feeding(&c, part, &work, spoilt);
        px_add_stmt(ir, to, work);
    }
}

/* The stage */

static void lay_out(px_stage *stage, const px_pivots *p) {
    px_ir *ir = stage->ir;
    for (int axis = 0; axis < 2; axis++) {
        const px_extent *extent = &p->grid[axis];
        const px_expr *first = px_convert(ir, PX_TYPE_I64, extent->least);
        const px_expr *count =
            px_long_add(ir, px_long_sub(ir, extent->most, first), px_long(ir, 1));
        stage->sides[axis] = (px_side){first, count, .step = 1};
        px_add_assignment(ir, &stage->body, p->place[axis],
                          px_in_ints(ir, PX_C_ADD, stage->coordinates[axis], extent->least),
                          stage->nest->position);
    }

    PX_EACH(layout, p->layouts) {
        px_object *array = layout->array;
        if (!layout->is_on_grid)
            continue;
        px_grid_plane *plane = PX_NEW(ir->arena, px_grid_plane, 1);
        *plane = (px_grid_plane){array, array->type,
                                 .strides = {px_monomial(ir, (px_term){.factor = 1}), layout->row}};
        plane->is_written = px_used(p->analysis->usage, array, PX_WRITTEN);
        plane->entry = plane->updated = px_new_variable(ir, array->name, array->type);
        if (layout->columns.least) {
            const px_expr *first = stage->sides[PX_AXIS_X].first;
            plane->in_use[PX_AXIS_X].least = px_long_sub(ir, layout->columns.least, first);
            plane->in_use[PX_AXIS_X].most = px_long_sub(ir, layout->columns.most, first);
        }
        PX_ADD(ir->arena, stage->planes, plane);

        const px_host_array *host = px_find_host_array(stage->nest, array);
        if (host && host->is_open)
            px_refuse_nest(stage->nest, "'%s' has no known size", array->name);
    }
}

void px_convert_pivots(px_stage *stage, px_band *band) {
    px_ir *ir = stage->ir;
    const px_pivots *p = band->carry->pivots;
    px_spmd s = {stage, ir, band};
    px_position position = stage->nest->position;
    px_body *to = &stage->body;
    lay_out(stage, p);

    /* Outside the steps, the step is 0. */
    px_object *spoilt = px_add_variable(ir, to, "spoilt", px_int(ir, 0));
    px_add_assignment(ir, to, p->step, px_int(ir, 0), position);
    add_phase(&s, PX_BEFORE_STEPS, spoilt, to);

    px_stmt steps = {PX_DO_FOR,
                     position,
                     p->step,
                     .value = p->steps.least,
                     .limit = p->steps.most,
                     .comparison = PX_C_LE,
                     .step = 1};
    add_phase(&s, PX_IN_STEPS, spoilt, &steps.body);
    px_add_stmt(ir, to, steps);

    px_add_assignment(ir, to, p->step, px_int(ir, 0), position);
    add_phase(&s, PX_AFTER_STEPS, spoilt, to);

    if (px_used(px_usage_of(ir, steps.body), spoilt, PX_WRITTEN)) {
        const px_expr *any = px_fetch(ir, px_get(ir, spoilt), px_int(ir, 1));
        stage->order_dependent = px_add_variable(
            ir, to, "order_dependent",
            px_select_expr(ir, any, px_int(ir, PX_PIVOT_HAS_CHANGED), px_int(ir, 0)));
    }
}
