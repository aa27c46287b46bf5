/* One walk over a loop, which finds its accesses and the trips that make them.
 *
 *     for (x = 0; x < w; x++) {       opens the scope { [x] : 0 <= x < w }
 *         at = row + x;               from here on, `at` is known to be row + x
 *         if (x > 0)                  opens { [x] : 0 < x < w }, and { [0] } for the `else`
 *             b[at] = a[at - 1];      reads a[row + x - 1], and then writes b[row + x]
 *     }
 *
 * What is read from an array, or left by an earlier trip, is `unknown`. */
#include "translator/analysis/analysis.h"

#include <isl/options.h>
#include <isl/space.h>

enum { LARGEST_CLOSED_FORM = 300 };

/* isl's allowance of work. It grows with the loop, so only intricacy can use it up, and not size.
 */
enum { ISL_OPERATIONS = 2000000, ISL_OPERATIONS_PER_NODE = 300 };

typedef struct {
    px_analysis *a;
    px_ir *ir;
    const px_expr **values; /* what each variable holds now, closed; NULL where unknown */

    /* Where the walk is: */
    const px_scope *scope;
    const px_stmt *statement;
    size_t part;
} surveyor;

/* Values */

static const px_expr *unknown(const surveyor *s, px_type type) {
    return px_convert(s->ir, type, px_get(s->ir, s->a->unknown));
}

static const px_expr *closed_leaf(void *context, const px_expr *e) {
    const surveyor *s = context;
    if (e->op == PX_C_ELEMENT)
        return unknown(s, e->type);
    if (e->op != PX_C_VARIABLE || px_is_invariant(s->a->usage, e))
        return NULL;
    return s->values[e->object->number] ? s->values[e->object->number] : unknown(s, e->type);
}

static const px_expr *closed(surveyor *s, const px_expr *e) {
    return px_rewrite(s->ir, e, closed_leaf, s);
}

/* The value may be NULL. An int is worth keeping even if it is partly unknown, for it may be a
 * condition such as `x > 0 && b[x]`. */
static void learn(surveyor *s, const px_object *variable, const px_expr *value) {
    bool is_useful = value && value->size <= LARGEST_CLOSED_FORM &&
                     (value->type == PX_TYPE_I32 || !px_mentions(value, s->a->unknown));
    s->values[variable->number] = is_useful ? value : NULL;
}

static void forget_written(surveyor *s, px_usage usage) {
    for (size_t i = 0; i < s->a->usage.count; i++)
        if (usage.of[i] & (PX_WRITTEN | PX_DECLARED))
            s->values[i] = NULL;
}

static const px_expr **copy_of_values(const surveyor *s) {
    size_t count = s->a->usage.count;
    const px_expr **copy = PX_NEW(s->ir->arena, const px_expr *, count);
    return memcpy(copy, s->values, count * sizeof *copy);
}

/* Scopes and accesses */

/* Makes a scope within the one in hand. Takes the set. */
static px_scope *open_scope(surveyor *s, isl_set *domain, bool is_uncertain) {
    px_scope *scope = PX_NEW(s->ir->arena, px_scope, 1);
    *scope =
        (px_scope){s->a, s->scope, .depth = isl_set_dim(domain, isl_dim_set), .domain = domain};
    scope->is_uncertain = is_uncertain;
    scope->is_cacheable = true;
    PX_ADD(s->ir->arena, s->a->scopes, scope);
    return scope;
}

/* If some trip is in both arms' sets, then it is not known which arm that trip takes. */
static void open_arms(surveyor *s, const px_expr *closed_condition, const px_scope *arms[2]) {
    const px_expr *followed = s->a->is_coarse ? unknown(s, PX_TYPE_I32) : closed_condition;
    px_branches branches = px_branches_of(s->scope, followed);
    bool is_uncertain = isl_set_is_disjoint(branches.yes, branches.no) != isl_bool_true;
    arms[0] = open_scope(s, branches.yes, is_uncertain);
    arms[1] = open_scope(s, branches.no, is_uncertain);
}

static void note_access(surveyor *s, const px_expr *element, bool writes) {
    px_access access = {element, s->statement, s->scope, .writes = writes, .part = s->part};
    access.index = closed(s, element->operands[0]);
    if (element->object->pitch_count && !px_split_row_index(&access))
        access.index = unknown(s, PX_TYPE_I64);
    access.polynomial = px_expand(s->scope, access.index, false);
    access.is_affine = px_has_extent(s->scope, access.polynomial);
    PX_ADD(s->ir->arena, s->a->accesses, access);
}

