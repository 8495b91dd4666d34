"""Tables that are Python objects: pandas, Polars and Arrow, rows from a database, JSON."""

import datetime as dt
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from selectreport.data.arrays import Arrow, from_numpy, strings, to_numpy
from selectreport.data.streams import find_encoding, open_bytes, open_text
from selectreport.data.table import MemoryTable, Table, check_names, check_width
from selectreport.errors import DataError
from selectreport.spec import Spec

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


def from_values(values: Sequence[Any]) -> Arrow:
    """Numbers if all values are numbers, else the text that a file would hold."""
    kinds = set(map(type, values))
    if kinds and kinds <= {list, dict, type(None)} and kinds != {type(None)}:
        return pa.nulls(len(values), pa.list_(pa.string()))
    if kinds <= {float, int, type(None), str} and kinds - {str, type(None)}:
        cells = [None if cell == "" else cell for cell in values] if str in kinds else values
        if str not in kinds or str not in map(type, cells):
            with suppress(OverflowError):
                numbers = np.array(cells, np.float64)
                if int not in kinds or not (np.abs(numbers) >= 2**53).any():
                    return from_numpy(numbers)
    return strings(values if kinds == {str} else map(cell_text, values))


def read_frame(data: Any, spec: Spec) -> Table:
    library = type(data).__module__.partition(".")[0]
    if library == "polars" and hasattr(data, "collect"):
        data = data.collect()
    if hasattr(data, "iloc") and hasattr(data, "columns"):
        return _from_pandas(data, spec)
    if library == "polars" and hasattr(data, "columns"):
        data = data.to_arrow()
    elif isinstance(data, Mapping):
        if len({len(values) for values in data.values()}) > 1:
            raise DataError("The columns differ in length. Give each a value for every row.")
        columns = [from_values(np.asarray(values, object).tolist()) for values in data.values()]
        return MemoryTable(SOURCE, [str(name) for name in data], columns)
    elif not isinstance(data, pa.Table):
        try:
            data = pa.RecordBatchReader.from_stream(data).read_all()
        except (TypeError, pa.ArrowInvalid):
            raise DataError(
                "The data must be a path, or a pandas, Polars or Arrow table, not a "
                f"{type(data).__name__}."
            ) from None
    return MemoryTable(SOURCE, data.column_names, data.columns)


def _from_pandas(frame: Any, spec: Spec) -> Table:
    names = [str(name) for name in frame.columns]
    check_names(SOURCE, names)
    series = [column for _, column in frame.items()]
    settings = spec.dataset
    wanted = {
        spec.target.name,
        settings.group,
        settings.time,
        *settings.where,
        *(spec.features or ()),
    }
    for level, name in enumerate(frame.index.names):
        if name is not None and str(name) in wanted and str(name) not in names:
            names.append(str(name))
            series.append(frame.index.get_level_values(level).to_series())
    return MemoryTable(SOURCE, names, [_from_series(column) for column in series])


def _from_series(series: Any) -> Arrow:
    kind = str(series.dtype)
    if kind == "category" and str(series.cat.categories.dtype) != "str":
        labels = [cell_text(category) for category in series.cat.categories]
        codes = series.cat.codes.to_numpy(np.int32)
        return pa.DictionaryArray.from_arrays(
            from_numpy(codes, codes >= 0), strings(labels), ordered=bool(series.cat.ordered)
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
    return from_values(series.astype(object).where(series.notna(), None).tolist())


def read_json(path: Path, source: str) -> Table:
    """JSON Lines, or one array of records."""
    import pyarrow.json as arrow_json

    encoding = find_encoding(path, source)
    if encoding == "utf_8":
        # Arrow is quick, but refuses a field whose type varies and rounds very long integers.
        with suppress(pa.ArrowInvalid):
            content = arrow_json.read_json(
                open_bytes(path), arrow_json.ReadOptions(block_size=8 << 20)
            )
            floats = (column for column in content.columns if pa.types.is_floating(column.type))
            if not any((np.abs(to_numpy(column)) >= 2**53).any() for column in floats):
                return MemoryTable(source, content.column_names, content.columns)
    with open_text(path, encoding) as file:
        text = file.read().lstrip("\ufeff")
    if text.lstrip().startswith("["):
        records = _parsed(text, 1, source)
    else:
        lines = enumerate(text.split("\n"), 1)
        records = [_parsed(line, number, source) for number, line in lines if line.strip()]
    if not records or not all(isinstance(record, dict) for record in records):
        raise DataError(f'{source} must hold a record for each row, such as {{"x": 1, "y": 0}}.')
    names = list(dict.fromkeys(name for record in records for name in record))
    check_width(source, len(names))
    columns = [from_values([record.get(name) for record in records]) for name in names]
    return MemoryTable(source, names, columns)


def _parsed(text: str, line: int, source: str) -> Any:
    def record(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(fields := dict(pairs)) < len(pairs):
            check_names(f"line {line} of {source}", [name for name, _ in pairs])
        return fields

    try:
        return json.loads(text, object_pairs_hook=record)
    except DataError:
        raise
    except (ValueError, RecursionError) as error:
        line += getattr(error, "lineno", 1) - 1
        raise DataError(
            f"Line {line} of {source} is not a whole JSON record: "
            f"{getattr(error, 'msg', 'it is too long or too deep')}. The file may be cut short."
        ) from None
