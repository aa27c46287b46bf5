/* Finds scans. A variable's running value can come from a scan if each iteration either combines
 * it with a share of its own, always by the same associative operation, or starts it afresh:
 *
 *     the C                             restarts     share
 *     total += a[i];                    0            0 + a[i]
 *     if (a[i] < 9) out[n++] = a[i];    0            a[i] < 9 ? 0 + 1 : 0
 *     run = a[i] ? run + 1 : 0;         !a[i]        a[i] ? 0 + 1 : 0
 *
 * The body is run on symbols, to get what it leaves in the variable. The share is that, with the
 * operation's identity in the variable's place. */
#include "translator/ir/symbolic.h"
#include "translator/plan/carried.h"

#include <math.h>

/* Taking the value apart */

typedef struct {
    px_ir *ir;
    px_object *variable;
} subject;

static bool is_free_choice(const px_expr *e, const px_object *variable) {
    return e->op == PX_C_SELECT && !px_mentions(e->operands[0], variable);
}

/* Whether the value owes nothing to the variable. */
static const px_expr *restarts(px_ir *ir, const px_expr *e, const px_object *variable) {
    if (e->object == variable || !px_mentions(e, variable))
        return px_int(ir, e->object != variable);

    if (is_free_choice(e, variable)) {
        const px_expr *yes = restarts(ir, e->operands[1], variable);
        const px_expr *no = restarts(ir, e->operands[2], variable);
        return px_same_expr(yes, no) ? yes : px_select_expr(ir, e->operands[0], yes, no);
    }
    int which = px_mentions(e->operands[0], variable) ? 0 : 1;
    return restarts(ir, e->operands[which], variable);
}

/* A px_rewriter, which leaves out the arms that restart. */
static const px_expr *without_restarts(void *context, const px_expr *e) {
    const subject *s = context;
    if (!px_mentions(e, s->variable))
        return e;

    for (int arm = 1; arm <= 2 && is_free_choice(e, s->variable); arm++)
        if (!px_mentions(e->operands[arm], s->variable))
            return px_rewrite(s->ir, e->operands[3 - arm], without_restarts, context);
    return NULL;
}

static const px_expr *identity_of(px_ir *ir, px_operator op, px_type type) {
    if (px_is_real(type)) {
        static const double reals[] = {
            [PX_C_ADD] = -0.0, [PX_C_MUL] = 1, [PX_C_MIN] = INFINITY, [PX_C_MAX] = -INFINITY};
        return px_convert(ir, type, px_bits(ir, PX_TYPE_F64, px_f64_bits(reals[op])));
    }

    uint64_t least = px_is_unsigned(type) ? 0 : UINT64_MAX << (8 * px_types[type].size - 1);
    const uint64_t integers[] = {
        [PX_C_MUL] = 1, [PX_C_AND] = UINT64_MAX, [PX_C_MIN] = ~least, [PX_C_MAX] = least};
    return px_integer(ir, type, (int64_t)integers[op]);
}

static bool has_clause(const px_site *site, const px_object *variable) {
    for (size_t i = 0; site && i < site->reduction_variables.count; i++)
        if (strcmp(site->reduction_variables.items[i], variable->name) == 0)
            return true;
    return false;
}

/* Apart from its restarts, the value must be a reduction. Or it is just the variable, which then
 * holds what the latest restart gave it, and needs no operation. */
static bool find_operation(px_search *s, px_analysis *a, px_relay *relay, const px_expr *value) {
    px_ir *ir = s->ir;
    px_object *variable = relay->variable;
    const px_expr *kept = px_rewrite(ir, value, without_restarts, &(subject){ir, variable});
    if (kept->object == variable || !px_mentions(kept, variable)) {
        relay->op = PX_C_SELECT;
        relay->identity = px_bits(ir, variable->type, 0);
        return true;
    }

    px_body update = {0};
    px_findings findings = {0};
    px_add_assignment(ir, &update, variable, kept, a->loop->position);
    px_examine_scalars(a, update, s->site, &findings);
    if (!findings.scalars.count)
        return false;

    relay->op = findings.scalars.items[0].op;
    relay->identity = identity_of(ir, relay->op, variable->type);
    return !px_rounds(relay) || has_clause(s->site, variable);
}

/* Placing the scans */

/* A share is worked out ahead of the statements that it comes from. So they must not read an array
 * of its after they have written that. This notes each such array as PX_DECLARED. */
