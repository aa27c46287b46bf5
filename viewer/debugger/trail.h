/* Where one pixel of the input goes. Its bits are followed through every instruction that copies,
 * sends or computes with them. */
#ifndef PX_VIEWER_DEBUGGER_TRAIL_H
#define PX_VIEWER_DEBUGGER_TRAIL_H

#include "viewer/debugger/place.h"
#include "viewer/legible.h"

/* A PE that the pixel, or something made from it, came to. */
typedef struct {
    px_point pe;
    uint64_t step;    /* that brought it */
    int from;         /* the stop before, or -1 if it came from array memory */
    uint64_t tile;    /* that the mesh held then */
    bool is_on_route; /* to an output; or, if the pixel reaches none, to where it was last */
    bool is_end;
    uint64_t end_step; /* that wrote it out, or that destroyed it */
} px_trail_stop;

typedef struct {
    px_point pixel;
    PX_VECTOR(px_trail_stop) stops;
    size_t arrivals;
    bool is_lost;      /* a packet landed on it, and it reaches no output */
    bool is_cut_short; /* because following it further would take too long */
} px_trail;

/* Leaves the replay where it was. Free the trail's stops afterwards. */
px_trail px_follow(px_replay *r, px_point pixel);
/* In a sentence. */
px_string px_describe_trail(const px_trail *trail);

static inline uint64_t px_most_steps_to_follow(const px_replay *r) {
    return UINT64_C(3000000000) / px_step_cost(r);
}

/* losses.c */

/* A pixel that a packet landed on, and that reaches no output. */
typedef struct {
    px_point pixel, overwriter; /* both are places in the input */
    px_point pe;
    uint64_t step;
} px_loss;

typedef PX_VECTOR(px_loss) px_losses;

/* Both leave the replay where it was. The caller frees the items. */
bool px_find_losses(px_replay *r, px_losses *losses, px_error *error);
/* Fails if that pixel is not lost. */
bool px_find_loss(px_replay *r, px_point pixel, px_loss *loss, px_error *error);

#endif
