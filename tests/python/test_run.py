"""pixmesh.run and pixmesh.Job, against the command, OpenCV and NumPy."""

import base64
import contextlib
import gc
import io
import json
import os
import pickle
import pydoc
import shutil
import unittest
import warnings
from html.parser import HTMLParser
from pathlib import Path

import cv2
import numpy as np
from harness import ASTRONAUT, CAMERA, HAS_PAGE, PIXMESH, ROOT, Case, read_with_opencv

import pixmesh

EXAMPLES = ROOT / "examples"
HAS_FRONT_END = any(Path(PIXMESH).parents[1].glob("lib/pixmesh/libfront-end.so*"))
RUNNING_SUM = """
    pipe 2
    input frame
    state total = 0
    total = total + frame
    output total_so_far = total
"""


def without_host(report):
    return {key: value for key, value in report.items() if key != "host"}


class Package(Case):
    def setUp(self):
        super().setUp()
        self.image = self.noise(24, 40)
        catcher = warnings.catch_warnings()
        catcher.__enter__()
        self.addCleanup(catcher.__exit__, None, None, None)
        warnings.simplefilter("error")

    def fails(self, saying, *arguments, **options):
        with self.assertRaises(pixmesh.Error) as caught:
            pixmesh.run(*arguments, **options)
        self.assertIn(saying, str(caught.exception))
        return caught.exception

    def assert_as_command(self, result, program, *words):
        self.assert_same(result.image, self.result(program, self.image, *words))
        self.assertEqual(without_host(result.report), without_host(self.report(program, "input.npy", *words)))


class Arrays(Package):
    def test_any_layout_in_memory_gives_the_same_pixels(self):
        for dtype in "u1", "<u2", ">u2":
            for channels in (), (2,), (3,), (4,):
                whole = self.random.integers(0, 256, (14, 18, *channels)).astype(dtype)
                read_only = whole.copy()
                read_only.flags.writeable = False
                unaligned = np.frombuffer(b"x" + whole.tobytes(), dtype, offset=1).reshape(whole.shape)
                views = [whole[::2, 1::3], whole[::-1, ::-1], whole[..., ::-1], whole.swapaxes(0, 1)]
                repeated = np.broadcast_to(whole[:1], whole.shape)
                for array in *views, np.asfortranarray(whole), read_only, unaligned, repeated:
                    self.assert_same(pixmesh.run("copy", array).image, array.astype(dtype[-2:]))

    def test_colours_part_and_join_at_any_width(self):
        for dtype in "u1", "u2", "i4":
            for width in 15, 16, 31, 32, 33, 101:
                image = self.random.integers(0, 65536, (3, width, 3)).astype(dtype)
                planes = np.moveaxis(np.moveaxis(image, 2, 0).copy(), 0, 2)  # which NumPy copies in
                np.testing.assert_array_equal(pixmesh.run("copy", planes).image, image)
                np.testing.assert_array_equal(pixmesh.run("copy", image).image, image)

    def test_other_types_and_shapes_are_taken_as_the_command_takes_them(self):
        image = self.image
        arrays = [image > 99, image.astype(">f8"), image.astype("f2"), image.astype(">i8") * 200]
        for array in *arrays, image[0], image[..., None], np.stack([image] * 3):
            self.assert_same(pixmesh.run("median", array).image, self.result("median", array))
        self.assert_same(pixmesh.run("copy", [[1, 2], [3, 4]]).image, np.array([[1, 2], [3, 4]]))

    def test_a_result_stands_for_its_image(self):
        result = pixmesh.run("median", pixmesh.run("copy", self.image), border="replicate")
        self.assert_same(np.asarray(result), cv2.medianBlur(self.image, 3))
        self.assertFalse(np.shares_memory(np.array(result), result.image))

    def test_what_is_no_image_is_refused(self):
        self.fails("no pixels", "copy", np.zeros((0, 5), "u1"))
        self.fails("no pixels", "copy", [])
        self.fails("too large", "copy", np.broadcast_to(np.uint8(0), (2**32 + 4, 4)))
        self.fails("multiply by 255", "sobel", self.random.random((8, 8)))
        self.fails("needs an image", "copy")
        self.fails("takes 1 input, not 2", "copy", self.image, self.image)
        self.fails("missing.png", "copy", "missing.png")
        for shape in (), (5, 5, 5), (5, 5, 0), (2, 5, 5, 3):
            self.fails(f"the shape {shape}", "copy", np.zeros(shape, "u1"))
        for dtype in complex, object, "U1", "M8[s]", np.longdouble, [("x", "u1")]:
            self.fails("must hold integers", "copy", np.zeros((3, 3), dtype))
        for thing in None, {}, b"bytes", [[1, 2], [3]]:
            self.fails("an input", "copy", thing)

    def test_files_are_read_and_written(self):
        photo = pixmesh.read(ASTRONAUT)
        self.assert_same(photo, read_with_opencv(ASTRONAUT))
        pixmesh.write(Path("part.png"), photo[::8, ::-8])
        self.assert_same(pixmesh.run("copy", "part.png").image, photo[::8, ::-8])

    def test_a_mask_is_written_as_black_and_white(self):
        mask = self.image > 99
        for name, white in ("mask.png", 255), ("mask.NPY", 1), ("mask.csv", 1):
            pixmesh.write(name, mask)
            np.testing.assert_array_equal(pixmesh.read(name), mask * white)

    def test_a_list_is_a_structured_array(self):
        photo = pixmesh.read(CAMERA)[100:196, 200:296]
        result = pixmesh.run("harris", photo, outputs=["corners", "response"])
        corners = result.outputs["corners"]
        self.assertEqual(corners.dtype, np.dtype([("x", "i4"), ("y", "i4"), ("score", "f4")]))
        np.testing.assert_array_equal(corners.tolist(), self.result("harris", photo, output="corners"))
        self.assert_same(corners["score"], result.outputs["response"][corners["y"], corners["x"]])

        none = pixmesh.run("harris", np.zeros((9, 9), "u1"), outputs="corners").image
        self.assertEqual((none.shape, none.dtype), ((0,), corners.dtype))


