"""What the package raises and warns of."""

from __future__ import annotations

import re

# As a compiler prints it: "blur.pxs:3:9: error: ...", perhaps with the line and a caret below.
_LOCATED = re.compile(r"(?!error: )(.*?):(\d+):(\d+): \w+: (.*)")


class Error(Exception):
    """Bad input, or a fault in the simulated program.

    `message` is the cause alone. `file`, `line` and `column` say where it lies, counting from 1,
    and are None if it lies in no file.
    """

    def __init__(self, text: str) -> None:
        super().__init__(text)
        place = _LOCATED.match(text)
        self.file: str | None = place[1] if place else None
        self.line: int | None = int(place[2]) if place else None
        self.column: int | None = int(place[3]) if place else None
        self.message: str = place[4] if place else text.removeprefix("error: ")

    def __str__(self) -> str:
        return str(self.args[0]) if self.file else self.message


class Note(UserWarning):
    """Something that the user may not expect, such as an option that had no effect."""
