"""run, list and show, as a user meets them."""

import json
import os
import pty
import resource
import signal
import subprocess
import unittest
from pathlib import Path

import numpy as np
from harness import CAMERA, PIXMESH, ROOT, Case


class Commands(Case):
    def test_report_keys(self):
        report = self.report("warp", CAMERA, "--rotate", "10", "--mesh", "600x512")
        self.assertEqual((report["schema"], report["program"]), (1, "warp"))
        self.assertEqual(report["mesh"], {"width": 600, "height": 512})
        cycles = report["cycles"]
        causes = ("compute", "transfer", "memory", "control", "io")
        self.assertEqual(sum(cycles[cause] for cause in causes), cycles["total"])
        self.assertEqual(report["resample"]["bound"], 2224)
        self.assertLess(0, report["utilization"], 512 / 600)
        self.assertGreater(report.pop("host")["simulate_seconds"], 0)

    def test_how_the_host_simulates_changes_nothing(self):
        np.save("a.npy", self.noise(70, 90, 3))
        for program in (["harris"], ["warp", "--rotate", "100"]):
            seen = []
            for way in (["--engine", "reference"], ["--threads", "3"], ["--repeat", "2"]):
                report = self.report(*program, "a.npy", *way, "-o", "r.npy")
                del report["host"]
                seen.append((report, Path("r.npy").read_bytes()))
            self.assertEqual(seen, [seen[0]] * 3)

    def test_show_runs_again_on_any_image(self):
        for program, *options in (
            ["copy"],
            ["sobel", "--threshold", "80", "--border", "wrap"],
            ["gaussian", "--size", "5", "--border", "replicate"],
            ["harris", "--window", "gaussian"],
            ["histogram"],
            ["median", "--size", "7"],
            ["gaussian", "--sigma", "1.5"],
            ["convolve", "--weights", "0.123456789,2;-3,4", "--flip"],
            ["dog", "--best", "2", "--cell", "8"],
            ["warp", "--rotate", "35"],
            ["warp", "--rotate", "-100", "--size", "30x11", "--interp", "nearest"],
            ["warp", "--rotate", "50", "--method", "paper"],
            ["warp", "--rotate", "50", "--method", "queued"],
            ["warp", "--rotate", "50", "--method", "shear"],
            ["warp", "--map", "swirl", "--border", "mirror"],
        ):
            Path("shown.pxs").write_text(self.pixmesh("show", program, *options).stdout)
            for image in (self.noise(20, 31), self.noise(9, 7, 4, dtype=np.uint16)):
                self.assert_same(
                    self.result("shown.pxs", image), self.result(program, image, *options)
                )
                shown, built = self.report("shown.pxs", "input.npy"), self.report(
                    program, "input.npy", *options
                )
                self.assertEqual(shown["moves"], built["moves"])

    def test_examples(self):
        image = self.noise(12, 16) // 2 + 50
        wide = np.pad(image.astype(int), ((0, 0), (1, 1)), "reflect")
        blurred = (wide[:, :-2] + 2 * wide[:, 1:-1] + wide[:, 2:] + 2) // 4
        np.testing.assert_array_equal(self.result(ROOT / "examples/blur.pxs", image), blurred)
        stretched = (image.astype(int) - image.min()) * 255 // np.ptp(image)
        np.testing.assert_array_equal(self.result(ROOT / "examples/stretch.pxs", image), stretched)
        drip = self.result(
            ROOT / "examples/drip.pxs", np.uint8([[250], [0], [0], [0]]), "--steps", 2
        )
        self.assertEqual(drip.ravel().tolist(), [250, 247, 244, 0])

    def test_life_whole_tiled_and_folded(self):
        alive = self.noise(30, 41) > 127
        image = alive.astype(np.uint8) * 255
        for _ in range(4):
            near = (
                sum(np.roll(alive, (y, x), (0, 1)) for y in (-1, 0, 1) for x in (-1, 0, 1)) - alive
            )
            alive = (near == 3) | (alive & (near == 2))
        life = [ROOT / "examples/life.pxs", image, "--generations", 4]
        for layout in ([], ["--mesh", "16"], ["--mesh", "7x4", "--layout", "block"]):
            np.testing.assert_array_equal(self.result(*life, *layout), alive * 255)
        self.pixmesh("show", life[0], "input.npy", *life[2:], *layout, "-o", "folded.pxs")
        np.testing.assert_array_equal(self.result("folded.pxs", image), alive * 255)
        self.refuses("run", "folded.pxs", CAMERA, saying="written for another size")

    def test_the_worked_count_in_the_manual(self):
        cycles = self.report(ROOT / "examples/blur.pxs", CAMERA)["cycles"]
        self.assertEqual(list(cycles.values()), [16393, 5, 2, 0, 0, 16386])
        self.assertIn("16,393", (ROOT / "docs/timing.md").read_text())

    def test_the_instruction_reference_is_current(self):
        self.assertEqual(
            self.pixmesh("list", "--instructions").stdout,
            (ROOT / "docs/instructions.md").read_text(),
        )

    def test_a_lossy_warp_succeeds_and_warns(self):
        warning = self.pixmesh("run", "warp", CAMERA, "--rotate", "3", "--method", "paper").stderr
        self.assertRegex(warning, r"warning: [\d,]+ of [\d,]+ pixels .* were lost")

    def test_help(self):
        self.assertIn("Examples", self.pixmesh("--help").stdout)
        self.assertIn("--max-cycles", self.pixmesh("run", "--help").stdout)
        self.assertRegex(self.pixmesh("--version").stdout, r"^pixmesh \d+\.\d+\.\d+$")
        self.assertIn("harris", self.pixmesh("list").stdout)
        self.assertIn("--rotate DEG", self.pixmesh("list", "warp").stdout)
        self.assertIn(
            "how far the paint runs", self.pixmesh("list", ROOT / "examples/drip.pxs").stdout
        )

    def test_bad_usage(self):
        for words, cause in (
            (["rnu"], "did you mean 'run'"),
            (["run"], "which program?"),
            (["run", "sobl", CAMERA], "did you mean 'sobel'"),
            (["run", "sobel"], "needs an image"),
            (["run", "sobel", CAMERA, CAMERA], "takes 1 input file, not 2"),
            (["run", "sobel", CAMERA, "--treshold", "3"], "did you mean 'threshold'"),
            (["run", "sobel", CAMERA, "--border"], "needs a value"),
            (["run", "sobel", CAMERA, "--mesh", "0x4"], "columns by rows"),
            (["run", "sobel", CAMERA, "-o", "gz=a.npy"], "has no output 'gz'"),
            (["run", "sobel", CAMERA, "-o", "a.doc"], "cannot tell how to write"),
            (["run", "sobel", CAMERA, "-o", "a.png", "-o", "gx=./a.png"], "two outputs"),
            (["run", "harris", CAMERA, "-o", "corners=a.png"], "since it is a list"),
        ):
            self.refuses(*words, saying=cause, status=2)
        self.refuses("run", "sobel", CAMERA, "--mesh", "90000x90000", saying="too large")

    def test_a_failed_run_leaves_files_as_they_were(self):
        def small_disk():
            resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

        Path("old.png").write_text("old")
        run = ["run", "sobel", CAMERA, "-o", "old.png"]
        self.refuses(*run, "--max-cycles", "9000", saying="has not ended")
        self.refuses(*run, "--json", "missing/r.json", saying="cannot write missing/r.json")
        self.refuses(*run, "-o", "gx=big.npy", saying="cannot write big.npy", preexec_fn=small_disk)
        self.assertEqual((os.listdir(), Path("old.png").read_text()), (["old.png"], "old"))

    def test_pixmesh_cpu_caps_the_instructions_and_changes_no_result(self):
        flags = set(Path("/proc/cpuinfo").read_text().split())
        avx2 = "avx2" if "avx2" in flags else "baseline"
        best = "avx512" if {"avx512f", "avx512bw", "avx512dq", "avx512vl"} <= flags else avx2
        run = "run", "harris", CAMERA, "-o", "response=r.npy", "--json", "-"

        outcomes = []
        for cap, used in ("baseline", "baseline"), ("AVX2", avx2), ("avx512", best), ("", best):
            report = json.loads(self.pixmesh(*run, env={**os.environ, "PIXMESH_CPU": cap}).stdout)
            self.assertEqual(report.pop("host")["cpu"], used)
            outcomes.append((report, Path("r.npy").read_bytes()))
        self.assertTrue(all(outcome == outcomes[0] for outcome in outcomes))

        unknown = {**os.environ, "PIXMESH_CPU": "sse"}
        self.refuses(*run, saying="PIXMESH_CPU: 'sse' is not avx512", status=2, env=unknown)

    def test_long_work_shows_progress_and_can_be_interrupted(self):
        Path("spin.pxs").write_text(".input a\n.output b\nagain: jump again\nout b, 0")
        terminal, program_side = pty.openpty()
        words = [PIXMESH, "run", "spin.pxs", CAMERA, "--max-cycles", "1e15", "-o", "b.png"]
        with subprocess.Popen(words, stderr=program_side) as process:
            os.close(program_side)
            shown = b""
            while b"cycles" not in shown:
                shown += os.read(terminal, 100)
            process.send_signal(signal.SIGTERM)
        os.close(terminal)
        self.assertIn(b"simulating", shown)
        self.assertEqual(os.listdir(), ["spin.pxs"])


if __name__ == "__main__":
    unittest.main()
