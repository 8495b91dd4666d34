"""Seeded tables of mixed types for timing."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

CHUNK = 500_000
KINDS = "normal skewed count category normal flag gaps normal category wide".split()  # noqa: SIM905


def _column(kind: str, z: np.ndarray, rng: np.random.Generator) -> pa.Array:
    def labels(levels: int) -> pa.Array:
        codes = np.clip((z + 3) / 6 * levels, 0, levels - 1).astype(int)
        return pa.array([f"level_{level}" for level in range(levels)]).take(codes)

    match kind:
        case "skewed":
            return pa.array(np.exp(z + 8).round(2))
        case "count":
            return pa.array(rng.poisson(np.exp(z / 2 + 1)))
        case "category" | "wide":
            return labels(6 if kind == "category" else 60)
        case "flag":
            return pa.array((z > 1).astype(int))
        case "gaps":
            return pa.array(z.round(5), mask=rng.random(len(z)) < 0.1)
        case "mostly zero":
            return pa.array(np.where(z > 2.05, np.exp(z).round(3), 0))
        case "many levels":
            return labels(max(len(z) // 20, 2))
    return pa.array(z.round(6))


def chunks(
    rows: int,
    features: int,
    target: str = "binary",
    kinds: list[str] = KINDS,
    related: range | None = None,
) -> Iterator[pa.Table]:
    """By default every third feature is related to the target."""
    related = related or range(0, features, 3)
    rng = np.random.default_rng([rows, features])
    for start in range(0, rows, CHUNK):
        z = rng.normal(size=min(CHUNK, rows - start))
        columns = {
            f"x{i}": _column(
                kinds[i % len(kinds)], rng.normal(size=len(z)) + 0.15 * z * (i in related), rng
            )
            for i in range(features)
        }
        cuts = {"binary": [0.5], "rare": [2.3], "classes": [-1, -0.3, 0.3, 1]}.get(target)
        yield pa.table(columns | {"y": np.digitize(z, cuts) if cuts else np.exp(z / 2).round(5)})


def write(path: Path, tables: Iterator[pa.Table]) -> Path:
    if not path.exists():
        first = next(tables)
        options = {"write_options": pa.csv.WriteOptions(quoting_style="none")}
        is_csv = path.suffix == ".csv"
        partial = path.with_suffix(".partial")
        writer = (
            pa.csv.CSVWriter(partial, first.schema, **options)
            if is_csv
            else pq.ParquetWriter(partial, first.schema)
        )
        with writer:
            writer.write_table(first)
            for table in tables:
                writer.write_table(table)
        partial.rename(path)
    return path
