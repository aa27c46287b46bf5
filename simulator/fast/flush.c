/* Runs the trace: all of it in a flush, or a part in an early run. */
#include "simulator/fast/flush.h"

#include "simulator/fast/trace/early.h"

#include <limits.h>

/* In PEs. Smaller planes stay in the cache, and a flush costs little. */
enum { LEAST_AREA_TO_RUN_EARLY = 128 * 128 };

static bool has(px_register_set set, px_home home) {
    return set.files[px_home_is_wide(home)] >> home % PX_MOST_REGISTERS & 1;
}

bool px_is_home_live(const px_simulator *s, px_home home, size_t index) {
    if (s->options.inspectable)
        return true;
    if (home >= PX_HOME_BUFFERS) /* liveness is known only of registers */
        return index < s->program->code.count || (s->carryover && home >= PX_HOME_MEMORY);
    return has(px_fast_state_of(s)->live[index], home);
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
        if (!needs_new_plane(s, home, index))
            continue;

        px_node keep = {.kind = PX_NODE_KEEP, .subject = home};
        keep.data = px_plane_take(&s->planes, px_home_is_wide(home), s->error);
        if (!keep.data)
            return false;
        px_trace_sink(trace, keep, view);
    }
    return true;
}

static bool sweep(px_simulator *s) {
    px_fast_state *engine = px_fast_state_of(s);
    return px_run_trace(&engine->runner, &engine->trace, &s->options, s->error);
}

static void raise_fault(px_simulator *s, const px_node *check) {
    int number = (int)(check->value >> 32);
    px_pe pe = {number % s->planes.size.width, number / s->planes.size.width};
    if (px_reads_array(&s->program->code.items[check->subject]))
        px_raise_address_fault(s, check->subject, check->cycle, pe, (int32_t)check->value);
    else
        px_raise_buffer_fault(s, check->subject, check->cycle, pe);
}

/* Hands what the sinks found to the simulator: a fault, or else reductions and counts. */
static bool collect_findings(px_simulator *s) {
    px_fast_state *engine = px_fast_state_of(s);
    const px_trace *trace = &engine->trace;
    const px_node *fault = px_first_fault(trace);
    if (fault) {
        raise_fault(s, fault);
        return false;
    }

    for (int i = 0; i < engine->foresight.count; i++) {
        px_foreseen *reduction = &engine->foresight.reductions[i];
        if (reduction->fold != PX_NO_NODE)
            reduction->value = trace->nodes[reduction->fold].value;
        reduction->fold = PX_NO_NODE;
    }

    for (int i = 0; i < trace->tally_count; i++) {
        px_tally tally = trace->tallies[i];
        uint64_t set = trace->nodes[tally.counter].value;
        px_count_active(s, tally.instruction,
                        tally.is_negated ? px_area(s->planes.size) - set : set);
    }
    return true;
}

static void install_planes(px_simulator *s, size_t index) {
    px_trace *trace = &px_fast_state_of(s)->trace;
    for (const px_node *node = trace->nodes; node < trace->nodes + trace->count; node++) {
        if (node->kind == PX_NODE_KEEP)
            px_plane_install(&s->planes, node->subject, node->data);
        if (node->kind == PX_NODE_KEEP && node->subject < PX_HOME_TRAFFIC)
            trace->plane_bounds[node->subject] = px_round_bounds(node->bounds);
    }
    for (int i = 0; i < trace->met_count; i++)
        if (!needs_plane(s, trace->met[i], index))
            px_plane_install(&s->planes, trace->met[i], NULL);
}

static void empty_trace(px_simulator *s) {
    px_fast_state *engine = px_fast_state_of(s);
    px_trace_clear(&engine->trace);
    px_stash_collect(&engine->stash, &s->planes, &engine->trace);
}

bool px_flush_trace(px_simulator *s, size_t index) {
    if (px_fast_state_of(s)->trace.count == 0)
        return true;

    bool ok = keep_changed_homes(s, index) && sweep(s) && collect_findings(s);
    if (ok)
        install_planes(s, index);
    empty_trace(s);
    return ok;
}

/* Early runs */

static bool may_run_early(const px_simulator *s) {
    bool is_large = s->options.split_finely || px_area(s->planes.size) >= LEAST_AREA_TO_RUN_EARLY;
    return is_large && !s->is_tiled && px_trace_covers_frame(&px_fast_state_of(s)->trace);
}

/* Of the registers that are live at `index`, only those in `wanted` are likely to be computed. */
static void list_needs(const px_simulator *s, size_t index, px_register_set wanted,
                       px_home_needs *needs) {
    const px_trace *trace = &px_fast_state_of(s)->trace;
    for (int i = 0; i < trace->met_count; i++) {
        px_home home = trace->met[i];
        needs->is_live[i] = px_is_home_live(s, home, index);
        needs->is_wanted[i] = needs->is_live[i] && (home >= PX_HOME_BUFFERS || has(wanted, home));
    }
}

static void collect_garbage(px_simulator *s, const px_home_needs *needs) {
    px_fast_state *engine = px_fast_state_of(s);
    px_trace_compact(&engine->trace, needs->is_live);
    px_stash_collect(&engine->stash, &s->planes, &engine->trace);
}

/* The largest first, since those fit the stash's gaps least well. */
static bool add_stores(px_simulator *s, const px_early_run *run, void **planes) {
    px_fast_state *engine = px_fast_state_of(s);
    int count = engine->trace.count;
    for (size_t bytes = px_lane_bytes(true); bytes > 0; bytes /= 2) {
        for (int i = 0; i < count; i++) {
            px_type type = run->stored_as[i];
            if (!type || px_types[type].size != bytes)
                continue;
            planes[i] = px_stash_take(&engine->stash, &s->planes, type, s->error);
            if (!planes[i])
                return false;
            px_trace_add_store(&engine->trace, i, type, planes[i]);
        }
    }
    return true;
}

