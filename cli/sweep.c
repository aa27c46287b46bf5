/* pixmesh sweep: runs every combination of some settings into a table, and then reports on it. */
#include "study/sweep.h"
#include "cli/video.h"
#include "study/fingerprint.h"
#include "study/fit.h"

#include <math.h>
#include <stdlib.h>

enum { VARY, OUTPUT, PLOT, X, Y, FRAME, SHARD, RESTART, THREADS, VIDEO, FRAMES };

static const px_parameter options[] = {
    [VARY] =
        {"vary", PX_PARAMETER_TEXT, "NAME=A,B,C",
         .summary =
             "a parameter, an option, a machine key, input, frame or program; may be repeated"},
    [OUTPUT] = {"output", PX_PARAMETER_TEXT, "TABLE.csv",
                .summary = "a row for each run; rows already there are kept"},
    [PLOT] = {"plot", PX_PARAMETER_TEXT, "FILE", .summary = "draw a chart, as .svg, .png or .pdf"},
    [X] = {"x", PX_PARAMETER_TEXT, "COLUMN",
           .summary = "the chart's x axis, with the best trade-offs marked"},
    [Y] = {"y", PX_PARAMETER_TEXT, "COLUMN", "cycles.total", "what the chart shows"},
    [FRAME] = {"frame", PX_PARAMETER_SIZE, "WxH",
               .summary = "of the generated image; the mesh's, or 256x256, if absent"},
    [SHARD] = {"shard", PX_PARAMETER_TEXT, "I/N", "1/1", "do only every Nth run, from the Ith"},
    [RESTART] = {"restart", PX_PARAMETER_FLAG,
                 .summary = "replace the table instead of resuming it"},
    [THREADS] = {"threads", PX_PARAMETER_INTEGER, "N", NULL,
                 "runs at once; one for each core if absent", .least = 1, .most = 1024},
    [VIDEO] = PX_VIDEO_OPTION,
    [FRAMES] = PX_FRAMES_OPTION,
    {0},
};

static const char *const always_fitted[] = {"moves", "cycles.total", "cycles.memory", NULL};

/* Shard N and shard 0 are the same, so that counting from 0 or from 1 covers every run once. */
static bool parse_shard(const char *text, px_sweep *sweep, px_error *error) {
    char *end;
    long index = strtol(text, &end, 10);
    long count = 0;
    if (end > text && *end == '/')
        count = strtol(end + 1, &end, 10);
    if (count < 1 || count > PX_MOST_SWEEP_RUNS || *end || index < 0 || index > count)
        return px_misuse(error, "--shard takes I/N, with I from 1 to N, not '%s'", text);

    sweep->shard = (size_t)((index + count - 1) % count);
    sweep->shard_count = (size_t)count;
    return true;
}

static void announce(const px_sweep *sweep, const px_sweep_tally *tally) {
    px_progress_count("sweeping", sweep->lab.finished, tally->pending);
}

static bool print_exponents(const px_sweep *sweep, px_error *error) {
    const char *plotted = sweep->charted[PX_AXIS_Y].column;
    px_plotted against = {sweep->charted[PX_AXIS_X].factor};
    const char *columns[] = {always_fitted[0], always_fitted[1], always_fitted[2], plotted};
    size_t count = !plotted || px_find_name(always_fitted, plotted) >= 0 ? 3 : 4;
    px_chart charts[PX_COUNT(columns)] = {0};
    bool ok = true;
    for (size_t i = 0; i < count; i++)
        ok = ok &&
             px_sweep_chart(sweep, against, (px_plotted){.column = columns[i]}, &charts[i], error);

    /* An exponent means something only along an axis that rises by factors. */
    const px_chart_axis *x = &charts[0].axes[PX_AXIS_X];
    if (ok && x->logarithmic)
        printf("Growth exponents against the %s:\n", x->label);
    for (size_t line = 0; ok && x->logarithmic && line < charts[0].series.count; line++) {
        printf("  %s:%s", charts[0].series.items[line].name,
               charts[0].series.items[line].data.count < 2 ? "  too few runs" : "");
        for (size_t i = 0; i < count; i++) {
            const px_series *series = &charts[i].series.items[line];
            double exponent = px_growth_exponent(series->data.items, series->data.count);
            if (fabs(exponent) < 0.005) /* which could print as -0.00 */
                exponent = 0;
            if (!isnan(exponent))
                printf("  %s %.2f", columns[i], exponent);
        }
        printf("\n");
    }

    for (size_t i = 0; i < count; i++)
        px_chart_free(&charts[i]);
    return ok;
}

