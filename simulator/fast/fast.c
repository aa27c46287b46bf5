/* The engine's table. It records what it can, and flushes the trace when it must: for a reduction,
 * when the trace is full, or before an instruction that has to run on whole planes. */
#include "simulator/fast/fast.h"

#include "isa/liveness.h"
#include "simulator/engine.h"
#include "simulator/fast/cpu.h"
#include "simulator/fast/memory.h"
#include "simulator/fast/sweep.h"
#include "simulator/reference/reference.h"

#include <fenv.h>
#include <omp.h>
#include <stdlib.h>

/* In PEs. For fewer, compiling a node takes longer than it saves. */
enum { LEAST_AREA_TO_COMPILE = 96 * 96 };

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
} fast_engine;

static fast_engine *engine_of(const px_simulator *s) {
    return s->engine_state;
}

/* A buffer's words outlast its packet, which a `recv` of more words than were sent would show. */
static bool keeps_words(const px_simulator *s, px_direction side) {
    int fewest_sent = PX_MOST_PACKET_WORDS;
    int most_received = 0;
    for (size_t i = 0; i < s->program->code.count; i++) {
        const px_instruction *in = &s->program->code.items[i];
        if (in->opcode == PX_OP_SEND && in->direction == px_opposite(side))
            fewest_sent = PX_MIN(fewest_sent, in->source_count);
        if (in->opcode == PX_OP_RECV && in->direction == side)
            most_received = PX_MAX(most_received, in->result_count);
    }
    return most_received > fewest_sent || s->options.inspectable || s->is_tiled;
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

    engine->trace.planes = &s->planes;
    engine->trace.spans = s->controller.spans;
    for (px_direction side = 0; side < PX_DIRECTION_COUNT; side++)
        engine->trace.keeps_words[side] = keeps_words(s, side);
    engine->trace.views = malloc(s->planes.home_count * sizeof *engine->trace.views);
    if (!engine->workers || !engine->live || !engine->trace.views)
        return false;

    for (px_home home = 0; home < s->planes.home_count; home++)
        engine->trace.views[home] = (px_view){.node = PX_NO_NODE};
    return true;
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
    free(engine->trace.views);
    free(engine);
}

static void forget(px_simulator *s) {
    fast_engine *engine = engine_of(s);
    px_trace_clear(&engine->trace);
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

/* Adds a KEEP, with a new plane, for each live home that the trace has changed. */
static bool keep_changed_homes(px_simulator *s, size_t index) {
    px_trace *trace = &engine_of(s)->trace;
    for (int i = 0; i < trace->met_count; i++) {
        px_home home = trace->met[i];
        px_view view = trace->views[home];
        const px_node *node = &trace->nodes[view.node];
        bool unchanged =
            node->kind == PX_NODE_PLANE && node->data == s->planes.homes[home] && view.rise == 0;
        if (unchanged || !needs_plane(s, home, index))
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
        bool negated = s->program->code.items[tally.instruction].guard_negated;
        px_count_active(s, tally.instruction, negated ? px_area(s->planes.size) - set : set);
    }
    return true;
}

static bool flush(px_simulator *s, size_t index) {
    px_trace *trace = &engine_of(s)->trace;
    if (trace->count == 0)
        return true;

    bool ok = keep_changed_homes(s, index) && sweep(s) && collect_results(s, index);
    px_trace_clear(trace);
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

    if (!flush(s, issue->index))
        return false;
    for (int i = 0; i < instruction->result_count; i++)
        if (instruction->results[i].file == PX_WORD)
            engine_of(s)->trace.plane_bits[instruction->results[i].number] = 0; /* unknown */

    if (px_is_plain_access(s, issue))
        return px_access_memory(s, issue, outcome);
    return px_reference_engine.execute(s, issue, outcome);
}

static bool execute(px_simulator *s, const px_issue *issue, px_outcome *outcome) {
    fast_engine *engine = engine_of(s);
    if (!px_can_record(s, issue))
        return execute_at_once(s, issue, outcome);

    if (px_must_flush_before(&engine->trace, issue) && !flush(s, issue->index))
        return false;
    px_record(s, &engine->trace, issue);
    if (px_operation_of(issue->instruction)->form != PX_FORM_REDUCE)
        return true;

    /* The controller is waiting for the reduction's result. */
    bool ok = flush(s, issue->index + 1);
    outcome->scalar = engine->folded;
    return ok;
}

const px_engine px_fast_engine = {start, stop, execute, flush, forget, .uses_vectors = true};
