"""Tables of rows, slabs, time loops and selections give gcc's output on every target.

For more random programs: `test_arrays.py FIRST END`.
"""

import json
import os
import sys
import tempfile
import unittest
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))

import array_nests
import idiom_nests
from harness import Case
from loops import compare, survey
from test_native import check_gpu, check_openmp

HERE = Path(__file__).resolve().parent
CASES = HERE / "loops/arrays"


def kinds_run_on_the_mesh(seed, count):
    """Also builds for threads, and some seeds for a GPU. Works in the present folder."""
    source = Path("arrays.c")
    source.write_text((array_nests if seed % 2 else idiom_nests).program(seed, count))
    whole, _ = compare(source, ".", "--auto", meshes=("", "7x5"))
    if seed % 5 == 0:
        check_gpu(source, "--auto")
    return Counter(
        nests=sum(loop["runs"] > 0 for loop in whole["loops"]), with_threads=check_openmp(source, "--auto")
    )


class Cases(Case):
    def all_in_one(self):
        """One program of all the cases, which builds much sooner. Gives each marked loop's case."""
        names = sorted(path.stem for path in CASES.glob("*.c") if "int main" in path.read_text())
        lines, case_at = (HERE / "loops/harness.h").read_text().splitlines(), {}
        for name in names:
            for line in (CASES / f"{name}.c").read_text().splitlines():
                lines.append(line.replace("int main(", f"void {name}(").replace('#include "', "// "))
                case_at[len(lines)] = name
        lines += ["int main(void) {", *(f"{name}();" for name in names), "}"]
        Path("all.c").write_text("\n".join(lines) + "\n")
        return case_at

    def test_they_run_by_the_cheapest_route(self):
        case_at = self.all_in_one()
        whole, _ = compare("all.c", ".", meshes=("", "7x5"))
        loops = {case_at[loop["line"]]: loop for loop in whole["loops"]}
        self.assertEqual(set(loops), set(case_at.values()))
        for name, loop in loops.items():
            self.assertEqual((loop["runs"], loop["host_runs"]), (1, 0), name)
            self.assertEqual(loop["cycles"]["memory"] > 0, name == "wide_histogram", name)
            self.assertEqual(loop["resident"], name in ("ping_pong", "swapped_pointers", "swapped_images"), name)

    def test_run_takes_the_route_that_check_names(self):
        source = CASES / "ring_function.c"
        self.assertIn("comes by neighbour shifts", self.pixmesh("check", "--auto", source).stdout)
        Path("in.pgm").write_bytes(b"P5 20 16 255\n" + bytes(i * 37 % 251 for i in range(320)))
        done = self.pixmesh("run", source, "in.pgm", "-o", "out.pgm", "--json", "-")
        report = json.loads(done.stdout)
        self.assertEqual(report["cycles"]["memory"], 0)
        self.assertGreater(report["moves"], 0)

    def image_function(self, body):
        Path("in.pgm").write_bytes(b"P5 20 16 255\n" + bytes(i * 37 % 251 for i in range(320)))
        Path("f.c").write_text(
            "#include <assert.h>\nvoid f(const unsigned char *in, unsigned char *out, int w, int h) {"
            f" int o[] = {{-w, 1}}; for (int y = 1; y < h; y++) for (int x = 0; x < w - 1; x++) {{ {body} }} }}"
        )
        return json.loads(self.pixmesh("check", "f.c", "--json", "-").stdout)["run"]

    def test_check_tells_what_run_will_do(self):
        offsets = 'assert(w > 9 && "narrow"); for (int k = 0; k < 2; k++) out[y * w + x] += in[y * w + x + o[k]];'
        for body, uses_memory in (offsets, False), ("out[y * w + x] = in[y * w + w - 1 - x];", True):
            routes = " ".join(access["route"] for access in self.image_function(body)["accesses"])
            report = json.loads(self.pixmesh("run", "f.c", "in.pgm", "-o", "out.pgm", "--json", "-").stdout)
            self.assertEqual(("array memory" in routes, report["cycles"]["memory"] > 0), (uses_memory,) * 2)

        for claim, saying in ("in[x]", "as the pixels decide"), ("w > 999", "this assertion fails"):
            self.assertIn(saying, self.image_function(f"assert({claim}); out[y * w + x] = in[y * w + x];")["refusal"])
            self.refuses("run", "f.c", "in.pgm", "-o", "out.pgm", saying=saying)

    def test_rows_that_alias_go_to_the_host(self):
        text = (CASES / "rows_in_struct.c").read_text().replace("= pixels[y]", "= pixels[y % 17]")
        Path("alias.c").write_text(text.replace("../", f"{CASES.parent}/"))
        (report,) = compare("alias.c", ".")
        self.assertEqual(report["loops"][0]["reason"], "two rows of 'img->rows' overlap")


class RandomNests(Case):
    def test_they_match_gcc(self):
        kinds = kinds_run_on_the_mesh(1, 10)
        self.assertGreater(kinds["nests"], 5)
        self.assertGreater(kinds["with_threads"], 4)

    def test_idioms_match_gcc(self):
        kinds = kinds_run_on_the_mesh(2, 20)
        self.assertGreater(kinds["nests"], 10)
        self.assertGreater(kinds["with_threads"], 3)


if __name__ == "__main__":
    if sys.argv[1:] and sys.argv[1].isdigit():
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            sys.exit(survey(kinds_run_on_the_mesh, *map(int, sys.argv[1:])))
    unittest.main()
