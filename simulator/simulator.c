/* Making, resetting and looking into a simulator. */
#include "simulator/carryover.h"
#include "simulator/overlap.h"
#include "simulator/widths.h"

#include <assert.h>
#include <stdlib.h>

static void index_program(px_simulator *s) {
    s->addressed = px_arrays_used(s->program, px_sends_addresses);
    s->counts_traffic = s->options.counts_by_pe;
    for (size_t i = 0; i < s->program->code.count; i++) {
        const px_instruction *instruction = &s->program->code.items[i];
        s->counts_traffic |= instruction->opcode == PX_OP_TRAFFIC;
        if (instruction->opcode == PX_OP_LABEL)
            s->label_positions[instruction->target] = i;

        px_demand demand = px_whole_words(instruction->opcode);
        demand.terms = px_area(s->planes.size);
        px_set_price(s, i, &demand);
    }
}

/* The arrays of which a frame may write other elements than the frame before did. */
static px_array_set find_partly_written(const px_simulator *s) {
    px_array_set partly = 0;
    size_t skippable_until = 0;
    for (size_t i = 0; i < s->program->code.count; i++) {
        const px_instruction *in = &s->program->code.items[i];
        if (in->opcode == PX_OP_HALT)
            skippable_until = SIZE_MAX;
        else if (px_has_field(in, 'l'))
            skippable_until = PX_MAX(skippable_until, s->label_positions[in->target]);

        bool is_always_alike = px_operation_of(in)->form == PX_FORM_OUT && in->source_count == 1 &&
                               in->guard.kind == PX_ABSENT && in->detail.kind != PX_REGISTER &&
                               !px_same_operand(in->detail, px_frame_number()) &&
                               i >= skippable_until;
        if (px_writes_array(in) && !is_always_alike)
            partly |= UINT64_C(1) << in->target;
    }
    return partly;
}

static bool prepare(px_simulator *s, px_error *error) {
    const px_program *program = s->program;
    const px_simulator_options *options = &s->options;
    px_size frame = options->frame;
    px_size pes = {PX_MIN(frame.width, options->mesh.width),
                   PX_MIN(frame.height, options->mesh.height)};

    s->is_tiled = px_area(pes) < px_area(frame);
    assert(options->tiler || !s->is_tiled);
    if (s->is_tiled && !options->tiler->start(s))
        return false;
    if (!px_machine_fits(options->machine, program, error) ||
        !px_planes_start(&s->planes, options->holds_frame ? frame : pes, program->memory_words,
                         options->memory_limit, error))
        return false;

    /* One more of each, since calloc may give NULL for none. */
    s->label_positions = calloc(program->labels.count + 1, sizeof *s->label_positions);
    s->prices = calloc(program->code.count + 1, sizeof *s->prices);
    s->profile = calloc(program->code.count + 1, sizeof *s->profile);
    s->facts = calloc(program->facts.count + 1, sizeof *s->facts);
    if (!s->label_positions || !s->prices || !s->profile || !s->facts)
        return px_out_of_memory(error);

    if (options->machine->narrow && !px_start_widths(s))
        return px_out_of_memory(error);
    if (options->machine->overlap_io) {
        s->overlap = px_allocate(1, px_overlap_bytes(program), error);
        if (!s->overlap)
            return false;
    }

    index_program(s);
    s->pass_count = px_pass_count(program, options->stores);
    s->partly_written = find_partly_written(s);
    if (!px_start_carryover(s, error) || !px_choose_vector_level(&s->options, error))
        return false;
    return options->engine->start(s) || px_out_of_memory(error);
}

px_simulator *px_simulator_create(const px_program *program, const px_simulator_options *options,
                                  px_error *error) {
    px_simulator *s = px_allocate(1, sizeof *s, error);
    if (!s)
        return NULL;

    *s = (px_simulator){.program = program, .options = *options, .error = error};
    if (!prepare(s, error)) {
        px_simulator_free(s);
        return NULL;
    }

    px_simulator_reset(s);
    return s;
}