class Options(Package):
    def test_keywords_are_the_commands_options(self):
        result = pixmesh.run("warp", self.image, rotate=np.float32(35), center=(3, 4.5), expand=False,
                             mesh=(64, 48), machine="mpp", machine_set={"port_bits": 8}, max_cycles=10**9, seed=None)
        self.assert_as_command(result, "warp", "--rotate=35", "--center=3,4.5", "--mesh=64x48",
                               "--machine=mpp", "--machine-set=port_bits=8")

    def test_matrices_weights_and_maps_are_arrays(self):
        matrix = cv2.getRotationMatrix2D((20, 12), 35, 1)
        self.assert_same(pixmesh.run("warp", self.image, matrix=matrix).image,
                         cv2.warpAffine(self.image, matrix, (40, 24)))

        weights = np.array([[1, 0, 2], [0, -3, 0], [1, 0, 0]], ">i4").T
        filtered = cv2.filter2D(self.image, -1, weights.astype(float))
        self.assert_same(pixmesh.run("convolve", self.image, weights=weights).image, filtered)

        xy = (self.random.random((24, 40, 2)) * (39, 23)).astype("f4")
        remapped = cv2.remap(self.image, xy, None, cv2.INTER_LINEAR)
        self.assert_same(pixmesh.run("warp", self.image, map_x=xy[..., 0], map_y=xy[..., 1]).image, remapped)
        self.assert_same(pixmesh.run("warp", self.image, map=xy).image, remapped)
        self.assert_same(pixmesh.Job("warp", map=xy).run(self.image).image, remapped)

        pipeline = 'input a\nparam w = "none.csv"\nparam m = "none.npy"\noutput b = warp(convolve(a, weights: w), map: m)'
        self.assert_same(pixmesh.run(pipeline, self.image, w=weights.tolist(), m=xy).image,
                         cv2.remap(filtered, xy, None, cv2.INTER_LINEAR))
        self.assertEqual(os.listdir(), [])

    def test_inputs_can_be_named(self):
        a, b = self.image, self.image[::-1]
        difference = "input a\ninput b\noutput c = max(a - b, 0)"
        for inputs, named in ([a, b], {}), ([b], {"a": a}), ([], {"b": b, "a": a}):
            np.testing.assert_array_equal(pixmesh.run(difference, *inputs, **named).image, cv2.subtract(a, b.copy()))

    def test_a_machine_is_a_name_a_path_or_a_dict(self):
        machine = {"base": "bit-serial", "name": "mine", "alu_bits": 4, "latency": {"alu": 2}}
        Path("mine").write_text(json.dumps(machine))
        for given in {**machine, "alu_bits": np.int64(4)}, Path("mine"), "./mine":
            self.assert_as_command(pixmesh.run("sobel", self.image, machine=given), "sobel", "--machine=./mine")

        changes = {"alu_bits": 4, "latency.alu": 2}
        for options in changes, {"machine_set": changes}, {"machine_set": {"alu_bits": 4, "latency": {"alu": 2}}}:
            result = pixmesh.run("sobel", self.image, **options, machine="mpp", port_bits=None)
            self.assert_as_command(result, "sobel", "--machine=mpp", "--machine-set=alu_bits=4", "--machine-set=latency.alu=2")

    def test_a_whole_number_may_be_a_float(self):
        wanted = pixmesh.run("gaussian", self.image, size=5, mesh=8, alu_bits=4)
        given = pixmesh.run("gaussian", self.image, size=5.0, mesh=np.float64(8), alu_bits=4.0)
        self.assertEqual(without_host(given.report), without_host(wanted.report))
        self.fails("not '8.5'", "copy", self.image, mesh=8.5)

    def test_an_output_that_was_not_asked_for_says_how_to_get_it(self):
        with self.assertRaisesRegex(KeyError, r"outputs=\['gx'\]"):
            pixmesh.run("sobel", self.image).outputs["gx"]

    def test_mistakes_are_named(self):
        self.fails("did you mean 'sobel'", "sobol", self.image)
        self.fails("did you mean 'rotate'", "warp", self.image, rotat=3)
        self.fails("did you mean 'alu_bits'", "copy", self.image, machine={"alu_bit": 3})
        self.fails("no JSON", "copy", self.image, machine={"alu_bits": object()})
        self.fails("has no output 'gz'", "sobel", self.image, outputs=["gz"])
        self.fails("takes a number", "warp", self.image, rotate=float("nan"))
        self.fails("takes a number", "warp", self.image, rotate=[1, 2])
        self.fails("columns by rows", "copy", self.image, mesh=(1, 2, 3))
        self.fails("NUL", "copy", self.image, machine="mpp\0")
        self.fails("not valid text", "copy", self.image, machine="\ud800")
        self.fails("first argument", self.image, "copy")

    def test_an_option_without_effect_gets_a_note(self):
        with self.assertWarnsRegex(pixmesh.Note, "seed has no effect") as caught:
            pixmesh.run("warp", self.image, rotate=10, seed=4)
        self.assertEqual(caught.filename, __file__)

    def test_help_comes_from_the_catalogue(self):
        listed = self.pixmesh("list").stdout
        manual = pydoc.render_doc(pixmesh)
        self.assertEqual(len(pixmesh.kernels()) + len(pixmesh.machines()), listed.count("\n  "))
        for name, summary in pixmesh.kernels().items():
            self.assertIn(f"{name:12}{summary}", listed)
            self.assertIn(summary, manual)

        self.assertEqual(pixmesh.describe("warp").parameters["interp"].default, "bilinear")
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            pixmesh.help("warp")
        self.assertRegex(printed.getvalue(), r"map_x +an HxW array")


