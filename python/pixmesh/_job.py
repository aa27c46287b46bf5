"""Running a program: once, or frame by frame."""

from __future__ import annotations

import json
import os
import threading
import warnings
import weakref
from collections.abc import Iterable
from typing import Any

import numpy as np

from ._catalogue import Description, overview
from ._errors import Error, Note
from ._images import Array, Image, Picture, clips_of, pixels_of
from ._library import call, present, px
from ._native_job import NativeJob, output_names
from ._programs import Program, resolve
from ._result import Result
from ._view import Subject


def run(
    program: Program,
    /,
    *inputs: Picture,
    outputs: str | Iterable[str] | None = None,
    video: bool = False,
    **options: object,
) -> Result:
    """Runs a program on the mesh.

        turned = pixmesh.run("warp", photo, rotate=35, mesh=(64, 64), machine="mpp")

    `program` is a kernel's name, or the file or text of assembly, a pipeline or a C image function.
    Each input is an array or a file. `outputs` names what to compute, if not the main output.
    With `video`, the first axis of each input and output is time.

    The options are the command's, with _ for -, and the program's own parameters, which
    `pixmesh.help("warp")` lists. Sizes are (width, height). Weights and maps may be arrays, and
    `machine` and `machine_set` may be dicts.
    """
    source = resolve(program)
    job = NativeJob(source)
    job.set(options)
    job.want(outputs)
    if video:
        return _run_clips(job, clips_of(inputs))

    pictures = [pixels_of(picture) for picture in inputs]
    job.add_inputs(pictures)
    job.simulate(px.job_run)
    _warn(job.notes())
    return Result(job.outputs(), px.job_report(job.handle), Subject(source, pictures, options))


def _warn(notes: list[str], depth: int = 1) -> None:
    for note in notes:
        warnings.warn(note, Note, stacklevel=2 + depth)


def _shape_of(pixels: Array | Image) -> str:
    height, width, channels = pixels.shape
    return f"{width}x{height}x{channels} {pixels.dtype.name}"


def load_frame(job: NativeJob, inputs: Iterable[object]) -> None:
    """A frame that does not suit the sequence is refused before it can disturb the state."""
    frame = [pixels_of(picture) for picture in inputs]
    if not job.inputs:
        job.add_inputs(frame)
    elif len(frame) == len(job.inputs) and all(map(Image.suits, job.inputs, frame)):
        for image, pixels in zip(job.inputs, frame):
            image.fill(pixels)
    else:
        raise Error(
            f"the sequence's frames are {', '.join(map(_shape_of, job.inputs))}, but this one is "
            f"{', '.join(map(_shape_of, frame)) or 'missing'}; finish() ends a sequence"
        )


def _join(frames: list[Array]) -> Array:
    """Pictures gain a first axis, and lists a first column."""
    if not frames[0].dtype.names:
        return np.stack(frames)

    rows = np.concatenate(frames)
    table = np.empty(len(rows), [("frame", "i4"), *rows.dtype.descr])
    table["frame"] = np.repeat(range(len(frames)), [len(frame) for frame in frames])
    for name in frames[0].dtype.names:
        table[name] = rows[name]
    return table


def _run_clips(job: NativeJob, clips: list[Array]) -> Result:
    frames = []
    for inputs in zip(*clips):
        load_frame(job, inputs)
        job.simulate(px.job_run_frame)
        frames.append(job.outputs())
    _warn(job.notes(), depth=2)

    call(px.job_end_frames, job.handle)
    outputs = {name: _join([frame[name] for frame in frames]) for name in frames[0]}
    return Result(outputs, px.job_report(job.handle))


class Job:
    """A program that is prepared once, and then takes a sequence frame by frame.

        job = pixmesh.Job("motion.pxs", machine="vision-chip")
        masks = [job.run(frame).image for frame in clip]
        job.finish()["video"]["cycles_per_frame"]

    The arguments are those of `run`, without the inputs. The program's state passes from each
    frame to the next. A fault or Ctrl-C abandons the sequence, and the next frame begins a new one.
    Threads that share a job take turns.
    """

    def __init__(
        self, program: Program, /, *, outputs: str | Iterable[str] | None = None, **options: object
    ) -> None:
        self._program = resolve(program)
        self._outputs = output_names(outputs)
        self._options = options
        self._lock = threading.Lock()
        self._next: NativeJob | None = self._open()
        self._running: NativeJob | None = None
        self.description: Description = self._next.description
        _jobs.add(self)

    def _open(self) -> NativeJob:
        job = NativeJob(self._program)
        job.set(self._options)
        job.want(self._outputs)
        return job

    def run(self, *inputs: Picture) -> Result:
        """Runs the next frame. The result's report is of this frame alone."""
        with self._lock:
            job = self._running or self._next or self._open()
            is_first = self._running is None
            load_frame(job, inputs)

            self._running = self._next = None  # unless the frame succeeds
            job.simulate(px.job_run_frame)
            self._running = job
            result = Result(job.outputs(), present(px.job_frame_report(job.handle)))
            notes = job.notes() if is_first else []
        _warn(notes)
        return result

    __call__ = run

    def finish(self) -> dict[str, Any]:
        """Ends the sequence, and returns the report of all its frames. Another may follow."""
        with self._lock:
            job, self._running = self._running, None
            if not job:
                raise Error("the job has no sequence of frames to finish")
            call(px.job_end_frames, job.handle)
            report: dict[str, Any] = json.loads(px.job_report(job.handle))
            return report

    def close(self) -> None:
        """Abandons any sequence, and gives its memory back now."""
        with self._lock:
            self._running = self._next = None

    def __enter__(self) -> Job:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<pixmesh.Job of {self.description.name}>"


_jobs: weakref.WeakSet[Job] = weakref.WeakSet()


def _abandon_frames_of_other_threads() -> None:
    """A forked child has only one thread, so a frame that another was running would never end."""
    for job in _jobs:
        if job._lock.locked():
            job._lock = threading.Lock()
            job.close()


os.register_at_fork(after_in_child=_abandon_frames_of_other_threads)


def describe(program: Program) -> Description:
    """A program's inputs, parameters and outputs."""
    return NativeJob(resolve(program)).description


def help(program: Program | None = None) -> None:
    """Prints what a program takes and gives; or, with none, the kernels, machines and options."""
    print(overview() if program is None else describe(program))
