/* What the pragmas say about each loop. Two kinds mark it as parallel:
 *
 *     #pragma mesh parallel [for] [independent] [reduction(+: sum)]
 *     #pragma omp parallel for ...
 *
 * A mistake in the first is an error. Other pragmas may rule a loop out: one that must be followed
 * by a `for` would be broken by the code that goes in front of a translated loop. */
#include "translator/clang/convert/convert.h"
#include "translator/clang/parse/lexer.h"

#include <ctype.h>

/* Reads a pragma's text a word at a time. A word is a name, or one other character. */
typedef struct {
    px_arena *arena;
    const char *rest;
} reader;

/* Passes any blanks, and measures the next word. 0 at the end. */
static size_t word_length(reader *r) {
    r->rest += strspn(r->rest, " \t");
    size_t length = 0;
    while (px_is_in_word(r->rest[length]))
        length++;
    return *r->rest ? PX_MAX(length, 1) : 0;
}

static bool accept(reader *r, const char *word) {
    size_t length = word_length(r);
    if (length != strlen(word) || !px_has_prefix(r->rest, word))
        return false;
    r->rest += length;
    return true;
}

static bool accept_any(reader *r, const char *const *words) {
    while (*words && !accept(r, *words))
        words++;
    return *words;
}

static const char *take_word(reader *r) {
    size_t length = word_length(r);
    r->rest += length;
    return px_sprint(r->arena, "%.*s", (int)length, r->rest - length);
}

/* reduction = "(" operator ":" name {"," name} ")" */
static bool read_reduction(reader *r, px_site *site) {
    static const char *const operators[] = {"+", "-", "*", "^", "min", "max", NULL};
    if (!accept(r, "("))
        return false;

    /* && and || are two words each. */
    if (accept(r, "&"))
        accept(r, "&");
    else if (accept(r, "|"))
        accept(r, "|");
    else if (!accept_any(r, operators))
        return false;
    if (!accept(r, ":"))
        return false;

    do {
        const char *name = take_word(r);
        if (!px_is_in_word(*name) || isdigit((unsigned char)*name))
            return false;
        PX_ADD(r->arena, site->reduction_variables, name);
    } while (accept(r, ","));
    return accept(r, ")");
}

static bool unexpected(reader *r, const char *const *expected, const char *what, px_error *error) {
    px_suggestion suggestion = {.typed = take_word(r)};
    if (!*suggestion.typed)
        return px_fail(error, "expected %s after '#pragma mesh'", what);
    px_suggest_among(&suggestion, expected);
    return px_fail(error, "expected %s in '#pragma mesh', not '%s'%s", what, suggestion.typed,
                   suggestion.hint);
}

/* mesh = "parallel" ["for"] {[","] ("independent" | "reduction" reduction)} */
static bool read_mesh(reader *r, px_site *site, px_error *error) {
    static const char *const directives[] = {"parallel", NULL};
    static const char *const clauses[] = {"independent", "reduction", NULL};
    if (!accept(r, "parallel"))
        return unexpected(r, directives, "'parallel'", error);
    accept(r, "for");

    while (word_length(r)) {
        accept(r, ",");
        if (accept(r, "independent"))
            site->independent = true;
        else if (!accept(r, "reduction"))
            return unexpected(r, clauses, "'independent' or 'reduction'", error);
        else if (!read_reduction(r, site))
            return px_fail(error, "expected 'reduction(OPERATOR: VARIABLE, ...)', where the "
                                  "operator is one of + - * & | ^ && || min max");
    }
    return true;
}

/* Only reductions matter. The other clauses say how to share out work that means the same when done
 * in order. */
static void read_openmp(reader *r, px_site *site) {
    while (word_length(r))
        if (strcmp(take_word(r), "reduction") == 0)
            read_reduction(r, site);
}

/* A loop hint, such as `GCC unroll`, must be followed by its loop. A hidden pragma may be one. */
typedef enum { HARMLESS, MESH, OPENMP_LOOP, OPENMP_SIMD, OPENMP_OTHER, LOOP_HINT } pragma_kind;

/* Leaves the reader after the words that tell the kind. */
static pragma_kind classify(reader *r) {
    static const char *const hints[] = {"unroll", "ivdep", "novector", NULL};
    if (accept(r, "mesh"))
        return MESH;
    if (accept(r, "omp")) {
        if (accept(r, "simd"))
            return OPENMP_SIMD;
        return accept(r, "parallel") && accept(r, "for") ? OPENMP_LOOP : OPENMP_OTHER;
    }
    if (accept(r, PX_HIDDEN_PRAGMA) || (accept(r, "GCC") && accept_any(r, hints)))
        return LOOP_HINT;
    return HARMLESS;
}

static pragma_kind kind_of(const px_pragma *pragma) {
    return classify(&(reader){NULL, pragma->text});
}

