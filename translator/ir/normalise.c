/* The walk that puts loops in the normal form of normalise.h. On the way down it learns what the
 * variables hold, so that a condition on a loop's start can be put to the host. */
#include "translator/ir/normalise.h"

enum { LARGEST_FORKED = 2000 };        /* operations */
enum { LONGEST_VARIABLE_ARRAY = 256 }; /* units, which is a window of 16x16 */

bool px_is_known_on_entry(const px_surroundings *at, const px_expr *e) {
    const px_expr *value = px_value_now(&at->values, e);
    bool reads_array = !px_is_invariant((px_usage){0}, value);
    return !reads_array && !px_mentions(value, at->values.unknown);
}

/* The parts of an && go in one by one, so that a report can name the one that fails. */
static void assume(px_ir *ir, const px_expr *condition) {
    if (px_is_conjunction(condition)) {
        assume(ir, condition->operands[0]);
        assume(ir, condition->operands[1]);
    } else {
        PX_ADD(ir->arena, ir->assumptions, condition);
    }
}

bool px_take_for_granted(const px_surroundings *at, const px_expr *condition) {
    const px_expr *on_entry = px_value_now(&at->values, condition);
    if (on_entry->op == PX_C_CONSTANT)
        return on_entry->bits;
    if (!at->has_host || !px_is_known_on_entry(at, condition))
        return false;

    assume(at->ir, on_entry);
    return true;
}

/* Forks. After `if (c) p = &q->r; else p = &q->g;` the statement `*p = 0` could write anything.
 * With a copy of it in each arm, each copy writes one member. */

static bool writes_through(px_body body, const px_object *variable) {
    PX_EACH(s, body)
        if (((*s)->target && px_mentions((*s)->target->operands[0], variable)) ||
            writes_through((*s)->body, variable) || writes_through((*s)->otherwise, variable))
            return true;
    return false;
}

/* Whether the arm chooses a pointer, or a constant subscript, that `rest` writes through. */
static bool chooses_target(px_body arm, px_body rest) {
    PX_EACH(each, arm) {
        const px_stmt *s = *each;
        bool chooses = s->target && s->target->op == PX_C_VARIABLE &&
                       (s->target->object->is_pointer || s->value->op == PX_C_CONSTANT);
        if (chooses && writes_through(rest, s->target->object))
            return true;
    }
    return false;
}

static px_body forked(px_ir *ir, px_body body, size_t *room);

static px_body followed_by(px_ir *ir, px_body arm, px_body rest, size_t *room) {
    px_body both = {0};
    px_extend(ir, &both, arm);
    px_extend(ir, &both, px_copy_body(ir, rest));
    return forked(ir, both, room);
}

/* Whether every path through the `if` chooses. */
static bool is_fork(const px_stmt *s, px_body rest) {
    if (s->kind != PX_DO_IF || !chooses_target(s->body, rest))
        return false;
    return chooses_target(s->otherwise, rest) ||
           (s->otherwise.count == 1 && is_fork(s->otherwise.items[0], rest));
}

static px_body forked(px_ir *ir, px_body body, size_t *room) {
    px_body result = {0};
    for (size_t i = 0; i < body.count; i++) {
        px_stmt s = *body.items[i];
        px_body rest = px_rest_after(body, i);
        bool forks = is_fork(&s, rest) && !px_has_loop(rest) && px_body_size(rest) <= *room;
        *room -= forks ? px_body_size(rest) : 0;

        px_body taken_in = forks ? rest : (px_body){0};
        s.body = followed_by(ir, s.body, taken_in, room);
        s.otherwise = followed_by(ir, s.otherwise, taken_in, room);
        px_add_stmt(ir, &result, s);
        if (forks)
            break;
    }
    return result;
}

/* The walk */

static px_body normalised(px_surroundings at, px_body body);

