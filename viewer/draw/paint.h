/* Boxes, text and colours for the viewer. The hues are Okabe and Ito's, which stay apart under the
 * common kinds of colour blindness; and no meaning rests on a hue alone. */
#ifndef PX_VIEWER_DRAW_PAINT_H
#define PX_VIEWER_DRAW_PAINT_H

#include "simulator/simulator.h"
#include "viewer/box.h"
#include "viewer/draw/canvas.h"

enum {
    PX_WHITE = 0xFFFFFF,
    PX_PANEL = 0xF1F3F6,
    PX_RULE = 0xC5CBD3,
    PX_INK = 0x1A1F26,
    PX_FAINT_INK = 0x56606C,
    PX_ORANGE = 0xE69F00,
    PX_SKY = 0x56B4E9,
    PX_GREEN = 0x009E73,
    PX_DARK_GREEN = 0x006B4E, /* for text */
    PX_BLUE = 0x0072B2,
    PX_VERMILION = 0xD55E00,
    PX_PURPLE = 0xCC79A7,
    PX_FLASH = 0xFF2E9A,
    PX_IDLE = 0x2B3A55,
    PX_SHADED_PANEL = 0xDDE1E6,
};

extern const uint32_t px_cause_colours[PX_CAUSE_COUNT];

void px_fill_box(px_canvas *canvas, px_box box, uint32_t rgb);
/* The line lies within the box. */
void px_frame_box(px_canvas *canvas, px_box box, uint32_t rgb, double thickness);
void px_round_box(px_canvas *canvas, px_box box, uint32_t fill, uint32_t edge);
/* An arrow's head on a stubby shaft, about the middle of the box, which it fills if it points east.
 * It is turned to point that way. With no `shaft`, which is a share of its length, it is a
 * triangle. */
void px_paint_arrow(px_canvas *canvas, px_box box, px_direction way, double shaft, uint32_t rgb);
/* Clips to a box until px_canvas_restore. */
void px_enter_box(px_canvas *canvas, px_box box);

/* One line, which ends in an ellipsis if it is too long. Any bytes will do. Gives its width.
 * The style's anchor is 0 for the left of the box, 0.5 for its middle and 1 for its right. */
PX_PRINTF(4, 5)
double px_write_in(px_canvas *canvas, px_box box, px_style style, const char *format, ...);
/* Writes a panel's heading, and gives what is left of the box. */
px_box px_heading(px_canvas *canvas, px_box box, const char *text);
/* As many lines as it takes and the box has room for, broken at spaces where there are any. */
void px_write_wrapped(px_canvas *canvas, px_box box, px_style style, const char *text);
/* The height that all of it would take. */
double px_wrapped_height(px_canvas *canvas, double width, px_style style, const char *text);
/* Wrapped, and in smaller letters if it would otherwise be cut. */
void px_write_fitted(px_canvas *canvas, px_box box, px_style style, const char *text);

/* `share` runs from 0, for `from`, to 1. Red and blue lie far enough apart to be mixed at once. */
static inline uint32_t px_mix(uint32_t from, uint32_t to, double share) {
    uint32_t weight = (uint32_t)(share * 256);
    uint32_t red_and_blue = (from & 0xFF00FF) * (256 - weight) + (to & 0xFF00FF) * weight;
    uint32_t green = (from & 0xFF00) * (256 - weight) + (to & 0xFF00) * weight;
    return (red_and_blue >> 8 & 0xFF00FF) | (green >> 8 & 0xFF00);
}

/* A shade of orange, as light as the colour was. */
static inline uint32_t px_flying_colour(uint32_t rgb) {
    uint32_t light = rgb >> 8 & 255;
    return (150 + light * 105 / 255) << 16 | (70 + light * 160 / 255) << 8 | light * light / 512;
}

/* ramp.c: from values to colours. */
typedef struct {
    double least, most;
    double gain; /* colours to a unit of value */
    uint32_t colours[256];
} px_ramp;

/* Unless it is heat, 0 is black, the most is white and negative values are blue. */
void px_make_ramp(px_ramp *ramp, double least, double most, bool is_heat);

static inline uint32_t px_ramp_colour(const px_ramp *ramp, double value) {
    double place = (value - ramp->least) * ramp->gain + 0.5;
    return ramp->colours[place > 0 ? (int)PX_MIN(place, 255) : 0]; /* 0 for NaN too */
}

/* Black or white, whichever reads better on it. */
uint32_t px_ink_on(uint32_t rgb);
/* A small picture of the array, to be freed; or NULL. */
px_bitmap *px_thumbnail(const px_store *store);

#endif
