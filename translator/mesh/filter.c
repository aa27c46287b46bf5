/* A filter: a whole C function as one program, with a pixel in each PE. `pixmesh run sobel.c` comes
 * here. There is no host to fall back on, so the program is made for one size of image, and the
 * function's serial parts run on the controller. */
#include "translator/mesh/signature.h"

enum { LONGEST_LOCAL_ARRAY = 256 };

/* All that must be released, however the work ends. */
typedef struct {
    const px_filter_request *request;
    px_error *error;
    px_arena arena;
    px_c_file file;
    px_search search;
    px_mesh_nest nest;
    px_stage *stage;
} filter;

static void size_own_array(px_mesh_nest *nest, px_object *array) {
    if (array->extent && !px_is_integer_constant(array->extent, &array->length))
        px_refuse_nest(nest, "the length of '%s' depends on more than the image's size",
                       array->name);
    else if (array->length <= 0 || array->length > INT32_MAX)
        px_refuse_nest(nest, "the length of '%s' is out of range", array->name);
}

/* Whether each PE keeps its own: an array that is declared within a band, a table of constants, or
 * a short one that only serial code writes. */
static bool is_local(const px_stage *stage, const px_object *array) {
    bool is_written = false;
    PX_EACH(band, stage->bands) {
        if (px_used((*band)->analysis->usage, array, PX_DECLARED))
            return true;
        is_written |= px_finding_of(*band, array) != NULL;
    }
    return array->table || (!is_written && array->length <= LONGEST_LOCAL_ARRAY);
}

/* An array can have planes only if it is laid out as the image is. `drifts` denies it any. */
static void enlist_arrays(const px_signature *s, px_stage *stage, px_body body) {
    px_mesh_nest *nest = stage->nest;
    px_size size = s->request->size;
    for (size_t i = 0; i < s->function->parameters.count; i++) {
        px_object *array = s->function->parameters.items[i];
        px_array_shape shape = s->shapes[i];
        if (!array->is_array)
            continue;

        array->length = (int64_t)px_area(shape.size) * shape.channels;
        px_host_array *host = px_host_array_of(nest, array);
        host->channels = shape.channels;
        host->drifts = shape.is_table || memcmp(&shape.size, &size, sizeof size) != 0;
    }

    /* The function's own arrays. One as long as a few images may be laid out as they are.
     */
    int64_t area = (int64_t)px_area(size);
    for (size_t i = 0; i < nest->usage.count; i++) {
        px_object *array = nest->ir->objects.items[i];
        if (!array->is_array || !nest->usage.of[i] || array->is_outer)
            continue;
        size_own_array(nest, array);
        if (is_local(stage, array))
            continue;

        px_host_array *host = px_host_array_of(nest, array);
        if (array->length % area == 0 && array->length / area <= PX_MOST_CHANNELS)
            host->channels = (int)(array->length / area);
    }

    /* Serial code reaches only array memory, so what it shares with the bands must stay there. */
    px_usage serial = px_usage_between_bands(nest->ir, body);
    PX_EACH(host, nest->arrays)
        host->drifts |= host->is_written && px_used(serial, host->array, PX_READ | PX_WRITTEN);
}

/* Refuses what only a host could provide for. */
static void check_bands(px_stage *stage) {
    px_mesh_nest *nest = stage->nest;
    PX_EACH(each, stage->bands) {
        const px_band *band = *each;
        if (band->analysis->assumptions.count || px_gave_up(band->analysis))
            px_refuse_at(
                nest, band->loops[0]->position,
                "this loop is safe only on conditions that the host must check; use pixmesh cc");
    }

    PX_EACH(port, stage->ports)
        if ((*port)->array->is_outer && (*port)->type != (*port)->array->type)
            px_refuse_nest(nest, "the members of '%s' differ in type", (*port)->array->name);
}

/* With no host to fail, an assertion must follow from the image's size and the options. */
static void check_assertions(px_mesh_nest *nest, px_body body, bool is_sure) {
    PX_EACH(s, body) {
        if ((*s)->target && (*s)->target->object == nest->ir->alarm)
            px_refuse_at(
                nest, (*s)->position,
                is_sure
                    ? "this assertion fails"
                    : "this may end the program, as the pixels decide, which only a host can do; "
                      "use pixmesh cc, or take an 'assert' out with -DNDEBUG");
        check_assertions(nest, (*s)->body, is_sure && (*s)->kind != PX_DO_IF);
        check_assertions(nest, (*s)->otherwise, false);
    }
}

