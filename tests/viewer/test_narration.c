/* What the viewer says of a run is what the run then does. */
#include "tests/support/random_program.h"
#include "tests/support/support.h"
#include "viewer/debugger/lessons.h"
#include "viewer/debugger/measure.h"
#include "viewer/debugger/narration.h"

static px_session *open_on(px_image **picture, const char *program, const char *assembly,
                           px_settings settings) {
    px_error error;
    px_subject subject = {px_job_open, program, assembly, settings, picture, 1};
    px_session *s = px_session_open(&subject, &error);
    REQUIRE(s, "%s", error.text);
    px_seek_step(&s->replay, 0);
    return s;
}

static void step(px_session *s) {
    px_seek_step(&s->replay, px_now(&s->replay)->steps + 1);
}

TEST(it_uses_the_programs_names_and_a_pes_values) {
    static const char program[] = ".input image\n.output result\n.reg pixel, left, big\n"
                                  "in pixel, image\n"
                                  "shift left, pixel, east // look  left\n"
                                  "gt big, pixel, left\n"
                                  "(!big) sub pixel, left, pixel\n"
                                  "out result, pixel\n";
    static const char *const told[] = {
        "Every PE reads its own pixel of image into pixel. PE (1, 0) gets 30.",
        ("Every PE sends pixel east, and keeps what comes from the west as left. "
         "PE (1, 0) sends 30, and gets 70."),
        "Every PE sets big = (pixel > left). PE (1, 0) gets (30 > 70) = 0.",
        "Every PE whose big is 0 sets pixel = left \u2212 pixel. PE (1, 0) gets 70 \u2212 30 = 40.",
        "Every PE writes pixel to its own pixel of result. PE (1, 0) writes 40.",
        "The program has ended."};

    px_image *picture = random_image(PX_TYPE_U8, 2, 1, 1);
    px_set_sample(picture, 0, 70);
    px_set_sample(picture, 1, 30);
    px_session *s = open_on(&picture, "p.pxs", program, (px_settings){0});
    for (size_t i = 0; i < PX_COUNT(told); i++, step(s)) {
        assert_string_equal(px_narrate(s, (px_point){1, 0}).text, told[i]);
        assert_string_equal(px_comment_now(s).text, i == 1 ? "look left" : "");
    }
    px_session_free(s);
    px_image_free(picture);
}

/* The last number of "... gets 70 + 30 = 100." must be in the result after the step. */
static bool check_result_told(px_session *s, px_point pe) {
    const px_instruction *in = px_upcoming(&s->replay);
    px_passage told = px_narrate(s, pe);
    int channel = px_simulator_channel(s->replay.simulator);
    step(s);
    if (channel != px_simulator_channel(s->replay.simulator)) /* the registers have been cleared */
        return false;
    if (!strstr(told.text, " gets ") || strstr(told.text, "packed"))
        return false;

    px_operand result = in->results[in->result_count - 1];
    uint64_t bits = px_simulator_peek(s->replay.simulator, result, pe.x, pe.y);
    px_type type = px_type_held(&s->contents[in - s->replay.program->code.items + 1], result);
    px_string found = px_string_of("%s.", px_format_value(type, bits, 5).text);
    REQUIRE(strcmp(strrchr(told.text, ' ') + 1, found.text) == 0, "%s But it got %s", told.text,
            found.text);
    return true;
}

TEST(every_result_that_it_foretells_comes_true) {
    seed_random(1);
    for (int number = 0; number < PX_LESSON_COUNT; number++) {
        px_error error;
        px_lesson *lesson = px_built_in_lesson(number, &error);
        px_image *photo = random_image(PX_TYPE_U8, 6, 5, 1);
        px_image *picture;
        px_session *s =
            px_open_lesson(lesson, &(px_lesson_sources){.own_picture = photo}, &picture, &error);
        REQUIRE(s, "%s", error.text);

        int checked = 0;
        for (px_seek_step(&s->replay, 0); !px_is_at_end(&s->replay);) {
            px_point wanted = {random_between(0, 5), random_between(0, 4)};
            checked += check_result_told(s, px_sample_pe(s, wanted));
        }
        assert_true(checked >= 5);
        px_session_free(s);
        px_image_free(picture);
        px_image_free(photo);
        px_lesson_free(lesson);
    }
}

TEST(it_tells_every_kind_of_instruction) {
    for (int seed = 0; seed < sampled(60); seed++) {
        seed_random((uint64_t)seed);
        char *program = random_program();
        px_image *inputs[] = {random_image(PX_TYPE_U8, 4, 3, 2), random_image(PX_TYPE_I32, 4, 3, 1),
                              random_image(PX_TYPE_F64, 4, 3, 1)};
        px_subject subject = {.program = "random.pxs", program, .inputs = inputs, PX_COUNT(inputs)};
        px_error error;
        px_session *s = px_session_open(&subject, &error);
        REQUIRE(s, "%s", error.text);
        for (px_seek_step(&s->replay, 0); !px_is_at_end(&s->replay);)
            check_result_told(s, (px_point){random_between(0, 3), random_between(0, 2)});

        px_losses losses;
        assert_true(px_find_losses(&s->replay, &losses, &(px_error){0}));
        free(losses.items);
        px_session_free(s);
        for (size_t i = 0; i < PX_COUNT(inputs); i++)
            px_image_free(inputs[i]);
        free(program);
    }
}

static double measured(const px_session *s, const char *measure) {
    double value;
    px_error error;
    REQUIRE(px_measure(s, measure, &value, &error), "%s", error.text);
    return value;
}

