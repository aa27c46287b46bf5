/* What stands around the mesh: the input and output, the counters, the listing, the selected PE,
 * and the timeline. */
#include "isa/properties.h"
#include "viewer/draw/scene.h"

enum { ROW = 19, CURRENT_ROW_FILL = 0xFFE2A0 };

static const px_style PLAIN = {14, PX_INK}, FAINT = {14, PX_FAINT_INK},
                      FIGURE = {14, PX_INK, PX_SANS, 1};

/* Gives where the picture went. */
static px_box draw_picture(px_canvas *canvas, px_box box, const px_bitmap *picture,
                           const char *heading) {
    box = px_heading(canvas, box, heading);
    px_cut_bottom(&box, 4);
    if (!picture) {
        px_write_in(canvas, px_cut_top(&box, ROW), FAINT, "not a picture");
        return (px_box){0};
    }

    px_box place = px_fit_box(box, picture->size);
    px_paint_bitmap(canvas, picture, place);
    return place;
}

static uint64_t writes_so_far(const px_session *s) {
    const px_code *code = &s->replay.program->code;
    uint64_t writes = 0;
    for (size_t i = 0; i < code->count; i++)
        if (px_writes_array(&code->items[i]) && (int)code->items[i].target == s->output)
            writes += px_simulator_profile(s->replay.simulator)[i].executions;
    return writes;
}

/* Before the program has written any output, the final one is shown faintly in its place. */
void px_draw_pictures(px_scene *s, px_canvas *canvas, px_box box) {
    const px_session *session = s->player.session;
    px_box input = draw_picture(canvas, px_cut_top(&box, box.height / 2), s->input, "Input");
    px_add_hotspot(s, input, (px_action){PX_ACT_ON_INPUT});

    uint64_t writes = writes_so_far(session);
    if (px_is_at_end(&session->replay)) {
        draw_picture(canvas, box, s->final_output, "Output");
    } else if (writes == 0) {
        px_box place = draw_picture(canvas, box, s->final_output, "Output, to come");
        px_veil_box(canvas, place, PX_WHITE, 0.6);
    } else {
        /* A thumbnail takes too long to make afresh in fast play. */
        if (!s->output || (writes != s->output_version && !px_is_playing_fast(&s->player))) {
            free(s->output);
            s->output = px_thumbnail(&session->job->run.stores[session->output]);
            s->output_version = writes;
        }
        draw_picture(canvas, box, s->output, "Output");
    }
}

void px_draw_counters(const px_scene *s, px_canvas *canvas, px_box box) {
    const px_session *session = s->player.session;
    const px_counters *now = px_now(&session->replay);
    const px_run *run = &session->job->run;

    box = px_heading(canvas, box, "Cycles");
    for (px_cause cause = 0; cause < PX_CAUSE_COUNT; cause++) {
        px_box line = px_cut_top(&box, ROW);
        px_fill_box(canvas, (px_box){line.x, line.y + 3, 12, 12}, px_cause_colours[cause]);
        px_cut_left(&line, 18);
        px_cut_left(&line, px_write_in(canvas, line, PLAIN, "%s", px_cause_names[cause]) + 4);
        px_write_in(canvas, line, FIGURE, "%s", PX_GROUPED(now->cycles[cause]));
    }

    px_cut_top(&box, 8);
    px_write_in(canvas, (px_box){box.x, box.y, box.width, 22}, FIGURE, "%s",
                PX_GROUPED(now->moves));
    box = px_heading(canvas, box, "Moves");

    /* The bar shows the moves so far, with a tick at the bound of 2(M+N) for each pass. */
    int passes = px_pass_count(run->program, run->stores);
    uint64_t bound = 2 * (uint64_t)(run->mesh.width + run->mesh.height);
    double tick = (double)bound * passes;
    px_box bar = px_cut_top(&box, 14);
    double scale = bar.width / fmax(tick, (double)session->replay.total.moves);
    px_fill_box(canvas, bar, PX_SHADED_PANEL);
    px_fill_box(canvas, (px_box){bar.x, bar.y, (double)now->moves * scale, bar.height}, PX_ORANGE);
    px_fill_box(canvas, (px_box){bar.x + tick * scale - 2, bar.y - 2, 2, bar.height + 4}, PX_INK);

    px_cut_top(&box, 4);
    px_write_in(canvas, px_cut_top(&box, ROW), FIGURE, "2(M+N) = %s", PX_GROUPED(bound));
    if (passes > 1)
        px_write_in(canvas, px_cut_top(&box, ROW), FIGURE, "for each of %d channels", passes);
}

