/* The engine's table. It records what it can, and flushes the trace when it must: for a reduction,
 * when the trace is full, or before an instruction that has to run on whole planes. */
#include "simulator/fast/fast.h"

#include "isa/liveness.h"
#include "simulator/engine.h"
#include "simulator/fast/cpu.h"
#include "simulator/fast/loops/recurrence.h"
#include "simulator/fast/memory.h"
#include "simulator/fast/sweep.h"
#include "simulator/reference/reference.h"

#include <fenv.h>
#include <omp.h>
#include <stdlib.h>

/* In PEs. For fewer, compiling a node takes longer than it saves. */
enum { LEAST_AREA_TO_COMPILE = 96 * 96 };

enum {
    LEAST_AREA_TO_REDUCE_EARLY = 128 * 128,
    WORK_TO_STORE_A_WORD = 16, /* and to load it again; see px_trace_work */
    MOST_EARLY_PLANES = 4,
};

typedef struct {
    const px_lanes *lanes;
    px_register_set *live; /* before each instruction, and at the end */
    int threads;
    px_worker *workers;
    uint64_t folded;            /* the last reduction's result */
    px_host_compiler *compiler; /* NULL if this host or this mesh is not for it */
    px_trace trace;
    px_plan plan;
    px_node unscheduled[PX_TRACE_CAPACITY]; /* the trace's nodes, in case they must be run again */

    px_node postponed[PX_TRACE_CAPACITY]; /* the trace's nodes, while one sink runs early */
    size_t past_early_reductions;         /* the instruction after this trace's last such one */
    int early_plane_count;
    void *early_planes[MOST_EARLY_PLANES];

    px_turn_queue queue;
    px_trace turn; /* started when first needed */
    bool knows_recurrence;
    px_recurrence recurrence; /* of the turns in the queue */
    uint64_t solved_turns;
} fast_engine;

static fast_engine *engine_of(const px_simulator *s) {
    return s->engine_state;
}

static bool start(px_simulator *s) {
    fast_engine *engine = s->engine_state = calloc(1, sizeof *engine);
    if (!engine)
        return false;

    const px_encoder *encoder = px_encoder_for(s->options.vector_level);
    bool is_worth_compiling =
        s->options.split_finely || px_area(s->planes.size) >= LEAST_AREA_TO_COMPILE;
    if (encoder && is_worth_compiling && !s->options.only_interprets)
        engine->compiler = px_host_compiler_create(encoder);
    engine->lanes = px_lanes_for(s->options.vector_level);

    engine->threads = s->options.threads ? s->options.threads : omp_get_max_threads();
    engine->workers = calloc((size_t)engine->threads, sizeof *engine->workers);
    engine->live = px_live_registers(s->program, PX_WITH_PROBES);

    return engine->workers && engine->live && px_trace_start(&engine->trace, s) &&
           px_queue_start(&engine->queue, s->program);
}

static void stop(px_simulator *s) {
    fast_engine *engine = engine_of(s);
    if (!engine)
        return;

    for (int i = 0; engine->workers && i < engine->threads; i++)
        px_worker_free(&engine->workers[i]);
    px_host_compiler_free(engine->compiler);
    free(engine->workers);
    free(engine->live);
    px_trace_free(&engine->trace);
    px_trace_free(&engine->turn);
    px_queue_free(&engine->queue);
    free(engine);
}

static void clear_trace(fast_engine *engine) {
    px_trace_clear(&engine->trace);
    engine->past_early_reductions = 0;
    engine->early_plane_count = 0;
}

static void forget(px_simulator *s) {
    fast_engine *engine = engine_of(s);
    clear_trace(engine);
    px_queue_clear(&engine->queue);
    engine->knows_recurrence = false;
    memset(engine->trace.plane_bits, 0, sizeof engine->trace.plane_bits);
}

/* Whether anybody can see the home's value from instruction `index` on. */
static bool is_live(const px_simulator *s, px_home home, size_t index) {
    if (s->options.inspectable)
        return true;
    if (home >= PX_HOME_BUFFERS) /* liveness is known only of registers */
        return index < s->program->code.count || (s->carryover && home >= PX_HOME_MEMORY);
    return engine_of(s)->live[index].files[px_home_is_wide(home)] >> home % PX_MOST_REGISTERS & 1;
}

static bool needs_plane(const px_simulator *s, px_home home, size_t index) {
    const px_trace *trace = &engine_of(s)->trace;
    return is_live(s, home, index) && !px_trace_is_zero(trace, trace->views[home]);
}

