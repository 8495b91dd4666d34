"""Maps the unit of work over a Dask cluster."""

import logging
import pickle
import platform
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from selectreport import __version__
from selectreport.errors import DataError, SetupError
from selectreport.execution.pool import Pool, Work
from selectreport.univariate.evidence import FeatureContext

PATIENCE = 5
"""Seconds to wait for a scheduler's answer."""
WORKER_PATIENCE = 30
"""Seconds to wait while the cluster has no worker at all."""
MOST_TASKS = 200
LIBRARIES = ("selectreport", "numpy", "scipy", "pyarrow")
"""What the work on a feature runs on."""


def _versions() -> dict[str, str]:
    python = ".".join(platform.python_version_tuple()[:2])
    return {"Python": python, **{name: import_module(name).__version__ for name in LIBRARIES}}


def _task[T](
    wanted: dict[str, str], work: Work[T], context: FeatureContext, names: Sequence[str]
) -> list[T]:
    """Each task compares the versions, since a worker may join at any time."""
    for name, version in _versions().items():
        if version != wanted[name]:
            raise SetupError(
                f"A worker has {name} {version}, and this machine has {wanted[name]}. Install the "
                "same versions on every worker."
            )
    return [work(context, name) for name in names]


@contextmanager
def connected(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError:
        raise SetupError(
            'A cluster needs Dask. In a clone of selectreport, run: pip install ".[dask]"'
        ) from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=PATIENCE, set_as_default=False)
    except OSError, ValueError:
        raise SetupError(
            f"No Dask scheduler answered at {address} within {PATIENCE} seconds. Check the "
            "address, such as tcp://scheduler:8786, or leave out --cluster."
        ) from None
    with client:
        yield client


@dataclass(frozen=True)
class ClusterPool(Pool):
    client: Any = field(kw_only=True)

    def map[T](
        self, step: str, work: Work[T], context: FeatureContext, names: Sequence[str]
    ) -> list[T]:
        from distributed import CancelledError, KilledWorker

        if not context.dataset.shared:
            raise DataError(
                "On a cluster the workers read their own columns, so the data must be Parquet on "
                "storage that they all see. Convert it, or run without the cluster."
            )
        futures = []
        try:
            self._check_workers()
            # A task, unlike scattered data, is computed again when the worker that held it ends.
            shared = self.client.submit(pickle.loads, pickle.dumps(context), pure=False)
            size = len(names) // MOST_TASKS + 1
            for start in range(0, len(names), size):
                batch = list(names[start : start + size])
                futures.append(
                    self.client.submit(_task, _versions(), work, shared, batch, pure=False)
                )
            results = (result for future in futures for result in self._wait(future))
            return self.collect(step, results, len(names))
        except KilledWorker:
            raise SetupError(
                "Several workers died on the same column. One column and the target must fit in "
                "the memory of each worker thread; give the workers more, or fewer threads."
            ) from None
        except (OSError, CancelledError) as error:
            raise SetupError(f"The cluster was lost ({error}). Check it and run again.") from None
        finally:
            if self.client.status == "running":
                self.client.cancel(futures)

    def _check_workers(self) -> None:
        """Equal results need the same code on every worker."""
        self._await_worker()
        ask = lambda: __import__("selectreport").__version__  # noqa: E731
        for worker, version in self.client.run(ask, on_error="return").items():
            if isinstance(version, ImportError | str) and version != __version__:
                raise SetupError(f"Install selectreport {__version__} on the worker at {worker}.")

    def _await_worker(self) -> None:
        try:
            self.client.wait_for_workers(1, timeout=WORKER_PATIENCE)
        except TimeoutError:
            raise SetupError(
                f"The cluster has had no worker for {WORKER_PATIENCE} seconds. Start one with "
                "`dask worker ADDRESS`."
            ) from None

    def _wait(self, future: Any) -> Any:
        while True:
            try:
                return future.result(timeout=PATIENCE)
            except TimeoutError:
                self._await_worker()
