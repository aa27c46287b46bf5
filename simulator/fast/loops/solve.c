/* Writes a recurrence's closed form as ordinary nodes of the trace.
 *
 * Its one tool is to evaluate a term at a *moment*: a turn that may differ from PE to PE. There a
 * counter is its first value plus so many steps, and a stream is an indexed read of its first
 * plane. So a variable that changes in one turn only is its term at that moment, and a latch is its
 * term at the last moment in which it took a new value.
 *
 * A test changes at most twice, so its *turning points* cut the turns into a few stretches. A
 * stepwise term is the same throughout each, and need only be evaluated at their ends. */
#include "simulator/fast/loops/recurrence.h"

#include <stdlib.h>

enum {
    MOST_ENDS = 2 * PX_MOST_TESTS + 1,
    MOST_MOMENTS = 2048, /* delayed variables that read each other could ask for very many */
};

typedef struct {
    const px_recurrence *loop;
    px_trace *trace;
    int turns;
    int first_node; /* of those that this has added */
    int moments;
    bool has_failed; /* so all that follows is rubbish, and will be dropped */
    px_view coordinates[2];

    /* By variable: its value before the loop, and then what has been worked out on demand. */
    px_view initial[PX_MOST_VARIABLES];
    px_view
        changes_at[PX_MOST_VARIABLES]; /* the turn in which a COUNTER stops, or a ONCE changes */
    px_view changed_to[PX_MOST_VARIABLES];
} solver;

typedef struct {
    px_view turn;
    px_view values[PX_MOST_TERMS]; /* by term, on demand */
} moment;

static const px_view NOT_YET = {.node = PX_NO_NODE};

/* Nodes. The rules ask for the same things again and again, so each is made only once. */

static bool has_room(solver *s) {
    s->has_failed |= !px_trace_has_room(s->trace);
    return !s->has_failed;
}

static bool are_alike(const px_node *a, const px_node *b) {
    bool alike = a->kind == b->kind && a->wide == b->wide && a->opcode == b->opcode &&
                 a->value == b->value && a->data == b->data;
    for (int i = 0; alike && i < a->source_count; i++)
        alike = px_same_view(a->sources[i], b->sources[i]);
    return alike;
}

/* If the view is of the trace's last node, and `count` says that this is new, it may be a twin. */
static px_view shared(solver *s, px_view view, int count_before) {
    px_trace *trace = s->trace;
    for (int i = s->first_node; view.node == count_before && i < count_before; i++) {
        if (are_alike(&trace->nodes[i], &trace->nodes[view.node])) {
            trace->count = count_before;
            return (px_view){i};
        }
    }
    return view;
}

static px_view constant(solver *s, bool wide, uint64_t bits) {
    int count = s->trace->count;
    if (!has_room(s))
        return s->coordinates[PX_AXIS_X];
    return shared(s, px_trace_constant(s->trace, wide, wide ? bits : (uint32_t)bits), count);
}

static px_view number(solver *s, int32_t value) {
    return constant(s, false, (uint32_t)value);
}

static px_view compute(solver *s, px_opcode opcode, px_view a, px_view b, px_view c) {
    int count = s->trace->count;
    return has_room(s) ? shared(s, px_trace_compute(s->trace, opcode, a, b, c), count) : a;
}

static px_view binary(solver *s, px_opcode opcode, px_view a, px_view b) {
    return compute(s, opcode, a, b, b);
}

static px_view with_number(solver *s, px_opcode opcode, px_view a, int32_t b) {
    return binary(s, opcode, a, number(s, b));
}

static px_view choose(solver *s, px_view guard, px_view set, px_view clear) {
    bool wide = s->trace->nodes[set.node].wide;
    return compute(s, wide ? PX_OP_SELECT_I64 : PX_OP_SELECT, guard, set, clear);
}

/* a + b * factor */
static px_view add_multiple(solver *s, px_view a, px_view b, int32_t factor) {
    if (factor == 1 || factor == -1)
        return binary(s, factor > 0 ? PX_OP_ADD : PX_OP_SUB, a, b);
    return factor ? binary(s, PX_OP_ADD, a, with_number(s, PX_OP_MUL, b, factor)) : a;
}

