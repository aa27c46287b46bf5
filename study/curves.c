/* From a sweep's table to curves. Each curve follows one factor, the *abscissa*, and there is one
 * for each combination of the others. */
#include "study/sweep.h"

#include "base/arena.h"

#include <math.h>
#include <stdlib.h>

static bool is_size(const px_factor *factor) {
    return px_same_name(factor->name, "mesh") || px_same_name(factor->name, "frame");
}

/* A size counts as its mean side, (M + N) / 2. NaN if the value is no number. */
static double position_of(const px_factor *factor, const char *value) {
    px_argument argument;
    px_error ignored;
    px_parameter as = {.name = "", .kind = is_size(factor) ? PX_PARAMETER_SIZE : PX_PARAMETER_REAL};
    if (!px_parse_argument(&as, value, &argument, &ignored))
        return NAN;
    return is_size(factor) ? (argument.size.width + argument.size.height) / 2.0 : argument.real;
}

/* The factor's least position, or NaN if any is no number. */
static double least_position(const px_factor *factor) {
    double least = INFINITY;
    for (size_t i = 0; i < factor->values.count; i++) {
        double position = position_of(factor, factor->values.items[i]);
        if (isnan(position))
            return NAN;
        least = fmin(least, position);
    }
    return least;
}

/* How good an x axis the factor would make; more is better. */
static int rank_as_axis(const px_factor *factor) {
    if (factor->values.count < 2)
        return 0;
    if (is_size(factor))
        return 3;
    return isnan(least_position(factor)) ? 1 : 2;
}

static size_t choose_abscissa(const px_sweep *sweep) {
    size_t best = 0;
    for (size_t i = 1; i < sweep->factor_count; i++)
        if (rank_as_axis(&sweep->factors[i]) > rank_as_axis(&sweep->factors[best]))
            best = i;
    return best;
}

/* Sizes, and anything else that rises by factors more than by steps. */
static bool looks_geometric(const px_factor *factor) {
    size_t count = factor->values.count;
    double first = position_of(factor, factor->values.items[0]);
    double second = position_of(factor, factor->values.items[count > 1 ? 1 : 0]);
    double last = position_of(factor, factor->values.items[count - 1]);

    double even_step = fabs(last - first) / (double)(count - 1);
    bool uneven = count == 2 || fabs(fabs(second - first) - even_step) > 0.25 * even_step;
    bool spans_widely = least_position(factor) > 0 && fmax(first, last) >= 4 * fmin(first, last);
    return is_size(factor) || (spans_widely && uneven);
}

/* It is named for the values of the other factors, such as "method=sort, rotate=35". */
static void start_series(const px_sweep *sweep, size_t run, size_t abscissa, px_chart *chart) {
    px_text text = {0};
    for (size_t i = 0; i < sweep->factor_count; i++)
        if (i != abscissa)
            px_text_add(&text, "%s%s=%s", text.characters.count ? ", " : "", sweep->factors[i].name,
                        px_sweep_value(sweep, run, i));

    px_chart_series(chart, PX_NEXT_STYLE, "%s",
                    text.characters.count ? text.characters.items : sweep->program);
    free(text.characters.items);
}

bool px_find_plotted(const px_sweep *sweep, const char *option, const char *name,
                     px_plotted *quantity, px_error *error) {
    *quantity = (px_plotted){0};
    px_suggestion suggestion = {.typed = name};
    const char *key;
    json_t *unused;
    json_object_foreach(sweep->columns.usual, key, unused) {
        if (px_same_name(key, name))
            quantity->column = key;
        px_suggest(&suggestion, key);
    }

    if (!quantity->column && px_is_fact_key(name))
        quantity->column = name;
    if (!quantity->column)
        quantity->factor = px_sweep_factor(sweep, name);
    if (quantity->column || quantity->factor)
        return true;

    for (size_t i = 0; i < sweep->factor_count; i++)
        px_suggest(&suggestion, sweep->factors[i].name);
    return px_misuse(error,
                     "--%s takes a column of the table: something that varies, or a number of the "
                     "report, not '%s'%s",
                     option, name, suggestion.hint);
}

bool px_check_plotted(const px_sweep *sweep, const char *option, px_plotted quantity,
                      px_error *error) {
    if (!quantity.column || px_columns_find(&sweep->columns, quantity.column) >= 0)
        return true;

    px_suggestion suggestion = {.typed = quantity.column};
    PX_EACH(key, sweep->columns.keys)
        px_suggest(&suggestion, *key);
    return px_misuse(error, "--%s %s: the table is written, but none of its runs reports that%s",
                     option, quantity.column, suggestion.hint);
}

