/* Which files a program reads is known only to whatever compiles it. So its job is prepared once
 * more while the reads are observed, and each file that is read goes into the page, decoded. */
#include "viewer/web/contents.h"

#include "io/formats/formats.h"
#include "isa/assembly.h"
#include "runtime/machine_file.h"

typedef struct {
    json_t *files; /* by path */
    size_t sample_bytes;
    bool has_failed; /* in an observer, which cannot say so itself */
    px_error *error;
} packing;

/* JSON is UTF-8, but names and comments can be any bytes. Only lines that must be are changed. */
static json_t *json_of_text(const char *text) {
    json_t *string = json_string(text);
    char *copy = string ? NULL : strdup(text);
    for (char *line = copy; line && *line;) {
        size_t length = strcspn(line, "\r\n");
        char end = line[length];
        line[length] = '\0';
        px_make_legible(line);
        line[length] = end;
        line += end ? length + 1 : length;
    }

    if (copy)
        string = json_string(copy);
    free(copy);
    return string;
}

static json_t *json_of_bytes(const unsigned char *bytes, size_t count) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    size_t length = px_divide_up(count * 8, 6); /* browsers need no padding */
    char *text = malloc(length + 1);
    for (size_t i = 0; text && i < length; i++) {
        size_t first = i * 6 / 8;
        unsigned pair = (unsigned)bytes[first] << 8 | (first + 1 < count ? bytes[first + 1] : 0);
        text[i] = digits[pair >> (10 - i * 6 % 8) & 63];
    }

    json_t *string = text ? json_stringn_nocheck(text, length) : NULL;
    free(text);
    return string;
}

/* Takes the file over. */
static bool add_file(packing *p, const char *path, json_t *file) {
    json_t *key = json_of_text(path);
    bool ok = json_object_set_new(p->files, json_string_value(key), file) == 0;
    json_decref(key);
    return ok || px_out_of_memory(p->error);
}

static bool add_text(packing *p, const char *path, const char *text) {
    return add_file(p, path, text ? json_pack("{s:o}", "text", json_of_text(text)) : NULL);
}

static bool has_room_for(const packing *p, size_t bytes) {
    return p->sample_bytes + bytes <= PX_MOST_PAGE_SAMPLE_BYTES ||
           px_fail(p->error, "a page holds at most %d MB of pictures; shrink them with --fit",
                   PX_MOST_PAGE_SAMPLE_BYTES >> 20);
}

/* A sequence has its frames one after another. A still picture has 0 `frames`. */
static bool add_samples(packing *p, const char *path, px_store store, int frames) {
    size_t bytes = px_store_bytes(&store) * (size_t)PX_MAX(frames, 1);
    if (!has_room_for(p, bytes))
        return false;

    p->sample_bytes += bytes;
    return add_file(p, path,
                    json_pack("{s:i, s:i, s:i, s:i, s:i, s:o}", "type", store.type, "width",
                              store.size.width, "height", store.size.height, "channels",
                              store.channels, "frames", frames, "samples",
                              json_of_bytes(store.elements, bytes)));
}

static bool has_file(const packing *p, const char *path) {
    return json_object_get(p->files, path) != NULL;
}

/* Whatever is neither a program nor a picture is of no use to the page. */
static void add_file_as_read(void *context, const px_contents *file) {
    static const char *const programs[] = {"pxs", "pipe", NULL};
    packing *p = context;
    if (p->has_failed || has_file(p, file->path))
        return;

    if (px_find_name(programs, px_extension(file->path)) >= 0) {
        p->has_failed = !add_text(p, file->path, file->bytes);
        return;
    }
    px_image *image = px_decode_image(file, &(px_error){0});
    p->has_failed = image && !add_samples(p, file->path, image->store, 0);
    px_free_image(image);
}

/* The page reads no JSON of a machine's, so it gets one as its keys. */
static bool add_machine(packing *p, px_settings settings) {
    const char *name = px_setting_text(settings, px_job_options[PX_OPTION_MACHINE].name);
    px_machine machine;
    if (!name || px_find_preset(name))
        return true;
    if (!px_machine_load(name, &machine, p->error))
        return false;

    char *text = px_machine_as_settings(&machine);
    bool ok = add_file(p, name, json_pack("{s:s, s:b}", "text", text, "isMachine", true));
    free(text);
    return ok;
}

