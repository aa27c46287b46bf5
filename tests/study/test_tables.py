"""A sweep's table loses no row and nothing of the user's, and keeps no row that is out of date."""

import csv
import os
import shutil
import subprocess
import time
import unittest
from pathlib import Path

import numpy as np
from harness import PIXMESH, Case

VERSION_1 = Path(__file__).resolve().parent / "version1"  # written by release 0.1.0
VERSION_2 = VERSION_1.with_name("version2")
VERSION_3 = VERSION_1.with_name("version3")
TABLE = Path("t.csv")
SOBEL = ["sweep", "sobel", "--frame", "8", "-o", TABLE]
GAIN = """#include "outer.h"
void gain(const unsigned char *in, unsigned char *out, int width, int height) {
    for (int i = 0; i < width * height; i++) out[i] = GAIN(in[i]);
}
"""
# Its first run ends at once. The second takes minutes, unless it is stopped.
COUNT = ["sweep", "count.pxs", "--mesh", "2", "--max-cycles", "1e12", "--threads", "1"]


def records(path=TABLE):
    with open(path, newline="", encoding="utf-8-sig") as table:
        return list(csv.reader(table))


def first_cells():
    return [record[0] for record in records()]


def save(table, **style):
    with open(TABLE, "w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file, **style).writerows(table)


class Tables(Case):
    def sweep(self, *words, done, kept):
        self.assertIn(f": {done} runs done, {kept} kept", self.pixmesh(*words).stdout)

    def leaves_alone(self, *words, saying="--restart"):
        before = TABLE.read_bytes()
        self.refuses(*words, saying=saying)
        self.assertEqual(TABLE.read_bytes(), before)


class Edits(Tables):
    def notices(self, words, path, text):
        words = ["sweep", *words, "-o", TABLE]
        self.sweep(*words, "--restart", done=2, kept=0)
        self.sweep(*words, done=0, kept=2)
        if isinstance(text, np.ndarray):
            np.save(path, text)
        else:
            Path(path).write_text(text)
        self.leaves_alone(*words)

    def test_a_header_at_any_depth(self):
        Path("gain.c").write_text(GAIN)
        Path("outer.h").write_text('#include "inner.h"\n')
        Path("inner.h").write_text("#define GAIN(v) (v)\n")
        if subprocess.run([PIXMESH, "check", "gain.c"], capture_output=True).returncode:
            self.skipTest("built without the C front end")
        self.notices(["gain.c", "--vary", "mesh=4,8"], "inner.h", "#define GAIN(v) ((v) * (v) / 255)\n")

    def test_files_among_the_varied_values(self):
        copy = ".input a\n.output b\nin r0, a\n{}\nout b, r0\n"
        Path("mine.pxs").write_text(copy.format(""))
        Path("m.json").write_text('{"alu_bits": 8}')
        Path("w.csv").write_text("1,2,1\n")
        np.save("map.npy", np.zeros((4, 4, 2)))
        for program, varied, path, text in (
            ("sobel", "program=sobel,mine.pxs", "mine.pxs", copy.format("neg r0, r0")),
            ("sobel", "machine=default,m.json", "m.json", '{"alu_bits": 4}'),
            ("convolve", "weights=1,w.csv", "w.csv", "1,5,1\n"),
            ("warp", "map=swirl,map.npy", "map.npy", np.ones((4, 4, 2))),
        ):
            with self.subTest(varied):
                self.notices([program, "--frame", "4", "--vary", varied], path, text)

    def test_an_input_that_varies(self):
        for more, shape in (([], (4, 4)), (["--video"], (2, 4, 5))):
            np.save("a.npy", self.noise(*shape))
            np.save("b.npy", self.noise(*shape))
            self.notices(["sobel", "--vary", "input=a.npy,b.npy", *more], "b.npy", self.noise(*shape))

    def test_a_second_input(self):
        Path("two.pipe").write_text("input a, b\noutput c = max(a, b)\n")
        np.save("b.npy", self.noise(4, 4))
        words = ["two.pipe", "--frame", "4", "--b", "b.npy", "--vary", "alu_bits=4,8"]
        self.notices(words, "b.npy", self.noise(4, 4))

    def test_rows_that_are_not_asked_for(self):
        Path("m.json").write_text('{"alu_bits": 8}')
        self.sweep(*SOBEL, "--vary", "machine=m.json", done=1, kept=0)
        self.sweep(*SOBEL, "--vary", "machine=default", done=1, kept=0)
        self.assertEqual(first_cells(), ["machine", "default", "m.json"])
        Path("m.json").write_text('{"alu_bits": 4}')
        self.leaves_alone(*SOBEL, "--vary", "machine=default", saying="line 3")

    def test_a_failure_stays_until_it_is_out_of_date(self):
        warp = ["sweep", "warp", "--frame", "4", "-o", TABLE]
        self.sweep(*warp, "--vary", "map=swirl,map.npy", done=1, kept=0)
        self.sweep(*warp, "--vary", "map=swirl", done=0, kept=1)
        self.assertEqual(first_cells(), ["map", "swirl", "map.npy"])
        np.save("map.npy", np.zeros((4, 4, 2)))
        self.sweep(*warp, "--vary", "map=swirl", done=0, kept=1)
        self.assertEqual(first_cells(), ["map", "swirl"])


class Additions(Tables):
    def setUp(self):
        super().setUp()
        self.sweep(*SOBEL, "--vary", "mesh=8,32", done=2, kept=0)

    def test_lines_keep_their_places(self):
        heading, small, large = TABLE.read_text().splitlines()
        lines = ["Results", heading, small, '"a 5 inch sensor', large, "#" + small, "paper,262164", "8,99"]
        TABLE.write_text("\n".join(lines))
        self.sweep(*SOBEL, "--vary", "mesh=8,16,32,64", done=2, kept=2)
        now = TABLE.read_text().splitlines()
        self.assertEqual(now[:3] + now[4:6] + now[7:], lines)
        self.assertEqual([now[3][:3], now[6][:3]], ["16,", "64,"])

    def test_columns_stay_with_their_rows(self):
        added = [["id", "ratio", "note"], ["1", "=E2/D2", 'two\r\nlines, "quoted"'], ["2", "", "café"]]
        old = [[a, *row[:4], b, *row[4:], c] for row, (a, b, c) in zip(records(), added)]
        for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_ALL):
            save([old[0], old[2], old[1]], quoting=quoting)
            self.sweep(*SOBEL, "--vary", "mesh=8,16,32", done=1, kept=2)
            heading, small, new, large = records()
            self.assertEqual([heading, small, large], old)
            self.assertEqual((new[:3], new[5], len(new)), (["", "16", "16"], "", len(heading)))

    def test_a_run_done_again_keeps_its_note(self):
        old = [[*row, note] for row, note in zip(records(), ["note", "mine", ""])]
        save([old[0], [*old[1][:4], "1,234", *old[1][5:]], old[2]])
        self.sweep(*SOBEL, "--vary", "mesh=8,32", done=1, kept=1)
        self.assertEqual(records(), old)

    def test_values_that_a_spreadsheet_spells_otherwise(self):
        whole = TABLE.read_text()
        TABLE.write_text(whole.replace("\n8,", "\n8.0,").replace("\n32,", "\n3.20E+01,"))
        self.sweep(*SOBEL, "--vary", "mesh=8,32", done=0, kept=2)
        self.assertEqual(TABLE.read_text(), whole)

    def test_a_copied_row_with_other_numbers_is_the_users(self):
        heading, small, large = records()
        mine = [*small[:4], "777", *small[5:]]
        save([heading, small, large, mine])
        self.sweep(*SOBEL, "--vary", "mesh=8,32", done=0, kept=2)
        self.assertEqual(records(), [heading, small, large, mine])

    def test_what_a_crash_leaves_is_mended(self):
        whole = TABLE.read_text()
        heading, small, large = whole.splitlines()
        for length in (1, 3, 20, len(large) - 1):
            for after in ("", "\0\0\0", f"{heading}\n{small}\n"):
                TABLE.write_text(f"{heading}\n{small}\n{large[:length]}{after}")
                self.sweep(*SOBEL, "--vary", "mesh=8,32", done=1, kept=1)
                self.assertEqual(TABLE.read_text(), whole)

    def test_other_tables_are_left_alone(self):
        whole = TABLE.read_text()
        shifted = "".join(f"x,{line}\n" for line in whole.splitlines())
        for text, cause in (
            ("name,age\nAda,36\n", "other columns"),
            (whole.replace(",v4-", ",v5-"), "a later pixmesh"),
            (shifted + whole, "different places"),
        ):
            TABLE.write_text(text)
            self.leaves_alone(*SOBEL, "--vary", "mesh=8,32", saying=cause)


