#include "simulator/fast/stash.h"

enum { EIGHTHS = 8, PIECE = 256 };

static size_t bytes_of_eighth(const px_planes *planes) {
    return px_plane_bytes(planes, true) / EIGHTHS;
}

static unsigned eighths_from(size_t first, size_t count) {
    return ((1U << count) - 1) << first;
}

void *px_stash_take(px_stash *stash, px_planes *planes, px_type type, px_error *error) {
    size_t count = px_types[type].size;
    for (int i = 0; i < stash->count; i++) {
        for (size_t first = 0; first < EIGHTHS; first += count) {
            if (stash->planes[i].used & eighths_from(first, count))
                continue;
            stash->planes[i].used |= eighths_from(first, count);
            return stash->planes[i].plane + first * bytes_of_eighth(planes);
        }
    }

    char *plane = px_plane_take(planes, true, error);
    if (plane) {
        stash->planes[stash->count].plane = plane;
        stash->planes[stash->count++].used = eighths_from(0, count);
    }
    return plane;
}

static unsigned eighths_in_use(const px_trace *trace, const char *plane) {
    size_t eighth = bytes_of_eighth(trace->planes);
    unsigned used = 0;
    for (const px_node *node = trace->nodes; node < trace->nodes + trace->count; node++) {
        uintptr_t offset = (uintptr_t)node->data - (uintptr_t)plane;
        if (offset >= EIGHTHS * eighth)
            continue;
        size_t count = node->store ? px_types[node->store->type].size : px_lane_bytes(node->wide);
        used |= eighths_from(offset / eighth, count);
    }
    return used;
}

void px_stash_collect(px_stash *stash, px_planes *planes, const px_trace *trace) {
    int kept = 0;
    for (int i = 0; i < stash->count; i++) {
        stash->planes[i].used = eighths_in_use(trace, stash->planes[i].plane);
        if (stash->planes[i].used)
            stash->planes[kept++] = stash->planes[i];
        else
            px_plane_give_back(planes, stash->planes[i].plane);
    }
    stash->count = kept;
}

px_bounds px_measure_stored(const px_planes *planes, const px_lanes *lanes, px_type type,
                            const void *stored) {
    int32_t least = INT32_MAX;
    int32_t most = INT32_MIN;
    for (int y = 0; y < planes->size.height; y++) {
        for (int x = 0; x < planes->size.width; x += PIECE) {
            int32_t words[PIECE];
            size_t count = (size_t)PX_MIN(planes->size.width - x, PIECE);
            size_t offset = px_plane_index(planes, x, y) * px_types[type].size;
            lanes->widen(type, words, (const char *)stored + offset, count);
            for (size_t i = 0; i < count; i++) {
                least = PX_MIN(least, words[i]);
                most = PX_MAX(most, words[i]);
            }
        }
        if (least < INT16_MIN || most > UINT16_MAX)
            return px_any_value(false);
    }
    return (px_bounds){least, most};
}
