/* The cells that stand for variables.
 *
 * A local one is made where it is declared. An outer one is made when it is first used, and its
 * name is the C by which the host reaches it. Its guard says when that is safe:
 *
 *     image->data[i]     the array "image->data", with the guard "image"
 *
 * A variable that is known to be constant becomes its value, or a table. */
#include "translator/clang/convert/convert.h"

void px_bind(px_converter *c, px_c_symbol *symbol, px_cell *cell) {
    symbol->conversion = c->conversion;
    symbol->cell = cell;
}

px_cell *px_new_cell(px_converter *c, px_cell model) {
    px_cell *cell = PX_NEW(c->arena, px_cell, 1);
    *cell = model;
    if (model.type->kind == PX_STRUCT)
        cell->members = PX_NEW(c->arena, px_cell *, model.type->members.count);
    return cell;
}

static px_object array_of(const char *name, const px_ctype *type) {
    const px_ctype *element = px_innermost(type);
    px_object array = {.name = name, .is_array = true, .type = element->number};
    int64_t unit = (int64_t)px_types[element->number].size;
    array.element_units = element->size / unit;

    for (; type->kind == PX_ARRAY; type = type->element) {
        memmove(array.slab_units + 1, array.slab_units, (PX_MOST_SLAB_DEPTH - 1) * sizeof(int64_t));
        array.slab_units[0] = type->size / unit;
    }
    return array;
}

/* In units; 0 unless it is constant. */
static int64_t length_of(px_converter *c, const px_ctype *type) {
    if (!px_has_lengths(c, type))
        return 0;

    int64_t length;
    const px_expr *units = px_units(c, type, type->number, px_long(c->ir, 1));
    return px_is_integer_constant(units, &length) ? length : 0;
}

/* Outer variables */

const char *px_guard_and(px_converter *c, const char *guard, const char *condition) {
    return guard ? px_sprint(c->arena, "%s && %s", guard, condition) : condition;
}

const px_expr *px_from_host(px_converter *c, px_object model) {
    PX_EACH(known, c->ir->objects)
        if ((*known)->spelling && strcmp((*known)->spelling, model.spelling) == 0)
            return px_get(c->ir, *known);

    model.is_outer = model.has_no_address = true;
    return px_get(c->ir, px_new_object(c->ir, model));
}

/* The length of an outer array, for the host to work out by sizeof. */
static const px_expr *length_by_size(px_converter *c, const char *array, const char *guard) {
    const char *element = px_sprint(c->arena, "sizeof(%s[0])", array);
    px_object length = {
        .name = px_sprint(c->arena, "(long)(sizeof(%s) / %s)", array, element),
        .type = PX_TYPE_I64,
        .is_outer = true,
        .has_no_address = true,
        .guard = px_guard_and(c, guard, element), /* against division by zero */
    };
    return px_name(c->ir, px_new_object(c->ir, length), c->position);
}

/* Like px_with_lengths, for a type whose bounds were evaluated before the site. The bound of
 * `float a[n]` is best given as n, which the analysis can relate to the loop's limits. But that is
 * only right if n has not changed since, and can be named at the site. */
static const px_ctype *with_outer_lengths(px_converter *c, const px_ctype *type, const char *name,
                                          const char *guard) {
    if (!type->is_variable)
        return type;

    px_ctype *copy = PX_NEW(c->arena, px_ctype, 1);
    *copy = *type;
    if (type->kind == PX_ARRAY && !type->length && !type->bound_value) {
        if (type->bound && px_never_varies(type->bound, c->site))
            copy->bound_value = px_convert(c->ir, PX_TYPE_I64, px_value_of(c, type->bound));
        else if (c->site)
            copy->bound_value = length_by_size(c, name, guard);
    }
    copy->element = with_outer_lengths(c, type->element, px_sprint(c->arena, "%s[0]", name), guard);
    return copy;
}

static px_object *outer_object(px_converter *c, const px_cell *cell, px_object object) {
    object.is_outer = true;
    object.is_live = cell->is_live || object.is_array;
    object.guard = cell->guard;
    object.has_no_address = cell->has_no_address && !object.is_array;
    return px_new_object(c->ir, object);
}

