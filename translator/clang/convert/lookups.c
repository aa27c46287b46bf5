/* Elements that are the same throughout a site, and that the host therefore looks up for it:
 *
 *     for (x = 0; x < size[0]; x++)        size[0] becomes an outer variable, so it can be a bound
 *         layers[k].data[x] = 0;           layers[k] becomes an outer struct, with its pointer
 *
 * The host may look only where the loop itself would. So a walk over the statements finds each
 * one's first sure use, and its guard is that the loops around that use have trips. */
#include "translator/clang/convert/convert.h"
#include "translator/ir/normalise.h"

enum { MOST_NUMBERS = 16 };

/* Structs, and pointers to them. These are looked up as the syntax is converted. */

bool px_is_sealed(const px_expr *e) {
    for (int i = 0; i < e->count; i++)
        if (!px_is_sealed(e->operands[i]))
            return false;
    return px_is_harmless(e) && (!e->object || e->object->is_sealed);
}

/* The outer pointer or array of which the place is the first element; or NULL. */
static const px_cell *owner_of(const px_converter *c, px_place place) {
    if (!place.array || place.options || place.index->op != PX_C_CONSTANT || place.index->bits)
        return NULL;

    PX_EACH(each, c->outer_arrays) {
        const px_cell *cell = *each;
        bool is_its_own = strcmp(cell->name, place.array->name) == 0 && place.array->is_outer;
        if (is_its_own && px_same_layout(cell->type->element, place.type))
            return cell;
    }
    return NULL;
}

px_cell *px_look_up_element(px_converter *c, px_place first, const px_expr *subscript) {
    const px_cell *owner = owner_of(c, first);
    if (!owner || !px_has_learned(c, PX_HOLDS_POINTERS, owner->name) || !px_is_sealed(subscript) ||
        (c->follows_swaps && owner->type->kind == PX_POINTER))
        return NULL;

    const char *name =
        px_sprint(c->arena, "%s[%s]", owner->name, px_expr_text(c->ir, px_unwidened(subscript)));
    PX_EACH(known, c->lookups)
        if (strcmp(known->cell->name, name) == 0)
            return known->cell;

    px_c_lookup lookup = {.subscript = subscript, .position = c->position};
    const char *guard = owner->guard;
    if (subscript->op != PX_C_CONSTANT || subscript->bits >= (uint64_t)owner->type->length) {
        lookup.flag = px_host_name(c, px_sprint(c->arena, "reaches_%zu", c->lookups.count));
        guard = px_guard_and(c, guard, lookup.flag);
    }

    lookup.cell = px_outer_cell(c, (px_cell){owner->type->element, name, guard, .is_live = true});
    PX_ADD(c->arena, c->lookups, lookup);
    return lookup.cell;
}

/* The walk */

typedef struct {
    const px_expr *element;
    px_object *variable;
} number;

typedef struct {
    px_converter *c;
    px_site *site;
    px_usage usage;
    PX_VECTOR(number) numbers;
} walk;

/* A point that the site is sure to reach, if the guard is true or NULL. */
typedef struct {
    px_values values;
    const char *guard;
} point;

static const px_expr *looked_up(void *context, const px_expr *e) {
    const walk *w = context;
    PX_EACH(known, w->numbers)
        if (px_same_expr(known->element, e))
            return px_name(w->c->ir, known->variable, e->position);
    return NULL;
}

static bool is_fixed_element(const walk *w, const px_expr *e) {
    const px_object *array = e->object;
    return array->is_outer && !array->pitch_count && !px_used(w->usage, array, PX_WRITTEN) &&
           !w->c->turn && px_is_sealed(e->operands[0]) && px_is_invariant(w->usage, e->operands[0]);
}

static bool reads_only_fixed_elements(const walk *w, const px_expr *e) {
    for (int i = 0; i < e->count; i++)
        if (!reads_only_fixed_elements(w, e->operands[i]))
            return false;
    return e->op != PX_C_ELEMENT || is_fixed_element(w, e);
}

static void add_number(walk *w, const point *at, const px_expr *element) {
    px_converter *c = w->c;
    const px_object *array = element->object;
    px_object variable = {.type = element->type, .is_outer = true, .is_live = true};
    variable.name = px_sprint(c->arena, "%s[%s]", array->name,
                              px_expr_text(c->ir, px_unwidened(element->operands[0])));
    variable.spelling = px_element_text(c->ir, element);
    variable.guard = at->guard ? px_guard_and(c, array->guard, at->guard) : array->guard;
    PX_ADD(c->arena, w->numbers, (number){element, px_new_object(c->ir, variable)});
}

static bool depends_on(const px_object *object, const px_c_lookup *lookup) {
    return lookup->flag && object->guard && strstr(object->guard, lookup->flag);
}

/* An expression `steers` if it is a bound or a subscript, or may become one. Any other number is as
 * well off in its array. */