/* In a loop, bounds that are only worked out may start far too wide, or grow in every turn. Then
 * lanes are large, and no trace is like the last. So such a value is measured. */
static void settle_bounds(const px_simulator *s, px_node *stored, px_type type) {
    const px_runner *runner = &px_fast_state_of(s)->runner;
    bool is_settled = px_same_bounds(stored->bounds, px_round_bounds(stored->bounds));
    if (is_settled && (type != PX_TYPE_I32 || runner->has_repeated))
        return;

    px_bounds measured = px_measure_stored(&s->planes, runner->lanes, type, stored->data);
    bool is_narrow = !px_same_bounds(measured, px_any_value(false));
    stored->bounds = px_round_bounds(is_narrow ? measured : stored->bounds);
}

static bool run_early(px_simulator *s, size_t index, const px_home_needs *needs,
                      const px_early_run *run) {
    px_fast_state *engine = px_fast_state_of(s);
    px_trace *trace = &engine->trace;
    int count = trace->count;
    memcpy(engine->postponed, trace->nodes, (size_t)count * sizeof *trace->nodes);

    void *planes[PX_TRACE_CAPACITY] = {NULL}; /* by node */
    if (!add_stores(s, run, planes) || !sweep(s) || !collect_findings(s)) {
        empty_trace(s);
        return false;
    }

    memcpy(trace->nodes, engine->postponed, (size_t)count * sizeof *trace->nodes);
    trace->count = count;
    px_trace_drop_sinks(trace);
    for (int i = 0; i < count; i++)
        if (planes[i])
            px_trace_use_store(trace, i, run->stored_as[i], planes[i]);
    for (int i = 0; i < count && index == engine->last_early_run; i++)
        if (planes[i] && !trace->nodes[i].wide)
            settle_bounds(s, &trace->nodes[i], run->stored_as[i]);
    engine->last_early_run = index;

    collect_garbage(s, needs);
    return true;
}

/* In work. It is the bytes held that count, and not only those stored, so that values cannot wait
 * in a loop until they hold every turn's planes. */
static int cost_of(const px_fast_state *engine, const px_early_run *run) {
    bool has_room = px_stash_has_room(&engine->stash, run->stored_nodes) &&
                    engine->trace.count + run->stored_nodes <= PX_TRACE_CAPACITY &&
                    run->waiting_nodes <= PX_TRACE_CAPACITY / 3;
    return has_room ? PX_WORK_TO_STORE_A_BYTE * run->held_bytes + run->repeated_work : INT_MAX;
}

static int cost_of_flush(const px_simulator *s, size_t index) {
    const px_trace *trace = &px_fast_state_of(s)->trace;
    size_t bytes = 0;
    for (int i = 0; i < trace->met_count; i++)
        if (needs_plane(s, trace->met[i], index))
            bytes += px_lane_bytes(px_home_is_wide(trace->met[i]));
    return PX_WORK_TO_STORE_A_BYTE * (int)bytes;
}

/* Runs the sinks and makes the planes that `least` asks for, in the cheapest of three ways. */
static bool run_in_cheapest_way(px_simulator *s, size_t index, px_register_set wanted,
                                px_early_run *least) {
    px_fast_state *engine = px_fast_state_of(s);
    px_home_needs needs;
    list_needs(s, index, wanted, &needs);

    px_early_run most = *least;
    px_want_all(&engine->trace, &needs, &most);
    px_plan_early_run(&engine->trace, &needs, &most);
    px_plan_early_run(&engine->trace, &needs, least);

    const px_early_run *run = cost_of(engine, least) < cost_of(engine, &most) ? least : &most;
    if (cost_of(engine, run) < cost_of_flush(s, index))
        return run_early(s, index, &needs, run);
    return px_flush_trace(s, index);
}

static bool run_reduction(px_simulator *s, size_t index) {
    px_fast_state *engine = px_fast_state_of(s);
    px_foresight *foresight = &engine->foresight;
    foresight->reductions[foresight->count++] = (px_foreseen){index, engine->trace.count - 1};
    if (!may_run_early(s))
        return px_flush_trace(s, index + 1);

    px_register_set wanted = px_foresee(s, index, engine->live, &engine->trace, foresight);
    return run_in_cheapest_way(s, index + 1, wanted, &(px_early_run){0});
}

bool px_finish_reduction(px_simulator *s, size_t index, uint64_t *result) {
    px_fast_state *engine = px_fast_state_of(s);
    px_foresight *foresight = &engine->foresight;
    bool ok = true;
    if (px_find_foreseen(foresight, index))
        engine->trace.count--;
    else
        ok = run_reduction(s, index);

    px_foreseen *reduction = px_find_foreseen(foresight, index);
    *result = reduction->value;
    *reduction = foresight->reductions[--foresight->count];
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
    if (!may_run_early(s) || !px_trace_has_room(trace))
        return px_flush_trace(s, index);

    /* The planes that are free by now can serve again. */
    px_home_needs needs;
    list_needs(s, index, engine->live[index], &needs);
    collect_garbage(s, &needs);

    px_early_run run = {0};
    for (int i = 0; i < count; i++)
        if (px_trace_lacks_plane(trace, homes[i]))
            px_want_plane(trace, homes[i], &run);
    return run_in_cheapest_way(s, index, engine->live[index], &run);
}
