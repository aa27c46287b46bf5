/* Each command is a function of a `call`, and a row of the table at the end. A line such as
 *
 *     print r1 0 0 4x4    # a comment
 *
 * is cut into words, and their number is checked against the table before the function runs. */
#include "viewer/debugger/console.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_WORDS = 8, LONGEST_DEFAULT_SIDE = 16, MOST_PRINTED_PES = 1 << 20, LISTED_AROUND = 5 };

static const double MOST_STEPS = 1e15, LAST_CYCLE = 1e18, LAST_LINE = 1e9;

typedef struct {
    px_console *c;
    px_session *s;
    px_replay *r;
    char *words[MOST_WORDS + 1]; /* after the command's name */
    int count;
    px_error *error;
} call;

/* The word at that position as a whole number, or `fallback` if the line has too few words. */
static bool number_at(const call *k, int word, double fallback, double least, double most,
                      double *value) {
    *value = fallback;
    if (word >= k->count)
        return true;

    px_argument argument;
    px_parameter wanted = {"", PX_PARAMETER_INTEGER, .least = least, .most = most};
    if (!px_parse_argument(&wanted, k->words[word], &argument, k->error) || argument.real > most)
        return px_misuse(k->error, "expected a whole number from %.0f to %.0f, not '%s'", least,
                         most, k->words[word]);
    *value = argument.real;
    return true;
}

static void print_row(const px_console *c, const px_row *row, bool is_current) {
    bool stops = row->kind == PX_ROW_CODE && px_has_breakpoint(&c->session->listing, row->line);
    fprintf(c->out, "%c%c%5d  %s%s\n", stops ? '*' : ' ', is_current ? '>' : ' ', row->line,
            row->kind == PX_ROW_CODE ? "  " : "", row->text);
}

void px_console_where(const px_console *c) {
    const px_replay *r = &c->session->replay;
    const px_listing *listing = &c->session->listing;
    const px_instruction *next = px_upcoming(r);
    fprintf(c->out, "cycle %" PRIu64 " of %" PRIu64, px_now(r)->total, r->total.total);
    if (!next) {
        fprintf(c->out, ": the program has ended\n");
        return;
    }

    const px_row *row = px_row_of(listing, next);
    const px_row *source = px_source_row(listing, next);
    fprintf(c->out, ", line %d: %s\n", row->line, row->text);
    if (source)
        fprintf(c->out, "    from: %s\n", source->text);
    if (px_is_at_end(r)) /* with an instruction still to run, so it faults */
        fprintf(c->out, "%s\n", r->fault.text);
}

static bool report_place(const call *k) {
    px_console_where(k->c);
    return true;
}

/* step region, or back turn. False if the line names no such thing. */
static bool go_by_idea(const call *k, int way) {
    int idea = k->count ? px_find_name(px_idea_names, k->words[0]) : -1;
    if (idea >= 0)
        px_seek_step(k->r, px_step_of_idea(k->s, (px_idea)idea, way));
    return idea >= 0;
}

static bool step(call *k) {
    double count;
    if (go_by_idea(k, 1))
        return report_place(k);
    if (!number_at(k, 0, 1, 0, MOST_STEPS, &count))
        return false;
    px_seek_step(k->r, px_now(k->r)->steps + (uint64_t)count);
    return report_place(k);
}

static bool back(call *k) {
    double count;
    if (go_by_idea(k, -1))
        return report_place(k);
    if (!number_at(k, 0, 1, 0, MOST_STEPS, &count))
        return false;
    px_seek_step(k->r, px_steps_ago(k->r, (uint64_t)count));
    return report_place(k);
}

static bool move(call *k) {
    px_run_to_move(k->s);
    return report_place(k);
}

static bool go_to(call *k) {
    double cycle;
    if (!number_at(k, 0, 0, 0, LAST_CYCLE, &cycle))
        return false;
    px_seek_cycle(k->r, (uint64_t)cycle);
    return report_place(k);
}