static bool needs_new_plane(const px_simulator *s, px_home home, size_t index) {
    const px_trace *trace = &engine_of(s)->trace;
    px_view view = trace->views[home];
    const px_node *node = &trace->nodes[view.node];
    bool unchanged =
        node->kind == PX_NODE_PLANE && node->data == s->planes.homes[home] && view.rise == 0;
    return !unchanged && needs_plane(s, home, index);
}

/* Adds a KEEP, with a new plane, for each live home that the trace has changed. */
static bool keep_changed_homes(px_simulator *s, size_t index) {
    px_trace *trace = &engine_of(s)->trace;
    for (int i = 0; i < trace->met_count; i++) {
        px_home home = trace->met[i];
        px_view view = trace->views[home];
        const px_node *node = &trace->nodes[view.node];
        if (!needs_new_plane(s, home, index))
            continue;

        px_node keep = {.kind = PX_NODE_KEEP, .subject = home, .known_bits = node->known_bits};
        keep.data = px_plane_take(&s->planes, node->wide, s->error);
        if (!keep.data)
            return false;
        px_trace_sink(trace, keep, view);
    }
    return true;
}

static bool run_plan(px_simulator *s, const px_host_loop *loops) {
    fast_engine *engine = engine_of(s);
    const px_plan *plan = &engine->plan;
    for (int band = 0; band < plan->bands; band++)
        if (!px_worker_prepare(&engine->workers[band], plan))
            return px_out_of_memory(s->error);

#pragma omp parallel for num_threads(plan->bands) if (plan->bands > 1)
    for (int band = 0; band < plan->bands; band++) {
        /* OpenMP's threads are the host program's too, which may have changed how they round. */
        fenv_t hosts;
        fegetenv(&hosts);
        fesetenv(FE_DFL_ENV);
        px_sweep_band(&engine->workers[band], &engine->trace, plan, engine->lanes, loops, band);
        fesetenv(&hosts);
    }
    return true;
}

static const px_node *first_fault(const px_trace *trace) {
    for (const px_node *node = trace->nodes; node < trace->nodes + trace->count; node++)
        if (node->kind == PX_NODE_CHECK && node->value != PX_NO_FAULT)
            return node;
    return NULL;
}

/* A sweep reads nothing that it writes, so the interpreter can run it again to locate a fault. */
static bool sweep(px_simulator *s) {
    fast_engine *engine = engine_of(s);
    px_trace *trace = &engine->trace;
    size_t bytes = (size_t)trace->count * sizeof *trace->nodes;

    if (engine->compiler) {
        memcpy(engine->unscheduled, trace->nodes, bytes);
        px_schedule(trace, &s->options, engine->threads, px_host_target(engine->compiler),
                    &engine->plan);
        const px_host_loop *loops = px_compile_plan(engine->compiler, trace, &engine->plan);
        if (loops && !run_plan(s, loops))
            return false;
        if (loops && !first_fault(trace))
            return true;
        memcpy(trace->nodes, engine->unscheduled, bytes);
    }

    px_schedule(trace, &s->options, engine->threads, NULL, &engine->plan);
    return run_plan(s, NULL);
}

static void raise_fault(px_simulator *s, const px_node *check) {
    int number = (int)(check->value >> 32);
    px_pe pe = {number % s->planes.size.width, number / s->planes.size.width};
    if (px_reads_array(&s->program->code.items[check->subject]))
        px_raise_address_fault(s, check->subject, check->cycle, pe, (int32_t)check->value);
    else
        px_raise_buffer_fault(s, check->subject, check->cycle, pe);
}

/* Hands what the sinks found to the simulator: a fault, or else planes and counts. */
static bool collect_results(px_simulator *s, size_t index) {
    px_trace *trace = &engine_of(s)->trace;
    const px_node *fault = first_fault(trace);
    if (fault) {
        raise_fault(s, fault);
        return false;
    }

    for (const px_node *node = trace->nodes; node < trace->nodes + trace->count; node++) {
        if (node->kind == PX_NODE_FOLD)
            engine_of(s)->folded = node->value;
        if (node->kind == PX_NODE_KEEP)
            px_plane_install(&s->planes, node->subject, node->data);
        if (node->kind == PX_NODE_KEEP && node->subject < PX_MOST_REGISTERS)
            trace->plane_bits[node->subject] = node->known_bits;
    }
    for (int i = 0; i < trace->met_count; i++)
        if (!needs_plane(s, trace->met[i], index))
            px_plane_install(&s->planes, trace->met[i], NULL);

    for (int i = 0; i < trace->tally_count; i++) {
        px_tally tally = trace->tallies[i];
        uint64_t set = trace->nodes[tally.counter].value;
        px_count_active(s, tally.instruction,
                        tally.is_negated ? px_area(s->planes.size) - set : set);
    }
    return true;
}

