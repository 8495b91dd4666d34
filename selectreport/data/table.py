"""What every source becomes: named columns of raw cells that are read one at a time."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from selectreport import wording
from selectreport.data import arrays
from selectreport.data.arrays import Arrow
from selectreport.data.fingerprint import Fingerprint
from selectreport.errors import DataError
from selectreport.spec.text import quote
from selectreport.stats.column import Ints

MAX_COLUMNS = 25_000
UNNAMED = "Unnamed: {}"
INDEX_NAMES = ("__index_level_", "__null_dask_index__")


class EmptyFile(DataError):
    """An error for a file alone. Among the parts of a table, it is passed over."""


class Table:
    shared = False
    """Whether another machine that sees the same files can read it."""
    in_memory = False
    has_own_names = True
    """False for text files and workbooks, whose columns `dataset.names` can name."""
    sparse = False
    """Whether a column that it lacks is merely one without values, as in JSON."""
    decimal: str | None = "."
    """The decimal mark of numbers such as 1.234, which do not show it; None if in doubt."""
    first_row = 1
    """The number by which a person would find the first row."""

    def __init__(self, source: str, names: Sequence[str], rows: int) -> None:
        check_width(source, len(names))
        self.source = source
        self.rows = rows
        self.files: tuple[Path, ...] = ()
        self.fingerprints: tuple[Fingerprint, ...] = ()
        """Of the files that hold just this table. Without any, its values are hashed."""
        self.notes: list[str] = []
        self.skipped: Ints = np.empty(0, np.int64)
        """Rows that are not data: empty ones, totals, repeated headers."""
        self.unparsed: list[int] = []
        """The numbers of lines that were left out altogether."""
        self.categorical: set[str] = set()
        """Columns whose own type says that they hold categories."""
        self.aside: dict[str, str] = {}
        """Columns that are candidates only when the spec names them, with the reason."""
        self.names = distinct_names(names)
        self.repeated: dict[str, list[str]] = {}
        """From a name that several columns have to what they are called here."""
        for name, given in zip(self.names, names, strict=True):
            if name != given:
                self.repeated.setdefault(given, []).append(name)

    def read(self, name: str) -> Arrow:
        raise NotImplementedError

    def release(self, name: str) -> None:
        """Says that a column will not be read again."""

    def only(self, names: Sequence[str]) -> Table:
        """A copy to send to another process. It need hold no columns but these."""
        return self

    def locate(self, row: int) -> str:
        number = row + self.first_row
        for gap in self.unparsed:
            number += gap <= number
        return f"row {number} of {self.source}"

    def describe(self, schema: pa.Schema) -> None:
        """Note what the stored types say. pandas and Dask store a frame's index as columns."""
        index = (schema.pandas_metadata or {}).get("index_columns", ())
        for name, kind in zip(self.names, schema.types, strict=True):
            if pa.types.is_dictionary(kind):
                self.categorical.add(name)
            elif pa.types.is_nested(getattr(kind, "storage_type", kind)):
                self.aside[name] = "holds lists or records"
            if name in index or name.startswith(INDEX_NAMES):
                self.aside[name] = "a stored index"

    def digest(self) -> str:
        """The SHA-256 of the file, or of the files' hashes and names, or else of the values."""
        if len(self.fingerprints) == 1:
            return self.fingerprints[0].sha256
        if self.fingerprints:
            return _listing_digest(self.fingerprints)
        digest = hashlib.sha256()
        for name in self.names:
            digest.update(f"{name}\0{self.rows}\0".encode(errors="replace"))
            for part in _content(self.read(name)):
                digest.update(part)
        return digest.hexdigest()


def _listing_digest(files: Iterable[Fingerprint]) -> str:
    listing = "".join(f"{file.sha256} {file.source}\n" for file in files)
    return hashlib.sha256(listing.encode(errors="replace")).hexdigest()


def _content(array: Arrow) -> Iterable[bytes | memoryview]:
    """Bytes that do not depend on chunks, or on the width of a type."""
    try:
        array = arrays.simplified(array)
    except pa.ArrowException:
        yield repr(array.to_pylist()).encode()
        return
    if arrays.is_number(array.type):
        values = arrays.to_numpy(array)
        values[np.isnan(values)] = np.nan
        yield values.data
    else:
        texts = arrays.as_text(array)
        yield arrays.to_numpy(pc.binary_length(texts), np.int32, 0).data
        yield from arrays.text_bytes(texts.drop_null())


