#include "tests/support/support.h"

int seeds_or(int usual) {
    const char *text = getenv("PIXMESH_SEEDS");
    return text ? (int)strtol(text, NULL, 10) : sampled(usual);
}

void skip_missing_vector_level(void) {
    enum { SKIPPED = 77 }; /* as tests/CMakeLists.txt tells CTest */
    const char *name = getenv("PIXMESH_CPU");
    if (name && px_find_name(px_vector_level_names + px_best_vector_level() + 1, name) >= 0) {
        print_message("This processor has no %s.\n", name);
        exit(SKIPPED);
    }
}

void assert_contains(const char *text, const char *part) {
    REQUIRE(text && strstr(text, part), "expected \"%s\" in \"%s\"", part, text ? text : "");
}

static uint64_t random_state;
static const uint8_t *steering;
static size_t steering_left;

void seed_random(uint64_t seed) {
    random_state = seed;
}

void steer_random(const uint8_t *bytes, size_t count) {
    steering = bytes;
    steering_left = count;
}

uint64_t random_bits(void) {
    uint64_t bits = random_state += 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 31) * 0xD6E8FEB86659FD93U;
    bits = (bits ^ bits >> 29) * 0xD6E8FEB86659FD93U;
    return bits ^ bits >> 32;
}

int random_between(int least, int most) {
    uint64_t bits = random_bits();
    if (steering_left > 0) {
        bits = *steering++;
        steering_left--;
    }
    return least + (int)(bits % (uint64_t)(most - least + 1));
}

double random_real(double least, double most) {
    return least + (most - least) * (double)(random_bits() >> 11) * 0x1p-53;
}

static void fill_randomly(px_image *image, uint64_t seed) {
    uint64_t saved = random_state;
    seed_random(seed);
    for (size_t i = 0; i < px_store_bytes(&image->store); i++)
        ((uint8_t *)image->store.elements)[i] = (uint8_t)random_bits();
    random_state = saved;
}

px_image *random_image(px_type type, int width, int height, int channels) {
    px_error error;
    px_image *image = px_image_allocate(type, (px_size){width, height}, channels, &error);
    REQUIRE(image, "%s", error.text);
    fill_randomly(image, random_bits());
    return image;
}

px_image *random_picture(int longest_side) {
    int width = random_between(1, random_between(0, 3) ? longest_side : 3);
    int height = random_between(1, random_between(0, 3) ? longest_side : 3);
    px_type type = random_between(0, 2) ? PX_TYPE_U8 : PX_TYPE_U16;
    return random_image(type, width, height, random_between(0, 2) ? 1 : random_between(2, 4));
}

double pixel(const px_image *image, int x, int y, int channel) {
    px_size size = image->store.size;
    return px_sample(image, ((size_t)channel * size.height + y) * size.width + x);
}

int border_index(const char *border, int index, int length) {
    while (index < 0 || index >= length) {
        if (strcmp(border, "constant") == 0)
            return -1;
        if (strcmp(border, "wrap") == 0)
            index += index < 0 ? length : -length;
        else if (strcmp(border, "replicate") == 0 || length == 1)
            index = index < 0 ? 0 : length - 1;
        else
            index = index < 0 ? -index : 2 * (length - 1) - index;
    }
    return index;
}

double bordered_pixel(const px_image *image, const char *border, int x, int y, int channel) {
    x = border_index(border, x, image->store.size.width);
    y = border_index(border, y, image->store.size.height);
    return x < 0 || y < 0 ? 0 : pixel(image, x, y, channel);
}

void assert_same_image(const px_image *a, const px_image *b) {
    REQUIRE(a && b, "an image is missing");
    assert_int_equal(a->store.type, b->store.type);
    assert_int_equal(a->store.size.width, b->store.size.width);
    assert_int_equal(a->store.size.height, b->store.size.height);
    assert_int_equal(a->store.channels, b->store.channels);
    REQUIRE(memcmp(a->store.elements, b->store.elements, px_store_bytes(&a->store)) == 0,
            "the samples differ");
}

static px_job *run_words(px_error *error, const char *program, const px_image *input,
                         const char *format, va_list arguments) {
    char words[16384];
    vsnprintf(words, sizeof words, format, arguments);
    px_job *job = px_job_open(program, error);
    bool ok = job && (!input || px_job_add_input(job, input, error));
    char *rest = words;
    for (char *word; ok && (word = strsep(&rest, " "));) {
        char *value = word;
        strsep(&value, "=");
        if (*word)
            ok = *word == '+' ? px_job_want(job, word + 1, error)
                              : px_job_set(job, word, value, error);
    }
    if (ok && px_job_run(job, error))
        return job;
    px_job_free(job);
    return NULL;
}

px_job *try_job(px_error *error, const char *program, const px_image *input, const char *options,
                ...) {
    va_list arguments;
    va_start(arguments, options);
    px_job *job = run_words(error, program, input, options, arguments);
    va_end(arguments);
    return job;
}

