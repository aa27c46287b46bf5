#include "tests/support/random_program.h"

#include "tests/support/agreement.h"

enum { WORDS = 6, WIDES = 3, SCALARS = 3 };

static const char declarations[] = ".input bytes type=u8 channels=2\n"
                                   ".input words type=i32\n"
                                   ".input longs type=f64\n"
                                   ".output shorts type=i16 channels=2\n"
                                   ".output small type=u8 width=5 height=3\n"
                                   ".array doubles type=f64\n"
                                   ".list rows {a, b:f64}\n"
                                   ".memory 6\n"
                                   "in r0, bytes\n in r1, words, 0\n in.64 d0, longs, 0\n";

static int word(void) {
    return random_between(0, WORDS - 1);
}

static void add_register(px_text *text, px_type type) {
    px_text_add(text, px_is_wide(type) ? " d%d" : " r%d",
                px_is_wide(type) ? random_between(0, WIDES - 1) : word());
}

static void add_source(px_text *text, px_type type, bool uniform) {
    if (!uniform && type == PX_TYPE_I32 && one_in(8))
        px_text_add(text, one_in(2) ? " x" : " y");
    else if (!uniform && !one_in(4))
        add_register(text, type);
    else if (one_in(2))
        px_text_add(text, " s%d", random_between(0, SCALARS - 1));
    else
        px_text_add(text, " %d", random_between(-3, 40));
}

static void add_guard(px_text *text) {
    if (one_in(4))
        px_text_add(text, "(%s%s%d) ", one_in(3) ? "!" : "", one_in(8) ? "s" : "r",
                    random_between(0, 2));
}

static const char *direction(void) {
    return px_compass_names[random_between(PX_EAST, one_in(2) ? PX_NORTH : PX_NORTHEAST)];
}

static const char *edge(void) {
    return px_edge_names[random_between(0, 3)];
}

static void add_operation(px_text *text, px_form form) {
    px_opcode opcode;
    do
        opcode = (px_opcode)random_between(0, one_in(2) ? PX_OP_LE_U32 : PX_OP_COUNT - 1);
    while (px_operations[opcode].form != form);
    bool on_controller = form == PX_FORM_COMPUTE && one_in(10);
    if (!on_controller)
        add_guard(text);
    px_text_add(text, "%s", px_operations[opcode].name);
    if (on_controller || form == PX_FORM_REDUCE)
        px_text_add(text, " s%d", random_between(0, SCALARS - 1));
    else
        add_register(text, px_operations[opcode].type);
    for (int i = 0; px_fields(opcode)[i + 1]; i++)
        add_source(text, px_source_type(opcode, i), on_controller);
}

static void add_shift(px_text *text) {
    if (one_in(4)) { /* a run of them, as a stream makes */
        int stream = word();
        const char *way = direction();
        const char *rule = edge();
        for (int hops = random_between(2, 12); hops > 0; hops--)
            px_text_add(text, "shift r%d r%d %s %s\n", stream, stream, way, rule);
        return;
    }
    px_type type = one_in(5) ? PX_TYPE_I64 : PX_TYPE_I32;
    add_guard(text);
    px_text_add(text, px_is_wide(type) ? "shift.64" : "shift");
    if (type == PX_TYPE_I32 && one_in(4)) {
        int first = word();
        px_text_add(text, " {r%d r%d} {r%d r%d}", first, (first + 1) % WORDS, word(), word());
    } else {
        add_register(text, type);
        add_source(text, type, false);
    }
    px_text_add(text, " %s %s", direction(), edge());
    if (one_in(4))
        px_text_add(text, " %d", random_between(1, 32));
}

/* Mostly with the tests that keep buffers from faulting. */
static void add_packets(px_text *text, bool careless) {
    px_direction way = (px_direction)random_between(0, 3);
    const char *there = px_direction_names[way];
    const char *back = px_direction_names[px_opposite(way)];
    const char *rule = edge();
    if (careless)
        add_guard(text);
    else
        px_text_add(text, "blocked r7 %s %s\n select r7 r7 0 r%d\n (r7) ", there, rule, word());
    px_text_add(text, "send {r%d r%d} %s %s %d\n", word(), word(), there, rule,
                random_between(4, 32));
    if (one_in(3)) /* while the packets wait, so it must keep out of their buffers */
        px_text_add(text, "shift r%d r%d %s %s", word(), word(),
                    one_in(2) ? back : px_compass_names[random_between(PX_SOUTHEAST, PX_NORTHEAST)],
                    edge());
    else
        add_operation(text, PX_FORM_COMPUTE);
    px_text_add(text, "\n full r7 %s\n", back);
    if (careless && one_in(2))
        add_guard(text);
    else
        px_text_add(text, "(r7) ");
    px_text_add(text, "recv {r1 r%d} %s", random_between(2, WORDS - 1), back);
}

