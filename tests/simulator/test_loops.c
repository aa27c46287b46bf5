/* Loops that the fast engine solves in closed form, and near misses that it must run turn by turn,
 * against the reference engine. */
#include "tests/support/agreement.h"

/* r0, r1 and d0 are values to stream. r2 to r5 are small keys, and r11 is a mask. The loops leave
 * their guards in r6 and r7, a temporary in r10, and their results in r8, r9 and d1. r13 and r14
 * start as coordinates. */
static const char prologue[] = ".input a type=i32\n .input b type=i32\n .input c type=i64\n"
                               ".output words type=i32 channels=3\n .output wides type=i64\n"
                               ".memory 2\n"
                               "in r0 a 0\n in r1 b 0\n in.64 d0 c 0\n"
                               "rem r2 r0 40\n rem r3 r1 23\n"
                               "shr r4 r0 8\n and r4 r4 31\n shr r5 r1 27\n and r11 r1 4\n"
                               "mov r8 r1\n mov r9 7\n mov.i64 d1 d0\n mov r13 x\n mov r14 y\n";
static const char epilogue[] = "out words r8 0\n out words r9 1\n out.64 wides d1 0\n"
                               "traffic r10\n out words r10 2\n";

/* Loops by hand */

enum { TURNS = 40 };

/* s0 counts up from 0, and s1 down to 1. */
static uint64_t turns_solved_in(const char *body, px_simulator_options options, uint64_t pause) {
    char text[2048];
    snprintf(text, sizeof text, "%s again:\n sub s1 %d s0\n %s\n loop s0 %d again\n %s", prologue,
             TURNS, body, TURNS, epilogue);
    return compare_engines(text, (px_size){43, 11}, options, pause).solved_turns;
}

static const char *const spellings[] = {
    "shift r0 r0 west\n eq r6 r2 s0\n (r6) mov r8 r0",
    "eq r6 s1 r2\n select r8 r6 r0 r8\n shift r0 r0 north wrap",
    "shift r10 r0 east mirror 12\n mov r0 r10\n ne r6 r2 s0\n (!r6) mov r8 r0",
    "shift r0 r0 southeast replicate\n xor r6 r2 s0\n select r8 r6 r8 r0",
    "send r0 south wrap\n recv r0 north\n sub r6 r2 s0\n (!r6) mov r8 r0",
    "read r10 1\n shift r10 r10 west\n write 1 r10\n eq r6 r2 s0\n (r6) write 0 r10",
    /* Several planes, several picks, and both ways at once */
    "shift {r0 r1} {r0 r1} east\n eq r6 r2 s0\n (r6) mov r8 r0\n eq r6 r3 s1\n (r6) mov r9 r1",
    "shift.64 d0 d0 south\n eq r6 r2 s0\n (r6) mov.i64 d1 d0",
    ("shift r0 r0 east\n shift r1 r1 west\n neg s2 s0\n"
     "eq r6 r2 s0\n (r6) mov r8 r0\n eq r6 r2 s2\n (r6) mov r8 r1"),
    /* Steps above 1 */
    "shift r0 r0 west\n shift r0 r0 west\n mul s2 s0 2\n eq r6 r2 s2\n (r6) mov r8 r0",
    "shift r0 r0 west\n mul r10 s0 -3\n add r10 r10 x\n eq r6 r10 r2\n (r6) mov r8 r0",
    /* Each PE counts for itself */
    "shift r0 r0 west\n sub r4 r4 1\n (!r4) mov r8 r0",
    "shift r0 r0 west\n gt r6 r4 0\n select r8 r6 r0 r8\n sub r4 r4 1",
    "shift r0 r0 west\n (r4) mov r8 r0\n (r4) sub r4 r4 1",
    "shift r0 r0 west\n gt r6 r4 0\n sub r4 r4 r6\n (r6) mov r8 r0",
    "shift r0 r0 west\n (!r7) mov r8 r0\n eq r6 r2 s0\n or r7 r7 r6",
    ("shift r0 r0 west\n sub r10 r2 s0\n eq r6 r10 0\n neg r6 r6\n"
     "xor r10 r8 r0\n and r10 r10 r6\n xor r8 r8 r10"),
    "send r0 east\n full r7 west\n (r7) recv r0 west\n ge r6 r2 s0\n (r6) mov r8 r0",
    /* Positions: of the stream on a ring, or carried along with it */
    "shift r0 r0 west wrap\n add r10 x s0\n rem r10 r10 width\n eq r6 r10 r2\n (r6) mov r8 r0",
    "shift r0 r0 east wrap\n sub r10 r3 s0\n and r10 r10 63\n eq r6 r10 r2\n (r6) mov r8 r0",
    "shift {r0 r13} {r0 r13} east wrap\n eq r6 r13 r2\n (r6) mov r8 r0",
    "shift {r0 r13} {r0 r13} west constant 16\n ne r6 r13 r2\n select r8 r6 r8 r0",
    "eq r6 r14 r3\n (r6) mov r8 r0\n shift r0 r0 south replicate\n shift r14 r14 south replicate",
    /* More than a copy */
    "shift r0 r0 west\n eq r6 r2 s0\n mul r10 r6 r0\n add r8 r8 r10",
    "shift r0 r0 west\n eq r6 r2 s0\n gt r7 r0 r1\n and r6 r6 r7\n (r6) max r8 r8 r0",
    "shift r0 r0 west\n eq r6 r2 s0\n (r6) add r10 r0 s0\n (r6) mov r8 r10",
    "eq r6 r2 s0\n (r6) add r8 r0 r1\n mov r1 r0\n shift r0 r0 west",
    "shift r0 r0 west\n le r6 s0 r2\n select.f32 r8 r6 r0 r8",
};

