#include "codegen/passes.h"
#include "tests/support/random_program.h"
#include "tests/support/support.h"

static char *reprinted(const char *text) {
    px_program *program = assemble(text);
    char *printed = px_print_program(program);
    px_program_free(program);
    return printed;
}

static px_error error_for(const char *text, size_t length) {
    px_error error = {0};
    px_program *program = px_assemble((px_source){"a.pxs", text}, length, (px_settings){0}, &error);
    REQUIRE(!program, "accepted: %s", text);
    return error;
}

TEST(errors_show_the_line_and_a_caret) {
    const char *text = ".reg pixel\r\n\tadd\tpixel, pixle, 1 ; é\r\n";
    assert_string_equal(error_for(text, strlen(text)).text,
                        "a.pxs:2:13: error: unknown name 'pixle'; did you mean 'pixel'?\n"
                        "\tadd\tpixel, pixle, 1 ; é\n"
                        "\t   \t       ^");
}

TEST(mistakes_are_named) {
    static const char *const cases[][2] = {
        {"shfit r0, r0, east", ":1:1: error: unknown instruction 'shfit'; did you mean 'shift'?"},
        {"shift r0, r0, eats", "did you mean 'east'?"},
        {"shift r0, r0, east, miror", "unknown edge rule 'miror'; did you mean 'mirror'?"},
        {".inptu a", "did you mean '.input'?"},
        {".input image\nin r0, imag", ":2:8: error: no input, output or array named 'imag'"},
        {".input image\nmov r0, image.widht", "did you mean 'image.width'?"},
        {"top: jump tpo", ":1:11: error: unknown label 'tpo'; did you mean 'top'?"},
        {"a: halt\na: halt", "already defined, on line 1"},
        {"add r0, r1", "expected an operand before the end of the line"},
        {"add r0, r1, r2, r3", "expected the end of the line, not 'r3'"},
        {"mov 3, r0", "must be a register"},
        {"mov r0, 1.5", "takes integers"},
        {"mov r0, 4294967296", "does not fit in 32 bits"},
        {"mov.i64 d0, 99999999999999999999", "does not fit in 64 bits"},
        {"mov r0, 12abc", "'12abc' is not a number"},
        {"mov r64, 0", "the last is r63"},
        {"add.f64 r0, d0, d0", "holds 32 bits, but 64 go here"},
        {"add.f32 r0, x, 1", "cvt.f32.i32"},
        {"add s0, r0, 1", "differs from PE to PE"},
        {"a: (r0) jump a", ":1:5: error: 'r0' differs from PE to PE"},
        {"reduce.sum r0, r1", "writes a scalar"},
        {"shift s0, r0, east", "a scalar cannot hold"},
        {"shift {r0, r1}, r2, east", "sends 1 values but receives 2"},
        {"recv {r0, r0}, east", "already takes another word"},
        {".input a\nout a, r0", "is an input"},
        {".list a {b, c}\nemit a, r0", "has 2 columns"},
        {".reg x", "is built in"},
        {".reg a, A", "already defined"},
        {".pixmesh 4", "needs a newer pixmesh"},
        {"send r0, north-east", "only a shift can go diagonally"},
        {"shift r0, r0, north-south", "expected east or west"},
        {"shift r0, r0, northest", "northeast"},
        {".program \"open", "no closing quote"},
        {"mov r0, −1", "plain ASCII"},
        {".line 3\nhalt", "name the source first"},
        {"; only a comment", "holds no instructions"},
    };
    for (size_t i = 0; i < PX_COUNT(cases); i++)
        assert_contains(error_for(cases[i][0], strlen(cases[i][0])).text, cases[i][1]);
    assert_contains(error_for("h\0a\0l\0t\0", 8).text, "UTF-16");
}

TEST(text_as_people_type_it) {
    char *clean = reprinted(".input a\n.reg v\ntop: in v, a\n(v) add v, v, -1\njump top\n");
    char *messy = reprinted("\xEF\xBB\xBF# title\r\n\r\n.INPUT a\r.Reg V // note\r\n"
                            "top:\r\n\tIN\xC2\xA0v A\r\n( V )ADD v,v,-1;x\r\nJUMP Top");
    assert_string_equal(clean, messy);
    free(clean);
    free(messy);
}

