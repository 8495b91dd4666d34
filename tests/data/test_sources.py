"""One table from every source."""

import bz2
import csv
import gzip
import io
import json
import lzma
import pickle
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import sqlalchemy as sa
from pyarrow import feather

import selectreport
from selectreport import DataError
from tests.data.reading import contents, load, plain, saved, workbook

ROWS = [
    {
        "amount": None if n % 7 == 3 else Decimal(n * n * 37 % 1009) / 8,
        "count": None if n % 11 == 5 else n * 5 % 13,
        "city": None if n % 9 == 4 else ["Paris", "Zürich", "Rome"][n % 3],
        "owner": None if n % 13 == 6 else n % 4 < 2,
        "opened": date(2024, 1, 1) + timedelta(n * 17 % 50),
        "y": int(n * n * 37 % 1009 + 40 * (n % 5) > 600),
        "split": "test" if n < 10 else "train",
    }
    for n in range(60)
]
NAMES = list(ROWS[0])
ARROW = pa.Table.from_pylist(ROWS)


def expected(rows):
    def column(kind, name, convert):
        return kind, [None if row[name] is None else convert(row[name]) for row in rows]

    return {
        "amount": column("numeric", "amount", float),
        "count": column("numeric", "count", float),
        "city": column("categorical", "city", str),
        "owner": column("binary", "owner", lambda value: str(value).lower()),
        "opened": column("datetime", "opened", lambda day: (day - date(1970, 1, 1)).days),
        "y": column("binary", "y", str),
    }


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows([NAMES, *(row.values() for row in rows)])
    return text.getvalue().encode()


def as_json(value):
    return json.dumps(value, default=lambda v: float(v) if isinstance(v, Decimal) else str(v))


def written(write, path):
    write(ARROW, path)
    return path


