"""Page one: the answer, and what needs a person's attention."""

import re

import pytest
from statsmodels.datasets import fair

import selectreport
from selectreport.report import render
from selectreport.results import Override
from tests.report.reading import copies, first_page, flagged, parse, section_of, table_rows, words


def test_page_one_answers_the_question(titanic):
    first = first_page(titanic)
    assert "8 of 11 features are kept" in first
    for fact in ("Survived", "342 rows, 38.4%", "891 rows of titanic.csv", "Strongest probe"):
        assert fact in first
    assert all(feature.name in first for feature in titanic.features)


def test_flags_that_fail_the_check_come_first_then_those_on_kept_features(small):
    raised = [
        ("useful_jointly", "drop"),
        ("redundant", "drop"),
        ("redundant", "drop"),
        ("redundant", "keep"),
        ("unstable", "keep"),
        ("disputed", "drop"),
        ("leakage", "keep"),
    ]
    results = copies(small, len(raised))
    features = [flagged(f, *flag) for f, flag in zip(results.features, raised, strict=True)]
    results = results.model_copy(update={"features": features})
    first = first_page(results)
    assert re.findall(r"x(\d)x ?\. Look", first) == ["7", "6", "5"]
    assert "4 more flags, 1 on kept features" in first
    assert len(table_rows(parse(render(results, "html")), "flags")) == 7


def test_long_lists_are_cut_and_continue_after_the_decisions(small):
    made = Override(
        reason="word " * 100 + "end",
        automatic_decision="drop",
        automatic_reason="too_weak",
        automatic_explanation="Weak.",
    )
    results = copies(small, 90)
    features = [f.model_copy(update={"override": made}) for f in results.features]
    notices = [f"Notice {number}." for number in range(6)]
    results = results.model_copy(update={"features": features, "notices": notices})
    first, page = first_page(results), parse(render(results, "html"))
    for cut in ("87 more overrides", "2 more notices", "word […]", "highest ranked of 90"):
        assert cut in first
    names, more = re.search(r"Significant (.*?) and (\d+) more", first).groups()
    assert len(names.split(", ")) + int(more) == 90
    assert "Notice 5." in words(page) and table_rows(page, "overrides")[89][-1] == made.reason


def test_a_feature_that_matters_only_alone_is_pointed_out():
    frame = fair.load_pandas().data
    frame["affair"] = frame.pop("affairs") > 0
    features = dict.fromkeys(frame.columns[:-1], "categorical")
    results = selectreport.analyze({"target": "affair", "features": features}, data=frame)
    page = parse(render(results, "html"))
    pattern = r"p < (\S+) alone, (\S+) given the rest"
    for found in (
        re.search(rf"children \({pattern}", first_page(results)),
        re.search(pattern, words(section_of(page, "children"))),
    ):
        assert list(map(float, found.groups())) == pytest.approx([0.0001, 0.23], rel=0.05, abs=0)
    readings = {row[0]: row[-1] for row in table_rows(page, "joint")}
    assert (readings["children"], readings["religious"]) == ("Only alone", "Both ways")


def test_a_curved_effect_is_not_called_useless_given_the_others(example, example_page):
    assert "age (p =" not in first_page(example("credit"))
    assert "fits a straight line" in words(section_of(example_page("credit"), "age"))


def test_a_run_that_keeps_nothing_says_why_and_which_conditions_failed(example):
    first = first_page(example("play_tennis"))
    assert "None of 4 features is kept" in first and first.count("four times in five") == 1
    assert "not met for: Outlook, Humidity, Wind and Temperature." in first
