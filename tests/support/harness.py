"""Runs the pixmesh executable in a temporary folder, for the Python tests."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
PIXMESH = os.path.abspath(os.environ.get("PIXMESH", ROOT / "build/bin/pixmesh"))
CAMERA = ROOT / "examples/images/camera.png"
ASTRONAUT = ROOT / "examples/images/astronaut.png"
SANITIZED = "sanitized" in PIXMESH
HAS_PAGE = (Path(PIXMESH).parents[1] / "lib/pixmesh/page.html").exists()


def sampled(cases):
    """All of them; or every third under the sanitizers, where each takes several times as long."""
    return list(cases)[:: 3 if SANITIZED else 1]


def swap_red_and_blue(image):
    """Between OpenCV's order of channels and everybody else's."""
    if image.ndim == 2:
        return image
    return np.ascontiguousarray(image[..., [2, 1, 0, 3][: image.shape[2]]])


def read_with_opencv(path):
    import cv2  # here, since it takes a second and most tests do without

    return swap_red_and_blue(cv2.imread(str(path), cv2.IMREAD_UNCHANGED))


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)
        self.random = np.random.default_rng(1)

    def pixmesh(self, *words, status=0, **options):
        done = subprocess.run(
            [PIXMESH, *map(str, words)], capture_output=True, text=True, errors="replace", **options
        )
        self.assertEqual(done.returncode, status, f"{words}\n{done.stderr}")
        return done

    def refuses(self, *words, saying, status=1, **options):
        message = self.pixmesh(*words, status=status, **options).stderr
        self.assertIn(saying, message)
        self.assertNotIn("Sanitizer", message)

    def report(self, *words):
        return json.loads(self.pixmesh("run", *words, "--json", "-").stdout)

    def result(self, program, image, *words, output=""):
        """Runs on an array or a file, and returns one output as an array."""
        if isinstance(image, np.ndarray):
            np.save("input.npy", image)
            image = "input.npy"
        self.pixmesh("run", program, image, *words, "-o", f"{output}=r.npy" if output else "r.npy")
        return np.load("r.npy")

    def noise(self, *shape, dtype=np.uint8):
        return self.random.integers(0, np.iinfo(dtype).max, shape, dtype=dtype, endpoint=True)

    def assert_same(self, actual, expected):
        self.assertEqual((actual.shape, actual.dtype), (expected.shape, expected.dtype))
        np.testing.assert_array_equal(actual, expected)
