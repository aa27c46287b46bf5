#include "cli/against.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* So that nobody takes it for a mistake in the program that is being marked. */
static bool blame_reference(const px_comparison *m, px_error *error) {
    px_error cause = *error;
    if (cause.located)
        snprintf(error->text, sizeof error->text, "%.2500s\nin the program given to --against",
                 cause.text);
    else
        px_raise(error, cause.kind, "--against %s: %s", m->name, cause.message);
    return false;
}

bool px_prepare_marking(px_comparison *m, const px_command_line *line, px_error *error) {
    if (!m->name)
        return true;
    if (!m->job) {
        m->file = px_read_input(m->name, error);
        return m->file || blame_reference(m, error);
    }

    bool ok = true;
    PX_EACH(image, line->images)
        ok = ok && px_job_add_input(m->job, *image, error);
    px_progress_show("simulating the reference", &m->job->progress, "cycles");
    return (ok && px_job_run(m->job, error)) || blame_reference(m, error);
}

/* A double would round the largest integers. */
static long double exact_sample(const px_image *image, size_t index) {
    px_type type = image->store.type;
    uint64_t bits = px_element_read(type, image->store.elements, index);
    if (type == PX_TYPE_U64)
        return (long double)bits;
    return type == PX_TYPE_I64 ? (long double)(int64_t)bits : px_number(type, bits);
}

/* Two results of one shape. */
typedef struct {
    const px_image *made, *expected;
    bool is_clipped; /* the reference is a picture file, which takes the result as levels */
    bool is_text;    /* it is a CSV file, which gives a float only the digits that a float needs */
} pair;

static long double made_sample(const pair *p, size_t index) {
    long double sample = exact_sample(p->made, index);
    if (!p->is_clipped)
        return sample;
    return fmin(fmax(rint((double)sample), 0), px_types[p->made->level_type].most);
}

/* Values count, and not their types. NaN equals NaN. */
static bool is_same_sample(const pair *p, size_t index) {
    long double made = made_sample(p, index);
    long double expected = exact_sample(p->expected, index);
    px_type type = p->made->store.type;
    if (p->made->columns)
        type = p->made->columns[index % (size_t)p->made->store.size.width].type;

    if (p->is_text && type == PX_TYPE_F32)
        expected = (float)expected;
    return made == expected || (isnan(made) && isnan(expected));
}

static const char *spelt(long double value, char text[32]) {
    bool is_whole = value == floorl(value) && fabsl(value) <= 0x1p64L;
    if (is_whole)
        snprintf(text, 32, "%.0Lf", value);
    else
        snprintf(text, 32, "%.*Lg", value == (float)value ? 9 : 17, value);
    return text;
}

static void note_first(px_comparison *m, const pair *p, size_t index) {
    px_size size = p->made->store.size;
    int x = (int)(index % (size_t)size.width);
    int y = (int)(index / (size_t)size.width % (size_t)size.height);
    int channel = (int)(index / px_area(size));

    px_text place = {0};
    if (m->is_list) {
        const char *column = p->made->columns[x].name;
        m->first = json_pack("{s:i, s:s}", "row", y, "column", column);
        px_text_add(&place, "row %d, whose %s", y, column);
    } else {
        m->first = json_pack("{s:i, s:i, s:i}", "x", x, "y", y, "channel", channel);
        px_text_add(&place,
                    p->made->store.channels > 1 ? "(%d, %d), whose channel %d" : "(%d, %d), which",
                    x, y, channel);
    }

    char frame[32] = "";
    if (m->frames > 0) {
        json_object_set_new(m->first, "frame", json_integer(m->frames - 1));
        snprintf(frame, sizeof frame, "in frame %d ", m->frames - 1);
    }
    snprintf(m->difference, sizeof m->difference, "the first is %sat %s is %s and should be %s",
             frame, place.failed ? "" : place.characters.items,
             spelt(made_sample(p, index), (char[32]){0}),
             spelt(exact_sample(p->expected, index), (char[32]){0}));
    free(place.characters.items);
}

/* A pixel's samples lie a channel apart, and a row's side by side. */
static void count_differences(px_comparison *m, const pair *p) {
    const px_store *store = &p->made->store;
    size_t units = m->is_list ? (size_t)store->size.height : px_area(store->size);
    size_t samples = (size_t)(m->is_list ? store->size.width : store->channels);

    for (size_t unit = 0; unit < units; unit++) {
        for (size_t sample = 0; sample < samples; sample++) {
            size_t index = m->is_list ? unit * samples + sample : sample * units + unit;
            if (is_same_sample(p, index))
                continue;
            if (m->differing++ == 0)
                note_first(m, p, index);
            break;
        }
    }
    m->compared += units;
}

static const char *shape_of(const px_image *image, bool is_list, char text[64]) {
    const px_store *store = &image->store;
    if (is_list)
        snprintf(text, 64, "a list of %d rows and %d columns", store->size.height,
                 store->size.width);
    else
        snprintf(text, 64, "%dx%d pixels of %d channel%s", store->size.width, store->size.height,
                 store->channels, store->channels == 1 ? "" : "s");
    return text;
}

