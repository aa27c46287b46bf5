/* Decides when each node of a trace makes its rows, and where it keeps them.
 *
 * In each step of the sweep, every node makes one row. A node whose reader looks at the row below
 * must run ahead of that reader: this is its *lead*. If a reader looks at the row above, old rows
 * must be kept. So each node has a *ring* of lead - oldest + 1 rows, in which a new row replaces
 * the oldest. For sum[y] = in[y - 1] + in[y + 1], while the sweep is at row y:
 *
 *     node   lead   oldest   first   makes row   its ring holds
 *     in      1      -1       -1      y + 1      y - 1, y, y + 1
 *     sum     0       0        0      y          y
 *
 * `first` says that `in` starts one row above the band, so that its ring is full in time.
 */
#include "simulator/fast/plan/plan.h"

#include <stdlib.h>

enum {
    STRIP_WIDTH = 512, /* roughly, in lanes */
    LEAST_BAND_HEIGHT = 32,
    /* In lanes. With less, waking a thread costs more than it saves. */
    LEAST_WORK_PER_BAND = 1 << 19,
};

/* Drops what nothing reads, and measures the margins of the rest. Returns the widest. */
static int count_readers(px_trace *trace) {
    int widest = 0;
    for (int i = 0; i < trace->count; i++)
        trace->nodes[i].margins[0].lanes = trace->nodes[i].margins[1].lanes = 0;

    /* Backwards, so that a node's readers are all known by the time that it is reached. */
    for (int i = trace->count; i-- > 0;) {
        px_node *node = &trace->nodes[i];
        if (!node->readers && px_makes_rows(node))
            *node = (px_node){.kind = PX_NODE_GONE};
        for (int s = 0; s < node->source_count; s++) {
            px_view view = node->sources[s];
            px_node *source = &trace->nodes[view.node];
            source->readers++;
            source->shifted |= px_is_shifted(view);

            int *margin = &source->margins[view.along > 0].lanes;
            *margin = PX_MAX(*margin, abs(view.along));
            widest = PX_MAX(widest, *margin);
        }
    }
    return widest;
}

/* The lowest and the highest row that a view may take, counted down from its reader's row. Usually
 * both are `rise`. But at the frame's edge, `replicate` takes a row as near as the reader's own,
 * and `mirror` one on the other side of it. */
static int farthest_below(px_view view) {
    if (view.edge == PX_EDGE_MIRROR)
        return abs(view.rise);
    return view.edge == PX_EDGE_REPLICATE ? PX_MAX(view.rise, 0) : view.rise;
}

static int farthest_above(px_view view) {
    view.rise = -view.rise;
    return -farthest_below(view);
}

/* NULL for a plane or a constant, which has all of its rows already and so needs no schedule. */
static px_node *made_source(px_trace *trace, const px_node *reader, int number) {
    px_node *source = &trace->nodes[reader->sources[number].node];
    return px_makes_rows(source) ? source : NULL;
}

/* Each node first gets the least lead that its readers need. That alone would leave nodes that are
 * neighbours in the program with different leads, and the values between them waiting in rings. So
 * a second pass raises each node towards the greatest lead of any node after it. */
static void choose_leads(px_trace *trace) {
    /* Backwards: each source must be far enough ahead for all of its readers. */
    int wanted[PX_TRACE_CAPACITY]; /* the greatest lead from this node on */
    for (int i = trace->count, most = 0; i-- > 0;) {
        const px_node *node = &trace->nodes[i];
        wanted[i] = most = PX_MAX(most, node->lead);
        for (int s = 0; s < node->source_count; s++) {
            px_node *source = made_source(trace, node, s);
            if (source)
                source->lead = PX_MAX(source->lead, node->lead + farthest_below(node->sources[s]));
        }
    }

    /* Forwards: each node is raised as far as its sources allow. A sink follows its source. */
    for (int i = 0; i < trace->count; i++) {
        px_node *node = &trace->nodes[i];
        node->lead = px_makes_rows(node) ? wanted[i] : 0;
        for (int s = 0; s < node->source_count; s++) {
            const px_node *source = made_source(trace, node, s);
            int allowed = source ? source->lead - farthest_below(node->sources[s]) : node->lead;
            node->lead = px_is_sink(node) ? allowed : PX_MIN(node->lead, allowed);
        }
        node->oldest = node->lead;
    }
}

