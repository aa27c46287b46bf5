/* What a band leaves in the variables from outside it:
 *
 *     sum += a[i];                       a reduction
 *     if (a[i] > top) top = a[i];        a reduction to an extreme: a minimum or a maximum
 *     if (a[i]) found = i;               a private variable, whose last value is wanted
 *     if (a[i] > top) top = a[i], at = i;    a selection (analysis/selections.c)
 *
 * Within the band each PE has its own copy of such a variable. Afterwards the reduction network
 * joins the active PEs' copies into one value on the controller, which must be exactly what the
 * serial loop would have left. */
#include "translator/mesh/spmd.h"

/* The bits of `specials`. With one of these about, a floating extreme depends on the order. */
enum { MET_NAN = 1, MET_NEGATIVE_ZERO = 2, MET_EITHER = MET_NAN | MET_NEGATIVE_ZERO };

/* Joins a value across the PEs in which `where` holds. */
static const px_expr *reduce(px_ir *ir, px_operator op, const px_expr *value,
                             const px_expr *where) {
    /* By operator, by whether it works on reals, and by whether on 64 bits. */
    static const px_opcode opcodes[][2][2] = {
        [PX_C_ADD] = {{PX_OP_REDUCE_SUM, PX_OP_REDUCE_SUM_I64},
                      {PX_OP_REDUCE_SUM_F32, PX_OP_REDUCE_SUM_F64}},
        [PX_C_MUL] = {{PX_OP_REDUCE_PRODUCT, PX_OP_REDUCE_PRODUCT_I64},
                      {PX_OP_REDUCE_PRODUCT_F32, PX_OP_REDUCE_PRODUCT_F64}},
        [PX_C_MIN] = {{PX_OP_REDUCE_MIN, PX_OP_REDUCE_MIN_I64},
                      {PX_OP_REDUCE_MIN_F32, PX_OP_REDUCE_MIN_F64}},
        [PX_C_MAX] = {{PX_OP_REDUCE_MAX, PX_OP_REDUCE_MAX_I64},
                      {PX_OP_REDUCE_MAX_F32, PX_OP_REDUCE_MAX_F64}},
        [PX_C_AND] = {{PX_OP_REDUCE_AND, PX_OP_REDUCE_AND_I64}},
        [PX_C_OR] = {{PX_OP_REDUCE_OR, PX_OP_REDUCE_OR_I64}},
        [PX_C_XOR] = {{PX_OP_REDUCE_XOR, PX_OP_REDUCE_XOR_I64}}};

    /* A bitwise reduction takes a real's bits as they are. */
    bool is_bitwise = op == PX_C_AND || op == PX_C_OR || op == PX_C_XOR;
    bool on_reals = px_is_real(value->type) && !is_bitwise;
    return px_math(ir, opcodes[op][on_reals][px_is_wide(value->type)], value, where);
}

static const px_expr *real(px_ir *ir, px_type type, double value) {
    return px_convert(ir, type, px_bits(ir, PX_TYPE_F64, px_f64_bits(value)));
}

static const px_expr *is_zero(px_ir *ir, const px_expr *value) {
    return px_apply(ir, PX_C_EQ, value, real(ir, value->type, 0));
}

static const px_expr *with_sign_of(px_ir *ir, double magnitude, const px_expr *value) {
    px_opcode copysign = px_is_wide(value->type) ? PX_OP_COPYSIGN_F64 : PX_OP_COPYSIGN_F32;
    return px_math(ir, copysign, real(ir, value->type, magnitude), value);
}

/* MET_NAN, MET_NEGATIVE_ZERO or 0, by what the variable holds now. */
static const px_expr *specials_in(px_ir *ir, px_object *variable) {
    const px_expr *value = px_get(ir, variable);
    const px_expr *sign = with_sign_of(ir, 1, value);
    const px_expr *is_negative = px_apply(ir, PX_C_LT, sign, real(ir, value->type, 0));
    return px_select_expr(ir, px_in_ints(ir, PX_C_AND, is_zero(ir, value), is_negative),
                          px_int(ir, MET_NEGATIVE_ZERO), px_apply(ir, PX_C_NE, value, value));
}