static bool needs_compiler(const px_subject *subject) {
    return !subject->assembly && px_same_name(px_extension(subject->program), "c");
}

/* A page has no C compiler, so it gets the assembly that was made, with the source inside. */
static bool add_listing(packing *p, const char *path, const px_program *program) {
    char *listing = px_print_with_source(program);
    bool ok = add_text(p, path, listing);
    free(listing);
    return ok;
}

static bool add_files_of(packing *p, const px_subject *subject, const char *listing_path) {
    px_observe_reads(add_file_as_read, p);
    px_job *job = px_open_job_of(subject, p->error);
    bool ok = job && px_describe_job(job, subject, p->error) &&
              px_job_build(job, px_job_wanted(job), p->error) && px_place_arrays(job, p->error);
    px_observe_reads(NULL, NULL);

    ok = ok && (!needs_compiler(subject) || add_listing(p, listing_path, job->run.program));
    px_job_free(job);
    return ok && !p->has_failed && add_machine(p, subject->settings);
}

/* Lessons */

/* A photograph may be large, and a lesson uses little of it. So the page holds only what each setup
 * has made of one. */
static bool add_setup(packing *p, const px_scene *s, const px_setup *setup, size_t number) {
    px_image *picture = px_picture_for(setup, &s->sources, p->error);
    px_subject subject = px_subject_of(setup, &s->sources, &picture);
    bool is_drawn =
        !setup->picture.text || px_find_name(px_picture_names, setup->picture.text) >= 0;
    bool is_held = !is_drawn || s->sources.own_picture;

    const char *lesson = s->lesson->source.name;
    bool ok = picture && add_files_of(p, &subject, px_held_path(lesson, "program", number).text) &&
              (!is_held ||
               add_samples(p, px_held_path(lesson, "picture", number).text, picture->store, 0));
    px_free_image(picture);
    return ok;
}

static json_t *pack_lesson(packing *p, const px_scene *s) {
    const px_lesson *lesson = s->lesson;
    bool ok =
        add_text(p, lesson->source.name, lesson->source.text) && add_setup(p, s, &lesson->setup, 0);
    for (size_t i = 0; ok && i < lesson->exercises.count; i++)
        ok = add_setup(p, s, &lesson->exercises.items[i].setup, i + 1);
    return ok ? json_pack("{s:o}", "lesson", json_of_text(lesson->source.name)) : NULL;
}

/* Programs */

typedef struct {
    px_store shape;
    PX_VECTOR(char) bytes;
    int count;
} reel;

/* Takes the frame over. */
static bool add_to_reel(packing *p, reel *r, px_image *frame, int side) {
    px_image *small = side ? px_image_shrink(frame, side, p->error) : frame;
    size_t bytes = small ? px_store_bytes(&small->store) : 0;
    bool ok = small && has_room_for(p, r->bytes.count + bytes) &&
              (PX_RESERVE(r->bytes, r->bytes.count + bytes) || px_out_of_memory(p->error));
    if (ok) {
        memcpy(r->bytes.items + r->bytes.count, small->store.elements, bytes);
        r->bytes.count += bytes;
        r->shape = small->store;
        r->shape.elements = r->bytes.items;
        r->count++;
    }

    if (small != frame)
        px_free_image(small);
    px_free_image(frame);
    return ok;
}

static bool add_clip(packing *p, const char *name, const px_footage *footage, size_t number) {
    px_clip *clip = px_clip_open(footage->paths[number], footage->range, p->error);
    reel r = {0};
    px_image *frame = NULL;
    bool ok = clip && px_clip_next(clip, &frame, p->error);
    while (ok && frame)
        ok = add_to_reel(p, &r, frame, footage->longest_side) &&
             px_clip_next(clip, &frame, p->error);

    ok = ok && add_samples(p, name, r.shape, px_clip_is_still(clip) ? 0 : r.count);
    px_clip_close(clip);
    free(r.bytes.items);
    return ok;
}

static bool add_inputs(packing *p, const px_scene *s, json_t *names) {
    const px_job *job = s->player.session->job;
    bool ok = true;
    for (size_t i = 0; ok && i < job->inputs.count; i++) {
        px_string name = px_string_of("input %zu", i + 1);
        json_array_append_new(names, json_string(name.text));
        if (s->subject.footage)
            ok = add_clip(p, name.text, &s->player.session->feed.footage, i);
        else
            ok = add_samples(p, name.text, job->inputs.items[i]->store, 0);
    }
    return ok;
}