static const char *const near_misses[] = {
    /* The stream is not just moved */
    "shift r0 r0 west\n add r0 r0 1\n eq r6 r2 s0\n (r6) mov r8 r0",
    "(r11) shift r0 r0 west\n eq r6 r2 s0\n (r6) mov r8 r0",
    "shift r0 r0 west\n shift r0 r0 east\n eq r6 r2 s0\n (r6) mov r8 r0",
    "shift r0 r0 west\n shift r0 r0 west wrap\n eq r6 r2 s0\n (r6) mov r8 r0",
    "shift {r0 r1} {r1 r0} west\n eq r6 r2 s0\n (r6) mov r8 r0",
    "shift r0 r0 west\n eq r6 r2 s0\n (r6) mov r0 r1\n mov r8 r0",
    /* The match may come in any turn */
    "shift {r0 r2} {r0 r2} west\n eq r6 r2 s0\n (r6) mov r8 r0",
    "shift r0 r0 west\n mul s2 s0 s0\n eq r6 r2 s2\n (r6) mov r8 r0",
    "shift r0 r0 west\n and r10 s0 7\n eq r6 r2 r10\n (r6) mov r8 r0",
    "shift r0 r0 west\n shl r10 s0 30\n eq r6 r10 0\n (r6) mov r8 r0",
    "shift r0 r0 west\n eq r6 r2 s0\n (r6) add r2 r2 r4\n (r6) mov r8 r0",
    "shift r0 r0 west\n gt r6 r0 r1\n (r6) mov r8 r0",
    "shift {r0 r13} {r0 r13} west wrap 4\n eq r6 r13 r2\n (r6) mov r8 r0",
    "shift {r0 r13} {r0 r13} west mirror\n eq r6 r13 r2\n (r6) mov r8 r0",
    "shift r0 r0 west\n add r10 r1 s0\n rem r10 r10 43\n eq r6 r10 r2\n (r6) mov r8 r0",
    /* Every turn matters */
    "shift r0 r0 west\n lt r6 s0 r2\n (r6) add r8 r8 r0",
    "shift r0 r0 west\n eq r6 r2 s0\n (r6) mov r8 r0\n shift r8 r8 north",
    "shift r0 r0 west\n eq r6 r2 s0\n (r6) mov r8 r0\n xor r9 r9 r8",
    /* Faults, at once and late */
    "send r0 west\n eq r6 r2 s0\n (r6) recv r8 east",
    "eq r6 s0 30\n (r6) send r0 west\n shift r0 r0 west",
};

TEST(every_spelling_of_an_indexed_read_is_solved) {
    for (size_t i = 0; i < PX_COUNT(spellings); i++) {
        for (int watched = 0; watched < 2; watched++) {
            px_simulator_options options = {.inspectable = watched, .counts_by_pe = watched};
            REQUIRE(turns_solved_in(spellings[i], options, 0) >= TURNS - 1, "%s", spellings[i]);
        }
    }
}

TEST(a_near_miss_runs_turn_by_turn) {
    for (size_t i = 0; i < PX_COUNT(near_misses); i++)
        REQUIRE(turns_solved_in(near_misses[i], (px_simulator_options){0}, 0) == 0, "%s",
                near_misses[i]);
}

/* Its shifts are only views, which cost less than an indexed read. But no view goes twice
 * through a mirror. */
TEST(a_loop_that_only_shifts_is_not_solved) {
    for (px_edge edge = 0; edge < 4; edge++) {
        char text[256];
        snprintf(text, sizeof text,
                 ".input a\n .output b\n in r0 a\n again: shift r0 r0 west %s\n"
                 "loop s0 %d again\n out b r0",
                 px_edge_names[edge], TURNS);
        px_fast_effort effort =
            compare_engines(text, (px_size){50, 3}, (px_simulator_options){0}, 0);
        assert_int_equal(effort.solved_turns, edge == PX_EDGE_MIRROR ? TURNS : 0);
    }
}

