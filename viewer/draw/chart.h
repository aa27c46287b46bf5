/* Line charts. Set the title and the axes, start a series, add its points, and write the chart.
 * Running out of memory is remembered, and is reported by px_chart_write. */
#ifndef PX_VIEWER_DRAW_CHART_H
#define PX_VIEWER_DRAW_CHART_H

#include "viewer/draw/render.h"

typedef struct {
    double at[2];
    bool extrapolated; /* drawn hollow, at the end of a dashed line */
    const char *label; /* shown if the chart is `labelled_by` something, and there is room */
    size_t number;     /* the caller's own */
    size_t group;      /* each has a front of its own */
} px_chart_point;

typedef struct {
    char name[96];
    PX_VECTOR(px_chart_point) data; /* by rising x; or as they were added, if they are labelled */
    int style;                      /* series of one style share a colour and a marker */
} px_series;

typedef struct {
    const char *label;
    bool logarithmic; /* values that are not positive are then left out */
    /* If there are categories, values are positions among them. */
    const char *const *categories;
    size_t category_count;
    bool more_is_better; /* for the front */
} px_chart_axis;

typedef struct {
    const char *title;
    px_chart_axis axes[2];
    PX_VECTOR(px_series) series;
    const char *labelled_by;   /* what the points' labels are values of; may be NULL */
    bool has_unordered_labels; /* so no line joins a series' points */
    PX_VECTOR(px_chart_point)
    front;       /* the best trade-offs, by group, from the best x to the worst */
    bool failed; /* memory ran out */
} px_chart;

/* A guide is a grey line to compare against, and not a measurement. */
enum { PX_NEXT_STYLE = -1, PX_GUIDE_STYLE = -2 };

PX_PRINTF(3, 4) void px_chart_series(px_chart *chart, int style, const char *format, ...);
/* Adds to the latest series. A point that is not finite is left out. */
void px_chart_add_point(px_chart *chart, px_chart_point point);
void px_chart_add(px_chart *chart, double x, double y, bool extrapolated);
void px_chart_free(px_chart *chart);

bool px_chart_write(const px_chart *chart, px_canvas_format format, FILE *stream, px_error *error);

#endif
