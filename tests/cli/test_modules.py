"""A command loads only the large libraries that it uses, and says so if a module is missing."""

import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

import numpy as np
from harness import CAMERA, PIXMESH, ROOT, Case

LARGE = {"png16", "jpeg", "tiff", "webp", "gif", "minizip", "cairo", "gvc", "SDL2", "isl", "clang", "avcodec"}
MODULES = Path(PIXMESH).parents[1] / "lib/pixmesh"


class Modules(Case):
    def loaded(self, *words):
        """By the dynamic linker's own account."""
        log = self.pixmesh(*words, env={**os.environ, "LD_DEBUG": "files"}, input="").stderr
        return LARGE & set(re.findall(r"calling init: \S*/lib([a-zA-Z0-9]+)", log))

    def test_arrays_and_assembly_need_none(self):
        np.save("in.npy", self.noise(8, 8))
        blur = ROOT / "examples/blur.pxs"
        for words in (["run", "sobel", "in.npy", "-o", "out.npy"], ["check", blur], ["debug", blur, "in.npy"],
                      ["list"], ["show", "sobel"], ["--help"]):
            self.assertEqual(self.loaded(*words), set(), words)

    def test_a_picture_needs_only_the_library_of_its_format(self):
        self.assertEqual(self.loaded("run", "copy", CAMERA, "-o", "out.pgm"), {"png16"})
        self.assertEqual(self.loaded("run", "copy", "out.pgm", "-o", "out.jpg"), {"jpeg"})

    def test_a_graph_needs_no_window(self):
        loaded = self.loaded("graph", "sobel", "-o", "graph.svg")
        self.assertEqual(loaded & {"gvc", "SDL2", "isl"}, {"gvc"})

    @unittest.skipUnless((MODULES / "libfront-end.so.0").exists(), "built without the C front end")
    def test_c_needs_only_the_translator(self):
        self.assertEqual(self.loaded("check", ROOT / "examples/loops/heat.c"), {"clang", "isl"})

    def test_a_missing_module_is_named(self):
        os.mkdir("bin")
        alone = shutil.copy(PIXMESH, "bin")
        for words, module in ((["run", "copy", CAMERA], "libpng.so.0"), (["view"], "libview.so.0")):
            done = subprocess.run([alone, *words], capture_output=True, text=True)
            self.assertEqual(done.returncode, 1)
            self.assertIn(f"without the file pixmesh/{module}", done.stderr)


if __name__ == "__main__":
    unittest.main()
