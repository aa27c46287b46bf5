#include "io/codecs/exif.h"

#include <libexif/exif-data.h>
#include <stdlib.h>

void px_read_exif(px_reading *reading, const uint8_t *data, size_t length) {
    static const char MARK[] = "Exif\0";
    bool is_marked = length >= sizeof MARK && memcmp(data, MARK, sizeof MARK) == 0;
    size_t missing = is_marked ? 0 : sizeof MARK;

    uint8_t *marked = malloc(missing + length);
    if (!marked)
        return;
    memcpy(marked, MARK, missing);
    memcpy(marked + missing, data, length);
    ExifData *exif = exif_data_new_from_data(marked, (unsigned)(missing + length));
    free(marked);
    if (!exif)
        return;

    ExifEntry *entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    if (entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= sizeof(ExifShort))
        reading->orientation = exif_get_short(entry->data, exif_data_get_byte_order(exif));
    exif_data_unref(exif);
}
