/* A scan in SPMD form. It gives each PE what the iterations before its own, in raster order, have
 * made of a variable (plan/scan.c). That takes three sweeps, and 2 * columns + rows moves:
 *
 *     1. east    each PE joins its share to its left neighbour's total, until all have settled
 *     2. south   the last column does the same with the rows' totals
 *     3. west    what reached each row from above is passed to all its PEs
 *
 * Tiles come in the iterations' order, and the mailbox takes the total from one to the next.
 *
 * A floating sum rounds by where its rows end. So those are the same on every mesh, and a tile that
 * has only a part of one takes up the sweep east where the tile before left it. */
#include "translator/mesh/links.h"
#include "translator/mesh/spmd.h"

typedef struct {
    px_spmd *s;
    px_ir *ir;
    const px_relay *relay;
    px_body *to;
    px_object *total;      /* of the shares in the row so far */
    const px_expr *is_cut; /* whether one of those restarts the variable */

    /* What the tile before left of its row, if this one goes on with that. */
    struct {
        const px_expr *continues;
        px_object *start, *total, *is_cut; /* NULL unless the scan rounds */
    } row;
} scan;

static const px_expr *combined(px_ir *ir, px_operator op, const px_expr *earlier,
                               const px_expr *later) {
    px_type type = earlier->type;
    if (op == PX_C_SELECT)
        return earlier;
    if (px_types[type].size < 4) {
        earlier = px_convert(ir, PX_TYPE_I32, earlier);
        later = px_convert(ir, PX_TYPE_I32, later);
    }
    if (op != PX_C_MIN && op != PX_C_MAX)
        return px_convert(ir, type, px_apply(ir, op, earlier, later));

    const px_expr *wins = px_apply(ir, op == PX_C_MIN ? PX_C_LT : PX_C_GT, later, earlier);
    return px_convert(ir, type, px_select_expr(ir, wins, later, earlier));
}

/* What a stretch of iterations makes of the value that reaches it. */
static const px_expr *passed(const scan *c, const px_expr *value, const px_expr *is_cut,
                             px_object *total) {
    const px_expr *own = px_get(c->ir, total);
    return px_select_expr(c->ir, is_cut, own, combined(c->ir, c->relay->op, value, own));
}

static const px_expr *named(const scan *c, const char *name, const px_expr *value) {
    bool is_constant = value->op == PX_C_CONSTANT;
    return is_constant ? value : px_get(c->ir, px_add_variable(c->ir, c->to, name, value));
}

static const px_expr *last_along(const scan *c, px_axis axis) {
    return px_in_ints(c->ir, PX_C_SUB, c->s->stage->frame[axis], px_int(c->ir, 1));
}

static const px_expr *is_first_along(const scan *c, px_axis axis) {
    return named(c, "is_first", px_falsity(c->ir, c->s->stage->coordinates[axis]));
}

/* The sweeps */

static void sweep_east(scan *c) {
    px_ir *ir = c->ir;
    const px_relay *relay = c->relay;
    const px_expr *active = c->s->active;
    px_object *share = px_add_variable(ir, c->to, "share",
                                       px_select_expr(ir, active, relay->share, relay->identity));
    const px_expr *restarts = named(c, "restarts", px_both(ir, active, relay->restarts));
    const px_expr *starts =
        named(c, "starts", px_in_ints(ir, PX_C_OR, restarts, is_first_along(c, PX_AXIS_X)));

    c->total = px_add_variable(ir, c->to, "total", px_get(ir, share));
    if (c->row.total) {
        const px_expr *resumes = px_both(ir, c->row.continues, is_first_along(c, PX_AXIS_X));
        const px_expr *joined = passed(c, px_get(ir, c->row.total), restarts, share);
        px_band_assign(c->s, c->to, c->total,
                       px_select_expr(ir, resumes, joined, px_get(ir, share)));
        if (restarts->op != PX_C_CONSTANT)
            restarts = named(
                c, "restarts",
                px_in_ints(ir, PX_C_OR, restarts, px_both(ir, resumes, px_get(ir, c->row.is_cut))));
    }

    px_body hop = {0};
    const px_expr *left = px_next_door(ir, c->total, PX_AXIS_X, -1);
    px_band_assign(c->s, &hop, c->total,
                   px_select_expr(ir, starts, px_get(ir, c->total),
                                  combined(ir, relay->op, left, px_get(ir, share))));

    c->is_cut = restarts;
    if (restarts->op != PX_C_CONSTANT) {
        px_object *is_cut = px_add_variable(ir, c->to, "is_cut", restarts);
        c->is_cut = px_get(ir, is_cut);
        px_band_assign(c->s, &hop, is_cut,
                       px_in_ints(ir, PX_C_OR, px_next_door(ir, is_cut, PX_AXIS_X, -1), restarts));
    }
    px_add_hops(ir, c->to, last_along(c, PX_AXIS_X), hop);
}