/* A watch keeps no copy of its values: it compares their hash before and after each step. */
static uint64_t hash_of(const px_session *s, const px_watch *w) {
    px_layer layer = px_locate_layer(s, w->layer);
    if (px_is_scalar_layer(layer))
        return px_simulator_peek(s->replay.simulator, layer.operand, 0, 0);

    px_layer_values values = px_read_layer(s, w->layer);
    uint64_t hash = 0;
    for (int y = w->corner.y; y < w->corner.y + w->size.height; y++) {
        for (int x = w->corner.x; x < w->corner.x + w->size.width; x++) {
            hash += px_is_present(&values, x, y) ? px_bits_at(&values, x, y) + 1 : 0;
            hash *= UINT64_C(0x9E3779B97F4A7C15);
            hash ^= hash >> 32;
        }
    }
    return hash;
}

static void print_scalar(const px_console *c, px_layer layer, const char *name) {
    const px_session *s = c->session;
    px_type type = layer.type ? layer.type : px_type_held(px_contents_now(s), layer.operand);
    uint64_t bits = px_simulator_peek(s->replay.simulator, layer.operand, 0, 0);
    fprintf(c->out, "%s = %s\n", name, px_format_value(type, bits, DBL_DECIMAL_DIG).text);
}

static px_string cell_at(const px_layer_values *values, int x, int y) {
    if (!px_is_present(values, x, y))
        return (px_string){"."};
    int digits = values->is_wide ? DBL_DECIMAL_DIG : FLT_DECIMAL_DIG;
    return px_format_value(values->type, px_bits_at(values, x, y), digits);
}

static void print_grid(const px_console *c, const px_watch *w) {
    px_string name = px_name_layer(c->session, w->layer);
    px_layer layer = px_locate_layer(c->session, w->layer);
    if (layer.kind == PX_LAYER_REGISTER && layer.operand.kind == PX_ABSENT) {
        fprintf(c->out, "no register holds %s now\n", name.text);
        return;
    }
    if (px_is_scalar_layer(layer)) {
        print_scalar(c, layer, name.text);
        return;
    }

    px_layer_values values = px_read_layer(c->session, w->layer);
    px_point from = w->corner;
    px_point to = {from.x + w->size.width, from.y + w->size.height};

    /* Every column is as wide as the widest value or coordinate. */
    int width = snprintf(NULL, 0, "%d", to.x - 1);
    int margin = PX_MAX((int)strlen(name.text), snprintf(NULL, 0, "%d:", to.y - 1));
    for (int y = from.y; y < to.y; y++)
        for (int x = from.x; x < to.x; x++)
            width = (int)fmax(width, (double)strlen(cell_at(&values, x, y).text));

    fprintf(c->out, "%-*s", margin, name.text);
    for (int x = from.x; x < to.x; x++)
        fprintf(c->out, " %*d", width, x);
    for (int y = from.y; y < to.y; y++) {
        fprintf(c->out, "\n%*d:", margin - 1, y);
        for (int x = from.x; x < to.x; x++)
            fprintf(c->out, " %*s", width, cell_at(&values, x, y).text);
    }
    fprintf(c->out, "\n");
}

/* WHAT [X Y [W H | WxH]] */
static bool read_watch(call *k, int default_side, px_watch *w) {
    char *times = k->count == 4 ? strpbrk(k->words[3], "xX") : NULL;
    if (times) {
        *times = '\0';
        k->words[k->count++] = times + 1;
    }
    if (k->count % 2 == 0)
        return px_misuse(k->error, "give WHAT, WHAT X Y, or WHAT X Y WIDTH HEIGHT");

    px_size pes = px_pes_of(k->s);
    double side = k->count == 3 ? 1 : default_side;
    double at[2];
    double size[2];
    if (!px_parse_layer(k->s, k->words[0], &w->layer, k->error) ||
        !number_at(k, 1, 0, 0, pes.width - 1, &at[0]) ||
        !number_at(k, 2, 0, 0, pes.height - 1, &at[1]) ||
        !number_at(k, 3, side, 1, PX_LONGEST_SIDE, &size[0]) ||
        !number_at(k, 4, side, 1, PX_LONGEST_SIDE, &size[1]))
        return false;

    w->corner = (px_point){(int)at[0], (int)at[1]};
    w->size.width = (int)PX_MIN(size[0], pes.width - at[0]);
    w->size.height = (int)PX_MIN(size[1], pes.height - at[1]);
    return true;
}

