"""pixmesh.sweep, against the command's table, and on executors that lose their workers."""

import _thread
import contextlib
import csv
import io
import logging
import multiprocessing
import os
import signal
import threading
import unittest
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from harness import ROOT, SANITIZED, Case

import pixmesh

ENDLESS = ".input image\n.output result\nagain: jump again\nout result, 0\n"


class Lethal(int):
    """A number that kills any other process that uses it, as running out of memory might."""

    owner = os.getpid()

    def __int__(self):
        if os.getpid() != self.owner:
            signal.raise_signal(signal.SIGKILL)
        return self.real


class Sweeps(Case):
    def setUp(self):
        super().setUp()
        self.image = self.noise(20, 28)
        np.save("image.npy", self.image)

    def assert_as_command(self, rows, *words, ignoring=()):
        self.pixmesh("sweep", *words, "-o", "table.csv", "--restart")
        with open("table.csv", newline="") as file:
            table = list(csv.DictReader(file))

        self.assertEqual([list(row) for row in rows], [list(row) for row in table])
        for row, expected in zip(rows, table):
            for column in row.keys() - {*ignoring, *["setup"] * bool(row["error"])}:
                if isinstance(row[column], float):
                    np.testing.assert_allclose(row[column], float(expected[column]), rtol=1e-5)
                else:
                    self.assertEqual("" if row[column] is None else str(row[column]), expected[column], column)


class Tables(Sweeps):
    def test_rows_are_the_commands(self):
        rows = pixmesh.sweep("warp", self.image, interp="nearest",
                             vary={"rotate": np.array([10, 35]), "mesh": [(32, 32), (16, 8)], "alu_bits": [1]})
        self.assert_as_command(rows, "warp", "image.npy", "--interp=nearest", "--vary=rotate=10,35",
                               "--vary=mesh=32x32,16x8", "--vary=alu_bits=1")
        self.assertEqual([row["rotate"] for row in rows], [10, 10, 35, 35])

    def test_programs_differ_in_their_parameters_and_columns_and_some_runs_fail(self):
        vary = {"program": ["harris", "median", "warp"], "machine": ["default", "stream"], "frame": [12, "9x7"]}
        rows = pixmesh.sweep("harris", k=0.1, vary=vary)
        self.assert_as_command(rows, "harris", "--k=0.1", *(f"--vary={k}={','.join(map(str, v))}" for k, v in vary.items()))
        self.assertEqual({bool(row["error"]) for row in rows}, {False, True})

    def test_the_test_card_follows_the_mesh(self):
        self.assert_as_command(pixmesh.sweep("sobel", vary={"mesh": [8, 12]}), "sobel", "--vary=mesh=8,12")

    def test_inputs_weights_and_machines_vary(self):
        np.save("other.npy", self.image[:9])
        for inputs in ["image.npy", Path("other.npy")], {"image.npy": self.image, "other.npy": self.image[:9]}:
            rows = pixmesh.sweep("sobel", vary={"input": inputs})
            self.assert_as_command(rows, "sobel", "--vary=input=image.npy,other.npy")

        vary = {"input": [self.image], "weights": [[1, 2], np.ones((11, 11)), [[1], [2]]], "machine": [{"name": "a", "alu_bits": 2}]}
        rows = pixmesh.sweep("convolve", vary=vary)
        self.assertEqual([[row[name] for name in vary] for row in rows], [[0, "1,2", "a"], [0, 1, "a"], [0, "1;2", "a"]])
        alone = pixmesh.run("convolve", self.image, weights=np.ones((11, 11)), machine={"alu_bits": 2})
        self.assertEqual(rows[1]["cycles.total"], alone.report["cycles"]["total"])

    def test_video(self):
        motion, clip = ROOT / "examples/motion.pxs", self.noise(3, 8, 8)
        np.save("clip.npy", clip)
        rows = pixmesh.sweep(motion, clip, video=True, vary={"mesh": [4, 8]})
        self.assert_as_command(rows, motion, "clip.npy", "--video", "--vary=mesh=4,8", ignoring=["setup"])

    def test_mistakes_are_found_before_any_run(self):
        mistakes = {
            "did you mean 'rotate'": {"rotat": [1]},
            "takes a number": {"rotate": [1, "x"]},
            "alu_bits": {"alu_bits": [1, 999]},
            "list of values": {"method": "sort"},
            "no values": {"rotate": []},
            "twice": {"max_cycles": [1], "max-cycles": [2]},
            "its own size": {"frame": [8]},
            "missing.png": {"input": ["image.npy", "missing.png"]},
            "at most": {"rotate": range(1000), "seed": range(1000)},
            "something to vary": {},
        }
        for saying, vary in mistakes.items():
            with self.assertRaisesRegex(pixmesh.Error, saying):
                pixmesh.sweep("warp", self.image, vary=vary, progress=self.fail)

    def test_progress(self):
        calls = []
        pixmesh.sweep("copy", vary={"mesh": [2, 3, 4]}, progress=lambda *counts: calls.append(counts))
        self.assertEqual(calls, [(1, 3), (2, 3), (3, 3)])
        for progress, line in (True, "3 of 3 runs\n$"), (False, "^$"), (None, "^$"):
            with contextlib.redirect_stderr(io.StringIO()) as printed:
                pixmesh.sweep("copy", vary={"mesh": [2, 3, 4]}, progress=progress)
            self.assertRegex(printed.getvalue(), line)

    def test_ctrl_c_stops_the_threads_too(self):
        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        threads = threading.active_count()
        timer = threading.Timer(0.2, _thread.interrupt_main)
        with self.assertRaises(KeyboardInterrupt):
            timer.start()
            pixmesh.sweep(ENDLESS, self.image, max_cycles=10**18, vary={"mesh": range(32, 40)}, threads=2)
        timer.join()
        self.assertEqual(threading.active_count(), threads)