static void print_front(const px_sweep *sweep, const px_chart *chart) {
    const px_chart_axis *axes = chart->axes;
    printf("Best trade-offs, for %s %s and %s %s:\n",
           axes[PX_AXIS_X].more_is_better ? "more" : "less", axes[PX_AXIS_X].label,
           axes[PX_AXIS_Y].more_is_better ? "more" : "less", axes[PX_AXIS_Y].label);
    PX_EACH(point, chart->front) {
        for (size_t i = 0; i < sweep->factor_count; i++)
            printf("%s%s=%s", i ? ", " : "  ", sweep->factors[i].name,
                   px_sweep_value(sweep, point->number, i));
        printf(":  %s %.9g  %s %.9g\n", axes[PX_AXIS_X].label, point->at[PX_AXIS_X],
               axes[PX_AXIS_Y].label, point->at[PX_AXIS_Y]);
    }
}

/* Without a stream, it only prints the best trade-offs, if those are wanted. */
static bool draw(const px_sweep *sweep, bool wants_front, px_canvas_format format, FILE *stream,
                 px_error *error) {
    px_chart chart = {0};
    bool ok = px_sweep_chart(sweep, sweep->charted[PX_AXIS_X], sweep->charted[PX_AXIS_Y], &chart,
                             error) &&
              (!wants_front || px_mark_front(&chart, error));
    if (ok && chart.front.count > 0 && sweep->shard_count == 1)
        print_front(sweep, &chart);

    ok = ok && (!stream || px_chart_write(&chart, format, stream, error));
    px_chart_free(&chart);
    return ok;
}

/* Without a plot, --y can still add a column to the exponents. */
static bool adds_exponent(const px_sweep *sweep) {
    px_plotted y = sweep->charted[PX_AXIS_Y];
    px_chart chart = {0};
    px_error ignored;
    bool fits = px_sweep_chart(sweep, (px_plotted){0}, y, &chart, &ignored) &&
                chart.axes[PX_AXIS_X].logarithmic;
    px_chart_free(&chart);
    return fits && sweep->shard_count == 1 && y.column && px_find_name(always_fitted, y.column) < 0;
}

static void note_idle_options(const px_command_line *line, const px_sweep *sweep) {
    size_t number = 0;
    for (size_t i = 0; i < sweep->common.count; i++)
        px_note_idle_setting(sweep->common.items[i], px_sweep_why_no_effect(sweep, number++));
    for (size_t i = 0; i < sweep->factor_count; i++)
        px_note_no_effect("vary", sweep->factors[i].name, px_sweep_why_no_effect(sweep, number++));
    px_note_idle_option(line, options, FRAME, px_sweep_why_no_effect(sweep, number));

    if (sweep->lab.input && px_sweep_factor(sweep, "input") &&
        !px_job_parameter(line->job, "input"))
        fprintf(stderr, "pixmesh: note: %s is not used, since the input varies\n",
                line->inputs.items[0]);

    if (!px_option(line, X) && !px_option(line, PLOT) && !adds_exponent(sweep))
        px_note_idle_option(line, options, Y, "there is no --plot");
}

static bool choose_axes(const px_command_line *line, px_sweep *sweep, px_error *error) {
    const char *x = px_option(line, X);
    const char *y = px_option_value(line, options, Y).text;
    return (!x || px_find_plotted(sweep, "x", x, &sweep->charted[PX_AXIS_X], error)) &&
           px_find_plotted(sweep, "y", y, &sweep->charted[PX_AXIS_Y], error);
}

static bool spares_varied_files(const px_command_line *line, const px_sweep *sweep,
                                px_error *error) {
    const char *plot = px_option(line, PLOT);
    for (size_t i = 0; i < sweep->factor_count; i++) {
        px_words values = {sweep->factors[i].values.items, sweep->factors[i].values.count};
        if (!px_spares_inputs(px_option(line, OUTPUT), values, 0, error) ||
            (plot && !px_spares_inputs(plot, values, 0, error)))
            return false;
    }
    return true;
}

