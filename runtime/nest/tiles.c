/* Lays a stage's grid of iterations on the mesh, a tile at a time, and simulates each tile.
 *
 * Unlike a job's program, a stage's knows that it runs in tiles. The mailbox tells it which places
 * its PEs stand for, and carries its variables on from one tile to the next. So each tile is a
 * whole frame to the simulator, and there are no surveys or phases. */
#include "runtime/nest/capture.h"
#include "simulator/fast/fast.h"

#include <math.h>
#include <omp.h>

enum { LARGEST_DEFAULT_MESH = 2048 * 2048, MOST_PRIVATE_BYTES = 256 << 20 };

static int64_t whole_length(const px_grid_side *side) {
    return side->margin.before + side->count + side->margin.after;
}

/* The fewest PEs that leave one between the halos. */
static int least_length(const px_grid_side *side) {
    return 2 * side->reach + 1;
}

static int64_t side_of_square(int64_t area) {
    return (int64_t)ceil(sqrt((double)area));
}

/* The smallest that holds the grid; but no more than the host can simulate in comfort. */
static px_size default_mesh(const px_nest *nest, const px_nest_step *step) {
    int64_t most = PX_MIN(LARGEST_DEFAULT_MESH,
                          MOST_PRIVATE_BYTES / ((int64_t)px_bytes_for_each_pe(nest, step) + 1));
    int64_t width = PX_MIN(whole_length(&step->sides[PX_AXIS_X]), PX_LONGEST_SIDE);
    int64_t height = PX_MIN(whole_length(&step->sides[PX_AXIS_Y]), PX_LONGEST_SIDE);

    /* A scan takes moves for each column and row, so a single loop is folded into a square. */
    if (step->flags & PX_NEST_SCAN && step->flags & PX_NEST_LINEAR &&
        !(nest->flags & PX_NEST_RESIDENT)) {
        const px_grid_side *loop = &step->sides[PX_AXIS_X];
        height = side_of_square(PX_MIN(loop->count, most));
        width = height + least_length(loop) - 1;
        return (px_size){(int)width, (int)height};
    }

    /* Make it about square, unless the grid is narrow or the halos need more. */
    if (width * height > most) {
        int64_t fair_height = PX_MAX((int64_t)sqrt((double)most), most / width);
        height = PX_MIN(height, PX_MAX(fair_height, least_length(&step->sides[PX_AXIS_Y])));
        width = PX_MIN(width, PX_MAX(most / height, least_length(&step->sides[PX_AXIS_X])));
    }
    return (px_size){(int)width, (int)height};
}

typedef struct {
    px_nest *nest;
    px_nest_step *step;
    px_size mesh;
    px_cut cuts[2];
    px_program *rewired; /* NULL unless the machine lacks a link */
    px_program *folded;  /* NULL unless each PE holds a patch of the grid */
    px_simulator *simulator;
    px_store stores[PX_MOST_ARRAYS];
} stage_run;

static px_cut cut_of(const px_grid_side *side, int pes) {
    return px_cut_axis(side->count, pes, (px_halo){side->reach, side->reach}, side->margin);
}

/* In patches, the whole grid is one tile. */
static bool try_patches(stage_run *r) {
    const px_grid_side *sides = r->step->sides;
    px_size grid = {(int)whole_length(&sides[PX_AXIS_X]), (int)whole_length(&sides[PX_AXIS_Y])};
    r->cuts[PX_AXIS_X] = cut_of(&sides[PX_AXIS_X], grid.width);
    r->cuts[PX_AXIS_Y] = cut_of(&sides[PX_AXIS_Y], grid.height);
    r->folded = px_fold_step(r->step, grid);
    return r->folded != NULL;
}

/* A single loop is wrapped into rows as wide as a tile, so that it fills the mesh. Fixed rows are
 * those of a square instead, and a mesh that is narrower takes them one at a time. */
static void wrap_into_rows(stage_run *r) {
    px_cut *across = &r->cuts[PX_AXIS_X];
    px_cut *down = &r->cuts[PX_AXIS_Y];
    int64_t count = across->length;
    across->length = across->owned;
    if (r->step->flags & PX_NEST_FIXED_ROWS) {
        int reach = r->step->sides[PX_AXIS_X].reach;
        *across = (px_cut){side_of_square(count), {reach, reach}};
        across->owned = (int)PX_MIN(across->length, r->mesh.width - 2 * reach);
    }

    down->length = (int64_t)px_divide_up((uint64_t)count, (uint64_t)across->length);
    down->owned = across->owned < across->length ? 1 : r->mesh.height;
}

