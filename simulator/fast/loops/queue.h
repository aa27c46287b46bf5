/* The turns of a loop, held back from the trace while they repeat.
 *
 * A *turn* is what one trip round an innermost loop issues to the array. Scalars are constants by
 * then, so turns repeat if they have the same instructions, and each constant grows by a fixed
 * amount from one turn to the next:
 *
 *     turn 0     shift r1 r1 east;  eq r3 r2 1;  (r3) mov r4 r1
 *     turn 1     shift r1 r1 east;  eq r3 r2 2;  (r3) mov r4 r1
 *
 * The first few turns are stored. Later ones are only counted, since those two describe them. */
#ifndef PX_SIMULATOR_FAST_LOOPS_QUEUE_H
#define PX_SIMULATOR_FAST_LOOPS_QUEUE_H

#include "simulator/state.h"

enum {
    PX_LONGEST_TURN = 64, /* in instructions */
    PX_STORED_TURNS = 16,
};

typedef struct {
    /* By instruction: the number of the loop that holds it, if that loop could be solved; or 0. */
    size_t *loops;
    size_t previous; /* the index of the last instruction that was issued */
    bool is_refused; /* the loop in hand runs turn by turn until it ends */

    int count;  /* of the instructions held */
    int period; /* those of one turn; 0 during the first */
    px_issue stored[PX_STORED_TURNS * PX_LONGEST_TURN];
} px_turn_queue;

/* False for want of memory. */
bool px_queue_start(px_turn_queue *queue, const px_program *program);
void px_queue_free(px_turn_queue *queue);
void px_queue_clear(px_turn_queue *queue);

/* Whether the instruction is the next of the turns that the queue holds. */
bool px_queue_expects(const px_turn_queue *queue, const px_issue *issue);
/* Is told of every instruction, and returns whether it holds it. An empty queue holds one that can
 * wait and begins a turn. Any other must expect the instruction. */
bool px_queue_offer(px_turn_queue *queue, const px_issue *issue, bool can_wait);

/* The complete ones. */
static inline int px_queue_turns(const px_turn_queue *queue) {
    return queue->period ? queue->count / queue->period : 0;
}

/* Beyond the stored turns its cycle is wrong, so there it must be known not to fault. */
px_issue px_queue_issue(const px_turn_queue *queue, int position);
/* What a source of the turn's instruction gains in each turn. */
uint64_t px_queue_growth(const px_turn_queue *queue, int instruction, int source);

#endif
