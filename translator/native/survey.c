/* Finds what a loop uses, and whether threads can run its bands.
 *
 * Threads do not keep step as PEs do, and finish in any order. So some loops that the mesh takes
 * stay serial here, such as a floating sum that must round as the original does. */
#include "translator/native/native.h"

#include <ctype.h>

enum { MOST_LANES = 64, FEWEST_SHARED_TRIPS = 16 };

/* Questions about the loop */

bool px_is_plain_name(const px_object *object) {
    const char *c = px_spelling_of(object);
    while (isalnum((unsigned char)*c) || *c == '_')
        c++;
    return !*c;
}

bool px_is_behind_pointer(const px_object *variable) {
    return !px_is_plain_name(variable) && !variable->has_no_address;
}

static bool expr_has(const px_expr *e, px_node_test *test) {
    for (int i = 0; e && i < e->count; i++)
        if (expr_has(e->operands[i], test))
            return true;
    return e && test(e);
}

bool px_has_node(px_body body, px_node_test *test) {
    PX_EACH(s, body)
        if (expr_has((*s)->value, test) || expr_has((*s)->target, test) ||
            expr_has((*s)->limit, test) || px_has_node((*s)->body, test) ||
            px_has_node((*s)->otherwise, test))
            return true;
    return false;
}

bool px_needs_collapse(const px_band *band) {
    int64_t trips = px_trip_count(band->loops[0]);
    return band->levels == 2 && trips >= 0 && trips < FEWEST_SHARED_TRIPS;
}

px_sharing px_sharing_of(const px_band *band, const px_object *array) {
    const px_array_finding *finding = px_finding_of(band, array);
    if (!finding || finding->is_tally)
        return (px_sharing){.is_tally = finding != NULL};

    px_sharing use = {.is_private = finding->is_rewritten};
    PX_EACH(access, band->analysis->accesses)
        use.needs_copy |=
            access->element->object == array && access->is_shared && !access->sees_own;
    return use;
}

bool px_needs_entry_value(const px_native *n, const px_object *variable) {
    return !px_used(n->usage, variable, PX_WRITTEN) || variable->is_live ||
           px_exposed_read(px_alone(n->ir, n->task->loop), variable);
}

int64_t px_bytes_of(const px_object *array) {
    return array->length * (int64_t)px_types[array->type].size;
}

int64_t px_local_bytes(px_ir *ir, px_body body) {
    px_usage usage = px_usage_of(ir, body);
    int64_t bytes = 0;
    for (size_t i = 0; i < usage.count; i++) {
        const px_object *object = ir->objects.items[i];
        if (usage.of[i] && object->is_array && !object->is_outer)
            bytes += px_bytes_of(object);
    }
    return bytes;
}

/* gcc gives each lane its own copy of the body's arrays, on the stack. */
bool px_suits_vectors(px_ir *ir, px_body body) {
    return !px_has_loop(body) && px_local_bytes(ir, body) * MOST_LANES <= PX_STACK_ALLOWANCE;
}

/* The survey */

/* Only the first reason is kept. */
static PX_PRINTF(2, 3) void keep_serial(px_native *n, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!n->obstacle)
        n->obstacle = px_sprint_list(n->ir->arena, format, arguments);
    va_end(arguments);
}

/* The user's `reduction` clause lets a floating sum take its terms in any order. */
static bool may_reorder(const px_native *n, const px_object *variable) {
    PX_EACH(name, n->task->site->reduction_variables)
        if (strcmp(*name, variable->name) == 0)
            return true;
    return false;
}