/* Chooses the mesh, and cuts the grid for it. */
static bool plan(stage_run *r) {
    const px_grid_side *columns = &r->step->sides[PX_AXIS_X];
    const px_grid_side *rows = &r->step->sides[PX_AXIS_Y];
    px_cut *across = &r->cuts[PX_AXIS_X];
    px_cut *down = &r->cuts[PX_AXIS_Y];
    px_size chosen = px_nest_machine()->mesh;
    r->mesh = px_area(chosen) ? chosen : default_mesh(r->nest, r->step);
    *across = cut_of(columns, r->mesh.width);
    *down = cut_of(rows, r->mesh.height);

    bool splits_rows = across->owned < columns->count;
    bool exceeds_mesh = splits_rows || down->owned < rows->count;
    if (r->step->flags & PX_NEST_WHOLE_GRID && exceeds_mesh)
        return px_fail(&r->nest->why, "its grid exceeds the mesh");
    if (r->nest->flags & PX_NEST_RESIDENT && exceeds_mesh)
        return try_patches(r) ||
               px_fail(&r->nest->why,
                       "its arrays would stay on the mesh only if that were at least %ldx%ld",
                       (long)whole_length(columns), (long)whole_length(rows));
    if (r->step->flags & PX_NEST_WHOLE_ROWS && splits_rows)
        return px_fail(&r->nest->why,
                       "a variable passes along its rows, which need a mesh %ld wide",
                       (long)whole_length(columns));

    bool lacks_halos = r->step->flags & PX_NEST_FIXED_ROWS && r->mesh.width < least_length(columns);
    if (across->owned < 1 || down->owned < 1 || lacks_halos)
        return px_fail(&r->nest->why, "its neighbours need a mesh of at least %dx%d",
                       least_length(columns), least_length(rows));

    if (r->step->flags & PX_NEST_LINEAR) {
        wrap_into_rows(r);
    } else if (r->step->flags & PX_NEST_IN_ORDER && splits_rows && rows->count > 1) {
        /* A taller tile would start its second row before its neighbour had ended the first. */
        *down = (px_cut){rows->count, {rows->reach, rows->reach}, .owned = 1};
        if (least_length(rows) > r->mesh.height)
            return px_fail(&r->nest->why, "its neighbours need a mesh of at least %d rows",
                           least_length(rows));
    }
    return true;
}

/* Takes a tile of a single loop's rows back to the loop's own iterations. */
static px_tile unwrapped(const stage_run *r, px_tile tile) {
    const px_nest_step *step = r->step;
    px_tile_side *across = &tile.sides[PX_AXIS_X];
    if (step->flags & PX_NEST_LINEAR) {
        across->start += tile.sides[PX_AXIS_Y].start * r->cuts[PX_AXIS_X].length;
        across->owned = (int)PX_MIN(across->owned, step->sides[PX_AXIS_X].count - across->start);
        tile.sides[PX_AXIS_Y].start = 0;
    }
    return tile;
}

static const px_program *program_of(const stage_run *r) {
    if (r->folded)
        return r->folded;
    return r->rewired ? r->rewired : r->step->program;
}

/* Most tiles have the size of the one before, and can use its simulator again. */
static bool ready_simulator(stage_run *r, px_size frame) {
    for (size_t i = 0; i < r->step->bindings.count; i++)
        r->stores[i] = r->step->bindings.items[i].store;

    px_size last = r->simulator ? px_simulator_planes(r->simulator)->size : (px_size){0};
    if (frame.width == last.width && frame.height == last.height) {
        px_simulator_next_frame(r->simulator, r->simulator);
        return true;
    }

    px_simulator_options options = {.machine = px_nest_machine(),
                                    .mesh = r->mesh,
                                    .frame = frame,
                                    .stores = r->stores,
                                    .max_cycles = PX_FOREVER,
                                    .mailbox = r->nest->mailbox,
                                    .mailbox_words = r->nest->mailbox_words,
                                    .progress = &r->nest->progress.of_this_tile,
                                    .keeps_stores = true,
                                    .has_many_frames = true,
                                    .engine = &px_fast_engine,
                                    .threads = omp_get_max_threads(),
                                    .inspectable = px_is_capturing(),
                                    .memory_limit = px_usable_memory()};
    px_simulator *before = r->simulator;
    r->simulator = px_simulator_create(program_of(r), &options, &r->nest->why);
    if (r->simulator && before)
        px_simulator_next_frame(r->simulator, before);
    px_simulator_free(before);
    return r->simulator != NULL;
}

