/* Reductions that the fast engine foresees, and values that it stores without a flush. */
#include "tests/support/agreement.h"

static const char prologue[] = ".input a type=u8\n .input b type=i32\n .input c type=i64\n"
                               ".output words type=i32 channels=3\n .output wides type=i64\n"
                               ".output more type=i32 channels=4\n"
                               ".array table type=i32 channels=1 width=16 height=1\n"
                               "in r0 a 0\n in r1 b 0\n in.64 d0 c 0\n";
static const char epilogue[] = "add r5 r5 s0\n mul r5 r5 31\n add r5 r5 s1\n mul r5 r5 31\n"
                               "add r5 r5 s2\n out words r5 0\n out words r0 1\n";

static px_fast_effort effort_for(const char *body) {
    char text[2048];
    snprintf(text, sizeof text, "%s %s\n %s", prologue, body, epilogue);

    px_simulator_options options = {.vector_level = px_best_vector_level(), .split_finely = true};
    return compare_engines(text, (px_size){64, 8}, options, 0);
}

/* The last sweep, which writes the outputs, is left out. */
static uint64_t sweeps_for(const char *body) {
    return effort_for(body).sweeps - 1;
}

TEST(independent_reductions_share_a_sweep) {
    assert_int_equal(sweeps_for("reduce.min s0 r0\n reduce.max s1 r0\n reduce.sum s2 r1"), 1);
    assert_int_equal(sweeps_for("reduce.min s0 r0\n add s3 width 1\n mul r2 r1 s3\n"
                                "gt r3 r0 99\n (r3) reduce.max s1 r2"),
                     1);
    assert_int_equal(sweeps_for("reduce.any s0 r0\n (s0) jump on\n neg r1 r1\n on:\n"
                                "reduce.sum s1 r0"),
                     1);
}

TEST(a_reduction_that_depends_on_another_waits_for_it) {
    assert_int_equal(sweeps_for("reduce.min s0 r0\n sub r2 r0 s0\n reduce.max s1 r2"), 2);
    assert_int_equal(sweeps_for("reduce.any s0 r0\n (s0) jump on\n neg r1 r1\n on:\n"
                                "reduce.sum s1 r1"),
                     2);
    assert_int_equal(sweeps_for("again:\n reduce.sum s0 r1\n add r1 r1 1\n loop s3 3 again"), 3);
}

TEST(stored_values_take_only_the_bytes_that_they_need) {
    /* Eight flags, each dear to make. As words they would fill four wide planes. */
    px_text text = {0};
    for (int i = 10; i < 18; i++)
        px_text_add(&text, "rem r%d r1 %d\n gt r%d r%d 3\n add r2 r2 r%d\n", i, i, i, i, i);
    px_text_add(&text, "reduce.sum s0 r2\n");
    for (int i = 10; i < 18; i++)
        px_text_add(&text, "mul r5 r5 3\n add r5 r5 r%d\n", i);

    char *body = px_text_finish(&text);
    assert_in_range(effort_for(body).plane_bytes, 64 * 8 * 8, 64 * 8 * 9);
    free(body);
}

TEST(values_that_wait_in_a_loop_do_not_pile_up) {
    static const char loop[] = "again:\n rem r1 r1 1000003\n mul r1 r1 7919\n add r5 r5 r1\n"
                               "reduce.max s0 r1\n loop s3 %d again";
    char few[sizeof loop + 8];
    char many[sizeof loop + 8];
    snprintf(few, sizeof few, loop, 10);
    snprintf(many, sizeof many, loop, 200);
    assert_int_equal(effort_for(many).plane_bytes, effort_for(few).plane_bytes);
}

TEST(a_loop_is_planned_only_until_its_bounds_settle) {
    px_fast_effort effort = effort_for("again:\n rem r1 r1 1000003\n mul r1 r1 7919\n"
                                       "gt r2 r1 0\n gt r3 r1 9\n xor r2 r2 r3\n add r4 r4 r2\n"
                                       "add r3 r4 r1\n reduce.max s0 r3\n loop s3 100 again");
    if (px_best_vector_level() == PX_VECTOR_BASELINE)
        skip(); /* only compiled plans are kept */
    assert_in_range(effort.sweeps, 100, 101);
    assert_in_range(effort.plans, 2, 20);
}

TEST(a_division_by_a_constant_is_exact_for_every_dividend) {
    static const int divisors[] = {1, 2, 3, 7, 10, 255, 641, 1920, 32767, 40000, INT32_MAX};
    for (size_t i = 0; i < PX_COUNT(divisors); i++) {
        char text[512];
        snprintf(text, sizeof text,
                 ".input a\n .output results type=i32 channels=2\n mul r0 y 256\n add r0 r0 x\n"
                 "div r1 r0 %d\n rem r2 r0 %d\n out results r1 0\n out results r2 1",
                 divisors[i], divisors[i]);
        compare_engines(text, (px_size){256, 8}, (px_simulator_options){0}, 0);
        compare_engines(text, (px_size){256, 128}, (px_simulator_options){0}, 0);
    }
}

/* Random programs, thick with reductions, branches and values of few bits. They use r0 to r5, and
 * s0 to s2. */

static int word(void) {
    return random_between(0, 5);
}

static int scalar(void) {
    return random_between(0, 2);
}

static void add_guard(px_text *text) {
    if (one_in(8))
        px_text_add(text, "(%sr%d) ", ANY_OF("", "!"), word());
    else if (one_in(12))
        px_text_add(text, "(%ss%d) ", ANY_OF("", "!"), scalar());
}

