"""Prints the table of docs/speed.md, with a row for each vector level that this processor has."""

import argparse
import multiprocessing
import os
import re
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import Executor, ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import kernels
import timing
import video
from kernels import GATHER, GAUSSIAN, HARRIS, NARROW_HARRIS, SOBEL, routed, time_kernel
from timing import Times

LEVELS = {"avx2": "AVX2", "avx512": "AVX-512", "baseline": "Baseline"}
RIVALS = ["C", "NumPy", "OpenCV", "other"]
HEADINGS = ["ms", *(f"÷ {rival}" for rival in RIVALS), "Gain from 2 threads", "Whole command, ms", "MB"]
OPENCV_FEATURES = range(512)


@dataclass
class Work:
    title: str
    target: str
    measure: Callable[[], Times]


def kernel_work(title: str, kernel: kernels.Kernel, side: int, target: str = "") -> Work:
    return Work(f"{title}, {side}×{side}", target, partial(time_kernel, kernel, side))


def time_start_up(other: Path) -> Times:
    line = timing.run(sys.executable, "-B", timing.ROOT / "bench/startup.py", other).stdout
    ours, theirs = (float(ms) / 1000 for ms in re.findall(r"([\d.]+) ms", line))
    return Times(best={"ours": ours, "other": theirs})


def all_work(other: Path | None) -> list[Work]:
    sides = 512, 2048
    rows = [
        *(kernel_work("Sobel", SOBEL, side, "1.25 × C") for side in sides),
        *(kernel_work("5×5 Gaussian", GAUSSIAN, side, "1 × OpenCV") for side in sides),
        *(kernel_work("Harris response", HARRIS, side, "1.25 × C") for side in sides),
        kernel_work("Harris response on `bit-serial`", NARROW_HARRIS, 512),
        Work("Translated Jacobi, 1024×1024", "1.5 × C", kernels.time_jacobi),
        Work("A frame of `motion.pxs`, 640×480", "", video.time_motion),
        Work("A frame of `background.pipe`, 640×480", "", video.time_background),
        kernel_work("35° by `gather`", GATHER, 512),
        Work(
            "35° by `route`, 512×512; other: `memory`",
            "",
            partial(kernels.time_beside_memory, "route", 35, 512, 512),
        ),
        kernel_work("35° by `paper`", routed("paper"), 256),
        kernel_work("35° by `queued`", routed("queued"), 256, "0.2 × NumPy"),
        kernel_work("35° by `sort`", routed("sort"), 256),
        *(
            Work(
                f"83° by `{method}`, 1620×1620; other: 512×512",
                "14 × other",
                partial(kernels.time_growth, method, 1620),
            )
            for method in ("gather", "route")
        ),
        Work(
            "90° by `gather`, 1920×1080; other: `memory`",
            "15 × other, 300 MB",
            partial(kernels.time_beside_memory, "gather", 90, 1920, 1080),
        ),
    ]
    if other:
        title = "The whole `sobel` command, 512×512; other: the last release"
        rows.append(Work(title, "0.5 × other", partial(time_start_up, other)))
    return rows


# Levels


def host_has(level: str) -> bool:
    words = timing.PIXMESH, "run", "copy", timing.CAMERA, "--json", "-"
    return bool(timing.report_of(timing.run(*words, PIXMESH_CPU=level))["host"]["cpu"] == level)


def opencv_avx512_features() -> list[str]:
    names = (cv2.getHardwareFeatureName(n) for n in OPENCV_FEATURES if cv2.checkHardwareSupport(n))
    return [name for name in names if name.startswith("AVX512")]


def start_worker(level: str) -> Executor:
    """OpenCV chooses its instructions as it is loaded, so each level needs a process of its own."""
    barred = [] if level == "avx512" else opencv_avx512_features()
    os.environ.update(PIXMESH_CPU=level, OPENCV_CPU_DISABLE=",".join(barred))

    worker = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    worker.submit(cv2.setNumThreads, 1).result()
    assert not barred or not worker.submit(opencv_avx512_features).result()
    return worker


# The table


def figure(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")


def cells_of(times: Times) -> list[str]:
    best, whole = times.best, times.whole
    ours = best["ours"]
    cells = [figure(1000 * ours)]
    cells += [f"{ours / best[who]:.2f}" if who in best else "" for who in [*RIVALS, "two threads"]]
    return cells + ([figure(1000 * whole.seconds), f"{whole.megabytes:.0f}"] if whole else ["", ""])


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_table(rows: list[Work], levels: list[str]) -> None:
    workers = {level: start_worker(level) for level in levels}
    print_row("Work", "Target", "Level", *HEADINGS)
    print_row(*["---"] * 3, *["---:"] * len(HEADINGS))

    for work in rows:
        names = work.title, work.target
        for level, worker in workers.items():
            print_row(*names, LEVELS[level], *cells_of(worker.submit(work.measure).result()))
            names = "", ""

    for worker in workers.values():
        worker.shutdown()


def main() -> None:
    parser = argparse.ArgumentParser("bench/run", description=__doc__)
    parser.add_argument("words", nargs="*", help="only the rows whose titles hold one of these")
    parser.add_argument("--other", type=Path, metavar="PIXMESH", help="the last release, for start-up")
    options = parser.parse_args()
    rows = all_work(options.other and options.other.resolve())
    rows = [work for work in rows if any(word in work.title for word in options.words or [""])]

    levels = [level for level in ("avx2", "avx512") if host_has(level)] or ["baseline"]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        print_table(rows, levels)
    if "avx512" not in levels:
        print("\nThis processor has no AVX-512.")


if __name__ == "__main__":
    main()
