"""What a run gives back."""

from __future__ import annotations

import functools
import json
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _display
from ._errors import Error
from ._images import Array
from ._view import Subject, View


class Outputs(dict[str, Array]):
    def __missing__(self, name: str) -> Array:
        raise KeyError(f"only {list(self)} was worked out; ask for others with outputs=[{name!r}]")


class Result:
    """The outputs and the report of a run. It holds nothing of the library's, and can be pickled.

    `outputs` maps names to arrays, in the order asked for. A picture is (height, width), with
    channels as a third axis if it has several. A list is a structured array.
    """

    def __init__(
        self, outputs: dict[str, Array], report: bytes, subject: Subject | None = None
    ) -> None:
        self.outputs: dict[str, Array] = Outputs(outputs)
        self._report = report
        self._subject = subject

    @property
    def image(self) -> Array:
        """The main output, or the first that `outputs` asked for."""
        for output in self.outputs.values():
            return output
        raise Error(f"{self.report['program']} declares no output")

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> Array:
        """So a result can stand for its image: as the next run's input, or in `plt.imshow`."""
        return np.array(self.image, dtype) if copy else np.asarray(self.image, dtype)

    @functools.cached_property
    def report(self) -> dict[str, Any]:
        """The command's JSON report, such as report["cycles"]["total"]."""
        report: dict[str, Any] = json.loads(self._report)
        return report

    def view(self, *, height: int = View.HEIGHT, **options: object) -> View:
        """The same run in the browser player. The options are those of `pixmesh.view`."""
        if not self._subject:
            raise Error("for a sequence, use pixmesh.view(program, frames, video=True)")
        return self._subject.view(height, {"only": next(iter(self.outputs), None), **options})

    def __repr__(self) -> str:
        return _display.as_text(self.outputs, self.report)

    def _repr_html_(self) -> str:
        return _display.as_html(self.outputs, self.report)
