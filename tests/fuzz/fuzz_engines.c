/* The fast engine against the reference. The bytes make the random choices. */
#include "tests/fuzz/fuzz.h"
#include "tests/support/random_program.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    seed_random(0);
    steer_random(data, size);
    px_size frame = {random_between(1, 70), 0};
    frame.height = random_between(1, random_between(0, 3) ? 6 : 24);
    px_simulator_options options = {.threads = random_between(1, 3)};
    options.vector_level = random_between(PX_VECTOR_BASELINE, px_best_vector_level());
    options.only_interprets = random_between(0, 3) == 0;
    options.split_finely = options.threads > 1 || random_between(0, 1);
    bool may_tile = random_between(0, 3) == 0;
    options.mesh.width = may_tile ? random_between(16, 50) : 0;
    options.mesh.height = may_tile ? random_between(16, 30) : 0;
    options.inspectable = !may_tile && random_between(0, 1);
    char *text = may_tile ? random_stencil(false) : random_program();

    rig expected;
    rig fast;
    bool ends =
        rig_run(&expected, text, frame,
                (px_simulator_options){.mesh = options.mesh, .engine = &px_reference_engine});
    const char *what = NULL;
    if (rig_run(&fast, text, frame, options) != ends ||
        strcmp(fast.error.text, expected.error.text) != 0)
        what = "the fault";
    else if (ends)
        what = rig_difference(&expected, &fast, options.inspectable ? frame : (px_size){0, 0});
    REQUIRE(!what, "level %d, %d threads, split %d, inspectable %d, %dx%d on %dx%d: %s\n%s",
            options.vector_level, options.threads, options.split_finely, options.inspectable,
            frame.width, frame.height, options.mesh.width, options.mesh.height, what, text);
    rig_stop(&expected);
    rig_stop(&fast);
    free(text);
    return 0;
}
