"""Finds the files that a spec names, and hands each source to its reader."""

import glob
import lzma
import os
import zipfile
import zlib
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from selectreport.data.delimited import read_delimited
from selectreport.data.frames import read_frame, read_json
from selectreport.data.streams import COMPRESSED_SUFFIXES, fits_memory, inner_suffix
from selectreport.data.table import MemoryTable, Stack, Table
from selectreport.errors import DataError, SelectReportError
from selectreport.spec import LoadedSpec, Spec
from selectreport.spec.document import shown
from selectreport.spec.text import nearest, quote

PARQUET = {".parquet", ".parq", ".pq"}
ARROW = {".arrow", ".feather", ".ipc", ".arrows"}
WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
JSON = {".jsonl", ".ndjson", ".json"}
TEXT = {".csv", ".tsv", ".psv", ".tab"}
DAMAGE = (pa.ArrowException, OSError, EOFError, zipfile.BadZipFile, lzma.LZMAError, zlib.error)


def open_table(loaded: LoadedSpec, data: Any = None) -> Table:
    settings = loaded.spec.dataset
    if isinstance(data, str | os.PathLike):
        if "://" in str(data):
            raise DataError("The data must be a local file. A database goes in `dataset.url`.")
        path = Path(os.path.expanduser(data)).absolute()  # noqa: PTH111
        return _read_path(path, path.name, loaded.spec)
    if data is not None:
        return read_frame(data, loaded.spec)
    if settings.url and settings.query:
        from selectreport.data.sql import read_query

        return read_query(settings.url, settings.query, settings.decimal)
    if settings.path is None:
        message = "There is no data. Add `dataset: data.csv` to the spec, or pass the data in."
        raise loaded.error([(("dataset",), message)])
    return _read_path(Path(settings.path), loaded.portable["dataset", "path"], loaded.spec)


def _read_path(path: Path, source: str, spec: Spec) -> Table:
    if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a long name)
        return _read_file(path, source, spec, alone=True, spill=not fits_memory([path]))
    root, files = _find_files(path)
    names = [file.relative_to(root) for file in files]
    spill = not fits_memory(files)
    parts = [
        _read_file(file, name.as_posix(), spec, alone=False, spill=spill)
        for file, name in zip(files, names, strict=True)
    ]
    table = Stack(source, parts, [_partition_keys(name) for name in names], spec.dataset.decimal)
    if len(files) > 1:
        table.notes.insert(0, f"{len(files):,} files were read as one table.")
    return table


def _find_files(path: Path) -> tuple[Path, list[Path]]:
    """The data files of a folder or a glob, and the folder that they are named from."""
    is_folder = os.path.isdir(path)  # noqa: PTH112
    if is_folder:
        root, found = path, list(path.rglob("*"))
    else:
        found = [Path(name) for name in glob.glob(str(path), recursive=True)]  # noqa: PTH207
        if not found:
            raise DataError(f"There is no file {shown(path)}. {_nearby(path)}")
        fixed = next(n for n, part in enumerate((*path.parts, "*")) if "*" in part or "?" in part)
        root = Path(*found[0].parts[: min(fixed, len(found[0].parts) - 1)])
        found += [file for folder in found if folder.is_dir() for file in folder.rglob("*")]
    files = sorted(
        {
            file
            for file in found
            if file.is_file()
            and not any(part.startswith((".", "_", "~$")) for part in file.relative_to(root).parts)
        }
    )
    if is_folder:
        known = PARQUET | ARROW | WORKBOOKS | JSON | TEXT
        files = [file for file in files if inner_suffix(file) in known or _is_parquet(file)]
    if not files:
        raise DataError(f"{shown(path)} holds no data files. Name a file, or a glob like *.csv.")
    if len(kinds := sorted({inner_suffix(file) or "no suffix" for file in files})) > 1:
        raise DataError(
            f"{shown(path)} holds files of several kinds ({', '.join(kinds)}). "
            f"Name one file, or a glob such as *{kinds[0]}."
        )
    return root, files


def _nearby(path: Path) -> str:
    names = [file.name for file in path.parent.iterdir()] if os.path.isdir(path.parent) else []  # noqa: PTH112
    names = [name for name in names if not name.endswith((".yaml", ".yml"))]
    if (close := nearest(path.name, names)) is not None:
        return f"Did you mean {quote(close)}?"
    return "A path in a spec starts from the spec's own folder."


def _partition_keys(name: Path) -> dict[str, str]:
    pairs = (part.split("=", 1) for part in name.parts[:-1] if "=" in part)
    return {
        unquote(key): "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for key, value in pairs
    }


def _signature(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(8)


def _is_parquet(path: Path) -> bool:
    return _signature(path).startswith(b"PAR1")


def _read_file(path: Path, source: str, spec: Spec, *, alone: bool, spill: bool) -> Table:
    try:
        table = _reader(path, source, spec, alone, spill)
    except (SelectReportError, MemoryError):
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
    table.files = (path,)
    return table


def _reader(path: Path, source: str, spec: Spec, alone: bool, spill: bool) -> Table:
    signature, suffix = _signature(path), inner_suffix(path)
    if not signature:
        raise DataError(f"{source} is empty. Check the export.")
    if suffix in PARQUET or (signature.startswith(b"PAR1") and suffix not in TEXT):
        from selectreport.data.parquet import ParquetTable

        return ParquetTable(path, source, keep_open=alone)
    if suffix in ARROW or signature.startswith(b"ARROW1"):
        opener = pa.ipc.open_file if signature.startswith(b"ARROW1") else pa.ipc.open_stream
        content = opener(pa.memory_map(str(path))).read_all()
        return MemoryTable(source, content.column_names, content.columns)
    zipped = signature.startswith(b"PK\3\4") and path.suffix.lower() not in COMPRESSED_SUFFIXES
    if zipped or signature.startswith(b"\xd0\xcf\x11\xe0"):
        from selectreport.data.workbook import read_workbook

        return read_workbook(path, source, spec)
    if suffix in JSON:
        return read_json(path, source, spec)
    return read_delimited(path, source, spec, spill=spill)
