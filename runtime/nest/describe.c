/* The calls that describe a nest, and the one that runs it.
 *
 * Translated C does not check these calls. So the first trouble is kept in the nest's `why`, later
 * calls do nothing, and px_nest_run then leaves the loop to the host. */
#include "runtime/guest.h"
#include "runtime/nest/capture.h"

#include <errno.h>
#include <fenv.h>
#include <stdlib.h>

#define LATEST(vector) (&(vector).items[(vector).count - 1])

static const long farthest = INT64_C(1) << 48; /* beyond any address, but short of an overflow */

static bool is_sound(const px_nest *nest) {
    return nest && nest->why.kind == PX_ERROR_NONE;
}

/* Adds to one of the nest's vectors, which is not even looked at if the nest is unsound. */
#define ADD(nest, vector, item)                                                                    \
    ((void)(!is_sound(nest) || PX_PUSH(vector, item) || px_out_of_memory(&(nest)->why)))

px_nest *px_nest_open(int version, const char *file, int line, int flags) {
    px_nest *nest = calloc(1, sizeof *nest);
    if (!nest)
        return NULL;

    *nest = (px_nest){.file = file, .line = line, .flags = flags};
    if (version != PX_MAILBOX_VERSION)
        px_raise(&nest->why, PX_ERROR_INPUT, "it was translated for a later libpixmesh");
    return nest;
}

int px_nest_assume(px_nest *nest, int holds, const char *text) {
    if (is_sound(nest) && !holds)
        px_raise(&nest->why, PX_ERROR_INPUT, "its translation holds only if %s", text);
    return holds;
}

void px_nest_variable(px_nest *nest, const char *name, const void *address, const char *type,
                      int flags) {
    px_datum variable = {name, (char *)address, flags, px_find_type(type)};
    variable.hull = variable.window =
        (px_bytes){(uintptr_t)address, (uintptr_t)address + px_types[variable.type].size};
    ADD(nest, nest->variables, variable);
}

void px_nest_array(px_nest *nest, const char *name, const void *base, int unit, long length,
                   int flags) {
    px_datum array = {name, (char *)base, flags, .unit = unit, .length = length};
    array.hull.start = array.hull.end = (uintptr_t)base;
    ADD(nest, nest->arrays, array);
}

void px_nest_touch(px_nest *nest, long least, long most) {
    if (!is_sound(nest))
        return;

    /* The translator's bounds may be loose, but a declared length is sure. */
    px_datum *array = LATEST(nest->arrays);
    least = PX_MAX(least, array->length ? 0 : -farthest);
    most = PX_MIN(most, array->length ? array->length - 1 : farthest);
    if (least > most)
        return;

    px_bytes more = {(uintptr_t)array->base + (uintptr_t)(least * array->unit),
                     (uintptr_t)array->base + (uintptr_t)((most + 1) * array->unit)};
    px_bytes *hull = &array->hull;
    if (more.start >= more.end)
        px_raise(&nest->why, PX_ERROR_INPUT, "the subscripts of '%s' may lie outside memory",
                 array->name);

    if (hull->start == hull->end)
        *hull = more;
    *hull = (px_bytes){PX_MIN(hull->start, more.start), PX_MAX(hull->end, more.end)};
}

void px_nest_rows(px_nest *nest, const char *name, const void *table, int levels, int unit,
                  int flags) {
    px_datum array = {name, .flags = flags, .unit = unit, .table = {levels, (uintptr_t)table}};
    for (int level = 0; level <= levels; level++) {
        array.table.least[level] = farthest;
        array.table.most[level] = -farthest;
    }
    ADD(nest, nest->arrays, array);
}

void px_nest_touch_rows(px_nest *nest, int level, long least, long most) {
    if (!is_sound(nest) || least > most)
        return;
    px_row_table *table = &LATEST(nest->arrays)->table;
    table->least[level] = PX_MIN(table->least[level], PX_MAX(least, -farthest));
    table->most[level] = PX_MAX(table->most[level], PX_MIN(most, farthest));
}

long px_nest_pitch(px_nest *nest, int level) {
    return is_sound(nest) ? px_pitch_of(&LATEST(nest->arrays)->table, level) : 1;
}

void px_nest_stage(px_nest *nest, long columns, long rows, int flags, const char *assembly) {
    px_nest_step step = {assembly, .flags = flags, .sides = {{columns}, {rows}}};
    ADD(nest, nest->steps, step);
}

void px_nest_reach(px_nest *nest, int axis, int hops, int before, int after, const char *edge) {
    if (!is_sound(nest))
        return;
    px_grid_side *side = &LATEST(nest->steps)->sides[axis == 'y' ? PX_AXIS_Y : PX_AXIS_X];
    *side = (px_grid_side){
        side->count, hops, {before, after}, (px_edge)px_find_name(px_edge_names, edge)};
}

void px_nest_plane(px_nest *nest, int array, long origin, long across, long down) {
    px_binding plane = {PX_NEST_PLANE,
                        array,
                        .origin = origin,
                        .strides = {across, down},
                        .least = {INT64_MIN, INT64_MIN},
                        .most = {INT64_MAX, INT64_MAX}};
    ADD(nest, LATEST(nest->steps)->bindings, plane);
}

void px_nest_layers(px_nest *nest, long count, long stride) {
    if (!is_sound(nest))
        return;
    px_binding *plane = LATEST(LATEST(nest->steps)->bindings);
    plane->layers = count;
    plane->depth = stride;
}

