"""sweep and claims."""

import csv
import re
import shlex
import shutil
import subprocess
import time
import unittest
from pathlib import Path

import numpy as np
from harness import CAMERA, PIXMESH, Case

SMALL = ["sweep", "warp", "--rotate", "35", "--vary", "mesh=8,16,24x12", "--vary", "method=gather,paper"]


def rows(path):
    with open(path, newline="") as table:
        return list(csv.DictReader(table))


def exponent(table, column):
    sides, values = ([float(row[key]) for row in table] for key in ("mesh.width", column))
    return np.polyfit(np.log(sides), np.log(values), 1)[0]


def numbers(value, path=()):
    if isinstance(value, dict):
        return {name: n for key in value for name, n in numbers(value[key], (*path, key)).items()}
    return {".".join(path): value} if isinstance(value, (int, float)) and path[0] != "host" else {}


class Sweep(Case):
    def test_growth_exponents(self):
        vary = ["--vary", "method=gather,sort,memory", "--vary", "mesh=16,32,64,128,256"]
        printed = self.pixmesh("sweep", "warp", "--rotate", "35", *vary, "-o", "t.csv").stdout
        for method, column, least, most in (
            ("gather", "moves", 0.9, 1.15),
            ("sort", "moves", 0.9, 1.15),
            ("memory", "cycles.memory", 1.9, 2.1),
        ):
            fitted = exponent([row for row in rows("t.csv") if row["method"] == method], column)
            self.assertTrue(least <= fitted <= most, (method, fitted))
            self.assertRegex(printed, f"method={method}:.* {column} {fitted:.2f}")

    def test_rows_equal_single_runs(self):
        vary = ["--vary", "program=sobel,gaussian", "--vary", "size=3,5", "--vary", "alu_bits=4,32"]
        self.pixmesh("sweep", "sobel", CAMERA, *vary, "-o", "t.csv")
        self.assertEqual(len(rows("t.csv")), 8)
        for row in rows("t.csv"):
            size = ["--size", row["size"]] if row["program"] == "gaussian" else []
            report = self.report(row["program"], CAMERA, *size, "--machine-set", f"alu_bits={row['alu_bits']}")
            self.assertEqual(int(row["cycles.total"]), report["cycles"]["total"])

    def test_every_number_of_the_report_is_a_column(self):
        Path("sum.pxs").write_text(".input a\nin r0, a\nreduce.sum s0, r0\nreport total, s0\n")
        np.save("a.npy", self.noise(8, 12))
        np.save("b.npy", self.noise(20, 20))
        for program, name, values, *more in (
            ("sobel", "machine", "default,stream,twin", "--mesh", "16"),
            ("warp", "method", "route,paper", "--rotate", "20"),
            ("sum.pxs", "layout", "tile,block", "--mesh", "10"),
        ):
            vary = ["--vary", "input=a.npy,b.npy", "--vary", f"{name}={values}"]
            self.pixmesh("sweep", program, *more, *vary, "-o", "t.csv", "--restart")
            self.assertEqual(len(rows("t.csv")), 2 * len(values.split(",")))
            for row in rows("t.csv"):
                self.assertEqual((row.pop("error"), row.pop("setup")[:3]), ("", "v4-"))
                expected = numbers(self.report(program, row.pop("input"), f"--{name}", row.pop(name), *more))
                self.assertEqual({column for column in row if row[column]}, set(expected))
                for column, number in expected.items():
                    np.testing.assert_allclose(float(row[column]), number, 1e-5, err_msg=column)

    def test_an_input_varies_by_its_own_name_too(self):
        np.save("a.npy", self.noise(8, 12))
        self.pixmesh("sweep", "sobel", "--vary", f"image=a.npy,{CAMERA}", "-o", "t.csv")
        self.assertEqual([row["frame.width"] for row in rows("t.csv")], ["12", "512"])

        shutil.copy(CAMERA, "p.png")
        words = ["sweep", "sobel", "--vary", "input=p.png,a.npy", "-o", "u.csv", "--plot", "./p.png"]
        self.refuses(*words, saying="replace a file that it needs", status=2)

    def test_the_best_trade_offs_are_those_that_nothing_beats(self):
        sweep = ["sweep", "sobel", "--frame", "32", "--vary", "mesh=8,16,32", "--vary", "alu_bits=1,4,32"]
        sweep += ["--vary", "port_bits=8,128", "-o", "t.csv", "--plot", "p.svg"]
        for x, y, sign in (("area_mm2", "cycles.total", 1), ("alu_bits", "frames_per_second", -1), ("moves", "pe.bits", 1)):
            printed = self.pixmesh(*sweep, "--x", x, "--y", y).stdout.split("Best trade-offs")[1]
            costs = {
                (row["mesh"], row["alu_bits"], row["port_bits"]): (float(row[x]), sign * float(row[y]))
                for row in rows("t.csv")
            }
            beaten = {run for run, a in costs.items() for b in costs.values() if b != a and b[0] <= a[0] and b[1] <= a[1]}
            self.assertTrue(beaten)
            self.assertCountEqual(re.findall(r"mesh=(\d+), alu_bits=(\d+), port_bits=(\d+)", printed), set(costs) - beaten)
        self.refuses(*sweep, "--x", "results.none", saying="none of its runs reports", status=2)

    def test_each_frame_has_its_own_best_trade_offs(self):
        sweep = ["sweep", "sobel", "--vary", "mesh=4,8", "--vary", "port_bits=8,128", "--x", "area_mm2", "--restart"]

        def front(frames):
            printed = self.pixmesh(*sweep, "--vary", f"frame={frames}", "-o", "t.csv").stdout
            return printed.split("Best trade-offs")[1].splitlines()[1:]

        self.assertEqual(front("16,32"), front("16") + front("32"))

    def test_plots(self):
        for name, start in (("p.svg", b"<?xml"), ("p.png", b"\x89PNG"), ("p.PDF", b"%PDF")):
            self.pixmesh(*SMALL, "-o", "t.csv", "--plot", name, "--y", "moves")
            self.assertTrue(Path(name).read_bytes().startswith(start))

    def test_resumes_a_table_cut_short(self):
        self.pixmesh(*SMALL, "-o", "t.csv")
        whole = Path("t.csv").read_text()
        Path("t.csv").write_text("\ufeff" + whole[: -len(whole.splitlines()[-1]) - 50].replace("\n", "\r\n"))
        self.assertRegex(self.pixmesh(*SMALL, "-o", "t.csv").stdout, "2 runs done, 4 kept")
        self.assertEqual(Path("t.csv").read_text(), whole)
        self.refuses(*SMALL, "--scale", "2", "-o", "t.csv", saying="not this sweep's table")
        self.assertEqual(Path("t.csv").read_text(), whole)
        self.assertIn("6 runs done", self.pixmesh(*SMALL, "--scale", "2", "-o", "t.csv", "--restart").stdout)

    def test_an_interrupt_keeps_finished_rows(self):
        Path("count.pxs").write_text(".param n = 1\nagain: loop s0, n, again")
        sweep = ["sweep", "count.pxs", "--mesh", "2", "--max-cycles", "1e12", "-o", "t.csv", "--threads", "1"]
        with subprocess.Popen([PIXMESH, *sweep, "--vary", "n=1,2,2000000000"]) as process:
            while process.poll() is None and not (Path("t.csv").exists() and len(rows("t.csv")) == 2):
                time.sleep(0.01)
            process.kill()
        self.assertIn("1 runs done, 2 kept", self.pixmesh(*sweep, "--vary", "n=1,2,3").stdout)

    def test_shards_under_gnu_parallel(self):
        self.pixmesh(*SMALL, "-o", "whole.csv")
        command = shlex.join([PIXMESH, *SMALL]) + " --shard {}/4 -o part{}.csv"
        subprocess.run(["parallel", "--will-cite", command, ":::", *"1234"], check=True, capture_output=True)
        parts = [Path(f"part{shard}.csv") for shard in "1234"]
        self.assertEqual([len(rows(part)) for part in parts], [2, 2, 1, 1])
        Path("joined.csv").write_text("".join(part.read_text() for part in parts))
        self.assertIn("0 runs done, 6 kept", self.pixmesh(*SMALL, "-o", "joined.csv").stdout)
        self.assertEqual(Path("joined.csv").read_text(), Path("whole.csv").read_text())

    def test_failures_and_odd_text_stay_in_their_cells(self):
        vary = ["--vary", "map=swirl;=1+2,\"x\".npy", "--frame", "8"]
        self.assertIn("1 of the runs failed", self.pixmesh("sweep", "warp", *vary, "-o", "t.csv").stderr)
        good, bad = rows("t.csv")
        self.assertEqual((good["error"], bad["map"], bad["moves"]), ("", "'=1+2,\"x\".npy", ""))
        self.assertIn("cannot read", bad["error"])

    def test_bad_usage(self):
        for words, cause in (
            (["--vary", "rotat=1,2"], "did you mean 'rotate'"),
            (["--vary", "rotate=1,x"], "takes a number"),
            (["--vary", "port_bits=0"], "must be from 1"),
            (["--vary", "rotate"], "NAME=A,B,C"),
            (["--vary", "rotate=1", "--shard", "3/2"], "I/N"),
            (["--vary", "rotate=1", "--y", "movse"], "did you mean 'moves'"),
            (["--vary", "rotate=1", "--x", "pe.bit"], "did you mean 'pe.bits'"),
        ):
            self.refuses("sweep", "warp", *words, "-o", "t.csv", saying=cause, status=2)
        self.assertFalse(Path("t.csv").exists())


