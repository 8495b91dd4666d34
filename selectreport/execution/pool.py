"""Maps the unit of work over this machine's cores, with joblib."""

import atexit
import gc
import os
import pickle
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, wait
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

lazy from joblib import Parallel, cpu_count, delayed
lazy from joblib.externals.loky import get_reusable_executor

from selectreport.data.streams import memory_limit
from selectreport.errors import SetupError, SpecError
from selectreport.stats.column import Column
from selectreport.univariate.evidence import FeatureContext

type Work[T] = Callable[[FeatureContext, str], T]
Progress = Callable[[str, int, int], None]
"""Receives the step's name, how much of it is done, and its size."""

THREADED_ROWS = 30_000
"""Shorter columns spend their time in the interpreter, so they need processes, not threads."""
FEATURES_PER_PROCESS, BATCH = 300, 25
"""A process takes about as long to start as several hundred short columns take to test."""
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
FIXED_BYTES, BYTES_PER_ROW = 600_000_000, 80
"""What a run needs besides its threads, and what each thread needs."""


def _start_worker(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when it does. joblib would wait five minutes."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # The parent waits for its end, which a last collection delays.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _batch(task: bytes) -> tuple[dict[str, Any], dict[str, Column]]:
    """The results, and the columns that were parsed from text, to spare parsing them again."""
    work, context = pickle.loads(task)
    return {name: work(context, name) for name in context.dataset.features}, context.dataset.parsed


def _shared_out[T](
    work: Work[T], context: FeatureContext, names: Sequence[str], jobs: int
) -> Iterator[tuple[str, T]]:
    """This process keeps the others supplied with batches, and works between doing so."""
    others = get_reusable_executor(
        jobs - 1, initializer=_start_worker, initargs=(os.getpid(),), env=ONE_THREAD
    )
    waiting, sent = iter(names), set[Future[Any]]()
    while True:
        while len(sent) < 2 * (jobs - 1) and (batch := list(islice(waiting, BATCH))):
            # It is pickled here, because working on the context fills its caches.
            task = work, replace(context, dataset=context.dataset.only(batch))
            sent.add(others.submit(_batch, pickle.dumps(task)))
        if (name := next(waiting, None)) is not None:
            yield name, work(context, name)
        elif not sent:
            return
        done, sent = wait(sent, None if name is None else 0)
        for results, parsed in map(Future.result, done):
            context.dataset.parsed.update(parsed)
            yield from results.items()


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

    def collect[T](self, step: str, results: Iterable[T], total: int) -> list[T]:
        done: list[T] = []
        self.announce(step, 0, total)
        for result in results:
            done.append(result)
            self.announce(step, len(done), total)
        return done

    def here[T](
        self, step: str, work: Callable[[str], T], names: Sequence[str], rows: int
    ) -> list[T]:
        """In this process, whatever the pool."""
        if rows < THREADED_ROWS:
            return self.collect(step, map(work, names), len(names))
        room = (memory_limit() - FIXED_BYTES) / (BYTES_PER_ROW * rows)
        jobs = self.jobs or int(max(1, min(cpu_count(), room)))
        threads = Parallel(jobs, backend="threading", return_as="generator")
        return self.collect(step, threads(map(delayed(work), names)), len(names))

    def map[T](
        self, step: str, work: Work[T], context: FeatureContext, names: Sequence[str]
    ) -> list[T]:
        dataset, rows = context.dataset, context.target.margin.n
        if (jobs := len(names) // FEATURES_PER_PROCESS) > 1:
            jobs = min(jobs, self.jobs or cpu_count())
        portable = dataset.rows.table.in_memory and dataset.features.keys() >= {*names}
        if jobs < 2 or rows >= THREADED_ROWS or not portable:
            return self.here(step, partial(work, context), names, rows)
        try:
            found = dict(self.collect(step, _shared_out(work, context, names, jobs), len(names)))
        except BrokenExecutor:
            raise SetupError("A process was ended, perhaps for memory. Try --jobs 1.") from None
        return [found[name] for name in names]
