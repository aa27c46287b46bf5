"""The OpenMP, CUDA and hybrid targets give gcc's output.

CUDA code runs on a stand-in for the GPU, and is also built by nvcc where there is one. For more
random programs: `test_native.py FIRST END`.
"""

import atexit
import functools
import json
import os
import re
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))

import nests
from harness import PIXMESH, ROOT, SANITIZED, Case, sampled
from loops import FLAGS, run, succeed

HERE = Path(__file__).resolve().parent
FEATURES, HEAT = ROOT / "examples/loops/features.c", ROOT / "examples/loops/heat.c"
CORPUS = [
    path
    for path in sorted(HERE.glob("loops/*.c"))
    if not path.read_text().startswith(("// refused", "// runs: only on a mesh"))
]
HOSTS = HERE / "hosts"
EAGER = "-DPIXMESH_LEAST_WORK=0"


def by_gcc(source):
    succeed("gcc", *FLAGS, "-O0", source, "-o", "plain", "-lm")
    return succeed("./plain").stdout


def translate(source, target, *options):
    return succeed(PIXMESH, "translate", source, "--target", target, *options).stdout


def check_openmp(source, *options):
    """The output is built by gcc alone. Returns how many directives it has."""
    text = translate(source, "openmp", *options)
    Path("out.c").write_text(text)
    succeed("gcc", *FLAGS, "-fopenmp", EAGER, "-I", HERE / "loops", "out.c", "-o", "threads", "-lm")
    expected = by_gcc(source)
    for threads in "125":
        actual = succeed("./threads", OMP_NUM_THREADS=threads, OMP_WAIT_POLICY="passive").stdout
        assert actual == expected, f"{source} differs from gcc on {threads} threads"
    return len(re.findall("^#pragma omp parallel", text, re.M))


@functools.cache
def standard_headers():
    """C++'s own headers take most of a kernel's build, so they are compiled once."""
    header = Path(tempfile.mkdtemp()) / "standard.h"
    atexit.register(shutil.rmtree, header.parent)
    header.write_text("".join(f"#include <{name}>\n" for name in "math.h algorithm atomic functional vector".split()))
    succeed("g++", *FLAGS, "-O0", "-fopenmp", "-x", "c++-header", header)
    return header


def build_for_stand_in(source, target, *options):
    Path("out.c").write_text(translate(source, target, *options))
    common = [*FLAGS, "-O1", "-fopenmp", "-I", ROOT / "runtime", "-I", Path(source).parent]
    kernels = ["-x", "c++", "-D__CUDACC__", "-DPIXMESH_KERNELS_ONLY", "-I", HERE / "fake_cuda"]
    succeed("g++", *common, "-O0", "-include", standard_headers(), *kernels, "-c", "out.c", "-o", "kernels.o")
    succeed("gcc", *common, EAGER, "out.c", "kernels.o", "-o", "gpu", "-lstdc++", "-lm")


def on_stand_in(expected, **environment):
    """Returns the launches, and the bytes that went up and came down."""
    done = succeed("./gpu", OMP_WAIT_POLICY="passive", **environment)
    assert done.stdout == expected, f"differs from gcc with {environment}"
    return [int(n) for n in re.search(r"launches (\d+) up (\d+) down (\d+)", done.stderr).groups()]


def check_gpu(source, *options, targets=("cuda", "hybrid")):
    expected, launches = by_gcc(source), 0
    for target in targets:
        build_for_stand_in(source, target, *options)
        launches += on_stand_in(expected, OMP_NUM_THREADS="3")[0]
        on_stand_in(expected, OMP_NUM_THREADS="1", FAKE_GPU_BYTES="9000")
    return launches


def random_program(seed, count):
    Path(f"seed_{seed}.c").write_text(nests.program(seed, count))
    return f"seed_{seed}.c"


