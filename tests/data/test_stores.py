"""Tables in many files, other programs' formats, and hashes of what was read."""

import datetime as dt
import os
import pickle

import deltalake
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from selectreport import DataError, SpecError
from selectreport.data import load_inputs
from tests.data.reading import load, plain, saved

FRAME = pd.DataFrame({"x": [1.5, 2.5, 4, 8], "y": [0, 1, 0, 1]})


def parts(folder, *columns):
    for index, column in enumerate(columns):
        frame = pd.DataFrame({"x": column, "y": [n % 2 for n in range(len(column))]})
        frame.to_parquet(folder / f"{index}.parquet")
    return load(folder).column("x")


def test_a_file_replaced_after_reading_is_refused(tmp_path):
    path = saved(tmp_path, "x,y\n1,0\n2,1\n")
    dataset, before = load(path), path.stat()
    saved(tmp_path, "x,y\n3,0\n4,1\n", "new.csv").replace(path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(DataError, match="changed while it was being read"):
        dataset.summary()


def test_a_worker_takes_a_copy_of_the_file_but_no_other(tmp_path):
    path, other = tmp_path / "t.parquet", tmp_path / "other"
    FRAME.to_parquet(path, compression=None)
    sent, size = pickle.dumps(load(path)), path.stat().st_size
    saved(tmp_path, path.read_bytes(), "other").replace(path)
    assert plain(pickle.loads(sent).column("x")) == [1.5, 2.5, 4, 8]
    FRAME.assign(x=[2.5, 1.5, 4, 8]).to_parquet(other, compression=None)
    assert other.replace(path).stat().st_size == size
    with pytest.raises(DataError, match="differs from the file"):
        pickle.loads(sent).column("x")


def test_a_delta_table_is_its_current_version(tmp_path):
    frame = FRAME.assign(part=["a b", "a b", "c%", "c%"])
    deltalake.write_deltalake(tmp_path, frame, partition_by=["part"])
    first = load(tmp_path).summary().sha256
    deltalake.DeltaTable(tmp_path).delete("x > 5")
    dataset = load(tmp_path)
    assert sorted(plain(dataset.column("x"))) == [1.5, 2.5, 4]
    assert first != dataset.summary().sha256 == load(tmp_path).summary().sha256
    with pytest.raises(DataError, match="a Delta table"):
        load(tmp_path / "*/*.parquet")


def test_iceberg_is_refused_by_name(tmp_path):
    for name in ("data", "metadata"):
        (tmp_path / name).mkdir()
    FRAME.to_parquet(tmp_path / "data/0.parquet")
    saved(tmp_path, "{}", "metadata/v1.metadata.json")
    for path in (tmp_path, tmp_path / "data"):
        with pytest.raises(DataError, match="Iceberg"):
            load(path)


def test_linked_partitions_are_read_once(tmp_path):
    table = tmp_path / "table"
    for folder in (table / "p=a", tmp_path / "elsewhere"):
        folder.mkdir(parents=True)
        FRAME.to_parquet(folder / "0.parquet")
    (table / "p=b").symlink_to(tmp_path / "elsewhere")
    (table / "loop").symlink_to(table)
    assert plain(load(table).column("p")) == [*"aaaabbbb"]
    (table / "p=c").symlink_to(table / "p=a")
    with pytest.raises(DataError, match="count twice"):
        load(table)


@pytest.mark.parametrize("path", ["a[1]", "a[1]/*.csv", "a[1]/?.csv", "a[1]/t.csv"])
def test_brackets_in_a_folder_s_name(tmp_path, path):
    (tmp_path / "b[2]/a[1]").mkdir(parents=True)
    FRAME.to_csv(tmp_path / "b[2]/a[1]/t.csv", index=False)
    spec = saved(tmp_path / "b[2]", f"dataset: '{path}'\ntarget: y", "spec.yaml")
    assert load_inputs(spec)[1].summary().rows == 4


def test_json_parts_may_be_empty_short_or_without_a_key(tmp_path):
    saved(tmp_path, '{"y": 0}\n', "0.json")
    saved(tmp_path, "", "1.json")
    saved(tmp_path, '{"x": 1, "y": 1}\n{"x": 2, "y": 0}\n{"x": 4, "y": 0}\n', "2.json")
    dataset = load(tmp_path)
    assert plain(dataset.column("x")) == [None, 1, 2, 4]
    assert "Skipped 1 empty file." in dataset.notes


def test_categories_that_overflow_across_files(tmp_path):
    shops = [[f"shop {n}" for n in range(first, first + 100)] * 5 for first in (0, 90)]
    assert plain(parts(tmp_path, *map(pd.Categorical, shops))) == shops[0] + shops[1]


@pytest.mark.parametrize(
    ("second", "kind", "levels"),
    [
        (["low", "mid", "high"], "ordinal", ["low", "mid", "high"]),
        (["low", "mid"], "categorical", ["high", "low", "mid"]),
        (["high", "mid", "low"], "categorical", ["high", "low", "mid"]),
    ],
)
def test_ordered_categories_keep_only_an_order_that_the_files_settle(
    tmp_path, second, kind, levels
):
    column = parts(tmp_path, *(pd.Categorical(c, c, True) for c in (["low", "high"], second)))
    assert (column.type, list(column.levels)) == (kind, levels)
    assert plain(column) == ["low", "high", *second]


def test_booleans_beside_numbers_and_nulls(tmp_path):
    column = parts(tmp_path, [True, False], [0, 1], [None, None])
    assert plain(column) == ["1", "0", "0", "1", None, None]


def test_far_dates_from_spark(tmp_path):
    ends = [dt.datetime(9999, 12, 31), dt.datetime(1970, 1, 2), dt.datetime(1970, 1, 3)]
    table, path = pa.table({"x": ends, "y": [0, 1, 0]}), tmp_path / "t.parquet"
    pq.write_table(table, path, use_deprecated_int96_timestamps=True, store_schema=False)
    assert plain(load(path).column("x")) == [(ends[0] - dt.datetime(1970, 1, 1)).days, 1, 2]


@pytest.mark.parametrize("name", [None, "customer", "__null_dask_index__"])
def test_a_stored_index_is_no_candidate(tmp_path, name):
    FRAME.set_axis(pd.Index([7, 3, 3, 9], name=name)).to_parquet(tmp_path / "t.parquet")
    assert list(load(tmp_path / "t.parquet").features) == ["x"]


@pytest.mark.parametrize("suffix", ["dta", "sav", "zsav", "por", "xport"])
def test_stata_spss_and_sas(tmp_path, suffix):
    path = tmp_path / f"t.{suffix.replace('xport', 'xpt')}"
    labels = {"y": {0: "no", 1: "yes"}, "x": {8: "refused"}}
    options = {} if suffix in ("xport", "por") else {"variable_value_labels": labels}
    packing = {"compress": True} if suffix == "zsav" else {}
    getattr(pyreadstat, f"write_{suffix.removeprefix('z')}")(FRAME, path, **options, **packing)
    dataset = load(path)
    assert plain(dataset.column(*dataset.features)) == [1.5, 2.5, 4, 8]
    assert plain(dataset.target) == (["no", "yes"] if options else ["0", "1"]) * 2
    with pytest.raises(DataError, match="cannot be read"):
        load(saved(tmp_path, path.read_bytes()[:90], path.name))


@pytest.mark.parametrize(("suffix", "key"), [("sav", "sat"), ("dta", "SAT"), ("sav", "s*")])
def test_codes_are_matched_though_they_have_labels(tmp_path, suffix, key):
    frame = pd.DataFrame({"sat": [1, 2, 98, 7, 1], "y": [0, 1, 0, 1, -9]})
    labels = {"sat": {1: "low", 2: "high", 7: "?!", 98: "dk"}, "y": {0: "no", 1: "yes", -9: "out"}}
    path = tmp_path / f"t.{suffix}"
    getattr(pyreadstat, f"write_{suffix}")(frame, path, variable_value_labels=labels)
    dataset = load(path, features={key: {"missing": [7], "special": {98: "unsure"}}}, missing=[-9])
    assert plain(dataset.target) == ["no", "yes"] * 2
    assert plain(dataset.column("sat")) == ["low", "high", "98", None]
    assert dataset.column("sat").special.tolist() == [0, 0, 1, 0]


def test_names_are_refused_where_the_source_has_its_own(tmp_path):
    FRAME.to_parquet(tmp_path / "t.parquet")
    for source in (tmp_path / "t.parquet", tmp_path, FRAME):
        with pytest.raises(SpecError, match="has its own names"):
            load(source, names=["y", "x"])