/* Whether the compiler ignores it. No macro tells of -fopenmp-simd, so `simd` always counts. */
static bool is_disregarded(const px_syntax *syntax, const px_pragma *pragma) {
    pragma_kind kind = kind_of(pragma);
    return syntax->lacks_openmp && (kind == OPENMP_OTHER || kind == OPENMP_LOOP) &&
           !strstr(pragma->text, "simd");
}

static void refuse(const px_syntax *syntax, px_site *site, const char *relation,
                   const px_pragma *pragma) {
    int length = (int)strlen(pragma->text);
    while (length && pragma->text[length - 1] == ' ')
        length--;

    const char *reason = "it follows a pragma that a macro puts together";
    if (strcmp(pragma->text, PX_HIDDEN_PRAGMA) != 0)
        reason = px_sprint(syntax->arena, "it %s '#pragma %.*s'", relation, length, pragma->text);
    site->refusal = (px_remark){pragma->position, reason};
}

static void mark(px_site *site, px_marking marking, const px_pragma *pragma) {
    site->marking = marking;
    site->pragma_start = pragma->span.start;
    site->pragma_end = pragma->span.end;
}

/* `site` is the loop that follows the pragma, or NULL. */
static bool apply(const px_syntax *syntax, const px_pragma *pragma, px_site *site,
                  px_error *error) {
    reader r = {syntax->arena, pragma->text};
    pragma_kind kind = classify(&r);
    if (kind == MESH) {
        /* A mistake in the pragma itself is reported even if no loop follows. */
        if (!read_mesh(&r, site ? site : &(px_site){0}, error))
            return false;
        if (!site)
            return px_fail(error,
                           "'#pragma mesh parallel' must be followed by a 'for' or 'while' loop");
        if (site->marking == PX_MARKED_MESH)
            return px_fail(error, "this loop already has a '#pragma mesh'");

        if (site->pragma_end)
            site->refusal = (px_remark){pragma->position, "it also has an OpenMP pragma"};
        if (pragma->is_part_of_macro && !site->refusal.text)
            site->refusal = (px_remark){pragma->position, "its pragma is only a part of a macro"};
        mark(site, PX_MARKED_MESH, pragma);
    } else if (site && kind == OPENMP_LOOP && !site->marking && !pragma->is_part_of_macro) {
        read_openmp(&r, site);
        mark(site, PX_MARKED_OPENMP, pragma);
    } else if (site && kind == OPENMP_SIMD && !site->marking && !pragma->is_part_of_macro) {
        mark(site, PX_UNMARKED, pragma);
    } else if (site && kind != HARMLESS && !is_disregarded(syntax, pragma)) {
        refuse(syntax, site, "follows", pragma);
    }
    return true;
}

/* Whether a pragma needs the loops within its statement to be left as they are. */
static bool governs_inner_loops(const px_pragma *pragma) {
    pragma_kind kind = kind_of(pragma);
    bool spans_loops = strstr(pragma->text, "collapse") || strstr(pragma->text, "ordered");
    return kind == OPENMP_OTHER || kind == OPENMP_SIMD || (kind == OPENMP_LOOP && spans_loops);
}

bool px_disregards_openmp(const px_syntax *syntax) {
    PX_EACH(pragma, syntax->pragmas)
        if (is_disregarded(syntax, pragma) && governs_inner_loops(pragma))
            return true;
    return false;
}

static void check_surroundings(const px_syntax *syntax, const px_ast *loop, px_site *site) {
    const px_pragma *all = syntax->pragmas.items;
    size_t count = syntax->pragmas.count;

    /* Within it, a pragma such as `omp critical` would be lost. */
    size_t inner = PX_FIRST_PAST(syntax->pragmas, next, site->start);
    for (size_t i = inner; i < count && all[i].next < site->end; i++)
        if (kind_of(&all[i]) == OPENMP_OTHER && !is_disregarded(syntax, &all[i]))
            refuse(syntax, site, "holds", &all[i]);

    /* Around it, each enclosing statement may have pragmas of its own. */
    for (const px_ast *node = loop->parent; node->parent; node = node->parent) {
        size_t own = PX_FIRST_PAST(syntax->pragmas, next, node->start - 1);
        for (size_t i = own; i < count && all[i].next == node->start; i++)
            if (node->start != SIZE_MAX && governs_inner_loops(&all[i]) &&
                !is_disregarded(syntax, &all[i]))
                refuse(syntax, site, "lies within", &all[i]);
    }
}

bool px_mark_sites(const px_syntax *syntax, px_site *const *sites, px_error *error) {
    /* The pragmas and the sites are both in the order of the text. */
    size_t count = syntax->loops.count;
    size_t at = 0;
    PX_EACH(pragma, syntax->pragmas) {
        while (at < count && sites[at]->start < pragma->next)
            at++;
        px_site *site = at < count && sites[at]->start == pragma->next ? sites[at] : NULL;
        if (!apply(syntax, pragma, site, error)) {
            px_locate(error, syntax->source, pragma->position);
            return false;
        }
    }

    for (size_t i = 0; i < count; i++)
        if (!sites[i]->refusal.text)
            check_surroundings(syntax, syntax->loops.items[i], sites[i]);
    return true;
}