static bool carry_out(px_command_line *line, px_sweep *sweep, px_error *error) {
    const char *table = px_option(line, OUTPUT);
    const char *plot = px_option(line, PLOT);

    /* Every mistake in the options is found before the first run. */
    for (size_t i = 0; i < line->values[VARY].count; i++)
        if (!px_sweep_vary(sweep, line->values[VARY].items[i], error))
            return false;

    px_canvas_format format = PX_CANVAS_SVG;
    if (!parse_shard(px_option_value(line, options, SHARD).text, sweep, error) ||
        !px_sweep_plan(sweep, error) || !choose_axes(line, sweep, error) ||
        !spares_varied_files(line, sweep, error))
        return false;
    FILE *stream = NULL;
    if (plot && px_canvas_format_for(plot, &format, error))
        stream = px_begin_output(plot, error);
    if (plot && !stream)
        return false;

    px_sweep_tally tally;
    bool restart = px_option_value(line, options, RESTART).integer;
    if (!px_sweep_run(sweep, table, restart, &tally, announce, error))
        return false;
    px_progress_hide();

    px_print_file_notes(&line->job->file_notes);
    note_idle_options(line, sweep);
    if (tally.failed)
        fprintf(stderr,
                "pixmesh: warning: %zu of the runs failed, and their rows say why; the first: %s\n",
                tally.failed, tally.first_failure);
    if (tally.revised)
        fprintf(stderr,
                "pixmesh: warning: %zu of the rows from an earlier pixmesh came out differently "
                "now; the old ones stay as comments\n",
                tally.revised);
    if (tally.incomplete)
        fprintf(stderr,
                "pixmesh: note: %zu older rows leave the newer columns empty; name one with --y to "
                "simulate them again\n",
                tally.incomplete);
    printf("%s: %zu runs done, %zu kept from before\n", table,
           tally.pending - tally.failed + tally.revised, tally.resumed);

    /* One shard has too few of the runs to fit their growth. */
    bool is_whole = sweep->shard_count == 1;
    if (is_whole && !(px_check_plotted(sweep, "x", sweep->charted[PX_AXIS_X], error) &&
                      px_check_plotted(sweep, "y", sweep->charted[PX_AXIS_Y], error) &&
                      print_exponents(sweep, error)))
        return false;
    return draw(sweep, px_option(line, X), format, stream, error) && px_publish_outputs(error);
}

static bool sweep(px_command_line *line, px_error *error) {
    static _Atomic uint64_t finished;
    const char *table = px_option(line, OUTPUT);
    if (line->values[VARY].count == 0 || !table || !px_same_name(px_extension(table), "csv"))
        return px_misuse(error, "a sweep needs --vary NAME=A,B,C and -o TABLE.csv");

    px_footage footage;
    uint64_t digest = 0;
    bool is_video = px_option_value(line, options, VIDEO).integer;
    if (!px_footage_of(line, is_video, px_option(line, FRAMES), &footage, error))
        return false;
    if (is_video && px_option(line, FRAME))
        return px_misuse(error,
                         "--frame sizes a generated image; --frames A:B takes a part of a clip");
    if (is_video && !px_digest_footage(&footage, &digest, error))
        return false;
    if (!is_video && line->inputs.count > (px_option(line, FRAME) ? 0 : 1))
        return px_misuse(
            error,
            "a sweep takes one input, or --frame for a generated one, or --vary input=A,B,C");

    px_image *input = NULL;
    bool has_picture = !is_video && line->inputs.count > 0;
    if (has_picture)
        input = px_read_input(line->inputs.items[0], error);
    if (has_picture && !input)
        return false;

    int workers = px_option_value(line, options, THREADS).integer;
    px_sweep plan = {.lab = {px_open_program, input, workers, .finished = &finished,
                             .footage = is_video ? &footage : NULL, .footage_digest = digest},
                     .program = line->program,
                     .common = px_job_settings(line->job),
                     .frame = px_option_value(line, options, FRAME).size,
                     .draft = px_spare_draft()};
    bool ok = carry_out(line, &plan, error);
    px_sweep_free(&plan);
    px_image_free(input);
    return ok;
}

const px_command px_command_sweep = {
    "  pixmesh sweep warp --rotate 35 --vary mesh=16,32,64,128 --vary method=gather,sort,memory "
    "\\\n"
    "      -o growth.csv --plot growth.svg\n"
    "  pixmesh sweep warp --method paper --vary rotate=0,30,60,90 --y resample.lost \\\n"
    "      -o loss.csv --plot loss.png\n"
    "  pixmesh sweep sobel photo.png --vary mesh=32,64,128 --vary alu_bits=1,4,32 \\\n"
    "      --x area_mm2 -o alu.csv --plot alu.svg\n",
    options,
    .needs_program = true,
    .takes_inputs = true,
    .simulates = true,
    .run = sweep,
};
