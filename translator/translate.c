/* Decides what becomes of each loop in a file, from the outermost inwards.
 *
 * A loop is wanted if a pragma marks it, or if all are. If it has bands and the target takes them,
 * it is replaced, and that swallows the loops in it. If not, the target may still enclose it: take
 * charge of a serial loop for the sake of the bands within. Otherwise it stays as it is. A mark on
 * a time loop is taken to be for the loops within it. */
#include "translator/translate.h"

#include "translator/plan/carried.h"
#include "translator/plan/costs.h"
#include "translator/plan/pivots.h"

typedef struct {
    const px_translation_request *request;
    px_translation *t;
    px_error *error;
    px_search search; /* of the loop in hand; here, so that it can be ended if memory runs out */
} translator;

static bool is_wanted(const translator *tr, const px_site *site) {
    PX_EACH(earlier, tr->t->loops)
        if (earlier->hands_mark_down && site->start < earlier->site->end)
            return true;
    return tr->request->is_automatic || site->marking != PX_UNMARKED;
}

/* Sites come in the order of their starts, so an earlier one that has not ended is around this. */
static bool lies_in(const px_translation *t, const px_site *site, px_fate fate) {
    PX_EACH(earlier, t->loops)
        if (earlier->fate == fate && site->start < earlier->site->end)
            return true;
    return false;
}

/* Threads may still have the loops within one that they leave alone. A target that encloses cannot,
 * since it has counted on that loop as a whole. */
static bool is_swallowed(const px_translation *t, const px_site *site) {
    PX_EACH(earlier, t->loops)
        if (earlier->fate == PX_REPLACED && site->start < earlier->site->end &&
            (!earlier->replacement.leaves_loop_alone || t->target->enclose))
            return true;
    return false;
}

static bool holds_wanted_loop(const translator *tr, const px_site *site) {
    PX_EACH(other, tr->t->file.sites)
        if ((*other)->start > site->start && (*other)->start < site->end && is_wanted(tr, *other))
            return true;
    return false;
}

px_task px_task_for(px_search *search, const px_mesh_model *model, const px_site *site,
                    px_stmt *loop, px_banding banding) {
    enum { TAB_WIDTH = 4 };
    const char *line = px_text_at(search->source, (px_position){site->position.line, 1});
    int indent = 0;
    for (; *line == ' ' || *line == '\t'; line++)
        indent += *line == ' ' ? 1 : TAB_WIDTH;

    /* What normalising assumed goes first, since the rest was worked out from its result. */
    px_ir *ir = search->ir;
    px_exprs assumptions = {0};
    PX_EACH(assumption, ir->assumptions)
        px_add_unique(ir, &assumptions, *assumption);
    px_add_exprs(ir, &assumptions, banding.assumptions);
    banding.assumptions = assumptions;

    return (px_task){search, model, loop, banding, site, indent};
}

/* The host runs a band that has no iterations. A loop on the controller has to ask for that. */
static px_task serial_task(translator *tr, const px_site *site, px_stmt *loop, px_banding banding) {
    if (site->has_trip)
        px_add_unique(tr->search.ir, &banding.assumptions, site->has_trip);
    return px_task_for(&tr->search, &tr->request->model, site, loop, banding);
}

static const char *reshaping_of(const px_banding *b) {
    static const char *const ways[2][2] = {
        {NULL, "an inner loop runs in parallel once it is moved outwards"},
        {"its statements run in parallel as separate loops",
         "its statements run in parallel as separate loops, with some inner loops moved outwards"}};
    PX_EACH(band, b->bands)
        PX_EACH(array, (*band)->findings.arrays)
            if (array->is_scattered)
                return "its stores go to array memory, where the latest iteration's is kept";
    return b->bands.count ? ways[b->is_distributed][b->is_interchanged] : NULL;
}

/* Pivots beat a wavefront that would fetch their rows and columns from array memory. The loops
 * within are still translated, for the day when the nest does not fit the mesh. */
