/* Runs the trace: all of it in a flush, or a part in an early run. */
#include "simulator/fast/flush.h"

#include "simulator/fast/trace/early.h"

#include <fenv.h>

/* In PEs. Smaller planes stay in the cache, and a flush costs little. */
enum { LEAST_AREA_TO_RUN_EARLY = 128 * 128 };

bool px_is_home_live(const px_simulator *s, px_home home, size_t index) {
    if (s->options.inspectable)
        return true;
    if (home >= PX_HOME_BUFFERS) /* liveness is known only of registers */
        return index < s->program->code.count || (s->carryover && home >= PX_HOME_MEMORY);
    return px_fast_state_of(s)->live[index].files[px_home_is_wide(home)] >>
               home % PX_MOST_REGISTERS &
           1;
}

static bool needs_plane(const px_simulator *s, px_home home, size_t index) {
    const px_trace *trace = &px_fast_state_of(s)->trace;
    return px_is_home_live(s, home, index) && !px_trace_is_zero(trace, trace->views[home]);
}

static bool needs_new_plane(const px_simulator *s, px_home home, size_t index) {
    const px_trace *trace = &px_fast_state_of(s)->trace;
    px_view view = trace->views[home];
    const px_node *node = &trace->nodes[view.node];
    bool unchanged =
        node->kind == PX_NODE_PLANE && node->data == s->planes.homes[home] && view.rise == 0;
    return !unchanged && needs_plane(s, home, index);
}

