/* The player turns seconds into steps, and keeps the effects that the mesh is drawn with: the
 * packets in flight, the pixels that they have just overwritten, and those that have left. All can
 * be seen only in the state before their instruction, so going to a step means stopping at those
 * steps on the way. */
#include "viewer/debugger/player.h"

#include "base/arena.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>

enum { LONGEST_TRIP = 200 };    /* the most steps to search for a move, round one trip of a loop */
enum { LONGEST_WAIT = 100000 }; /* and for the start of the loops that a pixel waits through */
enum { FAST_SPEED = 8 };        /* in cycles a second */
enum { PE_STEPS_BETWEEN_CHECKS = 4000000 };
static const double RESTING_PHASE = 0.5; /* a paused move is shown halfway along its links */
static const double STEP_SECONDS = 0.4, LONGEST_INSTRUCTION_SECONDS = 1.5,
                    FRAME_BUDGET_SECONDS = 0.01;

const double px_speeds[PX_SPEED_COUNT] = {1,   2,   4,    8,   15,  30,      60,
                                          150, 400, 1000, 1e4, 1e5, INFINITY};

static size_t index_of(const px_player *p, const px_instruction *instruction) {
    return (size_t)(instruction - p->session->replay.program->code.items);
}

/* A packet that is copied over a pixel may be replacing the only copy of it. */
static bool may_overwrite(const px_player *p, const px_instruction *in) {
    const px_contents_at *c = &p->session->contents[index_of(p, in)];
    unsigned both = PX_IS_PIXEL | PX_IS_RECEIVED;
    return px_is_copy(in) && px_varies(in->guard) &&
           (px_contents_of(c, in->sources[0]) & both) == both &&
           px_contents_of(c, in->results[0]) & PX_IS_PIXEL;
}

/* What an overwrite is about to replace; or the first word of a packet that holds pixels. */
static px_operand operand_to_show(const px_session *s, const px_instruction *in) {
    if (!px_is_move(in))
        return in->results[0];
    for (int i = 0; i < in->source_count; i++)
        if (px_contents_of(px_contents_now(s), in->sources[i]) & PX_IS_PIXEL)
            return in->sources[i];
    return in->sources[0];
}

static bool is_stream(const px_session *s, const px_instruction *in) {
    bool is_in_loop = s->contents[in - s->replay.program->code.items].is_in_loop;
    bool goes_on = in->opcode == PX_OP_SEND || px_same_operand(in->results[0], in->sources[0]);
    return px_is_move(in) && is_in_loop && goes_on;
}

static void capture(const px_session *s, px_effect *effect) {
    const px_instruction *in = effect->instruction;
    bool moves = px_is_move(in);
    px_operand shown = operand_to_show(s, in);
    px_layer_values values = px_read_register(s, shown);
    bool has_plane = shown.kind == PX_REGISTER && px_varies(shown);

    /* A shift's guard chooses who receives, and every PE sends. */
    px_layer_values guard = px_read_register(s, in->guard);
    bool is_guarded = px_varies(in->guard) && px_operation_of(in)->form != PX_FORM_SHIFT;

    px_size size = px_pes_of(s);
    float *to = effect->values;
    *effect =
        (px_effect){in, effect->step, shown, is_stream(s, in), to, .is_pixel = values.is_pixel};
    for (int y = 0; y < size.height; y++) {
        for (int x = 0; x < size.width; x++, to++) {
            double value = has_plane ? px_value_at(&values, x, y)
                                     : (int32_t)px_simulator_peek(s->replay.simulator, shown, x, y);
            bool is_active = !is_guarded || (px_bits_at(&guard, x, y) != 0) != in->guard_negated;
            *to = NAN;
            if (!is_active || (!moves && value == 0)) /* to overwrite a zero loses nothing */
                continue;

            *to = fabs(value) < 1e30 ? (float)value : 0;
            effect->count++;
            effect->least = PX_MIN(*to, effect->least);
            effect->most = PX_MAX(*to, effect->most);
        }
    }
}

/* The latest move, or else overwrite, at or before `step`. It is none unless all the steps since
 * lie in a loop. Only the instruction and the step are filled in. */