static bool try_pivots(translator *tr, px_decision *d, px_stmt *loop, const px_banding *others) {
    bool is_best = !others->bands.count;
    PX_EACH(band, others->bands)
        is_best |= px_is_wavefront(*band) &&
                   ((*band)->carry->rewrites || px_has_loop((*band)->loops[1]->body));
    if (!tr->t->target->run_pivots || d->verdict.kind != PX_SERIAL || !is_best)
        return false;

    px_banding banding = px_find_pivots(&tr->search, loop);
    if (!banding.bands.count)
        return false;
    px_task task = serial_task(tr, d->site, loop, banding);
    px_replacement replacement = tr->t->target->run_pivots(&task);
    if (replacement.refusal.text)
        return false;

    d->reshaping = px_describe_carrying(tr->search.ir, &banding);
    if (d->fate == PX_STAYS && (d->is_wanted || holds_wanted_loop(tr, d->site))) {
        d->replacement = replacement;
        d->fate = PX_ENCLOSES;
    }
    return true;
}

/* The first loop within the body that writes an array, and whose trips could not be counted. */
static const px_stmt *find_uncounted(px_ir *ir, px_body body) {
    PX_EACH(each, body) {
        const px_stmt *found = find_uncounted(ir, (*each)->body);
        if (!found)
            found = find_uncounted(ir, (*each)->otherwise);
        if (found)
            return found;
        if (!(*each)->why_uncounted)
            continue;

        px_usage usage = px_usage_of(ir, (*each)->body);
        PX_EACH(object, ir->objects)
            if ((*object)->is_array && px_used(usage, *object, PX_WRITTEN))
                return *each;
    }
    return NULL;
}

/* Nothing is known of such a loop's subscripts, so it may be all that a dependence comes from. */
static void blame_uncounted(px_ir *ir, px_verdict *verdict, const px_stmt *loop) {
    bool is_unsure = verdict->kind == PX_SERIAL && strstr(verdict->reason.text, "distance unknown");
    const px_stmt *inner = is_unsure ? find_uncounted(ir, loop->body) : NULL;
    if (inner)
        verdict->reason.text =
            px_sprint(ir->arena, "the loop at line %d is not a counted loop: %s. So there is a %s",
                      inner->position.line, inner->why_uncounted, verdict->reason.text);
}

/* A scatter is slow, and whoever marks one had rather be told of the clause that it lacks. */
static px_banding bands_of(translator *tr, const px_site *site, px_stmt *loop) {
    px_banding banding = px_find_bands(&tr->search, loop);
    if (banding.bands.count || !banding.verdict.is_scatter || site->marking == PX_MARKED_MESH ||
        !tr->t->target->takes_dependences)
        return banding;

    tr->search.takes_scatters = true;
    px_banding ordered = px_find_bands(&tr->search, loop);
    tr->search.takes_scatters = false;

    /* A loop within it may have more iterations to spread. */
    PX_EACH(band, ordered.bands)
        if (px_has_loop((*band)->loops[(*band)->levels - 1]->body))
            return banding;
    ordered.verdict = banding.verdict;
    return ordered;
}

/* Gives the loop its verdict, and replaces it if it is wanted and can be had. */
static void try_replacing(translator *tr, px_decision *d, px_stmt *loop) {
    px_banding banding = bands_of(tr, d->site, loop);
    px_stmt *following = px_follow_row_pointers(tr->search.ir, loop, &banding);
    if (following) {
        loop = following;
        banding = bands_of(tr, d->site, loop);
    }

    d->verdict = banding.verdict;
    blame_uncounted(tr->search.ir, &d->verdict, loop);
    const char *carrying = px_describe_carrying(tr->search.ir, &banding);
    d->reshaping = carrying ? carrying : reshaping_of(&banding);
    if (try_pivots(tr, d, loop, &banding))
        return;
    if (banding.is_better_within) {
        d->hands_mark_down = d->is_wanted;
        d->reshaping = "its trips run in turn, each as a wavefront, which spares array memory";
    }
    if (!d->is_wanted || d->fate == PX_SWALLOWED || !banding.bands.count)
        return;

    px_task task = px_task_for(&tr->search, &tr->request->model, d->site, loop, banding);
    d->replacement = tr->t->target->replace(&task);
    if (d->replacement.refusal.text) {
        d->verdict = (px_verdict){PX_UNSUPPORTED, d->replacement.refusal};
        d->reshaping = NULL;
    } else {
        d->fate = PX_REPLACED;
    }
}

static bool has_given_up(const px_search *search) {
    PX_EACH(analysis, search->analyses)
        if (px_gave_up(*analysis))
            return true;
    return false;
}

