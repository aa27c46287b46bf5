/* The plot has a fixed size, and the page grows to the right and downwards to hold its legend. */
#include "viewer/draw/chart.h"

#include "base/arena.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PLOT_WIDTH = 460, PLOT_HEIGHT = 320, LEFT = 76, TOP = 44, BOTTOM = 56, FONT_SIZE = 12 };
enum { LEGEND_GAP = 16, LEGEND_KEY = 32, LEGEND_LINE = 20, MOST_LEGEND_LINES = 40 };
enum { MOST_TICKS = 24, MOST_LABELS = 200, LABEL_SIZE = 10, RING_RADIUS = 8 };
enum { INK = 0x222222, GRID = 0xE4E4E4, GUIDE = 0x777777 };

static const px_pen front_pen = {GUIDE, 1.2, .is_dashed = true};
static const char front_name[] = "best trade-offs";

/* Okabe and Ito's colours, which colour-blind readers can tell apart. Markers differ as well. */
static const uint32_t palette[] = {0x0072B2, 0xE69F00, 0x009E73, 0xCC79A7,
                                   0xD55E00, 0x56B4E9, 0x000000};

void px_chart_series(px_chart *chart, int style, const char *format, ...) {
    px_series series = {.style = style == PX_NEXT_STYLE ? (int)chart->series.count : style};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(series.name, sizeof series.name, format, arguments);
    va_end(arguments);

    /* Cutting a name short may split a character, which would show as question marks. */
    for (size_t end = sizeof series.name - 2; end > 0 && series.name[end] & 0x80; end--)
        series.name[end] = '\0';
    chart->failed |= !PX_PUSH(chart->series, series);
}

void px_chart_add_point(px_chart *chart, px_chart_point point) {
    double x = point.at[PX_AXIS_X];
    if (chart->failed || !isfinite(x) || !isfinite(point.at[PX_AXIS_Y]))
        return;

    px_series *series = &chart->series.items[chart->series.count - 1];
    chart->failed = !PX_RESERVE(series->data, series->data.count + 1);
    if (chart->failed)
        return;

    size_t at = series->data.count++;
    for (; !chart->labelled_by && at > 0 && series->data.items[at - 1].at[PX_AXIS_X] > x; at--)
        series->data.items[at] = series->data.items[at - 1];
    series->data.items[at] = point;
}

void px_chart_add(px_chart *chart, double x, double y, bool extrapolated) {
    px_chart_add_point(chart, (px_chart_point){{x, y}, extrapolated});
}

void px_chart_free(px_chart *chart) {
    for (size_t i = 0; i < chart->series.count; i++)
        free(chart->series.items[i].data.items);
    free(chart->series.items);
    free(chart->front.items);
}

/* An axis, laid out. For a logarithmic one, `low` and `high` are logarithms. */
typedef struct {
    const px_chart_axis *axis;
    double low, high;
    double start, length; /* on the page */
    int tick_count;
    double ticks[MOST_TICKS];
} scale;

static bool is_shown(const px_chart *chart, const px_chart_point *datum) {
    return (!chart->axes[PX_AXIS_X].logarithmic || datum->at[PX_AXIS_X] > 0) &&
           (!chart->axes[PX_AXIS_Y].logarithmic || datum->at[PX_AXIS_Y] > 0);
}

/* Where a value lies on the page. */
static double place(const scale *s, double value) {
    double position = s->axis->logarithmic ? log10(value) : value;
    return s->start + s->length * (position - s->low) / (s->high - s->low);
}

/* One that falls outside the axis is dropped, so callers may offer too many. */
static void add_tick(scale *s, double value) {
    double share = (place(s, value) - s->start) / s->length;
    if (share >= -1e-9 && share <= 1 + 1e-9 && s->tick_count < MOST_TICKS)
        s->ticks[s->tick_count++] = value;
}

/* 1, 2 or 5 times a power of ten, so that a linear axis has from 4 to 12 ticks. */
static double round_step(double span) {
    double step = pow(10, floor(log10(span / 4)));
    if (span / step > 25)
        return 5 * step;
    return span / step > 10 ? 2 * step : step;
}

