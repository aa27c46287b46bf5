/* The fast engine's loops against the reference engine: each operation in each size of lane, and
 * the ends of rows. CTest runs this once for each vector level. */
#include "tests/support/random_program.h"
#include "tests/support/support.h"

typedef void fill_function(const px_store *input, int number);

/* Runs both engines on the same inputs. Those are random bits unless `fill` gives others. */
static void compare_engines(const char *text, px_size frame, px_simulator_options options,
                            fill_function *fill) {
    uint64_t seed = random_bits();
    rig rigs[2];
    for (size_t which = 0; which < PX_COUNT(all_engines); which++) {
        rig *r = &rigs[which];
        options.engine = all_engines[which];
        rig_start(r, assemble(text), frame, options);

        seed_random(seed);
        for (size_t i = 0; fill && i < r->program->arrays.count; i++)
            if (r->program->arrays.items[i].role == PX_ROLE_INPUT)
                fill(&r->stores[i], (int)i);
        REQUIRE(px_simulator_run(r->simulator, PX_FOREVER, &r->error), "%s", r->error.text);
    }

    const char *what = rig_difference(&rigs[0], &rigs[1], (px_size){0});
    REQUIRE(!what, "%dx%d on %dx%d, %d threads: %s\n%s", frame.width, frame.height,
            options.mesh.width, options.mesh.height, options.threads, what, text);
    rig_stop(&rigs[0]);
    rig_stop(&rigs[1]);
}

static const px_simulator_options COMPILED = {.threads = 1, .split_finely = true};

/* Whole words */

/* Values at which hosts' instructions part ways, as integers and as reals of both sizes. */
static uint64_t awkward_bits(px_type type) {
    static const double reals[] = {0,      0.5,   1,      2.5,        31,      32,
                                   64,     256,   65536,  0x1p31 - 1, 0x1p31,  0x1p31 + 1,
                                   0x1p63, 1e-42, 1e-310, 1e300,      INFINITY};
    double real = reals[random_between(0, PX_COUNT(reals) - 1)] * (random_between(0, 1) ? 1 : -1);
    switch (random_between(0, 5)) {
    case 0:
        return random_bits();
    case 1: /* NaNs of every kind */
        return random_bits() | (px_is_wide(type) ? UINT64_C(0x7FF) << 52 : 0x7F800000);
    default:
        return type == PX_TYPE_F32   ? px_f32_bits((float)real)
               : type == PX_TYPE_F64 ? px_f64_bits(real)
                                     : px_evaluate(PX_OP_I64_FROM_F64, px_f64_bits(real), 0, 0);
    }
}

static void fill_awkwardly(const px_store *input, int number) {
    (void)number;
    for (size_t at = 0; at < px_area(input->size); at++)
        px_element_write(input->type, input->elements, at, awkward_bits(input->type));
}

/* Each source in turn is a row, a flag that a comparison has just made, and a constant. */
static char *program_for(px_opcode opcode, int variant) {
    const px_operation *operation = &px_operations[opcode];
    px_text text = {0};
    px_text operands = {0};
    for (int i = 0; i < 3 && operation->sources[i]; i++, variant /= 3) {
        bool wide = px_is_wide(operation->sources[i]);
        px_text_add(&text, ".input a%d type=%s\n in%s %c%d a%d 0\n", i,
                    px_types[operation->sources[i]].name, wide ? ".64" : "", wide ? 'd' : 'r', i,
                    i);
        if (variant % 3 == 1 && !wide)
            px_text_add(&text, "gt r%d r%d 5\n", i, i);
        if (variant % 3 == 2)
            px_text_add(&operands, " %d", random_between(-3, 70));
        else
            px_text_add(&operands, " %c%d", wide ? 'd' : 'r', i);
    }
    char *sources = px_text_finish(&operands);
    bool wide = px_is_wide(operation->type);
    px_text_add(&text, ".output b type=%s\n %s %c3%s\n out%s b %c3 0\n", wide ? "i64" : "i32",
                operation->name, wide ? 'd' : 'r', sources, wide ? ".64" : "", wide ? 'd' : 'r');
    free(sources);
    return px_text_finish(&text);
}

