"""What the rows of bench/run share: running commands, and keeping the best times."""

import ctypes
import json
import os
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy_model import Plane

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
PIXMESH = BUILD / "bin/pixmesh"
CAMERA = ROOT / "examples/images/camera.png"
ROUNDS = 6
SECONDS_PER_ROUND = 0.1


@dataclass
class Command:
    """One whole run of a program."""

    stdout: str
    seconds: float
    megabytes: float


@dataclass
class Times:
    """The best of each contestant, in seconds. "ours" is the simulator on one thread."""

    whole: Command | None = None
    best: dict[str, float] = field(default_factory=dict)

    def note(self, who: str, seconds: float) -> None:
        self.best[who] = min(seconds, self.best.get(who, seconds))


def run(*words: object, **environment: str) -> Command:
    # GNU time, because a child's own peak memory starts from this process's.
    start = time.perf_counter()
    done = subprocess.run(
        ["time", "-f", "%M", *map(str, words)],
        capture_output=True,
        text=True,
        check=True,
        env={**os.environ, **environment},
    )
    return Command(done.stdout, time.perf_counter() - start, int(done.stderr.split()[-1]) / 1024)


def simulate(*words: object, threads: int = 1) -> Command:
    return run(PIXMESH, "run", *words, "--threads", threads, "--json", "-")


def report_of(command: Command) -> Any:
    return json.loads(command.stdout)


def simulated_seconds(command: Command) -> float:
    return float(report_of(command)["host"]["simulate_seconds"])


def timer_for(*words: object, threads: int = 1) -> Callable[[], float]:
    """Each call is a round of that simulation, with its buffers reused, and gives the best time."""
    repeat = 2 + int(SECONDS_PER_ROUND / simulated_seconds(simulate(*words, threads=threads)))
    return lambda: simulated_seconds(simulate(*words, "--repeat", repeat, threads=threads))


def best_time(action: Callable[[], object]) -> float:
    times: list[float] = []
    while sum(times) < SECONDS_PER_ROUND:
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def photograph(width: int, height: int) -> Plane:
    """Repeated to that size."""
    photo = cv2.imread(str(CAMERA), cv2.IMREAD_GRAYSCALE)
    copies = height // photo.shape[0] + 1, width // photo.shape[1] + 1
    return np.ascontiguousarray(np.tile(photo, copies)[:height, :width])


def c_flags() -> list[str]:
    """For C that may use the same instructions as the simulator, and no others."""
    return {
        "avx2": ["-O3", "-march=x86-64-v3", "-mtune=native"],
        "avx512": ["-O3", "-march=x86-64-v4", "-mtune=native", "-mprefer-vector-width=512"],
        "baseline": ["-O3"],
    }[os.environ["PIXMESH_CPU"]]


def build_baselines() -> ctypes.CDLL:
    library = Path(f"baselines_{os.environ['PIXMESH_CPU']}.so").resolve()
    sources = ROOT / "bench/baselines.c", ROOT / "bench/gather.c"
    exact = "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math"
    if not library.exists():
        run("gcc", *c_flags(), *exact, "-shared", "-fPIC", *sources, "-lm", "-o", library)
    return ctypes.CDLL(str(library))
