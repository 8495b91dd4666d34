"""Opens text files, compressed or not, and says whether they fit in memory."""

import codecs
import io
import lzma
import math
import os
import sys
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa

from selectreport.errors import DataError
from selectreport.spec.text import encoding_of

CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}
COMPRESSED_SUFFIXES = {*CODECS, ".xz", ".zip"}
ENCODING_SAMPLE = 8 << 20
IN_MEMORY_BYTES = 1 << 30
USUAL_COMPRESSION = 6
CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def inner_suffix(path: Path) -> str:
    """The suffix under that of any compression."""
    inner = path.with_suffix("") if path.suffix.lower() in COMPRESSED_SUFFIXES else path
    return inner.suffix.lower()


def open_bytes(path: Path) -> Any:
    suffix = path.suffix.lower()
    if suffix == ".xz":
        return lzma.open(path)
    if suffix != ".zip":
        return pa.input_stream(str(path), compression=CODECS.get(suffix))
    with zipfile.ZipFile(path) as archive:
        members = [
            member
            for member in archive.infolist()
            if not member.is_dir() and not member.filename.startswith(("__MACOSX", "."))
        ]
        if len(members) != 1 or members[0].flag_bits & 1:
            raise DataError(f"{path.name} must hold one file, without a password. Unpack it first.")
        return archive.open(members[0])


def open_text(path: Path, encoding: str) -> io.TextIOWrapper:
    return io.TextIOWrapper(open_bytes(path), encoding=encoding, newline="")


def text_encoding(path: Path, source: str, given: str | None) -> str:
    with open_bytes(path) as stream:
        encoding = given or encoding_of(stream.read(ENCODING_SAMPLE))
    if encoding is None:
        raise DataError(
            f"{source} is a binary file, not text. If it is compressed, give it a suffix such as "
            ".gz; if it is text, set `dataset.encoding`; or else export it as CSV or Parquet."
        )
    return codecs.lookup(encoding).name


def memory_limit(*, rlimit_share: float = 1.0) -> float:
    """In bytes: the machine's memory, or less under a container's or a shell's cap."""
    limits = [math.inf]
    if sys.platform != "win32":
        import resource

        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
        caps = (resource.RLIMIT_AS, resource.RLIMIT_DATA)
        limits += [resource.getrlimit(cap)[0] * rlimit_share for cap in caps]
    for name in CGROUP_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(name).read_text()))
    return min(limit for limit in limits if limit > 0)


def fits_memory(files: list[Path]) -> bool:
    size = sum(
        file.stat().st_size
        * (USUAL_COMPRESSION if file.suffix.lower() in COMPRESSED_SUFFIXES else 1)
        for file in files
    )
    # Much of a capped address space goes to libraries and threads.
    return size <= min(IN_MEMORY_BYTES, memory_limit(rlimit_share=0.25) / 4)
