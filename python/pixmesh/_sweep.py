"""A run for every combination of some settings, and a row for each."""

from __future__ import annotations

import contextlib
import difflib
import itertools
import json
import math
import os
import uuid
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from ._catalogue import MACHINE_KEYS, OPTIONS, Description, kernels, keyword
from ._errors import Error
from ._executors import as_finished, core_count
from ._images import Array, Picture, clips_of, pixels_of
from ._job import describe
from ._library import call, px
from ._native_job import NativeJob
from ._options import assignments_of, is_array, kind_of, text_of
from ._programs import Program, Source, resolve
from ._progress import ProgressLine, has_audience
from ._trial import Row, Trial, abandoned, size_of

_MOST_RUNS = 100_000
_MOST_NUMBERS_IN_A_CELL = 81
_SWEEPS_OWN = ("program", "input", "frame")


@dataclass(frozen=True)
class _Level:
    """One value of something that varies, and what stands for it in the table."""

    value: object
    cell: object


def _cell(name: str, value: object, position: int) -> object:
    """Numbers and text stay as they are, and the rest become text that pandas can group by."""
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, (int, float)):
        return value
    if isinstance(value, Source):
        return value.name
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if keyword(name) == "machine_set":
        return ",".join(assignments_of(value))
    if isinstance(value, Mapping) and "name" in value:
        return value["name"]

    is_picture = is_array(value) and np.size(value) > _MOST_NUMBERS_IN_A_CELL  # type: ignore
    if is_picture or (keyword(name) == "input" and is_array(value)):
        return position
    if is_array(value) and np.ndim(value) == 2:  # type: ignore[arg-type]
        return ";".join(text_of(name, row) for row in np.asarray(value))
    return text_of(name, value, "size" if keyword(name) in ("mesh", "frame", "size") else "")


def _levels(name: str, values: object) -> list[_Level]:
    if isinstance(values, Mapping):
        levels = [_Level(value, label) for label, value in values.items()]
    elif isinstance(values, Iterable) and not isinstance(values, (str, bytes)):
        levels = [_Level(value, _cell(name, value, i)) for i, value in enumerate(values)]
    else:
        raise Error(f"vary takes a list of values for {name}, not {values!r}")

    if not levels:
        raise Error(f"vary gives no values for {name}")
    return levels


def _anchored(value: object) -> object:
    """A worker may have another working folder."""
    is_path = isinstance(value, os.PathLike) or (isinstance(value, str) and "." in value)
    if is_path and isinstance(value, (str, os.PathLike)) and os.path.isfile(value):
        return os.path.abspath(value)
    return value


class _Planner:
    """Turns the settings of one run into a trial. Each program and file is opened only once."""

    def __init__(self, inputs: Iterable[object], is_video: bool, is_remote: bool) -> None:
        self.sweep = uuid.uuid4().hex
        self._is_video = is_video
        self._is_remote = is_remote
        self._descriptions: dict[str | Source, Description] = {}
        self._pixels: dict[int, Array] = {}
        self._inputs = list(inputs)

    def _read(self, inputs: list[object]) -> list[Array]:
        if self._is_video:
            return clips_of(inputs)
        for picture in inputs:
            if id(picture) not in self._pixels:
                self._pixels[id(picture)] = pixels_of(picture)
        return [self._pixels[id(picture)] for picture in inputs]

    def trial(self, settings: Mapping[str, object]) -> Trial:
        """Each program takes those of the parameters that it has."""
        place = _anchored if self._is_remote else lambda value: value
        program = resolve(place(settings["program"]))  # type: ignore[arg-type]
        if program not in self._descriptions:
            self._descriptions[program] = describe(program)
        description = self._descriptions[program]

        options = {name: place(v) for name, v in settings.items() if kind_of(name, description)}
        options.update((name, settings[name]) for name in settings if name in MACHINE_KEYS)

        inputs = self._inputs
        if "input" in settings.keys() - options:
            inputs = [settings["input"], *inputs[1:]]
        frame = None if "frame" in options else settings.get("frame")
        if frame is not None and inputs:
            raise Error("the input has its own size, so there can be no frame")
        if frame is not None:
            size_of(frame)
        return Trial(self.sweep, program, self._read(inputs), self._is_video, frame, options)

    def check_names(self, names: Iterable[str]) -> None:
        """That each means something to some program among the trials so far."""
        known = {*_SWEEPS_OWN, *OPTIONS, *MACHINE_KEYS}
        for description in self._descriptions.values():
            known.update(description.parameters, map(keyword, description.inputs))

        for name in set(names) - known:
            hint = "".join(f"; did you mean '{x}'?" for x in difflib.get_close_matches(name, known, 1))
            raise Error(f"'{name}' is no parameter, option or machine key{hint}")