class Rivals(Tables):
    def start(self, values, ready):
        Path("count.pxs").write_text(".param n = 1\nagain: loop s0, n, again")
        process = self.enterContext(subprocess.Popen([PIXMESH, *COUNT, "--vary", values, "-o", TABLE]))
        self.addCleanup(process.kill)
        while process.poll() is None and not ready():
            time.sleep(0.01)
        return process

    def test_a_second_sweep_is_refused(self):
        self.start("n=1,2000000000", lambda: TABLE.exists() and len(records()) == 2)
        os.symlink(TABLE, "soft.csv")
        os.link(TABLE, "hard.csv")
        for name, *more in (["t.csv"], ["t.csv", "--restart"], ["soft.csv"], ["hard.csv"]):
            self.leaves_alone(*COUNT, "--vary", "n=5", "-o", name, *more, saying=f"is writing {name}")

    def test_sweeps_that_start_together_lose_nothing(self):
        words = [[PIXMESH, *SOBEL, "--vary", f"alu_bits={bits}"] for bits in range(1, 7)]
        rivals = [subprocess.Popen(w, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) for w in words]
        done = {"alu_bits"}
        for bits, rival in enumerate(rivals, 1):
            message = rival.communicate()[1]
            if rival.returncode == 0:
                done.add(str(bits))
            else:
                self.assertIn(b"another sweep is writing t.csv", message)
        self.assertGreater(len(done), 1)
        self.assertEqual(set(first_cells()), done)

    def test_a_line_added_while_it_runs(self):
        os.mkfifo("m.json")  # the second run waits here
        words = [*SOBEL, "--threads", "1", "--vary", "machine=default,m.json,bit-serial"]
        with subprocess.Popen([PIXMESH, *words]) as process, open("m.json", "w") as machine:
            with open(TABLE, "a") as table:
                table.write("a note")
            machine.write("{}")
        self.assertEqual(process.returncode, 0)
        self.assertEqual(first_cells(), ["machine", "default", "m.json", "bit-serial", "a note"])

    def test_a_sweep_that_cannot_work_leaves_no_table(self):
        self.refuses("sweep", "warp", "--vary", "map=absent.npy", "-o", TABLE, saying="cannot read")
        self.assertEqual(os.listdir(), [])


