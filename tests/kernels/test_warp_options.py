"""Homographies, pairs of maps, bicubic sampling, --expand and --premultiply, against OpenCV."""

import csv
import unittest
from pathlib import Path

import cv2
import numpy as np
from harness import Case, sampled

BORDERS = {
    "constant": cv2.BORDER_CONSTANT,
    "replicate": cv2.BORDER_REPLICATE,
    "mirror": cv2.BORDER_REFLECT_101,
    "wrap": cv2.BORDER_WRAP,
}
INTERPOLATIONS = {"nearest": cv2.INTER_NEAREST, "bilinear": cv2.INTER_LINEAR, "bicubic": cv2.INTER_CUBIC}
LAYOUTS = ((), ("--mesh", "16x8"), ("--mesh", "16x8", "--layout", "block"))
WAYS = [("--method", "route", *layout) for layout in LAYOUTS]
WAYS += [("--method", method, *layout) for method in ("sort", "memory") for layout in LAYOUTS[:2]]


def listed(matrix):
    return ",".join(map(repr, map(float, np.ravel(matrix))))


class WarpCase(Case):
    def pick(self, choices):
        return list(choices)[self.random.integers(len(choices))]

    def picture(self, channels=(1, 2, 3, 4)):
        shape = (*self.random.integers(1, 30, 2), self.pick(channels))
        image = self.noise(*shape, dtype=self.pick((np.uint8, np.uint16)))
        return image[..., 0] if shape[2] == 1 else image

    def cases(self, count):
        """A picture, our options, OpenCV's flag and border, and by how much the results may differ."""
        for _ in sampled(range(count)):
            image, interp, border = self.picture(), self.pick(INTERPOLATIONS), self.pick(BORDERS)
            options = ("--interp", interp, "--border", border, *self.pick(WAYS))
            is_exact = interp == "nearest" or (interp == "bilinear" and image.itemsize == 1)
            yield image, options, INTERPOLATIONS[interp], BORDERS[border], 0 if is_exact else 1

    def assert_near(self, actual, expected, tolerance, context=None):
        self.assertEqual(actual.shape, expected.shape, context)
        self.assertLessEqual(abs(actual.astype(float) - expected).max(), tolerance, context)

    def notes(self, *words):
        np.save("input.npy", self.noise(20, 30))
        return self.pixmesh("run", "warp", "input.npy", *words).stderr


