"""One run of a sweep, which can be sent to any process that has the package."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from typing import Any

from ._catalogue import keyword
from ._errors import Error
from ._images import Array, array_of
from ._job import load_frame
from ._library import Handle, call, px
from ._native_job import NativeJob
from ._options import text_of
from ._programs import Source

Row = dict[str, Any]

_DEFAULT_FRAME = 256

# The sweeps of this process that were interrupted, so that their threads stop too.
abandoned: set[str] = set()


def size_of(frame: object) -> tuple[int, int]:
    text = text_of("frame", frame, "size")
    size = re.fullmatch(r"(\d{1,9})(?:[xX×,](\d{1,9}))?", text.replace(" ", ""))
    if not size:
        raise Error(f"frame takes a side or (width, height), not {frame!r}")
    return int(size[1]), int(size[2] or size[1])


@dataclass(frozen=True)
class Trial:
    sweep: str
    program: str | Source
    inputs: list[Array]  # pixels, or clips
    is_video: bool
    frame: object  # of the generated image; may be None
    options: dict[str, object]

    def open(self) -> NativeJob:
        job = NativeJob(self.program, is_cancelled=lambda: self.sweep in abandoned)
        job.set({**self.options, "threads": 1})  # other trials have the other cores
        return job

    def _pictures(self, job: NativeJob) -> list[Array]:
        """A program with no input left takes none, and one that was given none a test card."""
        names = map(keyword, job.description.inputs)
        if all(self.options.get(name) is not None for name in names):
            return []
        if self.inputs:
            return self.inputs

        sizes = self.frame, self.options.get("mesh"), _DEFAULT_FRAME
        size = size_of(next(size for size in sizes if size is not None))
        card = Handle(call(px.image_test_card, *size), px.image_free)
        return [array_of(card)[..., None]]

    def _simulate(self) -> Row:
        job = self.open()
        if self.is_video:
            for frame in zip(*self.inputs):
                load_frame(job, frame)
                job.simulate(px.job_run_frame)
            call(px.job_end_frames, job.handle)
        else:
            job.add_inputs(self._pictures(job))
            job.simulate(px.job_run)

        row: Row = json.loads(call(px.job_row, job.handle))
        return row

    def run(self) -> Row:
        try:
            return self._simulate()
        except Error as error:
            return {"error": error.message}
