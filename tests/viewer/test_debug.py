"""`pixmesh debug`, scripted; and `pixmesh view --export`."""

import os
import re
import unittest
from pathlib import Path

import cv2
import numpy as np
from harness import CAMERA, ROOT, Case

BLUR = ROOT / "examples/blur.pxs"
PAPER = ["--rotate", "35", "--method", "paper", "--interp", "nearest"]


def grid(text, name):
    rows = re.search(rf"^{name} .*\n((?: *\d+:.*\n)+)", text, re.M)[1]
    return np.array([row.split()[1:] for row in rows.splitlines()])


class Debug(Case):
    def setUp(self):
        super().setUp()
        self.image = self.noise(6, 8)
        np.save("in.npy", self.image)

    def debug(self, program, script, *words, status=0):
        return self.pixmesh("debug", program, "in.npy", *words, input=script, status=status)

    def test_registers_by_name_and_going_back(self):
        out = self.debug(
            BLUR, "step 2\nprint left 1 0 7x6\ncontinue\nback 8\nprint pixel\nprint left 2 3\n"
        ).stdout
        np.testing.assert_array_equal(grid(out, "left").astype(int), self.image[:, :-1])
        np.testing.assert_array_equal(grid(out, "pixel").astype(int), self.image)
        self.assertTrue(out.endswith("3: 0\n"))

    def test_breakpoints_and_watches(self):
        out = self.debug(BLUR, "break 15\nc\ndelete\nrestart\nwatch right 0 0\nc\n").stdout
        self.assertIn("line 15: add sum, left, right", out)
        self.assertEqual(grid(out, "right")[0, 0], str(self.image[0, 1]))

    def test_c_shows_its_line(self):
        out = self.debug(ROOT / "examples/loops/sobel.c", "break 27\ncontinue\n").stdout
        self.assertIn("from: out[y * width + x] =", out)

    def test_a_fault_is_reached_and_explained(self):
        Path("f.pxs").write_text(
            ".input i\nin r0, i\nsend r0, east\nadd r0, r0, 1\nsend r0, east\nadd r0, r0, 1\n"
        )
        out = self.debug("f.pxs", "continue\nprint west\n", status=1).stdout
        self.assertIn("line 5: send", out)
        self.assertIn("f.pxs:5:1: error", out)
        np.testing.assert_array_equal(grid(out, "west")[:, 1:].astype(int), self.image[:, :-1])

    def test_heat_maps_count_what_the_report_counts(self):
        report = self.report("warp", "in.npy", *PAPER)
        for engine in "fast", "reference":
            out = self.debug(
                "warp", "c\np activity\np traffic\n", *PAPER, "--engine", engine
            ).stdout
            self.assertEqual(
                grid(out, "activity").astype(int).sum(),
                round(report["utilization"] * report["instructions"] * 48),
            )
            np.testing.assert_array_equal(
                grid(out, "traffic").astype(int),
                self.result("warp", "in.npy", *PAPER, output="traffic"),
            )

    def test_a_followed_pixel_ends_where_the_output_has_it(self):
        image = np.arange(1, 145, dtype=np.uint8).reshape(12, 12)
        np.save("in.npy", image)
        script = "".join(f"follow {x} {y}\n" for y in range(12) for x in range(12))
        for method in "paper", "gather", "route", "sort":
            words = PAPER[:3] + [method] + PAPER[4:]
            result = self.result("warp", "in.npy", *words)
            stories = self.debug("warp", script, *words).stdout.splitlines()[1:]
            for value, story in zip(image.flat, stories):
                places = np.argwhere(result == value)
                expected = "is " if len(places) == 0 else f"in {len(places)} PEs"
                if len(places) == 1:
                    expected = f"reaches the output in PE ({places[0][1]}, {places[0][0]})"
                self.assertIn(expected, story, method)
            counts = self.report("warp", "in.npy", *words)["resample"]
            lost = counts["lost"] + counts.get("merged", 0)
            self.assertEqual(sum("is lost" in story for story in stories), lost)

    def test_scripts_as_people_save_them(self):
        clean = self.debug(BLUR, "step 2\nprint left 1 1 2 2\n").stdout
        self.assertEqual(
            self.debug(BLUR, "\ufeffSTEP\t2\r\n\r\n# look\r\nPrint Left 1,1, 2X2").stdout, clean
        )
        done = self.debug(
            BLUR, "stpe\nprint lfet\nprint r0 99 0\n" + "x" * 5000 + "\nstep\n", status=1
        )
        for saying in "did you mean 'step'", "did you mean 'left'", "0 to 7", "<stdin>:4:":
            self.assertIn(saying, done.stderr)
        self.assertIn("line 13", done.stdout)


