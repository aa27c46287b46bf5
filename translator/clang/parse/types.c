/* Copies clang's types. Each is copied once, and then found by its address in clang's memory.
 *
 * A type that the subset lacks (a union, a volatile, a long double) is no error here. It becomes
 * PX_FOREIGN, and only a loop that uses it is refused. */
#include "translator/clang/parse/import.h"

/* The key's entry, or the empty one where it belongs: Fibonacci hashing, with linear probing. */
static px_map_entry *entry_for(const px_map *map, const void *key) {
    const uint64_t golden_ratio = UINT64_C(0x9E3779B97F4A7C15);
    size_t at = (uint64_t)(uintptr_t)key * golden_ratio >> 32;
    while (map->entries[at % map->capacity].key && map->entries[at % map->capacity].key != key)
        at++;
    return &map->entries[at % map->capacity];
}

void **px_map_slot(px_importer *in, px_map *map, const void *key) {
    if (2 * map->count >= map->capacity) {
        px_map old = *map;
        map->capacity = PX_MAX(4 * old.count, 256);
        map->entries = PX_NEW(in->arena, px_map_entry, map->capacity);
        for (size_t i = 0; i < old.capacity; i++)
            if (old.entries[i].key)
                *entry_for(map, old.entries[i].key) = old.entries[i];
    }

    px_map_entry *entry = entry_for(map, key);
    if (!entry->key)
        map->count++;
    entry->key = key;
    return &entry->value;
}

static px_type integer_type(CXType type, bool is_signed) {
    static const px_type by_size[][2] = {[1] = {PX_TYPE_U8, PX_TYPE_I8},
                                         [2] = {PX_TYPE_U16, PX_TYPE_I16},
                                         [4] = {PX_TYPE_U32, PX_TYPE_I32},
                                         [8] = {PX_TYPE_U64, PX_TYPE_I64}};
    size_t size = (size_t)clang_Type_getSizeOf(type);
    return size < PX_COUNT(by_size) ? by_size[size][is_signed] : PX_TYPE_NONE;
}

static px_type number_type(CXType type) {
    if (type.kind == CXType_Enum)
        return number_type(
            clang_getCanonicalType(clang_getEnumDeclIntegerType(clang_getTypeDeclaration(type))));
    if (type.kind == CXType_Float || type.kind == CXType_Double)
        return type.kind == CXType_Float ? PX_TYPE_F32 : PX_TYPE_F64;

    /* libclang numbers the unsigned kinds first, and the signed ones from Char_S on. */
    if (type.kind >= CXType_Bool && type.kind <= CXType_Int128)
        return integer_type(type, type.kind >= CXType_Char_S);
    return PX_TYPE_NONE;
}

static bool is_array(CXType type) {
    return type.kind == CXType_ConstantArray || type.kind == CXType_VariableArray ||
           type.kind == CXType_IncompleteArray;
}

static bool holds_pointers(CXType type) {
    type = clang_getCanonicalType(type);
    if (is_array(type))
        return holds_pointers(clang_getArrayElementType(type));
    return type.kind == CXType_Pointer;
}

static const px_ctype *copy_type(px_importer *in, CXType type);

static bool holds_only_pointers(px_importer *in, CXType record) {
    px_cursors fields = px_fields_of(in, record);
    PX_EACH(field, fields)
        if (clang_getCanonicalType(clang_getCursorType(*field)).kind != CXType_Pointer)
            return false;
    return true;
}

static void add_members(px_importer *in, px_ctype *whole, CXType record, int64_t offset);

/* A member that holds pointers is put off. Through them it may reach a struct that holds this one,
 * and that struct cannot be summarised until this one is complete. */
static void add_member(px_importer *in, px_ctype *whole, CXCursor field, px_member member) {
    static const px_ctype bit_field = {PX_FOREIGN, "a bit-field"};
    static const px_ctype nameless = {PX_FOREIGN, "an anonymous union"};
    static const px_ctype unfinished = {PX_FOREIGN};

    CXType written = clang_getCursorType(field);
    CXCursor record = clang_getTypeDeclaration(written);
    bool is_anonymous = clang_Cursor_isAnonymousRecordDecl(record);
    if (is_anonymous && !clang_isVolatileQualifiedType(written) &&
        (record.kind == CXCursor_StructDecl || holds_only_pointers(in, written))) {
        whole->has_anonymous_members = true;
        add_members(in, whole, written, member.offset);
        return;
    }

    member.type = &unfinished;
    if (clang_Cursor_isBitField(field))
        member.type = &bit_field;
    else if (is_anonymous)
        member.type = &nameless;
    else if (holds_pointers(written))
        PX_ADD(in->arena, in->late_members, (px_late_member){whole, whole->members.count, written});
    else
        member.type = copy_type(in, written);
    PX_ADD(in->arena, whole->members, member);
}

static void add_members(px_importer *in, px_ctype *whole, CXType record, int64_t offset) {
    px_cursors fields = px_fields_of(in, record);
    PX_EACH(field, fields) {
        px_member member = {px_keep_string(in, clang_getCursorSpelling(*field))};
        member.offset = offset + clang_Cursor_getOffsetOfField(*field) / 8;
        member.is_shared = clang_getTypeDeclaration(record).kind == CXCursor_UnionDecl;
        add_member(in, whole, *field, member);
    }
}

