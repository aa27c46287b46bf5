/* The mesh as a target (target.h). A loop's bands become stages, and the stages become a call.
 *
 * A parallel loop gets a stage for each band, whose arrays enter and leave the mesh every time. A
 * serial loop around parallel ones, such as the time loop of a simulation, gets a single stage, so
 * that its arrays stay on the mesh from trip to trip. */
#include "isa/assembly.h"
#include "translator/mesh/stage.h"
#include "translator/plan/costs.h"

#include <stdlib.h>

/* The nest */

/* A variable passes through the mailbox, unless it is only the loop's scratch. */
static void enlist_variable(px_mesh_nest *nest, px_body whole, px_object *variable) {
    bool is_written = px_used(nest->usage, variable, PX_WRITTEN);
    if (is_written && !variable->is_live && !px_exposed_read(whole, variable))
        return;

    if (is_written && variable->is_live && variable->has_no_address)
        px_refuse_nest(nest, "it sets '%s', which is a register variable and is used after it",
                       variable->name);
    PX_ADD(nest->ir->arena, nest->variables, variable);
}

static px_mesh_nest *new_nest(const px_task *task) {
    px_ir *ir = task->search->ir;
    px_body whole = px_alone(ir, task->loop);
    px_mesh_nest *nest = PX_NEW(ir->arena, px_mesh_nest, 1);
    *nest = (px_mesh_nest){ir, task->model, task->search->source, task->loop->position,
                           px_usage_of(ir, whole)};
    nest->keeps_source = task->search->keeps_source;

    for (size_t i = 0; i < nest->usage.count; i++) {
        px_object *object = ir->objects.items[i];
        if (!nest->usage.of[i] || !object->is_outer)
            continue;
        if (object->is_array)
            px_host_array_of(nest, object);
        else
            enlist_variable(nest, whole, object);
    }

    nest->followers = task->followers;
    px_add_exprs(ir, &nest->assumptions, task->banding.assumptions);
    return nest;
}

/* Its stages */

static double likely_size(px_ir *ir, const px_expr *size) {
    int64_t number;
    return px_is_integer_constant(px_at_sample_size(ir, size), &number) ? (double)number : 1;
}

static double likely_area(const px_stage *stage) {
    double area = 1;
    for (const px_side *side = stage->sides; side < stage->sides + 2; side++)
        area *= likely_size(stage->ir, side->count) + side->margin[0] + side->margin[1];
    return area;
}

/* In bytes, if each of the PEs' instructions at the port runs once. */
static double traffic_of(const px_stage *stage, const px_program *program) {
    size_t bytes = 0;
    PX_EACH(in, program->code)
        if ((px_reads_array(in) || px_writes_array(in)) && !px_on_controller(in))
            bytes += px_types[program->arrays.items[in->target].type].size;
    return (double)bytes * likely_area(stage);
}

/* Leaves the stage its assembly, or the nest a refusal. False if memory ran out. */
static bool write_assembly(void *context) {
    px_stage *stage = context;
    if (!px_finish_stage(stage, PX_EVERY_ARRAY))
        return true;

    px_program *program = stage->builder.program;
    stage->nest->traffic += traffic_of(stage, program);
    PX_EACH(in, program->code)
        stage->nest->shifts += px_operation_of(in)->form == PX_FORM_SHIFT;

    program->source = stage->nest->source;
    program->is_from_c = true;
    char *text =
        stage->nest->keeps_source ? px_print_with_source(program) : px_print_program(program);
    if (!text)
        return false;
    stage->assembly = px_sprint(stage->ir->arena, "%s", text);
    free(text);
    return true;
}

