/* Variables that pass from trip to trip, but that each trip could work out for itself. An
 * *induction* grows by the same amount in every trip. A *recurrent* variable holds something that
 * the trip before worked out from its counter.
 *
 *     for (i = 0; i < n; i++) {        for (i = 0; i < n; i++) {
 *         b[k] = a[i] - last;              own_k = k + i * 2;
 *         last = a[i];           ->        own_last = i == 0 ? last : a[i - 1];
 *         k += 2;                          b[own_k] = a[i] - own_last; ...
 *     }                                }
 *                                      last = n > 0 ? a[n - 1] : last;
 *                                      k = k + max(n, 0) * 2;
 *
 * The loop no longer writes k, so a loop around it sees one plain addition, and can do the same. */
#include "translator/ir/normalise.h"

#include <inttypes.h>

typedef struct {
    const px_surroundings *at;
    px_ir *ir;
    const px_stmt *original;
    px_stmt *loop; /* as it is so far */
    px_body before, after;
    const px_expr *trips; /* NULL until it is wanted */
} rewriting;

/* How many trips there are */

bool px_has_signed_counter(const px_stmt *loop) {
    px_type own = loop->object->type;
    return (own == PX_TYPE_I32 || own == PX_TYPE_I64) && px_type_includes(loop->limit->type, own);
}

static bool slides(const px_surroundings *at, const px_stmt *loop) {
    return px_has_signed_counter(loop) && px_sliding_span(at, loop);
}

/* Whether px_trips is right, but for being negative if there are none. */
static bool counts_plainly(const px_surroundings *at, const px_stmt *loop) {
    px_ir *ir = at->ir;
    px_type own = loop->object->type;
    px_type compared = loop->limit->type;
    if (px_has_signed_counter(loop))
        return true;

    /* A counter that moves by one must meet a limit of its own type before it wraps. */
    int64_t limit;
    bool falls_to_zero = px_is_integer_constant(loop->limit, &limit) && !limit && loop->step < 0;
    bool is_strict = loop->comparison == PX_C_NE ? falls_to_zero : !px_includes_limit(loop);
    if (own == compared && imaxabs(loop->step) == 1 && is_strict)
        return true;

    const px_expr *trips = px_trips(ir, loop);
    const px_expr *made = px_size_arithmetic(ir, PX_C_MAX, trips, px_long(ir, 0));
    const px_expr *ends[] = {
        loop->value, px_long_add(ir, loop->value, px_long_mul(ir, made, px_long(ir, loop->step)))};
    const px_expr *holds = px_lies_within(ir, loop->limit, compared);
    for (size_t i = 0; i < PX_COUNT(ends); i++) {
        holds = px_both(ir, holds, px_lies_within(ir, ends[i], own));
        if (compared != own)
            holds = px_both(ir, holds, px_lies_within(ir, ends[i], compared));
    }
    if (loop->comparison == PX_C_NE)
        holds = px_both(ir, holds, px_size_arithmetic(ir, PX_C_GE, trips, px_long(ir, 0)));
    return px_take_for_granted(at, holds);
}

/* The value as it is before the loop. */
static const px_expr *saved(rewriting *r, const char *name, const px_expr *value) {
    if (value->op == PX_C_CONSTANT)
        return value;

    px_object *variable = px_new_variable(r->ir, name, value->type);
    px_add_stmt(r->ir, &r->before, (px_stmt){PX_DO_DECLARE, r->loop->position, variable});
    px_add_assignment(r->ir, &r->before, variable, value, r->loop->position);
    return px_get(r->ir, variable);
}

static const px_expr *trips_of(rewriting *r) {
    px_ir *ir = r->ir;
    const px_stmt *loop = r->original;
    if (r->trips)
        return r->trips;

    px_stmt from_zero = *loop;
    if (slides(r->at, loop)) {
        from_zero.value = px_long(ir, 0);
        from_zero.limit = px_sliding_span(r->at, loop);
    }
    const px_expr *trips = px_trips(ir, &from_zero);
    const px_expr *is_true_count = px_size_arithmetic(ir, PX_C_GE, trips, px_long(ir, 0));
    const px_expr *made = px_size_arithmetic(ir, PX_C_MAX, trips, px_long(ir, 0));
    if (loop->limit->type == PX_TYPE_U64) {
        const px_expr *first = px_convert(ir, PX_TYPE_U64, loop->value);
        is_true_count = px_both(ir, is_true_count, px_lies_within(ir, first, PX_TYPE_U64));
        is_true_count = px_both(ir, is_true_count, px_lies_within(ir, loop->limit, PX_TYPE_U64));
        made = px_select_expr(ir, px_apply(ir, loop->comparison, first, loop->limit), trips,
                              px_long(ir, 0));
    }

    /* To a loop around this one, rows of w - 2 and a gap of 2 then come to a stride of w. */
    bool is_plain = r->at->depth > 0 && px_take_for_granted(r->at, is_true_count);
    r->trips = saved(r, "trips", is_plain ? trips : made);
    return r->trips;
}

