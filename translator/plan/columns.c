/* A recurrence along each row, as in a row's running sum or a recursive filter:
 *
 *     for (y) for (x) b[y][x] = a[y][x] + b[y][x - 1] / 2;
 *
 * The outer loop is parallel, but its band has a PE for each row, which works out an address and
 * waits for the port at every element. As a wavefront each element has a PE, the arrays cross the
 * port whole, and the columns run in turn. */
#include "translator/plan/carried.h"
#include "translator/plan/costs.h"

/* That saves a few cycles for each column, which are lost among the port's if a column is tall. */
enum { TALLEST_COLUMN = 256, SHORTEST_ROW = 8 };

static bool follows(px_ir *ir, const px_access *access, const px_stmt *loop) {
    return px_coefficient(ir, access->polynomial, px_get(ir, loop->object)).count > 0;
}

/* Whether it runs by columns, and each access can have a plane or be broadcast. */
static bool is_by_columns(const px_band *band) {
    px_ir *ir = band->analysis->ir;
    if (band->carry->skew[PX_AXIS_Y] || band->carry->rewrites || px_has_loop(band->loops[1]->body))
        return false;

    bool writes = false;
    PX_EACH(access, band->analysis->accesses) {
        if (!access->is_affine)
            return false;
        bool is_written = px_used(band->analysis->usage, access->element->object, PX_WRITTEN);
        if (is_written &&
            !(follows(ir, access, band->loops[0]) && follows(ir, access, band->loops[1])))
            return false;
        writes |= is_written;
    }
    return writes;
}

static px_banding by_columns(px_search *s, px_stmt *loop) {
    px_ir *ir = s->ir;
    px_banding found = px_carry_over_two_loops(s, loop, false);
    if (!found.bands.count || !is_by_columns(found.bands.items[0]))
        return (px_banding){0};

    px_stmt *const *loops = found.bands.items[0]->loops;
    px_add_unique(
        ir, &found.assumptions,
        px_size_arithmetic(ir, PX_C_LE, px_trips(ir, loops[0]), px_long(ir, TALLEST_COLUMN)));
    px_add_unique(
        ir, &found.assumptions,
        px_size_arithmetic(ir, PX_C_GE, px_trips(ir, loops[1]), px_long(ir, SHORTEST_ROW)));
    return found;
}

px_banding px_run_by_columns(px_search *s, px_stmt *loop, const px_banding *plain) {
    const px_band *band = plain->bands.items[0];
    if (plain->bands.count > 1 || plain->is_interchanged || band->levels != 1 || band->carry ||
        !px_has_loop(band->loops[0]->body) || band->findings.verdict.kind == PX_REDUCTION)
        return (px_banding){0};

    /* A row may have several recurrences, as the two sweeps of a tridiagonal solve are. */
    px_banding all = {0};
    px_body pieces = px_distribute(s, loop, &all.assumptions);
    PX_EACH(piece, pieces) {
        px_banding one =
            px_has_loop((*piece)->body) ? by_columns(s, *piece) : px_find_bands(s, *piece);
        if (one.bands.count != 1)
            return (px_banding){0};
        PX_ADD(s->ir->arena, all.bands, one.bands.items[0]);
        px_add_exprs(s->ir, &all.assumptions, one.assumptions);
    }
    return all;
}