def _plan(planner: _Planner, fixed: Row, factors: Mapping[str, list[_Level]]) -> list[Trial]:
    """Every mistake in the settings is found here, before the first run."""
    names = [keyword(name) for name in factors]
    if len(set(names)) < len(names):
        raise Error("something is varied twice")
    if math.prod(map(len, factors.values())) > _MOST_RUNS:
        raise Error(f"a sweep has at most {_MOST_RUNS} runs")

    # Each value is tried once, with the first value of everything else.
    values = [[level.value for level in levels] for levels in factors.values()]
    first = {**fixed, **{name: each[0] for name, each in zip(names, values)}}
    for name, each in zip(names, values):
        for value in each:
            planner.trial({**first, name: value}).open()
    planner.check_names(first)

    combinations = itertools.product(*values)
    return [planner.trial({**fixed, **dict(zip(names, each))}) for each in combinations]


def _row_of(future: Future[Row]) -> Row:
    if future.cancelled():
        return {"error": "the run was cancelled"}
    if problem := future.exception():
        return {"error": f"the run was lost: {type(problem).__name__}: {problem}"}
    return future.result()


def _table(factors: Mapping[str, list[_Level]], rows: list[Row]) -> list[Row]:
    """The library's leading columns, any further ones by name, and then the error and the setup."""
    unrun = NativeJob(next(iter(kernels())))
    *leading, error, setup = json.loads(call(px.job_row, unrun.handle))
    further = sorted(set().union(*rows) - {*leading, error, setup})
    columns = [name for name in (*leading, *further, error, setup) if name not in factors]

    table = []
    for levels, row in zip(itertools.product(*factors.values()), rows):
        varied = {name: level.cell for name, level in zip(factors, levels)}
        table.append({**varied, **{column: row.get(column) for column in columns}})
    return table


def sweep(
    program: Program,
    /,
    *inputs: Picture,
    vary: Mapping[str, Iterable[object]],
    executor: Executor | None = None,
    progress: bool | Callable[[int, int], object] | None = None,
    threads: int | None = None,
    video: bool = False,
    **options: object,
) -> list[Row]:
    """Runs every combination, and returns a dict for each, with the columns of the command's table.

        rows = pixmesh.sweep("warp", photo, vary={"rotate": [10, 35], "mesh": [64, 128]})
        table = pandas.DataFrame(rows)

    `vary` maps a parameter, an option, a machine key, "program", "input" or "frame" to a list of
    values, or to a dict of them by label. The first changes slowest. With no input, the image is a
    test card the size of `frame`, or else of the mesh.

    The runs go to `executor`, such as a Dask client's `get_executor()`, or else to `threads`
    threads. A run that fails or is lost has its reason under "error", and None for its numbers.
    `progress` is a bool, or a function of the runs done and their total. By default a terminal or a
    notebook shows a line.
    """
    if not isinstance(vary, Mapping) or not vary:
        raise Error('a sweep needs something to vary, such as vary={"mesh": [64, 128]}')
    if threads is not None and not (isinstance(threads, (int, np.integer)) and threads >= 1):
        raise Error(f"threads is a whole number from 1, not {threads!r}")

    factors = {str(name).removeprefix("machine."): _levels(name, vary[name]) for name in vary}
    fixed: Row = {keyword(name): value for name, value in options.items()}
    fixed.setdefault("program", program)
    planner = _Planner(inputs, video, is_remote=executor is not None)
    trials = _plan(planner, fixed, factors)

    if progress is True or (progress is None and has_audience()):
        progress = ProgressLine(at_once=progress is True)
    rows: list[Row] = [{}] * len(trials)
    with contextlib.ExitStack() as stack:
        pool = executor or stack.enter_context(ThreadPoolExecutor(threads or core_count()))
        finished = as_finished([trial.run for trial in trials], pool)
        try:
            for count, (number, future) in enumerate(finished, start=1):
                rows[number] = _row_of(future)
                if progress:
                    progress(count, len(trials))
        except BaseException:
            abandoned.add(planner.sweep)
            finished.close()
            raise
    return _table(factors, rows)
