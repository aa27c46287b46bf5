/* Copies clang's tree into the plainer one of syntax.h.
 *
 *     a[i] = (b + 1);     BinaryOperator =
 *                           ArraySubscriptExpr (PX_CAST (DeclRefExpr a), PX_CAST (DeclRefExpr i))
 *                           BinaryOperator +   (PX_CAST (DeclRefExpr b), PX_LITERAL 1)
 *
 * import_node makes each node in two steps: `describe` fills in what any node has, and
 * import_parts adds the children. Most of the rest works around what libclang does not expose. */
#include "translator/clang/parse/import.h"

/* A MemberRef is the `.x` of a designator. */
static bool is_code(enum CXCursorKind kind) {
    return clang_isExpression(kind) || clang_isStatement(kind) || kind == CXCursor_MemberRef;
}

/* The children that are worth copying, which leaves out types and attributes. */
static px_cursors children_of(px_importer *in, CXCursor cursor) {
    bool declares = cursor.kind == CXCursor_DeclStmt || cursor.kind == CXCursor_EnumDecl;
    px_cursors all = px_children_of(in, cursor);
    px_cursors kept = {.items = all.items};
    PX_EACH(child, all)
        if (declares ? clang_isDeclaration(child->kind) : is_code(child->kind))
            kept.items[kept.count++] = *child;
    return kept;
}

/* All declarations of one thing share a symbol, which is found by the address of the first. */
static px_c_symbol *symbol_for(px_importer *in, CXCursor declaration) {
    void **slot = px_map_slot(in, &in->symbols, clang_getCanonicalCursor(declaration).data[0]);
    if (*slot)
        return *slot;

    px_c_symbol *symbol = *slot = PX_NEW(in->arena, px_c_symbol, 1);
    enum CXLinkageKind linkage = clang_getCursorLinkage(declaration);
    symbol->name = px_keep_string(in, clang_getCursorSpelling(declaration));
    symbol->type = px_import_type(in, clang_getCursorType(declaration));
    symbol->order = SIZE_MAX;
    symbol->is_exported = linkage == CXLinkage_External;
    symbol->is_global = linkage > CXLinkage_NoLinkage;
    symbol->is_static = clang_Cursor_hasVarDeclGlobalStorage(declaration) == 1;
    symbol->is_from_system = clang_Location_isInSystemHeader(clang_getCursorLocation(declaration));
    symbol->is_register = clang_Cursor_getStorageClass(declaration) == CX_SC_Register;
    symbol->is_thread_local = clang_getCursorTLSKind(declaration) != CXTLS_None;
    return symbol;
}

/* It becomes the parent's last child. Its type is void until it is described. */
static px_ast *new_node(px_importer *in, enum CXCursorKind kind, px_ast *parent) {
    px_ast *node = PX_NEW(in->arena, px_ast, 1);
    *node = (px_ast){kind, .start = SIZE_MAX, .order = in->nodes++, .parent = parent};
    node->type = px_import_type(in, (CXType){CXType_Invalid});
    if (parent) {
        node->index = parent->children.count;
        PX_ADD(in->arena, parent->children, node);
    }
    return node;
}

static px_ast *import_node(px_importer *in, CXCursor cursor, px_ast *parent);

static void import_children(px_importer *in, px_ast *parent, px_cursors children) {
    PX_EACH(child, children)
        import_node(in, *child, parent);
}

/* Turns the node into a literal, if clang can fold it to a number. */
static bool evaluate(px_ast *node, CXCursor cursor) {
    if (node->type->kind != PX_NUMBER)
        return false;
    CXEvalResult result = clang_Cursor_Evaluate(cursor);
    if (!result)
        return false;

    CXEvalResultKind kind = clang_EvalResult_getKind(result);
    if (kind == CXEval_Int)
        node->bits = (uint64_t)clang_EvalResult_getAsLongLong(result);
    else if (kind == CXEval_Float && node->type->number == PX_TYPE_F32)
        node->bits = px_f32_bits((float)clang_EvalResult_getAsDouble(result));
    else if (kind == CXEval_Float)
        node->bits = px_f64_bits(clang_EvalResult_getAsDouble(result));
    clang_EvalResult_dispose(result);

    if (kind != CXEval_Int && kind != CXEval_Float)
        return false;
    node->kind = PX_LITERAL;
    return true;
}

/* For a node that is written with a type. Its children are the type's array bounds, and then
 * perhaps an operand or an initialiser: `(float (*)[w])p` has w and p. */
