/* What the parts of `warp` share. docs/resampling.md compares the methods.
 *
 * A *map* says which source position each output pixel shows. A method either *pulls*, where each
 * output pixel fetches the source pixels that it blends, its *taps*; or *pushes*, where each source
 * pixel travels to its destination. Only pulling is exact. `shear` does neither: it slides lines.
 */
#ifndef PX_KERNELS_WARP_WARP_H
#define PX_KERNELS_WARP_WARP_H

#include "kernels/warp/stream.h"

/* m[axis] is the row that gives that coordinate: m[0] x + m[1] y + m[2]. The entries are 64-bit
 * floats. The linear part is always constant; the offsets may depend on the frame's size. */
typedef struct {
    px_operand m[2][3];
} px_affine;

static inline double px_linear(const px_affine *map, px_axis row, px_axis column) {
    return px_f64_from_bits(map->m[row][column].bits);
}

/* m[row][column]. The last row gives the divisor of the other two. */
typedef struct {
    double m[3][3];
} px_homography;

/* The built-in maps come first, in the order of their names. */
typedef enum {
    PX_MAP_LENS,
    PX_MAP_PERSPECTIVE,
    PX_MAP_SWIRL,
    PX_MAP_RANDOM,
    PX_MAP_ALL_TO_ONE,
    PX_MAP_AFFINE,
    PX_MAP_HOMOGRAPHY,
    PX_MAP_FILE,
} px_map_kind;

typedef struct {
    px_builder *b;
    px_picture source;
    px_operand output_size[2];
    bool bilinear;      /* positions have a fraction, and taps are blended */
    bool bicubic;       /* and then 4x4 of them, which blend.c pulls in quads */
    bool premultiply;   /* or each is weighted by its alpha, too */
    int quad_offset[2]; /* of the first tap being pulled, from the position rounded down */
    px_edge border;

    px_map_kind kind;
    px_affine forward, inverse;
    px_homography homography, inverse_homography;
    double strength;
    int seed;
    px_patch map_planes[2];   /* by axis: where the source positions of a file are */
    px_operand map_values[2]; /* or floats that the PEs have computed; else absent */
    px_operand half;          /* of 32-bit samples, where the 16 bits being pulled start */

    /* The corners of the parts of the output and of the source that are on the mesh. */
    px_operand tile[2], resident[2];
    const px_mesh_model *model;
    struct px_block_routes *routes; /* in the block layout; see route_blocks.c */
} px_warp;

/* affine.c */
px_affine px_rotation(px_builder *b, double degrees, double scale, const px_operand centre[2],
                      const double shift[2]);
px_affine px_invert(px_builder *b, const px_affine *map);
/* One coordinate of where the map sends `at`, in fixed point. */
px_operand px_affine_position(px_builder *b, const px_affine *map, px_axis axis,
                              const px_operand at[2], int fraction_bits, bool ties_down);

/* maps.c */
enum { PX_FRACTION_BITS = 5, PX_WHOLE_PIXEL = 1 << PX_FRACTION_BITS };

/* A position that differs from PE to PE. */
typedef struct {
    px_operand at[2];
} px_pe_point;

/* Where each output pixel comes from, with 0 or PX_FRACTION_BITS bits of fraction. */
px_pe_point px_source_of(const px_warp *warp, int fraction_bits);
/* The nearest output pixel to where each source pixel goes. Not for lenses or files. */
px_pe_point px_destination_of(const px_warp *warp);
/* One coordinate of each output pixel's source, as a map's file has it. */
px_operand px_read_map(const px_warp *warp, px_axis axis);
px_operand px_inside(px_builder *b, px_pe_point point, const px_operand size[2]);
/* The output pixel that each PE makes. */
px_pe_point px_output_pixel(const px_warp *warp);
/* y * width + x */
px_operand px_index_of(px_builder *b, px_pe_point point, px_operand width);

static inline px_pe_point px_here(void) {
    return (px_pe_point){{px_coordinate(PX_AXIS_X), px_coordinate(PX_AXIS_Y)}};
}

/* homography.c. The entries are in raster order. */
px_homography px_homography_from(const double entries[9]);
px_homography px_invert_homography(px_builder *b, const px_homography *map);
/* Returns the divisor, which is 0 on the horizon and changes its sign there. */
double px_project(const px_homography *map, const double from[2], double to[2]);
/* The same in each PE, from whole numbers to doubles. */
px_pe_point px_project_pixel(px_builder *b, const px_homography *map, px_pe_point pixel);

