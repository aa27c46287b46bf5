/* Converts a stage's statements to SPMD form: a single program, which every PE runs on its own
 * data. A band's loops disappear, and each PE does one of their iterations. So
 *
 *     for (y = 0; y < h; y++)
 *         for (x = 1; x < w; x++)
 *             a[y][x] = b[y][x - 1] + table[b[y][x]];
 *
 * becomes
 *
 *     x = 1 + trip_x, y = 0 + trip_y;         from the PE's coordinates
 *     iteration = trip_y * (w - 1) + trip_x + 1;
 *     active = ...;                           false in a tile's halo, or outside the loops' bounds
 *     a_updated = a_entry;
 *     if (active)
 *         a_updated = neighbour(b_entry, -1, 0) + table_window[b_entry - first];
 *     a_entry = active ? a_updated : a_entry;
 *
 * Taps become their planes' variables, as here. Other accesses go to systolic.c or memory.c, and
 * results.c looks after the scalars that the band leaves behind. Loops within the body stay loops,
 * and so do serial loops around bands. */
#include "translator/mesh/spmd.h"

/* Accesses */

static const px_expr *plane_at(px_spmd *s, px_object *plane, int dx, int dy, px_position position) {
    px_hop hop = {.by = {dx, dy}, .edge = {s->stage->sides[0].edge, s->stage->sides[1].edge}};
    return px_neighbour(s->ir, px_name(s->ir, plane, position), hop);
}

static const char *way_of(const px_tap *tap) {
    if (tap->far.distance)
        return "comes across the grid by the links, so that its array can stay on the mesh";
    if (tap->plane->depth.motion == PX_SLIDING)
        return "slides past the PEs, a little in each trip";
    if (px_keeps_layers(tap->plane))
        return "is in layers, which PE memory holds since they are used again";
    if (tap->plane->depth.motion == PX_LAYERED)
        return "is in layers, which cross the port one at a time";
    return tap->by[0] || tap->by[1] ? "comes by neighbour shifts" : "is in its own PE";
}

/* The tap that serves an access, whose route is then noted; or NULL. */
static const px_tap *use_tap(px_spmd *s, const px_expr *element) {
    PX_EACH(tap, s->stage->taps) {
        if (!s->band || tap->element != element || (tap->far.distance && tap->band != s->band))
            continue;
        px_note_route(s, element, way_of(tap));
        return tap;
    }
    return NULL;
}

/* Whether this is serial code, whose elements may be in the PEs. */
static bool is_among_planes(const px_spmd *s) {
    return !s->band && s->stage->kind == PX_STAGE_RESIDENT;
}

/* A px_rewriter, which gives each read of an array the cheapest route that it can have. */
static const px_expr *convert_read(void *context, const px_expr *e) {
    px_spmd *s = context;
    if (e->op != PX_C_ELEMENT)
        return NULL;
    if (e->object->is_watched)
        return px_bits(s->ir, e->type, 0);

    if (px_carrier_of(s, e))
        return px_get(s->ir, px_carrier_of(s, e));

    const px_tap *tap = use_tap(s, e);
    if (!tap) {
        const px_expr *index = px_rewrite(s->ir, e->operands[0], convert_read, s);
        return is_among_planes(s) ? px_read_by_controller(s, e, index)
                                  : px_read_memory(s, e, px_fenced_index(s, e, index));
    }
    if (tap->variable)
        return plane_at(s, tap->variable, tap->by[0], tap->by[1], e->position);
    if (px_accesses_at(s->band, e).sees_own)
        return px_name(s->ir, tap->plane->updated, e->position);

    if (!tap->plane->first_read.line)
        tap->plane->first_read = e->position;
    return plane_at(s, tap->plane->entry, tap->by[0], tap->by[1], e->position);
}

static void convert_write(px_spmd *s, px_body *to, const px_stmt *write) {
    px_ir *ir = s->ir;
    const px_expr *target = write->target;

    /* Of histogram[i] = histogram[i] + term, only the term is wanted: memory does the adding. */
    const px_array_finding *finding = px_finding_of(s->band, target->object);
    const px_expr *value = finding && finding->is_tally ? px_increment_of(ir, write) : write->value;
    value = px_rewrite(ir, value, convert_read, s);

    const px_tap *tap = use_tap(s, target);
    px_object *variable = px_carrier_of(s, target);
    if (tap) {
        variable = tap->variable ? tap->variable : tap->plane->updated;
        tap->plane->last_write = write->position;
    }
    if (variable) {
        px_add_assignment(ir, to, variable, value, write->position);
        return;
    }

    const px_expr *index = px_rewrite(ir, target->operands[0], convert_read, s);
    if (is_among_planes(s))
        px_write_by_controller(s, to, target, index, value);
    else
        px_write_memory(s, to, target, index, value);
}

