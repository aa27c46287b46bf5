"""Times a call of a reused pixmesh.Job on a 512×512 frame, beside the simulation within it.

The two are taken from the same call. The table has their medians in the best round.
"""

import statistics
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import pixmesh

ROUNDS = 12
CALLS_IN_A_ROUND = 24
EXAMPLES = Path(__file__).resolve().parents[1] / "examples"


def time_round(job: pixmesh.Job, frames: list[NDArray[np.generic]]) -> tuple[float, float]:
    calls, simulations = [], []
    for number in range(CALLS_IN_A_ROUND):
        start = time.perf_counter()
        result = job.run(frames[number % len(frames)])
        calls.append(1000 * (time.perf_counter() - start))
        simulations.append(1000 * result.report["host"]["simulate_seconds"])
    return statistics.median(calls), statistics.median(simulations)


def measure(label: str, job: pixmesh.Job, picture: str, dtype: str = "u1") -> None:
    photo = pixmesh.read(EXAMPLES / "images" / picture).astype(dtype)
    frames = [np.roll(photo, shift, axis=1) for shift in range(8)]
    job.run(photo)

    call, simulation = min(time_round(job, frames) for _ in range(ROUNDS))
    allowed = 1.2 * simulation + 0.2
    print(f"| {label} | {call:.3f} | {simulation:.3f} | {call / allowed:.2f} |", flush=True)


def main() -> None:
    print("\n| Program | Call, ms | `host.simulate_seconds`, ms | Call ÷ (1.2 × that + 0.2 ms) |")
    print("| --- | ---: | ---: | ---: |")
    for kernel in "copy", "sobel", "harris":
        measure(f"`{kernel}`", pixmesh.Job(kernel, threads=1), "camera.png")
    measure("`motion.pxs`", pixmesh.Job(EXAMPLES / "motion.pxs", threads=1), "camera.png")
    measure("`sobel`'s `gx`, of 32 bits", pixmesh.Job("sobel", outputs="gx", threads=1), "camera.png")
    measure("`copy`, in colour", pixmesh.Job("copy", threads=1), "astronaut.png")
    measure("`sobel`, in colour", pixmesh.Job("sobel", threads=1), "astronaut.png")
    measure("`sobel`, in 16-bit colour", pixmesh.Job("sobel", threads=1), "astronaut.png", "u2")


if __name__ == "__main__":
    main()
