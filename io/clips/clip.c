/* Chooses a reader by the file's contents, takes the range, and checks that the frames agree. */
#define _GNU_SOURCE /* for memmem */ /* NOLINT(bugprone-reserved-identifier) */
#include "io/clips/clip.h"

#include "io/clips/numbered.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

struct px_clip {
    px_contents file; /* mapped; or only a path, for numbered files */
    const px_frame_reader *reader;
    px_playback playback;
    px_frame_range range; /* with no negative numbers */
    int next;             /* the number of the frame */
    px_store shape;       /* of the first frame that was given */
};

static bool parse_bound(const char *text, char terminator, int *bound) {
    if (*text == terminator)
        return true;
    char *end;
    long number = strtol(text, &end, 10);
    *bound = (int)PX_MAX(PX_MIN(number, INT32_MAX), -INT32_MAX);
    return end > text && *end == terminator;
}

bool px_parse_frame_range(const char *text, px_frame_range *range, px_error *error) {
    const char *colon = strchr(text, ':');
    *range = PX_ALL_FRAMES;
    if (colon && parse_bound(text, ':', &range->first) && parse_bound(colon + 1, '\0', &range->end))
        return true;
    return px_misuse(error, "--frames takes A:B, such as 10:20, :100 or -5:, not '%s'", text);
}

/* Numbered files, and a single picture, as readers */

typedef struct {
    px_pattern pattern;
    int next, last;
} numbered_files;

static bool start_numbered(px_playback *p) {
    numbered_files *files = p->own = px_allocate(1, sizeof *files, p->reading.error);
    return files && px_parse_pattern(p->reading.file->path, &files->pattern) &&
           px_find_numbers(&files->pattern, &files->next, &files->last, p->reading.error);
}

static bool next_numbered(px_playback *p) {
    numbered_files *files = p->own;
    p->has_ended = files->next > files->last;
    if (p->has_ended)
        return true;

    char path[PATH_MAX];
    px_numbered_path(&files->pattern, files->next++, path);
    if (p->is_skipping)
        return access(path, F_OK) == 0 ||
               px_fail(p->reading.error, "cannot read %s: %s", path, strerror(errno));
    p->reading.image = px_read_image(path, NULL, p->reading.error);
    return p->reading.image != NULL;
}

static void stop_numbered(px_playback *p) {
    free(p->own);
}

/* As an animated PNG does, or a sequence that was written as a table. */
static bool hides_frames(const px_reading *reading, const px_image *first) {
    static const char second_frame[] = "\n# frame: 1";
    const px_contents *file = reading->file;
    if (strcmp(reading->format, "table") == 0)
        return memmem(file->bytes, file->length, second_frame, strlen(second_frame)) != NULL;
    return first->note && strcmp(first->note, PX_MORE_PICTURES) == 0;
}

static bool start_still(px_playback *p) {
    const px_reading *reading = &p->reading;
    p->own = px_read_image(reading->file->path, NULL, reading->error);
    if (p->own && hides_frames(reading, p->own))
        return px_fail(reading->error,
                       "%s holds several frames, but a %s file cannot be read as a sequence; use a "
                       "video file, a GIF, a TIFF, a .npy or numbered files",
                       reading->file->path, reading->format);
    return p->own != NULL;
}

static bool next_still(px_playback *p) {
    p->reading.image = p->own;
    p->has_ended = !p->own;
    p->own = NULL;
    return true;
}

static void stop_still(px_playback *p) {
    px_free_image(p->own);
}

static const px_frame_reader numbered_reader = {start_numbered, next_numbered, stop_numbered};
static const px_frame_reader still_reader = {start_still, next_still, stop_still};

/* The clip */

static const px_frame_reader *reader_of(const char *codec_name, px_error *error) {
    const px_codec *codec = px_load_codec(codec_name, error);
    return codec ? codec->frames : NULL;
}

static const px_frame_reader *choose_reader(px_clip *clip, px_error *error) {
    const char *path = clip->file.path;
    if (access(path, F_OK) != 0 && px_parse_pattern(path, &(px_pattern){0}))
        return &numbered_reader;
    if (!px_map_file(path, &clip->file, error))
        return NULL;

    const char *format = clip->playback.reading.format = px_image_format_of(&clip->file);
    if (px_is_npy(&clip->file))
        return &px_npy_frames;
    if (px_is_tiff(&clip->file))
        return reader_of("tiff", error);
    if (px_is_gif(&clip->file))
        return reader_of("gif", error);
    if (format)
        return &still_reader;

    clip->playback.reading.format = "video";
    return reader_of("video", error);
}