static void add_bits(px_spmd *s, px_body *to, px_object *flags, const px_expr *bits) {
    px_band_assign(s, to, flags, px_in_ints(s->ir, PX_C_OR, px_get(s->ir, flags), bits));
}

/* Before and within the band */

static bool is_real_fold(const px_scalar_finding *f) {
    return f->is_reduction && !px_is_extreme(f) && px_is_real(f->variable->type);
}

static const px_expr *is_first_active(px_spmd *s) {
    const px_expr *first = px_int(s->ir, 1);
    if (s->stage->kind == PX_STAGE_TILED || s->stage->kind == PX_STAGE_IMAGE)
        first = reduce(s->ir, PX_C_MIN, s->iteration, s->active);
    return px_in_ints(s->ir, PX_C_EQ, s->iteration, first);
}

/* What each PE's share of a sum, a product or a bitwise reduction starts as. */
static const px_expr *seed_of(px_spmd *s, const px_scalar_result *r) {
    px_ir *ir = s->ir;
    px_operator op = r->finding->op;
    px_type type = r->entry->type;
    if (op == PX_C_AND)
        return px_integer(ir, type, -1);
    if (!px_is_real(type))
        return px_integer(ir, type, op == PX_C_MUL ? 1 : 0);

    const px_expr *nothing = real(ir, type, op == PX_C_MUL ? 1 : -0.0); /* x + -0 is always x */
    if (!r->finding->keeps_order)
        return nothing;

    /* The network takes reals in the PEs' order. To round as the serial loop does, the total so far
     * must come first, so it goes in through the first active PE. */
    return px_select_expr(ir, is_first_active(s), px_get(ir, r->entry), nothing);
}

/* Each tile starts from the best candidate so far, so ties are right only if tiles come in order.
 */
static void open_selection(px_spmd *s, const px_selection *selection, px_body *to) {
    s->stage->keeps_order = true;
    PX_EACH(variable, selection->variables) {
        px_object *entry = px_new_variable(s->ir, (*variable)->name, (*variable)->type);
        px_band_assign(s, to, entry, px_get(s->ir, *variable));
        PX_ADD(s->ir->arena, s->unselected, entry);
    }
}

void px_open_results(px_spmd *s, px_body *to) {
    px_ir *ir = s->ir;
    PX_EACH(selection, s->band->findings.selections)
        open_selection(s, selection, to);

    PX_EACH(f, s->band->findings.scalars) {
        px_object *variable = f->variable;
        px_scalar_result r = {f, px_new_variable(ir, variable->name, variable->type)};
        px_band_assign(s, to, r.entry, px_get(ir, variable));

        /* An extreme needs no seed: it does no harm for every PE to start from the value so far. */
        if (px_is_extreme(f) && px_is_real(variable->type)) {
            r.specials = px_new_variable(ir, "specials", PX_TYPE_I32);
            px_band_assign(s, to, r.specials, specials_in(ir, variable));
        } else if (f->is_reduction && !px_is_extreme(f)) {
            px_band_assign(s, to, variable, seed_of(s, &r));
        } else if (!f->is_reduction && f->is_needed) {
            r.is_assigned = px_new_variable(ir, "assigned", PX_TYPE_I32);
            px_band_assign(s, to, r.is_assigned, px_int(ir, 0));
        }

        /* Even where a clause allows any order, that order must not depend on the mesh. */
        s->stage->keeps_order |= is_real_fold(f);
        PX_ADD(ir->arena, s->results, r);
    }
}

void px_watch_result(px_spmd *s, px_body *to, px_object *variable) {
    px_ir *ir = s->ir;
    PX_EACH(r, s->results) {
        if (r->finding->variable == variable && r->is_assigned)
            px_band_assign(s, to, r->is_assigned, px_int(ir, 1));
        if (r->finding->variable == variable && r->specials)
            add_bits(s, to, r->specials, specials_in(ir, variable));
    }
}

/* After the band */

static const px_expr *promoted(px_ir *ir, px_object *variable) {
    const px_expr *value = px_get(ir, variable);
    return px_types[variable->type].size < 4 ? px_convert(ir, PX_TYPE_I32, value) : value;
}

