/* Gathers what scalars.c and dependence.c find into one verdict, with a reason for the user. */
#include "translator/analysis/findings.h"

#include <ctype.h>

enum { LONGEST_QUOTE = 60, LONGEST_REASON = 300 };

void px_add_verdict(px_ir *ir, px_verdict *verdict, px_verdict_kind kind, px_position position,
                    const char *format, ...) {
    if (verdict->kind >= PX_SERIAL)
        return;

    va_list arguments;
    va_start(arguments, format);
    const char *text = px_sprint_list(ir->arena, format, arguments);
    va_end(arguments);

    const char *before = kind < PX_SERIAL ? verdict->reason.text : NULL;
    if (before && strlen(before) > LONGEST_REASON)
        text = before;
    else if (before)
        text = px_sprint(ir->arena, "%s; %s", before, text);
    *verdict = (px_verdict){PX_MAX(kind, verdict->kind), {position, text}};
}

const char *px_quote(const px_analysis *a, const px_expr *element) {
    /* Take names, members and whatever is in brackets: `*p`, `m->data[y * w + x]`. */
    const char *start = px_text_at(a->source, element->position);
    const char *end = start + strspn(start, "*");
    for (int depth = 0; *end && *end != '\n' && end - start <= LONGEST_QUOTE; end++) {
        if (strncmp(end, "->", 2) == 0)
            end++;
        else if (*end == '[' || *end == '(')
            depth++;
        else if (depth == 0 && !isalnum((unsigned char)*end) && !strchr("_.", *end))
            break;
        else if (*end == ']' || *end == ')')
            depth--;
    }

    if (end == start || end - start > LONGEST_QUOTE || *end == '\n' || !*end)
        return px_sprint(a->ir->arena, "%s[...]", element->object->name);
    return px_sprint(a->ir->arena, "%.*s", (int)(end - start), start);
}

px_findings px_examine(px_analysis *a, px_question question) {
    px_findings findings = {.selections = question.selections};
    px_verdict *verdict = &findings.verdict;

    const px_stmt *innermost = a->loop;
    for (int level = 0; level < question.levels; level++) {
        innermost = level ? innermost->body.items[0] : a->loop;
        if (px_scope_of(a, innermost)->is_uncertain)
            px_add_verdict(a->ir, verdict, PX_UNSUPPORTED, innermost->position,
                           "its trips cannot be counted before it starts: a bound changes, or the "
                           "counter wraps");
    }

    PX_EACH(selection, question.selections) {
        PX_EACH(variable, selection->variables)
            px_add_verdict(a->ir, verdict, PX_REDUCTION, selection->position,
                           "'%s' is from the %s iteration that reaches the %s", (*variable)->name,
                           selection->prefers_last ? "last" : "first",
                           selection->op == PX_C_MAX ? "maximum" : "minimum");
    }

    px_examine_scalars(a, innermost->body, question.site, &findings);
    for (size_t i = 0; i < a->usage.count && verdict->kind < PX_SERIAL; i++) {
        px_object *object = a->ir->objects.items[i];
        bool is_new_each_time = px_used(a->usage, object, PX_DECLARED);
        if (object->is_array && px_used(a->usage, object, PX_WRITTEN) && !is_new_each_time)
            px_examine_array(a, object, question, &findings);
    }

    const char *too_hard = "its subscripts and conditions are too intricate to analyse";
    if (px_gave_up(a))
        *verdict = (px_verdict){PX_UNSUPPORTED, {a->loop->position, too_hard}};
    if (!verdict->reason.text)
        verdict->reason = (px_remark){a->loop->position, "no iteration depends on another"};
    return findings;
}
