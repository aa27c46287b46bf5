/* Taking over the rows that a table has. Each row's run is prepared again, though not simulated, to
 * see whether it would still use just what the row's fingerprint says.
 *
 * An earlier pixmesh had other kernels and presets, so the fingerprint of its rows may leave a
 * doubt. Those rows are simulated, and revised if they come out differently. Its tables also had
 * fewer columns. Rows are simulated to fill those in, if that is quick or the chart needs them. */
#include "study/fingerprint.h"
#include "study/journal.h"

#include "base/arena.h"

#include <math.h>
#include <stdlib.h>

typedef enum { OUT_OF_DATE, CURRENT, INCOMPLETE, IN_DOUBT } standing;

/* In cycles times PEs: a few seconds' work. A small mesh is no quicker than one of 16x16. */
static const double quick_work = 1e10, least_pes = 256;

/* One row of the table, and whether it still stands. */
typedef struct {
    const px_sheet_line *line;
    char *values[PX_MOST_TRIAL_SETTINGS]; /* only if the sweep does not ask for this combination */
    standing standing;
} check;

typedef struct {
    px_journal *journal;
    PX_VECTOR(check) checks;
    px_trial *trials;   /* one for each check */
    px_trial *retrials; /* one for each row that is simulated, */
    check **doubtful;   /* and its check */
    px_fingerprint v1;  /* empty until a row needs it */
    bool refused;
} audit;

/* A column of the user's before the results could as well be one that another sweep varied. */
static bool has_only_own_values(const px_journal *j) {
    size_t first_result = j->sweep->factor_count;
    return j->sheet.columns.items[first_result] == (int)first_result;
}

/* A row's cells give its values, unless it is asked for and so has them exactly. */
static bool plan_trial(audit *a, check *c, px_trial *trial) {
    px_journal *j = a->journal;
    const px_sweep *sweep = j->sweep;
    const char *row = c->line->row;
    if (!px_find_entry(j, row) && !px_add_entry(j, row))
        return false;

    size_t number = (size_t)(px_find_entry(j, row) - j->entries.items);
    if (number < sweep->run_count) {
        *trial = px_sweep_trial(sweep, number);
    } else {
        for (size_t i = 0; i < sweep->factor_count; i++) {
            c->values[i] = px_csv_value(px_csv_find_field(row, i));
            if (!c->values[i])
                return false;
        }
        *trial = px_sweep_trial_with(sweep, (const char *const *)c->values);
    }

    trial->only_prepares = true;
    if (px_fingerprint_version(px_setup_in(row)) == 1 && !*a->v1.text)
        a->v1 = px_fingerprint_v1(sweep);
    return true;
}

static standing standing_of(const audit *a, const char *row, const px_trial *trial) {
    const char *setup = px_setup_in(row);
    int version = px_fingerprint_version(setup);
    if (strcmp(setup, trial->fingerprint.text) == 0)
        return CURRENT;

    bool may_be_own =
        version == 2 || version == 3 || (version == 1 && strcmp(setup, a->v1.text) == 0);
    if (!may_be_own)
        return OUT_OF_DATE;

    bool is_unchanged = strcmp(setup, px_fingerprint_v3(trial->fingerprint).text) == 0 ||
                        strcmp(setup, trial->fingerprint_v2.text) == 0;
    if (px_has_results(a->journal, row))
        return is_unchanged ? INCOMPLETE : IN_DOUBT;
    /* A row without results is never trusted, but done again when it is asked for. */
    return is_unchanged || version < 3 ? CURRENT : OUT_OF_DATE;
}

static void refuse(const px_journal *j, const px_sheet_line *line, const px_trial *trial) {
    char what[sizeof j->error->message / 2];
    if (px_fingerprint_version(px_setup_in(line->row)) > PX_TABLE_VERSION)
        snprintf(what, sizeof what, "rows from a later pixmesh, as on line %d", line->number);
    else if (trial->failure)
        snprintf(what, sizeof what,
                 "rows for another program, input or setting; that on line %d cannot run now (%s)",
                 line->number, trial->failure);
    else
        snprintf(what, sizeof what,
                 "rows for another program, input or setting, or from before an edit to one, as "
                 "on line %d",
                 line->number);
    px_refuse_table(j->path, what, j->error);
}

/* A failure that is out of date holds nothing to keep, so it stops no sweep. */
static bool check_row(void *context, px_trial *trial) {
    audit *a = context;
    check *c = &a->checks.items[trial - a->trials];
    c->standing = standing_of(a, c->line->row, trial);

    bool is_failure = px_table_holds_failure(px_results_in(a->journal, c->line->row));
    if (c->standing == OUT_OF_DATE && !is_failure && !a->refused) {
        refuse(a->journal, c->line, trial);
        a->refused = true;
    }
    px_trial_clear(trial);
    return !a->refused;
}

/* Version 3 had today's kernels and presets, so its rows differ only after an edit. But C was
 * translated otherwise. */
static bool may_revise(const px_journal *j, const check *c, const px_trial *trial) {
    bool pixmesh_has_changed = px_fingerprint_version(px_setup_in(c->line->row)) < 3 ||
                               px_same_name(px_extension(trial->program), "c");
    return pixmesh_has_changed && trial->report && has_only_own_values(j);
}

/* The entry's row gets the leading numbers of the old one, which the user may have edited. */
static bool keep_leading_numbers(const px_journal *j, px_journal_entry *entry, const char *old) {
    size_t first_further = j->sweep->factor_count + px_leading_column_count();
    const char *numbers = px_results_in(j, old);
    px_text row = {0};
    px_text_add(&row, "%s%.*s%s", entry->values,
                (int)(px_csv_find_field(old, first_further) - numbers), numbers,
                px_csv_find_field(entry->row, first_further));
    free(entry->row);
    entry->row = px_text_finish(&row);
    return entry->row != NULL;
}