/* A source keeps its rows, and starts them, as far up as any reader looks. */
static void choose_rings(px_trace *trace) {
    for (int i = trace->count; i-- > 0;) {
        const px_node *node = &trace->nodes[i];
        for (int s = 0; s < node->source_count; s++) {
            px_node *source = made_source(trace, node, s);
            if (!source)
                continue;
            source->oldest = PX_MIN(source->oldest, node->lead + farthest_above(node->sources[s]));
            source->first = PX_MIN(source->first, node->first + farthest_above(node->sources[s]));
        }
    }
}

/* A ring of one row is dead once its last reader has run, so a later node can have the memory,
 * which is still in the cache. This is register allocation, with rows for registers. */
typedef struct {
    size_t offsets[4][PX_TRACE_CAPACITY]; /* a stack for each size of lane */
    int counts[4];
    bool is_released[PX_TRACE_CAPACITY]; /* by node */
} spare_rows;

static int stack_for(const px_plan *plan, int number) {
    return __builtin_ctzll(px_types[plan->formats[number].row].size);
}

/* Makes spare the rings of one row that this batch is the last to read. */
static void release_sources(spare_rows *spare, px_trace *trace, const px_plan *plan, int batch) {
    for (int at = plan->batches[batch].first; at < plan->batches[batch].end; at++) {
        const px_node *reader = &trace->nodes[plan->order[at]];
        for (int s = 0; s < reader->source_count; s++) {
            int number = reader->sources[s].node;
            const px_node *node = &trace->nodes[number];
            bool dies_here = node->lead == node->oldest && node->last_batch == batch;
            if (!dies_here || spare->is_released[number] || !px_has_rows(plan, node))
                continue;

            int stack = stack_for(plan, number);
            spare->offsets[stack][spare->counts[stack]++] = node->offset;
            spare->is_released[number] = true;
        }
    }
}

/* Whether each lane of the result depends only on the same lane of the rows that it reads. */
static bool can_overwrite_sources(const px_node *node) {
    for (int s = 0; s < node->source_count; s++)
        if (node->sources[s].along)
            return false;
    return node->kind != PX_NODE_SLIDE;
}

/* A FOLD has a row too, of partial results. That lasts the whole strip, so no spare one will do. */
static void place_node(px_trace *trace, int number, px_plan *plan, spare_rows *spare) {
    px_node *node = &trace->nodes[number];
    int stack = stack_for(plan, number);
    size_t rows = (size_t)(node->lead - node->oldest) + 1;
    size_t bytes = plan->margin_bytes + rows * px_row_pitch(plan, plan->formats[number].row);

    if (px_has_rows(plan, node) && rows == 1 && spare->counts[stack] > 0)
        node->offset = spare->offsets[stack][--spare->counts[stack]];
    else if (px_has_rows(plan, node) || node->kind == PX_NODE_FOLD)
        node->offset = px_reserve_scratch(plan, bytes) + plan->margin_bytes;
}

/* Lays out the scratch memory: a row of zeros, the columns, the rings, and the constants. */
static void place_rows(px_trace *trace, px_plan *plan) {
    spare_rows spare; /* the stacks are large, and need no clearing */
    memset(spare.counts, 0, sizeof spare.counts);
    memset(spare.is_released, 0, sizeof spare.is_released);

    plan->scratch_bytes = plan->margin_bytes + px_row_pitch(plan, PX_TYPE_I64);
    plan->columns = px_reserve_scratch(plan, 2 * px_row_pitch(plan, PX_TYPE_U8));

    for (int b = 0; b < plan->batch_count; b++) {
        const px_batch *batch = &plan->batches[b];
        /* An interpreted node may work in place, so it can have the row of one of its sources. A
         * compiled one may not, since a later node of its loop may still read that row. */
        if (!batch->is_compiled && can_overwrite_sources(&trace->nodes[plan->order[batch->first]]))
            release_sources(&spare, trace, plan, b);
        for (int at = batch->first; at < batch->end; at++)
            place_node(trace, plan->order[at], plan, &spare);
        release_sources(&spare, trace, plan, b);
    }

    for (px_node *node = trace->nodes; node < trace->nodes + trace->count; node++)
        if (node->kind == PX_NODE_CONSTANT && node->readers > 0)
            node->offset = px_reserve_scratch(plan, PX_CHUNK * px_lane_bytes(node->wide));
    px_reserve_scratch(plan, PX_MARGIN_BYTES); /* for loads that run a little past a row */
}

