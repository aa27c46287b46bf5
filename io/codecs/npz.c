/* NumPy's .npz: a ZIP archive with a .npy file for each array, read through minizip. */
#include "base/module.h"
#include "io/formats/frames.h"

#include <stdlib.h>
#include <unzip.h>

/* minizip then reads and closes this as it would any file that it had opened. */
static void *open_contents(void *context, const void *name, int mode) {
    (void)name;
    (void)mode;
    const px_contents *file = context;
    return fmemopen(file->bytes, file->length, "rb");
}

/* Counts the arrays, names them, and leaves the archive at the last. */
static size_t find_arrays(unzFile archive, px_text *names) {
    size_t count = 0;
    unz64_file_pos last;
    for (int step = unzGoToFirstFile(archive); step == UNZ_OK; step = unzGoToNextFile(archive)) {
        char name[256] = "";
        unzGetCurrentFileInfo64(archive, NULL, name, sizeof name - 1, NULL, 0, NULL, 0);
        if (!px_same_name(px_extension(name), "npy"))
            continue;

        int length = (int)(strlen(name) - strlen(".npy"));
        px_text_add(names, "%s%.*s", count++ ? ", " : "", length, name);
        unzGetFilePos64(archive, &last);
    }

    if (count > 0)
        unzGoToFilePos64(archive, &last);
    return count;
}

static bool extract(unzFile archive, px_reading *reading, px_contents *array) {
    enum { PIECE = 1 << 20 };
    unz_file_info64 entry;
    if (unzGetCurrentFileInfo64(archive, &entry, NULL, 0, NULL, 0, NULL, 0) != UNZ_OK ||
        unzOpenCurrentFile(archive) != UNZ_OK)
        return px_damaged(reading, "its array cannot be opened");
    if (entry.uncompressed_size > PX_LARGEST_IMAGE_FILE)
        return px_fail(reading->error, "%s is too large: the limit is %zu MB, unpacked",
                       array->path, PX_LARGEST_IMAGE_FILE >> 20);

    array->bytes = px_allocate(entry.uncompressed_size + 1, 1, reading->error);
    if (!array->bytes)
        return false;
    for (int got = 1; got > 0 && array->length < entry.uncompressed_size;) {
        unsigned wanted = (unsigned)PX_MIN(PIECE, entry.uncompressed_size - array->length);
        got = unzReadCurrentFile(archive, array->bytes + array->length, wanted);
        array->length += (size_t)PX_MAX(got, 0);
    }

    /* Closing checks the CRC. */
    bool is_whole =
        unzCloseCurrentFile(archive) == UNZ_OK && array->length == entry.uncompressed_size;
    return is_whole || px_damaged(reading, "its array cannot be unpacked");
}

static bool read_only_array(unzFile archive, px_reading *reading) {
    const px_contents *file = reading->file;
    px_text names = {0};
    size_t count = find_arrays(archive, &names);
    if (count == 0)
        px_raise(reading->error, PX_ERROR_INPUT, "%s is a ZIP archive that holds no .npy array",
                 file->path);
    if (count > 1)
        px_raise(reading->error, PX_ERROR_INPUT,
                 "%s holds %zu arrays (%.500s); save the one that you mean with numpy.save",
                 file->path, count, names.failed ? "..." : names.characters.items);
    free(names.characters.items);
    if (count != 1)
        return false;

    px_contents array = {file->path};
    reading->file = &array;
    bool ok = extract(archive, reading, &array) && px_read_npy(reading);
    reading->file = file;
    free(array.bytes);
    return ok;
}

static bool read_npz(px_reading *reading) {
    zlib_filefunc64_def access;
    fill_fopen64_filefunc(&access);
    access.zopen64_file = open_contents;
    access.opaque = (void *)reading->file;
    unzFile archive = unzOpen2_64(reading->file->path, &access);
    if (!archive)
        return px_damaged(reading, "its table of contents is missing");

    bool ok = read_only_array(archive, reading);
    unzClose(archive);
    return ok;
}

PX_MODULE(px_codec) = {read_npz};