static px_clip *open_whole(const char *path, px_error *error) {
    px_clip *clip = px_allocate(1, sizeof *clip, error);
    if (!clip)
        return NULL;

    clip->file.path = path;
    clip->range = PX_ALL_FRAMES;
    clip->playback.reading = (px_reading){.file = &clip->file, .error = error};
    clip->reader = choose_reader(clip, error);
    if (clip->reader && clip->reader->start(&clip->playback))
        return clip;
    px_clip_close(clip);
    return NULL;
}

px_clip *px_clip_open(const char *path, px_frame_range range, px_error *error) {
    px_clip *clip = open_whole(path, error);
    if (!clip || px_clip_is_still(clip))
        return clip;

    /* A video file's own count of its frames may be absent or wrong, so it is read twice. */
    if (range.first < 0 || range.end < 0) {
        int count;
        bool is_counted = px_clip_count(clip, &count, error);
        px_clip_close(clip);
        clip = is_counted ? open_whole(path, error) : NULL;
        range.first = range.first < 0 ? PX_MAX(count + range.first, 0) : range.first;
        range.end = range.end < 0 ? PX_MAX(count + range.end, 0) : range.end;
    }
    if (clip)
        clip->range = range;
    return clip;
}

void px_clip_close(px_clip *clip) {
    if (!clip)
        return;
    if (clip->reader)
        clip->reader->stop(&clip->playback);
    px_unmap_file(&clip->file);
    free(clip);
}

/* Leaves the frame in the playback, unless it skips it or meets the end. */
static bool advance(px_clip *clip, bool is_skipping, px_error *error) {
    px_playback *playback = &clip->playback;
    px_reading *reading = &playback->reading;
    playback->has_ended |= PX_MAX(clip->next, clip->range.first) >= clip->range.end;
    *reading = (px_reading){reading->file, reading->format, .error = error};
    if (playback->has_ended)
        return true;

    playback->is_skipping = is_skipping;
    bool ok = clip->reader->next(playback) &&
              (is_skipping || playback->has_ended || px_turn_upright(reading));
    px_release_mapped_pages(&clip->file);
    if (!ok || is_skipping) {
        px_free_image(reading->image);
        reading->image = NULL;
    }
    if (!ok) {
        px_error cause = *error;
        return px_fail(error, "frame %d: %s", clip->next, cause.message);
    }

    clip->next += !playback->has_ended;
    return true;
}

static bool skip_to_range(px_clip *clip, px_error *error) {
    while (clip->next < clip->range.first && !clip->playback.has_ended)
        if (!advance(clip, true, error))
            return false;
    return true;
}

static bool is_like_first(px_clip *clip, const px_store *own, px_error *error) {
    const px_store *first = &clip->shape;
    if (!first->type)
        clip->shape = *own;

    if (own->size.width != first->size.width || own->size.height != first->size.height)
        return px_fail(error, "frame %d of %s is %dx%d, but the frames before it are %dx%d",
                       px_clip_position(clip), clip->file.path, own->size.width, own->size.height,
                       first->size.width, first->size.height);
    if (own->type != first->type || own->channels != first->channels)
        return px_fail(
            error, "frame %d of %s has %d channel%s of %s, but the frames before it have %d of %s",
            px_clip_position(clip), clip->file.path, own->channels, own->channels == 1 ? "" : "s",
            px_types[own->type].name, first->channels, px_types[first->type].name);
    return true;
}

bool px_clip_next(px_clip *clip, px_image **frame, px_error *error) {
    *frame = NULL;
    if (!skip_to_range(clip, error) || !advance(clip, false, error))
        return false;

    px_image *image = clip->playback.reading.image;
    if (image && !is_like_first(clip, &image->store, error)) {
        px_free_image(image);
        return false;
    }
    *frame = image;
    return true;
}

bool px_clip_count(px_clip *clip, int *count, px_error *error) {
    bool ok = skip_to_range(clip, error);
    int start = clip->next;
    while (ok && !clip->playback.has_ended)
        ok = advance(clip, true, error);
    *count = clip->next - start;
    return ok;
}

int px_clip_position(const px_clip *clip) {
    return clip->next - 1;
}

double px_clip_rate(const px_clip *clip) {
    return clip->playback.rate;
}

bool px_clip_is_still(const px_clip *clip) {
    return clip->reader == &still_reader;
}
