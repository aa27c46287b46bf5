/* What a warp lost and got wrong, measured on the mesh by probes. The exact answer that it is held
 * against comes from loading each tap from array memory. */
#include "kernels/warp/floor.h"

/* Totals outlast a tile and a channel, so they are kept in array memory. */
typedef enum {
    SENT,
    LOST,
    HOLES,
    UNAVOIDABLE_HOLES,
    MERGED,
    CROWD,
    FROM_MEMORY,
    UNMAPPED,
    WRONG,
    WORST,
    SQUARED_ERROR,
    SAMPLES,
    TOTAL_COUNT
} total;

typedef struct {
    const px_warp *warp;
    px_patch totals;
    px_operand in_output;
    px_pe_point source;    /* the nearest source pixel */
    px_operand has_source; /* and whether it is in the frame */
} measurement;

px_patch px_scratch(const px_warp *warp, const char *name, px_type type, px_size size) {
    px_array array = {name, .role = PX_ROLE_SCRATCH, .type = type, .channels = 1, .size = size};
    array.model = warp->source.home.array;
    return (px_patch){px_declare(warp->b, array), .channel = px_i32(0)};
}

/* Combines a scalar with one of the totals, and returns the new total. */
static px_operand update(const measurement *m, total which, px_opcode opcode, px_operand value) {
    px_operand index = px_i32((int)which);
    px_operand old = px_load(m->warp->b, m->totals, PX_SCALAR, index, px_everywhere());
    px_operand updated = px_binary(m->warp->b, opcode, old, value);
    px_scatter(m->warp->b, PX_OP_STORE_64, m->totals, index, updated, px_everywhere());
    return updated;
}

static void report_total(const measurement *m, total which, const char *key, px_opcode reduction,
                         px_operand value) {
    px_builder *b = m->warp->b;
    px_operand here = px_real(b, px_reduce(b, reduction, value, px_everywhere()));
    px_opcode combine = reduction == PX_OP_REDUCE_SUM ? PX_OP_ADD_F64 : PX_OP_MAX_F64;
    px_report(b, PX_OP_REPORT, key,
              px_unary(b, PX_OP_I32_FROM_F64, update(m, which, combine, here)));
}

static void report_sum(const measurement *m, total which, const char *key, px_operand value) {
    report_total(m, which, key, PX_OP_REDUCE_SUM, value);
}

static void report_error(const measurement *m, px_operand error) {
    px_builder *b = m->warp->b;
    report_sum(m, WRONG, "resample.wrong", px_gt(b, error, px_i32(0)));
    report_total(m, WORST, "resample.max_error", PX_OP_REDUCE_MAX, error);

    px_operand squared = px_unary(b, PX_OP_U64_FROM_U32, px_mul(b, error, error));
    squared = px_reduce(b, PX_OP_REDUCE_SUM_I64, squared, px_everywhere());
    squared = update(m, SQUARED_ERROR, PX_OP_ADD_F64, px_unary(b, PX_OP_F64_FROM_I64, squared));
    px_operand samples = px_real(b, px_reduce(b, PX_OP_REDUCE_SUM, m->in_output, px_everywhere()));
    px_operand mean = px_div_f64(b, squared, update(m, SAMPLES, PX_OP_ADD_F64, samples));
    px_report(b, PX_OP_REPORT_F64, "resample.rms_error", px_unary(b, PX_OP_SQRT_F64, mean));
}

/* Counts the PEs that want each element of `counts`, and gives each PE the count for its own. */
static px_operand count_wanting(px_builder *b, px_patch counts, px_pe_point wanted,
                                px_operand wants) {
    px_operand width = px_property_of(counts.array, PX_PROPERTY_WIDTH);
    px_operand index = px_select(b, wants, px_index_of(b, wanted, width), px_i32(0));
    px_scatter(b, PX_OP_ACCUMULATE, counts, index, px_i32(1), wants);
    return px_select(b, wants, px_load(b, counts, PX_WORD, index, px_everywhere()), px_i32(0));
}

static void count_pushed(const measurement *m, const px_warped *outcome) {
    px_builder *b = m->warp->b;
    px_operand sent = outcome->departure.sent;
    report_sum(m, SENT, "resample.sent", sent);
    report_sum(m, LOST, "resample.lost", px_sub(b, sent, outcome->arrivals));
    report_sum(m, MERGED, "resample.merged", px_sub(b, outcome->arrivals, outcome->covered));

    /* The largest crowd: of pixels that turn at one PE, or that end at one. */
    px_pe_point destination = px_destination_of(m->warp);
    px_pe_point turn = {{destination.at[PX_AXIS_X], px_coordinate(PX_AXIS_Y)}};
    const px_operand *sides = m->warp->output_size;
    px_size size = {0}; /* unless --size gave one, the output is like the source */
    if (sides[PX_AXIS_X].kind == PX_CONSTANT)
        size = (px_size){(int)sides[PX_AXIS_X].bits, (int)sides[PX_AXIS_Y].bits};
    px_patch at_ends = px_scratch(m->warp, "at_ends", PX_TYPE_I32, size);
    px_patch at_turns = px_scratch(m->warp, "at_turns", PX_TYPE_I32, (px_size){size.width, 0});
    px_operand turning = count_wanting(b, at_turns, turn, sent);
    report_total(m, CROWD, "resample.crowd", PX_OP_REDUCE_MAX,
                 px_max(b, turning, count_wanting(b, at_ends, destination, sent)));

    /* A pixel that nothing is sent to would be a hole even if none were lost. */
    px_operand unwanted = px_eq(b, px_in(b, at_ends, PX_WORD), px_i32(0));
    report_sum(m, UNAVOIDABLE_HOLES, "resample.holes_without_loss",
               px_and(b, m->has_source, unwanted));
}