static void import_typed(px_importer *in, px_ast *node, CXCursor cursor, px_cursors children,
                         bool has_operand) {
    px_cursors bounds = {children.items, has_operand ? children.count - 1 : children.count};
    if (node->type->is_variable) {
        import_children(in, node, bounds);
        node->type = px_with_bounds(in, clang_getCursorType(cursor), node);
    }
    if (has_operand)
        import_node(in, children.items[bounds.count], node);
}

static void import_variable(px_importer *in, px_ast *node, CXCursor cursor, px_cursors children) {
    bool is_initialised =
        children.count && !clang_Cursor_isNull(clang_Cursor_getVarDeclInitializer(cursor));
    px_c_symbol *symbol = node->symbol = symbol_for(in, cursor);
    import_typed(in, node, cursor, children, is_initialised);

    /* libclang gives an array parameter its type as written, and so too `__typeof__` of one. Both
     * are really pointers. */
    if (node->kind == CXCursor_ParmDecl ||
        (is_initialised && px_last_child(node)->type->kind == PX_POINTER))
        node->type = px_decayed(in, node->type);

    /* An attribute such as cleanup, alias or weak lets code that we cannot see reach it. */
    symbol->escapes |= clang_Cursor_hasAttrs(cursor);

    /* Of several declarations, the one with the initialiser defines it; or else the last. */
    if (!symbol->initialiser) {
        symbol->definition = node;
        symbol->type = node->type;
    }
    if (is_initialised) {
        symbol->initialiser = px_last_child(node);
        PX_ADD(in->arena, in->syntax->initialised, symbol);
    }
}

/* libclang's first complaint about anything in the node, or NULL. */
static const char *header_error_in(const px_importer *in, const px_ast *node) {
    const px_header_error *all = in->header_errors.items;
    size_t at = PX_FIRST_PAST(in->header_errors, span.end, node->start);
    return at < in->header_errors.count && all[at].span.start < node->end ? all[at].message : NULL;
}

static void import_function(px_importer *in, px_ast *node, CXCursor cursor, px_cursors children) {
    px_c_symbol *symbol = node->symbol = symbol_for(in, cursor);
    if (!children.count || children.items[children.count - 1].kind != CXCursor_CompoundStmt)
        return;

    in->function = symbol;
    symbol->definition = node;
    symbol->is_from_system = clang_Location_isInSystemHeader(clang_getCursorLocation(cursor));
    symbol->header_error = header_error_in(in, node);
    symbol->is_variadic = clang_Cursor_isVariadic(cursor);
    node->type = px_import_type(in, clang_getCursorResultType(cursor));

    for (int i = 0; i < clang_Cursor_getNumArguments(cursor); i++)
        import_node(in, clang_Cursor_getArgument(cursor, (unsigned)i), node);
    import_node(in, children.items[children.count - 1], node);
    PX_ADD(in->arena, in->syntax->functions, node);
    in->function = NULL;
}

static void import_name(px_importer *in, px_ast *node, CXCursor cursor) {
    CXCursor declaration = clang_getCursorReferenced(cursor);
    if (declaration.kind == CXCursor_EnumConstantDecl && evaluate(node, cursor))
        return;

    node->symbol = symbol_for(in, declaration);
    node->symbol->is_called |= node->symbol != in->function;
    if (node->symbol->type->kind == PX_POINTER || declaration.kind == CXCursor_ParmDecl)
        node->type = px_decayed(in, node->type);
}

/* libclang calls a node "unexposed" if it has no kind for it. An implicit cast is told by covering
 * the same text as its child, and a designator by having no type. Others, such as offsetof, are
 * folded if they can be. Folding ignores side effects, so it is not tried on a node with more than
 * two children, such as `a ?: b`. */
static void import_unexposed(px_importer *in, px_ast *node, CXCursor cursor, px_cursors children) {
    if (children.count == 1 && clang_equalRanges(clang_getCursorExtent(cursor),
                                                 clang_getCursorExtent(children.items[0]))) {
        node->kind = PX_CAST;
        node->is_implicit = true;
    } else if (children.count == 2 && node->parent->kind == CXCursor_InitListExpr &&
               node->type->kind == PX_VOID) {
        node->kind = PX_DESIGNATION;
    } else if (children.count <= 2 && evaluate(node, cursor)) {
        return;
    }
    import_children(in, node, children);
}

static void note_loop(px_importer *in, px_ast *node, CXCursor cursor) {
    if (node->start != SIZE_MAX)
        PX_ADD(in->arena, in->syntax->loops, node);

    unsigned line;
    clang_getPresumedLocation(clang_getCursorLocation(cursor), NULL, &line, NULL);
    node->numbered_line = (int)line;
    node->is_implicit = !clang_Location_isFromMainFile(clang_getCursorLocation(cursor));
}

