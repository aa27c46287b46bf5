"""libpixmesh, through ctypes: the functions of pixmesh.h, and the ownership of what they return."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable
from ctypes import c_bool, c_char_p, c_int, c_void_p
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from ._errors import Error

# What `cmake --install` delivers, or links into the build tree.
NATIVE = Path(__file__).parent / "native"
COMMAND = NATIVE / "bin/pixmesh"

Question = ctypes.CFUNCTYPE(c_bool)

# Each function's result, and then its parameters. These let other threads run meanwhile,
_SLOW: dict[str, tuple[Any, ...]] = {
    "image_read": (c_void_p, c_char_p, c_void_p),
    "image_test_card": (c_void_p, c_int, c_int, c_void_p),
    "image_write": (c_bool, c_void_p, c_char_p, c_void_p),
    "image_set_pixels": (None, c_void_p, c_void_p),
    "image_get_pixels": (None, c_void_p, c_void_p),
    "job_open": (c_void_p, c_char_p, c_void_p),
    "job_open_text": (c_void_p, c_char_p, c_char_p, c_void_p),
    "job_run": (c_bool, c_void_p, c_void_p),
    "job_run_frame": (c_bool, c_void_p, c_void_p),
    "job_notes": (c_char_p, c_void_p),
    "job_row": (c_char_p, c_void_p, c_void_p),
}
# and these do not, since getting the GIL back could take far longer than they do.
_QUICK: dict[str, tuple[Any, ...]] = {
    "version": (c_char_p,),
    "describe_catalogue": (c_char_p,),
    "error_create": (c_void_p,),
    "error_free": (None, c_void_p),
    "error_text": (c_char_p, c_void_p),
    "image_create": (c_void_p, c_int, c_int, c_int, c_int, c_void_p),
    "image_free": (None, c_void_p),
    "image_note": (c_char_p, c_void_p),
    "image_type": (c_int, c_void_p),
    "image_width": (c_int, c_void_p),
    "image_height": (c_int, c_void_p),
    "image_channels": (c_int, c_void_p),
    "image_samples": (c_void_p, c_void_p, c_int),
    "image_column": (c_char_p, c_void_p, c_int, ctypes.POINTER(c_int)),
    "job_free": (None, c_void_p),
    "job_describe": (c_char_p, c_void_p),
    "job_set": (c_bool, c_void_p, c_char_p, c_char_p, c_void_p),
    "job_set_image": (c_bool, c_void_p, c_char_p, c_void_p, c_void_p),
    "job_add_input": (c_bool, c_void_p, c_void_p, c_void_p),
    "job_want": (c_bool, c_void_p, c_char_p, c_void_p),
    "job_watch": (None, c_void_p, Question, c_void_p),
    "job_end_frames": (c_bool, c_void_p, c_void_p),
    "job_output": (c_void_p, c_void_p, c_char_p),
    "job_report": (c_char_p, c_void_p),
    "job_frame_report": (c_char_p, c_void_p),
}


def _load() -> SimpleNamespace:
    path = next(NATIVE.glob("lib/**/libpixmesh.so.0"), None)
    if not path:
        raise ImportError(
            f"{NATIVE} has no libpixmesh: use `pip install`, or build and set "
            "PYTHONPATH=build/python"
        )

    functions = SimpleNamespace()
    for loader, signatures in (ctypes.CDLL, _SLOW), (ctypes.PyDLL, _QUICK):
        library = loader(str(path.resolve()))
        for name, (result, *parameters) in signatures.items():
            function = library[f"px_{name}"]
            function.restype, function.argtypes = result, parameters
            setattr(functions, name, function)
    return functions


px = _load()


class Handle:
    """Owns a pointer, and can be passed in its place."""

    _as_parameter_: int | None = None

    def __init__(self, pointer: int | None, free: Callable[[int], None]) -> None:
        self._free = free
        self._as_parameter_ = pointer

    def __del__(self) -> None:
        if self._as_parameter_:
            self._free(self._as_parameter_)


def call(function: Callable[..., Any], *arguments: object) -> Any:
    """Calls a function whose last parameter is a px_error, and raises that if it fails."""
    error = Handle(present(px.error_create()), px.error_free)
    result = function(*arguments, error)
    if not result:
        raise Error(decode(px.error_text(error)))
    return result


def present(result: Any) -> Any:
    """The result of a function that gives NULL only if memory runs out."""
    if result is None:
        raise MemoryError
    return result


def encode(text: str) -> bytes:
    """A C string would end early at a NUL, and so mean something else."""
    if "\0" in text:
        raise Error(f"{text[:80]!r} has a NUL character in it")
    try:
        return os.fsencode(text)
    except UnicodeEncodeError as problem:
        raise Error(f"{text[:80]!r} is not valid text: {problem.reason}") from None


def decode(text: bytes) -> str:
    return text.decode(errors="replace")
