/* What the syntax alone tells of a variable: whether it is written or has its address taken,
 * whether it is a constant, and where its name can be seen. Every answer errs on the safe side. */
#include "translator/clang/parse/syntax.h"

const px_ast *px_function_around(const px_ast *node) {
    while (node->parent)
        node = node->parent;
    return node;
}

const px_ast *px_without_casts(const px_ast *node) {
    while (node->kind == PX_CAST)
        node = px_last_child(node);
    return node;
}

static bool is_assigned(const px_ast *node) {
    return px_is_assignment(node->parent) && px_child(node->parent, 0) == node;
}

/* From a variable's name, out through subscripts and members to the part of it that is used: from
 * the `a` of `f(a[i].x + 1)` to `a[i].x`. */
static const px_ast *part_used(const px_ast *node) {
    for (;;) {
        const px_ast *user = node->parent;
        if (node->type->kind == PX_STRUCT && user->kind == CXCursor_MemberRefExpr)
            node = user;
        else if (node->type->kind == PX_ARRAY && user->kind == PX_CAST &&
                 user->parent->kind == CXCursor_ArraySubscriptExpr)
            node = user->parent;
        else
            return node;
    }
}

void px_note_uses(const px_ast *node) {
    PX_EACH(child, node->children)
        px_note_uses(*child);
    if (node->kind != CXCursor_DeclRefExpr)
        return;

    /* clang puts an implicit cast around each read. On an array, that cast takes the address. */
    const px_ast *part = part_used(node);
    bool is_read = part->parent->kind == PX_CAST || clang_isDeclaration(part->parent->kind);
    if (is_assigned(part))
        node->symbol->is_written = true;
    else if (!is_read || part->type->kind == PX_ARRAY)
        node->symbol->escapes = true;
}

bool px_assigns_to(const px_ast *node, const px_c_symbol *symbol) {
    for (size_t i = 0; i < node->children.count; i++)
        if (px_assigns_to(px_child(node, i), symbol))
            return true;
    return node->kind == CXCursor_DeclRefExpr && node->symbol == symbol && is_assigned(node);
}

bool px_never_changes(const px_c_symbol *symbol) {
    return symbol->type->is_const || (px_is_set_once(symbol) && !symbol->is_exported);
}

bool px_is_arithmetic(const px_ast *node) {
    return node->type->kind == PX_NUMBER &&
           (node->kind == PX_LITERAL || node->kind == PX_CAST ||
            node->kind == CXCursor_ConditionalOperator ||
            (node->kind == CXCursor_UnaryOperator && !px_is_step(node)) ||
            (node->kind == CXCursor_BinaryOperator && node->op < CXBinaryOperator_Assign));
}

static bool is_constant_expression(const px_ast *node) {
    if (node->kind == CXCursor_DeclRefExpr)
        return node->symbol->is_constant && node->type->kind == PX_NUMBER;
    for (size_t i = 0; i < node->children.count; i++)
        if (!is_constant_expression(px_child(node, i)))
            return false;
    return px_is_arithmetic(node) || node->kind == CXCursor_InitListExpr ||
           node->kind == PX_DESIGNATION || node->kind == CXCursor_MemberRef;
}

void px_find_constants(const px_syntax *syntax) {
    /* clang leaves out a statement that it cannot read, and that one may write to anything. */
    PX_EACH(function, syntax->functions)
        if ((*function)->symbol->header_error && !(*function)->symbol->is_from_system)
            return;

    PX_EACH(each, syntax->initialised) {
        px_c_symbol *symbol = *each;
        const px_ctype *type = symbol->type;
        bool is_numeric = type->is_uniform && type->kind != PX_STRUCT && type->size > 0;
        bool fits = (size_t)type->size <= PX_LONGEST_TABLE * px_types[type->number].size;
        symbol->is_constant = is_numeric && fits && px_never_changes(symbol) &&
                              is_constant_expression(symbol->initialiser);
    }
}

bool px_never_varies(const px_ast *expression, const px_ast *at) {
    const px_c_symbol *symbol = expression->symbol;
    if (expression->kind == CXCursor_DeclRefExpr)
        return expression->type->kind == PX_NUMBER && px_never_changes(symbol) &&
               (symbol->is_constant || !at || px_is_visible_at(at, symbol));

    for (size_t i = 0; i < expression->children.count; i++)
        if (!px_never_varies(px_child(expression, i), at))
            return false;
    return px_is_arithmetic(expression);
}

/* The symbol of that name that a node adds to the scope around it, or NULL. */
static const px_c_symbol *declared_by(const px_ast *node, const char *name) {
    if (clang_isDeclaration(node->kind) && node->symbol)
        return strcmp(node->symbol->name, name) == 0 ? node->symbol : NULL;

    bool shares_scope = node->kind == CXCursor_DeclStmt || node->kind == CXCursor_EnumDecl ||
                        node->kind == CXCursor_LabelStmt || px_is_case(node);
    for (size_t i = 0; shares_scope && i < node->children.count; i++) {
        const px_c_symbol *found = declared_by(px_child(node, i), name);
        if (found)
            return found;
    }
    return NULL;
}

/* Searches the scopes from the innermost outwards, and last the file's. */
bool px_is_visible_at(const px_ast *statement, const px_c_symbol *symbol) {
    for (const px_ast *node = statement; node->parent; node = node->parent)
        for (size_t i = 0; px_child(node->parent, i) != node; i++) {
            const px_c_symbol *found = declared_by(px_child(node->parent, i), symbol->name);
            if (found)
                return found == symbol;
        }
    return symbol->order < statement->order;
}