static void check_findings(px_native *n, const px_band *band) {
    PX_EACH(f, band->findings.scalars)
        if (f->is_reduction && px_is_real(f->variable->type) && !may_reorder(n, f->variable))
            keep_serial(n, "threads would change the order of the terms of '%s'; %s allows that",
                        f->variable->name,
                        px_clause_for(n->ir, px_clause_operator(f->op), f->variable));

    PX_EACH(f, band->findings.arrays) {
        px_sharing use = px_sharing_of(band, f->array);
        if (use.is_private && !f->last_writes_all)
            keep_serial(n, "the last iteration does not write all that the others write of '%s'",
                        f->array->name);

        /* Each read is sent to one place: the array, its copy, or the thread's own. */
        PX_EACH(access, band->analysis->accesses) {
            px_access read = px_accesses_at(band, access->element);
            bool may_get_either = read.sees_own && read.is_exposed;
            bool has_two_homes = !use.is_tally && (read.is_shared || use.is_private);
            if (access->element->object == f->array && may_get_either && has_two_homes)
                keep_serial(n, "%s may read its own iteration's value or an older one",
                            px_quote(band->analysis, access->element));
        }
    }

    /* A constant table is printed as an array of one type. */
    PX_EACH(access, band->analysis->accesses) {
        const px_object *array = access->element->object;
        if (array->table && !array->is_outer && access->element->type != array->type)
            keep_serial(n, "the members of the table '%s' differ in type", array->name);
    }
}

/* The data decide the subscript of table[pixel], but a byte can reach only so far. False if some
 * subscript is too wide for that to help. The range may not all exist, so it serves to check for
 * overlap, and never to copy. */
static bool bound_by_type(const px_band *band, px_host_array *host) {
    px_ir *ir = band->analysis->ir;
    PX_EACH(access, band->analysis->accesses) {
        if (access->element->object != host->array || access->is_affine)
            continue;
        const px_type_info *type = &px_types[px_unwidened(access->element->operands[0])->type];
        if (type->size > 2)
            return false;
        PX_ADD(ir->arena, host->extents,
               (px_extent){px_int(ir, 1), px_long(ir, (int64_t)type->least),
                           px_long(ir, (int64_t)type->most)});
    }
    return true;
}

static void measure_array(px_native *n, px_object *array) {
    px_host_array host = {array, .is_written = px_used(n->usage, array, PX_WRITTEN)};
    bool is_bounded = true;
    bool needs_buffer = px_may_be_undone(n, &host);
    PX_EACH(band, n->task->banding.bands) {
        px_measure_array(n->usage, (*band)->analysis, &host, false);
        is_bounded &= !host.is_open || array->pitch_count || bound_by_type(*band, &host);

        px_sharing use = px_sharing_of(*band, array);
        needs_buffer |= use.needs_copy || use.is_private || (use.is_tally && !is_bounded);
    }

    bool is_vouched = n->task->site->independent || n->task->site->marking == PX_MARKED_OPENMP;
    if (px_obstacle_in(n->ir, &host))
        keep_serial(n, "%s", px_obstacle_in(n->ir, &host));
    else if (host.is_open && needs_buffer)
        keep_serial(n, "it needs copies of '%s', which has no known size", array->name);
    else if (!is_bounded && !is_vouched)
        keep_serial(n,
                    "'%s' has no known size, so it cannot be checked for overlap; the clause "
                    "'independent' vouches for it",
                    array->name);

    PX_ADD(n->ir->arena, n->arrays, host);
}

px_native px_survey_native(const px_task *task) {
    px_ir *ir = task->search->ir;
    px_native n = {task, ir, px_usage_of(ir, px_alone(ir, task->loop)), .indent = task->indent};
    for (size_t i = 0; i < n.usage.count; i++) {
        px_object *object = ir->objects.items[i];
        if (n.usage.of[i] && object->is_outer && object->is_array)
            measure_array(&n, object);
        else if (n.usage.of[i] && object->is_outer)
            PX_ADD(ir->arena, n.variables, object);
    }

    px_add_exprs(ir, &n.assumptions, task->banding.assumptions);
    PX_EACH(each, task->banding.bands) {
        const px_band *band = *each;
        check_findings(&n, band);
        px_add_exprs(ir, &n.assumptions, band->analysis->assumptions);
        px_assume_trips(ir, &n.assumptions, band);
        if (px_gave_up(band->analysis))
            keep_serial(&n, "its subscripts and conditions are too intricate to analyse");
    }

    /* This comes last. It is only a guess, so whatever it assumes need not be checked. */
    if (!n.obstacle)
        n.work = px_estimate_work(&task->banding);
    return n;
}
