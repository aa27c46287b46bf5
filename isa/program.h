/* A program: what the assembler and the builder make, and what the simulator runs. */
#ifndef PX_ISA_PROGRAM_H
#define PX_ISA_PROGRAM_H

#include "base/error.h"
#include "base/geometry.h"
#include "base/store.h"
#include "isa/operation.h"
#include "isa/parameter.h"

enum {
    PX_ASSEMBLY_VERSION = 3, /* the newest that can be read */
    PX_MOST_REGISTERS = 64,  /* per PE, of each width; a machine may have fewer */
    PX_MOST_SCALARS = 256,
    PX_MOST_PACKET_WORDS = 8,
    PX_MOST_MEMORY_WORDS = 1 << 20,
    PX_MOST_INSTRUCTIONS = 200000,
    PX_MOST_ARRAYS = 64,
    PX_MOST_STATES = 256,
};

typedef enum {
    PX_WORD,   /* a 32-bit register in every PE: r0 */
    PX_WIDE,   /* a 64-bit register in every PE: d0 */
    PX_SCALAR, /* a register of the controller: s0 */
    PX_FILE_COUNT
} px_register_file;

/* Facts about the run that the controller can read like a constant. All are 32-bit integers. */
typedef enum {
    PX_PROPERTY_CHANNEL,      /* reading this makes the program run once for each channel */
    PX_PROPERTY_FRAME_NUMBER, /* in a sequence, counting from 0 */
    PX_PROPERTY_FRAME_WIDTH,
    PX_PROPERTY_FRAME_HEIGHT,
    PX_PROPERTY_MESH_WIDTH,
    PX_PROPERTY_MESH_HEIGHT,
    PX_PROPERTY_WIDTH, /* this and those below belong to an array */
    PX_PROPERTY_HEIGHT,
    PX_PROPERTY_CHANNELS,
    PX_PROPERTY_DEPTH,
    PX_PROPERTY_MAXIMUM,
    PX_PROPERTY_COUNT
} px_property;

extern const char *const px_property_names[PX_PROPERTY_COUNT];

typedef enum {
    PX_ABSENT,
    PX_REGISTER,
    PX_CONSTANT,
    PX_COORDINATE,
    PX_PROPERTY,
} px_operand_kind;

/* `number` and `bits` share their place, as do the three above them, so px_same_operand need not
 * look at the kind to compare two operands. */
typedef struct {
    px_operand_kind kind;
    union {
        px_register_file file;
        px_axis axis;
        px_property property;
    };
    union {
        uint64_t number; /* of the register, or of the property's array */
        uint64_t bits;   /* of the constant */
    };
} px_operand;

/* What a result is called in the source. In C, after `v = in[y][x]` it has two names. */
typedef struct {
    const char *first, *second; /* the second may be NULL, or both */
} px_source_names;

typedef struct {
    px_opcode opcode;
    /* A word register here is the activity predicate: PEs where it is 0 sit the instruction out.
     * A scalar here makes the controller skip the instruction. */
    px_operand guard;
    bool guard_negated;
    bool probe; /* takes a measurement: executed, but neither timed nor counted */
    int result_count, source_count;
    px_operand results[PX_MOST_PACKET_WORDS];
    px_operand sources[PX_MOST_PACKET_WORDS];
    px_operand detail; /* the bits per word of a packet, or the channel of an array */
    px_direction direction;
    px_edge edge;
    size_t target; /* the number of an array, a label or a report key */
    px_position position;
    const char *region; /* may be NULL, as may the note */
    const char *note;
    px_source_names names;
} px_instruction;

typedef enum { PX_ROLE_INPUT, PX_ROLE_OUTPUT, PX_ROLE_SCRATCH, PX_ROLE_LIST } px_role;

enum {
    PX_CHANNELS_FOLLOW = 0,  /* an input's own; otherwise one for each pass of the program */
    PX_CHANNELS_COLOUR = -1, /* red, green and blue, and alpha if the model has it */
};

typedef struct {
    int column;
    bool descending;
} px_sort_key;