/* Gives the value with which each row starts. */
static px_object *sweep_south_and_west(const scan *c, const px_expr *start) {
    px_ir *ir = c->ir;
    px_object *arriving = px_add_variable(ir, c->to, "arriving", start);
    const px_expr *is_top = is_first_along(c, PX_AXIS_Y);

    px_body south = {0};
    px_object *leaving = px_add_variable(ir, &south, "leaving",
                                         passed(c, px_get(ir, arriving), c->is_cut, c->total));
    px_band_assign(
        c->s, &south, arriving,
        px_select_expr(ir, is_top, px_get(ir, arriving), px_next_door(ir, leaving, PX_AXIS_Y, -1)));
    const px_expr *rows_below = last_along(c, PX_AXIS_Y);
    px_add_hops(ir, c->to, rows_below, south);

    px_body west = {0};
    px_band_assign(c->s, &west, arriving, px_next_door(ir, arriving, PX_AXIS_X, 1));
    px_add_hops(ir, c->to, px_select_expr(ir, rows_below, last_along(c, PX_AXIS_X), px_int(ir, 0)),
                west);
    return arriving;
}

/* Tiles */

/* A variable that the mailbox takes from tile to tile, and an int beside it, which starts as 0. */
static px_object *kept_between_tiles(const scan *c, const char *name, px_object **flag) {
    px_stage *stage = c->s->stage;
    px_type type = c->relay->variable->type;
    px_object spare = {.name = "a scan's total",
                       .spelling = "0",
                       .type = type,
                       .is_outer = true,
                       .has_no_address = true};
    px_object *variable = px_new_object(c->ir, spare);
    PX_ADD(c->ir->arena, stage->nest->variables, variable);

    size_t word = px_word_of(stage->nest, variable);
    if (flag)
        *flag = px_mailbox_word(stage, "its flag", PX_TYPE_I32, word + 1, true);
    return px_mailbox_word(stage, name, type, word, true);
}

static void hand_to_next_tile(const scan *c, px_object *kept, const px_expr *value) {
    px_ir *ir = c->ir;
    const px_expr *is_last = px_int(ir, 1);
    for (px_axis axis = PX_AXIS_X; axis <= PX_AXIS_Y; axis++)
        is_last =
            px_both(ir, is_last,
                    px_in_ints(ir, PX_C_EQ, c->s->stage->coordinates[axis], last_along(c, axis)));
    px_band_assign(c->s, c->to, kept, px_fetch(ir, value, is_last));
}

/* For a scan that rounds, whose tile may go on with a row that another began. */
static void resume_row(scan *c) {
    px_stage *stage = c->s->stage;
    stage->has_fixed_rows |= stage->levels == 1;
    c->row.continues =
        px_get(c->ir, px_mailbox_word(stage, "continues", PX_TYPE_I32, PX_WORD_CONTINUES, false));
    c->row.start = kept_between_tiles(c, "row's start", NULL);
    c->row.total = kept_between_tiles(c, "row's total", &c->row.is_cut);
}

