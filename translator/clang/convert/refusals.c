/* Refusing a conversion, and the limits that keep its time and its stack bounded.
 * A refusal's text goes on from words about the loop, so most start with "it". */
#include "translator/clang/convert/convert.h"

/* Each site inlines its helpers afresh, so a file needs a limit as well as a nest. */
enum { LARGEST_FILE = 50 * PX_LARGEST_NEST };

px_position px_where(const px_converter *c, const px_ast *node) {
    return node && node->position.line ? node->position : c->position;
}

bool px_has_learned(const px_converter *c, px_trait trait, const char *name) {
    PX_EACH(lesson, c->lessons)
        if (lesson->trait == trait && strcmp(lesson->name, name) == 0)
            return true;
    return false;
}

void px_learn(px_converter *c, px_trait trait, const char *name) {
    if (px_has_learned(c, trait, name))
        return;
    PX_ADD(c->arena, c->lessons, (px_c_lesson){trait, name});
    longjmp(c->escape, PX_STARTS_AGAIN);
}

void px_decline(px_converter *c, const px_ast *node, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    c->refusal = (px_remark){px_where(c, node), px_sprint_list(c->arena, format, arguments)};
    va_end(arguments);
    px_avoid_arm(c);
    longjmp(c->escape, PX_DECLINED);
}

void px_decline_for_flags(px_converter *c, const px_ast *node, const char *reason) {
    c->flags_are_to_blame = true;
    c->arm = NULL;
    px_decline(c, node, "%s", reason);
}

void px_decline_construct(px_converter *c, const px_ast *node) {
    static const char *const names[] = {
        [CXCursor_IndirectGotoStmt] = "a computed 'goto'",
        [CXCursor_LabelStmt] = "a label that is not directly within braces, or is among cases",
        [CXCursor_CaseStmt] = "a 'case' that is not directly within its 'switch'",
        [CXCursor_DefaultStmt] = "a 'default' that is not directly within its 'switch'",
        [CXCursor_GCCAsmStmt] = "assembly language",
        [CXCursor_StringLiteral] = "a string",
        [CXCursor_GenericSelectionExpr] = "_Generic",
        [CXCursor_UnaryExpr] = "the size of a type of variable length",
        [CXCursor_TypedefDecl] = "a typedef of variable length",
        [CXCursor_UnexposedStmt] = "a 'for' in which a macro leaves a clause out",
    };
    const char *name = node->kind < PX_COUNT(names) ? names[node->kind] : NULL;
    px_decline(c, node, "it uses %s", name ? name : "a construct that lies outside the subset");
}

void px_check_type(px_converter *c, const px_ast *node, const px_ctype *type) {
    if (type->kind == PX_FOREIGN)
        px_decline(c, node, "it uses %s", type->spelling);
}

void px_charge(px_converter *c, size_t size) {
    c->size += size;
    c->total_size += size;

    if (c->size > PX_LARGEST_NEST)
        px_decline(c, NULL, "it is over the limit of %d operations, with helpers inlined",
                   PX_LARGEST_NEST);
    if (c->total_size > LARGEST_FILE)
        px_decline(c, NULL, "the file's loops are together over the limit of %d operations",
                   LARGEST_FILE);
}

void px_descend(px_converter *c, const px_ast *node) {
    c->position = px_where(c, node);
    px_check_type(c, node, node->type);
    px_charge(c, 1);
    if (++c->depth > 2 * PX_DEEPEST_SYNTAX)
        px_decline(c, node, "it is nested too deeply, with helpers inlined");
}

void px_ascend(px_converter *c) {
    c->depth--;
}

void px_enter_loop(px_converter *c, const px_ast *node) {
    if (++c->loops > PX_DEEPEST_NEST)
        px_decline(c, node, "its loops are nested more than %d deep", PX_DEEPEST_NEST);
}
