/* The controller: fetches instructions, does scalar work, issues the rest and keeps the time.
 *
 *     add s0, s0, 1       ; scalar work, done here
 *     mul r1, r0, s0      ; issued to the engine, with s0 replaced by its value
 *
 * A *pass* is one run of the program from its first instruction to its last. An engine may put off
 * its work, so the controller has it *flush* before anybody looks at the PEs. */
#include "isa/mailbox.h"
#include "simulator/carryover.h"
#include "simulator/energy.h"
#include "simulator/overlap.h"
#include "simulator/port.h"
#include "simulator/widths.h"

#include <inttypes.h>

uint64_t px_simulator_peek(const px_simulator *s, px_operand operand, int x, int y) {
    switch (operand.kind) {
    case PX_REGISTER:
        return operand.file == PX_SCALAR ? s->controller.scalars[operand.number]
                                         : px_plane_at(&s->planes, px_register_home(operand), x, y);
    case PX_COORDINATE:
        return (uint64_t)px_span_coordinate(&s->controller.spans[operand.axis],
                                            operand.axis == PX_AXIS_X ? x : y);
    case PX_PROPERTY: {
        px_pass_context pass = {s->options.frame, s->options.mesh, s->options.stores,
                                s->controller.channel, s->options.frame_number};
        return (uint32_t)px_property_value(&pass, operand);
    }
    default:
        return operand.bits;
    }
}

static int32_t scalar_i32(const px_simulator *s, px_operand operand) {
    return (int32_t)px_simulator_peek(s, operand, 0, 0);
}

/* Whatever is the same in every PE reaches them as a constant. */
static px_operand broadcast(const px_simulator *s, px_operand operand, px_type type) {
    if (px_varies(operand))
        return operand;
    uint64_t bits = px_simulator_peek(s, operand, 0, 0);
    return px_constant(px_is_wide(type) ? bits : (uint32_t)bits);
}

/* Brings the planes up to date for instruction `index`. */
static bool flush(px_simulator *s, size_t index) {
    return s->options.engine->flush(s, index);
}

/* False, as px_fault is. The array may still owe a fault from an earlier cycle, which comes first.
 */
#define controller_fault(s, issue, ...)                                                            \
    (flush(s, (issue)->index) && px_fault(s, issue, PX_CONTROLLER, __VA_ARGS__))

/* Finds how much of each value a link carries, and the `bits` of the whole packet. */
static bool resolve_packet(px_simulator *s, px_issue *issue, uint64_t *bits) {
    const px_instruction *instruction = issue->instruction;
    int full = px_is_wide(px_operation_of(instruction)->type) ? 64 : 32;
    int width = instruction->detail.kind == PX_ABSENT ? full : scalar_i32(s, instruction->detail);
    if (width < 1 || width > full)
        return controller_fault(s, issue, "a link carries 1 to %d bits of a value, not %d", full,
                                width);

    issue->mask = UINT64_MAX >> (64 - width);
    *bits = (uint64_t)width * (uint64_t)instruction->source_count;
    return true;
}

/* The sources of an `in` or an `out` may end with a corner, and then a step: x, y, across, down. */
static bool resolve_placement(px_simulator *s, px_issue *issue) {
    const px_instruction *instruction = issue->instruction;
    static const int least[4] = {0, 0, 1, 1};
    int values[4] = {0, 0, 1, 1};
    int first = px_writes_array(instruction) ? 1 : 0; /* after the value to write */
    int count = px_has_field(instruction, 'o') ? instruction->source_count - first : 0;

    for (int i = 0; i < count; i++) {
        values[i] = (int32_t)issue->sources[first + i].bits;
        if (values[i] < least[i] || values[i] > PX_LONGEST_SIDE)
            return controller_fault(s, issue, "a %s run from %d to %d, not %d",
                                    i < 2 ? "corner's coordinates" : "step's lengths", least[i],
                                    PX_LONGEST_SIDE, values[i]);
    }

    issue->corner = (px_pe){values[0], values[1]};
    issue->step = (px_pe){values[2], values[3]};
    return true;
}

static bool resolve_array(px_simulator *s, px_issue *issue) {
    const px_instruction *instruction = issue->instruction;
    const px_store *store = &s->options.stores[instruction->target];
    const char *name = s->program->arrays.items[instruction->target].name;
    int channel = scalar_i32(s, instruction->detail);

    if (channel < 0 || channel >= store->channels)
        return controller_fault(s, issue, "'%s' has %d channel%s, so there is no channel %d", name,
                                store->channels, store->channels == 1 ? "" : "s", channel);
    if (px_is_wide(store->type) != px_is_wide(px_operation_of(instruction)->type))
        return controller_fault(s, issue, "'%s' holds %s, which needs the instruction %s .64", name,
                                px_types[store->type].name,
                                px_is_wide(store->type) ? "with" : "without");

    issue->store = store;
    issue->elements = px_store_channel(store, channel);
    if (!resolve_placement(s, issue))
        return false;

    issue->samples = px_sensor_samples(s, issue);
    return true;
}

