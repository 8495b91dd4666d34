"""Runs one function in a second process, which gets ready while this one does other work."""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from selectreport.errors import SetupError

A = TypeVar("A")
R = TypeVar("R")


def serve() -> None:
    """Answers each request on standard input, until that closes. Errors are answers too."""
    gc.set_threshold(200_000, 50, 50)
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    work, prepare = pickle.load(sys.stdin.buffer)
    with suppress(Exception):  # The work meets the same error, and reports it.
        prepare()
    while True:
        request = pickle.load(sys.stdin.buffer)
        try:
            answer = work(request)
        except Exception as error:
            answer = error
        pickle.dump(answer, answers)
        answers.flush()


@contextmanager
def aside(work: Callable[[A], R], prepare: Callable[[], object]) -> Iterator[Callable[[A], R]]:
    """Unlike a pool's worker, the process can be ended at once, and ends when this one dies."""
    process = subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
    )

    def send(message: object) -> None:
        assert process.stdin
        pickle.dump(message, process.stdin)
        process.stdin.flush()

    def call(request: A) -> R:
        assert process.stdout
        try:
            send(request)
            answer = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            raise SetupError("A process was ended, perhaps for memory. Try --jobs 1.") from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    try:
        send((work, prepare))
        yield call
    finally:
        process.kill()
        process.communicate()