/* Streams */

/* The PE whose value has come to `position`, which may lie beyond one end: the far one if the hops
 * are positive. They are at most `farthest`. The constant edge's zeros are left to the caller. */
static px_view source_along(solver *s, px_view position, int length, px_edge edge, int farthest) {
    bool looks_ahead = farthest > 0;
    px_view end = number(s, looks_ahead ? length - 1 : 0);
    px_view nearest = binary(s, looks_ahead ? PX_OP_MIN : PX_OP_MAX, position, end);
    if (edge == PX_EDGE_CONSTANT || edge == PX_EDGE_REPLICATE || length == 1)
        return nearest;

    /* A mirror swaps the last two values at each hop, so those two take turns to come in. */
    if (edge == PX_EDGE_MIRROR) {
        px_view is_odd = with_number(s, PX_OP_AND, binary(s, PX_OP_SUB, position, nearest), 1);
        return add_multiple(s, nearest, is_odd, looks_ahead ? -1 : 1);
    }

    if (abs(farthest) > length)
        position = with_number(s, PX_OP_REM, position, length);
    return choose(s, with_number(s, PX_OP_LT_U32, position, length), position,
                  with_number(s, PX_OP_ADD, position, looks_ahead ? -length : length));
}

/* A stream, or a fixed variable, after `turn` of its own motions and then one more. */
static px_view indexed_read(solver *s, int variable, px_view turn, px_motion more) {
    const px_planes *planes = s->trace->planes;
    px_motion each = s->loop->variables[variable].motion;
    px_view plane = s->initial[variable];
    if (px_trace_is_zero(s->trace, plane) || (!px_moves(each) && !px_moves(more)))
        return plane;

    px_view at[2] = {s->coordinates[PX_AXIS_X], s->coordinates[PX_AXIS_Y]};
    px_view is_outside = number(s, 0);
    for (px_axis axis = PX_AXIS_X; axis <= PX_AXIS_Y; axis++) {
        int farthest = s->turns * each.hops[axis] + more.hops[axis];
        if (farthest == 0)
            continue;

        px_edge edge = each.hops[axis] ? each.edges[axis] : more.edges[axis];
        px_view position = with_number(s, PX_OP_ADD, at[axis], more.hops[axis]);
        position = add_multiple(s, position, turn, each.hops[axis]);
        at[axis] = source_along(s, position, s->trace->spans[axis].length, edge, farthest);
        if (edge == PX_EDGE_CONSTANT)
            is_outside = binary(s, PX_OP_OR, is_outside, binary(s, PX_OP_NE, position, at[axis]));
    }

    px_view index = add_multiple(s, at[PX_AXIS_X], at[PX_AXIS_Y], (int32_t)planes->stride);
    px_view zero = constant(s, s->trace->nodes[plane.node].wide, 0);
    int count = s->trace->count;
    if (!has_room(s))
        return plane;
    px_view value = shared(s, px_trace_lanes_at(s->trace, plane, index), count);
    return choose(s, is_outside, zero, value);
}

static px_view stream_at(solver *s, int variable, px_view turn, px_motion more) {
    px_view value = indexed_read(s, variable, turn, more);
    uint64_t mask = s->loop->variables[variable].mask;
    if (mask == UINT64_MAX)
        return value;

    bool wide = s->trace->nodes[value.node].wide;
    px_view masked = binary(s, wide ? PX_OP_AND_I64 : PX_OP_AND, value, constant(s, wide, mask));
    return choose(s, turn, masked, value);
}

/* Terms */

static px_view variable_at(solver *s, int variable, px_view turn, px_motion more);