class Programs(Package):
    def test_a_file_and_its_text_run_alike(self):
        for path in EXAMPLES / "blur.pxs", EXAMPLES / "edges.pipe":
            result = pixmesh.run(path, self.image)
            self.assert_as_command(result, path)
            for text in path.read_text(), "\ufeff" + path.read_text().replace("\n", "\r\n"):
                self.assert_same(pixmesh.run(text, self.image).image, result.image)

    def test_an_error_has_its_place_and_can_be_pickled(self):
        Path("a:1 b.pxs").write_text(".input image\n.output result\n  frob r0\n")
        bad_address = ".input image\n.output result\nload r0, image, 99999\nout result, r0\n"
        places = {
            Path("a:1 b.pxs"): ("a:1 b.pxs", 3, 3),
            "input a\noutput b = sobol(a)\n": ("text.pipe", 2, 12),
            pixmesh.Source(bad_address, "mine"): ("mine", 3, 1),
            "sobol": (None, None, None),
        }
        for program, place in places.items():
            error = self.fails("", program, self.image)
            for copy in error, pickle.loads(pickle.dumps(error)):
                self.assertEqual((copy.file, copy.line, copy.column), place)
                self.assertEqual(str(copy), str(error))
                self.assertNotRegex(copy.message, "error:|\n")

    @unittest.skipUnless(HAS_FRONT_END, "there is no C front end")
    def test_an_image_function_in_c(self):
        shutil.copy(EXAMPLES / "loops/sobel.c", ".")
        self.assert_as_command(pixmesh.run("sobel.c", self.image, mesh=16), "sobel.c", "--mesh=16")

        lift = """#include "step.h"
            void lift(const unsigned char *in, unsigned char *out, int width, int height, int by) {
                for (int i = 0; i < width * height; i++)
                    out[i] = in[i] + by * STEP;
            }"""
        Path("lift.c").write_text(lift)
        for step in 1, 2:
            Path("step.h").write_text(f"#define STEP {step}\n")
            self.assert_same(pixmesh.run("lift.c", self.image, by=3).image, self.image + np.uint8(3 * step))

        error = self.fails("STEP", lift.replace('"step.h"', "<stddef.h>"), self.image, by=3)
        self.assertEqual((Path(error.file).name, error.line), ("text.c", 4))


