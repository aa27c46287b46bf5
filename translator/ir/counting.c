/* Counts the trips of a loop whose test compares two integers that move at steady rates.
 *
 *     while (x + 1 < w) { ...; x++; }       for (count = x + 1; count < w; count++) { ...; x++; }
 *     while (i < j) { ...; i += s; j--; }   for (trip = 0; trip < (j - i + s) / (s + 1); trip++)
 *
 * The first form wraps just as the original does, so it is always right. The second needs the sides
 * to approach one another, and neither to wrap. The body stays as it was; induction.c then frees it
 * of x, i and j. */
#include "translator/ir/normalise.h"

/* A moving integer. */
typedef struct {
    const px_expr *start; /* its value in the first test */
    px_growth growth;
} mover;

typedef struct {
    const px_surroundings *at;
    px_ir *ir;
    px_trip trip;
    PX_VECTOR(mover) bounded; /* those that must stay within their types */
    const px_expr *whole_test;
    const px_expr *condition; /* under which the count is right */
    const px_expr *proviso;   /* that, if it is left to be tested where the loop stands */
    const char *why_not;
} counter;

bool px_steps_towards(px_operator comparison, int64_t step) {
    if (comparison == PX_C_NE)
        return step == 1 || step == -1;
    if (comparison == PX_C_LT || comparison == PX_C_LE)
        return step > 0;
    return comparison != PX_C_EQ && step < 0;
}

static px_growth give_up(counter *c, const char *reason) {
    if (!c->why_not)
        c->why_not = reason;
    return (px_growth){0};
}

static void require(counter *c, px_operator comparison, const px_expr *a, int64_t b) {
    const px_expr *holds = px_size_arithmetic(c->ir, comparison, a, px_long(c->ir, b));
    c->condition = px_both(c->ir, c->condition, holds);
}

/* Rates */

static px_growth rate_of(counter *c, const px_expr *e);

static px_growth rate_of_variable(counter *c, px_object *variable) {
    if (variable == c->trip.values.unknown)
        return give_up(c, "its test depends on what its body works out");

    px_growth growth = px_growth_of(&c->trip, variable);
    if (!growth.amount)
        return give_up(c, px_sprint(c->ir->arena,
                                    "'%s' does not move by the same amount in every "
                                    "iteration",
                                    variable->name));
    return (px_growth){px_convert(c->ir, PX_TYPE_I64, growth.amount), growth.is_exact};
}

/* Widening keeps a wrapped value, so the operand must not wrap. */
static px_growth rate_of_conversion(counter *c, const px_expr *e) {
    const px_expr *from = e->operands[0];
    px_growth rate = rate_of(c, from);
    if (rate.amount && !rate.is_exact && px_types[e->type].size > px_types[from->type].size) {
        PX_ADD(c->ir->arena, c->bounded, (mover){from, rate});
        rate.is_exact = true;
    }
    rate.is_exact &= px_type_includes(e->type, from->type);
    return rate;
}

static px_growth rate_of_arithmetic(counter *c, const px_expr *e) {
    px_ir *ir = c->ir;
    const px_expr *left = e->count == 2 ? e->operands[0] : px_int(ir, 0);
    const px_expr *right = e->operands[e->count - 1];
    px_growth a = rate_of(c, left);
    px_growth b = rate_of(c, right);
    if (!a.amount || !b.amount)
        return (px_growth){0};

    px_growth rate = {.is_exact = a.is_exact && b.is_exact && !px_is_unsigned(e->type)};
    if (e->op == PX_C_ADD)
        rate.amount = px_long_add(ir, a.amount, b.amount);
    else if (e->op == PX_C_SUB || e->op == PX_C_NEGATE)
        rate.amount = px_long_sub(ir, a.amount, b.amount);
    else if (px_is_invariant(c->trip.usage, right))
        rate.amount = px_long_mul(ir, a.amount, right);
    else if (px_is_invariant(c->trip.usage, left))
        rate.amount = px_long_mul(ir, left, b.amount);
    else
        return give_up(c, "its test multiplies two things that change");
    return rate;
}

