/* The search among loops that carry a dependence (carried.h), and what its passes share. */
#include "translator/plan/carried.h"

/* Relays */

static bool is_carried(px_usage usage, px_body body, const px_object *object) {
    return !object->is_array && px_used(usage, object, PX_WRITTEN) &&
           !px_used(usage, object, PX_DECLARED) && px_exposed_read(body, object);
}

/* The analysis stops at the first variable that it cannot take, so the others are declared away. */
static bool is_reduction(px_search *s, px_analysis *a, px_body body, const px_object *variable) {
    px_usage usage = px_usage_of(s->ir, body);
    px_body isolated = {0};
    for (size_t i = 0; i < usage.count; i++) {
        px_object *other = s->ir->objects.items[i];
        if (other != variable && px_used(usage, other, PX_WRITTEN))
            px_add_stmt(s->ir, &isolated, (px_stmt){PX_DO_DECLARE, .object = other});
    }
    px_extend(s->ir, &isolated, body);

    px_findings findings = {0};
    px_examine_scalars(a, isolated, s->site, &findings);
    return findings.verdict.kind < PX_SERIAL;
}

void px_find_relays(px_search *s, px_analysis *a, px_body body, px_carry *carry) {
    px_ir *ir = s->ir;
    px_usage usage = px_usage_of(ir, body);
    for (size_t i = 0; i < usage.count; i++) {
        px_object *variable = ir->objects.items[i];
        if (is_carried(usage, body, variable) && !px_is_selected(carry->selections, variable) &&
            !is_reduction(s, a, body, variable)) {
            px_relay relay = {variable, px_new_variable(ir, "incoming", variable->type)};
            PX_ADD(ir->arena, carry->relays, relay);
        }
    }
}

void px_add_handover(px_ir *ir, px_body *to, const px_relay *relay) {
    px_add_stmt(ir, to, (px_stmt){PX_DO_DECLARE, .object = relay->incoming});
    px_add_assignment(ir, to, relay->variable, px_get(ir, relay->incoming), (px_position){0});
}

/* Bands */

px_band *px_new_carrying_band(px_search *s, const px_stack *stack, px_body body, px_carry *carry) {
    px_stack rebuilt = *stack;
    rebuilt.body = body;
    px_stmt *outer = px_unstack(s->ir, &rebuilt, (int[]){0, 1});
    px_stmt *inner = stack->depth == 1 ? outer : outer->body.items[0];

    px_band *band = PX_NEW(s->ir->arena, px_band, 1);
    *band = (px_band){stack->depth, {outer, inner}, px_study_loop(s, outer), .carry = carry};
    band->findings.selections = carry->selections;
    px_examine_scalars(band->analysis, inner->body, s->site, &band->findings);
    PX_EACH(scalar, band->findings.scalars)
        scalar->is_needed = px_is_needed(s, scalar->variable);

    bool is_counted = !px_scope_of(band->analysis, outer)->is_uncertain &&
                      !px_scope_of(band->analysis, inner)->is_uncertain;
    return is_counted && band->findings.verdict.kind < PX_SERIAL ? band : NULL;
}

static px_banding banding_of(px_ir *ir, px_band *band, const px_stack *stack, px_exprs more) {
    px_banding banding = {0};
    if (!band || px_gave_up(band->analysis))
        return banding;

    band->loops[0]->band = band;
    PX_ADD(ir->arena, banding.bands, band);
    px_add_exprs(ir, &banding.assumptions, more);
    px_add_exprs(ir, &banding.assumptions, stack->assumptions);
    return banding;
}

px_banding px_carry_over_two_loops(px_search *s, px_stmt *loop, bool may_scan) {
    px_exprs assumptions = {0};
    px_stack stack = px_stack_of(s, loop);
    if (!px_deepen(s, &stack)) {
        px_stmt *sunk = px_sink_surroundings(s, loop, &assumptions);
        if (sunk)
            stack = px_stack_of(s, sunk);
        if (!sunk || !px_deepen(s, &stack))
            return (px_banding){0};
    }
    stack.body = px_unroll(s->ir, stack.body, px_is_window_loop);

    /* The innermost body now sets the user's counters, so it must run if they are read later. */
    if (px_is_needed(s, stack.counters[0]) || px_is_needed(s, stack.counters[1]))
        px_add_unique(s->ir, &assumptions, px_has_trips(s->ir, &stack.headers[1]));

    px_band *band = may_scan ? px_find_scans(s, &stack) : NULL;
    if (!band)
        band = px_find_wavefront(s, &stack, loop);
    return banding_of(s->ir, band, &stack, assumptions);
}

px_banding px_find_carrying_band(px_search *s, px_stmt *loop) {
    px_banding two = px_carry_over_two_loops(s, loop, true);
    if (two.bands.count)
        return two;

    px_stack stack = px_stack_of(s, loop);
    stack.body = px_unroll(s->ir, stack.body, px_is_window_loop);
    px_recurrences_as_variables(s, &stack);
    return banding_of(s->ir, px_find_scans(s, &stack), &stack, (px_exprs){0});
}

/* Words */

static const char *describe_band(px_ir *ir, const px_carry *carry) {
    if (carry->pivots)
        return "it runs a pivot at a time, with a PE for each element";
    if (!carry->is_wavefront) {
        const char *names = "";
        PX_EACH(relay, carry->relays)
            names = px_sprint(ir->arena, "%s%s'%s'", names, *names ? " and " : "",
                              relay->variable->name);
        return px_sprint(ir->arena, "it runs as a scan of %s", names);
    }

    const char *front = "diagonal";
    if (!carry->skew[PX_AXIS_X] || !carry->skew[PX_AXIS_Y])
        front = carry->skew[PX_AXIS_Y] ? "row" : "column";
    return px_sprint(ir->arena, "it runs as a wavefront, a %s of iterations at a time", front);
}

const char *px_describe_carrying(px_ir *ir, const px_banding *banding) {
    const char *text = NULL;
    PX_EACH(band, banding->bands) {
        if (!(*band)->carry)
            continue;
        const char *own = describe_band(ir, (*band)->carry);
        if (banding->is_distributed)
            own = px_sprint(ir->arena, "a part of %s", own);
        text = text ? px_sprint(ir->arena, "%s, and %s", text, own) : own;
    }
    return text;
}