class Frames(Package):
    def setUp(self):
        super().setUp()
        self.clip = self.noise(4, 24, 40)
        np.save("clip.npy", self.clip)

    def test_state_passes_on_and_results_outlive_the_job(self):
        with pixmesh.Job(RUNNING_SUM) as job:
            results = [job.run(frame) for frame in self.clip]
            job.finish()
            np.testing.assert_array_equal(job(self.image[:5]).image, self.image[:5])
        del job
        gc.collect()

        copies = pickle.loads(pickle.dumps(results))
        np.testing.assert_array_equal([result.image for result in copies], self.clip.cumsum(axis=0))
        self.assertEqual([result.report for result in copies], [result.report for result in results])

    def test_the_frames_reports_add_up_to_the_commands(self):
        for program, option in (EXAMPLES / "motion.pxs", ("mesh", "16")), ("sobel", ("machine", "stream")):
            job = pixmesh.Job(program, **dict([option]))
            reports = [job.run(frame).report for frame in self.clip]
            whole = job.finish()
            expected = self.report(program, "clip.npy", "--video", "--{}={}".format(*option))
            self.assertEqual(without_host(whole), without_host(expected))
            for cause, cycles in whole["cycles"].items():
                self.assertEqual(sum(report["cycles"][cause] for report in reports), cycles)
            self.assertAlmostEqual(sum(report["host"]["simulate_seconds"] for report in reports),
                                   whole["host"]["simulate_seconds"])

    def test_without_state_a_frame_is_a_run(self):
        job = pixmesh.Job("sobel", mesh=16)
        for frame in self.clip:
            result, alone = job.run(frame), pixmesh.run("sobel", frame, mesh=16)
            self.assert_same(result.image, alone.image)
            self.assertEqual(without_host(result.report), without_host(alone.report))

    def test_a_frame_that_does_not_suit_leaves_the_state_alone(self):
        job = pixmesh.Job(RUNNING_SUM)
        self.assertRaisesRegex(pixmesh.Error, "no sequence", job.finish)
        self.assertRaises(pixmesh.Error, job.run, np.full((3, 3), 0.5))
        job.run(self.image)
        for wrong in [self.image[1:]], [self.image.astype("u2")], [], [None]:
            self.assertRaises(pixmesh.Error, job.run, *wrong)
        np.testing.assert_array_equal(job.run(self.image).image, 2 * self.image.astype(int))

    def test_a_whole_clip_at_once(self):
        result = pixmesh.run("harris", iter(self.clip), video=True, outputs=["marked", "corners"])
        self.assert_same(result.image, self.result("harris", "clip.npy", "--video"))
        self.assertEqual(result.outputs["corners"].dtype.names, ("frame", "x", "y", "score"))
        np.testing.assert_array_equal(result.outputs["corners"].tolist(),
                                      self.result("harris", "clip.npy", "--video", output="corners"))
        self.assertIn("the last frame", result._repr_html_())


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


