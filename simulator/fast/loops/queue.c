#include "simulator/fast/loops/queue.h"

#include <assert.h>
#include <stdlib.h>

/* Whether it touches nothing but the PEs' own state. */
static bool stays_on_mesh(const px_instruction *instruction) {
    px_unit unit = px_operation_of(instruction)->unit;
    return unit != PX_UNIT_REDUCE && unit != PX_UNIT_MEMORY && unit != PX_UNIT_FRAME;
}

/* Only a loop that moves data can stream. `jump` goes back to its start. */
static bool could_stream(const px_instruction *first, const px_instruction *jump) {
    int issued = 0;
    bool moves = false;
    for (const px_instruction *in = first; in <= jump; in++) {
        if (!stays_on_mesh(in))
            return false;
        issued += !px_on_controller(in);
        moves |= px_operation_of(in)->unit == PX_UNIT_LINK;
    }
    return moves && issued <= PX_LONGEST_TURN;
}

bool px_queue_start(px_turn_queue *queue, const px_program *program) {
    const px_instruction *code = program->code.items;
    queue->loops = calloc(program->code.count + 1, sizeof *queue->loops);
    if (!queue->loops)
        return false;

    /* An innermost loop has its label after the end of the loop before it. */
    size_t earliest = 0;
    for (size_t end = 0; end < program->code.count; end++) {
        if (!px_is_branch(&code[end]))
            continue;

        size_t first = end;
        size_t limit = end - PX_MIN(end - earliest, (size_t)PX_LONGEST_TURN * 4);
        bool is_label = false;
        while (first > limit && !is_label) {
            first--;
            is_label = code[first].opcode == PX_OP_LABEL && code[first].target == code[end].target;
        }
        if (!is_label || !could_stream(&code[first], &code[end]))
            continue;

        for (size_t i = first; i <= end; i++)
            queue->loops[i] = end;
        earliest = end + 1;
    }

    queue->previous = program->code.count;
    return true;
}

void px_queue_free(px_turn_queue *queue) {
    free(queue->loops);
}

void px_queue_clear(px_turn_queue *queue) {
    queue->count = queue->period = 0;
}

/* Only operands of arithmetic may grow. */
static bool may_grow(const px_issue *issue, int source) {
    return px_operation_of(issue->instruction)->form == PX_FORM_COMPUTE &&
           issue->sources[source].kind == PX_CONSTANT;
}

static uint64_t cut_to_type(const px_issue *issue, int source, uint64_t bits) {
    return px_is_wide(px_source_type(issue->instruction->opcode, source)) ? bits : (uint32_t)bits;
}

uint64_t px_queue_growth(const px_turn_queue *queue, int instruction, int source) {
    const px_issue *first = &queue->stored[instruction];
    const px_issue *second = first + queue->period;
    if (!may_grow(first, source))
        return 0;
    return cut_to_type(first, source, second->sources[source].bits - first->sources[source].bits);
}

/* Needs the first two turns. */
static uint64_t source_bits(const px_turn_queue *queue, int position, int source) {
    assert(queue->period > 0);
    int instruction = position % queue->period;
    const px_issue *first = &queue->stored[instruction];
    uint64_t growth = px_queue_growth(queue, instruction, source);
    if (growth == 0)
        return first->sources[source].bits;

    uint64_t turn = (uint64_t)(position / queue->period);
    return cut_to_type(first, source, first->sources[source].bits + turn * growth);
}

px_issue px_queue_issue(const px_turn_queue *queue, int position) {
    if (position < (int)PX_COUNT(queue->stored))
        return queue->stored[position];

    px_issue issue = queue->stored[position % queue->period];
    for (int i = 0; i < issue.instruction->source_count; i++)
        issue.sources[i].bits = source_bits(queue, position, i);
    return issue;
}

bool px_queue_expects(const px_turn_queue *queue, const px_issue *issue) {
    if (queue->count == 0 || queue->loops[issue->index] != queue->loops[queue->previous])
        return false;
    if (!queue->period && issue->index > queue->previous)
        return true;

    int period = queue->period ? queue->period : queue->count;
    const px_issue *first = &queue->stored[queue->count % period];
    if (issue->index != first->index || issue->mask != first->mask)
        return false;

    /* The second turn shows how much each constant grows. */
    bool is_second_turn = queue->count < 2 * period;
    for (int i = 0; i < issue->instruction->source_count; i++) {
        if (is_second_turn && may_grow(issue, i))
            continue;
        uint64_t expected =
            is_second_turn ? first->sources[i].bits : source_bits(queue, queue->count, i);
        if (issue->sources[i].bits != expected)
            return false;
    }
    return true;
}

bool px_queue_offer(px_turn_queue *queue, const px_issue *issue, bool can_wait) {
    bool is_new_loop = queue->loops[issue->index] != queue->loops[queue->previous];
    bool begins_turn = is_new_loop || issue->index <= queue->previous;
    queue->previous = issue->index;
    if (is_new_loop)
        queue->is_refused = false;
    if (queue->count == 0 && (!begins_turn || queue->is_refused || !can_wait))
        return false;

    if (begins_turn && !queue->period)
        queue->period = queue->count;
    if (queue->count < (int)PX_COUNT(queue->stored))
        queue->stored[queue->count] = *issue;
    queue->count++;
    return true;
}
