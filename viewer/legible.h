/* Text for showing. */
#ifndef PX_VIEWER_LEGIBLE_H
#define PX_VIEWER_LEGIBLE_H

#include "base/support.h"

/* A short text that is passed by value, so that its caller needs no buffer. */
typedef struct {
    char text[96];
} px_string;

/* One that is too long is cut short. */
PX_PRINTF(1, 2) px_string px_string_of(const char *format, ...);

/* The same, for a few sentences. */
typedef struct {
    char text[1024];
} px_passage;

PX_PRINTF(2, 3) void px_say(px_passage *passage, const char *format, ...);
/* Each run of blanks becomes one space, and those at the ends go. */
px_passage px_tidy(const char *text);

/* Names and source lines come from the user, and may hold any bytes. One bad character would stop
 * Cairo for good, and would spoil the XML that Graphviz writes, so all text passes through this on
 * its way to either. It puts a space for each tab, and a question mark for any other control,
 * noncharacter or byte that is not UTF-8. */
void px_make_legible(char *text);

/* The same for a copy, which is cut short if need be. */
px_passage px_legible_copy(const char *text);

#endif
