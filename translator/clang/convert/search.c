/* A *search* is a loop that only reads until it leaves. All its trips run at once, to find the
 * first that would leave. The host then runs just that one, as it was written:
 *
 *     for (i = 0; i < n; i++)             for (i = 0; i < n; i++)
 *         if (a[i] == key)          ->        if (a[i] == key) first = min(first, i);
 *             return i;                   if (first was set) { i = first; do BODY while (0); }
 */
#include "translator/clang/convert/convert.h"

/* The text */

static bool has_own_state(const px_ast *node) {
    PX_EACH(child, node->children)
        if (has_own_state(*child))
            return true;
    return node->kind == CXCursor_LabelStmt ||
           (node->kind == CXCursor_VarDecl && node->symbol->is_static);
}

/* The text of the site's body, if a second copy of that would do the same; else NULL. */
static const char *repeatable_body(px_converter *c, const px_site *site) {
    const px_ast *body = px_last_child(c->site);
    if (body->is_implicit || body->start <= site->start || body->start >= site->end ||
        site->may_count || has_own_state(body))
        return NULL;

    const char *text =
        px_sprint(c->arena, "%.*s", (int)(site->end - body->start), c->source.text + body->start);
    return strchr(text, '#') || strstr(text, "Pragma") ? NULL : text;
}

static int line_at(const px_converter *c, const px_site *site, size_t offset) {
    int line = site->numbered_line;
    for (size_t at = site->start; at < offset; at++)
        line += c->source.text[at] == '\n';
    return line;
}

/* The statements */

/* Whether a detour may be taken before the variable has been assigned. */
static bool may_leave_without(const px_converter *c, px_body body, const px_object *variable) {
    for (size_t i = 0; i < body.count; i++) {
        const px_stmt *s = body.items[i];
        if (px_object_set_by(s) == variable)
            return false;
        if (px_object_set_by(s) == c->detour_mark || may_leave_without(c, s->body, variable) ||
            may_leave_without(c, s->otherwise, variable))
            return true;
        if (px_surely_assigns((px_body){body.items + i, 1}, variable))
            return false;
    }
    return false;
}

/* A trip goes on past its detour, which may have been all that ended an uncounted loop. */
static bool is_bounded(px_body body) {
    PX_EACH(s, body)
        if ((*s)->kind == PX_DO_REPEAT || !is_bounded((*s)->body) || !is_bounded((*s)->otherwise))
            return false;
    return true;
}

/* Whether the trip that leaves sets all that the trips before it would have. */
static bool only_reads(const px_converter *c, const px_stmt *loop) {
    px_usage usage = px_usage_of(c->ir, loop->body);
    bool reads_array = false;
    PX_EACH(each, c->ir->objects) {
        const px_object *object = *each;
        reads_array |= object->is_array && object->is_outer && px_used(usage, object, PX_READ);
        if (!px_used(usage, object, PX_WRITTEN) || px_used(usage, object, PX_DECLARED) ||
            object == c->detour_mark)
            continue;
        if (object->is_array || px_exposed_read(loop->body, object) ||
            may_leave_without(c, loop->body, object))
            return false;
    }
    return reads_array && is_bounded(loop->body);
}

/* The site's FOR, if the first clause gives nothing but an integer counter; else NULL. */
static px_stmt *plain_loop(const px_converter *c, px_body whole) {
    px_stmt *loop = whole.items[whole.count - 1];
    if (c->site->kind != CXCursor_ForStmt || loop->kind != PX_DO_FOR || loop->object->is_pointer)
        return NULL;
    for (size_t i = 0; i + 1 < whole.count; i++)
        if (whole.items[i]->kind != PX_DO_DECLARE)
            return NULL;

    const px_ast *start = px_child(c->site, PX_FOR_START);
    size_t declared = start->kind == CXCursor_DeclStmt ? start->children.count : 0;
    return declared == !loop->object->is_outer ? loop : NULL;
}

bool px_make_search(px_converter *c, px_site *site, px_body whole) {
    px_ir *ir = c->ir;
    px_stmt *loop = plain_loop(c, whole);
    const char *text = loop ? repeatable_body(c, site) : NULL;
    if (!text || c->turn || c->is_open_ended || !only_reads(c, loop))
        return false;

    px_object model = {
        .name = "first_exit", .type = PX_TYPE_I64, .is_outer = true, .is_live = true};
    model.spelling = px_host_name(c, "exit");
    px_object *first = px_new_object(ir, model);
    const px_expr *place = px_convert(ir, PX_TYPE_I64, px_get(ir, loop->object));
    bool rises = loop->step > 0;
    px_replace_detours(c, whole, first,
                       px_apply(ir, rises ? PX_C_MIN : PX_C_MAX, px_get(ir, first), place));
    c->first_exit = first;

    const char *unset = rises ? "__LONG_MAX__" : "-__LONG_MAX__ - 1";
    const char *type = px_c_type(loop->object->type);
    const char *declaration =
        loop->object->is_outer ? "" : px_sprint(c->arena, "__attribute__((unused)) %s ", type);
    px_append_c(c, &site->declarations, "long %s = %s; ", model.spelling, unset);
    c->last_trip = px_sprint(
        c->arena, " if (%s != %s) { %s%s = (%s)%s; do\n#line %d\n%s while (0); }\n#line %d\n",
        model.spelling, unset, declaration, px_spelling_of(loop->object), type, model.spelling,
        line_at(c, site, px_last_child(c->site)->start), text, line_at(c, site, site->end));
    px_append_c(c, &site->caveat,
                "; it is a search, so the host then runs the first iteration that leaves it");
    return true;
}
