/* Finds each variable's role, much as a compiler finds induction variables. A variable's role can
 * rest only on those of the variables that it reads, so the search goes round until it finds no
 * more. Most rules ask what a term comes to *if* some test is true or false. */
#include "simulator/fast/loops/recurrence.h"

#include <stdlib.h>

/* Times the steepest slope, and times the hops of a turn, this leaves room in 32 bits. */
enum { MOST_TURNS = 1 << 20 };

/* Courses */

static bool is_comparison(px_opcode opcode) {
    switch (opcode) {
    case PX_OP_EQ:
    case PX_OP_LT:
    case PX_OP_LE:
    case PX_OP_GT:
    case PX_OP_GE:
    case PX_OP_LT_U32:
    case PX_OP_LE_U32:
        return true;
    default:
        return false;
    }
}

static bool is_straight(const px_loop_term *term) {
    return term->course == PX_COURSE_FIXED || term->course == PX_COURSE_LINEAR;
}

/* The slope of an operation on two straight terms. False if the result is not straight. */
static bool combine_slopes(px_opcode opcode, const px_loop_term *a, const px_loop_term *b,
                           int32_t *slope) {
    bool has_fixed_side = a->course == PX_COURSE_FIXED || b->course == PX_COURSE_FIXED;
    if ((a->may_stop || b->may_stop) && !has_fixed_side && opcode != PX_OP_NEG)
        return false;

    /* Two sides that both move may each wrap, which matters to their order. */
    if (is_comparison(opcode) && (has_fixed_side || opcode == PX_OP_EQ))
        opcode = PX_OP_SUB;

    uint32_t first = (uint32_t)a->slope;
    uint32_t second = (uint32_t)b->slope;
    bool scales = opcode == PX_OP_MUL || opcode == PX_OP_SHL;
    if (scales && b->kind == PX_TERM_CONSTANT)
        second = (uint32_t)b->value;
    else if (opcode == PX_OP_MUL && a->kind == PX_TERM_CONSTANT)
        first = (uint32_t)a->value;
    else if (opcode != PX_OP_ADD && opcode != PX_OP_SUB && opcode != PX_OP_NEG)
        return false;

    *slope = (int32_t)px_evaluate(opcode, first, second, 0);
    return true;
}

static void add_test(px_recurrence *loop, int number) {
    px_loop_term *term = &loop->terms[number];
    if (loop->test_count == PX_MOST_TESTS) {
        term->course = PX_COURSE_OTHER;
        return;
    }

    term->course = PX_COURSE_STEPWISE;
    term->tests = UINT64_C(1) << loop->test_count;
    loop->tests[loop->test_count++] = number;
    loop->most_turns = (int)PX_MIN(loop->most_turns, INT32_MAX / llabs(term->slope));
    if (term->position != PX_NO_TERM && term->edge == PX_EDGE_WRAP)
        loop->most_turns = PX_MIN(loop->most_turns, term->length);
}

/* The term within any masks of constants, which are gathered in `mask`. */
static const px_loop_term *unmasked(const px_recurrence *loop, int number, uint64_t *mask) {
    const px_loop_term *term = &loop->terms[number];
    while ((term->opcode == PX_OP_AND || term->opcode == PX_OP_AND_I64) &&
           loop->terms[term->sources[1]].kind == PX_TERM_CONSTANT) {
        *mask &= loop->terms[term->sources[1]].value;
        term = &loop->terms[term->sources[0]];
    }
    return term;
}

/* Each of these two says whether a term is a position, and if so describes it in the test. */

static bool is_remainder(const px_recurrence *loop, int number, px_loop_term *test) {
    const px_loop_term *term = &loop->terms[number];
    if (term->opcode != PX_OP_REM && term->opcode != PX_OP_AND)
        return false;

    const px_loop_term *dividend = &loop->terms[term->sources[0]];
    const px_loop_term *divisor = &loop->terms[term->sources[1]];
    uint64_t length = divisor->value + (term->opcode == PX_OP_AND);
    bool divides = divisor->kind == PX_TERM_CONSTANT && length > 0 && length <= MOST_TURNS &&
                   (term->opcode == PX_OP_REM || (length & divisor->value) == 0);
    if (!divides || dividend->course != PX_COURSE_LINEAR || dividend->may_stop ||
        llabs(dividend->slope) != 1)
        return false;

    test->position = term->sources[0];
    test->slope = dividend->slope;
    test->length = (int32_t)length;
    test->edge = PX_EDGE_WRAP;
    return true;
}