static void compare(px_comparison *m, const px_image *made, const px_image *expected) {
    m->is_list = made->columns != NULL;
    bool expects_list =
        m->job ? expected->columns != NULL : m->is_list && expected->store.channels == 1;
    const px_store *a = &made->store;
    const px_store *b = &expected->store;
    if (a->size.width != b->size.width || a->size.height != b->size.height ||
        a->channels != b->channels || m->is_list != expects_list) {
        if (!m->differs_in_shape)
            snprintf(m->difference, sizeof m->difference, "it is %s, and should be %s",
                     shape_of(made, m->is_list, (char[64]){0}),
                     shape_of(expected, expects_list, (char[64]){0}));
        m->differs_in_shape = true;
        return;
    }

    const char *extension = px_extension(m->name);
    bool is_text = px_same_name(extension, "csv");
    bool is_picture = !m->job && !is_text && !px_same_name(extension, "npy") &&
                      (b->type == PX_TYPE_U8 || b->type == PX_TYPE_U16);
    m->is_stretched |= is_picture && !px_picture_type(made);
    if (!m->differs_in_shape)
        count_differences(m, &(pair){made, expected, is_picture && made->level_type, is_text});
}

void px_mark_picture(px_comparison *m, const px_job *job) {
    if (m->name)
        compare(m, px_job_output(job, NULL), m->job ? px_job_output(m->job, NULL) : m->file);
}

bool px_prepare_marking_of_clip(px_comparison *m, const px_footage *footage, px_error *error) {
    if (!m->name)
        return true;
    if (m->job)
        return px_feed_open(&m->feed, footage, m->job, error) || blame_reference(m, error);

    m->clip = px_clip_open(m->name, PX_ALL_FRAMES, error);
    return m->clip || blame_reference(m, error);
}

static bool next_reference(px_comparison *m, bool *has_ended, px_error *error) {
    if (m->job)
        return px_feed_next(&m->feed, has_ended, error) &&
               (*has_ended || px_feed_run(&m->feed, error));

    px_image_free(m->file);
    m->file = NULL;
    bool ok = px_clip_next(m->clip, &m->file, error);
    *has_ended = !m->file;
    return ok;
}

static void note_other_length(px_comparison *m, const char *more_or_fewer) {
    if (!m->differs_in_shape)
        snprintf(m->difference, sizeof m->difference, "it has %s frames", more_or_fewer);
    m->differs_in_shape = true;
}

bool px_mark_frame(px_comparison *m, const px_job *job, px_error *error) {
    bool has_ended;
    if (!m->name || (m->clip && m->differs_in_shape))
        return true;
    if (!next_reference(m, &has_ended, error))
        return blame_reference(m, error);

    m->frames++;
    if (has_ended)
        note_other_length(m, "more");
    else
        px_mark_picture(m, job);
    return true;
}

bool px_end_marking_of_clip(px_comparison *m, px_error *error) {
    if (m->job)
        return px_job_end_frames(m->job, error) || blame_reference(m, error);

    bool has_ended = true;
    if (m->clip && !m->differs_in_shape && !next_reference(m, &has_ended, error))
        return blame_reference(m, error);
    if (!has_ended)
        note_other_length(m, "fewer");
    return true;
}

static uint64_t cycles_of(const px_job *job) {
    return (uint64_t)json_integer_value(px_report_value(job->run.report, "cycles.total"));
}

bool px_report_marking(const px_comparison *m, px_job *job, px_error *error) {
    if (!m->name)
        return true;

    json_t *against =
        json_pack("{s:o, s:b}", "name", px_json_text(m->name), "equal", !*m->difference);
    json_object_set_new(against, "cycles", m->job ? px_json_count(cycles_of(m->job)) : json_null());
    json_object_set_new(against, "differing",
                        m->differs_in_shape ? json_null() : px_json_count(m->differing));
    json_object_set(against, "first", m->first && !m->differs_in_shape ? m->first : json_null());

    px_run *run = &job->run;
    json_object_set_new(run->report, "against", against);
    free(run->report_text);
    run->report_text = px_finish_report(run->report, &(px_totals){.seconds = run->seconds});
    return run->report_text || px_out_of_memory(error);
}

bool px_give_mark(const px_comparison *m, const px_job *job, FILE *stream, px_error *error) {
    if (!m->name)
        return true;

    const char *units = m->is_list ? "rows" : "pixels";
    if (stream) {
        fprintf(stream, "against %s: ", m->name);
        if (m->differs_in_shape)
            fprintf(stream, "another shape");
        else if (m->differing)
            fprintf(stream, "%s of %s %s differ", PX_GROUPED(m->differing), PX_GROUPED(m->compared),
                    units);
        else
            fprintf(stream, "all %s %s are equal", PX_GROUPED(m->compared), units);

        fprintf(stream, "; this takes %s cycles", PX_GROUPED(cycles_of(job)));
        if (m->job)
            fprintf(stream, ", and %s takes %s", m->name, PX_GROUPED(cycles_of(m->job)));
        fprintf(stream, "\n");
        fflush(stream); /* so that the error follows it on a terminal */
    }

    if (m->differs_in_shape)
        return px_fail(error, "the result differs from %s: %s", m->name, m->difference);
    return !m->differing ||
           px_fail(error, "%" PRIu64 " of %" PRIu64 " %s differ from %s; %s%s", m->differing,
                   m->compared, units, m->name, m->difference,
                   m->is_stretched
                       ? ". A picture file cannot hold these values; compare with a .npy file"
                       : "");
}

void px_marking_free(px_comparison *m) {
    px_feed_close(&m->feed);
    px_clip_close(m->clip);
    px_image_free(m->file);
    json_decref(m->first);
}
