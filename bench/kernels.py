"""Times kernels and translated C beside their rivals, and checks that all give the same answer."""

import ctypes
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import cv2
import numpy as np
import timing
from numpy_model import Mesh, Plane
from timing import PIXMESH, ROUNDS, Times, photograph, run, simulate, timer_for

TURN = ["warp", "--rotate", "35"]
LONG_ROUNDS = 3  # for work that takes a second or so

Filter = Callable[[Plane, Plane], object]


@dataclass
class Kernel:
    words: list[str]
    output: str = "result"
    dtype: Any = np.uint8
    opencv: Filter | None = None
    has_c: bool = True


class OpenCVSobel:
    """It keeps its planes from one call to the next."""

    def __init__(self) -> None:
        self.gradient: Plane = None
        self.parts: list[Plane] = [None, None]

    def __call__(self, image: Plane, result: Plane) -> None:
        for dx in (0, 1):
            self.gradient = cv2.Sobel(image, cv2.CV_16S, dx, 1 - dx, self.gradient)
            self.parts[dx] = cv2.convertScaleAbs(self.gradient, self.parts[dx])
        cv2.add(self.parts[0], self.parts[1], result)


def opencv_blur(image: Plane, result: Plane) -> None:
    cv2.GaussianBlur(image, (5, 5), 0, result)


def opencv_harris(image: Plane, result: Plane) -> None:
    cv2.cornerHarris(image, 3, 3, 0.04, result)


SOBEL = Kernel(["sobel"], "edges", opencv=OpenCVSobel())
GAUSSIAN = Kernel(["gaussian", "--size=5"], opencv=opencv_blur)
HARRIS = Kernel(["harris"], "response", np.float32, opencv_harris)
NARROW_HARRIS = Kernel(["harris", "--machine", "bit-serial"], "response", np.float32, opencv_harris)
GATHER = Kernel(TURN)


def routed(method: str) -> Kernel:
    return Kernel([*TURN, "--interp", "nearest", "--method", method], has_c=False)


def pointer(array: Plane) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.ctypes.data)


def time_kernel(kernel: Kernel, side: int) -> Times:
    image = photograph(side, side)
    np.save("in.npy", image)
    results = {rival: np.zeros(image.shape, kernel.dtype) for rival in ("C", "NumPy", "OpenCV")}

    assembly = run(PIXMESH, "show", *kernel.words, "--only", kernel.output).stdout
    mesh = Mesh(assembly, image, results["NumPy"])
    rivals: dict[str, Callable[[], object]] = {"NumPy": mesh.run}
    inverse = cv2.invertAffineTransform(cv2.getRotationMatrix2D(((side - 1) / 2,) * 2, 35, 1))
    if kernel.has_c:
        function = getattr(timing.build_baselines(), kernel.words[0])
        arguments = pointer(image), pointer(results["C"]), side, side, pointer(inverse)
        rivals["C"] = partial(function, *arguments)
    if kernel.opencv:
        rivals["OpenCV"] = partial(kernel.opencv, image, results["OpenCV"])

    words = [*kernel.words, "in.npy", "-o", f"{kernel.output}=out.npy"]
    whole = min((simulate(*words) for _ in range(3)), key=lambda done: done.seconds)
    times = Times(whole)
    timers = {"ours": timer_for(*words), "two threads": timer_for(*words, threads=2)}
    timers |= {rival: partial(timing.best_time, action) for rival, action in rivals.items()}
    for _ in range(ROUNDS if kernel.has_c else LONG_ROUNDS):
        for who, timer in timers.items():
            times.note(who, timer())

    expected = np.load("out.npy").astype(float)
    assert mesh.moves == timing.report_of(whole)["moves"]
    assert kernel.words != TURN or rivals["C"]() == mesh.moves
    for rival in rivals:
        assert abs(results[rival] - expected).max() <= 1e-5 * expected.max(), (kernel.words, rival)
    return times


def time_jacobi() -> Times:
    flags = [*timing.c_flags(), "-ffp-contract=off", timing.ROOT / "bench/jacobi.c", "-o"]
    run("gcc", *flags, "plain")
    run(PIXMESH, "cc", *flags, "translated")

    whole = run("./translated", OMP_NUM_THREADS="1", PIXMESH_REPORT="report.json")
    with open("report.json", encoding="utf-8") as report:
        whole.seconds /= json.load(report)["loops"][0]["runs"]

    times = Times(whole)
    contestants = ("ours", "./translated", "1"), ("two threads", "./translated", "2"), ("C", "./plain", "1")
    for _ in range(LONG_ROUNDS):
        for who, program, threads in contestants:
            seconds, checksum = run(program, OMP_NUM_THREADS=threads).stdout.split()
            assert checksum == whole.stdout.split()[1]
            times.note(who, float(seconds))
    return times


def time_pair(ours: list[str], other: list[str]) -> Times:
    """Two commands, each with its input and its output."""
    times = Times(simulate(*ours))
    timers = {"ours": timer_for(*ours), "other": timer_for(*other)}
    for _ in range(2):
        for who, timer in timers.items():
            times.note(who, timer())
    return times


def time_growth(method: str, side: int) -> Times:
    """A steep turn, beside the same on a tenth of the pixels."""
    small = round(side / 10**0.5)
    np.save("large.npy", photograph(side, side))
    np.save("small.npy", photograph(small, small))
    turn = ["warp", "--rotate", "83", "--method", method, "-o", "out.npy"]
    return time_pair([*turn, "large.npy"], [*turn, "small.npy"])


def time_beside_memory(method: str, degrees: int, width: int, height: int) -> Times:
    np.save("in.npy", photograph(width, height))
    turn = ["warp", "in.npy", "--rotate", str(degrees), "--method"]
    times = time_pair([*turn, method, "-o", "out.npy"], [*turn, "memory", "-o", "other.npy"])
    assert np.array_equal(np.load("out.npy"), np.load("other.npy"))
    return times
