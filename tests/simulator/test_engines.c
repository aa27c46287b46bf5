/* The fast engine against the reference, and stepping against running, on random programs.
 * CTest runs this once for each vector level. */
#include "simulator/planes.h"
#include "tests/support/random_program.h"
#include "tests/support/support.h"

enum { SEEDS = 150 };

static px_size random_frame(void) {
    return (px_size){random_between(1, random_between(0, 4) ? 70 : 3),
                     random_between(1, random_between(0, 4) ? 24 : 3)};
}

TEST(engines_agree_at_every_thread_count) {
    int faults = 0;
    for (int seed = 0; seed < seeds_or(SEEDS); seed++) {
        seed_random(seed);
        char *text = random_program();
        px_size frame = random_frame();
        rig expected;
        bool ends =
            rig_run(&expected, text, frame, (px_simulator_options){.engine = &px_reference_engine});
        faults += !ends;
        for (int only_interprets = 0; only_interprets < 2; only_interprets++) {
            for (int threads = 1; threads <= 3; threads++) {
                px_simulator_options options = {.only_interprets = only_interprets,
                                                .threads = threads,
                                                .split_finely = threads > 1 || random_between(0, 1),
                                                .inspectable = random_between(0, 1)};
                rig fast;
                REQUIRE(rig_run(&fast, text, frame, options) == ends, "seed %d", seed);
                assert_string_equal(fast.error.text, expected.error.text);
                px_size inspected = options.inspectable ? frame : (px_size){0, 0};
                const char *what = ends ? rig_difference(&expected, &fast, inspected) : NULL;
                REQUIRE(!what, "seed %d, interpreted %d, %d threads, %dx%d: %s\n%s", seed,
                        only_interprets, threads, frame.width, frame.height, what, text);
                rig_stop(&fast);
            }
        }
        rig_stop(&expected);
        free(text);
    }
    assert_in_range(faults, 1, seeds_or(SEEDS) / 4); /* both outcomes get their turn */
}

TEST(engines_agree_in_tiles) {
    int tiled = 0;
    for (int seed = 0; seed < seeds_or(SEEDS); seed++) {
        seed_random(seed + 3000000);
        char *text = random_stencil(false);
        px_size frame = {random_between(30, 90), random_between(1, 40)};
        px_simulator_options options = {.mesh = {random_between(24, 50), random_between(20, 40)},
                                        .threads = random_between(1, 2),
                                        .split_finely = true};
        rig fast;
        rig expected;
        bool ends = rig_run(&fast, text, frame, options);
        options.engine = &px_reference_engine;
        REQUIRE(rig_run(&expected, text, frame, options) == ends, "seed %d", seed);
        assert_string_equal(fast.error.text, expected.error.text);
        REQUIRE(!ends || !rig_difference(&expected, &fast, (px_size){0}), "seed %d\n%s", seed,
                text);
        tiled += ends && options.mesh.width < frame.width;
        rig_stop(&fast);
        rig_stop(&expected);
        free(text);
    }
    assert_true(tiled > seeds_or(SEEDS) / 4);
}

static bool step(rig *r) {
    px_stop next = {PX_FOREVER, px_simulator_counters(r->simulator)->steps + 1};
    return px_simulator_run_to(r->simulator, next, &r->error);
}

TEST(stepping_and_snapshots_reach_the_same_states) {
    for (int seed = 0; seed < seeds_or(SEEDS) / 3; seed++) {
        seed_random(seed + 1000000);
        char *text = random_program();
        px_size frame = random_frame();
        rig stepped;
        rig jumped;
        rig_start(&stepped, assemble(text), frame,
                  (px_simulator_options){.engine = &px_reference_engine});
        rig_start(&jumped, assemble(text), frame, (px_simulator_options){.inspectable = true});
        uint64_t cycle = random_between(1, 300);
        bool ok = px_simulator_run(jumped.simulator, cycle, &jumped.error);
        while (ok && !px_simulator_finished(stepped.simulator) &&
               px_simulator_counters(stepped.simulator)->total < cycle)
            assert_true(step(&stepped));
        if (ok) {
            px_snapshot *snapshot = px_snapshot_take(jumped.simulator, &jumped.error);
            bool ends = px_simulator_run(jumped.simulator, PX_FOREVER, &jumped.error);
            assert_true(px_snapshot_restore(jumped.simulator, snapshot, &jumped.error));
            REQUIRE(!rig_difference(&stepped, &jumped, frame), "seed %d, after the restore", seed);
            assert_int_equal(px_simulator_run(jumped.simulator, PX_FOREVER, &jumped.error), ends);
            assert_int_equal(px_simulator_run(stepped.simulator, PX_FOREVER, &stepped.error), ends);
            REQUIRE(!ends || !rig_difference(&stepped, &jumped, frame), "seed %d, at the end",
                    seed);
            px_snapshot_free(snapshot);
        }
        rig_stop(&stepped);
        rig_stop(&jumped);
        free(text);
    }
}

TEST(a_reset_runs_to_the_same_end) {
    for (int seed = 0; seed < seeds_or(SEEDS) / 5; seed++) {
        seed_random(seed + 2000000);
        char *text = random_program();
        px_size frame = random_frame();
        rig once;
        rig twice;
        bool ends = rig_run(&once, text, frame, (px_simulator_options){0});
        rig_run(&twice, text, frame, (px_simulator_options){0});
        px_simulator_reset(twice.simulator);
        assert_int_equal(px_simulator_run(twice.simulator, PX_FOREVER, &twice.error), ends);
        REQUIRE(!ends || !rig_difference(&once, &twice, (px_size){0, 0}), "seed %d", seed);
        rig_stop(&once);
        rig_stop(&twice);
        free(text);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(engines_agree_at_every_thread_count),
        cmocka_unit_test(engines_agree_in_tiles),
        cmocka_unit_test(stepping_and_snapshots_reach_the_same_states),
        cmocka_unit_test(a_reset_runs_to_the_same_end),
    };
    skip_missing_vector_level();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