static const px_expr *extreme_of(px_ir *ir, px_operator op, px_object *variable,
                                 const px_expr *where) {
    const px_expr *share = promoted(ir, variable);
    if (!px_is_unsigned(share->type))
        return reduce(ir, op, share, where);

    /* The network compares signed numbers. With their top bits flipped, these sort the same way. */
    uint64_t top_bit = UINT64_C(1) << (8 * px_types[share->type].size - 1);
    const px_expr *top = px_bits(ir, share->type, top_bit);
    const px_expr *flipped = px_apply(ir, PX_C_XOR, share, top);
    return px_apply(ir, PX_C_XOR, reduce(ir, op, flipped, where), top);
}

/* A NaN always makes a floating extreme depend on the order. A -0 does if the result is a zero. */
static void check_order_dependence(px_spmd *s, const px_scalar_result *r, px_body *to) {
    px_ir *ir = s->ir;
    if (!s->stage->order_dependent)
        s->stage->order_dependent = px_new_variable(ir, "order_dependent", PX_TYPE_I32);

    const px_expr *harmful = px_select_expr(ir, is_zero(ir, px_get(ir, r->finding->variable)),
                                            px_int(ir, MET_EITHER), px_int(ir, MET_NAN));
    const px_expr *met = reduce(ir, PX_C_OR, px_get(ir, r->specials), s->active);
    add_bits(s, to, s->stage->order_dependent, px_in_ints(ir, PX_C_AND, met, harmful));
}

/* Where an iteration has several terms, the total so far joins them only once they are together.
 * Otherwise they would round differently in an iteration that happens to begin a tile. */
static void join_total_so_far(px_spmd *s, const px_scalar_result *r, px_body *to) {
    px_ir *ir = s->ir;
    const px_expr *share = px_get(ir, r->finding->variable);
    const px_expr *joined = px_apply(ir, r->finding->op, px_get(ir, r->entry), share);
    px_band_assign(s, to, r->finding->variable,
                   px_select_expr(ir, is_first_active(s), joined, share));
}

/* The network's chain visits every PE. Where a band fills only the start of its row, the links are
 * quicker, and keep the same order. */
static const px_expr *total_along_row(px_spmd *s, const px_scalar_result *r, px_body *to) {
    px_ir *ir = s->ir;
    const px_expr *share = px_get(ir, r->finding->variable);
    px_object *total = px_add_variable(ir, to, "total", share);
    px_object *follows =
        px_add_variable(ir, to, "follows", px_truth(ir, s->stage->coordinates[PX_AXIS_X]));

    px_body hop = {0};
    const px_expr *joined =
        px_apply(ir, r->finding->op, px_next_door(ir, total, PX_AXIS_X, -1), share);
    px_band_assign(s, &hop, total,
                   px_select_expr(ir, px_get(ir, follows), joined, px_get(ir, total)));
    px_add_hops(ir, to, px_in_ints(ir, PX_C_SUB, s->iterations, px_int(ir, 1)), hop);
    return px_fetch(ir, px_get(ir, total), px_in_ints(ir, PX_C_EQ, s->iteration, s->iterations));
}

static const px_expr *total_of(px_spmd *s, const px_scalar_result *r, px_body *to) {
    px_ir *ir = s->ir;
    px_operator op = r->finding->op;
    if (is_real_fold(r->finding) && s->stage->kind == PX_STAGE_TRIANGLE)
        return total_along_row(s, r, to);

    const px_expr *share = promoted(ir, r->finding->variable);
    const px_expr *total = reduce(ir, op, share, s->active);
    if (!px_is_real(share->type))
        return px_apply(ir, op, promoted(ir, r->entry), total);
    if (op == PX_C_MUL)
        return total;

    /* The network's sum starts from +0, but a sum of nothing but -0 is -0. So a zero is negative if
     * all the shares are. */
    total = px_get(ir, px_add_variable(ir, to, "total", total));
    const px_expr *zero = with_sign_of(ir, 0, reduce(ir, PX_C_AND, share, s->active));
    return px_select_expr(ir, is_zero(ir, total), zero, total);
}

