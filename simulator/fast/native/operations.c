/* Each operation that can be compiled has a *recipe*: an operation on vectors, and the shape of the
 * code around it. The extra code is for where processors and the array differ: in NaNs, in
 * conversions that do not fit, and in shifts by a word's length or more. */
#include "simulator/fast/native/operations.h"

#include <math.h>

typedef enum {
    ABSENT,       /* left to the interpreter */
    COPY,         /* no code at all */
    LANEWISE,     /* the operation alone */
    SWAPPED,      /* the same, with the sources the other way round */
    MAGNITUDE,    /* of an integer, which is no work for one without a sign */
    SHIFT,        /* by the count's low bits */
    WITH_OPERAND, /* the recipe's constant is the first source, as in 0 - a */
    CHOICE,       /* a select */
    EXTREME,      /* min or max of reals */
    WIDENING,     /* one vector becomes two */
    TRUNCATION,   /* from a real to an integer */
} shape;

typedef struct {
    shape shape;
    px_simd_operation operation;
    uint64_t operand;
} recipe;

/* clang-format off */
#define INTEGERS(id, ...) [PX_OP_##id] = {__VA_ARGS__}, [PX_OP_##id##_I64] = {__VA_ARGS__}
#define UNSIGNED(id, ...) [PX_OP_##id##_U32] = {__VA_ARGS__}, [PX_OP_##id##_U64] = {__VA_ARGS__}
#define REALS(id, ...) [PX_OP_##id##_F32] = {__VA_ARGS__}, [PX_OP_##id##_F64] = {__VA_ARGS__}
#define ALL_TYPES(id, ...) INTEGERS(id, __VA_ARGS__), REALS(id, __VA_ARGS__)

static const recipe recipes[PX_OP_COUNT] = {
    ALL_TYPES(MOV,    COPY),
    ALL_TYPES(SELECT, CHOICE),
    ALL_TYPES(ADD,    LANEWISE,     PX_SIMD_ADD),
    ALL_TYPES(SUB,    LANEWISE,     PX_SIMD_SUB),
    ALL_TYPES(MUL,    LANEWISE,     PX_SIMD_MUL),
    ALL_TYPES(EQ,     LANEWISE,     PX_SIMD_EQ),
    ALL_TYPES(NE,     LANEWISE,     PX_SIMD_NE),
    ALL_TYPES(GT,     LANEWISE,     PX_SIMD_GT),
    ALL_TYPES(GE,     LANEWISE,     PX_SIMD_GE),
    ALL_TYPES(LT,     SWAPPED,      PX_SIMD_GT),
    ALL_TYPES(LE,     SWAPPED,      PX_SIMD_GE),
    UNSIGNED(LT,      SWAPPED,      PX_SIMD_GT),
    UNSIGNED(LE,      SWAPPED,      PX_SIMD_GE),
    INTEGERS(MIN,     LANEWISE,     PX_SIMD_MIN),
    INTEGERS(MAX,     LANEWISE,     PX_SIMD_MAX),
    INTEGERS(ABS,     MAGNITUDE,    PX_SIMD_ABS),
    INTEGERS(NEG,     WITH_OPERAND, PX_SIMD_SUB, 0),
    INTEGERS(NOT,     WITH_OPERAND, PX_SIMD_XOR, UINT64_MAX),
    INTEGERS(AND,     LANEWISE,     PX_SIMD_AND),
    INTEGERS(OR,      LANEWISE,     PX_SIMD_OR),
    INTEGERS(XOR,     LANEWISE,     PX_SIMD_XOR),
    INTEGERS(SHL,     SHIFT,        PX_SIMD_SHL),
    INTEGERS(SHR,     SHIFT,        PX_SIMD_SHR),
    UNSIGNED(SHR,     SHIFT,        PX_SIMD_SHR),
    REALS(DIV,        LANEWISE,     PX_SIMD_DIV),
    REALS(SQRT,       LANEWISE,     PX_SIMD_SQRT),
    REALS(RINT,       LANEWISE,     PX_SIMD_RINT),
    REALS(FLOOR,      LANEWISE,     PX_SIMD_FLOOR),
    REALS(CEIL,       LANEWISE,     PX_SIMD_CEIL),
    REALS(TRUNC,      LANEWISE,     PX_SIMD_TRUNC),
    REALS(MIN,        EXTREME,      PX_SIMD_MIN),
    REALS(MAX,        EXTREME,      PX_SIMD_MAX),
    [PX_OP_NEG_F32]      = {WITH_OPERAND, PX_SIMD_XOR, (uint32_t)INT32_MIN},
    [PX_OP_NEG_F64]      = {WITH_OPERAND, PX_SIMD_XOR, (uint64_t)INT64_MIN},
    [PX_OP_ABS_F32]      = {WITH_OPERAND, PX_SIMD_AND, INT32_MAX},
    [PX_OP_ABS_F64]      = {WITH_OPERAND, PX_SIMD_AND, INT64_MAX},
    [PX_OP_F32_FROM_I32] = {LANEWISE,     PX_SIMD_TO_F32},
    [PX_OP_F32_FROM_F64] = {LANEWISE,     PX_SIMD_TO_F32},
    [PX_OP_F64_FROM_I32] = {WIDENING,     PX_SIMD_TO_F64},
    [PX_OP_F64_FROM_F32] = {WIDENING,     PX_SIMD_TO_F64},
    [PX_OP_I64_FROM_I32] = {WIDENING,     PX_SIMD_TO_I64},
    [PX_OP_U64_FROM_U32] = {WIDENING,     PX_SIMD_TO_I64},
    [PX_OP_I32_FROM_F32] = {TRUNCATION,   PX_SIMD_TO_I32},
    [PX_OP_I32_FROM_F64] = {TRUNCATION,   PX_SIMD_TO_I32},
};
/* clang-format on */