static void choose_ticks(scale *s, bool counts_in_twos) {
    static const double within_decade[] = {1, 2, 5};
    double span = s->high - s->low;
    bool has_few_decades = span < 3.5;

    if (s->axis->categories) {
        for (size_t i = 0; i < s->axis->category_count; i += s->axis->category_count / 10 + 1)
            add_tick(s, (double)i);
    } else if (s->axis->logarithmic && has_few_decades && !counts_in_twos) {
        for (int i = 0; i < MOST_TICKS; i++)
            add_tick(s, within_decade[i % 3] * pow(10, floor(s->low) + floor(i / 3.0)));
    } else if (s->axis->logarithmic) {
        /* Sizes and widths double, so a short x axis counts in twos. */
        double base = has_few_decades ? 2 : pow(10, ceil(span / 9));
        for (int i = 0; i <= MOST_TICKS; i++)
            add_tick(s, pow(base, floor(s->low / log10(base)) + i));
    } else {
        double step = round_step(span);
        for (int i = 0; i <= MOST_TICKS; i++)
            add_tick(s, (floor(s->low / step) + i) * step);
    }
}

static scale fit_scale(const px_chart *chart, px_axis axis) {
    bool horizontal = axis == PX_AXIS_X;
    scale s = {&chart->axes[axis], .low = INFINITY, .high = -INFINITY};
    s.start = horizontal ? LEFT : TOP + PLOT_HEIGHT;
    s.length = horizontal ? PLOT_WIDTH : -PLOT_HEIGHT;

    for (size_t i = 0; i < chart->series.count; i++) {
        for (size_t j = 0; j < chart->series.items[i].data.count; j++) {
            const px_chart_point *datum = &chart->series.items[i].data.items[j];
            if (!is_shown(chart, datum))
                continue;
            double value = s.axis->logarithmic ? log10(datum->at[axis]) : datum->at[axis];
            s.low = fmin(s.low, value);
            s.high = fmax(s.high, value);
        }
    }
    if (s.low > s.high) /* there are no points */
        s.low = s.high = 0;
    if (!horizontal && !s.axis->logarithmic && !s.axis->categories)
        s.low = fmin(s.low, 0);

    /* A logarithmic axis spans at least a factor of five, so that it has ticks. */
    double share = chart->labelled_by ? 0.08 : 0.04;
    double margin = s.axis->categories || s.low == s.high ? 0.5 : share * (s.high - s.low);
    if (s.axis->logarithmic)
        margin = fmax(margin, (0.7 - (s.high - s.low)) / 2);
    s.low -= margin;
    s.high += margin;

    choose_ticks(&s, horizontal && !chart->labelled_by);
    return s;
}

static void draw_line(px_canvas *canvas, px_pen pen, double x0, double y0, double x1, double y1) {
    px_begin_path(canvas);
    px_move_to(canvas, x0, y0);
    px_line_to(canvas, x1, y1);
    px_stroke_path(canvas, pen);
}

/* 25000 becomes 25k. */
static void format_tick(double value, char *text, size_t size) {
    static const struct {
        double from, unit;
        const char *suffix;
    } groups[] = {{1e9, 1e9, "G"}, {1e6, 1e6, "M"}, {1e4, 1e3, "k"}, {0, 1, ""}};
    size_t i = 0;
    while (fabs(value) < groups[i].from)
        i++;
    snprintf(text, size, "%.4g%s", value / groups[i].unit, groups[i].suffix);
}

/* Its line of the grid, and its label, which shrinks to fit. */
static void draw_tick(px_canvas *canvas, const scale *s, double value, bool horizontal) {
    double at = place(s, value);
    px_pen grid = {GRID, 1};
    if (horizontal)
        draw_line(canvas, grid, at, TOP, at, TOP + PLOT_HEIGHT);
    else
        draw_line(canvas, grid, LEFT, at, LEFT + PLOT_WIDTH, at);

    char number[32];
    format_tick(value, number, sizeof number);
    const char *label = s->axis->categories ? s->axis->categories[(size_t)value] : number;
    double room = horizontal ? 0.9 * PLOT_WIDTH / s->tick_count : LEFT - 30;
    px_style style = {FONT_SIZE, INK, PX_SANS, horizontal ? 0.5 : 1};
    style.size *= fmin(1, room / px_text_width(canvas, style, label));
    if (horizontal)
        px_draw_text(canvas, style, label, at, TOP + PLOT_HEIGHT + 13);
    else
        px_draw_text(canvas, style, label, LEFT - 6, at);
}

static void draw_axis(px_canvas *canvas, const scale *s, bool horizontal) {
    for (int i = 0; i < s->tick_count; i++)
        draw_tick(canvas, s, s->ticks[i], horizontal);

    px_canvas_save(canvas);
    px_canvas_translate(canvas, horizontal ? LEFT + PLOT_WIDTH / 2.0 : 14,
                        horizontal ? TOP + PLOT_HEIGHT + 38 : TOP + PLOT_HEIGHT / 2.0);
    px_canvas_rotate(canvas, horizontal ? 0 : -M_PI / 2);
    px_draw_text(canvas, (px_style){FONT_SIZE, INK, PX_SANS, 0.5}, s->axis->label, 0, 0);
    px_canvas_restore(canvas);
}

