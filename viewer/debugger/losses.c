/* Who overwrote whom. A trail follows one pixel forwards, and cannot say where something else came
 * from. So this replays the run with a label beside every value: the pixel that it is a copy of, or
 * was worked out from alone. Labels move as their values do. */
#include "base/arena.h"
#include "viewer/debugger/trail.h"

#include <stdlib.h>

/* A pixel's number, from 1; or 0 for a value that is no one pixel's. */
typedef uint32_t label;

typedef struct {
    px_replay *r;
    px_losses *losses;
    px_error *error;
    px_arena arena;
    px_size pes, input;

    label **planes; /* by home; NULL where nothing has a label */
    size_t home_count;
    label *made[PX_MOST_PACKET_WORDS]; /* by the instruction in hand, for each of its results */
    const px_instruction *in;
    bool has_packets;

    px_loss *overwrites; /* by label: the latest */
    bool *is_used;       /* by label: it was written out, or mixed with another */
} tracker;

static size_t lane_of(const tracker *t, px_point pe) {
    return (size_t)pe.y * (size_t)t->pes.width + (size_t)pe.x;
}

static label label_at(const tracker *t, px_home home, px_point pe) {
    return home < t->home_count && t->planes[home] ? t->planes[home][lane_of(t, pe)] : 0;
}

static void set_label(tracker *t, px_home home, px_point pe, label value) {
    if (home < t->home_count && value && !t->planes[home])
        t->planes[home] = PX_NEW(&t->arena, label, px_area(t->pes));
    if (home < t->home_count && t->planes[home])
        t->planes[home][lane_of(t, pe)] = value;
}

static bool is_in_pes(px_operand operand) {
    return operand.kind == PX_REGISTER && operand.file != PX_SCALAR;
}

static label label_of(const tracker *t, px_operand operand, px_point pe) {
    return is_in_pes(operand) ? label_at(t, px_register_home(operand), pe) : 0;
}

static uint32_t peek(const tracker *t, px_operand operand, px_point pe) {
    return (uint32_t)px_simulator_peek(t->r->simulator, operand, pe.x, pe.y);
}

static px_point pixel_of(const tracker *t, label value) {
    return (px_point){(int)(value - 1) % t->input.width, (int)(value - 1) / t->input.width};
}

static label computed(const tracker *t, px_point pe) {
    const px_instruction *in = t->in;
    if (in->opcode == PX_OP_SELECT || in->opcode == PX_OP_SELECT_I64)
        return label_of(t, in->sources[peek(t, in->sources[0], pe) ? 1 : 2], pe);

    label result = 0;
    for (int i = 0; i < in->source_count; i++) {
        label source = label_of(t, in->sources[i], pe);
        if (source && result && source != result)
            t->is_used[source] = t->is_used[result] = true;
        result = result ? result : source;
    }
    return result;
}

static label read_from_input(const tracker *t, px_point pe) {
    px_point pixel = px_pixel_read_by(t->r, t->in, pe);
    if (t->in->target != px_first_input(t->r->program) || !px_lies_within(pixel, t->input))
        return 0;
    return (label)(pixel.y * t->input.width + pixel.x + 1);
}

static label result_at(const tracker *t, int word, px_point pe) {
    const px_instruction *in = t->in;
    px_point sender;
    switch (px_operation_of(in)->form) {
    case PX_FORM_COMPUTE:
        return computed(t, pe);
    case PX_FORM_SHIFT:
        return px_find_sender(t->r, in, pe, &sender) ? label_of(t, in->sources[word], sender) : 0;
    case PX_FORM_RECV:
        return label_at(t, px_word_home(in->direction, word), pe);
    case PX_FORM_READ:
        return label_at(t, PX_HOME_MEMORY + peek(t, in->sources[0], pe), pe);
    case PX_FORM_IN:
    case PX_FORM_LOAD:
        return read_from_input(t, pe);
    default:
        return 0;
    }
}

/* What the instruction does at one PE to anything but its registers. */
static void apply_side_effects(tracker *t, px_point pe) {
    const px_instruction *in = t->in;
    px_point sender;
    if (in->opcode == PX_OP_SEND && px_find_sender(t->r, in, pe, &sender))
        for (int word = 0; word < in->source_count; word++)
            set_label(t, px_word_home(px_opposite(in->direction), word), pe,
                      label_of(t, in->sources[word], sender));
    if (!px_is_active(t->r, in, pe))
        return;

    if (px_operation_of(in)->form == PX_FORM_WRITE)
        set_label(t, PX_HOME_MEMORY + peek(t, in->sources[0], pe), pe,
                  label_of(t, in->sources[1], pe));
    for (int i = 0; px_writes_array(in) && i < in->source_count; i++)
        t->is_used[label_of(t, in->sources[i], pe)] = true;
}

