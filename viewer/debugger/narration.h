/* The state of a run in words, for the window and the page alike. */
#ifndef PX_VIEWER_DEBUGGER_NARRATION_H
#define PX_VIEWER_DEBUGGER_NARRATION_H

#include "viewer/debugger/session.h"

/* What the upcoming instruction does, in the program's own names, and with that PE's values:
 *
 *     Every PE sets sum = left + right. PE (3, 4) gets 70 + 150 = 220.
 *
 * At the run's end it says so, or gives the fault. */
px_passage px_narrate(const px_session *s, px_point pe);
/* The whole of the comment beside the upcoming instruction. Empty if there is none. */
px_passage px_comment_now(const px_session *s);
/* `wanted`, if it takes part in the upcoming instruction; else the nearest PE that does. */
px_point px_sample_pe(const px_session *s, px_point wanted);

/* One line of the inspector. */
typedef struct {
    px_string name, value;
} px_pe_entry;

/* The PE's buffers, and then the registers that have been written so far. Gives how many. */
size_t px_inspect_pe(const px_session *s, px_point pe, px_pe_entry entries[PX_MOST_LAYERS]);
/* "PE (3, 4)", and whether it is idle. */
px_string px_describe_pe(const px_session *s, px_point pe);

#endif