/* Adds a KEEP, with a new plane, for each live home that the trace has changed. */
static bool keep_changed_homes(px_simulator *s, size_t index) {
    px_trace *trace = &px_fast_state_of(s)->trace;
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
    px_fast_state *engine = px_fast_state_of(s);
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
    px_fast_state *engine = px_fast_state_of(s);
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
    px_trace *trace = &px_fast_state_of(s)->trace;
    const px_node *fault = first_fault(trace);
    if (fault) {
        raise_fault(s, fault);
        return false;
    }

    for (const px_node *node = trace->nodes; node < trace->nodes + trace->count; node++) {
        if (node->kind == PX_NODE_FOLD)
            px_fast_state_of(s)->folded = node->value;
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

void px_discard_trace(px_fast_state *engine) {
    px_trace_clear(&engine->trace);
    engine->past_early_runs = 0;
    engine->early_plane_count = 0;
}

bool px_flush_trace(px_simulator *s, size_t index) {
    px_fast_state *engine = px_fast_state_of(s);
    if (engine->trace.count == 0)
        return true;

    bool ok = keep_changed_homes(s, index) && sweep(s) && collect_results(s, index);
    for (int i = 0; i < engine->early_plane_count; i++)
        px_plane_give_back(&s->planes, engine->early_planes[i]);
    px_discard_trace(engine);
    return ok;
}

/* Early runs */

/* In a loop, the values that wait would be computed again in every turn. */
static bool may_run_early(const px_simulator *s, size_t index) {
    const px_fast_state *engine = px_fast_state_of(s);
    bool is_large = s->options.split_finely || px_area(s->planes.size) >= LEAST_AREA_TO_RUN_EARLY;
    return is_large && index >= engine->past_early_runs;
}

static void list_live_homes(const px_simulator *s, size_t index, bool *is_live) {
    const px_trace *trace = &px_fast_state_of(s)->trace;
    for (int i = 0; i < trace->met_count; i++)
        is_live[i] = px_is_home_live(s, trace->met[i], index);
}

/* Completes the plan of an early run, and tells whether it beats a flush at `index`. */
static bool pays_to_run_early(const px_simulator *s, size_t index, px_early_run *run) {
    const px_fast_state *engine = px_fast_state_of(s);
    const px_trace *trace = &engine->trace;
    bool is_live[PX_TRACE_CAPACITY];
    list_live_homes(s, index, is_live);
    px_plan_early_run(trace, is_live, run);

    int words_saved = -run->stored_words;
    for (int i = 0; i < trace->met_count; i++)
        if (needs_new_plane(s, trace->met[i], index))
            words_saved += px_home_is_wide(trace->met[i]) ? 2 : 1;

    bool has_room = engine->early_plane_count + run->stored_nodes <= PX_MOST_EARLY_PLANES &&
                    trace->count + run->stored_nodes < PX_TRACE_CAPACITY;
    return has_room && run->repeated_work <= PX_WORK_TO_STORE_A_WORD * words_saved;
}

/* Drops the nodes that nothing needs from `index` on, and the early planes that only they read. */
static void collect_garbage(px_simulator *s, size_t index) {
    px_fast_state *engine = px_fast_state_of(s);
    px_trace *trace = &engine->trace;
    bool is_live[PX_TRACE_CAPACITY];
    list_live_homes(s, index, is_live);
    px_trace_compact(trace, is_live);

    for (int p = engine->early_plane_count; p-- > 0;) {
        bool is_read = false;
        for (int i = 0; i < trace->count; i++)
            is_read |= trace->nodes[i].data == engine->early_planes[p];
        if (is_read)
            continue;
        px_plane_give_back(&s->planes, engine->early_planes[p]);
        engine->early_planes[p] = engine->early_planes[--engine->early_plane_count];
    }
}

/* `fold` may be NULL; otherwise it is a sink to run too, and gets its value. */
static bool run_early(px_simulator *s, size_t index, const px_early_run *run, px_node *fold) {
    px_fast_state *engine = px_fast_state_of(s);
    px_trace *trace = &engine->trace;
    int count = trace->count;
    void **planes = engine->early_planes + engine->early_plane_count;
    memcpy(engine->postponed, trace->nodes, (size_t)count * sizeof *trace->nodes);

    px_trace_drop_sinks(trace);
    for (int i = 0; i < count; i++) {
        if (!run->is_stored[i])
            continue;
        px_node keep = {PX_NODE_KEEP, .known_bits = trace->nodes[i].known_bits};
        keep.data = px_plane_take(&s->planes, trace->nodes[i].wide, s->error);
        if (!keep.data)
            return false;
        engine->early_planes[engine->early_plane_count++] = keep.data;
        px_trace_sink(trace, keep, (px_view){i});
    }

    int sink = fold ? px_trace_sink(trace, *fold, fold->sources[0]) : PX_NO_NODE;
    if (!sweep(s))
        return false;
    if (fold)
        fold->value = trace->nodes[sink].value;

    memcpy(trace->nodes, engine->postponed, (size_t)count * sizeof *trace->nodes);
    trace->count = count;
    for (int i = 0; i < count; i++)
        if (run->is_stored[i])
            px_trace_store(trace, i, *planes++);
    collect_garbage(s, index);
    return true;
}

bool px_finish_reduction(px_simulator *s, size_t index, uint64_t *result) {
    px_fast_state *engine = px_fast_state_of(s);
    px_trace *trace = &engine->trace;
    if (may_run_early(s, index)) {
        px_node fold = trace->nodes[--trace->count];
        px_early_run run = {0};
        run.is_computed[fold.sources[0].node] = true;
        if (pays_to_run_early(s, index + 1, &run)) {
            engine->past_early_runs = index + 1;
            bool ok = run_early(s, index + 1, &run, &fold);
            *result = fold.value;
            return ok;
        }
        trace->count++;
    }

    bool ok = px_flush_trace(s, index + 1);
    *result = engine->folded;
    return ok;
}

bool px_provide_planes(px_simulator *s, size_t index, const px_home *homes, int count) {
    px_fast_state *engine = px_fast_state_of(s);
    px_trace *trace = &engine->trace;
    bool lacks_any = false;
    for (int i = 0; i < count; i++)
        lacks_any |= px_trace_lacks_plane(trace, homes[i]);
    if (!lacks_any)
        return true;
    if (!may_run_early(s, index) || !px_trace_has_room(trace))
        return px_flush_trace(s, index);

    /* The planes that are free by now can serve again. */
    collect_garbage(s, index);
    px_early_run run = {0};
    for (int i = 0; i < count; i++)
        if (px_trace_lacks_plane(trace, homes[i]))
            px_want_plane(trace, homes[i], &run);
    if (!pays_to_run_early(s, index, &run))
        return px_flush_trace(s, index);

    engine->past_early_runs = index + 1;
    return run_early(s, index, &run, NULL);
}
