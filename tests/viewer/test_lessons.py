"""Lessons: their files, their exercises against NumPy and counts on paper, and their pictures."""

import base64
import re
import unittest
from pathlib import Path

import cv2
import numpy as np
from harness import ASTRONAUT, CAMERA, ROOT, Case, sampled

LESSONS = ROOT / "examples/lessons"
VERMILION = (0x00, 0x5E, 0xD5)

SLOPE = """lesson 1
title: A slope
picture:
    10 20 40
    5  5  90
program:
    .input image
    .output result type=i32
    .reg pixel, left
    .region "load"
    in pixel, image
    .region "move"
    shift left, pixel, east, constant
    .region "subtract"
    sub pixel, pixel, left
    out result, pixel

stop: region move
    {pes} PEs send.
exercise: What is left in (2, 1)?
    answer: pixel at 2,1
    explanation: It had {left at 2,1} on its left, after {moves} {{move}}.
exercise: And before the subtraction?
    at: region subtract
    answer: pixel at 2,1
exercise: Where is the least?
    answer: least pixel
exercise: Which is more?
    choice: Moves {moves}
    choice: Cycles {cycles}
    answer: largest
"""


def inline_program(lesson):
    block = re.search(r"^program:\n((?:    .*\n)+)", (LESSONS / lesson).read_text(), re.M)
    Path("inline.pxs").write_text(block[1])
    return "inline.pxs"


class Files(Case):
    def answers(self, text):
        Path("a.lesson").write_bytes(text.encode() if isinstance(text, str) else text)
        return self.pixmesh("view", "--lesson", "a.lesson", "--answers").stdout

    def test_answers_come_from_the_run(self):
        lines = [line.strip() for line in self.answers(SLOPE).splitlines()]
        for answer in "85. It had 5 on its left, after 1 {move}.", "90.", "1,1.", "2: Cycles.":
            self.assertIn(answer, lines)
        self.assertIn("86. It had 5", self.answers(SLOPE.replace("90", "91")))

    def test_files_as_people_save_them(self):
        expected = self.answers(SLOPE)
        shouted = re.sub(r"(?m)^ *(lesson|\w+:)", lambda key: key[0].upper(), SLOPE)
        for text in (
            "\ufeff" + SLOPE.replace("\n", "\r\n"),
            SLOPE.replace("\n", "\r").rstrip(),
            "# mine\n\n" + SLOPE.replace("    ", "\t").replace("\n", " \n\n"),
            shouted.replace("least pixel", "Least  PIXEL").replace("region move", "Region MOVE"),
            SLOPE.replace("10 20 40", "10, 20,40").replace("    answer", "answer"),
        ):
            self.assertEqual(self.answers(text), expected)

    def test_mistakes_are_shown_at_their_lines(self):
        for old, new, place, saying in sampled(
            (
                ("lesson 1", "lesson 2", "1:8", "only up to 1"),
                ("lesson 1\n", "", "1:1", "begins with"),
                ("title:", "titel:", "2:1", "did you mean 'title'"),
                ("5  5  90", "5 5", "5:5", "has 3 numbers"),
                ("5  5  90", "5 5 256", "5:9", "0 to 255"),
                ("sub pixel", "sbu pixel", "15:5", "did you mean 'sub'"),
                ("region move", "region mvoe", "18:7", "did you mean 'move'"),
                ("region move", "move 2", "18:7", "does not come to this"),
                ("{pes}", "{pse}", "19:5", "did you mean 'pes'"),
                ("PEs send.", "x" * 400, "19:5", "400 bytes"),
                ("    answer: least", "    anwser: least", "27:5", "did you mean 'answer'"),
                ("    answer: least pixel\n", "", "26:11", "no answer"),
                ("answer: pixel at 2,1", "answer: pixel at 3,1", "21:13", "3x2 PEs"),
                ("least pixel", "lost pixel", "27:13", "no such place"),
                ("A slope\n", "A slope\nset: rotate 5\n", "3:6", "no option 'rotate'"),
                ("A slope\n", "A slope\nmachine: mmp\n", "3:10", "mmp"),
                ("A slope\n", "A slope\nsize: 257\n", "3:7", "1 to 256"),
                ("A slope\n", "A slope\ntitle: Two\n", "3:1", "twice"),
                ("    sub pixel", "again:\n    sub pixel", "15:1", "label, indent it"),
                ("A slope", "caf\udce9", "2:1", "UTF-8"),
            )
        ):
            with self.subTest(new):
                Path("a.lesson").write_bytes(SLOPE.replace(old, new, 1).encode(errors="surrogateescape"))
                done = self.pixmesh("view", "--lesson", "a.lesson", "--answers", status=1)
                self.assertRegex(done.stderr, f"a.lesson:{place}: error: .*{saying}")

    def test_a_lesson_may_stand_in_a_programs_place(self):
        expected = self.answers(SLOPE)
        self.assertEqual(self.pixmesh("view", "a.lesson", "--answers").stdout, expected)
        for command in "run", "check", "debug":
            self.refuses(command, "a.lesson", saying="is a lesson", status=2)
        self.refuses("view", "a.lesson", "--rotate", 5, saying="`set:` line", status=2)

    def test_its_files_lie_beside_it(self):
        Path("course").mkdir()
        Path("course/blur.pxs").write_text((ROOT / "examples/blur.pxs").read_text())
        Path("course/row.csv").write_text("0,100,0,0\n")
        Path("course/b.lesson").write_text(
            "lesson 1\ntitle: B\nprogram: blur.pxs\npicture: row.csv\nexercise: ?\nanswer: sum at 2,0"
        )
        self.assertIn(" 25.", self.pixmesh("view", "--lesson", "course/b.lesson", "--answers").stdout)


