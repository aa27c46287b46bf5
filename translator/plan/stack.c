/* Makes a nest perfect and rectangular:
 *
 *     for (y = 0; y < n; y++) {          for (Y = 0; Y < n; Y++)
 *         row = y * n;                       for (X = 0; X <= n - 2; X++) {
 *         for (x = 0; x < y; x++)                y = Y, row = y * n;
 *             ...                                if (X >= 0 && X < y) { x = X; ... }
 *     }                                      }
 *
 * The headers get new counters, X and Y, and bounds that do not depend on one another, so they can
 * be put in any order. What surrounded the inner loop is now repeated in each of its trips, so it
 * must be harmless to repeat. */
#include "translator/plan/plan.h"

static px_object *twin_of(px_ir *ir, const px_object *counter, px_type type) {
    return px_new_object(ir, (px_object){.name = counter->name, .type = type, .is_counter = true});
}

px_stack px_stack_of(px_search *s, const px_stmt *loop) {
    px_ir *ir = s->ir;
    px_stack stack = {1, {*loop}, {loop->object}};
    px_stmt *header = &stack.headers[0];
    header->object = twin_of(ir, loop->object, loop->object->type);

    const px_expr *counter = px_name(ir, header->object, loop->position);
    px_add_assignment(ir, &stack.body, loop->object, counter, loop->position);
    px_extend(ir, &stack.body, loop->body);

    /* The user's counter ends one step beyond the last trip. */
    const px_expr *next = px_long_add(ir, counter, px_long(ir, loop->step));
    if (px_is_needed(s, loop->object))
        px_add_assignment(ir, &stack.body, loop->object, next, loop->position);
    return stack;
}

px_stmt *px_unstack(px_ir *ir, const px_stack *stack, const int *order) {
    px_body body = stack->body;
    for (int level = stack->depth; level-- > 0;) {
        px_stmt loop = stack->headers[order[level]];
        loop.body = body;
        body = px_alone(ir, px_new_stmt(ir, loop));
    }
    return px_verified(ir, body, PX_STRAIGHTENED).items[0];
}

/* Counts the body's outermost loops, which may be within conditions, and gives one of them. */
static int count_loops(px_body body, px_stmt **loop) {
    int count = 0;
    PX_EACH(s, body) {
        if ((*s)->kind == PX_DO_FOR || (*s)->kind == PX_DO_REPEAT) {
            *loop = *s;
            count++;
        } else {
            count += count_loops((*s)->body, loop) + count_loops((*s)->otherwise, loop);
        }
    }
    return count;
}

/* A copy with `replacement` in the place of the inner loop. It drops the declarations of variables
 * around that loop, which would now claim that they are new in each of its trips. */
static px_body replace_loop(px_ir *ir, px_body body, const px_stmt *inner, px_body replacement) {
    px_body copy = {0};
    PX_EACH(each, body) {
        px_stmt s = **each;
        if (*each == inner) {
            px_extend(ir, &copy, replacement);
        } else if (s.kind != PX_DO_DECLARE || s.object->is_array) {
            s.body = replace_loop(ir, s.body, inner, replacement);
            s.otherwise = replace_loop(ir, s.otherwise, inner, replacement);
            px_add_stmt(ir, &copy, s);
        }
    }
    return copy;
}

/* What surrounds the inner loop can be repeated if it uses nothing that the loop writes, writes no
 * array, and sets each of its variables before reading it. So `row = y * n` can, but not `n++`. */
static bool can_repeat_surroundings(px_ir *ir, px_body body, px_stmt *inner) {
    px_usage inside = px_usage_of(ir, px_alone(ir, inner));
    px_usage outside = px_usage_of(ir, replace_loop(ir, body, inner, (px_body){0}));
    px_note_reads(outside, inner->value);
    px_note_reads(outside, inner->limit);

    for (size_t i = 0; i < outside.count; i++) {
        const px_object *object = ir->objects.items[i];
        if (outside.of[i] && px_used(inside, object, PX_WRITTEN))
            return false;
        if (px_used(outside, object, PX_WRITTEN) &&
            (object->is_array || px_exposed_read(body, object)))
            return false;
    }
    return true;
}

bool px_hull_of(const px_scope *loop, px_extent *hull) {
    const px_expr *name = px_get(loop->analysis->ir, loop->loop->object);
    px_quantity counter = {loop, px_expand(loop, name, false)};
    px_extents extents = px_extents_of(loop->analysis, &counter, 1);
    if (extents.count == 1)
        *hull = extents.items[0];
    return extents.count == 1;
}