TEST(operations_keep_their_meanings) {
    seed_random(1);
    for (px_opcode opcode = 0; px_operations[opcode].form == PX_FORM_COMPUTE; opcode++) {
        const px_type *types = px_operations[opcode].sources;
        for (int variant = 0; variant < (types[2] ? 27 : types[1] ? 9 : 3); variant++) {
            char *text = program_for(opcode, variant);
            compare_engines(text, (px_size){37, variant ? 8 : 200}, COMPILED, fill_awkwardly);
            free(text);
        }
    }
}

/* Small lanes */

/* Ranges that fill a type, or whose sums or products just do, and the type that holds each. */
static const struct {
    int least, most;
    const char *type;
} ranges[] = {
    {0, 1, "u8"},      {0, 15, "u8"},     {0, 128, "u8"},         {0, 255, "u8"},
    {-8, 7, "i8"},     {-128, 127, "i8"}, {-181, 181, "i16"},     {-16384, 16383, "i16"},
    {0, 32768, "u16"}, {0, 65535, "u16"}, {-32768, 32767, "i16"},
};

enum { RANGES = PX_COUNT(ranges) };

/* In each row of the frame, the first input has one value and the others have all of them. Those
 * beyond a range are clamped to it, so every pair of ends meets. */
static const int32_t ends[] = {INT32_MIN, -129, -128, -2,  -1,  0,     1,     2,
                               7,         127,  128,  255, 256, 32767, 32768, INT32_MAX};

static void fill_with_ends(const px_store *input, int number) {
    for (size_t at = 0; at < px_area(input->size); at++) {
        size_t which = number == 0 ? at / (size_t)input->size.width : at * (size_t)number;
        px_element_write(input->type, input->elements, at, (uint32_t)ends[which % PX_COUNT(ends)]);
    }
}

static void add_source_in_range(px_text *text, int number, int range) {
    px_text_add(text, ".input a%d type=%s\n in r%d a%d 0\n", number, ranges[range].type, number,
                number);
    px_text_add(text, "max r%d r%d %d\n min r%d r%d %d\n", number, number, ranges[range].least,
                number, number, ranges[range].most);
}

/* The result goes to every type of element, so that each saturates and none hides a bit. A `second`
 * beyond the ranges stands for a constant. */
static char *small_program_for(px_opcode opcode, int first, int second) {
    static const int constants[] = {0, 1, 7, 8, 15, 16, -1};
    const px_operation *operation = &px_operations[opcode];
    px_text text = {0};
    add_source_in_range(&text, 0, first);
    add_source_in_range(&text, 1, second % RANGES);
    add_source_in_range(&text, 2, first);

    px_text_add(&text, "%s r3 r0", operation->name);
    if (operation->sources[1] && second < RANGES)
        px_text_add(&text, " r1");
    else if (operation->sources[1])
        px_text_add(&text, " %d", constants[second - RANGES]);
    px_text_add(&text, operation->sources[2] ? " r2\n" : "\n");

    for (px_type type = PX_TYPE_U8; type <= PX_TYPE_U32; type++)
        px_text_add(&text, ".output b%d type=%s\n out b%d r3 0\n", type, px_types[type].name, type);
    px_text_add(&text, "(r3) mov r4 0\n"); /* which counts the lanes that are not zero */
    return px_text_finish(&text);
}

TEST(small_lanes_give_what_words_would) {
    enum { CONSTANTS = 7 };
    seed_random(2);
    for (px_opcode opcode = 0; opcode <= PX_OP_LE_U32; opcode++) {
        const px_operation *operation = &px_operations[opcode];
        if (px_types[operation->type].size != 4 || operation->unit == PX_UNIT_DIVIDE)
            continue;

        int seconds = operation->sources[1] ? RANGES + CONSTANTS : 1;
        for (int pair = 0; pair < RANGES * seconds; pair += PX_VERIFIES ? 5 : 1) {
            char *text = small_program_for(opcode, pair % RANGES, pair / RANGES);
            compare_engines(text, (px_size){17, PX_COUNT(ends)}, COMPILED, fill_with_ends);
            free(text);
        }
    }
}

/* So that sums and products reach the ends of their ranges too. The elements saturate. */
static void fill_with_extremes(const px_store *input, int number) {
    static const int32_t values[] = {INT32_MIN, INT32_MIN, INT32_MAX, INT32_MAX, -1, 0, 1};
    (void)number;
    for (size_t at = 0; at < px_area(input->size); at++)
        px_element_write(input->type, input->elements, at,
                         (uint32_t)values[random_between(0, PX_COUNT(values) - 1)]);
}