static void visit(walk *w, const point *at, const px_expr *e, bool steers) {
    if (!e)
        return;

    PX_EACH(lookup, w->c->lookups) {
        if (lookup->is_reached || !e->object || !depends_on(e->object, lookup))
            continue;
        lookup->is_reached = true;
        px_append_c(w->c, &w->site->prologue, "%s = %s; ", lookup->flag,
                    at->guard ? at->guard : "1");
    }

    bool is_element = e->op == PX_C_ELEMENT;
    if (is_element && steers && is_fixed_element(w, e) && !looked_up(w, e) &&
        w->numbers.count < MOST_NUMBERS)
        add_number(w, at, e);
    for (int i = 0; i < (e->op == PX_C_SELECT ? 1 : e->count); i++)
        visit(w, at, e->operands[i], steers || is_element);
}

/* Adds the guards of its variables. False unless the host has them all before the loop. */
static bool add_guards(px_converter *c, const px_expr *e, const char **guard) {
    for (int i = 0; i < e->count; i++)
        if (!add_guards(c, e->operands[i], guard))
            return false;

    if (e->object && e->object->guard && !(*guard && strstr(*guard, e->object->guard)))
        *guard = px_guard_and(c, *guard, e->object->guard);
    return !e->object || e->object->is_outer;
}

static void visit_body(walk *w, point at, px_body body);

/* The body is reached if the loop's first test holds. */
static void visit_loop(walk *w, point at, px_stmt *loop, const px_expr *first_test, px_body body) {
    px_converter *c = w->c;
    const px_expr *test = px_rewrite(c->ir, px_value_now(&at.values, first_test), looked_up, w);
    if (!px_is_harmless(test) || !add_guards(c, test, &at.guard))
        return;
    if (test->op != PX_C_CONSTANT || !test->bits)
        at.guard =
            px_guard_and(c, at.guard, px_sprint(c->arena, "(%s)", px_expr_text(c->ir, test)));

    at.values = px_copy_values(at.values);
    px_forget_values(&at.values, px_alone(c->ir, loop));
    visit_body(w, at, body);
}

static void visit_statement(walk *w, point at, px_stmt *s) {
    px_ir *ir = w->c->ir;
    bool sets_integer = s->target && s->target->op == PX_C_VARIABLE && !px_is_real(s->target->type);
    bool steers = s->kind == PX_DO_FOR || (sets_integer && reads_only_fixed_elements(w, s->value));
    visit(w, &at, s->value, steers);
    visit(w, &at, s->limit, true);
    visit(w, &at, s->target, false);

    if (s->kind == PX_DO_BLOCK) {
        visit_body(w, at, s->body);
    } else if (s->kind == PX_DO_FOR) {
        visit_loop(w, at, s, px_substitute(ir, px_loop_test(ir, s), s->object, s->value), s->body);
    } else if (s->kind == PX_DO_REPEAT && s->body.count) {
        const px_stmt *first = s->body.items[0];
        bool is_test = first->kind == PX_DO_IF && first->body.count == 1 &&
                       px_has_left(first->body) && !first->otherwise.count;
        if (is_test) {
            visit(w, &at, first->value, true);
            visit_loop(w, at, s, px_falsity(ir, first->value), px_rest_after(s->body, 0));
        } else {
            visit_loop(w, at, s, px_int(ir, 1), s->body);
        }
    }
}

static bool may_write(px_converter *c, px_body body, const px_object *variable) {
    return variable && px_used(px_uses_in(c, body, NULL), variable, PX_WRITTEN);
}

static void visit_body(walk *w, point at, px_body body) {
    px_converter *c = w->c;
    at.values = px_copy_values(at.values);
    for (size_t i = 0; i < body.count; i++) {
        px_body own = {body.items + i, 1};
        visit_statement(w, at, body.items[i]);

        if (may_write(c, own, c->ir->alarm) || may_write(c, own, c->first_exit) ||
            px_find_escape(own))
            return;
        px_pass_statement(&at.values, own);
    }
}

static void check_lookup(const walk *w, const px_c_lookup *lookup) {
    px_converter *c = w->c;
    c->position = lookup->position;
    if (!px_is_invariant(w->usage, lookup->subscript))
        px_decline(c, NULL, PX_VARYING_LOOKUP);
    if (!lookup->flag)
        return;

    if (!lookup->is_reached)
        px_decline(c, NULL,
                   "it takes a pointer from '%s' only under a condition; take it before the loop",
                   lookup->cell->name);
    px_append_c(c, &w->site->declarations, "__attribute__((unused)) int %s = 0; ", lookup->flag);
}

px_body px_settle_lookups(px_converter *c, px_site *site, px_body whole) {
    px_ir *ir = c->ir;
    px_object *unknown = px_new_variable(ir, "unknown", PX_TYPE_F64);
    walk w = {c, site, px_usage_of(ir, whole)};
    if (px_body_size(whole) <= PX_LARGEST_NORMALISED)
        visit_body(&w, (point){px_unchanged_values(ir, unknown)}, whole);

    PX_EACH(lookup, c->lookups)
        check_lookup(&w, lookup);
    return w.numbers.count ? px_rewrite_body(ir, whole, looked_up, &w) : whole;
}