void px_count_active(px_simulator *s, size_t index, uint64_t count) {
    if (s->program->code.items[index].probe)
        return;
    s->profile[index].active += count;
    s->controller.counters.active += count;
}

static void spend(px_simulator *s, size_t index, px_cause cause, uint64_t cycles) {
    px_counters *counters = &s->controller.counters;
    if (s->options.timeline)
        s->options.timeline(s->options.observer_context, index, cause, counters->total, cycles);
    s->profile[index].cycles += cycles;
    counters->cycles[cause] += cycles;
    counters->total += cycles;
}

static void charge(px_simulator *s, size_t index, px_cause cause, uint64_t cycles) {
    if (s->program->code.items[index].probe || s->is_untimed)
        return;

    spend(s, index, cause, cycles);
    s->controller.counters.steps++;
}

void px_simulator_drain(px_simulator *s) {
    for (size_t i = 0; s->overlap && i < s->program->code.count; i++) {
        uint64_t cycles = px_overlap_drain(s, i);
        if (cycles > 0)
            spend(s, i, PX_CAUSE_IO, cycles);
    }
}

void px_set_price(px_simulator *s, size_t index, const px_demand *demand) {
    const px_instruction *instruction = &s->program->code.items[index];
    s->prices[index] = (px_price){
        .demand = *demand,
        .cycles = px_cycles(s->options.machine, s->options.mesh, instruction, demand),
        .work = px_work(instruction, demand),
        .width = px_width(instruction, demand),
        .cause = px_cause_of(instruction),
    };
}

/* Unless the machine is narrow, only the bits carried differ from one execution to the next. */
static const px_price *price_of(px_simulator *s, const px_issue *issue, const px_demand *demand) {
    if (s->widths || demand->bits != s->prices[issue->index].demand.bits)
        px_set_price(s, issue->index, demand);
    return &s->prices[issue->index];
}

static void record_width(px_profile_entry *entry, const px_price *price) {
    entry->narrowest = entry->widest ? PX_MIN(entry->narrowest, price->width) : price->width;
    entry->widest = PX_MAX(entry->widest, price->width);
    entry->work += price->work;
}

/* Counts an instruction that was executed. */
static void account(px_simulator *s, const px_issue *issue, const px_demand *demand) {
    const px_instruction *instruction = issue->instruction;
    uint64_t bits = demand->bits;
    px_counters *counters = &s->controller.counters;
    if (s->is_untimed)
        return;
    s->profile[issue->index].executions++;
    if (instruction->probe)
        return;

    const px_price *price = price_of(s, issue, demand);
    uint64_t cycles = price->cycles;
    if (issue->samples) {
        cycles = (uint64_t)s->options.machine->sensor_cycles;
        s->profile[issue->index].samples += issue->samples;
    }
    if (s->overlap)
        cycles = px_overlap_cycles(s, issue, cycles, bits);
    charge(s, issue->index, price->cause, cycles);

    s->profile[issue->index].bits += bits;
    if (!px_on_controller(instruction)) {
        counters->instructions++;
        record_width(&s->profile[issue->index], price);
    }
    if (px_operation_of(instruction)->unit == PX_UNIT_LINK) {
        counters->moves++;
        counters->move_bits += bits;
    } else {
        counters->port_bits += bits;
    }
}

/* The controller takes time even to pass over an instruction. */
static void skip(px_simulator *s, const px_issue *issue) {
    charge(s, issue->index, PX_CAUSE_CONTROL,
           (uint64_t)s->options.machine->latency[PX_UNIT_CONTROL]);
}

static uint64_t *scalar_result(px_simulator *s, const px_instruction *instruction) {
    return &s->controller.scalars[instruction->results[0].number];
}

static bool execute_on_array(px_simulator *s, const px_issue *issue, px_outcome *outcome) {
    if (s->is_tiled)
        return s->options.tiler->execute(s, issue, outcome);
    return s->options.engine->execute(s, issue, outcome);
}

/* Whether a narrow PE has room for all that the program will still read. */
static bool holds_values(px_simulator *s, const px_issue *issue) {
    uint64_t *most = &s->controller.counters.pe_bits;
    uint64_t held = px_bits_held(s, issue->index);
    *most = PX_MAX(*most, held);

    int room = s->options.machine->storage_bits;
    if (room && held > (uint64_t)room)
        return controller_fault(
            s, issue,
            "a PE must hold %" PRIu64 " bits here, but the machine has %d; with "
            "--machine-set storage_bits=0, the report's pe.bits tells how many are enough",
            held, room);
    return true;
}