TEST(a_run_can_stop_or_reach_its_limit_anywhere_in_a_solved_loop) {
    for (uint64_t step = 150; step < 162; step++) {
        px_simulator_options watched = {.inspectable = true, .counts_by_pe = true};
        assert_true(turns_solved_in(spellings[0], watched, step) > TURNS / 2);
        assert_true(turns_solved_in(spellings[0], (px_simulator_options){0}, step) > TURNS / 2);
    }

    uint64_t stopped_within = 0;
    for (uint64_t cycles = 1; cycles < 2000; cycles += 17) {
        px_simulator_options limited = {.max_cycles = cycles};
        uint64_t solved = turns_solved_in(spellings[0], limited, 0);
        stopped_within += solved > 0 && solved < TURNS;
    }
    assert_true(stopped_within > 0);
}

/* Random loops. s0 counts the turns, and s1 and s2 follow it in steps of their own. */

static void add_shift(px_text *text, const char *way, const char *edge, int stream) {
    if (stream == 2)
        px_text_add(text, "shift.64 d0 d0 %s %s %s\n", way, edge, ANY_OF("64", "64", "40"));
    else if (one_in(4))
        px_text_add(text, "shift r10 r%d %s %s\n mov r%d r10\n", stream, way, edge, stream);
    else
        px_text_add(text, "shift r%d r%d %s %s %s\n", stream, stream, way, edge,
                    ANY_OF("32", "32", "20", "9"));
}

static void add_test(px_text *text, int guard) {
    const char *moving = ANY_OF("s0", "s1", "s2", "r4", "r5");
    const char *fixed = ANY_OF("r2", "r3", "r2", "r3", "x", "0", "3", "r4");
    const char *compare =
        one_in(2) ? "eq" : ANY_OF("ne", "lt", "le", "gt", "ge", "lt.u32", "le.u32", "sub", "xor");
    if (one_in(6)) {
        px_text_add(text, "%s r10 %s %s\n", ANY_OF("add", "sub", "mul", "shl"), moving,
                    ANY_OF("r3", "y", "2", "-1"));
        moving = "r10";
    }
    if (one_in(8)) {
        px_text_add(text, "%s r10 %s %s\n", ANY_OF("rem", "rem", "and"), moving,
                    ANY_OF("width", "7", "15", "21", "31", "-5"));
        moving = "r10";
    } else if (one_in(8)) {
        moving = ANY_OF("r13", "r14");
    }

    bool is_swapped = one_in(2);
    px_text_add(text, "%s r%d %s %s\n", compare, guard, is_swapped ? fixed : moving,
                is_swapped ? moving : fixed);
}

static void add_pick(px_text *text) {
    add_test(text, 6);
    if (one_in(5)) {
        add_test(text, 7);
        px_text_add(text, "%s r6 r6 %s\n", ANY_OF("and", "or"), ANY_OF("r7", "r7", "r11", "r0"));
    }

    const char *kept = ANY_OF("r8", "r9");
    const char *value = ANY_OF("r0", "r1", "r0", "r1", "s1", "r4", "r12");
    switch (random_between(0, 7)) {
    case 0:
        px_text_add(text, "select%s %s r6 %s %s\n", ANY_OF("", ".f32"), kept, value, kept);
        break;
    case 1:
        px_text_add(text, "select %s r6 %s %s\n", kept, kept, value);
        break;
    case 2:
        px_text_add(text, "(r6) mov.i64 d1 d0\n");
        break;
    case 3:
        px_text_add(text, "mul r10 r6 %s\n %s %s %s r10\n", value, ANY_OF("add", "sub", "or"), kept,
                    kept);
        break;
    case 4:
        px_text_add(text, "(r6) %s %s %s %s\n", ANY_OF("add", "min"), kept, ANY_OF("r8", "r3"),
                    value);
        break;
    default:
        px_text_add(text, "(%sr6) mov %s %s\n", ANY_OF("", "", "!"), kept, value);
    }
}

static void add_counter(px_text *text, const char *counter) {
    if (one_in(2)) {
        px_text_add(text, "%s r7 %s %s\n (%sr7) ", ANY_OF("gt", "ne", "lt", "eq", "le.u32"),
                    counter, ANY_OF("0", "r3"), ANY_OF("", "", "!"));
    }
    px_text_add(text, "%s %s %s %s\n", ANY_OF("sub", "add"), counter, counter,
                ANY_OF("1", "1", "2", "3", "40000000"));
}

