"""Finds the files that a spec names, and hands each source to its reader."""

import lzma
import os
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa

from selectreport import wording
from selectreport.data.delimited import read_delimited
from selectreport.data.delta import read_delta
from selectreport.data.fingerprint import Fingerprint
from selectreport.data.folders import find_files, partition_keys
from selectreport.data.frames import read_frame, read_json
from selectreport.data.labelled import READERS, read_labelled
from selectreport.data.streams import COMPRESSED_SUFFIXES, fits_memory, inner_suffix
from selectreport.data.table import EmptyFile, MemoryTable, Stack, Table
from selectreport.errors import DataError, SelectReportError
from selectreport.spec import LoadedSpec, Spec
lazy from selectreport.data.parquet import read_parquet
lazy from selectreport.data.sql import read_query
lazy from selectreport.data.workbook import read_workbook

PARQUET = {".parquet", ".parq", ".pq"}
ARROW = {".arrow", ".feather", ".ipc", ".arrows"}
WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
JSON = {".jsonl", ".ndjson", ".json"}
TEXT = {".csv", ".tsv", ".psv", ".tab"}
DAMAGE = (pa.ArrowException, OSError, EOFError, zipfile.BadZipFile, lzma.LZMAError, zlib.error)


def open_table(loaded: LoadedSpec, data: Any = None) -> Table:
    table, names = _open(loaded, data), loaded.spec.dataset.names
    if names and (table.has_own_names or not {*names} <= {*table.names}):
        message = f"`names` is for text files and workbooks, and {table.source} has its own names."
        raise loaded.error([(("dataset", "names"), f"{message} Remove it.")])
    return table


def _open(loaded: LoadedSpec, data: Any) -> Table:
    settings = loaded.spec.dataset
    if isinstance(data, str | os.PathLike):
        if "://" in str(data):
            raise DataError("The data must be a local file. A database goes in `dataset.url`.")
        path = Path(os.path.expanduser(data)).absolute()  # noqa: PTH111
        return _read_path(path, path.name, loaded.spec)
    if data is not None:
        return read_frame(data, loaded.spec)
    if settings.url and settings.query:
        return read_query(settings.url, settings.query, settings.decimal)
    if settings.path is None:
        message = "There is no data. Add `dataset: data.csv` to the spec, or pass the data in."
        raise loaded.error([(("dataset",), message)])
    return _read_path(Path(settings.path), loaded.portable["dataset", "path"], loaded.spec)


def _read_path(path: Path, source: str, spec: Spec) -> Table:
    if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a long name)
        return _read_file(path, source, spec, alone=True, spill=not fits_memory([path]))
    if os.path.isdir(path / "_delta_log"):  # noqa: PTH112
        return read_delta(path, source)
    root, files = find_files(path, _is_data)
    spill, parts, keys = not fits_memory(files), [], []
    for file in files:
        name = file.relative_to(root)
        with suppress(EmptyFile):
            parts.append(_read_file(file, name.as_posix(), spec, alone=False, spill=spill))
            keys.append(partition_keys(name))
    if not parts:
        raise DataError(f"Every file of {source} is empty. Check the export.")
    table = Stack(source, parts, keys, spec.dataset.decimal)
    if empty := len(files) - len(parts):
        table.notes.insert(0, f"Skipped {wording.count(empty, 'empty file')}.")
    if len(parts) > 1:
        table.notes.insert(0, f"{len(parts):,} files were read as one table.")
    return table


def _is_data(file: Path) -> bool:
    known = PARQUET | ARROW | WORKBOOKS | JSON | TEXT | READERS.keys()
    return inner_suffix(file) in known or _signature(file).startswith(b"PAR1")


def _signature(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(8)


def _read_file(path: Path, source: str, spec: Spec, *, alone: bool, spill: bool) -> Table:
    fingerprint = Fingerprint(path, source)
    try:
        table = _reader(fingerprint, spec, alone, spill)
    except SelectReportError, MemoryError:
        raise
    except UnicodeError:
        raise DataError(
            f"{source} is not in one encoding throughout, or not in the expected one. Set "
            "`dataset.encoding`, such as cp1252, or save it again as UTF-8."
        ) from None
    except PermissionError:
        raise DataError(f"{source} cannot be opened. Check its permissions, or close it.") from None
    except DAMAGE as error:
        raise DataError(
            f"{source} is damaged or cut short ({str(error).splitlines()[0][:200]}). "
            "Export or copy it again."
        ) from None
    finally:
        fingerprint.check()
    table.files, table.fingerprints = (path,), (fingerprint,)
    return table


def _reader(fingerprint: Fingerprint, spec: Spec, alone: bool, spill: bool) -> Table:
    path, source = fingerprint.path, fingerprint.source
    signature, suffix = _signature(path), inner_suffix(path)
    if not signature:
        raise EmptyFile(f"{source} is empty. Check the export.")
    if suffix in PARQUET or (signature.startswith(b"PAR1") and suffix not in TEXT):
        return read_parquet(fingerprint, alone=alone, spill=spill)
    if suffix in ARROW or signature.startswith(b"ARROW1"):
        opener = pa.ipc.open_file if signature.startswith(b"ARROW1") else pa.ipc.open_stream
        with pa.OSFile(str(path)) as file:
            return MemoryTable(source, opener(file).read_all())
    if suffix in READERS:
        return read_labelled(path, source, spec)
    zipped = signature.startswith(b"PK\3\4") and path.suffix.lower() not in COMPRESSED_SUFFIXES
    if zipped or signature.startswith(b"\xd0\xcf\x11\xe0"):
        table: Table = read_workbook(path, source, spec)
    elif suffix in JSON:
        table = MemoryTable(source, read_json(path, source, spec, alone=alone))
        table.sparse = True
        return table
    else:
        table = read_delimited(path, source, spec, spill=spill)
    table.has_own_names = False
    return table
