"""Maps the unit of work over this machine's cores, with joblib."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import TypeVar

from joblib import Parallel, cpu_count, delayed

from selectreport.data.streams import memory_limit
from selectreport.errors import PROCESS_ENDED, SetupError, SpecError
from selectreport.stats.column import Column
from selectreport.univariate.evidence import FeatureContext

T = TypeVar("T")
Work = Callable[[FeatureContext, str], T]
Progress = Callable[[str, int, int], None]
"""Receives the step's name, how much of it is done, and its size."""

THREADED_ROWS = 30_000
"""Shorter columns spend their time in the interpreter, so they need processes, not threads."""
FEATURES_PER_PROCESS, BATCH = 400, 50
"""A process takes about as long to start as several hundred short columns take to test."""
FIXED_BYTES, BYTES_PER_ROW = 600_000_000, 80
"""What a run needs besides its threads, and what each thread needs."""


def _start_worker(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when it does. joblib would wait five minutes."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def each(work: Work[T], context: FeatureContext, names: Iterable[str]) -> list[T]:
    return [work(context, name) for name in names]


def _batch(work: Work[T], context: FeatureContext) -> tuple[list[T], dict[str, Column]]:
    """The results, and the columns that were parsed from text, to spare parsing them again."""
    return each(work, context, context.dataset.features), context.dataset.parsed


@dataclass(frozen=True)
class Pool:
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
        """In this process, whatever the pool."""
        if rows < THREADED_ROWS:
            return self.collect(step, map(work, names), len(names))
        room = (memory_limit() - FIXED_BYTES) / (BYTES_PER_ROW * rows)
        jobs = self.jobs or int(max(1, min(cpu_count(), room)))
        threads = Parallel(jobs, backend="threading", return_as="generator")
        return self.collect(step, threads(map(delayed(work), names)), len(names))

    def map(
        self, step: str, work: Work[T], context: FeatureContext, names: Sequence[str]
    ) -> list[T]:
        dataset, rows = context.dataset, context.target.margin.n
        jobs = min(self.jobs or cpu_count(), len(names) // FEATURES_PER_PROCESS)
        portable = dataset.rows.table.in_memory and dataset.features.keys() >= {*names}
        if jobs < 2 or rows >= THREADED_ROWS or not portable:
            return self.here(step, partial(work, context), names, rows)
        processes = Parallel(
            jobs,
            "loky",
            "generator",
            max_nbytes=None,
            inner_max_num_threads=1,
            initializer=_start_worker,
            initargs=(os.getpid(),),
        )
        parts = (dataset.only(names[i : i + BATCH]) for i in range(0, len(names), BATCH))

        def batches() -> Iterator[list[T]]:
            tasks = (delayed(_batch)(work, replace(context, dataset=part)) for part in parts)
            for results, parsed in processes(tasks):
                dataset.parsed.update(parsed)
                yield results

        try:
            return self.collect(step, chain.from_iterable(batches()), len(names))
        except BrokenExecutor:
            raise SetupError(PROCESS_ENDED) from None
