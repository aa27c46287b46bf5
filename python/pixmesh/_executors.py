"""Doing many tasks on any executor, so that a lost worker costs only what it was doing."""

from __future__ import annotations

import contextlib
import os
import queue
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

Outcome = TypeVar("Outcome")

_SECONDS_BETWEEN_SIGNAL_CHECKS = 0.1


def core_count() -> int:
    return len(os.sched_getaffinity(0))


def _submit(executor: Executor, task: Callable[[], Outcome]) -> Future[Outcome]:
    try:
        return executor.submit(task)
    except BrokenExecutor as problem:
        refused: Future[Outcome] = Future()
        refused.set_exception(problem)
        return refused


def _next_done(done: queue.SimpleQueue[Future[Outcome]]) -> Future[Outcome]:
    while True:
        with contextlib.suppress(queue.Empty):
            return done.get(timeout=_SECONDS_BETWEEN_SIGNAL_CHECKS)


def as_finished(
    tasks: Sequence[Callable[[], Outcome]], executor: Executor
) -> Generator[tuple[int, Future[Outcome]], None, None]:
    """Each task's number and finished future. Closing it cancels those that have not begun.

    One lost worker breaks a whole ProcessPoolExecutor, which does not say whose task it had. So
    such a pool is given only a task for each worker. If it breaks, each of those places becomes a
    pool of one process, and its task is tried again there, where it can harm no other.
    """
    is_process_pool = isinstance(executor, ProcessPoolExecutor)
    width = getattr(executor, "_max_workers", core_count()) if is_process_pool else len(tasks)
    idle = [executor] * width
    waiting = deque(range(len(tasks)))
    running: dict[Future[Outcome], tuple[int, Executor]] = {}
    done: queue.SimpleQueue[Future[Outcome]] = queue.SimpleQueue()

    try:
        while waiting or running:
            while waiting and idle:
                number, place = waiting.popleft(), idle.pop()
                future = _submit(place, tasks[number])
                running[future] = number, place
                future.add_done_callback(done.put)

            future = _next_done(done)
            number, place = running.pop(future)
            problem = None if future.cancelled() else future.exception()
            has_broken = is_process_pool and isinstance(problem, BrokenProcessPool)
            if has_broken:
                idle.append(ProcessPoolExecutor(1, getattr(executor, "_mp_context", None)))
            else:
                idle.append(place)

            if has_broken and place is executor:
                waiting.appendleft(number)
            else:
                yield number, future
    finally:
        for future in running:
            future.cancel()
        for place in {*idle, *(place for _, place in running.values())} - {executor}:
            place.shutdown(wait=False)