static void draw_row(px_scene *s, px_canvas *canvas, px_box line, const px_row *row,
                     bool is_current) {
    const px_listing *listing = &s->player.session->listing;
    px_add_hotspot(s, line, (px_action){PX_ACT_BREAKPOINT, row->line});
    if (is_current)
        px_fill_box(canvas, line, CURRENT_ROW_FILL);

    px_box gutter = px_cut_left(&line, 46);
    bool is_numbered = listing->is_compiled ? row->kind == PX_ROW_SOURCE : row->kind == PX_ROW_CODE;
    if (is_numbered)
        px_write_in(canvas, gutter, (px_style){12, PX_FAINT_INK, PX_MONO, 1}, "%d ", row->line);
    if (is_numbered && px_has_breakpoint(listing, row->line)) {
        px_begin_path(canvas);
        px_arc(canvas, gutter.x + 8, gutter.y + ROW / 2.0, 5.5, 0, 2 * M_PI);
        px_fill_path(canvas, PX_VERMILION);
    }

    static const px_style styles[] = {[PX_ROW_CODE] = {13, PX_INK, PX_MONO},
                                      [PX_ROW_REMARK] = {13, PX_FAINT_INK, PX_MONO},
                                      [PX_ROW_SOURCE] = {13, PX_BLUE, PX_BOLD}};
    px_cut_left(&line, row->kind == PX_ROW_CODE ? 8 : 0);
    px_write_in(canvas, line, styles[row->kind], "%s", row->text);
}

void px_draw_listing(px_scene *s, px_canvas *canvas, px_box box) {
    const px_listing *listing = &s->player.session->listing;
    box = s->listing_box = px_heading(canvas, box, "Program");
    px_fill_box(canvas, box, PX_PANEL);

    /* The current row is in the middle. In fast play a loop's move is, or the rows would shake. */
    int current = (int)px_row_number(listing, px_upcoming(&s->player.session->replay));
    int middle = current;
    if (px_is_playing_fast(&s->player) && s->player.flight.instruction)
        middle = (int)px_row_number(listing, s->player.flight.instruction);

    int room = (int)(box.height / ROW);
    int count = (int)listing->rows.count;
    int usual = px_clamp(middle - room / 2, 0, PX_MAX(count - room, 0));
    int first = px_clamp(usual + s->scroll, 0, PX_MAX(count - room, 0));
    s->scroll = first - usual;

    for (int i = first; i < PX_MIN(first + room, count); i++)
        draw_row(s, canvas, px_cut_top(&box, ROW), &listing->rows.items[i], i == current);
}

static void draw_entry(const px_scene *s, px_canvas *canvas, px_box box, px_layer layer) {
    px_layer_values values = px_read_layer(s->player.session, layer);
    px_string name = px_name_layer(s->player.session, layer);
    px_string value = {"empty"};
    if (px_is_present(&values, s->selected.x, s->selected.y))
        value = px_format_value(values.type, px_bits_at(&values, s->selected.x, s->selected.y), 6);

    px_cut_right(&box, 10);
    double width = px_write_in(canvas, box, (px_style){13, PX_INK, PX_SANS, 1}, "%s", value.text);
    px_cut_right(&box, width + 3);
    px_write_in(canvas, box, (px_style){13, PX_FAINT_INK}, "%.31s", name.text);
}

/* The selected PE's buffers and then its registers, down the columns, as many as fit. */
static void draw_entries(const px_scene *s, px_canvas *canvas, px_box box) {
    enum { COLUMNS = 3, ROWS = 8, HEIGHT = 18 };
    px_layer layers[PX_MOST_LAYERS];
    size_t count = px_list_layers(s->player.session, layers);
    const px_contents_at *contents = px_contents_now(s->player.session);

    int place = 0;
    for (px_layer_kind kind = PX_LAYER_BUFFER; kind >= PX_LAYER_REGISTER; kind--) {
        for (size_t i = 0; i < count && place < COLUMNS * ROWS; i++) {
            bool is_set = kind == PX_LAYER_BUFFER || px_contents_of(contents, layers[i].operand);
            if (layers[i].kind != kind || !is_set)
                continue;
            int column = place / ROWS;
            px_box entry = {box.x + column * box.width / COLUMNS, box.y + place % ROWS * HEIGHT,
                            box.width / COLUMNS, HEIGHT};
            draw_entry(s, canvas, entry, layers[i]);
            place++;
        }
    }
}

