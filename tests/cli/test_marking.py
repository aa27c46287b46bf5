"""check on assembly, and run --against."""

import json
import re
import unittest
from pathlib import Path

import cv2
import numpy as np
from harness import ROOT, Case, sampled

BLUR = ROOT / "examples/blur.pxs"


def program(code, output=""):
    Path("mine.pxs").write_text(f".input a\n.output b {output}\nin r0, a\n{code}\nout b, r0\n")
    return "mine.pxs"


class Check(Case):
    def test_errors_fail_and_warnings_do_not(self):
        done = self.pixmesh("check", program("mvo r0, 1\nsend r0, up"), "--json", "-", status=1)
        self.assertEqual([(d["line"], d["column"]) for d in json.loads(done.stdout)["diagnostics"]], [(4, 1), (5, 10)])
        self.assertIn("mine.pxs has 2 errors", done.stderr)
        self.assertIn("mine.pxs:4:1: warning: this packet", self.pixmesh("check", program("send r0, east")).stderr)

    def test_an_output_that_is_never_written_is_black(self):
        Path("mine.pxs").write_text("\ufeff.output b\r\n.input a\r\nin r0, a\r\n")
        self.assertIn(":1:9: warning: the output 'b'", self.pixmesh("check", "mine.pxs").stderr)
        for more in ([], ["--mesh", "2"], ["--mesh", "2", "--layout", "block"], ["--machine", "stream"]):
            self.assert_same(self.result("mine.pxs", self.noise(4, 6), *more), np.zeros((4, 6), np.uint8))
        self.assertIn("'b' is never written", self.pixmesh("run", "mine.pxs", "input.npy").stderr)

    def test_sound_programs_get_no_warning(self):
        np.save("a.npy", self.noise(24, 24))
        kernels = re.findall(r"^  (\w+)", self.pixmesh("list").stdout.split("Machines")[0], re.M)
        needs = {"convolve": ["--weights", "1,2,1"], "resize": ["--scale", "2"]}
        listings = [[kernel, "a.npy", *needs.get(kernel, [])] for kernel in kernels]
        listings += [["warp", "--rotate", "30", "--method", m] for m in "paper queued sort route memory".split()]
        listings += [[kernel, "a.npy", "--mesh", "8", "--layout", "block"] for kernel in ("sobel", "warp")]
        listings += [[path] for path in sorted(ROOT.glob("examples/*.pipe"))]
        self.assertGreater(len(kernels), 15)

        for words in sampled(listings):
            Path("shown.pxs").write_text(self.pixmesh("show", *words).stdout)
            self.assertEqual(self.pixmesh("check", "shown.pxs").stderr, "", words)
        for path in ROOT.glob("examples/*.pxs"):
            self.assertEqual(self.pixmesh("check", path).stderr, "")