static bool run_tile(stage_run *r, px_tile tile, bool is_last) {
    px_nest *nest = r->nest;
    for (px_axis axis = PX_AXIS_X; axis <= PX_AXIS_Y; axis++) {
        nest->mailbox[PX_WORD_BASE + axis] = (uint32_t)px_tile_origin(&tile, axis);
        nest->mailbox[PX_WORD_HALO + axis] = (uint32_t)tile.sides[axis].halo.before;
        nest->mailbox[PX_WORD_OWNED + axis] = (uint32_t)tile.sides[axis].owned;
    }
    px_fill_tile(nest, r->step, &tile);
    if (!ready_simulator(r, r->folded ? r->folded->frame_size : px_tile_size(&tile)))
        return false;

    /* A translated program faults only by leaving a window, which the user knows nothing of. */
    if (!px_simulate_pass(&(px_nest_pass){nest, r->step, program_of(r), r->simulator, r->mesh}))
        return nest->why.kind == PX_ERROR_FAULT &&
               px_fail(&nest->why, "a subscript leaves its array, or reaches memory that the loop "
                                   "knows by another name: the two overlap");
    if (nest->mailbox[PX_WORD_ORDER_DEPENDENT] & PX_PIVOT_HAS_CHANGED)
        return px_fail(&nest->why, "a pivot's row or column changes while it is being read, as it "
                                   "does on a cycle of negative length");
    if (nest->mailbox[PX_WORD_ORDER_DEPENDENT] & PX_PACKING_OVERTAKES)
        return px_fail(&nest->why,
                       "it packs an array in place, and writes what it has yet to read");
    if (nest->mailbox[PX_WORD_ORDER_DEPENDENT])
        return px_fail(&nest->why, "a NaN or a negative zero makes its minimum or maximum depend "
                                   "on the order of the terms");
    for (size_t i = 0; i < nest->variables.count; i++)
        if ((nest->variables.items[i].flags & PX_NEST_ALARM) &&
            nest->mailbox[PX_WORD_VARIABLES + 2 * i])
            return px_fail(&nest->why,
                           "an iteration fails an assertion, leaves the loop or ends the program");

    if (is_last)
        px_simulator_drain(r->simulator);
    px_add_to_totals(&nest->totals, r->simulator, r->mesh);
    nest->progress.of_this_tile = 0;
    nest->progress.of_ended_tiles = nest->totals.counters.total;
    px_collect_tile(nest, r->step, &tile);
    return true;
}

static bool run_tiles(stage_run *r) {
    px_tile tile = px_first_tile(r->cuts); /* none is larger */
    px_tile second = tile;
    r->step->holds_results_back =
        px_next_tile(r->cuts, &second) && !(r->step->flags & PX_NEST_WAVEFRONT);

    if (!px_open_bindings(r->nest, r->step, px_area(px_tile_size(&tile))))
        return false;
    if (!px_check_planes_apart(r->nest, r->step))
        return false;

    for (bool is_last = false; !is_last;) {
        px_tile in_hand = unwrapped(r, tile);
        r->nest->mailbox[PX_WORD_CONTINUES] = tile.sides[PX_AXIS_X].start > 0;

        /* A single loop may end before its last row does. */
        is_last = !px_next_tile(r->cuts, &tile) || unwrapped(r, tile).sides[PX_AXIS_X].owned < 1;
        if (!run_tile(r, in_hand, is_last))
            return false;
    }

    px_deliver_held_results(r->nest, r->step);
    return true;
}

bool px_run_step(px_nest *nest, px_nest_step *step) {
    double start = omp_get_wtime();
    for (size_t i = 0; i < nest->variables.count; i++)
        nest->mailbox[PX_WORD_VARIABLES + 2 * i + 1] = 0; /* no iteration has set it yet */

    stage_run r = {nest, step};
    bool ok = plan(&r) &&
              (r.folded || px_fit_step_to_wires(nest, step, r.cuts, r.mesh, &r.rewired)) &&
              run_tiles(&r);

    px_simulator_free(r.simulator);
    px_program_free(r.rewired);
    px_program_free(r.folded);
    px_close_bindings(step);
    nest->totals.seconds += omp_get_wtime() - start;
    return ok;
}
