/* Labels and instructions. An operation's letters (isa/operation.h) say which fields follow it:
 *
 *     again:  (!r3) shift {r0, r1}, {r0, r1}, east, wrap
 *                         D         S         w     e
 */
#include "isa/assembly/parser.h"

static bool add_instruction(px_parser *p, const px_token *start, px_instruction instruction) {
    if (p->program->code.count == PX_MOST_INSTRUCTIONS)
        return px_reject(p, start, "a program has at most %d instructions", PX_MOST_INSTRUCTIONS);

    instruction.position = start->position;
    instruction.region = p->region;
    px_give_origin(p, &instruction);
    return PX_PUSH(p->program->code, instruction) || px_out_of_memory(p->error);
}

/* Gives the label's number. A label is numbered when it is first named, which may be by a jump. */
static bool take_label(px_parser *p, size_t *number) {
    const px_token *name = p->token;
    if (!px_take_name(p, "a label"))
        return false;
    *number = px_index_find(&p->label_numbers, px_spelling(name).text);
    if (*number < p->program->labels.count)
        return true;
    if (*number == PX_MOST_NAMES)
        return px_reject(p, name, "a program has at most %d labels", PX_MOST_NAMES);

    const char *kept = px_keep_token(p, name);
    bool ok = kept && PX_PUSH(p->label_sites, (px_label_site){*name}) &&
              PX_PUSH(p->program->labels, kept) && px_index_add(&p->label_numbers, kept);
    return ok || px_out_of_memory(p->error);
}

/* label = NAME ":" */
bool px_parse_label(px_parser *p) {
    const px_token *name = p->token;
    px_instruction label = {.opcode = PX_OP_LABEL};
    if (!take_label(p, &label.target))
        return false;

    px_label_site *site = &p->label_sites.items[label.target];
    if (site->line_defined)
        return px_reject(p, name, "label '%s' is already defined, on line %d",
                         p->program->labels.items[label.target], site->line_defined);
    site->line_defined = name->position.line;

    px_accept(p, ':');
    return add_instruction(p, name, label);
}

static bool take_result(px_parser *p, px_instruction *instruction) {
    const px_operation *operation = px_operation_of(instruction);
    const px_token *token = p->token;
    px_operand result;
    if (!px_take_operand(p, operation->type, &result))
        return false;
    if (result.kind != PX_REGISTER)
        return px_reject(p, token, "the result goes here, so this must be a register");

    bool must_be_scalar = operation->form == PX_FORM_REDUCE || operation->unit == PX_UNIT_CONTROL;
    bool may_be_scalar = operation->form == PX_FORM_COMPUTE || operation->form == PX_FORM_LOAD;
    if (must_be_scalar && result.file != PX_SCALAR)
        return px_reject(p, token, "%s writes a scalar: use s0, s1, ... or a name from .scalar",
                         operation->name);
    if (result.file == PX_SCALAR && !must_be_scalar && !may_be_scalar)
        return px_reject(p, token, "%s gives each PE its own value, which a scalar cannot hold",
                         operation->name);

    for (int i = 0; i < instruction->result_count; i++)
        if (px_same_operand(instruction->results[i], result))
            return px_reject(p, token, "this register already takes another word of the packet");
    instruction->results[instruction->result_count++] = result;
    return true;
}

static bool require_uniform(px_parser *p, const px_token *token, px_operand operand) {
    if (!px_varies(operand))
        return true;
    return px_reject(p, token,
                     "'%s' differs from PE to PE, so the controller cannot read it; "
                     "reduce it to a scalar first",
                     px_spelling(token).text);
}

/* For most instructions, the opcode and the result settle whether the controller runs them. A store
 * is the controller's only if all its sources turn out to be uniform, so none has to be. */
static bool controller_reads_sources(const px_instruction *instruction) {
    return px_operation_of(instruction)->form != PX_FORM_STORE && px_on_controller(instruction);
}

static bool take_source(px_parser *p, px_instruction *instruction) {
    const px_token *token = p->token;
    int number = instruction->source_count++;
    if (instruction->opcode == PX_OP_EMIT &&
        number == p->program->arrays.items[instruction->target].column_count)
        return px_reject(p, token, "the list has only %d columns", number);

    px_operand *source = &instruction->sources[number];
    if (!px_take_operand(p, px_operand_type(p->program, instruction, number), source))
        return false;
    return !controller_reads_sources(instruction) || require_uniform(p, token, *source);
}