static bool is_moved_coordinate(const px_recurrence *loop, int number, px_loop_term *test) {
    uint64_t mask = UINT64_MAX;
    const px_loop_term *term = unmasked(loop, number, &mask);
    if (term->kind != PX_TERM_VARIABLE || loop->variables[term->value].role != PX_VARIABLE_STREAM)
        return false;

    const px_loop_variable *v = &loop->variables[term->value];
    px_axis axis = v->lengths[PX_AXIS_X] ? PX_AXIS_X : PX_AXIS_Y;
    px_axis other = px_other_axis(axis);
    uint64_t lost = ~(mask & v->mask);
    uint64_t least_spoilt = lost ? lost & -lost : UINT64_MAX;
    if (v->lengths[axis] == 0 || (uint64_t)v->lengths[axis] > least_spoilt ||
        abs(v->motion.hops[axis]) != 1 || v->motion.edges[axis] == PX_EDGE_MIRROR ||
        v->motion.hops[other] != 0 || term->motion.hops[other] != 0)
        return false;

    test->position = (int)(term - loop->terms);
    test->slope = v->motion.hops[axis];
    test->length = v->lengths[axis];
    test->edge = v->motion.edges[axis];
    return true;
}

static bool tests_position(const px_recurrence *loop, px_loop_term *term) {
    for (int side = 0; term->opcode == PX_OP_EQ && side < 2; side++)
        if (loop->terms[term->sources[!side]].course == PX_COURSE_FIXED &&
            (is_remainder(loop, term->sources[side], term) ||
             is_moved_coordinate(loop, term->sources[side], term)))
            return true;
    return false;
}

static void follow_computation(px_recurrence *loop, int number) {
    px_loop_term *term = &loop->terms[number];
    if (tests_position(loop, term)) {
        add_test(loop, number);
        return;
    }

    term->course = PX_COURSE_FIXED;
    for (int i = 0; i < term->source_count; i++) {
        const px_loop_term *source = &loop->terms[term->sources[i]];
        term->course = PX_MAX(term->course, source->course);
        term->tests |= source->tests;
    }
    if (term->course != PX_COURSE_LINEAR)
        return;

    const px_loop_term *a = &loop->terms[term->sources[0]];
    const px_loop_term *b = &loop->terms[term->sources[term->source_count - 1]];
    term->may_stop = a->may_stop || b->may_stop;
    if (!is_straight(a) || !is_straight(b) || !combine_slopes(term->opcode, a, b, &term->slope))
        term->course = PX_COURSE_OTHER;
    else if (term->slope == 0)
        term->course = PX_COURSE_FIXED;
    else if (is_comparison(term->opcode))
        add_test(loop, number);
}

static void follow_counter(const px_loop_variable *counter, px_loop_term *term) {
    term->course = PX_COURSE_LINEAR;
    term->slope = counter->step;
    term->may_stop = counter->test != PX_NO_TERM;
}

static void follow_variable(const px_recurrence *loop, px_loop_term *term) {
    const px_loop_variable *variable = &loop->variables[term->value];
    if (variable->role == PX_VARIABLE_FIXED)
        term->course = PX_COURSE_FIXED;
    if (variable->role == PX_VARIABLE_COUNTER)
        follow_counter(variable, term);
    if (variable->role == PX_VARIABLE_ONCE) {
        term->course = PX_COURSE_STEPWISE;
        term->tests = loop->terms[variable->test].tests;
    }
}

