/* Orders a trace's nodes so that as many as possible share each compiled loop.
 *
 * Such a loop goes along the row a chunk at a time. So a node that reads a shifted view, or one
 * that is interpreted, needs its source's loop to have finished. Each node gets a *level*, which
 * rises at every such wait: odd if it is compiled, and even if it is interpreted. The nodes are
 * sorted by level, and the compiled ones of one level and one lead are a batch.
 *
 *     a = in;  b = a * 3;      level 1: one loop, which stores b
 *     c = b + (b along -1);    level 3: another loop
 *     d = sin(c);              level 4: interpreted
 *
 * A loop has one size of lane. Where some of those nodes could have smaller lanes than the rest,
 * they get a loop of their own if that saves more than it costs.
 */
#include "simulator/fast/plan/plan.h"

#include <stdlib.h>

enum { MANY_READERS = 8 };

/* `latest` is the highest level so far. */
static int level_of(const px_trace *trace, const px_node *node, bool is_compiled, const int *levels,
                    int latest) {
    bool is_always_ready = !px_is_sink(node);
    int level = 0;
    for (int s = 0; s < node->source_count; s++) {
        const px_node *source = &trace->nodes[node->sources[s].node];
        if (!px_makes_rows(source))
            continue;
        bool can_share_loop = !px_is_shifted(node->sources[s]) && source->lead == node->lead;
        int wait = is_compiled && !can_share_loop ? 1 : 0;
        level = PX_MAX(level, levels[node->sources[s].node] + wait);
        is_always_ready &= source->readers > MANY_READERS || source->kind == PX_NODE_COORDINATE;
    }

    /* A value made only of what is always at hand would otherwise be made first, and wait in a row
     * until it is read. It stays with its neighbours in the program instead. */
    if (is_always_ready && node->source_count > 0)
        level = PX_MAX(level, latest);
    return level % 2 == is_compiled ? level : level + 1;
}

/* Where a node stands in the order. An interpreted one has lead 0, so those keep their order. */
typedef struct {
    int level, lead, bytes, node;
} rank;

static int compare_ranks(const void *first, const void *second) {
    const rank *a = first, *b = second;
    if (a->level != b->level)
        return a->level - b->level;
    if (a->lead != b->lead)
        return a->lead - b->lead;
    return a->bytes != b->bytes ? a->bytes - b->bytes : a->node - b->node;
}

/* The compiled nodes of one level and one lead. Each has its lanes' size in its format. */
typedef struct {
    const px_trace *trace;
    px_format *formats;
    const int *levels;
    rank *ranks, *end;
} group;

static bool is_member(const group *g, int number) {
    const px_node *node = &g->trace->nodes[number];
    return px_makes_rows(node) && g->levels[number] == g->ranks->level &&
           node->lead == g->ranks->lead;
}

/* The loops with smaller lanes run first, so no node may have smaller ones than its sources. */
static void follow_sources(const group *g) {
    for (const rank *r = g->ranks; r < g->end; r++) {
        const px_node *node = &g->trace->nodes[r->node];
        int *bytes = &g->formats[r->node].loop_bytes;
        for (int s = 0; s < node->source_count; s++)
            if (is_member(g, node->sources[s].node))
                *bytes = PX_MAX(*bytes, g->formats[node->sources[s].node].loop_bytes);
    }
}

/* Whether the group's nodes with lanes of so many bytes are worth a loop. The unit is a quarter of
 * an instruction on words. */