/* several = operand | "{" operand {"," operand} "}" */
static bool take_several(px_parser *p, px_instruction *instruction,
                         bool (*take)(px_parser *, px_instruction *)) {
    if (!px_accept(p, '{'))
        return take(p, instruction);

    for (int count = 0; count < PX_MOST_PACKET_WORDS; count++) {
        if (!take(p, instruction))
            return false;
        px_accept(p, ',');
        if (px_accept(p, '}'))
            return true;
        if (px_at_line_end(p))
            return px_expected(p, "'}'");
    }
    return px_reject(p, p->token, "braces hold at most %d operands", PX_MOST_PACKET_WORDS);
}

static bool take_target_array(px_parser *p, px_instruction *instruction) {
    const px_token *token = p->token;
    if (!px_take_array(p, &instruction->target))
        return false;

    const px_array *array = &p->program->arrays.items[instruction->target];
    if ((array->role == PX_ROLE_LIST) != (instruction->opcode == PX_OP_EMIT))
        return px_reject(p, token, "emit works on lists, and lists take only emit");
    if (array->role == PX_ROLE_INPUT && instruction->result_count == 0)
        return px_reject(p, token, "'%s' is an input, so it cannot be written", array->name);
    return true;
}

static bool take_detail(px_parser *p, px_instruction *instruction) {
    const px_token *token = p->token;
    return px_take_operand(p, PX_TYPE_I32, &instruction->detail) &&
           require_uniform(p, token, instruction->detail);
}

/* Left out, it is the only channel if the array has just one, and otherwise that of the pass. */
static bool take_channel(px_parser *p, px_instruction *instruction) {
    if (!px_at_line_end(p))
        return take_detail(p, instruction);
    bool single = p->program->arrays.items[instruction->target].channels == 1;
    instruction->detail = single ? px_i32(0) : px_property_of(0, PX_PROPERTY_CHANNEL);
    return true;
}

/* An x and a y that are the same for every PE, unless the line ends here. */
static bool take_optional_pair(px_parser *p, px_instruction *instruction) {
    if (px_at_line_end(p))
        return true;

    for (px_axis axis = PX_AXIS_X; axis <= PX_AXIS_Y; axis++) {
        const px_token *token = p->token;
        const px_operand *source = &instruction->sources[instruction->source_count];
        if (!take_source(p, instruction) || !require_uniform(p, token, *source))
            return false;
        px_accept(p, ',');
    }
    return true;
}

static bool take_edge(px_parser *p, px_instruction *instruction) {
    for (px_edge edge = 0; px_edge_names[edge]; edge++) {
        if (px_accept_word(p, px_edge_names[edge])) {
            instruction->edge = edge;
            return true;
        }
    }

    /* These have closed edges unless they wrap, so the program's border does not concern them. */
    bool is_closed = instruction->opcode == PX_OP_BLOCKED ||
                     (instruction->opcode == PX_OP_SEND && px_varies(instruction->guard));
    return is_closed || px_default_edge(p, &instruction->edge);
}

/* Where an edge rule was skipped, a name that is not a width is probably that rule, misspelt. */
static bool take_width(px_parser *p, px_instruction *instruction) {
    const px_token *token = p->token;
    if (px_at_line_end(p) || take_detail(p, instruction))
        return true;

    px_word name = px_spelling(token);
    px_suggestion suggestion = {.typed = name.text};
    px_suggest_among(&suggestion, px_edge_names);
    return suggestion.hint[0] &&
           px_reject(p, token, "unknown edge rule '%s'%s", name.text, suggestion.hint);
}

