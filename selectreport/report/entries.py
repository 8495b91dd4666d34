"""The evidence on a feature that has no section, in a few lines of text."""

from typing import NamedTuple

from selectreport.report import figures
from selectreport.report.feature_section import deciding_tests, row_counts, statistic_text
from selectreport.report.orientation import oriented
from selectreport.results import Chart, Feature, ResultsFile, TestResult


class BriefEntry(NamedTuple):
    feature: Feature
    tests: list[str]
    """For each test behind the decision: its null hypothesis and its result."""
    adjusted: str
    """The feature's own p-value, which the decision used."""
    counts: str


def entry(feature: Feature, results: ResultsFile) -> BriefEntry:
    tests = [_result(oriented(test)) for test in deciding_tests(feature, results)]
    adjusted = ""
    if feature.log10_p is not None:
        adjusted = f"Overall p\xa0=\xa0{figures.p(feature.log10_p)}"
        if feature.log10_p_adjusted is not None and results.policy.correction != "none":
            adjusted += f", adjusted {figures.p(feature.log10_p_adjusted)}"
        adjusted += "."
    counts = f"{row_counts(feature)}." + (f" {_bins(feature.chart)}" if feature.chart else "")
    return BriefEntry(feature, tests, adjusted, counts)


def _result(test: TestResult) -> str:
    found = [statistic_text(test).replace("\xa0", " ")] * bool(
        test.law or test.statistic is not None
    )
    found += [f"df {figures.df(test.df)}"] * bool(test.df)
    found += [f"p = {figures.p(test.log10_p)}"] * (test.log10_p is not None)
    found += [f"with {test.partner}"] * bool(test.partner)
    found += [f"weight {figures.number(test.weight, 2)}"] if test.weight and test.weight < 1 else []
    text = f"H₀: {test.h0} " * bool(test.h0) + f"{figures.brief(test.name)}: "
    text += f"{', '.join(found)}." if found else test.note or "no result."
    if unmet := [condition for condition in test.conditions if not condition.met]:
        text += f" ▲ Not met: {figures.conditions(unmet)}"
    return text


def _bins(chart: Chart) -> str:
    """Each bin's rows, with its positive rows or its mean where the chart has one series."""
    counted = all(bin.positives is not None for bin in chart.bins)
    single, cells = len(chart.series) == 1, []
    for bin in chart.bins:
        text = f"{figures.clip(bin.label)}: {bin.n:,}"
        if counted:
            text += f" ({bin.positives:,})"
        elif single and (found := bin.estimates[0]):
            text += f" ({figures.number(found.value)})"
        cells.append(text)
    beside = f" ({'positive' if counted else chart.measure})" * single
    return f"Rows{beside}: {'; '.join(cells)}."