static bool flush_trace(px_simulator *s, size_t index) {
    fast_engine *engine = engine_of(s);
    if (engine->trace.count == 0)
        return true;

    bool ok = keep_changed_homes(s, index) && sweep(s) && collect_results(s, index);
    for (int i = 0; i < engine->early_plane_count; i++)
        px_plane_give_back(&s->planes, engine->early_planes[i]);
    clear_trace(engine);
    return ok;
}

/* For what the trace cannot hold. */
static bool execute_at_once(px_simulator *s, const px_issue *issue, px_outcome *outcome) {
    const px_instruction *instruction = issue->instruction;

    /* Nothing writes an input, so the controller can read one without a flush. But a bad address
     * needs one, since the trace may hold an earlier fault. */
    bool reads_input = px_on_controller(instruction) &&
                       s->program->arrays.items[instruction->target].role == PX_ROLE_INPUT;
    if (reads_input && issue->sources[0].bits < px_area(issue->store->size))
        return px_reference_engine.execute(s, issue, outcome);

    if (!flush_trace(s, issue->index))
        return false;
    for (int i = 0; i < instruction->result_count; i++)
        if (instruction->results[i].file == PX_WORD)
            engine_of(s)->trace.plane_bits[instruction->results[i].number] = 0; /* unknown */

    if (px_is_plain_access(s, issue))
        return px_access_memory(s, issue, outcome);
    return px_reference_engine.execute(s, issue, outcome);
}

/* Sinks that run early */

/* Runs one sink, and leaves the trace as it was. */
static bool run_early(px_simulator *s, px_node *sink, px_view source) {
    fast_engine *engine = engine_of(s);
    px_trace *trace = &engine->trace;
    int count = trace->count;
    memcpy(engine->postponed, trace->nodes, (size_t)count * sizeof *trace->nodes);

    int number = px_trace_isolate(trace, *sink, source);
    bool ok = sweep(s);
    sink->value = trace->nodes[number].value;

    memcpy(trace->nodes, engine->postponed, (size_t)count * sizeof *trace->nodes);
    trace->count = count;
    return ok;
}

static bool is_large(const px_simulator *s) {
    return s->options.split_finely || px_area(s->planes.size) >= LEAST_AREA_TO_REDUCE_EARLY;
}

/* A flush would store every live value. If there are many, it is cheaper to compute the
 * reduction's source now and again later. But not in a loop, where that would grow each time. */
static bool should_reduce_early(const px_simulator *s, size_t index, px_view source) {
    const fast_engine *engine = engine_of(s);
    const px_trace *trace = &engine->trace;
    if (index < engine->past_early_reductions || !is_large(s))
        return false;

    int words = 0;
    for (int i = 0; i < trace->met_count; i++)
        if (needs_new_plane(s, trace->met[i], index + 1))
            words += px_home_is_wide(trace->met[i]) ? 2 : 1;
    return px_trace_work(trace, source) <= WORK_TO_STORE_A_WORD * words;
}

/* The controller is waiting for the result of the trace's last node. */
static bool finish_reduction(px_simulator *s, size_t index, px_outcome *outcome) {
    fast_engine *engine = engine_of(s);
    px_node fold = engine->trace.nodes[engine->trace.count - 1];
    if (!should_reduce_early(s, index, fold.sources[0])) {
        bool ok = flush_trace(s, index + 1);
        outcome->scalar = engine->folded;
        return ok;
    }

    engine->trace.count--;
    engine->past_early_reductions = index + 1;
    bool ok = run_early(s, &fold, fold.sources[0]);
    outcome->scalar = fold.value;
    return ok;
}

static bool is_plane_already(const px_trace *trace, px_home home) {
    px_view view = trace->views[home];
    return view.node == PX_NO_NODE || px_trace_is_zero(trace, view) ||
           (trace->nodes[view.node].kind == PX_NODE_PLANE && !px_is_shifted(view));
}

/* Gives a home's value a plane, which belongs to the trace until the flush. */
static bool make_plane(px_simulator *s, px_home home) {
    fast_engine *engine = engine_of(s);
    px_view view = engine->trace.views[home];
    px_node keep = {PX_NODE_KEEP, .subject = home};
    keep.data = px_plane_take(&s->planes, px_home_is_wide(home), s->error);
    if (!keep.data)
        return false;

    engine->early_planes[engine->early_plane_count++] = keep.data;
    if (!run_early(s, &keep, view))
        return false;
    px_trace_substitute(&engine->trace, view, keep.data);
    return true;
}

