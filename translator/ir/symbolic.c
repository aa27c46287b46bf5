/* Runs statements on expressions in the place of numbers.
 *
 *     old = k; k = old + 1;                  k is k + 1
 *     if (a[i]) k = k + 2; else k += 2;      k is k + 1 + 2, so it grows by 3
 */
#include "translator/ir/normalise.h"

enum { LARGEST_VALUE = 1000 }; /* nodes */

px_values px_unchanged_values(px_ir *ir, px_object *unknown) {
    size_t count = ir->objects.count;
    return (px_values){ir, unknown, count, PX_NEW(ir->arena, const px_expr *, count)};
}

px_values px_copy_values(px_values values) {
    const px_expr **copy = PX_NEW(values.ir->arena, const px_expr *, values.count);
    values.of = memcpy(copy, values.of, values.count * sizeof *copy);
    return values;
}

static const px_expr *unknown(const px_values *values, px_type type) {
    return px_convert(values->ir, type, px_get(values->ir, values->unknown));
}

static const px_expr *held_by(void *context, const px_expr *e) {
    const px_values *values = context;
    if (e->op != PX_C_VARIABLE)
        return NULL;
    size_t number = e->object->number;
    return number < values->count ? values->of[number] : unknown(values, e->type);
}

const px_expr *px_value_now(const px_values *values, const px_expr *e) {
    px_values context = *values;
    return px_rewrite(values->ir, e, held_by, &context);
}

/* NULL makes it unknown. */
static void set(px_values *values, const px_object *object, const px_expr *value) {
    if (!object || object->is_array || object->number >= values->count)
        return;
    bool is_kept = value && value->size <= LARGEST_VALUE;
    values->of[object->number] = is_kept ? value : unknown(values, object->type);
}

void px_forget_values(px_values *values, px_body written_by) {
    PX_EACH(s, written_by) {
        set(values, px_object_set_by(*s), NULL);
        px_forget_values(values, (*s)->body);
        px_forget_values(values, (*s)->otherwise);
    }
}

/* Two paths meet. `other` is the one that was taken if the condition held. */
static void join(px_values *values, const px_values *other, const px_expr *condition) {
    if (other->has_left)
        return;
    if (values->has_left) {
        *values = px_copy_values(*other);
        return;
    }

    for (size_t i = 0; i < values->count; i++) {
        if (other->of[i] == values->of[i])
            continue;
        px_object *variable = values->ir->objects.items[i];
        const px_expr *yes = other->of[i] ? other->of[i] : px_get(values->ir, variable);
        const px_expr *no = values->of[i] ? values->of[i] : px_get(values->ir, variable);
        if (!px_same_expr(yes, no))
            set(values, variable, px_select_expr(values->ir, condition, yes, no));
    }
}

/* A BLOCK around the statement in hand, and the values with which it has been left. */
typedef struct open_block {
    size_t label;
    px_values at_end;
    struct open_block *outer;
} open_block;

static void run(px_values *values, px_body body, open_block *open);

static void run_one(px_values *values, px_stmt *s, open_block *open) {
    if (s->kind == PX_DO_ASSIGN) {
        set(values, s->target->object, px_value_now(values, s->value));
    } else if (s->kind == PX_DO_DECLARE) {
        set(values, s->object, NULL);
    } else if (s->kind == PX_DO_IF) {
        const px_expr *condition = px_value_now(values, s->value);
        px_values yes = px_copy_values(*values);
        run(&yes, s->body, open);
        run(values, s->otherwise, open);
        join(values, &yes, condition);
    } else if (s->kind == PX_DO_BLOCK) {
        open_block block = {s->label, {.has_left = true}, open};
        run(values, s->body, &block);
        join(values, &block.at_end, unknown(values, PX_TYPE_I32));
    } else if (s->kind == PX_DO_LEAVE) {
        while (open && open->label != s->label)
            open = open->outer;
        if (open)
            join(&open->at_end, values, unknown(values, PX_TYPE_I32));
        values->has_left = true;
    } else {
        /* Of a loop, only the ways out are followed. */
        px_forget_values(values, px_alone(values->ir, s));
        if (px_find_escape(s->body)) {
            px_values within = px_copy_values(*values);
            run(&within, s->body, open);
        }
    }
}

static void run(px_values *values, px_body body, open_block *open) {
    for (size_t i = 0; i < body.count && !values->has_left; i++)
        run_one(values, body.items[i], open);
}

void px_run_symbolically(px_values *values, px_body body) {
    run(values, body, NULL);
}

void px_pass_statement(px_values *values, px_body statement) {
    if (statement.items[0]->kind == PX_DO_ASSIGN)
        px_run_symbolically(values, statement);
    else
        px_forget_values(values, statement);
}

