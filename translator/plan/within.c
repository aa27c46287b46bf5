/* Bands among other statements: in a whole function, or in a serial loop such as
 *
 *     for (t = 0; t < steps; t++) {                   stays a loop
 *         for (i = 1; i < n; i++) b[i] = a[i - 1];    becomes a band
 *         for (i = 1; i < n; i++) a[i] = b[i];        and so does this
 *     } */
#include "translator/plan/costs.h"

enum { MOST_TRIPS_ON_CONTROLLER = 8 };

static const px_site *site_of(const px_inner_search *w, const px_stmt *loop) {
    PX_EACH(site, w->file->sites)
        if ((*site)->start == loop->offset)
            return *site;
    return NULL;
}

static const px_expr *also(px_ir *ir, const px_expr *condition, px_exprs more) {
    PX_EACH(e, more)
        condition = px_both(ir, condition, *e);
    return condition;
}

/* Whether the bands can stand in for their loop, when it is about to start. */
static const px_expr *condition_of(px_ir *ir, const px_banding *banding) {
    const px_expr *condition = also(ir, px_int(ir, 1), banding->assumptions);
    PX_EACH(band, banding->bands) {
        condition = also(ir, condition, (*band)->analysis->assumptions);
        for (int level = 0; level < (*band)->levels; level++)
            condition = px_both(ir, condition, px_has_trips(ir, (*band)->loops[level]));
    }
    return condition;
}

static px_usage usage_of_serial_loop(const px_inner_search *w) {
    px_ir *ir = w->search->ir;
    return px_usage_of(ir, px_alone(ir, px_new_stmt(ir, *w->serial_loop)));
}

/* The original loop is slow on a mesh's controller. So the host tests all that it can beforehand.
 */
static void leave_to_host(px_inner_search *w, px_exprs assumptions) {
    px_usage usage = usage_of_serial_loop(w);
    PX_EACH(assumption, assumptions)
        if (px_is_invariant(usage, *assumption))
            px_add_unique(w->search->ir, &w->found.assumptions, *assumption);
}

/* Adds `if (condition) bands else original`, or just the one arm if the condition is constant. */
static void add_bands(px_inner_search *w, const px_banding *banding, px_stmt *original,
                      px_body *to) {
    px_ir *ir = w->search->ir;
    const px_expr *condition = condition_of(ir, banding);
    bool has_controller = w->search->model && w->serial_loop;
    bool tests_in_place = w->tests_in_place ||
                          (has_controller && !px_is_invariant(usage_of_serial_loop(w), condition));
    if (!tests_in_place)
        condition = px_int(ir, 1);

    bool is_settled = condition->op == PX_C_CONSTANT;
    if (is_settled && !condition->bits) {
        PX_ADD(ir->arena, *to, original);
        return;
    }

    /* Assumptions that the `if` does not test are left for the host. */
    px_stmt choice = {PX_DO_IF, original->position, .value = condition,
                      .otherwise = px_alone(ir, original)};
    if (!tests_in_place)
        px_add_exprs(ir, &w->found.assumptions, banding->assumptions);
    else if (has_controller)
        leave_to_host(w, banding->assumptions);

    PX_EACH(band, banding->bands) {
        PX_ADD(ir->arena, w->found.bands, *band);
        PX_ADD(ir->arena, choice.body, (*band)->loops[0]);
        if (tests_in_place && has_controller)
            leave_to_host(w, (*band)->analysis->assumptions);
        if (tests_in_place)
            (*band)->analysis->assumptions.count = 0;
    }

    if (is_settled)
        px_extend(ir, to, choice.body);
    else
        px_add_stmt(ir, to, choice);
}

static px_banding laid_on_grid(const px_inner_search *w, px_stmt *stmt) {
    return px_lay_on_grid(w->search, w->grid, usage_of_serial_loop(w), stmt);
}

static px_banding laid_on_volume(const px_inner_search *w, px_stmt *loop) {
    px_banding plain = px_find_bands(w->search, loop);
    return px_lay_on_volume(w->search, w->grid, usage_of_serial_loop(w), &plain);
}

static bool has_volume(const px_banding *found) {
    PX_EACH(band, found->bands)
        if ((*band)->levels == 2 && px_has_loop((*band)->loops[1]->body))
            return true;
    return false;
}

/* How many loops lie one within another. */
static int depth_of(px_body body) {
    int deepest = 0;
    PX_EACH(s, body) {
        int within = depth_of((*s)->body) + ((*s)->kind == PX_DO_FOR || (*s)->kind == PX_DO_REPEAT);
        int otherwise = depth_of((*s)->otherwise);
        deepest = PX_MAX(deepest, PX_MAX(within, otherwise));
    }
    return deepest;
}

/* False, having added nothing, unless it sets one element of the grid. */
static bool try_point(px_inner_search *w, px_stmt *stmt, px_body *to) {
    if (!w->grid || !stmt->target || stmt->target->op != PX_C_ELEMENT)
        return false;

    w->search->site = NULL;
    px_banding banding = laid_on_grid(w, stmt);
    if (banding.bands.count)
        add_bands(w, &banding, stmt, to);
    return banding.bands.count > 0;
}

