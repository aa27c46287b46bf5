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

/* Walks over the lanes of the active PEs. */
typedef struct {
    const uint32_t *guard; /* NULL if all are active */
    bool negated;
    size_t lane, row_end, end; /* indices into a plane */
    size_t width, stride;      /* the lanes between them are padding */
} walk;

static walk start_walk(const px_trace *trace, const px_issue *issue) {
    walk w = {.guard = lanes_of(trace, issue->guard).plane, .stride = trace->planes->stride};
    w.negated = issue->instruction->guard_negated;
    w.width = w.row_end = (size_t)trace->planes->size.width;

    /* A guard that has no plane is zero everywhere. */
    bool is_nobody = issue->guard.kind != PX_ABSENT && !w.guard && !w.negated;
    w.end = is_nobody ? 0 : w.stride * (size_t)trace->planes->size.height;
    return w;
}

static inline bool is_idle_chunk(const walk *w) {
    uint32_t any = 0;
    for (size_t i = 0; i < PX_CHUNK; i++)
        any |= w->guard[w->lane + i];
    return !any;
}

/* Moves to the first active lane from here on. False if there is none. */
static inline bool finds_active(walk *w) {
    while (w->lane < w->end) {
        if (w->lane >= w->row_end) {
            w->row_end += w->stride;
            w->lane = w->row_end - w->width;
        } else if (!w->guard || (w->guard[w->lane] != 0) != w->negated) {
            return true;
        } else {
            bool skips_chunk = !w->negated && w->lane % PX_CHUNK == 0 && is_idle_chunk(w);
            w->lane += skips_chunk ? PX_CHUNK : 1;
        }
    }
    return false;
}

#define FOR_EACH_ACTIVE(w, trace, issue)                                                           \
    for (walk w = start_walk(trace, issue); finds_active(&(w)); (w).lane++)

bool px_is_plain_access(const px_simulator *s, const px_trace *trace, const px_issue *issue) {
    px_form form = px_operation_of(issue->instruction)->form;
    bool is_local = form == PX_FORM_READ || form == PX_FORM_WRITE;
    bool is_tally =
        form == PX_FORM_ACCUMULATE && issue->store->type == PX_TYPE_I32 && !issue->store->journal;
    if (!is_local && !is_tally && form != PX_FORM_LOAD && form != PX_FORM_STORE)
        return false;
    bool has_coordinate =
        issue->sources[0].kind == PX_COORDINATE || issue->sources[1].kind == PX_COORDINATE;
    if (has_coordinate || s->is_tiled || s->options.counts_by_pe ||
        px_on_controller(issue->instruction))
        return false;

    /* Every address must be good. */
    uint64_t addresses = px_address_count(s, issue);
    operand_lanes address = lanes_of(trace, issue->sources[0]);
    FOR_EACH_ACTIVE(w, trace, issue)
    if (at(&address, w.lane) >= addresses)
        return false;
    return true;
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

bool px_access_memory(px_simulator *s, const px_trace *trace, const px_issue *issue,
                      px_outcome *outcome) {
    const px_instruction *instruction = issue->instruction;
    bool is_wide = px_is_wide(px_operation_of(instruction)->type);
    bool is_tally = px_operation_of(instruction)->form == PX_FORM_ACCUMULATE;
    bool reads = instruction->result_count > 0;
    void *results = NULL;
    if (reads)
        results = px_plane_open(&s->planes, px_register_home(instruction->results[0]), s->error);
    if (reads && !results)
        return false;

    /* After opening the results, which may give one of these its plane. */
    operand_lanes address = lanes_of(trace, issue->sources[0]);
    operand_lanes value = lanes_of(trace, issue->sources[1]);
    uint64_t active = 0;
    FOR_EACH_ACTIVE(w, trace, issue) {
        uint64_t where = at(&address, w.lane);
        uint64_t bits = at(&value, w.lane);
        active++;
        if (reads)
            px_set_lane(results, is_wide, w.lane, fetch(s, issue, is_wide, where, w.lane));
        else if (is_tally)
            ((uint32_t *)issue->elements)[where] += (uint32_t)bits;
        else if (!put(s, issue, is_wide, where, w.lane, bits))
            return false;
    }

    *outcome = (px_outcome){.transfers = active};
    px_count_active(s, issue->index, active);
    return true;
}