@unittest.skipIf(SANITIZED, "these use the library only as the other tests do")
class Executors(Sweeps):
    def assert_loses_only_its_own_row(self, executor, reason):
        angles = [10, 20, Lethal(30), 40, 50, 60]
        rows = pixmesh.sweep("warp", self.image, vary={"rotate": angles}, executor=executor)
        expected = pixmesh.sweep("warp", self.image, vary={"rotate": angles})

        lost = rows.pop(2)
        self.assertEqual(list(lost), list(expected.pop(2)))
        self.assertIn(reason, lost["error"])
        self.assertEqual((lost["rotate"], lost["moves"]), (30, None))
        self.assertEqual(rows, expected)
        return rows

    def test_a_pool_of_processes(self):
        with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as pool:
            pool.submit(os.getpid).result()  # so its workers stay in this folder
            os.mkdir("elsewhere")
            os.chdir("elsewhere")
            Path("mine.pipe").write_text("input a\noutput b = a + 1\n")
            [row] = pixmesh.sweep("mine.pipe", vary={"mesh": [8]}, executor=pool)
            self.assertEqual(row["error"], "")

            self.assert_loses_only_its_own_row(pool, "BrokenProcessPool")

    def test_a_dask_cluster_and_pandas(self):
        import dask
        import pandas
        from distributed import Client, LocalCluster

        settings = {"scheduler.allowed-failures": 0, "worker.multiprocessing-method": "forkserver"}
        with dask.config.set({f"distributed.{name}": value for name, value in settings.items()}):
            logging.disable()
            self.addCleanup(logging.disable, logging.NOTSET)
            cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0")
            with cluster, Client(cluster) as client:
                rows = self.assert_loses_only_its_own_row(client.get_executor(), "KilledWorker")

        table = pandas.DataFrame(rows)
        self.assertEqual([table[name].dtype.kind for name in ("rotate", "moves", "utilization")], list("iif"))


if __name__ == "__main__":
    unittest.main()
