/* Each form of instruction has a function that makes two clauses: the *rule*, which all active PEs
 * follow, and the *example* of one PE. Nothing is run: a result is worked out from the sources by
 * the instruction's own meaning. */
#include "viewer/debugger/narration.h"

#include "base/quote.h"

#include <stdlib.h>

enum { DIGITS = 5 };

typedef struct {
    const px_session *s;
    const px_replay *r;
    const px_instruction *in;
    px_point pe;
    px_passage rule, example;
} narrator;

static uint64_t peek(const narrator *n, px_operand operand, px_point pe) {
    return px_simulator_peek(n->r->simulator, operand, pe.x, pe.y);
}

/* An instruction that only passes bits on does not know their type, but the register's writer did.
 */
static px_type type_of_source(const narrator *n, int source) {
    const px_instruction *in = n->in;
    bool computes = px_operation_of(in)->form == PX_FORM_COMPUTE && !px_is_copy(in) &&
                    in->opcode != PX_OP_SELECT && in->opcode != PX_OP_SELECT_I64;
    if (!computes && in->sources[source].kind == PX_REGISTER)
        return px_type_held(px_contents_now(n->s), in->sources[source]);
    return px_operand_type(n->r->program, in, source);
}

static px_string name_of(const narrator *n, px_operand operand, px_type type) {
    if (operand.kind == PX_REGISTER)
        return px_name_register(n->s, operand);
    if (operand.kind == PX_COORDINATE)
        return px_string_of("%c", "xy"[operand.axis]);
    if (operand.kind != PX_PROPERTY)
        return px_format_value(type, operand.bits, DIGITS);

    const char *property = px_property_names[operand.property];
    if (operand.property < PX_PROPERTY_WIDTH)
        return px_string_of("%s", property);
    return px_string_of("%s.%s", n->r->program->arrays.items[operand.number].name, property);
}

static px_string source_name(const narrator *n, int source) {
    return name_of(n, n->in->sources[source], type_of_source(n, source));
}

/* By the variable that it is about to hold, and not by the one that it held. */
static px_string result_name(const narrator *n, int result) {
    px_operand operand = n->in->results[result];
    const char *variable = px_variable_in(n->r->program, px_place_now(n->s) + 1, operand);
    if (variable)
        return px_string_of("%s", variable);
    return px_name_layer(n->s, (px_layer){PX_LAYER_REGISTER, operand});
}

static px_string source_value(const narrator *n, int source) {
    return px_format_value(type_of_source(n, source), peek(n, n->in->sources[source], n->pe),
                           DIGITS);
}

/* As the mesh shows it: of several packed pixels, the lowest. */
static px_string as_shown(const narrator *n, int source, uint64_t bits) {
    px_layer_values values = px_read_register(n->s, n->in->sources[source]);
    if (values.mask && values.mask != UINT64_MAX)
        return px_string_of("%s (packed)",
                            px_format_value(values.type, bits & values.mask, DIGITS).text);
    return px_format_value(type_of_source(n, source), bits, DIGITS);
}

/* "a", "a and b" or "a, b and c" */
static px_passage list_of(const narrator *n, int count, px_string (*item)(const narrator *, int)) {
    px_passage list = {""};
    for (int i = 0; i < count; i++) {
        const char *separator = i + 1 == count ? " and " : ", ";
        px_say(&list, "%s%s", i ? separator : "", item(n, i).text);
    }
    return list;
}

/* Arithmetic */

/* The instruction's name without its type: "add" for add.f32. */
static px_string stem_of(const px_instruction *in) {
    const char *name = px_operation_of(in)->name;
    return px_string_of("%.*s", (int)strcspn(name, "."), name);
}

static const char *operator_of(const px_instruction *in) {
    static const char *const operators[][2] = {
        {"add", "+"},   {"sub", "\u2212"}, {"mul", "\u00d7"}, {"div", "/"},
        {"rem", "mod"}, {"and", "&"},      {"or", "|"},       {"xor", "xor"},
        {"shl", "<<"},  {"shr", ">>"},     {"eq", "=="},      {"ne", "\u2260"},
        {"lt", "<"},    {"le", "\u2264"},  {"gt", ">"},       {"ge", "\u2265"}};
    for (size_t i = 0; i < PX_COUNT(operators); i++)
        if (strcmp(stem_of(in).text, operators[i][0]) == 0)
            return operators[i][1];
    return NULL;
}

