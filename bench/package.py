"""Times a call of a reused pixmesh.Job on a 512×512 frame, beside the simulation within it.

The two are taken from the same call, and the table has their medians.
"""

import statistics
import time
from pathlib import Path

import numpy as np

import pixmesh

CALLS = 300
EXAMPLES = Path(__file__).resolve().parents[1] / "examples"


def measure(label: str, job: pixmesh.Job, picture: str, dtype: str = "u1") -> None:
    photo = pixmesh.read(EXAMPLES / "images" / picture).astype(dtype)
    frames = [np.roll(photo, shift, axis=1) for shift in range(8)]
    job.run(photo)

    calls, simulations = [], []
    for number in range(CALLS):
        start = time.perf_counter()
        result = job.run(frames[number % len(frames)])
        calls.append(1000 * (time.perf_counter() - start))
        simulations.append(1000 * result.report["host"]["simulate_seconds"])

    call, simulation = statistics.median(calls), statistics.median(simulations)
    allowed = 1.2 * simulation + 0.2
    print(f"| {label} | {call:.3f} | {simulation:.3f} | {call / allowed:.2f} |", flush=True)


def main() -> None:
    print("\n| Program | Call, ms | `host.simulate_seconds`, ms | Call ÷ (1.2 × that + 0.2 ms) |")
    print("| --- | ---: | ---: | ---: |")
    for kernel in "copy", "sobel", "harris":
        measure(f"`{kernel}`", pixmesh.Job(kernel, threads=1), "camera.png")
    measure("`motion.pxs`", pixmesh.Job(EXAMPLES / "motion.pxs", threads=1), "camera.png")
    measure("`warp`, by 35°", pixmesh.Job("warp", rotate=35, threads=1), "camera.png")
    measure("`sobel`, in colour", pixmesh.Job("sobel", threads=1), "astronaut.png")
    measure("`sobel`, in 16-bit colour", pixmesh.Job("sobel", threads=1), "astronaut.png", "u2")


if __name__ == "__main__":
    main()