/* False, having added nothing, unless it is a loop that is wanted and has bands. */
static bool try_loop(px_inner_search *w, px_stmt *loop, px_body *to) {
    if (loop->kind != PX_DO_FOR || loop == w->serial_loop)
        return false;
    const px_site *site = loop->stop ? NULL : site_of(w, loop);
    px_marking marking = site ? site->marking : PX_UNMARKED;
    bool is_wanted = marking != PX_UNMARKED || w->wants_all;

    /* An edge is seldom thought worth marking, but it must not keep the arrays off the mesh. */
    w->search->site = site;
    px_banding banding = {0};
    if (w->grid && !loop->stop && !px_has_loop(loop->body))
        banding = laid_on_grid(w, loop);
    else if (w->grid && !loop->stop && has_volume(w->grid) && depth_of(loop->body) == 1)
        banding = laid_on_volume(w, loop);
    if (!banding.bands.count && !is_wanted)
        return false;

    if (!banding.bands.count)
        banding = px_find_bands(w->search, loop);
    if (banding.bands.count) {
        add_bands(w, &banding, loop, to);
        PX_ADD(w->search->ir->arena, w->sites, site);
    } else if (marking == PX_MARKED_MESH && w->found.verdict.kind == PX_PARALLEL) {
        w->found.verdict = banding.verdict;
    }
    return banding.bands.count > 0;
}

px_body px_bands_within(px_inner_search *w, px_body body) {
    px_search *s = w->search;
    const px_continuation *outside = s->after;
    px_body copy = {0};
    for (size_t i = 0; i < body.count; i++) {
        px_continuation rest = {px_rest_after(body, i), outside};
        s->after = &rest;
        if (try_loop(w, body.items[i], &copy) || try_point(w, body.items[i], &copy))
            continue;

        /* Look within it. In a loop, what runs next may also be another trip, or its own header. */
        px_stmt statement = *body.items[i];
        px_continuation header = {{body.items + i, 1}, &rest};
        px_continuation next_trip = {statement.body, &header};
        s->after = statement.kind == PX_DO_IF ? &rest : &next_trip;
        statement.body = px_bands_within(w, statement.body);
        statement.otherwise = px_bands_within(w, statement.otherwise);
        px_add_stmt(s->ir, &copy, statement);
    }

    s->after = outside;
    return px_verified(s->ir, copy, PX_STRAIGHTENED);
}

static bool holds_band(px_body body) {
    PX_EACH(s, body)
        if ((*s)->band || holds_band((*s)->body) || holds_band((*s)->otherwise))
            return true;
    return false;
}

/* Whether it is the `if` of add_bands, whose other arm seldom runs. */
static bool guards_bands(const px_stmt *s) {
    return s->kind == PX_DO_IF && s->body.count && s->body.items[0]->band &&
           s->otherwise.count == 1 &&
           s->otherwise.items[0]->position.line == s->body.items[0]->position.line;
}

const px_object *px_array_of_lone_loop(px_ir *ir, px_body body) {
    PX_EACH(each, body) {
        px_stmt *s = *each;
        if (s->band || guards_bands(s))
            continue;

        bool is_brief = s->kind == PX_DO_FOR && px_trip_count(s) >= 0 &&
                        px_trip_count(s) <= MOST_TRIPS_ON_CONTROLLER;
        if ((s->kind == PX_DO_FOR || s->kind == PX_DO_REPEAT) && !is_brief &&
            !holds_band(s->body)) {
            px_usage usage = px_usage_of(ir, px_alone(ir, s));
            PX_EACH(object, ir->objects)
                if ((*object)->is_array && px_used(usage, *object, PX_READ | PX_WRITTEN))
                    return *object;
        }

        const px_object *found = px_array_of_lone_loop(ir, s->body);
        found = found ? found : px_array_of_lone_loop(ir, s->otherwise);
        if (found)
            return found;
    }
    return NULL;
}

/* Whether a grid's arrays may also be written by a nest of fewer loops, or by no band at all. */
static bool may_have_rims(px_ir *ir, const px_banding *found, px_body whole) {
    size_t grids = 0;
    bool has_face = false;
    PX_EACH(band, found->bands) {
        grids += (*band)->levels == 2;
        has_face |= has_volume(found) && !px_has_loop((*band)->loops[(*band)->levels - 1]->body);
    }

    bool writes_between = false;
    px_usage serial = px_usage_between_bands(ir, whole);
    PX_EACH(object, ir->objects)
        writes_between |= (*object)->is_array && px_used(serial, *object, PX_WRITTEN);
    return grids && (grids < found->bands.count || has_face || writes_between);
}

px_stmt *px_bands_in_serial_loop(px_inner_search *w, px_stmt *loop) {
    px_ir *ir = w->search->ir;
    px_inner_search again = *w;
    px_body whole = px_bands_within(w, px_alone(ir, loop));
    if (!w->search->model || !may_have_rims(ir, &w->found, whole))
        return whole.items[0];

    again.grid = &w->found;
    whole = px_bands_within(&again, px_alone(ir, loop));
    again.grid = NULL;
    *w = again;
    return whole.items[0];
}