/* With names for its terms, or with values. */
static px_passage formula(const narrator *n, px_string (*term)(const narrator *, int)) {
    const px_instruction *in = n->in;
    const char *symbol = operator_of(in);
    px_string stem = stem_of(in);
    px_passage text = {""};

    if (symbol) {
        bool is_comparison = strstr(px_operation_of(in)->summary, "1 if") != NULL;
        px_say(&text, is_comparison ? "(%s %s %s)" : "%s %s %s", term(n, 0).text, symbol,
               term(n, 1).text);
    } else if (strcmp(stem.text, "mov") == 0) {
        px_say(&text, "%s", term(n, 0).text);
    } else if (strcmp(stem.text, "select") == 0) {
        px_say(&text, "(%s if %s, else %s)", term(n, 1).text, term(n, 0).text, term(n, 2).text);
    } else {
        bool converts = strcmp(stem.text, "cvt") == 0;
        px_say(&text, "%s(", converts ? px_types[px_operation_of(in)->type].name : stem.text);
        for (int i = 0; i < in->source_count; i++)
            px_say(&text, "%s%s", i ? ", " : "", term(n, i).text);
        px_say(&text, ")");
    }
    return text;
}

static void tell_computation(narrator *n) {
    const px_instruction *in = n->in;
    px_string name = result_name(n, 0);
    px_passage value = formula(n, source_name);
    if (strcmp(name.text, value.text) == 0) /* a variable that goes to another register */
        px_say(&n->rule, "makes a copy of %s", name.text);
    else
        px_say(&n->rule, "sets %s = %s", name.text, value.text);

    uint64_t sources[3] = {0};
    bool are_constants = true;
    for (int i = 0; i < in->source_count; i++) {
        sources[i] = peek(n, in->sources[i], n->pe);
        are_constants &= in->sources[i].kind == PX_CONSTANT;
    }
    if (strcmp(stem_of(in).text, "mov") == 0) {
        if (!are_constants)
            px_say(&n->example, "gets %s", as_shown(n, 0, sources[0]).text);
        return;
    }

    const px_contents_at *after = px_contents_now(n->s) + 1;
    uint64_t result = px_evaluate(in->opcode, sources[0], sources[1], sources[2]);
    px_say(&n->example, "gets %s = %s", formula(n, source_value).text,
           px_format_value(px_type_held(after, in->results[0]), result, DIGITS).text);
}

/* Links */

static px_string word_from(const narrator *n, int word, px_point sender) {
    const px_instruction *in = n->in;
    uint64_t bits = peek(n, in->sources[word], sender);
    uint64_t width = in->detail.kind ? peek(n, in->detail, sender) & 127 : 64;
    if (width < 64)
        bits &= (UINT64_C(1) << width) - 1;
    return as_shown(n, word, bits);
}

static px_string word_sent(const narrator *n, int word) {
    return word_from(n, word, n->pe);
}

static px_string word_arriving(const narrator *n, int word) {
    px_point sender;
    if (!px_find_sender(n->r, n->in, n->pe, &sender))
        return (px_string){"0"};
    return word_from(n, word, sender);
}

static px_string word_in_buffer(const narrator *n, int word) {
    px_layer buffer = {PX_LAYER_BUFFER, .side = n->in->direction, .word = word};
    px_layer_values values = px_read_layer(n->s, buffer);
    return px_format_value(values.type, px_bits_at(&values, n->pe.x, n->pe.y), DIGITS);
}

