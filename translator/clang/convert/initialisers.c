/* Initialisers, as assignments. libclang shows a list as it was written, so the rules for
 * designators and missing braces are followed again here.
 *
 *     int m[2][2] = {1, 2, [1] = {3}};    ->    zero all of m; m[0] = 1; m[1] = 2; m[2] = 3;
 */
#include "translator/clang/convert/convert.h"

/* A braced list, and how much of it has been used. */
typedef struct {
    const px_ast *list;
    size_t next;
} item_list;

static bool is_aggregate(const px_ctype *type) {
    return type->kind == PX_ARRAY || type->kind == PX_STRUCT;
}

static size_t part_count(const px_ctype *type) {
    return type->kind == PX_ARRAY ? (size_t)type->length : type->members.count;
}

static px_place part_of(px_converter *c, px_place whole, size_t index) {
    if (whole.type->kind == PX_STRUCT)
        return px_member_place(c, whole, index);
    return px_offset(c, px_first_element(c, whole), px_long(c->ir, (int64_t)index));
}

static size_t designated_part(px_converter *c, const px_ctype *whole, const px_ast *designator) {
    if (designator->kind == CXCursor_MemberRef)
        return px_find_member(c, whole, designator);
    return (size_t)px_value_of(c, designator)->bits;
}

static const px_ast *peek(const item_list *items) {
    return items->next < items->list->children.count ? px_child(items->list, items->next) : NULL;
}

static void take_list(px_converter *c, px_place place, const px_ast *list);

/* Starts the place with `item`, and goes on to further items if it has no braces of its own. */
static void take(px_converter *c, px_place place, const px_ast *item, item_list *items) {
    if (item->kind == CXCursor_InitListExpr) {
        take_list(c, place, item);
    } else if (item->kind == CXCursor_UnexposedExpr || item->kind == CXCursor_StringLiteral) {
        px_decline_construct(c, item);
    } else if (!is_aggregate(place.type) || px_same_layout(place.type, item->type)) {
        px_set(c, place, item);
    } else if (place.type->has_anonymous_members) {
        take_list(c, place, item);
    } else {
        /* Its braces are left out. It takes items until it is full, or a designator comes. */
        for (size_t i = 0; i < part_count(place.type); i++) {
            take(c, part_of(c, place, i), item, items);
            item = peek(items);
            if (!item || item->kind == PX_DESIGNATION || i + 1 == part_count(place.type))
                return;
            items->next++;
        }
    }
}

static void take_list(px_converter *c, px_place place, const px_ast *list) {
    px_descend(c, list);
    if (place.type->has_anonymous_members)
        px_decline(c, list, "it initialises a struct that has an anonymous member");

    item_list items = {list};
    if (!is_aggregate(place.type) && peek(&items))
        take(c, place, px_child(list, 0), &items);

    /* An aggregate that is given twice would have to be zeroed in between, so that is refused. */
    size_t reached = 0;
    for (size_t part = 0; is_aggregate(place.type) && peek(&items); part++) {
        const px_ast *item = px_child(list, items.next++);
        if (item->kind == PX_DESIGNATION) {
            part = designated_part(c, place.type, px_child(item, 0));
            item = px_child(item, 1);
        } else if (item->kind == CXCursor_UnexposedExpr) {
            px_decline(c, item, "it uses a designator of several levels");
        }
        if (part >= part_count(place.type))
            continue; /* compilers only warn of too many items */

        px_place inner = part_of(c, place, part);
        if (part < reached && is_aggregate(inner.type))
            px_decline(c, item, "it initialises the parts of an aggregate out of order");
        reached = PX_MAX(reached, part + 1);
        take(c, inner, item, &items);
    }
    px_ascend(c);
}

/* Whether the list plainly leaves nothing to be zeroed. */
static bool is_complete(const px_ctype *type, const px_ast *item) {
    if (item->kind != CXCursor_InitListExpr)
        return item->kind != PX_DESIGNATION &&
               (!is_aggregate(type) || px_same_layout(type, item->type));
    if (!is_aggregate(type) || item->children.count != part_count(type))
        return false;

    for (size_t i = 0; i < item->children.count; i++)
        if (!is_complete(type->kind == PX_ARRAY ? type->element : type->members.items[i].type,
                         px_child(item, i)))
            return false;
    return true;
}

void px_initialise(px_converter *c, px_place place, const px_ast *initialiser) {
    if (initialiser->kind != CXCursor_InitListExpr) {
        px_set(c, place, initialiser);
        return;
    }

    if (!is_complete(place.type, initialiser))
        px_fill(c, place, px_int(c->ir, 0), px_long(c->ir, 1));
    take_list(c, place, initialiser);
}

/* Converts the initialiser as if for a local array, and reads the constants off the assignments,
 * which are then thrown away. */
const uint64_t *px_table_of(px_converter *c, const px_c_symbol *symbol) {
    px_position position = c->position;
    px_body assignments = {0};
    px_body *outer = px_redirect(c, &assignments);
    px_cell *model = px_local_cell(c, symbol->name, symbol->type);
    take_list(c, px_place_in(c, model), symbol->initialiser);
    px_redirect(c, outer);

    uint64_t *table = PX_NEW(c->arena, uint64_t, (size_t)model->object->length);
    PX_EACH(s, assignments)
        if ((*s)->kind == PX_DO_ASSIGN)
            table[(*s)->target->operands[0]->bits] = (*s)->value->bits;

    c->position = position;
    return table;
}
