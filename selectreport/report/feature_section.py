"""What one feature's section shows: its figures, and which tests are set out in full."""

from collections.abc import Sequence
from typing import NamedTuple

from selectreport import wording
from selectreport.report import figures
from selectreport.report.curves import SurvivalPlot, survival_curves
from selectreport.report.density import Density, density
from selectreport.report.feature_plots import box_plot, target_plot
from selectreport.report.lookup import association_tests, is_curved, only_alone
from selectreport.report.plot import Plot
from selectreport.report.table import FULL, HALF, Row, TextTable
from selectreport.results import Contingency, Feature, ResultsFile, TestResult
from selectreport.results.distributions import plain_chart

WIDE = 46.0
"""The room of a picture that has nothing beside it."""
FOOTNOTES = ["†", "‡", "§", "¶", "††", "‡‡", "§§", "¶¶"]
"""They follow the test's name: beside a p-value they would read as a digit, or as a verdict."""


class Account(NamedTuple):
    """One test set out in full, with its pictures and its working."""

    test: TestResult
    null: Density | None
    direction: str
    working: list[Plot | TextTable]


class FeatureSection(NamedTuple):
    feature: Feature
    facts: list[str]
    caution: str
    pictures: list[Plot | TextTable | SurvivalPlot]
    """The target by bin, and the first test's working where that fits beside it."""
    figures: TextTable
    """Of the association tests, and the techniques that decide."""
    accounts: list[Account]
    """The main test, the one that gave the p-value, and the techniques that decide."""
    other_figures: TextTable
    other_accounts: list[Account]


def _is_unexpected(feature: Feature) -> bool:
    return any(alert.flag == "unexpected" for alert in feature.alerts)


def section(feature: Feature, results: ResultsFile, *, complete: bool) -> FeatureSection:
    """The other tests are set out only in a `complete` section."""
    deciding = [test for test in feature.tests if test.test in results.policy.by]
    # An interaction that found nothing is not worth a line in print.
    tests = [
        t
        for t in association_tests(feature)
        if t.test != "interaction" or feature.found_by == t.test
    ]
    shown = tests + deciding or feature.tests[:1]
    full = [t for t in shown if t is shown[0] or t in deciding or t.test == feature.found_by]
    others = [test for test in feature.tests if test not in shown] if complete else []
    brief = [test for test in shown if test not in full]

    accounts = [_account(test, feature, results) for test in full]
    pictures: list[Plot | TextTable | SurvivalPlot] = []
    # Bins that are held to the wrong direction merge into one, which would hide the trend.
    if chart := plain_chart(feature) if _is_unexpected(feature) else feature.chart:
        single = len(chart.series) == 1
        first = accounts[0].working if accounts else []
        table = full[0].contingency if full else None
        if single and first and (not table or len(table.columns) <= 3):
            first.pop(0)
            pictures = [*_working(full[0], results, HALF)[:1]]
        if chart.curves:
            pictures = [survival_curves(chart, chart.curves, results)]
        room = HALF if pictures else WIDE if single else FULL
        pictures.insert(0, target_plot(feature, chart, results, room))
    return FeatureSection(
        feature,
        _facts(feature, results),
        _caution(feature, results),
        pictures,
        _figures(shown, brief, feature, results),
        accounts,
        _figures([test for test in others if test.statistic is not None], [], feature, results),
        [_account(test, feature, results) for test in brief + others] if complete else [],
    )


def _facts(feature: Feature, results: ResultsFile) -> list[str]:
    profile = feature.profile
    counts = [wording.count(profile.present, "value")]
    counts += [f"{profile.missing:,} missing"] * bool(profile.missing)
    counts += [f"{profile.infinite:,} infinite"] * bool(profile.infinite)
    facts = [f"{feature.type.capitalize()} ({feature.type_reason.rstrip('.')})", ", ".join(counts)]
    if feature.effective_rows is not None and results.dependence:
        facts.append(f"worth {figures.whole(feature.effective_rows)} independent rows")
    if feature.strength is not None:
        label = f", {feature.strength_label}" if feature.strength_label else ""
        facts.append(f"strength {feature.strength:.2f}{label}")
    if feature.log10_p is not None:
        facts.append(f"p = {figures.p(feature.log10_p)}")
        if feature.log10_p_adjusted is not None and results.policy.correction != "none":
            facts[-1] += f", adjusted {figures.p(feature.log10_p_adjusted)}"
    return facts


def _caution(feature: Feature, results: ResultsFile) -> str:
    if not (text := only_alone(feature, results.policy.alpha)):
        return ""
    if feature.found_by == "interaction":
        return f"{text}. The regression has no term for their product, so it can miss this effect."
    limit = " The regression fits a straight line, so it can miss this shape."
    return f"{text}." + limit * is_curved(feature)


def _method(test: TestResult) -> str:
    """How the p-value was found, unless from the large-sample distribution."""
    if test.log10_p is None or test.p_method in (None, "large_sample"):
        return ""
    if test.p_method != "permutation":
        return str(test.p_method)
    return f"from {wording.count(test.permutations or 0, 'permutation')}"