static px_view evaluate(solver *s, moment *m, int number) {
    const px_loop_term *term = &s->loop->terms[number];
    px_view *value = &m->values[number];
    if (value->node != PX_NO_NODE)
        return *value;
    if (s->has_failed)
        return m->turn;

    switch (term->kind) {
    case PX_TERM_CONSTANT:
        return *value = constant(s, term->wide, term->value);
    case PX_TERM_COORDINATE:
        return s->coordinates[term->value];
    case PX_TERM_TURN:
        return m->turn;
    case PX_TERM_VARIABLE:
        return *value = variable_at(s, (int)term->value, m->turn, term->motion);
    default: {
        px_view of[3];
        for (int i = 0; i < 3; i++)
            of[i] = i < term->source_count ? evaluate(s, m, term->sources[i]) : of[0];
        return *value = compute(s, term->opcode, of[0], of[1], of[2]);
    }
    }
}

static void begin_moment(solver *s, moment *m, px_view turn) {
    s->has_failed |= ++s->moments > MOST_MOMENTS;
    m->turn = turn;
    for (int i = 0; i < s->loop->term_count; i++)
        m->values[i] = NOT_YET;
}

static px_view term_at(solver *s, int term, px_view turn) {
    moment m;
    begin_moment(s, &m, turn);
    return evaluate(s, &m, term);
}

/* The same, if a variable's own formula is still being made, and so its value must be given. */
static px_view term_given(solver *s, int term, px_view turn, int variable, px_view value) {
    moment m;
    begin_moment(s, &m, turn);
    m.values[s->loop->variables[variable].before] = value;
    return evaluate(s, &m, term);
}

/* Turning points */

/* The last turn before a linear value passes between boundary - 1 and boundary, one way or the
 * other. That is the loop's last turn if it never does. */
static px_view turn_before(solver *s, px_view first, int32_t slope, px_view boundary) {
    px_view gap = binary(s, PX_OP_SUB, first, boundary);
    if (slope > 0)
        gap = binary(s, PX_OP_NOT, gap, gap);

    int32_t speed = abs(slope);
    if (speed & (speed - 1))
        gap = with_number(s, PX_OP_DIV_U32, gap, speed);
    else if (speed > 1)
        gap = with_number(s, PX_OP_SHR_U32, gap, __builtin_ctz((unsigned)speed));
    return choose(s, with_number(s, PX_OP_LT_U32, gap, s->turns), gap, number(s, s->turns - 1));
}

/* Where a test's position starts, as if there were no edge. */
static px_view first_position(solver *s, const px_loop_term *test) {
    const px_loop_term *position = &s->loop->terms[test->position];
    if (position->course == PX_COURSE_LINEAR)
        return term_at(s, test->position, number(s, 0));

    px_axis axis = s->loop->variables[position->value].lengths[PX_AXIS_X] ? PX_AXIS_X : PX_AXIS_Y;
    return with_number(s, PX_OP_ADD, s->coordinates[axis], position->motion.hops[axis]);
}

/* The one turn of a lap in which the position may be `wanted`. */
static px_view turn_on_ring(solver *s, const px_loop_term *test, px_view first, px_view wanted) {
    int32_t length = test->length;
    bool is_forward = test->slope > 0;
    if ((length & (length - 1)) == 0) {
        px_view gap =
            binary(s, PX_OP_SUB, is_forward ? wanted : first, is_forward ? first : wanted);
        return with_number(s, PX_OP_AND, gap, length - 1);
    }

    /* Only a power of two divides 2^32, so any other remainder would jump at an overflow. */
    px_bounds bounds = px_trace_bounds(s->trace, first);
    s->has_failed |= bounds.least - s->turns < INT32_MIN || bounds.most + s->turns > INT32_MAX;

    /* No remainder is as large as its divisor, so what is wanted may as well be cut down. */
    wanted = with_number(s, PX_OP_MAX, with_number(s, PX_OP_MIN, wanted, length), -length);
    first = with_number(s, PX_OP_REM, first, length);
    px_view gap = binary(s, PX_OP_SUB, is_forward ? wanted : first, is_forward ? first : wanted);
    return with_number(s, PX_OP_REM, with_number(s, PX_OP_ADD, gap, 2 * length), length);
}

