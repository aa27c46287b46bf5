/* Makes one FOR of a site. Normalising leaves statements around the loop, which go into each trip:
 *
 *     j = n - 1;                           for (i = 0; i < n; i++) {
 *     for (i = 0; i < n; i++)                  j = n - 1, k = k on entry;
 *         out[j - i] = in[k + i];    ->        out[j - i] = in[k + i];
 *     k = k + n;                               k = k + n;
 *                                          }
 *
 * The last trip then leaves the right values, and a loop with no trips is the host's to run. Only
 * the start of a reduction, as in `for (i = 0, sum = 0; ...)`, has to be done by the host first. */
#include "translator/clang/convert/convert.h"
#include "translator/ir/normalise.h"

typedef struct {
    px_converter *c;
    px_site *site;
    px_stmt *loop;
    px_usage whole, within; /* the usage of all the statements, and of the loop */

    /* By object: */
    const px_expr **start; /* what the statements before the loop leave in it, or NULL */
    px_object **entry;     /* an invariant for what it held before those, once that is wanted */
} shaper;

void px_append_c(px_converter *c, const char **text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *more = px_sprint_list(c->arena, format, arguments);
    va_end(arguments);
    *text = px_sprint(c->arena, "%s%s", *text ? *text : "", more);
}

/* Values at the start */

static const px_expr *on_entry(void *context, const px_expr *e) {
    shaper *s = context;
    if (e->op != PX_C_VARIABLE || !e->object->is_outer || !px_used(s->whole, e->object, PX_WRITTEN))
        return NULL;

    px_object **copy = &s->entry[e->object->number];
    if (!*copy) {
        *copy = px_new_object(s->c->ir, *e->object);
        (*copy)->has_no_address = true;
        (*copy)->is_live = false;
    }
    return px_name(s->c->ir, *copy, e->position);
}

static const px_expr *at_start(void *context, const px_expr *e) {
    const shaper *s = context;
    const px_expr *value = e->op == PX_C_VARIABLE ? s->start[e->object->number] : NULL;
    return value ? value : on_entry(context, e);
}

static const px_expr *value_at_start(shaper *s, const px_expr *e) {
    const px_expr *value = px_rewrite(s->c->ir, e, at_start, s);
    px_charge(s->c, value->size);
    return value;
}

static _Noreturn void refuse_first_clause(px_converter *c) {
    px_decline(c, c->site,
               "its first clause does more than give variables their first values; "
               "move the rest before the loop");
}

static void follow_start(shaper *s, px_body before) {
    PX_EACH(each, before) {
        const px_stmt *step = *each;
        if (step->kind > PX_DO_ASSIGN || px_object_set_by(step)->is_array)
            refuse_first_clause(s->c);
        if (step->kind == PX_DO_ASSIGN)
            s->start[step->target->object->number] = value_at_start(s, step->value);
    }
}

/* The host's part */

/* An element, as a value that the host works out. */
static const px_expr *for_host(void *context, const px_expr *e) {
    px_converter *c = context;
    if (e->op != PX_C_ELEMENT)
        return NULL;
    if (!e->object->is_outer || e->object->pitch_count)
        refuse_first_clause(c);

    const px_expr *index = px_rewrite(c->ir, e->operands[0], for_host, c);
    const char *text =
        px_element_text(c->ir, px_element(c->ir, e->object, e->type, index, e->position));
    return px_get(
        c->ir, px_new_object(c->ir, (px_object){.name = text, .type = e->type, .is_outer = true}));
}

/* Whether it is the index of a pointer such as that of `*out++ = x`, and the host holds it. */
static bool walks_on_after(const px_converter *c, const px_object *index) {
    PX_EACH(pointer, c->adopted)
        if ((*pointer)->object == index)
            return (*pointer)->walks && index->is_live && index->is_outer;
    return false;
}

/* The original loop may yet run, and set the variable again. So setting it must change nothing that
 * the first clause reads. */