class EarlierTables(Tables):
    def resumes(self, name, *words):
        """Every row ends as a fresh sweep makes it, and none of the old is lost. Returns those revised."""
        old_heading, *old = records(name)
        self.pixmesh("sweep", *words, "-o", "fresh.csv", "--restart")
        fresh = records("fresh.csv")[1:]
        done = self.pixmesh("sweep", *words, "-o", name)

        heading, *table = records(name)
        old = [[dict(zip(old_heading, row)).get(column, "") for column in heading] for row in old]
        comments = [[row[0][2:], *row[1:]] for row in table if row[0].startswith("# ")]
        rows = [row for row in table if not row[0].startswith("# ")]
        self.assertEqual([row for row in rows if not row[-2]], fresh)
        self.assertEqual({row[-1][:3] for row in rows}, {"v4-"})
        places = [heading.index(column) for column in old_heading[:-1]]
        changed = [row for row in old if not any(all(row[i] == new[i] for i in places) for new in rows)]
        self.assertCountEqual(comments, changed)
        self.assertIn(f": {len(comments)} runs done, {len(fresh) - len(comments)} kept", done.stdout)
        self.assertEqual("earlier pixmesh" in done.stderr, bool(comments))

        self.sweep("sweep", *words, "-o", name, done=0, kept=len(fresh))
        self.assertEqual(records(name)[1:], table)
        return [row[0] for row in comments]


