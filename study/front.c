/* The Pareto front of a chart. With a group's points in order from the best x to the worst, one is
 * on the front if its y is better than that of all before it. */
#include "study/sweep.h"

#include "base/arena.h"

#include <stdlib.h>

typedef struct {
    double cost[2]; /* by axis; less is better */
    const px_chart_point *point;
} candidate;

static int compare_candidates(const void *first, const void *second) {
    const candidate *a = first;
    const candidate *b = second;
    if (a->point->group != b->point->group)
        return a->point->group < b->point->group ? -1 : 1;
    for (px_axis axis = PX_AXIS_X; axis <= PX_AXIS_Y; axis++)
        if (a->cost[axis] != b->cost[axis])
            return a->cost[axis] < b->cost[axis] ? -1 : 1;
    return a->point->number < b->point->number ? -1 : 1;
}

static candidate candidate_for(const px_chart *chart, const px_chart_point *point) {
    candidate c = {.point = point};
    for (px_axis axis = PX_AXIS_X; axis <= PX_AXIS_Y; axis++)
        c.cost[axis] = chart->axes[axis].more_is_better ? -point->at[axis] : point->at[axis];
    return c;
}

/* Points that tie on both axes are equally good. */
static bool beats(const candidate *a, const candidate *later) {
    bool ties = a->cost[PX_AXIS_X] == later->cost[PX_AXIS_X] &&
                a->cost[PX_AXIS_Y] == later->cost[PX_AXIS_Y];
    return a->point->group == later->point->group && !ties &&
           a->cost[PX_AXIS_Y] <= later->cost[PX_AXIS_Y];
}

bool px_mark_front(px_chart *chart, px_error *error) {
    if (chart->axes[PX_AXIS_X].categories || chart->axes[PX_AXIS_Y].categories)
        return true; /* names have no order */

    PX_VECTOR(candidate) candidates = {0};
    bool ok = true;
    PX_EACH(series, chart->series)
        PX_EACH(point, series->data)
            ok = ok && PX_PUSH(candidates, candidate_for(chart, point));
    if (candidates.count > 0)
        qsort(candidates.items, candidates.count, sizeof(candidate), compare_candidates);

    const candidate *best = NULL;
    PX_EACH(c, candidates) {
        if (best && beats(best, c))
            continue;
        best = c;
        ok = ok && PX_PUSH(chart->front, *c->point);
    }
    free(candidates.items);
    return ok || px_out_of_memory(error);
}
