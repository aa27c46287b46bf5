/* Tables of offsets that are not quite constants. A stencil can use neighbour shifts only if the
 * translator sees the offsets, so it looks at their initialisers all the same:
 *
 *     int dx[4] = {-1, 1, 0, 0};            a global, which only another file could change
 *     int offsets[] = {-w, -1, 1, w};       a local that never changes, though w may have
 *     struct tap taps[] = {{-1, 0, .5}};    one whose members differ in type */
#include "translator/clang/convert/convert.h"

enum { MOST_OFFSETS = 81, FARTHEST_OFFSET = 15 };

/* Whether it is arithmetic on variables and their members, which can be named at the site. */
static bool can_be_redone(const px_ast *node, const px_ast *site) {
    if (node->kind == CXCursor_DeclRefExpr)
        return px_is_visible_at(site, node->symbol) && !px_assigns_to(site, node->symbol) &&
               node->type->kind != PX_ARRAY;

    PX_EACH(child, node->children)
        if (!can_be_redone(*child, site))
            return false;
    return px_is_arithmetic(node) || node->kind == CXCursor_InitListExpr ||
           node->kind == CXCursor_MemberRefExpr || (node->kind == PX_CAST && node->is_implicit);
}

static bool holds_fixed_values(const px_ast *initialiser, const px_ast *site) {
    if (initialiser->kind != CXCursor_InitListExpr)
        return px_never_varies(initialiser, site);

    PX_EACH(child, initialiser->children)
        if (!holds_fixed_values(*child, site))
            return false;
    return true;
}

static bool has_arithmetic(const px_ast *node) {
    PX_EACH(child, node->children)
        if (has_arithmetic(*child))
            return true;
    return node->kind == CXCursor_UnaryOperator || node->kind == CXCursor_BinaryOperator;
}

static bool is_signed_integer(const px_ctype *type) {
    return type->number && !px_is_real(type->number) && !px_is_unsigned(type->number);
}

static bool is_short_table(const px_c_symbol *symbol) {
    const px_ctype *type = symbol->type;
    return type->kind == PX_ARRAY && type->number && type->size > 0 && symbol->initialiser &&
           (size_t)type->size <= MOST_OFFSETS * px_types[type->number].size &&
           (type->is_const || px_is_set_once(symbol)) && !symbol->is_thread_local;
}

bool px_is_global_offsets(const px_converter *c, const px_c_symbol *symbol) {
    return symbol->is_global && is_short_table(symbol) && symbol->type->is_uniform &&
           is_signed_integer(symbol->type) && holds_fixed_values(symbol->initialiser, c->site);
}

static bool holds_taps(const px_c_symbol *symbol) {
    const px_ctype *tap = px_innermost(symbol->type);
    bool has_offset = false;
    PX_EACH(member, tap->members) {
        if (member->type->kind != PX_NUMBER)
            return false;
        has_offset |= is_signed_integer(member->type);
    }
    return has_offset && (symbol->type->is_const || !symbol->is_exported) &&
           has_arithmetic(symbol->initialiser);
}

static bool names(const px_ast *node, const px_c_symbol *symbol) {
    PX_EACH(child, node->children)
        if (names(*child, symbol))
            return true;
    return node->symbol == symbol;
}

static bool is_only_in_body(const px_ast *loop, const px_c_symbol *symbol) {
    for (size_t i = 0; i + 1 < loop->children.count; i++)
        if (names(px_child(loop, i), symbol))
            return false;
    return loop->kind == CXCursor_ForStmt;
}

bool px_is_local_offsets(const px_converter *c, const px_c_symbol *symbol) {
    if (!c->site || !is_short_table(symbol) || !is_only_in_body(c->site, symbol) ||
        px_has_learned(c, PX_HAS_STALE_OFFSETS, ""))
        return false;

    const px_ast *values = symbol->initialiser;
    if (!symbol->type->is_uniform)
        return holds_taps(symbol) && holds_fixed_values(values, c->site);
    return !symbol->is_static && !symbol->is_global && is_signed_integer(symbol->type) &&
           has_arithmetic(values) && px_is_visible_at(c->site, symbol) &&
           (holds_fixed_values(values, c->site) || can_be_redone(values, c->site));
}