/* The host's own settings mean nothing in a page, and a listing has its parameters built in. */
static json_t *json_of_settings(const px_job *job, bool is_listing) {
    static const char *const of_the_host[] = {"threads", "repeat", NULL};
    json_t *list = json_array();
    PX_EACH(setting, job->settings) {
        bool is_built_in = is_listing && px_find_parameter(job->parameters, setting->name);
        if (setting->text && !is_built_in && px_find_name(of_the_host, setting->name) < 0)
            json_array_append_new(list, json_pack("[o, o]", json_of_text(setting->name),
                                                  json_of_text(setting->text)));
    }
    return list;
}

static json_t *pack_program(packing *p, const px_scene *s, json_t *inputs) {
    const px_job *job = s->player.session->job;
    px_subject subject = s->subject;
    subject.inputs = (px_image *const *)job->inputs.items; /* for a sequence, its last frame */
    subject.input_count = job->inputs.count;

    /* A loop that was taken from a running program is assembly already, but has no file. */
    bool is_listing = needs_compiler(&subject) || subject.assembly;
    px_passage listing_path = {""};
    px_say(&listing_path, "%s.pxs", job->run.program->name);
    if (!add_inputs(p, s, inputs) || !add_files_of(p, &subject, listing_path.text) ||
        (subject.assembly && !add_text(p, listing_path.text, subject.assembly)))
        return NULL;

    json_t *program = json_of_text(is_listing ? listing_path.text : subject.program);
    return json_pack("{s:o, s:o, s:o?}", "program", program, "settings",
                     json_of_settings(job, needs_compiler(&subject)), "output",
                     subject.output ? json_of_text(subject.output) : NULL);
}

/* An overwriter is found again from the pixel that it overwrote. */
static json_t *json_of_view(const px_scene *s, const char *layer) {
    bool shows_overwriter = s->victim.stops.count > 0;
    px_point pixel = shows_overwriter ? s->victim.pixel : s->trail.pixel;
    return json_pack("{s:I, s:o, s:f, s:o*, s:b, s:s}", "step",
                     (json_int_t)px_now(&s->player.session->replay)->steps, "layer",
                     json_of_text(layer), "zoom", s->zoom, "pixel",
                     s->has_selection ? json_pack("[i, i]", pixel.x, pixel.y) : NULL,
                     "showsOverwriter", shows_overwriter, "panel", px_panel_names[s->panel]);
}

/* Pairs, since a path may be any name at all, even one that JavaScript's objects have already. */
static json_t *list_files(const packing *p) {
    json_t *list = json_array();
    const char *path;
    json_t *file;
    json_object_foreach(p->files, path, file)
        json_array_append_new(list, json_pack("[s, O]", path, file));
    return list;
}

static char *print_contents(packing *p, const px_scene *s, const char *layer) {
    const px_session *session = s->player.session;
    const px_replay *r = &session->replay;
    json_t *inputs = json_array();
    json_t *work = s->lesson ? pack_lesson(p, s) : pack_program(p, s, inputs);
    if (!work) {
        json_decref(inputs);
        return NULL;
    }

    json_t *contents = json_pack(
        "{s:o, s:o, s:o, s:o, s:i, s:I, s:o}", "title", json_of_text(px_scene_title(s)), "work",
        work, "view", json_of_view(s, layer), "inputs", inputs, "frames", session->feed.given,
        "cycles", (json_int_t)(r->fault.kind ? 0 : r->total.total), "files", list_files(p));
    char *text = json_dumps(contents, JSON_COMPACT | JSON_ENSURE_ASCII);
    json_decref(contents);
    if (!text)
        px_raise(p->error, PX_ERROR_INPUT, "out of memory");
    return text;
}

bool px_export_page(const px_scene *s, const char *layer, FILE *stream, px_error *error) {
    if (!s->player.session)
        return px_write_page(NULL, stream, error);

    packing p = {json_object(), .error = error};
    char *contents = print_contents(&p, s, layer);
    json_decref(p.files);
    bool ok = contents && px_write_page(contents, stream, error);
    free(contents);
    return ok;
}