static bool settle(px_journal *j, const check *c, const px_trial *trial) {
    px_journal_entry *entry = px_find_entry(j, c->line->row);
    if (c->standing == INCOMPLETE && (entry->row || !trial->report))
        return true;
    if (!px_fill_entry(j, entry, trial) ||
        (c->standing == INCOMPLETE && !keep_leading_numbers(j, entry, c->line->row)))
        return px_out_of_memory(j->error);

    if (px_table_same_results(px_keys(j), px_results_in(j, entry->row),
                              px_results_in(j, c->line->row)))
        return true;
    entry->is_revised = true;
    if (c->standing == INCOMPLETE || may_revise(j, c, trial))
        return true;
    refuse(j, c->line, trial);
    return false;
}

static bool settle_doubt(void *context, px_trial *trial) {
    audit *a = context;
    a->refused = a->refused || !settle(a->journal, a->doubtful[trial - a->retrials], trial);
    px_trial_clear(trial);
    return !a->refused;
}

static bool is_quick_to_complete(const audit *a) {
    const px_sweep *sweep = a->journal->sweep;
    double work = 0;
    PX_EACH(c, a->checks) {
        if (c->standing != INCOMPLETE)
            continue;
        double pes = px_sweep_number(sweep, c->line->row, "mesh.width") *
                     px_sweep_number(sweep, c->line->row, "mesh.height");
        work += px_sweep_number(sweep, c->line->row, "cycles.total") * fmax(pes, least_pes);
    }
    return work <= quick_work;
}

static bool lacks_charted_column(const px_sweep *sweep, const char *row) {
    for (px_axis axis = PX_AXIS_X; axis <= PX_AXIS_Y; axis++) {
        const char *column = sweep->charted[axis].column;
        if (column && px_find_name(px_leading_columns, column) < 0 &&
            isnan(px_sweep_number(sweep, row, column)))
            return true;
    }
    return false;
}

static bool simulate_doubtful(audit *a) {
    a->retrials = calloc(a->checks.count + 1, sizeof *a->retrials);
    a->doubtful = calloc(a->checks.count + 1, sizeof(check *));
    if (!a->retrials || !a->doubtful)
        return px_out_of_memory(a->journal->error);

    bool is_quick = is_quick_to_complete(a);
    size_t count = 0;
    for (size_t i = 0; i < a->checks.count; i++) {
        check *c = &a->checks.items[i];
        bool is_to_complete = c->standing == INCOMPLETE &&
                              (is_quick || lacks_charted_column(a->journal->sweep, c->line->row));
        if (c->standing != IN_DOUBT && !is_to_complete)
            continue;
        a->doubtful[count] = c;
        a->retrials[count] = a->trials[i];
        a->retrials[count++].only_prepares = false;
    }

    px_journal_trials(a->journal, a->retrials, count, settle_doubt, a);
    return !a->refused;
}

/* Of several rows for one run, the first that has results stands. It gets today's fingerprint, or
 * that of version 3 if it still lacks numbers. */
static bool adopt(px_journal *j, const check *c, const px_trial *trial) {
    const char *row = c->line->row;
    px_journal_entry *entry = px_find_entry(j, row);
    entry->was_in_table = true;
    if (c->standing == OUT_OF_DATE || px_has_results(j, entry->row))
        return true;

    px_fingerprint setup = trial->fingerprint;
    if (c->standing == INCOMPLETE)
        setup = px_fingerprint_v3(setup);

    const char *results = px_results_in(j, row);
    px_text text = {0};
    px_text_add(&text, "%s%.*s%s", entry->values, (int)(px_setup_in(row) - results), results,
                setup.text);
    free(entry->row);
    entry->row = px_text_finish(&text);
    return entry->row != NULL;
}

static bool remember_unfinished(px_journal *j, const char *text) {
    char *copy = strdup(text);
    if (copy && PX_PUSH(j->unfinished, copy))
        return true;
    free(copy);
    return false;
}

static bool plan_checks(audit *a) {
    px_journal *j = a->journal;
    for (size_t i = 0; i < j->sheet.lines.count; i++) {
        const px_sheet_line *line = &j->sheet.lines.items[i];
        if (line->row && !PX_PUSH(a->checks, (check){line}))
            return false;
        if (!line->row && line->is_unfinished && !remember_unfinished(j, line->text))
            return false;
    }

    a->trials = calloc(a->checks.count + 1, sizeof *a->trials);
    bool ok = a->trials != NULL;
    for (size_t i = 0; ok && i < a->checks.count; i++)
        ok = plan_trial(a, &a->checks.items[i], &a->trials[i]);
    return ok;
}

bool px_resume(px_journal *j) {
    audit a = {j};
    bool ok = px_read_table(j) && (plan_checks(&a) || px_out_of_memory(j->error));
    if (ok)
        px_journal_trials(j, a.trials, a.checks.count, check_row, &a);

    ok = ok && !a.refused && simulate_doubtful(&a);
    for (size_t i = 0; ok && i < a.checks.count; i++)
        ok = adopt(j, &a.checks.items[i], &a.trials[i]) || px_out_of_memory(j->error);

    for (size_t i = 0; i < a.checks.count; i++) {
        for (size_t k = 0; k < PX_MOST_TRIAL_SETTINGS; k++)
            free(a.checks.items[i].values[k]);
    }
    free(a.checks.items);
    free(a.trials);
    free(a.retrials);
    free(a.doubtful);
    return ok;
}
