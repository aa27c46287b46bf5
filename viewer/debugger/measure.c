#include "viewer/debugger/measure.h"

#include "base/arena.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    const char *name;
    double value;
} named;

/* Cuts the text at the first `word`, and gives what follows that; or NULL. */
static char *split_at(char *text, const char *word) {
    size_t length = strlen(word);
    for (char *at = text; *at; at++) {
        if (strncasecmp(at, word, length) == 0) {
            *at = '\0';
            return at + length;
        }
    }
    return NULL;
}

static bool value_in_pe(const px_session *s, const char *name, const char *place, double *value,
                        px_error *error) {
    px_layer layer;
    px_point pe;
    px_size pes = px_pes_of(s);
    if (!px_parse_pe_layer(s, name, &layer, error))
        return false;
    if (!px_parse_point(place, &pe) || !px_lies_within(pe, pes))
        return px_fail(error, "expected one of the %dx%d PEs as X,Y, not '%s'", pes.width,
                       pes.height, place);

    px_layer_values values = px_read_layer(s, layer);
    if (!px_is_present(&values, pe.x, pe.y))
        return px_fail(error, "the %s buffer of PE (%d, %d) is empty then", name, pe.x, pe.y);
    *value = px_value_at(&values, pe.x, pe.y);
    return true;
}

static bool cost_of_region(const px_session *s, const char *unit, const char *region, double *value,
                           px_error *error) {
    bool counts_cycles = px_same_name(unit, "cycles");
    if (!counts_cycles && !px_same_name(unit, "instructions"))
        return px_fail(error, "a region has cycles and instructions, but no '%s'", unit);

    const px_code *code = &s->replay.program->code;
    const px_profile_entry *profile = px_simulator_profile(s->replay.simulator);
    px_suggestion suggestion = {.typed = region};
    bool is_found = false;
    *value = 0;
    for (size_t i = 0; i < code->count; i++) {
        const px_instruction *in = &code->items[i];
        if (!in->region || in->probe)
            continue;
        if (!px_same_name(in->region, region)) {
            px_suggest(&suggestion, in->region);
            continue;
        }

        is_found = true;
        if (counts_cycles)
            *value += (double)profile[i].cycles;
        else if (!px_on_controller(in))
            *value += (double)profile[i].executions;
    }
    return is_found || px_fail(error, "the program has no region '%s'%s", region, suggestion.hint);
}

static bool find_counter(const px_session *s, const char *name, double *value,
                         px_suggestion *suggestion) {
    const px_counters *now = px_now(&s->replay);
    px_size pes = px_pes_of(s);
    px_size mesh = s->job->run.mesh;
    const named counters[] = {
        {"cycles", (double)now->total},
        {"moves", (double)now->moves},
        {"instructions", (double)now->instructions},
        {"pes", (double)px_area(pes)},
        {"width", pes.width},
        {"height", pes.height},
        {"bound", 2.0 * (mesh.width + mesh.height)},
    };

    for (size_t i = 0; i < PX_COUNT(counters); i++) {
        *value = counters[i].value;
        if (px_same_name(counters[i].name, name))
            return true;
        px_suggest(suggestion, counters[i].name);
    }
    for (px_cause cause = 0; cause < PX_CAUSE_COUNT; cause++) {
        px_string key = px_string_of("cycles.%s", px_cause_names[cause]);
        *value = (double)now->cycles[cause];
        if (px_same_name(key.text, name))
            return true;
        px_suggest(suggestion, key.text);
    }
    return false;
}

/* A counter, a key that the program reports, or one of the controller's scalars. */
static bool value_of_name(const px_session *s, const char *name, double *value, px_error *error) {
    px_suggestion suggestion = {.typed = name};
    if (find_counter(s, name, value, &suggestion))
        return true;

    const px_program *program = s->replay.program;
    for (size_t i = 0; i < program->facts.count; i++) {
        px_reported fact = px_simulator_facts(s->replay.simulator)[i];
        px_suggest(&suggestion, program->facts.items[i].key);
        if (!px_same_name(program->facts.items[i].key, name))
            continue;
        if (!fact.type)
            return px_fail(error, "the program has not reported a number for %s by then", name);
        *value = px_number(fact.type, fact.bits);
        return true;
    }

    px_layer layer;
    if (!px_parse_layer(s, name, &layer, error))
        return px_fail(error, "there is no measure '%s'%s", name, suggestion.hint);
    if (!px_is_scalar_layer(layer))
        return px_fail(error, "each PE has its own %s; say which, as in '%s at 0,0'", name, name);
    layer = px_locate_layer(s, layer);
    if (!px_is_scalar_layer(layer))
        return px_fail(error, "the controller does not hold %s at that moment", name);

    px_type type = layer.type ? layer.type : px_type_held(px_contents_now(s), layer.operand);
    *value = px_number(type, px_simulator_peek(s->replay.simulator, layer.operand, 0, 0));
    return true;
}

static bool value_of_term(const px_session *s, char *term, double *value, px_error *error) {
    char *end;
    *value = strtod(term, &end);
    if (end > term && !*end && isfinite(*value))
        return true;

    const char *region = split_at(term, " in ");
    if (region)
        return cost_of_region(s, term, region, value, error);
    const char *place = split_at(term, " at ");
    if (place)
        return value_in_pe(s, term, place, value, error);
    return value_of_name(s, term, value, error);
}

bool px_measure(const px_session *s, const char *measure, double *value, px_error *error) {
    px_passage text = px_tidy(measure);
    char *divisor = split_at(text.text, " percent of ");
    double scale = divisor ? 100 : 1;
    if (!divisor)
        divisor = split_at(text.text, " / ");
    if (!value_of_term(s, text.text, value, error))
        return false;

    double whole = 1;
    if (divisor && !value_of_term(s, divisor, &whole, error))
        return false;
    if (whole == 0)
        return px_fail(error, "this divides by %s, which is 0", divisor);
    *value = *value * scale / whole;
    return true;
}

px_string px_format_measure(double value) {
    bool is_whole = fabs(value) < 1e15 && (value == rint(value) || fabs(value) >= 100);
    if (!is_whole)
        return px_string_of("%.3g", value);
    return px_string_of("%s%s", value < 0 ? "-" : "", PX_GROUPED((uint64_t)rint(fabs(value))));
}

bool px_fill_in(const px_session *s, const char *text, px_passage *filled, px_error *error) {
    bool ok = true;
    *filled = (px_passage){""};
    while (*text) {
        size_t length = strcspn(text, "}");
        bool is_doubled = (*text == '{' || *text == '}') && text[1] == *text;
        if (is_doubled || *text != '{' || !text[length]) {
            px_say(filled, "%c", *text);
            text += is_doubled ? 2 : 1;
            continue;
        }

        px_passage measure = {""};
        px_say(&measure, "%.*s", (int)length - 1, text + 1);
        double value;
        bool is_taken = px_measure(s, measure.text, &value, error);
        px_say(filled, "%s", is_taken ? px_format_measure(value).text : "?");
        ok &= is_taken;
        text += length + 1;
    }
    return ok;
}
