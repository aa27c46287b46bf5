/* In a loop, rdi is the table of slots, rsi the turn's first lane and rdx the lane to stop at. The
 * first slots live in registers; rax takes the others in turn. */
#include "simulator/fast/native/x86.h"

/* clang-format off */
#define SMALL PX_X86_SMALL
#define WORD PX_X86_WORD
#define LONG PX_X86_LONG
#define COMMUTES PX_HOST_COMMUTES
#define BITWISE(opcode) \
    {PX_X86_ALL_TYPES(COMMUTES, WORD(0F, opcode), WORD(0F, opcode), WORD(0F, opcode), LONG(0F, opcode))}
#define ROUNDING(mode) \
    {[PX_TYPE_F32] = WORD(0F3A, 0x08) | PX_X86_BYTE(mode), [PX_TYPE_F64] = LONG(0F3A, 0x09) | PX_X86_BYTE(mode)}
#define WIDENING_LOAD(opcode) (PX_X86(PX_X86_66, 0F38, opcode) | PX_HOST_TAKES_ADDRESS)

static const px_x86_table shared = {
    [PX_SIMD_ADD] = {PX_X86_INTEGERS(COMMUTES, SMALL(0F, 0xFC), SMALL(0F, 0xFD), WORD(0F, 0xFE), LONG(0F, 0xD4)),
                     PX_X86_REALS(COMMUTES, 0x58)},
    [PX_SIMD_SUB] = {PX_X86_INTEGERS(0, SMALL(0F, 0xF8), SMALL(0F, 0xF9), WORD(0F, 0xFA), LONG(0F, 0xFB)),
                     PX_X86_REALS(0, 0x5C)},
    [PX_SIMD_MUL] = {PX_X86_BOTH_SIGNS(16, SMALL(0F, 0xD5) | COMMUTES),
                     PX_X86_BOTH_SIGNS(32, WORD(0F38, 0x40) | COMMUTES), PX_X86_REALS(COMMUTES, 0x59)},
    [PX_SIMD_DIV] = {PX_X86_REALS(0, 0x5E)},
    [PX_SIMD_SQRT] = {PX_X86_REALS(0, 0x51)},
    [PX_SIMD_RINT] = ROUNDING(8),
    [PX_SIMD_FLOOR] = ROUNDING(9),
    [PX_SIMD_CEIL] = ROUNDING(10),
    [PX_SIMD_TRUNC] = ROUNDING(11),
    [PX_SIMD_MIN] = {[PX_TYPE_U8] = SMALL(0F, 0xDA) | COMMUTES,    [PX_TYPE_I8] = SMALL(0F38, 0x38) | COMMUTES,
                     [PX_TYPE_U16] = SMALL(0F38, 0x3A) | COMMUTES, [PX_TYPE_I16] = SMALL(0F, 0xEA) | COMMUTES,
                     [PX_TYPE_I32] = WORD(0F38, 0x39) | COMMUTES,  PX_X86_REALS(0, 0x5D)},
    [PX_SIMD_MAX] = {[PX_TYPE_U8] = SMALL(0F, 0xDE) | COMMUTES,    [PX_TYPE_I8] = SMALL(0F38, 0x3C) | COMMUTES,
                     [PX_TYPE_U16] = SMALL(0F38, 0x3E) | COMMUTES, [PX_TYPE_I16] = SMALL(0F, 0xEE) | COMMUTES,
                     [PX_TYPE_I32] = WORD(0F38, 0x3D) | COMMUTES,  PX_X86_REALS(0, 0x5F)},
    [PX_SIMD_ABS] = {[PX_TYPE_I8] = SMALL(0F38, 0x1C), [PX_TYPE_I16] = SMALL(0F38, 0x1D),
                     [PX_TYPE_I32] = WORD(0F38, 0x1E)},
    [PX_SIMD_AND] = BITWISE(0xDB),
    [PX_SIMD_OR] = BITWISE(0xEB),
    [PX_SIMD_XOR] = BITWISE(0xEF),
    [PX_SIMD_SHL] = {PX_X86_BOTH_SIGNS(32, WORD(0F38, 0x47)), PX_X86_BOTH_SIGNS(64, LONG(0F38, 0x47))},
    [PX_SIMD_SHR] = {[PX_TYPE_U32] = WORD(0F38, 0x45), [PX_TYPE_I32] = WORD(0F38, 0x46),
                     [PX_TYPE_U64] = LONG(0F38, 0x45)},
    [PX_SIMD_SHL_BY] = {PX_X86_BOTH_SIGNS(16, PX_X86_SHIFT(0x71, 6)), PX_X86_BOTH_SIGNS(32, PX_X86_SHIFT(0x72, 6)),
                        PX_X86_BOTH_SIGNS(64, PX_X86_SHIFT(0x73, 6) | PX_X86_W1)},
    [PX_SIMD_SHR_BY] = {[PX_TYPE_U16] = PX_X86_SHIFT(0x71, 2), [PX_TYPE_I16] = PX_X86_SHIFT(0x71, 4),
                        [PX_TYPE_U32] = PX_X86_SHIFT(0x72, 2), [PX_TYPE_I32] = PX_X86_SHIFT(0x72, 4),
                        [PX_TYPE_U64] = PX_X86_SHIFT(0x73, 2) | PX_X86_W1},
    [PX_SIMD_SUM_BYTES] = {[PX_TYPE_U8] = SMALL(0F, 0xF6)}, /* vpsadbw */
    [PX_SIMD_TO_F32] = {[PX_TYPE_I32] = PX_X86_SINGLE(0x5B), [PX_TYPE_F64] = PX_X86_DOUBLE(0x5A)},
    [PX_SIMD_TO_F64] = {[PX_TYPE_I32] = PX_X86_SINGLE(0xE6) | PX_X86_F3, [PX_TYPE_F32] = PX_X86_SINGLE(0x5A)},
    [PX_SIMD_TO_I32] = {[PX_TYPE_F32] = PX_X86_SINGLE(0x5B) | PX_X86_F3, [PX_TYPE_F64] = PX_X86_DOUBLE(0xE6)},
    [PX_SIMD_TO_I64] = {[PX_TYPE_I32] = SMALL(0F38, 0x25), [PX_TYPE_U32] = SMALL(0F38, 0x35)},
    [PX_SIMD_LOAD_AS_16] = {[PX_TYPE_U8] = WIDENING_LOAD(0x30), [PX_TYPE_I8] = WIDENING_LOAD(0x20)},
    [PX_SIMD_LOAD_AS_32] = {[PX_TYPE_U8] = WIDENING_LOAD(0x31), [PX_TYPE_I8] = WIDENING_LOAD(0x21),
                            [PX_TYPE_U16] = WIDENING_LOAD(0x33), [PX_TYPE_I16] = WIDENING_LOAD(0x23)},
};
/* clang-format on */

