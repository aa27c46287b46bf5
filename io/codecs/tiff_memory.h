/* A TIFF file in memory. libtiff seeks as it reads and writes, which a pipe cannot do. */
#ifndef PX_IO_CODECS_TIFF_MEMORY_H
#define PX_IO_CODECS_TIFF_MEMORY_H

#include "io/formats/codec.h"

#include <tiffio.h>

/* Start with the contents to read; or with zeros, and free the bytes that were written. */
typedef struct {
    px_contents contents;
    size_t capacity;
    px_cursor cursor;
    char failure[256]; /* the library's first error */
} px_tiff_memory;

/* `mode` is "r" or "w". */
TIFF *px_open_tiff(px_tiff_memory *file, const char *mode);
/* Writes straight to a plain file, and keeps only its failure in `file`. */
TIFF *px_open_tiff_stream(px_tiff_memory *file, FILE *stream);

#endif