class Maps(WarpCase):
    def test_homographies(self):
        for image, options, flag, border, tolerance in self.cases(24):
            matrix = np.eye(3) + self.random.normal(0, 1, (3, 3)) * [[0.4, 0.4, 4], [0.4, 0.4, 4], [0.03, 0.03, 0]]
            matrix *= self.pick((1, -1, 1e-9))
            ours = self.result("warp", image, "--homography", listed(matrix), "--size", "27x19", *options)
            theirs = cv2.warpPerspective(image, matrix, (27, 19), flags=flag, borderMode=border)

            # Near the horizon, OpenCV clips positions to 16 bits before it applies the border.
            pixels = np.dstack(np.meshgrid(np.arange(27.0), np.arange(19.0)))
            near = abs(cv2.perspectiveTransform(pixels, np.linalg.inv(matrix / matrix[2, 2]))).max(axis=2) < 32000
            self.assert_near(ours[near], theirs[near], tolerance, (matrix, options))

    def test_horizon(self):
        image = self.noise(40, 40)
        for slope in 1 / 16, -1 / 16:
            matrix = np.array([[1, 0, 0], [0, 1, 0], [0, slope, 1]])
            ours = self.result("warp", image, "--homography", listed(matrix))
            self.assert_same(ours, cv2.warpPerspective(image, matrix, (40, 40)))
        self.assertIn("horizon", self.notes("--homography", listed(matrix)))
        self.refuses("run", "warp", "input.npy", "--homography", listed(matrix), "--expand", saying="horizon")

    def test_singular_matrices(self):
        np.save("input.npy", self.noise(4, 4))
        for matrix in np.zeros(9), np.arange(1, 10) / 10, [1, 0, 0, 0, 1, 0, 0, 0, 0], np.full(9, 1e300):
            for more in (), ("--expand",):
                self.refuses("run", "warp", "input.npy", "--homography", listed(matrix), *more, saying="singular")
        self.refuses("run", "warp", "input.npy", "--matrix", "1,2,0,2,4,0", "--expand", saying="singular")

    def test_pushing_by_a_homography(self):
        image = self.noise(9, 12)
        pushed = self.result("warp", image, "--homography", "2,0,6,0,2,-4,0,0,2", "--method", "queued")
        self.assert_same(pushed, self.result("warp", image, "--translate", "3,-2"))

    def test_pairs_of_maps(self):
        savers = {"npy": np.save, "tif": cv2.imwrite, "csv": lambda name, a: np.savetxt(name, a, delimiter=",")}
        for image, options, flag, border, tolerance in self.cases(18):
            x, y = self.random.uniform(-8, 38, (2, *self.random.integers(2, 25, 2))).astype(np.float32)
            kind = self.pick(savers)
            savers[kind](f"x.{kind}", x)
            savers[kind](f"y.{kind}", y)
            ours = self.result("warp", image, "--map-x", f"x.{kind}", "--map-y", f"y.{kind}", *options)
            self.assert_near(ours, cv2.remap(image, x, y, flag, borderMode=border), tolerance, (kind, options))

    def test_wild_positions_are_outside(self):
        image = self.noise(1, 6) | 1
        np.save("x.npy", [[np.nan, np.inf, -np.inf, 1e300, -3e9, 5]])
        np.save("y.npy", np.zeros((1, 6), np.int16))
        maps = ("--map-x", "x.npy", "--map-y", "y.npy")
        for interp in INTERPOLATIONS:
            self.assert_same(self.result("warp", image, *maps, "--interp", interp), image * (np.arange(6) == 5))
        self.refuses("run", "warp", "input.npy", *maps, saying="3 positions", status=0)

    def test_maps_that_do_not_match(self):
        for name, shape in ("input", (4, 4)), ("x", (3, 5)), ("y", (5, 3)):
            np.save(f"{name}.npy", self.noise(*shape))
        run = ("run", "warp", "input.npy", "--map-x", "x.npy")
        self.refuses(*run, "--map-y", "y.npy", saying="5x3 and 3x5")
        self.refuses(*run, saying="--map-y", status=2)
        self.refuses(*run, "--map-y", "x.npy", "--rotate", 3, saying="--rotate", status=2)