static void add_memory_access(px_text *text) {
    static const char *const patterns[] = {
        "read r%d 2",
        "write 2 r%d",
        "read r%d r6",
        "write r6 r%d",
        "read.64 d1 r6 ;%d",
        "write.64 3 d0 ;%d",
        "in r%d bytes",
        "in r%d shorts",
        "in r%d small 0",
        "out shorts r%d",
        "out small r%d 0",
        "out.64 doubles d1 0 ;%d",
        "in.64 d2 doubles 0 ;%d",
        "load r%d small r6 0",
        "store small r6 r%d 0",
        "accumulate small r6 r%d 0",
        "emit rows {r%d d0}",
        "traffic r%d",
        "in r%d bytes 1 3 2",
        "out shorts r%d 0 17 1",
        "in r%d bytes 1 1 0 3 2",
        "out shorts r%d 1 2 1 2 3",
        "load.64 d1 doubles r6 0 ;%d",
    };
    px_text_add(text, "and r6 r%d %d\n", word(), one_in(200) ? 16 : 3);
    add_guard(text);
    px_text_add(text, patterns[random_between(0, PX_COUNT(patterns) - 1)], word());
}

static void add_block(px_text *text, int length, bool careless) {
    for (; length > 0; length--) {
        int choice = random_between(0, 99);
        if (choice < 50)
            add_operation(text, PX_FORM_COMPUTE);
        else if (choice < 58) /* keeps the guards mixed, and the data from going flat */
            px_text_add(text, "in r7 bytes\n and r%d r7 %d", word(), one_in(2) ? 1 : 255);
        else if (choice < 62)
            px_text_add(text, "%s r8 r%d r%d\n (%sr8) mov r%d r%d",
                        px_operations[random_between(PX_OP_EQ, PX_OP_GE)].name, word(), word(),
                        one_in(3) ? "!" : "", word(), word());
        else if (choice < 82)
            add_shift(text);
        else if (choice < 88)
            add_packets(text, careless);
        else if (choice < 90)
            add_operation(text, PX_FORM_REDUCE);
        else
            add_memory_access(text);
        px_text_add(text, "\n");
    }
}

char *random_program(void) {
    px_text text = {0};
    bool careless = one_in(6);
    px_text_add(&text, "%s", declarations);
    for (int block = random_between(1, 4); block > 0; block--) {
        px_text_add(&text, "mov s9 0\n top%d: (s%d) jump end%d\n", block, one_in(3) ? 0 : 8, block);
        add_block(&text, random_between(1, 25), careless);
        px_text_add(&text, "end%d: loop s9 %d top%d\n", block,
                    random_between(1, one_in(10) ? 40 : 3), block);
    }
    for (int i = 0; i < WORDS; i++)
        if (one_in(2))
            px_text_add(&text, "mul r0 r0 31\n xor r0 r0 r%d\n", i);
    px_text_add(&text,
                "rem r0 r0 32749\n out shorts r0\n out small r1 0\n (s8) emit rows {r0 d0}\n");
    return px_text_finish(&text);
}

static void add_stencil_step(px_text *text, bool foldable) {
    static const char *const local[] = {"read r%d 2",   "write 2 r%d", "read r%d r6",
                                        "write r6 r%d", "traffic r%d", "load r%d bytes r6"};
    int choice = random_between(0, foldable ? 79 : 99);
    if (choice < 45) {
        add_operation(text, PX_FORM_COMPUTE);
    } else if (choice < 55) {
        px_text_add(text, "in r7 bytes\n xor r%d r%d r7", word(), word());
    } else if (choice < 73) {
        add_shift(text);
    } else if (choice < 80) {
        add_guard(text);
        px_text_add(text, "reduce.%s s%d r%d",
                    (const char *[]){"any", "sum", "min", "max"}[choice % 4],
                    random_between(0, SCALARS - 1), word());
    } else if (choice < 88) {
        add_packets(text, false);
    } else {
        px_text_add(text, "and r6 r%d 3\n", word());
        add_guard(text);
        px_text_add(text, local[choice % PX_COUNT(local)], word());
    }
    px_text_add(text, "\n");
}