/* The variables in its initialiser may have changed since, so the host compares the two. */
static void assume_same(px_converter *c, const px_c_symbol *symbol, px_body assignments) {
    px_ir *ir = c->ir;
    px_object table = {.name = symbol->name, .is_array = true, .type = symbol->type->number};
    PX_EACH(each, assignments) {
        const px_stmt *s = *each;
        if (s->kind != PX_DO_ASSIGN || s->value->op == PX_C_CONSTANT)
            continue;

        px_object element = {.type = table.type};
        element.name = element.spelling = px_element_text(
            ir, px_element(ir, &table, table.type, s->target->operands[0], s->position));
        PX_ADD(c->arena, ir->assumptions,
               px_size_arithmetic(ir, PX_C_EQ, px_from_host(c, element), s->value));
    }
}

/* Each trip makes its own, which unrolling then splits into variables. */
px_cell *px_local_offsets(px_converter *c, const px_c_symbol *symbol) {
    px_body made = {0};
    px_body *outer = px_redirect(c, &made);
    px_cell *cell = px_local_variable(c, symbol);
    px_initialise(c, px_place_in(c, cell), symbol->initialiser);
    px_redirect(c, outer);

    if (!holds_fixed_values(symbol->initialiser, c->site))
        assume_same(c, symbol, made);
    px_extend(c->ir, &c->local_offsets, made);
    return cell;
}

void px_check_offsets(px_converter *c, px_body whole) {
    PX_EACH(s, c->local_offsets)
        if (px_changes(c, whole, (*s)->value) ||
            (c->turn && (*s)->value && !px_is_sealed((*s)->value)))
            px_learn(c, PX_HAS_STALE_OFFSETS, "");
}

static bool uses_local_offsets(px_converter *c, px_body body) {
    px_usage own = px_usage_of(c->ir, (px_body){0});
    PX_EACH(s, body)
        px_note_own_uses(own, *s);

    PX_EACH(s, c->local_offsets)
        if ((*s)->kind == PX_DO_DECLARE && px_used(own, (*s)->object, PX_READ))
            return true;
    return false;
}

/* An array that was written between two loops would keep them from being one band. */
px_body px_with_local_offsets(px_converter *c, px_body body) {
    if (!c->local_offsets.count)
        return body;

    px_body copy = {0};
    if (uses_local_offsets(c, body)) {
        copy = px_copy_body(c->ir, c->local_offsets);
        px_extend(c->ir, &copy, body);
        return copy;
    }

    PX_EACH(each, body) {
        px_stmt s = **each;
        s.body = px_with_local_offsets(c, s.body);
        s.otherwise = px_with_local_offsets(c, s.otherwise);
        px_add_stmt(c->ir, &copy, s);
    }
    return copy;
}

bool px_assume_offsets(px_converter *c, const px_object *table) {
    px_ir *ir = c->ir;
    px_text values = {0};
    bool are_near = true;
    bool is_blank = true; /* and so surely meant to be filled in */
    for (int64_t i = 0; i < table->length; i++) {
        double offset = px_number(table->type, table->table[i]);
        are_near &= offset >= -FARTHEST_OFFSET && offset <= FARTHEST_OFFSET;
        is_blank &= offset == 0;
        px_text_add(&values, "%.0f, ", offset);
    }
    const char *list = px_adopt(c->arena, &values);
    if (!are_near || is_blank)
        return false;
    if (!c->site) /* an image function has no other file */
        return true;

    px_object is_unchanged = {.type = PX_TYPE_I32, .is_outer = true, .has_no_address = true};
    is_unchanged.name =
        px_sprint(c->arena, "!__builtin_memcmp(%s, __extension__ (%s[]){%s}, sizeof %s)",
                  table->name, px_c_type(table->type), list, table->name);
    PX_ADD(c->arena, ir->assumptions, px_get(ir, px_new_object(ir, is_unchanged)));

    /* Reading its ends makes it one of the loop's arrays, which no written one may overlap. */
    px_object *memory = px_new_object(ir, *table);
    memory->table = NULL;
    memory->is_watched = true;
    px_body *outer = px_redirect(c, &c->trip_start);
    px_object *unused = px_temporary(c, "unused", table->type);
    const int64_t ends[] = {0, table->length - 1};
    for (size_t i = 0; i < PX_COUNT(ends); i++)
        px_emit_assignment(
            c, unused, px_element(ir, memory, table->type, px_long(ir, ends[i]), (px_position){0}));
    px_redirect(c, outer);
    return true;
}
