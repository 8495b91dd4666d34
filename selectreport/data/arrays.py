"""Small conversions between Arrow, NumPy and Python, and operations on Arrow text."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import DTypeLike, NDArray

Bools = NDArray[np.bool_]
Arrow = Any
"""An Array or a ChunkedArray."""


def to_numpy(array: Arrow, dtype: DTypeLike = np.float64, fill: Any = None) -> NDArray[Any]:
    """A new array. Nulls become `fill`, or NaN."""
    array = array if fill is None else array.fill_null(fill)
    return np.require(array.to_numpy(zero_copy_only=False), dtype, ["W", "O"])


def to_mask(array: Arrow) -> Bools:
    return to_numpy(array, bool, False)


def extent(values: NDArray[Any]) -> tuple[float, float]:
    """The smallest and the largest value; NaN if there is none."""
    return np.fmin.reduce(values, initial=np.nan), np.fmax.reduce(values, initial=np.nan)


def strings(texts: Iterable[str]) -> pa.Array:
    # Encoding first replaces lone surrogates, which Arrow refuses.
    return pa.array([text.encode(errors="replace") for text in texts], pa.string())


NO_TEXT = pa.nulls(1, pa.string())[0]


def blanked(texts: Arrow, where: Arrow) -> Arrow:
    return pc.if_else(where, NO_TEXT, texts)


def matches(texts: Arrow, pattern: str) -> Bools:
    """Which texts match as a whole."""
    return to_mask(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def text_bytes(texts: Arrow) -> Iterator[bytes]:
    """The texts run together, a chunk at a time."""
    for chunk in getattr(texts, "chunks", [texts]):
        _, offsets, data = chunk.buffers()
        if len(chunk) and data is not None:
            bounds = np.frombuffer(offsets, np.int32, chunk.offset + len(chunk) + 1)
            yield data[int(bounds[chunk.offset]) : int(bounds[-1])].to_pybytes()


def holds(texts: Arrow, *needles: bytes) -> bool:
    """Whether any text may hold one of these. Searches the raw bytes, so it is very quick."""
    return any(needle in content for content in text_bytes(texts) for needle in needles)


def positions(texts: Arrow, among: Arrow) -> NDArray[np.int32]:
    """Where each text first stands in `among`, or -1."""
    return to_numpy(pc.index_in(texts, value_set=among, skip_nulls=True), np.int32, -1)


def encode(array: Arrow) -> tuple[NDArray[np.int32], pa.Array]:
    """A code for each value, -1 for null, and the values that the codes point to."""
    if isinstance(array, pa.Array):
        array = pa.chunked_array([array])
    if pa.types.is_dictionary(array.type):
        # Each chunk's own codes may be too narrow for the values of all of them.
        wide = pa.dictionary(pa.int32(), array.type.value_type, array.type.ordered)
        array = array.cast(wide).unify_dictionaries()
    else:
        array = pc.dictionary_encode(array)
    if not len(array):
        return np.empty(0, np.int32), pa.nulls(0, array.type.value_type)
    indices = pa.chunked_array([chunk.indices for chunk in array.chunks])
    return to_numpy(indices.cast(pa.int32()), np.int32, -1), array.chunks[-1].dictionary


def is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind))


def is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind))


def is_date(kind: pa.DataType) -> bool:
    return bool(pa.types.is_timestamp(kind) or pa.types.is_date(kind))


def simplified(array: Arrow) -> Arrow:
    """One of the few types that are read: string, boolean, number, date or their dictionary."""
    kind = array.type
    if isinstance(kind, pa.BaseExtensionType):
        storage = pa.chunked_array([chunk.storage for chunk in array.chunks], kind.storage_type)
        return simplified(storage)
    if is_text(kind) or is_date(kind) or pa.types.is_dictionary(kind) or pa.types.is_boolean(kind):
        return array
    if is_number(kind):
        return array.cast(pa.float32()) if pa.types.is_float16(kind) else array
    if pa.types.is_duration(kind):
        per_second = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[kind.unit]
        return pa.chunked_array([pa.array(to_numpy(array.cast(pa.int64())) / per_second)])
    if pa.types.is_fixed_size_binary(kind):
        return pa.chunked_array([strings((cell or b"").hex() for cell in array.to_pylist())])
    if pa.types.is_time(kind):
        return pc.replace_substring_regex(array.cast(pa.string()), r"\.0+$", "")
    if pa.types.is_decimal(kind) and kind.scale > 0:
        # Through text, since the direct cast does not give the nearest float.
        return array.cast(pa.string()).cast(pa.float64())
    return array.cast(pa.string())


def as_text(array: Arrow) -> Arrow:
    """Each value as a text file would hold it; NaN is null."""
    if pa.types.is_dictionary(array.type):
        array = array.cast(array.type.value_type)
    array = simplified(array)
    if pa.types.is_timestamp(array.type):
        moments = array.cast(pa.timestamp("us"), safe=False).cast(pa.string())
        return pc.replace_substring_regex(moments, r"( 00:00:00)?\.0+$", "")
    if not pa.types.is_floating(array.type):
        return array.cast(pa.string())
    # Whole numbers print in full, as they do from an integer column.
    values = to_numpy(array)
    whole = (values == np.floor(values)) & (np.abs(values) < 2**53)
    digits = pa.array(np.where(whole, values, 0).astype(np.int64), mask=~whole).cast(pa.string())
    return blanked(pc.coalesce(digits, array.cast(pa.string())), pc.is_nan(array))


def _one_order(pieces: Sequence[Arrow]) -> list[str] | None:
    """The order of all the pieces' ordered categories, if exactly one agrees with each."""
    lists = [as_text(chunk.dictionary).to_pylist() for piece in pieces for chunk in piece.chunks]
    steps = {step for levels in lists for step in pairwise(levels)}
    earlier: dict[str, list[str]] = {level: [] for levels in lists for level in levels}
    for low, high in steps:
        earlier[high].append(low)
    with suppress(CycleError):
        order = list(TopologicalSorter(earlier).static_order())
        return order if steps.issuperset(pairwise(order)) else None
    return None