class OpenMP(Case):
    def test_the_corpus(self):
        directives = 0
        for source in sampled(CORPUS) + [FEATURES]:
            with self.subTest(source.name):
                directives += check_openmp(source, *["--auto"] * ("// auto" in source.read_text()))
        self.assertGreater(directives, len(sampled(CORPUS)))

    def test_random_nests(self):
        self.assertGreater(sum(check_openmp(random_program(s, 6), "--auto") for s in (0, 2)), 6)

    def test_loops_within_one_that_stays_serial_are_tried(self):
        Path("f.c").write_text(
            "float f(int n, float *a) { float s = 0; for (int y = 0; y < n; y++) {\n"
            "for (int x = 0; x < n; x++) a[y * n + x] += 1;\ns += a[y * n]; } return s; }"
        )
        done = succeed(PIXMESH, "check", "f.c", "--auto", "--target", "openmp", "--json", "-")
        self.assertEqual([loop["runs"] for loop in json.loads(done.stdout)["loops"]], ["host", "openmp"])

    def test_a_loop_over_a_cell_stays_a_loop(self):
        self.assertLess(len(translate(FEATURES, "hybrid")), 100_000)

    def directives(self, body):
        Path("f.c").write_text(
            f"int f(int n, int *a, int *b) {{ int i, t = 0, s = 0, w[9];\n#pragma mesh parallel\n{body} }}"
        )
        return re.findall("^#pragma omp (.*)", translate("f.c", "openmp"), re.M)

    def test_each_variable_has_one_class(self):
        for body, expected in [
            (
                "for (i = 0; i < n; i++) { t = a[i]; s += t * t; } return s;",
                "parallel for simd private(t) reduction(+: s)",
            ),
            (
                "for (i = 0; i < n; i++) if (a[i]) t = i; return t + i;",
                "parallel for lastprivate(i) lastprivate(conditional: t)",
            ),
            (
                "for (i = 0; i < n; i++) { for (t = 0; t < 9; t++) w[t] = a[i + t]; b[i] = w[a[i] & 7]; } return w[0];",
                "parallel for private(t) firstprivate(w) lastprivate(w)",
            ),
        ]:
            self.assertEqual(self.directives(body), [expected])

    def test_collapse_and_small_loops(self):
        self.assertIn(
            "for collapse(2)",
            self.directives(
                "for (i = 0; i < 8; i++) for (t = 0; t < n; t++) a[i * n + t] = t; return 0;"
            ),
        )
        self.assertEqual(self.directives("for (i = 0; i < 8; i++) a[i] = 0; return 0;"), [])


class Work(Case):
    """A loop gets threads if, and only if, it has much to do."""

    # With n outer trips, each does little if m is 2, and much at the m that is given.
    BODIES = {
        "run-time bound": (8, 100000, "for (int j = 0; j < m; j++) s += j ^ i;"),
        "triangle": (8, 20000, "for (int j = 0; j < i * m; j++) s += j ^ i;"),
        "affine triangle": (8, 100000, "for (int j = i; j < m; j++) s += j ^ i;"),
        "falling triangle": (8, 100000, "for (int j = m + i; j > 2 * i; j--) s += j ^ i;"),
        "through a variable": (8, 100000, "int e = i + m; for (int j = i; j < e; j++) s += j;"),
        "deep": (2, 20, "FOR(j) FOR(k) FOR(l) FOR(p) s += j ^ k ^ l ^ p;"),
        "helper": (8, 100000, "s = sum(m, i);"),
        "library": (8, 200, "FOR(j) s += sin(j + s) * exp(-s * s);"),
        "crossed bounds": (8, 100000, "FOR(j) s += j; for (int j = 9 * m; j < 0; j++) s += j;"),
        "past 64 bits": (8, 1 << 30, "FOR(j) if (a[i]) FOR(k) FOR(l) s++; else break;"),
    }
    # Nothing tells how long these are.
    UNKNOWN = {
        "while": "while (s < m) s += i + 1;",
        "bound in the data": "for (int j = 0; j < a[i] + m; j++) s += j;",
    }

    def test_the_estimate(self):
        bodies = [body for _, _, body in self.BODIES.values()] + list(self.UNKNOWN.values())
        text = """#include <dirent.h>
            #include <math.h>
            #include <stdlib.h>
            #define FOR(j) for (int j = 0; j < m; j++)
            static double sum(int m, int i) { double s = 0; FOR(j) s += j * i; return s; }
            int a[8]; double b[8];
            int main(int argc, char **argv) {
                int which = atoi(argv[1]), n = atoi(argv[2]), m = atoi(argv[3]), entries = 0;"""
        for number, body in enumerate(bodies):
            text += f"""if (which == {number}) {{
                #pragma mesh parallel
                for (int i = 0; i < n; i++) {{ double s = 0; {body} b[i] = s; }} }}\n"""
        text += """for (DIR *threads = opendir("/proc/self/task"); readdir(threads);) entries++;
                return entries - 2; }"""
        Path("work.c").write_text(text)
        succeed(PIXMESH, "cc", "--target", "openmp", *FLAGS, "work.c", "-o", "work")

        def threads(*arguments):
            return run("./work", *arguments, OMP_NUM_THREADS="3").returncode

        for number, (name, (n, m, _)) in enumerate(self.BODIES.items()):
            with self.subTest(name):
                self.assertEqual([threads(number, n, 2), threads(number, n, m)], [1, 3])
        for number, name in enumerate(self.UNKNOWN, len(self.BODIES)):
            with self.subTest(name):
                self.assertEqual(threads(number, 8, 100000), 3)


