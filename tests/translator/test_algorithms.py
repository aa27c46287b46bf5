"""Scans, wavefronts and pivots give gcc's output, within their budgets.

For more random nests than this tries: `test_algorithms.py FIRST END`."""

import json
import re
import sys
import tempfile
import unittest
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))

import carried_nests
from harness import PIXMESH, Case
from loops import FLAGS, compare, succeed, survey

FOLDER = Path(__file__).parent / "loops/algorithms"
SMALL_MESHES = ["7x5", "5x9", "30x5", "40x40"]
KINDS = re.compile("a scan|a wavefront|a pivot")
ROUNDING = """#include <stdio.h>
float a[212], b[212], c[212], sum = 0.1f;
int main(void) {
    for (int i = 0; i < 212; i++) a[i] = i * 7919 % 101 / 3.7f;
#pragma mesh parallel reduction(+: sum)
    for (int i = 1; i < 212; i++) b[i] = sum = a[i] > 26.5f ? 0.3f : sum + a[i] * a[i - 1];
#pragma mesh parallel reduction(+: sum)
    for (int y = 0; y < 10; y++)
        for (int x = 0; x < 21; x++) c[y * 21 + x] = sum += a[y * 21 + x];
#pragma mesh parallel reduction(+: sum)
    for (int t = 0; t < 3; t++) {
        sum = 0;
#pragma mesh parallel reduction(+: sum)
        for (int i = 0; i < 200; i++) a[i] = (sum += a[i]) / 99;
    }
    for (int i = 0; i < 212; i++) printf("%a %a %a\\n", a[i], b[i], c[i]);
}
"""
EXTREME = """#include <stdio.h>
float a[99], b[99], top;
int main(void) {
    for (int i = 0; i < 99; i++) a[i] = i %% 7 * i;
    a[40] = %s;
#pragma mesh parallel
    for (int i = 0; i < 99; i++) b[i] = top = top > a[i] ? top : a[i];
    for (int i = 0; i < 99; i++) printf("%%g\\n", b[i] == b[i] ? b[i] : -1);
}
"""


class Budgets(Case):
    def check(self, source):
        """Each runs whole on the mesh. On a small one it runs in tiles, or says why it cannot."""
        budget = int(re.search(r"// cycles: (\d+)", source.read_text())[1])
        whole, small = compare(source, ".", meshes=("", "23x17"))
        self.assertTrue(all(loop["runs"] and not loop["host_runs"] for loop in whole["loops"]))
        self.assertLessEqual(whole["cycles"]["total"], budget)
        for loop in small["loops"]:
            self.assertTrue(loop["runs"] or "at least" in loop["reason"], loop)


for path in sorted(FOLDER.glob("*.c")):
    setattr(Budgets, f"test_{path.stem}", lambda self, path=path: self.check(path))


class Verdicts(Case):
    def first_loop(self, text, *options):
        Path("loop.c").write_text(text)
        return json.loads(self.pixmesh("check", "loop.c", *options, "--json", "-").stdout)["loops"][0]

    def test_they_stay_serial_and_never_go_to_threads(self):
        for kind, nest in {
            "a scan": "for (int i = 1; i < 9; i++) a[0][i] += a[0][i - 1];",
            "a wavefront": "for (int i = 1; i < 9; i++) for (int j = 1; j < 9; j++) a[i][j] = a[i - 1][j] * a[i][j - 1];",
            "a pivot": "for (int k = 0; k < 9; k++) for (int i = 0; i < 9; i++) for (int j = 0; j < 9; j++) a[i][j] |= a[i][k] & a[k][j];",
        }.items():
            text = f"int a[9][9];\nvoid f(void) {{\n#pragma omp parallel for\n{nest}\n}}\n"
            loop = self.first_loop(text)
            self.assertEqual(loop["verdict"], "serial")
            self.assertIn(kind, loop["reason"])
            for target in "openmp", "cuda":
                self.assertEqual(self.first_loop(text, "--target", target)["runs"], "host")

    def test_a_floating_scan_needs_a_clause(self):
        text = """#include <stdio.h>
float a[200], b[200], sum;
void f(void) {
#pragma omp parallel for %s
    for (int i = 0; i < 200; i++) b[i] = sum += a[i] + i / 4.0f;
}
int main(void) { f(); printf("%%g %%g\\n", b[77], sum); }
"""
        self.assertEqual(self.first_loop(text % "")["runs"], "host")
        self.assertEqual(self.first_loop(text % "reduction(+: sum)")["runs"], "mesh")
        for report in compare("loop.c", ".", meshes=("", "7x5")):  # quarters add up exactly
            self.assertEqual(report["loops"][0]["runs"], 1)

    def test_a_floating_scan_rounds_alike_on_every_mesh(self):
        Path("loop.c").write_text(ROUNDING)
        succeed(PIXMESH, "cc", *FLAGS, "loop.c", "-o", "loop")
        succeed("gcc", *FLAGS, "loop.c", "-o", "plain")
        printed = succeed("./loop").stdout
        for ours, gccs in zip(printed.split(), succeed("./plain").stdout.split(), strict=True):
            self.assertAlmostEqual(float.fromhex(ours), float.fromhex(gccs), delta=0.05)
        self.assertNotEqual(printed, succeed("./plain").stdout)
        for mesh in "3x1", "7x5", "16x3", "17x2", "40x40", "300x1":
            self.assertEqual(succeed("./loop", PIXMESH_MESH=mesh).stdout, printed, mesh)

    def test_a_floating_extreme_needs_no_clause_but_the_host_takes_a_nan(self):
        for element, runs in ("7", 1), ("0.0f / a[0]", 0):
            Path("loop.c").write_text(EXTREME % element)
            for report in compare("loop.c", ".", meshes=("", "7x5")):
                self.assertEqual(report["loops"][0]["runs"], runs)

    def test_a_negative_cycle_goes_to_the_host(self):
        text = (FOLDER / "shortest_paths.c").read_text().replace("../", f"{FOLDER.parent}/")
        Path("loop.c").write_text(text.replace("i == j ? 0", "i == j ? -(i == N - 2)"))
        (report,) = compare("loop.c", ".")
        self.assertIn("negative length", report["loops"][0]["reason"])


def kinds_run_on_the_mesh(seed, count):
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / f"seed_{seed}.c"
        source.write_text(carried_nests.program(seed, count))
        whole, _ = compare(source, folder, "--auto", meshes=("", SMALL_MESHES[seed % 4]))
        loops = json.loads(succeed(PIXMESH, "check", "--auto", source, "--json", "-").stdout)["loops"]
    ran = {loop["line"] for loop in whole["loops"] if loop["runs"]}
    found = {(loop["line"], kind) for loop in loops for kind in KINDS.findall(loop["reason"])}
    return Counter(kind for line, kind in found if line in ran)


class RandomNests(unittest.TestCase):
    def test_they_match_gcc(self):
        kinds = sum((kinds_run_on_the_mesh(seed, 8) for seed in range(3)), Counter())
        self.assertEqual(len(kinds), 3, kinds)


if __name__ == "__main__":
    if sys.argv[1:] and sys.argv[1].isdigit():
        sys.exit(survey(kinds_run_on_the_mesh, *map(int, sys.argv[1:])))
    unittest.main()
