/* A quad goes along its source row to a *middle column*, along that to its output row, and along
 * that to its output pixel. It rests twice on the way, and each of those PEs has two slots.
 *
 * A pass streams as far as its farthest trip. So the range of all the trips along rows is divided
 * between the two row passes, as a *window* for each. A pixel may take any middle column that keeps
 * both its trips in their windows, and the pixels with the fewest such columns choose first. A quad
 * that is in a slot already needs no other. Where no allowed column has room, the nearest one that
 * has is taken, and the windows grow. Where none has, the pixel waits for the next round.
 *
 * A trip is counted from the receiver to the sender. On a ring it may go round the edge. */
#include "kernels/warp/route_columns.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

enum { NONE = INT_MIN, WORD_BITS = 64, RANKS = 24, LOOKAHEAD = 8 };

typedef struct {
    int least, most;
} span;

/* The slots of all PEs after one pass. A slot's number is PX_ROUTE_SLOTS * its PE's + its own. */
typedef struct {
    uint32_t *quads; /* by slot: see name_of; 0 if it is empty */
    uint64_t *full;  /* a bit for each PE, row by row */
} slots;

typedef struct {
    const px_round *round;
    int width;
    size_t row_words; /* of a `full` */
    span trips[2];    /* by axis, from source to output */
    int widest_seam;

    span first_window, last_window;
    slots at_source_row, at_output_row;
    /* A list, for each source pixel, of the slots that hold its quad in its own row. Each link is a
     * slot's number plus 1. */
    uint32_t *first_copy, *next_copy;

    uint32_t *order; /* of the wants */
    size_t waiting;  /* the wants that found no room */
} planner;

/* One want, as the search sees it. A column is named by the trip to it from the output pixel. */
typedef struct {
    const px_want *want;
    int near, far; /* the trips to the quad's left and right halves */
    span allowed;  /* may be empty */
} request;

static int length_of(span s) {
    return s.most - s.least;
}

static void include(span *s, int value) {
    *s = (span){PX_MIN(s->least, value), PX_MAX(s->most, value)};
}

static int frame_length(const px_round *round, px_axis axis) {
    return axis == PX_AXIS_X ? round->size.width : round->size.height;
}

/* On a ring, the trip that lies within the range. */
static int trip_to(const planner *p, const px_want *want, px_axis axis, int position) {
    int trip = position - want->output[axis];
    if (trip > p->trips[axis].most)
        return trip - frame_length(p->round, axis);
    return trip < p->trips[axis].least ? trip + frame_length(p->round, axis) : trip;
}

/* The shortest arc through 0 that holds every trip. It leaves out the widest gap between them. */
static span shortest_arc(const bool *is_trip, int length) {
    span arc = {0, length - 1};
    for (int before = 0, after = 1; after <= length; after++) {
        if (after < length && !is_trip[after])
            continue;
        if (length - (after - before) < length_of(arc))
            arc = (span){after - length, before};
        before = after;
    }

    /* A whole ring is best streamed both ways: that halves the numbers in the plan. */
    if (length_of(arc) == length - 1)
        arc = (span){-(length / 2), (length - 1) / 2};
    return arc;
}

static bool find_trips(planner *p, px_axis axis) {
    const px_round *round = p->round;
    int length = frame_length(round, axis);
    bool *is_trip = calloc((size_t)length, sizeof *is_trip);
    if (!is_trip)
        return false;

    span range = {0, 0};
    for (const px_want *want = round->wants; want < round->wants + round->want_count; want++) {
        int ends[2] = {want->near[axis], want->far[axis]};
        for (int i = 0; i < 2; i++) {
            int trip = ends[i] - want->output[axis];
            include(&range, trip);
            is_trip[trip < 0 ? trip + length : trip] = true;
        }
        if (axis == PX_AXIS_X)
            p->widest_seam = PX_MAX(p->widest_seam, abs(ends[1] - ends[0]));
    }

    p->trips[axis] = round->is_ring[axis] ? shortest_arc(is_trip, length) : range;
    free(is_trip);
    return true;
}

