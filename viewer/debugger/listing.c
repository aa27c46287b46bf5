/* There are three kinds of listing. Assembly has a row for each line of its file. Compiled code has
 * a row for each instruction, under the line of source that it came from, and with that line's
 * number. A kernel has no file, so its instructions stand under the names of their regions, and the
 * rows are simply numbered. C is also listed as it was written, since its instructions come in
 * another order than its lines. */
#include "viewer/debugger/listing.h"

#include "isa/assembly.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>

enum { CODE_INDENT = 3 };

/* Runs of blanks become one, since a listing has little room. */
static px_row row_from(px_row_kind kind, int line, const char *text) {
    static const char ellipsis[] = "\u2026";
    enum { LONGEST_CHARACTER = 4 };
    px_row row = {kind, line};
    size_t length = 0;
    for (; *text && *text != '\n' && *text != '\r'; text++) {
        bool begins_character = (*text & 0xC0) != 0x80;
        if (length + sizeof ellipsis + (begins_character ? LONGEST_CHARACTER : 1) >
            sizeof row.text) {
            memcpy(row.text + length, ellipsis, sizeof ellipsis);
            break;
        }

        bool is_blank = *text == ' ' || iscntrl((unsigned char)*text);
        if (!is_blank || (length && row.text[length - 1] != ' '))
            row.text[length++] = (char)(is_blank ? ' ' : *text);
    }
    return row;
}

typedef PX_VECTOR(const char *) lines;

static bool split_lines(const char *text, lines *all) {
    for (text += px_byte_order_mark(text); *text;) {
        if (!PX_PUSH(*all, text))
            return false;
        text += strcspn(text, "\r\n");
        if (*text == '\r')
            text++;
        if (*text == '\n')
            text++;
    }
    return true;
}

static bool list_assembly(px_listing *l, lines source) {
    for (size_t i = 0; i < source.count; i++)
        if (!PX_PUSH(l->rows, row_from(PX_ROW_REMARK, (int)i + 1, source.items[i])))
            return false;

    for (size_t i = 0; i < l->program->code.count; i++) {
        const px_instruction *instruction = &l->program->code.items[i];
        l->row_of[i] = (size_t)PX_MAX(instruction->position.line - 1, 0);
        if (instruction->opcode != PX_OP_LABEL && l->row_of[i] < l->rows.count)
            l->rows.items[l->row_of[i]].kind = PX_ROW_CODE;
    }
    return true;
}

/* A tab counts as four columns. */
static int indent_of(const char *text) {
    enum { TAB = 4, DEEPEST = 32 };
    int columns = 0;
    for (; (*text == ' ' || *text == '\t') && columns < DEEPEST; text++)
        columns += *text == ' ' ? 1 : TAB - columns % TAB;
    return columns;
}

static bool list_c(px_listing *l, lines source) {
    for (size_t i = 0; i < source.count; i++) {
        px_row row = row_from(PX_ROW_REMARK, (int)i + 1, source.items[i]);
        row.is_numbered = true;
        row.indent = indent_of(source.items[i]);
        if (!PX_PUSH(l->c_source, row))
            return false;
    }

    for (size_t i = 0; i < l->program->code.count; i++) {
        size_t number = px_c_row_number(l, &l->program->code.items[i]);
        if (number < l->c_source.count)
            l->c_source.items[number].kind = PX_ROW_CODE;
    }
    return true;
}

static bool add_row(px_listing *l, px_row_kind kind, int line, const char *text) {
    line = l->is_compiled ? line : (int)l->rows.count + 1;
    return text && PX_PUSH(l->rows, row_from(kind, line, text));
}

static bool list_instruction(px_listing *l, const px_instruction *in,
                             const px_instruction *previous, lines source) {
    int line = in->position.line;
    bool starts_line = !previous || previous->position.line != line;
    bool starts_region = !previous || !px_same_region(previous, in);
    bool ok = true;
    if (l->is_compiled && starts_line && line > 0 && (size_t)line <= source.count)
        ok = add_row(l, PX_ROW_SOURCE, line, source.items[line - 1]);
    else if (!l->is_compiled && starts_region && in->region)
        ok = add_row(l, PX_ROW_SOURCE, 0, in->region);

    px_text text = {0};
    px_print_instruction(&text, l->program, in);
    const char *name = in->names.first;
    if (name)
        px_text_add(&text, " ; %s", name);
    if (in->note && !l->is_compiled && !(name && strcmp(in->note, name) == 0))
        px_text_add(&text, name ? ": %s" : " ; %s", in->note);
    char *finished = px_text_finish(&text);

    l->row_of[in - l->program->code.items] = l->rows.count;
    ok = ok && add_row(l, in->opcode == PX_OP_LABEL ? PX_ROW_REMARK : PX_ROW_CODE, line, finished);
    free(finished);
    return ok;
}