class Against(Case):
    def setUp(self):
        super().setUp()
        self.picture = self.noise(6, 8, 3)
        np.save("a.npy", self.picture)

    def mark(self, *words, status):
        done = self.pixmesh("run", *words, "--json", "r.json", status=status)
        self.said = done.stdout + done.stderr
        return json.loads(Path("r.json").read_text())["against"]

    def test_a_kernel_with_parameters_on_the_same_machine(self):
        shared = ["a.npy", "--border", "wrap", "--machine", "bit-serial"]
        mark = self.mark(BLUR, "--weights", "1,2,1", "--divisor", "4", *shared, "--against", "convolve", status=0)
        own, other = (self.report(*words, *shared)["cycles"]["total"] for words in ([BLUR], ["convolve", "--weights", "1,2,1", "--divisor", "4"]))
        self.assertEqual(mark, {"name": "convolve", "equal": True, "cycles": other, "differing": 0, "first": None})
        self.assertIn(f"takes {own:,} cycles, and convolve takes {other:,}", self.said)

    def test_pixels_are_counted_and_the_first_is_named(self):
        expected = self.picture.copy()
        expected[2, 5, 1:] ^= 1
        expected[4, 0, 0] ^= 1
        cv2.imwrite("e.png", expected[..., ::-1])
        mark = self.mark("copy", "a.npy", "--against", "e.png", "-o", "b.npy", status=1)
        self.assertEqual((mark["differing"], mark["first"]), (2, {"x": 5, "y": 2, "channel": 1}))
        self.assertIn(f"(5, 2), whose channel 1 is {self.picture[2, 5, 1]} and should be {expected[2, 5, 1]}", self.said)
        self.assert_same(np.load("b.npy"), self.picture)

    def test_values_count_and_shapes_too(self):
        self.mark(program("cvt.f32.i32 r0, r0", "type=f32"), "a.npy", "--against", "copy", status=0)
        np.save("grey.npy", self.picture[..., 0])
        self.assertIsNone(self.mark("copy", "a.npy", "--against", "grey.npy", status=1)["differing"])
        self.assertIn("it is 8x6 pixels of 3 channels, and should be 8x6 pixels of 1 channel", self.said)

    def test_a_result_equals_the_file_that_it_was_written_to(self):
        ratio = "and r0, r0, 3\ncvt.f32.i32 r0, r0\ncvt.f32.i32 r1, x\ndiv.f32 r0, r0, r1"
        np.save("grey.npy", self.picture[..., 0] * (np.arange(6)[:, None] > 0).astype(np.uint8))
        for output, name in (("type=f32", "b.npy"), ("type=f32", "b.csv"), ("type=f32 picture=clipped", "b.png")):
            self.pixmesh("run", program(ratio, output), "grey.npy", "-o", name)
            self.mark("mine.pxs", "grey.npy", "--against", name, status=0)
        self.assertTrue(np.isnan(np.load("b.npy")).any())

    def test_lists(self):
        for name, score in (("one.pxs", "x"), ("two.pxs", "y")):
            Path(name).write_text(f".input a\n.list l {{x, y, v}}\nin r0, a, 0\nemit l, {{x, y, {score}}}\n")
        self.pixmesh("run", "one.pxs", "a.npy", "-o", "l.csv")
        self.mark("one.pxs", "a.npy", "--against", "l.csv", status=0)
        mark = self.mark("one.pxs", "a.npy", "--against", "two.pxs", status=1)
        self.assertEqual((mark["differing"], mark["first"]), (48 - 6, {"row": 1, "column": "v"}))
        self.mark("one.pxs", "a.npy", "--against", "copy", status=1)

    def test_sequences(self):
        frames = self.noise(3, 6, 8)
        np.save("clip.npy", frames)
        words = [program("eq r1, frame, 2\nxor r0, r0, r1"), "clip.npy", "--video", "--against"]
        for reference in ("copy", "clip.npy"):
            mark = self.mark(*words, reference, status=1)
            self.assertEqual((mark["differing"], mark["first"]["frame"]), (48, 2))
        self.mark(*words, "copy", "--frames", ":2", status=0)
        self.mark(*words, "clip.npy", "--frames", ":2", status=1)
        self.assertIn("it has fewer frames", self.said)

    def test_a_failure_says_whose_it_is(self):
        faulty = program("recv r0, west")
        self.assertNotIn("--against", self.pixmesh("run", faulty, "a.npy", "--against", "copy", status=1).stderr)
        self.refuses("run", "copy", "a.npy", "--against", faulty, saying="--against")
        self.refuses("run", "copy", "a.npy", "--against", "none.png", saying="--against none.png: cannot read")
        self.refuses("run", "copy", "a.npy", "--against", "sobol", saying="did you mean 'sobel'", status=2)
        np.save("e.npy", self.picture)
        self.refuses("run", "sobel", "a.npy", "--against", "e.npy", "-o", "e.npy", saying="twice", status=2)


if __name__ == "__main__":
    unittest.main()