static px_effect find_latest(const px_player *p, uint64_t step, bool wants_move) {
    for (uint64_t back = 0; back <= PX_MIN(step, LONGEST_TRIP); back++) {
        const px_instruction *in = px_instruction_at(&p->session->replay, step - back);
        if (!in)
            break;
        if ((wants_move && px_is_move(in)) || (!wants_move && may_overwrite(p, in)))
            return (px_effect){in, step - back};
        if (!p->session->contents[index_of(p, in)].is_in_loop)
            break;
    }
    return (px_effect){NULL, step};
}

/* Looks back to where the waiting register was written. If packets were received into it, it holds
 * only what they left behind. */
static px_effect find_departure(px_player *p, uint64_t step) {
    const px_replay *r = &p->session->replay;
    const px_instruction *next = px_instruction_at(r, step);
    px_operand waiting = next ? p->session->contents[index_of(p, next)].waiting : (px_operand){0};
    px_effect first = {NULL, step};

    p->has_waiting = waiting.kind != PX_ABSENT;
    for (uint64_t back = 0; p->has_waiting && back <= PX_MIN(step, LONGEST_WAIT); back++) {
        const px_instruction *in = px_instruction_at(r, step - back);
        if (back > 0 && px_writes_operand(in, waiting)) {
            p->has_waiting = in->opcode != PX_OP_RECV;
            break;
        }
        if (in->opcode == PX_OP_SEND)
            first = (px_effect){in, step - back};
    }
    return p->has_waiting ? first : (px_effect){NULL, step};
}

static void update_effect(px_session *s, px_effect *effect, px_effect found) {
    bool is_known = effect->instruction == found.instruction && effect->step == found.step;
    effect->instruction = found.instruction;
    effect->step = found.step;
    if (found.instruction && !is_known) {
        px_seek_step(&s->replay, found.step);
        capture(s, effect);
    }
}

static void arrive_at(px_player *p, uint64_t step) {
    px_effect move = find_latest(p, step, true);
    px_effect overwrite = step > 0 ? find_latest(p, step - 1, false) : (px_effect){0};

    /* The earliest comes first, since going backwards is slow. */
    update_effect(p->session, &p->departure, find_departure(p, step));
    if (move.step <= overwrite.step)
        update_effect(p->session, &p->flight, move);
    update_effect(p->session, &p->overwriting, overwrite);
    update_effect(p->session, &p->flight, move);
    px_seek_step(&p->session->replay, step);
}

void px_player_go(px_player *p, uint64_t step) {
    p->is_playing = p->is_finishing_step = false;
    p->seconds_to_hold = 0;
    p->phase = RESTING_PHASE;
    arrive_at(p, PX_MIN(step, p->session->replay.total.steps));
}

void px_player_pause(px_player *p) {
    px_player_go(p, px_now(&p->session->replay)->steps);
}

bool px_player_open(px_player *p, px_session *session, px_error *error) {
    size_t count = session->replay.program->code.count;
    size_t pes = px_area(px_pes_of(session));
    *p = (px_player){session,
                     px_allocate(count, sizeof(double), error),
                     p->speed,
                     .flight.values = px_allocate(pes, sizeof(float), error),
                     .overwriting.values = px_allocate(pes, sizeof(float), error),
                     .departure.values = px_allocate(pes, sizeof(float), error)};
    if (!p->durations || !p->flight.values || !p->overwriting.values || !p->departure.values)
        return false;

    /* An instruction under a scalar guard is often skipped, so its mean would say little. */
    const px_profile_entry *profile = px_simulator_profile(session->replay.simulator);
    for (size_t i = 0; i < count; i++) {
        px_operand guard = session->replay.program->code.items[i].guard;
        double mean = (double)profile[i].cycles / fmax(1, (double)profile[i].executions);
        p->durations[i] = guard.kind && !px_varies(guard) ? 1 : fmax(1, mean);
    }

    px_player_go(p, 0);
    return true;
}

void px_player_close(px_player *p) {
    px_session_free(p->session);
    free(p->durations);
    free(p->flight.values);
    free(p->overwriting.values);
    free(p->departure.values);
    free(p->holds.items);
    *p = (px_player){.speed = p->speed};
}

