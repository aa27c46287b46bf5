/* A serial loop around single loops whose lengths change from trip to trip:
 *
 *     for (i = n - 1; i >= 0; i--) {                  the controller counts this,
 *         sum = b[i];
 *         for (j = i + 1; j < n; j++)                 a row of PEs runs this,
 *             sum -= a[i][j] * x[j];
 *         x[i] = sum / a[i][i];                       and the controller this
 *     }
 *
 * Each inner loop is too small to be worth a run of its own, and its elements are other ones in
 * every trip. So the whole nest is one program, whose arrays stay in array memory. */
#include "translator/plan/costs.h"

static bool has_changing_bounds(px_usage usage, px_body body) {
    PX_EACH(each, body) {
        const px_stmt *s = *each;
        if (s->kind == PX_DO_FOR &&
            !(px_is_invariant(usage, s->value) && px_is_invariant(usage, s->limit)))
            return true;
        if (s->kind == PX_DO_IF &&
            (has_changing_bounds(usage, s->body) || has_changing_bounds(usage, s->otherwise)))
            return true;
    }
    return false;
}

px_stmt *px_bands_in_triangle(px_inner_search *w, px_stmt *loop) {
    px_ir *ir = w->search->ir;
    if (!has_changing_bounds(px_usage_of(ir, px_alone(ir, loop)), loop->body))
        return NULL;

    w->serial_loop = loop;
    w->tests_in_place = true;
    px_stmt *whole = px_bands_within(w, px_alone(ir, loop)).items[0];
    PX_EACH(band, w->found.bands)
        if ((*band)->levels != 1 || (*band)->carry)
            return NULL;
    return w->found.bands.count && !px_array_of_lone_loop(ir, whole->body) ? whole : NULL;
}
