/* Collects a loop's steps, and then allocates registers in one pass over them. When there are too
 * few, the value that is needed last goes to memory (Belady's rule). When there are some to spare,
 * constants keep them for the whole loop. */
#include "simulator/fast/native/assembler.h"

#include "simulator/fast/native/encoder.h"

#include <assert.h>
#include <limits.h>

enum { NEVER = INT_MAX, LOOP_ALIGNMENT = 64 };

void px_begin_host_loop(px_assembler *a, int lane_bytes) {
    a->lane_bytes = lane_bytes;
    a->step_count = a->resident_count = a->constant_count = 0;

    /* Value 0 stands for "none". It seems to be in register 0, which is how that is encoded. */
    a->value_count = 1;
    a->values[0] = (px_host_place){.host_register = 1};

    px_add_code(a, 0, (int)(8 - a->bytes.count % 8)); /* aligns the constants */
}

static px_host_value add_value(px_assembler *a, px_host_place place) {
    assert(a->value_count < (int)PX_COUNT(a->values));
    place.next_use = NEVER;
    a->values[a->value_count] = place;
    return a->value_count++;
}

px_host_value px_host_constant(px_assembler *a, px_type type, uint64_t bits) {
    /* Dividing all ones by a lane of ones gives a 1 in each lane. */
    uint64_t lane = UINT64_MAX >> (64 - 8 * px_types[type].size);
    uint64_t pattern = (bits & lane) * (UINT64_MAX / lane);
    for (int i = 0; i < a->constant_count; i++)
        if (a->constants[i].pattern == pattern)
            return a->constants[i].value;

    px_host_place place = {
        .is_in_memory = true, .is_constant = true, .address.offset = (ptrdiff_t)a->bytes.count};
    px_add_code(a, pattern, sizeof pattern);

    assert(a->constant_count < PX_MOST_HOST_CONSTANTS);
    a->constants[a->constant_count].pattern = pattern;
    return a->constants[a->constant_count++].value = add_value(a, place);
}

px_host_value px_host_memory(px_assembler *a, px_host_address address, bool is_mask) {
    is_mask &= a->encoder->mask_registers > 0;
    return add_value(a, (px_host_place){is_mask, .is_in_memory = true, .address = address});
}

/* Residents take registers from the top down, and `allocate` stays below them. */
static void make_resident(px_assembler *a, px_host_value value) {
    a->values[value].host_register = a->encoder->vector_registers - a->resident_count;
    a->residents[a->resident_count++] = value;
}

px_host_value px_host_resident(px_assembler *a, px_host_address address) {
    if (a->resident_count == a->encoder->vector_registers / 3)
        return 0;

    px_host_value value = px_host_memory(a, address, false);
    make_resident(a, value);
    return value;
}

px_host_value px_host_apply(px_assembler *a, px_encoding encoding, px_host_value left,
                            px_host_value right, px_host_value mask) {
    assert(encoding && a->step_count < PX_MOST_HOST_STEPS);
    px_host_value result = 0;
    if (!(encoding & PX_HOST_HAS_NO_RESULT))
        result = add_value(a, (px_host_place){.is_mask = encoding & PX_HOST_MAKES_MASK});
    a->steps[a->step_count++] = (px_host_step){encoding, result, left, right, mask};
    return result;
}

/* Whether it is a step's result, and is needed in a vector register after the step in hand. */
static bool is_live_result(const px_host_place *place) {
    return !place->is_mask && !place->is_in_memory && place->next_use != NEVER;
}

/* Fills in each step's next uses. Returns the most results that are live at once. */
static int find_uses(px_assembler *a) {
    px_host_place *values = a->values;
    int live = 0;
    int most_live = 0;
    for (int at = a->step_count; at-- > 0;) {
        px_host_step *step = &a->steps[at];
        step->next_use.result = values[step->result].next_use;
        step->next_use.left = values[step->left].next_use;
        step->next_use.right = values[step->right].next_use;
        step->next_use.mask = values[step->mask].next_use;
        live -= step->result && is_live_result(&values[step->result]);

        const px_host_value sources[] = {step->left, step->right, step->mask};
        for (size_t i = 0; i < PX_COUNT(sources); i++) {
            bool was_live = is_live_result(&values[sources[i]]);
            values[sources[i]].next_use = at;
            live += sources[i] && !was_live && is_live_result(&values[sources[i]]);
        }
        most_live = PX_MAX(most_live, live);
    }
    return most_live;
}

static void keep_constants(px_assembler *a, int most_live) {
    enum { FOR_LOADS = 4 }; /* registers, for a step's sources and its result */
    int spare = a->encoder->vector_registers - a->resident_count - most_live - FOR_LOADS;
    for (int i = 0; i < a->constant_count && spare > 0; i++) {
        px_host_value value = a->constants[i].value;
        if (a->values[value].next_use == NEVER)
            continue;
        make_resident(a, value);
        spare--;
    }
}

typedef struct {
    px_assembler *a;
    px_host_place *holders[2][PX_MOST_HOST_REGISTERS]; /* of vectors, and of masks */
    int spilled; /* how many of the assembler's spill places this loop has used */
} allocator;

static int register_of(const px_host_place *place) {
    return place->host_register - 1;
}

static void load(px_assembler *a, const px_host_place *place) {
    const px_encoder *encoder = a->encoder;
    px_encoding encoding = place->is_mask ? encoder->load_mask : encoder->load;
    if (place->is_constant)
        encoding = encoder->load_constant;
    encoder->encode(a, &(px_host_instruction){encoding, register_of(place), .place = place});
}

