/* The directives with which compiled code carries its source, so that it can be debugged where
 * there is no compiler:
 *
 *     .source "double.c"
 *     .quote |void twice(...) {            one for each line of that file
 *     .line 3, 9                           where the instructions from here on come from
 *     .name "sum"                          the variable that the next one's result holds
 */
#include "isa/assembly/parser.h"

#include <limits.h>

static bool take_string(px_parser *p, const char *what, const char **text) {
    if (p->token->kind != PX_TOKEN_STRING)
        return px_expected(p, what);
    *text = px_keep_token(p, p->token++);
    return *text != NULL;
}

/* .source "name" */
bool px_parse_source(px_parser *p) {
    return take_string(p, "the source file's name", &p->origin.file);
}

/* .quote |text */
bool px_parse_quote(px_parser *p) {
    if (p->token->kind != PX_TOKEN_STRING)
        return px_expected(p, "'|' and a line of the source");
    px_text_add(&p->origin.text, "%.*s\n", p->token->length, p->token->start);
    p->token++;
    return true;
}

/* .line LINE [COLUMN] */
bool px_parse_origin_line(px_parser *p) {
    px_position *position = &p->origin.position;
    position->column = 1;
    if (!p->origin.file)
        return px_reject(p, p->token - 1, "name the source first, with .source");
    if (!px_take_integer(p, 0, INT_MAX, &position->line))
        return false;
    px_accept(p, ',');
    return px_at_line_end(p) || px_take_integer(p, 1, INT_MAX, &position->column);
}

/* .name "variable" ["variable"] */
bool px_parse_name(px_parser *p) {
    px_source_names *names = &p->origin.names;
    *names = (px_source_names){0};
    if (!take_string(p, "a variable's name", &names->first))
        return false;
    px_accept(p, ',');
    return px_at_line_end(p) || take_string(p, "a second name", &names->second);
}

/* A check speaks of the assembly itself. */
static bool follows_origin(const px_parser *p) {
    return p->origin.file && !p->recover;
}

void px_give_origin(px_parser *p, px_instruction *instruction) {
    if (follows_origin(p))
        instruction->position = p->origin.position;
    if (instruction->result_count > 0)
        instruction->names = p->origin.names;
    if (instruction->opcode != PX_OP_LABEL)
        p->origin.names = (px_source_names){0};
}

bool px_adopt_origin(px_parser *p) {
    if (!follows_origin(p))
        return true;

    px_program *program = p->program;
    const px_text *text = &p->origin.text;
    size_t length = text->characters.count;
    program->is_from_c = true;
    program->source.name = p->origin.file;
    program->source.text = px_program_keep(program, length ? text->characters.items : "", length);
    return (program->source.text && !text->failed) || px_out_of_memory(p->error);
}
