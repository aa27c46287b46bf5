/* The two things that can be converted: a site, and a whole function that is to run on an image.
 * Each sets the converter up, and catches the jump by which px_decline refuses. */
#include "translator/clang/convert/convert.h"
#include "translator/ir/normalise.h"

/* Forgets the conversion before. Counting them makes every symbol's cell stale at once. */
static void start(px_converter *c, px_ir *ir, const px_ast *node) {
    *ir = (px_ir){c->arena};
    c->ir = ir;
    c->conversion++;
    c->flags_are_to_blame = false;
    c->position = node->position;
    c->depth = c->loops = 0;
    c->size = c->pointees.count = c->adopted.count = c->swapped.count = 0;
    c->outer_arrays.count = c->lookups.count = c->views.count = 0;
    memset(c->divisors, 0, sizeof c->divisors);
    c->turn = c->detour_mark = c->first_exit = NULL;
    c->arm = c->folded = NULL;
    c->last_trip = NULL;
    c->detours.count = 0;
    c->trip_start = c->local_offsets = (px_body){0};

    const px_c_symbol *function = px_function_around(node)->symbol;
    c->frame = PX_NEW(c->arena, px_frame, 1);
    c->frame->function = function;
    c->body = PX_NEW(c->arena, px_body, 1);

    if (c->compiler.obstacle)
        px_decline_for_flags(c, node, c->compiler.obstacle);
    if (function->header_error)
        px_decline(c, node, "libclang cannot read what a system header's macro puts in %s: %s",
                   function->name, function->header_error);
}

/* The running count was of the work done. The result shares nodes, and may be larger. */
static void check_size(px_converter *c, px_body body) {
    c->size = 0;
    px_charge(c, px_body_size(body));
}

/* Conversion makes objects that it turns out not to need. The rest are numbered afresh. */
static void drop_unused_objects(px_ir *ir, px_usage usage) {
    PX_EACH(object, ir->objects) {
        if (!usage.of[(*object)->number])
            continue;
        px_note_reads(usage, (*object)->extent);
        for (int level = 0; level < (*object)->pitch_count; level++)
            px_note_reads(usage, (*object)->pitches[level]);
    }

    size_t count = 0;
    PX_EACH(object, ir->objects) {
        if (!usage.of[(*object)->number])
            continue;
        (*object)->number = count;
        ir->objects.items[count++] = *object;
    }
    ir->objects.count = count;
}

/* A site */

/* What an outer pointer points to is taken for a lone variable until the pointer is indexed. With
 * both `*p` and `p[i]`, the same memory would have two objects. Such pointers are noted, and the
 * site is then converted again. */
static void learn_of_arrays(px_converter *c) {
    PX_EACH(pointee, c->pointees)
        if ((*pointee)->is_touched && (*pointee)->is_indexed)
            px_learn(c, PX_IS_INDEXED, (*pointee)->pointer->name);
}

static void try_site(px_converter *c, const px_ast *node, px_site *site) {
    c->site = node;
    c->lessons.count = 0;
    if (setjmp(c->escape) == PX_DECLINED) {
        site->ir = (px_ir){c->arena};
        site->loop = NULL;
        site->refusal = c->refusal;
        site->flags_are_to_blame = c->flags_are_to_blame;
        return;
    }

    start(c, &site->ir, node);
    site->declarations = site->prologue = site->epilogue = site->caveat = NULL;
    px_body statements = px_site_statements(c);
    learn_of_arrays(c);
    px_check_offsets(c, statements);
    check_size(c, statements);

    c->size = 0;
    statements = px_settle_detours(c, site, statements);
    if (c->turn)
        statements = px_hand_back_swaps(c, site, statements);
    px_guard_walkers(c);
    statements = px_settle_views(c, px_settle_lookups(c, site, statements));
    px_shape_site(c, site, statements);
    px_body whole = px_alone(c->ir, site->loop);
    check_size(c, whole);

    px_usage usage = px_uses_in(c, whole, NULL);
    PX_EACH(assumption, c->ir->assumptions)
        px_note_reads(usage, *assumption);
    PX_EACH(swap, site->swaps) {
        usage.of[site->turn->number] |= PX_READ;
        usage.of[swap->after->number] |= PX_READ;
        if (swap->before)
            usage.of[swap->before->number] |= PX_READ;
    }
    if (c->ir->alarm && !px_used(usage, c->ir->alarm, PX_WRITTEN))
        c->ir->alarm = NULL;
    drop_unused_objects(c->ir, usage);
}

/* If following swaps gets no further, the first refusal stands. */
static void try_with_swaps(px_converter *c, const px_ast *node, px_site *site) {
    px_site swapping = *site;
    c->stores_pointers = c->is_uncounted = false;
    try_site(c, node, site);
    if (site->loop || !c->stores_pointers)
        return;

    bool was_uncounted = c->is_uncounted;
    c->follows_swaps = true;
    c->is_uncounted = false;
    try_site(c, node, &swapping);
    c->follows_swaps = false;
    if (swapping.loop && swapping.swaps.count) {
        swapping.refusal = site->refusal;
        *site = swapping;
    } else if (!swapping.loop && c->is_uncounted) {
        site->refusal = swapping.refusal;
    }
    c->is_uncounted |= was_uncounted;
}

