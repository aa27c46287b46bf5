"""check, translate and cc, and the programs that cc builds."""

import json
import os
import unittest
from pathlib import Path

import numpy as np
from harness import ROOT, Case
from loops import compare, run, succeed

HEAT = ROOT / "examples/loops/heat.c"
LOOPS = """void f(int n, int *a, int *b) {
    int t, s = 0;
    for (int i = 0; i < n; i++) a[i] = b[i];
    for (int i = 0; i < n; i++) a[i] = a[i + 1];
    for (int i = 0; i < n; i++) s += a[i];
    for (int i = 2; i < n; i++) a[i] = a[i - 2];
    for (int i = 0; i < n; i++) f(i, a, b);
    *b = s;
}
"""


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(text.encode())
    return name


def program(body, before=""):
    return write(
        "p.c",
        f"#include <stdio.h>\n#include <stdlib.h>\n{before}\nint main(void) {{\n{body}\nreturn 0; }}\n",
    )


class Check(Case):
    def test_pragmas_are_found_whatever_the_line_ends(self):
        text = "void f(int *a) {\n#pragma mesh \\\n parallel\nfor (int i = 0; i < 9; i++) a[i]++; }"
        for line_end in ("\r\n", "\r"):
            done = self.pixmesh("check", write("f.c", text.replace("\n", line_end)), "--json", "-")
            loops = json.loads(done.stdout)["loops"]
            self.assertEqual([(loop["line"], loop["runs"]) for loop in loops], [(4, "mesh")])

    def test_every_loop_gets_a_verdict(self):
        loops = json.loads(self.pixmesh("check", write("f.c", LOOPS), "--json", "-").stdout)[
            "loops"
        ]
        self.assertEqual(
            [(loop["line"], loop["verdict"]) for loop in loops],
            list(enumerate(["parallel", "privatized", "reduction", "serial", "unsupported"], 3)),
        )
        self.assertIn(
            "flow dependence on 'a', distance 2: a[i - 2] reads what a[i] wrote", loops[3]["reason"]
        )

    def test_a_marked_loop_that_is_serial_is_an_error_with_both_accesses(self):
        source = write(
            "f.c", LOOPS.replace("    for (int i = 2", "#pragma mesh parallel\n    for (int i = 2")
        )
        for words in ["check"], ["translate", "-o", "out"], ["cc", "-c", "-o", "out"]:
            lines = self.pixmesh(*words, source, status=1).stderr.splitlines()
            self.assertTrue(lines[0].startswith("f.c:7:5: error: "))
            self.assertEqual([line.index("^") for line in lines if "^" in line], [4, 39, 32])
            self.assertFalse(os.path.exists("out"))

    def test_assembly_is_checked_too(self):
        self.assertIn(
            "no errors", self.pixmesh("check", next(ROOT.glob("examples/**/*.pxs"))).stdout
        )
        self.refuses("check", write("bad.pxs", "ad r0, r0, 1\n"), saying="bad.pxs:1:1: error")


class Translate(Case):
    def test_the_rest_of_the_file_is_untouched(self):
        output = iter(self.pixmesh("translate", HEAT).stdout.splitlines())
        for line in HEAT.read_text().splitlines():
            self.assertTrue(any(line in kept for kept in output), line)
        self.assertEqual(self.pixmesh("translate", write("f.c", LOOPS)).stdout, LOOPS)

    def test_parts_alone(self):
        self.assertIn("shift.64", self.pixmesh("translate", HEAT, "--assembly").stdout)
        ir = self.pixmesh("translate", HEAT, "--ir").stdout
        self.assertIn("plate[", ir)
        self.assertNotIn("px_nest", ir)

    def test_bad_input_leaves_files_alone(self):
        deep = "".join(f"for (int i{n} = 0; i{n} < 2; i{n}++)\n" for n in range(40))
        write("out.c", "precious")
        for text, saying in [
            ("int f(void) { return missing; }", "f.c:1:22: error"),
            ("void f(int *a) {\n#pragma mesh parallel\n" + deep + "a[i0] = 1; }", "12"),
            (
                "void f(int *a) {\n#pragma mesh paralel\nfor (int i = 0; i < 2; i++) a[i] = 1; }",
                "parallel",
            ),
        ]:
            self.refuses("translate", write("f.c", text), "-o", "out.c", saying=saying)
            self.assertEqual(Path("out.c").read_text(), "precious")
        self.refuses("translate", "f.c", "-o", "./f.c", saying="replace", status=2)
        self.refuses("cc", "f.c", "-o", "./f.c", saying="replace", status=2)


FILL = "#pragma mesh parallel\nfor (int i = 0; i < 50; i++) a[i] = i * i;\n"


