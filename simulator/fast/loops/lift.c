/* Turns a loop's turn into terms. It is first recorded like any other instructions, but with an
 * unknown in every home. So guards, buffers, PE memory and the PEs' own counters have all become
 * plain values by the time that this file sees them, however the loop was spelt. */
#include "simulator/fast/loops/recurrence.h"

typedef struct {
    px_recurrence *loop;
    const px_trace *turn;
    int terms[PX_TRACE_CAPACITY]; /* by node; PX_NO_TERM until it has been lifted */
    bool failed;
} lifting;

bool px_add_motion(px_motion *sum, px_motion more) {
    for (px_axis axis = PX_AXIS_X; axis <= PX_AXIS_Y; axis++) {
        if (more.hops[axis] == 0)
            continue;
        bool goes_on =
            (sum->hops[axis] > 0) == (more.hops[axis] > 0) && sum->edges[axis] == more.edges[axis];
        if (sum->hops[axis] != 0 && !goes_on)
            return false;

        sum->hops[axis] += more.hops[axis];
        sum->edges[axis] = more.edges[axis];
    }
    return true;
}

static bool are_alike(const px_loop_term *a, const px_loop_term *b) {
    return a->kind == b->kind && a->wide == b->wide && a->opcode == b->opcode &&
           a->value == b->value && memcmp(a->sources, b->sources, sizeof a->sources) == 0 &&
           memcmp(&a->motion, &b->motion, sizeof a->motion) == 0;
}

/* Returns a term, so that the caller can carry on. */
static int fail(lifting *l) {
    l->failed = true;
    return 0;
}

static int add(lifting *l, px_loop_term term) {
    px_recurrence *loop = l->loop;
    for (int i = 0; i < loop->term_count; i++)
        if (are_alike(&loop->terms[i], &term))
            return i;
    if (loop->term_count == PX_MOST_TERMS)
        return fail(l);

    for (int i = 0; i < term.source_count; i++)
        term.variables |= loop->terms[term.sources[i]].variables;
    loop->terms[loop->term_count] = term;
    return loop->term_count++;
}

static int constant(lifting *l, bool wide, uint64_t bits) {
    return add(l, (px_loop_term){PX_TERM_CONSTANT, wide, .value = bits});
}

static int operation(lifting *l, px_opcode opcode, int count, const int *sources) {
    px_loop_term term = {PX_TERM_COMPUTE, px_is_wide(px_operations[opcode].type), opcode, count};
    memcpy(term.sources, sources, (size_t)count * sizeof *sources);
    return add(l, term);
}

static int binary(lifting *l, px_opcode opcode, int a, int b) {
    return operation(l, opcode, 2, (int[]){a, b});
}

static bool is_constant(const lifting *l, int term, uint64_t bits) {
    return l->loop->terms[term].kind == PX_TERM_CONSTANT && l->loop->terms[term].value == bits;
}

/* The many ways to ask whether two values are equal all become one term, or its opposite. */

static int opposite(lifting *l, int flag) {
    const px_loop_term *term = &l->loop->terms[flag];
    if (term->opcode == PX_OP_XOR && is_constant(l, term->sources[1], 1))
        return term->sources[0];
    return binary(l, PX_OP_XOR, flag, constant(l, false, 1));
}

static int equality(lifting *l, int a, int b) {
    const px_loop_term *term = &l->loop->terms[a];
    if (is_constant(l, b, 0) && (term->opcode == PX_OP_XOR || term->opcode == PX_OP_SUB))
        return equality(l, term->sources[0], term->sources[1]);
    return binary(l, PX_OP_EQ, PX_MIN(a, b), PX_MAX(a, b));
}

static int lift(lifting *l, px_view view);

/* 1 where the value is not zero. */
static int lift_truth(lifting *l, px_view view) {
    int term = lift(l, view);
    if (px_trace_is_flag(l->turn, view))
        return term;
    return opposite(l, equality(l, term, constant(l, false, 0)));
}

