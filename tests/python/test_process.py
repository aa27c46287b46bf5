"""The package as a guest in a process: with threads, forks and signals."""

import _thread
import multiprocessing
import os
import signal
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
from harness import SANITIZED, Case

import pixmesh

# It copies its input; but never ends if any pixel is 255.
ENDLESS_ON_WHITE = """
.input image
.output result
        in      r0, image
        eq      r1, r0, 255
again:  reduce.any s0, r1
(s0)    jump    again
        out     result, r0
"""
NO_LIMIT = 10**18
WHITE = np.full((8, 8), 255, "u1")


class Process(Case):
    def interrupts(self, function, *arguments, **options):
        """The timer is a Python thread, so this ends only if the GIL is released too."""
        timer = threading.Timer(0.1, _thread.interrupt_main)
        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        with self.assertRaises(KeyboardInterrupt):
            timer.start()
            function(*arguments, **options)
        timer.join()

    def test_ctrl_c_stops_a_run_and_leaves_a_job_usable(self):
        self.interrupts(pixmesh.run, ENDLESS_ON_WHITE, WHITE, max_cycles=NO_LIMIT)

        job = pixmesh.Job(ENDLESS_ON_WHITE, max_cycles=NO_LIMIT)
        for _ in range(2):
            self.assert_same(job.run(WHITE - 1).image, WHITE - 1)
            self.interrupts(job.run, WHITE)
        job.run(WHITE - 1)
        self.assertEqual(job.finish()["video"]["frames"], 1)

    def test_another_handlers_exception_comes_through(self):
        def give_up(number, frame):
            raise TimeoutError

        self.addCleanup(signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, give_up))
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        self.assertRaises(TimeoutError, pixmesh.run, ENDLESS_ON_WHITE, WHITE, max_cycles=NO_LIMIT)

    def test_threads_have_their_own_runs_or_share_a_job(self):
        images = self.noise(24, 100, 100)
        shared = pixmesh.Job("median", size=3, border="replicate")
        with ThreadPoolExecutor(4) as pool:
            apart = pool.map(lambda image: pixmesh.run("median", image, border="replicate"), images)
            for image, one, other in zip(images, apart, pool.map(shared.run, images)):
                self.assert_same(one.image, cv2.medianBlur(image, 3))
                self.assert_same(other.image, one.image)
        self.assertEqual(shared.finish()["video"]["frames"], len(images))

    def in_a_child(self, check):
        child = multiprocessing.get_context("fork").Process(target=check, daemon=True)
        child.start()
        child.join(60)
        child.kill()
        self.assertEqual(child.exitcode, 0)

    def test_a_child_runs_on_threads_after_its_parent_has(self):
        image = self.noise(512, 512)
        job = pixmesh.Job("harris", threads=3)
        threads = len(os.listdir("/proc/self/task"))
        expected = job.run(image).image
        self.assertGreater(len(os.listdir("/proc/self/task")), threads)

        def check():
            self.assert_same(job.run(image).image, expected)
            self.assert_same(pixmesh.run("harris", image, threads=3).image, expected)
            self.assertEqual(job.finish()["video"]["frames"], 2)

        self.in_a_child(check)
        check()

    @unittest.skipIf(SANITIZED, "ASan's allocator may stay locked in a child of several threads")
    def test_a_child_can_use_a_job_that_another_thread_was_running(self):
        job = pixmesh.Job(ENDLESS_ON_WHITE, max_cycles=10**7)
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(job.run, WHITE)
            while not job._lock.locked():
                pass
            self.in_a_child(lambda: self.assert_same(job.run(WHITE - 1).image, WHITE - 1))
            self.assertRaisesRegex(pixmesh.Error, "max-cycles", running.result)


if __name__ == "__main__":
    unittest.main()
