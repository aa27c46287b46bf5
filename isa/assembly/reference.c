/* Writes docs/instructions.md from the instruction table. */
#include "isa/assembly.h"

static const char introduction[] =
    "# Instruction reference\n\n"
    "`pixmesh list --instructions` writes this page from `isa/operations.def`.\n\n"
    "`d` is the result register; `a`, `b` and `c` are sources. `{d...}` and `{a...}` are one\n"
    "operand, or several in braces. Parts in square brackets may be left out. 32-bit types live "
    "in\n"
    "`r` registers and 64-bit types in `d` registers; a scalar holds either. Floating operations\n"
    "follow IEEE 754, round to nearest, and give one fixed pattern for every NaN.\n"
    "[assembly.md](assembly.md) describes the language and [timing.md](timing.md) what each unit\n"
    "costs.\n";

static const char *section_of(const px_operation *operation) {
    switch (operation->unit) {
    case PX_UNIT_LINK:
    case PX_UNIT_BUFFER:
        return "Neighbours";
    case PX_UNIT_LOCAL:
        return "PE memory";
    case PX_UNIT_MEMORY:
    case PX_UNIT_FRAME:
        return "Array memory";
    case PX_UNIT_REDUCE:
        return "Reductions";
    case PX_UNIT_CONTROL:
        return "Control";
    default:
        return "Arithmetic";
    }
}

void px_print_syntax(px_text *text, px_opcode opcode) {
    static const char *const spellings[] = {
        ['d'] = "d",
        ['D'] = "{d...}",
        ['S'] = "{a...}",
        ['w'] = "DIRECTION",
        ['m'] = "ARRAY",
        ['l'] = "LABEL",
        ['k'] = "KEY",
        ['e'] = "EDGE",
        ['b'] = "BITS",
        ['c'] = "CHANNEL",
        ['o'] = "LEFT, TOP [, ACROSS, DOWN]",
    };
    const char *fields = px_fields(opcode);
    char source = 'a';

    px_text_add(text, "%s", px_operations[opcode].name);
    for (const char *field = fields; *field; field++) {
        const char *separator = field == fields ? " " : ", ";
        bool is_optional = strchr("ebco", *field) != NULL;
        if (*field == 's')
            px_text_add(text, "%s%c", separator, source++);
        else
            px_text_add(text, is_optional ? " [%s%s]" : "%s%s", separator, spellings[(int)*field]);
    }
}

char *px_print_reference(void) {
    px_text text = {0};
    px_text_add(&text, "%s", introduction);

    const char *section = "";
    for (px_opcode opcode = 0; opcode < PX_OP_COUNT; opcode++) {
        const px_operation *operation = &px_operations[opcode];
        if (opcode == PX_OP_LABEL)
            continue;

        if (strcmp(section, section_of(operation)) != 0) {
            section = section_of(operation);
            px_text_add(&text, "\n## %s\n\n| Instruction | Meaning | Unit |\n| --- | --- | --- |\n",
                        section);
        }

        px_text_add(&text, "| `");
        px_print_syntax(&text, opcode);
        px_text_add(&text, "` | %s | %s |\n", operation->summary, px_unit_names[operation->unit]);
    }
    return px_text_finish(&text);
}