px_encoding px_x86_instruction(const px_x86_table own, px_simd_operation operation, px_type type) {
    return own[operation][type] ? own[operation][type] : shared[operation][type];
}

enum { RAX, RCX, RDX, RBX, NO_INDEX, RBP, RSI, RDI }; /* rsp's number means "no index" */
enum { REX = 0x40, REX_W = 0x48, VEX = 0xC4, PUSH = 0x50, POP = 0x58 };
/* The top two bits of a ModRM byte: an address with a 32-bit offset, or a register. */
enum { MOD_OFFSET = 0x80, MOD_REGISTER = 0xC0 };

/* Those from FIRST_TO_SAVE on belong to the caller. */
static const int slot_registers[] = {RCX, 8, 9, 10, 11, RBX, RBP, 12, 13, 14, 15};

enum { SLOT_REGISTERS = PX_COUNT(slot_registers), FIRST_TO_SAVE = 5 };

/* mov into, [rdi + 8 * slot] */
static void load_slot(px_assembler *a, int into, int slot) {
    px_x86_byte(a, REX_W | into >> 3 << 2);
    px_x86_byte(a, 0x8B);
    px_x86_byte(a, MOD_OFFSET | (into & 7) << 3 | RDI);
    px_add_code(a, sizeof(void *) * (size_t)slot, 4);
}

/* The register that an address is based on. This must come before the instruction's first byte,
 * since it may add an instruction of its own. */
static int base_of(px_assembler *a, const px_host_place *place) {
    if (place->is_constant)
        return 0;
    if (place->address.slot < SLOT_REGISTERS)
        return slot_registers[place->address.slot];
    load_slot(a, RAX, place->address.slot);
    return RAX;
}

