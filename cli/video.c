#include "cli/video.h"

bool px_footage_of(const px_command_line *line, bool is_video, const char *frames,
                   px_footage *footage, px_error *error) {
    *footage = (px_footage){line->inputs.items, line->inputs.count, PX_ALL_FRAMES};
    if (frames && !is_video)
        return px_misuse(error, "--frames %s takes a part of a sequence, so it needs --video",
                         frames);
    return !frames || px_parse_frame_range(frames, &footage->range, error);
}
