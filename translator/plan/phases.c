/* Time loops whose arrays change roles from trip to trip:
 *
 *     for (t...) { sweep(next, cur); swap(cur, next); }           by their pointers
 *     for (t...) sweep(a[(t + 1) % 2], a[t % 2]);                 by the counter
 *     for (t...) { sweep(a[1 - old], a[old]); old = 1 - old; }    by a variable
 *
 * A plane stays on the mesh only if it always holds the same elements. So the body is copied for
 * each *phase* of the cycle, and in each copy the roles are fixed:
 *
 *     for (t...) if (t % 2 == 0) sweep(a[1], a[0]); else sweep(a[0], a[1]); */
#include "translator/ir/normalise.h"
#include "translator/plan/plan.h"

enum { MOST_PHASES = 6 };

static bool no_loop(px_ir *ir, const px_stmt *loop, int64_t trips) {
    (void)ir;
    (void)loop;
    (void)trips;
    return false;
}

static px_body with_constants_propagated(px_ir *ir, px_body body) {
    return px_unroll(ir, body, no_loop);
}

/* In one phase, `from = rows[t % 2]` is always the same row. */
static px_body with_roles_fixed(px_ir *ir, px_body body) {
    return px_propagate_copies(ir, with_constants_propagated(ir, body));
}

/* if (phase == 0) bodies[0] else if (phase == 1) ... else the last */
static px_body dispatch(px_ir *ir, const px_stmt *loop, const px_expr *phase, const px_body *bodies,
                        int count) {
    px_body rest = bodies[count - 1];
    for (int i = count - 2; i >= 0; i--) {
        px_stmt choice = {PX_DO_IF, loop->position, .body = bodies[i], .otherwise = rest};
        choice.value = px_in_ints(ir, PX_C_EQ, phase, px_int(ir, i));
        rest = px_alone(ir, px_new_stmt(ir, choice));
    }
    return rest;
}

static px_stmt *with_body(px_ir *ir, const px_stmt *loop, px_body body) {
    px_stmt *copy = px_new_stmt(ir, *loop);
    copy->body = body;
    return px_verified(ir, px_alone(ir, copy), PX_STRAIGHTENED).items[0];
}

/* Swapped pointers */

typedef struct {
    px_ir *ir;
    const px_site *site;
    int phase;
} renaming;

/* The array that its pointer points to after so many trips. */
static px_object *successor(const px_site *site, px_object *array, int trips) {
    PX_EACH(swap, site->swaps)
        if (trips > 0 && swap->before == array)
            return successor(site, swap->after, trips - 1);
    return array;
}

static const px_expr *renamed(void *context, const px_expr *e) {
    const renaming *r = context;
    if (e->op == PX_C_ELEMENT)
        return px_element(r->ir, successor(r->site, e->object, r->phase), e->type,
                          px_rewrite(r->ir, e->operands[0], renamed, context), e->position);

    PX_EACH(swap, r->site->swaps)
        for (int level = 0; swap->before && level < swap->before->pitch_count; level++)
            if (e->object == swap->before->pitches[level]->object)
                return successor(r->site, swap->before, r->phase)->pitches[level];
    return NULL;
}

/* Whether every pointer whose value matters is back at its start after so many trips. */
static bool is_period(const px_site *site, px_usage usage, int trips) {
    PX_EACH(swap, site->swaps) {
        bool is_used = swap->before && px_used(usage, swap->before, PX_READ | PX_WRITTEN);
        if (successor(site, swap->after, trips) != swap->after ||
            (is_used && successor(site, swap->before, trips) != swap->before))
            return false;
    }
    return true;
}

/* Whether the loop makes no further trip after this arm of the `if`. */
static bool is_way_out(const px_stmt *loop, const px_stmt *choice, px_body arm) {
    if (!loop->stop)
        return false;
    if (arm.count)
        return arm.items[arm.count - 1]->target &&
               arm.items[arm.count - 1]->target->object == loop->stop->object &&
               arm.items[arm.count - 1]->value->bits;

    /* This is how straightening skips the rest of a trip: if (leaving == 0) ... */
    const px_expr *test = choice->value;
    return choice->body.count && test->op == PX_C_EQ &&
           px_same_expr(test->operands[0], loop->stop) && !test->operands[1]->bits;
}

/* The front end has marked each swap by assigning to `turn` the index that is pointed at. This puts
 * `instead` for the marks that every trip passes, or every trip but one that ends the loop. */
static px_body with_sure_swaps_as(px_ir *ir, const px_site *site, const px_stmt *loop, px_body body,
                                  px_body instead) {
    px_body kept = {0};
    PX_EACH(each, body) {
        const px_stmt *s = *each;
        bool is_swap = s->target && s->target->object == site->turn;
        if (!is_swap || s->value->op != PX_C_CONSTANT || s->value->bits)
            px_add_stmt(ir, &kept, *s);
    }

    px_stmt *last = kept.count ? kept.items[kept.count - 1] : NULL;
    if (kept.count < body.count)
        px_extend(ir, &kept, instead);
    else if (last && last->kind == PX_DO_IF && is_way_out(loop, last, last->otherwise))
        last->body = with_sure_swaps_as(ir, site, loop, last->body, instead);
    else if (last && last->kind == PX_DO_IF && is_way_out(loop, last, last->body))
        last->otherwise = with_sure_swaps_as(ir, site, loop, last->otherwise, instead);
    return kept;
}

