/* Puts the replacements into the user's file. A loop becomes, in outline,
 *
 *     if (!px_nest_run(...))      the replacement's `before`
 *     #line 12                    so that every line keeps its number
 *         for (...) ...           the loop as it was, and then the replacement's `after`
 *
 * Nothing else changes, except that pragmas which no longer stand above a loop become comments. A
 * file that is to be compiled later starts by checking that it is still the same program. */
#include "translator/translate.h"

#include <stdlib.h>

typedef struct {
    size_t start, end;
} span;

/* Puts `text` in the place of some bytes, or of none. */
typedef struct {
    span old;
    const char *text;
    long order; /* among those at one place */
} edit;

typedef struct {
    px_translation *t;
    PX_VECTOR(edit) edits;
    const char *result;
} splicer;

static void add_edit(splicer *s, span old, const char *text) {
    edit made = {old, text, (long)s->edits.count};
    PX_ADD(&s->t->arena, s->edits, made);
}

static void comment_out(splicer *s, span pragma) {
    px_arena *arena = &s->t->arena;
    const char *text = px_sprint(arena, "%.*s", (int)(pragma.end - pragma.start),
                                 s->t->file.source.text + pragma.start);
    add_edit(s, pragma, px_sprint(arena, "/* %s */", px_comment_text(arena, text)));
}

/* Such as " 640" or " -1L". A definition starts with a space, unless the macro has parameters. */
static bool is_integer(const char *definition) {
    size_t sign = strspn(definition, " -");
    size_t digits = strspn(definition + sign, "0123456789");
    return digits && !definition[sign + digits + strspn(definition + sign + digits, "uUlL")];
}

/* The preprocessor can compare only integers, so any other change of value is an error. */
static void check_switch(px_text *text, const px_switch *macro) {
    const char *name = macro->name;
    const char *value = macro->definition;

    if (!value)
        px_text_add(text, "#ifdef %s\n", name);
    else if (is_integer(value))
        px_text_add(text, "#if !defined %s || (%s + 0) !=%s\n", name, name, value);
    else
        px_text_add(text, "#ifndef %s\n", name);
    px_text_add(text,
                "#pragma message \"%s is not as it was for pixmesh translate, so the loops run as "
                "written\"\n"
                "#define PX_STALE\n",
                name);

    bool is_other_value = value && !is_integer(value) && *value == ' ' && value[1];
    if (is_other_value)
        px_text_add(
            text,
            "#elif !defined __cplusplus\n"
            "__extension__ _Static_assert(!__builtin_strcmp(PX_TEXT((%s)), PX_TEXT((%s))),\n"
            "    \"%s is not as it was for pixmesh translate\");\n",
            name, value + 1, name);
    px_text_add(text, "#endif\n");
}

/* Defines PX_STALE if the file is compiled with other macros than it was translated with. */
static const char *check_switches(px_translation *t) {
    px_text text = {0};
    px_text_add(&text, "#define PX_QUOTE(words) #words\n#define PX_TEXT(words) PX_QUOTE(words)\n");
    PX_EACH(macro, t->file.switches)
        check_switch(&text, macro);
    return px_adopt(&t->arena, &text);
}

/* Keeps the code out of a stale file. The lines that follow are numbered from `line`. */
static const char *unless_stale(splicer *s, const char *code, int line) {
    return px_sprint(&s->t->arena, "\n#ifndef PX_STALE\n%s\n#endif\n#line %d\n", code, line);
}

static const char *or_empty(const char *text) {
    return text ? text : "";
}

static void wrap_loop(splicer *s, const px_site *site, const px_replacement *replacement) {
    px_arena *arena = &s->t->arena;
    const char *opening = replacement->before;
    const char *after = replacement->after;
    if (site->declarations || site->prologue) {
        opening = px_sprint(arena, "{ %s%s%s", or_empty(site->declarations),
                            or_empty(site->prologue), opening);
        after = px_sprint(arena, "%s%s }", after, or_empty(site->epilogue));
    }
    const char *before = px_sprint(arena, "%s#line %d\n", opening, site->numbered_line);

    if (s->t->file.switches.count) {
        int last_line = site->numbered_line;
        for (size_t i = site->start; i < site->end; i++)
            if (s->t->file.source.text[i] == '\n')
                last_line++;
        before = unless_stale(s, opening, site->numbered_line);
        after = unless_stale(s, after, last_line);
    }

    add_edit(s, (span){site->start, site->start},
             px_sprint(arena, "%s%*s", before, site->position.column - 1, ""));
    add_edit(s, (span){site->end, site->end}, after);
    s->edits.items[s->edits.count - 1].order *= -1; /* an inner loop closes before an outer one */
}

static void edit_loop(splicer *s, const px_decision *d) {
    const px_site *site = d->site;
    bool is_taken = d->fate == PX_REPLACED || d->fate == PX_ENCLOSES;

    /* The user's OpenMP pragma is kept only above a loop that stays, and only if the target does
     * not turn OpenMP on by itself. */
    bool keeps_openmp = d->fate == PX_STAYS && !s->t->target->needs_openmp;
    bool loses_simd = !site->marking && site->pragma_end && is_taken && *d->replacement.before;
    if (site->marking == PX_MARKED_MESH || (site->marking == PX_MARKED_OPENMP && !keeps_openmp) ||
        loses_simd)
        comment_out(s, (span){site->pragma_start, site->pragma_end});
    if (d->series)
        wrap_loop(s, d->series, &d->joint);
    if (is_taken && *d->replacement.before)
        wrap_loop(s, site, &d->replacement);
}

static int by_position(const void *first, const void *second) {
    const edit *a = first;
    const edit *b = second;
    if (a->old.start != b->old.start)
        return a->old.start < b->old.start ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

/* Adds what goes before the user's first line. */
static void add_heading(splicer *s) {
    px_translation *t = s->t;
    px_source source = t->file.source;
    span top = {px_byte_order_mark(source.text), px_byte_order_mark(source.text)};

    if (t->file.switches.count)
        add_edit(s, top, check_switches(t));
    if (t->guard)
        add_edit(s, top, t->guard);

    add_edit(s, top, t->target->preamble);
    PX_EACH(d, t->loops)
        if (d->fate == PX_REPLACED && d->replacement.declarations)
            add_edit(s, top, d->replacement.declarations);

    const char *name = px_string_literal(&t->arena, source.name, strlen(source.name));
    add_edit(s, top, px_sprint(&t->arena, "%s#line 1 %s\n", t->target->opening, name));
}

static bool splice(void *context) {
    splicer *s = context;
    add_heading(s);
    PX_EACH(d, s->t->loops)
        edit_loop(s, d);
    qsort(s->edits.items, s->edits.count, sizeof *s->edits.items, by_position);

    /* Copy the file, making each edit on the way. */
    const char *original = s->t->file.source.text;
    px_text text = {0};
    size_t done = 0;
    PX_EACH(e, s->edits) {
        px_text_add(&text, "%.*s%s", (int)(e->old.start - done), original + done, e->text);
        done = e->old.end;
    }
    px_text_add(&text, "%s%s", original + done, s->t->target->closing);
    s->result = px_adopt(&s->t->arena, &text);
    return true;
}

const char *px_translated_text(px_translation *t, px_error *error) {
    splicer s = {t};
    PX_EACH(d, t->loops)
        if (d->is_wanted)
            return px_arena_run(&t->arena, splice, &s, error) ? s.result : NULL;
    return t->file.source.text;
}
