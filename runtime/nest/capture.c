#include "runtime/nest/capture.h"

#include "io/formats/formats.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_ELEMENTS = 1 << 26, FOLDED_WIDTH = 4096 };

static struct {
    const char *folder; /* NULL unless a capture is wanted */
    int line;
    long wanted;

    /* Nests take turns, since a pass counts only once its whole nest has run. */
    pthread_mutex_t lock;
    long counted, in_hand;
    char *program; /* of the wanted pass, if that is in the nest in hand */
    px_error failure;
} capture = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void read_request(void) {
    char *text = getenv(PX_CAPTURE_VARIABLE);
    if (!text)
        return;
    capture.line = (int)strtol(text, &text, 10);
    if (*text == ':')
        capture.wanted = strtol(text + 1, &text, 10);
    if (*text == ':' && capture.wanted > 0)
        capture.folder = text + 1;
}

bool px_is_capturing(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_request);
    return capture.folder != NULL;
}

void px_begin_capture(void) {
    if (!px_is_capturing())
        return;
    pthread_mutex_lock(&capture.lock);
    capture.in_hand = capture.counted;
}

static bool save_program(px_error *error) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" PX_CAPTURED_PROGRAM, capture.folder);
    px_draft draft = {0};
    bool ok = px_draft_open(&draft, path, error);
    if (ok)
        fputs(capture.program, draft.stream);
    ok = ok && px_draft_close(&draft, error) && px_draft_publish(&draft, error);
    px_draft_release(&draft);
    return ok;
}

void px_end_capture(bool has_run) {
    if (!px_is_capturing())
        return;
    if (has_run)
        capture.counted = capture.in_hand;

    if (capture.counted >= capture.wanted) {
        bool ok = capture.program && save_program(&capture.failure);
        fflush(stdout);
        if (!ok)
            fprintf(stderr, "pixmesh: %s\n", capture.failure.text);
        _exit(ok ? EXIT_SUCCESS : EXIT_FAILURE);
    }

    free(capture.program);
    capture.program = NULL;
    pthread_mutex_unlock(&capture.lock);
}

/* A loop within a time loop runs as a part of that one's nest. */
static bool is_of_wanted_loop(const px_nest_pass *pass) {
    char region[32];
    snprintf(region, sizeof region, "loop at line %d", capture.line);
    PX_EACH(in, pass->program->code)
        if (in->position.line == capture.line || (in->region && strcmp(in->region, region) == 0))
            return true;
    return capture.line == 0 || capture.line == pass->nest->line;
}

/* An open window may span gigabytes that do not exist, so only what the pass touches is kept. */
typedef struct {
    bool is_open;
    int64_t first, end; /* among its elements */
    char *before;       /* those, as they were when the pass began */
} touched_part;

static bool refuse_size(px_error *error) {
    return px_fail(error,
                   "an array of this loop has more than %d elements, which is too many to view",
                   MOST_ELEMENTS);
}

/* What lies beyond the part so far has not been written yet. */
static bool extend(touched_part *part, const px_store *store, int64_t first, int64_t end,
                   px_error *error) {
    if (!part->before)
        part->first = part->end = first;
    first = PX_MIN(first, part->first);
    end = PX_MAX(end, part->end);
    if (first == part->first && end == part->end)
        return true;
    if (end - first > MOST_ELEMENTS)
        return refuse_size(error);

    size_t size = px_types[store->type].size;
    char *wider = px_allocate((size_t)(end - first), size, error);
    if (!wider)
        return false;
    px_copy_unwatched(wider, (char *)store->elements + (size_t)first * size,
                      (size_t)(end - first) * size);
    if (part->before)
        memcpy(wider + (size_t)(part->first - first) * size, part->before,
               (size_t)(part->end - part->first) * size);

    free(part->before);
    *part = (touched_part){true, first, end, wider};
    return true;
}

/* Of the instruction that is about to run. */
static bool note_addresses(const px_nest_pass *pass, touched_part *parts, px_error *error) {
    const px_simulator *s = pass->simulator;
    const px_instruction *in = &pass->program->code.items[px_simulator_next_instruction(s)];
    if (!px_sends_addresses(in) || !parts[in->target].is_open)
        return true;

    const px_store *store = &pass->step->bindings.items[in->target].store;
    bool varies = px_varies(in->sources[0]) || px_varies(in->guard);
    px_size pes = varies ? px_simulator_planes(s)->size : (px_size){1, 1};
    int64_t first = INT64_MAX;
    int64_t end = 0;
    for (int y = 0; y < pes.height; y++) {
        for (int x = 0; x < pes.width; x++) {
            bool is_active = !in->guard.kind || ((uint32_t)px_simulator_peek(s, in->guard, x, y) !=
                                                 0) != in->guard_negated;
            int64_t element = (uint32_t)px_simulator_peek(s, in->sources[0], x, y);
            if (!is_active || element >= store->size.width)
                continue;
            first = PX_MIN(first, element);
            end = PX_MAX(end, element + 1);
        }
    }
    return end == 0 || extend(&parts[in->target], store, first, end, error);
}

