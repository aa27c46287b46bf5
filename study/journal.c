/* A sweep's table is its own journal. A row is added as soon as its run ends, and its last cell is
 * a fingerprint of all that the run used. So a row cut short is seen to be, and a row from another
 * sweep, or from before an edit, is never taken for this one's. */
#include "study/journal.h"

#include "study/fingerprint.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>

/* The runs that the table lacks. */
typedef struct {
    px_journal *journal;
    px_trial *trials;
    size_t *runs; /* of each trial */
    px_sweep_tally *tally;
    bool failed;
} pending_runs;

const char *px_results_in(const px_journal *j, const char *row) {
    return px_csv_find_field(row, j->sweep->factor_count);
}

bool px_has_results(const px_journal *j, const char *row) {
    return row && px_table_holds_results(px_keys(j), px_results_in(j, row));
}

const char *px_setup_in(const char *row) {
    return strrchr(row, ',') + 1;
}

bool px_is_of_earlier_version(const char *row) {
    return px_fingerprint_version(px_setup_in(row)) < PX_TABLE_VERSION;
}

static size_t values_length(const px_journal *j, const char *row) {
    return (size_t)(px_results_in(j, row) - row);
}

/* A row's values with each number in one spelling, since a spreadsheet may turn 4 into 4.0, and
 * true into TRUE. */
static char *plain_values(const px_journal *j, const char *cell) {
    px_text text = {0};
    for (size_t i = 0; i < j->sweep->factor_count; i++, cell = px_csv_next_field(cell)) {
        char *end;
        double number = strtod(cell, &end);
        if (end > cell && *end == ',')
            px_text_add(&text, "%.17g,", number);
        else if (strncasecmp(cell, "true,", strlen("true,")) == 0)
            px_text_add(&text, "true,");
        else if (strncasecmp(cell, "false,", strlen("false,")) == 0)
            px_text_add(&text, "false,");
        else
            px_text_add(&text, "%.*s,", (int)px_csv_field_length(cell, PX_STANDARD_CSV), cell);
    }
    return px_text_finish(&text);
}

px_journal_entry *px_find_entry(const px_journal *j, const char *row) {
    const json_t *number = json_object_getn(j->entry_numbers, row, values_length(j, row));
    if (!number) {
        char *plain = plain_values(j, row);
        number = json_object_get(j->entry_numbers, plain);
        free(plain);
    }
    return number ? &j->entries.items[json_integer_value(number)] : NULL;
}

bool px_add_entry(px_journal *j, const char *row) {
    px_journal_entry entry = {.values = strndup(row, values_length(j, row))};
    char *plain = plain_values(j, row);
    json_t *number = json_integer((json_int_t)j->entries.count);

    /* It is found by its exact spelling; and by its plain one, unless an earlier entry has that. */
    bool ok = entry.values && plain &&
              json_object_set_nocheck(j->entry_numbers, entry.values, number) == 0;
    if (ok && !json_object_get(j->entry_numbers, plain))
        ok = json_object_set_nocheck(j->entry_numbers, plain, number) == 0;
    ok = ok && PX_PUSH(j->entries, entry);

    if (!ok)
        free(entry.values);
    free(plain);
    json_decref(number);
    return ok;
}

static void inspect(void *sweep, px_trial *trial, const px_job *job) {
    if (job)
        trial->fingerprint = px_fingerprint_job(job, &((const px_sweep *)sweep)->lab, trial);
    else
        trial->fingerprint = px_fingerprint_failure(trial->failure ? trial->failure : "");
    if (job && trial->only_prepares)
        trial->fingerprint_v2 = px_fingerprint_v2(job);
    px_sweep_note_uses(sweep, trial, job);
}

void px_journal_trials(const px_journal *j, px_trial *trials, size_t count,
                       bool (*on_finish)(void *context, px_trial *trial), void *context) {
    px_laboratory lab = j->sweep->lab;
    lab.inspect = inspect;
    lab.inspector = j->sweep;
    lab.on_finish = on_finish;
    lab.context = context;
    px_run_trials(&lab, trials, count);
}

static char *values_of(const px_sweep *sweep, size_t run) {
    px_text row = {0};
    for (size_t i = 0; i < sweep->factor_count; i++)
        px_csv_add_field(&row, px_sweep_value(sweep, run, i), ',');
    return px_text_finish(&row);
}

static bool enter_runs(px_journal *j) {
    bool ok = j->sheet.heading && j->sheet.least_heading && j->entry_numbers;
    for (size_t run = 0; ok && run < j->sweep->run_count; run++) {
        char *values = values_of(j->sweep, run);
        ok = values && px_add_entry(j, values);
        free(values);
    }
    return ok || px_out_of_memory(j->error);
}

