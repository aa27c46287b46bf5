/* The lines that begin with a dot, such as `.output edges type=u8 "where the picture changes"`.
 * Above each function is the grammar that it reads. */
#include "isa/assembly/parser.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

static bool take_type(px_parser *p, px_type *type) {
    *type = px_find_type(px_spelling(p->token).text);
    if (p->token->kind != PX_TOKEN_NAME || !*type)
        return px_expected(p, "a type (u8, i8, u16, i16, u32, i32, u64, i64, f32 or f64)");
    p->token++;
    return true;
}

static bool take_summary(px_parser *p, const char **summary) {
    px_accept(p, ',');
    if (p->token->kind != PX_TOKEN_STRING)
        return true;
    *summary = px_keep_token(p, p->token++);
    return *summary != NULL;
}

static bool take_text(px_parser *p, const char *what, const char **text) {
    if (p->token->kind != PX_TOKEN_NAME && p->token->kind != PX_TOKEN_STRING)
        return px_expected(p, what);
    *text = px_keep_token(p, p->token++);
    return *text != NULL;
}

/* .pixmesh VERSION */
static bool parse_version(px_parser *p) {
    int version;
    if (!px_take_integer(p, 1, INT_MAX, &version))
        return false;
    p->is_too_new = version > PX_ASSEMBLY_VERSION;
    return !p->is_too_new ||
           px_reject(p, p->token - 1, "this file is in format %d, and needs a newer pixmesh",
                     version);
}

/* .program NAME ["summary"] */
static bool parse_program(px_parser *p) {
    return take_text(p, "the program's name", &p->program->name) &&
           take_summary(p, &p->program->summary);
}

/* PLANNER "from" "=" ARRAY */
static bool parse_planner(px_parser *p, px_array *array) {
    if (array->role != PX_ROLE_INPUT || px_first_input(p->program) == p->program->arrays.count)
        return px_reject(p, p->token - 2, "only an input after the first can be a plan");
    if (!take_text(p, "a planner's name", &array->planner))
        return false;
    if (!px_accept_word(p, "from") || !px_accept(p, '='))
        return px_expected(p, "from=");

    return px_take_array(p, &array->survey) &&
           (p->program->arrays.items[array->survey].role == PX_ROLE_SCRATCH ||
            px_reject(p, p->token - 1, "from= takes the name of an .array"));
}

/* attribute = "type" "=" (TYPE | "any") | "channels" "=" (N | "colour") | "width" "=" N
 *           | "height" "=" N | "like" "=" INPUT | "planner" "=" planner
 *           | "picture" "=" ("stretched" | "clipped") */
static bool parse_attribute(px_parser *p, px_array *array) {
    enum { TYPE, CHANNELS, WIDTH, HEIGHT, LIKE, PLANNER, PICTURE };
    static const char *const keys[] = {"type", "channels", "width",   "height",
                                       "like", "planner",  "picture", NULL};
    static const char *const pictures[] = {"stretched", "clipped", NULL};
    int key;
    if (!px_take_choice(p, "type=, channels=, width=, height= or like=", keys, &key))
        return false;
    if (!px_accept(p, '='))
        return px_expected(p, "'='");

    bool is_input = array->role == PX_ROLE_INPUT;
    switch (key) {
    case TYPE:
        array->any_type = is_input && px_accept_word(p, "any");
        return array->any_type || take_type(p, &array->type);
    case PICTURE: {
        int picture = 0;
        bool ok = px_take_choice(p, "stretched or clipped", pictures, &picture);
        array->holds_levels = picture == 1;
        return ok;
    }
    case CHANNELS:
        if (is_input || !(px_accept_word(p, "colour") || px_accept_word(p, "color")))
            return px_take_integer(p, 1, PX_MOST_CHANNELS, &array->channels);
        array->channels = PX_CHANNELS_COLOUR;
        return true;
    case WIDTH:
        return px_take_integer(p, 1, PX_LONGEST_SIDE, &array->size.width);
    case HEIGHT:
        return px_take_integer(p, 1, PX_LONGEST_SIDE, &array->size.height);
    case PLANNER:
        return parse_planner(p, array);
    default:
        if (is_input)
            return px_reject(p, p->token - 2, "an input takes its size from its file");
        if (!px_take_array(p, &array->model))
            return false;
        return px_is_supplied(&p->program->arrays.items[array->model]) ||
               px_reject(p, p->token - 1, "like= takes the name of an input");
    }
}