/* Gives the terms their courses, as far as the roles so far tell. A term that has one keeps it. */
static void follow_terms(px_recurrence *loop) {
    for (int i = 0; i < loop->term_count; i++) {
        px_loop_term *term = &loop->terms[i];
        if (term->course != PX_COURSE_OTHER)
            continue;

        if (term->kind == PX_TERM_COMPUTE) {
            follow_computation(loop, i);
        } else if (term->kind == PX_TERM_VARIABLE) {
            follow_variable(loop, term);
        } else if (term->kind == PX_TERM_TURN) {
            term->course = PX_COURSE_LINEAR;
            term->slope = 1;
        } else {
            term->course = PX_COURSE_FIXED;
        }
    }
}

/* Supposing */

/* What is known of a term: nothing, that it is `number`, or that it is a variable plus that. */
typedef struct {
    enum { ANYTHING, NUMBER, OFFSET } kind;
    uint64_t number;
} knowledge;

static bool is_zero(knowledge k) {
    return k.kind == NUMBER && k.number == 0;
}

static knowledge deduce(px_opcode opcode, knowledge a, knowledge b, knowledge c) {
    if (a.kind == NUMBER && b.kind == NUMBER && c.kind == NUMBER)
        return (knowledge){NUMBER, px_evaluate(opcode, a.number, b.number, c.number)};

    switch (opcode) {
    case PX_OP_SELECT:
    case PX_OP_SELECT_I64:
        if (a.kind == NUMBER)
            return a.number ? b : c;
        return b.kind == c.kind && b.number == c.number ? b : (knowledge){ANYTHING};
    case PX_OP_AND:
    case PX_OP_AND_I64:
    case PX_OP_MUL:
    case PX_OP_MUL_I64:
        return (knowledge){is_zero(a) || is_zero(b) ? NUMBER : ANYTHING};
    case PX_OP_OR:
    case PX_OP_OR_I64:
    case PX_OP_XOR:
    case PX_OP_XOR_I64:
    case PX_OP_ADD_I64:
        if (is_zero(a))
            return b;
        return is_zero(b) ? a : (knowledge){ANYTHING};
    case PX_OP_ADD:
    case PX_OP_SUB: {
        bool commutes = opcode == PX_OP_ADD && a.kind == NUMBER && b.kind == OFFSET;
        if (commutes || (a.kind == OFFSET && b.kind == NUMBER))
            return (knowledge){OFFSET, px_evaluate(opcode, a.number, b.number, 0)};
        return (knowledge){ANYTHING};
    }
    default:
        return (knowledge){ANYTHING};
    }
}

/* What is known of a term if the term `test` is `truth`. Offsets are from the term `base`. Either
 * may be PX_NO_TERM. */
static knowledge suppose(const px_recurrence *loop, int wanted, int base, int test, bool truth) {
    knowledge known[PX_MOST_TERMS];
    for (int i = 0; i <= wanted; i++) {
        const px_loop_term *term = &loop->terms[i];
        knowledge of[3] = {{NUMBER}, {NUMBER}, {NUMBER}};
        for (int s = 0; s < term->source_count; s++)
            of[s] = known[term->sources[s]];

        if (i == test)
            known[i] = (knowledge){NUMBER, truth};
        else if (term->kind == PX_TERM_CONSTANT)
            known[i] = (knowledge){NUMBER, term->value};
        else if (term->kind == PX_TERM_COMPUTE)
            known[i] = deduce(term->opcode, of[0], of[1], of[2]);
        else
            known[i] = (knowledge){i == base ? OFFSET : ANYTHING};
    }
    return known[wanted];
}

static bool stays_if(const px_recurrence *loop, const px_loop_variable *v, int test, bool truth) {
    knowledge after = suppose(loop, v->after, v->before, test, truth);
    return after.kind == OFFSET && after.number == 0;
}

/* Whether the test is true in one turn at most. */
static bool holds_once(const px_loop_term *test) {
    bool may_stop = test->position == PX_NO_TERM ? test->may_stop : test->edge != PX_EDGE_WRAP;
    return test->opcode == PX_OP_EQ && !may_stop;
}

int px_only_test_of(const px_recurrence *loop, int term) {
    for (int i = 0; i < loop->test_count; i++) {
        int test = loop->tests[i];
        if (holds_once(&loop->terms[test]) && is_zero(suppose(loop, term, PX_NO_TERM, test, false)))
            return test;
    }
    return PX_NO_TERM;
}

