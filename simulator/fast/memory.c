/* Loads, stores and PE memory with an address for each PE. This does what the reference engine
 * does, but visits only the active PEs, and leaves it every case that is rare or that faults. */
#include "simulator/fast/memory.h"

#include "simulator/fast/trace/early.h"
#include "simulator/reference/reference.h"

/* An operand's value in every PE. */
typedef struct {
    const void *plane; /* or NULL, and then all have `bits` */
    uint64_t bits;
    bool is_wide;
} operand_lanes;

static operand_lanes lanes_of(const px_trace *trace, px_operand operand) {
    if (operand.kind != PX_REGISTER)
        return (operand_lanes){NULL, operand.bits};
    return (operand_lanes){px_trace_plane_of(trace, px_register_home(operand)), 0,
                           operand.file == PX_WIDE};
}

static inline uint64_t at(const operand_lanes *c, size_t lane) {
    return c->plane ? px_lane(c->plane, c->is_wide, lane) : c->bits;
}

/* Walks over the active PEs, a *batch* at a time, so that each loop over those can be simple. */
enum { BATCH = 256 };

typedef struct {
    const px_planes *planes;
    const uint32_t *guard; /* NULL if all are active */
    bool negated;
    px_pe next;

    size_t first; /* a lane of the planes, */
    size_t count;
    uint8_t active[BATCH]; /* and how far each PE of the batch lies beyond it */
} walk;

static walk start_walk(const px_trace *trace, const px_issue *issue) {
    walk w = {trace->planes, lanes_of(trace, issue->guard).plane};
    w.negated = issue->instruction->guard_negated;

    /* A guard that has no plane is zero everywhere. */
    if (issue->guard.kind != PX_ABSENT && !w.guard && !w.negated)
        w.next.y = trace->planes->size.height;
    return w;
}

static size_t list_active(walk *w, size_t length) {
    size_t count = w->guard ? 0 : length;
    for (size_t i = 0; w->guard && i < length; i++)
        count += (w->guard[w->first + i] != 0) != w->negated;

    if (count == length)
        for (size_t i = 0; i < length; i++)
            w->active[i] = (uint8_t)i;
    else
        for (size_t i = 0, found = 0; found < count; i++) {
            w->active[found] = (uint8_t)i;
            found += (w->guard[w->first + i] != 0) != w->negated;
        }
    return count;
}

static bool next_batch(walk *w) {
    px_size size = w->planes->size;
    if (w->next.y == size.height)
        return false;

    int length = PX_MIN(size.width - w->next.x, BATCH);
    w->first = px_plane_index(w->planes, w->next.x, w->next.y);
    w->count = list_active(w, (size_t)length);

    w->next.x += length;
    if (w->next.x == size.width)
        w->next = (px_pe){0, w->next.y + 1};
    return true;
}

static bool has_good_addresses(const px_simulator *s, const px_trace *trace,
                               const px_issue *issue) {
    uint64_t addresses = px_address_count(s, issue);
    operand_lanes address = lanes_of(trace, issue->sources[0]);

    /* Most often even the idle PEs have good ones, which is quicker to tell. */
    uint32_t highest = (uint32_t)address.bits;
    for (int y = 0; address.plane && y < s->planes.size.height; y++) {
        const uint32_t *row = (const uint32_t *)address.plane + px_plane_index(&s->planes, 0, y);
        for (int x = 0; x < s->planes.size.width; x++)
            highest = PX_MAX(highest, row[x]);
    }

    for (walk w = start_walk(trace, issue); highest >= addresses && next_batch(&w);)
        for (size_t i = 0; i < w.count; i++)
            if (at(&address, w.first + w.active[i]) >= addresses)
                return false;
    return true;
}

bool px_is_plain_access(const px_simulator *s, const px_trace *trace, const px_issue *issue) {
    px_form form = px_operation_of(issue->instruction)->form;
    bool is_local = form == PX_FORM_READ || form == PX_FORM_WRITE;
    bool is_tally =
        form == PX_FORM_ACCUMULATE && issue->store->type == PX_TYPE_I32 && !issue->store->journal;
    if (!is_local && !is_tally && form != PX_FORM_LOAD && form != PX_FORM_STORE)
        return false;
    bool has_coordinate =
        issue->sources[0].kind == PX_COORDINATE || issue->sources[1].kind == PX_COORDINATE;
    return !has_coordinate && !s->is_tiled && !s->options.counts_by_pe &&
           !px_on_controller(issue->instruction) && has_good_addresses(s, trace, issue);
}

