"""Drives the real window under Xvfb, and compares the screen with exports of the same moment."""

import os
import struct
import subprocess
import time
import unittest
from pathlib import Path

import cv2
import numpy as np
from harness import CAMERA, PIXMESH, ROOT, Case

HEADER = np.s_[0:80, :]
SKY, VERMILION = (0xE9, 0xB4, 0x56), (0x00, 0x5E, 0xD5)
LIT, PRAISE = (0xA0, 0xE2, 0xFF), (0x4E, 0x6B, 0x00)


class Window(Case):
    def start(self, *words):
        server = subprocess.Popen(
            [
                "Xvfb",
                "-displayfd",
                "1",
                "-screen",
                "0",
                "1920x1080x24",
                "-fbdir",
                ".",
                "-nolisten",
                "tcp",
                "-nocursor",
            ],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.addCleanup(lambda: (server.terminate(), server.communicate()))
        self.env = dict(
            os.environ,
            DISPLAY=f":{int(server.stdout.readline())}",
            SDL_RENDER_DRIVER="software",
            SDL_FRAMEBUFFER_ACCELERATION="0",
        )
        self.env["ASAN_OPTIONS"] = "detect_leaks=0"  # Xlib's are not ours
        self.viewer = subprocess.Popen([PIXMESH, "view", *map(str, words)], env=self.env)
        self.addCleanup(lambda: (self.viewer.kill(), self.viewer.wait()))
        self.window = self.do("search", "--sync", "--onlyvisible", "--name", "^pixmesh: ").split()[
            0
        ]
        self.do("windowmove", "--sync", self.window, 0, 0, "windowfocus", "--sync", self.window)

    def do(self, *words):
        return subprocess.run(
            ["xdotool", *map(str, words)],
            env=self.env,
            check=True,
            text=True,
            capture_output=True,
            timeout=60,
        ).stdout

    def click(self, x, y):
        self.do("mousemove", x, y, "click", 1)

    def screen(self):
        data = Path("Xvfb_screen0").read_bytes()
        fields = struct.unpack(">25I", data[:100])
        return np.frombuffer(data, np.uint8, offset=fields[0] + 12 * fields[19]).reshape(
            1080, 1920, 4
        )[..., :3]

    def until(self, condition, what):
        deadline = time.monotonic() + 30
        while not condition():
            self.assertLess(time.monotonic(), deadline, f"{what}; the title is {self.title()}")
            time.sleep(0.05)

    def title(self):
        return self.do("getwindowname", self.window)

    def reaches(self, text):
        self.until(lambda: text in self.title(), text)

    def shows(self, *words, part=HEADER):
        self.pixmesh("view", *words, "--export", "expected.png")
        expected = cv2.imread("expected.png")
        height, width = expected.shape[:2]
        self.until(
            lambda: np.array_equal(self.screen()[:height, :width][part], expected[part]), words
        )

    def count(self, colour):
        return (self.screen() == colour).all(2).sum()

    def test_a_lesson(self):
        self.start()
        self.shows(part=np.s_[:, :])
        self.click(400, 220)
        self.reaches("A neighbour shift, cycle 0 of 11")
        self.do("key", "Right", "Right")
        self.reaches("cycle 4 of")
        self.shows("--lesson", 1, "--at", 4)
        mesh = self.screen()[80:560, 210:900].copy()
        self.do("key", "m", "End")
        self.reaches("cycle 11 of")
        self.click(200, 660 - 6)  # the timeline
        self.reaches("cycle 3 of")
        self.click(235, 695)  # Step
        self.reaches("cycle 4 of")
        self.until(lambda: np.array_equal(self.screen()[80:560, 210:900], mesh), "the same mesh")
        unselected = self.count(SKY)
        self.click(550, 300)
        self.until(lambda: self.count(SKY) > unselected + 100, "a selected PE")
        self.do("key", "Escape", "mousemove", 550, 300, "click", "--repeat", 3, 4)
        self.until(lambda: (self.screen()[90:210, 730:846] == SKY).all(2).any(), "a minimap")
        self.do("key", "question")
        self.until(lambda: self.screen()[3, 3, 0] < 200, "help over a veil")
        self.do("key", "Escape", "0", "Left", "windowsize", self.window, 1920, 1080)
        self.shows("--lesson", 1, "--at", 3, "--window", "1920x1080", part=np.s_[0:100, :])
        self.do("key", "q")
        self.assertEqual(self.viewer.wait(30), 0)

    def test_a_teachers_lesson_is_stepped_answered_and_edited(self):
        text = (ROOT / "examples/lessons/2-blur.lesson").read_text()
        Path("mine.lesson").write_text(text)
        self.start("--lesson", "mine.lesson")
        self.reaches("cycle 0 of 16")
        self.do("key", "n", "n", "n", "shift+n", "3")  # the digit opens no other lesson
        self.reaches("A separable blur, cycle 5 of")

        self.do("key", "e", "q", "8", "Return", "BackSpace", "BackSpace", "9")
        self.until(lambda: self.screen()[3, 3, 0] < 200, "the exercise over a veil")
        self.assertEqual(self.count(PRAISE), 0)
        self.do("key", "Return")
        self.until(lambda: self.count(PRAISE) > 50, "a right answer")

        self.do("key", "Escape")
        Path("mine.lesson").write_text(text.replace("A separable blur", "Softer"))
        self.reaches("Softer, cycle 5 of")

    def test_a_click_on_the_graph_jumps_to_that_node(self):
        self.start(ROOT / "examples/edges.pipe", CAMERA, "--fit", 64)
        self.reaches("cycle 0 of 296")
        self.click(1080, 225)  # the blur: 129 cycles to load the frame, and its own 18
        self.reaches("cycle 147 of")

    def test_breakpoints_and_reloading(self):
        source = (ROOT / "examples/blur.pxs").read_text()
        Path("mine.pxs").write_text(source)
        self.start("mine.pxs", CAMERA, "--fit", 8)
        self.reaches("cycle 0 of 13")
        self.do("key", "s", "s", "s", "s")
        self.reaches("cycle 6 of 13")
        self.shows("mine.pxs", CAMERA, "--fit", 8, "--at", 6)
        lit_row = np.flatnonzero((self.screen()[:, 1260] == LIT).all(1))[0] + 9
        self.click(1100, lit_row)
        self.do("key", "Home")
        self.reaches("cycle 0 of 13")
        self.until(lambda: self.count(VERMILION) > 30, "a breakpoint")
        self.do("key", "--repeat", 12, "Up", "key", "space")
        self.reaches("cycle 6 of 13")
        Path("mine.pxs").write_text(source.replace("shr ", "shrr"))
        self.reaches(", error")
        self.until(lambda: self.count(VERMILION) > 2000, "the error's card")
        Path("mine.pxs").write_text(source + "add sum, sum, 1\nout result, sum\n")
        self.reaches("cycle 6 of 17\n")
        self.shows("mine.pxs", CAMERA, "--fit", 8, "--at", 6)


if __name__ == "__main__":
    unittest.main()
