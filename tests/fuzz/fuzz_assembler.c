#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    px_error error = {0};
    px_contents file = contents_of("fuzz.pxs", data, size);
    px_program *program =
        px_assemble((px_source){file.path, file.bytes}, size, (px_settings){0}, &error);
    REQUIRE(program || error.text[0], "refused without a reason");

    px_arena arena = {0};
    px_diagnostics found;
    bool has_error = false;
    REQUIRE(px_check_assembly((px_source){file.path, file.bytes}, size, &arena, &found, &error),
            "%s", error.text);
    PX_EACH(d, found)
        has_error |= d->is_error;
    REQUIRE(has_error == !program, "the check and the assembler disagree");
    px_arena_free(&arena);

    if (program)
        exercise_program(program);
    px_program_free(program);
    free(file.bytes);
    return 0;
}