static void tell_move(narrator *n) {
    const px_instruction *in = n->in;
    const char *behind = px_compass_names[px_opposite(in->direction)];
    px_say(&n->rule, "sends %s %s", list_of(n, in->source_count, source_name).text,
           px_compass_names[in->direction]);
    px_say(&n->example, "sends %s", list_of(n, in->source_count, word_sent).text);
    if (in->opcode == PX_OP_SEND) {
        px_say(&n->rule, ", into its neighbour's %s buffer", behind);
        return;
    }

    px_say(&n->rule, ", and keeps what comes from the %s as %s", behind,
           list_of(n, in->result_count, result_name).text);
    px_say(&n->example, ", and gets %s", list_of(n, in->source_count, word_arriving).text);
}

static void tell_receipt(narrator *n) {
    const px_instruction *in = n->in;
    px_say(&n->rule, "empties its %s buffer into %s", px_direction_names[in->direction],
           list_of(n, in->result_count, result_name).text);
    px_say(&n->example, "gets %s", list_of(n, in->result_count, word_in_buffer).text);
}

static void tell_fullness(narrator *n) {
    px_layer_values buffer =
        px_read_layer(n->s, (px_layer){PX_LAYER_BUFFER, .side = n->in->direction});
    px_say(&n->rule, "sets %s to 1 if a packet waits in its %s buffer", result_name(n, 0).text,
           px_direction_names[n->in->direction]);
    px_say(&n->example, "has %s", px_is_present(&buffer, n->pe.x, n->pe.y) ? "one" : "none");
}

/* Memories */

static const char *array_name(const narrator *n) {
    return n->r->program->arrays.items[n->in->target].name;
}

static void tell_element_read(narrator *n) {
    const px_store *store = &n->r->job->run.stores[n->in->target];
    px_point at = px_pixel_read_by(n->r, n->in, n->pe);
    uint32_t channel = n->in->detail.kind ? (uint32_t)peek(n, n->in->detail, n->pe) : 0;
    if (!store->elements || !px_lies_within(at, store->size) ||
        channel >= (uint32_t)store->channels)
        return;

    size_t index = (size_t)at.y * (size_t)store->size.width + (size_t)at.x;
    uint64_t bits = px_element_read(store->type, px_store_channel(store, (int)channel), index);
    px_say(&n->example, "gets %s", px_format_value(store->type, bits, DIGITS).text);
}

static void tell_access(narrator *n) {
    px_passage *rule = &n->rule;
    px_passage *example = &n->example;
    switch (px_operation_of(n->in)->form) {
    case PX_FORM_IN:
        px_say(rule, "reads its own pixel of %s into %s", array_name(n), result_name(n, 0).text);
        tell_element_read(n);
        break;
    case PX_FORM_LOAD:
        px_say(rule, "reads element %s of %s into %s", source_name(n, 0).text, array_name(n),
               result_name(n, 0).text);
        tell_element_read(n);
        break;
    case PX_FORM_OUT:
        px_say(rule, "writes %s to its own pixel of %s", source_name(n, 0).text, array_name(n));
        px_say(example, "writes %s", source_value(n, 0).text);
        break;
    case PX_FORM_EMIT:
        px_say(rule, "adds a row of %s to the list %s",
               list_of(n, n->in->source_count, source_name).text, array_name(n));
        px_say(example, "adds %s", list_of(n, n->in->source_count, source_value).text);
        break;
    default: {
        const char *verb = px_operation_of(n->in)->form == PX_FORM_STORE ? "writes" : "adds";
        px_say(rule, "%s %s to element %s of %s", verb, source_name(n, 1).text,
               source_name(n, 0).text, array_name(n));
        px_say(example, "%s %s to element %s", verb, source_value(n, 1).text,
               source_value(n, 0).text);
    }
    }
}

/* `owner` says whose words they are. */
static void tell_word_access(narrator *n, const char *owner) {
    if (n->in->result_count) {
        px_say(&n->rule, "reads word %s of %s into %s", source_name(n, 0).text, owner,
               result_name(n, 0).text);
        return;
    }
    px_say(&n->rule, "writes %s to word %s of %s", source_name(n, 1).text, source_name(n, 0).text,
           owner);
    px_say(&n->example, "writes %s to word %s", source_value(n, 1).text, source_value(n, 0).text);
}