/* Rewriting */

/* Gives each trip a variable of its own in that one's place. */
static void privatise(rewriting *r, const px_object *variable, const px_expr *at_start) {
    px_ir *ir = r->ir;
    px_object *own = px_new_variable(ir, variable->name, variable->type);
    own->is_pointer = variable->is_pointer;
    px_body rest = px_rename(ir, r->loop->body, variable, own);

    r->loop->body = (px_body){0};
    px_add_stmt(ir, &r->loop->body, (px_stmt){PX_DO_DECLARE, r->loop->position, own});
    px_add_assignment(ir, &r->loop->body, own, at_start, r->loop->position);
    px_extend(ir, &r->loop->body, rest);
}

/* A last value may read the variables that were taken out earlier, so it is set before they are. */
static void set_last_value(rewriting *r, px_object *variable, const px_expr *value) {
    px_body later = r->after;
    r->after = (px_body){0};
    px_add_assignment(r->ir, &r->after, variable, value, r->loop->position);
    px_extend(r->ir, &r->after, later);
}

static bool is_needed(const rewriting *r, const px_object *variable) {
    return px_is_read_later(r->at->after, variable);
}

/* Inductions */

/* Whether it is read other than to set it. If not, it is better left as a reduction. */
static bool is_watched(px_body body, const px_object *variable) {
    PX_EACH(each, body) {
        const px_stmt *s = *each;
        if (s->target && s->target->object == variable)
            continue;
        if (px_mentions(s->value, variable) || px_mentions(s->limit, variable) ||
            px_mentions(s->target, variable) || is_watched(s->body, variable) ||
            is_watched(s->otherwise, variable))
            return true;
    }
    return false;
}

typedef struct {
    px_object *variable;
    const px_expr *amount;
} induction;

typedef PX_VECTOR(induction) inductions;

static inductions find_inductions(const px_trip *trip, px_stmt *loop) {
    px_ir *ir = trip->values.ir;
    inductions all = {0};
    for (size_t i = 0; i < trip->values.count; i++) {
        px_object *variable = ir->objects.items[i];
        const px_expr *amount = px_growth_of(trip, variable).amount;
        if (amount && (variable->is_pointer || is_watched(px_alone(ir, loop), variable)))
            PX_ADD(ir->arena, all, (induction){variable, amount});
    }
    return all;
}

/* How much it grows as the counter does by 1; NULL if that is no whole number. */
static const px_expr *slope_of(px_ir *ir, const px_expr *amount, int64_t step) {
    int64_t constant;
    if (imaxabs(step) == 1)
        return px_apply(ir, PX_C_MUL, amount, px_integer(ir, amount->type, step));
    if (px_is_integer_constant(amount, &constant) && constant % step == 0)
        return px_integer(ir, amount->type, constant / step);
    return NULL;
}

/* Where a new counter is to start: as the induction that the old one stood for, if that rises by
 * one, so that a PE's place in the mesh is still its pixel's. */
static const px_expr *origin_of(const rewriting *r, inductions all) {
    PX_EACH(each, all) {
        int64_t amount;
        bool is_tested = px_mentions(r->original->value, each->variable) ||
                         px_mentions(r->original->limit, each->variable);
        if (!r->at->has_host && is_tested && !each->variable->is_pointer &&
            px_is_integer_constant(each->amount, &amount) && amount == 1)
            return px_convert(r->ir, PX_TYPE_I64, px_get(r->ir, each->variable));
    }
    return px_long(r->ir, 0);
}

/* Makes the loop count its trips, so that its old counter is one more induction. */
static void recount(rewriting *r, inductions *all) {
    px_ir *ir = r->ir;
    px_stmt *loop = r->loop;
    const px_expr *origin = origin_of(r, *all);
    loop->limit = px_long_add(ir, origin, trips_of(r));
    px_add_assignment(ir, &r->before, loop->object, loop->value, loop->position);
    PX_ADD(ir->arena, *all, (induction){loop->object, px_long(ir, loop->step)});

    loop->object = px_new_variable(ir, "trip", PX_TYPE_I64);
    loop->value = saved(r, "first", origin);
    loop->comparison = PX_C_LT;
    loop->step = 1;
}

