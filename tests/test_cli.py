"""The command, as a team uses it."""

import json
import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import yaml

import selectreport
from tests.running import SPECS, command

QUICK = ("--format", "json")


def loans(path, seed=0, *, leak=False, signal="income"):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(400, 3)).round(3), columns=["income", "age", "rent"])
    frame["default"] = (frame[signal] + rng.normal(size=400) > 0).astype(int)
    if leak:
        frame["recovered"] = frame["default"] * rng.uniform(1, 9, 400).round(2)
    frame.to_csv(path, index=False)


@pytest.fixture
def project(tmp_path):
    loans(tmp_path / "loans.csv")
    (tmp_path / "loans.yaml").write_text("dataset: loans.csv\ntarget: default\n")
    return tmp_path


def git(folder, *words):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    settings = [*identity, "-c", "commit.gpgsign=false"]
    return subprocess.check_output(["git", *settings, *words], cwd=folder, text=True).strip()


def commit(folder):
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Change")
    return git(folder, "rev-parse", "HEAD")


def stored(folder, name="reports/loans.json"):
    return json.loads((folder / name).read_text())


def test_a_review_from_the_first_spec_to_a_passing_gate(tmp_path):
    def run(*words):
        return command(*words, cwd=tmp_path)

    git(tmp_path, "init", "-q")
    loans(tmp_path / "loans.csv")
    assert run("init", "loans.csv", "--target", "default").returncode == 0
    first = commit(tmp_path)
    assert run("build", "loans.yaml", *QUICK).returncode == 0
    commit(tmp_path)
    assert stored(tmp_path)["selected"] == ["income"]
    assert stored(tmp_path)["provenance"]["commit"]["id"] == first
    gate = ("check", "loans.yaml", "--against", "reports/loans.json")
    assert run(*gate).returncode == 0

    loans(tmp_path / "loans.csv", 1, leak=True, signal="rent")
    failed = run(*gate)
    assert failed.returncode == 1
    assert "recovered is flagged leakage" in failed.stdout and "income: keep" in failed.stdout

    run(
        "build",
        "loans.yaml",
        "--out",
        "new",
        "--against",
        "reports/loans.json",
        "--format",
        "html,json",
    )
    assert "Changes since the last review" in (tmp_path / "new/loans.html").read_text()
    why = run("diff", "reports/loans.json", "new/loans.json")
    assert why.returncode == 1 and why.stdout.startswith("Flipped decisions")
    assert "recovered: absent -> drop (held back" in why.stdout and "SHA-256" in why.stdout
    assert (
        "| income" in run("diff", "reports/loans.json", "new/loans.json", "--format", "md").stdout
    )

    spec = yaml.safe_load((tmp_path / "loans.yaml").read_text())
    spec["features"]["recovered"] = {"decision": "drop", "reason": "Known only after a default"}
    (tmp_path / "loans.yaml").write_text(yaml.safe_dump(spec))
    assert run(*gate).returncode == 1
    run("build", "loans.yaml", *QUICK)
    assert stored(tmp_path)["provenance"]["commit"]["modified"]
    assert run(*gate).returncode == 0


def test_the_commit_is_the_last_that_changed_the_spec_or_its_policy(project):
    git(project, "init", "-q")
    (project / "policy.yaml").write_text("decision: {alpha: 0.05}\n")
    (project / "loans.yaml").write_text(
        "extends: policy.yaml\ndataset: loans.csv\ntarget: default\n"
    )
    commit(project)
    (project / "policy.yaml").write_text("decision: {alpha: 0.01}\n")
    changed = commit(project)
    (project / "notes.txt").write_text("unrelated")
    commit(project)
    command("build", "loans.yaml", *QUICK, cwd=project)
    provenance = stored(project)["provenance"]
    assert (provenance["commit"]["id"], provenance["commit"]["modified"]) == (changed, False)
    assert provenance["date"] == git(project, "log", "-1", "--format=%cs")


def test_another_folder_and_thread_count_give_the_same_bytes(project, tmp_path_factory):
    other = tmp_path_factory.mktemp("elsewhere") / "copy"
    shutil.copytree(project, other)
    env = os.environ | {"SOURCE_DATE_EPOCH": "86400"}
    assert command("build", "loans.yaml", "--jobs", 1, cwd=project, env=env).returncode == 0
    command("build", other / "loans.yaml", "--out", other / "reports", env=env)
    for suffix in ("json", "html", "pdf"):
        first, second = (
            (folder / f"reports/loans.{suffix}").read_bytes() for folder in (project, other)
        )
        assert first == second and str(project).encode() not in first
    assert stored(project)["provenance"]["date"] == "1970-01-02"


def test_processes_give_a_wide_table_the_same_results(project):
    rng = np.random.default_rng(0)
    columns = {f"x{i}": rng.integers(4, size=60) for i in range(600)}
    columns |= {"text": rng.choice(list("abc"), 60), "default": rng.integers(2, size=60)}
    pd.DataFrame(columns).to_csv(project / "loans.csv", index=False)
    assert command("build", "loans.yaml", "--jobs", 2, *QUICK, cwd=project).stderr == ""
    assert stored(project) == selectreport.analyze(project / "loans.yaml", jobs=1).to_dict()


