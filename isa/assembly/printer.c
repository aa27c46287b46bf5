/* Writes a program as assembly that reads back as the same program. Like the assembler, it follows
 * each operation's letters. */
#include "isa/assembly.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

enum { MNEMONIC_COLUMN = 12, OPERAND_COLUMN = 24, COMMENT_COLUMN = 58 };

static void print_constant(px_text *text, px_type type, uint64_t bits) {
    if (px_types[type].is_real)
        px_text_add_real(text, px_number(type, bits), type == PX_TYPE_F32);
    else if (px_is_wide(type))
        px_text_add(text, "%" PRId64, (int64_t)bits);
    else
        px_text_add(text, "%" PRId32, (int32_t)bits);
}

static void print_operand(px_text *text, const px_program *program, px_type type,
                          px_operand operand) {
    if (operand.kind == PX_REGISTER)
        px_text_add(text, "%c%" PRIu64, "rds"[operand.file], operand.number);
    else if (operand.kind == PX_CONSTANT)
        print_constant(text, type, operand.bits);
    else if (operand.kind == PX_COORDINATE)
        px_text_add(text, "%c", "xy"[operand.axis]);
    else if (operand.property >= PX_PROPERTY_WIDTH)
        px_text_add(text, "%s.%s", program->arrays.items[operand.number].name,
                    px_property_names[operand.property]);
    else
        px_text_add(text, "%s", px_property_names[operand.property]);
}

/* One operand, or several in braces. */
static void print_several(px_text *text, const px_program *program,
                          const px_instruction *instruction, const px_operand *operands,
                          int count) {
    px_text_add(text, "%s", count > 1 ? "{" : "");
    for (int i = 0; i < count; i++) {
        px_text_add(text, "%s", i > 0 ? ", " : "");
        print_operand(text, program, px_operand_type(program, instruction, i), operands[i]);
    }
    px_text_add(text, "%s", count > 1 ? "}" : "");
}

static const char *field_name(const px_program *program, const px_instruction *instruction,
                              char field) {
    switch (field) {
    case 'w':
        return px_compass_names[instruction->direction];
    case 'e':
        return px_edge_names[instruction->edge];
    case 'm':
        return program->arrays.items[instruction->target].name;
    case 'l':
        return program->labels.items[instruction->target];
    default:
        return program->facts.items[instruction->target].key;
    }
}

static void print_fields(px_text *text, const px_program *program, const px_instruction *in) {
    const char *fields = px_fields(in->opcode);
    int source = 0;
    for (const char *field = fields; *field; field++) {
        if (*field == 'o' || (*field == 'b' && in->detail.kind == PX_ABSENT))
            continue;

        px_text_add(text, "%s", field > fields ? ", " : "");
        if (*field == 'd' || *field == 'D') {
            print_several(text, program, in, in->results, in->result_count);
        } else if (*field == 'S') {
            print_several(text, program, in, in->sources, in->source_count);
        } else if (*field == 's') {
            print_operand(text, program, px_source_type(in->opcode, source), in->sources[source]);
            source++;
        } else if (*field == 'b' || *field == 'c') {
            print_operand(text, program, PX_TYPE_I32, in->detail);
        } else {
            px_text_add(text, "%s", field_name(program, in, *field));
        }
    }

    /* The sources that are left are the corner and the step, which always come last. */
    for (; px_has_field(in, 'o') && source < in->source_count; source++) {
        px_text_add(text, ", ");
        print_operand(text, program, PX_TYPE_I32, in->sources[source]);
    }
}

/* Adds at least one space. */
static void pad_to(px_text *text, size_t line_start, size_t column) {
    size_t used = text->characters.count - line_start;
    px_text_add(text, "%*s", used < column ? (int)(column - used) : 1, "");
}

void px_print_instruction(px_text *text, const px_program *program,
                          const px_instruction *instruction) {
    size_t start = text->characters.count;
    if (instruction->opcode == PX_OP_LABEL) {
        px_text_add(text, "%s:", program->labels.items[instruction->target]);
        return;
    }

    px_text_add(text, "%s", instruction->probe ? "probe " : "    ");
    if (instruction->guard.kind != PX_ABSENT) {
        px_text_add(text, "(%s", instruction->guard_negated ? "!" : "");
        print_operand(text, program, PX_TYPE_I32, instruction->guard);
        px_text_add(text, ")");
    }

    pad_to(text, start, MNEMONIC_COLUMN);
    px_text_add(text, "%s", px_operation_of(instruction)->name);
    if (*px_fields(instruction->opcode))
        pad_to(text, start, OPERAND_COLUMN);
    print_fields(text, program, instruction);
}

/* A string has no escapes, so what would end it early is replaced. */
static void print_string(px_text *text, const char *string) {
    if (!string)
        return;
    px_text_add(text, " \"");
    for (; *string; string++)
        px_text_add(text, "%c", *string == '"' || iscntrl((unsigned char)*string) ? '_' : *string);
    px_text_add(text, "\"");
}

static void print_columns(px_text *text, const px_array *list) {
    for (int i = 0; i < list->column_count; i++)
        px_text_add(text, "%s%s:%s", i ? ", " : " {", list->columns[i].name,
                    px_types[list->columns[i].type].name);
    for (int i = 0; i < list->key_count; i++)
        px_text_add(text, "%s%s%s", i ? ", " : "} by {", list->keys[i].descending ? "-" : "",
                    list->columns[list->keys[i].column].name);
    px_text_add(text, "}");
}