static void start_on_host(shaper *s, px_object *variable) {
    px_converter *c = s->c;
    if (walks_on_after(c, variable)) {
        px_append_c(c, &s->site->prologue, "%s = 0; ", variable->spelling);
        return;
    }
    if (variable->is_pointer || variable->is_adopted)
        px_decline(c, c->site,
                   "the pointer '%s' does not move by the same amount in every iteration",
                   variable->name);
    if (!variable->is_outer)
        px_decline(c, c->site,
                   "'%s' passes from one iteration to the next, and does not move by the "
                   "same amount in each",
                   variable->name);
    if (!variable->is_sealed || s->entry[variable->number])
        refuse_first_clause(c);

    const px_expr *value = px_rewrite(c->ir, s->start[variable->number], for_host, c);
    px_append_c(c, &s->site->prologue, "%s = %s; ", variable->name, px_expr_text(c->ir, value));
}

/* The trips */

/* Emits what gives a trip the variable as the loop found it. */
static void start_trip_with(shaper *s, px_object *variable) {
    px_converter *c = s->c;
    const px_expr *value = s->start[variable->number];
    bool is_written = px_used(s->within, variable, PX_WRITTEN);
    if (variable == s->loop->object || px_used(s->within, variable, PX_DECLARED))
        return;

    if (is_written && value && px_exposed_read(s->loop->body, variable)) {
        start_on_host(s, variable);
    } else if (is_written && value && variable->is_live) {
        if (!px_surely_assigns(s->loop->body, variable))
            start_on_host(s, variable);
    } else if (!variable->is_outer && px_used(s->whole, variable, PX_DECLARED)) {
        px_emit(c, (px_stmt){PX_DO_DECLARE, .object = variable});
    }
    if (is_written || !px_used(s->whole, variable, PX_WRITTEN) || (!value && !variable->is_outer))
        return;

    if (px_changes(c, s->loop->body, value))
        refuse_first_clause(c);
    px_emit_assignment(c, variable, value ? value : on_entry(s, px_get(c->ir, variable)));
}

/* What follows the loop is done in every trip, so it must not touch what they pass on. */
static void check_ending(const shaper *s, px_body after) {
    px_usage usage = px_usage_of(s->c->ir, after);
    for (size_t i = 0; i < s->within.count; i++) {
        const px_object *variable = s->c->ir->objects.items[i];
        if (variable->is_outer && px_used(usage, variable, PX_WRITTEN) &&
            px_used(s->within, variable, PX_WRITTEN))
            px_decline(s->c, s->c->site, "it is not a counted loop: its test changes '%s'",
                       variable->name);
    }
}

static bool sets_variables_around(px_body whole) {
    PX_EACH(each, whole)
        if ((*each)->target && (*each)->target->object->is_outer)
            return true;
    return false;
}

/* Where the site's own loop stands among the statements. */
static size_t find_loop(px_converter *c, px_body whole) {
    size_t place = whole.count - 1;
    while (place && whole.items[place]->kind <= PX_DO_ASSIGN)
        place--;

    const px_stmt *loop = whole.items[place];
    const char *why = (loop->kind == PX_DO_BLOCK ? loop->body.items[0] : loop)->why_uncounted;
    c->is_uncounted |= loop->kind != PX_DO_FOR;
    if (loop->kind != PX_DO_FOR)
        px_decline(c, c->site, "it is not a counted loop: %s", why ? why : "it may end early");
    return place;
}

