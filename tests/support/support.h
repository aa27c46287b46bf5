/* Helpers for the cmocka tests. */
#ifndef PX_TESTS_SUPPORT_H
#define PX_TESTS_SUPPORT_H

#include "isa/assembly.h"
#include "runtime/job/job.h"
#include "simulator/fast/fast.h"
#include "simulator/reference/reference.h"

#include <math.h>
#include <setjmp.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

/* cmocka's failures leave by longjmp; the abort tells static analysis that they do not return. */
#define REQUIRE(condition, ...)                                                                    \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fail_msg(__VA_ARGS__);                                                                 \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

/* How many of so many random cases to try: a third under the sanitizers, where each is slow. */
static inline int sampled(int cases) {
    return PX_VERIFIES ? cases / 3 : cases;
}

/* The same, unless PIXMESH_SEEDS asks for a longer run. */
int seeds_or(int usual);

/* Ends a test program as skipped, if PIXMESH_CPU names a level that the host lacks. */
void skip_missing_vector_level(void);

void assert_contains(const char *text, const char *part);

/* Seeded, so that every failure can be had again. */
void seed_random(uint64_t seed);
/* Takes the choices of random_between from these bytes while they last, for a fuzzer to vary. */
void steer_random(const uint8_t *bytes, size_t count);
uint64_t random_bits(void);
int random_between(int least, int most);
double random_real(double least, double most);
px_image *random_image(px_type type, int width, int height, int channels);
/* Of 8 or 16 bits, with 1 to 4 channels, and often only a pixel or two along a side. */
px_image *random_picture(int longest_side);

#define FOR_EACH_SAMPLE(image, x, y, channel)                                                      \
    for (int(channel) = 0; (channel) < (image)->store.channels; (channel)++)                       \
        for (int(y) = 0; (y) < (image)->store.size.height; (y)++)                                  \
            for (int(x) = 0; (x) < (image)->store.size.width; (x)++)

double pixel(const px_image *image, int x, int y, int channel);
/* What a detector sees. */
px_image *grey_of(const px_image *image);
/* The border rules, written again from their definitions. -1 is the constant. */
int border_index(const char *border, int index, int length);
double bordered_pixel(const px_image *image, const char *border, int x, int y, int channel);
void assert_same_image(const px_image *a, const px_image *b);

/* Options are words as on the command line, "name=value name=value", and "+name" asks for an
 * output. try_job returns NULL and the error; run_job fails the test. */
PX_PRINTF(4, 5)
px_job *try_job(px_error *error, const char *program, const px_image *input, const char *options,
                ...);
PX_PRINTF(3, 4)
px_job *run_job(const char *program, const px_image *input, const char *options, ...);

/* A program on a simulator of its own, with seeded random inputs. Arrays without a size of their
 * own take the frame's, and those without a type are i32. */
typedef struct {
    px_program *program;
    px_image *images[PX_MOST_ARRAYS];
    px_store stores[PX_MOST_ARRAYS];
    px_simulator *simulator;
    px_error error;
} rig;

extern const px_engine *const all_engines[2];

px_program *assemble(const char *text);
void rig_start(rig *r, px_program *program, px_size frame, px_simulator_options options);
/* Assembles, starts and runs to the end. False on a fault. */
bool rig_run(rig *r, const char *text, px_size frame, px_simulator_options options);
uint64_t rig_word(const rig *r, int number, int x, int y);
/* What differs between two simulators; NULL if nothing does. */
const char *rig_difference(const rig *a, const rig *b, px_size inspected);
void rig_stop(rig *r);

#endif
