/* The host memory behind a stage's arrays. A window is the user's own memory, and every other kind
 * of binding has its own for as long as the stage runs. */
#include "runtime/nest/nest.h"

#include <stdlib.h>

static int64_t divide_down(int64_t bytes, int64_t size) {
    return (bytes - (bytes < 0 ? size - 1 : 0)) / size;
}

/* Elements of a port, counted from the array's base. */
typedef struct {
    int64_t first, count;
} extent;

/* Without a length of its own, a port has the elements that lie wholly in the array's window. */
static extent extent_of(const px_nest *nest, const px_binding *b) {
    if (b->length)
        return (extent){0, b->length};

    const px_datum *array = &nest->arrays.items[b->array];
    int64_t below = divide_down((int64_t)((uintptr_t)array->base - array->window.start), b->size);
    int64_t above = divide_down((int64_t)(array->window.end - (uintptr_t)array->base), b->size);
    return (extent){-below, PX_MAX(below + above, 0)};
}

size_t px_bytes_for_each_pe(const px_nest *nest, const px_nest_step *step) {
    size_t bytes = (size_t)step->program->memory_words * sizeof(uint32_t);
    for (size_t i = 0; i < step->bindings.count; i++) {
        const px_binding *b = &step->bindings.items[i];
        if (b->kind == PX_NEST_SLOTS)
            bytes += (size_t)(extent_of(nest, b).count * b->size);
    }
    return bytes;
}

static void *allocate_plane(px_nest *nest, size_t count, size_t size) {
    void *plane = px_allocate(count, size, &nest->why);
    if (plane)
        px_prefer_huge_pages(plane, count * size);
    return plane;
}

static bool open_plane(px_nest *nest, const px_nest_step *step, px_binding *b, size_t pes) {
    size_t size = px_types[b->store.type].size;
    size_t places = (size_t)(step->sides[PX_AXIS_X].count * step->sides[PX_AXIS_Y].count);

    if (px_layers_of(b) > INT32_MAX / (int64_t)PX_MAX(pes, places))
        return px_fail(&nest->why, "its layers have more than %d elements", INT32_MAX);
    pes *= (size_t)px_layers_of(b);
    places *= (size_t)px_layers_of(b);

    /* The program may leave some layers or PEs alone, and only what it has changed may go back. */
    b->is_read |= b->layers > 0 || nest->flags & PX_NEST_RESIDENT;

    b->store.elements = allocate_plane(nest, pes, size);
    if (b->is_written && b->is_read)
        b->given = allocate_plane(nest, pes, size);
    if (b->is_written && step->holds_results_back)
        b->results = allocate_plane(nest, places, size);
    if (b->given && b->results)
        b->changed = allocate_plane(nest, places, sizeof(bool));
    return nest->why.kind == PX_ERROR_NONE;
}

/* `words` are the port's two in the mailbox. */
static bool open_port(px_nest *nest, px_binding *b, uint64_t *words, size_t pes) {
    extent elements = extent_of(nest, b);
    words[0] = (uint64_t)elements.first;
    words[1] = (uint64_t)elements.count;

    int64_t count = elements.count * (b->kind == PX_NEST_SLOTS ? (int64_t)pes : 1);
    if (count > INT32_MAX)
        return px_fail(&nest->why, "its PEs would need more than %d elements of array memory",
                       INT32_MAX);
    b->store.size = (px_size){(int)count, 1};
    if (b->kind != PX_NEST_WINDOW) {
        b->store.elements = px_allocate((size_t)count, px_types[b->store.type].size, &nest->why);
        if (!b->store.elements)
            return false;
    }

    /* These two start as zeros, and the others as the user's data. */
    if (b->kind == PX_NEST_SLOTS || b->kind == PX_NEST_STAMPS)
        return true;

    const px_datum *array = &nest->arrays.items[b->array];
    char *start = px_address((uintptr_t)array->base + (uintptr_t)(elements.first * b->size));
    if (b->kind == PX_NEST_COPY) {
        px_copy_unwatched(b->store.elements, start, (size_t)(count * b->size));
    } else {
        b->store.elements = start;
        b->store.journal = array->flags & PX_NEST_OPEN ? &b->journal : NULL;
    }
    return true;
}

bool px_open_bindings(px_nest *nest, px_nest_step *step, size_t pes) {
    const px_program *program = step->program;
    px_array_set read = px_arrays_used(program, px_reads_array);
    px_array_set written = px_arrays_used(program, px_writes_array);
    if (step->bindings.count != program->arrays.count)
        return px_fail(&nest->why, "its program declares other arrays than its call gives");

    for (size_t i = 0; i < step->bindings.count; i++) {
        px_binding *b = &step->bindings.items[i];
        b->store = (px_store){program->arrays.items[i].type, .channels = 1};
        b->is_read = read >> i & 1;
        b->is_written = written >> i & 1;

        if (b->kind == PX_NEST_PLANE && !open_plane(nest, step, b, pes))
            return false;
        if (b->kind != PX_NEST_PLANE &&
            !open_port(nest, b, &nest->mailbox[PX_WORD_PORTS + 2 * i], pes))
            return false;
    }
    return true;
}

void px_fill_tile(const px_nest *nest, px_nest_step *step, const px_tile *tile) {
    for (size_t i = 0; i < step->bindings.count; i++) {
        px_binding *b = &step->bindings.items[i];
        if (b->kind == PX_NEST_SLOTS)
            memset(b->store.elements, 0, px_store_bytes(&b->store));
        if (b->kind != PX_NEST_PLANE)
            continue;

        b->store.size = px_tile_size(tile);
        b->store.size.height *= (int)px_layers_of(b);
        for (int64_t layer = 0; b->is_read && layer < px_layers_of(b); layer++) {
            px_binding one = px_layer_of(step, b, layer);
            px_gather_plane(nest, step, tile, &one);
        }
        if (b->given)
            memcpy(b->given, b->store.elements, px_store_bytes(&b->store));
    }
}

void px_close_bindings(px_nest_step *step) {
    for (size_t i = 0; i < step->bindings.count; i++) {
        px_binding *b = &step->bindings.items[i];
        if (b->kind != PX_NEST_WINDOW)
            free(b->store.elements);
        free(b->results);
        free(b->changed);
        free(b->given);
    }
}