/* The rest */

static void tell_loop(narrator *n) {
    const px_instruction *in = n->in;
    int64_t turns = (int64_t)(int32_t)peek(n, in->results[0], n->pe) + 1;
    bool goes_on = turns < (int32_t)peek(n, in->sources[0], n->pe);
    px_say(&n->rule, "adds 1 to %s, and goes back to %s while that is below %s",
           result_name(n, 0).text, n->r->program->labels.items[in->target], source_name(n, 0).text);
    px_say(&n->example, "has reached %.0f of %s, so the loop %s", (double)turns,
           source_value(n, 0).text, goes_on ? "goes on" : "ends");
}

static void tell(narrator *n) {
    const px_instruction *in = n->in;
    const px_program *program = n->r->program;
    switch (px_operation_of(in)->form) {
    case PX_FORM_COMPUTE:
        tell_computation(n);
        break;
    case PX_FORM_SHIFT:
    case PX_FORM_SEND:
        tell_move(n);
        break;
    case PX_FORM_RECV:
        tell_receipt(n);
        break;
    case PX_FORM_FULL:
        tell_fullness(n);
        break;
    case PX_FORM_BLOCKED:
        px_say(&n->rule, "sets %s to 1 if its neighbour to the %s has no room for a packet",
               result_name(n, 0).text, px_direction_names[in->direction]);
        break;
    case PX_FORM_TRAFFIC:
        px_say(&n->rule, "sets %s to the number of packets that it has sent",
               result_name(n, 0).text);
        break;
    case PX_FORM_REDUCE:
        px_say(&n->rule, "offers %s, and the controller keeps the %s of them all as %s",
               source_name(n, 0).text, strchr(px_operation_of(in)->name, '.') + 1,
               result_name(n, 0).text);
        px_say(&n->example, "offers %s", source_value(n, 0).text);
        break;
    case PX_FORM_READ:
    case PX_FORM_WRITE:
        tell_word_access(n, "its own memory");
        break;
    case PX_FORM_GET:
    case PX_FORM_PUT:
        tell_word_access(n, "the mailbox");
        break;
    case PX_FORM_JUMP:
        px_say(&n->rule, "goes on at %s", program->labels.items[in->target]);
        break;
    case PX_FORM_LOOP:
        tell_loop(n);
        break;
    case PX_FORM_REPORT:
        px_say(&n->rule, "reports %s as %s", source_name(n, 0).text,
               program->facts.items[in->target].key);
        break;
    case PX_FORM_HALT:
    case PX_FORM_LABEL:
        px_say(&n->rule, in->opcode == PX_OP_HALT ? "ends the pass" : "passes a label");
        break;
    default:
        tell_access(n);
    }
}

static px_string condition_of(const narrator *n) {
    return px_string_of("%s is %s0", name_of(n, n->in->guard, PX_TYPE_I32).text,
                        n->in->guard_negated ? "" : "not ");
}

/* A shift's guard holds back only its second half, since all PEs send. */
static px_passage rule_in_full(const narrator *n) {
    const px_instruction *in = n->in;
    bool has_scalar_guard = in->guard.kind && !px_varies(in->guard);
    bool is_shift = px_operation_of(in)->form == PX_FORM_SHIFT;
    px_passage text = {""};

    if (has_scalar_guard)
        px_say(&text, "If %s, %s", condition_of(n).text,
               px_on_controller(in) ? "the controller" : "every PE");
    else
        px_say(&text, px_on_controller(in) ? "The controller" : "Every PE");
    if (px_varies(in->guard) && !is_shift)
        px_say(&text, " whose %s", condition_of(n).text);

    px_say(&text, " %s", n->rule.text);
    if (px_varies(in->guard) && is_shift)
        px_say(&text, " if its %s", condition_of(n).text);
    px_say(&text, ".");
    return text;
}

