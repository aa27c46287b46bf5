/* The way back from isl to expressions, for the conditions and bounds that the host works out. isl
 * writes [n] -> { : n <= 255 } as a syntax tree, and that becomes the IR for (long)n <= 255L. */
#include "translator/analysis/analysis.h"

#include <isl/ast.h>
#include <isl/ast_build.h>
#include <isl/id.h>
#include <isl/val.h>

static const px_expr *expr_of(px_analysis *a, isl_ast_expr *tree);

/* A parameter, whose id points at the expression that it stands for; or a number. */
static const px_expr *leaf_of(px_analysis *a, isl_ast_expr *tree) {
    if (isl_ast_expr_get_type(tree) == isl_ast_expr_id) {
        isl_id *id = isl_ast_expr_get_id(tree);
        const px_expr *parameter = isl_id_get_user(id);
        isl_id_free(id);
        return px_convert(a->ir, PX_TYPE_I64, parameter);
    }

    isl_val *value = isl_ast_expr_get_val(tree);
    bool fits = isl_val_cmp_si(value, INT64_MAX) <= 0 && isl_val_cmp_si(value, -INT64_MAX) >= 0;
    a->has_failed |= !fits;
    const px_expr *constant = px_long(a->ir, fits ? isl_val_get_num_si(value) : 0);
    isl_val_free(value);
    return constant;
}

static const px_expr *combined(px_ir *ir, enum isl_ast_expr_op_type type, const px_expr *a,
                               const px_expr *b) {
    static const px_operator operators[] = {
        [isl_ast_expr_op_max] = PX_C_MAX,    [isl_ast_expr_op_min] = PX_C_MIN,
        [isl_ast_expr_op_add] = PX_C_ADD,    [isl_ast_expr_op_sub] = PX_C_SUB,
        [isl_ast_expr_op_mul] = PX_C_MUL,    [isl_ast_expr_op_div] = PX_C_DIV,
        [isl_ast_expr_op_pdiv_q] = PX_C_DIV, [isl_ast_expr_op_pdiv_r] = PX_C_REM,
        [isl_ast_expr_op_zdiv_r] = PX_C_REM, [isl_ast_expr_op_eq] = PX_C_EQ,
        [isl_ast_expr_op_le] = PX_C_LE,      [isl_ast_expr_op_lt] = PX_C_LT,
        [isl_ast_expr_op_ge] = PX_C_GE,      [isl_ast_expr_op_gt] = PX_C_GT};

    if (type == isl_ast_expr_op_and || type == isl_ast_expr_op_and_then)
        return px_both(ir, px_truth(ir, a), px_truth(ir, b));
    if (type == isl_ast_expr_op_or || type == isl_ast_expr_op_or_else)
        return px_select_expr(ir, px_truth(ir, a), px_int(ir, 1), px_truth(ir, b));
    if (type != isl_ast_expr_op_fdiv_q)
        return px_size_arithmetic(ir, operators[type], a, b);

    /* This division rounds down, by a positive b, but C's rounds towards zero. */
    const px_expr *lowered = px_long_sub(ir, a, px_long_sub(ir, b, px_long(ir, 1)));
    const px_expr *is_negative = px_size_arithmetic(ir, PX_C_LT, a, px_long(ir, 0));
    return px_size_arithmetic(ir, PX_C_DIV, px_select_expr(ir, is_negative, lowered, a), b);
}

static const px_expr *operation_of(px_analysis *a, isl_ast_expr *tree) {
    enum isl_ast_expr_op_type type = isl_ast_expr_op_get_type(tree);
    const px_expr *result = expr_of(a, isl_ast_expr_op_get_arg(tree, 0));
    if (type == isl_ast_expr_op_minus)
        return px_apply(a->ir, PX_C_NEGATE, result, NULL);
    if (type == isl_ast_expr_op_cond || type == isl_ast_expr_op_select)
        return px_select_expr(a->ir, px_truth(a->ir, result),
                              expr_of(a, isl_ast_expr_op_get_arg(tree, 1)),
                              expr_of(a, isl_ast_expr_op_get_arg(tree, 2)));

    /* min and max may have more than two operands. */
    for (int i = 1; i < isl_ast_expr_op_get_n_arg(tree); i++)
        result = combined(a->ir, type, result, expr_of(a, isl_ast_expr_op_get_arg(tree, i)));
    return result;
}

/* Takes the tree. */
static const px_expr *expr_of(px_analysis *a, isl_ast_expr *tree) {
    a->has_failed |= !tree;
    if (!tree)
        return px_long(a->ir, 0);

    const px_expr *e =
        isl_ast_expr_get_type(tree) == isl_ast_expr_op ? operation_of(a, tree) : leaf_of(a, tree);
    isl_ast_expr_free(tree);
    return e;
}

/* The "gist" leaves out what the context already says. */
const px_expr *px_condition_expr(px_analysis *a, isl_set *set) {
    set = isl_set_coalesce(isl_set_gist_params(isl_set_coalesce(set), px_plain_context(a)));

    isl_ast_build *build = isl_ast_build_from_context(isl_set_universe(isl_set_get_space(set)));
    const px_expr *e = expr_of(a, isl_ast_build_expr_from_set(build, set));
    isl_ast_build_free(build);
    return px_truth(a->ir, e);
}

const px_expr *px_value_expr(px_analysis *a, isl_pw_aff *value) {
    value = isl_pw_aff_coalesce(
        isl_pw_aff_gist_params(isl_pw_aff_coalesce(value), px_plain_context(a)));

    isl_ast_build *build = isl_ast_build_from_context(isl_pw_aff_domain(isl_pw_aff_copy(value)));
    const px_expr *e = expr_of(a, isl_ast_build_expr_from_pw_aff(build, value));
    isl_ast_build_free(build);
    return e;
}