/* The rules. Each is for a variable that reads only itself and those that have a formula. */

static bool is_stream(px_recurrence *loop, px_loop_variable *v) {
    v->mask = UINT64_MAX;
    const px_loop_term *term = unmasked(loop, v->after, &v->mask);
    if (term->kind != PX_TERM_VARIABLE || &loop->variables[term->value] != v)
        return false;

    v->motion = term->motion;
    return true;
}

/* Whether the variable gains a fixed step if the test is `truth`. */
static bool steps_if(const px_recurrence *loop, px_loop_variable *v, int test, bool truth) {
    knowledge after = suppose(loop, v->after, v->before, test, truth);
    v->step = (int32_t)after.number;
    return after.kind == OFFSET && v->step != 0;
}

/* Whether the term compares the variable, or that plus a constant, with something fixed. */
static bool is_limit(const px_recurrence *loop, const px_loop_variable *v,
                     const px_loop_term *term) {
    for (int side = 0; is_comparison(term->opcode) && side < 2; side++)
        if (loop->terms[term->sources[!side]].course == PX_COURSE_FIXED &&
            suppose(loop, term->sources[side], v->before, PX_NO_TERM, false).kind == OFFSET)
            return true;
    return false;
}

/* A counter that stays where it is also leaves its test as it is, and so has stopped for good. */
static bool is_counter(px_recurrence *loop, px_loop_variable *v) {
    if (steps_if(loop, v, PX_NO_TERM, false))
        return true;

    for (int test = 0; test < v->after; test++) {
        if (!is_limit(loop, v, &loop->terms[test]))
            continue;
        for (int truth = 0; truth < 2; truth++) {
            if (steps_if(loop, v, test, truth) && stays_if(loop, v, test, !truth)) {
                v->test = test;
                v->runs_while = truth;
                follow_counter(v, &loop->terms[v->after]);
                return true;
            }
        }
    }
    return false;
}

static bool changes_once(px_recurrence *loop, px_loop_variable *v) {
    for (int i = 0; i < loop->test_count; i++) {
        if (holds_once(&loop->terms[loop->tests[i]]) && stays_if(loop, v, loop->tests[i], false)) {
            v->test = loop->tests[i];
            return true;
        }
    }
    return false;
}

static bool reads(const px_recurrence *loop, int term, const px_loop_variable *v) {
    return px_term_reads(&loop->terms[term], (int)(v - loop->variables));
}

static bool is_delayed(px_recurrence *loop, px_loop_variable *v) {
    return !reads(loop, v->after, v);
}

/* A select of reals makes all NaNs alike, even in the value that it keeps. That is the same as
 * doing so once, if it is the only kind of select on the way. */
static bool keeps_or_replaces(const px_recurrence *loop, const px_loop_variable *v, int number,
                              int *budget) {
    const px_loop_term *term = &loop->terms[number];
    if (number == v->before || !reads(loop, number, v))
        return true;

    bool is_select = term->source_count == 3 && term->opcode == loop->terms[v->after].opcode;
    return is_select && --*budget >= 0 &&
           loop->terms[term->sources[0]].course <= PX_COURSE_STEPWISE &&
           keeps_or_replaces(loop, v, term->sources[1], budget) &&
           keeps_or_replaces(loop, v, term->sources[2], budget);
}

static bool is_latch(px_recurrence *loop, px_loop_variable *v) {
    int budget = PX_LONGEST_TURN; /* selects that share their sources have very many paths */
    return keeps_or_replaces(loop, v, v->after, &budget);
}

/* Whether the term's sum over the turns has a closed form. */
static bool has_total(const px_recurrence *loop, int term) {
    return loop->terms[term].course <= PX_COURSE_STEPWISE ||
           px_only_test_of(loop, term) != PX_NO_TERM;
}

static bool is_sum(px_recurrence *loop, px_loop_variable *v) {
    for (int number = v->after; number != v->before;) {
        const px_loop_term *term = &loop->terms[number];
        if (term->opcode != PX_OP_ADD && term->opcode != PX_OP_SUB)
            return false;

        bool is_swapped = term->opcode == PX_OP_ADD && reads(loop, term->sources[1], v);
        int addend = term->sources[!is_swapped];
        if (reads(loop, addend, v) || !has_total(loop, addend))
            return false;
        number = term->sources[is_swapped];
    }
    return true;
}

