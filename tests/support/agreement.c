#include "tests/support/agreement.h"

static bool same_statistics(const rig *a, const rig *b, px_size frame) {
    const px_planes *ours = px_simulator_planes(a->simulator);
    const px_planes *theirs = px_simulator_planes(b->simulator);
    bool same = true;
    for (px_home home = PX_HOME_TRAFFIC; home <= PX_HOME_ACTIVITY; home++)
        for (int y = 0; y < frame.height; y++)
            for (int x = 0; x < frame.width; x++)
                same &= px_plane_at(ours, home, x, y) == px_plane_at(theirs, home, x, y);
    return same;
}

px_fast_effort compare_engines(const char *text, px_size frame, px_simulator_options options,
                               uint64_t pause) {
    rig fast;
    rig expected;
    rig_start(&fast, assemble(text), frame, options);
    options.engine = &px_reference_engine;
    rig_start(&expected, assemble(text), frame, options);
    px_size inspected = options.inspectable ? frame : (px_size){0};

    bool ok = true;
    for (int part = 0; ok && part < 2; part++) {
        px_stop stop = {PX_FOREVER, part == 0 ? pause : PX_FOREVER};
        ok = px_simulator_run_to(expected.simulator, stop, &expected.error);
        bool fast_ok = px_simulator_run_to(fast.simulator, stop, &fast.error);
        REQUIRE(ok == fast_ok && strcmp(fast.error.text, expected.error.text) == 0,
                "'%s', not '%s'\n%s", fast.error.text, expected.error.text, text);

        const char *what = ok ? rig_difference(&expected, &fast, inspected) : NULL;
        if (ok && !same_statistics(&expected, &fast, inspected))
            what = "traffic or activity";
        REQUIRE(!what, "%dx%d: %s\n%s", frame.width, frame.height, what, text);
    }

    px_fast_effort effort = px_effort_of(fast.simulator);
    rig_stop(&fast);
    rig_stop(&expected);
    return effort;
}

px_fast_effort compare_engines_somehow(const char *text) {
    px_size frame = {random_between(1, one_in(5) ? 3 : 40), random_between(1, 12)};
    px_simulator_options options = {.threads = random_between(1, 2)};
    options.split_finely = !one_in(4);
    options.only_interprets = one_in(4);
    options.inspectable = one_in(2);
    options.counts_by_pe = one_in(3);
    options.max_cycles = one_in(10) ? (uint64_t)random_between(200, 1500) : 0;
    return compare_engines(text, frame, options, one_in(2) ? (uint64_t)random_between(20, 400) : 0);
}