/* Finds the function's parallel loops, and gives the stage its body. */
static void convert_function(filter *f, const px_signature *s) {
    px_mesh_nest *nest = &f->nest;
    px_stage *stage = f->stage;
    px_size size = f->request->size;
    stage->sides[PX_AXIS_X].count = px_long(nest->ir, size.width);
    stage->sides[PX_AXIS_Y].count = px_long(nest->ir, size.height);

    px_inner_search inner = {&f->search, &f->file, .wants_all = true, .tests_in_place = true};
    px_body body = px_specialise(s, size);
    check_assertions(nest, body, true);
    if (nest->refusal.text)
        return;

    body = px_bands_within(&inner, body);
    if (inner.found.verdict.kind != PX_PARALLEL)
        nest->refusal = inner.found.verdict.reason;
    PX_EACH(band, inner.found.bands)
        PX_ADD(&f->arena, stage->bands, *band);

    nest->usage = px_usage_of(nest->ir, body);
    enlist_arrays(s, stage, body);
    if (nest->refusal.text)
        return;

    px_choose_planes(stage);
    px_convert_to_spmd(stage, body);
    check_bands(stage);
}

static bool start_program(filter *f) {
    px_function *function = f->file.function;
    px_source source = f->file.source;
    f->search = (px_search){&function->ir, source};
    f->nest = (px_mesh_nest){&function->ir, &f->request->model, source, function->position};
    f->stage = px_new_stage(&f->nest, PX_STAGE_IMAGE, 2);
    if (!px_builder_start(&f->stage->builder, function->name, f->error))
        return false;

    /* The program outlasts the arena, so it keeps its own copy of the file. */
    px_program *program = f->stage->builder.program;
    program->source.name = px_program_keep(program, source.name, strlen(source.name));
    program->source.text = px_program_keep(program, source.text, f->file.length);
    program->is_from_c = true;
    program->frame_size = f->request->size;
    return (program->source.name && program->source.text) || px_out_of_memory(f->error);
}

static void tell_routes(const filter *f) {
    px_filter_trial *trial = f->request->trial;
    for (size_t i = 0; trial && i < f->nest.routes.count; i++) {
        px_remark route = f->nest.routes.items[i];
        route.text = px_sprint(trial->arena, "%s", route.text);
        PX_ADD(trial->arena, trial->routes, route);
    }
}

static bool translate(void *context) {
    filter *f = context;
    px_c_request c = f->request->c;
    c.wants_function = true;
    if (!c.read(&c, &f->arena, &f->file, f->error) || !start_program(f))
        return false;

    px_function *function = f->file.function;
    px_builder *b = &f->stage->builder;
    px_body body = px_straighten(&function->ir, function->body);
    px_signature s = {function, f->request, &f->search, b, body, px_usage_of(&function->ir, body)};
    px_declare_signature(&s, f->stage);
    if (px_area(f->request->size) && !b->failed)
        convert_function(f, &s);

    /* A missing or malformed option is no fault of the function's, so that error stays as it is. */
    bool is_misused = b->failed && f->error->kind == PX_ERROR_USAGE;
    if (px_finish_stage(f->stage, f->request->wanted)) {
        tell_routes(f);
        return true;
    }
    if (!is_misused) {
        px_raise(f->error, PX_ERROR_INPUT, "%s cannot run on the mesh: %s", function->name,
                 f->nest.refusal.text);
        px_locate(f->error, f->file.source, f->nest.refusal.position);
    }
    return false;
}

px_program *px_translate_filter(const px_filter_request *request, px_error *error) {
    filter f = {request, error};
    bool ok = px_arena_run(&f.arena, translate, &f, error);
    px_program *program = f.stage ? f.stage->builder.program : NULL;
    if (!ok)
        px_program_free(program);

    px_search_end(&f.search);
    px_arena_free(&f.arena);
    return ok ? program : NULL;
}
