/* Converts the accesses that no plane serves. They go to array memory, which all PEs share, or to
 * each PE's own memory.
 *
 * The iterations run at once, a statement at a time, yet each read must get what it would in the
 * serial loop. No iteration reads what an earlier one wrote, or this would be no band. What is left
 * to do depends on who else writes the element:
 *
 *     the C                           who else writes there, and what the C becomes
 *
 *     x = a[p[i]];                    nobody: a plain load from the window, the array itself
 *
 *     x = a[i + k]; a[i] = y;         a later iteration may, so x comes from a copy of the window
 *
 *     a[i] = y; x = a[i + k];         a later one may, or if k is 0 this one has. Each write leaves
 *                                     its iteration's number in the array's stamps, and then
 *                                     x = stamps[i + k] == iteration ? window[i + k] : copy[i + k]
 *
 *     t[j] = y; x = t[j];             many iterations write it. Each works on a private t, and
 *                                     writes the window too if the stamps show no later writer
 *
 *     if (c) t[j] = y; x = t[k];      the same, but x may be the old value. Private marks say what
 *                                     has been written: x = marks[k] ? private[k] : copy[k]
 *
 *     h[p[i]] += y;                   many add to it: one instruction accumulates all their terms
 *
 * An array that the loop declares for itself is simply private. */
#include "translator/mesh/spmd.h"

#include <assert.h>

static const char THROUGH_MEMORY[] = "goes through array memory";

/* The access that is being converted. */
typedef struct {
    px_spmd *s;
    px_stage *stage;
    px_ir *ir;
    const px_expr *element, *index;
    px_object *array;
    const px_host_array *host; /* NULL if the loop declares the array */
} route;

static route route_of(px_spmd *s, const px_expr *element, const px_expr *index) {
    const px_host_array *host = px_find_host_array(s->stage->nest, element->object);
    return (route){s, s->stage, s->ir, element, index, element->object, host};
}

static const px_expr *element_of(const route *r, px_object *object, const px_expr *index) {
    return px_element(r->ir, object, object->type, index, r->element->position);
}

static void assign(const route *r, px_body *to, const px_expr *target, const px_expr *value) {
    px_add_stmt(r->ir, to,
                (px_stmt){PX_DO_ASSIGN, r->element->position, .target = target, .value = value});
}

/* Ports */

/* The IR's indices count in units of an array's smallest member. A port counts whole elements. */
static const px_expr *in_elements(const route *r, const px_expr *units) {
    int shift = __builtin_ctzll((uint64_t)px_units_in(r->array, r->element->type));
    return shift ? px_apply(r->ir, PX_C_SHR, units, px_integer(r->ir, units->type, shift)) : units;
}

/* The element's index in a port, which starts at the user's element `first`. */
static const px_expr *index_in(const route *r, const px_port *port) {
    px_ir *ir = r->ir;
    assert(r->host);

    /* A wide index that the data decide may be anything. It is clamped, so that it cannot wrap
     * into the port when it is narrowed. */
    if (r->host->is_open && !px_type_includes(PX_TYPE_I32, px_unwidened(r->index)->type)) {
        const px_expr *at = px_size_arithmetic(ir, PX_C_SUB, in_elements(r, r->index), port->first);
        at = px_size_arithmetic(ir, PX_C_MIN, at, px_long(ir, INT32_MAX));
        return px_convert(ir, PX_TYPE_I32, px_size_arithmetic(ir, PX_C_MAX, at, px_long(ir, -1)));
    }

    /* For any other, the cheaper 32-bit arithmetic gives the same. */
    const px_expr *units = px_long(ir, px_units_in(r->array, r->element->type));
    const px_expr *start = px_low_word(ir, px_size_arithmetic(ir, PX_C_MUL, port->first, units));
    return in_elements(r, px_in_ints(ir, PX_C_SUB, px_low_word(ir, r->index), start));
}

static bool is_written_by_bands(const px_stage *stage, const px_object *array) {
    PX_EACH(band, stage->bands)
        if (px_finding_of(*band, array))
            return true;
    return false;
}

/* The host makes copies and clears stamps before a stage starts. So they can serve only a stage of
 * one band, and only an array whose size the host knows. */
