/* The page's files, in the place of io/ and of a machine's JSON. viewer/web/contents.c has put them
 * in the page already decoded: a file is a text, or the samples of a picture or of a sequence. */
#include "io/clips/clip.h"
#include "io/formats/formats.h"
#include "io/module.h"
#include "runtime/machine_file.h"
#include "viewer/web/module/boundary.h"

#include <stdlib.h>

typedef struct {
    int type, width, height, channels;
    int frames; /* 0 for a still picture */
} shape;

/* The text is the caller's to free. NULL or false if there is no such file. */
PX_IMPORT(readText) char *js_read_text(const char *path);
PX_IMPORT(readShape) bool js_read_shape(const char *path, shape *found);
PX_IMPORT(readSamples) void js_read_samples(const char *path, int frame, void *to, size_t bytes);

static bool refuse_missing(const char *path, px_error *error) {
    return px_fail(error, "cannot read %s: this page holds only the files that it was made with",
                   path);
}

bool px_read_file(const char *path, size_t limit, px_contents *contents, px_error *error) {
    *contents = (px_contents){path};
    char *text = js_read_text(path);
    if (!text)
        return refuse_missing(path, error);
    if (strlen(text) > limit) {
        free(text);
        return px_fail(error, "%s is too large: the limit is %zu bytes", path, limit);
    }

    *contents = (px_contents){path, text, strlen(text)};
    return true;
}

const void *px_load_module(const char *name, const char *purpose, px_error *error) {
    (void)name;
    px_raise(error, PX_ERROR_INPUT, "a web page cannot %s", purpose);
    return NULL;
}

bool px_is_same_file(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

static px_image *read_frame(const char *path, shape s, int frame, px_error *error) {
    px_size size = {s.width, s.height};
    px_image *image = px_image_allocate((px_type)s.type, size, s.channels, error);
    if (image)
        js_read_samples(path, frame, image->store.elements, px_store_bytes(&image->store));
    return image;
}

px_image *px_read_image(const char *path, px_text *notes, px_error *error) {
    (void)notes; /* they were given when the page was made */
    shape s;
    if (js_read_shape(path, &s))
        return read_frame(path, s, 0, error);
    refuse_missing(path, error);
    return NULL;
}

void px_add_file_note(px_text *notes, const char *path, const char *note) {
    px_text_add(notes, "%s: %s\n", path, note);
}

/* A machine's file has become a line of KEY=VALUE for each key. */
bool px_machine_load(const char *preset_or_path, px_machine *machine, px_error *error) {
    const px_machine *preset = px_find_preset(preset_or_path);
    *machine = preset ? *preset : px_default_machine;
    if (preset)
        return true;

    px_contents file;
    if (!px_read_file(preset_or_path, SIZE_MAX, &file, error))
        return px_misuse(error, "this page has no machine '%s'", preset_or_path);

    bool ok = true;
    char *rest = file.bytes;
    for (const char *line; ok && (line = strsep(&rest, "\n"));)
        ok = !*line || px_machine_override(machine, line, error);
    free(file.bytes);
    return ok;
}

/* The page holds only the frames that were asked for, so the range has been applied already. */
struct px_clip {
    const char *path;
    shape shape;
    int next;
};

px_clip *px_clip_open(const char *path, px_frame_range range, px_error *error) {
    (void)range;
    px_clip *clip = px_allocate(1, sizeof *clip, error);
    if (clip && !js_read_shape(path, &clip->shape)) {
        refuse_missing(path, error);
        free(clip);
        return NULL;
    }

    if (clip)
        clip->path = path;
    return clip;
}

void px_clip_close(px_clip *clip) {
    free(clip);
}

static int length_of(const px_clip *clip) {
    return PX_MAX(clip->shape.frames, 1);
}

bool px_clip_next(px_clip *clip, px_image **frame, px_error *error) {
    *frame = NULL;
    if (clip->next == length_of(clip))
        return true;
    *frame = read_frame(clip->path, clip->shape, clip->next++, error);
    return *frame != NULL;
}

bool px_clip_count(px_clip *clip, int *count, px_error *error) {
    (void)error;
    *count = length_of(clip) - clip->next;
    clip->next = length_of(clip);
    return true;
}

int px_clip_position(const px_clip *clip) {
    return clip->next - 1;
}

bool px_clip_is_still(const px_clip *clip) {
    return clip->shape.frames == 0;
}