class Build(Case):
    def test_flags_and_several_files(self):
        write("one/own.h", "#define OWN 1\n")
        write("two/own.h", "#define OWN 2\n")
        write("more/common.h", "#define COMMON 10\n")
        write(
            "one/a.c",
            '#include "own.h"\n#include <common.h>\nvoid fill(double *a) {\n#pragma mesh parallel\n'
            "for (int i = 0; i < N; i++) a[i] = i * COMMON + OWN; }\n",
        )
        write(
            "two/a.c",
            '#include "own.h"\n#include <math.h>\n#include <stdio.h>\nvoid fill(double *);\n'
            'int main(void) { double a[N]; fill(a); printf("%g %d", sqrt(a[8]), OWN); return 0; }\n',
        )
        self.pixmesh("cc", "-Imore", "-D", "N=9", "one/a.c", "two/a.c", "-lm", "-o", "both")
        done = succeed("./both")
        self.assertEqual(done.stdout, "9 2")
        self.assertIn("one/a.c:5: ran once on a 9x1 mesh", done.stderr)
        self.pixmesh("cc", "-I", "more", "-DN=9", "-MMD", "-c", "one/a.c")
        self.assertEqual(Path("a.d").read_text().split()[:2], ["a.o:", "one/a.c"])
        self.pixmesh("cc", "-DN=9", "a.o", "two/a.c", "-o", "apart")
        self.assertEqual(succeed("./apart").stdout, "9 2")

    def test_the_output_is_clean_c_of_any_age(self):
        source = write(
            'odd "name" ??).c',
            "\ufeff#include <stdio.h>\r\nint main(void) {\r\nregister int n = 9; int i, a[9];\r\n"
            'if (n)\r\n#pragma mesh parallel\r\nfor (i = 0; i < n; i++) a[i] = i; /* " \\\\ */\r\nelse a[8] = 0;\r\n'
            'printf("%s %d %d", __FILE__, __LINE__, a[8]); return 0; }\r\n',
        )
        for standard in "c89", "c11":
            self.pixmesh(
                "cc",
                f"-std={standard}",
                "-pedantic",
                "-Wall",
                "-Wextra",
                "-Werror",
                "-Wno-trigraphs",
                source,
                "-o",
                "p",
            )
            self.assertEqual(succeed("./p").stdout, f"{source} 8 8")

    def test_other_pragmas(self):
        source = program(
            "int a[50], s = 0;\n#pragma GCC unroll 4\nfor (int i = 0; i < 50; i++) a[i] = i;\n"
            "#pragma omp parallel\n#pragma omp for\nfor (int i = 0; i < 50; i++) a[i] += 1;\n"
            '#pragma omp parallel for reduction(+: s)\nfor (int i = 0; i < 50; i++) s += a[i];\nprintf("%d", s);'
        )
        (report,) = compare(source, ".", "--auto", "-fopenmp")
        self.assertEqual([loop["line"] for loop in report["loops"]], [12])

    def test_the_environment(self):
        self.pixmesh("cc", program("int a[50];\n" + FILL + "return a[7];"), "-o", "p")
        reports = {}
        for machine in "default", "bit-serial":
            done = run("./p", PIXMESH_MACHINE=machine, PIXMESH_MESH="4x4", PIXMESH_REPORT="r.json")
            self.assertEqual((done.returncode, done.stderr), (49, ""))
            reports[machine] = json.loads(Path("r.json").read_text())
        self.assertEqual(reports["default"]["mesh"], {"width": 4, "height": 4})
        self.assertGreater(
            reports["bit-serial"]["cycles"]["total"], reports["default"]["cycles"]["total"]
        )
        for name, value in (
            ("PIXMESH_MESH", "big"),
            ("PIXMESH_CPU", "sse"),
            ("PIXMESH_MACHINE", "cray"),
            ("PIXMESH_REPORT", "no/r.json"),
        ):
            done = run("./p", **{name: value})
            self.assertEqual(done.returncode, 2)
            self.assertIn(name, done.stderr)


