/* Memory that a cast gives another type. Each such *view* is an outer array of its own:
 *
 *     ((uint32_t *)(bytes + y * pitch))[x]    ->    ((uint32_t *)bytes)[y * pitch / 4 + x]
 *
 * That division must be exact. It is if each term is a multiple of 4, and the host may be asked to
 * check that of a variable such as `pitch`. Only the finished statements tell, so until then each
 * divisor is a variable that stands for it. */
#include "translator/clang/convert/convert.h"

#include <inttypes.h>

/* Making views */

static px_c_view *view_with(const px_converter *c, const px_object *array) {
    PX_EACH(view, c->views)
        if (view->array == array)
            return view;
    return NULL;
}

static bool are_alike(const px_ctype *a, const px_ctype *b) {
    return (a->is_uniform && b->is_uniform && a->number == b->number) || px_same_layout(a, b);
}

static px_object *view_of(px_converter *c, const char *memory, const char *guard,
                          const px_ctype *type) {
    PX_EACH(view, c->views)
        if (view->type && strcmp(view->memory, memory) == 0 && are_alike(view->type, type))
            return view->array;

    const char *name = px_sprint(c->arena, "((%s *)%s)", px_c_type(type->number), memory);
    size_t alignment = type->is_uniform ? px_types[type->number].size : sizeof(double);
    if (alignment > 1)
        guard = px_guard_and(
            c, guard, px_sprint(c->arena, "(unsigned long)%s %% %zu == 0", memory, alignment));

    px_object *array = px_outer_array(c, &(px_cell){.name = name, .guard = guard}, type).array;
    PX_ADD(c->arena, c->views, (px_c_view){memory, array, type});
    return array;
}

static const px_expr *divisor_for(px_converter *c, size_t ratio) {
    if (!c->divisors[ratio])
        c->divisors[ratio] = px_new_variable(c->ir, "divisor", PX_TYPE_I64);
    return px_get(c->ir, c->divisors[ratio]);
}

bool px_view_as(px_converter *c, px_place *place, const px_ctype *type) {
    if (!c->site || c->follows_swaps || !type->number || type->is_bool)
        return false;

    const px_cell *untyped = place->untyped;
    if (untyped) {
        *place = (px_place){type, .array = view_of(c, untyped->name, untyped->guard, type),
                            .index = px_long(c->ir, 0)};
        return true;
    }

    px_object *old = place->array;
    if (!old || !old->is_outer || old->pitch_count || place->options || !type->is_uniform)
        return false;
    if (!view_with(c, old))
        PX_ADD(c->arena, c->views, (px_c_view){old->name, old});

    *place = px_indexed(c, *place);
    place->array = view_of(c, view_with(c, old)->memory, old->guard, type);
    size_t from = px_types[old->type].size;
    size_t to = px_types[type->number].size;
    if (from >= to)
        place->index = px_long_mul(c->ir, place->index, px_long(c->ir, (int64_t)(from / to)));
    else
        place->index = px_apply(c->ir, PX_C_DIV, place->index, divisor_for(c, to / from));
    return true;
}

/* Proving that the divisions are exact */

typedef struct {
    px_converter *c;
    px_body whole;
    px_usage usage;
    int64_t *assumed; /* by object: what an outer variable is taken to be a multiple of, or 0 */
} prover;

/* What is being proved, and the variables for which that is under way. */
typedef struct claim {
    int64_t divisor;
    bool may_assume;
    const px_object *variable;
    const struct claim *outer;
} claim;

static bool is_multiple(prover *p, const px_expr *e, const claim *what);

static bool sets_only_multiples(prover *p, px_body body, const claim *what) {
    PX_EACH(each, body) {
        const px_stmt *s = *each;
        bool sets = s->kind != PX_DO_DECLARE && px_object_set_by(s) == what->variable;
        if (sets && (s->step % what->divisor || !is_multiple(p, s->value, what)))
            return false;
        if (!sets_only_multiples(p, s->body, what) || !sets_only_multiples(p, s->otherwise, what))
            return false;
    }
    return true;
}

static bool holds_multiple(prover *p, const px_object *variable, const claim *what) {
    if (variable->is_outer && !px_used(p->usage, variable, PX_WRITTEN)) {
        int64_t *assumed = &p->assumed[variable->number];
        if (what->may_assume)
            *assumed = PX_MAX(*assumed, what->divisor);
        return *assumed >= what->divisor;
    }
    if (variable->is_outer && px_exposed_read(p->whole, variable))
        return false;

    for (const claim *open = what; open; open = open->outer)
        if (open->variable == variable)
            return true;
    return sets_only_multiples(p, p->whole,
                               &(claim){what->divisor, what->may_assume, variable, what});
}