static void build(px_stage *stage, px_stmt *loop) {
    px_mesh_nest *nest = stage->nest;
    px_arena *arena = stage->ir->arena;
    px_body body = px_alone(stage->ir, loop);
    px_usage usage = px_usage_of(stage->ir, body);
    PX_EACH(variable, nest->variables)
        PX_ADD(arena, stage->live_ins,
               (px_live_in){*variable, .word = px_word_of(nest, *variable),
                            .is_live_out = px_used(usage, *variable, PX_WRITTEN)});

    PX_EACH(band, stage->bands)
        if ((*band)->choice.text)
            PX_ADD(arena, nest->routes, (*band)->choice);

    if (stage->bands.items[0]->levels == 0) {
        px_convert_pivots(stage, stage->bands.items[0]);
    } else {
        if (stage->kind != PX_STAGE_TRIANGLE)
            px_choose_planes(stage);
        if (nest->followers.count && !nest->refusal.text)
            px_find_covers(stage);
        px_convert_to_spmd(stage, body);
    }

    /* The program is not in the arena. If memory runs out, stop here to free it. */
    px_error error;
    const char *name = px_sprint(arena, "loop at line %d", nest->position.line);
    bool had_memory = px_builder_start(&stage->builder, name, &error) &&
                      px_arena_run(arena, write_assembly, stage, &error);
    px_program_free(stage->builder.program);
    stage->builder = (px_builder){0};
    if (!had_memory)
        px_arena_give_up(arena);
}

static void measure_arrays(px_mesh_nest *nest, const px_banding *banding) {
    PX_EACH(band, banding->bands) {
        PX_EACH(host, nest->arrays)
            px_measure_array(nest->usage, (*band)->analysis, host, false);
    }

    PX_EACH(host, nest->arrays)
        if (px_obstacle_in(nest->ir, host))
            px_refuse_nest(nest, "%s", px_obstacle_in(nest->ir, host));
}

/* Building the stages adds to the analyses' assumptions, so this comes after. */
static void take_assumptions(px_mesh_nest *nest, const px_analysis *a) {
    px_add_exprs(nest->ir, &nest->assumptions, a->assumptions);
    if (px_gave_up(a))
        px_refuse_nest(nest, "its subscripts and conditions are too intricate to analyse");
}

static void collect_assumptions(px_mesh_nest *nest, const px_banding *banding) {
    PX_EACH(band, banding->bands)
        take_assumptions(nest, (*band)->analysis);

    /* The host tests them once, before the loop. */
    PX_EACH(assumption, nest->assumptions)
        if (!px_is_invariant(nest->usage, *assumption))
            px_refuse_nest(nest, "it is safe only if %s, and that changes as it runs",
                           px_expr_text(nest->ir, *assumption));
}

static px_replacement conclude(px_mesh_nest *nest, const px_task *task) {
    collect_assumptions(nest, &task->banding);

    /* These are what `translate --ir` and `--assembly` show. */
    px_text ir = {0};
    px_text assembly = {0};
    PX_EACH(each, nest->stages) {
        const px_stage *stage = *each;
        bool is_tiled = stage->kind == PX_STAGE_TILED;
        px_stmt *loop = is_tiled ? stage->bands.items[0]->loops[0] : task->loop;
        px_print_body(&ir, px_alone(nest->ir, loop), 0);
        px_text_add(&assembly, "%s%s", each > nest->stages.items ? "\n" : "", stage->assembly);
    }

    px_replacement result = {nest->refusal, .after = " }", .traffic = nest->traffic,
                             .routes = nest->routes};
    result.ir = px_adopt(nest->ir->arena, &ir);
    result.assembly = px_adopt(nest->ir->arena, &assembly);
    if (!nest->refusal.text)
        result.before = px_print_call(nest, task->indent);
    return result;
}

/* A parallel loop: a tiled stage for each band */

static const char BY_COLUMNS[] =
    "the columns run in turn, which saves working out an address for each element; a smaller mesh, "
    "or a tall grid, has a PE for each row";

/* Any but the plain plan needs a mesh as large as its grid, or as wide. So that stands behind it.
 */
typedef enum { PLAIN, WIDER, WITH_LONG_TAPS } tiled_plan;

static px_mesh_nest *in_tiles(const px_task *task, tiled_plan plan) {
    px_mesh_nest *nest = new_nest(task);
    nest->is_first_choice = plan != PLAIN;
    measure_arrays(nest, &task->banding);

    PX_EACH(band, task->banding.bands) {
        px_stage *stage = px_stage_for(nest, PX_STAGE_TILED, band, 1, NULL);
        px_stmt *const *loops = (*band)->loops;
        bool is_by_columns = plan == WIDER && px_is_wavefront(*band);
        stage->has_long_taps = plan == WITH_LONG_TAPS;
        stage->needs_whole_grid = is_by_columns || stage->has_long_taps;
        build(stage, loops[0]);
        if (is_by_columns)
            PX_ADD(nest->ir->arena, nest->routes, (px_remark){loops[1]->position, BY_COLUMNS});
    }
    return nest;
}