/* Where no variable is written, only an array can keep an expression from being invariant. */
static bool reads_array(const px_expr *e) {
    return !px_is_invariant((px_usage){0}, e);
}

static void note_reads(surveyor *s, const px_expr *e) {
    /* In `x > 0 ? a[x - 1] : 0`, only the trips that choose an arm make its reads. */
    if (e->op == PX_C_SELECT && (reads_array(e->operands[1]) || reads_array(e->operands[2]))) {
        const px_scope *arms[2];
        note_reads(s, e->operands[0]);
        open_arms(s, closed(s, e->operands[0]), arms);
        for (int i = 0; i < 2; i++) {
            surveyor arm = *s;
            arm.scope = arms[i];
            note_reads(&arm, e->operands[1 + i]);
        }
        return;
    }

    for (int i = 0; i < e->count; i++)
        note_reads(s, e->operands[i]);
    if (e->op == PX_C_ELEMENT)
        note_access(s, e, false);
}

/* A loop's trips */

/* The counter's values, given that it does not wrap; NULL if a bound is not affine. For
 * `for (i = 2; i < n; i += 3)` they are those where i - 2 >= 0, n - i - 1 >= 0 and (i - 2) % 3 ==
 * 0.
 */
static isl_set *counted_trips(const px_scope *scope) {
    px_ir *ir = scope->analysis->ir;
    const px_stmt *loop = scope->loop;
    const px_expr *counter = px_name(ir, loop->object, loop->position);

    /* How far the counter has come, and how far it may still go. */
    const px_expr *gone = px_long_sub(ir, counter, scope->first);
    const px_expr *room = px_long_sub(ir, scope->limit, counter);
    if (loop->step < 0) {
        gone = px_long_sub(ir, scope->first, counter);
        room = px_long_sub(ir, counter, scope->limit);
    }
    room = px_long_sub(ir, room, px_long(ir, px_includes_limit(loop) ? 0 : 1));

    isl_set *within_limit = isl_pw_aff_nonneg_set(px_affine(scope, room));
    isl_set *trips = isl_set_intersect(isl_pw_aff_nonneg_set(px_affine(scope, gone)), within_limit);
    if (imaxabs(loop->step) != 1) {
        const px_expr *off =
            px_size_arithmetic(ir, PX_C_REM, gone, px_long(ir, imaxabs(loop->step)));
        trips = isl_set_intersect(trips, isl_pw_aff_zero_set(px_affine(scope, off)));
    }
    return isl_set_coalesce(isl_set_intersect(trips, isl_set_copy(scope->domain)));
}

static bool assume_within(const px_scope *scope, const px_expr *closed, px_type type) {
    return px_rule_out(scope->analysis, px_beyond_type(scope, closed, type), true);
}

/* Assumes what counted_trips took for granted. False if that can never hold. */
static bool assume_no_wrap(const px_scope *scope) {
    px_ir *ir = scope->analysis->ir;
    const px_stmt *loop = scope->loop;
    const px_expr *counter = px_name(ir, loop->object, loop->position);
    const px_expr *next = px_long_add(ir, counter, px_long(ir, loop->step));

    /* An int or a long cannot overflow in a valid program, but the other types wrap. */
    px_type own = loop->object->type;
    if (own != PX_TYPE_I32 && own != PX_TYPE_I64 && !assume_within(scope, next, own))
        return false;

    /* An int that is compared with an unsigned must not be negative. */
    px_type compared = loop->limit->type;
    if (!px_type_includes(compared, own) && !(assume_within(scope, next, compared) &&
                                              assume_within(scope->parent, scope->first, compared)))
        return false;
    if (loop->comparison != PX_C_NE)
        return true;

    /* `i != n` is as good as `i < n` unless i starts beyond n. */
    px_operator beyond = loop->step > 0 ? PX_C_GT : PX_C_LT;
    px_branches overshoots =
        px_branches_of(scope->parent, px_size_arithmetic(ir, beyond, scope->first, scope->limit));
    isl_set_free(overshoots.no);
    return px_rule_out(scope->analysis, overshoots.yes, true);
}