/* The controller's own work is the same on every machine, but the ranges must follow it. */
static void account_for_controller(px_simulator *s, const px_issue *issue) {
    px_demand demand = {0};
    if (s->widths && !s->is_untimed)
        px_follow_widths(s, issue, &demand);
    account(s, issue, &demand);
}

static bool issue_to_array(px_simulator *s, px_issue *issue) {
    const px_instruction *instruction = issue->instruction;
    px_unit unit = px_operation_of(instruction)->unit;
    bool uses_port = unit == PX_UNIT_MEMORY || unit == PX_UNIT_FRAME;
    px_demand demand = s->prices[issue->index].demand;
    if (unit == PX_UNIT_LINK && !resolve_packet(s, issue, &demand.bits))
        return false;
    if (uses_port && instruction->opcode != PX_OP_EMIT && !resolve_array(s, issue))
        return false;

    if (s->widths && !s->is_untimed) {
        if (!holds_values(s, issue))
            return false;
        px_follow_widths(s, issue, &demand);
    }

    px_outcome outcome = {.transfers = px_area(s->planes.size)}; /* unless the engine finds fewer */
    if (!execute_on_array(s, issue, &outcome))
        return false;
    if (instruction->result_count == 1 && instruction->results[0].file == PX_SCALAR)
        *scalar_result(s, instruction) =
            instruction->opcode == PX_OP_ANY ? outcome.scalar != 0 : outcome.scalar;

    if (outcome.is_skipped) {
        skip(s, issue);
        return true;
    }
    if (uses_port)
        demand.bits = px_port_bits(s, issue, outcome.transfers);
    account(s, issue, &demand);
    return true;
}

static void execute_on_controller(px_simulator *s, const px_issue *issue) {
    const px_instruction *instruction = issue->instruction;
    const px_operation *operation = px_operation_of(instruction);
    px_controller *controller = &s->controller;
    uint64_t *result = scalar_result(s, instruction);
    uint64_t a = issue->sources[0].bits;

    switch (operation->form) {
    case PX_FORM_JUMP:
        controller->next = s->label_positions[instruction->target];
        break;
    case PX_FORM_LOOP:
        *result = px_evaluate(PX_OP_ADD, *result, 1, 0);
        if (px_evaluate(PX_OP_LT, *result, a, 0))
            controller->next = s->label_positions[instruction->target];
        break;
    case PX_FORM_HALT:
        controller->next = s->program->code.count;
        break;
    case PX_FORM_REPORT:
        s->facts[instruction->target] = (px_reported){a, operation->type};
        break;
    default:
        *result =
            px_evaluate(instruction->opcode, a, issue->sources[1].bits, issue->sources[2].bits);
    }
    account_for_controller(s, issue);
}

static bool use_mailbox(px_simulator *s, const px_issue *issue) {
    uint64_t word = issue->sources[0].bits;

    /* A translated loop would go back to its host at this word, but a job has no host. */
    if (word == PX_WORD_ORDER_DEPENDENT && !s->options.mailbox)
        return controller_fault(s, issue,
                                "a NaN or a negative zero makes this minimum or maximum depend on "
                                "the order of its terms");
    if (word >= s->options.mailbox_words)
        return controller_fault(s, issue,
                                "the mailbox has %zu words, so there is no word %d; only a program "
                                "built by `pixmesh cc` fills it",
                                s->options.mailbox_words, (int32_t)word);

    if (issue->instruction->opcode == PX_OP_GET)
        *scalar_result(s, issue->instruction) = s->options.mailbox[word];
    else
        s->options.mailbox[word] = issue->sources[1].bits;
    account_for_controller(s, issue);
    return true;
}

static bool execute(px_simulator *s, px_issue *issue) {
    const px_instruction *instruction = issue->instruction;

    /* A guard in the PEs goes with the instruction. A scalar one decides it here. */
    if (px_varies(instruction->guard)) {
        issue->guard = instruction->guard;
    } else if (instruction->guard.kind != PX_ABSENT &&
               (scalar_i32(s, instruction->guard) != 0) == instruction->guard_negated) {
        skip(s, issue);
        return true;
    }

    for (int i = 0; i < instruction->source_count; i++)
        issue->sources[i] =
            broadcast(s, instruction->sources[i], px_operand_type(s->program, instruction, i));

    /* The engine has the arrays, so it makes even the controller's own loads. */
    if (!px_on_controller(instruction) || px_operation_of(instruction)->unit == PX_UNIT_MEMORY)
        return issue_to_array(s, issue);
    if (instruction->opcode == PX_OP_GET || instruction->opcode == PX_OP_PUT)
        return use_mailbox(s, issue);
    execute_on_controller(s, issue);
    return true;
}