static int lift_computation(lifting *l, const px_node *node) {
    int sources[3] = {0};
    for (int i = 0; i < node->source_count; i++) {
        bool is_guard = i == 0 && node->source_count == 3;
        sources[i] = is_guard ? lift_truth(l, node->sources[i]) : lift(l, node->sources[i]);
    }

    switch (node->opcode) {
    case PX_OP_MOV:
    case PX_OP_MOV_I64:
        return sources[0];
    case PX_OP_EQ:
        return equality(l, sources[0], sources[1]);
    case PX_OP_NE:
        return opposite(l, equality(l, sources[0], sources[1]));
    default:
        return operation(l, node->opcode, node->source_count, sources);
    }
}

/* A variable has the number of its home among those that the turn has met. */
static int lift_variable(lifting *l, const px_node *node) {
    int number = 0;
    while (l->loop->variables[number].home != node->subject)
        number++;

    px_loop_term term = {PX_TERM_VARIABLE, node->wide, .value = (uint64_t)number,
                         .variables = UINT64_C(1) << number};
    return l->loop->variables[number].before = add(l, term);
}

static int lift_node(lifting *l, const px_node *node) {
    switch (node->kind) {
    case PX_NODE_CONSTANT:
        return constant(l, node->wide, node->value);
    case PX_NODE_COORDINATE:
        return add(l, (px_loop_term){PX_TERM_COORDINATE, .value = px_axis_of(node->direction)});
    case PX_NODE_PLANE:
        return lift_variable(l, node);
    case PX_NODE_COMPUTE:
        return lift_computation(l, node);
    default:
        return fail(l);
    }
}

/* Only a variable may move. But a mask leaves zeros as they are, so it can be applied afterwards.
 */
static int moved(lifting *l, int number, px_motion motion) {
    px_loop_term term = l->loop->terms[number];
    bool is_masked = (term.opcode == PX_OP_AND || term.opcode == PX_OP_AND_I64) &&
                     l->loop->terms[term.sources[1]].kind == PX_TERM_CONSTANT;
    if (is_masked)
        return binary(l, term.opcode, moved(l, term.sources[0], motion), term.sources[1]);
    if (term.kind != PX_TERM_VARIABLE || !px_add_motion(&term.motion, motion))
        return fail(l);

    l->loop->variables[term.value].is_moved = true;
    return add(l, term);
}

static int lift(lifting *l, px_view view) {
    const px_node *node = &l->turn->nodes[view.node];
    if (l->terms[view.node] == PX_NO_TERM)
        l->terms[view.node] = lift_node(l, node);
    if (!px_is_shifted(view))
        return l->terms[view.node];

    px_motion motion = {{view.along, view.rise}, {node->margins[view.along > 0].edge, view.edge}};
    return moved(l, l->terms[view.node], motion);
}

/* first + t * growth */
static int growing(lifting *l, bool wide, uint64_t first, uint64_t growth) {
    int turn = add(l, (px_loop_term){PX_TERM_TURN});
    if (wide)
        turn = operation(l, PX_OP_U64_FROM_U32, 1, &turn);
    if (growth != 1)
        turn = binary(l, wide ? PX_OP_MUL_I64 : PX_OP_MUL, turn, constant(l, wide, growth));
    return binary(l, wide ? PX_OP_ADD_I64 : PX_OP_ADD, turn, constant(l, wide, first));
}

/* A constant that grows is recorded as an unknown of its own, whose term is known beforehand. */
static void record_instruction(lifting *l, const px_simulator *s, const px_turn_queue *queue,
                               int position, px_trace *scratch) {
    const px_issue *issue = &queue->stored[position];
    px_view replaced[PX_MOST_PACKET_WORDS];
    for (int i = 0; i < issue->instruction->source_count; i++) {
        uint64_t growth = px_queue_growth(queue, position, i);
        replaced[i].node = PX_NO_NODE;
        if (growth == 0)
            continue;

        bool wide = px_is_wide(px_source_type(issue->instruction->opcode, i));
        px_node unknown = {PX_NODE_PLANE, .wide = wide, .bounds = px_any_value(wide)};
        replaced[i] = px_trace_add(scratch, unknown);
        l->terms[replaced[i].node] = growing(l, wide, issue->sources[i].bits, growth);
    }
    px_record(s, scratch, issue, replaced);
}