static void find_turning_points_of_position(solver *s, const px_loop_term *test,
                                            px_view points[2]) {
    bool is_first_fixed = s->loop->terms[test->sources[0]].course == PX_COURSE_FIXED;
    px_view wanted = term_at(s, test->sources[!is_first_fixed], number(s, 0));
    px_view first = first_position(s, test);
    if (test->edge == PX_EDGE_WRAP)
        points[1] = turn_on_ring(s, test, first, wanted);
    else
        points[1] = with_number(s, PX_OP_MUL, binary(s, PX_OP_SUB, wanted, first), test->slope);
    points[0] = with_number(s, PX_OP_SUB, points[1], 1);

    /* Zeros come in from the far edge too. */
    if (test->edge == PX_EDGE_CONSTANT && test->slope > 0) {
        px_view last_inside = binary(s, PX_OP_SUB, number(s, test->length - 1), first);
        points[0] = choose(s, wanted, points[0], last_inside);
    }
    for (int i = 0; i < 2; i++)
        points[i] =
            with_number(s, PX_OP_MIN, with_number(s, PX_OP_MAX, points[i], 0), s->turns - 1);
}

/* The two turns after which the test may change. If it is for equality, it can be true only in the
 * second. For an order, one is where the value meets its limit, and one is where it wraps. */
static void find_turning_points(solver *s, int number_of_test, px_view points[2]) {
    const px_loop_term *test = &s->loop->terms[number_of_test];
    if (test->position != PX_NO_TERM) {
        find_turning_points_of_position(s, test, points);
        return;
    }

    px_view a = term_at(s, test->sources[0], number(s, 0));
    px_view b = term_at(s, test->sources[1], number(s, 0));
    if (test->opcode == PX_OP_EQ) {
        px_view difference = binary(s, PX_OP_SUB, a, b);
        points[0] = turn_before(s, difference, test->slope, number(s, test->slope < 0));
        points[1] = turn_before(s, difference, test->slope, number(s, test->slope > 0));
        return;
    }

    bool is_first_fixed = s->loop->terms[test->sources[0]].course == PX_COURSE_FIXED;
    px_view first = is_first_fixed ? b : a;
    px_view limit = is_first_fixed ? a : b;
    int32_t slope = is_first_fixed ? -test->slope : test->slope;

    /* a < b and a >= b tell b - 1 from b, and the others tell b from b + 1. */
    px_opcode opcode = test->opcode;
    bool parts_below = opcode == PX_OP_LT || opcode == PX_OP_GE || opcode == PX_OP_LT_U32;
    bool has_sign = opcode != PX_OP_LT_U32 && opcode != PX_OP_LE_U32;
    limit = with_number(s, PX_OP_ADD, limit, parts_below == is_first_fixed);
    points[0] = turn_before(s, first, slope, limit);
    points[1] = turn_before(s, first, slope, number(s, has_sign ? INT32_MIN : 0));
}

static px_view turn_of_equality(solver *s, int test) {
    px_view points[2];
    find_turning_points(s, test, points);
    return points[1];
}

/* The last turn of each stretch, in no order but that the loop's own is last. Returns how many. */
static int list_ends(solver *s, uint64_t tests, px_view ends[MOST_ENDS]) {
    int count = 0;
    for (; tests; tests &= tests - 1, count += 2)
        find_turning_points(s, s->loop->tests[__builtin_ctzll(tests)], &ends[count]);
    ends[count] = number(s, s->turns - 1);
    return count + 1;
}

/* Variables */

/* The first turn in which a counter's test would change if the counter never stopped. */
static px_view stopping_turn(solver *s, int variable) {
    const px_loop_variable *v = &s->loop->variables[variable];
    px_view starts[3] = {number(s, 0)};
    find_turning_points(s, v->test, &starts[1]);

    px_view stop = number(s, s->turns);
    for (int i = 0; i < 3; i++) {
        px_view start = with_number(s, PX_OP_ADD, starts[i], i > 0);
        px_view value = add_multiple(s, s->initial[variable], start, v->step);
        px_view truth = term_given(s, v->test, start, variable, value);
        px_view stops = with_number(s, PX_OP_XOR, truth, v->runs_while);
        stop = choose(s, stops, binary(s, PX_OP_MIN, stop, start), stop);
    }
    return stop;
}