char *random_stencil(bool foldable) {
    px_text text = {0};
    px_text_add(&text, ".input bytes\n.output shorts type=i16\n.list rows {a, b}\n.memory 4\nin r0 "
                       "bytes\n and r1 r0 1\n top:\n");
    for (int steps = random_between(3, 20); steps > 0; steps--) {
        add_stencil_step(&text, foldable);
        if (one_in(12))
            px_text_add(&text, "(r1) emit rows {r0 x}\n");
    }
    px_text_add(&text, "loop s9 %d top\n", random_between(1, 2));
    for (int i = 1; i < WORDS; i++)
        px_text_add(&text, "mul r0 r0 31\n xor r0 r0 r%d\n", i);
    px_text_add(&text, "rem r0 r0 32749\n out shorts r0\n (!r1) emit rows {r0 y}\n");
    return px_text_finish(&text);
}

static int near_a_limit(void) {
    static const int limits[] = {0, 128, -128, 256, 32768 - 255, 32768, -32768, 65536 - 255, 65536};
    return limits[random_between(0, PX_COUNT(limits) - 1)] + random_between(-1, 1);
}

/* Mostly with a result that is small again, so that whole loops can be. */
static void add_small_step(px_text *text) {
    static const char *const binary[] = {"add", "sub", "min", "max", "and", "or",     "xor",
                                         "lt",  "eq",  "ge",  "ne",  "mul", "lt.u32", "le.u32"};
    static const char *const unary[] = {
        "shr r%d r%d 1",   "shr r%d r%d 7",  "shl r%d r%d 2",     "abs r%d r%d",
        "neg r%d r%d",     "not r%d r%d",    "and r%d r%d 1",     "and r%d r%d 255",
        "min r%d r%d 100", "max r%d r%d -9", "shr.u32 r%d r%d 3", "mul r%d r%d 3",
        "add r%d r%d 200", "gt r%d r%d 60",  "rem r%d r%d 50",    "cvt.f32.i32 r%d r%d"};

    int choice = random_between(0, 99);
    add_guard(text);
    if (choice < 30)
        px_text_add(text, "%s r%d r%d r%d", binary[random_between(0, PX_COUNT(binary) - 1)], word(),
                    word(), word());
    else if (choice < 45) /* which takes a range to the end of a type, or just over it */
        px_text_add(text, "%s r%d r%d %d", binary[random_between(0, PX_COUNT(binary) - 1)], word(),
                    word(), near_a_limit());
    else if (choice < 65)
        px_text_add(text, unary[random_between(0, PX_COUNT(unary) - 1)], word(), word());
    else if (choice < 70)
        px_text_add(text, "select r%d r%d r%d r%d", word(), word(), word(), word());
    else if (choice < 90)
        px_text_add(text, "shift r%d r%d %s %s", word(), word(), direction(), edge());
    else if (choice < 98)
        px_text_add(text, "in r%d a%d", word(), random_between(0, 1));
    else
        px_text_add(text, "reduce.sum s0 r%d", word());
    px_text_add(text, "\n");
}

char *random_small_stencil(void) {
    px_text text = {0};
    for (int i = 0; i < 2; i++)
        px_text_add(
            &text, ".input a%d type=%s\n", i,
            px_types[random_between(PX_TYPE_U8, one_in(2) ? PX_TYPE_U8 : PX_TYPE_I16)].name);
    for (int i = 0; i < WORDS; i++)
        px_text_add(&text, "in r%d a%d\n", i, i % 2);

    for (int steps = random_between(3, 30); steps > 0; steps--)
        add_small_step(&text);

    for (int i = random_between(0, WORDS - 1); i < WORDS; i++) {
        const char *type = px_types[random_between(PX_TYPE_U8, PX_TYPE_I32)].name;
        px_text_add(&text, ".output b%d type=%s\n out b%d r%d\n", i, type, i, i);
    }
    return px_text_finish(&text);
}