static request request_for(const planner *p, const px_want *want) {
    request r = {want, trip_to(p, want, PX_AXIS_X, want->near[PX_AXIS_X]),
                 .far = trip_to(p, want, PX_AXIS_X, want->far[PX_AXIS_X])};
    r.allowed.least = PX_MAX(p->last_window.least, PX_MAX(r.near, r.far) - p->first_window.most);
    r.allowed.most = PX_MIN(p->last_window.most, PX_MIN(r.near, r.far) - p->first_window.least);
    return r;
}

static int column_of(const planner *p, const request *r, int trip) {
    int column = r->want->output[PX_AXIS_X] + trip;
    if (column >= 0 && column < p->width)
        return column;
    column %= p->width;
    return column < 0 ? column + p->width : column;
}

/* How many more moves the passes would need, for the sake of this column. */
static int growth(const request *r, int trip) {
    return PX_MAX(0, r->allowed.least - trip) + PX_MAX(0, trip - r->allowed.most);
}

/* Slots */

static size_t pe_at(const planner *p, int column, int row) {
    return (size_t)row * (size_t)p->width + (size_t)column;
}

/* Tells quads apart. The far half of a seam always lies on the source's first column or row. */
static uint32_t name_of(const planner *p, const px_want *want, int row, bool with_lower_half) {
    bool right_seam = want->far[PX_AXIS_X] != want->near[PX_AXIS_X];
    bool lower_seam = with_lower_half && want->far[PX_AXIS_Y] != want->near[PX_AXIS_Y];
    uint32_t seams = (lower_seam ? 2U : 0U) + (right_seam ? 1U : 0U);
    return 4 * (uint32_t)pe_at(p, want->near[PX_AXIS_X], row) + seams + 1;
}

static uint32_t whole_name(const planner *p, const px_want *want) {
    return name_of(p, want, want->near[PX_AXIS_Y], true);
}

/* The PE's slot that holds the quad, or else an empty one; NONE if it has neither. */
static int slot_for(const slots *s, size_t pe, uint32_t name) {
    for (int slot = 0; slot < PX_ROUTE_SLOTS; slot++) {
        uint32_t held = s->quads[pe * PX_ROUTE_SLOTS + (size_t)slot];
        if (held == name || held == 0)
            return slot;
    }
    return NONE;
}

/* False if the quad was there already. */
static bool fill_slot(const planner *p, slots *s, int column, int row, int slot, uint32_t name) {
    uint32_t *held = &s->quads[pe_at(p, column, row) * PX_ROUTE_SLOTS + (size_t)slot];
    if (*held)
        return false;

    *held = name;
    if (slot == PX_ROUTE_SLOTS - 1)
        s->full[(size_t)row * p->row_words + (size_t)column / WORD_BITS] |= UINT64_C(1)
                                                                            << column % WORD_BITS;
    return true;
}

/* The slots that a column would newly take, or NONE if it lacks the room. */
static int slots_taken(const planner *p, const px_want *want, int column) {
    size_t pe = pe_at(p, column, want->output[PX_AXIS_Y]);
    int slot = slot_for(&p->at_output_row, pe, whole_name(p, want));
    if (slot == NONE)
        return NONE;
    if (p->at_output_row.quads[pe * PX_ROUTE_SLOTS + (size_t)slot])
        return 0;

    int taken = 1;
    int rows[2] = {want->near[PX_AXIS_Y], want->far[PX_AXIS_Y]};
    for (int i = 0; i < (rows[0] == rows[1] ? 1 : 2); i++) {
        pe = pe_at(p, column, rows[i]);
        slot = slot_for(&p->at_source_row, pe, name_of(p, want, rows[i], false));
        if (slot == NONE)
            return NONE;
        taken += !p->at_source_row.quads[pe * PX_ROUTE_SLOTS + (size_t)slot];
    }
    return taken;
}

/* The search */

/* The first trip from `trip` to `end`, by steps of 1 or -1, to a column with every slot that the
 * want could need; or NONE. It looks at 64 columns at a time. */