static void store(px_assembler *a, const px_host_place *place) {
    px_encoding encoding = place->is_mask ? a->encoder->store_mask : a->encoder->store;
    a->encoder->encode(
        a, &(px_host_instruction){encoding, .left = register_of(place), .place = place});
}

/* Spills do not outlast a loop, so all the loops share the same places. */
static void spill(allocator *r, px_host_place *place) {
    px_assembler *a = r->a;
    if (r->spilled == a->spill_count)
        a->spills[a->spill_count++] = px_reserve_scratch(a->plan, (size_t)a->encoder->vector_bytes);

    place->is_in_memory = true;
    place->address = (px_host_address){PX_SLOT_SCRATCH, 0, (ptrdiff_t)a->spills[r->spilled++]};
    store(a, place);
}

/* Gives the value a register, whose old value is saved if it is still needed. */
static int occupy(allocator *r, px_host_place *place, int number) {
    px_host_place *old = r->holders[place->is_mask][number];
    if (old && old->next_use != NEVER && !old->is_in_memory)
        spill(r, old);
    if (old)
        old->host_register = 0;

    r->holders[place->is_mask][number] = place;
    place->host_register = number + 1;
    return number;
}

/* Takes a free register, or else the one whose value is needed last. A step's own sources are the
 * ones needed soonest, so they are safe. */
static int allocate(allocator *r, px_host_place *place) {
    const px_encoder *encoder = r->a->encoder;
    px_host_place **holders = r->holders[place->is_mask];
    int best = place->is_mask ? 1 : 0;
    int end = place->is_mask ? encoder->mask_registers + 1
                             : encoder->vector_registers - r->a->resident_count;

    for (int i = best; i < end && holders[best] && holders[best]->next_use != NEVER; i++)
        if (!holders[i] || holders[i]->next_use > holders[best]->next_use)
            best = i;
    return occupy(r, place, best);
}

static int in_register(allocator *r, px_host_value value) {
    px_host_place *place = &r->a->values[value];
    if (!place->host_register) {
        allocate(r, place);
        load(r->a, place);
    }
    return register_of(place);
}

/* Whether a `right` source needs no register: it is a constant that the instruction can take as it
 * is, or a vector that is read for the last time. */
static bool stays_in_memory(px_encoding encoding, const px_host_place *place, int next_use) {
    if (encoding & PX_HOST_TAKES_ADDRESS)
        return true;
    if (place->host_register)
        return false;
    if (place->is_constant)
        return encoding & PX_HOST_TAKES_CONSTANT;
    return encoding & PX_HOST_TAKES_MEMORY && next_use == NEVER;
}

/* Saves a load, where only `left` could stay in memory. */
static px_host_step commuted(const px_assembler *a, px_host_step step) {
    bool gains = step.encoding & PX_HOST_COMMUTES && !(step.encoding & PX_HOST_UPDATES) &&
                 stays_in_memory(step.encoding, &a->values[step.left], step.next_use.left) &&
                 !stays_in_memory(step.encoding, &a->values[step.right], step.next_use.right);
    if (!gains)
        return step;

    px_host_step swapped = step;
    swapped.left = step.right;
    swapped.right = step.left;
    swapped.next_use.left = step.next_use.right;
    swapped.next_use.right = step.next_use.left;
    return swapped;
}

static void assemble_step(allocator *r, px_host_step step) {
    px_assembler *a = r->a;
    px_host_place *values = a->values;
    px_host_instruction instruction = {step.encoding};
    instruction.left = in_register(r, step.left);
    instruction.mask = in_register(r, step.mask);
    if (stays_in_memory(step.encoding, &values[step.right], step.next_use.right))
        instruction.place = &values[step.right];
    else
        instruction.right = in_register(r, step.right);

    /* Before the result gets a register, so that it can take that of a source that dies here. */
    values[step.left].next_use = step.next_use.left;
    values[step.right].next_use = step.next_use.right;
    values[step.mask].next_use = step.next_use.mask;

    if (step.encoding & PX_HOST_UPDATES)
        instruction.result = occupy(r, &values[step.result], instruction.left);
    else if (step.result)
        instruction.result = allocate(r, &values[step.result]);
    values[step.result].next_use = step.next_use.result;
    a->encoder->encode(a, &instruction);
}

size_t px_end_host_loop(px_assembler *a, int slot_count) {
    const px_encoder *encoder = a->encoder;
    int updated_count = a->resident_count;
    keep_constants(a, find_uses(a));

    size_t entry = a->bytes.count;
    encoder->encode_entry(a, slot_count);
    for (int i = 0; i < a->resident_count; i++)
        load(a, &a->values[a->residents[i]]);

    /* A short loop that straddles two of the lines that the host fetches may take twice as long. */
    encoder->encode_padding(a, -a->bytes.count % LOOP_ALIGNMENT);
    allocator r = {a};
    size_t top = a->bytes.count;
    for (int at = 0; at < a->step_count; at++)
        assemble_step(&r, commuted(a, a->steps[at]));
    encoder->encode_repeat(a, top, encoder->vector_bytes / a->lane_bytes);

    for (int i = 0; i < updated_count; i++)
        store(a, &a->values[a->residents[i]]);
    encoder->encode_exit(a, slot_count);
    return entry;
}