/* Of y * pitch, the second is the likelier multiple. A counter such as y is none, even if the site
 * does not change it. */
static bool has_multiple_factor(prover *p, const px_expr *e, const claim *what) {
    claim unaided = {what->divisor, .outer = what};
    return is_multiple(p, e->operands[0], &unaided) || is_multiple(p, e->operands[1], &unaided) ||
           (what->may_assume &&
            (is_multiple(p, e->operands[1], what) || is_multiple(p, e->operands[0], what)));
}

/* The divisor is a power of two, so a multiple stays one when it wraps. */
static bool is_multiple(prover *p, const px_expr *e, const claim *what) {
    const px_expr *const *operands = e->operands;
    int64_t value;
    px_charge(p->c, 1);
    if (px_is_real(e->type))
        return false;

    switch (e->op) {
    case PX_C_CONSTANT:
        return px_is_integer_constant(e, &value) && value % what->divisor == 0;
    case PX_C_VARIABLE:
        return holds_multiple(p, e->object, what);
    case PX_C_CONVERT:
    case PX_C_NEGATE:
        return is_multiple(p, operands[0], what);
    case PX_C_ADD:
    case PX_C_SUB:
    case PX_C_SELECT:
        return is_multiple(p, operands[e->count - 2], what) &&
               is_multiple(p, operands[e->count - 1], what);
    case PX_C_MUL:
    case PX_C_ROWS:
        return has_multiple_factor(p, e, what);
    case PX_C_SHL:
        return px_is_integer_constant(operands[1], &value) && value >= 0 && value < 32 &&
               INT64_C(1) << value >= what->divisor;
    default:
        return false;
    }
}

static const px_expr *with_true_divisor(void *context, const px_expr *e) {
    prover *p = context;
    px_ir *ir = p->c->ir;
    for (int64_t ratio = 2; e->op == PX_C_DIV && ratio <= PX_WIDEST_VIEW; ratio *= 2) {
        if (!p->c->divisors[ratio] || e->operands[1]->object != p->c->divisors[ratio])
            continue;
        if (!is_multiple(p, e->operands[0], &(claim){ratio, .may_assume = true}))
            px_decline(p->c, p->c->site,
                       "it casts a pointer to a type %" PRId64 " times as wide, at an offset that "
                       "may be no multiple of that; cast first, and then add the offset",
                       ratio);
        return px_apply(ir, PX_C_DIV, px_rewrite(ir, e->operands[0], with_true_divisor, p),
                        px_long(ir, ratio));
    }
    return NULL;
}

/* pitch / 4 * 4, so that the analysis can divide it out. */
static const px_expr *as_multiple(void *context, const px_expr *e) {
    prover *p = context;
    px_ir *ir = p->c->ir;
    if (e->op != PX_C_VARIABLE || !p->assumed[e->object->number])
        return NULL;

    px_type type = px_types[e->type].size < 4 ? PX_TYPE_I32 : e->type;
    const px_expr *divisor = px_integer(ir, type, p->assumed[e->object->number]);
    const px_expr *quotient = px_apply(ir, PX_C_DIV, px_convert(ir, type, e), divisor);
    return px_convert(ir, e->type, px_apply(ir, PX_C_MUL, quotient, divisor));
}

/* Two views of one memory would always be found to overlap. */
static void check_views(px_converter *c, px_usage usage) {
    PX_EACH(a, c->views)
        PX_EACH(b, c->views)
            if (a != b && strcmp(a->memory, b->memory) == 0 &&
                px_used(usage, a->array, PX_WRITTEN) &&
                px_used(usage, b->array, PX_READ | PX_WRITTEN))
                px_decline(c, c->site, "it writes '%s' as %s, and also uses it as %s", a->memory,
                           px_c_type(a->array->type), px_c_type(b->array->type));
}

px_body px_settle_views(px_converter *c, px_body whole) {
    px_ir *ir = c->ir;
    if (!c->views.count)
        return whole;

    prover p = {c, whole, px_usage_of(ir, whole), PX_NEW(c->arena, int64_t, ir->objects.count)};
    check_views(c, p.usage);
    whole = px_rewrite_body(ir, whole, with_true_divisor, &p);

    for (size_t i = 0; i < p.usage.count; i++) {
        if (!p.assumed[i])
            continue;
        const px_expr *rest = px_size_arithmetic(ir, PX_C_REM, px_get(ir, ir->objects.items[i]),
                                                 px_long(ir, p.assumed[i]));
        PX_ADD(c->arena, ir->assumptions, px_falsity(ir, rest));
    }
    return px_rewrite_body(ir, whole, as_multiple, &p);
}
