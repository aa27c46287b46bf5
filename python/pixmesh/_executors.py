"""Doing many tasks on any executor, so that a lost worker costs only what it was doing."""

from __future__ import annotations

import contextlib
import functools
import os
import queue
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

Outcome = TypeVar("Outcome")
Tasks = Sequence[Callable[[], Outcome]]
Finished = Generator[tuple[int, Future[Outcome]], None, None]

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


def _problem(future: Future[Outcome]) -> BaseException | None:
    return None if future.cancelled() else future.exception()


def _again(task: Callable[[], Outcome]) -> Outcome:
    """Given the very same task, Dask would only recall its failure."""
    return task()


def _on_any_executor(tasks: Tasks[Outcome], executor: Executor) -> Finished[Outcome]:
    """Dask blames a lost worker on every task that was queued there. So if it gives up on several,
    each is tried again alone."""
    numbers: dict[Future[Outcome], int] = {}
    done: queue.SimpleQueue[Future[Outcome]] = queue.SimpleQueue()

    def start(number: int, task: Callable[[], Outcome]) -> None:
        future = _submit(executor, task)
        numbers[future] = number
        future.add_done_callback(done.put)

    try:
        for number, task in enumerate(tasks):
            start(number, task)

        suspects = []
        for _ in tasks:
            future = _next_done(done)
            if type(_problem(future)).__name__ == "KilledWorker":
                suspects.append(future)
            else:
                yield numbers[future], future

        for future in suspects:
            if len(suspects) > 1:
                start(numbers[future], functools.partial(_again, tasks[numbers[future]]))
                future = _next_done(done)
            yield numbers[future], future
    finally:
        for future in numbers:
            future.cancel()


def _on_process_pool(tasks: Tasks[Outcome], executor: ProcessPoolExecutor) -> Finished[Outcome]:
    """One lost worker breaks the whole pool, which does not say whose task it had.

    So the pool is given only a task for each worker. If it breaks, each of those places becomes a
    pool of one process, and its task is tried again there, where it can harm no other.
    """
    idle = [executor] * getattr(executor, "_max_workers", core_count())
    waiting = deque(range(len(tasks)))
    running: dict[Future[Outcome], tuple[int, ProcessPoolExecutor]] = {}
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
            has_broken = isinstance(_problem(future), BrokenProcessPool)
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
            place.shutdown(wait=place in idle)


def as_finished(tasks: Tasks[Outcome], executor: Executor) -> Finished[Outcome]:
    """Each task's number and finished future. Closing it cancels those that have not begun."""
    if isinstance(executor, ProcessPoolExecutor):
        return _on_process_pool(tasks, executor)
    return _on_any_executor(tasks, executor)
