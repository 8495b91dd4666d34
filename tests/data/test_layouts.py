"""Missing headers, rows of labels, aligned columns, repeated names and false totals."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from selectreport import DataError, SelectReportError
from selectreport.data import sources
from tests.data.reading import contents, load, plain, saved

ROWS = [(f"{n * 37 % 101 / 4:g}", "ab"[n % 3 > 0], "no" if n % 2 else "yes") for n in range(40)]
NAMES = ["x", "g", "y"]
TABLE = {
    "x": ("numeric", [float(row[0]) for row in ROWS]),
    "g": ("binary", [row[1] for row in ROWS]),
    "y": ("binary", [row[2] for row in ROWS]),
}


def text(rows, line="{},{},{}"):
    return "".join(line.format(*row) + "\n" for row in rows)


@pytest.mark.parametrize("line", ["{},{},{}", "{};{};{};", "{}\t{}\t{}", "{:>7}  {}\t{:4}"])
def test_a_file_without_a_header(tmp_path, line):
    path = saved(tmp_path, text(ROWS, line).encode("utf-8-sig"))
    assert contents(load(path, names=NAMES)) == TABLE
    with pytest.raises(DataError, match=r"dataset\.names"):
        load(path, target="yes")
    with pytest.raises(DataError, match="lists 5"):
        load(path, names=[*"abcde"])


def test_two_rising_numbers_are_no_header(tmp_path):
    path = saved(tmp_path, text([(1 + n % 3, 196.25 + n) for n in range(20)], "{},{}"))
    with pytest.raises(DataError, match="looks like data"):
        load(path, target="196.25")


def test_names_are_refused_where_the_data_have_their_own():
    with pytest.raises(SelectReportError, match="has its own names"):
        load({"a": [1, 2], "y": [0, 1]}, names=["x", "y"])


@pytest.mark.parametrize("header", [("0", "1", "2"), ("2019", "2020", "2021"), ("2", "7", "y")])
def test_numbers_may_be_names(tmp_path, header):
    path = saved(tmp_path, text([header, *((n, n * n % 9, n % 2) for n in range(30))]))
    assert list(load(path, target=header[2]).features) == list(header[:2])


def test_labels_under_the_header(tmp_path):
    labels = [("How much?", "Which group?", "Would you?"), ("{id:1}", "{id:2}", "{id:3}")]
    dataset = load(saved(tmp_path, text([NAMES, *labels, *ROWS])))
    assert contents(dataset) == TABLE
    assert dataset.notes == ("Skipped 2 rows of labels under the header.",)
    unusual = load(saved(tmp_path, text([NAMES, ("3", "c", "maybe"), *ROWS])))
    assert unusual.summary().rows == 41


@pytest.mark.parametrize("line", ["{:>8}  {:3} {:>4}", "{:8}{:3}{:5}"])
def test_columns_aligned_with_spaces(tmp_path, line):
    assert contents(load(saved(tmp_path, text([NAMES, *ROWS], line)))) == TABLE


def test_a_repeated_name_matters_only_if_it_is_used(tmp_path):
    path = saved(tmp_path, text([NAMES, *ROWS], "{0},{1},{1},{2}"))
    for features in ({"x": "numeric"}, {"g": "ignore"}):
        assert list(load(path, features=features).features) == ["x"]
    with pytest.raises(DataError, match=r"write 'g \(column 2\)' or"):
        load(path, features={"x": "numeric"}, group="g")
    assert load(path, group="g (column 3)").group.max() == 1


@pytest.mark.parametrize("source", ["csv", "spilled", "parquet", "arrow"])
def test_columns_of_one_name_are_each_a_candidate(tmp_path, monkeypatch, source):
    monkeypatch.setattr(sources, "fits_memory", lambda files: source != "spilled")
    data = pa.table([*zip(*ROWS, strict=True)], names=[*"aay"])
    if source == "parquet":
        pq.write_table(data, data := tmp_path / "t.parquet")
    elif source != "arrow":
        data = saved(tmp_path, text(["aay", *ROWS]))
    dataset = load(data)
    assert list(contents(dataset).values()) == list(TABLE.values())
    assert list(dataset.features) == ["a (column 1)", "a (column 2)"]
    assert "share a name ('a')" in dataset.notes[0]


def test_a_shared_name_is_not_confused_with_a_similar_one():
    rows = [(i, -i, i * i, i % 2) for i in range(9)]
    table = pa.table([*zip(*rows, strict=True)], names=[*"xxXy"])
    assert list(load(table, features={"x": "ignore"}).features) == ["X"]
    with pytest.raises(DataError, match=r"would be called 'x \(column 1\)'"):
        load(table.rename_columns(["x", "x", "x (column 1)", "y"]))


@pytest.mark.parametrize(
    "levels",
    [
        ["Subtotal"] * 20 + ["Total"] * 20,
        ["Subtotal", "Total"] * 20,
        ["Good"] * 39 + ["Average"],
        ["Partial"] * 39 + ["Total"],
    ],
)
def test_levels_named_like_totals(tmp_path, levels):
    rows = [(level, row[0], n % 2) for n, (level, row) in enumerate(zip(levels, ROWS, strict=True))]
    assert plain(load(saved(tmp_path, text([("g", "x", "y"), *rows]))).column("g")) == levels


@pytest.mark.parametrize(
    ("last", "rows"),
    [("Total,{sum:.0f},", 40), ("Mean,{mean:.1f},0.5", 40), ("Average,30.25,1", 41)],
)
def test_a_last_row_is_skipped_only_if_it_sums_up(tmp_path, last, rows):
    total = sum(TABLE["x"][1])
    body = text([("g", "x", "y"), *((g, x, n % 2) for n, (x, g, _) in enumerate(ROWS))])
    path = saved(tmp_path, body + last.format(sum=total, mean=total / 40))
    assert load(path).summary().rows == rows


@pytest.mark.parametrize("again", ["0,u,1\n", ""])
def test_a_first_row_of_rising_numbers_is_data_if_it_recurs(tmp_path, again):
    path = saved(tmp_path, "0,u,1\n" + f"2,u,0\n1,v,1\n{again}0,v,0\n" * 9)
    with pytest.raises(SelectReportError, match="looks like data"):
        load(path, target="1")