static px_pen pen_of(const px_series *series) {
    if (series->style == PX_GUIDE_STYLE)
        return (px_pen){GUIDE, 1.2};
    return (px_pen){palette[(size_t)series->style % PX_COUNT(palette)], 1.8};
}

static void draw_marker(px_canvas *canvas, const px_series *series, double x, double y,
                        bool hollow) {
    /* Regular polygons: a circle, a square, a triangle, a diamond and another triangle. */
    static const struct {
        int corners;
        double turn, radius;
    } shapes[] = {{24, 0, 3.6}, {4, 0.5, 4.6}, {3, 0.75, 5}, {4, 0, 4.8}, {3, 0.25, 5}};
    if (series->style == PX_GUIDE_STYLE)
        return;

    size_t shape = (size_t)series->style % PX_COUNT(shapes);
    px_begin_path(canvas);
    for (int corner = 0; corner < shapes[shape].corners; corner++) {
        double angle = 2 * M_PI * (corner + shapes[shape].turn) / shapes[shape].corners;
        px_line_to(canvas, x + shapes[shape].radius * cos(angle),
                   y + shapes[shape].radius * sin(angle));
    }
    px_close_path(canvas);

    px_fill_path(canvas, hollow ? 0xFFFFFF : pen_of(series).rgb);
    if (hollow)
        px_stroke_path(canvas, pen_of(series));
}

static void draw_series(px_canvas *canvas, const px_chart *chart, const px_series *series,
                        const scale scales[2]) {
    px_pen pen = pen_of(series);
    bool is_joined = !chart->axes[PX_AXIS_X].categories && !chart->axes[PX_AXIS_Y].categories &&
                     !chart->has_unordered_labels;

    /* All the lines first, so that none crosses a hollow marker. */
    for (int markers = 0; markers < 2; markers++) {
        double last[2] = {NAN, NAN};
        for (size_t i = 0; i < series->data.count; i++) {
            const px_chart_point *datum = &series->data.items[i];
            if (!is_shown(chart, datum))
                continue;
            double x = place(&scales[PX_AXIS_X], datum->at[PX_AXIS_X]);
            double y = place(&scales[PX_AXIS_Y], datum->at[PX_AXIS_Y]);
            pen.is_dashed = datum->extrapolated;
            if (markers)
                draw_marker(canvas, series, x, y, datum->extrapolated);
            else if (!isnan(last[0]) && is_joined)
                draw_line(canvas, pen, last[0], last[1], x, y);
            last[0] = x;
            last[1] = y;
        }
    }
}

static void draw_ring(px_canvas *canvas, double x, double y) {
    px_begin_path(canvas);
    px_arc(canvas, x, y, RING_RADIUS, 0, 2 * M_PI);
    px_stroke_path(canvas, (px_pen){INK, 1.2});
}

/* A staircase, since nothing was measured between two of its points. */
static void draw_front(px_canvas *canvas, const px_chart *chart, const scale scales[2]) {
    double last[2] = {NAN, NAN};
    PX_EACH(point, chart->front) {
        if (point > chart->front.items && point->group != point[-1].group)
            last[0] = NAN;
        if (!is_shown(chart, point))
            continue;
        double x = place(&scales[PX_AXIS_X], point->at[PX_AXIS_X]);
        double y = place(&scales[PX_AXIS_Y], point->at[PX_AXIS_Y]);
        if (!isnan(last[0])) {
            draw_line(canvas, front_pen, last[0], last[1], x, last[1]);
            draw_line(canvas, front_pen, x, last[1], x, y);
        }
        draw_ring(canvas, x, y);
        last[0] = x;
        last[1] = y;
    }
}

typedef struct {
    px_box boxes[MOST_LABELS];
    size_t count;
} labels;

static bool overlap(px_box a, px_box b) {
    return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height &&
           b.y < a.y + a.height;
}