/* A move is played to its end over a moment, so that its packets are seen to land. */
void px_player_step(px_player *p) {
    const px_replay *r = &p->session->replay;
    if (p->is_finishing_step)
        px_player_go(p, px_now(r)->steps + 1);
    px_player_pause(p);

    if (px_is_move(px_upcoming(r)) && !px_is_at_end(r))
        p->is_finishing_step = true;
    else
        px_player_go(p, px_now(r)->steps + 1);
}

double px_haste_at(const px_player *p, uint64_t step) {
    double haste = 1;
    PX_EACH(hold, p->holds)
        if (hold->step <= step)
            haste = hold->haste;
    return haste;
}

/* A frame's thousands of cycles through the port would be a long wait, so they are cut short. */
static double seconds_for(const px_player *p, uint64_t step) {
    const px_instruction *in = px_instruction_at(&p->session->replay, step);
    double cycles = in ? p->durations[index_of(p, in)] : 1;
    return fmin(cycles / px_speeds[p->speed], LONGEST_INSTRUCTION_SECONDS) / px_haste_at(p, step);
}

double px_seconds_held_at(const px_player *p, uint64_t step) {
    PX_EACH(hold, p->holds)
        if (hold->step == step)
            return hold->seconds;
    return 0;
}

/* Steps are only counted off against the time. Every so many, the simulator catches up; and if it
 * has fallen behind the clock, the rest of the time is dropped, so that the window stays lively. */
static void play(px_player *p, double seconds) {
    px_replay *r = &p->session->replay;
    uint64_t step = px_now(r)->steps;
    uint64_t stride = PX_MAX(PE_STEPS_BETWEEN_CHECKS / px_step_cost(r), 1);
    double deadline = omp_get_wtime() + FRAME_BUDGET_SECONDS;

    seconds += p->phase * seconds_for(p, step);
    for (uint64_t count = 1; p->is_playing && seconds >= seconds_for(p, step); count++) {
        seconds -= seconds_for(p, step++);
        if (step >= r->total.steps || px_stops_at(&p->session->listing, px_instruction_at(r, step)))
            p->is_playing = false;
        if (p->is_playing && p->speed <= p->fastest_held_speed)
            p->seconds_to_hold = px_seconds_held_at(p, step);
        if (p->seconds_to_hold > 0)
            break;
        if (count % stride)
            continue;
        arrive_at(p, step);
        if (omp_get_wtime() >= deadline)
            seconds = -1;
    }

    bool is_moving = p->is_playing && p->seconds_to_hold <= 0;
    p->phase = is_moving ? 0 : RESTING_PHASE;
    if (is_moving && seconds > 0 && p->speed != PX_TOP_SPEED)
        p->phase = seconds / seconds_for(p, step);
    arrive_at(p, PX_MIN(step, r->total.steps));
}

bool px_player_tick(px_player *p, double seconds) {
    if (p->is_playing && p->seconds_to_hold > 0) {
        p->seconds_to_hold = fmax(p->seconds_to_hold - seconds, 0);
        return true;
    }
    if (p->is_playing) {
        play(p, seconds);
        return true;
    }
    if (!p->is_finishing_step)
        return false;

    p->phase += seconds / STEP_SECONDS;
    if (p->phase >= 1)
        px_player_go(p, px_now(&p->session->replay)->steps + 1);
    return true;
}

bool px_is_playing_fast(const px_player *p) {
    if (!p->is_playing || p->seconds_to_hold > 0)
        return false;
    return px_speeds[p->speed] * px_haste_at(p, px_now(&p->session->replay)->steps) >= FAST_SPEED;
}

/* At high speeds a hop is drawn out until the next one, so that packets slide and do not jump. */
double px_flight_progress(const px_player *p) {
    const px_replay *r = &p->session->replay;
    double gone = (double)(px_now(r)->steps - p->flight.step) + p->phase;
    uint64_t length = 1;
    while (px_is_playing_fast(p) && length < LONGEST_TRIP &&
           !px_is_move(px_instruction_at(r, p->flight.step + length)))
        length++;
    bool repeats = px_instruction_at(r, p->flight.step + length) == p->flight.instruction;
    return fmin(1, gone / (double)(repeats ? length : 1));
}