px_place px_outer_array(px_converter *c, const px_cell *cell, const px_ctype *element) {
    px_place first = {element};
    const px_ctype *leaf = element;
    for (; leaf->kind == PX_POINTER; leaf = leaf->element)
        first.levels++;
    if (!leaf->number || first.levels > (c->site ? PX_MOST_PITCHES : 0))
        return (px_place){element};

    first.array = outer_object(c, cell, array_of(cell->name, leaf));
    first.index = px_long(c->ir, 0);
    first.array->pitch_count = first.levels;
    for (int level = 0; level < first.levels; level++) {
        px_object pitch = {.type = PX_TYPE_I64, .is_outer = true, .has_no_address = true};
        pitch.name = px_host_name(c, px_sprint(c->arena, "pitch_%zu", c->ir->objects.count));
        first.array->pitches[level] = px_get(c->ir, px_new_object(c->ir, pitch));
    }
    return first;
}

/* Its target is the start of an array of the same name. Unless it is known to be indexed, the
 * target is a cell as well. */
static void aim_outer_pointer(px_converter *c, px_cell *pointer) {
    const px_ctype *element = pointer->type->element;
    pointer->target = px_outer_array(c, pointer, element);

    bool may_be_lone =
        element->kind == PX_NUMBER || element->kind == PX_STRUCT || element->kind == PX_POINTER;
    if (element->kind == PX_VOID)
        pointer->target.untyped = pointer;

    /* A whole function's pointers are all to arrays. */
    if (!may_be_lone || !c->site || px_has_learned(c, PX_IS_INDEXED, pointer->name))
        return;
    px_cell pointee = {element, px_sprint(c->arena, "(*%s)", pointer->name),
                       px_guard_and(c, pointer->guard, pointer->name), .is_live = true,
                       .pointer = pointer};
    pointer->target.cell = px_outer_cell(c, pointee);
    PX_ADD(c->arena, c->pointees, pointer->target.cell);
}

px_cell *px_outer_cell(px_converter *c, px_cell model) {
    px_check_type(c, NULL, model.type);
    px_charge(c, 1);

    model.is_outer = true;
    model.type = with_outer_lengths(c, model.type, model.name, model.guard);
    px_cell *cell = px_new_cell(c, model);

    const px_ctype *type = cell->type;
    if (type->kind == PX_NUMBER) {
        cell->object = outer_object(c, cell, (px_object){.name = cell->name, .type = type->number});
    } else if (type->kind == PX_POINTER) {
        aim_outer_pointer(c, cell);
    } else if (type->kind == PX_ARRAY && type->number) {
        cell->object = outer_object(c, cell, array_of(cell->name, type));
        cell->object->length = length_of(c, type);
    } else if (type->kind == PX_ARRAY && type->element->kind == PX_POINTER) {
        cell->object = px_outer_array(c, cell, type->element).array;
    }

    if (type->kind == PX_POINTER || type->kind == PX_ARRAY)
        PX_ADD(c->arena, c->outer_arrays, cell);
    return px_has_learned(c, PX_WALKS, cell->name) ? px_adopt_pointer(c, cell, true) : cell;
}

px_cell *px_member_cell(px_converter *c, px_cell *whole, size_t index) {
    if (whole->members[index])
        return whole->members[index];

    const px_member *member = &whole->type->members.items[index];
    const char *name = whole->pointer
                           ? px_sprint(c->arena, "%s->%s", whole->pointer->name, member->name)
                           : px_sprint(c->arena, "%s.%s", whole->name, member->name);
    px_cell *cell = px_outer_cell(c, (px_cell){member->type, name, whole->guard, .is_live = true,
                                               .has_no_address = whole->has_no_address});
    whole->members[index] = cell;

    /* Behind a pointer, a last member is often allocated longer than it is declared. */
    if (cell->object && whole->guard && index + 1 == whole->type->members.count)
        cell->object->length = 0;
    return cell;
}

static bool is_declared_outside(const px_converter *c, const px_c_symbol *symbol) {
    return c->site && px_is_visible_at(c->site, symbol);
}