static void add_arithmetic(px_text *text) {
    add_guard(text);
    const char *name = ANY_OF("add", "sub", "mul", "rem", "div", "min", "max", "and", "gt", "xor");
    px_text_add(text, "%s r%d r%d ", name, word(), word());
    if (one_in(2))
        px_text_add(text, "r%d\n", word());
    else
        px_text_add(text, "%s\n",
                    ANY_OF("s0", "s1", "x", "y", "0", "1", "-7", "100", "255", "300", "40000"));
}

static void add_move(px_text *text) {
    const char *way = px_compass_names[random_between(PX_EAST, PX_NORTHEAST)];
    const char *edge = px_edge_names[random_between(0, 3)];
    if (one_in(3))
        px_text_add(text,
                    "blocked r6 south\n gt r6 r%d r6\n and r6 r6 1\n blocked r7 south\n"
                    "gt r6 r6 r7\n (r6) send r%d south %s\n",
                    word(), word(), ANY_OF("constant 8", "constant 32", "wrap 3"));
    else if (one_in(2))
        px_text_add(text,
                    "full r%d north\n full r6 north\n %s r6 r6 r%d\n full r7 north\n"
                    "and r6 r6 r7\n (r6) recv r%d north\n",
                    word(), ANY_OF("gt", "and"), word(), word());
    else if (strcmp(way, "south") != 0 || one_in(10)) /* which may well meet a full buffer */
        px_text_add(text, "shift r%d r%d %s %s %s\n", word(), word(), way, edge, ANY_OF("32", "9"));
}

static void add_step(px_text *text) {
    int choice = random_between(0, 19);
    if (one_in(30)) {
        int counter = word();
        px_text_add(text, "gt r6 r%d 0\n sub r%d r%d r6\n", counter, counter, counter);
    } else if (choice < 9) {
        add_arithmetic(text);
    } else if (choice < 13) {
        add_guard(text);
        px_text_add(text, "reduce.%s s%d r%d\n", ANY_OF("sum", "min", "max", "any"), scalar(),
                    word());
    } else if (choice < 15) {
        px_text_add(text, "%s s%d s%d %s\n", ANY_OF("and", "add", "gt"), scalar(), scalar(),
                    ANY_OF("0", "1", "s1", "width"));
    } else if (choice < 18) {
        add_move(text);
    } else if (choice == 18) {
        px_text_add(text, "cvt.i64.i32 d1 r%d\n %s.i64 d0 d0 d1\n cvt.i32.i64 r%d d0\n", word(),
                    ANY_OF("add", "rem"), word());
    } else {
        px_text_add(text, "and r6 r%d %d\n", word(), one_in(30) ? 31 : 15);
        add_guard(text);
        px_text_add(text,
                    ANY_OF("store table r6 r%d 0\n", "accumulate table r6 r%d 0\n",
                           "load r%d table r6 0\n", "out words r%d 2\n"),
                    word());
    }
}

static void add_block(px_text *text, int depth, int *labels) {
    for (int steps = random_between(1, 30 >> depth); steps > 0; steps--) {
        if (depth == 2 || !one_in(10)) {
            add_step(text);
            continue;
        }

        int label = ++*labels;
        if (one_in(3)) {
            px_text_add(text, "mov s%d 0\n again%d:\n", 3 + depth, label);
            add_block(text, depth + 1, labels);
            px_text_add(text, "loop s%d %d again%d\n", 3 + depth, random_between(1, 6), label);
            continue;
        }

        px_text_add(text, "(%ss%d) jump other%d\n", ANY_OF("", "!"), scalar(), label);
        add_block(text, depth + 1, labels);
        px_text_add(text, "%s jump done%d\n other%d:\n", ANY_OF("", "(s0)"), label, label);
        add_block(text, depth + 1, labels);
        px_text_add(text, "%s done%d:\n", one_in(20) ? "(s2) halt\n" : "", label);
    }
}

/* Its one reduction comes round again and again, so its values are measured and its plan kept. */
static void add_polled_loop(px_text *text) {
    px_text_add(text, "again:\n");
    for (int steps = random_between(3, 20); steps > 0; steps--) {
        if (one_in(3))
            add_move(text);
        else
            add_arithmetic(text);
    }
    px_text_add(text, "reduce.sum s2 r%d\n add s5 s5 s2\n loop s3 12 again\n mov s2 s5\n", word());
}

TEST(engines_agree_on_random_programs_of_reductions) {
    for (int seed = 0; seed < seeds_or(150); seed++) {
        seed_random(seed);
        px_text text = {0};
        int labels = 0;
        px_text_add(&text, "%s and r2 r0 1\n rem r3 r1 200\n mov r4 x\n", prologue);
        if (one_in(3))
            add_polled_loop(&text);
        else
            add_block(&text, 0, &labels);
        for (int i = random_between(1, 5); i < 5; i++)
            px_text_add(&text, "out more r%d %d\n", i, i - 1);
        px_text_add(&text, "%s %s", one_in(2) ? "out.64 wides d0 0\n" : "", epilogue);

        char *program = px_text_finish(&text);
        compare_engines_somehow(program);
        free(program);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(independent_reductions_share_a_sweep),
        cmocka_unit_test(a_reduction_that_depends_on_another_waits_for_it),
        cmocka_unit_test(stored_values_take_only_the_bytes_that_they_need),
        cmocka_unit_test(values_that_wait_in_a_loop_do_not_pile_up),
        cmocka_unit_test(a_loop_is_planned_only_until_its_bounds_settle),
        cmocka_unit_test(a_division_by_a_constant_is_exact_for_every_dividend),
        cmocka_unit_test(engines_agree_on_random_programs_of_reductions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