px_job *run_job(const char *program, const px_image *input, const char *options, ...) {
    px_error error;
    va_list arguments;
    va_start(arguments, options);
    px_job *job = run_words(&error, program, input, options, arguments);
    va_end(arguments);
    REQUIRE(job, "%s", error.text);
    return job;
}

const px_engine *const all_engines[] = {&px_fast_engine, &px_reference_engine};

px_program *assemble(const char *text) {
    px_error error;
    px_program *program =
        px_assemble((px_source){"test.pxs", text}, strlen(text), (px_settings){0}, &error);
    REQUIRE(program, "%s", error.text);
    return program;
}

void rig_start(rig *r, px_program *program, px_size frame, px_simulator_options options) {
    if (!options.engine)
        options.engine = &px_fast_engine;
    *r = (rig){.program = program};
    for (size_t i = 0; i < program->arrays.count; i++) {
        const px_array *array = &program->arrays.items[i];
        r->images[i] = px_image_allocate(array->type ? array->type : PX_TYPE_I32,
                                         array->size.width ? array->size : frame,
                                         PX_MAX(array->channels, 1), &r->error);
        REQUIRE(r->images[i], "%s", r->error.text);
        if (array->role == PX_ROLE_INPUT)
            fill_randomly(r->images[i], i);
        r->stores[i] = r->images[i]->store;
    }
    options.machine = options.machine ? options.machine : &px_default_machine;
    options.tiler = &px_halo_tiler;
    options.frame = frame;
    options.mesh = options.mesh.width ? options.mesh : frame;
    options.stores = r->stores;
    r->simulator = px_simulator_create(program, &options, &r->error);
    REQUIRE(r->simulator, "%s", r->error.text);
}

bool rig_run(rig *r, const char *text, px_size frame, px_simulator_options options) {
    rig_start(r, assemble(text), frame, options);
    return px_simulator_run(r->simulator, PX_FOREVER, &r->error);
}

uint64_t rig_word(const rig *r, int number, int x, int y) {
    return px_simulator_peek(r->simulator, px_register(PX_WORD, number), x, y);
}

static bool same_pe(const rig *a, const rig *b, int x, int y) {
    bool same = true;
    for (px_register_file file = 0; file < PX_FILE_COUNT; file++)
        for (size_t i = 0; i < a->program->registers[file]; i++)
            same &= px_simulator_peek(a->simulator, px_register(file, i), x, y) ==
                    px_simulator_peek(b->simulator, px_register(file, i), x, y);

    const px_planes *ours = px_simulator_planes(a->simulator);
    const px_planes *theirs = px_simulator_planes(b->simulator);
    for (px_home home = PX_HOME_BUFFERS; home < ours->home_count; home++)
        if (home < PX_HOME_TRAFFIC || home >= PX_HOME_MEMORY)
            same &= px_plane_at(ours, home, x, y) == px_plane_at(theirs, home, x, y);
    return same;
}

const char *rig_difference(const rig *a, const rig *b, px_size inspected) {
    if (memcmp(px_simulator_counters(a->simulator), px_simulator_counters(b->simulator),
               sizeof(px_counters)) != 0 ||
        memcmp(px_simulator_profile(a->simulator), px_simulator_profile(b->simulator),
               a->program->code.count * sizeof(px_profile_entry)) != 0)
        return "counters";
    for (size_t i = 0; i < a->program->arrays.count; i++) {
        const px_cells *rows[] = {px_simulator_list(a->simulator, i),
                                  px_simulator_list(b->simulator, i)};
        if (memcmp(a->stores[i].elements, b->stores[i].elements, px_store_bytes(&a->stores[i])) !=
                0 ||
            rows[0]->count != rows[1]->count ||
            (rows[0]->count && memcmp(rows[0]->items, rows[1]->items, rows[0]->count * 8) != 0))
            return a->program->arrays.items[i].name;
    }
    for (int y = 0; y < inspected.height; y++)
        for (int x = 0; x < inspected.width; x++)
            if (!same_pe(a, b, x, y))
                return "PE state";
    return NULL;
}

void rig_stop(rig *r) {
    px_simulator_free(r->simulator);
    px_program_free(r->program);
    for (size_t i = 0; i < PX_MOST_ARRAYS; i++)
        px_image_free(r->images[i]);
}

px_image *grey_of(const px_image *image) {
    px_size size = image->store.size;
    px_image *grey = random_image(image->store.type, size.width, size.height, 1);
    FOR_EACH_SAMPLE(grey, x, y, c) {
        double level = pixel(image, x, y, 0);
        if (image->store.channels >= 3)
            level = (9798 * level + 19235 * pixel(image, x, y, 1) + 3735 * pixel(image, x, y, 2) +
                     16384) /
                    32768;
        px_set_sample(grey, (size_t)y * size.width + x, floor(level));
    }
    return grey;
}