/* Something in array memory. What it leaves unsaid, it takes from the input `model`. */
typedef struct {
    const char *name;
    const char *summary; /* may be NULL */
    px_role role;
    px_type type;      /* an input without one takes 8- or 16-bit samples, */
    bool any_type;     /* unless it takes whatever it is given */
    bool holds_levels; /* an output that a picture file takes rounded and clipped, not stretched */
    int channels;
    px_size size;
    size_t model;
    const char *path;    /* of an input that the program itself names; may be NULL */
    const char *planner; /* that makes this input before the run; may be NULL */
    size_t survey;       /* the array from which it does so */
    bool holds_state;    /* as an input, the last frame's; and the array after that, this frame's */
    int column_count, key_count; /* lists only */
    px_column columns[PX_MOST_PACKET_WORDS];
    px_sort_key keys[PX_MOST_PACKET_WORDS];
} px_array;

/* An entry of the report: fixed text, or a number that a `report` instruction sets. */
typedef struct {
    const char *key;
    const char *text;
} px_fact;

/* The frame is the smallest rectangle of this shape that holds every array laid on the mesh. */
typedef enum { PX_FRAME_FIT, PX_FRAME_SQUARE, PX_FRAME_POWER_OF_TWO } px_frame_shape;

extern const char *const px_frame_shape_names[];

/* What a .pxs file calls a register. */
typedef struct {
    const char *name;
    px_operand operand;
} px_alias;

/* Something that keeps its value from one frame to the next: a register, or a stretch of PE memory.
 * Each channel's pass has its own, and it is zero in the first frame. */
typedef struct {
    const char *name;   /* may be NULL */
    px_operand operand; /* absent for memory */
    int first_word, word_count;
} px_state_variable;

/* What a compiler knows of one of its regions. */
typedef struct {
    const char *name, *kind;
    const char *details; /* lines of KEY: VALUE */
    const char *result;  /* the name that its value was given; may be NULL */
} px_program_stage;

/* What a kernel that takes no halos, but makes its own tiles, asks of the layout. */
typedef struct {
    uint64_t largest_default_mesh; /* in PEs: a larger frame is divided even if no mesh is given */
    const char *advice;            /* for when its arguments allow no tiles */
    int default_side; /* of the mesh that such a frame gets; 0 leaves that to the layout */
    int least_side;   /* of a mesh that divides the frame */
} px_own_tiling;

typedef PX_VECTOR(px_instruction) px_code;

typedef struct px_program {
    const char *name;
    const char *summary; /* may be NULL */
    px_source source;
    bool is_from_c; /* so that source is C, even if the program came as assembly */
    px_code code;
    PX_VECTOR(px_array) arrays;
    PX_VECTOR(const char *) labels;
    PX_VECTOR(px_fact) facts;
    PX_VECTOR(px_alias) aliases;
    PX_VECTOR(px_state_variable) states;
    PX_VECTOR(px_program_stage) stages;
    PX_VECTOR(px_parameter) parameters; /* followed in memory by a terminator */
    px_frame_shape frame_shape;
    px_size frame_size;              /* if it is fixed, whatever the arrays are */
    bool tiles_itself;               /* so its frame may shrink to fit the mesh */
    bool reads_anywhere;             /* so a halo may be as large as the frame */
    const px_own_tiling *own_tiling; /* if its maker can remake it to tile itself; else NULL */
    int memory_words;
    size_t registers[PX_FILE_COUNT]; /* one more than the highest number used */
    PX_VECTOR(char *) strings;       /* owns all the text above */
} px_program;

px_program *px_program_create(void);
void px_program_free(px_program *program);

/* A copy that lives as long as the program. NULL if memory ran out. */
const char *px_program_keep(px_program *program, const char *text, size_t length);
/* False if memory ran out. */
bool px_program_add_parameter(px_program *program, px_parameter parameter);

/* The array's number, or -1. */
int px_find_array(const px_program *program, const char *name);
/* Its number, or the count of arrays if the program has no input. */
size_t px_first_input(const px_program *program);
bool px_reads_property(const px_program *program, px_property property);
bool px_runs_per_channel(const px_program *program);

static inline bool px_is_output(const px_array *array) {
    return array->role == PX_ROLE_OUTPUT || array->role == PX_ROLE_LIST;
}

/* An input that the user supplies, as opposed to a plan or saved state. */
static inline bool px_is_supplied(const px_array *array) {
    return array->role == PX_ROLE_INPUT && !array->planner && !array->holds_state;
}

static inline bool px_loads_state(const px_array *array) {
    return array->role == PX_ROLE_INPUT && array->holds_state;
}

