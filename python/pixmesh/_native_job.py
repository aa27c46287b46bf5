"""A px_job, with the images that it needs and a watch for Ctrl-C. For one thread at a time."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from ._catalogue import keyword, parse_description
from ._errors import Error
from ._images import Array, Image, array_of
from ._library import Question, call, decode, encode, present, px
from ._options import settings_of
from ._programs import Source, open_job


def _answers(is_cancelled: Callable[[], bool], raised: list[BaseException]) -> Iterator[bool]:
    """Tells the library whether to stop, and ends when it should.

    Python runs signal handlers only within Python code, so Ctrl-C is raised in here. A function
    could get it before reaching its `try`, and ctypes would drop it. A generator resumes inside.
    """
    try:
        yield False
        while not is_cancelled():
            yield False
    except GeneratorExit:
        pass
    except BaseException as exception:
        raised.append(exception)


def output_names(outputs: object) -> list[str]:
    if outputs is None:
        return []
    if isinstance(outputs, Iterable) and not isinstance(outputs, str):
        return [str(name) for name in outputs]
    return [str(outputs)]


class NativeJob:
    def __init__(
        self, program: str | Source, is_cancelled: Callable[[], bool] = lambda: False
    ) -> None:
        self.handle = open_job(program)
        self.description = parse_description(present(px.job_describe(self.handle)))
        self.inputs: list[Image] = []
        self._held: list[Image] = []
        self._wanted = list(self.description.outputs)[:1]
        self._is_cancelled = is_cancelled
        self._raised: list[BaseException] = []
        self._begin_watch()

    def _begin_watch(self) -> None:
        answers = _answers(self._is_cancelled, self._raised)
        next(answers)
        self._question = Question(functools.partial(next, answers, True))
        px.job_watch(self.handle, self._question, None)

    def set(self, options: Mapping[str, object]) -> None:
        for name, value in settings_of(options, self.description):
            if value is None or isinstance(value, str):
                text = None if value is None else encode(value)
                call(px.job_set, self.handle, encode(name), text)
            else:
                self._held.append(Image(value))
                call(px.job_set_image, self.handle, encode(name), self._held[-1])

    def want(self, outputs: str | Iterable[str] | None) -> None:
        asked = output_names(outputs)
        for name in asked:
            call(px.job_want, self.handle, encode(name))

        declared = {keyword(name): name for name in self.description.outputs}
        self._wanted = [declared[keyword(name)] for name in asked] or self._wanted

    def add_inputs(self, inputs: list[Array]) -> None:
        most = len(self.description.inputs)
        if len(inputs) > most:
            takes = f"{most} input{'' if most == 1 else 's'}"
            raise Error(f"{self.description.name} takes {takes}, not {len(inputs)}")

        self.inputs = [Image(pixels) for pixels in inputs]
        for image in self.inputs:
            call(px.job_add_input, self.handle, image)

    def simulate(self, function: Callable[..., Any]) -> None:
        """With px_job_run or px_job_run_frame."""
        try:
            call(function, self.handle)
        finally:
            if self._raised:
                self._begin_watch()
                raise self._raised.pop() from None

    def outputs(self) -> dict[str, Array]:
        return {name: array_of(px.job_output(self.handle, encode(name))) for name in self._wanted}

    def notes(self) -> list[str]:
        return decode(px.job_notes(self.handle)).splitlines()
