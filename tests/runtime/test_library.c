/* Pipelines through the shared library, with nothing but its public header. */
#include <pixmesh.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

static char folder[] = "/tmp/pixmesh-library-XXXXXX";

static int enter_folder(void **state) {
    (void)state;
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_folder(void **state) {
    (void)state;
    remove("p.pipe");
    remove("weights.csv");
    return rmdir(folder);
}

static void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

static void runs_a_pipeline_with_a_parameter_and_a_table(void **state) {
    (void)state;
    write_file("weights.csv", "0,0,0\n0,3,0\n0,0,0\n");
    write_file("p.pipe", "input a\n"
                         "param lift = 1\n"
                         "output b = convolve(a, weights: \"weights.csv\", divisor: 1) + lift\n");
    px_error *error = px_error_create();
    px_image *image = px_image_create(PX_U8, 3, 2, 1, error);
    memcpy(px_image_samples(image, 0), (uint8_t[]){0, 1, 2, 10, 20, 30}, 6);

    px_job *job = px_job_open("p.pipe", error);
    assert_non_null(job);
    assert_true(px_job_set(job, "lift", "5", error));
    assert_true(px_job_add_input(job, image, error));
    assert_true(px_job_run(job, error));
    const char *row = px_job_row(job, error);
    assert_ptr_equal(strstr(row, "{\"mesh.width\": 3, \"mesh.height\": 2, "), row);
    assert_non_null(strstr(row, "\"resample.rms_error\": null, \"area_mm2\": "));
    assert_non_null(strstr(row, "\"error\": \"\", \"setup\": \"v4-"));
    const uint8_t expected[] = {5, 8, 11, 35, 65, 95};
    assert_memory_equal(px_image_samples(px_job_output(job, "b"), 0), expected, sizeof expected);

    px_job_free(job);
    px_image_free(image);
    px_error_free(error);
}

static void gives_the_first_error_with_its_place(void **state) {
    (void)state;
    write_file("p.pipe", "input a\noutput b = sobl(a)\noutput c = a / 0\n");
    px_error *error = px_error_create();
    assert_null(px_job_open("p.pipe", error));
    assert_non_null(strstr(px_error_text(error), "p.pipe:2:12: error: unknown operator 'sobl'"));
    px_error_free(error);
}

static void feeds_a_job_frame_by_frame(void **state) {
    (void)state;
    px_error *error = px_error_create();
    px_image *image = px_image_create(PX_U8, 1, 1, 1, error);
    px_job *job = px_job_open_text(
        "sum", ".input a\n.output b\n.state sum\nin r1, a\nadd sum, sum, r1\nout b, sum\n", error);
    assert_true(px_job_add_input(job, image, error));
    assert_false(px_job_end_frames(job, error));

    /* The second sequence starts from zero again. */
    for (int sequence = 0; sequence < 2; sequence++) {
        for (int frame = 1; frame <= 4; frame++) {
            *(uint8_t *)px_image_samples(image, 0) = (uint8_t)frame;
            assert_true(px_job_run_frame(job, error));
            const uint8_t *sum = px_image_samples(px_job_output(job, NULL), 0);
            assert_int_equal(*sum, frame * (frame + 1) / 2);
        }
        assert_true(px_job_end_frames(job, error));
        assert_int_equal(px_job_number(job, "video.frames"), 4);
        assert_int_equal(px_job_number(job, "instructions"), 4 * 3);
    }

    px_job_free(job);
    px_image_free(image);
    px_error_free(error);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_a_pipeline_with_a_parameter_and_a_table),
        cmocka_unit_test(feeds_a_job_frame_by_frame),
        cmocka_unit_test(gives_the_first_error_with_its_place),
    };
    return cmocka_run_group_tests(tests, enter_folder, remove_folder);
}