static inline const px_operation *px_operation_of(const px_instruction *instruction) {
    return &px_operations[instruction->opcode];
}

static inline bool px_has_field(const px_instruction *instruction, char letter) {
    return strchr(px_fields(instruction->opcode), letter) != NULL;
}

static inline bool px_is_copy(const px_instruction *instruction) {
    return instruction->opcode == PX_OP_MOV || instruction->opcode == PX_OP_MOV_I64;
}

static inline bool px_is_branch(const px_instruction *instruction) {
    return instruction->opcode == PX_OP_JUMP || instruction->opcode == PX_OP_LOOP;
}

static inline bool px_reads_array(const px_instruction *instruction) {
    return px_has_field(instruction, 'm') && instruction->result_count > 0;
}

static inline bool px_writes_array(const px_instruction *instruction) {
    return px_has_field(instruction, 'm') && instruction->result_count == 0;
}

/* A load, a store or an accumulation: each PE names its element. */
static inline bool px_sends_addresses(const px_instruction *instruction) {
    return px_operation_of(instruction)->unit == PX_UNIT_MEMORY;
}

/* One bit for each array, by its number. */
typedef uint64_t px_array_set;
#define PX_EVERY_ARRAY UINT64_MAX

/* The arrays named by the instructions that pass a test. */
px_array_set px_arrays_used(const px_program *program, bool (*by)(const px_instruction *));
/* The arrays from which plans are made. */
px_array_set px_surveys_of(const px_program *program);
bool px_same_region(const px_instruction *a, const px_instruction *b);
/* Whether the controller does the work itself, and issues nothing to the array. */
bool px_on_controller(const px_instruction *instruction);
/* 32-bit words in the packet that a link or buffer instruction handles. */
int px_packet_words(const px_instruction *instruction);
/* An `emit` takes its types from the list's columns. */
px_type px_operand_type(const px_program *program, const px_instruction *instruction, int source);

/* Collects the operands that an instruction reads, and returns how many. A result counts too if
 * its old value matters, as it does under a guard. */
enum { PX_MOST_USES = 2 * PX_MOST_PACKET_WORDS + 2 };
int px_uses(const px_instruction *instruction, px_operand uses[PX_MOST_USES]);

static inline px_operand px_register(px_register_file file, uint64_t number) {
    return (px_operand){.kind = PX_REGISTER, .file = file, .number = number};
}

static inline px_operand px_constant(uint64_t bits) {
    return (px_operand){.kind = PX_CONSTANT, .bits = bits};
}

static inline px_operand px_i32(int32_t value) {
    return px_constant((uint32_t)value);
}

static inline px_operand px_f32(float value) {
    return px_constant(px_f32_bits(value));
}

static inline px_operand px_f64(double value) {
    return px_constant(px_f64_bits(value));
}

static inline px_operand px_coordinate(px_axis axis) {
    return (px_operand){.kind = PX_COORDINATE, .axis = axis};
}

static inline px_operand px_property_of(size_t array, px_property property) {
    return (px_operand){.kind = PX_PROPERTY, .property = property, .number = array};
}

static inline px_operand px_frame_number(void) {
    return px_property_of(0, PX_PROPERTY_FRAME_NUMBER);
}

static inline px_operand px_frame_length(px_axis axis) {
    return px_property_of(0,
                          axis == PX_AXIS_X ? PX_PROPERTY_FRAME_WIDTH : PX_PROPERTY_FRAME_HEIGHT);
}

/* Whether the value can differ from one PE to the next. */
static inline bool px_varies(px_operand operand) {
    return operand.kind == PX_COORDINATE ||
           (operand.kind == PX_REGISTER && operand.file != PX_SCALAR);
}

static inline bool px_same_operand(px_operand a, px_operand b) {
    return a.kind == b.kind && a.file == b.file && a.bits == b.bits;
}

static inline bool px_writes_operand(const px_instruction *instruction, px_operand operand) {
    for (int i = 0; i < instruction->result_count; i++)
        if (px_same_operand(instruction->results[i], operand))
            return true;
    return false;
}

/* How many registers of a file the largest machine has. */
static inline size_t px_register_limit(px_register_file file) {
    return file == PX_SCALAR ? PX_MOST_SCALARS : PX_MOST_REGISTERS;
}

static inline px_register_file px_file_for(px_type type) {
    return px_is_wide(type) ? PX_WIDE : PX_WORD;
}

#endif