class Filters(WarpCase):
    def test_bicubic_by_gather(self):
        for angle in 0, 45, 90, -135, *self.random.uniform(-180, 180, 8):
            image, scale = self.picture(), self.pick((1, 0.6, 2.3))
            height, width = image.shape[:2]
            matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), angle, scale)
            options = ("--rotate", angle, "--scale", scale, "--method", "gather", *self.pick(LAYOUTS))
            ours = self.result("warp", image, "--interp", "bicubic", *options)
            self.assert_near(ours, cv2.warpAffine(image, matrix, (width, height), flags=cv2.INTER_CUBIC), 1, options)

    def test_bicubic_where_only_the_run_shows_whether_rows_are_rings(self):
        image = self.noise(16, 16)
        options = ("--rotate", 88, "--interp", "bicubic")
        for mesh in 16, 20:
            ours = self.result("warp", image, *options, "--machine-set", "torus=mesh", "--mesh", mesh)
            self.assert_same(ours, self.result("warp", image, *options, "--method", "memory"))
        options = ("--matrix", "0.39,2.25,7.3,-1.7,-0.2,19", "--interp", "bicubic")
        ours = self.result("warp", image, *options, "--machine", "maspar-mp1")
        self.assert_same(ours, self.result("warp", image, *options, "--method", "memory"))

    def test_premultiply(self):
        for _ in sampled(range(14)):
            image, interp, border = self.picture((2, 4)), self.pick(("bilinear", "bicubic")), self.pick(BORDERS)
            image[..., -1] *= self.random.random(image.shape[:2]) < 0.6
            matrix = cv2.getRotationMatrix2D((5, 5), self.random.uniform(-180, 180), 1.3)
            way = self.pick(LAYOUTS if border == "constant" else WAYS)
            options = ("--interp", interp, "--border", border, *way)
            ours = self.result("warp", image, "--matrix", listed(matrix), "--premultiply", *options)

            weighted = image.astype(float)
            weighted[..., :-1] *= weighted[..., -1:]
            warped = cv2.warpAffine(
                weighted, matrix, image.shape[1::-1], flags=INTERPOLATIONS[interp], borderMode=BORDERS[border]
            )
            white = np.iinfo(image.dtype).max
            visible = warped[..., -1:] > white / 8  # OpenCV's weights are floats, too coarse for the rest
            colour = np.clip(warped[..., :-1] / np.maximum(warped[..., -1:], 1), 0, white)
            self.assert_near(ours[..., :-1] * visible, colour * visible, 1, options)
            self.assert_near(ours[..., -1], np.clip(warped[..., -1], 0, white), 1, options)

    def test_transparent_pixels_leave_no_fringe(self):
        image = np.full((20, 20, 4), (0, 255, 0, 0), np.uint8)
        image[5:, 5:] = (200, 0, 10, 255)
        for interp in "bilinear", "bicubic":
            ours = self.result("warp", image, "--rotate", 20, "--premultiply", "--interp", interp)
            self.assertEqual({tuple(pixel[:3]) for pixel in ours[ours[..., 3] > 0]}, {(200, 0, 10)})

    def test_premultiply_without_alpha(self):
        for image in self.noise(9, 11), self.noise(9, 11, 3):
            plain = self.result("warp", image, "--rotate", 20)
            self.assert_same(self.result("warp", image, "--rotate", 20, "--premultiply"), plain)
        self.assertIn("no alpha", self.notes("--rotate", 20, "--premultiply"))

    def test_the_report_checks_the_whole_filter(self):
        np.save("input.npy", self.noise(20, 20, 4))
        report = self.report("warp", "input.npy", "--rotate", 20, "--interp", "bicubic", "--premultiply")
        self.assertEqual((report["resample"]["wrong"], report["cycles"]["memory"]), (0, 0))

    def test_no_evidence_leaves_out_only_the_figures(self):
        image = self.noise(20, 20)
        for method, output in ("gather", "result"), ("paper", "lost"), ("queued", "holes"):
            words = ("--rotate", 35, "--method", method)
            expected = self.result("warp", image, *words, output=output)
            self.assertTrue(expected.any())
            self.assert_same(self.result("warp", image, *words, "--no-evidence", output=output), expected)

            full, bare = (self.report("warp", "input.npy", *words, *more) for more in ((), ("--no-evidence",)))
            same = "cycles" if method == "gather" else "moves"
            self.assertEqual(bare[same], full[same])
            self.assertEqual(bare["resample"], {"method": method, "bound": 80})