def _account(test: TestResult, feature: Feature, results: ResultsFile) -> Account:
    working = _working(test, results, HALF if test.anova else WIDE)
    if test.chart:
        working = [
            target_plot(feature, test.chart, results, WIDE if len(test.chart.series) == 1 else FULL)
        ]
    # Where H0 stands, the direction is that of noise.
    rejected = test.p_value is not None and test.p_value <= results.policy.alpha
    clause = test.effect.direction if test.effect and rejected else None
    null = density(test.law) if test.law else None
    return Account(test, null, f"In these rows, {clause}." if clause else "", working)


def _working(test: TestResult, results: ResultsFile, room: float) -> list[Plot | TextTable]:
    parts: list[Plot | TextTable] = []
    if test.contingency:
        parts.append(_counts(test.contingency, results.target.name, room))
    elif test.comparison and test.comparison.groups:
        parts.append(box_plot(test.comparison, room))
    return parts + _squares(test)


def _counts(counts: Contingency, target: str, room: float) -> TextTable:
    rows = [
        Row(label, [f"{o:,} ({e:,.2f})" for o, e in zip(observed, expected, strict=True)])
        for label, observed, expected in zip(
            counts.rows, counts.observed, counts.expected, strict=True
        )
    ]
    beside = room == HALF
    heads = ["Count (expected)", *(figures.clip(name, 24) for name in counts.columns)]
    caption = f"Rows by {figures.clip(target)}; in brackets, those expected under H₀."
    return TextTable("counts", heads, rows, caption, (), 20, HALF if beside else FULL, beside)


def _squares(test: TestResult) -> list[TextTable]:
    if not (a := test.anova) or len(test.df) != 2:
        return []
    sums = [a.ss_between, a.ss_within, a.ss_total, a.ms_between, a.ms_within]
    decimals = 2 if min(sums) >= 100 else 4
    between, within, total, mean_between, mean_within = (figures.precise(s, decimals) for s in sums)
    rows = [
        Row("Between groups", [between, figures.df(test.df[:1]), mean_between]),
        Row("Within groups", [within, figures.df(test.df[1:]), mean_within]),
        Row("Total", [total, figures.df([sum(test.df)]), ""]),
    ]
    return [TextTable("anova", ["Source", "Sum of squares", "df", "Mean square"], rows, room=HALF)]


def _figures(
    tests: Sequence[TestResult], brief: Sequence[TestResult], feature: Feature, results: ResultsFile
) -> TextTable:
    """A row for each test. The `brief` ones have no statement, so their faults are told here."""
    marks = dict(zip(dict.fromkeys(filter(None, map(_method, tests))), FOOTNOTES, strict=False))
    weighted = sum(test.weight is not None for test in tests) > 1
    rows = []
    for test in tests:
        law = test.law
        sides = "±" * bool(law and law.name in ("t", "normal"))
        cells = [
            f"{test.n:,}",
            _statistic(test),
            figures.unbroken(figures.df(test.df or (law.df if law else []))),
            sides + figures.precise(law.critical if law else test.critical_value, 3),
            figures.fixed(test.design_effect),
            figures.p(test.log10_p),
            figures.number(test.weight if weighted else None, 2),
            _effect(test, feature, results),
        ]
        rows.append(
            Row(f"{figures.brief(test.name)} {marks.get(_method(test), '')}".strip(), cells)
        )
    notes = [f"{mark} The p-value is {method}." for method, mark in marks.items()]
    for test in brief:
        name = figures.brief(test.name)
        unmet = [condition for condition in test.conditions if not condition.met]
        notes += [f"▲ Not met for {name}: {figures.conditions(unmet)}"] * bool(unmet)
        notes += [f"{name}: {test.note}"] * bool(test.note and test.log10_p is None)
    heads = ["Test", "Rows", "Statistic", "df", "Critical", "Design effect", "Raw p", "Weight"]
    table = TextTable("tests", [*heads, "Effect (95% CI)"], rows, " ".join(notes))
    return table.without_empty_columns()


def _statistic(test: TestResult) -> str:
    """The statistic, also on the scale of the critical value where that differs."""
    text = figures.statistic(test)
    if law := test.law:
        read = figures.unbroken(f"{law.symbol} = {figures.precise(law.observed)}")
        if test.statistic is None:
            return read
        if read != text:
            text += f", {'adjusted ' * (law.symbol == test.symbol)}{read}"
    return text


def _effect(test: TestResult, feature: Feature, results: ResultsFile) -> str:
    """A regression's effect is its coefficient, where the feature has only one."""
    if test.effect:
        text = f"{figures.unbroken(test.effect.label)} {figures.estimate(test.effect)}"
        if test.unadjusted:
            text += f"; without the controls {figures.estimate(test.unadjusted)}"
        return text + f"; concordance {figures.fixed(test.concordance)}" * bool(test.concordance)
    if test.test == "regression" and results.regression:
        terms = [term for term in results.regression.terms if term.feature == feature.name]
        if len(terms) == 1 and terms[0].low is not None:
            ends = figures.span(terms[0].low, terms[0].high, figures.significant)
            return f"Coefficient {figures.significant(terms[0].coefficient)} ({ends})"
    return figures.ABSENT