static px_growth rate_of_shift(counter *c, const px_expr *e) {
    enum { LONGEST_SHIFT = 30 };
    int64_t bits;
    if (!px_is_integer_constant(e->operands[1], &bits) || bits < 0 || bits > LONGEST_SHIFT)
        return give_up(c, "its test is not a sum of multiples of its counters");

    const px_expr *rate = rate_of(c, e->operands[0]).amount;
    return (px_growth){rate ? px_long_mul(c->ir, rate, px_long(c->ir, INT64_C(1) << bits)) : NULL};
}

static px_growth rate_of(counter *c, const px_expr *e) {
    if (px_is_steady(&c->trip, e))
        return (px_growth){px_long(c->ir, 0), true};

    switch (e->op) {
    case PX_C_VARIABLE:
        return rate_of_variable(c, e->object);
    case PX_C_CONVERT:
        return rate_of_conversion(c, e);
    case PX_C_NEGATE:
    case PX_C_ADD:
    case PX_C_SUB:
    case PX_C_MUL:
    case PX_C_ROWS:
        if (!px_is_real(e->type))
            return rate_of_arithmetic(c, e);
        return give_up(c, "it counts in floating point; count with an integer instead");
    case PX_C_SHL:
        return rate_of_shift(c, e);
    case PX_C_ELEMENT:
        return give_up(c, px_sprint(c->ir->arena, "the elements of '%s' decide when it ends",
                                    e->object->name));
    default:
        return give_up(c, "its test is not a sum of multiples of its counters");
    }
}

/* Limits in floating point */

/* The limit as a long that lets the same integers pass, if their magnitude is below `largest`. */
static const px_expr *rounded_limit(px_ir *ir, px_operator comparison, const px_expr *limit,
                                    int64_t largest) {
    bool is_above = comparison == PX_C_LT || comparison == PX_C_LE;
    const px_expr *none = px_integer(ir, PX_TYPE_F64, is_above ? -largest : largest);
    const px_expr *all = px_apply(ir, PX_C_NEGATE, none, NULL);

    /* A NaN lets none pass. */
    limit = px_convert(ir, PX_TYPE_F64, limit);
    const px_expr *lets_some = px_apply(ir, comparison, none, limit);
    const px_expr *lets_all = px_apply(ir, comparison, all, limit);
    limit = px_select_expr(ir, lets_some, px_select_expr(ir, lets_all, all, limit), none);

    bool rounds_up = comparison == PX_C_LT || comparison == PX_C_GE;
    return px_convert(ir, PX_TYPE_I64,
                      px_math(ir, rounds_up ? PX_OP_CEIL_F64 : PX_OP_FLOOR_F64, limit, NULL));
}

/* `i < 0.5 * n` is `i < (long)ceil(0.5 * n)`. Any other test is returned as it is. */
static const px_expr *in_integers(counter *c, const px_expr *test) {
    enum { EXACT_BITS = 24 }; /* of a float */
    px_ir *ir = c->ir;
    if (test->op < PX_C_LT || !px_is_real(test->operands[0]->type))
        return test;

    int side = px_is_steady(&c->trip, test->operands[0]) ? 1 : 0;
    const px_expr *own = test->operands[side];
    const px_expr *limit = test->operands[1 - side];
    if (own->op != PX_C_CONVERT || px_is_real(own->operands[0]->type) ||
        !px_is_steady(&c->trip, limit))
        return test;

    /* The counter is rounded too, but that cannot carry it past a limit that is small enough. */
    if (!px_type_includes(own->type, own->operands[0]->type)) {
        const px_expr *is_small = px_apply(ir, PX_C_LT, px_apply(ir, PX_C_ABS, limit, NULL),
                                           px_integer(ir, limit->type, 1 << EXACT_BITS));
        if (!c->at->has_host)
            c->condition = is_small;
        else if (!px_take_for_granted(c->at, is_small))
            return test;
    }

    px_operator comparison = side ? px_mirrored(test->op) : test->op;
    return px_apply(ir, comparison, px_convert(ir, PX_TYPE_I64, own->operands[0]),
                    rounded_limit(ir, comparison, limit, INT64_C(1) << 33));
}