/* The ModRM byte and what follows it. `bytes_after` is how many the instruction has after those. */
static void add_address(px_assembler *a, px_x86_fields fields, const px_host_place *place,
                        int bytes_after) {
    ptrdiff_t offset = place->address.offset;
    int scale = place->address.scale;
    int reg = (fields.reg & 7) << 3;
    int base = fields.rm & 7;
    if (place->is_constant) {
        px_x86_byte(a, reg | RBP); /* without a mod, this means "from the next instruction" */
        px_add_code(a, (uint64_t)(offset - (ptrdiff_t)a->bytes.count - 4 - bytes_after), 4);
        return;
    }

    /* Then a SIB byte, for base + rsi * scale. There rbp and r13 always need an offset. */
    bool has_offset = offset != 0 || base == RBP;
    int index = scale ? __builtin_ctz((unsigned)scale) << 6 | RSI << 3 : NO_INDEX << 3;
    px_x86_byte(a, (has_offset ? MOD_OFFSET : 0) | reg | NO_INDEX);
    px_x86_byte(a, index | base);
    px_add_code(a, (uint64_t)offset, has_offset ? 4 : 0);
}

/* The prefix holds `vvvv`, and the high bits of the other two registers, all inverted. */
void px_x86_vex(px_assembler *a, const px_host_instruction *instruction, px_x86_fields fields) {
    px_encoding encoding = instruction->encoding;
    int length = encoding & PX_X86_SHORT ? 0 : 4;
    px_x86_byte(a, VEX);
    px_x86_byte(a, (~fields.reg & 8) << 4 | 0x40 | (~fields.rm & 8) << 2 | px_x86_map(encoding));
    px_x86_byte(a, px_x86_second_source(encoding, fields.vvvv) | length);
}

void px_x86_encode(px_assembler *a, const px_host_instruction *instruction,
                   px_x86_prefix_function *add_prefix) {
    px_encoding encoding = instruction->encoding;
    const px_host_place *place = instruction->place;
    int rm = place ? base_of(a, place) : instruction->right;
    if (place && encoding & PX_X86_PREFETCHES) {
        px_add_code(a, (uint64_t)(0x180F00 | REX | rm >> 3), 3); /* prefetcht1 */
        add_address(a, (px_x86_fields){.reg = 2, .rm = rm}, place, 0);
        return;
    }

    px_x86_fields fields = {instruction->result, instruction->left, rm};
    int extension = (int)(encoding >> PX_X86_EXTENSION_BIT & 7);
    if (encoding & PX_HOST_HAS_NO_RESULT)
        fields = (px_x86_fields){instruction->left, 0, rm};
    else if (extension)
        fields = (px_x86_fields){extension, instruction->result, rm};

    bool has_byte = encoding & PX_X86_HAS_BYTE;
    add_prefix(a, instruction, fields);
    px_x86_byte(a, (int)(encoding >> 8 & 0xFF));
    if (place)
        add_address(a, fields, place, has_byte);
    else
        px_x86_byte(a, MOD_REGISTER | (fields.reg & 7) << 3 | (rm & 7));
    px_add_code(a, encoding / PX_HOST_IMMEDIATE(1), has_byte);
}

static void push_or_pop(px_assembler *a, int opcode, int slot) {
    px_x86_byte(a, REX | slot_registers[slot] >> 3);
    px_x86_byte(a, opcode | (slot_registers[slot] & 7));
}

void px_x86_entry(px_assembler *a, int slot_count) {
    px_add_code(a, 0xFA1E0FF3, 4); /* endbr64 */
    for (int slot = 0; slot < PX_MIN(slot_count, SLOT_REGISTERS); slot++) {
        if (slot >= FIRST_TO_SAVE)
            push_or_pop(a, PUSH, slot);
        load_slot(a, slot_registers[slot], slot);
    }
}

void px_x86_padding(px_assembler *a, size_t bytes) {
    /* The forms of nop that Intel's manual recommends, by their lengths. */
    static const uint64_t nops[] = {0,        0x90,       0x9066,   0x1F0F,  0x401F0F,
                                    0x441F0F, 0x441F0F66, 0x801F0F, 0x841F0F};
    for (size_t length; bytes > 0; bytes -= length) {
        length = PX_MIN(bytes, PX_COUNT(nops) - 1);
        px_add_code(a, nops[length], (int)length);
    }
}

void px_x86_repeat(px_assembler *a, size_t top, int lanes) {
    px_add_code(a, (uint64_t)(0xC68348 | lanes << 24), 4); /* add rsi, lanes */
    px_add_code(a, 0xD63948, 3);                           /* cmp rsi, rdx */
    px_add_code(a, 0x820F, 2);                             /* jb */
    px_add_code(a, top - a->bytes.count - 4, 4);
}

void px_x86_exit(px_assembler *a, int slot_count) {
    for (int slot = PX_MIN(slot_count, SLOT_REGISTERS); slot-- > FIRST_TO_SAVE;)
        push_or_pop(a, POP, slot);
    px_add_code(a, 0xC377F8C5, 4); /* vzeroupper; ret */
}