/* Where isl cannot follow every condition, a coarse analysis may still settle the matter. */
static void judge(translator *tr, px_decision *d, px_stmt *loop) {
    px_decision untried = *d;
    try_replacing(tr, d, loop);
    if (d->verdict.kind != PX_UNSUPPORTED || !has_given_up(&tr->search))
        return;

    *d = untried;
    tr->search.is_coarse = true;
    try_replacing(tr, d, loop);
}

/* Where the user's own loop is kept, given where the site's is. */
static px_stmt **own_loop(const px_site *site, px_stmt **loop) {
    PX_EACH(s, (*loop)->body)
        if (site->is_open_ended && ((*s)->kind == PX_DO_FOR || (*s)->kind == PX_DO_REPEAT))
            return s;
    return loop;
}

static void try_enclosing(translator *tr, px_decision *d, px_stmt *loop) {
    px_stmt **own = own_loop(d->site, &loop);
    bool is_serial = d->verdict.kind == PX_SERIAL || d->site->is_open_ended;
    bool may_enclose = tr->t->target->enclose && !lies_in(tr->t, d->site, PX_ENCLOSES) &&
                       holds_wanted_loop(tr, d->site);
    bool has_spare_mark =
        d->site->marking == PX_MARKED_MESH && is_serial && px_has_loop((*own)->body);

    /* A time loop's nests may all lie in helpers, which its IR holds though its text does not. */
    bool calls_nests = tr->request->is_automatic && tr->search.model && !may_enclose && is_serial &&
                       px_has_loop((*own)->body) && !lies_in(tr->t, d->site, PX_ENCLOSES);
    if (!may_enclose && !has_spare_mark && !calls_nests)
        return;

    *own = px_split_phases(&tr->search, *own);
    bool is_time_loop = (has_spare_mark || calls_nests) && px_is_time_loop(&tr->search, *own);
    if (calls_nests && !has_spare_mark && !is_time_loop)
        return;
    has_spare_mark = has_spare_mark && is_time_loop;
    bool wants_all = has_spare_mark || (d->is_wanted && d->site->marking == PX_UNMARKED) ||
                     tr->request->is_automatic;
    px_inner_search inner = {&tr->search, &tr->t->file, wants_all, .serial_loop = loop};
    px_stmt *whole = px_bands_in_serial_loop(&inner, loop);
    if (!inner.found.bands.count)
        return;

    if (has_spare_mark) {
        d->hands_mark_down = true;
        d->reshaping = "it is a time loop, so its mark is for the loops within it";
    }
    if (!tr->t->target->enclose || lies_in(tr->t, d->site, PX_ENCLOSES))
        return;

    px_task task = serial_task(tr, d->site, whole, inner.found);
    d->replacement = tr->t->target->enclose(&task);
    d->inner_sites = inner.sites;
    d->fate = d->replacement.refusal.text ? PX_STAYS : PX_ENCLOSES;
}

/* The loops within are still translated, for the day when the mesh is too narrow. */
static void try_triangle(translator *tr, px_decision *d, px_stmt *loop) {
    bool is_wanted = d->is_wanted || holds_wanted_loop(tr, d->site);
    if (!tr->t->target->run_triangle || !is_wanted || d->verdict.kind != PX_SERIAL ||
        lies_in(tr->t, d->site, PX_ENCLOSES))
        return;

    px_inner_search inner = {&tr->search, &tr->t->file, .wants_all = d->is_wanted};
    px_stmt *whole = px_bands_in_triangle(&inner, loop);
    if (!whole)
        return;
    px_task task = serial_task(tr, d->site, whole, inner.found);
    px_replacement replacement = tr->t->target->run_triangle(&task);
    if (replacement.refusal.text)
        return;

    d->fate = PX_ENCLOSES;
    d->replacement = replacement;
    d->hands_mark_down = d->is_wanted;
    d->reshaping = "the controller runs it, and a row of PEs each loop within it";
}

/* The site's loop, straightened. NULL if it has swaps that cannot be followed. */
static px_stmt *prepared_loop(px_site *site) {
    px_ir *ir = &site->ir;
    if (!site->swaps.count)
        return px_prepare_loop(ir, site->loop);

    px_stmt *loop = px_straighten(ir, px_alone(ir, site->loop)).items[0];
    px_stmt **own = own_loop(site, &loop);
    *own = px_unswap_pointers(ir, site, *own);
    return *own ? loop : NULL;
}

