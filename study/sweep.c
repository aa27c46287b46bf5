/* From the factors to the trials. Runs are numbered like the digits of a counter: each factor is a
 * digit, and the last one changes fastest. */
#include "study/sweep.h"

#include "simulator/keys.h"

#include <math.h>
#include <stdlib.h>

enum { DEFAULT_SIDE = 256 };

static const px_parameter frame_parameter = {.name = "frame", .kind = PX_PARAMETER_SIZE};

static char *trimmed(char *text) {
    text += strspn(text, " ");
    for (size_t length = strlen(text); length > 0 && text[length - 1] == ' ';)
        text[--length] = '\0';
    return text;
}

/* Cuts the list up in place. Empty and repeated values are left out. */
static bool add_values(px_factor *factor, char *list) {
    const char *separator = strchr(list, ';') ? ";" : ",";
    while (list) {
        const char *value = trimmed(strsep(&list, separator));
        bool is_new = *value;
        for (size_t i = 0; is_new && i < factor->values.count; i++)
            is_new = strcmp(factor->values.items[i], value) != 0;
        if (is_new && !PX_PUSH(factor->values, value))
            return false;
    }
    return true;
}

bool px_sweep_vary(px_sweep *sweep, const char *text, px_error *error) {
    if (sweep->factor_count == PX_COUNT(sweep->factors))
        return px_misuse(error, "a sweep varies at most %zu things", PX_COUNT(sweep->factors));

    size_t prefix = strlen("machine.");
    px_factor *factor = &sweep->factors[sweep->factor_count++];
    factor->name = strdup(strncmp(text, "machine.", prefix) == 0 ? text + prefix : text);
    if (!factor->name)
        return px_out_of_memory(error);

    char *list = factor->name;
    strsep(&list, "=");
    if (!list)
        return px_misuse(error, "--vary takes NAME=A,B,C, not '%s'", text);
    if (px_sweep_factor(sweep, factor->name) != factor)
        return px_misuse(error, "%s is varied twice", factor->name);

    if (!add_values(factor, list))
        return px_out_of_memory(error);
    return factor->values.count > 0 || px_misuse(error, "--vary %s gives no values", text);
}

const px_factor *px_sweep_factor(const px_sweep *sweep, const char *name) {
    for (size_t i = 0; i < sweep->factor_count; i++)
        if (px_same_name(sweep->factors[i].name, name))
            return &sweep->factors[i];
    return NULL;
}

size_t px_sweep_stride(const px_sweep *sweep, size_t factor) {
    size_t stride = 1;
    for (size_t faster = factor + 1; faster < sweep->factor_count; faster++)
        stride *= sweep->factors[faster].values.count;
    return stride;
}

const char *px_sweep_value(const px_sweep *sweep, size_t run, size_t factor) {
    size_t level = run / px_sweep_stride(sweep, factor) % sweep->factors[factor].values.count;
    return sweep->factors[factor].values.items[level];
}

/* 0x0 if there is no text, or it is no size. */
static px_size size_from(const char *text) {
    px_argument argument;
    px_error ignored;
    bool is_size = text && px_parse_argument(&frame_parameter, text, &argument, &ignored);
    return is_size ? argument.size : (px_size){0};
}

px_trial px_sweep_trial_with(const px_sweep *sweep, const char *const *values) {
    px_trial trial = {sweep->program, sweep->common, .frame = sweep->frame};
    size_t count = 0;
    for (size_t i = 0; i < sweep->factor_count; i++) {
        const char *name = sweep->factors[i].name;
        if (px_same_name(name, "program"))
            trial.program = values[i];
        else if (px_same_name(name, "frame"))
            trial.frame = size_from(values[i]);
        else
            trial.own[count++] = (px_setting){name, values[i]};
    }

    /* Unless a frame is asked for, the generated image just fills the mesh. */
    const char *mesh = px_setting_text((px_settings){trial.own, count}, "mesh");
    if (!trial.frame.width)
        trial.frame = size_from(mesh ? mesh : px_setting_text(sweep->common, "mesh"));
    if (!trial.frame.width)
        trial.frame = (px_size){DEFAULT_SIDE, DEFAULT_SIDE};
    return trial;
}

px_trial px_sweep_trial(const px_sweep *sweep, size_t run) {
    const char *values[PX_MOST_TRIAL_SETTINGS] = {0};
    for (size_t i = 0; i < sweep->factor_count; i++)
        values[i] = px_sweep_value(sweep, run, i);
    return px_sweep_trial_with(sweep, values);
}