px_passage px_narrate(const px_session *s, px_point pe) {
    const px_replay *r = &s->replay;
    px_passage text = {""};
    if (px_is_at_end(r) || !px_upcoming(r)) {
        if (r->fault.kind)
            px_say(&text, "The run stops at a fault: %s.", r->fault.message);
        else
            px_say(&text, "The program has ended.");
        return text;
    }

    narrator n = {s, r, px_upcoming(r), pe};
    tell(&n);
    text = rule_in_full(&n);

    bool is_active = px_is_active(r, n.in, pe);
    if (!is_active && px_varies(n.in->guard))
        px_say(&text, " PE (%d, %d) sits this out.", pe.x, pe.y);
    else if (!is_active)
        px_say(&text, " This time it does not.");
    else if (*n.example.text && px_on_controller(n.in))
        px_say(&text, " It %s.", n.example.text);
    else if (*n.example.text)
        px_say(&text, " PE (%d, %d) %s.", pe.x, pe.y, n.example.text);
    return text;
}

/* The assembler drops comments, so they are looked up in the file. */
px_passage px_comment_now(const px_session *s) {
    const px_instruction *in = px_upcoming(&s->replay);
    px_source source = s->replay.program->source;
    px_passage comment = {""};
    if (s->replay.program->is_from_c) /* its notes only quote the line, which is in sight */
        return comment;

    if (in && s->job->assembly.bytes && source.text && in->position.line) {
        const char *line = px_text_at(source, in->position);
        line += strcspn(line, ";#/\r\n");
        line += strspn(line, ";#/");
        px_say(&comment, "%.*s", (int)PX_MIN(strcspn(line, "\r\n"), sizeof comment), line);
    } else if (in && in->note) {
        px_say(&comment, "%s", in->note);
    }
    return px_tidy(comment.text);
}

px_point px_sample_pe(const px_session *s, px_point wanted) {
    const px_instruction *in = px_upcoming(&s->replay);
    px_size pes = px_pes_of(s);
    wanted =
        (px_point){px_clamp(wanted.x, 0, pes.width - 1), px_clamp(wanted.y, 0, pes.height - 1)};
    if (!in || !px_varies(in->guard) || px_is_active(&s->replay, in, wanted))
        return wanted;

    px_point nearest = wanted;
    int least = pes.width + pes.height;
    for (px_point pe = {0, 0}; pe.y < pes.height; pe.y++) {
        for (pe.x = 0; pe.x < pes.width; pe.x++) {
            int distance = abs(pe.x - wanted.x) + abs(pe.y - wanted.y);
            if (distance < least && px_is_active(&s->replay, in, pe)) {
                nearest = pe;
                least = distance;
            }
        }
    }
    return nearest;
}

size_t px_inspect_pe(const px_session *s, px_point pe, px_pe_entry entries[PX_MOST_LAYERS]) {
    px_layer layers[PX_MOST_LAYERS];
    size_t layer_count = px_list_layers(s, layers);
    size_t count = 0;
    for (px_layer_kind kind = PX_LAYER_BUFFER; kind >= PX_LAYER_REGISTER; kind--) {
        for (const px_layer *layer = layers; layer < layers + layer_count; layer++) {
            bool is_set =
                kind == PX_LAYER_BUFFER || px_contents_of(px_contents_now(s), layer->operand);
            if (layer->kind != kind || !is_set)
                continue;

            px_layer_values values = px_read_layer(s, *layer);
            px_string value = {"empty"};
            if (px_is_present(&values, pe.x, pe.y))
                value = px_format_value(values.type, px_bits_at(&values, pe.x, pe.y), 6);
            px_string name = kind == PX_LAYER_BUFFER ? px_name_layer(s, *layer)
                                                     : px_name_register(s, layer->operand);
            entries[count++] = (px_pe_entry){name, value};
        }
    }
    return count;
}

px_string px_describe_pe(const px_session *s, px_point pe) {
    const px_instruction *in = px_upcoming(&s->replay);
    bool is_idle = in && px_varies(in->guard) && !px_is_active(&s->replay, in, pe);
    return px_string_of("PE (%d, %d)%s", pe.x, pe.y, is_idle ? ", idle: its guard is off" : "");
}
