/* The engine's table. It holds back the turns of a loop that it may be able to solve, records what
 * else it can, and has the rest run at once on whole planes. */
#include "simulator/fast/fast.h"

#include "simulator/engine.h"
#include "simulator/fast/flush.h"
#include "simulator/fast/memory.h"
#include "simulator/reference/reference.h"

#include <stdlib.h>

static bool start(px_simulator *s) {
    px_fast_state *engine = s->engine_state = calloc(1, sizeof *engine);
    if (!engine)
        return false;

    engine->live = px_live_registers(s->program, PX_WITH_PROBES);
    return engine->live && px_runner_start(&engine->runner, &s->options, s->planes.size) &&
           px_trace_start(&engine->trace, s) && px_queue_start(&engine->queue, s->program);
}

static void stop(px_simulator *s) {
    px_fast_state *engine = px_fast_state_of(s);
    if (!engine)
        return;

    px_runner_free(&engine->runner);
    free(engine->live);
    px_trace_free(&engine->trace);
    px_trace_free(&engine->turn);
    px_queue_free(&engine->queue);
    free(engine);
}

static void forget(px_simulator *s) {
    px_fast_state *engine = px_fast_state_of(s);
    px_trace_clear(&engine->trace);
    px_trace_forget_bounds(&engine->trace, 0, PX_HOME_TRAFFIC);
    px_runner_forget(&engine->runner);
    engine->stash.count = engine->foresight.count = 0;
    px_queue_clear(&engine->queue);
    engine->knows_recurrence = false;
}

/* One instruction at a time */

/* Whether an instruction that uses an array can overtake all that the trace holds. */
static bool can_overtake(const px_simulator *s, const px_issue *issue) {
    return issue->store && !px_conflicts_in_memory(&px_fast_state_of(s)->trace, issue);
}

static bool provide_operands(px_simulator *s, const px_issue *issue) {
    px_home homes[1 + PX_MOST_PACKET_WORDS];
    int count = 0;
    if (issue->guard.kind == PX_REGISTER)
        homes[count++] = px_register_home(issue->guard);
    for (int i = 0; i < issue->instruction->source_count; i++)
        if (issue->sources[i].kind == PX_REGISTER)
            homes[count++] = px_register_home(issue->sources[i]);
    return px_provide_planes(s, issue->index, homes, count);
}

static void forget_bounds_of_results(px_trace *trace, const px_instruction *instruction) {
    for (int i = 0; i < instruction->result_count; i++) {
        px_home home = px_register_home(instruction->results[i]);
        if (instruction->results[i].file != PX_SCALAR)
            px_trace_forget_bounds(trace, home, home + 1);
    }
    if (px_operation_of(instruction)->unit == PX_UNIT_LINK)
        px_trace_forget_bounds(trace, PX_HOME_BUFFERS, PX_HOME_TRAFFIC);
}

/* For what the trace cannot hold. Whatever faults needs a flush, since the trace may hold an
 * earlier fault. */
static bool execute_at_once(px_simulator *s, const px_issue *issue, px_outcome *outcome) {
    const px_instruction *instruction = issue->instruction;
    px_trace *trace = &px_fast_state_of(s)->trace;
    if (px_on_controller(instruction) && can_overtake(s, issue) &&
        issue->sources[0].bits < px_area(issue->store->size))
        return px_reference_engine.execute(s, issue, outcome);

    /* A store to an array needs planes only for its own operands. */
    bool scatters = px_sends_addresses(instruction) && px_writes_array(instruction) &&
                    !px_on_controller(instruction) && can_overtake(s, issue);
    if (!(scatters ? provide_operands(s, issue) : px_flush_trace(s, issue->index)))
        return false;
    forget_bounds_of_results(trace, instruction);

    if (px_is_plain_access(s, trace, issue))
        return px_access_memory(s, trace, issue, outcome);
    return px_flush_trace(s, issue->index) && px_reference_engine.execute(s, issue, outcome);
}

static bool perform(px_simulator *s, const px_issue *issue, px_outcome *outcome) {
    px_trace *trace = &px_fast_state_of(s)->trace;
    if (!px_can_record(s, issue))
        return execute_at_once(s, issue, outcome);

    if (px_lacks_planes_to_wrap(trace, issue) && !provide_operands(s, issue))
        return false;
    if (px_must_flush_before(trace, issue) && !px_flush_trace(s, issue->index))
        return false;
    px_record(s, trace, issue, NULL);
    if (!px_needs_tally(issue))
        px_count_active(s, issue->index, px_area(s->planes.size));

    bool reduces = px_operation_of(issue->instruction)->form == PX_FORM_REDUCE;
    return !reduces || px_finish_reduction(s, issue->index, &outcome->scalar);
}

/* Loops */