static void suspend_row(const scan *c, const px_expr *arriving) {
    hand_to_next_tile(c, c->row.start, arriving);
    hand_to_next_tile(c, c->row.total, px_get(c->ir, c->total));
    if (c->is_cut->op != PX_C_CONSTANT)
        hand_to_next_tile(c, c->row.is_cut, c->is_cut);
}

/* The whole */

void px_add_scan(px_spmd *s, const px_relay *relay, px_body *to) {
    px_ir *ir = s->ir;
    px_stage *stage = s->stage;
    scan c = {s, ir, relay, to, .row.continues = px_int(ir, 0)};
    stage->keeps_order = stage->has_scan = true;

    const px_expr *before = px_get(ir, relay->variable);
    px_object *so_far = NULL, *has_begun = NULL;
    if (stage->kind == PX_STAGE_TILED) {
        so_far = kept_between_tiles(&c, "total so far", &has_begun);
        before = px_select_expr(ir, px_get(ir, has_begun), px_get(ir, so_far), before);
    }

    const px_expr *start = before;
    if (px_rounds(relay) && so_far) {
        resume_row(&c);
        start = px_select_expr(ir, c.row.continues, px_get(ir, c.row.start), before);
    } else if (px_rounds(relay) && stage->levels == 1) {
        px_refuse_nest(stage->nest, "in one row of PEs, the scan of '%s' would round differently",
                       relay->variable->name);
    }

    sweep_east(&c);
    const px_expr *arriving = px_get(ir, sweep_south_and_west(&c, named(&c, "start", start)));
    px_object *outgoing =
        px_add_variable(ir, to, "outgoing", passed(&c, arriving, c.is_cut, c.total));
    px_band_assign(s, to, relay->incoming,
                   px_select_expr(ir, is_first_along(&c, PX_AXIS_X),
                                  px_select_expr(ir, c.row.continues, before, arriving),
                                  px_next_door(ir, outgoing, PX_AXIS_X, -1)));

    /* A NaN or a -0 may make a floating extreme depend on the order. It has not, if each iteration
     * leaves what the scan said that it would. */
    if (px_is_real(outgoing->type) && (relay->op == PX_C_MIN || relay->op == PX_C_MAX)) {
        const px_expr *is_wrong = px_differs(ir, px_get(ir, relay->variable), px_get(ir, outgoing));
        s->is_misjudged =
            s->is_misjudged ? px_in_ints(ir, PX_C_OR, s->is_misjudged, is_wrong) : is_wrong;
    }

    if (c.row.start)
        suspend_row(&c, arriving);
    if (so_far) {
        hand_to_next_tile(&c, so_far, px_get(ir, outgoing));
        px_band_assign(s, to, has_begun, px_int(ir, 1));
    }
}

static void tell_host(px_spmd *s, px_body *to, const px_expr *is_wrong, int why) {
    px_ir *ir = s->ir;
    px_stage *stage = s->stage;
    if (!stage->order_dependent)
        stage->order_dependent = px_new_variable(ir, "order_dependent", PX_TYPE_I32);

    const px_expr *any = px_fetch(ir, is_wrong, s->active);
    const px_expr *bit = px_select_expr(ir, any, px_int(ir, why), px_int(ir, 0));
    px_band_assign(s, to, stage->order_dependent,
                   px_in_ints(ir, PX_C_OR, px_get(ir, stage->order_dependent), bit));
}

void px_check_scans(px_spmd *s, px_body *to) {
    if (s->is_misjudged)
        tell_host(s, to, s->is_misjudged, PX_EXTREME_IS_UNSURE);
    if (s->band->carry && s->band->carry->overtakes)
        tell_host(s, to, px_get(s->ir, s->band->carry->overtakes), PX_PACKING_OVERTAKES);
}