class Outlines(WarpCase):
    def test_expand_by_quarter_turns(self):
        image = self.noise(7, 12, 3)
        for turns in range(4):
            for layout in LAYOUTS:
                ours = self.result("warp", image, "--rotate", 90 * turns, "--expand", *layout)
                self.assert_same(ours, np.rot90(image, turns))

    def test_expand_holds_everything_and_no_more(self):
        image = np.full((30, 44), 255, np.uint8)
        corners = np.array([[[-0.5, -0.5], [43.5, -0.5], [43.5, 29.5], [-0.5, 29.5]]])
        for option in ("--matrix", "--homography") * 5:
            matrix = np.vstack([cv2.getRotationMatrix2D((90, -9), self.random.uniform(0, 360), 1.2), [0, 0, 1]])
            if option == "--homography":
                matrix[2, :2] = self.random.uniform(0, 0.004, 2)
            outline = cv2.perspectiveTransform(corners, matrix)[0]
            ours = self.result("warp", image, option, listed(matrix[: 2 if option == "--matrix" else 3]), "--expand")
            self.assertEqual(ours.shape[::-1], tuple(np.ceil(np.ptp(outline, axis=0))))
            self.assertAlmostEqual(ours.sum() / 255 / cv2.contourArea(outline.astype(np.float32)), 1, delta=0.005)

    def test_expand_refuses(self):
        np.save("input.npy", self.noise(4, 4))
        run = ("run", "warp", "input.npy", "--expand")
        self.refuses(*run, "--size", 9, saying="--size", status=2)
        self.refuses(*run, "--map", "lens", saying="--expand takes only", status=2)
        self.refuses(*run, "--scale", 900000, saying="too large")

    def test_notes_name_the_remedy(self):
        self.assertIn("--translate 10,-2.5", self.notes("--rotate", 10, "--size", "50x15"))
        self.assertIn("resize", self.notes("--scale", 0.2))
        self.assertIn("alias", self.notes("--matrix", "1,0,0,0,0.2,0"))
        self.assertIn("alias", self.notes("--homography", "1,0,0,0,1,0,0,0,5"))
        for calm in ("--scale", 0.5), ("--size", "30x20", "--rotate", 9), ("--size", "50x15", "--translate", "10,-2.5"):
            self.assertEqual(self.notes(*calm), "")


class Elsewhere(WarpCase):
    def test_pipelines_and_listings(self):
        image = self.noise(14, 19, 4)
        np.save("x.npy", self.random.uniform(0, 19, (14, 19)))
        np.save("y.npy", self.random.uniform(0, 14, (14, 19)))
        for arguments, options in (
            ('homography: "1,0.1,0,0,1,2,0.01,0,1"', "--homography 1,0.1,0,0,1,2,0.01,0,1"),
            ('map_x: "x.npy", map_y: "y.npy", interp: bicubic', "--map-x x.npy --map-y y.npy --interp bicubic"),
            ("rotate: 20, premultiply: yes, interp: bicubic", "--rotate 20 --premultiply --interp bicubic"),
        ):
            Path("w.pipe").write_text(f"input photo\noutput result = warp(photo, {arguments})\n")
            self.assert_same(self.result("w.pipe", image), self.result("warp", image, *options.split()))

        options = ("--rotate", 20, "--expand", "--premultiply", "--interp", "bicubic")
        self.pixmesh("show", "warp", "input.npy", *options, "-o", "w.pxs")
        self.assert_same(self.result("w.pxs", image), self.result("warp", image, *options))

    def test_what_a_pipeline_cannot_do(self):
        for step, message in (
            ("warp(box(photo), rotate: 9, premultiply: yes)", "first step"),
            ("warp(photo, rotate: 9, expand: yes)", "one size"),
            ("resize(photo, scale: 0.5)", "one size"),
        ):
            Path("w.pipe").write_text(f"input photo\noutput result = {step}\n")
            self.refuses("check", "w.pipe", saying=message)

    def test_sweeps(self):
        for kernel, varied in ("warp", ("--rotate", 30, "--expand")), ("resize", ("--scale", 0.4)):
            axes = ("--vary", "frame=16,24", "--vary", "interp=nearest,bicubic")
            self.pixmesh("sweep", kernel, *varied, *axes, "-o", f"{kernel}.csv")
            with open(f"{kernel}.csv", newline="") as table:
                self.assertEqual(len({float(row["moves"]) for row in csv.DictReader(table)}), 4)


if __name__ == "__main__":
    unittest.main()
