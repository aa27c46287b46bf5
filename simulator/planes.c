/* The host memory of the planes. A plane is made when a home first holds something other than
 * zeros. One that is no longer needed becomes spare, to be used again, and none is freed before the
 * end. */
#include "simulator/planes.h"

#include <stdlib.h>

bool px_planes_start(px_planes *planes, px_size size, int memory_words, size_t byte_limit,
                     px_error *error) {
    *planes = (px_planes){.size = size,
                          .stride = px_divide_up((size_t)size.width, PX_CHUNK) * PX_CHUNK,
                          .home_count = PX_HOME_MEMORY + (size_t)memory_words,
                          .byte_limit = byte_limit ? byte_limit : SIZE_MAX};
    planes->homes = calloc(planes->home_count, sizeof *planes->homes);
    return planes->homes || px_out_of_memory(error);
}

/* The margin before a plane is otherwise unused, so its first byte remembers the plane's width. */
void px_plane_give_back(px_planes *planes, void *plane) {
    bool wide = *((char *)plane - PX_MARGIN_BYTES);
    planes->spare[wide].items[planes->spare[wide].count++] = plane;
}

/* And its second, whether the plane is set aside. */
static bool *aside_flag(void *plane) {
    return (bool *)((char *)plane - PX_MARGIN_BYTES + 1);
}

void px_planes_free(px_planes *planes) {
    for (size_t i = 0; i < planes->slabs.count; i++)
        free(planes->slabs.items[i]);
    free(planes->slabs.items);
    free(planes->owned.items);
    free(planes->spare[0].items);
    free(planes->spare[1].items);
    free(planes->homes);
}

void px_planes_clear(px_planes *planes) {
    memset(planes->homes, 0, planes->home_count * sizeof *planes->homes);
    planes->spare[0].count = planes->spare[1].count = 0;
    for (size_t i = planes->owned.count; i-- > 0;)
        if (!*aside_flag(planes->owned.items[i]))
            px_plane_give_back(planes, planes->owned.items[i]);
}

/* The fast engine visits dozens of planes in each row, so all but small ones share huge pages. */
static bool add_slab(px_planes *planes, size_t block_bytes) {
    enum { SMALL_PLANE = 1 << 16, USUAL_SLAB = 8 * PX_HUGE_PAGE };
    bool is_small = block_bytes < SMALL_PLANE;
    size_t alignment = is_small ? PX_MARGIN_BYTES : PX_HUGE_PAGE;
    size_t blocks = is_small ? 1 : PX_MAX(USUAL_SLAB / block_bytes, 1);
    size_t bytes = px_divide_up(blocks * block_bytes, alignment) * alignment;

    char *slab = aligned_alloc(alignment, bytes);
    if (!slab || !PX_PUSH(planes->slabs, slab)) {
        free(slab);
        return false;
    }

    px_prefer_huge_pages(slab, blocks * block_bytes); /* a last page may be all but empty */
    planes->slab_used = 0;
    planes->slab_bytes = bytes;
    return true;
}

/* Room in the lists is reserved now, so that giving a plane back can never fail. */
static bool make_room(px_planes *planes, bool wide, size_t bytes) {
    size_t count = planes->owned.count + 1;
    if (planes->bytes + bytes > planes->byte_limit || !PX_RESERVE(planes->owned, count) ||
        !PX_RESERVE(planes->spare[wide], count))
        return false;
    return planes->slab_used + bytes <= planes->slab_bytes || add_slab(planes, bytes);
}

void *px_plane_take(px_planes *planes, bool wide, px_error *error) {
    if (planes->spare[wide].count > 0)
        return planes->spare[wide].items[--planes->spare[wide].count];

    size_t bytes = px_plane_bytes(planes, wide) + 2 * (size_t)PX_MARGIN_BYTES;
    if (!make_room(planes, wide, bytes)) {
        px_raise(error, PX_ERROR_INPUT,
                 "a mesh of %dx%d is too large for this computer's memory: its state needs over "
                 "%zu MB",
                 planes->size.width, planes->size.height, (planes->bytes + bytes) >> 20);
        return NULL;
    }

    char *block = planes->slabs.items[planes->slabs.count - 1] + planes->slab_used;
    planes->slab_used += bytes;
    planes->bytes += bytes;
    memset(block, 0, PX_MARGIN_BYTES);
    *block = (char)wide;
    return planes->owned.items[planes->owned.count++] = block + PX_MARGIN_BYTES;
}

void px_plane_install(px_planes *planes, px_home home, void *plane) {
    if (planes->homes[home])
        px_plane_give_back(planes, planes->homes[home]);
    planes->homes[home] = plane;
}

void *px_plane_set_aside(px_planes *planes, px_home home) {
    void *plane = planes->homes[home];
    if (plane)
        *aside_flag(plane) = true;
    return plane;
}

void px_plane_bring_back(px_planes *planes, px_home home, void *plane) {
    if (plane)
        *aside_flag(plane) = false;
    planes->homes[home] = plane;
}

void *px_plane_open(px_planes *planes, px_home home, px_error *error) {
    if (!planes->homes[home]) {
        bool wide = px_home_is_wide(home);
        planes->homes[home] = px_plane_take(planes, wide, error);
        if (planes->homes[home])
            memset(planes->homes[home], 0, px_plane_bytes(planes, wide));
    }
    return planes->homes[home];
}
