/* Turns an instruction into nodes of the trace. Nothing is computed here: each function builds the
 * expression for what the reference engine would do in every PE.
 *
 * The graph has no guards, buffers or faults, so these become ordinary values:
 *
 *     r = a + b, guarded by g    r = select(g, a + b, r), and a COUNT of g for the statistics
 *     a buffer                   a flag that says it is full, and its words
 *     a fault                    a CHECK of a value that is not zero where the fault occurs
 *
 * Scalars are constants by the time that an instruction is issued, so loops unroll by themselves.
 */
#include "simulator/fast/trace/trace.h"

static bool moves_vertically(const px_instruction *instruction) {
    px_form form = px_operation_of(instruction)->form;
    return (form == PX_FORM_SHIFT || form == PX_FORM_SEND || form == PX_FORM_BLOCKED) &&
           px_moves_along(instruction->direction, PX_AXIS_Y);
}

static bool wraps_vertically(const px_instruction *instruction) {
    return px_operation_of(instruction)->form == PX_FORM_SHIFT &&
           instruction->edge == PX_EDGE_WRAP && moves_vertically(instruction);
}

bool px_can_record(const px_simulator *s, const px_issue *issue) {
    const px_instruction *instruction = issue->instruction;
    const px_operation *operation = px_operation_of(instruction);
    switch (operation->form) {
    case PX_FORM_SHIFT: /* wrapping north or south needs a plane, which only a register has */
        for (int i = 0; wraps_vertically(instruction) && i < instruction->source_count; i++)
            if (issue->sources[i].kind != PX_REGISTER)
                return false;
        return true;
    case PX_FORM_COMPUTE:
    case PX_FORM_RECV:
    case PX_FORM_FULL:
    case PX_FORM_TRAFFIC:
    case PX_FORM_IN:
        return true;
    case PX_FORM_SEND:
    case PX_FORM_BLOCKED:
        return instruction->edge != PX_EDGE_WRAP;
    case PX_FORM_OUT: /* an OUTPUT node cannot leave some PEs out */
        return issue->guard.kind == PX_ABSENT;
    case PX_FORM_LOAD: /* with a guard, its cycles are unknown until it has run */
        return issue->guard.kind == PX_ABSENT && !px_on_controller(instruction);
    case PX_FORM_REDUCE: /* bands and strips combine their parts in any order */
        return !px_folds_in_order(operation);
    case PX_FORM_READ:
    case PX_FORM_WRITE: /* with one address for all, a word of memory is just another register */
        return !px_is_wide(operation->type) && issue->sources[0].kind == PX_CONSTANT &&
               issue->sources[0].bits < (uint64_t)s->program->memory_words;
    default:
        return false;
    }
}

/* The sweep interleaves the rows of all its nodes, so it cannot put a write to an array before or
 * after another use of that array. */
bool px_conflicts_in_memory(const px_trace *trace, const px_issue *issue) {
    bool writes = px_writes_array(issue->instruction);
    for (int i = 0; i < trace->count; i++) {
        const px_node *node = &trace->nodes[i];
        if (node->data == issue->elements && (writes || node->kind == PX_NODE_OUTPUT))
            return true;
    }
    return false;
}

/* The first row of a wrapped shift is the source's last, which the sweep makes last of all. So the
 * source must be a plane already: unshifted, or wrapped the same way, so that no copy is needed. */
static bool can_wrap(const px_trace *trace, px_view view, px_direction direction) {
    if (view.node == PX_NO_NODE) /* the trace has not met the register, so it is still a plane */
        return true;

    px_legs legs = px_legs_of(direction);
    bool goes_south = legs.ways[legs.count - 1] == PX_SOUTH;
    bool continues = view.edge == PX_EDGE_WRAP && (view.rise < 0) == goes_south;
    return trace->nodes[view.node].kind == PX_NODE_PLANE && (view.rise == 0 || continues);
}

bool px_lacks_planes_to_wrap(const px_trace *trace, const px_issue *issue) {
    const px_instruction *instruction = issue->instruction;
    for (int i = 0; wraps_vertically(instruction) && i < instruction->source_count; i++)
        if (!can_wrap(trace, trace->views[px_register_home(issue->sources[i])],
                      instruction->direction))
            return true;
    return false;
}

static bool starts_turn(const px_trace *trace, const px_issue *issue) {
    return issue->index < trace->next_index;
}

/* Whether one more turn of a loop, like the last, would reach the limit. It is better to flush now
 * than then, since fewer values are live between turns than within one. */