/* Statements */

static void convert_band(px_stage *stage, px_band *band, const px_expr *sweeps, px_body *to);

static void convert_body(px_spmd *s, px_body body, px_body *to);

static void convert_statement(px_spmd *s, const px_stmt *stmt, px_loop_parts parts, px_body *to) {
    px_stmt copy = *stmt;
    copy.value = px_rewrite(s->ir, stmt->value, convert_read, s);
    copy.limit = px_rewrite(s->ir, stmt->limit, convert_read, s);
    copy.body = parts.top;
    copy.otherwise = (px_body){0};
    convert_body(s, stmt->body, &copy.body);
    px_extend(s->ir, &copy.body, parts.bottom);
    convert_body(s, stmt->otherwise, &copy.otherwise);
    px_add_stmt(s->ir, to, copy);
}

static void convert_inner_loop(px_spmd *s, const px_scope *scope, px_body *to) {
    px_ir *ir = s->ir;
    size_t carried = s->carried.count;
    px_loop_parts parts = {0};
    px_hoist_elements(s, scope, &parts);
    px_slide_planes(s, scope, &parts);
    px_step_through_layers(s, scope, &parts);
    px_extend(ir, to, parts.before);

    /* A plane moves in all PEs together. In closed form, fixed bounds are sure to be uniform. */
    px_stmt loop = *scope->loop;
    bool moves_planes = px_moves_planes(s->stage, scope);
    if (moves_planes && px_is_invariant(scope->analysis->usage, scope->first))
        loop.value = scope->first;
    if (moves_planes && px_is_invariant(scope->analysis->usage, scope->limit))
        loop.limit = scope->limit;

    px_body *skewed_body = moves_planes ? NULL : px_skew_loop(s, scope, to);
    if (skewed_body) {
        convert_body(s, loop.body, skewed_body);
    } else {
        px_usage usage = px_usage_of(ir, px_alone(ir, px_new_stmt(ir, loop)));
        if (loop.limit->count && px_is_invariant(usage, loop.limit))
            loop.limit = px_get(ir, px_add_variable(ir, to, "limit", loop.limit));
        convert_statement(s, &loop, parts, to);
    }
    px_extend(ir, to, parts.after);
    s->carried.count = carried;
}

/* False, having added nothing, unless it is a time loop whose sweeps can overlap. */
static bool convert_sweeps(px_stage *stage, const px_stmt *loop, px_body *to) {
    const px_expr *sweeps;
    px_band *band = px_find_sweeps(stage, loop, &sweeps);
    if (!band)
        return false;

    convert_band(stage, band, sweeps, to);
    px_add_assignment(stage->ir, to, loop->object, px_counter_after(stage->ir, loop, sweeps),
                      loop->position);
    return true;
}

static void convert_body(px_spmd *s, px_body body, px_body *to) {
    PX_EACH(each, body) {
        const px_stmt *stmt = *each;
        if (stmt->kind == PX_DO_DECLARE && stmt->object->is_array)
            continue; /* memory.c finds room for it when it is used */
        if (px_add_incoming(s, stmt, to))
            continue;

        s->ahead = stmt->kind == PX_DO_FOR ? NULL : to;
        const px_scope *inner_loop = NULL;
        if (stmt->kind == PX_DO_FOR && s->band && !px_is_wavefront(s->band))
            inner_loop = px_scope_of(s->band->analysis, stmt);

        if (!s->band && convert_sweeps(s->stage, stmt, to))
            continue;
        if (stmt->band)
            convert_band(s->stage, stmt->band, NULL, to);
        else if (inner_loop)
            convert_inner_loop(s, inner_loop, to);
        else if (stmt->target && stmt->target->op == PX_C_ELEMENT)
            convert_write(s, to, stmt);
        else
            convert_statement(s, stmt, (px_loop_parts){0}, to);

        /* A `for` assigns to its counter. */
        if (stmt->target || stmt->kind == PX_DO_FOR)
            px_watch_result(s, to, stmt->target ? stmt->target->object : stmt->object);
    }
}

/* Mapping iterations to PEs */

typedef struct {
    const px_expr *trips[2]; /* by axis: which trip of that loop the PE has, counting from 0 */
    const px_expr *active;   /* whether it has an iteration at all */
} mapping;

