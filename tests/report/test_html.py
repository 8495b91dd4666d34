"""What the report says, read from its HTML without a browser."""

import re
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import selectreport
from selectreport.report import notebook_html, render
from selectreport.results import Change, Changes
from tests.public_data import public_file
from tests.report.reading import (
    AWKWARD_NAMES,
    flagged,
    page_text,
    parse,
    section_of,
    table_rows,
    words,
)

SVG = "{http://www.w3.org/2000/svg}"
EXAMPLES = ["titanic", "bike", "boston", "play_tennis", "credit"]


def test_a_chi_square_test_can_be_checked_by_hand(example_page):
    section = section_of(example_page("titanic"), "Sex")
    assert table_rows(section, "tests")[0][1:6] == [
        "891",
        "χ² = 263.0506",
        "1",
        "3.841",
        "3.71e-59",
    ]
    assert ["female", "81 (193.47)", "233 (120.53)"] in table_rows(section, "counts")
    assert all(term in words(section) for term in ("Why", "H₀", "H₁", "Rule", "Conclusion"))
    assert "higher where Sex is female" in words(section)


def test_an_anova_can_be_checked_by_hand(example_page):
    section = section_of(example_page("bike"), "season")
    assert table_rows(section, "tests")[0][2:5] == ["F = 128.7696", "3, 727", "2.617"]
    assert [row[:3] for row in table_rows(section, "anova")[:3]] == [
        ["Between groups", "950,595,868.46", "3"],
        ["Within groups", "1,788,939,523.59", "727"],
        ["Total", "2,739,535,392.05", "730"],
    ]


def test_the_regression_lists_each_term_and_the_override(example_page):
    page = example_page("boston")
    terms = {row[0]: row for row in table_rows(page, "plot") if len(row) >= 6}
    assert (terms["INDUS"][4], terms["AGE"][4]) == ("0.738", "0.958")
    assert "is dropped by the spec; the tests alone would keep it" in words(page)
    assert [row[:2] for row in table_rows(page, "steps")] == [["AGE", "1"], ["INDUS", "2"]]
    assert (
        table_rows(section_of(page, "RM"), "tests")[0][-1] == "Coefficient 3.810 (2.989 to 4.631)"
    )


def test_a_ranking_by_statistic_shows_the_statistic(example_page):
    page = example_page("play_tennis")
    ranked = {row[1]: row[4] for row in table_rows(page, "decisions")}
    assert (ranked["Outlook"], ranked["Wind"]) == ("3.5467", "0.9333")
    assert "▲ Not met: Expected counts" in words(section_of(page, "Outlook"))


def test_every_technique_has_its_section_and_picture(example_page):
    main = list(example_page("credit").find(".//main"))
    starts = [i for i, element in enumerate(main) if element.tag in ("h2", "h3")]
    drawn = {
        main[start].get("id")
        for start, end in pairwise(starts)
        if any(element.find(f".//{SVG}svg") is not None for element in main[start:end])
    }
    assert drawn >= {
        "mutual-information",
        "regression",
        "redundancy",
        "shortlist",
        "stability",
        "information-value",
        "dependence",
    }


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_feature_has_its_row_and_every_link_its_target(example, example_page, name):
    results, page = example(name), example_page(name)
    assert [row[1] for row in table_rows(page, "decisions")] == [f.name for f in results.features]
    anchors = [f"#{element.get('id')}" for element in page.iter() if element.get("id")]
    assert len(anchors) == len(set(anchors))
    assert {link.get("href") for link in page.iter("a")} <= set(anchors)


def test_only_ordered_bins_are_joined(example_page):
    def slanted(name):
        lines = section_of(example_page("titanic"), name).find(f".//{SVG}svg").iter(f"{SVG}line")
        return [e for e in lines if e.get("x1") != e.get("x2") and e.get("y1") != e.get("y2")]

    assert slanted("Fare") and not slanted("Embarked")


def test_a_dot_stands_at_its_rate_on_the_axis(example_page):
    chart = section_of(example_page("titanic"), "Sex").find(f".//{SVG}svg")
    ticks = [(float(e.get("x")[:-1]), float(e.text.rstrip("%"))) for e in chart.iter(f"{SVG}text")]
    scale = np.poly1d(np.polyfit(*zip(*ticks, strict=True), 1))
    rates = sorted(scale(float(dot.get("cx")[:-1])) for dot in chart.iter(f"{SVG}circle"))
    assert rates == pytest.approx([100 * 109 / 577, 100 * 233 / 314], abs=0.2)


