"""Maps the unit of work over a pool of threads."""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from selectreport.data.streams import memory_limit
from selectreport.errors import SpecError
from selectreport.evidence import Bench

T = TypeVar("T")
Progress = Callable[[str, int, int], None]
"""Receives the step's name, how much of it is done, and its size."""

THREADED_ROWS = 30_000
"""On shorter columns the work is in the interpreter, where threads only get in each other's way."""
FIXED_BYTES, BYTES_PER_ROW = 600_000_000, 80
"""What a run needs besides its threads, and what each thread needs."""


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@dataclass(frozen=True)
class Runner:
    jobs: int | None = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise SpecError(f"jobs must be 1 or more, not {self.jobs}. Leave it out for all cores.")

    def announce(self, step: str, done: int = 0, total: int = 1) -> None:
        if self.progress:
            self.progress(step, done, total)

    def collect(self, step: str, results: Iterable[T], total: int) -> list[T]:
        done: list[T] = []
        self.announce(step, 0, total)
        for result in results:
            done.append(result)
            self.announce(step, len(done), total)
        return done

    def here(self, step: str, work: Callable[[str], T], names: Sequence[str], rows: int) -> list[T]:
        """On this machine, whatever the runner."""
        room = (memory_limit() - FIXED_BYTES) / (BYTES_PER_ROW * rows)
        jobs = self.jobs or int(max(1, min(cores(), room)))
        if jobs == 1 or rows < THREADED_ROWS:
            return self.collect(step, map(work, names), len(names))
        pool = ThreadPoolExecutor(jobs)
        try:
            return self.collect(step, pool.map(work, names), len(names))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def map(
        self, step: str, work: Callable[[Bench, str], T], bench: Bench, names: Sequence[str]
    ) -> list[T]:
        return self.here(step, partial(work, bench), names, bench.target.margin.n)
