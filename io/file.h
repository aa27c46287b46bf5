/* Reading a file whole, and writing one whole or not at all. */
#ifndef PX_IO_FILE_H
#define PX_IO_FILE_H

#include "base/error.h"

#include <stdio.h>

typedef struct {
    const char *path;
    char *bytes; /* followed by a terminator */
    size_t length;
} px_contents;

/* Refuses an empty file, and one longer than `limit`. "-" is standard input. The caller frees the
 * bytes. */
bool px_read_file(const char *path, size_t limit, px_contents *contents, px_error *error);

typedef void px_read_observer(void *context, const px_contents *file);

/* It is shown each file that this thread then gets from px_read_file. NULL ends that. */
void px_observe_reads(px_read_observer *observe, void *context);

/* For a file that may be larger than memory: its bytes are read as they are touched. */
bool px_map_file(const char *path, px_contents *contents, px_error *error);
/* Gives back the memory of those touched so far. They can still be read. */
void px_release_mapped_pages(const px_contents *contents);
/* Both of these accept contents without bytes. */
void px_unmap_file(px_contents *contents);

/* Linux promises memory that it does not have, so running out would end in a kill, not a message.
 * This is the most that a simulator should ask for. */
size_t px_usable_memory(void);

bool px_is_same_file(const char *a, const char *b);

/* The extension without its dot; empty if there is none. */
const char *px_extension(const char *path);

/* A file in the making. It has a temporary name beside its destination until it is published.
 * All zeros is a draft that was never opened. */
typedef struct {
    const char *path;
    FILE *stream;
    char *destination, *temporary; /* both NULL for a device or a pipe, which is written directly */
} px_draft;

bool px_draft_open(px_draft *draft, const char *path, px_error *error);
/* Reports any write that failed. Close every draft of a set before publishing the first. */
bool px_draft_close(px_draft *draft, px_error *error);
bool px_draft_publish(px_draft *draft, px_error *error);
/* Always the last call. Removes the temporary file if the draft was not published. */
void px_draft_release(px_draft *draft);

#endif
