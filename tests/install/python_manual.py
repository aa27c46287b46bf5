"""Runs the Python that the manual shows, with the installed package, among other native libraries."""

import contextlib
import importlib
import importlib.resources
import importlib.util
import io
import re
import shutil
import sys
from pathlib import Path

import pixmesh

SOURCE = Path(__file__).resolve().parents[2]
ELSEWHERE = ["distributed"]  # tests/python/test_sweep.py starts a cluster
if not (SOURCE / "build/lib/pixmesh/page.html").exists():
    print("skipped: view, since the web page was not built")
    ELSEWHERE.append(".view")

assert Path(pixmesh.__file__).is_relative_to(sys.prefix)
assert importlib.resources.files(pixmesh).joinpath("py.typed").is_file()
shutil.copytree(SOURCE / "examples", "examples")
shutil.copy("examples/images/camera.png", "photo.png")

# These bring image codecs, OpenMP and BLAS of their own. The other tests import cv2 first.
photo = pixmesh.read("photo.png")
for name in "cv2", "scipy.ndimage", "matplotlib.pyplot":
    if importlib.util.find_spec(name.split(".")[0]):
        importlib.import_module(name)
    else:
        print(f"skipped: {name} is not installed")
assert (pixmesh.run("examples/loops/sobel.c", photo).image == sys.modules["cv2"].imread("edges.png", 0)).all()

names = {}
pages = (SOURCE / "README.md").read_text() + (SOURCE / "docs/python.md").read_text()
blocks = re.findall(r"^```python\n(.*?)^```", pages, re.M | re.S)
blocks = [block for block in blocks if not any(word in block for word in ELSEWHERE)]
for block in blocks:
    with contextlib.redirect_stdout(io.StringIO()):
        exec(block, names)
assert len(blocks) > 5
print(f"manual: {len(blocks)} Python examples hold")
