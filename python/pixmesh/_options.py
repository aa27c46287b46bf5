"""From Python's values to the text that the command line would give."""

from __future__ import annotations

import json
import numbers
import os
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ._catalogue import MACHINE_KEYS, OPTIONS, Description, keyword
from ._errors import Error
from ._images import Array, file_name, numbers_of, pixels_of

_TAKE_ARRAYS = ("table", "text", "input")


def _plain(value: object) -> Any:
    """For JSON, which knows nothing of NumPy."""
    if isinstance(value, (np.generic, np.ndarray)):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"{type(value).__name__} is no number, text or list")


def _machine_text(description: Mapping[str, object]) -> str:
    try:
        return json.dumps({"name": "custom", **description}, default=_plain, allow_nan=False)
    except (TypeError, ValueError) as problem:
        raise Error(f"the machine is no JSON description: {problem}") from None


def text_of(name: str, value: object, kind: str = "") -> str:
    """A scalar, a path or a machine; or several numbers, such as a size or a matrix."""
    if isinstance(value, (str, os.PathLike)):
        return file_name(value)
    if isinstance(value, (bool, np.bool_)):
        return "true" if value else "false"
    if isinstance(value, numbers.Integral):
        return str(int(value))
    if isinstance(value, numbers.Real):
        return repr(float(value)).removesuffix(".0")  # pandas makes floats of whole numbers
    if isinstance(value, Mapping) and keyword(name) == "machine":
        return _machine_text(value)
    if isinstance(value, (list, tuple)) and all(isinstance(item, str) for item in value):
        return ",".join(value) or "none"

    entries = (f"{entry:.17g}" for entry in numbers_of(value, name).ravel().tolist())
    return ("x" if kind == "size" else ",").join(entries)


def kind_of(name: str, description: Description) -> str:
    """A parameter's kind, or "input". Empty if the name is unknown."""
    parameter = OPTIONS.get(keyword(name)) or description.parameters.get(keyword(name))
    if parameter:
        return parameter.kind
    return "input" if keyword(name) in map(keyword, description.inputs) else ""


def is_array(value: object) -> bool:
    return not isinstance(value, (str, os.PathLike, numbers.Number, np.generic, Mapping))


def _assignments_under(prefix: str, changes: Mapping[object, object]) -> Iterator[str]:
    for name, value in changes.items():
        key = f"{prefix}{name}"
        if isinstance(value, Mapping):
            yield from _assignments_under(f"{key}.", value)
        else:
            yield f"{key}={text_of(key, value)}"


def assignments_of(changes: object) -> list[str]:
    """`machine_set` is a dict, nested as in a machine's file or not; or one or several KEY=VALUE."""
    if isinstance(changes, Mapping):
        return list(_assignments_under("", changes))
    several = changes if isinstance(changes, (list, tuple)) else [changes]
    return [text_of("machine_set", change) for change in several]


def settings_of(
    options: Mapping[str, object], description: Description
) -> Iterator[tuple[str, str | Array | None]]:
    """Each name as the command spells it, and its text or its pixels. None is the default."""
    for name, value in options.items():
        kind = kind_of(name, description)
        spelling = name.replace("_", "-") if keyword(name) in OPTIONS else name
        if not kind and name in MACHINE_KEYS:
            if value is not None:
                yield "machine-set", f"{name}={text_of(name, value)}"
        elif value is None:
            yield spelling, None
        elif keyword(name) == "machine_set":
            yield from ((spelling, assignment) for assignment in assignments_of(value))
        elif kind in _TAKE_ARRAYS and is_array(value):
            yield spelling, pixels_of(value, name)
        else:
            yield spelling, text_of(name, value, kind)