class Version1(EarlierTables):
    WARP = ["warp", "--rotate", "35", "--vary", "mesh=8,16,24x12", "--vary", "method=gather,paper"]
    CONVOLVE = ["convolve", "ramp.pgm", "--weights", "weights.csv", "--machine", "narrow.json"]
    MACHINES = ["sobel", "--frame", "16", "--vary", "machine=default,narrow.json"]

    def setUp(self):
        super().setUp()
        shutil.copytree(VERSION_1, ".", dirs_exist_ok=True)

    def test_tables_open_whole(self):
        self.resumes("warp.csv", *self.WARP)
        self.resumes("convolve.csv", *self.CONVOLVE, "--vary", "mesh=4,8")
        self.resumes("machines.csv", *self.MACHINES)

    def test_they_resume(self):
        self.pixmesh("sweep", *self.CONVOLVE, "--vary", "mesh=4,8,16", "-o", "convolve.csv")
        self.sweep("sweep", *self.CONVOLVE, "--vary", "mesh=4,8,16", "-o", "convolve.csv", done=0, kept=3)

    def test_an_edit_is_seen_even_if_version_1_did_not_record_it(self):
        Path("narrow.json").write_text('{"alu_bits": 4}')
        self.assertIn("narrow.json", self.resumes("machines.csv", *self.MACHINES))
        shutil.copy("convolve.csv", TABLE)
        self.leaves_alone("sweep", *self.CONVOLVE, "--vary", "mesh=4", "-o", TABLE)


class Version2(EarlierTables):
    DOUBLE = ["double.pxs", "--machine", "slow.json", "--vary", "mesh=8,16"]

    def setUp(self):
        super().setUp()
        shutil.copytree(VERSION_2, ".", dirs_exist_ok=True)

    def test_tables_open_whole(self):
        self.assertEqual(self.resumes("double.csv", *self.DOUBLE), [])
        self.resumes("presets.csv", "sobel", "--frame", "16", "--vary", "machine=default,bit-serial,maspar-mp1")

    def test_an_unchanged_row_keeps_its_numbers(self):
        table = records("double.csv")
        table[1][table[0].index("moves")] = "77"
        save(table)
        self.sweep("sweep", *self.DOUBLE, "-o", TABLE, done=0, kept=2)
        self.assertEqual(records()[1][:27], table[1][:27])

    def test_a_revised_row_keeps_the_users_cells(self):
        save([[*row, f"note {number}"] for number, row in enumerate(records("double.csv"))])
        self.sweep("sweep", *self.DOUBLE, "--machine-set", "port_bits=8", "-o", TABLE, done=2, kept=0)
        self.assertEqual(first_cells()[1:], ["# 8", "8", "# 16", "16"])
        self.assertEqual([row[-1] for row in records()[1:]], ["note 1", "note 1", "note 2", "note 2"])

    def test_a_row_that_cannot_run_now_stops_the_sweep(self):
        shutil.copy("double.csv", TABLE)
        self.leaves_alone("sweep", *self.DOUBLE, "--max-cycles", "2", "-o", TABLE, saying="cannot run now")