/* variable + times * amount */
static const px_expr *grown(const rewriting *r, px_object *variable, const px_expr *times,
                            const px_expr *amount) {
    px_ir *ir = r->ir;
    const px_expr *start = px_name(ir, variable, r->loop->position);
    px_type type = amount->type;
    const px_expr *growth = px_apply(ir, PX_C_MUL, px_convert(ir, type, times), amount);
    const px_expr *sum = px_apply(ir, PX_C_ADD, px_convert(ir, type, start), growth);
    return px_convert(ir, variable->type, sum);
}

static void take_out_inductions(rewriting *r, inductions all) {
    px_ir *ir = r->ir;
    px_stmt *loop = r->loop;
    bool has_slopes = true;
    PX_EACH(each, all)
        has_slopes &= slope_of(ir, each->amount, loop->step) != NULL;

    /* An image function's arrays lie on the mesh as the image does, so its counters had better too.
     */
    bool is_unaligned = !r->at->has_host && !is_watched(loop->body, loop->object);
    if (!has_slopes || is_unaligned || slides(r->at, r->original))
        recount(r, &all);

    const px_expr *distance = px_long_sub(ir, px_get(ir, loop->object), loop->value);
    PX_EACH(each, all) {
        px_object *variable = each->variable;
        privatise(r, variable,
                  grown(r, variable, distance, slope_of(ir, each->amount, loop->step)));
        if (!is_needed(r, variable))
            continue;

        /* With no trips, the original would not have worked the amount out. */
        const px_expr *amount = each->amount;
        if (!px_is_harmless(amount))
            amount = px_select_expr(ir, px_truth(ir, trips_of(r)), amount,
                                    px_integer(ir, amount->type, 0));
        set_last_value(r, variable, grown(r, variable, trips_of(r), amount));
    }
}

/* Recurrent variables */

/* One whose value at a trip's end depends on nothing that moves but the counter; or NULL. */
static px_object *find_recurrent(const px_trip *trip, const px_stmt *loop) {
    px_ir *ir = trip->values.ir;

    /* An assertion may be all that makes the trip before safe to repeat. */
    if (ir->alarm && px_used(trip->usage, ir->alarm, PX_WRITTEN))
        return NULL;

    px_trip but_for_counter = {{trip->usage.count, PX_NEW(ir->arena, uint8_t, trip->usage.count)}};
    memcpy(but_for_counter.usage.of, trip->usage.of, trip->usage.count);
    but_for_counter.usage.of[loop->object->number] = 0;

    for (size_t i = 0; i < trip->values.count; i++) {
        px_object *variable = ir->objects.items[i];
        const px_expr *value = trip->values.of[i];
        if (value && !px_used(trip->usage, variable, PX_DECLARED) &&
            px_is_steady(&but_for_counter, value) && px_exposed_read(loop->body, variable))
            return variable;
    }
    return NULL;
}

static void take_out_recurrent(rewriting *r, px_object *variable, const px_expr *value) {
    px_ir *ir = r->ir;
    const px_stmt *loop = r->loop;
    const px_expr *counter = px_get(ir, loop->object);
    const px_expr *on_entry = px_name(ir, variable, loop->position);

    const px_expr *earlier =
        px_convert(ir, counter->type, px_long_sub(ir, counter, px_long(ir, loop->step)));
    privatise(r, variable,
              px_select_expr(ir, px_size_arithmetic(ir, PX_C_EQ, counter, loop->value), on_entry,
                             px_substitute(ir, value, loop->object, earlier)));
    if (!is_needed(r, variable))
        return;

    /* If there are sure to be trips, the variable is recurrent in the loop around this one too. */
    const px_expr *last = px_counter_after(ir, loop, px_long_sub(ir, trips_of(r), px_long(ir, 1)));
    const px_expr *has_trips =
        px_substitute(ir, px_loop_test(ir, r->original), r->original->object, r->original->value);
    bool is_sure = r->at->depth > 0 && px_take_for_granted(r->at, has_trips);
    set_last_value(r, variable,
                   px_select_expr(ir, is_sure ? px_int(ir, 1) : px_truth(ir, trips_of(r)),
                                  px_substitute(ir, value, loop->object, last), on_entry));
}

