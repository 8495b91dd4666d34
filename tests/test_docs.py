"""The manual stays true: its tables are current, its links lead somewhere, its examples run."""

import re
import shlex
import shutil

import pytest

from tests.doc_tables import DOCS, TABLES, current
from tests.public_data import ROOT
from tests.running import command
from tests.test_cli import loans

PAGES = [ROOT / "README.md", ROOT / "examples" / "README.md", *sorted(DOCS.glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", page.read_text("utf-8"))


@pytest.mark.parametrize("page", TABLES)
def test_the_reference_tables_are_current(page):
    assert (DOCS / page).read_text("utf-8") == current(page), "run `python -m tests.doc_tables`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("code", blocks(DOCS / "python.md", "python"), ids=["analyze", "selector"])
def test_the_python_examples_run(code, tmp_path, monkeypatch, capsys):
    for folder in ("specs", "examples/data"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    exec(code, {})
    assert "Sex" in (printed := capsys.readouterr().out) or "2 of 3 features" in printed


def test_the_workflow_s_commands_run(tmp_path):
    loans(tmp_path / "loans.csv")
    for line in "".join(blocks(DOCS / "workflow.md", "console")).splitlines():
        done = command(*shlex.split(line)[2:], cwd=tmp_path)
        assert done.returncode == 0, (line, done.stderr)
