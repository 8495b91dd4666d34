"""What one feature's section shows: its pictures, and which tests are set out in full."""

from dataclasses import dataclass

from selectreport import wording
from selectreport.report import figures
from selectreport.report.axis import Axis
from selectreport.report.density import Density, density
from selectreport.report.lookup import association_tests
from selectreport.report.plot import Mark, Panel, Plot, Row, extent
from selectreport.results import Chart, Comparison, Estimate, Feature, ResultsFile, TestResult

P_METHODS = {"exact": "exact", "permutation": "by permutation", "approximate": "approximate"}


@dataclass(frozen=True)
class Account:
    """One test, with its pictures."""

    test: TestResult
    full: bool
    """In print, the other tests get a row of figures and their unmet conditions."""
    null: Density | None
    boxes: Plot | None
    method: str
    """How the p-value was found, unless from the large-sample law."""
    statistic: str
    critical: str
    remark: str
    squares: list[tuple[str, str, str, str]]
    """The rows of an ANOVA table."""


@dataclass(frozen=True)
class Section:
    feature: Feature
    facts: list[str]
    picture: Plot | None
    accounts: list[Account]
    """The association tests, and the techniques that decide."""
    others: list[Account]
    beside: bool
    """Whether the first test's working is narrow enough to sit beside the picture."""


def has_evidence(feature: Feature) -> bool:
    return bool(feature.chart or any(test.log10_p is not None for test in feature.tests))


def section(feature: Feature, results: ResultsFile) -> Section:
    association = association_tests(feature)
    deciding = [test for test in feature.tests if test.test in results.policy.by]
    shown = association + deciding or feature.tests[:1]
    accounts = [
        _account(test, test is shown[0] or test in deciding or test.test == feature.found_by)
        for test in shown
    ]
    others = [_account(test, False) for test in feature.tests if test not in shown]
    picture = target_plot(feature, feature.chart, results) if feature.chart else None
    table = shown[0].contingency if shown else None
    narrow = len(table.columns) <= 3 if table else bool(accounts and accounts[0].boxes)
    beside = narrow and picture is not None and len(picture.panels) == 1
    return Section(feature, _facts(feature, results), picture, accounts, others, beside)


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


def _account(test: TestResult, full: bool) -> Account:
    method = P_METHODS.get(test.p_method or "", "")
    if test.p_method == "permutation" and test.permutations:
        method = f"from {wording.count(test.permutations, 'permutation')}"
    null = density(test.law) if test.law else None
    boxes = box_plot(test.comparison) if test.comparison and test.comparison.groups else None
    statistic, critical = figures.statistic(test), figures.precise(test.critical_value, 3)
    remarks = []
    if law := test.law:
        critical = "±" * (law.name in ("t", "normal")) + figures.precise(law.critical, 3)
        # The critical value is on the law's scale, so the statistic is given on that scale too.
        read = figures.unbroken(f"{law.symbol} = {figures.precise(law.observed)}")
        if read != statistic:
            statistic += f", {'adjusted ' * (law.symbol == test.symbol)}{read}"
    if method:
        remarks.append(f"*p is {method}")
    if test.design_effect is not None and test.design_effect > 1.005:
        remarks.append(f"design effect {test.design_effect:,.2f}")
    if not full:
        remarks += [
            f"▲ not met: {condition.requirement} ({condition.figure})"
            for condition in test.conditions
            if not condition.met
        ]
        remarks += [test.note.rstrip(".")] if test.note and test.log10_p is None else []
    remark = f"{test.name}: {'; '.join(remarks)}." if remarks else ""
    return Account(test, full, null, boxes, method, statistic, critical, remark, _squares(test))


def _squares(test: TestResult) -> list[tuple[str, str, str, str]]:
    if not (a := test.anova) or len(test.df) != 2:
        return []
    sums = [a.ss_between, a.ss_within, a.ss_total, a.ms_between, a.ms_within]
    decimals = 2 if min(sums) >= 100 else 4 if min(sums) >= 1 else 6
    between, within, total, mean_between, mean_within = (figures.precise(s, decimals) for s in sums)
    return [
        ("Between groups", between, figures.df(test.df[:1]), mean_between),
        ("Within groups", within, figures.df(test.df[1:]), mean_within),
        ("Total", total, figures.df([sum(test.df)]), ""),
    ]


