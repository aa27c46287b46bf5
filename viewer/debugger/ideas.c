/* Stepping by more than an instruction. Each idea cuts the run into stretches, and a step by it
 * goes to where the next stretch begins. The replay's list of instructions says where that is, so
 * nothing is simulated. */
#include "viewer/debugger/session.h"

const char *const px_idea_names[] = {"region", "line", "turn", NULL};

static bool is_in_loop(const px_session *s, const px_instruction *in) {
    return s->contents[in - s->replay.program->code.items].is_in_loop;
}

static bool begins_stretch(const px_session *s, px_idea idea, uint64_t step) {
    const px_instruction *in = px_instruction_at(&s->replay, step);
    const px_instruction *previous = px_instruction_at(&s->replay, step - 1);
    if (!in || !previous)
        return true;

    bool has_jumped_back = in <= previous;
    switch (idea) {
    case PX_IDEA_REGION:
        return !px_same_region(in, previous);
    case PX_IDEA_LINE:
        return px_row_of(&s->listing, in)->line != px_row_of(&s->listing, previous)->line;
    default:
        return has_jumped_back || is_in_loop(s, in) != is_in_loop(s, previous);
    }
}

uint64_t px_step_of_idea(const px_session *s, px_idea idea, int way) {
    uint64_t step = px_now(&s->replay)->steps;
    uint64_t end = way > 0 ? s->replay.total.steps : 0;
    while (step != end) {
        step = way > 0 ? step + 1 : step - 1;
        if (step == end || begins_stretch(s, idea, step))
            break;
    }
    return step;
}
