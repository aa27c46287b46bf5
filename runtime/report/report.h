/* The parts of the JSON report that a job and a translated program share. */
#ifndef PX_RUNTIME_REPORT_REPORT_H
#define PX_RUNTIME_REPORT_REPORT_H

#include "simulator/simulator.h"

#include <jansson.h>

/* The sums over any number of simulations. */
typedef struct {
    px_size mesh; /* large enough for each of them */
    px_counters counters;
    double capacity; /* PEs, summed over the instructions */
    double joules[PX_CAUSE_COUNT];
    double seconds; /* of the host's */
    px_vector_level vector_level;
} px_totals;

void px_sum_totals(px_totals *sum, const px_totals *more);
/* The mesh and a PE's bits are no sums, so they stay. */
void px_subtract_totals(px_totals *sum, const px_totals *part);
void px_add_to_totals(px_totals *sum, const px_simulator *simulator, px_size mesh);

json_t *px_new_report(const char *program, const px_machine *machine);
void px_report_totals(json_t *report, const px_totals *totals, const px_machine *machine);
/* Adds the host's time, and gives the text for the caller to free. NULL if memory ran out. */
char *px_finish_report(json_t *report, const px_totals *totals);

/* profile.c: the listing with its cycles, by line and by region. The caller frees it. */
char *px_print_profile(const px_program *program, const px_simulator *simulator, px_size mesh);

#define px_json_count(count) json_integer((json_int_t)(count))
json_t *px_json_size(px_size value);
/* JSON is UTF-8, but a file's name can be any bytes; this makes a string either way. */
json_t *px_json_text(const char *bytes);
/* The value at a dotted path in a report, or NULL. */
const json_t *px_report_value(const json_t *report, const char *key);

#endif
