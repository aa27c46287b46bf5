/* Parts a minimum from a maximum, so that each is a reduction of its own:
 *
 *     if (v < low) low = v;            ->      if (v < low) low = v;
 *     else if (v > high) high = v;             if (v > high) high = v;
 *
 * The two do the same while low <= high. That lasts if it holds at the start, which is assumed. */
#include "translator/ir/normalise.h"

typedef struct {
    px_object *variable; /* NULL if the `if` keeps no extreme */
    const px_expr *term;
    bool is_minimum;
} extreme;

static extreme extreme_in(px_body whole, const px_stmt *choice) {
    const px_expr *sides[2];
    if (choice->kind != PX_DO_IF || !px_is_ordering(choice->value, &sides[0], &sides[1]))
        return (extreme){0};

    extreme found = {0};
    PX_EACH(each, choice->body) {
        const px_stmt *s = *each;
        if (!s->target || s->target->op != PX_C_VARIABLE)
            return (extreme){0};

        for (int side = 0; side < 2; side++) {
            const px_expr *term = px_unwidened(sides[1 - side]);
            if (px_same_expr(px_unwidened(sides[side]), s->target) &&
                px_same_expr(px_unwidened(s->value), term))
                found = (extreme){s->target->object, term, .is_minimum = side == 1};
        }
    }

    PX_EACH(s, choice->body)
        if (px_mentions(found.term, (*s)->target->object))
            return (extreme){0};
    bool is_its_own =
        found.variable && found.variable->is_outer && px_count_writes(whole, found.variable) == 1;
    return is_its_own ? found : (extreme){0};
}

/* Under which the `else` is needless; or NULL. */
static const px_expr *condition_for_parting(px_ir *ir, px_body whole, const px_stmt *s) {
    if (s->otherwise.count != 1 || s->otherwise.items[0]->otherwise.count ||
        (s->value->op != PX_C_LT && s->value->op != PX_C_GT))
        return NULL;

    extreme a = extreme_in(whole, s);
    extreme b = extreme_in(whole, s->otherwise.items[0]);
    if (!a.variable || !b.variable || a.is_minimum == b.is_minimum ||
        a.variable->type != b.variable->type || !px_same_expr(a.term, b.term))
        return NULL;

    px_type compared = s->value->operands[0]->type;
    return px_apply(ir, a.is_minimum ? PX_C_LE : PX_C_GE,
                    px_convert(ir, compared, px_get(ir, a.variable)),
                    px_convert(ir, compared, px_get(ir, b.variable)));
}

static px_body parted(px_ir *ir, px_body whole, px_body body) {
    px_body result = {0};
    PX_EACH(each, body) {
        px_stmt s = **each;
        const px_expr *condition = condition_for_parting(ir, whole, &s);
        px_body second = condition ? s.otherwise : (px_body){0};
        s.body = parted(ir, whole, s.body);
        s.otherwise = condition ? (px_body){0} : parted(ir, whole, s.otherwise);
        px_add_stmt(ir, &result, s);
        px_extend(ir, &result, second);

        if (condition) {
            PX_ADD(ir->arena, ir->assumptions, condition);
            ir->is_respelled = true;
        }
    }
    return result;
}

px_body px_part_extremes(px_ir *ir, px_body body) {
    return parted(ir, body, body);
}