static px_simd_operation by_immediate(px_simd_operation shift) {
    return shift == PX_SIMD_SHL ? PX_SIMD_SHL_BY : PX_SIMD_SHR_BY;
}

bool px_has_host_code(const px_encoder *encoder, const px_trace *trace, const px_node *node,
                      px_type lanes) {
    const recipe *r = &recipes[node->opcode];
    if (r->shape == ABSENT || lanes == PX_TYPE_I32)
        return r->shape != ABSENT;
    if (r->shape != SHIFT)
        return r->operation != PX_SIMD_MUL || encoder->instruction(r->operation, lanes);

    const px_node *count = &trace->nodes[node->sources[1].node];
    return count->kind == PX_NODE_CONSTANT && count->value < 8 * px_types[lanes].size &&
           encoder->instruction(by_immediate(r->operation), lanes);
}

/* Flags */

static px_type signed_lanes(const px_assembler *a) {
    return px_integer_type((size_t)a->lane_bytes, true);
}

px_host_value px_as_vector(px_assembler *a, px_chunk *chunk, int half) {
    px_type type = signed_lanes(a);
    if (!chunk->vectors[0])
        chunk->vectors[0] = px_simd_where(a, type, chunk->mask, px_host_constant(a, type, 1));
    return chunk->vectors[half];
}

px_host_value px_as_mask(px_assembler *a, px_chunk *chunk) {
    px_type type = signed_lanes(a);
    px_simd_operation test = chunk->is_flag ? PX_SIMD_GT : PX_SIMD_NE; /* all processors have GT */
    if (!chunk->mask)
        chunk->mask = px_simd(a, test, type, chunk->vectors[0], px_host_constant(a, type, 0));
    return chunk->mask;
}