static bool within_cycle_limit(px_simulator *s, const px_issue *issue) {
    uint64_t max_cycles = s->options.max_cycles;
    if (max_cycles && s->controller.counters.total > max_cycles)
        return controller_fault(s, issue, "the program has not ended within --max-cycles %" PRIu64,
                                max_cycles);
    return true;
}

static bool within_limits(px_simulator *s, const px_issue *issue) {
    uint64_t max_cycles = s->options.max_cycles;
    if (!within_cycle_limit(s, issue))
        return false;

    /* Probes and untimed passes take no cycles, so no limit on cycles would ever stop them. */
    bool is_free = issue->instruction->probe || s->is_untimed;
    if (!max_cycles || (is_free && max_cycles != PX_FOREVER))
        s->controller.executed++;
    if (s->controller.executed > PX_DEFAULT_INSTRUCTION_LIMIT)
        return controller_fault(s, issue,
                                "the program has not ended after %d instructions; if it just needs "
                                "longer, give --max-cycles",
                                PX_DEFAULT_INSTRUCTION_LIMIT);
    return true;
}

void px_begin_pass(px_simulator *s) {
    px_controller *controller = &s->controller;
    controller->next = 0;
    controller->executed = 0;
    controller->cut_short = false;
    memset(controller->scalars, 0, sizeof controller->scalars);

    if (s->widths)
        px_clear_widths(s);
    px_planes_clear(&s->planes);
    s->options.engine->forget(s);
    if (s->carryover)
        px_restore_state(s);
}

bool px_next_channel(px_simulator *s) {
    if (s->carryover)
        px_set_state_aside(s);
    s->controller.finished = s->controller.channel + 1 == s->pass_count;
    if (s->controller.finished)
        return false;

    s->controller.channel++;
    px_begin_pass(s);
    return true;
}

/* Whether the pass has an instruction left, which `next` then points to. */
static bool find_instruction(px_simulator *s) {
    const px_code *code = &s->program->code;
    size_t *next = &s->controller.next;
    while (*next < code->count && code->items[*next].opcode == PX_OP_LABEL)
        ++*next;
    return *next < code->count;
}

static bool end_last_frame(px_simulator *s) {
    px_issue last = {.index = s->program->code.count - 1, .cycle = s->controller.counters.total};
    px_simulator_drain(s);
    return s->controller.counters.total == last.cycle || within_cycle_limit(s, &last);
}

/* Goes on to the next instruction to execute, in whichever pass, or else finishes the run. */
static bool find_work(px_simulator *s) {
    while (!find_instruction(s) && !s->controller.finished) {
        if (!flush(s, s->program->code.count))
            return false;
        if (!s->is_tiled)
            px_next_channel(s);
        else if (!s->options.tiler->next_pass(s))
            return false;
        if (s->controller.finished && !s->options.has_many_frames)
            return end_last_frame(s);
    }
    return true;
}

static bool execute_next(px_simulator *s) {
    if (!px_may_go_on(s->options.interrupt, s->error))
        return false;

    px_controller *controller = &s->controller;
    px_issue issue = {.instruction = &s->program->code.items[controller->next],
                      .index = controller->next,
                      .cycle = controller->counters.total};

    controller->cut_short = s->is_tiled && s->options.tiler->cuts_short(s, &issue);
    if (controller->cut_short) {
        controller->next = s->program->code.count;
        return true;
    }

    controller->next++;
    return execute(s, &issue) && within_limits(s, &issue);
}

bool px_run_pass(px_simulator *s) {
    while (find_instruction(s))
        if (!execute_next(s))
            return false;
    return true;
}

static bool has_reached(const px_simulator *s, px_stop stop, uint64_t first_step) {
    const px_controller *controller = &s->controller;
    const px_counters *now = &controller->counters;
    if (controller->finished)
        return true;
    if (s->program->code.items[controller->next].probe)
        return false;

    bool is_at_breakpoint =
        stop.instructions && now->steps > first_step && stop.instructions[controller->next];
    return now->total >= stop.cycle || now->steps >= stop.step || is_at_breakpoint;
}

bool px_simulator_run_to(px_simulator *s, px_stop stop, px_error *error) {
    uint64_t first_step = s->controller.counters.steps;
    s->error = error;
    if (!find_work(s))
        return false;

    while (!has_reached(s, stop, first_step)) {
        if (!execute_next(s))
            return false;
        if (s->options.progress)
            atomic_store_explicit(s->options.progress, s->controller.counters.total,
                                  memory_order_relaxed);
        if (!find_work(s))
            return false;
    }
    return flush(s, s->controller.next);
}

bool px_simulator_run(px_simulator *s, uint64_t until_cycle, px_error *error) {
    return px_simulator_run_to(s, (px_stop){.cycle = until_cycle, .step = PX_FOREVER}, error);
}
