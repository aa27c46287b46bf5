/* The subscripts of a table of rows (ir.h), taken back out of a flat index. With
 * `above = y > 0 ? a[y - 1] : a[y]`, the index of above[x] is
 *
 *     (y > 0 ? ROWS(y - 1, pitch) : ROWS(y, pitch)) + x
 *
 * and its subscripts are y > 0 ? y - 1 : y, and x. */
#include "translator/analysis/analysis.h"

static bool has_pitch(const px_object *table, const px_expr *e) {
    for (int level = 0; level < table->pitch_count; level++)
        if (px_mentions(e, table->pitches[level]->object))
            return true;
    return false;
}

/* What the index multiplies that level's pitch by; for the last level, what has no pitch. NULL if a
 * pitch is used in any other way. */
static const px_expr *subscript_in(px_ir *ir, const px_object *table, int level, const px_expr *e) {
    if (!has_pitch(table, e))
        return level == table->pitch_count ? e : px_long(ir, 0);

    const px_expr *const *operands = e->operands;
    if (e->op == PX_C_ROWS && operands[1]->op == PX_C_VARIABLE && !has_pitch(table, operands[0])) {
        bool is_own =
            level < table->pitch_count && px_same_expr(operands[1], table->pitches[level]);
        return is_own ? operands[0] : px_long(ir, 0);
    }

    if (e->op == PX_C_MUL && !has_pitch(table, operands[1]))
        return subscript_in(ir, table, level, px_apply(ir, PX_C_MUL, operands[1], operands[0]));

    bool chooses = e->op == PX_C_SELECT && !has_pitch(table, operands[0]);
    bool scales = e->op == PX_C_MUL && !has_pitch(table, operands[0]);
    if (!chooses && !scales && e->op != PX_C_ADD && e->op != PX_C_SUB)
        return NULL;

    const px_expr *a =
        scales ? operands[0] : subscript_in(ir, table, level, operands[e->count - 2]);
    const px_expr *b = subscript_in(ir, table, level, operands[e->count - 1]);
    if (!a || !b)
        return NULL;
    if (!chooses)
        return px_apply(ir, e->op, a, b);
    return px_same_expr(a, b) ? a : px_select_expr(ir, operands[0], a, b);
}

bool px_split_row_index(px_access *access) {
    px_ir *ir = access->scope->analysis->ir;
    const px_object *table = access->element->object;
    const px_expr *index = px_long(ir, 0);
    for (int level = 0; level <= table->pitch_count; level++) {
        const px_expr *subscript = subscript_in(ir, table, level, access->index);
        if (!subscript || !px_has_extent(access->scope, px_expand(access->scope, subscript, false)))
            return false;

        access->by_level[level] = subscript;
        if (level < table->pitch_count)
            subscript = px_apply(ir, PX_C_ROWS, subscript, table->pitches[level]);
        index = px_apply(ir, PX_C_ADD, index, subscript);
    }

    access->index = index;
    return true;
}
