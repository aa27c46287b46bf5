"""Random loop nests give gcc's output. For a longer run: `test_random_nests.py FIRST END`."""

import sys
import tempfile
import unittest
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))

import nests
from harness import sampled
from loops import compare, survey

SMALL_MESHES = ["7x5", "4x4", "16x3", "40x40"]


def kinds_run_on_the_mesh(seed, count):
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / f"seed_{seed}.c"
        source.write_text(nests.program(seed, count))
        whole, _ = compare(source, folder, "--auto", meshes=("", SMALL_MESHES[seed % 4]))
    return Counter(nests=sum(loop["runs"] > 0 for loop in whole["loops"]))


class RandomNests(unittest.TestCase):
    def test_they_match_gcc(self):
        self.assertGreater(sum(kinds_run_on_the_mesh(seed, 5)["nests"] for seed in (0, 1, 2)), 7)

    def test_seeds_that_once_failed(self):
        for seed in sampled([2495, 3495, 4303, 8758]):
            self.assertGreater(kinds_run_on_the_mesh(seed, 1)["nests"], 0)


if __name__ == "__main__":
    if sys.argv[1:] and sys.argv[1].isdigit():
        sys.exit(survey(kinds_run_on_the_mesh, *map(int, sys.argv[1:])))
    unittest.main()
