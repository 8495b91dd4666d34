"""What one feature's section shows: its figures, and which tests are set out in full."""

from collections.abc import Sequence
from typing import NamedTuple

from selectreport import wording
from selectreport.report import figures
from selectreport.report.coverage import is_named
from selectreport.report.curves import SurvivalPlot, survival_curves
from selectreport.report.density import Density, density
from selectreport.report.feature_plots import box_plot, target_plot
from selectreport.report.lookup import association_tests, fitted_twin, is_curved, only_alone
from selectreport.report.orientation import oriented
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
    caution: tuple[str, str] | None
    """A heading and a sentence on what the regression adds."""
    pictures: list[Plot | TextTable | SurvivalPlot]
    """The target by bin, and what belongs beside it."""
    statements: list[Account]
    """The tests behind the decision, in brief."""
    figures: TextTable
    accounts: list[Account]
    """The tests that the spec names, with their working."""
    other_figures: TextTable
    other_accounts: list[Account]

    @property
    def beside(self) -> bool:
        """Whether the statements fit beside the picture."""
        return bool(self.statements) and [p.room for p in self.pictures] == [HALF]


def deciding_tests(feature: Feature, results: ResultsFile) -> list[TestResult]:
    """The association test that gave the p-value, and the other techniques that decide.

    Where no test found anything, the best of them is noise, so the main test comes too.
    """
    main = association_tests(feature)[:1]
    found = [t for t in association_tests(feature) if t.test == feature.found_by] or main
    said = feature.verdicts.get("association")
    if found != main and not (said and said.passed):
        found = main + found
    return found + [t for t in feature.tests if t.test in results.policy.by] or feature.tests[:1]


def _is_unexpected(feature: Feature) -> bool:
    return any(alert.flag == "unexpected" for alert in feature.alerts)


def section(feature: Feature, results: ResultsFile, *, complete: bool) -> FeatureSection:
    """Only a `complete` section has the working of tests that the spec does not name."""
    feature = feature.model_copy(update={"tests": list(map(oriented, feature.tests))})
    everything = results.report.details == "all"
    deciding, main = deciding_tests(feature, results), association_tests(feature)[:1]
    shown = [t for t in feature.tests if t in deciding + main or is_named(t, feature, results)]
    full = [t for t in shown if everything or is_named(t, feature, results)]
    others = [test for test in feature.tests if test not in full] if complete else []
    unstated = [test for test in shown if test not in full + deciding]

    accounts = [_account(test, feature, results) for test in full]
    statements = [_account(t, feature, results) for t in deciding if t not in full]
    pictures: list[Plot | TextTable | SurvivalPlot] = []
    # Bins that are held to the wrong direction merge into one, which would hide the trend.
    if chart := plain_chart(feature) if _is_unexpected(feature) else feature.chart:
        single = len(chart.series) == 1
        table = full[0].contingency if full else None
        if chart.curves:
            pictures = [survival_curves(chart, chart.curves, results)]
        elif single and full and (not table or len(table.columns) <= 3) and not full[0].chart:
            pictures = [*_working(full[0], results, HALF)[:1]]
            del accounts[0].working[:1]
        room = FULL if not single else HALF if pictures or statements else WIDE
        pictures.insert(0, target_plot(feature, chart, results, room))
    return FeatureSection(
        feature,
        _facts(feature, results),
        _caution(feature, results),
        pictures,
        statements,
        _figures(shown, unstated, feature, results),
        accounts,
        _figures(
            [t for t in others if t.statistic is not None and t not in shown], [], feature, results
        ),
        # A picture that stands in the section is not drawn again.
        [
            _account(t.model_copy(update={"chart": None}) if t in deciding else t, feature, results)
            for t in others
        ],
    )


def row_counts(feature: Feature) -> str:
    profile = feature.profile
    counts = [wording.count(profile.present, "value")]
    counts += [f"{profile.missing:,} missing"] * bool(profile.missing)
    counts += [f"{profile.infinite:,} infinite"] * bool(profile.infinite)
    return ", ".join(counts)


def _facts(feature: Feature, results: ResultsFile) -> list[str]:
    facts = [f"{feature.type.capitalize()} ({feature.type_reason.rstrip('.')})"]
    facts.append(row_counts(feature))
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


def _caution(feature: Feature, results: ResultsFile) -> tuple[str, str] | None:
    if not (text := only_alone(feature, results.policy.alpha)):
        return None
    if twin := fitted_twin(feature, results):
        text = f"{figures.listable(twin)} is in the regression too, and each can hide the other."
        return "Not significant beside a near-duplicate:", f"{text} Drop one to see what they add."
    if feature.found_by == "interaction":
        return (
            "The regression cannot see this effect:",
            f"{text}. It has no term for their product.",
        )
    if is_curved(feature):
        text = "it fits a straight line to each feature, so its p-value says little here."
        return "The regression cannot see this pattern:", text
    return "Not significant given the other features:", f"{text}."


def _strength_note(tests: Sequence[TestResult], feature: Feature, results: ResultsFile) -> str:
    """Why the strength is larger than a Cramér's V that stands near it."""
    effects = [t.effect for t in tests if t.test == feature.found_by and t.effect]
    sizes = [round(effect.value, 2) for effect in effects if effect.name == "cramers_v"]
    if not sizes or round(feature.strength or 0, 2) <= sizes[0]:
        return ""
    text = (
        f"The strength, {feature.strength:.2f}, is above Cramér's V because V describes one test, "
        "while strength takes the strongest pattern in the values and adds what missing or unusual "
        "values explain."
    )
    classes = " V also weighs all classes alike, while strength favours the common ones."
    return text + classes * (results.target.type == "categorical")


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
    weighted = any(test.weight not in (None, 1) for test in tests)
    rows = []
    for test in tests:
        law = test.law
        sides = "±" * bool(law and law.name in ("t", "normal"))
        cells = [
            f"{test.n:,}",
            statistic_text(test),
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
    notes += filter(None, [_strength_note(tests, feature, results)])
    heads = ["Test", "Rows", "Statistic", "df", "Critical", "Design effect", "Raw p", "Weight"]
    table = TextTable("tests", [*heads, "Effect (95% CI)"], rows, " ".join(notes))
    return table.without_empty_columns()


def statistic_text(test: TestResult) -> str:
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
        return text + f"; concordance alone {figures.fixed(test.concordance)}" * bool(
            test.concordance
        )
    if test.test == "regression" and results.regression:
        terms = [term for term in results.regression.terms if term.feature == feature.name]
        if len(terms) == 1 and terms[0].low is not None:
            ends = figures.span(terms[0].low, terms[0].high, figures.significant)
            return f"Coefficient {figures.significant(terms[0].coefficient)} ({ends})"
    return figures.ABSENT