static px_point end_of(const px_trail *trail) {
    PX_EACH(stop, trail->stops)
        if (stop->is_end)
            return stop->pe;
    return (px_point){-1, -1};
}

/* The kernel counts its own losses with probes, and a trail finds each in a third way. */
static void check_losses(const char *angle) {
    const px_setting settings[] = {{"rotate", angle}, {"method", "paper"}, {"interp", "nearest"}};
    px_image *picture = random_image(PX_TYPE_U8, 11, 10, 1);
    px_session *s = open_on(&picture, "warp", NULL, (px_settings){settings, PX_COUNT(settings)});
    px_losses losses;
    assert_true(px_find_losses(&s->replay, &losses, &(px_error){0}));

    int in_one_row = 0;
    PX_EACH(loss, losses) {
        px_trail victim = px_follow(&s->replay, loss->pixel);
        px_trail overwriter = px_follow(&s->replay, loss->overwriter);
        assert_true(victim.is_lost && px_same_point(end_of(&victim), loss->pe));
        assert_int_equal(end_of(&overwriter).x, loss->pe.x);
        in_one_row += loss->pixel.y == loss->overwriter.y;
        free(victim.stops.items);
        free(overwriter.stops.items);
    }

    px_seek_step(&s->replay, PX_FOREVER);
    assert_true(in_one_row > 0);
    assert_int_equal(in_one_row, measured(s, "resample.lost"));
    assert_int_equal((int)losses.count - in_one_row, measured(s, "resample.merged"));
    free(losses.items);
    px_session_free(s);
    px_image_free(picture);
}

TEST(each_lost_pixel_has_an_overwriter_bound_for_its_column) {
    check_losses("35");
    check_losses("-50");
}

/* Each turn of each of a rotation's four loops says both. */
static void check_names(const char *method, const char *moving, const char *keeping) {
    const px_setting settings[] = {{"rotate", "35"}, {"method", method}, {"interp", "nearest"}};
    px_image *picture = random_image(PX_TYPE_U8, 11, 10, 1);
    px_session *s = open_on(&picture, "warp", NULL, (px_settings){settings, PX_COUNT(settings)});
    int moves = 0;
    int keeps = 0;
    for (; !px_is_at_end(&s->replay); step(s)) {
        px_passage told = px_narrate(s, (px_point){5, 5});
        bool is_hop = px_contents_now(s)->is_in_loop && px_is_move(px_upcoming(&s->replay));
        moves += is_hop;
        keeps += strstr(told.text, keeping) != NULL;
        REQUIRE(!strstr(told.text, "stream = stream"), "%s", told.text);
        REQUIRE(!is_hop || strstr(told.text, moving), "%s", told.text);
    }

    assert_true(moves > 4);
    assert_int_equal(keeps, moves);
    px_session_free(s);
    px_image_free(picture);
}

TEST(a_kernels_registers_have_names_too) {
    check_names("paper", "sends traveller", "whose stopping is not 0 sets resting = traveller.");
    check_names("gather", "sends stream", "whose is_due is not 0 sets kept = stream.");
}

static void check_steps(px_session *s, px_idea idea, const uint64_t *steps, size_t count) {
    for (size_t i = 0; i + 1 < count; i++) {
        px_seek_step(&s->replay, steps[i]);
        assert_int_equal(px_step_of_idea(s, idea, 1), steps[i + 1]);
        px_seek_step(&s->replay, steps[i + 1]);
        assert_int_equal(px_step_of_idea(s, idea, -1), steps[i]);
    }
}

TEST(a_lessons_program_keeps_its_indentation) {
    static const char text[] =
        "lesson 1\ntitle: A\nprogram:\n      mov r0, 1\n  again:\n\n\thalt\n";
    px_error error;
    px_lesson *lesson = px_parse_lesson((px_source){"a", text}, strlen(text), &error);
    REQUIRE(lesson, "%s", error.text);
    assert_string_equal(lesson->setup.assembly, "    mov r0, 1\nagain:\n\n  halt\n");
    px_lesson_free(lesson);
}

TEST(steps_by_idea_go_both_ways) {
    static const char program[] = ".input a\n.output b\n.region \"load\"\nin r0, a\nadd r0, r0, 1\n"
                                  ".region \"work\"\ntop: shift r0, r0, east\nloop s0, 3, top\n"
                                  "add r0, r0, 1\n.region \"store\"\nout b, r0\n";
    static const uint64_t regions[] = {0, 2, 9, 10};
    static const uint64_t turns[] = {0, 2, 4, 6, 8, 10};
    static const uint64_t lines[] = {0, 1, 2, 3, 4};

    px_image *picture = random_image(PX_TYPE_U8, 2, 2, 1);
    px_session *s = open_on(&picture, "p.pxs", program, (px_settings){0});
    check_steps(s, PX_IDEA_REGION, regions, PX_COUNT(regions));
    check_steps(s, PX_IDEA_TURN, turns, PX_COUNT(turns));
    check_steps(s, PX_IDEA_LINE, lines, PX_COUNT(lines));
    px_session_free(s);
    px_image_free(picture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_uses_the_programs_names_and_a_pes_values),
        cmocka_unit_test(every_result_that_it_foretells_comes_true),
        cmocka_unit_test(it_tells_every_kind_of_instruction),
        cmocka_unit_test(each_lost_pixel_has_an_overwriter_bound_for_its_column),
        cmocka_unit_test(a_kernels_registers_have_names_too),
        cmocka_unit_test(a_lessons_program_keeps_its_indentation),
        cmocka_unit_test(steps_by_idea_go_both_ways),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