static void count_pulled(const measurement *m, const px_warped *outcome) {
    px_builder *b = m->warp->b;
    const px_warp *warp = m->warp;
    report_sum(m, SENT, "resample.sent", m->has_source);
    report_sum(m, LOST, "resample.lost", outcome->lost);
    px_patch readers = px_scratch(warp, "readers", PX_TYPE_I32, (px_size){0});
    report_total(m, CROWD, "resample.crowd", PX_OP_REDUCE_MAX,
                 count_wanting(b, readers, m->source, m->has_source));
    if (outcome->loaded.kind != PX_ABSENT)
        report_sum(m, FROM_MEMORY, "resample.from_memory", outcome->loaded);
    if (warp->kind != PX_MAP_FILE)
        return;

    /* The map's entries that are NaN or infinite: only for those is x - x not 0. */
    px_operand unmapped = px_i32(0);
    for (int axis = 0; axis < 2; axis++) {
        px_operand at = px_read_map(warp, (px_axis)axis);
        unmapped = px_or(b, unmapped, px_binary(b, PX_OP_NE_F64, px_sub_f64(b, at, at), px_f64(0)));
    }
    report_sum(m, UNMAPPED, "resample.unmapped", unmapped);
}

/* An approximation's outline may fall a pixel or so inside the true one without any pixel lost. */
static px_operand is_clear_of_outline(const measurement *m) {
    enum { MARGIN = 2 };
    px_builder *b = m->warp->b;
    px_operand clear = px_i32(1);
    for (px_axis axis = PX_AXIS_X; axis <= PX_AXIS_Y; axis++) {
        px_operand to_far_edge = px_sub(b, m->warp->source.size[axis], m->source.at[axis]);
        px_operand nearest = px_min(b, px_add(b, m->source.at[axis], px_i32(1)), to_far_edge);
        clear = px_and(b, clear, px_gt(b, nearest, px_i32(MARGIN)));
    }
    return clear;
}

static void report_figures(measurement m, const px_warped *outcome, px_operand error) {
    const px_warp *warp = m.warp;
    px_builder *b = warp->b;
    m.totals = px_scratch(warp, "totals", PX_TYPE_F64, (px_size){TOTAL_COUNT, 1});

    /* Every channel travels alike, so pixels are counted in the first alone. */
    px_label counted = px_if(b, px_eq(b, warp->source.home.channel, px_i32(0)));
    if (outcome->departure.sent.kind != PX_ABSENT)
        count_pushed(&m, outcome);
    else
        count_pulled(&m, outcome);
    report_sum(&m, HOLES, "resample.holes", outcome->holes);
    px_taps taps[PX_MOST_QUADS];
    px_report_floor(warp, taps, px_list_taps(warp, taps));
    px_place(b, counted);

    report_error(&m, error);
}

void px_measure_warp(const px_warp *warp, px_warped *outcome, bool reports) {
    px_builder *b = warp->b;
    px_operand sides = px_add(b, px_property_of(0, PX_PROPERTY_MESH_WIDTH),
                              px_property_of(0, PX_PROPERTY_MESH_HEIGHT));
    px_report(b, PX_OP_REPORT, "resample.bound", px_add(b, sides, sides));

    measurement m = {warp};
    m.in_output = px_inside(b, px_output_pixel(warp), warp->output_size);
    m.source = px_source_of(warp, 0);
    m.has_source = px_and(b, m.in_output, px_inside(b, m.source, warp->source.size));

    px_operand exact = px_resample(warp, px_load_taps, NULL);
    px_operand error = px_unary(b, PX_OP_ABS, px_sub(b, outcome->value, exact));
    error = px_select(b, m.in_output, error, px_i32(0));

    /* An exact method gives no sign of what arrived but the value itself. */
    bool is_exact = outcome->covered.kind == PX_ABSENT;
    px_operand covered = is_exact ? px_eq(b, error, px_i32(0)) : outcome->covered;
    px_operand holes = outcome->holes = px_gt(b, m.has_source, covered);
    outcome->lost = is_exact ? holes : px_and(b, holes, is_clear_of_outline(&m));

    if (reports)
        report_figures(m, outcome, error);

    px_patch survivors = outcome->departure.survivors;
    if (survivors.channel.kind != PX_ABSENT)
        outcome->lost = px_gt(b, outcome->departure.sent, px_in(b, survivors, PX_WORD));
}