/* The two forms */

bool px_ends_by_wrapping(px_ir *ir, const px_stmt *loop) {
    px_type type = loop->limit->type;
    return loop->comparison == PX_C_NE && px_is_unsigned(type) &&
           px_same_expr(loop->limit, px_integer(ir, type, -1));
}

/* `for (i = n - 1; i < n; i--)` ends when an unsigned i wraps, which is when i + 1 comes to 0. So
 * does one with the test `i != SIZE_MAX`. */
static void end_before_wrapping(counter *c, px_stmt *loop, const px_expr *rate) {
    px_ir *ir = c->ir;
    px_type type = loop->value->type;
    int64_t step;
    bool is_sure = px_ends_by_wrapping(ir, loop);
    if (!px_is_unsigned(type) || (loop->comparison != PX_C_LT && !is_sure) ||
        !px_is_integer_constant(rate, &step) || step != -1)
        return;

    const px_expr *next = px_apply(ir, PX_C_ADD, loop->value, px_integer(ir, type, 1));
    if (!is_sure && !px_take_for_granted(c->at, px_apply(ir, PX_C_LE, next, loop->limit)))
        return;
    loop->value = next;
    loop->limit = px_integer(ir, type, 0);
    loop->comparison = PX_C_GT;
}

/* Fills in a header that counts with one side of the test, if the other stands still. */
static bool count_with_side(counter *c, const px_expr *test, px_stmt *loop) {
    if (!px_is_comparison(test->op) || px_is_real(test->operands[0]->type))
        return false;

    int side = px_is_steady(&c->trip, test->operands[0]) ? 1 : 0;
    const px_expr *own = test->operands[side];
    px_growth rate = rate_of(c, own);
    loop->comparison = side ? px_mirrored(test->op) : test->op;
    loop->limit = test->operands[1 - side];
    loop->value = own;

    bool wraps_alike = !c->bounded.count && (rate.is_exact || px_is_unsigned(own->type));
    c->bounded.count = 0;
    if (rate.amount && wraps_alike && px_is_steady(&c->trip, loop->limit))
        end_before_wrapping(c, loop, rate.amount);
    if (!rate.amount || !wraps_alike || !px_is_steady(&c->trip, loop->limit) ||
        !px_is_integer_constant(rate.amount, &loop->step) ||
        (loop->step != 1 && loop->step != -1) || !px_steps_towards(loop->comparison, loop->step))
        return false;
    loop->object = px_new_variable(c->ir, "count", own->type);
    return true;
}