/* Clauses that are left out vanish from among libclang's children, so `for (a;;)` looks like
 * `for (;a;)`. The tokens tell which is which, and empty statements fill the gaps. */
static void import_for(px_importer *in, px_ast *node, CXCursor cursor, px_cursors children) {
    enum { PARTS = PX_FOR_BODY + 1 };
    bool is_full = children.count == PARTS;
    bool written[PARTS] = {is_full, is_full, is_full, [PX_FOR_BODY] = true};
    if (children.count > 1 && !is_full) {
        bool is_plain = px_find_clauses(in, cursor, children.items[children.count - 1], written);
        size_t found = 0;
        for (size_t part = 0; part < PARTS; part++)
            found += written[part] ? 1 : 0;
        if (!is_plain || found != children.count) { /* a macro in a clause may expand to nothing */
            node->kind = CXCursor_UnexposedStmt;
            import_children(in, node, children);
            return;
        }
    }

    for (size_t part = 0, next = 0; part < PARTS && next < children.count; part++)
        if (written[part])
            import_node(in, children.items[next++], node);
        else
            new_node(in, CXCursor_NullStmt, node);
}

/* gcc's DBL_MAX is `(double)1.79e308L`, which is a constant of the subset though its operand is
 * not.
 */
static bool narrows_long_double_literal(const px_ast *cast, px_cursors children) {
    if (cast->type->kind != PX_NUMBER || !px_is_real(cast->type->number) || children.count == 0)
        return false;
    CXCursor operand = children.items[children.count - 1];
    return operand.kind == CXCursor_FloatingLiteral &&
           clang_getCursorType(operand).kind == CXType_LongDouble;
}

static void import_parts(px_importer *in, px_ast *node, CXCursor cursor, px_cursors children) {
    switch (node->kind) {
    case CXCursor_IntegerLiteral:
    case CXCursor_FloatingLiteral:
    case CXCursor_CharacterLiteral:
    case CXCursor_UnaryExpr: /* sizeof or _Alignof */
        if (!evaluate(node, cursor)) {
            node->kind = CXCursor_UnaryExpr;
            import_children(in, node, children);
        }
        return;
    case CXCursor_VarDecl:
    case CXCursor_ParmDecl:
        import_variable(in, node, cursor, children);
        return;
    case CXCursor_FunctionDecl:
        import_function(in, node, cursor, children);
        return;
    case CXCursor_TypedefDecl:
    case CXCursor_EnumConstantDecl:
        node->symbol = symbol_for(in, cursor);
        import_typed(in, node, cursor, children, false);
        return;
    case CXCursor_DeclRefExpr:
        import_name(in, node, cursor);
        return;
    case CXCursor_CStyleCastExpr:
        if (!narrows_long_double_literal(node, children) || !evaluate(node, cursor))
            import_typed(in, node, cursor, children, children.count > 0);
        return;
    case CXCursor_CompoundLiteralExpr:
        import_typed(in, node, cursor, children, children.count > 0);
        return;
    case CXCursor_UnexposedExpr:
        import_unexposed(in, node, cursor, children);
        return;
    case CXCursor_ForStmt:
        import_for(in, node, cursor, children);
        return;
    default:
        import_children(in, node, children);
    }
}

static void describe(px_importer *in, px_ast *node, CXCursor cursor) {
    /* libclang places `a.b` at the b. A node from a header takes the position of its parent. */
    CXSourceLocation location = clang_getCursorLocation(cursor);
    if (node->kind == CXCursor_MemberRefExpr)
        location = clang_getRangeStart(clang_getCursorExtent(cursor));
    node->position = px_position_of(in, location);
    if (!node->position.line && node->parent)
        node->position = node->parent->position;

    if (node->kind == CXCursor_BinaryOperator || node->kind == CXCursor_CompoundAssignOperator)
        node->op = (int)clang_getCursorBinaryOperatorKind(cursor);
    if (node->kind == CXCursor_UnaryOperator)
        node->op = (int)clang_getCursorUnaryOperatorKind(cursor);
    if (node->kind == CXCursor_MemberRefExpr || node->kind == CXCursor_MemberRef)
        node->member = px_keep_string(in, clang_getCursorSpelling(cursor));
    if (node->kind == CXCursor_LabelStmt)
        node->label = px_keep_string(in, clang_getCursorSpelling(cursor));
    if (node->kind == CXCursor_GotoStmt)
        node->label =
            px_keep_string(in, clang_getCursorSpelling(clang_getCursorReferenced(cursor)));
    if (node->kind == CXCursor_LabelStmt && in->function)
        in->function->has_labels = true;

    if (!clang_isStatement(node->kind) && node->kind != CXCursor_FunctionDecl)
        node->type = px_import_type(in, clang_getCursorType(cursor));

    /* Any other expression that libclang calls an array got that type from an array parameter. */
    bool may_be_array = px_is_lvalue(node) || node->kind == CXCursor_StringLiteral ||
                        node->kind == CXCursor_InitListExpr;
    if (clang_isExpression(node->kind) && !may_be_array)
        node->type = px_decayed(in, node->type);

    /* Nobody asks where a part of an expression lies. */
    if (clang_isStatement(node->kind) || !node->parent || clang_isStatement(node->parent->kind)) {
        px_byte_range span = px_span_of(in, cursor);
        node->start = span.start;
        node->end = span.end;
    }
}