class Notebooks(Package):
    def test_a_result_shows_its_picture_and_its_cycles(self):
        name = "<script>&amp;"
        result = pixmesh.run("median", self.image, machine={"name": name})
        page = Page(result._repr_html_())
        self.assertNotIn("script", dict(page.tags))
        for shown in page.text, repr(result):
            self.assertIn(name, shown)
            self.assertRegex(shown, f"compute *{result.report['cycles']['compute']:,}")

        png = np.frombuffer(base64.b64decode(dict(page.tags)["img"]["src"].split(",")[1]), "u1")
        self.assert_same(cv2.imdecode(png, cv2.IMREAD_UNCHANGED), result.image)

    def test_every_output_of_every_kernel_can_be_shown(self):
        needs = {"convolve": {"weights": [1, 2]}, "resize": {"scale": 0.5}}
        for kernel in pixmesh.kernels():
            outputs = pixmesh.describe(kernel).outputs
            result = pixmesh.run(kernel, self.image, outputs=outputs, **needs.get(kernel, {}))
            for name in outputs:
                self.assertIn(f"{name}: ", Page(result._repr_html_()).text)

    @unittest.skipUnless(HAS_PAGE, "the web page was not built")
    def test_view_embeds_the_commands_page(self):
        np.save("input0.npy", self.image)
        self.pixmesh("view", "sobel", "input0.npy", "--fit=8", "--machine=mpp", "--export=page.html")
        result = pixmesh.run("sobel", self.image, machine="mpp")
        for view in pixmesh.view("sobel", self.image, fit=8, machine="mpp"), result.view(fit=8):
            [(tag, attributes)] = Page(view._repr_html_()).tags
            self.assertEqual((tag, attributes["srcdoc"]), ("iframe", view.html))
        self.assertEqual(pixmesh.view("sobel", self.image, fit=8, machine="mpp").html, Path("page.html").read_text())

        gx = pixmesh.run("sobel", self.image, outputs="gx").view().html
        self.assertEqual(pixmesh.view("sobel", self.image, outputs=["gx"]).html, gx)
        self.assertNotEqual(pixmesh.view("sobel", self.image).html, gx)
        self.assertRaisesRegex(pixmesh.Error, "save", result.view, export="a.png")

        xy = np.zeros((4, 4, 2))
        self.assertIn("<html", pixmesh.view("warp", self.image, map=xy, machine={"alu_bits": 4}).html)
        with self.assertWarnsRegex(pixmesh.Note, "the last of 2 frames"):
            self.assertIn("<html", pixmesh.view(RUNNING_SUM, [self.image] * 2, video=True, fit=8).html)
        self.assertRaisesRegex(pixmesh.Error, "did you mean 'follow'", pixmesh.view, "sobel", self.image, folow=1)


if __name__ == "__main__":
    unittest.main()