/* Cycles */

typedef PX_VECTOR(px_cycle) cycles;

/* Around other loops, such a variable is left for plan/phases.c. */
static cycles find_cycles(const px_surroundings *at, const px_trip *trip, const px_stmt *loop) {
    px_ir *ir = at->ir;
    cycles all = {0};
    for (size_t i = 0; i < trip->values.count && !px_has_loop(loop->body); i++) {
        px_object *variable = ir->objects.items[i];
        px_cycle cycle;
        if (trip->values.of[i] && is_watched(loop->body, variable) &&
            px_find_cycle(at, trip, variable, &cycle))
            PX_ADD(ir->arena, all, cycle);
    }
    return all;
}

static void take_out_cycle(rewriting *r, const px_cycle *cycle) {
    px_ir *ir = r->ir;
    const px_stmt *loop = r->loop;
    const px_expr *distance = px_long_sub(ir, px_get(ir, loop->object), loop->value);
    const px_expr *made = px_size_arithmetic(ir, PX_C_DIV, distance, px_long(ir, loop->step));

    privatise(r, cycle->variable, px_cycle_after(ir, cycle, made));
    if (is_needed(r, cycle->variable))
        set_last_value(r, cycle->variable, px_cycle_after(ir, cycle, trips_of(r)));
}

/* In `for (; p < end; p++)` the counter goes on from where it was. With another to count for it, it
 * is an induction, whose last value a loop around this one can follow. */
static px_stmt *with_new_counter(px_ir *ir, const px_stmt *loop) {
    px_stmt *copy = px_new_stmt(ir, *loop);
    copy->object = px_new_variable(ir, loop->object->name, loop->object->type);
    copy->body = (px_body){0};
    px_extend(ir, &copy->body, loop->body);

    const px_expr *next = px_long_add(ir, px_get(ir, loop->object), px_long(ir, loop->step));
    px_add_assignment(ir, &copy->body, loop->object, next, loop->position);
    return copy;
}

/* Whether any variable passes from trip to trip. */
static bool carries_variable(px_ir *ir, const px_stmt *loop) {
    px_usage usage = px_usage_of(ir, loop->body);
    for (size_t i = 0; i < usage.count; i++)
        if (usage.of[i] == (PX_READ | PX_WRITTEN) && !ir->objects.items[i]->is_array &&
            px_exposed_read(loop->body, ir->objects.items[i]))
            return true;
    return false;
}

bool px_add_without_inductions(const px_surroundings *at, px_stmt *given, px_body *to) {
    enum { MOST_RECURRENT = 16 };
    px_ir *ir = at->ir;
    bool goes_on = at->depth > 0 && px_mentions(given->value, given->object);
    px_stmt *loop = goes_on ? with_new_counter(ir, given) : given;

    px_trip trip = {0};
    inductions all = {0};
    cycles cyclic = {0};
    bool is_sliding = slides(at, loop);
    bool carries = carries_variable(ir, loop);
    if (!carries && px_add_unsigned_slide(at, loop, to))
        return true;

    bool has_work = !px_find_escape(loop->body) && (is_sliding || carries);
    if (has_work) {
        trip = px_trip_of(at, loop);
        all = find_inductions(&trip, loop);
        cyclic = find_cycles(at, &trip, loop);
        has_work = (is_sliding || all.count || cyclic.count || find_recurrent(&trip, loop)) &&
                   counts_plainly(at, loop);
    }
    if (!has_work) {
        PX_ADD(ir->arena, *to, given);
        return false;
    }

    rewriting r = {at, ir, loop, px_new_stmt(ir, *loop)};
    if (!px_is_invariant(trip.usage, loop->value))
        r.loop->value = saved(&r, "first", loop->value);
    take_out_inductions(&r, all);
    PX_EACH(cycle, cyclic)
        take_out_cycle(&r, cycle);

    /* In `older = old; old = a[i]`, taking one out frees the next. */
    for (int i = 0; i < MOST_RECURRENT; i++) {
        trip = px_trip_of(at, r.loop);
        px_object *variable = find_recurrent(&trip, r.loop);
        if (!variable)
            break;
        take_out_recurrent(&r, variable, trip.values.of[variable->number]);
    }

    px_extend(ir, to, r.before);
    PX_ADD(ir->arena, *to, r.loop);
    px_extend(ir, to, r.after);
    return true;
}
