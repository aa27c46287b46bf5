#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static _Thread_local struct {
    px_read_observer *observe;
    void *context;
} reads;

void px_observe_reads(px_read_observer *observe, void *context) {
    reads.observe = observe;
    reads.context = context;
}

static bool read_stream(FILE *stream, size_t limit, px_contents *contents, px_error *error) {
    struct stat status;
    size_t expected = fstat(fileno(stream), &status) == 0 ? (size_t)status.st_size : 0;
    PX_VECTOR(char) bytes = {0};
    bool fits = expected <= limit;
    bool have_memory = true;
    while (fits && !feof(stream) && !ferror(stream) &&
           (have_memory = PX_RESERVE(bytes, PX_MAX(expected, bytes.count) + BUFSIZ))) {
        bytes.count +=
            fread(bytes.items + bytes.count, 1, bytes.capacity - bytes.count - 1, stream);
        bytes.items[bytes.count] = '\0';
        fits = bytes.count <= limit;
    }
    contents->bytes = bytes.items;
    contents->length = bytes.count;
    if (ferror(stream) || !have_memory)
        return px_fail(error, "cannot read %s: %s", contents->path, strerror(errno));
    if (!fits)
        return px_fail(error, "%s is too large: the limit is %zu MB", contents->path, limit >> 20);
    return bytes.count > 0 || px_fail(error, "%s is empty", contents->path);
}

bool px_read_file(const char *path, size_t limit, px_contents *contents, px_error *error) {
    bool is_standard_input = strcmp(path, "-") == 0;
    *contents = (px_contents){.path = is_standard_input ? "standard input" : path};
    FILE *stream = is_standard_input ? stdin : fopen(path, "rbe");
    if (!stream)
        return px_fail(error, "cannot read %s: %s", path, strerror(errno));

    bool ok = read_stream(stream, limit, contents, error);
    if (!is_standard_input)
        fclose(stream);
    if (!ok) {
        free(contents->bytes);
        contents->bytes = NULL;
    }

    if (ok && reads.observe)
        reads.observe(reads.context, contents);
    return ok;
}

/* The file lies over the start of a larger mapping of zeros, which gives it its terminator. */
static bool map_descriptor(int descriptor, px_contents *contents, px_error *error) {
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
        return px_fail(error, "%s must be a plain file, and not a folder, a pipe or a device",
                       contents->path);
    if (status.st_size == 0)
        return px_fail(error, "%s is empty", contents->path);

    size_t length = (size_t)status.st_size;
    char *bytes = mmap(NULL, length + 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (bytes != MAP_FAILED)
        *contents = (px_contents){contents->path, bytes, length};
    if (bytes == MAP_FAILED ||
        mmap(bytes, length, PROT_READ, MAP_PRIVATE | MAP_FIXED, descriptor, 0) == MAP_FAILED)
        return px_fail(error, "cannot read %s: %s", contents->path, strerror(errno));
    return true;
}

bool px_map_file(const char *path, px_contents *contents, px_error *error) {
    *contents = (px_contents){.path = path};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a pipe might never open */
    if (descriptor < 0)
        return px_fail(error, "cannot read %s: %s", path, strerror(errno));

    bool ok = map_descriptor(descriptor, contents, error);
    close(descriptor);
    if (!ok)
        px_unmap_file(contents);
    return ok;
}

void px_release_mapped_pages(const px_contents *contents) {
    if (contents->bytes)
        madvise(contents->bytes, contents->length, MADV_DONTNEED);
}

void px_unmap_file(px_contents *contents) {
    if (contents->bytes)
        munmap(contents->bytes, contents->length + 1);
    contents->bytes = NULL;
}

static bool cannot_write(const px_draft *draft, px_error *error) {
    return px_fail(error, "cannot write %s: %s", draft->path, strerror(errno));
}

/* Not mkstemp, whose files ignore the umask. No two drafts of a process ever share a name. */
static bool open_temporary(px_draft *draft) {
    static _Atomic unsigned serial;
    const char *slash = strrchr(draft->destination, '/');
    int folder_length = slash ? (int)(slash - draft->destination) + 1 : 0;
    for (;;) {
        px_text name = {0};
        px_text_add(&name, "%.*s.pixmesh-%d-%u.part", folder_length, draft->destination,
                    (int)getpid(), serial++);
        char *temporary = px_text_finish(&name);
        draft->temporary = temporary; /* first, so that no signal finds a file without its name */
        draft->stream = temporary ? fopen(temporary, "w+bxe") : NULL;
        if (draft->stream)
            return true;
        draft->temporary = NULL;
        free(temporary);
        if (errno != EEXIST)
            return false;
    }
}

/* As realpath, for a file that does not exist yet. */
static char *resolve_new_file(const char *path) {
    const char *slash = strrchr(path, '/');
    char *given = slash ? strndup(path, (size_t)(slash - path) + 1) : strdup(".");
    char *folder = given ? realpath(given, NULL) : NULL;
    px_text resolved = {.failed = !folder};
    px_text_add(&resolved, "%s/%s", folder ? folder : "", slash ? slash + 1 : path);
    free(given);
    free(folder);
    return px_text_finish(&resolved);
}

bool px_draft_open(px_draft *draft, const char *path, px_error *error) {
    *draft = (px_draft){.path = path};
    struct stat existing;
    bool exists = stat(path, &existing) == 0;
    if (exists && !S_ISREG(existing.st_mode)) {
        draft->stream = fopen(path, "wbe");
        return draft->stream || cannot_write(draft, error);
    }
    if (exists ? access(path, W_OK) != 0 : errno != ENOENT || !*path)
        return cannot_write(draft, error);
    /* Replace what a symbolic link points to, not the link. */
    draft->destination = exists ? realpath(path, NULL) : resolve_new_file(path);
    if (!draft->destination || !open_temporary(draft))
        return cannot_write(draft, error);
    if (exists)
        fchmod(fileno(draft->stream), existing.st_mode & 0777);
    return true;
}

bool px_draft_close(px_draft *draft, px_error *error) {
    bool failed = ferror(draft->stream);
    failed |= fclose(draft->stream) != 0;
    draft->stream = NULL;
    return !failed || cannot_write(draft, error);
}

bool px_draft_publish(px_draft *draft, px_error *error) {
    char *temporary = draft->temporary;
    if (temporary && rename(temporary, draft->destination) != 0)
        return cannot_write(draft, error);

    draft->temporary = NULL; /* there is nothing left to remove */
    free(temporary);
    return true;
}

void px_draft_release(px_draft *draft) {
    if (draft->stream)
        fclose(draft->stream);
    if (draft->temporary)
        unlink(draft->temporary);
    px_draft old = *draft;
    *draft = (px_draft){0};
    free(old.temporary);
    free(old.destination);
}

size_t px_usable_memory(void) {
    return (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE) / 4 * 3;
}

bool px_is_same_file(const char *a, const char *b) {
    struct stat one;
    struct stat other;
    return stat(a, &one) == 0 && stat(b, &other) == 0 && S_ISREG(one.st_mode) &&
           one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}
