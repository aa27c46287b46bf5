/* Gives each of a program's arrays its host memory. Inputs are checked against their declarations,
 * and converted if they must be. Outputs take from the inputs whatever theirs leave unsaid. */
#include "io/formats/formats.h"
#include "runtime/job/job.h"

px_size px_given_mesh(const px_run *run) {
    return run->options[PX_OPTION_MESH].given ? run->options[PX_OPTION_MESH].size
                                              : run->machine.mesh;
}

static bool refuse_sizeless(const px_program *program, px_error *error) {
    return px_misuse(error, "%s has no input to take a size from; give --mesh", program->name);
}

static bool refuse_values(const px_program *program, const px_array *array, px_range range,
                          px_error *error) {
    const px_type_info *needed = &px_types[array->type ? array->type : PX_TYPE_U16];
    const char *remedy = "scale and round them first";
    if (!range.whole && range.least >= 0 && range.most <= 1)
        remedy = "if 1 is white, multiply by 255 or 65535 and round, as NumPy's "
                 "(a * 255).round() does";

    return px_fail(error,
                   "%s needs whole numbers from %.0f to %.0f in '%s', but its values %s from %g to "
                   "%g; %s",
                   program->name, needed->least, needed->most, array->name,
                   range.whole ? "run" : "include fractions, NaN or infinities, and run",
                   range.least, range.most, remedy);
}

static bool take_samples(px_run *run, size_t number, const px_image *image, px_type type,
                         px_error *error) {
    run->stores[number] = image->store;
    if (type == image->store.type)
        return true;

    px_range range = px_range_of(image);
    if (!type || !px_type_holds(type, range)) {
        px_array needed = run->program->arrays.items[number];
        needed.type = type;
        return refuse_values(run->program, &needed, range, error);
    }

    px_image *converted = px_image_convert(image, type, error);
    if (!converted)
        return false;
    px_image_free(run->images[number]);
    run->images[number] = converted;
    run->stores[number] = converted->store;
    return true;
}

static bool fit_input(px_run *run, size_t number, const px_image *image, px_error *error) {
    const px_array *array = &run->program->arrays.items[number];
    const px_store *given = &image->store;
    if (array->channels != PX_CHANNELS_FOLLOW && array->channels != given->channels)
        return px_fail(error, "input '%s' must have %d channel%s (height x width x %d), not %d",
                       array->name, array->channels, array->channels == 1 ? "" : "s",
                       array->channels, given->channels);
    if ((array->size.width && array->size.width != given->size.width) ||
        (array->size.height && array->size.height != given->size.height))
        return px_fail(error, "%s is written for another size of '%s' than %dx%d",
                       run->program->name, array->name, given->size.width, given->size.height);

    px_type type = array->any_type ? given->type : array->type;
    return take_samples(run, number, image, type ? type : px_pixel_type(image), error);
}

/* NULL for an input that is among those added. */
static const char *file_of(const px_job *job, const px_array *array) {
    const char *path = px_setting_text(px_job_settings(job), array->name);
    return path ? path : array->path;
}

bool px_is_added_input(const px_job *job, size_t array) {
    const px_array *own = &job->run.program->arrays.items[array];
    return px_is_supplied(own) && !file_of(job, own);
}

bool px_renew_inputs(px_job *job, px_error *error) {
    px_run *run = &job->run;
    size_t used = 0;
    for (size_t i = 0; i < run->program->arrays.count; i++)
        if (px_is_added_input(job, i) &&
            !take_samples(run, i, job->inputs.items[used++], run->stores[i].type, error))
            return false;
    return true;
}

const px_image *px_fetch_input(px_job *job, const char *path, px_image **read, px_error *error) {
    const px_image *held = px_find_held_image(&job->held_images, path);
    if (held)
        return held;
    *read = px_read_image(path, &job->file_notes, error);
    return *read;
}

/* An input comes from the file that a setting of its name gives, or else from those added. */
static bool bind_inputs(px_job *job, px_error *error) {
    px_run *run = &job->run;
    size_t used = 0;
    for (size_t i = 0; i < run->program->arrays.count; i++) {
        const px_array *array = &run->program->arrays.items[i];
        if (!px_is_supplied(array))
            continue;

        const char *path = file_of(job, array);
        if (!path && used == job->inputs.count)
            return px_misuse(error, "%s needs an image for its input '%s'", run->program->name,
                             array->name);

        const px_image *image;
        if (run->named_input && i == px_first_input(run->program))
            image = run->named_input;
        else if (path)
            image = px_fetch_input(job, path, &run->images[i], error);
        else
            image = job->inputs.items[used++];
        if (!image || !fit_input(run, i, image, error))
            return false;
    }

    return used == job->inputs.count ||
           px_misuse(error, "%s takes %zu input file%s, not %zu; outputs go after -o",
                     run->program->name, used, used == 1 ? "" : "s", job->inputs.count);
}

/* An input that is declared to be like another than the first must have that one's size. */
static bool inputs_suit_models(const px_run *run, px_error *error) {
    const px_program *program = run->program;
    for (size_t i = 0; i < program->arrays.count; i++) {
        const px_array *array = &program->arrays.items[i];
        if (array->role != PX_ROLE_INPUT || array->model <= px_first_input(program))
            continue;

        px_size own = run->stores[i].size;
        px_size model = run->stores[array->model].size;
        if (own.width != model.width || own.height != model.height)
            return px_fail(error, "'%s' and '%s' must have the same size, but are %dx%d and %dx%d",
                           program->arrays.items[array->model].name, array->name, model.width,
                           model.height, own.width, own.height);
    }
    return true;
}