static bool list_code(px_listing *l, lines source) {
    const px_code *code = &l->program->code;
    bool *is_target = calloc(l->program->labels.count + 1, sizeof(bool));
    bool ok = is_target != NULL;
    PX_EACH(in, *code)
        if (ok && !in->probe && px_is_branch(in))
            is_target[in->target] = true;

    /* Probes and their labels are not shown, and count as a part of the row before them. */
    const px_instruction *previous = NULL;
    for (size_t i = 0; ok && i < code->count; i++) {
        const px_instruction *in = &code->items[i];
        l->row_of[i] = l->rows.count ? l->rows.count - 1 : 0;
        if (in->probe || (in->opcode == PX_OP_LABEL && !is_target[in->target]))
            continue;
        ok = list_instruction(l, in, previous, source);
        previous = in;
    }
    free(is_target);
    return ok;
}

bool px_listing_open(px_listing *l, const px_program *program, bool is_assembly, px_error *error) {
    size_t count = program->code.count + 1;
    const char *text = program->source.text;
    *l = (px_listing){program, .row_of = calloc(count, sizeof(size_t)),
                      .stops = calloc(count, sizeof(bool)), .is_compiled = text && !is_assembly};
    bool ok = l->row_of && l->stops;

    lines source = {0};
    if (ok && text)
        ok = split_lines(text, &source);
    if (ok && text && is_assembly)
        ok = list_assembly(l, source);
    else if (ok)
        ok = list_code(l, source);
    if (ok && l->rows.count == 0)
        ok = add_row(l, PX_ROW_REMARK, 0, "(no instructions)");
    if (ok && program->is_from_c)
        ok = list_c(l, source);

    for (size_t i = 0; i < l->rows.count; i++) {
        px_row *row = &l->rows.items[i];
        row->is_numbered = row->kind == (l->is_compiled ? PX_ROW_SOURCE : PX_ROW_CODE);
        row->indent = row->kind == PX_ROW_CODE ? CODE_INDENT : 0;
    }

    free(source.items);
    return ok || px_out_of_memory(error);
}

void px_listing_close(px_listing *l) {
    free(l->rows.items);
    free(l->c_source.items);
    free(l->row_of);
    free(l->stops);
}

size_t px_row_number(const px_listing *l, const px_instruction *instruction) {
    return instruction ? l->row_of[instruction - l->program->code.items] : l->rows.count;
}

const px_row *px_row_of(const px_listing *l, const px_instruction *instruction) {
    return &l->rows.items[px_row_number(l, instruction)];
}

bool px_stops_at(const px_listing *l, const px_instruction *instruction) {
    return instruction && l->stops[instruction - l->program->code.items];
}

const px_row *px_source_row(const px_listing *l, const px_instruction *instruction) {
    const px_row *row = px_row_of(l, instruction);
    while (row > l->rows.items && row->kind != PX_ROW_SOURCE)
        row--;
    return l->is_compiled && row->kind == PX_ROW_SOURCE ? row : NULL;
}

size_t px_c_row_number(const px_listing *l, const px_instruction *instruction) {
    int line = instruction ? instruction->position.line : 0;
    return line > 0 ? PX_MIN((size_t)line - 1, l->c_source.count) : l->c_source.count;
}

bool px_has_breakpoint(const px_listing *l, int line) {
    for (size_t i = 0; i < l->program->code.count; i++)
        if (l->stops[i] && l->rows.items[l->row_of[i]].line == line)
            return true;
    return false;
}

static bool can_stop_at(const px_instruction *instruction) {
    return instruction->opcode != PX_OP_LABEL && !instruction->probe;
}

/* A line of source may have many instructions, and stops at the first of each run of them. */
int px_set_breakpoint(px_listing *l, int line, bool is_set) {
    const px_instruction *code = l->program->code.items;
    int found = INT_MAX;
    for (size_t i = 0; i < l->program->code.count; i++)
        if (can_stop_at(&code[i]) && px_row_of(l, &code[i])->line >= line)
            found = PX_MIN(found, px_row_of(l, &code[i])->line);

    int previous = 0;
    for (size_t i = 0; i < l->program->code.count; i++) {
        int own = can_stop_at(&code[i]) ? px_row_of(l, &code[i])->line : 0;
        if (own == found && own != previous)
            l->stops[i] = is_set;
        previous = own;
    }
    return found == INT_MAX ? 0 : found;
}
