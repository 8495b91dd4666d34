"""Status 1 means the gate, and a report names only a commit that it can vouch for."""

import os
import subprocess
import sys

import pytest

from selectreport.results.provenance import last_commit
from tests.running import SPECS


def test_a_closed_pipe_loses_no_report_and_fails_no_check(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    for words in (["build", "--format", "json"], ["check"]):
        command = [sys.executable, "-m", "selectreport", *words, SPECS / "play_tennis.yaml"]
        assert subprocess.run(command, cwd=tmp_path, stdout=writer, stderr=writer).returncode == 0
    os.close(writer)
    assert (tmp_path / "reports/play_tennis.json").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="needs the C library")
@pytest.mark.parametrize(
    "crash", ["1 / 0", "bytearray(1 << 62)", "input()", "ctypes.CDLL(None).exit(1)"]
)
def test_no_crash_has_the_gate_s_status(crash):
    script = f"""
import ctypes
from selectreport.cli import commands
commands.app.command("crash")(lambda: {crash})
commands.main()
"""
    done = subprocess.run([sys.executable, "-c", script, "crash"], input=b"", capture_output=True)
    assert done.returncode == 3


def test_a_shallow_clone_names_no_wrong_commit(tmp_path):
    def git(*words):
        who = ["-c", "user.name=A", "-c", "user.email=a@example.org"]
        return subprocess.check_output(["git", *who, *words], cwd=tmp_path, text=True).strip()

    git("init", "-q")
    commits = {}
    for name in ("first", "spec.yaml", "later"):
        (tmp_path / name).touch()
        git("add", name)
        git("commit", "-qm", name)
        commits[name] = git("rev-parse", "HEAD")
    git("clone", "-q", "--depth=1", tmp_path.as_uri(), "shallow")
    assert last_commit([tmp_path / "shallow/spec.yaml"]) is None
    for name in ("first", "spec.yaml"):
        assert last_commit([tmp_path / name]).id == commits[name]
