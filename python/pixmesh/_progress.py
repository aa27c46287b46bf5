"""A sweep's line of progress."""

from __future__ import annotations

import sys
import time

_QUIET_SECONDS = 1.0
_SECONDS_BETWEEN_LINES = 0.2


def has_audience() -> bool:
    """A terminal or a notebook, and not a log."""
    return "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())


class ProgressLine:
    def __init__(self, at_once: bool) -> None:
        self._start = time.monotonic()
        self._next = self._start + (0 if at_once else _QUIET_SECONDS)
        self._is_drawn = False

    def __call__(self, done: int, total: int) -> None:
        now = time.monotonic()
        is_last = done == total
        if now < self._next and not (is_last and self._is_drawn):
            return

        line = f"\rsweeping: {now - self._start:.0f} s, {done} of {total} runs"
        print(line, end="\n" if is_last else "", file=sys.stderr, flush=True)
        self._next, self._is_drawn = now + _SECONDS_BETWEEN_LINES, True