static px_cell *constant_cell(px_converter *c, const px_c_symbol *symbol) {
    px_cell *cell = px_new_cell(c, (px_cell){symbol->type, symbol->name});
    if (symbol->type->kind == PX_NUMBER) {
        const px_ast *value = symbol->initialiser;
        while (value->kind == CXCursor_InitListExpr && value->children.count) /* int k = {3}; */
            value = px_child(value, 0);
        cell->value = px_cast(c, symbol->type, px_value_of(c, value));
        return cell;
    }

    px_object table = array_of(symbol->name, symbol->type);
    table.length = length_of(c, symbol->type);
    table.table = px_table_of(c, symbol);
    table.is_outer = table.is_live = is_declared_outside(c, symbol);
    cell->object = px_new_object(c->ir, table);
    return cell;
}

const char *px_host_name(px_converter *c, const char *stem) {
    px_position at = c->site->position;
    return px_sprint(c->arena, "px_%s_%d_%d", stem, at.line, at.column);
}

static _Noreturn void refuse_unreachable(px_converter *c, const px_ast *node) {
    const char *name = node->symbol->name;
    if (!node->symbol->is_global)
        px_decline(c, node, "it uses the static variable '%s'", name);
    if (c->site)
        px_decline(c, node, "it uses the global '%s', which cannot be named where the loop stands",
                   name);
    px_decline(c, node, "it uses the global '%s', which is not a constant", name);
}

static px_cell *undeclared_cell(px_converter *c, const px_ast *name) {
    const px_c_symbol *symbol = name->symbol;
    if (symbol->is_constant)
        return constant_cell(c, symbol);

    bool can_be_named = is_declared_outside(c, symbol);
    if ((can_be_named || !c->site) && px_is_global_offsets(c, symbol)) {
        px_cell *table = constant_cell(c, symbol);
        if (px_assume_offsets(c, table->object))
            return table;
    }
    if (px_is_local_offsets(c, symbol))
        return px_local_offsets(c, symbol);
    if (!can_be_named)
        refuse_unreachable(c, name);

    /* Any other pointer that the site sets is found when it does so, and can only walk. */
    bool is_adopted = symbol->type->kind == PX_POINTER && symbol->is_written && !symbol->escapes &&
                      !symbol->is_exported && px_assigns_to(c->site, symbol) &&
                      !px_may_be_swapped(c, symbol);
    bool is_live =
        (symbol->type->kind != PX_NUMBER && !is_adopted) || px_is_live_after(c->site, symbol);
    c->ir->uses_thread_locals |= symbol->is_thread_local;
    px_cell *cell = px_outer_cell(c, (px_cell){symbol->type, symbol->name, .is_live = is_live,
                                               .has_no_address = symbol->is_register});
    if (is_adopted) /* a helper may read a global */
        return px_adopt_pointer(c, cell, symbol->is_global || px_reads_first(c->site, symbol));
    if (cell->walks)
        return cell;

    if (cell->object) {
        cell->object->is_global = symbol->is_global;
        cell->object->is_sealed = !symbol->escapes && !symbol->is_exported;
    }
    return cell;
}

px_cell *px_cell_of(px_converter *c, const px_ast *name) {
    if (name->symbol->conversion != c->conversion)
        px_bind(c, name->symbol, undeclared_cell(c, name));
    return name->symbol->cell;
}

/* Local variables */

const px_ctype *px_with_lengths(px_converter *c, const px_ctype *type) {
    if (!type->is_variable)
        return type;

    px_ctype *copy = PX_NEW(c->arena, px_ctype, 1);
    *copy = *type;
    if (type->bound && !type->length && !type->bound_value) {
        size_t before = c->body->count;
        copy->bound_value = px_convert(c->ir, PX_TYPE_I64, px_value_of(c, type->bound));
        if (c->body->count != before)
            px_decline(c, type->bound, "it works out an array's length with side effects");

        /* The array keeps its length, even if the bound's variables change later. */
        if (!px_never_varies(type->bound, NULL))
            copy->bound_value = px_save(c, "length", copy->bound_value);
    }
    copy->element = px_with_lengths(c, type->element);
    return copy;
}

px_cell *px_local_array(px_converter *c, const char *name, const px_ctype *type,
                        const px_expr *units) {
    px_object array = array_of(name, type);
    if (!px_is_integer_constant(units, &array.length)) {
        /* The image's size will settle a whole function's length, and normalising a site's. */
        array.length = 0;
        array.extent = units;
    } else if (array.length <= 0 || array.length > INT32_MAX) {
        px_decline(c, NULL, "it declares '%s' with a length that is out of range", name);
    }

    px_cell *cell = px_new_cell(c, (px_cell){type, name, .object = px_new_object(c->ir, array)});
    px_emit(c, (px_stmt){PX_DO_DECLARE, .object = cell->object});
    return cell;
}

