"""Between NumPy's arrays and the library's images."""

from __future__ import annotations

import ctypes
import os
import warnings
from collections.abc import Iterable, Iterator
from typing import Any, Union

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import Error, Note
from ._library import Handle, call, decode, encode, px

Array = NDArray[Any]
FileName = Union[str, "os.PathLike[str]"]
Picture = Union[ArrayLike, FileName]

# By px_sample_type.
_TYPES = dict(enumerate(map(np.dtype, "u1 i1 u2 i2 u4 i4 u8 i8 f4 f8".split()), start=1))
# By NumPy's kind and size, so in either byte order.
_TYPE_NUMBERS = {(dtype.kind, dtype.itemsize): number for number, dtype in _TYPES.items()}
_TYPE_NUMBERS["b", 1] = _TYPE_NUMBERS["u", 1]
_TYPE_NUMBERS["f", 2] = _TYPE_NUMBERS["f", 4]

_MOST_CHANNELS = 4
_LARGEST_INT = 2**31 - 1


def file_name(path: FileName) -> str:
    """To the library, a name with neither a dot nor a slash may be a kernel's or a preset's."""
    name = os.fsdecode(path)
    is_bare = isinstance(path, os.PathLike) and "." not in name and "/" not in name
    return f"./{name}" if is_bare else name


def numbers_of(value: object, what: str) -> Array:
    """Any array-like whose type the library has."""
    try:
        array = np.asarray(value)
    except (TypeError, ValueError, RuntimeError) as problem:
        raise Error(f"{what} is not an array of numbers: {problem}") from None

    if (array.dtype.kind, array.dtype.itemsize) not in _TYPE_NUMBERS:
        found = array.dtype if isinstance(value, np.ndarray) else type(value).__name__
        raise Error(f"{what} must hold integers, bool, float16, float32 or float64, not {found}")
    return array


def pixels_of(picture: object, what: str = "an input") -> Array:
    """A file or an array as (height, width, channels), by the rules for a .npy file."""
    array = read(picture) if isinstance(picture, (str, os.PathLike)) else numbers_of(picture, what)
    if array.ndim in (1, 2):
        return array.reshape(*np.atleast_2d(array).shape, 1)
    if array.ndim == 3 and 1 <= array.shape[2] <= _MOST_CHANNELS:
        return array
    if array.ndim == 3 and 1 <= array.shape[0] <= _MOST_CHANNELS:
        return np.moveaxis(array, 0, 2)

    hint = "; with video=True, the first axis is time" if array.ndim >= 3 else ""
    raise Error(
        f"{what} has the shape {array.shape}, but must have (height, width), "
        f"with 1 to {_MOST_CHANNELS} channels before or after them{hint}"
    )


def clips_of(inputs: Iterable[object]) -> list[Array]:
    clips = []
    for clip in inputs:
        if isinstance(clip, (str, os.PathLike)):
            raise Error("with video=True, give an array of frames; only the command reads films")
        if isinstance(clip, Iterator):
            clip = list(clip)
        clips.append(numbers_of(clip, "a sequence"))

    if not clips or any(clip.ndim < 3 or len(clip) == 0 for clip in clips):
        raise Error("with video=True, each input has the shape (frames, height, width[, channels])")
    if len({len(clip) for clip in clips}) > 1:
        raise Error("the sequences must have one length")
    return clips


class Image(Handle):
    """The library's copy of some pixels."""

    def __init__(self, pixels: Array) -> None:
        number = _TYPE_NUMBERS[pixels.dtype.kind, pixels.dtype.itemsize]
        height, width, channels = (min(length, _LARGEST_INT) for length in pixels.shape)
        super().__init__(call(px.image_create, number, width, height, channels), px.image_free)
        self.shape, self.dtype = pixels.shape, _TYPES[number]
        self.fill(pixels)

    def suits(self, pixels: Array) -> bool:
        number = _TYPE_NUMBERS[pixels.dtype.kind, pixels.dtype.itemsize]
        return bool(pixels.shape == self.shape and _TYPES[number] == self.dtype)

    def fill(self, pixels: Array) -> None:
        """NumPy is slow to move samples between channels, so the library does that if it can."""
        channels, size = pixels.shape[2], pixels.itemsize
        if channels == 1 or pixels.strides[1:] == (channels * size, size):
            packed = np.ascontiguousarray(pixels, self.dtype)
            px.image_set_pixels(self, packed.ctypes.data)
        elif pixels.strides[1:] == (channels * size, -size):  # as bgr[..., ::-1] is
            self.fill(pixels[..., ::-1])
            for channel in range(channels // 2):
                one, other = self._plane(channel), self._plane(channels - 1 - channel)
                one[:], other[:] = other, one.copy()
        else:
            for channel in range(channels):
                self._plane(channel)[:] = pixels[..., channel]

    def _plane(self, channel: int) -> Array:
        height, width, _ = self.shape
        samples = ctypes.c_char * (height * width * self.dtype.itemsize)
        memory = samples.from_address(px.image_samples(self, channel))
        return np.ndarray((height, width), self.dtype, memoryview(memory))


def array_of(image: Handle | int) -> Array:
    """A copy that NumPy owns. A list becomes a structured array."""
    shape = [px.image_height(image), px.image_width(image)]
    channels = px.image_channels(image)
    array = np.empty(shape + [channels] if channels > 1 else shape, _TYPES[px.image_type(image)])
    px.image_get_pixels(image, array.ctypes.data)

    number = ctypes.c_int()
    fields: list[tuple[str, np.dtype[Any]]] = []
    while name := px.image_column(image, len(fields), number):
        fields.append((decode(name), _TYPES[number.value]))
    if not fields:
        return array

    table = np.empty(len(array), fields)
    for column, (name, _) in enumerate(fields):
        table[name] = array[:, column]
    return table


def read(path: FileName) -> Array:
    """Reads a picture or an array, in any format that the command takes. Colour is RGB."""
    image = Handle(call(px.image_read, encode(file_name(path))), px.image_free)
    if note := px.image_note(image):
        warnings.warn(f"{path}: {decode(note)}", Note, stacklevel=2)
    return array_of(image)


def write(path: FileName, picture: ArrayLike) -> None:
    """Writes an array in the format that the extension names, whole or not at all.

    True is white in a picture, and 1 in a .npy or .csv file.
    """
    pixels, name = pixels_of(picture, "the picture"), file_name(path)
    if pixels.dtype == bool and not name.lower().endswith((".npy", ".csv")):
        pixels = pixels * np.uint8(255)
    call(px.image_write, Image(pixels), encode(name))
