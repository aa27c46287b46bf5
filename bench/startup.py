#!/usr/bin/python3 -B
"""Times the whole `sobel` command on a 512×512 .npy, side by side with another build of pixmesh.

usage: bench/startup.py OTHER_PIXMESH
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/support"))
from harness import CAMERA, PIXMESH

RUNS = 200


def seconds(*words: str | Path) -> float:
    start = time.perf_counter()
    subprocess.run(words, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main(other: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        image, edges = Path(folder, "camera.npy"), Path(folder, "edges.npy")
        seconds(PIXMESH, "run", "copy", CAMERA, "-o", image)

        # The two take turns, so that both meet the same load.
        pairs = [[seconds(p, "run", "sobel", image, "-o", edges) for p in (PIXMESH, other)] for _ in range(RUNS)]

    ours, theirs = (statistics.median(column) for column in zip(*pairs))
    print(f"this build {1000 * ours:.1f} ms, the other {1000 * theirs:.1f} ms: a ratio of {ours / theirs:.2f}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