static int first_with_room(const planner *p, const request *r, int trip, int end, int step) {
    const uint64_t *rows[] = {
        p->at_output_row.full + (size_t)r->want->output[PX_AXIS_Y] * p->row_words,
        p->at_source_row.full + (size_t)r->want->near[PX_AXIS_Y] * p->row_words,
        p->at_source_row.full + (size_t)r->want->far[PX_AXIS_Y] * p->row_words};

    while ((end - trip) * step >= 0) {
        int column = column_of(p, r, trip);
        int word = column / WORD_BITS;
        int bit = column % WORD_BITS;
        uint64_t room = ~(rows[0][word] | rows[1][word] | rows[2][word]);

        int left_in_word = step > 0 ? PX_MIN(WORD_BITS - bit, p->width - column) : bit + 1;
        uint64_t ahead = step > 0 ? room >> bit : room << (WORD_BITS - 1 - bit);
        int skipped = WORD_BITS;
        if (ahead)
            skipped = step > 0 ? __builtin_ctzll(ahead) : __builtin_clzll(ahead);

        trip += step * PX_MIN(skipped, left_in_word);
        if (skipped < left_in_word)
            return (end - trip) * step >= 0 ? trip : NONE;
    }
    return NONE;
}

static int middle_of(const request *r) {
    return (r->allowed.least + r->allowed.most) / 2;
}

/* The trips that reach each column once. */
static span all_columns(const planner *p, const request *r) {
    int least = -r->want->output[PX_AXIS_X];
    if (p->round->is_ring[PX_AXIS_X])
        least = middle_of(r) - p->width / 2;
    return (span){least, least + p->width - 1};
}

static int nearest_with_room(const planner *p, const request *r) {
    span all = all_columns(p, r);
    int middle = PX_MIN(PX_MAX(middle_of(r), all.least), all.most);
    int above = first_with_room(p, r, middle, all.most, 1);

    int limit = above == NONE ? all.least : PX_MAX(all.least, 2 * middle - above + 1);
    int below = first_with_room(p, r, middle - 1, limit, -1);
    return below == NONE ? above : below;
}

typedef struct {
    int trip, growth, slots_taken;
} choice;

static void consider(const planner *p, const request *r, int trip, choice *best) {
    choice c = {trip, growth(r, trip), NONE};
    if (c.growth <= best->growth)
        c.slots_taken = slots_taken(p, r->want, column_of(p, r, trip));
    if (c.slots_taken != NONE && (c.growth < best->growth || c.slots_taken < best->slots_taken))
        *best = c;
}

/* The columns where one of the source rows holds the quad already. */
static void consider_copies(const planner *p, const request *r, int row, choice *best) {
    enum { MOST_TRIED = 16 }; /* the latest, so that the time for a pixel is bounded */
    uint32_t link = p->first_copy[pe_at(p, r->want->near[PX_AXIS_X], row)];
    for (int tried = 0; link && tried < MOST_TRIED; tried++, link = p->next_copy[link - 1]) {
        int least = all_columns(p, r).least;
        int column = (int)((link - 1) / PX_ROUTE_SLOTS - pe_at(p, 0, row));
        int beyond = column - column_of(p, r, least);
        consider(p, r, least + (beyond < 0 ? beyond + p->width : beyond), best);
    }
}

static int choose_column(const planner *p, const request *r) {
    choice best = {NONE, INT_MAX, INT_MAX};
    consider_copies(p, r, r->want->near[PX_AXIS_Y], &best);
    if (r->want->far[PX_AXIS_Y] != r->want->near[PX_AXIS_Y])
        consider_copies(p, r, r->want->far[PX_AXIS_Y], &best);
    if (best.growth == 0)
        return best.trip;

    int unused = nearest_with_room(p, r);
    return unused != NONE && growth(r, unused) < best.growth ? unused : best.trip;
}

/* Writing the plan */

static int32_t *entry(const planner *p, int channel, int x, int y) {
    px_size size = p->round->plan_size;
    return p->round->plan + (size_t)channel * px_area(size) + (size_t)y * (size_t)size.width + x;
}

static void write_picks(const planner *p, int pass, int column, int row, int slot,
                        const int picks[2]) {
    const px_route_channels *channels = &p->round->channels;
    for (int half = 0; half * PX_ROUTE_SLOTS < channels->pick_count[pass]; half++)
        *entry(p, channels->first_pick[pass] + half * PX_ROUTE_SLOTS + slot, column, row) =
            picks[half];
}

