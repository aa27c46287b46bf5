/* Places on the mesh, and what an instruction that is about to run means at one of them. */
#ifndef PX_VIEWER_DEBUGGER_PLACE_H
#define PX_VIEWER_DEBUGGER_PLACE_H

#include "viewer/debugger/replay.h"

typedef struct {
    int x, y;
} px_point;

static inline bool px_same_point(px_point a, px_point b) {
    return a.x == b.x && a.y == b.y;
}

static inline bool px_lies_within(px_point point, px_size size) {
    return point.x >= 0 && point.y >= 0 && point.x < size.width && point.y < size.height;
}

static inline px_point px_moved(px_point from, px_direction way, int hops) {
    int by[2] = {0, 0};
    px_legs legs = px_legs_of(way);
    for (int leg = 0; leg < legs.count; leg++)
        by[px_axis_of(legs.ways[leg])] = hops * px_step(legs.ways[leg]);
    return (px_point){from.x + by[PX_AXIS_X], from.y + by[PX_AXIS_Y]};
}

/* What stands in for a place beyond the edge. It lies outside too, if the rule is `constant`. */
static inline px_point px_point_by_edge_rule(px_edge edge, px_point point, px_size size) {
    return (px_point){px_edge_position(edge, point.x, size.width),
                      px_edge_position(edge, point.y, size.height)};
}

/* A guarded send brings nothing in at an edge, unless it wraps. */
static inline bool px_has_edge_rule(const px_instruction *move) {
    return move->opcode != PX_OP_SEND || !px_varies(move->guard) || move->edge == PX_EDGE_WRAP;
}

/* 3,4 or 3 4 or (3, 4), and nothing else. */
bool px_parse_point(const char *text, px_point *point);

/* Where in the frame a PE is working. This differs from its own place if the frame is tiled. */
px_point px_frame_position(const px_replay *r, px_point pe);
/* Whether its guard lets the PE take part. */
bool px_is_active(const px_replay *r, const px_instruction *in, px_point pe);
/* The PE whose value a shift or a send brings to this one. False if it brings none, or a zero from
 * beyond the edge. */
bool px_find_sender(const px_replay *r, const px_instruction *move, px_point pe, px_point *sender);
/* The element that an `in` or a `load` gives the PE. It may lie beyond the array. */
px_point px_pixel_read_by(const px_replay *r, const px_instruction *in, px_point pe);
/* False if the run ends well, or if the fault is the controller's. The place is in the frame. */
bool px_find_faulting_pe(const px_replay *r, px_point *place);

#endif
