"""Markdown, CSV, JSON and the notebook fragment."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from selectreport.report import changes_markdown, notebook_html, render
from selectreport.report.escaping import spreadsheet_text, visible
from selectreport.results import Change, Changes, ResultsFile
from tests.report.reading import AWKWARD_NAMES, parse, words

seeded = settings(derandomize=True, max_examples=80, deadline=None, database=None)
texts = st.text(st.sampled_from("\\`*_[]()<>|~&#!-+=@.:;1a é年\n\t\x1b\u202e"), min_size=1)


def shown(markdown):
    return parse(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown))


def csv_rows(results):
    return list(csv.DictReader(io.StringIO(render(results, "csv").decode("utf-8-sig"))))


@seeded
@given(texts)
def test_any_name_stays_text_in_a_markdown_table(name):
    change = Change(subject=name, before="keep", after="drop", why=name)
    cells = list(shown(changes_markdown(Changes(flipped=[change]))).iter("td"))
    expected = " ".join(visible(name).split())
    assert [cell.text or "" for cell in cells] == [expected, "keep", "drop", expected]
    assert not any(len(cell) for cell in cells)


@seeded
@given(texts)
def test_no_spreadsheet_cell_starts_a_formula(text):
    cell = spreadsheet_text(text)
    assert not cell.lstrip().startswith(("=", "+", "-", "@"))
    assert cell.endswith(visible(text))


def test_a_diff_leads_with_decisions_and_features():
    row = [Change(subject="a", before="1", after="2")]
    changes = Changes(evidence=row * 70, settings=row, removed=row, added=row, flipped=row * 70)
    page = shown(changes_markdown(changes))
    assert [heading.text for heading in page.iter("h3")] == [
        "Flipped decisions (70)",
        "Features added (1)",
        "Features removed (1)",
        "Settings (1)",
        "Evidence (70)",
    ]
    assert [len(body) for body in page.iter("tbody")] == [70, 1, 1, 1, 60]
    assert "And 10 more." in words(page)
    assert "Nothing changed." in changes_markdown(Changes())


def test_the_markdown_summary_has_each_name_as_typed(awkward):
    page = shown(render(awkward, "md").decode())
    assert page.find(".//h1").text == awkward.report.title
    assert {row[1].text for row in page.find(".//tbody")} == {*AWKWARD_NAMES, "level"}


def test_the_csv_is_the_decision_table(titanic):
    rows = csv_rows(titanic)
    assert [row["name"] for row in rows if row["decision"] == "keep"] == titanic.selected
    sex = next(row for row in rows if row["name"] == "Sex")
    assert (sex["test"], sex["df"]) == ("chi_square", "1")
    assert float(sex["statistic"]) == pytest.approx(263.0506, abs=1e-4)


def test_the_csv_disarms_formulas_but_not_negative_numbers(awkward):
    rows = csv_rows(awkward)
    assert "'=1+1" in [row["name"] for row in rows]
    assert all(float(row["log10_p"]) < 0 for row in rows)


def test_the_json_alone_gives_the_same_report(titanic):
    loaded = ResultsFile.model_validate_json(render(titanic, "json"))
    assert render(loaded, "html") == render(titanic, "html")


def test_the_notebook_fragment_lists_features_and_styles_only_itself(awkward):
    fragment = parse(notebook_html(awkward))
    assert {row[1].text for row in fragment.find(".//tbody")} == {*AWKWARD_NAMES, "level"}
    rules = fragment.find(".//style").text.strip().splitlines()
    assert all(rule.startswith(".selectreport ") for rule in rules)