void px_nest_confine(px_nest *nest, int axis, long least, long most) {
    if (!is_sound(nest))
        return;
    px_binding *plane = LATEST(LATEST(nest->steps)->bindings);
    plane->least[axis == 'y' ? PX_AXIS_Y : PX_AXIS_X] = least;
    plane->most[axis == 'y' ? PX_AXIS_Y : PX_AXIS_X] = most;
}

void px_nest_port(px_nest *nest, int kind, int array, int size, long length) {
    px_binding port = {kind, array, size, length};
    ADD(nest, LATEST(nest->steps)->bindings, port);
}

void px_nest_follower(px_nest *nest, int line) {
    ADD(nest, nest->followers, line);
}

/* fegetround does not see a flush to zero, a trap, or a mode that was set for SSE alone. */
static bool has_default_arithmetic(void) {
#if defined __x86_64__
    enum { STICKY_FLAGS = 0x3F, DEFAULT_MXCSR = 0x1F80 };
    return (__builtin_ia32_stmxcsr() | STICKY_FLAGS) == (DEFAULT_MXCSR | STICKY_FLAGS);
#elif defined __aarch64__
    uint64_t fpcr;
    __asm__ volatile("mrs %0, fpcr" : "=r"(fpcr));
    return fpcr == 0;
#else
    return fegetround() == FE_TONEAREST;
#endif
}

static bool check_steps(px_nest *nest) {
    for (size_t i = 0; i < nest->steps.count; i++) {
        int64_t columns = nest->steps.items[i].sides[PX_AXIS_X].count;
        int64_t rows = nest->steps.items[i].sides[PX_AXIS_Y].count;
        nest->is_empty = columns <= 0 || rows <= 0;
        if (nest->is_empty)
            return px_fail(&nest->why, "it has no iterations");
        if (columns > INT32_MAX / 2 / rows)
            return px_fail(&nest->why, "it has more than %d iterations", INT32_MAX / 2);
    }
    return true;
}

static bool uses_floating_point(const px_program *program) {
    for (size_t i = 0; i < program->code.count; i++) {
        const px_operation *operation = px_operation_of(&program->code.items[i]);
        if (px_types[operation->type].is_real || px_types[operation->sources[0]].is_real)
            return true;
    }
    return false;
}

static bool assemble_steps(px_nest *nest) {
    for (size_t i = 0; i < nest->steps.count; i++) {
        px_nest_step *step = &nest->steps.items[i];
        step->program = px_nest_program(step->assembly, &nest->why);
        if (!step->program)
            return false;
        if (!nest->has_default_arithmetic && uses_floating_point(step->program))
            return px_fail(&nest->why,
                           "the mesh rounds only to nearest, and never flushes to zero or traps");
    }
    return true;
}

static bool fill_mailbox(px_nest *nest) {
    nest->mailbox_words = PX_WORD_VARIABLES + 2 * nest->variables.count;
    nest->mailbox = px_allocate(nest->mailbox_words, sizeof *nest->mailbox, &nest->why);
    for (size_t i = 0; nest->mailbox && i < nest->variables.count; i++) {
        const px_datum *variable = &nest->variables.items[i];
        nest->mailbox[PX_WORD_VARIABLES + 2 * i] =
            px_element_read(variable->type, variable->base, 0);
    }
    return nest->mailbox != NULL;
}

/* A variable that has not changed is not written, since it may be another thread's to write. */
static void empty_mailbox(const px_nest *nest) {
    for (size_t i = 0; i < nest->variables.count; i++) {
        const px_datum *variable = &nest->variables.items[i];
        uint64_t bits = nest->mailbox[PX_WORD_VARIABLES + 2 * i];
        if (variable->flags & PX_NEST_WRITTEN &&
            bits != px_element_read(variable->type, variable->base, 0))
            px_element_write(variable->type, variable->base, 0, bits);
    }
}

static bool run_steps(px_nest *nest) {
    PX_AS_GUEST;
    if (!assemble_steps(nest) || !px_check_footprint(nest) || !fill_mailbox(nest) ||
        !px_pack_rows(nest) || !px_make_working_copies(nest))
        return false;

    for (size_t i = 0; i < nest->steps.count; i++) {
        if (!px_run_step(nest, &nest->steps.items[i])) {
            px_roll_back(nest);
            return false;
        }
    }

    px_commit(nest);
    px_unpack_rows(nest);
    empty_mailbox(nest);
    return true;
}

static void free_nest(px_nest *nest) {
    for (size_t i = 0; i < nest->steps.count; i++) {
        px_nest_step *step = &nest->steps.items[i];
        for (size_t port = 0; port < step->bindings.count; port++)
            free(step->bindings.items[port].journal.items);
        free(step->bindings.items);
    }
    for (size_t i = 0; i < nest->arrays.count; i++) {
        free(nest->arrays.items[i].original);
        free(nest->arrays.items[i].table.block);
    }

    free(nest->rows.items);
    free(nest->followers.items);
    free(nest->steps.items);
    free(nest->arrays.items);
    free(nest->variables.items);
    free(nest->mailbox);
    free(nest);
}

int px_nest_run(px_nest *nest) {
    if (!nest)
        return 0;

    int users_errno = errno;
    bool has_run = false;
    nest->has_default_arithmetic = has_default_arithmetic();
    if (!px_is_forked_child()) {
        px_begin_capture();
        has_run = is_sound(nest) && check_steps(nest) && px_run_on_own_thread(nest, run_steps);
        px_end_capture(has_run);
        if (has_run || !(nest->flags & PX_NEST_FIRST_CHOICE))
            px_nest_record(nest);
    }

    free_nest(nest);
    errno = users_errno;
    return has_run;
}