static bool is_empty_buffer(const px_trace *trace, px_home flag) {
    const px_planes *planes = trace->planes;
    if (trace->views[flag].node != PX_NO_NODE)
        return px_trace_is_zero(trace, trace->views[flag]);

    for (int y = 0; planes->homes[flag] && y < planes->size.height; y++)
        for (int x = 0; x < planes->size.width; x++)
            if (px_plane_at(planes, flag, x, y))
                return false;
    return true;
}

static bool holds_coordinate(const px_trace *trace, px_home home, px_axis axis) {
    px_view view = trace->views[home];
    return view.node != PX_NO_NODE && view.node == trace->coordinates[axis] && !px_is_shifted(view);
}

/* The turn was recorded as if its buffers were empty. So they must be, and it must leave them so.
 */
static bool list_variables(px_recurrence *loop, const px_trace *trace, const px_trace *turn) {
    for (int i = 0; i < turn->met_count; i++) {
        px_home home = turn->met[i];
        if (px_home_is_flag(home)) {
            if (!is_empty_buffer(trace, home) || !is_empty_buffer(turn, home))
                return false;
            continue;
        }

        if (loop->variable_count == PX_MOST_VARIABLES)
            return false;
        px_loop_variable *v = &loop->variables[loop->variable_count++];
        *v = (px_loop_variable){home, .before = PX_NO_TERM, .test = PX_NO_TERM};
        for (px_axis axis = PX_AXIS_X; axis <= PX_AXIS_Y; axis++)
            v->lengths[axis] = holds_coordinate(trace, home, axis) ? trace->spans[axis].length : 0;
    }
    return true;
}

static bool may_fault(const px_trace *turn) {
    for (int i = 0; i < turn->count; i++)
        if (turn->nodes[i].kind == PX_NODE_CHECK)
            return true;
    return false;
}

bool px_can_lift(const px_simulator *s, const px_trace *trace, const px_issue *issue) {
    bool has_indices = s->planes.stride * (uint64_t)s->planes.size.height <= INT32_MAX;

    /* A sweep cannot do a `send` that wraps, but without a guard it means the same as a shift. */
    bool all_send = issue->instruction->opcode == PX_OP_SEND && issue->guard.kind == PX_ABSENT;
    return px_trace_covers_frame(trace) && has_indices && (all_send || px_can_record(s, issue));
}

bool px_lift_turn(const px_simulator *s, const px_turn_queue *queue, const px_trace *trace,
                  px_trace *scratch, px_recurrence *loop) {
    lifting l = {loop, scratch};
    for (int i = 0; i < PX_TRACE_CAPACITY; i++)
        l.terms[i] = PX_NO_TERM;
    loop->term_count = loop->variable_count = loop->guard_count = 0;

    px_trace_clear(scratch);
    for (int position = 0; position < queue->period; position++) {
        if (!px_trace_has_room(scratch))
            return false;
        record_instruction(&l, s, queue, position, scratch);
    }
    if (may_fault(scratch) || !list_variables(loop, trace, scratch))
        return false;

    for (int i = 0; i < loop->variable_count; i++)
        loop->variables[i].after = lift(&l, scratch->views[loop->variables[i].home]);
    for (int i = 0; i < scratch->tally_count; i++) {
        px_tally tally = scratch->tallies[i];
        int activity = lift_truth(&l, scratch->nodes[tally.counter].sources[0]);
        loop->guards[loop->guard_count++] = (px_loop_guard){
            tally.instruction, tally.is_negated ? opposite(&l, activity) : activity};
    }
    return !l.failed;
}
