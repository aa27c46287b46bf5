/* How long the viewer takes to draw a frame, and to step back: `px_frames PHOTO`. */
#include "viewer/draw/scene.h"

#include <omp.h>
#include <stdlib.h>
#include <sys/resource.h>

enum { SAMPLES = 120 };
static const double REFRESH_MS = 1000.0 / 60;

static int by_size(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_times(const char *what, int side, double *ms) {
    qsort(ms, SAMPLES, sizeof *ms, by_size);
    double slow = ms[SAMPLES * 95 / 100];
    printf("| %dx%d | %s | %.1f | %.1f | %.2f |\n", side, side, what, ms[SAMPLES / 2], slow,
           slow / REFRESH_MS);
}

static void time_frames(px_scene *scene, int side, px_size pixels, const char *what) {
    px_bitmap *bitmap = px_new_bitmap(pixels);
    if (!bitmap)
        return;
    double ms[SAMPLES];

    /* Frames from all along the run, since some moments have far more to draw. */
    for (uint64_t i = 0; i < SAMPLES; i++) {
        px_player_go(&scene->player, scene->player.session->replay.total.steps * i / SAMPLES);
        double start = omp_get_wtime();
        px_draw_scene_on(scene, bitmap, &(px_error){0});
        ms[i] = 1000 * (omp_get_wtime() - start);
    }

    free(bitmap);
    print_times(what, side, ms);
}

static void time_steps_back(px_scene *scene, int side) {
    double ms[SAMPLES];
    for (uint64_t i = 0; i < SAMPLES; i++) {
        px_player_go(&scene->player, scene->player.session->replay.total.steps * (i + 1) / SAMPLES);
        double start = omp_get_wtime();
        px_act(scene, (px_action){PX_ACT_BACK});
        ms[i] = 1000 * (omp_get_wtime() - start);
    }
    print_times("step back", side, ms);
}

static bool measure(const px_image *photo, int side, px_error *error) {
    static const px_setting settings[] = {
        {"rotate", "35"}, {"method", "paper"}, {"interp", "nearest"}};
    px_scene scene = {0};
    px_image *input = px_image_shrink(photo, side, error);
    px_subject subject = {px_job_open, "warp", .settings = {settings, PX_COUNT(settings)},
                          .inputs = &input, .input_count = 1};

    bool ok = input && px_scene_open(&scene, &subject, error);
    if (ok) {
        time_frames(&scene, side, (px_size){1280, 720}, "frame at 1280x720");
        time_frames(&scene, side, (px_size){1920, 1080}, "frame at 1920x1080");
        time_steps_back(&scene, side);
    }

    px_scene_close(&scene);
    px_image_free(input);
    return ok;
}

int main(int count, char **words) {
    px_error error = {.text = "usage: px_frames PHOTO"};
    px_image *photo = count == 2 ? px_image_read(words[1], &error) : NULL;

    printf("\n| Mesh | Work | Median, ms | 95th percentile, ms | Share of a 60 Hz refresh |\n| --- "
           "| --- | --- | --- | --- |\n");
    bool ok = photo && measure(photo, 16, &error) && measure(photo, 512, &error);

    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    if (ok)
        printf("\nPeak memory: %ld MB\n", usage.ru_maxrss / 1024);
    else
        fprintf(stderr, "%s\n", error.text);
    px_image_free(photo);
    return !ok;
}