size_t px_count_writes(px_body body, const px_object *variable) {
    size_t count = 0;
    PX_EACH(s, body)
        count += ((*s)->kind != PX_DO_DECLARE && px_object_set_by(*s) == variable) +
                 px_count_writes((*s)->body, variable) + px_count_writes((*s)->otherwise, variable);
    return count;
}

/* Trips */

px_trip px_trip_of(const px_surroundings *at, px_stmt *loop) {
    px_trip trip = {px_usage_of(at->ir, px_alone(at->ir, loop)),
                    px_unchanged_values(at->ir, at->values.unknown)};
    trip.usage.of[at->values.unknown->number] = PX_WRITTEN;
    px_run_symbolically(&trip.values, loop->body);
    return trip;
}

bool px_is_steady(const px_trip *trip, const px_expr *e) {
    for (int i = 0; i < e->count; i++)
        if (!px_is_steady(trip, e->operands[i]))
            return false;
    return !e->object || !px_used(trip->usage, e->object, PX_WRITTEN | PX_DECLARED);
}

bool px_is_harmless(const px_expr *e) {
    for (int i = 0; i < e->count; i++)
        if (!px_is_harmless(e->operands[i]))
            return false;
    bool divides = (e->op == PX_C_DIV || e->op == PX_C_REM) && !px_is_real(e->type);
    return e->op != PX_C_ELEMENT && (!divides || e->operands[1]->op == PX_C_CONSTANT);
}

const px_expr *px_lies_within(px_ir *ir, const px_expr *value, px_type type) {
    if (type == PX_TYPE_I64)
        return px_int(ir, 1);

    const px_expr *least = px_long(ir, (int64_t)px_types[type].least);
    const px_expr *is_enough = px_size_arithmetic(ir, PX_C_GE, value, least);
    if (type == PX_TYPE_U64)
        return is_enough;
    const px_expr *most = px_long(ir, (int64_t)px_types[type].most);
    return px_both(ir, is_enough, px_size_arithmetic(ir, PX_C_LE, value, most));
}

/* Sums, in which like terms cancel: (p + w) - p is w. */

typedef struct {
    const px_expr *value; /* NULL once it has cancelled */
    bool is_negated;
} term;

typedef struct {
    const px_values *values;
    size_t size;   /* in bytes: the sum need only be right in so many */
    bool may_wrap; /* it was made in a way that does not keep every value */
    bool multiplies_out;
    uint64_t fixed; /* the constant terms */
    PX_VECTOR(term) terms;
} sum;

static const px_expr *cancelled(void *context, const px_expr *e);

static void add_term(sum *s, const px_expr *e, bool is_negated) {
    px_ir *ir = s->values->ir;
    px_values context = *s->values;
    const px_expr *operands[3] = {0};
    for (int i = 0; i < e->count; i++)
        operands[i] = px_rewrite(ir, e->operands[i], cancelled, &context);
    e = px_rebuild(ir, e, operands);

    int64_t constant;
    if (px_is_integer_constant(e, &constant)) {
        s->fixed += is_negated ? -(uint64_t)constant : (uint64_t)constant;
        return;
    }

    /* Two reads of an element, or two unknowns, may differ though they look alike. */
    bool is_definite = px_is_invariant((px_usage){0}, e) && !px_mentions(e, s->values->unknown);
    PX_EACH(other, s->terms) {
        if (is_definite && other->value && other->is_negated != is_negated &&
            px_same_expr(other->value, e)) {
            other->value = NULL;
            return;
        }
    }
    PX_ADD(ir->arena, s->terms, (term){e, is_negated});
}

/* Whether the node only adds up its operands, as far as the sum's bytes can tell. */
static bool is_transparent(const sum *s, const px_expr *e, bool *is_exact) {
    bool converts = e->op == PX_C_CONVERT && !px_is_real(e->operands[0]->type);
    bool adds = e->op == PX_C_ADD || e->op == PX_C_SUB || e->op == PX_C_NEGATE;
    *is_exact =
        converts ? px_type_includes(e->type, e->operands[0]->type) : !px_is_unsigned(e->type);
    return (converts || adds) && (*is_exact || px_types[e->type].size >= s->size);
}

/* Takes (y + 1) * w as y * w + w, so that it can cancel. False for any other form. */
static bool add_multiplied_out(sum *s, const px_expr *e, bool is_negated) {
    px_ir *ir = s->values->ir;
    bool multiplies = e->op == PX_C_MUL || e->op == PX_C_ROWS;
    if (!multiplies || (px_is_unsigned(e->type) && px_types[e->type].size < s->size))
        return false;

    for (int i = 0; i < 2; i++) {
        bool is_exact;
        const px_expr *factor = e->operands[i];
        bool widens = factor->op == PX_C_CONVERT &&
                      px_types[factor->operands[0]->type].size < px_types[factor->type].size;
        if (widens && is_transparent(s, factor, &is_exact))
            factor = factor->operands[0];
        if (factor->count != 2 || !is_transparent(s, factor, &is_exact) ||
            factor->operands[1]->op != PX_C_CONSTANT)
            continue;

        s->may_wrap |= !is_exact || px_is_unsigned(e->type);
        for (int part = 0; part < 2; part++) {
            const px_expr *factors[2] = {e->operands[0], e->operands[1]};
            factors[i] = px_convert(ir, e->type, factor->operands[part]);
            add_term(s, px_apply(ir, e->op, factors[0], factors[1]),
                     is_negated != (part && factor->op == PX_C_SUB));
        }
        return true;
    }
    return false;
}