def zipped(folder):
    with zipfile.ZipFile(folder / "t.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("t.csv", as_csv(ROWS))
    return folder / "t.zip"


def csv_glob(folder):
    saved(folder, as_csv(ROWS[:25]), "a.csv")
    saved(folder, as_csv(ROWS[25:]), "b.csv")
    return folder / "*.csv"


def parquet_glob(folder):
    pq.write_table(ARROW[:25], folder / "a.parquet", row_group_size=7)
    pq.write_table(ARROW[25:], folder / "b.parquet")
    return folder / "*.parquet"


def partitioned(folder):
    pq.write_to_dataset(ARROW, folder / "t", partition_cols=["split"])
    (folder / "t" / "_SUCCESS").touch()
    return folder / "t"


FILES = {
    "csv": lambda folder: saved(folder, as_csv(ROWS)),
    "gzip": lambda folder: saved(folder, gzip.compress(as_csv(ROWS)), "t.csv.gz"),
    "bzip2": lambda folder: saved(folder, bz2.compress(as_csv(ROWS)), "t.csv.bz2"),
    "xz": lambda folder: saved(folder, lzma.compress(as_csv(ROWS)), "t.csv.xz"),
    "zstd": lambda folder: saved(folder, pa.compress(as_csv(ROWS), "zstd", True), "t.csv.zst"),
    "zip": zipped,
    "csv glob": csv_glob,
    "parquet": lambda folder: written(pq.write_table, folder / "t.parquet"),
    "parquet glob": parquet_glob,
    "partitioned": partitioned,
    "feather": lambda folder: written(feather.write_feather, folder / "t.feather"),
    "workbook": lambda folder: workbook(folder / "t.xlsx", t=[NAMES, *map(dict.values, ROWS)]),
    "json lines": lambda folder: saved(folder, "\n".join(map(as_json, ROWS)), "t.jsonl"),
    "json": lambda folder: saved(folder, as_json(ROWS), "t.json"),
}
FRAMES = {
    "pandas": lambda: pd.DataFrame(ROWS),
    "pandas, nullable": lambda: pd.DataFrame(ROWS).convert_dtypes().astype({"city": "category"}),
    "pandas on arrow": lambda: ARROW.to_pandas(types_mapper=pd.ArrowDtype),
    "polars": lambda: pl.from_arrow(ARROW).cast({"city": pl.Categorical, "count": pl.Int128}),
    "polars, lazy": lambda: pl.from_arrow(ARROW).lazy(),
    "arrow": lambda: ARROW,
    "arrow batch": lambda: ARROW.to_batches()[0],
    "dict": ARROW.to_pydict,
}


def database(url):
    kinds = [sa.Numeric(10, 3), sa.Integer, sa.Text, sa.Boolean, sa.Date, sa.Integer, sa.Text]
    table = sa.Table("loans", sa.MetaData(), *map(sa.Column, NAMES, kinds, strict=True))
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
        table.create(connection)
        connection.execute(table.insert(), ROWS)
    # SQLite has no booleans.
    owner = "CASE WHEN owner THEN 'true' WHEN NOT owner THEN 'false' END AS owner"
    columns = ", ".join(NAMES).replace("owner", owner) if url.startswith("sqlite") else "*"
    return {"url": url, "query": f"SELECT {columns} FROM loans"}


def analysis(dataset, data=None):
    spec = {
        "dataset": {**dataset, "where": {"split": "train"}},
        "target": "y",
        "features": {"split": "ignore"},
        "tests": ["association"],
    }
    features = selectreport.analyze(spec, data=data).to_dict()["features"]
    return [{**feature, "type_reason": None} for feature in features]


@pytest.fixture(scope="module")
def from_arrow():
    return analysis({}, ARROW)


@pytest.mark.parametrize("name", [*FILES, *FRAMES, "sqlite", "postgresql"])
def test_every_source_gives_the_same_table_and_results(name, tmp_path, request, from_arrow):
    data, source = None, {}
    if name in FILES:
        source = {"path": FILES[name](tmp_path)}
    elif name in FRAMES:
        data = FRAMES[name]()
    elif name == "sqlite":
        source = database(f"sqlite:///{tmp_path / 'loans.db'}")
    else:
        source = database(request.getfixturevalue("postgres").render_as_string(False))
    features = {"split": "ignore"}
    assert contents(load(data, "y", features, **source)) == expected(ROWS)
    filtered = load(data, "y", features, where={"split": "train", "owner": True}, **source)
    wanted = expected([row for row in ROWS[10:] if row["owner"]])
    assert contents(filtered) == {**wanted, "owner": ("categorical", wanted["owner"][1])}
    assert analysis(source, data) == from_arrow


@pytest.mark.parametrize("name", FILES)
def test_given_data_replaces_the_specs_source(name, tmp_path):
    source = {"url": "sqlite:///absent.db", "query": "SELECT 1", "where": {"split": "train"}}
    dataset = load(str(FILES[name](tmp_path)), "y", {"split": "ignore"}, **source)
    assert contents(dataset) == expected(ROWS[10:])


@pytest.mark.parametrize("name", ["gzip", "xz", "zstd", "zip", "parquet", "feather", "json lines"])
def test_a_file_cut_short_is_an_error(name, tmp_path):
    path = FILES[name](tmp_path)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(DataError, match="cut short"):
        load(path)


def test_files_of_a_glob_must_have_the_same_columns(tmp_path):
    saved(tmp_path, "x,y\n1,0\n", "a.csv")
    saved(tmp_path, "z,y\n1,1\n", "b.csv")
    with pytest.raises(DataError, match=r"a.csv and b.csv do not have the same columns"):
        load(tmp_path / "*.csv")


def test_files_of_a_glob_may_differ_in_column_order_and_type(tmp_path):
    pq.write_table(pa.table({"x": [1, 2], "y": [0, 1]}), tmp_path / "a.parquet")
    pq.write_table(pa.table({"y": [1, 0], "x": [1.234, None]}), tmp_path / "b.parquet")
    for decimal in ".,":
        assert plain(load(tmp_path, decimal=decimal).column("x")) == [1, 2, 1.234, None]


@pytest.mark.parametrize("make", [dict, pa.table, pd.DataFrame])
def test_the_decimal_setting_leaves_stored_decimals_alone(make):
    table = make({"x": [Decimal("1.234"), Decimal("2.500"), Decimal(3)], "y": [0, 1, 0]})
    assert plain(load(table, decimal=",").column("x")) == [1.234, 2.5, 3]


def test_dtypes_of_a_frame():
    frame = pd.DataFrame(
        {
            "grade": pd.Categorical(["low", "high", "mid"], ["low", "mid", "high"], ordered=True),
            "code": pd.Categorical([10, 9, 200]),
            "wait": pd.to_timedelta([1, 2, 3], "min"),
            "noon": pd.date_range("1970-01-02 13:00", periods=3, tz="Europe/Paris"),
            "mixed": [1, "2", 3.5],
            "lists": [[1], [2], []],
            "y": [0, 1, 0],
        }
    )
    dataset = load(frame)
    assert contents(dataset) == {
        "grade": ("ordinal", ["low", "high", "mid"]),
        "code": ("categorical", ["10", "9", "200"]),
        "wait": ("numeric", [60, 120, 180]),
        "noon": ("datetime", [1.5, 2.5, 3.5]),
        "mixed": ("numeric", [1, 2, 3.5]),
        "y": ("binary", ["0", "1", "0"]),
    }
    assert list(dataset.column("grade").levels) == ["low", "mid", "high"]
    assert dataset.summary().not_considered[0].reason == "holds lists or records"


def test_a_frame_is_left_unchanged():
    frame = pd.DataFrame({"x": [1.0, -999, 2, 2], "y": [1.0, 2, 1, 2]})
    before = frame.copy()
    assert plain(load(frame, missing=-999).column("x")) == ["1", None, "2", "2"]
    assert frame.equals(before)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (pd.DataFrame([[1, 2, 1]], columns=[*"xyy"]), "has 2 columns named 'y'"),
        (np.zeros((3, 3)), "not a ndarray"),
        ({"x": 1, "y": 2}, "one value for every row"),
        ({"x": [1], "y": [0, 1]}, "one value for every row"),
    ],
)
def test_objects_that_are_not_tables(data, message):
    with pytest.raises(DataError, match=message):
        load(data)


def test_parquet_is_read_a_column_at_a_time(tmp_path, monkeypatch):
    path, asked, read = FILES["parquet"](tmp_path), [], pq.ParquetFile.read_row_group

    def watched(file, index, columns, **options):
        asked.append(columns)
        return read(file, index, columns, **options)

    monkeypatch.setattr(pq.ParquetFile, "read_row_group", watched)
    dataset = load(path)
    dataset.column("city")
    assert asked == [["y"], ["city"]]
    assert contents(pickle.loads(pickle.dumps(dataset))) == contents(dataset)


def test_threads_may_read_the_same_column(tmp_path):
    dataset = load(FILES["csv"](tmp_path))
    with ThreadPoolExecutor(4) as pool:
        columns = list(pool.map(dataset.column, ["city"] * 16))
    assert [plain(column) for column in columns] == [expected(ROWS)["city"][1]] * 16