static int least_turns(const px_simulator *s) {
    return s->options.split_finely ? 3 : PX_STORED_TURNS;
}

/* Examines the loop once, when it has gone on long enough to be worth solving. */
static bool is_solvable(px_simulator *s) {
    px_fast_state *engine = px_fast_state_of(s);
    px_turn_queue *queue = &engine->queue;
    if (px_queue_turns(queue) < least_turns(s))
        return false;
    if (engine->knows_recurrence || queue->is_refused)
        return engine->knows_recurrence;

    engine->turn.is_symbolic = true;
    engine->knows_recurrence =
        (engine->turn.views || px_trace_start(&engine->turn, s)) &&
        px_lift_turn(s, queue, &engine->trace, &engine->turn, &engine->recurrence) &&
        px_find_roles(&engine->recurrence) && !px_only_moves(&engine->recurrence) &&
        engine->recurrence.most_turns >= least_turns(s);
    queue->is_refused = !engine->knows_recurrence;
    return engine->knows_recurrence;
}

static bool can_hold_more(px_simulator *s) {
    const px_fast_state *engine = px_fast_state_of(s);
    int turns = px_queue_turns(&engine->queue);
    return turns < least_turns(s) || (is_solvable(s) && turns < engine->recurrence.most_turns);
}

/* An indexed read may look anywhere, so what it reads must be a plane. */
static bool provide_streams(px_simulator *s, size_t index) {
    const px_recurrence *loop = &px_fast_state_of(s)->recurrence;
    px_home homes[PX_MOST_VARIABLES];
    int count = 0;
    for (int i = 0; i < loop->variable_count; i++)
        if (loop->variables[i].is_moved)
            homes[count++] = loop->variables[i].home;
    return px_provide_planes(s, index, homes, count);
}

/* Puts as many as it can of the queue's turns into the trace at once. `index` is the instruction
 * that follows all that the queue holds. */
static bool solve_turns(px_simulator *s, size_t index, int *solved) {
    px_fast_state *engine = px_fast_state_of(s);
    const px_turn_queue *queue = &engine->queue;
    const px_recurrence *loop = &engine->recurrence;
    size_t first = queue->stored[0].index;
    if (queue->count % queue->period)
        index = first;

    /* If anybody can see a temporary, the last turn is left to write it. */
    bool shows_temporary = false;
    for (int i = 0; i < loop->variable_count; i++)
        shows_temporary |= loop->variables[i].role == PX_VARIABLE_TEMPORARY &&
                           px_is_home_live(s, loop->variables[i].home, index);
    int turns = px_queue_turns(queue) - shows_temporary;

    if (!provide_streams(s, first))
        return false;
    if (!px_solve(loop, turns, &engine->trace)) {
        if (!px_flush_trace(s, first))
            return false;
        turns = px_solve(loop, turns, &engine->trace) ? turns : 0;
    }

    for (const px_issue *issue = queue->stored; issue < queue->stored + queue->period; issue++)
        if (!px_needs_tally(issue))
            px_count_active(s, issue->index, (uint64_t)turns * px_area(s->planes.size));
    engine->solved_turns += (uint64_t)turns;
    *solved = turns;
    return true;
}

/* Empties the queue into the trace. */
static bool release_turns(px_simulator *s, size_t index) {
    px_fast_state *engine = px_fast_state_of(s);
    px_turn_queue *queue = &engine->queue;
    int solved = 0;
    bool ok = !is_solvable(s) || solve_turns(s, index, &solved);

    for (int position = solved * queue->period; ok && position < queue->count; position++) {
        px_issue issue = px_queue_issue(queue, position);
        ok = perform(s, &issue, &(px_outcome){0});
    }

    px_queue_clear(queue);
    engine->knows_recurrence = false;
    return ok;
}

static bool execute(px_simulator *s, const px_issue *issue, px_outcome *outcome) {
    px_turn_queue *queue = &px_fast_state_of(s)->queue;
    bool can_wait =
        queue->loops[issue->index] && px_can_lift(s, &px_fast_state_of(s)->trace, issue);
    if (queue->count > 0) {
        bool goes_on = can_wait && px_queue_expects(queue, issue) && can_hold_more(s);
        if (!goes_on && !release_turns(s, issue->index))
            return false;
    }
    return px_queue_offer(queue, issue, can_wait) || perform(s, issue, outcome);
}

static bool flush(px_simulator *s, size_t index) {
    return release_turns(s, index) && px_flush_trace(s, index);
}

px_fast_effort px_effort_of(const px_simulator *s) {
    const px_fast_state *engine = px_fast_state_of(s);
    return (px_fast_effort){engine->solved_turns, engine->runner.sweeps, engine->runner.plans,
                            s->planes.bytes};
}

const px_engine px_fast_engine = {start, stop, execute, flush, forget, .uses_vectors = true};