static px_port *port_of(const route *r, px_port_kind kind) {
    px_stage *stage = r->stage;
    px_position position = r->element->position;
    bool is_tiled = stage->kind == PX_STAGE_TILED;
    if (stage->kind == PX_STAGE_RESIDENT && r->s->band && is_written_by_bands(stage, r->array))
        px_refuse_at(stage->nest, position, "'%s' cannot stay on the mesh", r->array->name);
    else if (kind != PX_PORT_WINDOW && (!is_tiled || r->host->is_open))
        px_refuse_at(
            stage->nest, position, "its iterations need copies of '%s', which %s", r->array->name,
            is_tiled ? "has no known size" : "only a program built by pixmesh cc can make");

    return px_port_for(stage, (px_port){kind, r->array, .type = r->element->type});
}

/* The element in the array's copy, or its stamp. */
static const px_expr *in_port(const route *r, px_port_kind kind) {
    px_port *port = port_of(r, kind);
    return element_of(r, port->object, index_in(r, port));
}

/* Private arrays */

typedef enum { VALUES, MARKS } contents;

/* Finds room for it in PE memory, or else in array memory. */
static px_private new_private(const route *r, contents holds) {
    px_stage *stage = r->stage;
    px_position position = r->element->position;
    px_type type = holds == MARKS ? PX_TYPE_U8 : r->element->type;
    int64_t units = px_units_in(r->array, r->element->type);
    int64_t length = r->array->length / units; /* 0 behind a pointer */
    px_object object = {.name = r->array->name, .is_array = true, .type = type, .length = length};
    px_private own = {r->array, r->element->type, holds == MARKS, px_new_object(r->ir, object)};

    int64_t words = px_is_wide(type) ? 2 * length : length;
    bool host_knows_size = length || (r->host && !r->host->is_open);
    if (length && stage->local_words + words <= PX_MOST_LOCAL_WORDS) {
        own.address = stage->local_words;
        stage->local_words += words;
    } else if (stage->kind != PX_STAGE_IMAGE && host_knows_size) {
        own.slots = px_port_for(stage, (px_port){PX_PORT_SLOTS, r->array, own.object, own.type,
                                                 .length = length ? px_long(r->ir, length) : NULL});
    } else {
        px_refuse_at(
            stage->nest, position,
            "each iteration needs its own '%s', which is too large for a PE or of no known size",
            r->array->name);
    }

    /* Nothing would clear the marks between bands. They are refused in the same words as stamps. */
    if (holds == MARKS && stage->kind != PX_STAGE_TILED)
        port_of(r, PX_PORT_STAMPS);

    /* A table of constants is written into every PE before the body starts. */
    if (r->array->table && own.slots)
        px_refuse_at(stage->nest, position, "the table '%s' does not fit in a PE", r->array->name);
    else if (r->array->table)
        for (int64_t i = 0; i < length; i++)
            assign(r, &stage->prologue, element_of(r, own.object, px_int(r->ir, i)),
                   px_bits(r->ir, own.type, r->array->table[i * units]));
    return own;
}

static px_private private_of(const route *r, contents holds) {
    PX_EACH(known, r->stage->privates)
        if (known->array == r->array && known->type == r->element->type &&
            known->holds_marks == (holds == MARKS))
            return *known;

    px_private own = new_private(r, holds);
    PX_ADD(r->ir->arena, r->stage->privates, own);
    return own;
}

/* The element in the PE's private array, or its mark. */
static const px_expr *in_private(const route *r, contents holds) {
    px_ir *ir = r->ir;
    px_private own = private_of(r, holds);
    const px_expr *index = in_elements(r, px_low_word(ir, r->index));
    if (!own.slots) {
        px_note_route(r->s, r->element, "is in each PE's own memory");
        return element_of(r, own.object, index);
    }

    /* The PEs' slots lie end to end. Those of no declared length are each a window's size. */
    px_note_route(r->s, r->element, "has a copy for each PE, in array memory");
    if (!own.slots->length)
        index = index_in(r, own.slots);
    const px_expr *start = px_in_ints(ir, PX_C_MUL, px_pe_number(r->stage), own.slots->count);
    return element_of(r, own.object, px_in_ints(ir, PX_C_ADD, start, index));
}

/* Windows. C sees an image's channels interleaved, but array memory keeps them apart. So a[i] is
 * element i / channels of channel i % channels, and each channel needs an access of its own. All
 * other arrays have one channel. */

static int channels_of(const route *r) {
    return r->array->is_outer ? PX_MAX(r->host->channels, 1) : 1;
}

