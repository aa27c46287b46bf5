/* Finds where each token of a preprocessor's output stands in the file. The output gives only
 * lines. So each line is read as a pattern, in which a use of a macro is a wildcard:
 *
 *     written    out[i] = MAX(in[i], 0);
 *     pattern    out[i] = * ;
 *     parsed     out[i] = ((in[i]) > (0) ? (in[i]) : (0));
 *
 * The tokens between two wildcards are a run. Each run is placed among the parsed tokens as early
 * as it can go, and then as late. If the two places agree, its tokens are found, and the parsed
 * tokens between two such runs came from the macros between them. If they differ, the run is taken
 * as a part of the macros on either side of it, since a wrong place would cut the user's file in
 * the wrong place. */
#include "translator/clang/parse/preprocessed.h"

typedef struct {
    size_t first, count;     /* among the written tokens */
    size_t earliest, latest; /* places where it fits, among the parsed ones */
} run;

/* The tokens of one text, and those of them that are being matched. */
typedef struct {
    px_c_tokens tokens;
    size_t first, end;
    int *depths; /* of brackets, after each token, from the start of its line */
} side;

typedef struct {
    px_arena *arena;
    const char *text;
    px_excerpt excerpt;
    side written, parsed;
    PX_VECTOR(run) runs;
    bool heeds_depth; /* tokens agree only if they are at the same depth too */
    size_t steps;     /* of comparison that the line may still take, so that none takes for ever */
    px_origins origins; /* one for each parsed token so far, so its count is the next one's index */
} tracer;

/* 1 if the token is one of the opening brackets, -1 if it is one of the closing ones, else 0. */
static int nesting(px_c_token token, const char *opening, const char *closing) {
    if (strchr(opening, token.first))
        return 1;
    return strchr(closing, token.first) ? -1 : 0;
}

static void measure_depths(side *s) {
    int depth = 0;
    for (size_t i = s->first; i < s->end; i++) {
        depth += nesting(s->tokens.items[i], "([{", ")]}");
        s->depths[i] = depth;
    }
}

static bool is_code(const side *s, size_t at) {
    return at < s->tokens.count && !s->tokens.items[at].is_directive;
}

static bool is_macro(const tracer *t, size_t at) {
    return is_code(&t->written, at) &&
           px_may_be_macro(&t->excerpt, t->text, t->written.tokens.items[at]);
}

/* Passes a macro's name and every list in parentheses that follows, since even a macro that takes
 * no arguments may expand to the name of one that does. False if a directive comes among them. */
static bool pass_macro(side *s) {
    int depth = 0;
    for (s->end++; is_code(s, s->end); s->end++) {
        px_c_token token = s->tokens.items[s->end];
        if (depth == 0 && token.first != '(')
            break;
        depth += nesting(token, "(", ")");
    }
    return depth == 0;
}

/* Takes a line of the file, with the further ones that its macros' arguments reach. The first and
 * last runs may be empty. False if it is not clear where a macro ends. */
static bool read_pattern(tracer *t) {
    side *s = &t->written;
    bool is_clear = true;
    t->runs.count = 0;
    PX_ADD(t->arena, t->runs, (run){s->first});

    do {
        run *last = &t->runs.items[t->runs.count - 1];
        if (!is_macro(t, s->end)) {
            last->count++;
            s->end++;
            continue;
        }

        /* Macros that follow one another are one wildcard. */
        is_clear &= pass_macro(s);
        if (last->count || t->runs.count == 1)
            PX_ADD(t->arena, t->runs, (run){s->end});
        else
            last->first = s->end;
    } while (s->end < s->tokens.count && !s->tokens.items[s->end].starts_line);
    return is_clear;
}

/* How many tokens agree from those two places on, up to the most. */
static size_t agreement(tracer *t, size_t written, size_t parsed, size_t most) {
    size_t count = 0;
    for (; count < most && parsed + count < t->parsed.end && t->steps; count++) {
        t->steps--;
        size_t w = written + count;
        size_t p = parsed + count;
        if (t->written.tokens.items[w].hash != t->parsed.tokens.items[p].hash ||
            (t->heeds_depth && t->written.depths[w] != t->parsed.depths[p]))
            break;
    }
    return count;
}

static bool fits(tracer *t, const run *r, size_t place) {
    return agreement(t, r->first, place, r->count) == r->count;
}

