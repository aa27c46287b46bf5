/* All of a file's errors at once, and warnings of slips. */
#include "tests/support/support.h"

/* Such as "2e 5w": the line of each error and warning. */
static void assert_finds(const char *text, const char *expected) {
    px_arena arena = {0};
    px_diagnostics found;
    px_error error;
    assert_true(
        px_check_assembly((px_source){"a.pxs", text}, strlen(text), &arena, &found, &error));

    px_text lines = {0};
    px_text_add(&lines, "%s", "");
    PX_EACH(d, found)
        px_text_add(&lines, "%s%d%c", d > found.items ? " " : "", d->remark.position.line,
                    d->is_error ? 'e' : 'w');
    REQUIRE(strcmp(lines.characters.items, expected) == 0, "found '%s', not '%s', in\n%s",
            lines.characters.items, expected, text);
    free(lines.characters.items);
    px_arena_free(&arena);
}

TEST(each_mistake_makes_one_error) {
    static const char *const cases[][2] = {
        {"jump nowhere\nmvo r0, 1\r\nmov r0, $\nmov r0, \"a\nadd r0\njump away",
         "1e 2e 3e 4e 5e 6e"},
        {"bogus r0\nbogus r1", "1e 2e"},
        {".rge a, b\nmov a, 1\nmov r0, b\nmov r0, c", "1e 4e"},
        {"reg a\nmov a, 1", "1e"},
        {".reg a, x, b\nmov b, 1", "1e"},
        {".reg a; b\nmov a, 1\nmov b, 1\nmov b, 2", "3e"},
        {".input a type=u9\nin r0, a\nmov r1, a.width\nadd r1, r0, r1", "1e"},
        {".const k = 1x\nmov r0, k", "1e"},
        {".param k = 1 @\nmov r0, k", "1e"},
        {"top: mov r0, @\njump top", "1e"},
        {"top: mvo r0, 1\njump top", "1e"},
        {"top mov r0, 1\njump top", "1e"},
        {".pixmesh 9\nnew things\nof all kinds", "1e"},
        {"; nothing", "1e"},
        /* A line that is left out makes no warning elsewhere, but hides no other slip. */
        {".output a\n.reg pixel\nmov pixle, 1\nuot a, pixel", "3e 4e"},
        {"send 1, east\nrecieve r0, west", "2e"},
        {"a: add r0, r0, 1\nloop s0, a", "2e"},
        {".reg pixel, other\nmov pixel, 1.5\nadd pixel, pixel, other", "2e 3w"},
    };
    for (size_t i = 0; i < PX_COUNT(cases); i++)
        assert_finds(cases[i][0], cases[i][1]);
}

TEST(slips_are_warned_of_only_when_certain) {
    static const char *const cases[][2] = {
        {"add r0, r0, 1\nadd r1, r2, 1\nadd r1, r2, r0", "1w 2w"},
        {"(r1) mov r0, 1\nshift r0, r0, east, wrap, s3\nmov.i64 d0, d0", "1w 2w 3w"},
        {"jump a\nmov r0, 1\na: mov r1, r0", "3w"},
        {"jump b\na: mov r1, r0\nhalt\nb: mov r0, 1\njump a", ""},
        {"a: add r0, r0, s0\nloop s0, 3, a", ""},
        {"gt r0, x, 1\n(r0) mov r1, 5\nmov r2, r1", ""},
        {".state mean\nadd mean, mean, 1", ""},
        {"halt\nmov r0, r1", ""},
        {".output a\n.list b {c}\n.array d\nhalt", "1w 2w"},
        {".output a\nhalt\nout a, 1", "1w"},
        {"send 1, east", "1w"},
        {"send 1, east\nrecv r0, east", "1w"},
        {"recv r0, east", "1w"},
        {"send 1, east\nrecv r0, west\nsend 2, east", "3w"},
        {"a: full r1, west\n(r1) recv r0, west\nsend 1, east\nloop s0, 3, a", ""},
    };
    for (size_t i = 0; i < PX_COUNT(cases); i++)
        assert_finds(cases[i][0], cases[i][1]);
}

TEST(a_flood_of_errors_is_cut_short) {
    px_text text = {0};
    for (int i = 0; i < 5000; i++)
        px_text_add(&text, "mov r0, name%d\n", i);

    px_arena arena = {0};
    px_diagnostics found;
    assert_true(px_check_assembly((px_source){"a.pxs", text.characters.items},
                                  text.characters.count, &arena, &found, &(px_error){0}));
    assert_int_equal(found.count, PX_MOST_DIAGNOSTICS);
    assert_int_equal(found.items[99].remark.position.column, 9);
    px_arena_free(&arena);
    free(text.characters.items);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_mistake_makes_one_error),
        cmocka_unit_test(slips_are_warned_of_only_when_certain),
        cmocka_unit_test(a_flood_of_errors_is_cut_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
