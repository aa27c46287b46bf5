#!/usr/bin/python3 -B
"""Times background subtraction on 640×480 video. Run alone, it prints what each kind of file costs."""

import ctypes
import os
import tempfile
import time
from collections.abc import Callable

import cv2
import numpy as np
import timing
from numpy_model import Plane
from timing import BUILD, ROOT, ROUNDS, Times, simulate, simulated_seconds

WIDTH, HEIGHT = 640, 480
MOTION = ROOT / "examples/motion.pxs"
Pointer = ctypes.c_void_p


def make_clip(frames: int) -> Plane:
    """A photograph, with a part of it sliding across."""
    photo = timing.photograph(512, 512)
    clip = np.tile(cv2.resize(photo, (WIDTH, HEIGHT)), (frames, 1, 1))
    for number, frame in enumerate(clip):
        left = 2 * number % (WIDTH - 100)
        frame[200:300, left : left + 100] = photo[80:180, 180:280]
    return clip


def time_frames(clip: Plane, address: int, step: Callable[[int], object]) -> float:
    """Seconds for each frame after the first."""
    seconds = 0.0
    for number, frame in enumerate(clip):
        ctypes.memmove(address, frame.ctypes.data, frame.size)
        start = time.thread_time()
        step(number)
        seconds += (time.thread_time() - start) * (number > 0)
    return seconds / (len(clip) - 1)


def time_motion() -> Times:
    """Through the library. Both it and C find each frame freshly copied, as a decoder would leave it."""
    px = ctypes.CDLL(str(BUILD / "lib/libpixmesh.so"))
    for name in "error_create", "image_create", "image_samples", "job_open", "job_output":
        getattr(px, f"px_{name}").restype = Pointer
    error = Pointer(px.px_error_create())
    image = Pointer(px.px_image_create(1, WIDTH, HEIGHT, 1, error))
    job = Pointer(px.px_job_open(bytes(MOTION), error))
    px.px_job_set(job, b"threads", b"1", error)
    px.px_job_add_input(job, image, error)

    motion = timing.build_baselines().motion
    images = [px.px_image_create(kind, WIDTH, HEIGHT, 1, error) for kind in (1, 6, 1)]  # aligned
    planes = [px.px_image_samples(Pointer(own), 0) for own in images]
    arguments = [*map(Pointer, planes), WIDTH * HEIGHT]

    clip = make_clip(200)
    times = Times()
    for _ in range(ROUNDS):
        samples = px.px_image_samples(image, 0)
        times.note("ours", time_frames(clip, samples, lambda _: px.px_job_run_frame(job, error)))
        px.px_job_end_frames(job, error)
        times.note("C", time_frames(clip, planes[0], lambda number: motion(*arguments, number)))

    result = px.px_image_samples(Pointer(px.px_job_output(job, None)), 0)
    assert ctypes.string_at(result, WIDTH * HEIGHT) == ctypes.string_at(planes[2], WIDTH * HEIGHT)
    return times


def time_background() -> Times:
    """A whole application, which also labels and counts what moves. Its times are for a frame."""
    clip = make_clip(20)
    np.save("in.npy", clip)
    words = ROOT / "examples/background.pipe", "in.npy", "--video", "-o", "out.npy", "-o", "objects=out.csv"

    whole = simulate(*words)
    whole.seconds /= len(clip)
    times = Times(whole)
    for _ in range(3):
        for who, threads in ("ours", 1), ("two threads", 2):
            times.note(who, simulated_seconds(simulate(*words, threads=threads)) / len(clip))
    return times


def print_files_table() -> None:
    clip = make_clip(600)
    np.save("in.npy", clip)
    simulate("copy", "in.npy", "--video", "-o", "in.y4m", "-o", "in.mp4")

    print("| From and to | Whole command, ms a frame | Simulation's share |\n| --- | ---: | ---: |")
    for kind in "npy", "y4m", "mp4":
        runs = (simulate(MOTION, f"in.{kind}", "--video", "-o", f"out.{kind}") for _ in range(3))
        best = min(runs, key=lambda done: done.seconds)
        share = simulated_seconds(best) / best.seconds
        print(f"| `.{kind}` | {1000 * best.seconds / len(clip):.2f} | {share:.0%} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        print_files_table()