static bool begin_array(px_parser *p, px_array *array) {
    const px_token *site = p->token;
    px_word name = px_spelling(site);
    if (!px_take_name(p, "a name"))
        return false;
    if (px_find_array(p->program, name.text) >= 0 || px_same_name(name.text, "mesh"))
        return px_reject(p, site, "'%s' is already defined", name.text);
    if (p->program->arrays.count == PX_MOST_ARRAYS)
        return px_reject(p, site, "a program has at most %d arrays", PX_MOST_ARRAYS);

    p->array_sites[p->program->arrays.count] = *site;
    array->name = px_keep_token(p, site);
    return array->name != NULL;
}

static bool end_array(px_parser *p, px_array *array) {
    return take_summary(p, &array->summary) &&
           (PX_PUSH(p->program->arrays, *array) || px_out_of_memory(p->error));
}

/* (.input | .output | .array) NAME {attribute} ["summary"] */
static bool parse_array(px_parser *p) {
    static const char *const by_role[] = {".input", ".output", ".array", NULL};
    px_role role = (px_role)px_find_name(by_role, px_spelling(p->token - 1).text);
    px_array array = {.role = role, .model = PX_NO_MODEL};
    if (!begin_array(p, &array))
        return false;
    for (px_accept(p, ','); p->token->kind == PX_TOKEN_NAME; px_accept(p, ','))
        if (!parse_attribute(p, &array))
            return false;
    return end_array(p, &array);
}

/* column = NAME [":" TYPE] */
static bool parse_column(px_parser *p, px_array *list) {
    if (list->column_count == PX_MOST_PACKET_WORDS)
        return px_reject(p, p->token, "a list has at most %d columns", PX_MOST_PACKET_WORDS);
    if (p->token->kind != PX_TOKEN_NAME)
        return px_expected(p, "a column's name");

    px_column *column = &list->columns[list->column_count++];
    *column = (px_column){px_keep_token(p, p->token++), PX_TYPE_I32};
    if (!column->name || (px_accept(p, ':') && !take_type(p, &column->type)))
        return false;
    return px_types[column->type].size >= 4 ||
           px_reject(p, p->token - 1, "a column holds 32 or 64 bits");
}

/* key = ["-"] NAME */
static bool parse_sort_key(px_parser *p, px_array *list) {
    if (list->key_count == list->column_count)
        return px_reject(p, p->token, "there are more keys than columns");

    const char *names[PX_MOST_PACKET_WORDS + 1] = {0};
    for (int i = 0; i < list->column_count; i++)
        names[i] = list->columns[i].name;
    px_sort_key *key = &list->keys[list->key_count++];
    key->descending = px_accept(p, '-');
    return px_take_choice(p, "one of the list's columns", names, &key->column);
}

static bool parse_braced(px_parser *p, px_array *list, bool (*item)(px_parser *, px_array *)) {
    if (!px_accept(p, '{'))
        return px_expected(p, "'{'");
    do {
        if (!item(p, list))
            return false;
        px_accept(p, ',');
    } while (!px_accept(p, '}'));
    return true;
}

/* .list NAME "{" column... "}" ["by" "{" key... "}"] ["summary"] */
static bool parse_list(px_parser *p) {
    px_array list = {.role = PX_ROLE_LIST, .model = PX_NO_MODEL};
    if (!begin_array(p, &list) || !parse_braced(p, &list, parse_column))
        return false;
    if (px_accept_word(p, "by") && !parse_braced(p, &list, parse_sort_key))
        return false;
    return end_array(p, &list);
}

/* Gives a name to the lowest register that is free. */
static bool take_new_register(px_parser *p, px_register_file file, px_operand *operand) {
    const px_token *name = p->token;
    if (!px_take_name(p, "a name"))
        return false;

    size_t limit = px_register_limit(file);
    size_t number = 0;
    while (number < limit && p->taken[file][number])
        number++;
    if (number == limit)
        return px_reject(p, name, "all %zu registers of this kind are taken", limit);

    p->taken[file][number] = true;
    *operand = px_register(file, number);
    return px_define(p, name, (px_symbol){.operand = *operand});
}

/* (.reg | .wide | .scalar) NAME {"," NAME} */
static bool parse_registers(px_parser *p) {
    static const char *const by_file[] = {".reg", ".wide", ".scalar", NULL};
    px_register_file file = (px_register_file)px_find_name(by_file, px_spelling(p->token - 1).text);
    do {
        if (!take_new_register(p, file, &(px_operand){0}))
            return false;
        px_accept(p, ',');
    } while (!px_at_line_end(p));
    return true;
}

/* "memory" FIRST COUNT */
static bool take_state_memory(px_parser *p, px_state_variable *state) {
    int words = p->program->memory_words;
    if (words == 0)
        return px_reject(p, p->token, "declare the memory first, with .memory");

    p->token++;
    if (!px_take_integer(p, 0, words - 1, &state->first_word))
        return false;
    px_accept(p, ',');
    return px_take_integer(p, 1, words - state->first_word, &state->word_count);
}