class Claims(Case):
    def study(self, *words):
        self.printed = self.pixmesh("claims", "-o", "new/study", "--largest", "64", *words).stdout
        self.runs = rows("new/study/runs.csv")

        page = Path("new/study/index.html").read_text()
        self.assertEqual(set(re.findall(r'src="(\w+)', page)), {"data"})
        self.page = re.sub(r'src="[^"]*"', "", page)
        self.assertNotRegex(self.page + self.printed, r"\bnan\b|\binf\b")

    def select(self, **cells):
        return [row for row in self.runs if cells.items() <= row.items()]

    def lens_cost(self, machine, method, key, frames):
        runs = self.select(topic="preset", machine=machine, method=method, options="map=lens")
        one, two = (float(row[key]) for row in runs if row["frame.width"] == "64")
        return one + (frames - 1) * (two - one)

    def route_wins(self, key, frames):
        return sum(
            self.lens_cost(machine, "route", key, frames) < self.lens_cost(machine, "memory", key, frames)
            for machine in {row["machine"] for row in self.runs}
        )

    def test_verdicts_follow_from_the_runs(self):
        self.study()
        paper = self.select(method="paper")
        lossy = sum(row["resample.lost"] != "0" for row in paper)
        self.assertTrue(all(int(row["moves"]) <= int(row["resample.bound"]) for row in paper))
        gather = exponent(self.select(topic="square", method="gather"), "moves")
        route = self.select(method="route", wires="plain")
        near = sum(int(r["moves"]) <= 1.25 * int(r["resample.least_moves"]) + 24 for r in route)
        cycles, energy = ([self.route_wins(key, frames) for frames in (1, 100)] for key in ("cycles.total", "energy_joules.total"))

        for finding in (
            "The bound holds.",
            f"lost pixels in {lossy} of {len(paper)} runs",
            f"{gather:.2f} by gather",
            "more than linearly on some map: memory, queued.",
            "Exact in every run: gather, route, sort, memory.",
            f"exact in {len(route)} of {len(route)} runs",
            f"in {near} runs came within",
            f"on {cycles[0]} of 5 machines and with less energy on {energy[0]},",
            f"100 frames in fewer cycles on {cycles[1]} and with less energy on {energy[1]}.",
        ):
            self.assertIn(finding, self.printed)
            self.assertIn(finding, self.page)

        opening = re.search(r"</h1>\n<p id=verdict>([^<]*)", self.page)[1]
        self.assertEqual(len(re.findall(r"\.\s", opening)), 3)
        self.assertEqual({row["cycles.memory"] for row in self.select(topic="blocks")}, {"0"})

        # A half turn takes every pixel across the mesh, unless a torus is left in.
        half_turn = self.select(topic="angle", method="route", options="rotate=180")[0]
        self.assertEqual(int(half_turn["resample.least_moves"]), 4 * 63)

        # The second frame stands for all later ones, as a run of four confirms.
        np.save("four.npy", self.noise(64, 64, 4))
        four = self.report("warp", "four.npy", "--map", "lens")["cycles"]["total"]
        self.assertEqual(four, self.lens_cost("default", "route", "cycles.total", 4))

    def test_what_a_machine_cannot_hold_is_a_finding(self):
        Path("m.json").write_text('{"schema": 2, "name": "<i>", "base": "mpp", "storage_bits": 80}')
        self.study("--machine", "m.json")
        self.assertIn("cannot rotate a frame by the published method", self.printed)
        self.assertIn("does not fit", self.page)
        self.assertNotIn("<i>", self.page)
        self.assertTrue(all("must hold" in row["error"] for row in self.select(method="sort")))

    def test_refusals(self):
        self.refuses("claims", "-o", "s", "--machine", "stream", saying="studies a mesh", status=2)
        self.refuses("claims", "-o", "s", "--machine", "none.json", saying="none.json")
        self.assertFalse(Path("s").exists())


if __name__ == "__main__":
    unittest.main()
