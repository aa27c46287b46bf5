/* Choices between two plans for a mesh, both of which are right. They are made on estimates of the
 * cycles, with a usual size in the place of any that only the running program knows. */
#include "translator/plan/costs.h"

#include "codegen/model.h"

enum {
    USUAL_TRIPS = 64,
    STEPS_TO_START_A_BROADCAST = 20, /* instructions */
    STEPS_IN_A_BEAT = 7,
    STEPS_AT_AN_INLET = 6,
    STEPS_SAVED_BY_A_LINK = 7, /* of a chain, against a trip of the loop */
};

static int64_t likely_trips(const px_stmt *header) {
    int64_t trips = px_trip_count(header);
    return trips < 0 ? USUAL_TRIPS : trips;
}

bool px_is_better_within(const px_stmt *outer, const px_stmt *inner) {
    return likely_trips(outer) <= likely_trips(inner);
}

/* A chain takes a hop for each column, and its vector one for each row. */
const px_expr *px_is_cheaper_chained(const px_search *s, const px_expr *rows,
                                     const px_expr *columns) {
    px_ir *ir = s->ir;
    int64_t hop = (int64_t)s->model->costs[PX_OP_SHIFT];
    int64_t saved = STEPS_SAVED_BY_A_LINK * (int64_t)s->model->costs[PX_OP_ADD] - hop;
    return px_size_arithmetic(ir, PX_C_LE, px_long_mul(ir, rows, px_long(ir, hop)),
                              px_long_mul(ir, columns, px_long(ir, saved)));
}

/* Products */

enum { FOLLOWS_X = 1, FOLLOWS_Y = 2, FOLLOWS_LOOP = 4 };

/* Which counters each variable is worked out from. It is a guess: no answer depends on it. */
typedef struct {
    uint8_t *follows;
    px_usage usage; /* of the band */
    int operands;   /* that follow the loop, and just one of the band's counters */
} tracer;

static unsigned trace(tracer *t, const px_expr *e) {
    if (!e)
        return 0;

    unsigned follows = e->op == PX_C_VARIABLE ? t->follows[e->object->number] : 0;
    for (int i = 0; i < e->count; i++)
        follows |= trace(t, e->operands[i]);
    if (e->op == PX_C_ELEMENT && !px_used(t->usage, e->object, PX_DECLARED))
        t->operands +=
            follows == (FOLLOWS_LOOP | FOLLOWS_X) || follows == (FOLLOWS_LOOP | FOLLOWS_Y);
    return follows;
}

static void trace_body(tracer *t, px_body body, const px_stmt *loop) {
    PX_EACH(each, body) {
        const px_stmt *s = *each;
        unsigned follows = s == loop ? FOLLOWS_LOOP : trace(t, s->value);
        const px_object *set = px_object_set_by(s);
        if (set && !set->is_array)
            t->follows[set->number] = (uint8_t)follows;
        trace_body(t, s->body, loop);
        trace_body(t, s->otherwise, loop);
    }
}

/* Unrolled, each trip's operands are broadcast across the mesh. Rolled, the loop is skewed. */
static bool is_cheaper_skewed(const px_search *s, const px_stmt *outer, const px_stmt *loop,
                              px_remark *why) {
    const px_stmt *inner = outer->body.items[0];
    tracer t = {PX_NEW(s->ir->arena, uint8_t, s->ir->objects.count),
                px_usage_of(s->ir, inner->body)};
    t.follows[outer->object->number] = FOLLOWS_Y;
    t.follows[inner->object->number] = FOLLOWS_X;
    trace_body(&t, inner->body, loop);

    double step = (double)s->model->costs[PX_OP_ADD];
    double hop = (double)s->model->costs[PX_OP_SHIFT];
    double sides = (double)likely_trips(outer) + (double)likely_trips(inner);
    double trips = (double)px_trip_count(loop);
    double broadcasts = trips * t.operands * (sides / 2 * hop + STEPS_TO_START_A_BROADCAST * step);
    double beats =
        (trips + sides) * (t.operands * (hop + STEPS_AT_AN_INLET * step) + STEPS_IN_A_BEAT * step);

    if (t.operands && px_is_window_loop(s->ir, loop, px_trip_count(loop)))
        *why = (px_remark){
            loop->position,
            px_sprint(s->ir->arena,
                      "the loop over '%s' is %s: skewed it takes about %.0f cycles, and "
                      "unrolled, with its operands broadcast, about %.0f",
                      loop->object->name, beats < broadcasts ? "skewed" : "unrolled", beats,
                      broadcasts)};
    return beats < broadcasts;
}

static px_body with_products_rolled(const px_search *s, const px_stmt *outer, px_body body,
                                    px_remark *why) {
    px_body copy = {0};
    PX_EACH(each, body) {
        px_stmt stmt = **each;
        if (stmt.kind == PX_DO_FOR && px_trip_count(&stmt) > 0)
            stmt.stays_rolled |= is_cheaper_skewed(s, outer, *each, why);
        stmt.body = with_products_rolled(s, outer, stmt.body, why);
        stmt.otherwise = with_products_rolled(s, outer, stmt.otherwise, why);
        px_add_stmt(s->ir, &copy, stmt);
    }
    return copy;
}

px_remark px_keep_products_rolled(const px_search *s, px_stmt *outer) {
    px_stmt *inner = outer->body.items[0];
    px_remark why = {0};
    inner->body =
        px_verified(s->ir, with_products_rolled(s, outer, inner->body, &why), PX_STRAIGHTENED);
    return why;
}
