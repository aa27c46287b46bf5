"""The web page in headless Chromium, from file://, against what the native program gives."""

import html
import json
import re
import shutil
import sys
import time
import unittest
from pathlib import Path

import cv2
import numpy as np
from browser import CHROMIUM, PATIENCE, Browser
from harness import ASTRONAUT, CAMERA, HAS_PAGE, PIXMESH, ROOT, SANITIZED, Case, read_with_opencv

READS_C = any(Path(PIXMESH).parents[1].glob("lib/pixmesh/*image-function*"))
SKIPPED = 77

DOUBLE = ".pixmesh 1\n.input image\n.output result\nin r0, image\nadd r0, r0, r0\nout result, r0\n"
ENDLESS = DOUBLE.replace("add r0, r0, r0\n", "again:\nadd r0, r0, 1\njump again\n")
LIFT = """void lift(const unsigned char *in, unsigned char *out, int width, int height, int by) {
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            int raised = in[y * width + x] + by;
            out[y * width + x] = raised > 255 ? 255 : raised;
        }
}
"""
LESSON = """lesson 1
title: Doubling
program: double.pxs
picture: face.png
size: 6
stop: start
    Twice <b>each</b> pixel.
exercise: What does that PE hold at the end?
    size: 9
    answer: r0 at 3,4
"""