static inline uint64_t local_word(const px_simulator *s, uint64_t address, size_t lane) {
    const uint32_t *plane = s->planes.homes[PX_HOME_MEMORY + address];
    return plane ? plane[lane] : 0;
}

static inline uint64_t fetch(const px_simulator *s, const px_issue *issue, bool is_wide,
                             uint64_t address, size_t lane) {
    if (!issue->store)
        return local_word(s, address, lane) |
               (is_wide ? local_word(s, address + 1, lane) << 32 : 0);
    if (px_types[issue->store->type].size < sizeof(uint32_t))
        return px_element_read(issue->store->type, issue->elements, address);

    uint64_t bits = 0; /* the host is little-endian, and a user's array may not be aligned */
    if (is_wide)
        memcpy(&bits, (const char *)issue->elements + address * sizeof(uint64_t), sizeof(uint64_t));
    else
        memcpy(&bits, (const char *)issue->elements + address * sizeof(uint32_t), sizeof(uint32_t));
    return bits;
}

static bool put_local(px_simulator *s, uint64_t address, size_t lane, uint64_t bits) {
    uint32_t *plane = s->planes.homes[PX_HOME_MEMORY + address];
    if (!plane)
        plane = px_plane_open(&s->planes, PX_HOME_MEMORY + address, s->error);
    if (plane)
        plane[lane] = (uint32_t)bits;
    return plane != NULL;
}

/* False for want of memory. */
static inline bool put(px_simulator *s, const px_issue *issue, bool is_wide, uint64_t address,
                       size_t lane, uint64_t bits) {
    if (issue->store)
        return px_store_element(s, issue, address, bits);
    if (!put_local(s, address, lane, bits))
        return false;
    return !is_wide || put_local(s, address + 1, lane, bits >> 32);
}

typedef struct {
    const px_issue *issue;
    bool is_wide;
    operand_lanes address, value;
    void *results;
} transfer;

static void read_batch(const px_simulator *s, transfer a, const walk *w) {
    for (size_t i = 0; i < w->count; i++) {
        size_t lane = w->first + w->active[i];
        px_set_lane(a.results, a.is_wide, lane,
                    fetch(s, a.issue, a.is_wide, at(&a.address, lane), lane));
    }
}

static void add_batch(transfer a, const walk *w) {
    uint32_t *elements = a.issue->elements;
    for (size_t i = 0, first = w->first, count = w->count; i < count; i++) {
        size_t lane = first + w->active[i];
        elements[at(&a.address, lane)] += (uint32_t)at(&a.value, lane);
    }
}

/* For elements that take a register's bits as they are. */
static inline void copy_batch(transfer a, const walk *w, size_t bytes) {
    char *elements = a.issue->elements;
    for (size_t i = 0, first = w->first, count = w->count; i < count; i++) {
        size_t lane = first + w->active[i];
        uint64_t bits = at(&a.value, lane);
        memcpy(elements + at(&a.address, lane) * bytes, &bits, bytes);
    }
}

/* False for want of memory. */
static bool write_batch(px_simulator *s, transfer a, const walk *w) {
    const px_store *store = a.issue->store;
    if (store && !store->journal && px_types[store->type].size >= sizeof(uint32_t)) {
        if (a.is_wide)
            copy_batch(a, w, sizeof(uint64_t));
        else
            copy_batch(a, w, sizeof(uint32_t));
        return true;
    }

    for (size_t i = 0; i < w->count; i++) {
        size_t lane = w->first + w->active[i];
        if (!put(s, a.issue, a.is_wide, at(&a.address, lane), lane, at(&a.value, lane)))
            return false;
    }
    return true;
}

bool px_access_memory(px_simulator *s, const px_trace *trace, const px_issue *issue,
                      px_outcome *outcome) {
    const px_instruction *instruction = issue->instruction;
    transfer a = {issue, px_is_wide(px_operation_of(instruction)->type)};
    bool reads = instruction->result_count > 0;
    if (reads)
        a.results = px_plane_open(&s->planes, px_register_home(instruction->results[0]), s->error);
    if (reads && !a.results)
        return false;

    /* After opening the results, which may give one of these its plane. */
    a.address = lanes_of(trace, issue->sources[0]);
    a.value = lanes_of(trace, issue->sources[1]);
    uint64_t active = 0;
    for (walk w = start_walk(trace, issue); next_batch(&w); active += w.count) {
        if (reads)
            read_batch(s, a, &w);
        else if (px_operation_of(instruction)->form == PX_FORM_ACCUMULATE)
            add_batch(a, &w);
        else if (!write_batch(s, a, &w))
            return false;
    }

    *outcome = (px_outcome){.transfers = active};
    px_count_active(s, issue->index, active);
    return true;
}