TEST(compiled_code_carries_its_source) {
    px_program *program =
        assemble(".source \"a.c\"\n.quote |int a; // \"|\r\n.quote |\n.quote |\ta++;\n"
                 ".line 3, 2\n.name \"a\", \"b\"\ntop: add r0, r0, 1\nneg r1, r0\n"
                 ".line 99\nhalt\n");
    char *printed = px_print_with_source(program);
    px_program *again = assemble(printed);
    const px_instruction *code = again->code.items;
    assert_contains(printed, ".pixmesh 3");
    assert_string_equal(again->source.name, "a.c");
    assert_string_equal(again->source.text, "int a; // \"|\n\n\ta++;\n");
    assert_string_equal(code[1].names.first, "a");
    assert_string_equal(code[1].names.second, "b");
    assert_null(code[2].names.first);
    assert_int_equal(code[2].position.line, 3);
    assert_int_equal(code[3].position.line, 99);

    /* Without the source, older releases can still read it. */
    char *plain = px_print_program(again);
    assert_contains(plain, ".pixmesh 1");
    free(plain);
    free(printed);
    px_program_free(again);
    px_program_free(program);
}

TEST(named_registers_avoid_numbered_ones) {
    char *text = reprinted(".reg a, b\nadd a, b, r0\nmov r2, 0");
    assert_contains(text, "r1, r3, r0");
    free(text);
}

TEST(settings_reach_parameters) {
    const char *text = ".param gain = 0.5\n.param dark_level = 3\n.border wrap\n"
                       "mul.f32 r0, r0, gain\nadd r0, r0, -dark_level\nshift r0, r0, east";
    px_setting settings[] = {{"gain", "2.25"}, {"dark-level", "-9"}, {"border", "replicate"}};
    px_error error;
    px_program *program =
        px_assemble((px_source){"a.pxs", text}, strlen(text), (px_settings){settings, 3}, &error);
    REQUIRE(program, "%s", error.text);
    assert_int_equal(program->code.items[0].sources[1].bits, px_f32_bits(2.25F));
    assert_int_equal(program->code.items[1].sources[1].bits, 9);
    assert_int_equal(program->code.items[2].edge, PX_EDGE_REPLICATE);
    px_program_free(program);
}

TEST(printing_and_assembling_are_inverse) {
    for (int seed = 0; seed < 100; seed++) {
        seed_random(seed);
        char *text = random_program();
        char *printed = reprinted(text);
        px_program *a = assemble(text);
        px_program *b = assemble(printed);
        assert_int_equal(a->code.count, b->code.count);
        for (size_t i = 0; i < a->code.count; i++) {
            const px_instruction *x = &a->code.items[i];
            const px_instruction *y = &b->code.items[i];
            assert_true(
                x->opcode == y->opcode && x->direction == y->direction && x->edge == y->edge &&
                x->target == y->target && x->guard_negated == y->guard_negated &&
                px_same_operand(x->guard, y->guard) && px_same_operand(x->detail, y->detail));
            for (int k = 0; k < PX_MOST_PACKET_WORDS; k++)
                assert_true(px_same_operand(x->results[k], y->results[k]) &&
                            px_same_operand(x->sources[k], y->sources[k]));
        }
        px_program_free(a);
        px_program_free(b);
        free(printed);
        free(text);
    }
}

TEST(damaged_text_is_refused_with_a_message) {
    int refused = 0;
    for (int seed = 0; seed < 1000; seed++) {
        seed_random(seed);
        char *text = random_program();
        size_t length = random_between(1, (int)strlen(text));
        text[length] = '\0';
        text[random_between(0, (int)length - 1)] = (char)random_between(1, 255);
        px_error error = {0};
        px_program *program =
            px_assemble((px_source){"a.pxs", text}, length, (px_settings){0}, &error);
        assert_true(program || error.message[0]);
        refused += !program;
        px_program_free(program);
        free(text);
    }
    assert_true(refused > 500);
}

TEST(unwanted_outputs_take_only_their_own_code_with_them) {
    px_program *program =
        assemble(".output a\n.output b\n"
                 "mov r0, x\n mul r1, r0, 3\n xor r2, r0, 5\n out a, r0\n out b, r1");
    assert_true(px_drop_unwanted_outputs(program, 1));
    assert_int_equal(program->code.count, 3);
    assert_int_equal(program->code.items[1].opcode, PX_OP_XOR); /* dead as written, so it stays */
    px_program_free(program);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(errors_show_the_line_and_a_caret),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(text_as_people_type_it),
        cmocka_unit_test(compiled_code_carries_its_source),
        cmocka_unit_test(named_registers_avoid_numbered_ones),
        cmocka_unit_test(settings_reach_parameters),
        cmocka_unit_test(printing_and_assembling_are_inverse),
        cmocka_unit_test(damaged_text_is_refused_with_a_message),
        cmocka_unit_test(unwanted_outputs_take_only_their_own_code_with_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