class Version3(EarlierTables):
    WARP = ["warp", "--rotate", "35", "--vary", "mesh=8,16", "--vary", "method=gather,paper"]
    DOUBLE = ["double.pxs", "ramp.pgm", "--vary", "machine=default,stream"]

    def setUp(self):
        super().setUp()
        shutil.copytree(VERSION_3, ".", dirs_exist_ok=True)

    def test_tables_open_whole(self):
        self.assertEqual(self.resumes("warp.csv", *self.WARP), [])
        self.assertEqual(self.resumes("double.csv", *self.DOUBLE), [])
        twin = ["sobel", "ramp.pgm", "--machine", "twin", "--vary", "alu_bits=4,32", "--video"]
        self.assertEqual(self.resumes("twin_video.csv", *twin), [])

    def test_another_sweeps_table_is_left_alone(self):
        shutil.copy("warp.csv", TABLE)
        self.leaves_alone("sweep", *self.WARP, "--scale", "2", "-o", TABLE)

    def test_long_runs_are_simulated_only_for_a_column_that_is_wanted(self):
        table = records("double.csv")[:3]
        table[1][table[0].index("cycles.total")] = "9000000000"
        save([[*row, note] for row, note in zip(table, ["note", "mine", ""])])
        words = ["sweep", *self.DOUBLE, "-o", TABLE]
        for _ in range(2):
            self.assertIn("2 older rows leave", self.pixmesh(*words).stderr)
            self.assertEqual([row[:-1] for row in records()], table)

        self.sweep(*words, "--x", "pe.registers", done=0, kept=2)
        first = dict(zip(*records()[:2]))
        self.assertEqual([first[key] for key in ("cycles.total", "pe.registers", "note")], ["9000000000", "1", "mine"])
        self.assertEqual(self.pixmesh(*words).stderr, "")


class Columns(Tables):
    def test_the_users_cells_stay_under_their_headings_as_columns_come(self):
        self.sweep(*SOBEL, "--vary", "mesh=8", done=1, kept=0)
        heading, row = records()
        mine = ["theirs", *row[1:-1], "by hand"]
        save([[*heading, "note"], ["# one", " two"], [*mine, "a"], [*row, "b"]])
        self.sweep(*SOBEL, "--vary", "mesh=4,8", done=1, kept=1)

        wider, tiled, comment, *rest = records()
        self.assertEqual((dict(zip(wider, tiled))["tiling.tiles"], comment), ("9", ["# one", " two"]))
        for old, new in zip(([*mine, "a"], [*row, "b"]), rest, strict=True):
            self.assertLessEqual(dict(zip([*heading, "note"], old)).items(), dict(zip(wider, new)).items())

    def test_shards_with_other_columns_join(self):
        words = ["sweep", "sobel", "--frame", "8", "--vary", "mesh=4,8", "--vary", "machine=default,stream"]
        self.sweep(*words, "-o", "whole.csv", done=4, kept=0)
        parts = []
        for shard in "4321":
            self.pixmesh(*words, "--shard", f"{shard}/4", "-o", f"{shard}.csv")
            parts.append(Path(f"{shard}.csv").read_text())
        self.assertEqual(len({part.split()[0] for part in parts}), 3)

        TABLE.write_text("".join(parts * 2))
        self.sweep(*words, "-o", TABLE, done=0, kept=4)
        self.assertEqual(TABLE.read_text(), Path("whole.csv").read_text())


class MachineKeys(Tables):
    def test_flags_choices_and_lists_can_vary(self):
        for values in ("narrow=true,false", "overlap_io=true,false", "torus=none,mesh", "absent=none,float+divide"):
            self.sweep(*SOBEL, "--vary", values, "--restart", done=2, kept=0)
            self.assertNotEqual(records()[1][-1], records()[2][-1])
            save([[row[0].upper() if row[0] in ("true", "false") else row[0], *row[1:]] for row in records()])
            self.sweep(*SOBEL, "--vary", values, done=0, kept=2)
            self.assertEqual(len(records()), 3)


if __name__ == "__main__":
    unittest.main()
