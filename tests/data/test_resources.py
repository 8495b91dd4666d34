"""Limits, memory and imports, each in a process of its own."""

import subprocess
import sys

import numpy as np
import openpyxl
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from tests.data.reading import saved

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from selectreport import SelectReportError
from selectreport.data import load_inputs
"""
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")


def printed(script, *arguments):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_reading_text_and_parquet_imports_no_other_reader(tmp_path):
    rows = [
        f'{n},{n % 3}.5,"$1,{n:03}",{"abé"[n % 3]},name {n},2024-01-{n % 28 + 1:02},'
        f"{n % 28 + 1}/01/2024 10:00,{n % 2 == 0},{n % 4 or 'NA'},{n % 2}\n"
        for n in range(40)
    ]
    text = "id,x,money,code,name,iso,at,flag,gaps,y\n" + "".join(rows)
    csv = saved(tmp_path, text)
    pq.write_table(pyarrow.csv.read_csv(csv), tmp_path / "t.parquet")
    messy = saved(tmp_path, f"Title\n{text}\nTotal,780,,,,,,,,20\n".encode("cp1252"), "messy.csv")
    script = """
import sys
from selectreport.data import load_inputs
for path in sys.argv[1:]:
    settings = {"where": {"code": ["a", "b"]}, "missing": [-9], "group": "gaps", "time": "iso"}
    for spec in ({}, {"dataset": settings, "features": {"x": "ordinal", "id": "categorical"}}):
        dataset = load_inputs({"target": "y", **spec}, path)[1]
        print(len([*map(dataset.column, dataset.features)]), dataset.summary().rows)
print(sorted({"sqlalchemy", "python_calamine"} & set(sys.modules)))
"""
    assert printed(script, csv, messy, tmp_path / "t.parquet") == [*["9 40", "2 40"] * 3, "[]"]


@linux
def test_a_large_file_goes_through_disk_under_a_memory_cap(tmp_path):
    header = ",".join(f"x{n}" for n in range(19)) + ",y\n"
    pair = "".join(f"{value:.6f}," * 19 + f"{y}\n" for y, value in enumerate([0.25, 1.5]))
    path = saved(tmp_path, header + pair * 200_000 + "2.125," * 19 + "1\n")
    script = """
dataset = load_inputs({"target": "y"}, sys.argv[1])[1]
sums = {float(dataset.column(name).values.sum()) for name in dataset.features}
print(dataset.rows.table.in_memory, sums)
"""
    assert printed(CAPPED + script, path) == [f"False {{{1.75 * 200_000 + 2.125}}}"]


@linux
def test_running_out_of_memory_is_not_the_gate_s_status(tmp_path):
    flags = pyarrow.array(np.arange(10**7) % 2 == 0)
    rows = pyarrow.table({"x": flags, "y": flags})
    pq.write_table(pyarrow.concat_tables([rows] * 15), tmp_path / "t.parquet")
    spec = saved(tmp_path, "dataset: t.parquet\ntarget: y", "t.yaml")
    script = CAPPED + "from selectreport.cli.commands import main\nmain()"
    done = subprocess.run([sys.executable, "-c", script, "check", spec], capture_output=True)
    assert done.returncode == 3 and b"memory" in done.stderr


@linux
def test_input_past_a_limit_is_refused_under_a_cap(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1000000"] = "y", 1
    book.save(tmp_path / "far.xlsx")
    saved(tmp_path, ",".join(f"c{n}" for n in range(100_001)) + "\n", "wide.csv")
    saved(tmp_path, "y" * (17 << 20), "line.csv")
    aliases = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(15))
    specs = {
        "a0: &a0 [x]\n" + aliases: "500,000 values",
        "features: &f {<<: *f}": "contains itself",
        "a: " + "[" * 100_000: "nest 20 deep",
        "# " + "x" * 5_000_000: "at most 5 MB",
        "extends: 4.yaml": "goes in a circle",
        "dataset: wide.csv\ntarget: y": "the limit is 25,000",
        "dataset: line.csv\ntarget: y": "a line of over 16 MB",
        "dataset: far.xlsx\ntarget: y": "reaches to cell XFD1000000",
    }
    paths = [saved(tmp_path, text, f"{index}.yaml") for index, text in enumerate(specs)]
    script = """
for path in sys.argv[1:]:
    try:
        load_inputs(path)
    except SelectReportError as error:
        print(error)
"""
    for line, message in zip(printed(CAPPED + script, *paths), specs.values(), strict=True):
        assert message in line
