"""Tables that are Python objects: pandas, Polars and Arrow, rows from a database, JSON."""

import datetime as dt
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
lazy import pyarrow.json as arrow_json

from selectreport.data.arrays import Arrow, strings, to_numpy
from selectreport.data.numbers import marks_in
from selectreport.data.streams import open_bytes, open_text, text_encoding
from selectreport.data.table import EmptyFile, MemoryTable, Table, check_width
from selectreport.errors import DataError
from selectreport.spec import Spec
from selectreport.spec.text import quote

SOURCE = "a table in memory"


def cell_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if cell is None or (isinstance(cell, float) and cell != cell):
        return ""
    if isinstance(cell, bool | np.bool_):
        return str(cell).lower()
    if isinstance(cell, float):
        return str(cell).removesuffix(".0")
    if isinstance(cell, dt.timedelta):
        return cell_text(cell.total_seconds())
    if isinstance(cell, bytes | memoryview):
        return cell.hex()
    return str(cell).removesuffix(" 00:00:00")


def from_values(values: Sequence[Any], decimal: str | None) -> Arrow:
    """Numbers if all values are numbers, else the text that a file would hold."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds and kinds <= {list, dict}:
        return pa.nulls(len(values), pa.list_(pa.string()))
    if kinds == {str}:
        return strings(cell or "" for cell in values)
    texts = {cell for cell in values if isinstance(cell, str)} if str in kinds else set()
    if kinds and kinds <= {float, int, Decimal, str} and texts <= {""}:
        with suppress(OverflowError):
            cells = [None if cell == "" else cell for cell in values] if texts else values
            numbers = np.array(cells, np.float64)
            if kinds <= {float, str} or not (np.abs(numbers[np.isfinite(numbers)]) >= 2**53).any():
                return pa.array(numbers)
    # A stored 1.234 takes the mark of the text around it, or it would be read as thousands.
    marks = marks_in(strings(texts)) if texts else set()
    if marks == {","} or (decimal == "," and not marks):
        fractions = (float, Decimal, np.floating)
        values = [cell_text(c).replace(".", ",") if isinstance(c, fractions) else c for c in values]
    return strings(map(cell_text, values))


def read_frame(data: Any, spec: Spec) -> Table:
    if hasattr(data, "iloc") and hasattr(data, "columns"):
        return from_pandas(data, spec)
    if isinstance(data, Mapping):
        return _from_mapping(data, spec)
    if type(data).__module__.startswith("polars.") and hasattr(data, "collect_schema"):
        import polars as pl

        # Arrow has no integers of 128 bits.
        wide = [name for name, kind in data.collect_schema().items() if str(kind).endswith("t128")]
        data = data.lazy().cast(dict.fromkeys(wide, pl.String)).collect().to_arrow()
    if not isinstance(data, pa.Table):
        try:
            data = pa.RecordBatchReader.from_stream(data).read_all()
        except TypeError, pa.ArrowInvalid:
            raise DataError(
                "The data must be a path, or a pandas, Polars or Arrow table, not a "
                f"{type(data).__name__}."
            ) from None
    return MemoryTable(SOURCE, data)


def _from_mapping(data: Mapping[Any, Any], spec: Spec) -> Table:
    arrays = [np.asarray(values, object) for values in data.values()]
    if any(array.ndim != 1 or len(array) != len(arrays[0]) for array in arrays):
        raise DataError("Each column must be a list with one value for every row.")
    columns = [from_values(array.tolist(), spec.dataset.decimal) for array in arrays]
    return MemoryTable(SOURCE, pa.table(columns, [str(name) for name in data]))


def from_pandas(frame: Any, spec: Spec, source: str = SOURCE) -> Table:
    pa.nulls(0).to_pandas()  # After `spare_pandas`, Arrow would not know pandas' types.
    names = [str(name) for name in frame.columns]
    check_width(source, len(names))
    series = [column for _, column in frame.items()]
    wanted = spec.columns_named
    for level, name in enumerate(frame.index.names):
        if name is not None and str(name) in wanted and str(name) not in names:
            names.append(str(name))
            series.append(frame.index.get_level_values(level).to_series())
    columns = [_from_series(column, spec.dataset.decimal) for column in series]
    return MemoryTable(source, pa.table(columns, names))


def _from_series(series: Any, decimal: str | None) -> Arrow:
    kind = str(series.dtype)
    if kind == "category" and str(series.cat.categories.dtype) != "str":
        labels = [cell_text(category) for category in series.cat.categories]
        codes = series.cat.codes.to_numpy(np.int32)
        return pa.DictionaryArray.from_arrays(
            pa.array(codes, mask=codes < 0), strings(labels), ordered=bool(series.cat.ordered)
        )
    if kind.startswith("period"):
        series = series.dt.to_timestamp()
    if kind.startswith("Sparse"):
        series = series.sparse.to_dense()
    # For a column of mixed objects Arrow would coerce every cell to the type of the first.
    mixed = kind == "object" and len(set(map(type, series.dropna()))) > 1
    if not mixed and not kind.startswith("interval"):
        with suppress(pa.ArrowException, OverflowError, TypeError, UnicodeError):
            return pa.array(series, from_pandas=True)
    return from_values(series.astype(object).where(series.notna(), None).tolist(), decimal)


def read_json(path: Path, source: str, spec: Spec, *, alone: bool) -> pa.Table:
    """JSON Lines, or one array of records."""
    encoding = text_encoding(path, source, spec.dataset.encoding)
    if encoding == "utf-8":
        # Arrow is quick, but refuses a field whose type varies and rounds very long integers.
        with suppress(pa.ArrowInvalid):
            content = arrow_json.read_json(
                open_bytes(path), arrow_json.ReadOptions(block_size=8 << 20)
            )
            floats = (column for column in content.columns if pa.types.is_floating(column.type))
            rounded = any((np.abs(to_numpy(column)) >= 2**53).any() for column in floats)
            if content.num_rows > 1 and not rounded:
                content.validate(full=True)
                return content
    with open_text(path, encoding) as file:
        text = file.read().lstrip("\ufeff")
    if text.lstrip().startswith("["):
        records = _parsed(text, 1, source)
    else:
        lines = enumerate(text.split("\n"), 1)
        records = [_parsed(line, number, source) for number, line in lines if line.strip()]
    if not records:
        raise EmptyFile(f"{source} is empty. Check the export.")
    if (alone and len(records) < 2) or not all(isinstance(record, dict) for record in records):
        raise DataError(f'{source} must hold a record for each row, such as {{"x": 1, "y": 0}}.')
    names = list(dict.fromkeys(name for record in records for name in record))
    check_width(source, len(names))
    decimal = spec.dataset.decimal
    columns = [from_values([record.get(name) for record in records], decimal) for name in names]
    return pa.table(columns, names)


def _parsed(text: str, line: int, source: str) -> Any:
    def record(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(fields := dict(pairs)) < len(pairs):
            ((name, _),) = Counter(name for name, _ in pairs).most_common(1)
            raise ValueError(f"two keys are named {quote(name)}")
        return fields

    try:
        return json.loads(text, object_pairs_hook=record)
    except (ValueError, RecursionError) as error:
        line += getattr(error, "lineno", 1) - 1
        raise DataError(
            f"Line {line} of {source} is not a JSON record: {getattr(error, 'msg', error)}. "
            "Correct it or, if the file was cut short, export it again."
        ) from None