static px_verdict verdict_on_swaps(const px_site *site) {
    const char *why = px_sprint(site->ir.arena,
                                "flow dependence on '%s', distance 1: each iteration hands its "
                                "arrays to the next, by swapping their pointers",
                                site->swaps.items[0].after->name);
    return (px_verdict){PX_SERIAL, {site->position, why}};
}

static px_decision decide(translator *tr, px_site *site) {
    px_translation *t = tr->t;
    px_decision d = {site, PX_STAYS, .is_wanted = is_wanted(tr, site)};
    if (is_swallowed(t, site)) {
        d.fate = PX_SWALLOWED;
        d.is_wanted = site->marking == PX_MARKED_MESH; /* a wrong mark is an error even here */
    }
    if (!site->loop || (site->ir.runs_ahead && !t->target->undoes_faults)) {
        d.verdict = (px_verdict){PX_UNSUPPORTED, site->refusal};
        return d;
    }

    tr->search = (px_search){&site->ir,
                             t->file.source,
                             site,
                             .keeps_shape = t->target->keeps_shape,
                             .takes_dependences = t->target->takes_dependences,
                             .has_threads = t->target->needs_openmp};
    tr->search.keeps_source = tr->request->keeps_source;
    if (t->target == &px_target_mesh)
        tr->search.model = &tr->request->model;
    px_stmt *loop = prepared_loop(site);
    if (!loop || site->is_open_ended)
        d.verdict = (px_verdict){PX_UNSUPPORTED, site->refusal};
    else if (site->swaps.count)
        d.verdict = verdict_on_swaps(site);
    else if (d.is_wanted || tr->request->judges_all || holds_wanted_loop(tr, site))
        judge(tr, &d, loop);
    if (site->caveat && d.verdict.kind < PX_SERIAL)
        d.verdict.reason.text = px_sprint(&t->arena, "%s%s", d.verdict.reason.text, site->caveat);
    if (loop && d.fate == PX_STAYS)
        try_enclosing(tr, &d, loop);
    if (loop && !site->swaps.count && d.fate == PX_STAYS)
        try_triangle(tr, &d, loop);
    px_search_end(&tr->search);
    return d;
}

static bool is_replaced(const px_translation *t, const px_site *site) {
    PX_EACH(d, t->loops)
        if (d->site == site)
            return d->fate == PX_REPLACED;
    return false;
}

/* A loop was enclosed before those in it were decided. Undoes that where it relied on too much. */
static void check_enclosures(px_translation *t) {
    PX_EACH(d, t->loops)
        PX_EACH(inner, d->inner_sites)
            if (d->fate == PX_ENCLOSES && !is_replaced(t, *inner))
                d->fate = PX_STAYS;
}

static void try_as_image_function(const px_translation_request *request, px_translation *t) {
    t->trial.arena = &t->arena;
    px_filter_request filter = {request->c,
                                request->model,
                                .wanted = PX_EVERY_ARRAY,
                                .size = {PX_TRIAL_SIDE, PX_TRIAL_SIDE},
                                .channels = 1,
                                .trial = &t->trial};
    px_error error;
    px_program *program = px_translate_filter(&filter, &error);
    if (!program)
        t->trial.refusal = px_sprint(&t->arena, "%s", error.message);
    px_program_free(program);
}

static bool translate(void *context) {
    translator *tr = context;
    const px_translation_request *request = tr->request;
    px_translation *t = tr->t;
    if (!request->c.read(&request->c, &t->arena, &t->file, tr->error))
        return false;

    PX_EACH(site, t->file.sites)
        PX_ADD(&t->arena, t->loops, decide(tr, *site));
    if (t->target->relies_on_inner_loops)
        check_enclosures(t);
    if (t->target->join)
        px_join_loops(t, &request->model, &tr->search);
    if (request->judges_all && t->target == &px_target_mesh &&
        px_takes_image_size(t->file.parameters))
        try_as_image_function(request, t);
    return true;
}

bool px_translate(const px_translation_request *request, px_translation *t, px_error *error) {
    *t = (px_translation){.target = request->target};
    translator tr = {request, t, error};
    bool ok = px_arena_run(&t->arena, translate, &tr, error);
    px_search_end(&tr.search);
    return ok;
}