/* A header that covers the inner loop's counter in every trip of the outer ones: for
 * 0 <= x < y < n, it runs from 0 to n - 2. */
static bool find_hull(const px_search *s, const px_scope *scope, px_stmt *header) {
    px_analysis *a = scope->analysis;
    px_ir *ir = a->ir;
    const px_stmt *inner = scope->loop;

    /* With a longer step, as over one colour of a chequerboard, some trips are idle. Only a mesh
     * does not mind. */
    px_extent hull;
    if (imaxabs(inner->step) > (s->model ? 2 : 1) || !px_hull_of(scope, &hull))
        return false;
    px_assume(a, hull.when);

    px_type type = px_types[inner->object->type].size < 4 ? PX_TYPE_I32 : inner->object->type;
    bool rises = inner->step > 0;
    header->object = twin_of(ir, inner->object, type);
    header->value = px_convert(ir, type, rises ? hull.least : hull.most);
    header->limit = px_convert(ir, type, rises ? hull.most : hull.least);
    header->comparison = rises ? PX_C_LE : PX_C_GE;
    header->step = rises ? 1 : -1;
    return true;
}

/* Whether the inner loop would have made a trip with that value of its counter. */
static const px_expr *is_in_range(px_ir *ir, const px_stmt *inner, const px_expr *counter) {
    bool rises = inner->step > 0;
    px_operator comparison = inner->comparison;
    if (comparison == PX_C_NE)
        comparison = rises ? PX_C_LT : PX_C_GT;

    const px_expr *is_between =
        px_both(ir, px_size_arithmetic(ir, rises ? PX_C_GE : PX_C_LE, counter, inner->value),
                px_size_arithmetic(ir, comparison, counter, inner->limit));
    if (imaxabs(inner->step) == 1)
        return is_between;

    const px_expr *gone = px_long_sub(ir, counter, inner->value);
    const px_expr *rest = px_size_arithmetic(ir, PX_C_REM, gone, px_long(ir, imaxabs(inner->step)));
    return px_both(ir, is_between, px_falsity(ir, rest));
}

/* What takes the inner loop's place: `if (test) { x = X; body }`. */
static px_body one_trip(px_search *s, const px_stmt *inner, const px_expr *counter,
                        const px_expr *test) {
    px_ir *ir = s->ir;
    px_body trip = {0};
    px_add_assignment(ir, &trip, inner->object, counter, inner->position);
    px_extend(ir, &trip, inner->body);

    px_body guarded = {0};
    px_add_if(ir, &guarded, test, trip, inner->position);
    if (px_is_needed(s, inner->object)) { /* so leave it as the whole loop would */
        const px_expr *trips =
            px_size_arithmetic(ir, PX_C_MAX, px_trips(ir, inner), px_long(ir, 0));
        px_add_assignment(ir, &guarded, inner->object, px_counter_after(ir, inner, trips),
                          inner->position);
    }
    return guarded;
}

bool px_deepen(px_search *s, px_stack *stack) {
    static const int as_written[PX_DEEPEST_STACK] = {0, 1, 2};
    px_ir *ir = s->ir;
    px_stmt *inner = NULL;
    if (count_loops(stack->body, &inner) != 1 || !inner || inner->kind != PX_DO_FOR ||
        inner->stop || !can_repeat_surroundings(ir, stack->body, inner))
        return false;

    px_analysis *a = px_study_loop(s, px_unstack(ir, stack, as_written));
    const px_scope *scope = px_scope_of(a, inner);
    if (!scope->counts)
        return false;

    /* The new header has the loop's own bounds if they are invariant, and otherwise their hull. */
    px_stmt header = *inner;
    header.object = twin_of(ir, inner->object, inner->object->type);
    header.value = scope->first;
    header.limit = scope->limit;
    bool is_rectangular =
        px_is_invariant(a->usage, scope->first) && px_is_invariant(a->usage, scope->limit);
    if ((!is_rectangular && !find_hull(s, scope, &header)) || px_gave_up(a))
        return false;

    const px_expr *counter = px_name(ir, header.object, inner->position);
    const px_expr *test = is_rectangular ? px_int(ir, 1) : is_in_range(ir, inner, counter);
    stack->body = replace_loop(ir, stack->body, inner, one_trip(s, inner, counter, test));
    stack->counters[stack->depth] = inner->object;
    stack->headers[stack->depth++] = header;

    /* Make a new list, since the shallower stack that this one was copied from shares the old. */
    px_exprs assumptions = {0};
    px_add_exprs(ir, &assumptions, stack->assumptions);
    px_add_exprs(ir, &assumptions, a->assumptions);
    stack->assumptions = assumptions;
    return true;
}