/* A pipeline, which is a program with stages, works on its inputs pixel by pixel. */
static bool inputs_match(const px_run *run, px_error *error) {
    const px_array *arrays = run->program->arrays.items;
    const px_store *first = run->stores;
    for (size_t i = 1; run->program->stages.count && i < run->program->arrays.count; i++) {
        const px_store *other = &run->stores[i];
        if (!px_is_supplied(&arrays[i]))
            continue;

        if (other->size.width != first->size.width || other->size.height != first->size.height)
            return px_fail(error,
                           "a pipeline's inputs have one size, but '%s' is %dx%d and '%s' is %dx%d",
                           arrays->name, first->size.width, first->size.height,
                           arrays[i].path ? arrays[i].path : arrays[i].name, other->size.width,
                           other->size.height);

        if (arrays[i].path) /* a map, which is no picture */
            continue;
        if (other->type != first->type ||
            (other->channels != first->channels && other->channels > 1))
            return px_fail(error,
                           "'%s' must have the depth of the first input, '%s', and either be grey "
                           "or have its channels",
                           arrays[i].name, arrays->name);
    }
    return true;
}

/* The type, size and channels of an output or a scratch array. */
static px_store shape_of(const px_run *run, const px_array *array) {
    const px_program *program = run->program;
    size_t first = px_first_input(program);
    bool has_input = first < program->arrays.count;
    px_store model =
        has_input ? run->stores[array->model] : (px_store){PX_TYPE_U8, px_given_mesh(run), 1, NULL};

    /* Only the size comes from `like`: a map says where pixels go, not what they are. */
    px_store frame = has_input ? run->stores[first] : model;
    px_store store = {array->type ? array->type : frame.type,
                      {array->size.width ? array->size.width : model.size.width,
                       array->size.height ? array->size.height : model.size.height},
                      .channels = array->channels};

    if (array->channels == PX_CHANNELS_FOLLOW)
        store.channels = px_runs_per_channel(program) ? frame.channels : 1;
    if (array->channels == PX_CHANNELS_COLOUR)
        store.channels = frame.channels % 2 == 0 ? 4 : 3;
    return store;
}

static bool create_outputs(px_job *job, px_error *error) {
    px_run *run = &job->run;
    px_array_set needed = px_arrays_used(run->program, px_reads_array) |
                          px_arrays_used(run->program, px_writes_array) | run->wanted;

    for (size_t i = 0; i < run->program->arrays.count; i++) {
        const px_array *array = &run->program->arrays.items[i];
        if (array->planner) /* it has no channels until it is made */
            run->stores[i] = (px_store){.type = PX_TYPE_I8};
        if (array->role == PX_ROLE_INPUT || array->role == PX_ROLE_LIST)
            continue;

        px_store *store = &run->stores[i];
        *store = shape_of(run, array);
        if (px_area(store->size) == 0)
            return refuse_sizeless(run->program, error);
        const char *name = array->role == PX_ROLE_OUTPUT ? "the output" : array->name;
        if (!px_check_size(name, (uint64_t)store->size.width, (uint64_t)store->size.height, error))
            return false;

        /* The program may still ask the size of an array that needs no memory. */
        if (!(needed >> i & 1))
            continue;
        run->images[i] = px_image_allocate(store->type, store->size, store->channels, error);
        if (!run->images[i])
            return false;
        run->images[i]->is_quantity = px_types[array->type].size >= 4; /* too wide for a pixel */
        if (array->holds_levels)
            run->images[i]->level_type =
                run->stores[0].type == PX_TYPE_U16 ? PX_TYPE_U16 : PX_TYPE_U8;
        *store = run->images[i]->store;
    }
    return true;
}

bool px_place_arrays(px_job *job, px_error *error) {
    px_run *run = &job->run;
    if (!bind_inputs(job, error) || !inputs_match(run, error) || !inputs_suit_models(run, error) ||
        !create_outputs(job, error))
        return false;

    run->frame = px_frame_for(run->program, run->stores, px_given_mesh(run));
    return px_area(run->frame) > 0 || refuse_sizeless(run->program, error);
}

bool px_replace_program(px_job *job, px_program *program, px_error *error) {
    px_run *run = &job->run;
    px_image *images[PX_MOST_ARRAYS] = {0};
    px_store stores[PX_MOST_ARRAYS] = {0};

    /* The inputs move to their new numbers, since a file may be a pipe that can be read only once.
     */
    size_t to = 0;
    for (size_t from = 0; from < run->program->arrays.count; from++) {
        if (!px_is_supplied(&run->program->arrays.items[from])) {
            px_image_free(run->images[from]);
            continue;
        }
        while (!px_is_supplied(&program->arrays.items[to]))
            to++;
        images[to] = run->images[from];
        stores[to++] = run->stores[from];
    }

    memcpy(run->images, images, sizeof images);
    memcpy(run->stores, stores, sizeof stores);
    px_program_free(run->program);
    run->program = program;
    return create_outputs(job, error);
}
