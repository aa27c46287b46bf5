/* Removes work that unrolling a loop has repeated. Each turn may work out the same guard, and then
 * overwrite what the turn before wrote under that guard:
 *
 *     g = x < 9;  b = select(g, f(a), a);
 *     h = x < 9;  c = select(h, f(b), b);     becomes     c = select(g, f(b), a);
 *
 * This only changes what nodes read. The schedule then drops those that are left without readers.
 */
#include "simulator/fast/plan/plan.h"

enum { TABLE_BITS = 12, TABLE_SIZE = 1 << TABLE_BITS };

_Static_assert(TABLE_SIZE >= 2 * PX_TRACE_CAPACITY, "the table must stay half empty");

static bool are_twins(const px_node *a, const px_node *b) {
    if (a->kind != b->kind || a->wide != b->wide || a->opcode != b->opcode || a->value != b->value)
        return false;
    for (int s = 0; s < a->source_count; s++)
        if (!px_same_view(a->sources[s], b->sources[s]))
            return false;
    return true;
}

static size_t hash_of(const px_node *node) {
    const uint64_t golden = UINT64_C(0x9E3779B97F4A7C15);
    uint64_t hash = (node->value + node->opcode) * golden;
    for (int s = 0; s < node->source_count; s++) {
        px_view view = node->sources[s];
        hash = (hash + (uint64_t)view.node) * golden;
        hash = (hash + (uint64_t)view.rise + ((uint64_t)view.along << 32)) * golden;
    }
    return (size_t)(hash >> (64 - TABLE_BITS));
}

/* The first node with the same value as this one. The table's entries count from 1. */
static int first_twin(const px_trace *trace, uint16_t *table, int number) {
    const px_node *node = &trace->nodes[number];
    size_t at = hash_of(node);
    while (table[at] && !are_twins(node, &trace->nodes[table[at] - 1]))
        at = (at + 1) % TABLE_SIZE;

    if (!table[at])
        table[at] = (uint16_t)(number + 1);
    return table[at] - 1;
}

/* Where a select takes another with the same guard, that one has made the same choice. */
static void skip_inner_selects(const px_trace *trace, px_node *select) {
    for (int s = 1; s <= 2; s++) {
        const px_node *inner = &trace->nodes[select->sources[s].node];
        bool is_alike = inner->kind == PX_NODE_COMPUTE && inner->opcode == select->opcode &&
                        px_same_view(inner->sources[0], select->sources[0]);
        if (is_alike && !px_is_shifted(select->sources[s]))
            select->sources[s] = inner->sources[s];
    }
}

void px_share_values(px_trace *trace) {
    uint16_t table[TABLE_SIZE] = {0};
    int stand_ins[PX_TRACE_CAPACITY];
    for (int i = 0; i < trace->count; i++) {
        px_node *node = &trace->nodes[i];
        for (int s = 0; s < node->source_count; s++)
            node->sources[s].node = stand_ins[node->sources[s].node];

        bool computes = node->kind == PX_NODE_COMPUTE;
        if (computes && (node->opcode == PX_OP_SELECT || node->opcode == PX_OP_SELECT_I64))
            skip_inner_selects(trace, node);

        /* A twin's margins might follow another edge rule. */
        bool can_share = (computes || node->kind == PX_NODE_CONSTANT) && !px_has_margins(node);
        stand_ins[i] = can_share ? first_twin(trace, table, i) : i;
    }
}
