/* The first bytes of the formats whose readers are modules. */
#include "io/formats/codec.h"

static bool has_at(const px_contents *file, size_t offset, const char mark[4]) {
    return file->length >= offset + 4 && memcmp(file->bytes + offset, mark, 4) == 0;
}

bool px_is_png(const px_contents *file) {
    return has_at(file, 0, "\x89PNG");
}

bool px_is_jpeg(const px_contents *file) {
    return strncmp(file->bytes, "\xFF\xD8\xFF", 3) == 0;
}

bool px_is_tiff(const px_contents *file) {
    bool is_big_tiff = has_at(file, 0, "II+\0") || has_at(file, 0, "MM\0+");
    return is_big_tiff || has_at(file, 0, "II*\0") || has_at(file, 0, "MM\0*");
}

bool px_is_gif(const px_contents *file) {
    return strncmp(file->bytes, "GIF87a", 6) == 0 || strncmp(file->bytes, "GIF89a", 6) == 0;
}

bool px_is_webp(const px_contents *file) {
    return has_at(file, 0, "RIFF") && has_at(file, 8, "WEBP");
}

bool px_is_npz(const px_contents *file) {
    return has_at(file, 0, "PK\3\4");
}