/* Narrows the scope's own dimension from every integer to the counter's values, if it can. */
static void count_trips(px_scope *scope) {
    if (px_is_real(scope->loop->limit->type) || px_recedes(scope->loop))
        return;

    /* Suppose that it can, for px_affine knows the counter only in a scope that counts. */
    isl_set *unbounded = scope->domain;
    scope->is_cacheable = false;
    scope->counts = true;
    scope->domain = counted_trips(scope);
    scope->counts = scope->domain && assume_no_wrap(scope);
    scope->is_cacheable = true;

    if (scope->counts) {
        isl_set_free(unbounded);
    } else {
        isl_set_free(scope->domain);
        scope->domain = unbounded;
    }
}

/* Induction variables */

static void count_writes(px_body body, size_t *by_object) {
    PX_EACH(s, body) {
        if ((*s)->kind == PX_DO_FOR || (*s)->kind == PX_DO_ASSIGN)
            by_object[px_object_set_by(*s)->number]++;
        count_writes((*s)->body, by_object);
        count_writes((*s)->otherwise, by_object);
    }
}

/* Whether the statement, one of the body's own, is the only write of an int or a long p, and is
 * `p = p + 4` or `p = p - 4`. */
static bool is_induction(px_body body, const px_stmt *s, const size_t *writes) {
    const px_expr *p = s->target;
    if (!p || p->op != PX_C_VARIABLE || (p->type != PX_TYPE_I32 && p->type != PX_TYPE_I64))
        return false;
    bool is_sum = s->value->op == PX_C_ADD || s->value->op == PX_C_SUB;
    if (!is_sum || s->value->operands[1]->op != PX_C_CONSTANT || writes[p->object->number] != 1)
        return false;

    /* *p++ comes as `old = p; p = old + 1`. */
    const px_expr *old = s->value->operands[0];
    for (px_stmt **copy = body.items; old->op == PX_C_VARIABLE && *copy != s; copy++)
        if ((*copy)->target && px_same_expr((*copy)->target, old) &&
            px_same_expr((*copy)->value, p))
            return writes[old->object->number] == 1;
    return px_same_expr(old, p);
}

/* Such a variable follows the counter: as a trip starts, p is what it was on entry to the loop plus
 * 4 * (i - first). The loop's step must be 1 or -1. */
static void learn_inductions(surveyor *s, const px_scope *scope, px_usage usage,
                             const px_expr *const *on_entry) {
    px_ir *ir = s->ir;
    const px_stmt *loop = scope->loop;
    const px_expr *distance = px_long_sub(ir, px_get(ir, loop->object), scope->first);
    const px_expr *trips = px_long_mul(ir, distance, px_long(ir, loop->step));

    size_t *writes = PX_NEW(ir->arena, size_t, ir->objects.count);
    count_writes(loop->body, writes);
    PX_EACH(each, loop->body) {
        const px_object *p = px_object_set_by(*each);
        if (!p || !on_entry[p->number] || px_used(usage, p, PX_DECLARED) ||
            !is_induction(loop->body, *each, writes))
            continue;

        const px_expr *gone = px_long_mul(ir, trips, (*each)->value->operands[1]);
        const px_expr *now = px_size_arithmetic(ir, (*each)->value->op, on_entry[p->number], gone);
        learn(s, p, px_convert(ir, p->type, now));
    }
}

/* The walk */

static void survey_body(surveyor *s, px_body body);

static void survey_if(surveyor *s, const px_stmt *statement) {
    const px_expr *condition = closed(s, statement->value);
    const px_scope *arms[2];
    open_arms(s, condition, arms);

    /* Each arm starts from the values so far. The second may change them in place. */
    surveyor yes = {s->a, s->ir, copy_of_values(s), arms[0], .part = s->part};
    surveyor no = {s->a, s->ir, s->values, arms[1], .part = s->part};
    survey_body(&yes, statement->body);
    survey_body(&no, statement->otherwise);

    /* After `if (x < 0) u = 0; else u = x;` u is known to be x < 0 ? 0 : x. */
    for (size_t i = 0; i < s->a->usage.count; i++) {
        const px_object *variable = s->ir->objects.items[i];
        if (!yes.values[i] || !no.values[i])
            learn(s, variable, NULL);
        else if (!px_same_expr(yes.values[i], no.values[i]))
            learn(s, variable, px_select_expr(s->ir, condition, yes.values[i], no.values[i]));
    }
}

