"""The second process, which prints the PDF."""

import math
import os

import pytest

from selectreport import SetupError
from selectreport.report import render, write_reports
from selectreport.report.aside import ProcessEnded, aside
from selectreport.report.pdf import printing_aside


def test_it_prints_the_same_bytes_and_the_paths_keep_their_order(small, tmp_path):
    with printing_aside():
        paths = write_reports(small, tmp_path, "r", ["pdf", "json"])
    assert [path.read_bytes() for path in paths] == [render(small, "pdf"), render(small, "json")]


def test_each_request_gets_its_own_answer_or_error():
    with aside(math.sqrt, int) as start:
        start(4)
        assert start(9)() == 3
        with pytest.raises(ValueError):
            start(-1)()
        start(-1)
        assert start(16)() == 4


def test_a_process_that_ends_is_reported():
    with aside(os._exit, int) as start:
        for _ in range(2):
            wait = start(0)
            with pytest.raises(ProcessEnded):
                wait()


def test_what_python_prints_at_its_start_is_no_answer(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("print('Loaded', end='')")
    monkeypatch.syspath_prepend(tmp_path)
    with aside(math.sqrt, int) as start:
        assert start(9)() == 3


def test_a_crash_in_weasyprint_costs_only_the_pdf(small, tmp_path, monkeypatch):
    (tmp_path / "weasyprint.py").write_text("import os; os._exit(1)")
    monkeypatch.syspath_prepend(tmp_path)
    with printing_aside(), pytest.raises(SetupError, match="--format html,json"):
        write_reports(small, tmp_path, "r", ["pdf", "json"])
    assert (tmp_path / "r.json").exists()
