"""Runs one function in a second process, which gets ready while this one does other work."""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

type Start[A, R] = Callable[[A], Callable[[], R]]
"""Takes a request, and returns a function that waits for its answer."""
ANSWER = b"An answer follows.\n"
"""It sets an answer apart from whatever else is printed, such as by Python's start-up files."""


class ProcessEnded(Exception):
    """The second process ended before it answered."""


def serve() -> None:
    """Answers each request on standard input, until that closes. Errors are answers too."""
    gc.disable()  # Nearly all that the work makes is in use until it ends.
    sys.stdout.flush()
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    work, prepare = pickle.load(sys.stdin.buffer)
    with suppress(Exception):  # The work meets the same error, and reports it.
        prepare()
    gc.freeze()
    while True:
        request = pickle.load(sys.stdin.buffer)
        try:
            answer = work(request)
        except Exception as error:
            answer = error
        answers.write(ANSWER + pickle.dumps(answer))
        answers.flush()
        gc.collect()


@contextmanager
def aside[A, R](work: Callable[[A], R], prepare: Callable[[], object]) -> Iterator[Start[A, R]]:
    """Unlike a pool's worker, the process can be ended at once, and ends when this one dies."""
    process = subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
    )

    assert process.stdin and process.stdout
    requests, answers = process.stdin, process.stdout
    unread = False

    def send(message: object) -> None:
        with suppress(OSError):  # If the process has ended, `receive` says so.
            pickle.dump(message, requests)
            requests.flush()

    def receive() -> R | Exception:
        nonlocal unread
        unread = False
        try:
            next(line for line in answers if line.endswith(ANSWER))
            return pickle.load(answers)
        except OSError, StopIteration, EOFError, pickle.UnpicklingError:
            return ProcessEnded()

    def wait() -> R:
        if isinstance(answer := receive(), Exception):
            raise answer
        return answer

    def start(request: A) -> Callable[[], R]:
        nonlocal unread
        if unread:  # An answer that nobody waited for must not pass for this one's.
            receive()
        send(request)
        unread = True
        return wait

    try:
        send((work, prepare))
        yield start
    finally:
        process.kill()
        process.communicate()