static void survey_loop(surveyor *s, px_stmt *loop) {
    px_usage usage = px_usage_of(s->ir, px_alone(s->ir, loop));
    const px_expr **on_entry = copy_of_values(s);

    /* The loop adds a dimension, of which nothing is known until its trips have been counted. */
    isl_set *trips = isl_set_add_dims(isl_set_copy(s->scope->domain), isl_dim_set, 1);
    px_scope *scope = open_scope(s, trips, true);
    scope->loop = loop;

    /* Only the first value is worked out before any trip has changed the variables. */
    scope->first = closed(s, loop->value);
    forget_written(s, usage);
    scope->limit = closed(s, loop->limit);
    if (loop->kind == PX_DO_FOR) {
        count_trips(scope);
        scope->is_uncertain = !scope->counts || loop->stop;
        note_reads(s, loop->limit);
    }

    if (scope->counts)
        s->values[loop->object->number] = px_name(s->ir, loop->object, loop->position);
    if (scope->counts && imaxabs(loop->step) == 1)
        learn_inductions(s, scope, usage, on_entry);

    surveyor inner = {s->a, s->ir, s->values, scope, .part = s->part};
    survey_body(&inner, loop->body);
    inner.statement = loop;
    if (loop->limit)
        note_reads(&inner, loop->limit); /* again, after each trip */
    forget_written(s, usage);
}

static void survey_body(surveyor *s, px_body body) {
    PX_EACH(each, body) {
        px_stmt *statement = *each;
        s->statement = statement;
        if (s->scope->loop == s->a->loop)
            s->part = (size_t)(each - body.items);

        if (statement->value)
            note_reads(s, statement->value);

        if (statement->kind == PX_DO_DECLARE) {
            learn(s, statement->object, NULL);
        } else if (statement->kind == PX_DO_IF) {
            survey_if(s, statement);
        } else if (statement->kind != PX_DO_ASSIGN) {
            survey_loop(s, statement);
        } else if (statement->target->op == PX_C_VARIABLE) {
            learn(s, statement->target->object, closed(s, statement->value));
        } else {
            note_reads(s, statement->target->operands[0]);
            note_access(s, statement->target, true);
        }
    }
}

static bool survey(void *context) {
    px_analysis *a = context;
    px_ir *ir = a->ir;

    /* `unknown` counts as written, so that nothing that holds it seems invariant. It is a double,
     * so that no conversion of it to an integer is seen through. */
    a->unknown = px_new_object(ir, (px_object){.name = "unknown", .type = PX_TYPE_F64});
    a->usage = px_usage_of(ir, px_alone(ir, a->loop));
    a->usage.of[a->unknown->number] = PX_WRITTEN;
    a->context = isl_set_universe(isl_space_params_alloc(a->isl, 0));

    surveyor s = {a, ir, .values = PX_NEW(ir->arena, const px_expr *, a->usage.count)};
    s.scope = open_scope(&s, isl_set_universe(isl_space_set_alloc(a->isl, 0, 0)), false);
    survey_body(&s, px_alone(ir, a->loop));
    return true;
}

px_analysis *px_analyse(px_ir *ir, px_source source, px_stmt *loop, bool is_coarse) {
    px_analysis *a = PX_NEW(ir->arena, px_analysis, 1);
    *a = (px_analysis){ir, source, isl_ctx_alloc(), loop, is_coarse};
    if (!a->isl)
        px_arena_give_up(ir->arena);

    /* Left to itself, isl prints its errors. This way it only returns NULL; px_gave_up tells. */
    isl_options_set_on_error(a->isl, ISL_ON_ERROR_CONTINUE);
    size_t size = px_body_size(px_alone(ir, loop));
    isl_ctx_set_max_operations(a->isl, ISL_OPERATIONS + ISL_OPERATIONS_PER_NODE * size);

    /* The caller cannot end an analysis that it never received. */
    if (!px_arena_run(ir->arena, survey, a, &(px_error){0})) {
        px_analysis_end(a);
        px_arena_give_up(ir->arena);
    }
    return a;
}

void px_analysis_end(px_analysis *a) {
    PX_EACH(scope, a->scopes)
        isl_set_free((*scope)->domain);
    PX_EACH(access, a->accesses)
        isl_map_free(access->subscripts);
    PX_EACH(known, a->atoms)
        isl_pw_aff_free(known->value);
    isl_set_free(a->context);
    isl_ctx_free(a->isl);
}

bool px_gave_up(const px_analysis *a) {
    return a->has_failed || isl_ctx_last_error(a->isl) != isl_error_none;
}

const px_scope *px_scope_of(const px_analysis *a, const px_stmt *loop) {
    PX_EACH(scope, a->scopes)
        if ((*scope)->loop == loop)
            return *scope;
    return NULL;
}