/* Fills in where each run can go. False if the pattern does not fit, or takes too many steps. */
static bool match(tracer *t) {
    /* The first and the last run are tied to the ends of the line. If they are one and the same, it
     * must fill the line. */
    run *head = t->runs.items;
    run *tail = head + t->runs.count - 1;
    if (tail->count > t->parsed.end - t->parsed.first)
        return false;
    head->earliest = head->latest = t->parsed.first;
    tail->earliest = tail->latest = t->parsed.end - tail->count;
    if (head->earliest != t->parsed.first || !fits(t, head, head->earliest) ||
        !fits(t, tail, tail->earliest))
        return false;

    /* Forwards, the others take the first place that fits. None may overlap the last run. */
    size_t place = head->earliest + head->count;
    for (run *r = head + 1; r < tail && place <= tail->earliest; r++) {
        while (place < tail->earliest && !fits(t, r, place))
            place++;
        r->earliest = place;
        place += r->count;
    }
    if (head != tail && place > tail->earliest)
        return false;

    /* Backwards, they take the last. */
    for (size_t i = t->runs.count - 1; i-- > 1;) {
        run *r = head + i;
        r->latest = r[1].latest - r->count;
        while (r->latest > r->earliest && !fits(t, r, r->latest))
            r->latest--;
    }
    return t->steps > 0;
}

/* Notes that the parsed tokens up to `end` came from the macros written from `first` to `last`.
 *
 * A message should point at `in[i]` and not at `MAX`. So tokens that repeat a stretch of the
 * arguments take the positions of the longest such stretch, and the rest that of the macro. A
 * stretch starts only at a word or a number, since a bracket or a comma would match by chance.
 *
 * `is_sure` says that the macros are known to end at `last`. */
static void add_expansion(tracer *t, size_t end, size_t first, size_t last, bool is_sure) {
    const px_c_token *written = t->written.tokens.items;
    px_byte_range whole = {written[first].span.start, is_sure ? written[last].span.end : SIZE_MAX};
    size_t start = t->origins.count;
    bool is_alone = is_sure && end - t->origins.count == 1;
    t->heeds_depth = false;

    size_t source = first; /* the next token of the stretch, */
    size_t repeated = 0;   /* and how many it has left */
    for (size_t at = t->origins.count; at < end; at++) {
        px_c_token token = t->parsed.tokens.items[at];
        bool seeks = repeated == 0 && px_is_in_word(token.first);
        for (size_t i = first + 1; seeks && i <= last && t->steps; i++) {
            size_t length = agreement(t, i, at, last + 1 - i);
            if (length > repeated) {
                source = i;
                repeated = length;
            }
        }

        px_origin origin = {token.span,
                            whole,
                            written[first].position,
                            .is_from_macro = true,
                            .is_alone = is_alone,
                            .is_first = is_sure && t->origins.count == start};
        if (repeated) {
            origin.position = written[source++].position;
            repeated--;
        }
        PX_ADD(t->arena, t->origins, origin);
    }
}

/* Gives origins to a line that has been matched. */
static void add_runs(tracer *t) {
    size_t unplaced = t->written.first;
    PX_EACH(r, t->runs) {
        if (r->earliest != r->latest)
            continue;
        if (unplaced < r->first)
            add_expansion(t, r->earliest, unplaced, r->first - 1, true);

        for (size_t i = 0; i < r->count; i++) {
            px_c_token token = t->written.tokens.items[r->first + i];
            px_byte_range parsed = t->parsed.tokens.items[r->earliest + i].span;
            PX_ADD(t->arena, t->origins,
                   (px_origin){parsed, token.span, token.position, .is_alone = true});
        }
        unplaced = r->first + r->count;
    }
}

static int line_of(const side *s, size_t at) {
    return s->tokens.items[at].position.line;
}

/* Chooses the next tokens of the output, and the line of the file that they are from, and reads
 * that as a pattern. Lines that left nothing in the output are skipped. */
