/* Lowers loops, and conditions that the controller branches on.
 *
 * Elsewhere each assignment gives its variable a new register. Where paths join, a variable must be
 * in the same one on all of them. So each that the statement assigns is pinned to a register, its
 * home, and is copied there at the end of every trip or arm.
 *
 * A loop diverges if the PEs leave it after different numbers of trips:
 *
 *     for (n = 0; n < limit; n++)             going = 1
 *         z = z * z + c;               again: going = n < limit      only where going
 *                                             jump to done unless any PE is going
 *                                             z = z * z + c          only where going
 *                                             n = n + 1, and jump to again
 *
 * Whether it does, and which variables vary, shows only once the body has been lowered. So the
 * first attempt takes everything to be uniform. If that proves wrong, the code is taken back and
 * lowered again with what has been learnt. Nothing becomes uniform again, so this ends.
 */
#include "translator/mesh/lower.h"

typedef struct {
    const px_object *variable;
    px_operand home;
    /* In a diverging loop n above is still uniform among the PEs that are going, so its home is a
     * scalar. Each PE then keeps here what it was when that PE left. Otherwise absent. */
    px_operand at_exit;
} pin;

typedef struct {
    px_lowering *l;
    const px_stmt *s;
    px_divergence *known;
    px_operand first; /* of a FOR: its counter's first value */
    PX_VECTOR(pin) pins;
    px_operand going; /* the PEs that are still in a diverging loop; otherwise absent */
    bool must_retry;
} attempt;

/* Pinned variables */

static void copy(px_lowering *l, px_operand where, px_type type, px_operand to, px_operand from) {
    px_append(l->b, (px_instruction){px_is_wide(type) ? PX_OP_MOV_I64 : PX_OP_MOV, where,
                                     .result_count = 1, .results = {to}, .source_count = 1,
                                     .sources = {from}});
}

static px_operand copy_of(px_lowering *l, px_type type, bool varies, px_operand value) {
    px_operand fresh = px_fresh(l->b, varies ? px_file_for(type) : PX_SCALAR);
    copy(l, px_everywhere(), type, fresh, value);
    return fresh;
}

static void use_pins(const attempt *a) {
    PX_EACH(p, a->pins)
        a->l->values[p->variable->number] = px_here(p->home);
}

static void pin_variables(attempt *a, px_usage usage) {
    px_lowering *l = a->l;
    for (size_t i = 0; i < l->object_count; i++) {
        const px_object *variable = l->ir->objects.items[i];
        if (variable->is_array || !usage.of[i])
            continue;

        /* What a loop only reads is forced here too, so that it is not shifted in every trip. */
        px_operand value = px_force(l, l->values[i]);
        if (!(usage.of[i] & PX_WRITTEN)) {
            if (a->s->kind != PX_DO_IF && l->values[i].operand.kind != PX_ABSENT)
                l->values[i] = px_here(value);
            continue;
        }

        bool varies = a->known->varies[i] || px_varies(value);
        pin p = {variable, copy_of(l, variable->type, varies, value)};
        if (a->known->diverges && !varies)
            p.at_exit = copy_of(l, variable->type, true, value);
        px_note_holder(l, p.home, variable);
        px_note_holder(l, p.at_exit, variable);
        PX_ADD(l->ir->arena, a->pins, p);
    }
    use_pins(a);
}

static bool is_a_home(const attempt *a, px_operand operand) {
    PX_EACH(p, a->pins)
        if (px_same_operand(p->home, operand))
            return true;
    return false;
}

static void store_pin(attempt *a, const pin *p, px_operand value) {
    if (px_varies(value) && !px_varies(p->home))
        a->must_retry = a->known->varies[p->variable->number] = true;

    px_type type = p->variable->type;
    bool is_masked = px_varies(p->home) && !p->variable->serves_neighbours;
    copy(a->l, is_masked ? a->going : px_everywhere(), type, p->home, value);
    if (p->at_exit.kind != PX_ABSENT)
        copy(a->l, a->going, type, p->at_exit, p->home);
}

/* Copies each pinned variable home. After a swap one variable's value is in another's home, so such
 * values are set aside before any home is written. */
static void store_pins(attempt *a) {
    px_lowering *l = a->l;
    px_operand *values = PX_NEW(l->ir->arena, px_operand, a->pins.count);
    for (size_t i = 0; i < a->pins.count; i++) {
        const pin *p = &a->pins.items[i];
        px_lazy value = l->values[p->variable->number];
        values[i] = value.operand.kind == PX_ABSENT ? p->home : px_force(l, value);
        if (!px_same_operand(values[i], p->home) && is_a_home(a, values[i]))
            values[i] = copy_of(l, p->variable->type, px_varies(values[i]), values[i]);
    }

    for (size_t i = 0; i < a->pins.count; i++)
        if (!px_same_operand(values[i], a->pins.items[i].home))
            store_pin(a, &a->pins.items[i], values[i]);
    use_pins(a);
}

/* Branches and loops */

/* Later code cannot share the shifts that are made here, since it may not have come this way.
 */
static void lower_block(attempt *a, px_body body) {
    size_t shifted = a->l->shifted.count;
    const char *region = a->l->b->region;
    px_lower_body(a->l, body);
    px_region(a->l->b, region);
    store_pins(a);
    a->l->shifted.count = shifted;
}

static void lower_branch(attempt *a) {
    px_builder *b = a->l->b;
    px_label after = px_if(b, px_lower_operand(a->l, a->s->value));
    lower_block(a, a->s->body);
    if (a->s->otherwise.count) {
        after = px_else(b, after);
        lower_block(a, a->s->otherwise);
    }
    px_place(b, after);
}