static px_variable_role role_of(px_recurrence *loop, px_loop_variable *v) {
    static const struct {
        px_variable_role role;
        bool (*applies)(px_recurrence *, px_loop_variable *);
    } rules[] = {
        {PX_VARIABLE_STREAM, is_stream},  {PX_VARIABLE_COUNTER, is_counter},
        {PX_VARIABLE_ONCE, changes_once}, {PX_VARIABLE_DELAYED, is_delayed},
        {PX_VARIABLE_LATCH, is_latch},    {PX_VARIABLE_SUM, is_sum},
    };

    if (v->after == v->before)
        return PX_VARIABLE_FIXED;
    for (size_t i = 0; i < PX_COUNT(rules); i++)
        if (rules[i].applies(loop, v))
            return rules[i].role;
    return PX_VARIABLE_UNSOLVED;
}

/* The search */

/* Returns the set of the variables that have a formula for any turn. */
static uint64_t assign_roles(px_recurrence *loop) {
    uint64_t readable = 0;
    for (uint64_t before = UINT64_MAX; readable != before;) {
        before = readable;
        for (int i = 0; i < loop->variable_count; i++) {
            px_loop_variable *v = &loop->variables[i];
            uint64_t own = UINT64_C(1) << i;
            if (v->role || (loop->terms[v->after].variables & ~readable & ~own))
                continue;

            v->role = role_of(loop, v);
            if (v->role != PX_VARIABLE_UNSOLVED && v->role < PX_VARIABLE_LATCH) {
                readable |= own;
                follow_terms(loop);
            }
        }
    }
    return readable;
}

/* Whether the term, if it reads from another PE, reads what has only ever moved that way. */
static bool is_indexed_read(const px_recurrence *loop, const px_loop_term *term) {
    if (!px_moves(term->motion))
        return true;
    const px_loop_variable *v = &loop->variables[term->value];
    px_motion motion = v->motion;
    return (v->role == PX_VARIABLE_FIXED || v->role == PX_VARIABLE_STREAM) &&
           px_add_motion(&motion, term->motion);
}

bool px_find_roles(px_recurrence *loop) {
    loop->test_count = 0;
    loop->most_turns = MOST_TURNS;
    for (int i = 0; i < loop->term_count; i++) {
        loop->terms[i].course = PX_COURSE_OTHER;
        loop->terms[i].position = PX_NO_TERM;
    }
    for (int i = 0; i < loop->variable_count; i++)
        if (loop->variables[i].before == PX_NO_TERM)
            loop->variables[i].role = PX_VARIABLE_TEMPORARY;
    follow_terms(loop);
    uint64_t readable = assign_roles(loop);

    for (int i = 0; i < loop->variable_count; i++) {
        const px_loop_variable *v = &loop->variables[i];
        bool stops = v->role == PX_VARIABLE_COUNTER && v->test != PX_NO_TERM;
        if (!v->role || (stops && loop->terms[v->test].course != PX_COURSE_STEPWISE))
            return false;
    }
    for (int i = 0; i < loop->term_count; i++)
        if (!is_indexed_read(loop, &loop->terms[i]))
            return false;
    for (int i = 0; i < loop->guard_count; i++) {
        int activity = loop->guards[i].activity;
        if ((loop->terms[activity].variables & ~readable) || !has_total(loop, activity))
            return false;
    }
    return true;
}

bool px_only_moves(const px_recurrence *loop) {
    for (int i = 0; i < loop->variable_count; i++) {
        const px_loop_variable *v = &loop->variables[i];
        bool mirrors = v->motion.edges[PX_AXIS_X] == PX_EDGE_MIRROR ||
                       v->motion.edges[PX_AXIS_Y] == PX_EDGE_MIRROR;
        if (v->role != PX_VARIABLE_FIXED && (v->role != PX_VARIABLE_STREAM || mirrors))
            return false;
    }
    return loop->guard_count == 0;
}
