/* A copy of clang's syntax tree. This is what parse/ makes and convert/ reads.
 *
 * Unlike libclang's cursors it can be walked upwards and indexed, and it has no surprises: brackets
 * are gone, implicit casts are casts, constants have values, array parameters are pointers, and a
 * `for` always has four children. It borrows libclang's names for the kinds of node. */
#ifndef PX_TRANSLATOR_CLANG_PARSE_SYNTAX_H
#define PX_TRANSLATOR_CLANG_PARSE_SYNTAX_H

#include "translator/ir/source.h"

#include <clang-c/Index.h>

enum { PX_DEEPEST_SYNTAX = 1000 }; /* statements and expressions within one another */

typedef struct px_ast px_ast;
typedef struct px_ctype px_ctype;
typedef struct px_cell px_cell;

/* A foreign type is one that lies outside the subset, such as a union or a function. */
typedef enum { PX_FOREIGN, PX_VOID, PX_NUMBER, PX_POINTER, PX_ARRAY, PX_STRUCT } px_ctype_kind;

typedef struct {
    const char *name;
    const px_ctype *type;
    int64_t offset; /* in bytes */
    bool is_shared; /* it is one of the pointers in an anonymous union */
} px_member;

struct px_ctype {
    px_ctype_kind kind;
    const char *spelling; /* for messages: "the type 'int *'" */
    px_type number;  /* a number's type, or that of the smallest number in an array or a struct */
    bool is_uniform; /* it holds nothing but numbers of that type */
    bool is_bool, is_const, is_function;
    int64_t size;            /* in bytes; 0 if it is not constant */
    const px_ctype *element; /* of a pointer or an array */
    PX_VECTOR(px_member) members;
    bool has_anonymous_members; /* whose own members are among those */
    const void *identity;       /* of a struct, whatever its qualifiers */

    int64_t length;             /* of an array; 0 if it is not constant */
    bool is_variable;           /* it is, holds or points to an array of variable length */
    const px_ast *bound;        /* that length as it was declared, if that is known */
    const px_expr *bound_value; /* and its value, in the copies of the type that convert/ makes */
};

/* A variable, a function, a typedef or an enumerator. */
typedef struct {
    const char *name;
    const px_ctype *type;
    const px_ast *definition; /* of a function or a variable; may be NULL */
    const px_ast *initialiser;
    size_t order; /* that of the first node to declare it at file scope, or SIZE_MAX */
    bool is_global, is_static, is_exported, is_register, is_thread_local;
    bool is_written;  /* other than by its initialiser */
    bool escapes;     /* its address is taken */
    bool is_constant; /* a number or a table, whose constant initialiser holds for ever */

    /* Of a function: */
    bool is_called; /* or named at all, outside itself */
    bool is_from_system, is_variadic, has_labels;
    const char *header_error; /* libclang's complaint of a system header's code in this function */

    /* For convert/: the cell that stands for it, and the conversion in which it does. */
    size_t conversion;
    px_cell *cell;
} px_c_symbol;

/* Cursor kinds that are put to a wider use. */
#define PX_LITERAL CXCursor_IntegerLiteral /* any constant */
#define PX_CAST CXCursor_CStyleCastExpr    /* implicit ones too */
#define PX_DESIGNATION CXCursor_LabelRef   /* `.member = child` or `[child] = child` */

enum { PX_FOR_START, PX_FOR_TEST, PX_FOR_STEP, PX_FOR_BODY };

struct px_ast {
    enum CXCursorKind kind;
    int op;               /* a CXBinaryOperatorKind or a CXUnaryOperatorKind */
    px_position position; /* none, outside the main file */
    size_t start, end;    /* in the main file, taking in the whole of any macro; or SIZE_MAX */
    int numbered_line;    /* of a loop: its __LINE__ */
    size_t order;         /* nodes are numbered in the order of the text */
    const px_ctype *type;
    px_ast *parent;
    size_t index; /* among its parent's children */
    PX_VECTOR(px_ast *) children;
    px_c_symbol *symbol; /* that it names or declares */
    const char *member;  /* that it names */
    const char *label;   /* of a `goto`, or of a labelled statement */
    uint64_t bits;       /* of a literal */
    bool is_implicit;    /* a cast or a statement that the main file does not spell out */
};

typedef struct {
    size_t start, end;
} px_byte_range;

#define PX_HIDDEN_PRAGMA "?" /* the text of one that a macro puts together */

typedef struct {
    px_byte_range span;
    size_t next; /* where the code that it precedes starts */
    px_position position;
    const char *text;      /* after the word `pragma`, on one line and without comments */
    bool is_part_of_macro; /* so its span holds more than the pragma */
} px_pragma;