/* One instruction at a time */

static bool perform(px_simulator *s, const px_issue *issue, px_outcome *outcome) {
    px_trace *trace = &engine_of(s)->trace;
    if (!px_can_record(s, issue))
        return execute_at_once(s, issue, outcome);

    if (px_must_flush_before(trace, issue) && !flush_trace(s, issue->index))
        return false;
    px_record(s, trace, issue, NULL);
    if (!px_needs_tally(issue))
        px_count_active(s, issue->index, px_area(s->planes.size));

    bool reduces = px_operation_of(issue->instruction)->form == PX_FORM_REDUCE;
    return !reduces || finish_reduction(s, issue->index, outcome);
}

/* Loops */

static int least_turns(const px_simulator *s) {
    return s->options.split_finely ? 3 : PX_STORED_TURNS;
}

/* Examines the loop once, when it has gone on long enough to be worth solving. */
static bool is_solvable(px_simulator *s) {
    fast_engine *engine = engine_of(s);
    px_turn_queue *queue = &engine->queue;
    if (px_queue_turns(queue) < least_turns(s))
        return false;
    if (engine->knows_recurrence || queue->is_refused)
        return engine->knows_recurrence;

    engine->turn.is_symbolic = true;
    engine->knows_recurrence =
        (engine->turn.views || px_trace_start(&engine->turn, s)) &&
        px_lift_turn(s, queue, &engine->trace, &engine->turn, &engine->recurrence) &&
        px_find_roles(&engine->recurrence) && engine->recurrence.most_turns >= least_turns(s);
    queue->is_refused = !engine->knows_recurrence;
    return engine->knows_recurrence;
}

static bool can_hold_more(px_simulator *s) {
    const fast_engine *engine = engine_of(s);
    int turns = px_queue_turns(&engine->queue);
    return turns < least_turns(s) || (is_solvable(s) && turns < engine->recurrence.most_turns);
}

/* An indexed read may look anywhere, so what it reads must be a plane. */
static bool make_planes_of_streams(px_simulator *s) {
    fast_engine *engine = engine_of(s);
    const px_recurrence *loop = &engine->recurrence;
    for (int i = 0; i < loop->variable_count; i++) {
        px_home home = loop->variables[i].home;
        if (!loop->variables[i].is_moved || is_plane_already(&engine->trace, home))
            continue;

        if (engine->early_plane_count == MOST_EARLY_PLANES || !px_trace_has_room(&engine->trace))
            return flush_trace(s, engine->queue.stored[0].index);
        if (!make_plane(s, home))
            return false;
    }
    return true;
}

/* Puts as many as it can of the queue's turns into the trace at once. `index` is the instruction
 * that follows all that the queue holds. */
static bool solve_turns(px_simulator *s, size_t index, int *solved) {
    fast_engine *engine = engine_of(s);
    const px_turn_queue *queue = &engine->queue;
    const px_recurrence *loop = &engine->recurrence;
    size_t first = queue->stored[0].index;
    if (queue->count % queue->period)
        index = first;

    /* If anybody can see a temporary, the last turn is left to write it. */
    bool shows_temporary = false;
    for (int i = 0; i < loop->variable_count; i++)
        shows_temporary |= loop->variables[i].role == PX_VARIABLE_TEMPORARY &&
                           is_live(s, loop->variables[i].home, index);
    int turns = px_queue_turns(queue) - shows_temporary;

    if (!make_planes_of_streams(s))
        return false;
    if (!px_solve(loop, turns, &engine->trace)) {
        if (!flush_trace(s, first))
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
    fast_engine *engine = engine_of(s);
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
    px_turn_queue *queue = &engine_of(s)->queue;
    bool can_wait = queue->loops[issue->index] && px_can_lift(s, issue);
    if (queue->count > 0) {
        bool goes_on = can_wait && px_queue_expects(queue, issue) && can_hold_more(s);
        if (!goes_on && !release_turns(s, issue->index))
            return false;
    }
    return px_queue_offer(queue, issue, can_wait) || perform(s, issue, outcome);
}

static bool flush(px_simulator *s, size_t index) {
    return release_turns(s, index) && flush_trace(s, index);
}

uint64_t px_solved_turns(const px_simulator *s) {
    return engine_of(s)->solved_turns;
}

const px_engine px_fast_engine = {start, stop, execute, flush, forget, .uses_vectors = true};