static void leave_unless(attempt *a, px_operand stays, px_label done) {
    px_builder *b = a->l->b;
    if (a->known->diverges) {
        px_assign_where(b, a->going, a->going, stays);
        px_jump_unless(b, px_reduce(b, PX_OP_ANY, a->going, px_everywhere()), done);
    } else if (px_varies(stays)) {
        a->must_retry = a->known->diverges = true;
    } else {
        px_jump_unless(b, stays, done);
    }
}

static void step_counter(attempt *a) {
    px_lowering *l = a->l;
    px_object *counter = a->s->object;
    const px_expr *next =
        px_size_arithmetic(l->ir, PX_C_ADD, px_get(l->ir, counter), px_long(l->ir, a->s->step));
    l->values[counter->number] = px_lower_expr(l, px_convert(l->ir, counter->type, next));
    store_pins(a);
}

/* The end of a loop that the controller can count with one instruction for each trip: its counter
 * is a uniform int, which rises by 1 to a fixed limit. Otherwise absent. */
static px_operand counted_end(const attempt *a) {
    px_lowering *l = a->l;
    const px_stmt *s = a->s;
    bool rises = s->kind == PX_DO_FOR && s->step == 1 && !s->stop &&
                 (s->comparison == PX_C_LT || s->comparison == PX_C_LE);
    if (!rises || a->known->diverges || s->object->type != PX_TYPE_I32 ||
        s->limit->type != PX_TYPE_I32 || px_varies(l->values[s->object->number].operand))
        return (px_operand){PX_ABSENT};

    px_usage usage = px_usage_of(l->ir, s->body);
    if (px_used(usage, s->object, PX_WRITTEN) || px_mentions(s->limit, s->object) ||
        !px_is_invariant(usage, s->limit))
        return (px_operand){PX_ABSENT};

    px_operand limit = px_lower_operand(l, s->limit);
    if (px_varies(limit))
        return (px_operand){PX_ABSENT};
    return px_add(l->b, limit, px_i32(px_includes_limit(s)));
}

static void lower_loop(attempt *a) {
    px_lowering *l = a->l;
    const px_stmt *s = a->s;
    px_label again = px_new_label(l->b, "again");
    px_label done = px_new_label(l->b, "done");

    /* The loop is skipped if no PE enters it. Within it, then, some PE is sure to be running. */
    px_operand running = l->predicate.where;
    if (a->known->diverges) {
        a->going = px_variable(l->b, PX_WORD, running.kind == PX_ABSENT ? px_i32(1) : running);
        running = a->going;
    }
    if (l->predicate.any.kind != PX_ABSENT)
        px_jump_unless(l->b, l->predicate.any, done);
    l->predicate = (px_predicate){.where = running};

    px_loop counted = {.limit = counted_end(a), .body = again, .done = done};
    if (counted.limit.kind != PX_ABSENT) {
        counted.counter = l->values[s->object->number].operand;
        px_jump_unless(l->b, px_lt(l->b, a->first, counted.limit), done);
        px_place(l->b, again);
        lower_block(a, s->body);
        px_loop_end(l->b, counted);
        return;
    }

    px_place(l->b, again);
    if (s->kind == PX_DO_FOR)
        leave_unless(a, px_lower_operand(l, px_loop_test(l->ir, s)), done);
    if (a->must_retry)
        return;

    lower_block(a, s->body);
    if (s->stop) /* which a `break` has set */
        leave_unless(a, px_eq(l->b, px_lower_operand(l, s->stop), px_i32(0)), done);
    if (s->kind == PX_DO_FOR)
        step_counter(a);
    px_jump(l->b, again);
    px_place(l->b, done);
}

/* This outlasts the attempts at enclosing loops, or the time would be exponential in the depth. */
static px_divergence *divergence_of(px_lowering *l, const px_stmt *s) {
    PX_EACH(known, l->divergences)
        if ((*known)->statement == s)
            return *known;

    px_divergence *known = PX_NEW(l->ir->arena, px_divergence, 1);
    *known = (px_divergence){s, .varies = PX_NEW(l->ir->arena, bool, l->object_count)};
    PX_ADD(l->ir->arena, l->divergences, known);
    return known;
}

void px_lower_control(px_lowering *l, const px_stmt *s) {
    if (s->kind == PX_DO_FOR)
        l->values[s->object->number] = px_lower_expr(l, s->value);
    px_usage usage = px_usage_of(l->ir, px_alone(l->ir, (px_stmt *)s));

    /* Each attempt starts from this state. */
    px_lazy *before = px_save_values(l);
    px_predicate outer = l->predicate;
    size_t mark = px_mark(l->b);
    size_t shifted = l->shifted.count;

    attempt a;
    do {
        px_take_back(l->b, mark);
        memcpy(l->values, before, l->object_count * sizeof *before);

        a = (attempt){l, s, divergence_of(l, s)};
        if (s->kind == PX_DO_FOR)
            a.first = px_force(l, l->values[s->object->number]);
        pin_variables(&a, usage);
        if (s->kind == PX_DO_IF)
            lower_branch(&a);
        else
            lower_loop(&a);

        l->predicate = outer;
        l->shifted.count = shifted;
    } while (a.must_retry && !l->b->failed);

    PX_EACH(p, a.pins)
        l->values[p->variable->number] = px_here(p->at_exit.kind ? p->at_exit : p->home);
    PX_ADD(l->ir->arena, l->spare_tables, before);
}