class Page(Case):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def tearDown(self):
        self.assertEqual(self.browser.exceptions, [])
        self.assertEqual([url for url in self.browser.requests if not re.match("file:|blob:|data:", url)], [])

    def export(self, *words):
        self.pixmesh("view", *words, "--export", "run.html")
        self.browser.open(Path("run.html"))

    def open_site(self):
        self.pixmesh("web", "-o", "site")
        self.browser.open(Path("site/index.html"))
        self.browser.wait_for_text("#lesson-cards", "rotation")

    def wait_for_run(self, report):
        self.browser.wait_for_text("#cycle", f"of {report['cycles']['total']:,}")

    def saved_output(self):
        folder = Path("downloads").resolve()
        shutil.rmtree(folder, ignore_errors=True)
        self.browser.send("Page.setDownloadBehavior", behavior="allow", downloadPath=str(folder))
        self.browser.click("#save-output")

        deadline = time.monotonic() + PATIENCE
        while not (files := [*folder.glob("*.png"), *folder.glob("*.npy")]):
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.03)
        return np.load(files[0]) if files[0].suffix == ".npy" else read_with_opencv(files[0])

    def assert_runs_as(self, *words):
        """The page's open run has the output, the moves and the cycles of each cause of that one."""
        report = self.report(*words, "-o", "native.npy")
        self.wait_for_run(report)
        self.browser.click("[data-action=end]")
        self.browser.wait_for_text("#cycle", f"Cycle {report['cycles']['total']:,} of")

        rows = self.browser.evaluate("[...byId('causes').rows].map(r => [...r.cells].map(c => c.textContent))")
        cycles = {name: int(count.replace(",", "")) for name, count in rows}
        self.assertEqual(cycles, {name: count for name, count in report["cycles"].items() if name != "total"})
        self.assertEqual(self.browser.text("#moves"), f"{report['moves']:,}")
        self.assert_same(self.saved_output(), np.load("native.npy"))

    def test_an_export_honours_its_options_and_files(self):
        np.save("deep.npy", self.noise(13, 18, 3, dtype=np.uint16))
        np.save("grey.npy", self.noise(12, 12))
        np.save("real.npy", self.random.normal(size=(9, 7)).astype(np.float32))
        Path("mine.json").write_text(json.dumps({"base": "bit-serial", "latency": {"alu": 2}}))
        Path("parts").mkdir()
        Path("parts/taps.csv").write_text("1,2,1\n0,0,0\n-1,-2,-1\n")
        Path("parts/double.pxs").write_text(DOUBLE)
        Path("parts/both.pipe").write_text(
            'pipe 2\nuse "double.pxs"\ninput photo\noutput y = double(convolve(photo, weights: "taps.csv"))\n'
        )
        Path("square.pxs").write_text(
            ".pixmesh 1\n.input image type=f32\n.output result type=f32\nin r0, image\nmul.f32 r0, r0, r0\nout result, r0\n"
        )

        for words in (
            ["gaussian", "deep.npy", "--size", 5, "--mesh", "8x8", "--machine", "mine.json"],
            ["warp", "grey.npy", "--map", "swirl", "--method", "route", "--machine-set", "link_bits=8"],
            ["harris", "grey.npy", "--mesh", "4x4", "--layout", "block"],
            ["parts/both.pipe", "grey.npy"],
            ["square.pxs", "real.npy"],
        ):
            with self.subTest(words=words):
                self.export(*words)
                self.assert_runs_as(*words)

    def test_every_kernel_takes_the_native_cycles_and_gives_the_native_result(self):
        np.save("grey.npy", cv2.resize(read_with_opencv(CAMERA), (12, 12), interpolation=cv2.INTER_AREA))
        self.export("copy", "grey.npy")
        self.browser.wait_for_text("#cycle", "of")

        needs = {"convolve": [["weights", "1,2,3"]], "warp": [["rotate", "35"]], "resize": [["size", "7x9"]]}
        for kernel in re.findall(r"^  (\S+)", self.pixmesh("list").stdout.split("Machines:")[0], re.M):
            work = json.dumps({"program": kernel, "settings": needs.get(kernel, [])})
            opened = self.browser.evaluate(f"app.simulator.request('open', {{work: newWork({work})}})")
            with self.subTest(kernel=kernel):
                self.assertNotIn("error", opened)
                options = [f"--{name}={value}" for name, value in needs.get(kernel, [])]
                inputs = ["grey.npy"] * len(opened["outline"]["inputs"])
                report = self.report(kernel, *inputs, *options, "-o", "native.npy")
                self.assertEqual(opened["run"]["cycles"], report["cycles"]["total"])

                native = np.load("native.npy")
                samples = self.browser.evaluate("app.simulator.call('finalOutput').then(a => [...a.picture.samples])")
                self.assertEqual(bytes(samples), (np.moveaxis(native, 2, 0) if native.ndim == 3 else native).tobytes())

    def test_a_lesson_plays_steps_back_and_follows_a_pixel(self):
        self.open_site()
        self.browser.click("#lesson-cards li:nth-child(5) button")
        self.browser.wait_for_text("#cycle", "Cycle 0 of")
        self.browser.press("ArrowRight")
        self.browser.wait_for("byId('moment').value == 1")
        self.browser.press("ArrowLeft")
        self.browser.wait_for("byId('moment').value == 0")

        self.browser.click("#mesh")
        self.assertRegex(self.browser.wait_for_text("#trail", "Pixel"), r"Pixel \(1[56], 1[56]\)")
        self.assertIn("west", self.browser.text("#registers"))

        self.browser.choose("#speed", "12")
        self.browser.click("#play")
        self.browser.wait_for("byId('moment').value == byId('moment').max")
        self.browser.screenshot("end.png")
        self.assertGreater((cv2.imread("end.png")[200:500, 400:700].max(axis=2) < 100).mean(), 0.1)

    def test_a_teachers_lesson_takes_its_files_along_and_marks_answers(self):
        Path("double.pxs").write_text(DOUBLE)
        shutil.copy(ASTRONAUT, "face.png")
        Path("mine.lesson").write_text(LESSON)
        self.export("--lesson", "mine.lesson")
        self.assertLess(Path("run.html").stat().st_size, 1 << 20, "the photograph is there only as it is used")
        self.browser.wait_for_text("#caption", "Twice <b>each</b>")

        answer = re.search(r"(\d+)\.", self.pixmesh("view", "--lesson", "mine.lesson", "--answers").stdout.split("?")[1])
        self.browser.click("#exercises-tab")
        for typed, reply in (int(answer[1]) + 1, "too high"), (answer[1], "Right"):
            self.browser.type("#exercises input", str(typed))
            self.browser.press("Enter")
            self.browser.wait_for_text("#exercises [role=status]", reply)

    def test_a_lost_pixel_shows_its_overwriter_and_stops_are_stepped_through(self):
        self.export("--lesson", 5, "--follow", "11,10")
        self.browser.wait_for_text("#trail", "Pixel (11, 10) is lost")
        first = self.browser.text("#caption")
        self.browser.click("#later")
        self.browser.wait_for(f"byId('caption').textContent !== {json.dumps(first)}")
        self.browser.click("#earlier")
        self.browser.wait_for_text("#caption", first)

        self.browser.click("#overwriter")
        self.browser.wait_for_text("#trail", "It overwrites pixel (11, 10)")
        self.browser.wait_for_text("#keys", "overwritten")

    def test_the_controls_are_in_sight_in_a_notebooks_frame_and_on_an_old_projector(self):
        self.addCleanup(self.browser.resize, 1280, 720)
        self.export("--lesson", 1, "--at", 3)
        self.browser.wait_for_text("#keys", "going east")
        for width, height in (730, 700), (830, 700), (940, 700), (1100, 700), (800, 600), (1024, 768):
            self.browser.resize(width, height)
            self.browser.wait_for(f"innerWidth == {width}")
            bottom = self.browser.evaluate("byId('transport').getBoundingClientRect().bottom")
            self.assertLessEqual(bottom, height, width)

    def test_fingers_choose_and_zoom_and_a_screen_reader_finds_every_name(self):
        self.browser.resize(360, 700, is_phone=True)
        self.addCleanup(self.browser.resize, 1280, 720)
        self.export("sobel", CAMERA, "--fit", 9)
        self.browser.wait_for_text("#cycle", "of")
        self.browser.touch("#mesh", [(0.5, 0.5)])
        self.browser.wait_for_text("#pe", "PE (4, 4)")
        self.browser.touch("#mesh", [(0.45, 0.5), (0.55, 0.5)], [(0.2, 0.5), (0.8, 0.5)])
        self.browser.wait_for("byId('mesh').classList.contains('zoomed')")

        controls = {"button", "combobox", "slider", "spinbutton", "textbox", "checkbox", "tab", "image"}
        for tab in "program", "edit", "settings":
            self.browser.click(f"#{tab}-tab")
            nodes = self.browser.send("Accessibility.getFullAXTree")["nodes"]
            names = [node["name"]["value"] for node in nodes if node.get("role", {}).get("value") in controls]
            self.assertIn("Play", names)
            self.assertNotIn("", names)

    @unittest.skipUnless(READS_C, "SKIPPED: the C front end was not built")
    def test_c_keeps_its_source_and_its_variables(self):
        np.save("grey.npy", self.noise(5, 7))
        Path("lift.c").write_text(LIFT)
        self.export("lift.c", "grey.npy", "--by", 9, "--show", "raised")
        self.browser.wait_for_text("#c-listing [aria-current]", "int raised")
        self.browser.wait_for_text("#layer-title", "raised")
        self.assert_runs_as("lift.c", "grey.npy", "--by", 9)

        self.browser.drop(CAMERA)
        self.browser.wait_for_text("#problem", "no other picture")

        Path("c.lesson").write_text("lesson 1\ntitle: C\nprogram: lift.c\nset: by=9\npicture: grey.npy\nsize: 7\n")
        self.export("--lesson", "c.lesson")
        self.assert_runs_as("lift.c", "grey.npy", "--by", 9)

    @unittest.skipUnless(READS_C, "SKIPPED: the C front end was not built")
    def test_a_loop_of_a_whole_program_stops_at_a_line_of_c(self):
        heat = ROOT / "examples/loops/heat.c"
        stop = self.pixmesh("debug", heat, input="break 18\ncontinue\n").stdout
        native = re.search(r"cycle (\d+) of (\d+), line 18", stop)
        self.export(heat, "--show", "plate")
        self.browser.wait_for_text("#c-listing [aria-current]", "[x]")
        self.browser.click("#c-listing [aria-label='Stop at line 18']")
        self.browser.wait_for("document.querySelector('#c-listing [aria-pressed=true]') !== null")
        self.browser.click("#play")
        self.browser.wait_for_text("#c-listing [aria-current]", "(plate[y - 1][x] +")
        self.browser.wait_for_text("#cycle", f"Cycle {int(native[1]):,} of {int(native[2]):,}")

    def test_an_edit_shows_its_errors_and_outlasts_a_reload_and_a_link(self):
        np.save("grey.npy", self.noise(6, 8) // 4)
        Path("mine.pxs").write_text(DOUBLE)
        self.export("mine.pxs", "grey.npy")
        self.browser.click("#show-editor")
        self.browser.type("#source", DOUBLE.replace("in r0", "inn r0").replace("out result", "out reslt"))
        self.assertIn("Line 4, error", self.browser.wait_for_text("#diagnostics", "Line 6, error"))
        self.browser.type("#source", DOUBLE.replace("r0, r0, r0", "r0, r0, r1"))
        self.browser.wait_for_text("#diagnostics", "Line 5, warning")

        triple = DOUBLE.replace("add r0, r0, r0", "mul r0, r0, 3 ; dr\u00e9i\nshift r0, r0, east")
        Path("mine.pxs").write_text(triple)
        self.browser.type("#source", triple)
        self.browser.reload()
        self.browser.wait_for(f"byId('source').value === {json.dumps(triple)}")
        self.assert_runs_as("mine.pxs", "grey.npy")

        self.browser.click("#show-share")
        link = self.browser.wait_for("byId('link').value")
        self.browser.open("about:blank")
        self.browser.open(link)
        self.assert_runs_as("mine.pxs", "grey.npy")

        self.browser.open("about:blank")
        self.browser.open(link[:-20])
        self.browser.wait_for_text("#problem", "damaged")

    def test_a_lessons_own_assembly_can_be_edited(self):
        self.export("--lesson", 2)
        self.browser.click("#show-editor")
        self.browser.wait_for("byId('source').value.includes('shift')")
        cycles = int(self.browser.wait_for_text("#cycle", "of").split()[-1])
        self.browser.type("#source", self.browser.evaluate("byId('source').value") + "\nadd sum, sum, 1\n")
        self.browser.click("#run")
        self.browser.wait_for_text("#cycle", f"of {cycles + 1}")

    def test_a_link_to_a_lesson_opens_it_and_loses_no_program(self):
        self.pixmesh("web", "-o", "site")
        link = Path("site/index.html").resolve().as_uri() + "#lesson=3"
        self.browser.open(link)
        self.browser.wait_for_text("#title", "Sobel")
        self.browser.click("#show-lessons")
        self.browser.click("#new-assembly")
        self.browser.type("#source", DOUBLE)

        self.browser.open("about:blank")
        self.browser.open(link)
        self.browser.wait_for_text("#title", "Sobel")
        self.browser.click("#show-lessons")
        self.browser.click("#resume")
        self.browser.wait_for(f"byId('source').value === {json.dumps(DOUBLE)}")

    def test_a_kernel_a_machine_and_a_photograph_can_be_chosen(self):
        cv2.imwrite("small.png", self.noise(9, 14, 3))
        self.open_site()
        self.browser.click("#try-kernel")
        self.browser.choose("#program", "gaussian")
        self.browser.choose("#setting-size", "5")
        self.browser.choose("#setting-machine", "bit-serial")
        self.browser.drop("small.png")
        self.assert_runs_as("gaussian", "small.png", "--size", 5, "--machine", "bit-serial")

        cv2.imwrite("large.png", np.zeros((2000, 4000), np.uint8))
        self.browser.drop("large.png")
        self.browser.wait_for_text("#subtitle", "48\u00d724")
        Path("notes.png").write_text("no picture")
        self.browser.drop("notes.png")
        self.browser.wait_for_text("#problem", "not a picture")

    def test_an_endless_loop_ends_or_can_be_stopped(self):
        self.open_site()
        self.browser.click("#new-assembly")
        self.browser.wait_for_text("#cycle", "of")
        self.browser.type("#source", ENDLESS)
        self.browser.click("#run")
        self.browser.wait_for_text("#diagnostics", "max-cycles")

        self.browser.click("#settings-tab")
        self.browser.type("#setting-max-cycles", "1000000000000")
        self.browser.press("Enter")
        self.browser.click("#stop")
        self.browser.wait_for_text("#problem", "You stopped")

        self.browser.choose("#program", "mine.pipe")
        self.browser.wait_for_text("#subtitle", "16\u00d716")

    def test_names_and_comments_stay_text(self):
        markup = "</script><!--<script><img src=x onerror=alert(1)>&amp;"
        Path("<").mkdir()
        name = "</script><b>.pxs"
        Path(name).write_bytes(DOUBLE.replace("r0, r0\n", f"r0, r0 ; {markup}\n; caf?\n").encode().replace(b"?", b"\xe9"))
        self.export(name, CAMERA, "--fit", 4)
        self.browser.wait_for_text("#listing", markup)
        self.assertEqual(self.browser.text("#title"), "script><b>.pxs")
        self.assertEqual(self.browser.evaluate("document.querySelectorAll('img, b').length"), 0)

    def test_it_fits_a_phone_and_works_in_a_frame_that_is_denied_storage(self):
        self.pixmesh("view", "sobel", CAMERA, "--fit", 8, "--at", 5, "--follow", "3,4", "--export", "run.html")
        page = Path("run.html").read_text()

        # The frame cannot be looked into, so it reports.
        report = """<script>setInterval(() => parent.postMessage([byId('trail').textContent,
            document.documentElement.scrollWidth], '*'), 50)</script>"""
        Path("notebook.html").write_text(
            f"""<script>onmessage = event => window.told = event.data</script>
            <iframe sandbox=allow-scripts width=340 height=600 srcdoc="{html.escape(page + report)}"></iframe>"""
        )
        self.browser.open(Path("notebook.html"))
        _, width = self.browser.wait_for("window.told?.[0].includes('Pixel (3, 4)') && told")
        self.assertLessEqual(width, 340)


if __name__ == "__main__":
    if SANITIZED or not CHROMIUM or not HAS_PAGE:
        print("This needs Chromium and the page, and the sanitizers cannot see into either.")
        sys.exit(SKIPPED)
    unittest.main()