/* For bringing its elements to the PEs. */
static double likely_cycles(const px_mesh_nest *nest) {
    return nest->traffic * 8 / nest->model->port_bits +
           (double)nest->shifts * (double)nest->model->costs[PX_OP_SHIFT];
}

/* NULL unless it is cheaper to shift a plane a long way than to bring its array in again. */
static px_mesh_nest *with_long_taps(const px_task *task, const px_mesh_nest *plain) {
    const px_stage *stage = plain->stages.items[0];
    if (plain->stages.count > 1 || stage->bands.items[0]->carry || !px_has_twin_planes(stage))
        return NULL;

    px_mesh_nest *nest = in_tiles(task, WITH_LONG_TAPS);
    if (likely_cycles(nest) >= likely_cycles(plain))
        return NULL;

    const char *why = px_sprint(nest->ir->arena,
                                "long shifts bring its elements in about %.0f cycles, and a plane "
                                "for each would take %.0f, as on a smaller mesh it does",
                                likely_cycles(nest), likely_cycles(plain));
    PX_ADD(nest->ir->arena, nest->routes, (px_remark){nest->position, why});
    return nest;
}

/* The task with chains (plan/chains.c) in the place of some bands. False if none can be had. */
static bool find_chains(px_task *task) {
    px_ir *ir = task->search->ir;
    px_banding all = {0};
    bool has_chain = false;
    px_add_exprs(ir, &all.assumptions, task->banding.assumptions);
    PX_EACH(band, task->banding.bands) {
        px_banding chained = px_chain_rows(task->search, *band);
        PX_ADD(ir->arena, all.bands, chained.bands.count ? chained.bands.items[0] : *band);
        px_add_exprs(ir, &all.assumptions, chained.assumptions);
        has_chain |= chained.bands.count > 0;
    }
    task->banding = all;
    return has_chain;
}

static px_replacement replace(const px_task *task) {
    px_mesh_nest *plain_nest = in_tiles(task, PLAIN);
    px_replacement plain = conclude(plain_nest, task);
    if (plain.refusal.text)
        return plain;

    px_task wider = *task;
    if (!find_chains(&wider))
        wider.banding = px_run_by_columns(task->search, task->loop, &task->banding);
    bool is_wider = wider.banding.bands.count > 0;
    px_mesh_nest *better = is_wider ? in_tiles(&wider, WIDER) : with_long_taps(task, plain_nest);
    if (!better)
        return plain;

    px_replacement first = conclude(better, is_wider ? &wider : task);
    if (first.refusal.text)
        return plain;

    px_arena *arena = task->search->ir->arena;
    first.before = px_sprint(arena, "%s%*s%s", first.before, task->indent, "", plain.before);
    first.after = px_sprint(arena, "%s%s", plain.after, first.after);
    first.traffic = 0;
    return first;
}

/* A serial loop around bands: one resident stage */

/* The bands must share one grid. One whose length is fixed is assumed to have some iterations, and
 * the others lie under a test of that (plan/within.c). */
static void check_grid(px_mesh_nest *nest, const px_banding *banding) {
    px_ir *ir = nest->ir;
    PX_EACH(each, banding->bands) {
        const px_band *band = *each;
        bool fits = band->levels == banding->bands.items[0]->levels;
        for (int level = 0; level < band->levels; level++) {
            const px_stmt *loop = band->loops[level];
            fits &= loop->step == 1;
            if (px_is_invariant(nest->usage, px_trips(ir, loop)))
                px_add_unique(ir, &nest->assumptions, px_has_trips(ir, loop));
        }
        if (!fits)
            px_refuse_at(nest, band->loops[0]->position,
                         "the loops within it do not share one grid");
    }
}

/* The controller runs what lies between the bands. False if that uses no array. */
static bool check_serial_part(px_mesh_nest *nest, px_stmt *loop) {
    px_body whole = px_alone(nest->ir, loop);
    const px_object *obstacle = px_array_of_lone_loop(nest->ir, whole);
    px_usage serial = px_usage_between_bands(nest->ir, whole);

    bool uses_array = false;
    PX_EACH(object, nest->ir->objects) {
        if (!(*object)->is_array || !px_used(serial, *object, PX_READ | PX_WRITTEN | PX_DECLARED))
            continue;
        uses_array = true;
        if (!(*object)->is_outer)
            obstacle = *object;
    }
    if (obstacle)
        px_refuse_nest(nest, "it uses '%s' outside its parallel loops", obstacle->name);
    return uses_array;
}

