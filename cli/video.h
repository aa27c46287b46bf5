/* --video and --frames, which run, sweep and view share. */
#ifndef PX_CLI_VIDEO_H
#define PX_CLI_VIDEO_H

#include "cli/cli.h"
#include "runtime/job/feed.h"

#define PX_VIDEO_OPTION                                                                            \
    {                                                                                              \
        "video", PX_PARAMETER_FLAG,                                                                \
            .summary = "each INPUT is a sequence: a video, GIF, TIFF, .npy or frame%04d.png"       \
    }
#define PX_FRAMES_OPTION                                                                           \
    { "frames", PX_PARAMETER_TEXT, "A:B", .summary = "with --video: a part, as a Python slice" }

/* The command's inputs as clips. `frames` is the text of --frames, or NULL. */
bool px_footage_of(const px_command_line *line, bool is_video, const char *frames,
                   px_footage *footage, px_error *error);

#endif