/* For an input, a frame or a machine key. Any other value is checked by giving it to a job. */
static bool check_value(const px_sweep *sweep, const char *name, const char *value,
                        px_error *error) {
    if (px_same_name(name, "input") && strcmp(value, "-") == 0)
        return px_misuse(error,
                         "each run reads its input for itself, so that cannot be standard input");

    px_argument unused;
    if (px_same_name(name, "frame") && (sweep->lab.input || sweep->lab.footage))
        return px_misuse(error, "the input has its own size, so frame cannot vary");
    if (px_same_name(name, "frame"))
        return px_parse_argument(&frame_parameter, value, &unused, error);

    px_machine machine = {0}; /* which takes every key */
    return !px_find_machine_key(name, error) || px_machine_set(&machine, name, value, error);
}

/* Whether each factor means something to some program in the sweep. */
typedef struct {
    bool known[PX_MOST_TRIAL_SETTINGS];
    px_suggestion suggestions[PX_MOST_TRIAL_SETTINGS];
} factor_check;

static bool try_settings(const px_sweep *sweep, size_t run, factor_check *c, px_error *error) {
    px_trial trial = px_sweep_trial(sweep, run);
    px_job *job = px_trial_job(&sweep->lab, &trial, error);
    for (size_t i = 0; job && i < sweep->factor_count; i++) {
        const char *name = sweep->factors[i].name;
        c->known[i] |= px_is_jobs_own(job, name);
        if (!c->known[i])
            px_job_suggest(job, &c->suggestions[i]);
    }
    px_job_free(job);
    return job != NULL;
}

static bool check_factors(const px_sweep *sweep, px_error *error) {
    static const char *const sweeps_own[] = {"program", "input", "frame", NULL};
    factor_check c = {0};
    for (size_t i = 0; i < sweep->factor_count; i++) {
        const char *name = sweep->factors[i].name;
        c.known[i] = px_find_name(sweeps_own, name) >= 0 || px_find_machine_key(name, error);
        c.suggestions[i].typed = name;
        for (const px_machine_key *key = px_machine_keys; key->parameter.name; key++)
            px_suggest(&c.suggestions[i], key->parameter.name);
    }

    /* Each value is tried once, with the first value of every other factor. */
    for (size_t i = 0; i < sweep->factor_count; i++) {
        const px_factor *factor = &sweep->factors[i];
        for (size_t level = 0; level < factor->values.count; level++)
            if (!check_value(sweep, factor->name, factor->values.items[level], error) ||
                !try_settings(sweep, level * px_sweep_stride(sweep, i), &c, error))
                return false;
    }

    for (size_t i = 0; i < sweep->factor_count; i++)
        if (!c.known[i])
            return px_misuse(error, "cannot vary '%s': it is no parameter, option or machine key%s",
                             sweep->factors[i].name, c.suggestions[i].hint);
    return true;
}

bool px_sweep_plan(px_sweep *sweep, px_error *error) {
    size_t runs = 1;
    for (size_t i = 0; i < sweep->factor_count && runs <= PX_MOST_SWEEP_RUNS; i++)
        runs *= sweep->factors[i].values.count;
    if (runs > PX_MOST_SWEEP_RUNS)
        return px_misuse(error, "a sweep has at most %d runs", PX_MOST_SWEEP_RUNS);

    if (!px_columns_begin(&sweep->columns))
        return px_out_of_memory(error);
    sweep->rows = px_allocate(runs, sizeof(char *), error);
    sweep->run_count = sweep->rows ? runs : 0;
    sweep->uses =
        px_allocate(sweep->common.count + sweep->factor_count + 1, sizeof *sweep->uses, error);
    return sweep->rows && sweep->uses && check_factors(sweep, error);
}

double px_sweep_number(const px_sweep *sweep, const char *row, const char *column) {
    int position = px_columns_find(&sweep->columns, column);
    if (!row || position < 0)
        return NAN;
    const char *cell = px_csv_find_field(row, sweep->factor_count + (size_t)position);
    return *cell == ',' ? NAN : strtod(cell, NULL);
}

void px_sweep_free(px_sweep *sweep) {
    for (size_t i = 0; i < sweep->run_count; i++)
        free(sweep->rows[i]);
    free(sweep->rows);
    free(sweep->uses);
    px_columns_free(&sweep->columns);

    for (size_t i = 0; i < sweep->factor_count; i++) {
        free(sweep->factors[i].name);
        free(sweep->factors[i].values.items);
    }
}