static bool print(call *k) {
    px_watch w;
    if (!read_watch(k, LONGEST_DEFAULT_SIDE, &w))
        return false;
    if (px_area(w.size) > MOST_PRINTED_PES)
        return px_misuse(k->error, "print takes at most %d PEs at once", MOST_PRINTED_PES);

    px_size pes = px_pes_of(k->s);
    print_grid(k->c, &w);
    if (k->count == 1 && !px_is_scalar_layer(w.layer) && px_area(w.size) < px_area(pes))
        fprintf(k->c->out, "(a corner of %dx%d PEs; give X Y WIDTH HEIGHT for another part)\n",
                pes.width, pes.height);
    return true;
}

static bool watch(call *k) {
    px_console *c = k->c;
    if (c->watch_count == PX_MOST_WATCHES)
        return px_misuse(k->error, "there can be at most %d watches", PX_MOST_WATCHES);
    if (!read_watch(k, PX_LONGEST_SIDE, &c->watches[c->watch_count]))
        return false;
    fprintf(c->out, "watch %zu: %s\n", ++c->watch_count, k->words[0]);
    return true;
}

/* Takes one step, and reports the watches that it changes. Gives whether there were any. */
static bool step_and_compare(const call *k) {
    px_console *c = k->c;
    uint64_t before[PX_MOST_WATCHES] = {0};
    for (size_t i = 0; i < c->watch_count; i++)
        before[i] = hash_of(k->s, &c->watches[i]);

    px_seek_step(k->r, px_now(k->r)->steps + 1);

    bool has_changed = false;
    for (size_t i = 0; i < c->watch_count; i++) {
        const px_watch *w = &c->watches[i];
        if (hash_of(k->s, w) == before[i])
            continue;
        has_changed = true;
        fprintf(c->out, "watch %zu has changed\n", i + 1);
        bool is_small = PX_MAX(w->size.width, w->size.height) <= LONGEST_DEFAULT_SIDE;
        if (is_small || px_is_scalar_layer(w->layer))
            print_grid(c, w);
    }
    return has_changed;
}

/* The simulator can stop at breakpoints by itself, but a watch needs a look after every step. */
static bool go_on(call *k) {
    if (k->c->watch_count == 0)
        px_run_on(k->r, (px_stop){PX_FOREVER, PX_FOREVER, k->s->listing.stops});
    while (k->c->watch_count > 0 && !px_is_at_end(k->r))
        if (step_and_compare(k) || px_stops_at(&k->s->listing, px_upcoming(k->r)))
            break;
    return report_place(k);
}

static bool set_breakpoint(call *k, bool is_set) {
    double line;
    if (!number_at(k, 0, 1, 1, LAST_LINE, &line))
        return false;

    int found = px_set_breakpoint(&k->s->listing, (int)line, is_set);
    if (!found)
        return px_misuse(k->error, "there is no instruction at line %.0f or after it", line);
    fprintf(k->c->out, "%s at line %d\n", is_set ? "breakpoint" : "no breakpoint", found);
    return true;
}

static bool add_breakpoint(call *k) {
    return set_breakpoint(k, true);
}

static bool delete_stops(call *k) {
    if (k->count)
        return set_breakpoint(k, false);

    memset(k->s->listing.stops, 0, k->r->program->code.count);
    k->c->watch_count = 0;
    fprintf(k->c->out, "no breakpoints or watches\n");
    return true;
}

static bool list(call *k) {
    bool lists_all = k->count && px_same_name(k->words[0], "all");
    double line = 0;
    if (!lists_all && !number_at(k, 0, 0, 1, LAST_LINE, &line))
        return false;

    /* The rows are those around the line that was asked for, or else around the current one. */
    const px_listing *l = &k->s->listing;
    size_t current = px_row_number(l, px_upcoming(k->r));
    size_t middle = line > 0 ? 0 : current;
    while (line > 0 && middle < l->rows.count && l->rows.items[middle].line < line)
        middle++;

    for (size_t i = 0; i < l->rows.count; i++)
        if (lists_all || (i + LISTED_AROUND >= middle && i <= middle + LISTED_AROUND))
            print_row(k->c, &l->rows.items[i], i == current);
    return true;
}

static bool info(call *k) {
    const px_counters *now = px_now(k->r);
    px_size mesh = k->s->job->run.mesh;
    for (px_cause cause = 0; cause < PX_CAUSE_COUNT; cause++)
        fprintf(k->c->out, "%s %" PRIu64 ", ", px_cause_names[cause], now->cycles[cause]);
    fprintf(k->c->out, "total %" PRIu64 "\n%" PRIu64 " instructions, %" PRIu64 " moves; ",
            now->total, now->instructions, now->moves);
    fprintf(k->c->out, "2(M+N) = %d; channel %d\n", 2 * (mesh.width + mesh.height),
            px_simulator_channel(k->r->simulator));
    return true;
}

