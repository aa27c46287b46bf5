#include "simulator/fast/runner.h"

#include "simulator/fast/cpu.h"

#include <fenv.h>
#include <omp.h>
#include <stdlib.h>

/* In PEs. For fewer, compiling a node takes longer than it saves. */
enum { LEAST_AREA_TO_COMPILE = 96 * 96 };

/* In lanes, or about a millisecond. Starting threads can take longer than a shorter run does. */
enum { LEAST_WORK_TO_START_THREADS = 1 << 26 };

bool px_runner_start(px_runner *r, const px_simulator_options *options, px_size size) {
    const px_encoder *encoder = px_encoder_for(options->vector_level);
    bool is_worth_compiling = options->split_finely || px_area(size) >= LEAST_AREA_TO_COMPILE;
    if (encoder && is_worth_compiling && !options->only_interprets)
        r->compiler = px_host_compiler_create(encoder);
    r->lanes = px_lanes_for(options->vector_level);

    r->threads = options->threads ? options->threads : omp_get_max_threads();
    r->workers = calloc((size_t)r->threads, sizeof *r->workers);
    return r->workers != NULL;
}

void px_runner_free(px_runner *r) {
    for (int i = 0; r->workers && i < r->threads; i++)
        px_worker_free(&r->workers[i]);
    px_host_compiler_free(r->compiler);
    free(r->workers);
}

void px_runner_forget(px_runner *r) {
    r->loops = NULL;
}

static int threads_worth_using(const px_runner *r, const px_simulator_options *options) {
    bool are_asked_for = options->threads > 0 || options->split_finely;
    return are_asked_for || r->work >= LEAST_WORK_TO_START_THREADS ? r->threads : 1;
}

static void count_work(px_runner *r, const px_trace *trace, const px_simulator_options *options) {
    int threads_before = threads_worth_using(r, options);
    r->sweeps++;
    r->work += px_area(trace->planes->size) * (uint64_t)trace->count;
    if (threads_worth_using(r, options) != threads_before)
        px_runner_forget(r);
}

/* Repeated traces */

static bool same_pe(px_pe a, px_pe b) {
    return a.x == b.x && a.y == b.y;
}

/* In all that a plan and its code depend on, which is all but the data and the cycle. */
static bool plan_alike(const px_node *a, const px_node *b) {
    bool same_work = a->kind == b->kind && a->wide == b->wide && a->opcode == b->opcode &&
                     a->direction == b->direction && a->edge == b->edge && a->value == b->value &&
                     a->subject == b->subject && a->is_one_tally == b->is_one_tally;
    bool same_array =
        a->store == b->store && same_pe(a->corner, b->corner) && same_pe(a->step, b->step);
    bool same_rows = px_same_bounds(a->bounds, b->bounds) &&
                     memcmp(a->depth, b->depth, sizeof a->depth) == 0 &&
                     memcmp(a->margins, b->margins, sizeof a->margins) == 0;

    bool alike = same_work && same_array && same_rows && a->source_count == b->source_count;
    for (int i = 0; alike && i < a->source_count; i++)
        alike = px_same_view(a->sources[i], b->sources[i]);
    return alike;
}

static bool repeats_last(const px_runner *r, const px_trace *trace) {
    bool repeats = r->loops && trace->count == r->count && trace->wraps_rows == r->wraps_rows;
    for (int i = 0; repeats && i < trace->count; i++)
        repeats = plan_alike(&trace->nodes[i], &r->recorded[i]);
    return repeats;
}

static void copy_nodes(px_node *to, const px_node *from, int count) {
    memcpy(to, from, (size_t)count * sizeof *from);
}

/* Gives each node the schedule of its like. */
static void reuse_plan(px_runner *r, px_trace *trace) {
    for (int i = 0; i < trace->count; i++) {
        r->recorded[i].data = r->scheduled[i].data = trace->nodes[i].data;
        r->recorded[i].cycle = r->scheduled[i].cycle = trace->nodes[i].cycle;
    }
    copy_nodes(trace->nodes, r->scheduled, trace->count);
}

static void compile(px_runner *r, px_trace *trace, const px_simulator_options *options) {
    r->count = trace->count;
    r->wraps_rows = trace->wraps_rows;
    copy_nodes(r->recorded, trace->nodes, trace->count);

    r->plans++;
    px_schedule(trace, options, threads_worth_using(r, options), px_host_target(r->compiler),
                &r->plan);
    r->loops = px_compile_plan(r->compiler, trace, &r->plan);
    copy_nodes(r->scheduled, trace->nodes, trace->count);
}

/* Running */

static bool run_plan(px_runner *r, px_trace *trace, px_error *error) {
    const px_plan *plan = &r->plan;
    for (int band = 0; band < plan->bands; band++)
        if (!px_worker_prepare(&r->workers[band], plan))
            return px_out_of_memory(error);

#pragma omp parallel for num_threads(plan->bands) if (plan->bands > 1)
    for (int band = 0; band < plan->bands; band++) {
        /* OpenMP's threads are the host program's too, which may have changed how they round. */
        fenv_t hosts;
        fegetenv(&hosts);
        fesetenv(FE_DFL_ENV);
        px_sweep_band(&r->workers[band], trace, plan, r->lanes, r->loops, band);
        fesetenv(&hosts);
    }
    return true;
}

const px_node *px_first_fault(const px_trace *trace) {
    for (const px_node *node = trace->nodes; node < trace->nodes + trace->count; node++)
        if (node->kind == PX_NODE_CHECK && node->value != PX_NO_FAULT)
            return node;
    return NULL;
}

/* A sweep reads nothing that it writes, so the interpreter can run it again to locate a fault. */
bool px_run_trace(px_runner *r, px_trace *trace, const px_simulator_options *options,
                  px_error *error) {
    count_work(r, trace, options);
    r->has_repeated = repeats_last(r, trace);
    if (r->has_repeated)
        reuse_plan(r, trace);
    else if (r->compiler)
        compile(r, trace, options);

    if (r->loops && !run_plan(r, trace, error))
        return false;
    if (r->loops && !px_first_fault(trace))
        return true;
    if (r->compiler)
        copy_nodes(trace->nodes, r->recorded, trace->count);

    r->loops = NULL;
    r->plans++;
    px_schedule(trace, options, threads_worth_using(r, options), NULL, &r->plan);
    return run_plan(r, trace, error);
}