/* Above the point and to its right. It is left out if an earlier label is in the way. */
static void draw_label(px_canvas *canvas, const px_chart *chart, const px_chart_point *point,
                       const scale scales[2], labels *drawn) {
    if (!point->label || !is_shown(chart, point) || drawn->count == MOST_LABELS)
        return;

    px_style style = {LABEL_SIZE, INK};
    px_box box = {place(&scales[PX_AXIS_X], point->at[PX_AXIS_X]) + RING_RADIUS,
                  place(&scales[PX_AXIS_Y], point->at[PX_AXIS_Y]) - RING_RADIUS - LABEL_SIZE + 2,
                  px_text_width(canvas, style, point->label), LABEL_SIZE};
    box.x = fmin(box.x, LEFT + PLOT_WIDTH - 2 - box.width);
    for (size_t i = 0; i < drawn->count; i++)
        if (overlap(px_inset(box, -1), drawn->boxes[i]))
            return;

    drawn->boxes[drawn->count++] = box;
    px_draw_text(canvas, style, point->label, box.x, box.y + box.height / 2);
}

static void draw_labels(px_canvas *canvas, const px_chart *chart, const scale scales[2]) {
    labels drawn = {0};
    PX_EACH(point, chart->front)
        draw_label(canvas, chart, point, scales, &drawn);
    PX_EACH(series, chart->series)
        PX_EACH(point, series->data)
            draw_label(canvas, chart, point, scales, &drawn);
}

static void draw_legend(px_canvas *canvas, const px_chart *chart) {
    double x = LEFT + PLOT_WIDTH + LEGEND_GAP;
    double top = TOP + 8;
    if (chart->front.count > 0) {
        draw_line(canvas, front_pen, x, top, x + LEGEND_KEY - 8, top);
        draw_ring(canvas, x + (LEGEND_KEY - 8) / 2.0, top);
        px_draw_text(canvas, (px_style){FONT_SIZE, INK}, front_name, x + LEGEND_KEY, top);
        top += LEGEND_LINE;
    }

    for (size_t i = 0; i < PX_MIN(chart->series.count, MOST_LEGEND_LINES + 1); i++) {
        const px_series *series = &chart->series.items[i];
        double y = top + (double)i * LEGEND_LINE;
        if (i < MOST_LEGEND_LINES) {
            draw_line(canvas, pen_of(series), x, y, x + LEGEND_KEY - 8, y);
            draw_marker(canvas, series, x + (LEGEND_KEY - 8) / 2.0, y, false);
        }
        const char *name = i < MOST_LEGEND_LINES ? series->name : "and more";
        px_draw_text(canvas, (px_style){FONT_SIZE, INK}, name, x + LEGEND_KEY, y);
    }
}

static void draw_chart(px_canvas *canvas, const void *subject) {
    const px_chart *chart = subject;
    scale scales[2] = {fit_scale(chart, PX_AXIS_X), fit_scale(chart, PX_AXIS_Y)};

    char title[256];
    snprintf(title, sizeof title, chart->labelled_by ? "%s, with each point's %s" : "%s",
             chart->title, chart->labelled_by);
    px_draw_text(canvas, (px_style){FONT_SIZE + 2, INK}, title, LEFT, TOP / 2.0);
    draw_axis(canvas, &scales[PX_AXIS_X], true);
    draw_axis(canvas, &scales[PX_AXIS_Y], false);

    px_begin_path(canvas);
    px_move_to(canvas, LEFT, TOP);
    px_line_to(canvas, LEFT + PLOT_WIDTH, TOP);
    px_line_to(canvas, LEFT + PLOT_WIDTH, TOP + PLOT_HEIGHT);
    px_line_to(canvas, LEFT, TOP + PLOT_HEIGHT);
    px_close_path(canvas);
    px_stroke_path(canvas, (px_pen){INK, 1});

    draw_front(canvas, chart, scales);
    for (size_t i = 0; i < chart->series.count; i++)
        draw_series(canvas, chart, &chart->series.items[i], scales);
    if (chart->labelled_by)
        draw_labels(canvas, chart, scales);
    draw_legend(canvas, chart);
}

bool px_chart_write(const px_chart *chart, px_canvas_format format, FILE *stream, px_error *error) {
    if (chart->failed)
        return px_out_of_memory(error);

    size_t longest = chart->front.count > 0 ? strlen(front_name) : 0;
    for (size_t i = 0; i < chart->series.count; i++)
        longest = PX_MAX(longest, strlen(chart->series.items[i].name));
    int lines = (int)PX_MIN(chart->series.count, MOST_LEGEND_LINES + 1) + (chart->front.count > 0);
    int letter = FONT_SIZE * 2 / 3; /* generous, for the widest of ordinary text */
    px_size size = {LEFT + PLOT_WIDTH + 2 * LEGEND_GAP + LEGEND_KEY + (int)longest * letter,
                    TOP + PX_MAX(PLOT_HEIGHT + BOTTOM, lines * LEGEND_LINE + 8)};

    return px_render(format, size, 2, draw_chart, chart, stream, error);
}