static void print_array(px_text *text, const px_program *program, const px_array *array) {
    static const char *const directives[] = {[PX_ROLE_INPUT] = ".input",
                                             [PX_ROLE_OUTPUT] = ".output",
                                             [PX_ROLE_SCRATCH] = ".array",
                                             [PX_ROLE_LIST] = ".list"};
    px_text_add(text, "%s %s", directives[array->role], array->name);
    if (array->role == PX_ROLE_LIST)
        print_columns(text, array);

    if (array->type || array->any_type)
        px_text_add(text, " type=%s", array->any_type ? "any" : px_types[array->type].name);
    if (array->holds_levels)
        px_text_add(text, " picture=clipped");
    if (array->channels == PX_CHANNELS_COLOUR)
        px_text_add(text, " channels=colour");
    else if (array->channels != PX_CHANNELS_FOLLOW)
        px_text_add(text, " channels=%d", array->channels);
    if (array->size.width)
        px_text_add(text, " width=%d", array->size.width);
    if (array->size.height)
        px_text_add(text, " height=%d", array->size.height);
    if (array->model != px_first_input(program) && px_first_input(program) < program->arrays.count)
        px_text_add(text, " like=%s", program->arrays.items[array->model].name);
    if (array->planner)
        px_text_add(text, " planner=%s from=%s", array->planner,
                    program->arrays.items[array->survey].name);

    print_string(text, array->summary);
    px_text_add(text, "\n");
}

/* The oldest format that can express the program, so that older releases read what they can. */
static int version_needed(const px_program *program, bool with_source) {
    if (with_source)
        return 3;
    if (px_surveys_of(program))
        return 2;
    if (program->states.count > 0 || px_reads_property(program, PX_PROPERTY_FRAME_NUMBER))
        return 2;
    for (size_t i = 0; i < program->arrays.count; i++)
        if (program->arrays.items[i].holds_levels)
            return 2;
    for (size_t i = 0; i < program->code.count; i++)
        if (px_is_diagonal(program->code.items[i].direction))
            return 2;
    return 1;
}

static void print_state(px_text *text, const px_program *program, const px_state_variable *state) {
    px_text_add(text, ".state ");
    if (state->operand.kind == PX_REGISTER)
        print_operand(text, program, PX_TYPE_I32, state->operand);
    else
        px_text_add(text, "memory %d, %d", state->first_word, state->word_count);
    print_string(text, state->name);
    px_text_add(text, "\n");
}

static void print_declarations(px_text *text, const px_program *program) {
    px_text_add(text, ".program");
    print_string(text, program->name);
    print_string(text, program->summary);
    px_text_add(text, "\n");

    /* An output that nobody wanted is left out, since nothing writes it. */
    px_array_set written = px_arrays_used(program, px_writes_array);
    for (size_t i = 0; i < program->arrays.count; i++)
        if (!px_is_output(&program->arrays.items[i]) || (written >> i & 1))
            print_array(text, program, &program->arrays.items[i]);

    if (program->frame_shape != PX_FRAME_FIT || program->tiles_itself)
        px_text_add(text, ".frame %s%s\n", px_frame_shape_names[program->frame_shape],
                    program->tiles_itself ? ", tile" : "");
    if (program->frame_size.width)
        px_text_add(text, ".frame %d, %d\n", program->frame_size.width, program->frame_size.height);
    if (program->memory_words)
        px_text_add(text, ".memory %d\n", program->memory_words);
    for (size_t i = 0; i < program->states.count; i++)
        print_state(text, program, &program->states.items[i]);

    for (size_t i = 0; i < program->facts.count; i++) {
        if (!program->facts.items[i].text)
            continue;
        px_text_add(text, ".fact %s", program->facts.items[i].key);
        print_string(text, program->facts.items[i].text);
        px_text_add(text, "\n");
    }
}

/* C counts only LF as a line's end, so a lone CR becomes a blank. */
static void print_source(px_text *text, px_source source) {
    px_text_add(text, "\n.source");
    print_string(text, source.name);
    px_text_add(text, "\n");

    for (const char *at = source.text + px_byte_order_mark(source.text); *at; at += *at == '\n') {
        px_text_add(text, ".quote |");
        while (*at && *at != '\n') {
            size_t length = strcspn(at, "\r\n");
            px_text_add(text, "%.*s%s", (int)length, at, at[length] == '\r' ? " " : "");
            at += length + (at[length] == '\r');
        }
        px_text_add(text, "\n");
    }
}

static void print_origin(px_text *text, const px_instruction *in, px_position *latest) {
    if (in->position.line != latest->line)
        px_text_add(text, ".line %d, %d\n", in->position.line, PX_MAX(in->position.column, 1));
    *latest = in->position;

    if (in->names.first) {
        px_text_add(text, ".name");
        print_string(text, in->names.first);
        print_string(text, in->names.second);
        px_text_add(text, "\n");
    }
}

static char *print_program(const px_program *program, bool with_source) {
    px_text text = {0};
    px_position position = {0};
    px_text_add(&text, ".pixmesh %d\n", version_needed(program, with_source));
    print_declarations(&text, program);
    if (with_source)
        print_source(&text, program->source);

    for (size_t i = 0; i < program->code.count; i++) {
        const px_instruction *instruction = &program->code.items[i];
        if (i == 0 || !px_same_region(instruction, instruction - 1)) {
            px_text_add(&text, "\n.region");
            print_string(&text, instruction->region);
            px_text_add(&text, "\n");
        }

        if (with_source)
            print_origin(&text, instruction, &position);

        size_t start = text.characters.count;
        px_print_instruction(&text, program, instruction);
        if (instruction->note) {
            pad_to(&text, start, COMMENT_COLUMN);
            px_text_add(&text, "; %s", instruction->note);
        }
        px_text_add(&text, "\n");
    }
    return px_text_finish(&text);
}

char *px_print_program(const px_program *program) {
    return print_program(program, false);
}

char *px_print_with_source(const px_program *program) {
    return print_program(program, program->is_from_c);
}