/* Logic on two flags can work on their masks. Returns 0 for anything else. */
static px_host_value on_flags(px_assembler *a, px_opcode opcode, px_chunk *const *sources) {
    static const px_simd_operation logic[PX_OP_COUNT] = {[PX_OP_AND] = PX_SIMD_BOTH,
                                                         [PX_OP_OR] = PX_SIMD_EITHER,
                                                         [PX_OP_XOR] = PX_SIMD_DIFFERENT,
                                                         [PX_OP_LT] = PX_SIMD_ONLY_RIGHT,
                                                         [PX_OP_GT] = PX_SIMD_ONLY_RIGHT};
    if (!logic[opcode] || !sources[0]->is_flag || !sources[1]->is_flag)
        return 0;

    int first = opcode == PX_OP_GT ? 1 : 0;
    px_host_value left = px_as_mask(a, sources[first]);
    return px_simd(a, logic[opcode], PX_TYPE_NONE, left, px_as_mask(a, sources[1 - first]));
}

/* Reals */

/* A mask of the lanes that are not NaN. */
static px_host_value numbers_in(px_assembler *a, px_type type, px_host_value real) {
    return px_simd(a, PX_SIMD_EQ, type, real, real);
}

static px_host_value real_constant(px_assembler *a, px_type type, double value) {
    return px_host_constant(a, type,
                            px_is_wide(type) ? px_f64_bits(value) : px_f32_bits((float)value));
}

void px_unify_nans(px_assembler *a, px_chunk *chunk, px_type type) {
    px_host_value nan = real_constant(a, type, NAN);
    *chunk = (px_chunk){{px_as_vector(a, chunk, 0), chunk->vectors[1]}};
    for (int half = 0; half <= px_is_wide(type); half++) {
        px_host_value real = chunk->vectors[half];
        chunk->vectors[half] = px_simd_select(a, type, numbers_in(a, type, real), real, nan);
    }
}

/* The array saturates, and makes NaN 0. A double can hold the upper limit exactly, so it is cut
 * down to that first. A float cannot, so its result is mended afterwards. */
static px_host_value truncate_lanes(px_assembler *a, px_type type, px_host_value real) {
    px_host_value number = px_simd_where(a, type, numbers_in(a, type, real), real);
    if (px_is_wide(type)) {
        number = px_simd(a, PX_SIMD_MIN, type, number, real_constant(a, type, INT32_MAX));
        return px_simd(a, PX_SIMD_TO_I32, type, 0, number);
    }

    px_host_value whole = px_simd(a, PX_SIMD_TO_I32, type, 0, number);
    px_host_value too_large = px_simd(a, PX_SIMD_GE, type, number, real_constant(a, type, 0x1p31));
    return px_simd_select(a, type, too_large, px_host_constant(a, PX_TYPE_I32, INT32_MAX), whole);
}

/* Taken both ways round, the results differ only for 0 and -0, whose signs are then combined. Where
 * one source is NaN, the array takes the other. */
static px_host_value extreme_of(px_assembler *a, px_simd_operation operation, px_type type,
                                px_host_value left, px_host_value right) {
    px_host_value one = px_simd(a, operation, type, left, right);
    px_host_value other = px_simd(a, operation, type, right, left);
    px_simd_operation combine = operation == PX_SIMD_MIN ? PX_SIMD_OR : PX_SIMD_AND;
    px_host_value extreme = px_simd(a, combine, type, one, other);

    extreme = px_simd_select(a, type, numbers_in(a, type, left), extreme, right);
    return px_simd_select(a, type, numbers_in(a, type, right), extreme, left);
}

/* Any type */

static px_host_value shift_half(px_assembler *a, px_simd_operation operation, px_type type,
                                px_chunk *const *sources, int half) {
    uint64_t low_bits = (uint64_t)px_word_bits(type) - 1;
    px_host_value lanes = px_as_vector(a, sources[0], half);
    if (sources[1]->constant)
        return px_simd_shift(a, by_immediate(operation), type, lanes,
                             (int)(sources[1]->constant->value & low_bits));

    px_host_value counts = px_as_vector(a, sources[1], half);
    counts = px_simd(a, PX_SIMD_AND, type, counts, px_host_constant(a, type, low_bits));
    return px_simd(a, operation, type, lanes, counts);
}

