"""That a report's length follows what matters, and that its parts agree."""

import re

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import selectreport
from selectreport.report import render
from selectreport.report.document import document
from selectreport.report.figures import clip_apart
from selectreport.report.lookup import spec_lines
from selectreport.report.templating import fill
from tests.report.reading import Pdf, first_page, parse, section_of, table_rows, words


def table(features, signals, rows=3000):
    rng = np.random.default_rng(3)
    frame = pd.DataFrame(rng.normal(size=(rows, features))).add_prefix("f")
    return frame.assign(y=frame.iloc[:, :signals].sum(axis=1) / 2 + rng.logistic(size=rows) > 0)


def printed(results):
    return parse(fill("report.html", document(results, pdf=True)))


@pytest.mark.parametrize(("features", "kept", "pages"), [(30, 4, 8), (20, 17, 11)])
def test_the_pdf_is_short_and_every_feature_has_its_statistic(features, kept, pages):
    frame = table(features, kept)
    results = selectreport.analyze({"target": "y", "decision": {"alpha": 0.01}}, data=frame)
    pdf = Pdf(render(results, "pdf"))
    assert len(results.selected) == kept and len(pdf.pages) <= pages
    for name in frame.columns[:-1]:
        # The positive class comes first, as it does in the effect.
        t = stats.ttest_ind(frame[name][frame.y], frame[name][~frame.y], equal_var=False).statistic
        assert f"The mean of {name} is the same" in pdf.text
        assert abs(t) < 0.01 or f"t = {t:.4f}" in pdf.text


def test_working_is_printed_for_a_named_test_and_for_details_all():
    frame = table(2, 1, 300).assign(f1=list("abc") * 100)

    def working(**spec):
        page = printed(selectreport.analyze({"target": "y", **spec}, data=frame))
        return bool(table_rows(page, "counts")), "rejection region shaded" in words(page)

    assert working() == (False, False)
    assert working(tests=["chi_square", "welch_t"]) == (True, True)
    assert working(features={"f1": {"test": "chi_square"}}) == (True, True)
    assert working(report={"details": "all"}) == (True, True)


def test_a_long_category_leaves_room_for_the_other_coefficients():
    frame = table(2, 2, 1500)
    frame["town"] = [f"t{i % 20}" for i in range(1500)]

    def shown(page):
        labels = [row[0] for row in table_rows(page, "plot") if len(row) >= 6]
        assert {"f0", "f1"} <= {*labels}
        return sum(label.startswith("town") for label in labels), "terms: town." in words(page)

    results = selectreport.analyze({"target": "y"}, data=frame)
    assert shown(printed(results)) == (0, True)
    assert shown(parse(render(results, "html"))) == (19, False)
    for spec in ({"report": {"details": "all"}}, {"decision": {"by": ["regression"]}}):
        assert shown(printed(selectreport.analyze({"target": "y", **spec}, frame))) == (19, False)


def test_twins_are_not_called_useless_given_each_other(example, example_page):
    readings = {row[0]: row[-1] for row in table_rows(example_page("credit"), "joint")}
    assert readings["income"] == readings["monthly_income"] == "Not beside its twin"
    assert "its near-duplicate may hide its effect" in first_page(example("credit"))
    assert "Not significant given" not in words(section_of(example_page("credit"), "income"))


def test_an_unstable_feature_has_no_tick_and_its_flag_leads_to_its_periods(example_page):
    page = example_page("credit")
    row = next(row for row in table_rows(page, "matrix") if row[0] == "partner_score")
    assert "▲ 100%, unstable" in row
    link = next(a for a in section_of(page, "partner_score").iter("a") if a.text == "Unstable")
    assert words(page.find(f".//*[@id='{link.get('href')[1:]}']")).startswith("partner_score PSI")


def test_an_adjusted_p_value_stands_beside_the_one_that_it_adjusts():
    rng = np.random.default_rng(5)
    frame = pd.DataFrame({"x": rng.normal(size=400)})
    frame["y"] = 0.3 * frame.x + frame.x * rng.normal(size=400)
    results = selectreport.analyze({"target": "y"}, data=frame)
    (row,) = table_rows(parse(render(results, "html")), "joint")
    # With one feature, the correction changes nothing.
    usual, adjusted, robust = row[4:7]
    assert usual == adjusted != robust


def test_no_sentence_has_a_vanishing_p_value(titanic):
    sentences = [f.explanation for f in titanic.features]
    sentences += [t.conclusion or "" for f in titanic.features for t in f.tests]
    assert not re.search(r"\de-([5-9]|\d\d)", " ".join(sentences))


def test_a_strength_above_cramers_v_is_explained(titanic):
    larger = titanic.features[0].model_copy(update={"strength": 0.6})
    for feature, explained in ((titanic.features[0], False), (larger, True)):
        page = printed(titanic.model_copy(update={"features": [feature]}))
        assert ("is above Cramér's V" in words(section_of(page, "Sex"))) == explained


def test_the_printed_spec_is_the_spec(example, awkward):
    for results in (example("credit"), awkward):
        assert yaml.safe_load("\n".join(spec_lines(results))) == results.spec


def test_a_bin_is_never_cut():
    bins = ["under 1,234,567,890.5", "1,234,567 to under 2,345,678", "2,345,678,901 and over"]
    assert clip_apart(bins, 12) == bins


@given(st.sets(st.text("ab_1", max_size=30), max_size=5), st.integers(16, 40))
def test_labels_that_differ_are_cut_to_labels_that_differ(middles, most):
    labels = [f"customer_account_{middle}_rolling_average_in_euros" for middle in middles]
    assert len(set(clip_apart(labels, most))) == len(labels)