class Hosts(Case):
    """The programs in hosts/ print what gcc's build prints, whatever the target."""

    def builds(self, name, targets=("mesh", "openmp", "cuda", "hybrid")):
        """Yields each target, once ./program is built for it and ./plain by gcc."""
        source = HOSTS / name
        succeed("gcc", *FLAGS, "-fopenmp", source, "-o", "plain", "-lm")
        for target in targets:
            if target in ("cuda", "hybrid"):
                build_for_stand_in(source, target)
                os.replace("gpu", "program")
            else:
                words = "--target", target, *FLAGS, "-fopenmp", EAGER, source, "-o", "program"
                succeed(PIXMESH, "cc", *words)
            yield target

    def compare(self, *arguments, **environment):
        environment = {"OMP_NUM_THREADS": "3", "OMP_WAIT_POLICY": "passive", **environment}
        expected = succeed("./plain", *arguments, **environment).stdout
        done = succeed("./program", *arguments, **environment)
        self.assertTrue(expected)
        self.assertEqual(done.stdout, expected)
        return done

    def test_large_private_arrays_stay_off_the_stack(self):
        for target in self.builds("large_arrays.c", ("openmp", "hybrid")):
            with self.subTest(target):
                self.compare(OMP_STACKSIZE="16K")

        routes = self.pixmesh("check", HOSTS / "large_arrays.c", "--target", "cuda").stdout
        self.assertNotIn("stays serial", routes)
        self.assertIn("each iteration has 160000 bytes of arrays", routes)

    def test_protected_pages(self):
        for target in self.builds("protected_pages.c", ("mesh", "openmp", "cuda")):
            with self.subTest(target):
                self.compare()

    def test_odd_counts(self):
        for target in self.builds("odd_counts.c", ("mesh", "openmp")):
            with self.subTest(target):
                self.compare()

    def test_a_failed_assertion_is_reported_as_gcc_reports_it(self):
        for target in self.builds("failing.c", ("mesh", "openmp", "cuda")):
            with self.subTest(target):
                expected, actual = (run(f"./{name}") for name in ("plain", "program"))
                self.assertEqual((actual.returncode, actual.stdout), (3, expected.stdout))
                self.assertIn("< 256' failed", expected.stderr)
                self.assertIn(expected.stderr.removeprefix("plain"), actual.stderr)

    def test_the_program_is_not_disturbed(self):
        cases = "pthreads", "openmp_region", "rounding", "flushing", "state", "forking"
        for target in self.builds("guest.c"):
            for case in cases:
                with self.subTest(target=target, case=case):
                    self.compare(case)
            if target == "mesh":
                self.check_totals()

    def check_totals(self):
        def totals(case, **environment):
            printed = succeed("./program", case, PIXMESH_REPORT="-", **environment).stdout
            report = json.loads(printed[printed.index("{") :])  # which fails if there are two
            return [(loop["runs"], loop["cycles"]["total"]) for loop in report["loops"]]

        one_thread = totals("openmp_region", OMP_THREAD_LIMIT="1")
        self.assertEqual([runs for runs, _ in one_thread], [50, 50])
        for case in "pthreads", "openmp_region":
            self.assertEqual(totals(case), [(4 * runs, 4 * cycles) for runs, cycles in one_thread])
        self.assertEqual([runs for runs, _ in totals("forking")], [2])

    def test_a_lost_report_is_a_failure(self):
        for _ in self.builds("ending.c", ["mesh"]):
            expected = sorted(run("./plain", 0).stdout.split())
            for own, status in (0, 1), (7, 7), (256, 1):
                os.remove("unclosed.txt")
                done = run("./program", own, PIXMESH_REPORT="/dev/full")
                self.assertEqual((done.returncode, sorted(done.stdout.split())), (status, expected))
                self.assertEqual(done.stderr.count("cannot write /dev/full"), 1)
                self.assertEqual(Path("unclosed.txt").read_text(), "81")

            done = run("sh", "-c", "./program >/dev/full", PIXMESH_REPORT="-")
            self.assertEqual(done.returncode, 1)


