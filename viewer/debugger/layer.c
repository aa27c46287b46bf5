/* Naming what there is to see in a PE, and values it. */
#include "viewer/debugger/session.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

static const char *const plain_names[] = {[PX_LAYER_PICTURE] = "picture",
                                          [PX_LAYER_ACTIVITY] = "activity",
                                          [PX_LAYER_TRAFFIC] = "traffic"};
static const char file_letters[] = "rds"; /* in the order of px_register_file */

/* Digits alone, for a number below `end`. */
static bool read_number(const char *text, int end, int *number) {
    char *rest;
    long value = strtol(text, &rest, 10);
    *number = (int)PX_MIN(value, end);
    return isdigit((unsigned char)*text) && !*rest && value < end;
}

static bool find_register(const px_program *program, const char *name, px_operand *operand,
                          px_suggestion *suggestion) {
    for (size_t i = 0; i < program->aliases.count; i++) {
        *operand = program->aliases.items[i].operand;
        if (px_same_name(program->aliases.items[i].name, name))
            return true;
        px_suggest(suggestion, program->aliases.items[i].name);
    }

    const char *letter = *name ? strchr(file_letters, tolower((unsigned char)*name)) : NULL;
    int end = letter && *letter == 's' ? PX_MOST_SCALARS : PX_MOST_REGISTERS;
    int number;
    if (!letter || !read_number(name + 1, end, &number))
        return false;
    *operand = px_register((px_register_file)(letter - file_letters), (uint64_t)number);
    return true;
}

static px_layer variable_layer(const char *name, px_operand first, px_type type) {
    px_layer layer = {PX_LAYER_VARIABLE, first, .type = type};
    snprintf(layer.variable, sizeof layer.variable, "%.63s", name);
    return layer;
}

static bool find_layer(const px_program *program, char *name, px_layer *layer,
                       px_suggestion *suggestion) {
    px_operand first = px_first_register_of(program, name, suggestion);
    if (first.kind && strcmp(name, plain_names[PX_LAYER_PICTURE]) != 0) { /* which is the default */
        *layer = variable_layer(name, first, layer->type);
        return true;
    }

    layer->kind = PX_LAYER_REGISTER;
    if (find_register(program, name, &layer->operand, suggestion))
        return true;

    layer->operand = (px_operand){0};
    for (layer->kind = 0; layer->kind < PX_COUNT(plain_names); layer->kind++) {
        const char *plain = plain_names[layer->kind];
        if (plain && px_same_name(plain, name))
            return true;
        px_suggest(suggestion, plain ? plain : "");
    }
    px_suggest_among(suggestion, px_direction_names);

    /* What remains is a buffer or the memory, with the number of a word after a dot. */
    char *word = strchr(name, '.');
    if (word)
        *word++ = '\0';
    int side = px_find_name(px_direction_names, name);
    layer->kind = side >= 0 ? PX_LAYER_BUFFER : PX_LAYER_MEMORY;
    layer->side = (px_direction)PX_MAX(side, 0);
    if (side >= 0)
        return !word || read_number(word, PX_MOST_PACKET_WORDS, &layer->word);
    return px_same_name(name, "mem") && word &&
           read_number(word, program->memory_words, &layer->word);
}

static bool refuse_variable(const px_program *program, const char *name, px_error *error) {
    px_variable_list held = px_list_variables(program);
    px_passage others = {""};
    for (size_t i = 0; i < held.count; i++)
        px_say(&others, "%s%s", i ? ", " : "; the PEs hold ", held.names[i]);
    return px_misuse(error, "no register holds '%s': it is not used here, or was optimised away%s",
                     name, others.text);
}

bool px_parse_layer(const px_session *s, const char *text, px_layer *layer, px_error *error) {
    const char *type = strchr(text, ':');
    *layer = (px_layer){.type = type ? px_find_type(type + 1) : PX_TYPE_NONE};
    if (type && px_types[layer->type].size < 4)
        return px_misuse(error, "'%s' is not one of the types i32, u32, f32, i64, u64 and f64",
                         type + 1);

    px_string name = px_string_of("%.*s", (int)strcspn(text, ":"), text);
    px_suggestion suggestion = {.typed = text};
    if (find_layer(s->replay.program, name.text, layer, &suggestion))
        return true;
    if (s->replay.program->is_from_c && px_has_word(s->replay.program->source.text, name.text))
        return refuse_variable(s->replay.program, name.text, error);

    const char *advice =
        "; name a register, a buffer such as west or west.1, mem.N, picture, activity or traffic";
    return px_misuse(error, "there is no '%s' to show%s", text,
                     *suggestion.hint ? suggestion.hint : advice);
}

bool px_parse_pe_layer(const px_session *s, const char *text, px_layer *layer, px_error *error) {
    if (!px_parse_layer(s, text, layer, error))
        return false;
    return !px_is_scalar_layer(*layer) ||
           px_misuse(error, "a scalar belongs to the controller, so the PEs cannot show it");
}

px_string px_name_layer(const px_session *s, px_layer layer) {
    if (layer.kind == PX_LAYER_BUFFER)
        return px_string_of(layer.word ? "%s.%d" : "%s", px_direction_names[layer.side],
                            layer.word);
    if (layer.kind == PX_LAYER_MEMORY)
        return px_string_of("mem.%d", layer.word);
    if (layer.kind == PX_LAYER_VARIABLE)
        return px_string_of("%s", layer.variable);
    if (layer.kind != PX_LAYER_REGISTER)
        return px_string_of("%s", plain_names[layer.kind]);

    /* A register goes by the last name that the program gave it. */
    const px_program *program = s->replay.program;
    for (size_t i = program->aliases.count; i-- > 0;)
        if (px_same_operand(program->aliases.items[i].operand, layer.operand))
            return px_string_of("%s", program->aliases.items[i].name);
    return px_string_of("%c%" PRIu64, file_letters[layer.operand.file], layer.operand.number);
}