static void note_rereads(px_ir *ir, px_body body, px_usage so_far) {
    PX_EACH(s, body) {
        px_usage own = px_usage_of(ir, (px_body){0});
        px_note_own_uses(own, *s);
        for (size_t i = 0; i < so_far.count; i++) {
            bool rereads =
                ir->objects.items[i]->is_array && own.of[i] & PX_READ && so_far.of[i] & PX_WRITTEN;
            so_far.of[i] |= (own.of[i] & PX_WRITTEN) | (rereads ? PX_DECLARED : 0);
        }
        note_rereads(ir, (*s)->body, so_far);
        note_rereads(ir, (*s)->otherwise, so_far);
    }
}

static bool reads_any(const px_expr *e, px_usage usage, unsigned how) {
    for (int i = 0; i < e->count; i++)
        if (reads_any(e->operands[i], usage, how))
            return true;
    return e->object && px_used(usage, e->object, how);
}

/* How many of the body's statements come before any that uses a relay's variable. */
static size_t length_of_lead(px_ir *ir, px_body body, const px_carry *carry) {
    for (size_t i = 0; i < body.count; i++) {
        px_usage usage = px_usage_of(ir, (px_body){body.items + i, 1});
        PX_EACH(relay, carry->relays)
            if (px_used(usage, relay->variable, PX_READ | PX_WRITTEN))
                return i;
    }
    return body.count;
}

/* One that is not yet scanned, and whose value needs no other such; or NULL. */
static px_relay *next_relay(const px_carry *carry, const px_values *left) {
    PX_EACH(relay, carry->relays) {
        const px_expr *value = px_value_now(left, px_get(left->ir, relay->variable));
        bool is_ready = !relay->share;
        PX_EACH(other, carry->relays)
            is_ready &= other == relay || other->share || !px_mentions(value, other->variable);
        if (is_ready)
            return relay;
    }
    return NULL;
}

static const px_expr *add_named(px_ir *ir, px_body *to, const char *name, const px_expr *value) {
    if (value->op == PX_C_CONSTANT)
        return value;
    px_object *variable = px_new_variable(ir, name, value->type);
    px_add_assignment(ir, to, variable, value, (px_position){0});
    return px_get(ir, variable);
}

/* Adds what precedes `rest`: each relay's share and handover. False if one of them is no scan. */
static bool add_scans(px_search *s, px_analysis *a, px_carry *carry, px_body rest, px_body *to) {
    px_ir *ir = s->ir;
    px_values left = px_unchanged_values(ir, a->unknown);
    px_run_symbolically(&left, rest);
    px_usage spoilt = px_usage_of(ir, (px_body){0});
    note_rereads(ir, rest, spoilt);
    spoilt.of[a->unknown->number] = PX_DECLARED;

    for (size_t i = 0; i < carry->relays.count; i++) {
        px_relay *relay = next_relay(carry, &left);
        if (!relay)
            return false;
        const px_expr *value = px_value_now(&left, px_get(ir, relay->variable));
        if (reads_any(value, spoilt, PX_DECLARED) || !find_operation(s, a, relay, value))
            return false;

        const px_expr *share = px_substitute(ir, value, relay->variable, relay->identity);
        relay->share = add_named(ir, to, "share", share);
        relay->restarts = add_named(ir, to, "restarts", restarts(ir, value, relay->variable));
        px_add_handover(ir, to, relay);
    }
    return true;
}

/* The arrays */

static bool arrays_allow(px_band *band, px_carry *carry) {
    px_analysis *a = band->analysis;
    for (size_t i = 0; i < a->usage.count && band->findings.verdict.kind < PX_SERIAL; i++) {
        px_object *object = a->ir->objects.items[i];
        if (object->is_array && px_used(a->usage, object, PX_WRITTEN) &&
            !px_used(a->usage, object, PX_DECLARED) && !px_examine_packing(band, carry, object))
            px_examine_array(a, object, (px_question){band->levels}, &band->findings);
    }
    return band->findings.verdict.kind < PX_SERIAL;
}

px_band *px_find_scans(px_search *s, const px_stack *stack) {
    px_ir *ir = s->ir;
    px_analysis *a = px_study_loop(s, px_unstack(ir, stack, (int[]){0, 1}));
    px_carry *carry = PX_NEW(ir->arena, px_carry, 1);
    px_find_relays(s, a, stack->body, carry);
    if (!carry->relays.count)
        return NULL;

    size_t lead = length_of_lead(ir, stack->body, carry);
    px_body rest = {stack->body.items + lead, stack->body.count - lead};
    px_body body = {0};
    px_extend(ir, &body, (px_body){stack->body.items, lead});
    if (!add_scans(s, a, carry, rest, &body))
        return NULL;
    px_extend(ir, &body, rest);

    px_band *band = px_new_carrying_band(s, stack, px_copy_body(ir, body), carry);
    return band && arrays_allow(band, carry) ? band : NULL;
}