static const px_expr *in_channel(const route *r, int channel, bool is_tally) {
    px_port *port = port_of(r, PX_PORT_WINDOW);
    px_object *object = px_new_object(r->ir, *port->object);
    object->channel = channel;
    object->is_tally = is_tally;
    object->whole = port->object;

    const px_expr *channels = px_int(r->ir, channels_of(r));
    return element_of(r, object, px_in_ints(r->ir, PX_C_DIV, index_in(r, port), channels));
}

static const px_expr *is_channel(const route *r, int channel) {
    px_ir *ir = r->ir;
    if (channels_of(r) == 1)
        return px_int(ir, 1);

    const px_expr *index = px_low_word(ir, r->index);
    const px_expr *rest = px_in_ints(ir, PX_C_REM, index, px_int(ir, channels_of(r)));
    return px_in_ints(ir, PX_C_EQ, rest, px_int(ir, channel));
}

static const px_expr *read_window(const route *r) {
    const px_expr *value = in_channel(r, 0, false);
    for (int channel = 1; channel < channels_of(r); channel++)
        value = px_select_expr(r->ir, is_channel(r, channel), in_channel(r, channel, false), value);
    return value;
}

static void write_window(const route *r, px_body *to, const px_expr *value, bool adds) {
    for (int channel = 0; channel < channels_of(r); channel++) {
        const px_expr *target = in_channel(r, channel, adds);
        const px_expr *stored = adds ? px_apply(r->ir, PX_C_ADD, target, value) : value;
        if (stored == target)
            continue; /* it adds 0 */

        px_body write = {0};
        assign(r, &write, target, stored);
        px_add_if(r->ir, to, is_channel(r, channel), write, r->element->position);
    }
}

/* What the band's reads of an array need, as at the head of this file */

static bool needs_copy(px_access read) {
    return read.is_shared;
}

static bool needs_own_value(px_access read) {
    return read.sees_own;
}

/* Both its own iteration and another may write there, so it asks who wrote last.
 */
static bool needs_stamps(px_access read) {
    return read.sees_own && read.is_shared;
}

/* It may get its own iteration's value or the old one, so it asks whether it has written there. */
static bool needs_marks(px_access read) {
    return read.sees_own && read.is_exposed;
}

/* A write must leave behind whatever any read of the array will look for. */
static bool some_read(const route *r, bool (*needs)(px_access read)) {
    PX_EACH(access, r->s->band->analysis->accesses)
        if (access->element->object == r->array &&
            needs(px_accesses_at(r->s->band, access->element)))
            return true;
    return false;
}

/* Reads */

static bool is_written_on_planes(const route *r) {
    PX_EACH(plane, r->stage->planes)
        if ((*plane)->array == r->array && (*plane)->is_written)
            return true;
    return false;
}

const px_expr *px_read_memory(px_spmd *s, const px_expr *element, const px_expr *index) {
    px_ir *ir = s->ir;
    route r = route_of(s, element, index);
    if (!r.host)
        return in_private(&r, VALUES);

    /* There is no hazard unless the band writes the array in memory. */
    const px_array_finding *finding = px_finding_of(s->band, r.array);
    px_access read = {0};
    if (finding && !is_written_on_planes(&r))
        read = px_accesses_at(s->band, element);

    bool is_private = read.sees_own && finding->is_rewritten;
    if (is_private && !needs_marks(read))
        return in_private(&r, VALUES);

    px_note_route(s, element, THROUGH_MEMORY);
    const px_expr *old = read.is_shared ? in_port(&r, PX_PORT_COPY) : read_window(&r);
    if (is_private) {
        const px_expr *own = in_private(&r, VALUES);
        return px_select_expr(ir, px_truth(ir, in_private(&r, MARKS)), own, old);
    }
    if (!needs_stamps(read))
        return old;

    const px_expr *current = read_window(&r);
    const px_expr *writer = in_port(&r, PX_PORT_STAMPS);
    return px_select_expr(ir, px_in_ints(ir, PX_C_EQ, writer, s->iteration), current, old);
}

/* The port that has what the array held before the band. */
static px_port *port_of_old_values(const route *r) {
    bool is_overwritten =
        px_finding_of(r->s->band, r->array) && !is_written_on_planes(r) && some_read(r, needs_copy);
    return port_of(r, is_overwritten ? PX_PORT_COPY : PX_PORT_WINDOW);
}