static px_host_value choose_half(px_assembler *a, px_type type, px_chunk *const *sources,
                                 int half) {
    px_host_value mask = px_as_mask(a, sources[0]);
    if (px_is_wide(type))
        mask = a->encoder->split_mask(a, mask, half);

    px_host_value set = px_as_vector(a, sources[1], half);
    if (sources[2]->constant && sources[2]->constant->value == 0)
        return px_simd_where(a, type, mask, set);
    return px_simd_select(a, type, mask, set, px_as_vector(a, sources[2], half));
}

/* `type` is that of the sources, but for a select's first. */
static px_host_value operate_on_half(px_assembler *a, px_opcode opcode, px_type type,
                                     px_chunk *const *sources, int half) {
    const recipe *r = &recipes[opcode];
    if (r->shape == CHOICE)
        return choose_half(a, type, sources, half);
    if (r->shape == SHIFT)
        return shift_half(a, r->operation, type, sources, half);

    px_host_value first = px_as_vector(a, sources[0], px_is_wide(type) ? half : 0);
    px_host_value second = px_operations[opcode].sources[1] ? px_as_vector(a, sources[1], half) : 0;
    switch (r->shape) {
    case SWAPPED:
        return px_simd(a, r->operation, type, second, first);
    case MAGNITUDE:
        return px_types[type].least < 0 ? px_simd(a, r->operation, type, 0, first) : first;
    case WITH_OPERAND:
        return px_simd(a, r->operation, type, px_host_constant(a, type, r->operand), first);
    case EXTREME:
        return extreme_of(a, r->operation, type, first, second);
    case TRUNCATION:
        return truncate_lanes(a, type, first);
    case WIDENING:
        if (half)
            first = px_simd(a, PX_SIMD_HIGH_HALF, PX_TYPE_NONE, first, first);
        return px_simd(a, r->operation, type, 0, first);
    default:
        return second ? px_simd(a, r->operation, type, first, second)
                      : px_simd(a, r->operation, type, 0, first);
    }
}

px_chunk px_host_operate(px_assembler *a, px_opcode opcode, px_type lanes,
                         px_chunk *const *sources) {
    const recipe *r = &recipes[opcode];
    if (r->shape == COPY)
        return *sources[0];
    px_host_value flags = on_flags(a, opcode, sources);
    if (flags)
        return (px_chunk){.mask = flags};

    const px_operation *operation = &px_operations[opcode];
    px_type type = r->shape == CHOICE ? operation->type : operation->sources[0];
    if (lanes != PX_TYPE_I32)
        type = lanes;

    px_host_value low = operate_on_half(a, opcode, type, sources, 0);
    if (px_is_wide(operation->type))
        return (px_chunk){{low, operate_on_half(a, opcode, type, sources, 1)}};

    /* A 32-bit result of wide sources comes in two halves, which are joined. */
    bool compares = r->operation >= PX_SIMD_EQ && r->operation <= PX_SIMD_GE;
    if (px_is_wide(type)) {
        px_host_value high = operate_on_half(a, opcode, type, sources, 1);
        low = compares ? a->encoder->join_masks(a, low, high)
                       : px_simd(a, PX_SIMD_JOIN, PX_TYPE_NONE, low, high);
    }
    return compares ? (px_chunk){.mask = low} : (px_chunk){{low}};
}

px_chunk px_saturate(px_assembler *a, px_type lanes, px_chunk *chunk, px_bounds bounds,
                     px_type element) {
    const px_type_info *range = &px_types[element];
    px_chunk result = {{px_as_vector(a, chunk, 0), chunk->vectors[1]}};
    if (range->size >= sizeof(int32_t)) /* which takes the bits as they are */
        return result;

    px_host_value *vector = &result.vectors[0];
    if (bounds.least < range->least)
        *vector = px_simd(a, PX_SIMD_MAX, lanes, *vector,
                          px_host_constant(a, lanes, (uint64_t)(int64_t)range->least));
    if (bounds.most > range->most)
        *vector = px_simd(a, PX_SIMD_MIN, lanes, *vector,
                          px_host_constant(a, lanes, (uint64_t)range->most));
    return result;
}