static void replace_label(tracker *t, px_operand result, px_point pe, label new) {
    label old = label_of(t, result, pe);
    bool is_landing = t->has_packets && px_is_copy(t->in) && px_varies(t->in->guard);
    if (is_landing && old && new &&old != new)
        t->overwrites[old] = (px_loss){pixel_of(t, old), pixel_of(t, new), pe, px_now(t->r)->steps};
    set_label(t, px_register_home(result), pe, new);
}

/* Most instructions only count hops and compare them, and are passed over. */
static bool touches_labels(const tracker *t) {
    const px_instruction *in = t->in;
    bool touches = px_operation_of(in)->form != PX_FORM_COMPUTE;
    for (int i = 0; i < in->source_count; i++)
        touches |= is_in_pes(in->sources[i]) && t->planes[px_register_home(in->sources[i])];
    return touches || t->planes[px_register_home(in->results[0])];
}

/* A shift may write the register that it reads, so all results are made before any is kept. */
static void track_step(tracker *t) {
    const px_instruction *in = t->in = px_upcoming(t->r);
    if (px_on_controller(in) || !touches_labels(t))
        return;
    t->has_packets |= in->opcode == PX_OP_SEND;
    int results = in->result_count && is_in_pes(in->results[0]) ? in->result_count : 0;

    for (px_point pe = {0, 0}; pe.y < t->pes.height; pe.y++) {
        for (pe.x = 0; pe.x < t->pes.width; pe.x++) {
            if (!results)
                apply_side_effects(t, pe);
            bool is_active = results && px_is_active(t->r, in, pe);
            for (int word = 0; word < results; word++)
                t->made[word][lane_of(t, pe)] =
                    is_active ? result_at(t, word, pe) : label_of(t, in->results[word], pe);
        }
    }

    for (int word = 0; word < results; word++)
        for (px_point pe = {0, 0}; pe.y < t->pes.height; pe.y++)
            for (pe.x = 0; pe.x < t->pes.width; pe.x++)
                replace_label(t, in->results[word], pe, t->made[word][lane_of(t, pe)]);
}

static void clear_labels(const tracker *t) {
    for (px_home home = 0; home < t->home_count; home++)
        if (t->planes[home])
            memset(t->planes[home], 0, px_area(t->pes) * sizeof(label));
}

static bool track_run(void *context) {
    tracker *t = context;
    px_replay *r = t->r;
    size_t labels = px_area(t->input) + 1;
    t->planes = PX_NEW(&t->arena, label *, t->home_count);
    t->overwrites = PX_NEW(&t->arena, px_loss, labels);
    t->is_used = PX_NEW(&t->arena, bool, labels);
    for (int word = 0; word < PX_MOST_PACKET_WORDS; word++)
        t->made[word] = PX_NEW(&t->arena, label, px_area(t->pes));

    px_seek_step(r, 0);
    for (uint64_t tile = 0; !px_is_at_end(r) && px_simulator_channel(r->simulator) == 0;) {
        if (px_now(r)->steps > px_most_steps_to_follow(r))
            return px_fail(t->error, "this run is too long to follow its pixels; try --fit");
        if (tile != px_tile_now(r)) /* each starts with empty PEs */
            clear_labels(t);
        tile = px_tile_now(r);
        track_step(t);
        px_seek_step(r, px_now(r)->steps + 1);
    }

    for (label value = 1; value < labels; value++)
        if (t->overwrites[value].step && !t->is_used[value] &&
            !PX_PUSH(*t->losses, t->overwrites[value]))
            return px_out_of_memory(t->error);
    return true;
}

bool px_find_losses(px_replay *r, px_losses *losses, px_error *error) {
    const px_planes *planes = px_simulator_planes(r->simulator);
    size_t input = px_first_input(r->program);
    *losses = (px_losses){0};
    if (input == r->program->arrays.count)
        return true;

    tracker t = {r,
                 losses,
                 error,
                 .pes = planes->size,
                 .input = r->job->run.stores[input].size,
                 .home_count = planes->home_count};
    uint64_t resume = px_now(r)->steps;
    bool ok = px_arena_run(&t.arena, track_run, &t, error);
    px_arena_free(&t.arena);
    px_seek_step(r, resume);
    if (!ok) {
        free(losses->items);
        *losses = (px_losses){0};
    }
    return ok;
}

bool px_find_loss(px_replay *r, px_point pixel, px_loss *loss, px_error *error) {
    px_losses losses;
    if (!px_find_losses(r, &losses, error))
        return false;

    bool is_found = false;
    PX_EACH(each, losses) {
        if (px_same_point(each->pixel, pixel)) {
            *loss = *each;
            is_found = true;
        }
    }
    free(losses.items);
    return is_found || px_fail(error, "no pixel overwrites (%d, %d)", pixel.x, pixel.y);
}