px_stmt *px_unswap_pointers(px_ir *ir, const px_site *site, const px_stmt *loop) {
    px_body body = with_constants_propagated(ir, loop->body);
    px_usage usage = px_usage_of(ir, with_sure_swaps_as(ir, site, loop, body, (px_body){0}));
    int period = 1;
    while (period <= MOST_PHASES && !is_period(site, usage, period))
        period++;

    bool has_fixed_limit = !loop->limit || px_is_invariant((px_usage){0}, loop->limit);
    if (period > MOST_PHASES || px_used(usage, site->turn, PX_WRITTEN) || !has_fixed_limit)
        return NULL;

    /* From here on `turn` counts the trips, from 1 to the period. */
    px_body bodies[MOST_PHASES];
    for (int phase = 0; phase < period; phase++) {
        px_body count = {0};
        px_add_assignment(ir, &count, site->turn, px_int(ir, phase + 1), loop->position);
        bodies[phase] = px_rewrite_body(ir, with_sure_swaps_as(ir, site, loop, body, count),
                                        renamed, &(renaming){ir, site, phase});
    }

    const px_expr *turn = px_get(ir, site->turn);
    const px_expr *is_full = px_in_ints(ir, PX_C_EQ, turn, px_int(ir, period));
    const px_expr *phase = px_select_expr(ir, is_full, px_long(ir, 0), turn);
    return with_body(ir, loop, dispatch(ir, loop, phase, bodies, period));
}

/* The counter's remainder */

typedef struct {
    px_ir *ir;
    const px_stmt *loop;
    int64_t period, phase; /* the period is 0 until a remainder has been met */
    int64_t least_offset;
} cycle;

/* Whether it is the counter plus a small constant. */
static bool is_offset(const px_expr *e, const px_object *counter, int64_t *offset) {
    *offset = 0;
    e = px_unwidened(e);
    if (e->op != PX_C_ADD && e->op != PX_C_SUB)
        return e->object == counter;

    int side = e->op == PX_C_ADD && e->operands[0]->op == PX_C_CONSTANT ? 0 : 1;
    if (!px_is_integer_constant(e->operands[side], offset) || *offset != (int8_t)*offset)
        return false;
    *offset = e->op == PX_C_ADD ? *offset : -*offset;
    return px_unwidened(e->operands[1 - side])->object == counter;
}

/* Whether it is ~t or t ^ 1, either of which is odd when t + 1 is. */
static bool flips_parity(const px_expr *e, const px_object *counter) {
    bool flips =
        e->op == PX_C_COMPLEMENT ||
        (e->op == PX_C_XOR && e->operands[1]->op == PX_C_CONSTANT && e->operands[1]->bits == 1);
    return flips && px_unwidened(e->operands[0])->object == counter;
}

static const px_expr *remainder_in_phase(void *context, const px_expr *e) {
    cycle *c = context;
    int64_t modulus, offset;
    if ((e->op != PX_C_REM && e->op != PX_C_AND) ||
        !px_is_integer_constant(e->operands[1], &modulus))
        return NULL;
    if (e->op == PX_C_AND && modulus == 1 && flips_parity(e->operands[0], c->loop->object))
        offset = 1;
    else if (!is_offset(e->operands[0], c->loop->object, &offset))
        return NULL;

    if (e->op == PX_C_AND)
        modulus = modulus == 1 || modulus == 3 ? modulus + 1 : 0;
    if (modulus < 2 || modulus > MOST_PHASES || (c->period && c->period != modulus))
        return NULL;

    c->period = modulus;
    c->least_offset = PX_MIN(c->least_offset, offset);
    return px_integer(c->ir, e->type, ((c->phase + offset) % modulus + modulus) % modulus);
}

static px_stmt *by_counter(px_ir *ir, const px_stmt *loop, px_exprs *assumptions) {
    bool falls = loop->step == -1 && loop->comparison != PX_C_NE;
    if ((loop->step <= 0 && !falls) || px_types[loop->object->type].size < 4)
        return NULL;

    cycle c = {ir, loop};
    px_body bodies[MOST_PHASES];
    do {
        px_body body = px_rewrite_body(ir, loop->body, remainder_in_phase, &c);
        bodies[c.phase] = c.period ? with_roles_fixed(ir, body) : body;
    } while (++c.phase < c.period);
    if (!c.period)
        return NULL;

    /* C's remainder of a negative number is negative. */
    px_add_unique(ir, assumptions,
                  px_size_arithmetic(ir, PX_C_GE, loop->value, px_long(ir, -c.least_offset)));
    if (falls) {
        const px_expr *last = px_long_add(ir, loop->limit, px_long(ir, !px_includes_limit(loop)));
        px_add_unique(ir, assumptions,
                      px_size_arithmetic(ir, PX_C_GE, last, px_long(ir, -c.least_offset)));
    }
    const px_expr *counter = px_get(ir, loop->object);
    const px_expr *phase = c.period == 2
                               ? px_in_ints(ir, PX_C_AND, counter, px_int(ir, 1))
                               : px_size_arithmetic(ir, PX_C_REM, counter, px_long(ir, c.period));
    return with_body(ir, loop, dispatch(ir, loop, phase, bodies, (int)c.period));
}