/* Brings the quad along one source row, and returns the pick that takes it on from there. */
static int hold_in_source_row(planner *p, const request *r, int trip, int row) {
    int column = column_of(p, r, trip);
    size_t pe = pe_at(p, column, row);
    uint32_t name = name_of(p, r->want, row, false);
    int slot = slot_for(&p->at_source_row, pe, name);

    if (fill_slot(p, &p->at_source_row, column, row, slot, name)) {
        int picks[2] = {r->near - trip, r->far - trip};
        write_picks(p, PX_SOURCE_ROWS, column, row, slot, picks);
        include(&p->first_window, picks[0]);
        include(&p->first_window, picks[1]);

        uint32_t *first = &p->first_copy[pe_at(p, r->want->near[PX_AXIS_X], row)];
        p->next_copy[pe * PX_ROUTE_SLOTS + (size_t)slot] = *first;
        *first = (uint32_t)(pe * PX_ROUTE_SLOTS + (size_t)slot + 1);
    }
    return PX_ROUTE_SLOTS * trip_to(p, r->want, PX_AXIS_Y, row) + slot;
}

static void serve(planner *p, const request *r, int trip) {
    const px_want *want = r->want;
    int x = want->output[PX_AXIS_X];
    int y = want->output[PX_AXIS_Y];
    int column = column_of(p, r, trip);
    int slot = slot_for(&p->at_output_row, pe_at(p, column, y), whole_name(p, want));

    if (fill_slot(p, &p->at_output_row, column, y, slot, whole_name(p, want))) {
        int picks[2];
        picks[0] = picks[1] = hold_in_source_row(p, r, trip, want->near[PX_AXIS_Y]);
        if (want->far[PX_AXIS_Y] != want->near[PX_AXIS_Y])
            picks[1] = hold_in_source_row(p, r, trip, want->far[PX_AXIS_Y]);
        write_picks(p, PX_COLUMNS, column, y, slot, picks);
    }

    const px_route_channels *channels = &p->round->channels;
    *entry(p, channels->first_pick[PX_OUTPUT_ROWS], x, y) = PX_ROUTE_SLOTS * trip + slot;
    for (int axis = 0; axis < channels->share_count; axis++)
        *entry(p, channels->first_share + axis, x, y) = want->shares[axis];
    include(&p->last_window, trip);
}

/* A whole round */

/* By the logarithm of how many columns it is allowed, which keeps neighbours together for the
 * host's caches. */
static int rank_of(const planner *p, const px_want *want) {
    int columns = PX_MAX(1, length_of(request_for(p, want).allowed) + 1);
    return 31 - __builtin_clz((unsigned)columns);
}

static void sort_wants(planner *p) {
    const px_round *round = p->round;
    size_t starts[RANKS + 1] = {0};
    for (size_t i = 0; i < round->want_count; i++)
        starts[rank_of(p, &round->wants[i]) + 1]++;
    for (int rank = 1; rank < RANKS; rank++)
        starts[rank] += starts[rank - 1];
    for (size_t i = 0; i < round->want_count; i++)
        p->order[starts[rank_of(p, &round->wants[i])]++] = (uint32_t)i;
}

/* The first pass gets the given part of the range. It must span any seam. */
static void divide_range(planner *p, double part) {
    span range = p->trips[PX_AXIS_X];
    part = fmin(1, fmax(part, p->widest_seam / fmax(1, length_of(range))));
    p->first_window = (span){(int)lround(part * range.least), (int)lround(part * range.most)};
    p->last_window = (span){range.least - p->first_window.least, range.most - p->first_window.most};
}

static void start_again(planner *p) {
    const px_round *round = p->round;
    slots *both[] = {&p->at_source_row, &p->at_output_row};
    for (size_t i = 0; i < PX_COUNT(both); i++) {
        memset(both[i]->quads, 0, px_area(round->size) * PX_ROUTE_SLOTS * sizeof(uint32_t));
        memset(both[i]->full, 0, p->row_words * (size_t)round->size.height * sizeof(uint64_t));
    }
    memset(p->first_copy, 0, px_area(round->size) * sizeof *p->first_copy);

    for (int channel = 0; channel < round->channels.count; channel++)
        for (int y = 0; y < round->size.height; y++)
            memset(entry(p, channel, 0, y), 0, (size_t)p->width * sizeof *round->plan);
}

/* On a random map nearly every slot is a miss in the host's cache. So the ones that a want is
 * likely to take are fetched a few wants ahead. gcc drops a call that only prefetches. */
