"""A column for each test that decides or ranks, in every table of decisions."""

from typing import NamedTuple

from selectreport.report import figures
from selectreport.report.lookup import association_tests, find_test, lead_test
from selectreport.report.orientation import oriented
from selectreport.report.table import MARKS
from selectreport.results import RANKINGS, Feature, ResultsFile, ranking

P_VALUES = ("association", "regression")
"""Tests whose figure is their adjusted p-value."""


class Figure(NamedTuple):
    text: str = figures.ABSENT
    value: float | None = None


def deciding_columns(results: ResultsFile) -> dict[str, str]:
    """Each code with its heading. The table has the strength and the leading p-value anyway."""
    policy = results.policy
    tested = (code for f in results.features for code, v in f.verdicts.items() if v.log10_p)
    with_p = {*tested, *P_VALUES}
    lead = next((code for code in policy.by if code in with_p), None)
    codes = [policy.rank_by, *(c for c in policy.by if c != lead or c not in P_VALUES)]
    return {
        code: heading + " p" * (code in P_VALUES)
        for code in codes
        if (heading := ranking(code).heading)
    }


def figure_of(feature: Feature, code: str) -> Figure:
    if code == "p_value":
        return Figure(figures.p(feature.log10_p), feature.log10_p)
    if code in RANKINGS:
        main = next(iter(association_tests(feature)), None)
        test = main or find_test(feature, feature.found_by) or lead_test(feature)
        statistic = oriented(test).statistic if test else None
        return Figure(figures.precise(statistic), statistic)
    verdict, test = feature.verdicts.get(code), find_test(feature, code)
    if not verdict:
        return Figure()
    if code in P_VALUES:
        return Figure(figures.p(verdict.log10_p_adjusted), verdict.log10_p_adjusted)
    if test:
        return Figure(figures.fixed(test.statistic, 4), test.statistic)
    if code == "stability" and feature.stability:
        return Figure(verdict.text, feature.stability.frequency)
    if (place := verdict.text.removeprefix("Place ")).isdigit():
        return Figure(verdict.text, int(place))
    return Figure(MARKS[verdict.passed], None if verdict.passed is None else int(verdict.passed))


def stored_figures(results: ResultsFile) -> dict[str, str]:
    """The further columns of the CSV file and the data frame, each with its code."""
    codes = (code for code in deciding_columns(results) if code not in RANKINGS)
    return {code + "_log10_p_adjusted" * (code in P_VALUES): code for code in codes}
