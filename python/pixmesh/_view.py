"""The browser player, in a notebook. The viewer is no part of the library, so the command exports it."""

from __future__ import annotations

import subprocess
import tempfile
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from html import escape
from pathlib import Path

import numpy as np

from ._catalogue import Description
from ._errors import Error, Note
from ._images import Array, FileName, Picture, clips_of, pixels_of
from ._library import COMMAND, decode, encode
from ._native_job import NativeJob, output_names
from ._options import settings_of
from ._programs import Program, Source, resolve

_NOTE = "pixmesh: note: "


class View:
    """A page that plays a run, offline. A notebook shows it in a frame."""

    HEIGHT = 700

    def __init__(self, html: str, height: int = HEIGHT) -> None:
        self.html = html
        self.height = height

    def save(self, path: FileName) -> None:
        """Writes the page, for any browser to open."""
        Path(path).write_text(self.html, encoding="utf-8")

    def __repr__(self) -> str:
        return f"<pixmesh.View of {len(self.html) // 1024:,} KB; save() it, or use a notebook>"

    def _repr_html_(self) -> str:
        return (
            f'<iframe title="pixmesh player" style="width:100%;height:{int(self.height)}px;border:0"'
            ' sandbox="allow-scripts allow-downloads" allow="fullscreen"'
            f' srcdoc="{escape(self.html)}"></iframe>'
        )


@dataclass(frozen=True)
class Subject:
    """A run, as it was asked for."""

    program: str | Source | None
    inputs: list[Array]
    options: Mapping[str, object]

    def view(self, height: int, more: Mapping[str, object]) -> View:
        if "export" in {**self.options, **more}:
            raise Error("a view takes no export; its save() writes the page")

        with tempfile.TemporaryDirectory(prefix="pixmesh-") as name:
            folder = Path(name)
            page = folder / "view.html"
            words = [f"--export={page}", *self._options(more, folder), "--", *self._files(folder)]
            _run_command(["view", *words], folder)
            return View(page.read_text(encoding="utf-8"), height)

    def _options(self, more: Mapping[str, object], folder: Path) -> list[str]:
        description = Description("", "", {}, {}, {})
        if self.program:
            description = NativeJob(self.program).description

        words: list[str] = []
        for name, value in settings_of({**self.options, **more}, description):
            if isinstance(value, np.ndarray):
                value = _save(value, folder / f"option{len(words)}.npy")
            if value is not None:
                words.append(f"--{name}={value}")
        return words

    def _files(self, folder: Path) -> list[str]:
        program = self.program
        if isinstance(program, Source):
            path = folder / Path(program.name).name
            path.write_bytes(encode(program.text))
            program = str(path)

        inputs = [_save(array, folder / f"input{i}.npy") for i, array in enumerate(self.inputs)]
        return [program, *inputs] if program else []


def _save(array: Array, path: Path) -> str:
    np.save(path, array)
    return str(path)


def _run_command(words: list[str], folder: Path) -> None:
    argv = [encode(word) for word in (str(COMMAND), *words)]
    done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    said = decode(done.stderr).replace(f"{folder}/", "")
    if done.returncode:
        raise Error(said.removeprefix("pixmesh: ").strip() or f"{COMMAND} was killed")
    for note in said.split(_NOTE)[1:]:
        warnings.warn(note.strip(), Note, stacklevel=4)


def view(
    program: Program | None = None,
    /,
    *inputs: Picture,
    outputs: str | Iterable[str] | None = None,
    height: int = View.HEIGHT,
    **options: object,
) -> View:
    """Runs a program, and returns a player that shows its data moving.

        pixmesh.view("warp", photo, rotate=35, fit=48)

    It takes the options of `run` and those of the command `pixmesh view`: `fit` shrinks the input,
    `follow=(x, y)` draws one pixel's path, and `lesson=3` needs no program. `height` is the frame's.
    """
    arrays = clips_of(inputs) if options.get("video") else list(map(pixels_of, inputs))
    subject = Subject(None if program is None else resolve(program), arrays, options)
    return subject.view(height, {"only": name for name in output_names(outputs)[:1]})
