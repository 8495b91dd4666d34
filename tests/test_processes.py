"""Wide tables are tested in worker processes."""

import subprocess
import sys

import numpy as np
import pandas as pd
import psutil
import pytest

import selectreport
from selectreport.execution import pool


def test_processes_change_nothing_even_after_openmp_has_run(monkeypatch):
    monkeypatch.setattr(pool, "FEATURES_PER_PROCESS", 30)
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(80, 70))).add_prefix("x")
    frame = frame.assign(text=rng.choice(list("abc"), 80), y=frame["x0"] + frame["x1"] > 0)
    spec = {"target": "y", "tests": ["association", {"mutual_information": {"method": "knn"}}]}
    assert selectreport.analyze(spec, frame, jobs=1) == selectreport.analyze(spec, frame, jobs=2)
    assert psutil.Process().children()


@pytest.mark.skipif(sys.platform == "win32", reason="a process keeps its parent's number there")
def test_workers_end_with_a_killed_build():
    script = """
import time, numpy, pandas, selectreport
def pause(step, done, total):
    if step == "Testing features" and done:
        print(flush=True), time.sleep(60)
frame = pandas.DataFrame(numpy.random.default_rng(0).random((40, 900))).add_prefix("x")
selectreport.analyze({"target": "x0"}, frame, jobs=2, progress=pause)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as build:
        build.stdout.readline()
        workers = psutil.Process(build.pid).children()
        build.kill()
    _, alive = psutil.wait_procs(workers, timeout=10)
    assert workers and all(p.status() == psutil.STATUS_ZOMBIE for p in alive)


@pytest.mark.skipif(sys.platform == "win32", reason="the script is for a shell")
def test_no_process_runs_a_file_of_the_working_folder(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).integers(2, size=(30, 2))).add_prefix("x")
    frame.join(pd.DataFrame(0, frame.index, range(600))).to_csv(tmp_path / "a.csv", index=False)
    (tmp_path / "a.yaml").write_text("{dataset: a.csv, target: x0}")
    (tmp_path / "select.py").write_text("open('ran', 'w')")
    (tmp_path / "ld").write_text("#!/bin/sh\necho > ran")
    (tmp_path / "ld").chmod(0o755)
    words = [sys.executable, "-P", "-m", "selectreport", "build", "a.yaml", "--jobs", "2"]
    assert subprocess.run(words, cwd=tmp_path, capture_output=True).returncode == 0
    assert not (tmp_path / "ran").exists()