static double value_of(const px_sweep *sweep, px_plotted quantity, const px_chart_axis *axis,
                       size_t run) {
    if (!sweep->rows[run])
        return NAN;
    if (quantity.column)
        return px_sweep_number(sweep, sweep->rows[run], quantity.column);

    const px_factor *factor = quantity.factor;
    size_t level =
        run / px_sweep_stride(sweep, (size_t)(factor - sweep->factors)) % factor->values.count;
    return axis->categories ? (double)level : position_of(factor, factor->values.items[level]);
}

/* Whether the runs' values are all positive, and so far apart that the small ones would crowd. */
static bool spans_decades(const px_sweep *sweep, const char *column) {
    double least = INFINITY;
    double most = 0;
    for (size_t run = 0; run < sweep->run_count; run++) {
        double value = px_sweep_number(sweep, sweep->rows[run], column);
        least = fmin(least, value);
        most = fmax(most, value);
    }
    return least > 0 && most >= 10 * least;
}

/* Everything else in a report is a cost. */
static bool is_more_better(const char *column) {
    return strstr(column, "per_second") || strcmp(column, "utilization") == 0;
}

static px_chart_axis axis_for(const px_sweep *sweep, px_plotted quantity) {
    const px_factor *factor = quantity.factor;
    if (!factor)
        return (px_chart_axis){quantity.column, spans_decades(sweep, quantity.column),
                               .more_is_better = is_more_better(quantity.column)};

    px_chart_axis axis = {factor->name, .category_count = factor->values.count};
    if (isnan(least_position(factor)))
        axis.categories = factor->values.items;
    else
        axis.logarithmic = looks_geometric(factor);
    if (is_size(factor))
        axis.label = px_same_name(factor->name, "mesh") ? "mesh side" : "frame side";
    return axis;
}

/* The input is the task, and no choice to trade, so runs compete only on the same one; unless it is
 * on an axis. Gives the first run that has this one's input. */
static size_t group_of(const px_sweep *sweep, size_t run, px_plotted x, px_plotted y) {
    size_t first = 0;
    for (size_t i = 0; i < sweep->factor_count; i++) {
        const px_factor *factor = &sweep->factors[i];
        size_t stride = px_sweep_stride(sweep, i);
        bool is_task = px_same_name(factor->name, "input") || px_same_name(factor->name, "frame");
        if (is_task && factor != x.factor && factor != y.factor)
            first += run / stride % factor->values.count * stride;
    }
    return first;
}

bool px_sweep_chart(const px_sweep *sweep, px_plotted x, px_plotted y, px_chart *chart,
                    px_error *error) {
    size_t abscissa = x.factor ? (size_t)(x.factor - sweep->factors) : choose_abscissa(sweep);
    const px_factor *factor = &sweep->factors[abscissa];
    if (!x.column)
        x.factor = factor;

    *chart = (px_chart){.title = sweep->program, .axes = {axis_for(sweep, x), axis_for(sweep, y)}};
    const px_chart_axis *x_axis = &chart->axes[PX_AXIS_X];
    px_chart_axis *y_axis = &chart->axes[PX_AXIS_Y];
    if (x.factor && y.column) /* so that a power law is a straight line */
        y_axis->logarithmic = x_axis->logarithmic;
    if (x.column) {
        chart->labelled_by = factor->name;
        chart->has_unordered_labels = isnan(least_position(factor));
    }

    /* A series starts at each run that has the abscissa's first level. */
    size_t stride = px_sweep_stride(sweep, abscissa);
    for (size_t run = 0; run < sweep->run_count; run++) {
        if (run / stride % factor->values.count != 0)
            continue;
        start_series(sweep, run, abscissa, chart);

        bool has_zero = false;
        bool has_positive = false;
        for (size_t level = 0; level < factor->values.count; level++) {
            size_t own = run + level * stride;
            px_chart_point point = {
                {value_of(sweep, x, x_axis, own), value_of(sweep, y, y_axis, own)},
                .label = factor->values.items[level],
                .number = own,
                .group = group_of(sweep, own, x, y)};
            has_zero |= point.at[PX_AXIS_Y] <= 0;
            has_positive |= point.at[PX_AXIS_Y] > 0;
            px_chart_add_point(chart, point);
        }

        /* Logarithms would hide a line's zeros; a line of nothing else is no loss. */
        y_axis->logarithmic &= !(has_zero && (has_positive || sweep->charted[PX_AXIS_X].factor));
    }
    return !chart->failed || px_out_of_memory(error);
}
