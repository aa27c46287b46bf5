/* The usual case for OpenMP: the user's own loop, word for word, under one directive.
 *
 *     #pragma omp parallel for simd reduction(+: sum) private(t)
 *     for (i = 0; i < n; i++) { t = a[i] * b[i]; sum += t; }
 *
 * That is the easiest output to read, so most of this file asks whether it will do. */
#include "translator/native/native.h"

#include <ctype.h>

/* The next of the three clauses of a `for`, without its white space. NULL if it has a comment, a
 * directive, or an operator that would bind more loosely than a comparison. */
static const char *next_clause(px_arena *arena, const char **at) {
    px_text text = {0};
    bool is_simple = true;
    for (int depth = 0; **at; ++*at) {
        char c = **at;
        if (depth == 0 && (c == ';' || c == ')')) {
            ++*at;
            break;
        }

        if (c == '(' || c == ')')
            depth += c == '(' ? 1 : -1;
        is_simple &= !strchr("/#\\", c) && (depth > 0 || !strchr(",?&|^", c));
        if (!isspace((unsigned char)c))
            px_text_add(&text, "%c", c);
    }

    const char *clause = px_adopt(arena, &text);
    return is_simple ? clause : NULL;
}

static bool starts_with(const char *text, const char *first, const char *second) {
    size_t length = strlen(first);
    return strncmp(text, first, length) == 0 && strncmp(text + length, second, strlen(second)) == 0;
}

/* OpenMP judges a loop by its spelling, which must be like for (i = a; i < b; i += c). */
static bool is_canonical(const px_native *n) {
    px_arena *arena = n->ir->arena;
    const px_stmt *loop = n->task->loop;
    const char *name = loop->object->name;

    const char *at = n->task->search->source.text + n->task->site->start;
    if (!starts_with(at, "for", "")) /* but with a macro */
        return false;
    at += strlen("for");
    at += strspn(at, " \t\r\n");
    if (*at++ != '(' || loop->limit->type != loop->object->type ||
        px_mentions(loop->value, loop->object))
        return false;

    const char *start = next_clause(arena, &at);
    const char *test = next_clause(arena, &at);
    const char *step = next_clause(arena, &at);
    if (!start || !test || !step)
        return false;

    bool starts =
        strstr(start, px_sprint(arena, "%s=", name)) && strchr(start, '=') == strrchr(start, '=');
    bool compares = starts_with(test, name, "<") || starts_with(test, name, ">");
    bool steps = starts_with(step, name, "++") || starts_with(step, "++", name) ||
                 starts_with(step, name, "--") || starts_with(step, "--", name) ||
                 starts_with(step, name, "+=") || starts_with(step, name, "-=");
    return starts && compares && !strstr(test, "<<") && !strstr(test, ">>") && steps;
}

/* The loop's text is about to be repeated, which would change the meaning of a __COUNTER__ in it,
 * and perhaps of a directive. */
static bool can_be_repeated(const px_native *n) {
    const px_site *site = n->task->site;
    const char *text = n->task->search->source.text;
    const char *pragma = strstr(text + site->start, "Pragma");
    bool has_pragma = pragma && pragma < text + site->end;
    bool has_directive = memchr(text + site->start, '#', site->end - site->start);
    return !has_pragma && !has_directive && !site->may_count;
}

/* Under a directive, each thread would see its own. */
static bool may_use_thread_locals(const px_native *n) {
    return n->ir->uses_thread_locals || strstr(n->task->search->source.text, "threadprivate");
}

/* A clause puts each thread's copy of an array on its stack, beside the body's own. */
static bool fits_the_stack(const px_native *n, const px_band *band) {
    int64_t bytes = px_local_bytes(n->ir, n->task->loop->body);
    PX_EACH(host, n->arrays)
        if (px_sharing_of(band, host->array).is_private)
            bytes += px_bytes_of(host->array);
    return bytes <= PX_STACK_ALLOWANCE;
}

/* Whether the object needs no clause, or one can say what it needs. */
static bool clauses_suffice(const px_native *n, const px_band *band, const px_object *object) {
    px_sharing use = px_sharing_of(band, object);
    if (use.needs_copy || use.is_tally)
        return false;

    /* A clause takes only a variable's name, and does not reach into helpers that name a global. */
    bool can_be_named = px_is_plain_name(object) && !object->is_global && !object->has_no_address;
    if (object->is_array)
        return !use.is_private || (can_be_named && object->length);
    return can_be_named || !object->is_outer || !px_used(n->usage, object, PX_WRITTEN);
}

bool px_can_annotate(const px_native *n) {
    const px_banding *banding = &n->task->banding;
    const px_band *band = banding->bands.items[0];
    bool is_reshaped = n->ir->is_respelled || banding->is_distributed || banding->is_interchanged;
    if (is_reshaped || banding->verdict.kind >= PX_SERIAL || px_needs_collapse(band) ||
        band->findings.selections.count)
        return false;

    for (size_t i = 0; i < n->usage.count; i++)
        if (n->usage.of[i] && !clauses_suffice(n, band, n->ir->objects.items[i]))
            return false;
    return is_canonical(n) && can_be_repeated(n) && !may_use_thread_locals(n) &&
           fits_the_stack(n, band);
}

/* Clears `is_simd` for a clause that vectors cannot have. */
static const char *clause_for(const px_native *n, const px_scalar_finding *f, bool *is_simd) {
    px_arena *arena = n->ir->arena;
    const px_stmt *loop = n->task->loop;
    const char *name = f->variable->name;
    if (f->is_reduction)
        return px_sprint(arena, "reduction(%s: %s)", px_clause_operator(f->op), name);
    if (!f->is_needed)
        return px_sprint(arena, "private(%s)", name);

    bool is_sure = f->variable == loop->object || px_surely_assigns(loop->body, f->variable);
    *is_simd &= is_sure;
    return px_sprint(arena, "lastprivate(%s%s)", is_sure ? "" : "conditional: ", name);
}

void px_write_annotated(px_native *n) {
    const px_site *site = n->task->site;
    const px_band *band = n->task->banding.bands.items[0];
    px_text clauses = {0};
    bool is_simd = px_suits_vectors(n->ir, n->task->loop->body);

    /* OpenMP makes the counter private by itself. */
    PX_EACH(f, band->findings.scalars)
        if (f->variable->is_outer && (f->variable != n->task->loop->object || f->is_needed))
            px_text_add(&clauses, " %s", clause_for(n, f, &is_simd));

    PX_EACH(f, band->findings.arrays) {
        is_simd &= !f->is_rewritten;
        if (f->is_rewritten)
            px_text_add(&clauses, " firstprivate(%s) lastprivate(%s)", f->array->name,
                        f->array->name);
    }

    px_line(n, "#pragma omp parallel for%s%s", is_simd ? " simd" : "",
            px_adopt(n->ir->arena, &clauses));
    px_line(n, "#line %d", site->numbered_line);
    px_text_add(&n->text, "%*s%.*s\n", site->position.column - 1, "",
                (int)(site->end - site->start), n->task->search->source.text + site->start);
}