/* The variable takes the value of the latest iteration that assigned it, if any did. */
static void keep_last_value(px_spmd *s, const px_scalar_result *r, px_body *to) {
    px_ir *ir = s->ir;
    px_object *variable = r->finding->variable;
    px_object *latest = px_new_variable(ir, "latest", PX_TYPE_I32);
    const px_expr *own =
        px_select_expr(ir, px_get(ir, r->is_assigned), s->iteration, px_int(ir, 0));
    px_band_assign(s, to, latest, reduce(ir, PX_C_MAX, own, s->active));

    /* Tiles come in no fixed order, so the mailbox remembers which iteration's value it holds. */
    px_object *holder = NULL;
    if (s->stage->kind == PX_STAGE_TILED)
        holder = px_mailbox_word(s->stage, "holder", PX_TYPE_I32,
                                 px_word_of(s->stage->nest, variable) + 1, true);
    const px_expr *held = holder ? px_get(ir, holder) : px_int(ir, 0);

    /* A reduction over just one PE fetches that PE's value. */
    const px_expr *is_latest = px_in_ints(ir, PX_C_EQ, s->iteration, px_get(ir, latest));
    const px_expr *value =
        reduce(ir, PX_C_OR, px_get(ir, variable), px_both(ir, s->active, is_latest));
    const px_expr *is_newer = px_in_ints(ir, PX_C_GT, px_get(ir, latest), held);
    px_band_assign(s, to, variable, px_select_expr(ir, is_newer, value, px_get(ir, r->entry)));
    if (holder)
        px_band_assign(s, to, holder, px_in_ints(ir, PX_C_MAX, held, px_get(ir, latest)));
}

/* The variables take the values of the PE with the best candidate, if any has one. */
static void close_selection(px_spmd *s, const px_selection *selection, px_object *const *entries,
                            px_body *to) {
    px_ir *ir = s->ir;
    const px_expr *competes = px_both(ir, s->active, px_get(ir, selection->is_made));
    const px_expr *best = extreme_of(ir, selection->op, selection->key, competes);
    const px_expr *ties =
        px_both(ir, competes, px_apply(ir, PX_C_EQ, px_get(ir, selection->key), best));

    px_object *wins = px_new_variable(ir, "wins", PX_TYPE_I32);
    px_object *has_winner = px_new_variable(ir, "has_winner", PX_TYPE_I32);
    const px_expr *winner =
        reduce(ir, selection->prefers_last ? PX_C_MAX : PX_C_MIN, s->iteration, ties);
    px_band_assign(s, to, wins, px_both(ir, ties, px_in_ints(ir, PX_C_EQ, s->iteration, winner)));
    px_band_assign(s, to, has_winner, reduce(ir, PX_C_OR, px_get(ir, wins), s->active));

    PX_EACH(variable, selection->variables) {
        const px_expr *value = reduce(ir, PX_C_OR, px_get(ir, *variable), px_get(ir, wins));
        px_band_assign(s, to, *variable,
                       px_select_expr(ir, px_get(ir, has_winner), value, px_get(ir, *entries++)));
    }
}

void px_close_results(px_spmd *s, px_body *to) {
    px_object *const *entries = s->unselected.items;
    PX_EACH(selection, s->band->findings.selections) {
        close_selection(s, selection, entries, to);
        entries += selection->variables.count;
    }

    PX_EACH(r, s->results) {
        const px_scalar_finding *f = r->finding;
        if (is_real_fold(f) && !f->keeps_order)
            join_total_so_far(s, r, to);

        if (px_is_extreme(f))
            px_band_assign(s, to, f->variable, extreme_of(s->ir, f->op, f->variable, s->active));
        else if (f->is_reduction)
            px_band_assign(s, to, f->variable, total_of(s, r, to));
        else if (f->is_needed)
            keep_last_value(s, r, to);
        else /* nobody reads it, but it must be uniform again */
            px_band_assign(s, to, f->variable, px_get(s->ir, r->entry));

        if (r->specials)
            check_order_dependence(s, r, to);
    }
}