/* A loop's turn has up to 64 lanes, so these rows are long enough for whole turns and ragged ends,
 * in strips, bands and tiles. */
TEST(programs_of_small_values_agree) {
    for (int seed = 0; seed < seeds_or(150); seed++) {
        seed_random(seed);
        char *text = random_small_stencil();
        px_size frame = {random_between(1, 300), random_between(1, 12)};
        px_simulator_options options = {.threads = random_between(1, 3), .split_finely = true};
        if (seed % 4 == 0) {
            frame.height += 20;
            options.mesh = (px_size){random_between(70, 200), random_between(26, 34)};
        } else if (seed % 10 == 1) { /* large enough to be compiled as users' frames are */
            frame = (px_size){random_between(800, 3300), 12};
            options.split_finely = false;
        }

        compare_engines(text, frame, options, seed % 3 ? fill_with_extremes : NULL);
        free(text);
    }
}

/* Rows of indices that run on in order, with one that strays in some columns, up to the array's
 * very end. */
TEST(loads_in_order_and_out_of_it_agree) {
    for (px_type type = PX_TYPE_U8; type <= PX_TYPE_F64; type++) {
        const char *suffix = px_is_wide(type) ? ".64" : "";
        char file = px_is_wide(type) ? 'd' : 'r';
        px_text text = {0};
        px_text_add(&text, ".input a type=%s\n .output b type=%s\n", px_types[type].name,
                    px_types[type].name);
        px_text_add(&text, "mul r0 y width\n add r0 r0 x\n eq r1 x y\n add r0 r0 r1\n");
        px_text_add(&text, "load%s %c2 a r0 0\n out%s b %c2 0\n", suffix, file, suffix, file);

        char *program = px_text_finish(&text);
        for (int width = 47; width <= 49; width++)
            compare_engines(program, (px_size){width, 40}, COMPILED, NULL);
        free(program);
    }
}

/* Each turn works out the same guard, and overwrites what the last wrote. The PEs outside it must
 * keep their bits, even a NaN's, however many turns fit in a trace. */
TEST(a_time_loop_leaves_its_border_alone) {
    static const char *const edges[] = {"constant", "replicate", "mirror"};
    for (int turns = 1; turns <= 30; turns++) {
        px_text text = {0};
        px_text_add(&text, ".input a type=f32\n .output b type=i32\n in r0 a 0\n again:\n");
        px_text_add(&text, "sub r1 x 1\n lt.u32 r1 r1 35\n gt r2 y 0\n and r1 r1 r2\n");
        px_text_add(&text, "shift r2 r0 north %s\n shift r3 r0 east %s\n max.f32 r2 r2 r3\n",
                    edges[turns % 3], edges[turns / 3 % 3]);
        px_text_add(&text, "(%sr1) neg.f32 r0 r2\n", turns % 2 ? "" : "!");
        px_text_add(&text, "loop s0 %d again\n out b r0 0\n", turns);

        char *program = px_text_finish(&text);
        seed_random(turns);
        compare_engines(program, (px_size){37, 20}, COMPILED, fill_awkwardly);
        free(program);
    }
}

/* Guard i holds in i columns, and there are more guards than the host has registers. */
TEST(a_loop_with_many_guards_counts_each) {
    enum { GUARDS = 40, WIDTH = 45, HEIGHT = 7 };
    px_text text = {0};
    for (int i = 0; i < GUARDS; i++)
        px_text_add(&text, "lt r0 x %d\n (r0) add r1 r1 1\n", i);
    char *program = px_text_finish(&text);
    rig r;
    assert_true(rig_run(&r, program, (px_size){WIDTH, HEIGHT},
                        (px_simulator_options){.threads = 2, .split_finely = true}));
    assert_int_equal(px_simulator_counters(r.simulator)->active,
                     HEIGHT * (GUARDS * WIDTH + GUARDS * (GUARDS - 1) / 2));
    rig_stop(&r);
    free(program);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operations_keep_their_meanings),
        cmocka_unit_test(small_lanes_give_what_words_would),
        cmocka_unit_test(programs_of_small_values_agree),
        cmocka_unit_test(loads_in_order_and_out_of_it_agree),
        cmocka_unit_test(a_time_loop_leaves_its_border_alone),
        cmocka_unit_test(a_loop_with_many_guards_counts_each),
    };
    skip_missing_vector_level();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
