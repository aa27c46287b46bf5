/* What stands around the mesh: the input and output, the counters, the listing, the selected PE,
 * and the timeline. */
#include "isa/properties.h"
#include "viewer/draw/scene.h"

enum { ROW = 19, GUTTER = 40, CURRENT_ROW_FILL = 0xFFE2A0 };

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
    px_frame_box(canvas, px_inset(place, -1), PX_RULE, 1); /* or white would be lost in the page */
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

px_shown_output px_output_so_far(px_scene *s) {
    const px_session *session = s->player.session;
    uint64_t writes = writes_so_far(session);
    if (px_is_at_end(&session->replay))
        return (px_shown_output){"Output", s->final_output};
    if (writes == 0)
        return (px_shown_output){"Output, to come", s->final_output, .is_to_come = true};

    /* A thumbnail takes too long to make afresh in fast play. */
    if (!s->output || (writes != s->output_version && !px_is_playing_fast(&s->player))) {
        free(s->output);
        s->output = px_thumbnail(&session->job->run.stores[session->output]);
        s->output_version = writes;
    }
    return (px_shown_output){"Output", s->output};
}

void px_draw_pictures(px_scene *s, px_canvas *canvas, px_box box) {
    bool is_wide = box.width > box.height;
    px_box half = is_wide ? px_cut_left(&box, box.width / 2) : px_cut_top(&box, box.height / 2);
    px_box input = draw_picture(canvas, half, s->input, "Input");
    px_add_hotspot(s, input, (px_action){PX_ACT_ON_INPUT});

    px_shown_output output = px_output_so_far(s);
    px_box place = draw_picture(canvas, box, output.picture, output.heading);
    if (output.is_to_come)
        px_veil_box(canvas, place, PX_WHITE, 0.6);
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

static px_style style_of(const px_row *row) {
    static const px_style styles[] = {[PX_ROW_CODE] = {13, PX_INK, PX_MONO},
                                      [PX_ROW_REMARK] = {13, PX_FAINT_INK, PX_MONO},
                                      [PX_ROW_SOURCE] = {13, PX_BLUE, PX_BOLD}};
    return styles[row->kind];
}

static px_box text_box_of(const px_row *row, px_box line) {
    enum { COLUMN = 3 }; /* narrower than a letter, to leave room for nested loops */
    px_cut_left(&line, GUTTER + COLUMN * row->indent);
    return line;
}

/* A long row goes on over more lines, so that its comment can be read. */
static double height_of(const px_row *row, px_canvas *canvas, px_box box) {
    double height =
        px_wrapped_height(canvas, text_box_of(row, box).width, style_of(row), row->text);
    return fmax(ROW, ceil(height) + 1);
}

static void draw_row(px_scene *s, px_canvas *canvas, px_box line, const px_row *row,
                     bool is_current) {
    const px_listing *listing = &s->player.session->listing;
    px_add_hotspot(s, line, (px_action){PX_ACT_BREAKPOINT, row->line});
    if (is_current)
        px_fill_box(canvas, line, CURRENT_ROW_FILL);

    px_box gutter = {line.x, line.y, GUTTER, ROW};
    if (row->is_numbered)
        px_write_in(canvas, gutter, (px_style){12, PX_FAINT_INK, PX_MONO, 1}, "%d ", row->line);
    if (row->is_numbered && px_has_breakpoint(listing, row->line)) {
        px_begin_path(canvas);
        px_arc(canvas, gutter.x + 8, gutter.y + ROW / 2.0, 5.5, 0, 2 * M_PI);
        px_fill_path(canvas, PX_VERMILION);
    }

    px_cut_top(&line, 0.7);
    px_write_wrapped(canvas, text_box_of(row, line), style_of(row), row->text);
}

/* The earliest row from which all those before `end` fit in that height. */
static int first_that_fits(const px_row_list *rows, px_canvas *canvas, px_box box, int end) {
    for (; end > 0; end--) {
        box.height -= height_of(&rows->items[end - 1], canvas, box);
        if (box.height < 0)
            break;
    }
    return end;
}

/* Gives as much of the scene's scroll as these rows have room for. */
static int draw_rows(px_scene *s, px_canvas *canvas, px_box box, const px_row_list *rows,
                     size_t current, size_t middle) {
    px_fill_box(canvas, box, PX_PANEL);

    int count = (int)rows->count;
    px_box upper_half = {.width = box.width, .height = (box.height - ROW) / 2};
    int last_start = PX_MIN(first_that_fits(rows, canvas, box, count), count - 1);
    int usual = first_that_fits(rows, canvas, upper_half, (int)middle);
    usual = PX_MIN(usual, last_start);
    int first = px_clamp(usual + s->scroll, 0, last_start);

    for (int i = first; i < count && box.height >= ROW; i++) {
        const px_row *row = &rows->items[i];
        double height = fmin(height_of(row, canvas, box), box.height);
        draw_row(s, canvas, px_cut_top(&box, height), row, (size_t)i == current);
    }
    return first - usual;
}

/* At the program's end, its last line stays in sight. */
static int draw_c_source(px_scene *s, px_canvas *canvas, px_box box, const px_instruction *current,
                         const px_instruction *middle) {
    const px_listing *listing = &s->player.session->listing;
    const px_program *program = listing->program;
    const char *slash = strrchr(program->source.name, '/');
    box = px_heading(canvas, box, slash ? slash + 1 : program->source.name);
    px_cut_bottom(&box, 4);

    if (!middle && program->code.count)
        middle = &program->code.items[program->code.count - 1];
    return draw_rows(s, canvas, box, &listing->c_source, px_c_row_number(listing, current),
                     px_c_row_number(listing, middle));
}

void px_draw_listing(px_scene *s, px_canvas *canvas, px_box box) {
    const px_listing *listing = &s->player.session->listing;
    s->listing_box = box;

    /* The current row is in the middle. In fast play a loop's move is, or the rows would shake. */
    const px_instruction *current = px_upcoming(&s->player.session->replay);
    const px_instruction *middle = current;
    if (px_is_playing_fast(&s->player) && s->player.flight.instruction)
        middle = s->player.flight.instruction;

    int c_scroll = 0;
    if (listing->c_source.count)
        c_scroll = draw_c_source(s, canvas, px_cut_top(&box, 0.58 * box.height), current, middle);

    int scroll = draw_rows(s, canvas, px_heading(canvas, box, "Program"), &listing->rows,
                           px_row_number(listing, current), px_row_number(listing, middle));
    s->scroll = abs(c_scroll) > abs(scroll) ? c_scroll : scroll;
}

/* The selected PE's buffers and then its registers, down the columns, as many as fit. */
static void draw_entries(const px_scene *s, px_canvas *canvas, px_box box) {
    enum { COLUMNS = 3, HEIGHT = 18 };
    px_pe_entry entries[PX_MOST_LAYERS];
    int count = (int)px_inspect_pe(s->player.session, s->selected, entries);
    int rows = (int)(box.height / HEIGHT);

    for (int i = 0; i < PX_MIN(count, COLUMNS * rows); i++) {
        int column = i / rows;
        px_box entry = {box.x + column * box.width / COLUMNS, box.y + i % rows * HEIGHT,
                        box.width / COLUMNS - 16, HEIGHT};
        px_style figure = {13, PX_INK, PX_SANS, 1};
        px_cut_right(&entry, px_write_in(canvas, entry, figure, "%s", entries[i].value.text) + 3);
        px_write_in(canvas, entry, (px_style){13, PX_FAINT_INK}, "%s", entries[i].name.text);
    }
}

void px_draw_inspector(px_scene *s, px_canvas *canvas, px_box box) {
    const char *hint =
        "Click a PE to look inside it and follow its pixel, or a line to stop there.";
    px_cut_top(&box, 6);
    if (!s->has_selection) {
        px_write_wrapped(canvas, box, FAINT, hint);
        return;
    }

    px_box link = {box.x + box.width - 240, box.y + box.height - ROW, 240, ROW};
    box = px_heading(canvas, box, px_describe_pe(s->player.session, s->selected).text);
    px_box foot = px_cut_bottom(&box, 2 * ROW + 2);
    if (s->trail.is_lost && !s->is_export) {
        px_write_in(canvas, link, (px_style){14, PX_BLUE, PX_SANS, 1},
                    "Show the one that overwrote it");
        px_add_hotspot(s, link, (px_action){PX_ACT_OVERWRITER});
        px_cut_bottom(&foot, ROW);
    }

    px_write_fitted(canvas, foot, PLAIN, px_scene_story(s).text);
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