def check_width(source: str, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise DataError(
            f"{source} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. Check that each "
            "row is one observation, or keep fewer columns."
        )


def distinct_names(header: Sequence[str]) -> list[str]:
    """Columns that share a name are called by their place too."""
    times = Counter(header)
    names = [
        name if times[name] == 1 else f"{name} (column {i})" for i, name in enumerate(header, 1)
    ]
    if taken := [name for name, found in Counter(names).items() if found > 1]:
        raise DataError(f"Two columns would be called {quote(taken[0])}. Rename one of them.")
    return names


class MemoryTable(Table):
    in_memory = True

    def __init__(self, source: str, content: pa.Table) -> None:
        super().__init__(source, content.column_names, content.num_rows)
        self.columns = dict(zip(self.names, content.columns, strict=True))
        self.describe(content.schema)

    def read(self, name: str) -> Arrow:
        return self.columns[name]

    def release(self, name: str) -> None:
        if self.fingerprints:  # Otherwise the digest needs it.
            self.columns.pop(name, None)

    def only(self, names: Sequence[str]) -> Table:
        part = copy(self)
        part.fingerprints = ()
        part.columns = {name: self.columns[name] for name in names if name in self.columns}
        return part


class Stack(Table):
    """Several files as one table, with the columns that `key=value` folders stand for."""

    def __init__(
        self,
        source: str,
        parts: Sequence[Table],
        keys: Sequence[Mapping[str, str]],
        decimal: str | None,
    ) -> None:
        columns = [
            [*dict.fromkeys([*part.names, *own])] for part, own in zip(parts, keys, strict=True)
        ]
        first = parts[0]
        aside = {name: why for part in parts for name, why in part.aside.items()}
        names = list(dict.fromkeys(name for own in columns for name in own))
        # Records may leave keys out, but files that share under half of them are not one table.
        common = set.intersection(*map(set, columns))
        sparse = all(part.sparse for part in parts) and all(
            2 * len({*own} & {*columns[0]}) >= min(len(own), len(columns[0])) for own in columns
        )
        for part, own in () if sparse else zip(parts, columns, strict=True):
            if odd := set(own).symmetric_difference(columns[0]).difference(aside):
                raise DataError(
                    f"{first.source} and {part.source} do not have the same columns: only one has "
                    f"{quote(min(odd))}. Narrow `dataset.path` to the files of one table."
                )
        names = [name for name in names if sparse or name in common]
        super().__init__(source, names, sum(part.rows for part in parts))
        self.parts, self.keys, self.aside = parts, keys, aside
        self.has_own_names = any(part.has_own_names for part in parts)
        self.starts = np.cumsum([0, *(part.rows for part in parts[:-1])])
        self.files = tuple(file for part in parts for file in part.files)
        self.notes = list(dict.fromkeys(note for part in parts for note in part.notes))
        if partial := [quote(name) for name in names if name not in common]:
            self.notes.append(
                f"Some files lack {wording.series(partial)}: those rows have no value."
            )
        self.repeated = first.repeated
        self.skipped = np.concatenate(
            [part.skipped + start for part, start in zip(parts, self.starts, strict=True)]
        )
        self.categorical = set.union(*(part.categorical for part in parts))
        self.shared = all(part.shared for part in parts)
        self.in_memory = all(part.in_memory for part in parts)
        agreed = all(part.decimal == first.decimal for part in parts)
        self.decimal = decimal or (first.decimal if agreed else None)

    def read(self, name: str) -> Arrow:
        pieces = [
            arrays.simplified(part.read(name))
            if name in part.names
            else _constant(keys[name], part.rows)
            if name in keys
            else pa.nulls(part.rows, pa.string())
            for part, keys in zip(self.parts, self.keys, strict=True)
        ]
        return arrays.joined(pieces, self.decimal)

    def release(self, name: str) -> None:
        for part in self.parts:
            part.release(name)

    def only(self, names: Sequence[str]) -> Table:
        stack = copy(self)
        stack.parts = [part.only(names) for part in self.parts]
        return stack

    def locate(self, row: int) -> str:
        index = int(np.searchsorted(self.starts, row, side="right")) - 1
        return self.parts[index].locate(row - int(self.starts[index]))

    def digest(self) -> str:
        return _listing_digest(file for part in self.parts for file in part.fingerprints)


def _constant(text: str, rows: int) -> Arrow:
    codes = pa.array(np.zeros(rows, np.int32))
    return pa.chunked_array([pa.DictionaryArray.from_arrays(codes, arrays.strings([text]))])
