/* An integral image, as two scans. In integers, which may be added in any order,
 *
 *     sum[y][x] = pixel + sum[y - 1][x] + sum[y][x - 1] - sum[y - 1][x - 1]
 *
 * says that the rise from the row above, sum[y][x] - sum[y - 1][x], is a running sum along the row.
 * And `sum` is then a running sum of the rises down the column. That takes one move for each hop,
 * where a wavefront takes three. In the place of a border the text may have tests, as in
 * `x > 0 ? sum[y][x - 1] : 0`. Each running sum then starts afresh where its test fails. */
#include "translator/ir/symbolic.h"
#include "translator/mesh/links.h"
#include "translator/mesh/spmd.h"

/* A plane's new value, as a sum of its earlier elements and of a rest. */
typedef struct {
    const px_spmd *s;
    const px_grid_plane *plane;
    int weights[2][2]; /* by how far left, and how far up */
    const px_expr *rest;
} linear_sum;

static bool reads_results(const px_spmd *s, const px_expr *e) {
    PX_EACH(plane, s->stage->planes)
        if (px_is_written_by(s->band, *plane) && px_mentions(e, (*plane)->entry))
            return true;
    return false;
}

/* A px_rewriter. It puts the second of two expressions for the first, except in a neighbour. */
static const px_expr *replaced(void *context, const px_expr *e) {
    const px_expr *const *pair = context;
    bool is_elsewhere = e->op == PX_C_NEIGHBOUR && (e->hop.by[PX_AXIS_X] || e->hop.by[PX_AXIS_Y]);
    if (is_elsewhere)
        return e;
    return px_same_expr(e, pair[0]) ? pair[1] : NULL;
}

/* False if it is no such sum. */
static bool add_terms(linear_sum *sum, const px_expr *e, int sign) {
    px_ir *ir = sum->s->ir;
    if (px_is_real(e->type) || px_types[e->type].size < px_types[sum->plane->type].size)
        return false;

    if (!reads_results(sum->s, e)) {
        px_operator op = sign > 0 ? PX_C_ADD : PX_C_SUB;
        sum->rest = px_apply(ir, op, sum->rest, px_convert(ir, sum->rest->type, e));
        return true;
    }
    if (e->op == PX_C_CONVERT)
        return add_terms(sum, e->operands[0], sign);
    if (e->op == PX_C_ADD || e->op == PX_C_SUB)
        return add_terms(sum, e->operands[0], sign) &&
               add_terms(sum, e->operands[1], e->op == PX_C_ADD ? sign : -sign);

    int left = -e->hop.by[PX_AXIS_X];
    int up = -e->hop.by[PX_AXIS_Y];
    if (e->op != PX_C_NEIGHBOUR || e->operands[0]->object != sum->plane->entry || left < 0 ||
        left > 1 || up < 0 || up > 1)
        return false;
    sum->weights[left][up] += sign;
    return true;
}

/* Tests */

/* Whether it holds no variable but the counter, and those that the band leaves alone. */
static bool follows_only(const px_spmd *s, const px_expr *e, const px_object *counter) {
    for (int i = 0; i < e->count; i++)
        if (!follows_only(s, e->operands[i], counter))
            return false;
    return !e->object || e->object == counter ||
           (e->object->is_outer && px_is_invariant(s->band->analysis->usage, e));
}

/* The first comparison that depends only on the place along the axis; or NULL. */
static const px_expr *find_test(const px_spmd *s, const px_expr *e, px_axis axis) {
    const px_object *counter = px_loop_along(s->band, (int)axis)->object;
    if (px_is_comparison(e->op) && px_mentions(e, counter) && follows_only(s, e, counter))
        return e;

    const px_expr *found = NULL;
    for (int i = 0; !found && i < e->count; i++)
        found = find_test(s, e->operands[i], axis);
    return found;
}

static const px_expr *supposing(px_ir *ir, const px_expr *e, const px_expr *test, int outcome) {
    return test ? px_rewrite(ir, e, replaced, (const px_expr *[]){test, px_int(ir, outcome)}) : e;
}

static const px_expr *by_test(px_ir *ir, const px_expr *test, const px_expr *const arms[2]) {
    return px_same_expr(arms[0], arms[1]) ? arms[0] : px_select_expr(ir, test, arms[1], arms[0]);
}

/* The value of an integral image's element. */
typedef struct {
    const px_expr *term;
    const px_expr *joins[2]; /* by axis: whether it takes in the sum of the PE before it */
} integral;