static bool turn_would_be_too_deep(const px_trace *trace) {
    int last_turn = trace->deepest - trace->deepest_before_turn;
    return trace->deepest + last_turn >= PX_DEEPEST_TRACE && last_turn > 0;
}

bool px_must_flush_before(px_trace *trace, const px_issue *issue) {
    if (!px_trace_has_room(trace) || (issue->store && px_conflicts_in_memory(trace, issue)))
        return true;
    if (trace->deepest >= PX_DEEPEST_TRACE && moves_vertically(issue->instruction))
        return true;
    if (starts_turn(trace, issue) && turn_would_be_too_deep(trace))
        return true;
    return px_lacks_planes_to_wrap(trace, issue);
}

/* The instruction in hand. */
typedef struct {
    px_trace *trace;
    const px_issue *issue;
    const px_view *replaced;
    bool wide; /* whether its data has 64 bits */
    bool guarded;
    px_view guard; /* as it was before the instruction, which may write the guard's register */
} recording;

static px_view binary(const recording *r, px_opcode opcode, px_view a, px_view b) {
    return px_trace_compute(r->trace, opcode, a, b, b);
}

static px_view word(const recording *r, uint32_t bits) {
    return px_trace_constant(r->trace, false, bits);
}

static px_view view_of(px_trace *trace, px_operand operand, bool wide) {
    if (operand.kind == PX_REGISTER)
        return px_trace_read(trace, px_register_home(operand));
    if (operand.kind == PX_CONSTANT)
        return px_trace_constant(trace, wide, operand.bits);
    return px_trace_coordinate(trace, operand.axis);
}

static px_view source(const recording *r, int number) {
    if (r->replaced && r->replaced[number].node != PX_NO_NODE)
        return r->replaced[number];

    bool wide = px_is_wide(px_source_type(r->issue->instruction->opcode, number));
    return view_of(r->trace, r->issue->sources[number], wide);
}

/* `active` in the PEs that the guard chooses, and `idle` in the others. */
static px_view where_active(const recording *r, px_view active, px_view idle) {
    bool negated = r->issue->instruction->guard_negated;
    px_opcode select = r->trace->nodes[active.node].wide ? PX_OP_SELECT_I64 : PX_OP_SELECT;
    return px_trace_compute(r->trace, select, r->guard, negated ? idle : active,
                            negated ? active : idle);
}

/* 1 in the active PEs and 0 in the others. */
static px_view activity(const recording *r) {
    if (!r->guarded)
        return word(r, 1);
    if (r->issue->instruction->guard_negated)
        return binary(r, PX_OP_EQ, r->guard, word(r, 0));

    bool is_flag = px_trace_is_flag(r->trace, r->guard);
    return is_flag ? r->guard : binary(r, PX_OP_NE, r->guard, word(r, 0));
}

/* Only the active PEs take the value. */
static void assign(const recording *r, px_home home, px_view value) {
    if (r->guarded)
        value = where_active(r, value, px_trace_read(r->trace, home));
    px_trace_write(r->trace, home, value);
}

static void set_result(const recording *r, int number, px_view value) {
    assign(r, px_register_home(r->issue->instruction->results[number]), value);
}

/* The instruction faults at the first PE where the condition is not zero. */
static void fault_where(const recording *r, px_view condition) {
    if (px_trace_is_zero(r->trace, condition))
        return;

    px_node check = {PX_NODE_CHECK, .subject = r->issue->index, .cycle = r->issue->cycle,
                     .value = PX_NO_FAULT};
    px_trace_sink(r->trace, check, condition);
}

/* One word of the neighbour's packet, cut to the bits that the link carries. */
static px_view arriving_word(const recording *r, int number, px_edge edge) {
    px_view value = source(r, number);
    px_legs legs = px_legs_of(r->issue->instruction->direction);
    for (int i = 0; i < legs.count; i++) {
        /* A wrap goes north or south first, while its source is still a plane. */
        int leg = edge == PX_EDGE_WRAP ? legs.count - 1 - i : i;
        value = px_trace_shift(r->trace, value, legs.ways[leg], edge);
    }

    if (px_trace_fits_mask(r->trace, value, r->issue->mask))
        return value;
    return binary(r, r->wide ? PX_OP_AND_I64 : PX_OP_AND, value,
                  px_trace_constant(r->trace, r->wide, r->issue->mask));
}