/* An analysis of the serial loop itself, by which its arrays are measured. */
static px_analysis *study_whole(px_mesh_nest *nest, const px_task *task) {
    px_band whole = {.analysis = px_study_loop(task->search, task->loop)};
    measure_arrays(nest, &(px_banding){.bands = {(px_band *[]){&whole}, 1}});
    PX_EACH(host, nest->arrays)
        host->drifts |= host->is_open;
    return whole.analysis;
}

/* NULL if the nest has a refusal before there is one. */
static px_stage *serial_stage(px_mesh_nest *nest, const px_task *task, px_stage_kind kind) {
    if (kind == PX_STAGE_RESIDENT)
        check_grid(nest, &task->banding);
    bool needs_whole = check_serial_part(nest, task->loop) || kind == PX_STAGE_TRIANGLE;
    PX_EACH(band, task->banding.bands)
        for (int level = 0; level < (*band)->levels; level++)
            needs_whole |= !px_has_fixed_bounds(nest, (*band)->loops[level]);
    if (needs_whole && task->loop->kind == PX_DO_IF)
        px_refuse_nest(nest, "the loops within it do not share one grid");
    if (nest->refusal.text)
        return NULL;

    px_analysis *whole = needs_whole ? study_whole(nest, task) : NULL;
    if (!whole)
        measure_arrays(nest, &task->banding);
    px_stage *stage =
        px_stage_for(nest, kind, task->banding.bands.items, task->banding.bands.count, whole);
    if (nest->refusal.text)
        return NULL;

    build(stage, task->loop);
    if (whole)
        take_assumptions(nest, whole);
    return stage;
}

static px_replacement enclose(const px_task *task) {
    px_mesh_nest *nest = new_nest(task);
    px_stage *stage = serial_stage(nest, task, PX_STAGE_RESIDENT);
    if (!stage)
        return (px_replacement){nest->refusal};

    bool keeps_a_plane = false;
    PX_EACH(plane, stage->planes)
        keeps_a_plane |= (*plane)->is_written;
    if (!keeps_a_plane)
        px_refuse_nest(nest, "it writes no array that could stay on the mesh");
    return conclude(nest, task);
}

/* A series of loops: the same, but it gives way to them if the mesh is too small */

static px_replacement join(const px_task *task) {
    px_mesh_nest *nest = new_nest(task);
    px_stage *stage = serial_stage(nest, task, PX_STAGE_RESIDENT);
    if (!stage)
        return (px_replacement){nest->refusal};

    stage->needs_whole_grid = true;
    if (stage->has_scan && stage->levels == 1)
        px_refuse_nest(nest, "a scan is quicker in a square than in one row");

    px_replacement result = conclude(nest, task);
    if (!result.refusal.text) {
        result.before = px_sprint(nest->ir->arena, "%s%*s{\n", result.before, task->indent, "");
        result.after = " } }";
    }
    return result;
}

/* A nest that works from a pivot: one resident stage, which lays out its own grid */

static px_replacement run_pivots(const px_task *task) {
    px_mesh_nest *nest = new_nest(task);
    measure_arrays(nest, &task->banding);

    px_stage *stage = px_new_stage(nest, PX_STAGE_RESIDENT, 2);
    PX_ADD(nest->ir->arena, stage->bands, task->banding.bands.items[0]);
    build(stage, task->loop);
    return conclude(nest, task);
}

/* A triangle: one stage, whose row of PEs is as long as its longest band */

static px_replacement run_triangle(const px_task *task) {
    px_mesh_nest *nest = new_nest(task);
    if (!serial_stage(nest, task, PX_STAGE_TRIANGLE))
        return (px_replacement){nest->refusal};
    return conclude(nest, task);
}

static const char PREAMBLE[] = "#include <pixmesh_nest.h>\n";

const px_target px_target_mesh = {"mesh",
                                  PREAMBLE,
                                  "",
                                  "",
                                  replace,
                                  enclose,
                                  .run_pivots = run_pivots,
                                  .run_triangle = run_triangle,
                                  .join = join,
                                  .takes_dependences = true,
                                  .undoes_faults = true,
                                  .needs_library = true};