static void describe_struct(px_importer *in, px_ctype *copy, CXType type) {
    copy->kind = PX_STRUCT;
    add_members(in, copy, type, 0);

    /* Its smallest number is the unit in which an array of it is indexed. */
    PX_EACH(member, copy->members) {
        px_type number = member->type->number;
        if (number && (!copy->number || px_types[number].size < px_types[copy->number].size))
            copy->number = number;
    }

    int64_t filled = 0;
    PX_EACH(member, copy->members)
        if (member->type->is_uniform && member->type->number == copy->number)
            filled += member->type->size;
    copy->is_uniform = copy->number && filled == copy->size;
}

static void describe_array(px_importer *in, px_ctype *copy, CXType type) {
    copy->kind = PX_ARRAY;
    copy->element = copy_type(in, clang_getArrayElementType(type));
    copy->length = PX_MAX(clang_getArraySize(type), 0);

    copy->number = copy->element->number;
    copy->is_uniform = copy->element->is_uniform;
    copy->is_const |= copy->element->is_const;
    copy->is_variable = type.kind == CXType_VariableArray || copy->element->is_variable;
    if (copy->is_variable)
        copy->size = 0;
}

static void describe(px_importer *in, px_ctype *copy, CXType type) {
    CXCursor declaration = clang_getCanonicalCursor(clang_getTypeDeclaration(type));
    if (type.kind == CXType_Void) {
        copy->kind = PX_VOID;
    } else if (type.kind == CXType_Pointer) {
        copy->kind = PX_POINTER;
        copy->element = copy_type(in, clang_getPointeeType(type));
        copy->is_variable = copy->element->is_variable;
    } else if (is_array(type)) {
        describe_array(in, copy, type);
    } else if (declaration.kind == CXCursor_StructDecl) {
        copy->identity = declaration.data[0];
        describe_struct(in, copy, type);
    } else if (type.kind == CXType_FunctionProto || type.kind == CXType_FunctionNoProto) {
        copy->spelling = "a pointer to a function";
        copy->is_function = true;
    } else if (declaration.kind == CXCursor_UnionDecl) {
        copy->spelling = px_sprint(in->arena, "%s, which is a union", copy->spelling);
    } else if (number_type(type)) {
        copy->kind = PX_NUMBER;
        copy->number = number_type(type);
        copy->is_uniform = true;
        copy->is_bool = type.kind == CXType_Bool;
    }
}

static const px_ctype *copy_type(px_importer *in, CXType type) {
    static const px_ctype none = {PX_VOID, "void"};
    if (type.kind == CXType_Invalid)
        return &none;

    /* libclang has no hash of a type, but data[0] is its address with its qualifiers. */
    type = clang_getCanonicalType(type);
    void **slot = px_map_slot(in, &in->types, type.data[0]);
    if (*slot)
        return *slot;

    /* It enters the map before it is filled in, so that a pointer back to it finds it. */
    px_ctype *copy = *slot = PX_NEW(in->arena, px_ctype, 1);
    copy->spelling =
        px_sprint(in->arena, "the type '%s'", px_keep_string(in, clang_getTypeSpelling(type)));
    copy->is_const = clang_isConstQualifiedType(type);
    if (type.kind != CXType_Unexposed) /* a built-in function's, of which clang knows no size */
        copy->size = PX_MAX(clang_Type_getSizeOf(type), 0);
    if (!clang_isVolatileQualifiedType(type))
        describe(in, copy, type);
    return copy;
}

const px_ctype *px_import_type(px_importer *in, CXType type) {
    const px_ctype *copy = copy_type(in, type);
    while (in->late_members.count) {
        px_late_member late = in->late_members.items[--in->late_members.count];
        late.whole->members.items[late.index].type = copy_type(in, late.type);
    }
    return copy;
}

const px_ctype *px_decayed(px_importer *in, const px_ctype *type) {
    if (type->kind != PX_ARRAY)
        return type;

    px_ctype *pointer = PX_NEW(in->arena, px_ctype, 1);
    *pointer = (px_ctype){PX_POINTER, type->spelling, .element = type->element,
                          .is_variable = type->element->is_variable};
    return pointer;
}

static CXType element_of(CXType type) {
    return type.kind == CXType_Pointer ? clang_getPointeeType(type)
                                       : clang_getArrayElementType(type);
}

static bool has_bound(CXType type) {
    return type.kind == CXType_ConstantArray || type.kind == CXType_VariableArray;
}

/* Gives each array level of a copy of the type its bound. libclang lists them from the innermost
 * outwards: for `int a[h][w]` they are w and then h. */
static const px_ctype *attach_bounds(px_importer *in, CXType type, px_ast *const *bounds,
                                     size_t count) {
    if (count == 0)
        return px_import_type(in, type);

    px_ctype *copy = PX_NEW(in->arena, px_ctype, 1);
    *copy = *px_import_type(in, type);
    if (has_bound(type))
        copy->bound = bounds[--count];
    copy->element = attach_bounds(in, element_of(type), bounds, count);
    return copy;
}

const px_ctype *px_with_bounds(px_importer *in, CXType written, const px_ast *node) {
    size_t expected = 0;
    for (CXType t = written; t.kind == CXType_Pointer || is_array(t); t = element_of(t))
        if (has_bound(t))
            expected++;

    /* If the counts differ, as through a typeof, there is no telling which bound is whose. */
    size_t count = node->children.count == expected ? expected : 0;
    return attach_bounds(in, written, node->children.items, count);
}
