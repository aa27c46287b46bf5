/* WebP, through libwebp. Its decoder of animations takes a still picture as one frame. */
#include "base/module.h"
#include "io/codecs/exif.h"
#include "io/formats/frames.h"

#include <webp/demux.h>

static bool read_first_frame(px_reading *reading, WebPAnimDecoder *decoder, bool has_alpha) {
    uint8_t *rgba;
    int milliseconds;
    if (!WebPAnimDecoderGetNext(decoder, &rgba, &milliseconds))
        return px_damaged(reading, "its pixels cannot be decoded");
    if (WebPAnimDecoderHasMoreFrames(decoder))
        reading->note = PX_MORE_PICTURES;

    px_image *image = reading->image;
    for (size_t y = 0; y < (size_t)image->store.size.height; y++)
        px_store_pixels(image, px_whole_row(image, y), rgba + y * px_row_bytes(image));
    if (!has_alpha)
        image->store.channels = 3;

    WebPChunkIterator exif;
    if (WebPDemuxGetChunk(WebPAnimDecoderGetDemuxer(decoder), "EXIF", 1, &exif))
        px_read_exif(reading, exif.chunk.bytes, exif.chunk.size);
    WebPDemuxReleaseChunkIterator(&exif);
    return true;
}

static bool read_webp(px_reading *reading) {
    WebPData data = {(const uint8_t *)reading->file->bytes, reading->file->length};
    WebPBitstreamFeatures features;
    if (WebPGetFeatures(data.bytes, data.size, &features) != VP8_STATUS_OK)
        return px_damaged(reading, "its header cannot be read");
    if (!px_begin_image(reading, PX_TYPE_U8, (uint64_t)features.width, (uint64_t)features.height,
                        4))
        return false;

    WebPAnimDecoder *decoder = WebPAnimDecoderNew(&data, NULL);
    if (!decoder)
        return px_damaged(reading, "its chunks cannot be read");
    bool ok = read_first_frame(reading, decoder, features.has_alpha);
    WebPAnimDecoderDelete(decoder);
    return ok;
}

PX_MODULE(px_codec) = {read_webp};