def target_plot(feature: Feature, chart: Chart, results: ResultsFile) -> Plot:
    """The target's rate or mean in each level or bin, with one panel for each series."""
    rates, single = chart.measure == "rate", len(chart.series) == 1
    panels = []
    for index, (name, overall) in enumerate(zip(chart.series, chart.overall, strict=True)):
        estimates = [bin.estimates[index] for bin in chart.bins]
        axis = Axis.around([overall, *_reach(estimates, rates)], "share" if rates else "number")
        title = "" if single else figures.clip(name, 96 / len(chart.series))
        panel = Panel(title, axis, len(chart.bins), 5 if single else 3)
        panel.rule(overall)
        for row, (bin, estimate) in enumerate(zip(chart.bins, estimates, strict=True)):
            panel.dot(row, estimate, "solid" if bin.kind == "value" else "hollow")
            if chart.ordered and bin.kind == "value":
                panel.joined.append(panel.marks[-1])
        panels.append(panel)

    style = figures.rate if rates else lambda value: figures.number(value, 4)
    firsts = [bin.estimates[0].value for bin in chart.bins] + chart.overall[:1]
    *values, overall_text = map(figures.rate, firsts) if rates else figures.column(firsts)
    rows = []
    for bin, value in zip(chart.bins, values, strict=True):
        spoken = "; ".join(
            f"{name}: {style(e.value)}, 95% CI {figures.span(e.low, e.high, style)}"
            for name, e in zip(chart.series, bin.estimates, strict=True)
        )
        cells = [f"{bin.n:,}", value] if single else [f"{bin.n:,}"]
        rows.append(Row(bin.label, cells, spoken, aside=bin.kind != "value"))

    by = "" if feature.type in ("numeric", "datetime") else "level of "
    if single:
        what = f"{chart.series[0]}"
        overall_text = f"all rows, {overall_text}"
    else:
        what, overall_text = f"Share of each class of {results.target.name}", "all rows"
    caption = f"{what} by {by}{feature.name}, with 95% intervals. Dashed: {overall_text}."
    if not single:
        caption += " Each panel has its own scale."
    heads = [feature.name, "Rows", *["Rate" if rates else "Mean"] * single]
    return Plot(heads, rows, panels, caption, label_width=22)


def _reach(estimates: list[Estimate], rates: bool) -> list[float]:
    """The scale's extent. A tiny group's vast interval may run off it, not flatten the rest."""
    if rates or len(estimates) < 2:
        return extent(estimates)
    values = [estimate.value for estimate in estimates]
    widths = sorted(estimate.high - estimate.low for estimate in estimates)
    room = max(max(values) - min(values), 2 * widths[(len(widths) - 1) // 2])
    if not room:
        return extent(estimates)
    return [min(max(end, min(values) - room), max(values) + room) for end in extent(estimates)]


def box_plot(comparison: Comparison) -> Plot:
    groups, dates = comparison.groups, comparison.scale == "date"
    ends = [end for g in groups for end in (g.whisker_low, g.whisker_high, g.mean)]
    panel = Panel("", Axis.around(ends, "date" if dates else "number"), len(groups), 4)
    style = wording.date_text if dates else lambda value: figures.number(value, 4)
    means = figures.column([group.mean for group in groups], 4)
    sds = figures.column([group.sd for group in groups], 4, apart=False)
    rows, x = [], panel.axis.x
    for row, g in enumerate(groups):
        inner = x(g.q1), x(g.q3), x(g.mean)
        whiskers = x(g.whisker_low), x(g.whisker_high)
        panel.marks.append(Mark("box", panel.y(row), x(g.median), *whiskers, inner=inner))
        cells = [style(g.median)] if dates else [means[row], sds[row]]
        spoken = f"median {style(g.median)}, quartiles {style(g.q1)} and {style(g.q3)}"
        rows.append(Row(g.label, [f"{g.n:,}", *cells], spoken))
    of = f"The score of {comparison.of}" if comparison.scale == "level" else comparison.of
    caption = f"{of} by {comparison.by}: quartiles, median, mean (dot) and whiskers; "
    caption += "outliers are not drawn."
    if comparison.omitted:
        caption += f" The test also used {wording.count(comparison.omitted, 'smaller group')}."
    heads = [comparison.by, "Rows", *(["Median"] if dates else ["Mean", "SD"])]
    return Plot(heads, rows, [panel], caption, label_width=13)