static inline __attribute__((always_inline)) void prefetch_for(const planner *p,
                                                               const px_want *want) {
    request r = request_for(p, want);
    int row = want->near[PX_AXIS_Y];
    int column = column_of(p, &r, middle_of(&r));
    size_t slot = pe_at(p, column, row) * PX_ROUTE_SLOTS;

    __builtin_prefetch(&p->first_copy[pe_at(p, want->near[PX_AXIS_X], row)]);
    __builtin_prefetch(&p->at_source_row.quads[slot]);
    __builtin_prefetch(&p->next_copy[slot]);
    for (int i = 0; i < p->round->channels.pick_count[PX_SOURCE_ROWS]; i++)
        __builtin_prefetch(entry(p, i, column, row));
}

/* Returns the moves beyond the least, and counts another round as many again. If it is interrupted
 * it returns 0, which ends the search. */
static int try_division(planner *p, double part) {
    enum { WANTS_BETWEEN_QUESTIONS = 4096 };
    divide_range(p, part);
    sort_wants(p);

    p->waiting = 0;
    for (size_t i = 0; i < p->round->want_count; i++) {
        if (i % WANTS_BETWEEN_QUESTIONS == 0 && !px_may_go_on(p->round->interrupt, &(px_error){0}))
            return 0;
        if (i + LOOKAHEAD < p->round->want_count)
            prefetch_for(p, &p->round->wants[p->order[i + LOOKAHEAD]]);

        px_want *want = &p->round->wants[p->order[i]];
        request r = request_for(p, want);
        int trip = choose_column(p, &r);
        want->is_served = trip != NONE;
        if (want->is_served)
            serve(p, &r, trip);
        else
            p->waiting++;
    }

    int along_rows = length_of(p->first_window) + length_of(p->last_window);
    int extra = along_rows - length_of(p->trips[PX_AXIS_X]);
    return p->waiting ? extra + along_rows + length_of(p->trips[PX_AXIS_Y]) : extra;
}

/* Halves suit nearly every map. Where many pixels share quads, the last pass may need more. */
static void plan_with_best_division(planner *p) {
    static const double parts[] = {0.5, 0.25, 0, 0.75};
    enum { SPARE_MOVES = 16 };
    int least = length_of(p->trips[PX_AXIS_X]) + length_of(p->trips[PX_AXIS_Y]);

    size_t best = 0;
    int best_extra = INT_MAX;
    for (size_t i = 0; i < PX_COUNT(parts); i++) {
        int extra = try_division(p, parts[i]);
        if (extra <= least / 4 + SPARE_MOVES)
            return;

        if (extra < best_extra) {
            best = i;
            best_extra = extra;
        }
        start_again(p);
    }
    try_division(p, parts[best]);
}

/* Zeros. A failure clears `ok`. */
static void *take(size_t count, size_t size, bool *ok) {
    void *memory = calloc(count, size);
    if (memory)
        px_prefer_huge_pages(memory, count * size);
    *ok = *ok && memory;
    return memory;
}

static slots new_slots(const planner *p, bool *ok) {
    px_size size = p->round->size;
    return (slots){take(px_area(size) * PX_ROUTE_SLOTS, sizeof(uint32_t), ok),
                   take(p->row_words * (size_t)size.height, sizeof(uint64_t), ok)};
}

static void free_slots(slots s) {
    free(s.quads);
    free(s.full);
}

bool px_plan_round(const px_round *round, px_error *error) {
    planner p = {round, round->size.width, px_divide_up((uint64_t)round->size.width, WORD_BITS)};
    bool ok = find_trips(&p, PX_AXIS_X) && find_trips(&p, PX_AXIS_Y);
    p.at_source_row = new_slots(&p, &ok);
    p.at_output_row = new_slots(&p, &ok);
    p.first_copy = take(px_area(round->size), sizeof *p.first_copy, &ok);
    p.next_copy = take(px_area(round->size) * PX_ROUTE_SLOTS, sizeof *p.next_copy, &ok);
    p.order = take(round->want_count, sizeof *p.order, &ok);
    if (ok)
        plan_with_best_division(&p);

    free_slots(p.at_source_row);
    free_slots(p.at_output_row);
    free(p.first_copy);
    free(p.next_copy);
    free(p.order);
    return ok ? px_may_go_on(round->interrupt, error) : px_out_of_memory(error);
}