/* Anything at all, which usually spoils the loop. */
static void add_stray(px_text *text) {
    const char *guard = ANY_OF("", "", "(r6)", "(r11)", "(s3)");
    int a = random_between(0, 12);
    int b = random_between(0, 12);
    if (one_in(3))
        px_text_add(text, "%s shift r%d r%d %s\n", guard, a, b, ANY_OF("east", "north"));
    else if (one_in(8))
        px_text_add(text, "%s send r%d east\n %s", guard, a, ANY_OF("", "recv r1 west\n"));
    else
        px_text_add(text, "%s %s r%d r%d r%d\n", guard, ANY_OF("add", "and", "xor", "eq", "max"), a,
                    b, random_between(0, 12));
}

static void add_loop(px_text *text, int number) {
    const char *ways[3];
    const char *edges[3];
    for (int stream = 0; stream < 3; stream++) {
        ways[stream] = px_compass_names[random_between(0, one_in(4) ? PX_NORTHEAST : PX_NORTH)];
        edges[stream] = px_edge_names[random_between(0, 3)];
    }

    /* Some values lie near the ends of their range, so that they wrap. */
    const char *offset = ANY_OF("0", "0", "0", "-5", "2147483630", "-2147483640");
    px_text_add(text, "mov s0 0\n mov s1 %s\n mov s2 %d\n", offset, random_between(-9, 40));
    if (one_in(2))
        px_text_add(text, "add r2 r2 %s\n add r4 r4 %s\n", offset, offset);
    if (one_in(4))
        px_text_add(text, "%s\n",
                    ANY_OF("shift r0 r0 south", "shift r0 r1 east", "mov r1 r0", "mov r0 5",
                           "mov r1 0", "reduce.sum s4 r8\n mov r9 s4"));
    bool carries_position = one_in(3);
    if (carries_position)
        px_text_add(text, "mov r13 %s\n", ANY_OF("x", "x", "y"));
    px_text_add(text, "loop%d:\n", number);
    if (carries_position)
        px_text_add(text, "%s shift r13 r13 %s %s %s\n eq r6 r13 %s\n (%sr6) mov r9 r0\n",
                    ANY_OF("", "", "eq r7 r13 r3\n (r7) add r8 r8 1\n"), ways[1], edges[1],
                    ANY_OF("32", "32", "5"), ANY_OF("r2", "r3", "0"), ANY_OF("", "!"));

    bool has_counter[2] = {false};
    add_shift(text, ways[0], edges[0], 0);
    for (int parts = random_between(1, 6); parts > 0; parts--) {
        int stream = random_between(0, 2);
        int part = random_between(0, 19);
        if (part < 6) {
            add_shift(text, ways[stream], edges[stream], stream);
        } else if (part < 10 && !has_counter[part % 2]) {
            has_counter[part % 2] = true;
            add_counter(text, part % 2 ? "r4" : "r5");
        } else if (part == 10) {
            px_text_add(text, "mov r12 %s\n", ANY_OF("r0", "r1", "r4"));
        } else if (part == 11) {
            add_stray(text);
        } else {
            add_pick(text);
        }
    }

    px_text_add(text, "add s1 s1 %d\n sub s2 s2 1\n gt s3 s0 %d\n loop s0 %d loop%d\n",
                random_between(-3, 3), random_between(0, 30), random_between(1, 45), number);
}

static char *random_loops(void) {
    px_text text = {0};
    px_text_add(&text, "%s", prologue);
    for (int loops = random_between(1, one_in(8) ? 8 : 2); loops > 0; loops--)
        add_loop(&text, loops);
    px_text_add(&text, "%s", epilogue);
    if (one_in(2))
        px_text_add(&text,
                    ".output rest type=i32 channels=3\n"
                    "out rest r0 0\n out rest r4 1\n out rest %s 2\n",
                    ANY_OF("r1", "r5", "r6", "r12"));
    return px_text_finish(&text);
}

TEST(engines_agree_on_random_streaming_loops) {
    int seeds = seeds_or(300);
    int solved = 0;
    for (int seed = 0; seed < seeds; seed++) {
        seed_random(seed);
        char *text = random_loops();
        solved += compare_engines_somehow(text).solved_turns > 0;
        free(text);
    }
    assert_in_range(solved, seeds / 4, seeds * 9 / 10); /* both outcomes get their turn */
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_of_an_indexed_read_is_solved),
        cmocka_unit_test(a_near_miss_runs_turn_by_turn),
        cmocka_unit_test(a_loop_that_only_shifts_is_not_solved),
        cmocka_unit_test(a_run_can_stop_or_reach_its_limit_anywhere_in_a_solved_loop),
        cmocka_unit_test(engines_agree_on_random_streaming_loops),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