static bool holds_loop(const px_ast *node) {
    PX_EACH(child, node->children)
        if ((px_is_loop(*child) && !px_runs_once(*child)) || holds_loop(*child))
            return true;
    return false;
}

static void try_with_open_end(px_converter *c, const px_ast *node, px_site *site) {
    px_site open = *site;
    try_with_swaps(c, node, site);
    if (site->loop || !c->is_uncounted || !holds_loop(node))
        return;

    c->is_open_ended = open.is_open_ended = true;
    try_with_swaps(c, node, &open);
    c->is_open_ended = false;
    if (open.loop) {
        open.refusal = site->refusal;
        *site = open;
    }
}

/* Detours are the last resort, since they may leave the loop to the host after all. */
void px_convert_site(px_converter *c, const px_ast *node, px_site *site) {
    px_site partial = *site;
    try_with_open_end(c, node, site);
    if ((site->loop && !site->is_open_ended) || site->flags_are_to_blame)
        return;

    c->takes_detours = true;
    try_with_open_end(c, node, &partial);
    c->takes_detours = false;
    if (partial.loop && !(site->loop && partial.is_open_ended)) {
        partial.refusal = partial.is_open_ended ? partial.refusal : site->refusal;
        *site = partial;
    }
}

/* A whole function */

const px_ast *px_choose_function(const px_syntax *syntax, px_error *error) {
    const px_ast *chosen = NULL;
    px_text names = {0};
    size_t count = 0;
    PX_EACH(function, syntax->functions) {
        const px_c_symbol *symbol = (*function)->symbol;
        bool is_in_main_file = (*function)->position.line;
        if (!is_in_main_file || symbol->is_called || strcmp(symbol->name, "main") == 0)
            continue;
        px_text_add(&names, "%s%s", count ? ", " : "", symbol->name);
        chosen = *function;
        count++;
    }
    const char *list = px_adopt(syntax->arena, &names);

    const char *path = syntax->source.name;
    if (count == 0)
        px_raise(error, PX_ERROR_INPUT, "'%s' has no function to run, other than main", path);
    if (count > 1)
        px_raise(error, PX_ERROR_INPUT,
                 "'%s' has several functions that could be the one to run: %s", path, list);
    return count == 1 ? chosen : NULL;
}

/* The parameters are the function's only outer objects. */
static px_object *convert_parameter(px_converter *c, const px_ast *declaration) {
    px_c_symbol *symbol = declaration->symbol;
    c->position = px_where(c, declaration);
    const px_ctype *type = px_with_lengths(c, symbol->type);
    if (type->kind != PX_NUMBER && (type->kind != PX_POINTER || !type->element->number))
        px_decline(c, declaration, "its parameter '%s' is neither a number nor an array of numbers",
                   symbol->name);

    px_cell *given = px_outer_cell(c, (px_cell){type, symbol->name});
    px_bind(c, symbol, given);
    if (type->kind == PX_NUMBER)
        return given->object;

    /* An outer pointer cannot move, so one that the function moves gets a local copy. */
    if (symbol->is_written) {
        px_bind(c, symbol, px_local_cell(c, symbol->name, type));
        px_store_pointer(c, px_place_in(c, symbol->cell), given->target);
    }
    return given->target.array;
}

bool px_convert_function(px_converter *c, const px_ast *definition, px_c_file *file,
                         px_error *error) {
    c->lessons.count = 0;
    if (setjmp(c->escape) == PX_DECLINED) {
        px_raise(error, PX_ERROR_INPUT, "%s cannot run on the mesh: %s", definition->symbol->name,
                 c->refusal.text);
        px_locate(error, file->source, c->refusal.position);
        return false;
    }

    px_function *function = file->function = PX_NEW(c->arena, px_function, 1);
    *function = (px_function){definition->symbol->name, definition->position};
    start(c, &function->ir, definition);
    px_redirect(c, &function->body);
    for (size_t i = 0; i + 1 < definition->children.count; i++) {
        px_object *parameter = convert_parameter(c, px_child(definition, i));
        PX_ADD(c->arena, function->parameters, parameter);
    }

    px_exit end = px_new_exit(c);
    c->frame->on_return = &end;
    px_body body = px_body_of(c, px_last_child(definition));
    c->frame->on_return = NULL;
    px_emit_block(c, end, body);
    check_size(c, function->body);
    function->body = px_normalise(c->ir, function->body, false);

    /* The parameters stay, even if nothing uses them. */
    px_usage usage = px_uses_in(c, function->body, NULL);
    PX_EACH(parameter, function->parameters)
        usage.of[(*parameter)->number] |= PX_READ;
    drop_unused_objects(c->ir, usage);
    return true;
}
