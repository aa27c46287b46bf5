#include "io/clips/recorder.h"

#include <errno.h>
#include <stdlib.h>

enum { USUAL_RATE = 25 };

static bool is_tiff(const char *path) {
    return px_same_name(px_extension(path), "tif") || px_same_name(px_extension(path), "tiff");
}

static const px_frame_writer *array_writer_for(const char *path) {
    if (px_same_name(px_extension(path), "npy"))
        return &px_npy_recorder;
    return px_same_name(px_extension(path), "csv") ? &px_csv_recorder : NULL;
}

static const char *codec_for(const char *path) {
    static const char *const video_extensions[] = {"mp4", "m4v",  "mov", "mkv",
                                                   "avi", "webm", "y4m", NULL};
    if (px_find_name(video_extensions, px_extension(path)) >= 0)
        return "video";
    if (is_tiff(path))
        return "tiff";
    return px_same_name(px_extension(path), "gif") ? "gif" : NULL;
}

bool px_recorder_choose(px_recorder *recorder, const char *path, bool is_list, px_error *error) {
    *recorder = (px_recorder){.recording.path = path};
    if (px_parse_pattern(path, &recorder->pattern)) {
        recorder->format = px_format_for(path, is_list, error);
        return recorder->format != NULL;
    }

    recorder->writer = array_writer_for(path);
    if (recorder->writer)
        return true;
    if (is_list)
        return px_format_for(path, is_list, error) != NULL; /* which says what would do */
    if (!codec_for(path))
        return px_misuse(
            error,
            "%s cannot hold a sequence: number the files, as in frame%%04d.png, or end "
            "the name in .mp4, .mov, .mkv, .avi, .webm, .y4m, .gif, .tif, .npy or .csv",
            path);

    const px_codec *codec = px_load_codec(codec_for(path), error);
    recorder->writer = codec ? codec->recorder : NULL;
    return codec != NULL;
}

static bool add_file(px_recorder *recorder, const px_image *frame, px_error *error) {
    FILE *stream = px_numbered_add(recorder->files, error);
    if (!stream)
        return false;

    bool ok = px_encode_image(recorder->format, frame, stream, error);
    bool has_failed = ferror(stream);
    has_failed |= fclose(stream) != 0;
    if (ok && has_failed)
        return px_fail(error, "cannot write %s: %s", recorder->pattern.text, strerror(errno));
    return ok;
}

static bool add_picture(px_recorder *recorder, const px_image *frame, px_error *error) {
    if (!recorder->writer)
        return add_file(recorder, frame, error);

    const px_recording *recording = &recorder->recording;
    if (!recorder->writer->add(&recorder->recording, frame))
        return false;
    return !ferror(recording->stream) ||
           px_fail(error, "cannot write %s: %s", recording->path, strerror(errno));
}

static bool add_list(px_recorder *recorder, const px_image *list, px_error *error) {
    size_t width = (size_t)list->store.size.width;
    px_size size = {list->store.size.width + 1, list->store.size.height};
    px_column *columns = px_allocate(width + 1, sizeof *columns, error);
    px_image *table = columns ? px_image_allocate(PX_TYPE_F64, size, 1, error) : NULL;
    if (!table) {
        free(columns);
        return false;
    }

    columns[0] = (px_column){"frame", PX_TYPE_I32};
    memcpy(columns + 1, list->columns, width * sizeof *columns);
    table->columns = columns;

    const double *from = list->store.elements;
    double *to = table->store.elements;
    for (int row = 0; row < size.height; row++, from += width, to += width + 1) {
        to[0] = recorder->recording.frames;
        memcpy(to + 1, from, width * sizeof *to);
    }

    bool ok = add_picture(recorder, table, error);
    px_free_image(table);
    free(columns);
    return ok;
}

static const char *loss_in(const px_recorder *recorder, const px_image *frame) {
    if (recorder->writer == &px_npy_recorder || recorder->writer == &px_csv_recorder)
        return NULL;
    if (recorder->format)
        return px_format_loss(recorder->format, frame);
    if (!px_picture_type(frame))
        return "each frame's values are stretched from black to white; .npy keeps them exact";
    if (!is_tiff(recorder->recording.path) && px_has_alpha(frame->store.channels))
        return "this format leaves out the alpha channel; .tif and .npy keep it";
    return NULL;
}

bool px_recorder_add(px_recorder *recorder, const px_image *frame, double rate, px_error *error) {
    px_recording *recording = &recorder->recording;
    recording->error = error;
    if (recording->frames == 0) {
        recording->rate = rate > 0 ? rate : USUAL_RATE;
        recorder->loss = loss_in(recorder, frame);
    }

    bool ok =
        frame->columns ? add_list(recorder, frame, error) : add_picture(recorder, frame, error);
    recording->frames += ok;
    return ok;
}

bool px_recorder_finish(px_recorder *recorder, px_error *error) {
    const px_frame_writer *writer = recorder->writer;
    recorder->recording.error = error;
    return !writer || !writer->finish || writer->finish(&recorder->recording);
}

void px_recorder_release(px_recorder *recorder) {
    if (recorder->writer && recorder->writer->release)
        recorder->writer->release(&recorder->recording);
    recorder->writer = NULL;
}