static px_view counter_at(solver *s, int variable, px_view turn) {
    const px_loop_variable *v = &s->loop->variables[variable];
    if (v->test != PX_NO_TERM) {
        if (s->changes_at[variable].node == PX_NO_NODE)
            s->changes_at[variable] = stopping_turn(s, variable);
        turn = binary(s, PX_OP_MIN, turn, s->changes_at[variable]);
    }
    return add_multiple(s, s->initial[variable], turn, v->step);
}

/* Where its test never holds, the turn is one in which it stays as it is. */
static px_view change_once(solver *s, int variable) {
    const px_loop_variable *v = &s->loop->variables[variable];
    if (s->changes_at[variable].node == PX_NO_NODE) {
        px_view turn = s->changes_at[variable] = turn_of_equality(s, v->test);
        s->changed_to[variable] = term_given(s, v->after, turn, variable, s->initial[variable]);
    }
    return s->changed_to[variable];
}

/* As the turn finds it. */
static px_view variable_at(solver *s, int variable, px_view turn, px_motion more) {
    const px_loop_variable *v = &s->loop->variables[variable];
    px_view initial = s->initial[variable];
    if (px_trace_is_zero(s->trace, turn) && !px_moves(more))
        return initial;

    switch (v->role) {
    case PX_VARIABLE_STREAM:
        return stream_at(s, variable, turn, more);
    case PX_VARIABLE_COUNTER:
        return counter_at(s, variable, turn);
    case PX_VARIABLE_ONCE: {
        px_view changed = change_once(s, variable);
        return choose(s, binary(s, PX_OP_GT, turn, s->changes_at[variable]), changed, initial);
    }
    case PX_VARIABLE_DELAYED: {
        px_view previous = with_number(s, PX_OP_MAX, with_number(s, PX_OP_SUB, turn, 1), 0);
        return choose(s, turn, term_at(s, v->after, previous), initial);
    }
    default:
        return indexed_read(s, variable, turn, more);
    }
}

/* The tests of the selects on the way from a latch's term to the latch itself. */
static uint64_t tests_of_latch(const px_recurrence *loop, int variable, int number) {
    const px_loop_term *term = &loop->terms[number];
    if (term->kind != PX_TERM_COMPUTE || !px_term_reads(term, variable))
        return 0;
    return loop->terms[term->sources[0]].tests | tests_of_latch(loop, variable, term->sources[1]) |
           tests_of_latch(loop, variable, term->sources[2]);
}

/* The moment's turn where those selects choose a new value, and 0 elsewhere. */
static px_view turn_if_replaced(solver *s, moment *m, int variable, int term_number) {
    const px_loop_term *term = &s->loop->terms[term_number];
    if (!px_term_reads(term, variable))
        return m->turn;
    if (term->kind != PX_TERM_COMPUTE)
        return number(s, 0);

    px_view guard = evaluate(s, m, term->sources[0]);
    px_view set = turn_if_replaced(s, m, variable, term->sources[1]);
    return choose(s, guard, set, turn_if_replaced(s, m, variable, term->sources[2]));
}

static px_view final_latch(solver *s, int variable) {
    const px_loop_variable *v = &s->loop->variables[variable];
    px_view ends[MOST_ENDS];
    int count = list_ends(s, tests_of_latch(s->loop, variable, v->after), ends);

    px_view last = number(s, 0);
    for (int i = 0; i < count; i++) {
        moment m;
        begin_moment(s, &m, ends[i]);
        last = binary(s, PX_OP_MAX, last, turn_if_replaced(s, &m, variable, v->after));
    }
    return term_given(s, v->after, last, variable, s->initial[variable]);
}

