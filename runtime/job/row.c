#include "runtime/job/row.h"

#include "base/arena.h"
#include "runtime/guest.h"

#include <limits.h>
#include <stdlib.h>

const char *const px_leading_columns[] = {"mesh.width",
                                          "mesh.height",
                                          "moves",
                                          "cycles.total",
                                          "cycles.compute",
                                          "cycles.transfer",
                                          "cycles.memory",
                                          "cycles.control",
                                          "cycles.io",
                                          "instructions",
                                          "move_bits",
                                          "port_traffic_bits",
                                          "utilization",
                                          "simulated_seconds",
                                          "energy_joules.total",
                                          "resample.bound",
                                          "resample.sent",
                                          "resample.lost",
                                          "resample.merged",
                                          "resample.holes",
                                          "resample.holes_without_loss",
                                          "resample.crowd",
                                          "resample.from_memory",
                                          "resample.wrong",
                                          "resample.max_error",
                                          "resample.rms_error",
                                          NULL};

typedef struct {
    char *name;
    json_t *value;
} column;

typedef PX_VECTOR(column) column_list;

/* Lists the numbers and nulls at or below `value`, whose path is `name`. Takes the name over. */
static bool flatten(json_t *value, char *name, column_list *columns) {
    bool is_number = json_is_number(value) || json_is_null(value);
    if (name && is_number && PX_PUSH(*columns, ((column){name, value})))
        return true;

    bool ok = name && !is_number;
    const char *key;
    json_t *member;
    json_object_foreach(value, key, member) {
        px_text path = {0};
        px_text_add(&path, "%s%s%s", ok ? name : "", ok && *name ? "." : "", key);
        ok &= flatten(member, px_text_finish(&path), columns);
    }
    free(name);
    return ok;
}

static int compare_columns(const void *a, const void *b) {
    return strcmp(((const column *)a)->name, ((const column *)b)->name);
}

json_t *px_report_columns(const json_t *report) {
    json_t *row = json_object();
    bool ok = true;
    for (const char *const *name = px_leading_columns; *name; name++)
        ok &= json_object_set_new(row, *name, json_null()) == 0;

    column_list columns = {0};
    ok = ok && flatten((json_t *)report, strdup(""), &columns);
    if (columns.count > 0)
        qsort(columns.items, columns.count, sizeof *columns.items, compare_columns);

    /* The host's figures are left out, so that a table is the same wherever it was made. */
    PX_EACH(each, columns) {
        if (strncmp(each->name, "host.", strlen("host.")) != 0)
            ok &= json_object_set(row, each->name, each->value) == 0;
        free(each->name);
    }
    free(columns.items);

    if (ok)
        return row;
    json_decref(row);
    return NULL;
}

json_t *px_usual_columns(void) {
    json_t *report = px_sample_report();
    json_t *columns = px_report_columns(report);
    json_decref(report);
    return columns;
}

/* A sequence has none, since the job no longer holds the frames that it used. */
static json_t *setup_of(const px_run *run) {
    if (!run->report || run->video.frames > 0)
        return json_null();
    uint64_t digest = px_digest_run(run, INT_MAX, PX_EVERY_ARRAY);
    return json_string(px_make_fingerprint(PX_TABLE_VERSION, digest).text);
}

const char *px_job_row(px_job *job, px_error *error) {
    PX_AS_GUEST;
    px_run *run = &job->run;
    json_t *row = px_report_columns(run->report);
    bool ok = json_object_set_new(row, "error", json_string("")) == 0 &&
              json_object_set_new(row, "setup", setup_of(run)) == 0;

    free(run->row_text);
    run->row_text = ok ? json_dumps(row, JSON_REAL_PRECISION(9)) : NULL;
    json_decref(row);
    if (!run->row_text)
        (void)px_out_of_memory(error);
    return run->row_text;
}
