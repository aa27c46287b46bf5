/* Whether a variable's value may still be read, judged from the syntax.
 *
 *     for (i = 0; i < n; i++) { t = a[i]; ... }
 *     for (i = 0; i < m; i++) ...
 *
 * Neither i nor t is live after the first loop, so nobody need work out their last values. In any
 * doubt, the answer is that the variable is live. */
#include "translator/clang/convert/convert.h"

/* What a piece of code does with the value that a variable has on entry. */
typedef struct {
    bool reads; /* on some path */
    bool kills; /* overwrites it, on every path that reaches the code's end */
    bool jumps; /* by break or continue, on some path that has not overwritten it */
} effect;

static effect effect_of(const px_ast *node, const px_c_symbol *symbol);

/* Children in any order may also not run at all, so none of them can be relied on to kill. */
typedef enum { IN_ORDER, ANY_ORDER } ordering;

/* For the children from `first` on. */
static effect effect_from(const px_ast *node, size_t first, ordering order,
                          const px_c_symbol *symbol) {
    effect all = {0};
    for (size_t i = first; i < node->children.count && !all.reads && !all.kills; i++) {
        effect next = effect_of(px_child(node, i), symbol);
        all.reads = next.reads;
        all.kills = next.kills && order == IN_ORDER;
        all.jumps |= next.jumps;
    }
    return all;
}

static bool mentions(const px_ast *node, const px_c_symbol *symbol) {
    PX_EACH(child, node->children)
        if (mentions(*child, symbol))
            return true;
    return node->symbol == symbol;
}

/* For `if`, `for` and `while`, of which only the first child is sure to run. */
static effect effect_of_branch(const px_ast *node, const px_c_symbol *symbol) {
    effect first = effect_of(px_child(node, 0), symbol);
    if (first.reads || first.kills)
        return first;

    if (node->kind == CXCursor_IfStmt && node->children.count > 2) {
        effect yes = effect_of(px_child(node, 1), symbol);
        effect no = effect_of(px_child(node, 2), symbol);
        return (effect){yes.reads || no.reads, yes.kills && no.kills,
                        first.jumps || yes.jumps || no.jumps};
    }

    /* A jump in a loop's body goes no further than the loop's end. */
    effect rest = effect_from(node, 1, ANY_ORDER, symbol);
    return (effect){.reads = rest.reads, .jumps = first.jumps || (rest.jumps && !px_is_loop(node))};
}

static effect effect_of(const px_ast *node, const px_c_symbol *symbol) {
    if (px_is_binary(node, CXBinaryOperator_Assign) && px_child(node, 0)->symbol == symbol) {
        effect value = effect_of(px_child(node, 1), symbol);
        return (effect){.reads = value.reads, .kills = true, .jumps = value.jumps};
    }
    if (node->kind == CXCursor_CompoundStmt || px_is_binary(node, CXBinaryOperator_Comma))
        return effect_from(node, 0, IN_ORDER, symbol);

    switch (node->kind) {
    case CXCursor_DeclRefExpr:
        return (effect){.reads = node->symbol == symbol};
    case CXCursor_GotoStmt: /* may pass any assignment */
        return (effect){.reads = true};
    case CXCursor_BreakStmt:
    case CXCursor_ContinueStmt:
        return (effect){.jumps = true};
    case CXCursor_SwitchStmt: /* may be entered anywhere, so no assignment in it shields a read */
        return (effect){.reads = mentions(node, symbol), .jumps = true};
    case CXCursor_IfStmt:
    case CXCursor_ForStmt:
    case CXCursor_WhileStmt:
        return effect_of_branch(node, symbol);
    default:
        return effect_from(node, 0, ANY_ORDER, symbol);
    }
}

bool px_reads_first(const px_ast *statement, const px_c_symbol *symbol) {
    return effect_of(statement, symbol).reads;
}

bool px_may_be_carried(const px_ast *node, const px_ast *outermost, const px_c_symbol *symbol) {
    if (symbol->is_static || symbol->is_global || symbol->escapes)
        return true;

    for (; node != outermost && node->parent; node = node->parent) {
        const px_ast *loop = node->parent;
        bool is_declared_within = symbol->definition && symbol->definition->order > loop->order;
        size_t first = loop->kind == CXCursor_ForStmt ? PX_FOR_TEST : 0;
        if (px_is_loop(loop) && !is_declared_within &&
            effect_from(loop, first, ANY_ORDER, symbol).reads)
            return true;
    }
    return false;
}

/* Works outwards from the statement, and at each level looks at the code that runs next. */
bool px_is_live_after(const px_ast *statement, const px_c_symbol *symbol) {
    if (symbol->is_static || symbol->escapes || px_function_around(statement)->symbol->has_labels)
        return true;

    bool may_have_jumped = false; /* past what comes next, to the end of a trip of some loop */
    for (const px_ast *node = statement; node->parent; node = node->parent) {
        const px_ast *around = node->parent;
        if (around->kind == CXCursor_UnexposedStmt || clang_isExpression(around->kind))
            return true;

        /* On the next trip any part of a loop may run again, but for the start of a `for`. */
        if (px_is_loop(around)) {
            size_t first = around->kind == CXCursor_ForStmt ? PX_FOR_TEST : 0;
            if (effect_from(around, first, ANY_ORDER, symbol).reads)
                return true;
            may_have_jumped = false;
            continue;
        }

        if (around->kind == CXCursor_CompoundStmt) {
            effect rest = effect_from(around, node->index + 1, IN_ORDER, symbol);
            may_have_jumped |= rest.jumps;
            if (rest.reads || (rest.kills && !may_have_jumped))
                return rest.reads;
        }

        /* If it was declared within this node, its scope ends here. */
        if (symbol->definition->order > around->order)
            return false;
    }
    return false;
}