class Export(Case):
    def picture(self, *words):
        self.pixmesh("view", *words, "--export", "v.png")
        return cv2.imread("v.png")

    def test_the_mesh_ends_as_the_result(self):
        shown = self.picture("warp", CAMERA, "--fit", "8", "--rotate", "90", "--interp", "nearest", "--panel", "mesh")
        small = cv2.resize(cv2.imread(str(CAMERA), 0), (8, 8), interpolation=cv2.INTER_AREA)
        cell = (len(shown) - 16) / 8.5
        places = (len(shown) / 2 + cell * (np.arange(8) - 3.72)).astype(int)
        corners = shown[np.ix_(places, places)][..., 0].astype(int)
        np.testing.assert_allclose(corners, np.rot90(small), atol=1)

    def test_flights_and_overwrites_have_their_colours(self):
        mesh = (
            self.picture("--lesson", "5", "--at", "336")[80:610, 210:900].reshape(-1, 3).astype(int)
        )
        self.assertGreater((mesh == (0x9A, 0x2E, 0xFF)).all(1).sum(), 100)
        self.assertGreater((mesh[:, 2] - mesh[:, 0] > 100).sum(), 10000)
        exact = self.picture("--lesson", "6", "--at", "200")[80:610, 210:900].reshape(-1, 3)
        self.assertFalse((exact == (0x9A, 0x2E, 0xFF)).all(1).any())

    def test_the_route_flies_and_overwrites_nothing(self):
        mesh = self.picture("--lesson", "7", "--at", "400")[80:610, 210:900].reshape(-1, 3).astype(int)
        self.assertGreater((mesh[:, 2] - mesh[:, 0] > 100).sum(), 10000)
        self.assertFalse((mesh == (0x9A, 0x2E, 0xFF)).all(1).any())

    def test_a_followed_pixel_is_drawn_on_its_own_tile_only(self):
        words = "sobel", CAMERA, "--fit", "24", "--mesh", "8x8", "--follow", "3,3"
        own, last = self.picture(*words), self.picture(*words, "--at", "1e9")
        green = [(shown[80:610, 210:900] == (0x73, 0x9E, 0)).all(2).sum() for shown in (own, last)]
        self.assertGreater(green[0], 100)
        self.assertEqual(green[1], 0)

    def test_formats(self):
        for name, start in ("v.svg", b"<?xml"), ("v.pdf", b"%PDF"), ("v.gif", b"GIF89a"):
            self.pixmesh(
                "view", "--lesson", "2", "--frames", "5", "--window", "640x360", "--export", name
            )
            self.assertTrue(Path(name).read_bytes().startswith(start))
        film = cv2.VideoCapture("v.gif")
        frames = []
        while (frame := film.read()[1]) is not None:
            frames.append(frame)
        self.assertEqual(len(frames), 5)
        still = self.picture("--lesson", "2", "--window", "640x360")
        self.assertLess(np.abs(frames[-1].astype(int) - still).mean(), 2)

    def test_every_kind_of_program_and_size(self):
        np.save("line.npy", self.noise(1, 300))
        np.save("dot.npy", self.noise(1, 1, 3))
        Path("odd.pxs").write_bytes(b".output o\nadd r0, x, y ; \xff\xfe\nout o, r0\n")
        for words in (
            ["median", "line.npy"],
            ["harris", "dot.npy", "--only", "corners"],
            ["odd.pxs", "--mesh", "5x5"],
            [
                "sobel",
                CAMERA,
                "--fit",
                "20",
                "--mesh",
                "8x8",
                "--layout",
                "block",
                "--follow",
                "3,3",
            ],
            [
                ROOT / "examples/loops/harris.c",
                CAMERA,
                "--fit",
                "20",
                "--mesh",
                "9x9",
                "--zoom",
                "4",
            ],
            [],
        ):
            self.assertEqual(self.picture(*words, "--at", "9").shape, (720, 1280, 3))

    def test_refusals(self):
        blind = {k: v for k, v in os.environ.items() if "DISPLAY" not in k}
        self.refuses("view", "sobel", CAMERA, saying="--export", env=blind)
        self.refuses("view", "sobel", CAMERA, "--export", "v.jpg", saying=".gif", status=2)
        self.refuses(
            "view",
            "sobel",
            CAMERA,
            "--export",
            "v.png",
            "--show",
            "trafic",
            saying="'traffic'",
            status=2,
        )
        self.assertEqual(os.listdir(), [])


if __name__ == "__main__":
    unittest.main()
