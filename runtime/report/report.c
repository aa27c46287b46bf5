/* The JSON report. Its keys are a promise: add to them, but never rename or remove one. */
#include "runtime/report/report.h"

#include "simulator/energy.h"

enum { REPORT_SCHEMA = 1 };

json_t *px_json_text(const char *bytes) {
    json_t *string = json_string(bytes);
    return string ? string : json_string("(not UTF-8)");
}

json_t *px_json_size(px_size value) {
    return json_pack("{s:i, s:i}", "width", value.width, "height", value.height);
}

static json_t *cycles_by_cause(const px_counters *counters) {
    json_t *cycles = json_pack("{s:o}", "total", px_json_count(counters->total));
    for (px_cause cause = 0; cause < PX_CAUSE_COUNT; cause++)
        json_object_set_new(cycles, px_cause_names[cause], px_json_count(counters->cycles[cause]));
    return cycles;
}

static json_t *energy_by_cause(const double joules[PX_CAUSE_COUNT]) {
    json_t *energy = json_pack("{s:f}", "total", 0.0); /* so that it comes first */
    double total = 0;
    for (px_cause cause = 0; cause < PX_CAUSE_COUNT; cause++) {
        json_object_set_new(energy, px_cause_names[cause], json_real(joules[cause]));
        total += joules[cause];
    }
    json_real_set(json_object_get(energy, "total"), total);
    return energy;
}

void px_sum_totals(px_totals *sum, const px_totals *more) {
    sum->mesh = (px_size){PX_MAX(sum->mesh.width, more->mesh.width),
                          PX_MAX(sum->mesh.height, more->mesh.height)};
    for (px_cause cause = 0; cause < PX_CAUSE_COUNT; cause++) {
        sum->counters.cycles[cause] += more->counters.cycles[cause];
        sum->joules[cause] += more->joules[cause];
    }

    sum->counters.total += more->counters.total;
    sum->counters.instructions += more->counters.instructions;
    sum->counters.moves += more->counters.moves;
    sum->counters.move_bits += more->counters.move_bits;
    sum->counters.port_bits += more->counters.port_bits;
    sum->counters.active += more->counters.active;
    sum->counters.pe_bits = PX_MAX(sum->counters.pe_bits, more->counters.pe_bits);
    sum->capacity += more->capacity;
    sum->seconds += more->seconds;
    sum->vector_level = PX_MAX(sum->vector_level, more->vector_level);
}

void px_subtract_totals(px_totals *sum, const px_totals *part) {
    for (px_cause cause = 0; cause < PX_CAUSE_COUNT; cause++) {
        sum->counters.cycles[cause] -= part->counters.cycles[cause];
        sum->joules[cause] -= part->joules[cause];
    }

    sum->counters.total -= part->counters.total;
    sum->counters.instructions -= part->counters.instructions;
    sum->counters.moves -= part->counters.moves;
    sum->counters.move_bits -= part->counters.move_bits;
    sum->counters.port_bits -= part->counters.port_bits;
    sum->counters.active -= part->counters.active;
    sum->capacity -= part->capacity;
    sum->seconds -= part->seconds;
}

void px_add_to_totals(px_totals *sum, const px_simulator *simulator, px_size mesh) {
    px_totals own = {mesh, *px_simulator_counters(simulator)};
    own.capacity = (double)own.counters.instructions * (double)px_area(mesh);
    own.vector_level = px_simulator_vector_level(simulator);
    px_simulator_energy(simulator, own.joules);
    px_sum_totals(sum, &own);
}

json_t *px_new_report(const char *program, const px_machine *machine) {
    return json_pack("{s:i, s:o, s:o}", "schema", REPORT_SCHEMA, "program", px_json_text(program),
                     "machine", px_json_text(machine->name));
}

void px_report_totals(json_t *report, const px_totals *totals, const px_machine *machine) {
    const px_counters *counters = &totals->counters;
    double seconds = (double)counters->total * machine->clock_ns * 1e-9;
    double utilization = totals->capacity > 0 ? (double)counters->active / totals->capacity : 0;

    json_object_set_new(report, "mesh", px_json_size(totals->mesh));
    json_object_set_new(report, "cycles", cycles_by_cause(counters));
    json_object_set_new(report, "instructions", px_json_count(counters->instructions));
    json_object_set_new(report, "moves", px_json_count(counters->moves));
    json_object_set_new(report, "move_bits", px_json_count(counters->move_bits));
    json_object_set_new(report, "port_traffic_bits", px_json_count(counters->port_bits));
    json_object_set_new(report, "utilization", json_real(utilization));
    json_object_set_new(report, "simulated_seconds", json_real(seconds));
    json_object_set_new(report, "energy_joules", energy_by_cause(totals->joules));
    json_object_set_new(report, "pe", json_pack("{s:o}", "bits", px_json_count(counters->pe_bits)));
}

char *px_finish_report(json_t *report, const px_totals *totals) {
    const char *cpu = px_vector_level_names[PX_MAX(totals->vector_level, PX_VECTOR_BASELINE)];
    json_object_set_new(report, "host",
                        json_pack("{s:f, s:s}", "simulate_seconds", totals->seconds, "cpu", cpu));
    return json_dumps(report, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
}

const json_t *px_report_value(const json_t *report, const char *key) {
    /* A key may itself have a dot in it, so the whole is tried first. */
    const json_t *whole = json_object_get(report, key);
    const char *dot = strchr(key, '.');
    if (whole || !dot)
        return whole;
    return px_report_value(json_object_getn(report, key, (size_t)(dot - key)), dot + 1);
}