/* Stops at each access to an open window. A failure of the capture's own does not stop the run. */
static bool run_watched(const px_nest_pass *pass, touched_part *parts, bool *stops, bool *is_kept) {
    const px_code *code = &pass->program->code;
    for (size_t i = 0; i < code->count; i++)
        stops[i] = px_sends_addresses(&code->items[i]) && parts[code->items[i].target].is_open;

    px_stop stop = {PX_FOREVER, 0};
    while (px_simulator_run_to(pass->simulator, stop, &pass->nest->why)) {
        if (px_simulator_finished(pass->simulator))
            return true;
        *is_kept = *is_kept && note_addresses(pass, parts, &capture.failure);
        stop = (px_stop){PX_FOREVER, PX_FOREVER, stops};
    }
    return false;
}

/* A long row of elements is folded, since a picture's sides have a limit. */
static px_image *copy_array(px_store store, px_error *error) {
    size_t count = px_area(store.size);
    if (count > MOST_ELEMENTS) {
        refuse_size(error);
        return NULL;
    }

    px_size size = count ? store.size : (px_size){1, 1};
    if (size.height == 1 && size.width > PX_LONGEST_SIDE)
        size = (px_size){FOLDED_WIDTH, (int)px_divide_up(count, FOLDED_WIDTH)};
    px_image *copy = px_image_allocate(store.type, size, 1, error);
    if (copy && count)
        px_copy_unwatched(copy->store.elements, store.elements, px_store_bytes(&store));
    return copy;
}

static bool is_open_window(const px_nest *nest, const px_binding *b) {
    return b->kind == PX_NEST_WINDOW && !b->length &&
           nest->arrays.items[b->array].flags & PX_NEST_OPEN;
}

/* The mailbox tells the program where each window begins, so that is all that has to change. */
static bool trim_windows(const px_nest_pass *pass, const touched_part *parts, uint64_t *mailbox,
                         px_pass_data *data) {
    for (size_t i = 0; i < pass->step->bindings.count; i++) {
        if (!parts[i].is_open)
            continue;
        int count = (int)(parts[i].end - parts[i].first);
        mailbox[PX_WORD_PORTS + 2 * i] += (uint64_t)parts[i].first;
        mailbox[PX_WORD_PORTS + 2 * i + 1] = (uint64_t)count;

        px_store part = {pass->program->arrays.items[i].type, {count, 1}, 1, parts[i].before};
        data->arrays[i] = copy_array(part, &capture.failure);
        if (!data->arrays[i])
            return false;
    }
    return true;
}

static void save(const px_nest_pass *pass, const px_pass_data *data) {
    const px_image *inputs[PX_MOST_ARRAYS + 1];
    capture.program = px_print_standalone(pass, data, inputs, &capture.failure);
    for (size_t i = 0; capture.program && inputs[i]; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, PX_CAPTURED_INPUT, capture.folder, i + 1);
        if (px_write_image(inputs[i], path, &capture.failure))
            continue;
        free(capture.program);
        capture.program = NULL;
    }
}

static bool capture_pass(const px_nest_pass *pass, uint64_t *mailbox, bool *stops) {
    px_nest *nest = pass->nest;
    memcpy(mailbox, nest->mailbox, nest->mailbox_words * sizeof *mailbox);
    px_pass_data data = {px_simulator_planes(pass->simulator)->size, mailbox};
    touched_part parts[PX_MOST_ARRAYS] = {0};
    bool is_kept = true;
    for (size_t i = 0; i < pass->step->bindings.count; i++) {
        const px_binding *b = &pass->step->bindings.items[i];
        parts[i].is_open = is_open_window(nest, b);
        if (!parts[i].is_open)
            data.arrays[i] = copy_array(b->store, &capture.failure);
        is_kept &= parts[i].is_open || data.arrays[i];
    }

    bool has_run = run_watched(pass, parts, stops, &is_kept);
    if (has_run && is_kept && trim_windows(pass, parts, mailbox, &data))
        save(pass, &data);

    for (size_t i = 0; i < PX_MOST_ARRAYS; i++) {
        free(parts[i].before);
        px_free_image(data.arrays[i]);
    }
    return has_run;
}

bool px_simulate_pass(const px_nest_pass *pass) {
    px_nest *nest = pass->nest;
    bool is_wanted =
        px_is_capturing() && is_of_wanted_loop(pass) && ++capture.in_hand == capture.wanted;
    if (!is_wanted)
        return px_simulator_run(pass->simulator, PX_FOREVER, &nest->why);

    uint64_t *mailbox = px_allocate(nest->mailbox_words, sizeof *mailbox, &nest->why);
    bool *stops = px_allocate(pass->program->code.count + 1, sizeof *stops, &nest->why);
    bool ok = mailbox && stops && capture_pass(pass, mailbox, stops);
    free(mailbox);
    free(stops);
    return ok;
}
