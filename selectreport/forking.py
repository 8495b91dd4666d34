"""Maps the unit of work over forked processes, for tables of many short columns.

There the time goes to the interpreter, which threads cannot share. Only the command uses this: it
is not safe to fork a process whose other threads belong to someone else.
"""

import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from selectreport.column import Column
from selectreport.errors import SetupError
from selectreport.evidence import Bench
from selectreport.runner import THREADED_ROWS, Runner, cores

T = TypeVar("T")
FEATURES_PER_PROCESS, BATCH = 100, 25
_inherited: list[Bench] = []


def _start(bench: Bench) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _inherited.append(bench)


def _work(work: Callable[[Bench, str], T], name: str) -> tuple[T, Column | None]:
    """The result, and the column if it was parsed from text, to spare parsing it again."""
    return work(_inherited[0], name), _inherited[0].dataset.parsed.pop(name, None)


@dataclass(frozen=True)
class ForkingRunner(Runner):
    def map(
        self, step: str, work: Callable[[Bench, str], T], bench: Bench, names: Sequence[str]
    ) -> list[T]:
        jobs = min(self.jobs or cores(), len(names) // FEATURES_PER_PROCESS)
        short = bench.target.margin.n < THREADED_ROWS and bench.dataset.rows.table.in_memory
        if jobs < 2 or not short or sys.platform != "linux":
            return super().map(step, work, bench, names)
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        pool = ProcessPoolExecutor(jobs, get_context("fork"), _start, (bench,))

        def results() -> Iterator[T]:
            done = pool.map(partial(_work, work), names, chunksize=BATCH)
            for name, (result, column) in zip(names, done, strict=True):
                if column is not None:
                    bench.dataset.parsed[name] = column
                yield result

        try:
            return self.collect(step, results(), len(names))
        except BrokenExecutor:
            raise SetupError("A process was ended, perhaps for memory. Try --jobs 1.") from None
        finally:
            pool.shutdown(cancel_futures=True)
