/* The route's planner: turns each pixel's taps into the quad that it wants, and plans rounds until
 * every pixel has been served. route_columns.c plans one round. */
#include "kernels/warp/route_columns.h"

#include <stdlib.h>

typedef struct {
    const px_store *survey;
    px_size tile;
    uint32_t options[2]; /* by axis */
    px_store *plan;
    px_interrupt interrupt;
    px_error *error;
} planning;

typedef struct {
    int32_t position, weight;
} tap;

static const uint32_t *survey_words(const planning *p, px_axis axis, int number) {
    return px_store_channel(p->survey, 2 * (int)axis + number);
}

static tap tap_at(const planning *p, px_axis axis, int number, size_t pixel) {
    uint32_t word = survey_words(p, axis, number)[pixel];
    return (tap){(int32_t)(word >> PX_SURVEY_POSITION_SHIFT),
                 (int32_t)(word & PX_SURVEY_WEIGHT_MASK)};
}

static int length_along(px_size size, px_axis axis) {
    return axis == PX_AXIS_X ? size.width : size.height;
}

static bool comes_just_after(const planning *p, px_axis axis, tap later, tap earlier) {
    bool goes_round = p->options[axis] & PX_ROUTE_RING && later.position == 0 &&
                      earlier.position == length_along(p->tile, axis) - 1;
    return goes_round || later.position == earlier.position + 1;
}

/* Sets the want along one axis. False if neither tap has weight. */
static bool find_halves(const planning *p, px_axis axis, size_t pixel, px_want *want) {
    tap taps[2] = {tap_at(p, axis, 0, pixel), tap_at(p, axis, 1, pixel)};
    bool is_split = taps[0].weight && taps[1].weight && taps[0].position != taps[1].position;

    /* A mirror may put the second tap before the first. */
    bool is_reversed = !taps[0].weight;
    if (is_split && !comes_just_after(p, axis, taps[1], taps[0]))
        is_reversed = comes_just_after(p, axis, taps[0], taps[1]);
    tap first = taps[is_reversed];
    tap second = taps[!is_reversed];

    bool on_seam = is_split && !comes_just_after(p, axis, second, first);
    want->near[axis] = first.position;
    want->far[axis] = on_seam ? second.position : first.position;

    int share = is_split ? PX_SHARE_SPLIT + first.weight : first.weight + second.weight;
    if (p->options[axis] & PX_ROUTE_UNMIXED)
        share = PX_SHARE_SPLIT + (is_split ? 1 << !is_reversed : 0);
    want->shares[axis] = (uint8_t)share;
    return first.weight > 0;
}

/* Assembly may put anything in a survey. */
static bool can_be_routed(const planning *p, const px_want *want) {
    for (px_axis axis = PX_AXIS_X; axis <= PX_AXIS_Y; axis++) {
        bool on_seam = want->far[axis] != want->near[axis];
        if (PX_MAX(want->near[axis], want->far[axis]) >= length_along(p->tile, axis) ||
            (on_seam && !(p->options[PX_AXIS_X] & PX_ROUTE_SEAMS)))
            return false;
    }
    return true;
}

/* `corner` is the number of the tile's first pixel in the survey. */
static bool list_wants(const planning *p, size_t corner, px_round *round) {
    round->want_count = 0;
    for (int y = 0; y < p->tile.height; y++) {
        for (int x = 0; x < p->tile.width; x++) {
            size_t pixel = corner + (size_t)y * (size_t)p->survey->size.width + (size_t)x;
            px_want want = {.output = {x, y}};
            if (!find_halves(p, PX_AXIS_X, pixel, &want) ||
                !find_halves(p, PX_AXIS_Y, pixel, &want))
                continue;

            if (!can_be_routed(p, &want))
                return px_fail(p->error, "no route reaches the taps of pixel %d,%d", x, y);
            round->wants[round->want_count++] = want;
        }
    }
    return true;
}

static void drop_served(px_round *round) {
    size_t kept = 0;
    for (size_t i = 0; i < round->want_count; i++)
        if (!round->wants[i].is_served)
            round->wants[kept++] = round->wants[i];
    round->want_count = kept;
}

/* The new channels are zeros, which ask for nothing. */
static bool grow_plan(const planning *p, int channels) {
    px_store grown = *p->plan;
    if (channels <= grown.channels)
        return true;
    grown.channels = channels;
    grown.elements = px_allocate(1, px_store_bytes(&grown), p->error);
    if (!grown.elements)
        return false;

    px_prefer_huge_pages(grown.elements, px_store_bytes(&grown));
    if (p->plan->elements)
        memcpy(grown.elements, p->plan->elements, px_store_bytes(p->plan));
    free(p->plan->elements);
    p->plan->elements = grown.elements;
    p->plan->channels = channels;
    return true;
}

static bool plan_round(const planning *p, size_t corner, int first_channel, px_round *round) {
    if (!grow_plan(p, first_channel + round->channels.count))
        return false;
    round->plan = (int32_t *)px_store_channel(p->plan, first_channel) + corner;
    return px_plan_round(round, p->error);
}

static bool plan_tile(planning *p, size_t corner, px_want *wants) {
    for (px_axis axis = PX_AXIS_X; axis <= PX_AXIS_Y; axis++)
        p->options[axis] = survey_words(p, axis, 0)[corner];
    px_round round = {
        p->tile,
        {p->options[PX_AXIS_X] & PX_ROUTE_RING, p->options[PX_AXIS_Y] & PX_ROUTE_RING},
        px_route_channels_for(p->options[PX_AXIS_X]),
        wants,
        .plan_size = p->plan->size,
        .interrupt = p->interrupt};
    if (!list_wants(p, corner, &round))
        return false;

    for (int channel = 0; round.want_count > 0; channel += round.channels.count) {
        if (!plan_round(p, corner, channel, &round))
            return false;
        drop_served(&round);
    }
    return true;
}

bool px_plan_route(const px_store *survey, px_size tile, px_interrupt interrupt, px_store *plan,
                   px_error *error) {
    *plan = (px_store){.type = PX_TYPE_I32, .size = survey->size};
    if (survey->type != PX_TYPE_U32 || survey->channels != PX_SURVEY_CHANNELS)
        return px_fail(error, "a route is planned from %d channels of u32", PX_SURVEY_CHANNELS);

    planning p = {survey, tile, .plan = plan, .interrupt = interrupt, .error = error};
    px_want *wants = px_allocate(px_area(tile), sizeof *wants, error);
    bool ok = wants != NULL;
    for (int top = 0; ok && top < survey->size.height; top += tile.height)
        for (int left = 0; ok && left < survey->size.width; left += tile.width)
            ok = plan_tile(&p, (size_t)top * (size_t)survey->size.width + (size_t)left, wants);

    free(wants);
    return ok;
}
