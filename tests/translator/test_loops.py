"""Every program in loops/ does what its first line says, and prints what gcc's build prints."""

import json
import os
import unittest
from pathlib import Path

from harness import ROOT, Case
from loops import compare

CORPUS = sorted((Path(__file__).parent / "loops").glob("*.c"))
NO_TRIPS = """#include <stdio.h>
int a[10], b[10];
void relax(int steps) {
    int gain = 7;
    for (gain = 3; steps--;) {
        for (int i = 1; i < 9; i++) b[i] = a[i - 1] + gain;
        for (int i = 1; i < 9; i++) a[i] = b[i];
    }
    printf("%d %d %d\\n", steps, gain, a[8]);
}
int main(void) { relax(0); relax(2); }
"""
CALLS_A_STEP = """#include <stdio.h>
int a[120] = {[50] = 999}, b[120];
static void step(const int *from, int *to, int w, int h) {
    for (int y = 1; y < h - 1; y++)
        for (int x = 1; x < w - 1; x++) to[y * w + x] = from[(y - 1) * w + x] + from[y * w + x + 1] / 2;
}
void relax(int *now, int *next, int w, int h) {
    for (int t = 5; t > 0; t--) { %s }
}
int main(void) {
    relax(a, b, 12, 10);
    for (int i = 0; i < 120; i++) printf("%%d %%d\\n", a[i], b[i]);
}
"""
COPIES_BACK = """#include <stdio.h>
#include <string.h>
int a[240], b[240];
void relax(size_t w, size_t h) {
    for (int t = 0; t < 5; t++) {
        for (size_t y = 1; y + 1 < h; y++)
            for (size_t x = 1; x + 1 < w; x++) b[y * w + x] = a[(y - 1) * w + x] + a[y * w + x + 1] + t;
        %s
    }
}
int main(void) {
    relax(20, 11);
    for (int i = 0; i < 240; i++) printf("%%d\\n", a[i]);
}
"""


class Corpus(Case):
    def check(self, source):
        first, second = source.read_text().splitlines()[:2]
        claim = first.split()[1].rstrip(":")
        options = ["--auto"] if second.startswith("// auto") else []
        if claim == "refused":
            self.refuses("cc", source, "-o", "program", saying=": error: this loop ")
            self.assertFalse(os.path.exists("program"))
            return
        whole, tiled = compare(source, ".", *options, meshes=("", "7x5"))
        self.assertEqual(whole["cycles"]["total"] > 0, claim == "runs")
        self.assertEqual(tiled["cycles"]["total"] > 0, claim == "runs")
        for loop in whole["loops"] + [loop for loop in tiled["loops"] if not loop["resident"]]:
            self.assertEqual(loop["host_runs"] > 0, "overlap" in first, loop)


for path in CORPUS:
    setattr(Corpus, f"test_{path.stem}", lambda self, path=path: self.check(path))


class Costs(Case):
    def costs(self, name, **options):
        return compare(ROOT / "tests/translator/loops" / name, ".", **options)

    def test_a_time_loop_moves_its_arrays_once(self):
        whole, patches, small = compare(ROOT / "examples/loops/heat.c", ".", meshes=("", "31x32", "6x6"))
        self.assertEqual([(loop["resident"], loop["runs"]) for loop in whole["loops"]], [(True, 1)])
        self.assertEqual(whole["port_traffic_bits"], 4 * 32 * 32 * 64)  # two arrays, in and out
        self.assertEqual(whole["moves"], 200 * 4)
        self.assertEqual(patches["port_traffic_bits"], whole["port_traffic_bits"])
        self.assertIn("32x32", small["loops"][0]["reason"])
        self.assertGreater(small["cycles"]["io"], 50 * whole["cycles"]["io"])

    def test_a_time_loop_with_no_trips_still_sets_its_variables(self):
        Path("loop.c").write_text(NO_TRIPS)
        (report,) = compare("loop.c", ".", "--auto")
        self.assertEqual([(loop["resident"], loop["runs"]) for loop in report["loops"]], [(True, 1)])

    def test_a_flat_loop_lies_on_the_grid_of_a_time_loop(self):
        for copy, runs in {
            "memcpy(a, b, w * h * sizeof *a);": 1,
            "for (unsigned i = 0; i < w * h; i++) a[i] = b[i] / 2 + i % 7;": 1,
            "for (size_t i = 0; i < w * h + w / 8 % 5; i++) a[i] = b[i] + 1;": 0,  # no whole rows
        }.items():
            Path("loop.c").write_text(COPIES_BACK % copy)
            report, _ = compare("loop.c", ".", "--auto", meshes=("", "20x7"))
            self.assertEqual(sum(loop["runs"] for loop in report["loops"] if loop["resident"]), runs, copy)

    def test_a_time_loop_may_have_its_nests_in_helpers(self):
        for trip in [
            "step(now, next, w, h); step(next, now, w, h);",
            "step(now, next, w, h); int *old = now; now = next; next = old;",
            "step(t % 2 ? now : next, (t - 1) % 2 ? now : next, w, h);",
        ]:
            Path("loop.c").write_text(CALLS_A_STEP % trip)
            report, _ = compare("loop.c", ".", "--auto", meshes=("", "7x5"))
            self.assertEqual([(loop["resident"], loop["runs"]) for loop in report["loops"]], [(True, 1)], trip)

    def test_the_report_sums_its_loops(self):
        (report,) = self.costs("counters.c")
        self.assertGreater(len(report["loops"]), 1)
        for cause, cycles in report["cycles"].items():
            self.assertEqual(cycles, sum(loop["cycles"][cause] for loop in report["loops"]))
        self.assertEqual(sum(report["cycles"].values()), 2 * report["cycles"]["total"])

    def test_stencils_use_no_array_memory(self):
        for name in "flat_gradient.c", "box_blur.c", "life.c", "struct_window.c":
            for report in self.costs(name, meshes=("", "7x5")):
                self.assertEqual(report["cycles"]["memory"], 0, name)
                self.assertGreater(report["moves"], 0, name)

    def test_a_product_is_systolic(self):
        source = ROOT / "tests/translator/loops/matrix_product.c"
        loops = json.loads(self.pixmesh("check", source, "--json", "-").stdout)["loops"]
        routes = " ".join(access["route"] for loop in loops for access in loop["accesses"])
        self.assertIn("travels along the rows", routes)
        self.assertIn("travels along the columns", routes)


if __name__ == "__main__":
    unittest.main()