/* A name that is new declares a 32-bit register. */
static bool take_state_register(px_parser *p, px_state_variable *state) {
    px_operand *operand = &state->operand;
    state->name = px_keep_token(p, p->token);
    if (!state->name)
        return false;

    bool is_known = p->token->kind == PX_TOKEN_NAME && px_find_register(p, state->name, operand);
    if (is_known)
        return px_take_operand(p, operand->file == PX_WIDE ? PX_TYPE_I64 : PX_TYPE_I32, operand);
    if (!take_new_register(p, PX_WORD, operand))
        return false;

    size_t *used = &p->program->registers[PX_WORD];
    *used = PX_MAX(*used, operand->number + 1);
    return true;
}

static bool overlaps(const px_state_variable *a, const px_state_variable *b) {
    if (a->operand.kind == PX_REGISTER || b->operand.kind == PX_REGISTER)
        return px_same_operand(a->operand, b->operand);
    return a->first_word < b->first_word + b->word_count &&
           b->first_word < a->first_word + a->word_count;
}

static bool add_state(px_parser *p, const px_token *site, px_state_variable state) {
    px_program *program = p->program;
    for (size_t i = 0; i < program->states.count; i++)
        if (overlaps(&program->states.items[i], &state))
            return px_reject(p, site, "this is state already");
    if (program->states.count == PX_MOST_STATES)
        return px_reject(p, site, "a program has at most %d states", PX_MOST_STATES);
    return PX_PUSH(program->states, state) || px_out_of_memory(p->error);
}

/* .state state {"," state}
 * state = (NAME | register | "memory" FIRST COUNT) ["name"] */
static bool parse_state(px_parser *p) {
    do {
        const px_token *site = p->token;
        bool is_memory = site->kind == PX_TOKEN_NAME && site[1].kind == PX_TOKEN_NUMBER &&
                         px_same_name(px_spelling(site).text, "memory");
        px_state_variable state = {0};
        bool found = is_memory ? take_state_memory(p, &state) : take_state_register(p, &state);
        if (!found || !take_summary(p, &state.name) || !add_state(p, site, state))
            return false;
        px_accept(p, ',');
    } while (!px_at_line_end(p));
    return true;
}

/* NAME ["="] literal */
static bool parse_definition(px_parser *p, px_literal *literal) {
    if (!px_take_name(p, "a name"))
        return false;
    if (!px_accept(p, '='))
        px_accept(p, ',');
    return px_take_literal(p, literal);
}

/* .const definition */
static bool parse_constant(px_parser *p) {
    const px_token *name = p->token;
    px_symbol symbol = {0};
    return parse_definition(p, &symbol.literal) && px_define(p, name, symbol);
}

/* Declares the parameter, and gives the value that it has in this run. */
static bool add_parameter(px_parser *p, px_parameter parameter, px_argument *argument) {
    if (px_find_parameter(p->program->parameters.items, parameter.name))
        return px_reject(p, p->token - 1, "'%s' is already a parameter", parameter.name);
    if (!parameter.fallback || !px_program_add_parameter(p->program, parameter))
        return px_out_of_memory(p->error);

    const char *setting = px_setting_text(p->settings, parameter.name);
    return px_parse_argument(&parameter, setting, argument, p->error);
}

/* .param definition ["summary"] */
static bool parse_parameter(px_parser *p) {
    const px_token *name = p->token;
    px_literal literal;
    px_parameter parameter = {.summary = ""};
    if (!parse_definition(p, &literal) || !take_summary(p, &parameter.summary))
        return false;
    if (!isfinite(literal.real) || (!literal.is_real && fabs(literal.real) > INT_MAX))
        return px_reject(p, name, "a parameter is a 32-bit integer or a finite real number");

    /* The number in the file is the default, which a parameter holds as text. */
    px_text digits = {0};
    px_text_add_real(&digits, literal.real, false);
    if (!digits.failed)
        parameter.fallback =
            px_program_keep(p->program, digits.characters.items, digits.characters.count);
    free(digits.characters.items);

    parameter.name = px_keep_token(p, name);
    parameter.kind = literal.is_real ? PX_PARAMETER_REAL : PX_PARAMETER_INTEGER;
    parameter.placeholder = literal.is_real ? "REAL" : "N";
    px_argument argument;
    if (!parameter.name || !add_parameter(p, parameter, &argument))
        return false;

    /* From here on the name is a constant, with this run's value. */
    literal.real = argument.real;
    literal.negative = argument.real < 0;
    literal.magnitude = (uint64_t)llabs(argument.integer);
    return px_define(p, name, (px_symbol){.literal = literal});
}