/* How many times in a row the comparison holds; no more than 0 if it never does. */
static const px_expr *passes_of_comparison(counter *c, const px_expr *test) {
    px_ir *ir = c->ir;
    mover low, high;
    px_is_ordering(test, &low.start, &high.start);
    mover *sides[] = {&low, &high};
    for (size_t i = 0; i < PX_COUNT(sides); i++) {
        mover *side = sides[i];
        side->growth = rate_of(c, side->start);
        if (!side->growth.amount)
            return NULL;
        if (!side->growth.is_exact || side->start->type == PX_TYPE_U64)
            PX_ADD(ir->arena, c->bounded, *side);
    }

    const px_expr *gap = px_long_sub(ir, high.start, low.start);
    const px_expr *speed = px_long_sub(ir, low.growth.amount, high.growth.amount);
    require(c, PX_C_LE, speed, INT32_MAX);
    require(c, PX_C_GE, speed, test->op == PX_C_NE ? -INT32_MAX : 1);
    if (test->op != PX_C_NE) {
        bool is_strict = test->op == PX_C_LT || test->op == PX_C_GT;
        const px_expr *slack = px_long_sub(ir, speed, px_long(ir, is_strict ? 1 : 0));
        return px_size_arithmetic(ir, PX_C_DIV, px_long_add(ir, gap, slack), speed);
    }

    /* The sides must meet. Signed ones that did not would overflow. */
    int64_t constant;
    bool is_constant = px_is_integer_constant(speed, &constant);
    const px_expr *passes = px_size_arithmetic(ir, PX_C_DIV, gap, speed);
    if (is_constant && constant < 0)
        passes = px_size_arithmetic(ir, PX_C_DIV, px_long_sub(ir, low.start, high.start),
                                    px_long(ir, -constant));
    require(c, PX_C_NE, speed, 0);
    if (!is_constant || c->bounded.count || test != c->whole_test) {
        require(c, PX_C_EQ, px_size_arithmetic(ir, PX_C_REM, gap, speed), 0);
        require(c, PX_C_GE, passes, 0);
    }
    return passes;
}

static bool depends_on_data(const counter *c, const px_expr *test) {
    const px_expr *next = px_value_now(&c->trip.values, test);
    return px_mentions(next, c->trip.values.unknown) || !px_is_invariant((px_usage){0}, next);
}

static const px_expr *passes_of(counter *c, const px_expr *test) {
    if (px_is_conjunction(test)) {
        const px_expr *first = passes_of(c, test->operands[0]);
        const px_expr *second = passes_of(c, test->operands[1]);
        if (first && second && px_is_harmless(second))
            return px_size_arithmetic(c->ir, PX_C_MIN, first, second);
    } else if (px_is_comparison(test->op) && px_is_real(test->operands[0]->type)) {
        bool reads_results = depends_on_data(c, test);
        give_up(c, reads_results ? "its test depends on what its body works out"
                                 : "its test is in floating point; count with an integer instead");
    } else if (px_is_comparison(test->op) && test->op != PX_C_EQ) {
        return passes_of_comparison(c, test);
    } else if (test->op == PX_C_EQ) { /* a side may be the truer cause */
        rate_of(c, test->operands[0]);
        rate_of(c, test->operands[1]);
    }
    give_up(c, "its test is not a comparison of integers, or several joined by &&");
    return NULL;
}

/* Fills in a header that counts trips from 0. A `do` makes one more than its test allows. */
static bool count_trips(counter *c, const px_expr *test, bool tests_last, px_stmt *loop) {
    px_ir *ir = c->ir;
    c->whole_test = test;
    const px_expr *passes = passes_of(c, test);
    if (!passes)
        return false;

    /* What moves steadily stays within its type if it starts and ends there. */
    const px_expr *made = px_size_arithmetic(ir, PX_C_MAX, passes, px_long(ir, 0));
    PX_EACH(m, c->bounded) {
        const px_expr *start = px_convert(ir, PX_TYPE_I64, m->start);
        const px_expr *end = px_long_add(ir, start, px_long_mul(ir, made, m->growth.amount));
        if (m->start->type == PX_TYPE_U64)
            require(c, PX_C_GE, start, 0);
        c->condition = px_both(ir, c->condition, px_lies_within(ir, end, m->start->type));
    }

    /* A whole function has no host, but its sizes and options will become constants. */
    bool is_settled = c->condition->op == PX_C_CONSTANT;
    if (!c->at->has_host && !is_settled && px_is_known_on_entry(c->at, c->condition)) {
        c->proviso = c->condition;
    } else if (!px_take_for_granted(c->at, c->condition)) {
        give_up(c, is_settled ? "its step does not plainly lead to its limit"
                              : "its step may be zero or its counter may wrap, and that cannot be "
                                "checked beforehand; a signed counter with a constant step helps");
        return false;
    }

    loop->object = px_new_variable(ir, "trip", PX_TYPE_I64);
    loop->value = px_long(ir, 0);
    loop->limit = tests_last ? made : passes;
    loop->comparison = tests_last ? PX_C_LE : PX_C_LT;
    loop->step = 1;
    return true;
}

