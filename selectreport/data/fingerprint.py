"""Ties a file's hash to the bytes that were read from it."""

import hashlib
from functools import cached_property
from pathlib import Path
from typing import Any

from selectreport.errors import DataError, SetupError


class Fingerprint:
    """Taken before a file is read. Any later write or replacement makes `check` fail."""

    def __init__(self, path: Path, source: str) -> None:
        self.path, self.source = path, source
        self.stamp = self._stamp()
        self.travelled = False

    def _stamp(self) -> tuple[int, ...]:
        try:
            found = self.path.stat()
        except FileNotFoundError:
            raise SetupError(
                f"{self.source} cannot be found any more. On a cluster, every worker must see "
                "the data at the same path."
            ) from None
        return found.st_size, found.st_ino, found.st_mtime_ns, found.st_ctime_ns

    def _hash(self) -> str:
        with self.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def check(self) -> None:
        stamp = self._stamp()
        # Another machine may hold a copy of the file, which only its content can vouch for.
        if self.travelled and stamp != self.stamp:
            if self._hash() != self.sha256:
                raise DataError(
                    f"A worker's {self.source} differs from the file that this run started with. "
                    "Give every worker the same file, and run again."
                )
            self.stamp = stamp
        self.travelled = False
        if stamp != self.stamp:
            raise DataError(f"{self.source} changed while it was being read. Run again.")

    @cached_property
    def sha256(self) -> str:
        self.check()
        found = self._hash()
        self.check()
        return found

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "sha256": self.sha256, "travelled": True}
