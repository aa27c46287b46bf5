/* Where each instruction comes from, for listings and the debugger: its line of C, and the variable
 * that its result holds. None of this changes the code. */
#include "translator/mesh/lower.h"

#include <ctype.h>

enum { LONGEST_QUOTE = 60 };

/* Lines */

/* Only leaves have positions. An operator stands before its last operand, so that is asked first. A
 * leaf from an earlier line has been moved here from a helper or a loop's header. */
static px_position find_position(const px_expr *e, int first_line, int depth) {
    if (e->position.line >= first_line && e->position.line > 0)
        return e->position;
    for (int i = e->count; depth > 0 && i-- > 0;) {
        px_position found = find_position(e->operands[i], first_line, depth - 1);
        if (found.line)
            return found;
    }
    return (px_position){0};
}

px_position px_position_within(const px_lowering *l, const px_expr *e) {
    enum { DEEPEST_SEARCH = 4 };
    const px_expr *telling = e->op == PX_C_SELECT ? e->operands[0] : e;
    px_position found = find_position(telling, l->statement.line, DEEPEST_SEARCH);
    return found.line ? found : l->b->position;
}

void px_quote_lines(px_program *program, px_source source, px_arena *arena) {
    int latest = 0;
    PX_EACH(instruction, program->code) {
        int number = instruction->position.line;
        if (number == latest || !number || instruction->note || instruction->opcode == PX_OP_LABEL)
            continue;
        latest = number;

        const char *line = px_text_at(source, (px_position){number, 1});
        line += strspn(line, " \t");
        int length = 0;
        while (length < LONGEST_QUOTE && isprint((unsigned char)line[length]))
            length++;

        const char *note = px_sprint(arena, "%d: %.*s", number, length, line);
        instruction->note = px_program_keep(program, note, strlen(note));
    }
}

/* Names */

static bool is_plane(const px_lowering *l, const px_object *variable) {
    PX_EACH(plane, l->stage->planes)
        if (variable == (*plane)->entry || variable == (*plane)->updated)
            return true;
    return false;
}

void px_note_holder(px_lowering *l, px_operand operand, const px_object *variable) {
    if (operand.kind != PX_REGISTER || !variable)
        return;
    while (l->holders[operand.file].count <= operand.number)
        PX_ADD(l->ir->arena, l->holders[operand.file], (px_holder){0});

    /* After `b = a`, the register is still a's. The translator's own variables have names too,
     * which would only puzzle the reader. */
    px_holder *holder = &l->holders[operand.file].items[operand.number];
    const px_object **vacancy = holder->first ? &holder->second : &holder->first;
    bool is_of_new_kind = !holder->first || is_plane(l, holder->first) != is_plane(l, variable);
    if (!*vacancy && is_of_new_kind && px_has_word(l->stage->nest->source.text, variable->name))
        *vacancy = variable;
}

px_lazy px_named(px_lowering *l, px_lazy value, const px_object *variable) {
    bool is_put_off = value.taps.count || value.hop.by[PX_AXIS_X] || value.hop.by[PX_AXIS_Y];
    if (!is_put_off)
        px_note_holder(l, value.operand, variable);
    else if (!value.variable)
        value.variable = variable;
    return value;
}

/* A guarded load's register is cleared first, and that zero is no value of the variable. */
static bool only_clears(const px_code *code, const px_instruction *in) {
    const px_instruction *next = in + 1;
    return next < code->items + code->count && px_is_copy(in) && px_varies(next->guard) &&
           px_reads_array(next) && px_same_operand(next->results[0], in->results[0]);
}

static px_holder *holder_of(const px_lowering *l, const px_instruction *in) {
    px_operand result = in->results[0];
    if (in->result_count != 1 || result.number >= l->holders[result.file].count)
        return NULL;
    return &l->holders[result.file].items[result.number];
}

/* `kept` has the program's copy of each name so far. */
static const char *name_of(const px_lowering *l, const px_object *variable, const char **kept) {
    if (variable && !kept[variable->number])
        kept[variable->number] = px_keep(l->b, "%.*s", LONGEST_QUOTE, variable->name);
    return variable ? kept[variable->number] : NULL;
}

void px_write_names(const px_lowering *l) {
    const px_code *code = &l->b->program->code;
    PX_EACH(in, *code)
        if (holder_of(l, in))
            holder_of(l, in)->writes++;

    const char **kept = PX_NEW(l->ir->arena, const char *, l->ir->objects.count);
    PX_EACH(in, *code) {
        const px_holder *holder = holder_of(l, in);
        if (!holder || only_clears(code, in))
            continue;

        /* A register that changes goes on as the first alone. */
        const char *first = name_of(l, holder->first, kept);
        const char *second = holder->writes == 1 ? name_of(l, holder->second, kept) : NULL;
        if (second && is_plane(l, holder->first))
            in->names = (px_source_names){second, first};
        else
            in->names = (px_source_names){first, second};
    }
}
