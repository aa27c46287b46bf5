"""What `web` and `view --export FILE.html` write and refuse, with no browser."""

import base64
import json
import re
import shutil
import subprocess
import unittest
from pathlib import Path

import numpy as np
from harness import CAMERA, HAS_PAGE, PIXMESH, Case

BUILD = Path(PIXMESH).parents[1]
with_page = unittest.skipUnless(HAS_PAGE, "SKIPPED: the page was not built")


def contents_of(path):
    return json.loads(re.search(r'<script id="contents".*?>(.*?)</script>', Path(path).read_text(), re.S)[1])


class Commands(Case):
    @with_page
    def test_the_site_is_one_file(self):
        self.pixmesh("web", "-o", "deep/site")
        self.assertEqual([path.name for path in Path("deep/site").iterdir()], ["index.html"])
        self.assertEqual(contents_of("deep/site/index.html"), {})
        self.refuses("web", saying="-o DIR", status=2)
        self.refuses("web", "-o", "deep/site/index.html", saying="index.html")

    @with_page
    def test_inputs_keep_their_samples(self):
        for width in 1, 2, 3:  # each length of base 64's last group
            image = self.noise(1, width, dtype=np.uint16)
            np.save("in.npy", image)
            self.pixmesh("view", "copy", "in.npy", "--export", "run.HTML")
            contents = contents_of("run.HTML")
            samples = dict(contents["files"])[contents["inputs"][0]]["samples"]
            self.assertEqual(base64.b64decode(samples + "=="), image.tobytes())

    @with_page
    def test_a_failed_export_leaves_the_old_page(self):
        Path("run.html").write_text("old")
        self.refuses("view", "sobel", CAMERA, "--machine", "stream", "--export", "run.html", saying="no PEs", status=2)
        self.assertEqual(Path("run.html").read_text(), "old")

    def test_without_the_page_they_say_what_is_missing(self):
        shutil.copytree(BUILD / "bin", "bare/bin")
        Path("bare/lib/pixmesh").mkdir(parents=True)
        shutil.copy(BUILD / "lib/pixmesh/libview.so.0", "bare/lib/pixmesh")

        for words in ["web", "-o", "site"], ["view", "--lesson", "1", "--export", "run.html"]:
            done = subprocess.run(["bare/bin/pixmesh", *words], capture_output=True, text=True)
            self.assertEqual(done.returncode, 1)
            self.assertIn("wasi-libc", done.stderr)
        self.assertEqual([path.name for path in Path().iterdir()], ["bare"])


if __name__ == "__main__":
    unittest.main()