class Idioms(Case):
    def runs(self, loop, *options, before=""):
        source = program(
            'int w = 13 + !getenv("PATH"), h = w - 4, a[200] = {0}, b[200] = {0};\n'
            "for (int i = 0; i < 200; i++) a[i] = rand() % 100;\n"
            f"#pragma mesh parallel\n{loop}\n"
            'for (int i = 0; i < 200; i++) printf("%d %d\\n", a[i], b[i]);',
            before,
        )
        for report in compare(source, ".", *options, meshes=("", "40x40")):
            self.assertEqual([(x["runs"], x["host_runs"]) for x in report["loops"]], [(1, 0)])

    def test_tiles(self):
        self.runs(
            "for (int v = 0; v < h; v += 4) for (int u = 0; u < w; u += 4) for (int y = v; y < v + 4 && y < h; y++) "
            "for (int x = u; x < u + 4 && x < w; x++) a[y * w + x] /= 2;"
        )

    def test_a_running_pointer(self):
        self.runs(
            "for (int y = 0; y < h; y++) { int *p = b + y * w; for (int x = 0; x < w; x++) *p++ = a[x]; }"
        )

    def test_a_flat_counter_taken_apart(self):
        self.runs(
            "for (int i = 0; i < w * h; i++) { int x = i % w, y = i / w; b[y * w + x] = x - y; }"
        )

    def test_a_diagonal(self):
        self.runs(
            "for (int y = 0; y < h; y++) { b[y * w + y] = 1; for (int x = y + 1; x < h; x++) b[x * w + y] = a[x]; }"
        )

    def test_a_wide_clamped_window(self):
        self.runs(
            "for (int y = 0; y < h; y++) for (int x = 0; x < w; x++) for (int j = -7; j <= 7; j++) for (int i = -7; i <= 7; i++) "
            "b[y * w + x] += a[in(y + j, h) * w + in(x + i, w)];",
            before="int in(int v, int n) { return v < 0 ? 0 : v >= n ? n - 1 : v; }",
        )

    def test_a_break_stays_with_its_flag_when_loops_are_parted(self):
        self.runs(
            "for (int y = 1; y < h; y++) { b[y] = a[y - 1]; for (int x = 0; x < 5; x++) { if (a[100 + y + x] > 70) break; a[y] += x; } }"
        )

    def test_the_compilers_own_macros(self):
        self.runs(
            "for (int i = 0; i < w; i++) b[i] = K;",
            before="#if __GNUC__ >= 8 && defined __OPTIMIZE__\n#define K 1\n#else\n#define K 2\n#endif",
        )

    def test_rows_that_run_into_each_other_are_serial(self):
        source = write(
            "f.c",
            "void f(int *a, int w, int h) { for (int y = 1; y < h; y++) for (int x = 0; x < w; x++) a[y * w + x] += a[y * w + x - 1]; }",
        )
        self.assertIn(
            '"serial"', self.pixmesh("check", source, "--json", "-").stdout.split("reason")[0]
        )


class FallingBack(Case):
    """The host runs what turns out unsafe, and the answer is still gcc's."""

    def falls_back(self, function, call, saying):
        source = program(
            f"int a[64], b[64], at[64];\nfor (int i = 0; i < 64; i++) a[i] = i, b[i] = 2 * i, at[i] = 63 - i;\n{call}\n"
            'for (int i = 0; i < 64; i++) printf("%d %d\\n", a[i], b[i]);',
            function.replace("PARALLEL", "\n#pragma mesh parallel"),
        )
        (report,) = compare(source, ".")
        (loop,) = report["loops"]
        self.assertEqual((loop["runs"], loop["host_runs"]), (1, 1))
        self.assertIn(saying, loop["reason"])

    def test_a_bound_that_the_loop_overwrites(self):
        self.falls_back(
            "void f(int *a, int *n) { PARALLEL\nfor (int i = 0; i < *n; i++) a[i] = 5; }",
            "f(a, &b[9]); f(b, &b[4]);",
            "overlap",
        )

    def test_a_table_that_runs_into_the_output(self):
        self.falls_back(
            "void f(int *out, int *lut, int *at) { PARALLEL\nfor (int i = 0; i < 32; i++) out[i] = lut[at[i]] + 1; }",
            "f(b, a, at); f(a + 32, a, at);",
            "overlap",
        )

    def test_a_scatter_is_undone(self):
        self.falls_back(
            "void f(int *out, int *in, int *at) { PARALLEL independent\n"
            "for (int i = 0; i < 16; i++) { out[at[i] - 48] += 1; out[at[i] - 16] += in[i]; } }",
            "f(b, a, at); f(a, a + 40, at);",
            "overlap",
        )

    def test_rows_longer_than_their_stride(self):
        self.falls_back(
            "void f(int *a, int w, int s) { PARALLEL\nfor (int y = 0; y < 4; y++) for (int x = 0; x < w; x++) a[y * s + x] = a[y * s + x] * 2 + y; }",
            "f(a, 8, 9); f(b, 8, 5);",
            "holds only if",
        )

    def test_a_pointer_that_a_condition_guards(self):
        self.falls_back(
            "void f(int *a, int *b) { PARALLEL\nfor (int i = 0; i < 64; i++) if (a[i] < 0) a[i] = b[i]; }",
            "f(a, b); f(a, 0);",
            "does not exist",
        )

    def test_a_maximum_with_a_nan(self):
        self.falls_back(
            "int f(int *a, float d) { float m = 0; PARALLEL\nfor (int i = 0; i < 64; i++) { float v = (a[i] - 63) / d; m = m > v ? m : v; } return m == m; }",
            "b[0] = f(a, 1); b[1] = f(a, 0);",
            "NaN",
        )

    def test_a_pipeline_as_c_gives_the_same(self):
        edges = ROOT / "examples/edges.pipe"
        expected = self.result(edges, self.noise(40, 33, 3), "--level", 50)
        self.pixmesh("translate", edges, "--level", 50, "-o", "host.c")
        self.pixmesh("cc", "-Wall", "-Wextra", "-Werror", "host.c", "-o", "host")
        succeed("./host", "input.npy", "host.npy")
        self.assert_same(np.load("host.npy"), expected)


if __name__ == "__main__":
    unittest.main()