static const px_expr *tile_word(px_stage *stage, const char *name, size_t first, int axis) {
    px_object *word = px_mailbox_word(stage, name, PX_TYPE_I32, first + (size_t)axis, false);
    return px_get(stage->ir, word);
}

static const px_expr *trips_along(const px_spmd *s, int axis) {
    if (axis >= s->band->levels)
        return px_int(s->ir, 1);
    return px_convert(s->ir, PX_TYPE_I32, px_trips(s->ir, px_loop_along(s->band, axis)));
}

/* Leaves active only the PEs in which 0 <= index < count. */
static void require_below(px_ir *ir, mapping *m, const px_expr *index, const px_expr *count) {
    const px_expr *test = px_is_below(ir, index, count);
    m->active = m->active->op == PX_C_CONSTANT ? test : px_in_ints(ir, PX_C_AND, m->active, test);
}

/* The mesh holds one tile of the grid. The host says which trip falls to PE 0 (base), how many
 * PEs from there on only serve the tile's taps (halo), and how many after those are the tile's own
 * (owned). So `base` counts from the start of the halo, and needs no correction for it. */
static mapping map_tile(px_spmd *s) {
    px_ir *ir = s->ir;
    px_stage *stage = s->stage;
    mapping m = {.trips[1] = px_int(ir, 0), .active = px_int(ir, 1)};
    for (int axis = 0; axis < s->band->levels; axis++) {
        const px_expr *at = stage->coordinates[axis];
        m.trips[axis] = px_in_ints(ir, PX_C_ADD, at, tile_word(stage, "base", PX_WORD_BASE, axis));
        if (stage->sides[axis].reach) {
            const px_expr *owned = tile_word(stage, "owned", PX_WORD_OWNED, axis);
            const px_expr *halo = tile_word(stage, "halo", PX_WORD_HALO, axis);
            require_below(ir, &m, px_in_ints(ir, PX_C_SUB, at, halo), owned);
        }
    }

    /* A single loop is folded into the mesh's rows. Each has its own halo, and the last may be
     * only partly used. */
    if (s->band->levels == 1) {
        const px_expr *owned = tile_word(stage, "owned", PX_WORD_OWNED, PX_AXIS_X);
        const px_expr *above = px_in_ints(ir, PX_C_MUL, stage->coordinates[1], owned);
        m.trips[0] = px_in_ints(ir, PX_C_ADD, m.trips[0], above);
        require_below(ir, &m, m.trips[0], trips_along(s, PX_AXIS_X));
    }
    return m;
}

/* The mesh holds the whole grid and its margins, and the band may cover only a part of that. */
static mapping map_whole_grid(px_spmd *s) {
    px_ir *ir = s->ir;
    px_stage *stage = s->stage;
    mapping m = {.trips[1] = px_int(ir, 0), .active = px_int(ir, 1)};
    for (int axis = 0; axis < s->band->levels; axis++) {
        const px_side *side = &stage->sides[axis];
        const px_expr *at = stage->coordinates[axis];
        const px_expr *length = side->count;
        if (s->fit == PX_FLAT) {
            at = px_pe_number(stage);
            length = px_size_arithmetic(ir, PX_C_MUL, length, stage->sides[1].count);
        }

        /* Only loops of step 1 get here (check_grid, px_fit_of), so `skipped` is also in PEs. */
        const px_stmt *loop = px_loop_along(s->band, axis);
        const px_expr *skipped = px_size_arithmetic(ir, PX_C_SUB, loop->value, side->first);
        const px_expr *before = px_in_ints(ir, PX_C_ADD, skipped, px_int(ir, side->margin[0]));
        m.trips[axis] = px_in_ints(ir, PX_C_SUB, at, before);
        if (side->margin[0] || side->margin[1] || !px_same_expr(length, px_trips(ir, loop)))
            require_below(ir, &m, m.trips[axis], trips_along(s, axis));
    }
    return m;
}

/* One round of a strip-mined band: the PEs take, in raster order, the iterations after `done`. */
static mapping map_round(px_spmd *s, const px_expr *done) {
    px_ir *ir = s->ir;
    const px_expr *number = px_in_ints(ir, PX_C_ADD, done, px_pe_number(s->stage));
    mapping m = {{number, px_int(ir, 0)}, px_in_ints(ir, PX_C_LT, number, s->iterations)};
    if (s->band->levels == 2) {
        const px_expr *across = trips_along(s, PX_AXIS_X);
        m.trips[1] = px_in_ints(ir, PX_C_DIV, number, across);
        m.trips[0] = px_in_ints(ir, PX_C_SUB, number, px_in_ints(ir, PX_C_MUL, m.trips[1], across));
    }
    return m;
}