static bool is_worth_a_loop(const group *g, int bytes) {
    enum { ONE_MORE_LOOP = 8, SMALLER_STORE = 6, STORE_AND_LOAD = 4 };
    int gain = 0;
    bool has_larger = false;
    for (const rank *r = g->ranks; r < g->end; r++) {
        const px_node *node = &g->trace->nodes[r->node];
        int own = g->formats[r->node].loop_bytes;
        gain += own == bytes ? 4 - bytes : 0;
        has_larger |= own > bytes;

        for (int s = 0; s < node->source_count; s++) {
            int number = node->sources[s].node;
            const px_node *source = &g->trace->nodes[number];
            int theirs = px_makes_rows(source) ? g->formats[number].loop_bytes : own;
            if (own == bytes && theirs > bytes) /* each reader bears its share */
                gain -= SMALLER_STORE / source->readers;
            if (own > bytes && theirs == bytes && is_member(g, number))
                gain -= STORE_AND_LOAD;
        }
    }
    return gain >= (has_larger ? ONE_MORE_LOOP : 0);
}

static void size_lanes(const group *g, bool finely) {
    follow_sources(g);
    for (int bytes = 1; bytes < 4; bytes *= 2) {
        if (finely || is_worth_a_loop(g, bytes))
            continue;
        for (const rank *r = g->ranks; r < g->end; r++)
            if (g->formats[r->node].loop_bytes == bytes)
                g->formats[r->node].loop_bytes *= 2;
    }

    bool is_mixed = false;
    for (rank *r = g->ranks; r < g->end; r++) {
        r->bytes = g->formats[r->node].loop_bytes;
        is_mixed |= r->bytes != g->ranks->bytes;
    }
    if (is_mixed)
        qsort(g->ranks, (size_t)(g->end - g->ranks), sizeof *g->ranks, compare_ranks);
}

static bool share_group(const rank *a, const rank *b) {
    return a->level == b->level && a->lead == b->lead;
}

/* Puts the ranks into the order in which their nodes will run. */
static void sort_for_compiling(const px_trace *trace, bool finely, px_plan *plan, rank *ranks,
                               int count) {
    int levels[PX_TRACE_CAPACITY];
    for (int at = 0, latest = 0; at < count; at++) {
        int number = ranks[at].node;
        const px_node *node = &trace->nodes[number];
        bool is_compiled = plan->formats[number].lanes != PX_TYPE_NONE;
        levels[number] = level_of(trace, node, is_compiled, levels, latest);
        latest = PX_MAX(latest, levels[number]);
        ranks[at] = (rank){levels[number], is_compiled ? node->lead : 0, .node = number};
    }
    qsort(ranks, (size_t)count, sizeof *ranks, compare_ranks);

    for (group g = {trace, plan->formats, levels, ranks}; g.ranks < ranks + count;
         g.ranks = g.end) {
        for (g.end = g.ranks; g.end < ranks + count && share_group(g.end, g.ranks);)
            g.end++;
        if (g.ranks->level % 2)
            size_lanes(&g, finely);
    }
}

void px_form_batches(px_trace *trace, bool compiles, bool finely, px_plan *plan) {
    rank ranks[PX_TRACE_CAPACITY];
    int count = 0;
    for (int i = 0; i < trace->count; i++)
        if (px_does_work(&trace->nodes[i]))
            ranks[count++] = (rank){.node = i};
    if (compiles)
        sort_for_compiling(trace, finely, plan, ranks, count);

    plan->batch_count = 0;
    for (int at = 0, first = 0; at < count; at++) {
        bool is_compiled = ranks[at].level % 2;
        bool is_alike =
            share_group(&ranks[at], &ranks[first]) && ranks[at].bytes == ranks[first].bytes;
        if (at == 0 || !is_compiled || !is_alike || at - first == PX_LARGEST_BATCH) {
            plan->batches[plan->batch_count++] = (px_batch){at, at, is_compiled, ranks[at].bytes};
            first = at;
        }

        px_node *node = &trace->nodes[ranks[at].node];
        plan->order[at] = ranks[at].node;
        node->batch = plan->batch_count - 1;
        plan->batches[node->batch].end++;
        for (int s = 0; s < node->source_count; s++)
            trace->nodes[node->sources[s].node].last_batch = node->batch;
    }
}