static const px_expr *in_units(const route *r, const px_expr *elements) {
    const px_expr *units = px_long(r->ir, px_units_in(r->array, r->element->type));
    return px_low_word(r->ir, px_long_mul(r->ir, elements, units));
}

const px_expr *px_place_in_window(px_spmd *s, const px_expr *element, const px_expr *index) {
    route r = route_of(s, element, index);
    const px_expr *start = in_units(&r, port_of_old_values(&r)->first);
    return px_in_ints(s->ir, PX_C_SUB, px_low_word(s->ir, index), start);
}

const px_expr *px_window_length(px_spmd *s, const px_expr *element) {
    route r = route_of(s, element, NULL);
    return in_units(&r, port_of_old_values(&r)->count);
}

const px_expr *px_read_place(px_spmd *s, const px_expr *element, const px_expr *place) {
    /* An image function's windows start at 0, so there a place is an index. */
    route r = route_of(s, element, px_convert(s->ir, PX_TYPE_I64, place));
    if (s->stage->kind == PX_STAGE_IMAGE)
        return read_window(&r);
    return element_of(&r, port_of_old_values(&r)->object, in_elements(&r, place));
}

/* Writes */

/* For an element that several iterations may write. The latest one's value must end up there. */
static void write_private(const route *r, px_body *to, const px_expr *value, bool last_writes_all) {
    px_spmd *s = r->s;
    if (some_read(r, needs_own_value))
        assign(r, to, in_private(r, VALUES), value);
    if (some_read(r, needs_marks))
        assign(r, to, in_private(r, MARKS), px_integer(r->ir, PX_TYPE_U8, 1));

    /* If the band's last iteration is sure to write the element, the others need not. Otherwise a
     * write goes ahead unless a later iteration has left its stamp. Several PEs may pass that test
     * at once, but of their stores the last PE's wins, and that PE has the latest iteration. */
    px_body publish = {0};
    const px_expr *is_latest = px_in_ints(r->ir, PX_C_EQ, s->iteration, s->iterations);
    if (!last_writes_all) {
        const px_expr *stamp = in_port(r, PX_PORT_STAMPS);
        is_latest = px_in_ints(r->ir, PX_C_LE, stamp, s->iteration);
        assign(r, &publish, stamp, s->iteration);
    }
    write_window(r, &publish, value, false);
    px_add_if(r->ir, to, is_latest, publish, r->element->position);
}

/* Puts a value in a variable, if it reads an array. */
static const px_expr *evaluated_once(const route *r, px_body *to, const char *name,
                                     const px_expr *value) {
    if (px_is_invariant((px_usage){0}, value))
        return value;

    px_object *variable = px_new_variable(r->ir, name, px_unwidened(value)->type);
    px_add_assignment(r->ir, to, variable, value, r->element->position);
    return px_convert(r->ir, value->type, px_get(r->ir, variable));
}

void px_write_memory(px_spmd *s, px_body *to, const px_expr *element, const px_expr *index,
                     const px_expr *value) {
    route r = route_of(s, element, index);
    if (!r.host) {
        assign(&r, to, in_private(&r, VALUES), value);
        return;
    }

    /* One write may become several, and the first may change what the index or the value reads. */
    r.index = evaluated_once(&r, to, "index", index);
    value = evaluated_once(&r, to, "value", value);

    const px_array_finding *finding = px_finding_of(s->band, r.array);
    if (!finding) {
        /* This is serial code between bands. Every PE would write the same, so PE (0, 0) does. */
        const px_expr *const *at = s->stage->coordinates;
        const px_expr *is_first = px_falsity(s->ir, px_in_ints(s->ir, PX_C_OR, at[0], at[1]));
        px_body write = {0};
        write_window(&r, &write, value, false);
        px_add_if(s->ir, to, is_first, write, element->position);
    } else if (finding->is_rewritten && !finding->is_tally) {
        px_note_route(s, element, THROUGH_MEMORY);
        write_private(&r, to, value, finding->last_writes_all);
    } else {
        px_note_route(s, element, THROUGH_MEMORY);
        write_window(&r, to, value, finding->is_tally);
        s->stage->keeps_order |= finding->is_scattered;
        if (!finding->is_tally && some_read(&r, needs_stamps))
            assign(&r, to, in_port(&r, PX_PORT_STAMPS), s->iteration);
    }
}
