"""Runs the commands that the README and docs/ show, with the pixmesh on the PATH.

A block marked `sh` must succeed. In a transcript, each line under a `$ ` must be printed too.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
# These build, install or submit; `check` does the first two in a place of its own.
ELSEWHERE = re.compile(r"scripts/|sudo |pkg-config|#SBATCH|sbatch ")
OPENS_WINDOW = re.compile(r"^pixmesh view(?!.*--(export|answers))", re.M)


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", (SOURCE / page).read_text(), re.M | re.S)


def run(script):
    script = OPENS_WINDOW.sub("pixmesh view --export view.png", script)
    done = subprocess.run(
        ["bash", "-ec", script],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    if done.returncode:
        sys.exit(f"{script}\n{done.stdout}")
    return done.stdout


def expect(shown, printed):
    for line in shown.splitlines():
        if re.sub(r"simulated in .*", "", line) not in printed:
            sys.exit(f"the manual shows\n{line}\nbut the command printed\n{printed}")


shutil.copytree(SOURCE / "examples", "examples")
shutil.copytree(SOURCE / "docs/images", "docs/images")
shutil.copy("examples/images/camera.png", "photo.png")
shutil.copy("examples/loops/heat.c", "mine.c")
Path("filter.csv").write_text("1,0,-1\n")
Path("blur.c").write_text(blocks("docs/loops.md")[0][1])
Path("slope.pxs").write_text(blocks("docs/assembly.md")[0][1])
Path("slope.lesson").write_text(blocks("docs/lessons.md")[0][1])
run("pixmesh run slope.pxs photo.png -o slope.png")

count = 0
for page in ["README.md", *sorted(SOURCE.glob("docs/*.md"))]:
    printed = ""
    for language, text in blocks(page):
        if language == "sh" and not ELSEWHERE.search(text):
            printed = run(text)
        elif text.startswith("$ "):
            command, shown = text[2:].split("\n", 1)
            expect(shown, run(command))
        elif re.match(r"\w+ on a \d+x\d+ mesh", text):
            expect(text, printed)
        else:
            continue
        count += 1
assert count > 15
print(f"manual: {count} examples hold")