static px_cell *local_cell(px_converter *c, const char *name, const px_ctype *type,
                           bool is_set_once) {
    px_check_type(c, NULL, px_innermost(type));
    px_charge(c, 1);
    if (type->kind == PX_ARRAY && !type->number)
        px_decline(c, NULL, "it declares '%s', which is an array of pointers", name);
    if (type->kind == PX_ARRAY)
        return px_local_array(c, name, type, px_units(c, type, type->number, px_long(c->ir, 1)));

    /* A pointer that is set once gets its variable then, if it needs one. */
    px_cell *cell = px_new_cell(c, (px_cell){type, name, .is_set_once = is_set_once});
    if (type->kind == PX_NUMBER)
        cell->object = px_temporary(c, name, type->number);
    if (type->kind == PX_POINTER && !is_set_once)
        cell->object = px_pointer_variable(c, name);
    if (type->kind == PX_POINTER && !is_set_once && px_has_learned(c, PX_CHOOSES, name))
        cell->choice = px_temporary(c, "choice", PX_TYPE_I32);
    for (size_t i = 0; cell->members && i < type->members.count; i++) {
        const px_member *member = &type->members.items[i];
        cell->members[i] = local_cell(c, px_sprint(c->arena, "%s_%s", name, member->name),
                                      member->type, is_set_once);
    }
    return cell;
}

px_cell *px_local_cell(px_converter *c, const char *name, const px_ctype *type) {
    return local_cell(c, name, type, false);
}

px_cell *px_local_variable(px_converter *c, const px_c_symbol *symbol) {
    return local_cell(c, symbol->name, px_with_lengths(c, symbol->type), px_is_set_once(symbol));
}

/* Whether every use of the pointer within the node sets it or follows it. */
static bool is_only_followed(const px_ast *node, const px_c_symbol *pointer) {
    PX_EACH(child, node->children)
        if (!is_only_followed(*child, pointer))
            return false;
    if (node->kind != CXCursor_DeclRefExpr || node->symbol != pointer)
        return true;

    const px_ast *user = node->parent;
    if (px_is_binary(user, CXBinaryOperator_Assign))
        return true;
    user = user->parent;
    bool is_followed = px_is_lvalue(user) && user->kind != CXCursor_CompoundLiteralExpr;
    return is_followed && user->type->kind != PX_ARRAY &&
           !px_is_unary(user->parent, CXUnaryOperator_AddrOf);
}

/* In `float *p = NULL;` the null is only a precaution, if nothing could tell it from no value. */
static bool is_idle_null(const px_ast *declaration) {
    const px_c_symbol *symbol = declaration->symbol;
    return symbol->type->kind == PX_POINTER && px_is_null(symbol->initialiser) &&
           !symbol->escapes && is_only_followed(px_function_around(declaration), symbol);
}

void px_declare_variable(px_converter *c, const px_ast *declaration) {
    px_c_symbol *symbol = declaration->symbol;
    if (declaration->kind == CXCursor_TypedefDecl && declaration->type->is_variable)
        px_decline_construct(c, declaration);

    /* px_cell_of sees to a static or a constant, if it is used. */
    if (declaration->kind != CXCursor_VarDecl || symbol->is_static || symbol->is_constant)
        return;

    c->position = px_where(c, declaration);
    if (px_points_to_function(symbol->type) && symbol->initialiser && px_never_changes(symbol)) {
        const px_c_symbol *function = px_function_named(c, symbol->initialiser);
        if (!function)
            px_decline(c, declaration, "it sets '%s' to a function that cannot be told",
                       symbol->name);
        px_bind(c, symbol,
                px_new_cell(c, (px_cell){symbol->type, symbol->name, .function = function}));
        return;
    }

    px_cell *cell = px_local_variable(c, symbol);
    px_bind(c, symbol, cell);
    if (symbol->initialiser && !is_idle_null(declaration))
        px_initialise(c, px_place_in(c, cell), symbol->initialiser);
}