/* A binary search of a vector that is sorted by a size_t member. Gives the index of the first item
 * in which that member is greater than the offset, or else the count. */
#define PX_FIRST_PAST(vector, member, offset)                                                      \
    px_first_past((vector).items, (vector).count, sizeof *(vector).items,                          \
                  offsetof(__typeof__(*(vector).items), member), offset)

size_t px_first_past(const void *items, size_t count, size_t size, size_t member, size_t offset);

typedef struct {
    px_arena *arena;
    px_source source;
    PX_VECTOR(px_ast *) functions;        /* children: the parameters, then the body */
    PX_VECTOR(px_ast *) loops;            /* every loop of the main file */
    PX_VECTOR(px_c_symbol *) initialised; /* the variables that have an initialiser */
    PX_VECTOR(px_pragma) pragmas;
    px_compiler_view compiler;
    bool lacks_openmp; /* the compiler is known to have it turned off */
} px_syntax;

static inline const px_ast *px_child(const px_ast *node, size_t index) {
    return node->children.items[index];
}

static inline const px_ast *px_last_child(const px_ast *node) {
    return px_child(node, node->children.count - 1);
}

static inline bool px_is_binary(const px_ast *node, enum CXBinaryOperatorKind op) {
    return node->kind == CXCursor_BinaryOperator && node->op == (int)op;
}

static inline bool px_is_unary(const px_ast *node, enum CXUnaryOperatorKind op) {
    return node->kind == CXCursor_UnaryOperator && node->op == (int)op;
}

/* ++ or --, on either side. */
static inline bool px_is_step(const px_ast *node) {
    return node->kind == CXCursor_UnaryOperator && node->op >= CXUnaryOperator_PostInc &&
           node->op <= CXUnaryOperator_PreDec;
}

/* =, an operator with =, ++ or --. */
static inline bool px_is_assignment(const px_ast *node) {
    return px_is_binary(node, CXBinaryOperator_Assign) ||
           node->kind == CXCursor_CompoundAssignOperator || px_is_step(node);
}

static inline bool px_is_lvalue(const px_ast *node) {
    return node->kind == CXCursor_DeclRefExpr || node->kind == CXCursor_MemberRefExpr ||
           node->kind == CXCursor_ArraySubscriptExpr ||
           node->kind == CXCursor_CompoundLiteralExpr || px_is_unary(node, CXUnaryOperator_Deref);
}

/* `case` or `default`. Its last child is the statement that it labels. */
static inline bool px_is_case(const px_ast *node) {
    return node->kind == CXCursor_CaseStmt || node->kind == CXCursor_DefaultStmt;
}

static inline bool px_is_loop(const px_ast *node) {
    return node->kind == CXCursor_ForStmt || node->kind == CXCursor_WhileStmt ||
           node->kind == CXCursor_DoStmt;
}

/* `do ... while (0)` is how macros spell a block. */
static inline bool px_runs_once(const px_ast *node) {
    return node->kind == CXCursor_DoStmt && px_last_child(node)->kind == PX_LITERAL &&
           px_last_child(node)->bits == 0;
}

static inline bool px_points_to_function(const px_ctype *type) {
    return type->kind == PX_POINTER && type->element->is_function;
}

/* By its declaration, or as a parameter. */
static inline bool px_is_set_once(const px_c_symbol *symbol) {
    return !symbol->is_written && !symbol->escapes;
}

static inline bool px_has_prefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* What an array is made of, through all its dimensions. */
static inline const px_ctype *px_innermost(const px_ctype *type) {
    while (type->kind == PX_ARRAY)
        type = type->element;
    return type;
}

/* parse.c */

bool px_parse_c(const px_c_request *request, px_syntax *syntax, px_error *error);
/* Fills in the text, if the name is that of a plain file of C. */
bool px_read_header(px_arena *arena, px_source *header);

/* symbols.c */

/* Sets `is_written` and `escapes`, from each use of a name within the node. */
void px_note_uses(const px_ast *node);
/* Sets `is_constant`, once all uses have been noted. */
void px_find_constants(const px_syntax *syntax);
const px_ast *px_function_around(const px_ast *node);
const px_ast *px_without_casts(const px_ast *node);
bool px_assigns_to(const px_ast *node, const px_c_symbol *symbol);
/* Another file may write to a variable that is exported. */
bool px_never_changes(const px_c_symbol *symbol);
/* Whether its name means it, just before the statement. */
bool px_is_visible_at(const px_ast *statement, const px_c_symbol *symbol);
/* Whether the node itself only computes a number from its children. */
bool px_is_arithmetic(const px_ast *node);
/* Whether it is arithmetic on variables that never change, and that are visible `at` a statement
 * unless that is NULL. */
bool px_never_varies(const px_ast *expression, const px_ast *at);

#endif
