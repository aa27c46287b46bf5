#include "io/ffmpeg/module.h"

#include "base/module.h"

enum { IO_BUFFER_BYTES = 1 << 16 };

PX_MODULE(px_codec) = {.frames = &px_video_reader, .recorder = &px_video_writer};

static _Thread_local px_complaints *listener;

static void note_complaint(void *source, int level, const char *format, va_list arguments) {
    if (!listener || level > AV_LOG_ERROR)
        return;

    bool is_container = source && *(const AVClass **)source == avformat_get_class();
    char *text = is_container ? listener->of_container : listener->of_codec;
    if (*text)
        return;
    vsnprintf(text, sizeof listener->of_codec, format, arguments);
    text[strcspn(text, "\n")] = '\0';
}

__attribute__((constructor)) static void take_over_log(void) {
    av_log_set_callback(note_complaint);
}

void px_listen(px_complaints *complaints) {
    listener = complaints;
}

bool px_ffmpeg_start(px_ffmpeg *f, void *context, px_transfer *read, px_transfer *write,
                     px_seeker *seek) {
    px_listen(&f->complaints);
    uint8_t *buffer = av_malloc(IO_BUFFER_BYTES);
    if (buffer) /* the cast is for FFmpeg 7, which made the written bytes const */
        f->io = avio_alloc_context(buffer, IO_BUFFER_BYTES, write != NULL, context, read,
                                   (__typeof__(f->io->write_packet))write, seek);
    if (!f->io)
        av_free(buffer);

    f->packet = av_packet_alloc();
    f->coded = av_frame_alloc();
    f->plain = av_frame_alloc();
    return f->io && f->packet && f->coded && f->plain;
}

void px_ffmpeg_stop(px_ffmpeg *f) {
    px_listen(NULL);
    sws_freeContext(f->converter);
    av_frame_free(&f->plain);
    av_frame_free(&f->coded);
    av_packet_free(&f->packet);
    avcodec_free_context(&f->codec);
    if (f->io)
        av_freep(&f->io->buffer);
    avio_context_free(&f->io);
}

const char *px_ffmpeg_cause(px_ffmpeg *f, int code) {
    px_complaints *c = &f->complaints;
    if (!*c->of_codec && *c->of_container)
        return c->of_container;
    if (!*c->of_codec)
        av_strerror(code, c->of_codec, sizeof c->of_codec);
    return c->of_codec;
}

enum AVPixelFormat px_plain_format(int channels, int bits) {
    if (px_has_colour(channels))
        return bits > 8 ? AV_PIX_FMT_RGB48 : AV_PIX_FMT_RGB24;
    return bits > 8 ? AV_PIX_FMT_GRAY16 : AV_PIX_FMT_GRAY8;
}

int px_shape_frame(AVFrame *frame, int format, int width, int height) {
    if (frame->data[0] && frame->format == format && frame->width == width &&
        frame->height == height)
        return av_frame_make_writable(frame);

    av_frame_unref(frame);
    frame->format = format;
    frame->width = width;
    frame->height = height;
    return av_frame_get_buffer(frame, 0);
}

/* The matrix and the range of luma that the file states. Without them, BT.601 is assumed. */
static void set_colours(struct SwsContext *converter, const AVFrame *coded, bool is_source) {
    int *tables[2];
    int is_full_range[2];
    int brightness;
    int contrast;
    int saturation;
    if (sws_getColorspaceDetails(converter, &tables[0], &is_full_range[0], &tables[1],
                                 &is_full_range[1], &brightness, &contrast, &saturation) < 0)
        return;

    is_full_range[!is_source] |= coded->color_range == AVCOL_RANGE_JPEG;
    const int *matrix = sws_getCoefficients((int)coded->colorspace);
    sws_setColorspaceDetails(converter, matrix, is_full_range[0], matrix, is_full_range[1],
                             brightness, contrast, saturation);
}

int px_convert_frame(px_ffmpeg *f, const AVFrame *from, AVFrame *to) {
    if (!f->converter) {
        f->converter = sws_getContext(from->width, from->height, from->format, to->width,
                                      to->height, to->format, SWS_BICUBIC, NULL, NULL, NULL);
        if (!f->converter)
            return AVERROR(ENOSYS);
        set_colours(f->converter, f->coded, from == f->coded);
    }
    return sws_scale(f->converter, (const uint8_t *const *)from->data, from->linesize, 0,
                     from->height, to->data, to->linesize);
}
