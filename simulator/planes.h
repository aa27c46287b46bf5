/* The PEs' state. Each register, buffer word and memory word is a plane: one lane for every PE. */
#ifndef PX_SIMULATOR_PLANES_H
#define PX_SIMULATOR_PLANES_H

#include "isa/program.h"

enum {
    PX_CHUNK = 16,        /* rows are padded to this many lanes, so loops need no remainder */
    PX_MARGIN_BYTES = 64, /* readable on both sides, for loads that are one lane off */
};

/* A home is a place in a PE that holds a value. They are numbered in this order: the word
 * registers, the wide ones, each side's buffer (a flag, then its words), two counters, and PE
 * memory. */
typedef size_t px_home;

enum {
    PX_HOME_WIDE = PX_MOST_REGISTERS,
    PX_HOME_BUFFERS = 2 * PX_MOST_REGISTERS,
    /* the packets that the PE sent */
    PX_HOME_TRAFFIC = PX_HOME_BUFFERS + PX_DIRECTION_COUNT * (1 + PX_MOST_PACKET_WORDS),
    PX_HOME_ACTIVITY, /* the instructions that the PE took part in */
    PX_HOME_MEMORY,
};

static inline px_home px_register_home(px_operand operand) {
    return (operand.file == PX_WIDE ? PX_HOME_WIDE : 0) + operand.number;
}

/* 1 where the buffer holds a packet, else 0. */
static inline px_home px_full_home(px_direction side) {
    return PX_HOME_BUFFERS + side * (1U + PX_MOST_PACKET_WORDS);
}

static inline px_home px_word_home(px_direction side, int word) {
    return px_full_home(side) + 1 + (size_t)word;
}

static inline bool px_home_is_wide(px_home home) {
    return home >= PX_HOME_WIDE && home < PX_HOME_BUFFERS;
}

/* Whether it is the home that says that a buffer is full. */
static inline bool px_home_is_flag(px_home home) {
    return home >= PX_HOME_BUFFERS && home < PX_HOME_TRAFFIC &&
           (home - PX_HOME_BUFFERS) % (1 + PX_MOST_PACKET_WORDS) == 0;
}

static inline size_t px_lane_bytes(bool wide) {
    return wide ? 8 : 4;
}

static inline uint64_t px_lane(const void *lanes, bool wide, size_t index) {
    return wide ? ((const uint64_t *)lanes)[index] : ((const uint32_t *)lanes)[index];
}

static inline void px_set_lane(void *lanes, bool wide, size_t index, uint64_t bits) {
    if (wide)
        ((uint64_t *)lanes)[index] = bits;
    else
        ((uint32_t *)lanes)[index] = (uint32_t)bits;
}

typedef struct {
    px_size size;
    size_t stride; /* lanes from one row to the next */
    size_t home_count;
    void **homes;                 /* NULL stands for a plane of zeros */
    PX_VECTOR(void *) owned;      /* every plane, wherever it is now */
    PX_VECTOR(void *) spare[2];   /* narrow and wide */
    PX_VECTOR(char *) slabs;      /* that they are cut from */
    size_t slab_used, slab_bytes; /* of the last */
    size_t bytes, byte_limit;
} px_planes;

bool px_planes_start(px_planes *planes, px_size size, int memory_words, size_t byte_limit,
                     px_error *error);
void px_planes_free(px_planes *planes);
/* Makes every home zero and every plane spare unless it is set aside. */
void px_planes_clear(px_planes *planes);

static inline size_t px_plane_bytes(const px_planes *planes, bool wide) {
    return planes->stride * (size_t)planes->size.height * px_lane_bytes(wide);
}

/* A plane of arbitrary contents, to fill and then install. */
void *px_plane_take(px_planes *planes, bool wide, px_error *error);
/* For one that is not to be installed after all. */
void px_plane_give_back(px_planes *planes, void *plane);
/* The home's old plane becomes spare. NULL makes the home zero. */
void px_plane_install(px_planes *planes, px_home home, void *plane);
/* Takes the home's plane, which may be NULL, out of the reach of px_planes_clear. */
void *px_plane_set_aside(px_planes *planes, px_home home);
void px_plane_bring_back(px_planes *planes, px_home home, void *plane);
/* The home's own plane, to change in place. */
void *px_plane_open(px_planes *planes, px_home home, px_error *error);

static inline size_t px_plane_index(const px_planes *planes, int x, int y) {
    return (size_t)y * planes->stride + (size_t)x;
}

static inline uint64_t px_plane_at(const px_planes *planes, px_home home, int x, int y) {
    const void *plane = planes->homes[home];
    return plane ? px_lane(plane, px_home_is_wide(home), px_plane_index(planes, x, y)) : 0;
}

#endif