class StandIn(Case):
    def test_the_cpu_takes_over_wherever_the_gpu_fails(self):
        for target in "cuda", "hybrid":
            expected = by_gcc(HOSTS / "relaxation.c")
            build_for_stand_in(HOSTS / "relaxation.c", target)
            for fault, last in ("FAKE_GPU_REFUSES", 8), ("FAKE_GPU_DIES", 28):
                for number in sampled(range(1, last + 1)):
                    with self.subTest(target=target, fault=fault, number=number):
                        done = succeed("./gpu", OMP_NUM_THREADS="1", **{fault: str(number)})
                        self.assertEqual(done.stdout, expected)
                        self.assertEqual(done.stderr.count("the GPU failed"), 1)

    def test_some_of_the_corpus(self):
        names = "reductions", "last_values", "struct_window", "overlapping_arguments", "walks"
        for name in sampled(names):
            targets = ["cuda", "hybrid"] if name in ("reductions", "last_values") else ["cuda"]
            with self.subTest(name):
                self.assertGreater(check_gpu(HERE / f"loops/{name}.c", targets=targets), 0)

    def test_random_nests(self):
        # This one has a range that runs past its array, into the allocator's own bytes.
        self.assertGreater(check_gpu(random_program(108, 10), "--auto"), 0)

    def test_only_the_ranges_touched_move_and_only_once(self):
        build_for_stand_in(HEAT, "cuda")
        written, read = 8 * (990 - 33 + 1), 8 * 1022
        self.assertEqual(on_stand_in(by_gcc(HEAT)), [400, written + read, 2 * written])

    def test_a_frame_larger_than_the_gpu_goes_in_blocks(self):
        build_for_stand_in(FEATURES, "hybrid")
        expected = by_gcc(FEATURES)
        roomy = on_stand_in(expected, OMP_NUM_THREADS="1")[0]
        self.assertGreater(
            on_stand_in(expected, OMP_NUM_THREADS="1", FAKE_GPU_BYTES="6000")[0], roomy
        )


class Nvcc(Case):
    def test_a_missing_nvcc_is_explained(self):
        done = self.pixmesh("cc", "--target", "cuda", HEAT, status=1, env={"PATH": "/nowhere"})
        self.assertIn("needs the CUDA toolkit", done.stderr)

    @unittest.skipUnless(shutil.which("nvcc"), "SKIPPED: nvcc is not installed")
    @unittest.skipIf(SANITIZED, "SKIPPED: the time goes on nvcc, so once is enough")
    def test_it_compiles_and_runs_with_or_without_a_gpu(self):
        wrapper = Path("nvcc.sh").resolve()  # far from the toolkit's libraries
        wrapper.write_text('#!/bin/sh\nexec nvcc "$@"\n')
        wrapper.chmod(0o755)
        for source, target, nvcc, options in (
            (FEATURES, "hybrid", "", ["-arch=sm_80"]),  # for every architecture it takes minutes
            (HERE / "loops/reductions.c", "cuda", str(wrapper), []),
        ):
            words = "--target", target, *options, EAGER, "-O2", source, "-o", "gpu"
            succeed(PIXMESH, "cc", *words, PIXMESH_NVCC=nvcc)
            done = succeed("./gpu")
            self.assertEqual(done.stdout, by_gcc(source))
            self.assertLessEqual(done.stderr.count("no usable GPU"), 1)

    @unittest.skipUnless(os.environ.get("PIXMESH_ON_A_GPU"), "SKIPPED: `bench/targets gpu` runs it")
    def test_everything_on_a_real_gpu(self):
        for source in CORPUS + [HEAT] + [Path(random_program(seed, 10)) for seed in range(10)]:
            for target in "cuda", "hybrid":
                with self.subTest(source=source.name, target=target):
                    succeed(
                        PIXMESH,
                        "cc",
                        "--auto",
                        "--target",
                        target,
                        EAGER,
                        *FLAGS,
                        source,
                        "-o",
                        "gpu",
                    )
                    done = succeed("./gpu")
                    self.assertNotIn("no usable GPU", done.stderr)
                    self.assertEqual(done.stdout, by_gcc(source))


if __name__ == "__main__":
    if sys.argv[1:] and sys.argv[1].isdigit():
        os.chdir(tempfile.mkdtemp())
        for seed in range(int(sys.argv[1]), int(sys.argv[2])):
            for check in [check_openmp] + [check_gpu] * (seed % 4 == 0):
                try:
                    check(random_program(seed, 10), "--auto")
                except AssertionError as failure:
                    print(f"seed {seed}, {check.__name__}: {failure}", flush=True)
    else:
        unittest.main(verbosity=2)