class Exercises(Case):
    def replies(self, lesson, *answers, status=1):
        words = "view", "--lesson", lesson, "--quiz"
        said = self.pixmesh(*words, input="\r\n".join(answers), status=status).stdout
        return re.findall(r"^   ((?:Right|Not|Give|Passed).*)", said, re.M)

    def test_right_wrong_and_senseless_answers(self):
        Path("a.lesson").write_text(SLOPE)
        right = self.replies("a.lesson", " 85 ", "90.0 units", "(1, 1)", "cycles", status=0)
        self.assertEqual([reply[:6] for reply in right], ["Right."] * 4)
        wrong = self.replies("a.lesson", "84", "1,000", "0,0", "1")
        self.assertEqual(wrong, ["Not yet: that is too low.", "Not yet: that is too high."] + ["Not that one."] * 2)
        senseless = self.replies("a.lesson", "many", "", "9,9", "3")
        self.assertEqual([reply[:4] for reply in senseless], ["Give", "Pass", "Give", "Give"])

    def test_a_program_is_marked_by_its_output(self):
        across = (ROOT / "examples/blur.pxs").read_text()
        down = across.replace(", east", ", south, mirror").replace(", west", ", north, mirror")
        for program, saying in (
            (down, "Right. Yours takes 13 cycles"),
            (across, "values differ"),
            (down.replace("shr ", "shrr"), "mine.pxs:19:9: error"),
            (down + "again: jump again\n", "cycles"),
        ):
            Path("mine.pxs").write_text(program)
            self.assertIn(saying, self.replies(2, "", "", "", "mine.pxs")[3])
        self.assertIn("Not yet: cannot read lost.pxs", self.replies(2, "", "", "", "lost.pxs")[3])

    def test_the_built_in_answers(self):
        def answers(lesson):
            said = self.pixmesh("view", "--lesson", lesson, "--answers").stdout
            return re.findall(r"^   (-?\d[\d,.]*)[.:](?: |$)", said, re.M)

        self.assertEqual(answers(1), ["4,1", "0,0"])
        self.assertEqual(answers(2), ["9", "4", "3"])
        self.assertEqual(answers(3)[1], "6")
        self.assertEqual(answers(4), ["2,2", str(-(96**2 // 25))])
        self.assertEqual(answers(5)[1:3], ["12,10", f"{100 * 31 / 32:.1f}"])
        self.assertLess(abs(int(answers(6)[0]) - 4 * 41), 10)
        self.assertEqual(answers(7)[0], "1")

    def test_a_solution_is_the_extreme_itself(self):
        Path("a.lesson").write_text(SLOPE.replace("least pixel", "most pixel\n    within: 80"))
        said = self.pixmesh("view", "--lesson", "a.lesson", "--answers").stdout
        self.assertIn("   2,1.", said.splitlines())
        self.assertEqual(self.replies("a.lesson", "", "", "0,0", "")[2], "Right.")

    def test_overwriters_are_those_of_a_model(self):
        turn = cv2.getRotationMatrix2D((15.5, 15.5), 35, 1)
        goal = {p: tuple(np.rint(turn @ (*p, 1))) for p in np.ndindex(32, 32)}
        pixels = [p for p in goal if 0 <= min(goal[p]) and max(goal[p]) < 32]
        overwriters = {}
        for axis in 0, 1:  # those that go east or south stop first, and the nearest before the rest
            hops = {p: goal[p][axis] - p[axis] for p in pixels}
            resting = {}
            for p in sorted(pixels, key=lambda p: (hops[p] < 0, abs(hops[p]))):
                pe = goal[p] if axis else (goal[p][0], p[1])
                if pe in resting:
                    overwriters[resting[pe]] = p
                resting[pe] = p
            pixels = list(resting.values())
        self.assertEqual(len(overwriters), 184)

        lost = list(overwriters)[::12]
        head = (LESSONS / "5-published-rotation.lesson").read_text().split("stop:")[0]
        asks = [f"exercise: ?\nanswer: overwriter of {x},{y}\n" for x, y in lost]
        Path("a.lesson").write_text(head + "".join(asks))
        said = self.pixmesh("view", "--lesson", "a.lesson", "--answers").stdout
        self.assertEqual(re.findall(r"\d+,\d+", said), ["%d,%d" % overwriters[p] for p in lost])

    def test_the_lessons_own_programs_are_right(self):
        image = self.noise(9, 11)
        self.assert_same(self.result(inline_program("2-blur.lesson"), image), self.result("gaussian", image, "--size", 3))
        self.assert_same(self.result(inline_program("3-sobel.lesson"), image), self.result("sobel", image))

        padded = np.pad(image.astype(int), 1, "reflect")
        gx = np.trunc((padded[1:-1, 2:] - padded[1:-1, :-2]) / 25)
        gy = np.trunc((padded[2:, 1:-1] - padded[:-2, 1:-1]) / 25)
        xx, yy, xy = (cv2.boxFilter(p, -1, (3, 3), normalize=False) for p in (gx * gx, gy * gy, gx * gy))
        response = self.result(inline_program("4-harris.lesson"), image)
        np.testing.assert_array_equal(response, xx * yy - xy * xy - (xx + yy) ** 2 // 25)


class Pictures(Case):
    def picture(self, *words):
        self.pixmesh("view", *words, "--export", "v.png")
        return cv2.imread("v.png")

    def delays(self, *words):
        self.pixmesh("view", *words, "--window", "180x180", "--export", "v.gif")
        controls = re.findall(rb"\x21\xf9\x04.(..)\xff\x00", Path("v.gif").read_bytes(), re.S)
        return [int.from_bytes(delay, "little") for delay in controls]

    def test_every_lesson_takes_a_colour_photograph(self):
        for lesson in sampled(range(1, 8)):
            self.picture("--lesson", lesson, "--picture", ASTRONAUT, "--window", "320x180")

    def test_a_mesh_alone_is_its_pixels_and_nothing_else(self):
        image = self.noise(100, 200)
        np.save("a.npy", image)
        shown = self.picture("copy", "a.npy", "--panel", "mesh")
        self.assertEqual(shown.shape[:2], (542, 1080))
        rows, columns = (np.flatnonzero((shown < 255).any((axis, 2))) for axis in (1, 0))
        inside = shown[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1, 0]
        self.assert_same(cv2.resize(inside, (200, 100), interpolation=cv2.INTER_NEAREST_EXACT), image)

    def test_a_run_opens_on_its_input_under_a_veil(self):
        image = self.noise(8, 8)
        np.save("a.npy", image)
        centres = (540 + 1064 / 8.5 * (np.arange(8) - 3.5)).astype(int)
        for program in ["copy"], ["warp", "--map", "swirl"]:  # the second does not begin with its `in`
            shown = self.picture(program[0], "a.npy", *program[1:], "--at", 0, "--panel", "mesh")
            np.testing.assert_allclose(shown[np.ix_(centres, centres)][..., 0], 0.65 * image + 0.35 * 255, atol=2)
        register = self.picture("copy", "a.npy", "--at", 0, "--panel", "mesh", "--show", "r0")
        self.assertFalse(register[np.ix_(centres + 25, centres + 25)].any())  # beside the digit

    def test_a_followed_pixels_path_hides_no_part_of_a_packet(self):
        words = "--lesson", 2, "--at", 3, "--panel", "mesh"
        plain, followed = (self.picture(*words, *more).astype(int) for more in ([], ["--follow", "3,3"]))
        packets = cv2.erode((plain[..., 2] - plain[..., 0] > 80).view(np.uint8), np.ones((19, 19))).view(bool)
        self.assertGreater(packets.sum(), 1000)
        self.assertTrue((plain != followed).any())
        np.testing.assert_array_equal(plain[packets], followed[packets])

    def test_a_kernels_listing_has_no_idle_label_and_no_name_twice(self):
        for words in ["warp", "--rotate", 35], ["warp", "--map", "swirl"], ["sobel"]:
            said = self.pixmesh("debug", words[0], CAMERA, *words[1:], "--fit", 8, input="list all\n").stdout
            labels = set(re.findall(r"(?m)^[\s\d>]*([a-z_]+_\d+):$", said))
            self.assertEqual(labels, set(re.findall(r"(?:jump|loop .*,) (\w+)", said)))
            self.assertNotRegex(said, r"; (\w+) ?[;:] \1\n")

    def test_a_histograms_pes_hold_bins_and_not_counts(self):
        np.save("a.npy", np.array([[10, 200]], np.uint8))
        said = self.pixmesh("debug", "histogram", "a.npy", "--bins", 4, input="continue\nprint bin\n").stdout
        self.assertRegex(said, r"0 +3\n")

    def test_a_white_picture_has_an_edge(self):
        np.save("a.npy", np.full((4, 4), 255, np.uint8))
        shown = self.picture("copy", "a.npy", "--panel", "pictures")
        self.assertEqual(np.count_nonzero(np.diff(shown[len(shown) // 2, :, 0] < 255)), 8)

    def test_every_panel(self):
        for panel in sampled("figure pictures counters program graph inspector timeline".split()):
            self.assertGreater(self.picture("--lesson", 2, "--follow", "3,3", "--panel", panel).std(), 10)
        self.refuses("view", "--lesson", 2, "--panel", "inspector", "--export", "v.png", saying="--follow", status=2)

    def test_an_svg_does_not_leave_its_pixels_to_be_smoothed(self):
        self.pixmesh("view", "copy", CAMERA, "--fit", 64, "--panel", "mesh", "--export", "v.svg")
        encoded = re.search(r"base64,([^\"]*)", Path("v.svg").read_text())[1]
        bitmap = cv2.imdecode(np.frombuffer(base64.b64decode(encoded), np.uint8), 0)
        repeats = len(bitmap) // 64
        self.assertGreaterEqual(repeats, 16)
        self.assert_same(bitmap, bitmap[::repeats, ::repeats].repeat(repeats, 0).repeat(repeats, 1))

    def test_a_film_waits_at_each_stop_and_has_a_pace(self):
        usual = self.delays("--lesson", 1, "--panel", "figure")
        self.assertEqual(sum(delay > 100 for delay in usual), 7)
        slow = self.delays("--lesson", 1, "--panel", "figure", "--pace", 0.5)
        np.testing.assert_allclose(slow, 2 * np.array(usual), atol=1)

    def test_a_short_film_leaves_out_no_stop(self):
        stops = (LESSONS / "5-published-rotation.lesson").read_text().count("\nstop:")
        delays = self.delays("--lesson", 5, "--panel", "figure", "--frames", stops + 3)
        self.assertEqual((sum(delay > 100 for delay in delays), len(delays)), (stops, stops + 3))

    def test_packets_hide_no_part_of_a_pe(self):
        for side in sampled((8, 14)):
            Path("a.lesson").write_text(
                f"lesson 1\ntitle: A\npicture: noise\nsize: {side}\nprogram:\n .input a\n .output b\n"
                " in r0, a\n send r0, east\n recv r1, west\n shift r1, r0, north\n out b, r0\n"
            )
            words = "--lesson", "a.lesson", "--panel", "mesh", "--show", "r0", "--frames", 16
            self.pixmesh("view", *words, "--export", "v.gif")
            film = cv2.VideoCapture("v.gif")
            frames = []
            while (frame := film.read()[1]) is not None:
                frames.append(frame.astype(int))

            cell = 532 / (side + 0.5)
            offsets = (np.arange(540) - 270) / cell % 1 - 0.5
            inside = (np.abs(offsets) < 0.23) & (np.abs(np.arange(540) - 270) < cell * side / 2)
            oranges = [frame[..., 2] - frame[..., 0] > 80 for frame in frames]
            self.assertGreater(sum(orange.any() for orange in oranges), 8)
            self.assertFalse(any(orange[np.ix_(inside, inside)].any() for orange in oranges))

    def test_the_published_rotation_never_vanishes(self):
        for cycle in sampled((142, 175, 305, 322, 436, 440, 452, 456, 570, 585)):
            shown = self.picture("--lesson", 5, "--panel", "mesh", "--window", "180x180", "--at", cycle)
            centres = (90 + 177.3 / 32.5 * (np.arange(32) - 15.5)).astype(int)
            self.assertGreater((shown[np.ix_(centres, centres)].max(2) > 15).sum(), 600, cycle)

    def test_a_long_comment_is_listed_whole_or_visibly_cut(self):
        for comment, ending in ("word " * 50 + "end", "end"), ("\u00e9" * 400, "\u00e9\u2026"):
            Path("c.pxs").write_text(f".input a\n.output b\nin r0, a ; {comment}\nout b, r0\n")
            said = self.pixmesh("debug", "c.pxs", CAMERA, "--fit", 4, input="list all\n").stdout
            self.assertIn(ending + "\n", said)

    def test_a_pipelines_values_go_by_their_names(self):
        Path("p.pipe").write_text("input a\npicture = a + 1\ntwice = picture * 2\noutput b = twice + a\n")
        np.save("a.npy", np.array([[10, 20]], np.uint8))
        script = "break 4\ncontinue\nprint twice\nprint picture\n"
        said = self.pixmesh("debug", "p.pipe", "a.npy", input=script).stdout
        self.assertEqual(len(re.findall(r"22 +42", said)), 2)  # the second word is the viewer's own

    def test_a_fault_leaves_its_pe_in_sight(self):
        Path("f.pxs").write_text(
            ".input a\n.output b\nin r0, a\neq r1, y, 7\n(r1) send r0, east\n(r1) send r0, east\n"
        )
        shown = self.picture("f.pxs", CAMERA, "--fit", 8)
        count, _, boxes, _ = cv2.connectedComponentsWithStats((shown == VERMILION).all(2).view(np.uint8))
        self.assertEqual(count, 3)  # the rest, the PE's frame and the card's
        self.assertLess(boxes[1][1] + boxes[1][3], boxes[2][1])


if __name__ == "__main__":
    unittest.main()