/* A straight shift passes through the buffer, so that must be empty. */
static void record_shift(const recording *r) {
    const px_instruction *instruction = r->issue->instruction;
    if (!px_is_diagonal(instruction->direction))
        fault_where(r, px_trace_read(r->trace, px_full_home(px_opposite(instruction->direction))));

    /* A result may also be a later source, so all are read before any is written. */
    int count = instruction->source_count;
    px_view arrived[PX_MOST_PACKET_WORDS];
    for (int i = 0; i < count; i++)
        arrived[i] = arriving_word(r, i, instruction->edge);
    for (int i = 0; i < count; i++)
        set_result(r, i, arrived[i]);
}

static void record_send(const recording *r) {
    const px_instruction *instruction = r->issue->instruction;
    px_trace *trace = r->trace;
    px_direction side = px_opposite(instruction->direction);

    /* With a guard, only what a PE sent arrives, so nothing comes from beyond the edge. Without
     * one, every PE gets a packet, and the edge rule supplies those at the edge. */
    px_edge edge = r->guarded ? PX_EDGE_CONSTANT : instruction->edge;
    px_view arrives = activity(r);
    if (r->guarded)
        arrives = px_trace_shift(trace, arrives, instruction->direction, edge);

    /* A packet that meets a full buffer is an overrun. */
    px_view full = px_trace_read(trace, px_full_home(side));
    fault_where(r, binary(r, PX_OP_AND, full, arrives));
    px_trace_write(trace, px_full_home(side), binary(r, PX_OP_OR, full, arrives));

    /* Where nothing arrives the old words stay. That needs no select if nobody can see them. */
    bool keeps_words = trace->keeps_words[side] || !px_trace_is_zero(trace, full);
    for (int i = 0; i < instruction->source_count; i++) {
        px_view value = arriving_word(r, i, edge);
        if (keeps_words)
            value = px_trace_compute(trace, PX_OP_SELECT, arrives, value,
                                     px_trace_read(trace, px_word_home(side, i)));
        px_trace_write(trace, px_word_home(side, i), value);
    }
}

static void record_recv(const recording *r) {
    const px_instruction *instruction = r->issue->instruction;
    px_home full = px_full_home(instruction->direction);

    /* An active PE with an empty buffer is an underrun. */
    fault_where(r, binary(r, PX_OP_GT, activity(r), px_trace_read(r->trace, full)));
    assign(r, full, word(r, 0));
    for (int i = 0; i < instruction->result_count; i++)
        set_result(r, i, px_trace_read(r->trace, px_word_home(instruction->direction, i)));

    /* If all the buffers are now empty, zero their words, so that they need no planes. */
    bool all_empty = px_trace_is_zero(r->trace, px_trace_read(r->trace, full));
    if (all_empty && !r->trace->keeps_words[instruction->direction])
        for (int i = 0; i < instruction->result_count; i++)
            px_trace_write(r->trace, px_word_home(instruction->direction, i), word(r, 0));
}

static px_view computed(const recording *r) {
    const px_instruction *instruction = r->issue->instruction;
    px_view a = source(r, 0);
    px_view b = instruction->source_count > 1 ? source(r, 1) : a;
    px_view c = instruction->source_count > 2 ? source(r, 2) : a;

    if (px_is_copy(instruction))
        return a; /* no node: two registers name the same view */
    return px_trace_compute(r->trace, instruction->opcode, a, b, c);
}

static void record_reduction(const recording *r) {
    px_opcode opcode = r->issue->instruction->opcode;
    uint64_t identity = px_operations[opcode].identity;
    px_view value = source(r, 0);
    if (r->guarded)
        value = where_active(r, value, px_trace_constant(r->trace, r->wide, identity));
    px_trace_sink(r->trace, (px_node){PX_NODE_FOLD, .opcode = opcode, .value = identity}, value);
}

/* An INPUT, OUTPUT or LOAD node for the instruction's array. */
static px_node array_access(const recording *r, px_node_kind kind) {
    const px_store *store = r->issue->store;
    return (px_node){.kind = kind,
                     .wide = r->wide,
                     .store = store,
                     .data = r->issue->elements,
                     .corner = r->issue->corner,
                     .step = r->issue->step,
                     .bounds = px_bounds_of_type(store->type)};
}

