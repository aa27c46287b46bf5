/* The C library's own. It has no coarse clock, so the precise one stands for that. */
#ifndef PX_VIEWER_WEB_MODULE_SYSTEM_TIME_H
#define PX_VIEWER_WEB_MODULE_SYSTEM_TIME_H

#include_next <time.h>

#define CLOCK_MONOTONIC_COARSE CLOCK_MONOTONIC

#endif