/* False unless the value is one, whichever way the tests fall. */
static bool find_integral(const px_spmd *s, const px_grid_plane *plane, const px_expr *value,
                          integral *found) {
    px_ir *ir = s->ir;
    const px_expr *zero = px_integer(ir, px_is_wide(plane->type) ? PX_TYPE_I64 : PX_TYPE_I32, 0);
    const px_expr *of_x = find_test(s, value, PX_AXIS_X);
    const px_expr *of_y = find_test(s, value, PX_AXIS_Y);

    int left[2], up[2];
    const px_expr *terms[2];
    for (int x = 0; x < 2; x++) {
        const px_expr *rests[2];
        for (int y = 0; y < 2; y++) {
            linear_sum sum = {s, plane, .rest = zero};
            if (!add_terms(&sum, supposing(ir, supposing(ir, value, of_x, x), of_y, y), 1))
                return false;

            left[x] = y ? left[x] : sum.weights[1][0];
            up[y] = x ? up[y] : sum.weights[0][1];
            int expected[2][2] = {{0, up[y]}, {left[x], -left[x] * up[y]}};
            if (memcmp(sum.weights, expected, sizeof expected) != 0)
                return false;
            rests[y] = sum.rest;
        }
        terms[x] = by_test(ir, of_y, rests);
    }

    found->term = by_test(ir, of_x, terms);
    found->joins[PX_AXIS_X] =
        by_test(ir, of_x, (const px_expr *[]){px_int(ir, left[0]), px_int(ir, left[1])});
    found->joins[PX_AXIS_Y] =
        by_test(ir, of_y, (const px_expr *[]){px_int(ir, up[0]), px_int(ir, up[1])});
    return (left[0] | left[1]) == 1 && (up[0] | up[1]) == 1;
}

/* The scans */

/* Adds `total = term + the earlier neighbour's total` in the active PEs, until it has settled. */
static void add_running_sum(px_spmd *s, px_object *total, const px_expr *term, const px_expr *joins,
                            px_axis axis, px_body *to) {
    px_ir *ir = s->ir;
    term = px_get(ir, px_add_variable(ir, to, "term", term));
    px_object *follows = px_add_variable(ir, to, "follows", px_both(ir, s->active, joins));
    px_band_assign(s, to, total,
                   px_select_expr(ir, px_both(ir, s->active, px_falsity(ir, joins)),
                                  px_convert(ir, total->type, term), px_get(ir, total)));

    const px_expr *earlier = px_convert(ir, term->type, px_next_door(ir, total, axis, -1));
    const px_expr *sum = px_convert(ir, total->type, px_apply(ir, PX_C_ADD, earlier, term));
    px_body hop = {0};
    px_band_assign(s, &hop, total, px_select_expr(ir, px_get(ir, follows), sum, px_get(ir, total)));
    px_add_hops(ir, to, px_in_ints(ir, PX_C_SUB, s->stage->frame[axis], px_int(ir, 1)), hop);
}

bool px_add_integrals(px_spmd *s, px_body work, px_body *to) {
    px_ir *ir = s->ir;
    px_object *unknown = px_new_variable(ir, "unknown", PX_TYPE_F64);
    px_values values = px_unchanged_values(ir, unknown);
    PX_EACH(plane, s->stage->planes)
        values.of[(*plane)->updated->number] = px_get(ir, (*plane)->entry);
    px_run_symbolically(&values, work);

    px_body scans = {0};
    PX_EACH(each, s->stage->planes) {
        const px_grid_plane *plane = *each;
        if (!px_is_written_by(s->band, plane))
            continue;

        /* What a PE reads of its own element is what that was at the start. */
        const px_expr *value = values.of[plane->updated->number];
        px_object *own = px_add_variable(ir, &scans, "own", px_get(ir, plane->entry));
        value = px_rewrite(ir, value, replaced,
                           (const px_expr *[]){px_get(ir, plane->entry), px_get(ir, own)});
        integral sum;
        if (px_mentions(value, unknown) || !find_integral(s, plane, value, &sum))
            return false;

        /* The PEs before the first column and row have the border, so their rises are known. */
        px_type type = sum.term->type;
        const px_expr *above = px_select_expr(
            ir, sum.joins[PX_AXIS_Y], px_convert(ir, type, px_next_door(ir, own, PX_AXIS_Y, -1)),
            px_integer(ir, type, 0));
        px_object *rise =
            px_add_variable(ir, &scans, "rise",
                            px_apply(ir, PX_C_SUB, px_convert(ir, type, px_get(ir, own)), above));
        add_running_sum(s, rise, sum.term, sum.joins[PX_AXIS_X], PX_AXIS_X, &scans);
        add_running_sum(s, plane->entry, px_get(ir, rise), sum.joins[PX_AXIS_Y], PX_AXIS_Y, &scans);
    }
    px_extend(ir, to, scans);
    return true;
}