/* taps.c: the source pixels that an output pixel blends, after the border rule. */
typedef struct {
    int count;                  /* along each axis: 1 for nearest, 2 for bilinear */
    px_operand positions[2][2]; /* by axis and tap; always within the source */
    px_operand weights[2][2];   /* 0 for a tap on the constant border, or beyond the output */
    /* The taps are wanted as they are. So their "blend" is a wide value, the *quad*, with 16 bits
     * for each in raster order. A tap of weight 0 may hold anything. */
    bool as_quad;
} px_taps;

px_taps px_find_taps(const px_warp *warp);
/* Brings an axis's taps within the source, and takes the weight from those that do not count. */
void px_confine_taps(const px_warp *warp, px_axis axis, px_taps *taps);
/* Never negative. */
px_operand px_modulo(px_builder *b, px_operand value, px_operand period);
/* Whether any of the taps along an axis has weight. */
px_operand px_any_weight(px_builder *b, const px_taps *taps, px_axis axis);
/* The weighted sum of samples[y tap][x tap], and its rounding to a sample. */
px_operand px_weigh(px_builder *b, const px_taps *taps, px_operand samples[2][2]);
px_operand px_round_weighed(px_builder *b, const px_taps *taps, px_operand sum);

/* Byte 0 is the lowest. */
px_operand px_byte_of(px_builder *b, px_operand word, px_operand number);
/* The 16 bits from `place` up. */
px_operand px_half_of(px_builder *b, px_operand word, px_operand place);

/* Four samples travel in one word, so 16-bit ones go a byte at a time. Blending is linear, so the
 * bytes' weighted sums add up to the whole. */
typedef struct {
    px_operand byte, place, sum, quad;
    px_loop loop;
} px_pixel_bytes;

px_pixel_bytes px_bytes_begin(const px_warp *warp);
/* Takes this byte's weighted sum, and returns the finished sample. */
px_operand px_bytes_end(px_builder *b, px_pixel_bytes bytes, const px_taps *taps,
                        px_operand weighed);

/* The exact methods, in which each output pixel pulls its taps. */
typedef px_operand px_pull(const px_warp *warp, const px_taps *taps);
px_pull px_gather, px_sort, px_load_taps;

/* memory.c. How much of the source is on the mesh, along an axis. */
px_operand px_resident_length(const px_warp *warp, px_axis axis);
/* One tile of a frame larger than the mesh: by `method` where the taps are on the mesh, and from
 * array memory elsewhere. `loaded` is set in the PEs that took the second way. */
px_operand px_pull_tile(const px_warp *warp, const px_taps *taps, px_pull *method,
                        px_operand *loaded);

/* blend.c. The warped pixel, by as many pulls as its filter needs. In tiles, `loaded` points to an
 * absent operand, which is set as by px_pull_tile. Otherwise it is NULL. */
px_operand px_resample(const px_warp *warp, px_pull *method, px_operand *loaded);
/* The taps of each of those pulls from one channel. Returns how many there are. */
enum { PX_MOST_QUADS = 4 };
int px_list_taps(const px_warp *warp, px_taps taps[PX_MOST_QUADS]);

/* The methods in which each source pixel is pushed to its destination. */
typedef struct {
    px_operand sent;      /* the pixel has a destination in the output */
    px_operand offset[2]; /* to it */
    /* If its channel is present, a probe marks here each pixel that is not lost. */
    px_patch survivors;
} px_departure;

/* What a method made, and what probes can tell of how it went. */
typedef struct {
    px_operand value;
    px_operand covered;     /* 1 where anything arrived; absent for an exact method */
    px_operand loaded;      /* see px_pull_tile; absent unless the frame is in tiles */
    px_departure departure; /* `sent` is absent unless pixels were pushed, */
    px_operand arrivals;    /* and then how many came to this PE to stay */
    /* From px_measure_warp: 1 or 0. A pushed pixel is marked lost where it started. */
    px_operand lost, holes;
} px_warped;

/* These leave `covered` to their caller. */
typedef px_warped px_push(const px_warp *warp, const px_departure *departure);
px_push px_paper, px_queued;

/* shear.c */
bool px_is_rotation(const px_affine *map);
/* `covered` is set by probes, where some of the source reached the PE. */
px_operand px_shear(const px_warp *warp, px_operand *covered);

/* evidence.c: measurements by probes, which cost the simulated machine nothing. */

/* A new scratch array. Where `size` has a 0, that side is the source's. */
px_patch px_scratch(const px_warp *warp, const char *name, px_type type, px_size size);
/* Sets `lost` and `holes`, and may report the totals. */
void px_measure_warp(const px_warp *warp, px_warped *outcome, bool reports);

#endif