void px_simulator_free(px_simulator *s) {
    if (!s)
        return;

    s->options.engine->stop(s);
    if (s->tiler_state)
        s->options.tiler->stop(s);

    px_stop_carryover(s);
    px_stop_widths(s);
    px_planes_free(&s->planes);
    for (size_t i = 0; i < PX_MOST_ARRAYS; i++)
        free(s->lists[i].items);
    free(s->label_positions);
    free(s->overlap);
    free(s->prices);
    free(s->profile);
    free(s->facts);
    free(s);
}

static bool sees_old_contents(const px_instruction *instruction) {
    return px_reads_array(instruction) || px_operation_of(instruction)->form == PX_FORM_ACCUMULATE;
}

/* Stores come zeroed. One that the program only overwrites would end the same a second time, so
 * clearing it is left out unless somebody is watching. */
static void clear_stores(px_simulator *s, px_array_set stale) {
    const px_program *program = s->program;
    if (!s->options.keeps_stores)
        stale |=
            s->options.inspectable ? PX_EVERY_ARRAY : px_arrays_used(program, sees_old_contents);

    for (size_t i = 0; i < program->arrays.count; i++) {
        const px_store *store = &s->options.stores[i];
        s->lists[i].count = 0;
        if (stale >> i & 1 && program->arrays.items[i].role != PX_ROLE_INPUT && store->elements)
            memset(store->elements, 0, px_store_bytes(store));
    }
}

static void begin_frame(px_simulator *s, px_counters counters) {
    memset(s->facts, 0, s->program->facts.count * sizeof *s->facts);

    px_size frame = s->options.frame;
    px_size pes = s->planes.size;
    s->controller = (px_controller){.spans = {{pes.width, frame.width, .end = pes.width},
                                              {pes.height, frame.height, .end = pes.height}},
                                    .counters = counters};
    if (!s->widths)
        s->controller.counters.pe_bits =
            px_whole_word_storage(s->program) + (s->carryover ? px_bits_set_aside(s) : 0);
    px_begin_pass(s);

    /* Planning the first tile can fail, and a reset cannot. So it is left as if a pass had just
     * ended, and the run's first step asks the tiler for the next. */
    if (s->is_tiled) {
        s->options.tiler->reset(s);
        s->controller.channel = -1;
        s->controller.next = s->program->code.count;
    }
}

static void begin_afresh(px_simulator *s) {
    clear_stores(s, 0);
    memset(s->profile, 0, s->program->code.count * sizeof *s->profile);
    if (s->carryover)
        px_reset_carryover(s);
    begin_frame(s, (px_counters){0});
}

void px_simulator_reset(px_simulator *s) {
    if (s->overlap)
        memset(s->overlap, 0, px_overlap_bytes(s->program));
    begin_afresh(s);
}

void px_simulator_next_frame(px_simulator *s, const px_simulator *before) {
    if (s->overlap)
        px_overlap_continue(s, before);
    begin_afresh(s);
}

void px_simulator_continue(px_simulator *s) {
    s->options.frame_number++;
    clear_stores(s, s->partly_written);
    if (s->overlap)
        px_overlap_follow_on(s);
    if (s->carryover)
        px_pass_on_saved_ranges(s);
    begin_frame(s, s->controller.counters);
}

px_vector_level px_simulator_vector_level(const px_simulator *s) {
    return s->options.vector_level;
}

bool px_simulator_finished(const px_simulator *s) {
    return s->controller.finished;
}

size_t px_simulator_next_instruction(const px_simulator *s) {
    return s->controller.next;
}

int px_simulator_channel(const px_simulator *s) {
    return PX_MAX(s->controller.channel, 0);
}

const px_planes *px_simulator_planes(const px_simulator *s) {
    return &s->planes;
}

const px_counters *px_simulator_counters(const px_simulator *s) {
    return &s->controller.counters;
}

const px_profile_entry *px_simulator_profile(const px_simulator *s) {
    return s->profile;
}

const px_reported *px_simulator_facts(const px_simulator *s) {
    return s->facts;
}

const px_cells *px_simulator_list(const px_simulator *s, size_t array) {
    return &s->lists[array];
}