static bool choose_line(tracer *t) {
    side *written = &t->written;
    side *parsed = &t->parsed;
    parsed->first = parsed->end++;
    written->first = PX_MIN(written->end, written->tokens.count - 1);
    while (written->first + 1 < written->tokens.count &&
           line_of(written, written->first + 1) <= line_of(parsed, parsed->first) &&
           line_of(written, written->first) < line_of(parsed, parsed->first))
        written->first++;

    written->end = written->first;
    bool is_clear = read_pattern(t);
    int next_line =
        written->end < written->tokens.count ? line_of(written, written->end) : INT32_MAX;
    while (parsed->end < parsed->tokens.count && line_of(parsed, parsed->end) < next_line)
        parsed->end++;
    return is_clear;
}

static void trace_line(tracer *t) {
    enum { STEPS_PER_TOKEN = 1000 };
    bool is_clear = choose_line(t);
    measure_depths(&t->written);
    measure_depths(&t->parsed);
    t->steps = STEPS_PER_TOKEN * (t->parsed.end - t->parsed.first);

    /* Most macros close the brackets that they open, and assuming so leaves most runs only one
     * place. The second try is for the other macros. */
    t->heeds_depth = true;
    bool matches = is_clear && match(t);
    t->heeds_depth = false;
    if (is_clear && !matches)
        matches = match(t);

    /* Failing both, the whole line counts as one macro whose end is unknown. */
    if (matches)
        add_runs(t);
    else
        add_expansion(t, t->parsed.end, t->written.first, t->written.end - 1, false);
}

px_origins px_trace_origins(px_arena *arena, const char *output, size_t inclusion,
                            const char *text) {
    px_c_tokens written = {0};
    px_c_lexer lexer = px_lexer_at(text, 0);
    for (px_c_token token; px_read_token(&lexer, &token);)
        PX_ADD(arena, written, token);

    tracer t = {arena, text, px_excerpt_of(arena, output, inclusion, text, written)};
    t.written = (side){written, .depths = PX_NEW(arena, int, written.count)};
    t.parsed = (side){t.excerpt.tokens, .depths = PX_NEW(arena, int, t.excerpt.tokens.count)};
    while (written.count && t.parsed.end < t.parsed.tokens.count)
        trace_line(&t);
    return t.origins;
}

/* The first that ends after this offset in the output, or NULL. */
static const px_origin *origin_after(px_origins origins, size_t offset) {
    size_t at = PX_FIRST_PAST(origins, parsed.end, offset);
    return at < origins.count ? &origins.items[at] : NULL;
}

/* NULL if that part of the output is another file's. */
static const px_origin *origin_at(px_origins origins, size_t offset) {
    const px_origin *origin = origin_after(origins, offset);
    return origin && origin->parsed.start <= offset ? origin : NULL;
}

px_position px_original_position(px_origins origins, size_t offset) {
    /* An error such as "expected ';'" points just past a token. */
    const px_origin *origin = origin_at(origins, offset);
    if (!origin)
        origin = origin_at(origins, offset - 1);
    if (!origin)
        return (px_position){0};

    px_position position = origin->position;
    if (!origin->is_from_macro)
        position.column += (int)(offset - origin->parsed.start);
    return position;
}

static void move_node(px_ast *node, px_origins origins) {
    const px_origin *first = origin_at(origins, node->start);
    const px_origin *last = origin_at(origins, node->end - 1);
    node->start = first ? first->written.start : SIZE_MAX;
    node->end = last ? last->written.end : SIZE_MAX;

    /* A call can be put in front of a macro only if the loop is the first thing in it. */
    bool opens_macro = node->kind == CXCursor_ForStmt && first && first->is_first;
    if (px_is_loop(node))
        node->is_implicit = !first || (first->is_from_macro && !opens_macro);

    PX_EACH(child, node->children)
        move_node(*child, origins);
}

void px_move_to_origins(px_syntax *syntax, px_origins origins) {
    PX_EACH(function, syntax->functions)
        move_node(*function, origins);

    size_t count = 0;
    PX_EACH(loop, syntax->loops)
        if ((*loop)->start != SIZE_MAX)
            syntax->loops.items[count++] = *loop;
    syntax->loops.count = count;

    count = 0;
    PX_EACH(pragma, syntax->pragmas) {
        const px_origin *own = origin_at(origins, pragma->span.start);
        const px_origin *next = origin_after(origins, pragma->next);
        if (own)
            syntax->pragmas.items[count++] =
                (px_pragma){own->written, next ? next->written.start : SIZE_MAX, own->position,
                            pragma->text, .is_part_of_macro = !own->is_alone};
    }
    syntax->pragmas.count = count;
}