static px_stmt *as_one_loop(px_converter *c, px_site *site, px_body whole) {
    px_ir *ir = c->ir;
    size_t place = find_loop(c, whole);
    size_t count = ir->objects.count;
    px_stmt *loop = whole.items[place];
    shaper s = {c,
                site,
                loop,
                px_usage_of(ir, whole),
                px_usage_of(ir, px_alone(ir, loop)),
                PX_NEW(c->arena, const px_expr *, count),
                PX_NEW(c->arena, px_object *, count)};

    follow_start(&s, (px_body){whole.items, place});
    check_ending(&s, px_rest_after(whole, place));
    px_stmt *result = px_new_stmt(ir, *loop);
    result->value = value_at_start(&s, loop->value);
    result->limit = value_at_start(&s, loop->limit);
    if (px_changes(c, loop->body, result->limit))
        refuse_first_clause(c);
    PX_EACH(assumption, ir->assumptions)
        *assumption = px_rewrite(ir, *assumption, on_entry, &s);

    if (sets_variables_around(whole))
        site->has_trip = px_substitute(ir, px_loop_test(ir, result), loop->object, result->value);

    result->body = (px_body){0};
    px_body *outer = px_redirect(c, &result->body);
    for (size_t i = 0; i < count; i++)
        if (!ir->objects.items[i]->is_array)
            start_trip_with(&s, ir->objects.items[i]);
    px_emit_all(c, c->trip_start);
    px_emit_all(c, px_with_local_offsets(c, loop->body));
    px_emit_all(c, px_with_local_offsets(c, px_rest_after(whole, place)));
    px_redirect(c, outer);
    return result;
}

/* A loop of one trip, around the statements of an open-ended site. */
static px_body in_one_trip(px_converter *c, px_body whole) {
    px_ir *ir = c->ir;
    for (size_t i = 0; whole.items[i]->kind <= PX_DO_ASSIGN && i + 1 < whole.count; i++)
        if (px_object_set_by(whole.items[i])->is_outer)
            refuse_first_clause(c);
    if (ir->alarm)
        px_decline(c, c->site, "it may both end early and end the program");

    px_stmt once = {PX_DO_FOR,
                    c->site->position,
                    px_new_variable(ir, "once", PX_TYPE_I32),
                    .value = px_int(ir, 0),
                    .body = whole,
                    .limit = px_int(ir, 1),
                    .comparison = PX_C_LT,
                    .step = 1,
                    .offset = SIZE_MAX};
    return px_alone(ir, px_new_stmt(ir, once));
}

px_body px_site_statements(px_converter *c) {
    px_check_jumps(c);
    px_body statements = px_body_of(c, c->site);

    /* Only now is it known which pointers have been adopted. */
    px_body whole = {0};
    px_body *outer = px_redirect(c, &whole);
    c->position = c->site->position;
    px_start_adopted(c);
    px_emit_all(c, statements);
    px_redirect(c, outer);
    return whole;
}

/* Normalising has settled each length that the host can check. */
static void check_lengths(px_converter *c) {
    PX_EACH(array, c->ir->objects)
        if ((*array)->extent)
            px_decline(c, c->site,
                       "it declares '%s' with a length that cannot be told before it starts; give "
                       "it a constant one",
                       (*array)->name);
}

void px_shape_site(px_converter *c, px_site *site, px_body whole) {
    px_ir *ir = c->ir;
    whole = px_normalise(ir, whole, true);
    site->loop = as_one_loop(c, site, c->is_open_ended ? in_one_trip(c, whole) : whole);
    check_lengths(c);
    px_hand_back_pointers(c, site);
    if (c->last_trip)
        px_append_c(c, &site->epilogue, "%s", c->last_trip);

    if (ir->alarm) {
        px_leave_after_alarms(c, site->loop);
        px_append_c(c, &site->declarations, "__attribute__((unused)) int %s = 0; ",
                    ir->alarm->spelling);
    }
    ir->is_respelled |= c->adopted.count || site->declarations || site->prologue;

    /* A pitch is 1 until the host has found the rows. Assumptions ask only for its sign. */
    PX_EACH(array, ir->objects)
        for (int level = 0; level < (*array)->pitch_count; level++)
            px_append_c(c, &site->declarations, "__attribute__((unused)) long %s = 1; ",
                        (*array)->pitches[level]->object->name);
}