/* direction = NAME | ("north" | "south") "-" ("east" | "west") */
static bool take_direction(px_parser *p, px_instruction *instruction) {
    static const char *const second_halves[] = {[PX_EAST] = "east", [PX_WEST] = "west", NULL};
    const px_token *token = p->token;
    bool is_shift = px_operation_of(instruction)->form == PX_FORM_SHIFT;
    const char *expected = is_shift ? "east, west, north or south, or a diagonal such as northeast"
                                    : "east, west, north or south";
    int choice = 0;
    if (!px_take_choice(p, expected, px_compass_names, &choice))
        return false;
    instruction->direction = (px_direction)choice;

    if ((choice == PX_NORTH || choice == PX_SOUTH) && px_accept(p, '-')) {
        if (!px_take_choice(p, "east or west", second_halves, &choice))
            return false;
        instruction->direction = px_diagonal_of(instruction->direction, (px_direction)choice);
    }
    return is_shift || !px_is_diagonal(instruction->direction) ||
           px_reject(p, token, "only a shift can go diagonally, since a PE has no %s buffer",
                     px_compass_names[instruction->direction]);
}

static bool take_field(px_parser *p, char field, px_instruction *instruction) {
    switch (field) {
    case 'd':
        return take_result(p, instruction);
    case 'D':
        return take_several(p, instruction, take_result);
    case 's':
        return take_source(p, instruction);
    case 'S':
        return take_several(p, instruction, take_source);
    case 'w':
        return take_direction(p, instruction);
    case 'e':
        return take_edge(p, instruction);
    case 'b':
        return take_width(p, instruction);
    case 'm':
        return take_target_array(p, instruction);
    case 'c':
        return take_channel(p, instruction);
    case 'o':
        if (!take_optional_pair(p, instruction)) /* the corner */
            return false;
        return take_optional_pair(p, instruction); /* the step */
    case 'l':
        return take_label(p, &instruction->target);
    default:
        return px_take_name(p, "a report key") &&
               px_add_fact(p, p->token - 1, NULL, &instruction->target);
    }
}

/* guard = "(" ["!"] register ")" */
static bool take_guard(px_parser *p, px_instruction *instruction) {
    instruction->guard_negated = px_accept(p, '!');
    const px_token *token = p->token;
    if (!px_take_operand(p, PX_TYPE_I32, &instruction->guard))
        return false;
    if (instruction->guard.kind != PX_REGISTER)
        return px_reject(p, token, "a guard must be a register");
    return px_accept(p, ')') || px_expected(p, "')'");
}

static bool take_opcode(px_parser *p, px_opcode *opcode) {
    px_word name = px_spelling(p->token);
    if (!px_take_name(p, "an instruction"))
        return false;
    *opcode = px_find_opcode(name.text);
    if (*opcode != PX_OP_COUNT)
        return true;

    const char *directive = px_directive_without_dot(name.text);
    if (directive)
        return px_reject(p, p->token - 1, "unknown instruction '%s'; did you mean '%s'?", name.text,
                         directive);

    px_suggestion suggestion = {.typed = name.text};
    for (px_opcode known = 0; known < PX_OP_COUNT; known++)
        px_suggest(&suggestion, px_operations[known].name);
    return px_reject(p, p->token - 1, "unknown instruction '%s'%s", name.text, suggestion.hint);
}

static bool check_counts(px_parser *p, const px_token *at, const px_instruction *instruction) {
    if (px_operation_of(instruction)->form == PX_FORM_SHIFT &&
        instruction->result_count != instruction->source_count)
        return px_reject(p, at, "this shift sends %d values but receives %d",
                         instruction->source_count, instruction->result_count);

    if (instruction->opcode != PX_OP_EMIT)
        return true;
    int columns = p->program->arrays.items[instruction->target].column_count;
    return instruction->source_count == columns ||
           px_reject(p, at, "the list has %d columns, but this row has %d", columns,
                     instruction->source_count);
}

/* instruction = ["probe"] [guard] NAME [field {"," field}] */
bool px_parse_instruction(px_parser *p) {
    px_instruction instruction = {.probe = px_accept_word(p, "probe")};
    if (px_accept(p, '(') && !take_guard(p, &instruction))
        return false;

    const px_token *name = p->token;
    if (!take_opcode(p, &instruction.opcode))
        return false;
    for (const char *field = px_fields(instruction.opcode); *field; field++) {
        if (!take_field(p, *field, &instruction))
            return false;
        px_accept(p, ',');
    }

    /* The guard's register is two tokens before the name, with ')' between them. */
    if (controller_reads_sources(&instruction) && px_varies(instruction.guard))
        return require_uniform(p, name - 2, instruction.guard);
    return check_counts(p, name, &instruction) && add_instruction(p, name, instruction);
}