/* Variables that are 0 and 1 by turns: `old`, or `old` and `new`, which always differ */

typedef PX_VECTOR(px_object *) toggles;

static bool leaves(px_ir *ir, px_body body, const px_object *variable, int64_t wanted) {
    for (size_t i = body.count; i-- > 0;) {
        px_stmt *s = body.items[i];
        int64_t value;
        if (px_used(px_usage_of(ir, px_alone(ir, s)), variable, PX_WRITTEN))
            return s->target && px_is_integer_constant(s->value, &value) && value == wanted;
    }
    return false;
}

/* The body, for the trips that find `phase` in the first toggle. False unless it flips them all. */
static bool flips(px_ir *ir, const px_stmt *loop, toggles all, int phase, px_body *body) {
    *body = (px_body){0};
    for (size_t i = 0; i < all.count; i++)
        px_add_assignment(ir, body, all.items[i], px_int(ir, phase ^ (int)i), loop->position);
    px_extend(ir, body, loop->body);
    *body = with_roles_fixed(ir, *body);

    for (size_t i = 0; i < all.count; i++)
        if (!leaves(ir, *body, all.items[i], 1 - (phase ^ (int)i)))
            return false;
    return true;
}

static const px_expr *on_entry(px_ir *ir, const px_object *variable) {
    px_object copy = *variable;
    copy.is_live = false;
    copy.has_no_address = true;
    return px_get(ir, px_new_object(ir, copy));
}

static px_stmt *by_these_toggles(px_ir *ir, const px_stmt *loop, toggles all,
                                 px_exprs *assumptions) {
    px_body bodies[2];
    if (!flips(ir, loop, all, 0, &bodies[0]) || !flips(ir, loop, all, 1, &bodies[1]))
        return NULL;

    const px_expr *first = on_entry(ir, all.items[0]);
    px_add_unique(ir, assumptions, px_size_arithmetic(ir, PX_C_GE, first, px_long(ir, 0)));
    px_add_unique(ir, assumptions, px_size_arithmetic(ir, PX_C_LE, first, px_long(ir, 1)));
    if (all.count == 2)
        px_add_unique(ir, assumptions,
                      px_size_arithmetic(ir, PX_C_EQ, on_entry(ir, all.items[1]),
                                         px_long_sub(ir, px_long(ir, 1), first)));
    return with_body(ir, loop, dispatch(ir, loop, px_get(ir, all.items[0]), bodies, 2));
}

static px_stmt *by_toggles(px_ir *ir, const px_stmt *loop, px_exprs *assumptions) {
    enum { MOST_CANDIDATES = 4 };
    toggles carried = {0};
    PX_EACH(s, loop->body) {
        px_object *variable = (*s)->target ? (*s)->target->object : NULL;
        if (variable && variable->is_outer && !variable->is_array && !px_is_real(variable->type) &&
            carried.count < MOST_CANDIDATES && px_exposed_read(loop->body, variable))
            PX_ADD(ir->arena, carried, variable);
    }

    px_stmt *result = NULL;
    for (size_t count = 2; count > 0; count--)
        for (size_t i = 0; !result && i + count <= carried.count; i++)
            result = by_these_toggles(ir, loop, (toggles){carried.items + i, count}, assumptions);
    return result;
}

bool px_is_time_loop(px_search *s, px_stmt *loop) {
    const px_analysis *a = px_study_loop(s, loop);
    bool writes = false;
    PX_EACH(access, a->accesses) {
        if (!access->writes || !access->element->object->is_outer)
            continue;
        bool follows_counter = loop->object && px_mentions(access->index, loop->object);
        bool wanders = follows_counter || px_mentions(access->index, a->unknown);
        if (wanders && access->scope->depth > 1) /* one element is only a trace, or a source */
            return false;
        writes |= !wanders;
    }
    return writes;
}

px_stmt *px_split_phases(px_search *s, px_stmt *loop) {
    px_exprs assumptions = {0};
    px_stmt *split = by_counter(s->ir, loop, &assumptions);
    if (!split)
        split = by_toggles(s->ir, loop, &assumptions);

    PX_EACH(assumption, assumptions)
        if ((*assumption)->op == PX_C_CONSTANT && !(*assumption)->bits)
            split = NULL;

    /* There is one phase. Normalising may have left the start of an inner loop in a variable, and a
     * plane's place on the mesh cannot depend on one that the trips set. */
    if (!split || !px_is_time_loop(s, split))
        return with_body(s->ir, loop, with_roles_fixed(s->ir, loop->body));

    PX_EACH(assumption, assumptions)
        PX_ADD(s->ir->arena, s->ir->assumptions, *assumption);
    return split;
}