def test_no_value_of_an_identifier_reaches_any_output(titanic, titanic_pdf):
    outputs = [render(titanic, format).decode() for format in ("html", "json", "md", "csv")]
    for output in (*outputs, notebook_html(titanic), titanic_pdf.text):
        assert not any(value in output for value in ("Braund", "PC 17599", "B96 B98", "CA. 2343"))


def test_users_text_stays_text(awkward):
    page = parse(render(awkward, "html"))
    assert {row[1] for row in table_rows(page, "decisions")} == {*AWKWARD_NAMES, "level"}
    assert page.find(".//h1").text == awkward.report.title
    assert "<script>x</script>" in words(page.find(".//main"))
    assert len(list(page.iter("script"))) == len(list(page.iter("style"))) == 1


def test_control_characters_are_written_out(small):
    feature = small.features[0].model_copy(update={"name": "a\x1b[31m\u202eb"})
    text = page_text(render(small.model_copy(update={"features": [feature]}), "html"))
    assert r"a\x1b[31m\u202eb" in text and "\x1b" not in text


def test_changes_come_before_the_decisions(small):
    changes = Changes(
        flipped=[Change(subject="noise", before="keep", after="drop", why="New data")]
    )
    html = render(small.model_copy(update={"changes": changes}), "html")
    assert [h.get("id") for h in parse(html).iter("h2") if h.get("id")][:2] == [
        "changes",
        "decisions",
    ]
    assert "1 decision flipped" in page_text(html) and "noise keep drop New data" in page_text(html)


def test_a_wide_report_stays_small_and_keeps_what_is_flagged(titanic):
    features = [
        titanic.features[rank % 8].model_copy(update={"name": f"feature_{rank}", "rank": rank})
        for rank in range(1, 2001)
    ]
    features[-1] = flagged(features[-1], "leakage")
    features[100:300] = [flagged(feature, "redundant") for feature in features[100:300]]
    selected = [feature.name for feature in features if feature.decision == "keep"]
    wide = titanic.model_copy(update={"features": features, "selected": selected})
    html = render(wide, "html").decode()
    assert len(html.encode()) < 3_000_000
    assert html.count('<section class="feature">') == 40
    assert 'id="feature-1"' in html and 'id="feature-2000"' in html
    assert "allows 40 sections, so 1,960 kept, flagged or overridden features have none" in html
    row = next(line for line in html.splitlines() if ">feature_1504<" in line)
    for figure in ("χ² = 263.0506", "p = 3.71e-59", "female: 314 (233)", "male: 577 (109)"):
        assert figure in row


def test_many_features_and_levels_render():
    spec = {"dataset": str(public_file("ames.csv")), "target": "SalePrice"}
    results = selectreport.analyze(spec | {"report": {"details": "all"}})
    assert render(results, "html").count(b'<section class="feature">') >= 76


@settings(derandomize=True, max_examples=8, deadline=None, database=None)
@given(
    seed=st.integers(0, 999),
    rows=st.sampled_from([8, 40, 200]),
    target=st.sampled_from(["binary", "categorical", "ordinal", "numeric"]),
    scale=st.sampled_from([1e-12, 1, 1e15]),
    rank_by=st.sampled_from(["strength", "p_value", "statistic", "mutual_information"]),
)
def test_odd_tables_render_without_a_broken_figure(seed, rows, target, scale, rank_by):
    rng = np.random.default_rng(seed)
    y = np.arange(rows) % (2 if target == "binary" else 4)
    columns = {
        "y": y * scale if target == "numeric" else y,
        "skewed": rng.lognormal(size=rows) * scale,
        "gaps": np.where(rng.random(rows) < 0.5, np.nan, 1),
        "endless": np.where(rng.random(rows) < 0.2, np.inf, rng.normal(size=rows)),
        "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(3000, size=rows), "D"),
        "kind": rng.choice(list("abcdefghijklmnopq"[: rows // 4]), size=rows),
        "split": y + rng.random(rows) / 9,
        "flat": 0.1,
    }
    spec = {"target": {"name": "y", "type": target}, "decision": {"rank_by": rank_by}}
    html = render(selectreport.analyze(spec, data=pd.DataFrame(columns)), "html")
    page = parse(html)
    assert len(table_rows(page, "decisions")) == 7
    assert not re.search(r"\b(nan|inf|None(?! of))\b", words(page.find(".//main")))
    places = [e.get(key, "") for e in page.iter() for key in ("x", "x1", "x2", "cx", "width")]
    assert all(0 <= float(place[:-1]) <= 100 for place in places if place.endswith("%"))