void px_draw_inspector(const px_scene *s, px_canvas *canvas, px_box box) {
    const char *hint =
        "Click a PE to look inside it and follow its pixel, or a line to stop there.";
    px_cut_top(&box, 6);
    if (!s->has_selection) {
        px_write_wrapped(canvas, box, FAINT, hint);
        return;
    }

    const px_replay *r = &s->player.session->replay;
    const px_instruction *next = px_upcoming(r);
    px_point pe = s->selected;
    bool is_idle =
        next && px_varies(next->guard) &&
        (px_simulator_peek(r->simulator, next->guard, pe.x, pe.y) != 0) == next->guard_negated;
    const char *state = is_idle ? ", idle: its guard is off" : "";
    box = px_heading(canvas, box, px_string_of("PE (%d, %d)%s", pe.x, pe.y, state).text);

    px_box foot = px_cut_bottom(&box, 40);
    if (s->trail.stops.count)
        px_write_wrapped(canvas, foot, PLAIN, px_describe_trail(&s->trail).text);
    draw_entries(s, canvas, box);
}

/* One bar, divided from top to bottom among what those steps spent their time on. */
static void draw_causes(px_canvas *canvas, px_box box, const px_timeline_bin *bins, size_t count) {
    double steps[PX_CAUSE_COUNT] = {0};
    double all = 0;
    double height = box.height;
    for (size_t i = 0; i < count; i++) {
        for (px_cause cause = 0; cause < PX_CAUSE_COUNT; cause++) {
            steps[cause] += (double)bins[i].steps[cause];
            all += (double)bins[i].steps[cause];
        }
    }

    for (px_cause cause = 0; cause < PX_CAUSE_COUNT; cause++)
        if (steps[cause] > 0)
            px_fill_box(canvas, px_cut_top(&box, height * steps[cause] / all),
                        px_cause_colours[cause]);
}

/* It runs by instructions and not by cycles, or the port's would leave no room for the rest. */
void px_draw_timeline(px_scene *s, px_canvas *canvas, px_box box) {
    const px_replay *r = &s->player.session->replay;
    px_add_hotspot(s, box, (px_action){PX_ACT_SCRUB});
    px_box names = px_cut_top(&box, 22);
    px_box causes = px_cut_top(&box, 16);

    /* Each run of bins in one region gets a band with its name, and under that the bars. */
    size_t count = (size_t)px_divide_up(r->total.steps, r->bin_length);
    double width = box.width * (double)r->bin_length / fmax(1, (double)r->total.steps);
    const px_instruction *code = r->program->code.items;
    for (size_t first = 0, end = 1, turn = 0; end <= count; end++) {
        const px_instruction *in = &code[r->bins[first].instruction];
        if (end < count && px_same_region(in, &code[r->bins[end].instruction]))
            continue;

        px_box part = {box.x + (double)first * width, names.y,
                       fmin((double)(end - first) * width, box.width - (double)first * width),
                       names.height};
        px_fill_box(canvas, part, turn % 2 ? PX_SHADED_PANEL : PX_PANEL);
        if (in->region && part.width > 36)
            px_write_in(canvas, px_inset(part, 2), (px_style){13, PX_INK, PX_SANS, 0.5}, "%s",
                        in->region);

        size_t group = width >= 10 ? 1 : end - first; /* finer stripes would shimmer */
        causes.width = fmin((double)group * width, part.width);
        for (size_t i = first; i < end; i += group) {
            causes.x = box.x + (double)i * width;
            draw_causes(canvas, causes, &r->bins[i], group);
        }
        first = end;
        turn++;
    }

    double played = ((double)px_now(r)->steps + s->player.phase) / fmax(1, (double)r->total.steps);
    double x = box.x + box.width * fmin(1, played);
    px_fill_box(canvas, (px_box){x - 4, causes.y - 4, 8, 26}, PX_WHITE);
    px_fill_box(canvas, (px_box){x - 2.5, causes.y - 3, 5, 24}, PX_INK);
}