/* clang ends a statement before its semicolon. Whether a loop has one depends on its innermost last
 * statement: `for (;;) if (a) b;` has, and `for (;;) if (a) { b; }` has not. */
static void find_end(const px_importer *in, px_ast *node) {
    const px_ast *last = node;
    while (clang_isStatement(last->kind) && last->children.count &&
           last->kind != CXCursor_CompoundStmt && last->kind != CXCursor_DoStmt)
        last = px_last_child(last);

    if (last->kind != CXCursor_CompoundStmt && last->kind != CXCursor_NullStmt)
        node->end = px_past_semicolon(in, node->end);
}

/* Brackets, __extension__, and the attributes that a loop hint or `fallthrough` becomes. */
static bool is_wrapper(CXCursor cursor) {
    return cursor.kind == CXCursor_ParenExpr || cursor.kind == CXCursor_UnexposedStmt ||
           (cursor.kind == CXCursor_UnaryOperator &&
            clang_getCursorUnaryOperatorKind(cursor) == CXUnaryOperator_Extension);
}

/* The child that a _Generic selects. libclang does not say, but it must have the type of the whole.
 * A null cursor if several have. The first child is only the controlling expression. */
static CXCursor generic_choice(CXCursor cursor, px_cursors children) {
    CXType type = clang_getCanonicalType(clang_getCursorType(cursor));
    CXCursor chosen = clang_getNullCursor();
    for (size_t i = 1; i < children.count; i++) {
        if (!clang_equalTypes(type, clang_getCanonicalType(clang_getCursorType(children.items[i]))))
            continue;
        if (!clang_Cursor_isNull(chosen))
            return clang_getNullCursor();
        chosen = children.items[i];
    }
    return chosen;
}

/* The child to copy in the cursor's place, or a null cursor if it needs a node of its own. */
static CXCursor content_of(CXCursor cursor, px_cursors children) {
    if (cursor.kind == CXCursor_GenericSelectionExpr)
        return generic_choice(cursor, children);
    return is_wrapper(cursor) && children.count == 1 ? children.items[0] : clang_getNullCursor();
}

static px_ast *import_node(px_importer *in, CXCursor cursor, px_ast *parent) {
    if (in->depth >= PX_DEEPEST_SYNTAX && !in->is_too_deep) {
        in->is_too_deep = true;
        px_raise(in->error, PX_ERROR_INPUT,
                 "statements and expressions are nested more than %d deep", PX_DEEPEST_SYNTAX);
        px_locate(in->error, in->syntax->source,
                  px_position_of(in, clang_getCursorLocation(cursor)));
    }
    if (in->is_too_deep)
        return new_node(in, CXCursor_NullStmt, parent);

    in->depth++;
    px_cursors children = children_of(in, cursor);
    CXCursor content = content_of(cursor, children);
    px_ast *node;
    if (!clang_Cursor_isNull(content)) {
        node = import_node(in, content, parent);
    } else {
        node = new_node(in, cursor.kind, parent);
        describe(in, node, cursor);
        bool is_loop = px_is_loop(node);
        if (is_loop)
            note_loop(in, node, cursor);
        import_parts(in, node, cursor, children);
        if (is_loop)
            find_end(in, node);
    }
    in->depth--;
    return node;
}

bool px_import_tree(px_importer *in) {
    px_cursors all = px_children_of(in, clang_getTranslationUnitCursor(in->unit));
    PX_EACH(cursor, all) {
        bool is_function =
            cursor->kind == CXCursor_FunctionDecl && clang_isCursorDefinition(*cursor);
        if (!is_function && cursor->kind != CXCursor_VarDecl)
            continue;

        const px_ast *node = import_node(in, *cursor, NULL);
        if (in->is_too_deep || !node->symbol) /* only the stand-in for too deep a node has none */
            return false;
        node->symbol->order = PX_MIN(node->symbol->order, node->order);
        px_note_uses(node);
    }

    px_find_constants(in->syntax);
    return true;
}