static void add_terms(sum *s, const px_expr *e, bool is_negated) {
    if (s->multiplies_out && add_multiplied_out(s, e, is_negated))
        return;

    bool is_exact;
    if (!is_transparent(s, e, &is_exact)) {
        add_term(s, e, is_negated);
        return;
    }

    s->may_wrap |= !is_exact;
    add_terms(s, e->operands[0], is_negated != (e->op == PX_C_NEGATE));
    if (e->count == 2)
        add_terms(s, e->operands[1], is_negated != (e->op == PX_C_SUB));
}

static const px_expr *total_of(const sum *s) {
    px_ir *ir = s->values->ir;
    bool is_wide = s->size == sizeof(int64_t);
    px_type type = is_wide && s->may_wrap ? PX_TYPE_U64 : PX_TYPE_I64;

    /* Adding UINT_MAX to an unsigned is stepping down by one. */
    int64_t fixed = is_wide || !s->may_wrap ? (int64_t)s->fixed : (int32_t)s->fixed;
    const px_expr *total = px_integer(ir, type, fixed);
    PX_EACH(t, s->terms)
        if (t->value)
            total = px_apply(ir, t->is_negated ? PX_C_SUB : PX_C_ADD, total,
                             px_convert(ir, type, t->value));
    return total;
}

/* A px_rewriter, for sums of longs. */
static const px_expr *cancelled(void *context, const px_expr *e) {
    if (e->type != PX_TYPE_I64 || (e->op != PX_C_ADD && e->op != PX_C_SUB))
        return NULL;
    sum s = {context, sizeof(int64_t)};
    add_terms(&s, e, false);
    return px_convert(s.values->ir, e->type, total_of(&s));
}

static bool is_unchanged(const px_values *values, const px_expr *e) {
    for (int i = 0; i < e->count; i++)
        if (!is_unchanged(values, e->operands[i]))
            return false;
    return !e->object || (e->op == PX_C_VARIABLE && e->object != values->unknown &&
                          !values->of[e->object->number]);
}

const px_expr *px_simplified(const px_values *values, const px_expr *e) {
    sum s = {values, px_types[e->type].size, .multiplies_out = true};
    add_terms(&s, px_value_now(values, e), false);
    const px_expr *total = px_convert(values->ir, e->type, total_of(&s));
    return is_unchanged(values, total) ? total : NULL;
}

/* How far `value` lies beyond the variable. */
static px_growth growth_to(const px_trip *trip, px_object *variable, const px_expr *value) {
    px_ir *ir = trip->values.ir;
    sum s = {&trip->values, px_types[variable->type].size};
    add_terms(&s, value, false);
    add_term(&s, px_get(ir, variable), true);

    /* The variable may lie within a choice: (alpha ? p + 4 : p + 3) + 1. */
    PX_EACH(t, s.terms) {
        const px_expr *choice = t->value;
        if (!choice || choice->op != PX_C_SELECT || t->is_negated || !px_mentions(choice, variable))
            continue;
        px_growth yes = growth_to(trip, variable, choice->operands[1]);
        px_growth no = growth_to(trip, variable, choice->operands[2]);
        if (!yes.amount || !no.amount || yes.amount->type != no.amount->type)
            return (px_growth){0};

        s.may_wrap |= !yes.is_exact || !no.is_exact;
        bool is_same = px_same_expr(yes.amount, no.amount);
        t->value =
            is_same ? yes.amount : px_select_expr(ir, choice->operands[0], yes.amount, no.amount);
        add_term(&s, px_get(ir, variable), false);
        break;
    }

    const px_expr *amount = total_of(&s);
    return (px_growth){px_is_invariant(trip->usage, amount) ? amount : NULL, !s.may_wrap};
}

px_growth px_growth_of(const px_trip *trip, px_object *variable) {
    const px_expr *value = trip->values.of[variable->number];
    if (!value || px_is_real(variable->type) || px_used(trip->usage, variable, PX_DECLARED))
        return (px_growth){0};

    /* An assertion may be all that keeps a divisor from being zero. */
    px_growth growth = growth_to(trip, variable, value);
    if (growth.amount && trip->values.ir->alarm && !px_is_harmless(growth.amount))
        return (px_growth){0};
    return growth;
}