def test_a_plain_file_is_built_without_loading_pandas(project, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    loaded = command("build", "loans.yaml", *QUICK, cwd=project).stderr
    assert "pyarrow.lib" in loaded and "pandas.core" not in loaded


@pytest.mark.parametrize("suffix", ["dta", "parquet", "csv"])
def test_files_that_pandas_wrote_give_the_command_the_same_results(project, suffix):
    frame = pd.read_csv(project / "loans.csv").astype({"default": "category"})
    frame["day"] = pd.date_range("2020", periods=400, freq="31h").where(frame["age"] < 1)
    frame["town"] = pd.Categorical(np.where(frame["rent"] < 1, ["a", "b"] * 200, None))
    frame["late"] = frame.pop("default").cat.rename_categories(["no", "yes"])
    dataset = {"path": f"own.{suffix}"}
    if suffix == "csv":
        dataset["date_format"] = "%j of %Y"
        frame.to_csv(project / "own.csv", index=False, date_format="%j of %Y")
    elif suffix == "dta":
        frame.to_stata(project / "own.dta", write_index=False)
    else:
        frame.assign(day=frame["day"] + pd.Timedelta(1, "ns")).to_parquet(project / "own.parquet")
    (project / "loans.yaml").write_text(json.dumps({"dataset": dataset, "target": "late"}))
    assert command("build", "loans.yaml", *QUICK, cwd=project).stderr == ""
    expected = selectreport.analyze(project / "loans.yaml").to_dict()
    assert stored(project) == expected
    assert {f["name"]: f["type"] for f in expected["features"]}["day"] == "datetime"


def test_build_prints_plain_decisions_and_paths(project):
    done = command("build", "loans.yaml", *QUICK, cwd=project)
    assert done.stderr == "" and "\x1b" not in done.stdout
    assert "1 of 3 features kept" in done.stdout and "reports/loans.json" in done.stdout
    for quiet in (("-q", "build"), ("build", "--quiet")):
        assert command(*quiet, "loans.yaml", *QUICK, cwd=project).stdout == ""


def test_names_stay_text_in_the_terminal(project):
    frame = pd.read_csv(project / "loans.csv")
    frame.rename(columns={"age": "[red]a\x1b[2Jb"}).to_csv(project / "loans.csv", index=False)
    assert "[red]a\\x1b[2Jb" in command("plan", "loans.yaml", cwd=project).stdout


def test_plan_gives_each_test_and_its_reason():
    lines = command("plan", SPECS / "titanic.yaml").stdout.splitlines()
    fare = next(line for line in lines if line.startswith("Fare"))
    assert "mann_whitney" in fare and "skewness 4.78" in fare and fare.endswith("so ranks.")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["build", "absent.yaml"], "absent.yaml"),
        (["build", "loans.yaml", "sub/loans.yaml"], "both write"),
        (["build", "loans.yaml", "--format", "docx"], "docx"),
        (["build", "loans.yaml", "--out", "loans.csv"], "is a file"),
        (["build", "loans.yaml", "--out", ".", "--format", "csv"], "would overwrite"),
        (["check", "loans.yaml", "--against", "loans.csv"], "not JSON"),
        (["diff", "a.json", "b.json"], "Cannot read"),
    ],
)
def test_bad_usage_exits_with_2_and_loses_nothing(project, words, cause):
    before = {path: path.read_bytes() for path in project.iterdir()}
    done = command(*words, cwd=project)
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert cause in done.stderr
    assert {path: path.read_bytes() for path in project.iterdir()} == before


def test_a_bad_second_spec_leaves_the_first_one_s_reports(project):
    (project / "bad.yaml").write_text("dataset: loans.csv\ntaget: default\n")
    done = command("build", "loans.yaml", "bad.yaml", *QUICK, cwd=project)
    assert done.returncode == 2 and "bad.yaml:2" in done.stderr
    assert not (project / "reports").exists()


def test_version_and_schemas():
    assert command("--version").stdout.startswith("selectreport ")
    assert "target" in json.loads(command("schema").stdout)["properties"]
    assert "selected" in json.loads(command("schema", "--results").stdout)["properties"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_shows_progress_and_ctrl_c_stops_cleanly(project):
    (project / "loans.yaml").write_text(
        "dataset: loans.csv\ntarget: default\ntests: [association, probes: {count: 1000}]\n"
    )
    screen, terminal = os.openpty()
    words = [sys.executable, "-m", "selectreport", "build", "loans.yaml"]
    env = os.environ | {"TERM": "xterm"}
    process = subprocess.Popen(
        words,
        cwd=project,
        stderr=terminal,
        env=env,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    os.close(terminal)
    shown = b""
    while b"Testing" not in shown:
        shown += os.read(screen, 4096)
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 130
    assert b"Traceback" not in os.read(screen, 65536)
    assert not (project / "reports").exists()
    os.close(screen)
