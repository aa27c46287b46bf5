#include "io/codecs/tiff_memory.h"

#include <fcntl.h>
#include <unistd.h>

static tmsize_t take_bytes(thandle_t handle, void *to, tmsize_t count) {
    px_tiff_memory *file = handle;
    return (tmsize_t)px_cursor_read(&file->cursor, to, (size_t)count);
}

static tmsize_t put_bytes(thandle_t handle, void *from, tmsize_t count) {
    px_tiff_memory *file = handle;
    px_contents *contents = &file->contents;
    size_t end = file->cursor.position + (size_t)count;
    if (!px_reserve(&contents->bytes, &file->capacity, end, 1))
        return -1;

    if (end > contents->length) {
        memset(contents->bytes + contents->length, 0, end - contents->length);
        contents->length = end;
    }
    memcpy(contents->bytes + file->cursor.position, from, (size_t)count);
    file->cursor.position = end;
    return count;
}

static toff_t seek(thandle_t handle, toff_t offset, int whence) {
    px_tiff_memory *file = handle;
    if (whence == SEEK_CUR)
        offset += file->cursor.position;
    if (whence == SEEK_END)
        offset += file->contents.length;
    file->cursor.position = offset;
    return offset;
}

static toff_t size_of(thandle_t handle) {
    return ((px_tiff_memory *)handle)->contents.length;
}

static int map_bytes(thandle_t handle, void **bytes, toff_t *length) {
    *bytes = ((px_tiff_memory *)handle)->contents.bytes;
    *length = size_of(handle);
    return true;
}

static int leave_open(thandle_t handle) {
    (void)handle;
    return 0;
}

/* Warnings, which come without a file, concern unknown tags and the like. */
static int keep_message(TIFF *tiff, void *context, const char *module, const char *format,
                        va_list arguments) {
    (void)tiff;
    (void)module;
    px_tiff_memory *file = context;
    if (file && !*file->failure)
        vsnprintf(file->failure, sizeof file->failure, format, arguments);
    return true; /* so the handlers of the whole process hear nothing */
}

static TIFFOpenOptions *options_for(px_tiff_memory *file) {
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return NULL;
    TIFFOpenOptionsSetErrorHandlerExtR(options, keep_message, file);
    TIFFOpenOptionsSetWarningHandlerExtR(options, keep_message, NULL);
    TIFFOpenOptionsSetMaxSingleMemAlloc(options, (tmsize_t)px_usable_memory());
    return options;
}

TIFF *px_open_tiff(px_tiff_memory *file, const char *mode) {
    TIFFOpenOptions *options = options_for(file);
    if (!options)
        return NULL;

    file->cursor.file = &file->contents;
    TIFF *tiff = TIFFClientOpenExt("TIFF", mode, file, take_bytes, put_bytes, seek, leave_open,
                                   size_of, map_bytes, NULL, options);
    TIFFOpenOptionsFree(options);
    return tiff;
}

TIFF *px_open_tiff_stream(px_tiff_memory *file, FILE *stream) {
    TIFFOpenOptions *options = options_for(file);
    int descriptor = fcntl(fileno(stream), F_DUPFD_CLOEXEC, 0); /* which the library will close */
    TIFF *tiff =
        options && descriptor >= 0 ? TIFFFdOpenExt(descriptor, "TIFF", "w", options) : NULL;
    if (!tiff && descriptor >= 0)
        close(descriptor);
    TIFFOpenOptionsFree(options);
    return tiff;
}