/* The loop's shape */

static bool only_sets_variables(px_body body) {
    PX_EACH(s, body)
        if ((*s)->kind > PX_DO_ASSIGN || px_object_set_by(*s)->is_array)
            return false;
    return true;
}

/* Where `if (...) LEAVE` stands in the body, if that is the only way out; else the body's count. */
static size_t find_test(px_body body, size_t label) {
    for (size_t i = 0; i < body.count; i++) {
        const px_stmt *s = body.items[i];
        const px_stmt *leave = px_find_escape((px_body){body.items + i, 1});
        if (!leave)
            continue;
        bool is_test = s->kind == PX_DO_IF && s->body.count == 1 && s->body.items[0] == leave &&
                       !s->otherwise.count && leave->label == label;
        return is_test && !px_find_escape(px_rest_after(body, i)) ? i : body.count;
    }
    return body.count;
}

/* The test for going on, given that for leaving. */
static const px_expr *opposite(px_ir *ir, const px_expr *leaves) {
    int64_t other;
    bool is_negation = leaves->op == PX_C_EQ && leaves->operands[0]->type == PX_TYPE_I32 &&
                       px_is_integer_constant(leaves->operands[1], &other) && other == 0;
    if (is_negation)
        return px_truth(ir, leaves->operands[0]);
    return px_falsity(ir, leaves);
}

/* A copy that shares none of the variables that it declares with the loop. */
static px_body with_own_variables(px_ir *ir, px_body body) {
    px_body copy = px_copy_body(ir, body);
    PX_EACH(s, body)
        if ((*s)->kind == PX_DO_DECLARE)
            copy = px_rename(ir, copy, (*s)->object, px_new_object(ir, *(*s)->object));
    return copy;
}

px_counted px_count_loop(const px_surroundings *at, const px_stmt *block) {
    px_ir *ir = at->ir;
    if (block->body.count != 1 || block->body.items[0]->kind != PX_DO_REPEAT)
        return (px_counted){0};
    px_stmt *repeat = block->body.items[0];
    size_t place = find_test(repeat->body, block->label);
    if (place == repeat->body.count) {
        repeat->why_uncounted = "it may end early, or has no one test that ends it";
        return (px_counted){0};
    }

    /* What comes before the test runs once more than what comes after it. */
    px_body before = {repeat->body.items, place};
    px_body after = px_rest_after(repeat->body, place);
    if (after.count && !only_sets_variables(before)) {
        repeat->why_uncounted = "its test does more than move counters";
        return (px_counted){0};
    }

    px_stmt whole = {PX_DO_REPEAT};
    px_extend(ir, &whole.body, before);
    px_extend(ir, &whole.body, after);
    counter c = {at, ir, px_trip_of(at, &whole), .condition = px_int(ir, 1)};
    px_values at_test = px_unchanged_values(ir, at->values.unknown);
    px_run_symbolically(&at_test, before);
    const px_expr *test = px_value_now(&at_test, opposite(ir, repeat->body.items[place]->value));
    test = in_integers(&c, test);

    bool is_unconditional = c.condition->op == PX_C_CONSTANT && c.condition->bits;
    bool tests_last = !after.count;
    px_stmt loop = {PX_DO_FOR, repeat->position, .body = whole.body, .offset = repeat->offset};
    if ((tests_last || !is_unconditional || !count_with_side(&c, test, &loop)) &&
        !count_trips(&c, test, tests_last, &loop)) {
        repeat->why_uncounted = c.why_not;
        return (px_counted){0};
    }

    px_body following = with_own_variables(ir, tests_last ? (px_body){0} : before);
    return (px_counted){px_new_stmt(ir, loop), following, c.proviso};
}