static bool is_device(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

/* Opening a draft shows now, and not after the first run, whether the table can be replaced.
 */
static bool claim_table(px_journal *j) {
    px_draft *draft = j->sweep->draft;
    bool can_write = px_draft_open(draft, j->path, j->error);
    px_draft_release(draft);
    return can_write && (is_device(j->path) || px_lock_table(&j->lock, j->path, j->error));
}

/* Whether nobody has edited the file since it was last written, so that a row can just be
 * added. */
static bool is_as_left(const px_journal *j) {
    struct stat now;
    return j->has_written && stat(j->path, &now) == 0 && now.st_ino == j->written.st_ino &&
           now.st_size == j->written.st_size;
}

static bool append(const px_journal *j, const char *row) {
    FILE *stream = fopen(j->path, "ae");
    bool ok = stream != NULL;
    if (ok) {
        px_sheet_print(&j->sheet, row, NULL, stream);
        ok = !ferror(stream);
        ok &= fclose(stream) == 0;
    }
    return ok || px_fail(j->error, "cannot write %s: %s", j->path, strerror(errno));
}

/* The file is left alone until a run has succeeded, so a sweep that cannot work damages
 * nothing. A pipe or a device gets the whole table once, at the end. */
static bool save_row(px_journal *j, px_journal_entry *entry, const px_trial *trial) {
    if (!px_fill_entry(j, entry, trial))
        return px_out_of_memory(j->error);
    if (is_device(j->path) || (!j->has_written && !trial->report))
        return true;

    bool ok;
    if (is_as_left(j) && !j->has_new_columns)
        ok = append(j, entry->row);
    else
        ok = px_rewrite_table(j);
    j->has_written = true;
    stat(j->path, &j->written);
    return ok;
}

static bool record(void *context, px_trial *trial) {
    pending_runs *todo = context;
    px_journal *j = todo->journal;
    px_journal_entry *entry = &j->entries.items[todo->runs[trial - todo->trials]];

    if (!trial->report && todo->tally->failed++ == 0)
        snprintf(todo->tally->first_failure, sizeof todo->tally->first_failure, "%s",
                 px_trial_failure(trial));

    /* Trials that had already begun still finish after an error, and must not replace it. */
    if (!todo->failed)
        todo->failed = !save_row(j, entry, trial);
    px_trial_clear(trial);
    return !todo->failed;
}

/* A run that failed, or whose numbers were reformatted, gets another try. */
static void list_pending(pending_runs *todo) {
    const px_journal *j = todo->journal;
    const px_sweep *sweep = j->sweep;
    for (size_t i = 0; i < j->entries.count; i++)
        todo->tally->revised += j->entries.items[i].is_revised;

    for (size_t run = 0; run < sweep->run_count; run++) {
        if (px_has_results(j, j->entries.items[run].row)) {
            todo->tally->resumed += !j->entries.items[run].is_revised;
            todo->tally->incomplete += px_is_of_earlier_version(j->entries.items[run].row);
        } else if (run % sweep->shard_count == sweep->shard) {
            todo->trials[todo->tally->pending] = px_sweep_trial(sweep, run);
            todo->runs[todo->tally->pending++] = run;
        }
    }
}

static bool run_pending(px_journal *j, px_sweep_tally *tally,
                        void (*on_start)(const px_sweep *, const px_sweep_tally *)) {
    const px_sweep *sweep = j->sweep;
    pending_runs todo = {j, calloc(sweep->run_count, sizeof *todo.trials),
                         calloc(sweep->run_count, sizeof *todo.runs), .tally = tally};
    bool ok = (todo.trials && todo.runs) || px_out_of_memory(j->error);
    if (ok) {
        list_pending(&todo);
        *sweep->lab.finished = 0;
        on_start(sweep, tally);
        px_journal_trials(j, todo.trials, tally->pending, record, &todo);
    }
    free(todo.trials);
    free(todo.runs);
    if (!ok || todo.failed)
        return false;

    /* A shard that drew only impossible combinations must not fail a sweep that has others.
     */
    return tally->failed < sweep->run_count || px_fail(j->error, "%s", tally->first_failure);
}

/* The sweep takes over the rows that have results. */
static void close_journal(px_journal *j) {
    px_unlock_table(&j->lock);
    for (size_t i = 0; i < j->entries.count; i++) {
        char *row = j->entries.items[i].row;
        if (i < j->sweep->run_count && px_has_results(j, row))
            j->sweep->rows[i] = row;
        else
            free(row);
        free(j->entries.items[i].values);
    }
    for (size_t i = 0; i < j->unfinished.count; i++)
        free(j->unfinished.items[i]);

    free(j->entries.items);
    free(j->unfinished.items);
    json_decref(j->entry_numbers);
    px_sheet_clear(&j->sheet);
    free(j->sheet.heading);
    free(j->sheet.least_heading);
}

bool px_sweep_run(px_sweep *sweep, const char *table, bool restart, px_sweep_tally *tally,
                  void (*on_start)(const px_sweep *, const px_sweep_tally *), px_error *error) {
    *tally = (px_sweep_tally){0};
    px_journal j = {.sweep = sweep, .path = table, .error = error, .lock = PX_NO_LOCK};
    j.entry_numbers = json_object();
    j.sheet.heading = px_make_heading(sweep, px_keys(&j));
    j.sheet.least_heading = px_make_heading(sweep, px_leading_columns);
    j.replaces_table = restart;

    bool ok = enter_runs(&j) && claim_table(&j);
    if (ok && !restart)
        ok = px_resume(&j);
    ok = ok && run_pending(&j, tally, on_start) && px_rewrite_table(&j);

    close_journal(&j);
    return ok;
}
