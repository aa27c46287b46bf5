"""The ways to name a program, and opening one."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
import weakref
from dataclasses import dataclass
from pathlib import Path
from typing import Union

from ._errors import Error
from ._images import FileName, file_name
from ._library import Handle, call, encode, px


@dataclass(frozen=True)
class Source:
    """A program's text. `name` is for messages, and its extension gives the language."""

    text: str
    name: str


Program = Union[FileName, Source]

_FILE = re.compile(r"\S*|.*\.(pxs|pipe|c)", re.IGNORECASE)
# The first of these that some line starts with gives a text's language.
_LANGUAGES = {
    "pxs": r"\.(pixmesh|input|output|reg)\b",
    "c": r"#\s*include\s*[<\"]|#\s*pragma\s+mesh|(static\s+)?void\s+\w+\s*\(",
    "pipe": r"(pipe|input|output|param|state|use)\s|\w+\s*=",
}


def _language_of(text: str) -> str:
    for extension, start in _LANGUAGES.items():
        if re.search(rf"^[ \t\ufeff]*({start})", text, re.MULTILINE | re.IGNORECASE):
            return extension
    return "pxs"


def resolve(program: Program) -> str | Source:
    """A kernel's name, a file's name, or a Source."""
    if isinstance(program, Source):
        return program
    if isinstance(program, os.PathLike):
        return file_name(program)
    if not isinstance(program, str):
        raise Error(
            "the first argument is a kernel's name, a program's file or its text, "
            f"not {type(program).__name__}"
        )
    if _FILE.fullmatch(program):
        return program
    return Source(program, f"text.{_language_of(program)}")


def _remove(folder: str, owner: int) -> None:
    if os.getpid() == owner:  # and not a forked child
        shutil.rmtree(folder, ignore_errors=True)


def _open_c_text(source: Source) -> Handle:
    """The C compiler reads only files, so one is kept for as long as the job."""
    folder = tempfile.mkdtemp(prefix="pixmesh-")
    job = Handle(None, px.job_free)
    weakref.finalize(job, _remove, folder, os.getpid())

    path = Path(folder, Path(source.name).name)
    path.write_bytes(encode(source.text))
    job._as_parameter_ = call(px.job_open, encode(str(path)))
    return job


def open_job(program: str | Source) -> Handle:
    if isinstance(program, Source) and program.name.lower().endswith(".c"):
        return _open_c_text(program)
    if isinstance(program, Source):
        job = call(px.job_open_text, encode(program.name), encode(program.text))
    else:
        job = call(px.job_open, encode(program))
    return Handle(job, px.job_free)
