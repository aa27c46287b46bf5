"""Layers, slides, edges, products, chains and patches give gcc's output.

For more random nests than this tries: `test_layouts.py FIRST END`."""

import json
import re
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
SERIAL = """#include <stdio.h>
int a[16][16], b[16][16], c[16][16], n = 16;
int main(void) {
    for (int i = 0; i < 256; i++) a[i / 16][i %% 16] = c[i %% 16][i / 16] = i * 7919 %% 101;
    %s
    for (int i = 0; i < 256; i++) printf("%%d\\n", a[i / 16][i %% 16]);
}
"""
PERIODIC = """
#pragma mesh parallel
    for (int t = 0; t < 9; t++) {
        for (int y = 0; y < n; y++) a[y][0] = a[y][n - 2], a[y][n - 1] = a[y][1];
        for (int y = 0; y < n; y++) for (int x = 1; x < n - 1; x++) b[y][x] = (a[y][x - 1] + a[y][x + 1]) / 2;
        for (int y = 0; y < n; y++) for (int x = 1; x < n - 1; x++) a[y][x] = b[y][x] + t;
    }
"""
CHEQUERBOARD = """
    for (int t = 0; t < 9; t++) {
#pragma mesh parallel
        for (int y = 1; y < 15; y++)
            for (int x = 1 + (y + t) % 2; x < 15; x += 2) a[y][x] = (a[y - 1][x] + a[y + 1][x] + a[y][x - 1] + a[y][x + 1]) / 4;
    }
"""
CUBE = """
    int *p = a[0], *q = b[0], m = n / 3;
#pragma mesh parallel
    for (int t = 0; t < 2; t++) {
        for (int z = 1; z < m; z++) for (int y = 1; y < m - 1; y++) for (int x = 1; x < m - 1; x++) {
            int sum = 0;
            for (int k = -1; k < 2; k++) for (int j = -1; j < 2; j++) for (int i = -1; i < 2; i++) sum += p[((z + k) * m + y + j) * m + x + i];
            q[(z * m + y) * m + x] = sum / 27;
        }
        for (int z = 1; z < m; z++) for (int y = 1; y < m - 1; y++) for (int x = 1; x < m - 1; x++) p[(z * m + y) * m + x] = q[(z * m + y) * m + x];
    }
"""
SERIES = """
#pragma mesh parallel
    for (int y = 0; y < 16; y++) for (int x = 1; x < 16; x++) b[y][x] = a[y][x] + a[y][x - 1];
#pragma mesh parallel
    for (int y = 1; y < 16; y++) for (int x = 1; x < 16; x++) a[y][x] = b[y][x] - b[y - 1][x];
"""
BACK_SUBSTITUTION = """
    for (int i = n - 1; i >= 0; i--) {
        int sum = 7;
#pragma mesh parallel
        for (int j = i + 1; j < n; j++) sum -= c[i][j] * a[0][j];
        a[0][i] = sum % 100;
    }
"""
ECHO = """
    int *p = a[0], *q = c[0];
#pragma mesh parallel
    for (int i = 17; i < 256; i++) p[i] = q[i] - q[i - 17];
"""
FACES = """
    int (*p)[5][7] = (void *)a, (*q)[5][7] = (void *)b;
#pragma mesh parallel
    for (int t = 0; t < 3; t++) {
        for (int z = 1; z < 7; z++) for (int y = 0; y < 5; y++) for (int x = 1; x < 7; x++) q[z][y][x] = p[z - 1][y][x] + p[z][y][x - 1];
        for (int y = 0; y < 5; y++) for (int x = 0; x < 7; x++) q[0][y][x] = q[1][y][x];
        for (int z = 0; z < 7; z++) for (int y = 0; y < 5; y++) q[z][y][0] = q[z][y][1];
        for (int z = 0; z < 7; z++) for (int y = 0; y < 5; y++) for (int x = 0; x < 7; x++) p[z][y][x] = q[z][y][x] / 2;
    }
"""
WINDOWS = """
#pragma mesh parallel
    for (int z = 0; z < 7; z++) for (int y = 0; y < 5; y++) for (int x = 0; x < 7; x++) p[z][y][x] += c[y][x] * z + c[y + 1][x + 2];
"""
PRODUCT = """
#pragma mesh parallel
    for (int i = 0; i < 16; i++) for (int j = 0; j < 16; j++) {
        int sum = 0;
        for (int k = 0; k < %d; k++) sum += b[i][k] * c[k][j];
        a[i][j] = sum;
    }
"""


class Patches(Case):
    def test_a_time_loop_stays_on_a_mesh_that_is_too_small(self):
        whole, halved, tiny = compare(FOLDER / "fields_with_edge.c", ".", meshes=("", "25x24", "4x4"))
        self.assertEqual([(loop["resident"], loop["runs"]) for loop in halved["loops"]], [(True, 1)])
        self.assertLess(halved["cycles"]["io"], 1.1 * whole["cycles"]["io"])

        # So few PEs are filled in no time, and tiles are then the cheaper.
        self.assertEqual(max(loop["runs"] for loop in tiny["loops"]), 50)


class Plans(Case):
    def entries(self, text):
        """The report's entries, for a program whose arrays are a and b, of which it prints the first."""
        Path("loop.c").write_text(SERIAL % text)
        (report,) = compare("loop.c", ".")
        return report, [(loop["resident"], loop["runs"], loop["host_runs"]) for loop in report["loops"]]

    def test_they_run_once_and_move_their_arrays_once(self):
        report, entries = self.entries(PERIODIC + CHEQUERBOARD + CUBE + SERIES)
        self.assertEqual(entries, [(True, 1, 0)] * 5)
        periodic, chequerboard, _, series, follower = (loop["cycles"]["io"] for loop in report["loops"])
        plane = 1 + 16 * 16 * 32 // 256
        self.assertEqual((periodic, chequerboard, follower), (4 * plane, 2 * plane, 0))
        self.assertLess(series, 4 * plane)

    def test_back_substitution_is_one_run(self):
        self.assertEqual(self.entries(BACK_SUBSTITUTION)[1], [(True, 1, 0)])

    def test_a_long_shift_spares_a_plane(self):
        report, _ = self.entries(ECHO)
        self.assertEqual(report["cycles"]["transfer"], 17)
        self.assertEqual(report["cycles"]["io"], 2 * (1 + 256 * 32 // 256))

    def test_volumes_keep_their_faces_and_may_differ_in_size(self):
        self.assertEqual(self.entries(FACES + WINDOWS)[1], [(True, 1, 0), (False, 1, 0)])

    def test_check_gives_the_estimates_behind_a_choice(self):
        for terms, plan in (2, "unrolled"), (16, "skewed"):
            Path("loop.c").write_text(SERIAL % (PRODUCT % terms))
            found = re.search(r"'k' is (\w+): skewed it takes about (\d+) .* about (\d+)", self.pixmesh("check", "loop.c").stdout)
            self.assertEqual((found[1], int(found[2]) < int(found[3])), (plan, plan == "skewed"))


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
        self.assertGreater(kinds["resident"], 4)

    def test_a_loop_whose_start_varies_does_not_slide(self):
        self.assertGreater(kinds_run_on_the_mesh(301, 6)["nests"], 0)


if __name__ == "__main__":
    if sys.argv[1:] and sys.argv[1].isdigit():
        sys.exit(survey(kinds_run_on_the_mesh, *map(int, sys.argv[1:])))
    unittest.main()