/* The first instruction to rely on the default gives the program a `border` parameter. */
bool px_default_edge(px_parser *p, px_edge *edge) {
    if (!p->border_fixed) {
        px_parameter border = {"border",
                               PX_PARAMETER_CHOICE,
                               .placeholder = "RULE",
                               .fallback = px_edge_names[p->border],
                               .summary = "what lies beyond the frame's edge",
                               .choices = px_edge_names};
        px_argument argument;
        if (!add_parameter(p, border, &argument))
            return false;
        p->border = (px_edge)argument.integer;
        p->border_fixed = true;
    }
    *edge = p->border;
    return true;
}

/* .border EDGE */
static bool parse_border(px_parser *p) {
    if (p->border_fixed)
        return px_reject(p, p->token - 1, ".border must come before the first shift or send");

    int edge;
    if (!px_take_choice(p, "constant, replicate, mirror or wrap", px_edge_names, &edge))
        return false;
    p->border = (px_edge)edge;
    return true;
}

/* .frame (SHAPE ["tile"] | WIDTH HEIGHT) */
static bool parse_frame(px_parser *p) {
    px_size *size = &p->program->frame_size;
    if (p->token->kind == PX_TOKEN_NUMBER) {
        if (!px_take_integer(p, 1, PX_LONGEST_SIDE, &size->width))
            return false;
        px_accept(p, ',');
        return px_take_integer(p, 1, PX_LONGEST_SIDE, &size->height);
    }

    int shape;
    if (!px_take_choice(p, "fit, square or power_of_two", px_frame_shape_names, &shape))
        return false;
    p->program->frame_shape = (px_frame_shape)shape;
    px_accept(p, ',');
    p->program->tiles_itself = px_accept_word(p, "tile");
    return true;
}

/* .memory WORDS */
static bool parse_memory(px_parser *p) {
    int least = 0;
    for (size_t i = 0; i < p->program->states.count; i++) {
        const px_state_variable *state = &p->program->states.items[i];
        least = PX_MAX(least, state->first_word + state->word_count);
    }
    return px_take_integer(p, least, PX_MOST_MEMORY_WORDS, &p->program->memory_words);
}

/* .region [NAME | "name"] */
static bool parse_region(px_parser *p) {
    p->region = NULL;
    return px_at_line_end(p) || take_text(p, "the region's name", &p->region);
}

bool px_add_fact(px_parser *p, const px_token *key, const char *text, size_t *number) {
    px_program *program = p->program;
    px_word name = px_spelling(key);
    *number = px_index_find(&p->fact_numbers, name.text);
    if (*number < program->facts.count)
        return (!text && !program->facts.items[*number].text) ||
               px_reject(p, key, "the report already has '%s'", name.text);
    if (*number == PX_MOST_NAMES)
        return px_reject(p, key, "a program has at most %d report keys", PX_MOST_NAMES);

    px_fact fact = {px_keep_token(p, key), text};
    bool ok = fact.key && PX_PUSH(program->facts, fact) && px_index_add(&p->fact_numbers, fact.key);
    return ok || px_out_of_memory(p->error);
}

/* .fact KEY (NAME | "text") */
static bool parse_fact(px_parser *p) {
    const px_token *key = p->token;
    if (!px_take_name(p, "a report key"))
        return false;
    px_accept(p, ',');

    const char *text = NULL;
    size_t number;
    return take_text(p, "the fact's text", &text) && px_add_fact(p, key, text, &number);
}

static const struct {
    const char *name;
    bool (*parse)(px_parser *p);
} directives[] = {
    {".pixmesh", parse_version}, {".program", parse_program},     {".input", parse_array},
    {".output", parse_array},    {".array", parse_array},         {".list", parse_list},
    {".reg", parse_registers},   {".wide", parse_registers},      {".scalar", parse_registers},
    {".const", parse_constant},  {".param", parse_parameter},     {".border", parse_border},
    {".frame", parse_frame},     {".memory", parse_memory},       {".region", parse_region},
    {".fact", parse_fact},       {".state", parse_state},         {".source", px_parse_source},
    {".quote", px_parse_quote},  {".line", px_parse_origin_line}, {".name", px_parse_name},
};

const char *px_directive_without_dot(const char *word) {
    for (size_t i = 0; i < PX_COUNT(directives); i++)
        if (px_same_name(directives[i].name + 1, word))
            return directives[i].name;
    return NULL;
}

bool px_parse_directive(px_parser *p) {
    for (size_t i = 0; i < PX_COUNT(directives); i++)
        if (px_accept_word(p, directives[i].name))
            return directives[i].parse(p);

    px_word name = px_spelling(p->token);
    px_suggestion suggestion = {.typed = name.text};
    for (size_t i = 0; i < PX_COUNT(directives); i++)
        px_suggest(&suggestion, directives[i].name);
    return px_reject(p, p->token, "unknown directive '%s'%s", name.text, suggestion.hint);
}
