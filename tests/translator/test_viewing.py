"""C in the debugger and the viewer: its lines, its variables, and the loops of a whole program."""

import json
import os
import re
import subprocess
import unittest
from pathlib import Path

import numpy as np
from harness import Case

# Each line has an operation that no other has.
FUNCTION = """\
static int scramble(int v) {
    return v ^ 85;
}
void f(const unsigned char *in, int *out, int width, int height) {
    for (int y = 1; y < height - 1; y++) {
        for (int x = 1; x < width - 1; x++) {
            int own = in[y * width + x];
            int west = in[y * width + x - 1];
            int product = own * west;
            int mixed = scramble(product);
            int best = mixed / (own | 1);
            for (int turn = 0; turn < (in[0] & 3) + 3; turn++)
                best = best >> 1 | own;
            out[y * width + x] = best
                % (in[(y + 1) * width + x] + 1);
        }
    }
}
"""

PROGRAM = r"""// A "quote", a \ and a trigraph ??= ; | # in a comment
#include <stdio.h>
#include <stdlib.h>
static int grid[6][8], next[6][8], counts[4];
static void blur(int gain) {
#pragma mesh parallel
    for (int y = 0; y < 6; y++)
        for (int x = 1; x < 7; x++) {
            int sum = grid[y][x - 1] * grid[y][x + 1];
            next[y][x] = sum * gain;
        }
}
int main(int count, char **words) {
    for (int i = 0; i < 48; i++)
        grid[i / 8][i % 8] = i * STEP % 11;
    for (int i = 1; i < count; i++)
        blur(atoi(words[i]));
#pragma mesh parallel
    for (int y = 0; y < 6; y++)
        for (int x = 0; x < 8; x++)
            counts[next[y][x] % 4]++;
    puts("printed by the program");
}
"""
GRID = np.arange(48).reshape(6, 8) * 7 % 11


def grids(text, name):
    for rows in re.findall(rf"^{name} +\d.*\n((?: *\d+:.*\n)+)", text, re.M):
        yield np.array([row.split()[1:] for row in rows.splitlines()]).astype(int)


class ImageFunction(Case):
    def setUp(self):
        super().setUp()
        Path("f.c").write_text(FUNCTION)
        self.image = self.noise(40, 40)
        self.image[0, 0] = 2
        np.save("in.npy", self.image)

    def debug(self, script, *words, status=0):
        return self.pixmesh("debug", "f.c", "in.npy", *words, input=script, status=status)

    def test_each_instruction_has_its_own_line(self):
        listing = self.debug("list all\n").stdout
        lines = {"mul": 9, "rem": 15, "xor": 10, "div": 11, "shr": 13, "shift.*east": 8, "shift.*north": 15}
        for operation, line in lines.items():
            found = re.findall(rf"^[ >]+(\d+)    (?:\(.*?\) +)?{operation}\b", listing, re.M)
            self.assertEqual(set(found), {str(line)}, operation)

    def test_a_variable_shows_only_values_that_it_takes(self):
        own = self.image[1:4, 1:5].astype(int)
        west = self.image[1:4, :4].astype(int)
        mixed = own * west ^ 85
        best = [mixed // (own | 1)]
        for _ in range(5):
            best.append(best[-1] >> 1 | own)
        history = {"in": [own], "own": [own], "west": [west], "product": [own * west], "mixed": [mixed], "best": best}

        script = "".join(f"print {name} 1 1 4 3\n" for name in history) + "step\n"
        for words in ([], ["--machine-set", "registers=5", "--engine", "reference"]):
            printed = self.debug(script * 150, *words).stdout
            self.assertIn("the program has ended", printed[-400:])
            for name, values in history.items():
                shown = {str(grid) for grid in grids(printed, name)}
                self.assertEqual(shown, {str(grid) for grid in values}, name)

    def test_a_variable_without_a_register(self):
        self.assertIn("no register holds product now", self.debug("print product\n").stdout)
        self.assertIn("optimised away; the PEs hold", self.debug("print scramble\n", status=1).stderr)
        self.assertIn("did you mean 'product'", self.debug("print prodcut\n", status=1).stderr)

    def test_a_scalar_is_watched_by_its_name(self):
        printed = self.debug("break 13\ncontinue\ncontinue\ncontinue\nprint turn\n").stdout
        self.assertTrue(printed.endswith("turn = 2\n"), printed)


class WholeProgram(Case):
    def setUp(self):
        super().setUp()
        Path("p.c").write_bytes(PROGRAM.replace("comment", "caf\xe9").replace("\n", "\r\n").encode("latin-1"))
        os.mkdir("scratch")

    def debug(self, script, *words, status=0):
        environment = {**os.environ, "TMPDIR": os.path.abspath("scratch")}
        done = self.pixmesh("debug", "p.c", "--cc", "-DSTEP=7", *words, input=script, status=status, env=environment)
        self.assertEqual(os.listdir("scratch"), [])
        return done

    def test_a_later_run_has_its_own_data(self):
        done = self.debug("break 10\ncontinue\nprint sum\nprint gain\ncontinue\nprint next\n", 3, 5, "--pass", 2)
        self.assertIn("--loop LINE takes one of 7, 19", done.stderr)
        self.assertIn("from: next[y][x] = sum * gain;", done.stdout)
        self.assertIn("gain = 5\n", done.stdout)
        for name, gain in (("sum", 1), ("next", 5)):
            np.testing.assert_array_equal(next(grids(done.stdout, name))[:, 1:7], GRID[:, :-2] * GRID[:, 2:] * gain)

    def test_a_loop_takes_the_cycles_that_the_program_reports(self):
        self.pixmesh("cc", "-DSTEP=7", "p.c", "-o", "p")
        subprocess.run(["./p", "3"], env={**os.environ, "PIXMESH_REPORT": "r.json"}, capture_output=True, check=True)
        loops = json.loads(Path("r.json").read_text())["loops"]
        self.assertEqual(len(loops), 2)
        for loop in loops:
            printed = self.debug("continue\n", 3, "--loop", loop["line"]).stdout
            self.assertIn("cycle {0} of {0}: the program has ended".format(loop["cycles"]["total"]), printed)

    def test_a_loop_that_is_not_there(self):
        self.assertIn("--loop takes one of 7, 19", self.debug("", "--loop", 14, status=2).stderr)
        done = self.debug("", "--loop", 7, status=1)
        self.assertIn("no pass 1 of the loop at line 7", done.stderr)
        self.assertIn("printed by the program", done.stderr)

    def test_the_viewer_takes_a_variable(self):
        view = ["view", "p.c", 3, "--cc", "-DSTEP=7", "--panel", "mesh", "--show", "next"]
        self.pixmesh(*view, "--at", 0, "--export", "before.png")
        self.pixmesh(*view, "--export", "after.png")
        self.assertNotEqual(Path("before.png").read_bytes(), Path("after.png").read_bytes())


if __name__ == "__main__":
    unittest.main()