px_layer px_locate_layer(const px_session *s, px_layer layer) {
    if (layer.kind != PX_LAYER_VARIABLE)
        return layer;
    px_operand holder = px_register_of(s->replay.program, px_place_now(s), layer.variable);
    return (px_layer){PX_LAYER_REGISTER, holder, .type = layer.type};
}

px_string px_name_register(const px_session *s, px_operand operand) {
    const char *variable = px_variable_in(s->replay.program, px_place_now(s), operand);
    if (variable)
        return px_string_of("%s", variable);
    return px_name_layer(s, (px_layer){PX_LAYER_REGISTER, operand});
}

size_t px_list_layers(const px_session *s, px_layer layers[PX_MOST_LAYERS]) {
    const px_contents_at *last = &s->contents[s->replay.program->code.count];
    size_t count = 0;
    layers[count++] = (px_layer){PX_LAYER_PICTURE};

    px_variable_list held = px_list_variables(s->replay.program);
    for (size_t i = 0; i < held.count; i++)
        layers[count++] = variable_layer(held.names[i], held.registers[i], PX_TYPE_NONE);

    /* The registers that the program ever writes. */
    for (px_register_file file = PX_WORD; file <= PX_WIDE; file++)
        for (uint64_t number = 0; number < PX_MOST_REGISTERS; number++)
            if (px_contents_of(last, px_register(file, number)) & PX_IS_SET)
                layers[count++] = (px_layer){PX_LAYER_REGISTER, px_register(file, number)};

    for (px_direction side = 0; side < PX_DIRECTION_COUNT; side++)
        layers[count++] = (px_layer){PX_LAYER_BUFFER, .side = side};
    layers[count++] = (px_layer){PX_LAYER_ACTIVITY};
    layers[count++] = (px_layer){PX_LAYER_TRAFFIC};
    return count;
}

static px_layer_values values_at(const px_session *s, px_home home, unsigned held) {
    const px_planes *planes = px_simulator_planes(s->replay.simulator);
    px_layer_values values = {planes->homes[home], .stride = planes->stride, .mask = UINT64_MAX};
    values.is_wide = px_home_is_wide(home);
    values.is_pixel = held & PX_IS_PIXEL && !(held & PX_IS_DIFFERENCE);
    values.type = px_type_for(held, values.is_wide);
    return values;
}

px_layer_values px_read_register(const px_session *s, px_operand operand) {
    if (operand.kind != PX_REGISTER || operand.file == PX_SCALAR)
        return (px_layer_values){.type = PX_TYPE_I32};

    unsigned held = px_contents_of(px_contents_now(s), operand);
    px_layer_values values = values_at(s, px_register_home(operand), held);

    /* Of several packed pixels, the lowest is the PE's own. */
    size_t sample = px_types[s->job->run.stores[0].type].size;
    if (held & PX_IS_PACKED && sample < 4)
        values.mask = (UINT64_C(1) << 8 * sample) - 1;
    return values;
}

/* A variable that no register holds is like a buffer that is empty everywhere. */
static px_layer_values read_variable(const px_session *s, px_layer layer) {
    px_operand holder = px_locate_layer(s, layer).operand;
    px_layer_values values = px_read_register(s, holder);
    values.is_buffer = !px_varies(holder);
    return values;
}

px_layer_values px_read_layer(const px_session *s, px_layer layer) {
    const px_contents_at *c = px_contents_now(s);
    px_layer_values values;
    if (layer.kind == PX_LAYER_PICTURE) {
        values = px_read_register(s, layer.operand.kind ? layer.operand : c->picture);
    } else if (layer.kind == PX_LAYER_REGISTER) {
        values = px_read_register(s, layer.operand);
        values.mask = UINT64_MAX; /* whoever names a register wants all of it */
    } else if (layer.kind == PX_LAYER_VARIABLE) {
        values = read_variable(s, layer);
    } else if (layer.kind == PX_LAYER_BUFFER) {
        values = values_at(s, px_word_home(layer.side, layer.word), c->packets[layer.word]);
        values.presence = px_simulator_planes(s->replay.simulator)->homes[px_full_home(layer.side)];
        values.is_buffer = true;
    } else if (layer.kind == PX_LAYER_MEMORY) {
        values = values_at(s, PX_HOME_MEMORY + (size_t)layer.word, c->memory);
    } else {
        px_home home = layer.kind == PX_LAYER_ACTIVITY ? PX_HOME_ACTIVITY : PX_HOME_TRAFFIC;
        values = values_at(s, home, 0);
    }

    values.type = layer.type ? layer.type : values.type;
    return values;
}

px_string px_format_value(px_type type, uint64_t bits, int digits) {
    if (px_is_real(type))
        return px_string_of("%.*g", digits, px_number(type, bits));
    if (px_is_wide(type)) /* a double would round it */
        return px_string_of(type == PX_TYPE_U64 ? "%" PRIu64 : "%" PRId64, bits);

    /* A scalar has 64 bits even when an instruction reads only the lower half. */
    return px_string_of("%" PRId64, (int64_t)px_number(type, (uint32_t)bits));
}