/* The term's sum over all the turns. */
static px_view total_of(solver *s, int term) {
    int test = px_only_test_of(s->loop, term);
    if (test != PX_NO_TERM)
        return term_at(s, term, turn_of_equality(s, test));

    /* An insertion sort, by each PE for itself. */
    px_view ends[MOST_ENDS];
    int count = list_ends(s, s->loop->terms[term].tests, ends);
    for (int sorted = 1; sorted < count - 1; sorted++) {
        for (int i = sorted; i > 0; i--) {
            px_view earlier = binary(s, PX_OP_MIN, ends[i - 1], ends[i]);
            ends[i] = binary(s, PX_OP_MAX, ends[i - 1], ends[i]);
            ends[i - 1] = earlier;
        }
    }

    px_view total = number(s, 0);
    for (int i = 0; i < count; i++) {
        px_view length = binary(s, PX_OP_SUB, ends[i], i > 0 ? ends[i - 1] : number(s, -1));
        px_view part = binary(s, PX_OP_MUL, length, term_at(s, term, ends[i]));
        total = binary(s, PX_OP_ADD, total, part);
    }
    return total;
}

static px_view final_sum(solver *s, int variable) {
    const px_loop_variable *v = &s->loop->variables[variable];
    px_view sum = s->initial[variable];
    for (int number = v->after; number != v->before;) {
        const px_loop_term *term = &s->loop->terms[number];
        bool is_swapped = px_term_reads(&s->loop->terms[term->sources[1]], variable);
        sum = binary(s, term->opcode, sum, total_of(s, term->sources[!is_swapped]));
        number = term->sources[is_swapped];
    }
    return sum;
}

static px_view final_value(solver *s, int variable) {
    switch (s->loop->variables[variable].role) {
    case PX_VARIABLE_TEMPORARY:
        return NOT_YET;
    case PX_VARIABLE_ONCE:
        return change_once(s, variable);
    case PX_VARIABLE_LATCH:
        return final_latch(s, variable);
    case PX_VARIABLE_SUM:
        return final_sum(s, variable);
    default:
        return variable_at(s, variable, number(s, s->turns), (px_motion){0});
    }
}

static void count_active(solver *s, px_loop_guard guard) {
    px_view total = total_of(s, guard.activity);
    px_node sink = {PX_NODE_COUNT, .subject = guard.instruction};
    if (!px_trace_is_flag(s->trace, total)) {
        total = binary(s, PX_OP_U64_FROM_U32, total, total);
        sink = (px_node){PX_NODE_FOLD, .opcode = PX_OP_REDUCE_SUM_I64};
    }

    if (has_room(s)) {
        px_tally tally = {guard.instruction, px_trace_sink(s->trace, sink, total)};
        s->trace->tallies[s->trace->tally_count++] = tally;
    }
}

bool px_solve(const px_recurrence *loop, int turns, px_trace *trace) {
    solver s = {loop, trace, turns};
    for (px_axis axis = PX_AXIS_X; axis <= PX_AXIS_Y && has_room(&s); axis++)
        s.coordinates[axis] = px_trace_coordinate(trace, axis);
    for (int i = 0; i < loop->variable_count && has_room(&s); i++) {
        s.initial[i] = px_trace_read(trace, loop->variables[i].home);
        s.changes_at[i] = NOT_YET;
    }
    if (s.has_failed)
        return false;

    s.first_node = trace->count;
    int first_tally = trace->tally_count;
    px_view finals[PX_MOST_VARIABLES];
    for (int i = 0; i < loop->variable_count; i++)
        finals[i] = final_value(&s, i);
    for (int i = 0; i < loop->guard_count; i++)
        count_active(&s, loop->guards[i]);
    if (s.has_failed) {
        trace->count = s.first_node;
        trace->tally_count = first_tally;
        return false;
    }

    for (int i = 0; i < loop->variable_count; i++)
        if (finals[i].node != PX_NO_NODE)
            px_trace_write(trace, loop->variables[i].home, finals[i]);
    return true;
}
