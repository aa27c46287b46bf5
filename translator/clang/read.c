/* Reads a file of C into the sites of ir/source.h, in two steps:
 *
 *     parse/      has libclang parse the text, and copies its tree into the one of syntax.h
 *     convert/    reads each loop's pragmas, and turns it into IR or says why it cannot
 *
 * Invalid C fails the whole file. A loop that is only outside the subset gets a refusal, and the
 * translator decides later whether that matters. */
#include "translator/clang/read.h"

#include "translator/clang/convert/convert.h"
#include "translator/clang/parse/preprocessed.h"

/* In `for (...) SWAP(a, b);` the macro may make several statements, of which only the first is the
 * loop's body. Then a statement after the loop starts before the loop's text ends. */
static bool ends_within_macro(const px_ast *loop) {
    for (const px_ast *node = loop; node->parent; node = node->parent) {
        for (size_t i = node->index + 1; i < node->parent->children.count; i++) {
            const px_ast *later = px_child(node->parent, i);
            if (later->start < loop->end && later->kind != CXCursor_NullStmt)
                return true;
        }
        if (node->parent->kind == CXCursor_CompoundStmt && node->parent->end == loop->end)
            return true; /* the macro also closes a block around it */
        if (px_last_child(node->parent) != node)
            break;
    }
    return false;
}

/* For the first of the file's loops that has none yet. */
static void add_site(px_c_file *file, px_ast *const *loops, bool may_count) {
    const px_ast *node = loops[file->sites.count];
    px_site *site = PX_NEW(file->arena, px_site, 1);
    *site = (px_site){.position = node->position,
                      .start = node->start,
                      .end = node->end,
                      .numbered_line = node->numbered_line,
                      .may_count = may_count,
                      .ir = {file->arena}};

    /* The loop around it is the site before, or one around that. */
    site->parent = file->sites.count ? file->sites.items[file->sites.count - 1] : NULL;
    while (site->parent && site->parent->end <= site->start)
        site->parent = site->parent->parent;

    if (node->parent->kind == CXCursor_CompoundStmt && node->index > 0)
        for (size_t i = 0; i < file->sites.count; i++)
            if (loops[i] == px_child(node->parent, node->index - 1))
                site->previous = file->sites.items[i];

    /* New text goes around a translated loop, so its start and end must be plain. */
    if (node->is_implicit)
        site->refusal = (px_remark){
            site->position, "its 'for' comes from a macro, and is not the first thing in it"};
    else if (!px_is_loop(node))
        site->refusal = (px_remark){site->position, "a macro or an #if hides its clauses"};
    else if (node->end == SIZE_MAX || ends_within_macro(node))
        site->refusal = (px_remark){site->position, "it ends in a macro or in another file"};
    PX_ADD(file->arena, file->sites, site);
}

/* A `while` or `do` that a macro writes is seldom a loop to its user, and `do ... while (0)` never.
 */
static void drop_false_loops(px_syntax *syntax) {
    size_t count = 0;
    PX_EACH(each, syntax->loops) {
        const px_ast *loop = *each;
        bool is_while = loop->kind == CXCursor_WhileStmt || loop->kind == CXCursor_DoStmt;
        if (!is_while || !(loop->is_implicit || px_runs_once(loop)))
            syntax->loops.items[count++] = *each;
    }
    syntax->loops.count = count;
}

static void note_parameters(const px_syntax *syntax, px_c_file *file) {
    const px_ast *definition = px_choose_function(syntax, &(px_error){0});
    PX_EACH(function, syntax->functions)
        if (strcmp((*function)->symbol->name, "main") == 0)
            return;
    for (size_t i = 0; definition && i + 1 < definition->children.count; i++)
        PX_ADD(file->arena, file->parameters, px_child(definition, i)->symbol->name);
}

bool px_read_c(const px_c_request *request, px_arena *arena, px_c_file *file, px_error *error) {
    px_syntax syntax = {arena};
    *file = (px_c_file){arena};
    if (!px_parse_c(request, &syntax, error))
        return false;
    file->source = syntax.source;
    file->length = strlen(syntax.source.text);

    const char *output = syntax.compiler.preprocessed;
    syntax.lacks_openmp = output && !strstr(output, "#define _OPENMP ");
    if (output && request->wants_switches)
        file->switches = px_find_switches(arena, output, syntax.source.text);
    if (request->wants_switches && px_disregards_openmp(&syntax))
        PX_ADD(arena, file->switches, (px_switch){"_OPENMP"});

    bool may_count =
        strstr(syntax.source.text, "__COUNTER__") || (output && strstr(output, "__COUNTER__"));
    drop_false_loops(&syntax);
    PX_EACH(loop, syntax.loops)
        add_site(file, syntax.loops.items, may_count);
    if (!px_mark_sites(&syntax, file->sites.items, error))
        return false;

    note_parameters(&syntax, file);
    px_converter converter = {.arena = arena, .compiler = syntax.compiler, .source = syntax.source};
    if (request->wants_function) {
        const px_ast *definition = px_choose_function(&syntax, error);
        if (!definition || !px_convert_function(&converter, definition, file, error))
            return false;
    }
    for (size_t i = 0; i < file->sites.count; i++)
        if (!file->sites.items[i]->refusal.text)
            px_convert_site(&converter, syntax.loops.items[i], file->sites.items[i]);
    return true;
}