static void normalise_within(px_surroundings at, px_stmt *s) {
    px_continuation next_trip = {s->body, at.after};
    if (s->kind == PX_DO_FOR || s->kind == PX_DO_REPEAT) {
        at.values = px_copy_values(at.values);
        px_forget_values(&at.values, px_alone(at.ir, s));
        at.in_trip = px_unchanged_values(at.ir, at.values.unknown);
        at.after = &next_trip;
        at.depth++;
    }
    s->body = normalised(at, s->body);
    s->otherwise = normalised(at, s->otherwise);
}

/* An array of variable length gets a constant one, which is assumed to be enough. */
static void settle_length(const px_surroundings *at, px_object *array) {
    const px_expr *longest = px_long(at->ir, LONGEST_VARIABLE_ARRAY);
    if (px_take_for_granted(at, px_size_arithmetic(at->ir, PX_C_LE, array->extent, longest))) {
        array->length = LONGEST_VARIABLE_ARRAY;
        array->extent = NULL;
    }
}

static void add_normalised(px_surroundings at, px_stmt *s, px_body *to) {
    px_ir *ir = at.ir;
    if (s->kind == PX_DO_DECLARE && s->object->extent && at.has_host)
        settle_length(&at, s->object);
    normalise_within(at, s);

    px_counted counted = s->kind == PX_DO_BLOCK ? px_count_loop(&at, s) : (px_counted){0};
    if (!counted.loop && s->kind != PX_DO_FOR) {
        PX_ADD(ir->arena, *to, s);
        return;
    }

    px_continuation following = {counted.following, at.after};
    px_body result = {0};
    at.after = &following;
    bool is_changed = px_add_without_inductions(&at, counted.loop ? counted.loop : s, &result);
    px_extend(ir, &result, counted.following);
    ir->is_respelled |= at.depth == 0 && (counted.loop || is_changed);

    if (counted.proviso)
        px_add_stmt(ir, to,
                    (px_stmt){PX_DO_IF, s->position, .value = counted.proviso, .body = result,
                              .otherwise = px_copy_body(ir, px_alone(ir, s))});
    else
        px_extend(ir, to, result);
}

static px_body normalised(px_surroundings at, px_body body) {
    if (!px_has_loop(body))
        return body;

    px_body result = {0};
    const px_continuation *outside = at.after;
    at.values = px_copy_values(at.values);
    at.in_trip = px_copy_values(at.in_trip);
    for (size_t i = 0; i < body.count; i++) {
        px_body own = {body.items + i, 1};
        px_continuation rest = {px_rest_after(body, i), outside};
        at.after = &rest;
        add_normalised(at, px_new_stmt(at.ir, *body.items[i]), &result);

        px_pass_statement(&at.values, own);
        px_pass_statement(&at.in_trip, own);
    }
    return result;
}

static bool has_nest(px_body body) {
    PX_EACH(s, body)
        if ((*s)->kind == PX_DO_BLOCK ? has_nest((*s)->body) : px_has_loop((*s)->body))
            return true;
    return false;
}

px_body px_normalise(px_ir *ir, px_body body, bool has_host) {
    if (px_body_size(body) > PX_LARGEST_NORMALISED)
        return body;

    /* It is a double, so that no conversion of it to an integer is seen through. */
    px_object *unknown = px_new_variable(ir, "unknown", PX_TYPE_F64);
    px_surroundings at = {ir, px_unchanged_values(ir, unknown), px_unchanged_values(ir, unknown),
                          .has_host = has_host};
    PX_EACH(object, ir->objects)
        if (!(*object)->is_outer && !(*object)->is_array)
            at.values.of[(*object)->number] = px_convert(ir, (*object)->type, px_get(ir, unknown));

    if (has_host && has_nest(body))
        body = px_propagate_copies(ir, body);
    if (has_host)
        body = px_part_extremes(ir, body);

    size_t room = LARGEST_FORKED;
    return px_verified(ir, forked(ir, normalised(at, body), &room), PX_WITH_JUMPS);
}