/* What the loops ask of the strips, in lanes. */
typedef struct {
    int width; /* roughly */
    int turn;  /* of the loops with sinks, which should find the strip's ends between turns */
    int longest_turn; /* of any loop, which may go on that far beyond the row's end */
} strip_needs;

static const strip_needs INTERPRETERS_NEEDS = {STRIP_WIDTH, PX_CHUNK, PX_CHUNK};

static strip_needs needs_of_loops(const px_trace *trace, const px_compile_target *target,
                                  const px_plan *plan) {
    strip_needs needs = INTERPRETERS_NEEDS;
    int largest_lane = 1;
    for (int i = 0; i < trace->count; i++) {
        if (!px_does_work(&trace->nodes[i]))
            continue;

        int bytes = plan->formats[i].loop_bytes;
        largest_lane = PX_MAX(largest_lane, bytes);
        needs.longest_turn = PX_MAX(needs.longest_turn, target->vector_bytes / bytes);
        if (px_is_sink(&trace->nodes[i]))
            needs.turn = PX_MAX(needs.turn, target->vector_bytes / bytes);
    }
    needs.width = STRIP_WIDTH * 4 / largest_lane;
    return needs;
}

static size_t round_up(size_t lanes, int unit) {
    return px_divide_up(lanes, (size_t)unit) * (size_t)unit;
}

static void choose_strips(const px_trace *trace, bool finely, int margin, strip_needs needs,
                          px_plan *plan) {
    int reach = 0; /* the most columns between a result and a value that it depends on */
    for (int i = 0; i < trace->count; i++)
        reach = PX_MAX(reach, trace->nodes[i].depth[PX_AXIS_X]);

    /* Strips overlap by one turn, so a trace that reaches further takes whole rows. */
    size_t width = (size_t)trace->planes->size.width;
    size_t strips = finely ? px_divide_up(width, (size_t)needs.turn)
                           : (width + (size_t)needs.width / 2) / (size_t)needs.width;
    if (trace->wraps_rows || reach > needs.turn || strips < 1)
        strips = 1;
    plan->strip_width = (int)round_up(px_divide_up(width, strips), needs.turn);
    plan->overlap = strips > 1 && reach > 0 ? needs.turn : 0;

    /* The gap between two rows of a ring holds a margin of each. It is never empty, which keeps the
     * rows in different cache sets. */
    size_t gap = round_up(2 * (size_t)margin + 1, PX_CHUNK);
    size_t lanes = (size_t)plan->strip_width + 2 * (size_t)plan->overlap;
    plan->row_lanes = round_up(lanes, needs.longest_turn) + gap;
    /* Never 0 either, since a SLIDE reads one lane beyond a row that has no margin. */
    plan->margin_bytes = round_up((size_t)margin * px_lane_bytes(true) + 1, PX_MARGIN_BYTES);
}

static int choose_bands(const px_trace *trace, bool finely, int threads) {
    px_size size = trace->planes->size;
    if (finely)
        return PX_MIN(threads, size.height);

    uint64_t by_work = px_area(size) * (uint64_t)trace->count / LEAST_WORK_PER_BAND;
    int bands = PX_MIN(threads, size.height / LEAST_BAND_HEIGHT);
    bands = (int)PX_MIN((uint64_t)bands, by_work);
    return PX_MAX(bands, 1);
}

void px_schedule(px_trace *trace, const px_simulator_options *options, int threads,
                 const px_compile_target *target, px_plan *plan) {
    bool finely = options->split_finely;
    if (target) /* the interpreter gains more from fusing nodes that have one reader */
        px_share_values(trace);

    int margin = count_readers(trace);
    plan->bands = choose_bands(trace, finely, threads);
    if (!target) {
        choose_strips(trace, finely, margin, INTERPRETERS_NEEDS, plan);
        px_fuse(trace, plan); /* a compiled loop keeps its values in registers without this */
    }

    px_choose_lanes(trace, target, plan);
    choose_leads(trace);
    choose_rings(trace);
    px_form_batches(trace, target != NULL, finely, plan);
    px_choose_rows(trace, plan);

    if (target)
        choose_strips(trace, finely, margin, needs_of_loops(trace, target, plan), plan);
    place_rows(trace, plan);
}