static px_view loaded(const recording *r) {
    px_view index = source(r, 0);

    /* The CHECK gets the bad index itself, for the message. That is never 0, which is in range. */
    uint32_t length = (uint32_t)px_area(r->issue->store->size);
    px_bounds bounds = px_trace_bounds(r->trace, index);
    if (bounds.least < 0 || bounds.most >= length) {
        px_view valid = binary(r, PX_OP_LT_U32, index, word(r, length));
        fault_where(r, px_trace_compute(r->trace, PX_OP_SELECT, valid, word(r, 0), index));
    }

    return px_trace_load(r->trace, array_access(r, PX_NODE_LOAD), index);
}

/* For the instructions that only give a register a value. */
static px_view result_of(const recording *r) {
    const px_instruction *instruction = r->issue->instruction;
    px_trace *trace = r->trace;
    px_direction back = px_opposite(instruction->direction);
    switch (px_operation_of(instruction)->form) {
    case PX_FORM_FULL:
        return px_trace_read(trace, px_full_home(instruction->direction));
    case PX_FORM_BLOCKED: /* the flag of the neighbour's buffer that faces this PE */
        return px_trace_shift(trace, px_trace_read(trace, px_full_home(back)), back,
                              PX_EDGE_CONSTANT);
    case PX_FORM_TRAFFIC:
        return px_trace_read(trace, PX_HOME_TRAFFIC);
    case PX_FORM_READ:
        return px_trace_read(trace, PX_HOME_MEMORY + r->issue->sources[0].bits);
    case PX_FORM_IN:
        return px_trace_add(trace, array_access(r, PX_NODE_INPUT));
    case PX_FORM_LOAD:
        return loaded(r);
    default:
        return computed(r);
    }
}

static void add_to(const recording *r, px_home home, px_view amount) {
    px_trace_write(r->trace, home, binary(r, PX_OP_ADD, px_trace_read(r->trace, home), amount));
}

/* With a guard, the number of active PEs is known only after the sweep. */
static void add_tally(const recording *r) {
    px_trace *trace = r->trace;

    /* Instructions with the same guard share its COUNT, even if they negate it: fast.c subtracts.
     * The guard's node remembers the COUNT, so a shifted view of that node needs its own. */
    px_node *guard = &trace->nodes[r->guard.node];
    int counter = px_is_shifted(r->guard) ? 0 : guard->counter;
    bool is_new = counter == 0;
    if (is_new)
        counter =
            px_trace_sink(trace, (px_node){PX_NODE_COUNT, .subject = r->issue->index}, r->guard);
    if (!px_is_shifted(r->guard))
        guard->counter = counter;
    trace->nodes[counter].is_one_tally = is_new;
    trace->tallies[trace->tally_count++] =
        (px_tally){r->issue->index, counter, r->issue->instruction->guard_negated};
}

void px_record(const px_simulator *s, px_trace *trace, const px_issue *issue,
               const px_view *replaced) {
    const px_instruction *instruction = issue->instruction;
    const px_operation *operation = px_operation_of(instruction);
    bool guarded = issue->guard.kind != PX_ABSENT;
    recording r = {trace, issue, replaced, .wide = px_is_wide(operation->type), .guarded = guarded};
    if (guarded)
        r.guard = view_of(trace, issue->guard, false);

    if (starts_turn(trace, issue))
        trace->deepest_before_turn = trace->deepest;
    trace->next_index = issue->index + 1;

    /* The statistics. In a shift, every PE sends, whatever the guard. */
    if (px_needs_tally(issue))
        add_tally(&r);
    if (s->counts_traffic && operation->unit == PX_UNIT_LINK && !instruction->probe)
        add_to(&r, PX_HOME_TRAFFIC, instruction->opcode == PX_OP_SEND ? activity(&r) : word(&r, 1));
    if (s->options.counts_by_pe && !instruction->probe)
        add_to(&r, PX_HOME_ACTIVITY, activity(&r));

    switch (operation->form) {
    case PX_FORM_SHIFT:
        record_shift(&r);
        break;
    case PX_FORM_SEND:
        record_send(&r);
        break;
    case PX_FORM_RECV:
        record_recv(&r);
        break;
    case PX_FORM_WRITE:
        assign(&r, PX_HOME_MEMORY + issue->sources[0].bits, source(&r, 1));
        break;
    case PX_FORM_OUT:
        px_trace_sink(trace, array_access(&r, PX_NODE_OUTPUT), source(&r, 0));
        break;
    case PX_FORM_REDUCE:
        record_reduction(&r);
        break;
    default:
        set_result(&r, 0, result_of(&r));
    }
}
