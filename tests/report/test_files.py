"""Writing reports: all or nothing, and never over an input."""

import errno
import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from selectreport import SetupError, SpecError
from selectreport.report import check_outputs, render, write_reports

FORMATS = ["html", "json", "md", "csv"]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_each_format_is_written_with_ordinary_permissions(small, tmp_path):
    paths = write_reports(small, tmp_path / "new" / "out", "v1.2", [*FORMATS, "html"])
    assert [path.name for path in paths] == [f"v1.2.{format}" for format in FORMATS]
    assert contents(paths[0].parent) == {f"v1.2.{f}": render(small, f) for f in FORMATS}
    (tmp_path / "ordinary").touch()
    assert {path.stat().st_mode for path in paths} == {(tmp_path / "ordinary").stat().st_mode}


def test_a_report_that_was_made_private_stays_private(small, tmp_path):
    (path,) = write_reports(small, tmp_path, "r", ["md"])
    path.chmod(0o600)
    write_reports(small, tmp_path, "r", ["md"])
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@pytest.mark.parametrize("method", ["write_bytes", "replace"])
@pytest.mark.parametrize(
    ("failure", "raised"),
    [
        (OSError(errno.ENOSPC, "No space left"), SetupError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_failure_part_way_leaves_the_earlier_reports(
    small, tmp_path, monkeypatch, method, failure, raised
):
    for name in ("r.html", "r.md"):
        (tmp_path / name).write_text("earlier")
    before, real, calls = contents(tmp_path), getattr(Path, method), []

    def fail_third(*args):
        calls.append(args)
        if len(calls) == 3:
            raise failure
        return real(*args)

    monkeypatch.setattr(Path, method, fail_third)
    with pytest.raises(raised):
        write_reports(small, tmp_path, "r", FORMATS)
    assert contents(tmp_path) == before


def test_an_output_folder_that_is_a_file_is_explained(small, tmp_path):
    (tmp_path / "out").touch()
    with pytest.raises(SetupError, match="--out"):
        write_reports(small, tmp_path / "out", "r", ["md"])


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_an_input_is_never_overwritten(small, tmp_path, link):
    data = tmp_path / ("data.csv" if link else "r.csv")
    data.write_text("a,y")
    if link:
        link(data, tmp_path / "r.csv")
    with pytest.raises(SpecError, match="would overwrite"):
        write_reports(small, tmp_path, "r", FORMATS, protect=iter([data]))
    assert data.read_text() == "a,y"
    assert check_outputs(tmp_path, "r", ["html"], [data]) == [tmp_path / "r.html"]


def test_an_unknown_format_is_refused(tmp_path):
    with pytest.raises(SpecError, match=r"'docx'.*html, pdf"):
        check_outputs(tmp_path, "r", ["docx"], [])


def test_without_pango_the_other_formats_are_written(small, tmp_path, monkeypatch, capsys):
    (tmp_path / "weasyprint.py").write_text("print('noise')\nraise OSError('no libpango')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "weasyprint", raising=False)
    out = tmp_path / "out"
    out.mkdir()
    (out / "r.pdf").write_text("earlier")
    with pytest.raises(SetupError, match=r"(?s)Install it with: .*pango.*r\.pdf .* out of date"):
        write_reports(small, out, "r", ["html", "pdf", "json"])
    assert sorted(contents(out)) == ["r.html", "r.json", "r.pdf"]
    assert capsys.readouterr() == ("", "")


def test_the_report_stage_imports_no_heavy_library():
    code = "import sys, selectreport.report; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"weasyprint", "pandas", "scipy", "numpy"} & set(loaded.stdout.split())