/* Bands */

/* Puts a value in a new variable, so that it is worked out here and only once. */
static const px_expr *named(px_spmd *s, px_body *to, const char *name, const px_expr *value) {
    px_object *variable = px_new_variable(s->ir, name, value->type);
    px_band_assign(s, to, variable, value);
    return px_get(s->ir, variable);
}

static void set_counters(px_spmd *s, mapping m, px_body *to) {
    px_ir *ir = s->ir;
    for (int axis = 0; axis < s->band->levels; axis++) {
        const px_stmt *loop = px_loop_along(s->band, axis);
        const px_expr *counter = px_counter_after(ir, loop, m.trips[axis]);
        px_add_assignment(ir, to, loop->object, counter, loop->position);
    }

    const px_expr *above = px_in_ints(ir, PX_C_MUL, m.trips[1], trips_along(s, PX_AXIS_X));
    const px_expr *earlier = px_in_ints(ir, PX_C_ADD, above, m.trips[0]);
    s->iteration = named(s, to, "iteration", px_in_ints(ir, PX_C_ADD, earlier, px_int(ir, 1)));
    s->active = named(s, to, "active", m.active);
}

/* Adds what a PE does for its iteration, as at the head of this file. */
static void add_iteration(px_spmd *s, mapping m, px_body *to) {
    px_ir *ir = s->ir;
    set_counters(s, m, to);
    px_broadcast_operands(s, to);
    px_bring_across(s, to);
    px_open_results(s, to);

    PX_VECTOR(const px_grid_plane *) written = {0};
    PX_EACH(plane, s->stage->planes)
        if (px_is_written_by(s->band, *plane))
            PX_ADD(ir->arena, written, *plane);
    PX_EACH(each, written) {
        const px_grid_plane *plane = *each;
        px_band_assign(s, to, plane->updated, plane_at(s, plane->entry, 0, 0, (px_position){0}));
        if (plane->cover.band == s->band)
            px_band_assign(s, to, plane->cover.is_within, s->active);
    }

    px_stmt body = {PX_DO_IF, s->band->loops[0]->position, .value = s->active,
                    .entry = PX_ENTRY_BAND};
    convert_body(s, px_loop_along(s->band, PX_AXIS_X)->body, &body.body);
    if (px_is_wavefront(s->band)) {
        px_add_wavefront(s, body, to);
        px_close_results(s, to);
        return;
    }
    px_add_stmt(ir, to, body);
    px_check_scans(s, to);
    px_close_results(s, to);

    /* That `if` leaves nonsense in the variables of inactive PEs (lower.c), so those keep their old
     * elements. A tile need not bother, since the host takes only what the tile owns. */
    const px_expr *commits = s->stage->kind == PX_STAGE_TILED ? px_int(ir, 1) : s->active;
    PX_EACH(plane, written)
        px_add_assignment(
            ir, to, (*plane)->entry,
            px_select_expr(ir, commits, px_get(ir, (*plane)->updated), px_get(ir, (*plane)->entry)),
            (*plane)->last_write);
}

static void convert_band(px_stage *stage, px_band *band, const px_expr *sweeps, px_body *to) {
    px_ir *ir = stage->ir;
    px_spmd s = {stage, ir, band, px_fit_of(stage, band), .sweeps = sweeps};
    s.iterations = px_in_ints(ir, PX_C_MUL, trips_along(&s, 0), trips_along(&s, 1));

    if (stage->kind == PX_STAGE_TILED) {
        add_iteration(&s, map_tile(&s), to);
    } else if (stage->kind == PX_STAGE_TRIANGLE) {
        add_iteration(&s, map_round(&s, px_int(ir, 0)), to);
    } else if (s.fit != PX_STRIP_MINED) {
        add_iteration(&s, map_whole_grid(&s), to);
    } else {
        /* for (done = 0; done < iterations; done += the number of PEs) */
        px_stmt *rounds = px_counted_loop(ir, band->loops[0]->position, "done", 0, s.iterations);
        /* Only an image function is strip-mined, and its sides' counts are constants. */
        rounds->step = (int64_t)(stage->sides[0].count->bits * stage->sides[1].count->bits);
        add_iteration(&s, map_round(&s, px_get(ir, rounds->object)), &rounds->body);
        PX_ADD(ir->arena, *to, rounds);
    }
}

void px_convert_to_spmd(px_stage *stage, px_body body) {
    px_spmd between_bands = {stage, stage->ir};
    px_open_layers(stage, &stage->body);
    convert_body(&between_bands, body, &stage->body);
    px_close_layers(stage, &stage->body);
}