static bool follow(call *k) {
    double at[2];
    px_size size = k->s->job->run.stores[0].size;
    if (!number_at(k, 0, 0, 0, size.width - 1, &at[0]) ||
        !number_at(k, 1, 0, 0, size.height - 1, &at[1]))
        return false;

    px_trail trail = px_follow(k->r, (px_point){(int)at[0], (int)at[1]});
    fprintf(k->c->out, "%s", px_describe_trail(&trail).text);
    free(trail.stops.items);

    px_loss loss;
    if (trail.is_lost && px_find_loss(k->r, trail.pixel, &loss, k->error))
        fprintf(k->c->out, "; pixel (%d, %d) overwrote it", loss.overwriter.x, loss.overwriter.y);
    fprintf(k->c->out, "\n");
    return true;
}

static bool quit(call *k) {
    k->c->has_quit = true;
    return true;
}

static bool help(call *k);

static const struct {
    const char *name, *letter, *usage, *summary;
    int least, most; /* words */
    bool (*run)(call *);
} commands[] = {
    {"step", "s", "[N|IDEA]", "run N instructions, or to the next region, line or turn", 0, 1,
     step},
    {"back", "u", "[N|IDEA]", "undo as much", 0, 1, back},
    {"continue", "c", "", "run to a breakpoint, a change that is watched, or the end", 0, 0, go_on},
    {"move", "m", "", "run to just before the next move", 0, 0, move},
    {"goto", "g", "CYCLE", "go to the instruction in progress then", 1, 1, go_to},
    {"restart", "r", "", "go to cycle 0", 0, 0, go_to},
    {"break", "b", "LINE", "stop before that line", 1, 1, add_breakpoint},
    {"watch", "w", "WHAT [X Y [W H]]", "stop when it changes", 1, 5, watch},
    {"delete", "d", "[LINE]", "remove a breakpoint; or all of them, and the watches", 0, 1,
     delete_stops},
    {"print", "p", "WHAT [X Y [W H]]", "show it as a grid", 1, 5, print},
    {"follow", "f", "X Y", "say where that pixel ends, and what overwrote it", 2, 2, follow},
    {"list", "l", "[LINE|all]", "show the program", 0, 1, list},
    {"info", "i", "", "show the counters", 0, 0, info},
    {"help", "?", "", "show this", 0, 1, help},
    {"quit", "q", "", "leave", 0, 0, quit},
};

static bool help(call *k) {
    for (size_t i = 0; i < PX_COUNT(commands); i++)
        fprintf(k->c->out, "%s  %-8s %-17s %s\n", commands[i].letter, commands[i].name,
                commands[i].usage, commands[i].summary);
    fprintf(k->c->out, "WHAT is a register or its name, a variable of C, a buffer (west, or west.1 "
                       "for its second\n"
                       "word), mem.N, picture, activity or traffic.\n"
                       "Add :i32, :u32, :f32, :i64 or :f64 to choose its type.\n");
    return true;
}

bool px_console_do(px_console *c, char *line, px_error *error) {
    static const char separators[] = " \t\r\n,()";
    line += px_byte_order_mark(line);
    line[strcspn(line, "#;")] = '\0';

    char *rest;
    call k = {c, c->session, &c->session->replay, .error = error};
    const char *name = strtok_r(line, separators, &rest);
    if (!name)
        return true;
    for (; k.count < MOST_WORDS; k.count++) {
        k.words[k.count] = strtok_r(NULL, separators, &rest);
        if (!k.words[k.count])
            break;
    }

    px_suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < PX_COUNT(commands); i++) {
        px_suggest(&suggestion, commands[i].name);
        if (!px_same_name(name, commands[i].name) && !px_same_name(name, commands[i].letter))
            continue;
        if (k.count < commands[i].least || k.count > commands[i].most)
            return px_misuse(error, "usage: %s %s", commands[i].name, commands[i].usage);
        return commands[i].run(&k);
    }
    return px_misuse(error, "unknown command '%.40s'%s", name,
                     suggestion.hint[0] ? suggestion.hint : "; try help");
}