def joined(pieces: Sequence[Arrow], decimal: str | None) -> pa.ChunkedArray:
    """One column from pieces. If their types differ it is text, with this decimal mark."""
    pieces = [pa.chunked_array([p]) if isinstance(p, pa.Array) else p for p in pieces]
    # A piece without values says nothing about the type.
    kind = next((p.type for p in pieces if p.null_count < len(p)), pieces[0].type)
    pieces = [
        p if p.null_count < len(p) or p.type == kind else pa.chunked_array([pa.nulls(len(p), kind)])
        for p in pieces
    ]
    if ordered := [p for p in pieces if pa.types.is_dictionary(p.type) and p.type.ordered]:
        pieces, order = [as_text(piece) for piece in pieces], _one_order(ordered)
        texts, levels = joined(pieces, decimal), strings(order or ())
        codes = pc.index_in(texts, value_set=levels).combine_chunks()
        if order and codes.null_count == texts.null_count:
            return pa.chunked_array([pa.DictionaryArray.from_arrays(codes, levels, ordered=True)])
    if any(is_number(piece.type) for piece in pieces):
        pieces = [p.cast(pa.int8()) if pa.types.is_boolean(p.type) else p for p in pieces]
    if len({piece.type for piece in pieces}) > 1:
        pieces = [
            pc.replace_substring(as_text(piece), ".", ",")
            if decimal == "," and pa.types.is_floating(piece.type)
            else as_text(piece)
            for piece in pieces
        ]
    chunks = [chunk for piece in pieces for chunk in piece.chunks]
    return pa.chunked_array(chunks, pieces[0].type)
