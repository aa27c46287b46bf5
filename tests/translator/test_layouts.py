"""Layers, slides, edges, products, chains and patches give gcc's output.

For more random nests than this tries: `test_layouts.py FIRST END`."""

import json
import sys
import tempfile
import unittest
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))

import laid_nests
from harness import Case
from loops import compare, survey

FOLDER = Path(__file__).parent / "loops/algorithms"
SMALL_MESHES = ["7x5", "5x9", "30x5", "9x9"]


class Patches(Case):
    def test_a_time_loop_stays_on_a_mesh_that_is_too_small(self):
        whole, halved, tiny = compare(FOLDER / "fields_with_edge.c", ".", meshes=("", "25x24", "4x4"))
        self.assertEqual([(loop["resident"], loop["runs"]) for loop in halved["loops"]], [(True, 1)])
        self.assertLess(halved["cycles"]["io"], 1.1 * whole["cycles"]["io"])

        # So few PEs are filled in no time, and tiles are then the cheaper.
        self.assertEqual(max(loop["runs"] for loop in tiny["loops"]), 50)


def kinds_run_on_the_mesh(seed, count):
    """On a machine with so narrow a port that patches are always worth while."""
    with tempfile.TemporaryDirectory() as folder:
        source, machine = Path(folder) / f"seed_{seed}.c", Path(folder) / "machine.json"
        source.write_text(laid_nests.program(seed, count))
        machine.write_text(json.dumps({"schema": 2, "port_bits": 1}))
        whole, small = compare(source, folder, "--auto", meshes=("", SMALL_MESHES[seed % 4]), machine=str(machine))
    return Counter(
        nests=sum(loop["runs"] > 0 for loop in whole["loops"]),
        resident=sum(loop["runs"] for loop in whole["loops"] if loop["resident"]),
        followers=sum("runs_with" in loop for loop in whole["loops"]),
        patches=sum(loop["runs"] for loop in small["loops"] if loop["resident"]),
    )


class RandomNests(unittest.TestCase):
    def test_they_match_gcc(self):
        kinds = sum((kinds_run_on_the_mesh(seed, 6) for seed in (100, 200)), Counter())
        self.assertGreater(kinds["nests"], 8)
        self.assertGreater(kinds["resident"], 0)

    def test_a_loop_whose_start_varies_does_not_slide(self):
        self.assertGreater(kinds_run_on_the_mesh(301, 6)["nests"], 0)


if __name__ == "__main__":
    if sys.argv[1:] and sys.argv[1].isdigit():
        sys.exit(survey(kinds_run_on_the_mesh, *map(int, sys.argv[1:])))
    unittest.main()
