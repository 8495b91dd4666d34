"""The command's own process: its memory, its output, and an exit status that stays truthful."""

import ctypes
import io
import os
import sys
from typing import Any, TextIO

lazy import pyarrow as pa

MALLOC = {-8: 1, -3: 32 << 20, -1: 128 << 20}
"""M_ARENA_MAX, M_MMAP_THRESHOLD and M_TRIM_THRESHOLD, as mallopt(3) describes them."""


class GateExit(SystemExit):
    """`check` or `diff` found something. Nothing else may end with status 1."""

    def __init__(self) -> None:
        super().__init__(1)


class _Pipe(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)


def forgiving(stream: Any) -> TextIO:
    """The stream, made to take any character, and to go on when its reader has left."""
    if stream is None:
        return io.TextIOWrapper(io.FileIO(os.devnull, "w"), "utf-8", "backslashreplace")
    if stream.isatty():
        stream.reconfigure(errors="backslashreplace")
        return stream
    pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(pipe, stream.encoding, "backslashreplace", line_buffering=True)


def reuse_memory() -> None:
    """Have glibc keep freed arrays for the next column; mapping them anew is slow."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        for setting, value in MALLOC.items():
            mallopt(setting, value)


def spare_pandas() -> None:
    """Have Arrow work as it does where pandas is not installed, until `to_pandas` is called.

    It looks for pandas at its first conversion, and loading that takes an eighth of a small run.
    """
    convert, path, sys.path = pa.array, sys.path, []
    try:
        convert([0])
    finally:
        sys.path = path


def force_status(status: int) -> None:
    """From now on the process ends with this status, whatever is passed to C's `exit`.

    OpenBLAS calls `exit(1)` when it runs out of memory, which Python cannot catch. Exit handlers
    run in reverse order, so the last call wins.
    """
    if sys.platform != "win32":
        libc = ctypes.CDLL(None)
        libc["__cxa_atexit"](libc._exit, ctypes.c_void_p(status), None)
